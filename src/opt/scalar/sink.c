/* `sink`: moves each instruction down to the block nearest its uses, so that other paths do not pay for it. Users are
 * seen before their operands, so a whole expression follows in one walk. */
#include "analysis/alias.h"
#include "analysis/effects.h"
#include "opt/pass.h"

enum { MOST_USES = 64, LONGEST_CLIMB = 64, MOST_WRITES = 32 };

typedef struct {
    Function *function;
    const DominatorTree *dominators;
    const LoopForest *loops;
    AliasAnalysis aliases;
    Value *tops;        /* By block: its first insertion point, once asked for. */
    IdVec later_writes; /* In the block that is being walked. */
} Sinker;

static bool can_move(const Function *function, Value inst)
{
    Opcode opcode = opcode_of(function, inst);
    return opcode != OP_PHI && opcode != OP_ALLOCA && opcode != OP_AS_METADATA && is_removable(function, inst) &&
           !may_write_memory(function, inst) && is_duplicable(function, inst) &&
           (opcode != OP_CALL || (!signature_of(function, inst)->bundle_count && !function->global->personality &&
                                  inst_at(function, inst)->tail_kind != TAIL_MUST));
}

static bool is_overwritten(Sinker *sinker, Value reader)
{
    if (sinker->later_writes.count > work_limit(sinker->function->module, MOST_WRITES))
        return true;
    for_each (writer, &sinker->later_writes)
        if (may_modify_input_of(&sinker->aliases, *writer, reader))
            return true;
    return false;
}

/* Blocks are walked before those that dominate them, so nothing leaves a block once it is a target. */
static Value top_of(const Sinker *sinker, BlockId block)
{
    if (!sinker->tops[block])
        sinker->tops[block] = first_insertion_point(sinker->function, block);
    return sinker->tops[block];
}

static bool is_good_target(const Sinker *sinker, BlockId home, BlockId target, bool reads)
{
    return loop_contains_loop(sinker->loops, loop_of(sinker->loops, target), loop_of(sinker->loops, home)) &&
           top_of(sinker, target) && (!reads || single_predecessor(sinker->function, target) == home);
}

/* The lowest good block that dominates all the uses, or the instruction's own. */
static BlockId find_target(const Sinker *sinker, Value inst, bool reads)
{
    Function *function = sinker->function;
    BlockId home = block_of(function, inst), target = NO_BLOCK;
    uint32_t steps = work_limit(function->module, LONGEST_CLIMB);
    for_each_use (use, function, inst) {
        BlockId place = block_of_use(function, use);
        if (!is_reachable(sinker->dominators, place))
            continue;
        for (target = target ?: place; !dominates(sinker->dominators, target, place);
             target = immediate_dominator(sinker->dominators, target))
            if (steps-- == 0)
                return home;
    }
    for (target = target ?: home; target != home && !is_good_target(sinker, home, target, reads);
         target = immediate_dominator(sinker->dominators, target))
        if (steps-- == 0)
            return home;
    return target;
}

static bool sink_from(Sinker *sinker, BlockId block)
{
    Function *function = sinker->function;
    bool changed = false;
    sinker->later_writes.count = 0;
    for (Value inst = block_at(function, block)->last, previous; inst; inst = previous) {
        previous = previous_inst(function, inst);
        if (may_write_memory(function, inst))
            vec_push(sinker->aliases.arena, &sinker->later_writes, inst);
        if (use_count(function, inst) > MOST_USES || !can_move(function, inst))
            continue;
        bool reads = may_read_memory(function, inst);
        BlockId target = find_target(sinker, inst, reads);
        if (target != block && !(reads && is_overwritten(sinker, inst))) {
            move_before(function, inst, top_of(sinker, target));
            sinker->tops[target] = inst;
            changed = true;
        }
    }
    return changed;
}

bool run_sink(Pass *pass)
{
    Function *function = pass->function;
    Sinker sinker = {function, get_dominators(pass->analyses), get_loops(pass->analyses),
                     .aliases = start_alias_analysis(function, pass->scratch, NULL),
                     .tops = arena_zeroed(pass->scratch, function->block_count, sizeof(Value))};
    IdSpan order = sinker.dominators->order;
    bool changed = false;
    for (uint32_t i = order.count; i-- > 0;)
        if (successors_of(function, order.items[i]).count > 1)
            changed |= sink_from(&sinker, order.items[i]);
    return changed;
}
