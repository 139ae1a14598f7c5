/* Atomic operations that the target lacks: they become ones on integers, loops around cmpxchg, or calls to libatomic.
 */
#include "analysis/effects.h"
#include "codegen/legalize/steps.h"

static Value to_integer(Legalizer *legalizer, Value value, TypeId integer)
{
    Module *module = legalizer->module;
    TypeId type = value_type(legalizer, value), scalar = scalar_type(module, type);
    if (is_pointer_type(module, scalar))
        value = convert(legalizer, OP_PTRTOINT, value,
                        integers_like(legalizer, value, (uint32_t)type_bits(module, scalar)));
    return convert(legalizer, OP_BITCAST, value, integer);
}

static Value from_integer(Legalizer *legalizer, Value integer, TypeId type)
{
    Module *module = legalizer->module;
    TypeId scalar = scalar_type(module, type);
    if (!is_pointer_type(module, scalar))
        return convert(legalizer, OP_BITCAST, integer, type);
    TypeId addresses = type_shaped_like(module, type, integer_type(module, (uint32_t)type_bits(module, scalar)));
    return convert(legalizer, OP_INTTOPTR, convert(legalizer, OP_BITCAST, integer, addresses), type);
}

static TypeId integer_for(Legalizer *legalizer, TypeId type)
{
    return integer_type(legalizer->module, (uint32_t)type_bits(legalizer->module, type));
}

/* ---- Loops ---- */

static Value updated_value(Legalizer *legalizer, RmwOperation operation, Value old, Value value)
{
    static const Opcode opcodes[RMW_COUNT] = {
        [RMW_ADD] = OP_ADD, [RMW_SUB] = OP_SUB,   [RMW_AND] = OP_AND,   [RMW_OR] = OP_OR,
        [RMW_XOR] = OP_XOR, [RMW_FADD] = OP_FADD, [RMW_FSUB] = OP_FSUB,
    };
    static const Intrinsic intrinsics[RMW_COUNT] = {
        [RMW_MAX] = INTRINSIC_SMAX,          [RMW_MIN] = INTRINSIC_SMIN,         [RMW_UMAX] = INTRINSIC_UMAX,
        [RMW_UMIN] = INTRINSIC_UMIN,         [RMW_FMAX] = INTRINSIC_MAXNUM,      [RMW_FMIN] = INTRINSIC_MINNUM,
        [RMW_USUB_SAT] = INTRINSIC_USUB_SAT, [RMW_FMAXIMUM] = INTRINSIC_MAXIMUM, [RMW_FMINIMUM] = INTRINSIC_MINIMUM,
    };
    switch (operation) {
    case RMW_XCHG: return value;
    case RMW_NAND: return invert(legalizer, binary(legalizer, OP_AND, old, value));
    case RMW_UINC_WRAP:
        return choose(legalizer, compare(legalizer, ICMP_UGE, old, value), number_like(legalizer, old, 0),
                      binary_with(legalizer, OP_ADD, old, 1));
    case RMW_UDEC_WRAP: return apply(legalizer, INTRINSIC_UMIN, IDS(binary_with(legalizer, OP_ADD, old, -1), value));
    case RMW_USUB_COND:
        return choose(legalizer, compare(legalizer, ICMP_UGE, old, value), binary(legalizer, OP_SUB, old, value), old);
    default:
        return opcodes[operation] ? binary(legalizer, opcodes[operation], old, value)
                                  : apply(legalizer, intrinsics[operation], IDS(old, value));
    }
}

/* A cmpxchg at the address of `model`, and ordered at least as it is. */
static Value exchange_like(Legalizer *legalizer, Value model, Value expected, Value desired)
{
    Inst shape = *inst_at(legalizer->function, model);
    shape.opcode = OP_CMPXCHG;
    shape.type = struct_type(legalizer->module, IDS(value_type(legalizer, expected), I1_TYPE), false);
    shape.rmw_operation = 0;
    if (shape.ordering == ORDERING_UNORDERED)
        shape.ordering = ORDERING_MONOTONIC;
    shape.failure_ordering = shape.ordering == ORDERING_RELEASE   ? ORDERING_MONOTONIC
                             : shape.ordering == ORDERING_ACQ_REL ? ORDERING_ACQUIRE
                                                                  : shape.ordering;
    return build(&legalizer->builder, shape, IDS(accessed_pointer(legalizer->function, model), expected, desired),
                 NO_IDS);
}

static Value update_in_loop(Legalizer *legalizer, Value inst, RmwOperation operation, Value value)
{
    Builder *builder = &legalizer->builder;
    TypeId type = value_type(legalizer, value), integer = integer_for(legalizer, type);
    Value guess = build_load(builder, integer, accessed_pointer(legalizer->function, inst),
                             inst_at(legalizer->function, inst)->alignment);
    Region loop = begin_loop(legalizer);
    Value expected = loop_variable(legalizer, loop, guess);
    Value desired = updated_value(legalizer, operation, from_integer(legalizer, expected, type), value);
    Value outcome = exchange_like(legalizer, inst, expected, to_integer(legalizer, desired, integer));
    Value found = build_extract_value(builder, outcome, 0);
    set_next_value(legalizer, expected, found);
    end_loop(legalizer, loop, invert(legalizer, build_extract_value(builder, outcome, 1)));
    return from_integer(legalizer, found, type);
}

Value expand_to_exchange_loop(Legalizer *legalizer, Value inst)
{
    return update_in_loop(legalizer, inst, inst_at(legalizer->function, inst)->rmw_operation,
                          input(legalizer, inst, 1));
}

/* ---- libatomic, whose general functions take values by address ---- */

static Value c_ordering(Legalizer *legalizer, Ordering ordering)
{
    static const uint8_t numbers[ORDERING_COUNT] = {
        [ORDERING_ACQUIRE] = 2, [ORDERING_RELEASE] = 3, [ORDERING_ACQ_REL] = 4, [ORDERING_SEQ_CST] = 5};
    return int_constant(legalizer->module, I32_TYPE, numbers[ordering]);
}

static Value call_libatomic(Legalizer *legalizer, Value inst, TypeId type)
{
    Builder *builder = &legalizer->builder;
    Inst access = *inst_at(legalizer->function, inst);
    uint64_t bytes = store_size(legalizer->module, type);
    Alignment alignment = type_layout(legalizer->module, type)->abi;
    Value size = int_constant(legalizer->module, I64_TYPE, bytes), order = c_ordering(legalizer, access.ordering);
    Value pointer = accessed_pointer(legalizer->function, inst), slot = stack_temporary(legalizer, bytes, alignment);
    if (access.opcode == OP_LOAD) {
        call_runtime(legalizer, "__atomic_load", VOID_TYPE, IDS(size, pointer, slot, order));
        return build_load(builder, type, slot, alignment);
    }
    build_store(builder, input(legalizer, inst, access.opcode == OP_CMPXCHG), slot, alignment);
    if (access.opcode == OP_STORE) {
        call_runtime(legalizer, "__atomic_store", VOID_TYPE, IDS(size, pointer, slot, order));
        return LOWERED;
    }
    Value desired = stack_temporary(legalizer, bytes, alignment);
    build_store(builder, input(legalizer, inst, 2), desired, alignment);
    Value succeeded =
        call_runtime(legalizer, "__atomic_compare_exchange", I1_TYPE,
                     IDS(size, pointer, slot, desired, order, c_ordering(legalizer, access.failure_ordering)));
    return make_pair(legalizer, access.type, build_load(builder, type, slot, alignment), succeeded);
}

/* ---- The choice ---- */

static Value redo_on_integers(Legalizer *legalizer, Value inst, TypeId type)
{
    TypeId integer = integer_for(legalizer, type);
    Value pointer = accessed_pointer(legalizer->function, inst);
    switch (opcode_of(legalizer->function, inst)) {
    case OP_LOAD: return from_integer(legalizer, load_piece(legalizer, inst, integer, 0), type);
    case OP_STORE:
        store_piece(legalizer, inst, to_integer(legalizer, input(legalizer, inst, 0), integer), 0);
        return LOWERED;
    default:
        return from_integer(
            legalizer,
            rebuild(legalizer, inst, integer, IDS(pointer, to_integer(legalizer, input(legalizer, inst, 1), integer))),
            type);
    }
}

Value lower_atomic(Legalizer *legalizer, Value inst)
{
    const Legality *legality = legalizer->legality;
    Module *module = legalizer->module;
    Inst access = *inst_at(legalizer->function, inst);
    TypeId type = access.opcode == OP_LOAD ? access.type
                                           : value_type(legalizer, input(legalizer, inst, access.opcode != OP_STORE));
    uint64_t size = store_size(module, type), widest = legality->widest_atomic
                                                           ? legality->widest_atomic(legalizer->compilation)
                                                           : word_bits(legalizer) / 8;
    bool is_native = size <= widest && alignment_bytes(access.alignment) >= size,
         fits_word = 8 * size <= word_bits(legalizer);
    if (access.opcode == OP_ATOMICRMW &&
        !(is_native && fits_word && legality->atomic_operations >> access.rmw_operation & 1))
        return expand_to_exchange_loop(legalizer, inst);
    if (!is_native)
        return call_libatomic(legalizer, inst, type);
    if (access.opcode == OP_CMPXCHG)
        return inst;
    if (!is_integer_type(module, type) && !is_pointer_type(module, type))
        return redo_on_integers(legalizer, inst, type);
    if (fits_word)
        return inst;
    if (access.opcode == OP_STORE) {
        update_in_loop(legalizer, inst, RMW_XCHG, input(legalizer, inst, 0));
        return LOWERED;
    }
    Value zero = zero_constant(module, type);
    return build_extract_value(&legalizer->builder, exchange_like(legalizer, inst, zero, zero), 0);
}
