/* `ipsccp`: sparse propagation through the arguments and results of functions, and through variables that the module
 * only loads and stores. */
#include "analysis/effects.h"
#include "opt/scalar/solver.h"
#include "support/bitset.h"

typedef struct {
    Module *module;
    BitSet escaped; /* By serial: used in some way that the solver does not follow. */
    BitSet seen_constants;
} Escapes;

static void escape(Escapes *escapes, Value value)
{
    if (!is_constant(value))
        return;
    const Constant *constant = constant_at(escapes->module, value);
    if (constant->kind == CONSTANT_GLOBAL)
        bitset_add(&escapes->escaped, constant->global->serial);
    else if (constant->operand_count && bitset_add(&escapes->seen_constants, value & ~CONSTANT_TAG))
        for (uint32_t i = 0; i < constant->operand_count; i++)
            escape(escapes, constant->operands[i]);
}

/* The operand that is a direct callee, or a variable that is accessed whole; otherwise NOT_FOUND. */
static uint32_t followed_operand(const Function *function, Value value)
{
    const Inst *inst = inst_at(function, value);
    if (is_call_opcode(inst->opcode))
        return called_function(function, value) ? inst->operand_count - 1 : NOT_FOUND;
    if ((inst->opcode != OP_LOAD && inst->opcode != OP_STORE) || !is_simple_access(inst))
        return NOT_FOUND;
    const Global *variable = as_global(function->module, operand(function, value, inst->opcode == OP_STORE));
    TypeId type = inst->opcode == OP_LOAD ? inst->type : type_of(function, operand(function, value, 0));
    return variable && variable->kind == GLOBAL_VARIABLE && variable->value_type == type ? inst->opcode == OP_STORE
                                                                                         : NOT_FOUND;
}

static BitSet find_escaped_globals(Pass *pass)
{
    Module *module = pass->module;
    Escapes escapes = {module, bitset_new(pass->scratch, module->all_globals.count),
                       bitset_new(pass->scratch, interner_count(&module->constants))};
    for_each (listed, &module->globals) {
        const Global *global = *listed;
        Value referred[] = {global->initializer, global->personality, global->prefix, global->prologue};
        for (size_t i = 0; i < COUNT_OF(referred); i++)
            escape(&escapes, referred[i]);
        const Function *function = global->body;
        if (!function)
            continue;
        bool is_analysed = !has_function_attribute(module, global, ATTR_OPTNONE);
        for_each_block (block, function)
            for_each_inst (inst, function, block) {
                IdSpan operands = operands_of(function, inst);
                uint32_t followed = is_analysed ? followed_operand(function, inst) : NOT_FOUND;
                for (uint32_t i = 0; i < operands.count; i++)
                    if (i != followed)
                        escape(&escapes, operands.items[i]);
            }
    }
    return escapes.escaped;
}

typedef struct {
    Solver solver;
    FunctionState **states; /* By serial. */
    GlobalVec functions;
    BitSet widened; /* By serial: functions that get a constant address. */
} Propagation;

static void track_variable(Propagation *propagation, const Global *variable, const Function *any_function)
{
    Solver *solver = &propagation->solver;
    if (!has_definitive_initializer(solver->module, variable) ||
        is_aggregate_type(solver->module, variable->value_type))
        return;
    Cell initial = constant_cell(any_function, variable->initializer);
    solver->globals[variable->serial] =
        (GlobalState){.is_tracked = true, .cells = arena_copy(solver->arena, &initial, sizeof initial)};
}

static void track_function(Pass *pass, Propagation *propagation, Global *function, bool are_calls_known)
{
    Solver *solver = &propagation->solver;
    FunctionState *state = propagation->states[function->serial] =
        add_function(solver, function->body, !pass->is_in_standard_pipeline);
    vec_push(pass->scratch, &propagation->functions, function);
    /* Assembly reads the arguments of a naked function, and a coroutine's result is made up when it is split. */
    bool is_opaque = has_function_attribute(pass->module, function, ATTR_NAKED) ||
                     has_function_attribute(pass->module, function, ATTR_PRESPLITCOROUTINE);
    GlobalState *global = &solver->globals[function->serial];
    global->is_tracked = !is_opaque && has_exact_definition(pass->module, function);
    global->cells = arena_zeroed(pass->scratch, count_parts(pass->module, result_type(function->body)), sizeof(Cell));
    if (are_calls_known && !is_opaque)
        global->callee = state;
    else
        enter_from_outside(state);
}

/* Later passes know the range only if an attribute says it. */
static bool record_range(Module *module, Global *function, AttributePlace place, TypeId type, const Cell *cell)
{
    if (cell->kind != CELL_RANGE || cell->may_be_undef || !ranged_width(module, type) || cell->range.is_empty)
        return false;
    bool is_pointer = is_pointer_type(module, type);
    if (list_has(module, function->attributes, place, is_pointer ? ATTR_NONNULL : ATTR_RANGE) ||
        (is_pointer && range_contains(cell->range, 0)))
        return false;
    function->attributes =
        is_pointer ? list_with(module, function->attributes, place, ATTR_NONNULL, 0)
                   : list_with(module, function->attributes, place, ATTR_RANGE, range_payload(module, cell->range));
    return true;
}

static bool record_ranges(Propagation *propagation, Global *function)
{
    Module *module = propagation->solver.module;
    const GlobalState *global = &propagation->solver.globals[function->serial];
    bool changed =
        global->is_tracked && record_range(module, function, RESULT_PLACE, result_type(function->body), global->cells);
    for (uint32_t i = 0; global->callee && i < function->body->argument_count; i++)
        changed |= record_range(module, function, (AttributePlace)i, type_of(function->body, argument_at(i)),
                                part_of(global->callee, argument_at(i), 0));
    return changed;
}

/* What was reached through an argument is now reached through a constant, which `memory` counts as other memory. */
static AttributeListId with_arguments_as_other_memory(Module *module, AttributeListId list)
{
    MemoryEffects effects =
        (MemoryEffects)attribute_value(module, attributes_at(module, list, FUNCTION_PLACE), ATTR_MEMORY, ANY_EFFECTS);
    Access access = access_to(effects, MEMORY_ARGUMENT);
    MemoryEffects wider = effects | effects_on(MEMORY_OTHER, access) | effects_on(MEMORY_ERRNO, access);
    return wider == effects ? list : list_with(module, list, FUNCTION_PLACE, ATTR_MEMORY, wider);
}

static bool gets_constant_address(const Solver *solver, const Global *function)
{
    FunctionState *state = solver->globals[function->serial].callee;
    for (uint32_t i = 0; state && i < function->body->argument_count; i++) {
        const Cell *cell = part_of(state, argument_at(i), 0);
        TypeId type = scalar_type(solver->module, type_of(function->body, argument_at(i)));
        if (is_pointer_type(solver->module, type) && cell->kind == CELL_CONSTANT)
            return true;
    }
    return false;
}

static void widen_effects_of_calls(const Propagation *propagation, Function *function)
{
    for_each_block (block, function)
        for_each_inst (inst, function, block) {
            const Global *callee = is_call(function, inst) ? called_function(function, inst) : NULL;
            if (callee && bitset_contains(&propagation->widened, callee->serial))
                set_call_attributes(
                    function, inst,
                    with_arguments_as_other_memory(function->module, signature_of(function, inst)->attributes));
        }
}

/* Every load of such a variable has become its one value. */
static bool erase_stores_to_constants(const Solver *solver, Function *function)
{
    bool changed = false;
    for_each_block (block, function)
        for_each_inst (inst, function, block) {
            const Global *variable =
                opcode_of(function, inst) == OP_STORE ? as_global(solver->module, operand(function, inst, 1)) : NULL;
            const GlobalState *state =
                variable && variable->kind == GLOBAL_VARIABLE ? &solver->globals[variable->serial] : NULL;
            if (state && state->is_tracked && state->cells->kind <= CELL_CONSTANT) {
                erase_inst(function, inst);
                changed = true;
            }
        }
    return changed;
}

static bool apply_to_function(Pass *pass, void *state)
{
    Propagation *propagation = state;
    widen_effects_of_calls(propagation, pass->function);
    bool changed = apply_solution(pass, propagation->states[pass->function->global->serial]);
    return erase_stores_to_constants(&propagation->solver, pass->function) || changed;
}

bool run_ipsccp(Pass *pass)
{
    Module *module = pass->module;
    BitSet escaped = find_escaped_globals(pass);
    Propagation propagation = {.solver = start_solver(pass),
                               .states =
                                   arena_zeroed(pass->scratch, module->all_globals.count, sizeof(FunctionState *))};
    propagation.solver.globals = arena_zeroed(pass->scratch, module->all_globals.count, sizeof(GlobalState));
    for_each (global, &module->globals)
        if ((*global)->body && !has_function_attribute(module, *global, ATTR_OPTNONE))
            track_function(pass, &propagation, *global,
                           has_local_linkage(*global) && !bitset_contains(&escaped, (*global)->serial));
    for_each (global, &module->globals)
        if ((*global)->kind == GLOBAL_VARIABLE && !(*global)->is_erased && has_local_linkage(*global) &&
            !bitset_contains(&escaped, (*global)->serial) && propagation.functions.count)
            track_variable(&propagation, *global, propagation.functions.items[0]->body);
    run_solver(&propagation.solver);

    bool changed = false;
    propagation.widened = bitset_new(pass->scratch, module->all_globals.count);
    for_each (function, &propagation.functions) {
        changed |= record_ranges(&propagation, *function);
        if (gets_constant_address(&propagation.solver, *function)) {
            (*function)->attributes = with_arguments_as_other_memory(module, (*function)->attributes);
            bitset_add(&propagation.widened, (*function)->serial);
        }
    }
    return run_on_functions(pass, propagation.functions.items, propagation.functions.count, apply_to_function,
                            &propagation) ||
           changed;
}
