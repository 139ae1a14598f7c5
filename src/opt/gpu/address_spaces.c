/* infer-address-spaces: on a target with flat pointers, makes each access that must touch one kind of memory name it.
 *
 * Spaces spread forward from casts through address arithmetic, selects and phis, optimistically. Each flat pointer with
 * one space gets a twin in that space, which the accesses use. */
#include "analysis/effects.h"
#include "analysis/pointers.h"
#include "analysis/target.h"
#include "opt/pass.h"

#define UNSEEN UINT32_MAX /* A space that nothing has settled yet. */
enum { FLAT = 0 };

typedef struct {
    Function *function;
    Module *module;
    Arena *arena;
    uint32_t *spaces; /* By Value. */
    Value *twins;
    IdVec carriers; /* The instructions that hand a flat pointer on, each after its operands but for phis. */
} Inference;

static uint32_t space_of_type(const Inference *inference, Value pointer)
{
    return type_at(inference->module, type_of(inference->function, pointer))->address_space;
}

/* The operands whose space the result shares; none if it is no such instruction. */
static IdSpan carried_operands(const Function *function, Value inst)
{
    IdSpan operands = operands_of(function, inst);
    switch (type_of(function, inst) == PTR_TYPE ? opcode_of(function, inst) : OP_ERASED) {
    case OP_ADDRSPACECAST:
    case OP_GEP: return (IdSpan){operands.items, 1};
    case OP_SELECT: return (IdSpan){operands.items + 1, 2};
    case OP_PHI: return operands;
    default: return NO_IDS;
    }
}

/* Clang passes a HIP kernel's pointers through memory, which leaves them cast by way of an integer. */
static bool recover_cast(Function *function, Value inst)
{
    if (opcode_of(function, inst) != OP_INTTOPTR || type_of(function, inst) != PTR_TYPE)
        return false;
    Value number = operand(function, inst, 0);
    if (opcode_of(function, number) != OP_PTRTOINT)
        return false;
    Value pointer = operand(function, number, 0);
    uint64_t bits = type_bits(function->module, PTR_TYPE);
    if (type_of(function, pointer) == PTR_TYPE || type_bits(function->module, type_of(function, number)) != bits ||
        type_bits(function->module, type_of(function, pointer)) != bits)
        return false;
    inst_at(function, inst)->opcode = OP_ADDRSPACECAST;
    set_operand(function, inst, 0, pointer);
    return true;
}

/* The pointer that a flat constant is a cast of, and how far from it. */
static PointerOffset constant_source(const Inference *inference, Value constant)
{
    PointerOffset place = strip_constant_offsets(inference->function, constant);
    const Constant *base = constant_at(inference->module, place.base);
    if (base->kind == CONSTANT_EXPRESSION && base->opcode == OP_ADDRSPACECAST)
        place.base = base->operands[0];
    return place;
}

static uint32_t space_of(const Inference *inference, Value pointer)
{
    if (type_of(inference->function, pointer) != PTR_TYPE)
        return space_of_type(inference, pointer);
    if (is_local(pointer))
        return inference->spaces[pointer];
    return is_undef_or_poison(inference->module, pointer)
               ? UNSEEN
               : space_of_type(inference, constant_source(inference, pointer).base);
}

static void spread_spaces(Inference *inference)
{
    Function *function = inference->function;
    IdVec pending = {0};
    for_each (carrier, &inference->carriers) {
        inference->spaces[*carrier] = UNSEEN;
        vec_push(inference->arena, &pending, *carrier);
    }
    for_each (carrier, &inference->carriers) {
        IdSpan operands = carried_operands(function, *carrier);
        for_each (source, &operands) {
            uint32_t *space = &inference->spaces[*carrier], offered = space_of(inference, *source);
            *space = *space == UNSEEN ? offered : offered == UNSEEN || offered == *space ? *space : FLAT;
        }
    }
    while (pending.count) {
        Value pointer = vec_pop(&pending);
        uint32_t offered = inference->spaces[pointer];
        for_each_use (use, function, pointer) {
            Value user = user_of(function, use);
            uint32_t *space = &inference->spaces[user];
            if (offered == UNSEEN || *space == FLAT || *space == offered)
                continue;
            *space = *space == UNSEEN ? offered : FLAT;
            vec_push(inference->arena, &pending, user);
        }
    }
}

static bool is_specific(uint32_t space)
{
    return space != FLAT && space != UNSEEN;
}

static Value twin_of(const Inference *inference, Builder *builder, Value pointer, uint32_t space)
{
    if (space_of(inference, pointer) == UNSEEN)
        return undef_constant(inference->module, pointer_type(inference->module, space));
    if (is_local(pointer))
        return inference->twins[pointer];
    PointerOffset place = constant_source(inference, pointer);
    return build_byte_offset(builder, 0, place.base, place.offset);
}

static Value make_twin(const Inference *inference, Value pointer, uint32_t space)
{
    Function *function = inference->function;
    Inst shape = *inst_at(function, pointer);
    shape.type = pointer_type(inference->module, space);
    if (shape.opcode == OP_ADDRSPACECAST)
        return operand(function, pointer, 0);
    if (shape.opcode == OP_PHI)
        return add_phi(function, shape.block, shape.type, name_of(function, pointer));
    Builder builder = plain_builder(function, pointer);
    IdSpan operands = span_copy(inference->arena, operands_of(function, pointer));
    for (uint32_t i = 0; i < operands.count; i++)
        if (type_of(function, operands.items[i]) == PTR_TYPE)
            ((Value *)operands.items)[i] = twin_of(inference, &builder, operands.items[i], space);
    /* The indices may be too wide for the new space, so only `inbounds` still says anything. */
    if (shape.opcode == OP_GEP)
        shape.flags = shape.flags & FLAG_INBOUNDS ? GEP_INBOUNDS : 0;
    return build(&builder, shape, operands, NO_IDS);
}

static void fill_twin_phi(const Inference *inference, Value phi)
{
    Function *function = inference->function;
    for (uint32_t i = 0; i < operands_of(function, phi).count; i++) {
        BlockId from = phi_blocks(function, phi).items[i];
        uint32_t earlier = phi_index(function, inference->twins[phi], from, i);
        Builder builder = plain_builder(function, terminator_of(function, from));
        Value twin = earlier == NOT_FOUND
                         ? twin_of(inference, &builder, operand(function, phi, i), inference->spaces[phi])
                         : operand(function, inference->twins[phi], earlier);
        add_phi_entry(function, inference->twins[phi], twin, from);
    }
}

static bool narrow_operand(const Inference *inference, Value user, uint32_t index, Value *narrowed)
{
    Function *function = inference->function;
    Value pointer = operand(function, user, index);
    if (type_of(function, pointer) != PTR_TYPE || !is_specific(space_of(inference, pointer)))
        return false;
    Builder builder = plain_builder(function, user);
    *narrowed = twin_of(inference, &builder, pointer, space_of(inference, pointer));
    return true;
}

static bool narrow_block_write(const Inference *inference, Value call)
{
    Function *function = inference->function;
    Value arguments[4];
    TypeId types[4];
    bool changed = false;
    for (uint32_t i = 0; i < 4; i++) {
        arguments[i] = operand(function, call, i);
        changed |= narrow_operand(inference, call, i, &arguments[i]);
        types[i] = type_of(function, arguments[i]);
    }
    if (!changed)
        return false;
    const Signature *old = signature_of(function, call);
    Signature signature = *old;
    signature.type = function_type(inference->module, VOID_TYPE, (IdSpan){types, 4}, false);
    for (AttributePlace i = 0; i < 2; i++)
        signature.attributes = list_without(inference->module, signature.attributes, i, ATTR_NONNULL);
    Global *callee = declare_intrinsic(inference->module, intrinsic_of(function, call), signature.type);
    inst_at(function, call)->signature = intern_signature(inference->module, signature, old->bundles);
    for (uint32_t i = 0; i < 4; i++)
        set_operand(function, call, i, arguments[i]);
    set_operand(function, call, operands_of(function, call).count - 1, callee->value);
    return true;
}

static bool narrow_user(const Inference *inference, Value user)
{
    Function *function = inference->function;
    Opcode opcode = opcode_of(function, user);
    Intrinsic intrinsic = intrinsic_of(function, user);
    Value narrowed;
    if (intrinsic == INTRINSIC_MEMCPY || intrinsic == INTRINSIC_MEMMOVE || intrinsic == INTRINSIC_MEMSET)
        return narrow_block_write(inference, user);
    if (opcode == OP_ADDRSPACECAST && !is_vector_type(inference->module, type_of(function, user)) &&
        narrow_operand(inference, user, 0, &narrowed) && type_of(function, narrowed) == type_of(function, user)) {
        replace_all_uses(function, user, narrowed);
        return true;
    }
    if (!accessed_pointer(function, user) || opcode == OP_VA_ARG ||
        !narrow_operand(inference, user, opcode == OP_STORE, &narrowed))
        return false;
    set_operand(function, user, opcode == OP_STORE, narrowed);
    return true;
}

bool run_infer_address_spaces(Pass *pass)
{
    Function *function = pass->function;
    if (!pass->module->target->has_flat_addresses)
        return false;
    uint32_t old_count = function->value_count;
    Inference inference = {function, pass->module, pass->scratch,
                           .spaces = arena_zeroed(pass->scratch, old_count, sizeof(uint32_t))};
    IdVec users = {0};
    bool changed = false;
    IdSpan order = get_dominators(pass->analyses)->order;
    for_each (block, &order)
        for_each_inst (inst, function, *block) {
            changed |= recover_cast(function, inst);
            Value pointer = accessed_pointer(function, inst);
            if (carried_operands(function, inst).count)
                vec_push(pass->scratch, &inference.carriers, inst);
            else if (pointer ? type_of(function, pointer) == PTR_TYPE
                             : opcode_of(function, inst) == OP_ADDRSPACECAST || intrinsic_of(function, inst))
                vec_push(pass->scratch, &users, inst);
        }
    spread_spaces(&inference);
    inference.twins = arena_array(pass->scratch, old_count, sizeof(Value));
    for_each (carrier, &inference.carriers)
        if (is_specific(inference.spaces[*carrier]))
            inference.twins[*carrier] = make_twin(&inference, *carrier, inference.spaces[*carrier]);
    for_each (carrier, &inference.carriers)
        if (is_specific(inference.spaces[*carrier]) && opcode_of(function, *carrier) == OP_PHI)
            fill_twin_phi(&inference, *carrier);
    changed |= function->value_count != old_count;
    for_each (user, &users)
        changed |= narrow_user(&inference, *user);
    if (changed)
        run_adce(pass);
    return changed;
}
