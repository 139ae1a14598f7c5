/* Library functions that measure, search, compare or parse bytes, where the bytes are constant or few. */
#include "analysis/pointers.h"
#include "ir/fold.h"
#include "opt/simplify/library_calls.h"

enum { MOST_INSPECTED_USES = 8 };

static ConstantBytes bytes_at(const LibraryCall *call, Value pointer)
{
    return constant_bytes(call->function, call->simplifier->arena, pointer);
}

static Value zero_result(const LibraryCall *call)
{
    return zero_constant(call->module, call->type);
}

/* Whether all that matters of the result is whether it equals `other`. */
static bool is_only_compared_with(const LibraryCall *call, Value other)
{
    Function *function = call->function;
    if (call->is_unused || use_count(function, call->inst) > MOST_INSPECTED_USES)
        return false;
    for_each_use (use, function, call->inst) {
        Value user = user_of(function, use);
        if (opcode_of(function, user) != OP_ICMP || !is_equality_predicate(inst_at(function, user)->predicate) ||
            operand(function, user, !operand_index(function, use)) != other)
            return false;
    }
    return true;
}

Value build_unaligned_load(const LibraryCall *call, TypeId type, Value pointer)
{
    Value known = is_constant(pointer) ? fold_load(call->module, call->simplifier->arena, pointer, type) : NO_VALUE;
    return known ?: build_load(call->builder, type, pointer, alignment_from_bytes(1));
}

static Value build_first_byte(const LibraryCall *call, Value pointer)
{
    return build_resize(call->builder, build_unaligned_load(call, I8_TYPE, pointer), call->type, false);
}

static Value build_is_nonzero(const LibraryCall *call, Value value)
{
    Value zero = zero_constant(call->module, type_of(call->function, value));
    return build_resize(call->builder, build_compare(call->builder, ICMP_NE, value, zero), call->type, false);
}

/* `result` if a scan of `limit` bytes gets as far as `position`, or if there is no limit; otherwise zero. */
static Value if_reached(const LibraryCall *call, Value limit, uint64_t position, Value result)
{
    if (!limit)
        return result;
    Value is_reached = build_compare(call->builder, ICMP_UGT, limit, size_constant(call, position));
    return build_select(call->builder, is_reached, result, zero_result(call));
}

static Value pointer_into(const LibraryCall *call, Text bytes, const char *found)
{
    return found ? build_byte_offset(call->builder, GEP_INBOUNDS, call->a, found - bytes.bytes) : zero_result(call);
}

/* ---- Lengths ---- */

/* For a variable offset into an object whose only NUL is its last byte. */
static Value length_of_suffix(const LibraryCall *call)
{
    GepView gep;
    Text string;
    if (!match_gep(call->function, call->a, &gep) || !(gep.flags & FLAG_INBOUNDS))
        return NO_VALUE;
    const Value *operands = gep.operands.items;
    Value offset = operands[gep.operands.count - 1];
    const Type *element = type_at(call->module, gep.element);
    bool counts_bytes = gep.operands.count == 2 ? gep.element == I8_TYPE
                                                : gep.operands.count == 3 && element->kind == TYPE_ARRAY &&
                                                      element->element == I8_TYPE && is_zero(call->module, operands[1]);
    if (!counts_bytes || !as_global(call->module, operands[0]) || !match_string(call, operands[0], &string))
        return NO_VALUE;
    ConstantBytes whole = bytes_at(call, operands[0]);
    if (!whole.reaches_end || whole.bytes.length != string.length + 1)
        return NO_VALUE;
    return build_binary(call->builder, OP_SUB, 0, size_constant(call, string.length),
                        build_resize(call->builder, offset, call->type, true));
}

static Value build_known_length(const LibraryCall *call, uint32_t unit)
{
    Function *function = call->function;
    Arena *arena = call->simplifier->arena;
    uint64_t length, other;
    if (constant_string_length(function, arena, call->a, unit, &length))
        return size_constant(call, length);
    if (opcode_of(function, call->a) == OP_SELECT &&
        constant_string_length(function, arena, operand(function, call->a, 1), unit, &length) &&
        constant_string_length(function, arena, operand(function, call->a, 2), unit, &other))
        return build_select_like(call->simplifier, call->a, size_constant(call, length), size_constant(call, other));
    return unit == 1 && !call->b ? length_of_suffix(call) : NO_VALUE;
}

/* strlen, strnlen and wcslen. */
static Value fold_length(const LibraryCall *call, uint32_t unit)
{
    Value limit = call->b, length;
    uint64_t most;
    Text start;
    if (limit && is_zero(call->module, limit))
        return limit;
    if ((length = build_known_length(call, unit)))
        return limit ? build_intrinsic(call->builder, INTRINSIC_UMIN, call->type, IDS(length, limit)) : length;
    if (match_int(call->module, limit, &most) && !match_string(call, call->a, &start) && most <= start.length)
        return limit;
    if (is_splat_of(call->module, limit, 1) || (is_only_compared_with(call, zero_result(call)) &&
                                                (!limit || is_known_non_zero(call->simplifier->query, limit))))
        return build_is_nonzero(call, build_unaligned_load(call, integer_type(call->module, 8 * unit), call->a));
    return NO_VALUE;
}

static Value fold_wide_length(const LibraryCall *call)
{
    uint64_t unit;
    return metadata_int(call->module, module_flag(call->module, TEXT("wchar_size")), &unit) && (unit == 2 || unit == 4)
               ? fold_length(call, (uint32_t)unit)
               : NO_VALUE;
}

/* ---- Searching for a byte ---- */

static Value build_is_sought(const LibraryCall *call, Value byte)
{
    return build_compare(call->builder, ICMP_EQ, build_resize(call->builder, call->b, I8_TYPE, false), byte);
}

static Value build_search_of_first(const LibraryCall *call)
{
    Value is_first = build_is_sought(call, build_unaligned_load(call, I8_TYPE, call->a));
    return build_select(call->builder, is_first, call->a, zero_result(call));
}

/* One comparison for each different byte, if there are few. */
static Value build_search_by_cases(const LibraryCall *call, Text bytes, Value limit)
{
    enum { MOST_CASES = 2 };
    uint64_t positions[MOST_CASES];
    uint32_t count = 0;
    for (uint64_t i = 0; i < bytes.length; i++) {
        if (memchr(bytes.bytes, bytes.bytes[i], i))
            continue;
        if (count == MOST_CASES)
            return NO_VALUE;
        positions[count++] = i;
    }
    Value result = zero_result(call);
    while (count-- > 0) {
        const char *place = bytes.bytes + positions[count];
        Value is_here = build_is_sought(call, int_constant(call->module, I8_TYPE, (uint8_t)*place));
        result = build_select(call->builder, is_here,
                              if_reached(call, limit, positions[count], pointer_into(call, bytes, place)), result);
    }
    return result;
}

/* For a result that is only tested for null: the bytes become the bits of one word. */
static Value build_search_in_bits(const LibraryCall *call, Text bytes)
{
    enum { WORD_BITS = 64 };
    Builder *builder = call->builder;
    uint64_t lowest = UINT8_MAX, highest = 0, members = 0;
    for (size_t i = 0; i < bytes.length; i++) {
        lowest = min_unsigned(lowest, (uint8_t)bytes.bytes[i]);
        highest = max_unsigned(highest, (uint8_t)bytes.bytes[i]);
    }
    if (highest - lowest >= WORD_BITS || !is_native_width(&call->module->layout, WORD_BITS))
        return NO_VALUE;
    lowest = highest < WORD_BITS ? 0 : lowest;
    for (size_t i = 0; i < bytes.length; i++)
        members |= UINT64_C(1) << ((uint8_t)bytes.bytes[i] - lowest);
    Value index = build_binary(builder, OP_SUB, 0, build_resize(builder, call->b, I8_TYPE, false),
                               int_constant(call->module, I8_TYPE, lowest));
    Value is_inside = build_compare(builder, ICMP_ULT, index, int_constant(call->module, I8_TYPE, WORD_BITS));
    Value shifted = build_binary(builder, OP_LSHR, 0, int_constant(call->module, I64_TYPE, members),
                                 build_resize(builder, index, I64_TYPE, false));
    Value is_member = build_select(builder, is_inside, build_resize(builder, shifted, I1_TYPE, false), FALSE_VALUE);
    return build_select(builder, is_member, call->a, zero_result(call));
}

/* The first place of the sought byte among `bytes`, which are all that can be looked at. */
static Value search_constant(const LibraryCall *call, Text bytes, Value limit)
{
    uint64_t sought;
    if (match_int(call->module, call->b, &sought)) {
        const char *found = memchr(bytes.bytes, (uint8_t)sought, bytes.length);
        return found ? if_reached(call, limit, (uint64_t)(found - bytes.bytes), pointer_into(call, bytes, found))
                     : zero_result(call);
    }
    Value result = build_search_by_cases(call, bytes, limit);
    if (result || limit || size_priority(call->simplifier->pass) || !is_only_compared_with(call, zero_result(call)))
        return result;
    return build_search_in_bits(call, bytes);
}

static Value search_constant_backward(const LibraryCall *call, Text bytes)
{
    uint64_t sought;
    return match_int(call->module, call->b, &sought)
               ? pointer_into(call, bytes, memrchr(bytes.bytes, (uint8_t)sought, bytes.length))
               : NO_VALUE;
}

static Value fold_memchr(const LibraryCall *call)
{
    ConstantBytes known = bytes_at(call, call->a);
    bool is_forward = call->callee == LIB_MEMCHR;
    uint64_t size = UINT64_MAX, sought;
    if (match_int(call->module, call->c, &size) && size <= 1)
        return size ? build_search_of_first(call) : zero_result(call);
    if (is_constant(call->c) && size <= known.bytes.length) {
        known.bytes.length = size;
        return is_forward ? search_constant(call, known.bytes, NO_VALUE) : search_constant_backward(call, known.bytes);
    }
    if (!known.reaches_end)
        return NO_VALUE;
    bool is_unique = match_int(call->module, call->b, &sought) &&
                     memchr(known.bytes.bytes, (uint8_t)sought, known.bytes.length) ==
                         memrchr(known.bytes.bytes, (uint8_t)sought, known.bytes.length);
    return is_forward || is_unique ? search_constant(call, known.bytes, call->c) : NO_VALUE;
}

static Value fold_strchr(const LibraryCall *call)
{
    Text string;
    uint64_t sought;
    if (match_string(call, call->a, &string)) {
        string.length++;
        if (call->callee == LIB_STRRCHR)
            return search_constant_backward(call, string);
        Value result = search_constant(call, string, NO_VALUE);
        return result ? result
                      : build_library_call(call, LIB_MEMCHR, IDS(call->a, call->b, size_constant(call, string.length)));
    }
    if (match_int(call->module, call->b, &sought) && (uint8_t)sought == 0 && can_call(call, LIB_STRLEN))
        return build_advance(call, call->a, build_library_call(call, LIB_STRLEN, IDS(call->a)));
    return call->callee == LIB_STRCHR && is_only_compared_with(call, call->a) ? build_search_of_first(call) : NO_VALUE;
}

/* ---- Searching for a set or a string. A constant string is followed by its NUL, so the host's functions apply. ----
 */

static Value fold_span(const LibraryCall *call)
{
    Text string, set;
    bool has_string = match_string(call, call->a, &string), has_set = match_string(call, call->b, &set);
    if (has_string && has_set && call->callee == LIB_STRPBRK)
        return pointer_into(call, string, strpbrk(string.bytes, set.bytes));
    if (has_string && has_set)
        return size_constant(call, (call->callee == LIB_STRSPN ? strspn : strcspn)(string.bytes, set.bytes));
    if (has_string && string.length == 0)
        return zero_result(call);
    if (has_set && set.length == 0)
        return call->callee == LIB_STRCSPN ? build_library_call(call, LIB_STRLEN, IDS(call->a)) : zero_result(call);
    return has_set && set.length == 1 && call->callee == LIB_STRPBRK
               ? build_library_call(call, LIB_STRCHR,
                                    IDS(call->a, int_constant(call->module, I32_TYPE, (uint8_t)set.bytes[0])))
               : NO_VALUE;
}

static Value fold_strstr(const LibraryCall *call)
{
    Text string, sought;
    if (call->a == call->b)
        return call->a;
    if (!match_string(call, call->b, &sought))
        return NO_VALUE;
    if (sought.length == 0)
        return call->a;
    if (match_string(call, call->a, &string))
        return pointer_into(call, string, strstr(string.bytes, sought.bytes));
    Value first = int_constant(call->module, I32_TYPE, (uint8_t)sought.bytes[0]);
    return sought.length == 1 ? build_library_call(call, LIB_STRCHR, IDS(call->a, first)) : NO_VALUE;
}

/* ---- Comparing ---- */

static Value compare_constants(const LibraryCall *call, bool stops_at_nul)
{
    ConstantBytes left = bytes_at(call, call->a), right = bytes_at(call, call->b);
    uint64_t shared = min_unsigned(left.bytes.length, right.bytes.length), limit;
    for (uint64_t i = 0; i < shared; i++) {
        uint8_t first = (uint8_t)left.bytes.bytes[i], second = (uint8_t)right.bytes.bytes[i];
        if (first != second)
            return if_reached(call, call->c, i, signed_constant(call->module, call->type, first < second ? -1 : 1));
        if (first == 0 && stops_at_nul)
            return zero_result(call);
    }
    /* Nothing may be read beyond the end of either. */
    bool is_exhausted =
        (left.reaches_end && left.bytes.length == shared) || (right.reaches_end && right.bytes.length == shared);
    if (match_int(call->module, call->c, &limit) ? limit <= shared : call->c && is_exhausted)
        return zero_result(call);
    return NO_VALUE;
}

static bool is_empty_string(const LibraryCall *call, Value pointer)
{
    uint64_t length;
    return match_string_length(call, pointer, &length) && length == 0;
}

static Value fold_equality(const LibraryCall *call)
{
    uint64_t size;
    if (call->callee == LIB_MEMCMP && !is_only_compared_with(call, zero_result(call)))
        return NO_VALUE;
    if (match_int(call->module, call->c, &size) && size <= sizeof(uint64_t) &&
        is_native_width(&call->module->layout, 8 * (uint32_t)size)) {
        TypeId type = integer_type(call->module, 8 * (uint32_t)size);
        Value left = build_unaligned_load(call, type, call->a), right = build_unaligned_load(call, type, call->b);
        return build_resize(call->builder, build_compare(call->builder, ICMP_NE, left, right), call->type, false);
    }
    return call->callee == LIB_MEMCMP && has_gnu_extensions(call->module)
               ? build_library_call(call, LIB_BCMP, call->arguments)
               : NO_VALUE;
}

static Value fold_comparison(const LibraryCall *call, bool stops_at_nul)
{
    if (call->a == call->b)
        return zero_result(call);
    Value result = compare_constants(call, stops_at_nul);
    if (result)
        return result;
    if (is_splat_of(call->module, call->c, 1) ||
        (stops_at_nul && (is_empty_string(call, call->a) || is_empty_string(call, call->b)) &&
         (!call->c || is_known_non_zero(call->simplifier->query, call->c)))) {
        Value left = build_first_byte(call, call->a);
        return build_binary(call->builder, OP_SUB, FLAG_NSW, left, build_first_byte(call, call->b));
    }
    return stops_at_nul ? NO_VALUE : fold_equality(call);
}

/* ---- Parsing ---- */

static uint64_t digit_value(char character)
{
    char letter = (char)(character | ('a' - 'A'));
    return character >= '0' && character <= '9' ? (uint64_t)(character - '0')
           : letter >= 'a' && letter <= 'z'     ? (uint64_t)(letter - 'a') + 10
                                                : UINT64_MAX;
}

/* Only strings that are one number from end to end, which all locales read alike. */
static bool parse_magnitude(Text digits, uint64_t base, uint64_t *magnitude)
{
    if ((base == 0 || base == 16) && (text_starts_with(digits, TEXT("0x")) || text_starts_with(digits, TEXT("0X")))) {
        digits = text_after(digits, 2);
        base = 16;
    } else if (base == 0) {
        base = text_starts_with(digits, TEXT("0")) ? 8 : 10;
    }
    *magnitude = 0;
    for (size_t i = 0; i < digits.length; i++)
        if (digit_value(digits.bytes[i]) >= base || __builtin_mul_overflow(*magnitude, base, magnitude) ||
            __builtin_add_overflow(*magnitude, digit_value(digits.bytes[i]), magnitude))
            return false;
    return digits.length > 0;
}

static Value fold_parse(const LibraryCall *call, bool is_signed)
{
    enum { HIGHEST_BASE = 36 };
    Text string;
    uint64_t base = 10, magnitude;
    bool stores_end = call->b && !is_zero(call->module, call->b);
    if (!match_string(call, call->a, &string) || (call->c && !match_int(call->module, call->c, &base)) || base == 1 ||
        base > HIGHEST_BASE || (stores_end && !is_known_non_zero(call->simplifier->query, call->b)))
        return NO_VALUE;
    Text digits = text_after(string, strspn(string.bytes, " \t\n\v\f\r"));
    bool is_negative = digits.bytes[0] == '-';
    uint64_t most = low_bits(integer_width(call->module, call->type) - is_signed) + (is_signed && is_negative);
    if (!parse_magnitude(text_after(digits, is_negative || digits.bytes[0] == '+'), base, &magnitude) ||
        magnitude > most)
        return NO_VALUE;
    if (stores_end)
        build_store(call->builder, pointer_into(call, string, string.bytes + string.length), call->b,
                    type_layout(call->module, PTR_TYPE)->abi);
    return int_constant(call->module, call->type, is_negative ? -magnitude : magnitude);
}

Value fold_string_query(const LibraryCall *call)
{
    switch (call->callee) {
    case LIB_STRLEN:
    case LIB_STRNLEN: return fold_length(call, 1);
    case LIB_WCSLEN: return fold_wide_length(call);
    case LIB_MEMCHR:
    case LIB_MEMRCHR: return fold_memchr(call);
    case LIB_STRCHR:
    case LIB_STRRCHR: return fold_strchr(call);
    case LIB_STRSPN:
    case LIB_STRCSPN:
    case LIB_STRPBRK: return fold_span(call);
    case LIB_STRSTR: return fold_strstr(call);
    case LIB_STRCMP:
    case LIB_STRNCMP: return fold_comparison(call, true);
    case LIB_MEMCMP:
    case LIB_BCMP: return fold_comparison(call, false);
    case LIB_ATOI:
    case LIB_ATOL:
    case LIB_ATOLL:
    case LIB_STRTOL:
    case LIB_STRTOLL: return fold_parse(call, true);
    case LIB_STRTOUL:
    case LIB_STRTOULL: return fold_parse(call, false);
    default: return NO_VALUE;
    }
}
