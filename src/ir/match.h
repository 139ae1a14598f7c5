/* Tests for the small shapes that analyses and rewrites look for. All take any Value, and treat vectors by lane. */
#pragma once
#include "ir/call.h"

/* An integer of up to 64 bits or a splat of one, zero-extended. */
static inline bool match_splat(const Module *module, Value value, uint64_t *bits)
{
    return is_constant(value) && match_int(module, splat_element(module, value), bits);
}

static inline bool is_splat_of(const Module *module, Value value, uint64_t wanted)
{
    uint64_t bits;
    return match_splat(module, value, &bits) && bits == wanted;
}

/* The element that all lanes but the poison ones hold; or the value itself. */
Value splat_ignoring_poison(const Module *module, Value value);

/* Of any width. Poison lanes do not count. */
bool is_all_ones(const Module *module, Value value);

static inline bool match_binary(const Function *function, Value value, Opcode opcode, Value *left, Value *right)
{
    if (opcode_of(function, value) != opcode)
        return false;
    *left = operand(function, value, 0);
    *right = operand(function, value, 1);
    return true;
}

/* `opcode left, constant`. */
static inline bool match_with_constant(const Function *function, Value value, Opcode opcode, Value *left,
                                       uint64_t *bits)
{
    Value right;
    return match_binary(function, value, opcode, left, &right) && match_splat(function->module, right, bits);
}

/* The x of `xor x, -1`, or of `sub 0, x`; otherwise NO_VALUE. */
static inline Value not_operand(const Function *function, Value value)
{
    Value left, right;
    return match_binary(function, value, OP_XOR, &left, &right) && is_all_ones(function->module, right) ? left
                                                                                                        : NO_VALUE;
}

static inline Value negation_operand(const Function *function, Value value)
{
    Value left, right;
    return match_binary(function, value, OP_SUB, &left, &right) && is_zero(function->module, left) ? right : NO_VALUE;
}

static inline bool has_flags(const Function *function, Value inst, Flags flags)
{
    return (inst_at(function, inst)->flags & flags) == flags;
}

static inline bool is_boolean_type(const Module *module, TypeId type)
{
    return scalar_type(module, type) == I1_TYPE;
}

/* OP_AND or OP_OR for those on booleans and for the selects that spell them; otherwise OP_ERASED. */
Opcode match_logic(const Function *function, Value value, Value *left, Value *right);

/* A phi of two entries, one of which is a binary operation on the phi itself. */
typedef struct {
    Value start, update, step;
    bool is_phi_left;
} Recurrence;

bool match_recurrence(const Function *function, Value phi, Recurrence *recurrence);

/* The predicate for which a min or max gives its first argument; 0 for any other intrinsic. */
static inline Predicate min_max_predicate(Intrinsic intrinsic)
{
    switch (intrinsic) {
    case INTRINSIC_SMAX: return ICMP_SGE;
    case INTRINSIC_SMIN: return ICMP_SLE;
    case INTRINSIC_UMAX: return ICMP_UGE;
    case INTRINSIC_UMIN: return ICMP_ULE;
    default: return 0;
    }
}

/* What a with.overflow intrinsic computes, and the flag that says that it does not overflow. */
bool match_overflow_intrinsic(Intrinsic intrinsic, Opcode *opcode, Flags *no_wrap);
