/* The host of a GPU kernel: its memory, and the order in which its work-items run. */
#include "interpret/gpu/workgroup.h"

#include "analysis/loops.h"

enum { BUFFER_ALIGNMENT = 256 };

/* ---- Memory ---- */

static Cell new_memory(Machine *machine, uint64_t size, Content content)
{
    Extent extent = reserve_addresses(machine, &machine->next_address, size, alignment_from_bytes(BUFFER_ALIGNMENT));
    return (Cell){.bits = extent.low, .origin = new_static_object(machine, OBJECT_GLOBAL, extent, content)};
}

static Cell new_local_memory(Machine *machine, uint64_t size)
{
    Cell pointer = new_memory(machine, size, CONTENT_UNDEF);
    vec_push(&machine->arena, &gpu_run_of(machine)->local_objects, pointer.origin);
    return pointer;
}

static Bytes bytes_at(Machine *machine, Cell pointer, uint64_t size)
{
    return object_bytes(machine, object_of(machine, &pointer), pointer.bits, size);
}

static Origin place_gpu_global(Machine *machine, const Global *global)
{
    if (type_at(machine->module, constant_at(machine->module, global->value)->type)->address_space != GPU_LOCAL)
        return place_program_global(machine, global);
    uint64_t size = allocation_size(machine->module, global->value_type);
    return (size ? new_local_memory(machine, size) : gpu_run_of(machine)->dynamic_local).origin;
}

static void pass_argument(Machine *machine, uint32_t index)
{
    GpuRun *run = gpu_run_of(machine);
    const KernelArgument *parameter = &run->layout.items[index];
    const LaunchArgument *argument = &run->launch->arguments[index];
    bool is_pointer = is_pointer_type(machine->module, parameter->type);
    uint32_t space = is_pointer ? type_at(machine->module, parameter->type)->address_space : 0;
    ArgumentKind kind = !is_pointer ? ARGUMENT_VALUE : space == GPU_LOCAL ? ARGUMENT_LOCAL : ARGUMENT_BUFFER;
    check_launch_argument(run->launch, index, kind, parameter->size);
    Bytes place = bytes_at(machine, pointer_plus(run->argument_segment, parameter->offset), parameter->size);
    if (kind == ARGUMENT_VALUE) {
        copy_bytes(place.values, argument->bytes, argument->size);
        return;
    }
    Cell *pointer = &run->pointers[index];
    *pointer = kind == ARGUMENT_LOCAL ? new_local_memory(machine, argument->size)
                                      : new_memory(machine, argument->size, CONTENT_ZERO);
    if (kind == ARGUMENT_BUFFER)
        copy_bytes(bytes_at(machine, *pointer, argument->size).values, argument->bytes, argument->size);
    encode_datum(machine, place, (Datum){parameter->type, pointer});
}

static void set_up_memory(Machine *machine)
{
    GpuRun *run = gpu_run_of(machine);
    run->argument_segment = new_memory(machine, run->layout.hidden_offset + HIDDEN_SIZE, CONTENT_ZERO);
    run->dispatch_packet = new_memory(machine, DISPATCH_PACKET_SIZE, CONTENT_ZERO);
    run->dynamic_local = new_local_memory(machine, run->launch->dynamic_local_size);
    run->pointers = arena_zeroed(&machine->arena, run->layout.count, sizeof(Cell));
    fill_hidden_arguments(
        run->launch,
        bytes_at(machine, pointer_plus(run->argument_segment, run->layout.hidden_offset), HIDDEN_SIZE).values);
    fill_dispatch_packet(run->launch, bytes_at(machine, run->dispatch_packet, DISPATCH_PACKET_SIZE).values);
    for (uint32_t i = 0; i < run->layout.count; i++)
        pass_argument(machine, i);
}

/* An address means nothing outside this run, so its bits count as undefined too. */
static void return_buffers(Machine *machine)
{
    const GpuRun *run = gpu_run_of(machine);
    for (uint32_t i = 0; i < run->layout.count; i++) {
        const LaunchArgument *argument = &run->launch->arguments[i];
        if (argument->kind != ARGUMENT_BUFFER)
            continue;
        Bytes bytes = bytes_at(machine, run->pointers[i], argument->size);
        copy_bytes(argument->bytes, bytes.values, argument->size);
        for (size_t at = 0; argument->undefined && at < argument->size; at++)
            argument->undefined[at] = bytes.states[at] & BYTE_POINTER ? UINT8_MAX : bytes.undef[at];
    }
}

/* ---- Which lanes go first ---- */

static const BlockOrder *block_order(Machine *machine, const Function *function)
{
    BlockOrder *order = &gpu_run_of(machine)->orders[function->global->serial];
    if (order->places)
        return order;
    order->places = arena_zeroed(&machine->arena, function->block_count, sizeof *order->places);
    order->loop_ends = arena_zeroed(&machine->arena, function->block_count, sizeof *order->loop_ends);
    DominatorTree dominators = compute_dominators(function, &machine->scratch);
    LoopForest forest = compute_loops(function, &dominators, &machine->scratch);
    uint32_t count = 0;
    for_each (block, &dominators.order) {
        if (order->places[*block])
            continue;
        LoopId loop = loop_of(&forest, *block);
        IdSpan together = loop == NO_LOOP ? (IdSpan){block, 1} : forest.loops[loop].blocks;
        for_each (member, &together)
            order->places[*member] = ++count;
    }
    for (const Loop *loop = forest.loops + 1; loop < forest.loops + forest.count; loop++)
        order->loop_ends[loop->header] =
            key_pair(order->places[loop->header] + loop->blocks.count - 1, UINT32_MAX - loop->depth);
    return order;
}

static bool waits_at_block(Machine *machine, const Function *function, BlockId block)
{
    return gpu_run_of(machine)->crosses_lanes && block_order(machine, function)->loop_ends[block];
}

/* A lane at the top of a loop lets the rest of the iteration end first. */
static uint64_t position_in(Machine *machine, const Frame *frame)
{
    const BlockOrder *order = block_order(machine, frame->code->function);
    BlockId block = block_of(frame->code->function, frame->step->inst);
    return frame->step->kind == STEP_WAIT
               ? order->loop_ends[block]
               : key_pair(order->places[block], (uint32_t)(frame->step - frame->code->steps.items));
}

/* The outermost frames in which they differ decide. */
static int compare_positions(Machine *machine, const Frame *a, const Frame *b)
{
    while (a->depth > b->depth)
        a = a->caller;
    while (b->depth > a->depth)
        b = b->caller;
    int order = 0;
    for (; a; a = a->caller, b = b->caller)
        if (a->code != b->code)
            order = text_compare(global_name(machine->module, a->code->global),
                                 global_name(machine->module, b->code->global));
        else if (a->step != b->step)
            order = position_in(machine, a) < position_in(machine, b) ? -1 : 1;
    return order;
}

static uint64_t earliest_lanes(Machine *machine, const WorkItem *items, uint32_t count)
{
    uint64_t earliest = 0;
    for (uint32_t lane = 0; lane < count; lane++) {
        if (items[lane].state != ITEM_WAITING)
            continue;
        int order =
            earliest ? compare_positions(machine, items[lane].frame, items[__builtin_ctzll(earliest)].frame) : -1;
        if (order <= 0)
            earliest = (order < 0 ? 0 : earliest) | UINT64_C(1) << lane;
    }
    return earliest;
}

/* ---- Running ---- */

static void call_outside_kernel(Machine *machine, Call *call)
{
    Intrinsic intrinsic = call->callee ? call->callee->intrinsic : NOT_INTRINSIC;
    if (intrinsic == INTRINSIC_AMDGCN_S_BARRIER || intrinsic == INTRINSIC_AMDGCN_WAVE_BARRIER ||
        is_cross_lane_intrinsic(intrinsic))
        machine_wait(machine);
    if (intrinsic == INTRINSIC_TRAP)
        machine_stop(machine, STOP_UNDEFINED, "the kernel traps");
    if (!call->callee)
        machine_stop(machine, STOP_UNSUPPORTED, "inline assembly cannot be interpreted");
    if (!call_gpu_intrinsic(machine, call))
        machine_stop(machine, STOP_UNSUPPORTED, "the interpreter has no model of @" TEXT_FORMAT,
                     TEXT_ARGUMENT(global_name(machine->module, call->callee)));
}

static void start_or_resume(Machine *machine)
{
    const GpuRun *run = gpu_run_of(machine);
    if (machine->frame) {
        execute_steps(machine, machine->frame->step + 1);
        return;
    }
    IdSpan types = type_members(machine->module, run->kernel->value_type);
    Datum *arguments = arena_array(&machine->scratch, types.count, sizeof *arguments);
    for (uint32_t i = 0; i < types.count; i++) {
        Cell place = pointer_plus(run->argument_segment, run->layout.items[i].offset);
        arguments[i] = new_datum(machine, types.items[i]);
        if (run->layout.items[i].is_by_reference)
            *arguments[i].cells = place;
        else
            load_datum(machine, &place, 0, arguments[i]);
    }
    call_function(machine, run->kernel, arguments, types.count, new_datum(machine, VOID_TYPE));
}

static void run_item(Machine *machine, uint32_t index)
{
    GpuRun *run = gpu_run_of(machine);
    WorkItem *item = &run->items[run->current = index];
    jmp_buf *outer = machine->on_stop;
    machine->frame = item->frame;
    SWAP(machine->stack, item->stack);
    Stop stop = machine_continue(machine, start_or_resume);
    machine->on_stop = outer;
    if (stop != STOP_RETURNED && stop != STOP_WAITING)
        _longjmp(*outer, 1);
    SWAP(machine->stack, item->stack);
    item->frame = machine->frame;
    item->state = stop == STOP_WAITING ? ITEM_WAITING : ITEM_DONE;
    machine->nesting = 0;
    arena_reset(&machine->scratch);
}

/* Returns whether it stopped at a barrier, and not at its end. */
static bool run_wave(Machine *machine, uint32_t first, uint32_t count)
{
    WorkItem *items = gpu_run_of(machine)->items + first;
    for (;;) {
        for (uint32_t lane = 0; lane < count; lane++)
            if (items[lane].state == ITEM_READY)
                run_item(machine, first + lane);
        uint64_t lanes = earliest_lanes(machine, items, count);
        if (!lanes)
            return false;
        const Frame *frame = items[__builtin_ctzll(lanes)].frame;
        Intrinsic intrinsic =
            frame->step->kind == STEP_WAIT ? NOT_INTRINSIC : intrinsic_of(frame->code->function, frame->step->inst);
        if (is_cross_lane_intrinsic(intrinsic))
            exchange_across_lanes(machine, items, lanes);
        for (uint32_t lane = 0; lane < count; lane++)
            if (lanes >> lane & 1)
                items[lane].state = ITEM_READY;
        if (intrinsic == INTRINSIC_AMDGCN_S_BARRIER)
            return true;
    }
}

static void run_workgroup(Machine *machine)
{
    GpuRun *run = gpu_run_of(machine);
    uint32_t size = workgroup_size(run->launch);
    for_each (origin, &run->local_objects)
        forget_contents(machine, machine->objects.items[*origin]);
    for (uint32_t i = 0; i < size; i++)
        run->items[i].state = ITEM_READY;
    for (bool is_at_barrier = true; is_at_barrier;) {
        is_at_barrier = false;
        for (uint32_t first = 0; first < size; first += WAVE_SIZE)
            is_at_barrier |= run_wave(machine, first, (uint32_t)min_unsigned(size - first, WAVE_SIZE));
    }
    if (machine->next_address > UINT32_MAX)
        machine_stop(machine, STOP_UNSUPPORTED, "the private address space is used up");
}

static void run_grid(Machine *machine)
{
    GpuRun *run = gpu_run_of(machine);
    set_up_memory(machine);
    for (; run->workgroup < workgroup_count(run->launch); run->workgroup++)
        run_workgroup(machine);
    return_buffers(machine);
}

static const Global *find_kernel(const Module *module, Text name)
{
    const Global *found = NULL;
    uint32_t count = 0;
    for_each (global, &module->globals)
        if (is_gpu_kernel(*global) && (*global)->body &&
            (name.length == 0 || text_equal(global_name(module, *global), name))) {
            found = *global;
            count++;
        }
    if (count != 1 && name.length == 0)
        fail(FAILURE_USAGE, "the module has %u kernels: name one", count);
    if (!found)
        fail(FAILURE_USAGE, "the module has no kernel named " TEXT_FORMAT, TEXT_ARGUMENT(name));
    return found;
}

static void run_and_report(void *state)
{
    Machine *machine = state;
    Module *module = machine->module;
    GpuRun *run = gpu_run_of(machine);
    uint32_t required[3] = {0};
    run->kernel = find_kernel(module, run->launch->kernel);
    run->layout = lay_out_kernel_arguments(module, run->kernel, &machine->arena);
    required_workgroup_size(module, run->kernel, required);
    check_launch(run->launch, run->layout.count, largest_workgroup(module, run->kernel), required);
    for_each (global, &module->globals)
        run->crosses_lanes |= is_cross_lane_intrinsic((*global)->intrinsic);
    run->orders = arena_zeroed(&machine->arena, module->all_globals.count, sizeof *run->orders);
    run->items = arena_zeroed(&machine->arena, workgroup_size(run->launch), sizeof *run->items);
    if (machine_run(machine, run_grid, (int64_t)run->launch->step_limit) != STOP_RETURNED)
        fail_at_stop(machine, arena_format(&machine->arena, "    in work-item %u of workgroup %llu\n", run->current,
                                           (unsigned long long)run->workgroup));
}

void interpret_kernel(Module *module, const Launch *launch)
{
    static const Host HOST = {
        .place_global = place_gpu_global, .call_outside = call_outside_kernel, .waits_at = waits_at_block};
    Machine machine;
    GpuRun run = {.launch = launch};
    machine_init(&machine, module, MODE_PROGRAM, &HOST, &run);
    Failure failure;
    bool succeeded = attempt(run_and_report, &machine, &failure);
    machine_free(&machine);
    if (!succeeded)
        fail_with(&failure);
}
