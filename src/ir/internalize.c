/* Shared by the linker and the `internalize` pass. */
#include "ir/internalize.h"
#include "support/words.h"

void add_listed_globals(const Module *module, Text list, BitSet *globals)
{
    const Global *array = find_global(module, list);
    if (!array || !is_constant_kind(module, array->initializer, CONSTANT_AGGREGATE))
        return;
    IdSpan elements = constant_operands(constant_at(module, array->initializer));
    for_each (element, &elements) {
        Value address = *element;
        while (is_constant_kind(module, address, CONSTANT_EXPRESSION))
            address = constant_at(module, address)->operands[0];
        if (as_global(module, address))
            bitset_add(globals, as_global(module, address)->serial);
    }
}

/* The code generator refers to the stack protector's symbols by name. */
static bool can_be_internal(const Module *module, const Global *global)
{
    return is_defined_for_linker(global) && global->linkage != LINKAGE_APPENDING && global->dll_storage != DLL_EXPORT &&
           !global->is_externally_initialized && !text_starts_with(global_name(module, global), TEXT("llvm.")) &&
           !is_one_of(global_name(module, global), "__stack_chk_fail __stack_chk_guard");
}

/* A comdat that keeps a visible member stays as it is. Any other must no longer yield to one of the same name. */
bool internalize(Module *module, BitSet pinned, Arena *scratch)
{
    bool changed = false;
    add_listed_globals(module, TEXT("llvm.used"), &pinned);
    BitSet visible_comdats = bitset_new(scratch, module->comdats.count);
    uint32_t *member_counts = arena_zeroed(scratch, module->comdats.count, sizeof *member_counts);
    for (uint32_t i = 0; i < module->globals.count; i++) {
        const Global *global = module->globals.items[i];
        if (!can_be_internal(module, global))
            bitset_add(&pinned, global->serial);
        if (global->comdat)
            member_counts[global->comdat->index]++;
        if (global->comdat && bitset_contains(&pinned, global->serial) && !has_local_linkage(global))
            bitset_add(&visible_comdats, global->comdat->index);
    }
    for_each (each, &module->globals) {
        Global *global = *each;
        if (bitset_contains(&pinned, global->serial) ||
            (global->comdat && bitset_contains(&visible_comdats, global->comdat->index)))
            continue;
        changed |= global->comdat || !has_local_linkage(global);
        if (global->comdat && member_counts[global->comdat->index] == 1)
            global->comdat = NULL;
        else if (global->comdat && !text_starts_with(module->triple, TEXT("wasm")))
            global->comdat->selection = COMDAT_NO_DEDUPLICATE;
        if (!has_local_linkage(global))
            set_linkage(global, LINKAGE_INTERNAL);
    }
    return changed;
}
