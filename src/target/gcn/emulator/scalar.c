/* The scalar unit: arithmetic, EXEC, branches and hardware registers. */
#include "target/gcn/emulator/lanes.h"
#include "target/gcn/emulator/state.h"

uint64_t scalar_source(const Emulator *emulator, const GcnInst *inst, uint32_t index)
{
    const Wave *wave = emulator->wave;
    GcnOperand operand = inst->sources[index];
    GcnType type = gcn_table[inst->opcode].sources[index];
    uint64_t mask = low_bits(32 * gcn_type_registers(type));
    if (type == GCN_NONE)
        return 0;
    if (gcn_is_scalar_register(operand))
        return type < GCN_B64 ? wave->scalars[operand] : scalar_pair(wave, operand);
    if (operand == GCN_LITERAL || gcn_is_inline_constant(operand))
        return gcn_constant_bits(operand, inst->literal, type);
    switch (operand) {
    case GCN_SHARED_BASE: return (uint64_t)LOCAL_APERTURE << 32 & mask;
    case GCN_SHARED_LIMIT: return ((uint64_t)LOCAL_APERTURE << 32 | UINT32_MAX) & mask;
    case GCN_PRIVATE_BASE: return (uint64_t)PRIVATE_APERTURE << 32 & mask;
    case GCN_PRIVATE_LIMIT: return ((uint64_t)PRIVATE_APERTURE << 32 | UINT32_MAX) & mask;
    case GCN_VCCZ: return scalar_pair(wave, GCN_VCC) == 0;
    case GCN_EXECZ: return scalar_pair(wave, GCN_EXEC) == 0;
    case GCN_SCC: return wave->scc;
    default: fault(emulator, "illegal instruction: there is no source %u", operand);
    }
}

typedef struct {
    uint64_t a, b, old;
    uint32_t width; /* Of `a`. */
    bool scc;
} Scalars;

static uint64_t with_carry(Scalars *in, uint64_t sum)
{
    in->scc = sum >> 32;
    return sum;
}

static uint64_t with_overflow(Scalars *in, int64_t sum)
{
    in->scc = sum != (int32_t)sum;
    return (uint64_t)sum;
}

static uint64_t first_if(Scalars *in, bool condition)
{
    in->scc = condition;
    return condition ? in->a : in->b;
}

static uint64_t extract_field(const Scalars *in, bool is_signed)
{
    uint32_t offset = in->b % in->width, width = (uint32_t)min_unsigned(in->b >> 16 & 127, in->width);
    if (width == 0)
        return 0;
    return is_signed ? (uint64_t)sign_extend((uint64_t)(sign_extend(in->a, in->width) >> offset), width)
                     : in->a >> offset & low_bits(width);
}

/* The operations that set SCC, if at all, to whether the result is nonzero. */
static uint64_t compute_plain(const Emulator *emulator, GcnOpcode opcode, const Scalars *in)
{
    uint64_t a = in->a, b = in->b;
    int64_t signed_a = sign_extend(a, in->width), signed_b = (int32_t)b;
    switch (opcode) {
    case GCN_S_MOV_B32:
    case GCN_S_MOV_B64:
    case GCN_S_MOVRELS_B32 ... GCN_S_MOVRELD_B64: return a;
    case GCN_S_MOVK_I32: return b;
    case GCN_S_CMOVK_I32: return in->scc ? b : in->old;
    case GCN_S_CMOV_B32 ... GCN_S_CMOV_B64: return in->scc ? a : in->old;
    case GCN_S_CSELECT_B32 ... GCN_S_CSELECT_B64: return in->scc ? a : b;
    case GCN_S_AND_B32 ... GCN_S_AND_B64:
    case GCN_S_AND_SAVEEXEC_B64: return a & b;
    case GCN_S_OR_B32 ... GCN_S_OR_B64:
    case GCN_S_OR_SAVEEXEC_B64: return a | b;
    case GCN_S_XOR_B32 ... GCN_S_XOR_B64:
    case GCN_S_XOR_SAVEEXEC_B64: return a ^ b;
    case GCN_S_ANDN2_B32 ... GCN_S_ANDN2_B64:
    case GCN_S_ANDN2_SAVEEXEC_B64: return a & ~b;
    case GCN_S_ORN2_B32 ... GCN_S_ORN2_B64:
    case GCN_S_ORN2_SAVEEXEC_B64: return a | ~b;
    case GCN_S_ANDN1_SAVEEXEC_B64: return ~a & b;
    case GCN_S_NAND_B32 ... GCN_S_NAND_B64: return ~(a & b);
    case GCN_S_NOR_B32 ... GCN_S_NOR_B64: return ~(a | b);
    case GCN_S_XNOR_B32 ... GCN_S_XNOR_B64: return ~(a ^ b);
    case GCN_S_NOT_B32 ... GCN_S_NOT_B64: return ~a;
    case GCN_S_LSHL_B32 ... GCN_S_LSHL_B64: return a << b % in->width;
    case GCN_S_LSHR_B32 ... GCN_S_LSHR_B64: return a >> b % in->width;
    case GCN_S_ASHR_I32 ... GCN_S_ASHR_I64: return (uint64_t)(signed_a >> b % in->width);
    case GCN_S_BFM_B32: return low_bits(a % 32) << b % 32;
    case GCN_S_BFM_B64: return low_bits(a % 64) << b % 64;
    case GCN_S_BFE_U32:
    case GCN_S_BFE_U64: return extract_field(in, false);
    case GCN_S_BFE_I32:
    case GCN_S_BFE_I64: return extract_field(in, true);
    case GCN_S_MUL_I32: return a * b;
    case GCN_S_MULK_I32: return in->old * b;
    case GCN_S_MUL_HI_U32: return a * b >> 32;
    case GCN_S_MUL_HI_I32: return (uint64_t)(signed_a * signed_b) >> 32;
    case GCN_S_ABS_I32: return (uint64_t)__builtin_llabs(signed_a);
    case GCN_S_ABSDIFF_I32: return (uint64_t)__builtin_llabs((int32_t)(a - b));
    case GCN_S_PACK_LL_B32_B16: return (a & 0xffff) | b << 16;
    case GCN_S_PACK_LH_B32_B16: return (a & 0xffff) | (b & 0xffff0000);
    case GCN_S_PACK_HH_B32_B16: return a >> 16 | (b & 0xffff0000);
    case GCN_S_BREV_B32 ... GCN_S_BREV_B64: return reversed_bits(a, in->width);
    case GCN_S_BCNT0_I32_B32 ... GCN_S_BCNT0_I32_B64: return in->width - (uint32_t)__builtin_popcountll(a);
    case GCN_S_BCNT1_I32_B32 ... GCN_S_BCNT1_I32_B64: return (uint32_t)__builtin_popcountll(a);
    case GCN_S_FF0_I32_B32 ... GCN_S_FF0_I32_B64: return first_one_from_low(~a & low_bits(in->width));
    case GCN_S_FF1_I32_B32 ... GCN_S_FF1_I32_B64: return first_one_from_low(a);
    case GCN_S_FLBIT_I32_B32 ... GCN_S_FLBIT_I32_B64: return first_one_from_high(a, in->width);
    case GCN_S_FLBIT_I32 ... GCN_S_FLBIT_I32_I64:
        return first_one_from_high((uint64_t)(signed_a < 0 ? ~signed_a : signed_a), in->width);
    case GCN_S_SEXT_I32_I8: return (uint64_t)sign_extend(a, 8);
    case GCN_S_SEXT_I32_I16: return (uint64_t)sign_extend(a, 16);
    case GCN_S_BITSET0_B32: return in->old & ~(UINT64_C(1) << a % 32);
    case GCN_S_BITSET0_B64: return in->old & ~(UINT64_C(1) << a % 64);
    case GCN_S_BITSET1_B32: return in->old | UINT64_C(1) << a % 32;
    case GCN_S_BITSET1_B64: return in->old | UINT64_C(1) << a % 64;
    case GCN_S_BITCMP0_B32:
    case GCN_S_BITCMP0_B64: return ~a >> b % in->width & 1;
    case GCN_S_BITCMP1_B32:
    case GCN_S_BITCMP1_B64: return a >> b % in->width & 1;
    case GCN_S_CMP_EQ_U64: return a == b;
    case GCN_S_CMP_LG_U64: return a != b;
    default: fault(emulator, "the instruction is not emulated");
    }
}

/* Six conditions on signed numbers, then the same on unsigned ones. */
static bool compare(uint32_t index, uint64_t a, uint64_t b)
{
    int64_t left = index < 6 ? (int32_t)a : (int64_t)a, right = index < 6 ? (int32_t)b : (int64_t)b;
    const bool results[] = {left == right, left != right, left > right, left >= right, left < right, left <= right};
    return results[index % 6];
}

static uint64_t compute(const Emulator *emulator, GcnOpcode opcode, Scalars *in)
{
    uint64_t a = in->a, b = in->b;
    switch (opcode) {
    case GCN_S_ADD_U32: return with_carry(in, a + b);
    case GCN_S_SUB_U32: return with_carry(in, a - b);
    case GCN_S_ADDC_U32: return with_carry(in, a + b + in->scc);
    case GCN_S_SUBB_U32: return with_carry(in, a - b - in->scc);
    case GCN_S_LSHL1_ADD_U32 ... GCN_S_LSHL4_ADD_U32:
        return with_carry(in, (a << (opcode - GCN_S_LSHL1_ADD_U32 + 1)) + b);
    case GCN_S_ADD_I32: return with_overflow(in, (int64_t)(int32_t)a + (int32_t)b);
    case GCN_S_SUB_I32: return with_overflow(in, (int64_t)(int32_t)a - (int32_t)b);
    case GCN_S_ADDK_I32: return with_overflow(in, (int64_t)(int32_t)in->old + (int32_t)b);
    case GCN_S_MIN_I32: return first_if(in, (int32_t)a < (int32_t)b);
    case GCN_S_MAX_I32: return first_if(in, (int32_t)a > (int32_t)b);
    case GCN_S_MIN_U32: return first_if(in, a < b);
    case GCN_S_MAX_U32: return first_if(in, a > b);
    case GCN_S_CMP_EQ_I32 ... GCN_S_CMP_LE_U32: return in->scc = compare(opcode - GCN_S_CMP_EQ_I32, a, b);
    case GCN_S_CMPK_EQ_I32 ... GCN_S_CMPK_LE_U32:
        return in->scc = compare(opcode - GCN_S_CMPK_EQ_I32, a, opcode < GCN_S_CMPK_EQ_U32 ? b : (uint16_t)b);
    default: break;
    }
    uint64_t result =
        compute_plain(emulator, opcode, in) & low_bits(gcn_table[opcode].destination == GCN_B64 ? 64 : 32);
    if (gcn_has(opcode, GCN_WRITES_SCC))
        in->scc = result != 0;
    return result;
}

static bool is_taken(const Wave *wave, GcnOpcode opcode)
{
    switch (opcode) {
    case GCN_S_CBRANCH_SCC0: return !wave->scc;
    case GCN_S_CBRANCH_SCC1: return wave->scc;
    case GCN_S_CBRANCH_VCCZ: return scalar_pair(wave, GCN_VCC) == 0;
    case GCN_S_CBRANCH_VCCNZ: return scalar_pair(wave, GCN_VCC) != 0;
    case GCN_S_CBRANCH_EXECZ: return scalar_pair(wave, GCN_EXEC) == 0;
    case GCN_S_CBRANCH_EXECNZ: return scalar_pair(wave, GCN_EXEC) != 0;
    default: return true;
    }
}

static void access_hardware_register(Emulator *emulator, const GcnInst *inst, uint64_t value)
{
    Wave *wave = emulator->wave;
    GcnHardwareField field = gcn_hardware_field(inst->immediate);
    if (field.id == GCN_TRAP_STATUS && inst->opcode != GCN_S_GETREG_B32)
        return;
    if (field.id != GCN_MODE)
        fault(emulator, "this hardware register is not emulated");
    if (inst->opcode == GCN_S_GETREG_B32)
        wave->scalars[inst->destination] = (wave->mode & field.mask) >> field.shift;
    else
        wave->mode = (wave->mode & ~field.mask) | ((uint32_t)value << field.shift & field.mask);
}

static void take_effect(Emulator *emulator, const GcnInst *inst, const Scalars *in)
{
    Wave *wave = emulator->wave;
    switch (inst->opcode) {
    case GCN_S_NOP:
    case GCN_S_WAITCNT:
    case GCN_S_SLEEP:
    case GCN_S_SETPRIO:
    case GCN_S_SENDMSG:
    case GCN_S_TTRACEDATA: break;
    case GCN_S_ENDPGM: wave->state = WAVE_ENDED; break;
    case GCN_S_BARRIER: wave->state = WAVE_AT_BARRIER; break;
    case GCN_S_TRAP: fault(emulator, "the kernel traps");
    case GCN_S_GETPC_B64: set_scalar_pair(wave, inst->destination, wave->pc); break;
    case GCN_S_SWAPPC_B64: set_scalar_pair(wave, inst->destination, wave->pc); __attribute__((fallthrough));
    case GCN_S_SETPC_B64: wave->pc = in->a; break;
    case GCN_S_GETREG_B32:
    case GCN_S_SETREG_B32:
    case GCN_S_SETREG_IMM32_B32: access_hardware_register(emulator, inst, in->a); break;
    case GCN_S_SETVSKIP:
        wave->mode = (wave->mode & ~GCN_MODE_VSKIP) | (in->a >> in->b % 32 & 1 ? GCN_MODE_VSKIP : 0);
        break;
    case GCN_S_SET_GPR_IDX_ON:
        wave->mode |= GCN_MODE_INDEXING;
        wave->scalars[GCN_M0] = (wave->scalars[GCN_M0] & ~0xf0ffu) | (in->a & 255) | (inst->immediate & 15) << 12;
        break;
    case GCN_S_SET_GPR_IDX_OFF: wave->mode &= ~GCN_MODE_INDEXING; break;
    default: fault(emulator, "the instruction is not emulated");
    }
}

void execute_scalar(Emulator *emulator, const GcnInst *inst)
{
    Wave *wave = emulator->wave;
    const GcnInfo *info = &gcn_table[inst->opcode];
    if (info->flags & GCN_BRANCHES) {
        wave->pc += is_taken(wave, inst->opcode) ? (uint64_t)inst->immediate * 4 : 0;
        return;
    }
    Scalars in = {scalar_source(emulator, inst, 0), scalar_source(emulator, inst, 1), 0,
                  info->sources[0] < GCN_B64 ? 32 : 64, wave->scc};
    if (info->flags & GCN_EFFECT) {
        take_effect(emulator, inst, &in);
        return;
    }
    if (info->format == GCN_SOPK)
        in.b = (uint32_t)inst->immediate;
    if (info->flags & GCN_WRITES_EXEC)
        in.b = scalar_pair(wave, GCN_EXEC);
    size_t size = sizeof(uint32_t) * gcn_type_registers(info->destination);
    copy_bytes(&in.old, &wave->scalars[inst->destination], size);
    uint64_t result = compute(emulator, inst->opcode, &in);
    copy_bytes(&wave->scalars[inst->destination], info->flags & GCN_WRITES_EXEC ? &in.b : &result, size);
    if (info->flags & GCN_WRITES_EXEC)
        set_scalar_pair(wave, GCN_EXEC, result);
    wave->scc = in.scc;
}
