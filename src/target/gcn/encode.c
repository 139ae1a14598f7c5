/* From an instruction to its words. */
#include "target/gcn/encoding.h"

const GcnLayout gcn_layouts[GCN_FORMAT_COUNT] = {
    [GCN_SOP2] = {0x80000000, 0xc0000000, 23, 7},    [GCN_SOPK] = {0xb0000000, 0xf0000000, 23, 5},
    [GCN_SOP1] = {0xbe800000, 0xff800000, 8, 8},     [GCN_SOPC] = {0xbf000000, 0xff800000, 16, 7},
    [GCN_SOPP] = {0xbf800000, 0xff800000, 16, 7},    [GCN_SMEM] = {0xc0000000, 0xfc000000, 18, 8},
    [GCN_VOP1] = {0x7e000000, 0xfe000000, 9, 8},     [GCN_VOP2] = {0x00000000, 0x80000000, 25, 6},
    [GCN_VOPC] = {0x7c000000, 0xfe000000, 17, 8},    [GCN_VOP3] = {0xd0000000, 0xfc000000, 16, 10},
    [GCN_VOP3P] = {0xd3800000, 0xff800000, 16, 7},   [GCN_DS] = {0xd8000000, 0xfc010000, 17, 8},
    [GCN_FLAT] = {0xdc000000, 0xfc00c000, 18, 7},    [GCN_GLOBAL] = {0xdc008000, 0xfc00c000, 18, 7},
    [GCN_SCRATCH] = {0xdc004000, 0xfc00c000, 18, 7}, [GCN_MUBUF] = {0xe0000000, 0xfc010000, 18, 7},
    [GCN_EXPORT] = {0xc4000000, 0xfc000000, 0, 0},
};

/* Both words as one number. */
typedef uint64_t Bits;

static Bits field(uint32_t value, uint32_t shift, uint32_t width)
{
    return (value & low_bits(width)) << shift;
}

static Bits opening(GcnFormat format, uint32_t code)
{
    return gcn_layouts[format].bits | code << gcn_layouts[format].code_shift;
}

/* An absent operand is encoded as 0. */
static uint32_t source(const GcnInst *inst, uint32_t index)
{
    GcnOperand operand = gcn_source_registers(inst, index) ? inst->sources[index] : 0;
    return operand >= GCN_AGPR ? operand - (GCN_AGPR - GCN_VGPR) : operand;
}

static uint32_t destination(const GcnInst *inst)
{
    return gcn_table[inst->opcode].destination != GCN_NONE && inst->destination != GCN_OFF ? inst->destination : 0;
}

static Bits encode_scalar(const GcnInst *inst, const GcnInfo *info)
{
    Bits immediate = field((uint32_t)inst->immediate, 0, 16);
    if (info->format == GCN_SOPP)
        return immediate;
    if (info->format == GCN_SOPK)
        return immediate | (gcn_has_literal(inst) ? 0 : (destination(inst) | source(inst, 0)) << 16);
    uint32_t second = inst->opcode == GCN_S_SET_GPR_IDX_ON ? (uint32_t)immediate : source(inst, 1);
    return destination(inst) << 16 | second << 8 | source(inst, 0);
}

static Bits encode_scalar_memory(const GcnInst *inst, const GcnInfo *info)
{
    Bits bits = field(inst->cache, 16, 1) | destination(inst) << 6 | source(inst, 0) / 2;
    if (info->sources[0] == GCN_NONE)
        return bits;
    return bits | 1 << 17 | field((uint32_t)inst->immediate, 32, 21) | field(inst->sources[1] != GCN_OFF, 14, 1) |
           field(source(inst, 1), 57, 7);
}

static Bits encode_sdwa(const GcnInst *inst, const GcnInfo *info)
{
    Bits bits = SDWA_SOURCE | field(source(inst, 0), 32, 8);
    if (info->format != GCN_VOPC)
        bits |= field(inst->sdwa.destination, 40, 3) | field(inst->sdwa.unused, 43, 2) | field(inst->clamps, 45, 1) |
                field(inst->output_scale, 46, 2);
    else if (inst->destination != GCN_VCC)
        bits |= field(inst->destination | 0x80, 40, 8);
    for (uint32_t i = 0; i < (info->format == GCN_VOP1 ? 1 : 2); i++)
        bits |= (field(inst->sdwa.sources[i], 0, 3) | field(inst->sdwa.sign_extend >> i, 3, 1) |
                 field(inst->negate >> i, 4, 1) | field(inst->absolute >> i, 5, 1) |
                 field(inst->sources[i] < GCN_VGPR, 7, 1))
                << (48 + 8 * i);
    return bits;
}

static Bits encode_dpp(const GcnInst *inst)
{
    return DPP_SOURCE | field(source(inst, 0), 32, 8) | field(inst->dpp.control, 40, 9) |
           field(inst->dpp.reads_zero, 51, 1) | field(inst->negate, 52, 1) | field(inst->absolute, 53, 1) |
           field(inst->negate >> 1, 54, 1) | field(inst->absolute >> 1, 55, 1) | field(inst->dpp.bank_mask, 56, 4) |
           field(inst->dpp.row_mask, 60, 4);
}

static Bits encode_short_vector(const GcnInst *inst, const GcnInfo *info)
{
    Bits bits = field(source(inst, info->flags & GCN_LITERAL_FACTOR ? 2 : 1), 9, 8);
    if (info->format != GCN_VOPC)
        bits |= field(inst->destination, 17, 8);
    return bits | (inst->form == GCN_SDWA_FORM  ? encode_sdwa(inst, info)
                   : inst->form == GCN_DPP_FORM ? encode_dpp(inst)
                                                : source(inst, 0));
}

static Bits encode_long_vector(const GcnInst *inst, const GcnInfo *info)
{
    Bits bits = field(inst->destination, 0, 8) | field(inst->clamps, 15, 1) | field(source(inst, 0), 32, 9) |
                field(source(inst, 1), 41, 9) | field(info->flags & GCN_ACCUMULATES ? 0 : source(inst, 2), 50, 9) |
                field(inst->negate, 61, 3);
    bits |=
        info->flags & GCN_CARRIES ? field(inst->carry, 8, 7) : field(inst->absolute, 8, 3) | field(inst->op_sel, 11, 4);
    if (info->format != GCN_VOP3P)
        return bits | field(inst->output_scale, 59, 2);
    uint32_t high = inst->op_sel_hi | (info->sources[1] == GCN_NONE ? 7 : info->sources[2] == GCN_NONE ? 4 : 0);
    return bits | field(high, 59, 2) | field(high >> 2, 14, 1);
}

static bool moves_accumulators(const GcnInst *inst)
{
    return destination(inst) >= GCN_AGPR || (gcn_source_registers(inst, 1) && inst->sources[1] >= GCN_AGPR);
}

static Bits encode_local_memory(const GcnInst *inst)
{
    return field((uint32_t)inst->immediate, 0, 16) | field(moves_accumulators(inst), 25, 1) |
           field(source(inst, 0), 32, 8) | field(source(inst, 1), 40, 8) | field(source(inst, 2), 48, 8) |
           field(destination(inst), 56, 8);
}

static Bits encode_flat_memory(const GcnInst *inst, const GcnInfo *info, GcnProcessor processor)
{
    uint32_t cache = inst->cache | (gcn_is_atomic(inst->opcode) && inst->destination != GCN_OFF ? GCN_GLC : 0);
    uint32_t base = info->format == GCN_FLAT ? 0 : inst->sources[2] == GCN_OFF ? NO_SCALAR_BASE : inst->sources[2];
    bool marks_address = info->format == GCN_SCRATCH && processor == GFX942 && inst->sources[0] != GCN_OFF;
    return field((uint32_t)inst->immediate, 0, 13) | field(marks_address, 13, 1) | field(cache, 16, 2) |
           field(cache >> 2, 25, 1) | field(source(inst, 0), 32, 8) | field(source(inst, 1), 40, 8) |
           field(base, 48, 7) | field(moves_accumulators(inst), 55, 1) | field(destination(inst), 56, 8);
}

static Bits encode_buffer(const GcnInst *inst)
{
    bool has_address = gcn_source_registers(inst, 0);
    return field((uint32_t)inst->immediate, 0, 12) |
           field(has_address && (!inst->buffer.has_index || inst->buffer.has_both), 12, 1) |
           field(inst->buffer.has_index, 13, 1) | field(inst->cache, 14, 1) | field(inst->cache >> 2, 15, 1) |
           field(inst->cache >> 1, 17, 1) | field(source(inst, 0), 32, 8) |
           field(destination(inst) | source(inst, 1), 40, 8) | field(source(inst, 2) / 4, 48, 5) |
           field(moves_accumulators(inst), 55, 1) | field(source(inst, 3), 56, 8);
}

static Bits encode_export(const GcnInst *inst)
{
    Bits bits = (Bits)inst->immediate;
    for (uint32_t i = 0; i < 4; i++)
        bits |= field(inst->sources[i] != GCN_OFF, i, 1) | field(source(inst, i), 32 + 8 * i, 8);
    return bits;
}

static Bits encode_operands(const GcnInst *inst, const GcnInfo *info, GcnProcessor processor)
{
    switch (info->format) {
    case GCN_SMEM: return encode_scalar_memory(inst, info);
    case GCN_VOP1:
    case GCN_VOP2:
    case GCN_VOPC: return encode_short_vector(inst, info);
    case GCN_VOP3:
    case GCN_VOP3P: return encode_long_vector(inst, info);
    case GCN_DS: return encode_local_memory(inst);
    case GCN_FLAT:
    case GCN_GLOBAL:
    case GCN_SCRATCH: return encode_flat_memory(inst, info, processor);
    case GCN_MUBUF: return encode_buffer(inst);
    case GCN_EXPORT: return encode_export(inst);
    default: return encode_scalar(inst, info);
    }
}

uint32_t gcn_encode(const GcnInst *inst, GcnProcessor processor, uint32_t words[2])
{
    const GcnInfo *info = &gcn_table[inst->opcode];
    Bits bits = inst->form == GCN_LONG_FORM
                    ? opening(GCN_VOP3, info->code + long_form_base(info->format)) | encode_long_vector(inst, info)
                    : opening(info->format, info->code) | encode_operands(inst, info, processor);
    words[0] = (uint32_t)bits;
    words[1] = gcn_has_literal(inst) ? inst->literal : (uint32_t)(bits >> 32);
    return gcn_word_count(inst);
}
