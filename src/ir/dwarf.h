/* The names that debug info gives to numbers: DWARF's constants, and LLVM's flags. */
#pragma once
#include "support/vec.h"

enum {
#define NAME(family, name, number) name = (number),
#include "ir/dwarf.def"
};

typedef enum __attribute__((packed)) {
    NAMES_NONE,
    NAMES_TAG,
    NAMES_ENCODING,
    NAMES_LANGUAGE,
    NAMES_LANGUAGE_NAME,
    NAMES_CONVENTION,
    NAMES_VIRTUALITY,
    NAMES_ENUM_KIND,
    NAMES_MACRO_TYPE,
    NAMES_OPERATION,
    NAMES_FLAG,
    NAMES_SUBPROGRAM_FLAG,
    NAMES_CHECKSUM_KIND,
    NAMES_EMISSION_KIND,
    NAMES_NAME_TABLE_KIND,
    NAMES_FIXED_POINT_KIND,
} NameFamily;

/* NULL for a number that has no name. */
const char *debug_name(NameFamily family, uint64_t number);
bool find_debug_name(NameFamily family, Text name, uint64_t *number);

/* Removes from `flags` the one that is printed first, and returns its name. NULL once no named flag is left. */
const char *take_debug_flag(NameFamily family, uint64_t *flags);

/* How many elements follow this operation in a DIExpression. */
uint32_t operation_argument_count(uint64_t operation);
