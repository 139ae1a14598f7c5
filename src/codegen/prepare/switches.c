/* A switch's runs of cases are grouped into clusters: jump tables where they are dense, and bit tests where a word
 * holds them. A tree of comparisons, balanced by weight, then finds the cluster. Each node knows what bounds the
 * comparisons above it have set, and tests only what is still open. */

#include "codegen/prepare/preparer.h"
#include "ir/branch_weights.h"
#include "ir/match.h"
#include "opt/cfg/lower_switch.h"

enum {
    FEWEST_TABLE_RUNS = 4,
    MOST_ENTRIES_PER_CASE = 10,
    MOST_ENTRIES_PER_CASE_FOR_SIZE = 3,
    LONGEST_SPARSE_STRETCH = 32, /* Runs that the search for a table looks past. */
    MOST_WASTED_ENTRIES = 2,     /* Below the first case, to save a subtraction. */
    MOST_BIT_TARGETS = 3,
    LONGEST_CHAIN = 3, /* Clusters that are tested one after another. */
};

static const double DOMINANT_SHARE = 0.66;

typedef enum { CLUSTER_RUN, CLUSTER_TABLE, CLUSTER_BITS } ClusterKind;

typedef struct {
    int64_t low, high;
} Bounds;

typedef struct {
    ClusterKind kind;
    Bounds bounds;
    const Run *runs;
    uint32_t run_count;
    double weight;
} Cluster;

typedef struct {
    Preparer *preparer;
    Function *function;
    Builder builder;
    Value subject;
    TypeId type;
    BlockId otherwise;
    bool is_exhaustive; /* The default is unreachable. */
    bool is_unsigned;   /* The order of its cases, whose bounds are then never negative. */
    Vec(Cluster) clusters;
} Switch;

static uint64_t span_of(Bounds bounds)
{
    return (uint64_t)bounds.high - (uint64_t)bounds.low;
}

static Bounds bounds_of(const Run *runs, uint32_t count)
{
    return (Bounds){wide_signed64(runs[0].first), wide_signed64(runs[count - 1].last)};
}

static bool covers(Bounds outer, Bounds inner)
{
    return outer.low <= inner.low && inner.high <= outer.high;
}

/* ---- Clusters ---- */

static uint32_t longest_table(const Switch *state, const Run *runs, uint32_t count)
{
    uint64_t sparseness = state->preparer->prefers_size ? MOST_ENTRIES_PER_CASE_FOR_SIZE : MOST_ENTRIES_PER_CASE;
    uint64_t cases = 0;
    uint32_t length = 0;
    for (uint32_t i = 0; i < count && i - length <= work_limit(state->function->module, LONGEST_SPARSE_STRETCH); i++) {
        cases += span_of(bounds_of(runs + i, 1)) + 1;
        if (span_of(bounds_of(runs, i + 1)) < cases * sparseness)
            length = i + 1;
    }
    return length >= FEWEST_TABLE_RUNS ? length : 0;
}

static uint32_t longest_bit_test(const Run *runs, uint32_t count)
{
    static const uint32_t FEWEST_COMPARISONS[MOST_BIT_TARGETS + 1] = {0, 3, 5, 6};
    BlockId targets[MOST_BIT_TARGETS];
    uint32_t target_count = 0, comparisons = 0, length = 0;
    for (uint32_t i = 0; i < count && span_of(bounds_of(runs, i + 1)) < 64; i++) {
        if (!span_contains((IdSpan){targets, target_count}, runs[i].target)) {
            if (target_count == MOST_BIT_TARGETS)
                break;
            targets[target_count++] = runs[i].target;
        }
        comparisons += span_of(bounds_of(runs + i, 1)) ? 2 : 1;
        if (comparisons >= FEWEST_COMPARISONS[target_count])
            length = i + 1;
    }
    return length;
}

static bool allows_jump_tables(const Function *function)
{
    AttributeSetId attributes = attributes_at(function->module, function->global->attributes, FUNCTION_PLACE);
    return !text_is(string_attribute(function->module, attributes, TEXT("no-jump-tables")), "true");
}

static void form_clusters(Switch *state, Runs runs)
{
    bool may_use_tables = runs.count >= FEWEST_TABLE_RUNS && allows_jump_tables(state->function);
    for (uint32_t start = 0, length; start < runs.count; start += length) {
        const Run *first = runs.items + start;
        uint32_t table = may_use_tables ? longest_table(state, first, runs.count - start) : 0;
        uint32_t bits = longest_bit_test(first, runs.count - start);
        length = (uint32_t)max_unsigned(max_unsigned(table, bits), 1);
        ClusterKind kind = table > bits ? CLUSTER_TABLE : bits ? CLUSTER_BITS : CLUSTER_RUN;
        Cluster cluster = {kind, bounds_of(first, length), first, length, 0};
        for (uint32_t i = 0; i < length; i++)
            cluster.weight += first[i].weight;
        vec_push(state->preparer->scratch, &state->clusters, cluster);
    }
}

/* ---- Code for one cluster ---- */

/* Where the search stands: the block to go on in, what the subject can be there, and how often the default is. */
typedef struct {
    BlockId block;
    Bounds open;
    double missing;
} Search;

static Value number(const Switch *state, int64_t value)
{
    return signed_constant(state->function->module, state->type, value);
}

static Value build_order(Switch *state, Predicate predicate, int64_t bound)
{
    return build_compare(&state->builder, state->is_unsigned ? unsigned_predicate(predicate) : predicate,
                         state->subject, number(state, bound));
}

static BlockId add_node(Switch *state, BlockId after)
{
    return add_route(&state->preparer->rerouting, after, ".case");
}

static void branch(Switch *state, BlockId block, Value condition, BlockId yes, BlockId no, double yes_weight,
                   double no_weight)
{
    if (yes == no)
        build_jump(&state->builder, yes);
    else
        end_with_branch(state->preparer, &state->builder, block, condition, (BlockId[]){yes, no},
                        (double[]){yes_weight, no_weight});
}

static Value build_offset(Switch *state, int64_t base)
{
    return base ? build_binary(&state->builder, OP_ADD, 0, state->subject, number(state, (int64_t)-(uint64_t)base))
                : state->subject;
}

static Value build_is_offset_within(Switch *state, Value offset, Bounds bounds)
{
    return build_compare(&state->builder, ICMP_ULT, offset, number(state, (int64_t)(span_of(bounds) + 1)));
}

static Value build_is_within(Switch *state, Bounds bounds, Bounds open)
{
    if (bounds.low == bounds.high)
        return build_order(state, ICMP_EQ, bounds.low);
    if (bounds.low <= open.low)
        return build_order(state, ICMP_SLT, bounds.high + 1);
    if (bounds.high >= open.high)
        return build_order(state, ICMP_SGT, bounds.low - 1);
    return build_is_offset_within(state, build_offset(state, bounds.low), bounds);
}

static void build_table(Switch *state, const Cluster *cluster, Value index, Bounds bounds, double missing)
{
    Arena *scratch = state->preparer->scratch;
    uint32_t count = (uint32_t)span_of(bounds) + 1, holes = count;
    Value *operands = arena_array(scratch, count, sizeof *operands);
    BlockId *targets = arena_zeroed(scratch, count, sizeof *targets);
    double *weights = arena_array(scratch, count, sizeof *weights);
    for (const Run *run = cluster->runs; run < cluster->runs + cluster->run_count; run++) {
        uint32_t first = (uint32_t)(wide_signed64(run->first) - bounds.low),
                 length = (uint32_t)span_of(bounds_of(run, 1)) + 1;
        for (uint32_t entry = first; entry < first + length; entry++) {
            targets[entry] = run->target;
            weights[entry] = run->weight / length;
        }
        holes -= length;
    }
    bool is_uniform = holes == 0;
    for (uint32_t entry = 0; entry < count; entry++) {
        if (!targets[entry]) {
            targets[entry] = state->is_exhaustive ? cluster->runs->target : state->otherwise;
            weights[entry] = missing / holes;
        }
        is_uniform &= weights[entry] == weights[0];
        operands[entry] = entry ? int_constant(state->function->module, I64_TYPE, entry) : index;
    }
    Value jump = build(&state->builder, (Inst){.opcode = OP_SWITCH, .type = VOID_TYPE}, (IdSpan){operands, count},
                       (IdSpan){targets, count});
    if (!is_uniform && state->preparer->optimizes)
        set_branch_weights(state->function, scratch, jump, weights, count);
}

typedef struct {
    BlockId target;
    uint64_t mask;
    double weight;
} BitTest;

/* The likeliest first. */
static uint32_t gather_bit_tests(const Cluster *cluster, int64_t base, BitTest *tests)
{
    uint32_t count = 0;
    for (const Run *run = cluster->runs; run < cluster->runs + cluster->run_count; run++) {
        uint32_t i = 0;
        while (i < count && tests[i].target != run->target)
            i++;
        if (i == count)
            tests[count++] = (BitTest){.target = run->target};
        tests[i].mask |= low_bits((uint32_t)span_of(bounds_of(run, 1)) + 1) << (wide_signed64(run->first) - base);
        tests[i].weight += run->weight;
        for (; i > 0 && tests[i].weight > tests[i - 1].weight; i--)
            SWAP(tests[i], tests[i - 1]);
    }
    return count;
}

static Value build_has_bit(Switch *state, Value offset, uint64_t mask, TypeId word)
{
    Builder *builder = &state->builder;
    Module *module = state->function->module;
    if (is_power_of_two(mask))
        return build_compare(builder, ICMP_EQ, offset, number(state, floor_log2(mask)));
    Value shifted =
        build_binary(builder, OP_LSHR, 0, int_constant(module, word, mask), build_resize(builder, offset, word, false));
    return build_compare(builder, ICMP_NE, build_binary(builder, OP_AND, 0, shifted, int_constant(module, word, 1)),
                         zero_constant(module, word));
}

static void build_bit_tests(Switch *state, const Cluster *cluster, Value offset, Bounds bounds, double missing)
{
    BitTest tests[MOST_BIT_TARGETS];
    uint32_t count = gather_bit_tests(cluster, bounds.low, tests);
    uint64_t untested = low_bits((uint32_t)span_of(bounds) + 1);
    double remaining = cluster->weight + missing;
    for (uint32_t i = 0; i < count; i++) {
        BlockId block = state->builder.block;
        untested &= ~tests[i].mask;
        if (i + 1 == count && (state->is_exhaustive || !untested)) {
            build_jump(&state->builder, tests[i].target);
            return;
        }
        BlockId next = i + 1 == count ? state->otherwise : add_node(state, block);
        remaining = remaining > tests[i].weight ? remaining - tests[i].weight : 0;
        branch(state, block, build_has_bit(state, offset, tests[i].mask, span_of(bounds) < 32 ? I32_TYPE : I64_TYPE),
               tests[i].target, next, tests[i].weight, remaining);
        position_at_end(&state->builder, next);
    }
}

/* What a table or mask will span. It may take in holes to save a subtraction or a comparison, if it is `alone`. */
static Bounds widened_bounds(const Cluster *cluster, Bounds open, bool is_alone)
{
    Bounds bounds = cluster->bounds;
    bool is_table = cluster->kind == CLUSTER_TABLE;
    if (!is_alone)
        return bounds;
    if (bounds.low > 0 && (is_table ? bounds.low <= MOST_WASTED_ENTRIES : bounds.high < 64))
        bounds.low = 0;
    if (covers(open, bounds) &&
        (is_table ? span_of(open) - span_of(bounds) <= span_of(bounds) / 2 : span_of(open) < 64))
        bounds = open;
    return bounds;
}

/* If the subject is not in the cluster the search goes on at `next`, which weighs `rest`. */
static void build_cluster(Switch *state, const Cluster *cluster, Search search, BlockId next, double rest)
{
    bool is_last = next == state->otherwise, is_run = cluster->kind == CLUSTER_RUN;
    Bounds bounds = is_run ? cluster->bounds : widened_bounds(cluster, search.open, is_last);
    bool is_certain = covers(bounds, search.open) || (is_last && state->is_exhaustive);
    position_at_end(&state->builder, search.block);
    if (is_run) {
        if (is_certain)
            build_jump(&state->builder, cluster->runs->target);
        else
            branch(state, search.block, build_is_within(state, bounds, search.open), cluster->runs->target, next,
                   cluster->weight, rest);
        return;
    }
    Value offset = build_offset(state, bounds.low);
    double missing = search.missing / 2;
    if (!is_certain) {
        BlockId inside = add_node(state, search.block);
        branch(state, search.block, build_is_offset_within(state, offset, bounds), inside, next,
               cluster->weight + missing, rest - missing);
        position_at_end(&state->builder, inside);
    }
    if (cluster->kind == CLUSTER_TABLE)
        build_table(state, cluster, build_resize(&state->builder, offset, I64_TYPE, false), bounds, missing);
    else
        build_bit_tests(state, cluster, offset, bounds, missing);
}

/* ---- The tree ---- */

static double total_weight(const Cluster *clusters, uint32_t count)
{
    double total = 0;
    for (uint32_t i = 0; i < count; i++)
        total += clusters[i].weight;
    return total;
}

static void build_chain(Switch *state, Cluster *clusters, uint32_t count, Search search)
{
    for (uint32_t sorted = 1; sorted < count; sorted++)
        for (uint32_t i = sorted; i > 0 && clusters[i].weight > clusters[i - 1].weight; i--)
            SWAP(clusters[i], clusters[i - 1]);
    for (uint32_t i = 0; i < count; i++) {
        BlockId next = i + 1 == count ? state->otherwise : add_node(state, search.block);
        build_cluster(state, &clusters[i], search, next,
                      total_weight(clusters + i + 1, count - i - 1) + search.missing);
        search.block = next;
        if (i + 1 < count && clusters[i].bounds.low == search.open.low)
            search.open.low = clusters[i].bounds.high + 1;
        else if (i + 1 < count && clusters[i].bounds.high == search.open.high)
            search.open.high = clusters[i].bounds.low - 1;
    }
}

/* Each cluster counts for a little even if it never runs, which keeps the depth logarithmic. */
static uint32_t find_pivot(const Cluster *clusters, uint32_t count)
{
    double total = total_weight(clusters, count), least = total > 0 ? total / count / 4 : 1;
    double half = (total + least * count) / 2, below = clusters[0].weight + least;
    uint32_t pivot = 1;
    for (; pivot + 1 < count && below + (clusters[pivot].weight + least) / 2 < half; pivot++)
        below += clusters[pivot].weight + least;
    return pivot;
}

static void build_tree(Switch *state, Cluster *clusters, uint32_t count, Search search);

static BlockId build_subtree(Switch *state, Cluster *clusters, uint32_t count, Search search)
{
    if (count == 1 && clusters->kind == CLUSTER_RUN && (state->is_exhaustive || covers(clusters->bounds, search.open)))
        return clusters->runs->target;
    search.block = add_node(state, search.block);
    build_tree(state, clusters, count, search);
    return search.block;
}

static void build_tree(Switch *state, Cluster *clusters, uint32_t count, Search search)
{
    if (count <= LONGEST_CHAIN) {
        build_chain(state, clusters, count, search);
        return;
    }
    uint32_t pivot = find_pivot(clusters, count);
    int64_t boundary = clusters[pivot].bounds.low;
    double missing = search.missing / 2, below = total_weight(clusters, pivot),
           above = total_weight(clusters + pivot, count - pivot);
    BlockId high = build_subtree(state, clusters + pivot, count - pivot,
                                 (Search){search.block, {boundary, search.open.high}, missing});
    BlockId low =
        build_subtree(state, clusters, pivot, (Search){search.block, {search.open.low, boundary - 1}, missing});
    position_at_end(&state->builder, search.block);
    branch(state, search.block, build_order(state, ICMP_SLT, boundary), low, high, below + missing, above + missing);
}

/* A case that a profile shows to dominate is tested before all others. Returns the block for those. */
static BlockId peel_dominant_run(Switch *state, Runs *runs, Search search)
{
    double total = search.missing;
    for_each (run, runs)
        total += run->weight;
    for_each (run, runs) {
        if (run->weight <= DOMINANT_SHARE * total)
            continue;
        BlockId rest = add_node(state, search.block);
        build_cluster(state, &(Cluster){CLUSTER_RUN, bounds_of(run, 1), run, 1, run->weight}, search, rest,
                      total - run->weight);
        run->weight = 0;
        return rest;
    }
    return search.block;
}

/* Only what holds of the bits in the register counts, so that not even poison can jump outside a table. */
static Bounds possible_values(const Function *function, Value subject)
{
    Value source;
    uint64_t mask;
    uint32_t width = integer_width(function->module, type_of(function, subject));
    int64_t largest = (int64_t)low_bits(width - 1);
    if (match_with_constant(function, subject, OP_AND, &source, &mask) && mask <= (uint64_t)largest && is_local(source))
        return (Bounds){0, (int64_t)mask};
    if (opcode_of(function, subject) == OP_ZEXT && !has_flags(function, subject, FLAG_NNEG))
        return (Bounds){
            0, (int64_t)low_bits(integer_width(function->module, type_of(function, operand(function, subject, 0))))};
    return (Bounds){-largest - 1, largest};
}

static void drop_impossible_cases(const Module *module, Cases *cases, Bounds open)
{
    uint32_t kept = 0;
    int64_t value;
    for_each (each, &cases->list)
        if (match_signed_int(module, each->constant, &value) && covers(open, (Bounds){value, value}))
            cases->list.items[kept++] = *each;
    cases->list.count = kept;
}

/* Reads the cases as unsigned, if they lie no further apart that way. */
static void choose_order(Switch *state, Runs *runs, Bounds *open)
{
    uint32_t width = integer_width(state->function->module, state->type), negative = 0;
    while (negative < runs->count && wide_is_negative(runs->items[negative].last))
        negative++;
    if (width == 64 || open->low >= 0 || (negative < runs->count && wide_is_negative(runs->items[negative].first)))
        return;
    const Run *lowest = &runs->items[negative % runs->count],
              *highest = &runs->items[(negative + runs->count - 1) % runs->count];
    if (wide_low64(highest->last) - wide_low64(lowest->first) > span_of(bounds_of(runs->items, runs->count)))
        return;
    Run *rotated = arena_array(state->preparer->scratch, runs->count, sizeof *rotated);
    for (uint32_t i = 0; i < runs->count; i++) {
        rotated[i] = runs->items[(negative + i) % runs->count];
        rotated[i].first = wide_inline(64, wide_low64(rotated[i].first));
        rotated[i].last = wide_inline(64, wide_low64(rotated[i].last));
    }
    runs->items = rotated;
    *open = (Bounds){0, (int64_t)low_bits(width)};
    state->is_unsigned = true;
}

/* Without a profile, a case that leaves the loop is taken less often than one that stays. */
static void discount_exits(const LoopForest *loops, BlockId block, Cases *cases)
{
    enum { TRIPS_PER_EXIT = 8 };
    LoopId loop = loop_of(loops, block);
    cases->otherwise.weight *= loop_contains(loops, loop, cases->otherwise.target) ? TRIPS_PER_EXIT : 1;
    for_each (each, &cases->list)
        each->weight *= loop_contains(loops, loop, each->target) ? TRIPS_PER_EXIT : 1;
}

void expand_switch(Preparer *preparer, Value terminator)
{
    Function *function = preparer->function;
    Value subject = operand(function, terminator, 0);
    preparer->may_strand_blocks = true;
    if (integer_width(preparer->module, type_of(function, subject)) > 64) {
        lower_switch(&preparer->rerouting, terminator);
        return;
    }
    Cases cases = read_cases(function, preparer->scratch, terminator);
    if (preparer->loops && !cases.has_weights)
        discount_exits(preparer->loops, block_of(function, terminator), &cases);
    Switch state = {preparer,
                    function,
                    plain_builder(function, terminator),
                    subject,
                    type_of(function, subject),
                    cases.otherwise.target,
                    .is_exhaustive = is_unreachable_block(function, cases.otherwise.target)};
    Search search = {block_of(function, terminator), possible_values(function, subject),
                     state.is_exhaustive ? 0 : cases.otherwise.weight};
    drop_impossible_cases(preparer->module, &cases, search.open);
    Runs runs = gather_runs(preparer->module, preparer->scratch, &cases);
    reroute_from(&preparer->rerouting, search.block);
    erase_inst(function, terminator);
    position_at_end(&state.builder, search.block);
    if (runs.count == 0) {
        build_jump(&state.builder, state.otherwise);
        return;
    }
    choose_order(&state, &runs, &search.open);
    if (cases.has_weights && runs.count > LONGEST_CHAIN && preparer->optimizes && !preparer->prefers_size)
        search.block = peel_dominant_run(&state, &runs, search);
    form_clusters(&state, runs);
    build_tree(&state, state.clusters.items, state.clusters.count, search);
}
