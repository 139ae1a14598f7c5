/* Sets up a launch as the runtime and the hardware would, and runs its workgroups one after another. */
#include "target/gcn/emulator/state.h"
#include "target/gcn/program.h"

/* Waves take turns, so that one may spin on what another will write. */
enum { TURN_LENGTH = 1 << 14 };
enum { DYNAMIC_STACK_BYTES = 1 << 14 };

static void fill_garbage(Emulator *emulator, void *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = random_word(&emulator->garbage);
        memcpy((char *)bytes + at, &word, min_unsigned(sizeof word, size - at));
    }
}

static uint64_t add_region(Emulator *emulator, uint8_t *bytes, uint64_t size)
{
    vec_push(emulator->arena, &emulator->regions, (Region){bytes, size});
    return region_address(emulator->regions.count - 1);
}

static uint64_t take_local_memory(Emulator *emulator, uint64_t size, uint32_t alignment)
{
    uint64_t address = align_up(emulator->local.size, is_power_of_two(alignment) ? alignment : 1);
    emulator->local.size = address + size;
    if (emulator->local.size > LOCAL_MEMORY_SIZE)
        fail(FAILURE_USAGE, "the launch needs more than %d bytes of local memory", LOCAL_MEMORY_SIZE);
    return address;
}

static bool is_hidden(const DeclaredArgument *declared)
{
    return text_starts_with(declared->kind, TEXT("hidden_"));
}

/* Those that the metadata does not ask for stay garbage. */
static void pass_hidden_argument(const Emulator *emulator, const DeclaredArgument *declared, uint8_t *place)
{
    uint8_t hidden[HIDDEN_SIZE];
    fill_hidden_arguments(emulator->launch, hidden);
    memset(place, 0, declared->size);
    for (size_t i = 0; i < COUNT_OF(HIDDEN_ARGUMENTS); i++)
        if (text_is(declared->kind, HIDDEN_ARGUMENTS[i].kind))
            memcpy(place, hidden + HIDDEN_ARGUMENTS[i].offset, min_unsigned(declared->size, HIDDEN_ARGUMENTS[i].size));
}

static void pass_argument(Emulator *emulator, const DeclaredArgument *declared, uint32_t index, uint8_t *place)
{
    ArgumentKind kind = text_is(declared->kind, "global_buffer")            ? ARGUMENT_BUFFER
                        : text_is(declared->kind, "dynamic_shared_pointer") ? ARGUMENT_LOCAL
                                                                            : ARGUMENT_VALUE;
    check_launch_argument(emulator->launch, index, kind, declared->size);
    const LaunchArgument *argument = &emulator->launch->arguments[index];
    if (kind == ARGUMENT_VALUE) {
        copy_bytes(place, argument->bytes, argument->size);
        return;
    }
    uint64_t address = kind == ARGUMENT_BUFFER
                           ? add_region(emulator, argument->bytes, argument->size)
                           : take_local_memory(emulator, argument->size, declared->pointee_alignment);
    memcpy(place, &address, min_unsigned(declared->size, sizeof address));
}

static void set_up_memory(Emulator *emulator)
{
    const LoadedKernel *kernel = &emulator->kernel;
    uint64_t per_lane = align_up(kernel->descriptor.scratch_bytes, 4);
    if (per_lane > LARGEST_SCRATCH)
        fail(FAILURE_INPUT, "the kernel asks for more scratch than a wave can have");
    emulator->scratch_per_lane = (uint32_t)per_lane + (kernel->descriptor.has_dynamic_stack ? DYNAMIC_STACK_BYTES : 0);
    uint64_t scratch_size = (uint64_t)emulator->scratch_per_lane * GCN_LANES * emulator->wave_count;
    /* Runtimes hand out the segment in pieces of 16 bytes, and compilers count on that. */
    uint64_t argument_size = align_up(kernel->argument_bytes, 16);
    uint8_t *arguments = arena_alloc(emulator->arena, argument_size);
    uint8_t *packet = arena_alloc(emulator->arena, DISPATCH_PACKET_SIZE);
    fill_garbage(emulator, arguments, argument_size);
    fill_dispatch_packet(emulator->launch, packet);
    add_region(emulator, NULL, 0);
    add_region(emulator, kernel->image, kernel->image_size);
    add_region(emulator, arguments, argument_size);
    add_region(emulator, packet, DISPATCH_PACKET_SIZE);
    add_region(emulator, arena_alloc(emulator->arena, scratch_size), scratch_size);

    take_local_memory(emulator, (uint64_t)kernel->descriptor.local_bytes + emulator->launch->dynamic_local_size, 1);
    uint32_t index = 0;
    for_each (declared, &kernel->arguments)
        if (is_hidden(declared))
            pass_hidden_argument(emulator, declared, arguments + declared->offset);
        else
            pass_argument(emulator, declared, index++, arguments + declared->offset);
    emulator->local.bytes = arena_alloc(emulator->arena, emulator->local.size);
    emulator->local_writes = arena_array(emulator->arena, emulator->local.size / 4 + 1, sizeof(LocalWrite));
}

/* The descriptor counts in blocks and the metadata exactly. Code must keep within both. */
static void set_register_limits(Emulator *emulator)
{
    const LoadedKernel *kernel = &emulator->kernel;
    const KernelDescriptor *descriptor = &kernel->descriptor;
    bool has_accumulators = gcn_processors[kernel->processor].has_accumulators;
    uint32_t vectors = (descriptor->vgpr_blocks + 1) * (has_accumulators ? 8 : 4);
    uint32_t plain = has_accumulators ? (descriptor->first_accumulator_block + 1) * 4u : vectors;
    plain = (uint32_t)min_unsigned(plain, vectors);
    emulator->vgpr_limit = (uint32_t)min_unsigned(plain, kernel->vgpr_count);
    emulator->agpr_limit = (uint32_t)min_unsigned(vectors - plain, kernel->agpr_count);
    emulator->sgpr_limit = (uint32_t)min_unsigned((descriptor->sgpr_blocks + 1) * 8, kernel->sgpr_count);
    emulator->special_sgprs = kernel->processor == GFX942 ? GCN_SGPRS_FOR_FLAT_SCRATCH
                              : kernel->may_replay        ? GCN_SGPRS_FOR_XNACK
                                                          : 0;
}

static void pass_scalar_inputs(const Emulator *emulator, Wave *wave)
{
    /* The last word of a scratch descriptor: lanes are interleaved, 64 to a row, and each adds its own number. */
    enum { SWIZZLE_BIT = 63, SCRATCH_FORMAT = 0xe00000 };
    const KernelDescriptor *descriptor = &emulator->kernel.descriptor;
    uint64_t scratch = region_address(REGION_SCRATCH);
    uint32_t offset = wave->index * emulator->scratch_per_lane * GCN_LANES;
    const uint64_t inputs[] = {scratch | UINT64_C(1) << SWIZZLE_BIT,
                               region_address(REGION_PACKET),
                               0,
                               region_address(REGION_ARGUMENTS),
                               0,
                               scratch,
                               emulator->scratch_per_lane};
    for (uint32_t i = 0; i < COUNT_OF(inputs); i++)
        if (descriptor->user_inputs >> i & 1)
            memcpy(&wave->scalars[gcn_input_register(descriptor->user_inputs, 1u << i)], &inputs[i],
                   1u << i == GCN_INPUT_SCRATCH_SIZE ? 4 : 8);
    if (descriptor->user_inputs & GCN_INPUT_SCRATCH_DESCRIPTOR)
        set_scalar_pair(wave, 2, (uint64_t)SCRATCH_FORMAT << 32 | UINT32_MAX);

    uint32_t next = descriptor->user_sgpr_count;
    for (uint32_t i = 0; i < 3; i++)
        if (descriptor->group_ids >> i & 1)
            wave->scalars[next++] = coordinate_in(emulator->launch->grid, emulator->workgroup, i);
    if (emulator->kernel.processor == GFX942 && descriptor->has_scratch)
        set_scalar_pair(wave, GCN_FLAT_SCRATCH, scratch + offset);
    else if (descriptor->has_scratch)
        wave->scalars[next] = offset;
}

static void pass_work_item_ids(const Emulator *emulator, Wave *wave)
{
    uint64_t active = low_bits(workgroup_size(emulator->launch) - wave->index * GCN_LANES);
    bool is_packed = gcn_processors[emulator->kernel.processor].has_accumulators;
    set_scalar_pair(wave, GCN_EXEC, active);
    for_each_lane (lane, active)
        for (uint32_t i = 0; i <= emulator->kernel.descriptor.last_dimension; i++) {
            uint32_t id = coordinate_in(emulator->launch->block, wave->index * GCN_LANES + lane, i);
            if (is_packed && i > 0)
                wave->vectors[0][lane] |= id << 10 * i;
            else
                wave->vectors[i][lane] = id;
        }
}

static void start_wave(Emulator *emulator, uint32_t index)
{
    enum { LONG_AGO = 100 };
    const KernelDescriptor *descriptor = &emulator->kernel.descriptor;
    Wave *wave = &emulator->waves[index];
    memset(wave, 0, offsetof(Wave, vectors));
    wave->index = index;
    wave->pc = region_address(REGION_IMAGE) + emulator->kernel.entry;
    wave->history.now = LONG_AGO;
    wave->mode = descriptor->float_mode | (descriptor->has_dx10_clamp ? GCN_MODE_DX10_CLAMP : 0) |
                 (descriptor->is_ieee ? GCN_MODE_IEEE : 0);
    fill_garbage(emulator, wave->scalars, sizeof wave->scalars);
    fill_garbage(emulator, wave->vectors, emulator->vgpr_limit * sizeof(VectorRegister));
    fill_garbage(emulator, vector_at(wave, GCN_AGPR), min_unsigned(emulator->agpr_limit, 256) * sizeof(VectorRegister));
    pass_scalar_inputs(emulator, wave);
    pass_work_item_ids(emulator, wave);
}

/* A wave that has ended counts as having reached every barrier. */
static void run_workgroup(Emulator *emulator)
{
    const Region *scratch = &emulator->regions.items[REGION_SCRATCH];
    fill_garbage(emulator, scratch->bytes, scratch->size);
    fill_garbage(emulator, emulator->local.bytes, emulator->local.size);
    memset(emulator->local_writes, 0, (emulator->local.size / 4 + 1) * sizeof(LocalWrite));
    for (uint32_t i = 0; i < emulator->wave_count; i++)
        start_wave(emulator, i);
    for (;;) {
        uint32_t in_state[WAVE_ENDED + 1] = {0};
        for (Wave *wave = emulator->waves; wave < emulator->waves + emulator->wave_count; wave++) {
            emulator->wave = wave;
            for (uint32_t turn = 0; turn < TURN_LENGTH && wave->state == WAVE_RUNNING; turn++)
                step_wave(emulator);
            in_state[wave->state]++;
        }
        if (in_state[WAVE_ENDED] == emulator->wave_count)
            return;
        for (uint32_t i = 0; i < emulator->wave_count && in_state[WAVE_RUNNING] == 0; i++)
            if (emulator->waves[i].state == WAVE_AT_BARRIER)
                emulator->waves[i].state = WAVE_RUNNING;
    }
}

static void check_descriptor(const KernelDescriptor *descriptor)
{
    if (descriptor->preloaded_arguments || descriptor->has_group_info)
        fail(FAILURE_INPUT, "preloaded arguments and workgroup information are not emulated");
    if (descriptor->user_sgpr_count < gcn_input_register(descriptor->user_inputs, GCN_INPUT_GROUP_X) ||
        descriptor->last_dimension > 2)
        fail(FAILURE_INPUT, "the kernel's descriptor contradicts itself");
}

Executed emulate_kernel(Text code_object, const Launch *launch, Arena *arena)
{
    Emulator *emulator = arena_zeroed(arena, 1, sizeof *emulator);
    emulator->arena = arena;
    emulator->launch = launch;
    emulator->kernel = load_kernel(code_object, launch->kernel, region_address(REGION_IMAGE), arena);
    const LoadedKernel *kernel = &emulator->kernel;
    uint32_t parameter_count = 0;
    for_each (declared, &kernel->arguments)
        parameter_count += !is_hidden(declared);
    check_launch(launch, parameter_count, kernel->largest_workgroup, kernel->required_size);
    check_descriptor(&kernel->descriptor);

    emulator->wave_count = (workgroup_size(launch) + GCN_LANES - 1) / GCN_LANES;
    emulator->waves = arena_array(arena, emulator->wave_count, sizeof(Wave));
    emulator->decoded = (Decoded **)arena_zeroed(arena, kernel->image_size / 4 + 1, sizeof(Decoded *));
    gcn_decoder_init(&emulator->decoder, kernel->processor);
    set_register_limits(emulator);
    set_up_memory(emulator);
    for (; emulator->workgroup < workgroup_count(launch); emulator->workgroup++)
        run_workgroup(emulator);
    return emulator->executed;
}
