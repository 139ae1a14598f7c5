/* One item of the constraints of inline assembly, taken apart. The verifier says which are well formed. */
#pragma once
#include "support/words.h"

typedef enum { ASM_OUTPUT, ASM_INPUT, ASM_LABEL, ASM_CLOBBER } AsmRole;

typedef struct {
    AsmRole role;
    bool is_indirect;      /* Its argument points to the operand. */
    bool is_early_clobber; /* An output that is written before all inputs are read. */
    Text codes;
} AsmConstraint;

AsmConstraint take_asm_constraint(Text *list);

/* Removes the first code: a letter, a number, `{name}`, or `^` and two letters. It is empty if that is cut short. */
Text take_asm_code(Text *codes);

/* The output that a code ties its input to, if it is a number. */
bool is_tie(Text code, uint32_t *output);

static inline bool takes_argument(AsmConstraint constraint)
{
    return constraint.role == ASM_INPUT || (constraint.role == ASM_OUTPUT && constraint.is_indirect);
}
