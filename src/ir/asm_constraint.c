#include "ir/asm_constraint.h"
#include <ctype.h>

static bool take_prefix(Text *text, char prefix)
{
    bool is_there = text->length && text->bytes[0] == prefix;
    *text = text_after(*text, is_there);
    return is_there;
}

AsmConstraint take_asm_constraint(Text *list)
{
    Text text = take_until(list, ',');
    AsmRole role = take_prefix(&text, '~')   ? ASM_CLOBBER
                   : take_prefix(&text, '=') ? ASM_OUTPUT
                   : take_prefix(&text, '!') ? ASM_LABEL
                                             : ASM_INPUT;
    if (role == ASM_CLOBBER)
        return (AsmConstraint){role, .codes = text};
    bool is_indirect = take_prefix(&text, '*');
    bool is_early_clobber = role == ASM_OUTPUT && take_prefix(&text, '&');
    if (take_prefix(&text, '%') && role == ASM_OUTPUT && !is_early_clobber)
        is_early_clobber = take_prefix(&text, '&');
    return (AsmConstraint){role, is_indirect, is_early_clobber, text};
}

static size_t code_length(Text codes)
{
    size_t length = 1;
    if (codes.bytes[0] == '{') {
        const char *end = memchr(codes.bytes, '}', codes.length);
        return end ? (size_t)(end + 1 - codes.bytes) : SIZE_MAX;
    }
    if (codes.bytes[0] == '^')
        return 3;
    if (codes.bytes[0] == '@' && codes.length > 1 && isdigit((unsigned char)codes.bytes[1]))
        return 2 + (size_t)(codes.bytes[1] - '0');
    while (isdigit((unsigned char)codes.bytes[0]) && length < codes.length &&
           isdigit((unsigned char)codes.bytes[length]))
        length++;
    return length;
}

Text take_asm_code(Text *codes)
{
    size_t length = code_length(*codes);
    Text code = {codes->bytes, length <= codes->length ? length : 0};
    *codes = text_after(*codes, min_unsigned(length, codes->length));
    return code;
}

bool is_tie(Text code, uint32_t *output)
{
    if (code.length == 0 || !isdigit((unsigned char)code.bytes[0]))
        return false;
    uint64_t number = 0;
    for (size_t i = 0; i < code.length; i++)
        number = min_unsigned(number * 10 + (uint64_t)(code.bytes[i] - '0'), UINT32_MAX);
    *output = (uint32_t)number;
    return true;
}
