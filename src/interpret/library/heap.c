/* malloc, operator new and their relatives. They never fail, which is a choice that an optimizer may make too. */
#include "interpret/library/model.h"

enum { HEAP_ALIGNMENT = 16 };

Cell allocate_on_heap(Machine *machine, uint64_t size, uint64_t alignment, Content content)
{
    if (alignment > UINT32_MAX || (alignment && !is_power_of_two(alignment)))
        machine_stop(machine, STOP_UNSUPPORTED, "an allocation asks for a strange alignment");
    return allocate_object(machine, OBJECT_HEAP, size, alignment_from_bytes(max_unsigned(alignment, HEAP_ALIGNMENT)),
                           content);
}

void free_on_heap(Machine *machine, const Cell *pointer)
{
    if (!pointer->bits)
        return;
    Object *object = object_of(machine, pointer);
    if (object->kind != OBJECT_OUTSIDE && (object->kind != OBJECT_HEAP || pointer->bits != object->bounds.low))
        machine_stop(machine, STOP_UNDEFINED, "what is freed is not the start of a live allocation");
    check_access(machine, pointer, 0, 0, ACCESS_WRITE);
    if (object->kind == OBJECT_HEAP && pointer->origin)
        end_lifetime(machine, root_origin(machine, pointer->origin));
    forget_contents(machine, object);
    object->is_live = false;
}

/* The variant says which argument is the alignment, counting from 1. */
static void run_malloc(Machine *machine, const Call *call, int alignment_place)
{
    uint64_t alignment = alignment_place ? unsigned_argument(machine, call, (uint32_t)alignment_place - 1) : 0;
    alignment = max_unsigned(alignment, site_attribute(machine, call, RESULT_PLACE, ATTR_ALIGN, 0));
    *call->result.cells =
        allocate_on_heap(machine, unsigned_argument(machine, call, alignment_place == 1), alignment, CONTENT_UNDEF);
}

static void run_calloc(Machine *machine, const Call *call, int variant)
{
    (void)variant;
    uint64_t size = array_bytes(unsigned_argument(machine, call, 0), unsigned_argument(machine, call, 1));
    *call->result.cells =
        allocate_on_heap(machine, size, site_attribute(machine, call, RESULT_PLACE, ATTR_ALIGN, 0), CONTENT_ZERO);
}

static void run_realloc(Machine *machine, const Call *call, int variant)
{
    (void)variant;
    Cell old = pointer_argument(machine, call, 0);
    uint64_t size = unsigned_argument(machine, call, 1);
    const Object *object = object_of(machine, &old);
    if (object->kind == OBJECT_OUTSIDE)
        machine_stop(machine, STOP_UNSUPPORTED, "realloc is given memory of unknown size");
    *call->result.cells = allocate_on_heap(machine, size, 0, CONTENT_UNDEF);
    if (old.bits)
        copy_memory(machine, call->result.cells, &old, min_unsigned(size, object->bounds.high - object->bounds.low),
                    false);
    free_on_heap(machine, &old);
}

static void run_free(Machine *machine, const Call *call, int variant)
{
    (void)variant;
    Cell pointer = pointer_argument(machine, call, 0);
    free_on_heap(machine, &pointer);
}

static void run_strdup(Machine *machine, const Call *call, int is_limited)
{
    Text text = load_string(machine, pointer_argument(machine, call, 0),
                            is_limited ? unsigned_argument(machine, call, 1) : UINT64_MAX);
    *call->result.cells = allocate_on_heap(machine, text.length + 1, 0, CONTENT_ZERO);
    store_text(machine, *call->result.cells, text);
}

const Model heap_models[] = {
    {"malloc", "p:i", run_malloc, 0},
    {"aligned_alloc", "p:ii", run_malloc, 1},
    {"calloc", "p:ii", run_calloc, 0},
    {"realloc", "p:pi", run_realloc, 0},
    {"free", "v:p", run_free, 0},
    {"strdup", "p:p", run_strdup, false},
    {"strndup", "p:pi", run_strdup, true},
    {"_Znwm", "p:i", run_malloc, 0},
    {"_Znam", "p:i", run_malloc, 0},
    {"_Znwj", "p:i", run_malloc, 0},
    {"_Znaj", "p:i", run_malloc, 0},
    {"_ZnwmRKSt9nothrow_t", "p:ip", run_malloc, 0},
    {"_ZnamRKSt9nothrow_t", "p:ip", run_malloc, 0},
    {"_ZnwmSt11align_val_t", "p:ii", run_malloc, 2},
    {"_ZnamSt11align_val_t", "p:ii", run_malloc, 2},
    {"_ZdlPv", "v:p", run_free, 0},
    {"_ZdaPv", "v:p", run_free, 0},
    {"_ZdlPvm", "v:pi", run_free, 0},
    {"_ZdaPvm", "v:pi", run_free, 0},
    {"_ZdlPvSt11align_val_t", "v:pi", run_free, 0},
    {"_ZdaPvSt11align_val_t", "v:pi", run_free, 0},
    {"_ZdlPvmSt11align_val_t", "v:pii", run_free, 0},
    {"_ZdaPvmSt11align_val_t", "v:pii", run_free, 0},
    {0},
};
