/* What a pass is given. Passes are listed in opt/passes.def. */
#pragma once
#include "analysis/analyses.h"
#include "ir/builder.h"
#include "support/buffer.h"
#include "support/thread_pool.h"

/* `name=value`, or a bare name with the value 1. "no-name" is kept as `name` with the value 0. */
typedef struct {
    const char *name;
    int64_t value;
    const char *text; /* For a list; otherwise NULL. */
} Setting;

typedef Vec(Setting) Settings;

typedef struct {
    uint8_t speed; /* 0 to 3. A pass that is named alone runs as at 2. */
    uint8_t size;  /* 1 for -Os, 2 for -Oz. */
} Level;

typedef struct Pass {
    Module *module;
    Function *function; /* NULL in a module pass. */
    Analyses *analyses; /* Of `function`. */
    Arena *scratch;     /* Released when the pass ends. */
    Arena *results;     /* For what a FunctionJob hands back to its module pass. */
    Level level;

    /* In a standard pipeline a pass does what pays, as quickly as it can. Named alone it does all that it knows. */
    bool is_in_standard_pipeline;

    uint8_t wanted_remarks;
    const char *name;
    const Settings *settings;
    Buffer *report;                 /* For printers and remarks. It reaches the user in the module's order. */
    struct TableReferences *tables; /* For module passes. */
    struct PassManager *manager;
} Pass;

/* Returns whether it changed anything.
 *
 * A function pass runs beside others: it may change its own function and add to the module's interned tables, and may
 * read other globals but not their bodies. Its function may hold tombstones and unreachable blocks, and it may leave
 * both. It is not run on `optnone` functions unless the table says that it is required. */
typedef bool PassFunction(Pass *pass);

#define PASS(name, function, ...) PassFunction function;
#include "opt/passes.def"

/* A parameter, as in `sroa<preserve-cfg>`, or a flag, as in `-unroll-count=4`. The table lists those that a pass has.
 */
int64_t pass_setting(const Pass *pass, const char *name, int64_t if_absent);
Text pass_list_setting(const Pass *pass, const char *name); /* Empty if absent. */

/* From the level and the function's attributes: 0, 1 for `optsize`, or 2 for `minsize`. */
uint8_t size_priority(const Pass *pass);

/* A builder that simplifies what it makes, placed before an instruction or, for NO_VALUE, nowhere yet. */
Builder pass_builder(Pass *pass, Value before);

/* For -pass-remarks and -pass-remarks-missed. `inst` gives the source location, and may be NO_VALUE. */
typedef enum { REMARK_DONE, REMARK_MISSED } RemarkKind;

static inline bool wants_remarks(const Pass *pass, RemarkKind kind)
{
    return pass->wanted_remarks >> kind & 1;
}

void remark(const Pass *pass, RemarkKind kind, Value inst, const char *format, ...) PRINTF_LIKE(4, 5);

GlobalVec defined_functions(const Module *module, Arena *arena);

/* For a module pass: runs `job` as a function pass on each listed function, on the pool. Returns whether any changed.
 */
typedef bool FunctionJob(Pass *pass, void *state);
bool run_on_functions(Pass *pass, Global *const *functions, uint32_t count, FunctionJob *job, void *state);
