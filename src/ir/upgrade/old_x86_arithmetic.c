/* Intrinsics of SSE and AVX that gave way to a few plain instructions: widening products, and arithmetic on lane 0. */
#include "ir/builder.h"
#include "ir/upgrade/steps.h"
#include "support/words.h"

typedef struct {
    const char *names; /* After "llvm.x86.". */
    Opcode opcode;     /* OP_CALL stands for the square root. */
    bool is_signed;
} OldOperation;

static const OldOperation operations[] = {
    {"sse2.pmulu.dq avx2.pmulu.dq avx512.pmulu.dq.512", OP_MUL, false},
    {"sse41.pmuldq avx2.pmul.dq avx512.pmul.dq.512", OP_MUL, true},
    {"sse.add.ss sse2.add.sd", OP_FADD, false},
    {"sse.sub.ss sse2.sub.sd", OP_FSUB, false},
    {"sse.mul.ss sse2.mul.sd", OP_FMUL, false},
    {"sse.div.ss sse2.div.sd", OP_FDIV, false},
    {"sse.sqrt.ss sse2.sqrt.sd", OP_CALL, false},
};

static const OldOperation *operation_named(Text name)
{
    Text prefix = TEXT("llvm.x86.");
    for (size_t i = 0; i < COUNT_OF(operations) && text_starts_with(name, prefix); i++)
        if (is_one_of(text_after(name, prefix.length), operations[i].names))
            return &operations[i];
    return NULL;
}

bool is_old_x86_arithmetic(Module *module, Text name, TypeId type)
{
    const OldOperation *operation = operation_named(name);
    const Type *described = type_at(module, type);
    if (!operation || described->kind != TYPE_FUNCTION || described->is_vararg ||
        !is_fixed_vector_type(module, described->result) ||
        described->member_count != (operation->opcode == OP_CALL ? 1u : 2u))
        return false;
    TypeId parameter = described->result, element = scalar_type(module, parameter);
    if (operation->opcode == OP_MUL ? element != I64_TYPE : !is_float_type(element))
        return false;
    if (operation->opcode == OP_MUL)
        parameter = vector_type(module, I32_TYPE, 2 * (uint32_t)element_count(module, parameter), false);
    return described->members[0] == parameter && described->members[described->member_count - 1] == parameter;
}

static Value extend_low_halves(Builder *builder, Value lanes, bool is_signed)
{
    Module *module = builder->function->module;
    TypeId type = type_of(builder->function, lanes);
    if (!is_signed)
        return build_binary(builder, OP_AND, 0, lanes, signed_constant(module, type, UINT32_MAX));
    Value half = signed_constant(module, type, 32);
    return build_binary(builder, OP_ASHR, 0, build_binary(builder, OP_SHL, 0, lanes, half), half);
}

static Value multiply_even_lanes(Builder *builder, Value call, bool is_signed)
{
    Function *function = builder->function;
    Value left = build_cast(builder, OP_BITCAST, operand(function, call, 0), type_of(function, call));
    Value right = build_cast(builder, OP_BITCAST, operand(function, call, 1), type_of(function, call));
    left = extend_low_halves(builder, left, is_signed);
    return build_binary(builder, OP_MUL, 0, left, extend_low_halves(builder, right, is_signed));
}

static Value compute_first_lane(Builder *builder, Value call, Opcode opcode)
{
    Function *function = builder->function;
    Value lane = build_extract_element(builder, operand(function, call, 0), 0);
    lane = opcode == OP_CALL
               ? build_intrinsic(builder, INTRINSIC_SQRT, type_of(function, lane), IDS(lane))
               : build_binary(builder, opcode, 0, lane, build_extract_element(builder, operand(function, call, 1), 0));
    commit_added_globals(function->module);
    return build_insert_element(builder, operand(function, call, 0), lane, 0);
}

void expand_old_x86_arithmetic(Function *function, Value call, Text name)
{
    const OldOperation *operation = operation_named(name);
    Builder builder = plain_builder(function, call);
    replace_all_uses(function, call,
                     operation->opcode == OP_MUL ? multiply_even_lanes(&builder, call, operation->is_signed)
                                                 : compute_first_lane(&builder, call, operation->opcode));
    erase_inst(function, call);
}
