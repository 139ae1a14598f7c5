/* Changes the parameters and results of functions whose callers are all known, and the calls with them. */
#pragma once
#include "opt/ipo/module_references.h"

/* A value that callers load from a pointer argument, and pass in its place. A recursive call that passes the argument
 * itself passes the value on. */
typedef struct {
    int64_t offset;
    TypeId type;
    Alignment alignment;
    Value argument; /* An unplaced OP_ARGUMENT, which the body uses already. */
} LoadedPart;

typedef struct {
    bool is_dropped;
    Vec(LoadedPart) parts; /* Passed instead, if it is dropped. */
} ParameterChange;

typedef struct {
    Global *function;
    ParameterChange *parameters; /* One for each. Remaining uses of a dropped one become poison. */
    bool drops_result, drops_variable_arguments;
} SignatureChange;

/* All at once, because it renumbers the changed bodies, and `mentions` then no longer hold. */
void change_signatures(Pass *pass, const SignatureChange *changes, uint32_t count, const Mentions *mentions);
