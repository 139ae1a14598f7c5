/* Trees that start from the leaves of a chain of one associative operation. */
#include "ir/match.h"
#include "opt/vector/slp/tree.h"

enum { MAX_LEAVES = 128, MAX_PACKS_FROM_CHAIN = 8 };

typedef struct {
    Value root;
    Intrinsic kind;
    Flags flags;
    bool is_short_circuit; /* Some step is a select, which hides poison in the operand that it skips. */
    Value leaves[MAX_LEAVES], steps[2 * MAX_LEAVES];
    uint32_t leaf_count, step_count;
} Chain;

static bool match_step(const Function *function, Value value, Combination *step)
{
    if (match_combination(function, value, step))
        return true;
    Opcode logic = match_logic(function, value, &step->left, &step->right);
    *step = (Combination){logic == OP_AND ? INTRINSIC_VECTOR_REDUCE_AND : INTRINSIC_VECTOR_REDUCE_OR, step->left,
                          .right = step->right};
    return logic != OP_ERASED;
}

/* Whether only `user`, a step, takes the value of this step of the same kind. */
static bool feeds_only(const Function *function, Value value, Value user, const Combination *user_step)
{
    Combination step;
    return block_of(function, value) == block_of(function, user) &&
           use_count(function, value) == (user_step->comparison ? 2u : 1u) && match_step(function, value, &step) &&
           step.kind == user_step->kind;
}

bool is_reduction_root(Function *function, Value inst)
{
    Combination step = {0};
    return match_step(function, inst, &step) && is_lane_type(function->module, type_of(function, inst)) &&
           (feeds_only(function, step.left, inst, &step) || feeds_only(function, step.right, inst, &step));
}

static void collect_chain(const Function *function, Value root, Chain *chain)
{
    Value pending[MAX_LEAVES] = {root};
    uint32_t pending_count = 1;
    chain->root = root;
    chain->flags = FAST_MATH_FLAGS;
    chain->leaf_count = chain->step_count = 0;
    chain->is_short_circuit = false;
    while (pending_count > 0) {
        Value inst = pending[--pending_count];
        Combination step = {0};
        match_step(function, inst, &step);
        chain->kind = step.kind;
        chain->flags &= step.flags;
        chain->is_short_circuit |= opcode_of(function, inst) == OP_SELECT && !step.comparison;
        chain->steps[chain->step_count++] = inst;
        if (step.comparison)
            chain->steps[chain->step_count++] = step.comparison;
        for (uint32_t side = 0; side < 2; side++) {
            Value value = side ? step.left : step.right;
            if (chain->leaf_count + 2 * pending_count + 4 < MAX_LEAVES && feeds_only(function, value, inst, &step))
                pending[pending_count++] = value;
            else
                chain->leaves[chain->leaf_count++] = value;
        }
    }
    for (uint32_t i = 0; i < chain->leaf_count / 2; i++)
        SWAP(chain->leaves[i], chain->leaves[chain->leaf_count - 1 - i]);
}

static Value guarded(Builder *builder, const Chain *chain, Value value)
{
    return chain->is_short_circuit ? build_freeze(builder, value) : value;
}

/* Phis come last, which keeps the path from one iteration to the next short. */
static Value build_total(Tree *tree, const Chain *chain, Value vector)
{
    Builder builder = plain_builder(tree->function, chain->root);
    Value total = build_reduction(&builder, chain->kind, chain->flags, guarded(&builder, chain, vector));
    for (uint32_t takes_phis = 0; takes_phis < 2; takes_phis++)
        for_each (rest, &tree->needs)
            if ((opcode_of(tree->function, rest->value) == OP_PHI) == takes_phis)
                total = build_combination(&builder, chain->kind, chain->flags, total,
                                          guarded(&builder, chain, rest->value));
    return total;
}

/* Returns the new root, or NO_VALUE. */
static Value try_leaves(Tree *tree, const Chain *chain, const Sorted *leaves, uint32_t start, uint32_t lanes)
{
    Value scalars[MAX_PACK_LANES];
    for (uint32_t lane = 0; lane < lanes; lane++)
        scalars[lane] = leaves[start + lane].value;
    BlockId block = block_of(tree->function, chain->root);
    Pack *root = grow_tree(tree, (IdSpan){scalars, lanes}, block);
    if (!root)
        return NO_VALUE;
    for (uint32_t i = 0; i < chain->step_count; i++) {
        if (member_of(tree, chain->steps[i])) /* The tree has come round a loop. */
            return NO_VALUE;
        add_member(tree, chain->steps[i], NULL, 0);
    }
    tree->replaced = chain->root;
    for (uint32_t i = 0; i < chain->leaf_count; i++)
        if (i < start || i >= start + lanes)
            vec_push(tree->arena, &tree->needs, (Need){leaves[i].value, chain->root});
    uint32_t cost = reduction_cost(&tree->costs, chain->kind, root->type, lanes) +
                    tree->needs.count * combination_cost(&tree->costs, chain->kind, root->type, 1);
    if (!tree_pays(tree, block, (int32_t)cost))
        return NO_VALUE;
    Value total = build_total(tree, chain, emit_tree(tree, root, chain->root));
    replace_all_uses(tree->function, chain->root, total);
    erase_scalars(tree);
    return total;
}

static Value try_chain(Tree *tree, const Chain *chain)
{
    const Function *function = tree->function;
    uint32_t least = tree->pass->is_in_standard_pipeline ? 4 : 2;
    if (chain->leaf_count < least || !spend(tree, chain->leaf_count * FUEL_FOR_LANE / 4))
        return NO_VALUE;
    const Sorted *leaves = sort_by_address(tree, (IdSpan){chain->leaves, chain->leaf_count});
    for (uint32_t start = 0, end; start < chain->leaf_count; start = end) {
        Opcode opcode = opcode_of(function, leaves[start].value);
        for (end = start + 1; end < chain->leaf_count && opcode_of(function, leaves[end].value) == opcode;)
            end++;
        for (uint32_t lanes = 1u << floor_log2(min_unsigned(end - start, MAX_PACK_LANES)); lanes >= least; lanes /= 2) {
            Value total = try_leaves(tree, chain, leaves, start, lanes);
            if (!total && start + lanes < end)
                total = try_leaves(tree, chain, leaves, end - lanes, lanes);
            if (total)
                return total;
        }
    }
    return NO_VALUE;
}

bool vectorize_reduction(Tree *tree, Value root, BitSet *seen)
{
    Chain chain;
    uint32_t count = 0;
    for (; count < MAX_PACKS_FROM_CHAIN && is_reduction_root(tree->function, root); count++) {
        collect_chain(tree->function, root, &chain);
        for (uint32_t i = 0; i < chain.step_count; i++)
            if (chain.steps[i] < seen->size)
                bitset_add(seen, chain.steps[i]);
        if (!(root = try_chain(tree, &chain)))
            break;
    }
    return count > 0;
}
