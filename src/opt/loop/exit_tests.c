/* What indvars does with a loop's exits, given their counts: values after the loop in closed form, tests that need not
 * be made in each iteration or at all, and the rest as one equality test of one counter. */
#include "analysis/effects.h"
#include "analysis/known_bits.h"
#include "opt/loop/indvars.h"
#include "opt/rewrite.h"

enum { MAX_USERS_FOLLOWED = 16, MAX_COUNTERS_TRIED = 16, MAX_COMPARED_EXITS = 16, COST_OF_A_DEAD_LOOP = 48 };

static void set_condition(LoopVisit *loop, const ExitBranch *exit, Value condition)
{
    set_operand(loop->function, exit->branch, 0, condition);
    erase_if_dead(loop->function, loop->arena, exit->condition);
}

/* ---- Values after the loop ---- */

/* Whether the loop computes the value anyway, for an effect or a decision other than its exits. */
static bool is_needed_inside(LoopVisit *loop, Value value)
{
    Function *function = loop->function;
    Value found[MAX_USERS_FOLLOWED] = {value};
    uint32_t count = 1;
    for (uint32_t i = 0; i < count; i++) {
        for_each_use (use, function, found[i]) {
            Value user = user_of(function, use);
            if (!is_defined_in_loop(loop, user) || opcode_of(function, user) == OP_BR ||
                span_contains((IdSpan){found, count}, user))
                continue;
            if (count == MAX_USERS_FOLLOWED || !is_removable(function, user))
                return true;
            found[count++] = user;
        }
    }
    return false;
}

/* An exit on a condition that does not vary is taken in the first iteration or never. */
static Scev *iteration_of_exit(LoopVisit *loop, BlockId exiting)
{
    Scev *count = exit_count(loop->evolution, loop->id, exiting);
    if (count || exit_counts(loop->evolution, loop->id)->max == 0)
        return count ? count : scev_constant(loop->evolution, 1, 0);
    ExitBranch exit;
    bool is_settled = match_exit_branch(loop, exiting, &exit) && !is_defined_in_loop(loop, exit.condition) &&
                      dominates_latch(loop, exiting);
    return is_settled ? scev_constant(loop->evolution, 1, 0) : NULL;
}

static Scev *exit_value(LoopVisit *loop, Value value, BlockId exiting)
{
    Evolution *evolution = loop->evolution;
    Scev *iteration = iteration_of_exit(loop, exiting), *varying = evolution_of(evolution, value);
    if (iteration && varying && iteration->width < varying->width)
        iteration = scev_resize(evolution, facts_in(evolution, loop->header), iteration, varying->width, false);
    return value_in_iteration(evolution, loop->id, value, iteration);
}

/* A step that is never taken may be poison, but the closed form multiplies by it all the same. Freezes the opaque parts
 * of `part` in `last`, but for those that the first value or the count depends on anyway. */
static Scev *with_safe_steps(LoopVisit *loop, Scev *last, Scev *part, const Scev *first, const Scev *count)
{
    if (!last || !count || (first && scev_contains(first, part)) || scev_contains(count, part))
        return last;
    for (uint32_t i = 0; i < part->operand_count; i++)
        last = with_safe_steps(loop, last, part->operands[i], first, count);
    if (!last || part->kind != SCEV_OPAQUE || !scev_contains(last, part) || is_erased_value(loop->evolution, part) ||
        is_never_poison(anywhere_in(loop->function), part->value))
        return last;
    Builder builder = plain_builder(loop->function, preheader_end(loop));
    return scev_replace(loop->evolution, last, part,
                        scev_opaque(loop->evolution, freeze_if_needed(&builder, part->value)));
}

static Value closed_form(LoopVisit *loop, Value value, BlockId exiting, Value before, uint32_t budget)
{
    Scev *last = exit_value(loop, value, exiting);
    if (!last) {
        Scev *iteration = evolution_of(loop->evolution, value) ? NULL : iteration_of_exit(loop, exiting);
        return scev_is(iteration, SCEV_CONSTANT) ? simulate_value(loop->evolution, loop->id, value, iteration->bits)
                                                 : NO_VALUE;
    }
    uint32_t cost = expansion_cost(loop, last, before);
    if (cost > budget || (cost > 0 && is_needed_inside(loop, value)))
        return NO_VALUE;
    Scev *first = scev_at_iteration(loop->evolution, evolution_of(loop->evolution, value), loop->id,
                                    scev_constant(loop->evolution, 1, 0));
    last = with_safe_steps(loop, last, last, first, iteration_of_exit(loop, exiting));
    return expansion_cost(loop, last, before) == NOT_EXPANDABLE ? NO_VALUE : expand_scev(loop, last, before);
}

static bool has_closed_form(LoopVisit *loop, Value value)
{
    Scev *scev = evolution_of(loop->evolution, value);
    return (scev && scev->kind != SCEV_OPAQUE) ||
           (scev_is(exit_counts(loop->evolution, loop->id)->bound, SCEV_CONSTANT) &&
            !loop->pass->is_in_standard_pipeline);
}

/* `top` is the first place after the phis. */
static bool rewrite_exit_phi(LoopVisit *loop, Value phi, Value top, uint32_t budget)
{
    Function *function = loop->function;
    bool changed = false;
    for (uint32_t i = 0; i < inst_at(function, phi)->operand_count; i++) {
        Value value = operand(function, phi, i);
        BlockId from = phi_blocks(function, phi).items[i];
        if (!is_in_loop(loop, from))
            continue;
        Value after = inst_at(function, phi)->operand_count == 1 ? top : NO_VALUE;
        Value last = is_defined_in_loop(loop, value)
                         ? closed_form(loop, value, from, after ? after : preheader_end(loop), budget)
                     : after ? value
                             : NO_VALUE;
        if (!last)
            continue;
        changed = true;
        if (after) {
            replace_and_erase(function, phi, last);
            break;
        }
        for (uint32_t same = i; same < inst_at(function, phi)->operand_count; same++)
            if (phi_blocks(function, phi).items[same] == from)
                set_operand(function, phi, same, last);
    }
    return changed;
}

bool rewrite_exit_values(LoopVisit *loop)
{
    Function *function = loop->function;
    const ExitCounts *counts = exit_counts(loop->evolution, loop->id);
    if ((!counts->bound && loop->pass->is_in_standard_pipeline) || loop->exits.count > MAX_COMPARED_EXITS)
        return false;
    bool changed = false, has_candidate = false, all_have_forms = true;
    for_each (block, &loop->blocks) {
        /* What an inner loop hands on, and what not every iteration computes, has no closed form worth having. */
        if (loop->pass->is_in_standard_pipeline &&
            (loop_of(loop->forest, *block) != loop->id || !dominates_latch(loop, *block)))
            continue;
        for_each_inst (inst, function, *block) {
            if (!is_used_after_loop(loop, inst))
                continue;
            bool has_form = has_closed_form(loop, inst);
            has_candidate |= has_form;
            all_have_forms &= has_form;
            changed |= has_form && close_instruction(loop, inst);
        }
    }
    if (!has_candidate && loop->pass->is_in_standard_pipeline)
        return false;
    bool will_die = all_have_forms && loop->exit_blocks.count == 1 && has_no_effects(loop);
    for_each (exit, &loop->exit_blocks) {
        Value top = first_insertion_point(function, *exit);
        for_each_phi (phi, function, *exit)
            changed |= rewrite_exit_phi(loop, phi, top, will_die ? COST_OF_A_DEAD_LOOP : CHEAP_EXPANSION);
    }
    return changed;
}

/* ---- Tests that can go ---- */

static bool proves_of_counts(LoopVisit *loop, Predicate predicate, Scev *a, Scev *b)
{
    Evolution *evolution = loop->evolution;
    const Fact *facts = facts_in(evolution, loop->header);
    uint32_t width = (uint32_t)max_unsigned(a->width, b->width);
    return scev_proves(evolution, facts, predicate, scev_resize(evolution, facts, a, width, false),
                       scev_resize(evolution, facts, b, width, false));
}

/* Another exit comes first: in an earlier iteration, or earlier in the same one. */
static bool is_forestalled(LoopVisit *loop, const ExitCounts *counts, uint32_t index)
{
    for (uint32_t i = 0; i < counts->count && i < MAX_COMPARED_EXITS; i++)
        if (i != index && counts->items[i].exact &&
            proves_of_counts(loop, i < index ? ICMP_ULE : ICMP_ULT, counts->items[i].exact, counts->items[index].exact))
            return true;
    return false;
}

static bool gives_nothing_to(LoopVisit *loop, const ExitBranch *exit)
{
    for_each_phi (phi, loop->function, exit->outside)
        if (is_defined_in_loop(loop, phi_value_from(loop->function, phi, block_of(loop->function, exit->branch))))
            return false;
    return true;
}

/* Whether this exit's count is the loop's, at the end of the preheader; or NO_VALUE if that costs too much. */
static Value build_is_first_exit(LoopVisit *loop, Scev *count, bool is_negated)
{
    Scev *total = backedge_count(loop->evolution, loop->id);
    Scev *own = count->width <= total->width ? scev_resize(loop->evolution, NULL, count, total->width, false) : NULL;
    Value end = preheader_end(loop);
    if (expansion_cost(loop, own, end) == NOT_EXPANDABLE ||
        expansion_cost(loop, total, end) > CHEAP_EXPANSION * loop->exiting.count)
        return NO_VALUE;
    Builder builder = pass_builder(loop->pass, end);
    Value own_count = expand_scev(loop, own, end);
    return build_compare(&builder, is_negated ? ICMP_NE : ICMP_EQ, own_count, expand_scev(loop, total, end));
}

/* If the loop leaves no trace, an exit that it is bound to take, and that needs none of its values, can be taken in the
 * first iteration. The test no longer varies then, and unswitching takes it out. Bounds checks are such exits. */
bool predict_exits(LoopVisit *loop)
{
    Evolution *evolution = loop->evolution;
    const ExitCounts *counts = exit_counts(evolution, loop->id);
    if (!counts->bound || counts->max == 0 || counts->count > MAX_COMPARED_EXITS ||
        (counts->count == 1 && loop->pass->is_in_standard_pipeline) || !has_no_effects(loop) ||
        !backedge_count(evolution, loop->id) || !iterations_complete(evolution, loop->id) ||
        !pass_setting(loop->pass, "indvars-predicate-loops", 1) || leaks_token(loop))
        return false;
    bool changed = close_loop(loop);
    for (uint32_t i = 0; i < counts->count; i++) {
        const ExitCount *count = &counts->items[i];
        ExitBranch exit;
        if (loop_of(loop->forest, count->exiting) != loop->id || !match_exit_branch(loop, count->exiting, &exit) ||
            !gives_nothing_to(loop, &exit))
            break;
        bool is_last = i + 1 == counts->count;
        Value condition = is_last ? (exit.leaves_if ? TRUE_VALUE : FALSE_VALUE)
                                  : build_is_first_exit(loop, count->exact, !exit.leaves_if);
        if (!condition)
            break;
        set_condition(loop, &exit, condition);
        changed = true;
    }
    if (changed)
        forget_evolution(evolution);
    return changed;
}

static bool start_with_first_values(LoopVisit *loop)
{
    bool changed = false;
    for_each_phi (phi, loop->function, loop->header) {
        changed |= use_count(loop->function, phi) != 0;
        replace_all_uses(loop->function, phi, value_on_entry(loop, phi));
    }
    return changed;
}

bool fold_exit_tests(LoopVisit *loop)
{
    const ExitCounts *counts = exit_counts(loop->evolution, loop->id);
    bool changed = false;
    for (uint32_t i = 0; i < counts->count; i++) {
        ExitBranch exit;
        const ExitCount *count = &counts->items[i];
        if (!count->exact || !match_exit_branch(loop, count->exiting, &exit) || is_constant(exit.condition))
            continue;
        bool is_taken = count->max == 0;
        if (is_taken || is_forestalled(loop, counts, i)) {
            set_condition(loop, &exit, is_taken == exit.leaves_if ? TRUE_VALUE : FALSE_VALUE);
            changed = true;
        }
    }
    if (counts->max == 0)
        changed |= start_with_first_values(loop);
    if (changed)
        forget_evolution(loop->evolution);
    return changed;
}

/* ---- One counter for the test ---- */

static bool is_tested(const LoopVisit *loop, const ExitBranch *exit, Value value)
{
    return opcode_of(loop->function, exit->condition) == OP_ICMP &&
           span_contains(operands_of(loop->function, exit->condition), value);
}

static bool is_unit_counter(LoopVisit *loop, Value phi, uint64_t max_count)
{
    Scev *counter = evolution_of(loop->evolution, phi);
    Value next = value_on_backedge(loop, phi);
    return is_affine_in(counter, loop->id) &&
           (scev_equals(scev_step(counter), 1) || scev_equals(scev_step(counter), -1)) &&
           max_count <= low_bits(counter->width) && is_defined_in_loop(loop, next) &&
           opcode_of(loop->function, next) != OP_PHI && span_contains(operands_of(loop->function, next), phi);
}

/* Whether anything but the test and its own increment needs it. */
static bool has_other_work(LoopVisit *loop, Value phi, Value condition)
{
    Function *function = loop->function;
    Value next = value_on_backedge(loop, phi), both[] = {phi, next};
    for (uint32_t i = 0; i < 2; i++)
        for_each_use (use, function, both[i])
            if (!span_contains(IDS(phi, next, condition), user_of(function, use)))
                return true;
    return false;
}

/* Testing a counter that is undefined or poison would be a new way to go wrong. Wrap flags can be dropped, but an `or`
 * adds only while it is disjoint. */
static bool is_defined_without_flags(LoopVisit *loop, Value phi)
{
    Function *function = loop->function;
    Value next = value_on_backedge(loop, phi);
    return (opcode_of(function, next) == OP_ADD || opcode_of(function, next) == OP_SUB) &&
           is_constant(operand(function, next, operand(function, next, 0) == phi)) &&
           is_never_undef_or_poison(anywhere_in(function), value_on_entry(loop, phi));
}

static Value best_counter(LoopVisit *loop, const ExitBranch *exit, uint64_t max_count)
{
    Function *function = loop->function;
    Value best = NO_VALUE;
    uint32_t best_score = 0, tries_left = MAX_COUNTERS_TRIED;
    for_each_phi (phi, function, loop->header) {
        if (tries_left-- == 0)
            break;
        if (!is_unit_counter(loop, phi, max_count))
            continue;
        Scev *counter = evolution_of(loop->evolution, phi);
        bool is_present = is_tested(loop, exit, phi) || is_tested(loop, exit, value_on_backedge(loop, phi));
        if (!is_present && !is_defined_without_flags(loop, phi))
            continue;
        uint32_t score =
            1 + is_present + 2 * scev_equals(scev_start(counter), 0) + 4 * has_other_work(loop, phi, exit->condition);
        if (score > best_score) {
            best = phi;
            best_score = score;
        }
    }
    return best;
}

static bool is_already_canonical(LoopVisit *loop, const ExitBranch *exit)
{
    const Function *function = loop->function;
    if (!is_defined_in_loop(loop, exit->condition))
        return true;
    if (opcode_of(function, exit->condition) != OP_ICMP ||
        !is_equality_predicate(inst_at(function, exit->condition)->predicate))
        return false;
    Value left = operand(function, exit->condition, 0), right = operand(function, exit->condition, 1);
    Value varying = is_defined_in_loop(loop, left) ? left : right;
    return is_defined_in_loop(loop, left) != is_defined_in_loop(loop, right) &&
           !is_cast_opcode(opcode_of(function, varying));
}

/* The present limit is best, since its flags would keep the expander from it. */
static Value limit_for(LoopVisit *loop, const ExitBranch *exit, Scev *limit, uint32_t budget)
{
    const Function *function = loop->function;
    for (uint32_t i = 0; i < 2 && opcode_of(function, exit->condition) == OP_ICMP; i++) {
        Value side = operand(function, exit->condition, i);
        if (!is_defined_in_loop(loop, side) && evolution_in(loop->evolution, side, loop->header) == limit)
            return side;
    }
    bool is_cheap = expansion_cost(loop, limit, preheader_end(loop)) <= budget;
    return is_cheap ? expand_scev(loop, limit, preheader_end(loop)) : NO_VALUE;
}

static bool replace_exit_test(LoopVisit *loop, const ExitCount *count, const ExitBranch *exit)
{
    Function *function = loop->function;
    Evolution *evolution = loop->evolution;
    Value phi = best_counter(loop, exit, count->max);
    if (!phi)
        return false;
    Value next = value_on_backedge(loop, phi);
    bool tests_next = is_tested(loop, exit, next) || (count->exiting == loop->latch && !is_tested(loop, exit, phi));
    Value tested = tests_next ? next : phi;
    Scev *counter = evolution_of(evolution, tested);
    Scev *iteration = scev_resize(evolution, facts_in(evolution, loop->header), count->exact, counter->width, false);
    /* New code pays only if it makes something in the loop needless. */
    uint32_t budget = is_tested(loop, exit, tested) ? 0 : CHEAP_EXPANSION;
    Value limit = limit_for(loop, exit, scev_at_iteration(evolution, counter, loop->id, iteration), budget);
    if (!limit)
        return false;

    if (!is_tested(loop, exit, tested))
        inst_at(function, next)->flags &= proved_wrap_flags(loop, opcode_of(function, next), next, WRAP_FLAGS);
    Builder builder = plain_builder(function, exit->branch);
    Value test = build_compare(&builder, exit->leaves_if ? ICMP_EQ : ICMP_NE, tested, limit);
    if (name_of(function, exit->condition))
        set_name(function, test, intern_string(loop->module, TEXT("exitcond")));
    set_condition(loop, exit, test);
    return true;
}

bool replace_exit_tests(LoopVisit *loop)
{
    const ExitCounts *counts = exit_counts(loop->evolution, loop->id);
    bool changed = false;
    for_each (count, counts) {
        ExitBranch exit;
        if (count->exact && count->max != 0 && loop_of(loop->forest, count->exiting) == loop->id &&
            match_exit_branch(loop, count->exiting, &exit) && !is_already_canonical(loop, &exit))
            changed |= replace_exit_test(loop, count, &exit);
    }
    return changed;
}
