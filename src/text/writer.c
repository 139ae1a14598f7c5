/* Writes a module section by section. Functions and metadata go out in batches, each written in parallel. */
#include "ir/prefetch.h"
#include "support/bitset.h"
#include "support/words.h"
#include "text/write/printer.h"

/* A piece is about this many lines, and a batch has this many pieces for each thread. */
enum { PIECE_WEIGHT = 2048, PIECES_PER_THREAD = 4, DECLARATION_WEIGHT = 4, LEAST_WEIGHT_ALONE = 1 << 15 };

static Printer make_printer(Names *names, const Function *function, Buffer *out, Arena *arena)
{
    Printer printer = {.module = names->module, .names = names, .out = out, .arena = arena, .function = function};
    if (function)
        printer.locals = name_locals(function, arena);
    return printer;
}

Printer *printer_new(Module *module, const Function *function, Buffer *out, Arena *arena)
{
    return printer_like(&(Printer){.names = names_new(module, arena)}, function, out, arena);
}

Printer *printer_like(const Printer *first, const Function *function, Buffer *out, Arena *arena)
{
    Printer printer = make_printer(first->names, function, out, arena);
    return arena_copy(arena, &printer, sizeof printer);
}

void print_function(Printer *printer)
{
    put_function(printer, printer->function->global);
}

void print_type(Printer *printer, TypeId type)
{
    put_type(printer, type);
}

/* ---- Sections that one thread writes ---- */

/* A blank line comes before the first item of a section. */
static void start_item(Printer *printer, bool *is_started)
{
    if (!*is_started)
        put(printer, "\n");
    *is_started = true;
}

static void put_string_line(Printer *printer, const char *before, Text text)
{
    put_string(printer->out, before);
    put_quoted(printer->out, text);
    put(printer, "\n");
}

static void put_header(Printer *printer)
{
    const Module *module = printer->module;
    Text identifier = module->identifier;
    if (identifier.length != 0 && !memchr(identifier.bytes, '\n', identifier.length) &&
        !memchr(identifier.bytes, '\r', identifier.length))
        put_format(printer->out, "; ModuleID = '" TEXT_FORMAT "'\n", TEXT_ARGUMENT(identifier));
    if (module->source_filename.length != 0)
        put_string_line(printer, "source_filename = ", module->source_filename);
    if (module->layout_text.length != 0)
        put_string_line(printer, "target datalayout = ", module->layout_text);
    if (module->triple.length != 0)
        put_string_line(printer, "target triple = ", module->triple);
    bool is_started = false;
    for (Text rest = module->inline_assembly; rest.length != 0;) {
        start_item(printer, &is_started);
        Text line = take_until(&rest, '\n');
        put_string_line(printer, "module asm ", line.length ? line : TEXT("\n")); /* An empty one would be lost. */
    }
}

/* Those that are used, the numbered ones first. */
static void put_struct_definitions(Printer *printer)
{
    const IdVec *structs = &printer->names->structs;
    for (uint32_t i = 0; i < structs->count; i++) {
        IdSpan members = type_members(printer->module, structs->items[i]);
        for_each (member, &members)
            spell_type(printer->names, *member);
    }
    bool is_started = false;
    for (int is_named = false; is_named <= true; is_named++) {
        for_each (type, structs) {
            if ((type_at(printer->module, *type)->name != NO_STRING) != is_named)
                continue;
            start_item(printer, &is_started);
            put_type(printer, *type);
            put(printer, " = type ");
            put_type_structure(printer, *type);
            put(printer, "\n");
        }
    }
}

static void put_comdats(Printer *printer, const GlobalVec *users, BitSet *written)
{
    for_each (user, users) {
        const Comdat *comdat = (*user)->comdat;
        if (!comdat || !bitset_add(written, comdat->index))
            continue;
        put(printer, "\n");
        put_name(printer->out, '$', string_text(printer->module, comdat->name));
        put(printer, " = comdat");
        put_keyword(printer, comdat_keywords, comdat->selection);
        put(printer, "\n");
    }
}

static void put_globals(Printer *printer, const GlobalVec *globals, void (*put_global)(Printer *, const Global *))
{
    bool is_started = false;
    for_each (global, globals) {
        prefetch_globals(printer->module, globals, global);
        start_item(printer, &is_started);
        put_global(printer, *global);
        drain_if_long(printer);
    }
}

static void put_attribute_groups(Printer *printer)
{
    const IdVec *groups = &printer->names->groups;
    bool is_started = false;
    for (uint32_t i = 0; i < groups->count; i++) {
        start_item(printer, &is_started);
        put_format(printer->out, "attributes #%u = {", i);
        put_attributes(printer, groups->items[i], ATTRIBUTES_IN_GROUP);
        put(printer, " }\n");
    }
}

static void put_named_metadata(Printer *printer)
{
    bool is_started = false;
    for_each (named, &printer->module->named_metadata) {
        start_item(printer, &is_started);
        put_metadata_name(printer->out, string_text(printer->module, named->name));
        put(printer, " = !{");
        for (uint32_t i = 0; i < named->operands.count; i++) {
            put_separator(printer, i);
            put_metadata(printer, named->operands.items[i]);
        }
        put(printer, "}\n");
    }
}

/* ---- Sections that all threads write ---- */

typedef struct {
    uint32_t first, end;
    Buffer text; /* Used again by each batch. */
} Piece;

typedef struct {
    Names *names;
    const GlobalVec *functions; /* NULL when the items are nodes. */
    Piece *pieces;
    ThreadPool *pool;
    Sink sink;
    bool is_streaming; /* The batch has one piece, so it need not wait for its turn. */
} Batches;

static void write_piece(void *state, uint32_t index, Worker *worker)
{
    const Batches *batches = state;
    Piece *piece = &batches->pieces[index];
    Buffer out = {&worker->results, piece->text.bytes, 0, piece->text.capacity};
    for (uint32_t i = piece->first; i < piece->end; i++) {
        ArenaMark start = arena_mark(&worker->scratch);
        const Global *function = batches->functions ? batches->functions->items[i] : NULL;
        Printer printer = make_printer(batches->names, function ? function->body : NULL, &out, &worker->scratch);
        printer.overflow = batches->is_streaming ? batches->sink : (Sink){0};
        if (function || i == 0)
            put(&printer, "\n");
        if (function) {
            put_function(&printer, function);
        } else {
            put_metadata(&printer, batches->names->nodes.items[i]);
            put(&printer, " = ");
            put_node(&printer, batches->names->nodes.items[i]);
            put(&printer, "\n");
        }
        arena_release(&worker->scratch, start);
    }
    piece->text = out;
}

static uint64_t item_weight(const Batches *batches, uint32_t index)
{
    if (!batches->functions)
        return 1;
    const Function *body = batches->functions->items[index]->body;
    return DECLARATION_WEIGHT + (body ? body->inst_count : 0);
}

/* The text of a huge function goes out as it is made, so the function gets a batch of its own. */
static bool joins_batch(const Batches *batches, uint32_t index, uint32_t first)
{
    return index == first ||
           max_unsigned(item_weight(batches, index), item_weight(batches, first)) < LEAST_WEIGHT_ALONE;
}

static void write_in_batches(Batches *batches, uint32_t item_count)
{
    for (uint32_t next = 0; next < item_count;) {
        uint32_t piece_count = 0, first = next;
        uint64_t weight = 0;
        while (next < item_count && joins_batch(batches, next, first) &&
               piece_count < PIECES_PER_THREAD * pool_size(batches->pool)) {
            Piece *piece = &batches->pieces[piece_count++];
            piece->first = next;
            for (uint64_t limit = weight + PIECE_WEIGHT;
                 next < item_count && joins_batch(batches, next, first) && weight < limit;)
                weight += item_weight(batches, next++);
            piece->end = next;
        }
        batches->is_streaming = piece_count == 1;
        parallel_for(batches->pool, piece_count, weight, write_piece, batches);
        for (uint32_t i = 0; i < piece_count; i++)
            sink_write(batches->sink, buffer_text(&batches->pieces[i].text));
    }
}

void write_text(Module *module, Sink sink, ThreadPool *pool, Arena *scratch)
{
    ArenaMark start = arena_mark(scratch);
    GlobalVec by_kind[GLOBAL_IFUNC + 1] = {0}, *functions = &by_kind[GLOBAL_FUNCTION];
    for_each (global, &module->globals)
        if (!(*global)->is_erased)
            vec_push(scratch, &by_kind[(*global)->kind], *global);
    Names *names = names_new(module, scratch);
    names->is_whole_module = true;

    /* Types are defined first, and which are used is known only once all else has been seen. */
    Buffer out = {.arena = scratch}, groups = {.arena = scratch}, named = {.arena = scratch};
    Printer printer = make_printer(names, NULL, &named, scratch);
    name_all_in_data(names, by_kind);
    put_named_metadata(&printer);
    for_each (function, functions)
        if (attributes_at(module, (*function)->attributes, FUNCTION_PLACE))
            group_number(names, attributes_at(module, (*function)->attributes, FUNCTION_PLACE));
    for_each (function, functions)
        name_all_in_function(names, *function);
    printer.out = &groups;
    put_attribute_groups(&printer);

    printer.out = &out;
    printer.overflow = sink;
    put_header(&printer);
    put_struct_definitions(&printer);
    BitSet comdats = bitset_new(scratch, module->comdats.count);
    put_comdats(&printer, functions, &comdats);
    put_comdats(&printer, &by_kind[GLOBAL_VARIABLE], &comdats);
    put_globals(&printer, &by_kind[GLOBAL_VARIABLE], put_variable);
    put_globals(&printer, &by_kind[GLOBAL_ALIAS], put_alias);
    put_globals(&printer, &by_kind[GLOBAL_IFUNC], put_alias);
    sink_write(sink, buffer_text(&out));

    Batches batches = {names, functions, arena_zeroed(scratch, PIECES_PER_THREAD * pool_size(pool), sizeof(Piece)),
                       pool,  sink,      false};
    write_in_batches(&batches, functions->count);
    sink_write(sink, buffer_text(&groups));
    sink_write(sink, buffer_text(&named));
    batches.functions = NULL;
    write_in_batches(&batches, names->nodes.count);
    pool_release_results(pool);
    arena_release(scratch, start);
}
