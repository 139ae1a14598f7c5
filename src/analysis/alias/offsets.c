/* Compares addresses with variable indices. Each is written as base + constant + sum of scale * index, and the
 * difference is tested for its remainder and for its range. Sums wrap at the index width, unless flags forbid it. */
#include "analysis/alias/tables.h"
#include "analysis/known_bits.h"
#include "analysis/pointers.h"
#include "support/wide.h"

enum { MAX_TERMS = 8, MAX_GEPS = 6, MAX_INDEX_STEPS = 6 };

typedef enum { AS_IT_IS, SIGN_EXTENDED, ZERO_EXTENDED } Extension;

typedef struct {
    Value index;
    Extension extension;
    int64_t scale;
} Term;

typedef struct {
    AliasAnalysis *analysis;
    uint32_t bits;
    bool is_exact; /* Nothing wraps, so the sum holds for integers too. */
    int64_t constant;
    uint32_t term_count, first_term; /* The terms before `first_term` are those of the other pointer. */
    bool crosses_iterations;
    Term terms[MAX_TERMS];
} Sum;

static int64_t product(Sum *sum, int64_t a, int64_t b)
{
    int64_t result;
    sum->is_exact &= !__builtin_mul_overflow(a, b, &result) && result == sign_extend((uint64_t)result, sum->bits);
    return sign_extend((uint64_t)a * (uint64_t)b, sum->bits);
}

static void accumulate(Sum *sum, int64_t *total, int64_t addend)
{
    int64_t result;
    bool overflows = __builtin_add_overflow(*total, addend, &result);
    *total = sign_extend((uint64_t)result, sum->bits);
    sum->is_exact &= !overflows && *total == result;
}

static bool add_term(Sum *sum, Term term)
{
    for (uint32_t i = 0; i < sum->term_count; i++) {
        Term *known = &sum->terms[i];
        if (known->index != term.index || known->extension != term.extension ||
            (sum->crosses_iterations && i < sum->first_term && may_be_in_cycle(sum->analysis, term.index)))
            continue;
        accumulate(sum, &known->scale, term.scale);
        return true;
    }
    if (sum->term_count == MAX_TERMS)
        return false;
    sum->terms[sum->term_count++] = term;
    return true;
}

static bool step_through_extension(const Function *function, const Inst *inst, Term *term)
{
    if (inst->opcode == OP_SEXT && term->extension == ZERO_EXTENDED)
        return false;
    bool is_signed = inst->opcode == OP_SEXT || ((inst->flags & FLAG_NNEG) && term->extension != ZERO_EXTENDED);
    term->extension = is_signed ? SIGN_EXTENDED : ZERO_EXTENDED;
    term->index = operand(function, term->index, 0);
    return true;
}

/* Moves a constant operand of the index out into the scale or the sum. */
static bool step_into_index(Sum *sum, Term *term)
{
    const Function *function = sum->analysis->function;
    if (!is_instruction(function, term->index))
        return false;
    const Inst *inst = inst_at(function, term->index);
    if (inst->opcode == OP_SEXT || inst->opcode == OP_ZEXT)
        return step_through_extension(function, inst, term);
    int64_t number;
    if (!is_binary_opcode(inst->opcode) ||
        !match_signed_int(function->module, operand(function, term->index, 1), &number))
        return false;
    uint32_t width = integer_width(function->module, inst->type);
    Flags flags = inst->opcode == OP_OR && (inst->flags & FLAG_DISJOINT) ? WRAP_FLAGS : inst->flags;
    if (term->extension != AS_IT_IS && !(flags & (term->extension == SIGN_EXTENDED ? FLAG_NSW : FLAG_NUW)))
        return false;
    if (term->extension == ZERO_EXTENDED)
        number = (int64_t)((uint64_t)number & low_bits(width));
    if (inst->opcode == OP_ADD || (inst->opcode == OP_OR && flags))
        accumulate(sum, &sum->constant, product(sum, term->scale, number));
    else if (inst->opcode == OP_SUB)
        accumulate(sum, &sum->constant, product(sum, product(sum, term->scale, number), -1));
    else if (inst->opcode == OP_MUL)
        term->scale = product(sum, term->scale, number);
    else if (inst->opcode == OP_SHL && (uint64_t)number < width - 1)
        term->scale = product(sum, term->scale, INT64_C(1) << number);
    else
        return false;
    sum->is_exact &= term->extension != AS_IT_IS || (flags & FLAG_NSW);
    term->index = operand(function, term->index, 0);
    return true;
}

static bool add_index(Sum *sum, Value index, int64_t scale)
{
    const Function *function = sum->analysis->function;
    int64_t number;
    if (match_signed_int(function->module, index, &number)) {
        accumulate(sum, &sum->constant, product(sum, scale, number));
        return true;
    }
    uint32_t width = integer_width(function->module, type_of(function, index));
    Term term = {index, width < sum->bits ? SIGN_EXTENDED : AS_IT_IS, scale};
    if (width > sum->bits)
        return false;
    for (uint32_t steps = work_limit(function->module, MAX_INDEX_STEPS); steps && step_into_index(sum, &term);)
        steps--;
    return add_term(sum, term);
}

static bool add_gep(Sum *sum, const GepView *gep, int64_t sign)
{
    Module *module = sum->analysis->function->module;
    TypeId type = gep->element;
    sum->is_exact &= (gep->flags & FLAG_INBOUNDS) != 0;
    for (uint32_t i = 1; i < gep->operands.count; i++) {
        Value index = gep->operands.items[i];
        uint64_t member = 0;
        if (!has_fixed_size(module, type) || (i > 1 && is_vector_type(module, type)))
            return false;
        if (i > 1 && type_kind(module, type) == TYPE_STRUCT) {
            match_int(module, index, &member);
            accumulate(sum, &sum->constant, product(sum, sign, (int64_t)element_offset(module, type, member)));
            type = element_type(module, type, member);
            continue;
        }
        if (i > 1)
            type = element_type(module, type, 0);
        if (!add_index(sum, index, product(sum, sign, (int64_t)allocation_size(module, type))))
            return false;
    }
    return true;
}

/* Returns the base, or NO_VALUE if the sum cannot hold the indices. */
static Value add_pointer(Sum *sum, Value pointer, int64_t sign)
{
    const Function *function = sum->analysis->function;
    GepView gep;
    for (uint32_t steps = work_limit(function->module, MAX_GEPS); steps; steps--) {
        Intrinsic intrinsic = intrinsic_of(function, pointer);
        if (is_call(function, pointer) && intrinsic != INTRINSIC_PTRMASK &&
            intrinsic != INTRINSIC_THREADLOCAL_ADDRESS && pointer_passed_through(function, pointer)) {
            pointer = pointer_passed_through(function, pointer);
            continue;
        }
        if (!match_gep(function, pointer, &gep))
            break;
        if (!add_gep(sum, &gep, sign))
            return NO_VALUE;
        pointer = gep.operands.items[0];
    }
    return pointer;
}

/* ---- Tests on the difference, a - b. The accesses overlap only if it lies strictly between -a.size and b.size. ----
 */

AliasResult alias_at_distance(int64_t distance, MemoryLocation a, MemoryLocation b)
{
    if (distance == 0)
        return MUST_ALIAS;
    MemoryLocation first = distance > 0 ? b : a, second = distance > 0 ? a : b;
    if (!has_known_size(first) || second.size == SIZE_WHOLE_OBJECT)
        return MAY_ALIAS;
    if ((distance > 0 ? (uint64_t)distance : -(uint64_t)distance) >= first.size)
        return NO_ALIAS;
    return has_exact_size(first) && has_exact_size(second) ? PARTIAL_ALIAS : MAY_ALIAS;
}

static uint64_t magnitude(int64_t number)
{
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

static bool remainder_separates(const Sum *sum, uint64_t size_a, uint64_t size_b)
{
    uint64_t divisor = 0;
    for (uint32_t i = 0; i < sum->term_count; i++) {
        uint64_t scale = magnitude(sum->terms[i].scale);
        for (uint64_t other = sum->is_exact ? scale : scale & -scale; other;) {
            divisor %= other;
            SWAP(divisor, other);
        }
    }
    uint64_t remainder = (uint64_t)(((Int128)sum->constant % divisor + divisor) % divisor);
    return remainder >= size_b && divisor - remainder >= size_a;
}

static bool range_separates(const Sum *sum, uint64_t size_a, uint64_t size_b)
{
    const Function *function = sum->analysis->function;
    Int128 least = sum->constant, most = sum->constant;
    for (uint32_t i = 0; i < sum->term_count; i++) {
        const Term *term = &sum->terms[i];
        KnownBits known = known_bits(anywhere_in(function), term->index);
        if (!known.width || magnitude(term->scale) > UINT32_MAX)
            return false;
        Int128 low = known.ones, high = possible_ones(known);
        if (term->extension != ZERO_EXTENDED && (possible_ones(known) & sign_bit_of(known.width))) {
            low = sign_extend(known.ones | sign_bit_of(known.width), known.width);
            high = sign_extend(possible_ones(known) & (known.ones | ~sign_bit_of(known.width)), known.width);
        }
        least += term->scale * (term->scale > 0 ? low : high);
        most += term->scale * (term->scale > 0 ? high : low);
    }
    Int128 limit = (Int128)1 << (sum->bits - 1);
    return (sum->is_exact || (least >= -limit && most < limit)) && (least >= (Int128)size_b || -most >= (Int128)size_a);
}

/* One index that is not zero, or two that differ, put at least their scale between the addresses. */
static bool gap_separates(const Sum *sum, uint64_t size_a, uint64_t size_b)
{
    const Function *function = sum->analysis->function;
    const Term *terms = sum->terms;
    Int128 gap = magnitude(terms[0].scale);
    if (sum->term_count > 2 || gap + sum->constant < (Int128)size_b || gap - sum->constant < (Int128)size_a)
        return false;
    uint32_t width = integer_width(function->module, type_of(function, terms[0].index));
    if (!sum->is_exact && width + 1 + ceil_log2((uint64_t)gap) >= sum->bits)
        return false;
    if (sum->term_count == 1)
        return is_known_non_zero(anywhere_in(function), terms[0].index);
    return !sum->crosses_iterations && (Int128)terms[0].scale == -(Int128)terms[1].scale &&
           terms[0].extension == terms[1].extension &&
           type_of(function, terms[0].index) == type_of(function, terms[1].index) &&
           known_comparison(anywhere_in(function), ICMP_NE, terms[0].index, terms[1].index) == KNOWN_TRUE;
}

OffsetComparison compare_offsets(AliasAnalysis *analysis, MemoryLocation a, MemoryLocation b, bool crosses_iterations)
{
    const Function *function = analysis->function;
    OffsetComparison comparison = {.base_a = a.pointer, .base_b = b.pointer, .is_constant = true, .result = MUST_ALIAS};
    TypeId type = type_of(function, a.pointer);
    Sum sum = {analysis, layout_of_pointer(function->module, type)->index_bits, .is_exact = true,
               .crosses_iterations = crosses_iterations};
    if (type != type_of(function, b.pointer) || sum.bits > 64 || !is_pointer_type(function->module, type))
        return comparison;
    Value base_a = add_pointer(&sum, a.pointer, 1);
    sum.first_term = sum.term_count;
    Value base_b = add_pointer(&sum, b.pointer, -1);
    if (!base_a || !base_b)
        return comparison;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < sum.term_count; i++)
        if (sum.terms[i].scale)
            sum.terms[kept++] = sum.terms[i];
    sum.term_count = kept;
    comparison = (OffsetComparison){base_a, base_b, !kept, sum.constant, MAY_ALIAS};
    if (!kept)
        comparison.result = alias_at_distance(sum.constant, a, b);
    else if (base_a == base_b && has_known_size(a) && has_known_size(b) &&
             (remainder_separates(&sum, a.size, b.size) || range_separates(&sum, a.size, b.size) ||
              gap_separates(&sum, a.size, b.size)))
        comparison.result = NO_ALIAS;
    return comparison;
}

bool find_distance(AliasAnalysis *analysis, Value pointer, Value from, int64_t *distance)
{
    *distance = 0;
    if (pointer == from)
        return true;
    PointerOrigin first = origin_of(analysis, pointer), second = origin_of(analysis, from);
    if (first.base == second.base)
        return !__builtin_sub_overflow(first.offset, second.offset, distance);
    if (first.object != second.object)
        return false;
    OffsetComparison comparison = compare_offsets(analysis, whole_object(pointer), whole_object(from), false);
    *distance = comparison.distance;
    return comparison.is_constant && comparison.base_a == comparison.base_b;
}
