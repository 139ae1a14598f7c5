#include "codegen/debug/expression.h"
#include "codegen/debug/collector.h"

Expression read_expression(const Module *module, MetadataId id)
{
    if (metadata_kind(module, id) != MD_EXPRESSION)
        return (Expression){0};
    const Metadata *node = metadata_at(module, id);
    Expression expression = {.elements = node->numbers};
    for (uint32_t at = 0, next; at < node->number_count; at = next) {
        next = at + 1 + operation_argument_count(node->numbers[at]);
        if (next > node->number_count)
            break;
        if (node->numbers[at] == DW_OP_LLVM_fragment) {
            expression.fragment_offset = node->numbers[at + 1];
            expression.fragment_bits = node->numbers[at + 2];
        } else if (node->numbers[at] == DW_OP_stack_value) {
            expression.is_stack_value = true;
        } else {
            expression.count = next;
        }
    }
    return expression;
}

void put_constant_operation(uint64_t number, Buffer *out)
{
    if (number < 32) {
        put_char(out, (char)(DW_OP_lit0 + number));
    } else if ((int64_t)number < 0) {
        put_char(out, DW_OP_consts);
        put_sleb(out, (int64_t)number);
    } else {
        put_char(out, DW_OP_constu);
        put_uleb(out, number);
    }
}

void put_piece(uint64_t bits, Buffer *out)
{
    put_char(out, (char)(bits % 8 ? DW_OP_bit_piece : DW_OP_piece));
    put_uleb(out, bits % 8 ? bits : bits / 8);
    if (bits % 8)
        put_uleb(out, 0);
}

static void put_shift(uint8_t operation, uint64_t count, Buffer *out)
{
    if (count == 0)
        return;
    put_constant_operation(count, out);
    put_char(out, (char)operation);
}

/* DWARF's stack has 64 bits, so a conversion is two shifts. */
static bool put_bit_field(uint64_t offset, uint64_t bits, bool is_signed, Buffer *out)
{
    if (bits == 0 || bits > 64 || offset > 64 - bits)
        return false;
    put_shift(DW_OP_shl, 64 - bits - offset, out);
    put_shift(is_signed ? DW_OP_shra : DW_OP_shr, 64 - bits, out);
    return true;
}

static bool put_operation(const uint64_t *operation, Buffer *out)
{
    switch (operation[0]) {
    case DW_OP_LLVM_convert: return put_bit_field(0, operation[1], operation[2] == DW_ATE_signed, out);
    case DW_OP_LLVM_extract_bits_sext: return put_bit_field(operation[1], operation[2], true, out);
    case DW_OP_LLVM_extract_bits_zext: return put_bit_field(operation[1], operation[2], false, out);
    case DW_OP_LLVM_tag_offset: return true;
    case DW_OP_constu:
    case DW_OP_consts: put_constant_operation(operation[1], out); return true;
    case DW_OP_plus_uconst:
        put_char(out, DW_OP_plus_uconst);
        put_uleb(out, operation[1]);
        return true;
    case DW_OP_deref_size:
        put_char(out, (char)DW_OP_deref_size);
        put_char(out, (char)operation[1]);
        return true;
    default:
        put_char(out, (char)operation[0]);
        return operation[0] <= UINT8_MAX && operation_argument_count(operation[0]) == 0;
    }
}

bool put_operations(Expression expression, Buffer *out)
{
    for (uint32_t at = 0; at < expression.count; at += 1 + operation_argument_count(expression.elements[at]))
        if (!put_operation(expression.elements + at, out))
            return false;
    return true;
}

/* ---- Locations of local variables ---- */

static void put_register(const Collector *collector, Register reg, uint8_t short_form, uint8_t long_form, Buffer *out)
{
    uint32_t number = collector->format->dwarf_register(reg);
    put_char(out, (char)(number < 32 ? short_form + number : long_form));
    if (number >= 32)
        put_uleb(out, number);
}

static bool put_frame_address(const Collector *collector, uint32_t object, Buffer *out)
{
    FrameAddress address = collector->format->frame_address(collector->compilation, object);
    if (address.base == NO_REGISTER)
        return false;
    put_register(collector, address.base, DW_OP_breg0, DW_OP_bregx, out);
    put_sleb(out, address.offset);
    return true;
}

static bool is_number(const Module *module, Value constant)
{
    return is_constant_kind(module, constant, CONSTANT_INT) || is_constant_kind(module, constant, CONSTANT_FLOAT);
}

static bool push_source(const Collector *collector, Source source, const Holder *holders, Buffer *out)
{
    if (source.kind == SOURCE_FRAME_ADDRESS)
        return put_frame_address(collector, source.id, out);
    if (source.bits > 64 || source.bits == 0)
        return false;
    if (source.kind == SOURCE_CONSTANT) {
        bool has_bits = is_number(collector->module, source.id);
        put_constant_operation(has_bits ? constant_at(collector->module, source.id)->bits : 0, out);
        return has_bits || is_zero(collector->module, source.id);
    }
    if (holders[source.id] == IN_ITS_SLOT) {
        if (!put_frame_address(collector, vreg_info(collector->machine, source.id)->slot, out))
            return false;
        put_char(out, DW_OP_deref);
    } else if (holders[source.id]) {
        put_register(collector, holders[source.id] - 1, DW_OP_breg0, DW_OP_bregx, out);
        put_sleb(out, 0);
    } else {
        return false;
    }
    return put_bit_field(0, source.bits, false, out); /* What lies above a narrow value is garbage. */
}

/* The variable is the source itself, so a debugger can change it too. */
static bool put_plain_location(const Collector *collector, Source source, const Holder *holders, Buffer *out)
{
    if (source.kind == SOURCE_CONSTANT && source.bits > 64 && is_number(collector->module, source.id)) {
        size_t size = align_up(source.bits, 64) / 8;
        put_char(out, (char)DW_OP_implicit_value);
        put_uleb(out, size);
        put_text(out, (Text){(const char *)constant_words(constant_at(collector->module, source.id)), size});
        return true;
    }
    if (source.kind != SOURCE_VREG || source.bits % 8 != 0) {
        bool is_known = push_source(collector, source, holders, out);
        put_char(out, (char)DW_OP_stack_value);
        return is_known;
    }
    if (holders[source.id] == IN_ITS_SLOT)
        return put_frame_address(collector, vreg_info(collector->machine, source.id)->slot, out);
    if (holders[source.id])
        put_register(collector, holders[source.id] - 1, DW_OP_reg0, DW_OP_regx, out);
    return holders[source.id] != 0;
}

static bool put_computed_location(const Collector *collector, const Binding *binding, Expression expression,
                                  const Holder *holders, Buffer *out)
{
    bool names_sources = false;
    for (uint32_t at = 0; at < expression.count; at += 1 + operation_argument_count(expression.elements[at]))
        names_sources |= expression.elements[at] == DW_OP_LLVM_arg;
    if (!names_sources && !push_source(collector, binding->sources[0], holders, out))
        return false;
    for (uint32_t at = 0; at < expression.count; at += 1 + operation_argument_count(expression.elements[at])) {
        const uint64_t *operation = expression.elements + at;
        /* A location in memory is read by the debugger, which stands for the last dereference. */
        if (operation[0] == DW_OP_deref && at + 1 == expression.count && !expression.is_stack_value &&
            !binding->is_address)
            break;
        if (operation[0] == DW_OP_LLVM_arg ? operation[1] >= binding->source_count ||
                                                 !push_source(collector, binding->sources[operation[1]], holders, out)
                                           : !put_operation(operation, out))
            return false;
    }
    if (expression.is_stack_value)
        put_char(out, (char)DW_OP_stack_value);
    return true;
}

bool put_location(const Collector *collector, const Binding *binding, const Holder *holders, Buffer *out)
{
    if (binding->source_count == 0)
        return false;
    size_t start = out->length;
    Expression expression = read_expression(collector->module, binding->expression);
    bool is_only_the_source =
        expression.count == 0 ||
        (expression.count == 2 && expression.elements[0] == DW_OP_LLVM_arg && binding->source_count == 1);
    bool is_known = is_only_the_source && !binding->is_address
                        ? put_plain_location(collector, binding->sources[0], holders, out)
                        : put_computed_location(collector, binding, expression, holders, out);
    if (!is_known)
        out->length = start;
    return is_known;
}
