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

static bool merge_once(Pass *pass, const BitSet *pinned)
{
    Module *module = pass->module;
    Value *first_with = new_constant_table(pass), *replacements = NULL;
    Map first_in_space = {0}; /* For those outside the usual address space. */
    GlobalVec merged = {0};
    for_each (entry, &module->globals) {
        prefetch_globals(module, &module->globals, entry);
        Global *global = *entry;
        if (global->is_erased || !is_mergeable(module, global, pinned))
            continue;
        TypeId pointer = constant_at(module, global->value)->type;
        Value *first = pointer == PTR_TYPE
                           ? constant_entry(first_with, global->initializer)
                           : map_slot(pass->scratch, &first_in_space, key_pair(pointer, global->initializer));
        Global *kept = *first ? as_global(module, *first) : NULL;
        if (!kept) {
            *first = global->value;
        } else if (has_local_linkage(global) && global->unnamed_address == ADDRESS_UNNAMED && !global->attachments) {
            if (effective_alignment(module, global) > effective_alignment(module, kept))
                kept->alignment = effective_alignment(module, global);
            replacements = replacements ?: new_constant_table(pass);
            *constant_entry(replacements, global->value) = kept->value;
            vec_push(pass->scratch, &merged, global);
        }
    }
    if (merged.count > 0)
        replace_globals(pass, replacements);
    for_each (global, &merged)
        erase_global(module, *global);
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
