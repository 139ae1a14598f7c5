/* Sends each IR instruction to the code that selects it, and selects branches. */
#include "target/x86/assembly/assembly.h"
#include "target/x86/calls.h"
#include "target/x86/frame/frame.h"
#include "target/x86/select/internal.h"
#include "target/x86/select_float.h"
#include "target/x86/vector.h"

static VRegInfo shape_of(Selector *selector, Value value, TypeId part)
{
    if (part >= I1_TYPE && part <= PTR_TYPE)
        return (VRegInfo){.class = CLASS_GENERAL, .units = 1, .bytes = part <= I32_TYPE ? 4 : 8};
    uint64_t bits = type_bits(selector->module, part);
    if (is_pointer_type(selector->module, part)) {
        if (bits != 64)
            refuse(selector->compilation, is_instruction(selector->function, value) ? value : NO_VALUE,
                   "pointers of %u bits", (unsigned)bits);
        return (VRegInfo){.class = CLASS_GENERAL, .units = 1, .bytes = 8};
    }
    uint8_t bytes = bits > 128 ? 32 : bits > 64 || !is_float_type(part) ? 16 : bits == 64 ? 8 : 4;
    return (VRegInfo){.class = CLASS_VECTOR, .units = 1, .bytes = bytes};
}

static VReg select_constant(Selector *selector, Value constant)
{
    TypeId type = constant_at(selector->module, constant)->type;
    if (is_undef_or_poison(selector->module, constant)) {
        VRegInfo shape = shape_of(selector, constant, type);
        VReg result = new_vreg(selector->machine, shape.class, 1, shape.bytes);
        new_recipe(selector->machine, result, make_inst(selector->machine, M_UNDEFINED, OPERANDS(def_operand(result))));
        return result;
    }
    if (is_float_type(type))
        return select_float_constant(selector, constant);
    return is_vector_type(selector->module, type) ? select_vector_constant(selector, constant)
                                                  : select_scalar_constant(selector, constant);
}

static VReg select_frame_address(Selector *selector, uint32_t object)
{
    VReg result = new_general(selector, 8);
    make_address_recipe(selector, result, address_in_frame(object, 0));
    return result;
}

/* ---- Branches ---- */

static bool has_retpoline_jumps(const Selector *selector)
{
    return frame_of(selector->compilation)->policy.has_retpoline_jumps;
}

static void jump_through(Selector *selector, VReg target)
{
    Operand address = use_operand(target);
    emit_sized(selector, X86_JMP, 8, OPERANDS(has_retpoline_jumps(selector) ? fixed_in(R11, address) : address));
}

static void select_indirect_jump(Selector *selector, Value target)
{
    if (has_retpoline_jumps(selector))
        jump_through(selector, use_value(selector, target));
    else
        emit_with_source(selector, X86_JMP, 8, target, NULL, 0);
}

static void select_jump_table(Selector *selector, Value inst)
{
    MFunction *machine = selector->machine;
    IdSpan targets = targets_of(selector->function, inst);
    uint32_t *successors = arena_array(machine->arena, targets.count, sizeof *successors);
    for (uint32_t i = 0; i < targets.count; i++)
        successors[i] = successor_index(selector, targets.items[i]);
    Reference reference = make_reference(REFERS_TO_JUMP_TABLE, machine->jump_tables.count);
    vec_push(machine->arena, &machine->jump_tables, (JumpTable){selector->block, {successors, targets.count}});

    VReg table = new_general(selector, 8), distance = new_general(selector, 8), target = new_general(selector, 8);
    make_address_recipe(selector, table, (Address){.reference = reference});
    Address entry = {.base = table, .index = use_value(selector, operand_of(selector, inst, 0)), .mode = 2};
    emit_with_address(selector, X86_MOVSX32, 8, FORM_LOAD, entry, OPERANDS(def_operand(distance)));
    emit_binary(selector, X86_ADD, 8, target, distance, table);
    jump_through(selector, target);
}

static void select_branch(Selector *selector, Value inst)
{
    ConditionCode condition = emit_condition(selector, operand_of(selector, inst, 0));
    emit(selector, X86_JCC, NULL, 0)->condition = condition;
}

/* ---- Intrinsics ---- */

static void select_cycle_counter(Selector *selector, Value call)
{
    VReg low = new_general(selector, 8), high = new_general(selector, 8), raised = new_general(selector, 8);
    emit(selector, X86_RDTSC, OPERANDS(implicit(RAX, def_operand(low)), implicit(RDX, def_operand(high))));
    emit_update(selector, X86_SHL, 8, raised, high, 32);
    emit_binary(selector, X86_OR, 8, result_of(selector, call), low, raised);
}

/* The handler finds the kind of check in the displacement. */
static void select_sanitizer_trap(Selector *selector, Value call)
{
    MInst *trap = emit_sized(selector, X86_UD1, 4, OPERANDS(physical_operand(RAX), as_base(physical_operand(RAX))));
    trap->form = FORM_LOAD;
    trap->displacement = (int32_t)constant_at(selector->module, operand_of(selector, call, 0))->bits;
}

static bool select_integer_intrinsic(Selector *selector, Value call, Intrinsic intrinsic)
{
    Opcode opcode;
    Flags no_wrap;
    switch (intrinsic) {
    case INTRINSIC_SMAX:
    case INTRINSIC_SMIN:
    case INTRINSIC_UMAX:
    case INTRINSIC_UMIN: select_min_max(selector, call, min_max_predicate(intrinsic)); break;
    case INTRINSIC_ABS: select_absolute(selector, call); break;
    case INTRINSIC_BSWAP: select_byte_swap(selector, call); break;
    case INTRINSIC_FSHL:
    case INTRINSIC_FSHR: select_funnel_shift(selector, call, intrinsic == INTRINSIC_FSHL); break;
    case INTRINSIC_CTLZ: select_leading_zeros(selector, call); break;
    case INTRINSIC_CTTZ: select_trailing_zeros(selector, call); break;
    case INTRINSIC_CTPOP: select_population_count(selector, call); break;
    case INTRINSIC_TRAP: emit(selector, X86_UD2, NULL, 0); break;
    case INTRINSIC_DEBUGTRAP: emit(selector, X86_INT3, NULL, 0); break;
    case INTRINSIC_UBSANTRAP: select_sanitizer_trap(selector, call); break;
    case INTRINSIC_PREFETCH: select_prefetch(selector, call); break;
    case INTRINSIC_GET_ROUNDING: select_get_rounding(selector, call); break;
    case INTRINSIC_SET_ROUNDING: select_set_rounding(selector, call); break;
    case INTRINSIC_READCYCLECOUNTER: select_cycle_counter(selector, call); break;
    default:
        if (!match_overflow_intrinsic(intrinsic, &opcode, &no_wrap))
            return false;
        select_with_overflow(selector, call, opcode, no_wrap == FLAG_NSW);
    }
    return true;
}

/* ---- Instructions ---- */

static bool is_word_type(TypeId type)
{
    return (type >= I1_TYPE && type <= I64_TYPE) || type == PTR_TYPE || type == VOID_TYPE;
}

/* Offers the instruction to those who select vectors, floating point and wide integers. */
static bool select_by_type(Selector *selector, Value value)
{
    const Inst *inst = inst_at(selector->function, value);
    TypeId result = inst->type,
           source = inst->operand_count ? type_of(selector->function, operand_of(selector, value, 0)) : result;
    if (LIKELY(is_word_type(result) && is_word_type(source)))
        return false;
    if (is_vector_type(selector->module, result) || is_vector_type(selector->module, source)) {
        select_vector_inst(selector, value);
        return true;
    }
    if (is_compare_opcode(inst->opcode))
        return false;
    return is_float_type(result) || is_float_type(source) ? select_float(selector, value)
                                                          : select_wide(selector, value);
}

static void select_any_call(Selector *selector, Value call)
{
    const Global *callee = as_global(selector->module, callee_of(selector->function, call));
    if (is_plain_call(selector->function, call))
        select_call(selector, call);
    else if (!callee)
        select_assembly(selector, call);
    else if (is_x86_intrinsic(selector->function, call))
        select_vector_inst(selector, call);
    else if (opcode_of(selector->function, call) != OP_CALL ||
             !(select_by_type(selector, call) || select_integer_intrinsic(selector, call, callee->intrinsic) ||
               select_frame_intrinsic(selector, call)))
        refuse(selector->compilation, call, "the intrinsic " TEXT_FORMAT,
               TEXT_ARGUMENT(global_name(selector->module, callee)));
}

static void select_integer_inst(Selector *selector, Value inst, Opcode opcode)
{
    switch (opcode) {
    case OP_BR: select_branch(selector, inst); break;
    case OP_SWITCH: select_jump_table(selector, inst); break;
    case OP_INDIRECTBR: select_indirect_jump(selector, operand_of(selector, inst, 0)); break;
    case OP_ADD: select_add(selector, inst); break;
    case OP_SUB: select_sub(selector, inst); break;
    case OP_MUL: select_mul(selector, inst); break;
    case OP_UMUL_HIGH:
    case OP_SMUL_HIGH: select_multiply_high(selector, inst); break;
    case OP_UDIV:
    case OP_SDIV:
    case OP_UREM:
    case OP_SREM: select_division(selector, inst); break;
    case OP_SHL:
    case OP_LSHR:
    case OP_ASHR: select_shift(selector, inst); break;
    case OP_AND:
    case OP_OR:
    case OP_XOR: select_logic(selector, inst); break;
    case OP_ZEXT: select_zero_extension(selector, inst); break;
    case OP_SEXT: select_sign_extension(selector, inst); break;
    case OP_TRUNC:
    case OP_PTRTOINT:
    case OP_PTRTOADDR:
    case OP_INTTOPTR:
    case OP_BITCAST:
    case OP_ADDRSPACECAST:
        alias_vreg(selector, result_of(selector, inst), use_value(selector, operand_of(selector, inst, 0)));
        break;
    case OP_ICMP:
    case OP_FCMP: emit_set(selector, result_of(selector, inst), emit_comparison(selector, inst)); break;
    case OP_SELECT: select_choice(selector, inst); break;
    case OP_GEP: select_gep(selector, inst); break;
    case OP_ALLOCA: select_dynamic_alloca(selector, inst); break;
    case OP_LOAD: select_load(selector, inst); break;
    case OP_STORE: select_store(selector, inst); break;
    case OP_FENCE: select_fence(selector, inst); break;
    case OP_CMPXCHG: select_compare_exchange(selector, inst); break;
    case OP_ATOMICRMW: select_atomic_update(selector, inst); break;
    default: refuse(selector->compilation, inst, "this '%s' instruction", opcode_info[opcode].keyword);
    }
}

static void select_inst(Selector *selector, Value inst)
{
    Opcode opcode = inst_at(selector->function, inst)->opcode;
    if (is_call_opcode(opcode))
        select_any_call(selector, inst);
    else if (opcode == OP_RET)
        select_return(selector, inst);
    else if (opcode == OP_LANDINGPAD)
        select_landing_pad(selector, inst);
    else if (!(opcode == OP_STORE && select_store_of_lanes(selector, inst)) && !select_by_type(selector, inst))
        select_integer_inst(selector, inst, opcode);
}

const SelectionRules x86_selection = {
    .shape_of = shape_of,
    .select_constant = select_constant,
    .select_frame_address = select_frame_address,
    .select_inst = select_inst,
    .select_arguments = select_arguments,
};
