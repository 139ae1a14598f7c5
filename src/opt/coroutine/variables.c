/* Which of a coroutine's variables must survive a suspension. */
#include "analysis/alias.h"
#include "analysis/pointers.h"
#include "opt/coroutine/split.h"

static bool has_derived_use_in_copy(const Split *split, Value alloca)
{
    IdVec derived = {0};
    vec_push(split->pass->scratch, &derived, alloca);
    for (uint32_t next = 0; next < derived.count; next++) {
        for_each_use (use, split->copy, derived.items[next]) {
            Value user = user_of(split->copy, use);
            if (place_of_use(split, use) || opcode_of(split->copy, user) == OP_PHI)
                return true;
            if (opcode_has(opcode_of(split->copy, user), TRAIT_PURE) &&
                is_pointer_type(split->module, type_of(split->copy, user)) && !span_contains(SPAN_OF(&derived), user))
                vec_push(split->pass->scratch, &derived, user);
        }
    }
    return false;
}

/* Whether a path leads from the start of its life to a suspension, and does not end that life first. */
static bool is_alive_at_suspension(const Split *split, Value alloca)
{
    Function *ramp = split->ramp;
    Arena *scratch = split->pass->scratch;
    IdVec starts = {0};
    Map entered = {0};
    for_each_use (use, ramp, alloca)
        if (intrinsic_of(ramp, user_of(ramp, use)) == INTRINSIC_LIFETIME_START)
            vec_push(scratch, &starts, user_of(ramp, use));
    if (starts.count == 0)
        vec_push(scratch, &starts, alloca);
    while (starts.count > 0) {
        Value inst = vec_pop(&starts);
        BlockId block = block_of(ramp, inst);
        for (; inst; inst = next_inst(ramp, inst)) {
            Intrinsic intrinsic = called_intrinsic(ramp, inst);
            if (intrinsic == INTRINSIC_CORO_SUSPEND)
                return true;
            if (intrinsic == INTRINSIC_LIFETIME_END && operand(ramp, inst, 0) == alloca)
                break;
        }
        IdSpan successors = inst ? NO_IDS : successors_of(ramp, block);
        for_each (successor, &successors)
            if (!(*map_slot(scratch, &entered, *successor))++)
                vec_push(scratch, &starts, block_at(ramp, *successor)->first);
    }
    return false;
}

/* The ramp's result may outlive the frame. Older front ends show that only by where its life ends. */
static bool ends_after_coroutine(const Split *split, Value alloca, const DominatorTree *ramp_dominators)
{
    for_each_use (use, split->ramp, alloca)
        if (intrinsic_of(split->ramp, user_of(split->ramp, use)) == INTRINSIC_LIFETIME_END)
            for_each (end, &split->ends)
                if (!is_unwinding_end(split, *end) &&
                    is_available_at(split->ramp, ramp_dominators, *end, user_of(split->ramp, use)))
                    return true;
    return false;
}

bool belongs_in_frame(const Split *split, Value alloca, const DominatorTree *ramp_dominators)
{
    if (attachment_of(split->ramp, alloca, ATTACH_CORO_OUTSIDE_FRAME))
        return false;
    for_each_use (use, split->copy, alloca)
        if (place_of_use(split, use))
            return true;
    /* Code after a suspension may still reach it through a pointer. */
    return (has_derived_use_in_copy(split, alloca) || pointer_captures(split->ramp, alloca) != CAPTURES_NONE) &&
           is_alive_at_suspension(split, alloca) && !ends_after_coroutine(split, alloca, ramp_dominators);
}
