/* A constructor is followed through its branches with every value a constant. Inlining has brought its callees in, so
 * any call that is left ends the attempt. Its stores take effect only if it gets to its return. */
#include "opt/ipo/static_constructors.h"
#include "analysis/effects.h"
#include "analysis/pointers.h"
#include "ir/cfg.h"
#include "ir/fold.h"
#include "opt/ipo/global_accesses.h"

enum { MOST_STEPS = 2000, LARGEST_REBUILT_AGGREGATE = 1024, MOST_OPERANDS = 8 };
enum { ENTRY_PRIORITY, ENTRY_FUNCTION };

typedef struct {
    Pass *pass;
    const Function *function;
    Value *values;
    Map contents; /* From a variable's Value to what it holds now. */
    GlobalVec written;
} Evaluation;

static Value value_now(const Evaluation *evaluation, Value value)
{
    return is_constant(value) ? value : evaluation->values[value];
}

/* `whole` with the member at `offset` replaced, or NO_VALUE if no member of that type starts there. */
static Value with_member(Pass *pass, Value whole, uint64_t offset, Value member)
{
    Module *module = pass->module;
    TypeId type = constant_at(module, whole)->type;
    if (offset == 0 && type == constant_at(module, member)->type)
        return member;
    if (!is_aggregate_type(module, type) || offset >= allocation_size(module, type) ||
        element_count(module, type) > LARGEST_REBUILT_AGGREGATE)
        return NO_VALUE;
    uint32_t count = (uint32_t)element_count(module, type);
    uint64_t index = type_kind(module, type) == TYPE_STRUCT
                         ? member_at_offset(module, type, offset)
                         : offset / allocation_size(module, element_type(module, type, 0));
    Value *elements = arena_array(pass->scratch, count, sizeof *elements);
    for (uint32_t i = 0; i < count; i++)
        elements[i] = constant_element(module, whole, i);
    elements[index] = with_member(pass, elements[index], offset - element_offset(module, type, index), member);
    return elements[index] ? aggregate_constant(module, type, (IdSpan){elements, count}) : NO_VALUE;
}

static bool evaluate_access(Evaluation *evaluation, Value inst)
{
    Pass *pass = evaluation->pass;
    const Function *function = evaluation->function;
    PointerOffset address = strip_constant_offsets(function, value_now(evaluation, accessed_pointer(function, inst)));
    Global *variable = as_global(pass->module, address.base);
    /* Another module's constructor could write a visible variable first, but their order is not defined. */
    if (!variable || !has_definitive_initializer(pass->module, variable) || variable->thread_local_mode ||
        (!variable->is_constant && !has_exact_definition(pass->module, variable)) ||
        !is_simple_access(inst_at(function, inst)) || address.offset < 0)
        return false;
    Value known = map_get(&evaluation->contents, variable->value), contents = known ? known : variable->initializer;
    if (opcode_of(function, inst) == OP_LOAD)
        return (evaluation->values[inst] = fold_load_from_initializer(pass->module, pass->scratch, contents,
                                                                      address.offset, type_of(function, inst)));

    Value stored = value_now(evaluation, operand(function, inst, 0));
    contents = variable->is_constant || !is_same_on_all_threads(function, stored)
                   ? NO_VALUE
                   : with_member(pass, contents, (uint64_t)address.offset, stored);
    if (!known)
        vec_push(pass->scratch, &evaluation->written, variable);
    map_put(pass->scratch, &evaluation->contents, variable->value, contents);
    return contents;
}

static bool evaluate_instruction(Evaluation *evaluation, Value inst)
{
    const Function *function = evaluation->function;
    if (opcode_of(function, inst) == OP_LOAD || opcode_of(function, inst) == OP_STORE)
        return evaluate_access(evaluation, inst);
    IdSpan operands = operands_of(function, inst);
    Value constants[MOST_OPERANDS];
    if (operands.count > MOST_OPERANDS || !is_removable(function, inst))
        return false;
    for (uint32_t i = 0; i < operands.count; i++)
        constants[i] = value_now(evaluation, operands.items[i]);
    return (evaluation->values[inst] =
                fold_instruction(function, evaluation->pass->scratch, inst, (IdSpan){constants, operands.count}));
}

static void enter_block(Evaluation *evaluation, BlockId from, BlockId to)
{
    IdVec incoming = {0};
    for_each_phi (phi, evaluation->function, to)
        vec_push(evaluation->pass->scratch, &incoming,
                 value_now(evaluation, phi_value_from(evaluation->function, phi, from)));
    uint32_t next = 0;
    for_each_phi (phi, evaluation->function, to)
        evaluation->values[phi] = incoming.items[next++];
}

static bool reaches_return(Evaluation *evaluation)
{
    const Function *function = evaluation->function;
    Value inst = block_at(function, function->entry)->first;
    for (uint32_t steps = work_limit(function->module, MOST_STEPS); steps > 0; steps--) {
        Opcode opcode = opcode_of(function, inst);
        if (opcode == OP_BR || opcode == OP_SWITCH) {
            BlockId target = operands_of(function, inst).count == 0
                                 ? targets_of(function, inst).items[0]
                                 : taken_target(function, inst, value_now(evaluation, operand(function, inst, 0)));
            if (!target)
                return false;
            enter_block(evaluation, block_of(function, inst), target);
            inst = first_non_phi(function, target);
        } else if (is_terminator_opcode(opcode) || !evaluate_instruction(evaluation, inst)) {
            return opcode == OP_RET;
        } else {
            inst = next_inst(function, inst);
        }
    }
    return false;
}

static bool evaluate_constructor(Pass *pass, const Global *constructor)
{
    if (!constructor || !constructor->body || constructor->body->argument_count != 0 ||
        is_interposable(pass->module, constructor) || has_function_attribute(pass->module, constructor, ATTR_OPTNONE))
        return false;
    Evaluation evaluation = {
        .pass = pass,
        .function = constructor->body,
        .values = arena_zeroed(pass->scratch, constructor->body->value_count, sizeof(Value)),
    };
    if (!reaches_return(&evaluation))
        return false;
    for_each (variable, &evaluation.written)
        (*variable)->initializer = map_get(&evaluation.contents, (*variable)->value);
    return true;
}

bool evaluate_static_constructors(Pass *pass)
{
    enum { DEFAULT_PRIORITY = 65535 };
    Module *module = pass->module;
    Global *list = find_global(module, TEXT("llvm.global_ctors"));
    if (!list || !is_constant_kind(module, list->initializer, CONSTANT_AGGREGATE))
        return false;
    /* One with a priority runs before the others, and may read what they would write. */
    IdSpan entries = constant_operands(constant_at(module, list->initializer));
    for_each (entry, &entries)
        if (constant_element(module, *entry, ENTRY_PRIORITY) != int_constant(module, I32_TYPE, DEFAULT_PRIORITY))
            return false;
    uint32_t done = 0;
    while (done < entries.count &&
           evaluate_constructor(pass, as_global(module, constant_element(module, entries.items[done], ENTRY_FUNCTION))))
        done++;
    if (done == 0)
        return false;
    list->value_type = array_type(module, element_type(module, list->value_type, 0), entries.count - done);
    list->initializer =
        aggregate_constant(module, list->value_type, (IdSpan){entries.items + done, entries.count - done});
    return true;
}
