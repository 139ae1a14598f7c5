/* Casts between pointers, integers and vectors, and doing a whole expression in another width. */
#include "ir/number.h"
#include "opt/simplify/simplifier.h"

enum { MAX_RESIZED_DEPTH = 5 };

static bool is_common_width(uint32_t width)
{
    return width == 8 || width == 16 || width == 32;
}

bool is_good_width_change(const Module *module, TypeId from_type, TypeId to_type)
{
    if (!is_integer_type(module, from_type) || !is_integer_type(module, to_type))
        return true;
    uint32_t from = integer_width(module, from_type), to = integer_width(module, to_type);
    bool is_from_native = from == 1 || is_native_width(&module->layout, from);
    if (to == 1 || is_native_width(&module->layout, to) || (to < from && is_common_width(to)))
        return true;
    return !is_from_native && !is_common_width(from) && to < from;
}

/* Whether an integer holds all of a pointer, and no more. */
static bool is_pointer_sized(const Module *module, TypeId integer, TypeId pointer)
{
    const PointerLayout *layout = layout_of_pointer(module, pointer);
    return integer_width(module, integer) == layout->bits && !layout->is_non_integral;
}

Value find_cast(Simplifier *simplifier, const Operation *operation)
{
    const Function *function = simplifier->function;
    Opcode opcode = operation->shape.opcode, inner = opcode_of(function, operation->a);
    TypeId type = operation->shape.type, middle = type_of(function, operation->a);
    if (opcode == OP_BITCAST && middle == type)
        return operation->a;
    if (!is_cast_opcode(inner) || type_of(function, operand(function, operation->a, 0)) != type)
        return NO_VALUE;
    bool cancels =
        (opcode == OP_BITCAST && inner == OP_BITCAST) ||
        (opcode == OP_PTRTOINT && inner == OP_INTTOPTR && is_pointer_sized(function->module, type, middle)) ||
        (opcode == OP_INTTOPTR && inner == OP_PTRTOINT && is_pointer_sized(function->module, middle, type));
    return cancels ? operand(function, operation->a, 0) : NO_VALUE;
}

/* Casts between pointers and integers that lose nothing do not change how values compare. */
Value combine_compared_casts(Simplifier *simplifier, const Operation *operation)
{
    const Function *function = simplifier->function;
    Opcode opcode = opcode_of(function, operation->a);
    if (opcode != OP_PTRTOINT && opcode != OP_INTTOPTR)
        return NO_VALUE;
    Value left = operand(function, operation->a, 0), right = operation->b;
    TypeId source = type_of(function, left), result = type_of(function, operation->a);
    if (!is_pointer_sized(function->module, opcode == OP_PTRTOINT ? result : source,
                          opcode == OP_PTRTOINT ? source : result))
        return NO_VALUE;
    if (is_zero(function->module, right))
        right = zero_constant(function->module, source);
    else if (opcode_of(function, right) == opcode && type_of(function, operand(function, right, 0)) == source)
        right = operand(function, right, 0);
    else
        return NO_VALUE;
    return build_compare(&simplifier->builder, operation->shape.predicate, left, right);
}

/* An offset from an integer that was made a pointer, or from null, is plain addition. */
static Value combine_address_of_offset(Simplifier *simplifier, const Operation *operation)
{
    Function *function = simplifier->function;
    Value gep = operation->a;
    TypeId type = operation->shape.type;
    if (opcode_of(function, gep) != OP_GEP || !has_one_use(function, gep) ||
        inst_at(function, gep)->element_type != I8_TYPE || inst_at(function, gep)->operand_count != 2 ||
        type_of(function, operand(function, gep, 1)) != type ||
        !is_pointer_sized(function->module, type, type_of(function, gep)) ||
        index_type(function->module, type_of(function, gep)) != type)
        return NO_VALUE;
    Value base = operand(function, gep, 0), offset = operand(function, gep, 1);
    if (is_zero(function->module, base))
        return offset;
    if (opcode_of(function, base) != OP_INTTOPTR || type_of(function, operand(function, base, 0)) != type)
        return NO_VALUE;
    return build_binary(&simplifier->builder, OP_ADD, inst_at(function, gep)->flags & FLAG_NUW,
                        operand(function, base, 0), offset);
}

/* ---- Narrowing an expression ---- */

static bool is_extension(Opcode opcode)
{
    return opcode == OP_ZEXT || opcode == OP_SEXT;
}

static bool has_zeros_from(const Simplifier *simplifier, Value value, uint32_t first, uint32_t end)
{
    const Function *function = simplifier->function;
    if (opcode_of(function, value) == OP_ZEXT &&
        integer_width(function->module, type_of(function, operand(function, value, 0))) <= first)
        return true;
    KnownBits known = known_bits(anywhere_in(simplifier->function), value);
    return known.width && !(possible_ones(known) & low_bits(end) & ~low_bits(first));
}

/* Whether the low bits of `value` can be computed in `type` with no more instructions than now. */
static bool can_narrow(const Simplifier *simplifier, Value value, TypeId type, uint32_t depth)
{
    const Function *function = simplifier->function;
    const Module *module = function->module;
    Opcode opcode = opcode_of(function, value);
    if (is_constant(value))
        return !is_constant_kind(module, value, CONSTANT_EXPRESSION);
    if (is_extension(opcode) && type_of(function, operand(function, value, 0)) == type)
        return true;
    if (!has_one_use(function, value) || depth >= work_limit(module, MAX_RESIZED_DEPTH))
        return false;
    if (is_extension(opcode) || opcode == OP_TRUNC)
        return true;
    if ((opcode < OP_ADD || opcode > OP_XOR || opcode == OP_SDIV || opcode == OP_SREM) && opcode != OP_SELECT)
        return false;
    Value left = operand(function, value, opcode == OP_SELECT),
          right = operand(function, value, 1 + (opcode == OP_SELECT));
    if (!can_narrow(simplifier, left, type, depth + 1) || !can_narrow(simplifier, right, type, depth + 1))
        return false;
    uint32_t narrow = integer_width(module, type), wide = integer_width(module, type_of(function, value));
    if (opcode_has(opcode, TRAIT_DIVISION))
        return has_zeros_from(simplifier, left, narrow, wide) && has_zeros_from(simplifier, right, narrow, wide);
    if (!opcode_has(opcode, TRAIT_SHIFT))
        return true;
    KnownBits amount =
        known_bits(anywhere_in(function), opcode_of(function, right) == OP_ZEXT ? operand(function, right, 0) : right);
    Value number = splat_element(module, right);
    if (is_number(module, number))
        amount = known_exactly(64, wide_limited(number_bits(module, simplifier->pass->scratch, number), UINT64_MAX));
    if (!amount.width || possible_ones(amount) >= narrow)
        return false;
    if (opcode == OP_ASHR)
        return known_sign_bits(anywhere_in(function), left) > wide - narrow;
    return opcode == OP_SHL || has_zeros_from(simplifier, left, narrow, narrow + (uint32_t)possible_ones(amount));
}

static Value build_narrowed(Simplifier *simplifier, Value value, TypeId type)
{
    Function *function = simplifier->function;
    Opcode opcode = opcode_of(function, value);
    if (is_constant(value))
        return build_resize(&simplifier->builder, value, type, false);
    if (is_cast_opcode(opcode))
        return build_resize(&simplifier->builder, operand(function, value, 0), type, opcode == OP_SEXT);
    Value left = build_narrowed(simplifier, operand(function, value, opcode == OP_SELECT), type);
    Value right = build_narrowed(simplifier, operand(function, value, 1 + (opcode == OP_SELECT)), type);
    if (opcode == OP_SELECT)
        return build_select_like(simplifier, value, left, right);
    return build_binary(&simplifier->builder, opcode, inst_at(function, value)->flags & FLAG_EXACT, left, right);
}

static Value combine_trunc(Simplifier *simplifier, const Operation *operation)
{
    const Function *function = simplifier->function;
    TypeId type = operation->shape.type, wide = type_of(function, operation->a);
    if (is_local(operation->a) && can_narrow(simplifier, operation->a, type, 0) &&
        is_good_width_change(function->module, wide, type))
        return build_narrowed(simplifier, operation->a, type);
    Value combined = combine_demanded_bits(simplifier, operation);
    if (combined || operation->shape.flags == WRAP_FLAGS || !range_width(function->module, wide))
        return combined;
    return add_flags(
        simplifier, operation->inst,
        range_trunc_flags(known_range(simplifier->query, operation->a), integer_width(function->module, type)));
}

Value combine_cast(Simplifier *simplifier, const Operation *operation)
{
    Function *function = simplifier->function;
    Value source = operation->a;
    switch (operation->shape.opcode) {
    case OP_TRUNC: return combine_trunc(simplifier, operation);
    case OP_ZEXT:
    case OP_UITOFP:
        return !operation->shape.flags && is_known_non_negative(simplifier->query, source)
                   ? add_flags(simplifier, operation->inst, FLAG_NNEG)
                   : NO_VALUE;
    case OP_FPTOUI:
    case OP_FPTOSI:
    case OP_FPTRUNC:
    case OP_FPEXT: return combine_float_cast(simplifier, operation);
    case OP_PTRTOINT: return combine_address_of_offset(simplifier, operation);
    case OP_BITCAST:
        if (opcode_of(function, source) == OP_LOAD)
            return combine_reinterpreted_load(simplifier, operation);
        return opcode_of(function, source) == OP_BITCAST && type_of(function, source) != X86_AMX_TYPE
                   ? change_operand(simplifier, operation->inst, 0, operand(function, source, 0))
                   : NO_VALUE;
    default: return NO_VALUE;
    }
}
