/* Does in registers what a store and a load would do: reads and writes some of a value's bytes at another type, in the
 * byte order of the data layout. Offsets are in memory, from the value's first byte. */
#pragma once
#include "ir/builder.h"

enum { MAX_REINTERPRETED_BYTES = 1024 };

/* Whether the functions below take the type: an integer, a float, an integral pointer or a fixed vector of those. */
bool is_reinterpretable(Module *module, TypeId type);

/* Whether it is, and every bit of the bytes that it stores is a bit of the value. */
bool holds_any_bytes(Module *module, TypeId type);

TypeId integer_of_bytes(Module *module, uint64_t size);

/* The `type` that lies at `offset` in `value`. Any type may be read whole as itself. */
Value build_read_bytes(Builder *builder, Value value, uint64_t offset, TypeId type);

/* `old` with `part` written over it at `offset`. */
Value build_write_bytes(Builder *builder, Value old, uint64_t offset, Value part);

/* What a load finds where memset has put `byte`. */
Value build_repeated_byte(Builder *builder, Value byte, TypeId type);

/* The member or element of an aggregate that the byte at `offset`, which is inside it, belongs to or follows. */
static inline uint64_t index_at_offset(Module *module, TypeId type, uint64_t offset)
{
    return type_kind(module, type) == TYPE_STRUCT ? member_at_offset(module, type, offset)
                                                  : offset / allocation_size(module, element_type(module, type, 0));
}

/* How far the part at `offset` is shifted left in the integer that covers the whole. */
static inline uint64_t shift_of_part(const Module *module, uint64_t whole_size, uint64_t offset, uint64_t part_size)
{
    return 8 * (module->layout.is_big_endian ? whole_size - offset - part_size : offset);
}
