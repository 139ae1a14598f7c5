/* Library functions that copy or fill become llvm.memcpy and its kin, which the memory passes understand. */
#include "ir/block_write.h"
#include "opt/simplify/library_calls.h"

enum { LONGEST_PADDED_STRING = 128 };

Value add_string(const LibraryCall *call, Text string, uint64_t size)
{
    char *bytes = arena_zeroed(call->simplifier->arena, size, 1);
    copy_bytes(bytes, string.bytes, string.length);
    Value array = data_constant(call->module, array_type(call->module, I8_TYPE, size), (Text){bytes, size});
    return add_private_constant(call->module, call->function->global, TEXT("str"), array, alignment_from_bytes(1))
        ->value;
}

static Value build_write(const LibraryCall *call, Intrinsic intrinsic, Value target, Value source, Value length)
{
    Alignment any = alignment_from_bytes(1);
    build_block_write(call->builder, intrinsic, target, any, source, any, length);
    return target;
}

void build_copy(const LibraryCall *call, Value target, Value source, uint64_t size)
{
    build_write(call, INTRINSIC_MEMCPY, target, source, size_constant(call, size));
}

static Value build_clear(const LibraryCall *call, Value length)
{
    return build_write(call, INTRINSIC_MEMSET, call->a, zero_constant(call->module, I8_TYPE), length);
}

/* stpcpy and stpncpy return the end of what they copied, and the others its start. */
static Value copy_result(const LibraryCall *call, uint64_t length)
{
    bool returns_end = call->callee == LIB_STPCPY || call->callee == LIB_STPNCPY;
    return build_byte_offset(call->builder, GEP_INBOUNDS, call->a, returns_end ? (int64_t)length : 0);
}

static Value fold_strcpy(const LibraryCall *call)
{
    uint64_t length;
    if (call->a == call->b && call->callee == LIB_STRCPY)
        return call->a;
    if (match_string_length(call, call->b, &length)) {
        build_copy(call, call->a, call->b, length + 1);
        return copy_result(call, length);
    }
    return call->callee == LIB_STPCPY && call->is_unused ? build_library_call(call, LIB_STRCPY, call->arguments)
                                                         : NO_VALUE;
}

static Value fold_strncpy(const LibraryCall *call)
{
    Text string;
    uint64_t size;
    if (is_zero(call->module, call->c))
        return call->a;
    bool is_terminated = match_string(call, call->b, &string);
    if (is_terminated && string.length == 0)
        return build_clear(call, call->c);
    if (!match_int(call->module, call->c, &size))
        return NO_VALUE;
    if (size <= string.length + is_terminated || (size == 1 && call->callee == LIB_STRNCPY))
        build_copy(call, call->a, call->b, size);
    else if (is_terminated && size <= LONGEST_PADDED_STRING)
        build_copy(call, call->a, add_string(call, string, size), size);
    else
        return NO_VALUE;
    return copy_result(call, min_unsigned(size, string.length));
}

static Value fold_strcat(const LibraryCall *call)
{
    uint64_t length, limit = UINT64_MAX;
    if (call->c && is_zero(call->module, call->c))
        return call->a;
    if (!match_string_length(call, call->b, &length))
        return NO_VALUE;
    if (length == 0)
        return call->a;
    if ((call->c && !match_int(call->module, call->c, &limit)) || limit < length || !can_call(call, LIB_STRLEN))
        return NO_VALUE;
    Value end = build_advance(call, call->a, build_library_call(call, LIB_STRLEN, IDS(call->a)));
    build_copy(call, end, call->b, length + 1);
    return call->a;
}

static Value fold_memccpy(const LibraryCall *call)
{
    Text bytes = constant_bytes(call->function, call->simplifier->arena, call->b).bytes;
    Value null = zero_constant(call->module, PTR_TYPE);
    uint64_t size, stop;
    if (is_zero(call->module, call->arguments.items[3]))
        return null;
    if (!match_int(call->module, call->arguments.items[3], &size) || !match_int(call->module, call->c, &stop))
        return NO_VALUE;
    const char *found = memchr(bytes.bytes, (uint8_t)stop, min_unsigned(size, bytes.length));
    if (!found && size > bytes.length)
        return NO_VALUE;
    build_copy(call, call->a, call->b, found ? (uint64_t)(found + 1 - bytes.bytes) : size);
    return found ? build_byte_offset(call->builder, GEP_INBOUNDS, call->a, found + 1 - bytes.bytes) : null;
}

static Value fold_strndup(const LibraryCall *call)
{
    uint64_t length, limit;
    return match_int(call->module, call->b, &limit) && match_string_length(call, call->a, &length) && length <= limit
               ? build_library_call(call, LIB_STRDUP, IDS(call->a))
               : NO_VALUE;
}

Value fold_copy(const LibraryCall *call)
{
    /* In one of these, the intrinsic could become a call to the function itself. */
    LibraryFunction caller = library_function_of(call->module, call->function->global);
    if (caller == LIB_MEMCPY || caller == LIB_MEMMOVE || caller == LIB_MEMSET)
        return NO_VALUE;
    switch (call->callee) {
    case LIB_MEMCPY: return build_write(call, INTRINSIC_MEMCPY, call->a, call->b, call->c);
    case LIB_MEMMOVE: return build_write(call, INTRINSIC_MEMMOVE, call->a, call->b, call->c);
    case LIB_BCOPY: return build_write(call, INTRINSIC_MEMMOVE, call->b, call->a, call->c);
    case LIB_MEMPCPY:
        return build_advance(call, build_write(call, INTRINSIC_MEMCPY, call->a, call->b, call->c), call->c);
    case LIB_MEMSET:
        return build_write(call, INTRINSIC_MEMSET, call->a, build_resize(call->builder, call->b, I8_TYPE, false),
                           call->c);
    case LIB_BZERO: return build_clear(call, call->b);
    case LIB_STRCPY:
    case LIB_STPCPY: return fold_strcpy(call);
    case LIB_STRNCPY:
    case LIB_STPNCPY: return fold_strncpy(call);
    case LIB_STRCAT:
    case LIB_STRNCAT: return fold_strcat(call);
    case LIB_MEMCCPY: return fold_memccpy(call);
    case LIB_STRNDUP: return fold_strndup(call);
    case LIB_REALLOC:
        return is_zero(call->module, call->a) ? build_library_call(call, LIB_MALLOC, IDS(call->b)) : NO_VALUE;
    default: return NO_VALUE;
    }
}
