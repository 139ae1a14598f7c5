/* A conditional move waits for its condition, and a predicted branch does not. In each innermost loop, two trips are
 * timed both ways on a processor of unlimited width. Where waiting is what limits the loop, as in the sift of a heap,
 * the selects whose condition comes well after their values are chosen to become branches. The thresholds are LLVM's.
 */
#include "codegen/prepare/preparer.h"
#include "ir/call.h"

enum {
    LOAD_CYCLES = 5,
    MULTIPLY_CYCLES = 3,
    DIVIDE_CYCLES = 24,
    SMALLEST_GAIN = 4,       /* For two trips. */
    SMALLEST_GAIN_SHARE = 8, /* One part in so many of the longest path. */
    SMALLEST_WAIT = 4,       /* The cost of a misprediction, if one branch in four is mispredicted. */
};

/* The cycle in which a value is ready. */
typedef struct {
    uint32_t moving, branching;
} Ready;

typedef struct {
    const Function *function;
    Ready *ready; /* By Value. It is 0 outside the loop at hand. */
} Timer;

static uint32_t latency_of(const Function *function, Value value)
{
    switch (opcode_of(function, value)) {
    case OP_PHI:
    case OP_GEP:
    case OP_TRUNC:
    case OP_ZEXT:
    case OP_FREEZE:
    case OP_PTRTOINT:
    case OP_INTTOPTR:
    case OP_EXTRACTVALUE: return 0;
    case OP_LOAD: return LOAD_CYCLES;
    case OP_MUL:
    case OP_FADD:
    case OP_FSUB:
    case OP_FMUL:
    case OP_FCMP: return MULTIPLY_CYCLES;
    case OP_UDIV:
    case OP_SDIV:
    case OP_UREM:
    case OP_SREM:
    case OP_FDIV: return is_constant(operand(function, value, 1)) ? 2 * MULTIPLY_CYCLES : DIVIDE_CYCLES;
    default: return 1;
    }
}

static bool is_conditional_move(const Function *function, Value value)
{
    const Inst *inst = inst_at(function, value);
    return inst->opcode == OP_SELECT && inst->type >= I8_TYPE && inst->type <= PTR_TYPE &&
           (is_local(operand(function, value, 1)) || is_local(operand(function, value, 2))) &&
           !attachment_of(function, value, ATTACH_UNPREDICTABLE);
}

static Ready ready_of(const Timer *timer, Value user, uint32_t index)
{
    Value value = operand(timer->function, user, index);
    return is_local(value) ? timer->ready[value] : (Ready){0};
}

/* The slower side is taken to be chosen three times in four. */
static uint32_t expected_of(uint32_t first, uint32_t second)
{
    return (uint32_t)((3 * max_unsigned(first, second) + min_unsigned(first, second) + 3) / 4);
}

static Ready later_of(Ready a, Ready b)
{
    return (Ready){(uint32_t)max_unsigned(a.moving, b.moving), (uint32_t)max_unsigned(a.branching, b.branching)};
}

static Ready time_trip(const Timer *timer, IdSpan blocks)
{
    const Function *function = timer->function;
    Ready longest = {0};
    for_each (block, &blocks)
        for_each_inst (inst, function, *block) {
            Ready ready = {0};
            for (uint32_t i = operands_of(function, inst).count; i-- > 0;)
                ready = later_of(ready, ready_of(timer, inst, i));
            if (is_conditional_move(function, inst))
                ready.branching = expected_of(ready_of(timer, inst, 1).branching, ready_of(timer, inst, 2).branching);
            uint32_t latency = latency_of(function, inst);
            timer->ready[inst] = (Ready){ready.moving + latency, ready.branching + latency};
            longest = later_of(longest, timer->ready[inst]);
        }
    return longest;
}

/* The gain must be a fair share of the time, and if it grows from trip to trip must keep up with half of that. */
static bool is_limited_by_moves(const Timer *timer, IdSpan blocks)
{
    Ready first = time_trip(timer, blocks), second = time_trip(timer, blocks);
    int64_t gain = first.moving - first.branching, growth = (second.moving - second.branching) - gain;
    if (gain + growth < SMALLEST_GAIN || growth < 0)
        return false;
    if (growth == 0)
        return gain * SMALLEST_GAIN_SHARE >= first.moving;
    return 2 * growth >= second.moving - first.moving && (gain + growth) * SMALLEST_GAIN_SHARE >= second.moving;
}

/* To choose between two links and follow one is the search of a tree, which no predictor learns. */
static bool only_feeds_load(const Function *function, Value select)
{
    enum { FARTHEST_LOAD = 4 };
    Value address = select, inst = select;
    for (uint32_t i = 0; i < FARTHEST_LOAD && has_one_use(function, address) && (inst = next_inst(function, inst));
         i++) {
        if (!span_contains(operands_of(function, inst), address))
            continue;
        if (opcode_of(function, inst) != OP_GEP)
            return opcode_of(function, inst) == OP_LOAD;
        address = inst;
    }
    return false;
}

static bool waits_for_condition(const Timer *timer, Value select)
{
    uint32_t values = expected_of(ready_of(timer, select, 1).moving, ready_of(timer, select, 2).moving);
    return ready_of(timer, select, 0).moving >= values + SMALLEST_WAIT && !only_feeds_load(timer->function, select);
}

static bool has_conditional_move(const Function *function, IdSpan blocks)
{
    for_each (block, &blocks)
        for_each_inst (inst, function, *block)
            if (is_conditional_move(function, inst))
                return true;
    return false;
}

BitSet find_critical_selects(const Function *function, const LoopForest *forest, Arena *arena)
{
    BitSet critical = {0};
    Timer timer = {.function = function};
    for (LoopId id = 1; id < forest->count; id++) {
        IdSpan blocks = forest->loops[id].blocks;
        if (forest->loops[id].first_child || !has_conditional_move(function, blocks))
            continue;
        if (!timer.ready) {
            timer.ready = arena_zeroed(arena, function->value_count, sizeof(Ready));
            critical = bitset_new(arena, function->value_count);
        }
        bool is_limited = is_limited_by_moves(&timer, blocks);
        for_each (block, &blocks)
            for_each_inst (inst, function, *block)
                if (is_limited && is_conditional_move(function, inst) && waits_for_condition(&timer, inst))
                    bitset_add(&critical, inst);
        for_each (block, &blocks)
            for_each_inst (inst, function, *block)
                timer.ready[inst] = (Ready){0};
    }
    return critical;
}
