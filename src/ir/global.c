#include "ir/global.h"
#include "ir/edit.h"
#include <stdlib.h>

bool is_interposable(const Module *module, const Global *global)
{
    switch (global->linkage) {
    case LINKAGE_LINKONCE:
    case LINKAGE_WEAK:
    case LINKAGE_COMMON:
    case LINKAGE_EXTERN_WEAK: return true;
    default: break;
    }
    uint64_t is_enabled;
    return !global->is_dso_local && !has_local_linkage(global) &&
           metadata_int(module, module_flag(module, TEXT("SemanticInterposition")), &is_enabled) && is_enabled;
}

bool has_exact_definition(const Module *module, const Global *global)
{
    if (!is_defined_for_linker(global) || global->linkage == LINKAGE_LINKONCE_ODR ||
        global->linkage == LINKAGE_WEAK_ODR)
        return false;
    /* Calls to a `nobuiltin` definition may have been optimized as calls to the library's. */
    return !is_interposable(module, global) && !has_function_attribute(module, global, ATTR_NOBUILTIN);
}

bool has_definitive_initializer(const Module *module, const Global *variable)
{
    return variable->kind == GLOBAL_VARIABLE && variable->initializer && !variable->is_externally_initialized &&
           variable->linkage != LINKAGE_APPENDING && !is_interposable(module, variable);
}

bool is_discardable(const Global *global)
{
    return has_local_linkage(global) || global->linkage == LINKAGE_LINKONCE ||
           global->linkage == LINKAGE_LINKONCE_ODR || global->linkage == LINKAGE_AVAILABLE_EXTERNALLY;
}

enum { FLAG_KEY = 1, FLAG_VALUE = 2 };

static MetadataId *find_module_flag(const Module *module, Text name)
{
    const NamedMetadata *flags = find_named_metadata(module, TEXT("llvm.module.flags"));
    if (flags)
        for_each (flag, &flags->operands)
            if (text_equal(metadata_text(module, metadata_operand(module, *flag, FLAG_KEY)), name))
                return flag;
    return NULL;
}

MetadataId module_flag(const Module *module, Text name)
{
    const MetadataId *flag = find_module_flag(module, name);
    return flag ? metadata_operand(module, *flag, FLAG_VALUE) : NO_METADATA;
}

void set_module_flag(Module *module, Text name, Value value)
{
    MetadataId *old = find_module_flag(module, name);
    MetadataId flag = tuple_metadata(module, IDS(constant_metadata(module, int_constant(module, I32_TYPE, MERGE_ERROR)),
                                                 string_metadata(module, name), constant_metadata(module, value)));
    if (old) {
        *old = flag;
        return;
    }
    NamedMetadata *flags = get_named_metadata(module, TEXT("llvm.module.flags"));
    vec_push(&module->arena, &flags->operands, flag);
}

static Global *global_named(const Module *module, StringId name)
{
    uint32_t position = name < module->symbols.count ? module->symbols.items[name] : 0;
    return position ? module->all_globals.items[position - 1] : NULL;
}

static void take_name(Module *module, Global *global, StringId name)
{
    if (global_named(module, global->name) == global)
        module->symbols.items[global->name] = 0;
    global->name = name;
    global->library_function = 0;
    global->intrinsic =
        global->kind == GLOBAL_FUNCTION ? intrinsic_from_name(global_name(module, global)) : NOT_INTRINSIC;
    if (name) {
        vec_cover(&module->arena, &module->symbols, name + 1);
        module->symbols.items[name] = global->serial + 1;
    }
}

Global *new_global(Module *module, GlobalKind kind, StringId name, TypeId value_type, uint32_t address_space)
{
    Global *global = arena_alloc(&module->arena, sizeof *global);
    *global = (Global){
        .kind = kind, .value_type = value_type, .serial = module->all_globals.count, .source_offset = NO_OFFSET};
    vec_push(&module->arena, &module->all_globals, global);
    Constant address = {.kind = CONSTANT_GLOBAL, .type = pointer_type(module, address_space), .global = global};
    global->value =
        CONSTANT_TAG | interner_append(&module->constants, (InternKey){.head = &address, .head_size = sizeof address});
    take_name(module, global, name);
    return global;
}

void append_global(Module *module, Global *global)
{
    vec_push(&module->arena, &module->globals, global);
}

Global *find_global(const Module *module, Text name)
{
    return global_named(module, find_string(module, name));
}

void rename_global(Module *module, Global *global, Text name)
{
    take_name(module, global, NO_STRING);
    StringId unique = intern_string(module, name);
    while (global_named(module, unique)) {
        ArenaMark start = arena_mark(&module->arena);
        unique = intern_string(
            module, arena_format(&module->arena, TEXT_FORMAT ".%u", TEXT_ARGUMENT(name), ++module->rename_count));
        arena_release(&module->arena, start);
    }
    take_name(module, global, unique);
}

void set_linkage(Global *global, Linkage linkage)
{
    global->linkage = linkage;
    if (has_local_linkage(global)) {
        global->visibility = VISIBILITY_DEFAULT;
        global->dll_storage = DLL_NONE;
        global->is_dso_local = true;
    }
}

void erase_global(Module *module, Global *global)
{
    take_name(module, global, NO_STRING);
    delete_body(global);
    global->is_erased = module->has_unswept_globals = true;
}

void sweep_erased_globals(Module *module)
{
    if (!module->has_unswept_globals)
        return;
    module->has_unswept_globals = false;
    uint32_t kept = 0;
    for_each (global, &module->globals)
        if (!(*global)->is_erased)
            module->globals.items[kept++] = *global;
    module->globals.count = kept;
}

Global *declare_function(Module *module, Text name, TypeId type, AttributeListId attributes)
{
    StringId string = intern_string(module, name);
    lock_acquire(&module->lock);
    Global *function = global_named(module, string);
    if (!function) {
        function = new_global(module, GLOBAL_FUNCTION, string, type, module->layout.program_address_space);
        function->attributes = attributes;
        vec_push(&module->arena, &module->added_globals, function);
    }
    lock_release(&module->lock);
    return function->kind == GLOBAL_FUNCTION && function->value_type == type ? function : NULL;
}

Global *add_private_constant(Module *module, const Global *user, Text name, Value initializer, Alignment alignment)
{
    lock_acquire(&module->lock);
    Global *variable = new_global(module, GLOBAL_VARIABLE, NO_STRING, constant_at(module, initializer)->type,
                                  module->layout.global_address_space);
    variable->name = intern_string(module, name); /* Only a wish, until it is committed. */
    variable->added_by = user;
    variable->initializer = initializer;
    variable->alignment = alignment;
    variable->is_constant = true;
    variable->unnamed_address = ADDRESS_UNNAMED;
    set_linkage(variable, LINKAGE_PRIVATE);
    vec_push(&module->arena, &module->added_globals, variable);
    lock_release(&module->lock);
    return variable;
}

/* Declarations by name, then constants by their users. Definitions are made by one thread, as are the constants of one
 * user, so those serials are in the same order on every run. */
static int compare_added(const void *left, const void *right, void *module)
{
    const Global *a = *(Global *const *)left, *b = *(Global *const *)right;
    if (!a->added_by && !b->added_by)
        return text_compare(global_name(module, a), global_name(module, b));
    if (!a->added_by || !b->added_by)
        return a->added_by ? 1 : -1;
    if (a->added_by != b->added_by)
        return a->added_by->serial < b->added_by->serial ? -1 : 1;
    return a->serial < b->serial ? -1 : 1;
}

void commit_added_globals(Module *module)
{
    if (module->added_globals.count == 0)
        return;
    qsort_r(module->added_globals.items, module->added_globals.count, sizeof(Global *), compare_added, module);
    for_each (added, &module->added_globals) {
        if ((*added)->added_by)
            rename_global(module, *added, global_name(module, *added));
        append_global(module, *added);
    }
    module->added_globals.count = 0;
}

void set_function_string(Module *module, Global *function, Text key, Text value)
{
    Attribute attribute = {ATTR_STRING, intern_string(module, key), intern_string(module, value)};
    AttributeSetId set = set_with(module, attributes_at(module, function->attributes, FUNCTION_PLACE), attribute);
    function->attributes = list_with_set(module, function->attributes, FUNCTION_PLACE, set);
}

void default_function_string(Module *module, Global *function, Text key, Text value)
{
    if (!find_string_attribute(module, attributes_at(module, function->attributes, FUNCTION_PLACE), key))
        set_function_string(module, function, key, value);
}
