/* What the calls that build and change IR share. Nothing that a caller passes is trusted: ids are checked here, and
 * what they add up to by the verifier. */
#pragma once
#include "api/context.h"
#include "ir/builder.h"

struct hone_function {
    hone_module *owner;
    Global *global;
    BlockId block;
    Value before;
    uint32_t place; /* Where in Module.globals it was last seen. */
};

/* The arguments of any such call. */
typedef struct {
    hone_module *owner;
    hone_function *handle;
    const char *text;
    uint32_t first, second, third;
    IdSpan list, other_list;
    uint64_t number;

    /* Filled in for the work. */
    Module *module;
    Function *function;
    Builder builder;
} Edit;

typedef uint32_t EditWork(Edit *edit);

/* Returns 0 if the module is spoiled, or the work spoils it. The second is for work that changes nothing. */
uint32_t run_edit(Edit edit, EditWork *work);
uint32_t run_query(Edit edit, EditWork *work);

/* Each returns its argument, or fails with FAILURE_USAGE. */
TypeId checked_type(const Edit *edit, TypeId type);
TypeId checked_sized_type(const Edit *edit, TypeId type);
Value checked_constant(const Edit *edit, Value value);
Value checked_value(const Edit *edit, Value value);
Value checked_instruction(const Edit *edit, Value value);
BlockId checked_block(const Edit *edit, BlockId block);

Global *checked_global(const Edit *edit, Value value, GlobalKind kind);

/* Makes sure that the function has a handle, which handle_numbered then gives. 0 gives NULL. */
uint32_t number_handle(const Edit *edit, Global *function);
hone_function *handle_numbered(const hone_module *module, uint32_t number);
