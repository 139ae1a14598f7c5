/* The constant folder. Results refine the operation: poison where it is undefined or gives poison. Flags such as nsw
 * count for nothing, as in LLVM's folder: many programs overflow on constants, and work there only because it wraps. */
#pragma once
#include "ir/function.h"

/* The result of a pure instruction, described by `shape`, on constant operands; or NO_VALUE. It may be a constant
 * expression, but only of the kinds that LLVM still has. `scratch` is left as it was found. Arithmetic on a subnormal
 * is not folded, since some functions flush them; fold_instruction knows which. */
Value fold_operation(Module *module, Arena *scratch, const Inst *shape, IdSpan operands);

/* What a constant expression that is a cast comes to, if that is no expression; or NO_VALUE. Readers keep one as it was
 * written, though it may be only a number. */
Value fold_cast_expression(Module *module, Arena *scratch, Value expression);

/* As fold_operation, for a call to an intrinsic, which gives `type`. */
Value fold_intrinsic(Module *module, Arena *scratch, Intrinsic intrinsic, TypeId type, IdSpan arguments);

/* What a load of `type` finds `offset` bytes into `initializer`; or NO_VALUE. */
Value fold_load_from_initializer(Module *module, Arena *scratch, Value initializer, int64_t offset, TypeId type);

/* What a load finds at a constant address in a constant global; or NO_VALUE. */
Value fold_load(Module *module, Arena *scratch, Value address, TypeId type);

/* Any instruction of `function` (operation, intrinsic call or simple load), as if it had these constant operands. */
Value fold_instruction(const Function *function, Arena *scratch, Value inst, IdSpan operands);

/* A constant pointer as a base and a number of bytes from it. */
typedef struct {
    Value base;
    int64_t offset; /* Wrapped to the index width, and sign-extended. */
    Flags flags;    /* The GEP_FLAGS that hold for the whole step from the base. */
} ConstantAddress;

ConstantAddress split_constant_address(Module *module, Value pointer);

/* Two steps that each stay in bounds add up to one that does. Two that merely do not wrap may not. */
static inline Flags merged_gep_flags(Flags first, Flags second)
{
    Flags both = first & second;
    return both & FLAG_INBOUNDS ? both : both & FLAG_NUW;
}

/* Whether the function's attributes let subnormal numbers be taken for zero. */
bool may_flush_subnormals(const Function *function);

/* The predicate that the metadata argument of a constrained comparison names. */
Predicate constrained_predicate(const Module *module, Value name);
