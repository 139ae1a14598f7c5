/* Instructions as text: AT&T's syntax for assemblers, and a plainer one for dumps of the machine IR. */
#include "codegen/dump.h"
#include "target/x86/emit/arrange.h"
#include "target/x86/emit/emit.h"
#include <ctype.h>

const char *condition_name(ConditionCode condition)
{
    static const char *const names[] = {"o", "no", "b", "ae", "e",  "ne", "be",      "a",        "s", "ns",
                                        "p", "np", "l", "ge", "le", "g",  "ne_or_p", "e_and_np", "mp"};
    return names[condition];
}

void put_register_name(Register reg, uint32_t size, Buffer *out)
{
    static const char *const stems[] = {"ax", "cx", "dx", "bx", "sp", "bp", "si", "di"};
    uint32_t code = register_code(reg);
    if (is_vector_register(reg) || code >= 8) {
        put_string(out, !is_vector_register(reg) ? "r" : size == 32 ? "ymm" : "xmm");
        put_unsigned(out, code);
        if (!is_vector_register(reg) && size < 8)
            put_char(out, size == 1 ? 'b' : size == 2 ? 'w' : 'd');
        return;
    }
    if (size > 2)
        put_char(out, size == 4 ? 'e' : 'r');
    put_text(out, (Text){stems[code], size == 1 && code < 4 ? 1 : 2});
    if (size == 1)
        put_char(out, 'l');
}

static const char *access_suffix(SymbolAccess access)
{
    static const char *const suffixes[] = {"", "@GOTPCREL", "@TPOFF", "@GOTTPOFF", "@TLSGD"};
    return suffixes[access >> 4];
}

void put_symbol_and_offset(Fragment *code, Reference reference, SymbolAccess access, int64_t offset)
{
    if (reference.kind) {
        put_fixup(code, (Fixup){.target = reference});
        put_string(&code->contents, access_suffix(access));
        if (offset > 0)
            put_char(&code->contents, '+');
    }
    if (offset || !reference.kind)
        put_signed(&code->contents, offset);
}

/* ---- For assemblers ---- */

static void put_register(Register reg, uint32_t size, Buffer *out)
{
    put_char(out, '%');
    put_register_name(reg, size, out);
}

static void put_address(const MInst *inst, const Arrangement *arranged, Fragment *code)
{
    Buffer *out = &code->contents;
    bool has_registers = arranged->base != NO_REGISTER || arranged->index != NO_REGISTER;
    if (inst->mode & (SEGMENT_FS | SEGMENT_GS))
        put_string(out, inst->mode & SEGMENT_FS ? "%fs:" : "%gs:");
    if (inst->reference.kind || inst->displacement || !has_registers)
        put_symbol_and_offset(code, inst->reference, access_of(inst), inst->displacement);
    if (is_relative_to_rip(inst, arranged))
        put_string(out, "(%rip)");
    if (!has_registers)
        return;
    put_char(out, '(');
    if (arranged->base != NO_REGISTER)
        put_register(arranged->base, 8, out);
    if (arranged->index != NO_REGISTER) {
        bool is_ymm = arranged->is_ymm && x86_opcodes[inst->opcode].other_code != NARROW_INDEX;
        put_char(out, ',');
        put_register(arranged->index, arranged->shape == SHAPE_GATHER && is_ymm ? 32 : 8, out);
        if (inst->mode & SCALE_MASK || arranged->base == NO_REGISTER)
            put_text(out, (Text){(char[]){',', (char)('0' + (1 << (inst->mode & SCALE_MASK)))}, 2});
    }
    put_char(out, ')');
}

static uint32_t register_size(const MInst *inst, const Arrangement *arranged, OperandKind kind)
{
    static const uint8_t sizes[] = {[KIND_BYTE] = 1, [KIND_WORD] = 2, [KIND_DOUBLE_WORD] = 4, [KIND_XMM] = 16};
    bool is_narrow = arranged->shape == SHAPE_GATHER && x86_opcodes[inst->opcode].other_code == NARROW_RESULT;
    return kind == KIND_GENERAL             ? arranged->size
           : kind != KIND_VECTOR            ? sizes[kind]
           : arranged->is_ymm && !is_narrow ? 32
                                            : 16;
}

static void put_mnemonic(const MInst *inst, const Arrangement *arranged, Buffer *out)
{
    const X86Opcode *info = &x86_opcodes[inst->opcode];
    put_string(out, inst->form & FORM_LOCKED ? "\tlock " : inst->form & FORM_UNTRACKED ? "\tnotrack " : "\t");
    if (arranged->is_vex && !(info->traits & ONLY_VEX))
        put_char(out, 'v');
    bool moves_quad = (inst->opcode == X86_MOVD_IN || inst->opcode == X86_MOVD_OUT) && arranged->size == 8;
    put_string(out, moves_quad ? "movq" : info->mnemonic);
    if (info->traits & HAS_CONDITION)
        put_string(out, condition_name(inst->condition));
    if (shape_info[arranged->shape].is_sized && !(info->traits & NO_SUFFIX))
        put_char(out, "bwlq"[floor_log2(arranged->size)]);
    else if (arranged->shape == SHAPE_H_X && arranged->has_memory && arranged->is_vex)
        put_char(out, arranged->is_ymm ? 'y' : 'x');
}

static void put_immediate(const MInst *inst, const Arrangement *arranged, Fragment *code)
{
    uint32_t size = arranged->immediate_size;
    int64_t number = sign_extend(inst->wide_immediate, 8 * size);
    if (size == 1 && arranged->size > 1 && !(arranged->code & 2 && (arranged->code & M3A) == 0))
        number &= 0xff;
    if (inst->opcode == X86_RET)
        number = inst->immediate;
    put_char(&code->contents, '$');
    if (arranged->has_symbolic_immediate)
        put_symbol_and_offset(code, inst->reference, access_of(inst), size == 8 ? number : inst->displacement);
    else
        put_signed(&code->contents, number);
}

void x86_print(const MInst *inst, bool has_avx, Fragment *code)
{
    Arrangement arranged;
    arrange(inst, has_avx, &arranged);
    const ShapeInfo *shape = &shape_info[arranged.shape];
    InstructionShape listed_shape = x86_opcodes[inst->opcode].shape;
    Buffer *out = &code->contents;
    put_mnemonic(inst, &arranged, out);
    const char *separator = listed_shape == SHAPE_BRANCH ? "\t*" : "\t";
    if (arranged.shape == SHAPE_RELATIVE) {
        put_char(out, '\t');
        put_symbol_and_offset(code, inst->reference, ACCESS_DIRECT, inst->displacement);
        if (inst->opcode == X86_JMP && inst->reference.kind)
            vec_last(&code->fixups).is_through_plt = true;
    } else if (arranged.immediate_size) {
        put_string(out, separator);
        put_immediate(inst, &arranged, code);
        separator = ", ";
    } else if ((listed_shape == SHAPE_SHIFT || listed_shape == SHAPE_DOUBLE_SHIFT) && !(inst->form & FORM_IMMEDIATE)) {
        separator = "\t%cl, ";
    }
    for (uint32_t i = shape->count; i-- > 0;) {
        if (shape->fields[i] == IN_VVVV && !arranged.is_vex)
            continue;
        put_string(out, separator);
        separator = ", ";
        if (shape->fields[i] == IN_RM && arranged.has_memory)
            put_address(inst, &arranged, code);
        else
            put_register(arranged.registers[shape->fields[i]], register_size(inst, &arranged, shape->kinds[i]), out);
    }
    put_char(out, '\n');
}

/* LLVM takes a bare .intel_syntax to mean `noprefix`. GNU's assembler would read `rax` as a symbol. */
bool put_user_assembly(Buffer *out, Text assembly)
{
    const Text directive = TEXT(".intel_syntax");
    bool selects_intel = false;
    for (const char *found; (found = memmem(assembly.bytes, assembly.length, directive.bytes, directive.length));) {
        size_t end = (size_t)(found - assembly.bytes) + directive.length;
        put_text(out, (Text){assembly.bytes, end});
        assembly = text_after(assembly, end);
        while (assembly.length && isblank((unsigned char)assembly.bytes[0])) {
            put_char(out, assembly.bytes[0]);
            assembly = text_after(assembly, 1);
        }
        if (assembly.length == 0 || strchr("\r\n;#", assembly.bytes[0]))
            put_string(out, " noprefix");
        selects_intel = true;
    }
    put_text(out, assembly);
    return selects_intel;
}

void respell_comments(Buffer *out, size_t start)
{
    const char *closer = NULL; /* Of the string or comment that is open. */
    for (size_t at = start; at < out->length; at++) {
        Text rest = text_after(buffer_text(out), at);
        if (closer && text_starts_with(rest, text_from(closer))) {
            at += strlen(closer) - 1;
            closer = NULL;
        } else if (closer) {
            at += closer[0] == '"' && rest.bytes[0] == '\\';
        } else if (text_starts_with(rest, TEXT("/*"))) {
            closer = "*/";
            at++;
        } else if (rest.bytes[0] == '#' || text_starts_with(rest, TEXT("//"))) {
            out->bytes[at] = '#';
            closer = "\n";
        } else if (rest.bytes[0] == '"') {
            closer = "\"";
        }
    }
}

/* ---- For dumps ---- */

void x86_dump_register(Register first, uint32_t units, Buffer *out)
{
    (void)units;
    put_register_name(first, 8, out);
}

static void dump_address(const Compilation *compilation, const MInst *inst, Buffer *out)
{
    put_string(out, inst->mode & SEGMENT_FS ? "fs:[" : inst->mode & SEGMENT_GS ? "gs:[" : "[");
    for (const Operand *operand = inst->operands; operand < inst->operands + inst->operand_count; operand++) {
        if (!(operand->modifiers & (IS_BASE | IS_INDEX)) || (operand->role == ROLE_NONE && operand->reg == NO_REGISTER))
            continue;
        dump_operand(compilation, *operand, out);
        put_format(out, operand->modifiers == IS_INDEX ? "*%d + " : " + ", 1 << (inst->mode & SCALE_MASK));
    }
    dump_reference(compilation, inst->reference, out);
    put_format(out, "%s%s%d]", access_suffix(access_of(inst)), inst->reference.kind ? " + " : "", inst->displacement);
}

/* Destination first, with the size after a dot. */
void x86_dump_inst(const Compilation *compilation, const MInst *inst, Buffer *out)
{
    put_format(out, "%s%s%s", inst->form & FORM_LOCKED && inst->opcode != X86_CFI ? "lock " : "",
               x86_opcodes[inst->opcode].mnemonic,
               has_trait(inst->opcode, HAS_CONDITION) ? condition_name(inst->condition) : "");
    if (inst->size)
        put_format(out, ".%d", inst->size);
    uint8_t form = inst->opcode == X86_CFI ? FORM_IMMEDIATE : inst->form;
    const char *separator = " ";
    if (form & FORM_STORE) {
        put_char(out, ' ');
        dump_address(compilation, inst, out);
        separator = ", ";
    }
    for (const Operand *operand = inst->operands; operand < inst->operands + inst->operand_count; operand++) {
        if (operand->modifiers & (IS_BASE | IS_INDEX) || (operand->role == ROLE_NONE && operand->reg == NO_REGISTER))
            continue;
        put_string(out, separator);
        dump_operand(compilation, *operand, out);
        separator = ", ";
    }
    if (form & FORM_LOAD || (inst->reference.kind && !(form & FORM_STORE))) {
        put_string(out, separator);
        if (form & FORM_LOAD)
            dump_address(compilation, inst, out);
        else
            dump_reference(compilation, inst->reference, out);
        separator = ", ";
    }
    if (form & FORM_IMMEDIATE || has_trait(inst->opcode, TAKES_BYTE) || inst->opcode == X86_MOVABS)
        put_format(out, "%s%ld", separator,
                   inst->opcode == X86_MOVABS ? (int64_t)inst->wide_immediate : inst->immediate);
}
