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

enum { MOST_ACCESSES_TO_PAIR = 200, MOST_BYTES_TO_INSPECT = 64, MOST_ROUNDS = 6 };

static bool is_live(const VariableAccess *access)
{
    return opcode_of(access->function, access->inst) != OP_ERASED;
}

static bool overlap(const VariableAccess *a, const VariableAccess *b)
{
    return a->begin < b->end && b->begin < a->end;
}

static bool is_read_back(const Pass *pass, const VariableUses *uses, const VariableAccess *access)
{
    if (uses->accesses.count > work_limit(pass->module, MOST_ACCESSES_TO_PAIR))
        return uses->all_access & ACCESS_READ;
    for_each (other, &uses->accesses)
        if ((other->access & ACCESS_READ) && overlap(other, access) && is_live(other))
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

/* A wide load takes undefined bytes for zeros, but a narrow one need not. So a store of zeros does change them. */
static bool may_define_bytes(Pass *pass, const Global *variable, const VariableAccess *store)
{
    if (!store->is_exact || is_undef_or_poison(pass->module, operand(store->function, store->inst, 0)))
        return false;
    if (store->end - store->begin > MOST_BYTES_TO_INSPECT)
        return true;
    for (int64_t offset = store->begin; offset < store->end; offset++) {
        Value byte = fold_load_from_initializer(pass->module, pass->scratch, variable->initializer, offset, I8_TYPE);
        if (byte && is_undef_or_poison(pass->module, byte))
            return true;
    }
    return false;
}

/* Whether the store leaves its bytes as they were at the start, or as they are. */
static bool changes_nothing(Pass *pass, const Global *variable, const VariableAccess *access)
{
    const Function *function = access->function;
    if (opcode_of(function, access->inst) != OP_STORE || !access->is_removable)
        return false;
    Value stored = operand(function, access->inst, 0);
    if (is_constant(stored))
        return stored == initial_value(pass, variable, access, type_of(function, stored)) &&
               !may_define_bytes(pass, variable, access);
    return access->is_exact && opcode_of(function, stored) == OP_LOAD &&
           operand(function, stored, 0) == operand(function, access->inst, 1);
}

/* Whether a null pointer here would be undefined behaviour at each use. */
static bool is_only_dereferenced(Function *function, Value pointer)
{
    if (!is_pointer_type(function->module, type_of(function, pointer)) ||
        null_is_valid(function, type_of(function, pointer)))
        return false;
    for_each_use (use, function, pointer) {
        Value user = user_of(function, use);
        Opcode opcode = opcode_of(function, user);
        bool is_last_operand = operand_index(function, use) + 1 == inst_at(function, user)->operand_count;
        if (!is_last_operand || !(is_call_opcode(opcode) || ((opcode == OP_LOAD || opcode == OP_STORE) &&
                                                             is_simple_access(inst_at(function, user)))))
            return false;
    }
    return true;
}

/* The one constant that a load can find, other than undef, or a null that it could not survive; or NO_VALUE. */
static Value only_value_loaded(Pass *pass, const Global *variable, const VariableUses *uses, const VariableAccess *load)
{
    Module *module = pass->module;
    TypeId type = type_of(load->function, load->inst);
    Value initial = initial_value(pass, variable, load, type), stored = NO_VALUE;
    if (!initial || variable->is_constant)
        return initial;
    if (uses->accesses.count > work_limit(module, MOST_ACCESSES_TO_PAIR))
        return NO_VALUE;
    for_each (store, &uses->accesses) {
        if (!(store->access & ACCESS_WRITE) || !overlap(store, load) || !is_live(store) ||
            changes_nothing(pass, variable, store))
            continue;
        Value value = store->is_exact ? operand(store->function, store->inst, 0) : NO_VALUE;
        if (!is_constant(value) || !load->is_exact || store->begin != load->begin ||
            constant_at(module, value)->type != type || (stored && stored != value) ||
            !is_same_on_all_threads(store->function, value))
            return NO_VALUE;
        stored = value;
    }
    if (!stored)
        return initial;
    bool is_initial_unseen = is_undef_or_poison(module, initial) ||
                             (is_zero(module, initial) && is_only_dereferenced(load->function, load->inst));
    return is_initial_unseen && !is_poison(module, stored) ? stored : NO_VALUE;
}

/* A leak checker counts memory as reachable if a global points to it, though the program never looks again. */
static bool may_hold_heap_pointer(const VariableAccess *access)
{
    const Function *function = access->function;
    if (opcode_of(function, access->inst) != OP_STORE)
        return false;
    Value stored = operand(function, access->inst, 0);
    return is_local(stored) && is_pointer_type(function->module, type_of(function, stored)) &&
           opcode_of(function, underlying_object(function, stored)) != OP_ALLOCA &&
           !(has_one_use(function, stored) && is_removable_allocation(function, stored));
}

/* Returns whether it erased the load. A global that the value names gains a mention that its list lacks, so it is left
 * for the next round. */
static bool fold_load_of(Pass *pass, const Global *variable, const VariableUses *uses, const VariableAccess *load,
                         BitSet *stale)
{
    if (use_count(load->function, load->inst) != 0) {
        Value value = variable->is_externally_initialized ? NO_VALUE : only_value_loaded(pass, variable, uses, load);
        if (!value)
            return false;
        replace_all_uses(load->function, load->inst, value);
        References named = list_constant_references(pass->module, value, pass->scratch);
        for_each (reference, &named)
            bitset_add(stale, reference->target->serial);
    }
    erase_access(pass, load);
    return true;
}

static bool never_changes(Pass *pass, const Global *variable, const VariableUses *uses)
{
    for_each (access, &uses->accesses)
        if ((access->access & ACCESS_WRITE) && is_live(access) && !changes_nothing(pass, variable, access))
            return false;
    return !variable->is_externally_initialized;
}

static bool optimize_variable(Pass *pass, Global *variable, Mentions mentions, BitSet *stale)
{
    VariableUses uses;
    if (bitset_contains(stale, variable->serial) || !has_local_linkage(variable) || !variable->initializer ||
        (variable->section && !variable->is_constant) || !find_variable_uses(pass, variable, mentions, &uses))
        return false;
    if (!uses.is_compared && !variable->section)
        variable->unnamed_address = ADDRESS_UNNAMED;
    bool changed = !variable->is_constant && never_changes(pass, variable, &uses);
    variable->is_constant |= changed;
    for_each (access, &uses.accesses)
        if (opcode_of(access->function, access->inst) == OP_LOAD)
            changed |= fold_load_of(pass, variable, &uses, access, stale);
    for_each (access, &uses.accesses) {
        if (access->is_removable && is_live(access) &&
            (variable->is_constant || (!may_hold_heap_pointer(access) && !is_read_back(pass, &uses, access)))) {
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
    Value *replacements = NULL;
    for_each (entry, &module->globals) {
        const Global *alias = *entry,
                     *target = alias->kind == GLOBAL_ALIAS ? as_global(module, alias->initializer) : NULL;
        if (target && target->kind != GLOBAL_ALIAS && !is_interposable(module, alias) &&
            !is_interposable(module, target) && alias->is_dso_local && target->is_dso_local &&
            !bitset_contains(&pinned, alias->serial) && (!target->comdat || !has_local_linkage(target))) {
            replacements = replacements ?: new_constant_table(pass);
            *constant_entry(replacements, alias->value) = target->value;
        }
    }
    if (replacements)
        replace_globals(pass, replacements);
    return replacements;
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

static bool optimize_once(Pass *pass)
{
    Module *module = pass->module;
    const Mentions *mentions = list_all_mentions(pass);
    BitSet stale = bitset_new(pass->scratch, module->all_globals.count);
    bool changed = false;
    for_each (global, &module->globals)
        if ((*global)->kind == GLOBAL_FUNCTION)
            changed |= use_fast_convention(module, *global, mentions[(*global)->serial]);
    for_each (entry, &module->globals) {
        Global *global = *entry;
        if (global->kind == GLOBAL_VARIABLE)
            changed |= optimize_variable(pass, global, mentions[global->serial], &stale);
        else if (global->kind == GLOBAL_FUNCTION && library_function_of(module, global) == LIB_CXA_ATEXIT)
            changed |= drop_empty_exit_handlers(pass, mentions[global->serial]);
    }
    return changed;
}

/* Loads from constants, and whatever folding has left with only constant operands. */
static bool fold_constants(Pass *pass, void *state)
{
    (void)state;
    Function *function = pass->function;
    bool changed = false;
    if (has_function_attribute(pass->module, function->global, ATTR_OPTNONE))
        return false;
    for_each_block (block, function) {
        for_each_inst (inst, function, block) {
            IdSpan operands = operands_of(function, inst);
            bool is_candidate =
                opcode_of(function, inst) == OP_LOAD || opcode_has(opcode_of(function, inst), TRAIT_PURE);
            for_each (used, &operands)
                is_candidate &= is_constant(*used);
            Value value = is_candidate ? fold_instruction(function, pass->scratch, inst, operands) : NO_VALUE;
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
    if (pass->is_in_standard_pipeline) /* There the sweeps that follow fold, and globaldce removes. */
        return optimize_once(pass) || changed;
    for (uint32_t round = 0; round < MOST_ROUNDS; round++) {
        bool has_progressed = run_global_dce(pass);
        sweep_erased_globals(pass->module);
        has_progressed |= optimize_once(pass);
        GlobalVec functions = defined_functions(pass->module, pass->scratch);
        has_progressed |= run_on_functions(pass, functions.items, functions.count, fold_constants, NULL);
        if (!has_progressed)
            break;
        changed = true;
    }
    return changed;
}
