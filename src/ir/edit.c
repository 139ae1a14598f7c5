#include "ir/edit.h"
#include "ir/storage.h"

/* ---- Edges ---- */

/* Edges mostly go in the order of their list. So a long list has an entry before its first, which says where the last
 * search ended and the next is to start. */
static bool has_search_hint(const Block *block)
{
    enum { LONGEST_SHORT_LIST = 64 };
    return block->predecessor_capacity > LONGEST_SHORT_LIST;
}

/* From room that the function has already. */
static void start_predecessor_list(Function *function, Block *block)
{
    if (has_search_hint(block))
        function->predecessors[function->predecessor_count++] = 0;
    block->first_predecessor = function->predecessor_count;
    function->predecessor_count += block->predecessor_capacity;
}

static void add_edge(Function *function, BlockId from, BlockId to)
{
    Block *block = block_at(function, to);
    if (block->predecessor_count == block->predecessor_capacity) {
        uint32_t old_first = block->first_predecessor;
        block->predecessor_capacity = 2 * block->predecessor_count + 2;
        uint64_t end = (uint64_t)function->predecessor_count + has_search_hint(block) + block->predecessor_capacity;
        if (end > function->predecessor_capacity)
            resize_predecessors(function, grown_capacity(end));
        start_predecessor_list(function, block);
        memcpy(function->predecessors + block->first_predecessor, function->predecessors + old_first,
               block->predecessor_count * sizeof(BlockId));
    }
    function->predecessors[block->first_predecessor + block->predecessor_count++] = from;
}

static void remove_edge(Function *function, BlockId from, BlockId to)
{
    Block *block = block_at(function, to);
    BlockId *predecessors = function->predecessors + block->first_predecessor;
    uint32_t count = --block->predecessor_count;
    if (predecessors[count] == from)
        return;
    uint32_t start = has_search_hint(block) && predecessors[-1] < count ? predecessors[-1] : 0;
    uint32_t found = span_find((IdSpan){predecessors + start, count - start}, from);
    found = found == NOT_FOUND ? span_find((IdSpan){predecessors, start}, from) : start + found;
    predecessors[found] = predecessors[count];
    if (has_search_hint(block))
        predecessors[-1] = found;
}

static void change_edges(Function *function, Value inst, void (*change)(Function *, BlockId, BlockId))
{
    const Inst *terminator = inst_at(function, inst);
    if (!is_terminator_opcode(terminator->opcode) || !terminator->block)
        return;
    IdSpan targets = targets_of(function, inst);
    for_each (target, &targets)
        change(function, terminator->block, *target);
    function->cfg_version++;
}

void set_target(Function *function, Value terminator, uint32_t index, BlockId target)
{
    BlockId *slot = (BlockId *)&targets_of(function, terminator).items[index], block = block_of(function, terminator);
    if (block && *slot != target) {
        remove_edge(function, block, *slot);
        add_edge(function, block, target);
        function->cfg_version++;
    }
    *slot = target;
}

/* ---- Uses ---- */

static inline void count_use(Function *function, Use use)
{
    Value value = function->operands[use];
    if (!is_local(value))
        return;
    function->use_counts[value]++;
    if (function->use_links)
        link_use(function, use);
}

static inline void uncount_use(Function *function, Use use)
{
    Value value = function->operands[use];
    if (!is_local(value))
        return;
    function->use_counts[value]--;
    if (function->use_links)
        unlink_use(function, use);
}

static inline void count_operands(Function *function, Value user)
{
    const Inst *inst = &function->insts[user];
    for (Use use = inst->first_operand, end = use + inst->operand_count; use < end; use++) {
        if (function->use_links)
            function->use_links[use].user = user;
        count_use(function, use);
    }
}

static inline void uncount_operands(Function *function, Value user)
{
    const Inst *inst = &function->insts[user];
    for (Use use = inst->first_operand, end = use + inst->operand_count; use < end; use++)
        uncount_use(function, use);
}

void set_use(Function *function, Use use, Value value)
{
    uncount_use(function, use);
    function->operands[use] = value;
    count_use(function, use);
    if (function->use_links)
        function->insts[user_of(function, use)].is_settled = false;
}

void note_replacement(Function *function, Value local, Value replacement)
{
    if (!function->replacements)
        function->replacements = new_side_table(function);
    replacement = current_value(function, replacement);
    if (!is_poison(function->module, function->replacements[local])) /* What is hidden stays so. */
        function->replacements[local] = replacement == local ? NO_VALUE : replacement;
}

void replace_all_uses(Function *function, Value local, Value replacement)
{
    assert(local != replacement && type_of(function, local) == type_of(function, replacement));
    for (Use use; (use = first_use(function, local));)
        set_use(function, use, replacement);
    if (function->records)
        note_replacement(function, local, replacement);
}

/* ---- Operand storage ---- */

/* Where a span is after the pool has moved from `old_pool`. */
static IdSpan followed(const Function *function, IdSpan span, uintptr_t old_pool, uint32_t old_count)
{
    uintptr_t index = ((uintptr_t)span.items - old_pool) / sizeof(Value);
    return index < old_count ? (IdSpan){function->operands + index, span.count} : span;
}

/* Gives the instruction fresh slots, and does no counting. */
static inline void store_operands(Function *function, Inst *inst, IdSpan operands, IdSpan blocks)
{
    uint64_t slot_count = operands.count;
    uint32_t blocks_at = operands.count + 1;
    if (inst->opcode == OP_PHI) {
        blocks_at = inst->phi_capacity = (uint32_t)max_unsigned(inst->phi_capacity, operands.count);
        slot_count = 2 * (uint64_t)blocks_at;
    } else if (is_terminator_opcode(inst->opcode)) {
        slot_count += 1 + blocks.count;
    }
    uintptr_t old_pool = (uintptr_t)function->operands;
    Use first = take_operand_slots(function, slot_count);
    if (UNLIKELY((uintptr_t)function->operands != old_pool)) {
        operands = followed(function, operands, old_pool, first);
        blocks = followed(function, blocks, old_pool, first);
    }
    Value *slots = function->operands + first;
    for (uint32_t i = 0; i < operands.count; i++)
        slots[i] = operands.items[i];
    if (is_terminator_opcode(inst->opcode))
        slots[operands.count] = blocks.count;
    for (uint32_t i = 0; i < blocks.count; i++)
        slots[blocks_at + i] = blocks.items[i];
    inst->first_operand = first;
    inst->is_settled = false;
    inst->operand_count = operands.count;
}

static inline Value allocate_inst(Function *function, Inst shape, IdSpan operands, IdSpan blocks)
{
    if (UNLIKELY(function->value_count == function->value_capacity))
        resize_values(function, grown_capacity((uint64_t)function->value_count + 1));
    /* Copied whole and then changed in place: copying after narrow stores stalls the processor. */
    Inst *made = &function->insts[function->value_count];
    *made = shape;
    made->block = made->previous = made->next = 0;
    store_operands(function, made, operands, blocks);
    Value inst = function->value_count++;
    function->use_counts[inst] = 0;
    return inst;
}

Value new_inst(Function *function, Inst shape, IdSpan operands, IdSpan blocks)
{
    function->is_edited = true;
    Value inst = allocate_inst(function, shape, operands, blocks);
    count_operands(function, inst);
    return inst;
}

void set_operands(Function *function, Value inst, IdSpan operands, IdSpan blocks)
{
    function->is_edited = true;
    change_edges(function, inst, remove_edge);
    uncount_operands(function, inst);
    store_operands(function, inst_at(function, inst), operands, blocks);
    count_operands(function, inst);
    change_edges(function, inst, add_edge);
}

void add_phi_entry(Function *function, Value phi, Value value, BlockId from)
{
    Inst *inst = inst_at(function, phi);
    if (inst->operand_count == inst->phi_capacity) {
        IdSpan blocks = phi_blocks(function, phi);
        inst->phi_capacity = 2 * inst->operand_count + 2;
        set_operands(function, phi, operands_of(function, phi), blocks);
    }
    Use use = inst->first_operand + inst->operand_count++;
    function->operands[use] = value;
    function->operands[use + inst->phi_capacity] = from;
    if (function->use_links)
        function->use_links[use].user = phi;
    count_use(function, use);
}

void remove_phi_entry(Function *function, Value phi, uint32_t index)
{
    Inst *inst = inst_at(function, phi);
    assert(index < inst->operand_count);
    Use use = inst->first_operand + index, last = inst->first_operand + --inst->operand_count;
    inst->is_settled = false;
    uncount_use(function, last);
    if (use != last) {
        set_use(function, use, function->operands[last]);
        function->operands[use + inst->phi_capacity] = function->operands[last + inst->phi_capacity];
    }
}

/* ---- Placement ---- */

/* Makes `second` follow `first` in the block. Either may be NO_VALUE, for that end of it. */
static inline void join(Function *function, Block *block, Value first, Value second)
{
    *(first ? &function->insts[first].next : &block->first) = second;
    *(second ? &function->insts[second].previous : &block->last) = first;
}

static inline void link_inst(Function *function, Value inst, BlockId id, Value before)
{
    Block *block = block_at(function, id);
    join(function, block, before ? function->insts[before].previous : block->last, inst);
    join(function, block, inst, before);
    function->insts[inst].block = id;
    function->inst_count++;
    function->is_edited = true;
}

/* Spaces out a short run from `first` on, so that many insertions at one place do not each renumber a long block. */
static bool spread_positions(Function *function, Value first, uint32_t low)
{
    uint32_t count = 1;
    for (Value end = function->insts[first].next; end; end = function->insts[end].next, count++) {
        uint32_t gap = (function->positions[end] - low) / (count + 1);
        if (gap <= min_unsigned(count, POSITION_GAP / 2))
            continue;
        for (Value inst = first; inst != end; inst = function->insts[inst].next)
            function->positions[inst] = low += gap;
        return true;
    }
    return false;
}

/* Takes a number just after the previous one, since runs of insertions mostly go forwards. */
static void give_position(Function *function, Value inst)
{
    const Inst *placed = &function->insts[inst];
    uint32_t low = placed->previous ? function->positions[placed->previous] : 0;
    uint32_t room = (placed->next ? function->positions[placed->next] : UINT32_MAX) - low;
    function->positions[inst] = low + (uint32_t)min_unsigned(room / 2, placed->next ? 16 : POSITION_GAP);
    block_at(function, placed->block)->is_ordered = room >= 2 || spread_positions(function, inst, low);
}

static RecordId *records_before(Function *function, BlockId block, Value before)
{
    return before ? &function->first_records[before] : &block_at(function, block)->trailing_records;
}

/* Puts the list at `*from` in front of the one at `*to`. */
static void prepend_records(Function *function, RecordId *to, RecordId *from)
{
    append_records(function, from, to);
    append_records(function, to, from);
}

void place_inst(Function *function, Value inst, BlockId block, Value before)
{
    assert(!block_of(function, inst) && (!before || block_of(function, before) == block));
    link_inst(function, inst, block, before);
    if (block_at(function, block)->is_ordered)
        give_position(function, inst);
    Opcode opcode = function->insts[inst].opcode;
    if (function->first_records && opcode != OP_PHI && !opcode_has(opcode, TRAIT_PAD))
        prepend_records(function, &function->first_records[inst], records_before(function, block, before));
    change_edges(function, inst, add_edge);
}

/* Leaves the instruction's own links as they were, so that a loop that stands on it can go on. */
static void unplace(Function *function, Value inst)
{
    Inst *placed = inst_at(function, inst);
    if (!placed->block)
        return;
    change_edges(function, inst, remove_edge);
    if (function->first_records && function->first_records[inst]) {
        if (!placed->next && is_terminator_opcode(function->insts[placed->previous].opcode))
            append_records(function, &function->first_records[placed->previous], &function->first_records[inst]);
        else
            prepend_records(function, records_before(function, placed->block, placed->next),
                            &function->first_records[inst]);
    }
    join(function, block_at(function, placed->block), placed->previous, placed->next);
    placed->block = NO_BLOCK;
    function->inst_count--;
    function->is_edited = true;
}

void move_before(Function *function, Value inst, Value before)
{
    if (inst == before)
        return;
    unplace(function, inst);
    place_inst(function, inst, block_of(function, before), before);
}

void move_to_end(Function *function, Value inst, BlockId block)
{
    unplace(function, inst);
    place_inst(function, inst, block, NO_VALUE);
}

void move_tail(Function *function, Value first, BlockId to, Value before)
{
    Block *source = block_at(function, block_of(function, first)), *target = block_at(function, to);
    Value last = source->last;
    assert(source != target);
    change_edges(function, last, remove_edge);
    join(function, source, function->insts[first].previous, NO_VALUE);
    for (Value inst = first; inst; inst = function->insts[inst].next)
        function->insts[inst].block = to;
    join(function, target, before ? function->insts[before].previous : target->last, first);
    join(function, target, last, before);
    target->is_ordered = false;
    function->is_edited = true;
    if (!before && target->trailing_records)
        prepend_records(function, &function->first_records[first], &target->trailing_records);
    change_edges(function, last, add_edge);
}

void erase_inst(Function *function, Value inst)
{
    assert(is_instruction(function, inst) && opcode_of(function, inst) != OP_ERASED);
    unplace(function, inst);
    uncount_operands(function, inst);
    Inst *erased = &function->insts[inst];
    erased->variant = erased->opcode;
    erased->opcode = OP_ERASED;
}

void replace_and_erase(Function *function, Value inst, Value replacement)
{
    if (function->names && is_instruction(function, replacement) && !function->names[replacement])
        function->names[replacement] = function->names[inst];
    replace_all_uses(function, inst, replacement);
    erase_inst(function, inst);
}

/* ---- Blocks ---- */

static void join_blocks(Function *function, BlockId first, BlockId second)
{
    *(first ? &function->blocks[first].next : &function->entry) = second;
    *(second ? &function->blocks[second].previous : &function->last_block) = first;
}

static void link_block(Function *function, BlockId block, BlockId after)
{
    join_blocks(function, block, after ? function->blocks[after].next : function->entry);
    join_blocks(function, after, block);
    function->is_edited = true;
}

BlockId add_block(Function *function, BlockId after, StringId name)
{
    if (function->block_count == function->block_capacity)
        resize_blocks(function, grown_capacity((uint64_t)function->block_count + 1));
    BlockId block = function->block_count++;
    function->blocks[block] = (Block){.name = name};
    link_block(function, block, after ? after : function->last_block);
    function->cfg_version++;
    return block;
}

void move_block(Function *function, BlockId block, BlockId after)
{
    if (block == after)
        return;
    BlockId old_entry = function->entry;
    join_blocks(function, block_at(function, block)->previous, block_at(function, block)->next);
    link_block(function, block, after);
    function->cfg_version += function->entry != old_entry;
}

void erase_block(Function *function, BlockId id)
{
    Block *block = block_at(function, id);
    assert(!block->is_erased);
    while (block->last) {
        Value inst = block->last;
        erase_inst(function, inst);
        if (function->use_counts[inst] != 0)
            replace_all_uses(function, inst, poison_constant(function->module, type_of(function, inst)));
    }
    join_blocks(function, block->previous, block->next);
    block->is_erased = true;
    function->cfg_version++;
}

/* ---- Reading ---- */

Value append_unlinked(Function *function, BlockId block, Inst shape, IdSpan operands, IdSpan blocks)
{
    Value inst = allocate_inst(function, shape, operands, blocks);
    link_inst(function, inst, block, NO_VALUE);
    return inst;
}

void list_predecessors(Function *function)
{
    for (BlockId block = 1; block < function->block_count; block++)
        function->blocks[block].predecessor_count = function->blocks[block].predecessor_capacity = 0;
    uint64_t edge_count = 0;
    for_each_block (block, function) {
        IdSpan successors = successors_of(function, block);
        for_each (successor, &successors)
            function->blocks[*successor].predecessor_capacity++;
        edge_count += successors.count;
    }
    for (BlockId block = 1; block < function->block_count; block++)
        edge_count += has_search_hint(&function->blocks[block]);
    if (edge_count > function->predecessor_capacity || !function->predecessors)
        resize_predecessors(function, edge_count);
    function->predecessor_count = 0;
    for (BlockId block = 1; block < function->block_count; block++)
        start_predecessor_list(function, &function->blocks[block]);
    for_each_block (block, function) {
        IdSpan successors = successors_of(function, block);
        for_each (successor, &successors)
            add_edge(function, block, *successor);
    }
    function->cfg_version++;
}

void finish_reading(Function *function)
{
    uint32_t *counts = memset(function->use_counts, 0, function->value_count * sizeof *counts);
    for (Value inst = function->argument_count + 1; inst < function->value_count; inst++) {
        IdSpan operands = opcode_of(function, inst) == OP_ERASED ? NO_IDS : operands_of(function, inst);
        for (uint32_t i = 0; i < operands.count; i++)
            counts[operands.items[i] ^ only_constant(operands.items[i])]++;
    }
    list_predecessors(function);
    function->is_edited = false;
}
