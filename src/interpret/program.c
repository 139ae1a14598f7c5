/* The host of a whole program: its globals, its main, its streams, and the report of how it ended. */
#include "interpret/library/runtime.h"

#include <signal.h>

static bool is_stream(const Machine *machine, const Global *global)
{
    Text name = global_name(machine->module, global);
    return global->kind == GLOBAL_VARIABLE && !global->initializer && global->value_type == PTR_TYPE &&
           (text_is(name, "stdout") || text_is(name, "stderr"));
}

Origin place_program_global(Machine *machine, const Global *global)
{
    if (global->linkage == LINKAGE_EXTERN_WEAK)
        return 0;
    const TypeLayout *layout = type_layout(machine->module, global->value_type);
    Alignment alignment =
        global->alignment ? global->alignment
                          : (Alignment)max_unsigned(layout->is_sized ? layout->preferred : 0, alignment_from_bytes(16));
    Extent extent = reserve_addresses(machine, &machine->next_address, global_size(machine, global), alignment);
    Content content = global->kind == GLOBAL_VARIABLE && global->initializer ? CONTENT_INITIALIZER
                      : is_stream(machine, global)                           ? CONTENT_ZERO
                                                                             : CONTENT_INPUT;
    Origin origin = new_static_object(machine, OBJECT_GLOBAL, extent, content);
    Object *object = machine->objects.items[origin];
    object->global = global;
    object->is_constant = global->is_constant || global->kind == GLOBAL_FUNCTION;
    /* A FILE * is the address of the variable that holds it. */
    if (content == CONTENT_ZERO)
        encode_datum(machine, object_bytes(machine, object, extent.low, 1),
                     (Datum){PTR_TYPE, &(Cell){.bits = extent.low, .origin = origin}});
    return origin;
}

static void call_library(Machine *machine, Call *call)
{
    if (call_model(machine, call, (const Model *const[]){process_models, exception_models, NULL}))
        return;
    if (!call->callee)
        machine_stop(machine, STOP_UNSUPPORTED, "inline assembly cannot be interpreted");
    machine_stop(machine, STOP_UNSUPPORTED, "@" TEXT_FORMAT " is not defined, and the interpreter has no model of it",
                 TEXT_ARGUMENT(global_name(machine->module, call->callee)));
}

static void print_to_stream(Machine *machine, const Cell *stream, Text text)
{
    const ProgramOptions *options = runtime_of(machine)->options;
    const Global *variable = stream ? object_of(machine, stream)->global : NULL;
    if (stream && (!variable || !is_stream(machine, variable)))
        machine_stop(machine, STOP_UNDEFINED, "a stream is neither stdout nor stderr");
    sink_write(variable && text_is(global_name(machine->module, variable), "stderr") ? options->error_output
                                                                                     : options->output,
               text);
}

static const Host PROGRAM_HOST = {.place_global = place_program_global,
                                  .call_outside = call_library,
                                  .enter_pad = enter_catching_pad,
                                  .print = print_to_stream};

/* A list of pointers to strings that ends in null. */
static Cell pass_strings(Machine *machine, const char *const *strings, uint32_t count)
{
    uint64_t stride = allocation_size(machine->module, PTR_TYPE);
    Cell list = allocate_on_heap(machine, (count + 1) * stride, 0, CONTENT_ZERO);
    for (uint32_t i = 0; i < count; i++) {
        Cell string = allocate_on_heap(machine, strlen(strings[i]) + 1, 0, CONTENT_ZERO),
             entry = pointer_plus(list, i * stride);
        store_text(machine, string, text_from(strings[i]));
        store_datum(machine, &entry, 0, (Datum){PTR_TYPE, &string});
    }
    return list;
}

static void run_main(Machine *machine)
{
    const ProgramOptions *options = runtime_of(machine)->options;
    const Global *entry = find_global(machine->module, TEXT("main"));
    if (!entry || !entry->body)
        machine_stop(machine, STOP_UNSUPPORTED, "the module defines no function named main");
    Cell cells[] = {{.bits = options->argument_count},
                    pass_strings(machine, options->arguments, options->argument_count),
                    pass_strings(machine, NULL, 0)};
    Datum arguments[] = {{I32_TYPE, &cells[0]}, {PTR_TYPE, &cells[1]}, {PTR_TYPE, &cells[2]}},
          status = new_datum(machine, result_type(entry->body));
    run_function_list(machine, TEXT("llvm.global_ctors"), false);
    call_function(machine, entry, arguments, COUNT_OF(arguments), status);
    exit_program(machine, (uint8_t)defined_word(machine, status, "the result of main"));
}

static void run_and_report(void *state)
{
    Machine *machine = state;
    Stop stop = machine_run(machine, run_main, INT64_MAX);
    if (stop == STOP_UNWOUND) {
        sink_write(runtime_of(machine)->options->error_output, TEXT("terminate called: an exception is not caught\n"));
        runtime_of(machine)->exit_status = 128 + SIGABRT;
    }
    if (stop > STOP_EXITED)
        fail_at_stop(machine, TEXT(""));
}

int interpret_program(Module *module, const ProgramOptions *options)
{
    Runtime runtime = {.options = options};
    Machine machine;
    machine_init(&machine, module, MODE_PROGRAM, &PROGRAM_HOST, &runtime);
    machine.allows_misalignment = options->allows_misalignment;
    Failure failure;
    bool succeeded = attempt(run_and_report, &machine, &failure);
    machine_free(&machine);
    if (!succeeded)
        fail_with(&failure);
    return runtime.exit_status;
}
