/* The target's own intrinsics, other than those of floating point: inputs, cross-lane operations and control. */
#include "target/gcn/select/select.h"

enum { TRAP_FOR_ABORT = 2, TRAP_FOR_DEBUGGER = 3 };

static uint32_t constant_argument(const Selector *selector, uint32_t index)
{
    return (uint32_t)constant_at(selector->module, argument(selector, index))->bits;
}

static _Noreturn void refuse_intrinsic(const Selector *selector)
{
    Global *callee = as_global(selector->module, callee_of(selector->function, selector->current));
    refuse(selector->compilation, selector->current, "a call of " TEXT_FORMAT,
           TEXT_ARGUMENT(global_name(selector->module, callee)));
}

/* One instruction on the first `count` arguments, each of one word. */
static Operand on_arguments(Selector *selector, GcnOpcode opcode, uint32_t count)
{
    Operand sources[GCN_MAX_SOURCES];
    for (uint32_t i = 0; i < count; i++)
        sources[i] = float_source(selector, argument(selector, i));
    if (bits_of(selector, selector->current) != 32)
        refuse_intrinsic(selector);
    return compute_from(selector, opcode, sources, count);
}

/* ---- Across lanes ---- */

static Operand move_by_dpp(Selector *selector, Operand old, Operand value, uint32_t first_control)
{
    old.role = is_use(old) ? ROLE_TIED : old.role;
    Operand moved = compute(selector, GCN_V_MOV_B32, value, old);
    last_emitted(selector)->form = FORM_DPP;
    last_emitted(selector)->displacement =
        (int32_t)((constant_argument(selector, first_control) & 0x1ff) |
                  (constant_argument(selector, first_control + 1) & 15) << DPP_ROWS_SHIFT |
                  (constant_argument(selector, first_control + 2) & 15) << DPP_BANKS_SHIFT |
                  constant_argument(selector, first_control + 3) << DPP_ZERO_SHIFT);
    return moved;
}

static Operand word_argument(Selector *selector, uint32_t index, uint32_t part, uint32_t half)
{
    Operand whole = use_operand(use_part(selector, argument(selector, index), part));
    return units_of(selector->machine, whole) == 2 ? half_of(whole, half) : whole;
}

static Operand move_word(Selector *selector, Intrinsic intrinsic, uint32_t part, uint32_t half)
{
    Operand first = word_argument(selector, 0, part, half);
    switch (intrinsic) {
    case INTRINSIC_AMDGCN_READFIRSTLANE:
        return is_scalar(selector, first) ? first : compute(selector, GCN_V_READFIRSTLANE_B32, first);
    case INTRINSIC_AMDGCN_READLANE:
        return is_scalar(selector, first)
                   ? first
                   : compute(selector, GCN_V_READLANE_B32, first, source(selector, argument(selector, 1)));
    case INTRINSIC_AMDGCN_WRITELANE: {
        Operand lane = source(selector, argument(selector, 1));
        return compute(selector, GCN_V_WRITELANE_B32, first, lane, word_argument(selector, 2, part, half));
    }
    case INTRINSIC_AMDGCN_MOV_DPP: return move_by_dpp(selector, first, first, 1);
    default: return move_by_dpp(selector, first, word_argument(selector, 1, part, half), 2);
    }
}

/* These take any type, and move it a word at a time. */
static void select_lane_move(Selector *selector, Intrinsic intrinsic)
{
    Parts parts = parts_of_type(selector->compilation, type_of(selector->function, selector->current));
    for (uint32_t part = 0; part < parts.count; part++) {
        VReg result = result_of(selector, selector->current) + part;
        if (parts.items[part].type == I1_TYPE)
            refuse_intrinsic(selector);
        Operand moved = move_word(selector, intrinsic, part, 0);
        if (vreg_info(selector->machine, result)->units == 2)
            moved = pair_of(selector, (Halves){moved, move_word(selector, intrinsic, part, 1)});
        define_register(selector, result, moved);
    }
}

static void select_ballot(Selector *selector, Operand mask)
{
    Operand lanes = compute(selector, GCN_S_AND_B64, mask, physical_operand(GCN_EXEC));
    define(selector, bits_of(selector, selector->current) == 64 ? lanes : half_of(lanes, 0));
}

static void select_lane_comparison(Selector *selector, bool is_float)
{
    uint32_t predicate = constant_argument(selector, 2);
    if (bits_of(selector, argument(selector, 0)) == 1 ||
        (is_float ? predicate > FCMP_TRUE : predicate < ICMP_EQ || predicate >= PREDICATE_END))
        refuse_intrinsic(selector);
    select_ballot(selector,
                  gcn_select_comparison(selector, (Predicate)predicate, argument(selector, 0), argument(selector, 1)));
}

/* ---- The rest ---- */

static void select_segment_test(Selector *selector, uint32_t address_space)
{
    Operand high = halves_of(selector, argument(selector, 0)).high;
    define(selector, compare_words(selector, ICMP_EQ, high, aperture_of(selector, address_space)));
}

static void emit_control(Selector *selector, GcnOpcode opcode, uint32_t immediate)
{
    emit(selector, REAL(opcode), NULL, 0)->immediate = (int32_t)immediate;
}

static void select_packing(Selector *selector)
{
    Operand packed = on_arguments(selector, GCN_V_CVT_PKRTZ_F16_F32, 2);
    define(selector, packed);
    define_register(selector, result_of(selector, selector->current) + 1, alu(selector, ALU_LSHR, packed, number(16)));
}

static Operand dot_factor(Selector *selector, uint32_t index)
{
    Value factor = argument(selector, index);
    if (!is_vector_type(selector->module, type_of(selector->function, factor)))
        return source(selector, factor);
    Operand low = use_operand(use_part(selector, factor, 0));
    return pack_halves(selector, low, use_operand(use_part(selector, factor, 1)));
}

static void select_dot_product(Selector *selector, GcnOpcode opcode)
{
    if (!gcn_exists_on(opcode, gcn_processor(selector->compilation)))
        refuse(selector->compilation, selector->current, "a dot product for gfx900, which has none");
    Operand left = dot_factor(selector, 0), right = dot_factor(selector, 1);
    Operand sum = compute(selector, opcode, left, right, source(selector, argument(selector, 2)));
    last_emitted(selector)->form = constant_argument(selector, 3) ? FORM_CLAMPS : 0;
    define(selector, sum);
}

static void select_register_read(Selector *selector)
{
    Operand bits = compute_from(selector, GCN_S_GETREG_B32, NULL, 0);
    last_emitted(selector)->immediate = (uint16_t)constant_argument(selector, 0);
    define(selector, bits);
}

static void select_message(Selector *selector)
{
    VReg payload = new_registers(selector->machine, SGPRS, 1);
    define_register(selector, payload, source(selector, argument(selector, 1)));
    emit(selector, OP(S_SENDMSG), OPERANDS(use_operand(payload)))->immediate = (uint16_t)constant_argument(selector, 0);
}

void gcn_select_intrinsic(Selector *selector)
{
    Intrinsic intrinsic = intrinsic_of(selector->function, selector->current);
    if (gcn_select_float_intrinsic(selector, intrinsic) || gcn_select_integer_intrinsic(selector, intrinsic))
        return;
    for (Input input = 0; input < INPUT_COUNT; input++)
        if (gcn_inputs[input].intrinsic == intrinsic) {
            define(selector,
                   input == INPUT_ARGUMENT_POINTER ? hidden_arguments(selector) : input_value(selector, input));
            return;
        }
    switch (intrinsic) {
    case INTRINSIC_AMDGCN_KERNARG_SEGMENT_PTR:
        define(selector, is_gpu_kernel(selector->function->global) ? input_value(selector, INPUT_ARGUMENT_POINTER)
                                                                   : wide_constant(selector, 0));
        break;
    case INTRINSIC_AMDGCN_GROUPSTATICSIZE:
        define(selector, number(state_of(selector)->program.needs.local_bytes));
        break;
    case INTRINSIC_AMDGCN_IS_SHARED: select_segment_test(selector, GPU_LOCAL); break;
    case INTRINSIC_AMDGCN_IS_PRIVATE: select_segment_test(selector, GPU_PRIVATE); break;
    case INTRINSIC_AMDGCN_READFIRSTLANE:
    case INTRINSIC_AMDGCN_READLANE:
    case INTRINSIC_AMDGCN_WRITELANE:
    case INTRINSIC_AMDGCN_MOV_DPP:
    case INTRINSIC_AMDGCN_UPDATE_DPP: select_lane_move(selector, intrinsic); break;
    case INTRINSIC_AMDGCN_BALLOT: select_ballot(selector, source(selector, argument(selector, 0))); break;
    case INTRINSIC_AMDGCN_ICMP:
    case INTRINSIC_AMDGCN_FCMP: select_lane_comparison(selector, intrinsic == INTRINSIC_AMDGCN_FCMP); break;
    case INTRINSIC_AMDGCN_DS_BPERMUTE: define(selector, on_arguments(selector, GCN_DS_BPERMUTE_B32, 2)); break;
    case INTRINSIC_AMDGCN_DS_PERMUTE: define(selector, on_arguments(selector, GCN_DS_PERMUTE_B32, 2)); break;
    case INTRINSIC_AMDGCN_DS_SWIZZLE: {
        Operand swizzled = on_arguments(selector, GCN_DS_SWIZZLE_B32, 1);
        last_emitted(selector)->immediate = (uint16_t)constant_argument(selector, 1);
        define(selector, swizzled);
        break;
    }
    case INTRINSIC_AMDGCN_MBCNT_LO: define(selector, on_arguments(selector, GCN_V_MBCNT_LO_U32_B32, 2)); break;
    case INTRINSIC_AMDGCN_MBCNT_HI: define(selector, on_arguments(selector, GCN_V_MBCNT_HI_U32_B32, 2)); break;
    case INTRINSIC_AMDGCN_MUL_I24: define(selector, on_arguments(selector, GCN_V_MUL_I32_I24, 2)); break;
    case INTRINSIC_AMDGCN_MUL_U24: define(selector, on_arguments(selector, GCN_V_MUL_U32_U24, 2)); break;
    case INTRINSIC_AMDGCN_SBFE: define(selector, on_arguments(selector, GCN_V_BFE_I32, 3)); break;
    case INTRINSIC_AMDGCN_UBFE: define(selector, on_arguments(selector, GCN_V_BFE_U32, 3)); break;
    case INTRINSIC_AMDGCN_PERM: define(selector, on_arguments(selector, GCN_V_PERM_B32, 3)); break;
    case INTRINSIC_AMDGCN_ALIGNBYTE: define(selector, on_arguments(selector, GCN_V_ALIGNBYTE_B32, 3)); break;
    case INTRINSIC_AMDGCN_SAD_U8: define(selector, on_arguments(selector, GCN_V_SAD_U8, 3)); break;
    case INTRINSIC_AMDGCN_FDOT2: select_dot_product(selector, GCN_V_DOT2_F32_F16); break;
    case INTRINSIC_AMDGCN_SDOT2: select_dot_product(selector, GCN_V_DOT2_I32_I16); break;
    case INTRINSIC_AMDGCN_SDOT4: select_dot_product(selector, GCN_V_DOT4_I32_I8); break;
    case INTRINSIC_AMDGCN_SDOT8: select_dot_product(selector, GCN_V_DOT8_I32_I4); break;
    case INTRINSIC_AMDGCN_UDOT2: select_dot_product(selector, GCN_V_DOT2_U32_U16); break;
    case INTRINSIC_AMDGCN_UDOT4: select_dot_product(selector, GCN_V_DOT4_U32_U8); break;
    case INTRINSIC_AMDGCN_UDOT8: select_dot_product(selector, GCN_V_DOT8_U32_U4); break;
    case INTRINSIC_AMDGCN_CVT_PKRTZ: select_packing(selector); break;
    case INTRINSIC_AMDGCN_S_GETREG: select_register_read(selector); break;
    case INTRINSIC_AMDGCN_S_MEMTIME:
    case INTRINSIC_READCYCLECOUNTER: define(selector, compute_from(selector, GCN_S_MEMTIME, NULL, 0)); break;
    case INTRINSIC_AMDGCN_S_MEMREALTIME:
    case INTRINSIC_READSTEADYCOUNTER: define(selector, compute_from(selector, GCN_S_MEMREALTIME, NULL, 0)); break;
    case INTRINSIC_AMDGCN_S_BARRIER:
        if (!is_gpu_kernel(selector->function->global) ||
            largest_workgroup(selector->module, selector->function->global) > GCN_LANES) {
            emit_control(selector, GCN_S_BARRIER, 0);
            break;
        }
        __attribute__((fallthrough)); /* One wave needs no barrier. */
    case INTRINSIC_AMDGCN_IGLP_OPT:
    case INTRINSIC_AMDGCN_SCHED_BARRIER:
    case INTRINSIC_AMDGCN_SCHED_GROUP_BARRIER:
    case INTRINSIC_AMDGCN_WAVE_BARRIER:
        emit_control(selector, GCN_S_WAITCNT,
                     (uint32_t)gcn_wait_immediate((GcnCounts){GCN_MAX_VMCNT, GCN_MAX_EXPCNT, GCN_MAX_LGKMCNT}));
        break;
    case INTRINSIC_AMDGCN_S_SENDMSG: select_message(selector); break;
    case INTRINSIC_AMDGCN_S_SETPRIO: emit_control(selector, GCN_S_SETPRIO, constant_argument(selector, 0)); break;
    case INTRINSIC_AMDGCN_S_SLEEP: emit_control(selector, GCN_S_SLEEP, (uint16_t)constant_argument(selector, 0)); break;
    case INTRINSIC_AMDGCN_S_WAITCNT:
        emit_control(selector, GCN_S_WAITCNT, (uint16_t)constant_argument(selector, 0));
        break;
    case INTRINSIC_STACKSAVE: gcn_select_stack_save(selector); break;
    case INTRINSIC_STACKRESTORE: store_stack_extent(selector, source(selector, argument(selector, 0))); break;
    case INTRINSIC_TRAP:
    case INTRINSIC_UBSANTRAP: emit_control(selector, GCN_S_TRAP, TRAP_FOR_ABORT); break;
    case INTRINSIC_DEBUGTRAP: emit_control(selector, GCN_S_TRAP, TRAP_FOR_DEBUGGER); break;
    default: refuse_intrinsic(selector);
    }
}
