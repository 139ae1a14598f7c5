/* The llvm.amdgcn intrinsics that concern one work-item alone. Approximations give the correctly rounded result. */
#include "interpret/gpu/operations.h"
#include "interpret/gpu/workgroup.h"

#include <math.h>

static bool answer_query(Machine *machine, const Call *call)
{
    const GpuRun *run = gpu_run_of(machine);
    Intrinsic intrinsic = call->callee->intrinsic;
    Datum result = call->result;
    switch (intrinsic) {
    case INTRINSIC_AMDGCN_WORKITEM_ID_X ... INTRINSIC_AMDGCN_WORKITEM_ID_Z:
        set_word(machine, result,
                 coordinate_in(run->launch->block, run->current, intrinsic - INTRINSIC_AMDGCN_WORKITEM_ID_X));
        break;
    case INTRINSIC_AMDGCN_WORKGROUP_ID_X ... INTRINSIC_AMDGCN_WORKGROUP_ID_Z:
        set_word(machine, result,
                 coordinate_in(run->launch->grid, run->workgroup, intrinsic - INTRINSIC_AMDGCN_WORKGROUP_ID_X));
        break;
    case INTRINSIC_AMDGCN_WAVEFRONTSIZE: set_word(machine, result, WAVE_SIZE); break;
    case INTRINSIC_AMDGCN_DISPATCH_ID: set_word(machine, result, 0); break;
    case INTRINSIC_AMDGCN_DISPATCH_PTR: *result.cells = run->dispatch_packet; break;
    case INTRINSIC_AMDGCN_KERNARG_SEGMENT_PTR: *result.cells = run->argument_segment; break;
    case INTRINSIC_AMDGCN_IMPLICITARG_PTR:
        *result.cells = pointer_plus(run->argument_segment, run->layout.hidden_offset);
        break;
    case INTRINSIC_AMDGCN_IS_PRIVATE:
        set_word(machine, result, object_of(machine, call->arguments[0].cells)->kind == OBJECT_STACK);
        break;
    case INTRINSIC_AMDGCN_IS_SHARED:
        set_word(machine, result, span_contains(SPAN_OF(&run->local_objects), call->arguments[0].cells->origin));
        break;
    case INTRINSIC_AMDGCN_IGLP_OPT:
    case INTRINSIC_AMDGCN_SCHED_BARRIER:
    case INTRINSIC_AMDGCN_SCHED_GROUP_BARRIER:
    case INTRINSIC_AMDGCN_S_SETPRIO:
    case INTRINSIC_AMDGCN_S_SLEEP:
    case INTRINSIC_AMDGCN_S_WAITCNT: break;
    default: return false;
    }
    return true;
}

static bool compute_on_integers(const Machine *machine, const Call *call, const uint64_t *bits, uint64_t *result)
{
    Intrinsic intrinsic = call->callee->intrinsic;
    uint32_t a = (uint32_t)bits[0], b = (uint32_t)bits[1], c = (uint32_t)bits[2];
    switch (intrinsic) {
    case INTRINSIC_AMDGCN_MBCNT_LO:
    case INTRINSIC_AMDGCN_MBCNT_HI:
        *result = b + count_earlier_lanes(a, intrinsic == INTRINSIC_AMDGCN_MBCNT_HI,
                                          gpu_run_of(machine)->current % WAVE_SIZE);
        return true;
    case INTRINSIC_AMDGCN_MUL_I24: *result = (uint64_t)(sign_extend(a, 24) * sign_extend(b, 24)); return true;
    case INTRINSIC_AMDGCN_MUL_U24: *result = (a & low_bits(24)) * (b & low_bits(24)); return true;
    case INTRINSIC_AMDGCN_PERM: *result = permute_bytes(a, b, c); return true;
    case INTRINSIC_AMDGCN_SBFE:
    case INTRINSIC_AMDGCN_UBFE:
        *result = extract_bit_field(a, b, c, intrinsic == INTRINSIC_AMDGCN_SBFE);
        return call->result.type == I32_TYPE;
    default: return false;
    }
}

/* The hardware's approximations of floats know no subnormals. */
static double as_approximated(RealFormat format, double value)
{
    return format == REAL_FLOAT && fabsf((float)value) < __FLT_MIN__ ? copysign(0, value) : value;
}

static bool compute_on_reals(const Call *call, const uint64_t *bits, uint64_t *result)
{
    RealFormat format = real_format(call->arguments[0].type);
    double exact = real_to_double(format, bits[0]), x = as_approximated(format, exact), value;
    int32_t exponent;
    switch (call->callee->intrinsic) {
    case INTRINSIC_AMDGCN_CLASS: *result = (real_classify(format, bits[0]) & bits[1]) != 0; return true;
    case INTRINSIC_AMDGCN_FREXP_MANT: *result = (uint64_t)real_frexp(format, bits[0], &exponent); return true;
    case INTRINSIC_AMDGCN_FREXP_EXP:
        real_frexp(format, bits[0], &exponent);
        *result = (uint64_t)exponent;
        return true;
    case INTRINSIC_AMDGCN_FRACT: *result = (uint64_t)gpu_fraction(format, bits[0]); return true;
    case INTRINSIC_AMDGCN_FMED3: *result = (uint64_t)gpu_median(format, bits[0], bits[1], bits[2]); return true;
    case INTRINSIC_AMDGCN_CVT_PKRTZ: *result = half_toward_zero(bits[0]) | half_toward_zero(bits[1]) << 16; return true;
    case INTRINSIC_AMDGCN_RCP: value = 1 / x; break;
    case INTRINSIC_AMDGCN_RSQ: value = 1 / sqrt(x); break;
    case INTRINSIC_AMDGCN_SQRT: value = sqrt(x); break;
    case INTRINSIC_AMDGCN_EXP2: value = exp2(x); break;
    case INTRINSIC_AMDGCN_LOG: value = log2(x); break;
    case INTRINSIC_AMDGCN_SIN: value = sin(2 * M_PI * fmod(x, 1)); break;
    case INTRINSIC_AMDGCN_COS: value = cos(2 * M_PI * fmod(x, 1)); break;
    default: return false;
    }
    *result = (uint64_t)real_from_double(format, as_approximated(format, value));
    return true;
}

bool call_gpu_intrinsic(Machine *machine, const Call *call)
{
    if (answer_query(machine, call))
        return true;
    uint64_t bits[3] = {0}, result;
    if (call->argument_count == 0 || call->argument_count > COUNT_OF(bits))
        return false;
    bool is_poison = false, is_unsure = false;
    for (uint32_t i = 0; i < call->argument_count; i++) {
        bits[i] = call->arguments[i].cells->bits;
        is_poison |= call->arguments[i].cells->is_poison;
        is_unsure |= call->arguments[i].cells->undef != 0;
    }
    if (!(is_float_type(call->arguments[0].type) ? compute_on_reals(call, bits, &result)
                                                 : compute_on_integers(machine, call, bits, &result)))
        return false;
    for (uint32_t i = 0, count = lane_count(machine, call->result); i < count; i++) {
        uint32_t width = shape_of(machine, call->result.type)->lanes.items[i].width;
        call->result.cells[i] = (Cell){.bits = result >> i * width & low_bits(width)};
    }
    if (is_unsure)
        (is_poison ? set_poison : set_arbitrary)(machine, call->result);
    return true;
}
