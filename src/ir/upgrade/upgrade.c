/* The order of the upgrades, and those of metadata. Each step first asks the module's tables whether anything old is
 * there, so a current module's instructions are never walked. */
#include "ir/edit.h"
#include "ir/upgrade/steps.h"
#include "ir/verify/verify.h"

/* ---- Module flags ---- */

/* Flags that once had to be equal across linked modules, and now merge. */
static uint64_t current_behaviour(Text name, uint64_t behaviour)
{
    if (text_is(name, "PIC Level") && (behaviour == MERGE_ERROR || behaviour == MERGE_MAX))
        return MERGE_MIN;
    if (behaviour != MERGE_ERROR)
        return behaviour;
    if (text_is(name, "branch-target-enforcement") || text_starts_with(name, TEXT("sign-return-address")))
        return MERGE_MIN;
    return text_is(name, "PIE Level") ? MERGE_MAX : behaviour;
}

static MetadataId upgraded_flag(Module *module, MetadataId flag)
{
    uint64_t behaviour;
    if (!metadata_int(module, metadata_operand(module, flag, 0), &behaviour) ||
        metadata_at(module, flag)->operand_count != 3)
        return flag;
    MetadataId name = metadata_operand(module, flag, 1);
    uint64_t current = current_behaviour(metadata_text(module, name), behaviour);
    if (text_is(metadata_text(module, name), "amdgpu_code_object_version"))
        name = string_metadata(module, TEXT("amdhsa_code_object_version"));
    else if (current == behaviour)
        return flag;
    return tuple_metadata(module, IDS(constant_metadata(module, int_constant(module, I32_TYPE, current)), name,
                                      metadata_operand(module, flag, 2)));
}

static void upgrade_module_flags(Module *module)
{
    NamedMetadata *flags = find_named_metadata(module, TEXT("llvm.module.flags"));
    if (flags)
        for_each (flag, &flags->operands)
            *flag = upgraded_flag(module, *flag);
}

/* ---- Access tags that are a bare scalar type ---- */

static bool is_old_access_tag(const Module *module, MetadataId tag)
{
    if (metadata_kind(module, tag) != MD_TUPLE || metadata_at(module, tag)->operand_count == 0)
        return false;
    return metadata_at(module, tag)->operand_count < 3 ||
           metadata_kind(module, metadata_operand(module, tag, 0)) < MD_TUPLE;
}

static MetadataId upgraded_access_tag(Module *module, MetadataId tag)
{
    IdSpan items = node_operands(metadata_at(module, tag));
    MetadataId zero = constant_metadata(module, int_constant(module, I64_TYPE, 0));
    if (items.count != 3)
        return tuple_metadata(module, IDS(tag, tag, zero));
    MetadataId type = tuple_metadata(module, IDS(items.items[0], items.items[1]));
    return tuple_metadata(module, IDS(type, type, zero, items.items[2]));
}

static bool has_old_access_tags(const Module *module)
{
    for (AttachmentsId list = 1; list < interner_count(&module->attachments); list++)
        if (is_old_access_tag(module, find_attachment(module, list, ATTACH_TBAA)))
            return true;
    return false;
}

static void upgrade_access_tags(Function *function)
{
    for_each_block (block, function)
        for_each_inst (inst, function, block) {
            MetadataId tag = attachment_of(function, inst, ATTACH_TBAA);
            if (is_old_access_tag(function->module, tag))
                set_attachment(function, inst, ATTACH_TBAA, upgraded_access_tag(function->module, tag));
        }
}

/* ---- The section that `#pragma clang section` once gave a function as an attribute ---- */

static void upgrade_implicit_sections(Module *module)
{
    Text key = TEXT("implicit-section-name");
    if (!find_string(module, key))
        return;
    for_each (entry, &module->globals) {
        Global *global = *entry;
        AttributeSetId set = attributes_at(module, global->attributes, FUNCTION_PLACE);
        const Attribute *section = global->body ? find_string_attribute(module, set, key) : NULL;
        if (!section)
            continue;
        global->section = (StringId)section->value;
        global->attributes =
            list_with_set(module, global->attributes, FUNCTION_PLACE, set_without_string(module, set, key));
    }
}

/* LLVM 14 marks a coroutine that is yet to be split with a string. */
static void upgrade_coroutine_mark(Module *module, Global *function)
{
    Text key = TEXT("coroutine.presplit");
    AttributeSetId set = attributes_at(module, function->attributes, FUNCTION_PLACE);
    if (!find_string_attribute(module, set, key))
        return;
    AttributeListId unmarked =
        list_with_set(module, function->attributes, FUNCTION_PLACE, set_without_string(module, set, key));
    function->attributes = list_with(module, unmarked, FUNCTION_PLACE, ATTR_PRESPLITCOROUTINE, 0);
}

/* ---- The whole ---- */

static bool has_current_debug_info(const Module *module)
{
    enum { DEBUG_INFO_VERSION = 3 };
    uint64_t version;
    return metadata_int(module, module_flag(module, TEXT("Debug Info Version")), &version) &&
           version == DEBUG_INFO_VERSION;
}

static bool has_block_addresses(const Module *module)
{
    for (uint32_t id = 1; id < interner_count(&module->constants); id++)
        if (is_constant_kind(module, id | CONSTANT_TAG, CONSTANT_BLOCK_ADDRESS))
            return true;
    return false;
}

bool upgrade_module(Module *module, Arena *scratch)
{
    ArenaMark start = arena_mark(scratch);
    BitSet edited = bitset_new(scratch, module->all_globals.count);
    upgrade_intrinsics(module, scratch, &edited);
    upgrade_expressions(module, scratch, &edited);
    bool has_old_tags = has_old_access_tags(module), may_have_old_gotos = has_block_addresses(module);
    bool has_coroutines = find_global(module, TEXT("llvm.coro.begin"));
    for_each (global, &module->globals) {
        Function *function = (*global)->body;
        if (!function)
            continue;
        if (has_coroutines)
            upgrade_coroutine_mark(module, *global);
        if (has_old_tags)
            upgrade_access_tags(function);
        if ((may_have_old_gotos && upgrade_asm_goto(function, scratch)) || bitset_contains(&edited, (*global)->serial))
            compact_function(function, scratch);
    }
    upgrade_module_flags(module);
    upgrade_implicit_sections(module);
    bool is_stale = !has_current_debug_info(module), has_units = find_named_metadata(module, TEXT("llvm.dbg.cu"));
    if (is_stale)
        strip_debug_info(module, scratch);
    arena_release(scratch, start);
    return is_stale && has_units;
}
