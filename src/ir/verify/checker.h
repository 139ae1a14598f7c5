/* What the parts of the verifier share.
 *
 * A broken rule leaves by `fail`, so each check may rely on those before it. verify.c turns the failure into a
 * Violation at the place that the Checker was looking at. */
#pragma once
#include "ir/call.h"
#include "ir/dominators.h"
#include "ir/verify/verify.h"
#include "support/bitset.h"
#include "support/words.h"

#define reject(...) fail(FAILURE_INPUT, __VA_ARGS__)
#define require(condition, ...)     \
    do {                            \
        if (UNLIKELY(!(condition))) \
            reject(__VA_ARGS__);    \
    } while (0)

enum { MAX_ALIGNMENT_LOG2 = 32, ALL_FLOAT_CLASSES = 0x3ff };

/* A few bits for each interned id, so that nothing is checked twice. The threads that check a whole module share
 * `dense`. One function on its own uses `sparse`, which costs nothing for the ids that it does not mention. */
typedef struct {
    uint8_t *dense;
    uint32_t dense_count;
    Map sparse;
} Marks;

enum { CONSTANT_IS_PLAIN = 1, CONSTANT_IS_FOR_CALLS = 2 }; /* The second: intrinsics, inline assembly and metadata. */
enum { TYPE_CAN_BE_GLOBAL = 1, TYPE_CAN_BE_LOCAL = 2 };
enum {
    NODE_IS_VISITED = 1,
    NODE_HAS_NO_LOCATIONS = 2,
    NODE_IS_SCOPE_LIST = 4,
    NODE_IS_ACCESS_TAG = 8,
    NODE_IS_SCALAR_TYPE = 16,
    NODE_IS_BASE_TYPE = 32,

};

typedef struct {
    Module *module;
    Arena *scratch;
    Marks constants, types, signatures, attribute_sets, nodes;
    bool is_between_passes; /* Other threads may be changing other functions. */

    /* What is being checked. */
    const Global *global;
    Function *function;
    Value inst;
    MetadataId node;

    DominatorTree dominators; /* Computed when first needed, which for unoptimized code is seldom. */
    IdVec deferred;           /* Instructions with rules that look at other instructions. */
    IdVec pending_nodes;      /* Metadata that was referred to, and has not been visited. */
    IdVec attached_nodes;     /* Likewise for attachments that may hold no debug location. */
    Map subprograms;          /* Of the scopes and locations seen so far. */
} Checker;

static inline unsigned marks_of(const Marks *marks, uint32_t id)
{
    return LIKELY(id < marks->dense_count) ? __atomic_load_n(&marks->dense[id], __ATOMIC_RELAXED)
                                           : map_get(&marks->sparse, id);
}

/* Returns whether any is new. A race may lose a mark, which only repeats some work. */
static inline bool add_marks(Checker *checker, Marks *marks, uint32_t id, unsigned added)
{
    unsigned old = marks_of(marks, id);
    if ((old & added) == added)
        return false;
    if (id < marks->dense_count)
        __atomic_store_n(&marks->dense[id], old | added, __ATOMIC_RELAXED);
    else
        map_put(checker->scratch, &marks->sparse, id, old | added);
    return true;
}

/* Unlike type_of, it also works outside a function. */
static inline TypeId checked_type(const Checker *checker, Value value)
{
    return is_constant(value) ? constant_at(checker->module, value)->type : checker->function->insts[value].type;
}

static inline bool holds_pointers(const Module *module, TypeId type)
{
    return type == PTR_TYPE || is_pointer_type(module, scalar_type(module, type));
}

static inline bool holds_floats(const Module *module, TypeId type)
{
    return is_float_type(scalar_type(module, type));
}

static inline bool holds_integers(const Module *module, TypeId type)
{
    return (type >= I1_TYPE && type <= I128_TYPE) || integer_width(module, type) != 0;
}

static inline bool is_sized(Module *module, TypeId type)
{
    return (type >= HALF_TYPE && type <= PTR_TYPE) || type_layout(module, type)->is_sized;
}

static inline bool is_integer_constant(const Module *module, Value value, TypeId type)
{
    return is_constant_kind(module, value, CONSTANT_INT) && constant_at(module, value)->type == type;
}

static inline bool is_node(const Module *module, MetadataId metadata)
{
    return metadata_kind(module, metadata) >= MD_TUPLE;
}

/* Empty for what is not a node. */
static inline IdSpan node_items(const Module *module, MetadataId metadata)
{
    return is_node(module, metadata) ? node_operands(metadata_at(module, metadata)) : NO_IDS;
}

static inline bool is_string_node(const Module *module, MetadataId metadata)
{
    return metadata_kind(module, metadata) == MD_STRING;
}

/* The type of an integer constant in metadata; otherwise NO_TYPE. */
static inline TypeId integer_node_type(const Module *module, MetadataId metadata)
{
    Value value = metadata_value(module, metadata);
    return is_constant_kind(module, value, CONSTANT_INT) ? constant_at(module, value)->type : NO_TYPE;
}

/* body.c */
void verify_body(Checker *checker);
const DominatorTree *checked_dominators(Checker *checker);

/* operations.c. The first also takes constant expressions. */
void verify_operation(Checker *checker, const Inst *inst, const Value *operands);
void verify_cast(const Module *module, Opcode opcode, TypeId from, TypeId to);

/* values.c. verify_constant returns the constant's marks. */
unsigned verify_constant(Checker *checker, Value constant);
void verify_plain_constant(Checker *checker, Value constant);
bool is_value_type(const Module *module, TypeId type);
bool is_token_like(const Module *module, TypeId type);
bool can_be_placed(Checker *checker, TypeId type, unsigned where);

/* attribute_rules.c */
typedef enum { CALLEE_ORDINARY = 1, CALLEE_INTRINSIC = 2, CALLEE_ASSEMBLY = 4 } CalleeKind;
void verify_attributes(Checker *checker, AttributeListId list, TypeId function_type, CalleeKind callee);
void verify_value_attributes(Checker *checker, AttributeSetId set, TypeId type, unsigned place);

/* function_attributes.c */
void verify_function_attributes(Checker *checker, AttributeSetId set, TypeId function_type);

/* calls.c. The second is for the calls that the first defers. */
void verify_call(Checker *checker, Value call);
void verify_deferred_call(Checker *checker, Value call);
void verify_swifterror_uses(Checker *checker, Value value);

/* assembly.c */
void verify_assembly(const Module *module, const Constant *assembly);
void verify_assembly_call(Checker *checker, Value call, const Constant *assembly);

/* intrinsic_calls.c and the files that it hands families of intrinsics to. */
typedef struct {
    Checker *checker;
    Module *module;
    Function *function;
    Value value;
    const Global *callee;
    IdSpan arguments;
    TypeId result;
} IntrinsicCall;

static inline TypeId argument_type(const IntrinsicCall *call, uint32_t index)
{
    return type_of(call->function, call->arguments.items[index]);
}

/* An argument that is known to be immarg. */
static inline uint64_t immediate(const IntrinsicCall *call, uint32_t index)
{
    const Constant *constant = constant_at(call->module, call->arguments.items[index]);
    require(constant->kind == CONSTANT_INT, "argument %u must be an integer constant", index);
    return constant->bits;
}

void verify_intrinsic_call(Checker *checker, Value value, const Global *callee);
MetadataId metadata_argument(const IntrinsicCall *call, uint32_t index);
void verify_numeric_intrinsic(const IntrinsicCall *call);
void verify_collector_intrinsic(const IntrinsicCall *call);

/* exceptions.c and convergence.c: rules over all deferred instructions. */
void verify_exception_handling(Checker *checker);
void verify_convergence(Checker *checker);

/* attachments.c and tbaa.c */
void verify_attachments(Checker *checker, Value inst, AttachmentsId list);
void verify_global_attachments(Checker *checker, const Global *global);
void verify_scope_list(Checker *checker, MetadataId list);
void verify_access_tag(Checker *checker, MetadataId node);

/* globals.c and named_metadata.c */
void verify_globals(Checker *checker);
bool is_linker_list(const Module *module, const Global *global); /* llvm.used and the like. */
void verify_named_metadata(Checker *checker);

/* The metadata graph and debug info. A failure in these is put down to debug info. */
static inline void refer_to_node(Checker *checker, MetadataId node)
{
    if (node && add_marks(checker, &checker->nodes, node, NODE_IS_VISITED))
        vec_push(checker->scratch, &checker->pending_nodes, node);
}

void verify_pending_nodes(Checker *checker);
void verify_fragment(const Module *module, MetadataId variable, MetadataId expression);
MetadataId subprogram_of(Checker *checker, MetadataId start); /* From a scope or a location. */
void verify_debug_uses(Checker *checker);
void verify_debug_roots(Checker *checker);
