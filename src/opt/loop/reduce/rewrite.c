/* Builds the chosen counters, meets each need from its own, and erases what computed the values before. */
#include "opt/rewrite.h"
#include "opt/loop/reduce/reduce.h"

static Value expand_invariant(LoopVisit *loop, Scev *scev)
{
    return expand_scev(loop, scev, preheader_end(loop));
}

static bool has_phi_with_step(const Reduction *reduction, const Scev *step)
{
    LoopVisit *loop = reduction->loop;
    for_each (inst, &reduction->derived)
        if (opcode_of(loop->function, *inst) == OP_PHI && scev_step(evolution_of(loop->evolution, *inst)) == step)
            return true;
    return false;
}

/* If a need takes the start away again, both must see one value, and it must not be poison. A step that was a factor
 * until now is about to be used once in each iteration, so it must not be undef. */
static void build_counter(Reduction *reduction, Counter *counter, bool must_be_defined, Value step_place)
{
    LoopVisit *loop = reduction->loop;
    Function *function = loop->function;
    Builder builder = plain_builder(function, preheader_end(loop));
    Value unfrozen = expand_invariant(loop, scev_start(counter->recurrence));
    Value start = must_be_defined ? freeze_if_needed(&builder, unfrozen) : unfrozen;
    if (start != unfrozen)
        counter->frozen_start = scev_opaque(loop->evolution, start);
    Value step = expand_invariant(loop, scev_step(counter->recurrence));
    if (!has_phi_with_step(reduction, scev_step(counter->recurrence)))
        step = freeze_if_needed(&builder, step);

    counter->phi = add_phi(function, loop->header, type_of(function, start), NO_STRING);
    position_before(&builder, step_place);
    counter->next = build_sum(&builder, counter->phi, step);
    add_phi_entry(function, counter->phi, start, loop->preheader);
    add_phi_entry(function, counter->phi, counter->next, loop->latch);
    name_if_unnamed(loop, counter->phi, "lsr.iv");
    name_if_unnamed(loop, counter->next, "lsr.iv.next");
}

/* Counters step just before the latch's branch, or before its test if that reads them. */
static Value prepare_step_place(const Reduction *reduction)
{
    const LoopVisit *loop = reduction->loop;
    Value branch = terminator_of(loop->function, loop->latch);
    for_each (need, &reduction->needs) {
        if (need->is_after_step && need->kind != NEED_AFTERWARDS) {
            move_before(loop->function, need->user, branch);
            return need->user;
        }
    }
    return branch;
}

static Value build_scaled(Builder *builder, Value value, uint64_t factor)
{
    Module *module = builder->function->module;
    TypeId type = type_of(builder->function, value);
    if (factor == 1)
        return value;
    return is_power_of_two(factor)
               ? build_binary(builder, OP_SHL, 0, value, int_constant(module, type, floor_log2(factor)))
               : build_binary(builder, OP_MUL, 0, value, int_constant(module, type, factor));
}

static Value build_indexed(Builder *builder, Value base, Value index, int64_t scale)
{
    if (scale <= 1 || scale > INT32_MAX)
        return build_sum(builder, base, build_scaled(builder, index, (uint64_t)scale));
    return build_gep(builder, 0, array_type(builder->function->module, I8_TYPE, (uint64_t)scale), IDS(base, index));
}

static Value build_fit(LoopVisit *loop, Builder *builder, const Need *need, const Counter *counter, Fit fit)
{
    Value value = fit.is_after_step ? counter->next : counter->phi;
    Value base = scev_equals(fit.base, 0) && fit.scale > 0 ? NO_VALUE : expand_invariant(loop, fit.base);
    if (counter->recurrence->pointer) {
        value = base ? build_sum(builder, value, base) : value;
    } else {
        value = build_resize(builder, value, integer_type(loop->module, need->recurrence->width), false);
        if (!need->recurrence->pointer && fit.scale < 0)
            return build_binary(builder, OP_SUB, 0, base, build_scaled(builder, value, -(uint64_t)fit.scale));
        if (need->recurrence->pointer)
            value = build_indexed(builder, base, value, fit.scale);
        else
            value = build_scaled(builder, value, (uint64_t)fit.scale);
        if (base && !need->recurrence->pointer)
            value = build_sum(builder, value, base);
    }
    return build_byte_offset(builder, 0, value, fit.offset);
}

static Value place_after_phis(const Function *function, Value inst)
{
    return opcode_of(function, inst) == OP_PHI ? first_insertion_point(function, block_of(function, inst)) : inst;
}

static void meet_need(LoopVisit *loop, const Need *need, const Counter *counter, Fit fit)
{
    Function *function = loop->function;
    if (need->kind == NEED_EQUALITY) {
        Value bound = expand_invariant(loop, fit.base);
        set_operand(function, need->user, 0, fit.is_after_step ? counter->next : counter->phi);
        set_operand(function, need->user, 1, bound);
        drop_poison_facts(function, need->user);
        return;
    }
    Builder builder = plain_builder(function, place_after_phis(function, need->place));
    Value value = build_fit(loop, &builder, need, counter, fit);
    if (need->kind == NEED_VALUE)
        replace_all_uses(function, need->value, value);
    else if (opcode_of(function, need->place) == OP_PHI)
        replace_and_erase(function, need->user, value);
    else
        set_operand(function, need->user, need->operand_index, value);
}

/* An erased instruction still tells a debugger how its value was computed. So the old counters are computed from new
 * ones by instructions that are erased at once. */
static void describe_old_counter(Reduction *reduction, Value phi, IdVec *unused)
{
    LoopVisit *loop = reduction->loop;
    Need need = {NEED_VALUE, phi, .recurrence = evolution_of(loop->evolution, phi)};
    for (uint32_t i = 0; i < reduction->counter_count && current_value(loop->function, phi) == phi; i++) {
        const Counter *counter = &reduction->counters[i];
        Fit fit = counter->phi ? fit_need(reduction, &need, counter) : (Fit){0};
        if (!fit.base || fit.setup != 0)
            continue;
        Builder builder = plain_builder(loop->function, place_after_phis(loop->function, phi));
        Value value = build_fit(loop, &builder, &need, counter, fit);
        replace_all_uses(loop->function, phi, value);
        vec_push(loop->arena, unused, value);
    }
}

static void erase_derived(Reduction *reduction, IdVec *unused)
{
    LoopVisit *loop = reduction->loop;
    Function *function = loop->function;
    for_each (inst, &reduction->derived)
        if (function->records && opcode_of(function, *inst) == OP_PHI)
            describe_old_counter(reduction, *inst, unused);
    for_each (inst, &reduction->derived) {
        IdSpan operands = operands_of(function, *inst);
        for_each (value, &operands)
            vec_push(loop->arena, unused, *value);
        erase_inst(function, *inst);
    }
    for_each (value, unused)
        erase_if_dead(function, loop->arena, *value);
}

/* A frozen start changes the bases of the fits that are not faithful. Returns false if one can then not be computed. */
static bool build_counters(Reduction *reduction, Fit *fits)
{
    bool must_be_defined[MAX_COUNTERS] = {0};
    for (uint32_t n = 0; n < reduction->needs.count; n++) {
        fits[n] = fit_need(reduction, &reduction->needs.items[n], &reduction->counters[reduction->choices[n]]);
        must_be_defined[reduction->choices[n]] |= !fits[n].is_faithful;
    }
    Value step_place = prepare_step_place(reduction);
    for (uint32_t n = 0; n < reduction->needs.count; n++) {
        Counter *counter = &reduction->counters[reduction->choices[n]];
        if (!counter->phi)
            build_counter(reduction, counter, must_be_defined[reduction->choices[n]], step_place);
        if (counter->frozen_start && !fits[n].is_faithful)
            fits[n] = fit_need(reduction, &reduction->needs.items[n], counter);
        if (!fits[n].base)
            return false;
    }
    return true;
}

void rewrite_needs(Reduction *reduction)
{
    LoopVisit *loop = reduction->loop;
    Fit *fits = arena_array(loop->arena, reduction->needs.count, sizeof *fits);
    if (!build_counters(reduction, fits)) {
        erase_dead_loop_code(loop);
        return;
    }
    IdVec unused = {0};
    for (uint32_t n = 0; n < reduction->needs.count; n++) {
        const Need *need = &reduction->needs.items[n];
        if (need->kind == NEED_EQUALITY)
            vec_push(loop->arena, &unused, operand(loop->function, need->user, !need->operand_index));
        meet_need(loop, need, &reduction->counters[reduction->choices[n]], fits[n]);
    }
    erase_derived(reduction, &unused);
}
