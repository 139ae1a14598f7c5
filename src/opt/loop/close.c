/* lcssa: a value that is used after its loop goes there through phis in the loop's exit blocks. Whatever copies or
 * reshapes the loop then has only those phis to mend. */
#include "opt/loop/forms.h"
#include "opt/loop/loop_pass.h"
#include "opt/rewrite.h"

enum { MAX_EXITS_TRIED = 8, BASE_REWRITES = 1 << 20, REWRITES_PER_INST = 8 };

typedef struct {
    Function *function;
    Arena *arena;
    const DominatorTree *dominators;
    const LoopForest *forest;
    SsaUpdater *updater;
    IdVec uses, exits, exit_phis;
    IdVec new_phis; /* All that are left standing. */
} Closer;

static bool escapes_by(const Closer *closer, LoopId loop, Use use)
{
    BlockId block = block_of_use(closer->function, use);
    bool is_unreachable = block < closer->dominators->block_count && !is_reachable(closer->dominators, block);
    return !loop_contains(closer->forest, loop, block) && !is_unreachable;
}

static bool list_escaping_uses(Closer *closer, LoopId loop, Value value)
{
    closer->uses.count = 0;
    for_each_use (use, closer->function, value)
        if (escapes_by(closer, loop, use))
            vec_push(closer->arena, &closer->uses, use);
    return closer->uses.count != 0 && type_of(closer->function, value) != TOKEN_TYPE;
}

/* The exit block that the loop alone leads to and that dominates `block` from close by; or NO_BLOCK. */
static BlockId exit_just_above(const Closer *closer, LoopId loop, BlockId block)
{
    for (uint32_t i = 0; i < MAX_EXITS_TRIED && is_reachable(closer->dominators, block); i++) {
        BlockId above = immediate_dominator(closer->dominators, block);
        if (loop_contains(closer->forest, loop, above)) {
            IdSpan predecessors = predecessors_of(closer->function, block);
            for_each (from, &predecessors)
                if (!loop_contains(closer->forest, loop, *from))
                    return NO_BLOCK;
            return block;
        }
        block = above;
    }
    return NO_BLOCK;
}

/* In a loop with many exits, a value is mostly wanted after only a few. */
static IdSpan exits_that_matter(Closer *closer, LoopId loop, IdSpan exits)
{
    if (exits.count <= MAX_EXITS_TRIED)
        return exits;
    closer->exits.count = 0;
    for_each (use, &closer->uses) {
        BlockId exit = exit_just_above(closer, loop, block_of_use(closer->function, *use));
        if (!exit)
            return exits;
        vec_push(closer->arena, &closer->exits, exit);
    }
    return SPAN_OF(&closer->exits);
}

static void add_exit_phis(Closer *closer, LoopId loop, IdSpan exits, Value value)
{
    Function *function = closer->function;
    StringId name = derived_name(function->module, name_of(function, value), ".lcssa");
    BlockId home =
        opcode_of(function, value) == OP_INVOKE ? targets_of(function, value).items[0] : block_of(function, value);
    ssa_start(closer->updater, type_of(function, value), name);
    closer->exit_phis.count = 0;
    for_each (exit, &exits) {
        if (!dominates(closer->dominators, home, *exit) || ssa_is_defined_in(closer->updater, *exit))
            continue;
        Value phi = add_phi(function, *exit, type_of(function, value), name);
        for (uint32_t i = 0; i < predecessors_of(function, *exit).count; i++)
            add_phi_entry(function, phi, value, predecessors_of(function, *exit).items[i]);
        for (uint32_t i = 0; i < inst_at(function, phi)->operand_count; i++)
            if (escapes_by(closer, loop, inst_at(function, phi)->first_operand + i))
                vec_push(closer->arena, &closer->uses, inst_at(function, phi)->first_operand + i);
        ssa_define(closer->updater, *exit, phi);
        vec_push(closer->arena, &closer->exit_phis, phi);
    }
}

/* The updater walks all the way back to the loop, so the common cases go without it. */
static Value value_after_loop(Closer *closer, BlockId block)
{
    IdSpan phis = SPAN_OF(&closer->exit_phis);
    if (phis.count == 1)
        return phis.items[0];
    for (uint32_t i = 0; i < phis.count && i < MAX_EXITS_TRIED && !ssa_is_defined_in(closer->updater, block); i++)
        if (dominates(closer->dominators, block_of(closer->function, phis.items[i]), block))
            return phis.items[i];
    return ssa_value_at_end(closer->updater, block);
}

static void close_value(Closer *closer, LoopId loop, IdSpan exits, Value value)
{
    Function *function = closer->function;
    if (opcode_of(function, value) == OP_ALLOCA) { /* A marker cannot take a phi. */
        erase_lifetime_markers(function, closer->arena, value);
        list_escaping_uses(closer, loop, value);
    }
    add_exit_phis(closer, loop, exits_that_matter(closer, loop, exits), value);
    for_each (use, &closer->uses)
        set_use(function, *use, value_after_loop(closer, block_of_use(function, *use)));
    for_each (phi, &closer->exit_phis) {
        if (use_count(function, *phi) == 0)
            erase_inst(function, *phi);
        else
            vec_push(closer->arena, &closer->new_phis, *phi);
    }
    for_each (phi, &closer->updater->new_phis)
        vec_push(closer->arena, &closer->new_phis, *phi);
}

bool close_instruction(LoopVisit *loop, Value inst)
{
    Closer closer = {loop->function, loop->arena, loop->dominators, loop->forest, .updater = loop->updater};
    if (!list_escaping_uses(&closer, loop->id, inst))
        return false;
    close_value(&closer, loop->id, SPAN_OF(&loop->exit_blocks), inst);
    return true;
}

bool close_loop(LoopVisit *loop)
{
    bool changed = false;
    for_each (block, &loop->blocks)
        for_each_inst (inst, loop->function, *block)
            changed |= close_instruction(loop, inst);
    return changed;
}

bool leaks_token(LoopVisit *loop)
{
    for_each (block, &loop->blocks)
        for_each_inst (inst, loop->function, *block)
            if (type_of(loop->function, inst) == TOKEN_TYPE && is_used_after_loop(loop, inst))
                return true;
    return false;
}

/* By loop. */
static IdVec *list_exit_blocks(const Function *function, const LoopForest *forest, Arena *arena)
{
    IdVec *exits = arena_zeroed(arena, forest->count, sizeof *exits);
    for_each (block, &forest->loops[NO_LOOP].blocks) {
        IdSpan predecessors = predecessors_of(function, *block);
        for_each (from, &predecessors) {
            for (LoopId loop = loop_of(forest, *from); !loop_contains(forest, loop, *block);
                 loop = forest->loops[loop].parent) {
                if (exits[loop].count && vec_last(&exits[loop]) == *block)
                    break;
                vec_push(arena, &exits[loop], *block);
            }
        }
    }
    return exits;
}

static Closer function_closer(Pass *pass, SsaUpdater *updater)
{
    const LoopForest *forest = get_loops(pass->analyses);
    return (Closer){pass->function, pass->scratch, get_dominators(pass->analyses), forest, .updater = updater};
}

bool close_loops(Pass *pass)
{
    Function *function = pass->function;
    SsaUpdater updater = {.function = function, .scratch = pass->scratch};
    Closer closer = function_closer(pass, &updater);
    const IdVec *exits = NULL;
    /* A use is rewritten once for each loop that it is outside of, which in a very deep nest is too much. */
    int64_t rewrites_left = BASE_REWRITES + (int64_t)REWRITES_PER_INST * function->inst_count;
    for_each (block, &closer.forest->loops[NO_LOOP].blocks) {
        if (loop_of(closer.forest, *block) == NO_LOOP)
            continue;
        for_each_inst (inst, function, *block) {
            /* A phi in an exit block may itself be used after the loop that it is in. */
            for (Value value = inst; value; value = closer.new_phis.count ? vec_pop(&closer.new_phis) : NO_VALUE) {
                LoopId loop = loop_of(closer.forest, block_of(function, value));
                if (loop == NO_LOOP || rewrites_left < 0 || !list_escaping_uses(&closer, loop, value))
                    continue;
                rewrites_left -= closer.uses.count;
                exits = exits ? exits : list_exit_blocks(function, closer.forest, pass->scratch);
                close_value(&closer, loop, SPAN_OF(&exits[loop]), value);
            }
        }
    }
    return exits != NULL;
}

Value find_unclosed_value(Pass *pass)
{
    Closer closer = function_closer(pass, NULL);
    for_each_block (block, pass->function)
        for_each_inst (inst, pass->function, block)
            if (list_escaping_uses(&closer, loop_of(closer.forest, block), inst))
                return inst;
    return NO_VALUE;
}

bool run_lcssa(Pass *pass)
{
    return close_loops(pass);
}
