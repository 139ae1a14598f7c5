/* The machine IR, which every target shares. It is in SSA form until registers are allocated, and its operands name
 * their values even after that, for the checker and for debug info. All of it lives in one arena. */
#pragma once
#include "codegen/registers.h"
#include "ir/function.h"

/* ---- Virtual registers ---- */

typedef uint32_t VReg;
enum { NO_VREG = 0 };

typedef struct {
    uint8_t class; /* In MFunction.classes. */
    uint8_t units;
    uint8_t bytes;     /* What a spill stores. */
    bool is_requested; /* During selection: some instruction uses it. */
    uint32_t recipe;   /* If nonzero, no instruction defines the value: see new_recipe. */
    uint32_t slot;     /* After allocation, the frame object that it is spilled to, or 0. Values may share one. */
} VRegInfo;

/* ---- Operands ---- */

typedef enum {
    ROLE_NONE, /* The allocator passes over it: an immediate in `value`, a reserved register in `reg`, or absent. */
    ROLE_USE,  /* Read before any ROLE_DEF is written, so the two may share a register. */
    ROLE_TIED, /* Read, then overwritten: the nth tied use gets the register of the nth definition. */
    ROLE_DEF,  /* It gets a register even if nothing uses it. */
    ROLE_EARLY_DEF, /* Shares no register with any use. Also for temporaries. */
} Role;

typedef struct {
    uint32_t value;
    uint32_t reg : 10; /* Given if `is_fixed`; otherwise filled in by the allocator, with `part` added. */
    uint32_t role : 3;
    uint32_t is_fixed : 1;      /* Of a tied pair, fix both or neither. */
    uint32_t is_commutable : 1; /* On a tied use: the allocator may exchange its value with the next operand's. */
    uint32_t may_be_memory : 1; /* The instruction has no reference, and could read this plain use from memory. */
    uint32_t is_in_memory : 1;  /* The allocator did so: MInst.reference is the spill slot or the pooled constant. */
    uint32_t is_last_use : 1;   /* Set by the allocator. On a definition, nothing uses it. */
    uint32_t part : 5;          /* A plain use, not fixed, may start so many units into its value. */
    uint32_t modifiers : 9;     /* The target's own. */
} Operand;

static inline Operand use_operand(VReg value)
{
    return (Operand){.value = value, .reg = NO_REGISTER, .role = ROLE_USE};
}

static inline Operand tied_operand(VReg value)
{
    return (Operand){.value = value, .reg = NO_REGISTER, .role = ROLE_TIED};
}

static inline Operand def_operand(VReg value)
{
    return (Operand){.value = value, .reg = NO_REGISTER, .role = ROLE_DEF};
}

static inline Operand early_def_operand(VReg value)
{
    return (Operand){.value = value, .reg = NO_REGISTER, .role = ROLE_EARLY_DEF};
}

/* The register must be of the value's class, and allocatable. A fixed use leaves it unchanged, unless it is also
 * defined or clobbered. One value may be fixed in several registers. */
static inline Operand fixed_in(Register reg, Operand operand)
{
    operand.reg = reg;
    operand.is_fixed = true;
    return operand;
}

/* A reserved register; any register, once allocation is over; or for NO_REGISTER an absent operand. */
static inline Operand physical_operand(Register reg)
{
    return (Operand){.reg = reg};
}

static inline Operand immediate_operand(uint32_t bits)
{
    return (Operand){.value = bits, .reg = NO_REGISTER};
}

static inline bool is_use(Operand operand)
{
    return operand.role == ROLE_USE || operand.role == ROLE_TIED;
}

static inline bool is_def(Operand operand)
{
    return operand.role >= ROLE_DEF;
}

/* ---- What an instruction refers to, other than registers ---- */

typedef enum {
    REFERS_TO_NOTHING,
    REFERS_TO_FRAME,      /* The index is in MFunction.frame. */
    REFERS_TO_GLOBAL,     /* The global's Value, without CONSTANT_TAG. Also a blockaddress. */
    REFERS_TO_NAME,       /* A StringId: a symbol that the module may not declare, such as memcpy. */
    REFERS_TO_CONSTANT,   /* A Value without CONSTANT_TAG, of which a read-only copy is kept in a pool. */
    REFERS_TO_JUMP_TABLE, /* In MFunction.jump_tables. 0 is the function's exception table. */
    REFERS_TO_LABEL,      /* A block of this function, by its id. */
    REFERS_TO_SYMBOL,     /* Of the object file, for what is added to it after the functions. */
} ReferenceKind;

typedef struct {
    uint32_t kind : 3, index : 29;
} Reference;

static inline Reference make_reference(ReferenceKind kind, uint32_t index)
{
    return (Reference){kind, index & ~CONSTANT_TAG};
}

static inline Value referred_value(Reference reference)
{
    return reference.index | CONSTANT_TAG;
}

/* ---- Instructions ---- */

/* Definitions come first among the operands, here and in targets' instructions. */
enum {
    M_NOTHING,     /* Left by a step that deletes in place. Emits nothing. */
    M_JUMP,        /* To successor 0. */
    M_UNREACHABLE, /* Ends a block that control does not leave. */
    M_RECEIVE,     /* First in its block: fixed definitions of the arguments, or of what a landing pad is given. */
    M_UNDEFINED,   /* As a recipe: any bits will do. */
    M_COLLECT,     /* Defines the run that its uses make up, all of one class. The allocator turns it into copies. */
    M_SPLIT,       /* The reverse. It lets the parts of a value die apart. */

    /* Made by the allocator, for the target to expand. They must keep condition flags. `size` is the bytes moved, and
     * `form` the units. Each operand names the value that moves, and in `part` where in it the piece starts. */
    M_COPY,   /* To, from. The runs do not overlap. */
    M_SWAP,   /* Of two single units. */
    M_SPILL,  /* One use, to `reference` plus `displacement`. */
    M_RELOAD, /* One definition, from there. */

    M_FIRST_OF_TARGET,
};

typedef struct {
    uint16_t opcode;
    uint8_t operand_count;
    uint8_t
        clobbers; /* In MFunction.clobber_sets; 0 for none. They are lost after uses are read, before definitions. */
    union {
        struct {
            uint8_t size, form, condition, mode;
        };
        uint32_t detail; /* These, like the two numbers below, mean what the target says. */
    };
    Operand *operands;
    union {
        struct {
            int32_t immediate, displacement;
        };
        uint64_t wide_immediate;
    };
    Reference reference;
    Value origin; /* The IR instruction that it serves, if any: the way to debug info and to facts about memory. */
} MInst;

_Static_assert(sizeof(MInst) == 32, "two instructions fill a cache line");

typedef Vec(MInst) MInstVec;

/* ---- Blocks ---- */

typedef struct {
    VReg result;
    Register reg; /* After allocation. NO_REGISTER if it arrives in its slot. */
    VReg *inputs; /* By the index of the predecessor. NO_VREG is undefined. */
} MPhi;

typedef struct {
    BlockId target;
    uint32_t index; /* Of this edge among the target's predecessors. */
    float probability;
} Edge;

typedef struct {
    VReg value;
    Register reg;
    bool is_saved; /* Its slot holds it too. */
} Resident;

/* The last instruction ends the block, and names its successors only by their index, so that an edge can be moved
 * without knowing the target. No two edges of a block have one target until registers are allocated. A two-way branch
 * goes to successor 0 if its condition holds. An invoke goes on to 0, which has no other predecessor, and unwinds to 1.
 * The emitter adds the jumps that the order of blocks calls for. */
typedef struct {
    MInstVec insts;
    Vec(MPhi) phis;
    Vec(Edge) successors;
    IdVec predecessors;
    Vec(Resident) residents; /* After allocation, what the registers hold on entry. Other live values are in slots. */
    IdVec spilled;           /* Those other values, if the function has debug records. */
    float frequency;         /* For one call of the function. */
    uint32_t loop;           /* The innermost, in MFunction.loops. */
    BlockId origin;          /* The IR block, which has the same id; NO_BLOCK for one that was made since. */
    Alignment alignment;
    bool is_landing_pad;   /* Some edge unwinds to it. A block that splits such an edge is one too. */
    bool is_address_taken; /* Its edges cannot be split. It has no phis, and no edges but from indirect jumps. */
} MBlock;

typedef struct {
    BlockId header;
    uint32_t parent;
    uint32_t last_descendant; /* Ids are a preorder, as in LoopForest. */
} MLoop;

/* ---- Functions ---- */

typedef enum __attribute__((packed)) {
    FRAME_VARIABLE, /* An alloca of the entry block. */
    FRAME_TEMPORARY,
    FRAME_SPILL,
    FRAME_INCOMING, /* In the caller's frame; its offset is known from the start. */
} FrameObjectKind;

typedef struct {
    FrameObjectKind kind;
    Alignment alignment;
    uint8_t class; /* Of what is spilled there. */
    Value alloca;
    uint64_t size;
    int64_t offset; /* From a base that the target chooses when it lays out the frame. */
} FrameObject;

typedef struct {
    BlockId block;     /* The one that jumps through it. */
    IdSpan successors; /* For each entry, the index of a successor of that block. */
} JumpTable;

/* Every Vec but `order` has an unused item 0. */
typedef struct MFunction {
    Arena *arena;
    Function *source;

    Vec(MBlock) blocks;
    /* The reachable blocks, entry first. For the allocator each must come after its dominators, with a loop's blocks
     * together; blocks that it adds come last. From block layout on, this is the order in memory. */
    IdVec order;
    Vec(MLoop) loops; /* Loop 0 stands for the function. */

    Vec(VRegInfo) vregs;
    VReg *vregs_of_values; /* By IR Value: the first of its parts, the others following; or NO_VREG. */
    VReg *aliases;         /* By VReg, for those of selection: what took its place in the instructions, or itself. */
    Vec(MInst) recipes;
    Vec(FrameObject) frame;
    Vec(JumpTable) jump_tables;
    Vec(RegisterSet) clobber_sets;

    RegisterClass classes[MOST_CLASSES];
    RegisterSet allocatable;
    RegisterSet preserved; /* Calls mostly keep these, and the function pays for saving those that it uses. */
    RegisterSet written;   /* After allocation: all that is defined or copied to. Clobber sets are not included. */

    bool returns_twice; /* It calls setjmp or the like, so no slot may be reused. */
} MFunction;

MFunction *new_machine_function(Arena *arena, Function *source);

static inline MBlock *machine_block(const MFunction *machine, BlockId block)
{
    assert(block != NO_BLOCK && block < machine->blocks.count);
    return &machine->blocks.items[block];
}

static inline VRegInfo *vreg_info(const MFunction *machine, VReg value)
{
    assert(value != NO_VREG && value < machine->vregs.count);
    return &machine->vregs.items[value];
}

static inline VReg new_vreg(MFunction *machine, uint8_t class, uint8_t units, uint8_t bytes)
{
    vec_push(machine->arena, &machine->vregs, (VRegInfo){.class = class, .units = units, .bytes = bytes});
    return machine->vregs.count - 1;
}

/* An instruction in no block, with a copy of the operands. */
static inline MInst make_inst(MFunction *machine, uint16_t opcode, const Operand *operands, uint32_t count)
{
    assert(count <= UINT8_MAX);
    return (MInst){.opcode = opcode,
                   .operand_count = (uint8_t)count,
                   .operands = arena_copy(machine->arena, operands, count * sizeof *operands)};
}

#define OPERANDS(...) (const Operand[]){__VA_ARGS__}, sizeof((const Operand[]){__VA_ARGS__}) / sizeof(Operand)

/* Makes `value` one that the allocator computes wherever it is wanted, and keeps in a register through a loop if there
 * is room. `recipe` defines its operand 0, reads no allocatable register, and keeps condition flags. If it refers to a
 * pooled constant it must be a plain load of it, since an operand that may be memory reads the pool directly. */
void new_recipe(MFunction *machine, VReg value, MInst recipe);

uint32_t new_frame_object(MFunction *machine, FrameObject object);

/* The index for MInst.clobbers. Equal sets share one. */
uint8_t intern_clobbers(MFunction *machine, const RegisterSet *set);

/* In no order, and with no edges. Pointers to blocks go stale. */
BlockId new_machine_block(MFunction *machine, float frequency, uint32_t loop);

/* The target's phis get no inputs for it. */
void add_machine_edge(MFunction *machine, BlockId from, BlockId to, float probability);

/* Puts a block that only jumps on an edge, and at the end of the order. */
BlockId split_machine_edge(MFunction *machine, BlockId from, uint32_t successor);

static inline bool machine_loop_contains(const MFunction *machine, uint32_t loop, BlockId block)
{
    uint32_t inner = machine_block(machine, block)->loop;
    return loop <= inner && inner <= machine->loops.items[loop].last_descendant;
}
