/* Folds what reads the bits of a constant as another type: bitcasts, and loads from initializers. */
#include "ir/fold_internal.h"

/* The most bytes that one load or bitcast reinterprets. */
enum { REINTERPRET_LIMIT = 1024 };

/* A string of bits. One that is neither defined nor poison is undef. Both of those are zero in `bits`. */
typedef struct {
    uint64_t *bits, *defined, *poison;
} Image;

static Image new_image(Arena *scratch, uint64_t width)
{
    size_t count = width / 64 + 1;
    uint64_t *words = arena_zeroed(scratch, 3 * count, sizeof(uint64_t));
    return (Image){words, words + count, words + 2 * count};
}

/* Numbers, pointers and short vectors of them. The halves of a ppc_fp128 do not follow the byte order. */
static bool has_plain_bits(Module *module, TypeId type)
{
    TypeKind kind = type_kind(module, scalar_type(module, type));
    return kind >= TYPE_HALF && kind <= TYPE_POINTER && kind != TYPE_PPC_FP128 && has_fixed_size(module, type) &&
           store_size(module, type) <= REINTERPRET_LIMIT;
}

/* Fills an empty image from a scalar or a vector. */
static bool paint(const Folder *folder, Image image, Value value)
{
    Module *module = folder->module;
    TypeId type = constant_type(module, value);
    uint32_t width = (uint32_t)type_bits(module, scalar_type(module, type));
    Wide ones = wide_all_ones(folder->scratch, width);
    for (uint64_t i = 0, count = lanes_of_type(module, type); i < count; i++) {
        Value lane = is_vector_type(module, type) ? constant_element(module, value, i) : value;
        uint64_t position = lane_position(module, i, count, width);
        if (is_number(module, lane))
            wide_deposit(image.bits, position, number_bits(module, folder->scratch, lane));
        if (is_number(module, lane) || is_constant_kind(module, lane, CONSTANT_ZERO))
            wide_deposit(image.defined, position, ones);
        else if (is_poison(module, lane))
            wide_deposit(image.poison, position, ones);
        else if (!is_undef_or_poison(module, lane))
            return false;
    }
    return true;
}

static Value scalar_from_image(const Folder *folder, Image image, uint64_t position, TypeId type)
{
    Module *module = folder->module;
    uint32_t width = (uint32_t)type_bits(module, type);
    if (!wide_is_zero(wide_extract(folder->scratch, image.poison, position, width)))
        return poison_constant(module, type);
    if (wide_is_zero(wide_extract(folder->scratch, image.defined, position, width)))
        return undef_constant(module, type);
    Wide bits = wide_extract(folder->scratch, image.bits, position, width);
    if (!is_pointer_type(module, type))
        return wide_constant(module, type, bits);
    if (layout_of_pointer(module, type)->is_non_integral && !wide_is_zero(bits))
        return NO_VALUE;
    return fold_cast(folder, OP_INTTOPTR, wide_constant(module, integer_type(module, width), bits), type);
}

static Value value_from_image(const Folder *folder, Image image, TypeId type)
{
    Module *module = folder->module;
    TypeId scalar = scalar_type(module, type);
    uint32_t count = lanes_of_type(module, type), width = (uint32_t)type_bits(module, scalar);
    Value *lanes = arena_array(folder->scratch, count, sizeof(Value));
    for (uint32_t i = 0; i < count; i++)
        if (!(lanes[i] = scalar_from_image(folder, image, lane_position(module, i, count, width), scalar)))
            return NO_VALUE;
    return scalar == type ? lanes[0] : aggregate_constant(module, type, (IdSpan){lanes, count});
}

/* For a constant that is the same all through, that constant at another type. */
static Value retype_uniform(Module *module, Value value, TypeId type)
{
    TypeKind kind = type_kind(module, type);
    if (kind < TYPE_HALF || kind == TYPE_TARGET)
        return NO_VALUE;
    if (is_undef_or_poison(module, value))
        return is_poison(module, value) ? poison_constant(module, type) : undef_constant(module, type);
    return is_zero(module, value) ? zero_constant(module, type) : NO_VALUE;
}

Value fold_bitcast(const Folder *folder, Value operand, TypeId type)
{
    Module *module = folder->module;
    Value uniform = retype_uniform(module, operand, type);
    if (uniform || !has_plain_bits(module, type) || !has_plain_bits(module, constant_type(module, operand)))
        return uniform;
    Image image = new_image(folder->scratch, type_bits(module, type));
    return paint(folder, image, operand) ? value_from_image(folder, image, type) : NO_VALUE;
}

/* ---- Loads ---- */

/* The bytes that a load reads, as the bits of one integer. */
typedef struct {
    Image image;
    int64_t size;
} Window;

/* Where in an integer of `size` bytes the byte at `offset` in memory lies. */
static uint64_t byte_position(const Module *module, int64_t offset, int64_t size)
{
    return lane_position(module, (uint64_t)offset, (uint64_t)size, 8);
}

static void copy_byte(uint64_t *to, uint64_t to_position, const uint64_t *from, uint64_t from_position)
{
    to[to_position / 64] |= (from[from_position / 64] >> from_position % 64 & 0xff) << to_position % 64;
}

/* Copies in the part of `value` that the window covers. The value starts `start` bytes into the window. */
static bool read_into(const Folder *folder, Window window, Value value, int64_t start)
{
    Module *module = folder->module;
    TypeId type = constant_type(module, value);
    int64_t size = (int64_t)store_size(module, type);
    int64_t first = max_signed(0, -start), end = min_signed(size, window.size - start);
    if (first >= end || is_undef_or_poison(module, value))
        return true;
    if (is_aggregate_type(module, type)) {
        bool is_struct = type_kind(module, type) == TYPE_STRUCT;
        uint64_t i = is_struct ? member_at_offset(module, type, (uint64_t)first)
                               : (uint64_t)first / allocation_size(module, element_type(module, type, 0));
        for (; i < element_count(module, type) && (int64_t)element_offset(module, type, i) < end; i++)
            if (!read_into(folder, window, constant_element(module, value, i),
                           start + (int64_t)element_offset(module, type, i)))
                return false;
        /* Padding and undefined members read as zero, as they do from the object file. */
        for (int64_t byte = first; byte < end; byte++)
            wide_deposit(window.image.defined, byte_position(module, start + byte, window.size), wide_inline(8, 0xff));
        return true;
    }
    if (!has_plain_bits(module, type))
        return false;
    Image part = new_image(folder->scratch, (uint64_t)size * 8);
    if (!paint(folder, part, value))
        return false;
    for (int64_t byte = first; byte < end; byte++) {
        uint64_t from = byte_position(module, byte, size), to = byte_position(module, start + byte, window.size);
        copy_byte(window.image.bits, to, part.bits, from);
        wide_deposit(window.image.defined, to, wide_inline(8, 0xff));
    }
    return true;
}

/* Steps into the element that holds all `size` bytes at *offset, if there is one. */
static Value enclosing_element(Module *module, Value whole, uint64_t *offset, uint64_t size)
{
    TypeId type = constant_type(module, whole);
    if (!is_aggregate_type(module, type) || *offset >= store_size(module, type))
        return NO_VALUE;
    uint64_t index = type_kind(module, type) == TYPE_STRUCT
                         ? member_at_offset(module, type, *offset)
                         : *offset / allocation_size(module, element_type(module, type, 0));
    uint64_t inside = *offset - element_offset(module, type, index);
    if (inside + size > store_size(module, element_type(module, type, index)))
        return NO_VALUE;
    *offset = inside;
    return constant_element(module, whole, index);
}

static Value load_from(const Folder *folder, Value value, uint64_t offset, TypeId type);

static Value load_aggregate(const Folder *folder, Value value, uint64_t offset, TypeId type)
{
    Module *module = folder->module;
    uint64_t count = element_count(module, type);
    if (count > FOLD_ELEMENT_LIMIT || !store_size(module, type) || store_size(module, type) > REINTERPRET_LIMIT)
        return NO_VALUE;
    Value *elements = arena_array(folder->scratch, count, sizeof(Value));
    for (uint64_t i = 0; i < count; i++)
        if (!(elements[i] =
                  load_from(folder, value, offset + element_offset(module, type, i), element_type(module, type, i))))
            return NO_VALUE;
    return aggregate_constant(module, type, (IdSpan){elements, (uint32_t)count});
}

/* A pointer read as an integer of its size, or the reverse. */
static Value cast_whole_pointer(const Folder *folder, Value value, TypeId type)
{
    Module *module = folder->module;
    TypeId stored = constant_type(module, value);
    bool from_pointer = is_pointer_type(module, stored);
    TypeId pointer = from_pointer ? stored : type, integer = from_pointer ? type : stored;
    if (!is_pointer_type(module, pointer) || !is_integer_type(module, integer) ||
        type_bits(module, pointer) != type_bits(module, integer) || layout_of_pointer(module, pointer)->is_non_integral)
        return NO_VALUE;
    return fold_cast(folder, from_pointer ? OP_PTRTOINT : OP_INTTOPTR, value, type);
}

static Value load_from(const Folder *folder, Value value, uint64_t offset, TypeId type)
{
    Module *module = folder->module;
    uint64_t size = store_size(module, type);
    Value result;
    for (Value inner = value; inner; inner = enclosing_element(module, value, &offset, size)) {
        value = inner;
        if (offset == 0 && constant_type(module, value) == type)
            return value;
        if ((result = retype_uniform(module, value, type)))
            return result;
    }
    if (offset == 0 && (result = cast_whole_pointer(folder, value, type)))
        return result;
    if (is_aggregate_type(module, type))
        return load_aggregate(folder, value, offset, type);
    if (!has_plain_bits(module, type))
        return NO_VALUE;
    Window window = {new_image(folder->scratch, size * 8), (int64_t)size};
    return read_into(folder, window, value, -(int64_t)offset) ? value_from_image(folder, window.image, type) : NO_VALUE;
}

Value fold_load_from_initializer(Module *module, Arena *scratch, Value initializer, int64_t offset, TypeId type)
{
    TypeId stored = constant_type(module, initializer);
    if (offset == 0 && stored == type)
        return initializer;
    if (!has_fixed_size(module, type) || !has_fixed_size(module, stored))
        return NO_VALUE;
    uint64_t available = store_size(module, stored);
    if ((uint64_t)offset > available || store_size(module, type) > available - (uint64_t)offset)
        return NO_VALUE;
    ArenaMark start = arena_mark(scratch);
    Value result = load_from(&(Folder){module, scratch, false}, initializer, (uint64_t)offset, type);
    arena_release(scratch, start);
    return result;
}

Value fold_load(Module *module, Arena *scratch, Value address, TypeId type)
{
    ConstantAddress place = split_constant_address(module, address);
    const Global *global = as_global(module, place.base);
    if (!global || global->kind != GLOBAL_VARIABLE || !global->is_constant ||
        !has_definitive_initializer(module, global))
        return NO_VALUE;
    Value uniform = retype_uniform(module, global->initializer, type);
    if (uniform)
        return uniform;
    if (has_fixed_size(module, type) && store_size(module, type) &&
        (uint64_t)place.offset >= allocation_size(module, global->value_type))
        return poison_constant(module, type);
    return fold_load_from_initializer(module, scratch, global->initializer, place.offset, type);
}
