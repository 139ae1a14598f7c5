/* Writes an object as a relocatable ELF file. Fixups that the object can settle by itself are applied, and the rest
 * become relocations. The contents of sections go straight from their fragments to the sink. */
#include "codegen/object/object.h"

#define AGAINST_SECTION (1u << 31)
#define LARGEST_FILE (UINT64_C(16) << 30)
enum { FLUSH_SIZE = 1 << 16 };

/* What the file says of one section, beyond Section. */
typedef struct {
    Vec(Elf64_Rela) relocations; /* At first they name a SymbolId, or a SectionId with AGAINST_SECTION. */
    uint32_t index, symbol_index;
    bool has_symbol;
} SectionState;

typedef struct {
    SymbolId signature;
    uint32_t index;
    IdVec words; /* Its flags, then its members. */
} Group;

typedef struct {
    bool is_referred_to;
    uint32_t index;
    uint32_t group; /* Plus one, if it is the signature of one. */
} SymbolState;

/* Its contents are those of a section of the object, or else `bytes`. */
typedef struct {
    Elf64_Shdr header;
    SectionId section;
    const void *bytes;
} Piece;

typedef struct {
    Object *object;
    Arena *arena;
    SectionState *sections;
    SymbolState *symbols;
    Vec(Group) groups;
    Vec(Piece) pieces;
    Vec(Elf64_Sym) table;
    IdVec large_indexes; /* Beside the table, if there are too many sections for its 16 bits. */
    uint32_t table_index, local_count;
    Buffer strings, out;
    uint64_t position;
    Sink sink;
} Writer;

/* ---- Fixups ---- */

typedef struct {
    SectionId section; /* 0 if it is in none. */
    uint64_t offset;
} Place;

static Place place_of(const Object *object, SymbolId symbol)
{
    uint64_t offset;
    const Fragment *fragment = follow_aliases(object, symbol, &offset)->fragment;
    return fragment ? (Place){fragment->section, fragment->offset + offset} : (Place){0};
}

static _Noreturn void refuse_fixup(Object *object, const Fixup *fixup, const char *what)
{
    Text name = symbol_name(object, fixup->target.index);
    fail(FAILURE_INPUT, "hone cannot compile %s, in a reference to '" TEXT_FORMAT "'", what, TEXT_ARGUMENT(name));
}

static void apply(Fragment *fragment, const Fixup *fixup, uint32_t size, uint64_t value)
{
    memcpy(fragment->contents.bytes + fixup->offset, &value, size);
}

/* Whether the symbol may give way to its section and an offset. The linker finds a merged constant by that offset,
 * which must therefore be exact. */
static bool is_fixed_in_section(const Object *object, const Symbol *symbol, Place place, int64_t addend)
{
    return place.section && (symbol->binding == STB_LOCAL || symbol->binds_locally) && symbol->type != STT_GNU_IFUNC &&
           symbol->type != STT_TLS && (addend == 0 || !(section_at(object, place.section)->flags & SHF_MERGE));
}

static uint16_t relocation_type(Object *object, const Fixup *fixup)
{
    if (fixup->size == 0) /* Its type may be 0, which only keeps the target from being collected. */
        return fixup->type;
    const ObjectFormat *format = object->format;
    const uint16_t *types = fixup->is_relative ? format->relative_types : format->absolute_types;
    uint16_t type = fixup->type             ? fixup->type
                    : fixup->is_through_plt ? format->call_type
                                            : types[floor_log2(fixup->size)];
    if (!type)
        refuse_fixup(object, fixup, "an address of this size");
    return type;
}

static void settle_fixup(Writer *writer, Fragment *fragment, Fixup fixup)
{
    Object *object = writer->object;
    const ObjectFormat *format = object->format;
    const Symbol *symbol = symbol_at(object, fixup.target.index);
    Place target = place_of(object, fixup.target.index);
    uint64_t here = fragment->offset + fixup.offset;
    if (fixup.minus.kind) {
        Place minus = place_of(object, fixup.minus.index);
        if (minus.section && minus.section == target.section && symbol->binding != STB_WEAK)
            return apply(fragment, &fixup, fixup.size, target.offset + (uint64_t)fixup.addend - minus.offset);
        if (minus.section != fragment->section)
            refuse_fixup(object, &fixup, "a difference of addresses in different sections");
        fixup.addend += (int64_t)(here - minus.offset);
        fixup.is_relative = true;
    }
    uint16_t type = relocation_type(object, &fixup);
    bool is_near = type == format->call_type || type == format->relative_types[2];
    uint32_t against = fixup.target.index;
    if (symbol->type == STT_SECTION ||
        ((is_near || !fixup.type) && is_fixed_in_section(object, symbol, target, fixup.addend))) {
        fixup.addend += (int64_t)target.offset;
        if (is_near && target.section == fragment->section)
            return apply(fragment, &fixup, 4, (uint64_t)fixup.addend - here);
        type = is_near ? format->relative_types[2] : type;
        against = target.section | AGAINST_SECTION;
        writer->sections[target.section].has_symbol = true;
    } else {
        writer->symbols[against].is_referred_to = true;
    }
    vec_push(writer->arena, &writer->sections[fragment->section].relocations,
             (Elf64_Rela){here, ELF64_R_INFO(against, type), fixup.addend});
}

static void settle_fixups(Writer *writer, SectionId id)
{
    const Section *section = section_at(writer->object, id);
    uint64_t count = 0;
    for (const Fragment *fragment = section->first; fragment; fragment = fragment->next)
        count += fragment->fixups.count;
    vec_reserve(writer->arena, &writer->sections[id].relocations, count);
    for (Fragment *fragment = section->first; fragment; fragment = fragment->next)
        for (uint32_t i = 0; i < fragment->fixups.count; i++) {
            enum { AHEAD = 16 };
            const Fixup *fixup = &fragment->fixups.items[i];
            if (i + 2 * AHEAD < fragment->fixups.count) {
                __builtin_prefetch(symbol_at(writer->object, fixup[2 * AHEAD].target.index));
                __builtin_prefetch(symbol_at(writer->object, fixup[AHEAD].target.index)->fragment);
            }
            settle_fixup(writer, fragment, *fixup);
        }
}

/* ---- Section headers ---- */

static uint32_t add_string(Writer *writer, Text text)
{
    uint32_t offset = (uint32_t)writer->strings.length;
    put_text(&writer->strings, text);
    put_char(&writer->strings, '\0');
    return offset;
}

static uint32_t add_piece(Writer *writer, Piece piece)
{
    vec_push(writer->arena, &writer->pieces, piece);
    return writer->pieces.count - 1;
}

static Piece table_piece(uint32_t name, uint32_t type, uint32_t entry_size)
{
    return (Piece){.header = {name, type, .sh_addralign = min_unsigned(entry_size, 8), .sh_entsize = entry_size}};
}

/* A group's header must come before those of its members. */
static Group *group_of(Writer *writer, const Section *section, uint32_t name)
{
    uint32_t *number = &writer->symbols[section->group].group;
    if (!*number) {
        Group group = {section->group, .index = add_piece(writer, table_piece(name, SHT_GROUP, 4))};
        vec_push(writer->arena, &group.words, section->keeps_duplicates ? 0 : GRP_COMDAT);
        vec_push(writer->arena, &writer->groups, group);
        *number = writer->groups.count;
    }
    return &writer->groups.items[*number - 1];
}

/* The name of a section is the end of the name of its relocations. */
static void list_section(Writer *writer, SectionId id, uint32_t group_name)
{
    const Section *section = section_at(writer->object, id);
    SectionState *state = &writer->sections[id];
    Group *group = section->group ? group_of(writer, section, group_name) : NULL;
    uint32_t relocations_name = (uint32_t)writer->strings.length, in_group = group ? SHF_GROUP : 0;
    if (state->relocations.count)
        put_string(&writer->strings, ".rela");
    state->index =
        add_piece(writer, (Piece){{add_string(writer, section->name), section->type, section->flags | in_group,
                                   .sh_size = section->size, .sh_addralign = alignment_bytes(section->alignment),
                                   .sh_entsize = section->entry_size},
                                  .section = id});
    if (state->relocations.count) {
        Piece piece = table_piece(relocations_name, SHT_RELA, sizeof(Elf64_Rela));
        piece.header.sh_flags = SHF_INFO_LINK | in_group;
        piece.header.sh_size = state->relocations.count * sizeof(Elf64_Rela);
        piece.header.sh_link = writer->table_index;
        piece.header.sh_info = state->index;
        piece.bytes = state->relocations.items;
        add_piece(writer, piece);
    }
    for (uint32_t index = state->index; group && index < writer->pieces.count; index++)
        vec_push(writer->arena, &group->words, index);
}

/* ---- Symbols ---- */

static uint32_t add_table_entry(Writer *writer, Elf64_Sym entry, uint32_t section_index)
{
    if (section_index)
        entry.st_shndx = (uint16_t)(section_index < SHN_LORESERVE ? section_index : SHN_XINDEX);
    vec_push(writer->arena, &writer->table, entry);
    if (writer->pieces.count >= SHN_LORESERVE)
        vec_push(writer->arena, &writer->large_indexes, entry.st_shndx == SHN_XINDEX ? section_index : 0);
    return writer->table.count - 1;
}

/* A group's signature needs an entry, even if nothing else has that name. */
static bool is_only_signature(const Writer *writer, SymbolId id)
{
    const SymbolState *state = &writer->symbols[id];
    return state->group && !state->is_referred_to && !is_defined(symbol_at(writer->object, id));
}

static void list_symbol(Writer *writer, SymbolId id, uint8_t binding)
{
    Object *object = writer->object;
    const Symbol *symbol = symbol_at(object, id);
    uint64_t offset;
    const Symbol *base = follow_aliases(object, id, &offset);
    Elf64_Sym entry = {add_string(writer, symbol_name(object, id)), ELF64_ST_INFO(binding, symbol->type),
                       symbol->visibility, .st_value = offset, .st_size = symbol->size};
    uint32_t section_index = 0;
    if (base->fragment) {
        entry.st_value += base->fragment->offset;
        section_index = writer->sections[base->fragment->section].index;
    } else if (is_only_signature(writer, id)) {
        section_index = writer->groups.items[writer->symbols[id].group - 1].index;
    } else {
        entry.st_shndx = base->is_absolute ? SHN_ABS : base->is_common ? SHN_COMMON : SHN_UNDEF;
    }
    if (symbol->type == STT_FUNC && symbol->size == 0 && offset == base->offset)
        entry.st_size = base->size;
    writer->symbols[id].index = add_table_entry(writer, entry, section_index);
}

static void list_symbols(Writer *writer, bool are_local)
{
    for (SymbolId id = 1; id < writer->object->symbols.count; id++) {
        const Symbol *symbol = symbol_at(writer->object, id);
        const SymbolState *state = &writer->symbols[id];
        if (!state->is_referred_to && !state->group && !symbol->is_wanted &&
            (symbol->is_temporary || !is_defined(symbol)))
            continue;
        bool is_local = (symbol->binding == STB_LOCAL && is_defined(symbol)) || is_only_signature(writer, id);
        if (is_local == are_local)
            list_symbol(writer, id, is_local ? STB_LOCAL : (uint8_t)max_unsigned(symbol->binding, STB_GLOBAL));
    }
}

static void build_symbol_table(Writer *writer)
{
    const Object *object = writer->object;
    vec_reserve(writer->arena, &writer->table, object->module->globals.count + 2);
    add_table_entry(writer, (Elf64_Sym){0}, 0);
    Text file = object->module->source_filename;
    if (file.length)
        add_table_entry(writer, (Elf64_Sym){add_string(writer, file), STT_FILE, .st_shndx = SHN_ABS}, 0);
    for (SectionState *state = writer->sections + 1; state < writer->sections + object->sections.count; state++)
        if (state->has_symbol)
            state->symbol_index = add_table_entry(writer, (Elf64_Sym){.st_info = STT_SECTION}, state->index);
    list_symbols(writer, true);
    writer->local_count = writer->table.count;
    list_symbols(writer, false);
}

/* Now that symbols and sections have their numbers. */
static void link_sections(Writer *writer)
{
    const Object *object = writer->object;
    for (SectionId id = 1; id < object->sections.count; id++) {
        for_each (entry, &writer->sections[id].relocations) {
            uint32_t against = ELF64_R_SYM(entry->r_info);
            uint32_t index = against & AGAINST_SECTION ? writer->sections[against & ~AGAINST_SECTION].symbol_index
                                                       : writer->symbols[against].index;
            entry->r_info = ELF64_R_INFO(index, ELF64_R_TYPE(entry->r_info));
        }
        SymbolId linked = section_at(object, id)->linked;
        if (linked)
            writer->pieces.items[writer->sections[id].index].header.sh_link =
                writer->sections[place_of(object, linked).section].index;
    }
    for_each (group, &writer->groups) {
        Piece *piece = &writer->pieces.items[group->index];
        piece->header.sh_link = writer->table_index;
        piece->header.sh_info = writer->symbols[group->signature].index;
        piece->header.sh_size = group->words.count * sizeof(uint32_t);
        piece->bytes = group->words.items;
    }
}

/* ---- Output ---- */

static void flush(Writer *writer)
{
    sink_write(writer->sink, buffer_text(&writer->out));
    writer->out.length = 0;
}

static void write_bytes(Writer *writer, const void *bytes, size_t size)
{
    writer->position += size;
    if (writer->out.length + size > FLUSH_SIZE)
        flush(writer);
    if (size > FLUSH_SIZE)
        sink_write(writer->sink, (Text){bytes, size});
    else
        put_text(&writer->out, (Text){bytes, size});
}

/* With a pattern of four bytes, which is aligned in the file. */
static void fill_to(Writer *writer, uint64_t position, uint32_t pattern)
{
    while (writer->position < position) {
        if (writer->out.length == FLUSH_SIZE)
            flush(writer);
        size_t size = min_unsigned(position - writer->position, FLUSH_SIZE - writer->out.length);
        char *bytes = buffer_reserve(&writer->out, size);
        for (size_t i = 0; i < size; i++)
            bytes[i] = (char)(pattern >> 8 * ((writer->position + i) % 4));
        writer->out.length += size;
        writer->position += size;
    }
}

static void write_piece(Writer *writer, const Piece *piece)
{
    fill_to(writer, piece->header.sh_offset, 0);
    if (!piece->section)
        return write_bytes(writer, piece->bytes, piece->header.sh_size);
    const Section *section = section_at(writer->object, piece->section);
    uint32_t padding = section->flags & SHF_EXECINSTR ? writer->object->format->padding : 0;
    for (const Fragment *fragment = section->first; fragment; fragment = fragment->next) {
        fill_to(writer, piece->header.sh_offset + fragment->offset, padding);
        write_bytes(writer, fragment->contents.bytes, fragment->contents.length);
        fill_to(writer, writer->position + fragment->zeros, 0);
    }
}

/* Returns where the headers start. */
static uint64_t lay_out_pieces(Writer *writer)
{
    enum { MOST_FILE_ALIGNMENT = 4096 };
    uint64_t end = sizeof(Elf64_Ehdr);
    for (Piece *piece = writer->pieces.items + 1; piece < writer->pieces.items + writer->pieces.count; piece++) {
        piece->header.sh_offset = align_up(end, min_unsigned(piece->header.sh_addralign, MOST_FILE_ALIGNMENT));
        if (piece->header.sh_type != SHT_NOBITS)
            end = piece->header.sh_offset + piece->header.sh_size;
        if (end > LARGEST_FILE)
            fail(FAILURE_INPUT, "the object file is past the limit of 16 GiB");
    }
    return align_up(end, 8);
}

static uint8_t os_abi_of(const Object *object)
{
    bool has_gnu_extension = false;
    for_each (symbol, &object->symbols)
        has_gnu_extension |= symbol->type == STT_GNU_IFUNC || symbol->binding == STB_GNU_UNIQUE;
    for_each (section, &object->sections)
        has_gnu_extension |= (section->flags & SHF_GNU_RETAIN) != 0;
    return has_gnu_extension && !object->format->os_abi ? ELFOSABI_GNU : object->format->os_abi;
}

static void write_file(Writer *writer, uint32_t strings_index)
{
    const Object *object = writer->object;
    uint32_t count = writer->pieces.count;
    Elf64_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT, os_abi_of(object),
                    object->abi_version},
        .e_type = ET_REL,
        .e_machine = object->format->machine,
        .e_version = EV_CURRENT,
        .e_shoff = lay_out_pieces(writer),
        .e_flags = object->flags,
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = (uint16_t)(count < SHN_LORESERVE ? count : 0),
        .e_shstrndx = (uint16_t)strings_index,
    };
    write_bytes(writer, &header, sizeof header);
    for_each (piece, &writer->pieces)
        if (piece->header.sh_type != SHT_NOBITS)
            write_piece(writer, piece);
    fill_to(writer, header.e_shoff, 0);
    writer->pieces.items[0].header.sh_size = header.e_shnum ? 0 : count;
    for_each (piece, &writer->pieces)
        write_bytes(writer, &piece->header, sizeof piece->header);
    flush(writer);
}

static void fill_piece(Writer *writer, uint32_t index, const void *bytes, size_t size, uint32_t link, uint32_t info)
{
    Piece *piece = &writer->pieces.items[index];
    piece->bytes = bytes;
    piece->header.sh_size = size;
    piece->header.sh_link = link;
    piece->header.sh_info = info;
}

void write_elf(Object *object, Sink sink)
{
    Arena *arena = object->arena;
    Writer writer = {object,
                     arena,
                     arena_zeroed(arena, object->sections.count, sizeof(SectionState)),
                     arena_zeroed(arena, object->symbols.count, sizeof(SymbolState)),
                     .strings.arena = arena,
                     .out.arena = arena,
                     .sink = sink};
    buffer_reserve(&writer.out, FLUSH_SIZE);
    add_string(&writer, TEXT(""));
    add_piece(&writer, (Piece){0});
    uint32_t strings_index =
        add_piece(&writer, (Piece){.header = {add_string(&writer, TEXT(".strtab")), SHT_STRTAB, .sh_addralign = 1}});
    writer.table_index =
        add_piece(&writer, table_piece(add_string(&writer, TEXT(".symtab")), SHT_SYMTAB, sizeof(Elf64_Sym)));
    uint32_t group_name = add_string(&writer, TEXT(".group"));
    for (SectionId id = 1; id < object->sections.count; id++) {
        settle_fixups(&writer, id);
        list_section(&writer, id, group_name);
    }
    build_symbol_table(&writer);
    link_sections(&writer);
    if (writer.large_indexes.count) {
        uint32_t index =
            add_piece(&writer, table_piece(add_string(&writer, TEXT(".symtab_shndx")), SHT_SYMTAB_SHNDX, 4));
        fill_piece(&writer, index, writer.large_indexes.items, writer.table.count * sizeof(uint32_t),
                   writer.table_index, 0);
    }
    fill_piece(&writer, writer.table_index, writer.table.items, writer.table.count * sizeof(Elf64_Sym), strings_index,
               writer.local_count);
    fill_piece(&writer, strings_index, writer.strings.bytes, writer.strings.length, 0, 0);
    write_file(&writer, strings_index);
}
