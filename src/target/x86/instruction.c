/* The table of x86 opcodes. */
#include "target/x86/shapes.h"

const X86Opcode x86_opcodes[X86_OPCODE_END] = {
#define X(name, mnemonic, shape, code, other_code, traits, feature) \
    [X86_##name] = {mnemonic, code, other_code, traits, SHAPE_##shape, FEATURE_##feature},
#include "target/x86/instructions.def"
};
