/* Makes operands obey the encodings: VGPRs where only those will do, one scalar or literal for each vector instruction,
 * and no literal in a long form. Constants become inline where they can. It also splits the pairs that are only read
 * by halves, so that each half can die alone. */
#include "target/gcn/machine/code.h"

/* How long a copy of a scalar is kept in a VGPR for another use. */
enum { COPY_REUSE_DISTANCE = 40 };

typedef struct {
    VReg copy;
    uint32_t time;
} RecentCopy;

typedef struct {
    bool is_read_whole, is_read_by_half;
    uint32_t use_count;
    uint32_t home, last_place; /* Of the blocks that define it and that last use it, from 1. */
    VReg same;                 /* What has taken its place; for a pair that is split, the first of its halves. */
    RecentCopy copies[3];      /* Of the whole, and of each half. */
} Usage;

typedef struct {
    Compilation *compilation;
    MFunction *machine;
    Vec(Usage) usages; /* By VReg. */
    MInstVec fitted;
    uint32_t time, place;
    uint32_t *places; /* By block. */
    Value origin;
} Fitter;

static Usage *usage_of(Fitter *fitter, VReg value)
{
    vec_cover(fitter->compilation->scratch, &fitter->usages, value + 1);
    return &fitter->usages.items[value];
}

static void append(Fitter *fitter, uint16_t opcode, const Operand *operands, uint32_t count)
{
    MInst inst = make_inst(fitter->machine, opcode, operands, count);
    inst.origin = fitter->origin;
    vec_push(fitter->machine->arena, &fitter->fitted, inst);
}

/* ---- Moving an operand ---- */

static Operand with_value(Operand operand, VReg value)
{
    Operand result = use_operand(value);
    result.role = operand.role == ROLE_TIED ? ROLE_TIED : ROLE_USE;
    result.modifiers = operand.modifiers & CHANGES_VALUE;
    return result;
}

static Operand bare(Operand operand)
{
    operand.role = is_use(operand) ? ROLE_USE : operand.role;
    operand.modifiers &= ONE_OF_PAIR;
    return operand;
}

static RecentCopy *recent_copy(Fitter *fitter, Operand operand)
{
    return &usage_of(fitter, operand.value)->copies[operand.modifiers & ONE_OF_PAIR ? 1 + operand.part : 0];
}

static bool has_recent_copy(Fitter *fitter, Operand operand)
{
    const RecentCopy *recent = recent_copy(fitter, operand);
    return recent->copy && fitter->time - recent->time <= COPY_REUSE_DISTANCE;
}

static VReg copy_to(Fitter *fitter, uint8_t class, Operand operand)
{
    MFunction *machine = fitter->machine;
    uint64_t bits;
    if (match_constant(machine, operand, &bits))
        return constant_register(fitter->compilation, class, units_of(machine, operand), bits);
    VReg copy = new_registers(machine, class, units_of(machine, operand));
    uint32_t recipe = is_use(operand) ? vreg_info(machine, operand.value)->recipe : 0;
    if (recipe) {
        MInst model = machine->recipes.items[recipe];
        model.operands = make_inst(machine, model.opcode, OPERANDS(def_operand(copy))).operands;
        new_recipe(machine, copy, model);
    } else {
        append(fitter, class == SGPRS && is_in_vgprs(machine, operand) ? OP(V_READFIRSTLANE_B32) : P_COPY,
               OPERANDS(def_operand(copy), bare(operand)));
    }
    return copy;
}

static Operand in_vgprs(Fitter *fitter, Operand operand)
{
    if (is_in_vgprs(fitter->machine, operand))
        return operand;
    if (!is_use(operand))
        return with_value(operand, copy_to(fitter, VGPRS, operand));
    VReg copy = has_recent_copy(fitter, operand) ? recent_copy(fitter, operand)->copy : copy_to(fitter, VGPRS, operand);
    *recent_copy(fitter, operand) = (RecentCopy){copy, fitter->time};
    return with_value(operand, copy);
}

/* All of a register of that class, as a tuple's piece or a tied use must be. */
static Operand whole_in(Fitter *fitter, uint8_t class, Operand operand)
{
    bool fits = is_use(operand) && !(operand.modifiers & ONE_OF_PAIR) &&
                vreg_info(fitter->machine, operand.value)->class == class;
    return fits ? operand : with_value(operand, copy_to(fitter, class, operand));
}

static void make_inline(const MFunction *machine, Operand *operand, GcnType type)
{
    uint64_t bits;
    /* A packed operand gets an inline constant in its low half only. */
    if (!match_constant(machine, *operand, &bits) || ((type == GCN_F32X2 || type == GCN_F16X2 || type == GCN_B16X2) &&
                                                      bits && !(operand->modifiers & HIGH_FROM_LOW)))
        return;
    GcnOperand code =
        gcn_inline_constant(type == GCN_F16 || type == GCN_B16 || type == GCN_F16X2 ? (uint16_t)bits : bits, type);
    if (code != GCN_LITERAL)
        *operand = (Operand){.reg = code & 0x3ff, .modifiers = operand->modifiers & CHANGES_VALUE};
}

/* ---- Vector arithmetic ---- */

static bool uses_bus(const MFunction *machine, Operand operand)
{
    return !is_in_vgprs(machine, operand) && !(operand.role == ROLE_NONE && gcn_is_inline_constant(operand.reg));
}

static bool takes_literal(const MFunction *machine, const MInst *inst, uint32_t index)
{
    const Operand *sources = sources_of(inst);
    if (inst->form || (sources[0].modifiers & CHANGES_VALUE) || !has_format(inst, GCN_VOP2))
        return !inst->form && !(sources[0].modifiers & CHANGES_VALUE) && has_format(inst, GCN_VOP1);
    return inst->operand_count == 3 && !(sources[1].modifiers & CHANGES_VALUE) &&
           is_in_vgprs(machine, sources[!index]) &&
           (index == 0 || gcn_swapped_opcode(real_opcode(inst)) != GCN_OPCODE_COUNT);
}

/* How much is saved by leaving this source on the bus. */
static uint32_t claim_to_bus(Fitter *fitter, Operand source)
{
    uint64_t bits;
    if (match_constant(fitter->machine, source, &bits))
        return units_of(fitter->machine, source);
    return is_use(source) && has_recent_copy(fitter, source) ? 0 : 1 + 2 * units_of(fitter->machine, source);
}

static void fit_lane_access(Fitter *fitter, MInst *inst)
{
    Operand *sources = sources_of(inst);
    for (uint32_t i = 0; i + 1 < inst->operand_count; i++) {
        if (info_of(inst)->sources[i] == GCN_S32) {
            make_inline(fitter->machine, &sources[i], GCN_B32);
            if (is_immediate(sources[i]) || is_in_vgprs(fitter->machine, sources[i]))
                sources[i] = use_operand(copy_to(fitter, SGPRS, sources[i]));
        } else if (info_of(inst)->sources[i] == GCN_NONE) {
            sources[i] = tied_operand(whole_in(fitter, VGPRS, sources[i]).value);
        } else {
            sources[i] = in_vgprs(fitter, sources[i]);
        }
    }
}

/* A chain of multiply-adds that stays in one register leaves the file in one piece for the tuples that feed it. */
static void tie_accumulator(Fitter *fitter, MInst *inst)
{
    bool is_fused = inst->opcode == OP(V_FMA_F32) || inst->opcode == OP(V_FMA_F64) ||
                    inst->opcode == OP(V_PK_FMA_F32) || inst->opcode == OP(V_PK_FMA_F16);
    Operand *addend = &inst->operands[3];
    if (is_fused && is_in_vgprs(fitter->machine, *addend) && !(addend->modifiers & ONE_OF_PAIR) &&
        usage_of(fitter, addend->value)->use_count == 1 && usage_of(fitter, addend->value)->home == fitter->place)
        addend->role = ROLE_TIED;
}

static void fit_vector_arithmetic(Fitter *fitter, MInst *inst)
{
    const MFunction *machine = fitter->machine;
    const GcnInfo *info = info_of(inst);
    if (info->destination == GCN_S32 || inst->opcode == OP(V_WRITELANE_B32) || (inst->form & FORM_DPP)) {
        fit_lane_access(fitter, inst);
        return;
    }
    Operand *sources = sources_of(inst);
    uint32_t count = inst->operand_count - first_source(inst);
    bool reads_mask = info->sources[2] == GCN_MASK || inst_has(inst, GCN_READS_VCC);
    count -= reads_mask;
    const Operand *kept = NULL;
    for (uint32_t i = 0; i < count; i++) {
        make_inline(machine, &sources[i], info->sources[i]);
        if (!reads_mask && uses_bus(machine, sources[i]) &&
            (!kept || claim_to_bus(fitter, sources[i]) > claim_to_bus(fitter, *kept)))
            kept = &sources[i];
    }
    Operand on_bus = kept ? bare(*kept) : ABSENT;
    for (uint32_t i = 0; i < count; i++)
        if (uses_bus(machine, sources[i]) && !is_same_operand(bare(sources[i]), on_bus))
            sources[i] = in_vgprs(fitter, sources[i]);
    for (uint32_t i = 0; i < count; i++)
        if (is_immediate(sources[i]) && !takes_literal(machine, inst, i))
            sources[i] = with_value(sources[i], copy_to(fitter, SGPRS, sources[i]));
    tie_accumulator(fitter, inst);
}

/* ---- The other kinds ---- */

static void fit_scalar_sources(Fitter *fitter, const GcnInfo *info, Operand *sources, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        make_inline(fitter->machine, &sources[i], info->sources[i]);
    if (count == 2 && is_immediate(sources[0]) && is_immediate(sources[1]) && sources[0].value != sources[1].value)
        sources[1] = use_operand(copy_to(fitter, SGPRS, sources[1]));
}

static void fit_access(Fitter *fitter, MInst *inst)
{
    Operand *sources = sources_of(inst);
    uint32_t count = (uint32_t)min_unsigned(inst->operand_count - first_source(inst), has_format(inst, GCN_DS) ? 3 : 2);
    for (uint32_t i = 0; i < count; i++)
        if (!is_same_operand(sources[i], ABSENT))
            sources[i] = in_vgprs(fitter, sources[i]);
}

/* A load of several words may cross into a page that faults, and is then replayed after its first words have landed. */
static void fit_scalar_load(const Fitter *fitter, MInst *inst)
{
    if (units_of(fitter->machine, inst->operands[0]) > 1 && gcn_may_replay(&gcn_state(fitter->compilation)->program))
        inst->operands[0].role = ROLE_EARLY_DEF;
}

/* Returns whether it is still needed. */
static bool fit_copy(Fitter *fitter, MInst *inst)
{
    MFunction *machine = fitter->machine;
    VReg result = inst->operands[0].value;
    Operand from = inst->operands[1];
    uint8_t class = vreg_info(machine, result)->class;
    bool is_free = is_use(from) ? !(from.modifiers & ONE_OF_PAIR) && (vreg_info(machine, from.value)->class == class ||
                                                                      vreg_info(machine, from.value)->recipe)
                                : is_immediate(from);
    if (is_free) {
        VReg same = whole_in(fitter, class, from).value;
        usage_of(fitter, result)->same = same;
    }
    return !is_free;
}

static bool fit(Fitter *fitter, MInst *inst)
{
    if (inst->opcode == P_COPY)
        return fit_copy(fitter, inst);
    if (inst->opcode == M_COLLECT)
        for (uint32_t i = 1; i < inst->operand_count; i++)
            inst->operands[i] =
                whole_in(fitter, vreg_info(fitter->machine, inst->operands[0].value)->class, inst->operands[i]);
    else if (inst->opcode == P_BRANCH_ON_COMPARISON)
        fit_scalar_sources(fitter, &gcn_table[inst->immediate], inst->operands, 2);
    else if (is_valu(inst))
        fit_vector_arithmetic(fitter, inst);
    else if (is_real(inst->opcode) && gcn_is_salu(real_opcode(inst)))
        fit_scalar_sources(fitter, info_of(inst), sources_of(inst), inst->operand_count - first_source(inst));
    else if (has_format(inst, GCN_SMEM))
        fit_scalar_load(fitter, inst);
    else if (is_real(inst->opcode))
        fit_access(fitter, inst);
    return true;
}

/* ---- Pairs ---- */

static void note_use(Fitter *fitter, VReg value, bool is_by_half, uint32_t place)
{
    Usage *usage = &fitter->usages.items[value];
    *(is_by_half ? &usage->is_read_by_half : &usage->is_read_whole) = true;
    usage->use_count++;
    usage->last_place = (uint32_t)max_unsigned(usage->last_place, place);
}

static void survey_uses(Fitter *fitter, BlockId id)
{
    const MBlock *block = machine_block(fitter->machine, id);
    for_each (phi, &block->phis) {
        fitter->usages.items[phi->result].home = fitter->places[id];
        for (uint32_t i = 0; i < block->predecessors.count; i++)
            note_use(fitter, phi->inputs[i], false, fitter->places[block->predecessors.items[i]]);
    }
    for_each (inst, &block->insts)
        for_each_operand (operand, inst)
            if (is_use(*operand))
                note_use(fitter, operand->value, operand->modifiers & ONE_OF_PAIR, fitter->places[id]);
            else if (is_def(*operand))
                fitter->usages.items[operand->value].home = fitter->places[id];
}

static void split_if_read_by_halves(Fitter *fitter, VReg pair)
{
    if (!usage_of(fitter, pair)->is_read_by_half || usage_of(fitter, pair)->is_read_whole)
        return;
    uint8_t class = vreg_info(fitter->machine, pair)->class;
    VReg low = new_registers(fitter->machine, class, 1), high = new_registers(fitter->machine, class, 1);
    append(fitter, M_SPLIT, OPERANDS(def_operand(low), def_operand(high), use_operand(pair)));
    usage_of(fitter, pair)->same = low;
}

static void rename_use(Fitter *fitter, Operand *operand)
{
    VReg same = usage_of(fitter, operand->value)->same;
    if (!same)
        return;
    if ((operand->modifiers & ONE_OF_PAIR) && vreg_info(fitter->machine, same)->units == 1)
        *operand = with_value(*operand, same + operand->part);
    else
        operand->value = same;
}

static void add_fitted(Fitter *fitter, MInst *inst)
{
    fitter->time++;
    fitter->origin = inst->origin;
    for_each_operand (operand, inst)
        if (is_use(*operand))
            rename_use(fitter, operand);
    if (!fit(fitter, inst))
        return;
    vec_push(fitter->machine->arena, &fitter->fitted, *inst);
    for_each_operand (operand, inst)
        if (is_def(*operand))
            split_if_read_by_halves(fitter, operand->value);
}

/* ---- Blocks ---- */

static bool has_only_copies(const MBlock *block)
{
    for_each (inst, &block->insts)
        if (inst->opcode != P_COPY && inst->opcode != M_COLLECT && inst->opcode != M_JUMP)
            return false;
    return block->phis.count == 0;
}

static void adopt_copies(Fitter *fitter, MBlock *block)
{
    for (; block->insts.count > 1; block->insts.count--, block->insts.capacity--)
        add_fitted(fitter, block->insts.items++);
}

/* What the lanes that skip a branch need for its phis is cheaper to make for all lanes, before the branch, than under a
 * mask of its own. */
static void fill_phis_early(Fitter *fitter, const MBlock *block, const MInst *branch)
{
    MFunction *machine = fitter->machine;
    const MBlock *join = machine_block(machine, (BlockId)branch->immediate);
    for (uint32_t side = 0; side < 2; side++) {
        uint32_t end = side != (uint32_t)branch->displacement;
        BlockId target = block->successors.items[side].target;
        if (target != (BlockId)branch->immediate &&
            (join->predecessors.items[end] != target || !has_only_copies(machine_block(machine, target))))
            continue;
        if (target != (BlockId)branch->immediate)
            adopt_copies(fitter, machine_block(machine, target));
        for_each (phi, &join->phis) {
            VReg input =
                usage_of(fitter, phi->inputs[end])->same ? usage_of(fitter, phi->inputs[end])->same : phi->inputs[end];
            if (!input || vreg_info(machine, input)->class != VGPRS ||
                (!vreg_info(machine, input)->recipe &&
                 usage_of(fitter, input)->last_place < fitter->places[branch->immediate]))
                continue;
            VRegInfo info = *vreg_info(machine, input);
            phi->inputs[end] = new_registers(machine, VGPRS, info.units);
            if (info.recipe) {
                MInst made = machine->recipes.items[info.recipe];
                made.operands = make_inst(machine, made.opcode, OPERANDS(def_operand(phi->inputs[end]))).operands;
                vec_push(machine->arena, &fitter->fitted, made);
            } else {
                append(fitter, P_COPY, OPERANDS(def_operand(phi->inputs[end]), use_operand(input)));
            }
        }
        return;
    }
}

static void fit_block(Fitter *fitter, MBlock *block)
{
    fitter->fitted = (MInstVec){0};
    vec_reserve(fitter->machine->arena, &fitter->fitted, block->insts.count + block->insts.count / 4 + 2);
    fitter->time += COPY_REUSE_DISTANCE + 1;
    for_each (phi, &block->phis)
        split_if_read_by_halves(fitter, phi->result);
    for_each (inst, &block->insts) {
        if (inst->opcode == P_IF && fitter->compilation->level > 0)
            fill_phis_early(fitter, block, inst);
        add_fitted(fitter, inst);
    }
    block->insts = fitter->fitted;
}

void gcn_fit_operands(Compilation *compilation)
{
    MFunction *machine = compilation->machine;
    Fitter fitter = {.compilation = compilation, .machine = machine};
    vec_reserve(compilation->scratch, &fitter.usages, machine->vregs.count + machine->vregs.count / 4);
    vec_cover(compilation->scratch, &fitter.usages, machine->vregs.count);
    fitter.places = arena_array(compilation->scratch, machine->blocks.count, sizeof(uint32_t));
    for (uint32_t i = 0; i < machine->order.count; i++)
        fitter.places[machine->order.items[i]] = i + 1;
    for_each (id, &machine->order)
        survey_uses(&fitter, *id);
    for_each (id, &machine->order) {
        fitter.place = fitter.places[*id];
        fit_block(&fitter, machine_block(machine, *id));
    }
    for_each (id, &machine->order) {
        MBlock *block = machine_block(machine, *id);
        for_each (phi, &block->phis)
            for (VReg *input = phi->inputs; input != phi->inputs + block->predecessors.count; input++)
                *input = usage_of(&fitter, *input)->same ? usage_of(&fitter, *input)->same : *input;
    }
}
