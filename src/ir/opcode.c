#include "ir/opcode.h"

enum {
    TERMINATOR = TRAIT_TERMINATOR,
    PAD = TRAIT_PAD,
    PURE = TRAIT_PURE,
    COMMUTATIVE = TRAIT_COMMUTATIVE,
    ASSOCIATIVE = TRAIT_ASSOCIATIVE,
    DIVISION = TRAIT_DIVISION,
    SHIFT = TRAIT_SHIFT,
};

const OpcodeInfo opcode_info[OPCODE_COUNT] = {
#define OPCODE(name, keyword, form, traits, flags) {keyword, FORM_##form, traits, flags},
#include "ir/opcodes.def"
};

const char *const predicate_keywords[PREDICATE_END] = {
    "false",
    "oeq",
    "ogt",
    "oge",
    "olt",
    "ole",
    "one",
    "ord",
    "uno",
    "ueq",
    "ugt",
    "uge",
    "ult",
    "ule",
    "une",
    "true",
    [ICMP_EQ] = "eq",
    "ne",
    "ugt",
    "uge",
    "ult",
    "ule",
    "sgt",
    "sge",
    "slt",
    "sle",
};

const char *const ordering_keywords[ORDERING_COUNT] = {
    "", "unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst",
};

const char *const rmw_keywords[RMW_COUNT] = {
    "xchg", "add",  "sub",  "and",  "nand",      "or",        "xor",       "max",      "min",      "umax",     "umin",
    "fadd", "fsub", "fmax", "fmin", "uinc_wrap", "udec_wrap", "usub_cond", "usub_sat", "fmaximum", "fminimum",
};

Predicate inverse_predicate(Predicate predicate)
{
    static const Predicate inverses[] = {ICMP_NE,  ICMP_EQ,  ICMP_ULE, ICMP_ULT, ICMP_UGE,
                                         ICMP_UGT, ICMP_SLE, ICMP_SLT, ICMP_SGE, ICMP_SGT};
    return predicate <= FCMP_TRUE ? predicate ^ FCMP_TRUE : inverses[predicate - ICMP_EQ];
}

Predicate swapped_predicate(Predicate predicate)
{
    static const Predicate swaps[] = {ICMP_EQ,  ICMP_NE,  ICMP_ULT, ICMP_ULE, ICMP_UGT,
                                      ICMP_UGE, ICMP_SLT, ICMP_SLE, ICMP_SGT, ICMP_SGE};
    if (predicate > FCMP_TRUE)
        return swaps[predicate - ICMP_EQ];
    return (predicate & FCMP_UEQ) | (predicate & FCMP_OGT ? FCMP_OLT : 0) | (predicate & FCMP_OLT ? FCMP_OGT : 0);
}
