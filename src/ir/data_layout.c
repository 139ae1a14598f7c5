#include "ir/data_layout.h"
#include "support/words.h"

enum { MOST_FIELDS = 6, LARGEST_NUMBER = (1 << 24) - 1 };

/* One part between dashes, such as "p270:32:32". */
typedef struct {
    char letter;
    Text fields[MOST_FIELDS];
    uint32_t count;
} Specification;

static Text take_field(Text *text, char separator, bool *found_separator)
{
    size_t length = text->length;
    Text field = take_until(text, separator);
    *found_separator = field.length < length;
    return field;
}

static bool parse_width(Text text, uint32_t *bits)
{
    return parse_decimal(text, LARGEST_NUMBER, bits) && *bits != 0;
}

static bool parse_alignment(Text text, Alignment *alignment)
{
    uint32_t bits;
    if (!parse_decimal(text, LARGEST_NUMBER, &bits) || bits > UINT16_MAX || bits % 8 != 0 || !is_power_of_two(bits))
        return false;
    *alignment = alignment_from_bytes(bits / 8);
    return true;
}

static const char bad_alignment[] = "an alignment must be a power of two times 8 bits, below 65536";
static const char bad_width[] = "a size must be a non-zero 24-bit number";
static const char bad_address_space[] = "an address space must be a 24-bit number";
static const char bad_field_count[] = "a specification has the wrong number of fields";

/* The field at `index` is the ABI alignment, and the optional next one the preferred. */
static const char *parse_alignments(const Specification *specification, uint32_t index, Alignment *abi,
                                    Alignment *preferred)
{
    if (specification->letter == 'a' && text_is(specification->fields[index], "0"))
        *abi = 1;
    else if (!parse_alignment(specification->fields[index], abi))
        return bad_alignment;
    *preferred = *abi;
    if (index + 1 < specification->count && !parse_alignment(specification->fields[index + 1], preferred))
        return bad_alignment;
    return *preferred < *abi ? "a preferred alignment cannot be less than the ABI alignment" : NULL;
}

static void set_scalar(Arena *arena, ScalarLayouts *layouts, ScalarLayout layout)
{
    for_each (known, layouts) {
        if (known->bits == layout.bits) {
            *known = layout;
            return;
        }
    }
    vec_push(arena, layouts, layout);
    for (uint32_t i = layouts->count - 1; i > 0 && layouts->items[i - 1].bits > layout.bits; i--)
        SWAP(layouts->items[i - 1], layouts->items[i]);
}

static const char *parse_scalar(Arena *arena, ScalarLayouts *layouts, const Specification *specification)
{
    ScalarLayout layout;
    if (specification->count < 2 || specification->count > 3)
        return bad_field_count;
    if (!parse_width(specification->fields[0], &layout.bits))
        return bad_width;
    const char *problem = parse_alignments(specification, 1, &layout.abi, &layout.preferred);
    if (problem)
        return problem;
    if (specification->letter == 'i' && layout.bits == 8 && layout.abi != 1)
        return "i8 must be aligned to 8 bits";
    set_scalar(arena, layouts, layout);
    return NULL;
}

/* An address space that has no entry of its own starts as a copy of address space 0. */
static PointerLayout *own_pointer_layout(DataLayout *layout, Arena *arena, uint32_t address_space)
{
    for_each (pointer, &layout->pointers)
        if (pointer->address_space == address_space)
            return pointer;
    vec_push(arena, &layout->pointers, layout->pointers.items[0]);
    vec_last(&layout->pointers).address_space = address_space;
    return &vec_last(&layout->pointers);
}

static const char *parse_pointer(DataLayout *layout, Arena *arena, const Specification *specification)
{
    if (specification->count < 3 || specification->count > 5)
        return bad_field_count;
    PointerLayout pointer = {0};
    Text rest = specification->fields[0];
    for (; text_starts_with(rest, TEXT("u")) || text_starts_with(rest, TEXT("e")); rest = text_after(rest, 1))
        pointer.is_non_integral = true;
    bool has_name;
    Text space = take_field(&rest, '(', &has_name);
    if (space.length > 0 && !parse_decimal(space, LARGEST_NUMBER, &pointer.address_space))
        return bad_address_space;
    if (pointer.address_space == 0 && pointer.is_non_integral)
        return "address space 0 cannot be non-integral";
    if (!parse_width(specification->fields[1], &pointer.bits))
        return bad_width;
    const char *problem = parse_alignments(specification, 2, &pointer.abi, &pointer.preferred);
    if (problem)
        return problem;
    pointer.index_bits = pointer.bits;
    if (specification->count == 5 && !parse_width(specification->fields[4], &pointer.index_bits))
        return bad_width;
    if (pointer.index_bits > pointer.bits)
        return "an index cannot be wider than its pointer";
    *own_pointer_layout(layout, arena, pointer.address_space) = pointer;
    return NULL;
}

static const char *parse_nonzero_numbers(Arena *arena, Text text, IdVec *numbers, const char *problem)
{
    for (bool more = true; more;) {
        uint32_t number;
        if (!parse_width(take_field(&text, ':', &more), &number))
            return problem;
        vec_push(arena, numbers, number);
    }
    return NULL;
}

static const char *parse_fields(DataLayout *layout, Arena *arena, char letter, Text rest)
{
    Specification specification = {.letter = letter};
    for (bool more = true; more && specification.count < MOST_FIELDS;)
        specification.fields[specification.count++] = take_field(&rest, ':', &more);
    switch (letter) {
    case 'i': return parse_scalar(arena, &layout->integers, &specification);
    case 'f': return parse_scalar(arena, &layout->floats, &specification);
    case 'v': return parse_scalar(arena, &layout->vectors, &specification);
    case 'p': return parse_pointer(layout, arena, &specification);
    default:
        if (specification.count < 2 || specification.count > 3)
            return bad_field_count;
        if (specification.fields[0].length > 0 && !text_is(specification.fields[0], "0"))
            return "the size of an aggregate must be zero";
        return parse_alignments(&specification, 1, &layout->aggregate_abi, &layout->aggregate_preferred);
    }
}

static const char *parse_specification(DataLayout *layout, Arena *arena, Text text, IdVec *non_integral)
{
    if (text.length == 0)
        return "a specification is empty";
    if (text_starts_with(text, TEXT("ni:")))
        return parse_nonzero_numbers(arena, text_after(text, 3), non_integral,
                                     "a non-integral address space must be a non-zero 24-bit number");
    Text rest = text_after(text, 1);
    switch (text.bytes[0]) {
    case 'i':
    case 'f':
    case 'v':
    case 'p':
    case 'a': return parse_fields(layout, arena, text.bytes[0], rest);
    case 's': return NULL; /* Obsolete, and ignored. */
    case 'e':
    case 'E': layout->is_big_endian = text.bytes[0] == 'E'; return rest.length ? "'e' and 'E' stand alone" : NULL;
    case 'n': return parse_nonzero_numbers(arena, rest, &layout->native_widths, bad_width);
    case 'S': return parse_alignment(rest, &layout->stack_alignment) ? NULL : bad_alignment;
    case 'P': return parse_decimal(rest, LARGEST_NUMBER, &layout->program_address_space) ? NULL : bad_address_space;
    case 'A': return parse_decimal(rest, LARGEST_NUMBER, &layout->alloca_address_space) ? NULL : bad_address_space;
    case 'G': return parse_decimal(rest, LARGEST_NUMBER, &layout->global_address_space) ? NULL : bad_address_space;
    case 'F':
        if (!text_starts_with(rest, TEXT("i")) && !text_starts_with(rest, TEXT("n")))
            return "'F' must be followed by 'i' or 'n'";
        return parse_alignment(text_after(rest, 1), &layout->function_pointer_alignment) ? NULL : bad_alignment;
    case 'm':
        if (rest.length != 2 || rest.bytes[0] != ':' || !is_one_of(text_after(rest, 1), "e l o m x w a"))
            return "unknown kind of name mangling";
        return NULL;
    default: return "unknown kind of specification";
    }
}

static void set_defaults(DataLayout *layout, Arena *arena)
{
    static const ScalarLayout integers[] = {{8, 1, 1}, {16, 2, 2}, {32, 3, 3}, {64, 3, 4}};
    static const ScalarLayout floats[] = {{16, 2, 2}, {32, 3, 3}, {64, 4, 4}, {128, 5, 5}};
    *layout = (DataLayout){.aggregate_abi = 1, .aggregate_preferred = 4};
    for (size_t i = 0; i < COUNT_OF(integers); i++)
        set_scalar(arena, &layout->integers, integers[i]);
    for (size_t i = 0; i < COUNT_OF(floats); i++)
        set_scalar(arena, &layout->floats, floats[i]);
    vec_push(arena, &layout->pointers, (PointerLayout){.bits = 64, .index_bits = 64, .abi = 4, .preferred = 4});
}

const char *parse_data_layout(DataLayout *layout, Arena *arena, Text text)
{
    enum { LONGEST_LAYOUT = 1 << 16 };
    if (text.length > LONGEST_LAYOUT)
        return "it is longer than 65536 bytes";
    set_defaults(layout, arena);
    IdVec non_integral = {0};
    for (bool more = text.length > 0; more;) {
        const char *problem = parse_specification(layout, arena, take_field(&text, '-', &more), &non_integral);
        if (problem)
            return problem;
    }
    for_each (address_space, &non_integral)
        own_pointer_layout(layout, arena, *address_space)->is_non_integral = true;
    return NULL;
}
