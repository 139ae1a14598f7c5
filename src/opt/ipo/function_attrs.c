/* Infers what a function can do from its body and from what is known of its callees.
 *
 * A call to itself is assumed to do nothing new. Nothing is inferred for a body that the linker may replace, even by an
 * equivalent one: this copy may have been optimized further than the one that runs. */
#include "analysis/alias.h"
#include "analysis/effects.h"
#include "analysis/known_bits.h"
#include "analysis/library.h"
#include "analysis/pointers.h"
#include "opt/call_order.h"

enum { MOST_DERIVED_POINTERS = 64, MOST_RETURNED_VALUES = 16 };

typedef struct {
    MemoryEffects effects;
    MemoryEffects own_call_effects; /* What calls to itself add, if it turns out to touch its arguments. */
    bool may_unwind, may_stop, may_recurse, may_free, may_synchronize, may_return;
    IdVec returned;
} Behaviour;

static MemoryEffects effects_through(const Function *function, Value pointer, Access access)
{
    Value object = underlying_object(function, pointer);
    const Global *global = as_global(function->module, object);
    if (opcode_of(function, object) == OP_ALLOCA || (global && global->is_constant && access == ACCESS_READ))
        return NO_EFFECTS;
    if (is_argument(function, object))
        return effects_on(MEMORY_ARGUMENT, access);
    MemoryEffects effects = effects_on(MEMORY_OTHER, access) | effects_on(MEMORY_ERRNO, access);
    return is_identified_object(function, object) ? effects : effects | effects_on(MEMORY_ARGUMENT, access);
}

static MemoryEffects effects_through_arguments(const Function *function, Value call, bool is_own_call)
{
    MemoryEffects effects = NO_EFFECTS;
    IdSpan arguments = call_arguments(function, call);
    for (uint32_t i = 0; i < arguments.count; i++)
        if (is_pointer_type(function->module, scalar_type(function->module, type_of(function, arguments.items[i]))))
            effects |= effects_through(function, arguments.items[i],
                                       is_own_call ? ACCESS_READ_WRITE : call_operand_access(function, call, i));
    return effects;
}

/* Whether the search for a handler is sure to end at this pad. A mere cleanup lets it go on into the callers. */
static bool catches_everything(const Function *function, Value pad)
{
    IdSpan clauses = opcode_of(function, pad) == OP_LANDINGPAD ? operands_of(function, pad) : NO_IDS;
    for_each (clause, &clauses)
        if (is_zero(function->module, *clause) && (is_pointer_type(function->module, type_of(function, *clause)) ||
                                                   element_count(function->module, type_of(function, *clause)) == 0))
            return true;
    return false;
}

static void observe_call(const Function *function, Value call, Behaviour *behaviour)
{
    if (called_function(function, call) == function->global && signature_of(function, call)->bundle_count == 0) {
        behaviour->own_call_effects |= effects_through_arguments(function, call, true);
        behaviour->may_recurse = behaviour->may_stop = true;
        for (uint32_t i = 0; i < function->argument_count; i++)
            if (call_has(function, call, (AttributePlace)i, ATTR_BYVAL))
                behaviour->effects |= effects_through(function, operand(function, call, i), ACCESS_READ);
        return;
    }
    MemoryEffects effects = call_effects(function, call);
    if (behaviour->effects != ANY_EFFECTS) {
        /* Other memory includes what our arguments point to, if they were ever captured. */
        behaviour->effects |= (effects & ~effects_on(MEMORY_ARGUMENT, ACCESS_READ_WRITE)) |
                              effects_on(MEMORY_ARGUMENT, access_to(effects, MEMORY_OTHER)) |
                              effects_through_arguments(function, call, false);
    }
    const Global *callee = called_function(function, call);
    behaviour->may_unwind |=
        opcode_of(function, call) != OP_CALLBR && !call_has(function, call, FUNCTION_PLACE, ATTR_NOUNWIND) &&
        (opcode_of(function, call) == OP_CALL ||
         !catches_everything(function, first_non_phi(function, targets_of(function, call).items[1])));
    behaviour->may_stop |= !call_has(function, call, FUNCTION_PLACE, ATTR_WILLRETURN);
    behaviour->may_recurse |= !callee || !(has_function_attribute(function->module, callee, ATTR_NORECURSE) ||
                                           has_function_attribute(function->module, callee, ATTR_NOCALLBACK));
    behaviour->may_free |= (effects & WRITES_ANYTHING) && !call_has(function, call, FUNCTION_PLACE, ATTR_NOFREE);
    behaviour->may_synchronize |= !call_has(function, call, FUNCTION_PLACE, ATTR_NOSYNC);
}

static void observe(Pass *pass, Value value, Behaviour *behaviour)
{
    const Function *function = pass->function;
    const Inst *inst = inst_at(function, value);
    if (is_call_opcode(inst->opcode)) {
        observe_call(function, value, behaviour);
    } else if (inst->opcode == OP_RET) {
        behaviour->may_return = true;
        if (inst->operand_count)
            vec_push(pass->scratch, &behaviour->returned, operand(function, value, 0));
    } else if (memory_access(function, value) != NO_ACCESS) {
        Value pointer = inst->opcode == OP_VA_ARG ? NO_VALUE : accessed_pointer(function, value);
        bool is_volatile = pointer && (inst->flags & FLAG_VOLATILE),
             is_ordered =
                 !pointer || inst->ordering > ORDERING_MONOTONIC || inst->failure_ordering > ORDERING_MONOTONIC;
        if (behaviour->effects != ANY_EFFECTS)
            behaviour->effects |=
                is_ordered ? ANY_EFFECTS : effects_through(function, pointer, memory_access(function, value));
        if (is_volatile)
            behaviour->effects |= effects_on(MEMORY_INACCESSIBLE, ACCESS_READ_WRITE);
        behaviour->may_synchronize |= is_volatile || is_ordered || inst->ordering > ORDERING_UNORDERED;
        behaviour->may_stop |= !always_continues(function, value);
    } else {
        behaviour->may_unwind |= may_unwind(function, value);
    }
}

static Behaviour observe_body(Pass *pass)
{
    const Function *function = pass->function;
    Behaviour behaviour = {0};
    for_each_block (block, function)
        for_each_inst (inst, function, block)
            if (!opcode_has(opcode_of(function, inst), TRAIT_PURE))
                observe(pass, inst, &behaviour);
    Access to_arguments = access_to(behaviour.effects, MEMORY_ARGUMENT);
    behaviour.effects |= behaviour.own_call_effects & ((to_arguments & ACCESS_READ ? READS_ANYTHING : 0) |
                                                       (to_arguments & ACCESS_WRITE ? WRITES_ANYTHING : 0));
    return behaviour;
}

static bool is_sure_to_return(Pass *pass, const Behaviour *behaviour, AttributeListId list)
{
    if (list_has(pass->module, list, FUNCTION_PLACE, ATTR_MUSTPROGRESS) && !(behaviour->effects & WRITES_ANYTHING))
        return true;
    if (behaviour->may_stop || pass->function->entry == pass->function->last_block)
        return !behaviour->may_stop;
    const LoopForest *loops = get_loops(pass->analyses);
    return loops->count == 1 && !loops->has_irreducible_cycle;
}

static AttributeListId with_function_attributes(Pass *pass, const Behaviour *behaviour, AttributeListId list)
{
    Module *module = pass->module;
    const struct {
        AttributeKind kind;
        bool holds;
    } findings[] = {
        {ATTR_NOUNWIND, !behaviour->may_unwind},
        {ATTR_NORECURSE, !behaviour->may_recurse},
        {ATTR_NOFREE, !behaviour->may_free},
        {ATTR_NORETURN, !behaviour->may_return},
        {ATTR_NOSYNC, !behaviour->may_synchronize},
        {ATTR_WILLRETURN, behaviour->may_return && is_sure_to_return(pass, behaviour, list)},
    };
    AttributeSetId set = attributes_at(module, list, FUNCTION_PLACE);
    for (size_t i = 0; i < COUNT_OF(findings); i++)
        if (findings[i].holds && !set_has(module, set, findings[i].kind))
            set = set_with(module, set, (Attribute){.kind = findings[i].kind});
    uint64_t declared = attribute_value(module, set, ATTR_MEMORY, ANY_EFFECTS);
    if ((declared & behaviour->effects) != declared)
        set = set_with(module, set, (Attribute){.kind = ATTR_MEMORY, .value = declared & behaviour->effects});
    return list_with_set(module, list, FUNCTION_PLACE, set);
}

/* ---- Arguments ---- */

/* What the function does through an argument that it does not let escape. */
static Access access_through(Function *function, Value argument)
{
    Value derived[MOST_DERIVED_POINTERS] = {argument};
    uint32_t count = 1;
    Access access = NO_ACCESS;
    for (uint32_t next = 0; next < count && access != ACCESS_READ_WRITE; next++) {
        for_each_use (use, function, derived[next]) {
            Value user = user_of(function, use);
            Opcode opcode = opcode_of(function, user);
            bool derives = opcode == OP_GEP || opcode == OP_PHI || opcode == OP_SELECT || opcode == OP_ADDRSPACECAST;
            if (opcode == OP_LOAD || opcode == OP_STORE) {
                access |= memory_access(function, user);
            } else if (is_call_opcode(opcode)) {
                access |= call_operand_access(function, user, operand_index(function, use));
                derives = call_operand_captures(function, user, operand_index(function, use)) & CAPTURES_PROVENANCE;
            } else if (!derives && opcode != OP_ICMP && opcode != OP_RET) {
                return ACCESS_READ_WRITE;
            }
            if (!derives || span_contains((IdSpan){derived, count}, user))
                continue;
            if (count >= work_limit(function->module, MOST_DERIVED_POINTERS))
                return ACCESS_READ_WRITE;
            derived[count++] = user;
        }
    }
    return access;
}

static AttributeSetId with_access(Module *module, AttributeSetId set, Access access)
{
    static const AttributeKind kinds[] = {
        [NO_ACCESS] = ATTR_READNONE, [ACCESS_READ] = ATTR_READONLY, [ACCESS_WRITE] = ATTR_WRITEONLY};
    for (Access declared = NO_ACCESS; declared < ACCESS_READ_WRITE; declared++) {
        if (set_has(module, set, kinds[declared])) {
            access &= declared;
            set = set_without(module, set, kinds[declared]);
        }
    }
    if (!(access & ACCESS_WRITE))
        set = set_without(module, set_without(module, set, ATTR_WRITABLE), ATTR_INITIALIZES);
    return access == ACCESS_READ_WRITE ? set : set_with(module, set, (Attribute){.kind = kinds[access]});
}

static AttributeSetId infer_argument(Pass *pass, const Behaviour *behaviour, Value argument, AttributeSetId set)
{
    Module *module = pass->module;
    if (!(access_to(behaviour->effects, MEMORY_ARGUMENT) & ACCESS_WRITE))
        set = set_without(module, set, ATTR_WRITABLE);
    uint64_t declared = attribute_value(module, set, ATTR_CAPTURES, CAPTURES_EVERY_WAY);
    uint64_t captures = pointer_captures(pass->function, argument);
    if ((captures & declared) != declared)
        set = set_with(module, set, (Attribute){.kind = ATTR_CAPTURES, .value = captures & declared});
    bool escapes = captures >> CAPTURES_OTHER_SHIFT & CAPTURES_PROVENANCE;
    return escapes ? set : with_access(module, set, access_through(pass->function, argument));
}

/* ---- The result ---- */

static bool has_returned_parameter(const Module *module, AttributeListId list)
{
    for (uint32_t i = 0; i < attribute_list_at(module, list)->parameter_count; i++)
        if (list_has(module, list, (AttributePlace)i, ATTR_RETURNED) ||
            list_has(module, list, (AttributePlace)i, ATTR_SRET))
            return true;
    return false;
}

/* A pointer that nothing else can reach: null, or a new allocation that is only returned. */
static bool is_fresh_pointer(Function *function, Value value)
{
    if (is_constant(value))
        return is_zero(function->module, value) || is_undef_or_poison(function->module, value);
    return is_call(function, value) && call_has(function, value, RESULT_PLACE, ATTR_NOALIAS) &&
           !(pointer_captures(function, value) >> CAPTURES_OTHER_SHIFT & CAPTURES_PROVENANCE);
}

static AttributeListId with_result_attributes(Pass *pass, IdVec *returned, AttributeListId list)
{
    Function *function = pass->function;
    Module *module = pass->module;
    if (returned->count == 0)
        return list;
    Value first = returned->items[0];
    bool is_always_first = true, is_nonnull = is_pointer_type(module, result_type(function)), is_fresh = is_nonnull;
    for_each (value, returned)
        is_always_first &= *value == first;
    if (is_always_first && is_argument(function, first) && !has_returned_parameter(module, list) &&
        !list_has(module, list, (AttributePlace)argument_index(first), ATTR_BYVAL))
        list = list_with(module, list, (AttributePlace)argument_index(first), ATTR_RETURNED, 0);

    for (uint32_t i = 0; i < returned->count && (is_nonnull || is_fresh); i++) {
        Value value = returned->items[i];
        if (opcode_of(function, value) != OP_PHI) {
            is_nonnull = is_nonnull && is_known_non_zero(anywhere_in(function), value);
            is_fresh = is_fresh && is_fresh_pointer(function, value);
        } else if (returned->count + inst_at(function, value)->operand_count > MOST_RETURNED_VALUES) {
            return list;
        } else {
            for (uint32_t j = 0; j < inst_at(function, value)->operand_count; j++)
                if (!span_contains(SPAN_OF(returned), operand(function, value, j)))
                    vec_push(pass->scratch, returned, operand(function, value, j));
        }
    }
    if (is_nonnull)
        list = list_with(module, list, RESULT_PLACE, ATTR_NONNULL, 0);
    return is_fresh ? list_with(module, list, RESULT_PLACE, ATTR_NOALIAS, 0) : list;
}

bool run_function_attrs(Pass *pass)
{
    Module *module = pass->module;
    Function *function = pass->function;
    if (!has_exact_definition(module, function->global) ||
        has_function_attribute(module, function->global, ATTR_NAKED) ||
        has_function_attribute(module, function->global, ATTR_PRESPLITCOROUTINE))
        return false;
    Behaviour behaviour = observe_body(pass);
    AttributeListId list = *pending_attributes(pass);
    for (uint32_t i = 0; i < function->argument_count; i++) {
        AttributeSetId set = attributes_at(module, list, (AttributePlace)i);
        if (set_has(module, set, ATTR_INALLOCA) || set_has(module, set, ATTR_PREALLOCATED))
            behaviour.effects |= effects_on(MEMORY_ARGUMENT, ACCESS_READ_WRITE);
        else if (is_pointer_type(module, type_of(function, argument_at(i))))
            list =
                list_with_set(module, list, (AttributePlace)i, infer_argument(pass, &behaviour, argument_at(i), set));
    }
    list = with_result_attributes(pass, &behaviour.returned, with_function_attributes(pass, &behaviour, list));
    *pending_attributes(pass) = list;
    return false; /* The body is as it was. */
}

bool run_infer_attrs(Pass *pass)
{
    bool changed = false;
    for_each (global, &pass->module->globals) {
        Global *function = *global;
        if (function->kind != GLOBAL_FUNCTION || function->body ||
            has_function_attribute(pass->module, function, ATTR_NOBUILTIN))
            continue;
        AttributeListId old = function->attributes;
        function->attributes = with_library_attributes(pass->module, library_function_of(pass->module, function), old);
        changed |= function->attributes != old;
    }
    return changed;
}
