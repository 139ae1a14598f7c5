/* `dce` erases what nothing uses. `adce` marks outward from effects instead, so it also finds cycles that only feed
 * themselves, and branches that decide nothing which is live. */
#include "analysis/effects.h"
#include "opt/cfg/terminators.h"
#include "opt/pass.h"
#include "opt/rewrite.h"
#include "support/bitset.h"

/* A branch with more blocks than this directly under its control is kept. */
enum { LONGEST_ARM = 64 };

bool run_dce(Pass *pass)
{
    bool changed = false;
    for_each_block (block, pass->function)
        for_each_inst (inst, pass->function, block)
            changed |= use_count(pass->function, inst) == 0 && erase_if_dead(pass->function, pass->scratch, inst);
    return changed;
}

typedef struct {
    Value branch;
    uint32_t next;
} Controller;

typedef struct {
    Pass *pass;
    Function *function;
    BitSet live, live_blocks;
    IdVec pending;
    uint32_t *first_controllers; /* By block: the branches, not known to be live, that decide whether it runs. */
    Vec(Controller) controllers;
} Marker;

static void mark_value(Marker *marker, Value value)
{
    if (is_instruction(marker->function, value) && bitset_add(&marker->live, value))
        marker->pending.items[marker->pending.count++] = value;
}

static void mark_block(Marker *marker, BlockId block)
{
    if (!bitset_add(&marker->live_blocks, block) || !marker->first_controllers)
        return;
    for (uint32_t i = marker->first_controllers[block]; i; i = marker->controllers.items[i].next)
        mark_value(marker, marker->controllers.items[i].branch);
}

static void mark_pending(Marker *marker)
{
    Function *function = marker->function;
    while (marker->pending.count) {
        Value inst = vec_pop(&marker->pending);
        IdSpan operands = operands_of(function, inst);
        for_each (value, &operands)
            mark_value(marker, *value);
        mark_block(marker, block_of(function, inst));
        IdSpan sources = opcode_of(function, inst) == OP_PHI ? phi_blocks(function, inst) : NO_IDS;
        for_each (source, &sources)
            mark_block(marker, *source);
    }
}

/* A loop may never end, so its back edges count as effects. */
static void mark_back_edges(Marker *marker, IdSpan order)
{
    BitSet seen = bitset_new(marker->pass->scratch, marker->function->block_count);
    for_each (block, &order) {
        bitset_add(&seen, *block);
        IdSpan successors = successors_of(marker->function, *block);
        for_each (successor, &successors)
            if (bitset_contains(&seen, *successor))
                mark_value(marker, terminator_of(marker->function, *block));
    }
}

/* A branch controls the blocks from each successor up the post-dominator tree, short of its own post-dominator.
 * Returns false if that shows it to be live. */
static bool note_controlled_blocks(Marker *marker, const DominatorTree *tree, Value branch)
{
    BlockId join = immediate_dominator(tree, block_of(marker->function, branch));
    IdSpan targets = targets_of(marker->function, branch);
    for_each (target, &targets) {
        uint32_t steps = work_limit(marker->function->module, LONGEST_ARM);
        for (BlockId block = *target; block != join; block = immediate_dominator(tree, block)) {
            if (steps-- == 0 || bitset_contains(&marker->live_blocks, block))
                return false;
            vec_push(marker->pass->scratch, &marker->controllers,
                     (Controller){branch, marker->first_controllers[block]});
            marker->first_controllers[block] = marker->controllers.count - 1;
        }
    }
    return join != NO_BLOCK;
}

/* Most branches go straight to a live block that another of their edges can avoid. That needs no tree to see. */
static bool is_plainly_live(const Marker *marker, Value branch)
{
    IdSpan targets = targets_of(marker->function, branch);
    return targets.items[0] != targets.items[targets.count - 1] &&
           bitset_contains(&marker->live_blocks, targets.items[0]) &&
           bitset_contains(&marker->live_blocks, targets.items[targets.count - 1]);
}

static void mark_deciding_branches(Marker *marker, IdSpan branches)
{
    for (uint32_t i = branches.count; i-- > 0;) {
        if (is_plainly_live(marker, branches.items[i]))
            mark_value(marker, branches.items[i]);
        mark_pending(marker);
    }
    for (uint32_t i = branches.count; i-- > 0;) {
        if (bitset_contains(&marker->live, branches.items[i]))
            continue;
        if (!marker->first_controllers) {
            marker->first_controllers =
                arena_zeroed(marker->pass->scratch, marker->function->block_count, sizeof(uint32_t));
            vec_cover(marker->pass->scratch, &marker->controllers, 1);
        }
        if (!note_controlled_blocks(marker, get_post_dominators(marker->pass->analyses), branches.items[i]))
            mark_value(marker, branches.items[i]);
        mark_pending(marker);
    }
}

static bool erase_unmarked(Marker *marker, IdSpan order)
{
    Function *function = marker->function;
    bool changed = false;
    for (uint32_t i = order.count; i-- > 0;)
        for_each_inst_reverse (inst, function, order.items[i]) {
            if (bitset_contains(&marker->live, inst) || is_terminator_opcode(opcode_of(function, inst)))
                continue;
            if (use_count(function, inst))
                replace_all_uses(function, inst, poison_constant(function->module, type_of(function, inst)));
            if (!erase_if_dead(function, marker->pass->scratch, inst))
                erase_inst(function, inst);
            changed = true;
        }
    return changed;
}

bool run_adce(Pass *pass)
{
    Function *function = pass->function;
    bool changed = remove_unreachable_blocks(function, pass->scratch);
    IdSpan order = reverse_post_order(function, pass->scratch);
    Marker marker = {.pass = pass,
                     .function = function,
                     .live = bitset_new(pass->scratch, function->value_count),
                     .live_blocks = bitset_new(pass->scratch, function->block_count)};
    vec_reserve(pass->scratch, &marker.pending, function->inst_count);
    IdVec branches = {0};
    for_each (block, &order)
        for_each_inst (inst, function, *block) {
            Opcode opcode = opcode_of(function, inst);
            if (opcode != OP_BR && opcode != OP_SWITCH) {
                /* A call is seldom dead, and costly to ask about. */
                bool is_presumed_live =
                    opcode == OP_CALL && pass->is_in_standard_pipeline && !intrinsic_of(function, inst);
                if (is_presumed_live || (!opcode_has(opcode, TRAIT_PURE) && !is_removable(function, inst)))
                    mark_value(&marker, inst);
            } else if (inst_at(function, inst)->operand_count) {
                vec_push(pass->scratch, &branches, inst);
            }
        }
    mark_back_edges(&marker, order);
    mark_pending(&marker);
    mark_deciding_branches(&marker, SPAN_OF(&branches));

    /* Nothing live lies between a dead branch and its post-dominator, so any way there will do. */
    uint32_t version = function->cfg_version;
    for_each (branch, &branches)
        if (!bitset_contains(&marker.live, *branch))
            set_jump(function, pass->scratch, block_of(function, *branch), targets_of(function, *branch).items[0]);
    changed |= erase_unmarked(&marker, order);
    if (version == function->cfg_version)
        return changed;
    remove_unreachable_blocks(function, pass->scratch);
    return true;
}
