/* Three lists drive the work. Values that changed come first, then newly reached blocks, and last the phis of blocks
 * that gained edges: by then a wide join has most of its edges, and is gone through once for all of them. */
#include "opt/scalar/solver.h"
#include "analysis/effects.h"
#include "analysis/pointers.h"
#include "ir/fold.h"
#include "ir/match.h"
#include "opt/cfg/terminators.h"

enum { MOST_WIDENINGS = 10, MOST_WIDENINGS_IN_PIPELINE = 3, MOST_FOLDED_OPERANDS = 12 };

static Range source_range_at(RangeSource *source, Value value, Value user);

Solver start_solver(const Pass *pass)
{
    uint32_t most = pass->is_in_standard_pipeline ? MOST_WIDENINGS_IN_PIPELINE : MOST_WIDENINGS;
    return (Solver){.module = pass->module,
                    .arena = pass->scratch,
                    .is_quick = pass->is_in_standard_pipeline,
                    .most_widenings = work_limit(pass->module, most)};
}

FunctionState *add_function(Solver *solver, Function *function, bool uses_guards)
{
    FunctionState *state = arena_alloc(solver->arena, sizeof *state);
    *state = (FunctionState){
        .source = {function, source_range_at, false},
        .solver = solver,
        .function = function,
        .cells = arena_zeroed(solver->arena, function->value_count, sizeof(Cell)),
        .value_count = function->value_count,
        .blocks = arena_zeroed(solver->arena, function->block_count, sizeof(BlockFlow)),
    };
    if (uses_guards) {
        state->has_guards = true;
        DominatorTree dominators = compute_dominators(function, solver->arena);
        state->guards =
            index_guards(function, arena_copy(solver->arena, &dominators, sizeof dominators), solver->arena);
    }
    return state;
}

/* ---- Cells ---- */

bool is_tracked_by_member(const Module *module, TypeId type)
{
    return type > PTR_TYPE && type_kind(module, type) == TYPE_STRUCT && element_count(module, type) - 1 < MOST_PARTS;
}

uint32_t count_parts(const Module *module, TypeId type)
{
    return is_tracked_by_member(module, type) ? (uint32_t)element_count(module, type) : 1;
}

static Cell *cell_of(FunctionState *state, Value local, uint32_t part)
{
    Cell *cell = &state->cells[local];
    TypeId type = inst_at(state->function, local)->type;
    if (!is_tracked_by_member(state->function->module, type))
        return cell;
    if (cell->kind == CELL_UNREACHED) {
        *cell = (Cell){.kind = CELL_RANGE, .constant = state->members.count};
        vec_cover(state->solver->arena, &state->members, cell->constant + count_parts(state->function->module, type));
    }
    return &state->members.items[cell->constant + part];
}

const Cell *part_of(FunctionState *state, Value local, uint32_t part)
{
    static const Cell anything = {.kind = CELL_ANYTHING};
    if (local >= state->value_count)
        return &anything;
    /* Reading allocates nothing, so that functions can be rewritten side by side. */
    return state->cells[local].kind == CELL_UNREACHED ? &state->cells[local] : cell_of(state, local, part);
}

static Cell read_part(FunctionState *state, Value value, uint32_t part)
{
    if (is_local(value))
        return *part_of(state, value, part);
    if (is_tracked_by_member(state->function->module, type_of(state->function, value)))
        value = constant_element(state->function->module, value, part);
    return value ? constant_cell(state->function, value) : ANYTHING;
}

static void join_part(FunctionState *state, Value local, uint32_t part, Cell cell)
{
    /* What is computed from a phi must be allowed as many steps as the phi. */
    bool is_merge = opcode_of(state->function, local) == OP_PHI || opcode_of(state->function, local) == OP_ARGUMENT;
    if (join_cell(cell_of(state, local, part), cell, state->solver->most_widenings * (is_merge ? 1 : 2)) &&
        use_count(state->function, local) && local != state->first_visited)
        vec_push(state->solver->arena, &state->solver->changed_values, (Site){state, local});
}

static Cell narrowed(FunctionState *state, Cell cell, TypeId type, Range range)
{
    if (cell.kind <= CELL_CONSTANT || range_is_full(range))
        return cell;
    return range_cell(state->function->module, type, range_intersection(cell_range(&cell, range.width), range),
                      cell.may_be_undef);
}

/* For a value that comes from elsewhere, and may have attributes or metadata. */
static void receive(FunctionState *state, Value local, uint32_t part, Cell cell)
{
    TypeId type = type_of(state->function, local);
    if (cell.kind > CELL_CONSTANT && !state->solver->is_quick && ranged_width(state->function->module, type))
        cell = narrowed(state, cell, type, inherent_range(state->function, local));
    join_part(state, local, part, cell);
}

static void give_up(FunctionState *state, Value local)
{
    for (uint32_t part = count_parts(state->function->module, type_of(state->function, local)); part-- > 0;)
        receive(state, local, part, ANYTHING);
}

/* The instruction being evaluated is to be looked at again when `value` changes, though it does not use it. */
static void watch(FunctionState *state, Value value)
{
    Arena *arena = state->solver->arena;
    if (!state->evaluated || map_get(&state->watchers, key_pair(value, state->evaluated)))
        return;
    Value next = map_get(&state->watchers, key_pair(value, 0));
    map_put(arena, &state->watchers, key_pair(value, state->evaluated), next ? next : state->evaluated);
    map_put(arena, &state->watchers, key_pair(value, 0), state->evaluated);
}

typedef struct {
    RangeSource source;
    FunctionState *state;
} BoundSource;

/* For the other operand of a guard's comparison. */
static Range bound_range_at(RangeSource *source, Value value, Value user)
{
    FunctionState *state = ((BoundSource *)source)->state;
    bool was_in_bound = state->is_in_bound;
    state->is_in_bound = true;
    Cell cell = was_in_bound ? read_part(state, value, 0) : cell_at(state, value, user);
    state->is_in_bound = was_in_bound;
    uint32_t width = ranged_width(state->function->module, type_of(state->function, value));
    if (is_local(value) && part_of(state, value, 0)->kind != CELL_ANYTHING)
        watch(state, value);
    return cell.may_be_undef && cell.kind != CELL_CONSTANT ? range_full(width) : cell_range(&cell, width);
}

Cell cell_at(FunctionState *state, Value value, Value user)
{
    Cell cell = read_part(state, value, 0);
    if (cell.kind <= CELL_CONSTANT || !has_guards(&state->guards, value))
        return cell;
    GuardList list;
    BoundSource bounds = {{state->function, bound_range_at, false}, state};
    find_guards(&state->guards, value, user, &list);
    for (uint32_t i = list.count; i-- > 0;)
        cell = narrowed(state, cell, type_of(state->function, value),
                        range_from_guard(&bounds.source, list.items[i], value));
    return cell;
}

static Cell part_at(FunctionState *state, Value value, uint32_t part, Value user)
{
    return has_guards(&state->guards, value) ? cell_at(state, value, user) : read_part(state, value, part);
}

static Range source_range_at(RangeSource *source, Value value, Value user)
{
    FunctionState *state = (FunctionState *)source;
    Cell cell = cell_at(state, value, user);
    if (is_local(value) && cell.kind != CELL_ANYTHING &&
        !span_contains(operands_of(state->function, state->evaluated), value))
        watch(state, value);
    state->saw_undef |= cell.may_be_undef;
    return cell_range(&cell, ranged_width(state->function->module, type_of(state->function, value)));
}

/* ---- Control flow ---- */

bool is_edge_taken(const FunctionState *state, BlockId from, BlockId to)
{
    const BlockFlow *flow = &state->blocks[from];
    if (!flow->has_several_targets)
        return flow->only_target == to;
    return opcode_of(state->function, terminator_of(state->function, from)) != OP_SWITCH || flow->only_target == to ||
           map_get(&state->switch_edges, key_pair(from, to));
}

static void reach_block(FunctionState *state, BlockId block)
{
    Solver *solver = state->solver;
    BlockFlow *flow = &state->blocks[block];
    if (!flow->is_reached)
        vec_push(solver->arena, &solver->new_blocks, (Site){state, block});
    else if (flow->is_visited && !flow->has_new_edges && has_phis(state->function, block)) {
        vec_push(solver->arena, &solver->joins, (Site){state, block});
        flow->has_new_edges = true;
    }
    flow->is_reached = true;
}

static void take_edge(FunctionState *state, BlockId from, BlockId to)
{
    BlockFlow *flow = &state->blocks[from];
    if (is_edge_taken(state, from, to))
        return;
    if (!flow->only_target)
        flow->only_target = to;
    else if (opcode_of(state->function, terminator_of(state->function, from)) == OP_SWITCH) {
        flow->has_several_targets = true;
        map_put(state->solver->arena, &state->switch_edges, key_pair(from, to), true);
    } else {
        flow->has_several_targets = true;
    }
    reach_block(state, to);
}

static void take_all_edges(FunctionState *state, BlockId from)
{
    IdSpan targets = successors_of(state->function, from);
    BlockFlow *flow = &state->blocks[from];
    if (flow->has_several_targets)
        return;
    for_each (target, &targets)
        if (*target != flow->only_target)
            reach_block(state, *target);
    flow->has_several_targets = true;
}

static void take_cases(FunctionState *state, Value terminator, const Cell *subject)
{
    Function *function = state->function;
    IdSpan targets = targets_of(function, terminator);
    uint64_t count = 0;
    for (uint32_t i = 1; i < targets.count; i++)
        if (subject->kind != CELL_RANGE ||
            range_contains(subject->range, constant_at(function->module, operand(function, terminator, i))->bits)) {
            take_edge(state, block_of(function, terminator), targets.items[i]);
            count++;
        }
    if (subject->kind != CELL_RANGE || count <= range_span(subject->range))
        take_edge(state, block_of(function, terminator), targets.items[0]);
}

/* A branch on undef or poison is undefined, so it takes no edge. */
static void evaluate_branch(FunctionState *state, Value terminator)
{
    Function *function = state->function;
    BlockId block = block_of(function, terminator);
    Value subject = branch_subject(function, terminator);
    Cell cell = subject ? cell_at(state, subject, terminator) : ANYTHING;
    BlockId target = cell.kind == CELL_CONSTANT ? target_for(function, terminator, cell.constant) : NO_BLOCK;
    if (cell.kind <= CELL_UNDEFINED)
        return;
    if (opcode_of(function, terminator) == OP_INDIRECTBR ? target && !state->blocks[block].only_target
                                                         : target != NO_BLOCK)
        take_edge(state, block, target);
    else if (opcode_of(function, terminator) == OP_SWITCH)
        take_cases(state, terminator, &cell);
    else if (!target || target != state->blocks[block].only_target)
        take_all_edges(state, block);
}

/* ---- Instructions ---- */

static Cell incoming_cell(FunctionState *state, Value phi, uint32_t entry, uint32_t part)
{
    Function *function = state->function;
    Value value = operand(function, phi, entry);
    BlockId from = phi_blocks(function, phi).items[entry];
    if (!is_edge_taken(state, from, block_of(function, phi)))
        return (Cell){0};
    if (!state->has_guards || is_constant(value) || !ranged_width(function->module, type_of(function, value)))
        return read_part(state, value, part);
    BoundSource bounds = {{function, bound_range_at, false}, state};
    return narrowed(state, cell_at(state, value, terminator_of(function, from)), type_of(function, value),
                    range_from_edge(&bounds.source, value, from, block_of(function, phi)));
}

static void evaluate_phi(FunctionState *state, Value phi, uint32_t first_entry, uint32_t end_entry)
{
    for (uint32_t part = count_parts(state->function->module, type_of(state->function, phi)); part-- > 0;) {
        Cell joined = {0};
        for (uint32_t entry = first_entry;
             entry < end_entry && joined.kind != CELL_ANYTHING && cell_of(state, phi, part)->kind != CELL_ANYTHING;
             entry++)
            join_cell(&joined, incoming_cell(state, phi, entry, part), UINT32_MAX);
        join_part(state, phi, part, joined);
    }
}

static void evaluate_select(FunctionState *state, Value inst)
{
    Function *function = state->function;
    Cell condition = cell_at(state, operand(function, inst, 0), inst);
    Value chosen = condition.kind == CELL_CONSTANT ? splat_element(function->module, condition.constant) : NO_VALUE;
    for (uint32_t part = count_parts(function->module, type_of(function, inst));
         part-- > 0 && condition.kind != CELL_UNREACHED;) {
        Cell joined = {0};
        if (chosen != FALSE_VALUE)
            join_cell(&joined, part_at(state, operand(function, inst, 1), part, inst), UINT32_MAX);
        if (chosen != TRUE_VALUE)
            join_cell(&joined, part_at(state, operand(function, inst, 2), part, inst), UINT32_MAX);
        join_part(state, inst, part, joined);
    }
}

/* The operand that gives the result whatever the other is, as the 0 of an `and`; or NO_VALUE. */
static Value absorbing_operand(FunctionState *state, Value inst)
{
    Function *function = state->function;
    Opcode opcode = opcode_of(function, inst);
    for (uint32_t i = 0; i < 2 && (opcode == OP_AND || opcode == OP_MUL || opcode == OP_OR); i++) {
        Cell cell = read_part(state, operand(function, inst, i), 0);
        if (cell.kind == CELL_CONSTANT && (opcode == OP_OR ? is_all_ones : is_zero)(function->module, cell.constant))
            return cell.constant;
    }
    return NO_VALUE;
}

static Value fold_constants(FunctionState *state, Value inst, IdSpan constants)
{
    Function *function = state->function;
    bool reads_nothing = opcode_of(function, inst) == OP_LOAD && is_simple_access(inst_at(function, inst)) &&
                         is_invalid_address(function, constants.items[0]);
    return reads_nothing ? poison_constant(function->module, type_of(function, inst))
                         : fold_instruction(function, state->solver->arena, inst, constants);
}

/* Folds it if all operands are constant, and otherwise works out its range. */
static void evaluate_operation(FunctionState *state, Value inst)
{
    Function *function = state->function;
    Module *module = function->module;
    IdSpan operands = operands_of(function, inst);
    TypeId type = type_of(function, inst);
    Value constants[MOST_FOLDED_OPERANDS];
    bool are_constant = operands.count <= MOST_FOLDED_OPERANDS;
    state->saw_undef = false;
    for (uint32_t i = 0; i < operands.count && are_constant; i++) {
        constants[i] = operands.items[i];
        if (is_constant(constants[i]))
            continue;
        Cell cell = is_tracked_by_member(module, type_of(function, constants[i])) ? ANYTHING
                                                                                  : cell_at(state, constants[i], inst);
        if (cell.kind == CELL_UNREACHED)
            return;
        constants[i] = cell_constant(module, &cell, type_of(function, constants[i]));
        are_constant = constants[i] != NO_VALUE;
        state->saw_undef |= cell.may_be_undef;
    }
    Value folded = are_constant ? fold_constants(state, inst, (IdSpan){constants, operands.count})
                                : absorbing_operand(state, inst);
    CheckedOperation checked;
    for (uint32_t part = count_parts(module, type); part-- > 0;) {
        Cell cell = ANYTHING;
        if (folded) {
            cell = read_part(state, folded, part);
        } else if (state->solver->is_quick && opcode_of(function, inst) != OP_ICMP) {
            cell = ANYTHING;
        } else if (ranged_width(module, type) && opcode_of(function, inst) != OP_FREEZE) {
            Range range = range_of_instruction(&state->source, inst);
            cell = range_cell(module, type, range, state->saw_undef);
        } else if (match_checked_operation(function, inst, &checked)) {
            Range range = range_of_checked_member(&state->source, inst, part);
            cell = range_cell(module, element_type(module, type, part), range, state->saw_undef);
        }
        join_part(state, inst, part, cell);
    }
}

static void evaluate_member_access(FunctionState *state, Value inst)
{
    Function *function = state->function;
    Module *module = function->module;
    Value aggregate = operand(function, inst, 0);
    bool is_insertion = opcode_of(function, inst) == OP_INSERTVALUE;
    uint32_t count = inst_at(function, inst)->operand_count;
    if (!is_tracked_by_member(module, type_of(function, aggregate))) {
        evaluate_operation(state, inst);
        return;
    }
    uint32_t member = (uint32_t)constant_at(module, operand(function, inst, 1 + is_insertion))->bits;
    bool is_whole_member = count == 2u + is_insertion &&
                           !is_tracked_by_member(module, element_type(module, type_of(function, aggregate), member));
    if (!is_insertion && is_whole_member)
        join_part(state, inst, 0, read_part(state, aggregate, member));
    else if (!is_insertion)
        give_up(state, inst);
    for (uint32_t part = count_parts(module, type_of(function, aggregate)); is_insertion && part-- > 0;)
        join_part(state, inst, part,
                  part != member    ? read_part(state, aggregate, part)
                  : is_whole_member ? cell_at(state, operand(function, inst, 1), inst)
                                    : ANYTHING);
}

/* ---- Across functions ---- */

static GlobalState *tracked_global(const FunctionState *state, const Global *global)
{
    GlobalState *tracked = global && state->solver->globals ? &state->solver->globals[global->serial] : NULL;
    return tracked && tracked->is_tracked ? tracked : NULL;
}

static const Global *accessed_variable(const FunctionState *state, Value access)
{
    const Global *global =
        state->solver->globals ? as_global(state->function->module, accessed_pointer(state->function, access)) : NULL;
    return global && global->kind == GLOBAL_VARIABLE ? global : NULL;
}

static void read_global(Site reader, const GlobalState *global)
{
    Function *function = reader.state->function;
    for (uint32_t part = count_parts(function->module, type_of(function, reader.id)); part-- > 0;)
        receive(reader.state, reader.id, part, global->cells[part]);
}

static void write_global(FunctionState *state, const Global *written, Value value, Value writer)
{
    GlobalState *global = tracked_global(state, written);
    bool changed = false;
    for (uint32_t part = global ? count_parts(state->function->module, type_of(state->function, value)) : 0;
         part-- > 0;)
        changed |= join_cell(&global->cells[part], part_at(state, value, part, writer), state->solver->most_widenings);
    if (changed)
        for_each (reader, &global->readers)
            read_global(*reader, global);
}

static void start_reading(FunctionState *state, Value inst, GlobalState *global, bool is_first_visit)
{
    if (!is_first_visit)
        return;
    vec_push(state->solver->arena, &global->readers, (Site){state, inst});
    read_global((Site){state, inst}, global);
}

/* The callee gets the address of a copy. */
static bool is_passed_by_copy(const Function *callee, uint32_t index)
{
    AttributeSetId set = attributes_at(callee->module, callee->global->attributes, (AttributePlace)index);
    return set_has(callee->module, set, ATTR_BYVAL) || set_has(callee->module, set, ATTR_INALLOCA) ||
           set_has(callee->module, set, ATTR_PREALLOCATED) || set_has(callee->module, set, ATTR_SWIFTERROR);
}

static void pass_arguments(FunctionState *state, Value call, FunctionState *callee)
{
    Function *function = state->function;
    reach_block(callee, callee->function->entry);
    for (uint32_t i = 0; i < callee->function->argument_count; i++) {
        Value value = operand(function, call, i);
        bool is_copied =
            is_passed_by_copy(callee->function, i) ||
            list_has(function->module, signature_of(function, call)->attributes, (AttributePlace)i, ATTR_BYVAL);
        for (uint32_t part = count_parts(function->module, type_of(function, value)); part-- > 0;)
            receive(callee, argument_at(i), part, is_copied ? ANYTHING : part_at(state, value, part, call));
    }
}

static void evaluate_call(FunctionState *state, Value call, bool is_first_visit)
{
    Function *function = state->function;
    const Global *callee = state->solver->globals ? called_function(function, call) : NULL;
    if (callee && state->solver->globals[callee->serial].callee)
        pass_arguments(state, call, state->solver->globals[callee->serial].callee);
    if (type_of(function, call) == VOID_TYPE)
        return;
    if (tracked_global(state, callee))
        start_reading(state, call, tracked_global(state, callee), is_first_visit);
    else if (intrinsic_of(function, call))
        evaluate_operation(state, call);
    else if (is_first_visit)
        give_up(state, call);
}

/* The common case, kept short. On a first visit no user has to be told. */
static inline bool is_plainly_anything(FunctionState *state, Value value)
{
    const Function *function = state->function;
    const Inst *inst = inst_at(function, value);
    if (inst->type > PTR_TYPE ||
        (inst->opcode != OP_LOAD && (inst->opcode < OP_ADD || inst->opcode > OP_GEP || inst->opcode == OP_SELECT ||
                                     inst->opcode == OP_AND || inst->opcode == OP_OR)))
        return false;
    const Value *operands = function->operands + inst->first_operand;
    for (uint32_t i = 0; i < inst->operand_count; i++)
        if (is_local(operands[i]) && state->cells[operands[i]].kind == CELL_ANYTHING)
            return true;
    return false;
}

static void evaluate(FunctionState *state, Value inst, bool is_first_visit)
{
    Function *function = state->function;
    const Inst *described = inst_at(function, inst);
    state->evaluated = inst;
    if (is_call_opcode(described->opcode))
        evaluate_call(state, inst, is_first_visit);
    else if (state->cells[inst].kind == CELL_ANYTHING)
        return;
    GlobalState *global;
    switch (described->opcode) {
    case OP_CALL:
    case OP_FENCE: break;
    case OP_RET:
        if (described->operand_count)
            write_global(state, function->global, operand(function, inst, 0), inst);
        break;
    case OP_STORE: write_global(state, accessed_variable(state, inst), operand(function, inst, 0), inst); break;
    case OP_LOAD:
        if ((global = tracked_global(state, accessed_variable(state, inst))))
            start_reading(state, inst, global, is_first_visit);
        else
            evaluate_operation(state, inst);
        break;
    case OP_PHI: evaluate_phi(state, inst, 0, described->operand_count); break;
    case OP_SELECT: evaluate_select(state, inst); break;
    case OP_EXTRACTVALUE:
    case OP_INSERTVALUE: evaluate_member_access(state, inst); break;
    case OP_CATCHSWITCH: give_up(state, inst); /* fallthrough */
    case OP_BR ... OP_RESUME:
    case OP_CATCHRET ... OP_CALLBR: evaluate_branch(state, inst); break;
    default: (opcode_has(described->opcode, TRAIT_PURE) ? evaluate_operation : give_up)(state, inst);
    }
}

void enter_from_outside(FunctionState *state)
{
    for (uint32_t i = 0; i < state->function->argument_count; i++)
        give_up(state, argument_at(i));
    reach_block(state, state->function->entry);
}

static void tell_users(FunctionState *state, Value value)
{
    Function *function = state->function;
    for_each_use (use, function, value) {
        Value user = user_of(function, use);
        if (!state->blocks[block_of(function, user)].is_visited ||
            (state->cells[user].kind == CELL_ANYTHING && !is_call(function, user)))
            continue;
        state->evaluated = user;
        if (opcode_of(function, user) == OP_PHI)
            evaluate_phi(state, user, operand_index(function, use), operand_index(function, use) + 1);
        else
            evaluate(state, user, false);
    }
    for (Value watcher = map_get(&state->watchers, key_pair(value, 0)), last = NO_VALUE; watcher && watcher != last;) {
        evaluate(state, watcher, false);
        last = watcher;
        watcher = map_get(&state->watchers, key_pair(value, watcher));
    }
}

void run_solver(Solver *solver)
{
    for (uint32_t next_block = 0;;) {
        if (solver->changed_values.count) {
            Site site = vec_pop(&solver->changed_values);
            tell_users(site.state, site.id);
        } else if (next_block < solver->new_blocks.count) {
            Site site = solver->new_blocks.items[next_block++];
            site.state->blocks[site.id].is_visited = true;
            for_each_inst (inst, site.state->function, site.id) {
                site.state->first_visited = inst;
                if (solver->is_quick && is_plainly_anything(site.state, inst))
                    site.state->cells[inst].kind = CELL_ANYTHING;
                else
                    evaluate(site.state, inst, true);
            }
            site.state->first_visited = NO_VALUE;
        } else if (solver->joins.count) {
            Site site = vec_pop(&solver->joins);
            site.state->blocks[site.id].has_new_edges = false;
            for_each_phi (phi, site.state->function, site.id)
                evaluate(site.state, phi, false);
        } else {
            return;
        }
    }
}
