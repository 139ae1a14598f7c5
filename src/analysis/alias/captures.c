/* Follows a pointer through its uses, to see what of it they let out, and where. */
#include "analysis/alias/tables.h"
#include "analysis/effects.h"
#include "analysis/pointers.h"

enum { MAX_USES_FOLLOWED = 512, MAX_MERGES_FOLLOWED = 32, MAX_PENDING_POINTERS = 128, MAX_LOOP_DEPTH = 16 };

#define ESCAPES(components) ((uint32_t)(components) << CAPTURES_OTHER_SHIFT)

typedef struct {
    Function *function;
    AliasAnalysis *analysis; /* If the place of the first capture is wanted. */
    Capture *capture;
    Value pointer;
    uint32_t captures;
    uint32_t pending_count, merge_count;
    Value pending[MAX_PENDING_POINTERS];
    Value merges[MAX_MERGES_FOLLOWED];
} Tracker;

static uint32_t follow(Tracker *tracker, Value derived)
{
    Opcode opcode = opcode_of(tracker->function, derived);
    if (opcode != OP_GEP && opcode != OP_ADDRSPACECAST) {
        if (span_contains((IdSpan){tracker->merges, tracker->merge_count}, derived))
            return CAPTURES_NONE;
        if (tracker->merge_count == MAX_MERGES_FOLLOWED)
            return CAPTURES_EVERY_WAY;
        tracker->merges[tracker->merge_count++] = derived;
    }
    if (tracker->pending_count == MAX_PENDING_POINTERS ||
        !is_pointer_type(tracker->function->module, type_of(tracker->function, derived)))
        return CAPTURES_EVERY_WAY;
    tracker->pending[tracker->pending_count++] = derived;
    return CAPTURES_NONE;
}

static uint32_t captures_by_call(Tracker *tracker, Value call, uint32_t index)
{
    const Function *function = tracker->function;
    Intrinsic intrinsic = intrinsic_of(function, call);
    bool is_passed_through = pointer_passed_through(function, call) == operand(function, call, index);
    if (is_passed_through && intrinsic != NOT_INTRINSIC)
        return follow(tracker, call);
    uint32_t captures = call_operand_captures(function, call, index), returned = captures & CAPTURES_ALL;
    if (captures && type_of(function, call) == VOID_TYPE && !may_write_memory(function, call) &&
        always_continues(function, call))
        return CAPTURES_NONE;
    captures &= ESCAPES(CAPTURES_ALL);
    if (!returned || captures == ESCAPES(CAPTURES_ALL))
        return captures;
    /* Alias analysis takes the result of a call for a pointer from outside, unless it can see through the call. */
    return captures | (is_passed_through || !tracker->analysis ? follow(tracker, call) : ESCAPES(returned));
}

static uint32_t captures_by_use(Tracker *tracker, Value user, uint32_t index)
{
    const Function *function = tracker->function;
    const Inst *inst = inst_at(function, user);
    switch (inst->opcode) {
    case OP_LOAD:
    case OP_STORE:
    case OP_CMPXCHG:
    case OP_ATOMICRMW:
    case OP_VA_ARG:
        return index != (inst->opcode == OP_STORE) || (inst->flags & FLAG_VOLATILE) ? CAPTURES_EVERY_WAY
                                                                                    : CAPTURES_NONE;
    case OP_GEP:
    case OP_BITCAST:
    case OP_ADDRSPACECAST:
    case OP_PHI:
    case OP_SELECT: return follow(tracker, user);
    case OP_ICMP: {
        bool tests_null = is_equality_predicate(inst->predicate) &&
                          is_zero(function->module, operand(function, user, !index)) &&
                          operand(function, user, index) == tracker->pointer;
        return ESCAPES(tests_null ? CAPTURES_ADDRESS_IS_NULL : CAPTURES_ADDRESS);
    }
    case OP_PTRTOADDR: return ESCAPES(CAPTURES_ADDRESS);
    case OP_RET: return CAPTURES_ALL;
    case OP_CALL:
    case OP_INVOKE:
    case OP_CALLBR: return captures_by_call(tracker, user, index);
    default: return CAPTURES_EVERY_WAY;
    }
}

/* Returns whether an earlier capture could still be told from this one. */
static bool note_capture(Tracker *tracker, Value user)
{
    AliasAnalysis *analysis = tracker->analysis;
    Capture *capture = tracker->capture;
    capture->is_captured = true;
    const LoopForest *loops = can_use_analyses(analysis) ? get_loops(analysis->analyses) : NULL;
    if (!loops || loops->has_irreducible_cycle)
        return false;
    const DominatorTree *tree = get_dominators(analysis->analyses);
    BlockId block = block_of(tracker->function, user);
    if (!is_reachable(tree, block))
        return true;
    if (successors_of(tracker->function, block).count == 0) {
        if (!capture->at_exit || (block_of(tracker->function, capture->at_exit) == block &&
                                  comes_before(tracker->function, user, capture->at_exit)))
            capture->at_exit = user;
        capture->has_many_exits |= block_of(tracker->function, capture->at_exit) != block;
        return true;
    }

    LoopId loop = loop_of(loops, block);
    if (loop && loops->loops[loop].depth > MAX_LOOP_DEPTH)
        return false;
    for (; loop; loop = loops->loops[loop].parent) {
        block = loops->loops[loop].header;
        user = NO_VALUE;
    }
    uint32_t order = tree->nodes[block].order_index;
    if (order < capture->order ||
        (order == capture->order && user && comes_before(tracker->function, user, capture->first))) {
        capture->order = order;
        capture->first = user;
    }
    return true;
}

/* False if it gave up. */
static bool track(Tracker *tracker, Value pointer)
{
    Function *function = tracker->function;
    uint32_t uses_left = work_limit(function->module, MAX_USES_FOLLOWED);
    tracker->captures = tracker->merge_count = 0;
    tracker->pending[0] = tracker->pointer = pointer;
    for (tracker->pending_count = 1; tracker->pending_count;) {
        Value derived = tracker->pending[--tracker->pending_count];
        for_each_use (use, function, derived) {
            if (uses_left-- == 0)
                return false;
            uint32_t captures = captures_by_use(tracker, user_of(function, use), operand_index(function, use));
            tracker->captures |= captures;
            if (tracker->analysis
                    ? (captures & ESCAPES(CAPTURES_PROVENANCE)) && !note_capture(tracker, user_of(function, use))
                    : tracker->captures == CAPTURES_EVERY_WAY)
                return false;
        }
    }
    return true;
}

uint32_t pointer_captures(Function *function, Value pointer)
{
    Tracker tracker = {.function = function};
    if (!track(&tracker, pointer))
        return CAPTURES_EVERY_WAY;
    return tracker.captures | tracker.captures >> CAPTURES_OTHER_SHIFT;
}

bool calls_setjmp(AliasAnalysis *analysis)
{
    const Function *function = analysis->function;
    AliasTables *tables = alias_tables(analysis);
    if (!tables->has_looked_for_setjmp)
        for_each_block (block, function)
            for_each_inst (inst, function, block)
                tables->calls_setjmp |= is_call(function, inst) && may_return_twice(function, inst);
    tables->has_looked_for_setjmp = true;
    return tables->calls_setjmp;
}

/* Only a stack variable is allowed to lose what was written to it before a longjmp. */
static bool is_seen_after_longjmp(AliasAnalysis *analysis, Value object)
{
    return is_call(analysis->function, object) && calls_setjmp(analysis);
}

static const Capture *capture_of(AliasAnalysis *analysis, Value object)
{
    AliasTables *tables = alias_tables(analysis);
    uint32_t *index = map_slot(analysis->arena, &tables->capture_indices, object);
    if (!*index) {
        Capture capture = {.order = UINT32_MAX};
        Tracker tracker; /* Its arrays are too big to clear. */
        tracker.function = analysis->function;
        tracker.analysis = analysis;
        tracker.capture = &capture;
        if (!is_local_object(analysis->function, object) || !track(&tracker, object) ||
            is_seen_after_longjmp(analysis, object))
            capture = (Capture){.is_captured = true};
        else
            capture.is_read_only = !(tracker.captures & ESCAPES(CAPTURES_PROVENANCE & ~CAPTURES_READ_PROVENANCE));
        vec_push(analysis->arena, &tables->captures, capture);
        *index = tables->captures.count;
    }
    return &tables->captures.items[*index - 1];
}

bool is_captured(AliasAnalysis *analysis, Value object)
{
    return capture_of(analysis, object)->is_captured;
}

bool is_captured_for_reading_only(AliasAnalysis *analysis, Value object)
{
    return capture_of(analysis, object)->is_read_only;
}

static bool is_at_or_after(Function *function, Value inst, Value other)
{
    return inst == other || comes_before(function, other, inst);
}

bool is_captured_before(AliasAnalysis *analysis, Value object, Value inst)
{
    Function *function = analysis->function;
    const Capture *capture = capture_of(analysis, object);
    if (!capture->is_captured)
        return false;
    if (!can_use_analyses(analysis) || !is_instruction(function, inst) || (!capture->order && !capture->first))
        return true;
    const DominatorTree *tree = get_dominators(analysis->analyses);
    BlockId block = block_of(function, inst);
    if (!is_reachable(tree, block))
        return true;
    if (capture->at_exit && successors_of(function, block).count == 0 &&
        (capture->has_many_exits || opcode_of(function, capture->at_exit) == OP_ERASED ||
         (block_of(function, capture->at_exit) == block && is_at_or_after(function, inst, capture->at_exit))))
        return true;
    uint32_t order = tree->nodes[block].order_index;
    if (order != capture->order)
        return order > capture->order;
    return !capture->first || block_of(function, capture->first) != block ||
           is_at_or_after(function, inst, capture->first);
}

void forget_captures(AliasAnalysis *analysis)
{
    AliasTables *tables = alias_tables(analysis);
    map_clear(&tables->capture_indices);
    tables->captures.count = 0;
}
