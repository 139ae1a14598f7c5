#include "api/trace.h"
#include "ir/edit.h"
#include "support/clock.h"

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

static const char *terminated(Arena *arena, Text text)
{
    return arena_format(arena, TEXT_FORMAT, TEXT_ARGUMENT(text)).bytes;
}

/* Every block has a label by now, and no other line of a body starts in the first column. */
static void find_labels(hone_block *blocks, uint32_t block_count, const char *text)
{
    bool is_in_body = false;
    for (uint32_t line = 0, count = 0; count < block_count; line++, text = strchr(text, '\n') + 1) {
        if (is_in_body && *text != ' ' && *text != '\n')
            blocks[count++].first_line = line;
        is_in_body |= *text != ';';
    }
}

static void describe_blocks(Trace *trace, const Function *function, Printer *printer, Buffer *out,
                            hone_snapshot *snapshot)
{
    Arena *arena = &trace->scratch;
    DominatorTree dominators = compute_dominators(function, arena), posts = compute_post_dominators(function, arena);
    LoopForest forest = compute_loops(function, &dominators, arena);
    uint32_t *indices = arena_array(arena, function->block_count, sizeof *indices);
    indices[NO_BLOCK] = HONE_NO_BLOCK;
    for_each_block (block, function)
        indices[block] = snapshot->block_count++;
    hone_block *blocks = arena_array(arena, snapshot->block_count, sizeof *blocks);
    for_each_block (block, function) {
        IdSpan targets = successors_of(function, block);
        uint32_t *successors = arena_array(arena, targets.count, sizeof *successors);
        for (uint32_t i = 0; i < targets.count; i++)
            successors[i] = indices[targets.items[i]];
        LoopId loop = loop_of(&forest, block);
        out->length = 0;
        print_block_name(printer, block);
        blocks[indices[block]] = (hone_block){
            .name = terminated(arena, buffer_text(out)),
            .successors = successors,
            .successor_count = targets.count,
            .dominator = indices[is_reachable(&dominators, block) ? immediate_dominator(&dominators, block) : NO_BLOCK],
            .post_dominator = indices[is_reachable(&posts, block) ? immediate_dominator(&posts, block) : NO_BLOCK],
            .loop_header = indices[loop ? forest.loops[loop].header : NO_BLOCK],
            .loop_depth = loop ? forest.loops[loop].depth : 0,
        };
    }
    find_labels(blocks, snapshot->block_count, snapshot->text);
    snapshot->blocks = blocks;
}

/* A pass's own word is not taken for whether it changed this function: a module pass speaks for them all. */
static void take_snapshot(Trace *trace, TracedFunction *traced, Function *function, hone_snapshot snapshot)
{
    name_all(trace, traced, function);
    Buffer out = {.arena = &trace->scratch};
    Printer *printer = printer_like(trace->printer, function, &out, &trace->scratch);
    print_function(printer);
    uint64_t hash = hash_bytes(out.bytes, out.length, 0);
    snapshot.function = traced->name.bytes;
    snapshot.instruction_count = function->inst_count;
    if (hash != traced->hash) {
        snapshot.text = terminated(&trace->scratch, buffer_text(&out));
        describe_blocks(trace, function, printer, &out, &snapshot);
    }
    traced->hash = hash;
    trace->tracer->take(trace->tracer->state, &snapshot);
    arena_reset(&trace->scratch);
}

/* Takes the function's first snapshot if it is new. */
static TracedFunction *find_traced(Trace *trace, Global *function, bool *is_new)
{
    uint32_t *index =
        map_slot(&trace->arena, &trace->indices, key_pair(function->name, function->name ? 0 : function->value));
    if ((*is_new = *index == 0)) {
        Text name = function->name ? global_name(trace->module, function)
                                   : arena_format(&trace->arena, "(unnamed %u)", trace->functions.count);
        bool is_wanted = trace->tracer->wants(trace->tracer->state, name.bytes, function->body->inst_count);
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
        trace->tracer->take(trace->tracer->state, &last);
    }
}

/* ---- Watching the passes ---- */

static void before_pass(void *state, Pass *pass)
{
    Trace *trace = state;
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
    if (pass->function)
        trace_function(trace, pass->function->global, snapshot);
    else
        trace_module(trace, snapshot);
}

PassObserver start_trace(Trace *trace, Module *module, const hone_tracer *tracer)
{
    *trace = (Trace){.module = module, .tracer = tracer};
    trace->printer = printer_new(module, NULL, NULL, &trace->arena);
    trace_module(trace, (hone_snapshot){0});
    return (PassObserver){before_pass, after_pass, trace};
}

void trace_free(Trace *trace)
{
    arena_free(&trace->arena);
    arena_free(&trace->scratch);
}
