/* `sccp`, and the rewriting that it shares with `ipsccp`. */
#include "opt/cfg/terminators.h"
#include "opt/rewrite.h"
#include "opt/scalar/refine.h"
#include "opt/scalar/solver.h"

typedef struct {
    RangeSource source;
    FunctionState *state;
} SolvedRanges;

static Range solved_range_at(RangeSource *source, Value value, Value user)
{
    Cell cell = cell_at(((SolvedRanges *)source)->state, value, user);
    uint32_t width = ranged_width(source->function->module, type_of(source->function, value));
    return cell.may_be_undef ? range_full(width) : cell_range(&cell, width);
}

static Value solved_constant(FunctionState *state, Value local)
{
    Module *module = state->function->module;
    TypeId type = type_of(state->function, local);
    if (type == VOID_TYPE || type == TOKEN_TYPE || type == METADATA_TYPE)
        return NO_VALUE;
    if (!is_tracked_by_member(module, type))
        return cell_constant(module, part_of(state, local, 0), type);
    Value members[MOST_PARTS];
    uint32_t count = count_parts(module, type);
    for (uint32_t part = 0; part < count; part++)
        if (!(members[part] = cell_constant(module, part_of(state, local, part), element_type(module, type, part))))
            return NO_VALUE;
    return aggregate_constant(module, type, (IdSpan){members, count});
}

static bool apply_to_instruction(Pass *pass, SolvedRanges *ranges, Value inst)
{
    Function *function = pass->function;
    Value constant = solved_constant(ranges->state, inst);
    IdSpan unused;
    if (constant && !(is_call(function, inst) && find_bundle(function, inst, BUNDLE_CLANG_ARC_ATTACHEDCALL, &unused)))
        return replace_known_value(pass, inst, constant);
    return !ranges->state->solver->is_quick && refine_by_ranges(pass, &ranges->source, inst);
}

static bool remove_untaken_edges(Pass *pass, FunctionState *state, BlockId block)
{
    Function *function = pass->function;
    const BlockFlow *flow = &state->blocks[block];
    Value terminator = terminator_of(function, block);
    if (!branch_subject(function, terminator))
        return false;
    if (!flow->has_several_targets) {
        set_terminator(function, pass->scratch, block, flow->only_target ? OP_BR : OP_UNREACHABLE, NO_IDS,
                       (IdSpan){&flow->only_target, flow->only_target != NO_BLOCK});
        return true;
    }
    if (opcode_of(function, terminator) != OP_SWITCH)
        return false;
    Cases cases = read_cases(function, pass->scratch, terminator);
    bool drops_default =
        !is_edge_taken(state, block, cases.otherwise.target) && !is_unreachable_block(function, cases.otherwise.target);
    uint32_t count = 0;
    for_each (item, &cases.list)
        if (is_edge_taken(state, block, item->target))
            cases.list.items[count++] = *item;
    if (count == cases.list.count && !drops_default)
        return false;
    cases.list.count = count;
    if (drops_default)
        cases.otherwise = (Case){NO_VALUE, add_unreachable_block(function, block), 0};
    write_cases(function, pass->scratch, block, &cases);
    return true;
}

bool apply_solution(Pass *pass, FunctionState *state)
{
    Function *function = pass->function;
    uint32_t block_count = function->block_count;
    bool changed = false, has_dead_code = false;
    state->evaluated = NO_VALUE;
    if (!state->blocks[function->entry].is_reached) {
        changed = !is_unreachable_block(function, function->entry);
        if (changed)
            truncate_to_unreachable(function, block_at(function, function->entry)->first);
        return remove_unreachable_blocks(function, pass->scratch) || changed;
    }
    for (Value argument = argument_at(0); is_argument(function, argument); argument++) {
        Value constant = solved_constant(state, argument);
        changed |= constant && replace_known_value(pass, argument, constant);
    }
    SolvedRanges ranges = {{function, solved_range_at, false}, state};
    for_each_block (block, function)
        if (state->blocks[block].is_reached)
            for_each_inst (inst, function, block)
                if (!state->solver->is_quick || inst >= state->value_count ||
                    (state->cells[inst].kind != CELL_ANYTHING && inst_at(function, inst)->type != VOID_TYPE))
                    changed |= apply_to_instruction(pass, &ranges, inst);
    for_each_block (block, function)
        if (block < block_count)
            has_dead_code |= !state->blocks[block].is_reached || remove_untaken_edges(pass, state, block);
    if (has_dead_code) {
        remove_unreachable_blocks(function, pass->scratch);
        remove_lone_phis(function);
    }
    return has_dead_code || changed;
}

bool run_sccp(Pass *pass)
{
    Solver solver = start_solver(pass);
    FunctionState *state = add_function(&solver, pass->function, !pass->is_in_standard_pipeline);
    enter_from_outside(state);
    run_solver(&solver);
    return apply_solution(pass, state);
}
