/* Runs the first iterations of a loop on constants, for counters that have no closed form: those that double, shift,
 * walk a constant table or are floating point. Only the instructions that the wanted value depends on are run. */
#include "analysis/effects.h"
#include "analysis/evolution/internal.h"
#include "ir/fold.h"

enum { MAX_SIMULATED_ITERATIONS = 100, MAX_SLICE = 24, MAX_SLICE_OPERANDS = 4 };

/* The instructions to run, each after its operands but for phis. */
typedef struct {
    Evolution *evolution;
    LoopId id;
    const LoopEvolution *loop;
    Value insts[MAX_SLICE], results[MAX_SLICE];
    uint32_t count;
} Slice;

static bool add_to_slice(Slice *slice, Value value, uint32_t depth)
{
    const Function *function = slice->evolution->function;
    if (is_constant(value))
        return !is_undef_or_poison(function->module, value);
    if (span_contains((IdSpan){slice->insts, slice->count}, value))
        return true;
    const Inst *inst = inst_at(function, value);
    if (!inst->block || loop_of(slice->evolution->forest, inst->block) != slice->id || depth == MAX_SLICE)
        return false;

    Value start = NO_VALUE;
    if (inst->opcode == OP_PHI) {
        if (inst->block != slice->loop->header)
            return false;
        start = phi_value_from(function, value, slice->loop->entry);
        if (is_local(start) || !add_to_slice(slice, start, depth))
            return false;
    } else {
        bool may_fold = opcode_has(inst->opcode, TRAIT_PURE) || intrinsic_of(function, value) ||
                        (inst->opcode == OP_LOAD && is_simple_access(inst));
        if (!may_fold || inst->operand_count > MAX_SLICE_OPERANDS)
            return false;
        for (uint32_t i = 0; i < inst->operand_count; i++)
            if (!add_to_slice(slice, operand(function, value, i), depth + 1))
                return false;
    }
    if (slice->count == MAX_SLICE)
        return false;
    slice->results[slice->count] = start;
    slice->insts[slice->count++] = value;
    return true;
}

static bool build_slice(Slice *slice, Evolution *evolution, LoopId loop, Value wanted)
{
    const Function *function = evolution->function;
    *slice = (Slice){.evolution = evolution, .id = loop, .loop = loop_evolution(evolution, loop)};
    if (!slice->loop || !add_to_slice(slice, wanted, 0))
        return false;
    for (uint32_t i = 0; i < slice->count; i++)
        if (opcode_of(function, slice->insts[i]) == OP_PHI &&
            !add_to_slice(slice, phi_value_from(function, slice->insts[i], slice->loop->latch), 0))
            return false;
    return true;
}

/* NO_VALUE if it did not fold. */
static Value result_of(const Slice *slice, Value value)
{
    return is_constant(value) ? value : slice->results[span_find((IdSpan){slice->insts, slice->count}, value)];
}

static Value run_inst(const Slice *slice, Value inst)
{
    const Function *function = slice->evolution->function;
    Value operands[MAX_SLICE_OPERANDS];
    uint32_t count = inst_at(function, inst)->operand_count;
    for (uint32_t i = 0; i < count; i++)
        if (!(operands[i] = result_of(slice, operand(function, inst, i))))
            return NO_VALUE;
    Value result = fold_instruction(function, slice->evolution->arena, inst, (IdSpan){operands, count});
    return is_undef_or_poison(function->module, result) ? NO_VALUE : result;
}

static void run_iteration(Slice *slice, bool is_first)
{
    const Function *function = slice->evolution->function;
    Value entering[MAX_SLICE];
    for (uint32_t i = 0; i < slice->count; i++) {
        Value inst = slice->insts[i];
        bool takes_back_edge = !is_first && opcode_of(function, inst) == OP_PHI;
        entering[i] =
            takes_back_edge ? result_of(slice, phi_value_from(function, inst, slice->loop->latch)) : slice->results[i];
    }
    for (uint32_t i = 0; i < slice->count; i++)
        slice->results[i] =
            opcode_of(function, slice->insts[i]) == OP_PHI ? entering[i] : run_inst(slice, slice->insts[i]);
}

uint64_t simulate_until(Evolution *evolution, LoopId loop, Value condition, bool is_true)
{
    Slice slice;
    if (!build_slice(&slice, evolution, loop, condition))
        return NO_MAX_COUNT;
    for (uint32_t i = 0; i < work_limit(evolution->function->module, MAX_SIMULATED_ITERATIONS); i++) {
        run_iteration(&slice, i == 0);
        Value result = result_of(&slice, condition);
        if (result != (is_true ? FALSE_VALUE : TRUE_VALUE))
            return result == (is_true ? TRUE_VALUE : FALSE_VALUE) ? i : NO_MAX_COUNT;
    }
    return NO_MAX_COUNT;
}

Value simulate_value(Evolution *evolution, LoopId loop, Value value, uint64_t iteration)
{
    Slice slice;
    if (iteration >= work_limit(evolution->function->module, MAX_SIMULATED_ITERATIONS) ||
        !build_slice(&slice, evolution, loop, value))
        return NO_VALUE;
    for (uint64_t i = 0; i <= iteration; i++)
        run_iteration(&slice, i == 0);
    return result_of(&slice, value);
}

Scev *value_in_iteration(Evolution *evolution, LoopId loop, Value value, Scev *iteration)
{
    Scev *varying = evolution_in(evolution, value, evolution->forest->loops[loop].header);
    Scev *result = scev_at_iteration(evolution, varying, loop, iteration);
    if (result || !varying || !scev_is(iteration, SCEV_CONSTANT))
        return result;
    Value constant = simulate_value(evolution, loop, value, iteration->bits);
    return constant ? evolution_of(evolution, constant) : NULL;
}
