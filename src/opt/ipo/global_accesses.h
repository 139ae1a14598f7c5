/* All that the module does with a local global variable, if its address does not escape. */
#pragma once
#include "opt/ipo/module_references.h"

typedef struct {
    Function *function;
    Value inst;
    Access access;
    int64_t begin, end; /* The bytes that it may touch. */
    bool is_exact;      /* A simple load or store, of just those bytes. */
    bool is_removable;  /* Its only effect is to write the variable. */
} VariableAccess;

typedef struct {
    Vec(VariableAccess) accesses;
    Access all_access;
    bool is_compared; /* Its address is. */
} VariableUses;

/* Returns false if the address escapes, or an access is volatile or atomic. */
bool find_variable_uses(Pass *pass, const Global *variable, Mentions mentions, VariableUses *uses);

/* Whether the constant is plain data or an address that the loader can compute, as an initializer must be. */
bool is_same_on_all_threads(const Function *function, Value constant);
