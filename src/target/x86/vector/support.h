/* What vector selection can do, for the lowering that must leave nothing else. */
#pragma once
#include "ir/builder.h"
#include "target/x86/instruction.h"
#include "target/x86/vector.h"

enum { XMM_BYTES = 16, YMM_BYTES = 32 };

/* The opcode for lanes of `width` bytes, in a family that the table lists from bytes up. */
static inline uint16_t for_width(uint16_t byte_opcode, uint32_t width)
{
    return (uint16_t)(byte_opcode + floor_log2(width));
}

static inline uint16_t lane_shift_opcode(Opcode opcode, uint32_t width)
{
    return for_width((opcode == OP_SHL ? X86_PSLLW : opcode == OP_LSHR ? X86_PSRLW : X86_PSRAW) - 1, width);
}

/* An instruction with two sources, at the size of the result's register. */
static inline Value build_machine_operation(Builder *builder, uint16_t opcode, TypeId type, Value left, Value right)
{
    return build(builder, (Inst){.opcode = OP_MACHINE, .type = type, .detail = opcode}, IDS(left, right), NO_IDS);
}

/* The one instruction for a minimum, maximum or saturating operation on lanes of `width` bytes, or 0. */
uint16_t lane_intrinsic_opcode(const Compilation *compilation, Intrinsic intrinsic, uint32_t width);

/* Whether it calls llvm.x86.*. It refuses those that hone or the function's features lack. */
bool check_x86_intrinsic(Compilation *compilation, Value call);
