/* Shares and hoists the arithmetic that earlier steps made, such as the reciprocal of a divisor that a loop does not
 * change. What came with the input has been through the optimizer, and is left where that put it. */
#include "analysis/effects.h"
#include "opt/rewrite.h"
#include "target/gcn/gcn.h"

enum { LOOPS_LEFT = 8 };

typedef struct {
    Function *function;
    Arena *arena;
    const DominatorTree *dominators;
    const LoopForest *forest;
    Map known;
} Hoister;

static bool is_invariant(const Hoister *hoister, Value inst, LoopId loop)
{
    IdSpan operands = operands_of(hoister->function, inst);
    for_each (value, &operands)
        if (loop_contains(hoister->forest, loop, block_of(hoister->function, *value)))
            return false;
    return true;
}

static void hoist(const Hoister *hoister, Value inst)
{
    Function *function = hoister->function;
    for (uint32_t left = work_limit(function->module, LOOPS_LEFT); left > 0; left--) {
        LoopId loop = loop_of(hoister->forest, block_of(function, inst));
        if (loop == NO_LOOP || !is_invariant(hoister, inst, loop))
            return;
        move_before(
            function, inst,
            terminator_of(function, immediate_dominator(hoister->dominators, hoister->forest->loops[loop].header)));
    }
}

static void share(Hoister *hoister, Value inst)
{
    Function *function = hoister->function;
    uint64_t hash = key_pair(opcode_of(function, inst), type_of(function, inst));
    IdSpan operands = operands_of(function, inst);
    for_each (value, &operands)
        hash = hash_mix(hash, *value);
    Value *known = map_slot(hoister->arena, &hoister->known, hash ? hash : 1);
    if (*known && is_same_instruction(function, *known, inst) &&
        dominates(hoister->dominators, block_of(function, *known), block_of(function, inst))) {
        merge_instruction_facts(function, *known, inst, false);
        replace_and_erase(function, inst, *known);
    } else {
        *known = inst;
    }
}

void gcn_hoist_invariants(Compilation *compilation)
{
    Function *function = compilation->function;
    Analyses *analyses = compilation->pass->analyses;
    Hoister hoister = {function, compilation->scratch, get_dominators(analyses), .forest = get_loops(analyses)};
    for_each (block, &hoister.dominators->order)
        for_each_inst_safe (inst, function, *block) {
            Opcode opcode = opcode_of(function, inst);
            /* A mask is cheaper to make again than to keep. */
            if ((inst < gcn_state(compilation)->given_value_count && opcode != OP_FREEZE) ||
                type_of(function, inst) == I1_TYPE || (!opcode_has(opcode, TRAIT_PURE) && opcode != OP_CALL) ||
                !is_speculatable(function, inst))
                continue;
            hoist(&hoister, inst);
            share(&hoister, inst);
        }
}
