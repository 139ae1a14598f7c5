/* Calls to memcpy, memmove and memset, and their .inline forms, seen as one kind of instruction. */
#pragma once
#include "ir/builder.h"

enum { BLOCK_TARGET, BLOCK_SOURCE, BLOCK_LENGTH, BLOCK_IS_VOLATILE }; /* Their operands. */

typedef struct {
    Intrinsic intrinsic;
    bool is_volatile;
    bool has_size; /* The length is a constant. */
    Value target;
    Value source; /* NO_VALUE for a memset. */
    Value byte;   /* NO_VALUE for a copy. */
    Value length;
    uint64_t size;
} BlockWrite;

static inline bool is_block_copy_intrinsic(Intrinsic intrinsic)
{
    return intrinsic == INTRINSIC_MEMCPY || intrinsic == INTRINSIC_MEMCPY_INLINE || intrinsic == INTRINSIC_MEMMOVE;
}

static inline bool is_block_write_intrinsic(Intrinsic intrinsic)
{
    return is_block_copy_intrinsic(intrinsic) || intrinsic == INTRINSIC_MEMSET || intrinsic == INTRINSIC_MEMSET_INLINE;
}

/* Takes any Value. */
bool match_block_write(const Function *function, Value value, BlockWrite *write);

/* Of BLOCK_TARGET or BLOCK_SOURCE. */
Alignment block_write_alignment(const Function *function, Value call, uint32_t index);

/* `source_or_byte` suits the intrinsic. The call is not volatile. */
Value build_block_write(Builder *builder, Intrinsic intrinsic, Value target, Alignment target_alignment,
                        Value source_or_byte, Alignment source_alignment, Value length);
