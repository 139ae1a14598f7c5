/* The printf family, where the format comes to one string or one character, and the functions that it then becomes.
 * Those that write to a stream return different things, so they are exchanged only if the result is unused. */
#include "opt/simplify/library_calls.h"

/* What a call prints: a character, or a string whose text may be known. */
typedef struct {
    Value character, string;
    bool is_known;
    bool adds_newline;
    Text text;
} Printed;

static bool match_printed(const LibraryCall *call, uint32_t format_index, Printed *printed)
{
    Value format = call->arguments.items[format_index];
    *printed = (Printed){.string = format, .is_known = true};
    if (!match_string(call, format, &printed->text))
        return false;
    if (!memchr(printed->text.bytes, '%', printed->text.length))
        return true;
    if (call->arguments.count != format_index + 2)
        return false;
    Value argument = call->arguments.items[format_index + 1];
    TypeId type = type_of(call->function, argument);
    if (text_is(printed->text, "%c") && type == I32_TYPE) {
        *printed = (Printed){.character = argument};
        return true;
    }
    printed->adds_newline = call->callee == LIB_PRINTF && text_is(printed->text, "%s\n");
    if (type != PTR_TYPE || (!printed->adds_newline && !text_is(printed->text, "%s")) ||
        call_has(call->function, call->inst, (AttributePlace)format_index + 1, ATTR_BYVAL))
        return false;
    printed->string = argument;
    printed->is_known = match_string(call, argument, &printed->text);
    return true;
}

static Value character_constant(const LibraryCall *call, char character)
{
    return int_constant(call->module, I32_TYPE, (uint8_t)character);
}

static Value fold_printf(const LibraryCall *call)
{
    Printed printed;
    if (!match_printed(call, 0, &printed))
        return NO_VALUE;
    Text text = printed.text;
    if (printed.is_known && text.length == 0 && !printed.adds_newline)
        return zero_constant(call->module, call->type);
    if (!call->is_unused)
        return NO_VALUE;
    if (printed.character)
        return build_library_call(call, LIB_PUTCHAR, IDS(printed.character));
    if (printed.adds_newline)
        return build_library_call(call, LIB_PUTS, IDS(printed.string));
    if (printed.is_known && text.length == 1)
        return build_library_call(call, LIB_PUTCHAR, IDS(character_constant(call, text.bytes[0])));
    if (!printed.is_known || text.bytes[text.length - 1] != '\n' || !can_call(call, LIB_PUTS))
        return NO_VALUE;
    return build_library_call(call, LIB_PUTS, IDS(add_string(call, (Text){text.bytes, text.length - 1}, text.length)));
}

static Value fold_fprintf(const LibraryCall *call)
{
    Printed printed;
    if (!call->is_unused || !match_printed(call, 1, &printed))
        return NO_VALUE;
    return printed.character ? build_library_call(call, LIB_FPUTC, IDS(printed.character, call->a))
                             : build_library_call(call, LIB_FPUTS, IDS(printed.string, call->a));
}

static Value fold_fputs(const LibraryCall *call)
{
    uint64_t length;
    if (!call->is_unused || !match_string_length(call, call->a, &length) ||
        (length > 1 && size_priority(call->simplifier->pass)))
        return NO_VALUE;
    return build_library_call(call, LIB_FWRITE,
                              IDS(call->a, size_constant(call, length), size_constant(call, 1), call->b));
}

static Value fold_fwrite(const LibraryCall *call)
{
    if (is_zero(call->module, call->b) || is_zero(call->module, call->c))
        return zero_constant(call->module, call->type);
    if (!call->is_unused || !is_splat_of(call->module, call->b, 1) || call->c != call->b || !can_call(call, LIB_FPUTC))
        return NO_VALUE;
    Value byte = build_unaligned_load(call, I8_TYPE, call->a);
    return build_library_call(call, LIB_FPUTC,
                              IDS(build_resize(call->builder, byte, I32_TYPE, false), call->arguments.items[3]));
}

static Value fold_puts(const LibraryCall *call)
{
    uint64_t length;
    return call->is_unused && match_string_length(call, call->a, &length) && length == 0
               ? build_library_call(call, LIB_PUTCHAR, IDS(character_constant(call, '\n')))
               : NO_VALUE;
}

static void build_byte_store(const LibraryCall *call, Value byte, uint64_t offset)
{
    byte = build_resize(call->builder, byte, I8_TYPE, false);
    build_store(call->builder, byte, build_byte_offset(call->builder, GEP_INBOUNDS, call->a, (int64_t)offset),
                alignment_from_bytes(1));
}

/* sprintf and snprintf. */
static Value fold_print_to_memory(const LibraryCall *call)
{
    Printed printed;
    bool is_bounded = call->callee == LIB_SNPRINTF;
    uint64_t room = INT32_MAX;
    if ((is_bounded && (!match_int(call->module, call->b, &room) || room > INT32_MAX)) ||
        !match_printed(call, is_bounded ? 2 : 1, &printed))
        return NO_VALUE;
    if (!printed.character && !printed.is_known)
        return call->is_unused && !is_bounded ? build_library_call(call, LIB_STRCPY, IDS(call->a, printed.string))
                                              : NO_VALUE;
    uint64_t length = printed.character ? 1 : printed.text.length;
    if (printed.string && length < room) {
        build_copy(call, call->a, printed.string, length + 1);
    } else if (room > 0) {
        uint64_t kept = min_unsigned(length, room - 1);
        if (kept && printed.string)
            build_copy(call, call->a, printed.string, kept);
        else if (kept)
            build_byte_store(call, printed.character, 0);
        build_byte_store(call, character_constant(call, '\0'), kept);
    }
    return int_constant(call->module, call->type, length);
}

Value fold_output(const LibraryCall *call)
{
    switch (call->callee) {
    case LIB_PRINTF: return fold_printf(call);
    case LIB_FPRINTF: return fold_fprintf(call);
    case LIB_FPUTS: return fold_fputs(call);
    case LIB_FWRITE: return fold_fwrite(call);
    case LIB_PUTS: return fold_puts(call);
    case LIB_SPRINTF:
    case LIB_SNPRINTF: return fold_print_to_memory(call);
    default: return NO_VALUE;
    }
}
