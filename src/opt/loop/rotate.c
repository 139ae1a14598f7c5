/* loop-rotate: turns `while (c) body` into `if (c) do body while (c)`, by copying the header into the preheader.
 *
 * The header's one successor in the loop dominates all of the loop but the header, so one phi there mends every use of
 * a header's value, with no search. */
#include "analysis/effects.h"
#include "analysis/loop_hints.h"
#include "ir/cfg.h"
#include "ir/debug_values.h"
#include "opt/loop/loop_pass.h"
#include "opt/rewrite.h"

enum { MAX_HEADER_SIZE = 16, MAX_FOLDED_LATCH_SIZE = 1 };

/* ---- A latch that only counts ---- */

/* If it does next to nothing, it can run before the exit that leads to it, and that exit becomes the latch. */
static bool fold_latch_into_exit(LoopVisit *loop, BlockId exiting)
{
    Function *function = loop->function;
    BlockId latch = loop->latch;
    ExitBranch exit;
    if (!exiting || loop_of(loop->forest, exiting) != loop->id || !match_exit_branch(loop, exiting, &exit) ||
        block_at(function, latch)->address_label || size_to_duplicate(function, IDS(latch)) > MAX_FOLDED_LATCH_SIZE)
        return false;
    Value jump = terminator_of(function, latch);
    for_each_inst (inst, function, latch) {
        Opcode opcode = opcode_of(function, inst);
        if (inst == jump ? opcode != OP_BR || branch_condition(function, jump)
                         : !opcode_has(opcode, TRAIT_PURE) || opcode_has(opcode, TRAIT_DIVISION))
            return false;
    }
    for_each_inst_safe (inst, function, latch)
        if (inst != jump)
            move_before(function, inst, exit.branch);
    set_attachment(function, exit.branch, ATTACH_LOOP, loop_hints(function, latch));
    set_target(function, exit.branch, exit.leaves_if, loop->header);
    rename_phi_edges(function, loop->header, latch, exiting);
    erase_block(function, latch);
    return true;
}

/* ---- Rotation ---- */

/* The header's accesses are about to share a turn of the loop with the body's from the iteration before. */
static void drop_scopes_of_header(const LoopVisit *loop)
{
    Function *function = loop->function;
    bool declares_scope = false;
    for_each_inst (inst, function, loop->header)
        declares_scope |= intrinsic_of(function, inst) == INTRINSIC_EXPERIMENTAL_NOALIAS_SCOPE_DECL;
    if (!declares_scope)
        return;
    for_each_inst (inst, function, loop->header) {
        set_attachment(function, inst, ATTACH_ALIAS_SCOPE, NO_METADATA);
        set_attachment(function, inst, ATTACH_NOALIAS, NO_METADATA);
    }
}

static void copy_header_to_preheader(LoopVisit *loop)
{
    Function *function = loop->function;
    Cloner *cloner = loop->cloner;
    Builder simplifier = pass_builder(loop->pass, NO_VALUE);
    Value end = preheader_end(loop);
    cloner_reset(cloner);
    cloner->suffix = "";
    cloner->simplify = simplifier.simplify;
    cloner->simplify_state = simplifier.state;
    for_each_inst_safe (inst, function, loop->header) {
        Opcode opcode = opcode_of(function, inst);
        if (opcode == OP_PHI)
            map_value(cloner, inst, value_on_entry(loop, inst));
        else if (opcode_has(opcode, TRAIT_PURE) && has_invariant_operands(loop, inst))
            move_before(function, inst, end);
        else if (!is_terminator_opcode(opcode))
            clone_inst(cloner, inst, loop->preheader, end);
    }
}

/* Gives the uses in the rest of the loop a phi at `body`, if there are any. */
static Value merge_with_copy(LoopVisit *loop, Value inst, BlockId body)
{
    Function *function = loop->function;
    IdVec uses = {0};
    for_each_use (use, function, inst)
        if (block_of_use(function, use) != loop->header && is_in_loop(loop, block_of_use(function, use)))
            vec_push(loop->arena, &uses, use);
    if (uses.count == 0)
        return NO_VALUE;
    Value phi = add_phi(function, body, type_of(function, inst), name_of(function, inst));
    for_each (use, &uses)
        set_use(function, *use, phi);
    add_phi_entry(function, phi, cloned_value(loop->cloner, inst), loop->preheader);
    add_phi_entry(function, phi, inst, loop->header);
    return phi;
}

static void redirect_records(LoopVisit *loop, Value inst, const Map *merged)
{
    Function *function = loop->function;
    for_each_record (record, function, inst) {
        refresh_record(function, record);
        IdSpan values = record_values(function, record);
        for_each (value, &values) {
            if (block_of(function, *value) != loop->header)
                continue;
            Value phi = map_get(merged, *value);
            *(Value *)value = phi ? phi : poison_constant(loop->module, type_of(function, *value));
        }
    }
}

/* What the header says of variables must be said at the top of the body too, in terms of the new phis. */
static void mend_records(LoopVisit *loop, BlockId body, const Map *merged)
{
    Function *function = loop->function;
    Value top = first_non_phi(function, body);
    RecordId own = function->first_records[top];
    function->first_records[top] = 0;
    cloner_reset(loop->cloner);
    for_each_inst (inst, function, loop->header)
        clone_records(loop->cloner, inst, top);
    RecordId *link = &function->first_records[top];
    while (*link)
        link = &function->records[*link].next;
    *link = own;
    for_each (block, &loop->blocks)
        if (*block != loop->header)
            for_each_inst (inst, function, *block)
                redirect_records(loop, inst, merged);
}

static void add_entries_for_guard(LoopVisit *loop, BlockId block)
{
    for_each_phi (phi, loop->function, block) {
        Value value = cloned_value(loop->cloner, phi_value_from(loop->function, phi, loop->header));
        add_phi_entry(loop->function, phi, value, loop->preheader);
    }
}

/* Returns whether the guard can skip the loop. */
static bool make_guard(LoopVisit *loop, const ExitBranch *exit)
{
    Function *function = loop->function;
    Value old = preheader_end(loop), stays = exit->leaves_if ? FALSE_VALUE : TRUE_VALUE;
    bool can_skip = cloned_value(loop->cloner, exit->condition) != stays;
    add_entries_for_guard(loop, exit->inside);
    if (can_skip) {
        add_entries_for_guard(loop, exit->outside);
        Value guard = clone_inst(loop->cloner, exit->branch, loop->preheader, NO_VALUE);
        set_attachment(function, guard, ATTACH_LOOP, NO_METADATA);
        erase_inst(function, old);
    } else {
        if (function->first_records)
            clone_records(loop->cloner, exit->branch, old);
        set_target(function, old, 0, exit->inside);
    }
    return can_skip;
}

static void split_exit_from_guard(LoopVisit *loop, BlockId exit)
{
    IdVec from = {0};
    for_each (edge, &loop->exits) {
        if (edge->to == exit && !can_split_edge(loop->function, edge->from, exit))
            return;
        if (edge->to == exit)
            vec_push(loop->arena, &from, edge->from);
    }
    StringId name = derived_name(loop->module, block_at(loop->function, exit)->name, ".loopexit");
    split_predecessors(loop->function, loop->arena, exit, SPAN_OF(&from), name);
}

static void restore_form(LoopVisit *loop, const ExitBranch *exit)
{
    Function *function = loop->function;
    BlockId preheader = split_edge(function, loop->preheader, exit->leaves_if);
    block_at(function, preheader)->name = derived_name(loop->module, block_at(function, exit->inside)->name, ".lr.ph");
    if (predecessors_of(function, exit->outside).count == 2)
        split_edge(function, loop->header, !exit->leaves_if);
    else
        split_exit_from_guard(loop, exit->outside);
}

static void rotate(LoopVisit *loop, const ExitBranch *exit)
{
    Function *function = loop->function;
    BlockId header = loop->header;
    drop_scopes_of_header(loop);
    copy_header_to_preheader(loop);
    for_each_inst (inst, function, header)
        close_instruction(loop, inst);
    bool can_skip = make_guard(loop, exit);
    remove_phi_edge(function, loop->preheader, header);

    Map merged = {0};
    IdVec copies = {0};
    for_each_inst (inst, function, header) {
        map_put(loop->arena, &merged, inst, merge_with_copy(loop, inst, exit->inside));
        vec_push(loop->arena, &copies, cloned_value(loop->cloner, inst));
    }
    if (function->first_records)
        mend_records(loop, exit->inside, &merged);
    for (uint32_t i = copies.count; i-- > 0;)
        if (block_of(function, copies.items[i]) == loop->preheader)
            erase_if_dead(function, loop->arena, copies.items[i]);

    if (can_skip)
        restore_form(loop, exit);
    set_attachment(function, exit->branch, ATTACH_LOOP, loop_hints(function, loop->latch));
    set_attachment(function, terminator_of(function, loop->latch), ATTACH_LOOP, NO_METADATA);
    if (can_merge_into_predecessor(function, header))
        merge_into_predecessor(function, header);
    else
        move_block(function, header, loop->latch);
}

static bool is_worth_rotating(const LoopVisit *loop, ExitBranch *exit)
{
    const Function *function = loop->function;
    if (!match_exit_branch(loop, loop->header, exit) || !single_predecessor(function, exit->inside))
        return false;
    bool may_grow = size_priority(loop->pass) < 2 && pass_setting(loop->pass, "header-duplication", 1);
    uint64_t limit = may_grow ? (uint64_t)pass_setting(loop->pass, "rotation-max-header-size", MAX_HEADER_SIZE) : 0;
    uint32_t size = size_to_duplicate(function, IDS(loop->header));
    return size != NOT_DUPLICABLE && size <= limit;
}

static LoopChange rotate_loop(LoopVisit *loop)
{
    if (span_contains(SPAN_OF(&loop->exiting), loop->latch) || loop->latch == loop->header)
        return LOOP_UNCHANGED;
    ExitBranch exit;
    bool can_rotate = is_worth_rotating(loop, &exit);
    BlockId before_latch = single_predecessor(loop->function, loop->latch);
    if ((!can_rotate || before_latch == loop->header) && fold_latch_into_exit(loop, before_latch))
        return LOOP_RESHAPED;
    if (!can_rotate)
        return LOOP_UNCHANGED;
    rotate(loop, &exit);
    return LOOP_RESHAPED;
}

bool run_loop_rotate(Pass *pass)
{
    return visit_loops_inward(pass, rotate_loop);
}
