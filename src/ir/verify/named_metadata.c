/* Module flags, and the other named lists whose form is fixed. */
#include "ir/verify/checker.h"

static IdSpan named_items(const Module *module, const char *name)
{
    const NamedMetadata *named = find_named_metadata(module, text_from(name));
    return named ? SPAN_OF(&named->operands) : NO_IDS;
}

static void verify_call_graph_edge(const Checker *checker, IdSpan edge)
{
    const Module *module = checker->module;
    require(edge.count == 3 && integer_node_type(module, edge.items[2]),
            "an edge of the call graph profile must be a caller, a callee and a count");
    for (uint32_t i = 0; i < 2; i++) {
        Value value = metadata_value(module, edge.items[i]);
        const Global *end =
            value ? as_global(module, without_pointer_casts(checker->module, checker->function, value)) : NULL;
        require(!edge.items[i] || (end && end->kind == GLOBAL_FUNCTION),
                "an edge of the call graph profile must join functions, or null");
    }
}

static void verify_flag_value(const Checker *checker, uint64_t behaviour, Text name, MetadataId value)
{
    const Module *module = checker->module;
    IdSpan items = node_items(module, value);
    int64_t number;
    if (behaviour == MERGE_REQUIRE)
        require(items.count == 2 && is_string_node(module, items.items[0]), "a requirement must be a name and a value");
    if (behaviour == MERGE_APPEND || behaviour == MERGE_APPEND_UNIQUE)
        require(is_node(module, value), "a flag that appends must have a list");
    if (behaviour == MERGE_MAX || behaviour == MERGE_MIN || is_one_of(name, "wchar_size SemanticInterposition"))
        require(integer_node_type(module, value), "this flag must have an integer");
    if (behaviour == MERGE_MIN && match_signed_int(module, metadata_value(module, value), &number))
        require(number >= 0, "a flag that takes the minimum cannot be negative");
    require(!text_is(name, "Linker Options") || find_named_metadata(module, TEXT("llvm.linker.options")),
            "linker options belong in !llvm.linker.options");
    if (text_is(name, "CG Profile"))
        for_each (edge, &items)
            verify_call_graph_edge(checker, node_items(module, *edge));
}

/* Equal nodes that were defined ahead of their operands may have different ids. */
static bool are_alike(const Module *module, MetadataId a, MetadataId b)
{
    IdSpan first = node_items(module, a), second = node_items(module, b);
    return a == b || (first.count && first.count == second.count &&
                      memcmp(first.items, second.items, first.count * sizeof(MetadataId)) == 0);
}

static void verify_module_flags(Checker *checker)
{
    const Module *module = checker->module;
    IdSpan flags = named_items(module, "llvm.module.flags");
    Map flag_named = {0};
    IdVec requirements = {0};
    for_each (flag, &flags) {
        IdSpan items = node_items(module, checker->node = *flag);
        uint64_t behaviour;
        require(items.count == 3 && metadata_int(module, items.items[0], &behaviour) && behaviour >= MERGE_ERROR &&
                    behaviour <= MERGE_MIN && is_string_node(module, items.items[1]),
                "a module flag must be a behaviour from 1 to 8, a name and a value");
        verify_flag_value(checker, behaviour, metadata_text(module, items.items[1]), items.items[2]);
        if (behaviour == MERGE_REQUIRE) {
            vec_push(checker->scratch, &requirements, items.items[2]);
            continue;
        }
        require(!map_get(&flag_named, items.items[1]), "two module flags have the same name");
        map_put(checker->scratch, &flag_named, items.items[1], *flag);
    }
    for_each (requirement, &requirements) {
        IdSpan wanted = node_items(module, checker->node = *requirement);
        MetadataId flag = map_get(&flag_named, wanted.items[0]);
        require(flag && are_alike(module, metadata_operand(module, flag, 2), wanted.items[1]),
                "a required module flag is missing, or has another value");
    }
    checker->node = NO_METADATA;
    require(!module_flag(module, TEXT("aarch64-elf-pauthabi-platform")) ==
                !module_flag(module, TEXT("aarch64-elf-pauthabi-version")),
            "the flags for the platform and the version of the pointer authentication ABI come together");
}

static void verify_string_entries(Checker *checker, const char *name)
{
    IdSpan entries = named_items(checker->module, name);
    for_each (entry, &entries) {
        IdSpan items = node_items(checker->module, checker->node = *entry);
        require(items.count == 1 && is_string_node(checker->module, items.items[0]),
                "each entry of !%s must hold one string", name);
    }
}

void verify_named_metadata(Checker *checker)
{
    const Module *module = checker->module;
    for_each (named, &module->named_metadata)
        for_each (operand, &named->operands)
            require(is_node(module, *operand), "named metadata must list nodes");
    verify_module_flags(checker);
    verify_string_entries(checker, "llvm.ident");
    verify_string_entries(checker, "llvm.commandline");
    const NamedMetadata *errno_tags = find_named_metadata(module, TEXT("llvm.errno.tbaa"));
    if (!errno_tags)
        return;
    require(errno_tags->operands.count, "!llvm.errno.tbaa must list a tag");
    for_each (tag, &errno_tags->operands)
        verify_access_tag(checker, checker->node = *tag);
}
