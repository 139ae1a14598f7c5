/* Sends each vector instruction to its rule, and selects those that only move a whole vector. */
#include "analysis/effects.h"
#include "target/x86/vector/simd.h"

/* ---- Loads and stores ---- */

static uint16_t move_opcode(Shape shape)
{
    if (shape.bytes >= XMM_BYTES)
        return X86_MOVUPS;
    return shape.bytes == 4 ? X86_MOVSS : shape.is_float ? X86_MOVSD : X86_MOVQ;
}

static bool bypasses_cache(Simd simd, Value access, Shape shape)
{
    const Function *function = simd.selector->function;
    return attachment_of(function, access, ATTACH_NONTEMPORAL) && shape.bytes == simd.size &&
           alignment_bytes(inst_at(function, access)->alignment) >= simd.size;
}

static void select_whole_load(Simd simd, Value load)
{
    Selector *selector = simd.selector;
    Shape shape = lanes_of(selector, load);
    Address address = match_address(selector, operand_of(simd.selector, load, 0));
    if (shape.bytes == 2) {
        VReg word = new_general(selector, 4);
        emit_with_address(selector, X86_MOVZX16, 4, FORM_LOAD, address, OPERANDS(def_operand(word)));
        emit_sized(selector, X86_MOVD_IN, 4, OPERANDS(def_of(selector, load), use_operand(word)));
        return;
    }
    bool is_streamed = bypasses_cache(simd, load, shape) && has(simd, FEATURE_SSE41) && has_integer_forms(simd);
    emit_with_address(selector, is_streamed ? X86_MOVNTDQA : move_opcode(shape), simd.size, FORM_LOAD, address,
                      OPERANDS(def_of(selector, load)));
}

/* The vector that the stored bytes are a piece of, and where they start in it. */
static bool match_stored_piece(Selector *selector, Value value, Value *whole, uint32_t *offset)
{
    Opcode opcode = opcode_of(selector->function, value);
    if ((opcode != OP_EXTRACTELEMENT && opcode != OP_SHUFFLEVECTOR) || !is_foldable(selector, value))
        return false;
    Shape shape = lanes_of(selector, value);
    Lane first = {value, opcode == OP_EXTRACTELEMENT ? SCALAR_LANE : 0};
    if (!step_back(selector->function, &first) || first.index == SCALAR_LANE)
        return false;
    for (uint32_t i = 1; i < shape.count; i++) {
        Lane lane = lane_of_shuffle(selector->function, operands_of(selector->function, value).items, i);
        if (lane.vector != first.vector || lane.index != first.index + i)
            return false;
    }
    *whole = first.vector;
    *offset = first.index * shape.width;
    return *offset % shape.bytes == 0 && (*offset < XMM_BYTES || shape.bytes == XMM_BYTES);
}

static uint16_t piece_store_opcode(const Selector *selector, uint32_t size, uint32_t offset)
{
    if (size >= 8)
        return offset == 0 ? (size == 8 ? X86_MOVSD : 0) : size == 8 ? X86_MOVHPS : X86_VEXTRACTF128;
    if (size == 4 && offset == 0)
        return X86_MOVSS;
    return !can_use(selector, FEATURE_SSE41) ? 0
           : size == 4                       ? X86_EXTRACTPS
           : size == 2                       ? X86_PEXTRW_STORE
                                             : X86_PEXTRB;
}

bool select_store_of_lanes(Selector *selector, Value store)
{
    Value value = operand_of(selector, store, 0), whole;
    uint32_t offset;
    if (!match_stored_piece(selector, value, &whole, &offset) || !is_simple_access(inst_at(selector->function, store)))
        return false;
    uint32_t size = lanes_of(selector, value).bytes;
    uint16_t opcode = piece_store_opcode(selector, size, offset);
    if (!opcode)
        return false;
    MInst *inst =
        emit_with_address(selector, opcode, size == XMM_BYTES ? YMM_BYTES : 4, FORM_STORE,
                          match_address(selector, operand_of(selector, store, 1)), OPERANDS(use_of(selector, whole)));
    inst->immediate = (int32_t)(offset / size);
    return true;
}

static void select_whole_store(Selector *selector, Value store)
{
    Value vector = operand(selector->function, store, 0);
    Simd simd = simd_for(selector, vector);
    Shape shape = lanes_of(selector, vector);
    Address address = match_address(selector, operand_of(simd.selector, store, 1));
    if (shape.bytes == 2) {
        VReg word = new_general(selector, 4);
        emit_sized(selector, X86_MOVD_OUT, 4, OPERANDS(def_operand(word), use_of(selector, vector)));
        emit_with_address(selector, X86_MOV, 2, FORM_STORE, address, OPERANDS(use_operand(word)));
        return;
    }
    emit_with_address(selector, bypasses_cache(simd, store, shape) ? X86_MOVNTPS : move_opcode(shape), simd.size,
                      FORM_STORE, address, OPERANDS(use_of(selector, vector)));
}

/* ---- Casts that keep the bits ---- */

static void select_reinterpretation(Simd simd, Value inst)
{
    Selector *selector = simd.selector;
    Value source = operand_of(simd.selector, inst, 0);
    if (!is_vector_type(selector->module, type_of(selector->function, source)))
        define_as(selector, inst, register_of(simd, scalar_in_vector(simd, source)));
    else if (is_integer_type(selector->module, type_of(selector->function, inst)))
        emit_sized(selector, X86_MOVD_OUT, full_size(size_of(selector, inst)),
                   OPERANDS(def_of(selector, inst), use_of(selector, source)));
    else
        define_as(selector, inst, use_value(selector, source));
}

/* ---- Dispatch ---- */

static Vector select_machine_operation(Simd simd, Value inst)
{
    return combine(simd, (uint16_t)inst_at(simd.selector->function, inst)->detail,
                   vector_of(operand_of(simd.selector, inst, 0)), vector_of(operand_of(simd.selector, inst, 1)));
}

static VectorRule *rule_for(const Selector *selector, Value inst)
{
    switch (opcode_of(selector->function, inst)) {
    case OP_ADD:
    case OP_SUB:
    case OP_AND:
    case OP_OR:
    case OP_XOR: return select_integer_lanes;
    case OP_MUL:
    case OP_UMUL_HIGH:
    case OP_SMUL_HIGH: return select_lane_product;
    case OP_SHL:
    case OP_LSHR:
    case OP_ASHR: return select_lane_shift;
    case OP_FADD:
    case OP_FSUB:
    case OP_FMUL:
    case OP_FDIV:
    case OP_FNEG: return select_float_lanes;
    case OP_COMPARE_LANES: return select_lane_compare;
    case OP_BLEND: return select_blend;
    case OP_ZEXT:
    case OP_SEXT: return select_lane_extension;
    case OP_TRUNC: return select_lane_truncation;
    case OP_MACHINE: return select_machine_operation;
    case OP_NARROW: return select_narrow;
    case OP_SHUFFLEVECTOR: return select_shuffle;
    case OP_INSERTELEMENT: return select_insertion;
    case OP_CALL:
        if (intrinsic_of(selector->function, inst) == INTRINSIC_LRINT)
            return select_lane_conversion;
        return lanes_of(selector, inst).is_float ? select_float_lane_intrinsic : select_integer_lane_intrinsic;
    default: return select_lane_conversion;
    }
}

void select_vector_inst(Selector *selector, Value inst)
{
    switch (opcode_of(selector->function, inst)) {
    case OP_STORE: select_whole_store(selector, inst); return;
    case OP_LOAD: select_whole_load(simd_for(selector, inst), inst); return;
    case OP_EXTRACTELEMENT: define_as(selector, inst, select_extraction(selector, inst)); return;
    case OP_SIGN_BITS: define_as(selector, inst, select_sign_bits(selector, inst)); return;
    case OP_BITCAST:
    case OP_PTRTOINT:
    case OP_PTRTOADDR:
    case OP_INTTOPTR:
    case OP_ADDRSPACECAST: select_reinterpretation(simd_for(selector, inst), inst); return;
    default: break;
    }
    if (is_x86_intrinsic(selector->function, inst)) {
        select_x86_intrinsic(selector, inst);
        return;
    }
    Simd simd = simd_for(selector, inst);
    define_as(selector, inst, register_of(simd, rule_for(selector, inst)(simd, inst)));
}
