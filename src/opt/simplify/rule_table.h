/* The rewrite rules as data. tools/rules writes these tables from the .rules files; docs/rules.md has the language. */
#pragma once
#include "ir/intrinsics.h"
#include "ir/opcode.h"

/* RULE_QUERY(name, keyword, operands, result): what a condition may ask of the optimizer's analyses. */
#define RULE_QUERIES(RULE_QUERY)                                   \
    RULE_QUERY(ZEROS, "known_zeros", 1, LIKE_OPERAND)              \
    RULE_QUERY(WIDTH, "width", 1, NUMBER)                          \
    RULE_QUERY(NON_ZERO, "non_zero", 1, BOOLEAN)                   \
    RULE_QUERY(NON_NEGATIVE, "non_negative", 1, BOOLEAN)           \
    RULE_QUERY(POWER_OF_TWO, "power_of_two", 1, BOOLEAN)           \
    RULE_QUERY(AT_MOST_ONE_BIT, "at_most_one_bit", 1, BOOLEAN)     \
    RULE_QUERY(DISJOINT, "disjoint", 2, BOOLEAN)                   \
    RULE_QUERY(KNOWN, "known", 1, BOOLEAN)                         \
    RULE_QUERY(NEVER_WRAPS, "never_wraps", 1, BOOLEAN)             \
    RULE_QUERY(NEVER_UNDEF, "never_undef", 1, BOOLEAN)             \
    RULE_QUERY(NEVER_POISON, "never_poison", 1, BOOLEAN)           \
    RULE_QUERY(NEVER_IN_CLASSES, "never_in_classes", 2, BOOLEAN)   \
    RULE_QUERY(ONE_USE, "one_use", 1, BOOLEAN)                     \
    RULE_QUERY(IS_CONSTANT, "is_constant", 1, BOOLEAN)             \
    RULE_QUERY(IS_GOOD_NARROWING, "is_good_narrowing", 2, BOOLEAN) \
    RULE_QUERY(DEFINED, "defined", 1, BOOLEAN)                     \
    RULE_QUERY(SAME, "same", 2, BOOLEAN)

typedef enum {
#define RULE_QUERY(name, ...) QUERY_##name,
    RULE_QUERIES(RULE_QUERY)
#undef RULE_QUERY
} RuleQuery;

typedef enum __attribute__((packed)) {
    NODE_VARIABLE,
    NODE_CONSTANT,  /* A variable that takes only constants. */
    NODE_SIGN_MASK, /* The highest bit alone. */
    NODE_INTEGER,   /* `detail` is a literal. */
    NODE_REAL,      /* `detail` is a literal, as the bits of a half. */
    NODE_OPERATION,
    NODE_QUERY, /* `detail` is a RuleQuery. */
} NodeKind;

typedef enum __attribute__((packed)) { ANY_VALUES, INTEGERS, INTEGERS_OR_POINTERS, FLOATS } TypeClass;

/* A node has the type of some node of the pattern, or one of these. */
enum {
    MAX_RULE_NODES = 96,
    MAX_PATTERN_NODES = 32,
    BOOLEAN_NODE_TYPE = 253, /* i1, in the shape of the root. */
    FREE_NODE_TYPE,          /* Nothing constrains it: i32. */
    CONDITION_NODE_TYPE,     /* Only selects read it, so it may be a scalar among vectors. */
};

typedef struct {
    NodeKind kind;
    Opcode opcode;
    int16_t detail; /* A predicate or an intrinsic; see also NodeKind. */
    Flags flags;
    Flags optional_flags; /* Written `flag?`. A result has those that the pattern's nodes all had. */
    uint8_t type;
    TypeClass type_class;
    bool is_computed; /* It is a constant once the pattern has matched. */
    bool is_reused;   /* A node of the pattern that the result keeps alive. */
    uint8_t operand_count;
    uint8_t operands[3];
} RuleNode;

/* The pattern's nodes come first, from its root, each before its operands. */
typedef struct {
    uint32_t first_node;
    uint16_t line;
    uint8_t file;
    uint8_t pattern_count, node_count;
    uint8_t condition; /* 0 for none. */
    uint8_t result;
    uint8_t made;               /* How many instructions the result makes. */
    int8_t growth;              /* By how many they may outnumber those that die. */
    bool needs_whole_constants; /* A poison lane could survive in a reused node where the pattern hid it. */
} Rule;

/* The patterns, with each choice of commuted operands, form one tree. A path through it lists a pattern's nodes in
 * preorder, so a state's depth is the place where it keeps the value that it tests. */
enum {
    KEY_ANY,
    KEY_CONSTANT,
    KEY_ZERO,
    KEY_ONE,
    KEY_ALL_ONES,
    KEY_SIGN_MASK,
    KEY_BOOLEAN, /* Any value of type i1. */
    KEY_SAME,    /* Plus a place. */
    KEY_OPCODE = KEY_SAME + 2 * MAX_PATTERN_NODES,
    KEY_PREDICATE = KEY_OPCODE + OPCODE_COUNT,
    KEY_INTRINSIC = KEY_PREDICATE + PREDICATE_END,
    KEY_COUNT = KEY_INTRINSIC + INTRINSIC_COUNT,
};

static inline uint32_t operation_key(Opcode opcode, uint32_t detail)
{
    if (opcode == OP_CALL)
        return KEY_INTRINSIC + detail;
    return is_compare_opcode(opcode) ? KEY_PREDICATE + detail : (uint32_t)KEY_OPCODE + opcode;
}

/* The flag by which rules spell the i1 argument of abs, ctlz and cttz; 0 for other intrinsics. */
static inline Flags poison_argument_flag(uint32_t intrinsic)
{
    return intrinsic == INTRINSIC_ABS                                   ? FLAG_NSW
           : intrinsic == INTRINSIC_CTLZ || intrinsic == INTRINSIC_CTTZ ? FLAG_EXACT
                                                                        : 0;
}

/* In its first two arguments. */
static inline bool is_commutative_intrinsic(Intrinsic intrinsic)
{
    switch (intrinsic) {
    case INTRINSIC_SMAX:
    case INTRINSIC_SMIN:
    case INTRINSIC_UMAX:
    case INTRINSIC_UMIN:
    case INTRINSIC_SADD_SAT:
    case INTRINSIC_UADD_SAT:
    case INTRINSIC_SADD_WITH_OVERFLOW:
    case INTRINSIC_UADD_WITH_OVERFLOW:
    case INTRINSIC_SMUL_WITH_OVERFLOW:
    case INTRINSIC_UMUL_WITH_OVERFLOW:
    case INTRINSIC_SMUL_FIX:
    case INTRINSIC_UMUL_FIX:
    case INTRINSIC_SMUL_FIX_SAT:
    case INTRINSIC_UMUL_FIX_SAT:
    case INTRINSIC_MINNUM:
    case INTRINSIC_MAXNUM:
    case INTRINSIC_MINIMUM:
    case INTRINSIC_MAXIMUM:
    case INTRINSIC_FMA:
    case INTRINSIC_FMULADD: return true;
    default: return false;
    }
}

/* An edge of the tree together with the state that it leads to. Siblings are adjacent, and sorted by key. */
typedef struct {
    uint32_t first; /* In rule_states; or in rule_matches, if the state is final. */
    uint16_t key;
    uint8_t count;
    uint8_t parent_place : 6, operand : 2; /* Where the next value to test is. */
} RuleState;

enum { FINAL_STATE = 3 }; /* As RuleState.operand. */

typedef struct {
    uint32_t rule;     /* Lower numbers are tried first. */
    uint32_t commuted; /* A bit for each node of the pattern. */
} RuleMatch;

extern const char *const rule_files[];
extern const RuleNode rule_nodes[];
extern const Rule rules[];
extern const RuleMatch rule_matches[];
extern const RuleState rule_states[];

/* By key: a state, or 0. The first tree has only the rules that make no instruction. */
extern const uint32_t rule_roots[2][KEY_COUNT];
