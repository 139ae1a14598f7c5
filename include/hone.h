/* hone: an optimizing compiler for LLVM IR. This header is the library's reference.
 *
 * The library has no global state, but for the list of JIT code that debuggers read. It prints nothing and never ends
 * the process. A context and its modules belong to one thread at a time; different contexts are independent. Calls need
 * up to 8 MiB of stack on the most deeply nested input. */
#ifndef HONE_H
#define HONE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define HONE_VERSION "0.1.0"
#define HONE_API __attribute__((visibility("default")))

typedef enum {
    HONE_OK,
    HONE_BAD_INPUT, /* The module is malformed, invalid or past a limit. */
    HONE_BAD_USAGE, /* An unknown pass, a bad option. */
    HONE_OUT_OF_MEMORY,
    HONE_OUTPUT_FAILED,       /* A hone_write_function returned false. */
    HONE_REFUTED,             /* Validation found a change of behaviour. */
    HONE_UNDEFINED_BEHAVIOUR, /* In an interpreted program. */
    HONE_INTERNAL_ERROR       /* A pass left invalid IR: a bug in hone. */
} hone_status;

/* Takes the next bytes of some output. Returns false if it cannot. */
typedef bool hone_write_function(void *state, const char *bytes, size_t size);

/* ---- Contexts ---- */

typedef struct hone_context hone_context;

/* Work is spread over up to `threads` threads, or one for each core if that is 0. Results are the same for any number.
 * Returns NULL if memory is short. */
HONE_API hone_context *hone_context_new(unsigned threads);

/* Free its modules first. */
HONE_API void hone_context_free(hone_context *context);

/* What the last failed call has to say, as whole lines. It lasts until the next call on the context. */
HONE_API const char *hone_error_message(const hone_context *context);

/* Where warnings, remarks, dumps and timings go. They are dropped until this is called. */
HONE_API void hone_set_report_output(hone_context *context, hone_write_function *write, void *state);

/* Takes a whole file that a pass such as dot-cfg has made. The name has no slash. It may be called on several threads
 * at once. Returns false if it cannot. */
typedef bool hone_file_function(void *state, const char *name, const char *bytes, size_t size);

/* Such files are dropped until this is called. */
HONE_API void hone_set_file_output(hone_context *context, hone_file_function *write, void *state);

/* ---- Modules ---- */

typedef struct hone_module hone_module;

enum {
    HONE_SKIP_VERIFIER = 1,   /* For input that is known to be valid. Anything may happen if it is not. */
    HONE_SKIP_LOCAL_NAMES = 2 /* Saves time if no one will read the IR: values and blocks may lose their names. */
};

/* Reads text or bitcode, brings it up to LLVM 22 and verifies it. `name` is for messages. The bytes are not kept. */
HONE_API hone_status hone_read(hone_context *context, const char *name, const void *bytes, size_t size, unsigned flags,
                               hone_module **module);

typedef enum { HONE_TEXT, HONE_BITCODE } hone_format;

HONE_API hone_status hone_write(hone_module *module, hone_format format, hone_write_function *write, void *state);
HONE_API hone_status hone_strip_debug_info(hone_module *module);
HONE_API void hone_module_free(hone_module *module);

/* ---- Building and changing IR ----
 *
 * Types, values and blocks are numbers, of which 0 is none. Constants, globals and types belong to their module.
 * Arguments, instructions and blocks belong to their function, and last until the module is next verified.
 *
 * These calls return no status. One that fails returns 0 or NULL and spoils the module: later ones do nothing, and
 * hone_verify reports the first failure. So it is enough to check there. */

typedef uint32_t hone_type, hone_value, hone_block;
typedef struct hone_function hone_function; /* A definition. It lasts as long as its module. */

/* An empty module for x86-64 Linux. */
HONE_API hone_status hone_module_new(hone_context *context, const char *name, hone_module **module);

/* Turns variables into SSA values, and checks what has been built or changed. Every call that optimizes, compiles,
 * links, runs or writes a module does this first. After a failure the module can only be freed. */
HONE_API hone_status hone_verify(hone_module *module);

enum {
    HONE_VOID = 1,
    HONE_FLOAT = 8,
    HONE_DOUBLE,
    HONE_I1 = 13,
    HONE_I8,
    HONE_I16,
    HONE_I32,
    HONE_I64,
    HONE_I128,
    HONE_POINTER
};

HONE_API hone_type hone_integer_type(hone_module *module, uint32_t bits);
HONE_API hone_type hone_vector_type(hone_module *module, hone_type element, uint32_t length);
HONE_API hone_type hone_array_type(hone_module *module, hone_type element, uint64_t length);
HONE_API hone_type hone_struct_type(hone_module *module, const hone_type *members, uint32_t count);
HONE_API hone_type hone_function_type(hone_module *module, hone_type result, const hone_type *parameters,
                                      uint32_t count, bool is_variadic);

HONE_API hone_value hone_integer(hone_module *module, hone_type type, int64_t number);
HONE_API hone_value hone_real(hone_module *module, hone_type type, double number); /* HONE_FLOAT or HONE_DOUBLE. */
HONE_API hone_value hone_zero(hone_module *module, hone_type type);
HONE_API hone_value hone_aggregate(hone_module *module, hone_type type, const hone_value *constants, uint32_t count);

/* The address of a private, constant copy of the bytes. */
HONE_API hone_value hone_bytes(hone_module *module, const void *bytes, size_t size);

/* The address of the function, intrinsic or variable of that name and type, which is declared if it is new. */
HONE_API hone_value hone_declare(hone_module *module, const char *name, hone_type type);

/* These define what was declared. A function starts with one block, in which new instructions go. */
HONE_API void hone_define_variable(hone_module *module, hone_value variable, hone_value constant);
HONE_API hone_function *hone_define_function(hone_module *module, hone_value function);

/* Hides a definition from other modules, so that it may be inlined and dropped. */
HONE_API void hone_make_internal(hone_module *module, hone_value global);

/* An attribute that has no operand, such as "noalias", for the parameter of that index or for one of these. */
enum { HONE_THE_FUNCTION = -2, HONE_THE_RESULT = -1 };
HONE_API void hone_add_attribute(hone_module *module, hone_value function, int place, const char *keyword);

HONE_API hone_value hone_argument(hone_function *function, uint32_t index);
HONE_API hone_block hone_add_block(hone_function *function);

/* Where new instructions go. */
HONE_API void hone_position_at_end(hone_function *function, hone_block block);
HONE_API void hone_position_before(hone_function *function, hone_value instruction);
HONE_API hone_block hone_current_block(hone_function *function);

/* Operations are spelled as in LLVM's text, with their flags: "add nsw", "fmul fast", "icmp slt", "fneg", "zext". */
HONE_API hone_value hone_unary(hone_function *function, const char *operation, hone_value value);
HONE_API hone_value hone_binary(hone_function *function, const char *operation, hone_value left, hone_value right);
HONE_API hone_value hone_cast(hone_function *function, const char *operation, hone_value value, hone_type type);
HONE_API hone_value hone_select(hone_function *function, hone_value condition, hone_value if_true, hone_value if_false);

/* Of a struct, an array or a vector. */
HONE_API hone_value hone_extract(hone_function *function, hone_value whole, uint32_t index);
HONE_API hone_value hone_insert(hone_function *function, hone_value whole, hone_value member, uint32_t index);

/* The address of a new local variable. If it is only loaded and stored whole, it becomes SSA values and phis. */
HONE_API hone_value hone_variable(hone_function *function, hone_type type);

/* Addresses must be aligned as their type is. hone_element is `getelementptr inbounds`. */
HONE_API hone_value hone_load(hone_function *function, hone_type type, hone_value address);
HONE_API void hone_store(hone_function *function, hone_value value, hone_value address);
HONE_API hone_value hone_element(hone_function *function, hone_type type, hone_value address, const hone_value *indices,
                                 uint32_t count);

/* `type` is the function type. It may be 0 if the callee is a function. */
HONE_API hone_value hone_call(hone_function *function, hone_type type, hone_value callee, const hone_value *arguments,
                              uint32_t count);

/* At the top of the current block. */
HONE_API hone_value hone_phi(hone_function *function, hone_type type);
HONE_API void hone_add_incoming(hone_function *function, hone_value phi, hone_value value, hone_block from);

/* Each block ends with one of these. A function of type void returns 0. */
HONE_API void hone_jump(hone_function *function, hone_block target);
HONE_API void hone_branch(hone_function *function, hone_value condition, hone_block if_true, hone_block if_false);
HONE_API void hone_switch(hone_function *function, hone_value value, hone_block otherwise, const hone_value *cases,
                          const hone_block *targets, uint32_t count);
HONE_API void hone_return(hone_function *function, hone_value value);
HONE_API void hone_unreachable(hone_function *function);

/* Walks. Each takes NULL or 0 for the first, and returns that after the last. An erased instruction still leads on. */
HONE_API hone_function *hone_next_function(hone_module *module, hone_function *function);
HONE_API hone_block hone_next_block(hone_function *function, hone_block block);
HONE_API hone_value hone_next_instruction(hone_function *function, hone_block block, hone_value instruction);

/* Start with a zeroed one. Changing the uses of the value ends the walk. Constants and globals have no list of uses. */
typedef struct {
    hone_value user;
    uint32_t operand_index;
} hone_use;

HONE_API bool hone_next_use(hone_function *function, hone_value value, hone_use *use);

HONE_API hone_value hone_function_value(hone_function *function);
HONE_API hone_type hone_type_of(hone_function *function, hone_value value);

/* As in LLVM's text: "add", "call", "phi". Empty for what is no instruction. */
HONE_API const char *hone_opcode(hone_function *function, hone_value value);

/* Of a global. Empty for any other value. */
HONE_API const char *hone_global_name(hone_module *module, hone_value value);

/* Whether it is a constant integer of at most 64 bits, and if so which, with its sign extended. */
HONE_API bool hone_as_integer(hone_module *module, hone_value value, int64_t *number);

/* Each returns 0 past the last. A call's callee is its last operand. A phi has a block for each of its operands. */
HONE_API hone_value hone_operand(hone_function *function, hone_value instruction, uint32_t index);
HONE_API hone_block hone_incoming_block(hone_function *function, hone_value phi, uint32_t index);
HONE_API hone_block hone_successor(hone_function *function, hone_block block, uint32_t index);

HONE_API void hone_set_operand(hone_function *function, hone_value instruction, uint32_t index, hone_value value);
HONE_API void hone_replace_uses(hone_function *function, hone_value value, hone_value replacement);
HONE_API void hone_erase(hone_function *function, hone_value unused_instruction);

/* ---- Linking ---- */

enum {
    HONE_LINK_INTERNALIZE = 1, /* Give internal linkage to what comes from modules after the first, except `main`. */
    HONE_LINK_ONLY_NEEDED = 2  /* From modules after the first, take only what is used. */
};

/* Makes one new module out of several, which stay as they are. A conflict between them is HONE_BAD_INPUT. */
HONE_API hone_status hone_link(hone_context *context, hone_module *const *modules, uint32_t count, unsigned flags,
                               hone_module **linked);

/* A name that a module shares with others. */
typedef struct {
    const char *name; /* It lasts until the call that receives it returns. */
    bool is_defined, is_weak, is_hidden;
} hone_symbol;

typedef void hone_symbol_function(void *state, const hone_symbol *symbol);

/* Reports what the module defines and what it refers to. Each word of module-level assembly counts as a reference, or
 * after .globl or .weak as a definition. */
HONE_API hone_status hone_list_symbols(hone_module *module, hone_symbol_function *take, void *state);

/* Gives internal linkage to the definitions that nothing outside needs. It spares, without asking, those in llvm.used,
 * in a named section or in module-level assembly. */
HONE_API hone_status hone_internalize(hone_module *module, bool (*is_needed)(void *state, const hone_symbol *symbol),
                                      void *state);

/* ---- Searching ---- */

typedef enum {
    HONE_FIND_DEFINITIONS,  /* Of every name. This one needs no subject, and takes text that does not parse. */
    HONE_FIND_USES,         /* The instructions that have the value or block "%x", or the global "@x", as an operand. */
    HONE_FIND_CALLERS,      /* The direct calls to a function. */
    HONE_FIND_CALLEES,      /* The calls in a function. */
    HONE_FIND_PREDECESSORS, /* The labels of the blocks that lead to a block... */
    HONE_FIND_SUCCESSORS,   /* ...or that it leads to. */
    HONE_FIND_PATTERN       /* The instructions that match a pattern of the rule language: "add(mul(x, C), y)". */
} hone_query_kind;

typedef struct {
    hone_query_kind kind;
    const char *subject;  /* A pattern, or a name without quotes or escapes, whose sigil may be left out. */
    const char *function; /* Look only in the function of this name. May be NULL. */
} hone_query;

typedef struct {
    size_t offset, size; /* Of a name, without its sigil and quotes; or of an opcode. */
    const char *kind;    /* What is defined there: "function", "label", "value"... NULL in other searches. */
} hone_place;

typedef void hone_place_function(void *state, const hone_place *place);

/* Reports places in a text module, in no particular order. The module must parse, but need not be valid. To search
 * bitcode, write it as text first. `name` is for messages. A malformed pattern is HONE_BAD_USAGE. */
HONE_API hone_status hone_search(hone_context *context, const char *name, const char *text, size_t size,
                                 const hone_query *query, hone_place_function *found, void *state);

/* ---- Tracing ---- */

#define HONE_NO_BLOCK UINT32_MAX

/* Blocks refer to each other by their index in the snapshot. The entry is 0. */
typedef struct {
    const char *name;    /* As operands spell it. */
    uint32_t first_line; /* In the snapshot's text, from 0. */
    const uint32_t *successors;
    uint32_t successor_count;
    uint32_t dominator, post_dominator; /* The immediate ones, or HONE_NO_BLOCK. */
    uint32_t loop_header, loop_depth;   /* Of the innermost loop; HONE_NO_BLOCK and 0 outside loops. */
} hone_traced_block;

typedef enum { HONE_IR, HONE_MACHINE_IR, HONE_ASSEMBLY } hone_language;

/* A function as one step left it. It lasts until the call that receives it returns. */
typedef struct {
    const char *function;
    const char *step;     /* A pass or a step of hone_compile; "input" at first, and "deleted" if it goes. */
    const char *remarks;  /* Whole lines. */
    uint64_t nanoseconds; /* CPU time. */
    bool is_module_step;  /* Then the time and the remarks are those of the whole module. */
    const char *text;     /* NULL, with no blocks, if the step changed nothing. */
    hone_language language;
    const hone_traced_block *blocks;
    uint32_t block_count, instruction_count;
} hone_snapshot;

/* So that snapshots can be compared, the values and blocks of a traced function get names that are unique and last. */
typedef struct {
    bool (*wants)(void *state, const char *function, uint32_t instruction_count); /* Asked once for each function. */
    void (*take)(void *state, const hone_snapshot *snapshot);
    void *state;
} hone_tracer;

/* Takes the first snapshots. From then on the tracer sees each step that the module takes, on one thread. A module can
 * have one tracer, and cannot then be optimized with `validate`. */
HONE_API hone_status hone_trace(hone_module *module, const hone_tracer *tracer);

/* ---- Optimizing ---- */

/* A flag that some pass reads, such as "unroll-count". */
typedef struct {
    const char *name;
    int64_t value;
    const char *text; /* Instead of `value`, for a flag whose name ends in "-list". */
} hone_pass_flag;

/* Zeroed options are the defaults. */
typedef struct {
    bool verify_each;     /* Verify after every pass. */
    bool validate;        /* Test every pass as hone_validate would, on one thread, and report how much was checked. */
    bool print_after_all; /* Report the IR after every pass... */
    bool print_changed;   /* ...or only after those that change it. */
    bool time_passes;
    bool has_bisect_limit; /* Number and report the optional passes, and run only the first `bisect_limit`. */
    uint64_t bisect_limit;
    bool has_work_limit; /* Cap every bounded search at `work_limit`, to test giving up. */
    uint32_t work_limit;
    const char *remarks, *missed_remarks; /* Extended regular expressions for the passes whose remarks to report. */
    const hone_pass_flag *flags;
    size_t flag_count;
    const char *dropped_passes; /* To leave out of the pipeline, as in "loop-vectorize slp-vectorizer". */
} hone_optimize_options;

/* Runs a pipeline, spelled as for LLVM's -passes: "default<O2>", "sroa,instcombine". `options` may be NULL.
 * After any failure but HONE_BAD_USAGE the module can only be freed. */
HONE_API hone_status hone_optimize(hone_module *module, const char *pipeline, const hone_optimize_options *options);

typedef struct {
    const char *name, *summary;
    const char *settings; /* Separated by spaces: `name` is a parameter, as in pass<name>, and `-name` a flag. */
} hone_pass_info;

/* Lists the passes. Returns false past the last. */
HONE_API bool hone_describe_pass(size_t index, hone_pass_info *info);

/* How many edits apart two words are, for a host that suggests names as hone's own messages do. */
HONE_API size_t hone_edit_distance(const char *a, size_t a_size, const char *b, size_t b_size);

/* ---- Generating code ---- */

/* Gives the module a target, and that target's data layout. NULL keeps the module's own triple, or if it has none means
 * x86-64 Linux. Optimizing depends on the layout, so call this first for a module that may lack one. A target that hone
 * generates no code for is HONE_BAD_INPUT. */
HONE_API hone_status hone_set_target(hone_module *module, const char *triple);

/* Empty if the module has none. It lasts as long as the module. */
HONE_API const char *hone_triple(const hone_module *module);

/* As -mcpu and -mattr, for the optimizer and the back end alike. Each defined function gets the processor unless it
 * names one, and gets the features after its own. Either may be NULL. On x86-64, "native" is this machine.
 * A feature that the target never had is reported and ignored. */
HONE_API hone_status hone_set_processor(hone_module *module, const char *cpu, const char *features);

/* As llc's flags of these names. Zeroed settings change nothing. */
typedef struct {
    const char *code_model;    /* "small", "kernel", "medium" or "large". */
    const char *frame_pointer; /* A value of the attribute "frame-pointer", for functions that have none. */
    bool realign_stack;
    bool has_disable_tail_calls, disable_tail_calls;
    bool has_large_data_threshold;
    uint64_t large_data_threshold;
} hone_code_settings;

/* Writes the settings into the module's flags and the attributes of its defined functions. */
HONE_API hone_status hone_set_code_settings(hone_module *module, const hone_code_settings *settings);

/* Writes the features of this machine that hone can use, such as "+sse3,+avx". */
enum { HONE_FEATURES_SIZE = 256 };
HONE_API void hone_host_features(char list[HONE_FEATURES_SIZE]);

/* Zeroed options are the defaults: an object at -O0, not position-independent. */
typedef struct {
    unsigned level;             /* 0 to 3. */
    const char *cpu, *features; /* For functions that name none. NULL is what hone_set_processor was given. */
    bool position_independent;
    bool assembly; /* Write text for an assembler, not an ELF object. */
    bool function_sections, data_sections;
    bool verify_machine_code;     /* Prove each register allocation. */
    bool print_steps, time_steps; /* Report the back end's steps; and their CPU time. */
    bool print_after_all;         /* Report each function after each step. */
    bool print_resources;         /* Report each GPU kernel's registers, scratch, LDS and occupancy. */
    /* Optional steps to take from -O1 on, and to leave out, as in "amdgpu-sdwa-peephole amdgpu-scalar-ir-passes". Those
     * of other targets are ignored. */
    const char *added_steps, *dropped_steps;
} hone_compile_options;

/* Writes a relocatable object. What hone cannot compile is HONE_BAD_INPUT, with its name in the message. Functions are
 * freed as they are compiled, so afterwards the module can only be freed. If it has inline assembly that is more than
 * comments, the system's `as` is run, once. `options` may be NULL. */
HONE_API hone_status hone_compile(hone_module *module, const hone_compile_options *options, hone_write_function *write,
                                  void *state);

/* ---- The JIT ----
 *
 * It runs x86-64 code in this process. Its memory is never writable and executable at once. Exceptions unwind through
 * the code, and gdb sees it. The code may run on any thread; these calls belong to the context's. */

typedef struct hone_jit hone_jit;
typedef struct hone_code hone_code; /* What one module became. */

/* Zeroed options are the defaults. */
typedef struct {
    /* Asked for each symbol that the JIT does not hold. If it is NULL or returns that, dlsym is asked. */
    void *(*resolve)(void *state, const char *name);
    void *state;
    bool perf_map; /* List each function in /tmp/perf-PID.map, where perf looks. */
} hone_jit_options;

HONE_API hone_status hone_jit_new(hone_context *context, const hone_jit_options *options, hone_jit **jit);

/* Runs the destructors of all its code, newest first, as a process does when it exits. The code stays. */
HONE_API void hone_jit_run_destructors(hone_jit *jit);

/* Frees all of its code too, newest first. */
HONE_API void hone_jit_free(hone_jit *jit);

/* Compiles the module as it is, links it and runs its constructors. Afterwards the module can only be freed. What it
 * refers to must exist by now. A weak definition gives way to an earlier one. `options` NULL means -O2, and `code` may
 * be NULL. */
HONE_API hone_status hone_jit_add(hone_jit *jit, hone_module *module, const hone_compile_options *options,
                                  hone_code **code);

/* The same in two steps, for a cache of objects. The bytes are not kept. */
HONE_API hone_status hone_compile_for_jit(hone_module *module, const hone_compile_options *options,
                                          hone_write_function *write, void *state);
HONE_API hone_status hone_jit_add_object(hone_jit *jit, const char *name, const void *bytes, size_t size,
                                         hone_code **code);

/* The address of a function or variable that is not internal, or NULL. */
HONE_API void *hone_jit_lookup(hone_jit *jit, const char *name);

/* Runs its destructors and frees it. Nothing may be running in it, and code that was added later must not use it. */
HONE_API void hone_code_free(hone_code *code);

/* ---- Validating and interpreting ---- */

/* Zeroed options are the defaults. */
typedef struct {
    const char *function; /* Check only the one of this name. */
    bool each_alone;      /* For function passes: callees are unknown, and local functions are checked directly. */
    uint64_t seed;
    uint32_t runs; /* For each function. */
} hone_validate_options;

/* Runs each function of both modules on generated inputs, and writes a verdict for each. Returns HONE_REFUTED if one
 * of `after` does something that its original could not. HONE_OK is not a proof. `options` may be NULL. */
HONE_API hone_status hone_validate(hone_module *before, hone_module *after, const hone_validate_options *options,
                                   hone_write_function *write, void *state);

typedef struct {
    const char *const *arguments; /* For main, with the program's name first. */
    size_t argument_count;
    hone_write_function *write_output, *write_errors; /* For stdout and stderr. NULL drops the text. */
    void *output_state, *errors_state;
    bool allow_misaligned; /* Let loads and stores be less aligned than they claim, as x86 mostly does. */
} hone_interpret_options;

/* Runs main in the interpreter, with models of the common library functions. At undefined behaviour it stops, and the
 * message has the reason and a stack trace. A function that has no model gives HONE_BAD_INPUT when it is called. */
HONE_API hone_status hone_interpret(hone_module *module, const hone_interpret_options *options, int *exit_status);

/* ---- Running GPU kernels ---- */

typedef enum { HONE_VALUE_ARGUMENT, HONE_BUFFER_ARGUMENT, HONE_LOCAL_ARGUMENT } hone_argument_kind;

typedef struct {
    hone_argument_kind kind;
    void *bytes;     /* A buffer's are updated. Local memory has only a size. */
    void *undefined; /* If given, the interpreter sets here the bits of a buffer that could have been otherwise. */
    size_t size;
} hone_kernel_argument;

typedef struct {
    const char *kernel; /* May be NULL if there is only one. */
    uint32_t grid[3];   /* In workgroups. */
    uint32_t block[3];  /* In work-items. */
    uint32_t dynamic_local_size;
    const hone_kernel_argument *arguments;
    size_t argument_count;
    uint64_t step_limit; /* Give up after about so many instructions. 0 is no limit. */
} hone_launch;

/* Instructions, each counted once for a wave. */
typedef struct {
    uint64_t all, vector, memory, waits, nops;
    uint64_t reached; /* Those in the code that ran at least once. */
} hone_instruction_counts;

/* Runs a kernel of a linked AMD code object on the emulator. A missing wait, a hazard, an access out of bounds or a
 * register that is not declared gives HONE_UNDEFINED_BEHAVIOUR. `name` is for messages. */
HONE_API hone_status hone_emulate_kernel(hone_context *context, const char *name, const void *code_object, size_t size,
                                         const hone_launch *launch, hone_instruction_counts *counts);

/* Runs the same launch on the kernel's IR. */
HONE_API hone_status hone_interpret_kernel(hone_module *module, const hone_launch *launch);

#ifdef __cplusplus
}
#endif

#endif
