/* Constants as the bytes that memory holds, with fixups for the addresses in them. */
#include "codegen/object/fragment.h"
#include "ir/fold.h"
#include "ir/prefetch.h"

/* ---- Expressions ---- */

static bool add_term(Fixup *sum, Reference symbol, bool is_negated)
{
    Reference *same_sign = is_negated ? &sum->minus : &sum->target, *opposite = is_negated ? &sum->target : &sum->minus;
    if (opposite->kind && opposite->index == symbol.index) {
        *opposite = (Reference){0};
        return true;
    }
    if (same_sign->kind)
        return false;
    *same_sign = symbol;
    return true;
}

static void add_number(Fixup *sum, uint64_t number, bool is_negated)
{
    sum->addend = (int64_t)((uint64_t)sum->addend + (is_negated ? -number : number));
}

/* Expressions share their parts, so a small one can stand for a huge tree. */
enum { MOST_TERMS = 4096 };

typedef struct {
    Module *module;
    Arena *arena;
    Fixup sum;
    uint32_t term_count;
} Expression;

/* Readers keep expressions as they are written, even those that come to a plain number. */
static Value folded(Module *module, Arena *arena, Value value)
{
    const Constant *constant = constant_at(module, value);
    if (constant->kind != CONSTANT_EXPRESSION || (constant->opcode == OP_GEP && constant->type == PTR_TYPE))
        return value; /* A plain address is taken apart without making new constants. */
    Inst shape = {constant->opcode, .flags = constant->flags, .type = constant->type, .detail = constant->detail};
    return fold_operation(module, arena, &shape, constant_operands(constant)) ?: value;
}

static bool accumulate(Expression *expression, Value value, bool is_negated);

static bool accumulate_address(Expression *expression, Value value, bool is_negated)
{
    ConstantAddress address = split_constant_address(expression->module, value);
    add_number(&expression->sum, (uint64_t)address.offset, is_negated);
    if (address.base != value)
        return accumulate(expression, address.base, is_negated);
    const Constant *constant = constant_at(expression->module, value);
    return constant->detail == I8_TYPE && constant->operand_count == 2 &&
           accumulate(expression, constant->operands[0], is_negated) &&
           accumulate(expression, constant->operands[1], is_negated);
}

static bool accumulate_operation(Expression *expression, Value value, bool is_negated)
{
    const Constant *constant = constant_at(expression->module, value);
    switch (constant->opcode) {
    case OP_GEP: return accumulate_address(expression, value, is_negated);
    case OP_ADD:
    case OP_SUB: /* No relocation carries into a second word. */
        return type_bits(expression->module, constant->type) <= 64 &&
               accumulate(expression, constant->operands[0], is_negated) &&
               accumulate(expression, constant->operands[1], is_negated != (constant->opcode == OP_SUB));
    case OP_XOR:
        return is_zero(expression->module, constant->operands[1]) &&
               accumulate(expression, constant->operands[0], is_negated);
    default: return is_cast_opcode(constant->opcode) && accumulate(expression, constant->operands[0], is_negated);
    }
}

static bool accumulate(Expression *expression, Value value, bool is_negated)
{
    value = folded(expression->module, expression->arena, value);
    const Constant *constant = constant_at(expression->module, value);
    if (++expression->term_count > MOST_TERMS || is_vector_type(expression->module, constant->type))
        return false;
    switch (constant->kind) {
    case CONSTANT_INT:
    case CONSTANT_FLOAT: add_number(&expression->sum, constant->bits, is_negated); return true;
    case CONSTANT_ZERO:
    case CONSTANT_UNDEF:
    case CONSTANT_POISON: return true;
    case CONSTANT_GLOBAL:
    case CONSTANT_BLOCK_ADDRESS: return add_term(&expression->sum, make_reference(REFERS_TO_GLOBAL, value), is_negated);
    case CONSTANT_DSO_LOCAL_EQUIVALENT:
        expression->sum.is_through_plt = !as_global(expression->module, constant->operands[0])->is_dso_local;
        return accumulate(expression, constant->operands[0], is_negated);
    case CONSTANT_NO_CFI: return accumulate(expression, constant->operands[0], is_negated);
    case CONSTANT_EXPRESSION: return accumulate_operation(expression, value, is_negated);
    default: return false;
    }
}

static bool put_expression(Fragment *fragment, Module *module, Value value, uint64_t size)
{
    Expression expression = {module, fragment->contents.arena, .sum.size = (uint8_t)min_unsigned(size, 8)};
    Fixup *sum = &expression.sum;
    if (!accumulate(&expression, value, false) || (sum->minus.kind && !sum->target.kind) ||
        (sum->target.kind && !is_power_of_two(sum->size)))
        return false;
    if (sum->size < 8)
        sum->addend = sign_extend((uint64_t)sum->addend, 8 * sum->size);
    sum->is_through_plt &= sum->minus.kind && sum->size == 4;
    if (sum->target.kind)
        put_fixup(fragment, *sum);
    else
        put_number(&fragment->contents, (uint64_t)sum->addend, sum->size);
    return true;
}

/* ---- Aggregates ---- */

static bool put_padded(Fragment *fragment, Module *module, Value value, uint64_t size);

/* Lanes that are no whole bytes lie end to end. */
static bool put_packed_lanes(Fragment *fragment, Module *module, Value vector, const Type *type)
{
    uint64_t width = type_bits(module, type->element);
    store_zeros(fragment);
    size_t start = fragment->contents.length;
    put_zeros(&fragment->contents, (width * type->length + 7) / 8);
    for (uint64_t lane = 0; lane < type->length; lane++) {
        Value value = constant_element(module, vector, lane);
        if (is_undef_or_poison(module, value))
            continue;
        if (!is_constant_kind(module, value, CONSTANT_INT))
            return false;
        const uint64_t *words = constant_words(constant_at(module, value));
        for (uint64_t bit = 0, place = lane * width; bit < width; bit++, place++)
            fragment->contents.bytes[start + place / 8] |= (char)((words[bit / 64] >> bit % 64 & 1) << place % 8);
    }
    return true;
}

static bool put_elements(Fragment *fragment, Module *module, Value value)
{
    const Constant *constant = constant_at(module, value);
    const Type *type = type_at(module, constant->type);
    if (type->kind == TYPE_VECTOR && type_bits(module, type->element) % 8 != 0)
        return put_packed_lanes(fragment, module, value, type);
    uint64_t start = fragment_size(fragment), count = element_count(module, constant->type);
    for (uint64_t i = 0; i < count; i++) {
        prefetch_table(module, constant_operands(constant), i);
        TypeId element = element_type(module, constant->type, i);
        if (type->kind == TYPE_STRUCT)
            fragment->zeros += start + element_offset(module, constant->type, i) - fragment_size(fragment);
        if (!put_padded(fragment, module, constant->operands[constant->kind == CONSTANT_SPLAT ? 0 : i],
                        type->kind == TYPE_VECTOR ? store_size(module, element) : allocation_size(module, element)))
            return false;
    }
    return true;
}

static bool put_unpadded(Fragment *fragment, Module *module, Value value)
{
    const Constant *constant = constant_at(module, value);
    if (constant->kind == CONSTANT_SPLAT || constant->kind == CONSTANT_AGGREGATE)
        return put_elements(fragment, module, value);
    store_zeros(fragment);
    switch (constant->kind) {
    case CONSTANT_INT:
    case CONSTANT_FLOAT:
        put_text(&fragment->contents,
                 (Text){(const char *)constant_words(constant), store_size(module, constant->type)});
        return true;
    case CONSTANT_DATA: put_text(&fragment->contents, constant_data(constant)); return true;
    default: return put_expression(fragment, module, value, store_size(module, constant->type));
    }
}

static bool put_padded(Fragment *fragment, Module *module, Value value, uint64_t size)
{
    uint64_t end = fragment_size(fragment) + size;
    value = folded(module, fragment->contents.arena, value);
    if (size != 0 && !is_zero(module, value) && !is_undef_or_poison(module, value) &&
        !put_unpadded(fragment, module, value))
        return false;
    fragment->zeros += end - fragment_size(fragment);
    return true;
}

bool put_constant_bytes(Fragment *fragment, Module *module, Value constant)
{
    TypeId type = constant_at(module, constant)->type;
    return has_fixed_size(module, type) && put_padded(fragment, module, constant, allocation_size(module, type));
}
