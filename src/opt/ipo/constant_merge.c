/* Merges constant globals that have equal contents, where no one can tell them apart by address. */
#include "ir/prefetch.h"
#include "opt/ipo/module_references.h"

enum { MOST_ROUNDS = 4 };

static bool is_mergeable(const Module *module, const Global *global, const BitSet *pinned)
{
    return global->is_constant && has_definitive_initializer(module, global) && !global->section && !global->comdat &&
           !global->thread_local_mode && !global->sanitizer_flags && !bitset_contains(pinned, global->serial) &&
           attachments_only((Module *)module, global->attachments, ~ATTACHMENT_BIT(ATTACH_DBG)) == 0 &&
           (has_local_linkage(global) || global->linkage == LINKAGE_EXTERNAL);
}

static Alignment effective_alignment(Module *module, const Global *global)
{
    return global->alignment ? global->alignment : type_layout(module, global->value_type)->preferred;
}

/* Each of `merged` gives way to the global at the same place in `kept`. */
static void merge_globals(Pass *pass, const GlobalVec *merged, IdSpan kept)
{
    Module *module = pass->module;
    Value *replacements = new_constant_table(pass);
    for (uint32_t i = 0; i < kept.count; i++) {
        prefetch_table(module, kept, i);
        prefetch_globals(module, merged, &merged->items[i]);
        Global *global = merged->items[i], *first = as_global(module, kept.items[i]);
        if (effective_alignment(module, global) > effective_alignment(module, first))
            first->alignment = effective_alignment(module, global);
        *constant_entry(replacements, global->value) = first->value;
    }
    replace_globals(pass, replacements);
    for_each (global, merged)
        erase_global(module, *global);
}

static bool merge_once(Pass *pass, const BitSet *pinned)
{
    Module *module = pass->module;
    Value *first_with = new_constant_table(pass);
    Map first_in_space = {0}; /* For those outside the usual address space. */
    GlobalVec merged = {0};
    IdVec kept = {0};
    for_each (entry, &module->globals) {
        prefetch_globals(module, &module->globals, entry);
        Global *global = *entry;
        if (global->is_erased || !is_mergeable(module, global, pinned))
            continue;
        TypeId pointer = constant_at(module, global->value)->type;
        Value *first = pointer == PTR_TYPE
                           ? constant_entry(first_with, global->initializer)
                           : map_slot(pass->scratch, &first_in_space, key_pair(pointer, global->initializer));
        if (!*first) {
            *first = global->value;
        } else if (has_local_linkage(global) && global->unnamed_address == ADDRESS_UNNAMED && !global->attachments) {
            vec_push(pass->scratch, &merged, global);
            vec_push(pass->scratch, &kept, *first);
        }
    }
    if (merged.count > 0)
        merge_globals(pass, &merged, SPAN_OF(&kept));
    return merged.count > 0;
}

/* Merging two strings can make the tables that point to them equal. */
bool run_constant_merge(Pass *pass)
{
    BitSet pinned = pinned_globals(pass->module, pass->scratch);
    uint32_t rounds = 0;
    for (ArenaMark start = arena_mark(pass->scratch); rounds < MOST_ROUNDS && merge_once(pass, &pinned); rounds++)
        arena_release(pass->scratch, start);
    return rounds > 0;
}
