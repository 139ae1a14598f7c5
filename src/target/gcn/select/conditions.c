/* Comparisons, the logic of masks, selects and branches. A scalar comparison is repeated at each user that can take it
 * from SCC, and becomes a mask only for the others. */
#include "target/gcn/select/select.h"

/* The place of a condition in its family of vector comparisons: less 1, equal 2, greater 4. */
static uint32_t integer_condition(Predicate predicate)
{
    static const uint8_t conditions[] = {2, 5, 4, 6, 1, 3};
    return conditions[unsigned_predicate(predicate) - ICMP_EQ];
}

/* The machine's upper eight are the negations of the lower eight, in reverse, just as the IR's are. */
static uint32_t float_condition(Predicate predicate)
{
    return (predicate & 1) << 1 | (predicate & 2) << 1 | (predicate & 4) >> 2 | (predicate & 8);
}

typedef struct {
    GcnOpcode opcode;
    Operand left, right;
} ScalarTest;

static ScalarTest scalar_comparison(Predicate predicate, Operand left, Operand right, bool is_wide)
{
    GcnOpcode first = is_wide ? GCN_S_CMP_EQ_U64 : is_signed_predicate(predicate) ? GCN_S_CMP_EQ_I32 : GCN_S_CMP_EQ_U32;
    return (ScalarTest){first + (unsigned_predicate(predicate) - ICMP_EQ), left, right};
}

static ScalarTest test_of_mask(Selector *selector, Operand mask)
{
    return scalar_comparison(ICMP_NE, mask, wide_constant(selector, 0), true);
}

static ScalarTest test_of(Selector *selector, Value condition)
{
    const Function *function = selector->function;
    if (opcode_of(function, condition) != OP_ICMP)
        return test_of_mask(selector, source(selector, condition));
    Operand left = source(selector, operand(function, condition, 0)),
            right = source(selector, operand(function, condition, 1));
    return scalar_comparison(inst_at(function, condition)->predicate, left, right,
                             units_of(selector->machine, left) == 2);
}

static Operand choose_scalar(Selector *selector, ScalarTest test, Operand if_true, Operand if_false)
{
    emit(selector, REAL(test.opcode), OPERANDS(test.left, test.right));
    return compute(selector, units_of(selector->machine, if_true) == 2 ? GCN_S_CSELECT_B64 : GCN_S_CSELECT_B32, if_true,
                   if_false);
}

Operand compare_words(Selector *selector, Predicate predicate, Operand left, Operand right)
{
    bool is_wide = units_of(selector->machine, left) == 2;
    if (is_scalar(selector, left) && is_scalar(selector, right) && (!is_wide || is_equality_predicate(predicate)))
        return choose_scalar(selector, scalar_comparison(predicate, left, right, is_wide),
                             wide_constant(selector, UINT64_MAX), wide_constant(selector, 0));
    static const GcnOpcode families[2][2] = {{GCN_V_CMP_F_U32, GCN_V_CMP_F_I32}, {GCN_V_CMP_F_U64, GCN_V_CMP_F_I64}};
    return compute(selector, families[is_wide][is_signed_predicate(predicate)] + integer_condition(predicate), left,
                   right);
}

Operand mask_of_bit(Selector *selector, Operand word)
{
    return compare_words(selector, ICMP_NE, alu(selector, ALU_AND, word, number(1)), number(0));
}

Operand gcn_select_comparison(Selector *selector, Predicate predicate, Value left, Value right)
{
    if (predicate >= ICMP_EQ) {
        bool is_narrow = bits_of(selector, left) < 32, is_signed = is_signed_predicate(predicate);
        Operand first = is_narrow ? word_of(selector, left, is_signed) : source(selector, left);
        return compare_words(selector, predicate, first,
                             is_narrow ? word_of(selector, right, is_signed) : source(selector, right));
    }
    TypeId type = type_of(selector->function, left);
    GcnOpcode family = type == HALF_TYPE ? GCN_V_CMP_F_F16 : type == FLOAT_TYPE ? GCN_V_CMP_F_F32 : GCN_V_CMP_F_F64;
    Operand first = float_source(selector, left);
    return compute(selector, family + float_condition(predicate), first, float_source(selector, right));
}

/* ---- Masks ---- */

/* Looks through `not`. */
static Value plain_condition(const Selector *selector, Value condition, bool *is_inverted)
{
    Value inner = not_operand(selector->function, condition);
    *is_inverted = inner != NO_VALUE;
    return inner ? inner : condition;
}

static Operand combine_masks(Selector *selector, Opcode opcode, Value left, Value right, bool inverts_right)
{
    bool is_inverted;
    if (!inverts_right && not_operand(selector->function, left))
        SWAP(left, right);
    right = plain_condition(selector, right, &is_inverted);
    static const GcnOpcode opcodes[][2] = {
        {GCN_S_AND_B64, GCN_S_ANDN2_B64}, {GCN_S_OR_B64, GCN_S_ORN2_B64}, {GCN_S_XOR_B64, GCN_S_XNOR_B64}};
    Operand first = source(selector, left);
    return compute(selector, opcodes[opcode - OP_AND][is_inverted != inverts_right], first, source(selector, right));
}

Operand gcn_select_mask_logic(Selector *selector)
{
    return combine_masks(selector, opcode_of(selector->function, selector->current), argument(selector, 0),
                         argument(selector, 1), false);
}

static Operand choose_mask(Selector *selector, Value condition, Value if_true, Value if_false)
{
    if (if_true == TRUE_VALUE && if_false == FALSE_VALUE)
        return source(selector, condition);
    if (is_constant(if_false) && !is_undef_or_poison(selector->module, if_false))
        return combine_masks(selector, if_false == TRUE_VALUE ? OP_OR : OP_AND, if_true, condition,
                             if_false == TRUE_VALUE);
    if (is_constant(if_true))
        return combine_masks(selector, if_true == TRUE_VALUE ? OP_OR : OP_AND, if_false, condition,
                             if_true != TRUE_VALUE);
    Operand first = combine_masks(selector, OP_AND, if_true, condition, false);
    return compute(selector, GCN_S_OR_B64, first, combine_masks(selector, OP_AND, if_false, condition, true));
}

/* ---- Selects ---- */

Operand choose_by_mask(Selector *selector, Operand mask, bool is_full, Operand if_true, Operand if_false)
{
    if (is_full && is_scalar(selector, if_true) && is_scalar(selector, if_false))
        return choose_scalar(selector, test_of_mask(selector, mask), if_true, if_false);
    if (units_of(selector->machine, if_true) == 1)
        return compute(selector, GCN_V_CNDMASK_B32, if_false, if_true, mask);
    Operand low = compute(selector, GCN_V_CNDMASK_B32, half_of(if_false, 0), half_of(if_true, 0), mask);
    return pair_of(
        selector, (Halves){low, compute(selector, GCN_V_CNDMASK_B32, half_of(if_false, 1), half_of(if_true, 1), mask)});
}

Operand choose_by(Selector *selector, Value condition, Operand if_true, Operand if_false)
{
    bool is_inverted;
    condition = plain_condition(selector, condition, &is_inverted);
    if (is_inverted)
        SWAP(if_true, if_false);
    if (is_in_scalar_bank(selector, condition) && is_scalar(selector, if_true) && is_scalar(selector, if_false))
        return choose_scalar(selector, test_of(selector, condition), if_true, if_false);
    return choose_by_mask(selector, source(selector, condition), false, if_true, if_false);
}

Operand gcn_select_choice(Selector *selector)
{
    Value condition = argument(selector, 0), if_true = argument(selector, 1), if_false = argument(selector, 2);
    TypeId type = type_of(selector->function, if_true);
    if (type == I1_TYPE)
        return choose_mask(selector, condition, if_true, if_false);
    Operand (*read)(Selector *, Value) =
        type == FLOAT_TYPE && !is_in_scalar_bank(selector, condition) ? float_source : source;
    Operand first = read(selector, if_true), second = read(selector, if_false);
    if ((first.modifiers | second.modifiers) & CHANGES_VALUE)
        return choose_by_mask(selector, source(selector, condition), false, first, second);
    return choose_by(selector, condition, first, second);
}

/* ---- Branches ---- */

static MInst *select_divergent_branch(Selector *selector, Operand mask)
{
    Analyses *analyses = selector->compilation->pass->analyses;
    const DominatorTree *tree = get_dominators(analyses);
    BlockId block = selector->block;
    IdSpan sides = successors_of(selector->function, block);
    if (dominates(tree, sides.items[0], block) || dominates(tree, sides.items[1], block))
        return emit(selector, P_LOOP, OPERANDS(mask));
    BlockId join = immediate_dominator(get_post_dominators(analyses), block);
    IdVec ends = machine_block(selector->machine, join)->predecessors;
    assert(ends.count == 2);
    MInst *branch = emit(selector, P_IF, OPERANDS(mask));
    branch->immediate = (int32_t)join;
    branch->displacement =
        sides.items[0] == join ? ends.items[1] == block : dominates(tree, sides.items[0], ends.items[1]);
    return branch;
}

void gcn_select_branch(Selector *selector)
{
    if (machine_block(selector->machine, selector->block)->successors.count == 1) {
        emit(selector, M_JUMP, NULL, 0);
        return;
    }
    bool is_inverted;
    Value condition = plain_condition(selector, argument(selector, 0), &is_inverted);
    MInst *branch;
    if (is_divergent(&state_of(selector)->uniformity, selector->current)) {
        branch = select_divergent_branch(selector, source(selector, condition));
    } else if (is_in_scalar_bank(selector, condition)) {
        ScalarTest test = test_of(selector, condition);
        branch = emit(selector, P_BRANCH_ON_COMPARISON, OPERANDS(test.left, test.right));
        branch->immediate = test.opcode;
    } else {
        branch = emit(selector, P_BRANCH_ON_ANY_LANE, OPERANDS(source(selector, condition)));
    }
    branch->form = is_inverted ? FORM_IS_INVERTED : 0;
}
