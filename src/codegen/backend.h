/* What a target gives the shared back end, and what a function carries through it.
 *
 * A function takes all of its steps on one thread. The first steps rewrite its IR in place: they legalize it, and make
 * all the control flow that the machine code will have. Selection then turns each block into one machine block. */
#pragma once
#include "codegen/machine.h"
#include "opt/pass.h"

typedef struct {
    uint8_t level; /* 0 to 3 */
    bool is_position_independent;
    bool writes_assembly;
    bool has_function_sections, has_data_sections;
    bool verifies_machine_code;
    bool prints_steps, prints_after_all, times_steps, prints_resources;
    const char *added_steps, *dropped_steps; /* Names of optional steps, between spaces. */
    Text cpu, features;                      /* For functions that have no attributes of their own. */
} CodegenOptions;

typedef struct Backend Backend;

typedef struct Compilation {
    const Backend *backend;
    const CodegenOptions *options;
    Module *module;
    Function *function;
    Pass *pass;     /* For analyses, and for running IR passes. */
    Arena *arena;   /* Lasts until the function is emitted. */
    Arena *scratch; /* Released after each step. */
    uint8_t level;  /* 0 also for an `optnone` function. */

    uint64_t features;  /* The target's own, set by its first step. */
    void *target_state; /* Likewise. */

    struct PartCache *part_cache; /* See parts_of_type. */

    MFunction *machine;                /* From selection on. */
    struct CompiledFunction *compiled; /* What the last step fills in. */
} Compilation;

typedef struct {
    const char *title; /* For -debug-pass=Structure and -print-after-all. */
    void (*run)(Compilation *compilation);
    uint8_t least_level;
} BackendStep;

/* A step that the user may ask for below its level, from -O1 on, or leave out. */
typedef struct {
    const char *name;
    void (*run)(Compilation *compilation);
} OptionalStep;

struct Backend {
    const char *name;
    const char *data_layout;
    const char *feature_names; /* All that -mattr may name, between spaces, whether or not hone uses them. */

    /* Runs once, before any function and on one thread, and may change the whole module. It may be NULL. */
    void (*prepare_module)(Pass *pass, const CodegenOptions *options);

    const BackendStep *steps;
    uint32_t step_count;
    const OptionalStep *optional_steps;
    uint32_t optional_step_count;

    const struct Legality *legality;        /* codegen/legalize/legalize.h */
    const struct SelectionRules *selection; /* codegen/select.h */
    const struct ObjectFormat *format;      /* codegen/object/ */

    /* For dumps, before or after allocation. Never given one of the shared opcodes. */
    void (*print_inst)(const Compilation *compilation, const MInst *inst, Buffer *out);
    void (*print_register)(Register first, uint32_t units, Buffer *out);
};

/* Fails with FAILURE_INPUT: "in function F: hone cannot compile WHAT". `inst` gives the location, or is NO_VALUE. */
_Noreturn void refuse(const Compilation *compilation, Value inst, const char *what, ...) PRINTF_LIKE(3, 4);
