/* The walk over a function: its blocks and edges, where operands are defined, and phis. */
#include "ir/verify/checker.h"

/* What a block is to the block whose phis are being checked. */
typedef struct {
    uint32_t edge_count, entries_left;
    Value phi, value;
} Incoming;

typedef struct {
    Checker *checker;
    Function *function;
    BlockId block;
    BlockId *defined_in; /* By value, for ordinary ones that the walk has passed. Arguments count as in the entry. */
    Incoming *incoming;  /* By block. */
} Walk;

const DominatorTree *checked_dominators(Checker *checker)
{
    if (!checker->dominators.nodes)
        checker->dominators = compute_dominators(checker->function, checker->scratch);
    return &checker->dominators;
}

static bool are_zeros(const Module *module, const Value *values, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (!is_zero(module, values[i]))
            return false;
    return true;
}

Value without_pointer_casts(const Module *module, const Function *function, Value value)
{
    /* Unreachable code may go round in a circle. */
    for (uint32_t steps = 0; steps < MAX_NESTING; steps++) {
        Opcode opcode;
        IdSpan operands;
        if (is_constant(value)) {
            const Constant *constant = constant_at(module, value);
            opcode = constant->kind == CONSTANT_EXPRESSION ? constant->opcode : OP_ERASED;
            operands = constant_operands(constant);
        } else {
            opcode = opcode_of(function, value);
            operands = operands_of(function, value);
        }
        if (operands.count == 0 || (opcode != OP_BITCAST && opcode != OP_ADDRSPACECAST &&
                                    (opcode != OP_GEP || !are_zeros(module, operands.items + 1, operands.count - 1))))
            break;
        value = operands.items[0];
    }
    return value;
}

static bool is_live_block(const Function *function, BlockId block)
{
    return block != NO_BLOCK && block < function->block_count && !function->blocks[block].is_erased;
}

static void verify_edges(Checker *checker)
{
    const Function *function = checker->function;
    require(function->entry, "a function's body must have a block");
    for_each_block (block, function) {
        checker->inst = block_at(function, block)->last;
        require(terminator_of(function, block), "a block must end in a terminator");
        IdSpan successors = successors_of(function, block);
        for_each (successor, &successors) {
            require(is_live_block(function, *successor), "a successor is not a block of this function");
            require(*successor != function->entry, "nothing may branch to the entry block");
        }
    }
    checker->inst = NO_VALUE;
    require(checker->is_between_passes || !block_at(function, function->entry)->address_label,
            "the address of the entry block cannot be taken");
}

/* Whether the result of `definition` is there for the current instruction in `block` or, for a phi, on the edge from
 * `block` to `successor`. Nothing is asked of unreachable code. */
static bool reaches(Checker *checker, Value definition, BlockId block, BlockId successor)
{
    const Function *function = checker->function;
    const Inst *defined = inst_at(function, definition);
    if (defined->opcode != OP_INVOKE && defined->block == block && successor)
        return true;
    const DominatorTree *tree = checked_dominators(checker);
    if (!is_reachable(tree, block))
        return true;
    if (defined->opcode != OP_INVOKE)
        return defined->block != block && dominates(tree, defined->block, block);
    IdSpan targets = targets_of(function, definition);
    if (targets.count == 0)
        return false;
    if (defined->block == block && successor == targets.items[0])
        return true;
    return edge_dominates(function, tree, defined->block, targets.items[0], block);
}

static void verify_unusual_operand(Checker *checker, Value value, BlockId block, BlockId successor)
{
    const Function *function = checker->function;
    Opcode user = function->insts[checker->inst].opcode;
    if (is_constant(value)) {
        if (is_call_opcode(user))
            verify_constant(checker, value);
        else
            verify_plain_constant(checker, value);
        return;
    }
    require(value != NO_VALUE && value < function->value_count, "an operand is missing");
    const Inst *defined = &function->insts[value];
    require(defined->opcode != OP_ERASED && defined->block, "an operand has been erased, or was never placed");
    require(defined->type != VOID_TYPE, "an operand has no value");
    require(defined->type != METADATA_TYPE || is_call_opcode(user), "only a call can take metadata");
    require(user == OP_AS_METADATA || defined->opcode == OP_AS_METADATA || reaches(checker, value, block, successor),
            "an operand's definition does not dominate this use");
}

/* Most operands are constants that were seen before, or come from earlier in their block or from the entry. */
static inline void verify_operand(const Walk *walk, Value value, BlockId block, BlockId successor)
{
    bool is_usual =
        value < walk->function->value_count
            ? walk->defined_in[value] == block || walk->defined_in[value] == walk->function->entry
            : is_constant(value) && marks_of(&walk->checker->constants, value & ~CONSTANT_TAG) == CONSTANT_IS_PLAIN;
    if (UNLIKELY(!is_usual))
        verify_unusual_operand(walk->checker, value, block, successor);
}

static void verify_phi(Walk *walk, Value phi)
{
    const Function *function = walk->function;
    IdSpan values = operands_of(function, phi), blocks = phi_blocks(function, phi);
    require(values.count == predecessors_of(function, walk->block).count,
            "a phi must have one entry for each edge into its block");
    for (uint32_t i = 0; i < values.count; i++) {
        BlockId from = blocks.items[i];
        require(from < function->block_count, "a phi names a block that is not in this function");
        Incoming *incoming = &walk->incoming[from];
        if (incoming->phi != phi)
            *incoming = (Incoming){incoming->edge_count, incoming->edge_count, phi, values.items[i]};
        require(incoming->entries_left-- > 0, "a phi's entries do not match the edges into its block");
        require(incoming->value == values.items[i], "a phi has different values for the same predecessor");
        verify_operand(walk, values.items[i], from, walk->block);
    }
}

static void count_incoming_edges(Walk *walk, int step)
{
    if (!walk->incoming)
        walk->incoming = arena_zeroed(walk->checker->scratch, walk->function->block_count, sizeof(Incoming));
    IdSpan predecessors = predecessors_of(walk->function, walk->block);
    for_each (predecessor, &predecessors)
        walk->incoming[*predecessor].edge_count += (uint32_t)step;
}

static inline void finish_inst(Walk *walk, Value value, const Inst *inst)
{
    const Function *function = walk->function;
    require(inst->block == walk->block, "an instruction does not know its block");
    verify_operation(walk->checker, inst, function->operands + inst->first_operand);
    if (function->attachments && function->attachments[value])
        verify_attachments(walk->checker, value, function->attachments[value]);
    if (inst->type > METADATA_TYPE && inst->opcode != OP_INVOKE)
        walk->defined_in[value] = inst->block;
}

static void verify_block(Walk *walk)
{
    const Function *function = walk->function;
    BlockId block = walk->block;
    Value value = block_at(function, block)->first;
    if (function->insts[value].opcode == OP_PHI) {
        count_incoming_edges(walk, 1);
        for (; function->insts[value].opcode == OP_PHI; value = function->insts[value].next) {
            walk->checker->inst = value;
            require(!function->first_records || !function->first_records[value],
                    "a debug record cannot stand before a phi");
            verify_phi(walk, value);
            finish_inst(walk, value, &function->insts[value]);
        }
        count_incoming_edges(walk, -1);
    }
    for (; value; value = function->insts[value].next) {
        const Inst *inst = &function->insts[value];
        walk->checker->inst = value;
        require(inst->opcode != OP_PHI, "phis must come first in their block");
        require(!inst->next || !is_terminator_opcode(inst->opcode), "a terminator must be last in its block");
        const Value *operands = function->operands + inst->first_operand;
        for (uint32_t i = 0, count = inst->operand_count; i < count; i++)
            verify_operand(walk, operands[i], block, NO_BLOCK);
        finish_inst(walk, value, inst);
    }
}

/* Readers derive use counts and predecessor lists, so only a pass can get them wrong. */
static void verify_bookkeeping(Checker *checker)
{
    const Function *function = checker->function;
    uint32_t *uses = arena_zeroed(checker->scratch, function->value_count, sizeof *uses);
    uint64_t *edge_sums = arena_zeroed(checker->scratch, function->block_count, sizeof *edge_sums);
    for (Value value = 1; value < function->value_count; value++) {
        if (opcode_of(function, value) == OP_ERASED)
            continue;
        IdSpan operands = operands_of(function, value);
        for_each (used, &operands)
            if (is_local(*used) && *used < function->value_count)
                uses[*used]++;
    }
    for_each_block (block, function) {
        IdSpan successors = successors_of(function, block), predecessors = predecessors_of(function, block);
        for_each (successor, &successors)
            edge_sums[*successor] += hash_mix(0, block);
        for_each (predecessor, &predecessors)
            edge_sums[block] -= hash_mix(0, *predecessor);
    }
    for_each_block (block, function)
        for_each_inst (inst, function, block) {
            checker->inst = inst;
            require(edge_sums[block] == 0, "a block's list of predecessors does not match the edges into it");
            require(uses[inst] == use_count(function, inst), "an instruction's count of uses is wrong");
        }
}

static void verify_arguments(Checker *checker)
{
    const Function *function = checker->function;
    IdSpan parameters = type_members(checker->module, function->global->value_type);
    require(parameters.count == function->argument_count, "a function's arguments do not match its type");
    bool is_naked = has_function_attribute(checker->module, function->global, ATTR_NAKED);
    for (uint32_t i = 0; i < parameters.count; i++) {
        Value argument = argument_at(i);
        require(type_of(function, argument) == parameters.items[i], "a function's arguments do not match its type");
        require(!is_naked || use_count(function, argument) == 0, "a naked function cannot use its arguments");
        if (list_has(checker->module, function->global->attributes, (AttributePlace)i, ATTR_SWIFTERROR))
            vec_push(checker->scratch, &checker->deferred, argument);
    }
}

static void verify_deferred(Checker *checker)
{
    for_each (value, &checker->deferred) {
        Opcode opcode = opcode_of(checker->function, *value);
        checker->inst = *value;
        if (opcode == OP_ARGUMENT || opcode == OP_ALLOCA)
            verify_swifterror_uses(checker, *value);
        else if (is_call_opcode(opcode))
            verify_deferred_call(checker, *value);
    }
    verify_exception_handling(checker);
    verify_convergence(checker);
}

void verify_body(Checker *checker)
{
    Function *function = checker->function;
    verify_arguments(checker);
    verify_edges(checker);
    if (checker->is_between_passes)
        verify_bookkeeping(checker);
    Walk walk = {checker, function,
                 .defined_in = arena_zeroed(checker->scratch, function->value_count, sizeof(BlockId))};
    for (uint32_t i = 0; i < function->argument_count; i++)
        walk.defined_in[argument_at(i)] = function->entry;
    for_each_block (block, function) {
        walk.block = block;
        verify_block(&walk);
    }
    if (checker->deferred.count)
        verify_deferred(checker);
}
