/* Reads the constraints of inline assembly. Where they leave a choice, a constant comes first, then memory for what is
 * there already, then a register. */
#include "ir/call.h"
#include "ir/fold.h"
#include "target/x86/assembly/assembly.h"
#include "target/x86/emit/emit.h"
#include "target/x86/frame/conventions.h"

typedef struct {
    Selector *selector;
    Value call;
    InlineAssembly assembly;
    RegisterMask taken; /* By clobbers and by operands that name their register. */
} Reader;

/* ---- Names ---- */

static bool is_among(char letter, const char *letters)
{
    return letter && strchr(letters, letter);
}

static bool is_same_word(Text a, Text b)
{
    return a.length == b.length && strncasecmp(a.bytes, b.bytes, a.length) == 0;
}

/* By any of its sizes. NO_REGISTER if it is none that hone allocates. */
static Register register_named(Arena *scratch, Text name)
{
    static const char *const high_bytes[] = {[RAX] = "ah", [RCX] = "ch", [RDX] = "dh", [RBX] = "bh"};
    if (name.length > 3 && strncasecmp(name.bytes, "zmm", 3) == 0)
        name = arena_format(scratch, "xmm" TEXT_FORMAT, TEXT_ARGUMENT(text_after(name, 3)));
    Buffer spelling = {.arena = scratch};
    for (Register reg = 0; reg < (Register)X86_REGISTER_COUNT; reg++) {
        for (uint32_t size = is_vector_register(reg) ? 16 : 1; size <= (is_vector_register(reg) ? 32 : 8); size *= 2) {
            spelling.length = 0;
            put_register_name(reg, size, &spelling);
            if (is_same_word(name, buffer_text(&spelling)))
                return reg;
        }
        if (reg <= RBX && high_bytes[reg] && is_same_word(name, text_from(high_bytes[reg])))
            return reg;
    }
    return NO_REGISTER;
}

static bool is_x87_name(Text name, Register *depth)
{
    bool is_numbered =
        name.length == 5 && text_starts_with(name, TEXT("st(")) && name.bytes[3] >= '0' && name.bytes[3] < '8';
    *depth = is_numbered ? (Register)(name.bytes[3] - '0') : 0;
    return is_numbered || text_is(name, "st");
}

static bool is_condition_name(Text name, ConditionCode *condition)
{
    static const char *const spellings[] = {
        [CC_O] = "o",   [CC_B] = "b c nae",   [CC_E] = "e z",    [CC_BE] = "be na",
        [CC_S] = "s",   [CC_P] = "p pe",      [CC_L] = "l nge",  [CC_LE] = "le ng",
        [CC_NO] = "no", [CC_AE] = "ae nb nc", [CC_NE] = "ne nz", [CC_A] = "a nbe",
        [CC_NS] = "ns", [CC_NP] = "np po",    [CC_GE] = "ge nl", [CC_G] = "g nle",
    };
    for (*condition = 0; text_starts_with(name, TEXT("@cc")) && *condition <= CC_G; (*condition)++)
        if (is_one_of(text_after(name, 3), spellings[*condition]))
            return true;
    return false;
}

static Text inside_braces(Text code)
{
    return (Text){code.bytes + 1, code.length - 2};
}

static void read_clobber(Reader *reader, Text codes)
{
    Text name = inside_braces(take_asm_code(&codes));
    if (is_one_of(name, "dirflag fpsr flags memory cc"))
        return;
    Register reg = register_named(reader->selector->compilation->scratch, name), depth;
    if (reg == RSP)
        reader->assembly.moves_stack_pointer = true;
    else if (reg != NO_REGISTER)
        reader->assembly.clobbered |= BIT(reg);
    else if (is_x87_name(name, &depth))
        reader->assembly.clobbered_x87 |= 1u << depth;
}

/* ---- One code ---- */

static bool fits_letter(char letter, int64_t number, uint64_t bits)
{
    switch (letter) {
    case 'I': return bits <= 31;
    case 'J': return bits <= 63;
    case 'K': return number == (int8_t)number;
    case 'L': return bits == UINT8_MAX || bits == UINT16_MAX || bits == UINT32_MAX;
    case 'M': return bits <= 3;
    case 'N': return bits <= UINT8_MAX;
    case 'O': return bits <= INT8_MAX;
    case 'Z': return bits <= UINT32_MAX;
    case 'e': return number == (int32_t)number;
    default: return is_among(letter, "ingX");
    }
}

/* Legalization makes instructions of a constant such as `(long)&symbol + 8`. This finds the pointer and the offset. */
static Value without_arithmetic(const Function *function, Value value, int64_t *offset)
{
    enum { MOST_TERMS = 8 };
    Value inner = value;
    int64_t sum = 0, term;
    for (uint32_t i = 0; i < MOST_TERMS; i++) {
        Opcode opcode = opcode_of(function, inner);
        if ((opcode != OP_ADD && opcode != OP_SUB) ||
            !match_signed_int(function->module, operand(function, inner, 1), &term) || term != (int32_t)term)
            break;
        sum += opcode == OP_ADD ? term : -term;
        inner = operand(function, inner, 0);
    }
    if (opcode_of(function, inner) != OP_PTRTOINT)
        return value;
    *offset = sum;
    return operand(function, inner, 0);
}

static bool try_constant(const Reader *reader, AsmOperand *operand, Text code)
{
    Module *module = reader->selector->module;
    char letter = text_is(code, "^Ws") ? 's' : code.bytes[0];
    const Function *function = reader->selector->function;
    int64_t offset = 0;
    Value value = without_arithmetic(function, operand->argument, &offset);
    if (operand->constraint.is_indirect || !is_constant(value))
        return false;
    if (is_pointer_type(module, type_of(function, value))) {
        ConstantAddress address = split_constant_address(module, value);
        value = address.base;
        offset = (int64_t)((uint64_t)offset + (uint64_t)address.offset);
        if (is_constant_kind(module, value, CONSTANT_EXPRESSION))
            value = constant_at(module, value)->operands[0];
    }
    const Global *global = as_global(module, value);
    uint64_t bits = 0;
    if (global || is_constant_kind(module, value, CONSTANT_BLOCK_ADDRESS)) {
        /* Only an operand that leaves no choice may be a symbol that the code cannot hold as a number. */
        if (!is_among(letter, "isX") || (letter == 'i' && operand->constraint.codes.length > 1 &&
                                         reader->selector->compilation->options->is_position_independent))
            return false;
        operand->reference = make_reference(REFERS_TO_GLOBAL, value);
        operand->number = offset;
    } else if (match_int(module, value, &bits) || is_constant_kind(module, value, CONSTANT_ZERO) ||
               is_undef_or_poison(module, value)) {
        uint32_t width = integer_width(module, operand->type);
        bits += (uint64_t)offset;
        int64_t number = width > 1 && width < 64 ? sign_extend(bits, width) : (int64_t)bits;
        if (!fits_letter(letter, number, bits))
            return false;
        operand->number = is_among(letter, "IJLMNOZ") ? (int64_t)bits : number;
    } else {
        return false;
    }
    operand->placement = PLACED_AS_CONSTANT;
    return true;
}

/* Only an address can be tied to memory. */
static bool try_memory(const Reader *reader, AsmOperand *operand, Text code)
{
    bool is_tied_to_value =
        operand->tie != NO_INDEX && !reader->assembly.operands.items[operand->tie].constraint.is_indirect;
    bool is_possible = operand->argument && !is_tied_to_value && is_among(code.bytes[0], "moV<>gXp");
    if (is_possible)
        operand->placement = PLACED_IN_MEMORY;
    if (is_possible && code.bytes[0] == 'p')
        operand->constraint.is_indirect = true;
    return is_possible;
}

static bool place_in(AsmOperand *operand, Placement placement, Register fixed)
{
    operand->placement = placement;
    operand->fixed = fixed;
    return true;
}

static bool try_named_register(const Reader *reader, AsmOperand *operand, Text code)
{
    static const char letters[] = "acdSDbA";
    static const Register lettered[] = {RAX, RCX, RDX, RSI, RDI, RBX, RAX};
    const char *letter = memchr(letters, code.bytes[0], sizeof letters - 1);
    if (letter)
        return place_in(operand, PLACED_IN_GENERAL, lettered[letter - letters]);
    if (code.bytes[0] == 't' || code.bytes[0] == 'u')
        return place_in(operand, PLACED_ON_X87, code.bytes[0] == 'u');
    if (text_is(code, "^Yz") || text_is(code, "^Y0"))
        return place_in(operand, PLACED_IN_VECTOR, XMM0);
    if (code.bytes[0] != '{' || is_one_of(code, "{ah} {bh} {ch} {dh}")) /* A value is always in the low bits. */
        return false;
    Register reg = register_named(reader->selector->compilation->scratch, inside_braces(code));
    if (reg != NO_REGISTER)
        return place_in(operand, is_vector_register(reg) ? PLACED_IN_VECTOR : PLACED_IN_GENERAL, reg);
    if (is_x87_name(inside_braces(code), &reg))
        return place_in(operand, PLACED_ON_X87, reg);
    return operand->constraint.role == ASM_OUTPUT && is_condition_name(inside_braces(code), &operand->condition) &&
           place_in(operand, PLACED_IN_FLAGS, NO_REGISTER);
}

/* The allocator has no classes for these, so they take the first of their kind that is free. */
static bool place_among(Reader *reader, AsmOperand *operand, RegisterMask choices)
{
    if (!(choices & ~reader->taken))
        return false;
    place_in(operand, PLACED_IN_GENERAL, (Register)__builtin_ctz(choices & ~reader->taken));
    reader->taken |= BIT(operand->fixed);
    return true;
}

static bool try_any_register(Reader *reader, AsmOperand *operand, Text code)
{
    const RegisterMask with_high_byte = BIT(RAX) | BIT(RCX) | BIT(RDX) | BIT(RBX);
    bool is_vector = is_vector_type(reader->selector->module, operand->type) || is_float_type(operand->type);
    if (code.bytes[0] == 'f' || (code.bytes[0] == 'X' && operand->type == X86_FP80_TYPE))
        return operand->constraint.role == ASM_INPUT && place_in(operand, PLACED_ON_X87, NO_REGISTER);
    if (is_one_of(code, "x v ^Yi ^Y2 ^Yt") || (code.bytes[0] == 'X' && is_vector))
        return place_in(operand, PLACED_IN_VECTOR, NO_REGISTER);
    if (is_one_of(code, "r q l g X ^jr ^jR"))
        return has_fixed_size(reader->selector->module, operand->type) &&
               (!is_vector || type_bits(reader->selector->module, operand->type) <= 64) &&
               place_in(operand, PLACED_IN_GENERAL, NO_REGISTER);
    return (code.bytes[0] == 'Q' && place_among(reader, operand, with_high_byte)) ||
           (code.bytes[0] == 'R' && place_among(reader, operand, with_high_byte | BIT(RSI) | BIT(RDI)));
}

/* ---- Operands ---- */

typedef enum { TRY_NAMED, TRY_CONSTANT, TRY_MEMORY, TRY_REGISTER } Attempt;

static bool try_codes(Reader *reader, AsmOperand *operand, Attempt attempt)
{
    for (Text codes = operand->constraint.codes; codes.length;) {
        Text code = take_asm_code(&codes);
        if (attempt == TRY_NAMED      ? try_named_register(reader, operand, code)
            : attempt == TRY_CONSTANT ? try_constant(reader, operand, code)
            : attempt == TRY_MEMORY   ? try_memory(reader, operand, code)
                                      : try_any_register(reader, operand, code))
            return true;
    }
    return false;
}

static bool has_own_place(const AsmOperand *operand)
{
    return operand->constraint.role == ASM_OUTPUT ||
           (operand->constraint.role == ASM_INPUT && operand->tie == NO_INDEX);
}

static void place_operand(Reader *reader, AsmOperand *operand)
{
    if (try_codes(reader, operand, TRY_CONSTANT) ||
        (operand->constraint.is_indirect && try_codes(reader, operand, TRY_MEMORY)) || operand->fixed != NO_REGISTER ||
        operand->placement == PLACED_IN_FLAGS || try_codes(reader, operand, TRY_REGISTER) ||
        try_codes(reader, operand, TRY_MEMORY))
        return;
    refuse(reader->selector->compilation, reader->call,
           "the constraint '" TEXT_FORMAT "' of inline assembly for this operand",
           TEXT_ARGUMENT(operand->constraint.codes));
}

static void place_with(AsmOperand *input, const AsmOperand *output)
{
    place_in(input, output->placement, output->fixed);
    if (output->placement == PLACED_IN_MEMORY)
        input->argument = output->argument;
}

static void read_tie(InlineAssembly *assembly, AsmOperand *input)
{
    for (Text codes = input->constraint.codes; codes.length;)
        if (is_tie(take_asm_code(&codes), &input->tie)) {
            assembly->operands.items[input->tie].tie = assembly->operands.count;
            return;
        }
}

static void list_operands(Reader *reader)
{
    const Function *function = reader->selector->function;
    Module *module = function->module;
    TypeId result = type_of(function, reader->call);
    uint32_t argument = 0, member = 0, label = 0;
    for (Text list = string_text(module, reader->assembly.source->constraints); list.length;) {
        AsmOperand item = {take_asm_constraint(&list), .tie = NO_INDEX, .fixed = NO_REGISTER, .index = NO_INDEX};
        if (item.constraint.role == ASM_CLOBBER) {
            read_clobber(reader, item.constraint.codes);
            continue;
        }
        if (item.constraint.role == ASM_LABEL) {
            item.placement = PLACED_AS_LABEL;
            item.index = successor_index(reader->selector, targets_of(function, reader->call).items[++label]);
        } else if (takes_argument(item.constraint)) {
            item.argument = operand(function, reader->call, argument);
            item.type = (TypeId)call_attribute(function, reader->call, (AttributePlace)argument++, ATTR_ELEMENTTYPE,
                                               type_of(function, item.argument));
        } else {
            item.type = type_kind(module, result) == TYPE_STRUCT ? element_type(module, result, member++) : result;
        }
        read_tie(&reader->assembly, &item);
        vec_push(reader->selector->compilation->arena, &reader->assembly.operands, item);
    }
}

InlineAssembly read_constraints(Selector *selector, Value call)
{
    Reader reader = {selector, call, {.source = constant_at(selector->module, callee_of(selector->function, call))}, 0};
    list_operands(&reader);
    reader.taken = reader.assembly.clobbered;
    for_each (operand, &reader.assembly.operands)
        if (has_own_place(operand) && try_codes(&reader, operand, TRY_NAMED) && operand->placement <= PLACED_IN_VECTOR)
            reader.taken |= BIT(operand->fixed);
    for_each (operand, &reader.assembly.operands) {
        if (has_own_place(operand))
            place_operand(&reader, operand);
        else if (operand->constraint.role == ASM_INPUT)
            place_with(operand, &reader.assembly.operands.items[operand->tie]);
    }
    return reader.assembly;
}
