#include "target/gcn/finish/edits.h"

void insert_items(GcnProgram *program, const Insertions *insertions, Arena *arena)
{
    uint32_t end = program->items.count;
    vec_reserve(arena, &program->items, (uint64_t)end + insertions->count);
    program->items.count += insertions->count;
    GcnItem *items = program->items.items;
    for (uint32_t left = insertions->count; left > 0; left--) {
        const Insertion *insertion = &insertions->items[left - 1];
        memmove(items + insertion->before + left, items + insertion->before, (end - insertion->before) * sizeof *items);
        items[insertion->before + left - 1] = insertion->item;
        end = insertion->before;
    }
}

uint32_t *find_labels(const GcnProgram *program, Arena *arena)
{
    uint32_t *places = arena_zeroed(arena, program->label_count + 1, sizeof *places);
    for (uint32_t i = 0; i < program->items.count; i++)
        places[program->items.items[i].label] = i;
    return places;
}

uint32_t *find_word_offsets(const GcnProgram *program, Arena *arena)
{
    uint32_t *offsets = arena_array(arena, program->items.count + 1, sizeof *offsets);
    offsets[0] = 0;
    for (uint32_t i = 0; i < program->items.count; i++)
        offsets[i + 1] =
            offsets[i] + (program->items.items[i].label ? 0 : gcn_word_count(&program->items.items[i].inst));
    return offsets;
}
