/* Resolves what selection leaves open: copies, halves of pairs that were just put together, constants, identities and
 * repeated work within a block. It walks forward, so that each use sees what became of its definition. */
#include "target/gcn/machine/code.h"

/* Reusing an older result would hold its register for longer than the instruction is worth. */
enum { REUSE_DISTANCE = 200 };

typedef struct {
    Compilation *compilation;
    MFunction *machine;
    Arena *arena;
    uint32_t known_count;      /* The values that the tables cover. The others are constants. */
    const MInst **definitions; /* By VReg. */
    uint8_t *leading_zeros;
    Map recent; /* From a hash to an index + 1 in this block. */
} Folder;

static const MInst *definition_of(const Folder *folder, Operand operand, uint16_t opcode)
{
    const MInst *inst =
        is_use(operand) && operand.value < folder->known_count ? folder->definitions[operand.value] : NULL;
    return inst && inst->opcode == opcode ? inst : NULL;
}

/* `use`, with its modifiers, reading `value` instead. */
static Operand substituted(Operand use, Operand value)
{
    if ((use.modifiers & ONE_OF_PAIR) && is_use(value) && !(value.modifiers & ONE_OF_PAIR))
        value = half_of(value, use.part);
    value.modifiers |= use.modifiers & CHANGES_VALUE;
    value.role = is_use(value) ? use.role : value.role;
    return value;
}

static Operand forwarded(const Folder *folder, Operand use)
{
    const MInst *copy = definition_of(folder, use, P_COPY);
    if (copy)
        use = substituted(use, copy->operands[1]);
    const MInst *pair = use.modifiers & ONE_OF_PAIR ? definition_of(folder, use, M_COLLECT) : NULL;
    if (pair) {
        Operand half = pair->operands[1 + use.part];
        use.modifiers &= CHANGES_VALUE;
        use = substituted(use, half);
    }
    uint64_t bits;
    if (is_use(use) && units_of(folder->machine, use) == 1 && match_constant(folder->machine, use, &bits))
        return substituted(use, immediate_operand((uint32_t)bits));
    return use;
}

static void become_copy(MInst *inst, Operand value)
{
    inst->operands[1] = value;
    *inst = (MInst){P_COPY, 2, .operands = inst->operands, .origin = inst->origin};
}

/* ---- Tuples ---- */

static void rejoin_pairs(MInst *inst)
{
    uint32_t count = 1;
    for (uint32_t i = 1; i < inst->operand_count; i++) {
        Operand whole = use_operand(inst->operands[i].value);
        bool is_pair = i + 1 < inst->operand_count && is_same_operand(inst->operands[i], half_of(whole, 0)) &&
                       is_same_operand(inst->operands[i + 1], half_of(whole, 1));
        inst->operands[count++] = is_pair ? whole : inst->operands[i];
        i += is_pair;
    }
    inst->operand_count = (uint8_t)count;
}

static void fold_collection(const Folder *folder, MInst *inst)
{
    rejoin_pairs(inst);
    const Operand *pieces = inst->operands + 1;
    uint32_t count = inst->operand_count - 1u;
    if (count == 2 && is_immediate(pieces[0]) && is_immediate(pieces[1])) {
        become_copy(inst, use_operand(constant_register(folder->compilation, SGPRS, 2,
                                                        key_pair(pieces[1].value, pieces[0].value))));
        return;
    }
    if (count == 1) {
        become_copy(inst, pieces[0]);
        return;
    }
    const MInst *split = definition_of(folder, pieces[0], M_SPLIT);
    if (!split || split->operand_count != inst->operand_count)
        return;
    for (uint32_t i = 0; i < count; i++)
        if (!is_same_operand(pieces[i], use_operand(split->operands[i].value)))
            return;
    become_copy(inst, split->operands[count]);
}

/* ---- Packed operands ---- */

/* The operand that holds a 16-bit or 32-bit element, and in which of its halves. */
static Operand container_of(const Folder *folder, Operand element, bool is_narrow, bool *is_high)
{
    if (!is_narrow) {
        *is_high = element.part;
        return element.modifiers & ONE_OF_PAIR ? use_operand(element.value) : element;
    }
    const MInst *vector = definition_of(folder, element, OP(V_LSHRREV_B32)),
                *scalar = definition_of(folder, element, OP(S_LSHR_B32));
    *is_high = vector ? is_immediate_of(vector->operands[1], 16) : scalar && is_immediate_of(scalar->operands[2], 16);
    return !*is_high ? element : vector ? vector->operands[2] : scalar->operands[1];
}

static void select_halves(const Folder *folder, Operand *source, bool is_narrow)
{
    const MInst *packing = definition_of(folder, *source, is_narrow ? OP(V_PACK_B32_F16) : M_COLLECT);
    if (!packing)
        return;
    bool is_high[2];
    Operand low = container_of(folder, packing->operands[1], is_narrow, &is_high[0]),
            high = container_of(folder, packing->operands[source->modifiers & HIGH_FROM_LOW ? 1 : 2], is_narrow,
                                &is_high[1]);
    if (is_narrow && is_immediate(low) && is_immediate(high) && low.value != high.value) {
        *source = substituted(*source, immediate_operand((uint16_t)low.value | high.value << 16));
    } else if (is_same_operand(low, high) && (is_narrow || units_of(folder->machine, low) == 2)) {
        *source = substituted(*source, low);
        source->modifiers &= NEGATED | ABSOLUTE;
        source->modifiers |= (is_high[0] ? LOW_FROM_HIGH : 0) | (is_high[1] ? 0 : HIGH_FROM_LOW);
    }
}

/* (word >> 16) << 16 | (word & 0xffff) */
static bool is_repacked_word(const Folder *folder, Operand high, Operand low, Operand *word)
{
    const MInst *raised = definition_of(folder, high, OP(V_LSHLREV_B32)),
                *masked = definition_of(folder, low, OP(V_AND_B32));
    bool is_high;
    if (!raised || !masked || !is_immediate_of(raised->operands[1], 16) ||
        !is_immediate_of(masked->operands[2], UINT16_MAX))
        return false;
    *word = container_of(folder, raised->operands[2], true, &is_high);
    return is_high && is_same_operand(*word, masked->operands[1]);
}

/* ---- Arithmetic ---- */

typedef struct {
    Opcode opcode; /* The IR's name for it, or OP_ERASED. */
    bool is_reversed;
} Meaning;

static Meaning meaning_of(const MInst *inst)
{
    switch (inst->form ? M_NOTHING : inst->opcode) {
    case OP(S_ADD_I32):
    case OP(V_ADD_U32): return (Meaning){OP_ADD, false};
    case OP(S_SUB_I32):
    case OP(V_SUB_U32): return (Meaning){OP_SUB, false};
    case OP(S_MUL_I32):
    case OP(V_MUL_LO_U32): return (Meaning){OP_MUL, false};
    case OP(S_AND_B32):
    case OP(V_AND_B32): return (Meaning){OP_AND, false};
    case OP(S_OR_B32):
    case OP(V_OR_B32): return (Meaning){OP_OR, false};
    case OP(S_XOR_B32):
    case OP(V_XOR_B32): return (Meaning){OP_XOR, false};
    case OP(S_LSHL_B32): return (Meaning){OP_SHL, false};
    case OP(S_LSHR_B32): return (Meaning){OP_LSHR, false};
    case OP(S_ASHR_I32): return (Meaning){OP_ASHR, false};
    case OP(V_LSHLREV_B32): return (Meaning){OP_SHL, true};
    case OP(V_LSHRREV_B32): return (Meaning){OP_LSHR, true};
    case OP(V_ASHRREV_I32): return (Meaning){OP_ASHR, true};
    default: return (Meaning){OP_ERASED, false};
    }
}

static uint32_t evaluate(Opcode opcode, uint32_t left, uint32_t right)
{
    switch (opcode) {
    case OP_ADD: return left + right;
    case OP_SUB: return left - right;
    case OP_MUL: return left * right;
    case OP_AND: return left & right;
    case OP_OR: return left | right;
    case OP_XOR: return left ^ right;
    case OP_SHL: return left << (right & 31);
    case OP_LSHR: return left >> (right & 31);
    default: return (uint32_t)((int32_t)left >> (right & 31));
    }
}

static uint32_t leading_zeros_of(const Folder *folder, Operand operand)
{
    if (is_immediate(operand))
        return operand.value ? (uint32_t)__builtin_clz(operand.value) : 32;
    return is_use(operand) && operand.value < folder->known_count ? folder->leading_zeros[operand.value] : 0;
}

static void fold_arithmetic(const Folder *folder, MInst *inst, Meaning meaning)
{
    Opcode opcode = meaning.opcode;
    if (opcode_has(opcode, TRAIT_COMMUTATIVE) && is_immediate(inst->operands[1]))
        SWAP(inst->operands[1], inst->operands[2]);
    Operand left = inst->operands[1 + meaning.is_reversed], right = inst->operands[2 - meaning.is_reversed];
    uint32_t zeros = leading_zeros_of(folder, left), possible = (uint32_t)low_bits(32 - zeros);
    if (opcode == OP_AND)
        folder->leading_zeros[inst->operands[0].value] = (uint8_t)max_unsigned(zeros, leading_zeros_of(folder, right));
    if (opcode == OP_OR || opcode == OP_XOR)
        folder->leading_zeros[inst->operands[0].value] = (uint8_t)min_unsigned(zeros, leading_zeros_of(folder, right));
    if (!is_immediate(right))
        return;
    uint32_t bits = right.value;
    if (opcode == OP_LSHR)
        folder->leading_zeros[inst->operands[0].value] = (uint8_t)min_unsigned(zeros + (bits & 31), 32);
    if (is_immediate(left))
        become_copy(inst, immediate_operand(evaluate(opcode, left.value, bits)));
    else if (opcode == OP_AND ? (possible & ~bits) == 0 : bits == (opcode == OP_MUL))
        become_copy(inst, left);
    else if (bits == 0 || (opcode == OP_OR && bits == UINT32_MAX))
        become_copy(inst, right);
    else if (opcode == OP_XOR && bits == UINT32_MAX)
        *inst = (MInst){is_valu(inst) ? OP(V_NOT_B32) : OP(S_NOT_B32), 2, .operands = inst->operands,
                        .origin = inst->origin};
}

static uint32_t zeros_above_result(const MInst *inst)
{
    GcnOpcode opcode = real_opcode(inst);
    if (opcode == GCN_DS_READ_U8 || (opcode >= GCN_FLAT_LOAD_UBYTE && opcode <= GCN_BUFFER_LOAD_UBYTE))
        return 24;
    if (opcode == GCN_DS_READ_U16 || (opcode >= GCN_FLAT_LOAD_USHORT && opcode <= GCN_BUFFER_LOAD_USHORT))
        return 16;
    return opcode == GCN_V_BFE_U32 && is_immediate(inst->operands[3]) ? 32 - (inst->operands[3].value & 31) : 0;
}

static void fold_local_offset(const Folder *folder, MInst *inst)
{
    Operand *address = sources_of(inst);
    const MInst *sum = definition_of(folder, *address, OP(V_ADD_U32));
    sum = sum ? sum : definition_of(folder, *address, OP(S_ADD_I32));
    Operand added = sum && !sum->form ? sum->operands[2] : *address;
    if (!is_immediate(added) || (uint64_t)added.value + (uint32_t)inst->immediate > UINT16_MAX)
        return;
    inst->immediate += (int32_t)added.value;
    *address = sum ? sum->operands[1] : immediate_operand(0);
}

static void simplify(const Folder *folder, MInst *inst)
{
    if (inst->opcode == M_COLLECT)
        fold_collection(folder, inst);
    if (!is_real(inst->opcode))
        return;
    for (uint32_t i = 1; i < inst->operand_count && has_format(inst, GCN_VOP3P); i++)
        select_halves(folder, &inst->operands[i], info_of(inst)->sources[0] == GCN_F16X2);
    Meaning meaning = meaning_of(inst);
    Operand word;
    if (meaning.opcode == OP_OR && (is_repacked_word(folder, inst->operands[1], inst->operands[2], &word) ||
                                    is_repacked_word(folder, inst->operands[2], inst->operands[1], &word)))
        become_copy(inst, word);
    else if (meaning.opcode)
        fold_arithmetic(folder, inst, meaning);
    else if (inst->opcode == OP(V_CNDMASK_B32) && is_same_operand(inst->operands[1], inst->operands[2]) &&
             !(inst->operands[1].modifiers & CHANGES_VALUE))
        become_copy(inst, inst->operands[1]);
    else if (inst->operand_count && is_def(inst->operands[0]))
        folder->leading_zeros[inst->operands[0].value] = (uint8_t)zeros_above_result(inst);
    if (has_format(inst, GCN_DS) && inst_has(inst, GCN_LOADS | GCN_STORES) && !inst_has(inst, GCN_TWO_OFFSETS))
        fold_local_offset(folder, inst);
}

/* ---- Repeated work ---- */

static bool is_reusable(const MInst *inst, const MInst *next)
{
    if (!is_free_of_effects(inst) || inst->opcode == P_COPY || inst->operand_count == 0 || !is_def(inst->operands[0]) ||
        (inst->operand_count > 1 && is_def(inst->operands[1])))
        return false;
    return !inst_has(inst, GCN_READS_SCC) && !inst_has(next, GCN_READS_SCC) &&
           (!inst_has(inst, GCN_LOADS) || has_format(inst, GCN_SMEM));
}

static bool is_same_work(const MFunction *machine, const MInst *a, const MInst *b)
{
    return a->opcode == b->opcode && a->operand_count == b->operand_count && a->detail == b->detail &&
           a->wide_immediate == b->wide_immediate && a->reference.index == b->reference.index &&
           is_in_vgprs(machine, a->operands[0]) == is_in_vgprs(machine, b->operands[0]) &&
           memcmp(a->operands + 1, b->operands + 1, (a->operand_count - 1u) * sizeof(Operand)) == 0;
}

static void reuse_earlier(Folder *folder, MInst *first, MInst *inst)
{
    uint64_t hash = hash_mix(inst->opcode + ((uint64_t)inst->reference.index << 16), inst->wide_immediate);
    for (uint32_t i = 1; i < inst->operand_count; i++)
        hash = hash_mix(
            hash, key_pair(inst->operands[i].value, (uint32_t)(inst->operands[i].part << 2 | inst->operands[i].role)));
    uint32_t *place = map_slot(folder->arena, &folder->recent, hash | 1), index = (uint32_t)(inst - first);
    if (!*place || index - *place + 1 > REUSE_DISTANCE || !is_same_work(folder->machine, &first[*place - 1], inst)) {
        *place = index + 1;
        return;
    }
    inst->operands = make_inst(folder->machine, P_COPY, OPERANDS(inst->operands[0], ABSENT)).operands;
    become_copy(inst, use_operand(first[*place - 1].operands[0].value));
}

static void fold_block(Folder *folder, MBlock *block)
{
    map_clear(&folder->recent);
    for_each (inst, &block->insts) {
        for_each_operand (operand, inst)
            if (is_use(*operand) && !operand->is_fixed)
                *operand = forwarded(folder, *operand);
        simplify(folder, inst);
        if (folder->compilation->level > 0 && inst != &vec_last(&block->insts) && is_reusable(inst, inst + 1))
            reuse_earlier(folder, block->insts.items, inst);
        for_each_operand (operand, inst)
            if (is_def(*operand))
                folder->definitions[operand->value] = inst;
    }
}

void gcn_fold(Compilation *compilation)
{
    MFunction *machine = compilation->machine;
    Folder folder = {
        compilation,
        machine,
        compilation->scratch,
        machine->vregs.count,
        arena_zeroed(compilation->scratch, machine->vregs.count, sizeof(MInst *)),
        .leading_zeros = arena_zeroed(compilation->scratch, machine->vregs.count, 1),
    };
    for_each (block, &machine->order)
        fold_block(&folder, machine_block(machine, *block));
    remove_dead_code(machine, count_uses(machine, compilation->scratch));
}
