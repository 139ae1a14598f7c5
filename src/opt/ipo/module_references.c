#include "opt/ipo/module_references.h"
#include "ir/internalize.h"
#include "ir/prefetch.h"

References list_own_references(Pass *pass)
{
    if (pass->function->is_edited) /* Now, or the ids in the list would soon be stale. */
        compact_function(pass->function, pass->scratch);
    References found = list_references(pass->module, pass->function->global, pass->scratch);
    found.items = arena_copy(pass->results, found.items, found.count * sizeof *found.items);
    return found;
}

static bool store_own_references(Pass *pass, void *by_serial)
{
    ((References *)by_serial)[pass->function->global->serial] = list_own_references(pass);
    return false;
}

static References list_data_references(Pass *pass, const Global *global)
{
    enum { FEWEST_ROWS_KEPT = 256 };
    if (!global->initializer || global->attachments ||
        constant_at(pass->module, global->initializer)->operand_count < FEWEST_ROWS_KEPT)
        return list_references(pass->module, global, pass->scratch);
    TableReferences *tables = pass->tables;
    uint32_t *place = map_slot(&tables->arena, &tables->places, global->initializer);
    if (!*place) {
        ArenaMark start = arena_mark(pass->scratch);
        References found = list_constant_references(pass->module, global->initializer, pass->scratch);
        found.items = arena_copy(&tables->arena, found.items, found.count * sizeof *found.items);
        found.capacity = found.count;
        arena_release(pass->scratch, start);
        vec_push(&tables->arena, &tables->lists, found);
        *place = tables->lists.count;
    }
    return tables->lists.items[*place - 1];
}

References *list_all_references(Pass *pass)
{
    References *by_serial = arena_zeroed(pass->scratch, pass->module->all_globals.count, sizeof *by_serial);
    GlobalVec functions = defined_functions(pass->module, pass->scratch);
    run_on_functions(pass, functions.items, functions.count, store_own_references, by_serial);
    for_each (global, &pass->module->globals) {
        prefetch_globals(pass->module, &pass->module->globals, global);
        if (!(*global)->body)
            by_serial[(*global)->serial] = list_data_references(pass, *global);
    }
    return by_serial;
}

Mentions *list_all_mentions(Pass *pass)
{
    const Module *module = pass->module;
    const References *references = list_all_references(pass);
    Mentions *mentions = arena_zeroed(pass->scratch, module->all_globals.count, sizeof *mentions);
    for_each (owner, &module->globals)
        for_each (reference, &references[(*owner)->serial])
            mentions[reference->target->serial].count++;
    for (Mentions *list = mentions; list < mentions + module->all_globals.count; list++)
        *list = (Mentions){.items = arena_array(pass->scratch, list->count, sizeof(Mention))};
    for_each (owner, &module->globals) {
        for_each (reference, &references[(*owner)->serial]) {
            Mentions *list = &mentions[reference->target->serial];
            list->items[list->count++] = (Mention){*owner, *reference};
        }
    }
    return mentions;
}

static bool has_musttail_call(const Function *function)
{
    for_each_block (block, function) {
        Value last = previous_inst(function, terminator_of(function, block));
        if (opcode_of(function, last) == OP_BITCAST)
            last = previous_inst(function, last);
        if (opcode_of(function, last) == OP_CALL && inst_at(function, last)->tail_kind == TAIL_MUST)
            return true;
    }
    return false;
}

bool has_only_known_callers(const Global *function, Mentions mentions)
{
    if (!function->body || !has_local_linkage(function))
        return false;
    const Module *module = function->body->module;
    if (has_function_attribute(module, function, ATTR_NAKED) ||
        has_function_attribute(module, function, ATTR_PRESPLITCOROUTINE))
        return false;
    for_each (mention, &mentions) {
        if (!mention->reference.is_call)
            return false;
        const Inst *call = inst_at(mention->owner->body, mention->reference.inst);
        if (call->opcode == OP_CALLBR || call->tail_kind == TAIL_MUST ||
            signature_at(module, call->signature)->calling_convention != function->calling_convention)
            return false;
    }
    for (AttributePlace i = 0; i < (AttributePlace)function->body->argument_count; i++)
        if (list_has(module, function->attributes, i, ATTR_INALLOCA) ||
            list_has(module, function->attributes, i, ATTR_PREALLOCATED))
            return false;
    return !has_musttail_call(function->body);
}

Value *new_constant_table(const Pass *pass)
{
    return arena_zeroed(pass->scratch, interner_count(&pass->module->constants), sizeof(Value));
}

typedef struct {
    Module *module;
    Arena *scratch;
    Value *known; /* The replacements, and the results for composite constants. */
    IdVec parts;
} Replacer;

static Value replaced(Replacer *replacer, Value value)
{
    if (!is_constant(value))
        return value;
    const Constant *constant = constant_at(replacer->module, value);
    if (constant->kind != CONSTANT_GLOBAL && constant->operand_count == 0)
        return value;
    Value *known = constant_entry(replacer->known, value);
    if (*known || constant->kind == CONSTANT_GLOBAL)
        return *known ?: value;
    uint32_t base = replacer->parts.count;
    for (uint32_t i = 0; i < constant->operand_count; i++) {
        prefetch_table(replacer->module, constant_operands(constant), i);
        vec_push(replacer->scratch, &replacer->parts, replaced(replacer, constant->operands[i]));
    }
    replacer->parts.count = base;
    return *known = constant_with_operands(replacer->module, value,
                                           (IdSpan){replacer->parts.items + base, constant->operand_count});
}

void replace_globals(Pass *pass, Value *replacements)
{
    Module *module = pass->module;
    Replacer replacer = {.module = module, .scratch = pass->scratch, .known = replacements};
    for_each (entry, &module->globals) {
        prefetch_globals(module, &module->globals, entry);
        Global *global = *entry;
        Value *fields[] = {&global->initializer, &global->personality, &global->prefix, &global->prologue};
        for (size_t i = 0; i < COUNT_OF(fields); i++)
            *fields[i] = replaced(&replacer, *fields[i]);
        Function *function = global->body;
        for (Value inst = 1; function && inst < function->value_count; inst++) {
            IdSpan operands = block_of(function, inst) ? operands_of(function, inst) : NO_IDS;
            for_each (used, &operands) /* Constants have no use counts to keep. */
                *(Value *)used = replaced(&replacer, *used);
        }
    }
}

BitSet pinned_globals(const Module *module, Arena *arena)
{
    BitSet pinned = bitset_new(arena, module->all_globals.count);
    add_listed_globals(module, TEXT("llvm.used"), &pinned);
    add_listed_globals(module, TEXT("llvm.compiler.used"), &pinned);
    return pinned;
}
