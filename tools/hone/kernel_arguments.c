#include "kernel_arguments.h"
#include "command.h"
#include "flags.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_ARGUMENT = 1 << 30 };

static const ElementType TYPES[] = {
    {"u8", 1, false, false}, {"u16", 2, false, false}, {"u32", 4, false, false}, {"u64", 8, false, false},
    {"i8", 1, false, true},  {"i16", 2, false, true},  {"i32", 4, false, true},  {"i64", 8, false, true},
    {"f16", 2, true, true},  {"f32", 4, true, true},   {"f64", 8, true, true},
};

typedef struct {
    const char *text, *next;
    FILE *out;
    unsigned short random[3];
} Parser;

typedef struct {
    uint64_t integer;
    double real;
} Number;

typedef union {
    uint64_t bits;
    __extension__ _Float16 half;
    float single;
    double real;
} Element;

static _Noreturn void expected(const Parser *parser, const char *what)
{
    die("in the argument '%s': expected %s at '%s'", parser->text, what, parser->next);
}

static bool accept(Parser *parser, const char *token)
{
    bool is_there = strncmp(parser->next, token, strlen(token)) == 0;
    parser->next += is_there ? strlen(token) : 0;
    return is_there;
}

static const ElementType *parse_type(Parser *parser)
{
    for (const ElementType *type = TYPES; type < TYPES + sizeof TYPES / sizeof *TYPES; type++)
        if (accept(parser, type->name) && accept(parser, ":"))
            return type;
    expected(parser, "a type such as i32: or f32:");
}

static Number parse_number(Parser *parser, bool is_float)
{
    char *end;
    Number number = {0};
    if (is_float)
        number.real = strtod(parser->next, &end);
    else
        number.integer = strtoull(parser->next, &end, 0);
    if (end == parser->next)
        expected(parser, "a number");
    parser->next = end - (end[-1] == '.' && end[0] == '.'); /* The first dot of a range. */
    return number;
}

static Number random_between(Parser *parser, Number low, Number high)
{
    uint64_t word = (uint64_t)jrand48(parser->random) << 32, span = high.integer - low.integer + 1;
    word |= (uint32_t)jrand48(parser->random);
    return (Number){low.integer + (span ? word % span : word),
                    low.real + (high.real - low.real) * ((double)word * 0x1p-64)};
}

static void put_element(Parser *parser, const ElementType *type, Number number)
{
    Element element = {number.integer};
    if (type->is_float && type->size == 2)
        element.half = number.real;
    else if (type->is_float && type->size == 4)
        element.single = (float)number.real;
    else if (type->is_float)
        element.real = number.real;
    fwrite(&element, type->size, 1, parser->out);
}

/* NUMBER or LOW..HIGH, either of which may be followed by /COUNT. */
static void parse_run(Parser *parser, const ElementType *type)
{
    Number low = parse_number(parser, type->is_float);
    bool is_range = accept(parser, "..");
    Number high = is_range ? parse_number(parser, type->is_float) : low;
    uint64_t count = accept(parser, "/") ? parse_number(parser, false).integer : 1;
    if (count > LARGEST_ARGUMENT || (uint64_t)ftell(parser->out) + count * type->size > LARGEST_ARGUMENT)
        die("the argument '%s' is past the limit of 1 GiB", parser->text);
    while (count--)
        put_element(parser, type, is_range ? random_between(parser, low, high) : low);
}

static const ElementType *parse_part(Parser *parser)
{
    if (accept(parser, "@")) {
        Input input = read_input(parser->next);
        fwrite(input.bytes, 1, input.size, parser->out);
        parser->next += strlen(parser->next);
        return &TYPES[0];
    }
    const ElementType *type = parse_type(parser);
    do
        parse_run(parser, type);
    while (accept(parser, ","));
    return type;
}

hone_kernel_argument parse_kernel_argument(const char *text, uint64_t seed, const ElementType **type)
{
    seed = (seed + 1) * 0x9e3779b97f4a7c15;
    Parser parser = {text, text, NULL, {(uint16_t)(seed >> 16), (uint16_t)(seed >> 32), (uint16_t)(seed >> 48)}};
    if (accept(&parser, "local:"))
        return (hone_kernel_argument){HONE_LOCAL_ARGUMENT,
                                      .size = (size_t)number_value("local", parser.next, 0, INT32_MAX)};
    hone_kernel_argument argument = {.kind = accept(&parser, "buffer:") ? HONE_BUFFER_ARGUMENT : HONE_VALUE_ARGUMENT};
    Draft draft;
    parser.out = start_draft(&draft);
    *type = parse_part(&parser);
    while (accept(&parser, "+"))
        parse_part(&parser);
    if (*parser.next)
        expected(&parser, "',' or '+'");
    finish_draft(&draft);
    argument.bytes = keep_until_exit(draft.bytes);
    argument.size = draft.size;
    return argument;
}

void print_elements(const hone_kernel_argument *buffer, const ElementType *type)
{
    for (size_t at = 0; at + type->size <= buffer->size; at += type->size) {
        Element element = {0}, undefined = {0};
        memcpy(&element, (const char *)buffer->bytes + at, type->size);
        if (buffer->undefined)
            memcpy(&undefined, (const char *)buffer->undefined + at, type->size);
        uint32_t spare_bits = 64 - 8 * type->size;
        if (undefined.bits)
            fputs(" ?", stdout);
        else if (type->is_float && type->size == 8)
            printf(" %.17g", element.real);
        else if (type->is_float)
            printf(" %.9g", type->size == 2 ? (double)element.half : element.single);
        else if (type->is_signed)
            printf(" %" PRId64, (int64_t)(element.bits << spare_bits) >> spare_bits);
        else
            printf(" %" PRIu64, element.bits);
    }
}
