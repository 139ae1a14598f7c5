/* Reads a block of constants. Those with operands may refer ahead, so they wait until the block's end. */
#include "bitcode/decoder.h"

typedef struct {
    uint32_t number;
    uint32_t first_operand; /* In ConstantBlock.operands: value numbers, and then the values. */
    Constant head;
} WaitingConstant;

typedef struct {
    Decoder *decoder;
    Vec(WaitingConstant) waiting; /* Until it is made, a constant's `value` is its index here. */
    IdVec operands;
} ConstantBlock;

static void require_type(bool is_right)
{
    if (!is_right)
        damaged("a constant does not fit its type");
}

/* ---- Constants without operands ---- */

Value take_wide_integer(Decoder *decoder, Record *record, TypeId type, uint64_t word_count)
{
    uint32_t width = integer_width(decoder->module, type), length = (width + 63) / 64;
    require_type(width != 0);
    ArenaMark start = arena_mark(decoder->scratch);
    uint64_t *words = arena_zeroed(decoder->scratch, length, sizeof *words);
    for (uint64_t i = 0; i < word_count; i++)
        words[checked_below(i, length, "the length of an integer")] = unfold_sign(take_field(record));
    Value integer = number_constant(decoder->module, type, words);
    arena_release(decoder->scratch, start);
    return integer;
}

void take_range(Decoder *decoder, Record *record, TypeId type, Value bounds[2])
{
    uint64_t word_counts = integer_width(decoder->module, type) > 64 ? take_field(record) : key_pair(1, 1);
    bounds[0] = take_wide_integer(decoder, record, type, (uint32_t)word_counts);
    bounds[1] = take_wide_integer(decoder, record, type, word_counts >> 32);
}

static Value decode_float(Module *module, Record *record, TypeId type)
{
    TypeId scalar = scalar_type(module, type);
    require_type(is_float_type(scalar));
    uint32_t width = type_at(module, scalar)->width;
    uint64_t first = take_field(record), second = width > 64 ? take_field(record) : 0;
    if (scalar == X86_FP80_TYPE) /* Its top 64 bits come first. */
        return number_constant(module, type, (uint64_t[]){first << 16 | (second & 0xffff), first >> 48});
    return number_constant(module, type, (uint64_t[]){first, second});
}

static Value decode_data(Decoder *decoder, Record *record, TypeId type)
{
    Module *module = decoder->module;
    const Type *sequence = type_at(module, type);
    uint64_t count = record->count + (record->code == CST_C_STRING);
    require_type((sequence->kind == TYPE_ARRAY || is_fixed_vector_type(module, type)) && sequence->length == count &&
                 is_data_element_type(sequence->element));
    uint32_t width = type_at(module, sequence->element)->width;
    if (sequence->kind == TYPE_VECTOR) {
        Value *elements = arena_array(decoder->scratch, count, sizeof *elements);
        for (uint64_t i = 0; i < count; i++)
            elements[i] = int_constant(module, sequence->element, take_optional(record));
        return aggregate_constant(module, type, (IdSpan){elements, (uint32_t)count});
    }
    ArenaMark start = arena_mark(decoder->scratch);
    size_t size = width / 8;
    char *bytes = arena_alloc(decoder->scratch, count * size + sizeof(uint64_t));
    for (uint64_t i = 0; i < count; i++)
        memcpy(bytes + i * size, &(uint64_t){take_optional(record)}, sizeof(uint64_t));
    Value data = data_constant(module, type, (Text){bytes, count * size});
    arena_release(decoder->scratch, start);
    return data;
}

static Value decode_inline_assembly(Decoder *decoder, Record *record, TypeId type)
{
    Module *module = decoder->module;
    require_type(is_pointer_type(module, type));
    Constant head = {.kind = CONSTANT_INLINE_ASM, .type = PTR_TYPE, .detail = take_function_type(decoder, record)};
    head.flags = take_field(record) & (ASM_SIDE_EFFECT | ASM_ALIGN_STACK | ASM_INTEL_DIALECT | ASM_UNWIND);
    head.assembly = intern_string(module, take_text(record, take_field(record)));
    head.constraints = intern_string(module, take_text(record, take_field(record)));
    return intern_constant(module, head, NO_IDS);
}

/* NO_VALUE for one with operands. */
static Value decode_leaf(Decoder *decoder, Record *record, TypeId type)
{
    Module *module = decoder->module;
    switch (record->code) {
    case CST_ZERO: require_type(type != X86_AMX_TYPE); return zero_constant(module, type);
    case CST_UNDEF: return undef_constant(module, type);
    case CST_POISON: return poison_constant(module, type);
    case CST_INTEGER:
        require_type(integer_width(module, type) != 0);
        return int_constant(module, type, unfold_sign(take_field(record)));
    case CST_WIDE_INTEGER: return take_wide_integer(decoder, record, type, record->count);
    case CST_FLOAT: return decode_float(module, record, type);
    case CST_STRING:
    case CST_C_STRING:
    case CST_DATA: return decode_data(decoder, record, type);
    case CST_INLINE_ASM: return decode_inline_assembly(decoder, record, type);
    default: return NO_VALUE;
    }
}

/* ---- Constants with operands ---- */

/* `pattern` has a letter for each field: `v` for an operand, and `t` for a type, which the operand also knows. */
static void take_operands(ConstantBlock *block, Record *record, const char *pattern)
{
    for (; *pattern; pattern++) {
        uint32_t number = (uint32_t)take_below(record, UINT32_MAX, "a value");
        if (*pattern == 'v')
            vec_push(block->decoder->scratch, &block->operands, number);
    }
}

static void decode_constant_gep(ConstantBlock *block, Record *record, Constant *head)
{
    head->detail = take_type(block->decoder, record);
    if (record->code == CST_OLD_INBOUNDS_GEP)
        head->flags = GEP_INBOUNDS;
    else if (record->code == CST_OLD_IN_RANGE_GEP) /* An `inrange` index cannot become a range, and is dropped. */
        head->flags = take_field(record) & 1 ? GEP_INBOUNDS : 0;
    else if (record->code != CST_OLD_GEP)
        head->flags = flags_from_bitcode(OP_GEP, take_field(record));
    if (record->code == CST_IN_RANGE_GEP) {
        Value bounds[2];
        take_range(block->decoder, record, checked_integer_type(block->decoder->module, take_field(record)), bounds);
        head->in_range_start = bounds[0];
        head->in_range_end = bounds[1];
    }
    do
        take_operands(block, record, "tv");
    while (fields_left(record));
}

/* Takes the operands, and returns the opcode. */
static Opcode decode_expression(ConstantBlock *block, Record *record, Constant *head)
{
    switch (record->code) {
    case CST_BINARY: {
        bool is_float = is_float_type(scalar_type(block->decoder->module, head->type));
        Opcode opcode = binary_from_bitcode(take_field(record), is_float);
        require_type(opcode != OP_ERASED);
        take_operands(block, record, "vv");
        head->flags = flags_from_bitcode(opcode, take_optional(record));
        return opcode;
    }
    case CST_CAST: {
        Opcode opcode = take_cast_opcode(record);
        take_operands(block, record, "tv");
        return opcode;
    }
    case CST_UNARY: take_operands(block, record, "tv"); return OP_FNEG;
    case CST_COMPARE:
        take_operands(block, record, "tvv");
        head->detail = checked_predicate(take_field(record));
        return head->detail >= ICMP_EQ ? OP_ICMP : OP_FCMP;
    case CST_SELECT: take_operands(block, record, "vvv"); return OP_SELECT;
    case CST_EXTRACT_ELEMENT: take_operands(block, record, "tvtv"); return OP_EXTRACTELEMENT;
    case CST_INSERT_ELEMENT: take_operands(block, record, "vvtv"); return OP_INSERTELEMENT;
    case CST_SHUFFLE:
    case CST_RESIZING_SHUFFLE:
        take_operands(block, record, record->code == CST_SHUFFLE ? "vvv" : "tvvv");
        return OP_SHUFFLEVECTOR;
    case CST_OLD_GEP:
    case CST_OLD_INBOUNDS_GEP:
    case CST_OLD_IN_RANGE_GEP:
    case CST_IN_RANGE_GEP:
    case CST_GEP: decode_constant_gep(block, record, head); return OP_GEP;
    default: damaged("a constant has the unknown code %u", record->code);
    }
}

/* Takes the operands, and returns the kind. */
static ConstantKind decode_composite(ConstantBlock *block, Record *record, Constant *head)
{
    switch (record->code) {
    case CST_AGGREGATE:
        while (fields_left(record))
            take_operands(block, record, "v");
        return CONSTANT_AGGREGATE;
    case CST_BLOCK_ADDRESS:
        take_operands(block, record, "tv");
        head->detail = (uint32_t)take_below(record, INT32_MAX, "a block") + 1;
        return CONSTANT_BLOCK_ADDRESS;
    case CST_DSO_LOCAL_EQUIVALENT:
    case CST_NO_CFI:
        take_operands(block, record, "tv");
        return record->code == CST_NO_CFI ? CONSTANT_NO_CFI : CONSTANT_DSO_LOCAL_EQUIVALENT;
    case CST_OLD_PTRAUTH:
    case CST_PTRAUTH:
        take_operands(block, record, record->code == CST_PTRAUTH ? "vvvvv" : "vvvv");
        return CONSTANT_PTRAUTH;
    default: head->opcode = decode_expression(block, record, head); return CONSTANT_EXPRESSION;
    }
}

static Value checked_aggregate(Module *module, TypeId type, IdSpan elements)
{
    require_type(is_aggregate_type(module, type) || is_fixed_vector_type(module, type));
    require_type(element_count(module, type) == elements.count);
    for (uint32_t i = 0; i < elements.count; i++)
        require_type(constant_at(module, elements.items[i])->type == element_type(module, type, i));
    return aggregate_constant(module, type, elements);
}

/* Bitcode spells a splat of a scalable vector as a shuffle of its first element. */
static Value shuffled_splat(Module *module, TypeId type, IdSpan operands)
{
    const Constant *source = constant_at(module, operands.items[0]);
    if (!is_vector_type(module, type) || source->kind != CONSTANT_EXPRESSION || source->opcode != OP_INSERTELEMENT ||
        !is_zero(module, source->operands[2]) || !is_zero(module, operands.items[2]) ||
        constant_at(module, source->operands[1])->type != scalar_type(module, type))
        return NO_VALUE;
    return splat_constant(module, type, source->operands[1]);
}

/* Typed pointers needed casts and zero offsets that now mean nothing. */
static bool changes_nothing(const Module *module, Constant head, IdSpan operands)
{
    if (constant_at(module, operands.items[0])->type != head.type)
        return false;
    if (head.opcode != OP_GEP || head.in_range_start)
        return head.opcode == OP_BITCAST;
    for (uint32_t i = 1; i < operands.count; i++)
        if (!is_zero(module, operands.items[i]))
            return false;
    return true;
}

static Value make_composite(Decoder *decoder, Constant head, IdSpan operands)
{
    Module *module = decoder->module;
    if (head.kind == CONSTANT_AGGREGATE)
        return checked_aggregate(module, head.type, operands);
    if (head.kind == CONSTANT_EXPRESSION) {
        if (changes_nothing(module, head, operands))
            return operands.items[0];
        Value splat = head.opcode == OP_SHUFFLEVECTOR ? shuffled_splat(module, head.type, operands) : NO_VALUE;
        return splat ? splat : intern_constant(module, head, operands);
    }
    const Value *items = operands.items;
    require_type(constant_at(module, items[0])->type == head.type);
    if (head.kind == CONSTANT_PTRAUTH) {
        Value deactivation = operands.count > 4 ? items[4] : zero_constant(module, PTR_TYPE);
        return intern_constant(module, head, IDS(items[0], items[1], items[2], items[3], deactivation));
    }
    Global *global = as_global(module, items[0]);
    require_type(global);
    if (head.kind == CONSTANT_BLOCK_ADDRESS)
        vec_push(decoder->arena, &decoder->taken_addresses, (TakenAddress){global, head.detail});
    return intern_constant(module, head, operands);
}

/* A constant that is still being made has this depth, so a cycle is refused as nesting without end. */
enum { UNFINISHED_DEPTH = MAX_NESTING + 1 };

static const DecodedValue *finish_constant(ConstantBlock *block, uint32_t number, uint32_t level)
{
    Decoder *decoder = block->decoder;
    DecodedValue *slot = &decoder->values.items[checked_below(number, decoder->values.count, "a value")];
    if (slot->type == NO_TYPE && slot->depth == 0 && level <= MAX_NESTING) {
        const WaitingConstant *waiting = &block->waiting.items[slot->value];
        uint32_t *operands = block->operands.items + waiting->first_operand, depth = 0;
        slot->depth = UNFINISHED_DEPTH;
        for (uint32_t i = 0; i < waiting->head.operand_count; i++) {
            const DecodedValue *operand = finish_constant(block, operands[i], level + 1);
            operands[i] = operand->value;
            depth = (uint32_t)max_unsigned(depth, operand->depth);
        }
        Value value = make_composite(decoder, waiting->head, (IdSpan){operands, waiting->head.operand_count});
        *slot = (DecodedValue){value, waiting->head.type, depth + 1};
    }
    if (slot->type == NO_TYPE || slot->depth > MAX_NESTING)
        damaged("a constant holds itself, or nests more than %d deep", MAX_NESTING);
    if (!is_constant(slot->value) || is_constant_kind(decoder->module, slot->value, CONSTANT_INLINE_ASM))
        damaged("a constant has an operand that is not a constant");
    return slot;
}

void decode_constants(Decoder *decoder, BitCursor cursor)
{
    ConstantBlock block = {.decoder = decoder};
    Record *record = &decoder->bits.record;
    TypeId type = I32_TYPE;
    vec_reserve(decoder->scratch, &block.operands, 1);
    while (next_record(&decoder->bits, &cursor)) {
        if (record->code == CST_SET_TYPE) {
            type = take_type(decoder, record);
            require_type(type > METADATA_TYPE && type_kind(decoder->module, type) != TYPE_FUNCTION);
            continue;
        }
        Value leaf = decode_leaf(decoder, record, type);
        if (leaf) {
            define_value(decoder, leaf, type);
            continue;
        }
        WaitingConstant waiting = {decoder->values.count, block.operands.count, {.type = type}};
        waiting.head.kind = decode_composite(&block, record, &waiting.head);
        waiting.head.operand_count = block.operands.count - waiting.first_operand;
        define_value(decoder, block.waiting.count, NO_TYPE);
        vec_push(decoder->scratch, &block.waiting, waiting);
    }
    for_each (waiting, &block.waiting)
        finish_constant(&block, waiting->number, 0);
}
