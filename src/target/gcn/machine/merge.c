/* Merges the accesses that the IR cannot: scalar loads of any types, with gaps between them, and pairs of LDS accesses
 * that are not neighbours. */
#include "target/gcn/machine/code.h"
#include <stdlib.h>

enum { WIDEST_SCALAR_LOAD = 16, SCALAR_WINDOW = 128, PAIRING_WINDOW = 48, LARGEST_OFFSET = 255, LONG_STRIDE = 64 };

typedef struct {
    VReg base;
    int32_t word;
    uint32_t words, index;
} ScalarLoad;

typedef struct {
    Compilation *compilation;
    MFunction *machine;
    MInst *insts;
    uint32_t count;
    MInstVec *extras; /* By index: what goes before that instruction. */
    uint32_t extra_count;
    Vec(ScalarLoad) loads;
    Map moved_bases; /* From an address and a distance to their sum. */
} Merger;

static void insert_before(Merger *merger, uint32_t index, MInst inst)
{
    if (!merger->extras)
        merger->extras = arena_zeroed(merger->compilation->scratch, merger->count, sizeof(MInstVec));
    vec_push(merger->compilation->scratch, &merger->extras[index], inst);
    merger->extra_count++;
}

/* ---- Scalar loads. What they read does not change, so any order will do. ---- */

static int compare_loads(const void *left, const void *right)
{
    const ScalarLoad *a = left, *b = right;
    if (a->base != b->base)
        return a->base < b->base ? -1 : 1;
    return a->word != b->word ? (a->word < b->word ? -1 : 1) : a->index < b->index ? -1 : 1;
}

/* How many loads from `first` on one of `words` words can stand for. Only kernel arguments may be read past the last.
 */
static uint32_t loads_covered(const Merger *merger, const ScalarLoad *first, uint32_t words)
{
    const GcnState *state = gcn_state(merger->compilation);
    const ScalarLoad *load = first, *end = merger->loads.items + merger->loads.count;
    int32_t reached = first->word, limit = first->word + (int32_t)words;
    uint32_t used = 0;
    for (; load != end && load->base == first->base && load->word >= reached &&
           load->word + (int32_t)load->words <= limit;
         load++) {
        if ((uint32_t)(load->word - first->word) % load->words)
            break;
        reached = load->word + (int32_t)load->words;
        used += load->words;
    }
    uint32_t readable = state->program.needs.hidden_words ? state->arguments.hidden_offset + HIDDEN_SIZE
                                                          : state->arguments.explicit_size;
    bool is_readable =
        reached == limit || (state->program.is_entry && first->base == state->inputs[INPUT_ARGUMENT_POINTER] &&
                             4 * limit <= (int32_t)readable);
    return is_readable && 2 * used >= words && reached > limit - (int32_t)words / 2 ? (uint32_t)(load - first) : 0;
}

static void merge_scalar_run(Merger *merger, const ScalarLoad *run, uint32_t count, uint32_t words)
{
    MFunction *machine = merger->machine;
    Operand pieces[WIDEST_SCALAR_LOAD + 1];
    uint32_t piece_count = 0, earliest = run[0].index;
    for (uint32_t word = 0, next = 0; word < words;) {
        bool is_wanted = next < count && run[next].word == run[0].word + (int32_t)word;
        pieces[piece_count++] =
            is_wanted ? merger->insts[run[next].index].operands[0] : def_operand(new_registers(machine, SGPRS, 1));
        word += is_wanted ? run[next++].words : 1;
    }
    MInst load = merger->insts[run[0].index];
    load.opcode = (uint16_t)(OP(S_LOAD_DWORD) + floor_log2(words));
    load.operands[0] = def_operand(new_registers(machine, SGPRS, words));
    pieces[piece_count++] = use_operand(load.operands[0].value);
    for (uint32_t i = 0; i < count; i++) {
        earliest = (uint32_t)min_unsigned(earliest, run[i].index);
        merger->insts[run[i].index] = (MInst){.opcode = M_NOTHING};
    }
    insert_before(merger, earliest, load);
    merger->insts[earliest] = make_inst(machine, M_SPLIT, pieces, piece_count);
}

static void merge_scalar_loads(Merger *merger)
{
    if (merger->loads.count > 1)
        qsort(merger->loads.items, merger->loads.count, sizeof(ScalarLoad), compare_loads);
    for (uint32_t first = 0, count; first < merger->loads.count; first += count > 1 ? count : 1) {
        uint32_t words = WIDEST_SCALAR_LOAD;
        while ((count = loads_covered(merger, &merger->loads.items[first], words)) < 2 && words > 2)
            words /= 2;
        if (count > 1)
            merge_scalar_run(merger, &merger->loads.items[first], count, words);
    }
    merger->loads.count = 0;
}

static void note_scalar_load(Merger *merger, uint32_t index)
{
    const MInst *inst = &merger->insts[index];
    if (merger->loads.count && index - merger->loads.items[0].index > SCALAR_WINDOW)
        merge_scalar_loads(merger);
    vec_push(merger->compilation->scratch, &merger->loads,
             (ScalarLoad){inst->operands[1].value, inst->immediate / 4, units_of(merger->machine, inst->operands[0]),
                          index});
}

/* ---- Pairs in LDS ---- */

static uint32_t element_bytes(const MInst *inst)
{
    bool is_word = inst->opcode == OP(DS_READ_B32) || inst->opcode == OP(DS_WRITE_B32);
    return inst->condition                                                       ? 0
           : is_word                                                             ? 4
           : inst->opcode == OP(DS_READ_B64) || inst->opcode == OP(DS_WRITE_B64) ? 8
                                                                                 : 0;
}

typedef struct {
    uint32_t stride; /* In bytes; 0 if the two offsets cannot be encoded. */
    uint32_t moved;  /* What must be added to the address. */
} Encoding;

static Encoding encoding_for(uint32_t a, uint32_t b, uint32_t size)
{
    uint32_t low = (uint32_t)min_unsigned(a, b), high = (uint32_t)max_unsigned(a, b);
    if (a == b || a % size || b % size)
        return (Encoding){0};
    if (high <= LARGEST_OFFSET * size)
        return (Encoding){size, 0};
    uint32_t stride = LONG_STRIDE * size, round = low / (size * (LARGEST_OFFSET + 1)) * (size * (LARGEST_OFFSET + 1));
    if (low % stride == 0 && high % stride == 0)
        return (Encoding){stride, 0};
    if (high - round <= LARGEST_OFFSET * size)
        return (Encoding){size, round};
    return (high - low) % stride == 0 ? (Encoding){stride, low % stride} : (Encoding){0};
}

static Operand moved_address(Merger *merger, uint32_t index, Operand address, uint32_t distance)
{
    if (is_immediate(address) || !distance)
        return is_immediate(address) ? immediate_operand(address.value + distance) : address;
    uint64_t key = key_pair(address.value, 2 * distance + address.part);
    uint32_t place = map_get(&merger->moved_bases, key + (UINT64_C(1) << 31));
    if (place && place - 1 <= index && index - place + 1 < 4 * PAIRING_WINDOW)
        return use_operand(map_get(&merger->moved_bases, key));
    VReg sum = new_registers(merger->machine, VGPRS, 1);
    insert_before(
        merger, index,
        make_inst(merger->machine, OP(V_ADD_U32), OPERANDS(def_operand(sum), address, immediate_operand(distance))));
    map_put(merger->compilation->scratch, &merger->moved_bases, key, sum);
    map_put(merger->compilation->scratch, &merger->moved_bases, key + (UINT64_C(1) << 31), index + 1);
    return use_operand(sum);
}

/* Reads meet at the first, and writes at the second. */
static void pair_accesses(Merger *merger, uint32_t first, uint32_t second, Encoding encoding)
{
    MFunction *machine = merger->machine;
    MInst a = merger->insts[first], b = merger->insts[second];
    if (a.immediate > b.immediate)
        SWAP(a, b);
    bool reads = inst_has(&a, GCN_LOADS);
    uint32_t size = element_bytes(&a), place = reads ? first : second;
    uint16_t opcode = (uint16_t)(a.opcode + (encoding.stride == size ? 1 : 2));
    Operand address = moved_address(merger, place, *sources_of(&a), encoding.moved);
    VReg both = reads ? new_registers(machine, VGPRS, size / 2) : NO_VREG;
    MInst pair = reads ? make_inst(machine, opcode, OPERANDS(def_operand(both), address))
                       : make_inst(machine, opcode, OPERANDS(address, a.operands[1], b.operands[1]));
    pair.immediate = (int32_t)(((uint32_t)a.immediate - encoding.moved) / encoding.stride |
                               ((uint32_t)b.immediate - encoding.moved) / encoding.stride << 8);
    pair.origin = a.origin;
    merger->insts[first] = merger->insts[second] = (MInst){.opcode = M_NOTHING};
    if (!reads) {
        merger->insts[place] = pair;
        return;
    }
    insert_before(merger, place, pair);
    if (size == 4)
        insert_before(merger, place,
                      make_inst(machine, P_COPY, OPERANDS(a.operands[0], half_of(use_operand(both), 0))));
    merger->insts[place] = size == 4
                               ? make_inst(machine, P_COPY, OPERANDS(b.operands[0], half_of(use_operand(both), 1)))
                               : make_inst(machine, M_SPLIT, OPERANDS(a.operands[0], b.operands[0], use_operand(both)));
}

static bool is_obstacle(const MInst *moving, const MInst *other)
{
    if (!has_format(other, GCN_DS))
        return has_format(other, GCN_FLAT) ||
               (!is_free_of_effects(other) && (other->condition || !inst_has(other, GCN_STORES)));
    if (is_free_of_effects(other) && inst_has(moving, GCN_LOADS))
        return false;
    bool is_apart = inst_has(moving, GCN_STORES) && element_bytes(other) &&
                    is_same_operand(*sources_of(moving), *sources_of(other)) &&
                    (other->immediate >= moving->immediate + (int32_t)element_bytes(moving) ||
                     moving->immediate >= other->immediate + (int32_t)element_bytes(other));
    return !is_apart;
}

static void find_partner(Merger *merger, uint32_t first)
{
    const MInst *inst = &merger->insts[first];
    uint32_t end =
        (uint32_t)min_unsigned(merger->count, first + work_limit(merger->compilation->module, PAIRING_WINDOW));
    for (uint32_t second = first + 1; second < end; second++) {
        const MInst *other = &merger->insts[second];
        if (other->opcode == inst->opcode && !other->condition &&
            is_same_operand(*sources_of(inst), *sources_of(other))) {
            Encoding encoding =
                encoding_for((uint32_t)inst->immediate, (uint32_t)other->immediate, element_bytes(inst));
            if (encoding.stride) {
                pair_accesses(merger, first, second, encoding);
                return;
            }
        }
        if (is_obstacle(inst, other))
            return;
    }
}

static void merge_in_block(Merger *merger, MBlock *block)
{
    merger->insts = block->insts.items;
    merger->count = block->insts.count;
    merger->extras = NULL;
    merger->extra_count = 0;
    map_clear(&merger->moved_bases);
    for (uint32_t i = 0; i < merger->count; i++) {
        const MInst *inst = &merger->insts[i];
        if (inst->opcode == OP(S_LOAD_DWORD) || inst->opcode == OP(S_LOAD_DWORDX2))
            note_scalar_load(merger, i);
        else if (has_format(inst, GCN_DS) && element_bytes(inst))
            find_partner(merger, i);
    }
    merge_scalar_loads(merger);
    if (!merger->extras)
        return;
    MInstVec merged = {0};
    vec_reserve(merger->machine->arena, &merged, merger->count + merger->extra_count);
    for (uint32_t i = 0; i < merger->count; i++) {
        for_each (extra, &merger->extras[i])
            merged.items[merged.count++] = *extra;
        if (merger->insts[i].opcode != M_NOTHING)
            merged.items[merged.count++] = merger->insts[i];
    }
    block->insts = merged;
}

void gcn_merge_accesses(Compilation *compilation)
{
    Merger merger = {.compilation = compilation, .machine = compilation->machine};
    for_each (block, &merger.machine->order)
        merge_in_block(&merger, machine_block(merger.machine, *block));
}
