/* Where poison and undef can come from, and where they go. */
#include "analysis/facts.h"
#include "analysis/float_class.h"
#include "analysis/known_bits.h"

enum { UNDEF = 1, POISON = 2 };

/* Intrinsics whose result is poison exactly when an argument is. */
static bool is_total_intrinsic(Intrinsic intrinsic)
{
    Opcode opcode;
    Flags no_wrap;
    switch (intrinsic) {
    case INTRINSIC_BITREVERSE:
    case INTRINSIC_BSWAP:
    case INTRINSIC_CTPOP:
    case INTRINSIC_FSHL:
    case INTRINSIC_FSHR:
    case INTRINSIC_SADD_SAT:
    case INTRINSIC_SSUB_SAT:
    case INTRINSIC_UADD_SAT:
    case INTRINSIC_USUB_SAT:
    case INTRINSIC_SCMP:
    case INTRINSIC_UCMP:
    case INTRINSIC_PTRMASK:
    case INTRINSIC_FABS:
    case INTRINSIC_COPYSIGN:
    case INTRINSIC_SQRT:
    case INTRINSIC_FMA:
    case INTRINSIC_FMULADD:
    case INTRINSIC_MINNUM:
    case INTRINSIC_MAXNUM:
    case INTRINSIC_MINIMUM:
    case INTRINSIC_MAXIMUM:
    case INTRINSIC_POW:
    case INTRINSIC_POWI:
    case INTRINSIC_EXP:
    case INTRINSIC_EXP2:
    case INTRINSIC_LOG:
    case INTRINSIC_LOG2:
    case INTRINSIC_LOG10:
    case INTRINSIC_SIN:
    case INTRINSIC_COS:
    case INTRINSIC_IS_FPCLASS: return true;
    default:
        return min_max_predicate(intrinsic) || is_rounding_intrinsic(intrinsic) ||
               match_overflow_intrinsic(intrinsic, &opcode, &no_wrap);
    }
}

/* Those whose second argument says that one input gives poison. */
static bool has_poison_argument(Intrinsic intrinsic)
{
    return intrinsic == INTRINSIC_ABS || intrinsic == INTRINSIC_CTLZ || intrinsic == INTRINSIC_CTTZ;
}

static bool is_constant_below(const Module *module, Value value, uint64_t limit)
{
    uint64_t bits;
    if (!is_constant_kind(module, value, CONSTANT_AGGREGATE))
        return match_splat(module, value, &bits) && bits < limit;
    IdSpan lanes = constant_operands(constant_at(module, value));
    for_each (lane, &lanes)
        if (!match_int(module, *lane, &bits) || bits >= limit)
            return false;
    return true;
}

static bool can_call_create_poison(const Function *function, Value call, bool counts_flags)
{
    static const AttributeKind kinds[] = {ATTR_RANGE, ATTR_NONNULL, ATTR_ALIGN, ATTR_NOFPCLASS};
    const Module *module = function->module;
    Intrinsic intrinsic = intrinsic_of(function, call);
    if (has_poison_argument(intrinsic) ? operand(function, call, 1) != FALSE_VALUE : !is_total_intrinsic(intrinsic))
        return true;
    AttributeListId list = signature_of(function, call)->attributes;
    for (AttributePlace place = RESULT_PLACE; list && place < (int32_t)call_arguments(function, call).count; place++)
        for (uint32_t i = 0; i < COUNT_OF(kinds); i++)
            if ((counts_flags || place != RESULT_PLACE) && list_has(module, list, place, kinds[i]))
                return true;
    return counts_flags && attachment_of(function, call, ATTACH_RANGE);
}

bool can_create_poison(const Function *function, Value value, bool counts_flags)
{
    const Module *module = function->module;
    const Inst *inst = inst_at(function, value);
    if (counts_flags && inst->flags & POISON_FLAGS)
        return true;
    switch (inst->opcode) {
    case OP_SHL:
    case OP_LSHR:
    case OP_ASHR: return !is_constant_below(module, operand(function, value, 1), integer_width(module, inst->type));
    case OP_EXTRACTELEMENT:
    case OP_INSERTELEMENT:
        return !is_constant_below(module, operand(function, value, inst->operand_count - 1),
                                  type_at(module, type_of(function, operand(function, value, 0)))->length);
    case OP_SHUFFLEVECTOR: return !is_constant_below(module, operand(function, value, 2), UINT64_MAX);
    case OP_FPTOSI:
    case OP_FPTOUI:
    case OP_ADDRSPACECAST: return true;
    case OP_CALL: return can_call_create_poison(function, value, counts_flags);
    case OP_PHI: return false;
    default: return !opcode_has(inst->opcode, TRAIT_PURE);
    }
}

bool propagates_poison(const Function *function, Value inst, uint32_t index)
{
    Opcode opcode = opcode_of(function, inst);
    if (opcode == OP_CALL) {
        Intrinsic intrinsic = intrinsic_of(function, inst);
        return (is_total_intrinsic(intrinsic) || has_poison_argument(intrinsic)) &&
               index < call_arguments(function, inst).count;
    }
    if (opcode == OP_SELECT)
        return index == 0;
    return is_binary_opcode(opcode) || is_cast_opcode(opcode) || is_compare_opcode(opcode) || opcode == OP_FNEG ||
           opcode == OP_GEP;
}

static bool constant_is_free_of(const Module *module, Value value, unsigned kinds)
{
    const Constant *constant = constant_at(module, value);
    if (constant->kind == CONSTANT_UNDEF || constant->kind == CONSTANT_POISON)
        return !(kinds & (constant->kind == CONSTANT_UNDEF ? UNDEF : POISON));
    bool is_expression = constant->kind == CONSTANT_EXPRESSION;
    if (is_expression && kinds & POISON && constant->flags)
        return false;
    for (uint32_t i = 0; i < constant->operand_count; i++) {
        Value part = constant->operands[i];
        /* Expressions may share parts, so a walk through them has no bound. */
        if (constant_at(module, part)->operand_count || !constant_is_free_of(module, part, kinds))
            return false;
    }
    return true;
}

static bool is_declared_defined(const Function *function, Value value)
{
    switch (opcode_of(function, value)) {
    case OP_FREEZE:
    case OP_ALLOCA: return true;
    case OP_LOAD:
        return attachment_of(function, value, ATTACH_NOUNDEF) || attachment_of(function, value, ATTACH_DEREFERENCEABLE);
    case OP_CALL:
    case OP_INVOKE:
        return call_has(function, value, RESULT_PLACE, ATTR_NOUNDEF) ||
               call_has(function, value, RESULT_PLACE, ATTR_DEREFERENCEABLE);
    case OP_ARGUMENT: {
        const Module *module = function->module;
        AttributeSetId set = attributes_at(module, function->global->attributes, (AttributePlace)argument_index(value));
        return set_has(module, set, ATTR_NOUNDEF) || set_has(module, set, ATTR_DEREFERENCEABLE) ||
               set_has(module, set, ATTR_DEREFERENCEABLE_OR_NULL);
    }
    default: return false;
    }
}

/* A branch on poison is undefined. One on a comparison with undef need not be, if all choices agree. */
static bool is_defined_by_fact(Query query, Value value, unsigned kinds)
{
    FactCursor cursor = facts_about(query.facts, value);
    for (const Fact *fact; (fact = next_fact(query.facts, &cursor));)
        if (kinds == POISON || (fact->left == value && fact->predicate == ICMP_EQ))
            return true;
    return false;
}

static bool is_free_of(Query query, Value value, unsigned kinds)
{
    const Function *function = query.function;
    if (is_constant(value))
        return constant_is_free_of(function->module, value, kinds);
    if (is_declared_defined(function, value) || is_defined_by_fact(query, value, kinds))
        return true;
    Opcode opcode = opcode_of(function, value);
    if (!can_look_deeper(query) || (opcode == OP_PHI && !can_look_behind_phi(query, value)))
        return false;
    bool makes_no_undef = opcode_has(opcode, TRAIT_PURE) || has_poison_argument(intrinsic_of(function, value));
    if (!(kinds == UNDEF && makes_no_undef) && can_create_poison(function, value, kinds & POISON))
        return false;
    Query next = opcode == OP_PHI ? behind_phi(query) : deeper(query);
    IdSpan operands = operands_of(function, value);
    for_each (used, &operands)
        if (*used != value && !is_free_of(next, *used, kinds))
            return false;
    return true;
}

bool is_never_poison(Query query, Value value)
{
    return is_free_of(query, value, POISON);
}

bool is_never_undef(Query query, Value value)
{
    return is_free_of(query, value, UNDEF);
}

bool is_never_undef_or_poison(Query query, Value value)
{
    return is_free_of(query, value, UNDEF | POISON);
}

static bool passes_poison_on(Query query, Value value, Value consequence)
{
    const Function *function = query.function;
    if (value == consequence)
        return true;
    if (!is_instruction(function, consequence) || !can_look_deeper(query))
        return false;
    IdSpan operands = operands_of(function, consequence);
    /* The members of any other aggregate are poison each on its own. */
    if (opcode_of(function, consequence) == OP_EXTRACTVALUE &&
        is_total_intrinsic(intrinsic_of(function, operands.items[0])))
        return passes_poison_on(deeper(query), value, operands.items[0]);
    if (opcode_of(function, consequence) == OP_BITCAST)
        return false; /* It moves poison between lanes. */
    for (uint32_t i = 0; i < operands.count && i < 3; i++)
        if (propagates_poison(function, consequence, i) &&
            passes_poison_on(deeper(deeper(query)), value, operands.items[i]))
            return true;
    return false;
}

bool implies_poison(Query query, Value value, Value consequence)
{
    const Function *function = query.function;
    if (is_never_poison(query, value) || passes_poison_on(anywhere_in(function), value, consequence))
        return true;
    if (!is_instruction(function, value) || !can_look_deeper(query) || can_create_poison(function, value, true))
        return false;
    Opcode opcode = opcode_of(function, value);
    if (opcode == OP_PHI || opcode == OP_BITCAST || (opcode >= OP_EXTRACTELEMENT && opcode <= OP_SHUFFLEVECTOR))
        return false;
    IdSpan operands = operands_of(function, value);
    for_each (used, &operands)
        if (!implies_poison(deeper(deeper(query)), *used, consequence))
            return false;
    return true;
}
