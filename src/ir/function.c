#include "ir/function.h"
#include "ir/storage.h"

static void number_block(Function *function, BlockId block)
{
    if (!function->positions)
        function->positions = new_side_table(function);
    uint32_t position = 0, gap = (uint32_t)min_unsigned(POSITION_GAP, UINT32_MAX / 2 / function->value_count);
    for_each_inst (inst, function, block)
        function->positions[inst] = position += gap;
    block_at(function, block)->is_ordered = true;
}

bool comes_before(Function *function, Value earlier, Value later)
{
    BlockId block = block_of(function, earlier);
    assert(block == block_of(function, later));
    if (!block_at(function, block)->is_ordered)
        number_block(function, block);
    return function->positions[earlier] < function->positions[later];
}

Value first_non_phi(const Function *function, BlockId block)
{
    Value inst = block_at(function, block)->first;
    while (function->insts[inst].opcode == OP_PHI)
        inst = function->insts[inst].next;
    return inst;
}

Value first_insertion_point(const Function *function, BlockId block)
{
    Value inst = first_non_phi(function, block);
    return opcode_has(function->insts[inst].opcode, TRAIT_PAD) ? function->insts[inst].next : inst;
}

bool is_pad_block(const Function *function, BlockId block)
{
    return opcode_has(function->insts[first_non_phi(function, block)].opcode, TRAIT_PAD);
}

static bool is_near(BlockId a, BlockId b)
{
    enum { FURTHEST = 64 };
    return a - b + FURTHEST <= 2 * FURTHEST;
}

SuccessorTable tabulate_successors(const Function *function, Arena *arena)
{
    enum { FEWEST_BLOCKS = 2048, AHEAD = 16 };
    if (function->block_count < work_limit(function->module, FEWEST_BLOCKS))
        return (SuccessorTable){.function = function};
    uint32_t *starts = arena_array(arena, function->block_count + 1, sizeof *starts);
    IdVec targets = {0};
    vec_reserve(arena, &targets, 2 * (uint64_t)function->block_count);
    starts[NO_BLOCK] = 0;
    for (BlockId block = 1; block < function->block_count; block++) {
        if (block + 2 * AHEAD < function->block_count) {
            __builtin_prefetch(function->insts + function->blocks[block + 2 * AHEAD].last);
            __builtin_prefetch(function->operands +
                               function->insts[function->blocks[block + AHEAD].last].first_operand);
        }
        IdSpan successors = successors_of(function, block);
        starts[block] = targets.count;
        vec_reserve(arena, &targets, (uint64_t)targets.count + successors.count);
        for (uint32_t i = 0; i < successors.count; i++)
            targets.items[targets.count++] = successors.items[i];
        if (successors.count == 2 && is_near(block, successors.items[0]) && !is_near(block, successors.items[1]))
            SWAP(targets.items[targets.count - 2], targets.items[targets.count - 1]);
    }
    starts[function->block_count] = targets.count;
    return (SuccessorTable){function, starts, targets.items};
}

void build_use_index(Function *function)
{
    if (!function->first_uses)
        function->first_uses = new_side_table(function);
    function->use_links = resize_array(function, NULL, function->operand_capacity, sizeof(UseLink));
    /* Backwards, so that each list ends up in the order of the code. */
    for (Value inst = function->value_count - 1; inst > function->argument_count; inst--) {
        const Inst *user = &function->insts[inst];
        if (user->opcode == OP_ERASED)
            continue;
        for (Use use = user->first_operand + user->operand_count; use-- > user->first_operand;) {
            function->use_links[use].user = inst;
            if (is_local(function->operands[use]))
                link_use(function, use);
        }
    }
}

Value current_value(const Function *function, Value recorded)
{
    /* A value that was replaced but lives on is still right, and stopping there rules out cycles. Poison hides even
     * that. */
    while (is_local(recorded) && function->replacements && function->replacements[recorded] &&
           (function->insts[recorded].opcode == OP_ERASED ||
            is_poison(function->module, function->replacements[recorded])))
        recorded = function->replacements[recorded];
    return recorded;
}

Alignment default_alignment(Module *module, Opcode opcode, TypeId accessed)
{
    if (opcode == OP_CMPXCHG || opcode == OP_ATOMICRMW)
        return alignment_from_bytes(max_unsigned(store_size(module, accessed), 1));
    const TypeLayout *layout = type_layout(module, accessed);
    return opcode == OP_ALLOCA ? layout->preferred : layout->abi;
}
