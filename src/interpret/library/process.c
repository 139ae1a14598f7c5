/* Starting and ending, setjmp, qsort, and reading numbers. */
#include "interpret/library/runtime.h"

#include <ctype.h>
#include <signal.h>
#include <stdlib.h>

void call_pointer(Machine *machine, Cell function, Cell *pointers, uint32_t count, Datum result)
{
    const Global *callee = object_of(machine, &function)->global;
    if (!callee || !callee->body)
        machine_stop(machine, STOP_UNSUPPORTED, "a callback is not a function of this module");
    Datum *arguments = arena_array(&machine->scratch, count, sizeof *arguments);
    for (uint32_t i = 0; i < count; i++)
        arguments[i] = (Datum){PTR_TYPE, &pointers[i]};
    call_function(machine, callee, arguments, count, result);
}

/* ---- The end of the program ---- */

typedef struct {
    uint64_t order; /* Its priority, then its place in the list. */
    Cell function;
} ListedFunction;

static int compare_listed(const void *a, const void *b)
{
    return ((const ListedFunction *)a)->order < ((const ListedFunction *)b)->order ? -1 : 1;
}

void run_function_list(Machine *machine, Text name, bool is_reversed)
{
    Module *module = machine->module;
    const Global *list = find_global(module, name);
    if (!list || !list->initializer || type_kind(module, list->value_type) != TYPE_ARRAY)
        return;
    uint32_t count = (uint32_t)element_count(module, list->value_type);
    ListedFunction *functions = arena_array(&machine->scratch, count, sizeof *functions);
    for (uint32_t i = 0; i < count; i++) {
        Value entry = constant_element(module, list->initializer, i);
        functions[i].order = key_pair((uint32_t)constant_at(module, constant_element(module, entry, 0))->bits, i);
        evaluate_constant(machine, constant_element(module, entry, 1), &functions[i].function);
    }
    qsort(functions, count, sizeof *functions, compare_listed);
    for (uint32_t i = 0; i < count; i++)
        if (functions[is_reversed ? count - 1 - i : i].function.bits)
            call_pointer(machine, functions[is_reversed ? count - 1 - i : i].function, NULL, 0,
                         new_datum(machine, VOID_TYPE));
}

static _Noreturn void end_at_once(Machine *machine, int status)
{
    runtime_of(machine)->exit_status = status;
    machine_stop(machine, STOP_EXITED, "the program ends");
}

void exit_program(Machine *machine, int status)
{
    while (runtime_of(machine)->exit_handlers.count) {
        ExitHandler handler = vec_pop(&runtime_of(machine)->exit_handlers);
        call_pointer(machine, handler.function, &handler.argument, 1, new_datum(machine, VOID_TYPE));
    }
    run_function_list(machine, TEXT("llvm.global_dtors"), true);
    end_at_once(machine, status);
}

static void run_exit(Machine *machine, const Call *call, int runs_handlers)
{
    (runs_handlers ? exit_program : end_at_once)(machine, (uint8_t)unsigned_argument(machine, call, 0));
}

/* The status is the one that a shell shows for the signal. */
static void run_abort(Machine *machine, const Call *call, int signal_number)
{
    if (call->argument_count == 4) {
        Text condition = load_string(machine, pointer_argument(machine, call, 0), UINT64_MAX);
        sink_write(runtime_of(machine)->options->error_output,
                   arena_format(&machine->scratch, "Assertion `%s' failed.\n", condition.bytes));
    }
    end_at_once(machine, 128 + signal_number);
}

static void run_atexit(Machine *machine, const Call *call, int takes_argument)
{
    ExitHandler handler = {pointer_argument(machine, call, 0),
                           takes_argument ? pointer_argument(machine, call, 1) : (Cell){0}};
    vec_push(&machine->arena, &runtime_of(machine)->exit_handlers, handler);
    set_word(machine, call->result, 0);
}

/* ---- setjmp. A jmp_buf holds an index into Runtime.jump_targets. ---- */

static void run_setjmp(Machine *machine, const Call *call, int variant)
{
    (void)variant;
    Runtime *runtime = runtime_of(machine);
    store_datum(machine, call->arguments[0].cells, 0, (Datum){I32_TYPE, &(Cell){.bits = runtime->jump_targets.count}});
    vec_push(&machine->arena, &runtime->jump_targets, (JumpTarget){machine->frame->birth, machine->frame->step});
    set_word(machine, call->result, 0);
}

static void run_longjmp(Machine *machine, const Call *call, int variant)
{
    (void)variant;
    const Runtime *runtime = runtime_of(machine);
    Datum index = new_datum(machine, I32_TYPE);
    load_datum(machine, call->arguments[0].cells, 0, index);
    if (defined_word(machine, index, "a jmp_buf") >= runtime->jump_targets.count)
        machine_stop(machine, STOP_UNDEFINED, "a jmp_buf was not set by setjmp");
    JumpTarget target = runtime->jump_targets.items[index.cells->bits];
    int64_t value = signed_argument(machine, call, 1);
    for (const Frame *frame = machine->frame; frame->birth != target.frame_birth; frame = frame->caller) {
        if (!frame->caller || frame->birth < target.frame_birth)
            machine_stop(machine, STOP_UNDEFINED, "longjmp goes to a function that has returned");
        if (frame->is_entry)
            machine_stop(machine, STOP_UNSUPPORTED, "longjmp leaves a callback");
    }
    while (machine->frame->birth != target.frame_birth)
        pop_frame(machine);
    set_word(machine, result_datum(machine, target.step->inst), value ? value : 1);
    machine->transfer = target.step + 1;
}

/* ---- qsort ---- */

typedef struct {
    Machine *machine;
    Cell base, compare;
    uint64_t size;
} Sorting;

static int compare_elements(const void *a, const void *b, void *state)
{
    const Sorting *sorting = state;
    ArenaMark start = arena_mark(&sorting->machine->scratch);
    Cell elements[] = {pointer_plus(sorting->base, *(const uint64_t *)a),
                       pointer_plus(sorting->base, *(const uint64_t *)b)},
         order = {.undef = 1};
    call_pointer(sorting->machine, sorting->compare, elements, 2, (Datum){I32_TYPE, &order});
    arena_release(&sorting->machine->scratch, start);
    return (int32_t)defined_word(sorting->machine, (Datum){I32_TYPE, &order}, "the result of a comparison");
}

/* A merge sort, as glibc's is. The host's own cannot be used, since a stop would leave it by longjmp. */
static uint64_t *sort_offsets(Sorting *sorting, uint64_t *from, uint64_t *to, uint64_t count)
{
    for (uint64_t run = 1; run < count; run *= 2) {
        for (uint64_t start = 0; start < count; start += 2 * run) {
            uint64_t middle = min_unsigned(start + run, count), end = min_unsigned(middle + run, count);
            for (uint64_t left = start, right = middle, out = start; out < end; out++)
                to[out] = right == end || (left < middle && compare_elements(&from[left], &from[right], sorting) <= 0)
                              ? from[left++]
                              : from[right++];
        }
        SWAP(from, to);
    }
    return from;
}

static void run_qsort(Machine *machine, const Call *call, int variant)
{
    (void)variant;
    Sorting sorting = {machine, pointer_argument(machine, call, 0), pointer_argument(machine, call, 3),
                       unsigned_argument(machine, call, 2)};
    uint64_t count = unsigned_argument(machine, call, 1), total = array_bytes(count, sorting.size);
    if (!total)
        return;
    check_access(machine, &sorting.base, total, 0, ACCESS_WRITE);
    uint64_t *offsets = arena_array(&machine->scratch, 2 * count, sizeof *offsets);
    for (uint64_t i = 0; i < count; i++)
        offsets[i] = i * sorting.size;
    offsets = sort_offsets(&sorting, offsets, offsets + count, count);
    Bytes elements = access_bytes(machine, &sorting.base, total, 0, ACCESS_WRITE),
          sorted = new_bytes(&machine->scratch, total);
    for (uint64_t i = 0; i < count; i++)
        move_bytes(bytes_after(sorted, i * sorting.size), bytes_after(elements, offsets[i]), sorting.size);
    move_bytes(elements, sorted, total);
}

/* ---- Text to numbers, and the like ---- */

static void run_strtol(Machine *machine, const Call *call, int is_unsigned)
{
    Cell start = pointer_argument(machine, call, 0);
    const char *text = load_string(machine, start, UINT64_MAX).bytes;
    char *end = (char *)text;
    int base = call->argument_count == 3 ? (int)signed_argument(machine, call, 2) : 10;
    if (call->result.type == DOUBLE_TYPE)
        set_word(machine, call->result, (int64_t)real_from_double(REAL_DOUBLE, strtod(text, &end)));
    else if (is_float_type(call->result.type))
        machine_stop(machine, STOP_UNSUPPORTED, "only doubles are read from text");
    else
        set_word(machine, call->result, is_unsigned ? (int64_t)strtoull(text, &end, base) : strtoll(text, &end, base));
    Cell after = pointer_plus(start, (uint64_t)(end - text));
    if (call->argument_count > 1 && unsigned_argument(machine, call, 1))
        store_datum(machine, call->arguments[1].cells, 0, (Datum){PTR_TYPE, &after});
}

static void run_change_case(Machine *machine, const Call *call, int to_upper)
{
    int64_t character = signed_argument(machine, call, 0);
    set_word(machine, call->result,
             character < 0 || character > INT8_MAX ? character
             : to_upper                            ? toupper((int)character)
                                                   : tolower((int)character));
}

static void run_errno_location(Machine *machine, const Call *call, int variant)
{
    (void)variant;
    Cell *error_number = &runtime_of(machine)->error_number;
    if (!error_number->bits)
        *error_number = allocate_on_heap(machine, sizeof(int32_t), 0, CONTENT_ZERO);
    *call->result.cells = *error_number;
}

/* Output is not buffered here, and there is no environment and no input. */
static void run_constant(Machine *machine, const Call *call, int result)
{
    set_word(machine, call->result, result);
}

const Model process_models[] = {
    {"exit", "v:i", run_exit, true},
    {"_exit", "v:i", run_exit, false},
    {"_Exit", "v:i", run_exit, false},
    {"abort", "v:", run_abort, SIGABRT},
    {"_ZSt9terminatev", "v:", run_abort, SIGABRT},
    {"__cxa_pure_virtual", "v:", run_abort, SIGABRT},
    {"__assert_fail", "v:ppip", run_abort, SIGABRT},
    {"llvm.trap", "v:", run_abort, SIGILL},
    {"atexit", "i:p", run_atexit, false},
    {"__cxa_atexit", "i:ppp", run_atexit, true},
    {"setjmp", "i:p", run_setjmp, 0},
    {"_setjmp", "i:p", run_setjmp, 0},
    {"longjmp", "v:pi", run_longjmp, 0},
    {"_longjmp", "v:pi", run_longjmp, 0},
    {"qsort", "v:piip", run_qsort, 0},
    {"atoi", "i:p", run_strtol, false},
    {"atol", "i:p", run_strtol, false},
    {"atof", "f:p", run_strtol, false},
    {"strtod", "f:pp", run_strtol, false},
    {"strtol", "i:ppi", run_strtol, false},
    {"strtoll", "i:ppi", run_strtol, false},
    {"strtoul", "i:ppi", run_strtol, true},
    {"strtoull", "i:ppi", run_strtol, true},
    {"tolower", "i:i", run_change_case, false},
    {"toupper", "i:i", run_change_case, true},
    {"__errno_location", "p:", run_errno_location, 0},
    {"fflush", "i:p", run_constant, 0},
    {"getenv", "p:p", run_constant, 0},
    {0},
};
