#include "opt/simplify/pattern.h"
#include "ir/match.h"
#include "ir/number.h"
#include "opt/simplify/rule_operators.h"
#include "opt/simplify/rule_table.h"
#include "text/keywords.h"
#include <math.h>
#include <stdlib.h>

/* These bound the recursion, and the orders that are tried. */
enum { MOST_NODES = 32, MOST_OPERANDS = 8, MOST_DEPTH = 64 };

typedef enum { ANY_VALUE, ANY_CONSTANT, INTEGER, REAL, GLOBAL, OPERATION } PartKind;

typedef struct {
    PartKind kind;
    Text name; /* Of a variable or a global. */
    int64_t integer;
    double real;
    Opcode opcode;
    Intrinsic intrinsic;
    int predicate; /* -1 for any. */
    Flags flags;
    bool has_more_operands; /* The list ends in `...`. */
    uint32_t operand_count, operands[MOST_OPERANDS];
} Node;

/* A name that is repeated is one node with several parents. */
struct Pattern {
    Node nodes[MOST_NODES];
    uint32_t count, root;
};

/* ---- Parsing ---- */

typedef struct {
    Pattern *pattern;
    Arena *arena;
    const char *at;
    uint32_t depth;
} Parser;

static _Noreturn void refuse(const Parser *parser, const char *problem)
{
    if (*parser->at)
        fail(FAILURE_USAGE, "bad pattern: %s at '%.40s'", problem, parser->at);
    fail(FAILURE_USAGE, "bad pattern: %s at its end", problem);
}

static bool accept(Parser *parser, const char *token)
{
    parser->at += strspn(parser->at, " ");
    bool is_next = strncmp(parser->at, token, strlen(token)) == 0;
    parser->at += is_next ? strlen(token) : 0;
    return is_next;
}

static Text take_name(Parser *parser, bool is_global)
{
    const char *start = parser->at += strspn(parser->at, " ");
    while (is_global ? is_name_character(*parser->at)
                     : is_letter(*parser->at) || is_digit(*parser->at) || *parser->at == '_')
        parser->at++;
    if (parser->at == start)
        refuse(parser, "expected a name");
    return (Text){start, (size_t)(parser->at - start)};
}

static uint32_t add_node(Parser *parser, Node node)
{
    if (parser->pattern->count == MOST_NODES)
        refuse(parser, "too many parts");
    parser->pattern->nodes[parser->pattern->count] = node;
    return parser->pattern->count++;
}

static uint32_t add_integer(Parser *parser, int64_t integer)
{
    return add_node(parser, (Node){INTEGER, .integer = integer});
}

static uint32_t add_binary(Parser *parser, Opcode opcode, int predicate, uint32_t left, uint32_t right)
{
    return add_node(parser, (Node){OPERATION, .opcode = opcode, .predicate = is_compare_opcode(opcode) ? predicate : -1,
                                   .operand_count = 2, .operands = {left, right}});
}

static int find_predicate(Text name, Opcode opcode)
{
    for (int i = opcode == OP_ICMP ? ICMP_EQ : FCMP_FALSE; i <= (opcode == OP_ICMP ? ICMP_SLE : FCMP_TRUE); i++)
        if (text_is(name, predicate_keywords[i]))
            return i;
    return -1;
}

static Node named_operation(Parser *parser, Text name)
{
    Node node = {OPERATION, .opcode = OP_ICMP, .predicate = find_predicate(name, OP_ICMP)};
    if (node.predicate >= 0)
        return node;
    for (unsigned opcode = OP_RET; opcode < OPCODE_COUNT; opcode++)
        if (text_is(name, opcode_info[opcode].keyword))
            return (Node){OPERATION, .opcode = (Opcode)opcode, .predicate = -1};
    Text base = text_is(name, "ftrunc") ? TEXT("trunc") : name;
    Text full = arena_format(parser->arena, "llvm." TEXT_FORMAT, TEXT_ARGUMENT(base));
    for (char *underscore; (underscore = strchr(full.bytes, '_'));)
        *underscore = '.';
    node.opcode = OP_CALL;
    node.intrinsic = intrinsic_from_name(full);
    if (!is_known_intrinsic(node.intrinsic))
        fail(FAILURE_USAGE, "bad pattern: '" TEXT_FORMAT "' is no instruction or intrinsic", TEXT_ARGUMENT(name));
    return node;
}

static void parse_modifier(Parser *parser, Node *node)
{
    Text name = take_name(parser, false);
    const Keyword *flag = find_keyword(node->opcode == OP_GEP ? gep_flag_keywords : flag_keywords, name);
    if (flag && !(flag->value & ~opcode_info[node->opcode].allowed_flags))
        node->flags |= accept(parser, "?") ? 0 : flag->value;
    else if (text_is(name, "volatile") && (opcode_info[node->opcode].allowed_flags & FLAG_VOLATILE))
        node->flags |= FLAG_VOLATILE;
    else if (!is_compare_opcode(node->opcode) || (node->predicate = find_predicate(name, node->opcode)) < 0)
        fail(FAILURE_USAGE, "bad pattern: '" TEXT_FORMAT "' is no flag or predicate of %s", TEXT_ARGUMENT(name),
             opcode_info[node->opcode].keyword);
}

static uint32_t parse_expression(Parser *parser, uint32_t lowest_level);

static uint32_t parse_operation(Parser *parser, Text name)
{
    Node node = named_operation(parser, name);
    while (accept(parser, "."))
        parse_modifier(parser, &node);
    if (!accept(parser, "("))
        refuse(parser, "expected '('");
    while (!accept(parser, ")")) {
        if (node.has_more_operands || (node.operand_count > 0 && !accept(parser, ",")))
            refuse(parser, "expected ')'");
        if (node.operand_count == MOST_OPERANDS)
            refuse(parser, "too many operands");
        if (!(node.has_more_operands = accept(parser, "...")))
            node.operands[node.operand_count++] = parse_expression(parser, 0);
    }
    node.has_more_operands |= node.intrinsic != NOT_INTRINSIC; /* As in rules, abs(x) leaves its flag out. */
    return add_node(parser, node);
}

static uint32_t parse_number(Parser *parser)
{
    bool is_negative = accept(parser, "-");
    const char *start = parser->at;
    char *end;
    uint64_t magnitude = strtoull(start, &end, start[0] == '0' && start[1] == 'x' ? 16 : 10);
    parser->at = end;
    if (*end != '.')
        return add_integer(parser, (int64_t)(is_negative ? -magnitude : magnitude));
    parser->at += 1 + strspn(end + 1, "0123456789");
    double real = decimal_to_double(parser->arena, (Text){start, (size_t)(parser->at - start)});
    return add_node(parser, (Node){REAL, .real = is_negative ? -real : real});
}

static uint32_t variable(Parser *parser, Text name, bool is_constant_wanted)
{
    for (uint32_t i = 0; i < parser->pattern->count; i++)
        if (parser->pattern->nodes[i].kind != GLOBAL && text_equal(parser->pattern->nodes[i].name, name))
            return i;
    return add_node(
        parser, (Node){is_constant_wanted ? ANY_CONSTANT : ANY_VALUE, .name = text_is(name, "_") ? TEXT("") : name});
}

static uint32_t parse_primary(Parser *parser);

static uint32_t parse_named(Parser *parser)
{
    Text name = take_name(parser, false);
    if (*parser->at == '(' || *parser->at == '.')
        return parse_operation(parser, name);
    if (accept(parser, "@")) {
        uint32_t part = parse_primary(parser);
        if (parser->pattern->nodes[part].kind != GLOBAL)
            parser->pattern->nodes[part].name = name;
        return part;
    }
    if (text_is(name, "true") || text_is(name, "false"))
        return add_integer(parser, text_is(name, "true") ? -1 : 0);
    if (text_is(name, "infinity") || text_is(name, "nan"))
        return add_node(parser, (Node){REAL, .real = text_is(name, "nan") ? NAN : INFINITY});
    if (text_is(name, "const"))
        return variable(parser, take_name(parser, false), true);
    return variable(parser, name, name.bytes[0] >= 'A' && name.bytes[0] <= 'Z');
}

static uint32_t parse_primary(Parser *parser)
{
    uint32_t node;
    if (++parser->depth > MOST_DEPTH)
        refuse(parser, "too deep a nest");
    if (accept(parser, "(")) {
        node = parse_expression(parser, 0);
        if (!accept(parser, ")"))
            refuse(parser, "expected ')'");
    } else if (is_digit(parser->at[parser->at[0] == '-'])) {
        node = parse_number(parser);
    } else if (accept(parser, "@")) {
        node = add_node(parser, (Node){GLOBAL, .name = take_name(parser, true)});
    } else if (accept(parser, "-")) {
        node = parse_primary(parser);
        node = add_binary(parser, OP_SUB, 0, add_integer(parser, 0), node);
    } else if (accept(parser, "~") || accept(parser, "!")) {
        node = parse_primary(parser);
        node = add_binary(parser, OP_XOR, 0, node, add_integer(parser, -1));
    } else {
        node = parse_named(parser);
    }
    parser->depth--;
    return node;
}

static uint32_t add_logic(Parser *parser, bool is_and, uint32_t left, uint32_t right)
{
    uint32_t settled = add_integer(parser, is_and ? 0 : -1);
    return add_node(parser, (Node){OPERATION, .opcode = OP_SELECT, .predicate = -1, .operand_count = 3,
                                   .operands = {left, is_and ? right : settled, is_and ? settled : right}});
}

static uint32_t parse_expression(Parser *parser, uint32_t lowest_level)
{
    for (uint32_t left = parse_primary(parser);;) {
        Parser ahead = *parser;
        size_t i = 0;
        while (i < COUNT_OF(operators) && !accept(&ahead, operators[i].token))
            i++;
        if (i == COUNT_OF(operators) || operators[i].level < lowest_level)
            return left;
        *parser = ahead;
        uint32_t right = parse_expression(parser, operators[i].level + 1u);
        left = operators[i].opcode == OP_SELECT
                   ? add_logic(parser, operators[i].token[0] == '&', left, right)
                   : add_binary(parser, operators[i].opcode, operators[i].predicate, left, right);
    }
}

const Pattern *parse_pattern(const char *text, Arena *arena)
{
    Parser parser = {arena_zeroed(arena, 1, sizeof(Pattern)), arena, text, 0};
    parser.pattern->root = parse_expression(&parser, 0);
    if (accept(&parser, "") && *parser.at)
        refuse(&parser, "expected an operator");
    if (parser.pattern->nodes[parser.pattern->root].kind != OPERATION)
        fail(FAILURE_USAGE, "bad pattern: '%s' is no instruction; write operands too, as in load(p) or phi(...)", text);
    return parser.pattern;
}

/* ---- Matching ---- */

/* What is left to match. Carrying it along lets a later failure undo an earlier choice of order. */
typedef struct Goal {
    uint32_t node;
    Value value;
    const struct Goal *next;
} Goal;

typedef struct {
    const Pattern *pattern;
    const Function *function;
    Value bound[MOST_NODES];
} Matcher;

static bool is_integer_equal(const Module *module, Value value, int64_t wanted)
{
    if (!is_constant(value))
        return false;
    Value scalar = splat_ignoring_poison(module, value);
    int64_t number;
    uint64_t bits;
    return (wanted == 0 && is_zero(module, scalar)) || (wanted == -1 && is_all_ones(module, scalar)) ||
           (match_signed_int(module, scalar, &number) && number == wanted) ||
           (match_int(module, scalar, &bits) && bits == (uint64_t)wanted);
}

static bool is_real_equal(Module *module, Value value, double wanted)
{
    Value scalar = is_constant(value) ? splat_ignoring_poison(module, value) : value;
    if (!is_constant_kind(module, scalar, CONSTANT_FLOAT))
        return false;
    TypeId type = constant_at(module, scalar)->type;
    if (type == PPC_FP128_TYPE)
        return false;
    return scalar == real_constant(module, type, real_from_double(real_format(type), wanted));
}

static bool matches_leaf(const Node *node, Module *module, Value value)
{
    switch (node->kind) {
    case ANY_CONSTANT: return is_constant(value) && !as_global(module, value);
    case INTEGER: return is_integer_equal(module, value, node->integer);
    case REAL: return is_real_equal(module, value, node->real);
    case GLOBAL:
        return as_global(module, value) && text_equal(global_name(module, as_global(module, value)), node->name);
    default: return true;
    }
}

static bool commutes(const Function *function, Value inst)
{
    Opcode opcode = opcode_of(function, inst);
    return opcode_has(opcode, TRAIT_COMMUTATIVE) || is_compare_opcode(opcode) ||
           is_commutative_intrinsic(intrinsic_of(function, inst)) ||
           (opcode == OP_PHI && operands_of(function, inst).count == 2);
}

static bool solve(Matcher *matcher, const Goal *goal);

static bool solve_operation(Matcher *matcher, const Node *node, Value value, bool is_swapped, const Goal *rest)
{
    const Function *function = matcher->function;
    Predicate predicate = inst_at(function, value)->predicate;
    if (node->predicate >= 0 && node->predicate != (is_swapped ? swapped_predicate(predicate) : predicate))
        return false;
    /* A call is written with its callee first. */
    uint32_t callee_count = is_call(function, value) && !node->intrinsic;
    IdSpan operands = is_call(function, value) ? call_arguments(function, value) : operands_of(function, value);
    uint32_t count = callee_count + operands.count;
    if (count < node->operand_count || (count > node->operand_count && !node->has_more_operands) ||
        (is_swapped && operands.count < 2))
        return false;
    Goal goals[MOST_OPERANDS];
    for (uint32_t i = node->operand_count; i-- > 0; rest = &goals[i]) {
        uint32_t index = i - callee_count;
        index ^= is_swapped && index < 2;
        goals[i] =
            (Goal){node->operands[i], i < callee_count ? callee_of(function, value) : operands.items[index], rest};
    }
    return solve(matcher, rest);
}

static bool solve(Matcher *matcher, const Goal *goal)
{
    if (!goal)
        return true;
    const Function *function = matcher->function;
    const Node *node = &matcher->pattern->nodes[goal->node];
    Value value = goal->value, *bound = &matcher->bound[goal->node];
    if (*bound)
        return *bound == value && solve(matcher, goal->next);
    *bound = value;
    bool is_solved = false;
    if (node->kind != OPERATION)
        is_solved = matches_leaf(node, function->module, value) && solve(matcher, goal->next);
    else if (opcode_of(function, value) == node->opcode && has_flags(function, value, node->flags) &&
             (!node->intrinsic || intrinsic_of(function, value) == node->intrinsic))
        is_solved = solve_operation(matcher, node, value, false, goal->next) ||
                    (commutes(function, value) && solve_operation(matcher, node, value, true, goal->next));
    *bound = NO_VALUE;
    return is_solved;
}

bool matches_pattern(const Pattern *pattern, const Function *function, Value value)
{
    return opcode_of(function, value) == pattern->nodes[pattern->root].opcode &&
           solve(&(Matcher){.pattern = pattern, .function = function}, &(Goal){pattern->root, value, NULL});
}
