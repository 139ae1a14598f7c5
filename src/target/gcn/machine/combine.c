/* Fuses pairs of vector instructions into those with three sources, and takes bytes and halves of operands by SDWA.
 * It works on words, so it serves the halves of 64-bit operations and address arithmetic alike. */
#include "target/gcn/machine/code.h"

typedef struct {
    MFunction *machine;
    uint32_t *use_counts;
    MInst **definitions; /* By VReg. */
    const MInst *block_start, *block_end;
} Combiner;

typedef struct {
    GcnOpcode outer, inner, fused;
} Fusion;

/* The fused instruction takes the inner one's sources, a shift's in natural order, and then the outer one's other. */
static const Fusion fusions[] = {
    {GCN_V_ADD_U32, GCN_V_MUL_U32_U24, GCN_V_MAD_U32_U24},
    {GCN_V_ADD_U32, GCN_V_MUL_I32_I24, GCN_V_MAD_I32_I24},
    {GCN_V_ADD_U32, GCN_V_LSHLREV_B32, GCN_V_LSHL_ADD_U32},
    {GCN_V_ADD_U32, GCN_V_ADD_U32, GCN_V_ADD3_U32},
    {GCN_V_ADD_U32, GCN_V_XOR_B32, GCN_V_XAD_U32},
    {GCN_V_LSHLREV_B32, GCN_V_ADD_U32, GCN_V_ADD_LSHL_U32},
    {GCN_V_OR_B32, GCN_V_LSHLREV_B32, GCN_V_LSHL_OR_B32},
    {GCN_V_OR_B32, GCN_V_AND_B32, GCN_V_AND_OR_B32},
    {GCN_V_OR_B32, GCN_V_OR_B32, GCN_V_OR3_B32},
    {GCN_V_MIN_I32, GCN_V_MIN_I32, GCN_V_MIN3_I32},
    {GCN_V_MAX_I32, GCN_V_MAX_I32, GCN_V_MAX3_I32},
    {GCN_V_MIN_U32, GCN_V_MIN_U32, GCN_V_MIN3_U32},
    {GCN_V_MAX_U32, GCN_V_MAX_U32, GCN_V_MAX3_U32},
    {GCN_V_MIN_F32, GCN_V_MIN_F32, GCN_V_MIN3_F32},
    {GCN_V_MAX_F32, GCN_V_MAX_F32, GCN_V_MAX3_F32},
};

static bool is_plain(const MInst *inst)
{
    for_each_operand (operand, inst)
        if (operand->modifiers & (SELECTION_BITS | SIGN_EXTENDED))
            return false;
    return !inst->form;
}

/* The instruction of this block that defines the operand. */
static const MInst *producer(const Combiner *combiner, Operand operand)
{
    const MInst *inst = is_use(operand) && !(operand.modifiers & (ONE_OF_PAIR | SELECTION_BITS))
                            ? combiner->definitions[operand.value]
                            : NULL;
    return inst >= combiner->block_start && inst < combiner->block_end && is_plain(inst) ? inst : NULL;
}

/* Its sources, if it has that opcode and no other user. */
static const Operand *sole_producer(const Combiner *combiner, Operand operand, GcnOpcode opcode)
{
    const MInst *inst = producer(combiner, operand);
    return inst && inst->opcode == REAL(opcode) && !operand.modifiers && combiner->use_counts[operand.value] == 1
               ? sources_of(inst)
               : NULL;
}

/* Whether the long form takes them as they are, so that fusing saves an instruction. */
static bool suit_long_form(const MFunction *machine, const Operand *sources, uint32_t count, GcnType type)
{
    const Operand *scalar = NULL;
    for (const Operand *source = sources; source != sources + count; source++) {
        if (is_immediate(*source) && gcn_inline_constant(source->value, type) == GCN_LITERAL)
            return false;
        if (is_immediate(*source) || is_in_vgprs(machine, *source))
            continue;
        if (scalar && !is_same_operand(*scalar, *source))
            return false;
        scalar = source;
    }
    return true;
}

static void count_sources(const Combiner *combiner, const MInst *inst, int32_t change)
{
    for_each_operand (operand, inst)
        if (is_use(*operand))
            combiner->use_counts[operand->value] += (uint32_t)change;
}

/* Deletes what has lost its last user at once, since the counts of its operands decide later fusions. */
static void drop_unused_producers(const Combiner *combiner, const MInst *user, uint32_t depth)
{
    enum { LONGEST_PATTERN = 3 };
    for_each_operand (operand, user) {
        MInst *inst = (MInst *)producer(combiner, *operand);
        if (!inst || !is_valu(inst) || inst_has(inst, GCN_CARRIES) || combiner->use_counts[operand->value] ||
            depth == LONGEST_PATTERN)
            continue;
        MInst dropped = *inst;
        *inst = (MInst){.opcode = M_NOTHING};
        count_sources(combiner, &dropped, -1);
        drop_unused_producers(combiner, &dropped, depth + 1);
    }
}

static bool replace(const Combiner *combiner, MInst *inst, GcnOpcode opcode, const Operand *sources, uint32_t count)
{
    if (!suit_long_form(combiner->machine, sources, count, gcn_table[opcode].sources[0]))
        return false;
    Operand operands[4] = {inst->operands[0]};
    memcpy(operands + 1, sources, count * sizeof *sources);
    MInst old = *inst;
    *inst = make_inst(combiner->machine, REAL(opcode), operands, 1 + count);
    inst->origin = old.origin;
    count_sources(combiner, inst, 1);
    count_sources(combiner, &old, -1);
    drop_unused_producers(combiner, &old, 0);
    return true;
}

static bool fuse(const Combiner *combiner, MInst *inst, Operand first, Operand second)
{
    for (const Fusion *fusion = fusions; fusion != fusions + COUNT_OF(fusions); fusion++) {
        const Operand *inner =
            REAL(fusion->outer) == inst->opcode ? sole_producer(combiner, second, fusion->inner) : NULL;
        bool is_shift = fusion->inner == GCN_V_LSHLREV_B32;
        if (inner && replace(combiner, inst, fusion->fused, OPERANDS(inner[is_shift], inner[!is_shift], first)))
            return true;
    }
    return false;
}

/* The ways to write "these bits from a, and the rest from b". */
static bool fuse_insertion(const Combiner *combiner, MInst *inst, Operand first, Operand second)
{
    const MInst *inverse = producer(combiner, second);
    if (inst->opcode == OP(V_AND_B32))
        return inverse && inverse->opcode == OP(V_NOT_B32) &&
               replace(combiner, inst, GCN_V_BFI_B32, OPERANDS(inverse->operands[1], immediate_operand(0), first));
    const Operand *masked = sole_producer(combiner, second, GCN_V_AND_B32),
                  *rest = sole_producer(combiner, first, GCN_V_BFI_B32);
    for (uint32_t i = 0; i < 2 && masked; i++) {
        if (rest && is_immediate_of(rest[1], 0) && is_same_operand(rest[0], masked[i]))
            return replace(combiner, inst, GCN_V_BFI_B32, OPERANDS(masked[i], masked[!i], rest[2]));
        const MInst *difference = inst->opcode == OP(V_XOR_B32) ? producer(combiner, masked[i]) : NULL;
        for (uint32_t j = 1; j <= 2 && difference && difference->opcode == OP(V_XOR_B32); j++)
            if (is_same_operand(difference->operands[j], first))
                return replace(combiner, inst, GCN_V_BFI_B32, OPERANDS(masked[!i], difference->operands[3 - j], first));
    }
    return false;
}

static bool fuse_field(const Combiner *combiner, MInst *inst, Operand mask, Operand shifted)
{
    const Operand *shift = sole_producer(combiner, shifted, GCN_V_LSHRREV_B32);
    return shift && is_immediate(mask) && mask.value < INT32_MAX && is_power_of_two(mask.value + 1) &&
           replace(combiner, inst, GCN_V_BFE_U32,
                   OPERANDS(shift[1], shift[0], immediate_operand(floor_log2(mask.value + 1))));
}

/* min(max(x, low), high), for constants in order. */
static bool fuse_clamp(const Combiner *combiner, MInst *inst, Operand high, Operand raised)
{
    const Operand *inner = sole_producer(combiner, raised, GCN_V_MAX_I32);
    return inner && is_immediate(high) && is_immediate(inner[1]) && (int32_t)inner[1].value <= (int32_t)high.value &&
           replace(combiner, inst, GCN_V_MED3_I32, OPERANDS(inner[0], inner[1], high));
}

static bool fuse_with(const Combiner *combiner, MInst *inst, Operand first, Operand second)
{
    switch (inst->opcode) {
    case OP(V_AND_B32):
        return fuse_field(combiner, inst, first, second) || fuse_insertion(combiner, inst, first, second);
    case OP(V_OR_B32):
    case OP(V_XOR_B32): return fuse_insertion(combiner, inst, first, second);
    case OP(V_MIN_I32): return fuse_clamp(combiner, inst, first, second);
    default: return false;
    }
}

/* ---- SDWA ---- */

/* The operand that reads a byte or half of a register in place of an instruction that extracts it. */
static bool match_field(const Combiner *combiner, Operand operand, Operand *field)
{
    const MInst *inst = producer(combiner, operand);
    if (!inst || !is_valu(inst))
        return false;
    const Operand *sources = sources_of(inst);
    bool is_signed = inst->opcode == OP(V_BFE_I32) || inst->opcode == OP(V_ASHRREV_I32);
    uint32_t first, count;
    *field = sources[0];
    if ((inst->opcode == OP(V_LSHRREV_B32) || inst->opcode == OP(V_ASHRREV_I32)) && is_immediate(sources[0])) {
        first = sources[0].value;
        count = 32 - first;
        *field = sources[1];
    } else if (inst->opcode == OP(V_AND_B32) &&
               (is_immediate_of(sources[1], UINT8_MAX) || is_immediate_of(sources[1], UINT16_MAX))) {
        first = 0;
        count = floor_log2(sources[1].value + 1);
    } else if ((inst->opcode == OP(V_BFE_U32) || inst->opcode == OP(V_BFE_I32)) && is_immediate(sources[1]) &&
               is_immediate(sources[2])) {
        first = sources[1].value;
        count = sources[2].value;
    } else {
        return false;
    }
    if ((count != 8 && count != 16) || first % count || first >= 32 || !is_use(*field))
        return false;
    GcnPart part = (count == 8 ? GCN_BYTE_0 : GCN_WORD_0) + first / count;
    field->modifiers |=
        ((operand.modifiers & CHANGES_VALUE) | (part + 1u) << SELECTION_SHIFT | (is_signed ? SIGN_EXTENDED : 0)) &
        0x1ff;
    return true;
}

static bool has_sdwa_form(const MInst *inst)
{
    const GcnInfo *info = info_of(inst);
    return info->format >= GCN_VOP1 && info->format <= GCN_VOPC &&
           !inst_has(inst, GCN_CARRIES | GCN_ACCUMULATES | GCN_ONE_FORM) && info->sources[2] == GCN_NONE &&
           info->destination != GCN_S32 && gcn_type_registers(info->sources[0]) == 1 &&
           (info->destination == GCN_MASK || gcn_type_registers(info->destination) == 1);
}

static void select_fields(const Combiner *combiner, MInst *inst)
{
    uint32_t count = inst->operand_count - 1u;
    Operand sources[2];
    bool has_field = false;
    for (uint32_t i = 0; i < count; i++) {
        GcnType type = info_of(inst)->sources[i];
        bool is_field = match_field(combiner, inst->operands[1 + i], &sources[i]) &&
                        (type == GCN_B32 || !(sources[i].modifiers & SIGN_EXTENDED));
        sources[i] = is_field ? sources[i] : inst->operands[1 + i];
        has_field |= is_field;
    }
    if (has_field)
        replace(combiner, inst, real_opcode(inst), sources, count);
}

/* ---- The walks ---- */

static void drop_unused_carry(const Combiner *combiner, MInst *inst)
{
    if ((inst->opcode != OP(V_ADD_CO_U32) && inst->opcode != OP(V_SUB_CO_U32)) ||
        combiner->use_counts[inst->operands[1].value])
        return;
    inst->opcode = inst->opcode == OP(V_ADD_CO_U32) ? OP(V_ADD_U32) : OP(V_SUB_U32);
    inst->operands[1] = inst->operands[0];
    inst->operands++;
    inst->operand_count--;
}

static void combine_block(Combiner *combiner, MBlock *block)
{
    combiner->block_start = block->insts.items;
    combiner->block_end = block->insts.items + block->insts.count;
    for_each (inst, &block->insts) {
        if (!is_valu(inst))
            continue;
        drop_unused_carry(combiner, inst);
        combiner->definitions[inst->operands[0].value] = inst;
        if (!has_format(inst, GCN_VOP2) || inst->operand_count != 3 || inst->form)
            continue;
        Operand a = inst->operands[1], b = inst->operands[2];
        bool commutes = inst_has(inst, GCN_COMMUTES);
        if (!fuse_with(combiner, inst, a, b) && !(commutes && fuse_with(combiner, inst, b, a)) &&
            !fuse(combiner, inst, a, b) && commutes)
            fuse(combiner, inst, b, a);
    }
    for_each (inst, &block->insts)
        if (is_valu(inst) && !inst->form && has_sdwa_form(inst))
            select_fields(combiner, inst);
}

void gcn_combine(Compilation *compilation)
{
    MFunction *machine = compilation->machine;
    Combiner combiner = {machine, count_uses(machine, compilation->scratch),
                         .definitions = arena_zeroed(compilation->scratch, machine->vregs.count, sizeof(MInst *))};
    for_each (block, &machine->order)
        combine_block(&combiner, machine_block(machine, *block));
    remove_dead_code(machine, combiner.use_counts);
}
