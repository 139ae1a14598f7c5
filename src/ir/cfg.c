#include "ir/cfg.h"
#include "ir/call.h"
#include "support/bitset.h"

void remove_phi_edge(Function *function, BlockId from, BlockId to)
{
    uint32_t index = 0;
    for_each_phi (phi, function, to) {
        index = phi_index(function, phi, from, index);
        remove_phi_entry(function, phi, index);
    }
}

void copy_phi_edge(Function *function, BlockId to, BlockId like, BlockId from)
{
    uint32_t index = 0;
    for_each_phi (phi, function, to) {
        index = phi_index(function, phi, like, index);
        add_phi_entry(function, phi, operand(function, phi, index), from);
    }
}

static void rename_one_phi_edge(Function *function, BlockId block, BlockId old_from, BlockId new_from)
{
    uint32_t index = 0;
    for_each_phi (phi, function, block) {
        index = phi_index(function, phi, old_from, index);
        set_phi_block(function, phi, index, new_from);
    }
}

void rename_phi_edges(Function *function, BlockId block, BlockId old_from, BlockId new_from)
{
    for_each_phi (phi, function, block) {
        IdSpan rest = phi_blocks(function, phi);
        for (uint32_t found; (found = span_find(rest, old_from)) != NOT_FOUND;) {
            ((BlockId *)rest.items)[found] = new_from;
            rest = (IdSpan){rest.items + found + 1, rest.count - found - 1};
        }
    }
}

/* The terminator of `new_from` used to end `old_from`. */
static void rename_outgoing_edges(Function *function, BlockId old_from, BlockId new_from)
{
    IdSpan successors = successors_of(function, new_from);
    for_each (successor, &successors)
        rename_one_phi_edge(function, *successor, old_from, new_from);
}

BlockId taken_target(const Function *function, Value terminator, Value condition)
{
    if (!is_constant_kind(function->module, condition, CONSTANT_INT))
        return NO_BLOCK;
    IdSpan operands = operands_of(function, terminator), targets = targets_of(function, terminator);
    if (opcode_of(function, terminator) != OP_SWITCH)
        return branch_condition(function, terminator) ? targets.items[condition == FALSE_VALUE] : NO_BLOCK;
    uint32_t found = span_find((IdSpan){operands.items + 1, operands.count - 1}, condition);
    return targets.items[found == NOT_FOUND ? 0 : found + 1];
}

void fold_to_jump(Function *function, BlockId block, BlockId target)
{
    Value terminator = terminator_of(function, block);
    IdSpan targets = targets_of(function, terminator);
    uint32_t kept = span_find(targets, target);
    assert(kept != NOT_FOUND);
    for (uint32_t i = targets.count; i-- > 0;)
        if (i != kept)
            remove_phi_edge(function, block, targets.items[i]);
    Builder builder = plain_builder(function, terminator);
    Value jump = build_jump(&builder, target);
    set_attachment(function, jump, ATTACH_LOOP, attachment_of(function, terminator, ATTACH_LOOP));
    erase_inst(function, terminator);
}

void truncate_to_unreachable(Function *function, Value inst)
{
    Builder builder = plain_builder(function, inst);
    IdSpan successors = successors_of(function, builder.block);
    for_each (successor, &successors)
        remove_phi_edge(function, builder.block, *successor);
    Value unreachable = build_unreachable(&builder);
    for (Value last; (last = block_at(function, builder.block)->last) != unreachable;) {
        if (function->first_records)
            function->first_records[last] = 0;
        if (use_count(function, last) != 0)
            replace_all_uses(function, last, poison_constant(function->module, type_of(function, last)));
        erase_inst(function, last);
    }
}

/* Replaces a call or invoke by one of the other kind. */
static Value change_call_kind(Function *function, Value old, Opcode opcode, IdSpan targets)
{
    Inst shape = {.opcode = opcode, .type = type_of(function, old), .signature = inst_at(function, old)->signature};
    Builder builder = plain_builder(function, old);
    Value call = build(&builder, shape, operands_of(function, old), targets);
    /* Weights count the edges of an invoke, but the executions of a call. */
    set_attachments(function, call,
                    attachments_with(function->module, attachments_of(function, old), ATTACH_PROF, NO_METADATA));
    replace_and_erase(function, old, call);
    return call;
}

Value invoke_to_call(Function *function, Value invoke)
{
    Builder builder = plain_builder(function, invoke);
    BlockId normal = targets_of(function, invoke).items[0];
    remove_phi_edge(function, builder.block, targets_of(function, invoke).items[1]);
    Value call = change_call_kind(function, invoke, OP_CALL, NO_IDS);
    position_at_end(&builder, builder.block);
    build_jump(&builder, normal);
    return call;
}

/* Moves `inst` and what follows it to a new block, and leaves the old one unfinished. */
static BlockId move_to_new_block(Function *function, Value inst, StringId name)
{
    BlockId head = block_of(function, inst), tail = add_block(function, head, name);
    move_tail(function, inst, tail, NO_VALUE);
    rename_outgoing_edges(function, head, tail);
    return tail;
}

Value call_to_invoke(Function *function, Value call, BlockId unwind_target)
{
    StringId name = derived_name(function->module, name_of(function, call), ".noexc");
    BlockId normal = move_to_new_block(function, next_inst(function, call), name);
    return change_call_kind(function, call, OP_INVOKE, IDS(normal, unwind_target));
}

BlockId split_block_before(Function *function, Value inst, StringId name)
{
    Builder builder = plain_builder(function, inst);
    BlockId tail = move_to_new_block(function, inst, name);
    position_at_end(&builder, builder.block);
    build_jump(&builder, tail);
    return tail;
}

bool can_split_edge(const Function *function, BlockId from, BlockId to)
{
    Opcode opcode = opcode_of(function, terminator_of(function, from));
    return opcode != OP_INDIRECTBR && opcode != OP_CALLBR && !is_pad_block(function, to);
}

bool is_critical_edge(const Function *function, BlockId from, BlockId to)
{
    return successors_of(function, from).count > 1 && predecessors_of(function, to).count > 1;
}

static StringId edge_name(Function *function, BlockId from, BlockId to)
{
    Module *module = function->module;
    if (!block_at(function, to)->name)
        return NO_STRING;
    StringId start = derived_name(module, block_at(function, from)->name, ".");
    StringId both = derived_name(module, start, string_text(module, block_at(function, to)->name).bytes);
    return derived_name(module, both, "_crit_edge");
}

static BlockId add_jumping_block(Function *function, BlockId after, StringId name, BlockId target, MetadataId location)
{
    Builder builder = {.function = function, .block = add_block(function, after, name), .location = location};
    build_jump(&builder, target);
    return builder.block;
}

BlockId split_edge(Function *function, BlockId from, uint32_t successor_index)
{
    Value terminator = terminator_of(function, from);
    BlockId to = targets_of(function, terminator).items[successor_index];
    BlockId middle =
        add_jumping_block(function, from, edge_name(function, from, to), to, location_of(function, terminator));
    set_target(function, terminator, successor_index, middle);
    rename_one_phi_edge(function, to, from, middle);
    return middle;
}

/* Moves the entries for the blocks in `moved` to a phi in `middle`, or to one entry if they agree. */
static void split_phi(Function *function, Value phi, BlockId middle, const Map *moved)
{
    Value common = NO_VALUE;
    bool all_agree = true;
    for (uint32_t i = 0; i < inst_at(function, phi)->operand_count; i++) {
        if (map_get(moved, phi_blocks(function, phi).items[i])) {
            all_agree &= !common || common == operand(function, phi, i);
            common = operand(function, phi, i);
        }
    }
    if (!common)
        common = poison_constant(function->module, type_of(function, phi));
    if (!all_agree)
        common = add_phi(function, middle, type_of(function, phi),
                         derived_name(function->module, name_of(function, phi), ".ph"));
    for (uint32_t i = inst_at(function, phi)->operand_count; i-- > 0;) {
        BlockId from = phi_blocks(function, phi).items[i];
        if (!map_get(moved, from))
            continue;
        if (!all_agree)
            add_phi_entry(function, common, operand(function, phi, i), from);
        remove_phi_entry(function, phi, i);
    }
    add_phi_entry(function, phi, common, middle);
}

BlockId split_predecessors(Function *function, Arena *scratch, BlockId block, IdSpan predecessors, StringId name)
{
    ArenaMark start = arena_mark(scratch);
    predecessors = span_copy(scratch, predecessors);
    BlockId middle = add_jumping_block(function, block_at(function, block)->previous, name, block,
                                       location_of(function, first_non_phi(function, block)));
    Map moved = {0};
    for (uint32_t p = predecessors.count; p-- > 0;) {
        if ((*map_slot(scratch, &moved, predecessors.items[p]))++)
            continue;
        Value terminator = terminator_of(function, predecessors.items[p]);
        for (uint32_t i = 0; i < targets_of(function, terminator).count; i++)
            if (targets_of(function, terminator).items[i] == block)
                set_target(function, terminator, i, middle);
    }
    for_each_phi (phi, function, block)
        split_phi(function, phi, middle, &moved);
    arena_release(scratch, start);
    return middle;
}

/* No convergent call may come before it in its block, even once the loop is gone. */
static bool has_loop_heart(const Function *function, BlockId block)
{
    for_each_inst (inst, function, block)
        if (inst_at(function, inst)->type == TOKEN_TYPE &&
            intrinsic_of(function, inst) == INTRINSIC_EXPERIMENTAL_CONVERGENCE_LOOP)
            return true;
    return false;
}

bool can_merge_into_predecessor(const Function *function, BlockId block)
{
    BlockId predecessor = single_predecessor(function, block);
    if (!predecessor || predecessor == block || block_at(function, block)->address_label)
        return false;
    Value terminator = terminator_of(function, predecessor);
    return opcode_of(function, terminator) == OP_BR && !branch_condition(function, terminator) &&
           !has_loop_heart(function, block);
}

void merge_into_predecessor(Function *function, BlockId block)
{
    BlockId predecessor = single_predecessor(function, block);
    for_each_phi (phi, function, block) {
        Value value = operand(function, phi, 0); /* In unreachable code it can be the phi itself. */
        replace_and_erase(function, phi,
                          value == phi ? poison_constant(function->module, type_of(function, phi)) : value);
    }
    erase_inst(function, terminator_of(function, predecessor));
    move_tail(function, block_at(function, block)->first, predecessor, NO_VALUE);
    rename_outgoing_edges(function, block, predecessor);
    if (!block_at(function, predecessor)->name)
        block_at(function, predecessor)->name = block_at(function, block)->name;
    erase_block(function, block);
}

IdSpan reverse_post_order(const Function *function, Arena *arena)
{
    uint32_t count = function->block_count, unfilled = count;
    BlockId *order = arena_array(arena, count, sizeof *order);
    ArenaMark start = arena_mark(arena);
    bool *is_seen = arena_zeroed(arena, count, sizeof *is_seen);
    struct Visit {
        BlockId block;
        uint32_t remaining;
        const BlockId *successors;
    } *stack = arena_array(arena, count, sizeof *stack), *top = stack;

    /* Successors are taken last first, so that the order follows the source. */
    SuccessorTable table = tabulate_successors(function, arena);
    IdSpan successors = tabulated_successors(&table, function->entry);
    *top = (struct Visit){function->entry, successors.count, successors.items};
    is_seen[function->entry] = true;
    for (;;) {
        if (top->remaining == 0) {
            order[--unfilled] = top->block;
            if (top == stack)
                break;
            top--;
            continue;
        }
        BlockId next = top->successors[--top->remaining];
        if (!is_seen[next]) {
            is_seen[next] = true;
            successors = tabulated_successors(&table, next);
            *++top = (struct Visit){next, successors.count, successors.items};
        }
    }
    arena_release(arena, start);
    return (IdSpan){order + unfilled, count - unfilled};
}

/* True if each block has a predecessor before it in the layout, as is usual. That takes no search. */
static bool are_all_plainly_reached(const Function *function, Arena *scratch)
{
    bool *is_passed = arena_zeroed(scratch, function->block_count, sizeof *is_passed);
    for_each_block (block, function) {
        IdSpan predecessors = predecessors_of(function, block);
        uint32_t i = 0;
        while (i < predecessors.count && !is_passed[predecessors.items[i]])
            i++;
        if (i == predecessors.count && block != function->entry)
            return false;
        is_passed[block] = true;
    }
    return true;
}

/* One pass over a block's edges and phis, instead of a search for each edge that goes. */
static void drop_unreachable_edges(Function *function, BlockId id, const BitSet *reachable)
{
    Block *block = block_at(function, id);
    BlockId *predecessors = function->predecessors + block->first_predecessor;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < block->predecessor_count; i++)
        if (bitset_contains(reachable, predecessors[i]))
            predecessors[kept++] = predecessors[i];
    if (kept == block->predecessor_count)
        return;
    block->predecessor_count = kept;
    for_each_phi (phi, function, id)
        for (uint32_t i = inst_at(function, phi)->operand_count; i-- > 0;)
            if (!bitset_contains(reachable, phi_blocks(function, phi).items[i]))
                remove_phi_entry(function, phi, i);
}

bool remove_unreachable_blocks(Function *function, Arena *scratch)
{
    ArenaMark start = arena_mark(scratch);
    if (are_all_plainly_reached(function, scratch)) {
        arena_release(scratch, start);
        return false;
    }
    IdSpan order = reverse_post_order(function, scratch);
    BitSet reachable = bitset_new(scratch, function->block_count);
    for_each (block, &order)
        bitset_add(&reachable, *block);
    IdVec doomed = {0};
    for_each_block (block, function)
        if (!bitset_contains(&reachable, block))
            vec_push(scratch, &doomed, block);
    if (doomed.count != 0) {
        for_each_block (block, function)
            drop_unreachable_edges(function, block, &reachable);
        /* The edges are gone from their far ends, so the terminators must forget them too. */
        for_each (block, &doomed)
            if (terminator_of(function, *block))
                ((uint32_t *)successors_of(function, *block).items)[-1] = 0;
        for (uint32_t i = doomed.count; i-- > 0;)
            erase_block(function, doomed.items[i]);
    }
    arena_release(scratch, start);
    return doomed.count != 0;
}
