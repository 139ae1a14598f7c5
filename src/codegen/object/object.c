/* The tables of an object: its sections, its symbols, and the fragments that define them. */
#include "codegen/object/object.h"
#include "ir/prefetch.h"
#include <ctype.h>

/* ---- Sections ---- */

static bool is_same_section(const Section *a, const Section *b)
{
    return text_equal(a->name, b->name) && a->type == b->type && a->flags == b->flags &&
           a->entry_size == b->entry_size && a->group == b->group && a->linked == b->linked;
}

SectionId get_section(Object *object, Section wanted)
{
    if (!wanted.is_unique) {
        uint64_t key =
            hash_mix(hash_bytes(wanted.name.bytes, wanted.name.length, 0), key_pair(wanted.group, wanted.linked));
        SectionId *latest = map_slot(object->arena, &object->sections_by_name, key | 1);
        for (SectionId section = *latest; section; section = section_at(object, section)->same_name)
            if (is_same_section(section_at(object, section), &wanted))
                return section;
        wanted.same_name = *latest;
        *latest = object->sections.count;
    }
    vec_push(object->arena, &object->sections, wanted);
    return object->sections.count - 1;
}

/* ---- Symbols ---- */

static SymbolId new_symbol(Object *object, Symbol symbol)
{
    vec_push(object->arena, &object->symbols, symbol);
    return object->symbols.count - 1;
}

SymbolId temporary_symbol(Object *object)
{
    return new_symbol(object, (Symbol){.is_temporary = true});
}

static void name_symbol(Object *object, SymbolId symbol, Text name)
{
    StringId string = intern_string(object->module, name);
    symbol_at(object, symbol)->name = string_text(object->module, string);
    map_put(object->arena, &object->symbols_by_name, string, symbol);
}

Text symbol_name(Object *object, SymbolId symbol)
{
    const Symbol *described = symbol_at(object, symbol);
    if (described->name.length == 0)
        name_symbol(object, symbol, arena_format(object->arena, ".Lhone%u", symbol));
    else if (described->is_temporary && described->lacks_prefix)
        name_symbol(object, symbol, arena_format(object->arena, ".L" TEXT_FORMAT, TEXT_ARGUMENT(described->name)));
    symbol_at(object, symbol)->lacks_prefix = false;
    return described->name;
}

/* A name that starts with this byte is to be used as it is, without that byte. */
static bool is_verbatim(Text name)
{
    return name.length > 1 && name.bytes[0] == '\1';
}

/* Whether a private global of this name would clash with a label that the back end makes. It then goes unnamed. */
static bool is_like_label(Text name)
{
    static const char *const stems[] = {"BB", "at", "hone", "table", "sites", "actions"};
    for (size_t i = 0; i < COUNT_OF(stems); i++) {
        Text stem = text_from(stems[i]);
        if (name.length > stem.length && text_starts_with(name, stem) &&
            isdigit((unsigned char)name.bytes[stem.length]))
            return true;
    }
    return false;
}

static const Global *global_with_symbol(const Module *module, Text name)
{
    const Global *global = find_global(module, name);
    if (global && global->linkage != LINKAGE_PRIVATE && !is_verbatim(name))
        return global;
    global = text_starts_with(name, TEXT(".L")) && !is_like_label(text_after(name, 2))
                 ? find_global(module, text_after(name, 2))
                 : NULL;
    return global && global->linkage == LINKAGE_PRIVATE ? global : NULL;
}

SymbolId find_symbol(Object *object, Text name)
{
    const Global *global = global_with_symbol(object->module, name);
    StringId string = global ? NO_STRING : find_string(object->module, name);
    return global ? symbol_of_global(object, global) : string ? map_get(&object->symbols_by_name, string) : 0;
}

SymbolId named_symbol(Object *object, Text name)
{
    SymbolId symbol = find_symbol(object, name);
    if (!symbol) {
        symbol = new_symbol(object, (Symbol){.binding = STB_GLOBAL});
        name_symbol(object, symbol, name);
    }
    return symbol;
}

static uint8_t binding_of(const Global *global)
{
    switch (global->linkage) {
    case LINKAGE_INTERNAL:
    case LINKAGE_PRIVATE: return STB_LOCAL;
    case LINKAGE_EXTERNAL:
    case LINKAGE_AVAILABLE_EXTERNALLY:
    case LINKAGE_APPENDING:
    case LINKAGE_COMMON: return STB_GLOBAL;
    default: return STB_WEAK;
    }
}

static uint8_t symbol_type_of(const Module *module, const Global *global)
{
    if (global->thread_local_mode)
        return STT_TLS;
    if (!is_defined_for_linker(global))
        return STT_NOTYPE;
    if (global->kind == GLOBAL_IFUNC)
        return STT_GNU_IFUNC;
    return type_kind(module, global->value_type) == TYPE_FUNCTION ? STT_FUNC : STT_OBJECT;
}

static void describe_global(const Object *object, const Global *global, Symbol *symbol)
{
    static const uint8_t visibilities[] = {STV_DEFAULT, STV_HIDDEN, STV_PROTECTED};
    symbol->type = symbol_type_of(object->module, global);
    symbol->binding = binding_of(global);
    symbol->visibility = visibilities[global->visibility];
    symbol->binds_locally = object->has_local_aliases && global->is_dso_local && global->linkage == LINKAGE_EXTERNAL &&
                            !global->visibility && !global->comdat && !global->thread_local_mode &&
                            global->kind != GLOBAL_IFUNC && is_defined_for_linker(global);
}

static SymbolId new_symbol_for_global(Object *object, const Global *global)
{
    Text name = global_name(object->module, global);
    if (is_verbatim(name))
        return named_symbol(object, text_after(name, 1));
    bool is_private = global->linkage == LINKAGE_PRIVATE;
    if (is_private && is_like_label(name))
        return temporary_symbol(object);
    if (name.length == 0 && !is_private)
        return named_symbol(object, arena_format(object->arena, "__unnamed_%u", ++object->unnamed_count));
    return new_symbol(object, (Symbol){.name = name, .is_temporary = is_private, .lacks_prefix = is_private});
}

SymbolId symbol_of_global(Object *object, const Global *global)
{
    vec_cover(object->arena, &object->symbols_of_globals, global->serial + 1);
    SymbolId symbol = object->symbols_of_globals.items[global->serial];
    if (symbol)
        return symbol;
    symbol = new_symbol_for_global(object, global);
    object->symbols_of_globals.items[global->serial] = symbol;
    if (is_defined_for_linker(global) || symbol_at(object, symbol)->type == STT_NOTYPE)
        describe_global(object, global, symbol_at(object, symbol));
    return symbol;
}

const Symbol *follow_aliases(const Object *object, SymbolId symbol, uint64_t *offset)
{
    const Symbol *current = symbol_at(object, symbol);
    *offset = current->offset;
    for (uint32_t steps = 0; current->base; steps++) {
        if (steps == object->symbols.count)
            fail(FAILURE_INPUT, "the symbol '" TEXT_FORMAT "' is an alias of itself", TEXT_ARGUMENT(current->name));
        current = symbol_at(object, current->base);
        *offset += current->offset;
    }
    return current;
}

/* ---- References ---- */

/* The last is followed by one for each further function. */
enum { POOLED_CONSTANT = 1, POOLED_BLOCK_ADDRESS, POOLED_HOLDER, POOLED_FOR_FUNCTION };

/* Until its block defines it, it is the function's address: a block that is gone is never jumped to. */
static SymbolId symbol_of_block_address(Object *object, Value address)
{
    SymbolId symbol = map_get(&object->pooled, key_pair(POOLED_BLOCK_ADDRESS, address));
    if (symbol)
        return symbol;
    const Global *function = as_global(object->module, constant_at(object->module, address)->operands[0]);
    symbol = new_symbol(object, (Symbol){.is_temporary = true, .base = symbol_of_global(object, function)});
    map_put(object->arena, &object->pooled, key_pair(POOLED_BLOCK_ADDRESS, address), symbol);
    return symbol;
}

SymbolId referred_symbol(Object *object, Reference reference)
{
    Value value = referred_value(reference);
    switch (reference.kind) {
    case REFERS_TO_NAME: return named_symbol(object, string_text(object->module, reference.index));
    case REFERS_TO_GLOBAL: {
        const Constant *constant = constant_at(object->module, value);
        if (constant->kind == CONSTANT_BLOCK_ADDRESS)
            return symbol_of_block_address(object, value);
        return symbol_of_global(object, constant->kind == CONSTANT_GLOBAL
                                            ? constant->global
                                            : as_global(object->module, constant->operands[0]));
    }
    case REFERS_TO_CONSTANT: {
        SymbolId symbol = map_get(&object->pooled, key_pair(POOLED_CONSTANT, value));
        if (!symbol)
            map_put(object->arena, &object->pooled, key_pair(POOLED_CONSTANT, value),
                    symbol = pool_constant(object, value));
        return symbol;
    }
    default: assert(reference.kind == REFERS_TO_SYMBOL); return reference.index;
    }
}

/* A word that holds the symbol's address. `pool` says who may share it. */
static SymbolId address_holder(Object *object, uint32_t pool, SymbolId symbol, Section section)
{
    SymbolId holder = map_get(&object->pooled, key_pair(pool, symbol));
    if (holder)
        return holder;
    holder = temporary_symbol(object);
    map_put(object->arena, &object->pooled, key_pair(pool, symbol), holder);
    Fragment *word = new_fragment(object, alignment_from_bytes(8));
    put_fixup(word, (Fixup){.size = 8, .target = symbol_reference(symbol)});
    add_fragment(object, get_section(object, section), word, holder);
    return holder;
}

SymbolId own_address_holder(Object *object, const CompiledFunction *user, const Global *global)
{
    return address_holder(object, POOLED_FOR_FUNCTION + user->number, symbol_of_global(object, global),
                          own_section(object, user->global, section_for_addresses(object)));
}

/* ---- Fragments ---- */

Fragment *new_fragment(Object *object, Alignment alignment)
{
    Fragment fragment = empty_fragment(object->arena, alignment);
    return arena_copy(object->arena, &fragment, sizeof fragment);
}

static void prefetch_targets(const Module *module, const Fixup *fixups)
{
    Value targets[PREFETCH_BATCH];
    for (uint32_t i = 0; i < PREFETCH_BATCH; i++)
        targets[i] = fixups[i].target.kind == REFERS_TO_GLOBAL ? referred_value(fixups[i].target) : NO_VALUE;
    prefetch_constants(module, (IdSpan){targets, PREFETCH_BATCH});
}

static void resolve_references(Object *object, Fragment *fragment)
{
    for_each (fixup, &fragment->fixups) {
        if (starts_prefetch_batch((uint64_t)(fixup - fragment->fixups.items), fragment->fixups.count))
            prefetch_targets(object->module, fixup);
        SymbolId target = referred_symbol(object, fixup->target);
        fixup->target = symbol_reference(
            fixup->is_indirect ? address_holder(object, POOLED_HOLDER, target, RELOCATED_DATA_SECTION) : target);
        fixup->is_indirect = false;
        if (fixup->minus.kind)
            fixup->minus = symbol_reference(referred_symbol(object, fixup->minus));
    }
}

void place_fragment(Object *object, SectionId id, Fragment *fragment)
{
    Section *section = section_at(object, id);
    fragment->section = id;
    fragment->offset = align_up(section->size, alignment_bytes(fragment->alignment));
    if (fragment_size(fragment) > LARGEST_SECTION || fragment->offset > LARGEST_SECTION)
        fail(FAILURE_INPUT, "the section '" TEXT_FORMAT "' is too large", TEXT_ARGUMENT(section->name));
    section->size = fragment->offset + fragment_size(fragment);
    section->alignment = (Alignment)max_unsigned(section->alignment, fragment->alignment);
    *(section->last ? &section->last->next : &section->first) = fragment;
    section->last = fragment;
}

void require_undefined(Object *object, SymbolId symbol)
{
    if (is_defined(symbol_at(object, symbol)))
        fail(FAILURE_INPUT, "the symbol '" TEXT_FORMAT "' is defined twice",
             TEXT_ARGUMENT(symbol_at(object, symbol)->name));
}

void add_fragment(Object *object, SectionId section, Fragment *fragment, SymbolId symbol)
{
    resolve_references(object, fragment);
    fragment->section = section;
    fragment->symbol = symbol;
    fragment->is_for_assembler |= fragment->is_assembly || object->is_all_assembly;
    if (fragment->is_for_assembler)
        vec_push(object->arena, &object->for_assembler, fragment);
    else
        place_fragment(object, section, fragment);
    if (!symbol)
        return;
    require_undefined(object, symbol);
    Symbol *defined = symbol_at(object, symbol);
    defined->is_in_text = fragment->is_for_assembler;
    defined->fragment = fragment->is_for_assembler ? NULL : fragment;
    defined->size = fragment_size(fragment);
}

void add_note(Object *object, Text section, Alignment alignment, Text owner, uint32_t type, Text contents)
{
    Fragment *note = new_fragment(object, alignment);
    Buffer *out = &note->contents;
    put_number(out, owner.length + 1, 4);
    put_number(out, contents.length, 4);
    put_number(out, type, 4);
    put_text(out, owner);
    put_zeros(out, align_up(out->length + 1, alignment_bytes(alignment)) - out->length);
    put_text(out, contents);
    put_zeros(out, align_up(out->length, alignment_bytes(alignment)) - out->length);
    add_fragment(object, get_section(object, (Section){section, SHT_NOTE, .flags = SHF_ALLOC}), note, 0);
}
