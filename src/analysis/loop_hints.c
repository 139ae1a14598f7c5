/* Reads and writes !llvm.loop: a distinct tuple of itself, source locations, and hints, each a tuple led by its name.
 */
#include "analysis/loop_hints.h"

#include <stdio.h>

#define HINT_PREFIX "llvm.loop."

enum { MAX_HINT_NAME = 128 };

static IdSpan listed_hints(const Module *module, MetadataId hints)
{
    if (metadata_kind(module, hints) != MD_TUPLE)
        return NO_IDS;
    IdSpan operands = node_operands(metadata_at(module, hints));
    return operands.count ? (IdSpan){operands.items + 1, operands.count - 1} : NO_IDS;
}

static Text hint_name(const Module *module, MetadataId hint)
{
    if (metadata_kind(module, hint) != MD_TUPLE)
        return TEXT("");
    Text name = metadata_text(module, metadata_operand(module, hint, 0));
    return text_starts_with(name, TEXT(HINT_PREFIX)) ? text_after(name, strlen(HINT_PREFIX)) : TEXT("");
}

bool has_any_loop_hint(const Module *module, MetadataId hints)
{
    IdSpan listed = listed_hints(module, hints);
    for_each (hint, &listed)
        if (metadata_kind(module, *hint) != MD_LOCATION)
            return true;
    return false;
}

void offer_loop_hints(Function *function, Value branch, MetadataId hints)
{
    if (hints && (has_any_loop_hint(function->module, hints) || !attachment_of(function, branch, ATTACH_LOOP)))
        set_attachment(function, branch, ATTACH_LOOP, hints);
}

int64_t loop_hint(const Module *module, MetadataId hints, const char *name, int64_t if_absent)
{
    IdSpan listed = listed_hints(module, hints);
    for_each (hint, &listed) {
        if (!text_is(hint_name(module, *hint), name))
            continue;
        uint64_t number;
        return metadata_int(module, metadata_operand(module, *hint, 1), &number) ? (int64_t)number : 1;
    }
    return if_absent;
}

MetadataId make_loop_hint(Module *module, const char *name, Value constant)
{
    char full_name[MAX_HINT_NAME];
    snprintf(full_name, sizeof full_name, HINT_PREFIX "%s", name);
    MetadataId label = string_metadata(module, text_from(full_name));
    return tuple_metadata(module, constant ? IDS(label, constant_metadata(module, constant)) : IDS(label));
}

void edit_loop_hints(Function *function, Arena *scratch, BlockId latch, const char *dropped, IdSpan added)
{
    Module *module = function->module;
    IdSpan listed = listed_hints(module, loop_hints(function, latch));
    IdVec kept = {0};
    for_each (hint, &listed)
        if (!dropped || !text_starts_with(hint_name(module, *hint), text_from(dropped)))
            vec_push(scratch, &kept, *hint);
    for_each (hint, &added)
        vec_push(scratch, &kept, *hint);
    MetadataId hints = kept.count ? self_referring_tuple(module, SPAN_OF(&kept)) : NO_METADATA;
    set_attachment(function, terminator_of(function, latch), ATTACH_LOOP, hints);
}

bool loop_must_progress(const Function *function, BlockId latch)
{
    const Module *module = function->module;
    return has_function_attribute(module, function->global, ATTR_MUSTPROGRESS) ||
           has_function_attribute(module, function->global, ATTR_WILLRETURN) ||
           loop_hint(module, loop_hints(function, latch), "mustprogress", 0);
}
