/* The state for writing a module's DWARF. Entries are first built as trees, one for each compile unit. */
#pragma once
#include "codegen/debug/constants.h"
#include "codegen/debug/function_info.h"

typedef struct Die Die;

enum { HAS_FIXUPS = INT32_MAX };

typedef struct DieAttribute {
    struct DieAttribute *next;
    uint16_t name;
    Form form;
    union {
        Reference symbol; /* For an address, or an offset in another section; `number` is the addend. */
        uint32_t length;  /* Of `bytes`; or HAS_FIXUPS, for `block`. */
    };
    union {
        uint64_t number;
        Die *target;
        const char *bytes;
        const Fragment *block;
    };
} DieAttribute;

struct Die {
    uint16_t tag;
    uint16_t argument; /* Parameters are kept in this order. */
    bool is_inlined;
    bool has_code;   /* A function that is nowhere inlined, so that one entry both describes it and gives its code. */
    uint32_t offset; /* In .debug_info. */
    MetadataId node;
    struct Unit *unit;
    Die *parent, *first_child, *last_child, *next;
    DieAttribute *first_attribute, *last_attribute;
};

typedef struct Unit {
    Die *root;
    Map file_numbers;
    IdVec files;
    Vec(const CompiledFunction *) functions;
    uint32_t offset;
} Unit;

typedef struct {
    Fragment *contents;
    SymbolId start;
} DebugSection;

typedef struct {
    Object *object;
    Module *module;
    Arena *arena;
    uint32_t version; /* 4 or 5. */
    DebugSection info, abbreviations, strings, lines, ranges, locations;

    Vec(Unit *) units;
    Unit *unit;      /* The one that takes new entries that no scope ties to another. */
    Vec(Die *) dies; /* Those of metadata nodes. */
    Map die_indexes; /* Plus one. */
    uint32_t described_count;
    Map string_offsets; /* Plus one. */
    IdVec chain;
} DebugWriter;

/* ---- entries.c ---- */

Die *add_die(DebugWriter *writer, Die *parent, uint16_t tag, uint16_t argument);
DieAttribute *add_attribute(DebugWriter *writer, Die *die, uint16_t name, Form form, uint64_t number);
void add_number_unless_zero(DebugWriter *writer, Die *die, uint16_t name, uint64_t number);
void add_flag_if(DebugWriter *writer, Die *die, uint16_t name, bool is_set);
void add_text_attribute(DebugWriter *writer, Die *die, uint16_t name, MetadataId string); /* Unless it is missing. */
void add_reference(DebugWriter *writer, Die *die, uint16_t name, Die *target);            /* Likewise. */
void add_block_attribute(DebugWriter *writer, Die *die, uint16_t name, Form form, Text bytes);
void add_section_offset(DebugWriter *writer, Die *die, uint16_t name, const DebugSection *section);

/* Fills in the four bytes at `start` with the size of what follows them. */
void finish_length(Buffer *buffer, size_t start);
void write_units(DebugWriter *writer);

/* ---- nodes.c ---- */

/* Makes it if need be, within its scope. It gets its attributes and members from describe_new_dies. */
Die *die_of(DebugWriter *writer, MetadataId node);
Die *find_die(const DebugWriter *writer, MetadataId node);
void register_die(DebugWriter *writer, Die *die, MetadataId node);
void describe_new_dies(DebugWriter *writer);
void add_node_reference(DebugWriter *writer, Die *die, uint16_t name, MetadataId node);
void add_declaration_place(DebugWriter *writer, Die *die, MetadataId file, uint64_t line);
void add_constant_value(DebugWriter *writer, Die *die, uint16_t name, Value constant, bool is_unsigned);
void add_access(DebugWriter *writer, Die *die, uint64_t flags);
void add_template_parameters(DebugWriter *writer, Die *die, MetadataId list);

/* ---- types.c ---- */

void describe_type(DebugWriter *writer, Die *die);
void add_parameter_types(DebugWriter *writer, Die *die, MetadataId subroutine_type);
bool is_unsigned_type(const Module *module, MetadataId type);

/* ---- code.c ---- */

void mark_inlined_functions(DebugWriter *writer, const CompiledFunction *compiled);
void add_function_code(DebugWriter *writer, const CompiledFunction *compiled);
void add_unit_ranges(DebugWriter *writer, Unit *unit);

/* Whether instructions are known by their labels, and not yet by their offsets. */
static inline bool uses_labels(const DebugWriter *writer)
{
    return writer->object->is_all_assembly;
}

void put_code_address(DebugWriter *writer, Fragment *out, const CompiledFunction *compiled, uint32_t position);
uint32_t code_offset(const CompiledFunction *compiled, uint32_t position);

/* ---- lines.c ---- */

uint32_t file_number(DebugWriter *writer, Unit *unit, MetadataId file);
void write_line_table(DebugWriter *writer, Unit *unit);
