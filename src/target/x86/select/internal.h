/* What the files of scalar integer selection share among themselves. */
#pragma once
#include "ir/match.h"
#include "target/x86/select.h"

static inline bool can_use(const Selector *selector, Feature feature)
{
    return has_feature(selector->compilation, feature);
}

static inline bool is_strict(const Selector *selector)
{
    return has_function_attribute(selector->module, selector->function->global, ATTR_STRICTFP);
}

static inline Value operand_of(const Selector *selector, Value inst, uint32_t index)
{
    return operand(selector->function, inst, index);
}

static inline uint32_t width_of(const Selector *selector, Value value)
{
    TypeId type = type_of(selector->function, value);
    return type == I1_TYPE ? 1 : 8u * size_of_type(type);
}

static inline bool is_foldable_as(const Selector *selector, Value value, Opcode opcode)
{
    return opcode_of(selector->function, value) == opcode && is_foldable(selector, value);
}

/* A foldable `opcode left, constant`. */
static inline bool match_foldable(const Selector *selector, Value value, Opcode opcode, Value *left, uint64_t *bits)
{
    if (!is_foldable_as(selector, value, opcode))
        return false;
    *left = operand_of(selector, value, 0);
    return match_int(selector->module, operand_of(selector, value, 1), bits);
}

static inline bool is_in_current_loop(const Selector *selector, Value inst)
{
    const MFunction *machine = selector->machine;
    return machine_block(machine, block_of(selector->function, inst))->loop ==
           machine_block(machine, selector->block)->loop;
}

static inline bool fits_32_bits(int64_t number)
{
    return number == (int32_t)number;
}

static inline Operand or_memory(Operand use)
{
    use.may_be_memory = true;
    return use;
}

static inline Operand commutable(Operand tied)
{
    tied.is_commutable = true;
    return tied;
}

/* `result = opcode(source, immediate)`, in place. */
static inline void emit_update(Selector *selector, uint16_t opcode, uint8_t size, VReg result, VReg source,
                               int32_t immediate)
{
    with_immediate(immediate, emit_sized(selector, opcode, size, OPERANDS(def_operand(result), tied_operand(source))));
}

/* `result = opcode(left, right)`, in place. */
static inline void emit_binary(Selector *selector, uint16_t opcode, uint8_t size, VReg result, VReg left, VReg right)
{
    Operand tied = tied_operand(left);
    tied.is_commutable = has_trait(opcode, COMMUTES);
    emit_sized(selector, opcode, size, OPERANDS(def_operand(result), tied, or_memory(use_operand(right))));
}

/* The last operand of an instruction: a register, or else memory. */
typedef struct {
    VReg reg;
    Address address;
} Source;

/* ---- address.c ---- */

/* At a branch, a counter's next value if that is computed already; otherwise NO_VALUE. Using it lets the phi die. */
Value stepped_counter(const Selector *selector, Value phi, int64_t *step);

void emit_lea(Selector *selector, uint8_t size, VReg result, Address address);
void select_gep(Selector *selector, Value gep);

/* Selects an addition that takes in another, or a shift, as one `lea`. */
bool select_compound_sum(Selector *selector, Value sum);

/* ---- arithmetic.c ---- */

void emit_multiply(Selector *selector, uint8_t size, VReg result, VReg source, int64_t factor);
void emit_operation(Selector *selector, uint16_t opcode, uint8_t size, VReg result, Value left, Value right);
void emit_wide_multiply(Selector *selector, Value inst, VReg low, VReg high, bool is_signed);
void select_add(Selector *selector, Value inst);
void select_sub(Selector *selector, Value inst);
void select_mul(Selector *selector, Value inst);
void select_multiply_high(Selector *selector, Value inst);
void select_division(Selector *selector, Value inst);
void select_with_overflow(Selector *selector, Value call, Opcode opcode, bool is_signed);

/* ---- bits.c ---- */

/* A register whose low bits are the count of a shift of so many bytes. */
VReg use_shift_count(Selector *selector, Value count, uint8_t size);

/* The n of a foldable `1 << n`; otherwise NO_VALUE. */
Value single_bit_position(const Selector *selector, Value value);

/* `field << count` for a field that is cut out with a shift and a mask: the two shifts become one. */
bool select_shifted_field(Selector *selector, VReg result, Value field, uint32_t count);

void select_logic(Selector *selector, Value inst);
void select_shift(Selector *selector, Value inst);
void select_funnel_shift(Selector *selector, Value call, bool is_left);
void emit_byte_swap(Selector *selector, uint8_t size, VReg result, VReg source);
void select_byte_swap(Selector *selector, Value call);
void select_leading_zeros(Selector *selector, Value call);
void select_trailing_zeros(Selector *selector, Value call);
void select_population_count(Selector *selector, Value call);

/* ---- combine.c ---- */

/* An `or` of loads that are shifted into place. */
bool select_combined_load(Selector *selector, Value inst);

/* It takes over earlier stores. */
bool select_combined_store(Selector *selector, Value store);

/* ---- condition.c ---- */

/* An icmp of pointers or of integers up to 64 bits, which has a single condition. */
bool is_foldable_word_comparison(const Selector *selector, Value value);

ConditionCode emit_comparison(Selector *selector, Value compare);

/* Leaves an icmp in the carry flag, and gives CC_B or CC_AE. If it cannot, it emits nothing and gives CC_ALWAYS. */
ConditionCode emit_carry_comparison(Selector *selector, Value compare);

void select_choice(Selector *selector, Value select);
void select_min_max(Selector *selector, Value call, Predicate predicate);
void select_absolute(Selector *selector, Value call);

/* ---- constant.c ---- */

/* The linker lets a symbol's address be off by so much. */
static inline bool is_small_offset(int64_t offset)
{
    return offset > -(1 << 24) && offset < 1 << 24;
}

VReg select_scalar_constant(Selector *selector, Value value);

/* ---- extend.c ---- */

/* The register's bits from this one up are known to be zero. */
uint32_t clean_width(const Selector *selector, Value value);

/* A load that is soon extended with its sign is so from the start, to this size. 0 for any other value. */
uint8_t signed_load_size(const Selector *selector, Value value);

/* Whether the low byte of an i1's register is 0 or 1. */
bool is_boolean_byte(const Selector *selector, Value value);

/* `result` is the low `from` bytes of the source, extended to `to` bytes. */
void emit_extension(Selector *selector, VReg result, Source source, uint8_t from, uint8_t to, bool is_signed);

void select_zero_extension(Selector *selector, Value inst);
void select_sign_extension(Selector *selector, Value inst);

/* ---- memory.c ---- */

/* Whether the value is a foldable load, or some of the bytes of one. */
bool is_in_memory(const Selector *selector, Value value);
Source match_source(Selector *selector, Value value);
MInst *emit_from(Selector *selector, uint16_t opcode, uint8_t size, Source source, const Operand *operands,
                 uint32_t count);

void emit_load(Selector *selector, uint8_t size, VReg result, Address address);

/* `opcode [address], value`. */
MInst *emit_to_memory(Selector *selector, uint16_t opcode, Address address, Value value);

void select_load(Selector *selector, Value load);
/* If the value is computed in memory just before the current branch, does so here, which sets zero and sign flags. */
bool select_tested_update(Selector *selector, Value value);

void select_store(Selector *selector, Value store);
void select_fence(Selector *selector, Value fence);
void select_atomic_update(Selector *selector, Value inst);
void select_compare_exchange(Selector *selector, Value inst);
void select_prefetch(Selector *selector, Value call);
