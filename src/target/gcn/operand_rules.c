/* Which operands each form of an instruction can hold, and so which form is shortest. */
#include "target/gcn/isa.h"

/* Bit 0 of a condition's code stands for less, and bit 2 for greater. */
static GcnOpcode swapped_comparison(GcnOpcode opcode)
{
    uint32_t code = gcn_table[opcode].code;
    if (code < gcn_table[GCN_V_CMP_F_F16].code)
        return GCN_OPCODE_COUNT;
    return (GcnOpcode)(opcode - (code & 5) + ((code & 1) << 2 | (code & 4) >> 2));
}

GcnOpcode gcn_swapped_opcode(GcnOpcode opcode)
{
    if (gcn_has(opcode, GCN_COMMUTES))
        return opcode;
    if (gcn_table[opcode].format == GCN_VOPC)
        return swapped_comparison(opcode);
    switch (opcode) {
    case GCN_V_SUB_F32:
    case GCN_V_SUB_F16:
    case GCN_V_SUB_U16:
    case GCN_V_SUB_U32:
    case GCN_V_SUB_CO_U32:
    case GCN_V_SUBB_CO_U32: return opcode + 1;
    case GCN_V_SUBREV_F32:
    case GCN_V_SUBREV_F16:
    case GCN_V_SUBREV_U16:
    case GCN_V_SUBREV_U32:
    case GCN_V_SUBREV_CO_U32:
    case GCN_V_SUBBREV_CO_U32: return opcode - 1;
    default: return GCN_OPCODE_COUNT;
    }
}

static bool masks_are_vcc(const GcnInst *inst)
{
    const GcnInfo *info = &gcn_table[inst->opcode];
    return (!(info->flags & GCN_CARRIES) || inst->carry == GCN_VCC) &&
           (info->sources[2] != GCN_MASK || inst->sources[2] == GCN_VCC) &&
           (info->destination != GCN_MASK || inst->destination == GCN_VCC || inst->form == GCN_SDWA_FORM);
}

static bool has_modifiers(const GcnInst *inst)
{
    return inst->negate | inst->absolute | inst->op_sel | inst->output_scale | inst->clamps;
}

static bool has_short_form(const GcnInfo *info)
{
    return info->format >= GCN_VOP1 && info->format <= GCN_VOPC;
}

void gcn_choose_form(GcnInst *inst)
{
    const GcnInfo *info = &gcn_table[inst->opcode];
    if (!has_short_form(info) || (info->flags & GCN_ONE_FORM) || inst->form >= GCN_SDWA_FORM)
        return;
    inst->form = GCN_LONG_FORM;
    if (has_modifiers(inst) || !masks_are_vcc(inst))
        return;
    if (info->format != GCN_VOP1 && inst->sources[1] < GCN_VGPR) {
        GcnOpcode swapped = gcn_swapped_opcode(inst->opcode);
        if (swapped == GCN_OPCODE_COUNT || inst->sources[0] < GCN_VGPR)
            return;
        inst->opcode = swapped;
        SWAP(inst->sources[0], inst->sources[1]);
    }
    inst->form = GCN_OWN_FORM;
}

static bool is_vgpr(GcnOperand operand)
{
    return operand >= GCN_VGPR && operand < GCN_AGPR;
}

static const char *broken_range_rule(GcnRange range, GcnProcessor processor)
{
    uint32_t end = range.first + range.count;
    if (range.first >= GCN_VGPR) {
        if (end > (range.first < GCN_AGPR ? GCN_AGPR : GCN_OPERAND_COUNT))
            return "a tuple runs past the last vector register";
        if (!gcn_processors[processor].has_accumulators)
            return range.first >= GCN_AGPR ? "this processor has no AGPRs" : NULL;
        return range.count > 1 && range.first % 2 ? "a vector tuple must start at an even register" : NULL;
    }
    if (range.first % (range.count > 2 ? 4 : range.count))
        return "a scalar tuple is misaligned";
    bool is_special = range.count <= 2 && (range.first < GCN_VCC + 2 || range.first >= GCN_EXEC);
    return end <= GCN_SGPR_COUNT || is_special || (range.first == GCN_M0 && range.count == 1) ? NULL
                                                                                              : "there is no such SGPR";
}

static uint32_t constant_bus_reads(const GcnInst *inst)
{
    GcnRange seen[GCN_MAX_SOURCES] = {{GCN_VCC, 2}};
    uint32_t count = gcn_has(inst->opcode, GCN_READS_VCC);
    for (uint32_t i = 0; i < 3; i++) {
        GcnRange range = {inst->sources[i], (uint16_t)gcn_source_registers(inst, i)};
        bool is_free = range.count == 0 || range.first >= GCN_VGPR || gcn_is_inline_constant(range.first) ||
                       (inst->opcode == GCN_V_WRITELANE_B32 && i == 1 && range.first == GCN_M0);
        for (uint32_t j = 0; j < count; j++)
            is_free |= seen[j].first == range.first && (seen[j].count == range.count || range.first == GCN_LITERAL);
        if (!is_free)
            seen[count++] = range;
    }
    return count;
}

static bool suits_vector_operand(GcnOperand operand, GcnType type)
{
    if (type == GCN_A32)
        return operand >= GCN_AGPR;
    return type == GCN_NONE || operand < (type == GCN_S32 || type == GCN_MASK ? GCN_VGPR : GCN_AGPR);
}

static const char *broken_short_form_rule(const GcnInst *inst)
{
    const GcnInfo *info = &gcn_table[inst->opcode];
    if (!masks_are_vcc(inst))
        return "only the long form takes a mask other than vcc";
    if (inst->form == GCN_OWN_FORM && has_modifiers(inst))
        return "the short form takes no modifiers";
    GcnOperand second = inst->sources[info->flags & GCN_LITERAL_FACTOR ? 2 : 1];
    if (inst->form != GCN_SDWA_FORM && info->format != GCN_VOP1 && !is_vgpr(second))
        return "the second source must be a VGPR";
    return inst->form == GCN_DPP_FORM && !is_vgpr(inst->sources[0]) ? "DPP reads only VGPRs" : NULL;
}

static const char *broken_valu_rule(const GcnInst *inst)
{
    const GcnInfo *info = &gcn_table[inst->opcode];
    bool has_scalar_result = info->destination == GCN_S32 || info->destination == GCN_MASK;
    if (!suits_vector_operand(inst->destination, info->destination) ||
        !(has_scalar_result ? gcn_is_scalar_register(inst->destination) : inst->destination >= GCN_VGPR) ||
        ((info->flags & GCN_CARRIES) && !gcn_is_scalar_register(inst->carry)))
        return "the destination is of the wrong kind";
    for (uint32_t i = 0; i < 3; i++)
        if (!suits_vector_operand(inst->sources[i], info->sources[i]))
            return "a source is of the wrong kind";
    if ((info->destination == GCN_S32 || inst->opcode == GCN_V_SWAP_B32) && !is_vgpr(inst->sources[0]))
        return "the source must be a VGPR";
    if ((info->flags & GCN_ACCUMULATES) && inst->sources[2] != inst->destination)
        return "the accumulator must be the destination";
    if (((info->flags & GCN_LITERAL_FACTOR) && inst->sources[1] != GCN_LITERAL) ||
        ((info->flags & GCN_LITERAL_ADDEND) && inst->sources[2] != GCN_LITERAL))
        return "the literal is missing";
    if (gcn_has_literal(inst) && (!has_short_form(info) || inst->form != GCN_OWN_FORM))
        return "this form takes no literal";
    if (constant_bus_reads(inst) > 1)
        return "it reads more than one SGPR or literal";
    if ((info->flags & GCN_CARRIES) && inst->absolute)
        return "an instruction with a carry takes no absolute values";
    return has_short_form(info) && inst->form != GCN_LONG_FORM ? broken_short_form_rule(inst) : NULL;
}

static bool offset_fits(const GcnInst *inst)
{
    int32_t offset = inst->immediate;
    switch (gcn_table[inst->opcode].format) {
    case GCN_SMEM: return offset == sign_extend((uint64_t)offset, 21);
    case GCN_DS: return offset >= 0 && offset < 1 << 16;
    case GCN_GLOBAL:
    case GCN_SCRATCH: return offset == sign_extend((uint64_t)offset, 13);
    case GCN_FLAT:
    case GCN_MUBUF: return offset >= 0 && offset < 1 << 12;
    default: return true;
    }
}

/* SGPRs hold the operands of scalar instructions, and the bases and scalar offsets of vector accesses. */
static const char *broken_bank_rule(const GcnInst *inst)
{
    const GcnInfo *info = &gcn_table[inst->opcode];
    bool is_scalar = info->format <= GCN_SMEM;
    if (info->destination != GCN_NONE && !(gcn_is_atomic(inst->opcode) && inst->destination == GCN_OFF) &&
        !(is_scalar ? gcn_is_scalar_register(inst->destination) : inst->destination >= GCN_VGPR))
        return "the destination is of the wrong kind";
    for (uint32_t i = 0; i < GCN_MAX_SOURCES; i++) {
        GcnOperand source = inst->sources[i];
        if (gcn_source_registers(inst, i) == 0)
            continue;
        bool takes_constant = gcn_is_salu(inst->opcode) || (i == 3 && source != GCN_LITERAL);
        if (is_scalar || (i >= 2 && gcn_is_vmem(inst->opcode)) ? source >= (takes_constant ? GCN_VGPR : GCN_ZERO)
                                                               : source < GCN_VGPR || (i == 0 && source >= GCN_AGPR))
            return "a source is of the wrong kind";
    }
    return offset_fits(inst) ? NULL : "the offset is out of range";
}

const char *gcn_broken_rule(const GcnInst *inst, GcnProcessor processor)
{
    if (!gcn_exists_on(inst->opcode, processor))
        return "this processor does not have the instruction";
    GcnRanges lists[2];
    gcn_list_registers(inst, &lists[0], &lists[1]);
    for (uint32_t i = 0; i < 2; i++)
        for (uint32_t j = 0; j < lists[i].count; j++) {
            const char *rule = broken_range_rule(lists[i].items[j], processor);
            if (rule)
                return rule;
        }
    return gcn_is_valu(inst->opcode) ? broken_valu_rule(inst) : broken_bank_rule(inst);
}
