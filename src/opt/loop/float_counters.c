/* Turns a floating-point counter into an integer one, when it only ever holds small whole numbers, which floating point
 * adds and compares exactly. Scalar evolution can then count the loop. */
#include "ir/fold.h"
#include "opt/loop/indvars.h"

/* A float holds every whole number up to twice this. */
enum { LARGEST_EXACT = 1 << 23 };

static Value converted(LoopVisit *loop, Opcode opcode, Value constant, TypeId type)
{
    return fold_operation(loop->module, loop->arena, &(Inst){.opcode = opcode, .type = type}, IDS(constant));
}

static bool match_whole_number(LoopVisit *loop, Value value, int64_t *number)
{
    if (!is_constant_kind(loop->module, value, CONSTANT_FLOAT))
        return false;
    Value integer = converted(loop, OP_FPTOSI, value, I32_TYPE);
    return match_signed_int(loop->module, integer, number) && *number > -LARGEST_EXACT && *number < LARGEST_EXACT &&
           converted(loop, OP_SITOFP, integer, type_of(loop->function, value)) == value;
}

/* Neither side is ever a NaN. 0 for the predicates that say nothing else. */
static Predicate integer_predicate(Predicate predicate)
{
    static const Predicate ordered[] = {[FCMP_OEQ] = ICMP_EQ,  [FCMP_OGT] = ICMP_SGT, [FCMP_OGE] = ICMP_SGE,
                                        [FCMP_OLT] = ICMP_SLT, [FCMP_OLE] = ICMP_SLE, [FCMP_ONE] = ICMP_NE,
                                        [FCMP_ORD] = 0};
    return ordered[predicate & FCMP_ORD];
}

/* Whether a counter whose tested values are first, first + step and so on stops near its limit. */
static bool stops_in_time(Predicate goes_on, int64_t first, int64_t step, int64_t limit)
{
    if (goes_on == ICMP_NE)
        return (limit - first) % step == 0 && (limit - first) / step >= 0;
    return goes_on == ICMP_EQ || (step > 0) == (goes_on >= ICMP_SLT);
}

static bool make_integer(LoopVisit *loop, Value phi, const ExitBranch *exit)
{
    Function *function = loop->function;
    Value next = value_on_backedge(loop, phi), test = exit->condition;
    int64_t start, step, limit;
    Predicate predicate = integer_predicate(inst_at(function, test)->predicate);
    if (opcode_of(function, next) != OP_FADD || operand(function, next, 0) != phi ||
        operand(function, test, 0) != next || !predicate ||
        !match_whole_number(loop, value_on_entry(loop, phi), &start) ||
        !match_whole_number(loop, operand(function, next, 1), &step) || step == 0 ||
        !match_whole_number(loop, operand(function, test, 1), &limit) ||
        !stops_in_time(exit->leaves_if ? inverse_predicate(predicate) : predicate, start + step, step, limit))
        return false;

    Value counter =
        add_phi(function, loop->header, I32_TYPE, derived_name(loop->module, name_of(function, phi), ".int"));
    Builder builder = plain_builder(function, next);
    Value counter_next =
        build_binary(&builder, OP_ADD, FLAG_NSW, counter, signed_constant(loop->module, I32_TYPE, step));
    add_phi_entry(function, counter, signed_constant(loop->module, I32_TYPE, start), loop->preheader);
    add_phi_entry(function, counter, counter_next, loop->latch);
    position_before(&builder, test);
    replace_all_uses(function, test,
                     build_compare(&builder, predicate, counter_next, signed_constant(loop->module, I32_TYPE, limit)));

    IdVec casts_back = {0};
    for_each_use (use, function, phi)
        if (opcode_of(function, user_of(function, use)) == OP_FPTOSI)
            vec_push(loop->arena, &casts_back, user_of(function, use));
    position_before(&builder, first_insertion_point(function, loop->header));
    for_each (cast, &casts_back)
        replace_all_uses(function, *cast, build_resize(&builder, counter, type_of(function, *cast), true));
    replace_all_uses(function, phi, build_cast(&builder, OP_SITOFP, counter, type_of(function, phi)));
    return true;
}

bool make_float_counters_integers(LoopVisit *loop)
{
    Function *function = loop->function;
    bool changed = false;
    for_each (exiting, &loop->exiting) {
        ExitBranch exit;
        if (!match_exit_branch(loop, *exiting, &exit) || opcode_of(function, exit.condition) != OP_FCMP ||
            !dominates_latch(loop, *exiting))
            continue;
        Value next = operand(function, exit.condition, 0);
        Value phi = opcode_of(function, next) == OP_FADD ? operand(function, next, 0) : NO_VALUE;
        if (is_header_phi(loop, phi) && type_of(function, phi) >= FLOAT_TYPE && type_of(function, phi) <= FP128_TYPE)
            changed |= make_integer(loop, phi, &exit);
    }
    if (changed) {
        erase_dead_loop_code(loop);
        forget_evolution(loop->evolution);
    }
    return changed;
}
