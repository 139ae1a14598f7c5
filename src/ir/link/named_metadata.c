/* Joins named metadata. Most lists are appended; module flags merge, each by the rule that it carries. */
#include "ir/link/linker.h"

enum { FLAG_RULE, FLAG_KEY, FLAG_VALUE };

#define MODULE_FLAGS TEXT("llvm.module.flags")

typedef struct {
    uint64_t rule;
    MetadataId key, value;
    const LinkInput *input; /* The first that has it. */
    uint32_t input_count;
    IdVec items; /* Of a flag that appends, once a second input has it. */
    Map listed;
} ModuleFlag;

typedef struct {
    Linker *linker;
    Vec(ModuleFlag) flags;
    Map places; /* From a key, and for a requirement the value too, to an index + 1. */
} FlagMerger;

static Text describe_conflict(const Linker *linker, const ModuleFlag *flag, const char *what)
{
    return arena_format(linker->scratch, "the module flag \"" TEXT_FORMAT "\" has another %s in " TEXT_FORMAT,
                        TEXT_ARGUMENT(metadata_text(linker->module, flag->key)), what,
                        TEXT_ARGUMENT(flag->input->module->identifier));
}

static void append_items(Linker *linker, ModuleFlag *flag, MetadataId list)
{
    IdSpan items = node_operands(metadata_at(linker->module, list));
    for_each (item, &items)
        if (flag->rule == MERGE_APPEND || !(*map_slot(linker->scratch, &flag->listed, key_pair(1, *item)))++)
            vec_push(linker->scratch, &flag->items, *item);
}

static uint64_t number_of(const Module *module, MetadataId metadata)
{
    uint64_t number = 0;
    metadata_int(module, metadata, &number);
    return number;
}

static bool is_extreme(uint64_t rule)
{
    return rule == MERGE_MAX || rule == MERGE_MIN;
}

static void merge_flag(Linker *linker, ModuleFlag *kept, ModuleFlag added)
{
    kept->input_count++;
    if ((kept->rule == MERGE_OVERRIDE) != (added.rule == MERGE_OVERRIDE)) {
        if (added.rule == MERGE_OVERRIDE)
            *kept = added;
        return;
    }
    bool warns = kept->rule == MERGE_WARNING || added.rule == MERGE_WARNING, differs = kept->value != added.value;
    if (kept->rule != added.rule && !(warns && (is_extreme(kept->rule) || is_extreme(added.rule))))
        link_conflict(added.input, "%s", describe_conflict(linker, kept, "behaviour").bytes);
    if (differs && (kept->rule == MERGE_ERROR || kept->rule == MERGE_OVERRIDE))
        link_conflict(added.input, "%s", describe_conflict(linker, kept, "value").bytes);
    if (differs && warns)
        link_warning(added.input, describe_conflict(linker, kept, "value"));
    if (is_extreme(added.rule))
        kept->rule = added.rule;
    if (is_extreme(kept->rule) &&
        (number_of(linker->module, added.value) > number_of(linker->module, kept->value)) == (kept->rule == MERGE_MAX))
        kept->value = added.value;
    if (kept->rule != MERGE_APPEND && kept->rule != MERGE_APPEND_UNIQUE)
        return;
    if (kept->items.count == 0)
        append_items(linker, kept, kept->value);
    append_items(linker, kept, added.value);
}

static void add_flag(FlagMerger *merger, LinkInput *input, MetadataId node)
{
    Linker *linker = merger->linker;
    ModuleFlag flag = {.rule = number_of(input->module, metadata_operand(input->module, node, FLAG_RULE)),
                       .input = input,
                       .input_count = 1};
    flag.key = import_metadata(input, metadata_operand(input->module, node, FLAG_KEY));
    flag.value = import_metadata(input, metadata_operand(input->module, node, FLAG_VALUE));
    uint32_t *place =
        map_slot(linker->scratch, &merger->places, flag.rule == MERGE_REQUIRE ? key_pair(flag.value, 0) : flag.key);
    if (!*place) {
        vec_push(linker->scratch, &merger->flags, flag);
        *place = merger->flags.count;
    } else if (flag.rule != MERGE_REQUIRE) {
        merge_flag(linker, &merger->flags.items[*place - 1], flag);
    }
}

/* A requirement is a pair of another flag's key and the value that it must end with. */
static void check_requirement(const FlagMerger *merger, const ModuleFlag *requirement)
{
    const Module *module = merger->linker->module;
    MetadataId key = metadata_operand(module, requirement->value, 0);
    uint32_t place = map_get(&merger->places, key);
    if (!place || merger->flags.items[place - 1].value != metadata_operand(module, requirement->value, 1))
        link_conflict(requirement->input,
                      "the module flag \"" TEXT_FORMAT "\" does not have the value that this module requires",
                      TEXT_ARGUMENT(metadata_text(module, key)));
}

static void write_flags(FlagMerger *merger, uint32_t flagged_inputs)
{
    Module *module = merger->linker->module;
    for_each (flag, &merger->flags) {
        if (flag->rule == MERGE_MIN && flag->input_count < flagged_inputs) /* Where it is missing it counts as 0. */
            flag->value = constant_metadata(
                module, zero_constant(module, constant_at(module, metadata_value(module, flag->value))->type));
        if (flag->items.count)
            flag->value = make_node(
                module, (NodeParts){.kind = MD_TUPLE, .is_distinct = true, .operands = SPAN_OF(&flag->items)});
        MetadataId rule = constant_metadata(module, int_constant(module, I32_TYPE, flag->rule));
        IdVec *list = &get_named_metadata(module, MODULE_FLAGS)->operands;
        vec_push(&module->arena, list, tuple_metadata(module, IDS(rule, flag->key, flag->value)));
    }
    for_each (flag, &merger->flags)
        if (flag->rule == MERGE_REQUIRE)
            check_requirement(merger, flag);
}

void link_named_metadata(Linker *linker)
{
    Module *module = linker->module;
    FlagMerger merger = {.linker = linker};
    Map listed = {0};
    uint32_t flagged_inputs = 0;
    for (LinkInput *input = linker->inputs; input != linker->inputs + linker->input_count; input++) {
        for_each (named, &input->module->named_metadata) {
            Text name = string_text(input->module, named->name);
            if (text_equal(name, MODULE_FLAGS)) {
                flagged_inputs++;
                for_each (node, &named->operands)
                    add_flag(&merger, input, *node);
                continue;
            }
            NamedMetadata *joined = get_named_metadata(module, name);
            for_each (node, &named->operands) {
                MetadataId copy = import_metadata(input, *node);
                if (!(*map_slot(linker->scratch, &listed, key_pair(joined->name, copy)))++)
                    vec_push(&module->arena, &joined->operands, copy);
            }
        }
    }
    write_flags(&merger, flagged_inputs);
}
