/* Calls and returns. A register that a convention names is a fixed operand, so the allocator makes the copies;
 * arguments on the stack are stored into an area that the frame keeps for all calls. */
#include "target/x86/calls.h"
#include "analysis/effects.h"
#include "codegen/object/object.h"
#include "codegen/prepare/prepare.h"
#include "ir/target_intrinsics.h"
#include "target/x86/emit/call_types.h"
#include "target/x86/frame/frame.h"
#include "target/x86/frame/parts.h"
#include "target/x86/frame/stack_maps.h"
#include "target/x86/frame/transfer.h"

/* ---- Calls ---- */

bool is_plain_call(const Function *function, Value call)
{
    const Module *module = function->module;
    const Global *callee = as_global(module, callee_of(function, call));
    if (!callee)
        return !is_constant_kind(module, callee_of(function, call), CONSTANT_INLINE_ASM);
    return !callee->intrinsic ||
           (callee->intrinsic == INTRINSIC_UNKNOWN && !is_of_a_target(global_name(module, callee)));
}

static void check_call_attributes(Selector *selector, Value call, AttributeListId list)
{
    const Module *module = selector->module;
    AttributeSetId id = attributes_at(module, list, FUNCTION_PLACE);
    if (!set_has(module, id, ATTR_STRING))
        return;
    const AttributeSet *set = attribute_set_at(module, id);
    const Global *callee = as_global(module, callee_of(selector->function, call));
    for (const Attribute *each = set->items + set->count; each-- > set->items && each->kind == ATTR_STRING;) {
        Text key = string_text(module, each->key);
        if (text_is(key, "no_callee_saved_registers"))
            refuse(selector->compilation, call, "a call that is marked \"no_callee_saved_registers\"");
        if (key.bytes[0] != 'd' || !callee || list != callee->attributes)
            continue;
        Text name = global_name(module, callee), reason = string_text(module, (StringId)each->value);
        if (text_is(key, "dontcall-error"))
            refuse(selector->compilation, call,
                   "a call to " TEXT_FORMAT ", which is marked \"dontcall-error\": " TEXT_FORMAT, TEXT_ARGUMENT(name),
                   TEXT_ARGUMENT(reason));
        if (text_is(key, "dontcall-warn"))
            warn_in_function(selector->compilation,
                             "call to " TEXT_FORMAT ", which is marked \"dontcall-warn\": " TEXT_FORMAT,
                             TEXT_ARGUMENT(name), TEXT_ARGUMENT(reason));
    }
}

static void check_callee(Selector *selector, Value call)
{
    const Module *module = selector->module;
    const Signature *signature = signature_of(selector->function, call);
    for (uint32_t i = 0; i < signature->bundle_count; i++)
        if (signature->bundles[i].tag != BUNDLE_CONVERGENCECTRL && signature->bundles[i].tag != BUNDLE_KCFI)
            refuse(selector->compilation, call, "the operand bundle \"" TEXT_FORMAT "\"",
                   TEXT_ARGUMENT(string_text(module, signature->bundles[i].tag)));
    const Global *callee = as_global(module, callee_of(selector->function, call));
    check_call_attributes(selector, call, signature->attributes);
    if (callee && callee->attributes != signature->attributes)
        check_call_attributes(selector, call, callee->attributes);
}

static void store_argument(Selector *selector, Value call, const Place *place, Address area)
{
    Value value = operand(selector->function, call, place->argument);
    Address slot = offset_by(area, place->offset);
    int32_t immediate;
    if (place->is_by_value)
        copy_argument(selector, slot, match_address(selector, value), place->size);
    else if (place->size >= 4 && type_of(selector->function, value) <= PTR_TYPE && place->class == CLASS_GENERAL &&
             type_of(selector->function, value) != I128_TYPE && match_immediate(selector, value, &immediate))
        with_immediate(immediate,
                       emit_with_address(selector, X86_MOV, (uint8_t)place->size, FORM_STORE, slot, NULL, 0));
    else
        store_part(selector, slot, place->class, full_size((uint8_t)place->size), use_argument(selector, call, place));
}

/* A narrow integer may have to be extended, even if its own bits are undefined. */
static bool is_undefined_part(const Selector *selector, Value value, uint32_t part)
{
    return is_undef_or_poison(selector->module, value) && !odd_width(selector, value, part);
}

static bool is_undefined_argument(const Selector *selector, Value call, const Place *place)
{
    return is_undefined_part(selector, operand(selector->function, call, place->argument), place->part);
}

/* A callee with variable arguments may look for a floating-point one in either class. */
static void repeat_in_general_register(Selector *selector, const Passing *passing, const Place *place, VReg value,
                                       OperandList *list)
{
    VReg bits = new_general(selector, 8);
    emit_sized(selector, X86_MOVD_OUT, 8, OPERANDS(def_operand(bits), use_operand(value)));
    add_fixed(list, passing->convention->generals[place->reg - XMM0], use_operand(bits));
}

static void pass_in_registers(Selector *selector, Value call, const Passing *passing, OperandList *list)
{
    bool is_vararg = type_at(selector->module, signature_of(selector->function, call)->type)->is_vararg;
    for_each (place, &passing->arguments) {
        if (place->reg == ON_STACK || is_undefined_argument(selector, call, place))
            continue;
        VReg value = use_argument(selector, call, place);
        add_fixed(list, place->reg, use_operand(value));
        if (is_vararg && passing->convention->is_windows && place->class == CLASS_VECTOR)
            repeat_in_general_register(selector, passing, place, value, list);
    }
    if (passing->error_pointer)
        give_error(selector, error_slot_of_call(selector, call, passing), list);
    bool forwards = inst_at(selector->function, call)->tail_kind == TAIL_MUST;
    if (is_vararg && !forwards && !passing->convention->is_windows)
        add_fixed(list, RAX, use_operand(use_number(selector, passing->vector_count)));
}

static bool is_called_through_got(const Selector *selector, const Global *callee)
{
    return !callee->is_dso_local &&
           (has_function_attribute(selector->module, callee, ATTR_NONLAZYBIND) ||
            (frame_of(selector->compilation)->policy.avoids_plt && !is_defined_for_linker(callee)));
}

static bool has_retpoline_calls(const Selector *selector)
{
    return frame_of(selector->compilation)->policy.has_retpoline_calls;
}

static const Global *direct_callee(const Selector *selector, Value call)
{
    Value callee = callee_of(selector->function, call);
    if (is_constant_kind(selector->module, callee, CONSTANT_DSO_LOCAL_EQUIVALENT) ||
        is_constant_kind(selector->module, callee, CONSTANT_NO_CFI))
        callee = constant_at(selector->module, callee)->operands[0];
    const Global *global = as_global(selector->module, callee);
    if (!global || global->thread_local_mode ||
        is_far_code(frame_of(selector->compilation)->policy.code_model, global) ||
        (has_retpoline_calls(selector) && is_called_through_got(selector, global)))
        return NULL;
    return global;
}

/* `target` holds the address of an indirect callee, unless it is NO_REGISTER. */
static MInst *emit_transfer(Selector *selector, uint16_t opcode, Value call, OperandList *list, Register target)
{
    const Global *callee = direct_callee(selector, call);
    Value pointer = callee_of(selector->function, call);
    MInst *inst;
    if (callee) {
        inst = emit_sized(selector, opcode, 8, list->items, list->count);
        inst->reference = make_reference(REFERS_TO_GLOBAL, callee->value);
        if (is_called_through_got(selector, callee)) {
            inst->form = FORM_LOAD;
            inst->mode = ACCESS_GOT;
        }
        return inst;
    }
    uint32_t hash;
    if (expected_type_hash(selector->function, call, &hash))
        list->items[list->count++] = (Operand){.value = hash, .reg = NO_REGISTER, .modifiers = IS_TYPE_HASH};
    if (target == NO_REGISTER) {
        inst = emit_with_source(selector, opcode, 8, pointer, list->items, list->count);
    } else {
        list->items[list->count++] = fixed_in(target, use_of(selector, pointer));
        inst = emit_sized(selector, opcode, 8, list->items, list->count);
    }
    if (call_has(selector->function, call, FUNCTION_PLACE, ATTR_NOCF_CHECK))
        inst->form |= FORM_UNTRACKED;
    return inst;
}

/* What follows a call: results that do not come in allocatable registers. */
static void take_results(Selector *selector, Value call, const Passing *passing, uint32_t result_memory)
{
    for_each (place, &passing->results) {
        bool is_wanted = is_part_requested(selector, call, place->part);
        if (place->reg == ON_X87_STACK && !is_wanted) {
            emit(selector, X86_FPOP, NULL, 0);
        } else if (place->reg == ON_X87_STACK) {
            uint16_t opcode = place->size == 4 ? X86_FSTP32 : place->size == 8 ? X86_FSTP64 : X86_FSTP80;
            emit_with_address(selector, opcode, 0, FORM_STORE, x87_slot(selector), NULL, 0);
            load_part(selector, x87_slot(selector), CLASS_VECTOR, place->size, result_of(selector, call) + place->part);
        } else if (place->reg == ON_STACK && is_wanted) {
            load_part(selector, address_in_frame(result_memory, place->offset), place->class, place->size,
                      result_of(selector, call) + place->part);
        }
    }
}

/* An invoke ends its block, so what was emitted after it moves to the start of the next, which is selected already. */
static void move_to_next_block(Selector *selector, Value invoke, uint32_t first)
{
    uint32_t count = selector->emitted.count - first;
    if (count == 0)
        return;
    MInstVec *insts = &machine_block(selector->machine, targets_of(selector->function, invoke).items[0])->insts;
    memcpy(open_gap(selector->machine, insts, 0, count), selector->emitted.items + first, count * sizeof(MInst));
    selector->emitted.count = first;
}

static Address outgoing_area(Selector *selector, const Passing *passing)
{
    X86Frame *frame = frame_of(selector->compilation);
    frame->outgoing_size = (uint32_t)max_unsigned(frame->outgoing_size, passing->stack_size);
    frame->outgoing_alignment = (uint32_t)max_unsigned(frame->outgoing_alignment, passing->stack_alignment);
    return address_in_frame(object_on_demand(selector->machine, &frame->outgoing, FRAME_TEMPORARY, 0), 0);
}

uint8_t clobbers_of_call(Selector *selector, RegisterMask preserved)
{
    RegisterSet set = set_of_registers((GENERAL_REGISTERS | VECTOR_REGISTERS) & ~preserved);
    note_call(selector);
    return intern_clobbers(selector->machine, &set);
}

/* No convention keeps the upper half of a ymm register, except preserve_allcc, whose callee may lack AVX. */
static RegisterMask preserved_for_caller(const Selector *selector, const Passing *passing)
{
    return preserved_by(passing) & (has_feature(selector->compilation, FEATURE_AVX) ? GENERAL_REGISTERS : UINT32_MAX);
}

static uint32_t new_result_memory(Selector *selector, const Passing *passing)
{
    uint64_t alignment = max_unsigned(passing->result_memory_alignment, STACK_ALIGNMENT);
    if (!has_feature(selector->compilation, FEATURE_AVX)) /* No move needs more. */
        alignment = STACK_ALIGNMENT;
    uint64_t size = align_up(passing->result_memory_size, max_unsigned(passing->result_memory_alignment, 32));
    return new_frame_object(selector->machine,
                            (FrameObject){FRAME_TEMPORARY, alignment_from_bytes(alignment), .size = size});
}

/* Where the address of an indirect callee must be, or NO_REGISTER. */
static Register register_for_callee(const Selector *selector, Value call, const Passing *passing)
{
    uint32_t hash;
    bool is_checked = expected_type_hash(selector->function, call, &hash);
    if (!(is_checked || has_retpoline_calls(selector)) || direct_callee(selector, call))
        return NO_REGISTER;
    if (passing->argument_registers & BIT(R11))
        refuse(selector->compilation, call, "a retpoline or a KCFI check where r11 holds an argument");
    if (is_checked && (passing->argument_registers | preserved_by(passing)) & BIT(R10))
        refuse(selector->compilation, call, "a KCFI check where r10 is not free");
    return R11;
}

void select_call(Selector *selector, Value call)
{
    check_callee(selector, call);
    Passing passing = passing_of_call(selector->compilation, call);
    if (passing.stack_size) {
        Address area = outgoing_area(selector, &passing);
        for_each (place, &passing.arguments)
            if (place->reg == ON_STACK && !is_undefined_argument(selector, call, place))
                store_argument(selector, call, place, area);
    }

    OperandList list;
    list.count = 0;
    for_each (place, &passing.results)
        if (place->reg < X86_REGISTER_COUNT && is_part_requested(selector, call, place->part))
            add_fixed(&list, place->reg, def_operand(result_of(selector, call) + place->part));
    VReg error = take_error(selector, &passing, &list);
    uint32_t result_memory = 0;
    if (passing.result_memory_size) {
        result_memory = new_result_memory(selector, &passing);
        add_fixed(&list, passing.convention->generals[0],
                  use_operand(address_value(selector, address_in_frame(result_memory, 0))));
    }
    pass_in_registers(selector, call, &passing, &list);
    /* The unwinder restores only what System V preserves. */
    bool is_invoke = opcode_of(selector->function, call) == OP_INVOKE;
    uint8_t clobbers = clobbers_of_call(selector, preserved_for_caller(selector, &passing) &
                                                      (is_invoke ? USUALLY_PRESERVED : UINT32_MAX));
    uint32_t safepoint = safepoint_number(selector->compilation, call);
    if (safepoint) /* So that it is not merged with a call that has another map. */
        list.items[list.count++] = unnamed(immediate_operand(safepoint));
    MInst *inst = emit_transfer(selector, X86_CALL, call, &list, register_for_callee(selector, call, &passing));
    inst->clobbers = clobbers;
    inst->immediate = (int32_t)passing.popped_size;
    frame_of(selector->compilation)->has_popping_calls |= passing.popped_size != 0;

    uint32_t first_after = selector->emitted.count;
    selector->machine->returns_twice |= may_return_twice(selector->function, call);
    take_results(selector, call, &passing, result_memory);
    if (error)
        store_part(selector, error_slot_of_call(selector, call, &passing), CLASS_GENERAL, 8, error);
    if (is_invoke)
        move_to_next_block(selector, call, first_after);
}

/* ---- Tail calls ---- */

static VReg hidden_result_pointer(Selector *selector)
{
    X86Frame *frame = frame_of(selector->compilation);
    return frame->result_pointer = frame->result_pointer ?: new_general(selector, 8);
}

/* A thunk does not know its callee's type, so any vector register may hold a whole vector. */
static uint32_t forwarded_vector_bytes(const Selector *selector, Value call)
{
    const Function *function = selector->function;
    if (has_feature(selector->compilation, FEATURE_AVX512) &&
        find_string_attribute(function->module,
                              attributes_at(function->module, function->global->attributes, FUNCTION_PLACE),
                              TEXT("thunk")))
        refuse(selector->compilation, call, "a thunk that may have to pass on zmm registers");
    return has_feature(selector->compilation, FEATURE_AVX) ? 32 : 16;
}

/* One that the epilogue leaves alone and no argument takes. */
static Register free_for_callee(Register required, const Passing *own, const Passing *passing)
{
    static const Register CANDIDATES[] = {RAX, R11, R10};
    for (uint32_t i = 0; i < COUNT_OF(CANDIDATES); i++)
        if (!((preserved_by(own) | passing->argument_registers) & BIT(CANDIDATES[i])) &&
            (CANDIDATES[i] == required || required == NO_REGISTER))
            return CANDIDATES[i];
    return NO_REGISTER;
}

/* Why control cannot go straight from the callee to this function's caller, or NULL. */
static const char *obstacle_to_tail_call(const Passing *own, const Passing *passing)
{
    if (preserved_by(own) & (~preserved_by(passing) | passing->argument_registers))
        return "would change a register that the caller must preserve";
    if (passing->popped_size != own->popped_size || passing->stack_size > own->stack_size)
        return "needs another amount of stack for its arguments";
    return NULL;
}

static bool is_worthwhile_tail_call(const Selector *selector, Value call, const Passing *own, const Passing *passing)
{
    const X86Frame *frame = frame_of(selector->compilation);
    if (!frame->policy.allows_tail_calls || frame->policy.zeroed_on_return || own->result_memory_size ||
        passing->result_memory_size || own->x87_result_count != passing->x87_result_count ||
        passing->stack_alignment > STACK_ALIGNMENT || may_return_twice(selector->function, call))
        return false;
    if (own->result_pointer &&
        (!passing->result_pointer ||
         operand(selector->function, call, passing->result_pointer - 1) != argument_at(own->result_pointer - 1)))
        return false;
    if (passing->stack_size)
        for_each (place, &passing->arguments)
            if (place->is_by_value)
                return false;
    return true;
}

static bool is_in_place_already(const Selector *selector, Value call, const Passing *own, const Place *place)
{
    Value value = operand(selector->function, call, place->argument);
    if (!is_argument(selector->function, value) || odd_width(selector, value, place->part))
        return false;
    const Place *received = place_of_argument(own, argument_index(value), place->part);
    return received && received->reg == ON_STACK && received->offset == place->offset &&
           received->is_by_value == place->is_by_value;
}

/* An argument may come from where another is to go, so all that may read memory happens first: copied arguments take
 * a detour, and narrow integers are extended, which may take in their loads. */
static void overwrite_arguments(Selector *selector, Value call, const Passing *own, const Passing *passing)
{
    Address area = address_in_frame(incoming_object(selector->compilation), 0);
    uint32_t detour = 0;
    VReg *extended = arena_zeroed(selector->compilation->scratch, passing->arguments.count, sizeof *extended);
    for (uint32_t i = 0; i < passing->arguments.count; i++) {
        const Place *place = &passing->arguments.items[i];
        if (place->is_by_value)
            store_argument(selector, call, place,
                           address_in_frame(
                               object_on_demand(selector->machine, &detour, FRAME_TEMPORARY, passing->stack_size), 0));
        else if (place->reg == ON_STACK &&
                 odd_width(selector, operand(selector->function, call, place->argument), place->part))
            extended[i] = use_argument(selector, call, place);
    }
    for (uint32_t i = 0; i < passing->arguments.count; i++) {
        const Place *place = &passing->arguments.items[i];
        if (place->reg != ON_STACK || is_undefined_argument(selector, call, place))
            continue;
        Address slot = offset_by(area, place->offset);
        if (place->is_by_value)
            copy_argument(selector, slot, address_in_frame(detour, place->offset), place->size);
        else if (extended[i])
            store_part(selector, slot, CLASS_GENERAL, full_size((uint8_t)place->size), extended[i]);
        else if (!is_in_place_already(selector, call, own, place))
            store_argument(selector, call, place, area);
        else
            continue;
        frame_of(selector->compilation)->overwrites_arguments = true;
    }
}

static bool select_tail_call(Selector *selector, Value call)
{
    const Passing *own = own_passing(selector->compilation);
    Passing passing = passing_of_call(selector->compilation, call);
    bool is_must = inst_at(selector->function, call)->tail_kind == TAIL_MUST;
    bool is_vararg = type_at(selector->module, signature_of(selector->function, call)->type)->is_vararg;
    bool is_guaranteed = is_must || (own->popped_size && own->convention == passing.convention && !is_vararg);
    if (is_vararg)
        passing.argument_registers |= BIT(RAX);
    Register target = free_for_callee(register_for_callee(selector, call, &passing), own, &passing);
    const char *obstacle = obstacle_to_tail_call(own, &passing);
    if (!obstacle && target == NO_REGISTER && !direct_callee(selector, call))
        obstacle = "leaves no register for its callee";
    if (passing.error_pointer ? !own->error_pointer || operand(selector->function, call, passing.error_pointer - 1) !=
                                                           argument_at(own->error_pointer - 1)
                              : own->error_pointer)
        obstacle = "does not pass on the caller's swifterror";
    if (obstacle && is_guaranteed)
        refuse(selector->compilation, call, "a guaranteed tail call that %s", obstacle);
    if (obstacle || !(is_guaranteed || is_worthwhile_tail_call(selector, call, own, &passing)))
        return false;

    selector->current = call;
    check_callee(selector, call);
    OperandList list;
    list.count = 0;
    if (passing.result_memory_size)
        add_fixed(&list, passing.convention->generals[0], use_operand(hidden_result_pointer(selector)));
    pass_in_registers(selector, call, &passing, &list);
    if (is_must && is_vararg)
        for_each_register(reg, unnamed_argument_registers(&passing) | BIT(RAX))
            add_fixed(&list, reg, use_operand(received_value(selector, reg, forwarded_vector_bytes(selector, call))));
    if (passing.stack_size)
        overwrite_arguments(selector, call, own, &passing);
    emit_transfer(selector, X86_JMP, call, &list, target);
    mark_selected(selector, call);
    return true;
}

/* ---- Returns ---- */

static void give_results(Selector *selector, Value result, const Passing *own, OperandList *list)
{
    for (uint32_t i = own->results.count; i-- > 0;) {
        const Place *place = &own->results.items[i];
        if (place->reg == ON_X87_STACK) {
            store_part(selector, x87_slot(selector), CLASS_VECTOR, place->size, use_part(selector, result, i));
            uint16_t opcode = place->size == 4 ? X86_FLD32 : place->size == 8 ? X86_FLD64 : X86_FLD80;
            emit_with_address(selector, opcode, 0, FORM_LOAD, x87_slot(selector), NULL, 0);
        } else if (place->reg == ON_STACK) {
            Address address = {.base = hidden_result_pointer(selector), .displacement = place->offset};
            store_part(selector, address, place->class, place->size, use_part(selector, result, i));
        } else if (!is_undefined_part(selector, result, i)) {
            add_fixed(list, place->reg, use_operand(use_result(selector, result, i)));
        }
    }
}

void select_return(Selector *selector, Value return_inst)
{
    const Function *function = selector->function;
    Value call = tail_call_before(function, return_inst);
    if (call && select_tail_call(selector, call))
        return;
    const Passing *own = own_passing(selector->compilation);
    OperandList list;
    list.count = 0;
    if (own->results.count)
        give_results(selector, operand(function, return_inst, 0), own, &list);
    if (own->result_memory_size)
        add_fixed(&list, RAX, use_operand(hidden_result_pointer(selector)));
    else if (own->result_pointer && !own->results.count)
        add_fixed(&list, RAX, use_of(selector, argument_at(own->result_pointer - 1)));
    if (own->error_pointer)
        give_error(selector, own_error_slot(selector), &list);
    MInst *inst = emit(selector, X86_RET, list.items, list.count);
    if (!own->popped_size)
        return;
    if (own->popped_size > UINT16_MAX)
        refuse(selector->compilation, return_inst, "a return that pops more than 65535 bytes");
    with_immediate((int32_t)own->popped_size, inst);
}
