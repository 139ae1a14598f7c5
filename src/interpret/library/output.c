/* The printf family and plainer output. Each conversion is handed to the host's printf on its own. */
#include "interpret/library/model.h"

#include <inttypes.h>

/* The widest field and the greatest precision. */
enum { FIELD_LIMIT = 1 << 16 };

enum { HAS_STREAM = 1, HAS_BUFFER = 2, HAS_LIMIT = 4, HAS_LIST = 8, ADDS_NEWLINE = 16 };

typedef struct {
    uint64_t start, end;
} SourceString;

typedef struct {
    Machine *machine;
    const Call *call;
    uint32_t next_argument;
    bool has_list; /* The next argument is a va_list, and all values come from that. */
    const char *format;
    Buffer text;
    Vec(SourceString) sources; /* The strings that were read. */
} Formatter;

typedef struct {
    char flags[8];
    int width, precision;
    uint32_t bits; /* Of an integer. */
    bool is_long_double;
} Conversion;

static Datum take_argument(Formatter *formatter, TypeId type)
{
    Machine *machine = formatter->machine;
    Module *module = machine->module;
    Datum argument = new_datum(machine, type);
    if (formatter->has_list)
        read_variadic_argument(machine, formatter->call->arguments[formatter->next_argument].cells, argument);
    else if (formatter->next_argument < formatter->call->argument_count)
        argument = formatter->call->arguments[formatter->next_argument++];
    else
        machine_stop(machine, STOP_UNDEFINED, "a format asks for more arguments than there are");
    if (type_kind(module, argument.type) != type_kind(module, type))
        machine_stop(machine, STOP_UNDEFINED, "an argument does not fit its format");
    require_defined(machine, argument, "a value to be printed");
    return argument;
}

static int take_count(Formatter *formatter)
{
    int64_t count = 0;
    if (*formatter->format == '*') {
        formatter->format++;
        count = (int32_t)take_argument(formatter, I32_TYPE).cells->bits;
    }
    for (; *formatter->format >= '0' && *formatter->format <= '9' && count <= FIELD_LIMIT; formatter->format++)
        count = count * 10 + *formatter->format - '0';
    if (count > FIELD_LIMIT || count < -FIELD_LIMIT)
        machine_stop(formatter->machine, STOP_UNSUPPORTED, "a field is too wide");
    return (int)count;
}

static Conversion take_conversion(Formatter *formatter)
{
    Conversion conversion = {.precision = -1, .bits = 32};
    size_t flag_count = strspn(formatter->format, "-+ #0");
    memcpy(conversion.flags, formatter->format, min_unsigned(flag_count, sizeof conversion.flags - 1));
    formatter->format += flag_count;
    conversion.width = take_count(formatter);
    if (*formatter->format == '.') {
        formatter->format++;
        conversion.precision = take_count(formatter);
    }
    for (; *formatter->format && strchr("hlzjtL", *formatter->format); formatter->format++) {
        conversion.bits = *formatter->format == 'h' ? (uint32_t)max_unsigned(conversion.bits / 2, 8) : 64;
        conversion.is_long_double |= *formatter->format == 'L';
    }
    return conversion;
}

/* A format for the host that takes a width, a precision and one value. */
static const char *host_format(Formatter *formatter, const Conversion *conversion, const char *length, char letter)
{
    return arena_format(&formatter->machine->scratch, "%%%s*.*%s%c", conversion->flags, length, letter).bytes;
}

static long double take_real(Formatter *formatter, bool is_long_double)
{
    Datum argument = take_argument(formatter, is_long_double ? X86_FP80_TYPE : DOUBLE_TYPE);
    Real bits = real_convert(real_format(argument.type), REAL_X86_FP80,
                             wide_low128(lane_of(formatter->machine, argument, 0).bits));
    long double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static void put_padded(Buffer *text, const Conversion *conversion, Text field)
{
    bool pads_right = conversion->width < 0 || strchr(conversion->flags, '-');
    int padding = (int)max_signed(max_signed(conversion->width, -conversion->width) - (int64_t)field.length, 0);
    put_format(text, "%*s", pads_right ? 0 : padding, "");
    put_text(text, field);
    put_format(text, "%*s", pads_right ? padding : 0, "");
}

static Text read_source(Formatter *formatter, Cell pointer, uint64_t limit)
{
    Text text = load_string(formatter->machine, pointer, limit);
    vec_push(&formatter->machine->scratch, &formatter->sources,
             (SourceString){pointer.bits, pointer.bits + min_unsigned(text.length + 1, limit)});
    return text;
}

static void put_conversion(Formatter *formatter)
{
    Machine *machine = formatter->machine;
    Buffer *text = &formatter->text;
    Conversion c = take_conversion(formatter);
    char letter = *formatter->format++;
    if (letter == '%') {
        put_char(text, '%');
    } else if (letter && strchr("diuxXo", letter)) {
        uint64_t bits = take_argument(formatter, c.bits == 64 ? I64_TYPE : I32_TYPE).cells->bits & low_bits(c.bits);
        put_format(text, host_format(formatter, &c, "ll", letter), c.width, c.precision,
                   strchr("di", letter) ? (long long)sign_extend(bits, c.bits) : (long long)bits);
    } else if (letter && strchr("fFeEgGaA", letter) && c.is_long_double) {
        put_format(text, host_format(formatter, &c, "L", letter), c.width, c.precision, take_real(formatter, true));
    } else if (letter && strchr("fFeEgGaA", letter)) {
        put_format(text, host_format(formatter, &c, "", letter), c.width, c.precision,
                   (double)take_real(formatter, false));
    } else if (letter == 'c') {
        put_padded(text, &c, (Text){&(char){(char)take_argument(formatter, I32_TYPE).cells->bits}, 1});
    } else if (letter == 's' && c.bits == 32) {
        put_padded(text, &c,
                   read_source(formatter, *take_argument(formatter, PTR_TYPE).cells,
                               c.precision < 0 ? UINT64_MAX : (uint64_t)c.precision));
    } else if (letter == 'p' && machine->mode == MODE_PROGRAM) {
        uint64_t address = take_argument(formatter, PTR_TYPE).cells->bits;
        put_padded(text, &c, arena_format(&machine->scratch, address ? "0x%" PRIx64 : "(nil)", address));
    } else {
        machine_stop(machine, STOP_UNSUPPORTED, "a conversion in a format is not modelled");
    }
}

static void require_all_defined(Machine *machine, const Call *call)
{
    for (uint32_t i = 0; i < call->argument_count; i++)
        require_defined(machine, call->arguments[i], "an argument of a library function");
}

static void run_printf(Machine *machine, const Call *call, int variant)
{
    require_all_defined(machine, call);
    uint32_t format_index = !!(variant & (HAS_STREAM | HAS_BUFFER)) + !!(variant & HAS_LIMIT);
    Formatter formatter = {machine, call, format_index + 1, variant & HAS_LIST, .text = {.arena = &machine->scratch}};
    formatter.format = read_source(&formatter, pointer_argument(machine, call, format_index), UINT64_MAX).bytes;
    while (*formatter.format) {
        if (*formatter.format++ == '%')
            put_conversion(&formatter);
        else
            put_char(&formatter.text, formatter.format[-1]);
    }
    Text text = buffer_text(&formatter.text);
    spend_fuel(machine, text.length);
    set_word(machine, call->result, (int64_t)text.length);
    if (!(variant & HAS_BUFFER)) {
        machine->host->print(machine, variant & HAS_STREAM ? call->arguments[0].cells : NULL, text);
        return;
    }
    uint64_t limit = variant & HAS_LIMIT ? unsigned_argument(machine, call, 1) : UINT64_MAX;
    if (!limit)
        return;
    formatter.text.length = min_unsigned(text.length, limit - 1);
    put_char(&formatter.text, '\0');
    Cell target = pointer_argument(machine, call, 0);
    for_each (source, &formatter.sources)
        if (max_unsigned(source->start, target.bits) < min_unsigned(source->end, target.bits + formatter.text.length))
            machine_stop(machine, STOP_UNDEFINED, "a string is printed over one that it is made from");
    store_text(machine, target, buffer_text(&formatter.text));
}

static const Cell *last_argument_as_stream(Machine *machine, const Call *call, int variant)
{
    require_all_defined(machine, call);
    return variant & HAS_STREAM ? call->arguments[call->argument_count - 1].cells : NULL;
}

static void run_puts(Machine *machine, const Call *call, int variant)
{
    machine->host->print(machine, last_argument_as_stream(machine, call, variant),
                         load_string(machine, pointer_argument(machine, call, 0), UINT64_MAX));
    if (variant & ADDS_NEWLINE)
        machine->host->print(machine, NULL, TEXT("\n"));
    set_word(machine, call->result, 1);
}

static void run_putchar(Machine *machine, const Call *call, int variant)
{
    char character = (char)unsigned_argument(machine, call, 0);
    machine->host->print(machine, last_argument_as_stream(machine, call, variant), (Text){&character, 1});
    set_word(machine, call->result, (uint8_t)character);
}

static void run_fwrite(Machine *machine, const Call *call, int variant)
{
    uint64_t count = unsigned_argument(machine, call, 2),
             size = array_bytes(unsigned_argument(machine, call, 1), count);
    Buffer text = {.arena = &machine->scratch};
    while (text.length < size)
        put_char(&text, (char)load_byte(machine, pointer_argument(machine, call, 0), text.length));
    machine->host->print(machine, last_argument_as_stream(machine, call, variant), buffer_text(&text));
    set_word(machine, call->result, size ? (int64_t)count : 0);
}

const Model output_models[] = {
    {"printf", "i:p.", run_printf, 0},
    {"vprintf", "i:pp", run_printf, HAS_LIST},
    {"fprintf", "i:pp.", run_printf, HAS_STREAM},
    {"vfprintf", "i:ppp", run_printf, HAS_STREAM | HAS_LIST},
    {"sprintf", "i:pp.", run_printf, HAS_BUFFER},
    {"vsprintf", "i:ppp", run_printf, HAS_BUFFER | HAS_LIST},
    {"snprintf", "i:pip.", run_printf, HAS_BUFFER | HAS_LIMIT},
    {"vsnprintf", "i:pipp", run_printf, HAS_BUFFER | HAS_LIMIT | HAS_LIST},
    {"puts", "i:p", run_puts, ADDS_NEWLINE},
    {"fputs", "i:pp", run_puts, HAS_STREAM},
    {"putchar", "i:i", run_putchar, 0},
    {"putc", "i:ip", run_putchar, HAS_STREAM},
    {"fputc", "i:ip", run_putchar, HAS_STREAM},
    {"fwrite", "i:piip", run_fwrite, HAS_STREAM},
    {0},
};
