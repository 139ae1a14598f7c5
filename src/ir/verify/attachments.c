/* Metadata that is attached to instructions and globals: where each kind may stand, and the form of its node. */
#include "ir/number.h"
#include "ir/verify/checker.h"

/* ---- Ranges ---- */

typedef struct {
    Wide lower, upper;
} Interval;

static Interval interval_at(const Checker *checker, IdSpan bounds, uint32_t index, TypeId type)
{
    const Module *module = checker->module;
    require(integer_node_type(module, bounds.items[index]) == type &&
                integer_node_type(module, bounds.items[index + 1]) == type,
            "the bounds of a range must be integers of the type that it describes");
    return (Interval){number_bits(module, checker->scratch, metadata_value(module, bounds.items[index])),
                      number_bits(module, checker->scratch, metadata_value(module, bounds.items[index + 1]))};
}

static bool reaches(Interval interval, Wide point)
{
    return wide_ule(wide_sub(point, interval.lower), wide_sub(interval.upper, interval.lower));
}

static void verify_apart(Interval a, Interval b)
{
    require(!reaches(a, b.lower) && !reaches(b, a.lower), "the intervals of a range cannot overlap or touch");
}

static void verify_ranges(const Checker *checker, IdSpan bounds, TypeId type, bool may_be_full)
{
    require(bounds.count >= 2 && bounds.count % 2 == 0, "a range must be pairs of bounds");
    Interval first = interval_at(checker, bounds, 0, type), previous = first;
    for (uint32_t i = 0; i < bounds.count; i += 2) {
        Interval interval = interval_at(checker, bounds, i, type);
        require(!wide_equal(interval.lower, interval.upper) || (may_be_full && wide_is_all_ones(interval.lower)),
                "an interval cannot be empty");
        if (i > 0) {
            require(wide_slt(previous.lower, interval.lower), "the intervals of a range must ascend");
            verify_apart(previous, interval);
        }
        previous = interval;
    }
    if (bounds.count > 4)
        verify_apart(first, previous);
}

/* ---- Scopes and groups ---- */

/* A scope or a domain: its identity, then `fixed_count` - 1 nodes, then perhaps a description. */
static bool is_scope_shaped(const Module *module, MetadataId node, uint32_t fixed_count)
{
    IdSpan items = node_items(module, node);
    return items.count >= fixed_count && items.count <= fixed_count + 1 &&
           (items.items[0] == node || is_string_node(module, items.items[0])) &&
           (items.count == fixed_count || is_string_node(module, items.items[fixed_count]));
}

void verify_scope_list(Checker *checker, MetadataId list)
{
    const Module *module = checker->module;
    if (marks_of(&checker->nodes, list) & NODE_IS_SCOPE_LIST)
        return;
    IdSpan scopes = node_items(module, list);
    for_each (scope, &scopes) {
        require(is_scope_shaped(module, *scope, 2), "a scope must be itself or a name, a domain, and perhaps a string");
        require(is_scope_shaped(module, metadata_operand(module, *scope, 1), 1),
                "a domain must be itself or a name, and perhaps a string");
    }
    add_marks(checker, &checker->nodes, list, NODE_IS_SCOPE_LIST);
}

static bool is_access_group(const Module *module, MetadataId node)
{
    return is_node(module, node) && metadata_at(module, node)->is_distinct && !metadata_at(module, node)->operand_count;
}

static bool is_memory_model_tag(const Module *module, MetadataId node)
{
    IdSpan items = node_items(module, node);
    return items.count == 2 && is_string_node(module, items.items[0]) && is_string_node(module, items.items[1]);
}

static bool is_integer_node(const Module *module, MetadataId node)
{
    return integer_node_type(module, node) != NO_TYPE;
}

static bool all_are(const Module *module, IdSpan items, uint32_t first, bool (*is_right)(const Module *, MetadataId))
{
    for (uint32_t i = first; i < items.count; i++)
        if (!is_right(module, items.items[i]))
            return false;
    return true;
}

static bool is_annotation(const Module *module, MetadataId node)
{
    return is_string_node(module, node) ||
           (metadata_kind(module, node) == MD_TUPLE && all_are(module, node_items(module, node), 0, is_string_node));
}

static bool is_capture_component(const Module *module, MetadataId node)
{
    return is_one_of(metadata_text(module, node), "address address_is_null provenance read_provenance");
}

static bool is_generalized_type(const Module *module, MetadataId node)
{
    IdSpan items = node_items(module, node);
    Text name = metadata_text(module, metadata_operand(module, node, 1)), suffix = TEXT(".generalized");
    return items.count == 2 && is_zero(module, metadata_value(module, items.items[0])) &&
           name.length >= suffix.length && text_equal(text_after(name, name.length - suffix.length), suffix);
}

/* ---- Profiles ---- */

static bool is_call_stack(const Module *module, MetadataId node)
{
    IdSpan frames = node_items(module, node);
    return frames.count > 0 && all_are(module, frames, 0, is_integer_node);
}

static bool is_context_size(const Module *module, MetadataId node)
{
    return is_call_stack(module, node) && node_items(module, node).count == 2;
}

static bool is_allocation_context(const Module *module, MetadataId node)
{
    IdSpan items = node_items(module, node);
    return items.count >= 2 && is_call_stack(module, items.items[0]) && is_string_node(module, items.items[1]) &&
           all_are(module, items, 2, is_context_size);
}

static bool is_unknown_profile(const Module *module, IdSpan items)
{
    if (items.count == 0 || !text_is(metadata_text(module, items.items[0]), "unknown"))
        return false;
    require(items.count == 2 && metadata_text(module, items.items[1]).length,
            "an unknown profile must name its origin");
    return true;
}

/* 0 if the instruction cannot have any. */
static uint32_t weight_count(const Function *function, Value inst)
{
    switch (opcode_of(function, inst)) {
    case OP_CALL: return 1;
    case OP_SELECT: return 2;
    case OP_BR:
    case OP_SWITCH:
    case OP_INDIRECTBR:
    case OP_INVOKE:
    case OP_CALLBR: return targets_of(function, inst).count;
    default: return 0;
    }
}

static void verify_profile(const Function *function, Value inst, IdSpan items)
{
    enum { VIRTUAL_TABLE_PROFILE = 2 };
    const Module *module = function->module;
    require(items.count >= 2, "a profile must have a name and values");
    Text name = metadata_text(module, items.items[0]);
    if (text_is(name, "VP")) {
        uint64_t kind;
        require(metadata_int(module, items.items[1], &kind) && kind <= VIRTUAL_TABLE_PROFILE,
                "there is no such kind of value profile");
        require(items.count % 2 == 1, "a value profile must have a total, and then pairs");
        require(kind == VIRTUAL_TABLE_PROFILE || is_call(function, inst), "this value profile belongs on a call");
        return;
    }
    uint32_t wanted = weight_count(function, inst);
    require(wanted, "this instruction cannot have branch weights");
    if (is_unknown_profile(module, items))
        return;
    require(text_is(name, "branch_weights"), "the profile of an instruction must be branch_weights or VP");
    uint32_t first = 1 + is_string_node(module, items.items[1]), count = items.count - first;
    require(count == wanted || (count == 1 && opcode_of(function, inst) == OP_INVOKE),
            "the instruction needs %u branch weights, and has %u", wanted, count);
    require(all_are(module, items, first, is_integer_node), "branch weights must be integers");
}

/* ---- On instructions ---- */

static bool is_positive_float(const Module *module, MetadataId node)
{
    enum { INFINITY_BITS = 0x7f800000 };
    Value value = metadata_value(module, node);
    return is_constant_kind(module, value, CONSTANT_FLOAT) && constant_at(module, value)->type == FLOAT_TYPE &&
           constant_at(module, value)->bits - 1 < INFINITY_BITS - 1;
}

static bool accesses_memory(Opcode opcode)
{
    return opcode == OP_LOAD || opcode == OP_STORE || opcode == OP_CMPXCHG || opcode == OP_ATOMICRMW;
}

static bool may_stand_on(const Function *function, Value inst, StringId kind)
{
    const Module *module = function->module;
    Opcode opcode = opcode_of(function, inst);
    TypeId type = type_of(function, inst);
    switch (kind) {
    case ATTACH_TBAA: return accesses_memory(opcode) || opcode == OP_CALL || opcode == OP_VA_ARG;
    case ATTACH_FPMATH: return holds_floats(module, type);
    case ATTACH_RANGE: return opcode == OP_LOAD || opcode == OP_CALL || opcode == OP_INVOKE;
    case ATTACH_NOALIAS_ADDRSPACE: return accesses_memory(opcode) || opcode == OP_CALL;
    case ATTACH_INVARIANT_GROUP: return opcode == OP_LOAD || opcode == OP_STORE;
    case ATTACH_NONNULL:
    case ATTACH_ALIGN: return opcode == OP_LOAD && is_pointer_type(module, type);
    case ATTACH_DEREFERENCEABLE:
    case ATTACH_DEREFERENCEABLE_OR_NULL:
        return (opcode == OP_LOAD || opcode == OP_INTTOPTR) && is_pointer_type(module, type);
    case ATTACH_NOFREE: return opcode == OP_INTTOPTR && is_pointer_type(module, type);
    case ATTACH_MEMPROF:
    case ATTACH_CALLSITE:
    case ATTACH_CALLEE_TYPE:
    case ATTACH_ALLOC_TOKEN: return is_call_opcode(opcode);
    case ATTACH_MMRA:
        return accesses_memory(opcode) || opcode == OP_FENCE ||
               (is_call_opcode(opcode) && call_effects(function, inst) != NO_EFFECTS);
    case ATTACH_CAPTURES:
        return opcode == OP_STORE && is_pointer_type(module, type_of(function, operand(function, inst, 0)));
    default: return true;
    }
}

static bool has_form_of(const Module *module, StringId kind, MetadataId node)
{
    IdSpan items = node_items(module, node);
    uint64_t number;
    switch (kind) {
    case ATTACH_FPMATH: return items.count == 1 && is_positive_float(module, items.items[0]);
    case ATTACH_NONNULL:
    case ATTACH_NOFREE: return items.count == 0;
    case ATTACH_ALIGN:
    case ATTACH_DEREFERENCEABLE:
    case ATTACH_DEREFERENCEABLE_OR_NULL:
        return items.count == 1 && integer_node_type(module, items.items[0]) == I64_TYPE &&
               (kind != ATTACH_ALIGN || (metadata_int(module, items.items[0], &number) && is_power_of_two(number) &&
                                         floor_log2(number) <= MAX_ALIGNMENT_LOG2));
    case ATTACH_ACCESS_GROUP: return all_are(module, items, 0, is_access_group);
    case ATTACH_ANNOTATION:
        return metadata_kind(module, node) == MD_TUPLE && items.count > 0 && all_are(module, items, 0, is_annotation);
    case ATTACH_MEMPROF: return items.count > 0 && all_are(module, items, 0, is_allocation_context);
    case ATTACH_CALLSITE: return is_call_stack(module, node);
    case ATTACH_CALLEE_TYPE: return all_are(module, items, 0, is_generalized_type);
    case ATTACH_ALLOC_TOKEN:
        return items.count == 2 && is_string_node(module, items.items[0]) && is_integer_node(module, items.items[1]);
    case ATTACH_MMRA: return is_memory_model_tag(module, node) || all_are(module, items, 0, is_memory_model_tag);
    case ATTACH_CAPTURES: return items.count > 0 && all_are(module, items, 0, is_capture_component);
    default: return true;
    }
}

static void refer_to_attachment(Checker *checker, const Attachment *attachment)
{
    require(is_node(checker->module, attachment->node), "an attachment must be a node");
    refer_to_node(checker, attachment->node);
    if (attachment->kind != ATTACH_LOOP && attachment->kind != ATTACH_DBG &&
        add_marks(checker, &checker->nodes, attachment->node, NODE_HAS_NO_LOCATIONS))
        vec_push(checker->scratch, &checker->attached_nodes, attachment->node);
}

static __attribute__((noinline)) void verify_each_attachment(Checker *checker, Value inst, Attachments attachments)
{
    const Module *module = checker->module;
    const Function *function = checker->function;
    for_each (attachment, &attachments) {
        StringId kind = attachment->kind;
        MetadataId node = attachment->node;
        require(may_stand_on(function, inst, kind), "!%s cannot be on this instruction",
                string_text(module, kind).bytes);

        refer_to_attachment(checker, attachment);
        require(has_form_of(module, kind, node), "this !%s is malformed", string_text(module, kind).bytes);
        if (kind == ATTACH_TBAA)
            verify_access_tag(checker, node);
        else if (kind == ATTACH_ALIAS_SCOPE || kind == ATTACH_NOALIAS)
            verify_scope_list(checker, node);
        else if (kind == ATTACH_RANGE)
            verify_ranges(checker, node_items(module, node), scalar_type(module, type_of(function, inst)), false);
        else if (kind == ATTACH_NOALIAS_ADDRSPACE)
            verify_ranges(checker, node_items(module, node), I32_TYPE, false);
        else if (kind == ATTACH_PROF)
            verify_profile(function, inst, node_items(module, node));
    }
}

void verify_attachments(Checker *checker, Value inst, AttachmentsId list)
{
    Attachments attachments = attachments_at(checker->module, list);
    bool is_known_tag = attachments.count == 1 && attachments.items[0].kind == ATTACH_TBAA &&
                        (marks_of(&checker->nodes, attachments.items[0].node) & NODE_IS_ACCESS_TAG);
    if (!is_known_tag || !accesses_memory(opcode_of(checker->function, inst)))
        verify_each_attachment(checker, inst, attachments);
}

/* ---- On globals ---- */

static void verify_global_link(const Checker *checker, const Global *global, IdSpan items)
{
    const Module *module = checker->module;
    Value value = items.count == 1 ? metadata_value(module, items.items[0]) : NO_VALUE;
    require(value && is_pointer_type(module, constant_at(module, value)->type),
            "!associated and !implicit.ref take one pointer");
    require(without_pointer_casts(checker->module, checker->function, value) != global->value,
            "a global cannot be tied to itself");
}

static void verify_function_profile(const Module *module, const Global *function, IdSpan items)
{
    require(function->body, "only a function with a body can have !prof");
    require(
        is_unknown_profile(module, items) ||
            (items.count >= 2 && metadata_kind(module, items.items[1]) == MD_CONSTANT &&
             is_one_of(metadata_text(module, items.items[0]), "function_entry_count synthetic_function_entry_count")),
        "the profile of a function must be an entry count");
}

void verify_global_attachments(Checker *checker, const Global *global)
{
    Module *module = checker->module;
    Attachments attachments = attachments_at(module, global->attachments);
    bool is_function = global->kind == GLOBAL_FUNCTION;
    uint32_t profile_count = 0, type_id_count = 0;
    for_each (attachment, &attachments) {
        StringId kind = attachment->kind;
        IdSpan items = node_items(module, attachment->node);
        refer_to_attachment(checker, attachment);
        require(global->kind != GLOBAL_IFUNC || (kind != ATTACH_DBG && kind != ATTACH_PROF),
                "an ifunc cannot have !dbg or !prof");
        if (kind == ATTACH_ASSOCIATED || kind == ATTACH_IMPLICIT_REF) {
            require(kind == ATTACH_ASSOCIATED || !is_declaration(global), "a declaration cannot have !implicit.ref");
            verify_global_link(checker, global, items);
        } else if (kind == ATTACH_ABSOLUTE_SYMBOL) {
            uint32_t width = layout_of_pointer(module, constant_at(module, global->value)->type)->bits;
            verify_ranges(checker, items, integer_type(module, width), true);
        } else if (kind == ATTACH_PROF && is_function) {
            require(++profile_count == 1, "a function can have only one !prof");
            verify_function_profile(module, global, items);
        } else if (kind == ATTACH_KCFI_TYPE && is_function) {
            require(++type_id_count == 1 && items.count == 1 && integer_node_type(module, items.items[0]) == I32_TYPE,
                    "a function can have one !kcfi_type, of one i32");
        }
    }
}
