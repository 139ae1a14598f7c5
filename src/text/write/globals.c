/* Writes variables, aliases, ifuncs and the headers of functions. */
#include "text/write/printer.h"

static void put_linkage(Printer *printer, const Global *global)
{
    if (global->linkage != LINKAGE_EXTERNAL || (global->kind == GLOBAL_VARIABLE && !global->initializer))
        put_keyword(printer, linkage_keywords, global->linkage);
    if (global->is_dso_local && !is_implicitly_dso_local(global))
        put(printer, " dso_local");
    if (global->visibility != VISIBILITY_DEFAULT)
        put_keyword(printer, visibility_keywords, global->visibility);
    put_keyword(printer, dll_storage_keywords, global->dll_storage);
}

static void put_named_string(Printer *printer, const char *before, StringId string)
{
    if (!string)
        return;
    put_string(printer->out, before);
    put_quoted(printer->out, string_text(printer->module, string));
}

static void put_named_constant(Printer *printer, const char *before, Value constant)
{
    if (!constant)
        return;
    put_string(printer->out, before);
    put_type(printer, constant_at(printer->module, constant)->type);
    put(printer, " ");
    print_value(printer, constant);
}

static void put_comdat_and_alignment(Printer *printer, const Global *global, const char *before_each)
{
    if (global->comdat) {
        put_string(printer->out, before_each);
        put(printer, "comdat");
    }
    if (global->comdat && global->comdat->name != global->name) {
        put(printer, "(");
        put_name(printer->out, '$', string_text(printer->module, global->comdat->name));
        put(printer, ")");
    }
    if (global->alignment) {
        put_string(printer->out, before_each);
        put(printer, "align ");
        put_unsigned(printer->out, alignment_bytes(global->alignment));
    }
}

static uint32_t address_space_of(const Module *module, const Global *global)
{
    return type_at(module, constant_at(module, global->value)->type)->address_space;
}

static void put_definition_start(Printer *printer, const Global *global)
{
    put_constant(printer, global->value);
    put(printer, " =");
    put_linkage(printer, global);
    if (global->thread_local_mode != NOT_THREAD_LOCAL)
        put(printer, " thread_local");
    if (global->thread_local_mode > TLS_GENERAL_DYNAMIC)
        put_format(printer->out, "(%s)", keyword_for(thread_local_keywords, global->thread_local_mode));
    put_keyword(printer, unnamed_address_keywords, global->unnamed_address);
}

void put_variable(Printer *printer, const Global *variable)
{
    Module *module = printer->module;
    put_definition_start(printer, variable);
    if (address_space_of(module, variable) != 0)
        put_address_space(printer, address_space_of(module, variable));
    if (variable->is_externally_initialized)
        put(printer, " externally_initialized");
    put_string(printer->out, variable->is_constant ? " constant " : " global ");
    put_type(printer, variable->value_type);
    if (variable->initializer) {
        put(printer, " ");
        put_constant(printer, variable->initializer);
    }
    put_named_string(printer, ", section ", variable->section);
    put_named_string(printer, ", partition ", variable->partition);
    if (variable->code_model)
        put_format(printer->out, ", code_model \"%s\"", keyword_for(code_model_keywords, variable->code_model));
    put_masks(printer, sanitizer_keywords, variable->sanitizer_flags, ", ", ", ");
    put_comdat_and_alignment(printer, variable, ", ");
    put_attachments(printer, variable->attachments, ", ");
    put_attribute_group(printer, attributes_at(module, variable->attributes, FUNCTION_PLACE));
    put(printer, "\n");
}

void put_alias(Printer *printer, const Global *alias)
{
    put_definition_start(printer, alias);
    put_string(printer->out, alias->kind == GLOBAL_ALIAS ? " alias " : " ifunc ");
    put_type(printer, alias->value_type);
    put(printer, ", ");
    if (is_constant_kind(printer->module, alias->initializer, CONSTANT_EXPRESSION))
        put_constant(printer, alias->initializer);
    else
        put_typed_constant(printer, alias->initializer);
    put_named_string(printer, ", partition ", alias->partition);
    put_attachments(printer, alias->attachments, ", ");
    put(printer, "\n");
}

static void put_parameters(Printer *printer, const Global *function)
{
    const Type *type = type_at(printer->module, function->value_type);
    put(printer, "(");
    for (uint32_t i = 0; i < type->member_count; i++) {
        put_separator(printer, i);
        put_type(printer, type->members[i]);
        put_attribute_set(printer, attributes_at(printer->module, function->attributes, (AttributePlace)i));
        if (printer->function) {
            put(printer, " ");
            print_value(printer, argument_at(i));
        }
    }
    put_string(printer->out, !type->is_vararg ? ")" : type->member_count ? ", ...)" : "...)");
}

void put_function(Printer *printer, const Global *function)
{
    Module *module = printer->module;
    AttributeSetId attributes = attributes_at(module, function->attributes, FUNCTION_PLACE);
    if (attributes && attribute_set_at(module, attributes)->items[0].kind != ATTR_STRING) {
        put(printer, "; Function Attrs:");
        put_spelling(printer->out, spell_attribute_comment(printer->names, attributes));
        put(printer, "\n");
    }
    put_string(printer->out, printer->function ? "define" : "declare");
    if (!printer->function)
        put_attachments(printer, function->attachments, " ");
    put_linkage(printer, function);
    put_calling_convention(printer, function->calling_convention);
    put_attribute_set(printer, attributes_at(module, function->attributes, RESULT_PLACE));
    put(printer, " ");
    put_type(printer, type_at(module, function->value_type)->result);
    put(printer, " ");
    print_value(printer, function->value);
    put_parameters(printer, function);
    put_keyword(printer, unnamed_address_keywords, function->unnamed_address);
    if (address_space_of(module, function) != 0 || module->layout.program_address_space != 0)
        put_address_space(printer, address_space_of(module, function));
    put_attribute_group(printer, attributes);
    put_named_string(printer, " section ", function->section);
    put_named_string(printer, " partition ", function->partition);
    put_comdat_and_alignment(printer, function, " ");
    put_named_string(printer, " gc ", function->garbage_collector);
    put_named_constant(printer, " prefix ", function->prefix);
    put_named_constant(printer, " prologue ", function->prologue);
    put_named_constant(printer, " personality ", function->personality);
    if (printer->function) {
        put_attachments(printer, function->attachments, " ");
        put(printer, " {\n");
        put_blocks(printer);
        put(printer, "}");
    }
    put(printer, "\n");
}
