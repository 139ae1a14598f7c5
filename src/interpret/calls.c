/* Calls, returns and unwinding. Frames are a list on the heap, so a deep program cannot overflow the host's stack. */
#include "interpret/machine.h"

/* The deepest stack of frames, and of calls from the host within calls to the host. */
enum { PROGRAM_DEPTH_LIMIT = 1 << 20, VALIDATION_DEPTH_LIMIT = 128, NESTING_LIMIT = 64, CALL_COST = 4 };

/* ---- Frames ---- */

/* A function's spare frames still hold its constants. */
static Frame *take_frame(Machine *machine, Code *code)
{
    Frame *frame = code->spare_frames;
    if (frame) {
        code->spare_frames = frame->caller;
        return frame;
    }
    if (machine->frame)
        spend_fuel(machine, code->cell_count / 8);
    frame = arena_zeroed(&machine->arena, 1, sizeof(Frame) + (code->cell_count + 1) * sizeof(Cell));
    copy_bytes(frame->cells, code->constants.items, code->constants.count * sizeof(Cell));
    return frame;
}

void pop_frame(Machine *machine)
{
    Frame *frame = machine->frame;
    pop_stack(machine, frame->stack_height);
    machine->frame = frame->caller;
    frame->caller = frame->code->spare_frames;
    frame->code->spare_frames = frame;
}

static void pass_argument(Machine *machine, const Call *call, uint32_t index)
{
    Module *module = machine->module;
    Datum parameter = result_datum(machine, argument_at(index));
    if (index >= call->argument_count ||
        shape_of(machine, call->arguments[index].type)->size != shape_of(machine, parameter.type)->size ||
        shape_of(machine, call->arguments[index].type)->cell_count != shape_of(machine, parameter.type)->cell_count)
        machine_stop(machine, STOP_UNDEFINED, "the arguments of a call do not fit the callee");
    copy_datum(machine, parameter.cells, call->arguments[index]);
    AttributeSetId attributes = attributes_at(module, call->callee->attributes, (AttributePlace)index);
    if (set_has(module, attributes, ATTR_BYVAL)) {
        TypeId type = (TypeId)attribute_value(module, attributes, ATTR_BYVAL, NO_TYPE);
        uint64_t alignment =
            attribute_value(module, attributes, ATTR_ALIGN, alignment_bytes(type_layout(module, type)->preferred));
        Cell copy = allocate_object(machine, OBJECT_STACK, allocation_size(module, type),
                                    alignment_from_bytes(alignment), CONTENT_UNDEF);
        copy_memory(machine, &copy, parameter.cells, allocation_size(module, type), false);
        *parameter.cells = copy;
    }
    apply_attributes(machine, attributes, parameter);
    if (machine->mode != MODE_PROGRAM && is_pointer_type(module, parameter.type))
        restrict_argument(machine, call, index, parameter.cells);
}

static const Step *enter(Machine *machine, const Call *call, Object *function)
{
    Frame *caller = machine->frame;
    if (caller && caller->depth == (machine->mode == MODE_PROGRAM ? PROGRAM_DEPTH_LIMIT : VALIDATION_DEPTH_LIMIT))
        machine_stop(machine, STOP_UNSUPPORTED, "calls nest too deeply");
    if (!function->code)
        function->code = decode_function(machine, call->callee);
    function->code->was_entered = true;
    Frame *frame = take_frame(machine, function->code);
    *frame = (Frame){
        .caller = caller,
        .code = function->code,
        .stack_height = machine->stack.count,
        .depth = caller ? caller->depth + 1 : 0,
        .birth = ++machine->object_count,
        .site_attributes = call->site_attributes,
        .result = call->result,
        .is_entry = !call->inst,
        .own_effects = ANY_EFFECTS,
        .effects = caller ? caller->effects : ANY_EFFECTS,
    };
    machine->frame = frame;
    uint32_t count = frame->code->function->argument_count;
    for (uint32_t i = 0; i < count; i++)
        pass_argument(machine, call, i);
    if (type_at(machine->module, call->callee->value_type)->is_vararg)
        frame->variadic_arguments = pack_variadic_arguments(machine, call, count);
    if (machine->mode != MODE_PROGRAM) {
        frame->effects &= frame->own_effects = site_effects(machine, call);
        frame->never_unwinds =
            (caller && caller->never_unwinds) || site_has(machine, call, FUNCTION_PLACE, ATTR_NOUNWIND);
        frame->will_return =
            (caller && caller->will_return) || site_has(machine, call, FUNCTION_PLACE, ATTR_WILLRETURN);
    }
    return frame->code->steps.items;
}

void call_function(Machine *machine, const Global *function, Datum *arguments, uint32_t count, Datum result)
{
    if (++machine->nesting > NESTING_LIMIT)
        machine_stop(machine, STOP_UNSUPPORTED, "callbacks nest too deeply");
    Call call = {.target = global_address(machine, function),
                 .callee = current_global(machine, function),
                 .arguments = arguments,
                 .argument_count = count,
                 .result = result};
    execute_steps(machine, enter(machine, &call, object_of(machine, &call.target)));
    machine->nesting--;
}

/* ---- Calls ---- */

static Call gather_call(Machine *machine, Value inst)
{
    const Function *function = machine->frame->code->function;
    Call call = {
        .target = *operand_datum(machine, inst, inst_at(function, inst)->operand_count - 1).cells,
        .inst = inst,
        .site_attributes = signature_of(function, inst)->attributes,
        .flags = inst_at(function, inst)->flags,
        .argument_count = call_arguments(function, inst).count,
        .result = result_datum(machine, inst),
    };
    call.arguments = arena_array(&machine->scratch, call.argument_count, sizeof(Datum));
    for (uint32_t i = 0; i < call.argument_count; i++) {
        /* A copy, since attributes may make it poison. */
        Datum argument = operand_datum(machine, inst, i);
        call.arguments[i] =
            (Datum){argument.type,
                    arena_array(&machine->scratch, shape_of(machine, argument.type)->cell_count + 1, sizeof(Cell))};
        copy_datum(machine, call.arguments[i].cells, argument);
        apply_attributes(machine, attributes_at(machine->module, call.site_attributes, (AttributePlace)i),
                         call.arguments[i]);
    }
    return call;
}

static Object *find_callee(Machine *machine, Call *call)
{
    const Function *caller = machine->frame->code->function;
    require_defined(machine, (Datum){PTR_TYPE, &call->target}, "a callee");
    Object *object = object_of(machine, &call->target);
    if (object->kind == OBJECT_OUTSIDE ||
        is_constant_kind(machine->module, callee_of(caller, call->inst), CONSTANT_INLINE_ASM))
        return object;
    const Global *callee = call->callee = object->global;
    if (!callee || callee->kind == GLOBAL_VARIABLE || call->target.bits != object->reserved.low)
        machine_stop(machine, STOP_UNDEFINED, "a callee is not a function");
    const Signature *signature = signature_of(caller, call->inst);
    if (callee->body && callee->calling_convention != signature->calling_convention)
        machine_stop(machine, STOP_UNDEFINED, "a call and its callee differ in calling convention");
    if (callee->value_type != signature->type && machine->mode != MODE_PROGRAM)
        machine_stop(machine, STOP_UNSUPPORTED, "a call and its callee differ in type");
    for (AttributePlace i = 0;
         machine->mode != MODE_PROGRAM && i < (AttributePlace)type_members(machine->module, callee->value_type).count;
         i++)
        if (list_has(machine->module, callee->attributes, i, ATTR_BYVAL) !=
            list_has(machine->module, call->site_attributes, i, ATTR_BYVAL))
            machine_stop(machine, STOP_UNSUPPORTED, "a call and its callee differ in `byval`");
    return object;
}

/* What the call site promises of the result. */
static const Step *finish_call(Machine *machine, AttributeListId callee_attributes)
{
    Module *module = machine->module;
    const Step *step = machine->frame->step;
    const Function *function = machine->frame->code->function;
    AttributeListId site_attributes = signature_of(function, step->inst)->attributes;
    if (list_has(module, site_attributes, FUNCTION_PLACE, ATTR_NORETURN) ||
        list_has(module, callee_attributes, FUNCTION_PLACE, ATTR_NORETURN))
        machine_stop(machine, STOP_UNDEFINED, "a noreturn call returns");
    Datum result = result_datum(machine, step->inst);
    apply_fast_math(machine, inst_at(function, step->inst)->flags, result);
    apply_metadata(machine, step->inst, result);
    apply_attributes(machine, attributes_at(module, callee_attributes, RESULT_PLACE), result);
    apply_attributes(machine, attributes_at(module, site_attributes, RESULT_PLACE), result);
    return step + 1;
}

static bool runs_own_body(const Machine *machine, const Global *callee)
{
    if (machine->has_opaque_callees && callee != machine->frame->code->global)
        return false;
    return callee && callee->body && (machine->mode == MODE_PROGRAM || !is_interposable(machine->module, callee));
}

const Step *perform_call(Machine *machine, Value inst)
{
    spend_fuel(machine, CALL_COST);
    Call call = gather_call(machine, inst);
    Object *object = find_callee(machine, &call);
    const Inst *described = inst_at(machine->frame->code->function, inst);
    if (described->opcode == OP_CALL && described->tail_kind == TAIL_MUST && machine->frame->variadic_arguments.origin)
        machine_stop(machine, STOP_UNSUPPORTED, "forwarding variable arguments is not modelled");
    if (runs_own_body(machine, call.callee))
        return enter(machine, &call, object);

    AttributeListId attributes = call.callee ? call.callee->attributes : 0;
    for (uint32_t i = 0; i < call.argument_count; i++)
        apply_attributes(machine, attributes_at(machine->module, attributes, (AttributePlace)i), call.arguments[i]);
    machine->transfer = NULL;
    if (!call.callee || !call.callee->intrinsic || !call_intrinsic(machine, &call))
        machine->host->call_outside(machine, &call);
    const Step *transfer = machine->transfer;
    machine->transfer = NULL;
    return transfer ? transfer : finish_call(machine, attributes);
}

/* ---- Leaving ---- */

static bool frame_has(const Machine *machine, AttributePlace place, AttributeKind kind)
{
    const Frame *frame = machine->frame;
    return list_has(machine->module, frame->code->global->attributes, place, kind) ||
           list_has(machine->module, frame->site_attributes, place, kind);
}

static void check_returned_argument(Machine *machine, Datum result)
{
    for (uint32_t i = 0; i < machine->frame->code->function->argument_count; i++) {
        const Cell *argument = result_datum(machine, argument_at(i)).cells;
        if (frame_has(machine, (AttributePlace)i, ATTR_RETURNED) && !argument->undef && !result.cells->undef &&
            argument->bits != result.cells->bits)
            machine_stop(machine, STOP_UNDEFINED, "the result is not the `returned` argument");
    }
}

const Step *perform_return(Machine *machine, Value inst)
{
    Frame *frame = machine->frame;
    const Global *global = frame->code->global;
    spend_fuel(machine, (uint64_t)(frame->step - frame->code->steps.items) -
                            frame->code->block_steps[block_of(frame->code->function, inst)]);
    if (has_function_attribute(machine->module, global, ATTR_NORETURN))
        machine_stop(machine, STOP_UNDEFINED, "a noreturn function returns");
    if (inst_at(frame->code->function, inst)->operand_count) {
        Datum value = operand_datum(machine, inst, 0);
        if (shape_of(machine, value.type)->cell_count == shape_of(machine, frame->result.type)->cell_count) {
            copy_datum(machine, frame->result.cells, value);
            apply_attributes(machine, attributes_at(machine->module, global->attributes, RESULT_PLACE), frame->result);
        }
        if (machine->mode != MODE_PROGRAM)
            check_returned_argument(machine, value);
    }
    pop_frame(machine);
    return frame->is_entry ? NULL : finish_call(machine, 0);
}

/* The landing pad of the invoke in progress, if it takes the exception. */
static const Step *try_landing(Machine *machine)
{
    const Code *code = machine->frame->code;
    const Function *function = code->function;
    Value inst = machine->frame->step->inst;
    if (opcode_of(function, inst) != OP_INVOKE)
        return NULL;
    BlockId block = targets_of(function, inst).items[1];
    Value pad = first_non_phi(function, block);
    if (opcode_of(function, pad) != OP_LANDINGPAD)
        machine_stop(machine, STOP_UNSUPPORTED, "funclets are not modelled");
    if (!machine->host->enter_pad(machine, pad, result_datum(machine, pad)))
        return NULL;
    return code->steps.items + edge_step(code, block_of(function, inst), block);
}

const Step *unwind_to_pad(Machine *machine)
{
    for (;;) {
        const Step *landing = try_landing(machine);
        if (landing)
            return landing;
        if (frame_has(machine, FUNCTION_PLACE, ATTR_NOUNWIND))
            machine_stop(machine, STOP_UNDEFINED, "an exception leaves a nounwind function");
        if (machine->frame->is_entry)
            machine_stop(machine, machine->frame->caller ? STOP_UNSUPPORTED : STOP_UNWOUND,
                         "an exception is not caught");
        pop_frame(machine);
    }
}

uint32_t exception_type_number(Machine *machine, const Cell *type_info)
{
    /* Two machines must agree, so validation goes by the address. */
    if (machine->mode != MODE_PROGRAM)
        return 1 + (uint32_t)(hash_mix(0, type_info->bits) % 3);
    uint32_t *number = map_slot(&machine->arena, &machine->type_numbers, type_info->bits + 1);
    if (!*number)
        *number = machine->type_numbers.count;
    return *number;
}
