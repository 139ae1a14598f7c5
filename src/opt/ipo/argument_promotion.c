/* Where a function only loads a few values through a pointer argument, its callers load them and pass them instead. */
#include "analysis/alias.h"
#include "analysis/effects.h"
#include "analysis/pointers.h"
#include "opt/ipo/signature_change.h"
#include "opt/rewrite.h"

enum { MOST_PARTS = 3, MOST_ACCESSES = 64, MOST_INSTRUCTIONS_TO_CHECK = 2000, MOST_ROUNDS = 3 };

typedef struct {
    Pass *pass;
    Function *function;
    Mentions callers;
    uint32_t index;
    IdVec loads;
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

/* How a vector is passed depends on each side's target features. */
static bool shares_target_with_callers(const Promotion *promotion)
{
    static const char *const keys[] = {"target-cpu", "target-features", "min-legal-vector-width",
                                       "prefer-vector-width"};
    const Module *module = promotion->pass->module;
    AttributeSetId own = attributes_at(module, promotion->function->global->attributes, FUNCTION_PLACE);
    for_each (caller, &promotion->callers) {
        AttributeSetId theirs = attributes_at(module, caller->owner->attributes, FUNCTION_PLACE);
        for (size_t i = 0; i < COUNT_OF(keys) && theirs != own; i++)
            if (!text_equal(string_attribute(module, own, text_from(keys[i])),
                            string_attribute(module, theirs, text_from(keys[i]))))
                return false;
    }
    return true;
}

static bool add_load(Promotion *promotion, Value load)
{
    Module *module = promotion->pass->module;
    const Inst *inst = inst_at(promotion->function, load);
    PointerOffset address = strip_constant_offsets(promotion->function, operand(promotion->function, load, 0));
    if (!is_simple_access(inst) || address.base != argument_at(promotion->index) ||
        !has_fixed_size(module, inst->type) ||
        ((is_vector_type(module, inst->type) || is_aggregate_type(module, inst->type)) &&
         !shares_target_with_callers(promotion)))
        return false;
    vec_push(promotion->pass->scratch, &promotion->loads, load);
    const LoadedPart *same = part_at(promotion, address.offset);
    if (same)
        return same->type == inst->type;
    if (promotion->change.parts.count == MOST_PARTS)
        return false;
    vec_push(promotion->pass->scratch, &promotion->change.parts,
             (LoadedPart){address.offset, inst->type, inst->alignment, NO_VALUE});
    return true;
}

static bool collect_loads(Promotion *promotion)
{
    Function *function = promotion->function;
    IdVec pointers = {0};
    vec_push(promotion->pass->scratch, &pointers, argument_at(promotion->index));
    for (uint32_t next = 0; next < pointers.count; next++) {
        for_each_use (use, function, pointers.items[next]) {
            Value user = user_of(function, use);
            if (pointers.count + promotion->loads.count > work_limit(function->module, MOST_ACCESSES))
                return false;
            if (opcode_of(function, user) == OP_GEP)
                vec_push(promotion->pass->scratch, &pointers, user);
            else if (opcode_of(function, user) != OP_LOAD || !add_load(promotion, user))
                return false;
        }
    }
    return promotion->loads.count > 0;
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
        LoadedPart *part = part_at(promotion, strip_constant_offsets(function, operand(function, inst, 0)).offset);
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
        if (!is_promised && !can_load_at(function, passed, part))
            return false;
        least = (Alignment)min_unsigned(least,
                                        alignment_at_offset(known_alignment(function, passed), (uint64_t)part->offset));
    }
    part->alignment = least;
    return true;
}

/* Whether anything that can run before the load may write what it reads. */
static bool may_be_clobbered(const Promotion *promotion, AliasAnalysis *aliases, Value load, uint32_t *budget)
{
    const Function *function = promotion->function;
    MemoryLocation location = accessed_location(function, load);
    BitSet seen = bitset_new(aliases->arena, function->block_count);
    IdVec starts = {0};
    vec_push(aliases->arena, &starts, load);
    while (starts.count > 0) {
        Value start = vec_pop(&starts);
        for (Value inst = start; inst; inst = previous_inst(function, inst))
            if ((*budget)-- == 0 || (may_write_memory(function, inst) && may_modify(aliases, inst, location)))
                return true;
        IdSpan predecessors = predecessors_of(function, block_of(function, start));
        for_each (predecessor, &predecessors)
            if (bitset_add(&seen, *predecessor))
                vec_push(aliases->arena, &starts, terminator_of(function, *predecessor));
    }
    return false;
}

static bool can_promote(Promotion *promotion)
{
    Function *function = promotion->function;
    Module *module = function->module;
    if (!is_pointer_type(module, type_of(function, argument_at(promotion->index))) ||
        list_has(module, function->global->attributes, (AttributePlace)promotion->index, ATTR_SWIFTERROR) ||
        !collect_loads(promotion))
        return false;
    find_unconditional_loads(promotion);
    for (uint32_t i = 0; i < promotion->change.parts.count; i++) {
        LoadedPart *part = &promotion->change.parts.items[i];
        bool is_byval = list_has(module, function->global->attributes, (AttributePlace)promotion->index, ATTR_BYVAL);
        if ((!promotion->is_always_loaded[i] || is_byval) && !can_callers_load(promotion, part))
            return false;
    }
    AliasAnalysis aliases = start_alias_analysis(function, promotion->pass->scratch, NULL);
    aliases.crosses_iterations = true;
    uint32_t budget = work_limit(module, MOST_INSTRUCTIONS_TO_CHECK);
    for_each (load, &promotion->loads)
        if (may_be_clobbered(promotion, &aliases, *load, &budget))
            return false;
    return true;
}

static void use_parts(Promotion *promotion)
{
    Function *function = promotion->function;
    for_each (part, &promotion->change.parts) {
        part->argument = new_inst(function, (Inst){.opcode = OP_ARGUMENT, .type = part->type}, NO_IDS, NO_IDS);
        set_name(function, part->argument,
                 derived_name(function->module, name_of(function, argument_at(promotion->index)), ".val"));
    }
    for_each (load, &promotion->loads) {
        Value pointer = operand(function, *load, 0);
        replace_and_erase(function, *load,
                          part_at(promotion, strip_constant_offsets(function, pointer).offset)->argument);
        erase_if_dead(function, promotion->pass->scratch, pointer);
    }
    promotion->change.is_dropped = true;
}

static bool plan_change(Pass *pass, Global *function, Mentions callers, SignatureChange *change)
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
        change->parameters[promotion->index] = promotion->change;
    }
    return promotions.count > 0;
}

static bool promote_once(Pass *pass)
{
    const Mentions *mentions = list_all_mentions(pass);
    Vec(SignatureChange) changes = {0};
    for_each (global, &pass->module->globals) {
        Mentions callers = mentions[(*global)->serial];
        SignatureChange change;
        if (has_only_known_callers(*global, callers) && !type_at(pass->module, (*global)->value_type)->is_vararg &&
            !has_function_attribute(pass->module, *global, ATTR_OPTNONE) &&
            plan_change(pass, *global, callers, &change))
            vec_push(pass->scratch, &changes, change);
    }
    change_signatures(pass, changes.items, changes.count, mentions);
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
