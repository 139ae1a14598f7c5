/* The entry points of selection, and the making of operands. */
#include "target/gcn/select/select.h"
#include "ir/fold.h"

/* ---- Operands ---- */

static VRegInfo shape_of(Selector *selector, Value value, TypeId part)
{
    uint64_t bits = type_bits(selector->module, part);
    if (bits > 64)
        refuse(selector->compilation, is_instruction(selector->function, value) ? value : NO_VALUE, "buffer pointers");
    uint8_t units = part == I1_TYPE || bits > 32 ? 2 : 1;
    return (VRegInfo){part == I1_TYPE || is_in_scalar_bank(selector, value) ? SGPRS : VGPRS, units, .bytes = 4 * units};
}

Operand source(Selector *selector, Value value)
{
    Operand whole = use_operand(use_value(selector, value));
    uint64_t bits;
    return units_of(selector->machine, whole) == 1 && match_constant(selector->machine, whole, &bits)
               ? number((int64_t)bits)
               : whole;
}

Operand wide_constant(Selector *selector, uint64_t bits)
{
    return use_operand(constant_register(selector->compilation, SGPRS, 2, bits));
}

Halves halves_of(Selector *selector, Value value)
{
    const Function *function = selector->function;
    if (opcode_of(function, value) == OP_ZEXT && bits_of(selector, operand(function, value, 0)) == 32)
        return (Halves){source(selector, operand(function, value, 0)), number(0)};
    Operand whole = source(selector, value);
    uint64_t bits;
    return match_constant(selector->machine, whole, &bits)
               ? (Halves){number((int64_t)bits), number((int64_t)(bits >> 32))}
               : split_pair(whole);
}

Operand collect(Selector *selector, uint8_t class, const Operand *pieces, uint32_t count)
{
    Operand operands[1 + MOST_UNITS];
    uint32_t units = 0;
    for (uint32_t i = 0; i < count; i++)
        units += units_of(selector->machine, operands[1 + i] = pieces[i]);
    if (count == 1)
        return pieces[0];
    operands[0] = def_operand(new_registers(selector->machine, class, units));
    emit(selector, M_COLLECT, operands, 1 + count);
    return use_operand(operands[0].value);
}

Operand pair_of(Selector *selector, Halves halves)
{
    uint8_t class = is_scalar(selector, halves.low) && is_scalar(selector, halves.high) ? SGPRS : VGPRS;
    return collect(selector, class, OPERANDS(halves.low, halves.high));
}

Operand compute_from(Selector *selector, GcnOpcode opcode, const Operand *sources, uint32_t count)
{
    const GcnInfo *info = &gcn_table[opcode];
    bool is_scalar_result = info->format <= GCN_SMEM || info->destination == GCN_MASK || info->destination == GCN_S32;
    Operand operands[2 + GCN_MAX_SOURCES];
    uint32_t first = 0;
    VReg result =
        new_registers(selector->machine, is_scalar_result ? SGPRS : VGPRS, gcn_type_registers(info->destination));
    operands[first++] = def_operand(result);
    if (info->flags & GCN_CARRIES)
        operands[first++] = def_operand(new_registers(selector->machine, SGPRS, 2));
    copy_bytes(operands + first, sources, count * sizeof *sources);
    emit(selector, REAL(opcode), operands, first + count);
    return use_operand(result);
}

void define_register(Selector *selector, VReg result, Operand value)
{
    if (vreg_info(selector->machine, result)->class == SGPRS && !is_scalar(selector, value)) {
        bool is_pair = units_of(selector->machine, value) == 2;
        Operand low = compute(selector, GCN_V_READFIRSTLANE_B32, is_pair ? half_of(value, 0) : value);
        value = is_pair
                    ? pair_of(selector, (Halves){low, compute(selector, GCN_V_READFIRSTLANE_B32, half_of(value, 1))})
                    : low;
    }
    emit(selector, P_COPY, OPERANDS(def_operand(result), value));
}

static void select_copy(Selector *selector, VReg result, VReg from)
{
    define_register(selector, result, use_operand(from));
}

/* ---- Constants ---- */

static Operand symbol_address(Selector *selector, const Global *global, int64_t offset)
{
    bool is_far = !global->is_dso_local || offset != (int32_t)offset;
    VReg address = new_registers(selector->machine, SGPRS, 2);
    MInst *inst = emit(selector, P_SYMBOL_ADDRESS, OPERANDS(def_operand(address)));
    inst->reference = make_reference(REFERS_TO_GLOBAL, global->value);
    inst->mode = !global->is_dso_local;
    inst->immediate = is_far ? 0 : (int32_t)offset;
    Operand result = global->is_dso_local ? use_operand(address)
                                          : compute(selector, GCN_S_LOAD_DWORDX2, use_operand(address), ABSENT);
    return add_offset(selector, result, is_far ? offset : 0);
}

static VReg select_pointer_constant(Selector *selector, Value constant, uint32_t units)
{
    Module *module = selector->module;
    ConstantAddress address = split_constant_address(module, constant);
    const Constant *base = constant_at(module, address.base);
    uint64_t bits = (uint64_t)address.offset, start;
    if (base->kind == CONSTANT_GLOBAL) {
        uint32_t local = map_get(&state_of(selector)->local_addresses, address.base);
        if (!local && units == 2 && !base->global->thread_local_mode)
            return symbol_address(selector, base->global, (int64_t)address.offset).value;
        if (!local)
            refuse(selector->compilation, selector->current, "the address of @" TEXT_FORMAT,
                   TEXT_ARGUMENT(global_name(module, base->global)));
        bits += local - 1;
    } else if (base->kind == CONSTANT_EXPRESSION && base->opcode == OP_INTTOPTR &&
               match_int(module, base->operands[0], &start)) {
        bits += start;
    } else if (base->kind > CONSTANT_POISON) {
        refuse(selector->compilation, selector->current, "this kind of constant address");
    }
    return constant_register(selector->compilation, SGPRS, units, bits & low_bits(32 * units));
}

static VReg select_constant(Selector *selector, Value value)
{
    const Constant *constant = constant_at(selector->module, value);
    uint32_t units = shape_of(selector, value, constant->type).units;
    if (is_pointer_type(selector->module, constant->type))
        return select_pointer_constant(selector, value, units);
    uint64_t bits = constant->kind <= CONSTANT_FLOAT ? constant->bits : 0;
    if (constant->type == I1_TYPE || constant->type == I8_TYPE || constant->type == I16_TYPE)
        bits = (uint64_t)sign_extend(bits, integer_width(selector->module, constant->type)) & low_bits(32 * units);
    return constant_register(selector->compilation, SGPRS, units, bits);
}

static VReg select_frame_address(Selector *selector, uint32_t object)
{
    VReg address = new_registers(selector->machine, SGPRS, 1);
    MInst inst = make_inst(selector->machine, P_FRAME_ADDRESS, OPERANDS(def_operand(address)));
    inst.reference = make_reference(REFERS_TO_FRAME, object);
    if (state_of(selector)->program.is_entry)
        new_recipe(selector->machine, address, inst);
    else
        emit(selector, P_FRAME_ADDRESS, inst.operands, 1)->reference = inst.reference;
    return address;
}

/* ---- Instructions ---- */

static void select_inst(Selector *selector, Value value)
{
    const Inst *inst = inst_at(selector->function, value);
    if (bitset_contains(&state_of(selector)->overwriters, value))
        emit(selector, OP(S_WAITCNT), NULL, 0)->immediate =
            gcn_wait_immediate((GcnCounts){GCN_MAX_VMCNT, GCN_MAX_EXPCNT, 0});
    if (is_packed_arithmetic(selector->compilation, value)) {
        gcn_select_packed(selector);
        return;
    }
    switch (inst->opcode) {
    case OP_AND:
    case OP_OR:
    case OP_XOR:
        define(selector,
               inst->type == I1_TYPE ? gcn_select_mask_logic(selector) : gcn_select_integer_operation(selector));
        break;
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_SHL:
    case OP_LSHR:
    case OP_ASHR:
    case OP_UMUL_HIGH:
    case OP_SMUL_HIGH: define(selector, gcn_select_integer_operation(selector)); break;
    case OP_TRUNC:
    case OP_ZEXT:
    case OP_SEXT:
    case OP_PTRTOINT:
    case OP_PTRTOADDR:
    case OP_INTTOPTR:
    case OP_BITCAST: define(selector, gcn_select_integer_cast(selector)); break;
    case OP_FADD:
    case OP_FSUB:
    case OP_FMUL:
    case OP_FNEG:
    case OP_FPEXT:
    case OP_FPTRUNC:
    case OP_FPTOUI:
    case OP_FPTOSI:
    case OP_UITOFP:
    case OP_SITOFP: define(selector, gcn_select_float_operation(selector)); break;
    case OP_ICMP:
    case OP_FCMP:
        define(selector,
               gcn_select_comparison(selector, inst->predicate, argument(selector, 0), argument(selector, 1)));
        break;
    case OP_SELECT: define(selector, gcn_select_choice(selector)); break;
    case OP_GEP: define(selector, gcn_select_gep(selector)); break;
    case OP_ADDRSPACECAST: define(selector, gcn_select_address_cast(selector)); break;
    case OP_LOAD: gcn_select_load(selector); break;
    case OP_STORE: gcn_select_store(selector); break;
    case OP_CMPXCHG:
    case OP_ATOMICRMW: gcn_select_atomic(selector); break;
    case OP_FENCE: gcn_select_fence(selector); break;
    case OP_BR: gcn_select_branch(selector); break;
    case OP_RET: gcn_select_return(selector); break;
    case OP_CALL: (intrinsic_of(selector->function, value) ? gcn_select_intrinsic : gcn_select_call)(selector); break;
    case OP_ALLOCA: gcn_select_dynamic_alloca(selector); break;
    default: refuse(selector->compilation, value, "the instruction `%s`", opcode_info[inst->opcode].keyword);
    }
}

const SelectionRules gcn_selection = {
    .shape_of = shape_of,
    .select_constant = select_constant,
    .select_frame_address = select_frame_address,
    .select_inst = select_inst,
    .select_arguments = gcn_select_arguments,
    .select_copy = select_copy,
};
