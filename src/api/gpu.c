/* Running a GPU kernel, on the emulator or in the interpreter. */
#include "api/context.h"
#include "target/gcn/emulator/emulator.h"

typedef struct {
    hone_context *context;
    const hone_launch *launch;
    Module *module;
    Text code_object;
    Executed executed;
} Launching;

static Launch internal_launch(const Launching *request)
{
    static const ArgumentKind KINDS[] = {ARGUMENT_VALUE, ARGUMENT_BUFFER, ARGUMENT_LOCAL};
    const hone_launch *given = request->launch;
    LaunchArgument *arguments = arena_array(&request->context->scratch, given->argument_count, sizeof *arguments);
    for (size_t i = 0; i < given->argument_count; i++) {
        const hone_kernel_argument *argument = &given->arguments[i];
        if (argument->kind >= COUNT_OF(KINDS))
            fail(FAILURE_USAGE, "argument %zu is of no known kind", i);
        arguments[i] = (LaunchArgument){KINDS[argument->kind], argument->bytes, argument->undefined, argument->size};
    }
    Launch launch = {.kernel = text_from(given->kernel ? given->kernel : ""),
                     .dynamic_local_size = given->dynamic_local_size,
                     .arguments = arguments,
                     .argument_count = (uint32_t)given->argument_count,
                     .step_limit = given->step_limit ? min_unsigned(given->step_limit, INT64_MAX) : INT64_MAX};
    memcpy(launch.grid, given->grid, sizeof launch.grid);
    memcpy(launch.block, given->block, sizeof launch.block);
    return launch;
}

static void emulate(void *state)
{
    Launching *request = state;
    Launch launch = internal_launch(request);
    request->executed = emulate_kernel(request->code_object, &launch, &request->context->scratch);
}

hone_status hone_emulate_kernel(hone_context *context, const char *name, const void *code_object, size_t size,
                                const hone_launch *launch, hone_instruction_counts *counts)
{
    Launching request = {context, launch, .code_object = {code_object, size}};
    hone_status status = guarded(context, &(Source){.name = text_from(name)}, emulate, &request);
    Executed executed = request.executed;
    *counts = (hone_instruction_counts){executed.all,   executed.vector, executed.memory,
                                        executed.waits, executed.nops,   executed.reached};
    return status;
}

static void interpret(void *state)
{
    const Launching *request = state;
    Launch launch = internal_launch(request);
    interpret_kernel(request->module, &launch);
}

hone_status hone_interpret_kernel(hone_module *module, const hone_launch *launch)
{
    return guarded_module(module, NULL, interpret, &(Launching){module->context, launch, .module = module->module});
}
