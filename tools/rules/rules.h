/* The rule compiler: expands loops, parses, infers types, and writes tables for the optimizer or JSON for the prover.
 */
#pragma once
#include "opt/simplify/rule_table.h"
#include <stdio.h>

typedef struct Term {
    RuleNode node;
    struct Term *operands[3];
    const char *name;       /* Of a variable, an operation or a query. */
    struct Term *same_type; /* A union-find link. */
    bool is_boolean, is_in_pattern, is_numbered, is_more_than_condition;
    uint8_t index;
} Term;

typedef struct {
    Rule rule;
    const char *text; /* With its loop variables filled in. */
    Term *terms[MAX_RULE_NODES];
} SourceRule;

typedef struct {
    const char **files;
    uint32_t file, line; /* Where the compiler is. */
    SourceRule *rules;
    uint32_t rule_count;
    struct Definition *definitions;
    struct Set *sets;
} Compiler;

_Noreturn void reject(const Compiler *compiler, const char *format, ...) PRINTF_LIKE(2, 3);

/* Zeroed. The program is short-lived, so nothing is freed. */
void *allocate(size_t size);
char *copy_text(const char *start, size_t length);

/* The length of the name that starts here; 0 if none does. */
size_t name_length(const char *text);

void expand_file(Compiler *compiler, char *text);
void parse_definition(Compiler *compiler, const char *text);
void parse_rule(Compiler *compiler, const char *text);

bool is_float_intrinsic(Intrinsic intrinsic);

void unify(Term *a, Term *b);
Term *new_operation(Opcode opcode, int detail, const char *name, Term *a, Term *b, Term *c);
Term *new_query(RuleQuery query, Term *a, Term *b);
Term *new_integer(int number);
Term *new_boolean(bool truth);

/* Numbers the terms, resolves their types and adds the rule to the compiler's list. */
void add_rule(Compiler *compiler, const char *text, Term *pattern, Term *result, Term *condition, int growth);

void write_table(const Compiler *compiler, FILE *out);
void write_json(const Compiler *compiler, FILE *out);
