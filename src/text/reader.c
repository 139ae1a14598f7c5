/* Reads a module: the top level in order, then the bodies of its functions in parallel. */
#include "text/reader.h"
#include "ir/upgrade/upgrade.h"
#include "text/read/parser.h"

enum { BYTES_PER_INSTRUCTION = 50, LEAST_BYTES_PER_NODE = 8 };

static Text read_assigned_string(Parser *parser)
{
    expect(parser, '=');
    return module_keep_text(parser->module, read_text_string(parser));
}

/* These come first, because the sizes of types depend on them. */
static void read_target(Parser *parser)
{
    Module *module = parser->module;
    Text layout = {0};
    size_t layout_offset = 0;
    for (;;) {
        if (accept_word(parser, "source_filename")) {
            module->source_filename = read_assigned_string(parser);
        } else if (!accept_word(parser, "target")) {
            break;
        } else if (accept_word(parser, "triple")) {
            module->triple = read_assigned_string(parser);
        } else {
            layout_offset = parser->token.offset;
            expect_word(parser, "datalayout");
            layout = read_assigned_string(parser);
        }
    }
    if (layout.length == 0)
        layout = layout_for_triple(parser->scratch, module->triple);
    const char *fault = layout.length ? module_set_layout(module, layout) : NULL;
    if (fault)
        fail_at(layout_offset, "invalid data layout: %s", fault);
}

static void read_module_assembly(Parser *parser, Buffer *assembly)
{
    expect_word(parser, "asm");
    put_text(assembly, read_text_string(parser));
    if (assembly->length != 0 && assembly->bytes[assembly->length - 1] != '\n')
        put_char(assembly, '\n');
}

/* An entry of a ThinLTO summary, which says nothing about the module's own code. */
static void skip_summary_entry(Parser *parser)
{
    static const Keyword kinds[] = {{"module", false},
                                    {"gv", false},
                                    {"typeid", false},
                                    {"typeidCompatibleVTable", false},
                                    {"flags", true},
                                    {"blockcount", true},
                                    {0}};
    expect(parser, '=');
    const Keyword *is_number = find_keyword(kinds, parser->token.text);
    if (!is_number || !accept_token(parser, TOKEN_LABEL))
        fail_expected(parser, "the kind of a summary entry, and a colon");
    if (is_number->value)
        read_unsigned(parser, 64);
    else if (is_at(parser, '('))
        skip_brackets(&parser->lexer);
    else
        fail_expected_character(parser, '(');
}

static void read_entity(Parser *parser, Buffer *assembly)
{
    if (is_at_symbol(parser, TOKEN_METADATA))
        read_metadata_definition(parser);
    else if (is_at_symbol(parser, TOKEN_GLOBAL))
        read_global_definition(parser);
    else if (is_at_symbol(parser, TOKEN_LOCAL))
        read_type_definition(parser);
    else if (is_at(parser, TOKEN_COMDAT))
        read_comdat_definition(parser);
    else if (is_at_word(parser, "define") || is_at_word(parser, "declare"))
        read_function(parser);
    else if (accept_word(parser, "attributes"))
        read_attribute_group(parser);
    else if (accept_word(parser, "module"))
        read_module_assembly(parser, assembly);
    else if (is_at_word(parser, "uselistorder"))
        read_use_order(parser);
    else if (is_at_word(parser, "uselistorder_bb"))
        read_block_use_order(parser);
    else if (accept_token(parser, TOKEN_SUMMARY))
        skip_summary_entry(parser);
    else if (is_at_word(parser, "target") || is_at_word(parser, "source_filename"))
        fail_at(parser->token.offset, "the target and the source file must be given before anything else");
    else
        fail_expected(parser, "a definition or a declaration");
}

static void read_top_level(Parser *parser)
{
    Buffer assembly = {.arena = parser->arena};
    read_target(parser);
    while (!is_at(parser, TOKEN_END)) {
        ArenaMark start = arena_mark(parser->scratch);
        read_entity(parser, &assembly);
        arena_release(parser->scratch, start);
    }
    parser->module->inline_assembly = module_keep_text(parser->module, buffer_text(&assembly));
    make_waiting_strings(parser);
    check_types_defined(parser);
    check_globals_defined(parser);
    resolve_metadata(parser);
    finish_globals(parser);
}

typedef struct {
    Reader *reader;
    Parser **parsers; /* By worker. */
} BodyJobs;

static void read_body_job(void *state, uint32_t index, Worker *worker)
{
    BodyJobs *jobs = state;
    Parser **parser = &jobs->parsers[worker->index];
    if (!*parser) {
        *parser = arena_alloc(&worker->results, sizeof(Parser));
        start_parser(*parser, jobs->reader, &worker->results, &worker->scratch);
    }
    read_body(*parser, &jobs->reader->bodies.items[index]);
}

static void read_bodies(Reader *reader, ThreadPool *pool)
{
    BodyJobs jobs = {reader, arena_zeroed(reader->arena, pool_size(pool), sizeof(Parser *))};
    reader->is_in_bodies = true;
    parallel_for(pool, reader->bodies.count, reader->source->text.length / BYTES_PER_INSTRUCTION, read_body_job, &jobs);
    size_t record = 0, intrinsic = 0;
    for_each (body, &reader->bodies) {
        record = record ? record : body->record_offset;
        intrinsic = intrinsic ? intrinsic : body->debug_intrinsic_offset;
    }
    if (record && intrinsic)
        fail_at(max_unsigned(record, intrinsic), "a module cannot have both debug records and calls of llvm.dbg.*");
}

typedef struct {
    Module *module;
    Text source;
    ThreadPool *pool;
    Arena *scratch, lasting;
} Request;

static void read_module(void *state)
{
    Request *request = state;
    Arena *arena = &request->lasting;
    Reader reader = {.module = request->module, .source = prepare_source(arena, request->source), .arena = arena};
    reader.nodes.dense_limit = (uint32_t)min_unsigned(request->source.length / LEAST_BYTES_PER_NODE, UINT32_MAX);
    lock_init(&reader.lock);
    Parser parser;
    start_parser(&parser, &reader, arena, request->scratch);
    start_lexer(&parser.lexer, reader.source, 0);
    read_top_level(&parser);
    read_bodies(&reader, request->pool);
    check_use_orders(&parser);
    finish_symbols(&parser);
}

/* The reader's tables are large for a module with debug info, so they go back to the system before passes run. */
void read_text(Module *module, Text source, ThreadPool *pool, Arena *scratch)
{
    Request request = {.module = module, .source = source, .pool = pool, .scratch = scratch};
    ArenaMark start = arena_mark(scratch);
    Failure failure;
    bool is_read = attempt(read_module, &request, &failure);
    arena_free(&request.lasting);
    arena_release(scratch, start);
    pool_release_results(pool);
    if (!is_read)
        fail_with(&failure);
}
