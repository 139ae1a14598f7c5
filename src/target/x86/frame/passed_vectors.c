/* Converts vectors at calls and returns, so that legalization is free to hold them in other ways than they are passed.
 */
#include "target/x86/frame/passed_vectors.h"
#include "codegen/prepare/prepare.h"
#include "ir/cfg.h"
#include "ir/match.h"
#include "target/x86/frame/frame.h"

enum { XMM_BITS = 128, SMALLEST_MOVE_BITS = 32 };

/* ---- Types ---- */

static uint64_t widest_register(const Compilation *compilation)
{
    return has_feature(compilation, FEATURE_AVX512) ? 512 : has_feature(compilation, FEATURE_AVX) ? 256 : XMM_BITS;
}

static TypeId passed_vector_type(const Compilation *compilation, TypeId type)
{
    Module *module = compilation->module;
    TypeId element = scalar_type(module, type);
    uint64_t length = element_count(module, type), width = type_bits(module, element);
    uint64_t padded_bits = width << ceil_log2(length), widest = widest_register(compilation);
    bool is_half = element == HALF_TYPE || element == BFLOAT_TYPE;
    bool is_lane = width >= 8 && width <= 64 && is_power_of_two(width);
    if (is_half ? padded_bits <= widest : is_lane && length > 1 && is_power_of_two(length))
        return padded_bits < SMALLEST_MOVE_BITS ? vector_type(module, element, 2 * (uint32_t)length, false) : type;
    if (is_lane && length > 1 && (is_power_of_two(length) || (padded_bits >= XMM_BITS && padded_bits <= widest)))
        return type;
    if (!is_lane && width < 64 && length > 1 && is_power_of_two(length)) {
        uint64_t wider = max_unsigned(max_unsigned(UINT64_C(1) << ceil_log2(width), 8), XMM_BITS / length);
        if (wider * length <= widest)
            return type_shaped_like(module, type, integer_type(module, (uint32_t)wider));
    }
    return array_type(module, element, length);
}

static TypeId passed_struct_type(const Compilation *compilation, TypeId type)
{
    Module *module = compilation->module;
    IdSpan members = type_members(module, type);
    TypeId *passed = NULL;
    for (uint32_t i = 0; i < members.count; i++) {
        TypeId member = passed_type(compilation, members.items[i]);
        if (member == members.items[i])
            continue;
        passed = passed ?: arena_copy(compilation->scratch, members.items, members.count * sizeof *passed);
        passed[i] = member;
    }
    return passed ? struct_type(module, (IdSpan){passed, members.count}, false) : type;
}

TypeId passed_type(const Compilation *compilation, TypeId type)
{
    Module *module = compilation->module;
    if (type <= PTR_TYPE)
        return type;
    if (is_fixed_vector_type(module, type))
        return passed_vector_type(compilation, type);
    if (type_kind(module, type) == TYPE_STRUCT)
        return passed_struct_type(compilation, type);
    if (type_kind(module, type) != TYPE_ARRAY)
        return type;
    TypeId element = element_type(module, type, 0), passed = passed_type(compilation, element);
    return passed == element ? type : array_type(module, passed, element_count(module, type));
}

TypeId image_type(Module *module, TypeId type)
{
    uint64_t size = allocation_size(module, type);
    TypeId unit = size % 16 == 0 ? vector_type(module, I64_TYPE, 2, false) : size % 4 == 0 ? I32_TYPE : I8_TYPE;
    return array_type(module, unit, size / allocation_size(module, unit));
}

/* ---- Values ---- */

static Value convert_vector(Builder *builder, Value vector, TypeId to)
{
    Module *module = builder->function->module;
    TypeId from = type_of(builder->function, vector);
    if (element_count(module, from) == element_count(module, to))
        return build_resize(builder, vector, to, true);
    uint32_t lanes[] = {0, 1, 2, 3};
    return build_shuffle(builder, vector, poison_constant(module, from),
                         (IdSpan){lanes, (uint32_t)element_count(module, to)});
}

/* Between a type and its passed type, either way. */
static Value convert_members(Builder *builder, Value value, TypeId to)
{
    Module *module = builder->function->module;
    TypeId from = type_of(builder->function, value);
    if (from == to)
        return value;
    bool from_vector = is_vector_type(module, from), to_vector = is_vector_type(module, to);
    if (from_vector && to_vector)
        return convert_vector(builder, value, to);
    Value result = poison_constant(module, to);
    for (uint32_t i = 0; i < element_count(module, to); i++) {
        Value member = from_vector ? build_extract_element(builder, value, i) : build_extract_value(builder, value, i);
        member = convert_members(builder, member, element_type(module, to, i));
        result = to_vector ? build_insert_element(builder, result, member, i)
                           : build_insert_value(builder, result, member, i);
    }
    return result;
}

static Value convert_through_memory(Builder *builder, Value value, TypeId to)
{
    Function *function = builder->function;
    Builder entry = plain_builder(function, block_at(function, function->entry)->first);
    Alignment alignment = alignment_from_bytes(STACK_ALIGNMENT);
    Value slot = build_alloca(&entry, image_type(function->module, to), alignment);
    build_store(builder, value, slot, alignment);
    return build_load(builder, to, slot, alignment);
}

static Value converted(Compilation *compilation, Value value, TypeId to, bool is_in_memory, Value before)
{
    TypeId from = type_of(compilation->function, value);
    if (is_undef_or_poison(compilation->module, value))
        return poison_constant(compilation->module, to);
    parts_of_type(compilation, from); /* Refuses what is too large. */
    parts_of_type(compilation, to);
    Builder builder = plain_builder(compilation->function, before);
    return is_in_memory ? convert_through_memory(&builder, value, to) : convert_members(&builder, value, to);
}

/* Gives an argument or a call's result the type that it arrives in. Its users see the old one. */
static void receive_as(Compilation *compilation, Value value, TypeId type, bool is_in_memory, Value before)
{
    Function *function = compilation->function;
    TypeId written = type_of(function, value);
    if (use_count(function, value) == 0) {
        inst_at(function, value)->type = type;
        return;
    }
    Builder builder = plain_builder(function, before);
    Value stand_in = build(&builder, (Inst){.opcode = OP_FREEZE, .type = written},
                           IDS(poison_constant(compilation->module, written)), NO_IDS);
    replace_all_uses(function, value, stand_in);
    inst_at(function, value)->type = type;
    replace_and_erase(function, stand_in, converted(compilation, value, written, is_in_memory, stand_in));
}

void reshape_arguments(Compilation *compilation)
{
    Function *function = compilation->function;
    for (uint32_t i = 0; i < function->argument_count; i++) {
        TypeId written = type_of(function, argument_at(i)), passed = passed_type(compilation, written);
        if (passed != written)
            receive_as(compilation, argument_at(i), passed, false, block_at(function, function->entry)->first);
    }
}

static bool returns_as_it_comes(Compilation *compilation, Value call, const Passing *passing)
{
    Function *function = compilation->function;
    Value terminator = terminator_of(function, block_of(function, call));
    if (opcode_of(function, terminator) != OP_RET || tail_call_before(function, terminator) != call ||
        !has_one_use(function, call) || !span_contains(operands_of(function, terminator), call))
        return false;
    Passing own = passing_of_function(compilation);
    return own.result_type == passing->result_type && own.result_memory_size == passing->result_memory_size;
}

void reshape_call(Compilation *compilation, Value call)
{
    Function *function = compilation->function;
    for (uint32_t i = 0, count = call_arguments(function, call).count; i < count; i++) {
        Value argument = operand(function, call, i);
        TypeId written = type_of(function, argument), passed = passed_type(compilation, written);
        if (passed != written)
            set_operand(function, call, i, converted(compilation, argument, passed, false, call));
    }
    if (passed_type(compilation, type_of(function, call)) == type_of(function, call))
        return;
    Passing passing = passing_of_call(compilation, call);
    if (returns_as_it_comes(compilation, call, &passing))
        inst_at(function, call)->type = passing.result_type;
    else
        receive_as(compilation, call, passing.result_type, passing.result_memory_size,
                   first_after_call(function, call));
}

void reshape_returns(Compilation *compilation)
{
    Function *function = compilation->function;
    TypeId written = type_at(compilation->module, function->global->value_type)->result;
    if (passed_type(compilation, written) == written)
        return;
    Passing own = passing_of_function(compilation);
    for_each_block (block, function) {
        Value exit = terminator_of(function, block);
        if (opcode_of(function, exit) == OP_RET && type_of(function, operand(function, exit, 0)) == written)
            set_operand(
                function, exit, 0,
                converted(compilation, operand(function, exit, 0), own.result_type, own.result_memory_size, exit));
    }
}
