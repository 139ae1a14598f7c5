/* What the parts of the text reader share.
 *
 * One Parser reads the top level in order and steps over function bodies. Then every name is known, the Reader stops
 * changing, and each thread reads bodies with a Parser of its own. A `read_` function starts at the current token and
 * leaves the one after; an `accept_` function does so only if what it reads is there. Rules on the types of operands
 * are left to the verifier, except where the IR could not hold what was written. */
#pragma once
#include "ir/call.h"
#include "support/wide.h"
#include "text/read/lexer.h"

/* A table by number that is dense for the numbers that its text could plausibly need. */
typedef struct {
    IdVec dense;
    Map sparse;
    uint32_t dense_limit;
} NumberTable;

/* %name or %7, and the like. */
typedef struct {
    StringId name; /* NO_STRING if it is numbered. */
    uint32_t number;
    size_t offset;
} Symbol;

#define NO_NUMBER UINT32_MAX

typedef struct {
    Symbol symbol; /* At its first use. */
    TypeId type;
    uint32_t depth; /* How deeply an alias nests. */
    bool is_defined;
} NamedType;

typedef Vec(Attribute) AttributeVec;

/* At the top level, a MetadataId or PENDING_TAG with an index into Reader.pending_nodes. */
typedef uint32_t MetadataRef;
#define PENDING_TAG 0x80000000u

typedef struct {
    const Global *function;
    Symbol block;
} BlockReference;

/* A `uselistorder`, which is checked and dropped. */
typedef struct {
    Value value;
    BlockReference block; /* For uselistorder_bb. */
    uint32_t use_count;
    size_t offset;
} UseOrder;

typedef struct {
    Global *function;
    size_t offset, length; /* Of the braces and all between. */
    const Symbol *arguments;
    const uint32_t *block_numbers;                /* By BlockId, once it is read. */
    size_t record_offset, debug_intrinsic_offset; /* The first of each, or 0. */
    bool are_blocks_listed;                       /* In Reader.blocks. */
} BodyText;

/* Variables whose strings are to be interned together, so that the cache misses overlap. */
typedef struct {
    Global *variables[INTERN_BATCH];
    uint32_t count;
    Buffer bytes;
} WaitingStrings;

typedef struct {
    Module *module;
    const Source *source;
    Arena *arena;
    bool is_in_bodies;

    IdVec named_globals; /* Values, by StringId. */
    Map numbered_globals, groups, blocks;
    Map type_indices, body_indices; /* Plus one. */
    Vec(NamedType) named_types;
    Vec(BodyText) bodies;
    NumberTable nodes;
    uint32_t next_global_number;

    /* What waits for the end of the top level, or of the bodies. */
    Vec(struct PendingNode) pending_nodes;
    Vec(struct PendingGlobal) pending_globals;
    Vec(Symbol) forward_globals, forward_comdats;
    Map defined_comdats;
    Vec(UseOrder) use_orders;
    WaitingStrings waiting_strings;

    /* While bodies are read, `lock` guards these and the arena. */
    Lock lock;
    Map block_labels, undeclared_values;
    Vec(BlockReference) block_references; /* By address label, from 1. */
    GlobalVec undeclared_intrinsics;
} Reader;

enum { CACHED_NAME_COUNT = 512, LONGEST_CACHED_NAME = 27 };

/* A name that was read lately. Finding it here saves the interner's cache misses. */
typedef struct {
    StringId id;
    uint8_t length;
    char bytes[LONGEST_CACHED_NAME];
} CachedName;

typedef struct {
    union {
        Lexer lexer;
        Token token;
    };
    Module *module;
    Reader *reader;
    Arena *arena;
    struct Body *body; /* NULL at the top level. */
    uint32_t depth, deepest;
    bool was_typed_pointer; /* The last type ended in a star. */
    bool has_extra_comma;   /* An instruction has read the comma before its first attachment. */

    /* Stacks on which lists are gathered, and room for one decoded string. */
    IdVec ids;
    AttributeVec attributes;
    Vec(Attachment) attachments;
    Vec(uint64_t) numbers;
    Buffer decoded;
    Arena *scratch; /* For what does not outlive one token. */

    CachedName names[CACHED_NAME_COUNT];
    AttributeSetId lone_attributes[ATTR_END]; /* The set of each attribute that has no payload, once it is seen. */
} Parser;

/* ---- Tokens: parser.c ---- */

_Noreturn void fail_expected(const Parser *parser, const char *what);
_Noreturn void fail_expected_character(const Parser *parser, char character);
_Noreturn void fail_expected_word(const Parser *parser, const char *word);

/* The same, unless the last type shows that this is how LLVM wrote before 3.7. */
void expect_comma_after_type(Parser *parser);
_Noreturn void fail_too_old(const Parser *parser);

static inline void advance(Parser *parser)
{
    next_token(&parser->lexer);
}

static inline bool is_at(const Parser *parser, unsigned kind)
{
    return parser->token.kind == kind;
}

/* At a name of that kind, or at its numbered form. */
static inline bool is_at_symbol(const Parser *parser, TokenKind named)
{
    return (unsigned)(parser->token.kind - named) < 2;
}

static inline bool accept_token(Parser *parser, unsigned kind)
{
    if (!is_at(parser, kind))
        return false;
    advance(parser);
    return true;
}

static inline void expect(Parser *parser, char character)
{
    if (!accept_token(parser, (unsigned)character))
        fail_expected_character(parser, character);
}

/* Inlined so that the comparison is with a constant. */
__attribute__((always_inline)) static inline bool is_at_word(const Parser *parser, const char *word)
{
    return is_at(parser, TOKEN_WORD) && parser->token.text.length == strlen(word) &&
           memcmp(parser->token.text.bytes, word, strlen(word)) == 0;
}

__attribute__((always_inline)) static inline bool accept_word(Parser *parser, const char *word)
{
    return is_at_word(parser, word) && accept_token(parser, TOKEN_WORD);
}

__attribute__((always_inline)) static inline void expect_word(Parser *parser, const char *word)
{
    if (!accept_word(parser, word))
        fail_expected_word(parser, word);
}

/* Runs its body for each item of a list, from after the opening bracket to after `closing`. */
#define for_each_listed(parser, closing)                             \
    for (bool has_item_ = !accept_token(parser, closing); has_item_; \
         has_item_ = accept_token(parser, ',') || (expect(parser, closing), false))

uint32_t accept_keyword(Parser *parser, const Keyword *table, uint32_t if_absent);
uint32_t read_keyword(Parser *parser, const Keyword *table, const char *what);

/* The index of the next word in a table of `count` spellings, some of which may be NULL. */
uint32_t read_spelling(Parser *parser, const char *const *spellings, uint32_t count, const char *what);

/* An integer token as a signed number that is just wide enough. It lives in `parser->scratch`. */
Wide read_wide(Parser *parser);
uint64_t read_unsigned(Parser *parser, uint32_t bits);
int64_t read_signed(Parser *parser, uint32_t bits);
Alignment read_alignment(Parser *parser);
uint32_t accept_address_space(Parser *parser, uint32_t if_absent);

/* The text lasts until the next string or name is read. */
Text read_text_string(Parser *parser);
StringId read_string(Parser *parser);

Symbol read_named_symbol(Parser *parser);

static inline Symbol read_symbol(Parser *parser)
{
    if (!is_at(parser, TOKEN_LOCAL_NUMBER) && !is_at(parser, TOKEN_GLOBAL_NUMBER) && !is_at(parser, TOKEN_LABEL_NUMBER))
        return read_named_symbol(parser);
    Symbol symbol = {.number = (uint32_t)parser->token.number, .offset = parser->token.offset};
    advance(parser);
    return symbol;
}

static inline uint64_t symbol_key(Symbol symbol)
{
    return symbol.name ? symbol.name : key_pair(1, symbol.number);
}

/* Gives a symbol with no name or number the next number. Numbers may be skipped, but may not go back. */
static inline void take_number(Symbol *symbol, uint32_t *next)
{
    if (symbol->name)
        return;
    if (symbol->number == NO_NUMBER)
        symbol->number = *next;
    if (UNLIKELY(symbol->number < *next || symbol->number == NO_NUMBER))
        fail_at(symbol->offset, "expected this to be numbered %u or higher", *next);
    *next = symbol->number + 1;
}

/* For messages. */
const char *symbol_spelling(Parser *parser, Symbol symbol);
const char *type_spelling(Parser *parser, TypeId type);

void enter_nesting(Parser *parser);

static inline void leave_nesting(Parser *parser)
{
    parser->depth--;
}

static inline void push_id(Parser *parser, uint32_t id)
{
    vec_push(parser->arena, &parser->ids, id);
}

/* Takes off the stack all from `base` on. The span lasts until the next push. */
static inline IdSpan pop_ids(Parser *parser, uint32_t base)
{
    IdSpan span = {parser->ids.items + base, parser->ids.count - base};
    parser->ids.count = base;
    return span;
}

static inline uint32_t number_get(const NumberTable *table, uint32_t number)
{
    return number < table->dense.count ? table->dense.items[number] : map_get(&table->sparse, key_pair(1, number));
}

uint32_t *grow_number_table(Arena *arena, NumberTable *table, uint32_t number);

/* Starts as 0. The pointer lasts until the next call. */
static inline uint32_t *number_slot(Arena *arena, NumberTable *table, uint32_t number)
{
    return LIKELY(number < table->dense.count) ? &table->dense.items[number] : grow_number_table(arena, table, number);
}

void start_parser(Parser *parser, Reader *reader, Arena *arena, Arena *scratch);

/* ---- types.c ---- */

TypeId read_type_or_void(Parser *parser);
TypeId read_any_type(Parser *parser); /* But void. */
TypeId read_type_after_keyword(Parser *parser, size_t offset, TypeId keyword);
TypeId read_parameter_type(Parser *parser);
TypeId checked_function_type(Parser *parser, size_t offset, TypeId result, IdSpan parameters, bool is_vararg);
void read_type_definition(Parser *parser);
void check_types_defined(Parser *parser);

/* Most types are one keyword, and what follows shows at once that no suffix does. */
static inline TypeId read_type(Parser *parser)
{
    TypeId type = parser->token.word->type;
    if (UNLIKELY(type <= VOID_TYPE))
        return read_any_type(parser);
    size_t offset = parser->token.offset;
    advance(parser);
    parser->was_typed_pointer = false;
    return LIKELY(parser->token.kind > TOKEN_WORD || is_at(parser, ','))
               ? type
               : read_type_after_keyword(parser, offset, type);
}

/* ---- constants.c ---- */

Value read_constant(Parser *parser, TypeId type);
Value read_typed_constant(Parser *parser);

/* A short string may wait for make_waiting_strings. */
void read_initializer(Parser *parser, Global *variable);
void make_waiting_strings(Parser *parser);
Value read_constant_expression(Parser *parser); /* From its opcode on. */
Value read_inline_assembly(Parser *parser, TypeId function_type);
Value integer_of_type(Parser *parser, TypeId type, Wide number);
_Noreturn void fail_wrong_type(Parser *parser, size_t offset, TypeId found, TypeId wanted);

/* ---- operations.c: what instructions and constant expressions have in common. ---- */

/* Reads an operation from its opcode on into a zeroed shape, and pushes its operands. For a constant one, which is
 * written in parentheses, `expression` takes the `inrange`; for an instruction it is NULL. */
void read_operation(Parser *parser, Inst *shape, Constant *expression);
Flags accept_flags(Parser *parser, Flags allowed);

/* ---- attributes.c ---- */

/* Before the groups are known, function attributes are kept as they were written. */
typedef struct {
    AttributeSetId set;
    IdSpan groups;
} WrittenAttributes;

AttributeSetId read_attribute_set(Parser *parser, unsigned place);
WrittenAttributes read_function_attributes(Parser *parser); /* It lasts until the parser's stacks are used again. */
AttributeSetId resolve_function_attributes(Parser *parser, WrittenAttributes written);
uint32_t accept_calling_convention(Parser *parser);
void read_attribute_group(Parser *parser);

/* ---- metadata.c, debug_nodes.c ---- */

MetadataRef read_metadata(Parser *parser);
MetadataRef read_node(Parser *parser);
uint32_t push_metadata_list(Parser *parser); /* {a, b}. Returns the base of the stack. */
Attachment read_attachment(Parser *parser);
void read_metadata_definition(Parser *parser);
void resolve_metadata(Parser *parser);
MetadataId resolved_node(const Reader *reader, MetadataRef reference);

/* The parts last until the parser's stacks are used again. */
NodeParts read_debug_node(Parser *parser, bool is_distinct);

/* ---- globals.c ---- */

void read_comdat_definition(Parser *parser);
void read_global_definition(Parser *parser);
void read_function(Parser *parser);
void finish_globals(Parser *parser);

/* ---- symbols.c ---- */

/* The global that a definition names, which an earlier use may have made. */
Global *define_global(Parser *parser, Symbol symbol, GlobalKind kind, TypeId value_type, uint32_t address_space);
void check_globals_defined(Parser *parser);
Value read_global_reference(Parser *parser, TypeId type);
Value read_block_address(Parser *parser, TypeId type);

/* `@function, %block`. Without the type of its address, the function must be known already. */
BlockReference read_block_reference(Parser *parser, TypeId type);

/* These three are for when all bodies have been read. */
BlockId find_block(Parser *parser, BlockReference reference);
_Noreturn void fail_no_block(Parser *parser, BlockReference reference);
void finish_symbols(Parser *parser);

/* ---- body.c, use_order.c ---- */

void read_body(Parser *parser, BodyText *text);
Value read_value(Parser *parser, TypeId type);
void read_use_order(Parser *parser);
void read_block_use_order(Parser *parser);
void check_use_orders(Parser *parser);
