/* Inline assembly. Selection turns its constraints into the operands of one X86_ASSEMBLY, and the emitter fills in its
 * template once those have registers. */
#pragma once
#include "codegen/object/fragment.h"
#include "ir/asm_constraint.h"
#include "target/x86/select.h"

typedef enum {
    PLACED_IN_GENERAL,
    PLACED_IN_VECTOR,
    PLACED_ON_X87,
    PLACED_IN_MEMORY,
    PLACED_IN_FLAGS,
    PLACED_AS_CONSTANT,
    PLACED_AS_LABEL,
} Placement;

enum { NO_INDEX = UINT32_MAX };

/* What `$n` stands for. */
typedef struct {
    AsmConstraint constraint;
    Value argument;
    TypeId type;  /* Of the value itself, even if the argument points to it. */
    uint32_t tie; /* The output of a tied input, and the reverse; or NO_INDEX. */
    Placement placement;
    Register fixed; /* The register that it must have, if any; on the x87, its depth. */
    ConditionCode condition;

    /* Among the instruction's operands: its register, or the base of its address, or NO_INDEX. For a label, the index
     * of a successor. */
    uint32_t index;
    Reference reference; /* With `number`, a constant or an address. */
    int64_t number;
    uint8_t segment;

    VReg result; /* Of a direct output: its first part in the result of the call. */
} AsmOperand;

/* MInst.immediate is its index in X86Function.assemblies. */
typedef struct InlineAssembly {
    const Constant *source;
    Vec(AsmOperand) operands;
    uint32_t clobbered;     /* A bit for each register. */
    uint32_t clobbered_x87; /* And for each depth. */
    bool moves_stack_pointer;
} InlineAssembly;

/* Decides where each operand goes, or refuses the call. */
InlineAssembly read_constraints(Selector *selector, Value call);

void select_assembly(Selector *selector, Value call);

/* `copy` differs between copies of one instruction. */
void print_assembly(Compilation *compilation, const MBlock *block, const MInst *inst, uint32_t copy, Fragment *code);
