/* Loops are solved from the inside out, after Wu and Larus: one unit of flow leaves the header, and the share that
 * comes back gives the count of trips. A finished loop is then a single step of its parent. An edge may leave many
 * loops at once, so the factors between them are multiplied up with path compression. */
#include "analysis/frequencies.h"
#include <math.h>

static const double MOST_TRIPS = 1e9, ENDLESS_TRIPS = 4096, HIGHEST_FREQUENCY = 1e300;

typedef struct {
    BlockId from;
    double probability;
} Inflow;

typedef Vec(Inflow) Inflows;

typedef struct {
    IdVec steps; /* Its own blocks but the header, and the headers of its children, in reverse post-order. */
    double trips;
    LoopId measure; /* An ancestor, or the loop itself until its parent has placed it... */
    double factor;  /* ...and how often its header runs for each run of that one's. */
} LoopFlow;

typedef struct {
    const LoopForest *forest;
    Arena *arena;
    Inflows *inflows; /* By block. */
    double *shares;   /* By block: its runs for each run of its innermost loop's header. */
    LoopFlow *loops;
    IdVec path;
} Flow;

static double capped_product(double a, double b)
{
    return fmin(a * b, HIGHEST_FREQUENCY);
}

/* For each run of the header of the outermost loop round the block that has been reached so far. */
static double runs_of(Flow *flow, BlockId block)
{
    LoopId own = loop_of(flow->forest, block), top = own;
    for (; flow->loops[top].measure != top; top = flow->loops[top].measure)
        vec_push(flow->arena, &flow->path, top);
    while (flow->path.count) {
        LoopFlow *loop = &flow->loops[vec_pop(&flow->path)];
        loop->factor = capped_product(loop->factor, flow->loops[loop->measure].factor);
        loop->measure = top;
    }
    return capped_product(flow->shares[block], flow->loops[own].factor);
}

/* Counts either the block's back edges or its other edges. */
static double flow_into(Flow *flow, BlockId block, bool wants_back_edges)
{
    bool is_header = is_loop_header(flow->forest, block);
    double total = 0;
    for_each (inflow, &flow->inflows[block])
        if ((is_header && loop_contains(flow->forest, loop_of(flow->forest, block), inflow->from)) == wants_back_edges)
            total += runs_of(flow, inflow->from) * inflow->probability;
    return total;
}

static void solve_loop(Flow *flow, LoopId id)
{
    for_each (block, &flow->loops[id].steps) {
        double runs = flow_into(flow, *block, false);
        LoopFlow *inner = &flow->loops[loop_of(flow->forest, *block)];
        if (is_loop_header(flow->forest, *block)) {
            inner->factor = runs * inner->trips;
            inner->measure = id;
        } else {
            flow->shares[*block] = runs;
        }
    }
    double leaving = id == NO_LOOP ? 1 : 1 - flow_into(flow, flow->forest->loops[id].header, true);
    flow->loops[id].trips = leaving * MOST_TRIPS > 1 ? 1 / leaving : ENDLESS_TRIPS;
}

/* An edge that goes backward but closes no natural loop hands its share to the block's other edges. */
static void add_outflows(Flow *flow, const Function *function, const DominatorTree *tree, BlockId block,
                         double *probabilities)
{
    IdSpan successors = successors_of(function, block);
    double kept = 0;
    for (uint32_t i = 0; i < successors.count; i++) {
        BlockId to = successors.items[i];
        if (tree->nodes[to].order_index <= tree->nodes[block].order_index && !dominates(tree, to, block))
            probabilities[i] = 0;
        kept += probabilities[i];
    }
    for (uint32_t i = 0; i < successors.count; i++)
        if (probabilities[i] > 0)
            vec_push(flow->arena, &flow->inflows[successors.items[i]], (Inflow){block, probabilities[i] / kept});
}

double *frequencies_from(Analyses *analyses, double **probabilities, Arena *arena)
{
    const Function *function = analyses->function;
    const DominatorTree *tree = get_dominators(analyses);
    const LoopForest *forest = get_loops(analyses);
    Flow flow = {forest, arena, arena_zeroed(arena, function->block_count, sizeof(Inflows)),
                 arena_zeroed(arena, function->block_count, sizeof(double)),
                 .loops = arena_array(arena, forest->count, sizeof(LoopFlow))};
    for (LoopId id = 0; id < forest->count; id++)
        flow.loops[id] = (LoopFlow){.measure = id, .factor = 1};
    for_each (block, &tree->order) {
        LoopId loop = loop_of(forest, *block);
        add_outflows(&flow, function, tree, *block, probabilities[*block]);
        flow.shares[*block] = 1;
        if (*block != function->entry)
            vec_push(arena, &flow.loops[is_loop_header(forest, *block) ? forest->loops[loop].parent : loop].steps,
                     *block);
    }
    for (LoopId id = forest->count; id-- > 0;)
        solve_loop(&flow, id);
    for_each (block, &tree->order)
        flow.shares[*block] = runs_of(&flow, *block);
    return flow.shares;
}

double *estimate_frequencies(Analyses *analyses, Arena *arena)
{
    return frequencies_from(analyses, estimate_probabilities(analyses, arena), arena);
}
