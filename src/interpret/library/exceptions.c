/* C++ exceptions and guarded statics, as the Itanium ABI has them. */
#include "interpret/library/runtime.h"

/* The layout of the classes derived from std::type_info, with 64-bit pointers. */
enum {
    SINGLE_BASE_FIELD = 16,
    BASE_COUNT_FIELD = 20,
    BASE_LIST_FIELD = 24,
    BASE_ENTRY_SIZE = 16,
    BASE_FLAGS_FIELD = 8
};
enum { BASE_IS_VIRTUAL = 1, BASE_IS_PUBLIC = 2, BASE_OFFSET_SHIFT = 8, INHERITANCE_DEPTH_LIMIT = 64 };

static Cell read_field(Machine *machine, Cell object, uint64_t offset, TypeId type)
{
    Cell address = pointer_plus(object, offset), value;
    load_datum(machine, &address, 0, (Datum){type, &value});
    return value;
}

static bool is_named(Machine *machine, Cell pointer, Text prefix)
{
    const Global *global = object_of(machine, &pointer)->global;
    return global && text_starts_with(global_name(machine->module, global), prefix);
}

/* Whether `wanted` is the type or a public base of it. If so, moves *object to that base. */
static bool find_base(Machine *machine, Cell type_info, Cell wanted, Cell *object, uint32_t depth)
{
    if (type_info.bits == wanted.bits)
        return true;
    const Global *global = object_of(machine, &type_info)->global;
    if (!global || is_declaration(global) || depth == INHERITANCE_DEPTH_LIMIT)
        return false;
    Cell kind = read_field(machine, type_info, 0, PTR_TYPE);
    if (is_named(machine, kind, TEXT("_ZTVN10__cxxabiv120__si_class_type_infoE")))
        return find_base(machine, read_field(machine, type_info, SINGLE_BASE_FIELD, PTR_TYPE), wanted, object,
                         depth + 1);
    if (!is_named(machine, kind, TEXT("_ZTVN10__cxxabiv121__vmi_class_type_infoE")))
        return false;
    for (uint64_t i = 0, count = read_field(machine, type_info, BASE_COUNT_FIELD, I32_TYPE).bits; i < count; i++) {
        Cell entry = pointer_plus(type_info, BASE_LIST_FIELD + i * BASE_ENTRY_SIZE);
        int64_t flags = (int64_t)read_field(machine, entry, BASE_FLAGS_FIELD, I64_TYPE).bits;
        uint64_t offset = (uint64_t)(flags >> BASE_OFFSET_SHIFT);
        if (flags & BASE_IS_VIRTUAL)
            offset = read_field(machine, read_field(machine, *object, 0, PTR_TYPE), offset, I64_TYPE).bits;
        Cell base = pointer_plus(*object, offset);
        if ((flags & BASE_IS_PUBLIC) &&
            find_base(machine, read_field(machine, entry, 0, PTR_TYPE), wanted, &base, depth + 1)) {
            *object = base;
            return true;
        }
    }
    return false;
}

static Exception *find_exception(Machine *machine, uint64_t address)
{
    Runtime *runtime = runtime_of(machine);
    for (uint32_t i = runtime->exceptions.count; i-- > 0;)
        if (runtime->exceptions.items[i].object.bits == address)
            return &runtime->exceptions.items[i];
    machine_stop(machine, STOP_UNDEFINED, "no such exception is in flight");
}

static bool is_caught_by(Machine *machine, Exception *exception, Cell wanted)
{
    Cell object = exception->object;
    if (wanted.bits && !find_base(machine, exception->type_info, wanted, &object, 0))
        return false;
    exception->caught_as = is_named(machine, wanted, TEXT("_ZTIP")) ? read_field(machine, object, 0, PTR_TYPE) : object;
    return true;
}

bool enter_catching_pad(Machine *machine, Value pad, Datum result)
{
    const Inst *inst = inst_at(machine->frame->code->function, pad);
    Exception *exception = find_exception(machine, machine->exception[0].bits);
    if (shape_of(machine, result.type)->cell_count != EXCEPTION_CELLS)
        machine_stop(machine, STOP_UNSUPPORTED, "only landing pads that give a pointer and a selector are modelled");
    uint32_t selector = 0;
    for (uint32_t i = 0; i < inst->operand_count && !selector; i++) {
        Datum clause = operand_datum(machine, pad, i);
        bool matches = false;
        for (uint32_t type = 0; type < lane_count(machine, clause) && !matches; type++)
            matches = is_caught_by(machine, exception, clause.cells[type]);
        if (is_aggregate_type(machine->module, clause.type))
            selector = matches ? 0 : UINT32_MAX;
        else if (matches)
            selector = exception_type_number(machine, clause.cells);
    }
    result.cells[0] = exception->object;
    result.cells[1] = (Cell){.bits = selector};
    return selector || (inst->flags & FLAG_CLEANUP);
}

static void run_allocate_exception(Machine *machine, const Call *call, int variant)
{
    (void)variant;
    *call->result.cells = allocate_on_heap(machine, unsigned_argument(machine, call, 0), 0, CONTENT_UNDEF);
}

static void run_free_exception(Machine *machine, const Call *call, int variant)
{
    (void)variant;
    free_on_heap(machine, call->arguments[0].cells);
}

static Exception *innermost_handled(Machine *machine)
{
    if (!runtime_of(machine)->handled.count)
        machine_stop(machine, STOP_UNDEFINED, "no exception is being handled");
    return find_exception(machine, vec_last(&runtime_of(machine)->handled));
}

static void run_throw(Machine *machine, const Call *call, int is_rethrow)
{
    Runtime *runtime = runtime_of(machine);
    if (!is_rethrow)
        vec_push(&machine->arena, &runtime->exceptions,
                 (Exception){.object = pointer_argument(machine, call, 0),
                             .type_info = pointer_argument(machine, call, 1),
                             .destructor = pointer_argument(machine, call, 2)});
    Exception *exception = is_rethrow ? innermost_handled(machine) : &vec_last(&runtime->exceptions);
    exception->is_rethrown = is_rethrow;
    machine->exception[0] = exception->object;
    machine->transfer = unwind_to_pad(machine);
}

static void run_begin_catch(Machine *machine, const Call *call, int only_looks)
{
    Exception *exception = find_exception(machine, unsigned_argument(machine, call, 0));
    *call->result.cells = exception->caught_as;
    if (only_looks)
        return;
    exception->handler_count++;
    exception->is_rethrown = false;
    vec_push(&machine->arena, &runtime_of(machine)->handled, exception->object.bits);
}

static void run_end_catch(Machine *machine, const Call *call, int variant)
{
    (void)variant;
    Runtime *runtime = runtime_of(machine);
    Exception *exception = innermost_handled(machine);
    runtime->handled.count--;
    if (--exception->handler_count || exception->is_rethrown)
        return;
    Exception finished = *exception;
    *exception = vec_pop(&runtime->exceptions);
    if (finished.destructor.bits)
        call_pointer(machine, finished.destructor, &finished.object, 1, call->result);
    free_on_heap(machine, &finished.object);
}

typedef enum { GUARD_ACQUIRE, GUARD_RELEASE, GUARD_ABORT } GuardAction;

static void run_guard(Machine *machine, const Call *call, int action)
{
    Cell guard = pointer_argument(machine, call, 0);
    if (action == GUARD_ACQUIRE)
        set_word(machine, call->result, !load_byte(machine, guard, 0));
    else
        set_memory(machine, &guard, (Cell){.bits = action == GUARD_RELEASE}, 1);
}

const Model exception_models[] = {
    {"__cxa_allocate_exception", "p:i", run_allocate_exception, 0},
    {"__cxa_free_exception", "v:p", run_free_exception, 0},
    {"__cxa_throw", "v:ppp", run_throw, false},
    {"__cxa_rethrow", "v:", run_throw, true},
    {"__cxa_begin_catch", "p:p", run_begin_catch, false},
    {"__cxa_get_exception_ptr", "p:p", run_begin_catch, true},
    {"__cxa_end_catch", "v:", run_end_catch, 0},
    {"__cxa_guard_acquire", "i:p", run_guard, GUARD_ACQUIRE},
    {"__cxa_guard_release", "v:p", run_guard, GUARD_RELEASE},
    {"__cxa_guard_abort", "v:p", run_guard, GUARD_ABORT},
    {0},
};
