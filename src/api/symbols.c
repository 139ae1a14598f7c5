/* A module as a linker sees it: the names that it defines and needs, and hiding those that nothing else uses. */
#include "api/context.h"
#include "ir/assembly_names.h"
#include "ir/internalize.h"
#include "support/words.h"

typedef struct {
    Module *module;
    Arena *scratch;
    hone_symbol_function *take;
    bool (*is_needed)(void *state, const hone_symbol *symbol);
    void *state;
} Request;

static bool is_symbol(const Module *module, const Global *global)
{
    return global->name && !has_local_linkage(global) && !text_starts_with(global_name(module, global), TEXT("llvm."));
}

static const char *terminated(const Request *request, Text name)
{
    /* The byte 1 says that the name is to be written just as it is, which for ELF all are. */
    name = text_after(name, text_starts_with(name, TEXT("\1")));
    return arena_format(request->scratch, TEXT_FORMAT, TEXT_ARGUMENT(name)).bytes;
}

static hone_symbol describe(const Request *request, const Global *global)
{
    return (hone_symbol){
        .name = terminated(request, global_name(request->module, global)),
        .is_defined = is_defined_for_linker(global),
        .is_weak = global->linkage != LINKAGE_EXTERNAL && global->linkage != LINKAGE_AVAILABLE_EXTERNALLY,
        .is_hidden = global->visibility == VISIBILITY_HIDDEN,
    };
}

static void list_symbols(void *state)
{
    const Request *request = state;
    for_each (global, &request->module->globals) {
        if (!is_symbol(request->module, *global))
            continue;
        hone_symbol symbol = describe(request, *global);
        request->take(request->state, &symbol);
    }
    Text assembly = request->module->inline_assembly;
    for (Text last = {0}, name; (name = take_assembly_name(&assembly)).length; last = name)
        request->take(request->state, &(hone_symbol){.name = terminated(request, name),
                                                     .is_defined = is_one_of(last, ".globl .global .weak")});
}

hone_status hone_list_symbols(hone_module *module, hone_symbol_function *take, void *state)
{
    return guarded_module(module, NULL, list_symbols,
                          &(Request){module->module, &module->context->scratch, .take = take, .state = state});
}

static void internalize_unneeded(void *state)
{
    const Request *request = state;
    Module *module = request->module;
    BitSet pinned = bitset_new(request->scratch, module->all_globals.count);
    for_each (global, &module->globals) {
        if (!is_symbol(module, *global))
            continue;
        hone_symbol symbol = describe(request, *global);
        if (symbol.is_defined && ((*global)->section || request->is_needed(request->state, &symbol)))
            bitset_add(&pinned, (*global)->serial);
    }
    for (Text assembly = module->inline_assembly, name; (name = take_assembly_name(&assembly)).length;)
        if (find_global(module, name))
            bitset_add(&pinned, find_global(module, name)->serial);
    internalize(module, pinned, request->scratch);
}

hone_status hone_internalize(hone_module *module, bool (*is_needed)(void *state, const hone_symbol *symbol),
                             void *state)
{
    return guarded_module(
        module, NULL, internalize_unneeded,
        &(Request){module->module, &module->context->scratch, .is_needed = is_needed, .state = state});
}
