/* Where each calling convention puts arguments and results, and what it preserves. */
#pragma once
#include "codegen/legalize/legalize.h"
#include "target/x86/instruction.h"

/* A bit for each register. */
typedef uint32_t RegisterMask;
#define BIT(reg) ((RegisterMask)1 << (reg))
#define GENERAL_REGISTERS (BIT(RSP) - 1)
#define VECTOR_REGISTERS (~(BIT(XMM0) - 1))
#define USUALLY_PRESERVED (BIT(RBX) | BIT(RBP) | BIT(R12) | BIT(R13) | BIT(R14) | BIT(R15))

#define for_each_register(reg, mask)                                                                                \
    for (RegisterMask reg##_rest_ = (mask), reg; reg##_rest_ && (reg = (Register)__builtin_ctz(reg##_rest_), true); \
         reg##_rest_ &= reg##_rest_ - 1)

static inline RegisterSet set_of_registers(RegisterMask mask)
{
    return (RegisterSet){{mask}};
}

typedef struct {
    Register generals[12];
    uint8_t general_count, first_vector, vector_count;
    uint8_t general_result_count;
    bool is_windows; /* The nth argument takes the nth register of its class, and the first four have stack room too. */
    bool is_swift;
    bool callee_pops;
    RegisterMask preserved; /* Less the registers of the result. */
} Convention;

/* Refuses one that hone lacks. */
const Convention *convention_numbered(const Compilation *compilation, Value inst, uint32_t number);

enum { ERROR_REGISTER = R12 };
enum { ON_STACK = NO_REGISTER, ON_X87_STACK = NO_REGISTER - 1 };

/* Where one part of an argument or result goes. */
typedef struct {
    uint32_t argument, part;
    Register reg;
    uint8_t class;
    bool is_by_value; /* The argument points to `size` bytes, which are what is passed. */
    uint32_t size;
    int32_t offset; /* Among the arguments on the stack, or in the memory for the result. */
} Place;

typedef Vec(Place) Places;

typedef struct {
    const Convention *convention;
    Places arguments, results;
    RegisterMask argument_registers, result_registers;
    uint32_t general_count, vector_count; /* The registers that the arguments take. */
    uint32_t stack_size, stack_alignment;
    uint32_t popped_size; /* By the callee. */

    /* A result with too many parts goes to memory whose address is a hidden first argument. */
    uint32_t result_memory_size, result_memory_alignment;
    TypeId result_type; /* What the results are the parts of. */
    uint32_t x87_result_count;
    uint32_t result_pointer; /* The index of the `sret` argument, plus 1. */
    uint32_t error_pointer; /* Likewise for `swifterror`. What it points to goes in and comes back in ERROR_REGISTER. */
} Passing;

Passing passing_of_call(Compilation *compilation, Value call);
Passing passing_of_function(Compilation *compilation);

static inline RegisterMask preserved_by(const Passing *passing)
{
    return passing->convention->preserved & ~passing->result_registers;
}
