/* The operations on integers of several words that the legalizer leaves whole, because their words are tied together by
 * the carry flag or by one instruction. */
#include "codegen/legalize/legalize.h"
#include "target/x86/select/internal.h"
#include "target/x86/select_float.h"

/* ---- Words ---- */

/* The value that a word is, if it is known apart from the whole; otherwise NO_VALUE. */
static Value word_of(Selector *selector, Value whole, uint32_t index)
{
    if (is_constant(whole))
        return constant_part(selector->compilation, whole, index);
    return opcode_of(selector->function, whole) == OP_JOIN ? operand_of(selector, whole, index) : NO_VALUE;
}

static VReg use_word(Selector *selector, Value whole, uint32_t index)
{
    Value word = word_of(selector, whole, index);
    return word ? use_value(selector, word) : use_part(selector, whole, index);
}

static uint32_t count_words(const Selector *selector, Value whole)
{
    return integer_width(selector->module, type_of(selector->function, whole)) / 64;
}

/* ---- Carry chains ---- */

typedef struct {
    VReg left;
    Source right;
    bool has_immediate;
    int32_t immediate;
} Link;

/* Asking for an operand may change flags, so all are asked for before the chain starts. */
static Link *match_links(Selector *selector, Value left, Value right, bool commutes, bool may_fold)
{
    Link *links = arena_zeroed(selector->compilation->scratch, count_words(selector, left), sizeof *links);
    for (uint32_t i = 0; i < count_words(selector, left); i++) {
        Value first = left, second = right, word = word_of(selector, left, i);
        if (commutes && word && (is_constant(word) || is_in_memory(selector, word)) &&
            !is_constant(word_of(selector, right, i)))
            SWAP(first, second);
        word = word_of(selector, second, i);
        links[i].left = use_word(selector, first, i);
        links[i].has_immediate = match_immediate(selector, word, &links[i].immediate);
        if (!links[i].has_immediate)
            links[i].right = word && may_fold && has_one_use(selector->function, second)
                                 ? match_source(selector, word)
                                 : (Source){.reg = use_word(selector, second, i)};
    }
    return links;
}

/* With no result, it is a comparison. */
static void emit_link(Selector *selector, uint16_t opcode, VReg result, Link link)
{
    Operand tied = tied_operand(link.left);
    tied.is_commutable = has_trait(opcode, COMMUTES) && link.right.reg;
    Operand operands[] = {result ? def_operand(result) : use_operand(link.left), tied};
    if (link.has_immediate)
        with_immediate(link.immediate, emit_sized(selector, opcode, 8, operands, result ? 2 : 1));
    else
        emit_from(selector, opcode, 8, link.right, operands, result ? 2 : 1);
}

static void select_chain(Selector *selector, Value inst, Opcode opcode)
{
    Value left = operand_of(selector, inst, 0);
    const Link *links = match_links(selector, left, operand_of(selector, inst, 1), opcode == OP_ADD, true);
    for (uint32_t i = 0; i < count_words(selector, left); i++)
        emit_link(selector, opcode == OP_ADD ? (i ? X86_ADC : X86_ADD) : (i ? X86_SBB : X86_SUB),
                  result_of(selector, inst) + i, links[i]);
}

/* The zero flag speaks only of the last word, so the subtraction is turned to answer `less` or its opposite. */
ConditionCode emit_wide_compare(Selector *selector, Value compare)
{
    Predicate predicate = inst_at(selector->function, compare)->predicate;
    Value left = operand_of(selector, compare, 0), right = operand_of(selector, compare, 1);
    if (unsigned_predicate(predicate) == ICMP_UGT || unsigned_predicate(predicate) == ICMP_ULE) {
        SWAP(left, right);
        predicate = swapped_predicate(predicate);
    }
    const Link *links = match_links(selector, left, right, false, has_one_use(selector->function, compare));
    emit_link(selector, X86_CMP, NO_VREG, links[0]);
    for (uint32_t i = 1; i < count_words(selector, left); i++)
        emit_link(selector, X86_SBB, new_general(selector, 8), links[i]);
    return condition_of_predicate(predicate);
}

static void select_wide_choice(Selector *selector, Value select)
{
    uint32_t count = parts_of_type(selector->compilation, type_of(selector->function, select)).count;
    VReg *arms = arena_array(selector->compilation->scratch, 2 * count, sizeof *arms);
    for (uint32_t i = 0; i < 2 * count; i++)
        arms[i] = use_word(selector, operand_of(selector, select, 1 + i % 2), i / 2);
    ConditionCode holds = emit_condition(selector, operand_of(selector, select, 0));
    for (uint32_t i = 0; i < count; i++)
        emit_conditional_move(selector, result_of(selector, select) + i, 8, holds, arms[2 * i], arms[2 * i + 1]);
}

/* ---- Single instructions ---- */

static void select_whole_product(Selector *selector, Value inst, bool is_signed)
{
    VReg low = result_of(selector, inst), high = low + 1;
    Value left = operand_of(selector, inst, 0), right = operand_of(selector, inst, 1);
    if (is_signed || !can_use(selector, FEATURE_BMI2)) {
        emit_wide_multiply(selector, inst, low, high, is_signed);
        return;
    }
    if (is_in_memory(selector, left))
        SWAP(left, right);
    emit_with_source(selector, X86_MULX, 8, right,
                     OPERANDS(def_operand(high), def_operand(low), implicit(RDX, use_of(selector, left))));
}

static void select_wide_exchange(Selector *selector, Value inst)
{
    Value expected = operand_of(selector, inst, 1), desired = operand_of(selector, inst, 2);
    VReg found = result_of(selector, inst);
    Address address = match_address(selector, operand_of(selector, inst, 0));
    emit_with_address(selector, X86_CMPXCHG16B, 0, FORM_STORE | FORM_LOCKED, address,
                      OPERANDS(implicit(RAX, def_operand(found)), implicit(RDX, def_operand(found + 1)),
                               implicit(RAX, use_operand(use_word(selector, expected, 0))),
                               implicit(RDX, use_operand(use_word(selector, expected, 1))),
                               implicit(RBX, use_operand(use_word(selector, desired, 0))),
                               implicit(RCX, use_operand(use_word(selector, desired, 1)))));
    if (is_part_requested(selector, inst, 2))
        emit_set(selector, found + 2, CC_E);
}

bool select_wide(Selector *selector, Value inst)
{
    const Function *function = selector->function;
    Opcode opcode = opcode_of(function, inst);
    Flags no_wrap = 0;
    if (opcode == OP_UMUL_WIDE || opcode == OP_SMUL_WIDE) {
        select_whole_product(selector, inst, opcode == OP_SMUL_WIDE);
        return true;
    }
    if (opcode == OP_SELECT && is_integer_type(selector->module, type_of(function, inst))) {
        select_wide_choice(selector, inst);
        return true;
    }
    if (opcode == OP_CMPXCHG && type_of(function, operand_of(selector, inst, 1)) == I128_TYPE) {
        select_wide_exchange(selector, inst);
        return true;
    }
    if (opcode != OP_ADD && opcode != OP_SUB &&
        !match_overflow_intrinsic(intrinsic_of(function, inst), &opcode, &no_wrap))
        return false;
    uint32_t count = count_words(selector, operand_of(selector, inst, 0));
    if (count < 2)
        return false;
    select_chain(selector, inst, opcode);
    if (no_wrap && is_part_requested(selector, inst, count))
        emit_set(selector, result_of(selector, inst) + count, no_wrap == FLAG_NSW ? CC_O : CC_B);
    return true;
}
