/* The gfx9 instruction set: one table, and one plain form of an instruction that is encoded, decoded and printed. */
#pragma once
#include "support/buffer.h"

typedef enum __attribute__((packed)) { GFX900, GFX906, GFX90A, GFX942, GCN_PROCESSOR_COUNT } GcnProcessor;

typedef struct {
    const char *name;
    uint8_t elf_number;
    bool has_ecc;
    bool has_accumulators; /* AGPRs, and with them: even VGPR tuples, packed work-item ids, VGPRs in blocks of 8. */
} GcnProcessorInfo;

extern const GcnProcessorInfo gcn_processors[GCN_PROCESSOR_COUNT];

/* GCN_PROCESSOR_COUNT if there is none of that name. */
GcnProcessor gcn_find_processor(Text name);

enum { GCN_LANES = 64 };

/* ---- The table ---- */

typedef enum __attribute__((packed)) {
    GCN_SOP2,
    GCN_SOPK,
    GCN_SOP1,
    GCN_SOPC,
    GCN_SOPP,
    GCN_SMEM,
    GCN_VOP1,
    GCN_VOP2,
    GCN_VOPC,
    GCN_VOP3,
    GCN_VOP3P,
    GCN_DS,
    GCN_FLAT,
    GCN_GLOBAL,
    GCN_SCRATCH,
    GCN_MUBUF,
    GCN_EXPORT,
    GCN_FORMAT_COUNT
} GcnFormat;

/* What an operand holds, which decides its size and what a constant means there. */
typedef enum __attribute__((packed)) {
    GCN_NONE,
    GCN_B16,
    GCN_F16,
    GCN_B16X2,
    GCN_F16X2,
    GCN_B32,
    GCN_F32,
    GCN_S32, /* Of a vector instruction, but never a VGPR. */
    GCN_A32, /* An AGPR. */
    GCN_B64, /* A literal is extended with zeros, */
    GCN_I64, /* with its sign, */
    GCN_F64, /* or is the upper half. */
    GCN_F32X2,
    GCN_MASK, /* An SGPR pair with a bit for each lane. */
    GCN_B96,
    GCN_B128,
    GCN_B256,
    GCN_B512,
} GcnType;

enum {
    GCN_NOT_900 = 1 << GFX900,
    GCN_NOT_906 = 1 << GFX906,
    GCN_NOT_90A = 1 << GFX90A,
    GCN_NOT_942 = 1 << GFX942,
    GCN_COMMUTES = 1 << 4,    /* Its first two sources. */
    GCN_CARRIES = 1 << 5,     /* It also writes the mask `carry`. */
    GCN_KEEPS = 1 << 6,       /* It reads its destination, or leaves part of it as it was. */
    GCN_ACCUMULATES = 1 << 7, /* Its third source is its destination. */
    GCN_READS_SCC = 1 << 8,
    GCN_WRITES_SCC = 1 << 9,
    GCN_READS_VCC = 1 << 10,
    GCN_READS_EXEC = 1 << 11, /* Not marked on vector instructions, which nearly all do. */
    GCN_WRITES_EXEC = 1 << 12,
    GCN_READS_M0 = 1 << 13,
    GCN_WRITES_M0 = 1 << 14,
    GCN_LOADS = 1 << 15,
    GCN_STORES = 1 << 16,   /* With GCN_LOADS: an atomic. */
    GCN_BRANCHES = 1 << 17, /* By `immediate` words, from its own end. */
    GCN_EFFECT = 1 << 18,   /* It does something that its operands and other flags do not show. */
    GCN_TRANSCENDENTAL = 1 << 19,
    GCN_DOT = 1 << 20,
    GCN_ONE_FORM = 1 << 21,       /* It has no long, SDWA or DPP form, and takes no modifiers. */
    GCN_LITERAL_FACTOR = 1 << 22, /* Its second source is the literal. */
    GCN_LITERAL_ADDEND = 1 << 23, /* Its third source is the literal. */
    GCN_SELECTS_HALVES = 1 << 24, /* VOP3 with op_sel. A 16-bit result leaves the register's other half alone. */
    GCN_MIXES = 1 << 25,          /* op_sel_hi marks the sources that are halves. */
    GCN_TWO_OFFSETS = 1 << 26,    /* In the two low bytes of `immediate`, counted in elements. */
};

typedef enum __attribute__((packed)) {
#define INSTRUCTION(name, ...) GCN_##name,
#include "target/gcn/instructions.def"
    GCN_OPCODE_COUNT
} GcnOpcode;

enum { GCN_MAX_SOURCES = 4 };

typedef struct {
    const char *name; /* In capitals. */
    uint32_t flags;
    uint16_t code;
    GcnFormat format;
    GcnType destination, sources[GCN_MAX_SOURCES];
} GcnInfo;

extern const GcnInfo gcn_table[GCN_OPCODE_COUNT];

static inline bool gcn_has(GcnOpcode opcode, uint32_t any_of_flags)
{
    return gcn_table[opcode].flags & any_of_flags;
}

static inline bool gcn_exists_on(GcnOpcode opcode, GcnProcessor processor)
{
    return !gcn_has(opcode, 1u << processor);
}

static inline bool gcn_is_salu(GcnOpcode opcode)
{
    return gcn_table[opcode].format <= GCN_SOPP;
}

static inline bool gcn_is_valu(GcnOpcode opcode)
{
    return gcn_table[opcode].format >= GCN_VOP1 && gcn_table[opcode].format <= GCN_VOP3P;
}

static inline bool gcn_is_vmem(GcnOpcode opcode)
{
    return gcn_table[opcode].format >= GCN_FLAT && gcn_table[opcode].format <= GCN_MUBUF;
}

static inline bool gcn_is_atomic(GcnOpcode opcode)
{
    return gcn_has(opcode, GCN_LOADS) && gcn_has(opcode, GCN_STORES);
}

static inline uint32_t gcn_type_registers(GcnType type)
{
    return type == GCN_NONE  ? 0
           : type < GCN_B64  ? 1
           : type < GCN_B96  ? 2
           : type == GCN_B96 ? 3
                             : 4u << (type - GCN_B128);
}

/* ---- Operands ---- */

/* The hardware's number for a constant, or for the first register of a tuple. SGPRs count from 0. */
typedef uint16_t GcnOperand;

enum {
    GCN_SGPR_COUNT = 102,
    GCN_FLAT_SCRATCH = 102,
    GCN_XNACK_MASK = 104,
    GCN_VCC = 106,
    GCN_M0 = 124,
    GCN_OFF = 125, /* An optional operand that is left out. */
    GCN_EXEC = 126,
    GCN_ZERO = 128, /* Then 1 to 64, and -1 to -16. */
    GCN_LAST_INTEGER = 208,
    GCN_SHARED_BASE = 235,
    GCN_SHARED_LIMIT = 236,
    GCN_PRIVATE_BASE = 237,
    GCN_PRIVATE_LIMIT = 238,
    GCN_FIRST_FLOAT = 240, /* 0.5, 1, 2 and 4, each followed by its negative; then 1/2pi. */
    GCN_LAST_FLOAT = 248,
    GCN_VCCZ = 251,
    GCN_EXECZ = 252,
    GCN_SCC = 253,
    GCN_LITERAL = 255,
    GCN_VGPR = 256,
    GCN_AGPR = 512,
    GCN_OPERAND_COUNT = 768,
};

/* The special SGPRs that a wave takes above its numbered ones, if it needs these and so all that lie above them. */
enum { GCN_SGPRS_FOR_VCC = 2, GCN_SGPRS_FOR_XNACK = 4, GCN_SGPRS_FOR_FLAT_SCRATCH = 6 };

static inline bool gcn_is_scalar_register(GcnOperand operand)
{
    return operand < GCN_ZERO && operand != GCN_OFF;
}

static inline bool gcn_is_inline_constant(GcnOperand operand)
{
    return (operand >= GCN_ZERO && operand <= GCN_LAST_INTEGER) ||
           (operand >= GCN_FIRST_FLOAT && operand <= GCN_LAST_FLOAT);
}

/* The inline constant that gives these bits to an operand of this type, or GCN_LITERAL if there is none. */
GcnOperand gcn_inline_constant(uint64_t bits, GcnType type);

/* What an inline constant or the literal gives to an operand of this type. */
uint64_t gcn_constant_bits(GcnOperand operand, uint32_t literal, GcnType type);

/* ---- Instructions ---- */

/* Only VOP1, VOP2 and VOPC instructions have a choice. */
typedef enum __attribute__((packed)) { GCN_OWN_FORM, GCN_LONG_FORM, GCN_SDWA_FORM, GCN_DPP_FORM } GcnForm;

/* The part of a register that SDWA reads or writes. */
typedef enum __attribute__((packed)) { GCN_BYTE_0, GCN_WORD_0 = 4, GCN_WORD_1, GCN_DWORD } GcnPart;
typedef enum __attribute__((packed)) { GCN_UNUSED_PAD, GCN_UNUSED_SEXT, GCN_UNUSED_PRESERVE } GcnUnused;

/* On gfx942 these are called sc0, nt and sc1. */
enum { GCN_GLC = 1, GCN_SLC = 2, GCN_SC1 = 4 };

/* Operands that the table does not list are ignored. VCC is named wherever the long form could name another pair.
 *
 *     format           destination    sources[0]     [1]           [2]            [3]
 *     SMEM             loaded         base           offset or OFF
 *     DS               loaded         address        data          second data
 *     FLAT             loaded or OFF  address        data
 *     GLOBAL, SCRATCH  loaded or OFF  VGPRs or OFF   data          SGPRs or OFF
 *     MUBUF            loaded         VGPRs or OFF   data          descriptor     scalar offset
 *     EXP                             four values, each of which may be OFF
 *
 * An atomic with a destination returns the old value, so its GLC bit is implied. */
typedef struct {
    GcnOpcode opcode;
    GcnForm form;
    uint8_t cache;
    GcnOperand destination, carry, sources[GCN_MAX_SOURCES];
    int32_t immediate; /* The 16 bits of SOPK and SOPP, a memory offset, an indexing mode, bits 12:4 of EXP in place. */
    uint32_t literal;

    uint8_t negate, absolute; /* A bit for each source. In packed arithmetic: negate the low half, and the high. */
    uint8_t op_sel;           /* A bit for each source, and bit 3 for the destination. */
    uint8_t op_sel_hi;        /* Packed arithmetic on whole registers wants every bit set. */
    uint8_t output_scale;     /* 1 doubles, 2 quadruples, 3 halves. */
    bool clamps;
    union {
        struct {
            GcnPart destination, sources[2];
            GcnUnused unused;
            uint8_t sign_extend; /* A bit for each source. */
        } sdwa;
        struct {
            uint16_t control;
            uint8_t row_mask, bank_mask;
            bool reads_zero; /* From a lane that is missing or off, instead of being disabled. */
        } dpp;
        struct {
            bool has_index; /* The first address VGPR is an index, and then a second, if any, is the offset. */
            bool has_both;
        } buffer;
    };
} GcnInst;

enum { GCN_MAX_VMCNT = 63, GCN_MAX_EXPCNT = 7, GCN_MAX_LGKMCNT = 15 };

typedef struct {
    uint8_t vm, exp, lgkm;
} GcnCounts;

static inline int32_t gcn_wait_immediate(GcnCounts counts)
{
    return (counts.vm & 15) | counts.exp << 4 | counts.lgkm << 8 | counts.vm >> 4 << 14;
}

static inline GcnCounts gcn_wait_counts(int32_t immediate)
{
    return (GcnCounts){(immediate & 15) | (immediate >> 14 & 3) << 4, immediate >> 4 & 7, immediate >> 8 & 15};
}

/* The bits of a hardware register that s_getreg or s_setreg names. */
typedef struct {
    uint32_t id, shift, mask;
} GcnHardwareField;

enum { GCN_MODE = 1, GCN_TRAP_STATUS = 3, GCN_HARDWARE_REGISTER_COUNT = 64 };
enum {
    GCN_MODE_ROUNDING = 15,
    GCN_MODE_DX10_CLAMP = 1 << 8,
    GCN_MODE_IEEE = 1 << 9,
    GCN_MODE_INDEXING = 1 << 27,
    GCN_MODE_VSKIP = 1 << 28
};

static inline GcnHardwareField gcn_hardware_field(int32_t immediate)
{
    uint32_t shift = immediate >> 6 & 31, width = (immediate >> 11 & 31) + 1;
    return (GcnHardwareField){immediate & 63, shift, (uint32_t)(low_bits(width) << shift)};
}

/* How many registers the source takes; 0 if it is absent. */
uint32_t gcn_source_registers(const GcnInst *inst, uint32_t index);
bool gcn_has_literal(const GcnInst *inst);

typedef struct {
    GcnOperand first;
    uint16_t count;
} GcnRange;

typedef struct {
    GcnRange items[8];
    uint32_t count;
} GcnRanges;

/* The registers that it reads and writes, implicit ones included, except for SCC and for EXEC as the mask of lanes. */
void gcn_list_registers(const GcnInst *inst, GcnRanges *reads, GcnRanges *writes);

static inline bool gcn_ranges_overlap(GcnRange a, GcnRange b)
{
    return a.first < b.first + b.count && b.first < a.first + a.count;
}

/* The opcode that gives the same result with the first two sources swapped, or GCN_OPCODE_COUNT. */
GcnOpcode gcn_swapped_opcode(GcnOpcode opcode);

/* Gives an instruction that is neither SDWA nor DPP its shortest form, swapping sources if that helps. */
void gcn_choose_form(GcnInst *inst);

/* The rule on operands that it breaks, or NULL: kinds, alignment, the constant bus, the ranges of offsets. */
const char *gcn_broken_rule(const GcnInst *inst, GcnProcessor processor);

/* ---- Machine code and assembly ---- */

static inline uint32_t gcn_word_count(const GcnInst *inst)
{
    GcnFormat format = gcn_table[inst->opcode].format;
    return 1 + (inst->form != GCN_OWN_FORM || format == GCN_SMEM || format >= GCN_VOP3 || gcn_has_literal(inst));
}

/* Returns the number of words, 1 or 2. A literal is the second. */
uint32_t gcn_encode(const GcnInst *inst, GcnProcessor processor, uint32_t words[2]);

typedef struct {
    GcnProcessor processor;
    uint16_t opcodes[GCN_FORMAT_COUNT][1024]; /* By code, plus one. */
} GcnDecoder;

void gcn_decoder_init(GcnDecoder *decoder, GcnProcessor processor);

/* Returns the number of words taken, or 0 if they are no instruction of the table. */
uint32_t gcn_decode(const GcnDecoder *decoder, const uint32_t words[2], GcnInst *inst);

/* In llvm-mc's syntax, without a line end. A `symbol` that is not empty stands for the literal or branch target. */
void gcn_print(Buffer *buffer, const GcnInst *inst, GcnProcessor processor, Text symbol);
void gcn_print_registers(Buffer *buffer, GcnRange range);
