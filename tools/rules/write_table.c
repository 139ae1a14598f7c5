/* Builds the tree of patterns, with every commuted variant, and writes it and the rules as C arrays. */
#include "rules.h"

enum { MAX_PLACES = 2 * MAX_PATTERN_NODES };

typedef struct Match {
    RuleMatch match;
    struct Match *next;
} Match;

typedef struct State {
    RuleState written;
    struct State *children, *sibling, *next_to_write;
    Match *matches;
} State;

/* A pattern in preorder. */
typedef struct {
    struct {
        uint16_t key;
        uint8_t parent_place, operand;
        const Term *term;
    } steps[MAX_PLACES];
    uint32_t count;
    uint32_t commuted;
} Path;

static bool is_commutative(const RuleNode *node)
{
    if (node->kind != NODE_OPERATION)
        return false;
    if (node->opcode != OP_CALL)
        return opcode_has(node->opcode, TRAIT_COMMUTATIVE) || is_compare_opcode(node->opcode);
    return is_commutative_intrinsic((Intrinsic)node->detail);
}

static uint32_t key_of(const Path *path, const Term *term)
{
    const RuleNode *node = &term->node;
    for (uint32_t place = 0; place < path->count; place++)
        if (path->steps[place].term == term)
            return KEY_SAME + place;
    if (node->kind == NODE_VARIABLE && node->type == BOOLEAN_NODE_TYPE)
        return KEY_BOOLEAN;
    if (node->kind != NODE_OPERATION)
        return node->kind == NODE_VARIABLE    ? KEY_ANY
               : node->kind == NODE_CONSTANT  ? KEY_CONSTANT
               : node->kind == NODE_SIGN_MASK ? KEY_SIGN_MASK
               : node->detail < 0             ? KEY_ALL_ONES
                                              : KEY_ZERO + (uint32_t)node->detail;
    bool is_swapped = is_compare_opcode(node->opcode) && path->commuted >> term->index & 1;
    return operation_key(node->opcode,
                         is_swapped ? swapped_predicate((Predicate)node->detail) : (uint32_t)node->detail);
}

static void extend_path(Path *path, const Term *term, uint32_t parent_place, uint32_t operand)
{
    uint32_t key = key_of(path, term), place = path->count++;
    assert(place < MAX_PLACES);
    path->steps[place].key = (uint16_t)key;
    path->steps[place].parent_place = (uint8_t)parent_place;
    path->steps[place].operand = (uint8_t)operand;
    path->steps[place].term = term;
    uint32_t swap = path->commuted >> term->index & 1;
    for (uint32_t i = 0; key >= KEY_OPCODE && i < term->node.operand_count; i++)
        extend_path(path, term->operands[i < 2 ? i ^ swap : i], place, i);
}

static State *child_of(State *state, uint16_t key)
{
    State **link = &state->children;
    while (*link && (*link)->written.key < key)
        link = &(*link)->sibling;
    if (!*link || (*link)->written.key != key) {
        State *child = allocate(sizeof *child);
        *child = (State){.written = {.key = key, .operand = FINAL_STATE}, .sibling = *link};
        *link = child;
    }
    return *link;
}

/* A symmetric pattern needs no second variant, unless flags or a condition tell its sides apart. */
static bool is_symmetric_everywhere(const SourceRule *source)
{
    for (uint32_t i = 1; i < source->rule.pattern_count; i++)
        if (source->terms[i]->node.flags)
            return false;
    return !source->rule.condition;
}

static void add_variant(State *state, const SourceRule *source, RuleMatch match)
{
    Path path = {.commuted = match.commuted};
    extend_path(&path, source->terms[0], 0, 0);
    for (uint32_t place = 0; place < path.count; place++) {
        state->written.parent_place = path.steps[place].parent_place & (MAX_PLACES - 1);
        state->written.operand = path.steps[place].operand & 3;
        state = child_of(state, path.steps[place].key);
    }
    Match **link = &state->matches;
    for (; *link; link = &(*link)->next)
        if ((*link)->match.rule == match.rule && is_symmetric_everywhere(source))
            return;
    *link = allocate(sizeof **link);
    (*link)->match = match;
}

/* Constants stand on the right by the time rules are tried, so nothing is commuted with one. */
static void add_variants(State *tree, const SourceRule *source, uint32_t number)
{
    uint32_t commutable = 0, commuted = 0;
    for (uint32_t i = 0; i < source->rule.pattern_count; i++) {
        const Term *term = source->terms[i];
        if (is_commutative(&term->node) && !term->operands[1]->node.is_computed)
            commutable |= 1u << i;
    }
    do
        add_variant(tree, source, (RuleMatch){number, commuted});
    while ((commuted = (commuted - commutable) & commutable));
}

static void write_rules(const SourceRule **ordered, uint32_t count, FILE *out)
{
    fputs("const RuleNode rule_nodes[] = {\n", out);
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t j = 0; j < ordered[i]->rule.node_count; j++) {
            const RuleNode *node = &ordered[i]->terms[j]->node;
            fprintf(out, "{%u,%u,%d,%u,%u,%u,%u,%u,%u,%u,{%u,%u,%u}},", node->kind, node->opcode, node->detail,
                    node->flags, node->optional_flags, node->type, node->type_class, node->is_computed, node->is_reused,
                    node->operand_count, node->operands[0], node->operands[1], node->operands[2]);
        }
        fputc('\n', out);
    }
    fputs("};\nconst Rule rules[] = {\n", out);
    for (uint32_t i = 0, first_node = 0; i < count; first_node += ordered[i++]->rule.node_count) {
        const Rule *rule = &ordered[i]->rule;
        fprintf(out, "{%u,%u,%u,%u,%u,%u,%u,%u,%d,%u},\n", first_node, rule->line, rule->file, rule->pattern_count,
                rule->node_count, rule->condition, rule->result, rule->made, rule->growth, rule->needs_whole_constants);
    }
    fputs("};\n", out);
}

/* Breadth first, which keeps siblings together and the states that every instruction visits in a few pages. */
static void write_trees(const Compiler *compiler, State *trees, FILE *out)
{
    State *last = &trees[1];
    trees[0].next_to_write = last;
    uint32_t state_count = 2, match_count = 0;
    fputs("const RuleState rule_states[] = {\n", out);
    for (State *state = trees; state; state = state->next_to_write) {
        uint32_t count = 0;
        for (State *child = state->children; child; child = child->sibling, count++)
            last = last->next_to_write = child;
        for (const Match *match = state->matches; match; match = match->next)
            count++;
        if (count > UINT8_MAX)
            reject(compiler, "too many rules share one pattern");
        uint32_t *total = state->children ? &state_count : &match_count;
        state->written.first = *total;
        *total += count;
        fprintf(out, "{%u,%u,%u,%u,%u},\n", state->written.first, state->written.key, count,
                state->written.parent_place, state->written.operand);
    }
    fputs("};\nconst RuleMatch rule_matches[] = {\n", out);
    for (const State *state = trees; state; state = state->next_to_write)
        for (const Match *match = state->matches; match; match = match->next)
            fprintf(out, "{%u,%u},\n", match->match.rule, match->match.commuted);
    fputs("};\nconst uint32_t rule_roots[2][KEY_COUNT] = {\n", out);
    for (uint32_t tree = 0; tree < 2; tree++) {
        uint32_t index = trees[tree].written.first;
        for (const State *root = trees[tree].children; root; root = root->sibling)
            fprintf(out, "[%u][%u] = %u,\n", tree, root->written.key, index++);
    }
    fputs("};\n", out);
}

void write_table(const Compiler *compiler, FILE *out)
{
    fputs("#include \"opt/simplify/rule_table.h\"\nconst char *const rule_files[] = {", out);
    for (const char **file = compiler->files; *file; file++)
        fprintf(out, "\"%s\",", basename(*file));
    fputs("};\n", out);

    /* Rules that make less are tried first; then the order is that of the files. */
    const SourceRule **ordered = allocate(compiler->rule_count * sizeof(const SourceRule *));
    State trees[2] = {0};
    for (uint32_t made = 0, count = 0; count < compiler->rule_count; made++) {
        for (uint32_t i = 0; i < compiler->rule_count; i++) {
            if (compiler->rules[i].rule.made != made)
                continue;
            ordered[count] = &compiler->rules[i];
            for (uint32_t tree = made > 0; tree < 2; tree++)
                add_variants(&trees[tree], ordered[count], count);
            count++;
        }
    }
    write_rules(ordered, compiler->rule_count, out);
    write_trees(compiler, trees, out);
}
