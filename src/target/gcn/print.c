/* An instruction as assembly, in the syntax that llvm-mc reads. */
#include "target/gcn/isa.h"

typedef struct {
    Buffer *buffer;
    const GcnInst *inst;
    const GcnInfo *info;
    GcnProcessor processor;
    Text symbol;
    bool has_operand;
} Printer;

static const char *pair_name(GcnOperand even)
{
    switch (even) {
    case GCN_FLAT_SCRATCH: return "flat_scratch";
    case GCN_XNACK_MASK: return "xnack_mask";
    case GCN_VCC: return "vcc";
    case GCN_EXEC: return "exec";
    default: return NULL;
    }
}

void gcn_print_registers(Buffer *buffer, GcnRange range)
{
    const char *pair = pair_name(range.first & ~1);
    if (pair) {
        put_string(buffer, pair);
        put_string(buffer, range.count > 1 ? "" : range.first & 1 ? "_hi" : "_lo");
    } else if (range.first == GCN_M0) {
        put_string(buffer, "m0");
    } else {
        uint32_t number = range.first % GCN_VGPR;
        put_char(buffer, "sva"[range.first / GCN_VGPR]);
        if (range.count > 1)
            put_format(buffer, "[%u:%u]", number, number + range.count - 1);
        else
            put_unsigned(buffer, number);
    }
}

static const char *special_name(GcnOperand operand, GcnType type)
{
    static const char *const floats[] = {"0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "0.15915494"};
    if (operand == GCN_LAST_FLOAT && type >= GCN_B64 && type != GCN_F32X2)
        return "0.15915494309189532";
    switch (operand) {
    case GCN_OFF: return "off";
    case GCN_SHARED_BASE: return "src_shared_base";
    case GCN_SHARED_LIMIT: return "src_shared_limit";
    case GCN_PRIVATE_BASE: return "src_private_base";
    case GCN_PRIVATE_LIMIT: return "src_private_limit";
    case GCN_FIRST_FLOAT ... GCN_LAST_FLOAT: return floats[operand - GCN_FIRST_FLOAT];
    case GCN_VCCZ: return "src_vccz";
    case GCN_EXECZ: return "src_execz";
    case GCN_SCC: return "src_scc";
    default: return NULL;
    }
}

static void put_value(Printer *printer, GcnRange range, GcnType type)
{
    const char *name = special_name(range.first, type);
    if (name)
        put_string(printer->buffer, name);
    else if (range.first == GCN_LITERAL && printer->symbol.length)
        put_text(printer->buffer, printer->symbol);
    else if (range.first == GCN_LITERAL)
        put_format(printer->buffer, "0x%x", printer->inst->literal);
    else if (gcn_is_inline_constant(range.first))
        put_signed(printer->buffer, (int64_t)gcn_constant_bits(range.first, 0, GCN_B64));
    else
        gcn_print_registers(printer->buffer, range);
}

static Buffer *next_operand(Printer *printer)
{
    put_string(printer->buffer, printer->has_operand ? ", " : " ");
    printer->has_operand = true;
    return printer->buffer;
}

static void put_destination(Printer *printer)
{
    if (printer->info->destination != GCN_NONE && printer->inst->destination != GCN_OFF)
        gcn_print_registers(next_operand(printer),
                            (GcnRange){printer->inst->destination, gcn_type_registers(printer->info->destination)});
    if (printer->info->flags & GCN_CARRIES)
        gcn_print_registers(next_operand(printer), (GcnRange){printer->inst->carry, 2});
}

static bool is_packed(const GcnInfo *info)
{
    return info->format == GCN_VOP3P && !(info->flags & GCN_MIXES);
}

static void put_source(Printer *printer, uint32_t index)
{
    const GcnInst *inst = printer->inst;
    if (printer->info->sources[index] == GCN_NONE)
        return;
    Buffer *buffer = next_operand(printer);
    bool is_absolute = !is_packed(printer->info) && (inst->absolute >> index & 1);
    bool is_negated = !is_packed(printer->info) && (inst->negate >> index & 1);
    /* A minus sign before a constant would become part of it. */
    const char *call = is_negated && !is_absolute && gcn_is_inline_constant(inst->sources[index]) ? "neg("
                       : inst->form == GCN_SDWA_FORM && (inst->sdwa.sign_extend >> index & 1)     ? "sext("
                                                                                                  : NULL;
    put_string(buffer, call ? call : is_negated ? "-" : "");
    put_string(buffer, is_absolute ? "|" : "");
    put_value(printer, (GcnRange){inst->sources[index], gcn_source_registers(inst, index)},
              printer->info->sources[index]);
    put_string(buffer, is_absolute ? "|" : "");
    put_string(buffer, call ? ")" : "");
}

static void put_sources(Printer *printer, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        put_source(printer, i);
}

static void put_name(Printer *printer)
{
    static const char *const suffixes[] = {"_e32", "_e64", "_sdwa", "_dpp"};
    for (const char *letter = printer->info->name; *letter; letter++)
        put_char(printer->buffer, (char)(*letter >= 'A' && *letter <= 'Z' ? *letter - 'A' + 'a' : *letter));
    if (printer->info->format >= GCN_VOP1 && printer->info->format <= GCN_VOPC &&
        !(printer->info->flags & GCN_ONE_FORM))
        put_string(printer->buffer, suffixes[printer->inst->form]);
}

static void put_wait(Buffer *buffer, GcnCounts counts)
{
    bool waits_for_none = counts.vm == GCN_MAX_VMCNT && counts.exp == GCN_MAX_EXPCNT && counts.lgkm == GCN_MAX_LGKMCNT;
    if (counts.vm != GCN_MAX_VMCNT || waits_for_none)
        put_format(buffer, " vmcnt(%u)", counts.vm);
    if (counts.exp != GCN_MAX_EXPCNT)
        put_format(buffer, " expcnt(%u)", counts.exp);
    if (counts.lgkm != GCN_MAX_LGKMCNT)
        put_format(buffer, " lgkmcnt(%u)", counts.lgkm);
}

static void put_control(Printer *printer)
{
    const GcnInst *inst = printer->inst;
    if (inst->opcode == GCN_S_WAITCNT)
        put_wait(printer->buffer, gcn_wait_counts(inst->immediate));
    else if ((printer->info->flags & GCN_BRANCHES) && printer->symbol.length)
        put_text(next_operand(printer), printer->symbol);
    else if (inst->opcode != GCN_S_ENDPGM && inst->opcode != GCN_S_BARRIER && inst->opcode != GCN_S_TTRACEDATA &&
             inst->opcode != GCN_S_SET_GPR_IDX_OFF)
        put_unsigned(next_operand(printer), (uint16_t)inst->immediate);
}

static void put_scalar(Printer *printer)
{
    const GcnInst *inst = printer->inst;
    bool sets_register = inst->opcode == GCN_S_SETREG_B32 || inst->opcode == GCN_S_SETREG_IMM32_B32;
    if (sets_register)
        put_format(next_operand(printer), "0x%x", (uint16_t)inst->immediate);
    put_destination(printer);
    put_sources(printer, 2);
    if ((printer->info->format == GCN_SOPK && !sets_register) || inst->opcode == GCN_S_SET_GPR_IDX_ON)
        put_format(next_operand(printer), "0x%x", (uint16_t)inst->immediate);
}

static void put_bit_list(Printer *printer, const char *name, uint32_t bits, uint32_t usual, uint32_t count)
{
    if (((bits ^ usual) & low_bits(count)) == 0)
        return;
    put_format(printer->buffer, " %s:", name);
    for (uint32_t i = 0; i < count; i++)
        put_format(printer->buffer, "%c%u", i ? ',' : '[', bits >> i & 1);
    put_char(printer->buffer, ']');
}

static void put_sdwa(Printer *printer)
{
    static const char *const parts[8] = {"BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD", "?"};
    static const char *const unused[4] = {"PAD", "SEXT", "PRESERVE", "?"};
    const GcnInst *inst = printer->inst;
    if (printer->info->format != GCN_VOPC)
        put_format(printer->buffer, " dst_sel:%s dst_unused:UNUSED_%s", parts[inst->sdwa.destination],
                   unused[inst->sdwa.unused]);
    for (uint32_t i = 0; i < (printer->info->format == GCN_VOP1 ? 1 : 2); i++)
        put_format(printer->buffer, " src%u_sel:%s", i, parts[inst->sdwa.sources[i]]);
}

static void put_dpp(Buffer *buffer, const GcnInst *inst)
{
    static const char *const in_row[] = {"row_shl", "row_shr", "row_ror"};
    static const char *const in_wave[] = {"wave_shl", "wave_rol", "wave_shr", "wave_ror"};
    static const char *const others[] = {"row_mirror", "row_half_mirror", "row_bcast:15", "row_bcast:31"};
    uint32_t control = inst->dpp.control;
    if (control < 0x100)
        put_format(buffer, " quad_perm:[%u,%u,%u,%u]", control & 3, control >> 2 & 3, control >> 4 & 3, control >> 6);
    else if (control < 0x130)
        put_format(buffer, " %s:%u", in_row[control >> 4 & 3], control & 15);
    else if (control < 0x140)
        put_format(buffer, " %s:1", in_wave[control >> 2 & 3]);
    else if (control < 0x150)
        put_format(buffer, " %s", others[control & 3]);
    else
        put_format(buffer, " row_newbcast:%u", control & 15);
    put_format(buffer, " row_mask:0x%x bank_mask:0x%x%s", inst->dpp.row_mask, inst->dpp.bank_mask,
               inst->dpp.reads_zero ? " bound_ctrl:1" : "");
}

static void put_vector(Printer *printer)
{
    static const char *const scales[] = {"", " mul:2", " mul:4", " div:2"};
    const GcnInst *inst = printer->inst;
    const GcnInfo *info = printer->info;
    uint32_t count = info->sources[2] == GCN_NONE ? 2 : 3;
    put_destination(printer);
    put_sources(printer, info->flags & GCN_ACCUMULATES ? 2 : 3);
    if (info->flags & GCN_ONE_FORM)
        return;
    if (info->flags & GCN_SELECTS_HALVES)
        put_bit_list(printer, "op_sel", (inst->op_sel & 7) | inst->op_sel >> 3 << count, 0, count + 1);
    if (info->format == GCN_VOP3P) {
        put_bit_list(printer, "op_sel", inst->op_sel, 0, count);
        put_bit_list(printer, "op_sel_hi", inst->op_sel_hi, is_packed(info) ? 7 : 0, count);
    }
    if (is_packed(info)) {
        put_bit_list(printer, "neg_lo", inst->negate, 0, count);
        put_bit_list(printer, "neg_hi", inst->absolute, 0, count);
    }
    put_string(printer->buffer, inst->clamps ? " clamp" : "");
    put_string(printer->buffer, scales[inst->output_scale]);
    if (inst->form == GCN_SDWA_FORM)
        put_sdwa(printer);
    if (inst->form == GCN_DPP_FORM)
        put_dpp(printer->buffer, inst);
}

static void put_offset(Printer *printer, const char *name, int32_t offset)
{
    if (offset != 0)
        put_format(printer->buffer, " %s:%d", name, offset);
}

static void put_cache_bits(Printer *printer)
{
    static const char *const names[2][3] = {{" glc", " slc", " scc"}, {" sc0", " nt", " sc1"}};
    const GcnInst *inst = printer->inst;
    bool returns = gcn_is_vmem(inst->opcode) && gcn_is_atomic(inst->opcode) && inst->destination != GCN_OFF;
    for (uint32_t i = 0; i < 3; i++)
        if ((inst->cache | (returns ? GCN_GLC : 0)) >> i & 1)
            put_string(printer->buffer, names[printer->processor == GFX942 && gcn_is_vmem(inst->opcode)][i]);
}

static void put_scalar_memory(Printer *printer)
{
    const GcnInst *inst = printer->inst;
    put_destination(printer);
    if (printer->info->sources[0] == GCN_NONE)
        return;
    put_source(printer, 0);
    if (inst->sources[1] == GCN_OFF) {
        put_format(next_operand(printer), "%s0x%x", inst->immediate < 0 ? "-" : "", __builtin_abs(inst->immediate));
    } else {
        put_source(printer, 1);
        put_format(printer->buffer, " offset:%d", inst->immediate);
    }
    put_cache_bits(printer);
}

static void put_vector_memory(Printer *printer)
{
    const GcnInst *inst = printer->inst;
    put_destination(printer);
    if (printer->info->format == GCN_MUBUF) {
        put_source(printer, 1);
        put_source(printer, 0);
        put_source(printer, 2);
        put_source(printer, 3);
        put_string(printer->buffer, inst->buffer.has_index ? " idxen" : "");
        if (gcn_source_registers(inst, 0) > inst->buffer.has_index)
            put_string(printer->buffer, " offen");
    } else {
        put_sources(printer, 3);
    }
    if (printer->info->flags & GCN_TWO_OFFSETS) {
        put_offset(printer, "offset0", inst->immediate & 255);
        put_offset(printer, "offset1", inst->immediate >> 8);
    } else {
        put_offset(printer, "offset", inst->immediate);
    }
    put_cache_bits(printer);
}

static void put_export(Printer *printer)
{
    enum { NULL_TARGET = 9, FIRST_POSITION = 12, FIRST_PARAMETER = 32 };
    int32_t bits = printer->inst->immediate, target = bits >> 4 & 63;
    if (target >= FIRST_PARAMETER)
        put_format(printer->buffer, " param%d", target - FIRST_PARAMETER);
    else if (target >= FIRST_POSITION)
        put_format(printer->buffer, " pos%d", target - FIRST_POSITION);
    else if (target >= NULL_TARGET - 1)
        put_string(printer->buffer, target == NULL_TARGET ? " null" : " mrtz");
    else
        put_format(printer->buffer, " mrt%d", target);
    put_sources(printer, 4);
    put_format(printer->buffer, "%s%s", bits >> 11 & 1 ? " done" : "", bits >> 12 & 1 ? " vm" : "");
}

void gcn_print(Buffer *buffer, const GcnInst *inst, GcnProcessor processor, Text symbol)
{
    Printer printer = {buffer, inst, &gcn_table[inst->opcode], processor, symbol, false};
    GcnFormat format = printer.info->format;
    put_name(&printer);
    if (format == GCN_SOPP)
        put_control(&printer);
    else if (format == GCN_SMEM)
        put_scalar_memory(&printer);
    else if (format == GCN_EXPORT)
        put_export(&printer);
    else if (gcn_is_salu(inst->opcode))
        put_scalar(&printer);
    else if (gcn_is_valu(inst->opcode))
        put_vector(&printer);
    else
        put_vector_memory(&printer);
}
