/* What attributes, metadata and assumptions promise, and what follows when the promise is broken. */
#include "interpret/machine.h"

#include <inttypes.h>

/* ---- The attributes of a call ---- */

static AttributeSetId callee_set(const Machine *machine, const Call *call, AttributePlace place)
{
    return call->callee ? attributes_at(machine->module, call->callee->attributes, place) : 0;
}

bool site_has(const Machine *machine, const Call *call, AttributePlace place, AttributeKind kind)
{
    return list_has(machine->module, call->site_attributes, place, kind) ||
           set_has(machine->module, callee_set(machine, call, place), kind);
}

uint64_t site_attribute(const Machine *machine, const Call *call, AttributePlace place, AttributeKind kind,
                        uint64_t if_absent)
{
    uint64_t of_callee = attribute_value(machine->module, callee_set(machine, call, place), kind, if_absent);
    return attribute_value(machine->module, attributes_at(machine->module, call->site_attributes, place), kind,
                           of_callee);
}

/* For a payload that is a set of permissions. */
static uint64_t both_permit(const Machine *machine, const Call *call, AttributePlace place, AttributeKind kind,
                            uint64_t all)
{
    return site_attribute(machine, call, place, kind, all) &
           attribute_value(machine->module, callee_set(machine, call, place), kind, all);
}

MemoryEffects site_effects(const Machine *machine, const Call *call)
{
    return (MemoryEffects)both_permit(machine, call, FUNCTION_PLACE, ATTR_MEMORY, ANY_EFFECTS);
}

Access parameter_access(const Machine *machine, const Call *call, uint32_t index)
{
    AttributePlace place = (AttributePlace)index;
    if (site_has(machine, call, place, ATTR_READNONE))
        return NO_ACCESS;
    return (site_has(machine, call, place, ATTR_WRITEONLY) ? 0 : ACCESS_READ) |
           (site_has(machine, call, place, ATTR_READONLY) ? 0 : ACCESS_WRITE);
}

uint32_t parameter_captures(const Machine *machine, const Call *call, uint32_t index)
{
    return (uint32_t)both_permit(machine, call, (AttributePlace)index, ATTR_CAPTURES, CAPTURES_EVERY_WAY);
}

/* ---- Promises about a value ---- */

typedef struct {
    IdSpan ranges; /* Constants in pairs: lower, upper. */
    uint64_t alignment, dereferenceable, dereferenceable_or_null;
    unsigned excluded_classes;
    bool is_nonnull, is_defined;
} Promise;

static bool is_in_ranges(Machine *machine, IdSpan ranges, Wide value)
{
    for (uint32_t i = 0; i + 1 < ranges.count; i += 2) {
        Wide lower = number_bits(machine->module, &machine->scratch, ranges.items[i]);
        Wide upper = number_bits(machine->module, &machine->scratch, ranges.items[i + 1]);
        if (wide_ult(wide_sub(value, lower), wide_sub(upper, lower)))
            return true;
    }
    return !ranges.count;
}

static bool keeps_promise(Machine *machine, const Promise *promise, TypeId type, Lane lane)
{
    if (!wide_is_zero(lane.undef))
        return machine->mode != MODE_WIDEST ||
               !(promise->ranges.count || promise->alignment > 1 || promise->excluded_classes || promise->is_nonnull);
    if (is_float_type(type))
        return !(real_classify(real_format(type), wide_low128(lane.bits)) & promise->excluded_classes);
    if (is_pointer_type(machine->module, type))
        return !(promise->is_nonnull && wide_is_zero(lane.bits)) &&
               wide_low64(lane.bits) % max_unsigned(promise->alignment, 1) == 0;
    return is_in_ranges(machine, promise->ranges, lane.bits);
}

static void require_dereferenceable(Machine *machine, const Cell *pointer, uint64_t size)
{
    Object *object = object_of(machine, pointer);
    if (pointer->undef || !claim_bounds(object, pointer->bits, size) ||
        (!object->is_live && object->kind != OBJECT_STACK))
        machine_stop(machine, STOP_UNDEFINED, "a pointer is not dereferenceable for %" PRIu64 " bytes", size);
}

static void apply_promise(Machine *machine, const Promise *promise, Datum datum)
{
    for_each (lane, &shape_of(machine, datum.type)->lanes) {
        Cell *cells = datum.cells + lane->cell;
        if (!keeps_promise(machine, promise, lane->type, read_lane(machine, cells, lane->width)))
            write_lane(cells, poison_lane(machine, lane->width));
        if (promise->dereferenceable)
            require_dereferenceable(machine, cells, promise->dereferenceable);
        if (promise->dereferenceable_or_null && (cells->bits || cells->undef))
            require_dereferenceable(machine, cells, promise->dereferenceable_or_null);
    }
    if (promise->is_defined)
        require_defined(machine, datum, "a noundef value");
}

static uint64_t size_of_typed_attribute(Module *module, AttributeSetId set, AttributeKind kind)
{
    TypeId type = (TypeId)attribute_value(module, set, kind, NO_TYPE);
    return type && type_layout(module, type)->is_sized ? store_size(module, type) : 0;
}

void apply_attributes(Machine *machine, AttributeSetId set, Datum datum)
{
    Module *module = machine->module;
    if (!set)
        return;
    Promise promise = {0};
    bool is_plain = true;
    const AttributeSet *attributes = attribute_set_at(module, set);
    for_each (attribute, attributes) {
        switch (attribute->kind) {
        case ATTR_ALIGN: promise.alignment = set_has(module, set, ATTR_BYVAL) ? 0 : attribute->value; break;
        case ATTR_NONNULL: promise.is_nonnull = true; break;
        case ATTR_NOFPCLASS: promise.excluded_classes = (unsigned)attribute->value; break;
        case ATTR_DEREFERENCEABLE_OR_NULL: promise.dereferenceable_or_null = attribute->value; break;
        case ATTR_DEREFERENCEABLE:
            promise.dereferenceable = max_unsigned(promise.dereferenceable, attribute->value);
            break;
        case ATTR_SRET:
        case ATTR_BYREF:
        case ATTR_INALLOCA:
        case ATTR_PREALLOCATED:
            promise.dereferenceable =
                max_unsigned(promise.dereferenceable, size_of_typed_attribute(module, set, attribute->kind));
            break;
        case ATTR_RANGE: {
            Value *bounds = arena_array(&machine->scratch, 2, sizeof(Value));
            for (uint32_t i = 0; i < 2; i++)
                bounds[i] = constant_element(module, (Value)attribute->value, i);
            promise.ranges = (IdSpan){bounds, 2};
            break;
        }
        case ATTR_NOUNDEF: promise.is_defined = true; continue;
        default: continue;
        }
        is_plain = false;
    }
    if (!is_plain)
        apply_promise(machine, &promise, datum);
    else if (promise.is_defined)
        require_defined(machine, datum, "a noundef value");
}

void apply_metadata(Machine *machine, Value inst, Datum datum)
{
    Module *module = machine->module;
    Attachments attachments = attachments_at(module, attachments_of(machine->frame->code->function, inst));
    if (!attachments.count)
        return;
    Promise promise = {0};
    for_each (attachment, &attachments) {
        MetadataId first = metadata_operand(module, attachment->node, 0);
        switch (attachment->kind) {
        case ATTACH_NONNULL: promise.is_nonnull = true; break;
        case ATTACH_NOUNDEF: promise.is_defined = true; break;
        case ATTACH_ALIGN: metadata_int(module, first, &promise.alignment); break;
        case ATTACH_DEREFERENCEABLE: metadata_int(module, first, &promise.dereferenceable); break;
        case ATTACH_DEREFERENCEABLE_OR_NULL: metadata_int(module, first, &promise.dereferenceable_or_null); break;
        case ATTACH_RANGE:
            promise.ranges = span_copy(&machine->scratch, node_operands(metadata_at(module, attachment->node)));
            for_each (bound, &promise.ranges)
                *(Value *)bound = metadata_value(module, *bound);
            break;
        default: break;
        }
    }
    apply_promise(machine, &promise, datum);
}

static void apply_bundle(Machine *machine, Text tag, Value call, uint32_t first, uint32_t count)
{
    Promise promise = {.is_defined = true};
    uint64_t numbers[3] = {0};
    for (uint32_t i = 1; i < count && i < COUNT_OF(numbers); i++)
        numbers[i] = operand_datum(machine, call, first + i).cells->bits;
    if (text_is(tag, "separate_storage") && object_of(machine, operand_datum(machine, call, first).cells) ==
                                                object_of(machine, operand_datum(machine, call, first + 1).cells))
        machine_stop(machine, STOP_UNDEFINED, "an assumption of separate storage is false");
    if (text_is(tag, "nonnull"))
        promise.is_nonnull = true;
    else if (text_is(tag, "align"))
        promise.alignment = is_power_of_two(numbers[1]) ? numbers[1] : 1;
    else if (text_is(tag, "dereferenceable"))
        promise.dereferenceable = numbers[1];
    else if (!text_is(tag, "noundef"))
        return;
    Datum subject = operand_datum(machine, call, first), copy = new_datum(machine, subject.type);
    copy_datum(machine, copy.cells, subject);
    copy.cells->bits -= numbers[2];
    apply_promise(machine, &promise, copy);
}

void apply_assumption(Machine *machine, Value call)
{
    if (!defined_word(machine, operand_datum(machine, call, 0), "an assumption"))
        machine_stop(machine, STOP_UNDEFINED, "an assumption is false");
    const Signature *signature = signature_of(machine->frame->code->function, call);
    for (uint32_t i = 0, first = 1; i < signature->bundle_count; first += signature->bundles[i++].operand_count)
        if (signature->bundles[i].operand_count)
            apply_bundle(machine, string_text(machine->module, signature->bundles[i].tag), call, first,
                         signature->bundles[i].operand_count);
}

/* ---- Promises about the memory behind a parameter ---- */

void discard_initialized_bytes(Machine *machine, const Call *call, uint32_t index)
{
    Module *module = machine->module;
    Value ranges = (Value)site_attribute(machine, call, (AttributePlace)index, ATTR_INITIALIZES, NO_VALUE);
    if (!ranges || machine->mode != MODE_WIDEST)
        return;
    for (uint64_t i = 0; i < element_count(module, constant_at(module, ranges)->type); i += 2) {
        uint64_t low = constant_at(module, constant_element(module, ranges, i))->bits;
        Cell start = pointer_plus(*call->arguments[index].cells, low);
        set_memory(machine, &start, (Cell){.undef = UINT64_MAX, .is_poison = true},
                   constant_at(module, constant_element(module, ranges, i + 1))->bits - low);
    }
}

void restrict_argument(Machine *machine, const Call *call, uint32_t index, Cell *pointer)
{
    AttributePlace place = (AttributePlace)index;
    if (pointer->undef)
        return;
    discard_initialized_bytes(machine, call, index);
    Object *object = object_of(machine, pointer);
    pointer->origin = new_view(machine, pointer->origin);
    Object *view = machine->objects.items[pointer->origin];
    view->frame_birth = machine->frame->birth;
    view->forbidden = ACCESS_READ_WRITE & ~parameter_access(machine, call, index);
    view->is_uncaptured = !(parameter_captures(machine, call, index) &
                            (CAPTURES_PROVENANCE | CAPTURES_PROVENANCE << CAPTURES_OTHER_SHIFT));
    view->is_noalias = site_has(machine, call, place, ATTR_NOALIAS);
    if (object->kind == OBJECT_NONE)
        return;
    bool is_scratch =
        site_has(machine, call, place, ATTR_INALLOCA) || site_has(machine, call, place, ATTR_PREALLOCATED);
    object->noalias_views += view->is_noalias || is_scratch;
    object->is_known_writable |=
        site_has(machine, call, place, ATTR_WRITABLE) || site_has(machine, call, place, ATTR_SRET) || is_scratch;
    object->is_dead_on_return |= site_has(machine, call, place, ATTR_DEAD_ON_RETURN) || is_scratch;
    object->is_dead_on_unwind |= site_has(machine, call, place, ATTR_DEAD_ON_UNWIND) || object->is_dead_on_return;
}

static bool came_through_parameter(const Machine *machine, Origin origin, const Frame *frame)
{
    for (const Object *view; (view = machine->objects.items[origin])->kind == OBJECT_VIEW; origin = view->parent)
        if (view->frame_birth == frame->birth)
            return true;
    return false;
}

/* A call marked `tail` keeps away from the allocas of its caller, unless they are passed `byval`. */
static bool is_hidden_by_tail_call(Machine *machine, const Object *object)
{
    const Frame *owner = machine->frame;
    while (owner && owner->birth > object->birth)
        owner = owner->caller;
    if (object->kind != OBJECT_STACK || !owner || !owner->step)
        return false;
    const Function *function = owner->code->function;
    Value call = owner->step->inst;
    if (opcode_of(function, call) != OP_CALL || inst_at(function, call)->tail_kind != TAIL_MAY)
        return false;
    for (uint32_t i = 0; i < call_arguments(function, call).count; i++)
        if (call_has(function, call, (AttributePlace)i, ATTR_BYVAL))
            return false;
    return true;
}

Access permitted_access(Machine *machine, const Cell *pointer)
{
    unsigned permitted = is_hidden_by_tail_call(machine, object_of(machine, pointer)) ? NO_ACCESS : ACCESS_READ_WRITE;
    const Object *view;
    for (Origin origin = pointer->origin; (view = machine->objects.items[origin])->kind == OBJECT_VIEW;
         origin = view->parent) {
        spend_fuel(machine, machine->objects.items[view->parent]->kind == OBJECT_VIEW);
        permitted &= view->is_live ? ~view->forbidden : view->is_uncaptured ? 0 : ~0U;
    }
    /* An object is no concern of the attributes of the frames that it was made in. */
    uint64_t birth = object_of(machine, pointer)->birth;
    for (const Frame *frame = machine->frame; frame && frame->effects != ANY_EFFECTS && frame->birth > birth;
         frame = frame->caller) {
        bool is_argument = came_through_parameter(machine, pointer->origin, frame);
        unsigned as_argument = access_to(frame->own_effects, MEMORY_ARGUMENT),
                 as_other = access_to(frame->own_effects, MEMORY_OTHER);
        permitted &= is_argument                                          ? as_argument
                     : !pointer->origin && machine->mode == MODE_CONCRETE ? as_argument | as_other
                                                                          : as_other;
        spend_fuel(machine, frame != machine->frame);
    }
    return permitted;
}
