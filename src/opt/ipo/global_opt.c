/* Optimizes the globals whose every use is known: folds loads of bytes that nothing changes, deletes stores that
 * nothing reads, gives functions the fast convention, and sends uses of aliases straight to their targets.
 *
 * Reasoning by ranges of bytes gives what splitting a variable into its fields would, with no splitting. */
#include "analysis/effects.h"
#include "analysis/library.h"
#include "analysis/pointers.h"
#include "ir/fold.h"
#include "opt/ipo/global_accesses.h"
#include "opt/ipo/static_constructors.h"
#include "opt/rewrite.h"

enum { MOST_ACCESSES_TO_PAIR = 200, MOST_ROUNDS = 4 };

static bool is_live(const VariableAccess *access)
{
    return opcode_of(access->function, access->inst) != OP_ERASED;
}

static bool overlaps_any(const Pass *pass, const VariableUses *uses, const VariableAccess *access, Access kind)
{
    if (uses->accesses.count > work_limit(pass->module, MOST_ACCESSES_TO_PAIR))
        return uses->all_access & kind;
    for_each (other, &uses->accesses)
        if ((other->access & kind) && other->begin < access->end && access->begin < other->end && is_live(other))
            return true;
    return false;
}

static void erase_access(Pass *pass, const VariableAccess *access)
{
    IdSpan operands = span_copy(pass->scratch, operands_of(access->function, access->inst));
    erase_inst(access->function, access->inst);
    for_each (used, &operands)
        if (!is_call(access->function, *used) || is_removable_allocation(access->function, *used))
            erase_if_dead(access->function, pass->scratch, *used);
}

static Value initial_value(Pass *pass, const Global *variable, const VariableAccess *access, TypeId type)
{
    bool is_uniform = is_zero(pass->module, variable->initializer) && type_kind(pass->module, type) != TYPE_TARGET;
    if (!access->is_exact)
        return is_uniform && underlying_object(access->function, accessed_pointer(access->function, access->inst)) ==
                                 variable->value
                   ? zero_constant(pass->module, type)
                   : NO_VALUE;
    return fold_load_from_initializer(pass->module, pass->scratch, variable->initializer, access->begin, type);
}

/* If every store writes what is there from the start, the variable never changes. */
static bool only_restores_initial_values(Pass *pass, const Global *variable, const VariableUses *uses)
{
    for_each (access, &uses->accesses) {
        if (!(access->access & ACCESS_WRITE) || !is_live(access))
            continue;
        const Function *function = access->function;
        if (opcode_of(function, access->inst) != OP_STORE || !access->is_removable)
            return false;
        Value stored = operand(function, access->inst, 0);
        bool is_own_value = opcode_of(function, stored) == OP_LOAD &&
                            operand(function, stored, 0) == operand(function, access->inst, 1) && access->is_exact;
        if (!is_own_value && stored != initial_value(pass, variable, access, type_of(function, stored)))
            return false;
    }
    return true;
}

/* A leak checker counts memory as reachable if a global points to it, though the program never looks again. */
static bool may_hold_heap_pointer(const VariableAccess *access)
{
    const Function *function = access->function;
    if (opcode_of(function, access->inst) != OP_STORE)
        return false;
    Value stored = operand(function, access->inst, 0);
    return is_local(stored) && is_pointer_type(function->module, type_of(function, stored)) &&
           !(has_one_use(function, stored) && is_removable_allocation(function, stored));
}

static bool fold_unchanged_loads(Pass *pass, const Global *variable, const VariableUses *uses,
                                 bool is_constant_variable)
{
    bool changed = false;
    for_each (access, &uses->accesses) {
        if (opcode_of(access->function, access->inst) != OP_LOAD ||
            (!is_constant_variable && overlaps_any(pass, uses, access, ACCESS_WRITE)))
            continue;
        Value value = initial_value(pass, variable, access, type_of(access->function, access->inst));
        if (!value)
            continue;
        replace_all_uses(access->function, access->inst, value);
        erase_access(pass, access);
        changed = true;
    }
    return changed;
}

static bool optimize_variable(Pass *pass, Global *variable, Mentions mentions)
{
    VariableUses uses;
    if (!has_local_linkage(variable) || !has_definitive_initializer(pass->module, variable) ||
        (variable->section && !variable->is_constant) || !find_variable_uses(pass, variable, mentions, &uses))
        return false;
    if (!uses.is_compared && !variable->section)
        variable->unnamed_address = ADDRESS_UNNAMED;
    bool never_changes = only_restores_initial_values(pass, variable, &uses);
    bool changed = never_changes && !variable->is_constant;
    variable->is_constant |= never_changes;
    changed |= fold_unchanged_loads(pass, variable, &uses, never_changes);
    for_each (access, &uses.accesses) {
        if (access->is_removable && is_live(access) &&
            (never_changes || (!may_hold_heap_pointer(access) && !overlaps_any(pass, &uses, access, ACCESS_READ)))) {
            erase_access(pass, access);
            changed = true;
        }
    }
    return changed;
}

static bool use_fast_convention(Module *module, Global *function, Mentions mentions)
{
    if (function->calling_convention != CONVENTION_C || type_at(module, function->value_type)->is_vararg ||
        !has_only_known_callers(function, mentions))
        return false;
    function->calling_convention = CONVENTION_FAST;
    function->unnamed_address = ADDRESS_UNNAMED;
    for_each (mention, &mentions) {
        Inst *call = inst_at(mention->owner->body, mention->reference.inst);
        const Signature *old = signature_at(module, call->signature);
        Signature signature = *old;
        signature.calling_convention = CONVENTION_FAST;
        call->signature = intern_signature(module, signature, old->bundles);
    }
    return true;
}

/* Only where both names are sure to mean this module's definition. */
static bool resolve_aliases(Pass *pass)
{
    Module *module = pass->module;
    BitSet pinned = pinned_globals(module, pass->scratch);
    Map replacements = {0};
    for_each (entry, &module->globals) {
        const Global *alias = *entry,
                     *target = alias->kind == GLOBAL_ALIAS ? as_global(module, alias->initializer) : NULL;
        if (target && target->kind != GLOBAL_ALIAS && !is_interposable(module, alias) &&
            !is_interposable(module, target) && alias->is_dso_local && target->is_dso_local &&
            !bitset_contains(&pinned, alias->serial) && (!target->comdat || !has_local_linkage(target)))
            map_put(pass->scratch, &replacements, alias->value, target->value);
    }
    if (replacements.count > 0)
        replace_globals(pass, &replacements);
    return replacements.count > 0;
}

static bool is_empty_function(const Module *module, const Global *function)
{
    return function && function->body && function->body->inst_count == 1 && !is_interposable(module, function) &&
           opcode_of(function->body, terminator_of(function->body, function->body->entry)) == OP_RET;
}

static bool drop_empty_exit_handlers(Pass *pass, Mentions registrations)
{
    bool changed = false;
    for_each (mention, &registrations) {
        Function *function = mention->owner->body;
        Value call = mention->reference.inst;
        if (!mention->reference.is_call || opcode_of(function, call) != OP_CALL ||
            !is_empty_function(pass->module, as_global(pass->module, operand(function, call, 0))))
            continue;
        replace_and_erase(function, call, zero_constant(pass->module, type_of(function, call)));
        changed = true;
    }
    return changed;
}

/* A folded load may mention a global anew, but then an initializer mentions it too, and it has escaped already. */
static bool optimize_once(Pass *pass)
{
    Module *module = pass->module;
    const Mentions *mentions = list_all_mentions(pass);
    bool changed = false;
    for_each (global, &module->globals)
        if ((*global)->kind == GLOBAL_FUNCTION)
            changed |= use_fast_convention(module, *global, mentions[(*global)->serial]);
    for_each (entry, &module->globals) {
        Global *global = *entry;
        if (global->kind == GLOBAL_VARIABLE)
            changed |= optimize_variable(pass, global, mentions[global->serial]);
        else if (global->kind == GLOBAL_FUNCTION && library_function_of(module, global) == LIB_CXA_ATEXIT)
            changed |= drop_empty_exit_handlers(pass, mentions[global->serial]);
    }
    return changed;
}

/* Also from constants that are not local, or whose address escapes. */
static bool fold_constant_loads(Pass *pass, void *state)
{
    (void)state;
    Function *function = pass->function;
    bool changed = false;
    if (has_function_attribute(pass->module, function->global, ATTR_OPTNONE))
        return false;
    for_each_block (block, function) {
        for_each_inst (inst, function, block) {
            bool is_candidate = opcode_of(function, inst) == OP_LOAD && is_constant(operand(function, inst, 0));
            Value value =
                is_candidate ? fold_instruction(function, pass->scratch, inst, operands_of(function, inst)) : NO_VALUE;
            if (value)
                replace_and_erase(function, inst, value);
            changed |= value != NO_VALUE;
        }
    }
    return changed;
}

bool run_global_opt(Pass *pass)
{
    bool changed = resolve_aliases(pass);
    changed |= evaluate_static_constructors(pass);
    changed |= optimize_once(pass);
    if (pass->is_in_standard_pipeline) /* The sweeps that follow fold loads, and there is another globalopt. */
        return changed;
    GlobalVec functions = defined_functions(pass->module, pass->scratch);
    for (uint32_t round = 0; round < MOST_ROUNDS; round++) {
        bool has_folded = run_on_functions(pass, functions.items, functions.count, fold_constant_loads, NULL);
        if (!optimize_once(pass) && !has_folded)
            break;
        changed = true;
    }
    return changed;
}
