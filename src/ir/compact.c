/* Compaction: renumbers a function in layout order, which drops its tombstones and makes walks sequential again. */
#include "ir/debug_values.h"
#include "ir/edit.h"
#include "ir/storage.h"

enum { SPARE_ROOM = 16 }; /* In values. Giving back less would cost more in regrowing than it saves. */

typedef struct {
    Function *function;
    Arena *scratch;
    Value *new_values;
    Value *old_values; /* By new id. */
    BlockId *new_blocks;
    uint32_t *use_counts; /* By new id. */
    uint32_t value_count, block_count;
    uint64_t slot_count;
} Compaction;

static void assign_ids(Compaction *compaction, IdSpan arguments)
{
    const Function *function = compaction->function;
    uint32_t value_count = 1, block_count = 1;
    uint64_t slot_count = 1;
    compaction->old_values[NO_VALUE] = NO_VALUE;
    for_each (argument, &arguments) {
        compaction->new_values[*argument] = value_count;
        compaction->old_values[value_count++] = *argument;
    }
    for_each_block (block, function) {
        compaction->new_blocks[block] = block_count++;
        for (Value inst = function->blocks[block].first; inst; inst = function->insts[inst].next) {
            const Inst *old = &function->insts[inst];
            compaction->new_values[inst] = value_count;
            compaction->old_values[value_count++] = inst;
            slot_count += old->opcode == OP_PHI ? 2 * old->operand_count : old->operand_count;
            if (is_terminator_opcode(old->opcode))
                slot_count += 1 + targets_of(function, inst).count;
        }
    }
    compaction->value_count = value_count;
    compaction->block_count = block_count;
    compaction->slot_count = slot_count;
}

static void compact_insts(const Compaction *compaction)
{
    Function *function = compaction->function;
    Inst *insts = arena_array(compaction->scratch, compaction->value_count, sizeof *insts);
    Value *slots = arena_array(compaction->scratch, compaction->slot_count, sizeof *slots);
    Use next_slot = 0;
    slots[next_slot++] = NO_VALUE;
    for (Value inst = 1; inst < compaction->value_count; inst++) {
        Value old = compaction->old_values[inst];
        Inst *moved = &insts[inst];
        *moved = function->insts[old];
        moved->first_operand = next_slot;
        moved->block = compaction->new_blocks[moved->block];
        moved->previous = moved->previous ? inst - 1 : NO_VALUE;
        moved->next = moved->next ? inst + 1 : NO_VALUE;
        IdSpan operands = operands_of(function, old), blocks = NO_IDS;
        for (uint32_t i = 0; i < operands.count; i++) {
            Value constant = only_constant(operands.items[i]);
            Value local = compaction->new_values[operands.items[i] ^ constant];
            assert(constant || local);
            compaction->use_counts[local]++;
            slots[next_slot++] = constant | local;
        }
        if (moved->opcode == OP_PHI) {
            blocks = phi_blocks(function, old);
            moved->phi_capacity = blocks.count;
        } else if (is_terminator_opcode(moved->opcode)) {
            blocks = targets_of(function, old);
            slots[next_slot++] = blocks.count;
        }
        for (uint32_t i = 0; i < blocks.count; i++) {
            assert(compaction->new_blocks[blocks.items[i]] != NO_BLOCK);
            slots[next_slot++] = compaction->new_blocks[blocks.items[i]];
        }
    }
    memcpy(function->insts + 1, insts + 1, (compaction->value_count - 1) * sizeof *insts);
    memcpy(function->operands, slots, next_slot * sizeof *slots);
    function->operand_count = next_slot;
}

static void compact_blocks(const Compaction *compaction)
{
    Function *function = compaction->function;
    uint32_t count = compaction->block_count;
    Block *blocks = arena_array(compaction->scratch, count, sizeof *blocks);
    blocks[NO_BLOCK] = (Block){0};
    for_each_block (block, function) {
        const Block *old = &function->blocks[block];
        BlockId id = compaction->new_blocks[block];
        blocks[id] = (Block){
            .first = compaction->new_values[old->first],
            .last = compaction->new_values[old->last],
            .previous = id - 1,
            .next = id + 1 < count ? id + 1 : NO_BLOCK,
            .name = old->name,
            .address_label = old->address_label,
        };
    }
    memcpy(function->blocks, blocks, count * sizeof *blocks);
    function->block_count = count;
    function->entry = count > 1;
    function->last_block = count - 1;
}

static void compact_side_table(const Compaction *compaction, uint32_t *table)
{
    if (!table)
        return;
    uint32_t *moved = arena_array(compaction->scratch, compaction->value_count, sizeof *moved);
    for (Value value = 0; value < compaction->value_count; value++)
        moved[value] = table[compaction->old_values[value]];
    memcpy(table, moved, compaction->value_count * sizeof *moved);
    memset(table + compaction->value_count, 0,
           (compaction->function->value_count - compaction->value_count) * sizeof *moved);
}

static Value recorded_value(const Compaction *compaction, Value value)
{
    if (!is_local(value))
        return value;
    return compaction->new_values[value]
               ?: poison_constant(compaction->function->module, type_of(compaction->function, value));
}

/* Runs first, while tombstones can still tell what a recorded value was. */
static void compact_records(const Compaction *compaction)
{
    Function *function = compaction->function;
    DebugRecord *records = arena_array(compaction->scratch, function->record_count, sizeof *records);
    Value *values = arena_array(compaction->scratch, function->record_value_count, sizeof *values);
    uint32_t record_count = 1, value_count = 0;
    for (Value inst = function->argument_count + 1; inst < compaction->value_count; inst++) {
        Value old = compaction->old_values[inst];
        RecordId first = record_count;
        for_each_record (id, function, old) {
            refresh_record(function, id);
            DebugRecord record = function->records[id];
            IdSpan old_values = record_values(function, id);
            record.first_value = value_count;
            for_each (value, &old_values)
                values[value_count++] = recorded_value(compaction, *value);
            record.address = recorded_value(compaction, record.address);
            record.next = record.next ? record_count + 1 : 0;
            records[record_count++] = record;
            records[first].last = record_count - 1;
        }
        function->first_records[old] = record_count > first ? first : 0;
    }
    copy_bytes(function->records + 1, records + 1, (record_count - 1) * sizeof *records);
    copy_bytes(function->record_values, values, value_count * sizeof *values);
    function->record_count = record_count;
    function->record_value_count = value_count;
    free_array(function, function->replacements);
    function->replacements = NULL;
}

void compact_with_arguments(Function *function, IdSpan arguments, Arena *scratch)
{
    ArenaMark start = arena_mark(scratch);
    Compaction compaction = {
        .function = function,
        .scratch = scratch,
        .new_values = arena_zeroed(scratch, function->value_count, sizeof(Value)),
        .old_values = arena_array(scratch, function->value_count, sizeof(Value)),
        .new_blocks = arena_zeroed(scratch, function->block_count, sizeof(BlockId)),
    };
    drop_indexes(function);
    function->argument_count = arguments.count;
    assign_ids(&compaction, arguments);
    compaction.use_counts = arena_zeroed(scratch, compaction.value_count, sizeof(uint32_t));
    if (function->first_records)
        compact_records(&compaction);
    compact_insts(&compaction);
    compact_blocks(&compaction);
    compact_side_table(&compaction, function->names);
    compact_side_table(&compaction, function->locations);
    compact_side_table(&compaction, function->attachments);
    compact_side_table(&compaction, function->first_records);
    function->value_count = compaction.value_count;

    if (function->value_capacity > 2 * function->value_count + SPARE_ROOM || !function->use_counts) {
        resize_values(function, function->value_count + function->value_count / 2);
        resize_operands(function, function->operand_count + function->operand_count / 2);
        resize_blocks(function, function->block_count + function->block_count / 2);
    }
    memcpy(function->use_counts, compaction.use_counts, function->value_count * sizeof(uint32_t));
    list_predecessors(function);
    function->is_edited = false;
    arena_release(scratch, start);
}

void compact_function(Function *function, Arena *scratch)
{
    ArenaMark start = arena_mark(scratch);
    Value *arguments = arena_array(scratch, function->argument_count, sizeof *arguments);
    for (uint32_t i = 0; i < function->argument_count; i++)
        arguments[i] = argument_at(i);
    compact_with_arguments(function, (IdSpan){arguments, function->argument_count}, scratch);
    arena_release(scratch, start);
}
