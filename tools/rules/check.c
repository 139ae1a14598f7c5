/* Makes terms, inferring their types by unification, and turns a parsed rule into numbered nodes. */
#include "rules.h"

#include <stdlib.h>

static Term *type_root(Term *term)
{
    while (term->same_type)
        term = term->same_type;
    return term;
}

static void require_class(Term *term, TypeClass class)
{
    RuleNode *root = &type_root(term)->node;
    if (class != ANY_VALUES && (root->type_class == ANY_VALUES || root->type_class == INTEGERS_OR_POINTERS))
        root->type_class = class;
}

void unify(Term *a, Term *b)
{
    a = type_root(a), b = type_root(b);
    if (a == b)
        return;
    b->same_type = a;
    a->is_boolean |= b->is_boolean;
    require_class(a, b->node.type_class);
}

static void require_boolean(Term *term)
{
    type_root(term)->is_boolean = true;
    require_class(term, INTEGERS);
}

Term *new_integer(int number)
{
    Term *term = allocate(sizeof *term);
    term->node = (RuleNode){.kind = NODE_INTEGER, .detail = (int16_t)number, .is_computed = true};
    require_class(term, number ? INTEGERS : INTEGERS_OR_POINTERS);
    return term;
}

Term *new_boolean(bool truth)
{
    Term *term = new_integer(-truth);
    require_boolean(term);
    return term;
}

static Term *new_term(NodeKind kind, int detail, const char *name, Term *a, Term *b, Term *c)
{
    Term *term = allocate(sizeof *term);
    *term = (Term){.node = {.kind = kind, .detail = (int16_t)detail, .is_computed = true}, {a, b, c}, name};
    for (uint32_t i = 0; i < 3 && term->operands[i]; i++) {
        term->node.operand_count++;
        term->node.is_computed &= kind == NODE_QUERY || term->operands[i]->node.is_computed;
    }
    return term;
}

static void infer_cast(Term *term, Opcode opcode)
{
    bool from_integer = opcode <= OP_SEXT || opcode == OP_UITOFP || opcode == OP_SITOFP;
    require_class(term->operands[0], from_integer ? INTEGERS : FLOATS);
    require_class(term, opcode <= OP_FPTOSI ? INTEGERS : FLOATS);
}

Term *new_operation(Opcode opcode, int detail, const char *name, Term *a, Term *b, Term *c)
{
    Term *term =
        new_term(NODE_OPERATION, detail, is_compare_opcode(opcode) ? opcode_info[opcode].keyword : name, a, b, c);
    term->node.opcode = opcode;
    if (is_cast_opcode(opcode)) {
        infer_cast(term, opcode);
    } else if (is_compare_opcode(opcode)) {
        unify(a, b);
        require_class(a, opcode == OP_ICMP ? INTEGERS_OR_POINTERS : FLOATS);
        require_boolean(term);
    } else if (opcode == OP_SELECT) {
        require_boolean(a);
        unify(term, b);
        unify(term, c);
    } else if (opcode == OP_CALL && (detail == INTRINSIC_SCMP || detail == INTRINSIC_UCMP)) {
        unify(a, b);
        require_class(a, INTEGERS);
        require_class(term, INTEGERS);
    } else {
        for (uint32_t i = 0; i < term->node.operand_count; i++)
            unify(term, term->operands[i]);
        bool is_float = opcode == OP_CALL ? is_float_intrinsic((Intrinsic)detail) : opcode >= OP_FADD;
        require_class(term, opcode == OP_FREEZE ? ANY_VALUES : is_float ? FLOATS : INTEGERS);
    }
    return term;
}

Term *new_query(RuleQuery query, Term *a, Term *b)
{
    enum { LIKE_OPERAND, NUMBER, BOOLEAN };
    static const struct {
        const char *keyword;
        int result;
    } queries[] = {
#define RULE_QUERY(name, keyword, count, result) {keyword, result},
        RULE_QUERIES(RULE_QUERY)
#undef RULE_QUERY
    };
    Term *term = new_term(NODE_QUERY, query, queries[query].keyword, a, b, NULL);
    require_class(term, INTEGERS);
    if (queries[query].result == BOOLEAN)
        require_boolean(term);
    if (queries[query].result == LIKE_OPERAND)
        unify(term, a);
    if (query == QUERY_SAME || query == QUERY_DISJOINT)
        unify(a, b);
    return term;
}

/* ---- Numbering ---- */

typedef struct {
    Compiler *compiler;
    SourceRule *source;
    Term *implied; /* The conditions that constant expressions in the pattern stand for. */
} Checker;

static Term *conjunction(Term *a, Term *b)
{
    return a && b ? new_operation(OP_SELECT, 0, "select", a, b, new_boolean(false)) : a ? a : b;
}

static void give_number(Checker *checker, Term *term)
{
    Rule *rule = &checker->source->rule;
    if (rule->node_count == MAX_RULE_NODES)
        reject(checker->compiler, "the rule is too large");
    term->is_numbered = true;
    term->index = rule->node_count++;
    checker->source->terms[term->index] = term;
}

/* The tree tests for 0, 1 and -1 itself. Any other constant expression becomes a variable and a condition. */
static Term *number_pattern(Checker *checker, Term *term)
{
    RuleNode *node = &term->node;
    if (term->is_numbered)
        return term;
    if (node->is_computed && node->kind != NODE_CONSTANT && node->kind != NODE_SIGN_MASK &&
        (node->kind != NODE_INTEGER || abs(node->detail) > 1)) {
        Term *variable = allocate(sizeof *variable);
        *variable = (Term){.node = {.kind = NODE_CONSTANT, .is_computed = true}, .name = "K"};
        checker->implied = conjunction(checker->implied, new_query(QUERY_SAME, variable, term));
        term = variable;
    }
    give_number(checker, term);
    term->is_in_pattern = true;
    for (uint32_t i = 0; i < term->node.operand_count; i++)
        term->operands[i] = number_pattern(checker, term->operands[i]);
    return term;
}

static void number_term(Checker *checker, Term *term)
{
    if (term->is_numbered)
        return;
    if (term->node.kind <= NODE_CONSTANT)
        reject(checker->compiler, "the pattern does not bind `%s`", term->name);
    for (uint32_t i = 0; i < term->node.operand_count; i++)
        number_term(checker, term->operands[i]);
    give_number(checker, term);
}

static void mark_reused(Term *term)
{
    if (term->is_in_pattern)
        term->node.is_reused = true;
    else if (!term->node.is_computed)
        for (uint32_t i = 0; i < term->node.operand_count; i++)
            mark_reused(term->operands[i]);
}

static void resolve_type(const Checker *checker, Term *term)
{
    const SourceRule *source = checker->source;
    Term *root = type_root(term);
    term->node.type_class = root->node.type_class;
    term->node.type = root->is_boolean ? BOOLEAN_NODE_TYPE : FREE_NODE_TYPE;
    if (term->node.kind == NODE_VARIABLE && !term->is_more_than_condition)
        term->node.type = CONDITION_NODE_TYPE;
    for (uint8_t i = 0; i < source->rule.pattern_count && term->node.type == FREE_NODE_TYPE; i++)
        if (type_root(source->terms[i]) == root)
            term->node.type = i;
    if (term->node.type == FREE_NODE_TYPE && (!term->node.is_computed || term->node.type_class == FLOATS))
        reject(checker->compiler, "the type of `%s` is ambiguous; give it with as()",
               term->name ? term->name : "a literal");
}

/* Equal pointers are not interchangeable, so a rule that compares what it returns takes no pointers. */
static void exclude_pointer_results(Term *root)
{
    if (type_root(root)->node.type_class == INTEGERS_OR_POINTERS)
        require_class(root, INTEGERS);
}

static void describe_nodes(const Checker *checker)
{
    Rule *rule = &checker->source->rule;
    Term **terms = checker->source->terms;
    bool has_select = false, reuses_operation = false;
    terms[rule->result]->is_more_than_condition = true;
    for (uint32_t i = 0; i < rule->node_count; i++) {
        RuleNode *node = &terms[i]->node;
        for (uint32_t j = 0; j < node->operand_count; j++) {
            node->operands[j] = terms[i]->operands[j]->index;
            terms[i]->operands[j]->is_more_than_condition |= node->opcode != OP_SELECT || j != 0;
        }
        has_select |= terms[i]->is_in_pattern && node->opcode == OP_SELECT;
        reuses_operation |= node->is_reused && node->kind == NODE_OPERATION;
        rule->made += i > 0 && i <= rule->result && !terms[i]->is_in_pattern && !node->is_computed;
    }
    rule->needs_whole_constants = has_select && reuses_operation;
    for (uint32_t i = 0; i < rule->node_count; i++)
        resolve_type(checker, terms[i]);
}

void add_rule(Compiler *compiler, const char *text, Term *pattern, Term *result, Term *condition, int growth)
{
    if (pattern->node.kind != NODE_OPERATION || pattern->node.is_computed)
        reject(compiler, "a pattern must be an operation on something that is not a constant");
    if (is_power_of_two(compiler->rule_count + 1)) {
        SourceRule *grown = allocate(2 * (compiler->rule_count + 1) * sizeof *grown);
        copy_bytes(grown, compiler->rules, compiler->rule_count * sizeof *grown);
        compiler->rules = grown;
    }
    Checker checker = {compiler, &compiler->rules[compiler->rule_count++], NULL};
    Rule *rule = &checker.source->rule;
    *rule = (Rule){.line = (uint16_t)compiler->line, .file = (uint8_t)compiler->file, .growth = (int8_t)growth};
    checker.source->text = text;

    unify(pattern, result);
    number_pattern(&checker, pattern);
    rule->pattern_count = rule->node_count;
    if (rule->pattern_count > MAX_PATTERN_NODES)
        reject(compiler, "the pattern is too large");
    number_term(&checker, result);
    rule->result = result->index;
    mark_reused(result);
    if ((condition = conjunction(checker.implied, condition))) {
        if (!condition->node.is_computed)
            reject(compiler, "a condition may read variables only through queries");
        require_boolean(condition);
        number_term(&checker, condition);
        rule->condition = condition->index;
    }
    exclude_pointer_results(pattern);
    describe_nodes(&checker);
}
