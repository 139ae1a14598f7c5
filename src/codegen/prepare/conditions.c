/* Chooses between branching and computing: `and` and `or` under a branch become branches, and so do some selects. */
#include "analysis/effects.h"
#include "codegen/prepare/preparer.h"
#include "ir/branch_weights.h"
#include "ir/match.h"
#include "opt/cfg/terminators.h"

enum { DEEPEST_MOVE = 6, LONGEST_WRITE_SCAN = 16 };

static bool is_private_to(const Function *function, Value value, BlockId block)
{
    return has_one_use(function, value) && block_of(function, value) == block;
}

static bool is_unchanged_to_end(const Function *function, Value load)
{
    uint32_t steps = work_limit(function->module, LONGEST_WRITE_SCAN);
    for (Value inst = next_inst(function, load); inst; inst = next_inst(function, inst))
        if (steps-- == 0 || may_write_memory(function, inst))
            return false;
    return true;
}

/* Moves what only `value` needs from `home` to the start of a block below it, so that other paths do not pay. */
static void move_expression(Function *function, Value value, BlockId home, BlockId target, uint32_t depth)
{
    if (depth == 0 || !is_private_to(function, value, home))
        return;
    const Inst *inst = inst_at(function, value);
    bool is_movable = inst->opcode == OP_LOAD ? is_simple_access(inst) && is_unchanged_to_end(function, value)
                                              : opcode_has(inst->opcode, TRAIT_PURE) && inst->opcode != OP_EXTRACTVALUE;
    if (!is_movable)
        return;
    move_before(function, value, block_at(function, target)->first);
    for (uint32_t i = operands_of(function, value).count; i-- > 0;)
        move_expression(function, operand(function, value, i), home, target, depth - 1);
}

/* ---- Branches on `and` and `or` ---- */

static Opcode match_splittable(const Function *function, Value condition, BlockId home, Value *left, Value *right)
{
    Opcode logic = is_private_to(function, condition, home) ? match_logic(function, condition, left, right) : OP_ERASED;
    return logic && is_local(*left) && is_local(*right) && opcode_of(function, *left) != OP_EXTRACTELEMENT ? logic
                                                                                                           : OP_ERASED;
}

/* Leaves the left side to `branch`, and returns a new branch on the right side. NO_VALUE if there is nothing to split.
 */
static Value split_once(Preparer *preparer, Value branch)
{
    Function *function = preparer->function;
    BlockId home = block_of(function, branch);
    Value condition = branch_condition(function, branch), left, right;
    Opcode logic = match_splittable(function, condition, home, &left, &right);
    if (!logic)
        return NO_VALUE;
    uint32_t decided = logic == OP_AND; /* The successor that the left side can choose alone. */
    BlockId targets[2] = {targets_of(function, branch).items[0], targets_of(function, branch).items[1]};
    double weights[2] = {0};
    if (attachment_of(function, branch, ATTACH_PROF) && read_branch_weights(function, branch, weights, 2)) {
        double early[2];
        early[decided] = weights[decided] /= 2;
        early[!decided] = weights[0] + weights[1];
        set_branch_weights(function, preparer->scratch, branch, early, 2);
    }
    reroute_from(&preparer->rerouting, home);
    BlockId second = add_route(&preparer->rerouting, home, ".second");
    Builder builder = plain_builder(function, branch);
    Value later = end_with_branch(preparer, &builder, second, right, targets, weights);
    set_target(function, branch, !decided, second);
    set_operand(function, branch, 0, left);
    erase_inst(function, condition);
    move_expression(function, right, home, second, DEEPEST_MOVE);
    return later;
}

void split_condition(Preparer *preparer, Value branch)
{
    Function *function = preparer->function;
    if (is_compare_opcode(opcode_of(function, branch_condition(function, branch))) ||
        attachment_of(function, branch, ATTACH_UNPREDICTABLE))
        return;
    IdVec pending = {0};
    vec_push(preparer->scratch, &pending, branch);
    while (pending.count) {
        Value later = split_once(preparer, vec_last(&pending));
        if (later)
            vec_push(preparer->scratch, &pending, later);
        else
            pending.count--;
    }
}

/* ---- Selects ---- */

static bool is_slow_and_private(const Function *function, Value value, BlockId block)
{
    if (!is_private_to(function, value, block))
        return false;
    Opcode opcode = opcode_of(function, value);
    return opcode == OP_FDIV || (opcode_has(opcode, TRAIT_DIVISION) && is_local(operand(function, value, 1)));
}

static bool is_better_as_branch(const Preparer *preparer, Value select)
{
    const Function *function = preparer->function;
    Value condition = operand(function, select, 0);
    BlockId block = block_of(function, select);
    if (!is_local(condition) || type_of(function, condition) != I1_TYPE || type_of(function, select) == I1_TYPE ||
        attachment_of(function, select, ATTACH_UNPREDICTABLE))
        return false;
    if (bitset_contains(&preparer->critical_selects, select))
        return true;
    if (attachment_of(function, select, ATTACH_PROF) &&
        (is_nearly_always_taken(function, select, 0) || is_nearly_always_taken(function, select, 1)))
        return true;
    /* Floating-point and vector registers have no conditional move on the integer flags. */
    TypeId type = type_of(function, select);
    if (is_float_type(type) || is_vector_type(preparer->module, type))
        if (opcode_of(function, condition) != OP_FCMP)
            return true;
    return is_slow_and_private(function, operand(function, select, 1), block) ||
           is_slow_and_private(function, operand(function, select, 2), block);
}

static bool continues_group(const Function *function, Value inst, Value condition)
{
    return opcode_of(function, inst) == OP_SELECT && operand(function, inst, 0) == condition;
}

/* Turns the adjacent selects from `first` on into phis of a new block, which takes all that follows them. */
static void branch_on_group(Preparer *preparer, Value first)
{
    Function *function = preparer->function;
    BlockId home = block_of(function, first);
    Value condition = operand(function, first, 0), end = first;
    while (continues_group(function, end, condition))
        end = next_inst(function, end);
    double weights[2];
    if (!read_branch_weights(function, first, weights, 2))
        weights[0] = weights[1] = 0;

    reroute_from(&preparer->rerouting, home);
    BlockId join = add_route(&preparer->rerouting, home, ".join"), sides[2];
    move_tail(function, end, join, NO_VALUE);
    Builder builder = plain_builder(function, first);
    for (uint32_t side = 2; side-- > 0;) {
        position_at_end(&builder, sides[side] = add_route(&preparer->rerouting, home, side ? ".false" : ".true"));
        build_jump(&builder, join);
    }
    Value branch = end_with_branch(preparer, &builder, home, condition, sides, weights);
    for (Value select = first, next; select != branch; select = next) {
        next = next_inst(function, select);
        Value phi = add_phi(function, join, type_of(function, select), NO_STRING);
        for (uint32_t side = 0; side < 2; side++) {
            Value value = operand(function, select, side + 1);
            add_phi_entry(function, phi, value_on_edge(function, value, join, sides[side]), sides[side]);
        }
        replace_and_erase(function, select, phi);
        for (uint32_t side = 0; side < 2; side++)
            move_expression(function, operand(function, phi, side), home, sides[side], DEEPEST_MOVE);
    }
}

BlockId branch_on_selects(Preparer *preparer, BlockId block)
{
    Function *function = preparer->function;
    Value terminator = terminator_of(function, block);
    if (preparer->prefers_size)
        return block;
    /* From the end, so that no instruction moves twice. An alloca that left the entry block would become dynamic. */
    for (Value inst = terminator; inst && opcode_of(function, inst) != OP_ALLOCA;
         inst = inst_at(function, inst)->previous) {
        if (opcode_of(function, inst) != OP_SELECT || !is_better_as_branch(preparer, inst))
            continue;
        Value condition = operand(function, inst, 0);
        while (inst_at(function, inst)->previous &&
               continues_group(function, inst_at(function, inst)->previous, condition))
            inst = inst_at(function, inst)->previous;
        branch_on_group(preparer, inst);
        inst = terminator_of(function, block);
    }
    return block_of(function, terminator);
}
