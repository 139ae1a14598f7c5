/* How GCN code looks in the machine IR.
 *
 * Registers have the hardware's numbers. An instruction of the table lists its destination and its carry, if it has
 * them, and then its sources. Selection may give any source a register of either class or a 32-bit immediate, and
 * leaves it to gcn_fit_operands to obey the encodings. SCC is no value: an instruction that reads it follows the one
 * that set it, with only other readers between. VCC and M0 are kept from the allocator: an
 * instruction that reads one of them unnamed has its value as a last operand. */
#pragma once
#include "target/gcn/gcn.h"

enum { SGPRS, VGPRS }; /* The classes. */

#define REAL(opcode) ((uint16_t)(M_FIRST_OF_TARGET + (opcode)))
#define OP(name) REAL(GCN_##name)

enum {
    P_CONSTANT = REAL(GCN_OPCODE_COUNT), /* A recipe for `wide_immediate`. */
    P_FRAME_ADDRESS,                     /* Of `reference`. In a kernel it is a recipe. */
    P_SYMBOL_ADDRESS,                    /* Of `reference` plus `immediate`; or if `mode`, of its slot in the GOT. */
    P_COPY,                              /* One or two units, but not from VGPRs to SGPRs. */
    P_CALL,                              /* Results, the callee's address, arguments. */
    P_RETURN,                            /* The return address, results. */

    /* Two-way branches. If `is_inverted`, they go to successor 1 when the condition holds. */
    P_BRANCH_ON_COMPARISON, /* `immediate` is the scalar instruction. */
    P_BRANCH_ON_ANY_LANE,
    P_IF,             /* The sides meet in block `immediate`, whose predecessor `displacement` ends side 0. */
    P_LOOP,           /* A latch. Lanes leave at different times. */
    P_BRANCH_ON_EXEC, /* What those two become. */
};

/* In MInst.form. */
enum { FORM_CLAMPS = 1, FORM_DPP = 2 /* With `displacement` as below. */, FORM_IS_INVERTED = 4 };
enum { DPP_ROWS_SHIFT = 16, DPP_BANKS_SHIFT = 20, DPP_ZERO_SHIFT = 24 };

/* In MInst.condition, for an access. Its cache bits are in `mode`, and its offset in `immediate`. */
enum { ACCESS_IS_ORDERED = 1 };

/* In Operand.modifiers. */
enum {
    NEGATED = 1 << 0,
    ABSOLUTE = 1 << 1,
    ONE_OF_PAIR = 1 << 2, /* The unit that `part` names, and not the whole value. */
    SELECTION_SHIFT = 3,  /* Three bits for SDWA: a GcnPart + 1. */
    SELECTION_BITS = 7 << SELECTION_SHIFT,
    SIGN_EXTENDED = 1 << 6,
    LOW_FROM_HIGH = 1 << 7, /* These two choose the halves of a packed operand, whose high half ABSOLUTE negates. */
    HIGH_FROM_LOW = 1 << 8,
    CHANGES_VALUE = NEGATED | ABSOLUTE | SELECTION_BITS | SIGN_EXTENDED | LOW_FROM_HIGH | HIGH_FROM_LOW,
};

enum { SCRATCH_DESCRIPTOR = 0, RETURN_ADDRESS = 30, STACK_POINTER = 32, PACKED_ITEM_IDS = GCN_VGPR + 31 };

enum { STACK_EXTENT = 33 };  /* With dynamic allocas: what a call adds to the stack pointer. */
enum { FRAME_POINTER = 34 }; /* In a function that calls. */

#define ABSENT physical_operand(GCN_OFF)

/* The logarithm of what the stack pointer counts for one byte of a lane. */
static inline uint32_t stack_scale(GcnProcessor processor)
{
    return processor == GFX942 ? 0 : floor_log2(GCN_LANES);
}

static inline bool is_real(uint16_t opcode)
{
    return opcode >= M_FIRST_OF_TARGET && opcode < P_CONSTANT;
}

static inline GcnOpcode real_opcode(const MInst *inst)
{
    assert(is_real(inst->opcode));
    return (GcnOpcode)(inst->opcode - M_FIRST_OF_TARGET);
}

static inline const GcnInfo *info_of(const MInst *inst)
{
    return &gcn_table[real_opcode(inst)];
}

static inline bool inst_has(const MInst *inst, uint32_t any_of_flags)
{
    return is_real(inst->opcode) && (info_of(inst)->flags & any_of_flags);
}

static inline bool is_valu(const MInst *inst)
{
    return is_real(inst->opcode) && gcn_is_valu(real_opcode(inst));
}

static inline bool has_format(const MInst *inst, GcnFormat format)
{
    return is_real(inst->opcode) && info_of(inst)->format == format;
}

static inline uint32_t first_source(const MInst *inst)
{
    return (info_of(inst)->destination != GCN_NONE) + inst_has(inst, GCN_CARRIES);
}

static inline Operand *sources_of(const MInst *inst)
{
    return inst->operands + first_source(inst);
}

#define for_each_operand(operand, inst)                                                          \
    for (Operand *operand = (inst)->operands, *operand##_end_ = operand + (inst)->operand_count; \
         operand != operand##_end_; operand++)

static inline bool is_immediate(Operand operand)
{
    return operand.role == ROLE_NONE && operand.reg == NO_REGISTER;
}

static inline bool is_immediate_of(Operand operand, uint32_t bits)
{
    return is_immediate(operand) && operand.value == bits;
}

static inline bool is_same_operand(Operand a, Operand b)
{
    return memcmp(&a, &b, sizeof a) == 0;
}

static inline bool is_in_vgprs(const MFunction *machine, Operand operand)
{
    return operand.role != ROLE_NONE && vreg_info(machine, operand.value)->class == VGPRS;
}

static inline uint32_t units_of(const MFunction *machine, Operand operand)
{
    return operand.role == ROLE_NONE || (operand.modifiers & ONE_OF_PAIR) ? 1
                                                                          : vreg_info(machine, operand.value)->units;
}

static inline Operand half_of(Operand pair, uint32_t index)
{
    pair.part = index & 1;
    pair.modifiers |= ONE_OF_PAIR;
    return pair;
}

static inline VReg new_registers(MFunction *machine, uint8_t class, uint32_t units)
{
    return new_vreg(machine, class, (uint8_t)units, (uint8_t)(4 * units));
}

static inline VReg new_undefined(MFunction *machine, uint8_t class, uint32_t units)
{
    VReg value = new_registers(machine, class, units);
    new_recipe(machine, value, make_inst(machine, M_UNDEFINED, OPERANDS(def_operand(value))));
    return value;
}

/* The recipe for a constant. Each is made once. */
VReg constant_register(Compilation *compilation, uint8_t class, uint32_t units, uint64_t bits);

/* Whether the operand is an immediate, or all or half of such a recipe. */
bool match_constant(const MFunction *machine, Operand operand, uint64_t *bits);

/* Whether it does nothing but define its operands, and perhaps SCC. A plain load counts. */
bool is_free_of_effects(const MInst *inst);

/* By VReg, phis included. */
uint32_t *count_uses(const MFunction *machine, Arena *arena);

/* Deletes what nothing uses, and what is M_NOTHING already. Keeps the counts right. */
void remove_dead_code(MFunction *machine, uint32_t *use_counts);

/* Moves the blocks that were added to the order after its first `old_count` to their places. */
void place_new_blocks(MFunction *machine, uint32_t old_count, Arena *scratch);

/* For each spill slot that can take the place of another, sets its entry of `owners`, which is by frame object. */
void share_spill_slots(const MFunction *machine, uint32_t *owners, Arena *arena);
/* The registers of a class that a call keeps. */
bool is_preserved_by_calls(Register reg);

/* The most VGPRs with which as many waves fit as with `count`. */
uint32_t vgprs_at_same_occupancy(const Compilation *compilation, uint32_t count);
