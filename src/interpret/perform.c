/* The general path: any instruction, at any type, with any operands. */
#include "interpret/machine.h"

Datum operand_datum(Machine *machine, Value inst, uint32_t index)
{
    const Code *code = machine->frame->code;
    Use use = inst_at(code->function, inst)->first_operand + index;
    return (Datum){type_of(code->function, code->function->operands[use]),
                   cell_at(machine->frame, code->operand_slots[use])};
}

Datum result_datum(Machine *machine, Value inst)
{
    const Code *code = machine->frame->code;
    return (Datum){type_of(code->function, inst), cell_at(machine->frame, code->value_slots[inst])};
}

/* ---- Control ---- */

static const Step *take_edge(Machine *machine, Value terminator, uint32_t index)
{
    const Code *code = machine->frame->code;
    const Function *function = code->function;
    spend_fuel(machine, index + 1);
    return code->steps.items +
           edge_step(code, block_of(function, terminator), targets_of(function, terminator).items[index]);
}

static const Step *perform_switch(Machine *machine, Value inst, uint32_t operand_count)
{
    Datum condition = operand_datum(machine, inst, 0);
    require_defined(machine, condition, "the condition of a switch");
    Wide value = lane_of(machine, condition, 0).bits;
    for (uint32_t i = 1; i < operand_count; i++)
        if (wide_equal(value, lane_of(machine, operand_datum(machine, inst, i), 0).bits))
            return take_edge(machine, inst, i);
    return take_edge(machine, inst, 0);
}

static const Step *perform_indirect_branch(Machine *machine, Value inst)
{
    const Function *function = machine->frame->code->function;
    Datum address = operand_datum(machine, inst, 0);
    require_defined(machine, address, "the address of an indirectbr");
    const Object *label = object_of(machine, address.cells);
    IdSpan targets = targets_of(function, inst);
    for (uint32_t i = 0; label->kind == OBJECT_LABEL && i < targets.count; i++)
        if (block_at(function, targets.items[i])->address_label == label->label)
            return take_edge(machine, inst, i);
    machine_stop(machine, STOP_UNDEFINED, "an indirectbr goes to none of its targets");
}

static const Step *perform_resume(Machine *machine, Datum exception)
{
    for (uint32_t i = 0; i < EXCEPTION_CELLS && i < shape_of(machine, exception.type)->cell_count; i++)
        machine->exception[i] = exception.cells[i];
    return unwind_to_pad(machine);
}

/* ---- Memory ---- */

static void perform_alloca(Machine *machine, Value value, const Inst *inst, Datum result)
{
    uint64_t count = defined_word(machine, operand_datum(machine, value, 0), "the size of an alloca");
    *result.cells =
        allocate_object(machine, OBJECT_STACK, array_bytes(count, allocation_size(machine->module, inst->element_type)),
                        inst->alignment, CONTENT_UNDEF);
    if (bitset_contains(&machine->frame->code->starts_dead, value)) {
        Object *object = object_of(machine, result.cells);
        forget_contents(machine, object);
        object->is_live = false;
    }
}

static Datum combine(Machine *machine, Opcode opcode, Intrinsic intrinsic, Datum a, Datum b)
{
    Datum result = new_datum(machine, a.type);
    compute_lanewise(machine, (LaneOperation){.opcode = opcode, .intrinsic = intrinsic}, (Datum[]){a, b}, 2, result);
    return result;
}

static Datum select_by_order(Machine *machine, Predicate predicate, Datum a, Datum b, Datum if_true, Datum if_false)
{
    Datum condition = new_datum(machine, I1_TYPE), result = new_datum(machine, a.type);
    compute_operation(machine, &(Inst){.opcode = OP_ICMP, .predicate = predicate}, (Datum[]){a, b}, 2, condition);
    compute_operation(machine, &(Inst){.opcode = OP_SELECT}, (Datum[]){condition, if_true, if_false}, 3, result);
    return result;
}

static Datum number_like(Machine *machine, Datum model, int64_t number)
{
    Datum datum = new_datum(machine, model.type);
    set_word(machine, datum, number);
    return datum;
}

static Datum updated_value(Machine *machine, RmwOperation operation, Datum old, Datum operand)
{
    static const struct {
        Opcode opcode;
        Intrinsic intrinsic;
    } SIMPLE[RMW_COUNT] = {
        [RMW_ADD] = {OP_ADD, NOT_INTRINSIC},           [RMW_SUB] = {OP_SUB, NOT_INTRINSIC},
        [RMW_AND] = {OP_AND, NOT_INTRINSIC},           [RMW_OR] = {OP_OR, NOT_INTRINSIC},
        [RMW_XOR] = {OP_XOR, NOT_INTRINSIC},           [RMW_FADD] = {OP_FADD, NOT_INTRINSIC},
        [RMW_FSUB] = {OP_FSUB, NOT_INTRINSIC},         [RMW_MAX] = {OP_CALL, INTRINSIC_SMAX},
        [RMW_MIN] = {OP_CALL, INTRINSIC_SMIN},         [RMW_UMAX] = {OP_CALL, INTRINSIC_UMAX},
        [RMW_UMIN] = {OP_CALL, INTRINSIC_UMIN},        [RMW_FMAX] = {OP_CALL, INTRINSIC_MAXNUM},
        [RMW_FMIN] = {OP_CALL, INTRINSIC_MINNUM},      [RMW_FMAXIMUM] = {OP_CALL, INTRINSIC_MAXIMUM},
        [RMW_FMINIMUM] = {OP_CALL, INTRINSIC_MINIMUM}, [RMW_USUB_SAT] = {OP_CALL, INTRINSIC_USUB_SAT},
    };
    switch (operation) {
    case RMW_XCHG: return operand;
    case RMW_NAND:
        return combine(machine, OP_XOR, NOT_INTRINSIC, combine(machine, OP_AND, NOT_INTRINSIC, old, operand),
                       number_like(machine, old, -1));
    case RMW_UINC_WRAP:
        return select_by_order(machine, ICMP_UGE, old, operand, number_like(machine, old, 0),
                               combine(machine, OP_ADD, NOT_INTRINSIC, old, number_like(machine, old, 1)));
    case RMW_UDEC_WRAP:
        return combine(machine, OP_CALL, INTRINSIC_UMIN,
                       combine(machine, OP_SUB, NOT_INTRINSIC, old, number_like(machine, old, 1)), operand);
    case RMW_USUB_COND:
        return select_by_order(machine, ICMP_UGE, old, operand, combine(machine, OP_SUB, NOT_INTRINSIC, old, operand),
                               old);
    default: return combine(machine, SIMPLE[operation].opcode, SIMPLE[operation].intrinsic, old, operand);
    }
}

/* There is one thread, so an atomic operation is a load and a store. */
static void perform_exchange(Machine *machine, const Inst *inst, const Datum *operands, Datum result)
{
    Datum old = {operands[1].type, result.cells};
    load_datum(machine, operands[0].cells, inst->alignment, old);
    if (inst->opcode == OP_ATOMICRMW) {
        store_datum(machine, operands[0].cells, inst->alignment,
                    updated_value(machine, inst->rmw_operation, old, operands[1]));
        return;
    }
    Datum succeeded = {I1_TYPE, result.cells + shape_of(machine, old.type)->cell_count};
    compute_operation(machine, &(Inst){.opcode = OP_ICMP, .predicate = ICMP_EQ}, (Datum[]){old, operands[1]}, 2,
                      succeeded);
    store_datum(machine, operands[0].cells, inst->alignment,
                defined_word(machine, succeeded, "the comparison in a cmpxchg") ? operands[2] : old);
}

static void perform_straight(Machine *machine, Value value, const Inst *inst)
{
    Datum result = result_datum(machine, value);
    if (inst->opcode == OP_PHI) {
        apply_fast_math(machine, inst->flags, result);
        return;
    }
    Datum *operands = arena_array(&machine->scratch, inst->operand_count, sizeof *operands);
    for (uint32_t i = 0; i < inst->operand_count; i++)
        operands[i] = operand_datum(machine, value, i);
    switch (inst->opcode) {
    case OP_LOAD:
        load_datum(machine, operands[0].cells, inst->alignment, result);
        apply_metadata(machine, value, result);
        break;
    case OP_STORE: store_datum(machine, operands[1].cells, inst->alignment, operands[0]); break;
    case OP_CMPXCHG:
    case OP_ATOMICRMW: perform_exchange(machine, inst, operands, result); break;
    case OP_VA_ARG: read_variadic_argument(machine, operands[0].cells, result); break;
    default: compute_operation(machine, inst, operands, inst->operand_count, result);
    }
}

const Step *perform_step(Machine *machine, Value value)
{
    const Inst *inst = inst_at(machine->frame->code->function, value);
    switch (inst->opcode) {
    case OP_CALL:
    case OP_INVOKE:
    case OP_CALLBR: return perform_call(machine, value);
    case OP_RET: return perform_return(machine, value);
    case OP_BR:
        return take_edge(machine, value,
                         !defined_word(machine, operand_datum(machine, value, 0), "the condition of a branch"));
    case OP_SWITCH: return perform_switch(machine, value, inst->operand_count);
    case OP_INDIRECTBR: return perform_indirect_branch(machine, value);
    case OP_RESUME: return perform_resume(machine, operand_datum(machine, value, 0));
    case OP_UNREACHABLE: machine_stop(machine, STOP_UNDEFINED, "unreachable is reached");
    case OP_CATCHSWITCH:
    case OP_CATCHRET:
    case OP_CLEANUPRET:
    case OP_CATCHPAD:
    case OP_CLEANUPPAD: machine_stop(machine, STOP_UNSUPPORTED, "funclets are not modelled");
    case OP_AS_METADATA:
    case OP_FENCE:
    case OP_LANDINGPAD: break;
    case OP_ALLOCA: perform_alloca(machine, value, inst, result_datum(machine, value)); break;
    default: perform_straight(machine, value, inst);
    }
    return machine->frame->step + 1;
}
