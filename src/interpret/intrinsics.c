/* Calls to intrinsics. */
#include "interpret/machine.h"
#include "ir/fold.h"

static Datum element_datum(Machine *machine, Datum vector, uint32_t index)
{
    const LaneShape *lane = &shape_of(machine, vector.type)->lanes.items[index];
    return (Datum){lane->type, vector.cells + lane->cell};
}

/* ---- Vectors ---- */

/* The sum and the product of floating-point lanes start from a value of their own. */
static void reduce(Machine *machine, const Call *call, LaneOperation step)
{
    Datum vector = call->arguments[call->argument_count - 1];
    bool has_start = call->argument_count == 2;
    copy_datum(machine, call->result.cells, has_start ? call->arguments[0] : element_datum(machine, vector, 0));
    for (uint32_t i = !has_start; i < lane_count(machine, vector); i++)
        compute_lanewise(machine, step, (Datum[]){call->result, element_datum(machine, vector, i)}, 2, call->result);
}

/* llvm.masked.load, store, gather, scatter, expandload and compressstore. */
static void access_masked(Machine *machine, const Call *call, bool is_store, bool is_compressed)
{
    Datum pointers = call->arguments[is_store], mask = call->arguments[is_store + 1];
    Datum values = is_store ? call->arguments[0] : call->result;
    if (!is_store)
        copy_datum(machine, values.cells, call->arguments[2]);
    bool is_scattered = is_vector_type(machine->module, pointers.type);
    for (uint32_t i = 0, taken = 0; i < lane_count(machine, values); i++) {
        if (!defined_word(machine, element_datum(machine, mask, i), "the mask of a memory access"))
            continue;
        Datum element = element_datum(machine, values, i);
        if (shape_of(machine, element.type)->has_padding)
            machine_stop(machine, STOP_UNSUPPORTED, "masked accesses to parts of bytes are not modelled");
        uint64_t offset = (is_compressed ? taken++ : i) * shape_of(machine, element.type)->size;
        Cell pointer = is_scattered ? pointers.cells[i] : pointer_plus(*pointers.cells, offset);
        (is_store ? store_datum : load_datum)(machine, &pointer, 0, element);
    }
}

/* Copies `count` lanes, if both ranges exist. */
static void copy_lanes(Machine *machine, Datum to, uint64_t to_start, Datum from, uint64_t from_start, uint32_t count)
{
    if (to_start + count > lane_count(machine, to) || from_start + count > lane_count(machine, from))
        machine_stop(machine, STOP_UNSUPPORTED, "only a vscale of 1 is modelled");
    for (uint32_t i = 0; i < count; i++)
        set_lane(machine, to, (uint32_t)to_start + i, lane_of(machine, from, (uint32_t)from_start + i));
}

/* llvm.experimental.cttz.elts. An undef lane matters only if no lane before it is surely on. */
static void find_first_lane_on(Machine *machine, const Call *call)
{
    Datum vector = call->arguments[0];
    uint32_t length = lane_count(machine, vector), first = length;
    bool has_poison = false, is_uncertain = false;
    for (uint32_t i = length; i-- > 0;) {
        Lane lane = lane_of(machine, vector, i);
        bool is_on = !wide_is_zero(wide_and(lane.bits, wide_not(lane.undef)));
        has_poison |= lane.is_poison;
        is_uncertain = !is_on && (is_uncertain || !wide_is_zero(lane.undef));
        first = is_on ? i : first;
    }
    uint32_t width = integer_width(machine->module, call->result.type);
    if (has_poison || (first == length && call->arguments[1].cells->bits) || (width < 32 && first >> width))
        set_poison(machine, call->result);
    else if (is_uncertain)
        set_arbitrary(machine, call->result);
    else
        set_word(machine, call->result, first);
}

static bool call_vector_intrinsic(Machine *machine, const Call *call)
{
    const Datum *arguments = call->arguments;
    Datum result = call->result;
    uint32_t count = lane_count(machine, result);
    switch (call->callee->intrinsic) {
    case INTRINSIC_MASKED_LOAD:
    case INTRINSIC_MASKED_GATHER: access_masked(machine, call, false, false); break;
    case INTRINSIC_MASKED_STORE:
    case INTRINSIC_MASKED_SCATTER: access_masked(machine, call, true, false); break;
    case INTRINSIC_MASKED_EXPANDLOAD: access_masked(machine, call, false, true); break;
    case INTRINSIC_MASKED_COMPRESSSTORE: access_masked(machine, call, true, true); break;
    case INTRINSIC_EXPERIMENTAL_CTTZ_ELTS: find_first_lane_on(machine, call); break;
    case INTRINSIC_VSCALE: set_word(machine, result, 1); break;
    case INTRINSIC_VECTOR_EXTRACT: copy_lanes(machine, result, 0, arguments[0], arguments[1].cells->bits, count); break;
    case INTRINSIC_VECTOR_INSERT:
        copy_datum(machine, result.cells, arguments[0]);
        copy_lanes(machine, result, arguments[2].cells->bits, arguments[1], 0, lane_count(machine, arguments[1]));
        break;
    case INTRINSIC_VECTOR_REVERSE:
        for (uint32_t i = 0; i < count; i++)
            copy_lanes(machine, result, i, arguments[0], count - 1 - i, 1);
        break;
    case INTRINSIC_STEPVECTOR:
        for (uint32_t i = 0; i < count; i++)
            set_word(machine, element_datum(machine, result, i), i);
        break;
    case INTRINSIC_GET_ACTIVE_LANE_MASK:
        for (uint32_t i = 0; i < count; i++)
            set_word(machine, element_datum(machine, result, i),
                     (Uint128)arguments[0].cells->bits + i < arguments[1].cells->bits);
        if (arguments[0].cells->undef || arguments[1].cells->undef)
            set_poison(machine, result);
        break;
    default: return false;
    }
    return true;
}

/* ---- Memory ---- */

static void mark_lifetime(Machine *machine, const Cell *pointer, bool is_live)
{
    Object *object = object_of(machine, pointer);
    if (pointer->undef || object->kind != OBJECT_STACK)
        return;
    forget_contents(machine, object);
    object->is_live = is_live;
}

static void mask_pointers(Machine *machine, const Call *call)
{
    for (uint32_t i = 0; i < lane_count(machine, call->result); i++) {
        Cell pointer = call->arguments[0].cells[i], mask = call->arguments[1].cells[i];
        uint64_t cleared = ~mask.bits & low_bits(layout_of_pointer(machine->module, call->result.type)->index_bits);
        const Object *object = object_of(machine, &pointer);
        if (machine->mode == MODE_WIDEST && has_arbitrary_address(object) &&
            cleared >= alignment_bytes(object->alignment))
            pointer.undef = UINT64_MAX;
        call->result.cells[i] = (Cell){pointer.bits & ~cleared, pointer.undef | mask.undef, pointer.origin,
                                       pointer.is_poison || mask.is_poison};
    }
}

static void load_relative(Machine *machine, const Call *call)
{
    Cell table = *call->arguments[0].cells;
    Cell entry = pointer_plus(table, (uint64_t)wide_signed64(lane_of(machine, call->arguments[1], 0).bits));
    Datum distance = new_datum(machine, I32_TYPE);
    require_defined(machine, call->arguments[1], "an offset");
    load_datum(machine, &entry, 0, distance);
    *call->result.cells =
        (Cell){.bits = table.bits + (uint64_t)sign_extend(defined_word(machine, distance, "an offset"), 32)};
}

static bool call_memory_intrinsic(Machine *machine, const Call *call)
{
    const Datum *arguments = call->arguments;
    Intrinsic intrinsic = call->callee->intrinsic;
    /* A volatile copy may be made in any pieces, so its accesses cannot be compared. */
    if (call->argument_count == 4 && arguments[3].type == I1_TYPE && arguments[3].cells->bits)
        note_latitude(machine, machine->mode);
    switch (intrinsic) {
    case INTRINSIC_MEMCPY:
    case INTRINSIC_MEMCPY_INLINE:
    case INTRINSIC_MEMCPY_ELEMENT_UNORDERED_ATOMIC:
    case INTRINSIC_MEMMOVE:
    case INTRINSIC_MEMMOVE_ELEMENT_UNORDERED_ATOMIC:
        copy_memory(machine, arguments[0].cells, arguments[1].cells, defined_word(machine, arguments[2], "a length"),
                    intrinsic == INTRINSIC_MEMMOVE || intrinsic == INTRINSIC_MEMMOVE_ELEMENT_UNORDERED_ATOMIC);
        break;
    case INTRINSIC_MEMSET:
    case INTRINSIC_MEMSET_INLINE:
    case INTRINSIC_MEMSET_ELEMENT_UNORDERED_ATOMIC:
        set_memory(machine, arguments[0].cells, *arguments[1].cells, defined_word(machine, arguments[2], "a length"));
        break;
    case INTRINSIC_EXPERIMENTAL_MEMSET_PATTERN:
        for (uint64_t i = 0, count = defined_word(machine, arguments[2], "a length"); i < count; i++) {
            Cell pointer = pointer_plus(*arguments[0].cells, i * allocation_size(machine->module, arguments[1].type));
            spend_fuel(machine, 1);
            store_datum(machine, &pointer, 0, arguments[1]);
        }
        break;
    case INTRINSIC_LIFETIME_START:
    case INTRINSIC_LIFETIME_END:
        mark_lifetime(machine, arguments[0].cells, intrinsic == INTRINSIC_LIFETIME_START);
        break;
    case INTRINSIC_STACKSAVE:
        *call->result.cells =
            (Cell){.bits = machine->stack.count, .undef = machine->mode == MODE_WIDEST ? UINT64_MAX : 0};
        break;
    case INTRINSIC_STACKRESTORE:
        pop_stack(machine, (uint32_t)min_unsigned(max_unsigned(arguments[0].cells->bits, machine->frame->stack_height),
                                                  UINT32_MAX));
        break;
    case INTRINSIC_LOAD_RELATIVE: load_relative(machine, call); break;
    case INTRINSIC_PTRMASK: mask_pointers(machine, call); break;
    case INTRINSIC_VA_START: start_variadic_list(machine, arguments[0].cells); break;
    case INTRINSIC_VA_COPY:
        copy_memory(machine, arguments[0].cells, arguments[1].cells, VARIADIC_LIST_SIZE, true);
        break;
    default: return false;
    }
    return true;
}

/* ---- The rest ---- */

/* For a question that the optimizer may answer better than `safe_answer`. */
static void answer_freely(Machine *machine, Datum result, int64_t safe_answer)
{
    if (machine->mode == MODE_WIDEST)
        set_arbitrary(machine, result);
    else
        set_word(machine, result, safe_answer);
}

bool call_intrinsic(Machine *machine, Call *call)
{
    const Datum *arguments = call->arguments;
    LaneOperation operation = {.opcode = OP_CALL, .intrinsic = call->callee->intrinsic, .flags = call->flags};
    switch (operation.intrinsic) {
    case INTRINSIC_ASSUME: apply_assumption(machine, call->inst); return true;
    case INTRINSIC_DONOTHING:
    case INTRINSIC_EXPERIMENTAL_NOALIAS_SCOPE_DECL:
    case INTRINSIC_FAKE_USE:
    case INTRINSIC_PREFETCH:
    case INTRINSIC_PSEUDOPROBE:
    case INTRINSIC_SIDEEFFECT:
    case INTRINSIC_VA_END:
    case INTRINSIC_VAR_ANNOTATION:
    case INTRINSIC_INVARIANT_END: return true;
    case INTRINSIC_INVARIANT_START:
        if (machine->mode != MODE_PROGRAM)
            machine->host->note_access(machine, arguments[1].cells, min_unsigned(arguments[0].cells->bits, UINT32_MAX),
                                       NO_ACCESS);
        answer_freely(machine, call->result, 0);
        return true;
    case INTRINSIC_ANNOTATION:
    case INTRINSIC_ARITHMETIC_FENCE:
    case INTRINSIC_EXPECT:
    case INTRINSIC_EXPECT_WITH_PROBABILITY:
    case INTRINSIC_LAUNDER_INVARIANT_GROUP:
    case INTRINSIC_PTR_ANNOTATION:
    case INTRINSIC_SSA_COPY:
    case INTRINSIC_STRIP_INVARIANT_GROUP:
    case INTRINSIC_THREADLOCAL_ADDRESS: copy_datum(machine, call->result.cells, arguments[0]); return true;
    case INTRINSIC_EXPERIMENTAL_CONSTRAINED_FCMP:
    case INTRINSIC_EXPERIMENTAL_CONSTRAINED_FCMPS:
        operation = (LaneOperation){.opcode = OP_FCMP,
                                    .predicate = constrained_predicate(
                                        machine->module, operand(machine->frame->code->function, call->inst, 2))};
        compute_lanewise(machine, operation, arguments, 2, call->result);
        return true;
    case INTRINSIC_IS_CONSTANT: answer_freely(machine, call->result, false); return true;
    case INTRINSIC_OBJECTSIZE: answer_freely(machine, call->result, arguments[1].cells->bits ? 0 : -1); return true;
    case INTRINSIC_ALLOW_RUNTIME_CHECK:
    case INTRINSIC_ALLOW_UBSAN_CHECK:
    case INTRINSIC_EXPERIMENTAL_WIDENABLE_CONDITION: answer_freely(machine, call->result, true); return true;
    case INTRINSIC_EH_TYPEID_FOR:
        set_word(machine, call->result, exception_type_number(machine, arguments[0].cells));
        return true;
    case INTRINSIC_EXPERIMENTAL_GUARD:
        if (defined_word(machine, arguments[0], "the condition of a guard"))
            return true;
        machine_stop(machine, STOP_UNSUPPORTED, "deoptimization is not modelled");
    default: break;
    }
    if (is_lanewise_intrinsic(operation.intrinsic))
        compute_lanewise(machine, operation, arguments, call->argument_count, call->result);
    else if (find_reduction_step(operation.intrinsic, &operation))
        reduce(machine, call, operation);
    else
        return call_memory_intrinsic(machine, call) || call_vector_intrinsic(machine, call);
    return true;
}
