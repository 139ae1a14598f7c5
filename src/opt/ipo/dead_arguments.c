/* Removes the arguments and results that nothing needs. One that is only passed on, or returned, is needed only if its
 * destination is, so liveness spreads outward from real uses and whole cycles of calls can be dead. */
#include "opt/ipo/signature_change.h"

/* Each changeable function has a slot for its result, then one for each argument. Slot 0 stands for any real use. */
enum { REAL_USE = 0, MOST_USES_TO_FOLLOW = 64 };

typedef struct {
    Pass *pass;
    const Mentions *mentions;
    uint32_t *first_slots; /* By Global.serial; 0 for a function that cannot be changed. */
    IdVec *dependents;     /* By slot: those that are live if it is. */
    BitSet live;
} Liveness;

static uint32_t destination_of(const Liveness *liveness, const Function *function, Use use)
{
    Value user = user_of(function, use);
    if (opcode_of(function, user) == OP_RET)
        return liveness->first_slots[function->global->serial];
    const Global *callee = is_call(function, user) ? called_function(function, user) : NULL;
    uint32_t first = callee ? liveness->first_slots[callee->serial] : 0, index = operand_index(function, use);
    return first && index < callee->body->argument_count ? first + 1 + index : REAL_USE;
}

static void note_uses(Liveness *liveness, uint32_t slot, Function *function, Value value)
{
    Arena *scratch = liveness->pass->scratch;
    if (bitset_contains(&liveness->live, slot))
        return;
    bool is_real = use_count(function, value) > work_limit(function->module, MOST_USES_TO_FOLLOW);
    for (Use use = is_real ? NO_USE : first_use(function, value); use && !is_real; use = next_use(function, use)) {
        uint32_t destination = destination_of(liveness, function, use);
        is_real = destination == REAL_USE;
        if (!is_real)
            vec_push(scratch, &liveness->dependents[destination], slot);
    }
    if (is_real && bitset_add(&liveness->live, slot))
        vec_push(scratch, &liveness->dependents[REAL_USE], slot);
}

/* Passing it is itself what matters: it fixes a register or the layout of the stack. */
static bool is_special_parameter(const Module *module, const Global *function, uint32_t index)
{
    AttributeSetId set = attributes_at(module, function->attributes, (AttributePlace)index);
    return set_has(module, set, ATTR_SWIFTERROR) || set_has(module, set, ATTR_SWIFTASYNC);
}

static bool reads_variable_arguments(const Function *function)
{
    if (!type_at(function->module, function->global->value_type)->is_vararg)
        return false;
    for (Value inst = 1; inst < function->value_count; inst++)
        if (intrinsic_of(function, inst) == INTRINSIC_VA_START)
            return true;
    return false;
}

static void note_function(Liveness *liveness, Global *function)
{
    uint32_t first = liveness->first_slots[function->serial];
    bool keeps_arguments = reads_variable_arguments(function->body); /* va_start finds the rest from the fixed ones. */
    for (uint32_t i = 0; i < function->body->argument_count; i++) {
        if (keeps_arguments || is_special_parameter(liveness->pass->module, function, i))
            vec_push(liveness->pass->scratch, &liveness->dependents[REAL_USE], first + 1 + i);
        else
            note_uses(liveness, first + 1 + i, function->body, argument_at(i));
    }
    for_each (mention, &liveness->mentions[function->serial]) {
        if (signature_of(mention->owner->body, mention->reference.inst)->bundle_count != 0)
            vec_push(liveness->pass->scratch, &liveness->dependents[REAL_USE], first);
        note_uses(liveness, first, mention->owner->body, mention->reference.inst);
    }
}

static void spread_liveness(Liveness *liveness)
{
    IdVec *pending = &liveness->dependents[REAL_USE];
    for_each (slot, pending)
        bitset_add(&liveness->live, *slot);
    while (pending->count > 0) {
        const IdVec *dependents = &liveness->dependents[vec_pop(pending)];
        for_each (dependent, dependents)
            if (bitset_add(&liveness->live, *dependent))
                vec_push(liveness->pass->scratch, pending, *dependent);
    }
}

static bool plan_change(const Liveness *liveness, Global *function, SignatureChange *change)
{
    uint32_t first = liveness->first_slots[function->serial], count = function->body->argument_count;
    *change = (SignatureChange){
        .function = function,
        .parameters = arena_zeroed(liveness->pass->scratch, count, sizeof(ParameterChange)),
        .drops_result = !bitset_contains(&liveness->live, first) && result_type(function->body) != VOID_TYPE,
        .drops_variable_arguments = type_at(liveness->pass->module, function->value_type)->is_vararg &&
                                    !reads_variable_arguments(function->body),
    };
    bool changes = change->drops_result || change->drops_variable_arguments;
    for (uint32_t i = 0; i < count; i++)
        changes |= change->parameters[i].is_dropped = !bitset_contains(&liveness->live, first + 1 + i);
    return changes;
}

bool run_dead_argument_elimination(Pass *pass)
{
    Module *module = pass->module;
    Liveness liveness = {
        .pass = pass,
        .mentions = list_all_mentions(pass),
        .first_slots = arena_zeroed(pass->scratch, module->all_globals.count, sizeof(uint32_t)),
    };
    GlobalVec changeable = {0};
    uint32_t slot_count = 1;
    for_each (global, &module->globals) {
        if (!has_only_known_callers(*global, liveness.mentions[(*global)->serial]) ||
            has_function_attribute(module, *global, ATTR_OPTNONE))
            continue;
        vec_push(pass->scratch, &changeable, *global);
        liveness.first_slots[(*global)->serial] = slot_count;
        slot_count += 1 + (*global)->body->argument_count;
    }
    liveness.dependents = arena_zeroed(pass->scratch, slot_count, sizeof(IdVec));
    liveness.live = bitset_new(pass->scratch, slot_count);
    for_each (function, &changeable)
        note_function(&liveness, *function);
    spread_liveness(&liveness);

    SignatureChange *changes = arena_array(pass->scratch, changeable.count, sizeof *changes);
    uint32_t count = 0;
    for_each (function, &changeable)
        count += plan_change(&liveness, *function, &changes[count]);
    change_signatures(pass, changes, count, liveness.mentions);
    return count > 0;
}
