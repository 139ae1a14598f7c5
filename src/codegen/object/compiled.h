/* What is left of a function once it is compiled. A target's last step fills in the first part, in Compilation.arena.
 */
#pragma once
#include "codegen/backend.h"
#include "codegen/object/fragment.h"

/* A place in a function's code. Label 0 is its start, and blocks come next, by their ids. */
typedef uint32_t Label;

/* Calls from `start` up to `end` that unwind alike. */
typedef struct {
    Label start, end;
    Label pad;     /* 0 if they unwind to the caller. */
    Value clauses; /* The landingpad instruction. */
} CallSite;

typedef struct {
    Value address; /* The blockaddress. */
    uint32_t offset;
} BlockAddress;

typedef struct CompiledFunction {
    /* `is_assembly` is set on entry if text is wanted. Text holds neither the function's own label nor its size. */
    Fragment code;
    uint32_t *label_offsets; /* For bytes, if there are jump tables, call sites or addresses of blocks. */
    Vec(CallSite) call_sites;
    bool has_frame_description;
    Buffer frame_description; /* For bytes: DWARF call frame instructions. */

    Fragment prefix; /* Bytes that come just before the entry. It starts as the function's prefix data. */
    bool needs_executable_stack;

    bool is_patchable;    /* As "patchable-function-entry" asks... */
    int32_t patch_offset; /* ...and where the room for the patch starts, from the entry. */

    /* If the function has debug info: where each machine instruction starts, in the order of memory, and then where the
     * last ends. For text that goes to the assembler they are known once it is merged back; see put_inst_label. */
    IdVec inst_offsets;

    /* For module-wide steps, in Compilation.pass->results. */
    void *target_data;
    struct FunctionDebugInfo *debug_info;

    /* ---- The driver's part ---- */

    Global *global;
    uint32_t number; /* Among the module's functions. It makes labels unique. */
    IdVec exception_types;
    Map exception_type_ids;
    Vec(Fragment) jump_tables; /* As MFunction numbers them. */
    Fragment exception_table;
    Vec(BlockAddress) block_addresses;
    SymbolId start;       /* In the object. It is never preempted, unlike the function's own symbol. */
    SymbolId first_table; /* That of its exception table. Those of its jump tables follow. */
} CompiledFunction;

/* What llvm.eh.typeid.for gives: the selector that a landing pad receives when it catches this type. */
uint32_t exception_type_id(Compilation *compilation, Value type_info);

/* Whether the function needs a table for its personality routine, and so must list its call sites. */
bool has_exception_table(const Compilation *compilation);

/* Whether an unwinder or a debugger may have to step through its frame. */
bool needs_frame_description(const Compilation *compilation);

/* Appends the function's prologue data to its code. */
void put_prologue_data(Compilation *compilation, Fragment *code);

/* ---- For text ---- */

void put_label(const CompiledFunction *compiled, Label label, Buffer *out);
void put_inst_label(const CompiledFunction *compiled, uint32_t index, Buffer *out);

/* Defines a block's label, and the symbol of its address if that is taken. */
void define_block_label(Compilation *compilation, BlockId block);

/* Opens the function's frame description, which names its personality routine and its table. */
void put_frame_directives(Compilation *compilation);

/* ---- For the driver ---- */

void start_compiled_function(Compilation *compilation);

/* Builds the function's tables, and moves all that the object needs into Compilation.pass->results. */
void finish_compiled_function(Compilation *compilation);
void build_exception_table(Compilation *compilation);
