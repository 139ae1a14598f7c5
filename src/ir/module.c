#include "ir/module.h"
#include "ir/edit.h"
#include <stdlib.h>

static const char *const known_strings[] = {
#define KNOWN_STRING(name, text) text,
#include "ir/known_strings.def"
};

static void for_each_interner(Module *module, void (*visit)(Interner *))
{
    Interner *all[] = {&module->strings,        &module->types,           &module->constants,
                       &module->attribute_sets, &module->attribute_lists, &module->signatures,
                       &module->sync_scopes,    &module->metadata,        &module->attachments};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        visit(all[i]);
}

static void init_without_cache(Interner *interner)
{
    interner_init(interner, 0);
}

void module_create(Module **created)
{
    Module *module = aligned_alloc(_Alignof(Module), sizeof(Module));
    if (!module)
        fail_out_of_memory();
    *created = memset(module, 0, sizeof *module);
    for_each_interner(module, init_without_cache);
    module->types.cache_size = sizeof(TypeLayout);
    module->strings.holds_names = true;
    module->work_limit_cap = UINT32_MAX;
    lock_init(&module->lock);

    for (size_t i = 0; i < COUNT_OF(known_strings); i++)
        intern_string(module, text_from(known_strings[i]));
    intern_fixed_types(module);
    int_constant(module, I1_TYPE, false);
    int_constant(module, I1_TYPE, true);
    module->identifier = module->source_filename = module->triple = module->inline_assembly = TEXT("");
    module_set_layout(module, TEXT(""));
}

void module_free(Module *module)
{
    if (!module)
        return;
    for_each (global, &module->all_globals)
        delete_body(*global);
    recycler_free(&module->bodies);
    for_each_interner(module, interner_free);
    arena_free(&module->arena);
    free(module);
}

StringId intern_string(Module *module, Text text)
{
    return text.length ? intern(&module->strings, (InternKey){.head = text.bytes, .head_size = text.length})
                       : NO_STRING;
}

StringId find_string(const Module *module, Text text)
{
    return interner_find(&module->strings, (InternKey){.head = text.bytes, .head_size = text.length});
}

Text module_keep_text(Module *module, Text text)
{
    return string_text(module, intern_string(module, text));
}

const char *module_set_layout(Module *module, Text text)
{
    DataLayout layout;
    const char *problem = parse_data_layout(&layout, &module->arena, text);
    if (problem)
        return problem;
    module->layout = layout;
    module->layout_text = module_keep_text(module, text);
    for (TypeId type = 1; type < interner_count(&module->types); type++)
        ((Type *)type_at(module, type))->layout.is_known = false;
    return NULL;
}

Comdat *find_comdat(const Module *module, StringId name)
{
    uint32_t position = map_get(&module->comdat_names, key_pair(1, name));
    return position ? module->comdats.items[position - 1] : NULL;
}

Comdat *get_comdat(Module *module, StringId name)
{
    Comdat *comdat = find_comdat(module, name);
    if (comdat)
        return comdat;
    comdat = arena_copy(&module->arena, &(Comdat){.name = name, .index = module->comdats.count}, sizeof *comdat);
    vec_push(&module->arena, &module->comdats, comdat);
    map_put(&module->arena, &module->comdat_names, key_pair(1, name), module->comdats.count);
    return comdat;
}

NamedMetadata *find_named_metadata(const Module *module, Text name)
{
    StringId wanted = find_string(module, name);
    for_each (named, &module->named_metadata)
        if (named->name == wanted)
            return named;
    return NULL;
}

NamedMetadata *get_named_metadata(Module *module, Text name)
{
    NamedMetadata *named = find_named_metadata(module, name);
    if (named)
        return named;
    enum { MOST_NAMED_LISTS = 4096 }; /* They are searched one by one. */
    if (module->named_metadata.count == MOST_NAMED_LISTS)
        fail(FAILURE_INPUT, "more than %d lists of named metadata", MOST_NAMED_LISTS);
    vec_push(&module->arena, &module->named_metadata, (NamedMetadata){.name = intern_string(module, name)});
    return &vec_last(&module->named_metadata);
}

uint32_t intern_sync_scope(Module *module, StringId name)
{
    enum { MOST_SYNC_SCOPES = 255 };
    uint32_t scope = name ? intern(&module->sync_scopes, (InternKey){.head = &name, .head_size = sizeof name}) : 0;
    if (scope > MOST_SYNC_SCOPES)
        fail(FAILURE_INPUT, "more than %d synchronization scopes", MOST_SYNC_SCOPES);
    return scope;
}

StringId sync_scope_name(const Module *module, uint32_t scope)
{
    return scope ? *(const StringId *)interned(&module->sync_scopes, scope) : NO_STRING;
}
