/* Code that all successors of a branch start with, or all predecessors of a join end with, is kept once. */
#include "analysis/effects.h"
#include "analysis/pointers.h"
#include "opt/cfg/simplifier.h"
#include "opt/rewrite.h"

enum { MOST_SKIPPED = 20, MOST_COMPARED = 32, MOST_SELECTS = 4, MOST_SINK_DEPTH = 3 };

bool can_merge_instruction(const Function *function, Value inst)
{
    const Inst *described = inst_at(function, inst);
    if (described->opcode == OP_PHI || described->opcode == OP_ALLOCA || opcode_has(described->opcode, TRAIT_PAD) ||
        described->type == TOKEN_TYPE)
        return false;
    if (!is_call_opcode(described->opcode))
        return true;
    return described->opcode != OP_CALLBR && (described->opcode != OP_CALL || described->tail_kind != TAIL_MUST) &&
           intrinsic_of(function, inst) != INTRINSIC_EXPERIMENTAL_DEOPTIMIZE &&
           !call_has(function, inst, FUNCTION_PLACE, ATTR_NOMERGE) &&
           !call_has(function, inst, FUNCTION_PLACE, ATTR_CONVERGENT);
}

/* ---- Hoisting ---- */

/* What the instructions that stay behind do. */
typedef struct {
    bool reads, writes, may_stop;
} Skipped;

static bool can_hoist_past(const Function *function, Value inst, Skipped skipped)
{
    Access access = memory_access(function, inst);
    bool has_effect = (access & ACCESS_WRITE) || !always_continues(function, inst);
    if ((skipped.reads && (access & ACCESS_WRITE)) || (skipped.writes && (access || has_effect)) ||
        (skipped.may_stop && !is_speculatable(function, inst)))
        return false;
    IdSpan operands = operands_of(function, inst);
    for_each (value, &operands)
        if (block_of(function, *value) == block_of(function, inst))
            return false;
    return can_merge_instruction(function, inst);
}

static void skip(const Function *function, Value inst, Skipped *skipped)
{
    skipped->reads |= may_read_memory(function, inst);
    skipped->writes |= may_write_memory(function, inst) || opcode_of(function, inst) == OP_ALLOCA;
    skipped->may_stop |= !always_continues(function, inst);
}

static bool is_same_or_commuted(const Function *function, Value a, Value b)
{
    const Inst *left = inst_at(function, a), *right = inst_at(function, b);
    if (left->opcode != right->opcode)
        return false;
    bool commutes = is_compare_opcode(left->opcode) ? left->predicate == swapped_predicate(right->predicate)
                                                    : opcode_has(left->opcode, TRAIT_COMMUTATIVE);
    return is_same_instruction(function, a, b) || (commutes && operand(function, a, 0) == operand(function, b, 1) &&
                                                   operand(function, a, 1) == operand(function, b, 0));
}

static bool have_same_targets(const Function *function, Value a, Value b)
{
    IdSpan left = targets_of(function, a), right = targets_of(function, b);
    return left.count == right.count && (left.count == 0 || left.items[0] == right.items[0]) &&
           memcmp(left.items, right.items, left.count * sizeof *left.items) == 0;
}

/* Whether two blocks do the same, instruction by instruction. */
static bool are_twins(CfgSimplifier *cfg, BlockId left, BlockId right)
{
    Function *function = cfg->function;
    if (!have_same_targets(function, block_at(function, left)->last, block_at(function, right)->last))
        return false;
    Value lefts[MOST_COMPARED], rights[MOST_COMPARED];
    Value a = block_at(function, left)->first, b = block_at(function, right)->first;
    for (uint32_t count = 0; count < work_limit(cfg->module, MOST_COMPARED); count++) {
        if (opcode_of(function, a) != opcode_of(function, b) || !can_merge_instruction(function, a) ||
            !is_same_operation(function, a, b))
            return false;
        for (uint32_t i = 0; i < inst_at(function, a)->operand_count; i++) {
            uint32_t place = span_find((IdSpan){lefts, count}, operand(function, a, i));
            if (operand(function, b, i) != (place == NOT_FOUND ? operand(function, a, i) : rights[place]) &&
                !is_same_or_commuted(function, a, b))
                return false;
        }
        if (is_terminator_opcode(opcode_of(function, a)))
            return true;
        lefts[count] = a;
        rights[count] = b;
        a = next_inst(function, a);
        b = next_inst(function, b);
    }
    return false;
}

/* Two arms with nothing but the same terminator: the branch goes to the first, and selects tell them apart. */
static bool merge_bare_arms(CfgSimplifier *cfg, BlockId block)
{
    Function *function = cfg->function;
    Value branch = terminator_of(function, block);
    BlockId left = targets_of(function, branch).items[0], right = targets_of(function, branch).items[1];
    Value a = block_at(function, left)->first, b = block_at(function, right)->first;
    if (!is_terminator_opcode(opcode_of(function, a)) || !are_twins(cfg, left, right) ||
        !can_edit_edges_from(cfg, left))
        return false;
    IdVec differing = {0};
    IdSpan targets = targets_of(function, a);
    cfg->epoch++;
    for_each (target, &targets) {
        if (!mark_block(cfg, *target))
            continue;
        for_each_phi (phi, function, *target) {
            Value from_left = phi_value_from(function, phi, left), from_right = phi_value_from(function, phi, right);
            if ((from_left == a) != (from_right == b) || differing.count > MOST_SELECTS)
                return false;
            if (from_left != from_right && from_left != a)
                vec_push(cfg->scratch, &differing, phi);
        }
    }
    for_each (phi, &differing) {
        Value select = select_by_branch(cfg, branch, phi_value_from(function, *phi, left),
                                        phi_value_from(function, *phi, right), "spec.select");
        for (uint32_t i = 0; i < inst_at(function, *phi)->operand_count; i++)
            if (phi_blocks(function, *phi).items[i] == left)
                set_operand(function, *phi, i, select);
    }
    merge_instruction_facts(function, a, b, true);
    jump_to(cfg, block, left);
    erase_unreached_block(cfg, right);
    return true;
}

/* Takes the next instruction of each arm, and hoists it if all are the same. */
static bool hoist_row(CfgSimplifier *cfg, Value branch, IdSpan row, const Skipped *skipped)
{
    Function *function = cfg->function;
    for (uint32_t i = 1; i < row.count; i++)
        if (!is_same_or_commuted(function, row.items[0], row.items[i]))
            return false;
    for (uint32_t i = 0; i < row.count; i++)
        if (!can_hoist_past(function, row.items[i], skipped[i]))
            return false;
    move_before(function, row.items[0], branch);
    for (uint32_t i = 1; i < row.count; i++) {
        merge_instruction_facts(function, row.items[0], row.items[i], true);
        replace_and_erase(function, row.items[i], row.items[0]);
    }
    for (uint32_t i = 0; i < row.count; i++)
        if (skipped[i].may_stop)
            prepare_to_speculate(function, row.items[0]);
    return true;
}

static bool hoist_rows(CfgSimplifier *cfg, Value branch, IdVec *row)
{
    Function *function = cfg->function;
    Skipped *skipped = arena_zeroed(cfg->scratch, row->count, sizeof *skipped);
    Value *following = arena_array(cfg->scratch, row->count, sizeof *following);
    bool changed = false;
    for (uint32_t skips = 0; skips < work_limit(cfg->module, MOST_SKIPPED);) {
        for (uint32_t i = 0; i < row->count; i++)
            if (!(following[i] = next_inst(function, row->items[i])))
                return changed;
        if (hoist_row(cfg, branch, SPAN_OF(row), skipped)) {
            changed = true;
        } else {
            for (uint32_t i = 0; i < row->count; i++)
                skip(function, row->items[i], &skipped[i]);
            skips++;
        }
        SWAP(row->items, following);
    }
    return changed;
}

bool hoist_common_code(CfgSimplifier *cfg, BlockId block)
{
    Function *function = cfg->function;
    Value branch = terminator_of(function, block);
    IdSpan arms = targets_of(function, branch);
    bool is_two_way = opcode_of(function, branch) == OP_BR;

    IdVec row = {0};
    BlockId first = NO_BLOCK;
    cfg->epoch++;
    for_each (arm, &arms) {
        if (is_unreachable_block(function, *arm) || !mark_block(cfg, *arm))
            continue;
        if (!only_predecessor(function, *arm) || block_at(function, *arm)->address_label || has_phis(function, *arm))
            return false;
        /* Without the option, only where the branch goes too. */
        if (first && !cfg->options.hoists && !are_twins(cfg, first, *arm))
            return false;
        first = first ? first : *arm;
    }
    cfg->epoch++;
    for_each (arm, &arms)
        if (!is_unreachable_block(function, *arm) && mark_block(cfg, *arm))
            vec_push(cfg->scratch, &row, block_at(function, *arm)->first);
    bool changed = row.count > 1 && hoist_rows(cfg, branch, &row);
    return (is_two_way && row.count == 2 && merge_bare_arms(cfg, block)) || changed;
}

/* ---- Sinking ---- */

bool can_vary_operand(const Function *function, Value inst, uint32_t index)
{
    const Inst *described = inst_at(function, inst);
    Value value = operand(function, inst, index);
    TypeId type = type_of(function, value);
    if (type == TOKEN_TYPE || type == METADATA_TYPE || type == LABEL_TYPE || type == X86_AMX_TYPE ||
        type_kind(function->module, type) == TYPE_TARGET ||
        (opcode_of(function, value) == OP_ALLOCA &&
         (inst_at(function, value)->flags & (FLAG_SWIFTERROR | FLAG_INALLOCA))) ||
        (is_argument(function, value) && list_has(function->module, function->global->attributes,
                                                  (AttributePlace)argument_index(value), ATTR_SWIFTERROR)))
        return false;
    switch (described->opcode) {
    case OP_CALL:
    case OP_INVOKE:
        if (index >= call_arguments(function, inst).count)
            return index == described->operand_count - 1 && is_local(value);
        /* Assembly and many intrinsics need a constant, or code for them is better with one. */
        if (is_constant_kind(function->module, callee_of(function, inst), CONSTANT_INLINE_ASM) ||
            is_lifetime_marker(function, inst))
            return false;
        const Global *callee = as_global(function->module, callee_of(function, inst));
        return !callee || !callee->intrinsic || (is_local(value) && opcode_of(function, value) != OP_ALLOCA);
    /* A phi of addresses would keep a stack object from being split. */
    case OP_LOAD:
    case OP_STORE:
        return value != accessed_pointer(function, inst) ||
               opcode_of(function, underlying_object(function, value)) != OP_ALLOCA;
    case OP_GEP:
        return index == 0 ? opcode_of(function, value) != OP_ALLOCA
                          : is_local(value) ||
                                (index == 1 && opcode_of(function, underlying_object(function, inst)) != OP_ALLOCA);
    case OP_SHUFFLEVECTOR:
    case OP_INSERTVALUE:
    case OP_INSERTELEMENT: return index < 2;
    case OP_EXTRACTELEMENT:
    case OP_EXTRACTVALUE: return index == 0;
    default: return index == 0 || is_local(value) || !opcode_has(described->opcode, TRAIT_DIVISION);
    }
}

static bool operand_varies(const Function *function, IdSpan row, uint32_t index)
{
    for_each (inst, &row)
        if (operand(function, *inst, index) != operand(function, row.items[0], index))
            return true;
    return false;
}

/* The phis that sinking the row takes, once the rows just above that feed it alone have followed; or CANNOT_COPY. */
static uint32_t count_new_phis(CfgSimplifier *cfg, IdSpan row, uint32_t depth)
{
    Function *function = cfg->function;
    Value first = row.items[0];
    for_each (inst, &row)
        if (!*inst || opcode_of(function, *inst) != opcode_of(function, first))
            return CANNOT_COPY;
    for_each (inst, &row)
        if (!can_merge_instruction(function, *inst) || !is_same_operation(function, first, *inst))
            return CANNOT_COPY;
    uint32_t count = 0;
    for (uint32_t index = 0; index < inst_at(function, first)->operand_count; index++) {
        if (!operand_varies(function, row, index))
            continue;
        Value *feeders = arena_array(cfg->scratch, row.count, sizeof *feeders);
        bool follows = depth < MOST_SINK_DEPTH;
        for (uint32_t i = 0; i < row.count; i++) {
            feeders[i] = operand(function, row.items[i], index);
            /* A constant offset is free in an access of its own block. */
            if (!can_vary_operand(function, row.items[i], index) ||
                (depth > 0 && opcode_of(function, first) == OP_GEP && is_constant(feeders[i])))
                return CANNOT_COPY;
            follows &= has_one_use(function, feeders[i]) && feeders[i] == previous_inst(function, row.items[i]);
        }
        count += follows && count_new_phis(cfg, (IdSpan){feeders, row.count}, depth + 1) <= 1 ? 0 : 1;
    }
    return count;
}

/* Whether the row's results are unused, or meet in one phi and nowhere else. */
static bool find_joining_phi(Function *function, BlockId block, IdSpan row, Value *phi)
{
    *phi = has_one_use(function, row.items[0]) ? user_of(function, first_use(function, row.items[0])) : NO_VALUE;
    if (*phi && (opcode_of(function, *phi) != OP_PHI || block_of(function, *phi) != block))
        return false;
    for_each (inst, &row) {
        if (use_count(function, *inst) != (*phi != NO_VALUE))
            return false;
        Use use = first_use(function, *inst);
        if (use && (user_of(function, use) != *phi || block_of_use(function, use) != block_of(function, *inst)))
            return false;
    }
    return true;
}

static void sink_row(CfgSimplifier *cfg, BlockId block, IdSpan row, Value joining_phi)
{
    Function *function = cfg->function;
    Value kept = row.items[0];
    for (uint32_t index = 0; index < inst_at(function, kept)->operand_count; index++) {
        if (!operand_varies(function, row, index))
            continue;
        Value value = operand(function, kept, index);
        Value phi = add_phi(function, block, type_of(function, value),
                            derived_name(cfg->module, name_of(function, value), ".sink"));
        for_each (inst, &row)
            add_phi_entry(function, phi, operand(function, *inst, index), block_of(function, *inst));
        set_operand(function, kept, index, phi);
    }
    for_each (inst, &row)
        revisit_block(cfg, block_of(function, *inst));
    move_before(function, kept, first_non_phi(function, block));
    if (joining_phi)
        replace_and_erase(function, joining_phi, kept);
    for (uint32_t i = 1; i < row.count; i++) {
        merge_instruction_facts(function, kept, row.items[i], true);
        erase_inst(function, row.items[i]);
    }
}

bool sink_common_code(CfgSimplifier *cfg, BlockId block)
{
    Function *function = cfg->function;
    IdSpan predecessors = predecessors_of(function, block);
    if (block_state(cfg, block)->is_loop_header)
        return false;
    IdVec row = {0}, jumpers = {0};
    for_each (from, &predecessors) {
        if (!jump_target(function, *from))
            continue;
        Value last = previous_inst(function, terminator_of(function, *from));
        if (!last || *from == block || (row.count && opcode_of(function, last) != opcode_of(function, row.items[0])))
            return false;
        vec_push(cfg->scratch, &row, last);
        vec_push(cfg->scratch, &jumpers, *from);
    }
    Value phi;
    if (row.count < 2 || count_new_phis(cfg, SPAN_OF(&row), 0) > 1 ||
        !find_joining_phi(function, block, SPAN_OF(&row), &phi))
        return false;
    if (row.count < predecessors.count) {
        /* A block of their own is worth its jump only for what could not be speculated instead. */
        if (is_speculatable(function, row.items[0]))
            return false;
        block = split_predecessors(function, cfg->scratch, block, SPAN_OF(&jumpers),
                                   derived_name(cfg->module, block_at(function, block)->name, ".sink.split"));
        find_joining_phi(function, block, SPAN_OF(&row), &phi);
        revisit_block(cfg, block);
    }
    sink_row(cfg, block, SPAN_OF(&row), phi);
    return true;
}
