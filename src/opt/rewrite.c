#include "opt/rewrite.h"
#include "analysis/effects.h"
#include "analysis/known_bits.h"

#define POISON_ATTACHMENTS \
    (ATTACHMENT_BIT(ATTACH_RANGE) | ATTACHMENT_BIT(ATTACH_NONNULL) | ATTACHMENT_BIT(ATTACH_ALIGN))

/* ---- Comparing ---- */

/* Dropping one of these from a call is always right. All others bear on the ABI or on what the call does. */
static bool is_optional_attribute(AttributeKind kind)
{
    switch (kind) {
    case ATTR_NONNULL:
    case ATTR_NOUNDEF:
    case ATTR_DEREFERENCEABLE:
    case ATTR_DEREFERENCEABLE_OR_NULL:
    case ATTR_RANGE:
    case ATTR_NOFPCLASS:
    case ATTR_NOALIAS:
    case ATTR_CAPTURES:
    case ATTR_READNONE:
    case ATTR_READONLY:
    case ATTR_WRITEONLY:
    case ATTR_WRITABLE:
    case ATTR_DEAD_ON_UNWIND:
    case ATTR_DEAD_ON_RETURN:
    case ATTR_INITIALIZES:
    case ATTR_RETURNED:
    case ATTR_NOUNWIND:
    case ATTR_WILLRETURN:
    case ATTR_NORETURN:
    case ATTR_NOFREE:
    case ATTR_NOSYNC:
    case ATTR_NOCALLBACK:
    case ATTR_MUSTPROGRESS:
    case ATTR_NORECURSE:
    case ATTR_MEMORY:
    case ATTR_COLD:
    case ATTR_HOT: return true;
    default: return false;
    }
}

/* What both sets say. Returns false if they differ in something that cannot be dropped. */
static bool intersect_sets(Module *module, AttributeSetId a, AttributeSetId b, AttributeSetId *common)
{
    *common = a;
    if (a == b)
        return true;
    const AttributeSet *sets[] = {attribute_set_at(module, a), attribute_set_at(module, b)};
    for (uint32_t side = 0; side < 2; side++) {
        AttributeSetId other = side ? a : b;
        for_each (item, sets[side]) {
            if (item->kind == ATTR_STRING) {
                const Attribute *twin = find_string_attribute(module, other, string_text(module, item->key));
                if (!twin || twin->value != item->value)
                    return false;
            } else if (attribute_value(module, other, item->kind, ~item->value) != item->value) {
                if (!is_optional_attribute(item->kind) && (item->kind != ATTR_ALIGN || set_has(module, a, ATTR_BYVAL)))
                    return false;
                *common = set_without(module, *common, item->kind);
            }
        }
    }
    return true;
}

static bool intersect_lists(Module *module, AttributeListId a, AttributeListId b, AttributeListId *common)
{
    *common = a;
    uint64_t count =
        max_unsigned(attribute_list_at(module, a)->parameter_count, attribute_list_at(module, b)->parameter_count);
    for (AttributePlace place = FUNCTION_PLACE; a != b && place < (AttributePlace)count; place++) {
        AttributeSetId set;
        if (!intersect_sets(module, attributes_at(module, a, place), attributes_at(module, b, place), &set))
            return false;
        *common = list_with_set(module, *common, place, set);
    }
    return true;
}

static bool are_compatible_calls(const Function *function, Value a, Value b)
{
    const Signature *first = signature_of(function, a), *second = signature_of(function, b);
    TailKind first_tail = inst_at(function, a)->tail_kind, second_tail = inst_at(function, b)->tail_kind;
    AttributeListId common;
    return (first_tail == second_tail || (first_tail <= TAIL_MAY && second_tail <= TAIL_MAY)) &&
           first->type == second->type && first->calling_convention == second->calling_convention &&
           first->bundle_count == second->bundle_count &&
           memcmp(first->bundles, second->bundles, first->bundle_count * sizeof(Bundle)) == 0 &&
           intersect_lists(function->module, first->attributes, second->attributes, &common);
}

static bool has_same_shape(const Function *function, Value a, Value b)
{
    const Inst *first = inst_at(function, a), *second = inst_at(function, b);
    if (first->opcode != second->opcode || first->type != second->type ||
        first->operand_count != second->operand_count || ((first->flags ^ second->flags) & ~OPTIONAL_FLAGS))
        return false;
    if (is_call_opcode(first->opcode))
        return are_compatible_calls(function, a, b);
    bool may_differ_in_alignment = first->opcode == OP_LOAD || first->opcode == OP_STORE;
    return first->detail == second->detail &&
           (first->variant == second->variant || (may_differ_in_alignment && first->ordering == NOT_ATOMIC));
}

bool is_same_operation(const Function *function, Value a, Value b)
{
    if (!has_same_shape(function, a, b))
        return false;
    for (uint32_t i = 0; i < inst_at(function, a)->operand_count; i++)
        if (type_of(function, operand(function, a, i)) != type_of(function, operand(function, b, i)))
            return false;
    return true;
}

bool is_same_instruction(const Function *function, Value a, Value b)
{
    IdSpan first = operands_of(function, a), second = operands_of(function, b);
    return first.count == second.count && memcmp(first.items, second.items, first.count * sizeof(Value)) == 0 &&
           has_same_shape(function, a, b);
}

/* ---- Merging ---- */

MetadataId location_without_line(Module *module, MetadataId location)
{
    if (metadata_kind(module, location) != MD_LOCATION)
        return location;
    static const uint64_t zeros[LOCATION_NUMBER_COUNT];
    NodeParts parts = node_parts(module, location);
    parts.numbers = zeros;
    parts.is_distinct = false;
    return make_node(module, parts);
}

static void merge_attachments(Function *function, Value kept, Value other, bool moves)
{
    AttachmentsId list = attachments_of(function, kept);
    if (list == attachments_of(function, other))
        return;
    /* An instruction that stays still runs where it ran. So what is undefined behaviour when false holds as before; and
     * so does what would only be poison, if !noundef is there to make that undefined too. */
    uint64_t still_true = 0;
    if (!moves)
        still_true = ATTACHMENT_BIT(ATTACH_NOUNDEF) | ATTACHMENT_BIT(ATTACH_DEREFERENCEABLE) |
                     ATTACHMENT_BIT(ATTACH_DEREFERENCEABLE_OR_NULL) | ATTACHMENT_BIT(ATTACH_TBAA) |
                     ATTACHMENT_BIT(ATTACH_PROF) |
                     (attachment_of(function, kept, ATTACH_NOUNDEF) ? POISON_ATTACHMENTS : 0);
    if (!moves && opcode_of(function, kept) != OP_LOAD)
        still_true &= ~ATTACHMENT_BIT(ATTACH_TBAA);
    Attachments attachments = attachments_at(function->module, list);
    for_each (attachment, &attachments)
        if (!(attachment->kind < KNOWN_STRINGS_END && (still_true & ATTACHMENT_BIT(attachment->kind))) &&
            attachment->node != attachment_of(function, other, attachment->kind))
            list = attachments_with(function->module, list, attachment->kind, NO_METADATA);
    set_attachments(function, kept, list);
}

void merge_instruction_facts(Function *function, Value kept, Value other, bool moves)
{
    Inst *inst = inst_at(function, kept);
    const Inst *twin = inst_at(function, other);
    inst->flags &= twin->flags | ~OPTIONAL_FLAGS;
    if (is_call_opcode(inst->opcode) && is_call_opcode(twin->opcode)) {
        AttributeListId common;
        if (intersect_lists(function->module, signature_of(function, kept)->attributes,
                            signature_of(function, other)->attributes, &common))
            set_call_attributes(function, kept, common);
        else
            drop_poison_facts(function, kept);
        if (inst->tail_kind == TAIL_MAY && twin->tail_kind != TAIL_MAY)
            inst->tail_kind = TAIL_NONE;
    }
    merge_attachments(function, kept, other, moves);
    if (!moves)
        return;
    if (inst->opcode == OP_LOAD || inst->opcode == OP_STORE)
        inst->alignment = (Alignment)min_unsigned(inst->alignment, twin->alignment);
    MetadataId location = location_of(function, kept), other_location = location_of(function, other);
    if (location != other_location)
        set_location(function, kept, location_without_line(function->module, location ? location : other_location));
}

/* ---- Dropping ---- */

static void drop_value_attributes(Function *function, Value call, const AttributeKind *kinds, size_t kind_count)
{
    Module *module = function->module;
    AttributeListId list = signature_of(function, call)->attributes;
    AttributePlace end = (AttributePlace)attribute_list_at(module, list)->parameter_count;
    for (AttributePlace place = RESULT_PLACE; list && place < end; place++)
        for (size_t i = 0; i < kind_count; i++)
            if (kinds[i] != ATTR_ALIGN || !list_has(module, list, place, ATTR_BYVAL))
                list = list_without(module, list, place, kinds[i]);
    set_call_attributes(function, call, list);
}

void drop_poison_facts(Function *function, Value inst)
{
    static const AttributeKind poisoning[] = {ATTR_NONNULL, ATTR_ALIGN, ATTR_RANGE, ATTR_NOFPCLASS};
    inst_at(function, inst)->flags &= (Flags)~POISON_FLAGS;
    if (attachments_of(function, inst))
        set_attachments(function, inst,
                        attachments_only(function->module, attachments_of(function, inst), ~POISON_ATTACHMENTS));
    if (is_call(function, inst))
        drop_value_attributes(function, inst, poisoning, COUNT_OF(poisoning));
}

void prepare_to_speculate(Function *function, Value inst)
{
    static const AttributeKind undefining[] = {ATTR_NOUNDEF, ATTR_DEREFERENCEABLE, ATTR_DEREFERENCEABLE_OR_NULL};
    uint64_t harmless = POISON_ATTACHMENTS | ATTACHMENT_BIT(ATTACH_FPMATH) | ATTACHMENT_BIT(ATTACH_PROF) |
                        ATTACHMENT_BIT(ATTACH_UNPREDICTABLE) | ATTACHMENT_BIT(ATTACH_ANNOTATION);
    if (attachments_of(function, inst))
        set_attachments(function, inst, attachments_only(function->module, attachments_of(function, inst), harmless));
    if (is_call(function, inst))
        drop_value_attributes(function, inst, undefining, COUNT_OF(undefining));
    /* A call needs a location, in case it is inlined. */
    MetadataId location = is_call(function, inst) ? location_of(function, inst) : NO_METADATA;
    set_location(function, inst, location_without_line(function->module, location));
}

bool erase_if_dead(Function *function, Arena *scratch, Value value)
{
    IdVec pending = {0};
    ArenaMark start = arena_mark(scratch);
    bool changed = false;
    for (;; value = vec_pop(&pending)) {
        if (is_instruction(function, value) && opcode_of(function, value) != OP_ERASED &&
            is_trivially_dead(function, value)) {
            erase_inst(function, value);
            changed = true;
            IdSpan operands = operands_of(function, value);
            for_each (used, &operands)
                if (is_local(*used) && use_count(function, *used) == 0)
                    vec_push(scratch, &pending, *used);
        }
        if (pending.count == 0)
            break;
    }
    arena_release(scratch, start);
    return changed;
}

void erase_with_dead_operands(Function *function, Arena *scratch, Value inst)
{
    erase_inst(function, inst);
    for (uint32_t i = 0; i < operands_of(function, inst).count; i++)
        erase_if_dead(function, scratch, operand(function, inst, i));
}

Value freeze_if_needed(Builder *builder, Value value)
{
    Function *function = builder->function;
    if (is_never_undef_or_poison(anywhere_in(function), value))
        return value;
    Value frozen = build_freeze(builder, value);
    if (opcode_of(function, frozen) == OP_FREEZE)
        set_name(function, frozen, derived_name(function->module, name_of(function, value), ".fr"));
    return frozen;
}

void erase_lifetime_markers(Function *function, Arena *scratch, Value alloca)
{
    IdVec markers = {0};
    for_each_use (use, function, alloca)
        if (is_lifetime_marker(function, user_of(function, use)))
            vec_push(scratch, &markers, user_of(function, use));
    for_each (marker, &markers)
        erase_inst(function, *marker);
}
