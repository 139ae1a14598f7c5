/* From words to an instruction. Words are accepted only if encoding the result gives them back, so no bit is lost. */
#include "target/gcn/encoding.h"

typedef uint64_t Bits;

static uint16_t field(Bits bits, uint32_t shift, uint32_t width)
{
    return (uint16_t)(bits >> shift & low_bits(width));
}

static GcnOperand vector_register(Bits bits, uint32_t shift, bool is_accumulator)
{
    return (is_accumulator ? GCN_AGPR : GCN_VGPR) + field(bits, shift, 8);
}

void gcn_decoder_init(GcnDecoder *decoder, GcnProcessor processor)
{
    memset(decoder, 0, sizeof *decoder);
    decoder->processor = processor;
    for (uint32_t opcode = 0; opcode < GCN_OPCODE_COUNT; opcode++) {
        const GcnInfo *info = &gcn_table[opcode];
        if (!gcn_exists_on(opcode, processor))
            continue;
        decoder->opcodes[info->format][info->code] = opcode + 1;
        if (info->format >= GCN_VOP1 && info->format <= GCN_VOPC && !(info->flags & GCN_ONE_FORM))
            decoder->opcodes[GCN_VOP3][info->code + long_form_base(info->format)] = opcode + 1;
    }
}

static void decode_scalar(GcnInst *inst, const GcnInfo *info, Bits bits)
{
    inst->destination = field(bits, 16, 7);
    if (info->format == GCN_SOPP || info->format == GCN_SOPK) {
        inst->immediate = (int16_t)bits;
        inst->sources[0] = inst->opcode == GCN_S_SETREG_IMM32_B32 ? GCN_LITERAL : inst->destination;
        return;
    }
    inst->sources[0] = field(bits, 0, 8);
    inst->sources[1] = field(bits, 8, 8);
    inst->immediate = inst->opcode == GCN_S_SET_GPR_IDX_ON ? inst->sources[1] : 0;
}

/* An SGPR may take the place of the immediate offset, which is the same as having both and an offset of 0. */
static Bits with_both_offsets(Bits bits)
{
    return field(bits, 17, 1) ? bits : (uint32_t)bits | 1 << 17 | 1 << 14 | (Bits)field(bits, 32, 7) << 57;
}

static void decode_scalar_memory(GcnInst *inst, Bits bits)
{
    inst->cache = field(bits, 16, 1);
    inst->destination = field(bits, 6, 7);
    inst->sources[0] = 2 * field(bits, 0, 6);
    inst->sources[1] = field(bits, 14, 1) ? field(bits, 57, 7) : GCN_OFF;
    inst->immediate = (int32_t)sign_extend(bits >> 32, 21);
}

static void decode_sdwa(GcnInst *inst, const GcnInfo *info, Bits bits)
{
    inst->form = GCN_SDWA_FORM;
    inst->sources[0] = vector_register(bits, 32, false);
    inst->sdwa.destination = GCN_DWORD;
    if (info->format != GCN_VOPC) {
        inst->sdwa.destination = field(bits, 40, 3);
        inst->sdwa.unused = field(bits, 43, 2);
        inst->clamps = field(bits, 45, 1);
        inst->output_scale = field(bits, 46, 2);
    } else if (field(bits, 47, 1)) {
        inst->destination = field(bits, 40, 7);
    }
    for (uint32_t i = 0; i < (info->format == GCN_VOP1 ? 1 : 2); i++) {
        Bits byte = field(bits, 48 + 8 * i, 8);
        inst->sdwa.sources[i] = field(byte, 0, 3);
        inst->sdwa.sign_extend |= field(byte, 3, 1) << i;
        inst->negate |= field(byte, 4, 1) << i;
        inst->absolute |= field(byte, 5, 1) << i;
        inst->sources[i] -= field(byte, 7, 1) * GCN_VGPR;
    }
}

static void decode_dpp(GcnInst *inst, Bits bits)
{
    inst->form = GCN_DPP_FORM;
    inst->sources[0] = vector_register(bits, 32, false);
    inst->dpp.control = field(bits, 40, 9);
    inst->dpp.reads_zero = field(bits, 51, 1);
    inst->negate = field(bits, 52, 1) | field(bits, 54, 1) << 1;
    inst->absolute = field(bits, 53, 1) | field(bits, 55, 1) << 1;
    inst->dpp.bank_mask = field(bits, 56, 4);
    inst->dpp.row_mask = field(bits, 60, 4);
}

/* The table alone tells which bank these fields name. */
static void place_vector_operands(GcnInst *inst, const GcnInfo *info, uint16_t destination)
{
    bool is_scalar = info->destination == GCN_S32 || info->destination == GCN_MASK;
    inst->destination = destination + (is_scalar ? 0 : info->destination == GCN_A32 ? GCN_AGPR : GCN_VGPR);
    if (info->sources[0] == GCN_A32)
        inst->sources[0] += GCN_AGPR - GCN_VGPR;
    if (info->flags & GCN_ACCUMULATES)
        inst->sources[2] = inst->destination;
}

static void decode_short_vector(GcnInst *inst, const GcnInfo *info, Bits bits)
{
    inst->carry = GCN_VCC;
    inst->sources[0] = field(bits, 0, 9);
    inst->sources[1] = vector_register(bits, 9, false);
    inst->sources[2] = info->flags & (GCN_LITERAL_FACTOR | GCN_LITERAL_ADDEND) ? GCN_LITERAL : GCN_VCC;
    if (info->flags & GCN_LITERAL_FACTOR)
        SWAP(inst->sources[1], inst->sources[2]);
    place_vector_operands(inst, info, info->format == GCN_VOPC ? GCN_VCC : field(bits, 17, 8));
    if (inst->sources[0] == SDWA_SOURCE)
        decode_sdwa(inst, info, bits);
    else if (inst->sources[0] == DPP_SOURCE)
        decode_dpp(inst, bits);
}

static void decode_long_vector(GcnInst *inst, const GcnInfo *info, Bits bits)
{
    inst->form = info->format < GCN_VOP3 ? GCN_LONG_FORM : GCN_OWN_FORM;
    for (uint32_t i = 0; i < 3; i++)
        inst->sources[i] = field(bits, 32 + 9 * i, 9);
    place_vector_operands(inst, info, field(bits, 0, 8));
    inst->clamps = field(bits, 15, 1);
    inst->negate = field(bits, 61, 3);
    if (info->flags & GCN_CARRIES) {
        inst->carry = field(bits, 8, 7);
    } else {
        inst->absolute = field(bits, 8, 3);
        inst->op_sel = field(bits, 11, info->format == GCN_VOP3P ? 3 : 4);
    }
    if (info->format == GCN_VOP3P)
        inst->op_sel_hi = field(bits, 59, 2) | field(bits, 14, 1) << 2;
    else
        inst->output_scale = field(bits, 59, 2);
}

static void decode_local_memory(GcnInst *inst, Bits bits)
{
    bool is_accumulator = field(bits, 25, 1);
    inst->immediate = field(bits, 0, 16);
    for (uint32_t i = 0; i < 3; i++)
        inst->sources[i] = vector_register(bits, 32 + 8 * i, i > 0 && is_accumulator);
    inst->destination = vector_register(bits, 56, is_accumulator);
}

static void decode_flat_memory(GcnInst *inst, const GcnInfo *info, Bits bits, GcnProcessor processor)
{
    bool is_accumulator = field(bits, 55, 1), has_base = field(bits, 48, 7) != NO_SCALAR_BASE;
    bool has_address = info->format != GCN_SCRATCH || (processor == GFX942 ? field(bits, 13, 1) : !has_base);
    inst->immediate = (int32_t)sign_extend(bits, 13);
    inst->cache = field(bits, 16, 2) | field(bits, 25, 1) << 2;
    inst->sources[0] = has_address ? vector_register(bits, 32, false) : GCN_OFF;
    inst->sources[1] = vector_register(bits, 40, is_accumulator);
    inst->sources[2] = has_base ? field(bits, 48, 7) : GCN_OFF;
    bool returns = !gcn_is_atomic(inst->opcode) || (inst->cache & GCN_GLC);
    inst->destination = returns ? vector_register(bits, 56, is_accumulator) : GCN_OFF;
}

static void decode_buffer(GcnInst *inst, Bits bits)
{
    inst->immediate = field(bits, 0, 12);
    inst->buffer.has_index = field(bits, 13, 1);
    inst->buffer.has_both = field(bits, 12, 2) == 3;
    inst->cache = field(bits, 14, 1) | field(bits, 17, 1) << 1 | field(bits, 15, 1) << 2;
    inst->sources[0] = field(bits, 12, 2) ? vector_register(bits, 32, false) : GCN_OFF;
    inst->destination = inst->sources[1] = vector_register(bits, 40, field(bits, 55, 1));
    inst->sources[2] = 4 * field(bits, 48, 5);
    inst->sources[3] = field(bits, 56, 8);
}

static void decode_export(GcnInst *inst, Bits bits)
{
    inst->immediate = field(bits, 4, 9) << 4;
    for (uint32_t i = 0; i < 4; i++)
        inst->sources[i] = field(bits, i, 1) ? vector_register(bits, 32 + 8 * i, false) : GCN_OFF;
}

/* Formats nest, so the one with the most fixed bits decides. */
static GcnFormat format_of(uint32_t word)
{
    GcnFormat best = GCN_FORMAT_COUNT;
    for (uint32_t format = 0; format < GCN_FORMAT_COUNT; format++)
        if ((word & gcn_layouts[format].mask) == gcn_layouts[format].bits &&
            (best == GCN_FORMAT_COUNT || gcn_layouts[format].mask > gcn_layouts[best].mask))
            best = format;
    return best;
}

uint32_t gcn_decode(const GcnDecoder *decoder, const uint32_t words[2], GcnInst *inst)
{
    GcnFormat format = format_of(words[0]);
    if (format == GCN_FORMAT_COUNT)
        return 0;
    Bits bits = words[0] | (Bits)words[1] << 32;
    uint32_t entry =
        decoder->opcodes[format][field(bits, gcn_layouts[format].code_shift, gcn_layouts[format].code_width)];
    if (entry == 0)
        return 0;
    *inst = (GcnInst){.opcode = entry - 1, .literal = words[1]};
    const GcnInfo *info = &gcn_table[inst->opcode];
    switch (format) {
    case GCN_SMEM:
        bits = info->flags & GCN_LOADS ? with_both_offsets(bits) : bits;
        decode_scalar_memory(inst, bits);
        break;
    case GCN_VOP1:
    case GCN_VOP2:
    case GCN_VOPC: decode_short_vector(inst, info, bits); break;
    case GCN_VOP3:
    case GCN_VOP3P: decode_long_vector(inst, info, bits); break;
    case GCN_DS: decode_local_memory(inst, bits); break;
    case GCN_FLAT:
    case GCN_GLOBAL:
    case GCN_SCRATCH: decode_flat_memory(inst, info, bits, decoder->processor); break;
    case GCN_MUBUF: decode_buffer(inst, bits); break;
    case GCN_EXPORT: decode_export(inst, bits); break;
    default: decode_scalar(inst, info, bits);
    }
    uint32_t again[2], count = gcn_encode(inst, decoder->processor, again);
    return memcmp(again, &bits, count * sizeof *words) == 0 ? count : 0;
}
