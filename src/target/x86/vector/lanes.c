/* Selects shuffles, and moves scalars into and out of lanes. A chain of insertions is selected as a whole. */
#include "ir/builder.h"
#include "target/x86/vector/shuffle.h"

static bool is_in_vector_register(const Selector *selector, Value scalar)
{
    return is_float_type(type_of(selector->function, scalar));
}

static uint32_t constant_index(Simd simd, Value inst, uint32_t index)
{
    return (uint32_t)constant_at(simd.selector->module, operand_of(simd.selector, inst, index))->bits;
}

static Vector move_to_vector(Selector *selector, VReg general, uint8_t size)
{
    VReg result = new_vector(selector, XMM_BYTES);
    emit_sized(selector, X86_MOVD_IN, size, OPERANDS(def_operand(result), use_operand(general)));
    return vector_in(result);
}

static VReg move_to_general(Simd simd, Vector vector, uint8_t size)
{
    VReg result = new_general(simd.selector, size);
    emit_sized(simd.selector, X86_MOVD_OUT, size,
               OPERANDS(def_operand(result), use_operand(register_of(simd, vector))));
    return result;
}

Vector scalar_in_vector(Simd simd, Value scalar)
{
    Selector *selector = simd.selector;
    uint8_t width = lanes_of(selector, scalar).width;
    if (is_constant(scalar) && constant_at(selector->module, scalar)->kind <= CONSTANT_FLOAT)
        return repeated(at_xmm(simd), width, constant_at(selector->module, scalar)->bits);
    if (is_constant(scalar) && constant_at(selector->module, scalar)->kind <= CONSTANT_POISON)
        return zeros(at_xmm(simd));
    if (is_in_vector_register(selector, scalar))
        return vector_of(scalar);
    if (width < 4)
        return move_to_vector(selector, use_value(selector, scalar), 4);
    VReg result = new_vector(selector, XMM_BYTES);
    emit_with_source(selector, X86_MOVD_IN, width, scalar, OPERANDS(def_operand(result)));
    return vector_in(result);
}

/* ---- Shuffles ---- */

static Vector splat(Simd simd, Shape shape, Value scalar, bool may_fold)
{
    bool broadcasts = has(simd, FEATURE_AVX2) || (has(simd, FEATURE_AVX) && shape.width >= 4) ||
                      (has(simd, FEATURE_SSE3) && shape.width == 8);
    if (may_fold && broadcasts && is_foldable_load(simd.selector, scalar))
        return broadcast(simd, vector_of(scalar), shape.width, shape.is_float);
    Vector first = in_register(simd, scalar_in_vector(simd, scalar));
    Shuffle shuffle = new_shuffle(first, first, shape.width, simd.size);
    shuffle.is_float = shape.is_float;
    memset(shuffle.lanes, 0, shape.count);
    return simd.size == YMM_BYTES ? shuffle_across_halves(simd, shuffle) : shuffle_within_halves(simd, shuffle);
}

/* A short load clears the rest of its xmm register, and any instruction of AVX the rest of the ymm. */
static bool only_adds_zeros(Simd simd, const Shuffle *shuffle, Shape source)
{
    Opcode opcode = opcode_at(simd, shuffle->sources[0].value);
    bool clears_rest = opcode == OP_LOAD ? source.bytes < XMM_BYTES && simd.size == XMM_BYTES
                                         : opcode == OP_MACHINE && source.bytes == XMM_BYTES;
    if (!clears_rest || !shuffle->is_second_zero)
        return false;
    for (uint32_t i = 0; i < shuffle->count; i++)
        if (!allows(shuffle, i, i < source.count ? i : shuffle->count))
            return false;
    return true;
}

Vector select_shuffle(Simd simd, Value inst)
{
    Selector *selector = simd.selector;
    Value left = operand_of(simd.selector, inst, 0), right = operand_of(simd.selector, inst, 1);
    Shape shape = lanes_of(selector, inst), source = lanes_of(selector, left);
    Value scalar = is_foldable(selector, left) ? splatted_scalar(selector->function, inst) : NO_VALUE;
    if (scalar && opcode_at(simd, left) == OP_INSERTELEMENT)
        return splat(simd, shape, scalar, true);
    bool is_wide = shape.bytes > XMM_BYTES || source.bytes > XMM_BYTES, swaps = is_zero(selector->module, left);
    Shuffle shuffle = new_shuffle(vector_of(swaps ? right : left), vector_of(swaps ? left : right), shape.width,
                                  is_wide ? YMM_BYTES : XMM_BYTES);
    shuffle.is_float = shape.is_float;
    shuffle.is_second_zero = is_zero(selector->module, shuffle.sources[1].value);
    for (uint32_t i = 0; i < shape.count; i++) {
        uint32_t lane = mask_element(selector->module, operand_of(simd.selector, inst, 2), i);
        if (lane != POISON_LANE && !is_poison(selector->module, lane < source.count ? left : right))
            shuffle.lanes[i] = (int8_t)(lane % source.count + ((lane >= source.count) != swaps ? shuffle.count : 0));
    }
    if (only_adds_zeros(simd, &shuffle, source))
        return in_register(simd, shuffle.sources[0]);
    return is_wide ? shuffle_across_halves(simd, shuffle) : shuffle_within_halves(simd, shuffle);
}

/* ---- Insertions into 16 bytes. A vector with neither register nor value is undefined. ---- */

static bool is_undefined(Vector vector)
{
    return !vector.reg && !vector.value;
}

static Vector insert_register(Simd simd, uint16_t opcode, Vector into, VReg general, uint32_t lane)
{
    VReg result = new_vector(simd.selector, XMM_BYTES);
    with_immediate((int32_t)lane,
                   emit_sized(simd.selector, opcode, 4,
                              OPERANDS(def_operand(result), first_source(simd, opcode, into), use_operand(general))));
    return vector_in(result);
}

static Vector insert_integer(Simd simd, Vector into, Value scalar, uint8_t width, uint32_t lane)
{
    if (is_in_vector_register(simd.selector, scalar))
        return insert_register(simd, X86_PINSRW, into, move_to_general(simd, vector_of(scalar), 4), lane);
    VReg result = new_vector(simd.selector, XMM_BYTES);
    with_immediate((int32_t)lane,
                   emit_with_source(simd.selector, for_width(X86_PINSRB, width), full_size(width), scalar,
                                    OPERANDS(def_operand(result), first_source(simd, X86_PINSRB, into))));
    return vector_in(result);
}

static Vector insert_by_shuffle(Simd simd, Shape shape, Vector into, Value scalar, uint32_t lane)
{
    Selector *selector = simd.selector;
    if (!is_undefined(into) && is_foldable_load(selector, scalar) && (shape.width == 8 || has(simd, FEATURE_SSE41))) {
        VReg result = new_vector(selector, XMM_BYTES);
        uint16_t opcode = shape.width == 4 ? X86_INSERTPS : lane ? X86_MOVHPS : X86_MOVLPS;
        MInst *inst = emit_with_source(selector, opcode, XMM_BYTES, scalar,
                                       OPERANDS(def_operand(result), first_source(simd, opcode, into)));
        inst->immediate = shape.width == 4 ? (int32_t)lane << 4 : 0;
        return vector_in(result);
    }
    Shuffle shuffle = new_shuffle(into, in_register(simd, scalar_in_vector(simd, scalar)), shape.width, XMM_BYTES);
    shuffle.is_float = shape.is_float;
    for (uint32_t i = 0; i < shape.count && !is_undefined(into); i++)
        shuffle.lanes[i] = (int8_t)i;
    shuffle.lanes[lane] = (int8_t)shuffle.count;
    return shuffle_within_halves(simd, shuffle);
}

static VReg extract_with(Simd simd, uint16_t opcode, Vector vector, uint8_t size, uint32_t lane)
{
    VReg result = new_general(simd.selector, size);
    with_immediate((int32_t)lane, emit_sized(simd.selector, opcode, size,
                                             OPERANDS(def_operand(result), use_operand(register_of(simd, vector)))));
    return result;
}

/* SSE2 inserts no less than a word. A byte that is not given is kept from `base`. */
static VReg word_of_bytes(Simd simd, Vector base, const Value *bytes, uint32_t word)
{
    Selector *selector = simd.selector;
    VReg low = NO_VREG, high = NO_VREG;
    if (!(bytes[0] && bytes[1]) && !is_undefined(base))
        *(bytes[0] ? &high : &low) =
            updated(selector, X86_AND, extract_with(simd, X86_PEXTRW, base, 4, word), bytes[0] ? 0xff00 : 0xff);
    if (bytes[1])
        high = updated(selector, X86_SHL, use_value(selector, bytes[1]), 8);
    if (bytes[0])
        low = high ? use_zero_extended(selector, bytes[0], 4) : use_value(selector, bytes[0]);
    return low && high ? combined(selector, X86_OR, high, low) : low ? low : high;
}

static Vector insert_bytes_as_words(Simd simd, Shape shape, Vector base, const Value *scalars)
{
    Vector vector = base;
    for (uint32_t word = 0; word < shape.count / 2u; word++, scalars += 2) {
        if (!scalars[0] && !scalars[1])
            continue;
        VReg bits = word_of_bytes(simd, base, scalars, word);
        vector = word == 0 && is_undefined(vector)
                     ? move_to_vector(simd.selector, bits, 4)
                     : insert_register(simd, X86_PINSRW, is_undefined(vector) ? zeros(simd) : vector, bits, word);
    }
    return vector;
}

static Vector insert_scalars(Simd simd, Shape shape, Vector vector, const Value *scalars);

/* Two pairs, then one from those, take fewer steps than three insertions without SSE4.1. */
static Vector build_by_pairs(Simd simd, Shape shape, const Value *scalars)
{
    Shape pair = {4, 2, 8, shape.is_float};
    Vector low = insert_scalars(simd, pair, (Vector){0}, scalars),
           high = insert_scalars(simd, pair, (Vector){0}, scalars + 2);
    if (is_undefined(high))
        return low;
    return combine(simd, shape.is_float ? X86_MOVLHPS : X86_PUNPCKLQDQ, is_undefined(low) ? high : low, high);
}

static Vector insert_scalars(Simd simd, Shape shape, Vector vector, const Value *scalars)
{
    bool has_all_insertions = has(simd, FEATURE_SSE41);
    if (!has_all_insertions && shape.width == 1)
        return insert_bytes_as_words(simd, shape, vector, scalars);
    if (!has_all_insertions && shape.width == 4 && shape.count == 4 && is_undefined(vector))
        return build_by_pairs(simd, shape, scalars);
    for (uint32_t i = 0; i < shape.count; i++) {
        if (!scalars[i])
            continue;
        if (!is_undefined(vector) && (shape.width == 2 || (has_all_insertions && !shape.is_float)))
            vector = insert_integer(simd, vector, scalars[i], shape.width, i);
        else
            vector = insert_by_shuffle(simd, shape, vector, scalars[i], i);
    }
    return vector;
}

/* ---- Insertions at any size ---- */

static bool has_gaps(const Value *scalars, uint32_t count)
{
    return span_contains((IdSpan){scalars, count}, NO_VALUE);
}

static bool is_empty(const Value *scalars, uint32_t count)
{
    while (count > 0 && !scalars[count - 1])
        count--;
    return count == 0;
}

static Vector insert_into_halves(Simd simd, Shape shape, Vector base, const Value *scalars)
{
    Simd xmm = at_xmm(simd);
    Shape half = {shape.width, shape.count / 2, XMM_BYTES, shape.is_float};
    Vector low = insert_scalars(xmm, half, has_gaps(scalars, half.count) ? base : (Vector){0}, scalars), high = {0};
    scalars += half.count;
    if (is_empty(scalars, half.count))
        return is_undefined(base) ? low : combine_by(simd, X86_BLENDPS, base, low, 0x0f);
    if (has_gaps(scalars, half.count) && !is_undefined(base))
        high = upper_half(simd, base);
    high = insert_scalars(xmm, half, high, scalars);
    return join_halves(simd, is_undefined(low) ? high : low, high);
}

static Vector insert_all(Simd simd, Shape shape, Vector base, const Value *scalars)
{
    if (!has_gaps(scalars, shape.count)) {
        if (memcmp(scalars, scalars + 1, (shape.count - 1u) * sizeof *scalars) == 0)
            return splat(simd, shape, scalars[0], false);
        base = (Vector){0};
    }
    return simd.size == YMM_BYTES ? insert_into_halves(simd, shape, base, scalars)
                                  : insert_scalars(simd, shape, base, scalars);
}

Vector build_vector(Simd simd, Shape shape, const Value *scalars)
{
    return insert_all(simd, shape, (Vector){0}, scalars);
}

Vector select_insertion(Simd simd, Value inst)
{
    Value scalars[YMM_BYTES] = {0}, base = inst;
    do {
        uint32_t lane = constant_index(simd, base, 2);
        scalars[lane] = scalars[lane] ? scalars[lane] : operand_of(simd.selector, base, 1);
        base = operand_of(simd.selector, base, 0);
    } while (opcode_at(simd, base) == OP_INSERTELEMENT && is_foldable(simd.selector, base));
    bool is_blank = is_undef_or_poison(simd.selector->module, base);
    return insert_all(simd, lanes_of(simd.selector, inst), is_blank ? (Vector){0} : vector_of(base), scalars);
}

/* ---- Extractions ---- */

static Vector move_lane_first(Simd simd, Shape shape, Vector vector, uint32_t lane)
{
    Shuffle shuffle = new_shuffle(vector, vector, shape.width, XMM_BYTES);
    shuffle.is_float = shape.is_float;
    shuffle.lanes[0] = (int8_t)lane;
    return shuffle_within_halves(simd, shuffle);
}

VReg select_extraction(Selector *selector, Value inst)
{
    Simd simd = {selector, XMM_BYTES};
    Vector vector = vector_of(operand_of(simd.selector, inst, 0));
    Shape shape = lanes_of(selector, vector.value);
    uint32_t lane = constant_index(simd, inst, 1), per_half = XMM_BYTES / shape.width;
    uint8_t size = full_size(shape.width);
    if (lane >= per_half) {
        vector = upper_half(simd, vector);
        lane -= per_half;
    }
    if (is_in_vector_register(selector, inst))
        return register_of(simd, move_lane_first(simd, shape, vector, lane));
    if (lane == 0)
        return move_to_general(simd, vector, size);
    if (shape.width == 2)
        return extract_with(simd, X86_PEXTRW, vector, size, lane);
    if (has(simd, FEATURE_SSE41))
        return extract_with(simd, shape.width == 1 ? X86_PEXTRB : for_precision(X86_PEXTRD, shape.width), vector, size,
                            lane);
    if (shape.width > 1)
        return move_to_general(simd, move_lane_first(simd, shape, vector, lane), size);
    VReg word = extract_with(simd, X86_PEXTRW, vector, size, lane / 2);
    return lane % 2 ? updated(selector, X86_SHR, word, 8) : word;
}
