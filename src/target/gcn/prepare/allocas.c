/* Moves small private arrays into registers even if they are indexed by variables, since scratch memory is slow. An
 * array becomes one vector, so each indexed access costs a comparison and a move for each element. */
#include "analysis/effects.h"
#include "analysis/pointers.h"
#include "opt/memory/promote.h"
#include "target/gcn/gcn.h"

enum { MOST_ELEMENTS = 16, MOST_ACCESSES = 256, SHARE_OF_REGISTERS = 4 };

typedef struct {
    Value inst;
    Value variable; /* Counts elements, as does `constant`. It may be absent. */
    int64_t constant;
} ArrayAccess;

typedef struct {
    Function *function;
    Arena *arena;
    TypeId element;
    Vec(ArrayAccess) pointers, accesses;
} Promotion;

/* Follows a getelementptr that moves by whole elements, with at most one variable index along the whole way. */
static bool follow_gep(const Promotion *promotion, ArrayAccess *place)
{
    const Function *function = promotion->function;
    Module *module = function->module;
    int64_t size = (int64_t)allocation_size(module, promotion->element), offset;
    GepView gep;
    if (!match_gep(function, place->inst, &gep) || is_vector_type(module, type_of(function, place->inst)))
        return false;
    if (gep_constant_offset(module, &gep, &offset)) {
        place->constant += offset / size;
        return offset % size == 0 && offset == (int32_t)offset;
    }
    TypeId stepped = gep.element;
    if (gep.operands.count == 3 && is_zero(module, gep.operands.items[1]) && type_kind(module, stepped) == TYPE_ARRAY)
        stepped = element_type(module, stepped, 0);
    else if (gep.operands.count != 2)
        return false;
    if (place->variable || allocation_size(module, stepped) != (uint64_t)size)
        return false;
    place->variable = gep.operands.items[gep.operands.count - 1];
    return true;
}

static bool add_user(Promotion *promotion, ArrayAccess place, Use use)
{
    Function *function = promotion->function;
    Opcode opcode = opcode_of(function, place.inst);
    if (opcode == OP_GEP) {
        if (!follow_gep(promotion, &place))
            return false;
        vec_push(promotion->arena, &promotion->pointers, place);
        return true;
    }
    vec_push(promotion->arena, &promotion->accesses, place);
    if (opcode != OP_LOAD && opcode != OP_STORE)
        return is_lifetime_marker(function, place.inst);
    TypeId type = accessed_type(function, place.inst);
    return is_simple_access(inst_at(function, place.inst)) && operand_index(function, use) == (opcode == OP_STORE) &&
           (type == promotion->element ||
            (type < PTR_TYPE && promotion->element < PTR_TYPE &&
             type_bits(function->module, type) == type_bits(function->module, promotion->element)));
}

static bool find_accesses(Promotion *promotion, Value alloca)
{
    vec_push(promotion->arena, &promotion->pointers, (ArrayAccess){.inst = alloca});
    for (uint32_t i = 0; i < promotion->pointers.count; i++)
        for_each_use (use, promotion->function, promotion->pointers.items[i].inst) {
            ArrayAccess place = promotion->pointers.items[i];
            place.inst = user_of(promotion->function, use);
            if (!add_user(promotion, place, use) ||
                promotion->accesses.count > work_limit(promotion->function->module, MOST_ACCESSES))
                return false;
        }
    return true;
}

static void rewrite_access(const Promotion *promotion, ArrayAccess access, Value whole, TypeId type)
{
    Function *function = promotion->function;
    Builder builder = plain_builder(function, access.inst);
    Value index = signed_constant(function->module, I32_TYPE, access.constant);
    if (access.variable)
        index = build_binary(&builder, OP_ADD, 0, build_resize(&builder, access.variable, I32_TYPE, true), index);
    Value vector = build_load(&builder, type, whole, inst_at(function, whole)->alignment);
    if (opcode_of(function, access.inst) == OP_LOAD) {
        Value element = build(&builder, (Inst){.opcode = OP_EXTRACTELEMENT, .type = promotion->element},
                              IDS(vector, index), NO_IDS);
        replace_all_uses(function, access.inst,
                         build_cast(&builder, OP_BITCAST, element, type_of(function, access.inst)));
    } else {
        Value element = build_cast(&builder, OP_BITCAST, operand(function, access.inst, 0), promotion->element);
        vector = build(&builder, (Inst){.opcode = OP_INSERTELEMENT, .type = type}, IDS(vector, element, index), NO_IDS);
        build_store(&builder, vector, whole, inst_at(function, whole)->alignment);
    }
}

static bool vectorize_alloca(Compilation *compilation, Value alloca, uint64_t *bytes_left)
{
    Function *function = compilation->function;
    Module *module = compilation->module;
    Promotion promotion = {function, compilation->scratch, .element = inst_at(function, alloca)->element_type};
    while (type_kind(module, promotion.element) == TYPE_ARRAY || is_fixed_vector_type(module, promotion.element))
        promotion.element = element_type(module, promotion.element, 0);
    uint64_t size;
    if ((promotion.element > I64_TYPE && !is_pointer_type(module, promotion.element)) || promotion.element == I1_TYPE ||
        !alloca_size(function, alloca, &size) || size > *bytes_left)
        return false;
    uint64_t count = size / allocation_size(module, promotion.element);
    if (count < 2 || count > MOST_ELEMENTS || !find_accesses(&promotion, alloca))
        return false;
    *bytes_left -= size;
    TypeId type = vector_type(module, promotion.element, (uint32_t)count, false);
    Builder builder = plain_builder(function, alloca);
    Value whole = build_alloca(&builder, type, inst_at(function, alloca)->alignment);
    /* Each index gets several uses. As an operand it also follows a load from this array that is replaced. */
    for_each (access, &promotion.accesses)
        if (access->variable)
            access->variable = build_freeze((Builder[]){plain_builder(function, access->inst)}, access->variable);
    for_each (access, &promotion.accesses)
        if (!is_lifetime_marker(function, access->inst))
            rewrite_access(&promotion, *access, whole, type);
    for_each (access, &promotion.accesses)
        erase_inst(function, access->inst);
    while (promotion.pointers.count)
        erase_inst(function, vec_pop(&promotion.pointers).inst);
    return true;
}

void gcn_promote_allocas(Compilation *compilation)
{
    Function *function = compilation->function;
    uint64_t bytes_left = 4 * gcn_state(compilation)->vgpr_limit / SHARE_OF_REGISTERS;
    bool has_allocas = false, changed = false;
    for_each_inst (inst, function, function->entry)
        has_allocas |= opcode_of(function, inst) == OP_ALLOCA;
    if (!has_allocas)
        return;
    run_sroa(compilation->pass);
    for_each_inst (inst, function, function->entry)
        if (is_static_alloca(function, inst))
            changed |= vectorize_alloca(compilation, inst, &bytes_left);
    if (changed)
        promote_allocas(compilation->pass, false);
}
