/* Runs the checks: declarations and module-level metadata first, then the bodies in parallel. */
#include "ir/verify/verify.h"
#include "ir/verify/checker.h"
#include <stdio.h>

static bool passes(void (*check)(void *), Checker *checker, Violation *violation)
{
    Failure failure;
    checker->inst = NO_VALUE;
    checker->node = NO_METADATA;
    if (attempt(check, checker, &failure))
        return true;
    if (failure.kind != FAILURE_INPUT)
        fail_with(&failure);
    *violation = (Violation){.global = checker->global, .inst = checker->inst, .metadata = checker->node};
    snprintf(violation->message, sizeof violation->message, "%.*s", (int)sizeof violation->message - 1,
             failure.message);
    return false;
}

static void check_declarations(void *checker)
{
    verify_globals(checker);
    verify_named_metadata(checker);
}

static void check_module_debug_info(void *checker)
{
    verify_debug_roots(checker);
    verify_pending_nodes(checker);
}

static void check_body(void *checker)
{
    verify_body(checker);
}

static void check_body_debug_info(void *checker)
{
    verify_debug_uses(checker);
    verify_pending_nodes(checker);
}

bool verify_function(Function *function, Arena *scratch, Violation *error)
{
    ArenaMark start = arena_mark(scratch);
    Checker checker = {.module = function->module,
                       .scratch = scratch,
                       .is_between_passes = true,
                       .global = function->global,
                       .function = function};
    error->message[0] = 0;
    bool is_valid = passes(check_body, &checker, error) && passes(check_body_debug_info, &checker, error);
    arena_release(scratch, start);
    return is_valid;
}

typedef struct {
    Checker model; /* Holds the shared marks. */
    Violation *error, *debug_info_error;
    bool has_found_any;
} Run;

static Checker checker_for_body(const Run *run, const Global *global, Arena *scratch)
{
    Checker checker = run->model;
    checker.scratch = scratch;
    checker.global = global;
    checker.function = global->body;
    return checker;
}

static void screen_body(void *state, uint32_t index, Worker *worker)
{
    Run *run = state;
    const Global *global = run->model.module->globals.items[index];
    if (!global->body || __atomic_load_n(&run->has_found_any, __ATOMIC_RELAXED))
        return;
    Checker checker = checker_for_body(run, global, &worker->scratch);
    Violation found;
    if (!passes(check_body, &checker, &found) ||
        (!run->debug_info_error->message[0] && !passes(check_body_debug_info, &checker, &found)))
        __atomic_store_n(&run->has_found_any, true, __ATOMIC_RELAXED);
}

static Marks new_marks(Arena *arena, const Interner *interner)
{
    uint32_t count = interner_count(interner);
    return (Marks){.dense = arena_zeroed(arena, count, 1), .dense_count = count};
}

/* Returns whether all but the bodies is valid, debug info aside. */
static bool start_run(Run *run, Module *module, Arena *scratch)
{
    run->model = (Checker){.module = module,
                           .scratch = scratch,
                           .constants = new_marks(scratch, &module->constants),
                           .types = new_marks(scratch, &module->types),
                           .signatures = new_marks(scratch, &module->signatures),
                           .attribute_sets = new_marks(scratch, &module->attribute_sets),
                           .nodes = new_marks(scratch, &module->metadata)};
    Checker checker = run->model;
    if (!passes(check_declarations, &checker, run->error))
        return false;
    passes(check_module_debug_info, &checker, run->debug_info_error);
    return true;
}

static void find_first_violations(Run *run, Module *module, Arena *scratch)
{
    start_run(run, module, scratch);
    for_each (global, &module->globals) {
        if (!(*global)->body)
            continue;
        ArenaMark start = arena_mark(scratch);
        Checker checker = checker_for_body(run, *global, scratch);
        if (!passes(check_body, &checker, run->error))
            return;
        if (!run->debug_info_error->message[0])
            passes(check_body_debug_info, &checker, run->debug_info_error);
        arena_release(scratch, start);
    }
}

void verify_module(Module *module, ThreadPool *pool, Arena *scratch, Violation *error, Violation *debug_info_error)
{
    ArenaMark start = arena_mark(scratch);
    *error = *debug_info_error = (Violation){0};
    Run run = {.error = error, .debug_info_error = debug_info_error};
    if (start_run(&run, module, scratch)) {
        uint64_t weight = 0;
        for_each (global, &module->globals)
            weight += (*global)->body ? (*global)->body->inst_count : 0;
        parallel_for(pool, module->globals.count, weight / 8, screen_body, &run);
        /* Which thread meets a shared fault first is chance, so the report comes from a second run, in order. */
        if (run.has_found_any)
            find_first_violations(&run, module, scratch);
    }
    arena_release(scratch, start);
}
