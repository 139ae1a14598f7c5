/* The moves and extensions that put the parts of a value where a calling convention wants them. */
#include "target/x86/frame/parts.h"
#include "ir/call.h"

enum { LONGEST_INLINE_COPY = 256 };

/* ---- Moving parts to and from memory ---- */

void store_part(Selector *selector, Address address, uint8_t class, uint32_t size, VReg value)
{
    emit_with_address(selector, class == CLASS_VECTOR ? vector_move(size) : X86_MOV, (uint8_t)size, FORM_STORE, address,
                      OPERANDS(use_operand(value)));
}

void load_part(Selector *selector, Address address, uint8_t class, uint32_t size, VReg result)
{
    uint16_t opcode = class == CLASS_VECTOR ? vector_move(size)
                      : size == 1           ? X86_MOVZX8
                      : size == 2           ? X86_MOVZX16
                                            : X86_MOV;
    emit_with_address(selector, opcode, full_size((uint8_t)size), FORM_LOAD, address, OPERANDS(def_operand(result)));
}

VReg address_value(Selector *selector, Address address)
{
    VReg result = new_general(selector, 8);
    emit_with_address(selector, X86_LEA, 8, FORM_LOAD, address, OPERANDS(def_operand(result)));
    return result;
}

void copy_argument(Selector *selector, Address to, Address from, uint32_t size)
{
    if (size > LONGEST_INLINE_COPY) {
        VReg target = address_value(selector, to), source = address_value(selector, from),
             count = use_number(selector, size);
        RegisterSet changed = set_of_registers(BIT(RDI) | BIT(RSI) | BIT(RCX));
        emit_sized(selector, X86_REP_MOVS, 1,
                   OPERANDS(implicit(RDI, use_operand(target)), implicit(RSI, use_operand(source)),
                            implicit(RCX, use_operand(count))))
            ->clobbers = intern_clobbers(selector->machine, &changed);
        return;
    }
    for (uint32_t done = 0, width = 16; done < size; done += width) {
        while (width > size - done)
            width /= 2;
        uint8_t class = width == 16 ? CLASS_VECTOR : CLASS_GENERAL;
        VReg piece = new_vreg(selector->machine, class, 1, full_size((uint8_t)width));
        load_part(selector, offset_by(from, done), class, width, piece);
        store_part(selector, offset_by(to, done), class, width, piece);
    }
}

/* ---- Narrow integers ---- */

static VReg extend_by_shifts(Selector *selector, VReg value, uint32_t width, bool is_signed)
{
    uint8_t size = width < 32 ? 4 : 8;
    VReg raised = new_general(selector, size), result = new_general(selector, size);
    int32_t amount = 8 * size - (int32_t)width;
    with_immediate(amount, emit_sized(selector, X86_SHL, size, OPERANDS(def_operand(raised), tied_operand(value))));
    with_immediate(amount, emit_sized(selector, is_signed ? X86_SAR : X86_SHR, size,
                                      OPERANDS(def_operand(result), tied_operand(raised))));
    return result;
}

uint32_t odd_width(const Selector *selector, Value value, uint32_t part)
{
    TypeId type = type_of(selector->function, value);
    if (type == PTR_TYPE || type == I64_TYPE || type == I32_TYPE || !is_integer_type(selector->module, type))
        return 0;
    uint32_t width = integer_width(selector->module, type) - 64 * part;
    return width < 64 && width != 32 ? width : 0;
}

static VReg use_extended_part(Selector *selector, Value value, uint32_t part, bool is_signed)
{
    if (is_undef_or_poison(selector->module, value))
        return use_number(selector, 0);
    if (type_of(selector->function, value) <= I16_TYPE)
        return is_signed ? use_sign_extended(selector, value, 4) : use_zero_extended(selector, value, 4);
    return extend_by_shifts(selector, use_part(selector, value, part), odd_width(selector, value, part), is_signed);
}

VReg use_argument(Selector *selector, Value call, const Place *place)
{
    const Function *function = selector->function;
    Value value = operand(function, call, place->argument);
    if (odd_width(selector, value, place->part)) {
        bool is_signed = call_has(function, call, (AttributePlace)place->argument, ATTR_SIGNEXT);
        if (is_signed || call_has(function, call, (AttributePlace)place->argument, ATTR_ZEROEXT))
            return use_extended_part(selector, value, place->part, is_signed);
    }
    return use_part(selector, value, place->part);
}

VReg use_result(Selector *selector, Value value, uint32_t part)
{
    TypeId type = type_of(selector->function, value);
    if (type != I8_TYPE && type != I16_TYPE && odd_width(selector, value, part)) {
        AttributeListId attributes = selector->function->global->attributes;
        bool is_signed = list_has(selector->module, attributes, RESULT_PLACE, ATTR_SIGNEXT);
        if (is_signed || list_has(selector->module, attributes, RESULT_PLACE, ATTR_ZEROEXT))
            return use_extended_part(selector, value, part, is_signed);
    }
    return use_part(selector, value, part);
}
