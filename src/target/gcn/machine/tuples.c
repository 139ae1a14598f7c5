/* Joins the phis that a loaded tuple is taken apart for into one phi. Otherwise each would have a register of its own
 * choosing, and the load would have to be waited for at once, and copied. */
#include "codegen/frame/insert.h"
#include "target/gcn/machine/code.h"

enum { WIDEST_TUPLE = 4 };

/* Where in a loaded tuple a value lies. */
typedef struct {
    VReg tuple;
    uint32_t unit;
} Source;

typedef struct {
    MFunction *machine;
    Arena *arena;
    Source *sources; /* By VReg. */
    uint32_t known_count;
    Map phis; /* From a source to the index + 1 of the phi that takes it, on the edge at hand. */
    MInstVec splits;
} Joiner;

static void trace(Joiner *joiner, const MInst *inst)
{
    Operand last = inst->operand_count ? inst->operands[inst->operand_count - 1] : ABSENT;
    if (inst_has(inst, GCN_LOADS) && is_def(inst->operands[0]) && is_in_vgprs(joiner->machine, inst->operands[0]))
        joiner->sources[inst->operands[0].value] = (Source){inst->operands[0].value, 0};
    if ((inst->opcode != M_SPLIT && inst->opcode != P_COPY) || !is_use(last))
        return;
    Source source = joiner->sources[last.value];
    source.unit += last.part;
    for (const Operand *part = inst->operands; is_def(*part); source.unit += units_of(joiner->machine, *part++))
        joiner->sources[part->value] = source;
}

static VReg collect_on_edge(const Joiner *joiner, const MBlock *block, uint32_t edge, MPhi *const *phis, uint32_t count,
                            uint32_t units)
{
    MFunction *machine = joiner->machine;
    Operand operands[1 + WIDEST_TUPLE];
    uint32_t defined = 0;
    for (uint32_t i = 0; i < count; i++) {
        VReg input = phis[i]->inputs[edge];
        defined += input != NO_VREG;
        operands[1 + i] =
            use_operand(input ? input : new_undefined(machine, VGPRS, vreg_info(machine, phis[i]->result)->units));
    }
    if (!defined)
        return NO_VREG;
    operands[0] = def_operand(new_registers(machine, VGPRS, units));
    MInstVec *insts = &machine_block(machine, block->predecessors.items[edge])->insts;
    *open_gap(machine, insts, insts->count - 1, 1) = make_inst(machine, M_COLLECT, operands, 1 + count);
    return operands[0].value;
}

static void join_phis(Joiner *joiner, MBlock *block, uint32_t edge, VReg tuple)
{
    MFunction *machine = joiner->machine;
    uint32_t units = vreg_info(machine, tuple)->units, count = 0;
    MPhi *phis[WIDEST_TUPLE];
    Operand operands[WIDEST_TUPLE + 1];
    for (uint32_t unit = 0; unit < units; unit += vreg_info(machine, phis[count++]->result)->units) {
        uint32_t number = map_get(&joiner->phis, key_pair(tuple, unit));
        if (!number || !block->phis.items[number - 1].result)
            return;
        phis[count] = &block->phis.items[number - 1];
        operands[count] = def_operand(phis[count]->result);
    }
    if (count < 2)
        return;
    VReg inputs[2], whole = new_registers(machine, VGPRS, units);
    inputs[edge] = tuple;
    inputs[!edge] = collect_on_edge(joiner, block, !edge, phis, count, units);
    operands[count] = use_operand(whole);
    vec_push(joiner->arena, &joiner->splits, make_inst(machine, M_SPLIT, operands, count + 1));
    for (uint32_t i = 1; i < count; i++)
        phis[i]->result = NO_VREG;
    phis[0]->result = whole;
    memcpy(phis[0]->inputs, inputs, sizeof inputs);
}

static Source source_of(const Joiner *joiner, const MPhi *phi, uint32_t edge)
{
    bool is_old = phi->result && phi->result < joiner->known_count && phi->inputs[edge] < joiner->known_count;
    return is_old ? joiner->sources[phi->inputs[edge]] : (Source){0};
}

static void join_in_block(Joiner *joiner, MBlock *block)
{
    joiner->splits.count = 0;
    for (uint32_t edge = 0; edge < 2; edge++) {
        map_clear(&joiner->phis);
        for (uint32_t i = 0; i < block->phis.count; i++) {
            Source source = source_of(joiner, &block->phis.items[i], edge);
            if (source.tuple)
                map_put(joiner->arena, &joiner->phis, key_pair(source.tuple, source.unit), i + 1);
        }
        for (uint32_t i = 0; i < block->phis.count; i++) {
            Source source = source_of(joiner, &block->phis.items[i], edge);
            if (source.tuple && map_get(&joiner->phis, key_pair(source.tuple, 0)) == i + 1)
                join_phis(joiner, block, edge, source.tuple);
        }
    }
    uint32_t kept = 0;
    for_each (phi, &block->phis)
        if (phi->result)
            block->phis.items[kept++] = *phi;
    block->phis.count = kept;
    copy_bytes(open_gap(joiner->machine, &block->insts, 0, joiner->splits.count), joiner->splits.items,
               joiner->splits.count * sizeof(MInst));
}

void gcn_join_tuple_phis(Compilation *compilation)
{
    MFunction *machine = compilation->machine;
    Joiner joiner = {machine, compilation->scratch,
                     arena_zeroed(compilation->scratch, machine->vregs.count, sizeof(Source)),
                     .known_count = machine->vregs.count};
    for_each (id, &machine->order)
        for_each (inst, &machine_block(machine, *id)->insts)
            trace(&joiner, inst);

    for_each (id, &machine->order) {
        MBlock *block = machine_block(machine, *id);
        if (block->phis.count > 1 && block->predecessors.count == 2 && machine->loops.items[block->loop].header != *id)
            join_in_block(&joiner, block);
    }
}
