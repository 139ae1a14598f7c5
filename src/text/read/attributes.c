/* Reads attributes, their groups, and calling conventions. */
#include "ir/upgrade/upgrade.h"
#include "support/real.h"
#include "support/words.h"
#include "text/read/parser.h"

enum { IN_GROUP = 8, CONVENTION_BITS = 10 };

/* ---- Payloads, from after the opening parenthesis ---- */

/* `word:`, which is one token or two. */
static bool accept_location(Parser *parser, const char *word)
{
    if (is_at(parser, TOKEN_LABEL) && text_is(parser->token.text, word))
        return accept_token(parser, TOKEN_LABEL);
    if (!accept_word(parser, word))
        return false;
    expect(parser, ':');
    return true;
}

static MemoryEffects read_memory_effects(Parser *parser)
{
    MemoryEffects effects = NO_EFFECTS;
    bool has_location = false;
    do {
        const Keyword *location = memory_kind_keywords;
        while (location->text && !accept_location(parser, location->text))
            location++;
        size_t offset = parser->token.offset;
        Access access = read_keyword(parser, access_keywords, "none, read, write or readwrite");
        if (location->text)
            effects = (effects & ~effects_on(location->value, ACCESS_READ_WRITE)) | effects_on(location->value, access);
        else if (has_location)
            fail_at(offset, "the default access must come first");
        else
            effects = access * READS_ANYTHING;
        has_location |= location->text != NULL;
    } while (accept_token(parser, ','));
    return effects;
}

static uint32_t read_captures(Parser *parser)
{
    uint32_t other = 0, returned = 0, *current = &other;
    bool is_first = true;
    do {
        size_t offset = parser->token.offset;
        if (accept_location(parser, "ret")) {
            if (current == &returned)
                fail_at(offset, "'ret' is given twice");
            current = &returned;
            is_first = true;
        }
        bool is_none = accept_word(parser, "none");
        if (!is_first && (is_none || *current == CAPTURES_NONE))
            fail_at(offset, "'none' must stand alone");
        if (!is_none)
            *current |= read_keyword(parser, capture_keywords, "a way of capturing, or 'none'");
        is_first = false;
    } while (accept_token(parser, ','));
    return other << CAPTURES_OTHER_SHIFT | *current;
}

static uint64_t read_nonzero(Parser *parser, uint32_t bits)
{
    size_t offset = parser->token.offset;
    uint64_t number = read_unsigned(parser, bits);
    if (number == 0)
        fail_at(offset, "this number cannot be zero");
    return number;
}

static uint64_t read_float_classes(Parser *parser)
{
    if (is_at(parser, TOKEN_INTEGER))
        return read_nonzero(parser, floor_log2(REAL_POSITIVE_INFINITY) + 1);
    uint64_t classes = 0;
    do
        classes |= read_keyword(parser, float_class_keywords, "a class of floating-point numbers");
    while (!is_at(parser, ')'));
    return classes;
}

static uint64_t read_allocation_kinds(Parser *parser)
{
    size_t offset = parser->token.offset;
    uint64_t kinds = 0;
    Text rest = read_text_string(parser);
    do {
        Text name = take_until(&rest, ',');
        const Keyword *kind = find_keyword(allocation_kind_keywords, name);
        if (!kind)
            fail_at(offset, "unknown kind of allocation '" TEXT_FORMAT "'", TEXT_ARGUMENT(name));
        kinds |= kind->value;
    } while (rest.length != 0);
    return kinds;
}

static uint64_t read_number_pair(Parser *parser, AttributeKind kind)
{
    size_t offset = parser->token.offset;
    uint32_t first = (uint32_t)read_unsigned(parser, 32), second = kind == ATTR_ALLOCSIZE ? UINT32_MAX : first;
    if (accept_token(parser, ','))
        second = (uint32_t)read_unsigned(parser, 32);
    if (kind == ATTR_ALLOCSIZE && first == second)
        fail_at(offset, "allocsize cannot name the same parameter twice");
    return key_pair(first, second);
}

static Value read_range_bound(Parser *parser, TypeId type)
{
    size_t offset = parser->token.offset;
    Wide bound = read_wide(parser);
    uint32_t width = integer_width(parser->module, type);
    if (wide_is_negative(bound) ? !wide_fits_signed(bound, width) : !wide_fits_unsigned(bound, width))
        fail_at(offset, "this number does not fit in '%s'", type_spelling(parser, type));
    return integer_of_type(parser, type, bound);
}

/* The bounds on the stack from `base` on, as a constant struct. */
static Value pop_bounds(Parser *parser, uint32_t base, TypeId type)
{
    uint32_t end = parser->ids.count;
    for (uint32_t i = base; i < end; i++)
        push_id(parser, type);
    TypeId whole = struct_type(parser->module, pop_ids(parser, end), false);
    return aggregate_constant(parser->module, whole, pop_ids(parser, base));
}

static Value read_range(Parser *parser)
{
    size_t offset = parser->token.offset;
    TypeId type = read_type(parser);
    if (!is_integer_type(parser->module, type))
        fail_at(offset, "a range must have an integer type");
    Value lower = read_range_bound(parser, type);
    expect(parser, ',');
    Value upper = read_range_bound(parser, type);
    if (lower == upper && !is_zero(parser->module, lower))
        fail_at(offset, "the empty range must be written 0, 0");
    push_id(parser, lower);
    push_id(parser, upper);
    return pop_bounds(parser, parser->ids.count - 2, type);
}

static Value read_range_list(Parser *parser)
{
    uint32_t base = parser->ids.count;
    int64_t last = 0;
    do {
        expect(parser, '(');
        for (int side = 0; side < 2; side++) {
            size_t offset = parser->token.offset;
            int64_t bound = read_signed(parser, 64);
            if (parser->ids.count > base && bound <= last)
                fail_at(offset, "these ranges must be in order, apart and not empty");
            push_id(parser, signed_constant(parser->module, I64_TYPE, last = bound));
            expect(parser, side == 0 ? ',' : ')');
        }
    } while (accept_token(parser, ','));
    return pop_bounds(parser, base, I64_TYPE);
}

static uint64_t read_parenthesized(Parser *parser, AttributeKind kind)
{
    switch (kind) {
    case ATTR_ALIGN:
    case ATTR_ALIGNSTACK: return alignment_bytes(read_alignment(parser));
    case ATTR_DEREFERENCEABLE:
    case ATTR_DEREFERENCEABLE_OR_NULL: return read_nonzero(parser, 64);
    case ATTR_UWTABLE: return read_keyword(parser, unwind_table_keywords, "sync or async");
    case ATTR_ALLOCSIZE:
    case ATTR_VSCALE_RANGE: return read_number_pair(parser, kind);
    case ATTR_ALLOCKIND: return read_allocation_kinds(parser);
    case ATTR_MEMORY: return read_memory_effects(parser);
    case ATTR_NOFPCLASS: return read_float_classes(parser);
    case ATTR_CAPTURES: return read_captures(parser);
    case ATTR_RANGE: return read_range(parser);
    case ATTR_INITIALIZES: return read_range_list(parser);
    default: return read_type(parser);
    }
}

static uint64_t read_payload(Parser *parser, AttributeKind kind, unsigned place)
{
    if (kind == ATTR_UWTABLE && !is_at(parser, '('))
        return UNWIND_TABLE_ASYNC;
    bool is_assigned = place & IN_GROUP && (kind == ATTR_ALIGN || kind == ATTR_ALIGNSTACK);
    if (is_assigned)
        expect(parser, '=');
    if (is_assigned || (kind == ATTR_ALIGN && !is_at(parser, '(')))
        return read_parenthesized(parser, kind);
    expect(parser, '(');
    uint64_t payload = read_parenthesized(parser, kind);
    expect(parser, ')');
    return payload;
}

/* ---- Lists ---- */

/* A function's alignment is written among its attributes, and old text says there how it uses memory. */
static unsigned places_of(unsigned kind)
{
    if (!attribute_info[kind].keyword)
        return kind == OLD_ATTR_NOCAPTURE ? ON_PARAMETER : ON_FUNCTION;
    bool is_also_on_functions =
        kind == ATTR_ALIGN || kind == ATTR_READNONE || kind == ATTR_READONLY || kind == ATTR_WRITEONLY;
    return attribute_info[kind].places | (is_also_on_functions ? ON_FUNCTION : 0);
}

static inline AttributeKind attribute_here(const Parser *parser)
{
    if (is_at(parser, TOKEN_WORD) && !parser->token.word->text)
        return old_attribute_from_keyword(parser->token.text);
    return is_at(parser, TOKEN_STRING) ? ATTR_STRING : parser->token.word->attribute;
}

/* In bitcode a NUL ends it. */
static StringId read_attribute_string(Parser *parser)
{
    size_t offset = parser->token.offset;
    Text text = read_text_string(parser);
    if (memchr(text.bytes, '\0', text.length))
        fail_at(offset, "an attribute cannot hold a NUL");
    return intern_string(parser->module, text);
}

static void push_attribute(Parser *parser, AttributeKind kind, unsigned place)
{
    Attribute attribute = {.kind = kind};
    if (kind == ATTR_STRING) {
        attribute.key = read_attribute_string(parser);
        attribute.value = accept_token(parser, '=') ? read_attribute_string(parser) : NO_STRING;
    } else {
        if (!(places_of(kind) & place))
            fail_at(parser->token.offset, "'" TEXT_FORMAT "' does not apply to %s", TEXT_ARGUMENT(parser->token.text),
                    place & ON_FUNCTION  ? "functions"
                    : place == ON_RESULT ? "results"
                                         : "parameters");
        advance(parser);
        if (attribute_info[kind].payload != PAYLOAD_NONE)
            attribute.value = read_payload(parser, kind, place);
    }
    if (kind != ATTR_VSCALE_RANGE || attribute.value != 0)
        vec_push(parser->arena, &parser->attributes, attribute);
}

AttributeSetId read_attribute_set(Parser *parser, unsigned place)
{
    AttributeVec *items = &parser->attributes;
    items->count = 0;
    for (AttributeKind kind; (kind = attribute_here(parser));)
        push_attribute(parser, kind, place);
    if (items->count == 0)
        return 0;
    AttributeKind first = items->items[0].kind;
    if (items->count > 1 || first == ATTR_STRING || attribute_info[first].payload != PAYLOAD_NONE)
        return intern_upgraded_attributes(parser->module, items->items, items->count, false);
    if (!parser->lone_attributes[first])
        parser->lone_attributes[first] = intern_upgraded_attributes(parser->module, items->items, 1, false);
    return parser->lone_attributes[first];
}

WrittenAttributes read_function_attributes(Parser *parser)
{
    uint32_t base = parser->ids.count;
    AttributeVec *items = &parser->attributes;
    items->count = 0;
    for (AttributeKind kind; (kind = attribute_here(parser)) || is_at(parser, TOKEN_GROUP);) {
        if (kind) {
            push_attribute(parser, kind, ON_FUNCTION);
        } else {
            push_id(parser, (uint32_t)parser->token.number);
            advance(parser);
        }
    }
    AttributeSetId set =
        items->count ? intern_upgraded_attributes(parser->module, items->items, items->count, true) : 0;
    return (WrittenAttributes){set, pop_ids(parser, base)};
}

static void push_set(Parser *parser, AttributeSetId set)
{
    if (set)
        for_each (attribute, attribute_set_at(parser->module, set))
            vec_push(parser->arena, &parser->attributes, *attribute);
}

/* Later groups win. LLVM takes one that is never defined as empty. */
AttributeSetId resolve_function_attributes(Parser *parser, WrittenAttributes written)
{
    const Map *groups = &parser->reader->groups;
    if (written.groups.count == 0)
        return written.set;
    if (written.groups.count == 1 && !written.set)
        return map_get(groups, key_pair(1, written.groups.items[0]));
    parser->attributes.count = 0;
    push_set(parser, written.set);
    for_each (number, &written.groups)
        push_set(parser, map_get(groups, key_pair(1, *number)));
    return intern_attribute_set(parser->module, parser->attributes.items, parser->attributes.count);
}

void read_attribute_group(Parser *parser)
{
    Reader *reader = parser->reader;
    uint64_t key = key_pair(1, (uint32_t)parser->token.number);
    if (!accept_token(parser, TOKEN_GROUP))
        fail_expected(parser, "the number of an attribute group");
    expect(parser, '=');
    expect(parser, '{');
    parser->attributes.count = 0;
    do {
        if (!attribute_here(parser))
            fail_expected(parser, "an attribute");
        push_attribute(parser, attribute_here(parser), ON_FUNCTION | IN_GROUP);
    } while (!accept_token(parser, '}'));
    AttributeSetId set =
        intern_upgraded_attributes(parser->module, parser->attributes.items, parser->attributes.count, true);
    map_put(reader->arena, &reader->groups, key, set);
}

uint32_t accept_calling_convention(Parser *parser)
{
    uint32_t known = parser->token.word->convention;
    if (known) {
        advance(parser);
        return known - 1;
    }
    if (accept_word(parser, "cc"))
        return (uint32_t)read_unsigned(parser, CONVENTION_BITS);
    if (!accept_word(parser, "riscv_vls_cc"))
        return CONVENTION_C;
    size_t offset = parser->token.offset;
    uint64_t length = RISCV_VLS_DEFAULT;
    if (accept_token(parser, '(')) {
        length = read_unsigned(parser, 32);
        expect(parser, ')');
    }
    if (!is_power_of_two(length) || length < RISCV_VLS_LEAST || length >= RISCV_VLS_LEAST << RISCV_VLS_COUNT)
        fail_at(offset, "no RISC-V calling convention has this vector length");
    return CONVENTION_RISCV_VLS + floor_log2(length / RISCV_VLS_LEAST);
}
