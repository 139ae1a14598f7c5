/* A function's memory: making, growing, copying and freeing its arrays. */
#include "ir/storage.h"
#include "ir/edit.h"
#include "ir/release.h"

#define SIDE_TABLES(function)                                                                                 \
    {&(function)->names,        &(function)->locations, &(function)->attachments, &(function)->first_records, \
     &(function)->replacements, &(function)->positions, &(function)->first_uses}

uint64_t grown_capacity(uint64_t needed)
{
#ifdef __SANITIZE_ADDRESS__ /* Small functions move at every step, so that a stale pointer is caught. */
    if (needed < 512)
        return needed;
#endif
    return needed + needed / 2 + 24;
}

static uint32_t checked_capacity(uint64_t capacity)
{
    if (capacity >= CONSTANT_TAG)
        fail_out_of_memory();
    return (uint32_t)capacity;
}

void resize_values(Function *function, uint64_t wanted)
{
    uint32_t capacity = checked_capacity(wanted), count = function->value_count;
    function->value_capacity = (uint32_t)min_unsigned(function->value_capacity, capacity);
    function->insts = resize_array(function, function->insts, capacity, sizeof(Inst));
    function->use_counts = resize_array(function, function->use_counts, capacity, sizeof(uint32_t));
    uint32_t **tables[] = SIDE_TABLES(function);
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        if (!*tables[i])
            continue;
        *tables[i] = resize_array(function, *tables[i], capacity, sizeof(uint32_t));
        memset(*tables[i] + count, 0, (capacity - count) * sizeof(uint32_t));
    }
    function->value_capacity = capacity;
}

void resize_operands(Function *function, uint64_t wanted)
{
    uint32_t capacity = checked_capacity(wanted);
    function->operands = resize_array(function, function->operands, capacity, sizeof(Value));
    if (function->use_links)
        function->use_links = resize_array(function, function->use_links, capacity, sizeof(UseLink));
    function->operand_capacity = capacity;
}

void resize_blocks(Function *function, uint64_t capacity)
{
    function->blocks = resize_array(function, function->blocks, checked_capacity(capacity), sizeof(Block));
    function->block_capacity = (uint32_t)capacity;
}

void resize_predecessors(Function *function, uint64_t capacity)
{
    function->predecessors =
        resize_array(function, function->predecessors, checked_capacity(capacity), sizeof(BlockId));
    function->predecessor_capacity = (uint32_t)capacity;
}

uint32_t *new_side_table(const Function *function)
{
    size_t count = function->value_capacity;
    return memset(resize_array(function, NULL, count, sizeof(uint32_t)), 0, count * sizeof(uint32_t));
}

/* An array that grows more than once does so geometrically, but a first request is met exactly. */
static uint64_t capacity_for(uint32_t count, uint32_t extra)
{
    return extra >= count ? (uint64_t)count + extra : grown_capacity((uint64_t)count + extra);
}

void reserve_room(Function *function, uint32_t values, uint32_t operands, uint32_t blocks)
{
    if ((uint64_t)function->value_count + values > function->value_capacity)
        resize_values(function, capacity_for(function->value_count, values));
    if ((uint64_t)function->operand_count + operands > function->operand_capacity)
        resize_operands(function, capacity_for(function->operand_count, operands));
    if ((uint64_t)function->block_count + blocks > function->block_capacity)
        resize_blocks(function, capacity_for(function->block_count, blocks));
}

void trim_room(Function *function)
{
    resize_values(function, function->value_count);
    resize_operands(function, function->operand_count);
    resize_blocks(function, function->block_count);
}

static Function *empty_body(Module *module, Global *global)
{
    Function *function = global->body = recycled_resize(&module->bodies, NULL, 1, sizeof *function);
    *function = (Function){.module = module, .global = global};
    return function;
}

Function *create_body(Module *module, Global *global)
{
    Function *function = empty_body(module, global);
    IdSpan parameters = type_members(module, global->value_type);
    resize_values(function, 1 + parameters.count);
    resize_operands(function, 1);
    resize_blocks(function, 1);
    resize_predecessors(function, 1);
    function->argument_count = parameters.count;
    function->value_count = 1 + parameters.count;
    function->operand_count = function->block_count = 1;
    function->insts[NO_VALUE] = (Inst){0};
    function->operands[NO_USE] = NO_VALUE;
    function->blocks[NO_BLOCK] = (Block){0};
    for (uint32_t i = 0; i < parameters.count; i++)
        function->insts[argument_at(i)] = (Inst){.opcode = OP_ARGUMENT, .type = parameters.items[i]};
    memset(function->use_counts, 0, function->value_count * sizeof(uint32_t));
    return function;
}

void drop_indexes(Function *function)
{
    free_array(function, function->use_links);
    free_array(function, function->first_uses);
    free_array(function, function->positions);
    function->use_links = NULL;
    function->first_uses = function->positions = NULL;
}

void release_body(Function *function)
{
    uint32_t **tables[] = SIDE_TABLES(function);
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        free_array(function, *tables[i]);
    void *arrays[] = {function->insts,        function->use_counts, function->operands, function->blocks,
                      function->predecessors, function->use_links,  function->records,  function->record_values};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free_array(function, arrays[i]);
    *function = (Function){.module = function->module, .global = function->global};
}

void delete_body(Global *global)
{
    if (!global->body)
        return;
    release_body(global->body);
    free_array(global->body, global->body);
    global->body = NULL;
}

static void *duplicate(const Function *function, const void *items, uint32_t count, size_t size)
{
    return items ? memcpy(resize_array(function, NULL, count, size), items, count * size) : NULL;
}

Function *copy_body_arrays(const Function *function, Module *module, Global *owner)
{
    Function *copy = empty_body(module, owner);
    copy->value_count = copy->value_capacity = function->value_count;
    copy->operand_count = copy->operand_capacity = function->operand_count;
    copy->block_count = copy->block_capacity = function->block_count;
    copy->record_count = copy->record_capacity = function->record_count;
    copy->record_value_count = copy->record_value_capacity = function->record_value_count;
    copy->argument_count = function->argument_count;
    copy->inst_count = function->inst_count;
    copy->entry = function->entry;
    copy->last_block = function->last_block;
    copy->insts = duplicate(copy, function->insts, function->value_count, sizeof(Inst));
    copy->operands = duplicate(copy, function->operands, function->operand_count, sizeof(Value));
    copy->blocks = duplicate(copy, function->blocks, function->block_count, sizeof(Block));
    copy->records = duplicate(copy, function->records, function->record_count, sizeof(DebugRecord));
    copy->record_values = duplicate(copy, function->record_values, function->record_value_count, sizeof(Value));
    uint32_t **to[] = SIDE_TABLES(copy), *const * from[] = SIDE_TABLES(function);
    for (size_t i = 0; i < COUNT_OF(to); i++)
        *to[i] = duplicate(copy, *from[i], function->value_count, sizeof(uint32_t));
    return copy;
}

Function *copy_body(const Function *function, Global *owner, Arena *scratch)
{
    Function *copy = copy_body_arrays(function, function->module, owner);
    compact_function(copy, scratch);
    return copy;
}
