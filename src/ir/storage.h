/* The growth of a function's arrays, and the links between their items. For src/ir alone. */
#pragma once
#include "ir/function.h"

/* Positions in a block are numbered this far apart, so that most insertions find a free number. */
enum { POSITION_GAP = 1 << 12 };

static inline void *resize_array(const Function *function, void *items, size_t count, size_t size)
{
    return recycled_resize(&function->module->bodies, items, count, size);
}

static inline void free_array(const Function *function, void *items)
{
    recycle(&function->module->bodies, items);
}

void resize_values(Function *function, uint64_t wanted);
void resize_operands(Function *function, uint64_t wanted);
void resize_blocks(Function *function, uint64_t capacity);
void resize_predecessors(Function *function, uint64_t capacity);

/* The capacity to grow to, for `needed` items. */
uint64_t grown_capacity(uint64_t needed);

/* Zeroed, with an id for each value. It grows with them once it is stored in the Function. */
uint32_t *new_side_table(const Function *function);

/* Builds every block's list afresh, in layout order. */
void list_predecessors(Function *function);

/* Frees the tables that are rebuilt on request. */
void drop_indexes(Function *function);

static inline Use take_operand_slots(Function *function, uint64_t count)
{
    if (UNLIKELY(function->operand_count + count > function->operand_capacity))
        resize_operands(function, grown_capacity(function->operand_count + count));
    Use first = function->operand_count;
    function->operand_count += (uint32_t)count;
    return first;
}

static inline void link_use(Function *function, Use use)
{
    Use *first = &function->first_uses[function->operands[use]];
    function->use_links[use].next = *first;
    function->use_links[use].previous = NO_USE;
    function->use_links[*first].previous = use; /* Slot 0 is a dummy, which saves a branch. */
    *first = use;
}

static inline void unlink_use(Function *function, Use use)
{
    UseLink link = function->use_links[use];
    function->use_links[link.next].previous = link.previous;
    if (link.previous)
        function->use_links[link.previous].next = link.next;
    else
        function->first_uses[function->operands[use]] = link.next;
}

/* Tells the records that name `local`. The function must have some. */
void note_replacement(Function *function, Value local, Value replacement);

/* Appends the list of records at `*from` to the one at `*to`, and empties the first. */
void append_records(Function *function, RecordId *to, RecordId *from);

/* A copy whose memory is `module`'s. It has no use counts or predecessors until it is compacted. */
Function *copy_body_arrays(const Function *function, Module *module, Global *owner);
