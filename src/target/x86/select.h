/* What the parts of x86 selection share: emitting, addresses, immediates, extensions and conditions.
 *
 * An integer narrower than 64 bits, i1 included, fills the low end of a general register, and the rest is garbage.
 * Whoever needs more asks use_zero_extended, which is free where the producer is known to have cleared the rest. i8 and
 * i16 are mostly computed at 32 bits. Flags never live from one IR instruction to the next: each user of a comparison
 * emits it again, and a peephole drops the repeats. */
#pragma once
#include "codegen/select.h"
#include "target/x86/instruction.h"

extern const SelectionRules x86_selection;

/* The step after selection: drops each comparison whose flags an earlier instruction has set already, and puts off
 * updates in place until their operand is dead. */
void x86_reuse_flags(Compilation *compilation);

/* ---- Registers ---- */

static inline VReg new_general(Selector *selector, uint8_t bytes)
{
    return new_vreg(selector->machine, CLASS_GENERAL, 1, bytes < 4 ? 4 : bytes);
}

static inline VReg new_vector(Selector *selector, uint8_t bytes)
{
    return new_vreg(selector->machine, CLASS_VECTOR, 1, bytes);
}

/* The bytes of a legal integer or a pointer. */
static inline uint8_t size_of_type(TypeId type)
{
    return type <= I8_TYPE ? 1 : type == I16_TYPE ? 2 : type == I32_TYPE ? 4 : 8;
}

static inline uint8_t size_of(const Selector *selector, Value value)
{
    return size_of_type(type_of(selector->function, value));
}

/* The size to compute at when the upper bits do not matter. */
static inline uint8_t full_size(uint8_t size)
{
    return size < 4 ? 4 : size;
}

static inline Operand use_of(Selector *selector, Value value)
{
    return use_operand(use_value(selector, value));
}

static inline Operand tied_of(Selector *selector, Value value)
{
    return tied_operand(use_value(selector, value));
}

static inline Operand def_of(Selector *selector, Value inst)
{
    return def_operand(result_of(selector, inst));
}

/* A register whose low `size` bytes, 4 or 8, are the extended value. These may emit code that changes flags. */
VReg use_zero_extended(Selector *selector, Value value, uint8_t size);
VReg use_sign_extended(Selector *selector, Value value, uint8_t size);

/* A constant that fits the immediate of an instruction of its size. */
bool match_immediate(const Selector *selector, Value value, int32_t *immediate);

/* A recipe for any number. */
VReg use_number(Selector *selector, uint64_t bits);

/* ---- Addresses ---- */

typedef struct {
    VReg base, index; /* Either may be NO_VREG. */
    int32_t displacement;
    Reference reference;
    uint8_t mode;
} Address;

/* Folds all that it can of the pointer's computation, and asks for the registers of the rest. It may emit code that
 * changes flags. The displacement leaves room to add up to 2^20. */
Address match_address(Selector *selector, Value pointer);

static inline Address address_in_frame(uint32_t object, int32_t displacement)
{
    return (Address){.reference = make_reference(REFERS_TO_FRAME, object), .displacement = displacement};
}

static inline Address address_in_pool(Value constant)
{
    return (Address){.reference = make_reference(REFERS_TO_CONSTANT, constant)};
}

static inline Address offset_by(Address address, int64_t offset)
{
    address.displacement += (int32_t)offset;
    return address;
}

void make_address_recipe(Selector *selector, VReg result, Address address);

/* Whether the value is a symbol that an instruction can name in 32 bits. */
bool is_direct_symbol(const Selector *selector, Value value);

/* ---- Emitting. Each takes its operands as OPERANDS(...), or as NULL, 0. ---- */

static inline MInst *emit_sized(Selector *selector, uint16_t opcode, uint8_t size, const Operand *operands,
                                uint32_t count)
{
    MInst *inst = emit(selector, opcode, operands, count);
    inst->size = size;
    return inst;
}

static inline MInst *with_immediate(int32_t immediate, MInst *inst)
{
    inst->form |= FORM_IMMEDIATE;
    inst->immediate = immediate;
    return inst;
}

/* `form` is FORM_LOAD or FORM_STORE, and the address's registers are added after the operands. */
MInst *emit_with_address(Selector *selector, uint16_t opcode, uint8_t size, uint8_t form, Address address,
                         const Operand *operands, uint32_t count);

/* Adds `source` as the last operand: the memory that it is loaded from if is_foldable_load, and otherwise its register,
 * which may be memory. The instruction must read no more bytes than the value has, and need no alignment. */
MInst *emit_with_source(Selector *selector, uint16_t opcode, uint8_t size, Value source, const Operand *operands,
                        uint32_t count);

/* ---- Conditions ---- */

/* Sets the flags from an i1, looking through comparisons. It may return one of the two double conditions. Ask for all
 * else first, and emit the reader right after. */
ConditionCode emit_condition(Selector *selector, Value condition);

/* These take the double conditions too. The first defines the low byte as 0 or 1, and the second the whole register.
 * The third changes no flags. */
void emit_set(Selector *selector, VReg result, ConditionCode condition);
void emit_extended_set(Selector *selector, VReg result, ConditionCode condition);
void emit_conditional_move(Selector *selector, VReg result, uint8_t size, ConditionCode condition, VReg if_true,
                           VReg if_false);

/* For an integer predicate, after `cmp left, right`. */
ConditionCode condition_of_predicate(Predicate predicate);
