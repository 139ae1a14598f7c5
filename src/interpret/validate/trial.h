/* The two machines of a refinement check, and the world that they share.
 *
 * The original runs first. Inputs are chosen as it asks for them, at the type that it asks for, and the memory behind a
 * pointer is exactly as large as it needs. It leaves a trace of all that the outside could have seen and of how the
 * outside answered. The optimized function then gets the same inputs and answers, and must leave the same trace. */
#pragma once
#include "interpret/machine.h"
#include "interpret/validate/refinement.h"

typedef enum { BEFORE, AFTER, SIDE_COUNT } SideIndex;

/* Memory that both sides know at the same address: a global, or what a pointer from outside leads to. */
typedef struct {
    const Global *global; /* As first met. NULL for outside memory. */
    Text name;
    uint64_t key;
    Extent addresses;
    bool is_private;                /* Has local linkage. */
    bool is_input;                  /* Is writable, and starts with any contents. */
    bool is_looked_up, is_standard; /* For a function: whether its name alone may mean something to an optimizer. */
    bool was_reached;               /* By a run that counts. */
    Origin origins[SIDE_COUNT];

    /* In this run. */
    bool is_unshared;           /* Only one pointer from outside leads here. */
    bool is_unobserved;         /* It is new memory that a callee returned. */
    uint32_t epoch[SIDE_COUNT]; /* The last call that overwrote it. */
    Extent changed[SIDE_COUNT]; /* Since then. */
    bool was_written[SIDE_COUNT];
} Place;

typedef Vec(Place *) Places;

/* Bytes that a callee or the caller may look at, or a callee may overwrite. */
typedef struct {
    Place *place; /* If NULL, they lie at a handle. */
    uint32_t handle;
    uint64_t address, size;
    Bytes contents; /* The original's, if they are looked at. */
    bool is_seen, is_overwritten;
} Region;

typedef enum { EVENT_CALL, EVENT_VOLATILE, EVENT_RETURN, EVENT_UNWIND } EventKind;
typedef enum { ANSWER_RETURN, ANSWER_THROW, ANSWER_EXIT } Answer;

typedef struct {
    EventKind kind;
    uint64_t key; /* Which callee, or which address. */
    Text name;
    Datum *values; /* The arguments, or the result. */
    uint32_t value_count;
    IdVec new_handles; /* The values that point into the original's own objects. */
    Vec(Region) regions;
    size_t output_length;
    uint64_t latitude;
    bool may_exit;
    Answer answer;
} Event;

typedef struct {
    Cell pointer;
    bool is_captured; /* Later calls can reach it too. */
} Handle;

typedef struct {
    struct Trial *trial;
    SideIndex index;
    const Global *function;
    Machine machine;

    /* In this run. Each side has its own allocas, so the pointers that it gives out are paired by their order. */
    Vec(Handle) handles;
    Buffer output;
    uint32_t event_count;
    bool has_guessed; /* At what a function without a model does. */
    Datum result;
} Side;

/* How the inputs of one run are drawn. */
typedef struct {
    bool is_tame; /* Small positive numbers and separate, aligned objects: most code accepts those. */
    bool has_poison;
    uint32_t small_share; /* Out of 8 integers. */
} Style;

typedef struct {
    uint64_t address, size;
    Access access; /* NO_ACCESS for llvm.invariant.start. */
    Origin origin;
    uint64_t time; /* Machine.object_count */
    MetadataId type_tag;
    bool has_scope, excludes_scopes, is_invariant;
} LoggedAccess;

/* For the counterexample. */
typedef struct {
    enum { INPUT_ARGUMENT, INPUT_MEMORY, INPUT_RESULT } kind;
    uint64_t where; /* An index, an address or the number of an event. */
    Text callee;
    Datum value;
    SideIndex side;
} ChosenInput;

typedef struct Trial {
    const Change *change;
    Side sides[SIDE_COUNT];
    Arena arena;
    Places places, outside;
    Map place_indices;
    uint64_t next_address;
    Vec(Wide) integers; /* The constants that the functions mention. */
    Vec(Real) reals;    /* As fp128. */
    bool makes_pointers_from_integers, has_unpaired_global;
    int64_t budget;
    bool has_run_long;
    unsigned excuse_weight;
    char excuse[256]; /* Why a run did not count. */
    Arena run_arena;

    /* The rest is cleared for each run. */
    uint32_t run;
    bool ran_out_of_fuel, has_calls;
    uint64_t seed;
    Random random;
    Style style;
    uint32_t outside_count;
    Vec(Wide) recent;
    Map input_bytes, answers, call_kinds;
    Vec(ChosenInput) inputs;
    uint64_t last_address; /* Of the latest access. */
    Vec(Event) events;
    Vec(LoggedAccess) accesses;
    bool has_overwritten, has_alias_promises;
    bool is_ambiguous; /* The sides may rightly disagree on which calls count. */
    Buffer difference;
} Trial;

static inline Side *side_of(const Machine *machine)
{
    return machine->host_state;
}

/* ---- places.c ---- */

Origin place_global(Machine *machine, const Global *global);
Origin find_object(Machine *machine, uint64_t address);
Place *place_of(const Trial *trial, const Object *object); /* NULL for a side's own object. */
Place *place_at(const Trial *trial, uint64_t address);
Object *place_object(Side *side, Place *place);
Place *take_outside_place(Trial *trial); /* NULL if all are taken. */

/* Before each side's run. The optimized function gets no more outside memory than the original used. */
void reset_places(Side *side);
void overwrite_place(Side *side, Place *place, uint32_t epoch);

/* ---- inputs.c ---- */

void collect_constants(Trial *trial, const Function *function);

/* How many combinations of arguments there are, or 0 if they are too many to try. */
uint32_t count_argument_combinations(Side *side);
void choose_style(Trial *trial, uint32_t run);

/* The original's side chooses; a combination below count_argument_combinations picks that one. */
Datum *choose_arguments(Side *side, uint32_t combination);
void choose_input(Machine *machine, Bytes bytes, uint64_t size, TypeId wanted);

/* The same key gets the same answer on both sides. */
void choose_result(Side *side, uint64_t key, const Call *call);
void put_inputs(Buffer *buffer, Trial *trial);

/* ---- events.c ---- */

void call_outside(Machine *machine, Call *call);
bool enter_pad(Machine *machine, Value pad, Datum result);
void note_volatile_access(Side *side, const Cell *pointer, uint64_t size, Access access);
void note_end(Side *side, EventKind kind);

/* ---- compare.c. On the optimized side; these stop the machine at a difference. ---- */

void compare_event(Side *side, const Event *expected, const Event *actual);
void compare_writes(Side *side);

/* ---- audit.c ---- */

void note_access(Machine *machine, const Cell *pointer, uint64_t size, Access access);

/* Whether the original may have broken a promise about aliasing, which the machine does not check as it runs. */
bool may_break_alias_promise(Trial *trial);

/* Whether the instruction in progress, or a call that leads to it, has metadata that limits what it aliases. */
bool has_alias_metadata(const Machine *machine);
