/* What the simplifier's own files share.
 *
 * A `find_` function gives a constant or an existing value that equals an operation, and changes nothing. A `combine_`
 * function may build instructions before the one it is given; it returns the replacement, or the instruction itself if
 * it changed that in place. Both return NO_VALUE to decline. No change in place alters what a value means, so that
 * facts and value numbers stay true. */
#pragma once
#include "analysis/facts.h"
#include "analysis/known_bits.h"
#include "ir/lanes.h"
#include "opt/simplify/simplify.h"

/* An instruction, real or imagined, with any constant operand of a commutative operation or comparison on the right. */
typedef struct {
    Inst shape;
    Intrinsic intrinsic;
    Value inst;      /* NO_VALUE if it is imagined. */
    Value a, b, c;   /* The first operands, or NO_VALUE. */
    IdSpan operands; /* Without the callee, and as they were given. Stale once anything is built. */
} Operation;

typedef struct {
    uint32_t hash;
    Value value;
} NumberedValue;

typedef struct {
    Vec(NumberedValue) homes; /* By Value: the first computation that has it as its newest operand. */
    NumberedValue *slots;     /* All others, by hash. */
    uint32_t count, capacity;
} ValueTable;

typedef struct {
    Pass *pass;
    Function *function;
    Module *module;
    Query query;
    uint8_t nesting; /* Of imagined operations. */

    /* The rest is for sweeps. */
    SweepFeatures features;
    const DominatorTree *dominators;
    struct Forwarder *forwarder; /* With SWEEP_MEMORY. */
    Builder builder;             /* Before the instruction that is being visited. */
    Arena *arena;
    Facts facts;
    ValueTable numbers;
    IdVec pending, born;
    Vec(uint8_t) marks;       /* By value. */
    BlockId *only_successors; /* By block: where it is known to go, GOES_NOWHERE, or NO_BLOCK. */
    Value after_phis;         /* Near the end of the phis that were last visited. */
    int64_t fuel;
    int64_t web_budget; /* In phis. Once it is spent, only small webs are searched. */
    bool changed, has_dead_edges, reports_rules;
} Simplifier;

#define GOES_NOWHERE UINT32_MAX

/* ---- sweep.c ---- */

/* Has the instruction looked at again, if the walk has passed it. Takes any Value. */
void revisit(Simplifier *simplifier, Value value);
bool was_visited(const Simplifier *simplifier, Value inst);

void replace_inst(Simplifier *simplifier, Value inst, Value replacement);
void remove_inst(Simplifier *simplifier, Value inst); /* It has no uses. */

/* Returns `inst`. */
Value change_operand(Simplifier *simplifier, Value inst, uint32_t index, Value value);

/* Sets flags that have been proved. Returns `inst` if that is news, or else NO_VALUE. */
Value add_flags(Simplifier *simplifier, Value inst, Flags flags);

bool is_dead_edge(const Simplifier *simplifier, BlockId from, BlockId to);

/* ---- numbering.c ---- */

/* An equal instruction that dominates `inst`; or else NO_VALUE, and `inst` is remembered. */
Value number_instruction(Simplifier *simplifier, Value inst);

/* ---- simplify.c ---- */

/* These fill it in place: the copy of a result that was just written in parts stalls the processor. */
void describe_operation(Operation *operation, const Function *function, const Inst *shape, IdSpan operands);

static inline void describe_inst(Operation *operation, const Function *function, Value inst)
{
    describe_operation(operation, function, inst_at(function, inst), operands_of(function, inst));
    operation->inst = inst;
}

Value find_existing(Simplifier *simplifier, const Operation *operation);

/* These imagine an operation, as far as a work limit allows. */
Value find_like(Simplifier *simplifier, const Inst *shape, IdSpan operands);
Value find_binary(Simplifier *simplifier, Opcode opcode, Value left, Value right);
Value find_comparison(Simplifier *simplifier, Predicate predicate, Value left, Value right);

/* `inst` with every operand that is `from` replaced by `to`. */
Value find_with_operand(Simplifier *simplifier, const Operation *operation, Value from, Value to);
Value build_with_operand(Simplifier *simplifier, Value inst, Value from, Value to);

/* Finding, the rules, and with SWEEP_COMBINE combining. */
Value simplify_inst(Simplifier *simplifier, Value inst);

/* ---- rules.c ---- */

Value apply_rules(Simplifier *simplifier, const Operation *operation, bool may_build);

/* ---- By topic ---- */

typedef Value Fold(Simplifier *simplifier, const Operation *operation);

Fold find_arithmetic, find_float_arithmetic, find_icmp, find_fcmp, find_select, find_cast, find_gep, find_intrinsic;
Fold find_extract_value, find_insert_value, find_extract_element, find_insert_element, find_shuffle, find_freeze;
Fold find_logic, find_through_choice, find_pointer_comparison, find_pointer_difference;

Fold combine_arithmetic, combine_icmp, combine_select, combine_cast, combine_gep, combine_call;
Fold combine_extract_value, combine_insert_value, combine_freeze, combine_logic, combine_into_choice;
Fold combine_pointer_comparison, combine_pointer_difference, combine_load, combine_store, combine_alloca;
Fold combine_branch, combine_switch, combine_memory_intrinsic;

Fold search_arithmetic, find_bitwise, find_sum, combine_bitwise, combine_sum, combine_demanded_bits, combine_inversion,
    combine_negation;
Fold combine_bit_permutation;

Fold combine_reinterpreted_load, combine_compared_casts, combine_fdiv, combine_cases, combine_fcmp, combine_float_cast,
    find_float_intrinsic, combine_float_intrinsic, combine_masked_access;

/* For a comparison that asks whether its left operand is in `wanted`. */
Value combine_preimage(Simplifier *simplifier, const Operation *operation, Range wanted);

/* For a call that may run under an unusual floating-point environment. */
Value find_strict_intrinsic(Simplifier *simplifier, const Operation *operation, Intrinsic intrinsic);

enum { MAX_VECTOR_LANES = 64 };

/* Of a fixed vector with at most that many; otherwise 0. */
static inline uint32_t lane_count(const Function *function, Value value)
{
    TypeId type = type_of(function, value);
    uint64_t count = is_fixed_vector_type(function->module, type) ? element_count(function->module, type) : 0;
    return count <= MAX_VECTOR_LANES ? (uint32_t)count : 0;
}

Fold combine_shuffle, combine_shuffled_operands, combine_insert_element, combine_extract_element;

/* The icmp that accepts these outcomes, numbered as for floating point: equal 1, greater 2, less 4. */
Value build_order_test(Simplifier *simplifier, unsigned outcomes, bool is_signed, Value left, Value right);

/* For any call that is no intrinsic, and for llvm.pow and llvm.exp2. It erases the call if it succeeds. Without
 * SWEEP_COMBINE it only folds libm on constants. */
Fold combine_library_call;

Value simplify_phi(Simplifier *simplifier, Value phi);

/* A select on the condition of the select `model`, with its branch weights. */
Value build_select_like(Simplifier *simplifier, Value model, Value if_true, Value if_false);
void swap_branch_weights(Simplifier *simplifier, Value inst);

/* Whether `value` is in the range. */
Value build_range_test(Simplifier *simplifier, Value value, Range range);

/* Whether `subject` is in those FloatClasses: an fcmp, or if allowed a call of is.fpclass; otherwise NO_VALUE. */
Value build_class_test(Simplifier *simplifier, Value subject, uint32_t classes, bool may_call);

/* An and, or or xor. */
typedef struct {
    Opcode opcode;
    Value left, right;
    bool is_lazy; /* A select: poison on the right counts only if the left does not decide. */
} Junction;

Value build_junction(Simplifier *simplifier, Junction junction);

/* For an instruction that reads only those bits of that operand. */
Value combine_demanded_operand(Simplifier *simplifier, Value inst, uint32_t index, uint64_t demanded);

/* Whether to compute in `to` what was computed in `from`: back ends handle the target's own widths best. */
bool is_good_width_change(const Module *module, TypeId from, TypeId to);

/* ---- Small things ---- */

static inline Value truth_constant(Module *module, TypeId type, Truth truth)
{
    return truth == UNDECIDED ? NO_VALUE : int_constant(module, type, truth == KNOWN_TRUE);
}

static inline Value all_ones(Module *module, TypeId type)
{
    return signed_constant(module, type, -1);
}

/* Searches that real programs seldom reward are left out of the standard pipelines. */
static inline bool is_thorough(const Simplifier *simplifier)
{
    return !simplifier->pass->is_in_standard_pipeline;
}
