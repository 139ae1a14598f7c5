/* Parses one rule. Patterns, results and conditions share one grammar; `let` definitions are parsed at each use. */
#include "opt/simplify/rule_operators.h"
#include "rules.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

typedef struct Definition {
    const char *name, *body;
    const char *parameters[4];
    uint32_t parameter_count;
    struct Definition *next;
} Definition;

typedef struct Binding {
    const char *name;
    Term *term;
    struct Binding *next;
} Binding;

typedef struct {
    Compiler *compiler;
    const char *at;
    Binding *names;
    bool binds_names; /* In a pattern, a new name is a variable. */
} Parser;

/* ---- Tokens ---- */

static bool accept(Parser *parser, const char *token)
{
    parser->at += strspn(parser->at, " ");
    size_t length = strlen(token);
    if (strncmp(parser->at, token, length) != 0 || (name_length(token) && name_length(parser->at) != length))
        return false;
    parser->at += length;
    return true;
}

static void expect(Parser *parser, const char *token)
{
    if (!accept(parser, token))
        reject(parser->compiler, "expected `%s` at `%s`", token, parser->at);
}

static const char *parse_name(Parser *parser)
{
    parser->at += strspn(parser->at, " ");
    size_t length = name_length(parser->at);
    if (!length)
        reject(parser->compiler, "expected a name at `%s`", parser->at);
    parser->at += length;
    return copy_text(parser->at - length, length);
}

static bool is(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

static Term *bind_name(Binding **names, const char *name, Term *term)
{
    Binding *binding = allocate(sizeof *binding);
    *binding = (Binding){name, term, *names};
    *names = binding;
    return term;
}

/* ---- Operations ---- */

static const struct {
    const char *name;
    Intrinsic intrinsic;
    uint8_t operand_count;
    bool is_float;
} intrinsics[] = {
    {"abs", INTRINSIC_ABS, 1, false},           {"bitreverse", INTRINSIC_BITREVERSE, 1, false},
    {"bswap", INTRINSIC_BSWAP, 1, false},       {"ctlz", INTRINSIC_CTLZ, 1, false},
    {"cttz", INTRINSIC_CTTZ, 1, false},         {"ctpop", INTRINSIC_CTPOP, 1, false},
    {"fshl", INTRINSIC_FSHL, 3, false},         {"fshr", INTRINSIC_FSHR, 3, false},
    {"smax", INTRINSIC_SMAX, 2, false},         {"smin", INTRINSIC_SMIN, 2, false},
    {"umax", INTRINSIC_UMAX, 2, false},         {"umin", INTRINSIC_UMIN, 2, false},
    {"sadd_sat", INTRINSIC_SADD_SAT, 2, false}, {"ssub_sat", INTRINSIC_SSUB_SAT, 2, false},
    {"uadd_sat", INTRINSIC_UADD_SAT, 2, false}, {"usub_sat", INTRINSIC_USUB_SAT, 2, false},
    {"scmp", INTRINSIC_SCMP, 2, false},         {"ucmp", INTRINSIC_UCMP, 2, false},
    {"fabs", INTRINSIC_FABS, 1, true},          {"copysign", INTRINSIC_COPYSIGN, 2, true},
    {"sqrt", INTRINSIC_SQRT, 1, true},          {"fma", INTRINSIC_FMA, 3, true},
    {"fmuladd", INTRINSIC_FMULADD, 3, true},    {"floor", INTRINSIC_FLOOR, 1, true},
    {"ceil", INTRINSIC_CEIL, 1, true},          {"ftrunc", INTRINSIC_TRUNC, 1, true},
    {"round", INTRINSIC_ROUND, 1, true},        {"roundeven", INTRINSIC_ROUNDEVEN, 1, true},
    {"rint", INTRINSIC_RINT, 1, true},          {"nearbyint", INTRINSIC_NEARBYINT, 1, true},
    {"minnum", INTRINSIC_MINNUM, 2, true},      {"maxnum", INTRINSIC_MAXNUM, 2, true},
    {"minimum", INTRINSIC_MINIMUM, 2, true},    {"maximum", INTRINSIC_MAXIMUM, 2, true},
};

static const struct {
    const char *name;
    Flags flags;
} flag_names[] = {
    {"nuw", FLAG_NUW},           {"nsw", FLAG_NSW},   {"exact", FLAG_EXACT},       {"nonzero", FLAG_EXACT},
    {"disjoint", FLAG_DISJOINT}, {"nneg", FLAG_NNEG}, {"samesign", FLAG_SAMESIGN}, {"nnan", FLAG_NNAN},
    {"ninf", FLAG_NINF},         {"nsz", FLAG_NSZ},   {"arcp", FLAG_ARCP},         {"reassoc", FLAG_REASSOC},
    {"fast", FAST_MATH_FLAGS},   {"plain", 0},
};

bool is_float_intrinsic(Intrinsic intrinsic)
{
    size_t i = 0;
    while (intrinsics[i].intrinsic != intrinsic)
        i++;
    return intrinsics[i].is_float;
}

static int find_predicate(const char *name, int first, int last)
{
    for (int predicate = first; predicate <= last; predicate++)
        if (is(name, predicate_keywords[predicate]))
            return predicate;
    return -1;
}

static RuleNode parse_operation_name(Parser *parser, const char *name)
{
    RuleNode node = {.operand_count = 2};
    if (is(name, "fcmp") || is(name, "icmp") || find_predicate(name, ICMP_EQ, ICMP_SLE) >= 0) {
        node.opcode = is(name, "fcmp") ? OP_FCMP : OP_ICMP;
        const char *keyword = strstr(name, "cmp") ? (expect(parser, "."), parse_name(parser)) : name;
        node.detail = (int16_t)(node.opcode == OP_FCMP ? find_predicate(keyword, FCMP_FALSE, FCMP_TRUE)
                                                       : find_predicate(keyword, ICMP_EQ, ICMP_SLE));
        if (node.detail < 0)
            reject(parser->compiler, "unknown predicate `%s`", keyword);
        return node;
    }
    for (size_t i = 0; i < COUNT_OF(intrinsics); i++)
        if (is(name, intrinsics[i].name))
            return (RuleNode){.opcode = OP_CALL,
                              .detail = (int16_t)intrinsics[i].intrinsic,
                              .operand_count = intrinsics[i].operand_count};
    for (int opcode = OP_ADD; opcode <= OP_FREEZE; opcode++) {
        node.opcode = (Opcode)opcode;
        bool changes_meaning = node.opcode >= OP_PTRTOINT && node.opcode <= OP_PTRTOADDR;
        if (changes_meaning || !is(name, opcode_info[node.opcode].keyword))
            continue;
        node.operand_count = node.opcode == OP_SELECT ? 3 : is_binary_opcode(node.opcode) ? 2 : 1;
        return node;
    }
    reject(parser->compiler, "unknown name `%s`", name);
}

static void parse_modifier(Parser *parser, RuleNode *node)
{
    const char *name = parse_name(parser);
    Predicate (*change)(Predicate) = is(name, "inverse")    ? inverse_predicate
                                     : is(name, "swapped")  ? swapped_predicate
                                     : is(name, "signed")   ? signed_predicate
                                     : is(name, "unsigned") ? unsigned_predicate
                                                            : NULL;
    if (change && is_compare_opcode(node->opcode)) {
        node->detail = change((Predicate)node->detail);
        return;
    }
    Flags allowed = opcode_info[node->opcode].allowed_flags;
    if (node->opcode == OP_CALL)
        allowed |= poison_argument_flag((uint32_t)node->detail);
    for (size_t i = 0; i < COUNT_OF(flag_names); i++) {
        if (is(name, flag_names[i].name) && !(flag_names[i].flags & ~allowed)) {
            *(accept(parser, "?") ? &node->optional_flags : &node->flags) |= flag_names[i].flags;
            return;
        }
    }
    reject(parser->compiler, "`%s` is not a flag of this operation", name);
}

/* ---- Expressions ---- */

static Term *parse_expression(Parser *parser, uint32_t lowest_level);

static void parse_arguments(Parser *parser, Term **arguments, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        expect(parser, i ? "," : "(");
        arguments[i] = parse_expression(parser, 0);
    }
    if (count)
        expect(parser, ")");
}

static Term *parse_use_of(Parser *parser, const Definition *definition)
{
    Term *arguments[COUNT_OF(definition->parameters)];
    parse_arguments(parser, arguments, definition->parameter_count);
    Parser body = {parser->compiler, definition->body, NULL, false};
    for (uint32_t i = 0; i < definition->parameter_count; i++)
        bind_name(&body.names, definition->parameters[i], arguments[i]);
    return parse_expression(&body, 0);
}

static Term *parse_call(Parser *parser, const char *name)
{
    Term *arguments[3] = {0};
    if (is(name, "as")) {
        parse_arguments(parser, arguments, 2);
        unify(arguments[0], arguments[1]);
        return arguments[1];
    }
#define RULE_QUERY(query, keyword, count, result)                    \
    if (is(name, keyword)) {                                         \
        parse_arguments(parser, arguments, count);                   \
        return new_query(QUERY_##query, arguments[0], arguments[1]); \
    }
    RULE_QUERIES(RULE_QUERY)
#undef RULE_QUERY
    RuleNode node = parse_operation_name(parser, name);
    while (accept(parser, "."))
        parse_modifier(parser, &node);
    parse_arguments(parser, arguments, node.operand_count);
    Term *term = new_operation(node.opcode, node.detail, name, arguments[0], arguments[1], arguments[2]);
    term->node.flags = node.flags;
    term->node.optional_flags = node.optional_flags;
    return term;
}

/* Literals are few and simple, so the bits of a half hold any. */
static Term *real_literal(const Parser *parser, double number)
{
    _Float16 half = (_Float16)number;
    if (!isnan(number) && (double)half != number)
        reject(parser->compiler, "%g is not exact as a half", number);
    Term *term = allocate(sizeof *term);
    term->node = (RuleNode){.kind = NODE_REAL, .type_class = FLOATS, .is_computed = true};
    memcpy(&term->node.detail, &half, sizeof half);
    return term;
}

static Term *parse_number(Parser *parser)
{
    const char *start = parser->at;
    char *end;
    long number = strtol(start, &end, 10);
    Term *term = *end == '.' ? real_literal(parser, strtod(start, &end)) : new_integer((int)number);
    if (number != (int16_t)number)
        reject(parser->compiler, "%ld is too large", number);
    parser->at = end;
    return term;
}

static Term *parse_primary(Parser *parser);

static Term *parse_named(Parser *parser)
{
    const char *name = parse_name(parser);
    if (accept(parser, "@")) {
        Term *term = parse_primary(parser);
        return bind_name(&parser->names, name, term);
    }
    for (const Binding *binding = parser->names; binding; binding = binding->next)
        if (is(name, binding->name))
            return binding->term;
    for (const Definition *definition = parser->compiler->definitions; definition; definition = definition->next)
        if (is(name, definition->name))
            return parse_use_of(parser, definition);
    if (*parser->at == '(' || *parser->at == '.')
        return parse_call(parser, name);
    if (!parser->binds_names)
        reject(parser->compiler, "the pattern does not bind `%s`", name);
    Term *term = allocate(sizeof *term);
    term->name = name;
    term->node = isupper(name[0]) ? (RuleNode){.kind = NODE_CONSTANT, .is_computed = true} : (RuleNode){0};
    return bind_name(&parser->names, name, term);
}

static Term *parse_primary(Parser *parser)
{
    if (accept(parser, "(")) {
        Term *term = parse_expression(parser, 0);
        expect(parser, ")");
        return term;
    }
    if (isdigit(parser->at[0]) || (parser->at[0] == '-' && isdigit(parser->at[1])))
        return parse_number(parser);
    if (accept(parser, "true"))
        return new_boolean(true);
    if (accept(parser, "false"))
        return new_boolean(false);
    if (accept(parser, "sign_bit")) {
        Term *term = new_integer(-1);
        term->node.kind = NODE_SIGN_MASK;
        return term;
    }
    if (accept(parser, "infinity"))
        return real_literal(parser, INFINITY);
    if (accept(parser, "nan"))
        return real_literal(parser, NAN);
    if (accept(parser, "-"))
        return new_operation(OP_SUB, 0, "sub", new_integer(0), parse_primary(parser), NULL);
    if (accept(parser, "~"))
        return new_operation(OP_XOR, 0, "xor", parse_primary(parser), new_integer(-1), NULL);
    if (accept(parser, "!"))
        return new_operation(OP_XOR, 0, "xor", parse_primary(parser), new_boolean(true), NULL);
    return parse_named(parser);
}

static Term *parse_expression(Parser *parser, uint32_t lowest_level)
{
    Term *left = parse_primary(parser);
    for (;;) {
        Parser ahead = *parser;
        size_t i = accept(&ahead, "->") || accept(&ahead, "+>") ? COUNT_OF(operators) : 0;
        while (i < COUNT_OF(operators) && !accept(&ahead, operators[i].token))
            i++;
        if (i == COUNT_OF(operators) || operators[i].level < lowest_level)
            return left;
        *parser = ahead;
        Term *right = parse_expression(parser, operators[i].level + 1u);
        Opcode opcode = operators[i].opcode;
        if (opcode != OP_SELECT)
            left = new_operation(opcode, operators[i].predicate, opcode_info[opcode].keyword, left, right, NULL);
        else if (is(operators[i].token, "&&"))
            left = new_operation(OP_SELECT, 0, "select", left, right, new_boolean(false));
        else
            left = new_operation(OP_SELECT, 0, "select", left, new_boolean(true), right);
    }
}

/* ---- Statements ---- */

void parse_definition(Compiler *compiler, const char *text)
{
    Parser parser = {compiler, text, NULL, false};
    Definition *definition = allocate(sizeof *definition);
    definition->name = parse_name(&parser);
    if (accept(&parser, "(")) {
        do
            definition->parameters[definition->parameter_count++] = parse_name(&parser);
        while (definition->parameter_count < COUNT_OF(definition->parameters) && accept(&parser, ","));
        expect(&parser, ")");
    }
    expect(&parser, "=");
    definition->body = parser.at;
    definition->next = compiler->definitions;
    compiler->definitions = definition;
}

void parse_rule(Compiler *compiler, const char *text)
{
    Parser parser = {compiler, text, NULL, true};
    Term *pattern = parse_expression(&parser, 0);
    parser.binds_names = false;
    int growth = accept(&parser, "->") ? -1 : accept(&parser, "+>");
    if (growth == 0)
        expect(&parser, "=>");
    Term *result = parse_expression(&parser, 0);
    Term *condition = accept(&parser, "if") ? parse_expression(&parser, 0) : NULL;
    if (parser.at[strspn(parser.at, " ")])
        reject(compiler, "unexpected `%s`", parser.at);
    add_rule(compiler, text, pattern, result, condition, growth);
}
