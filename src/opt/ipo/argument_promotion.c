/* Where a function only loads a few values through a pointer argument, its callers load them and pass them instead.
 * A `byval` copy may be stored to as well, since it is the function's own: its parts become variables. */
#include "analysis/alias.h"
#include "analysis/effects.h"
#include "analysis/pointers.h"
#include "opt/ipo/signature_change.h"
#include "opt/memory/promote.h"
#include "opt/rewrite.h"
#include <stdlib.h>

enum {
    MOST_PARTS = 3,
    MOST_ACCESSES = 64,
    MOST_INSTRUCTIONS_TO_CHECK = 2000,
    MOST_ROUNDS = 3,
    MOST_INSPECTED_CALLERS = 8
};

typedef struct {
    Pass *pass;
    Function *function;
    Mentions callers;
    uint32_t index;
    bool is_byval;
    IdVec loads, stores;
    IdVec recursions; /* Calls that hand the argument on to the same parameter. */
    ParameterChange change;
    bool is_always_loaded[MOST_PARTS];
} Promotion;

static LoadedPart *part_at(const Promotion *promotion, int64_t offset)
{
    for_each (part, &promotion->change.parts)
        if (part->offset == offset)
            return part;
    return NULL;
}

static bool agree_on(const Module *module, AttributeSetId a, AttributeSetId b, Text key)
{
    return text_equal(string_attribute(module, a, key), string_attribute(module, b, key));
}

static bool keeps_vectors_whole(const Module *module, AttributeSetId set, uint64_t bits)
{
    return strtoull(string_attribute(module, set, TEXT("min-legal-vector-width")).bytes, NULL, 10) >= bits;
}

/* How a vector is passed depends on each side's target features, and on the widths at which it splits vectors. */
static bool shares_target_with_callers(const Promotion *promotion, TypeId type)
{
    Module *module = promotion->pass->module;
    AttributeSetId own = attributes_at(module, promotion->function->global->attributes, FUNCTION_PLACE);
    uint64_t bits = type_bits(module, type);
    for_each (caller, &promotion->callers) {
        AttributeSetId theirs = attributes_at(module, caller->owner->attributes, FUNCTION_PLACE);
        bool split_alike = (keeps_vectors_whole(module, own, bits) && keeps_vectors_whole(module, theirs, bits)) ||
                           (agree_on(module, own, theirs, TEXT("min-legal-vector-width")) &&
                            agree_on(module, own, theirs, TEXT("prefer-vector-width")));
        if (!split_alike || !agree_on(module, own, theirs, TEXT("target-cpu")) ||
            !agree_on(module, own, theirs, TEXT("target-features")))
            return false;
    }
    return true;
}

static PointerOffset address_of(const Function *function, Value access)
{
    return strip_constant_offsets(function, accessed_pointer(function, access));
}

static bool add_access(Promotion *promotion, Value access)
{
    Module *module = promotion->pass->module;
    const Inst *inst = inst_at(promotion->function, access);
    TypeId type = accessed_type(promotion->function, access);
    PointerOffset address = address_of(promotion->function, access);
    if (!is_simple_access(inst) || address.base != argument_at(promotion->index) || !has_fixed_size(module, type) ||
        ((is_vector_type(module, type) || is_aggregate_type(module, type)) &&
         !shares_target_with_callers(promotion, type)))
        return false;
    vec_push(promotion->pass->scratch, inst->opcode == OP_LOAD ? &promotion->loads : &promotion->stores, access);
    const LoadedPart *same = part_at(promotion, address.offset);
    if (same)
        return same->type == type;
    if (promotion->change.parts.count == MOST_PARTS)
        return false;
    vec_push(promotion->pass->scratch, &promotion->change.parts,
             (LoadedPart){address.offset, type, inst->alignment, NO_VALUE});
    return true;
}

static bool add_use(Promotion *promotion, Use use)
{
    const Function *function = promotion->function;
    Value user = user_of(function, use);
    if (opcode_of(function, user) == OP_LOAD)
        return add_access(promotion, user);
    if (promotion->is_byval)
        return opcode_of(function, user) == OP_STORE && operand_index(function, use) == 1 &&
               add_access(promotion, user);
    vec_push(promotion->pass->scratch, &promotion->recursions, user);
    return opcode_of(function, user) == OP_CALL && called_function(function, user) == function->global &&
           operand_index(function, use) == promotion->index && function->operands[use] == argument_at(promotion->index);
}

static bool collect_uses(Promotion *promotion)
{
    Function *function = promotion->function;
    uint32_t budget = work_limit(function->module, MOST_ACCESSES);
    IdVec pointers = {0};
    vec_push(promotion->pass->scratch, &pointers, argument_at(promotion->index));
    for (uint32_t next = 0; next < pointers.count; next++) {
        for_each_use (use, function, pointers.items[next]) {
            if (budget-- == 0)
                return false;
            if (opcode_of(function, user_of(function, use)) == OP_GEP)
                vec_push(promotion->pass->scratch, &pointers, user_of(function, use));
            else if (!add_use(promotion, use))
                return false;
        }
    }
    return promotion->change.parts.count > 0;
}

/* A load that runs on every call shows that the callers may make it too. */
static void find_unconditional_loads(Promotion *promotion)
{
    const Function *function = promotion->function;
    uint32_t budget = work_limit(function->module, MOST_INSTRUCTIONS_TO_CHECK);
    for (Value inst = block_at(function, function->entry)->first;
         inst && budget-- > 0 && always_continues(function, inst); inst = next_inst(function, inst)) {
        if (opcode_of(function, inst) != OP_LOAD || !span_contains(SPAN_OF(&promotion->loads), inst))
            continue;
        LoadedPart *part = part_at(promotion, address_of(function, inst).offset);
        part->alignment = inst_at(function, inst)->alignment;
        promotion->is_always_loaded[part - promotion->change.parts.items] = true;
    }
}

static bool can_load_at(const Function *function, Value pointer, const LoadedPart *part)
{
    return part->offset >= 0 && dereferenceable_bytes(function, pointer) >=
                                    (uint64_t)part->offset + store_size(function->module, part->type);
}

static bool can_callers_load(const Promotion *promotion, LoadedPart *part)
{
    Value argument = argument_at(promotion->index);
    bool is_promised = can_load_at(promotion->function, argument, part);
    Alignment least = part->alignment;
    for_each (caller, &promotion->callers) {
        const Function *function = caller->owner->body;
        Value passed = operand(function, caller->reference.inst, promotion->index);
        if (function == promotion->function && passed == argument)
            continue;
        if (!is_promised && !can_load_at(function, passed, part))
            return false;
        least = (Alignment)min_unsigned(least,
                                        alignment_at_offset(known_alignment(function, passed), (uint64_t)part->offset));
    }
    part->alignment = least;
    return true;
}

/* Whether anything that can run before `user` may write what `load` reads. */
static bool may_be_clobbered(const Promotion *promotion, AliasAnalysis *aliases, Value user, Value load,
                             uint32_t *budget)
{
    const Function *function = promotion->function;
    MemoryLocation location = accessed_location(function, load);
    BitSet seen = bitset_new(aliases->arena, function->block_count);
    IdVec starts = {0};
    vec_push(aliases->arena, &starts, user);
    while (starts.count > 0) {
        Value start = vec_pop(&starts);
        for (Value inst = start == user ? previous_inst(function, user) : start; inst;
             inst = previous_inst(function, inst))
            if ((*budget)-- == 0 || (may_write_memory(function, inst) && may_modify(aliases, inst, location)))
                return true;
        IdSpan predecessors = predecessors_of(function, block_of(function, start));
        for_each (predecessor, &predecessors)
            if (bitset_add(&seen, *predecessor))
                vec_push(aliases->arena, &starts, terminator_of(function, *predecessor));
    }
    return false;
}

static bool is_unchanged_before_uses(const Promotion *promotion)
{
    AliasAnalysis aliases = start_alias_analysis(promotion->function, promotion->pass->scratch, NULL);
    aliases.crosses_iterations = true;
    uint32_t budget = work_limit(promotion->pass->module, MOST_INSTRUCTIONS_TO_CHECK);
    for_each (load, &promotion->loads) {
        if (may_be_clobbered(promotion, &aliases, *load, *load, &budget))
            return false;
        for_each (call, &promotion->recursions)
            if (may_be_clobbered(promotion, &aliases, *call, *load, &budget))
                return false;
    }
    return true;
}

/* The callers may know better, as when each passes a variable of its own that the call cannot write. */
static bool is_unchanged_by_calls(const Promotion *promotion)
{
    if (promotion->callers.count > work_limit(promotion->pass->module, MOST_INSPECTED_CALLERS))
        return false;
    for_each (caller, &promotion->callers) {
        Function *function = caller->owner->body;
        Value call = caller->reference.inst, passed = operand(function, call, promotion->index);
        AliasAnalysis aliases = start_alias_analysis(function, promotion->pass->scratch, NULL);
        if (may_modify(&aliases, call, whole_object(passed)))
            return false;
    }
    return true;
}

static bool do_parts_overlap(const Promotion *promotion)
{
    for_each (first, &promotion->change.parts)
        for_each (second, &promotion->change.parts)
            if (first->offset < second->offset &&
                (uint64_t)second->offset - (uint64_t)first->offset < store_size(promotion->pass->module, first->type))
                return true;
    return false;
}

static bool can_promote(Promotion *promotion)
{
    Function *function = promotion->function;
    Value argument = argument_at(promotion->index);
    promotion->is_byval = argument_has(function, argument, ATTR_BYVAL);
    if (!is_pointer_type(function->module, type_of(function, argument)) ||
        argument_has(function, argument, ATTR_SWIFTERROR) || !collect_uses(promotion))
        return false;
    find_unconditional_loads(promotion);
    for (uint32_t i = 0; i < promotion->change.parts.count; i++)
        if ((!promotion->is_always_loaded[i] || promotion->is_byval) &&
            !can_callers_load(promotion, &promotion->change.parts.items[i]))
            return false;
    if (promotion->is_byval)
        return promotion->stores.count == 0 || !do_parts_overlap(promotion);
    return is_unchanged_before_uses(promotion) || is_unchanged_by_calls(promotion);
}

/* Each part that may be stored to lives in a variable, until the signature has changed. */
static Value add_variable(Function *function, const LoadedPart *part)
{
    Builder builder = plain_builder(function, block_at(function, function->entry)->first);
    Alignment alignment = type_layout(function->module, part->type)->abi;
    Value variable = build_alloca(&builder, part->type, alignment);
    build_store(&builder, part->argument, variable, alignment);
    return variable;
}

static void redirect_accesses(const Promotion *promotion, IdSpan accesses, const Value *variables)
{
    Function *function = promotion->function;
    for_each (access, &accesses) {
        Value pointer = accessed_pointer(function, *access);
        const LoadedPart *part = part_at(promotion, address_of(function, *access).offset);
        Value variable = variables[part - promotion->change.parts.items];
        if (variable) {
            set_operand(function, *access, opcode_of(function, *access) == OP_STORE, variable);
            inst_at(function, *access)->alignment = inst_at(function, variable)->alignment;
        } else {
            replace_and_erase(function, *access, part->argument);
        }
        erase_if_dead(function, promotion->pass->scratch, pointer);
    }
}

static void use_parts(Promotion *promotion)
{
    Function *function = promotion->function;
    Value variables[MOST_PARTS] = {0};
    for_each (part, &promotion->change.parts) {
        part->argument = new_inst(function, (Inst){.opcode = OP_ARGUMENT, .type = part->type}, NO_IDS, NO_IDS);
        set_name(function, part->argument,
                 derived_name(function->module, name_of(function, argument_at(promotion->index)), ".val"));
        if (promotion->stores.count)
            variables[part - promotion->change.parts.items] = add_variable(function, part);
    }
    redirect_accesses(promotion, SPAN_OF(&promotion->loads), variables);
    redirect_accesses(promotion, SPAN_OF(&promotion->stores), variables);
    promotion->change.is_dropped = true;
}

static bool promote_variables(Pass *pass, void *state)
{
    (void)state;
    return promote_allocas(pass, false);
}

static bool plan_change(Pass *pass, Global *function, Mentions callers, SignatureChange *change,
                        GlobalVec *with_variables)
{
    uint32_t count = function->body->argument_count;
    *change = (SignatureChange){.function = function,
                                .parameters = arena_zeroed(pass->scratch, count, sizeof(ParameterChange))};
    Vec(Promotion) promotions = {0};
    for (uint32_t i = 0; i < count; i++) {
        Promotion promotion = {.pass = pass, .function = function->body, .callers = callers, .index = i};
        if (can_promote(&promotion))
            vec_push(pass->scratch, &promotions, promotion);
    }
    for_each (promotion, &promotions) {
        use_parts(promotion);
        if (promotion->stores.count && (!with_variables->count || vec_last(with_variables) != function))
            vec_push(pass->scratch, with_variables, function);
        change->parameters[promotion->index] = promotion->change;
    }
    return promotions.count > 0;
}

static bool promote_once(Pass *pass)
{
    const Mentions *mentions = list_all_mentions(pass);
    Vec(SignatureChange) changes = {0};
    GlobalVec with_variables = {0};
    for_each (global, &pass->module->globals) {
        Mentions callers = mentions[(*global)->serial];
        SignatureChange change;
        if (has_only_known_callers(*global, callers) && !type_at(pass->module, (*global)->value_type)->is_vararg &&
            !has_function_attribute(pass->module, *global, ATTR_OPTNONE) &&
            plan_change(pass, *global, callers, &change, &with_variables))
            vec_push(pass->scratch, &changes, change);
    }
    change_signatures(pass, changes.items, changes.count, mentions);
    run_on_functions(pass, with_variables.items, with_variables.count, promote_variables, NULL);
    return changes.count > 0;
}

/* Promoting in a callee gives its callers loads, which another round may promote. */
bool run_argument_promotion(Pass *pass)
{
    uint32_t rounds = 0;
    while (rounds < MOST_ROUNDS && promote_once(pass))
        rounds++;
    return rounds > 0;
}
