/* Every block whose predecessors disagree, or are not all known yet, starts with a merge. The walker gets past a merge
 * by checking all the writes between it and its dominator. */
#include "analysis/memory_ssa.h"
#include "analysis/effects.h"

static StateId add_state(MemorySsa *ssa, Value write, StateId previous)
{
    vec_push(ssa->aliases->arena, &ssa->states, (MemoryState){write, ssa->block, previous, 0});
    return ssa->states.count - 1;
}

MemorySsa start_memory_ssa(AliasAnalysis *aliases, const DominatorTree *tree, uint32_t walk_limit)
{
    const Function *function = aliases->function;
    MemorySsa ssa = {
        .aliases = aliases,
        .tree = tree,
        .at_end = arena_zeroed(aliases->arena, tree->block_count, sizeof(StateId)),
        .walk_limit = work_limit(function->module, walk_limit),
    };
    vec_reserve(aliases->arena, &ssa.states, function->inst_count / 3);
    vec_cover(aliases->arena, &ssa.states, STATE_ON_ENTRY + 1);
    return ssa;
}

static bool comes_later(const MemorySsa *ssa, BlockId a, BlockId b)
{
    return ssa->tree->nodes[a].enter >= ssa->tree->nodes[b].enter;
}

/* A predecessor that has been passed over is dead. */
static bool is_dead(const MemorySsa *ssa, BlockId block)
{
    return !is_reachable(ssa->tree, block) || (!ssa->at_end[block] && !comes_later(ssa, block, ssa->block));
}

void enter_memory_block(MemorySsa *ssa, BlockId block)
{
    if (ssa->block)
        ssa->at_end[ssa->block] = ssa->current;
    ssa->block = block;
    ssa->current = NO_STATE;
    IdSpan predecessors = predecessors_of(ssa->aliases->function, block);
    for_each (predecessor, &predecessors) {
        if (is_dead(ssa, *predecessor))
            continue;
        StateId incoming = ssa->at_end[*predecessor];
        if (!incoming || (ssa->current && incoming != ssa->current)) {
            ssa->current = add_state(ssa, NO_VALUE, ssa->at_end[immediate_dominator(ssa->tree, block)]);
            return;
        }
        ssa->current = incoming;
    }
    if (!ssa->current)
        ssa->current = predecessors.count ? add_state(ssa, NO_VALUE, NO_STATE) : STATE_ON_ENTRY;
}

void add_memory_write(MemorySsa *ssa, Value write)
{
    ssa->current = add_state(ssa, write, ssa->current);
}

MemorySsa compute_memory_ssa(AliasAnalysis *aliases, const DominatorTree *tree, uint32_t walk_limit)
{
    const Function *function = aliases->function;
    MemorySsa ssa = start_memory_ssa(aliases, tree, walk_limit);
    vec_cover(aliases->arena, &ssa.after, function->value_count);
    for_each (block, &tree->preorder) {
        enter_memory_block(&ssa, *block);
        for_each_inst (inst, function, *block) {
            if (!opcode_has(opcode_of(function, inst), TRAIT_PURE) && may_write_memory(function, inst))
                add_memory_write(&ssa, inst);
            ssa.after.items[inst] = ssa.current;
        }
    }
    ssa.at_end[ssa.block] = ssa.current;
    return ssa;
}

void replace_memory_write(MemorySsa *ssa, Value old, Value write)
{
    StateId state = state_after(ssa, old);
    if (ssa->states.items[state].write != old)
        return;
    ssa->states.items[state].write = write;
    if (write == DROPPED_WRITE)
        return;
    vec_cover(ssa->aliases->arena, &ssa->after, write + 1);
    ssa->after.items[write] = state;
}

bool is_clobbered_by(AliasAnalysis *aliases, Reading reading, Value write)
{
    if (write == DROPPED_WRITE)
        return false;
    const Inst *inst = inst_at(aliases->function, write);
    if (inst->opcode == OP_ERASED)
        return true; /* Something else may do its work now. */

    if (reading.call)
        return may_modify_input_of(aliases, write, reading.call);
    /* A release keeps earlier accesses before it, but does not keep later ones after it. */
    if (inst->opcode == OP_FENCE && inst->ordering == ORDERING_RELEASE && !reading.is_postponed)
        return false;
    return may_modify(aliases, write, reading.location);
}

static bool is_fixed_above(const MemorySsa *ssa, Value value, BlockId block)
{
    BlockId home = block_of(ssa->aliases->function, value);
    return !home || (home != block && dominates(ssa->tree, home, block));
}

/* Queues the entries of a merge. False if one is not known yet. */
static bool visit_merge(MemorySsa *ssa, BlockId block, bool *is_cyclic, uint32_t *steps_left)
{
    IdSpan predecessors = predecessors_of(ssa->aliases->function, block);
    if (predecessors.count / 4 >= *steps_left)
        return false;
    *steps_left -= predecessors.count / 4;
    for_each (predecessor, &predecessors) {
        if (is_dead(ssa, *predecessor))
            continue;
        if (!ssa->at_end[*predecessor])
            return false;
        *is_cyclic |= comes_later(ssa, *predecessor, block);
        vec_push(ssa->aliases->arena, &ssa->pending, ssa->at_end[*predecessor]);
    }
    return true;
}

static bool survives_merge(MemorySsa *ssa, Reading reading, StateId merge, uint32_t *steps_left)
{
    MemoryState *states = ssa->states.items;
    AliasAnalysis *aliases = ssa->aliases;
    StateId top = states[merge].previous;
    bool may_vary = reading.call || !is_fixed_above(ssa, reading.location.pointer, states[merge].block);
    bool is_cyclic = false, survives = top != NO_STATE;
    ssa->walk++;
    ssa->pending.count = 0;
    vec_push(aliases->arena, &ssa->pending, merge);
    while (survives && ssa->pending.count) {
        for (StateId at = vec_pop(&ssa->pending); survives && at > top && states[at].seen_in != ssa->walk;
             at = states[at].previous) {
            states[at].seen_in = ssa->walk;
            if (*steps_left == 0)
                return false;
            --*steps_left;
            if (!states[at].write) {
                survives = visit_merge(ssa, states[at].block, &is_cyclic, steps_left);
                break;
            }
            aliases->crosses_iterations = may_vary && is_cyclic;
            aliases->crosses_scopes = is_cyclic;
            survives = !is_clobbered_by(aliases, reading, states[at].write);
            aliases->crosses_iterations = aliases->crosses_scopes = false;
        }
    }
    return survives;
}

StateId find_clobber(MemorySsa *ssa, Reading reading, StateId state, StateId limit)
{
    const MemoryState *states = ssa->states.items;
    for (uint32_t steps_left = ssa->walk_limit; steps_left && state > limit; state = states[state].previous) {
        if (!states[state].write) {
            if (!survives_merge(ssa, reading, state, &steps_left))
                break;
        } else {
            steps_left--;
            if (is_clobbered_by(ssa->aliases, reading, states[state].write))
                break;
        }
    }
    return state;
}
