/* Known bits and sign bits, computed afresh on each request: most chains end within two steps at a load or a call. */
#include "analysis/known_bits.h"

#include "analysis/facts.h"
#include "analysis/pointers.h"
#include "ir/lanes.h"
#include "support/wide.h"

static KnownBits nothing_known(uint32_t width)
{
    return (KnownBits){0, 0, width};
}

static KnownBits inverted(KnownBits known)
{
    return (KnownBits){known.ones, known.zeros, known.width};
}

/* Two things that both hold. They conflict only for poison, or in code that never runs. */
static KnownBits both(KnownBits a, KnownBits b)
{
    KnownBits known = {a.zeros | b.zeros, a.ones | b.ones, a.width};
    return known.zeros & known.ones ? a : known;
}

static KnownBits bits_of_range(Range range)
{
    KnownBits known = nothing_known(range.width);
    if (!range.is_empty && !range_is_full(range))
        range_to_bits(range, &known.zeros, &known.ones);
    return known;
}

static Range range_of_bits(KnownBits known)
{
    return range_from_bits(known.width, known.zeros, known.ones);
}

static KnownBits with_trailing_zeros(KnownBits known, uint32_t count)
{
    return both(known, (KnownBits){low_bits((uint32_t)min_unsigned(count, known.width)), 0, known.width});
}

static KnownBits resized(KnownBits known, uint32_t width, bool is_signed)
{
    uint64_t mask = low_bits(width);
    if (!known.width)
        return nothing_known(width);
    if (!is_signed)
        return (KnownBits){(known.zeros | ~low_bits(known.width)) & mask, known.ones & mask, width};
    return (KnownBits){(uint64_t)sign_extend(known.zeros, known.width) & mask,
                       (uint64_t)sign_extend(known.ones, known.width) & mask, width};
}

/* ---- Operations ---- */

/* A carry is known where the least and the greatest sum agree on it. */
static KnownBits bits_of_sum(KnownBits a, KnownBits b, bool carry)
{
    uint64_t greatest = ~a.zeros + ~b.zeros + carry, least = a.ones + b.ones + carry;
    uint64_t known_carries = ~(greatest ^ a.zeros ^ b.zeros) | (least ^ a.ones ^ b.ones);
    uint64_t known = (a.zeros | a.ones) & (b.zeros | b.ones) & known_carries;
    return (KnownBits){~least & known, least & known, a.width};
}

static uint32_t trailing_known_bits(KnownBits known)
{
    uint64_t unknown = ~(known.zeros | known.ones);
    return unknown ? (uint32_t)__builtin_ctzll(unknown) : 64;
}

static KnownBits bits_of_product(KnownBits a, KnownBits b)
{
    uint32_t exact = (uint32_t)min_unsigned(trailing_known_bits(a) + known_trailing_zeros(b),
                                            trailing_known_bits(b) + known_trailing_zeros(a));
    uint64_t mask = low_bits(exact) & low_bits(a.width), product = a.ones * b.ones;
    return (KnownBits){~product & mask, product & mask, a.width};
}

static KnownBits shifted(Opcode opcode, KnownBits known, uint32_t amount)
{
    uint32_t width = known.width;
    uint64_t mask = low_bits(width);
    if (opcode == OP_SHL)
        return (KnownBits){(known.zeros << amount | low_bits(amount)) & mask, known.ones << amount & mask, width};
    return resized((KnownBits){known.zeros >> amount, known.ones >> amount, width - amount}, width, opcode == OP_ASHR);
}

static KnownBits bits_of_shift(Opcode opcode, KnownBits value, KnownBits amount)
{
    if (amount.ones >= value.width)
        return nothing_known(value.width);
    KnownBits known = shifted(opcode, value, (uint32_t)amount.ones);
    uint64_t free = possible_ones(amount) & ~amount.ones;
    for (uint64_t chosen = free & -free; chosen && (known.zeros | known.ones); chosen = (chosen - free) & free) {
        if ((chosen | amount.ones) >= value.width)
            break;
        known = known_in_common(known, shifted(opcode, value, (uint32_t)(chosen | amount.ones)));
    }
    return known;
}

static KnownBits bits_from_bounds(Opcode opcode, Flags flags, KnownBits left, KnownBits right)
{
    return bits_of_range(range_binary(opcode, flags, range_of_bits(left), range_of_bits(right)));
}

/* With nsw, two terms of one sign give a sum of that sign. */
static KnownBits bits_of_addition(KnownBits a, KnownBits b, bool carry, Flags flags)
{
    uint64_t sign = flags & FLAG_NSW ? sign_bit_of(a.width) : 0;
    return both(bits_of_sum(a, b, carry), (KnownBits){a.zeros & b.zeros & sign, a.ones & b.ones & sign, a.width});
}

KnownBits known_bits_of_binary(Opcode opcode, Flags flags, KnownBits a, KnownBits b)
{
    uint32_t width = a.width;
    uint64_t sign = sign_bit_of(width);
    if (!(a.zeros | a.ones | b.zeros | b.ones))
        return a;
    switch (opcode) {
    case OP_AND: return (KnownBits){a.zeros | b.zeros, a.ones & b.ones, width};
    case OP_OR: return (KnownBits){a.zeros & b.zeros, a.ones | b.ones, width};
    case OP_XOR:
        return (KnownBits){(a.zeros & b.zeros) | (a.ones & b.ones), (a.zeros & b.ones) | (a.ones & b.zeros), width};
    case OP_ADD:
        return both(bits_of_addition(a, b, false, flags),
                    (KnownBits){0, flags & FLAG_NUW ? (a.ones | b.ones) & sign : 0, width});
    case OP_SUB: {
        KnownBits known = bits_of_addition(a, inverted(b), true, flags);
        return flags & FLAG_NUW && a.zeros & sign ? both(known, bits_from_bounds(opcode, flags, a, b)) : known;
    }
    case OP_MUL: {
        KnownBits known = bits_of_product(a, b);
        return a.zeros & b.zeros & sign ? both(known, bits_from_bounds(opcode, flags, a, b)) : known;
    }
    case OP_SHL: {
        uint64_t kept = flags & FLAG_NSW ? sign : 0;
        return both(bits_of_shift(opcode, a, b), (KnownBits){a.zeros & kept, a.ones & kept, width});
    }
    case OP_LSHR:
    case OP_ASHR: return bits_of_shift(opcode, a, b);
    case OP_UREM:
    case OP_SREM: {
        uint64_t low = low_bits(known_trailing_zeros(b));
        return both((KnownBits){a.zeros & low, a.ones & low, width}, bits_from_bounds(opcode, flags, a, b));
    }
    default: return bits_from_bounds(opcode, flags, a, b);
    }
}

static KnownBits bits_of_funnel_shift(Query query, Value call, bool is_left, uint32_t width)
{
    const Function *function = query.function;
    uint64_t amount;
    if (!match_splat(function->module, operand(function, call, 2), &amount) || amount % width == 0)
        return nothing_known(width);
    uint32_t left = (uint32_t)(is_left ? amount % width : width - amount % width);
    return known_bits_of_binary(OP_OR, 0, shifted(OP_SHL, known_bits(query, operand(function, call, 0)), left),
                                shifted(OP_LSHR, known_bits(query, operand(function, call, 1)), width - left));
}

static KnownBits bits_of_count(Intrinsic intrinsic, KnownBits a, bool is_zero_poison)
{
    uint32_t width = a.width, most = width - is_zero_poison;
    if (intrinsic == INTRINSIC_CTPOP)
        return bits_of_range(range_from_to(width, (uint64_t)__builtin_popcountll(a.ones),
                                           (uint64_t)__builtin_popcountll(possible_ones(a))));
    uint32_t least = intrinsic == INTRINSIC_CTLZ ? known_leading_zeros(a) : known_trailing_zeros(a);
    if (a.ones)
        most = intrinsic == INTRINSIC_CTLZ ? width - 1 - floor_log2(a.ones) : (uint32_t)__builtin_ctzll(a.ones);
    return least <= most ? bits_of_range(range_from_to(width, least, most)) : nothing_known(width);
}

Range range_of_vscale(const Function *function, uint32_t width)
{
    AttributeSetId set = attributes_at(function->module, function->global->attributes, FUNCTION_PLACE);
    uint64_t bounds = attribute_value(function->module, set, ATTR_VSCALE_RANGE, key_pair(1, 0));
    uint64_t least = bounds >> 32, most = (uint32_t)bounds;
    return least > low_bits(width) ? range_full(width)
                                   : range_from_to(width, least, most && most <= low_bits(width) ? most : UINT64_MAX);
}

static KnownBits bits_of_intrinsic(Query query, Value call, uint32_t width)
{
    const Function *function = query.function;
    Intrinsic intrinsic = intrinsic_of(function, call);
    switch (intrinsic) {
    case INTRINSIC_FSHL:
    case INTRINSIC_FSHR: return bits_of_funnel_shift(query, call, intrinsic == INTRINSIC_FSHL, width);
    case INTRINSIC_BSWAP:
    case INTRINSIC_BITREVERSE: {
        KnownBits a = known_bits(query, operand(function, call, 0));
        if (intrinsic == INTRINSIC_BSWAP)
            return (KnownBits){__builtin_bswap64(a.zeros) >> (64 - width), __builtin_bswap64(a.ones) >> (64 - width),
                               width};
        return (KnownBits){wide_low64(wide_bit_reverse(wide_inline(width, a.zeros))),
                           wide_low64(wide_bit_reverse(wide_inline(width, a.ones))), width};
    }
    case INTRINSIC_CTPOP:
    case INTRINSIC_CTLZ:
    case INTRINSIC_CTTZ:
        return bits_of_count(intrinsic, known_bits(query, operand(function, call, 0)),
                             operand(function, call, 1) == TRUE_VALUE);
    case INTRINSIC_PTRMASK: {
        KnownBits mask = known_bits(query, operand(function, call, 1));
        return (KnownBits){known_bits(query, operand(function, call, 0)).zeros | mask.zeros, 0, width};
    }
    case INTRINSIC_VECTOR_REDUCE_AND:
    case INTRINSIC_VECTOR_REDUCE_OR:
    case INTRINSIC_VECTOR_REDUCE_SMAX:
    case INTRINSIC_VECTOR_REDUCE_SMIN:
    case INTRINSIC_VECTOR_REDUCE_UMAX:
    case INTRINSIC_VECTOR_REDUCE_UMIN: query.lanes = 0; return known_bits(query, operand(function, call, 0));
    case INTRINSIC_VSCALE: return bits_of_range(range_of_vscale(function, width));
    default: break;
    }
    if (!has_range_rule(intrinsic))
        return nothing_known(width);
    KnownBits a = known_bits(query, operand(function, call, 0)), b = known_bits(query, operand(function, call, 1));
    if (!a.width)
        return nothing_known(width);
    KnownBits known = bits_of_range(range_intrinsic(intrinsic, range_of_bits(a), range_of_bits(b), width));
    if (intrinsic == INTRINSIC_ABS)
        return with_trailing_zeros(known, known_trailing_zeros(a));
    return min_max_predicate(intrinsic) ? both(known, known_in_common(a, b)) : known;
}

/* ---- Phis and pointers ---- */

static KnownBits bits_of_recurrence(Query query, Recurrence recurrence, uint32_t width)
{
    const Inst *update = inst_at(query.function, recurrence.update);
    KnownBits start = known_bits(query, recurrence.start), known = nothing_known(width);
    if (!(start.zeros | start.ones) || (!recurrence.is_phi_left && !opcode_has(update->opcode, TRAIT_COMMUTATIVE)))
        return known;
    KnownBits step = known_bits(query, recurrence.step);
    uint64_t sign = sign_bit_of(width), leading = low_bits(width) & ~low_bits(width - known_leading_zeros(start));
    uint32_t trailing = known_trailing_zeros(start);
    uint64_t kept_sign = update->flags & FLAG_NSW ? sign : 0;
    switch (update->opcode) {
    case OP_SUB: step = (KnownBits){(step.zeros & ~sign) | (step.ones & sign), step.zeros & sign, width}; /* FALLTHRU */
    case OP_ADD:
        known = (KnownBits){start.zeros & step.zeros & kept_sign, start.ones & step.ones & kept_sign, width};
        return with_trailing_zeros(
            known, (uint32_t)min_unsigned(min_unsigned(trailing, width - 1), known_trailing_zeros(step)));
    case OP_MUL: return with_trailing_zeros((KnownBits){start.zeros & step.zeros & kept_sign, 0, width}, trailing);
    case OP_SHL: return with_trailing_zeros((KnownBits){start.zeros & kept_sign, 0, width}, trailing);
    case OP_ASHR: return (KnownBits){leading, start.ones & sign, width};
    case OP_LSHR:
    case OP_UDIV:
    case OP_UREM: return (KnownBits){leading, 0, width};
    case OP_AND: return (KnownBits){start.zeros, start.ones & step.ones, width};
    case OP_OR: return (KnownBits){start.zeros & step.zeros, start.ones, width};
    default: return known;
    }
}

static KnownBits bits_of_phi(Query query, Value phi, uint32_t width)
{
    Recurrence recurrence;
    if (match_recurrence(query.function, phi, &recurrence))
        return bits_of_recurrence(query, recurrence, width);
    KnownBits known = {low_bits(width), low_bits(width), width};
    IdSpan entries = operands_of(query.function, phi);
    for (uint32_t i = 0; i < entries.count && (known.zeros | known.ones); i++)
        if (entries.items[i] != phi)
            known = known_in_common(known, known_bits(query, entries.items[i]));
    return known.zeros & known.ones ? nothing_known(width) : known;
}

static KnownBits bits_of_constant(Query query, Value value, uint32_t width)
{
    const Module *module = query.function->module;
    const Constant *constant = constant_at(module, value);
    switch (constant->kind) {
    case CONSTANT_INT: return known_exactly(width, constant->bits);
    case CONSTANT_ZERO: return known_exactly(width, 0);
    case CONSTANT_SPLAT: return bits_of_constant(query, constant->operands[0], width);
    case CONSTANT_AGGREGATE: {
        KnownBits known = {low_bits(width), low_bits(width), width};
        for (uint32_t i = 0; i < constant->operand_count; i++)
            if (!is_poison(module, constant->operands[i]) && asks_about_lane(query, i))
                known = known_in_common(known, bits_of_constant(query, constant->operands[i], width));
        return known.zeros & known.ones ? nothing_known(width) : known;
    }
    case CONSTANT_EXPRESSION:
        if (constant->opcode == OP_PTRTOINT)
            return resized(known_bits(query, constant->operands[0]), width, false);
        break;
    case CONSTANT_GLOBAL:
        if (constant->global->kind == GLOBAL_VARIABLE)
            return with_trailing_zeros(nothing_known(width), floor_log2(alignment_bytes(constant->global->alignment)));
        break;
    default: break;
    }
    return nothing_known(width);
}

/* ---- Values ---- */

static KnownBits declared_bits(Query query, Value value, uint32_t width)
{
    const Function *function = query.function;
    TypeId type = type_of(function, value);
    if (range_width(function->module, type))
        return bits_of_range(declared_range(function, value));
    if (is_vector_type(function->module, type))
        return nothing_known(width);
    return with_trailing_zeros(nothing_known(width), floor_log2(alignment_bytes(known_alignment(function, value))));
}

static KnownBits bits_of_either(Query query, Value a, Value b)
{
    KnownBits known = known_bits(query, b);
    return known.zeros | known.ones ? known_in_common(known, known_bits(query, a)) : known;
}

enum { MAX_PIECES = 4 };

static KnownBits bits_of_pieces(Query query, Value value, uint32_t width)
{
    IdSpan pieces = operands_of(query.function, value);
    if (pieces.count > MAX_PIECES)
        return nothing_known(width);
    query.lanes = 0;
    KnownBits known = known_bits(query, pieces.items[0]);
    for (uint32_t i = 1; i < pieces.count && known.zeros | known.ones; i++)
        known = known_in_common(known, known_bits(query, pieces.items[i]));
    return resized(known, width, false);
}

/* For a bitcast that makes each lane out of two. */
static KnownBits bits_of_merged_lanes(Query query, Value source, uint32_t width)
{
    const Module *module = query.function->module;
    TypeId type = type_of(query.function, source);
    if (query.cache || module->layout.is_big_endian || !is_fixed_vector_type(module, type) ||
        2 * integer_width(module, type) != width || element_count(module, type) > 32)
        return nothing_known(width);
    query.lanes = UINT32_MAX / 3;
    KnownBits low = known_bits(query, source);
    query.lanes <<= 1;
    KnownBits high = known_bits(query, source);
    return (KnownBits){low.zeros | high.zeros << width / 2, low.ones | high.ones << width / 2, width};
}

bool lanes_of_operand(Query *query, Value inst, uint32_t index)
{
    const Function *function = query->function;
    Module *module = function->module;
    Opcode opcode = opcode_of(function, inst);
    Value last = operand(function, inst, inst_at(function, inst)->operand_count - 1);
    TypeId type = type_of(function, operand(function, inst, 0));
    uint64_t count = element_count(module, type), lane, read = 0;
    Query asked = *query;
    query->lanes = 0;
    if (is_poison(module, operand(function, inst, index)))
        return false;
    if (query->cache || count > 32 || !is_fixed_vector_type(module, type))
        return true;
    if (opcode == OP_SHUFFLEVECTOR) {
        for (uint64_t i = 0; i < element_count(module, type_of(function, inst)); i++)
            if (asks_about_lane(asked, i) && match_int(module, constant_element(module, last, i), &lane) &&
                lane / count == index)
                read |= UINT64_C(1) << lane % count;
    } else if (!match_int(module, last, &lane) || lane >= count) {
        return true;
    } else if (index == 1) {
        return asks_about_lane(asked, lane);
    } else {
        read = opcode == OP_EXTRACTELEMENT
                   ? UINT64_C(1) << lane
                   : (asked.lanes ? asked.lanes : low_bits((uint32_t)count)) & ~(UINT64_C(1) << lane);
    }
    query->lanes = (uint32_t)read;
    return read;
}

static KnownBits bits_of_moved_lanes(Query query, Value inst, uint32_t width)
{
    KnownBits known = {low_bits(width), low_bits(width), width};
    for (uint32_t i = 0; i + 1 < inst_at(query.function, inst)->operand_count; i++) {
        Query inner = query;
        if (lanes_of_operand(&inner, inst, i))
            known = known_in_common(known, known_bits(inner, operand(query.function, inst, i)));
    }
    return known.zeros & known.ones ? nothing_known(width) : known;
}

static KnownBits bits_of_definition(Query query, Value value, uint32_t width)
{
    const Function *function = query.function;
    const Inst *inst = inst_at(function, value);
    const Value *operands = function->operands + inst->first_operand;
    switch (inst->opcode) {
    case OP_LOAD: return attachments_of(function, value) ? declared_bits(query, value, width) : nothing_known(width);
    case OP_ARGUMENT:
    case OP_ALLOCA:
    case OP_INVOKE: return declared_bits(query, value, width);
    case OP_GEP: return query.cache ? nothing_known(width) : declared_bits(query, value, width);
    default: break;
    }
    if (!can_look_deeper(query))
        return nothing_known(width);
    Query next = deeper(query);
    switch (inst->opcode) {
    case OP_ADD ... OP_XOR: {
        KnownBits known = known_bits_of_binary(inst->opcode, inst->flags, known_bits(next, operands[0]),
                                               known_bits(next, operands[1]));
        bool is_square = inst->opcode == OP_MUL && operands[0] == operands[1] && inst->flags & FLAG_NSW;

        return is_square && is_never_undef(next, operands[0]) ? both(known, (KnownBits){sign_bit_of(width), 0, width})
                                                              : known;
    }
    case OP_ZEXT: {
        KnownBits narrow = known_bits(next, operands[0]);
        if (inst->flags & FLAG_NNEG)
            narrow = both(narrow, (KnownBits){sign_bit_of(narrow.width), 0, narrow.width});
        return resized(narrow, width, false);
    }
    case OP_TRUNC:
    case OP_PTRTOINT:
    case OP_INTTOPTR:
    case OP_SEXT: return resized(known_bits(next, operands[0]), width, inst->opcode == OP_SEXT);
    case OP_BLEND:
    case OP_SELECT: return bits_of_either(next, operands[1], operands[2]);
    case OP_BITCAST: return bits_of_merged_lanes(next, operands[0], width);
    case OP_NARROW:
    case OP_PIECES: return bits_of_pieces(next, value, width);
    case OP_SIGN_BITS:
        return (KnownBits){low_bits(width) & ~low_bits(length_of_vector(function, operands[0])), 0, width};
    case OP_EXTRACTELEMENT:
    case OP_INSERTELEMENT:
    case OP_SHUFFLEVECTOR: return bits_of_moved_lanes(next, value, width);
    case OP_PHI:
        return can_look_behind_phi(query, value) ? bits_of_phi(behind_phi(query), value, width) : nothing_known(width);
    case OP_CALL: return both(declared_bits(query, value, width), bits_of_intrinsic(next, value, width));
    default: return nothing_known(width);
    }
}

/* What `fact`, which compares `value` or an operation on it with a constant, says of the bits of `value`. */
static KnownBits bits_from_fact(const Function *function, const Fact *fact, Value value, uint32_t width)
{
    uint64_t bound, mask = 0;
    if (fact->predicate < ICMP_EQ || !match_int(function->module, fact->right, &bound))
        return nothing_known(width);
    if (fact->left == value && fact->predicate == ICMP_NE && width > 1)
        return nothing_known(width);
    if (fact->left == value)
        return bits_of_range(range_allowed_by(fact->predicate, range_single(width, bound)));
    Opcode opcode = opcode_of(function, fact->left);
    if (opcode != OP_TRUNC && !match_int(function->module, operand(function, fact->left, 1), &mask))
        return nothing_known(width);
    if (fact->predicate == ICMP_NE && opcode == OP_AND && bound == 0 && is_power_of_two(mask))
        return (KnownBits){0, mask, width};
    if (fact->predicate != ICMP_EQ)
        return nothing_known(width);
    switch (opcode) {
    case OP_TRUNC: mask = low_bits(integer_width(function->module, type_of(function, fact->left))); break;
    case OP_AND: break;
    case OP_OR: mask = ~mask & low_bits(width); break;
    case OP_SHL: bound >>= mask % width, mask = low_bits(width) >> mask % width; break;
    case OP_LSHR:
    case OP_ASHR: bound <<= mask % width, mask = low_bits(width) << mask % width & low_bits(width); break;
    default: return nothing_known(width);
    }
    return (KnownBits){~bound & mask, bound & mask, width};
}

static KnownBits bits_without_facts(Query query, Value value)
{
    AnswerCache *cache = query.cache;
    uint32_t slot = value % CACHED_ANSWERS;
    if (cache && cache->with_bits[slot] == value)
        return cache->bits[slot];
    uint32_t width = tracked_width(query.function->module, type_of(query.function, value));
    if (!width)
        return nothing_known(0);
    if (cache)
        query.facts = NULL;
    KnownBits known = bits_of_definition(query, value, width);
    if (cache && query.depth <= MAX_CACHED_DEPTH)
        cache->with_bits[slot] = value, cache->bits[slot] = known;
    return known;
}

KnownBits known_bits(Query query, Value value)
{
    const Function *function = query.function;
    if (is_constant(value)) {
        const Constant *constant = constant_at(function->module, value);
        uint32_t width = tracked_width(function->module, constant->type);
        if (!width)
            return nothing_known(0);
        return constant->kind == CONSTANT_INT ? known_exactly(width, constant->bits)
                                              : bits_of_constant(query, value, width);
    }
    KnownBits known = bits_without_facts(query, value);
    FactCursor cursor = facts_about(query.facts, value);
    for (const Fact *fact; known.width && (fact = next_fact(query.facts, &cursor));)
        known = both(known, bits_from_fact(function, fact, value, known.width));
    return known;
}

/* ---- Sign bits ---- */

static uint32_t sign_bits_of_either(Query query, Value a, Value b)
{
    uint32_t count = known_sign_bits(query, b);
    return count == 1 ? 1 : (uint32_t)min_unsigned(count, known_sign_bits(query, a));
}

/* It may come out below 1. */
static int64_t sign_bits_of_definition(Query query, Value value, int64_t width)
{
    const Function *function = query.function;
    const Module *module = function->module;
    const Inst *inst = inst_at(function, value);
    const Value *operands = function->operands + inst->first_operand;
    uint64_t amount = 0;
    switch (inst->opcode) {
    case OP_ZEXT: return width - integer_width(module, type_of(function, operands[0]));
    case OP_SEXT:
    case OP_TRUNC:
        return known_sign_bits(query, operands[0]) + width - integer_width(module, type_of(function, operands[0]));
    case OP_ASHR:
        match_splat(module, operands[1], &amount);
        return known_sign_bits(query, operands[0]) + (int64_t)(amount < (uint64_t)width ? amount : 0);
    case OP_SHL:
        if (!match_splat(module, operands[1], &amount) || amount >= (uint64_t)width)
            return 1;
        return known_sign_bits(query, operands[0]) - (int64_t)amount;
    case OP_AND:
    case OP_OR:
    case OP_XOR: return sign_bits_of_either(query, operands[0], operands[1]);
    case OP_BLEND:
    case OP_SELECT: return sign_bits_of_either(query, operands[1], operands[2]);
    case OP_COMPARE_LANES: return width;
    case OP_NARROW: return (int64_t)sign_bits_of_either(query, operands[0], operands[1]) - width;
    case OP_SHUFFLEVECTOR:
        if (query.lanes)
            return 1;
        return sign_bits_of_either(query, operands[0], operands[!is_poison(module, operands[1])]);
    case OP_ADD:
    case OP_SUB: {
        bool is_decrement = inst->opcode == OP_ADD && is_all_ones(module, operands[1]);
        if (is_decrement || (inst->opcode == OP_SUB && is_zero(module, operands[0]))) {
            KnownBits known = known_bits(query, operands[!is_decrement]);
            if (known.zeros & sign_bit_of(known.width))
                return possible_ones(known) <= 1 ? width : known_leading_zeros(known);
        }
        return (int64_t)sign_bits_of_either(query, operands[0], operands[1]) - 1;
    }
    case OP_MUL: return (int64_t)known_sign_bits(query, operands[0]) + known_sign_bits(query, operands[1]) - width - 1;
    case OP_SREM: return max_signed(known_sign_bits(query, operands[0]), known_sign_bits(query, operands[1]));
    case OP_SDIV:
        if (!match_splat(module, operands[1], &amount) || sign_extend(amount, (uint32_t)width) <= 0)
            return 1;
        return known_sign_bits(query, operands[0]) + floor_log2(amount);
    case OP_CALL:
        if (intrinsic_of(function, value) == INTRINSIC_SCMP || intrinsic_of(function, value) == INTRINSIC_UCMP)
            return width - 1;
        return min_max_predicate(intrinsic_of(function, value)) ? sign_bits_of_either(query, operands[0], operands[1])
                                                                : 1;
    default: return 1;
    }
}

uint32_t known_sign_bits(Query query, Value value)
{
    uint32_t width = integer_width(query.function->module, type_of(query.function, value));
    int64_t count = 1;
    if (is_local(value) && can_look_deeper(query))
        count = max_signed(1, min_signed(width, sign_bits_of_definition(deeper(query), value, width)));
    if (count == width)
        return width;
    KnownBits known = known_bits(query, value);
    return (uint32_t)max_signed(count, max_signed(known_leading_zeros(known), known_leading_zeros(inverted(known))));
}
