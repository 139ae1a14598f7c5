/* Whether a value is negative, zero or a power of two, and whether arithmetic on it wraps. */
#include "analysis/facts.h"
#include "analysis/known_bits.h"
#include "analysis/pointers.h"
#include "support/wide.h"

bool is_known_non_negative(Query query, Value value)
{
    const Function *function = query.function;
    KnownBits known = known_bits(query, value);
    if (known.width)
        return known.zeros & sign_bit_of(known.width);
    if (!is_constant_kind(function->module, value, CONSTANT_INT))
        return opcode_of(function, value) == OP_ZEXT;
    uint32_t top = integer_width(function->module, type_of(function, value)) - 1;
    return !(constant_words(constant_at(function->module, value))[top / 64] >> top % 64 & 1);
}

bool is_known_negative(Query query, Value value)
{
    KnownBits known = known_bits(query, value);
    return known.ones & sign_bit_of(known.width);
}

/* ---- Not zero ---- */

static bool is_non_zero_constant(Query query, Value value)
{
    const Module *module = query.function->module;
    const Constant *constant = constant_at(module, value);
    switch (constant->kind) {
    case CONSTANT_INT: return !is_zero(module, value);
    case CONSTANT_POISON:
    case CONSTANT_BLOCK_ADDRESS: return true;
    case CONSTANT_GLOBAL:
        return constant->global->linkage != LINKAGE_EXTERN_WEAK && constant->type == PTR_TYPE &&
               constant->global->kind <= GLOBAL_FUNCTION &&
               !find_attachment(module, constant->global->attachments, ATTACH_ABSOLUTE_SYMBOL);
    case CONSTANT_EXPRESSION:
        return constant->opcode == OP_GEP && constant->flags & FLAG_INBOUNDS &&
               !null_is_valid(query.function, constant->type) && is_non_zero_constant(query, constant->operands[0]);
    case CONSTANT_SPLAT:
    case CONSTANT_AGGREGATE:
        for (uint32_t i = 0; i < constant->operand_count; i++)
            if ((constant->kind == CONSTANT_SPLAT || asks_about_lane(query, i)) &&
                !is_non_zero_constant(query, constant->operands[i]))
                return false;
        return true;
    default: return false;
    }
}

static bool is_declared_non_null(const Function *function, Value pointer)
{
    Opcode opcode = opcode_of(function, pointer);
    if (opcode == OP_LOAD && attachment_of(function, pointer, ATTACH_NONNULL))
        return true;
    if (opcode == OP_ARGUMENT &&
        list_has(function->module, function->global->attributes, (AttributePlace)argument_index(pointer), ATTR_NONNULL))
        return true;
    if (is_call_opcode(opcode) && call_has(function, pointer, RESULT_PLACE, ATTR_NONNULL))
        return true;
    if (opcode != OP_ALLOCA && opcode != OP_ARGUMENT && opcode != OP_LOAD && !is_call_opcode(opcode))
        return false;
    return (opcode == OP_ALLOCA || dereferenceable_bytes(function, pointer)) &&
           !null_is_valid(function, type_of(function, pointer));
}

static bool is_non_zero_by_fact(Query query, Value value)
{
    const Module *module = query.function->module;
    FactCursor cursor = facts_about(query.facts, value);
    for (const Fact *fact; (fact = next_fact(query.facts, &cursor));) {
        uint64_t bound;
        if (fact->left != value || fact->predicate < ICMP_EQ)
            continue;
        if (fact->predicate == ICMP_UGT || (fact->predicate == ICMP_NE && is_zero(module, fact->right)))
            return true;
        if (!match_int(module, fact->right, &bound))
            continue;
        Range other = range_single(integer_width(module, type_of(query.function, value)), bound);
        if (!range_contains(range_allowed_by(fact->predicate, other), 0))
            return true;
    }
    return false;
}

static bool is_non_zero_intrinsic(Query query, Value call, const Value *operands)
{
    switch (intrinsic_of(query.function, call)) {
    case INTRINSIC_FSHL:
    case INTRINSIC_FSHR: return operands[0] == operands[1] && is_known_non_zero(query, operands[0]);
    case INTRINSIC_ABS:
    case INTRINSIC_BSWAP:
    case INTRINSIC_BITREVERSE:
    case INTRINSIC_CTPOP:
    case INTRINSIC_VECTOR_REDUCE_OR:
    case INTRINSIC_VECTOR_REDUCE_UMAX:
    case INTRINSIC_VECTOR_REDUCE_UMIN:
    case INTRINSIC_VECTOR_REDUCE_SMAX:
    case INTRINSIC_VECTOR_REDUCE_SMIN: return is_known_non_zero(query, operands[0]);
    case INTRINSIC_UMAX:
    case INTRINSIC_UADD_SAT: return is_known_non_zero(query, operands[1]) || is_known_non_zero(query, operands[0]);
    case INTRINSIC_UMIN:
    case INTRINSIC_SMIN:
    case INTRINSIC_SMAX: return is_known_non_zero(query, operands[1]) && is_known_non_zero(query, operands[0]);
    case INTRINSIC_CTLZ: return is_known_non_negative(query, operands[0]);
    case INTRINSIC_CTTZ: return known_bits(query, operands[0]).zeros & 1;
    case INTRINSIC_VSCALE: return true;
    default: return false;
    }
}

/* Whether the arm is not zero, perhaps because the condition says so where it is chosen. */
static bool is_non_zero_arm(Query query, const Value *operands, uint32_t arm)
{
    const Function *function = query.function;
    if (is_known_non_zero(query, operands[arm]))
        return true;
    if (opcode_of(function, operands[0]) != OP_ICMP || operand(function, operands[0], 0) != operands[arm] ||
        !is_never_undef(query, operands[arm]))
        return false;
    Value zero = zero_constant(function->module, type_of(function, operands[arm]));
    return implied_comparison(query, operands[0], arm == 1, ICMP_NE, operands[arm], zero) == KNOWN_TRUE;
}

static bool is_non_zero_phi(Query query, Value phi)
{
    const Function *function = query.function;
    Recurrence recurrence;
    if (match_recurrence(function, phi, &recurrence)) {
        const Inst *update = inst_at(function, recurrence.update);
        bool keeps = (update->opcode == OP_ADD && update->flags & FLAG_NUW) || update->opcode == OP_OR ||
                     (opcode_has(update->opcode, TRAIT_SHIFT) && update->flags && recurrence.is_phi_left) ||
                     (update->opcode == OP_ADD && update->flags & FLAG_NSW &&
                      is_known_non_negative(query, recurrence.start) && is_known_non_negative(query, recurrence.step));
        return keeps && is_known_non_zero(query, recurrence.start);
    }
    IdSpan entries = operands_of(function, phi);
    for_each (entry, &entries)
        if (*entry != phi && !is_known_non_zero(query, *entry))
            return false;
    return true;
}

static bool is_non_null_gep(Query query, const Inst *inst, const Value *operands)
{
    const Function *function = query.function;
    if (!(inst->flags & FLAG_NUW) && (!(inst->flags & FLAG_INBOUNDS) || null_is_valid(function, inst->type)))
        return false;
    if (is_known_non_zero(query, operands[0]))
        return true;
    return inst->operand_count == 2 && has_fixed_size(function->module, inst->element_type) &&
           allocation_size(function->module, inst->element_type) != 0 &&
           type_of(function, operands[1]) == index_type(function->module, inst->type) &&
           is_known_non_zero(query, operands[1]);
}

static bool is_non_zero_definition(Query query, Value value)
{
    const Function *function = query.function;
    const Inst *inst = inst_at(function, value);
    const Value *operands = function->operands + inst->first_operand;
    Query next = deeper(query);
    switch (inst->opcode) {
    case OP_ADD:
        if (!(inst->flags & FLAG_NUW) &&
            !(is_known_non_negative(next, operands[1]) && is_known_non_negative(next, operands[0])))
            return false;
        /* FALLTHRU */
    case OP_OR: return is_known_non_zero(next, operands[1]) || is_known_non_zero(next, operands[0]);
    case OP_SUB:
    case OP_XOR: return known_comparison(next, ICMP_NE, operands[0], operands[1]) == KNOWN_TRUE;
    case OP_MUL:
        return (inst->flags || known_bits(next, operands[1]).ones & 1 || known_bits(next, operands[0]).ones & 1) &&
               is_known_non_zero(next, operands[1]) && is_known_non_zero(next, operands[0]);
    case OP_SHL: return inst->flags ? is_known_non_zero(next, operands[0]) : known_bits(next, operands[0]).ones & 1;
    case OP_LSHR:
    case OP_ASHR:
        if (!inst->flags)
            return is_known_negative(next, operands[0]);
        /* FALLTHRU */
    case OP_UDIV:
    case OP_SDIV:
    case OP_TRUNC: return inst->flags && is_known_non_zero(next, operands[0]);
    case OP_PTRTOINT:
    case OP_INTTOPTR: {
        uint32_t from = tracked_width(function->module, type_of(function, operands[0]));
        return from && from <= tracked_width(function->module, inst->type) && is_known_non_zero(next, operands[0]);
    }
    case OP_ZEXT:
    case OP_SEXT: return is_known_non_zero(next, operands[0]);
    case OP_EXTRACTELEMENT:
    case OP_INSERTELEMENT:
    case OP_SHUFFLEVECTOR:
        for (uint32_t i = 0; i + 1 < inst->operand_count; i++) {
            Query inner = next;
            if (lanes_of_operand(&inner, value, i) && !is_known_non_zero(inner, operands[i]))
                return false;
        }
        return true;
    case OP_SELECT: return is_non_zero_arm(next, operands, 1) && is_non_zero_arm(next, operands, 2);
    case OP_GEP: return is_non_null_gep(next, inst, operands);
    case OP_PHI: return can_look_behind_phi(query, value) && is_non_zero_phi(behind_phi(query), value);
    case OP_CALL: return is_non_zero_intrinsic(next, value, operands);
    default: return false;
    }
}

bool is_known_non_zero(Query query, Value value)
{
    const Function *function = query.function;
    if (is_constant(value))
        return is_non_zero_constant(query, value);
    if (query.lanes && !is_vector_type(function->module, type_of(function, value)))
        query.lanes = 0;
    if (is_non_zero_by_fact(query, value) || (can_look_deeper(query) && is_non_zero_definition(query, value)))
        return true;
    TypeId type = type_of(function, value);
    if (is_pointer_type(function->module, type))
        return is_declared_non_null(function, value);
    return range_width(function->module, type) &&
           (known_bits(query, value).ones || (!opcode_has(opcode_of(function, value), TRAIT_PURE) &&
                                              !range_contains(declared_range(function, value), 0)));
}

/* ---- Powers of two ---- */

static bool is_power_of_two_constant(const Module *module, Value value, bool or_zero)
{
    const Constant *constant = constant_at(module, value);
    if (constant->kind == CONSTANT_INT) {
        int count = 0;
        for (uint32_t i = 0; i < wide_word_count(type_at(module, constant->type)->width); i++)
            count += __builtin_popcountll(constant_words(constant)[i]);
        return count == 1 || (count == 0 && or_zero);
    }
    if (constant->kind != CONSTANT_SPLAT && constant->kind != CONSTANT_AGGREGATE)
        return constant->kind == CONSTANT_POISON;
    for (uint32_t i = 0; i < constant->operand_count; i++)
        if (!is_power_of_two_constant(module, constant->operands[i], or_zero))
            return false;
    return true;
}

static bool is_power_of_two_intrinsic(Query query, Value call, const Value *operands, bool or_zero)
{
    Intrinsic intrinsic = intrinsic_of(query.function, call);
    if (min_max_predicate(intrinsic))
        return is_known_power_of_two(query, operands[0], or_zero) && is_known_power_of_two(query, operands[1], or_zero);
    return (intrinsic == INTRINSIC_BSWAP || intrinsic == INTRINSIC_BITREVERSE) &&
           is_known_power_of_two(query, operands[0], or_zero);
}

static bool is_lowest_bit_of(Query query, Value a, Value b, bool or_zero)
{
    return negation_operand(query.function, b) == a && is_never_undef(query, a) &&
           (or_zero || is_known_non_zero(query, a));
}

static bool is_power_of_two_by_fact(Query query, Value value, bool or_zero)
{
    const Module *module = query.function->module;
    FactCursor cursor = facts_about(query.facts, value);
    for (const Fact *fact; (fact = next_fact(query.facts, &cursor));)
        if (fact->left != value && intrinsic_of(query.function, fact->left) == INTRINSIC_CTPOP &&
            ((fact->predicate == ICMP_EQ && is_splat_of(module, fact->right, 1)) ||
             (or_zero && fact->predicate == ICMP_ULT && is_splat_of(module, fact->right, 2))))
            return true;
    return false;
}

bool is_known_power_of_two(Query query, Value value, bool or_zero)
{
    const Function *function = query.function;
    const Module *module = function->module;
    if (is_constant(value))
        return is_power_of_two_constant(module, value, or_zero);
    const Inst *inst = inst_at(function, value);
    if (or_zero && is_boolean_type(module, inst->type))
        return true;
    if (is_power_of_two_by_fact(query, value, or_zero))
        return true;
    if (!can_look_deeper(query))
        return false;
    const Value *operands = function->operands + inst->first_operand;
    Query next = deeper(query);
    switch (inst->opcode) {
    case OP_SHL:
        return is_splat_of(module, operands[0], 1) ||
               ((or_zero || inst->flags) && is_known_power_of_two(next, operands[0], or_zero));
    case OP_LSHR:
        if (is_known_negative(next, operands[0]))
            return is_known_power_of_two(next, operands[0], or_zero);
        /* FALLTHRU */
    case OP_TRUNC: return (or_zero || inst->flags) && is_known_power_of_two(next, operands[0], or_zero);
    case OP_UDIV: return inst->flags && is_known_power_of_two(next, operands[0], or_zero);
    case OP_ZEXT: return is_known_power_of_two(next, operands[0], or_zero);
    case OP_MUL:
        return (or_zero || inst->flags) && is_known_power_of_two(next, operands[1], or_zero) &&
               is_known_power_of_two(next, operands[0], or_zero);
    case OP_AND:
        if (is_lowest_bit_of(next, operands[0], operands[1], or_zero) ||
            is_lowest_bit_of(next, operands[1], operands[0], or_zero))
            return true;
        return or_zero &&
               (is_known_power_of_two(next, operands[1], true) || is_known_power_of_two(next, operands[0], true));
    case OP_SELECT:
        return is_known_power_of_two(next, operands[1], or_zero) && is_known_power_of_two(next, operands[2], or_zero);
    case OP_PHI:
        if (!can_look_behind_phi(query, value))
            return false;
        for (uint32_t i = 0; i < inst->operand_count; i++)
            if (operands[i] != value && !is_known_power_of_two(behind_phi(query), operands[i], or_zero))
                return false;
        return true;
    case OP_CALL: return is_power_of_two_intrinsic(next, value, operands, or_zero);
    default: return false;
    }
}

/* ---- Pairs ---- */

/* Whether `value` is `mask`, or an `and` with it. */
static bool is_masked_by(const Function *function, Value value, Value mask)
{
    Value left, right;
    return value == mask || (match_binary(function, value, OP_AND, &left, &right) && (left == mask || right == mask));
}

static bool has_complementary_mask(Query query, Value a, Value b)
{
    const Function *function = query.function;
    Value masks[2] = {a, a};
    match_binary(function, a, OP_AND, &masks[0], &masks[1]);
    for (uint32_t i = 0; i < 2; i++) {
        Value mask = not_operand(function, masks[i]);
        if (mask && is_masked_by(function, b, mask) && is_never_undef(query, mask))
            return true;
    }
    return false;
}

bool have_no_common_bits(Query query, Value a, Value b)
{
    if (has_complementary_mask(query, a, b) || has_complementary_mask(query, b, a))
        return true;
    KnownBits right = known_bits(query, b);
    return right.zeros && !(possible_ones(right) & possible_ones(known_bits(query, a)));
}

Flags provable_wrap_flags(Query query, Opcode opcode, Value left, Value right)
{
    if (!range_width(query.function->module, type_of(query.function, left)))
        return 0;
    Range a = known_range(query, left);
    if (range_is_full(a) && query.cache)
        return 0; /* Only a right operand of 0 or 1 could help, and that is folded. */
    return range_no_wrap_flags(opcode, a, known_range(query, right));
}
