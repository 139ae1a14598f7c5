/* Reads the table of types. A typed pointer becomes `ptr`, and x86_mmx becomes <1 x i64>. */
#include "bitcode/decoder.h"

typedef struct {
    Decoder *decoder;
    Map promised; /* From number + 1 to an identified struct that was used before its record. */
    uint32_t promised_count;
    Map used_names;
    StringId name; /* For the next struct or target type. */
    IdVec members;
} TypeTable;

TypeId checked_integer_type(Module *module, uint64_t width)
{
    checked_below(width - 1, MAX_INTEGER_WIDTH, "the width of an integer");
    return integer_type(module, (uint32_t)width);
}

TypeId take_function_type(Decoder *decoder, Record *record)
{
    TypeId type = take_type(decoder, record);
    if (UNLIKELY(type_kind(decoder->module, type) != TYPE_FUNCTION))
        damaged("a function's type is not a function type");
    return type;
}

static TypeId take_part(TypeTable *table, Record *record)
{
    Decoder *decoder = table->decoder;
    uint64_t number = take_below(record, UINT32_MAX, "a type");
    if (number < decoder->types.count)
        return decoder->types.items[number].type;
    TypeId *promised = map_slot(decoder->scratch, &table->promised, number + 1);
    if (!*promised) {
        *promised = new_identified_struct(decoder->module, NO_STRING);
        table->promised_count++;
    }
    return *promised;
}

static IdSpan take_parts(TypeTable *table, Record *record, uint64_t count)
{
    table->members.count = 0;
    for (uint64_t i = 0; i < count; i++)
        vec_push(table->decoder->scratch, &table->members, take_part(table, record));
    return SPAN_OF(&table->members);
}

static void require_valid(bool is_valid)
{
    if (!is_valid)
        damaged("a type is made of one that it cannot hold");
}

static IdSpan take_members(TypeTable *table, Record *record)
{
    IdSpan members = take_parts(table, record, fields_left(record));
    for_each (member, &members)
        require_valid(can_stand(table->decoder->module, *member, IN_STRUCT));
    return members;
}

static TypeId decode_identified_struct(TypeTable *table, Record *record)
{
    Decoder *decoder = table->decoder;
    checked_name(string_text(decoder->module, table->name));
    if (table->name && (*map_slot(decoder->scratch, &table->used_names, table->name))++)
        damaged("two struct types have the same name");
    if (record->code == TY_OPAQUE)
        return new_identified_struct(decoder->module, table->name);
    bool is_packed = take_field(record);
    IdSpan members = take_members(table, record);
    TypeId type = map_get(&table->promised, decoder->types.count + 1);
    if (type)
        table->promised_count--;
    else
        type = new_identified_struct(decoder->module, table->name);
    define_struct(decoder->module, type, table->name, members, is_packed);
    return type;
}

static TypeId decode_function_type(TypeTable *table, Record *record)
{
    Module *module = table->decoder->module;
    bool is_vararg = take_field(record);
    TypeId result = take_part(table, record);
    IdSpan parameters = take_parts(table, record, fields_left(record));
    require_valid(can_stand(module, result, AS_RESULT));
    for_each (parameter, &parameters)
        require_valid(can_stand(module, *parameter, AS_PARAMETER));
    return function_type(module, result, parameters, is_vararg);
}

static TypeId decode_target_type(TypeTable *table, Record *record)
{
    IdSpan types = take_parts(table, record, take_field(record));
    IdVec integers = {0};
    while (fields_left(record))
        vec_push(table->decoder->scratch, &integers, (uint32_t)take_below(record, 1ull << 32, "a type's parameter"));
    const char *problem =
        target_parameters_problem(string_text(table->decoder->module, table->name), types.count, integers.count);
    if (problem)
        damaged("%s", problem);
    return target_type(table->decoder->module, table->name, types, SPAN_OF(&integers));
}

static TypeId decode_sequence_type(TypeTable *table, Record *record)
{
    Module *module = table->decoder->module;
    uint64_t length = take_field(record);
    TypeId element = take_part(table, record);
    if (record->code == TY_ARRAY) {
        require_valid(can_stand(module, element, IN_ARRAY));
        return array_type(module, element, length);
    }
    require_valid(can_stand(module, element, IN_VECTOR));
    checked_below(length - 1, UINT32_MAX, "the length of a vector");
    return vector_type(module, element, (uint32_t)length, take_optional(record));
}

static TypeId decode_type(TypeTable *table, Record *record)
{
    Module *module = table->decoder->module;
    switch (record->code) {
    case TY_INTEGER: return checked_integer_type(module, take_field(record));
    case TY_TYPED_POINTER:
        take_field(record);
        return pointer_type(module, checked_address_space(take_optional(record)));
    case TY_POINTER: return pointer_type(module, checked_address_space(take_field(record)));
    case TY_X86_MMX: return vector_type(module, I64_TYPE, 1, false);
    case TY_ARRAY:
    case TY_VECTOR: return decode_sequence_type(table, record);
    case TY_LITERAL_STRUCT: {
        bool is_packed = take_field(record);
        return struct_type(module, take_members(table, record), is_packed);
    }
    case TY_OPAQUE:
    case TY_IDENTIFIED_STRUCT: return decode_identified_struct(table, record);
    case TY_FUNCTION: return decode_function_type(table, record);
    case TY_TARGET: return decode_target_type(table, record);
    default:
        for (TypeKind kind = 0; kind < COUNT_OF(simple_type_codes); kind++)
            if (simple_type_codes[kind] == record->code)
                return kind + 1;
        damaged("a type has the unknown code %u", record->code);
    }
}

static uint32_t pointee_of(const Decoder *decoder, const Record *record)
{
    if (record->code == TY_TYPED_POINTER)
        return (uint32_t)record->fields[0] + 1;
    if (record->code != TY_FUNCTION || record->fields[record->count - 1] >= decoder->types.count)
        return 0;
    return decoder->types.items[record->fields[record->count - 1]].pointee;
}

void decode_types(Decoder *decoder, BitCursor cursor)
{
    if (decoder->types.count)
        damaged("it has two tables of types");
    TypeTable table = {.decoder = decoder};
    Record *record = &decoder->bits.record;
    while (next_record(&decoder->bits, &cursor)) {
        if (record->code == TY_NAME) {
            table.name = intern_string(decoder->module, take_rest_as_text(record));
        } else if (record->code != TY_COUNT) {
            TypeId type = decode_type(&table, record);
            vec_push(decoder->arena, &decoder->types, (DecodedType){type, pointee_of(decoder, record)});
            table.name = NO_STRING;
        }
    }
    if (table.promised_count)
        damaged("a type is used and never defined");
    if (find_unbounded_type(decoder->module, decoder->scratch))
        damaged("a type holds itself, or nests more than %d deep", MAX_NESTING);
}
