/* Addressing modes, and the arithmetic that `lea` does. A sum is first taken apart in terms of IR values, which commits
 * to nothing, so that a step that does not fit can be taken back. Only then are registers asked for. */
#include "codegen/prepare/prepare.h"
#include "ir/fold.h"
#include "target/x86/calls.h"
#include "target/x86/frame/frame.h"
#include "target/x86/select/internal.h"

enum { SUM_DEPTH_LIMIT = 6, INCREMENT_SEARCH_LIMIT = 4, LARGEST_DISPLACEMENT = INT32_MAX - (1 << 20) };

/* base + index * scale + displacement. In a sum of 64 bits, a narrower term stands for its sign extension. */
typedef struct {
    Value base, index;
    int64_t scale, displacement;
    uint8_t size;
    bool is_shared_offset; /* `index` is a getelementptr, and stands for its scaled index. */
    bool is_access;        /* What is folded into an access is free, even if it has other users. */
} Sum;

static bool is_hardware_scale(int64_t scale)
{
    return scale == 1 || scale == 2 || scale == 4 || scale == 8;
}

static bool add_displacement(Sum *sum, int64_t amount, int64_t scale)
{
    int64_t total = (int64_t)((uint64_t)sum->displacement + (uint64_t)amount * (uint64_t)scale);
    if (sum->size < 8)
        total = (int32_t)total;
    else if (total < -LARGEST_DISPLACEMENT || total > LARGEST_DISPLACEMENT)
        return false;
    sum->displacement = total;
    return true;
}

static bool add_register_term(Sum *sum, Value value, int64_t scale)
{
    if (scale == 1 && !sum->base) {
        sum->base = value;
        return true;
    }
    if (sum->index)
        return false;
    sum->index = value;
    sum->scale = scale;
    return true;
}

/* To reach past a phi's increment would keep the old value alive beside the new, which costs a copy on every trip. */
static bool is_increment(const Function *function, Value value)
{
    Value phi = operand(function, value, 0);
    if (opcode_of(function, phi) != OP_PHI)
        return false;
    IdSpan inputs = operands_of(function, phi);
    inputs.count = (uint32_t)min_unsigned(inputs.count, INCREMENT_SEARCH_LIMIT);
    return span_contains(inputs, value);
}

Value stepped_counter(const Selector *selector, Value phi, int64_t *step)
{
    const Function *function = selector->function;
    if (opcode_of(function, phi) != OP_PHI || opcode_of(function, selector->current) != OP_BR)
        return NO_VALUE;
    IdSpan inputs = operands_of(function, phi);
    for (uint32_t i = 0; i < inputs.count && i < INCREMENT_SEARCH_LIMIT; i++) {
        BlockId block = block_of(function, inputs.items[i]);
        if ((block == selector->block || block == block_of(function, phi)) &&
            match_constant_step(function, inputs.items[i], phi, step))
            return inputs.items[i];
    }
    return NO_VALUE;
}

/* Adding a constant trades one live register for another. Other steps need two, so they are folded only nearby. */
static bool is_worth_folding(const Selector *selector, const Sum *sum, Value value, bool is_constant_step)
{
    if (value == selector->current)
        return true;
    if (is_constant_step && (sum->is_access || inst_at(selector->function, value)->opcode == OP_GEP))
        return !is_increment(selector->function, value);
    if (!sum->is_access)
        return is_foldable(selector, value);
    if (block_of(selector->function, value) == selector->block)
        return !is_part_requested(selector, value, 0);
    return has_one_use(selector->function, value) && is_in_current_loop(selector, value);
}

typedef struct {
    uint64_t offset;
    Value index; /* The last that is not constant. */
    int64_t stride;
    uint32_t index_count;
} GepSteps;

/* Adds one index to the steps. `type` is what the index before it reached. */
static void step_through(Selector *selector, Value gep, uint32_t position, TypeId *type, GepSteps *steps)
{
    Module *module = selector->module;
    Value index = operand_of(selector, gep, position);
    int64_t number = 0;
    bool is_known = match_signed_int(module, index, &number);
    if (position > 1 && type_kind(module, *type) == TYPE_STRUCT) {
        steps->offset += element_offset(module, *type, (uint64_t)number);
        *type = element_type(module, *type, (uint64_t)number);
        return;
    }
    if (position > 1)
        *type = element_type(module, *type, 0);
    uint64_t stride = *type == I8_TYPE ? 1 : allocation_size(module, *type);
    if (is_known) {
        steps->offset += stride * (uint64_t)number;
    } else if (stride) {
        steps->index = index;
        steps->stride = (int64_t)stride;
        steps->index_count++;
    }
}

static GepSteps steps_of(Selector *selector, Value gep)
{
    const Inst *inst = inst_at(selector->function, gep);
    GepSteps steps = {0};
    TypeId type = inst->element_type;
    for (uint32_t i = 1; i < inst->operand_count; i++)
        step_through(selector, gep, i, &type, &steps);
    return steps;
}

static bool add_term(Selector *selector, Sum *sum, Value value, int64_t scale, uint32_t depth);

/* If taking `first` apart leaves no room for `second`, it stays whole. */
static bool add_two_terms(Selector *selector, Sum *sum, Value first, Value second, int64_t scale, uint32_t depth)
{
    Sum before = *sum;
    if (add_term(selector, sum, second, scale, depth) && add_term(selector, sum, first, 1, depth))
        return true;
    *sum = before;
    return add_register_term(sum, second, scale) && add_term(selector, sum, first, 1, depth);
}

static bool add_gep(Selector *selector, Sum *sum, Value gep, uint32_t depth)
{
    GepSteps steps = steps_of(selector, gep);
    if (steps.index_count > 1 || !is_worth_folding(selector, sum, gep, !steps.index) ||
        !add_displacement(sum, (int64_t)steps.offset, 1))
        return false;
    Value base = operand_of(selector, gep, 0);
    if (!steps.index)
        return add_term(selector, sum, base, 1, depth);
    bool needs_code = !is_hardware_scale(steps.stride) || size_of(selector, steps.index) < 8;
    if (!needs_code || gep == selector->current || has_one_use(selector->function, gep))
        return add_two_terms(selector, sum, base, steps.index, steps.stride, depth);
    if (sum->base || sum->index || !fits_32_bits((int64_t)steps.offset))
        return false;
    sum->index = gep;
    sum->scale = steps.stride;
    sum->is_shared_offset = true;
    return add_term(selector, sum, base, 1, depth);
}

/* sext(x + c) is sext(x) + c if the sum does not wrap. */
static bool add_narrow_sum(Selector *selector, Sum *sum, Value value, int64_t scale)
{
    int64_t number;
    return is_foldable_as(selector, value, OP_ADD) && has_flags(selector->function, value, FLAG_NSW) &&
           match_signed_int(selector->module, operand_of(selector, value, 1), &number) &&
           add_displacement(sum, number, scale) && add_register_term(sum, operand_of(selector, value, 0), scale);
}

static bool add_sum(Selector *selector, Sum *sum, Value value, int64_t scale, uint32_t depth)
{
    Value left = operand_of(selector, value, 0), right = operand_of(selector, value, 1);
    int64_t number;
    bool is_constant_step = match_signed_int(selector->module, right, &number);
    if (!is_worth_folding(selector, sum, value, is_constant_step))
        return false;
    if (is_constant_step)
        return add_displacement(sum, number, scale) && add_term(selector, sum, left, scale, depth);
    return scale == 1 && add_two_terms(selector, sum, left, right, 1, depth);
}

static bool add_product(Selector *selector, Sum *sum, Value value, int64_t scale, uint32_t depth)
{
    uint64_t factor;
    if (!match_int(selector->module, operand_of(selector, value, 1), &factor) || factor > 8)
        return false;
    if (opcode_of(selector->function, value) == OP_SHL)
        factor = UINT64_C(1) << factor;
    return is_hardware_scale(scale) && is_hardware_scale(scale * (int64_t)factor) &&
           is_worth_folding(selector, sum, value, false) &&
           add_term(selector, sum, operand_of(selector, value, 0), scale * (int64_t)factor, depth);
}

static bool add_constant(Selector *selector, Sum *sum, Value value, int64_t scale)
{
    int64_t number;
    if (match_signed_int(selector->module, value, &number))
        return add_displacement(sum, number, scale);
    if (scale != 1 || !is_constant_kind(selector->module, value, CONSTANT_EXPRESSION))
        return false;
    ConstantAddress address = split_constant_address(selector->module, value);
    const Constant *base = constant_at(selector->module, address.base);
    if (!add_displacement(sum, (int64_t)address.offset, 1))
        return false;
    if (base->kind == CONSTANT_EXPRESSION && base->opcode == OP_INTTOPTR &&
        match_signed_int(selector->module, base->operands[0], &number) &&
        constant_at(selector->module, base->operands[0])->type == I64_TYPE)
        return add_displacement(sum, number, 1);
    return add_register_term(sum, address.base, 1);
}

static bool add_counter(Selector *selector, Sum *sum, Value phi, int64_t scale)
{
    int64_t step;
    Value next = sum->is_access ? stepped_counter(selector, phi, &step) : NO_VALUE;
    return next && add_displacement(sum, step, (int64_t)-(uint64_t)scale) && add_register_term(sum, next, scale);
}

/* May leave the sum spoiled if it fails. */
static bool take_apart(Selector *selector, Sum *sum, Value value, int64_t scale, uint32_t depth)
{
    if (is_constant(value))
        return add_constant(selector, sum, value, scale);
    const Inst *inst = inst_at(selector->function, value);
    if (sum->size == 8 && size_of_type(inst->type) < 8)
        return add_narrow_sum(selector, sum, value, scale);
    switch (inst->opcode) {
    case OP_GEP: return scale == 1 && add_gep(selector, sum, value, depth);
    case OP_OR: return inst->flags & FLAG_DISJOINT && add_sum(selector, sum, value, scale, depth);
    case OP_ADD: return add_sum(selector, sum, value, scale, depth);
    case OP_SHL:
    case OP_MUL: return add_product(selector, sum, value, scale, depth);
    case OP_PHI: return add_counter(selector, sum, value, scale);
    case OP_INTTOPTR: return add_term(selector, sum, operand_of(selector, value, 0), scale, depth);
    case OP_SEXT:
        return sum->size == 8 && is_foldable(selector, value) &&
               add_narrow_sum(selector, sum, operand_of(selector, value, 0), scale);
    default: return false;
    }
}

static bool add_term(Selector *selector, Sum *sum, Value value, int64_t scale, uint32_t depth)
{
    Sum before = *sum;
    if (depth < SUM_DEPTH_LIMIT && take_apart(selector, sum, value, scale, depth + 1))
        return true;
    *sum = before;
    return add_register_term(sum, value, scale);
}

static VReg use_term(Selector *selector, const Sum *sum, Value term)
{
    return sum->size == 8 ? use_sign_extended(selector, term, 8) : use_value(selector, term);
}

/* How much of a scale to leave to the hardware, as a logarithm. */
static uint32_t hardware_part(int64_t scale)
{
    uint32_t shift = (uint32_t)min_unsigned((uint64_t)__builtin_ctzll((uint64_t)scale), 3);
    int64_t rest = scale >> shift;
    return rest == 1 || rest == 3 || rest == 5 || rest == 9 ? shift : 0;
}

/* The index, extended to 64 bits and multiplied. */
static VReg use_multiple(Selector *selector, Value index, int64_t factor)
{
    if (factor == 1)
        return use_sign_extended(selector, index, 8);
    VReg result = new_general(selector, 8);
    if (!is_power_of_two((uint64_t)factor) || size_of(selector, index) < 8 ||
        !select_shifted_field(selector, result, index, floor_log2((uint64_t)factor)))
        emit_multiply(selector, 8, result, use_sign_extended(selector, index, 8), factor);
    return result;
}

static void set_index(Selector *selector, Address *address, Value index, int64_t scale)
{
    address->mode |= (uint8_t)hardware_part(scale);
    address->index = use_multiple(selector, index, scale >> hardware_part(scale));
}

/* Several accesses can share what a getelementptr multiplies, and each add the base for itself. */
static VReg use_shared_offset(Selector *selector, Value gep)
{
    VReg *offset = map_slot(selector->compilation->scratch, &selector->by_products, gep);
    result_of(selector, gep);
    return *offset = *offset ?: new_general(selector, 8);
}

static Address address_of_sum(Selector *selector, Sum sum)
{
    if (sum.index && sum.scale == 1 && frame_object_of(selector, sum.index))
        SWAP(sum.base, sum.index);
    Address address = {.displacement = (int32_t)sum.displacement};
    bool may_name_symbol = !sum.index || has_short_addresses(selector->compilation);
    if (frame_object_of(selector, sum.base))
        address.reference = make_reference(REFERS_TO_FRAME, frame_object_of(selector, sum.base));
    else if (is_small_offset(sum.displacement) && match_copied_argument(selector, sum.base, &address))
        address.displacement += (int32_t)sum.displacement;
    else if (may_name_symbol && is_small_offset(sum.displacement) && is_direct_symbol(selector, sum.base))
        address.reference = make_reference(REFERS_TO_GLOBAL, sum.base);
    else if (sum.base)
        address.base = use_term(selector, &sum, sum.base);
    if (!sum.index)
        return address;

    if (sum.is_shared_offset) {
        address.index = use_shared_offset(selector, sum.index);
        address.mode = (uint8_t)hardware_part(sum.scale);
    } else if (!sum.base && sum.scale == 2) { /* With no base the displacement takes four bytes. */
        address.base = address.index = use_term(selector, &sum, sum.index);
    } else if (sum.size < 8) {
        address.index = use_value(selector, sum.index);
        address.mode = (uint8_t)hardware_part(sum.scale);
    } else {
        set_index(selector, &address, sum.index, sum.scale);
    }
    return address;
}

Address match_address(Selector *selector, Value pointer)
{
    Sum sum = {.size = 8, .is_access = true};
    add_term(selector, &sum, pointer, 1, 0);
    Address address = address_of_sum(selector, sum);
    TypeId type = type_of(selector->function, pointer);
    if (UNLIKELY(type != PTR_TYPE))
        address.mode |= segment_of_space(type_at(selector->module, type)->address_space);
    return address;
}

MInst *emit_with_address(Selector *selector, uint16_t opcode, uint8_t size, uint8_t form, Address address,
                         const Operand *operands, uint32_t count)
{
    MInst *inst = emit_with_room(selector, opcode, operands, count, 2);
    if (address.base)
        inst->operands[inst->operand_count++] = as_base(use_operand(address.base));
    if (address.index)
        inst->operands[inst->operand_count++] = as_index(use_operand(address.index));
    inst->size = size;
    inst->form = form;
    inst->mode = address.mode;
    inst->displacement = address.displacement;
    inst->reference = address.reference;
    return inst;
}

void emit_lea(Selector *selector, uint8_t size, VReg result, Address address)
{
    emit_with_address(selector, X86_LEA, size, FORM_LOAD, address, OPERANDS(def_operand(result)));
}

/* A sum of two becomes `add`, so that the allocator tries to reuse a register. Where it cannot, `lea` comes back. */
static void emit_sum(Selector *selector, uint8_t size, VReg result, Address address)
{
    bool is_simple = address.base && !address.reference.kind && !address.mode;
    if (address.reference.kind && !address.base && !address.index)
        make_address_recipe(selector, result, address);
    else if (is_simple && !address.index && !address.displacement && size == 8)
        alias_vreg(selector, result, address.base);
    else if (is_simple && !address.index)
        emit_update(selector, X86_ADD, size, result, address.base, address.displacement);
    else if (is_simple && !address.displacement)
        emit_binary(selector, X86_ADD, size, result, address.base, address.index);
    else
        emit_lea(selector, size, result, address);
}

/* For any number of indices, and any offset. */
static void select_long_gep(Selector *selector, Value gep)
{
    const Inst *inst = inst_at(selector->function, gep);
    Address address = {.base = use_value(selector, operand_of(selector, gep, 0))};
    TypeId type = inst->element_type;
    GepSteps steps = {0};
    for (uint32_t i = 1; i <= inst->operand_count; i++) {
        steps.index = NO_VALUE;
        steps.stride = 1;
        if (i < inst->operand_count)
            step_through(selector, gep, i, &type, &steps);
        else if (fits_32_bits((int64_t)steps.offset))
            address.displacement = (int32_t)steps.offset;
        else
            steps.index = int_constant(selector->module, I64_TYPE, steps.offset);
        if (steps.index && address.index) {
            VReg so_far = new_general(selector, 8);
            emit_sum(selector, 8, so_far, address);
            address = (Address){.base = so_far};
        }
        if (steps.index)
            set_index(selector, &address, steps.index, steps.stride);
    }
    emit_sum(selector, 8, result_of(selector, gep), address);
}

static void select_shared_gep(Selector *selector, Value gep, VReg offset)
{
    GepSteps steps = steps_of(selector, gep);
    Address address = {0};
    set_index(selector, &address, steps.index, steps.stride);
    alias_vreg(selector, offset, address.index);
    if (!is_part_requested(selector, gep, 0))
        return;
    address.base = use_value(selector, operand_of(selector, gep, 0));
    address.displacement = (int32_t)steps.offset;
    emit_sum(selector, 8, result_of(selector, gep), address);
}

void select_gep(Selector *selector, Value gep)
{
    VReg shared = has_one_use(selector->function, gep) ? NO_VREG : map_get(&selector->by_products, gep);
    if (shared) {
        select_shared_gep(selector, gep, shared);
        return;
    }
    Sum sum = {.size = 8};
    if (!add_gep(selector, &sum, gep, 1)) {
        select_long_gep(selector, gep);
        return;
    }
    bool is_pair = sum.base && sum.index && !sum.displacement && size_of(selector, sum.base) == 8;
    VReg result = result_of(selector, gep);
    bool is_plain_pair = is_pair && sum.scale == 1 && size_of(selector, sum.index) == 8;
    if (is_plain_pair && is_foldable(selector, sum.base) && negation_operand(selector->function, sum.base)) {
        emit_operation(selector, X86_SUB, 8, result, sum.index, negation_operand(selector->function, sum.base));
    } else if (is_plain_pair && (is_in_memory(selector, sum.base) || is_in_memory(selector, sum.index))) {
        emit_operation(selector, X86_ADD, 8, result, sum.base, sum.index);
    } else if (is_pair && sum.scale > 9 && is_in_memory(selector, sum.base)) {
        VReg offset = use_multiple(selector, sum.index, sum.scale);
        emit_with_source(selector, X86_ADD, 8, sum.base, OPERANDS(def_operand(result), tied_operand(offset)));
    } else {
        emit_sum(selector, 8, result, address_of_sum(selector, sum));
    }
}

bool select_compound_sum(Selector *selector, Value inst)
{
    const Function *function = selector->function;
    Value left = operand_of(selector, inst, 0), right = operand_of(selector, inst, 1);
    if (!has_one_use(function, left) && !has_one_use(function, right))
        return false;
    Sum sum = {.size = full_size(size_of(selector, inst))};
    if (!add_sum(selector, &sum, inst, 1, SUM_DEPTH_LIMIT - 2) || !(sum.base || sum.index))
        return false;
    bool is_whole =
        (sum.base == left || sum.index == left) && (is_constant(right) || sum.base == right || sum.index == right);
    bool saves_nothing = sum.scale == 1 && (is_in_memory(selector, sum.base) || is_in_memory(selector, sum.index));
    if (is_whole || saves_nothing)
        return false;
    emit_sum(selector, sum.size, result_of(selector, inst), address_of_sum(selector, sum));
    return true;
}
