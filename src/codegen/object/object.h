/* An object file in memory: sections made of fragments, and symbols. One thread fills it, in the module's order, and it
 * is then written as ELF or as assembly. Types and flags are those of <elf.h>. */
#pragma once
#include "codegen/object/compiled.h"
#include <elf.h>

typedef struct {
    Text name;
    uint32_t type, flags;
    uint32_t entry_size;
    SymbolId group;        /* The signature of its comdat, if any. */
    SymbolId linked;       /* With SHF_LINK_ORDER. */
    bool is_unique;        /* It is not joined with others of its name. */
    bool keeps_duplicates; /* Its group is kept even if another object has one of that name. */

    Alignment alignment;
    uint64_t size;
    Fragment *first, *last;
    SectionId same_name; /* An earlier section with this name and group. */
} Section;

#define SHF_LARGE 0x10000000 /* x86-64's: the section may lie more than 2 GiB from the code. */
#define LARGEST_SECTION (UINT64_C(1) << 60)
#define CODE_SECTION ((Section){TEXT(".text"), SHT_PROGBITS, .flags = SHF_ALLOC | SHF_EXECINSTR})
#define READ_ONLY_SECTION ((Section){TEXT(".rodata"), SHT_PROGBITS, .flags = SHF_ALLOC})
#define RELOCATED_DATA_SECTION ((Section){TEXT(".data.rel.ro"), SHT_PROGBITS, .flags = SHF_ALLOC | SHF_WRITE})

/* One of type STT_SECTION is always written as its section and an offset, as references to merged strings need. */
typedef struct {
    Text name; /* A temporary gets one only when it is printed. */
    uint8_t type, binding, visibility;
    bool is_temporary;  /* It stays out of the symbol table unless a relocation needs it. */
    bool lacks_prefix;  /* Its name has yet to gain the ".L" of a private global. */
    bool binds_locally; /* It is exported, but this object's own references cannot be preempted. */
    bool is_wanted;     /* Listed even if it is undefined and nothing refers to it. */
    bool is_absolute;   /* Its value is `offset`. */
    bool is_common;     /* Its alignment is `offset`. */
    bool is_in_text;    /* A fragment of assembly defines it. */

    /* It is defined at an offset from one of these two. */
    Fragment *fragment;
    SymbolId base;
    uint64_t offset, size;
} Symbol;

typedef struct Object Object;

/* What a target says about its objects. */
typedef struct ObjectFormat {
    uint16_t machine;
    uint8_t os_abi, abi_version;
    bool is_always_shared; /* So a constant that holds addresses is always relocated when it is loaded. */
    const char *comment;   /* What starts one in assembly. */

    /* For fixups with no type, by the logarithm of their size; 0 where there is none. */
    uint16_t absolute_types[4], relative_types[4];
    uint16_t call_type; /* Of 4 bytes and relative. Like relative_types[2], it is resolved inside a section. */

    uint32_t padding;                     /* Between functions. */
    uint32_t unwind_section_type;         /* Of .eh_frame; 0 if the target has none. */
    Text frame_rules;                     /* A CIE's two factors and return address column... */
    Text first_frame_steps;               /* ...and its instructions. */
    const char *const *assembler_command; /* For inline assembly, without its files. NULL ends it. */

    const struct DebugFormat *debug; /* codegen/debug/debug.h; NULL if the target has no debug info. */

    /* The hooks may be NULL. */
    bool (*is_left_out)(const Module *module, const Global *variable);
    bool (*is_large)(Module *module, const Global *variable); /* Its section then has SHF_LARGE. */
    void (*put_module_assembly)(Buffer *out, Text assembly);  /* If it cannot go to the assembler as it is. */
    void (*start)(Object *object);                            /* Before anything is added. */
    void (*finish)(Object *object);                           /* After all functions and variables. */

    /* For -print-resource-usage, once the object is finished. It may be NULL. */
    void (*put_resources)(const Object *object, Buffer *out);
} ObjectFormat;

struct Object {
    const ObjectFormat *format;
    const CodegenOptions *options;
    Module *module;
    Arena *arena;
    Vec(CompiledFunction) functions; /* In the module's order. */

    uint32_t flags; /* Of the ELF header. */
    uint8_t abi_version;
    bool is_all_assembly; /* Every fragment is printed, for the user or for the assembler. */

    /* Item 0 of these two is unused. */
    Vec(Section) sections;
    Vec(Symbol) symbols;

    Vec(Fragment *) for_assembler; /* They are in no section's list. */

    IdVec symbols_of_globals; /* By serial. */
    Map symbols_by_name;      /* Those that are no globals of the module. */
    Map pooled;               /* Constants, addresses of blocks, and words that hold addresses. */
    Map sections_by_name;
    Map retained; /* The globals in llvm.used. */
    uint32_t unnamed_count;
    bool has_local_aliases; /* See Symbol.binds_locally. */
};

static inline Symbol *symbol_at(const Object *object, SymbolId symbol)
{
    assert(symbol != 0 && symbol < object->symbols.count);
    return &object->symbols.items[symbol];
}

static inline Section *section_at(const Object *object, SectionId section)
{
    assert(section != 0 && section < object->sections.count);
    return &object->sections.items[section];
}

static inline bool is_defined(const Symbol *symbol)
{
    return symbol->fragment || symbol->base || symbol->is_absolute || symbol->is_common || symbol->is_in_text;
}

/* The symbol that aliases lead to, and the offset from it. */
const Symbol *follow_aliases(const Object *object, SymbolId symbol, uint64_t *offset);

/* ---- Filling it. Pointers to symbols and sections go stale when one is added. ---- */

/* The section that agrees with `wanted` in its first six fields, made if need be. */
SectionId get_section(Object *object, Section wanted);

SymbolId symbol_of_global(Object *object, const Global *global);
SymbolId named_symbol(Object *object, Text name); /* Undefined and global, if it is new. */
SymbolId label_symbol(Object *object, Text name); /* One that a function's assembly defines. */
SymbolId symbol_of_label(Object *object, const CompiledFunction *compiled, Label label);
SymbolId temporary_symbol(Object *object);
SymbolId find_symbol(Object *object, Text name); /* 0 if there is none. */
Text symbol_name(Object *object, SymbolId symbol);

/* The symbol that a reference stands for. A pooled constant is added when it is first named. */
SymbolId referred_symbol(Object *object, Reference reference);

/* Appends a fragment, which must last as long as the object. `symbol`, if not 0, is defined at its start, with its
 * size. With a section of 0 it is assembly that chooses its own. */
void add_fragment(Object *object, SectionId section, Fragment *fragment, SymbolId symbol);

/* An empty fragment in the object's arena, to fill and then add. */
Fragment *new_fragment(Object *object, Alignment alignment);

/* `section` is such as ".note". */
void add_note(Object *object, Text section, Alignment alignment, Text owner, uint32_t type, Text contents);

/* ---- For the driver ---- */

/* Where a global belongs, given the section for its kind of contents. That may be one of its own. */
SectionId section_for_global(Object *object, const Global *global, Section usual);

/* For constants that hold addresses. */
Section section_for_addresses(const Object *object);

/* `usual`, or one named after the global if its comdat or the options call for that. */
Section own_section(Object *object, const Global *global, Section usual);

/* A section that is kept or dropped with a global's comdat. */
Section in_group_of(Object *object, const Global *global, Section section);

void place_fragment(Object *object, SectionId id, Fragment *fragment); /* Its fixups name symbols already. */
void require_undefined(Object *object, SymbolId symbol);
SymbolId pool_constant(Object *object, Value constant);

/* A word with the global's address, which the linker keeps or drops with the function that reads it. */
SymbolId own_address_holder(Object *object, const CompiledFunction *user, const Global *global);

void start_object(Object *object);
void finish_object(Object *object);
void add_functions(Object *object);
void add_variables(Object *object); /* And aliases, ifuncs and the lists of constructors. */
void add_frame_descriptions(Object *object);

/* Sends the fragments of assembly to the system's assembler, all at once, and puts what it makes in their place. */
void assemble_fragments(Object *object, Sink warnings);

/* Whether all of a module must go to the assembler, given the assembly in it. */
bool needs_whole_module(const Module *module, const ObjectFormat *format);

/* A relocatable object. */
void write_elf(Object *object, Sink sink);

/* The fragments that are marked for the assembler. */
void write_assembly(Object *object, Sink sink);

/* GNU's assembler cannot read a name with a quote or a newline. It is given this and the SymbolId instead. */
#define STAND_IN_PREFIX "hone.stand_in."
