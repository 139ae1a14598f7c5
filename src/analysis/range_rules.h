/* The range of an instruction from those of its operands, and the range that a condition leaves a value. Sparse
 * propagation and the demand-driven analysis differ only in where the operands' ranges come from.
 *
 * A pointer has a range of one bit: 0 if it is null, and 1 if not. */
#pragma once
#include "analysis/range.h"
#include "ir/call.h"

typedef struct RangeSource {
    const Function *function;
    Range (*range_at)(struct RangeSource *source, Value value, Value user);
    /* An undef may be taken to have one value at all its uses. The result may then be folded, but no more. */
    bool picks_undef;
} RangeSource;

/* 0 for a type that has no ranges. */
static inline uint32_t ranged_width(const Module *module, TypeId type)
{
    return type == PTR_TYPE || (type > PTR_TYPE && is_pointer_type(module, type)) ? 1 : range_width(module, type);
}

/* What a value says of itself, without a look at its operands. */
Range inherent_range(const Function *function, Value value);

/* The only member as a constant, or NO_VALUE. */
Value constant_in_range(Module *module, TypeId type, Range range);

/* Any instruction of a tracked type. Of a phi it knows nothing. */
Range range_of_instruction(RangeSource *source, Value inst);

/* The result, or else the overflow bit, of a call to an arithmetic intrinsic with overflow. */
typedef struct {
    Opcode opcode;
    Flags no_wrap; /* The flag whose failure the intrinsic reports or saturates. */
    bool saturates;
} CheckedOperation;

bool match_checked_operation(const Function *function, Value value, CheckedOperation *operation);
Range range_of_checked_member(RangeSource *source, Value call, uint32_t member);

/* What `value` can be where the i1 `condition` is `holds`. Other operands are looked up as `user` sees them. */
Range range_from_condition(RangeSource *source, Value value, Value condition, bool holds, Value user);

/* Whether range_of_instruction reads nothing but the operands' ranges, so that it can be asked again elsewhere. */
bool follows_operands(const Function *function, Value value);

/* Whether `derived` is the value, or a few casts and operations with constants away. If so, what the value can be
 * where `derived` is in `range`. */
bool is_simple_function_of(const Function *function, Value derived, Value value);
Range range_before(const Function *function, Value value, Value derived, Range range);

/* A quick test of whether a condition could say anything of a comparison of these two. */
bool may_bear_on(const Function *function, Value condition, Value left, Value right);

/* Adds the values of which a condition can tell something, as many as fit. */
enum { MOST_TESTED_VALUES = 16 };
typedef struct {
    Value items[MOST_TESTED_VALUES];
    uint32_t count;
} TestedValues;

void find_tested_values(const Function *function, Value condition, TestedValues *values);
