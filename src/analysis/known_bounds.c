/* The range of a value, from a shallow look at its definition and from the facts that hold. */
#include "analysis/known_bounds.h"
#include "analysis/facts.h"

static Range narrowed(Range range, Range by)
{
    if (range_is_full(by) || range_is_full(range))
        return range_is_full(by) || by.is_empty ? range : by;
    Range both = range_intersection(range, by);
    return both.is_empty ? range : both;
}

static Range bounds_of(Query query, Value value, uint32_t width);

static Range bounds_of_operand(Query query, Value value)
{
    uint32_t width = range_width(query.function->module, type_of(query.function, value));
    return width ? bounds_of(query, value, width) : range_empty(1);
}

static Range bounds_of_arm(Query query, Value select, uint32_t arm, uint32_t width)
{
    const Function *function = query.function;
    Value condition = operand(function, select, 0), value = operand(function, select, arm), left;
    Range range = bounds_of(query, value, width);
    uint64_t bound;
    if (!match_with_constant(function, condition, OP_ICMP, &left, &bound) || left != value ||
        !is_never_undef(query, value))
        return range;
    Range chosen = range_allowed_by(inst_at(function, condition)->predicate, range_single(width, bound));
    return narrowed(range, arm == 1 ? chosen : range_complement(chosen));
}

static Range bounds_of_definition(Query query, Value value, uint32_t width)
{
    const Function *function = query.function;
    const Inst *inst = inst_at(function, value);
    const Value *operands = function->operands + inst->first_operand;
    switch (inst->opcode) {
    case OP_ADD ... OP_XOR: {
        Range left = bounds_of(query, operands[0], width), right = bounds_of(query, operands[1], width);
        return range_is_full(left) && range_is_full(right) && inst->opcode <= OP_MUL
                   ? left
                   : range_binary(inst->opcode, inst->flags, left, right);
    }
    case OP_TRUNC:
    case OP_ZEXT:
    case OP_SEXT: {
        Range source = bounds_of_operand(query, operands[0]);
        return source.is_empty ? range_full(width) : range_cast(inst->opcode, inst->flags, source, width);
    }
    case OP_SELECT: return range_union(bounds_of_arm(query, value, 1, width), bounds_of_arm(query, value, 2, width));
    case OP_CALL: {
        Intrinsic intrinsic = intrinsic_of(function, value);
        if (!has_range_rule(intrinsic))
            return intrinsic == INTRINSIC_VSCALE ? range_of_vscale(function, width) : declared_range(function, value);
        Range a = bounds_of_operand(query, operands[0]);
        if (a.is_empty)
            return range_full(width);
        return range_intrinsic(intrinsic, a, intrinsic == INTRINSIC_CTPOP ? a : bounds_of_operand(query, operands[1]),
                               width);
    }
    case OP_LOAD: return attachments_of(function, value) ? declared_range(function, value) : range_full(width);
    case OP_INVOKE:
    case OP_ARGUMENT: return declared_range(function, value);
    default: return range_full(width);
    }
}

static Range bounds_without_facts(Query query, Value value, uint32_t width)
{
    AnswerCache *cache = query.cache;
    uint32_t slot = value % CACHED_ANSWERS;
    if (cache && cache->with_bounds[slot] == value)
        return cache->bounds[slot];
    if (cache)
        query.facts = NULL;
    Range range = range_full(width);
    if (is_constant(value))
        range = declared_range(query.function, value);
    else if (can_look_deeper(query))
        range = bounds_of_definition(deeper(deeper(query)), value, width);
    if (range.is_empty)
        range = range_full(width);
    if (cache && is_local(value) && query.depth <= MAX_CACHED_DEPTH)
        cache->with_bounds[slot] = value, cache->bounds[slot] = range;
    return range;
}

/* Never empty. */
static Range bounds_of(Query query, Value value, uint32_t width)
{
    const Function *function = query.function;
    uint64_t bits;
    if (match_splat(function->module, value, &bits))
        return range_single(width, bits);
    Range range = bounds_without_facts(query, value, width);
    FactCursor cursor = facts_about(query.facts, value);
    for (const Fact *fact; (fact = next_fact(query.facts, &cursor));) {
        Range allowed;
        if (!match_int(function->module, fact->right, &bits)) {
            if (fact->left == value && is_local(fact->right))
                range = narrowed(range, range_allowed_by(fact->predicate, range_full(width)));
        } else if (opcode_of(function, fact->left) != OP_TRUNC || fact->left == value) {
            allowed = range_allowed_by(fact->predicate, range_single(width, bits));
            if (fact->left == value || exact_preimage(function, fact->left, allowed, &allowed))
                range = narrowed(range, allowed);
        }
    }
    return range;
}

KnownBits telling_bits(Query query, Value value, uint32_t width)
{
    Opcode opcode = opcode_of(query.function, value);
    bool is_telling = !query.cache || opcode == OP_PHI || opcode == OP_OR || opcode == OP_AND || opcode == OP_SHL;
    return is_telling ? known_bits(query, value) : (KnownBits){0, 0, width};
}

Range range_with_bits(Query query, Value value, KnownBits known)
{
    Range range = bounds_of(query, value, known.width);
    return known.zeros | known.ones ? narrowed(range, range_from_bits(known.width, known.zeros, known.ones)) : range;
}

Range known_range(Query query, Value value)
{
    uint32_t width = range_width(query.function->module, type_of(query.function, value));
    assert(width);
    uint64_t bits;
    if (match_splat(query.function->module, value, &bits))
        return range_single(width, bits);
    return range_with_bits(query, value, telling_bits(query, value, width));
}

bool exact_preimage(const Function *function, Value inst, Range result, Range *x)
{
    Opcode opcode = opcode_of(function, inst);
    uint32_t width = result.width;
    uint64_t bits;
    if (!is_binary_opcode(opcode) || result.is_empty ||
        !match_splat(function->module, operand(function, inst, 1), &bits))
        return false;
    if (opcode == OP_ADD || (opcode == OP_XOR && bits == sign_bit_of(width)))
        *x = range_from_to(width, result.first - bits, result.last - bits);
    else if (opcode == OP_SUB)
        *x = range_from_to(width, result.first + bits, result.last + bits);
    else if (opcode == OP_XOR && bits == low_bits(width))
        *x = range_from_to(width, ~result.last, ~result.first);
    else
        return false;
    return true;
}
