/* Reads a code object as a runtime would. Nothing in the file is trusted. */
#include "target/gcn/emulator/loader.h"

#include <elf.h>
#include <msgpack.h>

enum { LARGEST_IMAGE = 1 << 30, LARGEST_ARGUMENT_SEGMENT = 1 << 21, IMAGE_PADDING = 64 };

typedef struct {
    Text file, name;
    Arena *arena;
    Elf64_Ehdr header;
    msgpack_unpacked metadata;
    Text descriptor_name;
    LoadedKernel kernel;
} Loader;

static Text slice(Text text, uint64_t offset, uint64_t size)
{
    if (offset > text.length || size > text.length - offset)
        fail(FAILURE_INPUT, "the code object is cut short or damaged");
    return (Text){text.bytes + offset, size};
}

#define READ(Type, text, offset)                                               \
    ({                                                                         \
        Type read_;                                                            \
        memcpy(&read_, slice(text, offset, sizeof read_).bytes, sizeof read_); \
        read_;                                                                 \
    })

static Text image_of(const Loader *loader)
{
    return (Text){(const char *)loader->kernel.image, loader->kernel.image_size};
}

static void read_header(Loader *loader)
{
    if (!text_starts_with(loader->file, TEXT(ELFMAG)))
        fail(FAILURE_INPUT, "this is not a code object; IR runs with --interpret");
    Elf64_Ehdr header = loader->header = READ(Elf64_Ehdr, loader->file, 0);
    if (header.e_machine != EM_AMDGPU || header.e_ident[EI_OSABI] != AMDHSA_OS_ABI)
        fail(FAILURE_INPUT, "this is not a code object for amdgcn-amd-amdhsa");
    if (header.e_type != ET_DYN)
        fail(FAILURE_INPUT, "the code object must be linked first, with ld.lld -shared");
    GcnProcessor processor = 0;
    while (processor < GCN_PROCESSOR_COUNT && gcn_processors[processor].elf_number != (uint8_t)header.e_flags)
        processor++;
    if (processor == GCN_PROCESSOR_COUNT)
        fail(FAILURE_INPUT, "only gfx900, gfx906, gfx90a and gfx942 are emulated");
    loader->kernel.processor = processor;
    loader->kernel.may_have_ecc =
        gcn_processors[processor].has_ecc && (header.e_flags >> ELF_ECC_SHIFT & 3) != FEATURE_OFF;
    loader->kernel.may_replay = (header.e_flags >> ELF_XNACK_SHIFT & 3) != FEATURE_OFF;
}

static Elf64_Phdr program_header(const Loader *loader, uint32_t index)
{
    return READ(Elf64_Phdr, loader->file, loader->header.e_phoff + index * sizeof(Elf64_Phdr));
}

static Elf64_Shdr section_header(const Loader *loader, uint32_t index)
{
    return READ(Elf64_Shdr, loader->file, loader->header.e_shoff + index * sizeof(Elf64_Shdr));
}

static Text section_bytes(const Loader *loader, uint32_t index)
{
    Elf64_Shdr section = section_header(loader, index);
    return slice(loader->file, section.sh_offset, section.sh_size);
}

static void load_segments(Loader *loader)
{
    LoadedKernel *kernel = &loader->kernel;
    for (uint32_t i = 0; i < loader->header.e_phnum; i++) {
        Elf64_Phdr part = program_header(loader, i);
        if (part.p_type != PT_LOAD)
            continue;
        if (part.p_vaddr > LARGEST_IMAGE || part.p_memsz > LARGEST_IMAGE || part.p_filesz > part.p_memsz)
            fail(FAILURE_INPUT, "a segment of the code object is too large");
        vec_push(loader->arena, &kernel->segments,
                 (Segment){part.p_vaddr, part.p_vaddr + part.p_memsz, part.p_flags & PF_W, part.p_flags & PF_X});
        kernel->image_size = max_unsigned(kernel->image_size, part.p_vaddr + part.p_memsz);
    }
    kernel->image = arena_zeroed(loader->arena, kernel->image_size + IMAGE_PADDING, 1);
    for (uint32_t i = 0; i < loader->header.e_phnum; i++) {
        Elf64_Phdr part = program_header(loader, i);
        if (part.p_type == PT_LOAD)
            copy_bytes(kernel->image + part.p_vaddr, slice(loader->file, part.p_offset, part.p_filesz).bytes,
                       part.p_filesz);
    }
}

/* ---- Metadata ---- */

static Text text_of(msgpack_object object)
{
    return object.type == MSGPACK_OBJECT_STR ? (Text){object.via.str.ptr, object.via.str.size} : TEXT("");
}

static uint32_t number_of(msgpack_object object)
{
    return object.type == MSGPACK_OBJECT_POSITIVE_INTEGER ? (uint32_t)min_unsigned(object.via.u64, UINT32_MAX) : 0;
}

static msgpack_object_array list_of(msgpack_object object)
{
    return object.type == MSGPACK_OBJECT_ARRAY ? object.via.array : (msgpack_object_array){0};
}

static msgpack_object member(msgpack_object map, const char *key)
{
    for (uint32_t i = 0; map.type == MSGPACK_OBJECT_MAP && i < map.via.map.size; i++)
        if (text_is(text_of(map.via.map.ptr[i].key), key))
            return map.via.map.ptr[i].val;
    return (msgpack_object){MSGPACK_OBJECT_NIL, {0}};
}

static Text find_metadata_note(const Loader *loader)
{
    for (uint32_t i = 0; i < loader->header.e_phnum; i++) {
        Elf64_Phdr part = program_header(loader, i);
        for (uint64_t at = 0; part.p_type == PT_NOTE && at < part.p_filesz;) {
            Text notes = slice(loader->file, part.p_offset, part.p_filesz);
            Elf64_Nhdr note = READ(Elf64_Nhdr, notes, at);
            at += sizeof note + align_up(note.n_namesz, 4);
            if (note.n_type == AMDGPU_METADATA_NOTE)
                return slice(notes, at, note.n_descsz);
            at += align_up(note.n_descsz, 4);
        }
    }
    fail(FAILURE_INPUT, "the code object has no metadata");
}

/* With no name given, the only one. */
static msgpack_object find_kernel(const Loader *loader)
{
    msgpack_object_array kernels = list_of(member(loader->metadata.data, "amdhsa.kernels"));
    for (uint32_t i = 0; i < kernels.size; i++)
        if (loader->name.length ? text_equal(text_of(member(kernels.ptr[i], ".name")), loader->name)
                                : kernels.size == 1)
            return kernels.ptr[i];
    if (loader->name.length == 0)
        fail(FAILURE_USAGE, "the code object has %u kernels: name one", kernels.size);
    fail(FAILURE_USAGE, "the code object has no kernel named " TEXT_FORMAT, TEXT_ARGUMENT(loader->name));
}

static void read_metadata(void *state)
{
    Loader *loader = state;
    LoadedKernel *kernel = &loader->kernel;
    Text note = find_metadata_note(loader);
    if (msgpack_unpack_next(&loader->metadata, note.bytes, note.length, NULL) != MSGPACK_UNPACK_SUCCESS)
        fail(FAILURE_INPUT, "the metadata of the code object is damaged");
    msgpack_object entry = find_kernel(loader);
    loader->descriptor_name = text_of(member(entry, ".symbol"));
    kernel->sgpr_count = number_of(member(entry, ".sgpr_count"));
    kernel->vgpr_count = number_of(member(entry, ".vgpr_count"));
    kernel->agpr_count = number_of(member(entry, ".agpr_count"));
    kernel->argument_bytes = number_of(member(entry, ".kernarg_segment_size"));
    kernel->largest_workgroup = number_of(member(entry, ".max_flat_workgroup_size"));
    if (kernel->argument_bytes > LARGEST_ARGUMENT_SEGMENT)
        fail(FAILURE_INPUT, "the kernel's arguments are too large");
    msgpack_object_array size = list_of(member(entry, ".reqd_workgroup_size")),
                         arguments = list_of(member(entry, ".args"));
    for (uint32_t i = 0; i < size.size && i < 3; i++)
        kernel->required_size[i] = number_of(size.ptr[i]);
    for (const msgpack_object *argument = arguments.ptr; arguments.size--; argument++) {
        DeclaredArgument declared = {text_of(member(*argument, ".value_kind")), number_of(member(*argument, ".offset")),
                                     number_of(member(*argument, ".size")),
                                     number_of(member(*argument, ".pointee_align"))};
        if ((uint64_t)declared.offset + declared.size > kernel->argument_bytes)
            fail(FAILURE_INPUT, "an argument lies outside the kernel's argument segment");
        vec_push(loader->arena, &kernel->arguments, declared);
    }
}

/* ---- Symbols ---- */

static void read_descriptor(Loader *loader, uint64_t address)
{
    LoadedKernel *kernel = &loader->kernel;
    kernel->descriptor = READ(KernelDescriptor, image_of(loader), address);
    kernel->entry = address + (uint64_t)kernel->descriptor.code_distance;
    if (address % sizeof(KernelDescriptor) || kernel->entry % KERNEL_CODE_ALIGNMENT)
        fail(FAILURE_INPUT, "the kernel or its descriptor is misaligned");
}

static void read_symbols(Loader *loader, uint32_t section)
{
    Text symbols = section_bytes(loader, section),
         names = section_bytes(loader, section_header(loader, section).sh_link);
    for (uint64_t at = 0; at < symbols.length; at += sizeof(Elf64_Sym)) {
        Elf64_Sym symbol = READ(Elf64_Sym, symbols, at);
        Text name = slice(names, symbol.st_name, 1);
        name.length = strnlen(name.bytes, names.length - symbol.st_name);
        if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC)
            vec_push(loader->arena, &loader->kernel.symbols, (CodeSymbol){name, symbol.st_value, symbol.st_size});
        if (name.length && text_equal(name, loader->descriptor_name))
            read_descriptor(loader, symbol.st_value);
    }
}

static void relocate(Loader *loader, uint32_t section, uint64_t base)
{
    Text relocations = section_bytes(loader, section);
    Text symbols = section_bytes(loader, section_header(loader, section).sh_link);
    for (uint64_t at = 0; at < relocations.length; at += sizeof(Elf64_Rela)) {
        Elf64_Rela relocation = READ(Elf64_Rela, relocations, at);
        uint64_t address = base + (uint64_t)relocation.r_addend;
        if (ELF64_R_TYPE(relocation.r_info) == R_AMDGPU_ABS64) {
            Elf64_Sym symbol = READ(Elf64_Sym, symbols, ELF64_R_SYM(relocation.r_info) * sizeof(Elf64_Sym));
            if (symbol.st_shndx == SHN_UNDEF)
                fail(FAILURE_INPUT, "the code object needs a symbol that it does not define");
            address += symbol.st_value;
        } else if (ELF64_R_TYPE(relocation.r_info) != R_AMDGPU_RELATIVE64) {
            fail(FAILURE_INPUT, "the code object has a relocation of unknown type");
        }
        memcpy((char *)slice(image_of(loader), relocation.r_offset, sizeof address).bytes, &address, sizeof address);
    }
}

LoadedKernel load_kernel(Text file, Text name, uint64_t base, Arena *arena)
{
    Loader loader = {.file = file, .name = name, .arena = arena};
    read_header(&loader);
    load_segments(&loader);

    /* The strings point into the file, so they outlast the tree. */
    Failure failure;
    bool is_read = attempt(read_metadata, &loader, &failure);
    msgpack_unpacked_destroy(&loader.metadata);
    if (!is_read)
        fail_with(&failure);

    for (uint32_t i = 0; i < loader.header.e_shnum; i++) {
        Elf64_Shdr section = section_header(&loader, i);
        if (section.sh_type == SHT_SYMTAB || section.sh_type == SHT_DYNSYM)
            read_symbols(&loader, i);
        else if (section.sh_type == SHT_RELA && (section.sh_flags & SHF_ALLOC))
            relocate(&loader, i, base);
    }
    if (!loader.kernel.entry)
        fail(FAILURE_INPUT, "the kernel has no descriptor");
    return loader.kernel;
}
