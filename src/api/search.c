/* hone_search. The module is read but not upgraded, so that its instructions pair off with those of the text. */
#include "api/context.h"
#include "ir/call.h"
#include "opt/simplify/pattern.h"
#include "text/places.h"
#include "text/reader.h"

typedef struct {
    hone_context *context;
    Source source;
    const hone_query *query;
    hone_place_function *found;
    void *state;
    Module *module;
    Text subject; /* Without its sigil. */
    char sigil;
    const Pattern *pattern;
    const PlaceFinder *finder;
    bool is_in_wanted_function; /* While definitions are scanned. */
} Search;

/* One function. Its text is looked at only once something needs a place in it. */
typedef struct {
    Search *search;
    const Function *function;
    Arena *arena;
    BodyPlaces places;
    const InstructionPlace **place_of; /* By Value. */
} Body;

static bool is_wanted_function(const Search *search, Text name)
{
    const char *wanted = search->query->function;
    return !wanted || text_is(name, wanted + (wanted[0] == '@'));
}

static void report(const Search *search, Place place, const char *kind)
{
    search->found(search->state, &(hone_place){place.offset, place.size, kind});
}

static void report_definition(void *state, Place name, const char *kind)
{
    Search *search = state;
    if (name.sigil != '%' && name.sigil != '\0')
        search->is_in_wanted_function =
            is_wanted_function(search, place_text(search->source.text, name, &search->context->scratch));
    if (search->is_in_wanted_function)
        report(search, name, kind);
}

/* ---- From instructions to places ---- */

static const InstructionPlace *locate(Body *body, Value wanted)
{
    if (body->place_of)
        return body->place_of[wanted];
    const Function *function = body->function;
    body->places = locate_body(body->search->finder, function->global, body->arena);
    body->place_of = arena_zeroed(body->arena, function->value_count, sizeof *body->place_of);
    uint32_t count = 0;
    for_each_block (block, function) {
        for_each_inst (inst, function, block) {
            /* A wrapper of metadata shares the place of the call that follows it. */
            body->place_of[inst] =
                count < body->places.instructions.count ? &body->places.instructions.items[count] : NULL;
            count += opcode_of(function, inst) != OP_AS_METADATA;
        }
    }
    if (count != body->places.instructions.count)
        fail_at(function->global->source_offset, "cannot tell where this function's instructions start");
    return body->place_of[wanted];
}

static bool spells(const Body *body, Place place, Text name)
{
    return text_equal(place_text(body->search->source.text, place, body->arena), name);
}

/* Reports each operand of that name, or else the opcode. */
static void report_operand(Body *body, Value inst, char sigil, Text name)
{
    const InstructionPlace *place = locate(body, inst);
    bool is_reported = false;
    for (uint32_t i = place->first_name; i < place->first_name + place->name_count; i++) {
        Place operand_place = body->places.names.items[i];
        if (operand_place.sigil == sigil && spells(body, operand_place, name)) {
            report(body->search, operand_place, NULL);
            is_reported = true;
        }
    }
    if (!is_reported)
        report(body->search, place->opcode, NULL);
}

static void report_block(Body *body, BlockId block)
{
    const InstructionPlace *first = locate(body, block_at(body->function, block)->first);
    report(body->search, first->label.size ? first->label : first->opcode, NULL);
}

/* ---- From the subject to a value or a block ---- */

typedef struct {
    Value value;
    BlockId block;
} Subject;

/* A name is compared as the IR has it. A number is compared as the text has it, since numbers may leave gaps. */
static bool is_subject(Body *body, StringId name, Place written, uint32_t *next_number)
{
    Text subject = body->search->subject;
    if (name)
        return text_equal(string_text(body->function->module, name), subject);
    Text number = written.size ? place_text(body->search->source.text, written, body->arena)
                               : arena_format(body->arena, "%u", *next_number);
    *next_number = 0;
    for (size_t i = 0; i < number.length; i++)
        *next_number = *next_number * 10 + (uint32_t)(number.bytes[i] - '0');
    ++*next_number;
    return text_equal(number, subject);
}

static Subject find_local(Body *body)
{
    const Function *function = body->function;
    Text subject = body->search->subject;
    bool is_number = subject.length > 0 && subject.bytes[0] >= '0' && subject.bytes[0] <= '9';
    const InstructionPlace absent = {0};
    uint32_t next_number = 0;
    for (uint32_t i = 0; i < function->argument_count; i++)
        if (is_subject(body, name_of(function, argument_at(i)), absent.result, &next_number))
            return (Subject){.value = argument_at(i)};
    for_each_block (block, function) {
        const Block *described = block_at(function, block);
        if (is_subject(body, described->name, (is_number ? locate(body, described->first) : &absent)->label,
                       &next_number))
            return (Subject){.block = block};
        for_each_inst (inst, function, block)
            if (type_of(function, inst) != VOID_TYPE && opcode_of(function, inst) != OP_AS_METADATA &&
                is_subject(body, name_of(function, inst), (is_number ? locate(body, inst) : &absent)->result,
                           &next_number))
                return (Subject){.value = inst};
    }
    return (Subject){0};
}

/* The readers bound how deeply constants nest. */
static bool holds(const Module *module, Value value, Value wanted)
{
    if (value == wanted || !is_constant(value) || !is_constant(wanted))
        return value == wanted;
    IdSpan operands = constant_operands(constant_at(module, value));
    for_each (part, &operands)
        if (holds(module, *part, wanted))
            return true;
    return false;
}

static bool uses(const Function *function, Value inst, Subject subject)
{
    Opcode opcode = opcode_of(function, inst);
    if (subject.block)
        return span_contains(opcode == OP_PHI               ? phi_blocks(function, inst)
                             : is_terminator_opcode(opcode) ? targets_of(function, inst)
                                                            : NO_IDS,
                             subject.block);
    IdSpan operands = operands_of(function, inst);
    for_each (value, &operands)
        if (opcode != OP_AS_METADATA && holds(function->module, *value, subject.value))
            return true;
    return false;
}

/* ---- The searches ---- */

/* Older IR calls through a cast. */
static const Global *direct_callee(const Function *function, Value call)
{
    Value callee = callee_of(function, call);
    while (is_constant_kind(function->module, callee, CONSTANT_EXPRESSION))
        callee = constant_at(function->module, callee)->operands[0];
    return as_global(function->module, callee);
}

static void search_instruction(Body *body, Value inst, Subject subject)
{
    const Search *search = body->search;
    const Function *function = body->function;
    hone_query_kind kind = search->query->kind;
    const Global *callee = is_call(function, inst) ? direct_callee(function, inst) : NULL;
    if (kind == HONE_FIND_PATTERN && matches_pattern(search->pattern, function, inst))
        report(search, locate(body, inst)->opcode, NULL);
    else if (kind == HONE_FIND_USES && uses(function, inst, subject))
        report_operand(body, inst, is_constant(subject.value) ? '@' : '%', search->subject);
    else if ((kind == HONE_FIND_CALLEES && is_call(function, inst)) ||
             (kind == HONE_FIND_CALLERS && callee && callee->value == subject.value))
        report_operand(body, inst, '@', callee ? global_name(function->module, callee) : TEXT(""));
}

static void search_body(Body *body, const Global *named)
{
    const Function *function = body->function;
    hone_query_kind kind = body->search->query->kind;
    bool is_about_edges = kind == HONE_FIND_PREDECESSORS || kind == HONE_FIND_SUCCESSORS;
    Subject subject = {0};
    if (is_about_edges || (kind == HONE_FIND_USES && body->search->sigil != '@'))
        subject = find_local(body);
    if (is_about_edges && subject.block) {
        IdSpan blocks = (kind == HONE_FIND_SUCCESSORS ? successors_of : predecessors_of)(function, subject.block);
        for_each (block, &blocks)
            report_block(body, *block);
    }
    if (is_about_edges || (kind == HONE_FIND_CALLEES && named != function->global))
        return;
    if (!subject.value && !subject.block && named)
        subject.value = named->value;
    for_each_block (block, function)
        for_each_inst (inst, function, block)
            search_instruction(body, inst, subject);
}

static void run_search(void *state)
{
    Search *search = state;
    Arena *scratch = &search->context->scratch;
    const hone_query *query = search->query;
    if (query->kind == HONE_FIND_DEFINITIONS) {
        search->is_in_wanted_function = !query->function;
        scan_definitions(search->source.text, scratch, report_definition, search);
        return;
    }
    if (query->kind == HONE_FIND_PATTERN)
        search->pattern = parse_pattern(query->subject, scratch);
    search->sigil = query->subject[0] == '%' || query->subject[0] == '@' ? query->subject[0] : '\0';
    search->subject = text_from(query->subject + (search->sigil != '\0'));
    module_create(&search->module);
    read_text(search->module, search->source.text, search->context->pool, scratch);
    search->finder = place_finder_new(search->source.text, scratch);
    const Global *named = search->sigil == '%' ? NULL : find_global(search->module, search->subject);
    for_each (global, &search->module->globals) {
        ArenaMark start = arena_mark(scratch);
        if ((*global)->body && is_wanted_function(search, global_name(search->module, *global)))
            search_body(&(Body){search, (*global)->body, .arena = scratch}, named);
        arena_release(scratch, start);
    }
}

hone_status hone_search(hone_context *context, const char *name, const char *text, size_t size, const hone_query *query,
                        hone_place_function *found, void *state)
{
    Search search = {context, {text_from(name), {size ? text : "", size}}, query, found, .state = state};
    hone_status status = guarded(context, &search.source, run_search, &search);
    if (search.module)
        module_free(search.module);
    return status;
}
