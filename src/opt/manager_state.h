/* What the pass manager's files share. Passes see none of it. */
#pragma once
#include "opt/ipo/module_references.h"
#include "opt/pass_manager.h"

/* Each thread's own, on its own cache lines. */
typedef struct {
    _Alignas(64) Analyses analyses;
    uint64_t *nanoseconds; /* By pass, for -time-passes. */
} WorkerState;

typedef struct PassManager {
    Module *module;
    const Pipeline *pipeline;
    const RunOptions *options;
    ThreadPool *pool;
    Arena arena;            /* For the whole run. */
    Arena scratch, lasting; /* For one group or module pass. */
    WorkerState *workers;
    TableReferences tables;
    uint8_t *remark_kinds; /* By pass: a bit for each RemarkKind that is wanted. */
    uint64_t bisect_count;
    struct CallOrder *call_order; /* While a group runs callees first. */
} PassManager;

/* Runs one step, with all that the options ask for around it. */
bool run_step(Pass *pass, const Step *step, WorkerState *worker);

void start_instruments(PassManager *manager);
void finish_instruments(PassManager *manager);
