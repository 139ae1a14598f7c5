/* The instruction table, and what follows from it directly: constants, and the registers that an instruction uses. */
#include "target/gcn/isa.h"

const GcnProcessorInfo gcn_processors[GCN_PROCESSOR_COUNT] = {
    {"gfx900", .elf_number = 0x2c},
    {"gfx906", 0x2f, .has_ecc = true},
    {"gfx90a", 0x3f, .has_ecc = true, .has_accumulators = true},
    {"gfx942", 0x4c, .has_ecc = true, .has_accumulators = true},
};

GcnProcessor gcn_find_processor(Text name)
{
    GcnProcessor processor = 0;
    while (processor < GCN_PROCESSOR_COUNT && !text_is(name, gcn_processors[processor].name))
        processor++;
    return processor;
}

/* The table's spellings. */
enum {
    ONLY_900 = GCN_NOT_906 | GCN_NOT_90A | GCN_NOT_942,
    ONLY_90A = GCN_NOT_900 | GCN_NOT_906 | GCN_NOT_942,
    ONLY_942 = GCN_NOT_900 | GCN_NOT_906 | GCN_NOT_90A,
    FROM_906 = GCN_NOT_900,
    FROM_90A = GCN_NOT_900 | GCN_NOT_906,
    BEFORE_90A = GCN_NOT_90A | GCN_NOT_942,
    BEFORE_942 = GCN_NOT_942,
    COMMUTES = GCN_COMMUTES,
    CARRIES = GCN_CARRIES,
    KEEPS = GCN_KEEPS,
    ACCUMULATES = GCN_ACCUMULATES,
    READS_SCC = GCN_READS_SCC,
    WRITES_SCC = GCN_WRITES_SCC,
    READS_VCC = GCN_READS_VCC,
    READS_EXEC = GCN_READS_EXEC,
    WRITES_EXEC = GCN_WRITES_EXEC,
    READS_M0 = GCN_READS_M0,
    WRITES_M0 = GCN_WRITES_M0,
    LOADS = GCN_LOADS,
    STORES = GCN_STORES,
    BRANCHES = GCN_BRANCHES,
    EFFECT = GCN_EFFECT,
    TRANSCENDENTAL = GCN_TRANSCENDENTAL,
    DOT = GCN_DOT,
    ONE_FORM = GCN_ONE_FORM,
    LITERAL_FACTOR = GCN_LITERAL_FACTOR,
    LITERAL_ADDEND = GCN_LITERAL_ADDEND,
    SELECTS_HALVES = GCN_SELECTS_HALVES,
    MIXES = GCN_MIXES,
    TWO_OFFSETS = GCN_TWO_OFFSETS,
};

/* Only buffer accesses and exports have a fourth source, and then they have a third. */
#define FOURTH_SOURCE(format, third) ((format) >= GCN_MUBUF && (third) != GCN_NONE ? GCN_B32 : GCN_NONE)

const GcnInfo gcn_table[GCN_OPCODE_COUNT] = {
#define INSTRUCTION(name, format, code, destination, first, second, third, flags) \
    {#name,                                                                       \
     flags,                                                                       \
     code,                                                                        \
     GCN_##format,                                                                \
     GCN_##destination,                                                           \
     {GCN_##first, GCN_##second, GCN_##third, FOURTH_SOURCE(GCN_##format, GCN_##third)}},
#include "target/gcn/instructions.def"
};

static uint64_t inline_float_bits(uint32_t index, GcnType type)
{
    static const uint64_t magnitudes[][5] = {
        {0x3800, 0x3c00, 0x4000, 0x4400, 0x3118},
        {0x3f000000, 0x3f800000, 0x40000000, 0x40800000, 0x3e22f983},
        {0x3fe0000000000000, 0x3ff0000000000000, 0x4000000000000000, 0x4010000000000000, 0x3fc45f306dc9c882},
    };
    uint32_t size = type == GCN_F16 || type == GCN_F16X2 ? 0 : type < GCN_B64 || type == GCN_F32X2 ? 1 : 2;
    return magnitudes[size][index / 2] | (uint64_t)(index & 1) << ((16 << size) - 1);
}

static uint32_t constant_width(GcnType type)
{
    return type <= GCN_F16 ? 16 : type < GCN_B64 || type == GCN_F32X2 ? 32 : 64;
}

GcnOperand gcn_inline_constant(uint64_t bits, GcnType type)
{
    uint32_t width = constant_width(type);
    int64_t number = sign_extend(bits, width);
    if (number >= -16 && number <= 64)
        return (GcnOperand)(number >= 0 ? GCN_ZERO + number : GCN_ZERO + 64 - number);
    for (uint32_t i = 0; i <= GCN_LAST_FLOAT - GCN_FIRST_FLOAT; i++)
        if (inline_float_bits(i, type) == (bits & low_bits(width)))
            return (GcnOperand)(GCN_FIRST_FLOAT + i);
    return GCN_LITERAL;
}

uint64_t gcn_constant_bits(GcnOperand operand, uint32_t literal, GcnType type)
{
    if (operand == GCN_LITERAL)
        return type == GCN_F64 ? (uint64_t)literal << 32 : type == GCN_I64 ? (uint64_t)(int32_t)literal : literal;
    if (operand >= GCN_FIRST_FLOAT)
        return inline_float_bits(operand - GCN_FIRST_FLOAT, type);
    int64_t number = operand <= GCN_ZERO + 64 ? operand - GCN_ZERO : GCN_ZERO + 64 - operand;
    return (uint64_t)number & low_bits(type < GCN_B64 ? 32 : 64);
}

uint32_t gcn_source_registers(const GcnInst *inst, uint32_t index)
{
    const GcnInfo *info = &gcn_table[inst->opcode];
    if (inst->sources[index] == GCN_OFF)
        return 0;
    if (index == 0 && info->format == GCN_GLOBAL && inst->sources[2] != GCN_OFF)
        return 1; /* An offset from the scalar base. */
    if (index == 0 && info->format == GCN_MUBUF && inst->buffer.has_both)
        return 2;
    return gcn_type_registers(info->sources[index]);
}

bool gcn_has_literal(const GcnInst *inst)
{
    for (uint32_t i = 0; i < GCN_MAX_SOURCES; i++)
        if (inst->sources[i] == GCN_LITERAL && gcn_table[inst->opcode].sources[i] != GCN_NONE)
            return true;
    return false;
}

static void add_range(GcnRanges *ranges, GcnOperand first, uint32_t count)
{
    if (count != 0 && (gcn_is_scalar_register(first) || first >= GCN_VGPR))
        ranges->items[ranges->count++] = (GcnRange){first, (uint16_t)count};
}

/* A load into half a register merges the halves only when its data arrives. */
static bool keeps_destination(const GcnInst *inst)
{
    return (gcn_has(inst->opcode, GCN_KEEPS) && !gcn_has(inst->opcode, GCN_LOADS)) || inst->form == GCN_DPP_FORM ||
           (inst->form == GCN_SDWA_FORM && inst->sdwa.unused == GCN_UNUSED_PRESERVE);
}

void gcn_list_registers(const GcnInst *inst, GcnRanges *reads, GcnRanges *writes)
{
    const GcnInfo *info = &gcn_table[inst->opcode];
    reads->count = writes->count = 0;
    for (uint32_t i = 0; i < GCN_MAX_SOURCES; i++)
        if (info->sources[i] != GCN_NONE)
            add_range(reads, inst->sources[i], gcn_source_registers(inst, i));
    add_range(writes, inst->destination, gcn_type_registers(info->destination));
    if (keeps_destination(inst))
        add_range(reads, inst->destination, gcn_type_registers(info->destination));
    if (inst->opcode == GCN_V_SWAP_B32)
        add_range(writes, inst->sources[0], 1);
    if (info->flags & GCN_CARRIES)
        add_range(writes, inst->carry, 2);
    if (info->flags & GCN_READS_VCC)
        add_range(reads, GCN_VCC, 2);
    if (info->flags & GCN_READS_EXEC)
        add_range(reads, GCN_EXEC, 2);
    if (info->flags & GCN_WRITES_EXEC)
        add_range(writes, GCN_EXEC, 2);
    if (info->flags & GCN_READS_M0)
        add_range(reads, GCN_M0, 1);
    if (info->flags & GCN_WRITES_M0)
        add_range(writes, GCN_M0, 1);
}
