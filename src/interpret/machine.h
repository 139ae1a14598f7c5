/* The abstract machine that runs LLVM IR, and the interface to whatever lies outside the module. */
#pragma once
#include "interpret/code.h"
#include "interpret/memory.h"
#include "ir/call.h"
#include "support/random.h"

#include <setjmp.h>

/* IR leaves choices open: undef, freeze, the payload of a NaN, the address of an alloca. */
typedef enum {
    MODE_PROGRAM,  /* Makes each choice as hardware would, and tracks undef in order to report its misuse. */
    MODE_WIDEST,   /* Marks as undef or poison whatever any choice could change: the original, in validation. */
    MODE_CONCRETE, /* Makes each choice at random, so that what it does is one real behaviour: the optimized code. */
} Mode;

typedef enum {
    STOP_RETURNED,
    STOP_UNWOUND,
    STOP_EXITED,
    STOP_WAITING, /* A work-item of a GPU kernel, for others. */
    STOP_UNDEFINED,
    STOP_UNSUPPORTED,
    STOP_OUT_OF_FUEL,
    STOP_DIFFERENT, /* From what the host expected. */
} Stop;

typedef struct Frame {
    struct Frame *caller;
    Code *code;
    const Step *step; /* The one in progress, whenever anything but the quick path runs. */
    uint32_t stack_height, depth;
    uint64_t birth; /* Tells frames apart, and which objects are younger. */
    AttributeListId site_attributes;
    Datum result;  /* In the caller. */
    bool is_entry; /* Called by the host, not by another frame. */
    Cell variadic_arguments;

    /* What the function and its call site promise; then what this frame and all its callers promise. */
    MemoryEffects own_effects, effects;
    bool never_unwinds, will_return;
    Cell cells[];
} Frame;

typedef struct {
    Cell target;
    const Global *callee; /* NULL for inline assembly and for a pointer that came from outside. */
    Value inst;           /* In the current frame; NO_VALUE if the host calls. */
    AttributeListId site_attributes;
    Flags flags;
    Datum *arguments;
    uint32_t argument_count;
    Datum result;
} Call;

/* The world around the module. The second group is called only in validation. */
typedef struct {
    Origin (*place_global)(Machine *machine, const Global *global);
    void (*call_outside)(Machine *machine, Call *call);
    /* Fills in the landing pad's value from Machine.exception, or says that the exception passes it by. */
    bool (*enter_pad)(Machine *machine, Value pad, Datum result);
    void (*print)(Machine *machine, const Cell *stream, Text text); /* A NULL stream is standard output. */

    Origin (*find_object)(Machine *machine, uint64_t address);
    void (*choose_input)(Machine *machine, Bytes bytes, uint64_t size, TypeId wanted);
    void (*note_access)(Machine *machine, const Cell *pointer, uint64_t size, Access access);

    /* If given: whether to stop with STOP_WAITING whenever the block is entered. */
    bool (*waits_at)(Machine *machine, const Function *function, BlockId block);
} Host;

enum { SIZE_CLASS_COUNT = 40, EXCEPTION_CELLS = 2 };

struct Machine {
    Module *module;
    Mode mode;
    const Host *host;
    void *host_state;
    GlobalVec stand_ins; /* By serial: earlier copies of globals, to be used in their place. */
    bool allows_misalignment;
    bool has_opaque_callees; /* Other functions are called as if they were only declared. */

    Arena arena;     /* For what outlasts a run. */
    Arena run_arena; /* For the storage of objects. */
    Arena scratch;   /* For one instruction. */
    Vec(Shape *) shapes;
    Map global_origins, label_origins, type_numbers;

    Vec(Object *) objects;
    IdVec spare_objects, stack;
    void *spare_storage[SIZE_CLASS_COUNT];
    uint64_t next_address, object_count;
    Origin last_found;

    Frame *frame;
    const Step *transfer; /* Where a call goes on, if not at the next step. */
    uint32_t nesting;     /* Of calls from the host. */
    Cell exception[EXCEPTION_CELLS];
    int64_t fuel;
    Random random;

    /* A hash of the operations so far whose result the IR leaves partly open, as fast-math flags do; else 0. */
    uint64_t latitude;

    jmp_buf *on_stop;
    Stop stop;
    char reason[200];
};

/* Addresses. In validation, globals get theirs from the host, between the labels and the stack. */
enum { FIRST_LABEL_ADDRESS = 0x10000, FIRST_GLOBAL_ADDRESS = 0x200000, FIRST_DYNAMIC_ADDRESS = 0x40000000 };

void machine_init(Machine *machine, Module *module, Mode mode, const Host *host, void *host_state);
void machine_free(Machine *machine);

/* Runs `work` on a machine that has no frames and whose memory is as at the start. After any other stop than
 * STOP_RETURNED, the frames stay for inspection. */
Stop machine_run(Machine *machine, void (*work)(Machine *), int64_t fuel);

/* The same, from where the last stop left off. */
Stop machine_continue(Machine *machine, void (*work)(Machine *));

_Noreturn void machine_stop(Machine *machine, Stop stop, const char *format, ...) PRINTF_LIKE(3, 4);
_Noreturn void machine_wait(Machine *machine);

/* Turns a stop that is an error into a failure, with its reason, `where` and a stack trace. */
_Noreturn void fail_at_stop(Machine *machine, Text where);

static inline void spend_fuel(Machine *machine, uint64_t amount)
{
    if (amount > (uint64_t)machine->fuel)
        machine_stop(machine, STOP_OUT_OF_FUEL, "it runs too long");
    machine->fuel -= (int64_t)amount;
}

static inline void note_latitude(Machine *machine, uint64_t hash)
{
    machine->latitude += hash_mix(0, hash);
}

/* The instruction in progress in each frame, innermost first, a line each. */
void put_stack_trace(Buffer *buffer, Machine *machine);

/* ---- Globals and constants ---- */

const Global *current_global(const Machine *machine, const Global *global);
Cell global_address(Machine *machine, const Global *global);
void evaluate_constant(Machine *machine, Value value, Cell *cells);

/* For Host.place_global: a new object that holds the initializer. */
Origin place_program_global(Machine *machine, const Global *global);

/* The bytes to set aside for a global. One whose size the module does not give gets plenty. */
uint64_t global_size(Machine *machine, const Global *global);
void encode_constant(Machine *machine, Bytes bytes, Value value);

/* ---- Instructions ---- */

static inline Cell *cell_at(Frame *frame, Slot slot)
{
    return (Cell *)((char *)frame->cells + slot);
}

/* Of an instruction in the current frame. */
Datum operand_datum(Machine *machine, Value inst, uint32_t index);
Datum result_datum(Machine *machine, Value inst);

/* Any instruction or constant expression whose result depends on its operands alone. */
void compute_operation(Machine *machine, const Inst *shape, const Datum *operands, uint32_t count, Datum result);
void compute_lanewise(Machine *machine, LaneOperation operation, const Datum *operands, uint32_t count, Datum result);
void apply_fast_math(Machine *machine, Flags flags, Datum datum);

/* Adds one index of a getelementptr. */
void offset_pointer(Machine *machine, Cell *pointer, TypeId pointer_type, Lane index, uint64_t stride, Flags flags);

/* Runs from a step of the current frame until a frame that the host made returns. */
void execute_steps(Machine *machine, const Step *step);

/* The general path. It returns the next step, in what is then the current frame, or NULL to leave execute_steps. */
const Step *perform_step(Machine *machine, Value value);

/* ---- Calls ---- */

const Step *perform_call(Machine *machine, Value inst);
const Step *perform_return(Machine *machine, Value inst);
void pop_frame(Machine *machine);

/* Takes Machine.exception to the nearest landing pad that wants it, starting with the instruction in progress. */
const Step *unwind_to_pad(Machine *machine);

/* A call from the host to a function with a body, which returns when that does. */
void call_function(Machine *machine, const Global *function, Datum *arguments, uint32_t count, Datum result);

/* Returns false if it does not know the intrinsic. */
bool call_intrinsic(Machine *machine, Call *call);

enum { VARIADIC_LIST_SIZE = 24 };

/* Copies the arguments from `first` on into a stack object, for va_start to find. */
Cell pack_variadic_arguments(Machine *machine, const Call *call, uint32_t first);
void start_variadic_list(Machine *machine, const Cell *list);
void read_variadic_argument(Machine *machine, const Cell *list, Datum result);

/* A number that stands for a type_info in selectors. */
uint32_t exception_type_number(Machine *machine, const Cell *type_info);

/* ---- Attributes and metadata ---- */

/* Those of the call site and of the callee. */
bool site_has(const Machine *machine, const Call *call, AttributePlace place, AttributeKind kind);
uint64_t site_attribute(const Machine *machine, const Call *call, AttributePlace place, AttributeKind kind,
                        uint64_t if_absent);
MemoryEffects site_effects(const Machine *machine, const Call *call);
Access parameter_access(const Machine *machine, const Call *call, uint32_t index);
uint32_t parameter_captures(const Machine *machine, const Call *call, uint32_t index);

/* These make the value poison, or stop, where it breaks a promise. */
void apply_attributes(Machine *machine, AttributeSetId set, Datum datum);
void apply_metadata(Machine *machine, Value inst, Datum datum);
void apply_assumption(Machine *machine, Value call);

/* Makes a pointer argument of the new frame a view that remembers what its attributes forbid. */
void restrict_argument(Machine *machine, const Call *call, uint32_t index, Cell *pointer);

/* What `initializes` says that the callee overwrites is as good as poison already. */
void discard_initialized_bytes(Machine *machine, const Call *call, uint32_t index);

/* What the attributes of live frames and their parameters allow through this pointer. */
Access permitted_access(Machine *machine, const Cell *pointer);
