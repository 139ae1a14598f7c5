/* Writes the expanded, typed rules for the prover, so that it proves exactly what the optimizer is built from. */
#include "rules.h"

static void write_node(const Term *term, FILE *out)
{
    static const char *const kinds[] = {"variable", "constant", "sign_mask", "integer", "real", "operation", "query"};
    static const char *const classes[] = {"any", "integer", "integer", "float"};
    const RuleNode *node = &term->node;
    bool is_compare = node->kind == NODE_OPERATION && is_compare_opcode(node->opcode);
    fprintf(out, "[\"%s\",\"%s\",\"%s\",%d,%u,%u,%u,\"%s\",%s,[", kinds[node->kind], term->name ? term->name : "",
            is_compare ? predicate_keywords[node->detail] : "", node->detail, node->flags, node->optional_flags,
            node->type, classes[node->type_class], node->is_computed ? "true" : "false");
    for (uint32_t i = 0; i < node->operand_count; i++)
        fprintf(out, "%s%u", i ? "," : "", node->operands[i]);
    fputs("]]", out);
}

void write_json(const Compiler *compiler, FILE *out)
{
    fputc('[', out);
    for (uint32_t i = 0; i < compiler->rule_count; i++) {
        const SourceRule *source = &compiler->rules[i];
        const Rule *rule = &source->rule;
        fprintf(out, "%s\n[\"%s:%u\",\"%s\",%u,%u,%u,[", i ? "," : "", basename(compiler->files[rule->file]),
                rule->line, source->text, rule->pattern_count, rule->result, rule->condition);
        for (uint32_t j = 0; j < rule->node_count; j++) {
            fputs(j ? "," : "", out);
            write_node(source->terms[j], out);
        }
        fputs("]]", out);
    }
    fputs("]\n", out);
}
