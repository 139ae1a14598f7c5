/* Runs independent jobs on a few threads, which start when there is first enough work for them. */
#pragma once
#include "support/arena.h"

enum { MOST_THREADS = 256 };

typedef struct ThreadPool ThreadPool;

typedef struct {
    uint32_t index; /* Below pool_size. The calling thread is 0. */
    Arena scratch;  /* Released after each job. */
    Arena results;  /* For what outlives a job. Kept until pool_release_results. */
} Worker;

typedef void Job(void *state, uint32_t index, Worker *worker);

/* A size of 0 means one thread for each available core. */
ThreadPool *pool_new(uint32_t size);
void pool_free(ThreadPool *pool);
uint32_t pool_size(const ThreadPool *pool);

/* Runs `job` for each index below `count`, starting them in order. `weight` estimates the whole in instructions, and
 * light work stays on the calling thread. If jobs fail, so does this call, as the one with the lowest index did. */
void parallel_for(ThreadPool *pool, uint32_t count, uint64_t weight, Job *job, void *state);

void pool_release_results(ThreadPool *pool);

/* Worker.index of this thread. */
uint32_t current_worker_index(void);

/* False in a job that others may be running beside. */
bool is_working_alone(void);
