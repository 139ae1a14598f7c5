/* Merges compiled functions into the object, and starts and finishes the object as a whole. */
#include "codegen/object/object.h"
#include "ir/fold.h"

/* ---- Functions ---- */

SymbolId label_symbol(Object *object, Text name)
{
    SymbolId symbol = named_symbol(object, name);
    *symbol_at(object, symbol) = (Symbol){symbol_at(object, symbol)->name, .is_temporary = true, .is_in_text = true};
    return symbol;
}

SymbolId symbol_of_label(Object *object, const CompiledFunction *compiled, Label label)
{
    if (label == 0)
        return compiled->start;
    Buffer name = {.arena = object->arena};
    put_label(compiled, label, &name);
    return label_symbol(object, buffer_text(&name));
}

static void resolve_own_reference(Object *object, const CompiledFunction *compiled, Reference *reference)
{
    if (reference->kind == REFERS_TO_JUMP_TABLE)
        *reference = symbol_reference(compiled->first_table + reference->index);
    else if (reference->kind == REFERS_TO_LABEL)
        *reference = symbol_reference(symbol_of_label(object, compiled, reference->index));
    else if (reference->kind == REFERS_TO_CONSTANT && as_global(object->module, referred_value(*reference)))
        *reference = symbol_reference(
            own_address_holder(object, compiled, as_global(object->module, referred_value(*reference))));
}

/* All of a function goes to the assembler, or none of it. */
static void add_part(Object *object, CompiledFunction *compiled, SectionId section, Fragment *part, SymbolId symbol)
{
    for_each (fixup, &part->fixups) {
        resolve_own_reference(object, compiled, &fixup->target);
        resolve_own_reference(object, compiled, &fixup->minus);
    }
    part->is_for_assembler = compiled->code.is_assembly;
    add_fragment(object, section, part, symbol);
}

static void add_tables(Object *object, CompiledFunction *compiled)
{
    if (compiled->exception_table.contents.length) {
        Section section = {TEXT(".gcc_except_table"), SHT_PROGBITS, .flags = SHF_ALLOC};
        add_part(object, compiled, get_section(object, own_section(object, compiled->global, section)),
                 &compiled->exception_table, compiled->first_table);
    }
    for (uint32_t i = 1; i < compiled->jump_tables.count; i++)
        add_part(object, compiled, get_section(object, own_section(object, compiled->global, READ_ONLY_SECTION)),
                 &compiled->jump_tables.items[i], compiled->first_table + i);
}

static void define_block_addresses(Object *object, const CompiledFunction *compiled)
{
    for_each (address, &compiled->block_addresses) {
        Symbol *symbol = symbol_at(object, referred_symbol(object, make_reference(REFERS_TO_GLOBAL, address->address)));
        symbol->is_in_text = compiled->code.is_assembly;
        symbol->base = symbol->is_in_text ? 0 : compiled->start;
        symbol->offset = address->offset;
    }
}

static void list_patchable_entry(Object *object, const CompiledFunction *compiled, SymbolId function)
{
    AttributeSetId attributes = attributes_at(object->module, compiled->global->attributes, FUNCTION_PLACE);
    Text name = string_attribute(object->module, attributes, TEXT("patchable-function-entry-section"));
    Section section = {name.length ? name : TEXT("__patchable_function_entries"), SHT_PROGBITS,
                       SHF_ALLOC | SHF_WRITE | SHF_LINK_ORDER, .linked = function};
    Fragment *word = new_fragment(object, alignment_from_bytes(8));
    put_fixup(word, (Fixup){.size = 8, .target = symbol_reference(compiled->start), .addend = compiled->patch_offset});
    add_fragment(object, get_section(object, in_group_of(object, compiled->global, section)), word, 0);
}

static void add_function(Object *object, CompiledFunction *compiled)
{
    SymbolId symbol = symbol_of_global(object, compiled->global);
    compiled->start = temporary_symbol(object);
    symbol_at(object, compiled->start)->base = symbol;
    compiled->first_table = object->symbols.count;
    for (uint32_t i = 0; i < max_unsigned(compiled->jump_tables.count, compiled->exception_table.contents.length != 0);
         i++)
        temporary_symbol(object);

    SectionId section = section_for_global(object, compiled->global, CODE_SECTION);
    if (section_at(object, section)->type == SHT_NOBITS)
        fail(FAILURE_INPUT, "hone cannot compile a function in a section of zeros");
    compiled->code.alignment = (Alignment)max_unsigned(compiled->code.alignment, compiled->global->alignment);
    if (compiled->prefix.contents.length) {
        SWAP(compiled->prefix.alignment, compiled->code.alignment);
        add_part(object, compiled, section, &compiled->prefix, 0);
    }
    add_part(object, compiled, section, &compiled->code, symbol);
    add_tables(object, compiled);
    define_block_addresses(object, compiled);
    if (compiled->is_patchable)
        list_patchable_entry(object, compiled, symbol);
}

void add_functions(Object *object)
{
    for_each (compiled, &object->functions)
        add_function(object, compiled);
}

/* ---- The whole ---- */

static void list_retained_globals(Object *object)
{
    Module *module = object->module;
    const Global *list = find_global(module, TEXT("llvm.used"));
    if (!list || !is_constant_kind(module, list->initializer, CONSTANT_AGGREGATE))
        return;
    IdSpan entries = constant_operands(constant_at(module, list->initializer));
    for_each (entry, &entries)
        map_put(object->arena, &object->retained, split_constant_address(module, *entry).base, true);
}

void start_object(Object *object)
{
    Module *module = object->module;
    vec_cover(object->arena, &object->sections, 1);
    vec_reserve(object->arena, &object->symbols, module->globals.count + 2 * (uint64_t)object->functions.count);
    vec_cover(object->arena, &object->symbols, 1);
    vec_cover(object->arena, &object->symbols_of_globals, module->all_globals.count);
    object->abi_version = object->format->abi_version;
    object->has_local_aliases = object->options->is_position_independent && !module_flag(module, TEXT("PIE Level"));
    list_retained_globals(object);
    get_section(object, CODE_SECTION);
    if (object->format->start)
        object->format->start(object);
    if (has_statements(module->inline_assembly, object->format->comment)) {
        Fragment *assembly = new_fragment(object, 0);
        assembly->is_assembly = true;
        put_string(&assembly->contents, "\t.text\n# 1 \"<module asm>\"\n");
        (object->format->put_module_assembly ?: put_text)(&assembly->contents, module->inline_assembly);
        put_char(&assembly->contents, '\n');
        add_fragment(object, 0, assembly, 0);
    }
}

/* Each string of a named list of metadata, with a NUL after it. */
static void add_strings(Object *object, Text list_name, Section section)
{
    const Module *module = object->module;
    const NamedMetadata *list = find_named_metadata(module, list_name);
    if (!list || list->operands.count == 0)
        return;
    Fragment *strings = new_fragment(object, 0);
    if (section.type == SHT_PROGBITS)
        put_char(&strings->contents, '\0');
    for_each (node, &list->operands) {
        for (uint32_t i = 0; metadata_operand(module, *node, i); i++) {
            put_text(&strings->contents, metadata_text(module, metadata_operand(module, *node, i)));
            put_char(&strings->contents, '\0');
        }
    }
    add_fragment(object, get_section(object, section), strings, 0);
}

static Section merged_strings(Text name, uint32_t type)
{
    return (Section){name, type, SHF_MERGE | SHF_STRINGS, .entry_size = 1};
}

/* GNU's assembler warns of any flags for .comment. */
static Section comment_section(const Object *object, Text name)
{
    return object->is_all_assembly ? (Section){name, .type = SHT_PROGBITS} : merged_strings(name, SHT_PROGBITS);
}

void finish_object(Object *object)
{
    enum { SHT_LLVM_LINKER_OPTIONS = 0x6fff4c01, SHT_LLVM_DEPENDENT_LIBRARIES = 0x6fff4c04 };
    add_strings(object, TEXT("llvm.ident"), comment_section(object, TEXT(".comment")));
    add_strings(object, TEXT("llvm.commandline"), comment_section(object, TEXT(".GCC.command.line")));
    add_strings(object, TEXT("llvm.dependent-libraries"),
                merged_strings(TEXT(".deplibs"), SHT_LLVM_DEPENDENT_LIBRARIES));
    add_strings(object, TEXT("llvm.linker.options"),
                (Section){TEXT(".linker-options"), SHT_LLVM_LINKER_OPTIONS, .flags = SHF_EXCLUDE});
    if (object->format->finish)
        object->format->finish(object);
}
