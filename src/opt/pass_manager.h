/* Runs a pipeline on a module: function passes in groups on the pool, module passes between them. */
#pragma once
#include "opt/pipeline.h"
#include "support/file_sink.h"

/* Sees each run of a pass, on one thread. `pass->function` is NULL for a module pass. */
typedef struct {
    void (*before)(void *state, Pass *pass);
    void (*after)(void *state, Pass *pass, bool changed);
    void *state;
} PassObserver;

typedef struct {
    bool verify_each, print_after_all, print_changed, time_passes;
    bool is_bisecting;
    uint64_t bisect_limit;
    const char *remark_patterns[2]; /* By RemarkKind; NULL for none. */
    PassObserver observer;
    Sink report;
    FileSink files;

    /* If given, it runs last, as a module pass would. The back end gets its threads and analyses this way. */
    void (*finish)(void *state, Pass *pass);
    void *finish_state;
} RunOptions;

/* Leaves every function compact. Bisecting and observing need a pool of one thread. */
void run_pipeline(Module *module, const Pipeline *pipeline, const RunOptions *options, ThreadPool *pool);

/* "file:line:column: " */
void put_source_position(const Module *module, MetadataId location, Buffer *out);
