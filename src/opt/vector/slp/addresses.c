/* Sorts the scalars of a seed. A store goes by its address, and any other value by that of a load that it comes from.
 */
#include "analysis/effects.h"
#include "opt/vector/slp/tree.h"

#include <stdlib.h>

enum { MAX_STEPS_TO_LOAD = 6, MAX_FAMILIES_SEARCHED = 8, MAX_REGISTERS_IN_PACK = 2 };

typedef struct {
    Value pointer; /* That of its first member, or NO_VALUE. */
    TypeId type;
    Opcode opcode;
} Family;

typedef Vec(Family) Families;

static Value first_instruction_operand(const Function *function, Value inst)
{
    IdSpan operands = operands_of(function, inst);
    for (uint32_t i = 0; i < operands.count && i < MAX_PACK_OPERANDS; i++)
        if (is_instruction(function, operands.items[i]))
            return operands.items[i];
    return NO_VALUE;
}

static Value telling_pointer(const Function *function, Value value)
{
    for (uint32_t steps = 0; steps < MAX_STEPS_TO_LOAD && is_instruction(function, value); steps++) {
        Opcode opcode = opcode_of(function, value);
        if (opcode == OP_LOAD || opcode == OP_STORE)
            return accessed_pointer(function, value);
        value = first_instruction_operand(function, value);
    }
    return NO_VALUE;
}

static Sorted join_family(Tree *tree, Families *families, Value value)
{
    const Function *function = tree->function;
    Family own = {telling_pointer(function, value), accessed_type(function, value), opcode_of(function, value)};
    Sorted sorted = {.value = value};
    for (uint32_t i = families->count; i-- > 0 && i + MAX_FAMILIES_SEARCHED >= families->count;) {
        const Family *family = &families->items[i];
        if (family->type != own.type || family->opcode != own.opcode)
            continue;
        if (own.pointer && family->pointer
                ? type_of(function, own.pointer) == type_of(function, family->pointer) &&
                      find_distance(&tree->aliases, own.pointer, family->pointer, &sorted.offset)
                : own.pointer == family->pointer) {
            sorted.family = i;
            return sorted;
        }
    }
    vec_push(tree->arena, families, own);
    return (Sorted){.value = value, .family = families->count - 1};
}

static int compare_sorted(const void *first, const void *second)
{
    const Sorted *a = first, *b = second;
    if (a->family != b->family)
        return a->family < b->family ? -1 : 1;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    return a->order < b->order ? -1 : a->order > b->order;
}

Sorted *sort_by_address(Tree *tree, IdSpan scalars)
{
    Families families = {0};
    Sorted *sorted = arena_array(tree->arena, scalars.count, sizeof *sorted);
    bool is_in_order = true;
    for (uint32_t i = 0; i < scalars.count; i++) {
        sorted[i] = join_family(tree, &families, scalars.items[i]);
        sorted[i].order = i;
        is_in_order &= i == 0 || compare_sorted(&sorted[i - 1], &sorted[i]) < 0;
    }
    if (!is_in_order)
        qsort(sorted, scalars.count, sizeof *sorted, compare_sorted);
    return sorted;
}

uint32_t widest_pack(const Tree *tree, TypeId type, uint32_t available)
{
    uint32_t most = MAX_REGISTERS_IN_PACK * tree->costs.unit.bits / lane_bits(&tree->costs, type);
    return 1u << floor_log2(max_unsigned(min_unsigned(min_unsigned(most, available), MAX_PACK_LANES), 1));
}
