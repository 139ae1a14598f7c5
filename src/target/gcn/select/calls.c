/* Arguments, inputs, calls and returns, in LLVM's conventions.
 *
 * A function takes its arguments in v0 to v30 and then on the stack, a word at a time, with two 16-bit elements to a
 * word, and returns its results the same way. The stack grows upward from s32. */
#include "analysis/alias.h"
#include "target/gcn/select/select.h"

enum { ARGUMENT_REGISTERS = 31, RESULT_REGISTERS = 32, MOST_OPERANDS = 96, ITEM_ID_BITS = 10 };

/* Where a function receives the scalar inputs. A kernel's depend on which it asks for, and are settled later. */
static const Register input_registers[INPUT_ITEM_X] = {4, 6, 8, 10, 12, 13, 14};

typedef Vec(Operand) Words;

/* ---- Inputs ---- */

static bool has_packed_ids(const Selector *selector)
{
    return !state_of(selector)->program.is_entry ||
           gcn_processors[gcn_processor(selector->compilation)].has_accumulators;
}

static bool lacks_input(const Selector *selector, const Global *function, Input input)
{
    return function && has_setting(selector->module, function, gcn_inputs[input].absence);
}

Operand input_value(Selector *selector, Input input)
{
    GcnState *state = state_of(selector);
    if (selector->function->global->calling_convention == CONVENTION_AMDGPU_VS)
        refuse(selector->compilation, selector->current, "a kernel's inputs in a shader");
    uint32_t size[3];
    if (input >= INPUT_ITEM_X && required_workgroup_size(selector->module, selector->function->global, size) &&
        size[input - INPUT_ITEM_X] == 1)
        return number(0);
    if (!state->inputs[input])
        state->inputs[input] =
            new_registers(selector->machine, input >= INPUT_ITEM_X ? VGPRS : SGPRS, input < INPUT_GROUP_X ? 2 : 1);
    return use_operand(state->inputs[input]);
}

Operand hidden_arguments(Selector *selector)
{
    Operand pointer = input_value(selector, INPUT_ARGUMENT_POINTER);
    if (!is_gpu_kernel(selector->function->global))
        return pointer;
    state_of(selector)->program.needs.hidden_words = UINT32_MAX;
    return add_offset(selector, pointer, state_of(selector)->arguments.hidden_offset);
}

static Operand packed_ids_for(Selector *selector, const Global *callee)
{
    Operand packed = number(0);
    for (Input input = INPUT_ITEM_X; input < INPUT_COUNT; input++)
        if (!lacks_input(selector, callee, input))
            packed = alu(
                selector, ALU_OR, packed,
                alu(selector, ALU_SHL, input_value(selector, input), number(ITEM_ID_BITS * (input - INPUT_ITEM_X))));
    return packed;
}

/* ---- Values as words ---- */

static bool is_packed(const Selector *selector, const Part *part)
{
    return type_bits(selector->module, part->type) == 16 && is_vector_type(selector->module, part->original);
}

static uint32_t count_words(Selector *selector, TypeId type)
{
    Parts parts = parts_of_type(selector->compilation, type);
    uint32_t count = 0;
    for_each (part, &parts)
        count += is_packed(selector, part)                      ? part->piece % 2 == 0
                 : type_bits(selector->module, part->type) > 32 ? 2
                                                                : 1;
    return count;
}

static void append_words(Selector *selector, Words *words, Value value, AttributeSetId attributes)
{
    Arena *arena = selector->compilation->scratch;
    Parts parts = parts_of_type(selector->compilation, type_of(selector->function, value));
    bool is_signed = set_has(selector->module, attributes, ATTR_SIGNEXT);
    for (uint32_t i = 0; i < parts.count; i++) {
        Operand whole = use_operand(use_part(selector, value, i));
        uint32_t bits = (uint32_t)type_bits(selector->module, parts.items[i].original);
        if (parts.items[i].type == I1_TYPE) {
            vec_push(arena, words, choose_by_mask(selector, whole, false, number(is_signed ? -1 : 1), number(0)));
        } else if (is_packed(selector, &parts.items[i]) && parts.items[i].piece % 2) {
            vec_last(words) = pack_halves(selector, vec_last(words), whole);
        } else if (units_of(selector->machine, whole) == 2) {
            vec_push(arena, words, half_of(whole, 0));
            vec_push(arena, words, half_of(whole, 1));
        } else {
            bool extends = bits < 32 && (is_signed || set_has(selector->module, attributes, ATTR_ZEROEXT));
            vec_push(arena, words, extends ? extract_bits(selector, whole, 0, bits, is_signed) : whole);
        }
    }
}

static void define_from_words(Selector *selector, Value value, const Operand *words)
{
    Parts parts = parts_of_type(selector->compilation, type_of(selector->function, value));
    for (uint32_t i = 0; i < parts.count && is_requested(selector, value); i++) {
        const Part *part = &parts.items[i];
        Operand whole =
            is_packed(selector, part) && part->piece % 2 ? alu(selector, ALU_LSHR, words[-1], number(16)) : *words++;
        if (type_bits(selector->module, part->type) > 32)
            whole = pair_of(selector, (Halves){whole, *words++});
        define_register(selector, result_of(selector, value) + i,
                        part->type == I1_TYPE ? mask_of_bit(selector, whole) : whole);
    }
}

/* A fixed use must name a register, so a constant or a half gets one of its own. */
static Operand passed_in(Selector *selector, Register reg, Operand value)
{
    VReg copy = new_registers(selector->machine, reg >= GCN_VGPR ? VGPRS : SGPRS, units_of(selector->machine, value));
    define_register(selector, copy, value);
    return fixed_in(reg, use_operand(copy));
}

static Operand received_in(Selector *selector, Register reg, uint32_t units)
{
    return fixed_in(reg, def_operand(new_registers(selector->machine, reg >= GCN_VGPR ? VGPRS : SGPRS, units)));
}

static void check_signature(const Selector *selector, TypeId type)
{
    if (type_at(selector->module, type)->is_vararg)
        refuse(selector->compilation, selector->current, "variable arguments");
}

/* The room on the stack for a `byval` argument, or a size of 0 for any other. `used` is what earlier ones take. */
static FrameObject byval_slot(const Selector *selector, AttributeSetId attributes, uint32_t used)
{
    enum { LARGEST = 2048 };
    TypeId type = (TypeId)attribute_value(selector->module, attributes, ATTR_BYVAL, NO_TYPE);
    if (!type)
        return (FrameObject){0};
    uint64_t size = align_up(max_unsigned(allocation_size(selector->module, type), 1), 4);
    uint64_t alignment = attribute_value(selector->module, attributes, ATTR_ALIGN,
                                         alignment_bytes(type_layout(selector->module, type)->abi));
    if (size > LARGEST || alignment > STACK_ALIGNMENT)
        refuse(selector->compilation, selector->current, "a byval argument of over %d bytes, or aligned to over %d",
               LARGEST, STACK_ALIGNMENT);
    return (FrameObject){.kind = FRAME_INCOMING, .size = size, .offset = (int64_t)align_up(used, alignment)};
}

/* ---- Calls ---- */

static uint8_t call_clobbers(MFunction *machine)
{
    RegisterSet clobbers = {0};
    for (uint32_t reg = 0; reg < REGISTER_COUNT; reg++)
        if ((reg < GCN_SGPR_COUNT || reg >= GCN_VGPR) && !is_preserved_by_calls(reg))
            add_register(&clobbers, reg);
    return intern_clobbers(machine, &clobbers);
}

static uint32_t pass_inputs(Selector *selector, const Global *callee, Operand *operands)
{
    uint32_t count = 0;
    for (Input input = 0; input < INPUT_ITEM_X; input++) {
        if (lacks_input(selector, callee, input))
            continue;
        Operand value = input == INPUT_ARGUMENT_POINTER ? hidden_arguments(selector) : input_value(selector, input);
        operands[count++] = passed_in(selector, input_registers[input], value);
    }
    if (!lacks_input(selector, callee, INPUT_ITEM_X) || !lacks_input(selector, callee, INPUT_ITEM_Y) ||
        !lacks_input(selector, callee, INPUT_ITEM_Z))
        operands[count++] = passed_in(selector, PACKED_ITEM_IDS, packed_ids_for(selector, callee));
    return count;
}

static Operand callee_address(Selector *selector)
{
    Value callee = callee_of(selector->function, selector->current);
    if (is_constant_kind(selector->module, callee, CONSTANT_INLINE_ASM))
        refuse(selector->compilation, selector->current, "inline assembly for a GPU");

    VReg address = new_registers(selector->machine, SGPRS, 2);
    define_register(selector, address, source(selector, callee));
    return use_operand(address);
}

static void pass_on_stack(Selector *selector, uint32_t *used, Operand word)
{
    emit_vector_access(selector, GCN_FLAT_STORE_DWORD, place_in_callee_frame(selector, (int32_t)*used), ABSENT, word);
    *used += 4;
}

static void pass_by_value(Selector *selector, uint32_t *used, Value pointer, FrameObject slot)
{
    Address from = gcn_select_address(selector, pointer, (uint32_t)slot.size);
    if (from.segment == SEGMENT_LOCAL)
        refuse(selector->compilation, selector->current, "a byval argument in LDS");
    for (*used = (uint32_t)slot.offset; *used < (uint64_t)slot.offset + slot.size; from.offset += 4) {
        VReg word = new_registers(selector->machine, VGPRS, 1);
        emit_vector_access(selector, GCN_FLAT_LOAD_DWORD, from, def_operand(word), ABSENT);
        pass_on_stack(selector, used, use_operand(word));
    }
}

/* Stores those that go on the stack, and returns the rest. */
static Words pass_arguments(Selector *selector)
{
    AttributeListId list = signature_of(selector->function, selector->current)->attributes;
    Words words = {0};
    for (uint32_t i = 0, used = 0; i < call_arguments(selector->function, selector->current).count; i++) {
        AttributeSetId attributes = attributes_at(selector->module, list, (AttributePlace)i);
        FrameObject slot = byval_slot(selector, attributes, used);
        if (set_has(selector->module, attributes, ATTR_INREG))
            refuse(selector->compilation, selector->current, "an inreg argument outside a shader");
        if (slot.size)
            pass_by_value(selector, &used, argument(selector, i), slot);
        else
            append_words(selector, &words, argument(selector, i), attributes);
        for (uint32_t word = ARGUMENT_REGISTERS; word < words.count; word++)
            pass_on_stack(selector, &used, words.items[word]);
        words.count = (uint32_t)min_unsigned(words.count, ARGUMENT_REGISTERS);
    }
    return words;
}

void gcn_select_call(Selector *selector)
{
    const Function *function = selector->function;
    const Signature *signature = signature_of(function, selector->current);
    const Global *callee = called_function(function, selector->current);
    check_signature(selector, signature->type);
    uint32_t result_words = count_words(selector, type_of(function, selector->current));
    if (result_words > RESULT_REGISTERS || function->global->calling_convention == CONVENTION_AMDGPU_VS)
        refuse(selector->compilation, selector->current,
               "a call from a shader, or for a result of more than 128 bytes");
    state_of(selector)->has_calls = true;
    callee_frame(selector);
    Words words = pass_arguments(selector);

    Operand operands[MOST_OPERANDS], results[RESULT_REGISTERS];
    uint32_t count = 0;
    for (; count < result_words; count++)
        results[count] = use_operand((operands[count] = received_in(selector, (Register)(GCN_VGPR + count), 1)).value);
    operands[count++] = callee_address(selector);
    for (uint32_t i = 0; i < words.count; i++)
        operands[count++] = passed_in(selector, (Register)(GCN_VGPR + i), words.items[i]);
    count += pass_inputs(selector, callee, operands + count);
    MInst *call = emit(selector, P_CALL, operands, count);
    call->clobbers = call_clobbers(selector->machine);
    define_from_words(selector, selector->current, results);
}

void gcn_select_return(Selector *selector)
{
    GcnState *state = state_of(selector);
    bool has_result = operands_of(selector->function, selector->current).count;
    if (state->program.is_entry) {
        if (has_result)
            refuse(selector->compilation, selector->current, "a shader that returns a value");
        emit(selector, OP(S_ENDPGM), NULL, 0);
        return;
    }
    Words words = {0};
    if (has_result)
        append_words(selector, &words, argument(selector, 0),
                     attributes_at(selector->module, selector->function->global->attributes, RESULT_PLACE));
    if (words.count > RESULT_REGISTERS)
        refuse(selector->compilation, selector->current, "a result of more than 128 bytes");
    if (!state->return_address)
        state->return_address = new_registers(selector->machine, SGPRS, 2);
    Operand operands[1 + RESULT_REGISTERS] = {fixed_in(RETURN_ADDRESS, use_operand(state->return_address))};
    for (uint32_t i = 0; i < words.count; i++)
        operands[1 + i] = passed_in(selector, (Register)(GCN_VGPR + i), words.items[i]);
    emit(selector, P_RETURN, operands, 1 + words.count);
}

/* ---- Arguments ---- */

typedef struct {
    Operand items[UINT8_MAX];
    uint32_t count;
} Received;

static Operand receive(Selector *selector, Received *received, Register reg)
{
    if (received->count + INPUT_COUNT + 1 >= UINT8_MAX || reg == GCN_SGPR_COUNT)
        refuse(selector->compilation, NO_VALUE, "a shader with so many arguments");
    received->items[received->count] = received_in(selector, reg, 1);
    return use_operand(received->items[received->count++].value);
}

static void load_kernel_arguments(Selector *selector)
{
    for (uint32_t i = 0; i < selector->function->argument_count; i++) {
        const KernelArgument *place = &state_of(selector)->arguments.items[i];
        if (!is_requested(selector, argument_at(i)))
            continue;
        Operand base = input_value(selector, INPUT_ARGUMENT_POINTER);
        if (place->is_by_reference)
            define_register(selector, result_of(selector, argument_at(i)), add_offset(selector, base, place->offset));
        else
            load_scalar_value(selector, argument_at(i), base, place->offset);
    }
}

static Operand load_stack_argument(Selector *selector)
{
    FrameObject slot = {.kind = FRAME_INCOMING, .size = 4, .offset = state_of(selector)->incoming_bytes};
    state_of(selector)->incoming_bytes += 4;
    VReg word = new_registers(selector->machine, VGPRS, 1);
    emit_vector_access(selector, GCN_FLAT_LOAD_DWORD,
                       place_in_frame(selector, new_frame_object(selector->machine, slot), 0), def_operand(word),
                       ABSENT);
    return use_operand(word);
}

static bool receive_by_value(Selector *selector, Value pointer)
{
    GcnState *state = state_of(selector);
    FrameObject slot = byval_slot(selector,
                                  attributes_at(selector->module, selector->function->global->attributes,
                                                (AttributePlace)argument_index(pointer)),
                                  state->incoming_bytes);
    if (!slot.size)
        return false;
    if (state->program.is_entry || address_space_of(selector->function, pointer) != GPU_PRIVATE)
        refuse(selector->compilation, NO_VALUE, "a byval argument that is not private");
    state->incoming_bytes = (uint32_t)((uint64_t)slot.offset + slot.size);
    VReg address = gcn_selection.select_frame_address(selector, new_frame_object(selector->machine, slot));
    define_register(selector, result_of(selector, pointer), use_operand(address));
    return true;
}

static void receive_arguments(Selector *selector, Received *received)
{
    const Function *function = selector->function;
    bool is_shader = state_of(selector)->program.is_entry;
    Register next_vector = GCN_VGPR, next_scalar = 0;
    for (uint32_t i = 0; i < function->argument_count; i++) {
        if (receive_by_value(selector, argument_at(i)))
            continue;
        uint32_t count = count_words(selector, type_of(function, argument_at(i)));
        Operand *words = arena_array(selector->compilation->scratch, count, sizeof *words);
        bool is_in_register = argument_has(function, argument_at(i), ATTR_INREG);
        if (is_in_register && !is_shader)
            refuse(selector->compilation, NO_VALUE, "an inreg argument outside a shader");
        for (uint32_t word = 0; word < count; word++)
            words[word] = is_in_register ? receive(selector, received, next_scalar++)
                          : is_shader || next_vector < GCN_VGPR + ARGUMENT_REGISTERS
                              ? receive(selector, received, next_vector++)
                              : load_stack_argument(selector);
        define_from_words(selector, argument_at(i), words);
    }
}

static void receive_item_ids(Selector *selector, Received *received)
{
    GcnState *state = state_of(selector);
    const VReg *ids = state->inputs + INPUT_ITEM_X;
    uint32_t last = state->program.needs.last_dimension = ids[2] ? 2 : ids[1] ? 1 : 0;
    if (!ids[last])
        return;
    Operand packed = has_packed_ids(selector)
                         ? receive(selector, received, state->program.is_entry ? GCN_VGPR : PACKED_ITEM_IDS)
                         : ABSENT;
    for (uint32_t i = 0; i <= last; i++) {
        if (ids[i] && !has_packed_ids(selector))
            received->items[received->count++] = fixed_in((Register)(GCN_VGPR + i), def_operand(ids[i]));
        else if (ids[i])
            define_register(selector, ids[i],
                            state->program.is_entry && last == 0
                                ? packed
                                : extract_bits(selector, packed, ITEM_ID_BITS * i, ITEM_ID_BITS, false));
    }
}

void gcn_select_arguments(Selector *selector)
{
    GcnState *state = state_of(selector);
    const Global *global = selector->function->global;
    Received received = {.count = 0};
    uint32_t place = selector->emitted.count;
    emit(selector, M_NOTHING, NULL, 0);
    if (is_gpu_kernel(global)) {
        load_kernel_arguments(selector);
    } else {
        check_signature(selector, global->value_type);
        receive_arguments(selector, &received);
    }
    receive_item_ids(selector, &received);
    store_stack_extent(selector, number(0));
    for (Input input = 0; input < INPUT_ITEM_X; input++)
        if (state->inputs[input])
            received.items[received.count++] = fixed_in(input_registers[input], def_operand(state->inputs[input]));
    if (state->return_address)
        received.items[received.count++] = fixed_in(RETURN_ADDRESS, def_operand(state->return_address));
    selector->emitted.items[place] = make_inst(selector->machine, M_RECEIVE, received.items, received.count);
}
