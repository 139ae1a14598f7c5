/* Each rewrite takes time in the size of the terminator and of the phis whose entries change. */
#include "opt/cfg/terminators.h"
#include "analysis/known_bits.h"
#include "ir/branch_weights.h"
#include "opt/rewrite.h"

static void set_phi_entry_count(Function *function, BlockId block, BlockId from, uint32_t wanted)
{
    for_each_phi (phi, function, block) {
        uint32_t count = 0;
        Value value = NO_VALUE;
        for (uint32_t i = inst_at(function, phi)->operand_count; i-- > 0;) {
            if (phi_blocks(function, phi).items[i] != from)
                continue;
            value = operand(function, phi, i);
            if (++count > wanted)
                remove_phi_entry(function, phi, i);
        }
        for (; count < wanted; count++)
            add_phi_entry(function, phi, value, from);
    }
}

static void match_phis_to_edges(Function *function, Arena *scratch, BlockId from, IdSpan old_targets, IdSpan targets)
{
    enum { OLD, NEW, DONE };
    Map counts = {0};
    IdSpan lists[] = {[OLD] = old_targets, [NEW] = targets};
    for (uint32_t list = OLD; list <= NEW; list++)
        for_each (target, &lists[list])
            if (has_phis(function, *target))
                ++*map_slot(scratch, &counts, key_pair(*target, list));
    for (uint32_t list = OLD; list <= NEW && counts.count; list++)
        for_each (target, &lists[list]) {
            uint32_t wanted = map_get(&counts, key_pair(*target, NEW));
            if (wanted != map_get(&counts, key_pair(*target, OLD)) &&
                !(*map_slot(scratch, &counts, key_pair(*target, DONE)))++)
                set_phi_entry_count(function, *target, from, wanted);
        }
}

void set_terminator(Function *function, Arena *scratch, BlockId block, Opcode opcode, IdSpan operands, IdSpan targets)
{
    ArenaMark start = arena_mark(scratch);
    Value terminator = terminator_of(function, block), old_subject = branch_subject(function, terminator);
    IdSpan old_targets = span_copy(scratch, targets_of(function, terminator));
    targets = span_copy(scratch, targets);
    set_operands(function, terminator, operands, targets);
    inst_at(function, terminator)->opcode = opcode;
    match_phis_to_edges(function, scratch, block, old_targets, targets);
    arena_release(scratch, start);

    if (attachments_of(function, terminator)) {
        uint64_t of_jumps = ATTACHMENT_BIT(ATTACH_LOOP) | ATTACHMENT_BIT(ATTACH_ANNOTATION);
        set_attachment(function, terminator, ATTACH_PROF, NO_METADATA);
        if (targets.count < 2)
            set_attachments(
                function, terminator,
                attachments_only(function->module, attachments_of(function, terminator), targets.count ? of_jumps : 0));
    }
    if (old_subject)
        erase_if_dead(function, scratch, old_subject);
}

uint32_t retarget_edges(Function *function, BlockId from, BlockId old_target, BlockId target)
{
    Value terminator = terminator_of(function, from);
    uint32_t count = 0;
    for (uint32_t i = targets_of(function, terminator).count; i-- > 0;)
        if (targets_of(function, terminator).items[i] == old_target) {
            set_target(function, terminator, i, target);
            count++;
        }
    return count;
}

Value look_up_phi(const Pass *pass, Map *index, Value phi, BlockId from)
{
    enum { MOST_SEARCHED = 32 };
    IdSpan blocks = phi_blocks(pass->function, phi);
    if (blocks.count <= MOST_SEARCHED)
        return phi_value_from(pass->function, phi, from);
    if (!map_get(index, key_pair(phi, from)))
        for (uint32_t i = 0; i < blocks.count; i++)
            map_put(pass->scratch, index, key_pair(phi, blocks.items[i]), operand(pass->function, phi, i));
    return map_get(index, key_pair(phi, from));
}

void remove_lone_phis(Function *function)
{
    for_each_block (block, function) {
        if (predecessors_of(function, block).count > 1)
            continue;
        for_each_phi (phi, function, block) {
            bool has_value =
                inst_at(function, phi)->operand_count && block_of(function, operand(function, phi, 0)) != block;
            replace_and_erase(function, phi,
                              has_value ? operand(function, phi, 0)
                                        : poison_constant(function->module, type_of(function, phi)));
        }
    }
}

BlockId add_forwarding_block(Function *function, BlockId like, BlockId target, const char *suffix)
{
    BlockId block = add_block(function, like, derived_name(function->module, block_at(function, target)->name, suffix));
    Builder builder = plain_builder(function, terminator_of(function, like));
    position_at_end(&builder, block);
    build_jump(&builder, target);
    copy_phi_edge(function, target, like, block);
    return block;
}

BlockId add_unreachable_block(Function *function, BlockId after)
{
    StringId name = derived_name(function->module, block_at(function, after)->name, ".unreachable");
    Builder builder = {.function = function, .block = add_block(function, after, name)};
    build_unreachable(&builder);
    return builder.block;
}

BlockId target_for(const Function *function, Value terminator, Value value)
{
    if (opcode_of(function, terminator) != OP_INDIRECTBR)
        return taken_target(function, terminator, value);
    if (!is_constant_kind(function->module, value, CONSTANT_BLOCK_ADDRESS))
        return NO_BLOCK;
    const Constant *address = constant_at(function->module, value);
    IdSpan targets = targets_of(function, terminator);
    for_each (target, &targets)
        if (address->operands[0] == function->global->value &&
            block_at(function, *target)->address_label == address->detail)
            return *target;
    return NO_BLOCK;
}

BlockId only_predecessor(const Function *function, BlockId block)
{
    IdSpan predecessors = predecessors_of(function, block);
    for_each (from, &predecessors)
        if (*from != predecessors.items[0] || *from == block)
            return NO_BLOCK;
    return predecessors.count ? predecessors.items[0] : NO_BLOCK;
}

Value cases_subject(const Function *function, Value terminator)
{
    if (opcode_of(function, terminator) == OP_SWITCH)
        return operand(function, terminator, 0);
    Value test = branch_condition(function, terminator);
    if (opcode_of(function, test) != OP_ICMP || !has_one_use(function, test) ||
        !is_equality_predicate(inst_at(function, test)->predicate))
        return NO_VALUE;
    return is_constant_kind(function->module, operand(function, test, 1), CONSTANT_INT) ? operand(function, test, 0)
                                                                                        : NO_VALUE;
}

Cases read_cases(const Function *function, Arena *arena, Value terminator)
{
    IdSpan targets = targets_of(function, terminator);
    double *weights = arena_array(arena, targets.count, sizeof *weights);
    Cases cases = {.subject = cases_subject(function, terminator),
                   .has_weights = read_branch_weights(function, terminator, weights, targets.count)};
    Value test = branch_condition(function, terminator);
    uint32_t default_index = test && inst_at(function, test)->predicate == ICMP_EQ;
    vec_reserve(arena, &cases.list, targets.count);
    for (uint32_t i = 0; i < targets.count; i++) {
        if (i == default_index)
            cases.otherwise = (Case){NO_VALUE, targets.items[i], weights[i]};
        else
            vec_push(arena, &cases.list,
                     (Case){test ? operand(function, test, 1) : operand(function, terminator, i), targets.items[i],
                            weights[i]});
    }
    return cases;
}

void write_cases(Function *function, Arena *scratch, BlockId block, const Cases *cases)
{
    ArenaMark start = arena_mark(scratch);
    uint32_t count = 1;
    Value *operands = arena_array(scratch, cases->list.count + 1, sizeof *operands);
    BlockId *targets = arena_array(scratch, cases->list.count + 1, sizeof *targets);
    double *weights = arena_array(scratch, cases->list.count + 1, sizeof *weights);
    operands[0] = cases->subject;
    targets[0] = cases->otherwise.target;
    weights[0] = cases->otherwise.weight;
    bool has_one_target = true;
    for_each (item, &cases->list) {
        if (item->target == targets[0]) {
            weights[0] += item->weight;
            continue;
        }
        operands[count] = item->constant;
        targets[count] = item->target;
        weights[count++] = item->weight;
        has_one_target &= item->target == targets[1];
    }

    Value terminator = terminator_of(function, block);
    if (count == 1 || (has_one_target && is_unreachable_block(function, targets[0]))) {
        set_jump(function, scratch, block, targets[count - 1]);
        count = 1;
    } else if (count == 2) {
        Builder builder = plain_builder(function, terminator);
        Value test = build_compare(&builder, ICMP_EQ, cases->subject, operands[1]);
        set_name(function, test,
                 block_at(function, block)->name ? intern_string(function->module, TEXT("cond")) : NO_STRING);
        set_terminator(function, scratch, block, OP_BR, IDS(test), IDS(targets[1], targets[0]));
        SWAP(weights[0], weights[1]);
    } else {
        set_terminator(function, scratch, block, OP_SWITCH, (IdSpan){operands, count}, (IdSpan){targets, count});
    }
    if (cases->has_weights)
        set_branch_weights(function, scratch, terminator, weights, count);
    arena_release(scratch, start);
}

bool keep_cases_in_range(Function *function, Arena *scratch, Value terminator, Range range)
{
    Cases cases = read_cases(function, scratch, terminator);
    uint32_t count = 0;
    for_each (item, &cases.list)
        if (range_contains(range, constant_at(function->module, item->constant)->bits))
            cases.list.items[count++] = *item;
    bool drops_default = count > range_span(range) && !is_unreachable_block(function, cases.otherwise.target);
    if (count == cases.list.count && !drops_default)
        return false;
    cases.list.count = count;
    if (drops_default)
        cases.otherwise = count <= 2
                              ? vec_pop(&cases.list)
                              : (Case){NO_VALUE, add_unreachable_block(function, block_of(function, terminator)), 0};
    write_cases(function, scratch, block_of(function, terminator), &cases);
    return true;
}
