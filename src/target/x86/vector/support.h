/* What vector selection can do, for the lowering that must leave nothing else. */
#pragma once
#include "ir/builder.h"
#include "target/x86/features.h"
#include "target/x86/vector.h"

enum { XMM_BYTES = 16, YMM_BYTES = 32 };

/* An instruction with two sources, at the size of the result's register. */
static inline Value build_machine_operation(Builder *builder, uint16_t opcode, TypeId type, Value left, Value right)
{
    return build(builder, (Inst){.opcode = OP_MACHINE, .type = type, .detail = opcode}, IDS(left, right), NO_IDS);
}

/* The one instruction for a minimum, maximum or saturating operation on lanes of `width` bytes, or 0. */
uint16_t lane_intrinsic_opcode(const Compilation *compilation, Intrinsic intrinsic, uint32_t width);

/* Whether the call is of an intrinsic that the table has. It refuses one that the function's features do not allow. */
bool check_x86_intrinsic(Compilation *compilation, Value call);
