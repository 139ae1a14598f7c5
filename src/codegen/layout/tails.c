/* Merging the ends of blocks saves bytes at the price of a jump, and copying them does the reverse. */
#include "codegen/layout/internal.h"
#include "support/bitset.h"
#include "support/map.h"

enum {
    CANDIDATE_LIMIT = 8,     /* Earlier blocks with the same ending that one is compared with. */
    LEAST_MERGED_WEIGHT = 2, /* If the merge may add a jump. */
    MOST_COPIED_WEIGHT = 3,
    MOST_COPIED_TABLE_JUMP = 6,
    MOST_COPIED_DISPATCH = 20, /* Of a block that ends in a computed goto. */
    COPY_LIMIT = 2,            /* For one block. */
    EDGE_BUDGET_PER_BLOCK = 64,
};
static const float HOT_SHARE = 0.2f;

/* ---- Merging ---- */

typedef struct {
    Compilation *compilation;
    const LayoutRules *rules;
    Map latest;    /* By ending: the last block that has it. */
    IdVec earlier; /* By block: the one before it with the same ending. */
    BitSet visited;
    bool has_merged;
} Merger;

bool are_insts_equal(const MInst *a, const MInst *b)
{
    if (a->opcode != b->opcode || a->detail != b->detail || a->wide_immediate != b->wide_immediate ||
        a->reference.kind != b->reference.kind || a->reference.index != b->reference.index ||
        a->operand_count != b->operand_count)
        return false;
    for (uint32_t i = 0; i < a->operand_count; i++) {
        Operand first = a->operands[i], second = b->operands[i];
        if (first.reg != second.reg || first.modifiers != second.modifiers ||
            (first.reg == NO_REGISTER && first.value != second.value))
            return false;
    }
    return true;
}

/* Where the block goes and what it does last, exactly enough that the ids of interned things play no part. */
static uint64_t ending_of(const MBlock *block)
{
    const MInst *last = &vec_last(&block->insts);
    last -= last->opcode < M_FIRST_OF_TARGET && block->insts.count > 1;
    uint32_t summary = last->opcode ^ ((uint32_t)last->displacement * 31 + (uint32_t)last->immediate) << 16;
    if (last->operand_count)
        summary ^= (uint32_t)last->operands[0].reg << 10;
    summary = last->reference.kind == REFERS_TO_GLOBAL ? referred_value(last->reference) : summary & ~CONSTANT_TAG;
    return key_pair(block->successors.count ? block->successors.items[0].target : UINT32_MAX, summary);
}

typedef struct {
    BlockId block;
    uint32_t length, weight;
} Match;

static Match common_tail(const Merger *merger, const MBlock *block, BlockId other_id)
{
    const MBlock *other = machine_block(merger->compilation->machine, other_id);
    Match match = {.block = other_id};
    if (other->successors.count != block->successors.count || other->loop != block->loop)
        return match;
    for (uint32_t i = 0; i < block->successors.count; i++)
        if (other->successors.items[i].target != block->successors.items[i].target)
            return match;
    const MInst *a = &vec_last(&block->insts), *b = &vec_last(&other->insts);
    for (uint64_t most = min_unsigned(block->insts.count, other->insts.count); match.length < most; a--, b--) {
        uint32_t key = are_insts_equal(a, b) ? merger->rules->sharing_key(merger->compilation, a) : 0;
        if (!key || key != merger->rules->sharing_key(merger->compilation, b))
            break;
        match.length++;
        match.weight += merger->rules->weight_of(a);
    }
    return match;
}

/* A block whose instructions all go is skipped afterwards, so that it costs no jump. */
static bool is_worth_merging(const MFunction *machine, const MBlock *block, Match match)
{
    const MBlock *other = machine_block(machine, match.block);
    bool vanishes = match.length == block->insts.count, other_vanishes = match.length == other->insts.count;
    if (vanishes && other_vanishes)
        return true;
    if (ends_in_jump(block))
        return match.weight >= (vanishes || other_vanishes ? 1 : LEAST_MERGED_WEIGHT);
    bool is_hot = block->frequency >= HOT_SHARE || other->frequency >= HOT_SHARE;
    return match.weight > LEAST_MERGED_WEIGHT && !(is_hot && block->successors.count);
}

static void end_with_jump(MFunction *machine, BlockId id, uint32_t dropped, BlockId target)
{
    MBlock *block = machine_block(machine, id);
    block->insts.count -= dropped - 1;
    vec_last(&block->insts) = (MInst){.opcode = M_JUMP};
    block->successors.count = 0;
    vec_push(machine->arena, &block->successors, (Edge){.target = target, .probability = 1});
    machine_block(machine, target)->frequency += block->frequency;
}

/* A block that holds just the tail of this one. */
static BlockId split_tail(MFunction *machine, BlockId id, uint32_t length)
{
    const MBlock *block = machine_block(machine, id);
    if (length == block->insts.count && id != machine->order.items[0] && !block->is_address_taken)
        return id;
    BlockId tail_id = new_machine_block(machine, 0, block->loop);
    MBlock *tail = machine_block(machine, tail_id);
    block = machine_block(machine, id);
    const MInst *first = block->insts.items + block->insts.count - length;
    tail->insts = (MInstVec){arena_copy(machine->arena, first, length * sizeof *first), length, length};
    for_each (edge, &block->successors)
        vec_push(machine->arena, &tail->successors, *edge);
    end_with_jump(machine, id, length, tail_id);
    vec_push(machine->arena, &machine->order, tail_id);
    return tail_id;
}

static void add_candidate(Merger *merger, BlockId id)
{
    const MFunction *machine = merger->compilation->machine;
    uint32_t *latest = map_slot(merger->compilation->scratch, &merger->latest, ending_of(machine_block(machine, id)));
    vec_cover(merger->compilation->scratch, &merger->earlier, machine->blocks.count);
    merger->earlier.items[id] = *latest;
    *latest = id;
}

static bool merge_tail_of(Merger *merger, BlockId id)
{
    MFunction *machine = merger->compilation->machine;
    const MBlock *block = machine_block(machine, id);
    Match best = {0};
    BlockId other = map_get(&merger->latest, ending_of(block));
    for (uint32_t i = 0; i < CANDIDATE_LIMIT && other; i++, other = merger->earlier.items[other]) {
        Match match = common_tail(merger, block, other);
        if (other != id && match.length > best.length && is_worth_merging(machine, block, match))
            best = match;
    }
    if (!best.length)
        return false;
    BlockId tail = split_tail(machine, best.block, best.length);
    end_with_jump(machine, id, best.length, tail);
    if (tail != best.block) {
        add_candidate(merger, tail);
        add_candidate(merger, best.block);
    }
    return true;
}

static bool is_computed_goto(const MFunction *machine, const MBlock *block)
{
    return block->successors.count && machine_block(machine, block->successors.items[0].target)->is_address_taken;
}

/* Or jumps to a block that does. */
static bool ends_in_computed_goto(const MFunction *machine, const MBlock *block)
{
    return is_computed_goto(machine,
                            ends_in_jump(block) ? machine_block(machine, block->successors.items[0].target) : block);
}

static void visit(Merger *merger, BlockId id)
{
    MFunction *machine = merger->compilation->machine;
    if (!bitset_add(&merger->visited, id))
        return;
    for_each (edge, &machine_block(machine, id)->successors)
        if (merger->has_merged && only_jumps(machine, edge->target))
            redirect_edge(machine, edge, machine_block(machine, edge->target)->successors.items[0].target);
    if (machine_block(machine, id)->successors.count > 2 || ends_in_computed_goto(machine, machine_block(machine, id)))
        return;
    bool is_empty = false;
    while (!is_empty && merge_tail_of(merger, id)) {
        merger->has_merged = true;
        is_empty = machine_block(machine, id)->insts.count == 1;
    }
    if (!is_empty)
        add_candidate(merger, id);
}

/* Successors come first, so that once two of them are one, the blocks before them may prove alike in turn. Blocks that
 * were put on edges stand last in the order, and are visited with the block that they follow. */
bool merge_tails(Compilation *compilation, const LayoutRules *rules)
{
    MFunction *machine = compilation->machine;
    Merger merger = {compilation, rules, .visited = bitset_new(compilation->scratch, machine->blocks.count)};
    /* A table names its targets by their places among its own block's successors, so that block must keep them. */
    for_each (table, &machine->jump_tables)
        bitset_add(&merger.visited, table->block);
    for (uint32_t i = machine->order.count; i-- > 0;) {
        BlockId id = machine->order.items[i];
        if (!machine_block(machine, id)->origin)
            continue;
        for (uint32_t edge = 0; edge < machine_block(machine, id)->successors.count; edge++) {
            BlockId target = machine_block(machine, id)->successors.items[edge].target;
            if (target < merger.visited.size && !machine_block(machine, target)->origin)
                visit(&merger, target);
        }
        visit(&merger, id);
    }
    return merger.has_merged;
}

/* ---- Copying ---- */

static bool is_light(const Compilation *compilation, const LayoutRules *rules, const MBlock *block, uint32_t most)
{
    if (block->insts.count > most + 1)
        return false;
    uint32_t weight = 0;
    for_each (inst, &block->insts) {
        if (!rules->sharing_key(compilation, inst))
            return false;
        weight += rules->weight_of(inst);
    }
    return weight <= most;
}

/* The most that a copy of the target may weigh. `following` comes next in memory. */
static uint32_t copying_allowance(const MFunction *machine, const LayoutRules *rules, const MBlock *block,
                                  const MBlock *target, BlockId following)
{
    float around = block->loop ? machine_block(machine, machine->loops.items[block->loop].header)->frequency : 1;
    bool is_hot = block->frequency >= HOT_SHARE * around && block->frequency >= HOT_SHARE;
    if (!target->successors.count)
        return is_hot ? MOST_COPIED_WEIGHT : 1;
    if (block->loop && ends_in_computed_goto(machine, target)) /* Each copy is predicted by itself. */
        return MOST_COPIED_DISPATCH;
    if (ends_in_jump(target))
        return is_hot ? MOST_COPIED_WEIGHT - 1 : 0;
    if (machine_block(machine, vec_last(&target->successors).target)->is_landing_pad)
        return 0;
    if (!rules->is_two_way_branch(&vec_last(&target->insts)))
        return block->loop ? MOST_COPIED_TABLE_JUMP : 0;
    const Edge *edges = target->successors.items;
    return is_hot && (block->loop || edges[0].target == following || edges[1].target == following) ? MOST_COPIED_WEIGHT
                                                                                                   : 0;
}

static void append_copy(MFunction *machine, MBlock *block, const MBlock *target)
{
    block->insts.count--;
    for_each (inst, &target->insts) {
        vec_push(machine->arena, &block->insts, *inst);
        vec_last(&block->insts).operands =
            arena_copy(machine->arena, inst->operands, inst->operand_count * sizeof(Operand));
    }
    block->successors.count = 0;
    for_each (edge, &target->successors)
        vec_push(machine->arena, &block->successors, *edge);
}

bool duplicate_tails(Compilation *compilation, const LayoutRules *rules)
{
    MFunction *machine = compilation->machine;
    bool has_copied = false;
    int64_t edge_budget = (int64_t)EDGE_BUDGET_PER_BLOCK * machine->order.count;
    for (uint32_t i = 0; i < machine->order.count; i++) {
        MBlock *block = machine_block(machine, machine->order.items[i]);
        BlockId following = i + 1 < machine->order.count ? machine->order.items[i + 1] : NO_BLOCK;
        for (uint32_t copies = 0; copies < COPY_LIMIT && ends_in_jump(block); copies++) {
            BlockId id = block->successors.items[0].target;
            const MBlock *target = machine_block(machine, id);
            if (id == following || target == block || target->successors.count > edge_budget ||
                !is_light(compilation, rules, target, copying_allowance(machine, rules, block, target, following)))
                break;
            edge_budget -= target->successors.count;
            append_copy(machine, block, target);
            has_copied = true;
        }
    }
    return has_copied;
}
