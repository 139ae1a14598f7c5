/* Takes erased globals out of the places that name a global without keeping it alive. */
#include "ir/function.h"

/* Remembers its answers, so that constants that share parts are walked once. */
static bool names_erased_global(const Module *module, Arena *scratch, Map *answers, Value value)
{
    enum { UNASKED, NO, YES };
    if (!is_constant(value))
        return false;
    const Constant *constant = constant_at(module, value);
    if (constant->operand_count == 0)
        return constant->kind == CONSTANT_GLOBAL && constant->global->is_erased;
    if (map_get(answers, value) == UNASKED) {
        bool found = false;
        for (uint32_t i = 0; i < constant->operand_count && !found; i++)
            found = names_erased_global(module, scratch, answers, constant->operands[i]);
        map_put(scratch, answers, value, found ? YES : NO);
    }
    return map_get(answers, value) == YES;
}

static void forget_in_metadata(Module *module, Arena *scratch, Map *answers)
{
    uint32_t count = interner_count(&module->metadata);
    Map stale = {0};
    for (MetadataId id = 1; id < count; id++)
        if (names_erased_global(module, scratch, answers, metadata_value(module, id)))
            map_put(scratch, &stale, id, true);
    for (MetadataId node = 1; stale.count > 0 && node < count; node++) {
        IdSpan operands = node_operands(metadata_at(module, node));
        for (uint32_t i = 0; i < operands.count; i++)
            if (operands.items[i] && map_get(&stale, operands.items[i]))
                set_node_operand(module, node, i, NO_METADATA);
    }
}

static void forget_value(Function *function, Arena *scratch, Map *answers, Value *value)
{
    if (names_erased_global(function->module, scratch, answers, *value))
        *value = poison_constant(function->module, type_of(function, *value));
}

void forget_erased_globals(Module *module, Arena *scratch)
{
    if (module->globals.count == module->all_globals.count)
        return;
    ArenaMark start = arena_mark(scratch);
    Map answers = {0};
    forget_in_metadata(module, scratch, &answers);
    for_each (global, &module->globals) {
        Function *function = (*global)->body;
        for (uint32_t i = 0; function && i < function->record_value_count; i++)
            forget_value(function, scratch, &answers, &function->record_values[i]);
        for (RecordId record = 1; function && record < function->record_count; record++)
            forget_value(function, scratch, &answers, &function->records[record].address);
    }
    arena_release(scratch, start);
}
