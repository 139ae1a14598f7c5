/* Starting and stopping the machine. */
#include "interpret/machine.h"
#include "text/writer.h"

#include <stdarg.h>
#include <stdio.h>

/* The most frames in a stack trace. */
enum { TRACE_LIMIT = 24 };

void machine_init(Machine *machine, Module *module, Mode mode, const Host *host, void *host_state)
{
    *machine = (Machine){.module = module, .mode = mode, .host = host, .host_state = host_state};
}

void machine_free(Machine *machine)
{
    arena_free(&machine->arena);
    arena_free(&machine->run_arena);
    arena_free(&machine->scratch);
}

Stop machine_run(Machine *machine, void (*work)(Machine *), int64_t fuel)
{
    if (!machine->objects.count)
        new_static_object(machine, OBJECT_NONE, (Extent){1, 0}, CONTENT_UNDEF);
    while (machine->frame)
        pop_frame(machine);
    reset_objects(machine);
    arena_reset(&machine->scratch);
    machine->fuel = fuel;
    machine->latitude = 0;
    machine->nesting = 0;
    return machine_continue(machine, work);
}

Stop machine_continue(Machine *machine, void (*work)(Machine *))
{
    machine->stop = STOP_RETURNED;
    jmp_buf on_stop;
    machine->on_stop = &on_stop;
    if (!_setjmp(on_stop))
        work(machine);
    machine->on_stop = NULL;
    return machine->stop;
}

void machine_stop(Machine *machine, Stop stop, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(machine->reason, sizeof machine->reason, format, arguments);
    va_end(arguments);
    machine->stop = stop;
    _longjmp(*machine->on_stop, 1);
}

void machine_wait(Machine *machine)
{
    machine->stop = STOP_WAITING;
    _longjmp(*machine->on_stop, 1);
}

void fail_at_stop(Machine *machine, Text where)
{
    bool is_undefined = machine->stop == STOP_UNDEFINED;
    Buffer message = {.arena = &machine->arena};
    put_format(&message, "%s%s\n", is_undefined ? "undefined behaviour: " : "", machine->reason);
    put_text(&message, where);
    put_stack_trace(&message, machine);
    message.length--;
    fail(is_undefined ? FAILURE_UNDEFINED : FAILURE_INPUT, TEXT_FORMAT, TEXT_ARGUMENT(buffer_text(&message)));
}

void put_stack_trace(Buffer *buffer, Machine *machine)
{
    const Frame *frame = machine->frame;
    for (uint32_t shown = 0; frame && shown < TRACE_LIMIT; frame = frame->caller, shown++) {
        put_format(buffer, "    in @" TEXT_FORMAT, TEXT_ARGUMENT(global_name(machine->module, frame->code->global)));
        if (frame->step) {
            put_string(buffer, ": ");
            print_instruction(printer_new(machine->module, frame->code->function, buffer, &machine->scratch),
                              frame->step->inst);
        }
        put_char(buffer, '\n');
    }
    if (frame)
        put_format(buffer, "    and %u more\n", frame->depth + 1);
}
