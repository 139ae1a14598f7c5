/* Intrinsics that wrap another operation, and are named after it: the constrained ones and llvm.vp.*. */
#include "codegen/legalize/steps.h"
#include "ir/metadata.h"

/* The verifier lets llvm.vp.* take lanes of any type, so these two check that the operation exists. */

static Value build_operation(Legalizer *legalizer, Value inst, Opcode opcode, TypeId type, IdSpan operands)
{
    if (opcode <= OP_FNEG && (opcode >= OP_FADD ? !is_float_type(scalar_type(legalizer->module, type))
                                                : !integer_width(legalizer->module, type)))
        refuse_intrinsic(legalizer, inst);
    Flags flags = inst_at(legalizer->function, inst)->flags & opcode_info[opcode].allowed_flags;
    return build(&legalizer->builder, (Inst){.opcode = opcode, .flags = flags, .type = type}, operands, NO_IDS);
}

static Value build_plain_call(Legalizer *legalizer, Value inst, Intrinsic plain, TypeId type, IdSpan arguments)
{
    TypeId signature = type_of_call(legalizer->function, type, arguments);
    if (!is_known_intrinsic(plain) || !intrinsic_has_type(legalizer->module, plain, signature))
        refuse_intrinsic(legalizer, inst);
    Value call = build_intrinsic(&legalizer->builder, plain, type, arguments);
    inst_at(legalizer->function, call)->flags = inst_at(legalizer->function, inst)->flags;
    return call;
}

/* The instruction or else the intrinsic that has the name, with the flags of `inst`. */
static Value build_named(Legalizer *legalizer, Value inst, Text name, TypeId type, IdSpan operands)
{
    bool rounds = text_is(name, "trunc") && !integer_width(legalizer->module, type);
    for (unsigned opcode = OP_ADD; opcode <= OP_INTTOPTR && !rounds; opcode++)
        if (text_is(name, opcode_info[opcode].keyword))
            return build_operation(legalizer, inst, opcode, type, operands);
    Intrinsic plain = intrinsic_from_name(arena_format(legalizer->scratch, "llvm." TEXT_FORMAT, TEXT_ARGUMENT(name)));
    return build_plain_call(legalizer, inst, plain, type, operands);
}

/* Its third argument names the predicate. */
static Value build_named_comparison(Legalizer *legalizer, Value inst, Opcode opcode, Flags flags)
{
    const Module *module = legalizer->module;
    Text name = metadata_text(module, constant_at(module, input(legalizer, inst, 2))->detail);
    unsigned predicate = opcode == OP_ICMP ? ICMP_EQ : FCMP_FALSE, last = opcode == OP_ICMP ? ICMP_SLE : FCMP_TRUE;
    while (predicate < last && !text_is(name, predicate_keywords[predicate]))
        predicate++;
    Inst shape = {.opcode = opcode, .predicate = predicate, .flags = flags, .type = value_type(legalizer, inst)};
    return build(&legalizer->builder, shape, IDS(input(legalizer, inst, 0), input(legalizer, inst, 1)), NO_IDS);
}

/* Nothing moves or merges instructions from here on, so the plain ones will do. */
Value lower_constrained(Legalizer *legalizer, Value inst)
{
    Text name =
        text_after(intrinsic_base_name(intrinsic_of(legalizer->function, inst)), strlen("experimental.constrained."));
    IdSpan operands = inputs_of(legalizer, inst);
    while (value_type(legalizer, vec_last(&operands)) == METADATA_TYPE)
        operands.count--;
    legalizer->is_strict = true;
    Value result = text_starts_with(name, TEXT("fcmp"))
                       ? build_named_comparison(legalizer, inst, OP_FCMP, text_is(name, "fcmps") ? FLAG_SIGNALING : 0)
                       : build_named(legalizer, inst, name, value_type(legalizer, inst), operands);
    keep_alive(legalizer, result);
    return result;
}

/* ---- llvm.vp.*, whose last arguments are a mask and a length. Lanes that those turn off mostly give poison. ---- */

static Value active_lanes(Legalizer *legalizer, Value mask, Value length)
{
    Module *module = legalizer->module;
    TypeId type = type_shaped_like(module, value_type(legalizer, mask), I32_TYPE);
    Value indices = build_intrinsic(&legalizer->builder, INTRINSIC_STEPVECTOR, type, NO_IDS);
    Value lengths = build_splat(&legalizer->builder, length, (uint32_t)element_count(module, type));
    return binary(legalizer, OP_AND, mask, compare(legalizer, ICMP_ULT, indices, lengths));
}

static Value reduce_active_lanes(Legalizer *legalizer, Value inst, Text name, Value active)
{
    Text operation = text_after(name, strlen("reduce."));
    Text whole = arena_format(legalizer->scratch, "vector." TEXT_FORMAT, TEXT_ARGUMENT(name));
    Value start = input(legalizer, inst, 0), lanes = input(legalizer, inst, 1), neutral = start;
    TypeId type = value_type(legalizer, inst);
    if (is_float_type(type) != text_starts_with(operation, TEXT("f")))
        refuse_intrinsic(legalizer, inst);
    bool takes_start = text_is(operation, "fadd") || text_is(operation, "fmul");
    if (takes_start)
        neutral = float_like(legalizer, start, text_is(operation, "fadd") ? -0.0 : 1);
    else if (text_is(operation, "add") || text_is(operation, "xor") || text_is(operation, "mul"))
        neutral = number_like(legalizer, start, text_is(operation, "mul"));
    uint32_t count = (uint32_t)element_count(legalizer->module, value_type(legalizer, lanes));
    lanes = choose(legalizer, active, lanes, build_splat(&legalizer->builder, neutral, count));
    if (takes_start)
        return build_named(legalizer, inst, whole, type, IDS(start, lanes));
    if (is_float_type(type)) /* fmax is maxnum, and fmaximum is maximum. */
        operation = arena_format(legalizer->scratch, TEXT_FORMAT "%s", TEXT_ARGUMENT(text_after(operation, 1)),
                                 operation.length == strlen("fmax") ? "num" : "");
    return build_named(legalizer, inst, operation, type,
                       IDS(start, build_named(legalizer, inst, whole, type, IDS(lanes))));
}

Value lower_predicated(Legalizer *legalizer, Value inst)
{
    Intrinsic intrinsic = intrinsic_of(legalizer->function, inst);
    Text name = text_after(intrinsic_base_name(intrinsic), strlen("vp."));
    TypeId type = value_type(legalizer, inst);
    IdSpan inputs = inputs_of(legalizer, inst);
    Value first = inputs.items[0], second = inputs.items[1], length = vec_last(&inputs);
    if (intrinsic == INTRINSIC_VP_SELECT || intrinsic == INTRINSIC_VP_MERGE)
        return choose(legalizer, intrinsic == INTRINSIC_VP_MERGE ? active_lanes(legalizer, first, length) : first,
                      second, inputs.items[2]);
    Value active = active_lanes(legalizer, inputs.items[inputs.count - 2], length);
    Text masked = arena_format(legalizer->scratch, "masked." TEXT_FORMAT, TEXT_ARGUMENT(name));
    inputs.count -= 2;
    switch (intrinsic) {
    case INTRINSIC_VP_LOAD:
    case INTRINSIC_VP_GATHER:
        return build_named(legalizer, inst, masked, type, IDS(first, active, poison_constant(legalizer->module, type)));
    case INTRINSIC_VP_STORE:
    case INTRINSIC_VP_SCATTER: build_named(legalizer, inst, masked, type, IDS(first, second, active)); return LOWERED;
    case INTRINSIC_VP_SDIV:
    case INTRINSIC_VP_SREM:
    case INTRINSIC_VP_UDIV:
    case INTRINSIC_VP_UREM:
        return build_named(legalizer, inst, name, type,
                           IDS(first, choose(legalizer, active, second, number_like(legalizer, second, 1))));
    case INTRINSIC_VP_ICMP: return build_named_comparison(legalizer, inst, OP_ICMP, 0);
    case INTRINSIC_VP_FCMP: return build_named_comparison(legalizer, inst, OP_FCMP, 0);
    case INTRINSIC_VP_ROUNDTOZERO: return build_plain_call(legalizer, inst, INTRINSIC_TRUNC, type, inputs);
    case INTRINSIC_VP_REDUCE_ADD ... INTRINSIC_VP_REDUCE_XOR: return reduce_active_lanes(legalizer, inst, name, active);
    default: return build_named(legalizer, inst, name, type, inputs);
    }
}
