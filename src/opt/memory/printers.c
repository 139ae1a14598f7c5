/* aa-eval and print<memoryssa>, in LLVM's layout. */
#include "analysis/effects.h"
#include "analysis/memory_ssa.h"
#include "opt/pass.h"
#include "text/writer.h"

enum { MAX_WALK = 100, MAX_EVALUATED_POINTERS = 1000 };

/* ---- aa-eval ---- */

typedef struct {
    MemoryLocation location;
    TypeId type;
    Text name;
} Pointer;

typedef struct {
    Pass *pass;
    Printer *printer;
    AliasAnalysis aliases;
    Vec(Pointer) pointers;
    IdVec calls;
    bool prints_each;
    uint64_t alias_counts[MUST_ALIAS + 1], access_counts[ACCESS_READ_WRITE + 1];
} Evaluator;

static const char *const alias_names[] = {"NoAlias", "MayAlias", "PartialAlias", "MustAlias"};
static const char *const access_names[] = {"NoModRef", "Just Ref", "Just Mod", "Both ModRef"};

/* The answers are about pointers, so the tags of any one access are left out. */
static void list_pointers_and_calls(Evaluator *evaluator)
{
    const Function *function = evaluator->pass->function;
    Arena *scratch = evaluator->pass->scratch;
    Buffer names = {.arena = scratch};
    Printer *namer = printer_new(function->module, function, &names, scratch);
    uint32_t limit = work_limit(function->module, MAX_EVALUATED_POINTERS);
    Map seen = {0};
    for_each_block (block, function)
        for_each_inst (inst, function, block) {
            if (is_call(function, inst) && evaluator->calls.count < limit)
                vec_push(scratch, &evaluator->calls, inst);
            if (opcode_of(function, inst) != OP_LOAD && opcode_of(function, inst) != OP_STORE)
                continue;
            Pointer pointer = {.location = accessed_location(function, inst), .type = accessed_type(function, inst)};
            if ((*map_slot(scratch, &seen, key_pair(pointer.location.pointer, pointer.type)))++ ||
                evaluator->pointers.count == limit)
                continue;
            size_t start = names.length;
            print_value(namer, pointer.location.pointer);
            pointer.name = text_after(buffer_text(&names), start);
            pointer.location.tags = 0;
            vec_push(scratch, &evaluator->pointers, pointer);
        }
}

static void print_pointer(Evaluator *evaluator, const Pointer *pointer)
{
    Pass *pass = evaluator->pass;
    print_type(evaluator->printer, pointer->type);
    uint32_t space = type_at(pass->module, type_of(pass->function, pointer->location.pointer))->address_space;
    if (space)
        put_format(pass->report, " addrspace(%u)", space);
    put_format(pass->report, "* " TEXT_FORMAT, TEXT_ARGUMENT(pointer->name));
}

static void evaluate_pair(Evaluator *evaluator, const Pointer *a, const Pointer *b)
{
    AliasResult result = alias(&evaluator->aliases, a->location, b->location);
    evaluator->alias_counts[result]++;
    if (!evaluator->prints_each)
        return;
    if (text_compare(b->name, a->name) < 0)
        SWAP(a, b);
    put_format(evaluator->pass->report, "  %s:\t", alias_names[result]);
    print_pointer(evaluator, a);
    put_string(evaluator->pass->report, ", ");
    print_pointer(evaluator, b);
    put_char(evaluator->pass->report, '\n');
}

static void evaluate_call(Evaluator *evaluator, Value call, const Pointer *pointer)
{
    Access access = access_to_location(&evaluator->aliases, call, pointer->location);
    evaluator->access_counts[access]++;
    if (!evaluator->prints_each)
        return;
    put_format(evaluator->pass->report, "  %s:  Ptr: ", access_names[access]);
    print_pointer(evaluator, pointer);
    put_string(evaluator->pass->report, "\t<->  ");
    print_instruction(evaluator->printer, call);
    put_char(evaluator->pass->report, '\n');
}

static void print_counts(Buffer *report, const char *const names[4], const uint64_t counts[4])
{
    for (uint32_t i = 0; i < 4; i++)
        put_format(report, "%s%llu %s", i ? ", " : "  ", (unsigned long long)counts[i], names[i]);
    put_char(report, '\n');
}

bool run_alias_evaluator(Pass *pass)
{
    Evaluator evaluator = {
        .pass = pass,
        .printer = printer_new(pass->module, pass->function, pass->report, pass->scratch),
        .aliases = start_alias_analysis(pass->function, pass->scratch, pass->analyses),
        .prints_each = pass_setting(pass, "print-all-alias-modref-info", 0),
    };
    list_pointers_and_calls(&evaluator);
    put_format(pass->report, "Function: " TEXT_FORMAT ": %u pointers, %u call sites\n",
               TEXT_ARGUMENT(global_name(pass->module, pass->function->global)), evaluator.pointers.count,
               evaluator.calls.count);
    for_each (later, &evaluator.pointers)
        for (const Pointer *earlier = evaluator.pointers.items; earlier != later; earlier++)
            evaluate_pair(&evaluator, later, earlier);
    for_each (call, &evaluator.calls)
        for_each (pointer, &evaluator.pointers)
            evaluate_call(&evaluator, *call, pointer);
    print_counts(pass->report, alias_names, evaluator.alias_counts);
    print_counts(pass->report, access_names, evaluator.access_counts);
    return false;
}

/* ---- print<memoryssa> ---- */

static void print_state(Buffer *report, StateId state)
{
    if (state <= STATE_ON_ENTRY)
        put_string(report, "liveOnEntry");
    else
        put_unsigned(report, state - STATE_ON_ENTRY);
}

static void print_merge(Pass *pass, Printer *printer, const MemorySsa *memory, BlockId block)
{
    StateId state = state_before(memory, block_at(pass->function, block)->first);
    if (memory->states.items[state].block != block)
        return;
    put_string(pass->report, "; ");
    print_state(pass->report, state);
    put_string(pass->report, " = MemoryPhi(");
    IdSpan predecessors = predecessors_of(pass->function, block);
    for_each (from, &predecessors) {
        put_string(pass->report, from == predecessors.items ? "{" : ",{");
        print_block_name(printer, *from);
        put_char(pass->report, ',');
        print_state(pass->report, memory->at_end[*from]);
        put_char(pass->report, '}');
    }
    put_string(pass->report, ")\n");
}

/* A read is shown with the nearest write that may change what it sees. */
static void print_access(Pass *pass, MemorySsa *memory, Value inst)
{
    StateId state = state_before(memory, inst);
    if (!state || !memory_access(pass->function, inst))
        return;
    put_string(pass->report, "; ");
    if (state != state_after(memory, inst)) {
        print_state(pass->report, state_after(memory, inst));
        put_string(pass->report, " = MemoryDef(");
    } else {
        Reading reading = {.location = accessed_location(pass->function, inst),
                           .call = is_call(pass->function, inst) ? inst : NO_VALUE};
        state = find_clobber(memory, reading, state, STATE_ON_ENTRY);
        put_string(pass->report, "MemoryUse(");
    }
    print_state(pass->report, state);
    put_string(pass->report, ")\n");
}

bool run_print_memory_ssa(Pass *pass)
{
    Function *function = pass->function;
    Printer *printer = printer_new(pass->module, function, pass->report, pass->scratch);
    AliasAnalysis aliases = start_alias_analysis(function, pass->scratch, pass->analyses);
    MemorySsa memory = compute_memory_ssa(&aliases, get_dominators(pass->analyses), MAX_WALK);
    put_format(pass->report, "MemorySSA for function: " TEXT_FORMAT "\n",
               TEXT_ARGUMENT(global_name(pass->module, function->global)));
    for_each_block (block, function) {
        print_block_name(printer, block);
        put_string(pass->report, ":\n");
        print_merge(pass, printer, &memory, block);
        for_each_inst (inst, function, block) {
            print_access(pass, &memory, inst);
            put_string(pass->report, "  ");
            print_instruction(printer, inst);
            put_char(pass->report, '\n');
        }
    }
    return false;
}
