/* Decides which of its encodings an instruction takes, and which operand goes where. The encoder and the printer both
 * start from this, so that they cannot disagree. */
#pragma once
#include "target/x86/shapes.h"

typedef enum __attribute__((packed)) {
    KIND_NONE,
    KIND_GENERAL, /* Of the instruction's size. */
    KIND_BYTE,
    KIND_WORD,
    KIND_DOUBLE_WORD,
    KIND_VECTOR, /* Of the instruction's size. */
    KIND_XMM,
} OperandKind;

typedef enum __attribute__((packed)) { IN_REG, IN_RM, IN_VVVV, IN_OPCODE, IN_IMMEDIATE, IN_NOTHING, FIELD_COUNT } Field;

enum { MOST_NAMED = 4 };

typedef struct {
    uint8_t count;
    OperandKind kinds[MOST_NAMED];
    Field fields[MOST_NAMED];
    bool is_sized;  /* The size is that of a general register. */
    bool is_vector; /* With AVX it takes VEX. */
} ShapeInfo;

extern const ShapeInfo shape_info[SHAPE_COUNT];

typedef struct {
    Register registers[FIELD_COUNT]; /* NO_REGISTER in a field that is unused, or stands for memory. */
    Register base, index;
    uint32_t code;
    uint8_t shape, size;
    uint8_t immediate_size;
    bool has_memory, is_vex, is_ymm;
    bool has_symbolic_immediate;
} Arrangement;

/* For any opcode of x86 that is no pseudo-instruction, once it has its registers. */
void arrange(const MInst *inst, bool has_avx, Arrangement *result);

static inline SymbolAccess access_of(const MInst *inst)
{
    return inst->mode & ACCESS_MASK;
}

static inline bool is_relative_to_rip(const MInst *inst, const Arrangement *arranged)
{
    return inst->reference.kind && arranged->base == NO_REGISTER && arranged->index == NO_REGISTER &&
           access_of(inst) != ACCESS_THREAD_OFFSET;
}
