/* What the parts of the expansion into real instructions share. */
#pragma once
#include "target/gcn/machine/code.h"

typedef struct {
    Compilation *compilation;
    MFunction *machine;
    GcnState *state;
    GcnProgram *program;
    Register frame_base;
} Expander;

/* Appends it in its shortest form. */
void put(Expander *expander, GcnInst inst);

static inline void put_operation(Expander *expander, GcnOpcode opcode, GcnOperand destination, GcnOperand first,
                                 GcnOperand second)
{
    put(expander, (GcnInst){opcode, .destination = destination, .sources = {first, second}});
}

/* The same, with a number as the last source. `first` is ignored if there is only one. */
void put_with_number(Expander *expander, GcnOpcode opcode, GcnOperand destination, GcnOperand first, uint32_t bits);

/* ---- frame.c ---- */

/* Completes an access that has no scalar address, to reach so many bytes into the frame. */
void put_frame_access(Expander *expander, GcnInst access, int64_t offset);
void expand_frame_address(Expander *expander, const MInst *inst);
void expand_spill(Expander *expander, const MInst *inst);
void expand_call(Expander *expander, const MInst *call);
void put_prologue(Expander *expander), put_return(Expander *expander);
