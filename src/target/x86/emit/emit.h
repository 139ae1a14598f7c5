/* The last step for x86: instructions as bytes or as text, in the order of their blocks. */
#pragma once
#include "codegen/object/object.h"
#include "target/x86/instruction.h"

void x86_emit(Compilation *compilation);

extern const ObjectFormat x86_object_format;

/* One instruction that is no pseudo-instruction. The text is a whole line in AT&T's syntax. */
void x86_encode(const MInst *inst, bool has_avx, Fragment *code);
void x86_print(const MInst *inst, bool has_avx, Fragment *code);

/* As few instructions as fill `size` bytes. */
void put_nops(Buffer *out, uint32_t size);

/* For the printer, and for inline assembly. Without the `%`. */
void put_register_name(Register reg, uint32_t size, Buffer *out);
void put_symbol_and_offset(Fragment *code, Reference reference, SymbolAccess access, int64_t offset);
const char *condition_name(ConditionCode condition);

/* Assembly that the user wrote, so that GNU's assembler reads it as LLVM's does. Returns whether it selects Intel's
 * syntax, which must then be ended. */
bool put_user_assembly(Buffer *out, Text assembly);
#define END_OF_INTEL_SYNTAX "\n\t.att_syntax"

/* LLVM also takes `//` for the start of a comment. This respells those in `out`, from `start` on, in place. */
void respell_comments(Buffer *out, size_t start);

/* For Backend. */
void x86_dump_inst(const Compilation *compilation, const MInst *inst, Buffer *out);
void x86_dump_register(Register first, uint32_t units, Buffer *out);

static inline uint32_t dwarf_register(Register reg)
{
    return is_vector_register(reg) ? 17u + register_code(reg) : UINT64_C(0x76dcfe3ba9854120) >> 4 * reg & 15;
}
