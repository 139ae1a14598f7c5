/* Simplifies the instructions that depend on a loop's counters, by what scalar evolution knows where each stands:
 * tests that always come out the same, needless signs and remainders, and arithmetic that cannot overflow.
 *
 * Replaced instructions are left standing with no uses, so that the evolution stays right. */
#include "ir/match.h"
#include "opt/loop/indvars.h"
#include "opt/rewrite.h"

enum { MAX_COUNTER_USERS = 512 };

typedef struct {
    LoopVisit *loop;
    Evolution *evolution;
    Function *function;
    Value inst;
    Scev *left, *right; /* Of its first two operands. */
    const Fact *facts;
} User;

static User user_at(LoopVisit *loop, Value inst)
{
    Function *function = loop->function;
    BlockId block = block_of(function, inst);
    User user = {loop, loop->evolution, function, .inst = inst};
    user.left = compared_evolution(user.evolution, operand(function, inst, 0), block);
    user.right = compared_evolution(user.evolution, operand(function, inst, 1), block);
    user.facts = user.left && user.right ? facts_before(user.evolution, inst) : NULL;
    return user;
}

static Range range_at(const User *user, Scev *scev)
{
    return scev_range(user->evolution, user->facts, scev);
}

static bool proves(const User *user, Predicate predicate, Scev *left, Scev *right)
{
    return scev_proves(user->evolution, user->facts, predicate, left, right);
}

static bool are_non_negative(const User *user)
{
    return range_is_non_negative(range_at(user, user->left)) && range_is_non_negative(range_at(user, user->right));
}

static bool replace(const User *user, Value replacement)
{
    replace_all_uses(user->function, user->inst, replacement);
    return true;
}

/* ---- Flags ---- */

static Flags wrap_flags_of(const User *user, Opcode opcode, Flags wanted)
{
    if (!user->left || !user->right)
        return 0;
    Flags flags = range_no_wrap_flags(opcode, range_at(user, user->left), range_at(user, user->right)) & wanted;
    if (opcode == OP_SUB && (wanted & ~flags & FLAG_NUW) && proves(user, ICMP_UGE, user->left, user->right))
        flags |= FLAG_NUW;
    return flags;
}

Flags proved_wrap_flags(LoopVisit *loop, Opcode opcode, Value inst, Flags wanted)
{
    if (opcode != OP_ADD && opcode != OP_SUB && opcode != OP_MUL && opcode != OP_SHL)
        return 0;
    User user = user_at(loop, inst);
    return wrap_flags_of(&user, opcode, wanted);
}

static bool strengthen(LoopVisit *loop, Value inst)
{
    Flags missing = WRAP_FLAGS & ~inst_at(loop->function, inst)->flags;
    Flags proved = missing ? proved_wrap_flags(loop, opcode_of(loop->function, inst), inst, missing) : 0;
    inst_at(loop->function, inst)->flags |= proved;
    return proved != 0;
}

/* ---- Comparisons ---- */

/* A test that can only ever change one way, and whose changing would end the loop, stays as it is at first. */
static bool test_first_iteration_only(const User *user, Predicate predicate)
{
    LoopVisit *loop = user->loop;
    Scev *counter = user->left, *limit = user->right;
    if (!is_affine_in(counter, loop->id)) {
        SWAP(counter, limit);
        predicate = swapped_predicate(predicate);
    }
    if (is_equality_predicate(predicate) || !is_affine_in(counter, loop->id) ||
        !scev_is_invariant(user->evolution, limit, loop->id) || counter->pointer)
        return false;
    int direction = scev_direction(user->evolution, counter, is_signed_predicate(predicate));
    bool stays_true = (direction > 0) == (unsigned_predicate(predicate) < ICMP_ULT);
    const Fact *going_on = direction ? facts_on_edge(user->evolution, loop->latch, loop->header) : NULL;
    Value end = preheader_end(loop);
    if (!direction ||
        (uint64_t)expansion_cost(loop, scev_start(counter), end) + expansion_cost(loop, limit, end) > CHEAP_EXPANSION ||
        !scev_proves(user->evolution, going_on, stays_true ? predicate : inverse_predicate(predicate), counter, limit))
        return false;
    Builder builder = plain_builder(user->function, user->inst);
    Value start = expand_scev(loop, scev_start(counter), end);
    return replace(user, build_compare(&builder, predicate, start, expand_scev(loop, limit, end)));
}

/* The one test that a counted loop ends by comes out both ways, so proofs about it are wasted. */
static bool is_counted_exit_test(LoopVisit *loop, Value compare)
{
    ExitBranch exit;
    if (loop->exiting.count != 1 || !match_exit_branch(loop, loop->exiting.items[0], &exit) ||
        exit.condition != compare)
        return false;
    const ExitCounts *counts = exit_counts(loop->evolution, loop->id);
    return counts->bound && counts->max != 0;
}

static bool simplify_comparison(LoopVisit *loop, Value compare)
{
    if (is_counted_exit_test(loop, compare))
        return false;
    User user = user_at(loop, compare);
    if (!user.left || !user.right)
        return false;
    Predicate predicate = inst_at(user.function, compare)->predicate;
    Truth truth = scev_compare(user.evolution, user.facts, predicate, user.left, user.right);
    if (truth != UNDECIDED)
        return replace(&user, truth == KNOWN_TRUE ? TRUE_VALUE : FALSE_VALUE);
    if (test_first_iteration_only(&user, predicate))
        return true;
    if (!is_signed_predicate(predicate) || !are_non_negative(&user))
        return false;
    inst_at(user.function, compare)->predicate = unsigned_predicate(predicate);
    inst_at(user.function, compare)->flags |= FLAG_SAMESIGN;
    return true;
}

/* ---- Division ---- */

static bool simplify_division(LoopVisit *loop, Value inst)
{
    User user = user_at(loop, inst);
    Opcode opcode = opcode_of(user.function, inst);
    bool is_signed = opcode == OP_SDIV || opcode == OP_SREM;
    if (!user.left || !user.right || (is_signed && !range_is_non_negative(range_at(&user, user.left))))
        return false;
    Value dividend = operand(user.function, inst, 0), divisor = operand(user.function, inst, 1);
    Value zero = zero_constant(loop->module, type_of(user.function, inst));
    bool is_remainder = opcode == OP_UREM || opcode == OP_SREM;
    if (proves(&user, is_signed ? ICMP_SLT : ICMP_ULT, user.left, user.right))
        return replace(&user, is_remainder ? dividend : zero);
    if (is_remainder && proves(&user, is_signed ? ICMP_SLE : ICMP_ULE, user.left, user.right)) {
        Builder builder = plain_builder(user.function, inst);
        return replace(&user,
                       build_select(&builder, build_compare(&builder, ICMP_EQ, dividend, divisor), zero, dividend));
    }
    if (!is_signed || !are_non_negative(&user))
        return false;
    inst_at(user.function, inst)->opcode = is_remainder ? OP_UREM : OP_UDIV;
    return true;
}

/* ---- Intrinsics ---- */

static bool drop_overflow_check(const User *user, Opcode opcode, Flags no_wrap)
{
    Function *function = user->function;
    IdVec extracts = {0};
    for_each_use (use, function, user->inst) {
        if (opcode_of(function, user_of(function, use)) != OP_EXTRACTVALUE)
            return false;
        vec_push(user->loop->arena, &extracts, user_of(function, use));
    }
    Builder builder = plain_builder(function, user->inst);
    Value result =
        build_binary(&builder, opcode, no_wrap, operand(function, user->inst, 0), operand(function, user->inst, 1));
    for_each (extract, &extracts)
        replace_all_uses(function, *extract,
                         is_zero(function->module, operand(function, *extract, 1)) ? result : FALSE_VALUE);
    return true;
}

static bool match_saturating(Intrinsic intrinsic, Opcode *opcode, Flags *no_wrap)
{
    *opcode = intrinsic == INTRINSIC_SADD_SAT || intrinsic == INTRINSIC_UADD_SAT ? OP_ADD : OP_SUB;
    *no_wrap = intrinsic == INTRINSIC_SADD_SAT || intrinsic == INTRINSIC_SSUB_SAT ? FLAG_NSW : FLAG_NUW;
    return *opcode == OP_ADD || *no_wrap == FLAG_NSW || intrinsic == INTRINSIC_USUB_SAT;
}

static bool simplify_intrinsic(LoopVisit *loop, Value call)
{
    Function *function = loop->function;
    Intrinsic intrinsic = intrinsic_of(function, call);
    Opcode opcode;
    Flags no_wrap;
    Predicate picks_first = min_max_predicate(intrinsic);
    bool is_checked = match_overflow_intrinsic(intrinsic, &opcode, &no_wrap);
    if (!picks_first && !is_checked && !match_saturating(intrinsic, &opcode, &no_wrap))
        return false;
    User user = user_at(loop, call);
    if (picks_first) {
        bool is_first = proves(&user, picks_first, user.left, user.right);
        return (is_first || proves(&user, picks_first, user.right, user.left)) &&
               replace(&user, operand(function, call, !is_first));
    }
    if (!wrap_flags_of(&user, opcode, no_wrap))
        return false;
    if (is_checked)
        return drop_overflow_check(&user, opcode, no_wrap);
    Builder builder = plain_builder(function, call);
    return replace(&user,
                   build_binary(&builder, opcode, no_wrap, operand(function, call, 0), operand(function, call, 1)));
}

/* ---- The walk ---- */

/* For what turns out not to vary, or to be one of its own operands over again. */
static bool replace_by_equal(LoopVisit *loop, Value inst, Scev *scev)
{
    Function *function = loop->function;
    if (scev_is_invariant(loop->evolution, scev, loop->id)) {
        if (expansion_cost(loop, scev, preheader_end(loop)) > CHEAP_EXPANSION)
            return false;
        replace_all_uses(function, inst, expand_scev(loop, scev, preheader_end(loop)));
        return true;
    }
    Value twin = scev->origin;
    if (scev->kind == SCEV_OPAQUE || twin == inst || opcode_of(function, inst) == OP_PHI ||
        use_count(function, twin) == 0)
        return false;
    if (is_defined_in_loop(loop, twin) && is_same_instruction(function, twin, inst) &&
        inst_at(function, twin)->flags == inst_at(function, inst)->flags) {
        if (is_available_at(function, loop->dominators, inst, twin))
            SWAP(inst, twin);
        if (opcode_of(function, inst) == OP_CALL || !is_available_at(function, loop->dominators, twin, inst))
            return false;
    } else if (!can_stand_for(loop, twin, scev, inst)) {
        return false;
    }
    replace_all_uses(function, inst, twin);
    return true;
}

/* In a pipeline flags are for widening, and for what later passes ask about a counter itself. */
static bool has_use_for_flags(LoopVisit *loop, Value inst)
{
    Function *function = loop->function;
    if (!loop->pass->is_in_standard_pipeline)
        return true;
    for_each_use (use, function, inst) {
        Value user = user_of(function, use);
        Opcode opcode = opcode_of(function, user);
        Flags wanted = opcode == OP_SEXT   ? FLAG_NSW
                       : opcode == OP_ZEXT ? (inst_at(function, user)->flags ? WRAP_FLAGS : FLAG_NUW)
                                           : 0;
        if ((wanted && !(inst_at(function, inst)->flags & wanted)) || is_header_phi(loop, user))
            return true;
    }
    return false;
}

static bool simplify_user(LoopVisit *loop, Value inst)
{
    switch (opcode_of(loop->function, inst)) {
    case OP_ICMP: return simplify_comparison(loop, inst);
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_SHL: return has_use_for_flags(loop, inst) && strengthen(loop, inst);
    case OP_UDIV:
    case OP_SDIV:
    case OP_UREM:
    case OP_SREM: return simplify_division(loop, inst);
    case OP_CALL: return simplify_intrinsic(loop, inst);
    default: return false;
    }
}

static void add_users(LoopVisit *loop, Value value, IdVec *pending, Map *seen)
{
    Function *function = loop->function;
    for_each_use (use, function, value) {
        Value user = user_of(function, use);
        Opcode opcode = opcode_of(function, user);
        bool may_simplify = opcode_has(opcode, TRAIT_PURE) || opcode == OP_PHI || intrinsic_of(function, user);
        bool is_indexed = opcode == OP_GEP && operand(function, user, 0) != value;
        if (may_simplify && !(is_indexed && loop->pass->is_in_standard_pipeline) && is_defined_in_loop(loop, user) &&
            pending->count < work_limit(loop->module, MAX_COUNTER_USERS) && !(*map_slot(loop->arena, seen, user))++)
            vec_push(loop->arena, pending, user);
    }
}

/* A guess that makes no expression. */
static bool seems_to_have_closed_form(const Function *function, Value inst)
{
    switch (opcode_of(function, inst)) {
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_SHL:
    case OP_OR:
    case OP_TRUNC:
    case OP_ZEXT:
    case OP_SEXT:
    case OP_GEP:
    case OP_EXTRACTVALUE: return true;
    case OP_CALL: return is_aggregate_type(function->module, type_of(function, inst));
    default: return false;
    }
}

bool simplify_counter_users(LoopVisit *loop)
{
    Function *function = loop->function;
    IdVec pending = {0};
    Map seen = {0};
    for_each_phi (phi, function, loop->header) {
        map_put(loop->arena, &seen, phi, 1);
        vec_push(loop->arena, &pending, phi);
    }
    bool changed = false;
    for (uint32_t i = 0, phi_count = pending.count; i < pending.count; i++) {
        Value inst = pending.items[i];
        if (use_count(function, inst) == 0)
            continue;
        bool is_worth_asking =
            i < phi_count || (!loop->pass->is_in_standard_pipeline && opcode_of(function, inst) != OP_ICMP);
        Scev *scev = is_worth_asking ? evolution_of(loop->evolution, inst) : NULL;
        if (scev ? scev->kind != SCEV_OPAQUE : seems_to_have_closed_form(function, inst))
            add_users(loop, inst, &pending, &seen);
        changed |= (scev && replace_by_equal(loop, inst, scev)) || simplify_user(loop, inst);
    }
    return changed;
}
