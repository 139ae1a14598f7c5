/* Reads the bodies of functions, in parallel: all but the instructions themselves. */
#include "bitcode/decoder.h"
#include "ir/edit.h"

/* A body gets room by its size in the file, and gives back the excess at its end. */
enum { FEWEST_BITS_PER_INSTRUCTION = 32, USUAL_BITS_PER_INSTRUCTION = 64, OPERANDS_PER_INSTRUCTION = 3 };

typedef struct {
    Decoder decoder;
    BodyStage stage;
} BodyDecoder;

typedef struct {
    const Decoder *module;
    const EncodedBody *bodies;
    BodyDecoder **decoders; /* By worker, each made at its first job. */
} BodyJobs;

/* ---- Debug info. It follows the instruction that it belongs to. ---- */

static Value last_instruction(const BodyStage *stage)
{
    if (UNLIKELY(!stage->last))
        damaged("debug info comes before any instruction");
    return stage->last;
}

static MetadataId take_optional_node(const Decoder *decoder, Record *record)
{
    uint64_t reference = take_field(record);
    return reference ? numbered_node(decoder, reference - 1) : NO_METADATA;
}

static void make_waiting_locations(BodyStage *stage)
{
    MetadataId made[INTERN_BATCH];
    make_locations(stage->function->module, stage->locations, stage->location_count, made);
    for_each (use, &stage->location_uses)
        set_location(stage->function, use->inst, made[use->index]);
    stage->location_count = stage->location_uses.count = 0;
}

static void decode_location(Decoder *decoder, Record *record)
{
    BodyStage *stage = decoder->stage;
    if (stage->location_count == INTERN_BATCH)
        make_waiting_locations(stage);
    LocationParts *parts = &stage->locations[stage->location_count++];
    parts->numbers[LOCATION_LINE] = (uint32_t)take_field(record);
    parts->numbers[LOCATION_COLUMN] = (uint16_t)take_field(record);
    parts->operands[LOCATION_SCOPE] = numbered_node(decoder, take_field(record) - 1);
    parts->operands[LOCATION_INLINED_AT] = take_optional_node(decoder, record);
    parts->numbers[LOCATION_IS_IMPLICIT] = take_optional(record) != 0;
    parts->numbers[LOCATION_ATOM_GROUP] = take_optional(record);
    parts->numbers[LOCATION_ATOM_RANK] = (uint8_t)take_optional(record);
}

static void use_last_location(Decoder *decoder)
{
    BodyStage *stage = decoder->stage;
    if (stage->location_count)
        vec_push(decoder->arena, &stage->location_uses,
                 (LocationUse){last_instruction(stage), stage->location_count - 1});
}

/* A single value is kept in `*single`. */
static IdSpan take_record_values(Decoder *decoder, Record *record, Value *single, bool *is_list)
{
    MetadataId metadata = decoder->metadata.items[take_below(record, decoder->metadata.count, "a metadata node")];
    if (metadata & WRAPPED_TAG) {
        WrappedValues wrapped = decoder->wrapped.items[metadata - WRAPPED_TAG];
        *is_list = wrapped.is_list;
        return wrapped_span(decoder, wrapped);
    }
    Value constant = metadata_value(decoder->module, metadata);
    *single = constant ? constant : metadata_constant(decoder->module, metadata);
    return (IdSpan){single, 1};
}

static void take_assignment(Decoder *decoder, Record *record, DebugRecord *debug)
{
    debug->assign_id = numbered_node(decoder, take_field(record));
    debug->address_expression = numbered_node(decoder, take_field(record));
    bool is_list = false;
    IdSpan address = take_record_values(decoder, record, &debug->address, &is_list);
    if (is_list)
        damaged("the address of a #dbg_assign is a list");
    debug->address = address.items[0];
}

static void decode_debug_record(Decoder *decoder, Record *record)
{
    DebugRecord debug = {.kind = RECORD_VALUE, .location = numbered_node(decoder, take_field(record))};
    for (size_t kind = 0; kind < COUNT_OF(debug_record_codes); kind++)
        if (debug_record_codes[kind] == record->code)
            debug.kind = kind;
    debug.variable = numbered_node(decoder, take_field(record));
    Value single;
    IdSpan values = NO_IDS;
    if (debug.kind != RECORD_LABEL)
        debug.expression = numbered_node(decoder, take_field(record));
    if (record->code == FN_DEBUG_SIMPLE_VALUE) {
        single = numbered_value(decoder, decoder->values.count - (uint32_t)take_field(record));
        values = (IdSpan){&single, 1};
    } else if (debug.kind != RECORD_LABEL) {
        values = take_record_values(decoder, record, &single, &debug.is_argument_list);
    }
    if (debug.kind == RECORD_ASSIGN)
        take_assignment(decoder, record, &debug);
    add_record(decoder->stage->function, last_instruction(decoder->stage), debug, values);
}

/* ---- Names and attachments ---- */

static void decode_names(Decoder *decoder, BitCursor cursor)
{
    Function *function = decoder->stage->function;
    Record *record = &decoder->bits.record;
    while (!decoder->module->skips_local_names && next_record(&decoder->bits, &cursor)) {
        uint64_t number = take_field(record);
        StringId name = intern_string(decoder->module, checked_name(take_rest_as_text(record)));
        if (record->code == CODE_BLOCK_NAME) {
            function->blocks[checked_below(number, function->block_count - 1, "a block") + 1].name = name;
        } else if (record->code == CODE_VALUE_NAME) {
            Value value = decoder->values.items[checked_below(number, decoder->values.count, "a value")].value;
            if (is_local(value))
                set_name(function, value, name);
        }
    }
}

static AttachmentsId take_instruction_attachments(Decoder *decoder, Record *record)
{
    RecentAttachment key = {0}, *recent = &key;
    if (fields_left(record) == 2 && record->fields[2] < decoder->metadata.count) {
        key = (RecentAttachment){.kind = record->fields[1], .node = decoder->metadata.items[record->fields[2]]};
        recent = &decoder->stage->recent[key.node % RECENT_ATTACHMENTS];
        if (recent->kind == key.kind && recent->node == key.node)
            return recent->list;
    }
    key.list = take_attachments(decoder, record);
    if (find_attachment(decoder->module, key.list, ATTACH_DBG))
        damaged("a location is given as an attachment");
    *recent = key;
    return key.list;
}

/* The function's own have pairs of fields. An instruction's have its index first. */
static void decode_attachments(Decoder *decoder, BitCursor cursor)
{
    BodyStage *stage = decoder->stage;
    Record *record = &decoder->bits.record;
    while (next_record(&decoder->bits, &cursor)) {
        if (record->code != META_ATTACHMENT)
            continue;
        if (record->count % 2 == 0) {
            stage->function->global->attachments = take_attachments(decoder, record);
            continue;
        }
        Value inst = stage->instructions.items[take_below(record, stage->instructions.count, "an instruction")];
        set_attachments(stage->function, inst, take_instruction_attachments(decoder, record));
    }
}

/* ---- One body ---- */

static void declare_blocks(Function *function, Record *record, const BitCursor *cursor)
{
    uint64_t bits = cursor->end - min_unsigned(cursor->position, cursor->end);
    uint32_t count =
        (uint32_t)take_below(record, min_unsigned(bits / TOP_LEVEL_ID_WIDTH, FORWARD_TAG), "a count of blocks");
    if (function->entry)
        damaged("a function's blocks are declared twice");
    uint32_t room = (uint32_t)min_unsigned(bits / FEWEST_BITS_PER_INSTRUCTION, FORWARD_TAG / OPERANDS_PER_INSTRUCTION);
    reserve_room(function, room, OPERANDS_PER_INSTRUCTION * room, count);
    for (uint32_t i = 0; i < count; i++)
        add_block(function, NO_BLOCK, NO_STRING);
}

static inline void decode_body_record(Decoder *decoder, Record *record, const BitCursor *cursor)
{
    BodyStage *stage = decoder->stage;
    switch (record->code) {
    case FN_LOCATION: decode_location(decoder, record); __attribute__((fallthrough));
    case FN_SAME_LOCATION: use_last_location(decoder); break;
    case FN_DEBUG_VALUE ... FN_DEBUG_DECLARE_VALUE: decode_debug_record(decoder, record); break;
    case FN_BLOCK_COUNT: declare_blocks(stage->function, record, cursor); break;
    case FN_BLOCK_ADDRESS_USERS: break;
    default: decode_instruction(decoder, record);
    }
}

static void decode_body_child(Decoder *decoder, BitCursor cursor)
{
    switch (cursor.kind) {
    case BLOCK_CONSTANTS: decode_constants(decoder, cursor); break;
    case BLOCK_METADATA: decode_metadata(decoder, cursor); break;
    case BLOCK_NAMES: decode_names(decoder, cursor); break;
    case BLOCK_ATTACHMENTS: decode_attachments(decoder, cursor); break;
    default: break;
    }
}

/* Block ids and counts may be among the values, since none is large enough to have the tag. */
static void resolve_forward_references(const Decoder *decoder, Value *values, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (UNLIKELY((values[i] & (CONSTANT_TAG | FORWARD_TAG)) == FORWARD_TAG))
            values[i] =
                decoder->values.items[checked_below(values[i] - FORWARD_TAG, decoder->values.count, "a value")].value;
}

static void finish_body(const Decoder *decoder, Function *function)
{
    if (!function->entry || decoder->stage->block != function->block_count)
        damaged("a block has no terminator");
    make_waiting_locations(decoder->stage);
    resolve_forward_references(decoder, function->operands, function->operand_count);
    resolve_forward_references(decoder, function->record_values, function->record_value_count);
    for (RecordId record = 1; record < function->record_count; record++)
        resolve_forward_references(decoder, &function->records[record].address, 1);
    trim_room(function);
    finish_reading(function);
}

static void decode_body(Decoder *decoder, EncodedBody body)
{
    BodyStage *stage = decoder->stage;
    Function *function = stage->function = create_body(decoder->module, body.function);
    stage->block = 1;
    stage->last = stage->instructions.count = 0;
    for (uint32_t i = 0; i < function->argument_count; i++)
        define_value(decoder, argument_at(i), type_of(function, argument_at(i)));
    for (Found found; (found = next_entry(&decoder->bits, &body.cursor)) != FOUND_END;) {
        if (LIKELY(found == FOUND_RECORD))
            decode_body_record(decoder, &decoder->bits.record, &body.cursor);
        else
            decode_body_child(decoder, decoder->bits.child);
    }
    finish_body(decoder, function);
}

/* ---- All of them ---- */

static Decoder *decoder_for(const BodyJobs *jobs, Worker *worker)
{
    BodyDecoder **own = &jobs->decoders[worker->index];
    if (*own)
        return &(*own)->decoder;
    *own = arena_zeroed(&worker->results, 1, sizeof **own);
    Decoder *decoder = &(*own)->decoder;
    *decoder = *jobs->module;
    decoder->stage = &(*own)->stage;
    decoder->arena = decoder->bits.arena = &worker->results;
    decoder->scratch = &worker->scratch;
    decoder->bits.record = (Record){0};
    decoder->taken_addresses = (TakenAddresses){0};
    /* With no spare capacity, these are copied when they first grow. */
    decoder->values.capacity = decoder->values.count;
    decoder->metadata.capacity = decoder->metadata.count;
    return decoder;
}

static void decode_body_job(void *state, uint32_t index, Worker *worker)
{
    const BodyJobs *jobs = state;
    Decoder *decoder = decoder_for(jobs, worker);
    decoder->values.count = jobs->module->values.count;
    decoder->metadata.count = jobs->module->metadata.count;
    decoder->wrapped.count = decoder->wrapped_values.count = 0;
    decode_body(decoder, jobs->bodies[index]);
}

/* A blockaddress has its block's id for a label. */
static void label_blocks(const TakenAddresses *addresses)
{
    for_each (address, addresses) {
        Function *function = address->function->body;
        if (!function || address->label >= function->block_count)
            damaged("a blockaddress names no block");
        block_at(function, address->label)->address_label = address->label;
    }
}

void decode_bodies(Decoder *decoder, const EncodedBody *bodies, uint32_t count, ThreadPool *pool)
{
    BodyJobs jobs = {decoder, bodies, arena_zeroed(decoder->arena, pool_size(pool), sizeof(BodyDecoder *))};
    uint64_t bits = count ? bodies[count - 1].cursor.end - bodies[0].cursor.position : 0;
    parallel_for(pool, count, bits / USUAL_BITS_PER_INSTRUCTION, decode_body_job, &jobs);
    label_blocks(&decoder->taken_addresses);
    for (uint32_t i = 0; i < pool_size(pool); i++)
        if (jobs.decoders[i])
            label_blocks(&jobs.decoders[i]->decoder.taken_addresses);
}
