/* math.h, mostly as the intrinsics of the same meaning. Nothing sets errno. */
#include "interpret/library/model.h"

#include <math.h>

static void require_one_format(Machine *machine, const Call *call)
{
    for (uint32_t i = 0; i < call->argument_count; i++)
        if (is_float_type(call->arguments[i].type) && call->arguments[i].type != call->result.type)
            machine_stop(machine, STOP_UNSUPPORTED, "a mathematical function is declared with mixed types");
}

/* NOT_INTRINSIC stands for fmod, which is an instruction. */
static void run_intrinsic(Machine *machine, const Call *call, int intrinsic)
{
    require_one_format(machine, call);
    LaneOperation operation = {
        .opcode = intrinsic ? OP_CALL : OP_FREM, .intrinsic = (Intrinsic)intrinsic, .flags = call->flags};
    compute_lanewise(machine, operation, call->arguments, call->argument_count, call->result);
}

typedef enum { ARC_TANGENT, HYPOTENUSE, CUBE_ROOT, EXP_MINUS_ONE, LOG_OF_ONE_PLUS } HostFunction;

static void run_on_host(Machine *machine, const Call *call, int function)
{
    require_one_format(machine, call);
    RealFormat format = real_format(call->result.type);
    if (format > REAL_DOUBLE)
        machine_stop(machine, STOP_UNSUPPORTED, "an operation on a wide floating-point type is not modelled");
    uint64_t first = unsigned_argument(machine, call, 0),
             last = unsigned_argument(machine, call, call->argument_count - 1);
    double a = real_to_double(format, first), b = real_to_double(format, last);
    double result = function == ARC_TANGENT     ? atan2(a, b)
                    : function == HYPOTENUSE    ? hypot(a, b)
                    : function == CUBE_ROOT     ? cbrt(a)
                    : function == EXP_MINUS_ONE ? expm1(a)
                                                : log1p(a);
    note_latitude(machine, hash_mix(first, last));
    set_word(machine, call->result, (int64_t)real_from_double(format, result));
}

const Model math_models[] = {
    {"acos", "f:f", run_intrinsic, INTRINSIC_ACOS},
    {"asin", "f:f", run_intrinsic, INTRINSIC_ASIN},
    {"atan", "f:f", run_intrinsic, INTRINSIC_ATAN},
    {"atan2", "f:ff", run_on_host, ARC_TANGENT},
    {"cbrt", "f:f", run_on_host, CUBE_ROOT},
    {"ceil", "f:f", run_intrinsic, INTRINSIC_CEIL},
    {"copysign", "f:ff", run_intrinsic, INTRINSIC_COPYSIGN},
    {"cos", "f:f", run_intrinsic, INTRINSIC_COS},
    {"cosh", "f:f", run_intrinsic, INTRINSIC_COSH},
    {"exp", "f:f", run_intrinsic, INTRINSIC_EXP},
    {"exp10", "f:f", run_intrinsic, INTRINSIC_EXP10},
    {"exp2", "f:f", run_intrinsic, INTRINSIC_EXP2},
    {"expm1", "f:f", run_on_host, EXP_MINUS_ONE},
    {"fabs", "f:f", run_intrinsic, INTRINSIC_FABS},
    {"floor", "f:f", run_intrinsic, INTRINSIC_FLOOR},
    {"fma", "f:fff", run_intrinsic, INTRINSIC_FMA},
    {"fmax", "f:ff", run_intrinsic, INTRINSIC_MAXNUM},
    {"fmin", "f:ff", run_intrinsic, INTRINSIC_MINNUM},
    {"fmod", "f:ff", run_intrinsic, NOT_INTRINSIC},
    {"hypot", "f:ff", run_on_host, HYPOTENUSE},
    {"ldexp", "f:fi", run_intrinsic, INTRINSIC_LDEXP},
    {"log", "f:f", run_intrinsic, INTRINSIC_LOG},
    {"log10", "f:f", run_intrinsic, INTRINSIC_LOG10},
    {"log1p", "f:f", run_on_host, LOG_OF_ONE_PLUS},
    {"log2", "f:f", run_intrinsic, INTRINSIC_LOG2},
    {"nearbyint", "f:f", run_intrinsic, INTRINSIC_NEARBYINT},
    {"pow", "f:ff", run_intrinsic, INTRINSIC_POW},
    {"rint", "f:f", run_intrinsic, INTRINSIC_RINT},
    {"round", "f:f", run_intrinsic, INTRINSIC_ROUND},
    {"roundeven", "f:f", run_intrinsic, INTRINSIC_ROUNDEVEN},
    {"sin", "f:f", run_intrinsic, INTRINSIC_SIN},
    {"sinh", "f:f", run_intrinsic, INTRINSIC_SINH},
    {"sqrt", "f:f", run_intrinsic, INTRINSIC_SQRT},
    {"tan", "f:f", run_intrinsic, INTRINSIC_TAN},
    {"tanh", "f:f", run_intrinsic, INTRINSIC_TANH},
    {"trunc", "f:f", run_intrinsic, INTRINSIC_TRUNC},
    {0},
};
