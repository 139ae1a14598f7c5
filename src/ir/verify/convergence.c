/* Convergence control tokens: who makes and uses them, that their regions nest, and how they may enter a cycle. */
#include "ir/verify/checker.h"

static bool makes_token(const Function *function, Value inst)
{
    Intrinsic intrinsic = intrinsic_of(function, inst);
    return intrinsic >= INTRINSIC_EXPERIMENTAL_CONVERGENCE_ANCHOR &&
           intrinsic <= INTRINSIC_EXPERIMENTAL_CONVERGENCE_LOOP;
}

static Value token_used_by(const Function *function, Value inst)
{
    IdSpan operands;
    if (!is_call(function, inst) || !signature_of(function, inst)->bundle_count ||
        !find_bundle(function, inst, BUNDLE_CONVERGENCECTRL, &operands))
        return NO_VALUE;
    require(operands.count == 1 && makes_token(function, operands.items[0]),
            "a convergencectrl bundle takes one token from a convergence intrinsic");
    return operands.items[0];
}

static void verify_operation_in_block(const Function *function, Value call, bool follows_convergent)
{
    Intrinsic intrinsic = intrinsic_of(function, call);
    bool is_loop = intrinsic == INTRINSIC_EXPERIMENTAL_CONVERGENCE_LOOP;
    bool is_entry = intrinsic == INTRINSIC_EXPERIMENTAL_CONVERGENCE_ENTRY;
    bool has_token = token_used_by(function, call) != NO_VALUE;
    if (makes_token(function, call))
        require(has_token == is_loop, "of the convergence intrinsics, loop takes a token and the others do not");
    else
        require(has_token, "a function cannot mix convergent calls with and without a token");
    require(!follows_convergent || !(is_loop || is_entry), "this must be the first convergent call of its block");
    require(!is_entry || (block_of(function, call) == function->entry &&
                          has_function_attribute(function->module, function->global, ATTR_CONVERGENT)),
            "the entry token belongs in the entry block of a convergent function");
}

/* The live tokens form a stack, which is a path in the tree that `below` describes. */
typedef struct {
    Value *below;    /* By token. */
    uint32_t *depth; /* By token; 0 for NO_VALUE, the empty stack. */
} Stacks;

static Value common_part(const Stacks *stacks, Value a, Value b)
{
    while (a != b) {
        if (stacks->depth[a] < stacks->depth[b])
            SWAP(a, b);
        a = stacks->below[a];
    }
    return a;
}

/* A use ends the regions of all tokens that were made since the one that it names. */
static Value follow_tokens(Checker *checker, const Stacks *stacks, BlockId block, Value top)
{
    const Function *function = checker->function;
    for_each_inst (inst, function, block) {
        checker->inst = inst;
        Value token = token_used_by(function, inst);
        if (token) {
            require(common_part(stacks, top, token) == token, "the regions of convergence tokens must nest");
            top = token;
        }
        if (makes_token(function, inst)) {
            stacks->below[inst] = top;
            stacks->depth[inst] = stacks->depth[top] + 1;
            top = inst;
        }
    }
    return top;
}

static void verify_nesting(Checker *checker)
{
    const Function *function = checker->function;
    const DominatorTree *tree = checked_dominators(checker);
    Stacks stacks = {arena_zeroed(checker->scratch, function->value_count, sizeof(Value)),
                     arena_zeroed(checker->scratch, function->value_count, sizeof(uint32_t))};
    Value *tops = arena_zeroed(checker->scratch, function->block_count, sizeof(Value));
    BitSet is_entered = bitset_new(checker->scratch, function->block_count);
    for_each (block, &tree->order) {
        Value top = follow_tokens(checker, &stacks, *block, tops[*block]);
        IdSpan successors = successors_of(function, *block);
        for_each (successor, &successors)
            tops[*successor] = bitset_add(&is_entered, *successor) ? top : common_part(&stacks, top, tops[*successor]);
    }
}

/* Edges followed in one function while looking for cycles. What lies past the limit is taken to be right. */
enum { CYCLE_SEARCH_LIMIT = 1 << 22 };

typedef struct {
    Value *searched_for; /* By block. */
    IdVec pending;
    uint32_t budget;
} CycleSearch;

/* A cycle through the user that avoids the token's definition must have the user as its heart, in its header. */
static void verify_cycles_through(Checker *checker, CycleSearch *search, Value user, BlockId definition)
{
    const Function *function = checker->function;
    const DominatorTree *tree = checked_dominators(checker);
    BlockId start = block_of(function, user);
    search->pending.count = 0;
    vec_push(checker->scratch, &search->pending, start);
    while (search->pending.count && search->budget) {
        BlockId block = vec_pop(&search->pending);
        IdSpan successors = successors_of(function, block);
        search->budget -= (uint32_t)min_unsigned(search->budget, successors.count);
        for_each (successor, &successors) {
            if (*successor == start) {
                require(makes_token(function, user) && dominates(tree, start, block),
                        "within a cycle, only the loop intrinsic in its header can use a token from outside");
            } else if (*successor != definition && dominates(tree, definition, *successor) &&
                       search->searched_for[*successor] != user) {
                search->searched_for[*successor] = user;
                vec_push(checker->scratch, &search->pending, *successor);
            }
        }
    }
}

static void verify_cycles(Checker *checker)
{
    const Function *function = checker->function;
    CycleSearch search = {arena_zeroed(checker->scratch, function->block_count, sizeof(Value)),
                          .budget = CYCLE_SEARCH_LIMIT};
    for_each (user, &checker->deferred) {
        Value token = token_used_by(function, checker->inst = *user);
        if (token && block_of(function, token) != block_of(function, *user) &&
            is_reachable(checked_dominators(checker), block_of(function, *user)))
            verify_cycles_through(checker, &search, *user, block_of(function, token));
    }
}

void verify_convergence(Checker *checker)
{
    const Function *function = checker->function;
    bool is_controlled = false;
    for_each (inst, &checker->deferred) {
        checker->inst = *inst;
        is_controlled |= makes_token(function, *inst) || token_used_by(function, *inst);
    }
    if (!is_controlled)
        return;
    for_each_block (block, function) {
        bool follows_convergent = false;
        for_each_inst (inst, function, block) {
            checker->inst = inst;
            if (is_call(function, inst) && call_has(function, inst, FUNCTION_PLACE, ATTR_CONVERGENT)) {
                verify_operation_in_block(function, inst, follows_convergent);
                follows_convergent = true;
            }
        }
    }
    verify_nesting(checker);
    verify_cycles(checker);
}
