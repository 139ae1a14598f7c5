/* What the rest of the x86 back end asks of its vector code, which covers SSE2 to AVX2. */
#pragma once
#include "codegen/legalize/legalize.h"
#include "codegen/select.h"

/* For Legality. The lowering takes whatever has a fixed vector among its types, and calls of llvm.x86.*. */
TypeId x86_vector_part(Compilation *compilation, TypeId vector);
Lowering x86_lower_vector;

/* llvm.round with SSE4.1, scalar or vector. Adding the number just below a half, and truncating, rounds ties away from
 * zero. */
Value round_by_truncating(Legalizer *legalizer, Value number);

/* Whether the instruction calls llvm.x86.*. */
bool is_x86_intrinsic(const Function *function, Value inst);

/* For an instruction or intrinsic whose result or first operand is a vector, and for llvm.x86.*. */
void select_vector_inst(Selector *selector, Value inst);

/* Takes a store of a lane, or of neighbouring lanes, that one instruction can do from the whole vector. */
bool select_store_of_lanes(Selector *selector, Value store);

VReg select_vector_constant(Selector *selector, Value constant);

/* The step that finds what x86 does in one instruction and IR in several. It comes before legalization. */
void x86_find_vector_idioms(Compilation *compilation);

/* The step that puts vzeroupper where code without AVX may run next. It follows allocation. */
void x86_clear_upper_halves(Compilation *compilation);
