/* What an instruction may do besides giving its result. */
#pragma once
#include "ir/call.h"

/* A load or store that is neither volatile nor atomic. */
static inline bool is_simple_access(const Inst *inst)
{
    return !(inst->flags & FLAG_VOLATILE) && inst->ordering == NOT_ATOMIC;
}

/* One that is not volatile, and orders nothing. */
static inline bool is_unordered(const Inst *inst)
{
    return !(inst->flags & FLAG_VOLATILE) && inst->ordering <= ORDERING_UNORDERED;
}

/* The address of a load, store, cmpxchg, atomicrmw or va_arg; otherwise NO_VALUE. */
static inline Value accessed_pointer(const Function *function, Value inst)
{
    Opcode opcode = opcode_of(function, inst);
    bool has_address = opcode >= OP_LOAD && opcode <= OP_VA_ARG && opcode != OP_FENCE;
    return has_address ? operand(function, inst, opcode == OP_STORE) : NO_VALUE;
}

/* What a load gives or a store takes. */
static inline TypeId accessed_type(const Function *function, Value access)
{
    return type_of(function, opcode_of(function, access) == OP_STORE ? operand(function, access, 0) : access);
}

/* Volatile and ordered accesses count as both reading and writing. */
Access memory_access(const Function *function, Value value);

static inline bool may_read_memory(const Function *function, Value inst)
{
    return memory_access(function, inst) & ACCESS_READ;
}

static inline bool may_write_memory(const Function *function, Value inst)
{
    return memory_access(function, inst) & ACCESS_WRITE;
}

/* Whether it may unwind out of the function. An invoke does not: its edge shows where it goes. */
bool may_unwind(const Function *function, Value inst);

/* Whether the caller may go on from there: by unwinding, or by a longjmp, which `nounwind` does not rule out. */
bool may_leave_function(const Function *function, Value inst);

/* setjmp and its kin. */
bool may_return_twice(const Function *function, Value call);

/* Whether what follows it is sure to run: it neither unwinds, nor loops forever, nor ends the program. */
bool always_continues(const Function *function, Value inst);

/* Whether it could be erased if nothing used its result. */
bool is_removable(const Function *function, Value inst);

static inline bool is_trivially_dead(const Function *function, Value inst)
{
    return use_count(function, inst) == 0 && is_removable(function, inst);
}

/* A sanitizer would report, or race on, a load that the program never made. */
bool forbids_speculative_loads(const Function *function);

/* Whether it may run where it did not before, once prepare_to_speculate has been through it. A load may if its address
 * is dereferenceable everywhere; whether it reads the same value there is the caller's question. */
bool is_speculatable(const Function *function, Value inst);

/* Whether copies of it may be made, or it may be put under another condition. */
bool is_duplicable(const Function *function, Value inst);
