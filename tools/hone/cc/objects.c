/* Members of an archive are only two-byte aligned, so every structure is copied out before it is read. */
#include "objects.h"
#include <ar.h>
#include <elf.h>
#include <endian.h>
#include <stdlib.h>
#include <unistd.h>

#define THIN_MAGIC "!<thin>\n"
#define STARTS_WITH(file, magic) ((file)->size >= sizeof(magic) - 1 && !memcmp((file)->bytes, magic, sizeof(magic) - 1))

static bool holds(const Input *file, uint64_t offset, uint64_t size)
{
    return offset <= file->size && size <= file->size - offset;
}

static bool copy_out(void *to, size_t size, const Input *file, uint64_t offset)
{
    return holds(file, offset, size) && memcpy(to, file->bytes + offset, size);
}

FileKind kind_of_file(const Input *file)
{
    if (holds_bitcode(file))
        return FILE_BITCODE;
    if (STARTS_WITH(file, ARMAG) || STARTS_WITH(file, THIN_MAGIC))
        return FILE_ARCHIVE;
    Elf64_Ehdr header;
    if (!STARTS_WITH(file, ELFMAG) || !copy_out(&header, sizeof header, file, 0))
        return FILE_OTHER;
    return header.e_type == ET_REL ? FILE_OBJECT : FILE_SHARED;
}

/* ---- Symbols ---- */

static bool read_section(Elf64_Shdr *section, const Input *file, const Elf64_Ehdr *header, uint64_t index)
{
    return copy_out(section, sizeof *section, file, header->e_shoff + index * sizeof *section);
}

static void list_table(const Input *file, const Elf64_Shdr *table, const Elf64_Shdr *names, hone_symbol_function *take,
                       void *state)
{
    if (!names->sh_size || !holds(file, names->sh_offset, names->sh_size) ||
        file->bytes[names->sh_offset + names->sh_size - 1])
        return;
    Elf64_Sym symbol;
    for (uint64_t at = table->sh_info * sizeof symbol;
         at < table->sh_size && copy_out(&symbol, sizeof symbol, file, table->sh_offset + at); at += sizeof symbol)
        if (symbol.st_name < names->sh_size)
            take(state, &(hone_symbol){
                            .name = file->bytes + names->sh_offset + symbol.st_name,
                            .is_defined = symbol.st_shndx != SHN_UNDEF,
                            .is_weak = ELF64_ST_BIND(symbol.st_info) == STB_WEAK,
                            .is_hidden = ELF64_ST_VISIBILITY(symbol.st_other) == STV_HIDDEN,
                        });
}

void list_elf_symbols(const Input *file, hone_symbol_function *take, void *state)
{
    Elf64_Ehdr header;
    Elf64_Shdr section, names;
    if (!copy_out(&header, sizeof header, file, 0) || header.e_ident[EI_CLASS] != ELFCLASS64 || !header.e_shoff ||
        !read_section(&section, file, &header, 0))
        return;
    uint64_t count = header.e_shnum ? header.e_shnum : section.sh_size; /* Where a large count goes. */
    for (uint64_t i = 1; i < count && read_section(&section, file, &header, i); i++)
        if (section.sh_type == (header.e_type == ET_REL ? SHT_SYMTAB : SHT_DYNSYM) &&
            read_section(&names, file, &header, section.sh_link))
            list_table(file, &section, &names, take, state);
}

/* ---- Reading archives ---- */

static size_t decimal_field(const char *field, size_t width)
{
    size_t number = 0;
    for (size_t i = 0; i < width && field[i] >= '0' && field[i] <= '9'; i++)
        number = 10 * number + (size_t)(field[i] - '0');
    return number;
}

static const char *member_name(const struct ar_hdr *header, const Input *long_names)
{
    const char *name = header->ar_name;
    size_t room = sizeof header->ar_name, offset = decimal_field(name + 1, room - 1);
    bool is_long = name[0] == '/' && offset < long_names->size;
    if (is_long) {
        name = long_names->bytes + offset;
        room = long_names->size - offset;
    }
    const char *end = is_long ? memmem(name, room, "/\n", 2) : memchr(name, '/', room);
    return copy_as_string(name, end ? (size_t)(end - name) : room);
}

/* A thin archive holds only paths, from its own folder. One that is gone matters only if the linker wants it. */
static Input read_thin_member(const Input *archive, const char *name)
{
    int folder_length = name[0] == '/' ? 0 : (int)(basename(archive->name) - archive->name);
    const char *path = FORMAT_WORD("%.*s%s", folder_length, archive->name, name);
    return access(path, R_OK) == 0 ? read_input(path) : (Input){0};
}

Members read_archive(const Input *archive)
{
    Members members = {0};
    Input long_names = {0};
    struct ar_hdr header;
    for (size_t at = SARMAG; copy_out(&header, sizeof header, archive, at); at += at % 2) {
        at += sizeof header;
        Input member = {.bytes = archive->bytes + at, .size = decimal_field(header.ar_size, sizeof header.ar_size)};
        bool is_table = header.ar_name[0] == '/' && (header.ar_name[1] < '0' || header.ar_name[1] > '9');
        bool is_elsewhere = !is_table && STARTS_WITH(archive, THIN_MAGIC);
        if (memcmp(header.ar_fmag, ARFMAG, 2) != 0 || (!is_elsewhere && !holds(archive, at, member.size)))
            die("the archive '%s' is damaged at byte %zu", archive->name, at - sizeof header);
        at += is_elsewhere ? 0 : member.size;
        if (is_table) {
            long_names = header.ar_name[1] == '/' ? member : long_names;
            continue;
        }
        const char *name = member_name(&header, &long_names);
        if (is_elsewhere)
            member = read_thin_member(archive, name);
        member.name = FORMAT_WORD("%s(%s)", archive->name, name);
        *APPEND(&members) = member;
    }
    return members;
}

/* ---- Writing archives ---- */

typedef struct {
    struct {
        uint32_t *items; /* Of each symbol's member, from the first member. */
        size_t count, capacity;
    } offsets;
    uint32_t member_offset;
    Draft names;
} Index;

static void add_to_index(void *state, const hone_symbol *symbol)
{
    Index *index = state;
    if (!symbol->is_defined)
        return;
    *APPEND(&index->offsets) = index->member_offset;
    fwrite(symbol->name, 1, strlen(symbol->name) + 1, index->names.stream);
}

static size_t stored_size(size_t size)
{
    return sizeof(struct ar_hdr) + size + size % 2;
}

static void put_member(FILE *out, const char *name, const char *bytes, size_t size)
{
    fprintf(out, "%-16s%-12d%-6d%-6d%-8d%-10zu" ARFMAG, name, 0, 0, 0, 644, size);
    fwrite(bytes, 1, size, out);
    if (size % 2)
        fputc('\n', out);
}

static void put_big_endian(FILE *out, size_t number)
{
    fwrite(&(uint32_t){htobe32((uint32_t)number)}, sizeof(uint32_t), 1, out);
}

/* `gap` is the room between the index and the first member. */
static void put_index(FILE *out, const Members *members, size_t gap)
{
    Index index = {0};
    start_draft(&index.names);
    for (size_t i = 0; i < members->count; i++) {
        list_elf_symbols(&members->items[i], add_to_index, &index);
        index.member_offset += (uint32_t)stored_size(members->items[i].size);
    }
    finish_draft(&index.names);
    size_t first = SARMAG + stored_size(sizeof(uint32_t) * (1 + index.offsets.count) + index.names.size) + gap;
    Draft table;
    put_big_endian(start_draft(&table), index.offsets.count);
    for (size_t i = 0; i < index.offsets.count; i++)
        put_big_endian(table.stream, first + index.offsets.items[i]);
    fwrite(index.names.bytes, 1, index.names.size, table.stream);
    finish_draft(&table);
    put_member(out, "/", table.bytes, table.size);
    free(table.bytes);
    free(index.names.bytes);
    free(index.offsets.items);
}

void write_archive(const char *path, const Members *members)
{
    Draft names, archive;
    Words references = {0};
    start_draft(&names);
    for (size_t i = 0; i < members->count; i++) {
        const char *name = basename(strrchr(members->items[i].name, '(') + 1);
        add_word(&references, FORMAT_WORD("/%ld", ftell(names.stream)));
        fprintf(names.stream, "%.*s/\n", (int)strlen(name) - 1, name);
    }
    finish_draft(&names);

    fputs(ARMAG, start_draft(&archive));
    put_index(archive.stream, members, stored_size(names.size));
    put_member(archive.stream, "//", names.bytes, names.size);
    for (size_t i = 0; i < members->count; i++)
        put_member(archive.stream, references.items[i], members->items[i].bytes, members->items[i].size);
    finish_draft(&archive);
    write_file(path, archive.bytes, archive.size);
    free(archive.bytes);
    free(names.bytes);
}
