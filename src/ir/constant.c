#include "ir/constant.h"

static Value intern_with_tail(Module *module, Constant head, const void *tail, size_t tail_size)
{
    InternKey key = {&head, sizeof head, tail, tail_size};
    uint32_t word;
    if (head.kind == CONSTANT_INT && word_of_integer(head.type, head.bits, &word))
        return CONSTANT_TAG | intern_by_word(&module->constants, key, word);
    return CONSTANT_TAG | intern(&module->constants, key);
}

static Value newest_of(IdSpan parts)
{
    Value newest = NO_VALUE;
    for_each (part, &parts)
        newest = (Value)max_unsigned(newest, *part);
    return newest;
}

static bool casts_offset_from_null(const Module *module, const Constant *head, const Value *operands)
{
    if (head->kind != CONSTANT_EXPRESSION || head->opcode != OP_PTRTOINT)
        return false;
    const Constant *address = constant_at(module, operands[0]);
    return address->kind == CONSTANT_EXPRESSION && address->opcode == OP_GEP && is_zero(module, address->operands[0]);
}

bool is_size_expression(const Module *module, Value value)
{
    const Constant *constant = is_constant(value) ? constant_at(module, value) : NULL;
    return constant && casts_offset_from_null(module, constant, constant->operands);
}

Value intern_constant(Module *module, Constant head, IdSpan operands)
{
    if (UNLIKELY(casts_offset_from_null(module, &head, operands.items)))
        __atomic_store_n(&module->has_size_expressions, true, __ATOMIC_RELAXED);
    head.operand_count = operands.count;
    Value newest = newest_of(operands);
    InternKey key = {&head, sizeof head, operands.items, operands.count * sizeof(Value)};
    return is_constant(newest) ? CONSTANT_TAG | intern_composite(&module->constants, key, newest & ~CONSTANT_TAG)
                               : intern_with_tail(module, head, key.tail, key.tail_size);
}

static Value plain_constant(Module *module, ConstantKind kind, TypeId type)
{
    return intern_with_tail(module, (Constant){.kind = kind, .type = type}, NULL, 0);
}

static uint32_t word_count(uint32_t width)
{
    return (width + 63) / 64;
}

/* Words past the `given_count` are `filler`. */
static Value make_number(Module *module, TypeId type, const uint64_t *given, uint32_t given_count, uint64_t filler)
{
    TypeId scalar = scalar_type(module, type);
    uint32_t width = type_at(module, scalar)->width, count = word_count(width);
    uint64_t words[count]; /* At most 1 MiB, by MAX_INTEGER_WIDTH. */
    for (uint32_t i = 0; i < count; i++)
        words[i] = i < given_count ? given[i] : filler;
    words[count - 1] &= low_bits(width - 64 * (count - 1));
    Constant head = {.kind = is_float_type(scalar) ? CONSTANT_FLOAT : CONSTANT_INT, .type = scalar, .bits = words[0]};
    Value number = intern_with_tail(module, head, words + 1, (count - 1) * sizeof *words);
    return scalar == type ? number : splat_constant(module, type, number);
}

static Value integer_constant(Module *module, TypeId type, uint64_t bits, uint64_t filler)
{
    static const uint8_t widths[SMALL_INT_TYPES] = {1, 8, 16, 32, 64};
    uint32_t row = type - I1_TYPE;
    uint64_t column =
        row < SMALL_INT_TYPES ? (uint64_t)sign_extend(bits, widths[row]) - (uint64_t)SMALL_INT_FIRST : UINT64_MAX;
    if (column >= SMALL_INT_COUNT)
        return make_number(module, type, &bits, 1, filler);
    Value value = __atomic_load_n(&module->small_ints[row][column], __ATOMIC_ACQUIRE);
    if (UNLIKELY(!value)) {
        value = make_number(module, type, &bits, 1, filler);
        __atomic_store_n(&module->small_ints[row][column], value, __ATOMIC_RELEASE);
    }
    return value;
}

Value int_constant(Module *module, TypeId type, uint64_t bits)
{
    return integer_constant(module, type, bits, 0);
}

Value signed_constant(Module *module, TypeId type, int64_t bits)
{
    return integer_constant(module, type, (uint64_t)bits, bits < 0 ? UINT64_MAX : 0);
}

Value number_constant(Module *module, TypeId type, const uint64_t *words)
{
    return make_number(module, type, words, UINT32_MAX, 0);
}

Value zero_constant(Module *module, TypeId type)
{
    switch (type_kind(module, type)) {
    case TYPE_HALF ... TYPE_INTEGER: return int_constant(module, type, 0);
    case TYPE_VECTOR: return splat_constant(module, type, zero_constant(module, type_at(module, type)->element));
    default: return plain_constant(module, CONSTANT_ZERO, type);
    }
}

Value undef_constant(Module *module, TypeId type)
{
    return plain_constant(module, CONSTANT_UNDEF, type);
}

Value poison_constant(Module *module, TypeId type)
{
    return plain_constant(module, CONSTANT_POISON, type);
}

Value splat_constant(Module *module, TypeId vector, Value element)
{
    if (is_undef_or_poison(module, element))
        return plain_constant(module, constant_at(module, element)->kind, vector);
    return intern_constant(module, (Constant){.kind = CONSTANT_SPLAT, .type = vector}, IDS(element));
}

Value metadata_constant(Module *module, MetadataId metadata)
{
    return intern_constant(module, (Constant){.kind = CONSTANT_METADATA, .type = METADATA_TYPE, .detail = metadata},
                           NO_IDS);
}

static bool are_all_zero(const void *bytes, size_t size)
{
    const char *first = bytes;
    return size == 0 || (first[0] == 0 && memcmp(first, first + 1, size - 1) == 0);
}

bool is_zero(const Module *module, Value value)
{
    if (!is_constant(value))
        return false;
    const Constant *constant = constant_at(module, splat_element(module, value));
    if (constant->kind == CONSTANT_INT || constant->kind == CONSTANT_FLOAT)
        return constant->bits == 0 && are_all_zero(constant->operands, interned_size(constant) - sizeof *constant);
    return constant->kind == CONSTANT_ZERO;
}

bool is_data_element_type(TypeId type)
{
    return (type >= I8_TYPE && type <= I64_TYPE) || (type >= HALF_TYPE && type <= DOUBLE_TYPE);
}

/* Fills in `head`, to which the key points. */
static InternKey key_of_data(Constant *head, TypeId array, Text bytes)
{
    bool is_zeroed = are_all_zero(bytes.bytes, bytes.length);
    *head = (Constant){.kind = is_zeroed ? CONSTANT_ZERO : CONSTANT_DATA, .type = array};
    return (InternKey){head, sizeof *head, bytes.bytes, is_zeroed ? 0 : bytes.length};
}

Value data_constant(Module *module, TypeId array, Text bytes)
{
    Constant head;
    return CONSTANT_TAG | intern(&module->constants, key_of_data(&head, array, bytes));
}

void data_constants(Module *module, const TypeId *arrays, const Text *bytes, uint32_t count, Value *constants)
{
    Constant heads[INTERN_BATCH];
    InternKey keys[INTERN_BATCH];
    for (uint32_t i = 0; i < count; i++)
        keys[i] = key_of_data(&heads[i], arrays[i], bytes[i]);
    intern_batch(&module->constants, keys, count, constants);
    for (uint32_t i = 0; i < count; i++)
        constants[i] |= CONSTANT_TAG;
}

static Value pack_numbers(Module *module, TypeId array, IdSpan numbers)
{
    enum { LARGEST_ON_STACK = 4096 };
    size_t stride = type_at(module, type_at(module, array)->element)->width / 8, size = stride * numbers.count;
    char small[LARGEST_ON_STACK], *bytes = size <= sizeof small ? small : interner_alloc(&module->constants, size);
    for (uint32_t i = 0; i < numbers.count; i++)
        memcpy(bytes + i * stride, &constant_at(module, numbers.items[i])->bits, stride);
    return data_constant(module, array, (Text){bytes, size});
}

Value aggregate_constant(Module *module, TypeId type, IdSpan elements)
{
    const Type *described = type_at(module, type);
    bool all_zero = true, all_undef = true, all_poison = true, all_same = described->kind == TYPE_VECTOR;
    bool all_numbers = described->kind == TYPE_ARRAY && is_data_element_type(described->element);
    /* The newest goes first: it is likely in the cache, and often settles it. */
    for (uint64_t i = 0; elements.count > 0 && i <= elements.count; i++) {
        Value element = i == 0 ? newest_of(elements) : elements.items[i - 1];
        ConstantKind kind = constant_at(module, element)->kind;
        all_zero = all_zero && is_zero(module, element);
        all_same &= element == elements.items[0];
        all_numbers &= kind == CONSTANT_INT || kind == CONSTANT_FLOAT;
        all_undef &= kind == CONSTANT_UNDEF;
        all_poison &= kind == CONSTANT_POISON;
        if (!(all_zero || all_same || all_numbers || all_undef || all_poison))
            break;
    }
    if (all_zero)
        return zero_constant(module, type);
    if (all_undef || all_poison)
        return plain_constant(module, all_undef ? CONSTANT_UNDEF : CONSTANT_POISON, type);
    if (all_same)
        return splat_constant(module, type, elements.items[0]);
    if (all_numbers)
        return pack_numbers(module, type, elements);
    return intern_constant(module, (Constant){.kind = CONSTANT_AGGREGATE, .type = type}, elements);
}

Value constant_with_operands(Module *module, Value value, IdSpan operands)
{
    const Constant *constant = constant_at(module, value);
    if (!constant->operand_count || memcmp(constant->operands, operands.items, operands.count * sizeof(Value)) == 0)
        return value;
    switch (constant->kind) {
    case CONSTANT_AGGREGATE: return aggregate_constant(module, constant->type, operands);
    case CONSTANT_SPLAT: return splat_constant(module, constant->type, operands.items[0]);
    default: return intern_constant(module, *constant, operands);
    }
}

Value constant_element(Module *module, Value value, uint64_t index)
{
    const Constant *constant = constant_at(module, value);
    if (index >= element_count(module, constant->type) || type_kind(module, constant->type) == TYPE_TARGET)
        return NO_VALUE;
    TypeId type = element_type(module, constant->type, index);
    switch (constant->kind) {
    case CONSTANT_ZERO: return zero_constant(module, type);
    case CONSTANT_UNDEF:
    case CONSTANT_POISON: return plain_constant(module, constant->kind, type);
    case CONSTANT_SPLAT: return constant->operands[0];
    case CONSTANT_AGGREGATE: return constant->operands[index];
    case CONSTANT_DATA: {
        size_t stride = type_at(module, type)->width / 8;
        uint64_t bits = 0;
        memcpy(&bits, constant_data(constant).bytes + index * stride, stride);
        return int_constant(module, type, bits);
    }
    default: return NO_VALUE;
    }
}
