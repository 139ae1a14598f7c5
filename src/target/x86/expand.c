/* One forward walk over each block. An instruction is first made real, and then improved in the light of the few that
 * were kept before it, and of the next one that touches the flags. */
#include "target/x86/expand.h"
#include "target/x86/shapes.h"

enum { FLAG_SEARCH_LIMIT = 32, HOISTING_LIMIT = 4, MOVE_SEARCH_LIMIT = 8 };

/* The value that each general register was last given, even if that is dead there. */
typedef struct {
    VReg values[XMM0];
} Holdings;

typedef struct {
    MFunction *machine;
    Arena *scratch;
    MInstVec kept;
    Holdings holdings;
    const MInst *next, *end; /* What is still to come of the block. */
} Expander;

static void keep(Expander *expander, MInst inst)
{
    vec_push(expander->scratch, &expander->kept, inst);
}

static void give_operands(Expander *expander, MInst *inst, const Operand *operands, uint32_t count)
{
    inst->operands = arena_copy(expander->machine->arena, operands, count * sizeof *operands);
    inst->operand_count = (uint8_t)count;
}

/* ---- The allocator's moves ---- */

static void expand_move(MInst *inst)
{
    bool is_vector = is_vector_register(inst->operands[0].reg);
    inst->form = inst->opcode == M_COPY ? FORM_REGISTERS : inst->opcode == M_SPILL ? FORM_STORE : FORM_LOAD;
    inst->opcode = !is_vector ? X86_MOV : inst->form == FORM_REGISTERS ? X86_MOVAPS : vector_move(inst->size);
}

static void expand_swap(Expander *expander, MInst swap)
{
    swap.form = FORM_REGISTERS;
    Operand first = swap.operands[0], second = swap.operands[1];
    if (!is_vector_register(first.reg)) {
        swap.opcode = X86_XCHG;
        keep(expander, swap);
        return;
    }
    swap.opcode = X86_XORPS;
    for (uint32_t i = 0; i < 3; i++) {
        give_operands(expander, &swap, OPERANDS(first, physical_operand(first.reg), physical_operand(second.reg)));
        keep(expander, swap);
        SWAP(first, second);
    }
}

/* `opcode r, r, r`, whose result does not depend on what the register held. */
static void expand_idiom(Expander *expander, MInst *inst, uint16_t opcode)
{
    Operand same = physical_operand(inst->operands[0].reg);
    inst->opcode = opcode;
    give_operands(expander, inst, OPERANDS(inst->operands[0], same, same));
}

static void read_operand_from_memory(MInst *inst)
{
    bool is_first = true;
    for (uint32_t i = 0; i < inst->operand_count; i++) {
        if (inst->operands[i].is_in_memory) {
            inst->form |= is_first && (inst->opcode == X86_CMP || inst->opcode == X86_TEST) ? FORM_STORE : FORM_LOAD;
            memmove(inst->operands + i, inst->operands + i + 1, (--inst->operand_count - i) * sizeof(Operand));
            return;
        }
        is_first = false;
    }
}

/* A value that has moved away is often wanted back before anything has overwritten it. */
static bool is_needless_copy(const Expander *expander, const MInst *inst)
{
    return inst->opcode == M_COPY && !is_vector_register(inst->operands[0].reg) &&
           expander->holdings.values[inst->operands[0].reg] == inst->operands[1].value;
}

static void note_results(Expander *expander, const MInst *inst)
{
    if (inst->clobbers || inst->opcode == X86_ASSEMBLY)
        expander->holdings = (Holdings){0};
    for (uint32_t i = 0; i < inst->operand_count; i++)
        if (is_def(inst->operands[i]) && !is_vector_register(inst->operands[i].reg))
            expander->holdings.values[inst->operands[i].reg] = inst->operands[i].value;
}

/* A prologue or an epilogue may yet come between blocks, and takes these registers if it finds them dead. */
static Holdings holdings_for_successors(Holdings holdings)
{
    holdings.values[RCX] = holdings.values[R10] = holdings.values[R11] = NO_VREG;
    return holdings;
}

/* ---- Flags ---- */

typedef enum { FLAGS_DEAD, CARRY_DEAD, FLAGS_LIVE } FlagLiveness;

static bool reads_carry(const MInst *reader)
{
    ConditionCode condition = reader->condition & ~1;
    return !has_trait(reader->opcode, HAS_CONDITION) || condition == CC_B || condition == CC_BE;
}

/* After the current instruction. Flags are never live at the end of a block. */
static FlagLiveness flag_liveness(const Expander *expander)
{
    FlagLiveness liveness = FLAGS_DEAD;
    for (const MInst *inst = expander->next; inst < expander->end; inst++) {
        if (inst - expander->next == FLAG_SEARCH_LIMIT || (has_trait(inst->opcode, READS_FLAGS) && reads_carry(inst)))
            return FLAGS_LIVE;
        if (has_trait(inst->opcode, READS_FLAGS))
            liveness = CARRY_DEAD;
        if (has_trait(inst->opcode, WRITES_FLAGS))
            break;
    }
    return liveness;
}

static bool mentions(const MInst *inst, Register reg)
{
    for (uint32_t i = 0; i < inst->operand_count; i++)
        if (inst->operands[i].reg == reg)
            return true;
    return false;
}

static MInst zeroing(Expander *expander, Operand result, Value origin)
{
    MInst inst = {.opcode = X86_XOR, .size = 4, .origin = origin};
    give_operands(expander, &inst, OPERANDS(result, physical_operand(result.reg)));
    return inst;
}

/* Clears a register ahead of the comparison whose flags are live, if nothing since mentions it. The last `ignored` of
 * the kept instructions may. */
static bool clear_before_comparison(Expander *expander, Operand result, uint32_t ignored)
{
    MInstVec *kept = &expander->kept;
    for (uint32_t i = kept->count - ignored; i-- > 0 && kept->count - i <= HOISTING_LIMIT;) {
        const MInst *inst = &kept->items[i];
        if (mentions(inst, result.reg) || inst->clobbers || x86_opcodes[inst->opcode].shape == SHAPE_PSEUDO)
            return false;
        if (!has_trait(inst->opcode, WRITES_FLAGS))
            continue;
        if (has_trait(inst->opcode, READS_FLAGS))
            return false;
        MInst clear = zeroing(expander, result, inst->origin);
        keep(expander, clear);
        memmove(kept->items + i + 1, kept->items + i, (kept->count - 1 - i) * sizeof(MInst));
        kept->items[i] = clear;
        return true;
    }
    return false;
}

/* ---- Improvements. Each returns whether the instruction is still to be kept. ---- */

static MInst *last_kept(const Expander *expander, uint16_t opcode)
{
    MInst *last = expander->kept.count ? &vec_last(&expander->kept) : NULL;
    return last && last->opcode == opcode && last->form == FORM_REGISTERS ? last : NULL;
}

static bool is_number(const MInst *inst)
{
    return inst->opcode == X86_MOV && inst->form == FORM_IMMEDIATE && !inst->reference.kind && inst->size >= 4;
}

/* A number that was put in a register only to be spilled. */
static bool store_constant_directly(Expander *expander, const MInst *spill)
{
    MInst *move = expander->kept.count && spill->operands[0].is_last_use ? &vec_last(&expander->kept) : NULL;
    if (!move || !is_number(move) || move->operands[0].reg != spill->operands[0].reg ||
        (move->immediate < 0 && move->size < spill->size))
        return false;
    expander->holdings.values[move->operands[0].reg] = NO_VREG;
    *move = (MInst){X86_MOV,
                    .size = spill->size,
                    .form = FORM_STORE | FORM_IMMEDIATE,
                    .immediate = move->immediate,
                    .displacement = spill->displacement,
                    .reference = spill->reference};
    return true;
}

static bool improve_move(Expander *expander, MInst *move)
{
    if (!is_number(move) || move->immediate)
        return true;
    if (flag_liveness(expander) != FLAGS_DEAD)
        return !clear_before_comparison(expander, move->operands[0], 0);
    *move = zeroing(expander, move->operands[0], move->origin);
    return true;
}

/* Setting the low byte of a cleared register takes the extension off the critical path. */
static bool improve_extension(Expander *expander, const MInst *extension)
{
    const MInst *set = last_kept(expander, X86_SET);
    if (!set || extension->form != FORM_REGISTERS || !extension->operands[1].is_last_use ||
        set->operands[0].reg != extension->operands[1].reg ||
        !clear_before_comparison(expander, extension->operands[0], 1))
        return true;
    vec_last(&expander->kept).operands[0] = extension->operands[0];
    return false;
}

/* The addition or small shift, with another result and another first operand. */
static MInst sum_as_lea(Expander *expander, const MInst *inst, Operand result, Operand source)
{
    MInst lea = {.opcode = X86_LEA, .size = inst->size, .form = FORM_LOAD, .origin = inst->origin};
    Operand last = inst->operands[inst->operand_count - 1];
    if (inst->opcode == X86_SHL) {
        lea.mode = (uint8_t)inst->immediate;
        give_operands(expander, &lea, OPERANDS(result, as_index(source)));
    } else if (inst->form == FORM_IMMEDIATE) {
        lea.displacement = inst->immediate;
        give_operands(expander, &lea, OPERANDS(result, as_base(source)));
    } else {
        give_operands(expander, &lea,
                      OPERANDS(result, as_base(source), as_index(last.reg == inst->operands[0].reg ? source : last)));
    }
    return lea;
}

/* A copy and then an addition or a small shift of it are one `lea`. */
static bool merge_with_copy(Expander *expander, const MInst *inst)
{
    MInst *copy = last_kept(expander, X86_MOV);
    if (!copy || copy->operands[0].reg != inst->operands[0].reg || copy->size < inst->size || inst->size < 4 ||
        mentions(copy, RSP) || mentions(inst, RSP)) /* It cannot be an index. */
        return false;
    *copy = sum_as_lea(expander, inst, inst->operands[0], copy->operands[1]);
    return true;
}

/* Whether the next instruction to want the copied value is the last, and takes it from the copy. */
static bool is_move_for_good(const Expander *expander, const MInst *copy)
{
    for (const MInst *inst = expander->next; inst < expander->end && inst - expander->next < MOVE_SEARCH_LIMIT;
         inst++) {
        bool is_last = false;
        for (const Operand *each = inst->operands; each < inst->operands + inst->operand_count; each++) {
            if (!is_use(*each) || each->value != copy->operands[1].value)
                continue;
            if (each->reg != copy->operands[0].reg || !each->is_last_use)
                return false;
            is_last = true;
        }
        if (is_last)
            return true;
    }
    return false;
}

/* An addition whose result then moves away is one `lea` too. */
static bool merge_with_addition(Expander *expander, const MInst *copy)
{
    MInst *add = expander->kept.count ? &vec_last(&expander->kept) : NULL;
    if (!add || add->opcode != X86_ADD || add->form & FORM_MEMORY || add->size < 4 ||
        add->operands[0].reg != copy->operands[1].reg || flag_liveness(expander) != FLAGS_DEAD ||
        !is_move_for_good(expander, copy))
        return false;
    expander->holdings.values[add->operands[0].reg] = NO_VREG;
    *add = sum_as_lea(expander, add, copy->operands[0], physical_operand(add->operands[0].reg));
    return true;
}

static bool improve_addition(Expander *expander, MInst *add)
{
    FlagLiveness liveness = flag_liveness(expander);
    if (liveness == FLAGS_DEAD && !(add->form & FORM_MEMORY) && merge_with_copy(expander, add))
        return false;
    if (liveness == FLAGS_LIVE || !(add->form & FORM_IMMEDIATE))
        return true;
    if (add->immediate == 1 || add->immediate == -1) {
        add->opcode = add->immediate == 1 ? X86_INC : X86_DEC;
        add->form &= (uint8_t)~FORM_IMMEDIATE;
        add->immediate = 0;
    } else if (add->immediate == 128) { /* Only its negation fits a byte. */
        add->opcode = X86_SUB;
        add->immediate = -128;
    }
    return true;
}

static bool improve_shift(Expander *expander, MInst *shift)
{
    if (shift->form != FORM_IMMEDIATE || shift->immediate < 1 || shift->immediate > 3)
        return true;
    if (shift->immediate > 1)
        return flag_liveness(expander) != FLAGS_DEAD || !merge_with_copy(expander, shift);
    shift->opcode = X86_ADD;
    shift->form = FORM_REGISTERS;
    shift->immediate = 0;
    give_operands(expander, shift, OPERANDS(shift->operands[0], physical_operand(shift->operands[0].reg)));
    return improve_addition(expander, shift);
}

static void improve_comparison(Expander *expander, MInst *compare)
{
    if (compare->form != FORM_IMMEDIATE || compare->immediate)
        return;
    compare->opcode = X86_TEST;
    compare->form = FORM_REGISTERS;
    give_operands(expander, compare, OPERANDS(compare->operands[0], compare->operands[0]));
}

/* A value that dies where it is defined may still be stored there. */
static bool is_unread(const Expander *expander, Operand result)
{
    return result.is_last_use && !vreg_info(expander->machine, result.value)->slot;
}

static void settle_conditional_move(MInst *move)
{
    if (move->operands[1].is_commutable && move->operands[1].value != (VReg)move->immediate)
        move->condition = opposite_condition(move->condition);
    move->immediate = 0;
}

static void expand_inst(Expander *expander, MInst inst)
{
    bool is_needless = is_needless_copy(expander, &inst);
    note_results(expander, &inst);
    if (is_needless)
        return;
    if (inst.reference.kind)
        read_operand_from_memory(&inst);
    bool is_kept = true;
    switch (inst.opcode) {
    case M_NOTHING:
    case M_UNDEFINED: return;
    case M_RECEIVE: is_kept = !inst.origin; break; /* Landing pads that lose theirs can be merged. */
    case M_SPILL:
        is_kept = !store_constant_directly(expander, &inst);
        expand_move(&inst);
        break;
    case M_COPY:
        is_kept = !merge_with_addition(expander, &inst);
        expand_move(&inst);
        break;
    case M_RELOAD: expand_move(&inst); break;
    case M_SWAP: expand_swap(expander, inst); return;
    case X86_ZERO_VECTOR: expand_idiom(expander, &inst, X86_XORPS); break;
    case X86_ONES_VECTOR: expand_idiom(expander, &inst, X86_PCMPEQD); break;
    case X86_MOV: is_kept = improve_move(expander, &inst); break;
    case X86_MOVZX8: is_kept = improve_extension(expander, &inst); break;
    case X86_ADD: is_kept = improve_addition(expander, &inst); break;
    case X86_SHL: is_kept = improve_shift(expander, &inst); break;
    case X86_CMP: improve_comparison(expander, &inst); break;
    case X86_CMOV: settle_conditional_move(&inst); break;
    case X86_SET: is_kept = inst.form != FORM_REGISTERS || !is_unread(expander, inst.operands[0]); break;
    default: break;
    }
    if (is_kept)
        keep(expander, inst);
}

static void expand_block(Expander *expander, MInstVec *insts)
{
    expander->kept.count = 0;
    expander->end = insts->items + insts->count;
    for (expander->next = insts->items; expander->next < expander->end;)
        expand_inst(expander, *expander->next++);
    insts->count = 0;
    vec_reserve(expander->machine->arena, insts, expander->kept.count);
    insts->count = expander->kept.count;
    copy_bytes(insts->items, expander->kept.items, insts->count * sizeof(MInst));
}

void x86_expand(Compilation *compilation)
{
    MFunction *machine = compilation->machine;
    Expander expander = {.machine = machine, .scratch = compilation->scratch};
    Holdings **left_by = arena_zeroed(compilation->scratch, machine->blocks.count, sizeof *left_by);
    for_each (id, &machine->order) {
        MBlock *block = machine_block(machine, *id);
        const Holdings *given = block->predecessors.count == 1 ? left_by[block->predecessors.items[0]] : NULL;
        expander.holdings = given ? *given : (Holdings){0};
        expand_block(&expander, &block->insts);
        if (vec_last(&block->insts).opcode == X86_JCC) {
            left_by[*id] = arena_alloc(compilation->scratch, sizeof(Holdings));
            *left_by[*id] = holdings_for_successors(expander.holdings);
        }
    }
}
