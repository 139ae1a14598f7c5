/* Addition, subtraction, multiplication and division, with and without overflow. */
#include "target/x86/select/internal.h"

enum { DIVISION_PAIR_LIMIT = 8, LARGEST_LEA_PRODUCT = 9 * 9 };

void emit_operation(Selector *selector, uint16_t opcode, uint8_t size, VReg result, Value left, Value right)
{
    /* Memory would be read at `size`, which may be more than was loaded. */
    bool may_fold = size == size_of(selector, left), commutes = has_trait(opcode, COMMUTES);
    int32_t immediate;
    if (commutes && (match_immediate(selector, left, &immediate) ||
                     (may_fold && !match_immediate(selector, right, &immediate) && is_in_memory(selector, left) &&
                      !is_in_memory(selector, right))))
        SWAP(left, right);
    if (match_immediate(selector, right, &immediate))
        emit_update(selector, opcode, size, result, use_value(selector, left), immediate);
    else if (may_fold && is_in_memory(selector, right))
        emit_with_source(selector, opcode, size, right, OPERANDS(def_operand(result), tied_of(selector, left)));
    else
        emit_binary(selector, opcode, size, result, use_value(selector, left), use_value(selector, right));
}

/* x + zext(a < b) is the carry added. A sign extension, a difference or the opposite condition each turn that round. */
static bool select_with_boolean(Selector *selector, Value inst, Value other, Value extension, bool is_added)
{
    bool is_signed = is_foldable_as(selector, extension, OP_SEXT);
    Value boolean =
        is_signed || is_foldable_as(selector, extension, OP_ZEXT) ? operand_of(selector, extension, 0) : NO_VALUE;
    if (!boolean || type_of(selector->function, boolean) != I1_TYPE)
        return false;
    uint8_t size = full_size(size_of(selector, inst));
    VReg source = use_value(selector, other), result = result_of(selector, inst);
    is_added ^= is_signed;
    ConditionCode condition =
        is_foldable_as(selector, boolean, OP_ICMP) ? emit_carry_comparison(selector, boolean) : CC_ALWAYS;
    if (condition == CC_ALWAYS)
        emit_binary(selector, is_added ? X86_ADD : X86_SUB, size, result, source,
                    is_signed ? use_zero_extended(selector, boolean, size) : use_value(selector, extension));
    else
        emit_update(selector, is_added == (condition == CC_B) ? X86_ADC : X86_SBB, size, result, source,
                    condition == CC_AE ? -1 : 0);
    return true;
}

void select_add(Selector *selector, Value inst)
{
    Value left = operand_of(selector, inst, 0), right = operand_of(selector, inst, 1);
    if (!select_compound_sum(selector, inst) && !select_with_boolean(selector, inst, left, right, true) &&
        !select_with_boolean(selector, inst, right, left, true))
        emit_operation(selector, X86_ADD, full_size(size_of(selector, inst)), result_of(selector, inst), left, right);
}

void select_sub(Selector *selector, Value inst)
{
    Value left = operand_of(selector, inst, 0), right = operand_of(selector, inst, 1);
    uint8_t size = full_size(size_of(selector, inst));
    if (is_zero(selector->module, left))
        emit_sized(selector, X86_NEG, size, OPERANDS(def_of(selector, inst), tied_of(selector, right)));
    else if (!select_with_boolean(selector, inst, left, right, false))
        emit_operation(selector, X86_SUB, size, result_of(selector, inst), left, right);
}

/* ---- Multiplication ---- */

static bool is_lea_factor(int64_t factor)
{
    return factor == 3 || factor == 5 || factor == 9;
}

static bool is_one_step(int64_t factor)
{
    return is_lea_factor(factor) || (factor > 1 && is_power_of_two((uint64_t)factor));
}

static void emit_scaled_sum(Selector *selector, uint8_t size, VReg result, VReg base, VReg index, int64_t scale)
{
    emit_lea(selector, size, result, (Address){base, index, .mode = (uint8_t)floor_log2((uint64_t)scale)});
}

static void emit_step(Selector *selector, uint8_t size, VReg result, VReg source, int64_t factor)
{
    if (is_lea_factor(factor))
        emit_scaled_sum(selector, size, result, source, source, factor - 1);
    else
        emit_update(selector, X86_SHL, size, result, source, (int32_t)floor_log2((uint64_t)factor));
}

/* One or two instructions of a cycle each beat the three cycles of `imul`. */
static bool emit_cheap_multiply(Selector *selector, uint8_t size, VReg result, VReg source, int64_t factor)
{
    if (is_one_step(factor)) {
        emit_step(selector, size, result, source, factor);
        return true;
    }
    if (factor < 3 || factor > INT32_MAX)
        return false;
    for (int64_t first = 3; first <= 9; first = 2 * first - 1) {
        int64_t scale = (factor - 1) / first;
        bool is_product = factor % first == 0 && is_one_step(factor / first);
        if (!is_product && !(scale * first + 1 == factor && is_lea_factor(scale + 1)))
            continue;
        VReg partial = new_general(selector, size);
        emit_step(selector, size, partial, source, first);
        if (is_product)
            emit_step(selector, size, result, partial, factor / first);
        else
            emit_scaled_sum(selector, size, result, source, partial, scale);
        return true;
    }
    bool is_above = is_power_of_two((uint64_t)factor - 1);
    if (!is_above && !is_power_of_two((uint64_t)factor + 1))
        return false;
    VReg shifted = new_general(selector, size);
    emit_step(selector, size, shifted, source, is_above ? factor - 1 : factor + 1);
    emit_binary(selector, is_above ? X86_ADD : X86_SUB, size, result, shifted, source);
    return true;
}

void emit_multiply(Selector *selector, uint8_t size, VReg result, VReg source, int64_t factor)
{
    if (emit_cheap_multiply(selector, size, result, source, factor))
        return;
    if (size == 8 && !fits_32_bits(factor))
        emit_binary(selector, X86_IMUL, size, result, source, use_number(selector, (uint64_t)factor));
    else
        with_immediate((int32_t)factor, emit_sized(selector, X86_IMUL, size,
                                                   OPERANDS(def_operand(result), or_memory(use_operand(source)))));
}

void select_mul(Selector *selector, Value inst)
{
    Value left = operand_of(selector, inst, 0), right = operand_of(selector, inst, 1);
    uint8_t size = full_size(size_of(selector, inst));
    int64_t factor;
    if (is_constant_kind(selector->module, left, CONSTANT_INT))
        SWAP(left, right);
    if (!match_signed_int(selector->module, right, &factor))
        emit_operation(selector, X86_IMUL, size, result_of(selector, inst), left, right);
    else if ((factor < 0 || factor > LARGEST_LEA_PRODUCT) && fits_32_bits(factor) && size == size_of(selector, left) &&
             is_in_memory(selector, left))
        with_immediate((int32_t)factor,
                       emit_with_source(selector, X86_IMUL, size, left, OPERANDS(def_of(selector, inst))));
    else
        emit_multiply(selector, size, result_of(selector, inst), use_value(selector, left), factor);
}

static VReg use_extended(Selector *selector, Value value, uint8_t size, bool is_signed)
{
    return is_signed ? use_sign_extended(selector, value, size) : use_zero_extended(selector, value, size);
}

/* For size 1 the whole product is in `low`. */
void emit_wide_multiply(Selector *selector, Value inst, VReg low, VReg high, bool is_signed)
{
    Value left = operand_of(selector, inst, 0), right = operand_of(selector, inst, 1);
    if (is_constant(right) || is_in_memory(selector, left))
        SWAP(left, right);
    emit_with_source(selector, is_signed ? X86_IMUL_WIDE : X86_MUL_WIDE, size_of(selector, left), right,
                     OPERANDS(implicit(RAX, def_operand(low)), implicit(RDX, def_operand(high)),
                              implicit(RAX, use_of(selector, left))));
}

void select_multiply_high(Selector *selector, Value inst)
{
    emit_wide_multiply(selector, inst, new_general(selector, 8), result_of(selector, inst),
                       opcode_of(selector->function, inst) == OP_SMUL_HIGH);
}

void select_with_overflow(Selector *selector, Value call, Opcode opcode, bool is_signed)
{
    Value left = operand_of(selector, call, 0), right = operand_of(selector, call, 1);
    uint8_t size = size_of(selector, left);
    VReg result = result_of(selector, call);
    if (opcode != OP_MUL)
        emit_operation(selector, opcode == OP_ADD ? X86_ADD : X86_SUB, size, result, left, right);
    else if (is_signed && size > 1)
        emit_with_source(selector, X86_IMUL, size, right, OPERANDS(def_operand(result), tied_of(selector, left)));
    else
        emit_wide_multiply(selector, call, result, new_general(selector, size), is_signed);
    if (is_part_requested(selector, call, 1))
        emit_set(selector, result + 1, is_signed || opcode == OP_MUL ? CC_O : CC_B);
}

/* ---- Division ---- */

/* The nearest instruction on one side that wants the other result of the same division. */
static Value find_complement(const Function *function, Value inst, bool looks_ahead)
{
    Opcode own = opcode_of(function, inst);
    Opcode wanted = own == OP_UDIV ? OP_UREM : own == OP_UREM ? OP_UDIV : own == OP_SDIV ? OP_SREM : OP_SDIV;
    Value other = inst;
    for (uint32_t i = 0; i < DIVISION_PAIR_LIMIT && other; i++) {
        other = looks_ahead ? next_inst(function, other) : previous_inst(function, other);
        if (other && opcode_of(function, other) == wanted &&
            operand(function, other, 0) == operand(function, inst, 0) &&
            operand(function, other, 1) == operand(function, inst, 1))
            return other;
    }
    return NO_VALUE;
}

/* Of a quotient and a remainder, the earlier computes both. A third division of the same operands breaks the pair. */
static bool are_paired(const Function *function, Value earlier, Value later)
{
    return earlier && later && find_complement(function, earlier, true) == later &&
           find_complement(function, later, false) == earlier && !find_complement(function, earlier, false) &&
           !find_complement(function, later, true);
}

void select_division(Selector *selector, Value inst)
{
    const Function *function = selector->function;
    Value earlier = find_complement(function, inst, false), later = find_complement(function, inst, true);
    if (are_paired(function, earlier, inst)) {
        use_value(selector, earlier);
        return;
    }
    Opcode opcode = opcode_of(function, inst);
    bool is_signed = opcode == OP_SDIV || opcode == OP_SREM;
    uint8_t size = full_size(size_of(selector, inst));
    VReg quotient = result_of(selector, inst);
    VReg remainder = are_paired(function, inst, later) ? result_of(selector, later) : new_general(selector, size);
    if (opcode == OP_UREM || opcode == OP_SREM)
        SWAP(quotient, remainder);

    VReg low = use_extended(selector, operand_of(selector, inst, 0), size, is_signed);
    VReg divisor = use_extended(selector, operand_of(selector, inst, 1), size, is_signed);
    VReg high = is_signed ? new_general(selector, size) : use_number(selector, 0);
    if (is_signed)
        emit(selector, size == 8 ? X86_CQO : X86_CDQ,
             OPERANDS(implicit(RDX, def_operand(high)), implicit(RAX, use_operand(low))));
    emit_sized(selector, is_signed ? X86_IDIV : X86_DIV, size,
               OPERANDS(implicit(RAX, def_operand(quotient)), implicit(RDX, def_operand(remainder)),
                        implicit(RAX, use_operand(low)), implicit(RDX, use_operand(high)),
                        or_memory(use_operand(divisor))));
}
