#include "opt/ipo/module_references.h"
#include "ir/internalize.h"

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

References *list_all_references(Pass *pass)
{
    References *by_serial = arena_zeroed(pass->scratch, pass->module->all_globals.count, sizeof *by_serial);
    GlobalVec functions = defined_functions(pass->module, pass->scratch);
    run_on_functions(pass, functions.items, functions.count, store_own_references, by_serial);
    for_each (global, &pass->module->globals)
        if (!(*global)->body)
            by_serial[(*global)->serial] = list_references(pass->module, *global, pass->scratch);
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

/* `known` holds the replacements, and every composite constant that has been looked at. */
static Value replaced(Module *module, Arena *scratch, Map *known, Value value)
{
    if (!is_constant(value))
        return value;
    const Constant *constant = constant_at(module, value);
    if (constant->kind != CONSTANT_GLOBAL && constant->operand_count == 0)
        return value;
    if (map_get(known, value) || constant->kind == CONSTANT_GLOBAL)
        return map_get(known, value) ? map_get(known, value) : value;
    IdSpan operands = span_copy(scratch, constant_operands(constant));
    for_each (part, &operands) {
        prefetch_table(module, operands, (uint64_t)(part - operands.items));
        *(Value *)part = replaced(module, scratch, known, *part);
    }
    map_put(scratch, known, value, constant_with_operands(module, value, operands));
    return map_get(known, value);
}

void replace_globals(Pass *pass, Map *replacements)
{
    Module *module = pass->module;
    for_each (entry, &module->globals) {
        Global *global = *entry;
        Value *fields[] = {&global->initializer, &global->personality, &global->prefix, &global->prologue};
        for (size_t i = 0; i < COUNT_OF(fields); i++)
            *fields[i] = replaced(module, pass->scratch, replacements, *fields[i]);
        Function *function = global->body;
        for (Value inst = 1; function && inst < function->value_count; inst++) {
            IdSpan operands = block_of(function, inst) ? operands_of(function, inst) : NO_IDS;
            for_each (used, &operands) /* Constants have no use counts to keep. */
                *(Value *)used = replaced(module, pass->scratch, replacements, *used);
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
