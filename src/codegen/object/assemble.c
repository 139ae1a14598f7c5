/* Inline and module assembly. The fragments that hold any go to the system's assembler in one batch, and the object
 * that it makes is merged back by the names of sections and symbols, as `ld -r` would. */
#include "codegen/object/object.h"
#include "ir/assembly_names.h"
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* ---- Running the assembler. Its files exist only in memory. ---- */

enum { SOURCE_FILE, OBJECT_FILE, MESSAGE_FILE, FILE_COUNT };

typedef struct {
    Object *object;
    Sink warnings;
    int files[FILE_COUNT];
    Text output;
} Run;

static bool write_to_file(void *file, const char *bytes, size_t size)
{
    for (ssize_t written = 0; size > 0; bytes += written, size -= (size_t)written)
        if ((written = write(*(int *)file, bytes, size)) <= 0)
            return false;
    return true;
}

static Text read_whole_file(Arena *arena, int file)
{
    off_t size = lseek(file, 0, SEEK_END);
    char *bytes = arena_alloc(arena, (size_t)max_signed(size, 0));
    return (Text){bytes, (size_t)max_signed(pread(file, bytes, (size_t)size, 0), 0)};
}

static pid_t spawn_assembler(const Run *run)
{
    Vec(const char *) arguments = {0};
    for (const char *const *word = run->object->format->assembler_command; *word; word++)
        vec_push(run->object->arena, &arguments, *word);
    vec_push(run->object->arena, &arguments, "-o");
    /* The assembler first unlinks its output, which must therefore not be /dev/stdout. This name cannot be removed. */
    vec_push(run->object->arena, &arguments, "/proc/self/fd/1");
    vec_push(run->object->arena, &arguments, NULL);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < FILE_COUNT; i++)
        posix_spawn_file_actions_adddup2(&actions, run->files[i], i);
    pid_t child;
    int error = posix_spawnp(&child, arguments.items[0], &actions, NULL, (char *const *)arguments.items, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error)
        fail(FAILURE_INPUT, "cannot run '%s' for inline assembly: %s", arguments.items[0], strerror(error));
    return child;
}

static void run_assembler(void *state)
{
    Run *run = state;
    Arena *arena = run->object->arena;
    for (int i = 0; i < FILE_COUNT; i++)
        if ((run->files[i] = memfd_create("hone", MFD_CLOEXEC)) < 0)
            fail(FAILURE_INPUT, "cannot make a file for the assembler: %s", strerror(errno));
    write_assembly(run->object, (Sink){write_to_file, &run->files[SOURCE_FILE]});
    lseek(run->files[SOURCE_FILE], 0, SEEK_SET);

    int status = 0;
    for (pid_t child = spawn_assembler(run); waitpid(child, &status, 0) < 0 && errno == EINTR;)
        continue;
    Text messages = read_whole_file(arena, run->files[MESSAGE_FILE]);
    run->output = read_whole_file(arena, run->files[OBJECT_FILE]);
    if (status != 0 || !text_starts_with(run->output, TEXT(ELFMAG "\2")))
        fail(FAILURE_INPUT, "the assembler rejects the inline assembly:\n%.*s",
             (int)messages.length - (messages.length > 0), messages.bytes);
    if (messages.length)
        sink_write(run->warnings, messages);
}

static Text assembled_bytes(Object *object, Sink warnings)
{
    Run run = {object, warnings, .files = {-1, -1, -1}};
    Failure failure;
    bool succeeded = attempt(run_assembler, &run, &failure);
    for (int i = 0; i < FILE_COUNT; i++)
        if (run.files[i] >= 0)
            close(run.files[i]);
    if (!succeeded)
        fail_with(&failure);
    return run.output;
}

/* ---- Merging its object ---- */

typedef struct {
    Object *object;
    const char *bytes;
    const Elf64_Shdr *headers;
    uint32_t header_count;
    const Elf64_Sym *table;
    uint32_t symbol_count;
    const uint32_t *large_indexes;
    const char *section_names, *symbol_names;

    Fragment *fragments;       /* By the index of its section. */
    const Elf64_Shdr **groups; /* Likewise. */
    SymbolId *symbols;         /* By the index in its table. */
} Import;

static const void *contents_of(const Import *import, const Elf64_Shdr *header)
{
    return import->bytes + header->sh_offset;
}

static void read_tables(Import *import)
{
    const Elf64_Ehdr *file = (const Elf64_Ehdr *)import->bytes;
    const Elf64_Shdr *headers = import->headers = (const Elf64_Shdr *)(import->bytes + file->e_shoff);
    import->header_count = file->e_shnum ? file->e_shnum : (uint32_t)headers[0].sh_size;
    import->section_names =
        contents_of(import, &headers[file->e_shstrndx == SHN_XINDEX ? headers[0].sh_link : file->e_shstrndx]);
    import->fragments = arena_zeroed(import->object->arena, import->header_count, sizeof(Fragment));
    import->groups = arena_zeroed(import->object->arena, import->header_count, sizeof *import->groups);
    for (const Elf64_Shdr *header = headers; header < headers + import->header_count; header++) {
        const uint32_t *words = contents_of(import, header);
        if (header->sh_type == SHT_SYMTAB) {
            import->table = contents_of(import, header);
            import->symbol_count = (uint32_t)(header->sh_size / sizeof(Elf64_Sym));
            import->symbol_names = contents_of(import, &headers[header->sh_link]);
        } else if (header->sh_type == SHT_SYMTAB_SHNDX) {
            import->large_indexes = words;
        }
        for (size_t i = 1; header->sh_type == SHT_GROUP && i < header->sh_size / sizeof *words; i++)
            import->groups[words[i]] = header;
    }
    import->symbols = arena_zeroed(import->object->arena, import->symbol_count, sizeof(SymbolId));
}

/* 0 if it is in none. */
static uint32_t section_index_of(const Import *import, uint32_t symbol)
{
    uint32_t index = import->table[symbol].st_shndx;
    return index == SHN_XINDEX ? import->large_indexes[symbol] : index < SHN_LORESERVE ? index : 0;
}

static Text name_of_entry(const Import *import, uint32_t symbol)
{
    if (ELF64_ST_TYPE(import->table[symbol].st_info) == STT_SECTION)
        return text_from(import->section_names + import->headers[section_index_of(import, symbol)].sh_name);
    Text name = text_from(import->symbol_names + import->table[symbol].st_name);
    if (!text_starts_with(name, TEXT(STAND_IN_PREFIX)))
        return name;
    unsigned long id = strtoul(name.bytes + strlen(STAND_IN_PREFIX), NULL, 10);
    return id && id < import->object->symbols.count ? symbol_name(import->object, (SymbolId)id) : name;
}

static SymbolId start_of_section(Import *import, uint32_t index)
{
    Fragment *fragment = &import->fragments[index];
    if (!fragment->symbol) {
        fragment->symbol = temporary_symbol(import->object);
        symbol_at(import->object, fragment->symbol)->type = STT_SECTION;
        symbol_at(import->object, fragment->symbol)->fragment = fragment;
    }
    return fragment->symbol;
}

static void define_symbol(Import *import, uint32_t index, SymbolId id)
{
    const Elf64_Sym *entry = &import->table[index];
    Symbol *symbol = symbol_at(import->object, id);
    bool is_ours = symbol->is_in_text || (import->object->is_all_assembly && is_defined(symbol));
    if (!is_ours)
        require_undefined(import->object, id);
    uint32_t section = section_index_of(import, index);
    uint8_t binding = ELF64_ST_BIND(entry->st_info);
    *symbol = (Symbol){
        .name = symbol_name(import->object, id),
        .type = ELF64_ST_TYPE(entry->st_info),
        .binding = binding,
        .visibility = symbol->visibility,
        .is_temporary = binding == STB_LOCAL && text_starts_with(name_of_entry(import, index), TEXT(".L")),
        .binds_locally = symbol->binds_locally,
        .is_absolute = entry->st_shndx == SHN_ABS,
        .is_common = entry->st_shndx == SHN_COMMON,
        .fragment = section ? &import->fragments[section] : NULL,
        .offset = entry->st_value,
        .size = entry->st_size,
    };
}

static SymbolId import_symbol(Import *import, uint32_t index)
{
    const Elf64_Sym *entry = &import->table[index];
    uint32_t section = section_index_of(import, index);
    uint8_t type = ELF64_ST_TYPE(entry->st_info);
    if (type == STT_SECTION)
        return start_of_section(import, section);
    if (type == STT_FILE || entry->st_name == 0 || import->headers[section].sh_type == SHT_GROUP)
        return 0;
    SymbolId id = named_symbol(import->object, name_of_entry(import, index));
    if (entry->st_shndx != SHN_UNDEF)
        define_symbol(import, index, id);
    Symbol *symbol = symbol_at(import->object, id);
    symbol->is_wanted |= !is_defined(symbol);
    if (ELF64_ST_BIND(entry->st_info) == STB_WEAK)
        symbol->binding = STB_WEAK;
    if (entry->st_other)
        symbol->visibility = entry->st_other;
    if (symbol->type == STT_NOTYPE || type == STT_GNU_IFUNC)
        symbol->type = type;
    return id;
}

static void import_section(Import *import, uint32_t index)
{
    const Elf64_Shdr *header = &import->headers[index], *group = import->groups[index];
    Section section = {text_from(import->section_names + header->sh_name), header->sh_type,
                       (uint32_t)header->sh_flags & ~(uint32_t)SHF_GROUP, .entry_size = (uint32_t)header->sh_entsize};
    if (text_is(section.name, ".eh_frame"))
        section.type = import->object->format->unwind_section_type;
    if (group) {
        section.group = named_symbol(import->object, name_of_entry(import, group->sh_info));
        section.keeps_duplicates = !(*(const uint32_t *)contents_of(import, group) & GRP_COMDAT);
    }
    if (header->sh_flags & SHF_LINK_ORDER && header->sh_link)
        section.linked = start_of_section(import, header->sh_link);

    Fragment *fragment = &import->fragments[index];
    fragment->alignment = alignment_from_bytes(header->sh_addralign);
    if (header->sh_type == SHT_NOBITS)
        fragment->zeros = header->sh_size;
    else
        fragment->contents = (Buffer){.bytes = (char *)contents_of(import, header), .length = header->sh_size};
    place_fragment(import->object, get_section(import->object, section), fragment);
}

static void import_relocations(Import *import, const Elf64_Shdr *header)
{
    Object *object = import->object;
    const Elf64_Rela *entries = contents_of(import, header);
    for (const Elf64_Rela *entry = entries; entry < entries + header->sh_size / sizeof *entries; entry++) {
        SymbolId *symbol = &import->symbols[ELF64_R_SYM(entry->r_info)];
        if (!*symbol) {
            *symbol = temporary_symbol(object);
            symbol_at(object, *symbol)->is_absolute = true;
        }
        vec_push(object->arena, &import->fragments[header->sh_info].fixups,
                 (Fixup){(uint32_t)entry->r_offset, (uint16_t)ELF64_R_TYPE(entry->r_info),
                         .target = symbol_reference(*symbol), .addend = entry->r_addend});
    }
}

static void find_inst_offsets(Object *object, CompiledFunction *compiled)
{
    uint64_t start;
    follow_aliases(object, compiled->start, &start);
    Buffer name = {.arena = object->arena};
    for (uint32_t i = 0; i < compiled->inst_offsets.count; i++) {
        name.length = 0;
        put_inst_label(compiled, i, &name);
        SymbolId label = find_symbol(object, buffer_text(&name));
        compiled->inst_offsets.items[i] = label ? (uint32_t)(symbol_at(object, label)->offset - start) : 0;
    }
}

void assemble_fragments(Object *object, Sink warnings)
{
    if (object->for_assembler.count == 0)
        return;
    if (!object->format->assembler_command)
        fail(FAILURE_INPUT, "hone cannot compile assembly into an object for this target");
    Import import = {object, .bytes = assembled_bytes(object, warnings).bytes};
    read_tables(&import);
    for (uint32_t i = 1; i < import.symbol_count; i++)
        import.symbols[i] = import_symbol(&import, i);
    for (uint32_t i = 1; i < import.header_count; i++) {
        uint32_t type = import.headers[i].sh_type;
        if (type == SHT_RELA)
            import_relocations(&import, &import.headers[i]);
        else if (type != SHT_SYMTAB && type != SHT_STRTAB && type != SHT_GROUP && type != SHT_SYMTAB_SHNDX)
            import_section(&import, i);
    }
    for_each (compiled, &object->functions)
        if (compiled->code.is_assembly)
            find_inst_offsets(object, compiled);
    object->for_assembler.count = 0;
    object->is_all_assembly = false;
}

static bool mentions(Text assembly, const char *word)
{
    return assembly.length && memmem(assembly.bytes, assembly.length, word, strlen(word));
}

static bool names_local_global(const Module *module, Text assembly)
{
    for (Text name; (name = take_assembly_name(&assembly)).length;) {
        const Global *global = find_global(module, name);
        if (global && has_local_linkage(global))
            return true;
    }
    return false;
}

/* Directives that give a symbol a second name, or that export it, need its definition beside them. */
static bool needs_definitions(const Module *module, Text assembly)
{
    return mentions(assembly, ".set") || mentions(assembly, ".equ") || mentions(assembly, ".symver") ||
           mentions(assembly, ".weakref") || (mentions(assembly, ".glob") && names_local_global(module, assembly));
}

bool needs_whole_module(const Module *module, const ObjectFormat *format)
{
    for (uint32_t index = 1; index < interner_count(&module->constants); index++) {
        const Constant *constant = constant_at(module, index | CONSTANT_TAG);
        if (constant->kind == CONSTANT_INLINE_ASM && needs_definitions(module, string_text(module, constant->assembly)))
            return true;
    }
    Text own = module->inline_assembly;
    return (needs_definitions(module, own) || mentions(own, "=")) && has_statements(own, format->comment);
}
