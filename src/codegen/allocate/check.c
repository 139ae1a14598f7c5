/* Works backward with claims of the form "this place holds that unit of that value". A use makes a claim. A copy passes
 * it on to the source, and a phi to its input. The definition of the value settles it, and any other write to the
 * place refutes it. No claim may reach the top of the function. */
#include "codegen/allocate/check.h"

/* A register unit; or past those, one unit of a frame object. */
typedef uint32_t Place;

typedef struct {
    Place place;
    VReg value;
    uint32_t part;
    uint32_t next; /* The next claim on the same place, or of the same block's end. */
} Claim;

typedef struct {
    const MFunction *machine;
    uint8_t classes;
    Arena *arena;
    Vec(Claim) claims;
    uint32_t *heads;   /* By place, at the point that the scan has reached. */
    IdVec claimed;     /* The places whose heads may be set. */
    uint32_t *waiting; /* By block: the claims on its end that have not been through it yet. */
    bool *is_scanned;
    Map claim_ids, seen;
    IdVec pending;
    BlockId block;
    uint32_t index;
} Checker;

static _Noreturn void refute(const Checker *checker, VReg value, const char *what)
{
    const Function *source = checker->machine->source;
    Text name = source ? global_name(source->module, source->global) : TEXT("");
    fail(FAILURE_INTERNAL, "wrong register allocation in '" TEXT_FORMAT "', block %u, instruction %u: %%%u %s",
         TEXT_ARGUMENT(name), checker->block, checker->index, value, what);
}

static bool is_checked(const Checker *checker, const Operand *operand)
{
    return operand->role != ROLE_NONE && checker->classes >> vreg_info(checker->machine, operand->value)->class & 1;
}

static uint32_t units_of(const Checker *checker, VReg value)
{
    return vreg_info(checker->machine, value)->units;
}

static Place slot_place(uint32_t slot)
{
    return REGISTER_COUNT + slot * MOST_UNITS;
}

static void claim(Checker *checker, Place place, VReg value, uint32_t part)
{
    uint32_t recipe = value ? vreg_info(checker->machine, value)->recipe : 0;
    if (!value || (recipe && checker->machine->recipes.items[recipe].opcode == M_UNDEFINED))
        return;
    for (uint32_t id = checker->heads[place]; id; id = checker->claims.items[id].next)
        if (checker->claims.items[id].value == value && checker->claims.items[id].part == part)
            return;
    if (!checker->heads[place])
        vec_push(checker->arena, &checker->claimed, place);
    vec_push(checker->arena, &checker->claims, (Claim){place, value, part, checker->heads[place]});
    checker->heads[place] = checker->claims.count - 1;
}

static uint32_t take_claims(Checker *checker, Place place)
{
    uint32_t first = checker->heads[place];
    checker->heads[place] = 0;
    return first;
}

static void pass_claims(Checker *checker, uint32_t first, Place to)
{
    for (uint32_t id = first; id; id = checker->claims.items[id].next) {
        Claim passed = checker->claims.items[id];
        claim(checker, to, passed.value, passed.part);
    }
}

static void scan_move(Checker *checker, const MInst *inst)
{
    Place to = inst->operands[0].reg, from = slot_place(inst->reference.index);
    if (inst->opcode == M_SPILL)
        SWAP(to, from);
    else if (inst->opcode != M_RELOAD)
        from = inst->operands[1].reg;
    if (inst->reference.kind == REFERS_TO_FRAME &&
        checker->machine->frame.items[inst->reference.index].size < inst->size)
        refute(checker, inst->operands[0].value, "overflows its slot");
    for (uint32_t unit = 0; unit < inst->form; unit++) {
        uint32_t moved = take_claims(checker, to + unit);
        if (inst->opcode == M_SWAP)
            pass_claims(checker, take_claims(checker, from), to);
        pass_claims(checker, moved, from + unit);
    }
}

static void check_register(const Checker *checker, const MInst *inst, const Operand *operand)
{
    const VRegInfo *info = vreg_info(checker->machine, operand->value);
    const RegisterClass *class = &checker->machine->classes[info->class];
    uint32_t first = operand->reg - operand->part;
    if (first < class->first || first + info->units > (uint32_t)class->first + class->count)
        refute(checker, operand->value, "is outside its class");
    bool is_free_to_choose = !operand->is_fixed && inst->opcode != M_COLLECT && inst->opcode != M_SPLIT;
    if (is_free_to_choose && first % run_alignment(class, info->units) != 0)
        refute(checker, operand->value, "is misaligned");
    for (uint32_t unit = first; unit < first + info->units; unit++)
        if (!has_register(&checker->machine->allocatable, unit))
            refute(checker, operand->value, "is in a reserved register");
}

static void check_constraints(const Checker *checker, const MInst *inst)
{
    const Operand *end = inst->operands + inst->operand_count, *next_tied = inst->operands;
    for (const Operand *operand = inst->operands; operand < end; operand++) {
        const Operand *partner = operand->role == ROLE_TIED ? next_tied++ : NULL;
        if (!is_checked(checker, operand) || operand->is_in_memory)
            continue;
        check_register(checker, inst, operand);
        if (partner && partner->reg != operand->reg)
            refute(checker, operand->value, "is not in the register that it is tied to");
        for (const Operand *result = inst->operands; result < operand && is_def(*result); result++)
            if (result != partner && is_checked(checker, result) &&
                (is_def(*operand) || result->role == ROLE_EARLY_DEF) &&
                result->reg < operand->reg + units_of(checker, operand->value) - operand->part &&
                operand->reg < result->reg + units_of(checker, result->value))
                refute(checker, operand->value, "overlaps a result");
    }
}

static void check_glue(const Checker *checker, const MInst *inst)
{
    bool is_collect = inst->opcode == M_COLLECT;
    const Operand *whole = &inst->operands[is_collect ? 0 : inst->operand_count - 1];
    uint32_t offset = 0;
    for (uint32_t i = 0; i + 1 < inst->operand_count; i++) {
        const Operand *part = &inst->operands[i + is_collect];
        if (part->reg != whole->reg + offset)
            refute(checker, part->value, "is not in its place in a tuple");
        offset += units_of(checker, part->value);
    }
}

static void scan_instruction(Checker *checker, const MInst *inst, bool makes_claims)
{
    const Operand *end = inst->operands + inst->operand_count;
    if (makes_claims)
        check_constraints(checker, inst);
    for (const Operand *operand = inst->operands; operand < end; operand++)
        for (uint32_t unit = 0;
             is_def(*operand) && is_checked(checker, operand) && unit < units_of(checker, operand->value); unit++)
            for (uint32_t id = take_claims(checker, operand->reg + unit); id; id = checker->claims.items[id].next)
                if (checker->claims.items[id].value != operand->value || checker->claims.items[id].part != unit)
                    refute(checker, checker->claims.items[id].value, "is overwritten");
    const RegisterSet *clobbered = &checker->machine->clobber_sets.items[inst->clobbers];
    for (uint32_t word = 0; inst->clobbers && word < COUNT_OF(clobbered->words); word++)
        for (uint64_t bits = clobbered->words[word]; bits; bits &= bits - 1) {
            uint32_t id = checker->heads[64 * word + (uint32_t)__builtin_ctzll(bits)];
            if (id)
                refute(checker, checker->claims.items[id].value, "is clobbered");
        }
    for (const Operand *operand = inst->operands; makes_claims && operand < end; operand++) {
        if (!is_use(*operand) || !is_checked(checker, operand) ||
            (operand->is_in_memory && inst->reference.kind == REFERS_TO_CONSTANT))
            continue;
        Place first = operand->is_in_memory ? slot_place(inst->reference.index) : (Place)(operand->reg - operand->part);
        for (uint32_t unit = operand->part; unit < units_of(checker, operand->value); unit++)
            claim(checker, first + unit, operand->value, unit);
    }
}

static void send_claim(Checker *checker, BlockId to, Claim sent)
{
    uint32_t *id = map_slot(checker->arena, &checker->claim_ids,
                            (uint64_t)sent.place << 36 | (uint64_t)sent.value << 5 | sent.part);
    if (!*id)
        *id = checker->claim_ids.count;
    uint32_t *is_seen = map_slot(checker->arena, &checker->seen, key_pair(to, *id));
    if (*is_seen)
        return;
    *is_seen = true;
    if (!checker->waiting[to] && checker->is_scanned[to])
        vec_push(checker->arena, &checker->pending, to);
    sent.next = checker->waiting[to];
    vec_push(checker->arena, &checker->claims, sent);
    checker->waiting[to] = checker->claims.count - 1;
}

static void send_claims_up(Checker *checker, const MBlock *block, const MPhi *const *phis, const BlockId *phi_blocks)
{
    for_each (place, &checker->claimed)
        for (uint32_t id = take_claims(checker, *place); id; id = checker->claims.items[id].next) {
            Claim sent = checker->claims.items[id];
            const MPhi *phi = phi_blocks[sent.value] == checker->block ? phis[sent.value] : NULL;
            if (checker->block == checker->machine->order.items[0])
                refute(checker, sent.value, "is used where it was never put");
            for (uint32_t i = 0; i < block->predecessors.count; i++) {
                if (phi)
                    sent.value = phi->inputs[i];
                if (sent.value)
                    send_claim(checker, block->predecessors.items[i], sent);
            }
        }
    checker->claimed.count = 0;
}

static void scan_block(Checker *checker, const MBlock *block)
{
    bool is_first_scan = !checker->is_scanned[checker->block];
    checker->is_scanned[checker->block] = true;
    for (uint32_t id = checker->waiting[checker->block]; id; id = checker->claims.items[id].next)
        claim(checker, checker->claims.items[id].place, checker->claims.items[id].value,
              checker->claims.items[id].part);
    checker->waiting[checker->block] = 0;
    for (checker->index = block->insts.count; checker->index-- > 0;) {
        const MInst *inst = &block->insts.items[checker->index];
        if (inst->opcode >= M_COPY && inst->opcode <= M_RELOAD) {
            if (is_checked(checker, inst->operands))
                scan_move(checker, inst);
            continue;
        }
        if ((inst->opcode == M_COLLECT || inst->opcode == M_SPLIT) && is_checked(checker, inst->operands))
            check_glue(checker, inst);
        scan_instruction(checker, inst, is_first_scan);
    }
    checker->index = 0;
}

void check_allocation(const MFunction *machine, uint8_t classes, Arena *scratch)
{
    Checker checker = {.machine = machine, .classes = classes, .arena = scratch};
    checker.heads = arena_zeroed(scratch, slot_place(machine->frame.count), sizeof(uint32_t));
    checker.waiting = arena_zeroed(scratch, machine->blocks.count, sizeof(uint32_t));
    checker.is_scanned = arena_zeroed(scratch, machine->blocks.count, sizeof(bool));
    vec_cover(scratch, &checker.claims, 1);
    const MPhi **phis = arena_array(scratch, machine->vregs.count, sizeof(MPhi *));
    BlockId *phi_blocks = arena_zeroed(scratch, machine->vregs.count, sizeof *phi_blocks);
    for_each (id, &machine->order) {
        vec_push(scratch, &checker.pending, *id);
        for_each (phi, &machine_block(machine, *id)->phis)
            phis[phi->result] = phi, phi_blocks[phi->result] = *id;
    }
    /* In rounds, so that a block gathers the claims of all its successors before it is scanned again. */
    while (checker.pending.count > 0) {
        IdVec round = checker.pending;
        checker.pending = (IdVec){0};
        while (round.count > 0) {
            checker.block = vec_pop(&round);
            scan_block(&checker, machine_block(machine, checker.block));
            send_claims_up(&checker, machine_block(machine, checker.block), phis, phi_blocks);
        }
    }
}
