#include "ir/call.h"

SignatureId intern_signature(Module *module, Signature head, const Bundle *bundles)
{
    head.bundle_operand_count = 0;
    for (uint32_t i = 0; i < head.bundle_count; i++)
        head.bundle_operand_count += bundles[i].operand_count;
    return intern(&module->signatures, (InternKey){&head, sizeof head, bundles, head.bundle_count * sizeof *bundles});
}

static AttributeSetId site_attributes(const Function *function, Value call, AttributePlace place)
{
    return attributes_at(function->module, signature_of(function, call)->attributes, place);
}

static AttributeSetId callee_attributes(const Function *function, Value call, AttributePlace place)
{
    const Global *callee = called_function(function, call);
    return callee ? attributes_at(function->module, callee->attributes, place) : 0;
}

static inline bool either_has(const Module *module, AttributeSetId a, AttributeSetId b, AttributeKind kind)
{
    return set_has(module, a, kind) || set_has(module, b, kind);
}

TypeId type_of_call(const Function *function, TypeId result, IdSpan arguments)
{
    Arena overflow = {0}; /* A variadic call may have more arguments than the stack has room for. */
    TypeId few[32];
    TypeId *parameters = arguments.count <= COUNT_OF(few) ? few : arena_array(&overflow, arguments.count, sizeof *few);
    for (uint32_t i = 0; i < arguments.count; i++)
        parameters[i] = type_of(function, arguments.items[i]);
    TypeId type = function_type(function->module, result, (IdSpan){parameters, arguments.count}, false);
    arena_free(&overflow);
    return type;
}

bool call_has(const Function *function, Value call, AttributePlace place, AttributeKind kind)
{
    const Signature *signature = signature_of(function, call);
    if (list_has(function->module, signature->attributes, place, kind))
        return true;
    const Global *callee = as_global(function->module, callee_of(function, call));
    return callee && callee->value_type == signature->type &&
           list_has(function->module, callee->attributes, place, kind);
}

uint64_t call_attribute(const Function *function, Value call, AttributePlace place, AttributeKind kind,
                        uint64_t if_absent)
{
    AttributeSetId set = site_attributes(function, call, place);
    if (!set_has(function->module, set, kind))
        set = callee_attributes(function, call, place);
    return attribute_value(function->module, set, kind, if_absent);
}

void set_call_attributes(Function *function, Value call, AttributeListId attributes)
{
    const Signature *old = signature_of(function, call);
    if (old->attributes == attributes)
        return;
    Signature changed = *old;
    changed.attributes = attributes;
    inst_at(function, call)->signature = intern_signature(function->module, changed, old->bundles);
}

Value returned_argument(const Function *function, Value call)
{
    const Global *callee = called_function(function, call);
    AttributeListId at_site = signature_of(function, call)->attributes, of_callee = callee ? callee->attributes : 0;
    IdSpan arguments = call_arguments(function, call);
    for (uint32_t i = 0; i < arguments.count; i++)
        if (list_has(function->module, at_site, (AttributePlace)i, ATTR_RETURNED) ||
            list_has(function->module, of_callee, (AttributePlace)i, ATTR_RETURNED))
            return type_of(function, arguments.items[i]) == type_of(function, call) &&
                           !call_has(function, call, (AttributePlace)i, ATTR_BYVAL)
                       ? arguments.items[i]
                       : NO_VALUE;
    return NO_VALUE;
}

bool find_bundle(const Function *function, Value call, StringId tag, IdSpan *operands)
{
    const Signature *signature = signature_of(function, call);
    IdSpan arguments = call_arguments(function, call);
    const Value *next = arguments.items + arguments.count;
    for (uint32_t i = 0; i < signature->bundle_count; next += signature->bundles[i++].operand_count) {
        if (signature->bundles[i].tag == tag) {
            *operands = (IdSpan){next, signature->bundles[i].operand_count};
            return true;
        }
    }
    return false;
}

static MemoryEffects bundle_effects(const Function *function, Value call)
{
    const Signature *signature = signature_of(function, call);
    if (signature->bundle_count == 0 || intrinsic_of(function, call) == INTRINSIC_ASSUME)
        return NO_EFFECTS;
    MemoryEffects effects = NO_EFFECTS;
    for (uint32_t i = 0; i < signature->bundle_count; i++) {
        StringId tag = signature->bundles[i].tag;
        if (tag == BUNDLE_DEOPT || tag == BUNDLE_FUNCLET)
            effects |= READS_ANYTHING;
        else if (tag != BUNDLE_PTRAUTH && tag != BUNDLE_KCFI && tag != BUNDLE_CONVERGENCECTRL)
            effects |= ANY_EFFECTS;
    }
    return effects;
}

static bool is_volatile_transfer(const Function *function, Value call)
{
    switch (intrinsic_of(function, call)) {
    case INTRINSIC_MEMCPY:
    case INTRINSIC_MEMCPY_INLINE:
    case INTRINSIC_MEMMOVE:
    case INTRINSIC_MEMSET:
    case INTRINSIC_MEMSET_INLINE: return operand(function, call, 3) != FALSE_VALUE;
    default: return false;
    }
}

MemoryEffects call_effects(const Function *function, Value call)
{
    const Module *module = function->module;
    uint64_t at_site =
        attribute_value(module, site_attributes(function, call, FUNCTION_PLACE), ATTR_MEMORY, ANY_EFFECTS);
    uint64_t of_callee =
        attribute_value(module, callee_attributes(function, call, FUNCTION_PLACE), ATTR_MEMORY, ANY_EFFECTS);
    if (of_callee != ANY_EFFECTS) {
        of_callee |= bundle_effects(function, call);
        if (is_volatile_transfer(function, call))
            of_callee |= effects_on(MEMORY_INACCESSIBLE, ACCESS_READ_WRITE);
    }
    return (MemoryEffects)(at_site & of_callee);
}

Access call_operand_access(const Function *function, Value call, uint32_t index)
{
    if (index >= call_arguments(function, call).count)
        return intrinsic_of(function, call) == INTRINSIC_ASSUME ? NO_ACCESS : ACCESS_READ_WRITE;
    const Module *module = function->module;
    AttributeSetId at_site = site_attributes(function, call, (AttributePlace)index),
                   of_callee = callee_attributes(function, call, (AttributePlace)index);
    if (either_has(module, at_site, of_callee, ATTR_BYVAL)) /* The copy is made whatever the callee does. */
        return ACCESS_READ;
    if (bundle_effects(function, call) != NO_EFFECTS)
        return ACCESS_READ_WRITE;
    if (either_has(module, at_site, of_callee, ATTR_READNONE))
        return NO_ACCESS;
    Access access = access_to(call_effects(function, call), MEMORY_ARGUMENT);
    if (either_has(module, at_site, of_callee, ATTR_READONLY))
        access &= ACCESS_READ;
    if (either_has(module, at_site, of_callee, ATTR_WRITEONLY))
        access &= ACCESS_WRITE;
    return access;
}

uint32_t call_operand_captures(const Function *function, Value call, uint32_t index)
{
    if (index + 1 == inst_at(function, call)->operand_count)
        return CAPTURES_NONE; /* Calling a pointer does not publish it. */
    if (index >= call_arguments(function, call).count)
        return intrinsic_of(function, call) == INTRINSIC_ASSUME ? CAPTURES_NONE : CAPTURES_EVERY_WAY;
    AttributePlace place = (AttributePlace)index;
    if (call_has(function, call, place, ATTR_BYVAL))
        return CAPTURES_NONE;
    const Module *module = function->module;
    return (
        uint32_t)(attribute_value(module, site_attributes(function, call, place), ATTR_CAPTURES, CAPTURES_EVERY_WAY) &
                  attribute_value(module, callee_attributes(function, call, place), ATTR_CAPTURES, CAPTURES_EVERY_WAY));
}
