/* What an MInst means on x86-64. instructions.def lists the opcodes, and feeds both the encoder and the printer.
 *
 * Operands are in Intel's order, destination first. A tied use stands for the same register as its definition, so it
 * may be left out once registers are known. Three kinds are marked, and may be anywhere in the list: the base and the
 * index of an address, and registers that the instruction does not name.
 *
 *     add a, b            def, tied a, use b
 *     add a, 5            def, tied a                        FORM_IMMEDIATE
 *     add a, [p + 4*i]    def, tied a, base p, index i       FORM_LOAD
 *     add [p], b          use b, base p                      FORM_STORE
 *     cmp [p], 5          base p                             FORM_STORE | FORM_IMMEDIATE
 *     shl a, cl           def, tied a, implicit RCX
 *     div b               implicit definitions and uses of RAX and RDX, use b
 *     addps a, b          def, tied a, use b                 With AVX, `a` is a plain use.
 *
 * `size` is the operand size in bytes. For vector instructions 32 selects ymm, and anything less xmm; one that also has
 * a general register takes that one's size. In a function with AVX, every instruction that has a VEX form gets it.
 * Condition flags are no operand: see the traits. */
#pragma once
#include "target/x86/features.h"

/* ---- Registers ---- */

/* In the order in which the allocator should take them, which is not that of their encodings. */
enum {
    RAX,
    RCX,
    RDX,
    RSI,
    RDI,
    R8,
    R9,
    R10,
    R11,
    RBX,
    R14,
    R15,
    R12,
    R13,
    RBP,
    RSP,
    XMM0, /* One unit each, also as ymm. */
    XMM15 = XMM0 + 15,
    X86_REGISTER_COUNT,
};

enum { CLASS_GENERAL, CLASS_VECTOR };

static inline bool is_vector_register(Register reg)
{
    return reg >= XMM0;
}

/* From 0 to 15, as instructions encode it. */
static inline uint8_t register_code(Register reg)
{
    return is_vector_register(reg) ? (uint8_t)(reg - XMM0) : UINT64_C(0x45dcfe3ba9876210) >> 4 * reg & 15;
}

/* ---- Operand.modifiers ---- */

enum { IS_BASE = 1, IS_INDEX = 2, IS_UNNAMED = 4 };

static inline Operand as_base(Operand operand)
{
    operand.modifiers = IS_BASE;
    return operand;
}

static inline Operand as_index(Operand operand)
{
    operand.modifiers = IS_INDEX;
    return operand;
}

/* For the allocator's eyes only. */
static inline Operand unnamed(Operand operand)
{
    operand.modifiers = IS_UNNAMED;
    return operand;
}

static inline Operand implicit(Register reg, Operand operand)
{
    return unnamed(fixed_in(reg, operand));
}

/* ---- MInst.form ---- */

/* An address is base + (index << scale) + `displacement` + `reference`, each of them optional. A frame object gets
 * its base when the frame is laid out, and a symbol with no registers is relative to RIP. Where there is no address, a
 * reference plus `displacement` is the immediate, or the target of a call or jump.
 *
 * `may_be_memory` is for the operand that
 * FORM_LOAD or FORM_STORE could replace. */
enum {
    FORM_REGISTERS = 0,
    FORM_IMMEDIATE = 1, /* `immediate` is the last operand. Opcodes with the trait TAKES_BYTE need not say so. */
    FORM_LOAD = 2,      /* Memory stands for the last register. */
    FORM_STORE = 4,     /* Memory stands for the first, even if it is only read. With one operand, either will do. */
    FORM_LOCKED = 8,
    FORM_UNTRACKED = 16, /* A jump whose targets need no endbr64. */
    FORM_MEMORY = FORM_LOAD | FORM_STORE,
};

/* ---- MInst.mode: the scale's logarithm, a segment and an access, joined by `|` ---- */

enum { SCALE_MASK = 3, SEGMENT_FS = 4, SEGMENT_GS = 8, ACCESS_MASK = 0xf0 };

enum { GS_ADDRESS_SPACE = 256, FS_ADDRESS_SPACE = 257 };

static inline uint8_t segment_of_space(uint32_t space)
{
    return space == GS_ADDRESS_SPACE ? SEGMENT_GS : space == FS_ADDRESS_SPACE ? SEGMENT_FS : 0;
}

/* What the reference stands for. */
typedef enum {
    ACCESS_DIRECT = 0x00,            /* The symbol's address. A call goes through the PLT if the linker sees fit. */
    ACCESS_GOT = 0x10,               /* @GOTPCREL */
    ACCESS_THREAD_OFFSET = 0x20,     /* @TPOFF */
    ACCESS_GOT_THREAD_OFFSET = 0x30, /* @GOTTPOFF */
    ACCESS_GENERAL_DYNAMIC = 0x40,   /* @TLSGD, for X86_TLS_CALL. */
} SymbolAccess;

/* ---- MInst.condition ---- */

typedef enum __attribute__((packed)) {
    CC_O,
    CC_NO,
    CC_B,
    CC_AE,
    CC_E,
    CC_NE,
    CC_BE,
    CC_A,
    CC_S,
    CC_NS,
    CC_P,
    CC_NP,
    CC_L,
    CC_GE,
    CC_LE,
    CC_G,
    CC_NE_OR_P, /* This and the next take two jumps, and are for X86_JCC alone. */
    CC_E_AND_NP,
    CC_ALWAYS, /* Of a jump that has no condition; or "none", where one is looked for. */
} ConditionCode;

static inline ConditionCode opposite_condition(ConditionCode condition)
{
    return condition ^ 1;
}

/* ---- Opcodes ---- */

enum {
    X86_BEFORE_FIRST = M_FIRST_OF_TARGET - 1,
#define X(name, ...) X86_##name,
#include "target/x86/instructions.def"
    X86_OPCODE_END,
};

enum {
    WRITES_FLAGS = 1, /* Some of them, or leaves them undefined. */
    READS_FLAGS = 2,
    SETS_ZERO_AND_SIGN = 4, /* From its result, always. */
    COMMUTES = 8,
    TAKES_BYTE = 16,      /* An 8-bit immediate always follows. */
    HAS_BYTE_FORM = 32,   /* For size 1, whose opcode is one less. */
    HAS_CONDITION = 64,   /* Added to the opcode, and to the mnemonic. */
    ONLY_MEMORY = 128,    /* Its r/m operand is no register. */
    ONLY_REGISTERS = 256, /* Or no memory. */
    ONLY_XMM = 512,       /* It has no ymm form. */
    ONLY_YMM = 1024,
    ONLY_VEX = 2048,
    NEVER_VEX = 4096,
    NO_SUFFIX = 8192, /* The assembler takes no letter for the size. */
};

typedef struct {
    const char *mnemonic;
    uint32_t code, other_code; /* See instructions.def. */
    uint16_t traits;
    uint8_t shape;
    Feature feature;
} X86Opcode;

extern const X86Opcode x86_opcodes[X86_OPCODE_END];

/* The shared opcodes have no traits. */
static inline bool has_trait(uint16_t opcode, uint16_t traits)
{
    return x86_opcodes[opcode].traits & traits;
}

/* What loads or stores so many bytes of a vector register, but at least 4. */
static inline uint16_t vector_move(uint64_t size)
{
    return size <= 4 ? X86_MOVSS : size == 8 ? X86_MOVSD : X86_MOVUPS;
}

static inline bool fits_in_byte(int64_t number)
{
    return number == (int8_t)number;
}

/* ---- Compilation.target_state ---- */

typedef struct {
    struct X86Frame *frame; /* What calls and the frame's layout share. */
    Vec(struct InlineAssembly) assemblies;
} X86Function;

static inline X86Function *x86_function(const Compilation *compilation)
{
    return compilation->target_state;
}
