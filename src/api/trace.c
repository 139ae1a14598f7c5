#include "api/trace.h"
#include "api/context.h"
#include "api/snapshots.h"
#include "codegen/dump.h"
#include "ir/edit.h"
#include "support/clock.h"
#include "support/words.h"
#include "text/writer.h"
#include <stdlib.h>

typedef struct {
    Text name;
    bool is_wanted;
    const Global *global;
    uint64_t hash;        /* Of the text of its last snapshot. */
    uint32_t next_number; /* For a value or block that needs a name. */
} TracedFunction;

struct Trace {
    Module *module;
    hone_tracer tracer;
    Arena arena, scratch;
    Printer *printer; /* Keeps the numbers of metadata and attributes the same from step to step. */
    Vec(TracedFunction) functions;
    Map indices; /* By name, plus one: a pass may put a new function in an old one's place. */
    uint64_t started;
    size_t report_start;
};

/* ---- Names that last. Numbers would shift at every step, and bury the true changes. ---- */

typedef struct {
    Trace *trace;
    TracedFunction *traced;
    Map owners; /* By name: the first value or block that has it. */
} Namer;

static StringId lasting_name(Namer *namer, StringId name, uint32_t owner, const char *prefix)
{
    Trace *trace = namer->trace;
    Text stem = name ? arena_format(&trace->scratch, TEXT_FORMAT ".", TEXT_ARGUMENT(string_text(trace->module, name)))
                     : text_from(prefix);
    while (!name || (map_get(&namer->owners, name) && map_get(&namer->owners, name) != owner))
        name = intern_string(trace->module, arena_format(&trace->scratch, TEXT_FORMAT "%u", TEXT_ARGUMENT(stem),
                                                         namer->traced->next_number++));
    map_put(&trace->scratch, &namer->owners, name, owner);
    return name;
}

static void claim_name(Namer *namer, StringId name, uint32_t owner)
{
    if (name && !map_get(&namer->owners, name))
        map_put(&namer->trace->scratch, &namer->owners, name, owner);
}

static void name_value(Namer *namer, Function *function, Value value)
{
    if (type_of(function, value) != VOID_TYPE && opcode_of(function, value) != OP_AS_METADATA)
        set_name(function, value, lasting_name(namer, name_of(function, value), value, "v"));
}

/* In the input, %7 becomes %v7 or %bb7. Of two that share a name, the older keeps it. */
static void name_all(Trace *trace, TracedFunction *traced, Function *function)
{
    Namer namer = {.trace = trace, .traced = traced};
    for (Value value = 1; value < function->value_count; value++)
        if (opcode_of(function, value) != OP_ERASED)
            claim_name(&namer, name_of(function, value), value);
    for (BlockId block = 1; block < function->block_count; block++)
        if (!block_at(function, block)->is_erased)
            claim_name(&namer, block_at(function, block)->name, function->value_count + block);
    for (uint32_t i = 0; i < function->argument_count; i++)
        name_value(&namer, function, argument_at(i));
    for_each_block (block, function) {
        Block *described = block_at(function, block);
        described->name = lasting_name(&namer, described->name, function->value_count + block, "bb");
        for_each_inst (inst, function, block)
            name_value(&namer, function, inst);
    }
}

/* ---- Snapshots ---- */

/* Leaves out each label's list of predecessors, whose order means nothing. */
static uint64_t hash_lines(Text text)
{
    uint64_t hash = 0;
    while (text.length > 0) {
        Text line = take_until(&text, '\n');
        const char *list = line.length && line.bytes[0] != ' ' ? memmem(line.bytes, line.length, "; preds", 7) : NULL;
        hash = hash_bytes(line.bytes, list ? (size_t)(list - line.bytes) : line.length, hash);
    }
    return hash;
}

/* A step's own word is not taken for whether it changed this function: a module pass speaks for them all. */
static bool set_text_if_changed(Trace *trace, TracedFunction *traced, hone_snapshot *snapshot, Text text)
{
    uint64_t hash = hash_lines(text);
    snapshot->function = traced->name.bytes;
    snapshot->text = hash != traced->hash ? terminated(&trace->scratch, text) : NULL;
    traced->hash = hash;
    return snapshot->text;
}

/* Inferred attributes take effect only once a wave of functions has ended. The next pass must not get the credit. */
static const char between_passes[] = "between passes";

static void deliver(Trace *trace, const hone_snapshot *snapshot)
{
    if (snapshot->text || snapshot->step != between_passes)
        trace->tracer.take(trace->tracer.state, snapshot);
    arena_reset(&trace->scratch);
}

static void take_snapshot(Trace *trace, TracedFunction *traced, Function *function, hone_snapshot snapshot)
{
    name_all(trace, traced, function);
    Buffer out = {.arena = &trace->scratch};
    print_function(printer_like(trace->printer, function, &out, &trace->scratch));
    snapshot.instruction_count = function->inst_count;
    if (set_text_if_changed(trace, traced, &snapshot, buffer_text(&out)))
        describe_blocks(function, trace->printer, &snapshot, &trace->scratch);
    deliver(trace, &snapshot);
}

/* Takes the function's first snapshot if it is new. */
static TracedFunction *find_traced(Trace *trace, Global *function, bool *is_new)
{
    uint32_t *index =
        map_slot(&trace->arena, &trace->indices, key_pair(function->name, function->name ? 0 : function->value));
    if ((*is_new = *index == 0)) {
        Text name = function->name ? global_name(trace->module, function)
                                   : arena_format(&trace->arena, "(unnamed %u)", trace->functions.count);
        bool is_wanted = trace->tracer.wants(trace->tracer.state, name.bytes, function->body->inst_count);
        vec_push(&trace->arena, &trace->functions, (TracedFunction){name, is_wanted, .global = function});
        *index = trace->functions.count;
        if (is_wanted)
            take_snapshot(trace, &vec_last(&trace->functions), function->body,
                          (hone_snapshot){.step = "input", .remarks = ""});
    }
    TracedFunction *traced = &trace->functions.items[*index - 1];
    traced->global = function;
    return traced;
}

static void trace_function(Trace *trace, Global *function, hone_snapshot snapshot)
{
    bool is_new;
    TracedFunction *traced = find_traced(trace, function, &is_new);
    if (traced->is_wanted && !is_new)
        take_snapshot(trace, traced, function->body, snapshot);
}

static void trace_module(Trace *trace, hone_snapshot snapshot)
{
    for_each (global, &trace->module->globals)
        if ((*global)->body)
            trace_function(trace, *global, snapshot);
    trace_deletions(trace);
}

void trace_deletions(Trace *trace)
{
    for_each (traced, &trace->functions) {
        if (!traced->is_wanted || traced->global->body)
            continue;
        traced->is_wanted = false;
        hone_snapshot last = {.function = traced->name.bytes, .step = "deleted", .remarks = "", .text = ""};
        trace->tracer.take(trace->tracer.state, &last);
    }
}

/* ---- Watching the steps ---- */

static void trace_unit(Trace *trace, const Pass *pass, hone_snapshot snapshot)
{
    if (pass->function)
        trace_function(trace, pass->function->global, snapshot);
    else
        trace_module(trace, snapshot);
}

static void before_pass(void *state, Pass *pass)
{
    Trace *trace = state;
    trace_unit(trace, pass, (hone_snapshot){.step = between_passes, .remarks = ""});
    trace->report_start = pass->report->length;
    trace->started = cpu_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
}

static void after_pass(void *state, Pass *pass, bool changed)
{
    Trace *trace = state;
    (void)changed;
    hone_snapshot snapshot = {.nanoseconds = cpu_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - trace->started};
    snapshot.step = pass->name;
    snapshot.remarks = terminated(pass->scratch, text_after(buffer_text(pass->report), trace->report_start));
    snapshot.is_module_step = !pass->function;
    trace_unit(trace, pass, snapshot);
}

PassObserver pass_tracer(Trace *trace)
{
    return (PassObserver){before_pass, after_pass, trace};
}

static void after_step(void *state, const Compilation *compilation, const BackendStep *step, uint64_t nanoseconds)
{
    Trace *trace = state;
    hone_snapshot snapshot = {.step = step->title, .remarks = "", .nanoseconds = nanoseconds};
    if (!has_machine_code(compilation)) {
        trace_function(trace, compilation->function->global, snapshot);
        return;
    }
    TracedFunction *traced = find_traced(trace, compilation->function->global, &(bool){false});
    if (!traced->is_wanted)
        return;
    if (set_text_if_changed(trace, traced, &snapshot, print_machine_code(compilation, &snapshot, &trace->scratch)))
        describe_machine_blocks(compilation, &snapshot, &trace->scratch);
    deliver(trace, &snapshot);
}

StepObserver step_tracer(Trace *trace)
{
    return (StepObserver){after_step, trace};
}

/* ---- Start and end ---- */

typedef struct {
    hone_module *handle;
    const hone_tracer *tracer;
} Starting;

static void start_trace(void *state)
{
    const Starting *request = state;
    if (request->handle->trace)
        fail(FAILURE_USAGE, "the module is traced already");
    Trace *trace = request->handle->trace = heap_resize(NULL, 1, sizeof *trace);
    *trace = (Trace){.module = request->handle->module, .tracer = *request->tracer};
    trace->printer = printer_new(trace->module, NULL, NULL, &trace->arena);
    trace_module(trace, (hone_snapshot){0});
}

hone_status hone_trace(hone_module *module, const hone_tracer *tracer)
{
    return guarded_module(module, NULL, start_trace, &(Starting){module, tracer});
}

void trace_free(Trace *trace)
{
    if (!trace)
        return;
    arena_free(&trace->arena);
    arena_free(&trace->scratch);
    free(trace);
}
