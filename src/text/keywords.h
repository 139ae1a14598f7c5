/* How the text format spells what the IR keeps as numbers. The reader and the writer share these tables. */
#pragma once
#include "ir/function.h"

typedef struct {
    const char *text;
    uint32_t value;
} Keyword;

/* Each table ends with a NULL text. Of two keywords for one value, the first is written. */
extern const Keyword linkage_keywords[], visibility_keywords[], dll_storage_keywords[], thread_local_keywords[],
    unnamed_address_keywords[], code_model_keywords[], comdat_keywords[], convention_keywords[], tail_keywords[],
    type_keywords[], record_keywords[], access_keywords[], memory_kind_keywords[], unwind_table_keywords[];

/* Tables of bit masks, in the order of writing. A mask comes before those that it includes. */
extern const Keyword flag_keywords[], gep_flag_keywords[], sanitizer_keywords[], asm_keywords[], capture_keywords[],
    float_class_keywords[], allocation_kind_keywords[];

/* riscv_vls_cc(N) is one convention for each power of two N in a range. */
enum { CONVENTION_RISCV_VLS = 112, RISCV_VLS_LEAST = 32, RISCV_VLS_DEFAULT = 128, RISCV_VLS_COUNT = 12 };

enum { UNWIND_TABLE_SYNC = 1, UNWIND_TABLE_ASYNC = 2 };

const Keyword *find_keyword(const Keyword *table, Text text);  /* NULL if there is none. */
const char *keyword_for(const Keyword *table, uint32_t value); /* The same. */

static inline bool is_letter(char character)
{
    return (unsigned char)((character | ('a' ^ 'A')) - 'a') < 26;
}

/* What a name may hold without quotes. */
static inline bool is_name_character(char character)
{
    return is_letter(character) || is_digit(character) || character == '_' || character == '.' || character == '-' ||
           character == '$';
}

/* A decimal number with a point and perhaps an exponent, whatever the locale. */
double decimal_to_double(Arena *scratch, Text decimal);

/* Converting to and from decimal takes quadratic time, so longer integers must be written as u0x... */
enum { MAX_DECIMAL_DIGITS = 40000 };
