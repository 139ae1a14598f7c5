/* The legalizer's driver: one scan of the instruction array finds those that may be illegal, and a worklist lowers
 * them, operands first, until all that they turn into is legal. */
#include "analysis/effects.h"
#include "codegen/legalize/steps.h"
#include "codegen/legalize/vector.h"
#include "ir/cfg.h"
#include "opt/rewrite.h"

/* ---- The scan ---- */

/* No type has the id 0, so no table lets this pass. */
enum { HAS_EXPRESSION = 1 };

static inline TypeSet operand_types(const Function *function, const Inst *inst)
{
    TypeSet types = 0;
    const Value *used = function->operands + inst->first_operand, *end = used + inst->operand_count;
    for (; used != end; used++) {
        if (!is_constant(*used)) {
            types |= TYPE_BIT(function->insts[*used].type);
            continue;
        }
        const Constant *constant = constant_at(function->module, *used);
        types |= TYPE_BIT(constant->type);
        if (UNLIKELY(constant->operand_count) && needs_instructions(function->module, *used))
            types |= HAS_EXPRESSION;
    }
    return types;
}

static bool is_call_to_lower(const Function *function, Value call)
{
    const Global *callee = as_global(function->module, callee_of(function, call));
    if (!callee)
        return false;
    if (callee->intrinsic)
        return callee->intrinsic != INTRINSIC_LIFETIME_START && callee->intrinsic != INTRINSIC_LIFETIME_END;
    return is_lowered_library_call(function, call);
}

static inline bool is_atomic_access(const Inst *inst)
{
    return inst->opcode >= OP_LOAD && inst->opcode <= OP_ATOMICRMW && inst->opcode != OP_FENCE && inst->ordering;
}

/* For an instruction of plain types, whose `detail` is not 0. */
static inline bool has_awkward_detail(Module *module, const Inst *inst)
{
    if (inst->opcode != OP_GEP && inst->opcode != OP_ALLOCA)
        return is_atomic_access(inst);
    return inst->element_type > PTR_TYPE && type_layout(module, inst->element_type)->is_scalable;
}

/* For an instruction whose types the table does not pass. */
static bool has_lowering(const Function *function, Value value, TypeSet types)
{
    const Inst *inst = &function->insts[value];
    if (types & HAS_EXPRESSION)
        return true;
    switch (inst->opcode) {
    case OP_INVOKE ... OP_CALL: return is_call_to_lower(function, value);
    case OP_EXTRACTVALUE:
    case OP_INSERTVALUE: return is_bulky_type(function->module, type_of(function, operand(function, value, 0)));
    case OP_FREEZE: return is_vector_type(function->module, inst->type);
    case OP_RET ... OP_CLEANUPRET:
    case OP_LANDINGPAD ... OP_CLEANUPPAD:
    case OP_PHI:
    case OP_PART:
    case OP_JOIN: return false;
    default: return true;
    }
}

static inline __attribute__((always_inline)) bool needs_visit(const Legality *legality, const Function *function,
                                                              Value value)
{
    const Inst *inst = &function->insts[value];
    if (!inst->block || inst->opcode <= OP_AS_METADATA)
        return false;
    TypeSet types = operand_types(function, inst);
    if (inst->type != VOID_TYPE && !is_compare_opcode(inst->opcode))
        types |= TYPE_BIT(inst->type);
    if (UNLIKELY(types & ~legality->plain[inst->opcode]))
        return has_lowering(function, value, types);
    return inst->detail && has_awkward_detail(function->module, inst);
}

/* ---- One instruction ---- */

static bool involves_vectors(Legalizer *legalizer, Value inst)
{
    const Module *module = legalizer->module;
    bool found = is_vector_type(module, value_type(legalizer, inst));
    if (found && type_at(module, value_type(legalizer, inst))->is_scalable)
        refuse(legalizer->compilation, inst, "scalable vectors");
    IdSpan operands = operands_of(legalizer->function, inst);
    for_each (used, &operands) {
        TypeId type = value_type(legalizer, *used);
        if (!is_vector_type(module, type))
            continue;
        if (type_at(module, type)->is_scalable)
            refuse(legalizer->compilation, inst, "scalable vectors");
        found = true;
    }
    return found;
}

/* A select of wide integers by a comparison that is left whole. Apart, each word would repeat the comparison. */
static bool is_chosen_by_carry(Legalizer *legalizer, Value select)
{
    Value condition = input(legalizer, select, 0);
    return legalizer->legality->has_carry_chains &&
           integer_width(legalizer->module, value_type(legalizer, select)) > word_bits(legalizer) &&
           opcode_of(legalizer->function, condition) == OP_ICMP &&
           !is_legal_type(legalizer, value_type(legalizer, input(legalizer, condition, 0)));
}

static Value lower_select(Legalizer *legalizer, Value inst)
{
    TypeId type = value_type(legalizer, inst);
    if (is_legal_type(legalizer, type) || is_chosen_by_carry(legalizer, inst))
        return inst;
    IdSpan if_true = get_parts(legalizer, input(legalizer, inst, 1));
    IdSpan if_false = get_parts(legalizer, input(legalizer, inst, 2));
    /* Selection repeats a comparison for each user, but does not look behind a freeze. */
    Value condition = input(legalizer, inst, 0);
    if (if_true.count > 2)
        condition = build_freeze(&legalizer->builder, condition);
    Value *chosen = arena_array(legalizer->scratch, if_true.count, sizeof *chosen);
    for (uint32_t i = 0; i < if_true.count; i++)
        chosen[i] = choose(legalizer, condition, if_true.items[i], if_false.items[i]);
    return join_parts(legalizer, type, (IdSpan){chosen, if_true.count});
}

/* The indices of a getelementptr, or the count of an alloca. */
static Value lower_indices(Legalizer *legalizer, Value inst)
{
    const Inst *described = inst_at(legalizer->function, inst);
    bool is_gep = described->opcode == OP_GEP;
    if (type_layout(legalizer->module, described->element_type)->is_scalable)
        refuse(legalizer->compilation, inst, "scalable vectors");
    TypeId wanted = index_type(legalizer->module, described->type);
    for (uint32_t i = is_gep; i < operands_of(legalizer->function, inst).count; i++) {
        Value index = input(legalizer, inst, i);
        if (!has_type(legalizer->legality->computed, value_type(legalizer, index)))
            set_operand(legalizer->function, inst, i, resize(legalizer, index, wanted, is_gep));
    }
    return inst;
}

/* Leaves only casts to and from the integer that is as wide as the pointer. */
static Value lower_pointer_cast(Legalizer *legalizer, Value inst)
{
    Module *module = legalizer->module;
    Opcode opcode = opcode_of(legalizer->function, inst);
    Value source = input(legalizer, inst, 0);
    TypeId type = value_type(legalizer, inst), from = value_type(legalizer, source);
    TypeId exact = integer_type(module, layout_of_pointer(module, opcode == OP_INTTOPTR ? type : from)->bits);
    if (opcode != OP_PTRTOADDR && (type == exact || from == exact))
        return inst;
    if (opcode == OP_INTTOPTR)
        return convert(legalizer, OP_INTTOPTR, resize(legalizer, source, exact, false), type);
    return resize(legalizer, convert(legalizer, OP_PTRTOINT, source, exact), type, false);
}

static Value lower_access(Legalizer *legalizer, Value inst)
{
    const Inst *access = inst_at(legalizer->function, inst);
    TypeId type = accessed_type(legalizer->function, inst);
    if (is_aggregate_type(legalizer->module, type))
        return lower_aggregate_access(legalizer, inst);
    bool is_load = access->opcode == OP_LOAD;
    if (is_legal_type(legalizer, type))
        return inst;
    return is_load ? lower_integer_load(legalizer, inst) : lower_integer_store(legalizer, inst);
}

static Value lower_scalar(Legalizer *legalizer, Value inst)
{
    switch (opcode_of(legalizer->function, inst)) {
    case OP_UMUL_HIGH ... OP_SMUL_WIDE:
    case OP_ADD ... OP_XOR:
    case OP_ICMP: return lower_integer_operation(legalizer, inst);
    case OP_FADD ... OP_FNEG:
    case OP_FCMP: return lower_float_operation(legalizer, inst);
    case OP_TRUNC ... OP_SEXT: return lower_integer_resize(legalizer, inst);
    case OP_FPTOUI ... OP_FPEXT: return lower_float_conversion(legalizer, inst);
    case OP_PTRTOINT:
    case OP_PTRTOADDR:
    case OP_INTTOPTR: return lower_pointer_cast(legalizer, inst);
    case OP_BITCAST: return lower_bitcast(legalizer, inst);
    case OP_SELECT: return lower_select(legalizer, inst);
    case OP_GEP:
    case OP_ALLOCA: return lower_indices(legalizer, inst);
    case OP_LOAD:
    case OP_STORE: return lower_access(legalizer, inst);
    case OP_CALL: return lower_intrinsic(legalizer, inst);
    default: return inst;
    }
}

static Value lower_invoke(Legalizer *legalizer, Value invoke)
{
    const Global *callee = as_global(legalizer->module, callee_of(legalizer->function, invoke));
    if (callee->intrinsic != INTRINSIC_DONOTHING)
        refuse(legalizer->compilation, invoke, "an invoke of " TEXT_FORMAT,
               TEXT_ARGUMENT(global_name(legalizer->module, callee)));
    erase_inst(legalizer->function, invoke_to_call(legalizer->function, invoke));
    return invoke;
}

static Value lower(Legalizer *legalizer, Value inst)
{
    const Function *function = legalizer->function;
    switch (opcode_of(function, inst)) {
    case OP_EXTRACTVALUE:
    case OP_INSERTVALUE: return lower_aggregate_access(legalizer, inst);
    case OP_INVOKE:
    case OP_CALLBR: return lower_invoke(legalizer, inst);
    case OP_CALL:
        if (!intrinsic_of(function, inst))
            return lower_library_call(legalizer, inst);
        break;
    default: break;
    }
    legalizer->has_vectors = involves_vectors(legalizer, inst);
    if (intrinsic_of(function, inst) >= INTRINSIC_VP_ABS && intrinsic_of(function, inst) <= INTRINSIC_VP_ZEXT)
        return lower_predicated(legalizer, inst);
    Value result = legalizer->legality->lower(legalizer, inst);
    if (!result && is_atomic_access(inst_at(function, inst)))
        result = lower_atomic(legalizer, inst);
    if (!result && legalizer->has_vectors)
        result = lower_vector(legalizer, inst);
    return result ? result : lower_scalar(legalizer, inst);
}

/* ---- The worklist ---- */

enum { NOT_PENDING, PENDING, WAITS_FOR_OPERANDS };

static void add_pending(Legalizer *legalizer, Value inst)
{
    vec_cover(legalizer->scratch, &legalizer->states, legalizer->function->value_count);
    legalizer->states.items[inst] = PENDING;
    vec_push(legalizer->scratch, &legalizer->pending, inst);
}

static void add_built_since(Legalizer *legalizer, Value first)
{
    for (Value inst = legalizer->function->value_count; inst-- > first;)
        if (opcode_of(legalizer->function, inst) != OP_ERASED)
            add_pending(legalizer, inst);
}

/* A member of a pair from make_pair, so that its users see how it is computed; otherwise NO_VALUE. */
static Value inserted_member(const Function *function, Value extraction)
{
    Value pair = operand(function, extraction, 0);
    for (uint32_t i = 0; i < 2 && opcode_of(function, pair) == OP_INSERTVALUE; i++, pair = operand(function, pair, 0)) {
        if (operands_of(function, pair).count != 3 || operands_of(function, extraction).count != 2)
            break;
        if (operand(function, pair, 2) == operand(function, extraction, 1))
            return operand(function, pair, 1);
    }
    return NO_VALUE;
}

static void replace(Legalizer *legalizer, Value inst, Value replacement)
{
    Function *function = legalizer->function;
    if (value_type(legalizer, inst) != VOID_TYPE) {
        for_each_use (use, function, inst) {
            Value user = user_of(function, use);
            if (opcode_of(function, user) == OP_PART || opcode_of(function, user) == OP_EXTRACTVALUE)
                add_pending(legalizer, user);
        }
        replace_all_uses(function, inst, replacement);
    }
    erase_with_dead_operands(function, legalizer->scratch, inst);
}

static Value simplified(Legalizer *legalizer, Value inst)
{
    Value simpler = opcode_of(legalizer->function, inst) == OP_EXTRACTVALUE ? inserted_member(legalizer->function, inst)
                                                                            : fold_built(legalizer, inst);
    /* Unreachable code may use itself. */
    return simpler == inst ? poison_constant(legalizer->module, value_type(legalizer, inst)) : simpler;
}

static void visit(Legalizer *legalizer, Value inst)
{
    Function *function = legalizer->function;
    Value first_built = function->value_count;
    legalizer->current = inst;
    position_before(&legalizer->builder, inst);
    if (operand_types(function, inst_at(function, inst)) & HAS_EXPRESSION)
        expand_constant_operands(legalizer, inst);
    Value result = simplified(legalizer, inst);
    if (!result && opcode_of(function, inst) != OP_LANDINGPAD && needs_visit(legalizer->legality, function, inst))
        result = lower(legalizer, inst);
    if (result && result != inst)
        replace(legalizer, inst, result);
    add_built_since(legalizer, first_built);
}

/* A lowering does better if it sees the parts of its operands. */
static void push_pending_operands(Legalizer *legalizer, Value inst)
{
    IdSpan operands = operands_of(legalizer->function, inst);
    for_each (used, &operands)
        if (*used < legalizer->states.count && legalizer->states.items[*used] == PENDING)
            vec_push(legalizer->scratch, &legalizer->pending, *used);
}

static void drain(Legalizer *legalizer)
{
    while (legalizer->pending.count) {
        Value inst = vec_last(&legalizer->pending);
        uint8_t *state = &legalizer->states.items[inst];
        bool is_erased = opcode_of(legalizer->function, inst) == OP_ERASED;
        if (*state == PENDING && !is_erased) {
            *state = WAITS_FOR_OPERANDS;
            if (opcode_of(legalizer->function, inst) != OP_PHI)
                push_pending_operands(legalizer, inst);
            continue;
        }
        bool is_due = *state == WAITS_FOR_OPERANDS && !is_erased;
        *state = NOT_PENDING;
        legalizer->pending.count--;
        if (is_due)
            visit(legalizer, inst);
    }
}

/* Returns whether any of them asks what only the optimizer can answer. */
static bool find_work(Legalizer *legalizer)
{
    const Function *function = legalizer->function;
    const Legality *legality = legalizer->legality;
    bool has_questions = false;
    for (Value inst = function->value_count; --inst > function->argument_count;) {
        if (!needs_visit(legality, function, inst))
            continue;
        add_pending(legalizer, inst);
        Intrinsic intrinsic = intrinsic_of(function, inst);
        has_questions |= intrinsic == INTRINSIC_IS_CONSTANT || intrinsic == INTRINSIC_OBJECTSIZE;
    }
    return has_questions;
}

static void finish(Legalizer *legalizer)
{
    Function *function = legalizer->function;
    Value first_built = function->value_count;
    split_bulky_loads(legalizer);
    do {
        add_built_since(legalizer, first_built);
        drain(legalizer);
        first_built = function->value_count;
    } while (finish_vectors(legalizer));
}

void legalize(Compilation *compilation)
{
    Function *function = compilation->function;
    Legalizer legalizer = {
        .compilation = compilation,
        .legality = compilation->backend->legality,
        .module = compilation->module,
        .function = function,
        .scratch = compilation->scratch,
        .builder = {.function = function, .simplify = fold_built, .state = &legalizer},
    };
    if (find_work(&legalizer)) {
        run_lower_constant_intrinsics(compilation->pass);
        find_work(&legalizer);
    }
    if (legalizer.pending.count == 0)
        return;
    legalizer.first_new_block = function->block_count;
    legalizer.is_strict = has_function_attribute(legalizer.module, function->global, ATTR_STRICTFP);
    Value first_built = function->value_count;
    drain(&legalizer);
    finish(&legalizer);
    for (Value inst = function->value_count; inst-- > first_built;)
        if (use_count(function, inst) == 0)
            erase_if_dead(function, legalizer.scratch, inst);
}
