/* Builds the metadata as one tree, which is then packed or printed. Keys are added in alphabetical order. */
#include "target/gcn/finish/metadata.h"

#include "target/gcn/code_object.h"
#include "target/gcn/traits.h"

#include <ctype.h>
#include <msgpack.h>
#include <stdlib.h>
#include <strings.h>

typedef msgpack_object Node;

enum { MOST_KEYS = 32 };

static Node number_node(uint64_t number)
{
    return (Node){MSGPACK_OBJECT_POSITIVE_INTEGER, {.u64 = number}};
}

static Node text_node(Text text)
{
    return (Node){MSGPACK_OBJECT_STR, {.str = {(uint32_t)text.length, text.bytes}}};
}

static Node truth_node(bool truth)
{
    return (Node){MSGPACK_OBJECT_BOOLEAN, {.boolean = truth}};
}

static Node new_map(Arena *arena)
{
    return (Node){MSGPACK_OBJECT_MAP, {.map = {0, arena_array(arena, MOST_KEYS, sizeof(msgpack_object_kv))}}};
}

static Node new_list(Arena *arena, size_t room)
{
    return (Node){MSGPACK_OBJECT_ARRAY, {.array = {0, arena_array(arena, room, sizeof(Node))}}};
}

static void set(Node *map, const char *key, Node value)
{
    assert(map->via.map.size < MOST_KEYS);
    map->via.map.ptr[map->via.map.size++] = (msgpack_object_kv){text_node(text_from(key)), value};
}

static void set_text_if_any(Node *map, const char *key, Text text)
{
    if (text.length)
        set(map, key, text_node(text));
}

static void append(Node *list, Node item)
{
    list->via.array.ptr[list->via.array.size++] = item;
}

static Node number_list(Arena *arena, IdSpan numbers)
{
    Node list = new_list(arena, numbers.count);
    for_each (number, &numbers)
        append(&list, number_node(*number));
    return list;
}

/* ---- Arguments ---- */

static MetadataId attached_list(Module *module, const Global *kernel, const char *name)
{
    return find_attachment(module, kernel->attachments, intern_string(module, text_from(name)));
}

static bool number_in(const Module *module, MetadataId list, uint32_t index, uint32_t *number)
{
    MetadataId item = metadata_operand(module, list, index);
    uint64_t bits = 0;
    bool is_number = item && metadata_int(module, item, &bits);
    *number = (uint32_t)bits;
    return is_number;
}

/* Empty if the node has no string there. */
static Text string_in(const Module *module, MetadataId list, uint32_t index)
{
    MetadataId item = metadata_operand(module, list, index);
    return item && metadata_kind(module, item) == MD_STRING ? metadata_text(module, item) : TEXT("");
}

/* From one of the lists of strings that OpenCL attaches to a kernel. */
static Text argument_note(Module *module, const Global *kernel, const char *list_name, uint32_t index)
{
    return string_in(module, attached_list(module, kernel, list_name), index);
}

static Text actual_access(const Module *module, AttributeSetId attributes)
{
    if (!set_has(module, attributes, ATTR_NOALIAS))
        return TEXT("");
    return set_has(module, attributes, ATTR_READONLY) || set_has(module, attributes, ATTR_READNONE) ? TEXT("read_only")
           : set_has(module, attributes, ATTR_WRITEONLY)                                            ? TEXT("write_only")
                                                                                                    : TEXT("");
}

static bool has_word(Text words, const char *word)
{
    return memmem(words.bytes, words.length, word, strlen(word));
}

/* For OpenCL's types that only the runtime understands; otherwise NULL. */
static const char *handle_kind(Text type, Text qualifiers)
{
    static const char *const IMAGES[] = {"image1d_", "image2d_", "image3d_"};
    for (size_t i = 0; i < COUNT_OF(IMAGES); i++)
        if (text_starts_with(type, text_from(IMAGES[i])) && memcmp(type.bytes + type.length - 2, "_t", 2) == 0)
            return "image";
    return has_word(qualifiers, "pipe") ? "pipe"
           : text_is(type, "sampler_t") ? "sampler"
           : text_is(type, "queue_t")   ? "queue"
                                        : NULL;
}

static Node describe_argument(Object *object, const Global *kernel, const KernelArgument *argument, uint32_t index)
{
    static const char *const SPACES[] = {"generic", "global", "region", "local", "constant", "private"};
    static const char *const QUALIFIERS[][2] = {
        {"const", ".is_const"}, {"pipe", ".is_pipe"}, {"restrict", ".is_restrict"}, {"volatile", ".is_volatile"}};
    Module *module = object->module;
    AttributeSetId attributes = attributes_at(module, kernel->attributes, (AttributePlace)index);
    bool is_pointer = is_pointer_type(module, argument->type);
    uint32_t space = is_pointer ? type_at(module, argument->type)->address_space : UINT32_MAX;
    Text qualifiers = argument_note(module, kernel, "kernel_arg_type_qual", index);
    Text access = argument_note(module, kernel, "kernel_arg_access_qual", index);
    const char *handle = handle_kind(argument_note(module, kernel, "kernel_arg_base_type", index), qualifiers);

    Node map = new_map(object->arena);
    set_text_if_any(&map, ".access", text_is(access, "none") ? TEXT("") : access);
    set_text_if_any(&map, ".actual_access", actual_access(module, attributes));
    if (space < COUNT_OF(SPACES) && !handle)
        set(&map, ".address_space", text_node(text_from(SPACES[space])));
    for (size_t i = 0; i < COUNT_OF(QUALIFIERS); i++)
        if (has_word(qualifiers, QUALIFIERS[i][0]))
            set(&map, QUALIFIERS[i][1], truth_node(true));
    set_text_if_any(&map, ".name", argument_note(module, kernel, "kernel_arg_name", index));
    set(&map, ".offset", number_node(argument->offset));
    if (space == GPU_LOCAL)
        set(&map, ".pointee_align", number_node(attribute_value(module, attributes, ATTR_ALIGN, 1)));
    set(&map, ".size", number_node(argument->size));
    set_text_if_any(&map, ".type_name", argument_note(module, kernel, "kernel_arg_type", index));
    set(&map, ".value_kind",
        text_node(handle               ? text_from(handle)
                  : !is_pointer        ? TEXT("by_value")
                  : space == GPU_LOCAL ? TEXT("dynamic_shared_pointer")
                                       : TEXT("global_buffer")));
    return map;
}

static IdSpan printf_formats(const Module *module)
{
    const NamedMetadata *formats = find_named_metadata(module, TEXT("llvm.printf.fmts"));
    return formats ? SPAN_OF(&formats->operands) : NO_IDS;
}

/* The runtime sets up a service, at some cost, for each of these that is listed, and leaves the others unset. */
static bool is_wanted(const Module *module, const Global *kernel, const HiddenArgument *hidden, uint32_t words_read)
{
    if (!hidden->absence)
        return true;
    if (hidden->offset == HIDDEN_PRINTF_BUFFER && !printf_formats(module).count)
        return false;
    return (words_read >> hidden->offset / 8 & 1) && !has_setting(module, kernel, hidden->absence);
}

static Node describe_arguments(Object *object, const Global *kernel, const KernelArguments *arguments,
                               uint32_t hidden_words)
{
    Node list = new_list(object->arena, arguments->count + COUNT_OF(HIDDEN_ARGUMENTS));
    for (uint32_t i = 0; i < arguments->count; i++)
        append(&list, describe_argument(object, kernel, &arguments->items[i], i));
    for (size_t i = 0; hidden_words && i < COUNT_OF(HIDDEN_ARGUMENTS); i++) {
        if (!is_wanted(object->module, kernel, &HIDDEN_ARGUMENTS[i], hidden_words))
            continue;
        Node map = new_map(object->arena);
        set(&map, ".offset", number_node(arguments->hidden_offset + HIDDEN_ARGUMENTS[i].offset));
        set(&map, ".size", number_node(HIDDEN_ARGUMENTS[i].size));
        set(&map, ".value_kind", text_node(text_from(HIDDEN_ARGUMENTS[i].kind)));
        append(&list, map);
    }
    return list;
}

uint32_t argument_segment_size(const KernelArguments *arguments, const GcnNeeds *needs)
{
    return needs->hidden_words ? arguments->hidden_offset + HIDDEN_SIZE
                               : (uint32_t)align_up(arguments->explicit_size, 4);
}

/* ---- Kernels ---- */

Text descriptor_name(Object *object, const Global *kernel)
{
    return arena_format(object->arena, TEXT_FORMAT ".kd",
                        TEXT_ARGUMENT(symbol_name(object, symbol_of_global(object, kernel))));
}

static void describe_language(Object *object, Node *map)
{
    const NamedMetadata *versions = find_named_metadata(object->module, TEXT("opencl.ocl.version"));
    MetadataId version = versions && versions->operands.count ? versions->operands.items[0] : NO_METADATA;
    uint32_t major, minor;
    if (!number_in(object->module, version, 0, &major) || !number_in(object->module, version, 1, &minor))
        return;
    set(map, ".language", text_node(TEXT("OpenCL C")));
    set(map, ".language_version", number_list(object->arena, IDS(major, minor)));
}

/* The attribute is "X,Y,Z", where 0 and the largest number mean no limit. */
static void describe_largest_grid(const Module *module, const Global *kernel, Node *map)
{
    static const char *const KEYS[] = {".max_num_workgroups_x", ".max_num_workgroups_y", ".max_num_workgroups_z"};
    const char *rest = function_setting(module, kernel, "amdgpu-max-num-workgroups").bytes;
    for (size_t i = 0; i < COUNT_OF(KEYS); i++) {
        char *end;
        uint64_t count = strtoull(rest, &end, 10);
        if (count && count < UINT32_MAX)
            set(map, KEYS[i], number_node(count));
        rest = end + (*end == ',');
    }
}

/* OpenCL's name for the type in !vec_type_hint, which holds a value of it and whether it is signed. Empty if none. */
static Text hinted_type(Object *object, const Global *kernel)
{
    static const char *const NAMES[] = {[HALF_TYPE] = "half", [FLOAT_TYPE] = "float", [DOUBLE_TYPE] = "double",
                                        [I8_TYPE] = "char",   [I16_TYPE] = "short",   [I32_TYPE] = "int",
                                        [I64_TYPE] = "long"};
    Module *module = object->module;
    MetadataId hint = attached_list(module, kernel, "vec_type_hint"), item = metadata_operand(module, hint, 0);
    Value sample = item ? metadata_value(module, item) : NO_VALUE;
    uint32_t is_signed;
    if (!sample || !number_in(module, hint, 1, &is_signed))
        return TEXT("");
    TypeId type = constant_at(module, sample)->type, element = scalar_type(module, type);
    if (element >= COUNT_OF(NAMES) || !NAMES[element])
        return TEXT("");
    Buffer name = {.arena = object->arena};
    put_format(&name, "%s%s", is_signed || is_float_type(element) ? "" : "u", NAMES[element]);
    if (type != element)
        put_signed(&name, (int64_t)type_at(module, type)->length);
    return buffer_text(&name);
}

static void describe_hinted_size(Object *object, const Global *kernel, Node *map)
{
    MetadataId hint = attached_list(object->module, kernel, "work_group_size_hint");
    uint32_t size[3];
    for (uint32_t i = 0; i < COUNT_OF(size); i++)
        if (!number_in(object->module, hint, i, &size[i]))
            return;
    set(map, ".workgroup_size_hint", number_list(object->arena, (IdSpan){size, COUNT_OF(size)}));
}

static Node describe_kernel(Object *object, const Global *kernel, const FunctionSummary *summary)
{
    const GcnNeeds *needs = &summary->needs;
    KernelArguments arguments = lay_out_kernel_arguments(object->module, kernel, object->arena);
    uint32_t size[3];
    Node map = new_map(object->arena);
    if (gcn_processors[summary->processor].has_accumulators)
        set(&map, ".agpr_count", number_node(summary->resources.agprs));
    set(&map, ".args", describe_arguments(object, kernel, &arguments, needs->hidden_words));
    set_text_if_any(&map, ".device_enqueue_symbol", function_setting(object->module, kernel, RUNTIME_HANDLE_KEY));
    set(&map, ".group_segment_fixed_size", number_node(needs->local_bytes));
    set(&map, ".kernarg_segment_align",
        number_node(max_unsigned(arguments.alignment, needs->hidden_words ? HIDDEN_ALIGNMENT : 0)));
    set(&map, ".kernarg_segment_size", number_node(argument_segment_size(&arguments, needs)));
    set_text_if_any(&map, ".kind",
                    has_setting(object->module, kernel, "device-init")   ? TEXT("init")
                    : has_setting(object->module, kernel, "device-fini") ? TEXT("fini")
                                                                         : TEXT(""));
    describe_language(object, &map);
    set(&map, ".max_flat_workgroup_size", number_node(largest_workgroup(object->module, kernel)));
    describe_largest_grid(object->module, kernel, &map);
    set(&map, ".name", text_node(symbol_name(object, symbol_of_global(object, kernel))));
    set(&map, ".private_segment_fixed_size", number_node(summary->resources.scratch_bytes));
    if (required_workgroup_size(object->module, kernel, size))
        set(&map, ".reqd_workgroup_size", number_list(object->arena, (IdSpan){size, 3}));
    set(&map, ".sgpr_count", number_node(declared_sgprs(summary)));
    set(&map, ".sgpr_spill_count", number_node(needs->sgpr_spills));
    set(&map, ".symbol", text_node(descriptor_name(object, kernel)));
    if (text_is(function_setting(object->module, kernel, "uniform-work-group-size"), "true"))
        set(&map, ".uniform_work_group_size", number_node(1));
    set(&map, ".uses_dynamic_stack", truth_node(summary->resources.has_dynamic_stack));
    set_text_if_any(&map, ".vec_type_hint", hinted_type(object, kernel));
    set(&map, ".vgpr_count", number_node(declared_vgprs(summary)));
    set(&map, ".vgpr_spill_count", number_node(needs->vgpr_spills));
    set(&map, ".wavefront_size", number_node(GCN_LANES));
    describe_hinted_size(object, kernel, &map);
    return map;
}

/* ---- Output ---- */

static bool is_plain_in_yaml(Text text)
{
    static const char *const WORDS[] = {"y",    "n",     "yes",  "no",  "on",  "off",
                                        "true", "false", "null", "inf", "nan", "infinity"};
    for (size_t i = 0; i < COUNT_OF(WORDS); i++)
        if (text.length == strlen(WORDS[i]) && strncasecmp(text.bytes, WORDS[i], text.length) == 0)
            return false;
    for (size_t i = 0; i < text.length; i++)
        if (!isalpha((unsigned char)text.bytes[i]) && text.bytes[i] != '_' &&
            (i == 0 || (!isdigit((unsigned char)text.bytes[i]) && text.bytes[i] != '.' && text.bytes[i] != '-')))
            return false;
    return text.length != 0;
}

static void put_yaml_text(Buffer *out, Text text)
{
    if (is_plain_in_yaml(text)) {
        put_text(out, text);
        return;
    }
    put_string(out, "!str \"");
    for (size_t i = 0; i < text.length; i++) {
        unsigned char byte = (unsigned char)text.bytes[i];
        put_format(out, byte < ' ' || byte == '"' || byte == '\\' || byte == ';' ? "\\x%02x" : "%c", byte);
    }
    put_char(out, '"');
}

/* What follows a key's colon or an item's dash. A map that is an item starts on the line of its dash. */
static void put_yaml(Buffer *out, Node node, int indent, bool is_item)
{
    if (node.type == MSGPACK_OBJECT_MAP) {
        for (uint32_t i = 0; i < node.via.map.size; i++) {
            msgpack_object_str key = node.via.map.ptr[i].key.via.str;
            put_format(out, "%*s%.*s:", is_item && i == 0 ? 1 : indent, "", (int)key.size, key.ptr);
            put_yaml(out, node.via.map.ptr[i].val, indent + 2, false);
        }
    } else if (node.type == MSGPACK_OBJECT_ARRAY) {
        put_string(out, node.via.array.size ? "\n" : " []\n");
        for (uint32_t i = 0; i < node.via.array.size; i++) {
            put_format(out, "%*s-", indent, "");
            put_yaml(out, node.via.array.ptr[i], indent + 2, true);
        }
    } else if (node.type == MSGPACK_OBJECT_STR) {
        put_char(out, ' ');
        put_yaml_text(out, (Text){node.via.str.ptr, node.via.str.size});
        put_char(out, '\n');
    } else if (node.type == MSGPACK_OBJECT_BOOLEAN) {
        put_string(out, node.via.boolean ? " true\n" : " false\n");
    } else {
        put_format(out, " %lu\n", node.via.u64);
    }
}

static int put_packed(void *buffer, const char *bytes, size_t size)
{
    put_text(buffer, (Text){bytes, size});
    return 0;
}

void add_kernel_metadata(Object *object, Text target)
{
    Node kernels = new_list(object->arena, object->functions.count), root = new_map(object->arena);
    for_each (compiled, &object->functions)
        if (is_gpu_kernel(compiled->global))
            append(&kernels, describe_kernel(object, compiled->global, summary_of(compiled)));
    set(&root, "amdhsa.kernels", kernels);
    IdSpan formats = printf_formats(object->module);
    Node strings = new_list(object->arena, formats.count);
    for_each (format, &formats)
        append(&strings, text_node(string_in(object->module, *format, 0)));
    if (formats.count)
        set(&root, "amdhsa.printf", strings);
    set(&root, "amdhsa.target", text_node(target));
    set(&root, "amdhsa.version", number_list(object->arena, IDS(1, 2)));

    Fragment *note = new_fragment(object, 0);
    if (object->is_all_assembly) {
        note->is_assembly = true;
        put_string(&note->contents, "\t.amdgpu_metadata\n---\n");
        put_yaml(&note->contents, root, 0, false);
        put_string(&note->contents, "...\n\t.end_amdgpu_metadata\n");
        add_fragment(object, 0, note, 0);
    } else {
        msgpack_pack_object(&(msgpack_packer){&note->contents, put_packed}, root);
        add_note(object, TEXT(".note"), alignment_from_bytes(4), TEXT("AMDGPU"), AMDGPU_METADATA_NOTE,
                 buffer_text(&note->contents));
    }
}
