/* Extensions, and what is known of a register's upper bits.
 *
 * Users are selected before what they use, so that knowledge cannot be read off machine code. It is a contract instead:
 * clean_width says what each kind of IR instruction leaves, and every pattern for that instruction must honour it.
 * Above all, arithmetic of 32 bits or fewer is done by a 32-bit instruction, and is never a mere alias of an unclean
 * operand. */
#include "target/x86/select/internal.h"

enum { CLEAN_SEARCH_LIMIT = 16, PHI_LIMIT = 4, SIGN_EXTENSION_LIMIT = 4, UNKNOWN = 64 };

typedef struct {
    const Selector *selector;
    uint32_t budget;
    bool sees_only_low_byte; /* Of booleans. */
    uint32_t phi_count;
    Value phis[PHI_LIMIT]; /* Those met so far. A cycle adds no bits, since no rule gives more than its inputs have. */
} Search;

static uint32_t search_width(Search *search, Value value);

static uint32_t widest_of(Search *search, IdSpan values)
{
    uint32_t widest = 0;
    for (uint32_t i = 0; i < values.count && widest < UNKNOWN; i++)
        widest = (uint32_t)max_unsigned(widest, search_width(search, values.items[i]));
    return widest;
}

static uint32_t width_of_phi(Search *search, Value phi)
{
    if (span_contains((IdSpan){search->phis, search->phi_count}, phi))
        return 0;
    if (search->phi_count == PHI_LIMIT)
        return UNKNOWN;
    search->phis[search->phi_count++] = phi;
    uint32_t width = widest_of(search, operands_of(search->selector->function, phi));
    search->phi_count--;
    return width;
}

static uint32_t width_of_constant(const Module *module, Value value)
{
    uint64_t bits;
    if (match_int(module, value, &bits))
        return bits ? floor_log2(bits) + 1 : 0;
    return is_poison(module, value) && constant_at(module, value)->type != I1_TYPE ? 0 : UNKNOWN;
}

static uint32_t width_of_boolean(Search *search, Value value)
{
    const Function *function = search->selector->function;
    IdSpan operands = operands_of(function, value);
    /* A logical `or` would let the stray bits of an undefined operand through, so some claims hold only at the root. */
    bool is_clean = false, is_root = search->budget == CLEAN_SEARCH_LIMIT - 1;
    switch (opcode_of(function, value)) {
    case OP_LOAD: return is_root ? 1 : UNKNOWN;
    case OP_PHI: return width_of_phi(search, value);
    case OP_AND:
    case OP_OR:
    case OP_XOR:
    case OP_SELECT: return widest_of(search, operands) <= 1 ? 1 : UNKNOWN;
    case OP_ICMP:
    case OP_FCMP: is_clean = true; break;
    case OP_ARGUMENT:
        is_clean = list_has(function->module, function->global->attributes, (AttributePlace)argument_index(value),
                            ATTR_ZEROEXT);
        break;
    case OP_CALL:
    case OP_INVOKE:
        is_clean = !intrinsic_of(function, value) && call_has(function, value, RESULT_PLACE, ATTR_ZEROEXT);
        break;
    case OP_TRUNC: is_clean = is_root && has_flags(function, value, FLAG_NUW); break;
    default: break;
    }
    return is_clean && search->sees_only_low_byte ? 1 : UNKNOWN;
}

uint8_t signed_load_size(const Selector *selector, Value value)
{
    const Function *function = selector->function;
    if (opcode_of(function, value) != OP_LOAD || type_of(function, value) == I1_TYPE)
        return 0;
    Value inst = next_inst(function, value);
    for (uint32_t i = 0; i < SIGN_EXTENSION_LIMIT && inst; i++, inst = next_inst(function, inst))
        if (opcode_of(function, inst) == OP_SEXT && operand(function, inst, 0) == value)
            return full_size(size_of(selector, inst));
    return 0;
}

static uint32_t width_of_intrinsic(const Function *function, Value call, uint32_t computed)
{
    switch (intrinsic_of(function, call)) {
    case INTRINSIC_CTLZ:
    case INTRINSIC_CTTZ:
    case INTRINSIC_CTPOP: return 7;
    case INTRINSIC_SMAX:
    case INTRINSIC_SMIN:
    case INTRINSIC_UMAX:
    case INTRINSIC_UMIN:
    case INTRINSIC_ABS: return computed;
    case INTRINSIC_BSWAP: return type_of(function, call) == I32_TYPE ? 32 : UNKNOWN;
    default: return UNKNOWN;
    }
}

static uint32_t width_of_number(Search *search, Value value)
{
    const Selector *selector = search->selector;
    const Inst *inst = inst_at(selector->function, value);
    IdSpan operands = operands_of(selector->function, value);
    uint32_t width = width_of(selector, value), computed = width <= 32 ? 32 : 64;
    uint64_t bits;
    switch (inst->opcode) {
    case OP_LOAD: return signed_load_size(selector, value) ? UNKNOWN : width;
    case OP_UDIV:
    case OP_UREM: return width;
    case OP_ZEXT: return width == 8 ? UNKNOWN : width_of(selector, operands.items[0]);
    case OP_SIGN_BITS: return (uint32_t)element_count(selector->module, type_of(selector->function, operands.items[0]));
    case OP_AND:
        return is_constant(operands.items[1])
                   ? (uint32_t)min_unsigned(search_width(search, operands.items[1]), computed)
                   : computed;
    case OP_LSHR:
        return match_int(selector->module, operands.items[1], &bits) && bits < width ? width - (uint32_t)bits : width;
    case OP_PHI: return width_of_phi(search, value);
    case OP_TRUNC:
        bits = search_width(search, operands.items[0]);
        return inst->flags & FLAG_NUW && bits <= width_of(selector, operands.items[0])
                   ? (uint32_t)min_unsigned(bits, width)
                   : (uint32_t)bits;
    case OP_SELECT:
    case OP_OR:
    case OP_XOR:
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_SHL:
    case OP_ASHR:
    case OP_SDIV:
    case OP_SREM:
    case OP_SEXT: return computed;
    case OP_CALL: return width_of_intrinsic(selector->function, value, computed);
    default: return UNKNOWN;
    }
}

static uint32_t search_width(Search *search, Value value)
{
    if (!search->budget)
        return UNKNOWN;
    search->budget--;
    if (is_constant(value))
        return width_of_constant(search->selector->module, value);
    TypeId type = inst_at(search->selector->function, value)->type;
    return type == I1_TYPE                       ? width_of_boolean(search, value)
           : type >= I8_TYPE && type <= I64_TYPE ? width_of_number(search, value)
                                                 : UNKNOWN;
}

uint32_t clean_width(const Selector *selector, Value value)
{
    return search_width(&(Search){.selector = selector, .budget = CLEAN_SEARCH_LIMIT}, value);
}

bool is_boolean_byte(const Selector *selector, Value value)
{
    Search search = {.selector = selector, .budget = CLEAN_SEARCH_LIMIT, .sees_only_low_byte = true};
    return search_width(&search, value) <= 1;
}

/* Its spills must then keep the zeros too. */
static VReg use_widened(Selector *selector, Value value, uint8_t size)
{
    VReg wide = new_general(selector, size);
    alias_vreg(selector, wide, use_value(selector, value));
    return wide;
}

void emit_extension(Selector *selector, VReg result, Source source, uint8_t from, uint8_t to, bool is_signed)
{
    static const uint16_t opcodes[2][3] = {{X86_MOVZX8, X86_MOVZX16, X86_MOV}, {X86_MOVSX8, X86_MOVSX16, X86_MOVSX32}};
    emit_from(selector, opcodes[is_signed][from / 2], is_signed ? full_size(to) : 4, source,
              OPERANDS(def_operand(result)));
}

/* Whether one bit is set is that bit, moved down. */
static bool select_tested_bit(Selector *selector, VReg result, Value compare)
{
    Value subject;
    uint64_t mask;
    if (inst_at(selector->function, compare)->predicate != ICMP_NE ||
        !is_zero(selector->module, operand_of(selector, compare, 1)) ||
        !match_foldable(selector, operand_of(selector, compare, 0), OP_AND, &subject, &mask) || !is_power_of_two(mask))
        return false;
    VReg source = use_value(selector, subject), lowered = mask == 1 ? source : new_general(selector, 8);
    if (mask > 1)
        emit_update(selector, X86_SHR, mask > UINT32_MAX ? 8 : 4, lowered, source, (int32_t)floor_log2(mask));
    emit_update(selector, X86_AND, 4, result, lowered, 1);
    return true;
}

static void emit_zero_extension(Selector *selector, VReg result, Value value)
{
    if (type_of(selector->function, value) != I1_TYPE) {
        emit_extension(selector, result, match_source(selector, value), size_of(selector, value), 4, false);
    } else if (is_compare_opcode(opcode_of(selector->function, value)) && is_foldable(selector, value)) {
        if (select_tested_bit(selector, result, value))
            return;
        emit_extended_set(selector, result, emit_condition(selector, value));
    } else if (is_boolean_byte(selector, value)) {
        emit_extension(selector, result, match_source(selector, value), 1, 4, false);
    } else {
        emit_update(selector, X86_AND, 4, result, use_value(selector, value), 1);
    }
}

static bool is_zero_extended(const Selector *selector, Value value)
{
    return clean_width(selector, value) <= width_of(selector, value);
}

VReg use_zero_extended(Selector *selector, Value value, uint8_t size)
{
    if (size_of(selector, value) >= size)
        return use_value(selector, value);
    if (is_zero_extended(selector, value))
        return use_widened(selector, value, size);
    VReg result = new_general(selector, size);
    emit_zero_extension(selector, result, value);
    return result;
}

void select_zero_extension(Selector *selector, Value inst)
{
    Value source = operand_of(selector, inst, 0);
    if (size_of(selector, inst) == 1 ? is_boolean_byte(selector, source) : is_zero_extended(selector, source))
        alias_vreg(selector, result_of(selector, inst), use_value(selector, source));
    else
        emit_zero_extension(selector, result_of(selector, inst), source);
}

static void emit_sign_extension(Selector *selector, VReg result, Value value, uint8_t size)
{
    ConditionCode carry = is_foldable_as(selector, value, OP_ICMP) ? emit_carry_comparison(selector, value) : CC_ALWAYS;
    if (carry != CC_ALWAYS)
        emit_update(selector, carry == CC_B ? X86_SBB : X86_ADC, full_size(size), result, use_number(selector, 0),
                    carry == CC_B ? 0 : -1);
    else if (type_of(selector->function, value) == I1_TYPE)
        emit_sized(selector, X86_NEG, full_size(size),
                   OPERANDS(def_operand(result), tied_operand(use_zero_extended(selector, value, full_size(size)))));
    else
        emit_extension(selector, result, match_source(selector, value), size_of(selector, value), size, true);
}

static bool is_sign_extended(const Selector *selector, Value value, uint8_t size)
{
    return signed_load_size(selector, value) >= size || clean_width(selector, value) < width_of(selector, value);
}

VReg use_sign_extended(Selector *selector, Value value, uint8_t size)
{
    int64_t number;
    if (size_of(selector, value) >= size)
        return use_value(selector, value);
    if (match_signed_int(selector->module, value, &number))
        return use_number(selector, (uint64_t)number & low_bits(8u * size));
    if (is_sign_extended(selector, value, size))
        return use_widened(selector, value, size);
    VReg result = new_general(selector, size);
    emit_sign_extension(selector, result, value, size);
    return result;
}

void select_sign_extension(Selector *selector, Value inst)
{
    Value source = operand_of(selector, inst, 0);
    uint8_t size = size_of(selector, inst);
    bool dirties_upper_half = signed_load_size(selector, source) > full_size(size);
    if (!is_in_memory(selector, source) && is_sign_extended(selector, source, size) && !dirties_upper_half)
        alias_vreg(selector, result_of(selector, inst), use_value(selector, source));
    else
        emit_sign_extension(selector, result_of(selector, inst), source, size);
}
