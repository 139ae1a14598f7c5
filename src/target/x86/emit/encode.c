/* Instructions as bytes. */
#include "target/x86/emit/arrange.h"
#include "target/x86/emit/emit.h"

enum { LONGEST_INSTRUCTION = 15, REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8, REX = 0x40 };

static uint32_t code_of(Register reg)
{
    return reg == NO_REGISTER ? 0 : register_code(reg);
}

static uint8_t *put_little(uint8_t *out, uint64_t number, uint32_t size)
{
    memcpy(out, &number, sizeof number);
    return out + size;
}

static void add_fixup(Fragment *code, const uint8_t *at, uint16_t type, Reference target, int64_t addend)
{
    vec_push(code->contents.arena, &code->fixups,
             (Fixup){(uint32_t)(at - (uint8_t *)code->contents.bytes), type, .target = target, .addend = addend});
}

/* ---- Prefixes ---- */

/* Without a REX prefix, the codes of spl to dil name ah to bh. */
static bool names_new_byte_register(const ShapeInfo *shape, const Arrangement *arranged)
{
    for (uint32_t i = 0; i < shape->count; i++)
        if ((shape->kinds[i] == KIND_BYTE || (shape->kinds[i] == KIND_GENERAL && arranged->size == 1)) &&
            code_of(arranged->registers[shape->fields[i]]) >= 4)
            return true;
    return false;
}

static uint8_t *put_vex(uint8_t *out, const Arrangement *arranged, uint32_t rex)
{
    uint32_t map = arranged->code >> 10 & 3;
    uint32_t last =
        (~code_of(arranged->registers[IN_VVVV]) & 15) << 3 | arranged->is_ymm << 2 | (arranged->code >> 8 & 3);
    if (map == 1 && !(rex & ~REX_R))
        return put_little(out, 0xc5 | (last | !rex << 7) << 8, 2);
    return put_little(out, 0xc4 | ((~rex & 7) << 5 | map) << 8 | (last | (rex & REX_W) << 4) << 16, 3);
}

static uint8_t *put_legacy_prefixes(uint8_t *out, const MInst *inst, const Arrangement *arranged, uint32_t rex)
{
    const ShapeInfo *shape = &shape_info[arranged->shape];
    uint32_t prefix = arranged->code >> 8 & 3, map = arranged->code >> 10 & 3;
    if (arranged->size == 2 && shape->is_sized && !shape->is_vector)
        *out++ = 0x66;
    if (UNLIKELY(inst->form & (FORM_LOCKED | FORM_UNTRACKED)))
        *out++ = inst->form & FORM_LOCKED ? 0xf0 : 0x3e;
    if (prefix)
        *out++ = (uint8_t)(0xf2f36600 >> 8 * prefix);
    bool has_bytes = arranged->size == 1 || arranged->shape == SHAPE__B || arranged->shape == SHAPE_G_B;
    if (rex || (has_bytes && names_new_byte_register(shape, arranged)))
        *out++ = (uint8_t)(REX | rex);
    return put_little(out, map == 3 ? 0x3a0f : 0x380f, map > 1 ? 2 : map);
}

/* ---- Addresses ---- */

static uint16_t absolute_relocation(const MInst *inst, bool is_sign_extended)
{
    return access_of(inst) == ACCESS_THREAD_OFFSET ? R_X86_64_TPOFF32 : is_sign_extended ? R_X86_64_32S : R_X86_64_32;
}

/* The X forms tell the linker that it may rewrite the instruction to do without the table. */
static uint16_t relative_relocation(const MInst *inst)
{
    switch (access_of(inst)) {
    case ACCESS_GOT:
        return inst->opcode == X86_CALL || inst->opcode == X86_JMP ? R_X86_64_GOTPCRELX
               : inst->opcode == X86_MOV && inst->size == 8        ? R_X86_64_REX_GOTPCRELX
                                                                   : R_X86_64_GOTPCREL;
    case ACCESS_GOT_THREAD_OFFSET: return R_X86_64_GOTTPOFF;
    case ACCESS_GENERAL_DYNAMIC: return R_X86_64_TLSGD;
    default: return R_X86_64_PC32;
    }
}

static uint8_t *put_address(uint8_t *out, const MInst *inst, const Arrangement *arranged, uint32_t reg, Fragment *code)
{
    enum { HAS_SIB = 4, NO_INDEX = 4, NO_BASE = 5 };
    if (is_relative_to_rip(inst, arranged)) {
        *out++ = (uint8_t)(reg << 3 | NO_BASE);
        int64_t to_end = 4 + arranged->immediate_size + (arranged->shape == SHAPE_XX_XX && arranged->is_vex);
        add_fixup(code, out, relative_relocation(inst), inst->reference, inst->displacement - to_end);
        return put_little(out, 0, 4);
    }
    assert(arranged->index != RSP);
    bool has_base = arranged->base != NO_REGISTER, has_index = arranged->index != NO_REGISTER;
    uint32_t base = has_base ? register_code(arranged->base) & 7 : NO_BASE;
    uint32_t size = !has_base || inst->reference.kind || !fits_in_byte(inst->displacement)
                        ? 4
                        : inst->displacement || base == NO_BASE;
    uint32_t mode = !has_base ? 0 : size == 4 ? 2 : size;
    if (has_index || !has_base || base == HAS_SIB) {
        uint32_t index = has_index ? (inst->mode & SCALE_MASK) << 3 | (register_code(arranged->index) & 7) : NO_INDEX;
        out = put_little(out, mode << 6 | reg << 3 | HAS_SIB | (index << 3 | base) << 8, 2);
    } else {
        *out++ = (uint8_t)(mode << 6 | reg << 3 | base);
    }
    if (inst->reference.kind)
        add_fixup(code, out, absolute_relocation(inst, true), inst->reference, inst->displacement);
    return put_little(out, inst->reference.kind ? 0 : (uint64_t)inst->displacement, size);
}

/* ---- Instructions ---- */

static uint8_t *put_immediate(uint8_t *out, const MInst *inst, const Arrangement *arranged, Fragment *code)
{
    uint32_t size = arranged->immediate_size;
    if (LIKELY(!arranged->has_symbolic_immediate))
        return put_little(out, inst->wide_immediate, size);
    if (arranged->shape == SHAPE_RELATIVE)
        add_fixup(code, out, R_X86_64_PLT32, inst->reference, (int64_t)inst->displacement - 4);
    else if (size == 8)
        add_fixup(code, out, R_X86_64_64, inst->reference, (int64_t)inst->wide_immediate);
    else
        add_fixup(code, out, absolute_relocation(inst, arranged->size == 8), inst->reference, inst->displacement);
    return put_little(out, 0, size == 8 ? 8 : 4);
}

void x86_encode(const MInst *inst, bool has_avx, Fragment *code)
{
    Arrangement arranged;
    arrange(inst, has_avx, &arranged);
    const Register *registers = arranged.registers;
    uint8_t *start = (uint8_t *)buffer_reserve(&code->contents, LONGEST_INSTRUCTION + sizeof(uint64_t)), *out = start;
    uint32_t reg = registers[IN_REG] != NO_REGISTER ? register_code(registers[IN_REG]) : arranged.code >> 16 & 7;
    uint32_t rm = code_of(arranged.has_memory ? arranged.base : registers[IN_RM]),
             in_opcode = code_of(registers[IN_OPCODE]);
    bool is_wide =
        arranged.code & W1 || (arranged.size == 8 && shape_info[arranged.shape].is_sized && !(arranged.code & UNSIZED));
    uint32_t rex =
        is_wide * REX_W | (reg >> 3) * REX_R | (code_of(arranged.index) >> 3) * REX_X | (rm | in_opcode) >> 3;

    if (UNLIKELY(inst->mode & (SEGMENT_FS | SEGMENT_GS)) && arranged.has_memory)
        *out++ = inst->mode & SEGMENT_FS ? 0x64 : 0x65;
    out = arranged.is_vex ? put_vex(out, &arranged, rex) : put_legacy_prefixes(out, inst, &arranged, rex);
    *out++ = (uint8_t)(arranged.code + (in_opcode & 7));
    if (arranged.has_memory)
        out = put_address(out, inst, &arranged, reg & 7, code);
    else if (registers[IN_RM] != NO_REGISTER)
        *out++ = (uint8_t)(0xc0 | (reg & 7) << 3 | (rm & 7));
    else if (arranged.code & HAS_TAIL)
        *out++ = (uint8_t)(arranged.code >> 16);
    if (arranged.is_vex && registers[IN_IMMEDIATE] != NO_REGISTER)
        *out++ = (uint8_t)(register_code(registers[IN_IMMEDIATE]) << 4);
    code->contents.length += (size_t)(put_immediate(out, inst, &arranged, code) - start);
}

void put_nops(Buffer *out, uint32_t size)
{
    static const char nops[][11] = {
        "\x90",
        "\x66\x90",
        "\x0f\x1f\x00",
        "\x0f\x1f\x40\x00",
        "\x0f\x1f\x44\x00\x00",
        "\x66\x0f\x1f\x44\x00\x00",
        "\x0f\x1f\x80\x00\x00\x00\x00",
        "\x0f\x1f\x84\x00\x00\x00\x00\x00",
        "\x66\x0f\x1f\x84\x00\x00\x00\x00\x00",
        "\x66\x2e\x0f\x1f\x84\x00\x00\x00\x00\x00",
    };
    for (uint32_t length; size > 0; size -= length) {
        length = (uint32_t)min_unsigned(size, COUNT_OF(nops));
        put_text(out, (Text){nops[length - 1], length});
    }
}
