#include "support/thread_pool.h"
#include "support/failure.h"
#include <sched.h>
#include <stdlib.h>

enum {
    LEAST_WEIGHT_TO_START = 8000, /* Starting a thread and warming its memory costs about this many instructions. */
    LEAST_WEIGHT_TO_WAKE = 600,
    LEAST_WEIGHT_OF_JOB = 40, /* Fetching a lighter job into another core's cache wastes more than it is worth... */
    WEIGHT_THAT_IS_WAITED_FOR = 150000, /* ...unless there are so many that the user notices. */
    STACK_SIZE = 8 << 20,               /* Nesting limits are set for a stack of this size. */
};

typedef struct {
    Worker worker;
    ThreadPool *pool;
    pthread_t thread;
    uint32_t job_index;
    Failure failure;
} Member;

struct ThreadPool {
    uint32_t size, started;
    pthread_mutex_t mutex;
    pthread_cond_t work_posted, work_done;
    uint64_t batch_number;
    uint32_t busy_count;
    bool is_open, is_closing; /* A member that wakes after the batch has closed stays out of it. */

    Job *job;
    void *state;
    uint32_t job_count, next_job;
    Member *first_failed;
    Member members[];
};

static _Thread_local uint32_t worker_index; /* Set once, in the threads that a pool starts. */

static _Thread_local uint32_t shared_batches; /* A callback may use another pool. */

bool is_working_alone(void)
{
    return worker_index == 0 && shared_batches == 0;
}

uint32_t current_worker_index(void)
{
    return worker_index;
}

static uint32_t available_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (uint32_t)CPU_COUNT(&cores) : 1;
}

ThreadPool *pool_new(uint32_t size)
{
    size = (uint32_t)min_unsigned(size ? size : available_cores(), MOST_THREADS);
    ThreadPool *pool = heap_resize(NULL, sizeof(ThreadPool) + size * sizeof(Member), 1);
    *pool = (ThreadPool){
        .size = size,
        .started = 1,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .work_posted = PTHREAD_COND_INITIALIZER,
        .work_done = PTHREAD_COND_INITIALIZER,
    };
    for (uint32_t i = 0; i < size; i++) {
        pool->members[i].worker = (Worker){.index = i};
        pool->members[i].pool = pool;
    }
    return pool;
}

void pool_free(ThreadPool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->mutex);
    pool->is_closing = true;
    pthread_cond_broadcast(&pool->work_posted);
    pthread_mutex_unlock(&pool->mutex);
    for (uint32_t i = 0; i < pool->started; i++) {
        if (i > 0)
            pthread_join(pool->members[i].thread, NULL);
        arena_free(&pool->members[i].worker.scratch);
        arena_free(&pool->members[i].worker.results);
    }
    free(pool);
}

uint32_t pool_size(const ThreadPool *pool)
{
    return pool->size;
}

void pool_release_results(ThreadPool *pool)
{
    for (uint32_t i = 0; i < pool->started; i++)
        arena_free(&pool->members[i].worker.results);
}

static void take_jobs(void *state)
{
    Member *member = state;
    ThreadPool *pool = member->pool;
    /* The further into a batch, the more jobs are taken at once: that costs little balance, and threads share fewer
     * cache lines. */
    enum { JOBS_BEFORE_EACH_MORE = 128, LONGEST_RUN = 64 };
    for (uint32_t run = 1;; run = (uint32_t)min_unsigned(1 + member->job_index / JOBS_BEFORE_EACH_MORE, LONGEST_RUN)) {
        uint32_t first = __atomic_fetch_add(&pool->next_job, run, __ATOMIC_RELAXED);
        for (member->job_index = first; member->job_index < first + run; member->job_index++) {
            if (member->job_index >= pool->job_count)
                return;
            arena_reset(&member->worker.scratch);
            pool->job(pool->state, member->job_index, &member->worker);
        }
    }
}

static void join_batch(Member *member)
{
    ThreadPool *pool = member->pool;
    if (attempt(take_jobs, member, &member->failure))
        return;
    /* Jobs start in order, so every earlier one has been taken and may still fail. */
    __atomic_store_n(&pool->next_job, pool->job_count, __ATOMIC_RELAXED);
    pthread_mutex_lock(&pool->mutex);
    if (!pool->first_failed || member->job_index < pool->first_failed->job_index)
        pool->first_failed = member;
    pthread_mutex_unlock(&pool->mutex);
}

static void *serve(void *state)
{
    Member *member = state;
    ThreadPool *pool = member->pool;
    uint64_t last_batch = 0;
    worker_index = member->worker.index;
    pthread_mutex_lock(&pool->mutex);
    while (!pool->is_closing) {
        if (!pool->is_open || pool->batch_number == last_batch) {
            pthread_cond_wait(&pool->work_posted, &pool->mutex);
            continue;
        }
        last_batch = pool->batch_number;
        pool->busy_count++;
        pthread_mutex_unlock(&pool->mutex);
        join_batch(member);
        pthread_mutex_lock(&pool->mutex);
        if (--pool->busy_count == 0)
            pthread_cond_signal(&pool->work_done);
    }
    pthread_mutex_unlock(&pool->mutex);
    return NULL;
}

/* If the system has no more threads to give, the ones there are do the work. */
static void start_threads(ThreadPool *pool, uint32_t wanted)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    while (pool->started < wanted) {
        Member *member = &pool->members[pool->started];
        if (pthread_create(&member->thread, &attributes, serve, member) != 0)
            break;
        pool->started++;
    }
    pthread_attr_destroy(&attributes);
}

static void share_batch(ThreadPool *pool)
{
    pthread_mutex_lock(&pool->mutex);
    pool->is_open = true;
    pool->batch_number++;
    pthread_mutex_unlock(&pool->mutex);
    pthread_cond_broadcast(&pool->work_posted);

    shared_batches++;
    join_batch(&pool->members[0]);
    shared_batches--;

    pthread_mutex_lock(&pool->mutex);
    pool->is_open = false;
    while (pool->busy_count > 0)
        pthread_cond_wait(&pool->work_done, &pool->mutex);
    pthread_mutex_unlock(&pool->mutex);
}

void parallel_for(ThreadPool *pool, uint32_t count, uint64_t weight, Job *job, void *state)
{
    pool->job = job;
    pool->state = state;
    pool->job_count = count;
    pool->next_job = 0;
    pool->first_failed = NULL;
    uint32_t wanted = (uint32_t)min_unsigned(min_unsigned(pool->size, count), 1 + weight / LEAST_WEIGHT_TO_START);
    if (weight < (uint64_t)count * LEAST_WEIGHT_OF_JOB && weight < WEIGHT_THAT_IS_WAITED_FOR)
        wanted = 1;
    if (wanted > pool->started)
        start_threads(pool, wanted);
    if (pool->started > 1 && count > 1 && weight >= LEAST_WEIGHT_TO_WAKE)
        share_batch(pool);
    else
        join_batch(&pool->members[0]);
    if (pool->first_failed)
        fail_with(&pool->first_failed->failure);
}
