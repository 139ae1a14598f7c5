#include "ir/prefetch.h"

enum { MOST_FETCHED = 16 * PREFETCH_BATCH };

static void prefetch_global(const Global *global)
{
    __builtin_prefetch(global);
    __builtin_prefetch(&global->body);
}

/* Breadth first, so that each loop's misses overlap. Lists them in `queue`, and returns their count. */
static uint32_t fetch_parts(const Module *module, IdSpan values, Value queue[MOST_FETCHED])
{
    enum { MOST_OPERANDS = 16 };
    uint32_t count = 0;
    for_each (value, &values)
        if (is_constant(*value))
            queue[count++] = *value;
    for (uint32_t first = 0, end = count; first < end; first = end, end = count) {
        for (uint32_t i = first; i < end; i++)
            __builtin_prefetch(constant_at(module, queue[i]));
        for (uint32_t i = first; i < end; i++) {
            const Constant *constant = constant_at(module, queue[i]);
            if (constant->kind == CONSTANT_GLOBAL)
                prefetch_global(constant->global);
            for (uint32_t k = 0; k < constant->operand_count && k < MOST_OPERANDS && count < MOST_FETCHED; k++)
                if (is_constant(constant->operands[k]))
                    queue[count++] = constant->operands[k];
        }
    }
    count_as_effect();
    return count;
}

void prefetch_constants(const Module *module, IdSpan values)
{
    Value parts[MOST_FETCHED];
    fetch_parts(module, values, parts);
}

void prefetch_constants_and_names(const Module *module, IdSpan values)
{
    Value parts[MOST_FETCHED];
    StringId names[MOST_FETCHED];
    uint32_t count = fetch_parts(module, values, parts), name_count = 0;
    for (uint32_t i = 0; i < count; i++)
        if (as_global(module, parts[i]))
            names[name_count++] = as_global(module, parts[i])->name;
    for (uint32_t i = 0; i < name_count; i++)
        __builtin_prefetch(string_text(module, names[i]).bytes);
}

void prefetch_global_batch(const Module *module, Global *const *globals)
{
    Value values[2 * PREFETCH_BATCH];
    for (uint32_t i = 0; i < PREFETCH_BATCH; i++) {
        values[i] = globals[i]->value;
        values[PREFETCH_BATCH + i] = globals[i]->initializer;
    }
    prefetch_constants(module, (IdSpan){values, COUNT_OF(values)});
}

IdSpan prefetch_operand_batch(const Function *function, Value inst, Value operands[2 * PREFETCH_BATCH])
{
    enum { MOST_OF_EACH = 4 };
    uint32_t count = 0;
    Value end = (Value)min_unsigned(inst + PREFETCH_BATCH, function->value_count);
    for (Value ahead = inst + PREFETCH_BATCH / 2; ahead < end; ahead++) {
        IdSpan used = block_of(function, ahead) ? operands_of(function, ahead) : NO_IDS;
        for (uint32_t i = 0; i < used.count && i < MOST_OF_EACH; i++)
            operands[count++] = used.items[i];
    }
    for (uint32_t i = 0; i < count; i++)
        __builtin_prefetch(is_constant(operands[i]) ? (const void *)constant_at(function->module, operands[i])
                                                    : function->insts + operands[i]);
    return (IdSpan){operands, count};
}
