/* The emulated machine. Every instruction takes effect at once; the checkers tell whether hardware, where it would not,
 * must give the same results. */
#pragma once
#include "support/random.h"
#include "target/gcn/emulator/emulator.h"
#include "target/gcn/emulator/loader.h"

/* Each region of memory has the addresses whose upper bits are its number. Buffers come last. */
enum { REGION_SHIFT = 36 };
enum { REGION_IMAGE = 1, REGION_ARGUMENTS, REGION_PACKET, REGION_SCRATCH, FIRST_BUFFER_REGION };

/* The upper halves of flat addresses in LDS and in scratch. */
enum { LOCAL_APERTURE = 0x40000000, PRIVATE_APERTURE = 0x50000000 };

typedef struct {
    uint8_t *bytes;
    uint64_t size;
} Region;

/* Regions start just short of a multiple of 4 GiB, so that an address that loses a carry is caught. They are aligned as
 * a runtime would align them. */
static inline uint64_t region_address(uint32_t region)
{
    enum { BUFFER_ALIGNMENT = 256, IMAGE_ALIGNMENT = 4096 };
    return ((uint64_t)region << REGION_SHIFT) + (UINT64_C(1) << 32) -
           (region == REGION_IMAGE ? IMAGE_ALIGNMENT : BUFFER_ALIGNMENT);
}

typedef struct {
    GcnInst inst;
    uint32_t size;
    GcnRanges reads, writes;
} Decoded;

/* Operations are numbered from 1 as they issue. */
typedef struct {
    uint32_t issued, done, last_unordered;
    uint32_t loaded_by[GCN_OPERAND_COUNT];
} Counter;

typedef struct {
    Counter vm, lgkm;
    uint32_t unsettled_from, unsettled_to; /* The lgkm operations that were still pending at the last barrier. */
} Pending;

/* In wait states since the wave began. */
typedef uint64_t Time;

typedef struct {
    Time valu_write, wide_store;
    GcnOpcode writer;
    bool is_partial;
} RegisterHistory;

typedef struct {
    Time now;
    RegisterHistory registers[GCN_OPERAND_COUNT];
    Time salu_wrote_m0, set_register[GCN_HARDWARE_REGISTER_COUNT], set_vskip_by_mode, set_vskip;

    /* The unbroken run of memory instructions that has just issued. */
    struct {
        bool is_scalar;
        uint32_t count;
        const Decoded *latest[64];
    } run;
} History;

typedef enum { WAVE_RUNNING, WAVE_AT_BARRIER, WAVE_ENDED } WaveState;

typedef uint32_t VectorRegister[GCN_LANES];

typedef struct {
    WaveState state;
    uint32_t index; /* In its workgroup. */
    uint64_t pc;
    uint32_t scalars[GCN_ZERO];
    bool scc;
    uint32_t mode; /* The hardware register. */
    Pending pending;
    History history;
    VectorRegister vectors[GCN_OPERAND_COUNT - GCN_VGPR];
} Wave;

typedef struct {
    uint32_t wave, operation;
} LocalWrite;

typedef struct {
    Arena *arena;
    const Launch *launch;
    LoadedKernel kernel;
    GcnDecoder decoder;
    Decoded **decoded; /* By word of the image. */
    uint32_t sgpr_limit, vgpr_limit, agpr_limit;
    uint32_t sgprs_used, special_sgprs;
    Vec(Region) regions;
    uint32_t scratch_per_lane;
    Random garbage; /* For whatever starts undefined. */
    Executed executed;

    uint64_t workgroup;
    Region local;
    LocalWrite *local_writes; /* The last, by word of LDS. */
    Wave *waves;
    uint32_t wave_count;

    Wave *wave;
    uint64_t address; /* Of the instruction in progress. */
    const Decoded *current;
} Emulator;

/* Fails, saying where. */
_Noreturn void fault(const Emulator *emulator, const char *format, ...) PRINTF_LIKE(2, 3);
const char *register_name(const Emulator *emulator, GcnOperand operand);

static inline uint64_t scalar_pair(const Wave *wave, GcnOperand first)
{
    return wave->scalars[first] | (uint64_t)wave->scalars[first + 1] << 32;
}

static inline void set_scalar_pair(Wave *wave, GcnOperand first, uint64_t bits)
{
    wave->scalars[first] = (uint32_t)bits;
    wave->scalars[first + 1] = (uint32_t)(bits >> 32);
}

static inline uint32_t *vector_at(Wave *wave, uint32_t operand)
{
    return wave->vectors[operand - GCN_VGPR];
}

#define for_each_lane(lane, mask) \
    for (uint64_t left_ = (mask), lane; left_ && (lane = (uint64_t)__builtin_ctzll(left_), true); left_ &= left_ - 1)

/* Any source that is not a vector register. */
uint64_t scalar_source(const Emulator *emulator, const GcnInst *inst, uint32_t index);

void step_wave(Emulator *emulator);
void execute_scalar(Emulator *emulator, const GcnInst *inst);
void execute_vector(Emulator *emulator, const GcnInst *inst);
void execute_memory(Emulator *emulator, const GcnInst *inst);

/* Each faults if the current instruction may not issue yet, and then notes that it has. */
void check_waits(Emulator *emulator);
void check_hazards(Emulator *emulator);

/* Faults if another wave wrote these bytes of LDS and passed a barrier without waiting for that. */
void check_local_access(Emulator *emulator, uint32_t address, uint32_t size, bool is_store);
