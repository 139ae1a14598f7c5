/* Makes instructions at one place in a function. With a `simplify` hook, which passes get from opt/pass.h, each pure
 * instruction is simplified as it is born, so the result may be a constant or a value that was already there. */
#pragma once
#include "ir/call.h"
#include "ir/edit.h"

typedef struct Builder {
    Function *function;
    BlockId block;
    Value before; /* NO_VALUE for the end of the block. */
    MetadataId location;

    /* Gets a new, placed and unused instruction. Returns an equal value that exists already, or NO_VALUE. */
    Value (*simplify)(void *state, Value inst);
    void *state;
} Builder;

/* Takes the debug location of `inst` too. */
static inline void position_before(Builder *builder, Value inst)
{
    builder->block = block_of(builder->function, inst);
    builder->before = inst;
    builder->location = location_of(builder->function, inst);
}

static inline void position_at_end(Builder *builder, BlockId block)
{
    builder->block = block;
    builder->before = NO_VALUE;
}

/* A builder that makes exactly what it is asked for. */
static inline Builder plain_builder(Function *function, Value before)
{
    Builder builder = {.function = function};
    if (before)
        position_before(&builder, before);
    return builder;
}

Value build(Builder *builder, Inst shape, IdSpan operands, IdSpan blocks);

Value build_binary(Builder *builder, Opcode opcode, Flags flags, Value left, Value right);
Value build_not(Builder *builder, Value value);
Value build_compare(Builder *builder, Predicate predicate, Value left, Value right);
Value build_select(Builder *builder, Value condition, Value if_true, Value if_false);
Value build_freeze(Builder *builder, Value value);
Value build_cast(Builder *builder, Opcode opcode, Value value, TypeId type);      /* Nothing, if it has that type. */
Value build_resize(Builder *builder, Value integer, TypeId type, bool is_signed); /* trunc, zext, sext or nothing. */

/* With a scalar base and indices, or a vector of either. */
Value build_gep(Builder *builder, Flags flags, TypeId element, IdSpan pointer_and_indices);
Value build_byte_offset(Builder *builder, Flags flags, Value pointer, int64_t offset); /* Nothing, for 0. */

Value build_extract_value(Builder *builder, Value aggregate, uint32_t index);
Value build_insert_value(Builder *builder, Value aggregate, Value member, uint32_t index);
Value build_extract_element(Builder *builder, Value vector, uint32_t index);
Value build_insert_element(Builder *builder, Value vector, Value element, uint32_t index);

/* A mask element of POISON_LANE gives poison. */
#define POISON_LANE UINT32_MAX
Value build_shuffle(Builder *builder, Value left, Value right, IdSpan mask);
Value build_splat(Builder *builder, Value element, uint32_t length);

Value build_alloca(Builder *builder, TypeId type, Alignment alignment);
Value build_load(Builder *builder, TypeId type, Value pointer, Alignment alignment);
Value build_store(Builder *builder, Value value, Value pointer, Alignment alignment);

/* A direct call, in the callee's convention. */
Value build_call(Builder *builder, const Global *callee, IdSpan arguments);

/* Declares the intrinsic at the arguments' types. */
Value build_intrinsic(Builder *builder, Intrinsic intrinsic, TypeId result, IdSpan arguments);

Value build_jump(Builder *builder, BlockId target);
Value build_branch(Builder *builder, Value condition, BlockId if_true, BlockId if_false);
Value build_return(Builder *builder, Value value_or_none);
Value build_unreachable(Builder *builder);

/* An empty phi at the top of a block, with room for the block's present predecessors. */
Value add_phi(Function *function, BlockId block, TypeId type, StringId name);
