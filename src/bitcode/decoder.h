/* The state of the bitcode reader: tables from the file's numbers to the module's ids.
 *
 * Each thread that reads bodies has a copy, and adds a function's own values and metadata to the end of its tables. */
#pragma once
#include "bitcode/bit_reader.h"
#include "ir/call.h"
#include "ir/type_places.h"
#include "support/thread_pool.h"

typedef struct {
    TypeId type;
    uint32_t pointee; /* For a typed pointer, and a function whose last parameter is one: 1 + a type's number. */
} DecodedType;

typedef struct {
    Value value;
    TypeId type;
    uint32_t depth; /* How deeply a constant nests. */
} DecodedValue;

/* Stands for a value that is not yet defined, with its number in the low bits. */
#define FORWARD_TAG 0x40000000u

/* In the table of metadata: an index into Decoder.wrapped. */
#define WRAPPED_TAG 0x80000000u

/* Metadata that only a call or a debug record may use: a local value, or a !DIArgList. */
typedef struct {
    uint32_t first, count; /* In Decoder.wrapped_values. */
    bool is_list;
} WrappedValues;

typedef struct {
    Global *function;
    uint32_t label;
} TakenAddress;

typedef Vec(TakenAddress) TakenAddresses;

typedef struct {
    AttributePlace place;
    AttributeSetId set;
} AttributeGroup;

typedef struct {
    Value inst;
    uint32_t index; /* In BodyStage.locations. */
} LocationUse;

/* Nearly all instructions with attachments have just one, out of a few. */
enum { RECENT_ATTACHMENTS = 256 };
typedef struct {
    uint64_t kind;
    MetadataId node;
    AttachmentsId list;
} RecentAttachment;

/* What is known of the body being read, and room to gather one instruction. */
typedef struct {
    Function *function;
    BlockId block; /* Where the next instruction goes. */
    Value last;
    LocationParts locations[INTERN_BATCH]; /* Read, and not yet made. */
    uint32_t location_count;
    Vec(LocationUse) location_uses;
    IdVec instructions; /* In the file's order, which has no OP_AS_METADATA. */
    IdVec operands, blocks;
    Vec(Bundle) bundles; /* For the next call. */
    IdVec bundle_operands;
    Map signatures; /* Of calls without bundles. This and the next last from one body to another. */
    RecentAttachment recent[RECENT_ATTACHMENTS];
} BodyStage;

typedef struct {
    BitReader bits;
    Module *module;
    Arena *arena;   /* Lasts until the module is read. */
    Arena *scratch; /* Lasts at least until the end of the block. */
    Text string_table;

    Vec(DecodedType) types;
    Map attribute_groups; /* From a group's number to an index into `group_sets`, plus one. */
    Vec(AttributeGroup) group_sets;
    IdVec attribute_lists, sections, collectors, bundle_tags, sync_scopes;
    Vec(Comdat *) comdats;
    Map attachment_kinds; /* From a kind's number + 1 to its name. */

    Vec(DecodedValue) values;
    IdVec metadata;
    Vec(WrappedValues) wrapped;
    IdVec wrapped_values;
    TakenAddresses taken_addresses;
    BodyStage *stage; /* NULL outside bodies. */
} Decoder;

static inline TypeId take_type(Decoder *decoder, Record *record)
{
    return decoder->types.items[take_below(record, decoder->types.count, "a type")].type;
}

static inline Alignment checked_alignment(uint64_t encoded)
{
    return (Alignment)checked_below(encoded, alignment_from_bytes(UINT64_C(1) << 32) + 1, "an alignment");
}

static inline uint32_t checked_address_space(uint64_t number)
{
    return (uint32_t)checked_below(number, MAX_ADDRESS_SPACE + 1, "an address space");
}

static inline Text checked_name(Text name)
{
    if (memchr(name.bytes, '\0', name.length))
        damaged("a name holds a NUL");
    return name;
}

static inline Predicate checked_predicate(uint64_t number)
{
    return (Predicate)checked_below(number, number >= ICMP_EQ ? PREDICATE_END : FCMP_TRUE + 1, "a predicate");
}

static inline Opcode take_cast_opcode(Record *record)
{
    return OP_TRUNC + take_below(record, OP_PTRTOADDR - OP_TRUNC + 1, "a cast");
}

static inline IdSpan wrapped_span(const Decoder *decoder, WrappedValues wrapped)
{
    return wrapped.count ? (IdSpan){decoder->wrapped_values.items + wrapped.first, wrapped.count} : NO_IDS;
}

/* From a table that the file numbers from 1, with 0 for none. */
static inline uint32_t optional_entry(const IdVec *table, uint64_t number, const char *what)
{
    return number ? table->items[checked_below(number - 1, table->count, what)] : 0;
}

static inline void define_value(Decoder *decoder, Value value, TypeId type)
{
    vec_push(decoder->arena, &decoder->values, (DecodedValue){value, type, 0});
}

/* By its number. In a body it may be a forward reference. */
static inline Value numbered_value(const Decoder *decoder, uint64_t number)
{
    if (LIKELY(number < decoder->values.count))
        return decoder->values.items[number].value;
    return FORWARD_TAG | (Value)checked_below(number, decoder->stage ? FORWARD_TAG : 0, "a value");
}

void decode_types(Decoder *decoder, BitCursor cursor);
TypeId checked_integer_type(Module *module, uint64_t width);
TypeId take_function_type(Decoder *decoder, Record *record);

void decode_attribute_groups(Decoder *decoder, BitCursor cursor);
void decode_attribute_lists(Decoder *decoder, BitCursor cursor);

/* Without those that do not fit the types of a function's result and parameters. Old passes left some behind. */
AttributeListId fitting_attributes(Module *module, AttributeListId list, TypeId function);

void decode_constants(Decoder *decoder, BitCursor cursor);
Value take_wide_integer(Decoder *decoder, Record *record, TypeId type, uint64_t word_count);
void take_range(Decoder *decoder, Record *record, TypeId type, Value bounds[2]);

void decode_metadata(Decoder *decoder, BitCursor cursor);
void decode_attachment_kinds(Decoder *decoder, BitCursor cursor);
MetadataId numbered_node(const Decoder *decoder, uint64_t number);
AttachmentsId take_attachments(Decoder *decoder, Record *record);

/* Adds one instruction to the body, or keeps an operand bundle for it. */
void decode_instruction(Decoder *decoder, Record *record);

typedef struct {
    Global *function;
    BitCursor cursor;
} EncodedBody;

void decode_bodies(Decoder *decoder, const EncodedBody *bodies, uint32_t count, ThreadPool *pool);
