/* The vector unit around its arithmetic: reading sources in every form, modifiers, and writing results. */
#include "interpret/gpu/operations.h"
#include "target/gcn/emulator/lanes.h"
#include "target/gcn/emulator/state.h"

typedef uint64_t Lanes[GCN_LANES];

#define for_all_lanes(lane) for (uint32_t lane = 0; lane < GCN_LANES; lane++)

static bool is_packed(GcnOpcode opcode)
{
    return gcn_table[opcode].format == GCN_VOP3P && !gcn_has(opcode, GCN_MIXES | GCN_DOT | GCN_ONE_FORM);
}

/* Of one element. */
static uint32_t width_of(GcnType type)
{
    return type == GCN_NONE ? 32 : type <= GCN_F16X2 ? 16 : type < GCN_B64 || type == GCN_F32X2 ? 32 : 64;
}

static RealFormat format_of(GcnType type)
{
    return width_of(type) == 16 ? REAL_HALF : width_of(type) == 32 ? REAL_FLOAT : REAL_DOUBLE;
}

static void flush_subnormals(const Wave *wave, GcnOpcode opcode, GcnType type, uint32_t keeping_bit, Lanes lanes)
{
    uint32_t mode = wave->mode >> (format_of(type) == REAL_FLOAT ? FLOAT_DENORMALS_SHIFT : OTHER_DENORMALS_SHIFT);
    bool sees_subnormals = (opcode >= GCN_V_CMP_CLASS_F32 && opcode < GCN_V_CMP_F_F16) ||
                           gcn_has(opcode, GCN_DOT | GCN_CARRIES | GCN_READS_VCC);
    if (is_float_operand(type) && !sees_subnormals && (!(mode & keeping_bit) || always_flushes(opcode)))
        for_all_lanes (lane)
            lanes[lane] = (uint64_t)flushed(format_of(type), lanes[lane]);
}

/* ---- Sources ---- */

static void read_whole(const Emulator *emulator, const GcnInst *inst, uint32_t index, Lanes lanes)
{
    GcnOperand operand = inst->sources[index];
    uint32_t count = gcn_source_registers(inst, index);
    if (operand < GCN_VGPR || count == 0) {
        uint64_t bits = scalar_source(emulator, inst, index);
        for_all_lanes (lane)
            lanes[lane] = bits;
        return;
    }
    const uint32_t *low = vector_at(emulator->wave, operand), *high = vector_at(emulator->wave, operand + count - 1);
    for_all_lanes (lane)
        lanes[lane] = low[lane] | (count > 1 ? (uint64_t)high[lane] << 32 : 0);
}

/* Returns the lanes that go on to write a result. */
static uint64_t move_across_lanes(const GcnInst *inst, uint64_t active, Lanes lanes)
{
    Lanes before;
    memcpy(before, lanes, sizeof before);
    uint64_t writing = 0;
    for_each_lane (lane, active) {
        uint32_t from = dpp_source_lane(inst->dpp.control, (uint32_t)lane);
        bool is_there = from != NO_LANE && (active >> from & 1);
        lanes[lane] = is_there ? before[from] : 0;
        if ((is_there || inst->dpp.reads_zero) &&
            dpp_writes_lane(inst->dpp.row_mask, inst->dpp.bank_mask, (uint32_t)lane))
            writing |= UINT64_C(1) << lane;
    }
    return writing;
}

typedef struct {
    uint32_t shift, width;
} Field;

static Field field_of(GcnPart part)
{
    return part >= GCN_DWORD    ? (Field){0, 32}
           : part >= GCN_WORD_0 ? (Field){16 * (part - GCN_WORD_0), 16}
                                : (Field){8 * part, 8};
}

/* A dot product takes both halves at once, each chosen and negated as in packed arithmetic. */
static void arrange_halves(const GcnInst *inst, uint32_t index, Lanes lanes)
{
    uint32_t low = 16 * (inst->op_sel >> index & 1), high = 16 * (inst->op_sel_hi >> index & 1);
    uint32_t signs = (uint32_t)(inst->negate >> index & 1) << 15 | (uint32_t)(inst->absolute >> index & 1) << 31;
    for_all_lanes (lane)
        lanes[lane] = ((uint16_t)(lanes[lane] >> low) | (uint32_t)(lanes[lane] >> high << 16)) ^ signs;
}

/* Narrows a source to the element that the instruction computes with. */
static void select_element(const Wave *wave, const GcnInst *inst, uint32_t index, bool is_high, Lanes lanes)
{
    const GcnInfo *info = &gcn_table[inst->opcode];
    GcnType type = info->sources[index];
    if (type == GCN_NONE || type == GCN_MASK)
        return;
    if ((info->flags & GCN_DOT) && width_of(type) == 16) {
        if (info->format == GCN_VOP3P)
            arrange_halves(inst, index, lanes);
        return;
    }
    bool is_widened = (info->flags & GCN_MIXES) && (inst->op_sel_hi >> index & 1);
    if (is_widened && gcn_is_inline_constant(inst->sources[index]))
        for_all_lanes (lane)
            lanes[lane] = gcn_constant_bits(inst->sources[index], 0, GCN_F16);
    uint32_t width = is_widened ? 16 : width_of(type);
    bool has_halves = width == 16 || type == GCN_F32X2, is_signed = false;
    Field field = {has_halves && ((is_high ? inst->op_sel_hi : inst->op_sel) >> index & 1) ? width : 0, width};
    if (inst->form == GCN_SDWA_FORM && index < 2) {
        field = field_of(inst->sdwa.sources[index]);
        is_signed = inst->sdwa.sign_extend >> index & 1;
    }
    uint64_t sign = UINT64_C(1) << (width - 1);
    uint64_t kept = low_bits(is_signed ? width : (uint32_t)min_unsigned(width, field.width));
    kept &= info->format != GCN_VOP3P || (info->flags & GCN_MIXES) ? ~(inst->absolute >> index & 1 ? sign : 0) : kept;
    uint64_t flipped = (is_high ? inst->absolute : inst->negate) >> index & 1 ? sign : 0;
    for_all_lanes (lane)
        lanes[lane] = ((uint64_t)sign_extend(lanes[lane] >> field.shift, field.width) & kept) ^ flipped;
    for (uint32_t lane = 0; is_widened && lane < GCN_LANES; lane++)
        lanes[lane] = (uint64_t)real_convert(REAL_HALF, REAL_FLOAT, lanes[lane]);
    flush_subnormals(wave, inst->opcode, type, KEEPS_DENORMAL_INPUTS, lanes);
}

/* ---- Results ---- */

static uint64_t scaled_and_clamped(const Wave *wave, const GcnInst *inst, RealFormat format, Real value)
{
    static const int SCALES[] = {0, 1, 2, -1};
    uint32_t mode = wave->mode >> (format == REAL_FLOAT ? FLOAT_DENORMALS_SHIFT : OTHER_DENORMALS_SHIFT);
    if (inst->output_scale && !(wave->mode & GCN_MODE_IEEE) && !(mode & KEEPS_DENORMAL_RESULTS))
        value = real_ldexp(format, value, SCALES[inst->output_scale]);
    if (!inst->clamps)
        return (uint64_t)value;
    if (real_is_nan(format, value))
        return wave->mode & GCN_MODE_DX10_CLAMP ? 0 : (uint64_t)value;
    return real_sign(format, value) ? 0 : min_unsigned((uint64_t)value, (uint64_t)real_from_double(format, 1));
}

/* Returns the carries, or the result of a comparison. */
static uint64_t compute_elements(const Emulator *emulator, const GcnInst *inst, bool is_high, uint64_t *active,
                                 Lanes results)
{
    const Wave *wave = emulator->wave;
    const GcnInfo *info = &gcn_table[inst->opcode];
    Lanes sources[3];
    for (uint32_t i = 0; i < 3; i++) {
        read_whole(emulator, inst, i, sources[i]);
        if (i == 0 && inst->form == GCN_DPP_FORM)
            *active = move_across_lanes(inst, *active, sources[0]);
        select_element(wave, inst, i, is_high, sources[i]);
    }
    bool is_float = is_float_operand(info->sources[0]) || is_float_operand(info->destination);
    if (is_float && (wave->mode & GCN_MODE_ROUNDING))
        fault(emulator, "only rounding to nearest is emulated");
    uint64_t carries_in = info->sources[2] == GCN_MASK  ? sources[2][0]
                          : info->flags & GCN_READS_VCC ? scalar_pair(wave, GCN_VCC)
                                                        : 0;
    uint64_t carries = 0, result_mask = low_bits(width_of(info->destination));
    LaneInput in = {.opcode = inst->opcode,
                    .width = info->flags & GCN_DOT ? 32 : width_of(info->sources[0]),
                    .format = format_of(is_float_operand(info->sources[0]) ? info->sources[0] : info->destination),
                    .clamps = inst->clamps,
                    .is_ieee = wave->mode & GCN_MODE_IEEE};
    memset(results, 0, sizeof(Lanes));
    for_each_lane (lane, *active) {
        in.a = sources[0][lane], in.b = sources[1][lane], in.c = sources[2][lane];
        in.lane = (uint32_t)lane;
        in.carry = carries_in >> lane & 1;
        if (info->format == GCN_VOPC)
            in.carry = compare_lane(&in);
        else
            results[lane] = (is_float ? compute_float_lane(&in) : compute_integer_lane(&in)) & result_mask;
        carries |= (uint64_t)in.carry << lane;
    }
    if (is_float_operand(info->destination) && (inst->clamps || inst->output_scale))
        for_all_lanes (lane)
            results[lane] = scaled_and_clamped(wave, inst, format_of(info->destination), results[lane]);
    flush_subnormals(wave, inst->opcode, info->destination, KEEPS_DENORMAL_RESULTS, results);
    return carries;
}

/* The older 16-bit instructions clear the upper half of their destination. */
static bool keeps_other_half(GcnOpcode opcode)
{
    return width_of(gcn_table[opcode].destination) == 16 &&
           gcn_has(opcode, GCN_SELECTS_HALVES | GCN_MIXES | GCN_ACCUMULATES | GCN_LITERAL_FACTOR | GCN_LITERAL_ADDEND);
}

static void write_results(Wave *wave, const GcnInst *inst, uint64_t active, const Lanes results)
{
    Field field = {0, 32};
    GcnUnused unused = GCN_UNUSED_PAD;
    if (inst->form == GCN_SDWA_FORM) {
        field = field_of(inst->sdwa.destination);
        unused = inst->sdwa.unused;
    } else if (keeps_other_half(inst->opcode)) {
        bool is_high = inst->op_sel >> 3 || inst->opcode == GCN_V_MAD_MIXHI_F16 || inst->opcode == GCN_V_FMA_MIXHI_F16;
        field = field_of(is_high ? GCN_WORD_1 : GCN_WORD_0);
        unused = GCN_UNUSED_PRESERVE;
    }
    uint32_t *low = vector_at(wave, inst->destination), place = (uint32_t)low_bits(field.width) << field.shift;
    uint32_t written = unused == GCN_UNUSED_SEXT ? UINT32_MAX : place,
             kept = unused == GCN_UNUSED_PRESERVE ? ~place : 0;
    for_each_lane (lane, active)
        low[lane] = (low[lane] & kept) | ((uint32_t)sign_extend(results[lane], field.width) << field.shift & written);
    if (gcn_type_registers(gcn_table[inst->opcode].destination) == 2)
        for_each_lane (lane, active)
            vector_at(wave, inst->destination + 1)[lane] = (uint32_t)(results[lane] >> 32);
}

/* ---- Instructions ---- */

/* Returns false for any instruction that computes. */
static bool move_registers(Emulator *emulator, const GcnInst *inst, uint64_t active)
{
    Wave *wave = emulator->wave;
    Lanes halves[2];
    switch (inst->opcode) {
    case GCN_V_READFIRSTLANE_B32:
        wave->scalars[inst->destination] = vector_at(wave, inst->sources[0])[active ? __builtin_ctzll(active) : 0];
        return true;
    case GCN_V_READLANE_B32:
        wave->scalars[inst->destination] =
            vector_at(wave, inst->sources[0])[scalar_source(emulator, inst, 1) % GCN_LANES];
        return true;
    case GCN_V_WRITELANE_B32:
        vector_at(wave, inst->destination)[scalar_source(emulator, inst, 1) % GCN_LANES] =
            (uint32_t)scalar_source(emulator, inst, 0);
        return true;
    case GCN_V_SWAP_B32:
        for_each_lane (lane, active)
            SWAP(vector_at(wave, inst->destination)[lane], vector_at(wave, inst->sources[0])[lane]);
        return true;
    case GCN_V_PK_MOV_B32:
        for (uint32_t i = 0; i < 2; i++)
            read_whole(emulator, inst, i, halves[i]);
        for (uint32_t i = 0; i < 2; i++)
            for_each_lane (lane, active)
                vector_at(wave, inst->destination + i)[lane] =
                    (uint32_t)(halves[i][lane] >> 32 * (inst->op_sel >> i & 1));
        return true;
    default: return false;
    }
}

void execute_vector(Emulator *emulator, const GcnInst *inst)
{
    Wave *wave = emulator->wave;
    const GcnInfo *info = &gcn_table[inst->opcode];
    uint64_t active = scalar_pair(wave, GCN_EXEC);
    if (move_registers(emulator, inst, active))
        return;
    Lanes results, high_results;
    uint64_t carries = compute_elements(emulator, inst, false, &active, results);
    if (is_packed(inst->opcode)) {
        compute_elements(emulator, inst, true, &active, high_results);
        for_all_lanes (lane)
            results[lane] |= high_results[lane] << width_of(info->destination);
    }
    if (info->format == GCN_VOPC)
        set_scalar_pair(wave, inst->destination, carries);
    else
        write_results(wave, inst, active, results);
    if (info->flags & GCN_CARRIES)
        set_scalar_pair(wave, inst->carry, carries);
    if (info->flags & GCN_WRITES_EXEC)
        set_scalar_pair(wave, GCN_EXEC, carries);
}
