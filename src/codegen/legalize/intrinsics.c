/* Sends each scalar intrinsic to its lowering, and lowers those that need little. What is not known here stays, for
 * the target to select or to refuse by name. */
#include "codegen/legalize/steps.h"
#include "ir/block_write.h"

void keep_alive(Legalizer *legalizer, Value value)
{
    Module *module = legalizer->module;
    const Global *callee =
        declare_intrinsic(module, INTRINSIC_FAKE_USE, function_type(module, VOID_TYPE, NO_IDS, true));
    build_call(&legalizer->builder, callee, IDS(value));
}

static Value lower_fake_use(Legalizer *legalizer, Value inst)
{
    IdSpan values = inputs_of(legalizer, inst);
    if (values.count == 1 && is_legal_type(legalizer, value_type(legalizer, values.items[0])))
        return inst;
    for_each (value, &values) {
        IdSpan parts = get_parts(legalizer, *value);
        for_each (part, &parts)
            keep_alive(legalizer, *part);
    }
    return LOWERED;
}

static Value mask_pointer(Legalizer *legalizer, Value pointer, Value mask)
{
    Module *module = legalizer->module;
    TypeId type = value_type(legalizer, pointer), integer = integer_type(module, layout_of_pointer(module, type)->bits);
    Value cleared = resize(legalizer, invert(legalizer, mask), integer, false);
    Value kept = value_type(legalizer, mask) == integer ? mask : invert(legalizer, cleared);
    return convert(legalizer, OP_INTTOPTR,
                   binary(legalizer, OP_AND, convert(legalizer, OP_PTRTOINT, pointer, integer), kept), type);
}

static Value load_relative(Legalizer *legalizer, Value base, Value offset)
{
    Value distance =
        build_load(&legalizer->builder, I32_TYPE, offset_pointer(legalizer, base, offset), alignment_from_bytes(4));
    return offset_pointer(legalizer, base, distance);
}

static Value lower_vector_length(Legalizer *legalizer, Value inst)
{
    if (immediate_input(legalizer, inst, 2))
        refuse(legalizer->compilation, inst, "scalable vectors");
    Value count = input(legalizer, inst, 0);
    count = resize(legalizer, count,
                   integer_type(legalizer->module, (uint32_t)max_unsigned(width_of(legalizer, count), 32)), false);
    Value most = number_like(legalizer, count, (int64_t)immediate_input(legalizer, inst, 1));
    return resize(legalizer, apply(legalizer, INTRINSIC_UMIN, IDS(count, most)), I32_TYPE, false);
}

static Value call_element_wise(Legalizer *legalizer, Value inst, const char *operation)
{
    Text name = arena_format(legalizer->scratch, "__llvm_%s_element_unordered_atomic_%u", operation,
                             (unsigned)immediate_input(legalizer, inst, 3));
    Value second = input(legalizer, inst, 1), length = resize(legalizer, input(legalizer, inst, 2), I64_TYPE, false);
    if (value_type(legalizer, second) == I8_TYPE)
        second = resize(legalizer, second, I32_TYPE, false);
    return replace_by_runtime(legalizer, inst, name.bytes, VOID_TYPE, IDS(input(legalizer, inst, 0), second, length));
}

/* llvm.objc.sync.enter is objc_sync_enter. */
static Value call_objective_c(Legalizer *legalizer, Value inst, Intrinsic intrinsic)
{
    char *name =
        (char *)arena_format(legalizer->scratch, TEXT_FORMAT, TEXT_ARGUMENT(intrinsic_base_name(intrinsic))).bytes;
    for (char *dot = name; (dot = strchr(dot, '.'));)
        *dot = '_';
    return replace_by_runtime(legalizer, inst, name, value_type(legalizer, inst), inputs_of(legalizer, inst));
}

/* The floating-point environment passes through <fenv.h> by address. */
static Value get_environment(Legalizer *legalizer, Value inst, const char *name)
{
    TypeId type = value_type(legalizer, inst);
    Value slot = stack_temporary(legalizer, allocation_size(legalizer->module, type), alignment_from_bytes(8));
    call_runtime(legalizer, name, I32_TYPE, IDS(slot));
    return build_load(&legalizer->builder, type, slot, alignment_from_bytes(8));
}

static Value set_environment(Legalizer *legalizer, Value inst, const char *name)
{
    Value address;
    if (call_arguments(legalizer->function, inst).count) {
        Value state = input(legalizer, inst, 0);
        address = stack_temporary(legalizer, allocation_size(legalizer->module, value_type(legalizer, state)),
                                  alignment_from_bytes(8));
        build_store(&legalizer->builder, state, address, alignment_from_bytes(8));
    } else { /* The default is the address -1. */
        address = convert(legalizer, OP_INTTOPTR, signed_constant(legalizer->module, I64_TYPE, -1), PTR_TYPE);
    }
    call_runtime(legalizer, name, I32_TYPE, IDS(address));
    return LOWERED;
}

static Value is_sanitized(const Legalizer *legalizer, AttributeKind sanitizer)
{
    return has_function_attribute(legalizer->module, legalizer->function->global, sanitizer) ? TRUE_VALUE : FALSE_VALUE;
}

/* Hints and markers, of which at most a value is left. */
static Value lower_marker(Legalizer *legalizer, Value inst, Intrinsic intrinsic)
{
    switch (intrinsic) {
    case INTRINSIC_ASSUME:
    case INTRINSIC_CODEVIEW_ANNOTATION:
    case INTRINSIC_DBG_ASSIGN ... INTRINSIC_DBG_VALUE:
    case INTRINSIC_DONOTHING:
    case INTRINSIC_EXPERIMENTAL_NOALIAS_SCOPE_DECL:
    case INTRINSIC_INVARIANT_END:
    case INTRINSIC_OBJC_CLANG_ARC_NOOP_USE:
    case INTRINSIC_OBJC_CLANG_ARC_USE:
    case INTRINSIC_PCMARKER:
    case INTRINSIC_PSEUDOPROBE:
    case INTRINSIC_SIDEEFFECT:
    case INTRINSIC_VAR_ANNOTATION: return LOWERED;
    case INTRINSIC_ANNOTATION:
    case INTRINSIC_EXPECT:
    case INTRINSIC_EXPECT_WITH_PROBABILITY:
    case INTRINSIC_LAUNDER_INVARIANT_GROUP:
    case INTRINSIC_PRESERVE_STATIC_OFFSET:
    case INTRINSIC_PTR_ANNOTATION:
    case INTRINSIC_SSA_COPY:
    case INTRINSIC_STRIP_INVARIANT_GROUP: return input(legalizer, inst, 0);
    case INTRINSIC_ALLOW_RUNTIME_CHECK:
    case INTRINSIC_ALLOW_UBSAN_CHECK:
    case INTRINSIC_EXPERIMENTAL_WIDENABLE_CONDITION: return TRUE_VALUE;
    case INTRINSIC_ALLOW_SANITIZE_ADDRESS: return is_sanitized(legalizer, ATTR_SANITIZE_ADDRESS);
    case INTRINSIC_ALLOW_SANITIZE_HWADDRESS: return is_sanitized(legalizer, ATTR_SANITIZE_HWADDRESS);
    case INTRINSIC_ALLOW_SANITIZE_MEMORY: return is_sanitized(legalizer, ATTR_SANITIZE_MEMORY);
    case INTRINSIC_ALLOW_SANITIZE_THREAD: return is_sanitized(legalizer, ATTR_SANITIZE_THREAD);
    case INTRINSIC_EXPERIMENTAL_CONVERGENCE_ANCHOR ... INTRINSIC_EXPERIMENTAL_CONVERGENCE_LOOP:
    case INTRINSIC_GET_DYNAMIC_AREA_OFFSET:
    case INTRINSIC_INVARIANT_START:
    case INTRINSIC_READSTEADYCOUNTER: return zero_constant(legalizer->module, value_type(legalizer, inst));
    default: return NO_VALUE;
    }
}

static bool is_integer_arithmetic(Intrinsic intrinsic)
{
    switch (intrinsic) {
    case INTRINSIC_ABS:
    case INTRINSIC_BITREVERSE:
    case INTRINSIC_BSWAP:
    case INTRINSIC_CLMUL:
    case INTRINSIC_CTLZ ... INTRINSIC_CTTZ:
    case INTRINSIC_FSHL ... INTRINSIC_FSHR:
    case INTRINSIC_SADD_SAT ... INTRINSIC_SDIV_FIX_SAT:
    case INTRINSIC_SMAX ... INTRINSIC_SMUL_WITH_OVERFLOW:
    case INTRINSIC_SSHL_SAT ... INTRINSIC_SSUB_WITH_OVERFLOW:
    case INTRINSIC_UADD_SAT ... INTRINSIC_UADD_WITH_OVERFLOW:
    case INTRINSIC_UCMP ... INTRINSIC_USUB_WITH_OVERFLOW: return true;
    default: return false;
    }
}

/* The functions of <math.h> take a float first, and have no dot in their names. */
static bool is_float_arithmetic(const Legalizer *legalizer, Value inst, Intrinsic intrinsic)
{
    return is_known_intrinsic(intrinsic) && intrinsic != INTRINSIC_SINCOSPI &&
           is_float_type(value_type(legalizer, input(legalizer, inst, 0))) &&
           !memchr(intrinsic_base_name(intrinsic).bytes, '.', intrinsic_base_name(intrinsic).length);
}

void refuse_intrinsic(const Legalizer *legalizer, Value call)
{
    Text name = global_name(legalizer->module, as_global(legalizer->module, callee_of(legalizer->function, call)));
    refuse(legalizer->compilation, call, "the intrinsic " TEXT_FORMAT, TEXT_ARGUMENT(name));
}

static Value keep_for_target(Legalizer *legalizer, Value inst)
{
    TypeId type = value_type(legalizer, inst);
    if (is_integer_type(legalizer->module, type) && !is_legal_type(legalizer, type))
        refuse_intrinsic(legalizer, inst);
    return inst;
}

/* Any other that gets here with a vector is one that neither the target nor the vector lowerings know. */
static bool takes_whole_vectors(const Legalizer *legalizer, Value call, Intrinsic intrinsic)
{
    return intrinsic == INTRINSIC_FAKE_USE ||
           (intrinsic == INTRINSIC_EXPERIMENTAL_MEMSET_PATTERN &&
            is_integer_type(legalizer->module, value_type(legalizer, input(legalizer, call, 2))));
}

Value lower_intrinsic(Legalizer *legalizer, Value inst)
{
    Intrinsic intrinsic = intrinsic_of(legalizer->function, inst);
    Value left_over = lower_marker(legalizer, inst, intrinsic), first = input(legalizer, inst, 0);
    if (left_over)
        return left_over;
    if (legalizer->has_vectors && !takes_whole_vectors(legalizer, inst, intrinsic))
        refuse_intrinsic(legalizer, inst);
    if (is_integer_arithmetic(intrinsic))
        return lower_integer_intrinsic(legalizer, inst);
    if (is_block_write_intrinsic(intrinsic))
        return lower_block_write(legalizer, inst);
    switch (intrinsic) {
    case INTRINSIC_EXPERIMENTAL_CONSTRAINED_ACOS ... INTRINSIC_EXPERIMENTAL_CONSTRAINED_UITOFP:
        return lower_constrained(legalizer, inst);
    case INTRINSIC_ARITHMETIC_FENCE:
    case INTRINSIC_FPTOSI_SAT:
    case INTRINSIC_FPTOUI_SAT:
    case INTRINSIC_IS_FPCLASS: return expand_float_intrinsic(legalizer, inst);
    case INTRINSIC_CONVERT_FROM_FP16:
        return convert(legalizer, OP_FPEXT, convert(legalizer, OP_BITCAST, first, HALF_TYPE),
                       value_type(legalizer, inst));
    case INTRINSIC_CONVERT_TO_FP16: return bits_of_float(legalizer, convert(legalizer, OP_FPTRUNC, first, HALF_TYPE));
    case INTRINSIC_GET_FPENV: return get_environment(legalizer, inst, "fegetenv");
    case INTRINSIC_GET_FPMODE: return get_environment(legalizer, inst, "fegetmode");
    case INTRINSIC_SET_FPENV:
    case INTRINSIC_RESET_FPENV: return set_environment(legalizer, inst, "fesetenv");
    case INTRINSIC_SET_FPMODE:
    case INTRINSIC_RESET_FPMODE: return set_environment(legalizer, inst, "fesetmode");
    case INTRINSIC_EXPERIMENTAL_MEMSET_PATTERN: return lower_pattern_fill(legalizer, inst);
    case INTRINSIC_MEMCPY_ELEMENT_UNORDERED_ATOMIC: return call_element_wise(legalizer, inst, "memcpy");
    case INTRINSIC_MEMMOVE_ELEMENT_UNORDERED_ATOMIC: return call_element_wise(legalizer, inst, "memmove");
    case INTRINSIC_MEMSET_ELEMENT_UNORDERED_ATOMIC: return call_element_wise(legalizer, inst, "memset");
    case INTRINSIC_CLEAR_CACHE:
        return replace_by_runtime(legalizer, inst, "__clear_cache", VOID_TYPE, inputs_of(legalizer, inst));
    case INTRINSIC_OBJC_ARC_ANNOTATION_BOTTOMUP_BBEND ... INTRINSIC_OBJC_UNSAFECLAIMAUTORELEASEDRETURNVALUE:
        return call_objective_c(legalizer, inst, intrinsic);
    case INTRINSIC_EXPERIMENTAL_GET_VECTOR_LENGTH: return lower_vector_length(legalizer, inst);
    case INTRINSIC_FAKE_USE: return lower_fake_use(legalizer, inst);
    case INTRINSIC_PTRMASK: return mask_pointer(legalizer, first, input(legalizer, inst, 1));
    case INTRINSIC_LOAD_RELATIVE: return load_relative(legalizer, first, input(legalizer, inst, 1));
    default:
        return is_float_arithmetic(legalizer, inst, intrinsic) ? lower_float_intrinsic(legalizer, inst)
                                                               : keep_for_target(legalizer, inst);
    }
}
