/* A definition's range is kept once found. One that is met again while it is being worked out, or too deep down,
 * counts as anything, which ends cycles and bounds the stack. */
#include "analysis/value_ranges.h"
#include "analysis/known_bits.h"
#include "analysis/pointers.h"

enum {
    DEEPEST = 12,
    MOST_REDONE = 1,
    WIDEST_PHI = 64,
    WIDEST_JOIN = 4,
    MOST_EDGES_SEARCHED = 12,
    MOST_STEPS_TO_JOIN = 3,
    MOST_POINTER_USES = 16,
};

static Range source_range_at(RangeSource *source, Value value, Value user)
{
    return range_at((ValueRanges *)source, value, user);
}

ValueRanges start_value_ranges(Function *function, const DominatorTree *dominators, Arena *arena)
{
    ValueRanges ranges = {.source = {function, source_range_at, false},
                          .guards = index_guards(function, dominators, arena),
                          .arena = arena,
                          .most_depth = work_limit(function->module, DEEPEST)};
    vec_cover(arena, &ranges.definitions, function->value_count);
    return ranges;
}

static Range anything(const Function *function, Value value)
{
    return range_full(ranged_width(function->module, type_of(function, value)));
}

static Range edge_range(ValueRanges *ranges, Value value, BlockId from, BlockId to)
{
    Range range = range_at(ranges, value, terminator_of(ranges->source.function, from));
    return is_constant(value) ? range : range_intersection(range, range_from_edge(&ranges->source, value, from, to));
}

/* A counter that only steps one way without wrapping stays on that side of its start. */
static Range range_of_counter(ValueRanges *ranges, Value phi)
{
    const Function *function = ranges->source.function;
    Range range = anything(function, phi);
    for (uint32_t back = 0; back < 2 && inst_at(function, phi)->operand_count == 2; back++) {
        Value next = operand(function, phi, back);
        int64_t step;
        if (opcode_of(function, next) != OP_ADD || operand(function, next, 0) != phi ||
            !match_signed_int(function->module, operand(function, next, 1), &step))
            continue;
        Range start = edge_range(ranges, operand(function, phi, !back), phi_blocks(function, phi).items[!back],
                                 block_of(function, phi));
        if (inst_at(function, next)->flags & FLAG_NSW)
            range = range_allowed_by(step < 0 ? ICMP_SLE : ICMP_SGE, start);
        if (inst_at(function, next)->flags & FLAG_NUW)
            range = range_intersection(range, range_allowed_by(ICMP_UGE, start));
    }
    return range;
}

static Range range_of_phi(ValueRanges *ranges, Value phi)
{
    const Function *function = ranges->source.function;
    Range bound = ranges->definitions.items[phi] =
        range_intersection(ranges->definitions.items[phi], range_of_counter(ranges, phi));
    Range range = range_empty(bound.width);
    uint32_t count = inst_at(function, phi)->operand_count;
    if (count > work_limit(function->module, WIDEST_PHI))
        return bound;
    for (uint32_t i = 0; i < count && !range_is_full(range); i++)
        if (operand(function, phi, i) != phi)
            range = range_union(range, edge_range(ranges, operand(function, phi, i), phi_blocks(function, phi).items[i],
                                                  block_of(function, phi)));
    return range_intersection(range, bound);
}

Range update_range(ValueRanges *ranges, Value inst)
{
    const Function *function = ranges->source.function;
    vec_cover(ranges->arena, &ranges->definitions, inst + 1);
    if (!ranges->definitions.items[inst].width)
        ranges->definitions.items[inst] = anything(function, inst);
    ranges->depth++;
    Range range =
        opcode_of(function, inst) == OP_PHI ? range_of_phi(ranges, inst) : range_of_instruction(&ranges->source, inst);
    ranges->depth--;
    return ranges->definitions.items[inst] = range;
}

static Range defined_range(ValueRanges *ranges, Value value)
{
    const Function *function = ranges->source.function;
    if (value < ranges->definitions.count && ranges->definitions.items[value].width)
        return ranges->definitions.items[value];
    if (is_constant(value))
        return inherent_range(function, value);
    if (is_argument(function, value))
        return ranges->definitions.items[value] = inherent_range(function, value);
    return ranges->depth < ranges->most_depth ? update_range(ranges, value) : anything(function, value);
}

static Range apply_guards(ValueRanges *ranges, Range range, Value value, Value user)
{
    if (!has_guards(&ranges->guards, value) || ranges->depth >= DEEPEST)
        return range;
    GuardList list;
    find_guards(&ranges->guards, value, user, &list);
    /* From the outermost, so that `x != 0` below `x < 9` trims an end of the range. */
    for (uint32_t i = list.count; i-- > 0;) {
        Guard *guard = list.items[i];
        if (!guard->has_range) {
            guard->has_range = true;
            guard->range = range_full(range.width);
            ranges->depth++;
            guard->range = range_from_guard(&ranges->source, guard, value);
            ranges->depth--;
        }
        range = range_intersection(range, guard->range);
    }
    return range;
}

Range range_at(ValueRanges *ranges, Value value, Value user)
{
    return apply_guards(ranges, defined_range(ranges, value), value, user);
}

/* ---- Sharper answers ---- */

/* A place later than an instruction, where more may be known of its operands: at `user`, or on its edge to `to`. */
typedef struct {
    RangeSource source;
    ValueRanges *ranges;
    Value user;
    BlockId to;
    uint32_t depth;
} Hindsight;

static Range narrow_on_the_way(Hindsight *hindsight, Range range, Value value)
{
    ValueRanges *ranges = hindsight->ranges;
    range = apply_guards(ranges, range, value, hindsight->user);
    if (!hindsight->to || is_constant(value))
        return range;
    return range_intersection(
        range,
        range_from_edge(&ranges->source, value, block_of(ranges->source.function, hindsight->user), hindsight->to));
}

static Range range_in_hindsight(RangeSource *source, Value value, Value user)
{
    Hindsight *hindsight = (Hindsight *)source;
    const Function *function = source->function;
    Range range = narrow_on_the_way(hindsight, defined_range(hindsight->ranges, value), value);
    Opcode opcode = opcode_of(function, value);
    (void)user;
    /* What a branch has tested is not poison, so freezing it changed nothing. */
    if (opcode == OP_FREEZE && !is_vector_type(function->module, type_of(function, value)))
        return range_intersection(range,
                                  narrow_on_the_way(hindsight, range_full(range.width), operand(function, value, 0)));
    if (hindsight->depth == 0 || range_span(range) == 0 || (opcode != OP_SELECT && !follows_operands(function, value)))
        return range;
    hindsight->depth--;
    range = range_intersection(range, range_of_instruction(source, value));
    hindsight->depth++;
    return range;
}

Range range_for_folding(ValueRanges *ranges, Value value, Value user, BlockId to)
{
    Hindsight hindsight = {{ranges->source.function, range_in_hindsight, true}, ranges, user, to, MOST_REDONE};
    return range_in_hindsight(&hindsight.source, value, user);
}

static bool rules_out_null(const Function *function, Use use)
{
    Value user = user_of(function, use);
    const Inst *inst = inst_at(function, user);
    uint32_t index = operand_index(function, use);
    if (inst->opcode == OP_LOAD || inst->opcode == OP_STORE)
        return index == (inst->opcode == OP_STORE) && !(inst->flags & FLAG_VOLATILE);
    if (inst->opcode != OP_CALL || index >= call_arguments(function, user).count)
        return inst->opcode == OP_CALL && index == inst->operand_count - 1;
    Intrinsic intrinsic = intrinsic_of(function, user);
    uint64_t length;
    if (intrinsic == INTRINSIC_MEMCPY || intrinsic == INTRINSIC_MEMMOVE || intrinsic == INTRINSIC_MEMSET)
        return match_int(function->module, operand(function, user, 2), &length) && length &&
               operand(function, user, 3) == FALSE_VALUE;
    AttributePlace place = (AttributePlace)index;
    return call_has(function, user, place, ATTR_DEREFERENCEABLE) ||
           (call_has(function, user, place, ATTR_NONNULL) && call_has(function, user, place, ATTR_NOUNDEF));
}

/* Through inbounds offsets too: one from null is null or poison. */
static bool is_accessed_before(ValueRanges *ranges, Value pointer, Value user, uint32_t *steps)
{
    Function *function = ranges->guards.function;
    BlockId block = block_of(function, user);
    for_each_use (use, function, pointer) {
        Value access = user_of(function, use);
        if (*steps == 0)
            return false;
        --*steps;
        if (block_of(function, access) == block
                ? access == user || !comes_before(function, access, user)
                : !dominates(ranges->guards.dominators, block_of(function, access), block))
            continue;
        if (opcode_of(function, access) == OP_GEP
                ? (inst_at(function, access)->flags & FLAG_INBOUNDS) && is_accessed_before(ranges, access, user, steps)
                : rules_out_null(function, use))
            return true;
    }
    return false;
}

static Range search_edge(ValueRanges *ranges, Value value, BlockId from, BlockId to, uint32_t *edges_left);

static Range search_joins(ValueRanges *ranges, Value value, Value user, uint32_t *edges_left)
{
    const Function *function = ranges->source.function;
    const DominatorTree *dominators = ranges->guards.dominators;
    Range range = range_at(ranges, value, user);
    if (is_constant(value) || range_span(range) == 0 || use_count(function, value) < 2)
        return range;
    TypeId type = type_of(function, value);
    uint32_t steps = work_limit(function->module, MOST_POINTER_USES);
    if (is_pointer_type(function->module, type) && !null_is_valid(function, type) &&
        is_accessed_before(ranges, value, user, &steps))
        return range_single(1, 1);

    BlockId block = block_of(function, user);
    for (steps = MOST_STEPS_TO_JOIN; steps > 0 && block && block != block_of(function, value); steps--) {
        IdSpan predecessors = predecessors_of(function, block);
        /* A block that is newer than the index has no guards of its own. */
        if (predecessors.count == 1 && is_reachable(dominators, block) &&
            is_reachable(dominators, predecessors.items[0])) {
            block = predecessors.items[0];
            continue;
        }
        if (predecessors.count == 0 || predecessors.count > WIDEST_JOIN || predecessors.count > *edges_left)
            break;
        *edges_left -= predecessors.count;
        Range joined = range_empty(range.width);
        for (uint32_t i = 0; i < predecessors.count && !range_includes(joined, range); i++)
            joined = range_union(joined, search_edge(ranges, value, predecessors.items[i], block, edges_left));
        return range_intersection(range, joined);
    }
    return range;
}

static Range search_edge(ValueRanges *ranges, Value value, BlockId from, BlockId to, uint32_t *edges_left)
{
    if (is_constant(value))
        return defined_range(ranges, value);
    Range range = range_from_edge(&ranges->source, value, from, to);
    if (range_span(range) == 0)
        return range;
    return range_intersection(search_joins(ranges, value, terminator_of(ranges->source.function, from), edges_left),
                              range);
}

Range sharp_range_at(ValueRanges *ranges, Value value, Value user)
{
    uint32_t edges_left = work_limit(ranges->source.function->module, MOST_EDGES_SEARCHED);
    return search_joins(ranges, value, user, &edges_left);
}

Range range_on_edge(ValueRanges *ranges, Value value, BlockId from, BlockId to)
{
    uint32_t edges_left = work_limit(ranges->source.function->module, WIDEST_JOIN);
    return search_edge(ranges, value, from, to, &edges_left);
}

Truth guarded_comparison(ValueRanges *ranges, Predicate predicate, Value left, Value right, Value user)
{
    const Function *function = ranges->source.function;
    if (!is_constant(right) && !has_guards(&ranges->guards, right))
        return UNDECIDED;
    GuardList list;
    find_guards(&ranges->guards, left, user, &list);
    for (uint32_t i = 0; i < list.count; i++) {
        bool holds;
        Value condition = guard_condition(function, list.items[i], &holds);
        Truth truth =
            condition ? implied_comparison(anywhere_in(function), condition, holds, predicate, left, right) : UNDECIDED;
        if (truth != UNDECIDED)
            return truth;
    }
    return UNDECIDED;
}
