/* Deletes the globals that nothing outside the module can reach. */
#include "opt/ipo/module_references.h"
#include "support/bitset.h"

typedef struct {
    Arena *scratch;
    BitSet live, live_comdats;
    GlobalVec *comdat_members;
    GlobalVec pending;
} Marker;

static void mark_live(Marker *marker, Global *global)
{
    if (bitset_add(&marker->live, global->serial))
        vec_push(marker->scratch, &marker->pending, global);
}

bool run_global_dce(Pass *pass)
{
    Module *module = pass->module;
    Marker marker = {
        .scratch = pass->scratch,
        .live = bitset_new(pass->scratch, module->all_globals.count),
        .live_comdats = bitset_new(pass->scratch, module->comdats.count),
        .comdat_members = arena_zeroed(pass->scratch, module->comdats.count, sizeof(GlobalVec)),
    };
    const References *references = list_all_references(pass);
    for_each (global, &module->globals) {
        if ((*global)->comdat)
            vec_push(pass->scratch, &marker.comdat_members[(*global)->comdat->index], *global);
        if (!is_declaration(*global) && !is_discardable(*global))
            mark_live(&marker, *global);
    }
    while (marker.pending.count > 0) {
        const Global *global = vec_pop(&marker.pending);
        for_each (reference, &references[global->serial])
            mark_live(&marker, reference->target);
        /* The linker keeps or drops a comdat whole, so another module may rely on any of its members. */
        if (global->comdat && bitset_add(&marker.live_comdats, global->comdat->index))
            for_each (member, &marker.comdat_members[global->comdat->index])
                mark_live(&marker, *member);
    }

    bool changed = false;
    for_each (global, &module->globals) {
        if (bitset_contains(&marker.live, (*global)->serial))
            continue;
        if (!is_declaration(*global))
            remark(pass, REMARK_DONE, NO_VALUE, "'" TEXT_FORMAT "' removed because nothing uses it",
                   TEXT_ARGUMENT(global_name(module, *global)));
        erase_global(module, *global);
        changed = true;
    }
    return changed;
}

bool run_drop_available_externally(Pass *pass)
{
    bool changed = false;
    for_each (entry, &pass->module->globals) {
        Global *global = *entry;
        if (global->linkage != LINKAGE_AVAILABLE_EXTERNALLY || global->kind == GLOBAL_ALIAS)
            continue;
        delete_body(global);
        global->initializer = global->personality = global->prefix = global->prologue = NO_VALUE;
        global->attachments = 0;
        global->comdat = NULL;
        global->linkage = LINKAGE_EXTERNAL;
        changed = true;
    }
    return changed;
}
