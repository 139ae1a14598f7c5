/* Opcodes, flags and predicates. Enumerations that bitcode also has use its numbers.
 *
 * The operands of each instruction, then after | its successors:
 *
 *     ret [value]                         br [condition] | true or only, false
 *     switch value, case... | default, target...        (case i goes to successor i; both count from 1)
 *     indirectbr address | target...      resume value
 *     call argument..., bundle operand..., callee       invoke ... | normal, unwind
 *     callbr ... | fallthrough, indirect...
 *     catchswitch parent | handler..., [unwind]         (FLAG_HAS_UNWIND_TARGET says whether the last is one)
 *     catchret pad | target               cleanupret pad | [unwind]
 *     catchpad and cleanuppad: argument..., parent
 *     landingpad clause...                (a clause of array type is a filter)
 *     phi value...                        (see phi_blocks)
 *     alloca count                        load pointer                 store value, pointer
 *     cmpxchg pointer, expected, new      atomicrmw pointer, value     va_arg list
 *     getelementptr pointer, index...     select condition, true, false
 *     extractelement vector, index        insertelement vector, element, index
 *     shufflevector left, right, mask     (the mask is a constant vector of i32)
 *     extractvalue aggregate, index...    insertvalue aggregate, member, index...    (indices are i32 constants)
 *
 * OP_AS_METADATA wraps a local value for a call that takes it as `metadata i32 %x`. Writers print it in the call. */
#pragma once
#include "support/base.h"

typedef enum __attribute__((packed)) {
#define OPCODE(name, keyword, form, traits, flags) OP_##name,
#include "ir/opcodes.def"
    OPCODE_COUNT
} Opcode;

typedef uint16_t Flags;
enum {
    FLAG_NUW = 1 << 0,
    FLAG_NSW = 1 << 1, /* `nusw` on a getelementptr. */
    FLAG_EXACT = 1 << 2,
    FLAG_DISJOINT = 1 << 3,
    FLAG_NNEG = 1 << 4,
    FLAG_SAMESIGN = 1 << 5,
    FLAG_INBOUNDS = 1 << 6, /* Always with FLAG_NSW. */
    FLAG_NNAN = 1 << 7,
    FLAG_NINF = 1 << 8,
    FLAG_NSZ = 1 << 9,
    FLAG_ARCP = 1 << 10,
    FLAG_CONTRACT = 1 << 11,
    FLAG_AFN = 1 << 12,
    FLAG_REASSOC = 1 << 13,

    /* The last two bits change what an instruction does, and their meaning depends on the opcode. */
    FLAG_VOLATILE = 1 << 14,
    FLAG_SWIFTERROR = 1 << 14,
    FLAG_WEAK = 1 << 15,
    FLAG_INALLOCA = 1 << 15,
    FLAG_CLEANUP = 1 << 15,
    FLAG_HAS_UNWIND_TARGET = 1 << 15,

    WRAP_FLAGS = FLAG_NUW | FLAG_NSW,
    GEP_INBOUNDS = FLAG_INBOUNDS | FLAG_NSW,
    GEP_FLAGS = GEP_INBOUNDS | FLAG_NUW,
    FAST_MATH_FLAGS = FLAG_NNAN | FLAG_NINF | FLAG_NSZ | FLAG_ARCP | FLAG_CONTRACT | FLAG_AFN | FLAG_REASSOC,
    POISON_FLAGS = GEP_FLAGS | FLAG_EXACT | FLAG_DISJOINT | FLAG_NNEG | FLAG_SAMESIGN | FLAG_NNAN | FLAG_NINF,
    OPTIONAL_FLAGS = POISON_FLAGS | FAST_MATH_FLAGS, /* Dropping any of these is always right. */
};

typedef enum __attribute__((packed)) {
    FORM_PSEUDO,
    FORM_INTEGER_BINARY,
    FORM_FLOAT_BINARY,
    FORM_CAST,
    FORM_COMPARE,
    FORM_CALL,
    FORM_OTHER,
} OpcodeForm;

enum {
    TRAIT_TERMINATOR = 1 << 0,
    TRAIT_PAD = 1 << 1,  /* Must come first in its block, after phis. */
    TRAIT_PURE = 1 << 2, /* Its result depends on its operands alone, and it may be deleted if unused. */
    TRAIT_COMMUTATIVE = 1 << 3,
    TRAIT_ASSOCIATIVE = 1 << 4,
    TRAIT_DIVISION = 1 << 5, /* Pure, but undefined for some operands. */
    TRAIT_SHIFT = 1 << 6,
};

typedef struct {
    const char *keyword;
    OpcodeForm form;
    uint8_t traits;
    Flags allowed_flags;
} OpcodeInfo;

extern const OpcodeInfo opcode_info[OPCODE_COUNT];

static inline bool opcode_has(Opcode opcode, unsigned trait)
{
    return opcode_info[opcode].traits & trait;
}

static inline bool is_terminator_opcode(Opcode opcode)
{
    return opcode >= OP_RET && opcode <= OP_CALLBR;
}

static inline bool is_call_opcode(Opcode opcode)
{
    return opcode >= OP_INVOKE && opcode <= OP_CALL;
}

static inline bool is_binary_opcode(Opcode opcode)
{
    return opcode >= OP_ADD && opcode <= OP_FREM;
}

static inline bool is_cast_opcode(Opcode opcode)
{
    return opcode >= OP_TRUNC && opcode <= OP_PTRTOADDR;
}

/* The operations that LLVM 22 still has as constant expressions. */
static inline bool is_constant_expression_opcode(Opcode opcode)
{
    return opcode == OP_ADD || opcode == OP_SUB || opcode == OP_XOR || opcode == OP_TRUNC ||
           (opcode >= OP_PTRTOINT && opcode <= OP_PTRTOADDR) || (opcode >= OP_GEP && opcode <= OP_SHUFFLEVECTOR);
}

static inline bool is_compare_opcode(Opcode opcode)
{
    return opcode == OP_ICMP || opcode == OP_FCMP;
}

/* A floating-point predicate is the set of outcomes that make it true: equal 1, greater 2, less 4, unordered 8. */
typedef enum __attribute__((packed)) {
    FCMP_FALSE,
    FCMP_OEQ,
    FCMP_OGT,
    FCMP_OGE,
    FCMP_OLT,
    FCMP_OLE,
    FCMP_ONE,
    FCMP_ORD,
    FCMP_UNO,
    FCMP_UEQ,
    FCMP_UGT,
    FCMP_UGE,
    FCMP_ULT,
    FCMP_ULE,
    FCMP_UNE,
    FCMP_TRUE,
    ICMP_EQ = 32,
    ICMP_NE,
    ICMP_UGT,
    ICMP_UGE,
    ICMP_ULT,
    ICMP_ULE,
    ICMP_SGT,
    ICMP_SGE,
    ICMP_SLT,
    ICMP_SLE,
    PREDICATE_END,
} Predicate;

extern const char *const predicate_keywords[PREDICATE_END];

Predicate inverse_predicate(Predicate predicate); /* True where the other is false. */
Predicate swapped_predicate(Predicate predicate); /* The same test with the operands exchanged. */

static inline bool is_equality_predicate(Predicate predicate)
{
    return predicate == ICMP_EQ || predicate == ICMP_NE;
}

static inline bool is_signed_predicate(Predicate predicate)
{
    return predicate >= ICMP_SGT;
}

static inline bool is_unsigned_predicate(Predicate predicate)
{
    return predicate >= ICMP_UGT && predicate <= ICMP_ULE;
}

/* Both leave eq and ne as they are. */
static inline Predicate signed_predicate(Predicate predicate)
{
    return is_unsigned_predicate(predicate) ? predicate + (ICMP_SGT - ICMP_UGT) : predicate;
}

static inline Predicate unsigned_predicate(Predicate predicate)
{
    return is_signed_predicate(predicate) ? predicate - (ICMP_SGT - ICMP_UGT) : predicate;
}

static inline bool is_true_when_equal(Predicate integer_predicate)
{
    return integer_predicate == ICMP_EQ || (integer_predicate != ICMP_NE && (integer_predicate & 1));
}

typedef enum {
    NOT_ATOMIC,
    ORDERING_UNORDERED,
    ORDERING_MONOTONIC,
    ORDERING_ACQUIRE,
    ORDERING_RELEASE,
    ORDERING_ACQ_REL,
    ORDERING_SEQ_CST,
    ORDERING_COUNT,
} Ordering;

extern const char *const ordering_keywords[ORDERING_COUNT];

typedef enum {
    RMW_XCHG,
    RMW_ADD,
    RMW_SUB,
    RMW_AND,
    RMW_NAND,
    RMW_OR,
    RMW_XOR,
    RMW_MAX,
    RMW_MIN,
    RMW_UMAX,
    RMW_UMIN,
    RMW_FADD,
    RMW_FSUB,
    RMW_FMAX,
    RMW_FMIN,
    RMW_UINC_WRAP,
    RMW_UDEC_WRAP,
    RMW_USUB_COND,
    RMW_USUB_SAT,
    RMW_FMAXIMUM,
    RMW_FMINIMUM,
    RMW_COUNT,
} RmwOperation;

extern const char *const rmw_keywords[RMW_COUNT];

typedef enum __attribute__((packed)) { TAIL_NONE, TAIL_MAY, TAIL_MUST, TAIL_NEVER } TailKind;
