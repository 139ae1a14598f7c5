/* Comparisons, and what reads their flags: `set`, `cmov`, and the arithmetic that stands in for a choice. */
#include "target/x86/select/internal.h"
#include "target/x86/select_float.h"

enum { NEGATION_LIMIT = 4 };

ConditionCode condition_of_predicate(Predicate predicate)
{
    static const ConditionCode conditions[] = {CC_E, CC_NE, CC_A, CC_AE, CC_B, CC_BE, CC_G, CC_GE, CC_L, CC_LE};
    return conditions[predicate - ICMP_EQ];
}

typedef struct {
    Predicate predicate;
    Value left, right;
    bool may_fold; /* It is emitted only once, so it may take in its operands. */
} Comparison;

static Source source_of(Selector *selector, Value value, bool may_fold)
{
    return may_fold ? match_source(selector, value) : (Source){.reg = use_value(selector, value)};
}

/* `opcode source, immediate`. */
static void emit_against_immediate(Selector *selector, uint16_t opcode, uint8_t size, Source source, int32_t immediate)
{
    with_immediate(immediate, source.reg
                                  ? emit_sized(selector, opcode, size, OPERANDS(or_memory(use_operand(source.reg))))
                                  : emit_with_address(selector, opcode, size, FORM_STORE, source.address, NULL, 0));
}

/* ---- Tests of bits. Each returns the condition for "some bit is set". ---- */

static ConditionCode emit_bit_test(Selector *selector, Value subject, Value position)
{
    uint8_t size = full_size(size_of(selector, subject));
    Operand count = use_operand(use_shift_count(selector, position, size));
    emit_sized(selector, X86_BT, size, OPERANDS(use_of(selector, subject), count));
    return CC_B;
}

static ConditionCode emit_mask_test(Selector *selector, Value subject, uint64_t mask, bool may_fold)
{
    if (is_foldable_as(selector, subject, OP_LSHR)) {
        Value shifted = operand_of(selector, subject, 0), count = operand_of(selector, subject, 1);
        uint64_t bits;
        if (match_int(selector->module, count, &bits) && bits < width_of(selector, subject)) {
            mask = mask << bits & low_bits(width_of(selector, subject));
            subject = shifted;
        } else if (mask == 1) {
            return emit_bit_test(selector, shifted, count);
        }
    }

    /* Of memory, only the bytes that matter are read. */
    uint32_t lowest_byte = mask ? (uint32_t)__builtin_ctzll(mask) / 8 : 0;
    bool is_one_byte = mask >> 8 * lowest_byte <= UINT8_MAX;
    uint8_t size = mask <= UINT8_MAX ? 1 : mask <= UINT32_MAX ? 4 : 8;
    bool has_immediate = size < 8 || fits_32_bits((int64_t)mask);
    Source source = source_of(selector, subject,
                              may_fold && (is_one_byte || (has_immediate && size <= size_of(selector, subject))));
    if (!source.reg && is_one_byte) {
        source.address.displacement += (int32_t)lowest_byte;
        emit_against_immediate(selector, X86_TEST, 1, source, (int8_t)(mask >> 8 * lowest_byte));
    } else if (source.reg && (mask == UINT8_MAX || mask == UINT16_MAX || mask == UINT32_MAX)) {
        emit_sized(selector, X86_TEST, (uint8_t)(floor_log2(mask) / 8 + 1),
                   OPERANDS(use_operand(source.reg), use_operand(source.reg)));
    } else if (has_immediate) {
        emit_against_immediate(selector, X86_TEST, size, source, size == 1 ? (int8_t)mask : (int32_t)mask);
    } else if (is_power_of_two(mask)) {
        with_immediate((int32_t)floor_log2(mask), emit_sized(selector, X86_BT, 8, OPERANDS(use_operand(source.reg))));
        return CC_B;
    } else {
        emit_sized(selector, X86_TEST, 8, OPERANDS(use_operand(source.reg), use_operand(use_number(selector, mask))));
    }
    return CC_NE;
}

static ConditionCode emit_conjunction_test(Selector *selector, Value conjunction, bool may_fold)
{
    Value left = operand_of(selector, conjunction, 0), right = operand_of(selector, conjunction, 1);
    uint64_t mask;
    if (match_int(selector->module, right, &mask))
        return emit_mask_test(selector, left, mask, may_fold);
    if (single_bit_position(selector, left))
        SWAP(left, right);
    if (single_bit_position(selector, right))
        return emit_bit_test(selector, left, single_bit_position(selector, right));
    if (is_in_memory(selector, left))
        SWAP(left, right);
    emit_from(selector, X86_TEST, size_of(selector, left), source_of(selector, right, may_fold),
              OPERANDS(use_of(selector, left)));
    return CC_NE;
}

/* ---- Comparisons ---- */

static Comparison comparison_of(const Selector *selector, Value compare)
{
    Comparison comparison = {inst_at(selector->function, compare)->predicate, operand_of(selector, compare, 0),
                             operand_of(selector, compare, 1), has_one_use(selector->function, compare)};
    if (is_constant(comparison.left)) {
        SWAP(comparison.left, comparison.right);
        comparison.predicate = swapped_predicate(comparison.predicate);
    }
    return comparison;
}

static ConditionCode emit_cmp(Selector *selector, Comparison comparison)
{
    Value left = comparison.left, right = comparison.right;
    uint8_t size = size_of(selector, left);
    int32_t immediate;
    if (match_immediate(selector, right, &immediate)) {
        Source source = source_of(selector, left, comparison.may_fold);

        /* An immediate of 16 bits stalls the decoder. */
        if (size == 2 && source.reg && immediate != (int8_t)immediate && !is_signed_predicate(comparison.predicate))
            emit_against_immediate(selector, X86_CMP, 4, (Source){.reg = use_zero_extended(selector, left, 4)},
                                   (uint16_t)immediate);
        else
            emit_against_immediate(selector, X86_CMP, size, source, immediate);
    } else if (comparison.may_fold && !is_in_memory(selector, right) && is_in_memory(selector, left)) {
        Address address = match_source(selector, left).address;
        emit_with_address(selector, X86_CMP, size, FORM_STORE, address, OPERANDS(use_of(selector, right)));
    } else {
        Source source = source_of(selector, right, comparison.may_fold);
        Operand first = use_of(selector, left);
        emit_from(selector, X86_CMP, size, source, OPERANDS(source.reg ? or_memory(first) : first));
    }
    return condition_of_predicate(comparison.predicate);
}

/* What to read after `test x, x` or `cmp x, 0`; CC_ALWAYS if the comparison is not one with zero. */
static ConditionCode condition_against_zero(Predicate predicate, int32_t bound)
{
    if (bound == 0 && predicate != ICMP_ULT && predicate != ICMP_UGE)
        return predicate == ICMP_SLT ? CC_S : predicate == ICMP_SGE ? CC_NS : condition_of_predicate(predicate);
    if (bound == -1 && predicate == ICMP_SGT)
        return CC_NS;
    return bound == 1 && predicate == ICMP_SLT ? CC_LE : CC_ALWAYS;
}

/* A bound of 2^n that fits no immediate asks whether any bit from n up is set. */
static ConditionCode emit_cmp_or_shift(Selector *selector, Comparison comparison)
{
    uint64_t bound;
    bool is_above = comparison.predicate == ICMP_UGT;
    if ((!is_above && comparison.predicate != ICMP_ULT) || size_of(selector, comparison.left) < 8 ||
        !match_int(selector->module, comparison.right, &bound) || bound <= INT32_MAX ||
        !is_power_of_two(bound + is_above))
        return emit_cmp(selector, comparison);
    emit_update(selector, X86_SHR, 8, new_general(selector, 8), use_value(selector, comparison.left),
                (int32_t)floor_log2(bound + is_above));
    return is_above ? CC_NE : CC_E;
}

static bool is_foldable_conjunction(const Selector *selector, Value value)
{
    const Function *function = selector->function;
    return opcode_of(function, value) == OP_AND && has_one_use(function, value) &&
           (block_of(function, value) == selector->block || is_constant(operand(function, value, 1)));
}

static void compare_next_value(Selector *selector, Comparison *comparison)
{
    uint64_t bound;
    int64_t step;
    Value next = stepped_counter(selector, comparison->left, &step);
    if (!next || !is_equality_predicate(comparison->predicate) ||
        !match_int(selector->module, comparison->right, &bound))
        return;
    comparison->left = next;
    comparison->right = int_constant(selector->module, type_of(selector->function, next), bound + (uint64_t)step);
}

static ConditionCode emit_integer_comparison(Selector *selector, Comparison comparison)
{
    compare_next_value(selector, &comparison);
    Value left = comparison.left;
    int32_t bound;
    ConditionCode condition = match_immediate(selector, comparison.right, &bound)
                                  ? condition_against_zero(comparison.predicate, bound)
                                  : CC_ALWAYS;
    if (condition == CC_ALWAYS)
        return emit_cmp_or_shift(selector, comparison);
    if (is_equality_predicate(comparison.predicate) && is_foldable_conjunction(selector, left)) {
        ConditionCode is_set = emit_conjunction_test(selector, left, comparison.may_fold);
        return condition == CC_NE ? is_set : opposite_condition(is_set);
    }

    Value branched = branch_condition(selector->function, selector->current);
    bool is_only_reader = branched && is_foldable_as(selector, branched, OP_ICMP);
    if (is_only_reader && is_equality_predicate(comparison.predicate) && select_tested_update(selector, left))
        return condition;

    /* It becomes `test` if its operand stays in a register. */
    emit_against_immediate(selector, X86_CMP, size_of(selector, left), source_of(selector, left, comparison.may_fold),
                           0);
    return condition;
}

static bool is_word_comparison(const Selector *selector, Value compare)
{
    TypeId type = type_of(selector->function, operand_of(selector, compare, 0));
    return type <= I64_TYPE || is_pointer_type(selector->module, type);
}

ConditionCode emit_comparison(Selector *selector, Value compare)
{
    if (opcode_of(selector->function, compare) == OP_FCMP)
        return emit_float_compare(selector, compare);
    if (!is_word_comparison(selector, compare))
        return emit_wide_compare(selector, compare);
    return emit_integer_comparison(selector, comparison_of(selector, compare));
}

ConditionCode emit_carry_comparison(Selector *selector, Value compare)
{
    if (!is_word_comparison(selector, compare))
        return CC_ALWAYS;
    Comparison comparison = comparison_of(selector, compare);
    uint8_t size = size_of(selector, comparison.left);
    int32_t bound;
    bool is_known = match_immediate(selector, comparison.right, &bound);
    bool is_above = comparison.predicate == ICMP_UGT || comparison.predicate == ICMP_NE;
    if (is_known &&
        (is_equality_predicate(comparison.predicate) ? bound == 0 : is_above && bound >= 0 && bound < INT8_MAX)) {
        emit_against_immediate(selector, X86_CMP, size, source_of(selector, comparison.left, comparison.may_fold),
                               bound + 1);
        return is_above ? CC_AE : CC_B;
    }
    if (!is_known && (comparison.predicate == ICMP_UGT || comparison.predicate == ICMP_ULE)) {
        SWAP(comparison.left, comparison.right);
        comparison.predicate = swapped_predicate(comparison.predicate);
    }
    return comparison.predicate == ICMP_ULT || comparison.predicate == ICMP_UGE ? emit_cmp(selector, comparison)
                                                                                : CC_ALWAYS;
}

/* Repeating a distant comparison keeps its operands alive in place of its result. A strict one would raise its
 * exception again. */
static bool is_worth_repeating(const Selector *selector, Value compare)
{
    if (opcode_of(selector->function, compare) == OP_FCMP && is_strict(selector))
        return false;
    return block_of(selector->function, compare) == selector->block || is_constant(operand_of(selector, compare, 1)) ||
           (is_in_current_loop(selector, compare) && !is_requested(selector, compare));
}

static ConditionCode emit_plain_condition(Selector *selector, Value value)
{
    Opcode opcode = opcode_of(selector->function, value);
    if (is_compare_opcode(opcode) && is_worth_repeating(selector, value))
        return emit_comparison(selector, value);
    if (opcode == OP_TRUNC && !is_requested(selector, value))
        return emit_mask_test(selector, operand_of(selector, value, 0), 1, is_foldable(selector, value));
    if (is_in_memory(selector, value) || !is_boolean_byte(selector, value))
        return emit_mask_test(selector, value, 1, true);
    emit_against_immediate(selector, X86_CMP, 1, (Source){.reg = use_value(selector, value)}, 0);
    return CC_NE;
}

ConditionCode emit_condition(Selector *selector, Value condition)
{
    bool is_negated = false;
    for (uint32_t i = 0; i < NEGATION_LIMIT && not_operand(selector->function, condition); i++) {
        condition = not_operand(selector->function, condition);
        is_negated = !is_negated;
    }
    ConditionCode holds = emit_plain_condition(selector, condition);
    return is_negated ? opposite_condition(holds) : holds;
}

/* ---- Readers ---- */

void emit_set(Selector *selector, VReg result, ConditionCode condition)
{
    if (condition < CC_NE_OR_P) {
        emit_sized(selector, X86_SET, 1, OPERANDS(def_operand(result)))->condition = condition;
        return;
    }
    bool is_either = condition == CC_NE_OR_P;
    VReg first = new_general(selector, 1), second = new_general(selector, 1);
    emit_set(selector, first, is_either ? CC_NE : CC_E);
    emit_set(selector, second, is_either ? CC_P : CC_NP);
    emit_binary(selector, is_either ? X86_OR : X86_AND, 1, result, first, second);
}

void emit_extended_set(Selector *selector, VReg result, ConditionCode condition)
{
    VReg byte = new_general(selector, 1);
    emit_set(selector, byte, condition);
    emit_sized(selector, X86_MOVZX8, 4, OPERANDS(def_operand(result), use_operand(byte)));
}

static void emit_cmov(Selector *selector, VReg result, uint8_t size, ConditionCode condition, Source if_true,
                      VReg if_false)
{
    emit_from(selector, X86_CMOV, full_size(size), if_true, OPERANDS(def_operand(result), tied_operand(if_false)))
        ->condition = condition;
}

void emit_conditional_move(Selector *selector, VReg result, uint8_t size, ConditionCode condition, VReg if_true,
                           VReg if_false)
{
    if (condition == CC_E_AND_NP) {
        SWAP(if_true, if_false);
        condition = CC_NE_OR_P;
    }
    if (condition == CC_NE_OR_P) {
        VReg if_ordered = new_general(selector, size);
        emit_cmov(selector, if_ordered, size, CC_NE, (Source){.reg = if_true}, if_false);
        if_false = if_ordered;
        condition = CC_P;
    }
    emit_cmov(selector, result, size, condition, (Source){.reg = if_true}, if_false);
}

/* `c ? x : false` and `c ? true : x`. */
static bool select_logical_choice(Selector *selector, Value select)
{
    Value left, right;
    Opcode opcode = match_logic(selector->function, select, &left, &right);
    if (opcode)
        emit_operation(selector, opcode == OP_AND ? X86_AND : X86_OR, 1, result_of(selector, select), left, right);
    return opcode;
}

/* Two numbers that are close are the lower plus a multiple of the condition. */
static bool select_between_numbers(Selector *selector, Value select, int32_t if_true, int32_t if_false)
{
    int64_t low = min_signed(if_true, if_false), distance = max_signed(if_true, if_false) - low;
    if (distance > 9 || !(0x33e >> distance & 1))
        return false;
    uint8_t size = full_size(size_of(selector, select));
    VReg result = result_of(selector, select);
    VReg bit = distance == 1 && low == 0 ? result : new_general(selector, size);
    ConditionCode condition = emit_condition(selector, operand_of(selector, select, 0));
    emit_extended_set(selector, bit, if_true > if_false ? condition : opposite_condition(condition));
    if (distance == 1 && low != 0)
        emit_update(selector, X86_ADD, size, result, bit, (int32_t)low);
    else if (distance > 1 && low == 0)
        emit_multiply(selector, size, result, bit, distance);
    else if (distance > 1)
        emit_lea(selector, size, result,
                 (Address){distance & 3 ? bit : NO_VREG, bit, (int32_t)low,
                           .mode = (uint8_t)floor_log2((uint64_t)distance - (distance == 2))});
    return true;
}

bool is_foldable_word_comparison(const Selector *selector, Value value)
{
    return is_foldable_as(selector, value, OP_ICMP) && is_word_comparison(selector, value);
}

/* A move for each of two comparisons is shorter than joining them. */
static bool select_by_two_comparisons(Selector *selector, Value select)
{
    Value condition = operand_of(selector, select, 0), first, second;
    Opcode opcode =
        is_foldable(selector, condition) ? match_logic(selector->function, condition, &first, &second) : OP_ERASED;
    if (!opcode || !is_foldable_word_comparison(selector, first) || !is_foldable_word_comparison(selector, second))
        return false;
    uint8_t size = size_of(selector, select);
    VReg if_true = use_value(selector, operand_of(selector, select, 1)),
         if_false = use_value(selector, operand_of(selector, select, 2));
    VReg partial = new_general(selector, size);
    emit_conditional_move(selector, partial, size, emit_comparison(selector, second), if_true, if_false);
    emit_conditional_move(selector, result_of(selector, select), size, emit_comparison(selector, first),
                          opcode == OP_AND ? partial : if_true, opcode == OP_AND ? if_false : partial);
    return true;
}

void select_choice(Selector *selector, Value select)
{
    Value condition = operand_of(selector, select, 0);
    Value if_true = operand_of(selector, select, 1), if_false = operand_of(selector, select, 2);
    uint8_t size = size_of(selector, select);
    int32_t first, second;
    if (type_of(selector->function, select) == I1_TYPE
            ? select_logical_choice(selector, select)
            : match_immediate(selector, if_true, &first) && match_immediate(selector, if_false, &second) &&
                  select_between_numbers(selector, select, first, second))
        return;

    if (select_by_two_comparisons(selector, select))
        return;

    bool may_fold = size >= 4 && opcode_of(selector->function, condition) == OP_ICMP;
    bool is_swapped = may_fold && is_in_memory(selector, if_false);
    if (is_swapped)
        SWAP(if_true, if_false);
    Source source = source_of(selector, if_true, may_fold);
    VReg other = use_value(selector, if_false), result = result_of(selector, select);
    ConditionCode holds = emit_condition(selector, condition);
    if (source.reg)
        emit_conditional_move(selector, result, size, holds, source.reg, other);
    else
        emit_cmov(selector, result, size, is_swapped ? opposite_condition(holds) : holds, source, other);
}

void select_min_max(Selector *selector, Value call, Predicate predicate)
{
    Value left = operand_of(selector, call, 0), right = operand_of(selector, call, 1);
    VReg first = use_value(selector, left), second = use_value(selector, right);

    /* Either operand will do if they are equal, so take the condition that reads the fewest flags. */
    bool is_minimum = predicate == ICMP_SLE || predicate == ICMP_ULE;
    ConditionCode is_less =
        emit_cmp(selector, (Comparison){is_signed_predicate(predicate) ? ICMP_SLT : ICMP_ULT, left, right, false});
    emit_conditional_move(selector, result_of(selector, call), size_of(selector, call),
                          is_minimum ? is_less : opposite_condition(is_less), first, second);
}

void select_absolute(Selector *selector, Value call)
{
    uint8_t size = full_size(size_of(selector, call));
    VReg source = use_sign_extended(selector, operand_of(selector, call, 0), size),
         negated = new_general(selector, size);
    emit_sized(selector, X86_NEG, size, OPERANDS(def_operand(negated), tied_operand(source)));
    emit_conditional_move(selector, result_of(selector, call), size, CC_S, source, negated);
}
