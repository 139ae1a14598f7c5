/* Emits vector instructions in their SSE or AVX forms, folds loads into them, and makes constants. */
#include "analysis/effects.h"
#include "target/x86/shapes.h"
#include "target/x86/vector/simd.h"

Shape lanes_of(const Selector *selector, Value value)
{
    TypeId element = type_of(selector->function, value);
    uint8_t count = 1;
    if (is_vector_type(selector->module, element)) {
        const Type *type = type_at(selector->module, element);
        count = (uint8_t)type->length;
        element = type->element;
    }
    uint8_t width = element <= BFLOAT_TYPE   ? 2
                    : element == FLOAT_TYPE  ? 4
                    : element == DOUBLE_TYPE ? 8
                                             : size_of_type(element);
    return (Shape){width, count, (uint8_t)(width * count), element == FLOAT_TYPE || element == DOUBLE_TYPE};
}

/* ---- Operands ---- */

VReg register_of(Simd simd, Vector vector)
{
    return vector.reg ? vector.reg : use_value(simd.selector, vector.value);
}

Vector in_register(Simd simd, Vector vector)
{
    return (Vector){register_of(simd, vector), vector.value};
}

Value foldable_load(Simd simd, Vector vector, uint32_t bytes)
{
    Selector *selector = simd.selector;
    Value value = vector.value;
    if (vector.reg)
        return NO_VALUE;
    if (opcode_at(simd, value) == OP_BITCAST && is_foldable(selector, value))
        value = operand_of(simd.selector, value, 0);
    if (!is_foldable_load(selector, value) || lanes_of(selector, value).bytes < bytes)
        return NO_VALUE;
    bool is_aligned = alignment_bytes(inst_at(selector->function, value)->alignment) >= XMM_BYTES;
    return bytes < XMM_BYTES || is_aligned || has(simd, FEATURE_AVX) ? value : NO_VALUE;
}

static bool needs_alignment_anyway(Simd simd, uint16_t opcode, Value load)
{
    return has_trait(opcode, NEVER_VEX) &&
           alignment_bytes(inst_at(simd.selector->function, load)->alignment) < XMM_BYTES;
}

MInst *emit_reading(Simd simd, uint16_t opcode, Vector source, uint32_t bytes, const Operand *operands, uint32_t count)
{
    Selector *selector = simd.selector;
    bool takes_memory = !has_trait(opcode, ONLY_REGISTERS);
    Value load = takes_memory ? foldable_load(simd, source, bytes) : NO_VALUE;
    if (load && !needs_alignment_anyway(simd, opcode, load)) {
        Address address = match_address(selector, operand_of(simd.selector, load, 0));
        return emit_with_address(selector, opcode, simd.size, FORM_LOAD, address, operands, count);
    }
    Operand all[4];
    copy_bytes(all, operands, count * sizeof *operands);
    all[count] = use_operand(register_of(simd, source));
    all[count].may_be_memory = takes_memory && vreg_info(selector->machine, all[count].value)->bytes >= bytes;
    return emit_sized(selector, opcode, simd.size, all, count + 1);
}

Operand first_source(Simd simd, uint16_t opcode, Vector vector)
{
    VReg reg = register_of(simd, vector);
    if (has(simd, FEATURE_AVX) && !has_trait(opcode, NEVER_VEX))
        return use_operand(reg);
    Operand tied = tied_operand(reg);
    /* In the other place it may be read from its slot, and that of a scalar is too small. */
    tied.is_commutable = has_trait(opcode, COMMUTES) && vreg_info(simd.selector->machine, reg)->bytes >= simd.size;
    return tied;
}

/* ---- Instructions ---- */

static Vector with_byte(Simd simd, Vector result, uint32_t immediate)
{
    with_immediate((int32_t)immediate, &vec_last(&simd.selector->emitted));
    return result;
}

Vector unary_from(Simd simd, uint16_t opcode, Vector source, uint32_t bytes_read)
{
    VReg result = new_vector(simd.selector, x86_opcodes[opcode].shape == SHAPE_H_X ? XMM_BYTES : simd.size);
    emit_reading(simd, opcode, source, bytes_read, OPERANDS(def_operand(result)));
    return vector_in(result);
}

Vector unary(Simd simd, uint16_t opcode, Vector source)
{
    return unary_from(simd, opcode, source, simd.size);
}

Vector unary_by(Simd simd, uint16_t opcode, Vector source, uint32_t immediate)
{
    return with_byte(simd, unary(simd, opcode, source), immediate);
}

Vector combine(Simd simd, uint16_t opcode, Vector left, Vector right)
{
    uint8_t shape = x86_opcodes[opcode].shape;
    uint32_t bytes = shape == SHAPE_XX_H || shape == SHAPE_VECTOR_SHIFT ? XMM_BYTES : simd.size;
    if (has_trait(opcode, COMMUTES) && !foldable_load(simd, right, bytes) &&
        (is_constant(left.value) || foldable_load(simd, left, bytes)))
        SWAP(left, right);
    VReg result = new_vector(simd.selector, simd.size);
    emit_reading(simd, opcode, right, bytes, OPERANDS(def_operand(result), first_source(simd, opcode, left)));
    return vector_in(result);
}

Vector combine_by(Simd simd, uint16_t opcode, Vector left, Vector right, uint32_t immediate)
{
    return with_byte(simd, combine(simd, opcode, left, right), immediate);
}

Vector shift_by(Simd simd, uint16_t opcode, Vector source, uint32_t amount)
{
    if (amount == 0)
        return source;
    VReg result = new_vector(simd.selector, simd.size);
    emit_sized(simd.selector, opcode, simd.size, OPERANDS(def_operand(result), first_source(simd, opcode, source)));
    return with_byte(simd, vector_in(result), amount);
}

Vector logic(Simd simd, uint16_t opcode, bool is_float, Vector left, Vector right)
{
    static const uint16_t on_floats[] = {X86_ANDPS, X86_ANDNPS, X86_ORPS, X86_XORPS};
    return combine(simd, is_float || !has_integer_forms(simd) ? on_floats[opcode - X86_PAND] : opcode, left, right);
}

Vector upper_half(Simd simd, Vector ymm)
{
    VReg result = new_vector(simd.selector, XMM_BYTES);
    emit_sized(simd.selector, X86_VEXTRACTF128, YMM_BYTES,
               OPERANDS(def_operand(result), use_operand(register_of(simd, ymm))));
    return with_byte(simd, vector_in(result), 1);
}

Vector join_halves(Simd simd, Vector low, Vector high)
{
    return combine_by((Simd){simd.selector, YMM_BYTES}, X86_VINSERTF128, low, high, 1);
}

/* ---- Constants. Those made here have lanes of i64, so that equal bits are one constant. ---- */

static TypeId words_type(Simd simd)
{
    return vector_type(simd.selector->module, I64_TYPE, simd.size / 8u, false);
}

Vector repeated(Simd simd, uint32_t width, uint64_t bits)
{
    uint64_t lane = low_bits(8 * width);
    return vector_of(int_constant(simd.selector->module, words_type(simd), UINT64_MAX / lane * (bits & lane)));
}

Vector from_bytes(Simd simd, const uint8_t *bytes, uint32_t period)
{
    Value words[YMM_BYTES / 8];
    for (uint32_t i = 0; i < simd.size / 8u; i++) {
        uint64_t bits = 0;
        for (uint32_t k = 0; k < 8; k++)
            bits |= (uint64_t)bytes[(8 * i + k) % period] << 8 * k;
        words[i] = int_constant(simd.selector->module, I64_TYPE, bits);
    }
    return vector_of(aggregate_constant(simd.selector->module, words_type(simd), (IdSpan){words, simd.size / 8u}));
}

/* An undefined lane repeats another, to make splats. Fails if a lane is an address. */
static bool read_bytes(Module *module, Shape shape, const Value *lanes, uint8_t *bytes)
{
    uint64_t bits = 0;
    for (uint32_t i = 0; i < 2u * shape.count; i++) {
        const Constant *lane = constant_at(module, lanes[i % shape.count]);
        if (lane->kind > CONSTANT_POISON)
            return false;
        if (lane->kind <= CONSTANT_ZERO)
            bits = lane->kind == CONSTANT_ZERO ? 0 : lane->bits;
        for (uint32_t k = 0; k < shape.width; k++)
            bytes[i % shape.count * shape.width + k] = (uint8_t)(bits >> 8 * k);
    }
    return true;
}

static VReg recipe_for(Simd simd, uint16_t opcode, uint8_t size, Value pooled)
{
    MFunction *machine = simd.selector->machine;
    VReg result = new_vector(simd.selector, simd.size);
    MInst recipe = make_inst(machine, opcode, OPERANDS(def_operand(result)));
    recipe.size = size;
    if (pooled) {
        recipe.form = FORM_LOAD;
        recipe.reference = make_reference(REFERS_TO_CONSTANT, pooled);
    }
    new_recipe(machine, result, recipe);
    return result;
}

VReg select_vector_constant(Selector *selector, Value constant)
{
    Simd simd = simd_for(selector, constant);
    Shape shape = lanes_of(selector, constant);
    if (is_undef_or_poison(selector->module, constant))
        return recipe_for(simd, M_UNDEFINED, simd.size, NO_VALUE);
    Value lanes[YMM_BYTES];
    uint8_t bytes[YMM_BYTES];
    for (uint32_t i = 0; i < shape.count; i++)
        lanes[i] = constant_element(selector->module, constant, i);
    if (!read_bytes(selector->module, shape, lanes, bytes))
        return register_of(simd, build_vector(simd, shape, lanes));
    Value words = from_bytes(simd, bytes, shape.bytes).value;
    if (words != constant)
        return use_value(selector, words);
    if (is_zero(selector->module, words))
        return recipe_for(simd, X86_ZERO_VECTOR, XMM_BYTES, NO_VALUE);
    if (is_all_ones(selector->module, words) && has_integer_forms(simd))
        return recipe_for(simd, X86_ONES_VECTOR, simd.size, NO_VALUE);
    return recipe_for(simd, X86_MOVAPS, simd.size, words);
}
