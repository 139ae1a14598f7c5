/* A small expression language, compiled by hone's JIT as it is parsed.
 *
 *     calculator 'sum i 1 x (i * i) / 2 + sqrt(x)' 4 9
 *
 * It has numbers, `x`, + - * /, `a < b ? c : d`, `twice`, functions of the C library, and `sum NAME FROM TO BODY`. */
#include <ctype.h>
#include <hone.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *text;
    hone_module *module;
    hone_function *function;
    hone_type unary_type;
    hone_value variables['z' - 'a' + 1];
} Parser;

static hone_value expression(Parser *parser);
static hone_value primary(Parser *parser);

static _Noreturn void refuse(const Parser *parser)
{
    fprintf(stderr, "calculator: cannot read '%s'\n", parser->text);
    exit(EXIT_FAILURE);
}

static bool take(Parser *parser, char symbol)
{
    parser->text += strspn(parser->text, " ");
    return *parser->text == symbol && parser->text++;
}

static void take_word(Parser *parser, char word[static 16])
{
    int length;
    if (sscanf(parser->text, " %15[a-z]%n", word, &length) != 1)
        refuse(parser);
    parser->text += length;
}

/* Its two variables are only loaded and stored, so hone makes phis of them. */
static hone_value sum(Parser *parser)
{
    hone_function *function = parser->function;
    char name[16];
    take_word(parser, name);
    hone_value total = hone_variable(function, HONE_DOUBLE), counter = hone_variable(function, HONE_DOUBLE);
    hone_store(function, hone_real(parser->module, HONE_DOUBLE, 0), total);
    hone_store(function, primary(parser), counter);
    hone_value last = primary(parser);
    hone_block test = hone_add_block(function), body = hone_add_block(function), done = hone_add_block(function);
    hone_jump(function, test);

    hone_position_at_end(function, test);
    hone_value now = hone_load(function, HONE_DOUBLE, counter), outer = parser->variables[name[0] - 'a'];
    hone_branch(function, hone_binary(function, "fcmp ole", now, last), body, done);

    hone_position_at_end(function, body);
    parser->variables[name[0] - 'a'] = now;
    hone_value term = primary(parser);
    parser->variables[name[0] - 'a'] = outer;
    hone_store(function, hone_binary(function, "fadd", hone_load(function, HONE_DOUBLE, total), term), total);
    hone_store(function, hone_binary(function, "fadd", now, hone_real(parser->module, HONE_DOUBLE, 1)), counter);
    hone_jump(function, test);

    hone_position_at_end(function, done);
    return hone_load(function, HONE_DOUBLE, total);
}

static hone_value primary(Parser *parser)
{
    if (take(parser, '(')) {
        hone_value inner = expression(parser);
        if (!take(parser, ')'))
            refuse(parser);
        return inner;
    }
    if (isdigit((unsigned char)*parser->text))
        return hone_real(parser->module, HONE_DOUBLE, strtod(parser->text, (char **)&parser->text));
    char word[16];
    take_word(parser, word);
    if (strcmp(word, "sum") == 0)
        return sum(parser);
    if (!word[1] && !parser->variables[word[0] - 'a'])
        refuse(parser);
    if (!word[1])
        return parser->variables[word[0] - 'a'];
    hone_value argument = primary(parser);
    return hone_call(parser->function, 0, hone_declare(parser->module, word, parser->unary_type), &argument, 1);
}

static hone_value product(Parser *parser)
{
    hone_value value = primary(parser);
    for (bool is_product; (is_product = take(parser, '*')) || take(parser, '/');)
        value = hone_binary(parser->function, is_product ? "fmul" : "fdiv", value, primary(parser));
    return value;
}

static hone_value terms(Parser *parser)
{
    hone_value value = product(parser);
    for (bool is_sum; (is_sum = take(parser, '+')) || take(parser, '-');)
        value = hone_binary(parser->function, is_sum ? "fadd" : "fsub", value, product(parser));
    return value;
}

static hone_value expression(Parser *parser)
{
    hone_value value = terms(parser);
    if (!take(parser, '<'))
        return value;
    hone_value is_less = hone_binary(parser->function, "fcmp olt", value, terms(parser));
    if (!take(parser, '?'))
        refuse(parser);
    hone_value if_less = expression(parser);
    if (!take(parser, ':'))
        refuse(parser);
    return hone_select(parser->function, is_less, if_less, expression(parser));
}

static double twice(double number)
{
    return 2 * number;
}

/* What this does not know, the JIT looks for in the process. */
static void *resolve(void *state, const char *name)
{
    (void)state;
    return strcmp(name, "twice") == 0 ? (void *)twice : NULL;
}

static void check(hone_context *context, hone_status status)
{
    if (status == HONE_OK)
        return;
    fputs(hone_error_message(context), stderr);
    exit(EXIT_FAILURE);
}

int main(int count, char **arguments)
{
    hone_context *context = hone_context_new(1);
    if (count < 2 || !context) {
        fputs("usage: calculator EXPRESSION [X...]\n", stderr);
        return EXIT_FAILURE;
    }
    Parser parser = {.text = arguments[1]};
    check(context, hone_module_new(context, "expression", &parser.module));
    parser.unary_type = hone_function_type(parser.module, HONE_DOUBLE, &(hone_type){HONE_DOUBLE}, 1, false);
    parser.function = hone_define_function(parser.module, hone_declare(parser.module, "formula.x", parser.unary_type));
    parser.variables['x' - 'a'] = hone_argument(parser.function, 0);
    hone_return(parser.function, expression(&parser));
    if (!take(&parser, '\0'))
        refuse(&parser);

    hone_jit *jit;
    check(context, hone_jit_new(context, &(hone_jit_options){.resolve = resolve}, &jit));
    check(context, hone_optimize(parser.module, "default<O2>", NULL));
    check(context, hone_jit_add(jit, parser.module, NULL, NULL));
    hone_module_free(parser.module);

    double (*formula)(double) = (double (*)(double))hone_jit_lookup(jit, "formula.x");
    for (int i = 2; i < count; i++)
        printf("%g\n", formula(strtod(arguments[i], NULL)));
    hone_jit_free(jit);
    hone_context_free(context);
    return EXIT_SUCCESS;
}
