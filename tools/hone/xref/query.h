/* OpenGrok's query language, with hone's own fields for IR. */
#pragma once
#include "hone.h"
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* Terms come cheapest first. */
typedef enum { QUERY_TYPE, QUERY_PATH, QUERY_WORDS, QUERY_DEFS, QUERY_IR, QUERY_AND, QUERY_OR, QUERY_NOT } QueryKind;

typedef struct Query {
    QueryKind kind;
    QueryKind costliest; /* Among its terms. */
    const struct Query *left, *right;
    const char *value;
    pcre2_code *words;      /* For a definition, what its file must hold somewhere; NULL if that is not known. */
    pcre2_code *whole_name; /* Of a definition. */
    hone_query_kind ir_kind;
} Query;

/* Exits if it is malformed. The query lasts until exit. */
const Query *parse_query(const char *text);

/* `type` is a language, such as "cxx", or an extension. */
bool has_type(const char *path, const char *type);
