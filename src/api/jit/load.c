/* Maps an x86-64 ELF object, and applies its relocations. The first pages hold code, constants and a link for each
 * outside symbol, and become executable once they are written. The pages after them hold variables. */
#include "api/jit/jit.h"
#include <stdlib.h>
#include <sys/mman.h>

/* NOLINTBEGIN(bugprone-reserved-identifier) */
int __cxa_atexit(void (*function)(void *), void *argument, void *owner);
int __cxa_at_quick_exit(void (*function)(void *), void *owner);
int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void), void *owner);
extern char __cpu_model[], __cpu_features2[];
int __cpu_indicator_init(void);
/* NOLINTEND(bugprone-reserved-identifier) */

enum { PAGE_BYTES = 4096, LARGEST_IMAGE = INT32_MAX, IFUNC_BYTES = 8 };

/* Within reach of the code, for a symbol that may not be. */
typedef struct {
    uint8_t stub[16];
    union {
        struct {
            uint64_t address;    /* Where the stub jumps. */
            uint64_t as_pointer; /* What the code takes the symbol's address to be. */
        };
        ThreadSlot slot;
    };
} Link;

typedef struct {
    uint64_t address; /* Or the offset in `thread_owner`'s block. */
    hone_code *thread_owner;
    uint32_t link; /* From 1. */
    bool is_resolved;
    bool is_bound; /* It is the start or the end of a section, whose offset is in `address`. */
} SymbolPlace;

typedef struct {
    hone_code *code;
    Elf64_Shdr *sections;
    uint32_t section_count;
    const Elf64_Sym *symbols;
    const uint32_t *large_indexes;
    size_t symbol_count;
    Text names, section_names;
    SymbolPlace *places;
    Link *links;
    bool *is_placed; /* By section. */
    uint32_t link_count, ifunc_count;
    uint64_t size, fixed_size, links_offset, thread_offset;
    uint64_t ifunc_stubs_offset, ifunc_choices_offset;
} Loader;

static void require(bool holds)
{
    if (!holds)
        fail(FAILURE_INPUT, "this is not an x86-64 object that the JIT can load");
}

static void *object_array(const Loader *loader, uint64_t offset, uint64_t count, size_t size, size_t alignment)
{
    size_t total = loader->code->object_size;
    require(offset <= total && count <= (total - offset) / size && offset % alignment == 0);
    return loader->code->object + offset;
}

static const Elf64_Shdr *section_numbered(const Loader *loader, uint64_t index)
{
    require(index < loader->section_count);
    return &loader->sections[index];
}

static Text strings_of(const Loader *loader, uint64_t index)
{
    const Elf64_Shdr *section = section_numbered(loader, index);
    Text strings = {object_array(loader, section->sh_offset, section->sh_size, 1, 1), section->sh_size};
    require(strings.length > 0 && strings.bytes[strings.length - 1] == '\0');
    return strings;
}

static const char *string_at(Text strings, uint32_t offset)
{
    require(offset < strings.length);
    return strings.bytes + offset;
}

static void read_tables(Loader *loader, Arena *scratch)
{
    const Elf64_Ehdr *header = object_array(loader, 0, 1, sizeof *header, 8);
    require(memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 && header->e_ident[EI_CLASS] == ELFCLASS64 &&
            header->e_type == ET_REL && header->e_machine == EM_X86_64);
    const Elf64_Shdr *first = object_array(loader, header->e_shoff, 1, sizeof *first, 8);
    loader->section_count = header->e_shnum ? header->e_shnum : (uint32_t)first->sh_size;
    loader->sections = object_array(loader, header->e_shoff, loader->section_count, sizeof *first, 8);
    loader->section_names = strings_of(loader, header->e_shstrndx == SHN_XINDEX ? first->sh_link : header->e_shstrndx);
    size_t large_count = 0;
    for (const Elf64_Shdr *section = first; section < first + loader->section_count; section++) {
        if (section->sh_type == SHT_SYMTAB) {
            loader->symbol_count = section->sh_size / sizeof(Elf64_Sym);
            loader->symbols = object_array(loader, section->sh_offset, loader->symbol_count, sizeof(Elf64_Sym), 8);
            loader->names = strings_of(loader, section->sh_link);
        } else if (section->sh_type == SHT_SYMTAB_SHNDX) {
            loader->large_indexes = object_array(loader, section->sh_offset, large_count = section->sh_size / 4, 4, 4);
        }
    }
    require(!loader->large_indexes || large_count >= loader->symbol_count);
    loader->places = arena_zeroed(scratch, loader->symbol_count, sizeof(SymbolPlace));
    loader->is_placed = arena_zeroed(scratch, loader->section_count, sizeof(bool));
}

/* NULL, unless the section holds relocations for one that is loaded. */
static const Elf64_Rela *relocations_in(const Loader *loader, const Elf64_Shdr *section, size_t *count)
{
    bool applies = section->sh_type == SHT_RELA && section_numbered(loader, section->sh_info)->sh_flags & SHF_ALLOC;
    *count = applies ? section->sh_size / sizeof(Elf64_Rela) : 0;
    return applies ? object_array(loader, section->sh_offset, *count, sizeof(Elf64_Rela), 8) : NULL;
}

/* ---- Layout. Until the memory is mapped, a section's address is its offset. ---- */

typedef enum { KIND_FIXED, KIND_THREAD, KIND_CONSTRUCTORS, KIND_DESTRUCTORS, KIND_VARIABLE, KIND_UNLOADED } Kind;

static Kind kind_of(const Elf64_Shdr *section)
{
    if (!(section->sh_flags & SHF_ALLOC))
        return KIND_UNLOADED;
    bool has_constructors = section->sh_type == SHT_INIT_ARRAY || section->sh_type == SHT_PREINIT_ARRAY;
    return section->sh_flags & SHF_TLS          ? KIND_THREAD
           : has_constructors                   ? KIND_CONSTRUCTORS
           : section->sh_type == SHT_FINI_ARRAY ? KIND_DESTRUCTORS
           : section->sh_flags & SHF_WRITE      ? KIND_VARIABLE
                                                : KIND_FIXED;
}

static uint64_t reserve(Loader *loader, uint64_t size, uint64_t alignment)
{
    if (size > LARGEST_IMAGE || alignment > PAGE_BYTES || loader->size > LARGEST_IMAGE)
        fail(FAILURE_INPUT, "the JIT takes at most 2 GiB in one module, aligned to at most a page");
    require(alignment == 0 || is_power_of_two(alignment));
    uint64_t offset = align_up(loader->size, max_unsigned(alignment, 1));
    loader->size = offset + size;
    return offset;
}

static bool is_frames(const Loader *loader, const Elf64_Shdr *section)
{
    return strcmp(string_at(loader->section_names, section->sh_name), ".eh_frame") == 0;
}

/* As in .init_array.00101. */
static uint64_t priority_of(const Loader *loader, const Elf64_Shdr *section)
{
    const char *name = string_at(loader->section_names, section->sh_name), *dot = strrchr(name, '.');
    return section->sh_type == SHT_PREINIT_ARRAY ? 0 : dot && dot != name ? strtoul(dot + 1, NULL, 10) : UINT32_MAX;
}

static void place_section(Loader *loader, uint32_t index)
{
    Elf64_Shdr *section = &loader->sections[index];
    uint64_t ending = is_frames(loader, section) ? 4 : 0; /* A zero word ends a list of frames. */
    if (!loader->is_placed[index])
        section->sh_addr = reserve(loader, min_unsigned(section->sh_size, UINT32_MAX) + ending, section->sh_addralign);
    loader->is_placed[index] = true;
}

static void place_sections(Loader *loader, Kind kind)
{
    for (uint32_t i = 0; i < loader->section_count; i++)
        if (kind_of(&loader->sections[i]) == kind)
            place_section(loader, i);
}

static bool is_part_of(const Loader *loader, const Elf64_Shdr *section, const char *name)
{
    return (kind_of(section) == KIND_FIXED || kind_of(section) == KIND_VARIABLE) &&
           strcmp(string_at(loader->section_names, section->sh_name), name) == 0;
}

/* Makes all the sections of that name writable if one is, as a linker does. Returns the kind that they then have. */
static Kind unite_sections(Loader *loader, const char *name)
{
    Elf64_Shdr *end = loader->sections + loader->section_count;
    uint64_t flags = 0;
    for (Elf64_Shdr *section = loader->sections; section < end; section++)
        flags |= is_part_of(loader, section, name) ? section->sh_flags : 0;
    if (flags & SHF_WRITE && flags & SHF_EXECINSTR)
        fail(FAILURE_INPUT, "the JIT cannot load both code and variables into the section '%s'", name);
    for (Elf64_Shdr *section = loader->sections; section < end; section++)
        section->sh_flags |= is_part_of(loader, section, name) ? flags & SHF_WRITE : 0;
    return kind_of(&(Elf64_Shdr){.sh_flags = flags});
}

/* The sections that __start_NAME and __stop_NAME bound must lie side by side. */
static void place_bounded_sections(Loader *loader, Kind kind)
{
    for (size_t i = 1; i < loader->symbol_count; i++) {
        if (loader->symbols[i].st_shndx != SHN_UNDEF)
            continue;
        Text symbol = text_from(string_at(loader->names, loader->symbols[i].st_name));
        bool is_start = text_starts_with(symbol, TEXT("__start_"));
        if (!is_start && !text_starts_with(symbol, TEXT("__stop_")))
            continue;
        const char *name = symbol.bytes + strlen(is_start ? "__start_" : "__stop_");
        if (unite_sections(loader, name) != kind)
            continue;
        SymbolPlace *place = &loader->places[i];
        for (uint32_t j = 0; j < loader->section_count; j++) {
            const Elf64_Shdr *section = &loader->sections[j];
            if (!is_part_of(loader, section, name))
                continue;
            place_section(loader, j);
            if (!is_start || !place->is_bound)
                place->address = section->sh_addr + (is_start ? 0 : section->sh_size);
            place->is_bound = true;
        }
    }
}

static Routines place_routines(Loader *loader, Kind kind)
{
    uint64_t start = reserve(loader, 0, 8);
    for (uint64_t priority = 0, next = 0; priority != UINT64_MAX; priority = next) {
        next = UINT64_MAX;
        for (Elf64_Shdr *section = loader->sections; section < loader->sections + loader->section_count; section++) {
            uint64_t own =
                kind_of(section) == kind ? min_unsigned(priority_of(loader, section), UINT32_MAX) : UINT64_MAX;
            if (own == priority)
                section->sh_addr = reserve(loader, section->sh_size, 8);
            else if (own > priority)
                next = min_unsigned(next, own);
        }
    }
    return (Routines){(void (**)(void))start, (loader->size - start) / 8};
}

static void number_links(Loader *loader)
{
    for (uint32_t i = 0; i < loader->section_count; i++) {
        size_t count;
        const Elf64_Rela *relocations = relocations_in(loader, &loader->sections[i], &count);
        for (size_t j = 0; j < count; j++) {
            uint64_t symbol = ELF64_R_SYM(relocations[j].r_info), type = ELF64_R_TYPE(relocations[j].r_info);
            require(symbol != 0 && symbol < loader->symbol_count);
            bool is_direct =
                (type == R_X86_64_64 || type == R_X86_64_PC32) && loader->symbols[symbol].st_shndx != SHN_UNDEF;
            if (!is_direct && !loader->places[symbol].link)
                loader->places[symbol].link = ++loader->link_count;
        }
    }
}

static bool is_ifunc(const Elf64_Sym *symbol)
{
    return ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC;
}

static void lay_out(Loader *loader)
{
    hone_code *code = loader->code;
    uint64_t ifuncs_size = 0;
    for (size_t i = 1; i < loader->symbol_count; i++)
        ifuncs_size += is_ifunc(&loader->symbols[i]) ? IFUNC_BYTES : 0;
    number_links(loader);
    place_bounded_sections(loader, KIND_FIXED);
    place_sections(loader, KIND_FIXED);
    loader->ifunc_stubs_offset = reserve(loader, ifuncs_size, IFUNC_BYTES);
    loader->links_offset = reserve(loader, (uint64_t)loader->link_count * sizeof(Link), 16);
    code->constructors = place_routines(loader, KIND_CONSTRUCTORS);
    code->destructors = place_routines(loader, KIND_DESTRUCTORS);
    code->thread_alignment = 16;
    for (uint32_t i = 0; i < loader->section_count; i++)
        if (kind_of(&loader->sections[i]) == KIND_THREAD)
            code->thread_alignment = max_unsigned(code->thread_alignment, loader->sections[i].sh_addralign);
    loader->thread_offset = reserve(loader, 0, code->thread_alignment);
    place_sections(loader, KIND_THREAD);
    code->thread_size = loader->size - loader->thread_offset;
    reserve(loader, 1, 1);
    loader->fixed_size = reserve(loader, 0, PAGE_BYTES);
    place_bounded_sections(loader, KIND_VARIABLE);
    place_sections(loader, KIND_VARIABLE);
    loader->ifunc_choices_offset = reserve(loader, ifuncs_size, IFUNC_BYTES);
    for (size_t i = 0; i < loader->symbol_count; i++)
        if (loader->symbols[i].st_shndx == SHN_COMMON)
            loader->places[i].address = reserve(loader, loader->symbols[i].st_size, loader->symbols[i].st_value);
}

static void map_sections(Loader *loader)
{
    hone_code *code = loader->code;
    size_t size = align_up(loader->size, PAGE_BYTES);
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        fail_out_of_memory();
    code->memory = memory;
    code->memory_size = size;
    for (Elf64_Shdr *section = loader->sections; section < loader->sections + loader->section_count; section++) {
        if (kind_of(section) == KIND_UNLOADED)
            continue;
        char *place = memory + section->sh_addr;
        if (section->sh_type != SHT_NOBITS)
            memcpy(place, object_array(loader, section->sh_offset, section->sh_size, 1, 1), section->sh_size);
        section->sh_addr = (uint64_t)place;
        if (is_frames(loader, section) && section->sh_size)
            code->frames = place;
    }
    loader->links = (Link *)(memory + loader->links_offset);
    code->constructors.items = (void (**)(void))(memory + (uint64_t)code->constructors.items);
    code->destructors.items = (void (**)(void))(memory + (uint64_t)code->destructors.items);
    code->thread_image = memory + loader->thread_offset;
    if (code->thread_size > 0 && pthread_key_create(&code->thread_key, free) != 0)
        fail(FAILURE_INPUT, "too many modules with thread-local variables are loaded");
    code->has_thread_key = code->thread_size > 0;
}

/* ---- Symbols ---- */

static SymbolPlace place_of_export(const Export *export)
{
    return (SymbolPlace){export->address, export->is_thread_local ? export->code : NULL, .is_resolved = true};
}

static SymbolPlace own_place(const Loader *loader, size_t index)
{
    hone_code *code = loader->code;
    const Elf64_Sym *symbol = &loader->symbols[index];
    if (symbol->st_shndx == SHN_ABS || symbol->st_shndx == SHN_COMMON)
        return (SymbolPlace){symbol->st_shndx == SHN_ABS ? symbol->st_value
                                                         : (uint64_t)code->memory + loader->places[index].address,
                             .is_resolved = true};
    const Elf64_Shdr *section =
        section_numbered(loader, symbol->st_shndx == SHN_XINDEX && loader->large_indexes ? loader->large_indexes[index]
                                                                                         : symbol->st_shndx);
    uint64_t address = section->sh_addr + symbol->st_value;
    if (kind_of(section) == KIND_THREAD)
        return (SymbolPlace){address - (uint64_t)code->thread_image, code, .is_resolved = true};
    return (SymbolPlace){address, .is_resolved = true};
}

static void **ifunc_choices(const Loader *loader)
{
    return (void **)(loader->code->memory + loader->ifunc_choices_offset);
}

/* Returns the ifunc's address: a stub that jumps through a variable, which holds the resolver until that can run. */
static uint64_t add_ifunc(Loader *loader, uint64_t resolver)
{
    static const uint8_t jump[] = {0xff, 0x25};
    char *stub = loader->code->memory + loader->ifunc_stubs_offset + (size_t)loader->ifunc_count * IFUNC_BYTES;
    void **choice = &ifunc_choices(loader)[loader->ifunc_count++];
    int32_t distance = (int32_t)((char *)choice - (stub + sizeof jump + sizeof distance));
    memcpy(mempcpy(stub, jump, sizeof jump), &distance, sizeof distance);
    *choice = (void *)resolver;
    return (uint64_t)stub;
}

static void define_symbols(Loader *loader, Arena *scratch)
{
    hone_code *code = loader->code;
    Buffer perf_lines = {.arena = scratch};
    code->exports = heap_resize(NULL, loader->symbol_count, sizeof(Export));
    for (size_t i = 1; i < loader->symbol_count; i++) {
        const Elf64_Sym *symbol = &loader->symbols[i];
        const char *name = string_at(loader->names, symbol->st_name);
        if (symbol->st_shndx == SHN_UNDEF)
            continue;
        SymbolPlace place = own_place(loader, i);
        if (is_ifunc(symbol))
            place.address = add_ifunc(loader, place.address);
        if (code->jit->options.perf_map && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC)
            put_perf_line(&perf_lines, place.address, symbol->st_size, name);

        /* Hidden weak symbols hold addresses that the code must be near, so each module keeps its own. */
        bool is_weak = ELF64_ST_BIND(symbol->st_info) == STB_WEAK || symbol->st_shndx == SHN_COMMON;
        bool is_shared = ELF64_ST_BIND(symbol->st_info) != STB_LOCAL && !(is_weak && symbol->st_other == STV_HIDDEN);
        const Export *earlier = is_shared ? find_export(code->jit, name) : NULL;
        if (earlier && !is_weak)
            fail(FAILURE_INPUT, "the JIT holds a definition of '%s' already", name);
        if (earlier)
            place = place_of_export(earlier);
        else if (is_shared)
            code->exports[code->export_count++] =
                (Export){NULL, name, 0, code, place.address, place.thread_owner != NULL};
        place.link = loader->places[i].link;
        loader->places[i] = place;
    }
    if (perf_lines.length)
        append_to_perf_map(buffer_text(&perf_lines));
}

/* A function of the C library's static part, which only adds __dso_handle to the arguments of another. */
typedef struct {
    const char *name;
    void *target;
    uint8_t opening[5]; /* Up to the displacement of the handle. */
} Registrar;

static const Registrar *find_registrar(const char *name)
{
    static const Registrar registrars[] = {
        {"atexit", (void *)__cxa_atexit, {0x31, 0xf6, 0x48, 0x8d, 0x15}},               /* xor esi, esi; lea rdx */
        {"at_quick_exit", (void *)__cxa_at_quick_exit, {0x66, 0x90, 0x48, 0x8d, 0x35}}, /* nop; lea rsi */
        {"pthread_atfork", (void *)__register_atfork, {0x66, 0x90, 0x48, 0x8d, 0x0d}},  /* nop; lea rcx */
    };
    for (size_t i = 0; i < COUNT_OF(registrars); i++)
        if (strcmp(name, registrars[i].name) == 0)
            return &registrars[i];
    return NULL;
}

/* What a linker would take from static libraries, and what stands for the dynamic linker. NULL for any other name. */
static void *find_built_in(const hone_code *code, const char *name)
{
    const struct {
        const char *name;
        void *address;
    } symbols[] = {
        {"__dso_handle", code->memory},
        {"__tls_get_addr", (void *)thread_address},
        {"__cpu_model", __cpu_model},
        {"__cpu_features2", __cpu_features2},
        {"__cpu_indicator_init", (void *)__cpu_indicator_init},
    };
    for (size_t i = 0; i < COUNT_OF(symbols); i++)
        if (strcmp(name, symbols[i].name) == 0)
            return symbols[i].address;
    const Registrar *registrar = find_registrar(name);
    return registrar ? registrar->target : NULL;
}

static SymbolPlace outside_place(const Loader *loader, size_t index, const char *name)
{
    const hone_code *code = loader->code;
    const Elf64_Sym *symbol = &loader->symbols[index];
    const Export *export = find_export(code->jit, name);
    void *address =
        loader->places[index].is_bound ? code->memory + loader->places[index].address : find_built_in(code, name);
    if (!address && export)
        return place_of_export(export);
    address = address ?: find_in_host(code->jit, name);
    if (!address && ELF64_ST_BIND(symbol->st_info) != STB_WEAK)
        fail(FAILURE_INPUT, "the JIT cannot find the symbol '%s'", name);
    return (SymbolPlace){(uint64_t)address, .is_resolved = true};
}

static void fill_link(const Loader *loader, Link *link, SymbolPlace *place, const Elf64_Sym *symbol, const char *name)
{
    static const uint8_t jump[] = {0xff, 0x25, 10, 0, 0, 0};
    static const uint8_t jump_after_handle[] = {0xff, 0x25, 1, 0, 0, 0};
    const Registrar *registrar = symbol->st_shndx == SHN_UNDEF ? find_registrar(name) : NULL;
    if (place->thread_owner) {
        link->slot = (ThreadSlot){place->thread_owner, .offset = place->address};
    } else if (ELF64_ST_TYPE(symbol->st_info) == STT_TLS) {
        link->slot = (ThreadSlot){NULL, .name = name};
    } else if (registrar) {
        int32_t distance = (int32_t)(loader->code->memory - (char *)link->stub - 9);
        memcpy(link->stub, registrar->opening, sizeof registrar->opening);
        memcpy(link->stub + 5, &distance, sizeof distance);
        memcpy(link->stub + 9, jump_after_handle, sizeof jump_after_handle);
        link->address = place->address;
        link->as_pointer = place->address = (uint64_t)link->stub;
    } else {
        memcpy(link->stub, jump, sizeof jump);
        link->as_pointer = link->address = place->address;
    }
}

static void resolve_symbols(Loader *loader)
{
    for (size_t i = 1; i < loader->symbol_count; i++) {
        SymbolPlace *place = &loader->places[i];
        const char *name = string_at(loader->names, loader->symbols[i].st_name);
        uint32_t link = place->link;
        if (!place->is_resolved && strcmp(name, "_GLOBAL_OFFSET_TABLE_") != 0)
            *place = outside_place(loader, i, name);
        if ((place->link = link))
            fill_link(loader, &loader->links[link - 1], place, &loader->symbols[i], name);
    }
}

/* ---- Relocations ---- */

static bool is_near(uint64_t distance)
{
    return (int64_t)distance == (int32_t)distance;
}

static void relocate(const Loader *loader, const Elf64_Shdr *section, const Elf64_Rela *relocation)
{
    uint64_t type = ELF64_R_TYPE(relocation->r_info), symbol = ELF64_R_SYM(relocation->r_info);
    const SymbolPlace *place = &loader->places[symbol];
    const Link *link = place->link ? &loader->links[place->link - 1] : NULL;
    const char *name = string_at(loader->names, loader->symbols[symbol].st_name);
    size_t size = type == R_X86_64_64 || type == R_X86_64_PC64 ? 8 : 4;
    require(relocation->r_offset <= section->sh_size && size <= section->sh_size - relocation->r_offset);
    uint64_t field = section->sh_addr + relocation->r_offset, addend = (uint64_t)relocation->r_addend,
             target = place->address;
    switch (type) {
    case R_X86_64_64:
    case R_X86_64_PC64:
    case R_X86_64_PC32: break;
    case R_X86_64_PLT32: target = is_near(target + addend - field) ? target : (uint64_t)link->stub; break;
    case R_X86_64_GOTPCREL:
    case R_X86_64_GOTPCRELX:
    case R_X86_64_REX_GOTPCRELX: target = (uint64_t)&link->as_pointer; break;
    case R_X86_64_TLSGD: target = (uint64_t)&link->slot; break;
    default: fail(FAILURE_INPUT, "the JIT cannot apply a relocation of type %lu, to '%s'", type, name);
    }
    uint64_t value = target + addend - (type == R_X86_64_64 ? 0 : field);
    if (size == 4 && !is_near(value))
        fail(FAILURE_INPUT, "the JIT cannot reach '%s' from code that takes it to be near", name);
    memcpy((void *)field, &value, size);
}

void load_code(hone_code *code, Arena *scratch)
{
    Loader loader = {.code = code};
    read_tables(&loader, scratch);
    lay_out(&loader);
    map_sections(&loader);
    define_symbols(&loader, scratch);
    resolve_symbols(&loader);
    for (const Elf64_Shdr *section = loader.sections; section < loader.sections + loader.section_count; section++) {
        size_t count;
        const Elf64_Rela *relocations = relocations_in(&loader, section, &count);
        for (size_t i = 0; i < count; i++)
            relocate(&loader, &loader.sections[section->sh_info], &relocations[i]);
    }
    if (mprotect(code->memory, loader.fixed_size, PROT_READ | PROT_EXEC) != 0)
        fail(FAILURE_OUTPUT, "the system does not let this process run code that it has made");
    for (void **choice = ifunc_choices(&loader); choice < ifunc_choices(&loader) + loader.ifunc_count; choice++)
        *choice = ((void *(*)(void)) * choice)();
}
