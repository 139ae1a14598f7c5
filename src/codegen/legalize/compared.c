/* A remainder or a count of bits that is only compared often need not be computed. These return a cheaper value, and
 * change the comparison to ask the same question of that. */
#include "codegen/legalize/steps.h"

/* The only user of a scalar of at most a word, if that compares it with a number; otherwise NO_VALUE. */
static Value comparison_of(Legalizer *legalizer, Value value, uint64_t *bound)
{
    Function *function = legalizer->function;
    if (!has_one_use(function, value) || !has_type(legalizer->legality->computed, value_type(legalizer, value)))
        return NO_VALUE;
    Value user = user_of(function, first_use(function, value));
    return opcode_of(function, user) == OP_ICMP && match_int(legalizer->module, input(legalizer, user, 1), bound)
               ? user
               : NO_VALUE;
}

static void ask_instead(Legalizer *legalizer, Value comparison, Predicate predicate, Value bound)
{
    inst_at(legalizer->function, comparison)->predicate = predicate;
    inst_at(legalizer->function, comparison)->flags = 0;
    set_operand(legalizer->function, comparison, 1, bound);
}

Value lower_compared_count(Legalizer *legalizer, Value call)
{
    uint64_t bound;
    Value comparison = comparison_of(legalizer, call, &bound), x = input(legalizer, call, 0);
    if (!comparison)
        return NO_VALUE;
    Predicate predicate = inst_at(legalizer->function, comparison)->predicate;
    bool asks_for_one = is_equality_predicate(predicate) && bound == 1;
    if (!asks_for_one && !(predicate == ICMP_ULT && bound == 2) && !(predicate == ICMP_UGT && bound == 1))
        return NO_VALUE;
    Value below = binary_with(legalizer, OP_ADD, x, -1);
    if (asks_for_one)
        ask_instead(legalizer, comparison, predicate == ICMP_EQ ? ICMP_UGT : ICMP_ULE, below);
    else
        ask_instead(legalizer, comparison, predicate == ICMP_ULT ? ICMP_EQ : ICMP_NE, number_like(legalizer, x, 0));
    return binary(legalizer, asks_for_one ? OP_XOR : OP_AND, x, below);
}

/* Multiplying by the inverse of an odd divisor sends its multiples to their quotients, and all else above those. A
 * rotation does the same for the factors of two. After Granlund and Montgomery. */
Value lower_compared_remainder(Legalizer *legalizer, Value inst)
{
    Module *module = legalizer->module;
    bool is_signed = opcode_of(legalizer->function, inst) == OP_SREM;
    uint64_t bound, divisor;
    if ((!is_signed && opcode_of(legalizer->function, inst) != OP_UREM) ||
        !match_int(module, input(legalizer, inst, 1), &divisor))
        return NO_VALUE;
    Value comparison = comparison_of(legalizer, inst, &bound);
    uint32_t width = width_of(legalizer, inst);
    if (is_signed && sign_extend(divisor, width) < 0)
        divisor = -divisor & low_bits(width);
    if (!comparison || bound || !is_equality_predicate(inst_at(legalizer->function, comparison)->predicate) ||
        !divisor || is_power_of_two(divisor))
        return NO_VALUE;

    TypeId type = value_type(legalizer, inst);
    uint32_t twos = (uint32_t)__builtin_ctzll(divisor);
    Wide inverse = modular_inverse(
        wide_lshr(wide_like(number_bits(module, legalizer->scratch, input(legalizer, inst, 1)), divisor), twos));
    Value image = binary(legalizer, OP_MUL, input(legalizer, inst, 0), wide_constant(module, type, inverse));
    uint64_t highest = low_bits(width - is_signed) / divisor;
    if (is_signed) {
        image = binary(legalizer, OP_ADD, image, int_constant(module, type, highest << twos));
        highest *= 2;
    }
    bool asks_if_multiple = inst_at(legalizer->function, comparison)->predicate == ICMP_EQ;
    ask_instead(legalizer, comparison, asks_if_multiple ? ICMP_ULE : ICMP_UGT, int_constant(module, type, highest));
    return twos ? apply(legalizer, INTRINSIC_FSHR, IDS(image, image, int_constant(module, type, twos))) : image;
}
