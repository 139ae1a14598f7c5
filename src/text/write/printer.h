/* What the parts of the text writer share.
 *
 * Whatever belongs to the module (a type, a constant, a set of attributes, a node) is spelled or numbered once, when it
 * is first asked for. Before functions are written in parallel, one thread asks for all that they will need, in order.
 * So numbers follow first use, and the threads only copy bytes. */
#pragma once
#include "ir/call.h"
#include "text/keywords.h"
#include "text/writer.h"

/* Text with SPELLING_SLACK readable bytes after its start, so that a short one is copied in one move. */
typedef Text Spelling;
enum { SPELLING_SLACK = 16 };

typedef Vec(Spelling) Spellings;

typedef struct {
    Module *module;
    Arena *arena;
    Buffer draft;
    bool is_whole_module; /* Numbering a node also numbers all that it leads to. */

    Spelling opcodes[OPCODE_COUNT];
    Spellings types, attribute_sets, attachments, group_comments; /* By id. */
    Spellings constants; /* By number, since a module's tables may hold millions that no function uses. */
    IdVec constant_numbers, node_numbers, group_numbers; /* By id, plus one. */
    IdVec structs, nodes, groups;                        /* In the order of first use. */
    uint32_t unnamed_struct_count;
    Map global_numbers; /* Of those with no name, plus one. */
    Map block_indices;  /* By function and address label, into `blocks`, plus one. Label 0 marks a listed function. */
    Spellings blocks;
    IdVec stack;
} Names;

/* With their `%`. */
typedef struct {
    Spelling *values, *blocks;
} LocalNames;

struct Printer {
    Module *module;
    Names *names;
    Buffer *out;
    Arena *arena; /* For working. */
    const Function *function;
    LocalNames locals;
    Sink overflow; /* If it is set, `out` is emptied into it now and then. */
};

static inline void drain_if_long(Printer *printer)
{
    enum { LONGEST_KEPT = 256 << 10 };
    if (UNLIKELY(printer->out->length > LONGEST_KEPT) && printer->overflow.write) {
        sink_write(printer->overflow, buffer_text(printer->out));
        printer->out->length = 0;
    }
}

static inline void put_spelling(Buffer *out, Spelling spelling)
{
    char *room = buffer_reserve(out, spelling.length + SPELLING_SLACK);
    if (LIKELY(spelling.length <= SPELLING_SLACK))
        memcpy(room, spelling.bytes, SPELLING_SLACK);
    else
        memcpy(room, spelling.bytes, spelling.length);
    out->length += spelling.length;
}

/* Inlined so that a literal's length is a constant. */
__attribute__((always_inline)) static inline void put(Printer *printer, const char *string)
{
    Buffer *out = printer->out;
    size_t length = strlen(string);
    memcpy(buffer_reserve(out, length), string, length);
    out->length += length;
}

static inline void put_separator(Printer *printer, uint64_t index)
{
    if (index != 0)
        put(printer, ", ");
}

/* ---- names.c ---- */

Names *names_new(Module *module, Arena *arena);
LocalNames name_locals(const Function *function, Arena *arena);

Spelling spell_new_type(Names *names, TypeId type);
Spelling spell_new_constant(Names *names, Value constant);
Spelling spell_attribute_set(Names *names, AttributeSetId set);
Spelling spell_attribute_comment(Names *names, AttributeSetId set);
Spelling spell_attachments(Names *names, AttachmentsId list); /* Of an instruction. */

static inline bool is_spelled(const Spellings *table, uint32_t index)
{
    return LIKELY(index < table->count && table->items[index].bytes);
}

static inline Spelling spell_type(Names *names, TypeId type)
{
    return is_spelled(&names->types, type) ? names->types.items[type] : spell_new_type(names, type);
}

static inline Spelling spell_constant(Names *names, Value constant)
{
    uint32_t index = constant & ~CONSTANT_TAG;
    uint32_t number = LIKELY(index < names->constant_numbers.count) ? names->constant_numbers.items[index] : 0;
    return LIKELY(number) ? names->constants.items[number - 1] : spell_new_constant(names, constant);
}

void number_nodes_from(Names *names, MetadataId root);

static inline void number_metadata(Names *names, MetadataId metadata)
{
    if (metadata && (metadata >= names->node_numbers.count || !names->node_numbers.items[metadata]))
        number_nodes_from(names, metadata);
}

uint32_t group_number(Names *names, AttributeSetId set);
uint32_t global_number(Names *names, const Global *unnamed);

/* No bytes if the block is gone. */
Spelling spell_labelled_block(Names *names, const Global *function, uint32_t label);

/* These ask for all that writing those globals will. */
void name_all_in_data(Names *names, const GlobalVec by_kind[GLOBAL_IFUNC + 1]); /* All but the functions. */
void name_all_in_function(Names *names, const Global *function);

/* ---- constants.c ---- */

void put_quoted(Buffer *out, Text text);
void put_name(Buffer *out, char sigil, Text name); /* Quoted if need be. */
void put_hex_escape(Buffer *out, char character);
void put_keyword(Printer *printer, const Keyword *table, uint32_t value); /* After a space, if there is one. */
void put_masks(Printer *printer, const Keyword *table, uint32_t bits, const char *before_first, const char *between);
void put_operation_flags(Printer *printer, Opcode opcode, Flags flags);
void put_address_space(Printer *printer, uint32_t address_space);

void put_type_structure(Printer *printer, TypeId id); /* An identified struct's body, not its name. */
void put_integer(Printer *printer, Value constant, bool is_signed);
void put_constant(Printer *printer, Value value);
void put_typed_constant(Printer *printer, Value constant);

static inline void put_type(Printer *printer, TypeId type)
{
    put_spelling(printer->out, spell_type(printer->names, type));
}

/* ---- attributes.c ---- */

typedef enum { ATTRIBUTES_INLINE, ATTRIBUTES_IN_GROUP, ATTRIBUTES_IN_COMMENT } AttributeStyle;

/* In these, a space comes before each thing that is written. */
void put_attributes(Printer *printer, AttributeSetId set, AttributeStyle style);
void put_attribute_group(Printer *printer, AttributeSetId set);
void put_calling_convention(Printer *printer, uint32_t convention);

static inline void put_attribute_set(Printer *printer, AttributeSetId set)
{
    if (set)
        put_spelling(printer->out, spell_attribute_set(printer->names, set));
}

/* ---- metadata.c ---- */

void put_metadata_name(Buffer *out, Text name);
void put_metadata(Printer *printer, MetadataId metadata); /* As an operand. */
void put_node(Printer *printer, MetadataId id);           /* Its contents. */
void put_attachments(Printer *printer, AttachmentsId list, const char *before_each);

/* ---- globals.c, instructions.c ---- */

void put_variable(Printer *printer, const Global *variable);
void put_alias(Printer *printer, const Global *alias); /* Or an ifunc. */
void put_function(Printer *printer, const Global *function);
void put_blocks(Printer *printer);
