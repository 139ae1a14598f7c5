/* The llvm.x86.* intrinsics. Each is one instruction; intrinsics.def names it, and the rule that places its operands.
 * The IR treats these as opaque calls, so their types are checked here. */
#include "target/x86/vector/simd.h"

#include <stdlib.h>

typedef struct Row Row;
typedef void Rule(Simd simd, Value call, const Row *row);

struct Row {
    const char *name;
    Rule *rule;
    const char *signature;
    uint16_t opcode;
    Feature feature;
    bool returns_condition;
    ConditionCode condition;
};

static Vector argument(Simd simd, Value call, uint32_t index)
{
    return vector_of(operand_of(simd.selector, call, index));
}

static Operand use_argument(Simd simd, Value call, uint32_t index)
{
    return use_of(simd.selector, operand_of(simd.selector, call, index));
}

static uint32_t argument_count(Simd simd, Value call)
{
    return call_arguments(simd.selector->function, call).count;
}

/* The last argument, for an instruction that takes one. */
static void add_immediate(Simd simd, Value call, const Row *row)
{
    if (!has_trait(row->opcode, TAKES_BYTE))
        return;
    uint64_t bits =
        constant_at(simd.selector->module, operand_of(simd.selector, call, argument_count(simd, call) - 1))->bits;
    with_immediate((uint8_t)bits, &vec_last(&simd.selector->emitted));
}

static uint32_t vector_count(Simd simd, Value call, const Row *row)
{
    return argument_count(simd, call) - has_trait(row->opcode, TAKES_BYTE);
}

/* ---- From vectors to vectors ---- */

static void select_on_lanes(Simd simd, Value call, const Row *row)
{
    Vector first = argument(simd, call, 0), result;
    if (vector_count(simd, call, row) == 2)
        result = combine(simd, row->opcode, first, argument(simd, call, 1));
    else if (row->opcode == X86_RCPSS || row->opcode == X86_RSQRTSS)
        result = combine(simd, row->opcode, in_register(simd, first), in_register(simd, first));
    else
        result = unary(simd, row->opcode, first);
    add_immediate(simd, call, row);
    define_as(simd.selector, call, result.reg);
}

/* For instructions whose form with memory does something else. */
static void select_in_registers(Simd simd, Value call, const Row *row)
{
    Operand result = def_of(simd.selector, call);
    if (vector_count(simd, call, row) == 1)
        emit_sized(simd.selector, row->opcode, simd.size, OPERANDS(result, use_argument(simd, call, 0)));
    else
        emit_sized(
            simd.selector, row->opcode, simd.size,
            OPERANDS(result, first_source(simd, row->opcode, argument(simd, call, 0)), use_argument(simd, call, 1)));
    add_immediate(simd, call, row);
}

static void select_permutation(Simd simd, Value call, const Row *row)
{
    define_as(simd.selector, call, combine(simd, row->opcode, argument(simd, call, 1), argument(simd, call, 0)).reg);
}

static void select_counted_shift(Simd simd, Value call, const Row *row)
{
    Selector *selector = simd.selector;
    Value count = operand_of(simd.selector, call, 1);
    uint64_t amount;
    Vector result;
    if (match_int(selector->module, count, &amount))
        result = shift_by(simd, row->opcode, argument(simd, call, 0), (uint32_t)min_unsigned(amount, UINT8_MAX));
    else
        result = combine(simd, row->opcode, argument(simd, call, 0), scalar_in_vector(simd, count));
    define_as(selector, call, register_of(simd, result));
}

/* Without AVX, the third operand is XMM0. */
static void select_with_third(Simd simd, Value call, const Row *row)
{
    Operand first = first_source(simd, row->opcode, argument(simd, call, 0)), third = use_argument(simd, call, 2);
    if (first.role == ROLE_TIED)
        third = has_trait(row->opcode, NEVER_VEX) ? implicit(XMM0, third) : fixed_in(XMM0, third);
    emit_sized(simd.selector, row->opcode, simd.size,
               OPERANDS(def_of(simd.selector, call), first, use_argument(simd, call, 1), third));
}

static void select_fused(Simd simd, Value call, const Row *row)
{
    Selector *selector = simd.selector;
    emit_reading(simd, row->opcode, argument(simd, call, 2), simd.size,
                 OPERANDS(def_of(selector, call), tied_of(selector, operand_of(simd.selector, call, 0)),
                          use_argument(simd, call, 1)));
}

/* ---- From vectors to integers ---- */

static void select_to_integer(Simd simd, Value call, const Row *row)
{
    uint8_t size = has_trait(row->opcode, ONLY_REGISTERS) ? simd.size : size_of(simd.selector, call);
    emit_sized(simd.selector, row->opcode, size, OPERANDS(def_of(simd.selector, call), use_argument(simd, call, 0)));
}

static void select_test(Simd simd, Value call, const Row *row)
{
    emit_reading(simd, row->opcode, argument(simd, call, 1), simd.size, OPERANDS(use_argument(simd, call, 0)));
    emit_extended_set(simd.selector, result_of(simd.selector, call), row->condition);
}

/* A NaN reads as less, so those tests are turned round. */
static void select_comparison(Simd simd, Value call, const Row *row)
{
    bool swaps = row->condition == CC_B || row->condition == CC_BE;
    emit_sized(simd.selector, row->opcode, simd.size,
               OPERANDS(use_argument(simd, call, swaps), use_argument(simd, call, !swaps)));
    emit_extended_set(simd.selector, result_of(simd.selector, call),
                      !swaps                   ? row->condition
                      : row->condition == CC_B ? CC_A
                                               : CC_AE);
}

static void select_strings(Simd simd, Value call, const Row *row)
{
    Selector *selector = simd.selector;
    bool has_lengths = argument_count(simd, call) > 3, gives_mask = row->signature[0] == 'x';
    VReg found = row->returns_condition ? new_general(selector, 4) : result_of(selector, call);
    Operand operands[5] = {implicit(gives_mask ? XMM0 : RCX, def_operand(found)), use_argument(simd, call, 0),
                           use_argument(simd, call, 1 + has_lengths)};
    if (has_lengths) {
        operands[3] = implicit(RAX, use_argument(simd, call, 1));
        operands[4] = implicit(RDX, use_argument(simd, call, 3));
    }
    emit_sized(selector, row->opcode, XMM_BYTES, operands, has_lengths ? 5 : 3);
    add_immediate(simd, call, row);
    if (row->returns_condition)
        emit_extended_set(selector, result_of(selector, call), row->condition);
}

/* ---- Memory ---- */

static void select_access(Simd simd, Value call, const Row *row)
{
    Selector *selector = simd.selector;
    Address address = match_address(selector, operand_of(simd.selector, call, 0));
    Operand operands[2];
    uint32_t count = 0;
    bool loads = row->signature[0] != 'v';
    if (loads)
        operands[count++] = def_of(selector, call);
    for (uint32_t i = 1; i < argument_count(simd, call); i++)
        operands[count++] = use_argument(simd, call, i);
    emit_with_address(selector, row->opcode, count ? simd.size : 4, loads ? FORM_LOAD : FORM_STORE, address, operands,
                      count);
}

static void select_byte_store(Simd simd, Value call, const Row *row)
{
    emit_sized(
        simd.selector, row->opcode, XMM_BYTES,
        OPERANDS(use_argument(simd, call, 0), use_argument(simd, call, 1), implicit(RDI, use_argument(simd, call, 2))));
}

/* The result, the mask and the indices must be in three different registers, even if they start as one value. */
static void select_gather(Simd simd, Value call, const Row *row)
{
    Selector *selector = simd.selector;
    uint64_t scale = constant_at(selector->module, operand_of(simd.selector, call, 4))->bits;
    if (!is_power_of_two(scale) || scale > 8)
        refuse(selector->compilation, call, "a gather whose scale is not 1, 2, 4 or 8");
    Address address = {.base = use_value(selector, operand_of(simd.selector, call, 1)),
                       .index = use_value(selector, operand_of(simd.selector, call, 2)),
                       .mode = (uint8_t)floor_log2(scale)};
    Operand old = fixed_in(XMM0, tied_of(selector, operand_of(simd.selector, call, 0))),
            mask = fixed_in(XMM0 + 1, tied_of(selector, operand_of(simd.selector, call, 3)));
    MInst *inst =
        emit_with_address(selector, row->opcode, simd.size, FORM_LOAD, address,
                          OPERANDS(fixed_in(XMM0, def_of(selector, call)),
                                   fixed_in(XMM0 + 1, def_operand(new_vector(selector, simd.size))), old, mask));
    for (uint32_t i = 0; i < inst->operand_count; i++)
        if (inst->operands[i].modifiers == IS_INDEX)
            inst->operands[i] = fixed_in(XMM0 + 2, inst->operands[i]);
}

/* ---- General registers ---- */

static void select_bits(Simd simd, Value call, const Row *row)
{
    emit_sized(simd.selector, row->opcode, size_of(simd.selector, call),
               OPERANDS(def_of(simd.selector, call), use_argument(simd, call, 0), use_argument(simd, call, 1)));
}

static void select_checksum(Simd simd, Value call, const Row *row)
{
    Selector *selector = simd.selector;
    Value data = operand_of(simd.selector, call, 1);
    emit_with_source(selector, row->opcode, size_of(selector, data), data,
                     OPERANDS(def_of(selector, call), tied_of(selector, operand_of(simd.selector, call, 0))));
}

static void select_carry(Simd simd, Value call, const Row *row)
{
    Selector *selector = simd.selector;
    Value carry = operand_of(simd.selector, call, 0), left = operand_of(simd.selector, call, 1);
    VReg results = result_of(selector, call);
    Operand operands[] = {def_operand(results + 1), tied_of(selector, left), use_argument(simd, call, 2)};
    uint16_t opcode = row->opcode;
    if (is_zero(selector->module, carry))
        opcode = opcode == X86_ADC ? X86_ADD : X86_SUB;
    else
        with_immediate(-1, emit_sized(selector, X86_ADD, 1,
                                      OPERANDS(def_operand(new_general(selector, 1)), tied_of(selector, carry))));
    emit_sized(selector, opcode, size_of(selector, left), operands, COUNT_OF(operands));
    emit_set(selector, results, CC_B);
}

static void select_random(Simd simd, Value call, const Row *row)
{
    Selector *selector = simd.selector;
    VReg results = result_of(selector, call);
    uint8_t size = size_of_type(element_type(selector->module, type_of(selector->function, call), 0));
    emit_sized(selector, row->opcode, size, OPERANDS(def_operand(results)));
    emit_extended_set(selector, results + 1, CC_B);
}

/* The result comes in EDX:EAX. ECX takes an argument, or gives a second result. */
static void select_counter(Simd simd, Value call, const Row *row)
{
    Selector *selector = simd.selector;
    VReg result = result_of(selector, call), low = new_general(selector, 8), high = new_general(selector, 8),
         shifted = new_general(selector, 8);
    Operand operands[3] = {implicit(RAX, def_operand(low)), implicit(RDX, def_operand(high))};
    if (row->opcode != X86_RDTSC)
        operands[2] = implicit(RCX, row->opcode == X86_RDTSCP ? def_operand(result + 1) : use_argument(simd, call, 0));
    emit(selector, row->opcode, operands, row->opcode == X86_RDTSC ? 2 : 3);
    emit_update(selector, X86_SHL, 8, shifted, high, 32);
    emit_binary(selector, X86_OR, 8, result, low, shifted);
}

static void select_alone(Simd simd, Value call, const Row *row)
{
    (void)call;
    MInst *inst = emit(simd.selector, row->opcode, NULL, 0);
    if (row->feature != FEATURE_AVX)
        return;
    RegisterSet vectors = {0};
    add_registers(&vectors, XMM0, X86_REGISTER_COUNT - XMM0);
    inst->clobbers = intern_clobbers(simd.selector->machine, &vectors);
    inst->size = row->opcode == X86_VZEROALL ? YMM_BYTES : 0;
}

/* ---- The table ---- */

static const Row rows[] = {
#define X86_INTRINSIC(name, opcode, rule, signature, feature, ...) \
    {name,                                                         \
     select_##rule,                                                \
     signature,                                                    \
     X86_##opcode,                                                 \
     FEATURE_##feature,                                            \
     false __VA_OPT__(|| true),                                    \
     0 __VA_OPT__(+__VA_ARGS__)},
#include "target/x86/vector/intrinsics.def"
};

#define PREFIX TEXT("llvm.x86.")

static Text callee_name(const Function *function, Value call)
{
    return global_name(function->module, as_global(function->module, callee_of(function, call)));
}

bool is_x86_intrinsic(const Function *function, Value inst)
{
    return intrinsic_of(function, inst) == INTRINSIC_UNKNOWN && text_starts_with(callee_name(function, inst), PREFIX);
}

static int compare_with_row(const void *name, const void *row)
{
    return text_compare(*(const Text *)name, text_from(((const Row *)row)->name));
}

static const Row *find_row(const Function *function, Value call)
{
    Text name = text_after(callee_name(function, call), PREFIX.length);
    return bsearch(&name, rows, COUNT_OF(rows), sizeof *rows, compare_with_row);
}

static bool has_signature_type(Compilation *compilation, TypeId type, const char **signature)
{
    Module *module = compilation->module;
    char letter = *(*signature)++;
    if (letter == '{') {
        bool matches = type_kind(module, type) == TYPE_STRUCT && element_count(module, type) == 2 &&
                       has_signature_type(compilation, element_type(module, type, 0), signature) &&
                       has_signature_type(compilation, element_type(module, type, 1), signature);
        ++*signature;
        return matches;
    }
    switch (letter) {
    case 'x':
    case 'y':
        return is_fixed_vector_type(module, type) && x86_vector_part(compilation, type) == type &&
               type_bits(module, type) == (letter == 'x' ? 128 : 256);
    case 'b': return type == I8_TYPE;
    case 'w': return type == I16_TYPE;
    case 'd': return type == I32_TYPE;
    case 'q': return type == I64_TYPE;
    case 'i': return type == I8_TYPE || type == I32_TYPE;
    case 'p': return type == PTR_TYPE;
    default: return type == VOID_TYPE;
    }
}

static bool has_signature(Compilation *compilation, Value call, const char *signature)
{
    const Function *function = compilation->function;
    IdSpan arguments = call_arguments(function, call);
    if (!has_signature_type(compilation, type_of(function, call), &signature) || strlen(signature) != arguments.count)
        return false;
    for_each (value, &arguments)
        if ((*signature == 'i' && !is_constant_kind(function->module, *value, CONSTANT_INT)) ||
            !has_signature_type(compilation, type_of(function, *value), &signature))
            return false;
    return true;
}

bool check_x86_intrinsic(Compilation *compilation, Value call)
{
    if (!is_x86_intrinsic(compilation->function, call))
        return false;
    const Row *row = find_row(compilation->function, call);
    if (!row)
        refuse(compilation, call, "the intrinsic " TEXT_FORMAT,
               TEXT_ARGUMENT(callee_name(compilation->function, call)));
    if (!has_feature(compilation, row->feature))
        refuse(compilation, call, "llvm.x86.%s in a function whose target features lack it", row->name);
    if (!has_signature(compilation, call, row->signature))
        refuse(compilation, call, "llvm.x86.%s with these arguments or this result", row->name);
    return true;
}

void select_x86_intrinsic(Selector *selector, Value call)
{
    const Row *row = find_row(selector->function, call);
    row->rule((Simd){selector, strchr(row->signature, 'y') ? YMM_BYTES : XMM_BYTES}, call, row);
}
