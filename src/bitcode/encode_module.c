/* Writes a bitcode file. Blocks end on word boundaries, so runs of them are written apart, in parallel, and joined.
 *
 * There is no symbol table, and no index of bodies or of metadata: LLVM's tools rebuild what they need. */
#include "bitcode/bitcode.h"
#include "bitcode/encoder.h"

#define PRODUCER TEXT("LLVM22-hone")

enum { INSTRUCTIONS_PER_PIECE = 8192, USUAL_BYTES_PER_INSTRUCTION = 8 };

typedef struct {
    Encoder encoder;
    Buffer string_table;
    Listing sections, collectors; /* Of strings. */
    Listing comdats;              /* By index + 1. */
} ModuleEncoder;

/* ---- Globals ---- */

static void add_table_string(ModuleEncoder *state, StringId string)
{
    Text text = string_text(state->encoder.module, string);
    ADD_FIELDS(&state->encoder, text.length ? state->string_table.length : 0, text.length);
    put_text(&state->string_table, text);
}

/* These two write the record that a global is about to refer to, if it is new, and return the reference. */

static uint32_t declare_string(Encoder *encoder, Listing *listing, StringId string, uint32_t code)
{
    if (string && add_to_listing(encoder->scratch, listing, string)) {
        add_string(encoder, string);
        emit_record(&encoder->bits, code);
    }
    return string ? reference_to(listing, string) : 0;
}

static uint32_t declare_comdat(ModuleEncoder *state, const Comdat *comdat)
{
    if (comdat && add_to_listing(state->encoder.scratch, &state->comdats, comdat->index + 1)) {
        add_table_string(state, comdat->name);
        add_field(&state->encoder.bits, comdat->selection + 1);
        emit_record(&state->encoder.bits, MODULE_COMDAT);
    }
    return comdat ? reference_to(&state->comdats, comdat->index + 1) : 0;
}

static uint32_t optional_constant(const Numbering *numbering, Value constant)
{
    return reference_to(&numbering->values, constant & ~CONSTANT_TAG);
}

static void encode_global(ModuleEncoder *state, const Global *global)
{
    static const uint8_t codes[] = {MODULE_VARIABLE, MODULE_FUNCTION, MODULE_ALIAS, MODULE_IFUNC};
    Encoder *encoder = &state->encoder;
    const Numbering *numbering = encoder->numbering;
    uint32_t section = declare_string(encoder, &state->sections, global->section, MODULE_SECTION);
    uint32_t collector = declare_string(encoder, &state->collectors, global->garbage_collector, MODULE_COLLECTOR);
    uint32_t comdat = declare_comdat(state, global->comdat), linkage = linkage_codes[global->linkage];
    uint32_t attributes = reference_to(&numbering->attribute_lists, global->attributes);
    uint32_t space = type_at(encoder->module, constant_at(encoder->module, global->value)->type)->address_space;
    add_table_string(state, global->name);
    add_type(encoder, global->value_type);
    if (global->kind == GLOBAL_VARIABLE) {
        ADD_FIELDS(encoder, space << VARIABLE_SPACE_SHIFT | VARIABLE_HAS_TYPE | global->is_constant,
                   optional_constant(numbering, global->initializer), linkage, global->alignment, section,
                   global->visibility, global->thread_local_mode, global->unnamed_address,
                   global->is_externally_initialized, global->dll_storage, comdat, attributes, global->is_dso_local);
    } else if (global->kind == GLOBAL_FUNCTION) {
        ADD_FIELDS(encoder, global->calling_convention, !global->body, linkage, attributes, global->alignment, section,
                   global->visibility, collector, global->unnamed_address,
                   optional_constant(numbering, global->prologue), global->dll_storage, comdat,
                   optional_constant(numbering, global->prefix), optional_constant(numbering, global->personality),
                   global->is_dso_local, space);
    } else {
        ADD_FIELDS(encoder, space, constant_number(numbering, global->initializer), linkage, global->visibility);
        if (global->kind == GLOBAL_ALIAS)
            ADD_FIELDS(encoder, global->dll_storage, global->thread_local_mode, global->unnamed_address);
        ADD_FIELDS(encoder, global->is_dso_local);
    }
    add_table_string(state, global->partition);
    if (global->kind == GLOBAL_VARIABLE)
        ADD_FIELDS(encoder, global->sanitizer_flags, global->code_model);
    emit_record(&encoder->bits, codes[global->kind]);
}

/* ---- What comes before the metadata and the bodies ---- */

static void encode_text(BitWriter *bits, uint32_t code, Text text)
{
    add_text_fields(bits, text);
    emit_record(bits, code);
}

static void encode_identification(BitWriter *bits)
{
    put_text(&bits->buffer, BITCODE_MAGIC);
    OpenBlock block = open_block(bits, BLOCK_IDENTIFICATION, USUAL_ID_WIDTH);
    encode_text(bits, IDENTIFICATION_PRODUCER, PRODUCER);
    add_field(bits, 0);
    emit_record(bits, IDENTIFICATION_EPOCH);
    close_block(bits, block);
}

static void encode_tags_and_scopes(Encoder *encoder)
{
    const Module *module = encoder->module;
    BitWriter *bits = &encoder->bits;
    OpenBlock block = open_block(bits, BLOCK_BUNDLE_TAGS, TOP_LEVEL_ID_WIDTH);
    for_each (tag, &encoder->numbering->bundle_tags.order)
        encode_text(bits, CODE_ONLY, string_text(module, *tag));
    close_block(bits, block);
    block = open_block(bits, BLOCK_SYNC_SCOPES, TOP_LEVEL_ID_WIDTH);
    for_each (scope, &encoder->numbering->sync_scopes.order)
        encode_text(bits, CODE_ONLY, string_text(module, sync_scope_name(module, *scope)));
    close_block(bits, block);
}

static void encode_declarations(ModuleEncoder *state)
{
    Encoder *encoder = &state->encoder;
    const Module *module = encoder->module;
    BitWriter *bits = &encoder->bits;
    add_field(bits, FORMAT_VERSION);
    emit_record(bits, MODULE_VERSION);
    encode_block_info(encoder);
    encode_types(encoder);
    encode_attributes(encoder);
    encode_text(bits, MODULE_TRIPLE, module->triple);
    encode_text(bits, MODULE_LAYOUT, module->layout_text);
    encode_text(bits, MODULE_ASSEMBLY, module->inline_assembly);
    encode_text(bits, MODULE_SOURCE_FILENAME, module->source_filename);
    for (uint32_t i = 0; i < encoder->numbering->global_count; i++)
        encode_global(state, numbered_global(encoder->numbering, i));
    encode_constants(encoder);
    encode_tags_and_scopes(encoder);
}

/* ---- Pieces ---- */

/* The bodies of a run of globals. The first piece has none, and holds the metadata. */
typedef struct {
    uint32_t first, end;
    uint64_t size; /* In instructions. */
    Text bytes;
} Piece;

typedef struct {
    const Numbering *numbering;
    Vec(Piece) pieces;
    uint64_t size;
} Pieces;

static Pieces plan_pieces(const Numbering *numbering, Arena *scratch)
{
    const GlobalVec *globals = &numbering->module->globals;
    Pieces plan = {numbering, .size = numbering->metadata.order.count};
    vec_push(scratch, &plan.pieces, (Piece){.size = plan.size});
    for (uint32_t i = 0; i < globals->count; i++) {
        if (i == 0 || vec_last(&plan.pieces).size >= INSTRUCTIONS_PER_PIECE)
            vec_push(scratch, &plan.pieces, (Piece){.first = i});
        uint32_t size = globals->items[i]->body ? globals->items[i]->body->value_count : 0;
        vec_last(&plan.pieces).end = i + 1;
        vec_last(&plan.pieces).size += size;
        plan.size += size;
    }
    return plan;
}

static void encode_piece(void *state, uint32_t index, Worker *worker)
{
    const Pieces *plan = state;
    Piece *piece = &plan->pieces.items[index];
    Module *module = plan->numbering->module;
    Encoder encoder = {
        {.buffer.arena = &worker->results, .id_width = MODULE_ID_WIDTH}, plan->numbering, module, &worker->scratch};
    buffer_reserve(&encoder.bits.buffer, 2 * USUAL_BYTES_PER_INSTRUCTION * piece->size);
    if (index == 0)
        encode_metadata(&encoder);
    for (uint32_t i = piece->first; i < piece->end; i++)
        if (module->globals.items[i]->body)
            encode_body(&encoder, module->globals.items[i]->body);
    piece->bytes = buffer_text(&encoder.bits.buffer);
}

static void encode_string_table(BitWriter *bits, Text strings)
{
    static const RecordForm form = FORM(CODE_ONLY, BLOB);
    OpenBlock block = open_block(bits, BLOCK_STRING_TABLE, USUAL_ID_WIDTH);
    define_forms(bits, &form, 1);
    emit_with_blob(bits, 0, strings);
    close_block(bits, block);
}

void write_bitcode(Module *module, Sink sink, ThreadPool *pool, Arena *scratch)
{
    ArenaMark start = arena_mark(scratch);
    Numbering numbering = {.module = module, .arena = scratch};
    number_module(&numbering);
    Pieces plan = plan_pieces(&numbering, scratch);
    parallel_for(pool, plan.pieces.count, plan.size, encode_piece, &plan);

    ModuleEncoder state = {
        .encoder = {{.buffer.arena = scratch, .id_width = TOP_LEVEL_ID_WIDTH}, &numbering, module, scratch},
        .string_table.arena = scratch,
    };
    BitWriter *bits = &state.encoder.bits;
    encode_identification(bits);
    OpenBlock block = open_block(bits, BLOCK_MODULE, MODULE_ID_WIDTH);
    encode_declarations(&state);
    size_t pieces_at = bits->buffer.length;
    close_block(bits, block);
    size_t size = bits->buffer.length - block.start;
    for_each (piece, &plan.pieces)
        size += piece->bytes.length;
    set_block_size(bits, block, size);
    encode_string_table(bits, buffer_text(&state.string_table));

    sink_write(sink, (Text){bits->buffer.bytes, pieces_at});
    for_each (piece, &plan.pieces)
        sink_write(sink, piece->bytes);
    sink_write(sink, text_after(buffer_text(&bits->buffer), pieces_at));
    pool_release_results(pool);
    arena_release(scratch, start);
}
