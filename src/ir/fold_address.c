/* Folds what involves addresses that only the linker knows: getelementptr, pointer casts, comparisons, differences. */
#include "ir/fold_internal.h"

/* The most nodes in an expression that folding makes, which keeps a chain of folds from nesting without bound. */
enum { EXPRESSION_SIZE_LIMIT = 16 };

static bool fits_in_expression(const Module *module, IdSpan operands, uint32_t *budget)
{
    if (operands.count > *budget)
        return false;
    *budget -= operands.count;
    for_each (operand, &operands)
        if (!fits_in_expression(module, constant_operands(constant_at(module, *operand)), budget))
            return false;
    return true;
}

/* The operation itself, as a constant expression. */
static Value make_expression(Module *module, Opcode opcode, Flags flags, TypeId type, TypeId element, IdSpan operands)
{
    uint32_t budget = EXPRESSION_SIZE_LIMIT;
    if (!fits_in_expression(module, operands, &budget) || (opcode == OP_GEP && !has_fixed_size(module, element)))
        return NO_VALUE;
    Constant head = {.kind = CONSTANT_EXPRESSION, .opcode = opcode, .flags = flags, .type = type, .detail = element};
    return intern_constant(module, head, operands);
}

/* ---- getelementptr ---- */

/* Adds `count` strides, and drops the flags that the sum no longer earns. */
static void add_offset(ConstantAddress *address, int64_t count, uint64_t stride, uint32_t index_bits)
{
    Int128 step = (Int128)count * stride, exact = address->offset + step;
    address->offset = sign_extend((uint64_t)exact, index_bits);
    if (address->offset != exact)
        address->flags = 0;
    if (step < 0)
        address->flags &= (Flags)~FLAG_NUW;
}

/* Moves `address` as the indices say, if they are all plain numbers or undef. */
static bool add_indices(Module *module, ConstantAddress *address, TypeId type, IdSpan operands)
{
    uint32_t index_bits = layout_of_pointer(module, constant_type(module, operands.items[0]))->index_bits;
    if (index_bits > 64)
        return false;
    for (uint32_t i = 1; i < operands.count; i++) {
        int64_t index = 0;
        if (!match_signed_int(module, operands.items[i], &index) && !is_undef_or_poison(module, operands.items[i]))
            return false;
        IndexStep step = index_step(module, type, i, (uint64_t)index);
        if (index && !has_fixed_size(module, step.is_member ? type : step.selected))
            return false;
        add_offset(address, step.is_member ? 1 : index, step.stride, index_bits);
        type = step.selected;
    }
    return true;
}

ConstantAddress split_constant_address(Module *module, Value pointer)
{
    ConstantAddress address = {pointer, 0, GEP_FLAGS};
    const Constant *step;
    while ((step = as_expression(module, address.base, OP_GEP)) && is_pointer_type(module, step->type)) {
        ConstantAddress inner = {step->operands[0], address.offset, merged_gep_flags(address.flags, step->flags)};
        if (!add_indices(module, &inner, step->detail, constant_operands(step)))
            break;
        address = inner;
    }
    return address;
}

/* How many bytes certainly belong to the global that `base` is; 0 if it is anything else. */
static uint64_t known_size(Module *module, Value base)
{
    const Global *global = as_global(module, base);
    if (!global || global->kind > GLOBAL_FUNCTION || global->linkage == LINKAGE_EXTERN_WEAK)
        return 0;
    if (global->kind == GLOBAL_FUNCTION)
        return 1;
    return has_fixed_size(module, global->value_type) ? allocation_size(module, global->value_type) : 0;
}

static bool is_in_bounds(Module *module, ConstantAddress address)
{
    uint64_t size = known_size(module, address.base);
    return (address.flags & FLAG_INBOUNDS) || (size && (uint64_t)address.offset <= size);
}

static Value fold_address_lane(const Folder *folder, const void *opaque_shape, TypeId type, IdSpan operands)
{
    Module *module = folder->module;
    const Inst *shape = opaque_shape;
    for_each (operand, &operands)
        if (is_poison(module, *operand))
            return poison_constant(module, type);
    if (is_undef_or_poison(module, operands.items[0]))
        return operands.items[0];

    ConstantAddress address = split_constant_address(module, operands.items[0]);
    int64_t offset_before = address.offset;
    address.flags = merged_gep_flags(address.flags, shape->flags);
    if (!add_indices(module, &address, shape->element_type, operands))
        return make_expression(module, OP_GEP, shape->flags, type, shape->element_type, operands);
    if (address.offset == offset_before || address.offset == 0)
        return address.offset ? operands.items[0] : address.base;
    if (is_in_bounds(module, address))
        address.flags |= address.offset > 0 ? GEP_FLAGS : GEP_INBOUNDS;
    Value offset = signed_constant(module, index_type(module, type), address.offset);
    return make_expression(module, OP_GEP, address.flags, type, I8_TYPE, IDS(address.base, offset));
}

Value fold_getelementptr(const Folder *folder, const Inst *shape, IdSpan operands)
{
    return fold_each_lane(folder, fold_address_lane, shape, shape->type, operands);
}

/* ---- Casts ---- */

/* Whether addresses of this type are plain integers that getelementptr adds to. */
static bool is_flat(const Module *module, TypeId pointer)
{
    const PointerLayout *layout = layout_of_pointer(module, pointer);
    return !layout->is_non_integral && layout->bits == layout->index_bits && layout->bits <= 64;
}

/* The address as an integer constant, if it is a number of bytes from null or from an inttoptr of a number. */
static Value numeric_address(Module *module, Value pointer)
{
    TypeId type = constant_type(module, pointer);
    ConstantAddress address = split_constant_address(module, pointer);
    const Constant *cast = as_expression(module, address.base, OP_INTTOPTR);
    uint64_t start = 0;
    if (!is_flat(module, type) ||
        !(is_zero(module, address.base) || (cast && match_int(module, cast->operands[0], &start))))
        return NO_VALUE;
    return int_constant(module, index_type(module, type), start + (uint64_t)address.offset);
}

static Value resize(const Folder *folder, Value integer, TypeId type)
{
    Module *module = folder->module;
    bool narrows = integer_width(module, type) < integer_width(module, constant_type(module, integer));
    return fold_cast(folder, narrows ? OP_TRUNC : OP_ZEXT, integer, type);
}

/* The pointer, if `integer` is all the bits of one; otherwise NO_VALUE. */
static Value pointer_behind(Module *module, Value integer)
{
    const Constant *cast = as_expression(module, integer, OP_PTRTOINT);
    TypeId type = cast ? constant_type(module, cast->operands[0]) : NO_TYPE;
    return cast && is_flat(module, type) && type_bits(module, type) == type_bits(module, cast->type) ? cast->operands[0]
                                                                                                     : NO_VALUE;
}

static Value fold_symbolic_cast(const Folder *folder, Opcode opcode, Value operand, TypeId type)
{
    Module *module = folder->module;
    const Constant *inner;
    Value simpler;
    if (opcode != OP_ADDRSPACECAST && is_zero(module, operand))
        return zero_constant(module, type);
    switch (opcode) {
    case OP_PTRTOINT:
    case OP_PTRTOADDR:
        if ((simpler = numeric_address(module, operand)))
            return resize(folder, simpler, type);
        break;
    case OP_INTTOPTR:
        if ((simpler = pointer_behind(module, operand)) && constant_type(module, simpler) == type)
            return simpler;
        break;
    case OP_TRUNC:
        if ((inner = as_expression(module, operand, OP_PTRTOINT)))
            return fold_cast(folder, OP_PTRTOINT, inner->operands[0], type);
        break;
    case OP_ADDRSPACECAST: break;
    default: return NO_VALUE;
    }
    return make_expression(module, opcode, 0, type, NO_TYPE, IDS(operand));
}

/* ---- Comparisons ---- */

static bool is_above_null(Module *module, ConstantAddress address)
{
    const Constant *base = constant_at(module, address.base);
    bool is_object = base->kind == CONSTANT_GLOBAL && base->global->kind <= GLOBAL_FUNCTION &&
                     base->global->linkage != LINKAGE_EXTERN_WEAK;
    return (is_object || base->kind == CONSTANT_BLOCK_ADDRESS) && type_at(module, base->type)->address_space == 0 &&
           is_in_bounds(module, address);
}

/* Inside a global that shares its bytes with no other. One past the end may be the start of the next. */
static bool is_inside_distinct_global(Module *module, ConstantAddress address)
{
    const Global *global = as_global(module, address.base);
    return (uint64_t)address.offset < known_size(module, address.base) && !is_interposable(module, global) &&
           global->unnamed_address != ADDRESS_UNNAMED;
}

static Value fold_pointer_compare(const Folder *folder, Predicate predicate, Value left, Value right)
{
    Module *module = folder->module;
    Value left_number = numeric_address(module, left), right_number = numeric_address(module, right);
    if (left_number && right_number)
        return fold_lanewise(folder, (LaneOperation){.opcode = OP_ICMP, .predicate = predicate}, I1_TYPE,
                             IDS(left_number, right_number));
    if (is_signed_predicate(predicate))
        return NO_VALUE;

    ConstantAddress a = split_constant_address(module, left), b = split_constant_address(module, right);
    bool is_equality = is_equality_predicate(predicate), is_less;
    if (a.base == b.base && (is_equality || (is_in_bounds(module, a) && is_in_bounds(module, b))))
        return int_constant(module, I1_TYPE, predicate_holds(predicate, a.offset < b.offset, a.offset == b.offset));
    if (is_zero(module, left) && is_above_null(module, b))
        is_less = true;
    else if ((is_zero(module, right) && is_above_null(module, a)) ||
             (is_equality && is_inside_distinct_global(module, a) && is_inside_distinct_global(module, b)))
        is_less = false;
    else
        return NO_VALUE;
    return int_constant(module, I1_TYPE, predicate_holds(predicate, is_less, false));
}

static Value fold_symbolic_compare(const Folder *folder, Predicate predicate, Value left, Value right)
{
    Module *module = folder->module;
    if (left == right)
        return int_constant(module, I1_TYPE, is_true_when_equal(predicate));
    if (is_pointer_type(module, constant_type(module, left)))
        return fold_pointer_compare(folder, predicate, left, right);
    if (is_zero(module, left))
        return fold_symbolic_compare(folder, swapped_predicate(predicate), right, left);
    Value a = pointer_behind(module, left);
    Value b =
        a && is_zero(module, right) ? zero_constant(module, constant_type(module, a)) : pointer_behind(module, right);
    return a && b && constant_type(module, a) == constant_type(module, b)
               ? fold_pointer_compare(folder, predicate, a, b)
               : NO_VALUE;
}

/* ---- Arithmetic on ptrtoint ---- */

/* What a ptrtoint that does not widen was made from; otherwise an address with no base. */
static ConstantAddress address_behind(Module *module, Value integer)
{
    const Constant *cast = as_expression(module, integer, OP_PTRTOINT);
    TypeId type = cast ? constant_type(module, cast->operands[0]) : NO_TYPE;
    if (!cast || !is_flat(module, type) || type_bits(module, cast->type) > type_bits(module, type))
        return (ConstantAddress){0};
    return split_constant_address(module, cast->operands[0]);
}

static Value fold_symbolic_binary(Module *module, Opcode opcode, TypeId type, Value left, Value right)
{
    if (opcode_has(opcode, TRAIT_COMMUTATIVE) && is_number(module, left))
        SWAP(left, right);
    if (is_zero(module, right) && !opcode_has(opcode, TRAIT_DIVISION))
        return opcode == OP_AND || opcode == OP_MUL ? right : left;
    ConstantAddress a = address_behind(module, left), b = address_behind(module, right);
    if (opcode == OP_SUB && a.base && a.base == b.base)
        return int_constant(module, type, (uint64_t)a.offset - (uint64_t)b.offset);

    const Global *global = as_global(module, a.base);
    uint64_t mask;
    if (opcode == OP_AND && global && global->kind == GLOBAL_VARIABLE && match_int(module, right, &mask) &&
        mask < alignment_bytes(global->alignment))
        return int_constant(module, type, (uint64_t)a.offset & mask);
    if (opcode != OP_ADD && opcode != OP_SUB && opcode != OP_XOR)
        return NO_VALUE;
    return make_expression(module, opcode, 0, type, NO_TYPE, IDS(left, right));
}

Value fold_symbolic(const Folder *folder, const LaneOperation *operation, IdSpan operands)
{
    Opcode opcode = operation->opcode;
    if (is_cast_opcode(opcode))
        return fold_symbolic_cast(folder, opcode, operands.items[0], operation->result_type);
    if (opcode == OP_ICMP)
        return fold_symbolic_compare(folder, operation->predicate, operands.items[0], operands.items[1]);
    if (opcode_info[opcode].form == FORM_INTEGER_BINARY)
        return fold_symbolic_binary(folder->module, opcode, operation->result_type, operands.items[0],
                                    operands.items[1]);
    return NO_VALUE;
}
