/* x86_fp80, and the rounding mode. A tree of operations that have no other users is computed on the x87 stack, which is
 * empty again at its end. Values enter and leave through memory. */
#include "target/x86/calls.h"
#include "target/x86/select/internal.h"
#include "target/x86/select_float.h"
#include "target/x86/vector/simd.h"

/* With the other operand of a comparison, it stays within the stack's eight registers. */
enum { TREE_DEPTH = 5 };

enum { SIGNIFICAND_BYTES = 8, EXPONENT_WORD = 4, CONTROL_ROUNDING_SHIFT = 10, MXCSR_ROUNDING_SHIFT = 13 };

static void emit_on_memory(Selector *selector, uint16_t opcode, Address address)
{
    emit_with_address(selector, opcode, 0, FORM_STORE, address, NULL, 0);
}

/* ---- Between memory and registers. Only ten bytes may be touched. ---- */

static void load_extended(Selector *selector, VReg result, Address address)
{
    VReg significand = new_vector(selector, 16);
    emit_with_address(selector, X86_MOVQ, 16, FORM_LOAD, address, OPERANDS(def_operand(significand)));
    with_immediate(EXPONENT_WORD,
                   emit_with_address(selector, X86_PINSRW, 4, FORM_LOAD, offset_by(address, SIGNIFICAND_BYTES),
                                     OPERANDS(def_operand(result), tied_operand(significand))));
}

static void store_extended(Selector *selector, Address address, VReg value)
{
    VReg exponent = new_general(selector, 4);
    emit_with_address(selector, X86_MOVQ, 16, FORM_STORE, address, OPERANDS(use_operand(value)));
    with_immediate(EXPONENT_WORD,
                   emit_sized(selector, X86_PEXTRW, 4, OPERANDS(def_operand(exponent), use_operand(value))));
    emit_with_address(selector, X86_MOV, 2, FORM_STORE, offset_by(address, SIGNIFICAND_BYTES),
                      OPERANDS(use_operand(exponent)));
}

/* ---- The stack ---- */

typedef struct {
    uint16_t push, pop, move;
    uint8_t size;
} Transfer;

static Transfer transfer_for(TypeId type)
{
    switch (type) {
    case FLOAT_TYPE: return (Transfer){X86_FLD32, X86_FSTP32, X86_MOVSS, 4};
    case DOUBLE_TYPE: return (Transfer){X86_FLD64, X86_FSTP64, X86_MOVSD, 8};
    case I32_TYPE: return (Transfer){X86_FILD32, X86_FISTP32, X86_MOV, 4};
    case I64_TYPE: return (Transfer){X86_FILD64, X86_FISTP64, X86_MOV, 8};
    default: return (Transfer){X86_FLD80, X86_FSTP80, X86_MOVUPS, 16};
    }
}

static void push_leaf(Selector *selector, Value value, bool may_fold)
{
    Transfer transfer = transfer_for(type_of(selector->function, value));
    if (is_constant_kind(selector->module, value, CONSTANT_FLOAT)) {
        emit_on_memory(selector, transfer.push, address_in_pool(value));
    } else if (may_fold && is_foldable_load(selector, value)) {
        emit_on_memory(selector, transfer.push, match_address(selector, operand_of(selector, value, 0)));
    } else {
        emit_with_address(selector, transfer.move, transfer.size, FORM_STORE, x87_slot(selector),
                          OPERANDS(use_of(selector, value)));
        emit_on_memory(selector, transfer.push, x87_slot(selector));
    }
}

/* What computes an x86_fp80 from operands that are on the stack: M_NOTHING for a conversion, which pushing does. False
 * if there is no such instruction. */
static bool match_operation(const Selector *selector, Value value, uint16_t *opcode)
{
    static const uint16_t arithmetic[] = {X86_FADDP, X86_FSUBP, X86_FMULP, X86_FDIVP};
    Opcode operation = opcode_of(selector->function, value);
    Intrinsic intrinsic = intrinsic_of(selector->function, value);
    *opcode = operation >= OP_FADD && operation <= OP_FDIV ? arithmetic[operation - OP_FADD]
              : intrinsic == INTRINSIC_SQRT                ? X86_FSQRT
              : intrinsic == INTRINSIC_RINT                ? X86_FRNDINT
                                                           : M_NOTHING;
    return *opcode != M_NOTHING || operation == OP_FPEXT || operation == OP_SITOFP;
}

static void push_value(Selector *selector, Value value, uint32_t depth);

static void push_result(Selector *selector, Value inst, uint16_t opcode, uint32_t depth)
{
    if (opcode == M_NOTHING) {
        push_leaf(selector, operand_of(selector, inst, 0), true);
        return;
    }
    push_value(selector, operand_of(selector, inst, 0), depth);
    if (is_binary_opcode(opcode_of(selector->function, inst)))
        push_value(selector, operand_of(selector, inst, 1), depth);
    emit(selector, opcode, NULL, 0);
}

/* At depth 0 nothing is folded. */
static void push_value(Selector *selector, Value value, uint32_t depth)
{
    uint16_t opcode;
    if (depth && is_foldable(selector, value) && match_operation(selector, value, &opcode))
        push_result(selector, value, opcode, depth - 1);
    else
        push_leaf(selector, value, depth > 0);
}

static void pop_result(Selector *selector, Value inst, uint16_t opcode)
{
    Transfer transfer = transfer_for(type_of(selector->function, inst));
    emit_on_memory(selector, opcode, x87_slot(selector));
    if (opcode == X86_FSTP80)
        load_extended(selector, result_of(selector, inst), x87_slot(selector));
    else
        emit_with_address(selector, transfer.move, transfer.size, FORM_LOAD, x87_slot(selector),
                          OPERANDS(def_of(selector, inst)));
}

void emit_x87_compare(Selector *selector, Value left, Value right, bool is_signaling, bool may_fold)
{
    push_value(selector, right, may_fold ? TREE_DEPTH : 0);
    push_value(selector, left, may_fold ? TREE_DEPTH : 0);
    emit(selector, is_signaling ? X86_FCOMIP : X86_FUCOMIP, NULL, 0);
    emit(selector, X86_FPOP, NULL, 0);
}

/* ---- Rounding ---- */

/* `opcode` stores a control register. */
static VReg read_control(Selector *selector, uint16_t opcode, Address place)
{
    VReg control = new_general(selector, 4);
    emit_on_memory(selector, opcode, place);
    emit_with_address(selector, opcode == X86_FNSTCW ? X86_MOVZX16 : X86_MOV, 4, FORM_LOAD, place,
                      OPERANDS(def_operand(control)));
    return control;
}

static void write_control(Selector *selector, uint16_t opcode, Address place, VReg control)
{
    emit_with_address(selector, X86_MOV, 4, FORM_STORE, place, OPERANDS(use_operand(control)));
    emit_on_memory(selector, opcode, place);
}

/* Entry `index` of a table of two-bit numbers. */
static VReg look_up(Selector *selector, uint32_t table, VReg index)
{
    VReg count = combined(selector, X86_ADD, index, index), shifted = new_general(selector, 4);
    emit_sized(
        selector, X86_SHR, 4,
        OPERANDS(def_operand(shifted), tied_operand(use_number(selector, table)), implicit(RCX, use_operand(count))));
    return updated(selector, X86_AND, shifted, 3);
}

/* The processor counts nearest, down, up, zero; LLVM counts zero, nearest, up, down. */
enum { MODES_AS_LLVM = 1 | 3 << 2 | 2 << 4 | 0 << 6, MODES_AS_X86 = 3 | 0 << 2 | 2 << 4 | 1 << 6 };

void select_get_rounding(Selector *selector, Value call)
{
    VReg control = read_control(selector, X86_FNSTCW, x87_slot(selector));
    VReg mode = updated(selector, X86_AND, updated(selector, X86_SHR, control, CONTROL_ROUNDING_SHIFT), 3);
    alias_vreg(selector, result_of(selector, call), look_up(selector, MODES_AS_LLVM, mode));
}

static void set_rounding_field(Selector *selector, uint16_t read, uint16_t write, int32_t shift, VReg mode)
{
    VReg rest = updated(selector, X86_AND, read_control(selector, read, x87_slot(selector)), ~(3 << shift));
    write_control(selector, write, x87_slot(selector),
                  combined(selector, X86_OR, rest, updated(selector, X86_SHL, mode, shift)));
}

void select_set_rounding(Selector *selector, Value call)
{
    VReg mode = look_up(selector, MODES_AS_X86, use_value(selector, operand_of(selector, call, 0)));
    set_rounding_field(selector, X86_FNSTCW, X86_FLDCW, CONTROL_ROUNDING_SHIFT, mode);
    set_rounding_field(selector, X86_STMXCSR, X86_LDMXCSR, MXCSR_ROUNDING_SHIFT, mode);
}

/* The store rounds by the current mode, so that is changed around it. */
static void pop_truncated(Selector *selector, Value inst)
{
    Address saved = offset_by(x87_slot(selector), 8), changed = offset_by(x87_slot(selector), 12);
    VReg control = read_control(selector, X86_FNSTCW, saved);
    write_control(selector, X86_FLDCW, changed, updated(selector, X86_OR, control, 3 << CONTROL_ROUNDING_SHIFT));
    pop_result(selector, inst, transfer_for(type_of(selector->function, inst)).pop);
    emit_on_memory(selector, X86_FLDCW, saved);
}

/* ---- Instructions ---- */

static void select_extended_store(Selector *selector, Value value, Value pointer)
{
    uint16_t opcode;
    if (is_foldable(selector, value) && match_operation(selector, value, &opcode)) {
        push_result(selector, value, opcode, TREE_DEPTH);
        emit_on_memory(selector, X86_FSTP80, match_address(selector, pointer));
    } else {
        store_extended(selector, match_address(selector, pointer), use_value(selector, value));
    }
}

bool select_x87(Selector *selector, Value inst)
{
    Value first = operand_of(selector, inst, 0);
    uint16_t opcode;
    switch (opcode_of(selector->function, inst)) {
    case OP_LOAD: load_extended(selector, result_of(selector, inst), match_address(selector, first)); return true;
    case OP_STORE: select_extended_store(selector, first, operand_of(selector, inst, 1)); return true;
    case OP_FPTRUNC:
        push_value(selector, first, TREE_DEPTH);
        pop_result(selector, inst, transfer_for(type_of(selector->function, inst)).pop);
        return true;
    case OP_FPTOSI:
        push_value(selector, first, TREE_DEPTH);
        pop_truncated(selector, inst);
        return true;
    default:
        if (!match_operation(selector, inst, &opcode))
            return false;
        push_result(selector, inst, opcode, TREE_DEPTH);
        pop_result(selector, inst, X86_FSTP80);
        return true;
    }
}
