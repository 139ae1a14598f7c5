/* Selects inline assembly: moves its inputs to where the constraints want them, and its outputs back. */
#include "analysis/pointers.h"
#include "codegen/object/compiled.h"
#include "ir/call.h"
#include "ir/fold.h"
#include "target/x86/assembly/assembly.h"
#include "target/x86/calls.h"
#include "target/x86/frame/conventions.h"
#include "target/x86/frame/frame.h"

typedef struct {
    Selector *selector;
    Value call;
    InlineAssembly assembly;
    Vec(Operand) operands;
    RegisterMask fixed_inputs, fixed_outputs;
} Statement;

static _Noreturn void refuse_operand(const Statement *statement, const AsmOperand *operand, const char *why)
{
    refuse(statement->selector->compilation, statement->call, "the constraint '" TEXT_FORMAT "' of inline assembly %s",
           TEXT_ARGUMENT(operand->constraint.codes), why);
}

static void add_operand(Statement *statement, Operand operand)
{
    vec_push(statement->selector->compilation->scratch, &statement->operands, unnamed(operand));
}

/* ---- Moves ---- */

static uint8_t class_of(const Statement *statement, VReg value)
{
    return vreg_info(statement->selector->machine, value)->class;
}

static uint8_t wanted_class(const AsmOperand *operand)
{
    return operand->placement == PLACED_IN_VECTOR || operand->placement == PLACED_ON_X87 ? CLASS_VECTOR : CLASS_GENERAL;
}

static VReg new_register(const Statement *statement, uint8_t class, TypeId type)
{
    Selector *selector = statement->selector;
    return class == CLASS_GENERAL ? new_general(selector, 8)
                                  : new_vector(selector, type_bits(selector->module, type) > 128 ? 32 : 16);
}

static void emit_copy(const Statement *statement, VReg to, VReg from)
{
    bool from_general = class_of(statement, from) == CLASS_GENERAL;
    uint16_t opcode = class_of(statement, to) == CLASS_GENERAL ? (from_general ? X86_MOV : X86_MOVD_OUT)
                                                               : (from_general ? X86_MOVD_IN : X86_MOVAPS);
    uint8_t size = opcode == X86_MOVAPS ? vreg_info(statement->selector->machine, to)->bytes : 8;
    emit_sized(statement->selector, opcode, size, OPERANDS(def_operand(to), use_operand(from)));
}

static void emit_memory_move(const Statement *statement, uint8_t form, Address address, VReg value, uint64_t size)
{
    uint16_t opcode = class_of(statement, value) == CLASS_GENERAL ? X86_MOV : vector_move(size);
    emit_with_address(statement->selector, opcode, (uint8_t)size, form, address,
                      OPERANDS(form == FORM_LOAD ? def_operand(value) : use_operand(value)));
}

/* For an operand whose argument points to it, but which must be in a register. */
static void move_indirectly(const Statement *statement, const AsmOperand *operand, uint8_t form, VReg value)
{
    uint64_t size = allocation_size(statement->selector->module, operand->type);
    bool is_general = class_of(statement, value) == CLASS_GENERAL;
    if (!is_power_of_two(size) || (is_general ? size > 8 : size < 4 || size > 32))
        refuse_operand(statement, operand, "for a value of this size");
    emit_memory_move(statement, form, (Address){.base = use_value(statement->selector, operand->argument)}, value,
                     size);
}

static uint32_t new_temporary(const Statement *statement, uint64_t size)
{
    return new_frame_object(statement->selector->machine,
                            (FrameObject){FRAME_TEMPORARY, alignment_from_bytes(16), .size = align_up(size + 16, 16)});
}

static Parts parts_of(const Statement *statement, const AsmOperand *operand)
{
    static const Part whole;
    return operand->constraint.is_indirect ? (Parts){&whole, 1}
                                           : parts_of_type(statement->selector->compilation, operand->type);
}

/* ---- Inputs ---- */

/* Only a pair of words can be in two registers, and a named pair starts with rax. */
static Register register_of_part(const Statement *statement, const AsmOperand *operand, uint32_t part)
{
    Module *module = statement->selector->module;
    if (!has_fixed_size(module, operand->type) || parts_of(statement, operand).count == 0 ||
        (part > 0 && (operand->placement != PLACED_IN_GENERAL || part > 1 ||
                      (operand->fixed != NO_REGISTER && operand->fixed != RAX))) ||
        (type_bits(module, operand->type) > 128 && !has_feature(statement->selector->compilation, FEATURE_AVX)))
        refuse_operand(statement, operand, "for a value of this size");
    return part > 0 && operand->fixed == RAX ? RDX : operand->fixed;
}

static VReg input_in_register(const Statement *statement, const AsmOperand *operand, uint32_t part, bool needs_own)
{
    VReg given = operand->constraint.is_indirect ? NO_VREG : use_part(statement->selector, operand->argument, part);
    if (given && class_of(statement, given) == wanted_class(operand) && !needs_own)
        return given;
    VReg value = new_register(statement, wanted_class(operand), operand->type);
    if (given)
        emit_copy(statement, value, given);
    else
        move_indirectly(statement, operand, FORM_LOAD, value);
    return value;
}

/* An input that is tied to an early output gets a copy, since another input may have the same value. */
static void add_register_input(Statement *statement, AsmOperand *input)
{
    const AsmOperand *output = input->tie != NO_INDEX ? &statement->assembly.operands.items[input->tie] : NULL;
    input->index = statement->operands.count;
    if (input->fixed == RSP)
        return add_operand(statement, physical_operand(RSP));
    if (output && parts_of(statement, output).count != parts_of(statement, input).count)
        refuse_operand(statement, input, "for a value of another size than its output");
    for (uint32_t part = 0; part == 0 || part < parts_of(statement, input).count; part++) {
        Register reg = register_of_part(statement, input, part);
        VReg value = input_in_register(statement, input, part, output && output->constraint.is_early_clobber);
        if (reg == NO_REGISTER) {
            add_operand(statement, output ? tied_operand(value) : use_operand(value));
            continue;
        }
        if (statement->fixed_inputs & BIT(reg))
            refuse_operand(statement, input, "for two inputs");
        statement->fixed_inputs |= BIT(reg);
        add_operand(statement, fixed_in(reg, use_operand(value)));
    }
}

static Address copy_to_frame(const Statement *statement, const AsmOperand *input)
{
    Selector *selector = statement->selector;
    uint32_t object = new_temporary(statement, allocation_size(selector->module, input->type));
    Parts parts = parts_of(statement, input);
    for (uint32_t i = 0; i < parts.count; i++) {
        uint64_t size = UINT64_C(1) << ceil_log2(store_size(selector->module, parts.items[i].type));
        emit_memory_move(statement, FORM_STORE,
                         address_in_frame(object, (int32_t)(parts.items[i].offset + parts.items[i].piece * size)),
                         use_part(selector, input->argument, i), size);
    }
    return address_in_frame(object, 0);
}

static bool is_cast_to_same_type(const Function *function, Value value)
{
    return opcode_of(function, value) == OP_BITCAST &&
           type_of(function, operand(function, value, 0)) == type_of(function, value);
}

/* Typed pointers leave casts from `ptr` to `ptr` among the offsets. */
static PointerOffset strip_offsets_and_casts(const Function *function, Value pointer)
{
    enum { MOST_CASTS = 8 };
    PointerOffset place = strip_constant_offsets(function, pointer);
    for (uint32_t i = 0; i < MOST_CASTS && is_cast_to_same_type(function, place.base); i++) {
        PointerOffset inner = strip_constant_offsets(function, operand(function, place.base, 0));
        place.base = inner.base;
        place.offset = (int64_t)((uint64_t)place.offset + (uint64_t)inner.offset);
    }
    return place;
}

static bool match_frame_address(Selector *selector, Value pointer, Address *address)
{
    PointerOffset place = strip_offsets_and_casts(selector->function, pointer);
    if (frame_object_of(selector, place.base))
        *address = address_in_frame(frame_object_of(selector, place.base), 0);
    else if (!match_copied_argument(selector, place.base, address))
        return false;
    return !__builtin_add_overflow(address->displacement, place.offset, &address->displacement);
}

static bool can_reach_frame(const InlineAssembly *assembly)
{
    return !assembly->moves_stack_pointer || !(assembly->clobbered & BIT(RBP));
}

/* The members of one object share a register. */
static VReg use_base(Selector *selector, AsmOperand *operand)
{
    enum { LARGEST_OFFSET = 1 << 30 };
    PointerOffset place = strip_offsets_and_casts(selector->function, operand->argument);
    if (place.offset < -LARGEST_OFFSET || place.offset > LARGEST_OFFSET)
        return use_value(selector, operand->argument);
    operand->number = place.offset;
    return use_value(selector, place.base);
}

static void add_memory_operand(Statement *statement, AsmOperand *operand)
{
    Selector *selector = statement->selector;
    if (operand->constraint.is_indirect) {
        uint32_t space = type_at(selector->module, type_of(selector->function, operand->argument))->address_space;
        operand->segment = segment_of_space(space);
    }
    if (operand->constraint.is_indirect && is_constant(operand->argument) &&
        is_pointer_type(selector->module, type_of(selector->function, operand->argument))) {
        ConstantAddress address = split_constant_address(selector->module, operand->argument);
        if (as_global(selector->module, address.base) && is_direct_symbol(selector, address.base) &&
            address.offset == (int32_t)address.offset) {
            operand->reference = make_reference(REFERS_TO_GLOBAL, address.base);
            operand->number = address.offset;
            return;
        }
    }
    /* What is in the frame takes no register, since assembly may name more variables than there are registers. */
    Address address = operand->constraint.is_indirect ? (Address){0} : copy_to_frame(statement, operand);
    if (can_reach_frame(&statement->assembly) &&
        (!operand->constraint.is_indirect || match_frame_address(selector, operand->argument, &address))) {
        frame_of(selector->compilation)->moves_stack_pointer |= statement->assembly.moves_stack_pointer;
        operand->reference = address.reference;
        operand->number = address.displacement;
        return;
    }
    VReg base = operand->constraint.is_indirect ? use_base(selector, operand)
                                                : x86_selection.select_frame_address(selector, address.reference.index);
    operand->index = statement->operands.count;
    add_operand(statement, use_operand(base));
}

/* ---- The x87's stack, which is empty outside of the statement ---- */

enum { X87_DEPTH = 8 };

static uint16_t x87_opcode(const Statement *statement, const AsmOperand *operand, uint16_t for_32_bits)
{
    if (operand->type < FLOAT_TYPE || operand->type > X86_FP80_TYPE || operand->constraint.is_indirect)
        refuse_operand(statement, operand, "for a value that is no float, double or x86_fp80");
    return (uint16_t)(for_32_bits + operand->type - FLOAT_TYPE);
}

/* Those of one role, from the top. Returns how many there are. */
static uint32_t order_on_x87(Statement *statement, AsmRole role, AsmOperand *stack[X87_DEPTH])
{
    uint32_t count = 0;
    for (uint32_t is_named = 2; is_named-- > 0;) {
        for_each (operand, &statement->assembly.operands) {
            if (operand->placement != PLACED_ON_X87 || operand->constraint.role != role ||
                is_named != (operand->fixed != NO_REGISTER))
                continue;
            operand->index = is_named ? operand->fixed : count;
            if (operand->index >= X87_DEPTH || stack[operand->index])
                refuse_operand(statement, operand, "for two values");
            stack[operand->index] = operand;
            count++;
        }
    }
    for (uint32_t depth = 0; depth < count; depth++)
        if (!stack[depth])
            refuse(statement->selector->compilation, statement->call,
                   "inline assembly that leaves a gap in the x87's stack");
    return count;
}

/* Returns how many of the inputs the assembly leaves there. */
static uint32_t push_x87_inputs(Statement *statement)
{
    AsmOperand *stack[X87_DEPTH] = {0};
    uint32_t left = 0;
    for (uint32_t depth = order_on_x87(statement, ASM_INPUT, stack); depth-- > 0;) {
        uint16_t load = x87_opcode(statement, stack[depth], X86_FLD32);
        emit_with_address(statement->selector, load, 0, FORM_LOAD, copy_to_frame(statement, stack[depth]), NULL, 0);
        left += stack[depth]->tie == NO_INDEX && !(statement->assembly.clobbered_x87 >> depth & 1);
    }
    return left;
}

static void pop_x87(Statement *statement, uint32_t left_inputs)
{
    AsmOperand *stack[X87_DEPTH] = {0};
    for (uint32_t depth = 0, count = order_on_x87(statement, ASM_OUTPUT, stack); depth < count; depth++) {
        Address slot = address_in_frame(new_temporary(statement, 0), 0);
        emit_with_address(statement->selector, x87_opcode(statement, stack[depth], X86_FSTP32), 0, FORM_STORE, slot,
                          NULL, 0);
        emit_memory_move(statement, FORM_LOAD, slot, stack[depth]->result,
                         allocation_size(statement->selector->module, stack[depth]->type));
    }
    while (left_inputs-- > 0)
        emit(statement->selector, X86_FPOP, NULL, 0);
}

/* ---- Outputs ---- */

static bool is_in_register(const AsmOperand *operand)
{
    return operand->placement == PLACED_IN_GENERAL || operand->placement == PLACED_IN_VECTOR;
}

static void add_register_output(Statement *statement, AsmOperand *output)
{
    output->index = statement->operands.count;
    if (output->fixed == RSP)
        return add_operand(statement, physical_operand(RSP));
    for (uint32_t part = 0; part == 0 || part < parts_of(statement, output).count; part++) {
        Register reg = register_of_part(statement, output, part);
        bool is_direct = output->result && class_of(statement, output->result + part) == wanted_class(output);
        VReg value = is_direct ? output->result + part : new_register(statement, wanted_class(output), output->type);
        Operand definition = output->constraint.is_early_clobber && output->tie == NO_INDEX ? early_def_operand(value)
                                                                                            : def_operand(value);
        if (reg != NO_REGISTER && statement->fixed_outputs & BIT(reg))
            refuse_operand(statement, output, "for two outputs");
        statement->fixed_outputs |= reg == NO_REGISTER ? 0 : BIT(reg);
        add_operand(statement, reg == NO_REGISTER ? definition : fixed_in(reg, definition));
    }
}

static void take_flag(const Statement *statement, const AsmOperand *output)
{
    Selector *selector = statement->selector;
    if (integer_width(selector->module, output->type) - 1 >= 64 || is_vector_type(selector->module, output->type))
        refuse_operand(statement, output, "for a value that is no integer");
    VReg value = output->result ? output->result : new_general(selector, 8);
    emit_extended_set(selector, value, output->condition);
    if (!output->result)
        move_indirectly(statement, output, FORM_STORE, value);
}

static void take_register(const Statement *statement, const AsmOperand *output)
{
    for (uint32_t part = 0; part < parts_of(statement, output).count; part++) {
        VReg value = statement->operands.items[output->index + part].value;
        if (output->fixed == RSP) {
            value = new_general(statement->selector, 8);
            emit_sized(statement->selector, X86_MOV, 8, OPERANDS(def_operand(value), physical_operand(RSP)));
        }
        if (!output->result)
            move_indirectly(statement, output, FORM_STORE, value);
        else if (value != output->result + part)
            emit_copy(statement, output->result + part, value);
    }
}

/* ---- The statement ---- */

static void find_results(Statement *statement)
{
    uint32_t part = 0;
    for_each (operand, &statement->assembly.operands) {
        if (operand->constraint.role != ASM_OUTPUT || operand->constraint.is_indirect)
            continue;
        if (parts_of(statement, operand).count == 0)
            refuse_operand(statement, operand, "for a value of this size");
        operand->result = result_of(statement->selector, statement->call) + part;
        part += parts_of(statement, operand).count;
    }
}

static bool is_tied_freely(const AsmOperand *operand)
{
    return operand->tie != NO_INDEX && is_in_register(operand) && operand->fixed == NO_REGISTER;
}

/* Tied outputs come first, in the order of their inputs. A clobber is an early definition, so that no input is given
 * its register. */
static void list_definitions(Statement *statement)
{
    AsmOperand *all = statement->assembly.operands.items;
    RegisterMask named = 0;
    for_each (operand, &statement->assembly.operands) {
        if (operand->constraint.role == ASM_INPUT && operand->tie != NO_INDEX &&
            (&all[all[operand->tie].tie] != operand || operand->placement == PLACED_IN_FLAGS))
            refuse_operand(statement, operand, "for this output");
        if (operand->constraint.role == ASM_INPUT && is_tied_freely(operand))
            add_register_output(statement, &all[operand->tie]);
        if (is_in_register(operand) && operand->fixed != NO_REGISTER)
            named |= BIT(operand->fixed) | (parts_of(statement, operand).count > 1 ? BIT(RDX) : 0);
    }
    for_each (operand, &statement->assembly.operands)
        if (operand->constraint.role == ASM_OUTPUT && is_in_register(operand) && !is_tied_freely(operand))
            add_register_output(statement, operand);
    for_each_register(reg, statement->assembly.clobbered & ~named) add_operand(
        statement, fixed_in(reg, early_def_operand(new_register(statement, is_vector_register(reg), I64_TYPE))));
    /* The frame must know of registers that it may want for itself. */
    statement->assembly.clobbered |= named & (BIT(RBP) | BIT(R15));
}

/* An early output in the register of an input can only be a plain one. */
static void finish_operands(Statement *statement)
{
    if (statement->operands.count > UINT8_MAX)
        refuse(statement->selector->compilation, statement->call, "inline assembly with so many operands");
    for_each (operand, &statement->operands)
        if (operand->is_fixed && operand->role == ROLE_EARLY_DEF && statement->fixed_inputs & BIT(operand->reg))
            operand->role = ROLE_DEF;
}

static void emit_statement(Statement *statement)
{
    Selector *selector = statement->selector;
    X86Function *function = x86_function(selector->compilation);
    RegisterSet clobbers = set_of_registers(statement->assembly.clobbered);
    MInst *inst = emit(selector, X86_ASSEMBLY, statement->operands.items, statement->operands.count);
    inst->clobbers = statement->assembly.clobbered ? intern_clobbers(selector->machine, &clobbers) : 0;
    inst->immediate = (int32_t)function->assemblies.count;
    vec_push(selector->compilation->arena, &function->assemblies, statement->assembly);
}

void select_assembly(Selector *selector, Value call)
{
    Statement statement = {selector, call, .assembly = read_constraints(selector, call)};
    const Constant *source = statement.assembly.source;
    if (has_statements(string_text(selector->module, source->assembly), "#"))
        selector->compilation->compiled->code.is_assembly = true;
    if (source->flags & (ASM_ALIGN_STACK | ASM_UNWIND))
        note_call(selector);

    find_results(&statement);
    list_definitions(&statement);
    for_each (operand, &statement.assembly.operands) {
        if (operand->placement == PLACED_IN_MEMORY)
            add_memory_operand(&statement, operand);
        else if (operand->constraint.role == ASM_INPUT && is_in_register(operand))
            add_register_input(&statement, operand);
    }
    finish_operands(&statement);
    uint32_t left_on_x87 = push_x87_inputs(&statement);
    emit_statement(&statement);

    for_each (output, &statement.assembly.operands)
        if (output->placement == PLACED_IN_FLAGS)
            take_flag(&statement, output);
    pop_x87(&statement, left_on_x87);
    for_each (output, &statement.assembly.operands)
        if (output->constraint.role == ASM_OUTPUT && is_in_register(output))
            take_register(&statement, output);
    if (opcode_of(selector->function, call) != OP_CALL && vec_last(&selector->emitted).opcode != X86_ASSEMBLY)
        refuse(selector->compilation, call,
               "inline assembly that may jump, with an output that is not simply a register");
}
