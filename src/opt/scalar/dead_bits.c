/* `bdce`: follows demand back from effects, bit by bit, through phis too. An operand none of whose bits matter becomes
 * zero, and a mask or sign extension that touches only such bits goes. */
#include "analysis/demanded_bits.h"
#include "analysis/effects.h"
#include "opt/pass.h"
#include "opt/rewrite.h"
#include "support/bitset.h"

typedef struct {
    Function *function;
    Arena *arena;
    uint64_t *demanded; /* By value. 1 for a live value whose bits are not tracked. */
    BitSet is_pending;
    IdVec pending;
} Demand;

static uint32_t width_of(const Function *function, Value value)
{
    return range_width(function->module, type_of(function, value));
}

static uint64_t every_bit(const Function *function, Value value)
{
    return low_bits(width_of(function, value)) | 1;
}

static void enqueue(Demand *demand, Value inst)
{
    if (bitset_add(&demand->is_pending, inst))
        vec_push(demand->arena, &demand->pending, inst);
}

static uint64_t demanded_by_use(const Demand *demand, Value user, uint32_t index)
{
    const Function *function = demand->function;
    Value used = operand(function, user, index);
    return width_of(function, user) && width_of(function, used)
               ? demanded_of_operand(anywhere_in(function), user, index, demand->demanded[user])
               : every_bit(function, used);
}

static void add_demand(Demand *demand, Value inst, uint64_t bits)
{
    if (bits & ~demand->demanded[inst])
        enqueue(demand, inst);
    demand->demanded[inst] |= bits;
}

static void spread_demand(Demand *demand)
{
    const Function *function = demand->function;
    for_each_block (block, function)
        for_each_inst (inst, function, block)
            if (!is_removable(function, inst))
                add_demand(demand, inst, every_bit(function, inst));
    /* In order of arrival, or a wide phi would be gone through again for each entry. */
    for (uint32_t next = 0; next < demand->pending.count; next++) {
        Value user = demand->pending.items[next];
        bitset_remove(&demand->is_pending, user);
        for (uint32_t i = 0; i < inst_at(function, user)->operand_count; i++)
            if (is_instruction(function, operand(function, user, i)))
                add_demand(demand, operand(function, user, i), demanded_by_use(demand, user, i));
    }
    demand->pending.count = 0;
}

static bool is_needless_mask(const Demand *demand, Value inst)
{
    Opcode opcode = opcode_of(demand->function, inst);
    uint64_t mask;
    Value subject;
    return opcode >= OP_AND && opcode <= OP_XOR &&
           match_with_constant(demand->function, inst, opcode, &subject, &mask) &&
           !(demand->demanded[inst] & (opcode == OP_AND ? ~mask : mask));
}

static bool is_needless_sign_extension(const Demand *demand, Value inst)
{
    const Function *function = demand->function;
    return opcode_of(function, inst) == OP_SEXT && width_of(function, inst) &&
           demand->demanded[inst] <= every_bit(function, operand(function, inst, 0));
}

typedef struct {
    Value user;
    uint32_t index;
} DeadUse;

/* All are found before any is changed, since demand rests on known bits. */
static void zero_dead_uses(Demand *demand)
{
    Function *function = demand->function;
    Vec(DeadUse) dead = {0};
    for_each_block (block, function)
        for_each_inst (inst, function, block)
            for (uint32_t i = 0; demand->demanded[inst] && i < inst_at(function, inst)->operand_count; i++)
                if (is_local(operand(function, inst, i)) && !demanded_by_use(demand, inst, i))
                    vec_push(demand->arena, &dead, (DeadUse){inst, i});
    for_each (use, &dead) {
        TypeId type = type_of(function, operand(function, use->user, use->index));
        set_operand(function, use->user, use->index, zero_constant(function->module, type));
        enqueue(demand, use->user);
    }
}

/* The pending instructions have new operands. Their flags, and those of users that see the difference, may be false. */
static void drop_stale_facts(Demand *demand)
{
    Function *function = demand->function;
    while (demand->pending.count) {
        Value inst = vec_pop(&demand->pending);
        drop_poison_facts(function, inst);
        if (demand->demanded[inst] != every_bit(function, inst))
            for_each_use (use, function, inst)
                enqueue(demand, user_of(function, use));
    }
}

bool run_bdce(Pass *pass)
{
    Function *function = pass->function;
    Demand demand = {function, pass->scratch, arena_zeroed(pass->scratch, function->value_count, sizeof(uint64_t)),
                     .is_pending = bitset_new(pass->scratch, function->value_count)};
    spread_demand(&demand);
    zero_dead_uses(&demand);
    IdVec needless = {0};
    for_each_block (block, function) {
        for_each_inst (inst, function, block) {
            if (!demand.demanded[inst]) {
                vec_push(pass->scratch, &needless, inst);
            } else if (is_needless_sign_extension(&demand, inst)) {
                inst_at(function, inst)->opcode = OP_ZEXT;
                enqueue(&demand, inst);
            } else if (is_needless_mask(&demand, inst)) {
                vec_push(pass->scratch, &needless, inst);
                enqueue(&demand, inst);
            }
        }
    }
    bool changed = needless.count || demand.pending.count;
    drop_stale_facts(&demand);
    for_each (inst, &needless) {
        if (demand.demanded[*inst] && operand(function, *inst, 0) == *inst)
            continue;
        if (demand.demanded[*inst])
            replace_all_uses(function, *inst, operand(function, *inst, 0));
        erase_inst(function, *inst);
    }
    return changed;
}
