/* loop-simplify and break-crit-edges: blocks on edges, so that passes have places to put code.
 *
 * All loops are put in form from one forest. Exits come first, since an exit may also be another loop's way in or its
 * back edge. Only separating two loops that share a header changes the forest, and takes another round. */
#include "analysis/loop_hints.h"
#include "ir/cfg.h"
#include "opt/loop/forms.h"

enum { MAX_SEPARATION_ROUNDS = 3, MAX_SEPARATED_BACK_EDGES = 7, MAX_SEPARATED_BLOCKS = 256 };

typedef struct {
    Pass *pass;
    Function *function;
    const LoopForest *forest;
    IdVec inside, outside;
    IdVec next_in_group, first_in_group; /* By block and by loop: the edges into one exit, chained by loop. */
    bool may_separate, has_separated;
} Simplifier;

bool remove_unreached_blocks(Pass *pass)
{
    uint32_t count = 0;
    for_each_block (block, pass->function)
        count++;
    return count != get_dominators(pass->analyses)->order.count &&
           remove_unreachable_blocks(pass->function, pass->scratch);
}

static bool can_split_edges(const Function *function, IdSpan from, BlockId to)
{
    for_each (block, &from)
        if (!can_split_edge(function, *block, to))
            return false;
    return true;
}

static BlockId split_off(Simplifier *simplifier, BlockId block, IdSpan from, const char *suffix)
{
    Function *function = simplifier->function;
    StringId name = derived_name(function->module, block_at(function, block)->name, suffix);
    return split_predecessors(function, simplifier->pass->scratch, block, from, name);
}

/* The block takes over as a latch from those that lead to it. */
static void take_over_hints(Function *function, BlockId latch)
{
    IdSpan predecessors = predecessors_of(function, latch);
    MetadataId hints = NO_METADATA;
    for_each (block, &predecessors) {
        MetadataId own = loop_hints(function, *block);
        hints = has_any_loop_hint(function->module, hints) || !own ? hints : own;
        if (own)
            set_attachment(function, terminator_of(function, *block), ATTACH_LOOP, NO_METADATA);
    }
    if (hints)
        set_attachment(function, terminator_of(function, latch), ATTACH_LOOP, hints);
}

/* ---- Exits ---- */

static bool is_shared_exit(const Simplifier *simplifier, BlockId block)
{
    IdSpan predecessors = predecessors_of(simplifier->function, block);
    bool is_exit = false, is_shared = false;
    for_each (from, &predecessors) {
        LoopId loop = loop_of(simplifier->forest, *from);
        is_exit |= !loop_contains(simplifier->forest, loop, block);
        is_shared |= loop != loop_of(simplifier->forest, predecessors.items[0]);
    }
    return is_exit && is_shared;
}

/* Each block before a former landing pad gets a copy of it. */
static void spread_landing_pad(Function *function, BlockId block)
{
    Value pad = first_non_phi(function, block);
    Value merged = add_phi(function, block, type_of(function, pad), NO_STRING);
    for (uint32_t i = 0; i < predecessors_of(function, block).count; i++) {
        BlockId from = predecessors_of(function, block).items[i];
        Builder builder = plain_builder(function, terminator_of(function, from));
        Value copy = build(&builder, *inst_at(function, pad), operands_of(function, pad), NO_IDS);
        add_phi_entry(function, merged, copy, from);
    }
    replace_and_erase(function, pad, merged);
    if (use_count(function, merged) == 0)
        erase_inst(function, merged);
}

/* Lists the loops that the block's predecessors leave. NO_LOOP stands for those that leave none. */
static void group_predecessors(Simplifier *simplifier, BlockId block, IdVec *groups)
{
    Arena *scratch = simplifier->pass->scratch;
    vec_cover(scratch, &simplifier->first_in_group, simplifier->forest->count);
    IdSpan predecessors = predecessors_of(simplifier->function, block);
    simplifier->inside.count = simplifier->next_in_group.count = groups->count = 0;
    for_each (from, &predecessors) {
        LoopId loop = loop_of(simplifier->forest, *from);
        loop = loop_contains(simplifier->forest, loop, block) ? NO_LOOP : loop;
        if (!simplifier->first_in_group.items[loop])
            vec_push(scratch, groups, loop);
        vec_push(scratch, &simplifier->inside, *from);
        vec_push(scratch, &simplifier->next_in_group, simplifier->first_in_group.items[loop]);
        simplifier->first_in_group.items[loop] = simplifier->inside.count;
    }
}

static IdSpan take_group(Simplifier *simplifier, LoopId loop)
{
    simplifier->outside.count = 0;
    for (uint32_t at = simplifier->first_in_group.items[loop]; at; at = simplifier->next_in_group.items[at - 1])
        vec_push(simplifier->pass->scratch, &simplifier->outside, simplifier->inside.items[at - 1]);
    simplifier->first_in_group.items[loop] = 0;
    return SPAN_OF(&simplifier->outside);
}

static void dedicate_exit(Simplifier *simplifier, BlockId block, IdVec *groups)
{
    Function *function = simplifier->function;
    const LoopForest *forest = simplifier->forest;
    Value first = first_non_phi(function, block);
    /* Copies of landing pads make code larger, and few loops with invokes have anything to gain. */
    bool splits_pad = opcode_of(function, first) == OP_LANDINGPAD && type_of(function, first) != TOKEN_TYPE &&
                      !simplifier->pass->is_in_standard_pipeline && !is_loop_header(forest, block);
    if (is_pad_block(function, block) && !splits_pad)
        return;
    group_predecessors(simplifier, block, groups);
    for_each (loop, groups) {
        IdSpan from = take_group(simplifier, *loop);
        if (!splits_pad && (*loop == NO_LOOP || !can_split_edges(function, from, block)))
            continue;
        BlockId exit = split_off(simplifier, block, from, *loop ? ".loopexit" : ".loopexit.split-lp");
        if (is_loop_header(forest, block) && loop_contains(forest, loop_of(forest, block), from.items[0]) &&
            from.count == 1 && !span_contains(successors_of(function, from.items[0]), forest->loops[*loop].header))
            take_over_hints(function, exit);
    }
    if (splits_pad)
        spread_landing_pad(function, block);
}

/* ---- Headers ---- */

static void sort_header_edges(Simplifier *simplifier, LoopId loop)
{
    const Function *function = simplifier->function;
    IdSpan predecessors = predecessors_of(function, simplifier->forest->loops[loop].header);
    simplifier->inside.count = simplifier->outside.count = 0;
    for_each (from, &predecessors) {
        BlockId known = *from < simplifier->forest->block_count ? *from : predecessors_of(function, *from).items[0];
        IdVec *side = loop_contains(simplifier->forest, loop, known) ? &simplifier->inside : &simplifier->outside;
        vec_push(simplifier->pass->scratch, side, *from);
    }
}

/* Threads that go round together must still do so. */
static bool has_convergent_call(const Function *function, IdSpan blocks)
{
    for_each (block, &blocks)
        for_each_inst (inst, function, *block)
            if (is_call(function, inst) && call_has(function, inst, FUNCTION_PLACE, ATTR_CONVERGENT))
                return true;
    return false;
}

/* If a phi keeps its value on some back edges, those make an inner loop, in which it is invariant. */
static bool separate_outer_loop(Simplifier *simplifier, const Loop *loop)
{
    Function *function = simplifier->function;
    if (simplifier->inside.count > MAX_SEPARATED_BACK_EDGES || loop->blocks.count > MAX_SEPARATED_BLOCKS)
        return false;
    for_each_phi (phi, function, loop->header) {
        simplifier->outside.count = 0;
        for (uint32_t i = 0; i < inst_at(function, phi)->operand_count; i++)
            if (operand(function, phi, i) != phi)
                vec_push(simplifier->pass->scratch, &simplifier->outside, phi_blocks(function, phi).items[i]);
        if (simplifier->outside.count == 1 || simplifier->outside.count > simplifier->inside.count)
            continue;
        if (has_convergent_call(function, loop->blocks))
            return false;
        split_off(simplifier, loop->header, SPAN_OF(&simplifier->outside), ".outer");
        return true;
    }
    return false;
}

static bool erase_invariant_phis(Function *function, BlockId header)
{
    bool changed = false;
    for_each_phi (phi, function, header) {
        IdSpan values = operands_of(function, phi);
        if (values.count == 2 && (values.items[0] == phi) != (values.items[1] == phi)) {
            replace_and_erase(function, phi, values.items[values.items[0] == phi]);
            changed = true;
        }
    }
    return changed;
}

static void simplify_header(Simplifier *simplifier, LoopId id)
{
    Function *function = simplifier->function;
    const Loop *loop = &simplifier->forest->loops[id];
    sort_header_edges(simplifier, id);
    IdSpan entering = SPAN_OF(&simplifier->outside), latches = SPAN_OF(&simplifier->inside);
    if (entering.count != 1 || !single_successor(function, entering.items[0]) ||
        opcode_of(function, terminator_of(function, entering.items[0])) != OP_BR) {
        if (!can_split_edges(function, entering, loop->header))
            return;
        split_off(simplifier, loop->header, entering, ".preheader");
    }
    if (latches.count == 1 || !can_split_edges(function, latches, loop->header))
        return;
    if (simplifier->may_separate && separate_outer_loop(simplifier, loop)) {
        simplifier->has_separated = true;
        return;
    }
    BlockId latch = split_off(simplifier, loop->header, latches, ".backedge");
    move_block(function, latch, latches.items[latches.count - 1]);
    take_over_hints(function, latch);
}

bool simplify_loops(Pass *pass)
{
    Function *function = pass->function;
    if (pass->analyses->simplified_cfg_version == function->cfg_version || get_loops(pass->analyses)->count == 1)
        return false;
    uint32_t cfg_version = function->cfg_version;
    bool changed = remove_unreached_blocks(pass);
    Simplifier simplifier = {.pass = pass, .function = function, .has_separated = true};
    IdVec groups = {0};
    for (uint32_t round = 0; simplifier.has_separated; round++) {
        const LoopForest *forest = simplifier.forest = get_loops(pass->analyses);
        simplifier.may_separate = round < work_limit(pass->module, MAX_SEPARATION_ROUNDS);
        simplifier.has_separated = false;
        for_each (block, &forest->loops[NO_LOOP].blocks)
            if (predecessors_of(function, *block).count > 1 && is_shared_exit(&simplifier, *block))
                dedicate_exit(&simplifier, *block, &groups);
        for (LoopId id = 1; id < forest->count; id++) {
            simplify_header(&simplifier, id);
            changed |= erase_invariant_phis(function, forest->loops[id].header);
        }
    }
    pass->analyses->simplified_cfg_version = function->cfg_version;
    return changed || function->cfg_version != cfg_version;
}

bool run_loop_simplify(Pass *pass)
{
    return simplify_loops(pass);
}

bool run_break_critical_edges(Pass *pass)
{
    Function *function = pass->function;
    uint32_t block_count = function->block_count;
    for_each_block (block, function) {
        for (uint32_t i = 0; i < successors_of(function, block).count; i++) {
            BlockId target = successors_of(function, block).items[i];
            if (is_critical_edge(function, block, target) && can_split_edge(function, block, target))
                split_edge(function, block, i);
        }
    }
    return function->block_count != block_count;
}
