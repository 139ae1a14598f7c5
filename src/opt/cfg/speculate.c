/* Diamonds and triangles become selects, where running both arms costs less than a branch that may be mispredicted. */
#include "analysis/alias.h"
#include "analysis/effects.h"
#include "analysis/loop_hints.h"
#include "analysis/pointers.h"
#include "ir/branch_weights.h"
#include "opt/cfg/simplifier.h"
#include "opt/rewrite.h"

enum {
    EXPENSIVE = 4,
    MOST_INSTRUCTIONS = 10,
    MOST_STEPS_TO_ACCESS = 10,
    /* Where the branch and its join vanish, and where the join has other edges and stays. */
    WHOLE_COST = 4,
    WHOLE_SELECTS = 3,
    PARTIAL_COST = 2,
    PARTIAL_SELECTS = 2,
};

bool can_run_early(const Function *function, Value inst)
{
    if (!is_speculatable(function, inst))
        return false;
    /* An address that moves too loses the metadata or attribute that made it dereferenceable. */
    return opcode_of(function, inst) != OP_LOAD ||
           block_of(function, strip_constant_offsets(function, operand(function, inst, 0)).base) !=
               block_of(function, inst);
}

uint32_t speculation_cost(const Function *function, Value inst)
{
    const Inst *described = inst_at(function, inst);
    switch (described->opcode) {
    case OP_FDIV:
    case OP_FREM: return EXPENSIVE;
    case OP_CALL:
        switch (intrinsic_of(function, inst)) {
        case NOT_INTRINSIC:
        case INTRINSIC_SQRT: return EXPENSIVE;
        case INTRINSIC_SIN:
        case INTRINSIC_COS:
        case INTRINSIC_EXP:
        case INTRINSIC_EXP2:
        case INTRINSIC_LOG:
        case INTRINSIC_LOG2:
        case INTRINSIC_LOG10:
        case INTRINSIC_POW:
        case INTRINSIC_POWI: return 4 * EXPENSIVE;
        default: return 1;
        }
    default: return opcode_has(described->opcode, TRAIT_DIVISION) ? EXPENSIVE : !is_free_instruction(function, inst);
    }
}

typedef struct {
    BlockId head, join;
    BlockId arms[2]; /* For each side, the block that goes to the join: the head itself where there is no arm. */
    uint32_t cost, count;
    Value store;         /* At most one, which writes back... */
    Value stored_before; /* ...this value where it did not run. */
} Diamond;

static BlockId end_of_arm(const Function *function, BlockId arm)
{
    return single_predecessor(function, arm) && !block_at(function, arm)->address_label ? jump_target(function, arm)
                                                                                        : NO_BLOCK;
}

static bool match_diamond(const Function *function, BlockId head, Diamond *diamond)
{
    IdSpan sides = successors_of(function, head);
    BlockId left = sides.items[0], right = sides.items[1];
    BlockId left_end = end_of_arm(function, left), right_end = end_of_arm(function, right);
    if (left_end == right)
        *diamond = (Diamond){.head = head, .join = right, .arms = {left, head}};
    else if (right_end == left)
        *diamond = (Diamond){.head = head, .join = left, .arms = {head, right}};
    else if (left_end && left_end == right_end)
        *diamond = (Diamond){.head = head, .join = left_end, .arms = {left, right}};
    else
        return false;
    return diamond->join != head;
}

static bool is_private_and_writable(Function *function, Value object)
{
    /* A `noalias` argument may point to constant memory. */
    if (!is_local_object(function, object) ||
        (is_argument(function, object) &&
         !list_has(function->module, function->global->attributes, (AttributePlace)argument_index(object), ATTR_BYVAL)))
        return false;
    return !(pointer_captures(function, object) & CAPTURES_PROVENANCE << CAPTURES_OTHER_SHIFT);
}

/* What the store's address holds at the end of the head, if writing that back can neither fault nor race. */
static Value value_to_write_back(CfgSimplifier *cfg, BlockId head, Value store)
{
    Function *function = cfg->function;
    Value address = operand(function, store, 1), inst = terminator_of(function, head);
    TypeId type = type_of(function, operand(function, store, 0));
    for (uint32_t steps = work_limit(cfg->module, MOST_STEPS_TO_ACCESS);
         steps > 0 && (inst = previous_inst(function, inst)); steps--) {
        const Inst *earlier = inst_at(function, inst);
        bool is_same_place = (earlier->opcode == OP_LOAD || earlier->opcode == OP_STORE) &&
                             accessed_pointer(function, inst) == address && is_simple_access(earlier) &&
                             earlier->alignment >= inst_at(function, store)->alignment;
        if (is_same_place && earlier->opcode == OP_STORE)
            return type_of(function, operand(function, inst, 0)) == type ? operand(function, inst, 0) : NO_VALUE;
        if (is_same_place && earlier->type == type &&
            type_bits(cfg->module, type) % 8 == 0 && /* Or bits would be lost. */
            is_private_and_writable(function, underlying_object(function, address)))
            return inst;
        if (may_write_memory(function, inst))
            break;
    }
    return NO_VALUE;
}

static bool measure_arm(CfgSimplifier *cfg, Diamond *diamond, BlockId arm)
{
    Function *function = cfg->function;
    Value jump = terminator_of(function, arm);
    bool is_triangle = diamond->arms[0] == diamond->head || diamond->arms[1] == diamond->head;
    for (Value inst = block_at(function, arm)->first; inst != jump; inst = next_inst(function, inst)) {
        Opcode opcode = opcode_of(function, inst);
        if (++diamond->count > MOST_INSTRUCTIONS)
            return false;
        if (opcode == OP_STORE && is_triangle && next_inst(function, inst) == jump &&
            is_simple_access(inst_at(function, inst))) {
            diamond->store = inst;
            diamond->stored_before = value_to_write_back(cfg, diamond->head, inst);
            return diamond->stored_before != NO_VALUE;
        }
        if (intrinsic_of(function, inst) == INTRINSIC_ASSUME)
            continue;
        if (!can_run_early(function, inst))
            return false;
        diamond->cost += speculation_cost(function, inst);
    }
    return true;
}

/* Threading will part the two ways again, and would leave the work of the arms on both. */
static bool awaits_threading(const CfgSimplifier *cfg, const Diamond *diamond)
{
    Value phi =
        cfg->pass->is_in_standard_pipeline && diamond->count ? tested_phi(cfg->function, diamond->join) : NO_VALUE;
    if (!phi)
        return false;
    Value left = phi_value_from(cfg->function, phi, diamond->arms[0]),
          right = phi_value_from(cfg->function, phi, diamond->arms[1]);
    return left != right && is_constant(left) && is_constant(right);
}

static bool pays_to_speculate(CfgSimplifier *cfg, Diamond *diamond)
{
    Function *function = cfg->function;
    Value branch = terminator_of(function, diamond->head);
    for (uint32_t side = 0; side < 2; side++)
        if (diamond->arms[side] != diamond->head &&
            (!measure_arm(cfg, diamond, diamond->arms[side]) || is_nearly_always_taken(function, branch, !side)))
            return false;
    bool is_whole = predecessors_of(function, diamond->join).count == 2 && !diamond->store;
    if (diamond->cost > (is_whole ? WHOLE_COST : PARTIAL_COST - 1) || (diamond->count && !cfg->options.speculates) ||
        !can_edit_edges_into(cfg, diamond->join) || awaits_threading(cfg, diamond))
        return false;
    uint32_t selects = diamond->store != NO_VALUE;
    for_each_phi (phi, function, diamond->join) {
        selects += phi_value_from(function, phi, diamond->arms[0]) != phi_value_from(function, phi, diamond->arms[1]);
        if (selects > (is_whole ? WHOLE_SELECTS : PARTIAL_SELECTS))
            return false;
    }
    return true;
}

static void hoist_arm(CfgSimplifier *cfg, const Diamond *diamond, uint32_t side)
{
    Function *function = cfg->function;
    Value branch = terminator_of(function, diamond->head);
    for_each_inst_safe (inst, function, diamond->arms[side]) {
        if (is_terminator_opcode(opcode_of(function, inst)))
            break;
        if (intrinsic_of(function, inst) == INTRINSIC_ASSUME)
            continue;
        if (inst == diamond->store) {
            /* Metadata could make poison of bytes that memory holds well. */
            if (opcode_of(function, diamond->stored_before) == OP_LOAD &&
                !attachment_of(function, diamond->stored_before, ATTACH_NOUNDEF))
                drop_poison_facts(function, diamond->stored_before);
            Value values[2] = {diamond->stored_before, diamond->stored_before};
            values[side] = operand(function, inst, 0);
            set_operand(function, inst, 0, select_by_branch(cfg, branch, values[0], values[1], "spec.store.select"));
            set_attachments(function, inst, 0);
        }
        move_before(function, inst, branch);
        prepare_to_speculate(function, inst);
    }
}

bool speculate_arms(CfgSimplifier *cfg, BlockId block)
{
    Function *function = cfg->function;
    Diamond diamond;
    if (!match_diamond(function, block, &diamond) || !pays_to_speculate(cfg, &diamond))
        return false;
    Value branch = terminator_of(function, block), first_moved = previous_inst(function, branch);
    for (uint32_t side = 0; side < 2; side++)
        if (diamond.arms[side] != block)
            hoist_arm(cfg, &diamond, side);

    bool is_whole = predecessors_of(function, diamond.join).count == 2;
    for_each_phi (phi, function, diamond.join) {
        Value first_new = function->value_count;
        Value select =
            select_by_branch(cfg, branch, phi_value_from(function, phi, diamond.arms[0]),
                             phi_value_from(function, phi, diamond.arms[1]), is_whole ? NULL : "spec.select");
        if (is_local(select) && select >= first_new) {
            inst_at(function, select)->flags = inst_at(function, phi)->flags;
            if (is_whole)
                set_name(function, select, name_of(function, phi));
        }
        uint32_t entry = phi_index(function, phi, block, 0);
        if (entry == NOT_FOUND)
            add_phi_entry(function, phi, select, block);
        else
            set_operand(function, phi, entry, select);
    }
    jump_to(cfg, block, diamond.join);
    for (uint32_t side = 0; side < 2; side++) {
        if (diamond.arms[side] == block)
            continue;
        offer_loop_hints(function, branch, loop_hints(function, diamond.arms[side]));
        erase_unreached_block(cfg, diamond.arms[side]);
    }
    /* What fed only the assumptions, which stayed behind. */
    uint32_t steps = diamond.count + WHOLE_SELECTS;
    for (Value inst = previous_inst(function, branch); inst && inst != first_moved && steps-- > 0;
         inst = previous_inst(function, inst))
        erase_if_dead(function, cfg->scratch, inst);
    return true;
}
