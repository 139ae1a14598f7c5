/* Decides whether scalars can be one vector operation, or two and a blend, and lines their operands up. */
#include "ir/match.h"
#include "opt/vector/slp/tree.h"

enum { LOOK_AHEAD = 2 };

/* ---- Matching ---- */

static bool takes_same_operands(const Function *function, Value a, Value b)
{
    uint32_t count = value_operand_count(function, a);
    for (uint32_t i = 0; i < count; i++) {
        Value first = operand(function, a, i), second = operand(function, b, i);
        if (type_of(function, first) != type_of(function, second) ||
            (first != second && is_scalar_operand(function, a, i)))
            return false;
    }
    return true;
}

static bool is_like(const Function *function, Value model, Value scalar)
{
    Opcode opcode = opcode_of(function, model);
    if (opcode_of(function, scalar) != opcode || block_of(function, scalar) != block_of(function, model))
        return false;
    if (is_compare_opcode(opcode)) {
        Predicate wanted = inst_at(function, model)->predicate, own = inst_at(function, scalar)->predicate;
        if (own != wanted && own != swapped_predicate(wanted))
            return false;
    }
    if (opcode == OP_CALL &&
        (callee_of(function, model) != callee_of(function, scalar) || !has_vector_form(function, scalar)))
        return false;
    return is_binary_opcode(opcode) || takes_same_operands(function, model, scalar);
}

static bool can_alternate(const Function *function, Value main, Value other)
{
    Opcode first = opcode_of(function, main), second = opcode_of(function, other);
    if (block_of(function, main) != block_of(function, other))
        return false;
    if (is_binary_opcode(first) && is_binary_opcode(second))
        return !opcode_has(first, TRAIT_DIVISION) && !opcode_has(second, TRAIT_DIVISION);
    return ((is_cast_opcode(first) && is_cast_opcode(second)) || (is_compare_opcode(first) && first == second)) &&
           takes_same_operands(function, main, other);
}

/* The right operand with which the operation gives its left one, or NO_VALUE. */
static Value neutral_operand(const Tree *tree, Value inst)
{
    TypeId type = type_of(tree->function, inst);
    switch (opcode_of(tree->function, inst)) {
    case OP_ADD:
    case OP_SUB:
    case OP_OR:
    case OP_XOR:
    case OP_SHL:
    case OP_LSHR:
    case OP_ASHR: return int_constant(tree->module, type, 0);
    case OP_MUL: return type == I1_TYPE ? NO_VALUE : int_constant(tree->module, type, 1); /* There 1 is -1 to nsw. */
    case OP_AND: return signed_constant(tree->module, type, -1);
    default: return NO_VALUE;
    }
}

static bool can_pass_through(const Tree *tree, const Pack *pack, Value scalar)
{
    BlockId home = block_of(tree->function, scalar);
    return neutral_operand(tree, pack->main) && (!home || (dominates(tree->dominators, home, pack->block) &&
                                                           !is_terminator_opcode(opcode_of(tree->function, scalar))));
}

/* The operation that most lanes have, by majority vote. */
static Value choose_main(const Tree *tree, const Pack *pack)
{
    Value main = NO_VALUE;
    uint32_t lead = 0;
    for (uint32_t lane = 0; lane < pack->lanes; lane++) {
        Value scalar = pack->scalars[lane];
        if (main && is_like(tree->function, main, scalar)) {
            lead++;
        } else if (is_instruction(tree->function, scalar) && has_repeatable_vector_form(tree->function, scalar)) {
            if (lead == 0)
                main = scalar;
            lead = lead ? lead - 1 : 1;
        }
    }
    return main;
}

static bool take_odd_lane(const Tree *tree, Pack *pack, uint32_t lane)
{
    const Function *function = tree->function;
    Value scalar = pack->scalars[lane];
    if (pack->alternate ? is_like(function, pack->alternate, scalar) : can_alternate(function, pack->main, scalar)) {
        pack->alternate = scalar;
        pack->alternate_lanes |= 1u << lane;
        return true;
    }
    pack->passing_lanes |= 1u << lane;
    return can_pass_through(tree, pack, scalar);
}

bool match_operations(Tree *tree, Pack *pack)
{
    Function *function = tree->function;
    pack->kind = PACK_OPERATION;
    pack->before = pack->main = choose_main(tree, pack);
    if (!pack->main)
        return false;
    pack->block = block_of(function, pack->main);
    pack->operand_count = value_operand_count(function, pack->main);
    for (uint32_t lane = 0; lane < pack->lanes; lane++)
        if (!is_like(function, pack->main, pack->scalars[lane]) && !take_odd_lane(tree, pack, lane))
            return false;
    uint32_t passing_count = (uint32_t)__builtin_popcount(pack->passing_lanes);
    if (2 * passing_count > pack->lanes)
        return false;

    /* A division must wait until it is sure that all its lanes would have run. */
    bool goes_last = opcode_has(opcode_of(function, pack->main), TRAIT_DIVISION);
    for (uint32_t lane = 0; lane < pack->lanes; lane++)
        if (!has_lane(pack->passing_lanes, lane) && pack->scalars[lane] != pack->before &&
            comes_before(function, pack->scalars[lane], pack->before) != goes_last)
            pack->before = pack->scalars[lane];
    return true;
}

/* ---- Operands ---- */

static uint32_t likeness(Tree *tree, Value a, Value b, uint32_t depth);

static uint32_t likeness_of_operands(Tree *tree, Value a, Value b, uint32_t depth)
{
    const Function *function = tree->function;
    Value left = operand(function, a, 0), other_left = operand(function, b, 0);
    if (is_cast_opcode(opcode_of(function, a)) || opcode_of(function, a) == OP_FNEG)
        return likeness(tree, left, other_left, depth);
    if (!is_binary_opcode(opcode_of(function, a)))
        return 0;
    Value right = operand(function, a, 1), other_right = operand(function, b, 1);
    uint32_t straight = likeness(tree, left, other_left, depth) + likeness(tree, right, other_right, depth);
    if (!opcode_has(opcode_of(function, b), TRAIT_COMMUTATIVE))
        return straight;
    return (uint32_t)max_unsigned(straight,
                                  likeness(tree, left, other_right, depth) + likeness(tree, right, other_left, depth));
}

/* How well `b` would do in the lane after `a`. */
static uint32_t likeness(Tree *tree, Value a, Value b, uint32_t depth)
{
    const Function *function = tree->function;
    if (a == b || (is_constant(a) && is_constant(b)))
        return 3;
    Opcode opcode = opcode_of(function, a);
    if (!is_instruction(function, a) || !is_instruction(function, b) || opcode != opcode_of(function, b))
        return is_binary_opcode(opcode) && is_binary_opcode(opcode_of(function, b));
    if (opcode == OP_EXTRACTELEMENT)
        return operand(function, a, 0) == operand(function, b, 0) ? 5 : 1;
    if (opcode != OP_LOAD)
        return 2 + (depth ? likeness_of_operands(tree, a, b, depth - 1) : 0);
    int64_t distance;
    if (!find_distance(&tree->aliases, operand(function, b, 0), operand(function, a, 0), &distance))
        return 1;
    return distance == (int64_t)store_size(tree->module, type_of(function, a)) ? 6 : 4;
}

static bool is_commutative_inst(const Function *function, Value inst)
{
    const Inst *described = inst_at(function, inst);
    Intrinsic intrinsic = intrinsic_of(function, inst);
    if (is_compare_opcode(described->opcode))
        return swapped_predicate(described->predicate) == described->predicate;
    return opcode_has(described->opcode, TRAIT_COMMUTATIVE) || intrinsic == INTRINSIC_FMULADD ||
           intrinsic == INTRINSIC_FMA || min_max_predicate(intrinsic);
}

static bool is_better_swapped(Tree *tree, Value (*operands)[MAX_PACK_LANES], uint32_t lane, uint32_t neighbour)
{
    uint32_t scores[2][2];
    for (uint32_t i = 0; i < 2; i++)
        for (uint32_t j = 0; j < 2; j++)
            scores[i][j] = lane > neighbour ? likeness(tree, operands[i][neighbour], operands[j][lane], LOOK_AHEAD)
                                            : likeness(tree, operands[j][lane], operands[i][neighbour], LOOK_AHEAD);
    return scores[0][1] + scores[1][0] > scores[0][0] + scores[1][1];
}

static bool can_swap_lane(const Tree *tree, const Pack *pack, uint32_t lane)
{
    return is_commutative_inst(tree->function, has_lane(pack->alternate_lanes, lane) ? pack->alternate : pack->main);
}

void list_operands(Tree *tree, const Pack *pack, Value (*operands)[MAX_PACK_LANES])
{
    const Function *function = tree->function;
    for (uint32_t lane = 0; lane < pack->lanes; lane++) {
        Value scalar = pack->scalars[lane];
        Value model = has_lane(pack->alternate_lanes, lane) ? pack->alternate : pack->main;
        if (has_lane(pack->passing_lanes, lane)) {
            operands[0][lane] = scalar;
            operands[1][lane] = neutral_operand(tree, model);
            continue;
        }
        for (uint32_t i = 0; i < pack->operand_count; i++)
            operands[i][lane] = operand(function, scalar, i);
        if (is_compare_opcode(opcode_of(function, model)) &&
            inst_at(function, scalar)->predicate != inst_at(function, model)->predicate)
            SWAP(operands[0][lane], operands[1][lane]);
    }
    if (can_swap_lane(tree, pack, 0) && !can_swap_lane(tree, pack, 1) && is_better_swapped(tree, operands, 0, 1))
        SWAP(operands[0][0], operands[1][0]);
    for (uint32_t lane = 1; lane < pack->lanes; lane++)
        if (can_swap_lane(tree, pack, lane) && is_better_swapped(tree, operands, lane, lane - 1))
            SWAP(operands[0][lane], operands[1][lane]);
}
