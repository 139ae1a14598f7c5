/* Copies one iteration at a time, in the order of the loop's blocks. A block is copied only if an edge leads to it. */
#include "opt/loop/unroll/copier.h"
#include "analysis/effects.h"
#include "analysis/loop_hints.h"
#include "ir/cfg.h"

#define ALL_TARGETS UINT32_MAX

typedef struct CopiedBlock {
    BlockId assumed_target;
    BlockId copy;     /* The block that holds its code in this iteration, or NO_BLOCK. */
    BlockId taken;    /* The one successor that the copy leads to, or ALL_TARGETS. */
    bool heads_cycle; /* A block that is copied after it leads to it. */
} CopiedBlock;

static CopiedBlock *state_of(const Copier *copier, BlockId block)
{
    return &copier->blocks[map_get(&copier->places, block)];
}

static void describe_blocks(Copier *copier)
{
    LoopVisit *loop = copier->loop;
    copier->blocks = arena_zeroed(loop->arena, loop->blocks.count + 1, sizeof *copier->blocks);
    for (uint32_t i = 0; i < loop->blocks.count; i++) {
        map_put(loop->arena, &copier->places, loop->blocks.items[i], i + 1);
        IdSpan successors = successors_of(loop->function, loop->blocks.items[i]);
        for_each (successor, &successors)
            if (map_get(&copier->places, *successor))
                state_of(copier, *successor)->heads_cycle = true;
    }
}

Copier start_copying(LoopVisit *loop)
{
    Function *function = loop->function;
    close_loop(loop);
    Copier copier = {
        .loop = loop,
        .next = loop->preheader,
        .location = location_of(function, terminator_of(function, loop->latch)),
        .last_placed = loop->preheader,
        .first_new_value = function->value_count,
    };
    for_each_phi (phi, function, loop->header) {
        vec_push(loop->arena, &copier.phis, phi);
        vec_push(loop->arena, &copier.carried, value_on_entry(loop, phi));
    }
    describe_blocks(&copier);
    Builder simplifying = pass_builder(loop->pass, NO_VALUE);
    loop->cloner->simplify = simplifying.simplify;
    loop->cloner->simplify_state = simplifying.state;
    erase_inst(function, preheader_end(loop));
    return copier;
}

void assume_exit(Copier *copier, BlockId exiting, bool is_taken)
{
    ExitBranch exit;
    if (match_exit_branch(copier->loop, exiting, &exit))
        state_of(copier, exiting)->assumed_target = is_taken ? exit.outside : exit.inside;
}

static StringId block_name_with(const Copier *copier, BlockId namesake, const char *suffix)
{
    return derived_name(copier->loop->module, block_at(copier->loop->function, namesake)->name, suffix);
}

BlockId add_copier_block(Copier *copier, BlockId namesake, const char *suffix)
{
    return copier->last_placed =
               add_block(copier->loop->function, copier->last_placed, block_name_with(copier, namesake, suffix));
}

static void place_last(Copier *copier, BlockId block)
{
    move_block(copier->loop->function, block, copier->last_placed);
    copier->last_placed = block;
}

/* The block after a conditional back edge gets its place and name once it is known what goes into it. */
static BlockId claim_next(Copier *copier, const char *suffix)
{
    if (copier->is_next_empty) {
        StringId name = block_name_with(copier, copier->loop->header, suffix);
        block_at(copier->loop->function, copier->next)->name = name;
        place_last(copier, copier->next);
        copier->is_next_empty = false;
    }
    return copier->next;
}

Builder builder_at_next(Copier *copier)
{
    return (Builder){copier->loop->function, claim_next(copier, ".next"), .location = copier->location};
}

/* ---- Phis ---- */

/* A switch that has folded keeps only one of its edges to a block. */
static bool is_entry_live(const Copier *copier, Value phi, uint32_t index)
{
    const Function *function = copier->loop->function;
    BlockId from = phi_blocks(function, phi).items[index];
    const CopiedBlock *state = state_of(copier, from);
    return state->copy && (state->taken == ALL_TARGETS || (state->taken == block_of(function, phi) &&
                                                           span_find(phi_blocks(function, phi), from) == index));
}

static void copy_phi_entries(Copier *copier, Value phi)
{
    Function *function = copier->loop->function;
    const Cloner *cloner = copier->loop->cloner;
    for (uint32_t i = 0; i < inst_at(function, phi)->operand_count; i++)
        if (is_entry_live(copier, phi, i))
            add_phi_entry(function, cloned_value(cloner, phi), cloned_value(cloner, operand(function, phi, i)),
                          state_of(copier, phi_blocks(function, phi).items[i])->copy);
}

static Value only_live_value(const Copier *copier, Value phi)
{
    const Function *function = copier->loop->function;
    Value common = NO_VALUE;
    for (uint32_t i = 0; i < inst_at(function, phi)->operand_count; i++) {
        if (!is_entry_live(copier, phi, i))
            continue;
        Value value = cloned_value(copier->loop->cloner, operand(function, phi, i));
        if (common && value != common)
            return NO_VALUE;
        common = value;
    }
    return common;
}

static void copy_phis(Copier *copier, BlockId block, const CopiedBlock *state)
{
    LoopVisit *loop = copier->loop;
    for_each_phi (phi, loop->function, block) {
        Value common = state->heads_cycle ? NO_VALUE : only_live_value(copier, phi);
        if (common) {
            map_value(loop->cloner, phi, common);
            continue;
        }
        clone_empty_phi(loop->cloner, phi, state->copy);
        if (state->heads_cycle)
            vec_push(loop->arena, &copier->unfinished_phis, phi);
        else
            copy_phi_entries(copier, phi);
    }
}

/* ---- Terminators ---- */

static BlockId prepare_target(Copier *copier, BlockId target)
{
    LoopVisit *loop = copier->loop;
    if (target == loop->header) {
        copier->next = add_block(loop->function, copier->last_placed, NO_STRING);
        copier->is_next_empty = true;
        map_block(loop->cloner, target, copier->next);
    } else if (is_in_loop(loop, target) && cloned_block(loop->cloner, target) == target) {
        clone_empty_block(loop->cloner, target, copier->last_placed);
    }
    return cloned_block(loop->cloner, target);
}

static BlockId known_target(const Copier *copier, Value terminator, const CopiedBlock *state)
{
    const Function *function = copier->loop->function;
    if (state->assumed_target)
        return state->assumed_target;
    if (opcode_of(function, terminator) == OP_SWITCH || branch_condition(function, terminator))
        return taken_target(function, terminator, cloned_value(copier->loop->cloner, operand(function, terminator, 0)));
    return opcode_of(function, terminator) == OP_BR ? targets_of(function, terminator).items[0] : NO_BLOCK;
}

static void copy_terminator(Copier *copier, BlockId block, CopiedBlock *state)
{
    LoopVisit *loop = copier->loop;
    Function *function = loop->function;
    Value terminator = terminator_of(function, block);
    BlockId target = known_target(copier, terminator, state);
    state->taken = target ? target : ALL_TARGETS;
    if (target) {
        Builder builder = {function, state->copy, .location = location_of(function, terminator)};
        Value jump = build_jump(&builder, prepare_target(copier, target));
        clone_records(loop->cloner, terminator, jump);
        if (block != loop->latch)
            set_attachment(function, jump, ATTACH_LOOP, loop_hints(function, block));
        return;
    }
    for (uint32_t i = 0; i < targets_of(function, terminator).count; i++)
        prepare_target(copier, targets_of(function, terminator).items[i]);
    Value copy = clone_inst(loop->cloner, terminator, state->copy, NO_VALUE);
    if (block == loop->latch)
        set_attachment(function, copy, ATTACH_LOOP, NO_METADATA);
}

/* After the terminator is copied, since an invoke may hand its own result to an exit. */
static void add_exit_edges(Copier *copier, BlockId block, const CopiedBlock *state)
{
    const Function *function = copier->loop->function;
    for (uint32_t i = 0; i < successors_of(function, block).count; i++) {
        BlockId target = successors_of(function, block).items[i];
        if (is_in_loop(copier->loop, target) || (state->taken != ALL_TARGETS && state->taken != target))
            continue;
        clone_phi_edge(copier->loop->cloner, target, block, state->copy);
        if (state->taken == target)
            break;
    }
}

/* ---- Iterations ---- */

/* If one jump alone leads to the empty block, takes both away and returns the block that the jump ended. */
static BlockId reopen_predecessor(Function *function, BlockId empty)
{
    if (!can_merge_into_predecessor(function, empty))
        return NO_BLOCK;
    BlockId predecessor = single_predecessor(function, empty);
    erase_inst(function, terminator_of(function, predecessor));
    erase_block(function, empty);
    return predecessor;
}

/* Where the block's code goes, or NO_BLOCK if it cannot run. An irreducible cycle may be entered only further on. */
static BlockId open_block(Copier *copier, BlockId block, const CopiedBlock *state)
{
    LoopVisit *loop = copier->loop;
    BlockId copy = cloned_block(loop->cloner, block);
    if (copy == block) {
        if (!state->heads_cycle || !state_of(copier, immediate_dominator(loop->dominators, block))->copy)
            return NO_BLOCK;
        copy = clone_empty_block(loop->cloner, block, copier->last_placed);
    }
    BlockId predecessor = state->heads_cycle ? NO_BLOCK : reopen_predecessor(loop->function, copy);
    if (predecessor)
        return predecessor;
    place_last(copier, copy);
    return copy;
}

static void copy_instruction(Copier *copier, Value inst, BlockId to)
{
    Cloner *cloner = copier->loop->cloner;
    clone_inst(cloner, inst, to, NO_VALUE);
    for_each (test, &copier->settled)
        if (test->inst == inst)
            map_value(cloner, inst, cloned_value(cloner, settled_value(cloner->from, *test)));
}

static void copy_block(Copier *copier, BlockId block, CopiedBlock *state)
{
    Function *function = copier->loop->function;
    if (block != copier->loop->header)
        copy_phis(copier, block, state);
    Value terminator = terminator_of(function, block);
    for (Value inst = first_non_phi(function, block); inst != terminator; inst = next_inst(function, inst))
        copy_instruction(copier, inst, state->copy);
    copy_terminator(copier, block, state);
    add_exit_edges(copier, block, state);
}

static void carry_values(Copier *copier)
{
    LoopVisit *loop = copier->loop;
    for (uint32_t i = 0; i < copier->phis.count; i++)
        copier->carried.items[i] = cloned_value(loop->cloner, value_on_backedge(loop, copier->phis.items[i]));
    BlockId latch = reopen_predecessor(loop->function, copier->next);
    if (latch) {
        copier->next = latch;
        copier->is_next_empty = false;
    }
}

void copy_iteration(Copier *copier, const char *suffix)
{
    LoopVisit *loop = copier->loop;
    if (!copier->next)
        return;
    cloner_reset(loop->cloner);
    loop->cloner->suffix = suffix;
    renew_declared_scopes(loop->cloner, loop->blocks);
    for (uint32_t i = 0; i < copier->phis.count; i++)
        map_value(loop->cloner, copier->phis.items[i], copier->carried.items[i]);

    BlockId start = claim_next(copier, suffix);
    copier->next = NO_BLOCK;
    for (uint32_t i = 0; i < loop->blocks.count; i++) {
        CopiedBlock *state = &copier->blocks[i + 1];
        state->copy = i == 0 ? start : open_block(copier, loop->blocks.items[i], state);
        if (state->copy)
            copy_block(copier, loop->blocks.items[i], state);
        state->assumed_target = NO_BLOCK;
    }
    while (copier->unfinished_phis.count)
        copy_phi_entries(copier, vec_pop(&copier->unfinished_phis));
    if (copier->next)
        carry_values(copier);
}

/* ---- Cycles ---- */

Cycle begin_cycle(Copier *copier, const char *suffix)
{
    LoopVisit *loop = copier->loop;
    Builder builder = builder_at_next(copier);
    copier->next = add_copier_block(copier, loop->header, suffix);
    build_jump(&builder, copier->next);
    loop->cloner->suffix = suffix;
    for (uint32_t i = 0; i < copier->phis.count; i++) {
        Value phi = clone_empty_phi(loop->cloner, copier->phis.items[i], copier->next);
        add_phi_entry(loop->function, phi, copier->carried.items[i], builder.block);
        copier->carried.items[i] = phi;
    }
    return (Cycle){builder.block, copier->next, span_copy(loop->arena, SPAN_OF(&copier->carried))};
}

void end_cycle_at(Copier *copier, Cycle cycle, BlockId latch)
{
    Function *function = copier->loop->function;
    for (uint32_t i = 0; i < cycle.phis.count; i++)
        add_phi_entry(function, cycle.phis.items[i], copier->carried.items[i], latch);
    set_attachment(function, terminator_of(function, latch), ATTACH_LOOP, loop_hints(function, copier->loop->latch));
    copier->next = NO_BLOCK;
    copier->is_next_empty = false;
}

BlockId end_cycle(Copier *copier, Cycle cycle)
{
    Function *function = copier->loop->function;
    BlockId latch = copier->next;
    if (!latch)
        return NO_BLOCK;
    if (copier->is_next_empty) {
        latch = single_predecessor(function, copier->next);
        set_target(function, terminator_of(function, latch), span_find(successors_of(function, latch), copier->next),
                   cycle.header);
        erase_block(function, copier->next);
    } else {
        Builder builder = builder_at_next(copier);
        build_jump(&builder, cycle.header);
    }
    end_cycle_at(copier, cycle, latch);
    return latch;
}

/* ---- Finishing ---- */

/* Users are newer than their operands, so one pass from the newest finds all but dead cycles. */
static void erase_unused_copies(const Copier *copier)
{
    Function *function = copier->loop->function;
    for (Value inst = function->value_count; inst-- > copier->first_new_value;)
        if (opcode_of(function, inst) != OP_ERASED && is_trivially_dead(function, inst))
            erase_inst(function, inst);
}

void replace_loop_by_copies(Copier *copier)
{
    LoopVisit *loop = copier->loop;
    Function *function = loop->function;
    if (copier->next) {
        Builder builder = builder_at_next(copier);
        build_unreachable(&builder);
    }
    erase_loop(loop);
    for_each (exit, &loop->exit_blocks)
        for_each_phi (phi, function, *exit)
            if (inst_at(function, phi)->operand_count == 0)
                replace_and_erase(function, phi, poison_constant(loop->module, type_of(function, phi)));
    erase_unused_copies(copier);
}

void continue_in_loop(Copier *copier, const char *preheader_suffix)
{
    LoopVisit *loop = copier->loop;
    claim_next(copier, preheader_suffix);
    Builder builder = builder_at_next(copier);
    build_jump(&builder, loop->header);
    for (uint32_t i = 0; i < copier->phis.count; i++) {
        Value phi = copier->phis.items[i];
        uint32_t index = phi_index(loop->function, phi, loop->preheader, 0);
        set_operand(loop->function, phi, index, copier->carried.items[i]);
        set_phi_block(loop->function, phi, index, builder.block);
    }
    erase_unused_copies(copier);
}
