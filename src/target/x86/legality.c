/* Which operations x86-64 selects, and the lowerings that only it wants. */
#include "target/x86/legality.h"
#include "analysis/known_bits.h"
#include "codegen/legalize/legalizer.h"
#include "codegen/object/compiled.h"
#include "ir/number.h"
#include "target/x86/atomic_flags.h"
#include "target/x86/calls.h"
#include "target/x86/frame/frame.h"
#include "target/x86/vector.h"

#define INTEGERS (TYPE_BIT(I8_TYPE) | TYPE_BIT(I16_TYPE) | TYPE_BIT(I32_TYPE) | TYPE_BIT(I64_TYPE))
#define BOOLEAN TYPE_BIT(I1_TYPE)
#define POINTER TYPE_BIT(PTR_TYPE)
#define SSE_FLOATS (TYPE_BIT(FLOAT_TYPE) | TYPE_BIT(DOUBLE_TYPE))
#define COMPUTED_FLOATS (SSE_FLOATS | TYPE_BIT(X86_FP80_TYPE))
#define FLOATS (COMPUTED_FLOATS | TYPE_BIT(HALF_TYPE) | TYPE_BIT(BFLOAT_TYPE) | TYPE_BIT(FP128_TYPE))
#define HELD (BOOLEAN | INTEGERS | FLOATS)
#define CONVERTIBLE (COMPUTED_FLOATS | TYPE_BIT(I32_TYPE) | TYPE_BIT(I64_TYPE))

static bool can_use(const Legalizer *legalizer, Feature feature)
{
    return has_feature(legalizer->compilation, feature);
}

/* ---- Conversions. The processor has only signed ones. ---- */

static Value lower_unsigned_to_float(Legalizer *legalizer, Value inst)
{
    Module *module = legalizer->module;
    Value source = input(legalizer, inst, 0);
    TypeId type = value_type(legalizer, inst);
    Query query = {.function = legalizer->function, .has_unfinished_phis = true};
    if (has_flags(legalizer->function, inst, FLAG_NNEG) || is_known_non_negative(query, source))
        return convert(legalizer, OP_SITOFP, source, type);
    if (value_type(legalizer, source) == I32_TYPE)
        return convert(legalizer, OP_SITOFP, resize(legalizer, source, I64_TYPE, false), type);
    if (type == FLOAT_TYPE)
        return expand_unsigned_to_float(legalizer, inst);
    /* Each half is exact, so only the sum is rounded. */
    Value high = convert(legalizer, OP_SITOFP, binary_with(legalizer, OP_LSHR, source, 32), type);
    Value low = convert(legalizer, OP_SITOFP, binary_with(legalizer, OP_AND, source, UINT32_MAX), type);
    Value scale = real_constant(module, type, real_from_double(real_format(type), 0x1p32));
    return binary(legalizer, OP_FADD, binary(legalizer, OP_FMUL, high, scale), low);
}

/* A conversion that overflows gives 2^63, whose sign then lets in the conversion of the rest. */
static Value lower_float_to_unsigned(Legalizer *legalizer, Value inst)
{
    Value source = input(legalizer, inst, 0);
    TypeId type = value_type(legalizer, source);
    if (legalizer->is_strict || is_constant(source) || type == X86_FP80_TYPE)
        return expand_float_to_unsigned(legalizer, inst);
    Value limit = real_constant(legalizer->module, type, real_from_double(real_format(type), 0x1p63));
    Value small = convert(legalizer, OP_FPTOSI, source, I64_TYPE);
    Value rest = convert(legalizer, OP_FPTOSI, binary(legalizer, OP_FSUB, source, limit), I64_TYPE);
    return binary(legalizer, OP_OR, small, binary(legalizer, OP_AND, rest, binary_with(legalizer, OP_ASHR, small, 63)));
}

static Value lower_conversion(Legalizer *legalizer, Value inst, Opcode opcode)
{
    Value source = input(legalizer, inst, 0);
    TypeId type = value_type(legalizer, inst);
    TypeSet types = TYPE_BIT(type) | TYPE_BIT(value_type(legalizer, source));
    if (opcode == OP_FPEXT || opcode == OP_FPTRUNC)
        return types == (TYPE_BIT(HALF_TYPE) | TYPE_BIT(FLOAT_TYPE)) && can_use(legalizer, FEATURE_F16C) ? inst
                                                                                                         : NO_VALUE;
    if (types & ~CONVERTIBLE)
        return NO_VALUE;
    if (opcode == OP_UITOFP)
        return lower_unsigned_to_float(legalizer, inst);
    return type == I32_TYPE ? resize(legalizer, convert(legalizer, OP_FPTOSI, source, I64_TYPE), type, false)
                            : lower_float_to_unsigned(legalizer, inst);
}

/* ---- Intrinsics ---- */

/* The types of the first argument at which selection takes the intrinsic. */
static TypeSet selected_types(const Legalizer *legalizer, Value call, Intrinsic intrinsic)
{
    Opcode opcode;
    Flags no_wrap;
    if (min_max_predicate(intrinsic) || match_overflow_intrinsic(intrinsic, &opcode, &no_wrap))
        return INTEGERS;
    switch (intrinsic) {
    case INTRINSIC_ABS:
    case INTRINSIC_BSWAP:
    case INTRINSIC_CTLZ:
    case INTRINSIC_CTTZ: return INTEGERS;
    case INTRINSIC_CTPOP: return can_use(legalizer, FEATURE_POPCNT) ? INTEGERS : 0;
    case INTRINSIC_FSHL:
    case INTRINSIC_FSHR:
        return input(legalizer, call, 0) == input(legalizer, call, 1) ? INTEGERS
                                                                      : TYPE_BIT(I32_TYPE) | TYPE_BIT(I64_TYPE);
    case INTRINSIC_FABS:
    case INTRINSIC_COPYSIGN: return FLOATS;
    case INTRINSIC_SQRT: return COMPUTED_FLOATS;
    case INTRINSIC_FMULADD:
    case INTRINSIC_MINNUM:
    case INTRINSIC_MAXNUM: return SSE_FLOATS;
    case INTRINSIC_FMA: return can_use(legalizer, FEATURE_FMA) ? SSE_FLOATS : 0;
    case INTRINSIC_LRINT:
    case INTRINSIC_LLRINT: return has_type(CONVERTIBLE, value_type(legalizer, call)) ? SSE_FLOATS : 0;
    case INTRINSIC_RINT: return can_use(legalizer, FEATURE_SSE41) ? COMPUTED_FLOATS : TYPE_BIT(X86_FP80_TYPE);
    case INTRINSIC_CEIL:
    case INTRINSIC_FLOOR:
    case INTRINSIC_NEARBYINT:
    case INTRINSIC_ROUNDEVEN:
    case INTRINSIC_TRUNC: return can_use(legalizer, FEATURE_SSE41) ? SSE_FLOATS : 0;
    default: return 0;
    }
}

/* Writes `movabs $function, %r11; movabs $nest, %r10; jmp *%r11`. */
static Value write_trampoline(Legalizer *legalizer, Value call)
{
    Module *module = legalizer->module;
    Value pieces[] = {
        int_constant(module, I16_TYPE, 0xbb49), input(legalizer, call, 1),
        int_constant(module, I16_TYPE, 0xba49), input(legalizer, call, 2),
        int_constant(module, I16_TYPE, 0xff49), int_constant(module, I8_TYPE, 0xe3),
    };
    legalizer->compilation->compiled->needs_executable_stack = true;
    uint64_t offset = 0;
    for (size_t i = 0; i < COUNT_OF(pieces); offset += store_size(module, value_type(legalizer, pieces[i++]))) {
        Value place = build_byte_offset(&legalizer->builder, 0, input(legalizer, call, 0), (int64_t)offset);
        build_store(&legalizer->builder, pieces[i], place, alignment_from_bytes(1));
    }
    return LOWERED;
}

/* Only link-time optimization could answer it. Unless it is a mere assumption, a check of control flow is lost. */
static Value lower_type_test(Legalizer *legalizer, Value call)
{
    Function *function = legalizer->function;
    bool is_checked = false;
    for_each_use (use, function, call)
        is_checked |= intrinsic_of(function, user_of(function, use)) != INTRINSIC_ASSUME;
    if (is_checked)
        warn_in_function(legalizer->compilation, "llvm.type.test is taken to hold, so it checks nothing");
    return TRUE_VALUE;
}

/* A call of the function that "trap-func-name" names; NO_VALUE if there is none. */
static Value lower_trap(Legalizer *legalizer, Value call, Intrinsic intrinsic)
{
    AttributeListId list = signature_of(legalizer->function, call)->attributes;
    Text name = string_attribute(legalizer->module, attributes_at(legalizer->module, list, FUNCTION_PLACE),
                                 TEXT("trap-func-name"));
    if (name.length == 0)
        return NO_VALUE;
    if (intrinsic == INTRINSIC_UBSANTRAP)
        call_runtime(legalizer, name.bytes, VOID_TYPE,
                     IDS(resize(legalizer, input(legalizer, call, 0), I32_TYPE, false)));
    else
        call_runtime(legalizer, name.bytes, VOID_TYPE, NO_IDS);
    return LOWERED;
}

static Value lower_call(Legalizer *legalizer, Value call)
{
    Intrinsic intrinsic = intrinsic_of(legalizer->function, call);
    Value first = input(legalizer, call, 0);
    if (has_type(selected_types(legalizer, call, intrinsic), value_type(legalizer, first)))
        return call;
    switch (intrinsic) {
    case INTRINSIC_PUBLIC_TYPE_TEST:
    case INTRINSIC_TYPE_TEST: return lower_type_test(legalizer, call);
    case INTRINSIC_TRAP:
    case INTRINSIC_DEBUGTRAP:
    case INTRINSIC_UBSANTRAP: return lower_trap(legalizer, call, intrinsic);
    case INTRINSIC_CLEAR_CACHE: return LOWERED;
    case INTRINSIC_INIT_TRAMPOLINE: return write_trampoline(legalizer, call);
    case INTRINSIC_ADJUST_TRAMPOLINE: return first;
    case INTRINSIC_ROUND:
        return has_type(SSE_FLOATS, value_type(legalizer, first)) && can_use(legalizer, FEATURE_SSE41) &&
                       !legalizer->is_strict
                   ? round_by_truncating(legalizer, first)
                   : NO_VALUE;
    default: return lower_frame_operation(legalizer, call);
    }
}

/* ---- Instructions ---- */

/* `lock and` and its like do not give the old value. */
static bool is_locked_logic(const Legalizer *legalizer, Value update)
{
    const Inst *inst = inst_at(legalizer->function, update);
    return (inst->rmw_operation == RMW_AND || inst->rmw_operation == RMW_OR || inst->rmw_operation == RMW_XOR) &&
           use_count(legalizer->function, update) == 0 && has_type(INTEGERS, inst->type) &&
           alignment_bytes(inst->alignment) >= store_size(legalizer->module, inst->type);
}

static Value lower(Legalizer *legalizer, Value inst)
{
    Opcode opcode = opcode_of(legalizer->function, inst);
    if (opcode == OP_VA_ARG)
        return lower_frame_operation(legalizer, inst);
    if (opcode == OP_CALL && is_plain_call(legalizer->function, inst))
        return inst;
    if (is_x86_intrinsic(legalizer->function, inst))
        return lower_atomic_flag(legalizer, inst) ?: x86_lower_vector(legalizer, inst);
    if (legalizer->has_vectors)
        return x86_lower_vector(legalizer, inst);
    switch (opcode) {
    case OP_CALL: return lower_call(legalizer, inst);
    case OP_UMUL_WIDE:
    case OP_SMUL_WIDE: return inst;
    case OP_UITOFP:
    case OP_FPTOUI:
    case OP_FPEXT:
    case OP_FPTRUNC: return lower_conversion(legalizer, inst, opcode);
    case OP_ATOMICRMW: return is_locked_logic(legalizer, inst) ? inst : NO_VALUE;
    default: return NO_VALUE;
    }
}

static TypeId widest_move(Compilation *compilation)
{
    return vector_type(compilation->module, I64_TYPE, has_feature(compilation, FEATURE_AVX) ? 4 : 2, false);
}

static uint32_t widest_atomic(Compilation *compilation)
{
    return has_feature(compilation, FEATURE_CX16) ? 16 : 8;
}

const Legality x86_legality = {
    .word = I64_TYPE,
    .held = HELD,
    .computed = INTEGERS | COMPUTED_FLOATS,
    .plain =
        {
            [OP_UMUL_HIGH... OP_SMUL_HIGH] = TYPE_BIT(I64_TYPE),
            [OP_RET... OP_INDIRECTBR] = HELD | POINTER,
            [OP_ADD... OP_MUL] = INTEGERS,
            [OP_SHL... OP_ASHR] = INTEGERS,
            [OP_AND... OP_XOR] = BOOLEAN | INTEGERS,
            [OP_FADD... OP_FDIV] = COMPUTED_FLOATS,
            [OP_FNEG] = FLOATS,
            [OP_TRUNC... OP_SEXT] = BOOLEAN | INTEGERS,
            [OP_FPTOSI] = CONVERTIBLE,
            [OP_SITOFP] = CONVERTIBLE,
            [OP_FPTRUNC... OP_FPEXT] = COMPUTED_FLOATS,
            [OP_PTRTOINT... OP_INTTOPTR] = POINTER | TYPE_BIT(I64_TYPE),
            [OP_BITCAST] = HELD | POINTER,
            [OP_ICMP] = INTEGERS | POINTER,
            [OP_FCMP] = COMPUTED_FLOATS,
            [OP_SELECT] = HELD | POINTER,
            [OP_GEP] = INTEGERS | POINTER,
            [OP_PHI] = HELD | POINTER,
            [OP_ALLOCA] = INTEGERS | POINTER,
            [OP_LOAD... OP_STORE] = HELD | POINTER,
        },
    .lower = lower,
    .vector_part = x86_vector_part,
    .widest_move = widest_move,
    .atomic_operations = 1 << RMW_XCHG | 1 << RMW_ADD | 1 << RMW_SUB,
    .widest_atomic = widest_atomic,
    .has_carry_chains = true,
    .has_library = true,
};
