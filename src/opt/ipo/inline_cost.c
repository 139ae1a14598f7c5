#include "opt/ipo/inline_cost.h"
#include "analysis/effects.h"
#include "analysis/pointers.h"
#include "ir/cfg.h"
#include "ir/fold.h"
#include "opt/ipo/inline_legality.h"
#include "support/bitset.h"

enum { LARGEST_CALLEE_TO_WALK = 4000, MOST_FOLDED_OPERANDS = 6, DEVIRTUALIZATION_BONUS = 100 };

static bool is_free_intrinsic(Intrinsic intrinsic)
{
    switch (intrinsic) {
    case INTRINSIC_ASSUME:
    case INTRINSIC_EXPECT:
    case INTRINSIC_EXPERIMENTAL_NOALIAS_SCOPE_DECL:
    case INTRINSIC_INVARIANT_START:
    case INTRINSIC_INVARIANT_END:
    case INTRINSIC_IS_CONSTANT:
    case INTRINSIC_LAUNDER_INVARIANT_GROUP:
    case INTRINSIC_STRIP_INVARIANT_GROUP:
    case INTRINSIC_LIFETIME_START:
    case INTRINSIC_LIFETIME_END:
    case INTRINSIC_OBJECTSIZE:
    case INTRINSIC_SIDEEFFECT: return true;
    default: return false;
    }
}

static uint32_t call_cost(const Function *function, Value call)
{
    Intrinsic intrinsic = intrinsic_of(function, call);
    if (intrinsic)
        return is_free_intrinsic(intrinsic) ? 0 : INSTRUCTION_COST;
    return CALL_COST + INSTRUCTION_COST * inst_at(function, call)->operand_count;
}

/* A few cases are compares and branches. Many become a table, at an entry each. */
static uint32_t switch_cost(uint32_t case_count)
{
    return INSTRUCTION_COST * (case_count <= 3 ? 2 * case_count : case_count + 4);
}

static uint32_t instruction_cost(const Function *function, Value value)
{
    const Inst *inst = inst_at(function, value);
    switch (inst->opcode) {
    case OP_PHI:
    case OP_ALLOCA:
    case OP_RET:
    case OP_UNREACHABLE:
    case OP_BITCAST:
    case OP_TRUNC:
    case OP_PTRTOINT:
    case OP_INTTOPTR:
    case OP_FREEZE:
    case OP_EXTRACTVALUE:
    case OP_AS_METADATA: return 0;
    case OP_ZEXT:
    case OP_SEXT: return opcode_of(function, operand(function, value, 0)) == OP_LOAD ? 0 : INSTRUCTION_COST;
    case OP_GEP:
        return is_constant(operand(function, value, inst->operand_count - 1)) && inst->operand_count <= 3
                   ? 0
                   : INSTRUCTION_COST;
    case OP_BR: return inst->operand_count * INSTRUCTION_COST;
    case OP_SWITCH: return switch_cost(inst->operand_count - 1);
    case OP_CALL:
    case OP_INVOKE: return call_cost(function, value);
    default: return INSTRUCTION_COST;
    }
}

static bool has_vector_operand(const Function *function, Value inst)
{
    IdSpan operands = operands_of(function, inst);
    for_each (used, &operands)
        if (is_vector_type(function->module, type_of(function, *used)))
            return true;
    return is_vector_type(function->module, type_of(function, inst));
}

static void summarize_instruction(const Function *function, Value inst, InlineSummary *summary)
{
    uint64_t size;
    Opcode opcode = opcode_of(function, inst);
    summary->cost += instruction_cost(function, inst);
    summary->vector_count += is_vector_type(function->module, type_of(function, inst));
    summary->has_alias_scopes |= intrinsic_of(function, inst) == INTRINSIC_EXPERIMENTAL_NOALIAS_SCOPE_DECL ||
                                 attachment_of(function, inst, ATTACH_ALIAS_SCOPE) ||
                                 attachment_of(function, inst, ATTACH_NOALIAS);
    if (opcode == OP_ALLOCA) {
        if (is_static_alloca(function, inst) && alloca_size(function, inst, &size))
            summary->frame_bytes += min_unsigned(size, UINT32_MAX);
        else
            summary->has_dynamic_alloca = true;
    } else if (is_call_opcode(opcode) && !intrinsic_of(function, inst)) {
        summary->is_recursive |= callee_of(function, inst) == function->global->value;
        summary->passes_vectors |= has_vector_operand(function, inst);
    }
    if (is_terminator_opcode(opcode)) {
        IdSpan targets = targets_of(function, inst);
        for_each (target, &targets)
            summary->may_loop |=
                *target <= block_of(function, inst); /* A cycle must go back in the layout somewhere. */
    }
    if (!summary->obstacle && !opcode_has(opcode, TRAIT_PURE))
        summary->obstacle = instruction_obstacle(function, inst);
}

void summarize_for_inlining(const Function *function, InlineSummary *summary)
{
    *summary = (InlineSummary){.copied = summary->copied};
    for (Value inst = function->argument_count + 1; inst < function->value_count; inst++)
        summarize_instruction(function, inst, summary);
    for_each_block (block, function)
        if (block_at(function, block)->address_label)
            summary->obstacle = "the address of one of its blocks is taken";
}

uint32_t count_indirect_calls(const Function *function)
{
    uint32_t count = 0;
    for (Value inst = function->argument_count + 1; inst < function->value_count; inst++)
        count += is_call(function, inst) && is_local(callee_of(function, inst));
    return count;
}

/* ---- With the arguments of one call ---- */

/* What a value of the callee would be: a constant, NO_VALUE for unknown, or this for an address in a caller's alloca,
 * whose loads and stores SROA can be expected to remove. */
enum { IN_CALLERS_FRAME = 1 };

typedef struct {
    Pass *pass;
    const Function *callee;
    Value *known;
    BitSet reached;
    IdVec blocks;
    InlineCost result;
} Walk;

static Value known_value(const Walk *walk, Value value)
{
    return is_constant(value) ? value : walk->known[value];
}

static Value fold_with_known(Walk *walk, Value inst)
{
    IdSpan operands = operands_of(walk->callee, inst);
    Value constants[MOST_FOLDED_OPERANDS];
    if (operands.count > MOST_FOLDED_OPERANDS)
        return NO_VALUE;
    for (uint32_t i = 0; i < operands.count; i++)
        if (!is_constant(constants[i] = known_value(walk, operands.items[i])))
            return NO_VALUE;
    return fold_instruction(walk->callee, walk->pass->scratch, inst, (IdSpan){constants, operands.count});
}

/* What one known operand settles. */
static Value fold_partly_known(const Walk *walk, Value inst)
{
    const Function *callee = walk->callee;
    const Module *module = callee->module;
    const Inst *shape = inst_at(callee, inst);
    if (shape->operand_count < 2)
        return NO_VALUE;
    Value first = known_value(walk, operand(callee, inst, 0)), second = known_value(walk, operand(callee, inst, 1));
    switch (shape->opcode) {
    case OP_GEP: return first == IN_CALLERS_FRAME && is_constant(second) ? IN_CALLERS_FRAME : NO_VALUE;
    case OP_AND:
    case OP_MUL: return is_zero(module, first) ? first : is_zero(module, second) ? second : NO_VALUE;
    case OP_OR: return first == TRUE_VALUE || second == TRUE_VALUE ? TRUE_VALUE : NO_VALUE;
    case OP_SELECT:
        return first == TRUE_VALUE    ? second
               : first == FALSE_VALUE ? known_value(walk, operand(callee, inst, 2))
                                      : NO_VALUE;
    case OP_ICMP:
        if (first == IN_CALLERS_FRAME && is_zero(module, second) && is_equality_predicate(shape->predicate) &&
            shape->type == I1_TYPE)
            return shape->predicate == ICMP_NE ? TRUE_VALUE : FALSE_VALUE;
        return NO_VALUE;
    default: return NO_VALUE;
    }
}

static void reach(Walk *walk, BlockId block)
{
    if (bitset_add(&walk->reached, block))
        vec_push(walk->pass->scratch, &walk->blocks, block);
}

static void visit_terminator(Walk *walk, Value terminator)
{
    const Function *callee = walk->callee;
    IdSpan targets = targets_of(callee, terminator);
    Value condition =
        inst_at(callee, terminator)->operand_count ? known_value(walk, operand(callee, terminator, 0)) : NO_VALUE;
    BlockId taken = taken_target(callee, terminator, condition);
    if (taken) {
        reach(walk, taken);
        return;
    }
    walk->result.cost += instruction_cost(callee, terminator);
    walk->result.is_straight &= targets.count <= 1;
    for_each (target, &targets)
        reach(walk, *target);
}

static void visit(Walk *walk, Value inst)
{
    const Function *callee = walk->callee;
    Opcode opcode = opcode_of(callee, inst);
    if (opcode == OP_PHI || opcode == OP_ALLOCA)
        return;
    if (is_call_opcode(opcode) && is_local(callee_of(callee, inst)) &&
        is_constant(walk->known[callee_of(callee, inst)]))
        walk->result.cost -= DEVIRTUALIZATION_BONUS;
    walk->result.is_recursive |= is_call_opcode(opcode) && callee_of(callee, inst) == callee->global->value;
    if (is_terminator_opcode(opcode)) {
        visit_terminator(walk, inst);
        return;
    }
    if ((opcode == OP_LOAD || opcode == OP_STORE) &&
        known_value(walk, accessed_pointer(callee, inst)) == IN_CALLERS_FRAME)
        return;
    Value known = fold_with_known(walk, inst);
    walk->known[inst] = known ? known : fold_partly_known(walk, inst);
    if (!walk->known[inst])
        walk->result.cost += instruction_cost(callee, inst);
}

static Value known_argument(const Function *caller, Value argument)
{
    if (is_constant(argument))
        return argument;
    return opcode_of(caller, strip_constant_offsets(caller, argument).base) == OP_ALLOCA ? IN_CALLERS_FRAME : NO_VALUE;
}

InlineCost estimate_inline_cost(Pass *pass, Value call, const Function *callee, int64_t budget)
{
    int64_t saved = call_cost(pass->function, call);
    const InlineSummary *summary = inline_summary(pass, callee->global);
    InlineCost unspecialized = {(int64_t)summary->cost - saved, callee->entry == callee->last_block,
                                summary->is_recursive};
    bool knows_something = false;
    for (uint32_t i = 0; i < callee->argument_count && !knows_something; i++)
        knows_something = known_argument(pass->function, operand(pass->function, call, i));
    if (!knows_something || unspecialized.cost <= 0 ||
        callee->inst_count > work_limit(pass->module, LARGEST_CALLEE_TO_WALK))
        return unspecialized;

    ArenaMark start = arena_mark(pass->scratch);
    Walk walk = {
        .pass = pass,
        .callee = callee,
        .known = arena_zeroed(pass->scratch, callee->value_count, sizeof(Value)),
        .reached = bitset_new(pass->scratch, callee->block_count),
        .result = {-saved, true, false},
    };
    for (uint32_t i = 0; i < callee->argument_count; i++)
        walk.known[argument_at(i)] = known_argument(pass->function, operand(pass->function, call, i));
    reach(&walk, callee->entry);
    for (uint32_t next = 0; next < walk.blocks.count && walk.result.cost <= budget; next++)
        for_each_inst (inst, callee, walk.blocks.items[next])
            visit(&walk, inst);
    arena_release(pass->scratch, start);
    return walk.result;
}
