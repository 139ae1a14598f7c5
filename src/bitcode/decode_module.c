/* Reads a bitcode file: its envelope, its producer, and the module's records. Bodies are skipped on the way, and read
 * in parallel at the end. Summaries, symbol tables and use-list orders are not read at all. */
#include "bitcode/bitcode.h"
#include "bitcode/decoder.h"
#include "ir/upgrade/upgrade.h"
#include <stdlib.h>

#define WRAPPER_MAGIC TEXT("\xde\xc0\x17\x0b")

enum { OLDEST_LLVM = 14, NEWEST_LLVM = 22 };
enum { WRAPPER_OFFSET_AT = 8, WRAPPER_SIZE = 20, SMALLEST_BLOCK_BITS = 96 };

typedef struct {
    Value *place;
    uint64_t number;
} Reference;

typedef struct {
    Decoder decoder;
    ThreadPool *pool;
    Text file, layout;
    char producer[64];
    bool is_unsupported;
    Vec(Reference) references; /* From globals to constants, which come later. */
    Vec(EncodedBody) bodies;
    uint32_t found_bodies;
} ModuleDecoder;

/* ---- Globals ---- */

static StringId take_table_string(Decoder *decoder, Record *record)
{
    Text table = decoder->string_table;
    uint64_t offset = checked_below(take_optional(record), table.length + 1, "the start of a name");
    uint64_t length = checked_below(take_optional(record), table.length - offset + 1, "the length of a name");
    return length ? intern_string(decoder->module, (Text){table.bytes + offset, length}) : NO_STRING;
}

static void decode_comdat(Decoder *decoder, Record *record)
{
    StringId name = take_table_string(decoder, record);
    if (checked_name(string_text(decoder->module, name)).length == 0)
        damaged("a comdat has no name");
    Comdat *comdat = get_comdat(decoder->module, name);
    comdat->selection = (ComdatSelection)checked_below(take_field(record) - 1, COMDAT_SAME_SIZE + 1, "a comdat's kind");
    vec_push(decoder->arena, &decoder->comdats, comdat);
}

static Comdat *take_comdat(Decoder *decoder, Record *record)
{
    uint64_t number = take_optional(record);
    return number ? decoder->comdats.items[checked_below(number - 1, decoder->comdats.count, "a comdat")] : NULL;
}

static Linkage take_linkage(Record *record)
{
    /* LLVM still reads these, and Zig writes them. */
    static const uint8_t former_codes[LINKAGE_COUNT] = {
        [LINKAGE_WEAK] = 1, [LINKAGE_LINKONCE] = 4, [LINKAGE_WEAK_ODR] = 10, [LINKAGE_LINKONCE_ODR] = 11};
    uint64_t code = take_field(record);
    for (unsigned linkage = 0; linkage < LINKAGE_COUNT; linkage++)
        if (linkage_codes[linkage] == code || (code && former_codes[linkage] == code))
            return linkage;
    damaged("a global has an unknown linkage");
}

static uint8_t take_choice(Record *record, uint8_t last)
{
    return (uint8_t)checked_below(take_optional(record), last + 1u, "a property of a global");
}

/* `reference` is a value's number + 1, or 0. */
static void refer_later(ModuleDecoder *state, Value *place, uint64_t reference)
{
    if (reference)
        vec_push(state->decoder.arena, &state->references, (Reference){place, reference - 1});
}

static Global *add_global(Decoder *decoder, GlobalKind kind, StringId name, TypeId type, uint64_t address_space)
{
    Module *module = decoder->module;
    if (name && find_global(module, checked_name(string_text(module, name))))
        damaged("two globals have the same name");
    Global *global = new_global(module, kind, name, type, checked_address_space(address_space));
    append_global(module, global);
    define_value(decoder, global->value, constant_at(module, global->value)->type);
    return global;
}

static Global *decode_variable(ModuleDecoder *state, Record *record, StringId name)
{
    Decoder *decoder = &state->decoder;
    TypeId type = take_type(decoder, record);
    uint64_t flags = take_field(record);
    if (!(flags & VARIABLE_HAS_TYPE) || !can_stand(decoder->module, type, IN_STRUCT))
        damaged("a variable has no valid type");
    Global *global = add_global(decoder, GLOBAL_VARIABLE, name, type, flags >> VARIABLE_SPACE_SHIFT);
    global->is_constant = flags & VARIABLE_IS_CONSTANT;
    refer_later(state, &global->initializer, take_field(record));
    global->linkage = take_linkage(record);
    global->alignment = checked_alignment(take_field(record));
    global->section = optional_entry(&decoder->sections, take_field(record), "a section");
    global->visibility = take_choice(record, VISIBILITY_PROTECTED);
    global->thread_local_mode = take_choice(record, TLS_LOCAL_EXEC);
    global->unnamed_address = take_choice(record, ADDRESS_LOCALLY_UNNAMED);
    global->is_externally_initialized = take_optional(record);
    global->dll_storage = take_choice(record, DLL_EXPORT);
    global->comdat = take_comdat(decoder, record);
    global->attributes = optional_entry(&decoder->attribute_lists, take_optional(record), "an attribute list");
    global->is_dso_local = take_optional(record);
    global->partition = take_table_string(decoder, record);
    global->sanitizer_flags = take_choice(record, 2 * SANITIZE_ADDRESS_DYNINIT - 1);
    global->code_model = take_choice(record, LAST_CODE_MODEL);
    return global;
}

static Global *decode_function(ModuleDecoder *state, Record *record, StringId name)
{
    enum { ADDRESS_SPACE_FIELD = 18 };
    Decoder *decoder = &state->decoder;
    uint64_t address_space = record->count > ADDRESS_SPACE_FIELD ? record->fields[ADDRESS_SPACE_FIELD] : 0;
    Global *global = add_global(decoder, GLOBAL_FUNCTION, name, take_function_type(decoder, record), address_space);
    global->calling_convention = (uint16_t)take_below(record, CONVENTION_MASK + 1, "a calling convention");
    if (!take_field(record))
        vec_push(decoder->arena, &state->bodies, (EncodedBody){.function = global});
    global->linkage = take_linkage(record);
    AttributeListId attributes = optional_entry(&decoder->attribute_lists, take_field(record), "an attribute list");
    global->attributes = fitting_attributes(decoder->module, attributes, global->value_type);
    global->alignment = checked_alignment(take_field(record));
    global->section = optional_entry(&decoder->sections, take_field(record), "a section");
    global->visibility = take_choice(record, VISIBILITY_PROTECTED);
    global->garbage_collector = optional_entry(&decoder->collectors, take_optional(record), "a garbage collector");
    global->unnamed_address = take_choice(record, ADDRESS_LOCALLY_UNNAMED);
    refer_later(state, &global->prologue, take_optional(record));
    global->dll_storage = take_choice(record, DLL_EXPORT);
    global->comdat = take_comdat(decoder, record);
    refer_later(state, &global->prefix, take_optional(record));
    refer_later(state, &global->personality, take_optional(record));
    global->is_dso_local = take_optional(record);
    take_optional(record);
    global->partition = take_table_string(decoder, record);
    return global;
}

static Global *decode_alias_or_ifunc(ModuleDecoder *state, Record *record, StringId name)
{
    Decoder *decoder = &state->decoder;
    GlobalKind kind = record->code == MODULE_ALIAS ? GLOBAL_ALIAS : GLOBAL_IFUNC;
    TypeId type = take_type(decoder, record);
    Global *global = add_global(decoder, kind, name, type, take_field(record));
    refer_later(state, &global->initializer, take_below(record, UINT32_MAX, "a value") + 1);
    global->linkage = take_linkage(record);
    global->visibility = take_choice(record, VISIBILITY_PROTECTED);
    if (kind == GLOBAL_ALIAS) {
        global->dll_storage = take_choice(record, DLL_EXPORT);
        global->thread_local_mode = take_choice(record, TLS_LOCAL_EXEC);
        global->unnamed_address = take_choice(record, ADDRESS_LOCALLY_UNNAMED);
    }
    global->is_dso_local = take_optional(record);
    global->partition = take_table_string(decoder, record);
    return global;
}

static void decode_global(ModuleDecoder *state, Record *record)
{
    StringId name = take_table_string(&state->decoder, record);
    Global *global = record->code == MODULE_VARIABLE   ? decode_variable(state, record, name)
                     : record->code == MODULE_FUNCTION ? decode_function(state, record, name)
                                                       : decode_alias_or_ifunc(state, record, name);
    set_linkage(global, global->linkage);
    global->is_dso_local |= is_implicitly_dso_local(global);
}

/* ---- The module's block ---- */

static void add_string(Decoder *decoder, Record *record, IdVec *table)
{
    vec_push(decoder->arena, table, intern_string(decoder->module, take_rest_as_text(record)));
}

static void decode_string_list(Decoder *decoder, BitCursor cursor, IdVec *table)
{
    while (next_record(&decoder->bits, &cursor))
        add_string(decoder, &decoder->bits.record, table);
}

static void decode_module_record(ModuleDecoder *state, Record *record)
{
    Decoder *decoder = &state->decoder;
    Module *module = decoder->module;
    switch (record->code) {
    case MODULE_VERSION:
        if (take_field(record) != FORMAT_VERSION)
            damaged("its format has an unknown version");
        break;
    case MODULE_TRIPLE: module->triple = module_keep_text(module, take_rest_as_text(record)); break;
    case MODULE_LAYOUT: state->layout = module_keep_text(module, take_rest_as_text(record)); break;
    case MODULE_ASSEMBLY: module->inline_assembly = module_keep_text(module, take_rest_as_text(record)); break;
    case MODULE_SOURCE_FILENAME: module->source_filename = module_keep_text(module, take_rest_as_text(record)); break;
    case MODULE_SECTION: add_string(decoder, record, &decoder->sections); break;
    case MODULE_COLLECTOR: add_string(decoder, record, &decoder->collectors); break;
    case MODULE_COMDAT: decode_comdat(decoder, record); break;
    case MODULE_VARIABLE:
    case MODULE_FUNCTION:
    case MODULE_ALIAS:
    case MODULE_IFUNC: decode_global(state, record); break;
    default: break;
    }
}

static void decode_module_child(ModuleDecoder *state, BitCursor cursor)
{
    Decoder *decoder = &state->decoder;
    switch (cursor.kind) {
    case BLOCK_INFO: read_block_info(&decoder->bits, cursor); break;
    case BLOCK_TYPES: decode_types(decoder, cursor); break;
    case BLOCK_ATTRIBUTE_GROUPS: decode_attribute_groups(decoder, cursor); break;
    case BLOCK_ATTRIBUTE_LISTS: decode_attribute_lists(decoder, cursor); break;
    case BLOCK_CONSTANTS: decode_constants(decoder, cursor); break;
    case BLOCK_METADATA: decode_metadata(decoder, cursor); break;
    case BLOCK_ATTACHMENT_KINDS: decode_attachment_kinds(decoder, cursor); break;
    case BLOCK_BUNDLE_TAGS: decode_string_list(decoder, cursor, &decoder->bundle_tags); break;
    case BLOCK_SYNC_SCOPES: decode_string_list(decoder, cursor, &decoder->sync_scopes); break;
    case BLOCK_FUNCTION:
        if (state->found_bodies == state->bodies.count)
            damaged("it has more bodies than functions");
        state->bodies.items[state->found_bodies++].cursor = cursor;
        break;
    default: break;
    }
}

static void decode_module(ModuleDecoder *state, BitCursor cursor)
{
    Decoder *decoder = &state->decoder;
    Module *module = decoder->module;
    for (Found found; (found = next_entry(&decoder->bits, &cursor)) != FOUND_END;) {
        if (found == FOUND_BLOCK)
            decode_module_child(state, decoder->bits.child);
        else
            decode_module_record(state, &decoder->bits.record);
    }
    Text layout = state->layout.length ? TEXT("") : layout_for_triple(decoder->arena, module->triple);
    if (layout.length == 0)
        layout = upgrade_data_layout(decoder->arena, state->layout, module->triple);
    const char *problem = module_set_layout(module, layout);
    if (problem)
        damaged("its data layout is malformed: %s", problem);
    for_each (reference, &state->references)
        *reference->place = numbered_value(decoder, reference->number);
    if (state->found_bodies != state->bodies.count)
        damaged("a function's body is missing");
    decode_bodies(decoder, state->bodies.items, state->bodies.count, state->pool);
}

/* ---- The file ---- */

bool is_bitcode(Text bytes)
{
    return text_starts_with(bytes, BITCODE_MAGIC) || text_starts_with(bytes, WRAPPER_MAGIC);
}

/* Darwin puts a header before the bitcode, and padding after it. */
static Text unwrapped(Text file)
{
    if (!text_starts_with(file, WRAPPER_MAGIC))
        return file;
    uint32_t span[2];
    if (file.length < WRAPPER_SIZE)
        damaged("it ends in the middle of its header");
    memcpy(span, file.bytes + WRAPPER_OFFSET_AT, sizeof span);
    if ((uint64_t)span[0] + span[1] > file.length)
        damaged("it is shorter than its header says");
    return (Text){file.bytes + span[0], span[1]};
}

static _Noreturn void refuse_producer(ModuleDecoder *state, const char *producer, const char *age)
{
    state->is_unsupported = true;
    fail(FAILURE_INPUT, "bitcode from %s is too %s: hone reads that of LLVM %d to %d", producer, age, OLDEST_LLVM,
         NEWEST_LLVM);
}

/* A producer that does not give an LLVM version, such as Apple's, is read for as long as its records make sense. */
static void decode_identification(ModuleDecoder *state, BitCursor cursor)
{
    Record *record = &state->decoder.bits.record;
    while (next_record(&state->decoder.bits, &cursor)) {
        if (record->code == IDENTIFICATION_EPOCH && take_field(record) != 0)
            refuse_producer(state, state->producer, "new");
        if (record->code != IDENTIFICATION_PRODUCER)
            continue;
        Text name = take_text(record, min_unsigned(record->count, sizeof state->producer - 1));
        for (size_t i = 0; i < name.length; i++)
            state->producer[i] = name.bytes[i] >= ' ' && name.bytes[i] <= '~' ? name.bytes[i] : '?';
        long version = text_starts_with(name, TEXT("LLVM")) ? strtol(state->producer + strlen("LLVM"), NULL, 10) : 0;
        if (version > 0 && (version < OLDEST_LLVM || version > NEWEST_LLVM))
            refuse_producer(state, state->producer, version < OLDEST_LLVM ? "old" : "new");
    }
}

static void decode_file(void *argument)
{
    ModuleDecoder *state = argument;
    BitReader *bits = &state->decoder.bits;
    Text file = unwrapped(state->file);
    if (!text_starts_with(file, BITCODE_MAGIC))
        damaged("its wrapper holds something else");
    BitCursor cursor = {file, 8 * BITCODE_MAGIC.length, 8 * file.length, .id_width = TOP_LEVEL_ID_WIDTH}, module = {0};
    bool has_strings = false;
    while (cursor.position + SMALLEST_BLOCK_BITS <= cursor.end && next_entry(bits, &cursor) == FOUND_BLOCK) {
        BitCursor child = bits->child;
        if (child.kind == BLOCK_IDENTIFICATION) {
            decode_identification(state, child);
        } else if (child.kind == BLOCK_MODULE) {
            if (module.end)
                damaged("it holds more than one module");
            if (!state->producer[0])
                refuse_producer(state, "LLVM 3.7 or earlier", "old");
            module = child;
        } else if (child.kind == BLOCK_STRING_TABLE && next_record(bits, &child)) {
            state->decoder.string_table = bits->record.blob;
            has_strings = true;
        }
    }
    if (!module.end || !has_strings)
        damaged("it ends before its %s", module.end ? "table of names" : "module");
    decode_module(state, module);
}

void read_bitcode(Module *module, Text bytes, ThreadPool *pool, Arena *scratch)
{
    ArenaMark start = arena_mark(scratch);
    ModuleDecoder state = {
        .decoder = {.bits.arena = scratch, .module = module, .arena = scratch, .scratch = scratch},
        .pool = pool,
        .file = bytes,
        .layout = TEXT(""),
    };
    Failure failure;
    bool is_read = attempt(decode_file, &state, &failure);
    pool_release_results(pool);
    arena_release(scratch, start);
    if (is_read)
        return;
    if (failure.kind != FAILURE_INPUT || state.is_unsupported)
        fail_with(&failure);
    fail(FAILURE_INPUT, "invalid bitcode%s%s: %s", state.producer[0] ? " from " : "", state.producer, failure.message);
}
