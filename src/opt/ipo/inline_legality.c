#include "opt/ipo/inline_legality.h"
#include "analysis/effects.h"
#include "support/words.h"
#include <stdlib.h>

static AttributeSetId function_set(const Module *module, const Global *function)
{
    return attributes_at(module, function->attributes, FUNCTION_PLACE);
}

static const char *called_intrinsic_obstacle(Intrinsic intrinsic)
{
    switch (intrinsic) {
    case INTRINSIC_VA_START: return "it reads variable arguments";
    case INTRINSIC_LOCALESCAPE:
    case INTRINSIC_ICALL_BRANCH_FUNNEL:
    case INTRINSIC_EXPERIMENTAL_DEOPTIMIZE:
    case INTRINSIC_EXPERIMENTAL_GUARD:
    case INTRINSIC_EXPERIMENTAL_CONVERGENCE_ENTRY:
    case INTRINSIC_EXPERIMENTAL_CONVERGENCE_ANCHOR:
    case INTRINSIC_GCROOT: return "it calls an intrinsic that depends on its frame";
    default: return NULL;
    }
}

const char *instruction_obstacle(const Function *function, Value inst)
{
    switch (opcode_of(function, inst)) {
    case OP_INDIRECTBR:
    case OP_CALLBR: return "it has an indirect branch";
    case OP_CATCHSWITCH:
    case OP_CLEANUPPAD: return "it has funclets";
    case OP_CALL:
    case OP_INVOKE: break;
    default: return NULL;
    }
    if (inst_at(function, inst)->tail_kind == TAIL_MUST)
        return "it has a musttail call";
    if (may_return_twice(function, inst))
        return "it calls a function that returns twice";
    if (call_has(function, inst, FUNCTION_PLACE, ATTR_NODUPLICATE))
        return "it has a call that cannot be duplicated";
    return called_intrinsic_obstacle(intrinsic_of(function, inst));
}

static bool has_special_argument(const Function *caller, Value call)
{
    for (AttributePlace i = 0; i < (AttributePlace)call_arguments(caller, call).count; i++) {
        if (call_has(caller, call, i, ATTR_INALLOCA) || call_has(caller, call, i, ATTR_PREALLOCATED))
            return true;
        if (call_has(caller, call, i, ATTR_BYVAL) &&
            (type_at(caller->module, type_of(caller, operand(caller, call, (uint32_t)i)))->address_space !=
                 caller->module->layout.alloca_address_space ||
             !has_fixed_size(caller->module, (TypeId)call_attribute(caller, call, i, ATTR_BYVAL, NO_TYPE))))
            return true;
    }
    return false;
}

const char *call_obstacle(const Function *caller, Value call, const Global *callee)
{
    const Module *module = caller->module;
    const Signature *signature = signature_of(caller, call);
    bool is_forced_here = list_has(module, signature->attributes, FUNCTION_PLACE, ATTR_ALWAYSINLINE);
    if (list_has(module, signature->attributes, FUNCTION_PLACE, ATTR_NOINLINE) ||
        (has_function_attribute(module, callee, ATTR_NOINLINE) && !is_forced_here))
        return "it is marked noinline";
    if (is_interposable(module, callee) && !call_has(caller, call, FUNCTION_PLACE, ATTR_ALWAYSINLINE))
        return "the linker may replace it";
    if (has_function_attribute(module, callee, ATTR_PRESPLITCOROUTINE))
        return "it is a coroutine that is not yet split";
    if (has_function_attribute(module, callee, ATTR_NAKED) || callee->prologue)
        return "its entry is written by hand";
    if (opcode_of(caller, call) == OP_CALLBR || inst_at(caller, call)->tail_kind == TAIL_MUST ||
        signature->bundle_count != 0 || signature->calling_convention != callee->calling_convention ||
        has_special_argument(caller, call))
        return "the call is of a special kind";
    if (opcode_of(caller, call) == OP_INVOKE &&
        opcode_of(caller, first_non_phi(caller, targets_of(caller, call).items[1])) != OP_LANDINGPAD)
        return "the call unwinds to a funclet";
    return NULL;
}

/* ---- Attributes that must agree ---- */

static bool lists_feature(Text features, Text wanted)
{
    while (features.length > 0)
        if (text_equal(take_until(&features, ','), wanted))
            return true;
    return false;
}

static bool has_all_features(Text own, Text needed)
{
    while (needed.length > 0) {
        Text feature = take_until(&needed, ',');
        if (text_starts_with(feature, TEXT("+")) && !lists_feature(own, feature))
            return false;
    }
    return true;
}

/* Whether all that `one` says under these keys, `other` says too. */
static bool shares_strings(const Module *module, AttributeSetId one, AttributeSetId other, bool with_builtins)
{
    static const char keys[] =
        "denormal-fp-math denormal-fp-math-f32 sign-return-address sign-return-address-key "
        "branch-protection-pauth-lr use-soft-float aarch64_pstate_sm_enabled aarch64_pstate_sm_body "
        "aarch64_new_za aarch64_new_zt0";
    for_each (attribute, attribute_set_at(module, one)) {
        Text key = string_text(module, attribute->key);
        if (!attribute->key || !((with_builtins && text_starts_with(key, TEXT("no-builtin"))) || is_one_of(key, keys)))
            continue;
        const Attribute *twin = find_string_attribute(module, other, key);
        if (!twin || twin->value != attribute->value)
            return false;
    }
    return true;
}

static bool have_same_strings(const Module *module, AttributeSetId a, AttributeSetId b)
{
    const AttributeSet *first = attribute_set_at(module, a), *second = attribute_set_at(module, b);
    uint64_t i = first->count, j = second->count;
    for (; i > 0 && j > 0 && first->items[i - 1].key; i--, j--)
        if (first->items[i - 1].key != second->items[j - 1].key ||
            first->items[i - 1].value != second->items[j - 1].value)
            return false;
    return (i == 0 || !first->items[i - 1].key) && (j == 0 || !second->items[j - 1].key);
}

static const char *target_obstacle(const Module *module, AttributeSetId outer, AttributeSetId inner,
                                   const InlineSummary *summary, bool is_forced)
{
    if (have_same_strings(module, outer, inner))
        return NULL;
    Text processor = string_attribute(module, inner, TEXT("target-cpu"));
    Text features = string_attribute(module, inner, TEXT("target-features"));
    Text own_features = string_attribute(module, outer, TEXT("target-features"));
    bool is_same_processor = text_equal(processor, string_attribute(module, outer, TEXT("target-cpu")));
    if (!is_same_processor || !text_equal(features, own_features)) {
        if (!(is_same_processor || processor.length == 0 || text_is(processor, "x86-64")) ||
            !has_all_features(own_features, features))
            return "it needs target features that the caller lacks";
        if (summary->passes_vectors && !is_forced)
            return "its calls would pass vectors in other registers";
    }
    return shares_strings(module, inner, outer, true) && shares_strings(module, outer, inner, false)
               ? NULL
               : "its attributes conflict with the caller's";
}

const char *body_obstacle(const Function *caller, const Global *callee, const InlineSummary *summary, bool is_forced)
{
    static const AttributeKind must_match[] = {
        ATTR_SANITIZE_ADDRESS,   ATTR_SANITIZE_THREAD, ATTR_SANITIZE_MEMORY,
        ATTR_SANITIZE_HWADDRESS, ATTR_SANITIZE_MEMTAG, ATTR_SANITIZE_TYPE,
        ATTR_SAFESTACK,          ATTR_SHADOWCALLSTACK, ATTR_NOPROFILE,
    };
    const Module *module = caller->module;
    const Global *own = caller->global;
    AttributeSetId outer = function_set(module, own), inner = function_set(module, callee);
    if (summary->obstacle)
        return summary->obstacle;
    if (summary->is_recursive && is_forced)
        return "it calls itself";
    if ((callee->personality && own->personality && callee->personality != own->personality) ||
        (callee->garbage_collector && own->garbage_collector && callee->garbage_collector != own->garbage_collector))
        return "it has another personality or garbage collector";
    if (set_has(module, inner, ATTR_STRICTFP) != set_has(module, outer, ATTR_STRICTFP) ||
        (set_has(module, inner, ATTR_NULL_POINTER_IS_VALID) && !set_has(module, outer, ATTR_NULL_POINTER_IS_VALID)))
        return "its attributes conflict with the caller's";
    /* The caller loses `mustprogress` only when its wave ends, and until then a pass could delete an endless loop. */
    if (summary->may_loop && !is_forced && set_has(module, outer, ATTR_MUSTPROGRESS) &&
        !set_has(module, inner, ATTR_MUSTPROGRESS) && !set_has(module, inner, ATTR_WILLRETURN))
        return "it may loop forever, which the caller must not";
    for (size_t i = 0; i < COUNT_OF(must_match) && !is_forced; i++)
        if (set_has(module, inner, must_match[i]) != set_has(module, outer, must_match[i]))
            return "it is instrumented differently";
    return target_obstacle(module, outer, inner, summary, is_forced);
}

/* ---- Attributes that merge ---- */

static AttributeSetId merge_stack_protection(Module *module, AttributeSetId outer, AttributeSetId inner)
{
    static const AttributeKind levels[] = {ATTR_SSP, ATTR_SSPSTRONG, ATTR_SSPREQ};
    /* A caller with none has opted out. */
    for (size_t own = 0; own < COUNT_OF(levels); own++)
        for (size_t higher = own + 1; higher < COUNT_OF(levels); higher++)
            if (set_has(module, outer, levels[own]) && set_has(module, inner, levels[higher]))
                return set_with(module, set_without(module, outer, levels[own]), (Attribute){.kind = levels[higher]});
    return outer;
}

static uint64_t number_in(const Module *module, const Attribute *attribute)
{
    return strtoull(string_text(module, (StringId)attribute->value).bytes, NULL, 10);
}

static AttributeSetId merge_strings(Module *module, AttributeSetId outer, AttributeSetId inner)
{
    static const char promises[] = "less-precise-fpmad no-infs-fp-math no-nans-fp-math no-signed-zeros-fp-math "
                                   "unsafe-fp-math approx-func-fp-math";
    for_each (own, attribute_set_at(module, outer)) {
        Text key = string_text(module, own->key);
        const Attribute *twin = own->key ? find_string_attribute(module, inner, key) : own;
        if (twin && twin->value == own->value)
            continue;
        if (text_is(key, "min-legal-vector-width") && twin && number_in(module, twin) > number_in(module, own))
            outer = set_with(module, outer, *twin);
        else if (text_is(key, "stack-probe-size") && twin && number_in(module, twin) < number_in(module, own))
            outer = set_with(module, outer, *twin);
        else if (is_one_of(key, promises) || (text_is(key, "min-legal-vector-width") && !twin))
            outer = set_without_string(module, outer, key);
    }
    for_each (theirs, attribute_set_at(module, inner)) {
        Text key = string_text(module, theirs->key);
        if (theirs->key && is_one_of(key, "no-jump-tables probe-stack stack-probe-size") &&
            !find_string_attribute(module, outer, key))
            outer = set_with(module, outer, *theirs);
    }
    return outer;
}

void merge_callee_attributes(Pass *pass, const Global *callee)
{
    static const AttributeKind inherited[] = {ATTR_NOIMPLICITFLOAT, ATTR_SPECULATIVE_LOAD_HARDENING};
    Module *module = pass->module;
    Global *own = pass->function->global;
    if (!own->personality)
        own->personality = callee->personality;
    if (!own->garbage_collector)
        own->garbage_collector = callee->garbage_collector;

    AttributeListId *list = pending_attributes(pass);
    AttributeSetId outer = attributes_at(module, *list, FUNCTION_PLACE), inner = function_set(module, callee);
    for (size_t i = 0; i < COUNT_OF(inherited); i++)
        if (set_has(module, inner, inherited[i]))
            outer = set_with(module, outer, (Attribute){.kind = inherited[i]});
    if (!set_has(module, inner, ATTR_MUSTPROGRESS) && !set_has(module, inner, ATTR_WILLRETURN))
        outer = set_without(module, outer, ATTR_MUSTPROGRESS);
    outer = merge_stack_protection(module, outer, inner);
    if (!have_same_strings(module, outer, inner))
        outer = merge_strings(module, outer, inner);
    *list = list_with_set(module, *list, FUNCTION_PLACE, outer);
}
