/* Instruction selection. Blocks and instructions are visited last to first, so users come before what they use. An
 * instruction is selected only if it has effects or some user asked for its register: to fold it, just do not ask.
 *
 * The driver does what needs no target: blocks, edges, frequencies, phis, unconditional jumps, `unreachable`, frame
 * objects for allocas, extractvalue, insertvalue, freeze, the legalizer's glue, and intrinsics that need no code. */
#pragma once
#include "codegen/backend.h"
#include "support/bitset.h"
#include "support/map.h"

typedef struct Selector {
    Compilation *compilation;
    MFunction *machine;
    Function *function;
    Module *module;
    BlockId block;
    Value current; /* The origin of what is emitted. */

    MInstVec emitted; /* For the current instruction. */
    Map by_products;  /* The target's own: by Value, a register that an instruction must define besides its result. */

    /* The driver's own. */
    const struct SelectionRules *rules;
    MInstVec reversed;       /* The rest of the block, last first. */
    BitSet selected;         /* By Value: a user has taken over its work. */
    uint32_t *frame_objects; /* By Value; NULL if there are none. */
    uint32_t *edge_indices;  /* By block: where it stands among the current block's successors. */
    uint32_t *phi_places;    /* By block: where it stands among the predecessors of the one whose phis are made. */
    uint32_t **phi_parts;    /* By block: which part of its IR phi each machine phi is. NULL until those are made. */
    Map constants;           /* The recipes, by constant. */
    IdVec aliases;           /* Pairs: a register, and what takes its place. */
    bool has_freeze;
} Selector;

typedef struct SelectionRules {
    /* The class, units and bytes for one part of a value. `part` is a legal type. */
    VRegInfo (*shape_of)(Selector *selector, Value value, TypeId part);

    /* A register for a constant of a legal type, or for the address of a frame object. It should be a recipe, which
     * the driver keeps for the whole function; otherwise the target emits code here and now. */
    VReg (*select_constant)(Selector *selector, Value constant);
    VReg (*select_frame_address)(Selector *selector, uint32_t object);

    void (*select_inst)(Selector *selector, Value inst);
    void (*select_arguments)(Selector *selector); /* Last of all. Its code starts the entry block. */

    /* Defines `result` from a register of another class. Only for a target that keeps one type in several classes. */
    void (*select_copy)(Selector *selector, VReg result, VReg from);
} SelectionRules;

/* The step. Compilation.machine exists already, with its register classes filled in. */
void select_instructions(Compilation *compilation);

/* Asks for a value's register; constants too. */
VReg use_part(Selector *selector, Value value, uint32_t part);

static inline VReg use_value(Selector *selector, Value value)
{
    return use_part(selector, value, 0);
}

/* The register that an instruction or argument must define. Those of its other parts follow. */
VReg result_of(Selector *selector, Value local);

static inline bool is_requested(const Selector *selector, Value local)
{
    return selector->machine->vregs_of_values[local] != NO_VREG;
}

/* A part that is not requested need not be defined. */
static inline bool is_part_requested(const Selector *selector, Value local, uint32_t part)
{
    VReg first = selector->machine->vregs_of_values[local];
    return first && vreg_info(selector->machine, first + part)->is_requested;
}

/* Defines `result` with no code, as another name for `same`, which has its class and units. Both then spill as many
 * bytes as the larger. */
void alias_vreg(Selector *selector, VReg result, VReg same);

/* The frame object of an alloca with a fixed place; 0 for any other value. */
static inline uint32_t frame_object_of(const Selector *selector, Value value)
{
    return selector->frame_objects && is_local(value) ? selector->frame_objects[value] : 0;
}

/* Whether folding an instruction into its user costs nothing: it has no other, and is in this block. */
static inline bool is_foldable(const Selector *selector, Value value)
{
    return has_one_use(selector->function, value) && block_of(selector->function, value) == selector->block;
}

/* Whether the value is a plain load, with no other user, that could as well happen at the current instruction. */
bool is_foldable_load(const Selector *selector, Value value);

/* For an instruction that is requested or has effects, and whose work the current one has taken over. */
static inline void mark_selected(Selector *selector, Value inst)
{
    bitset_add(&selector->selected, inst);
}

static inline bool is_selected(const Selector *selector, Value inst)
{
    return bitset_contains(&selector->selected, inst);
}

/* The index among the current machine block's successors. */
static inline uint32_t successor_index(const Selector *selector, BlockId target)
{
    return selector->edge_indices[target];
}

/* Appends to the code of the current instruction, which is written first to last. The pointer lasts until the next
 * call. Asking for a constant may emit code, so ask for all operands before emitting anything that sets flags.
 * The caller may add up to `room` more operands. */
static inline MInst *emit_with_room(Selector *selector, uint16_t opcode, const Operand *operands, uint32_t count,
                                    uint32_t room)
{
    assert(count + room <= UINT8_MAX);
    Operand *copy = arena_array(selector->machine->arena, count + room, sizeof *copy);
    copy_bytes(copy, operands, count * sizeof *copy);
    vec_push(selector->compilation->scratch, &selector->emitted,
             (MInst){.opcode = opcode, .operand_count = (uint8_t)count, .operands = copy, .origin = selector->current});
    return &vec_last(&selector->emitted);
}

static inline MInst *emit(Selector *selector, uint16_t opcode, const Operand *operands, uint32_t count)
{
    return emit_with_room(selector, opcode, operands, count, 0);
}
