/* slp-vectorizer: turns like operations that stand side by side into vector operations. It scans each block once for
 * seeds, and sets nothing up until it has found one. */
#include "analysis/effects.h"
#include "opt/vector/slp/tree.h"

enum { FUEL_FOR_INSTRUCTION = 4 * FUEL_FOR_LANE, LEAST_FUEL = 2048 * FUEL_FOR_LANE };

typedef struct {
    IdVec stores;
    IdVec roots; /* Of reductions, built vectors and pairs. */
    bool has_like_stores, has_phis;
} Seeds;

typedef struct {
    Tree tree;
    Seeds seeds;
    BitSet seen; /* The steps of reductions that were tried. */
} Search;

static bool is_pair_user(const Search *search, const Inst *inst)
{
    if (!search->tree.pass->is_in_standard_pipeline)
        return is_binary_opcode(inst->opcode) || is_compare_opcode(inst->opcode);
    return opcode_info[inst->opcode].form == FORM_FLOAT_BINARY || inst->opcode == OP_FCMP;
}

static bool may_be_step(const Function *function, const Inst *inst)
{
    if (inst->opcode == OP_SELECT)
        return true;
    if (!is_binary_opcode(inst->opcode) && (inst->opcode != OP_CALL || inst->operand_count != 3))
        return false;
    const Value *operands = function->operands + inst->first_operand;
    return inst->type == I1_TYPE || opcode_of(function, operands[0]) == inst->opcode ||
           opcode_of(function, operands[1]) == inst->opcode;
}

/* A block is searched only if some store is like one of the few before it. */
static void note_store(Search *search, Value store)
{
    enum { STORES_COMPARED = 4 };
    const Function *function = search->tree.function;
    Seeds *seeds = &search->seeds;
    Value value = operand(function, store, 0);
    TypeId type = type_of(function, value);
    if (!packs_like_array(function->module, type))
        return;
    uint32_t count = seeds->stores.count;
    for (uint32_t i = count; !seeds->has_like_stores && i > 0 && i + STORES_COMPARED > count; i--) {
        Value other = operand(function, seeds->stores.items[i - 1], 0);
        Opcode first = opcode_of(function, other), second = opcode_of(function, value);
        seeds->has_like_stores = type_of(function, other) == type &&
                                 (first == second || is_binary_opcode(first) || is_binary_opcode(second) ||
                                  !search->tree.pass->is_in_standard_pipeline);
    }
    vec_push(search->tree.arena, &seeds->stores, store);
}

static void find_seeds(Search *search, BlockId block)
{
    Function *function = search->tree.function;
    Seeds *seeds = &search->seeds;
    uint32_t phi_count = 0;
    seeds->stores.count = seeds->roots.count = 0;
    seeds->has_like_stores = false;
    for_each_inst (value, function, block) {
        const Inst *inst = inst_at(function, value);
        if (inst->opcode == OP_STORE) {
            if (is_simple_access(inst))
                note_store(search, value);
        } else if (inst->opcode == OP_PHI) {
            phi_count += is_float_type(inst->type) || !search->tree.pass->is_in_standard_pipeline;
        } else if (inst->opcode == OP_INSERTELEMENT || is_pair_user(search, inst) ||
                   (may_be_step(function, inst) && is_reduction_root(function, value))) {
            vec_push(search->tree.arena, &seeds->roots, value);
        }
    }
    seeds->has_phis = phi_count >= 2;
}

static void prepare(Search *search)
{
    Tree *tree = &search->tree;
    Pass *pass = tree->pass;
    tree->costs = costs_for(tree->function);
    tree->aliases = start_alias_analysis(tree->function, tree->arena, NULL);
    tree->forest = get_loops(pass->analyses);
    tree->dominators = get_dominators(pass->analyses);
    tree->threshold = max_signed(min_signed(pass_setting(pass, "slp-threshold", 0), INT16_MAX), INT16_MIN);
    tree->fuel = work_limit(tree->module, LEAST_FUEL) +
                 (uint64_t)tree->function->inst_count * work_limit(tree->module, FUEL_FOR_INSTRUCTION);
    search->seen = bitset_new(tree->arena, tree->function->value_count);
}

static bool is_last_insert(Function *function, Value insert)
{
    return !has_one_use(function, insert) ||
           opcode_of(function, user_of(function, first_use(function, insert))) != OP_INSERTELEMENT;
}

/* The last come first, so that a tree is found from its root. Pairs are a last resort. */
static bool try_roots(Search *search)
{
    Tree *tree = &search->tree;
    const IdVec *roots = &search->seeds.roots;
    bool changed = false;
    for (uint32_t i = roots->count; i-- > 0;) {
        Value root = roots->items[i];
        if (opcode_of(tree->function, root) == OP_INSERTELEMENT)
            changed |= is_last_insert(tree->function, root) && vectorize_built_vector(tree, root);
        else if (opcode_of(tree->function, root) != OP_ERASED && !bitset_contains(&search->seen, root))
            changed |= vectorize_reduction(tree, root, &search->seen);
    }
    for (uint32_t i = roots->count; i-- > 0;)
        if (is_pair_user(search, inst_at(tree->function, roots->items[i])))
            changed |= vectorize_operand_pair(tree, roots->items[i]);
    return changed;
}

/* Stores that have been joined may no longer stand between others, so success earns a second try. */
static bool try_stores(Search *search, BlockId block)
{
    const IdVec *stores = &search->seeds.stores;
    if (!search->seeds.has_like_stores || !vectorize_stores(&search->tree, SPAN_OF(stores)))
        return false;
    find_seeds(search, block);
    if (search->seeds.has_like_stores)
        vectorize_stores(&search->tree, SPAN_OF(stores));
    return true;
}

bool run_slp_vectorizer(Pass *pass)
{
    Function *function = pass->function;
    Search search = {.tree = {pass, function, pass->module, .arena = pass->scratch}};
    Tree *tree = &search.tree;
    const Seeds *seeds = &search.seeds;
    bool changed = false;
    for (BlockId block = function->last_block; block; block = block_at(function, block)->previous) {
        find_seeds(&search, block);
        if (!seeds->has_like_stores && seeds->roots.count == 0 && !seeds->has_phis)
            continue;
        if (!tree->dominators)
            prepare(&search);
        if (tree->costs.unit.bits == 0)
            return false;
        if (!is_reachable(tree->dominators, block))
            continue;
        changed |= try_stores(&search, block);
        changed |= try_roots(&search);
        changed |= seeds->has_phis && vectorize_phis(tree, block);
    }
    return changed;
}
