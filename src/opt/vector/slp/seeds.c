/* Trees that start from neighbouring stores, from phis, from a vector that is built lane by lane, or from the two
 * operands of one instruction. */
#include "analysis/effects.h"
#include "opt/vector/slp/tree.h"

enum { MAX_PHIS = 64, MAX_LANES_TO_SLIDE = 4 };

static bool try_scalars(Tree *tree, IdSpan scalars)
{
    for_each (scalar, &scalars)
        if (opcode_of(tree->function, *scalar) == OP_ERASED)
            return false;
    BlockId block = block_of(tree->function, scalars.items[0]);
    Pack *root = grow_tree(tree, scalars, block);
    if (!root || is_floating(root) || !tree_pays(tree, block, 0))
        return false;
    emit_tree(tree, root, NO_VALUE);
    erase_scalars(tree);
    return true;
}

/* Covers as much of the run as pays, with the widest packs first. */
static bool try_run(Tree *tree, const Sorted *run, uint32_t count, uint32_t most_lanes)
{
    bool changed = false;
    for (uint32_t lanes = most_lanes; lanes >= 2; lanes /= 2) {
        for (uint32_t start = 0; start + lanes <= count && tree->fuel > 0;) {
            Value scalars[MAX_PACK_LANES];
            for (uint32_t lane = 0; lane < lanes; lane++)
                scalars[lane] = run[start + lane].value;
            bool is_done = try_scalars(tree, (IdSpan){scalars, lanes});
            changed |= is_done;
            start += is_done || lanes > MAX_LANES_TO_SLIDE ? lanes : 1;
        }
    }
    return changed;
}

/* ---- Stores ---- */

/* Of several stores to one address, the first belongs with the first of its neighbours, and so on. */
static uint32_t take_first_stores(Sorted *sorted, uint32_t *count, Sorted *taken)
{
    uint32_t taken_count = 0, left_count = 0;
    for (uint32_t i = 0; i < *count; i++) {
        bool repeats = taken_count && taken[taken_count - 1].family == sorted[i].family &&
                       taken[taken_count - 1].offset == sorted[i].offset;
        if (repeats)
            sorted[left_count++] = sorted[i];
        else
            taken[taken_count++] = sorted[i];
    }
    *count = left_count;
    return taken_count;
}

static bool try_distinct_stores(Tree *tree, const Sorted *stores, uint32_t count)
{
    bool changed = false;
    for (uint32_t start = 0, end; start < count; start = end) {
        TypeId type = accessed_type(tree->function, stores[start].value);
        uint64_t size = store_size(tree->module, type);
        for (end = start + 1; end < count && stores[end].family == stores[start].family &&
                              (uint64_t)stores[end].offset - (uint64_t)stores[end - 1].offset == size;)
            end++;
        uint32_t in_register = tree->costs.unit.bits / lane_bits(&tree->costs, type);
        changed |= try_run(tree, stores + start, end - start,
                           widest_pack(tree, type, (uint32_t)min_unsigned(end - start, in_register)));
    }
    return changed;
}

bool vectorize_stores(Tree *tree, IdSpan stores)
{
    enum { MAX_STORES_TO_ONE_ADDRESS = 8 };
    Sorted *sorted = sort_by_address(tree, stores), *distinct = arena_array(tree->arena, stores.count, sizeof *sorted);
    bool changed = false;
    for (uint32_t round = 0, left = stores.count; left >= 2 && round < MAX_STORES_TO_ONE_ADDRESS; round++)
        changed |= try_distinct_stores(tree, distinct, take_first_stores(sorted, &left, distinct));
    return changed;
}

/* ---- Phis ---- */

/* On their own, integers gain too little to be worth the search. */
static bool is_worth_trying(const Tree *tree, TypeId type)
{
    return tree->pass->is_in_standard_pipeline ? type == FLOAT_TYPE || type == DOUBLE_TYPE
                                               : is_lane_type(tree->module, type);
}

bool vectorize_phis(Tree *tree, BlockId block)
{
    Value phis[MAX_PHIS];
    uint32_t count = 0;
    for_each_phi (phi, tree->function, block)
        if (count < MAX_PHIS && is_worth_trying(tree, type_of(tree->function, phi)))
            phis[count++] = phi;
    if (count < 2)
        return false;
    Sorted *sorted = sort_by_address(tree, (IdSpan){phis, count});
    TypeId types[MAX_PHIS];
    for (uint32_t i = 0; i < count; i++)
        types[i] = type_of(tree->function, sorted[i].value);
    bool changed = false;
    for (uint32_t start = 0, end; start < count; start = end) {
        for (end = start + 1; end < count && types[end] == types[start];)
            end++;
        changed |= try_run(tree, sorted + start, end - start, widest_pack(tree, types[start], end - start));
    }
    return changed;
}

/* ---- Pairs ---- */

bool vectorize_operand_pair(Tree *tree, Value user)
{
    const Function *function = tree->function;
    Value left = operand(function, user, 0), right = operand(function, user, 1);
    BlockId block = block_of(function, user);
    if (left == right || tree->fuel == 0 || block_of(function, left) != block || block_of(function, right) != block ||
        !is_worth_trying(tree, type_of(function, left)) || !has_vector_form(function, left) ||
        !has_vector_form(function, right))
        return false;
    const Sorted *sorted = sort_by_address(tree, IDS(left, right));
    return try_scalars(tree, IDS(sorted[0].value, sorted[1].value));
}

/* ---- Built vectors ---- */

typedef struct {
    Value base;                    /* What the first insertion goes into. */
    Value scalars[MAX_PACK_LANES]; /* By lane, or NO_VALUE. */
    Value inserts[MAX_PACK_LANES];
    uint32_t length, count;
} BuiltVector;

static bool match_built_vector(const Tree *tree, Value last, BuiltVector *built)
{
    const Function *function = tree->function;
    TypeId type = type_of(function, last);
    if (!is_fixed_vector_type(tree->module, type) || lane_count(function, last) > MAX_PACK_LANES ||
        !is_lane_type(tree->module, scalar_type(tree->module, type)))
        return false;
    *built = (BuiltVector){.base = last, .length = lane_count(function, last)};
    uint64_t lane = 0;
    while (opcode_of(function, built->base) == OP_INSERTELEMENT &&
           block_of(function, built->base) == block_of(function, last) &&
           (built->base == last || has_one_use(function, built->base)) &&
           match_int(tree->module, operand(function, built->base, 2), &lane) && lane < built->length &&
           !built->scalars[lane]) {
        built->scalars[lane] = operand(function, built->base, 1);
        built->inserts[built->count++] = built->base;
        built->base = operand(function, built->base, 0);
    }
    /* Leave the earliest insertions standing, until the rest fill a pack. */
    for (; built->count >= 2 && !is_power_of_two(built->count); built->count--) {
        built->base = built->inserts[built->count - 1];
        match_int(tree->module, operand(function, built->base, 2), &lane);
        built->scalars[lane] = NO_VALUE;
    }
    return built->count >= 2;
}

static Value build_merged(Builder *builder, const BuiltVector *built, Value vector)
{
    uint32_t spread[MAX_PACK_LANES], blend[MAX_PACK_LANES], next = 0;
    for (uint32_t lane = 0; lane < built->length; lane++) {
        spread[lane] = built->scalars[lane] ? next++ : POISON_LANE;
        blend[lane] = built->scalars[lane] ? built->length + lane : lane;
    }
    vector = build_permutation(builder, vector, (IdSpan){spread, built->length});
    if (built->count == built->length || is_poison(builder->function->module, built->base))
        return vector;
    return build_shuffle(builder, built->base, vector, (IdSpan){blend, built->length});
}

bool vectorize_built_vector(Tree *tree, Value last_insert)
{
    BuiltVector built;
    if (!match_built_vector(tree, last_insert, &built))
        return false;
    Value scalars[MAX_PACK_LANES];
    for (uint32_t lane = 0, count = 0; lane < built.length; lane++)
        if (built.scalars[lane])
            scalars[count++] = built.scalars[lane];
    BlockId block = block_of(tree->function, last_insert);
    Pack *root = grow_tree(tree, (IdSpan){scalars, built.count}, block);
    if (!root)
        return false;

    /* The insertions are priced as the gather that they are, and not one by one. */
    int32_t cost = (int32_t)(built.count < built.length) - gather_cost(tree, root);
    for (uint32_t i = 0; i < built.count; i++) {
        add_member(tree, built.inserts[i], NULL, 0);
        cost += (int32_t)scalar_cost_of(&tree->costs, built.inserts[i]);
    }
    tree->replaced = last_insert;
    if (!tree_pays(tree, block, cost))
        return false;
    Builder builder = plain_builder(tree->function, last_insert);
    Value vector = build_merged(&builder, &built, emit_tree(tree, root, last_insert));
    replace_all_uses(tree->function, last_insert, vector);
    erase_scalars(tree);
    return true;
}
