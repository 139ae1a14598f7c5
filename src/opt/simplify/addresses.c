/* Address arithmetic. A constant offset is spelled in bytes, so that equal addresses look alike. */
#include "analysis/pointers.h"
#include "ir/fold.h"
#include "opt/simplify/simplifier.h"

static GepView view_of(const Operation *operation)
{
    return (GepView){operation->shape.element_type, operation->shape.flags, operation->operands};
}

static bool has_zero_offset(Module *module, const Operation *operation)
{
    if (operation->operands.count == 2 && has_fixed_size(module, operation->shape.element_type) &&
        allocation_size(module, operation->shape.element_type) == 0)
        return true;
    for (uint32_t i = 1; i < operation->operands.count; i++)
        if (!is_zero(module, operation->operands.items[i]))
            return false;
    return true;
}

Value find_gep(Simplifier *simplifier, const Operation *operation)
{
    Module *module = simplifier->module;
    TypeId type = operation->shape.type;
    for_each (used, &operation->operands)
        if (is_poison(module, *used))
            return poison_constant(module, type);
    if (is_undef_or_poison(module, operation->a))
        return undef_constant(module, type);
    return has_zero_offset(module, operation) && type_of(simplifier->function, operation->a) == type ? operation->a
                                                                                                     : NO_VALUE;
}

static Value combine_constant_offset(Simplifier *simplifier, const Operation *operation, int64_t offset)
{
    Function *function = simplifier->function;
    Module *module = simplifier->module;
    Value base = operation->a, inst = operation->inst;
    Flags flags = operation->shape.flags;
    GepView inner;
    int64_t inner_offset;
    if (opcode_of(function, base) == OP_GEP && match_gep(function, base, &inner) &&
        gep_constant_offset(module, &inner, &inner_offset)) {
        base = inner.operands.items[0];
        flags = merged_gep_flags(flags, inner.flags);
        offset = (int64_t)((uint64_t)offset + (uint64_t)inner_offset);
    }
    TypeId index = index_type(module, operation->shape.type);
    offset = sign_extend((uint64_t)offset, integer_width(module, index));
    if (offset == 0)
        return base;
    if (flags & FLAG_NSW && offset > 0)
        flags |= FLAG_NUW;
    Value bytes = signed_constant(module, index, offset);
    if (base == operation->a && bytes == operation->b && operation->shape.element_type == I8_TYPE)
        return add_flags(simplifier, inst, flags);
    inst_at(function, inst)->element_type = I8_TYPE;
    inst_at(function, inst)->flags = flags;
    set_operands(function, inst, IDS(operation->a, bytes), NO_IDS);
    return change_operand(simplifier, inst, 0, base);
}

/* Whether `inst` adds a scaled index to a scalar pointer, in the type that offsets have. */
static bool is_single_step(const Function *function, Value inst)
{
    Module *module = function->module;
    if (opcode_of(function, inst) != OP_GEP)
        return false;
    const Inst *gep = inst_at(function, inst);
    return gep->operand_count == 2 && is_pointer_type(module, gep->type) && has_fixed_size(module, gep->element_type) &&
           type_of(function, operand(function, inst, 1)) == index_type(module, gep->type);
}

static uint64_t stride_of(const Function *function, Value gep)
{
    return allocation_size(function->module, inst_at(function, gep)->element_type);
}

static Value build_two_steps(Simplifier *simplifier, const Operation *gep, Flags flags, Value first, Value second)
{
    Value between = build_gep(&simplifier->builder, flags, gep->shape.element_type, IDS(gep->a, first));
    return build_gep(&simplifier->builder, flags, gep->shape.element_type, IDS(between, second));
}

static Value combine_single_step(Simplifier *simplifier, const Operation *operation)
{
    Function *function = simplifier->function;
    Builder *builder = &simplifier->builder;
    Value base = operation->a, index = operation->b, bytes, sum;
    Flags flags = operation->shape.flags;
    uint64_t stride = stride_of(function, operation->inst), amount;
    if (is_single_step(function, base) && stride_of(function, base) == stride &&
        (sum = find_binary(simplifier, OP_ADD, operand(function, base, 1), index)))
        return build_gep(builder, merged_gep_flags(flags, inst_at(function, base)->flags),
                         operation->shape.element_type, IDS(operand(function, base, 0), sum));
    /* An exact division that the stride undoes. */
    Opcode opcode = opcode_of(function, index);
    bool is_shift = opcode == OP_ASHR || opcode == OP_LSHR;
    if ((is_shift || opcode == OP_SDIV || opcode == OP_UDIV) &&
        match_with_constant(function, index, opcode, &bytes, &amount) && (!is_shift || amount < 63) &&
        has_flags(function, index, FLAG_EXACT) && stride == (is_shift ? UINT64_C(1) << amount : amount))
        return build_gep(builder, flags, I8_TYPE, IDS(base, bytes));
    /* A constant term goes last, where it can join an addressing mode. */
    if (has_one_use(function, index) && match_with_constant(function, index, OP_ADD, &sum, &amount)) {
        Flags kept = has_flags(function, index, FLAG_NUW) && flags & FLAG_NUW ? flags : 0;
        return build_two_steps(simplifier, operation, kept, sum, operand(function, index, 1));
    }
    Value narrow =
        opcode_of(function, index) == OP_SEXT && has_one_use(function, index) ? operand(function, index, 0) : NO_VALUE;
    if (has_one_use(function, narrow) && match_with_constant(function, narrow, OP_ADD, &sum, &amount) &&
        has_flags(function, narrow, FLAG_NSW)) {
        TypeId wide = type_of(function, index);
        Value term = build_cast(builder, OP_SEXT, operand(function, narrow, 1), wide);
        return build_two_steps(simplifier, operation, 0, build_cast(builder, OP_SEXT, sum, wide), term);
    }
    if ((flags & WRAP_FLAGS) == FLAG_NSW && (is_thorough(simplifier) ? is_known_non_negative(simplifier->query, index)
                                                                     : opcode_of(function, index) == OP_ZEXT))
        return add_flags(simplifier, operation->inst, FLAG_NUW);
    return NO_VALUE;
}

Value combine_gep(Simplifier *simplifier, const Operation *operation)
{
    Function *function = simplifier->function;
    Module *module = simplifier->module;
    Value inst = operation->inst;
    TypeId element = operation->shape.element_type;
    if (!is_pointer_type(module, operation->shape.type) ||
        layout_of_pointer(module, operation->shape.type)->index_bits > 64)
        return NO_VALUE;
    GepView gep = view_of(operation);
    int64_t offset;
    if (element == I8_TYPE && is_constant(operation->b) && operation->shape.flags == GEP_FLAGS &&
        opcode_of(function, operation->a) != OP_GEP && !is_thorough(simplifier))
        return NO_VALUE;
    if (gep_constant_offset(module, &gep, &offset))
        return combine_constant_offset(simplifier, operation, offset);
    if (gep.operands.count > 2 && is_zero(module, operation->b) && type_kind(module, element) == TYPE_ARRAY) {
        Value *shorter = (Value *)span_copy(simplifier->arena, gep.operands).items + 1;
        shorter[0] = operation->a;
        inst_at(function, inst)->element_type = element_type(module, element, 0);
        set_operands(function, inst, (IdSpan){shorter, gep.operands.count - 1}, NO_IDS);
        return inst;
    }
    if (is_single_step(function, inst))
        return combine_single_step(simplifier, operation);
    TypeId index = index_type(module, operation->shape.type);
    if (gep.operands.count == 2 && type_of(function, operation->b) != index)
        return change_operand(simplifier, inst, 1, build_resize(&simplifier->builder, operation->b, index, true));
    return NO_VALUE;
}

/* ---- Comparisons and differences ---- */

/* The size of an object that shares no byte with any other such object; or 0. */
static uint64_t size_of_distinct_object(const Function *function, Value base)
{
    Module *module = function->module;
    uint64_t size;
    if (opcode_of(function, base) == OP_ALLOCA)
        return is_static_alloca(function, base) && alloca_size(function, base, &size) ? size : 0;
    const Global *global = as_global(module, base);
    if (global && global->kind == GLOBAL_VARIABLE && has_fixed_size(module, global->value_type))
        return allocation_size(module, global->value_type);
    if (!is_argument(function, base))
        return 0;
    AttributeSetId set = attributes_at(module, function->global->attributes, (AttributePlace)argument_index(base));
    return set_has(module, set, ATTR_BYVAL)
               ? allocation_size(module, (TypeId)attribute_value(module, set, ATTR_BYVAL, 0))
               : 0;
}

Value find_pointer_comparison(Simplifier *simplifier, const Operation *operation)
{
    const Function *function = simplifier->function;
    Module *module = simplifier->module;
    Predicate predicate = operation->shape.predicate;
    TypeId type = type_of(function, operation->a);
    if (!is_pointer_type(module, type) || is_signed_predicate(predicate) || is_zero(module, operation->b))
        return NO_VALUE;
    PointerOffset left = strip_constant_offsets(function, operation->a),
                  right = strip_constant_offsets(function, operation->b);
    if (left.base == right.base) {
        if (!is_equality_predicate(predicate) && !(left.is_inbounds && right.is_inbounds))
            return NO_VALUE;
        return find_comparison(simplifier, signed_predicate(predicate),
                               signed_constant(module, index_type(module, type), left.offset),
                               signed_constant(module, index_type(module, type), right.offset));
    }
    if (!is_equality_predicate(predicate) || (is_constant(left.base) && is_constant(right.base)) ||
        (uint64_t)left.offset >= size_of_distinct_object(function, left.base) ||
        (uint64_t)right.offset >= size_of_distinct_object(function, right.base))
        return NO_VALUE;
    return predicate == ICMP_NE ? TRUE_VALUE : FALSE_VALUE;
}

/* Two pointers that are each a shared base, or one step from it. */
typedef struct {
    Value indices[2];
    uint64_t strides[2];
    Flags flags;
} Siblings;

static bool match_siblings(const Function *function, Value left, Value right, Siblings *siblings)
{
    for (uint32_t steps = 1; steps < 4; steps++) {
        Value sides[] = {left, right};
        *siblings = (Siblings){.flags = GEP_FLAGS};
        for (uint32_t i = 0; i < 2; i++) {
            if (!(steps >> i & 1) || !is_single_step(function, sides[i]))
                continue;
            siblings->indices[i] = operand(function, sides[i], 1);
            siblings->strides[i] = stride_of(function, sides[i]);
            siblings->flags &= inst_at(function, sides[i])->flags;
            sides[i] = operand(function, sides[i], 0);
        }
        if (sides[0] == sides[1])
            return siblings->indices[0] || siblings->indices[1];
    }
    return false;
}

static Value build_offset(Simplifier *simplifier, const Siblings *siblings, uint32_t side, TypeId type)
{
    if (!siblings->indices[side])
        return zero_constant(simplifier->module, type);
    return build_binary(&simplifier->builder, OP_MUL, siblings->flags & WRAP_FLAGS, siblings->indices[side],
                        int_constant(simplifier->module, type, siblings->strides[side]));
}

static bool needs_multiplication(const Siblings *siblings, uint32_t side)
{
    return is_local(siblings->indices[side]) && siblings->strides[side] != 1;
}

Value combine_pointer_comparison(Simplifier *simplifier, const Operation *operation)
{
    Function *function = simplifier->function;
    Module *module = simplifier->module;
    Predicate predicate = operation->shape.predicate;
    Value left = operation->a, right = operation->b;
    TypeId type = type_of(function, left);
    if (is_equality_predicate(predicate) && is_zero(module, right) && opcode_of(function, left) == OP_GEP &&
        has_flags(function, left, FLAG_INBOUNDS) && !null_is_valid(function, type) &&
        type_of(function, operand(function, left, 0)) == type)
        return build_compare(&simplifier->builder, predicate, operand(function, left, 0), right);
    if (is_equality_predicate(predicate) && is_single_step(function, left) && is_single_step(function, right) &&
        operand(function, left, 1) == operand(function, right, 1) &&
        stride_of(function, left) == stride_of(function, right))
        return build_compare(&simplifier->builder, predicate, operand(function, left, 0), operand(function, right, 0));
    Siblings siblings;
    if (is_signed_predicate(predicate) || !match_siblings(function, left, right, &siblings) ||
        (!siblings.flags && !is_equality_predicate(predicate)))
        return NO_VALUE;
    if ((needs_multiplication(&siblings, 0) || needs_multiplication(&siblings, 1)) && !siblings.flags)
        return NO_VALUE;
    if (!(siblings.flags & FLAG_NUW))
        predicate = signed_predicate(predicate);
    TypeId index = index_type(module, type);
    if (siblings.strides[0] == siblings.strides[1] && siblings.strides[0])
        return build_compare(&simplifier->builder, predicate, siblings.indices[0], siblings.indices[1]);
    if (is_local(siblings.indices[0]) && is_local(siblings.indices[1]) &&
        !(has_one_use(function, left) && has_one_use(function, right)))
        return NO_VALUE;
    Value offset = build_offset(simplifier, &siblings, 0, index);
    return build_compare(&simplifier->builder, predicate, offset, build_offset(simplifier, &siblings, 1, index));
}

/* The pointers of `sub (ptrtoint left), (ptrtoint right)`, if all their bits are offset bits and none is added. */
static bool match_pointer_difference(const Function *function, const Operation *operation, Value *left, Value *right)
{
    if (opcode_of(function, operation->a) != OP_PTRTOINT || opcode_of(function, operation->b) != OP_PTRTOINT)
        return false;
    *left = operand(function, operation->a, 0);
    *right = operand(function, operation->b, 0);
    TypeId type = type_of(function, *left);
    return type == type_of(function, *right) && is_pointer_type(function->module, type) &&
           integer_width(function->module, operation->shape.type) <=
               layout_of_pointer(function->module, type)->index_bits &&
           layout_of_pointer(function->module, type)->index_bits <= 64;
}

Value find_pointer_difference(Simplifier *simplifier, const Operation *operation)
{
    Value a, b;
    if (!match_pointer_difference(simplifier->function, operation, &a, &b))
        return NO_VALUE;
    PointerOffset left = strip_constant_offsets(simplifier->function, a),
                  right = strip_constant_offsets(simplifier->function, b);
    return left.base == right.base
               ? int_constant(simplifier->module, operation->shape.type, (uint64_t)left.offset - (uint64_t)right.offset)
               : NO_VALUE;
}

Value combine_pointer_difference(Simplifier *simplifier, const Operation *operation)
{
    Value left, right;
    Siblings siblings;
    if (!match_pointer_difference(simplifier->function, operation, &left, &right) ||
        !match_siblings(simplifier->function, left, right, &siblings))
        return NO_VALUE;
    TypeId index = index_type(simplifier->module, type_of(simplifier->function, left));
    Value minuend = build_offset(simplifier, &siblings, 0, index),
          subtrahend = build_offset(simplifier, &siblings, 1, index);
    Value difference =
        build_binary(&simplifier->builder, OP_SUB, siblings.flags & FLAG_INBOUNDS ? FLAG_NSW : 0, minuend, subtrahend);
    return build_resize(&simplifier->builder, difference, operation->shape.type, true);
}
