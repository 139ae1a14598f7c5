#include "ir/prefetch.h"
#include "opt/call_order.h"
#include "opt/manager_state.h"

/* ---- Jobs on functions ---- */

typedef struct {
    Global *function;
    uint32_t place; /* In the caller's list. */
    uint32_t size;
    const void *body, *insts, *operands, *blocks; /* To prefetch. Another thread may have moved them by then. */
} Task;

typedef struct {
    const Pass *parent;
    FunctionJob *job;
    void *state;
    Task *tasks;
    uint32_t count;
    Text *reports; /* By place. */
    bool changed;
} Batch;

static Task task_for(Global *function, uint32_t place)
{
    const Function *body = function->body;
    return (Task){function, place, body->inst_count, body, body->insts + 1, body->operands, body->blocks + 1};
}

/* For a small function, waiting for its memory takes as long as the work. */
static void prefetch_task(const Task *task)
{
    prefetch_bytes(task->function, sizeof(Global));
    prefetch_bytes(task->body, sizeof(Function));
    prefetch_bytes(task->insts, 6 * sizeof(Inst));
    __builtin_prefetch(task->operands);
    __builtin_prefetch(task->blocks);
}

static void run_task(void *state, uint32_t index, Worker *worker)
{
    Batch *batch = state;
    const Task *task = &batch->tasks[index];
    if (index + 2 < batch->count)
        prefetch_task(task + 2);
    Buffer report = {.arena = &worker->results};
    Pass pass = *batch->parent;
    pass.function = task->function->body;
    pass.analyses = &pass.manager->workers[worker->index].analyses;
    pass.scratch = &worker->scratch;
    pass.results = &worker->results;
    pass.report = &report;
    analyses_start(pass.analyses, pass.function);
    if (batch->job(&pass, batch->state))
        __atomic_store_n(&batch->changed, true, __ATOMIC_RELAXED);
    if (pass.function->is_edited)
        compact_function(pass.function, pass.scratch);
    batch->reports[task->place] = buffer_text(&report);
}

/* So that no thread is left alone with a large function at the end. Within a power of two, tasks keep their order,
 * which is also that of their memory. */
static Task *larger_first(const Task *tasks, uint32_t count, Arena *arena)
{
    enum { CLASS_COUNT = 32 };
    uint32_t ends[CLASS_COUNT] = {0};
    for (uint32_t i = 0; i < count; i++)
        ends[floor_log2(tasks[i].size | 1)]++;
    for (uint32_t class = CLASS_COUNT - 1; class-- > 0;)
        ends[class] += ends[class + 1];
    Task *sorted = arena_array(arena, count, sizeof *sorted);
    for (uint32_t i = count; i-- > 0;)
        sorted[--ends[floor_log2(tasks[i].size | 1)]] = tasks[i];
    return sorted;
}

bool run_on_functions(Pass *pass, Global *const *functions, uint32_t count, FunctionJob *job, void *state)
{
    ArenaMark start = arena_mark(&pass->manager->arena);
    Batch batch = {pass,  job,
                   state, arena_array(&pass->manager->arena, count, sizeof(Task)),
                   count, arena_array(&pass->manager->arena, count, sizeof(Text)),
                   false};
    uint64_t weight = 0;
    for (uint32_t i = 0; i < count; i++) {
        batch.tasks[i] = task_for(functions[i], i);
        weight += batch.tasks[i].size;
    }
    if (pool_size(pass->manager->pool) > 1)
        batch.tasks = larger_first(batch.tasks, count, &pass->manager->arena);
    parallel_for(pass->manager->pool, count, weight, run_task, &batch);
    for (uint32_t i = 0; i < count; i++)
        sink_write(pass->manager->options->report, batch.reports[i]);
    arena_release(&pass->manager->arena, start);
    return batch.changed;
}

GlobalVec defined_functions(const Module *module, Arena *arena)
{
    GlobalVec functions = {0};
    for_each (global, &module->globals)
        if ((*global)->body)
            vec_push(arena, &functions, *global);
    return functions;
}

/* ---- Groups of function passes ---- */

typedef struct {
    const Step *steps;
    uint32_t count;
} Group;

/* Tombstones and scattered instructions slow every later walk, so past this share a function is compacted. */
static bool is_cluttered(const Function *function)
{
    return function->value_count > 2 * function->inst_count + function->argument_count + 32;
}

typedef enum { UNASKED, HAS_LOOPS, HAS_NO_LOOPS } LoopAnswer;

static bool should_run(const Step *step, Pass *pass, bool has_changed_since, bool last_changed, LoopAnswer *loops)
{
    if (!(step->info->kind & REQUIRED) && has_function_attribute(pass->module, pass->function->global, ATTR_OPTNONE))
        return false;
    const Function *function = pass->function;
    if (step->condition & OR_NEVER_SIMPLIFIED)
        has_changed_since |= !inst_at(function, terminator_of(function, function->entry))->is_settled;
    if ((step->condition & (IF_BRANCHES | IF_LOOPS)) && function->entry == function->last_block)
        return false;
    if (((step->condition & IF_CHANGED) && !has_changed_since) ||
        ((step->condition & IF_LAST_CHANGED) && !last_changed))
        return false;
    if (!(step->condition & IF_LOOPS))
        return true;
    if (*loops == UNASKED)
        *loops = has_rewarding_loop(pass, step->level) ? HAS_LOOPS : HAS_NO_LOOPS;
    return *loops == HAS_LOOPS;
}

static bool run_group_on_function(Pass *pass, void *state)
{
    const Group *group = state;
    WorkerState *worker = (WorkerState *)pass->analyses;
    uint32_t change_count = 0, *count_after_pass = arena_zeroed(pass->scratch, pass_count, sizeof(uint32_t));
    bool last_changed = false;
    LoopAnswer loops = UNASKED;
    for (const Step *step = group->steps; step < group->steps + group->count; step++) {
        uint32_t *count_after = &count_after_pass[step->info - pass_table];
        if (!should_run(step, pass, *count_after != change_count, last_changed, &loops)) {
            last_changed &= (step->condition & IF_LAST_CHANGED) != 0;
            continue;
        }
        bool changed = run_step(pass, step, worker);
        *count_after = change_count += changed;
        last_changed = changed || (step->condition & IF_LAST_CHANGED);
        if (changed && is_cluttered(pass->function))
            compact_function(pass->function, pass->scratch);
    }
    return change_count != 0;
}

static void run_group(Pass *pass, Group group)
{
    bool reads_callees = false;
    for (uint32_t i = 0; i < group.count; i++)
        reads_callees |= (group.steps[i].info->kind & CALL_GRAPH_PASS) != 0;
    GlobalVec functions = defined_functions(pass->module, pass->scratch);
    if (reads_callees)
        run_callees_first(pass, run_group_on_function, &group);
    else
        run_on_functions(pass, functions.items, functions.count, run_group_on_function, &group);
}

/* ---- The whole pipeline ---- */

static void run_module_step(Pass *pass, const Step *step)
{
    run_step(pass, step, &pass->manager->workers[0]);
    sink_write(pass->manager->options->report, buffer_text(pass->report));
}

static uint32_t group_length(const Step *first, const Step *end)
{
    const Step *step = first + 1;
    while (step < end && !(step->info->kind & MODULE_PASS) && !step->starts_group)
        step++;
    return (uint32_t)(step - first);
}

static Pass module_pass(PassManager *manager, Buffer *report)
{
    return (Pass){.module = manager->module,
                  .scratch = &manager->scratch,
                  .results = &manager->lasting,
                  .report = report,
                  .tables = &manager->tables,
                  .manager = manager};
}

static void run_all_steps(void *state)
{
    PassManager *manager = state;
    char *room = arena_zeroed(&manager->arena, pool_size(manager->pool) + 1, sizeof(WorkerState));
    manager->workers = (WorkerState *)(room + -(uintptr_t)room % _Alignof(WorkerState));
    start_instruments(manager);
    for (uint32_t index = 0; index < manager->pipeline->count;) {
        const Step *step = &manager->pipeline->items[index];
        Buffer report = {.arena = &manager->lasting};
        Pass pass = module_pass(manager, &report);
        if (step->info->kind & MODULE_PASS) {
            run_module_step(&pass, step);
            index++;
        } else {
            Group group = {step, group_length(step, manager->pipeline->items + manager->pipeline->count)};
            run_group(&pass, group);
            index += group.count;
        }
        commit_added_globals(manager->module);
        sweep_erased_globals(manager->module);
        pool_release_results(manager->pool);
        arena_reset(&manager->scratch);
        arena_reset(&manager->lasting);
    }
    forget_erased_globals(manager->module, &manager->scratch);
    finish_instruments(manager);
    if (manager->options->finish) {
        Buffer report = {.arena = &manager->lasting};
        Pass pass = module_pass(manager, &report);
        manager->options->finish(manager->options->finish_state, &pass);
    }
}

void run_pipeline(Module *module, const Pipeline *pipeline, const RunOptions *options, ThreadPool *pool)
{
    PassManager manager = {.module = module, .pipeline = pipeline, .options = options, .pool = pool};
    Failure failure;
    bool succeeded = attempt(run_all_steps, &manager, &failure);
    for (uint32_t i = 0; manager.workers && i < pool_size(pool); i++)
        analyses_free(&manager.workers[i].analyses);
    arena_free(&manager.arena);
    arena_free(&manager.scratch);
    arena_free(&manager.lasting);
    arena_free(&manager.tables.arena);
    if (!succeeded)
        fail_with(&failure);
}
