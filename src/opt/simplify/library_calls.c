/* Calls to the C library: the way in, the checked functions of _FORTIFY_SOURCE, and functions of one integer. */
#include "opt/simplify/library_calls.h"

Value build_library_call(const LibraryCall *call, LibraryFunction callee, IdSpan arguments)
{
    const Global *declared = declare_library_function(call->function, callee);
    return declared ? build_call(call->builder, declared, arguments) : NO_VALUE;
}

bool has_gnu_extensions(const Module *module)
{
    Text triple = module->triple;
    return triple.length && memmem(triple.bytes, triple.length, "-linux-gnu", strlen("-linux-gnu"));
}

/* ---- Checked functions ---- */

/* Positions of arguments, of which the first is never one of these. All but `room` and `flag` are passed on. */
typedef struct {
    LibraryFunction plain;
    uint8_t room;   /* The size of the target, or -1. */
    uint8_t limit;  /* The most bytes that are written. */
    uint8_t string; /* What is written, with its NUL. */
    uint8_t flag;   /* Asks for more checks, unless it is 0. */
} CheckedFunction;

static const CheckedFunction checked_functions[LIBRARY_COUNT] = {
    [LIB_MEMCCPY_CHK] = {LIB_MEMCCPY, .room = 4, .limit = 3},
    [LIB_MEMCPY_CHK] = {LIB_MEMCPY, .room = 3, .limit = 2},
    [LIB_MEMMOVE_CHK] = {LIB_MEMMOVE, .room = 3, .limit = 2},
    [LIB_MEMPCPY_CHK] = {LIB_MEMPCPY, .room = 3, .limit = 2},
    [LIB_MEMSET_CHK] = {LIB_MEMSET, .room = 3, .limit = 2},
    [LIB_SNPRINTF_CHK] = {LIB_SNPRINTF, .room = 3, .limit = 1, .flag = 2},
    [LIB_SPRINTF_CHK] = {LIB_SPRINTF, .room = 2, .flag = 1},
    [LIB_STPCPY_CHK] = {LIB_STPCPY, .room = 2, .string = 1},
    [LIB_STPNCPY_CHK] = {LIB_STPNCPY, .room = 3, .limit = 2},
    [LIB_STRCAT_CHK] = {LIB_STRCAT, .room = 2},
    [LIB_STRCPY_CHK] = {LIB_STRCPY, .room = 2, .string = 1},
    [LIB_STRNCAT_CHK] = {LIB_STRNCAT, .room = 3},
    [LIB_STRNCPY_CHK] = {LIB_STRNCPY, .room = 3, .limit = 2},
    [LIB_VSNPRINTF_CHK] = {LIB_VSNPRINTF, .room = 3, .limit = 1, .flag = 2},
};

static bool is_sure_to_pass(const LibraryCall *call, const CheckedFunction *checked)
{
    const Value *arguments = call->arguments.items;
    Value room = arguments[checked->room];
    uint64_t length, size;
    if (checked->flag && !is_zero(call->module, arguments[checked->flag]))
        return false;
    if (checked->limit)
        return known_comparison(call->simplifier->query, ICMP_ULE, arguments[checked->limit], room) == KNOWN_TRUE ||
               is_all_ones(call->module, room);
    return is_all_ones(call->module, room) ||
           (checked->string && match_int(call->module, room, &size) &&
            match_string_length(call, arguments[checked->string], &length) && length < size);
}

/* Variadic arguments keep attributes, such as byval, that say how they are passed. */
static bool has_plain_arguments(const LibraryCall *call)
{
    uint32_t fixed = type_members(call->module, signature_of(call->function, call->inst)->type).count;
    AttributeListId list = signature_of(call->function, call->inst)->attributes;
    for (uint32_t i = fixed; i < call->arguments.count; i++)
        if (set_without(call->module, attributes_at(call->module, list, (AttributePlace)i), ATTR_NOUNDEF))
            return false;
    return true;
}

static Value fold_checked(const LibraryCall *call)
{
    const CheckedFunction *checked = &checked_functions[call->callee];
    if (!checked->plain || !is_sure_to_pass(call, checked) || !has_plain_arguments(call))
        return NO_VALUE;
    IdVec kept = {0};
    for (uint32_t i = 0; i < call->arguments.count; i++)
        if (i == 0 || (i != checked->room && i != checked->flag))
            vec_push(call->simplifier->arena, &kept, call->arguments.items[i]);
    /* Fortified headers define the plain function inline, which leaves its declaration `nobuiltin`. */
    LibraryCall plain = *call;
    plain.callee = checked->plain;
    plain.arguments = SPAN_OF(&kept);
    plain.b = kept.items[1];
    plain.c = kept.count > 2 ? kept.items[2] : NO_VALUE;
    return fold_copy(&plain) ?: build_library_call(call, plain.callee, plain.arguments);
}

/* ---- Integers ---- */

static Value build_first_set(const LibraryCall *call)
{
    Builder *builder = call->builder;
    TypeId type = type_of(call->function, call->a);
    Value zeros = build_intrinsic(builder, INTRINSIC_CTTZ, type, IDS(call->a, TRUE_VALUE));
    Value position = build_binary(builder, OP_ADD, WRAP_FLAGS, zeros, int_constant(call->module, type, 1));
    position = build_resize(builder, position, call->type, false);
    Value is_clear = build_compare(builder, ICMP_EQ, call->a, zero_constant(call->module, type));
    return build_select(builder, is_clear, zero_constant(call->module, call->type), position);
}

static Value build_character_test(const LibraryCall *call, uint64_t first, uint64_t last)
{
    Range range = range_from_to(integer_width(call->module, call->type), first, last);
    return build_resize(call->builder, build_range_test(call->simplifier, call->a, range), call->type, false);
}

static Value fold_integer_function(const LibraryCall *call)
{
    enum { LAST_ASCII = 127 };
    switch (call->callee) {
    case LIB_ABS:
    case LIB_LABS:
    case LIB_LLABS: return build_intrinsic(call->builder, INTRINSIC_ABS, call->type, IDS(call->a, TRUE_VALUE));
    case LIB_FFS:
    case LIB_FFSL:
    case LIB_FFSLL: return build_first_set(call);
    case LIB_ISDIGIT: return build_character_test(call, '0', '9');
    case LIB_ISASCII: return build_character_test(call, 0, LAST_ASCII);
    case LIB_TOASCII:
        return build_binary(call->builder, OP_AND, 0, call->a, int_constant(call->module, call->type, LAST_ASCII));
    default: return NO_VALUE;
    }
}

/* ---- The way in ---- */

static bool may_be_replaced(const Function *function, Value inst)
{
    const Inst *shape = inst_at(function, inst);
    return shape->opcode == OP_CALL && shape->tail_kind <= TAIL_MAY && !signature_of(function, inst)->bundle_count &&
           !call_has(function, inst, FUNCTION_PLACE, ATTR_STRICTFP);
}

static Value fold_any(const LibraryCall *call)
{
    static LibraryFold *const folds[] = {fold_checked, fold_copy, fold_string_query,
                                         fold_output,  fold_math, fold_integer_function};
    if (!call->callee)
        return intrinsic_of(call->function, call->inst) == INTRINSIC_POW ? fold_power(call) : fold_exp2(call);
    Value result = NO_VALUE;
    for (size_t i = 0; i < COUNT_OF(folds) && !result; i++)
        result = folds[i](call);
    return result;
}

Value combine_library_call(Simplifier *simplifier, const Operation *operation)
{
    Function *function = simplifier->function;
    Value inst = operation->inst;
    LibraryFunction callee = library_call(function, inst);
    if ((!callee && !operation->intrinsic) || !may_be_replaced(function, inst))
        return NO_VALUE;
    LibraryCall call = {
        .simplifier = simplifier,
        .function = function,
        .module = simplifier->module,
        .builder = &simplifier->builder,
        .callee = callee,
        .inst = inst,
        .type = operation->shape.type,
        .flags = operation->shape.flags,
        .is_unused = use_count(function, inst) == 0,
        .arguments = span_copy(simplifier->arena, call_arguments(function, inst)),
        .a = operation->a,
        .b = operation->b,
        .c = operation->c,
    };
    uint32_t old_count = function->value_count, born_count = simplifier->born.count;
    Value result = simplifier->features & SWEEP_COMBINE ? fold_any(&call) : fold_math_constants(&call);
    /* The builder reports only pure instructions, but new calls and loads may fold further too. */
    simplifier->born.count = born_count;
    for (Value born = old_count; born < function->value_count; born++)
        if (opcode_of(function, born) != OP_ERASED)
            vec_push(simplifier->arena, &simplifier->born, born);
    if (result && !call.is_unused)
        replace_inst(simplifier, inst, result);
    if (result && opcode_of(function, inst) != OP_ERASED)
        remove_inst(simplifier, inst);
    return NO_VALUE;
}
