/* Walks folders on several threads, which take folders and files from one stack. Links in folders are not followed. */
#include "ignore.h"
#include "xref.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    char *path;      /* As it is shown. Empty for the current folder, if none was named. */
    char *real_path; /* Of a folder, for the rules; NULL for a file. */
    const IgnoreRules *rules;
    bool is_named;
} Task;

typedef struct {
    Task *items;
    size_t count, capacity;
} Tasks;

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t has_news;
    Tasks tasks;
    size_t open_folder_count; /* Each may yet bring more tasks. */
} Walk;

typedef struct {
    _Alignas(64) Searcher searcher;
    Walk *walk;
    pthread_t thread;
} Walker;

bool is_folder(const char *path)
{
    struct stat status;
    return strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static char *join(const char *folder, const char *name, bool needs_slash)
{
    char *path = resize(NULL, strlen(folder) + strlen(name) + 2, 1);
    stpcpy(stpcpy(stpcpy(path, folder), needs_slash ? "/" : ""), name);
    return path;
}

static bool is_never_searched(const char *name)
{
    static const char *const names[] = {".", "..", ".git", ".hg", ".svn"};
    for (size_t i = 0; name[0] == '.' && i < sizeof names / sizeof *names; i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

static void list_folder(Searcher *searcher, const Task *folder, Tasks *found)
{
    const char *path = folder->path[0] ? folder->path : ".";
    DIR *listing = opendir(path);
    if (!listing) {
        report_failure(searcher, path, strerror(errno));
        return;
    }
    const IgnoreRules *rules =
        searcher->options->honours_ignore_files ? read_ignore_rules(folder->rules, folder->real_path) : NULL;
    bool needs_slash = folder->path[0] && path[strlen(path) - 1] != '/';
    for (const struct dirent *entry; (entry = readdir(listing));) {
        struct stat status;
        int type = entry->d_type;
        if (type == DT_UNKNOWN && fstatat(dirfd(listing), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
            type = IFTODT(status.st_mode);
        if ((type != DT_DIR && type != DT_REG) || is_never_searched(entry->d_name))
            continue;
        char *real_path = rules || type == DT_DIR ? join(folder->real_path, entry->d_name, true) : NULL;
        bool is_wanted = !rules || !is_ignored(rules, real_path, type == DT_DIR);
        if (is_wanted)
            *APPEND(found) =
                (Task){join(folder->path, entry->d_name, needs_slash), type == DT_DIR ? real_path : NULL, rules, false};
        if (!is_wanted || type != DT_DIR)
            free(real_path);
    }
    closedir(listing);
}

static bool take_task(Walk *walk, Task *task)
{
    pthread_mutex_lock(&walk->lock);
    while (walk->tasks.count == 0 && walk->open_folder_count > 0)
        pthread_cond_wait(&walk->has_news, &walk->lock);
    bool has_task = walk->tasks.count > 0;
    if (has_task) {
        *task = walk->tasks.items[--walk->tasks.count];
        walk->open_folder_count += task->real_path != NULL;
    }
    pthread_mutex_unlock(&walk->lock);
    return has_task;
}

static void search_folder(Walker *walker, const Task *folder)
{
    Walk *walk = walker->walk;
    Tasks found = {0};
    list_folder(&walker->searcher, folder, &found);
    pthread_mutex_lock(&walk->lock);
    for (size_t i = 0; i < found.count; i++)
        *APPEND(&walk->tasks) = found.items[i];
    walk->open_folder_count--;
    pthread_cond_broadcast(&walk->has_news);
    pthread_mutex_unlock(&walk->lock);
    free(found.items);
}

static void *work(void *state)
{
    Walker *walker = state;
    for (Task task; take_task(walker->walk, &task); free(task.path), free(task.real_path)) {
        if (task.real_path)
            search_folder(walker, &task);
        else
            search_file(&walker->searcher, task.path, task.is_named);
    }
    free_searcher(&walker->searcher);
    return NULL;
}

static Task named_task(const Options *options, const char *path)
{
    const char *openable = path[0] ? path : ".";
    Task task = {join("", path, false), is_folder(openable) ? realpath(openable, NULL) : NULL, NULL, true};
    if (task.real_path && strcmp(task.real_path, "/") == 0)
        task.real_path[0] = '\0';
    if (task.real_path && options->honours_ignore_files)
        task.rules = inherited_ignore_rules(task.real_path);
    return task;
}

size_t folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash + 1 - path) : 0;
}

static int by_folder_and_name(const void *left, const void *right)
{
    const char *a = ((const Result *)left)->path, *b = ((const Result *)right)->path;
    size_t a_length = folder_length(a), b_length = folder_length(b);
    int order = memcmp(a, b, a_length < b_length ? a_length : b_length);
    return order ? order : a_length != b_length ? (a_length < b_length ? -1 : 1) : strcmp(a + a_length, b + b_length);
}

static void merge_results(Results *all, Results *part)
{
    for (size_t i = 0; i < part->count; i++)
        *APPEND(all) = part->items[i];
    all->unreadable_count += part->unreadable_count;
    all->has_failed |= part->has_failed;
    free(part->items);
}

Results search_paths(const Options *options, char **paths, int count)
{
    enum { MOST_THREADS = 32 };
    static Walker walkers[MOST_THREADS];
    Walk walk = {PTHREAD_MUTEX_INITIALIZER, .has_news = PTHREAD_COND_INITIALIZER};
    for (int i = 0; i < (count ? count : 1); i++)
        *APPEND(&walk.tasks) = named_task(options, count ? paths[i] : "");

    cpu_set_t cores;
    unsigned wanted = walk.tasks.count == 1 && !walk.tasks.items[0].real_path ? 1 : options->threads, started = 1;
    if (wanted == 0 && sched_getaffinity(0, sizeof cores, &cores) == 0)
        wanted = (unsigned)CPU_COUNT(&cores);
    walkers[0] = (Walker){.searcher.options = options, .walk = &walk};
    for (; started < wanted && started < MOST_THREADS; started++) {
        walkers[started] = walkers[0];
        if (pthread_create(&walkers[started].thread, NULL, work, &walkers[started]) != 0)
            break;
    }
    work(&walkers[0]);

    Results all = {0};
    for (unsigned i = 0; i < started; i++) {
        if (i > 0)
            pthread_join(walkers[i].thread, NULL);
        merge_results(&all, &walkers[i].searcher.results);
    }
    free(walk.tasks.items);
    if (all.count > 0)
        qsort(keep_until_exit(all.items), all.count, sizeof(Result), by_folder_and_name);
    return all;
}
