/* Stores, loads, fills, copies of constants and fresh objects tell what memory holds, at any type. */
#include "opt/memory/available.h"
#include "analysis/effects.h"
#include "analysis/library.h"
#include "analysis/pointers.h"
#include "ir/block_write.h"
#include "ir/fold.h"
#include "opt/memory/reinterpret.h"
#include "opt/rewrite.h"

enum { MAX_ELEMENTS_COMPARED = 256 };

static const Source no_source;

static bool find_part(AliasAnalysis *aliases, Value pointer, TypeId type, Value whole, uint64_t size, uint64_t *offset)
{
    Module *module = aliases->function->module;
    return find_distance(aliases, pointer, whole, (int64_t *)offset) && has_fixed_size(module, type) &&
           *offset < size && store_size(module, type) <= size - *offset;
}

static Source constant_source(Value constant)
{
    return (Source){constant ? FROM_CONSTANT : FROM_NOWHERE, constant, 0};
}

/* Goes down to the member of an aggregate that holds the wanted bytes. With a builder it extracts that too. */
static TypeId narrow_to_member(Module *module, Builder *builder, Source *source, TypeId whole, TypeId wanted)
{
    while (whole != wanted && is_aggregate_type(module, whole) && source->offset < store_size(module, whole)) {
        uint64_t index = index_at_offset(module, whole, source->offset);
        source->offset -= element_offset(module, whole, index);
        whole = element_type(module, whole, index);
        if (builder)
            source->value = build_extract_value(builder, source->value, (uint32_t)index);
    }
    return whole;
}

/* A vector that is read by way of an integer spreads the poison of one lane over all that is read. */
static bool keeps_poison_in_place(Module *module, TypeId whole, uint64_t offset, TypeId wanted)
{
    uint64_t lane_bits = type_bits(module, scalar_type(module, whole)), bits = type_bits(module, wanted);
    if (!is_vector_type(module, whole) || bits == type_bits(module, whole))
        return true;
    return lane_bits % 8 == 0 &&
           (!is_vector_type(module, wanted) || (8 * offset % lane_bits == 0 && bits % lane_bits == 0));
}

/* A loaded number is poison if any of its bytes was, so it does not tell what a narrower one would be. */
static bool may_have_spread_poison(const Function *function, Source source, TypeId whole, TypeId wanted)
{
    Module *module = function->module;
    return source.kind == FROM_LOAD && !attachment_of(function, source.value, ATTACH_NOUNDEF) &&
           type_bits(module, scalar_type(module, wanted)) < type_bits(module, scalar_type(module, whole));
}

static Source source_in_access(AliasAnalysis *aliases, Value access, TypeId type, Value pointer)
{
    const Function *function = aliases->function;
    Module *module = function->module;
    bool is_store = opcode_of(function, access) == OP_STORE;
    Source source = {is_store ? FROM_STORE : FROM_LOAD, is_store ? operand(function, access, 0) : access, 0};
    TypeId whole = type_of(function, source.value);
    Value address = accessed_pointer(function, access);
    int64_t distance;
    if (whole == type)
        return find_distance(aliases, pointer, address, &distance) && distance == 0 ? source : no_source;
    if (!has_fixed_size(module, whole) || store_size(module, whole) > UINT32_MAX ||
        !find_part(aliases, pointer, type, address, store_size(module, whole), &source.offset))
        return no_source;
    Value folded = is_constant(source.value)
                       ? fold_load_from_initializer(module, aliases->arena, source.value, (int64_t)source.offset, type)
                       : NO_VALUE;
    if (folded)
        return constant_source(folded);
    Source member = source;
    whole = narrow_to_member(module, NULL, &member, whole, type);
    if (whole == type && member.offset == 0)
        return source;
    bool fits = member.offset + store_size(module, type) <= store_size(module, whole);
    return fits && holds_any_bytes(module, whole) && is_reinterpretable(module, type) &&
                   keeps_poison_in_place(module, whole, member.offset, type) &&
                   !may_have_spread_poison(function, source, whole, type)
               ? source
               : no_source;
}

static Source source_in_block_write(AliasAnalysis *aliases, const BlockWrite *write, TypeId type, Value pointer)
{
    const Function *function = aliases->function;
    Module *module = function->module;
    uint64_t offset;
    if (!write->has_size || !find_part(aliases, pointer, type, write->target, write->size, &offset))
        return no_source;
    if (write->byte && is_zero(module, write->byte) && type_kind(module, type) != TYPE_TARGET && type != X86_AMX_TYPE)
        return constant_source(zero_constant(module, type));
    if (write->byte)
        return is_reinterpretable(module, type) ? (Source){FROM_FILL, write->byte, 0} : no_source;
    PointerOffset from = strip_constant_offsets(function, write->source);
    const Global *global = as_global(module, from.base);
    if (!global || !global->is_constant || !has_definitive_initializer(module, global))
        return no_source;
    return constant_source(fold_load_from_initializer(module, aliases->arena, global->initializer,
                                                      (int64_t)((uint64_t)from.offset + offset), type));
}

Source find_initial_source(const Function *function, Value object, Value load)
{
    TypeId type = accessed_type(function, load);
    uint32_t kind =
        opcode_of(function, object) == OP_ALLOCA ? ALLOC_NEW | ALLOC_UNINITIALIZED : allocation_kind(function, object);
    if (!(kind & ALLOC_NEW) || type_kind(function->module, type) == TYPE_TARGET || type == X86_AMX_TYPE)
        return no_source;
    if (kind & ALLOC_ZEROED)
        return constant_source(zero_constant(function->module, type));
    return constant_source(kind & ALLOC_UNINITIALIZED ? undef_constant(function->module, type) : NO_VALUE);
}

Source find_source(AliasAnalysis *aliases, Value inst, Value load, Value pointer)
{
    const Function *function = aliases->function;
    TypeId type = accessed_type(function, load);
    Opcode opcode = opcode_of(function, inst);
    /* What is not atomic may have been torn. */
    bool needs_atomic = opcode_of(function, load) == OP_LOAD && inst_at(function, load)->ordering != NOT_ATOMIC;
    if (opcode == OP_LOAD || opcode == OP_STORE)
        return needs_atomic && inst_at(function, inst)->ordering == NOT_ATOMIC
                   ? no_source
                   : source_in_access(aliases, inst, type, pointer);
    BlockWrite write;
    if (match_block_write(function, inst, &write))
        return needs_atomic || write.is_volatile ? no_source : source_in_block_write(aliases, &write, type, pointer);
    Value born = intrinsic_of(function, inst) == INTRINSIC_LIFETIME_START ? operand(function, inst, 0) : inst;
    return origin_of(aliases, pointer).object == born ? find_initial_source(function, born, load) : no_source;
}

bool is_free_source(const Function *function, Source source, Value load)
{
    return is_constant(source.value) ||
           (source.kind != FROM_FILL && type_of(function, source.value) == accessed_type(function, load));
}

Value build_from_source(Builder *builder, Source source, Value load)
{
    Function *function = builder->function;
    TypeId type = accessed_type(function, load);
    if (source.kind == FROM_FILL)
        return build_repeated_byte(builder, source.value, type);
    if (source.kind == FROM_LOAD && opcode_of(function, source.value) == OP_LOAD) {
        if (type_of(function, source.value) == type)
            merge_instruction_facts(function, source.value, load, false);
        else if (!attachment_of(function, source.value, ATTACH_NOUNDEF))
            drop_poison_facts(function, source.value);
    }
    narrow_to_member(function->module, builder, &source, type_of(function, source.value), type);
    return build_read_bytes(builder, source.value, source.offset, type);
}

/* ---- Values that a fill can write ---- */

static Value repeated_byte_in(Module *module, const uint8_t *bytes, uint64_t size)
{
    return size && memcmp(bytes, bytes + 1, size - 1) == 0 ? int_constant(module, I8_TYPE, bytes[0]) : NO_VALUE;
}

static Value repeated_byte_of_constant(Module *module, Value value, uint32_t *elements_left)
{
    const Constant *constant = constant_at(module, value);
    Value common = undef_constant(module, I8_TYPE), any = common;
    switch (constant->kind) {
    case CONSTANT_UNDEF:
    case CONSTANT_POISON: return any;
    case CONSTANT_ZERO:
        return type_kind(module, constant->type) == TYPE_TARGET ? NO_VALUE : int_constant(module, I8_TYPE, 0);
    case CONSTANT_INT:
    case CONSTANT_FLOAT:
        if (type_bits(module, constant->type) % 8 != 0)
            return is_zero(module, value) ? int_constant(module, I8_TYPE, 0) : NO_VALUE;
        return repeated_byte_in(module, (const uint8_t *)constant_words(constant), store_size(module, constant->type));
    case CONSTANT_DATA:
        return repeated_byte_in(module, (const uint8_t *)constant_data(constant).bytes, constant_data(constant).length);
    case CONSTANT_SPLAT:
    case CONSTANT_AGGREGATE:
        for (uint32_t i = 0; i < constant->operand_count; i++) {
            if (*elements_left == 0)
                return NO_VALUE;
            --*elements_left;
            Value byte = repeated_byte_of_constant(module, constant->operands[i], elements_left);
            if (!byte || (byte != any && common != any && byte != common))
                return NO_VALUE;
            common = byte == any ? common : byte;
        }
        return common;
    default: return NO_VALUE;
    }
}

Value repeated_byte_of(Function *function, Value value)
{
    uint32_t elements_left = work_limit(function->module, MAX_ELEMENTS_COMPARED);
    if (type_of(function, value) == I8_TYPE)
        return value;
    return is_constant(value) ? repeated_byte_of_constant(function->module, value, &elements_left) : NO_VALUE;
}
