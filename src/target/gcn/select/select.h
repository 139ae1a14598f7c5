/* What the parts of selection share. They write expressions over operands, and leave constants, copies and halves of
 * pairs for gcn_fold to resolve. An operation goes to the scalar unit if all its operands are scalar. */
#pragma once
#include "codegen/legalize/legalize.h"
#include "codegen/select.h"
#include "ir/match.h"
#include "target/gcn/machine/code.h"

typedef struct {
    Operand low, high;
} Halves;

static inline Operand number(int64_t bits)
{
    return immediate_operand((uint32_t)bits);
}

static inline GcnState *state_of(const Selector *selector)
{
    return gcn_state(selector->compilation);
}

static inline bool is_scalar(const Selector *selector, Operand operand)
{
    return !is_in_vgprs(selector->machine, operand);
}

static inline bool is_in_scalar_bank(const Selector *selector, Value value)
{
    return bank_of(selector->compilation, value) == BANK_SCALAR;
}

static inline uint32_t bits_of(const Selector *selector, Value value)
{
    return (uint32_t)type_bits(selector->module, type_of(selector->function, value));
}

static inline Value argument(const Selector *selector, uint32_t index)
{
    return operand(selector->function, selector->current, index);
}

/* ---- select.c ---- */

/* An immediate, if the value is a constant of one unit. */
Operand source(Selector *selector, Value value);
Halves halves_of(Selector *selector, Value value);
Operand pair_of(Selector *selector, Halves halves);
Operand wide_constant(Selector *selector, uint64_t bits);
Operand collect(Selector *selector, uint8_t class, const Operand *pieces, uint32_t count);

static inline Halves split_pair(Operand pair)
{
    return (Halves){half_of(pair, 0), half_of(pair, 1)};
}

/* Emits an instruction of the table with a new destination, and a carry that nothing reads if it has one. */
Operand compute_from(Selector *selector, GcnOpcode opcode, const Operand *sources, uint32_t count);
#define compute(selector, opcode, ...) compute_from(selector, opcode, OPERANDS(__VA_ARGS__))

static inline MInst *last_emitted(Selector *selector)
{
    return &vec_last(&selector->emitted);
}

static inline Operand last_carry(Selector *selector)
{
    return use_operand(last_emitted(selector)->operands[1].value);
}

/* Gives a register its value, reading it from the first lane if need be. */
void define_register(Selector *selector, VReg result, Operand value);

static inline void define(Selector *selector, Operand value)
{
    define_register(selector, result_of(selector, selector->current), value);
}

/* ---- integers.c ---- */

typedef enum {
    ALU_ADD,
    ALU_SUB,
    ALU_MUL,
    ALU_AND,
    ALU_OR,
    ALU_XOR,
    ALU_SHL,
    ALU_LSHR,
    ALU_ASHR,
    ALU_UMUL_HIGH,
    ALU_SMUL_HIGH,
    ALU_SMIN,
    ALU_SMAX,
    ALU_UMIN,
    ALU_UMAX,
} AluOperation;

Operand alu(Selector *selector, AluOperation operation, Operand left, Operand right);
Operand extract_bits(Selector *selector, Operand word, uint32_t first, uint32_t count, bool is_signed);
Operand pack_halves(Selector *selector, Operand low, Operand high); /* Of 16 bits each. */
Operand add_offset(Selector *selector, Operand pointer, int64_t offset);

/* An integer of any held width but 1, as 32 bits. */
Operand word_of(Selector *selector, Value value, bool is_signed);

/* For a 64-bit index: the 32 bits that it is an extension of. */
bool match_narrow(Selector *selector, Value wide, bool is_signed, Operand *narrow);
bool fits_in_bits(const Selector *selector, Value value, uint32_t bits, bool is_signed);
Operand scale_word(Selector *selector, Operand word, uint32_t scale, bool fits_24_bits);

Operand gcn_select_integer_operation(Selector *selector), gcn_select_integer_cast(Selector *selector),
    gcn_select_gep(Selector *selector);
bool gcn_select_integer_intrinsic(Selector *selector, Intrinsic intrinsic);

/* ---- conditions.c ---- */

Operand compare_words(Selector *selector, Predicate predicate, Operand left, Operand right);
Operand mask_of_bit(Selector *selector, Operand word);

/* `is_full` says that the mask is all ones or all zeros, so that scalars can stay scalar. */
Operand choose_by_mask(Selector *selector, Operand mask, bool is_full, Operand if_true, Operand if_false);
Operand choose_by(Selector *selector, Value condition, Operand if_true, Operand if_false);
Operand gcn_select_comparison(Selector *selector, Predicate predicate, Value left, Value right);
Operand gcn_select_mask_logic(Selector *selector), gcn_select_choice(Selector *selector);
void gcn_select_branch(Selector *selector);

/* ---- floats.c ---- */

/* With negation and absolute value folded in. */
Operand float_source(Selector *selector, Value value);
Operand gcn_select_float_operation(Selector *selector);
void gcn_select_packed(Selector *selector);
bool gcn_select_float_intrinsic(Selector *selector, Intrinsic intrinsic);

/* ---- memory.c ---- */

typedef enum { SEGMENT_FLAT, SEGMENT_GLOBAL, SEGMENT_SCRATCH, SEGMENT_BUFFER, SEGMENT_LOCAL } Segment;

typedef struct {
    Segment segment;
    Operand vector, scalar; /* Either may be ABSENT. */
    int32_t offset;
    uint32_t frame_object; /* What the offset counts from, if anything. */
} Address;

/* For an access of `size` bytes. */
Address gcn_select_address(Selector *selector, Value pointer, uint32_t size);
Address place_in_frame(const Selector *selector, uint32_t object, int32_t offset);

/* `flat_opcode` stands for all four segments. Data and destination may be ABSENT. */
MInst *emit_vector_access(Selector *selector, GcnOpcode flat_opcode, Address address, Operand destination,
                          Operand data);

/* Whole words, into the requested parts of a value; or a smaller value, from the word that holds it. */
void load_scalar_value(Selector *selector, Value value, Operand base, int64_t offset);
void gcn_select_load(Selector *selector), gcn_select_store(Selector *selector);
Operand gcn_select_address_cast(Selector *selector);
Operand aperture_of(Selector *selector, uint32_t address_space);

/* ---- atomics.c ---- */

void order_before_access(Selector *selector), order_after_access(Selector *selector);
void mark_access(const Selector *selector, MInst *access);
void gcn_select_atomic(Selector *selector), gcn_select_fence(Selector *selector);

/* ---- stack.c ---- */

uint32_t callee_frame(Selector *selector);
void gcn_select_dynamic_alloca(Selector *selector), gcn_select_stack_save(Selector *selector);
void store_stack_extent(Selector *selector, Operand extent);
Address place_in_callee_frame(Selector *selector, int32_t offset);

/* ---- intrinsics.c and calls.c ---- */

void gcn_select_intrinsic(Selector *selector);
Operand input_value(Selector *selector, Input input);
Operand hidden_arguments(Selector *selector);
void gcn_select_call(Selector *selector), gcn_select_return(Selector *selector),
    gcn_select_arguments(Selector *selector);
