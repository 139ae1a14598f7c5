/* The words of assembly that could name symbols. hone does not parse assembly, so it takes every one for a name. */
#pragma once
#include "support/base.h"
#include <ctype.h>

static inline bool can_start_assembly_name(char letter)
{
    return isalpha((unsigned char)letter) || letter == '_' || letter == '.';
}

/* Removes and returns the next. Empty at the end of the assembly. */
static inline Text take_assembly_name(Text *assembly)
{
    while (assembly->length && !can_start_assembly_name(assembly->bytes[0]))
        *assembly = text_after(*assembly, 1);
    Text name = {assembly->bytes, 0};
    for (; name.length < assembly->length; name.length++) {
        char letter = name.bytes[name.length];
        if (!can_start_assembly_name(letter) && !isdigit((unsigned char)letter) && letter != '$')
            break;
    }
    *assembly = text_after(*assembly, name.length);
    return name;
}
