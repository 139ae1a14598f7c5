/* indvars: simplifies a loop's counters and all that depends on them. This file orders the steps, and merges counters
 * that hold the same numbers. */
#include "opt/loop/indvars.h"
#include "analysis/effects.h"
#include "analysis/target.h"
#include "opt/loop/unswitch.h"

enum { MAX_MERGED_COUNTERS = 24 };

static bool have_same_operands(const Function *function, Value a, Value b, Value phi_of_a, Value phi_of_b)
{
    if (!is_binary_opcode(opcode_of(function, a)) || opcode_of(function, a) != opcode_of(function, b))
        return false;
    return operand(function, a, 0) == phi_of_a && operand(function, b, 0) == phi_of_b &&
           operand(function, a, 1) == operand(function, b, 1);
}

/* Twins differ at most in flags, so one can do for both if it keeps only those that they share. */
static bool merge_twins(LoopVisit *loop, Value kept, Value phi)
{
    Function *function = loop->function;
    Value kept_next = value_on_backedge(loop, kept), next = value_on_backedge(loop, phi);
    if (value_on_entry(loop, kept) != value_on_entry(loop, phi) ||
        !have_same_operands(function, kept_next, next, kept, phi))
        return false;
    inst_at(function, kept_next)->flags &=
        inst_at(function, next)->flags | proved_wrap_flags(loop, opcode_of(function, next), kept_next, WRAP_FLAGS);
    replace_all_uses(function, phi, kept);
    if (is_available_at(function, loop->dominators, kept_next, next))
        replace_all_uses(function, next, kept_next);
    return true;
}

static bool merge_counter(LoopVisit *loop, Value kept, Value phi)
{
    Function *function = loop->function;
    Scev *wide = evolution_of(loop->evolution, kept), *own = evolution_of(loop->evolution, phi);
    if (wide == own && merge_twins(loop, kept, phi))
        return true;
    bool is_narrower = !wide->pointer && !own->pointer && own->width < wide->width &&
                       is_native_width(&loop->module->layout, wide->width);
    Value top = first_insertion_point(function, loop->header);
    if ((is_narrower ? scev_resize(loop->evolution, NULL, wide, own->width, false) : wide) != own ||
        !can_stand_for(loop, kept, own, top))
        return false;
    Builder builder = plain_builder(function, top);
    replace_all_uses(function, phi, build_cast(&builder, OP_TRUNC, kept, type_of(function, phi)));
    return true;
}

static bool merge_counters(LoopVisit *loop)
{
    Function *function = loop->function;
    Value counters[MAX_MERGED_COUNTERS];
    uint32_t count = 0;
    bool changed = false;
    for_each_phi (phi, function, loop->header)
        if (count < MAX_MERGED_COUNTERS && is_recurrence_of(evolution_of(loop->evolution, phi), loop->id))
            counters[count++] = phi;
    for (uint32_t i = count; i-- > 0;) {
        for (uint32_t kept = 0; kept < count; kept++) {
            if (kept != i && counters[kept] && merge_counter(loop, counters[kept], counters[i])) {
                counters[i] = NO_VALUE;
                changed = true;
                break;
            }
        }
    }
    return changed;
}

static bool has_counter(LoopVisit *loop)
{
    for_each_phi (phi, loop->function, loop->header)
        if (is_recurrence_of(evolution_of(loop->evolution, phi), loop->id))
            return true;
    return false;
}

/* The call then costs far more than any counter. */
static bool calls_in_every_iteration(const LoopVisit *loop)
{
    for (BlockId block = loop->latch; is_in_loop(loop, block); block = immediate_dominator(loop->dominators, block))
        for_each_inst (inst, loop->function, block)
            if (is_call(loop->function, inst) && !intrinsic_of(loop->function, inst) &&
                may_write_memory(loop->function, inst))
                return true;
    return false;
}

static LoopChange simplify_counters(LoopVisit *loop)
{
    bool is_thorough = !loop->pass->is_in_standard_pipeline;
    bool changed = make_float_counters_integers(loop);
    if (!is_thorough && (calls_in_every_iteration(loop) || !has_counter(loop)))
        return LOOP_UNCHANGED;
    changed |= simplify_counter_users(loop);
    changed |= fold_exit_tests(loop);
    /* A GPU has 64-bit addresses, but 32-bit arithmetic. */
    if (pass_setting(loop->pass, "indvars-widen-indvars", !loop->module->target->has_divergent_branches) &&
        widen_counters(loop)) {
        changed = true;
        erase_dead_loop_code(loop);
        if (is_thorough) {
            forget_evolution(loop->evolution);
            simplify_counter_users(loop);
        }
    }
    bool leaves_dead_code = merge_counters(loop);
    bool affects_others = rewrite_exit_values(loop);
    bool has_predicted = predict_exits(loop);
    affects_others |= has_predicted;
    if (leaves_dead_code || affects_others)
        erase_dead_loop_code(loop);
    changed |= leaves_dead_code || affects_others;
    changed |= !pass_setting(loop->pass, "disable-lftr", 0) && replace_exit_tests(loop);
    if (is_thorough) {
        changed |= fold_instructions(loop->pass, loop->blocks);
        changed |= erase_dead_loop_code(loop);
    }
    /* No unswitching follows in the pipeline, and a test that is left in the loop keeps it from being vectorized. */
    if (has_predicted && !is_thorough && !loop->module->target->has_divergent_branches &&
        hoist_invariant_exits(loop) == LOOP_RESHAPED)
        return LOOP_RESHAPED;
    return !changed ? LOOP_UNCHANGED : affects_others || is_thorough ? LOOP_EDITED : LOOP_REFINED;
}

bool run_indvars(Pass *pass)
{
    return visit_loops(pass, ALL_LOOPS, simplify_counters, NULL);
}
