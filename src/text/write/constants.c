/* Writes strings, names, types and constants. */
#include "ir/number.h"
#include "ir/prefetch.h"
#include "text/write/printer.h"
#include <stdio.h>

/* ---- Strings and words ---- */

void put_hex_escape(Buffer *out, char character)
{
    static const char digits[] = "0123456789ABCDEF";
    put_text(out,
             (Text){(char[]){'\\', digits[(unsigned char)character / 16], digits[(unsigned char)character % 16]}, 3});
}

void put_quoted(Buffer *out, Text text)
{
    put_char(out, '"');
    size_t plain = 0;
    for (size_t i = 0; i < text.length; i++) {
        char character = text.bytes[i];
        if (character >= ' ' && character <= '~' && character != '"' && character != '\\')
            continue;
        put_text(out, (Text){text.bytes + plain, i - plain});
        plain = i + 1;
        if (character == '\\')
            put_text(out, TEXT("\\\\"));
        else
            put_hex_escape(out, character);
    }
    if (plain < text.length)
        put_text(out, text_after(text, plain));
    put_char(out, '"');
}

/* LLVM reads a `$` in a bare name, but quotes it. */
void put_name(Buffer *out, char sigil, Text name)
{
    bool is_bare = name.length != 0 && !is_digit(name.bytes[0]);
    static const bool needs_no_quotes[UINT8_MAX + 1] = {
        ['a' ... 'z'] = true, ['A' ... 'Z'] = true, ['0' ... '9'] = true, ['-' ... '.'] = true, ['_'] = true};
    for (size_t i = 0; i < name.length; i++)
        is_bare &= needs_no_quotes[(unsigned char)name.bytes[i]];
    put_char(out, sigil);
    if (is_bare)
        put_text(out, name);
    else
        put_quoted(out, name);
}

void put_keyword(Printer *printer, const Keyword *table, uint32_t value)
{
    const char *keyword = keyword_for(table, value);
    if (!keyword)
        return;
    put(printer, " ");
    put_string(printer->out, keyword);
}

void put_masks(Printer *printer, const Keyword *table, uint32_t bits, const char *before_first, const char *between)
{
    for (const char *before = before_first; bits && table->text; table++) {
        if ((bits & table->value) != table->value)
            continue;
        put_string(printer->out, before);
        put_string(printer->out, table->text);
        bits &= ~table->value;
        before = between;
    }
}

void put_operation_flags(Printer *printer, Opcode opcode, Flags flags)
{
    put_masks(printer, opcode == OP_GEP ? gep_flag_keywords : flag_keywords, flags & OPTIONAL_FLAGS, " ", " ");
}

void put_address_space(Printer *printer, uint32_t address_space)
{
    put(printer, " addrspace(");
    put_unsigned(printer->out, address_space);
    put(printer, ")");
}

/* ---- Types ---- */

static void put_types(Printer *printer, const Type *holder)
{
    for (uint32_t i = 0; i < holder->member_count; i++) {
        put_separator(printer, i);
        put_type(printer, holder->members[i]);
    }
}

static void put_struct_opening(Printer *printer, const Type *type)
{
    put_string(printer->out, type->is_packed ? "<{" : "{");
    if (type->member_count != 0)
        put(printer, " ");
}

static void put_struct_closing(Printer *printer, const Type *type)
{
    if (type->member_count != 0)
        put(printer, " ");
    put_string(printer->out, type->is_packed ? "}>" : "}");
}

static void put_target_type(Printer *printer, const Type *type)
{
    put(printer, "target(");
    put_quoted(printer->out, string_text(printer->module, type->name));
    put_separator(printer, type->member_count);
    put_types(printer, type);
    for (uint64_t i = 0; i < type->length; i++)
        put_format(printer->out, ", %u", type->members[type->member_count + i]);
    put(printer, ")");
}

void put_type_structure(Printer *printer, TypeId id)
{
    const Type *type = type_at(printer->module, id);
    switch (type->kind) {
    case TYPE_INTEGER: put_format(printer->out, "i%u", type->width); break;
    case TYPE_POINTER:
        put(printer, "ptr");
        if (type->address_space != 0)
            put_address_space(printer, type->address_space);
        break;
    case TYPE_VECTOR:
    case TYPE_ARRAY:
        put_string(printer->out, type->kind == TYPE_ARRAY ? "[" : type->is_scalable ? "<vscale x " : "<");
        put_unsigned(printer->out, type->length);
        put(printer, " x ");
        put_type(printer, type->element);
        put_char(printer->out, type->kind == TYPE_ARRAY ? ']' : '>');
        break;
    case TYPE_STRUCT:
        if (type->is_opaque) {
            put(printer, "opaque");
            break;
        }
        put_struct_opening(printer, type);
        put_types(printer, type);
        put_struct_closing(printer, type);
        break;
    case TYPE_FUNCTION:
        put_type(printer, type->result);
        put(printer, " (");
        put_types(printer, type);
        put_string(printer->out, !type->is_vararg ? ")" : type->member_count ? ", ...)" : "...)");
        break;
    case TYPE_TARGET: put_target_type(printer, type); break;
    default: put_string(printer->out, keyword_for(type_keywords, id));
    }
}

/* ---- Numbers ---- */

void put_integer(Printer *printer, Value constant, bool is_signed)
{
    const Constant *described = constant_at(printer->module, constant);
    uint32_t width = type_at(printer->module, described->type)->width;
    if (width <= 64 && is_signed) {
        put_signed(printer->out, sign_extend(described->bits, width));
    } else if (width <= 64) {
        put_unsigned(printer->out, described->bits);
    } else {
        Arena *arena = printer->arena;
        Wide number = number_bits(printer->module, arena, constant);
        if (wide_active_bits(is_signed ? wide_abs(number) : number) <= 3 * MAX_DECIMAL_DIGITS)
            put_string(printer->out, wide_to_decimal(arena, number, is_signed));
        else
            put_format(printer->out, "u0x%s", wide_to_hex(arena, number));
    }
}

/* In decimal if six digits give the number exactly. */
static void put_double(Printer *printer, uint64_t bits)
{
    if (real_is_finite(REAL_DOUBLE, bits)) {
        char local[32], decimal[32]; /* The locale decides what stands between the first digit and the rest. */
        snprintf(local, sizeof local, "%+.5e", real_to_double(REAL_DOUBLE, bits));
        const char *exponent = strrchr(local, 'e');
        int length = snprintf(decimal, sizeof decimal, "%.2s.%.5s0%.5s", local, exponent - 5, exponent);
        Text text = text_after((Text){decimal, (size_t)length}, decimal[0] == '+');
        if (real_from_double(REAL_DOUBLE, decimal_to_double(printer->arena, text)) == bits) {
            put_text(printer->out, text);
            return;
        }
    }
    put_format(printer->out, "0x%lX", bits);
}

static void put_float(Printer *printer, TypeId type, const uint64_t *words)
{
    Real widened = words[0];
    switch (type) {
    case HALF_TYPE: put_format(printer->out, "0xH%04lX", words[0]); break;
    case BFLOAT_TYPE: put_format(printer->out, "0xR%04lX", words[0]); break;
    case X86_FP80_TYPE: put_format(printer->out, "0xK%04lX%016lX", words[1], words[0]); break;
    case FP128_TYPE: put_format(printer->out, "0xL%016lX%016lX", words[0], words[1]); break;
    case PPC_FP128_TYPE: put_format(printer->out, "0xM%016lX%016lX", words[0], words[1]); break;
    default:
        if (type == FLOAT_TYPE)
            real_convert_exactly(REAL_FLOAT, REAL_DOUBLE, words[0], &widened);
        put_double(printer, (uint64_t)widened);
    }
}

/* ---- Other constants ---- */

static void put_typed_constants(Printer *printer, IdSpan constants)
{
    for (uint32_t i = 0; i < constants.count; i++) {
        if (starts_prefetch_batch(i, constants.count))
            prefetch_constants_and_names(printer->module, (IdSpan){constants.items + i, PREFETCH_BATCH});
        put_separator(printer, i);
        put_typed_constant(printer, constants.items[i]);
        drain_if_long(printer);
    }
}

static void put_data(Printer *printer, const Constant *constant)
{
    Text bytes = constant_data(constant);
    TypeId element = type_at(printer->module, constant->type)->element;
    if (element == I8_TYPE) {
        put(printer, "c");
        put_quoted(printer->out, bytes);
        return;
    }
    uint32_t width = type_at(printer->module, element)->width;
    put(printer, "[");
    for (size_t offset = 0; offset < bytes.length; offset += width / 8) {
        uint64_t words[2] = {0};
        memcpy(words, bytes.bytes + offset, width / 8);
        put_separator(printer, offset);
        put_type(printer, element);
        put(printer, " ");
        if (is_float_type(element))
            put_float(printer, element, words);
        else
            put_signed(printer->out, sign_extend(words[0], width));
    }
    put(printer, "]");
}

static void put_aggregate(Printer *printer, const Constant *constant)
{
    const Type *type = type_at(printer->module, constant->type);
    if (type->kind == TYPE_STRUCT)
        put_struct_opening(printer, type);
    else
        put_char(printer->out, type->kind == TYPE_ARRAY ? '[' : '<');
    put_typed_constants(printer, constant_operands(constant));
    if (type->kind == TYPE_STRUCT)
        put_struct_closing(printer, type);
    else
        put_char(printer->out, type->kind == TYPE_ARRAY ? ']' : '>');
}

static void put_global_name(Printer *printer, const Global *global)
{
    if (global->name)
        put_name(printer->out, '@', global_name(printer->module, global));
    else
        put_format(printer->out, "@%u", global_number(printer->names, global));
}

static void put_block_address(Printer *printer, const Constant *constant)
{
    const Global *function = as_global(printer->module, constant->operands[0]);
    Spelling block = function ? spell_labelled_block(printer->names, function, constant->detail) : (Spelling){0};
    if (block.bytes) {
        put(printer, "blockaddress(");
        put_global_name(printer, function);
        put(printer, ", ");
        put_spelling(printer->out, block);
    } else {
        put(printer, "inttoptr (i32 1 to ");
        put_type(printer, constant->type);
    }
    put(printer, ")");
}

static void put_signed_pointer(Printer *printer, const Constant *constant)
{
    IdSpan operands = constant_operands(constant);
    while (operands.count > 2 && is_zero(printer->module, operands.items[operands.count - 1]))
        operands.count--;
    put(printer, "ptrauth (");
    put_typed_constants(printer, operands);
    put(printer, ")");
}

static void put_expression(Printer *printer, const Constant *constant)
{
    put_string(printer->out, opcode_info[constant->opcode].keyword);
    put_operation_flags(printer, constant->opcode, constant->flags);
    if (is_compare_opcode(constant->opcode))
        put_format(printer->out, " %s", predicate_keywords[constant->detail]);
    if (constant->in_range_start) {
        put(printer, " inrange(");
        put_integer(printer, constant->in_range_start, true);
        put(printer, ", ");
        put_integer(printer, constant->in_range_end, true);
        put(printer, ")");
    }
    put(printer, " (");
    if (constant->opcode == OP_GEP) {
        put_type(printer, constant->detail);
        put(printer, ", ");
    }
    put_typed_constants(printer, constant_operands(constant));
    if (is_cast_opcode(constant->opcode)) {
        put(printer, " to ");
        put_type(printer, constant->type);
    }
    put(printer, ")");
}

static void put_inline_assembly(Printer *printer, const Constant *constant)
{
    put(printer, "asm");
    put_masks(printer, asm_keywords, constant->flags, " ", " ");
    put(printer, " ");
    put_quoted(printer->out, string_text(printer->module, constant->assembly));
    put(printer, ", ");
    put_quoted(printer->out, string_text(printer->module, constant->constraints));
}

static void put_splat(Printer *printer, Value element)
{
    if (is_zero(printer->module, element)) {
        put(printer, "zeroinitializer");
        return;
    }
    put(printer, "splat (");
    put_typed_constant(printer, element);
    put(printer, ")");
}

void put_constant(Printer *printer, Value value)
{
    Module *module = printer->module;
    const Constant *constant = constant_at(module, value);
    switch (constant->kind) {
    case CONSTANT_INT:
        if (constant->type == I1_TYPE)
            put_string(printer->out, constant->bits ? "true" : "false");
        else
            put_integer(printer, value, true);
        break;
    case CONSTANT_FLOAT: put_float(printer, constant->type, constant_words(constant)); break;
    case CONSTANT_ZERO:
        put_string(printer->out, is_pointer_type(module, constant->type) ? "null"
                                 : constant->type == TOKEN_TYPE          ? "none"
                                                                         : "zeroinitializer");
        break;
    case CONSTANT_UNDEF: put(printer, "undef"); break;
    case CONSTANT_POISON: put(printer, "poison"); break;
    case CONSTANT_SPLAT: put_splat(printer, constant->operands[0]); break;
    case CONSTANT_AGGREGATE: put_aggregate(printer, constant); break;
    case CONSTANT_DATA: put_data(printer, constant); break;
    case CONSTANT_GLOBAL: put_global_name(printer, constant->global); break;
    case CONSTANT_BLOCK_ADDRESS: put_block_address(printer, constant); break;
    case CONSTANT_DSO_LOCAL_EQUIVALENT:
    case CONSTANT_NO_CFI:
        put_string(printer->out, constant->kind == CONSTANT_NO_CFI ? "no_cfi " : "dso_local_equivalent ");
        put_constant(printer, constant->operands[0]);
        break;
    case CONSTANT_PTRAUTH: put_signed_pointer(printer, constant); break;
    case CONSTANT_EXPRESSION: put_expression(printer, constant); break;
    case CONSTANT_INLINE_ASM: put_inline_assembly(printer, constant); break;
    case CONSTANT_METADATA: put_metadata(printer, constant->detail); break;
    }
}

void put_typed_constant(Printer *printer, Value constant)
{
    put_type(printer, constant_at(printer->module, constant)->type);
    put(printer, " ");
    put_constant(printer, constant);
}
