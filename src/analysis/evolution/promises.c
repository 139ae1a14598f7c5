/* What the flags of instructions say about recurrences.
 *
 * A flag only makes its own instruction poison, while a recurrence is shared by all values of that form. So a flag
 * becomes a fact about the recurrence only where the poison would be undefined behaviour. */
#include "analysis/effects.h"
#include "analysis/evolution/internal.h"
#include "analysis/known_bits.h"

enum { MAX_POISON_USES = 24, MAX_INSTS_BEFORE_USE = 32, MAX_FLAG_DEPTH = 6 };

/* What an instruction's flags promise about adding to its first operand. */
static NoWrap promised_by(const Inst *inst)
{
    NoWrap unsigned_part = inst->flags & FLAG_NUW ? NO_WRAP_UNSIGNED : 0;
    switch (inst->opcode) {
    case OP_ADD:
    case OP_MUL:
    case OP_SHL: return unsigned_part | (inst->flags & FLAG_NSW ? NO_WRAP_SIGNED : 0);
    case OP_OR: return inst->flags & FLAG_DISJOINT ? NO_WRAP_UNSIGNED | NO_WRAP_SIGNED : 0;
    case OP_GEP: return unsigned_part | (inst->flags & FLAG_NSW ? NO_WRAP_ZERO : 0);
    default: return 0;
    }
}

static NoWrap promised_by_step(const Function *function, Value inst)
{
    const Inst *described = inst_at(function, inst);
    if (described->opcode != OP_SUB)
        return promised_by(described);
    /* Subtracting the least number does not add its negation. */
    int64_t amount;
    if (!match_signed_int(function->module, operand(function, inst, 1), &amount) || amount <= 0)
        return 0;
    return (described->flags & FLAG_NSW ? NO_WRAP_SIGNED : 0) | (described->flags & FLAG_NUW ? NO_WRAP_ZERO : 0);
}

Value simple_increment(const Function *function, const LoopEvolution *loop, Value phi)
{
    Value next = phi_value_from(function, phi, loop->latch);
    if (!is_instruction(function, next))
        return NO_VALUE;
    const Inst *inst = inst_at(function, next);
    if (is_addition(inst))
        return operand(function, next, 0) == phi || operand(function, next, 1) == phi ? next : NO_VALUE;
    bool takes_one_step = inst->opcode == OP_SUB || (inst->opcode == OP_GEP && inst->operand_count == 2);
    return takes_one_step && operand(function, next, 0) == phi ? next : NO_VALUE;
}

/* ---- Poison that is undefined behaviour ---- */

static bool runs_whenever_block_does(const Function *function, Value inst)
{
    for (uint32_t i = 0; i < work_limit(function->module, MAX_INSTS_BEFORE_USE); i++) {
        inst = previous_inst(function, inst);
        if (!inst || opcode_of(function, inst) == OP_PHI)
            return true;
        if (!always_continues(function, inst))
            return false;
    }
    return false;
}

/* Whether poison in `value` is undefined behaviour before the back edge is taken or, if `at_once`, before anything
 * can end the iteration. */
static bool is_poison_fatal(Evolution *evolution, LoopId id, Value value, bool at_once, uint32_t *uses_left)
{
    Function *function = evolution->function;
    const LoopEvolution *loop = loop_evolution(evolution, id);
    for_each_use (use, function, value) {
        if (*uses_left == 0)
            return false;
        --*uses_left;
        Value user = user_of(function, use);
        BlockId block = block_of(function, user);
        Opcode opcode = opcode_of(function, user);
        if (opcode == OP_PHI || loop_of(evolution->forest, block) != id ||
            !(at_once ? block == loop->header : dominates(evolution->dominators, block, loop->latch)))
            continue;
        bool is_address = (opcode == OP_LOAD || opcode == OP_STORE) && accessed_pointer(function, user) == value;
        if (opcode == OP_BR || opcode == OP_SWITCH || is_address) {
            if (!at_once || runs_whenever_block_does(function, user))
                return true;
        } else if (propagates_poison(function, user, operand_index(function, use)) &&
                   is_poison_fatal(evolution, id, user, at_once, uses_left)) {
            return true;
        }
    }
    return false;
}

void learn_from_increment(Evolution *evolution, Scev *recurrence, Value phi)
{
    LoopId loop = recurrence->loop;
    Value increment = simple_increment(evolution->function, loop_evolution(evolution, loop), phi);
    NoWrap promised = increment ? promised_by_step(evolution->function, increment) : 0;
    if (!(promised & ~recurrence->no_wrap) || !is_affine_in(recurrence, loop))
        return;
    uint32_t uses_left = work_limit(evolution->function->module, MAX_POISON_USES);
    if (is_poison_fatal(evolution, loop, increment, false, &uses_left) ||
        is_poison_fatal(evolution, loop, phi, true, &uses_left)) {
        recurrence->no_wrap |= promised;
        recurrence->has_inferred_no_wrap = false;
    }
}

bool keeps_its_promises(Evolution *evolution, Value phi)
{
    const Function *function = evolution->function;
    Scev *recurrence = evolution_of(evolution, phi);
    LoopId loop = loop_of(evolution->forest, block_of(function, phi));
    if (!is_affine_in(recurrence, loop) || !is_loop_header(evolution->forest, block_of(function, phi)))
        return false;
    Value increment = simple_increment(function, loop_evolution(evolution, loop), phi);
    if (!increment || !inst_at(function, increment)->flags)
        return increment;
    uint32_t uses_left = work_limit(function->module, MAX_POISON_USES);
    if (is_poison_fatal(evolution, loop, increment, false, &uses_left) ||
        is_poison_fatal(evolution, loop, phi, true, &uses_left))
        return true;
    return opcode_of(function, increment) == OP_ADD &&
           !(promised_by_step(function, increment) & ~scev_no_wrap(evolution, recurrence));
}

/* ---- Flags of values that are not poison ---- */

static bool is_positive_constant(const Function *function, Value value)
{
    int64_t number;
    return match_signed_int(function->module, value, &number) && number > 0;
}

static NoWrap no_wrap_through(Evolution *evolution, Value value, LoopId loop, uint32_t depth);

/* The index of an inbounds address moves it without wrapping, if it does not wrap itself. */
static NoWrap no_wrap_of_address(Evolution *evolution, Value gep, LoopId loop, uint32_t depth)
{
    const Function *function = evolution->function;
    uint32_t varying = NOT_FOUND;
    for (uint32_t i = 0; i < inst_at(function, gep)->operand_count; i++) {
        if (scev_is_invariant(evolution, operand_evolution(evolution, gep, i), loop))
            continue;
        if (varying != NOT_FOUND)
            return 0;
        varying = i;
    }
    NoWrap promised = promised_by(inst_at(function, gep));
    if (varying == 0)
        return promised & no_wrap_through(evolution, operand(function, gep, 0), loop, depth);
    /* With a larger step, the step of the address might itself have wrapped. */
    Scev *step = scev_step(evolution_of(evolution, gep));
    Scev *index = varying == NOT_FOUND ? NULL : operand_evolution(evolution, gep, varying);
    int64_t stride, index_stride;
    if (!is_affine_in(index, loop) || !match_scev_constant(step, &stride) ||
        !match_scev_constant(scev_step(index), &index_stride) || index_stride != (int16_t)index_stride ||
        step->width < 64 || !has_fixed_size(function->module, inst_at(function, gep)->element_type) ||
        allocation_size(function->module, inst_at(function, gep)->element_type) > UINT32_MAX)
        return 0;
    bool is_steady = no_wrap_through(evolution, operand(function, gep, varying), loop, depth) & NO_WRAP_SIGNED;
    return is_steady ? promised & NO_WRAP_ZERO : 0;
}

static NoWrap no_wrap_through(Evolution *evolution, Value value, LoopId loop, uint32_t depth)
{
    const Function *function = evolution->function;
    Scev *recurrence = evolution_of(evolution, value);
    if (!is_affine_in(recurrence, loop))
        return 0;
    NoWrap known = recurrence->no_wrap;
    if (depth-- == 0)
        return known;

    const Inst *inst = inst_at(function, value);
    switch (inst->opcode) {
    case OP_PHI: {
        const LoopEvolution *described = loop_evolution(evolution, loop);
        Value increment = inst->block == described->header ? simple_increment(function, described, value) : NO_VALUE;
        return known | (increment ? promised_by_step(function, increment) : 0);
    }
    case OP_GEP: return known | no_wrap_of_address(evolution, value, loop, depth);
    /* An extension that is a recurrence takes steps too small to cross a border of the wider type unseen. */
    case OP_SEXT: return known | NO_WRAP_SIGNED;
    case OP_ZEXT: return known | NO_WRAP_SIGNED | NO_WRAP_ZERO;
    case OP_ADD:
    case OP_OR:
    case OP_SUB:
        for (uint32_t i = 0; i < (inst->opcode == OP_SUB ? 1 : 2); i++)
            if (scev_is_invariant(evolution, operand_evolution(evolution, value, 1 - i), loop)) {
                NoWrap kept = (inst->flags & (FLAG_NSW | FLAG_DISJOINT) ? NO_WRAP_SIGNED : 0) |
                              (inst->flags & (FLAG_NUW | FLAG_DISJOINT) ? NO_WRAP_UNSIGNED | NO_WRAP_ZERO : 0);
                return known | (kept & no_wrap_through(evolution, operand(function, value, i), loop, depth));
            }
        return known;
    case OP_MUL:
    case OP_SHL: {
        /* The product's step is exact if the counter moves by one. */
        Scev *counter = operand_evolution(evolution, value, 0);
        if (!is_positive_constant(function, operand(function, value, 1)) || !is_affine_in(counter, loop) ||
            !scev_equals(scev_step(counter), 1) || scev_step(recurrence)->bits >> (recurrence->width - 1))
            return known;
        return known | (promised_by(inst) & no_wrap_through(evolution, operand(function, value, 0), loop, depth));
    }
    default: return known;
    }
}

NoWrap no_wrap_while_used(Evolution *evolution, Value value)
{
    Scev *recurrence = evolution_of(evolution, value);
    if (!scev_is(recurrence, SCEV_RECURRENCE))
        return 0;
    uint32_t depth = work_limit(evolution->function->module, MAX_FLAG_DEPTH);
    return with_implied_no_wrap(evolution, recurrence, no_wrap_through(evolution, value, recurrence->loop, depth));
}
