/* Turns the control flow of a lane into that of a wave, which goes wherever any of its lanes does and masks the others
 * with EXEC. VGPRs have been allocated on the lanes' graph, and SGPRs will be on this one.
 *
 *     if:    saved = EXEC; EXEC &= condition; first side; EXEC ^= saved; second side; EXEC = saved
 *     loop:  saved = EXEC; do { body; EXEC &= stays } while (EXEC); EXEC = saved
 *
 * A side with no lanes is jumped over, and one with no code is left out. */
#include "codegen/frame/insert.h"
#include "target/gcn/machine/code.h"

enum { EMPTY_BLOCKS_FOLLOWED = 8 };

#define EXEC physical_operand(GCN_EXEC)

typedef struct {
    BlockId start, end; /* EXEC is saved just before the branch of the one, and restored at the top of the other. */
    VReg saved;
    bool is_loop, has_two_sides;
} Masking;

typedef struct {
    MFunction *machine;
    Arena *arena;
    Vec(Masking) maskings;
    uint32_t *places;
    BlockId *flips; /* By block: the new one that goes before it. */
} Masker;

static void insert_inst(MFunction *machine, BlockId block, bool is_at_end, MInst inst)
{
    MInstVec *insts = &machine_block(machine, block)->insts;
    *open_gap(machine, insts, is_at_end ? insts->count - 1 : 0, 1) = inst;
}

/* The only instruction of a block, or NULL. */
static const MInst *lone_inst(const MBlock *block)
{
    for (uint32_t i = 0; i + 1 < block->insts.count; i++)
        if (block->insts.items[i].opcode != M_NOTHING)
            return NULL;
    return &vec_last(&block->insts);
}

/* Narrows EXEC to the lanes that take one edge, which the wave then takes unless there are none. */
static void branch_on_lanes(MFunction *machine, BlockId block, uint32_t side, VReg saved)
{
    MInst *branch = &vec_last(&machine_block(machine, block)->insts);
    Operand condition = branch->operands[0];
    bool takes_rest = side != !!(branch->form & FORM_IS_INVERTED);
    MInst narrowing =
        saved ? make_inst(machine, takes_rest ? OP(S_ANDN1_SAVEEXEC_B64) : OP(S_AND_SAVEEXEC_B64),
                          OPERANDS(def_operand(saved), condition))
              : make_inst(machine, takes_rest ? OP(S_ANDN2_B64) : OP(S_AND_B64), OPERANDS(EXEC, EXEC, condition));
    narrowing.origin = branch->origin;
    *branch = (MInst){P_BRANCH_ON_EXEC, .form = side ? FORM_IS_INVERTED : 0, .origin = branch->origin};
    insert_inst(machine, block, true, narrowing);
}

static void mask_loop(Masker *masker, BlockId latch)
{
    MFunction *machine = masker->machine;
    const MBlock *block = machine_block(machine, latch);
    const MBlock *header = machine_block(machine, machine->loops.items[block->loop].header);
    uint32_t back = !machine_loop_contains(machine, block->loop, block->successors.items[0].target);
    BlockId preheader =
        header->predecessors.items[machine_loop_contains(machine, block->loop, header->predecessors.items[0])];
    vec_push(
        masker->arena, &masker->maskings,
        (Masking){preheader, block->successors.items[!back].target, new_registers(machine, SGPRS, 2), .is_loop = true});
    branch_on_lanes(machine, latch, back, NO_VREG);
}

/* A scalar phi of a divergent branch has at most one input that matters. If the first side brings it, it must now be
 * carried through the second. */
static void carry_past_second_side(MFunction *machine, BlockId flip, BlockId join, uint32_t first_end)
{
    for_each (phi, &machine_block(machine, join)->phis) {
        VReg brought = phi->inputs[first_end];
        if (vreg_info(machine, phi->result)->class != SGPRS || !brought || phi->inputs[!first_end])
            continue;
        VReg carried = new_registers(machine, SGPRS, vreg_info(machine, phi->result)->units);
        VReg *inputs = arena_copy(machine->arena, (VReg[]){brought, NO_VREG}, 2 * sizeof(VReg));
        vec_push(machine->arena, &machine_block(machine, flip)->phis, (MPhi){carried, NO_REGISTER, inputs});
        phi->inputs[0] = phi->inputs[1] = carried;
    }
}

/* Puts a block between the two sides, which switches to the second's lanes. */
static void chain_sides(Masker *masker, const Masking *masking, uint32_t first, uint32_t first_end)
{
    MFunction *machine = masker->machine;
    BlockId id = new_machine_block(machine, machine_block(machine, masking->start)->frequency,
                                   machine_block(machine, masking->start)->loop);
    MBlock *top = machine_block(machine, masking->start), *flip = machine_block(machine, id),
           *join = machine_block(machine, masking->end);
    BlockId end = join->predecessors.items[first_end];
    Edge second = top->successors.items[!first];
    vec_push(machine->arena, &flip->predecessors, end);
    vec_push(machine->arena, &flip->predecessors, masking->start);
    machine_block(machine, end)->successors.items[0] = (Edge){id, 0, 1};
    top->successors.items[!first] = (Edge){id, 1, second.probability};
    vec_push(machine->arena, &flip->successors, second);
    vec_push(machine->arena, &flip->successors, (Edge){masking->end, first_end, 1 - second.probability});
    machine_block(machine, second.target)->predecessors.items[0] = join->predecessors.items[first_end] = id;
    vec_push(machine->arena, &flip->insts,
             make_inst(machine, OP(S_XOR_B64), OPERANDS(EXEC, EXEC, use_operand(masking->saved))));
    vec_push(machine->arena, &flip->insts, (MInst){.opcode = P_BRANCH_ON_EXEC});
    masker->flips[second.target] = id;
    carry_past_second_side(machine, id, masking->end, first_end);
}

/* The lanes of an empty side have no path of their own, so what it brings must also come by the other. */
static void carry_past_only_side(const MFunction *machine, BlockId join, uint32_t own_end)
{
    for_each (phi, &machine_block(machine, join)->phis)
        if (!phi->inputs[own_end])
            phi->inputs[own_end] = phi->inputs[!own_end];
}

static bool is_empty_side(const MFunction *machine, BlockId top, BlockId end)
{
    const MBlock *block = machine_block(machine, end);
    return end == top || (block->predecessors.count == 1 && block->predecessors.items[0] == top && !block->phis.count &&
                          lone_inst(block));
}

static void mask_branch(Masker *masker, BlockId top)
{
    MFunction *machine = masker->machine;
    const MBlock *block = machine_block(machine, top);
    const MInst *branch = &vec_last(&block->insts);
    Masking masking = {top, (BlockId)branch->immediate, .saved = new_registers(machine, SGPRS, 2)};
    const BlockId *ends = machine_block(machine, masking.end)->predecessors.items;
    uint32_t end_of[] = {(uint32_t)branch->displacement, !branch->displacement};
    bool is_empty[] = {is_empty_side(machine, top, ends[end_of[0]]), is_empty_side(machine, top, ends[end_of[1]])};
    masking.has_two_sides = !is_empty[0] && !is_empty[1];
    uint32_t first = masking.has_two_sides ? masker->places[block->successors.items[1].target] <
                                                 masker->places[block->successors.items[0].target]
                                           : is_empty[0];
    branch_on_lanes(machine, top, first, masking.saved);
    if (masking.has_two_sides)
        chain_sides(masker, &masking, first, end_of[first]);
    else
        carry_past_only_side(machine, masking.end, end_of[first]);
    vec_push(masker->arena, &masker->maskings, masking);
}

/* Whether no code runs between the top of the block and the end of the wave, or the end of an outer region. */
static bool is_restored_anyway(const MFunction *machine, const BitSet *ends, BlockId block)
{
    for (uint32_t i = 0; i < EMPTY_BLOCKS_FOLLOWED; i++) {
        const MInst *only = lone_inst(machine_block(machine, block));
        if (!only || only->opcode != M_JUMP)
            return only && only->opcode == OP(S_ENDPGM);
        block = machine_block(machine, block)->successors.items[0].target;
        if (bitset_contains(ends, block))
            return true;
    }
    return false;
}

static void forget_saving(MFunction *machine, BlockId top)
{
    MInst *narrowing = &vec_last(&machine_block(machine, top)->insts) - 1;
    narrowing->operands = make_inst(machine, M_NOTHING, OPERANDS(EXEC, EXEC, narrowing->operands[1])).operands;
    narrowing->operand_count = 3;
    narrowing->opcode = narrowing->opcode == OP(S_AND_SAVEEXEC_B64) ? OP(S_AND_B64) : OP(S_ANDN2_B64);
}

static void restore_masks(const Masker *masker)
{
    MFunction *machine = masker->machine;
    BitSet ends = bitset_new(masker->arena, machine->blocks.count);
    for_each (masking, &masker->maskings)
        bitset_add(&ends, masking->end);
    for_each (masking, &masker->maskings) {
        if (is_restored_anyway(machine, &ends, masking->end)) {
            if (!masking->is_loop && !masking->has_two_sides)
                forget_saving(machine, masking->start);
            masking->end = NO_BLOCK;
        }
    }
    for_each (masking, &masker->maskings) {
        if (masking->end && masking->is_loop)
            insert_inst(machine, masking->start, true,
                        make_inst(machine, OP(S_MOV_B64), OPERANDS(def_operand(masking->saved), EXEC)));
        if (masking->end)
            insert_inst(machine, masking->end, false,
                        make_inst(machine, OP(S_MOV_B64), OPERANDS(EXEC, use_operand(masking->saved))));
    }
}

static void drop_vector_phis(const MFunction *machine, MBlock *block)
{
    uint32_t kept = 0;
    for_each (phi, &block->phis)
        if (vreg_info(machine, phi->result)->class == SGPRS)
            block->phis.items[kept++] = *phi;
    block->phis.count = kept;
    block->residents.count = 0;
}

void gcn_mask_lanes(Compilation *compilation)
{
    MFunction *machine = compilation->machine;
    Arena *scratch = compilation->scratch;
    Masker masker = {machine, scratch, .places = arena_array(scratch, machine->blocks.count, sizeof(uint32_t)),
                     .flips = arena_zeroed(scratch, machine->blocks.count, sizeof(BlockId))};
    IdSpan order = span_copy(scratch, SPAN_OF(&machine->order));
    for (uint32_t place = 0; place < order.count; place++) {
        masker.places[order.items[place]] = place;
        drop_vector_phis(machine, machine_block(machine, order.items[place]));
    }
    for_each (id, &order) {
        uint16_t opcode = vec_last(&machine_block(machine, *id)->insts).opcode;
        if (opcode == P_IF)
            mask_branch(&masker, *id);
        else if (opcode == P_LOOP)
            mask_loop(&masker, *id);
    }
    restore_masks(&masker);
    machine->order.count = 0;
    for_each (id, &order) {
        if (masker.flips[*id])
            vec_push(machine->arena, &machine->order, masker.flips[*id]);
        vec_push(machine->arena, &machine->order, *id);
    }
}
