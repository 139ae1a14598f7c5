/* A move from one stack slot to another is free if they are the same slot. As in coalescing registers, they can be
 * unless one is written while the other is live. Rust moves values like this all the time. */
#include "analysis/effects.h"
#include "analysis/pointers.h"
#include "opt/memory/copies/copies.h"

enum { MAX_ACCESSES = 256, MAX_QUICK_STEPS = 1024, MAX_THOROUGH_STEPS = 8192 };

/* What an instruction does to the source. For the target these are shifted up. */
enum { READS = ACCESS_READ, WRITES = ACCESS_WRITE, KILLS = 4, POINTS = 8, TARGET_SHIFT = 4 };

static void add_role(CopyOptimizer *optimizer, Value inst, unsigned role)
{
    if (!optimizer->roles.items[inst])
        vec_push(optimizer->pass->scratch, &optimizer->accesses, inst);
    optimizer->roles.items[inst] |= (uint8_t)role;
}

/* 0 if the use may let the address out. */
static unsigned role_of_use(const Function *function, Value user, uint32_t index)
{
    const Inst *inst = inst_at(function, user);
    if (inst->opcode == OP_GEP)
        return is_vector_type(function->module, inst->type) ? 0 : POINTS;
    if (inst->opcode == OP_LOAD || inst->opcode == OP_STORE)
        return index != (inst->opcode == OP_STORE) || !is_simple_access(inst) ? 0
               : inst->opcode == OP_LOAD                                      ? READS
                                                                              : WRITES;
    if (!is_call_opcode(inst->opcode) || call_operand_captures(function, user, index) != CAPTURES_NONE)
        return 0;
    Access access = call_operand_access(function, user, index);
    return is_lifetime_marker(function, user) ? KILLS : access ? access : READS;
}

static bool find_roles(CopyOptimizer *optimizer, Value alloca, unsigned shift)
{
    Function *function = optimizer->function;
    optimizer->pending.count = 0;
    vec_push(optimizer->pass->scratch, &optimizer->pending, alloca);
    while (optimizer->pending.count) {
        Value pointer = vec_pop(&optimizer->pending);
        for_each_use (use, function, pointer) {
            Value user = user_of(function, use);
            unsigned role = role_of_use(function, user, operand_index(function, use));
            if (!role || optimizer->accesses.count >= work_limit(optimizer->module, MAX_ACCESSES))
                return false;
            add_role(optimizer, user, role << shift);
            if (role == POINTS)
                vec_push(optimizer->pass->scratch, &optimizer->pending, user);
        }
    }
    return true;
}

/* Walks up from `last` while the slot is live. False if the other is written there. */
static bool is_live_alone_in_block(CopyOptimizer *optimizer, BlockId block, Value last, unsigned shift,
                                   int64_t *steps_left)
{
    const Function *function = optimizer->function;
    for (Value inst = last; inst; inst = function->insts[inst].previous) {
        unsigned roles = optimizer->roles.items[inst];
        if (--*steps_left < 0 || (roles & WRITES << (TARGET_SHIFT - shift)))
            return false;
        if (roles & (READS | KILLS) << shift)
            return true; /* A read has a walk of its own. */
    }
    IdSpan predecessors = predecessors_of(function, block);
    *steps_left -= predecessors.count;
    for_each (from, &predecessors) {
        if (optimizer->visits.items[*from] != optimizer->visit)
            vec_push(optimizer->pass->scratch, &optimizer->pending, *from);
        optimizer->visits.items[*from] = optimizer->visit;
    }
    return true;
}

static bool is_live_alone(CopyOptimizer *optimizer, unsigned shift)
{
    const Function *function = optimizer->function;
    int64_t steps_left =
        work_limit(optimizer->module, optimizer->pass->is_in_standard_pipeline ? MAX_QUICK_STEPS : MAX_THOROUGH_STEPS);
    optimizer->visit++;
    optimizer->pending.count = 0;
    for_each (access, &optimizer->accesses) {
        unsigned roles = optimizer->roles.items[*access];
        if ((roles & (READS | WRITES) << shift) && (roles & WRITES << (TARGET_SHIFT - shift)))
            return false;
        if ((roles & READS << shift) &&
            !is_live_alone_in_block(optimizer, block_of(function, *access), inst_at(function, *access)->previous, shift,
                                    &steps_left))
            return false;
    }
    while (optimizer->pending.count) {
        BlockId block = vec_pop(&optimizer->pending);
        if (!is_live_alone_in_block(optimizer, block, block_at(function, block)->last, shift, &steps_left))
            return false;
    }
    return true;
}

static bool can_share_slot(CopyOptimizer *optimizer, const Copy *copy)
{
    if (!find_roles(optimizer, copy->source, 0) || !find_roles(optimizer, copy->target, TARGET_SHIFT))
        return false;
    /* The copy gives the target a whole new value, but one that the shared slot holds already. */
    uint8_t *roles = optimizer->roles.items;
    roles[copy->write] = (uint8_t)((roles[copy->write] & ~(WRITES << TARGET_SHIFT)) | KILLS << TARGET_SHIFT);
    for (Value inst = copy->read; inst != copy->write; inst = next_inst(optimizer->function, inst))
        if (inst != copy->read && roles[inst] & ~(POINTS | POINTS << TARGET_SHIFT))
            return false;
    return is_live_alone(optimizer, 0) && is_live_alone(optimizer, TARGET_SHIFT) && !calls_setjmp(&optimizer->aliases);
}

static void share_slot(CopyOptimizer *optimizer, const Copy *copy)
{
    Function *function = optimizer->function;
    for_each (access, &optimizer->accesses) {
        if (is_lifetime_marker(function, *access))
            erase_write(optimizer, *access);
        else
            forget_alias_tags(function, *access);
    }
    if (comes_before(function, copy->target, copy->source))
        move_before(function, copy->source, copy->target);
    Inst *source = inst_at(function, copy->source);
    source->alignment = (Alignment)max_unsigned(source->alignment, inst_at(function, copy->target)->alignment);
    replace_and_erase(function, copy->target, copy->source);
    forget_captures(&optimizer->aliases);
}

static bool is_whole_slot(const Function *function, Value pointer, uint64_t copied)
{
    uint64_t size;
    return is_static_alloca(function, pointer) && !inst_at(function, pointer)->flags &&
           alloca_size(function, pointer, &size) && size == copied;
}

bool merge_stack_slots(CopyOptimizer *optimizer, const Copy *copy)
{
    Function *function = optimizer->function;
    if (copy->source == copy->target || !is_whole_slot(function, copy->source, copy->size) ||
        !is_whole_slot(function, copy->target, copy->size) ||
        type_of(function, copy->source) != type_of(function, copy->target))
        return false;
    vec_cover(optimizer->pass->scratch, &optimizer->roles, function->value_count);
    vec_cover(optimizer->pass->scratch, &optimizer->visits, function->block_count);
    bool can_share = can_share_slot(optimizer, copy);
    if (can_share)
        share_slot(optimizer, copy);
    while (optimizer->accesses.count)
        optimizer->roles.items[vec_pop(&optimizer->accesses)] = 0;
    return can_share;
}
