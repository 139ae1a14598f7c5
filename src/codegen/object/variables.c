/* Which section each variable and pooled constant goes to; and aliases, ifuncs and constructors. */
#include "codegen/object/object.h"
#include "ir/fold.h"
#include "ir/prefetch.h"
#include "support/words.h"

enum { WRITABLE = SHF_ALLOC | SHF_WRITE };

static _Noreturn void refuse_global(const Object *object, const Global *global, const char *what)
{
    fail(FAILURE_INPUT, "in @" TEXT_FORMAT ": hone cannot compile %s",
         TEXT_ARGUMENT(global_name(object->module, global)), what);
}

/* ---- Sections ---- */

/* Whether `name` is `family` or starts with it and a dot. */
static bool is_in_family(Text name, const char *family)
{
    Text prefix = text_from(family);
    return text_starts_with(name, prefix) && (name.length == prefix.length || name.bytes[prefix.length] == '.');
}

/* Linkers and assemblers know some names, and expect such a section to be of a certain kind. */
static Section named_section(Text name, Section usual)
{
    enum { SHT_LLVM_OFFLOADING = 0x6fff4c0b, SHT_LLVM_LTO = 0x6fff4c0c };
    static const struct {
        const char *family;
        uint32_t type, flags;
    } known[] = {
        {".bss", SHT_NOBITS, WRITABLE},
        {".lbss", SHT_NOBITS, WRITABLE},
        {".sbss", SHT_NOBITS, WRITABLE},
        {".tbss", SHT_NOBITS, WRITABLE | SHF_TLS},
        {".tdata", SHT_PROGBITS, WRITABLE | SHF_TLS},
        {".init_array", SHT_INIT_ARRAY, WRITABLE},
        {".fini_array", SHT_FINI_ARRAY, WRITABLE},
        {".preinit_array", SHT_PREINIT_ARRAY, WRITABLE},
        {".llvm.offloading", SHT_LLVM_OFFLOADING, 0},
        {".llvm.lto", SHT_LLVM_LTO, 0},
    };
    Section section = {name, SHT_PROGBITS, .flags = usual.flags & ~(uint32_t)(SHF_MERGE | SHF_STRINGS)};
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (is_in_family(name, known[i].family)) {
            section.type = known[i].type;
            section.flags |= known[i].flags;
        }
    }
    if (text_starts_with(name, TEXT(".note")))
        section.type = SHT_NOTE;
    if (is_one_of(name, ".llvmbc .llvmcmd __llvm_covmap __llvm_covfun __llvm_covdata __llvm_covnames"))
        section.flags = 0; /* Tools read these from the file, so they are not loaded. */
    return section;
}

/* `#pragma clang section` names a section for each kind of contents. */
static Text explicit_section_name(const Module *module, const Global *global, Section usual)
{
    if (global->section || global->kind != GLOBAL_VARIABLE || !global->attributes || global->thread_local_mode)
        return string_text(module, global->section);
    const char *key = usual.type == SHT_NOBITS       ? "bss-section"
                      : !(usual.flags & SHF_WRITE)   ? "rodata-section"
                      : text_is(usual.name, ".data") ? "data-section"
                                                     : "relro-section";
    return string_attribute(module, attributes_at(module, global->attributes, FUNCTION_PLACE), text_from(key));
}

Section in_group_of(Object *object, const Global *global, Section section)
{
    if (!global->comdat)
        return section;
    ComdatSelection selection = global->comdat->selection;
    if (selection != COMDAT_ANY && selection != COMDAT_NO_DEDUPLICATE)
        refuse_global(object, global, "a comdat that is neither 'any' nor 'nodeduplicate' for ELF");
    section.group = named_symbol(object, string_text(object->module, global->comdat->name));
    section.keeps_duplicates = selection == COMDAT_NO_DEDUPLICATE;
    return section;
}

static Text joined_name(Object *object, Text first, Text second)
{
    char *bytes = arena_alloc(object->arena, first.length + 1 + second.length);
    memcpy(bytes, first.bytes, first.length);
    bytes[first.length] = '.';
    copy_bytes(bytes + first.length + 1, second.bytes, second.length);
    return (Text){bytes, first.length + 1 + second.length};
}

Section own_section(Object *object, const Global *global, Section usual)
{
    bool is_asked_for =
        global->kind == GLOBAL_FUNCTION ? object->options->has_function_sections : object->options->has_data_sections;
    if (global->comdat || (is_asked_for && !(usual.flags & SHF_MERGE)) || usual.linked || usual.flags & SHF_GNU_RETAIN)
        usual.name = joined_name(object, usual.name, symbol_name(object, symbol_of_global(object, global)));
    return in_group_of(object, global, usual);
}

SectionId section_for_global(Object *object, const Global *global, Section usual)
{
    Module *module = object->module;
    Text name = explicit_section_name(module, global, usual);
    Section section = name.length ? named_section(name, usual) : usual;
    if (map_get(&object->retained, global->value))
        section.flags |= SHF_GNU_RETAIN;
    if (find_attachment(module, global->attachments, ATTACH_EXCLUDE))
        section.flags = SHF_EXCLUDE;

    MetadataId associated = find_attachment(module, global->attachments, ATTACH_ASSOCIATED);
    Value linked = associated ? metadata_value(module, metadata_operand(module, associated, 0)) : NO_VALUE;
    const Global *partner = linked ? as_global(module, split_constant_address(module, linked).base) : NULL;
    if (partner && is_defined_for_linker(partner)) {
        section.linked = symbol_of_global(object, partner);
        section.flags |= SHF_LINK_ORDER;
    }
    if (name.length)
        return get_section(object, in_group_of(object, global, section));

    MetadataId prefix = find_attachment(module, global->attachments, ATTACH_SECTION_PREFIX);
    if (prefix)
        section.name = joined_name(object, section.name, metadata_text(module, metadata_operand(module, prefix, 1)));
    return get_section(object, own_section(object, global, section));
}

/* The size of its characters if the constant is a string whose only NUL is at its end; otherwise 0. */
static uint32_t character_size(Module *module, Value value)
{
    if (!is_constant_kind(module, value, CONSTANT_DATA))
        return 0;
    const Constant *constant = constant_at(module, value);
    Text bytes = constant_data(constant);
    uint32_t size = integer_width(module, type_at(module, constant->type)->element) / 8;
    if (size == 1)
        return memchr(bytes.bytes, 0, bytes.length) == bytes.bytes + bytes.length - 1;
    for (size_t at = 0; (size == 2 || size == 4) && at < bytes.length; at += size)
        if (memcmp(bytes.bytes + at, "\0\0\0", size) == 0)
            return at + size == bytes.length ? size : 0;
    return 0;
}

/* For data whose address does not matter, which the linker may share. */
static Section mergeable_section(Object *object, Value value, const Fragment *data)
{
    static const char *const names[] = {".rodata.cst4", ".rodata.cst8", ".rodata.cst16", ".rodata.cst32"};
    uint64_t size = fragment_size(data), alignment = alignment_bytes(data->alignment);
    uint32_t character = character_size(object->module, value);
    if (character) {
        Text name = alignment == 1 && character == 1
                        ? TEXT(".rodata.str1.1")
                        : arena_format(object->arena, ".rodata.str%u.%lu", character, alignment);
        return (Section){name, SHT_PROGBITS, SHF_ALLOC | SHF_MERGE | SHF_STRINGS, .entry_size = character};
    }
    if (size < 4 || size > 32 || !is_power_of_two(size) || alignment > size)
        return READ_ONLY_SECTION;
    return (Section){text_from(names[floor_log2(size) - 2]), SHT_PROGBITS, SHF_ALLOC | SHF_MERGE,
                     .entry_size = (uint32_t)size};
}

Section section_for_addresses(const Object *object)
{
    return object->options->is_position_independent || object->format->is_always_shared ? RELOCATED_DATA_SECTION
                                                                                        : READ_ONLY_SECTION;
}

static Section constant_section(Object *object, Value value, const Fragment *data, bool may_be_shared)
{
    if (data->fixups.count == 0)
        return may_be_shared ? mergeable_section(object, value, data) : READ_ONLY_SECTION;
    return section_for_addresses(object);
}

static Section usual_section(Object *object, const Global *variable, const Fragment *data)
{
    bool is_zero = data->contents.length == 0;
    if (variable->thread_local_mode)
        return is_zero ? (Section){TEXT(".tbss"), SHT_NOBITS, .flags = WRITABLE | SHF_TLS}
                       : (Section){TEXT(".tdata"), SHT_PROGBITS, .flags = WRITABLE | SHF_TLS};
    if (variable->is_constant)
        return constant_section(object, variable->initializer, data, variable->unnamed_address == ADDRESS_UNNAMED);
    return is_zero ? (Section){TEXT(".bss"), SHT_NOBITS, .flags = WRITABLE}
                   : (Section){TEXT(".data"), SHT_PROGBITS, .flags = WRITABLE};
}

/* .lbss, .ldata and .lrodata, which linkers put far from the code. */
static Section large_section(Section usual)
{
    Text name = usual.type == SHT_NOBITS ? TEXT(".lbss") : usual.flags & SHF_WRITE ? TEXT(".ldata") : TEXT(".lrodata");
    return (Section){name, usual.type, .flags = (usual.flags & WRITABLE) | SHF_LARGE};
}

/* ---- Variables ---- */

/* NULL if it cannot be written. */
static Fragment *fragment_of_constant(Object *object, Value value, Alignment alignment)
{
    enum { MOST_RESERVED = 1 << 16, MOST_RESERVED_PER_ROW = 256, SLACK = 9 }; /* Much of it may be zeros. */
    Module *module = object->module;
    Fragment *data = new_fragment(object, alignment);
    const Constant *constant = constant_at(module, value);
    uint64_t most = MOST_RESERVED + (uint64_t)constant->operand_count * MOST_RESERVED_PER_ROW;
    size_t room = min_unsigned(allocation_size(module, constant->type), most) + SLACK;
    if (!is_zero(module, value))
        data->contents = (Buffer){object->arena, arena_alloc(object->arena, room), 0, room};
    return put_constant_bytes(data, module, value) ? data : NULL;
}

/* A vector fills a whole register, so that an instruction may read it as one. */
SymbolId pool_constant(Object *object, Value constant)
{
    enum { SMALLEST_VECTOR = 16, MOST_ALIGNMENT = 64 };
    TypeId type = constant_at(object->module, constant)->type;
    uint64_t size = UINT64_C(1) << ceil_log2(allocation_size(object->module, type));
    if (is_vector_type(object->module, type))
        size = max_unsigned(size, SMALLEST_VECTOR);
    Fragment *data = fragment_of_constant(object, constant, alignment_from_bytes(min_unsigned(size, MOST_ALIGNMENT)));
    if (!data)
        fail(FAILURE_INPUT, "hone cannot compile a constant expression that no relocation computes");
    data->zeros += align_up(fragment_size(data), alignment_bytes(data->alignment)) - fragment_size(data);
    SymbolId symbol = temporary_symbol(object);
    add_fragment(object, get_section(object, constant_section(object, NO_VALUE, data, true)), data, symbol);
    return symbol;
}

/* In a named section it is exactly what was asked for, since neighbours there may form an array. */
static Alignment variable_alignment(Module *module, const Global *variable)
{
    const TypeLayout *layout = type_layout(module, variable->value_type);
    if (variable->alignment)
        return variable->section ? variable->alignment : (Alignment)max_unsigned(variable->alignment, layout->abi);
    return (Alignment)max_unsigned(layout->preferred, layout->size > 16 ? alignment_from_bytes(16) : 1);
}

static void add_variable(Object *object, const Global *variable)
{
    Fragment *data = fragment_of_constant(object, variable->initializer, variable_alignment(object->module, variable));
    if (!data)
        refuse_global(object, variable, "a constant expression that no relocation computes");
    if (fragment_size(data) == 0 && !variable->section)
        data->zeros = 1; /* So that it has an address of its own. */
    SymbolId symbol = symbol_of_global(object, variable);
    if (variable->linkage == LINKAGE_COMMON && !variable->thread_local_mode && !variable->section) {
        Symbol *common = symbol_at(object, symbol);
        common->is_common = true;
        common->offset = alignment_bytes(data->alignment);
        common->size = data->zeros;
        return;
    }
    Section usual = usual_section(object, variable, data);
    bool is_large = object->format->is_large && object->format->is_large(object->module, variable);
    SectionId section = section_for_global(object, variable, is_large ? large_section(usual) : usual);
    if (section_at(object, section)->type == SHT_NOBITS && data->contents.length != 0)
        refuse_global(object, variable, "a variable that is not zero in a section of zeros");
    add_fragment(object, section, data, symbol);
}

static void add_alias(Object *object, const Global *alias)
{
    Module *module = object->module;
    Fragment *address = fragment_of_constant(object, alias->initializer, 0);
    if (!address || (address->fixups.count && address->fixups.items[0].minus.kind))
        refuse_global(object, alias, "an alias of this constant expression");
    const Fixup *fixup = address->fixups.count ? address->fixups.items : NULL;
    SymbolId base = fixup ? referred_symbol(object, fixup->target) : 0, id = symbol_of_global(object, alias);
    require_undefined(object, id);
    Symbol *symbol = symbol_at(object, id);
    symbol->base = base;
    symbol->is_absolute = !fixup;
    if (fixup)
        symbol->offset = (uint64_t)fixup->addend;
    else
        copy_bytes(&symbol->offset, address->contents.bytes, min_unsigned(address->contents.length, 8));

    uint8_t base_type = base ? symbol_at(object, base)->type : STT_NOTYPE;
    if (alias->kind == GLOBAL_ALIAS && (base_type == STT_FUNC || base_type == STT_GNU_IFUNC || base_type == STT_TLS)) {
        symbol->type = base_type;
        symbol->binds_locally &= base_type == STT_FUNC;
    }
    if (symbol->type != STT_FUNC && has_fixed_size(module, alias->value_type))
        symbol->size = allocation_size(module, alias->value_type);
}

/* ---- Constructors and destructors ---- */

enum { DEFAULT_PRIORITY = 65535 };

static void add_constructors(Object *object, const Global *list, const char *name, uint32_t type)
{
    Module *module = object->module;
    for (uint64_t i = 0; list->initializer && i < element_count(module, list->value_type); i++) {
        Value entry = constant_element(module, list->initializer, i), function = constant_element(module, entry, 1);
        if (is_zero(module, function))
            return;
        const Global *key = as_global(module, split_constant_address(module, constant_element(module, entry, 2)).base);
        uint64_t priority;
        Fragment *word = fragment_of_constant(object, function, alignment_from_bytes(8));
        if (!word || !match_int(module, constant_element(module, entry, 0), &priority))
            refuse_global(object, list, "a constant expression that no relocation computes");
        if (key && !is_defined_for_linker(key))
            continue;
        Section section = {text_from(name), type, WRITABLE, .entry_size = 8};
        if (priority < DEFAULT_PRIORITY)
            section.name = arena_format(object->arena, "%s.%lu", name, priority);
        add_fragment(object, get_section(object, key ? in_group_of(object, key, section) : section), word, 0);
    }
}

void add_variables(Object *object)
{
    Module *module = object->module;
    for_each (entry, &module->globals) {
        prefetch_globals(module, &module->globals, entry);
        const Global *global = *entry;
        if (global->kind == GLOBAL_FUNCTION || !is_defined_for_linker(global))
            continue;
        Text name = global_name(module, global);
        if (global->kind != GLOBAL_VARIABLE)
            add_alias(object, global);
        else if (text_is(name, "llvm.global_ctors"))
            add_constructors(object, global, ".init_array", SHT_INIT_ARRAY);
        else if (text_is(name, "llvm.global_dtors"))
            add_constructors(object, global, ".fini_array", SHT_FINI_ARRAY);
        else if (text_is(string_text(module, global->section), "llvm.metadata") || text_is(name, "llvm.used") ||
                 text_is(name, "llvm.compiler.used"))
            continue;
        else if (global->linkage == LINKAGE_APPENDING)
            refuse_global(object, global, "an unknown variable with appending linkage");
        else if (!object->format->is_left_out || !object->format->is_left_out(module, global))
            add_variable(object, global);
    }
}
