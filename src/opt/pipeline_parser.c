/* Reads LLVM's notation for pipelines: "sroa<preserve-cfg>,cgscc(inline,function(loop(licm))),default<O2>". */
#include "opt/pipeline.h"
#include "support/suggest.h"
#include "support/words.h"
#include <stdlib.h>

const PassInfo pass_table[] = {
#define PASS(name, function, kind, settings, summary) {name, function, kind, settings, summary},
#include "opt/passes.def"
};
const uint32_t pass_count = COUNT_OF(pass_table);

enum { DEEPEST_NESTING = 32, MOST_STEPS = 1 << 16 };
enum {
    IN_LOOP = LOOP_PASS,
    IN_FUNCTION = IN_LOOP | FUNCTION_PASS,
    IN_CALL_GRAPH = IN_FUNCTION | CALL_GRAPH_PASS,
    IN_MODULE = IN_CALL_GRAPH | MODULE_PASS,
};

static const struct {
    const char *name;
    unsigned holds; /* The kinds of pass that may stand in it; 0 for those that may stand around it. */
} adaptors[] = {
    {"module", IN_MODULE}, {"cgscc", IN_MODULE},   {"devirt", IN_MODULE}, {"function", IN_FUNCTION},
    {"loop", IN_LOOP},     {"loop-mssa", IN_LOOP}, {"repeat", 0},
};

/* Analyses are computed when a pass asks for them, so require<> and invalidate<> have only their name to check. */
static const char analysis_names[] =
    "aa all assumptions basic-aa block-freq branch-prob cycles da demanded-bits domfrontier domtree globals-aa "
    "iv-users lazy-value-info lcg loops memdep memoryssa no-op-loop no-op-function no-op-module opt-remark-emit "
    "phi-values verify "
    "postdomtree profile-summary scalar-evolution scoped-noalias-aa target-ir targetlibinfo tbaa access-info";

typedef struct {
    Pipeline *pipeline;
    Arena *arena;
    Text rest;
    bool starts_group;
    const struct Target *target;
} Parser;

static bool accept(Parser *parser, char character)
{
    if (parser->rest.length == 0 || parser->rest.bytes[0] != character)
        return false;
    parser->rest = text_after(parser->rest, 1);
    return true;
}

static Text take_until_any(Parser *parser, const char *stops)
{
    size_t length = 0;
    while (length < parser->rest.length && !strchr(stops, parser->rest.bytes[length]))
        length++;
    Text taken = {parser->rest.bytes, length};
    parser->rest = text_after(parser->rest, length);
    return taken;
}

static _Noreturn void fail_unknown(const char *what, const Suggestion *suggestion)
{
    fail(FAILURE_USAGE, "unknown %s '" TEXT_FORMAT "'; did you mean '" TEXT_FORMAT "'?", what,
         TEXT_ARGUMENT(suggestion->wanted), TEXT_ARGUMENT(suggestion->nearest));
}

/* Looks among the words that start with a dash, or among those that do not. */
static bool lists_word(const char *words, bool wants_dash, Suggestion *suggestion)
{
    if (!wants_dash && !text_starts_with(suggestion->wanted, TEXT("-")) && is_one_of(suggestion->wanted, words))
        return true;
    for (Text rest = text_from(words); rest.length > 0;) {
        Text word = take_until(&rest, ' ');
        if (text_starts_with(word, TEXT("-")) == wants_dash)
            consider_candidate(suggestion, text_after(word, wants_dash));
    }
    return suggestion->nearest.bytes && text_equal(suggestion->nearest, suggestion->wanted);
}

static int64_t parse_integer(Arena *arena, Text digits)
{
    char *end;
    const char *terminated = arena_format(arena, TEXT_FORMAT, TEXT_ARGUMENT(digits)).bytes;
    int64_t number = strtoll(terminated, &end, 10);
    if (end == terminated || *end)
        fail(FAILURE_USAGE, "'%s' is not a number", terminated);
    return number;
}

static Setting parse_parameter(Arena *arena, const PassInfo *info, Text text)
{
    Suggestion name = {.wanted = take_until(&text, '=')};
    int64_t value = text.length ? parse_integer(arena, text) : 1;
    if (!lists_word(info->settings, false, &name) && text_starts_with(name.wanted, TEXT("no-"))) {
        name = (Suggestion){.wanted = text_after(name.wanted, strlen("no-"))};
        value = 0;
    }
    if (lists_word(info->settings, false, &name))
        return (Setting){arena_format(arena, TEXT_FORMAT, TEXT_ARGUMENT(name.wanted)).bytes, value, NULL};
    if (!name.nearest.bytes)
        fail(FAILURE_USAGE, "pass '%s' takes no parameters", info->name);
    fail_unknown(arena_format(arena, "%s parameter", info->name).bytes, &name);
}

static const PassInfo *find_pass(Text name)
{
    for (uint32_t i = 0; i < pass_count; i++)
        if (text_is(name, pass_table[i].name))
            return &pass_table[i];
    return NULL;
}

/* `whole` has the parameters too, since they are part of some names: print<loops>. */
static void add_pass(Parser *parser, Text whole, Text name, Text parameters, unsigned allowed)
{
    Step step = {.info = find_pass(whole), .level = {.speed = 2}, .starts_group = parser->starts_group};
    if (step.info)
        parameters = TEXT("");
    else if (!(step.info = find_pass(name))) {
        Suggestion suggestion = {.wanted = text_is(name, "print") ? whole : name};
        for (uint32_t i = 0; i < pass_count; i++)
            consider_candidate(&suggestion, text_from(pass_table[i].name));
        fail_unknown("pass", &suggestion);
    }
    if (!(step.info->kind & allowed))
        fail(FAILURE_USAGE, "pass '%s' cannot run inside %s(...)", step.info->name,
             allowed == IN_LOOP ? "loop" : "function");
    while (parameters.length > 0)
        vec_push(parser->arena, &step.settings,
                 parse_parameter(parser->arena, step.info, take_until(&parameters, ';')));
    vec_push(parser->arena, parser->pipeline, step);
    parser->starts_group = false;
}

static Level parse_level(Text name)
{
    static const struct {
        const char *name;
        Level level;
    } levels[] = {{"O0", {0, 0}}, {"O1", {1, 0}}, {"O2", {2, 0}}, {"O3", {3, 0}}, {"Os", {2, 1}}, {"Oz", {2, 2}}};
    for (size_t i = 0; i < COUNT_OF(levels); i++)
        if (text_is(name, levels[i].name))
            return levels[i].level;
    fail(FAILURE_USAGE, "unknown level '" TEXT_FORMAT "'; the levels are O0, O1, O2, O3, Os and Oz",
         TEXT_ARGUMENT(name));
}

static void parse_list(Parser *parser, unsigned allowed, uint32_t depth);

static void repeat_steps(Parser *parser, uint32_t first, int64_t times)
{
    uint32_t count = parser->pipeline->count - first;
    if (times < 1 || times > MOST_STEPS || first + times * count > MOST_STEPS)
        fail(FAILURE_USAGE, "repeat<N> needs a count from 1 up, and at most %d passes in all", MOST_STEPS);
    for (uint32_t i = 0; i < (times - 1) * count; i++)
        vec_push(parser->arena, parser->pipeline, parser->pipeline->items[first + i]);
}

static void parse_nested(Parser *parser, Text name, Text parameters, unsigned allowed, uint32_t depth)
{
    Suggestion suggestion = {.wanted = name};
    size_t index = 0;
    for (; index < COUNT_OF(adaptors) && !text_is(name, adaptors[index].name); index++)
        consider_candidate(&suggestion, text_from(adaptors[index].name));
    if (index == COUNT_OF(adaptors))
        fail_unknown("kind of nesting", &suggestion);
    unsigned holds = adaptors[index].holds ? adaptors[index].holds : allowed;
    if (holds & ~allowed)
        fail(FAILURE_USAGE, "%s(...) cannot be nested there", adaptors[index].name);
    if (depth == DEEPEST_NESTING)
        fail(FAILURE_USAGE, "the pipeline nests more than %d deep", DEEPEST_NESTING);

    uint32_t first = parser->pipeline->count;
    bool is_own_group = text_is(name, "cgscc");
    parser->starts_group |= is_own_group;
    if (!accept(parser, ')')) {
        parse_list(parser, holds, depth + 1);
        if (!accept(parser, ')'))
            fail(FAILURE_USAGE, "the pipeline lacks a ')' for %s(", adaptors[index].name);
    }
    parser->starts_group |= is_own_group;
    if (text_is(name, "repeat"))
        repeat_steps(parser, first, parse_integer(parser->arena, parameters));
}

static void parse_item(Parser *parser, unsigned allowed, uint32_t depth)
{
    while (accept(parser, ' '))
        continue;
    Text name = take_until_any(parser, ",()< "), parameters = TEXT("");
    if (name.length == 0)
        fail(FAILURE_USAGE, "the pipeline lacks a pass name before '" TEXT_FORMAT "'", TEXT_ARGUMENT(parser->rest));
    if (accept(parser, '<')) {
        parameters = take_until_any(parser, ">");
        if (!accept(parser, '>'))
            fail(FAILURE_USAGE, "the pipeline lacks a '>' for " TEXT_FORMAT "<", TEXT_ARGUMENT(name));
    }
    Text whole = {name.bytes, (size_t)(parser->rest.bytes - name.bytes)};
    if (accept(parser, '(')) {
        parse_nested(parser, name, parameters, allowed, depth);
    } else if (text_is(name, "default") && allowed == IN_MODULE) {
        add_standard_pipeline(parser->pipeline, parser->arena, parse_level(parameters), parser->target);
        parser->starts_group = true;
    } else if (text_is(name, "require") || text_is(name, "invalidate")) {
        Suggestion analysis = {.wanted = parameters};
        if (!lists_word(analysis_names, false, &analysis))
            fail_unknown("analysis", &analysis);
    } else {
        add_pass(parser, whole, name, parameters, allowed);
    }
}

static void parse_list(Parser *parser, unsigned allowed, uint32_t depth)
{
    do
        parse_item(parser, allowed, depth);
    while (accept(parser, ','));
}

void parse_pipeline(Pipeline *pipeline, Arena *arena, Text text, const struct Target *target)
{
    Parser parser = {pipeline, arena, text, false, target};
    if (text.length > 0)
        parse_list(&parser, IN_MODULE, 0);
    if (parser.rest.length > 0)
        fail(FAILURE_USAGE, "unexpected '" TEXT_FORMAT "' in the pipeline", TEXT_ARGUMENT(parser.rest));
}

static bool reads_flag(const PassInfo *info, const char *name)
{
    return lists_word(info->settings, true, &(Suggestion){.wanted = text_from(name)});
}

void apply_flag(Pipeline *pipeline, Arena *arena, Setting flag)
{
    bool is_known = false;
    for (uint32_t i = 0; i < pass_count; i++)
        is_known |= reads_flag(&pass_table[i], flag.name);
    if (!is_known)
        fail(FAILURE_USAGE, "no pass reads the flag '%s'", flag.name);
    for_each (step, pipeline)
        if (reads_flag(step->info, flag.name))
            vec_push(arena, &step->settings, flag);
}
