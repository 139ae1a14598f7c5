/* Whole lanes of a vector are moved as lanes. All else goes through an integer as wide as the value's store. */
#include "opt/memory/reinterpret.h"
#include "analysis/known_bits.h"

bool is_reinterpretable(Module *module, TypeId type)
{
    if (type >= HALF_TYPE && type <= I128_TYPE)
        return true;
    TypeId scalar = scalar_type(module, type);
    bool is_plain = is_pointer_type(module, scalar) ? !layout_of_pointer(module, scalar)->is_non_integral
                                                    : is_float_type(scalar) || is_integer_type(module, scalar);
    return is_plain && has_fixed_size(module, type) && store_size(module, type) <= MAX_REINTERPRETED_BYTES;
}

bool holds_any_bytes(Module *module, TypeId type)
{
    return is_reinterpretable(module, type) && type_bits(module, type) % 8 == 0;
}

TypeId integer_of_bytes(Module *module, uint64_t size)
{
    return integer_type(module, (uint32_t)size * 8);
}

static bool holds_pointers(const Module *module, TypeId type)
{
    return is_pointer_type(module, scalar_type(module, type));
}

static TypeId with_integers_for_pointers(Module *module, TypeId type)
{
    return type_shaped_like(module, type, integer_type(module, layout_of_pointer(module, type)->bits));
}

/* Between types that store the same number of bytes. */
static Value reinterpret(Builder *builder, Value value, TypeId to)
{
    Module *module = builder->function->module;
    TypeId from = type_of(builder->function, value);
    if (from == to)
        return value;
    if (holds_pointers(module, from) && scalar_type(module, from) == scalar_type(module, to))
        return build_cast(builder, OP_BITCAST, value, to);
    if (holds_pointers(module, from))
        value = build_cast(builder, OP_PTRTOINT, value, with_integers_for_pointers(module, from));
    TypeId plain = holds_pointers(module, to) ? with_integers_for_pointers(module, to) : to;
    uint32_t from_bits = (uint32_t)type_bits(module, from), to_bits = (uint32_t)type_bits(module, to);
    if (from_bits != to_bits) {
        value = build_cast(builder, OP_BITCAST, value, integer_type(module, from_bits));
        value = build_resize(builder, value, integer_type(module, to_bits), false);
    }
    return build_cast(builder, OP_INTTOPTR, build_cast(builder, OP_BITCAST, value, plain), to);
}

static Value as_integer(Builder *builder, Value value)
{
    Module *module = builder->function->module;
    return reinterpret(builder, value, integer_of_bytes(module, store_size(module, type_of(builder->function, value))));
}

enum { MAX_LANES = MAX_REINTERPRETED_BYTES };

typedef struct {
    uint32_t first, count, total;
    TypeId type; /* Of those lanes together: the element, or a vector. */
} Lanes;

static bool find_lanes(Module *module, TypeId whole, uint64_t offset, uint64_t size, Lanes *lanes)
{
    TypeId element = scalar_type(module, whole);
    if (element == whole || type_bits(module, element) % 8 != 0)
        return false;
    uint64_t lane_size = store_size(module, element);
    if (offset % lane_size != 0 || size % lane_size != 0)
        return false;
    *lanes = (Lanes){(uint32_t)(offset / lane_size), (uint32_t)(size / lane_size),
                     (uint32_t)element_count(module, whole), element};
    if (lanes->count > 1)
        lanes->type = vector_type(module, element, lanes->count, false);
    return true;
}

static Value read_lanes(Builder *builder, Value vector, Lanes lanes)
{
    if (lanes.count == 1)
        return build_extract_element(builder, vector, lanes.first);
    uint32_t mask[MAX_LANES];
    for (uint32_t i = 0; i < lanes.count; i++)
        mask[i] = lanes.first + i;
    Value none = poison_constant(builder->function->module, type_of(builder->function, vector));
    return build_shuffle(builder, vector, none, (IdSpan){mask, lanes.count});
}

static Value write_lanes(Builder *builder, Value vector, Lanes lanes, Value part)
{
    if (lanes.count == 1)
        return build_insert_element(builder, vector, part, lanes.first);
    uint32_t mask[MAX_LANES];
    IdSpan all = {mask, lanes.total};
    for (uint32_t i = 0; i < lanes.total; i++)
        mask[i] = i - lanes.first < lanes.count ? i - lanes.first : POISON_LANE;
    Value widened = build_shuffle(builder, part, poison_constant(builder->function->module, lanes.type), all);
    for (uint32_t i = 0; i < lanes.total; i++)
        mask[i] = i - lanes.first < lanes.count ? lanes.total + i : i;
    return build_shuffle(builder, vector, widened, all);
}

static Value build_shift(Builder *builder, Opcode opcode, Value integer, uint64_t amount)
{
    Function *function = builder->function;
    if (amount == 0)
        return integer;
    return build_binary(builder, opcode, 0, integer,
                        int_constant(function->module, type_of(function, integer), amount));
}

Value build_read_bytes(Builder *builder, Value value, uint64_t offset, TypeId type)
{
    Module *module = builder->function->module;
    TypeId whole = type_of(builder->function, value);
    if (whole == type)
        return value;
    uint64_t size = store_size(module, type), whole_size = store_size(module, whole);
    if (size == whole_size)
        return reinterpret(builder, value, type);
    Lanes lanes;
    if (find_lanes(module, whole, offset, size, &lanes))
        return reinterpret(builder, read_lanes(builder, value, lanes), type);
    if (find_lanes(module, whole, 0, whole_size, &lanes)) {
        /* Poison in a lane that is not read must not get in. */
        uint64_t lane_size = whole_size / lanes.total, begin = offset - offset % lane_size;
        whole_size = (offset + size + lane_size - 1) / lane_size * lane_size - begin;
        find_lanes(module, whole, begin, whole_size, &lanes);
        if (lanes.count < lanes.total)
            value = read_lanes(builder, value, lanes);
        offset -= begin;
    }
    value = build_shift(builder, OP_LSHR, as_integer(builder, value), shift_of_part(module, whole_size, offset, size));
    TypeId narrow = is_integer_type(module, type) ? type : integer_of_bytes(module, size);
    return reinterpret(builder, build_cast(builder, OP_TRUNC, value, narrow), type);
}

static Value without_poison(Builder *builder, Value value)
{
    return is_never_poison(anywhere_in(builder->function), value) ? value : build_freeze(builder, value);
}

Value build_write_bytes(Builder *builder, Value old, uint64_t offset, Value part)
{
    Module *module = builder->function->module;
    TypeId whole = type_of(builder->function, old);
    uint64_t size = store_size(module, type_of(builder->function, part)), whole_size = store_size(module, whole);
    Lanes lanes;
    if (find_lanes(module, whole, offset, size, &lanes))
        return write_lanes(builder, old, lanes, reinterpret(builder, part, lanes.type));
    TypeId wide = integer_of_bytes(module, whole_size);
    uint64_t shift = shift_of_part(module, whole_size, offset, size);
    uint64_t kept[MAX_REINTERPRETED_BYTES / 8 + 1] = {0};
    for (uint64_t byte = 0; byte < whole_size; byte++)
        if (byte - shift / 8 >= size)
            kept[byte / 8] |= UINT64_C(0xff) << byte % 8 * 8;
    /* In memory, poison would stay in its own bytes. */
    part = without_poison(builder, part);
    old = without_poison(builder, old);
    part = build_shift(builder, OP_SHL, build_cast(builder, OP_ZEXT, as_integer(builder, part), wide), shift);
    old = build_binary(builder, OP_AND, 0, as_integer(builder, old), number_constant(module, wide, kept));
    return reinterpret(builder, build_binary(builder, OP_OR, 0, old, part), whole);
}

Value build_repeated_byte(Builder *builder, Value byte, TypeId type)
{
    Module *module = builder->function->module;
    if (is_zero(module, byte))
        return zero_constant(module, type);
    TypeId element = scalar_type(module, type);
    if (element != type && type_bits(module, element) % 8 == 0)
        return build_splat(builder, build_repeated_byte(builder, byte, element), (uint32_t)element_count(module, type));
    uint64_t size = store_size(module, type), ones[MAX_REINTERPRETED_BYTES / 8 + 1] = {0};
    for (uint64_t i = 0; i < size; i++)
        ones[i / 8] |= UINT64_C(1) << i % 8 * 8;
    TypeId wide = integer_of_bytes(module, size);
    if (size > 1)
        byte = build_binary(builder, OP_MUL, 0, build_cast(builder, OP_ZEXT, byte, wide),
                            number_constant(module, wide, ones));
    return reinterpret(builder, byte, type);
}
