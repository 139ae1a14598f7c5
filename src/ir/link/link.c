/* Copies the globals that must be kept, and all that they refer to. What may be discarded and is not used stays behind.
 */
#include "ir/internalize.h"
#include "ir/link/linker.h"
#include <stdarg.h>
#include <stdio.h>

void link_conflict(const LinkInput *input, const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fail(FAILURE_INPUT, "cannot link " TEXT_FORMAT ": %s", TEXT_ARGUMENT(input->module->identifier), message);
}

void link_warning(const LinkInput *input, Text message)
{
    Linker *linker = input->linker;
    sink_write(linker->options.warnings,
               arena_format(linker->scratch, TEXT_FORMAT ": warning: " TEXT_FORMAT "\n",
                            TEXT_ARGUMENT(input->module->identifier), TEXT_ARGUMENT(message)));
}

/* ---- Arrays with appending linkage ---- */

/* A constructor that is tied to a global is dropped with it. */
static bool is_element_kept(Origin part, Value element)
{
    enum { STRUCTOR_KEY = 2 };
    Module *module = part.input->module;
    Text name = global_name(module, part.global);
    if (!text_is(name, "llvm.global_ctors") && !text_is(name, "llvm.global_dtors"))
        return true;
    const Global *key = as_global(module, constant_element(module, element, STRUCTOR_KEY));
    return !key || (is_chosen(part.input, key) && !is_declaration(key));
}

/* Only an aggregate's elements are sure to be constants that the input already has, and only they can have keys. */
static void append_elements(Origin part, IdVec *elements)
{
    Linker *linker = part.input->linker;
    const Constant *array = constant_at(part.input->module, part.global->initializer);
    for (uint64_t i = 0; i < element_count(part.input->module, array->type); i++) {
        if (array->kind != CONSTANT_AGGREGATE)
            vec_push(linker->scratch, elements,
                     constant_element(linker->module, import_value(part.input, part.global->initializer), i));
        else if (is_element_kept(part, array->operands[i]))
            vec_push(linker->scratch, elements, import_value(part.input, array->operands[i]));
    }
}

static TypeId element_type_of(Origin part)
{
    return import_type(part.input, type_at(part.input->module, part.global->value_type)->element);
}

static void define_appended(Linker *linker, const LinkSymbol *symbol, Global *copy)
{
    IdVec elements = {0};
    TypeId element = element_type_of(symbol->chosen);
    for_each (part, &symbol->parts) {
        const Global *global = part->global;
        Module *from = part->input->module;
        if (element_type_of(*part) != element || global->is_constant != copy->is_constant ||
            import_string(part->input, global->section) != copy->section || global->alignment != copy->alignment)
            link_conflict(
                part->input, "@" TEXT_FORMAT " cannot be appended to the different kind of array in " TEXT_FORMAT,
                TEXT_ARGUMENT(global_name(from, global)), TEXT_ARGUMENT(symbol->chosen.input->module->identifier));
        if (global->initializer)
            append_elements(*part, &elements);
    }
    copy->value_type = array_type(linker->module, element, elements.count);
    copy->initializer = aggregate_constant(linker->module, copy->value_type, SPAN_OF(&elements));
}

/* ---- Globals ---- */

static void take_merged_properties(Global *copy, const LinkSymbol *symbol, bool is_defined)
{
    copy->visibility = symbol->visibility;
    copy->unnamed_address = symbol->unnamed_address;
    copy->is_dso_local |= is_implicitly_dso_local(copy);
    copy->is_constant &= is_defined || !symbol->may_be_written;
    if (copy->linkage == LINKAGE_COMMON)
        copy->alignment = symbol->common_alignment;
}

/* A local is named later, once all that cannot be renamed have their names. */
static Global *declare_copy(LinkInput *input, Global *global, const LinkSymbol *symbol)
{
    Linker *linker = input->linker;
    uint32_t address_space = type_at(input->module, constant_at(input->module, global->value)->type)->address_space;
    Global *copy = new_global(linker->module, global->kind, symbol ? import_string(input, global->name) : NO_STRING,
                              import_type(input, global->value_type), address_space);
    Global identity = *copy;
    *copy = *global;
    copy->name = identity.name;
    copy->value = identity.value;
    copy->value_type = identity.value_type;
    copy->serial = identity.serial;
    copy->source_offset = NO_OFFSET;
    copy->library_function = 0;
    copy->added_by = NULL;
    copy->body = NULL;
    if (symbol)
        take_merged_properties(copy, symbol, !is_declaration(global));
    vec_push(linker->scratch, &linker->unfinished, (Origin){input, global});
    return input->copies[global->serial] = copy;
}

Global *import_global(LinkInput *input, Global *global)
{
    const LinkSymbol *symbol = symbol_of(input, global);
    Origin origin = symbol ? symbol->chosen : (Origin){input, global};
    Global *copy = origin.input->copies[origin.global->serial];
    return copy ? copy : declare_copy(origin.input, origin.global, symbol);
}

Global *import_own_definition(LinkInput *input, Global *global)
{
    const LinkSymbol *symbol = symbol_of(input, global);
    if (!symbol || symbol->chosen.global == global || is_declaration(global))
        return import_global(input, global);
    if (!input->copies[global->serial]) {
        Global *copy = declare_copy(input, global, NULL);
        set_linkage(copy, LINKAGE_INTERNAL);
        copy->comdat = NULL;
    }
    return input->copies[global->serial];
}

/* An alias is another name for its own module's definition, even if a stronger one takes that definition's name. Where
 * the two are copies of one thing, as with ODR linkage or a comdat, the winner serves. */
static Value import_aliasee(LinkInput *input, Value value)
{
    Module *module = input->linker->module;
    const Constant *constant = constant_at(input->module, value);
    Global *global = as_global(input->module, value);
    if (global && !global->comdat && (global->linkage == LINKAGE_WEAK || global->linkage == LINKAGE_LINKONCE))
        return import_own_definition(input, global)->value;
    if (constant->kind != CONSTANT_EXPRESSION)
        return import_value(input, value);
    Value *operands = arena_array(input->linker->scratch, constant->operand_count, sizeof *operands);
    for (uint32_t i = 0; i < constant->operand_count; i++)
        operands[i] = (i == 0 ? import_aliasee : import_value)(input, constant->operands[i]);
    return intern_constant(module, import_expression_head(input, constant),
                           (IdSpan){operands, constant->operand_count});
}

/* The members of a comdat are kept or dropped together. */
static Comdat *import_comdat(LinkInput *input, const Comdat *comdat)
{
    for (uint32_t *member = &input->first_members[comdat->index]; *member; *member = input->next_members[*member - 1]) {
        Global *global = input->module->all_globals.items[*member - 1];
        if (is_chosen(input, global))
            import_global(input, global);
    }
    Comdat *copy = get_comdat(input->linker->module, import_string(input, comdat->name));
    copy->selection = comdat_of(input, comdat)->selection;
    return copy;
}

static void define_copy(LinkInput *input, const Global *global)
{
    Global *copy = input->copies[global->serial];
    copy->section = import_string(input, global->section);
    copy->partition = import_string(input, global->partition);
    copy->garbage_collector = import_string(input, global->garbage_collector);
    copy->attributes = import_attributes(input, global->attributes);
    copy->attachments = import_attachments(input, global->attachments);
    copy->personality = import_value(input, global->personality);
    copy->prefix = import_value(input, global->prefix);
    copy->prologue = import_value(input, global->prologue);
    copy->comdat = copy->comdat ? import_comdat(input, global->comdat) : NULL;
    if (global->linkage == LINKAGE_APPENDING && global->name)
        define_appended(input->linker, symbol_of(input, global), copy);
    else if (global->kind == GLOBAL_ALIAS)
        copy->initializer = import_aliasee(input, global->initializer);
    else
        copy->initializer = import_value(input, global->initializer);
    if (global->body)
        import_body(input, global->body, copy);
}

static void import_roots(LinkInput *input)
{
    bool takes_all = !input->linker->options.only_needed || input == input->linker->inputs;
    for_each (each, &input->module->globals) {
        Global *global = *each;
        if (global->linkage == LINKAGE_APPENDING ||
            (takes_all && !is_declaration(global) && !is_discardable(global) && is_chosen(input, global)))
            import_global(input, global);
    }
}

static void place_copies(LinkInput *input)
{
    Module *module = input->linker->module;
    for_each (global, &input->module->globals) {
        Global *copy = input->copies[(*global)->serial];
        if (!copy)
            continue;
        if (!copy->name && (*global)->name)
            rename_global(module, copy, global_name(input->module, *global));
        append_global(module, copy);
    }
}

/* ---- Internal linkage ---- */

/* Start-up code refers to `main` by name. */
static void internalize_from(Module *module, uint32_t first, Arena *scratch)
{
    BitSet exported = bitset_new(scratch, module->all_globals.count);
    for (uint32_t i = 0; i < module->globals.count; i++)
        if (i < first || text_is(global_name(module, module->globals.items[i]), "main"))
            bitset_add(&exported, module->globals.items[i]->serial);
    internalize(module, exported, scratch);
}

/* ---- The whole ---- */

static uint32_t *table_for(Arena *scratch, const Interner *interner)
{
    return arena_zeroed(scratch, interner_count(interner), sizeof(uint32_t));
}

static LinkInput open_input(Linker *linker, Module *module)
{
    Arena *scratch = linker->scratch;
    LinkInput input = {
        linker,
        module,
        .strings = table_for(scratch, &module->strings),
        .types = table_for(scratch, &module->types),
        .constants = table_for(scratch, &module->constants),
        .attribute_sets = table_for(scratch, &module->attribute_sets),
        .attribute_lists = table_for(scratch, &module->attribute_lists),
        .signatures = table_for(scratch, &module->signatures),
        .metadata = table_for(scratch, &module->metadata),
        .attachments = table_for(scratch, &module->attachments),
        .copies = arena_zeroed(scratch, module->all_globals.count, sizeof(Global *)),
        .first_members = arena_zeroed(scratch, module->comdats.count, sizeof(uint32_t)),
        .next_members = arena_zeroed(scratch, module->all_globals.count, sizeof(uint32_t)),
    };
    for_each (global, &module->globals) {
        if ((*global)->comdat) {
            input.next_members[(*global)->serial] = input.first_members[(*global)->comdat->index];
            input.first_members[(*global)->comdat->index] = (*global)->serial + 1;
        }
    }
    return input;
}

/* The first that is given holds. */
static void agree_on(const LinkInput *input, Text *agreed, Text given, const char *what)
{
    if (agreed->length == 0)
        *agreed = given;
    else if (given.length != 0 && !text_equal(*agreed, given))
        link_warning(input, arena_format(input->linker->scratch,
                                         "its %s is '" TEXT_FORMAT "', but the linked module's is '" TEXT_FORMAT "'",
                                         what, TEXT_ARGUMENT(given), TEXT_ARGUMENT(*agreed)));
}

static void link_headers(Linker *linker)
{
    Module *module = linker->module;
    Text triple = TEXT(""), layout = TEXT("");
    Buffer assembly = {.arena = linker->scratch};
    for (LinkInput *input = linker->inputs; input != linker->inputs + linker->input_count; input++) {
        agree_on(input, &triple, input->module->triple, "target triple");
        agree_on(input, &layout, input->module->layout_text, "data layout");
        put_text(&assembly, input->module->inline_assembly);
        if (assembly.length && assembly.bytes[assembly.length - 1] != '\n')
            put_char(&assembly, '\n');
    }
    module->identifier = module->source_filename = TEXT("hone-link");
    module->triple = module_keep_text(module, triple);
    module->inline_assembly = module_keep_text(module, buffer_text(&assembly));
    module_set_layout(module, layout);
}

void link_modules(Module *linked, Module *const *modules, uint32_t count, LinkOptions options, Arena *scratch)
{
    ArenaMark start = arena_mark(scratch);
    Linker linker = {linked, scratch, options, arena_array(scratch, count, sizeof(LinkInput)), .input_count = count};
    for (uint32_t i = 0; i < count; i++)
        linker.inputs[i] = open_input(&linker, modules[i]);
    link_headers(&linker);
    resolve_names(&linker);
    for (uint32_t i = 0; i < count; i++)
        import_roots(&linker.inputs[i]);
    link_named_metadata(&linker);
    for (uint32_t i = 0; i < linker.unfinished.count; i++)
        define_copy(linker.unfinished.items[i].input, linker.unfinished.items[i].global);

    uint32_t from_first = 0;
    for (uint32_t i = 0; i < count; i++) {
        place_copies(&linker.inputs[i]);
        from_first = i == 0 ? linked->globals.count : from_first;
    }
    if (options.internalize)
        internalize_from(linked, from_first, scratch);
    arena_release(scratch, start);
}
