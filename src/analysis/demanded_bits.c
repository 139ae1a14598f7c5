#include "analysis/demanded_bits.h"
#include "support/wide.h"

static uint64_t deciding_bits(Query query, Value inst, uint32_t index)
{
    KnownBits known = known_bits(query, operand(query.function, inst, index));
    return opcode_of(query.function, inst) == OP_AND ? known.zeros : known.ones;
}

/* Where either operand of an `and` or `or` would decide a bit alone, the right one is kept to do so. */
static uint64_t demanded_by_logic(Query query, Value inst, uint32_t index, uint64_t demanded)
{
    uint64_t decided = deciding_bits(query, inst, 1);
    return demanded & ~(index == 0 ? decided : deciding_bits(query, inst, 0) & ~decided);
}

static uint64_t demanded_by_intrinsic(const Function *function, Value call, uint32_t index, uint64_t demanded,
                                      uint32_t width)
{
    Intrinsic intrinsic = intrinsic_of(function, call);
    uint64_t all = low_bits(width), amount;
    switch (intrinsic) {
    case INTRINSIC_BSWAP: return __builtin_bswap64(demanded) >> (64 - width);
    case INTRINSIC_BITREVERSE: return wide_low64(wide_bit_reverse(wide_inline(width, demanded)));
    case INTRINSIC_SMIN:
    case INTRINSIC_SMAX:
    case INTRINSIC_UMIN:
    case INTRINSIC_UMAX: return all & ~((demanded & -demanded) - 1);
    case INTRINSIC_FSHL:
    case INTRINSIC_FSHR:
        if (index == 2)
            return is_power_of_two(width) ? width - 1 : all;
        if (!match_splat(function->module, operand(function, call, 2), &amount))
            return all;
        amount = intrinsic == INTRINSIC_FSHL ? amount % width : width - amount % width;
        if (amount == (index == 0 ? width : 0))
            return 0;
        return index == 0 ? demanded >> amount : demanded << (width - amount) & all;
    default: return all;
    }
}

uint64_t demanded_of_operand(Query query, Value inst, uint32_t index, uint64_t demanded)
{
    const Function *function = query.function;
    const Module *module = function->module;
    Opcode opcode = opcode_of(function, inst);
    uint32_t width = range_width(module, type_of(function, operand(function, inst, index)));
    uint64_t all = low_bits(width), sign = sign_bit_of(width), amount = 0;
    bool has_constant =
        is_binary_opcode(opcode) && index == 0 && match_splat(module, operand(function, inst, 1), &amount);
    switch (opcode) {
    case OP_AND:
    case OP_OR: return demanded_by_logic(query, inst, index, demanded);
    case OP_PHI:
    case OP_XOR:
    case OP_TRUNC:
    case OP_ZEXT:
    case OP_SHUFFLEVECTOR: return demanded & all;
    case OP_SEXT: return (demanded & all) | (demanded & ~all ? sign : 0);
    case OP_SELECT: return index ? demanded : all;
    case OP_EXTRACTELEMENT: return index == 0 ? demanded : all;
    case OP_INSERTELEMENT: return index < 2 ? demanded : all;
    case OP_ADD:
    case OP_SUB: return up_to_highest(demanded);
    case OP_MUL: return up_to_highest(demanded) >> (amount ? __builtin_ctzll(amount) : 0);
    case OP_SHL: return index ? all : has_constant && amount < width ? demanded >> amount : up_to_highest(demanded);
    case OP_LSHR:
    case OP_ASHR:
        if (!has_constant || amount >= width)
            return index ? all : all & ~((demanded & -demanded) - 1);
        return (demanded << amount & all) | (opcode == OP_ASHR && demanded & ~(all >> amount) ? sign : 0);
    case OP_CALL: return demanded_by_intrinsic(function, inst, index, demanded, width);
    default: return all;
    }
}
