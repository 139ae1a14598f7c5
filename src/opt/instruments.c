/* What happens around each run of a pass: bisecting, timing, dumps, verification and remarks. */
#include "ir/debug_schema.h"
#include "ir/verify/verify.h"
#include "opt/manager_state.h"
#include "support/clock.h"
#include "text/writer.h"
#include <regex.h>
#include <stdarg.h>
#include <stdio.h>

/* ---- Verification ---- */

static _Noreturn void fail_invalid(Pass *pass, const Violation *violation)
{
    Buffer message = {.arena = pass->scratch};
    put_format(&message, "invalid IR after %s", pass->name);
    if (violation->global)
        put_format(&message, " in @" TEXT_FORMAT, TEXT_ARGUMENT(global_name(pass->module, violation->global)));
    put_format(&message, ": %s", violation->message);
    if (violation->inst && violation->global && violation->global->body) {
        put_string(&message, "\n  ");
        print_instruction(printer_new(pass->module, violation->global->body, &message, pass->scratch), violation->inst);
    }
    fail(FAILURE_INTERNAL, TEXT_FORMAT, TEXT_ARGUMENT(buffer_text(&message)));
}

bool run_verify(Pass *pass)
{
    Violation error = {0}, debug_info_error = {0};
    if (pass->function)
        verify_function(pass->function, pass->scratch, &error);
    else
        verify_module(pass->module, pass->manager->pool, pass->scratch, &error, &debug_info_error);
    if (error.message[0] || debug_info_error.message[0])
        fail_invalid(pass, error.message[0] ? &error : &debug_info_error);
    return false;
}

/* ---- One step ---- */

static Text unit_name(const Pass *pass)
{
    return pass->function ? global_name(pass->module, pass->function->global) : TEXT("[module]");
}

static bool passes_bisection(const Pass *pass)
{
    uint64_t number = ++pass->manager->bisect_count;
    bool runs = number <= pass->manager->options->bisect_limit;
    put_format(pass->report, "BISECT: %srunning pass (%lu) %s on " TEXT_FORMAT "\n", runs ? "" : "NOT ", number,
               pass->name, TEXT_ARGUMENT(unit_name(pass)));
    return runs;
}

static uint64_t time_of(const Pass *pass)
{
    return cpu_nanoseconds(pass->function ? CLOCK_THREAD_CPUTIME_ID : CLOCK_PROCESS_CPUTIME_ID);
}

static void dump(Pass *pass)
{
    put_format(pass->report, "; *** IR Dump After %s on " TEXT_FORMAT " ***\n", pass->name,
               TEXT_ARGUMENT(unit_name(pass)));
    if (pass->function)
        print_function(printer_new(pass->module, pass->function, pass->report, pass->scratch));
    else
        write_text(pass->module, buffer_sink(pass->report), pass->manager->pool, pass->scratch);
}

/* Leaves the module as the next pass, a writer or the verifier expects it. */
static void tidy_module(Pass *pass)
{
    const RunOptions *options = pass->manager->options;
    commit_added_globals(pass->module);
    sweep_erased_globals(pass->module);
    for_each (global, &pass->module->globals)
        if ((*global)->body && (*global)->body->is_edited)
            compact_function((*global)->body, pass->scratch);
    if (options->verify_each || options->print_after_all || options->print_changed)
        forget_erased_globals(pass->module, pass->scratch);
}

bool run_step(Pass *pass, const Step *step, WorkerState *worker)
{
    const RunOptions *options = pass->manager->options;
    pass->name = step->info->name;
    pass->settings = &step->settings;
    pass->level = step->level;
    pass->is_in_standard_pipeline = step->is_standard;
    pass->wanted_remarks = pass->manager->remark_kinds[step->info - pass_table];
    if (options->is_bisecting && !(step->info->kind & REQUIRED) && !passes_bisection(pass))
        return false;
    if (options->observer.before)
        options->observer.before(options->observer.state, pass);

    ArenaMark start = arena_mark(pass->scratch);
    uint64_t started = options->time_passes ? time_of(pass) : 0;
    bool changed = step->info->run(pass);
    if (!pass->function)
        tidy_module(pass);
    if (options->time_passes)
        worker->nanoseconds[step->info - pass_table] += time_of(pass) - started;
    arena_release(pass->scratch, start);

    if (options->print_after_all || (options->print_changed && changed))
        dump(pass);
    if (options->verify_each)
        run_verify(pass);
    if (options->observer.after)
        options->observer.after(options->observer.state, pass, changed);
    arena_release(pass->scratch, start);
    return changed;
}

/* ---- Remarks ---- */

static void select_remarks(PassManager *manager, RemarkKind kind, const char *pattern)
{
    regex_t compiled;
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB) != 0)
        fail(FAILURE_USAGE, "'%s' is not a regular expression", pattern);
    for (uint32_t i = 0; i < pass_count; i++)
        if (regexec(&compiled, pass_table[i].name, 0, NULL, 0) == 0)
            manager->remark_kinds[i] |= 1 << kind;
    regfree(&compiled);
}

void put_source_position(const Module *module, MetadataId location, Buffer *out)
{
    MetadataId file = metadata_operand(module, metadata_operand(module, location, LOCATION_SCOPE), DI_SCOPE_FILE);
    Text name = file ? metadata_text(module, metadata_operand(module, file, DI_FILE_NAME)) : TEXT("<unknown>");
    put_format(out, TEXT_FORMAT ":%lu:%lu: ", TEXT_ARGUMENT(name), metadata_number(module, location, LOCATION_LINE),
               metadata_number(module, location, LOCATION_COLUMN));
}

void remark(const Pass *pass, RemarkKind kind, Value inst, const char *format, ...)
{
    if (!wants_remarks(pass, kind))
        return;
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    put_string(pass->report, "remark: ");
    put_source_position(pass->module, inst ? location_of(pass->function, inst) : NO_METADATA, pass->report);
    put_format(pass->report, "%s\n", message);
}

/* ---- Start and end ---- */

void start_instruments(PassManager *manager)
{
    manager->remark_kinds = arena_zeroed(&manager->arena, pass_count, sizeof *manager->remark_kinds);
    for (RemarkKind kind = REMARK_DONE; kind <= REMARK_MISSED; kind++)
        if (manager->options->remark_patterns[kind])
            select_remarks(manager, kind, manager->options->remark_patterns[kind]);
    for (uint32_t i = 0; manager->options->time_passes && i < pool_size(manager->pool); i++)
        manager->workers[i].nanoseconds = arena_zeroed(&manager->arena, pass_count, sizeof(uint64_t));
}

void finish_instruments(PassManager *manager)
{
    if (!manager->options->time_passes)
        return;
    uint64_t *times = arena_zeroed(&manager->arena, pass_count, sizeof *times), total = 0;
    for (uint32_t pass = 0; pass < pass_count; pass++) {
        for (uint32_t i = 0; i < pool_size(manager->pool); i++)
            times[pass] += manager->workers[i].nanoseconds[pass];
        total += times[pass];
    }
    Buffer table = {.arena = &manager->arena};
    put_string(&table, "  CPU time    share  pass\n");
    for (;;) {
        uint32_t slowest = 0;
        for (uint32_t pass = 1; pass < pass_count; pass++)
            slowest = times[pass] > times[slowest] ? pass : slowest;
        if (times[slowest] == 0)
            break;
        put_format(&table, "%9.3f ms %5.1f%%  %s\n", (double)times[slowest] / 1e6,
                   100 * (double)times[slowest] / (double)total, pass_table[slowest].name);
        times[slowest] = 0;
    }
    put_format(&table, "%9.3f ms 100.0%%  total\n", (double)total / 1e6);
    sink_write(manager->options->report, buffer_text(&table));
}
