/* Lanewise operations on values that may be poison or partly undef. ir/evaluate.h computes the defined bits. */
#include "interpret/machine.h"

static const Flags INEXACT_FLAGS = FLAG_REASSOC | FLAG_ARCP | FLAG_CONTRACT | FLAG_AFN;

/* An operation on one lane of each operand. */
typedef struct {
    Machine *machine;
    LaneOperation operation;
    Lane operands[MAX_LANE_OPERANDS];
    uint32_t count;
    bool is_on_pointers;
} Application;

static Outcome evaluate_on(const Application *application, const Wide *bits, Wide *results)
{
    return evaluate_lane(&application->machine->scratch, &application->operation, bits, results);
}

static bool has_undef(Lane lane)
{
    return !wide_is_zero(lane.undef);
}

/* ---- Undef ---- */

/* The operand with every undef bit set so as to make it least, or greatest. */
static Wide extreme(Lane lane, bool is_greatest, bool is_signed)
{
    Wide raised = is_greatest ? lane.undef : wide_like(lane.undef, 0);
    if (is_signed && wide_is_negative(lane.undef))
        raised = wide_xor(raised, wide_signed_min(wide_arena(raised), raised.width));
    return wide_or(wide_and(lane.bits, wide_not(lane.undef)), raised);
}

/* The bits in which the results differ at two extremes. A comparison has its operands at opposite ones. */
static Wide spread_between_extremes(const Application *application)
{
    bool is_compare = application->operation.opcode == OP_ICMP;
    bool is_signed = is_compare && is_signed_predicate(application->operation.predicate);
    Wide bits[MAX_LANE_OPERANDS], results[2][MAX_LANE_RESULTS];
    for (int side = 0; side < 2; side++) {
        for (uint32_t i = 0; i < application->count; i++)
            bits[i] = extreme(application->operands[i], side != (is_compare && i == 1), is_signed);
        evaluate_on(application, bits, results[side]);
    }
    return wide_xor(results[0][0], results[1][0]);
}

/* Whether each bit of the result follows bits of the operands in one direction only. */
static bool is_monotone(const Application *application)
{
    const LaneOperation *operation = &application->operation;
    Opcode opcode = operation->opcode;
    Intrinsic intrinsic = operation->intrinsic;
    if (opcode_has(opcode, TRAIT_SHIFT) || intrinsic == INTRINSIC_FSHL || intrinsic == INTRINSIC_FSHR)
        return !has_undef(application->operands[application->count - 1]);
    if (is_cast_opcode(opcode))
        return opcode < OP_FPTOUI || opcode > OP_FPEXT;
    return opcode == OP_AND || opcode == OP_OR || intrinsic == INTRINSIC_BSWAP || intrinsic == INTRINSIC_BITREVERSE ||
           (opcode == OP_ICMP && !is_equality_predicate(operation->predicate)) ||
           (is_bitwise_on_reals(operation) && intrinsic != INTRINSIC_IS_FPCLASS &&
            operation->operand_type != PPC_FP128_TYPE);
}

/* At least the bits of the result that depend on undef bits of the operands. */
static Wide spread_undef(const Application *application, Wide result)
{
    if (is_monotone(application))
        return spread_between_extremes(application);
    Opcode opcode = application->operation.opcode;
    if (opcode != OP_XOR && opcode != OP_ICMP && (opcode < OP_ADD || opcode > OP_MUL))
        return wide_like(result, -1);
    Lane a = application->operands[0], b = application->operands[1];
    Wide either = wide_or(a.undef, b.undef);
    if (opcode == OP_ICMP)
        return wide_inline(1, wide_is_zero(wide_and(wide_xor(a.bits, b.bits), wide_not(either))));
    return opcode == OP_XOR ? either : wide_or(either, wide_negate(either));
}

static bool could_make_poison(const Application *application)
{
    const LaneOperation *operation = &application->operation;
    Intrinsic intrinsic = operation->intrinsic;
    if (intrinsic == INTRINSIC_ABS || intrinsic == INTRINSIC_CTLZ || intrinsic == INTRINSIC_CTTZ)
        return wide_is_one(application->operands[1].bits);
    if (opcode_has(operation->opcode, TRAIT_SHIFT) || intrinsic == INTRINSIC_SSHL_SAT ||
        intrinsic == INTRINSIC_USHL_SAT)
        if (has_undef(application->operands[1]))
            return true;
    return (operation->flags & POISON_FLAGS) || operation->opcode == OP_FPTOUI || operation->opcode == OP_FPTOSI;
}

static void check_division(const Application *application)
{
    Lane dividend = application->operands[0], divisor = application->operands[1];
    Opcode opcode = application->operation.opcode;
    if (has_undef(divisor))
        machine_stop(application->machine, STOP_UNDEFINED, "a divisor is %s", divisor.is_poison ? "poison" : "undef");
    if (wide_is_zero(divisor.bits))
        machine_stop(application->machine, STOP_UNDEFINED, "a division by zero");
    if ((opcode == OP_SDIV || opcode == OP_SREM) && wide_sdiv_overflows(extreme(dividend, false, true), divisor.bits))
        machine_stop(application->machine, STOP_UNDEFINED, "a signed division overflows");
}

/* ---- Addresses that could have been otherwise ---- */

static Object *object_behind(const Application *application, uint32_t index)
{
    return application->machine->objects.items[root_origin(application->machine, application->operands[index].origin)];
}

static bool may_meet_another(const Object *object, Wide address)
{
    bool is_inside = wide_low64(address) >= object->bounds.low && wide_low64(address) < object->bounds.high;
    return has_arbitrary_address(object) && !(is_inside && object->is_live);
}

static bool depends_on_placement(const Application *application)
{
    const Object *a = object_behind(application, 0), *b = object_behind(application, 1);
    Wide left = application->operands[0].bits, right = application->operands[1].bits;
    Predicate predicate = application->operation.predicate;
    if (a != b && a->global && b->global && (a->global->unnamed_address || b->global->unnamed_address))
        return a->is_constant && b->is_constant;
    if (!has_arbitrary_address(a) && !has_arbitrary_address(b))
        return false;
    if (is_equality_predicate(predicate))
        return a != b && !wide_is_zero(left) && !wide_is_zero(right) &&
               (may_meet_another(a, left) || may_meet_another(b, right));
    return a != b || is_signed_predicate(predicate) || !claim_bounds((Object *)a, wide_low64(left), 0) ||
           !claim_bounds((Object *)a, wide_low64(right), 0);
}

/* An integer made from a pointer remembers the object, so that sums and differences can be turned back. */
static void track_origin(const Application *application, Lane *result)
{
    Machine *machine = application->machine;
    const Lane *operands = application->operands;
    Opcode opcode = application->operation.opcode;
    const Object *object = object_behind(application, 0);
    bool is_blurred = machine->mode == MODE_WIDEST && has_arbitrary_address(object);
    uint32_t width = result->bits.width;
    if (opcode == OP_ADDRSPACECAST || opcode == OP_PTRTOINT || opcode == OP_PTRTOADDR || opcode == OP_INTTOPTR) {
        if (width >= 32 && width <= 64)
            result->origin = opcode == OP_ADDRSPACECAST ? operands[0].origin : root_origin(machine, operands[0].origin);
        if (is_blurred && opcode == OP_INTTOPTR)
            result->undef = wide_like(result->undef, 0);
        else if (is_blurred && opcode != OP_ADDRSPACECAST)
            result->undef = wide_or(
                result->undef, wide_shl(wide_like(result->undef, -1), floor_log2(alignment_bytes(object->alignment))));
    } else if (opcode == OP_SUB && is_blurred && object == object_behind(application, 1)) {
        result->undef = wide_like(result->undef, 0);
    } else if ((opcode == OP_ADD || opcode == OP_SUB) && is_blurred && !has_undef(operands[1]) && !operands[1].origin) {
        result->origin = operands[0].origin;
    }
}

/* ---- Floating point ---- */

/* The bits that differ between quiet NaNs. */
static Wide nan_freedom(TypeId type, uint32_t width)
{
    return wide_inline(width, ~real_nan(real_format(type)));
}

/* Arithmetic does not care which quiet NaN it is given, nor under `nsz` which zero. */
static void settle_nans(Application *application)
{
    const LaneOperation *operation = &application->operation;
    if (is_bitwise_on_reals(operation) && operation->intrinsic != INTRINSIC_IS_FPCLASS)
        return;
    for (uint32_t i = 0; i < real_operand_count(operation); i++) {
        Lane *lane = &application->operands[i];
        bool is_zero = real_is_zero(real_format(operation->operand_type), wide_low128(extreme(*lane, true, false)));
        if ((is_zero && ((operation->flags & FLAG_NSZ) || operation->opcode == OP_FCMP)) ||
            wide_is_all_ones(
                wide_or(extreme(*lane, false, false), nan_freedom(operation->operand_type, lane->bits.width))))
            lane->undef = wide_like(lane->undef, 0);
    }
}

static bool fusing_matters(RealFormat format, const Wide *bits, Wide fused)
{
    Real product = real_binary(format, REAL_MUL, wide_low128(bits[0]), wide_low128(bits[1]));
    return real_binary(format, REAL_ADD, product, wide_low128(bits[2])) != wide_low128(fused);
}

/* Whether IR allows a result other than the one computed, apart from the choice of a quiet NaN. */
static bool has_latitude(const Application *application, const Wide *bits, Wide result)
{
    const LaneOperation *operation = &application->operation;
    const Frame *frame = application->machine->frame;
    RealFormat format = real_format(operation->operand_type);
    unsigned common = ~0U, classes = 0;
    for (uint32_t i = 0; i < real_operand_count(operation); i++) {
        classes |= real_classify(format, wide_low128(bits[i]));
        common &= real_is_zero(format, wide_low128(bits[i])) ? REAL_ANY_ZERO : 0;
    }
    bool has_both_zeros = common && classes == REAL_ANY_ZERO;
    if (is_float_type(operation->result_type))
        classes |= real_classify(real_format(operation->result_type), wide_low128(result));
    if ((operation->flags & FLAG_NSZ) && (classes & REAL_ANY_ZERO))
        return true;
    if (is_bitwise_on_reals(operation) && operation->intrinsic != INTRINSIC_IS_FPCLASS)
        return false;
    if ((classes & REAL_ANY_SUBNORMAL) && frame && frame->code->may_flush_subnormals)
        return true;
    if (operation->intrinsic == INTRINSIC_MINNUM || operation->intrinsic == INTRINSIC_MAXNUM)
        classes |= has_both_zeros ? REAL_SIGNALING_NAN : 0;
    return (operation->flags & INEXACT_FLAGS) || is_approximated_intrinsic(operation->intrinsic) ||
           ((classes & REAL_SIGNALING_NAN) && is_float_type(operation->result_type)) ||
           (operation->intrinsic == INTRINSIC_FMULADD && fusing_matters(format, bits, result));
}

static void note_real_freedom(const Application *application, const Wide *bits, Lane *results)
{
    const LaneOperation *operation = &application->operation;
    Machine *machine = application->machine;
    if (has_latitude(application, bits, results[0].bits)) {
        /* A sum, so that exchanging the operands changes nothing. */
        uint64_t hash = key_pair(operation->opcode, operation->intrinsic);
        for (uint32_t i = 0; i < application->count; i++)
            hash += hash_mix(0, wide_low64(bits[i]));
        note_latitude(machine, hash);
    }
    if (machine->mode != MODE_WIDEST || !is_float_type(operation->result_type))
        return;
    RealFormat format = real_format(operation->result_type);
    if ((operation->flags & FLAG_NSZ) && real_is_zero(format, wide_low128(results[0].bits)))
        results[0].undef = wide_or(results[0].undef, wide_inline(operation->result_width, real_zero(format, true)));
    if (real_is_nan(format, wide_low128(results[0].bits)) && !is_bitwise_on_reals(operation))
        results[0].undef = wide_or(results[0].undef, nan_freedom(operation->result_type, operation->result_width));
    if (operation->intrinsic == INTRINSIC_FREXP && !real_is_finite(format, wide_low128(bits[0])))
        results[1].undef = wide_like(results[1].undef, -1);
}

void apply_fast_math(Machine *machine, Flags flags, Datum datum)
{
    if (!(flags & (FLAG_NNAN | FLAG_NINF | FLAG_NSZ)))
        return;
    for_each (shape, &shape_of(machine, datum.type)->lanes) {
        Lane lane = read_lane(machine, datum.cells + shape->cell, shape->width);
        unsigned class =
            is_float_type(shape->type) ? real_classify(real_format(shape->type), wide_low128(lane.bits)) : 0;
        bool is_unsure = class && has_undef(lane) && machine->mode == MODE_WIDEST;
        if ((is_unsure ? ~0U : class) & excluded_classes(flags))
            write_lane(datum.cells + shape->cell, poison_lane(machine, shape->width));
        else if ((flags & FLAG_NSZ) && (class & REAL_ANY_ZERO))
            note_latitude(machine, class);
    }
}

/* ---- One lane, then all ---- */

/* Returns false for poison. */
static bool apply(Application *application, Lane *results, uint32_t result_count)
{
    Machine *machine = application->machine;
    const LaneOperation *operation = &application->operation;
    if (opcode_has(operation->opcode, TRAIT_DIVISION))
        check_division(application);
    for (uint32_t i = 0; i < application->count; i++)
        if (application->operands[i].is_poison)
            return false;
    if (machine->mode == MODE_WIDEST)
        settle_nans(application);

    Wide bits[MAX_LANE_OPERANDS], values[MAX_LANE_RESULTS];
    bool is_unsure = false;
    for (uint32_t i = 0; i < application->count; i++) {
        bits[i] = application->operands[i].bits;
        is_unsure |= has_undef(application->operands[i]);
    }
    Outcome outcome = evaluate_on(application, bits, values);
    if (outcome == OUTCOME_UNKNOWN)
        machine_stop(machine, STOP_UNSUPPORTED, "an operation on a wide floating-point type is not modelled");
    if (machine->mode == MODE_WIDEST && is_unsure && could_make_poison(application))
        return false;
    if (outcome != OUTCOME_VALUE && (!is_unsure || machine->mode != MODE_PROGRAM))
        return false;

    for (uint32_t i = 0; i < result_count; i++) {
        results[i] = defined_lane(machine, values[i]);
        if (is_unsure)
            results[i].undef = spread_undef(application, values[i]);
    }
    if (operation->opcode == OP_ICMP && application->is_on_pointers && machine->mode == MODE_WIDEST &&
        depends_on_placement(application))
        results[0].undef = wide_inline(1, 1);
    if (application->operands[0].origin)
        track_origin(application, results);
    if (machine->mode != MODE_PROGRAM && real_operand_count(operation))
        note_real_freedom(application, bits, results);
    return true;
}

void compute_lanewise(Machine *machine, LaneOperation operation, const Datum *operands, uint32_t count, Datum result)
{
    Module *module = machine->module;
    const Shape *shape = shape_of(machine, result.type);
    uint32_t result_count = type_kind(module, result.type) == TYPE_STRUCT ? 2 : 1,
             length = shape->lanes.count / result_count;
    operation.operand_type = scalar_type(module, operands[0].type);
    operation.result_type = shape->lanes.items[0].type;
    operation.result_width = shape->lanes.items[0].width;
    Application application = {.machine = machine, .operation = operation, .count = count};
    application.is_on_pointers = is_pointer_type(module, operation.operand_type);
    spend_fuel(machine, shape->cell_count);

    for (uint32_t lane = 0; lane < length; lane++) {
        for (uint32_t i = 0; i < count; i++)
            application.operands[i] = lane_of(machine, operands[i], lane);
        Lane results[MAX_LANE_RESULTS];
        bool is_poison = !apply(&application, results, result_count);
        for (uint32_t i = 0; i < result_count; i++) {
            const LaneShape *place = &shape->lanes.items[i * length + lane];
            if (is_poison) {
                results[i] = poison_lane(machine, place->width);
            } else if (i == 1) {
                results[i].bits = wide_sext(&machine->scratch, results[i].bits, place->width);
                results[i].undef = wide_sext(&machine->scratch, results[i].undef, place->width);
            }
            write_lane(result.cells + place->cell, results[i]);
        }
    }
}
