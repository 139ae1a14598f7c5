/* The stack frame. From the top: the caller's arguments, the return address, the caller's frame pointer if there is to
 * be one, saved registers, variables and spills, and last the arguments for calls. The stack pointer moves only in the
 * prologue, in epilogues and for dynamic allocas. */
#pragma once
#include "codegen/debug/debug.h"
#include "codegen/frame/insert.h"
#include "target/x86/code_model.h"
#include "target/x86/frame/conventions.h"
#include "target/x86/select.h"

typedef enum {
    FRAME_POINTER_NONE,
    FRAME_POINTER_RESERVED,
    FRAME_POINTER_IF_CALLS,
    FRAME_POINTER_ALWAYS
} FramePointerPolicy;

/* What the function's attributes and the module's flags ask for. */
typedef struct {
    FramePointerPolicy frame_pointer;
    uint32_t probe_interval; /* 0 if the stack is not probed. */
    uint32_t forced_alignment;
    uint64_t warning_size;
    RegisterMask zeroed_on_return;
    bool zeroes_only_used;
    bool is_naked, has_red_zone, allows_tail_calls;
    bool marks_branch_targets, returns_through_thunk, calls_fentry;
    bool is_executable; /* As opposed to a shared library. */
    bool avoids_plt;    /* For the runtime's functions. */
    bool is_instrumented;
    bool has_shadow_stack;
    bool lacks_x87;
    bool has_retpoline_calls, has_retpoline_jumps, has_external_thunk; /* Such a call or jump goes through r11. */
    bool prefixes_thunks; /* With a byte that leaves Linux room to patch the call or jump. */
    CodeModel code_model;
    uint64_t large_data_threshold;
} FramePolicy;

enum { STACK_ALIGNMENT = 16, BASE_POINTER = R15 };

typedef struct X86Frame {
    FramePolicy policy;
    Value guard;                  /* The alloca of the stack protector. */
    struct StackMaps *stack_maps; /* NULL if there is no safepoint. */

    /* ---- From selection ---- */

    Passing passing; /* Of the function itself; see own_passing. */
    RegisterMask preserved, argument_registers;
    bool has_calls, has_popping_calls, moves_stack_pointer, takes_frame_address, overwrites_arguments, saves_all;
    bool returns_to_handler;
    uint32_t outgoing_size, outgoing_alignment;
    uint32_t incoming, outgoing, outgoing_end, register_save_area, x87_slot,
        error_slot; /* Frame objects, made on demand. */
    VReg result_pointer;
    VReg *received; /* By register: what it held on entry, for va_start and for forwarding variable arguments. */

    /* ---- Before allocation ---- */

    bool has_frame_pointer;
    uint32_t alignment; /* If it is over STACK_ALIGNMENT, or forced, the prologue aligns the stack pointer. */
    bool is_realigned;

    /* ---- After allocation ---- */

    RegisterMask saved;    /* Without the frame pointer. */
    uint32_t pushed_size;  /* The return address, the frame pointer and the saved general registers. */
    uint32_t lowered_size; /* What the prologue then subtracts. */
    int32_t saved_vectors; /* Their offset, which like those of frame objects is from the stack pointer. */
    uint32_t saved_vector_size;
    bool has_placed_objects, has_prologue, is_shrink_wrapped;
} X86Frame;

static inline X86Frame *frame_of(const Compilation *compilation)
{
    return x86_function(compilation)->frame;
}

/* Whether the addresses of near symbols fit an immediate. */
static inline bool has_short_addresses(const Compilation *compilation)
{
    return !compilation->options->is_position_independent &&
           frame_of(compilation)->policy.code_model != CODE_MODEL_LARGE;
}

/* ---- The steps, in their order ---- */

/* Reads the function's features and attributes, refuses what hone cannot honour, and starts its MFunction. */
void x86_set_up(Compilation *compilation);

/* On the IR, once its control flow is prepared: adds stack protectors and calls to profilers. */
void x86_instrument(Compilation *compilation);

/* On the IR, before it is legalized: expands safepoints, and gives vectors the shapes that they are passed in. */
void x86_prepare_calls(Compilation *compilation);

/* Before allocation: decides which registers the frame needs for itself. */
void x86_plan_frame(Compilation *compilation);

/* Before block layout: places the frame objects, the prologue and the epilogues. */
void x86_build_frame(Compilation *compilation);

/* After block layout: writes out the prologue and epilogues, describes them for unwinders, and hardens branches. */
void x86_finish_frame(Compilation *compilation);

/* ---- For debug info and inline assembly ---- */

/* Between the prologue and an epilogue. */
FrameAddress frame_address(const Compilation *compilation, uint32_t object);

/* The same, but from the frame pointer if it can be, so that it holds while assembly pushes and pops. */
FrameAddress steady_frame_address(const Compilation *compilation, uint32_t object);

/* ---- Shared by the files here ---- */

#define RETPOLINE_THUNK TEXT("__llvm_retpoline_r11")

/* An unwinder gives a handler its two values by changing these where the frame has saved them. */
#define HANDLER_REGISTERS (BIT(RAX) | BIT(RDX))

/* MInst.mode of a prologue or epilogue. */
enum { KEEPS_FLAGS = 1 };

static inline bool has_base_pointer(const X86Frame *frame)
{
    return frame->is_realigned && frame->moves_stack_pointer;
}

static inline RegisterMask registers_of(const MInst *inst)
{
    RegisterMask mask = 0;
    for (uint32_t i = 0; i < inst->operand_count; i++)
        mask |= inst->operands[i].reg < X86_REGISTER_COUNT ? BIT(inst->operands[i].reg) : 0;
    return mask;
}

static inline bool must_probe(const X86Frame *frame)
{
    uint32_t interval = frame->policy.probe_interval;
    return interval && (uint64_t)frame->lowered_size + (frame->is_realigned ? frame->alignment : 0) >= interval;
}

FrameAddress saved_vectors_address(const X86Frame *frame);

/* Only during selection. */
const Passing *own_passing(Compilation *compilation);

/* At the first argument on the stack. */
uint32_t incoming_object(Compilation *compilation);

/* Where va_start finds the arguments that came in registers. */
uint32_t register_save_area(Compilation *compilation);

/* For MInst.clobbers. It also notes that the function makes a call. */
uint8_t clobbers_of_call(Selector *selector, RegisterMask preserved);

/* Loads the value that stack protectors compare with. */
Value build_stack_guard(const Compilation *compilation, Builder *builder);

/* A line of the pass's report. */
void warn_in_function(const Compilation *compilation, const char *format, ...) PRINTF_LIKE(2, 3);
