/* A function decoded for speed. Each value has a fixed place in the frame, constants included, and the common
 * instructions on integers and pointers of at most 64 bits have steps of their own. Such a step handles only defined
 * operands and results; for anything else it hands its instruction to the general path, as STEP_GENERAL always does. */
#pragma once
#include "interpret/value.h"
#include "ir/function.h"
#include "support/bitset.h"

typedef enum __attribute__((packed)) {
    /* Integer binary operators and casts between integers use their own opcodes. */
    STEP_GENERAL = OPCODE_COUNT,
    STEP_WAIT, /* For the other lanes of a wave, at the start of a block. */
    STEP_MOVE, /* Of one cell. */
    STEP_JUMP,
    STEP_BRANCH,
    STEP_SWITCH, /* Its `case_count` cases follow it, in order of value, as jumps. */
    STEP_COMPARE,
    STEP_COMPARE_AND_BRANCH, /* Also does the work of the branch that follows it. */
    STEP_SELECT,
    STEP_OFFSET, /* One index of a getelementptr. */
    STEP_REAL_BINARY,
    STEP_LOAD_1,
    STEP_LOAD_2,
    STEP_LOAD_4,
    STEP_LOAD_8,
    STEP_STORE_1,
    STEP_STORE_2,
    STEP_STORE_4,
    STEP_STORE_8,
} StepKind;

/* The distance in bytes from a frame's first cell. */
typedef uint32_t Slot;

typedef struct {
    uint8_t kind;
    uint8_t width;
    Flags flags;
    Value inst;
    union {
        Slot result;
        uint32_t cost; /* Of a jump or branch: the length of its block. */
    };
    Slot first;
    union {
        Slot second;
        uint32_t target; /* The index of a step. */
    };
    union {
        Slot third;
        uint32_t other_target;
        uint32_t case_count;
        uint32_t result_width;
        uint32_t alignment_mask;
        uint32_t predicate;
        uint32_t real_operation;
    };
    union {
        uint64_t stride;
        uint64_t case_value;
    };
} Step;

typedef struct Code {
    const Function *function;
    const Global *global;
    Vec(Step) steps;
    Vec(Cell) constants; /* The first cells of each frame. */
    uint32_t cell_count;
    Slot *value_slots;   /* By Value. */
    Slot *operand_slots; /* By Use. */
    Map edges;           /* From a pair of blocks to the first step of the phi moves between them. */
    uint32_t *block_steps;
    BitSet starts_dead; /* The allocas that wait for llvm.lifetime.start. */
    bool may_flush_subnormals, was_entered;
    struct Frame *spare_frames;
} Code;

Code *decode_function(Machine *machine, const Global *global);

/* The step at which the edge is taken. */
uint32_t edge_step(const Code *code, BlockId from, BlockId to);
