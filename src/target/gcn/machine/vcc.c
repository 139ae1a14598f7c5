/* Puts short-lived masks in VCC, where vector instructions can use their short forms, and with those a literal. */
#include "target/gcn/machine/code.h"

enum { LONGEST_TENANCY = 24 };

static Operand *defined_mask(const MInst *inst)
{
    if (!is_valu(inst))
        return NULL;
    return inst_has(inst, GCN_CARRIES)              ? &inst->operands[1]
           : info_of(inst)->destination == GCN_MASK ? &inst->operands[0]
                                                    : NULL;
}

static uint32_t count_reads(const MInst *inst, VReg mask)
{
    uint32_t count = 0;
    for_each_operand (operand, inst)
        count += is_use(*operand) && operand->value == mask;
    return count;
}

/* Its last user, if all are near and nothing else needs VCC before then. */
static MInst *end_of_tenancy(MInst *definition, const MInst *block_end, VReg mask, uint32_t uses)
{
    MInst *inst = definition;
    while (uses > 0) {
        if (++inst == block_end || inst - definition > LONGEST_TENANCY || inst->opcode == P_CALL)
            return NULL;
        uint32_t reads = count_reads(inst, mask);
        if (reads ? !is_real(inst->opcode) && inst->opcode < P_BRANCH_ON_COMPARISON : inst_has(inst, GCN_READS_VCC))
            return NULL;
        uses -= reads;
    }
    return inst;
}

static void take_literal(const MFunction *machine, MInst *inst)
{
    Operand *sources = sources_of(inst);
    if (info_of(inst)->format == GCN_VOP3 || info_of(inst)->sources[2] != GCN_NONE ||
        ((sources[0].modifiers | sources[1].modifiers) & CHANGES_VALUE))
        return;
    for (uint32_t i = 0; i < 2; i++) {
        uint64_t bits;
        if (match_constant(machine, sources[i], &bits) && units_of(machine, sources[i]) == 1 &&
            !is_in_vgprs(machine, sources[i]) && is_in_vgprs(machine, sources[!i]) &&
            (i == 0 || gcn_swapped_opcode(real_opcode(inst)) != GCN_OPCODE_COUNT))
            sources[i] = immediate_operand((uint32_t)bits);
    }
}

static void move_to_vcc(MInst *first, const MInst *last, VReg mask)
{
    for (MInst *inst = first; inst <= last; inst++)
        for_each_operand (operand, inst)
            if (operand->role != ROLE_NONE && operand->value == mask)
                *operand = physical_operand((Register)(GCN_VCC + operand->part));
}

void gcn_assign_vcc(Compilation *compilation)
{
    MFunction *machine = compilation->machine;
    const uint32_t *use_counts = count_uses(machine, compilation->scratch);
    for_each (id, &machine->order) {
        MInstVec *insts = &machine_block(machine, *id)->insts;
        const MInst *free_from = insts->items;
        for_each (inst, insts) {
            const Operand *defined = inst >= free_from ? defined_mask(inst) : NULL;
            MInst *last =
                defined ? end_of_tenancy(inst, insts->items + insts->count, defined->value, use_counts[defined->value])
                        : NULL;
            if (!last)
                continue;
            move_to_vcc(inst, last, defined->value);
            take_literal(machine, inst);
            free_from = last;
        }
    }
}
