/* Expands pseudo-instructions, and writes the function out as a flat list of real ones, with the jumps that the order
 * of its blocks calls for. */
#include "target/gcn/machine/expand.h"

/* A side of a branch with up to so many instructions is run even with no lanes, which is cheaper than testing. */
enum { LONGEST_UNSKIPPED = 8 };

/* ---- Real instructions ---- */

static void shorten(GcnInst *inst, GcnProcessor processor)
{
    bool accumulates = inst->sources[2] == inst->destination && !(inst->negate | inst->absolute | inst->clamps) &&
                       (inst->sources[0] >= GCN_VGPR || inst->sources[1] >= GCN_VGPR);
    GcnOpcode shorter = inst->opcode == GCN_V_FMA_F32 ? GCN_V_FMAC_F32 : GCN_V_FMAC_F64;
    if ((inst->opcode == GCN_V_FMA_F32 || inst->opcode == GCN_V_FMA_F64) && accumulates &&
        gcn_exists_on(shorter, processor))
        inst->opcode = shorter;
    if (inst->opcode == GCN_S_MOV_B32 && inst->sources[0] == GCN_LITERAL &&
        (int32_t)inst->literal == (int16_t)inst->literal)
        *inst = (GcnInst){GCN_S_MOVK_I32, .destination = inst->destination, .immediate = (uint16_t)inst->literal};
    gcn_choose_form(inst);
}

void put(Expander *expander, GcnInst inst)
{
    shorten(&inst, expander->program->processor);
    gcn_add_inst(expander->compilation->arena, expander->program, inst);
}

void put_with_number(Expander *expander, GcnOpcode opcode, GcnOperand destination, GcnOperand first, uint32_t bits)
{
    GcnInst inst = {opcode, .destination = destination, .sources = {first}, .literal = bits};
    inst.sources[gcn_table[opcode].sources[1] != GCN_NONE] = gcn_inline_constant(bits, GCN_B32);
    put(expander, inst);
}

static void read_source(GcnInst *inst, uint32_t index, Operand source)
{
    inst->sources[index] = is_immediate(source) ? GCN_LITERAL : source.reg;
    inst->literal = is_immediate(source) ? source.value : inst->literal;
    inst->negate |= (uint8_t)(!!(source.modifiers & NEGATED) << index);
    inst->absolute |= (uint8_t)(!!(source.modifiers & ABSOLUTE) << index);
    if (gcn_table[inst->opcode].format == GCN_VOP3P && index < 3) {
        inst->op_sel |= (uint8_t)(!!(source.modifiers & LOW_FROM_HIGH) << index);
        inst->op_sel_hi |= (uint8_t)(!(source.modifiers & HIGH_FROM_LOW) << index);
    }
    if (!(source.modifiers & SELECTION_BITS))
        return;
    if (inst->form != GCN_SDWA_FORM)
        inst->sdwa.destination = inst->sdwa.sources[0] = inst->sdwa.sources[1] = GCN_DWORD;
    inst->form = GCN_SDWA_FORM;
    inst->sdwa.sources[index] = (GcnPart)(((source.modifiers & SELECTION_BITS) >> SELECTION_SHIFT) - 1);
    inst->sdwa.sign_extend |= (uint8_t)(!!(source.modifiers & SIGN_EXTENDED) << index);
}

static GcnInst real_inst(const MInst *inst)
{
    GcnInst real = {real_opcode(inst), .cache = inst->mode, .immediate = inst->immediate,
                    .clamps = inst->form & FORM_CLAMPS};
    uint32_t first = first_source(inst);
    real.destination = first ? inst->operands[0].reg : GCN_OFF;
    real.carry = first == 2 ? inst->operands[1].reg : GCN_OFF;
    for (uint32_t i = 0; i < GCN_MAX_SOURCES; i++)
        read_source(&real, i,
                    first + i < inst->operand_count && info_of(inst)->sources[i] != GCN_NONE ? inst->operands[first + i]
                                                                                             : ABSENT);
    if (inst->form & FORM_DPP) {
        real.form = GCN_DPP_FORM;
        real.dpp.control = (uint16_t)inst->displacement;
        real.dpp.row_mask = inst->displacement >> DPP_ROWS_SHIFT & 15;
        real.dpp.bank_mask = inst->displacement >> DPP_BANKS_SHIFT & 15;
        real.dpp.reads_zero = inst->displacement >> DPP_ZERO_SHIFT;
    }
    return real;
}

/* Whether the last instruction has just made this mask, and so left in SCC whether it is zero. */
static bool is_tested_already(const Expander *expander, const GcnInst *test)
{
    const GcnItem *last = expander->program->items.count ? &vec_last(&expander->program->items) : NULL;
    return test->opcode == GCN_S_CMP_LG_U64 && test->sources[1] == GCN_ZERO && last && !last->label &&
           last->inst.destination == test->sources[0] && last->inst.opcode >= GCN_S_AND_B32 &&
           last->inst.opcode <= GCN_S_XNOR_B64 && gcn_table[last->inst.opcode].destination == GCN_B64;
}

static void expand_real(Expander *expander, const MInst *inst)
{
    GcnInst real = real_inst(inst);
    if (inst_has(inst, GCN_READS_VCC) && sources_of(inst)[3].reg != GCN_VCC)
        put_operation(expander, GCN_S_MOV_B64, GCN_VCC, sources_of(inst)[3].reg, GCN_OFF);
    if (real.opcode == GCN_V_WRITELANE_B32 && gcn_is_scalar_register(real.sources[0]) &&
        gcn_is_scalar_register(real.sources[1])) {
        put_operation(expander, GCN_S_MOV_B32, GCN_M0, real.sources[1], GCN_OFF);
        real.sources[1] = GCN_M0;
    }
    if (inst_has(inst, GCN_READS_M0)) {
        GcnInst move = {GCN_S_MOV_B32, .destination = GCN_M0};
        read_source(&move, 0, inst->operands[inst->operand_count - 1]);
        put(expander, move);
    }
    if (inst->reference.kind == REFERS_TO_FRAME)
        put_frame_access(expander, real,
                         expander->machine->frame.items[inst->reference.index].offset + inst->immediate);
    else if (!is_tested_already(expander, &real))
        put(expander, real);
}

/* ---- Moves ---- */

static bool move_pair(Expander *expander, GcnOperand to, GcnOperand from)
{
    GcnProcessor processor = expander->program->processor;
    bool is_constant = gcn_is_inline_constant(from);
    if (to % 2 || (!is_constant && from % 2))
        return false;
    if (to < GCN_VGPR || processor == GFX942)
        put_operation(expander, to < GCN_VGPR ? GCN_S_MOV_B64 : GCN_V_MOV_B64, to, from, GCN_OFF);
    else if (processor == GFX90A && (!is_constant || from == GCN_ZERO))
        put(expander, (GcnInst){GCN_V_PK_MOV_B32, .destination = to, .sources = {from, from},
                                .op_sel = is_constant ? 0 : 2, .op_sel_hi = 7});
    else
        return false;
    return true;
}

static void move_registers(Expander *expander, GcnOperand to, GcnOperand from, uint32_t units)
{
    GcnOpcode opcode = to >= GCN_VGPR ? GCN_V_MOV_B32 : GCN_S_MOV_B32;
    if (units == 2 && to == from + 1) {
        put_operation(expander, opcode, to + 1, from + 1, GCN_OFF);
        units = 1;
    }
    for (GcnOperand unit = 0; unit < units && to != from; unit++) {
        if (unit + 1u < units && move_pair(expander, to + unit, from + unit))
            unit++;
        else
            put_operation(expander, opcode, to + unit, from + unit, GCN_OFF);
    }
}

static void expand_swap(Expander *expander, GcnOperand a, GcnOperand b)
{
    if (a >= GCN_VGPR) {
        put_operation(expander, GCN_V_SWAP_B32, a, b, GCN_OFF);
        return;
    }
    move_registers(expander, GCN_M0, a, 1);
    move_registers(expander, a, b, 1);
    move_registers(expander, b, GCN_M0, 1);
}

static void expand_constant(Expander *expander, Operand to, uint64_t bits)
{
    uint32_t units = vreg_info(expander->machine, to.value)->units;
    GcnOperand whole = units == 2 ? gcn_inline_constant(bits, GCN_B64) : GCN_LITERAL;
    if (whole != GCN_LITERAL && move_pair(expander, to.reg, whole))
        return;
    if (units == 2 && to.reg < GCN_VGPR && bits <= INT32_MAX) {
        put(expander,
            (GcnInst){GCN_S_MOV_B64, .destination = to.reg, .sources = {GCN_LITERAL}, .literal = (uint32_t)bits});
        return;
    }
    for (uint32_t unit = 0; unit < units; unit++)
        put_with_number(expander, to.reg >= GCN_VGPR ? GCN_V_MOV_B32 : GCN_S_MOV_B32, (GcnOperand)(to.reg + unit),
                        GCN_OFF, (uint32_t)(bits >> 32 * unit));
}

static void expand_symbol_address(Expander *expander, const MInst *inst)
{
    GcnOperand to = inst->operands[0].reg;
    put_operation(expander, GCN_S_GETPC_B64, to, GCN_OFF, GCN_OFF);
    for (GcnOperand half = 0; half < 2; half++) {
        put(expander, (GcnInst){half ? GCN_S_ADDC_U32 : GCN_S_ADD_U32, .destination = to + half,
                                .sources = {to + half, GCN_LITERAL}, .literal = (uint32_t)inst->immediate});
        vec_last(&expander->program->items).symbol = inst->reference;
        vec_last(&expander->program->items).symbol_use =
            (GcnSymbolUse)((inst->mode ? GCN_GOT_DISTANCE_LOW : GCN_DISTANCE_LOW) + half);
    }
}

static void expand(Expander *expander, const MInst *inst)
{
    const Operand *operands = inst->operands;
    switch (inst->opcode) {
    case M_NOTHING:
    case M_UNDEFINED:
    case M_RECEIVE:
    case M_JUMP: break;
    case M_UNREACHABLE: put(expander, (GcnInst){.opcode = GCN_S_ENDPGM}); break;
    case M_COPY: move_registers(expander, operands[0].reg, operands[1].reg, inst->form); break;
    case P_COPY:
        move_registers(expander, operands[0].reg, operands[1].reg,
                       vreg_info(expander->machine, operands[0].value)->units);
        break;
    case M_SWAP: expand_swap(expander, operands[0].reg, operands[1].reg); break;
    case M_SPILL:
    case M_RELOAD: expand_spill(expander, inst); break;
    case P_CONSTANT: expand_constant(expander, operands[0], inst->wide_immediate); break;
    case P_FRAME_ADDRESS: expand_frame_address(expander, inst); break;
    case P_SYMBOL_ADDRESS: expand_symbol_address(expander, inst); break;
    case P_CALL: expand_call(expander, inst); break;
    case P_RETURN: put_return(expander); break;
    default: expand_real(expander, inst); break;
    }
}

/* ---- Branches ---- */

/* By block: where control really goes when it goes there, past blocks that only jump. */
static BlockId *find_destinations(const MFunction *machine, Arena *arena)
{
    BlockId *destinations = arena_zeroed(arena, machine->blocks.count, sizeof *destinations);
    for (uint32_t place = machine->order.count; place-- > 0;) {
        BlockId id = machine->order.items[place];
        const MBlock *block = machine_block(machine, id);
        bool is_empty =
            place > 0 && vec_last(&block->insts).opcode == M_JUMP && machine->loops.items[block->loop].header != id;
        for (uint32_t i = 0; i + 1 < block->insts.count && is_empty; i++)
            is_empty = block->insts.items[i].opcode == M_NOTHING;
        BlockId target = is_empty ? block->successors.items[0].target : id;
        destinations[id] = destinations[target] ? destinations[target] : target;
    }
    return destinations;
}

static bool is_harmless_without_lanes(const MBlock *block)
{
    uint32_t length = 0;
    for_each (inst, &block->insts) {
        length += inst->opcode != M_NOTHING && inst->opcode != M_JUMP;
        bool is_scalar_effect = is_real(inst->opcode) ? inst_has(inst, GCN_EFFECT) || has_format(inst, GCN_SMEM) ||
                                                            has_format(inst, GCN_SOPP)
                                                      : inst->opcode >= P_CALL;
        if (is_scalar_effect || inst->opcode == OP(V_WRITELANE_B32) || length > LONGEST_UNSKIPPED)
            return false;
    }
    return vec_last(&block->insts).opcode == M_JUMP;
}

static void put_branch(Expander *expander, GcnOpcode opcode, BlockId target)
{
    put(expander, (GcnInst){opcode, .immediate = (int32_t)target});
}

/* Returns the branch that is taken if the condition fails. The next opcode is its opposite. */
static GcnOpcode put_test(Expander *expander, const MInst *branch)
{
    if (branch->opcode == P_BRANCH_ON_EXEC)
        return GCN_S_CBRANCH_EXECZ;
    if (branch->opcode == P_BRANCH_ON_ANY_LANE) {
        put_operation(expander, GCN_S_AND_B64, GCN_VCC, GCN_EXEC, branch->operands[0].reg);
        return GCN_S_CBRANCH_VCCZ;
    }
    MInst test = {REAL(branch->immediate), 2, .operands = branch->operands};
    expand_real(expander, &test);
    return GCN_S_CBRANCH_SCC0;
}

static void put_fork(Expander *expander, const MBlock *block, const BlockId *destinations, BlockId next)
{
    const MInst *branch = &vec_last(&block->insts);
    bool is_inverted = branch->form & FORM_IS_INVERTED;
    BlockId if_true = destinations[block->successors.items[is_inverted].target],
            if_false = destinations[block->successors.items[!is_inverted].target];
    const MBlock *side = machine_block(expander->machine, if_true);
    if (branch->opcode == P_BRANCH_ON_EXEC && if_true == next && is_harmless_without_lanes(side) &&
        destinations[side->successors.items[0].target] == if_false)
        return;
    GcnOpcode when_false = put_test(expander, branch);
    if (if_true != next)
        put_branch(expander, when_false + 1, if_true);
    if (if_false != next)
        put_branch(expander, if_true == next ? when_false : GCN_S_BRANCH, if_false);
}

void gcn_expand(Compilation *compilation)
{
    MFunction *machine = compilation->machine;
    Expander expander = {compilation, machine, gcn_state(compilation), &gcn_state(compilation)->program, STACK_POINTER};
    const BlockId *destinations = find_destinations(machine, compilation->scratch);
    IdVec order = {0};
    uint32_t size = 0;
    for_each (id, &machine->order) {
        if (destinations[*id] == *id)
            vec_push(compilation->scratch, &order, *id);
        size += machine_block(machine, *id)->insts.count + 2;
    }
    vec_reserve(compilation->arena, &expander.program->items, size);
    expander.program->label_count = machine->blocks.count;
    put_prologue(&expander);
    for (uint32_t place = 0; place < order.count; place++) {
        const MBlock *block = machine_block(machine, order.items[place]);
        BlockId next = place + 1 < order.count ? order.items[place + 1] : NO_BLOCK;
        if (place > 0)
            gcn_add_label(compilation->arena, expander.program, order.items[place]);
        for_each (inst, &block->insts)
            if (inst->opcode < P_BRANCH_ON_COMPARISON)
                expand(&expander, inst);
        if (block->successors.count == 2)
            put_fork(&expander, block, destinations, next);
        else if (block->successors.count == 1 && destinations[block->successors.items[0].target] != next)
            put_branch(&expander, GCN_S_BRANCH, destinations[block->successors.items[0].target]);
    }
}
