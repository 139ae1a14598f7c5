/* Writes .llvm_stackmaps: a header, a line for each function, and a record for each call. Large constants are mapped
 * as other values are, so the table for them is empty. */
#include "target/x86/frame/stack_maps.h"
#include "target/x86/emit/emit.h"
#include "target/x86/frame/frame.h"

enum { FORMAT_VERSION = 3, RECORD_ALIGNMENT = 8 };
enum { LOCATION_DIRECT = 2, LOCATION_INDIRECT = 3, LOCATION_CONSTANT = 4 };

/* CompiledFunction.target_data. Fixups of the records name labels. */
typedef struct {
    uint64_t frame_size, count;
    Fragment records;
} FunctionMaps;

static void put_location(Buffer *out, uint8_t kind, uint16_t size, uint32_t dwarf_number, int32_t number)
{
    put_number(out, kind | (uint64_t)size << 16 | (uint64_t)dwarf_number << 32, 8);
    put_number(out, (uint32_t)number, 4);
}

/* `objects` gives the frame object of each static alloca. */
static void put_value(const Compilation *compilation, const Map *objects, const MappedValue *mapped, Buffer *out)
{
    if (mapped->is_constant)
        return put_location(out, LOCATION_CONSTANT, mapped->size, 0, mapped->number);
    uint32_t own = map_get(objects, mapped->value);
    FrameAddress address = frame_address(compilation, own ?: map_get(objects, frame_of(compilation)->stack_maps->area));
    put_location(out, own ? LOCATION_DIRECT : LOCATION_INDIRECT, mapped->size, dwarf_register(address.base),
                 address.offset + (own ? 0 : mapped->number));
}

static void put_record(const Compilation *compilation, const Map *objects, const MappedCall *call, Fragment *records)
{
    const CompiledFunction *compiled = compilation->compiled;
    Buffer *out = &records->contents;
    put_number(out, call->safepoint->id, 8);
    if (compiled->code.is_assembly)
        put_fixup(records, (Fixup){.size = 4, .target = make_reference(REFERS_TO_LABEL, call->place)});
    else
        put_number(out, compiled->label_offsets[call->place], 4);
    put_number(out, (uint64_t)call->safepoint->values.count << 16, 4);
    for_each (mapped, &call->safepoint->values)
        put_value(compilation, objects, mapped, out);
    put_zeros(out, align_up(out->length, RECORD_ALIGNMENT) - out->length + RECORD_ALIGNMENT); /* No live registers. */
}

void record_stack_maps(Compilation *compilation)
{
    const X86Frame *frame = frame_of(compilation);
    if (compilation->compiled->code.is_assembly && !compilation->options->writes_assembly)
        refuse(compilation, NO_VALUE, "stack maps beside inline assembly");
    Map objects = {0};
    for (uint32_t id = 1; id < compilation->machine->frame.count; id++)
        if (compilation->machine->frame.items[id].alloca)
            map_put(compilation->scratch, &objects, compilation->machine->frame.items[id].alloca, id);
    bool has_fixed_frame = !frame->is_realigned && !frame->moves_stack_pointer;
    FunctionMaps maps = {has_fixed_frame ? frame->pushed_size + frame->lowered_size - 8 : UINT64_MAX,
                         frame->stack_maps->calls.count, empty_fragment(compilation->scratch, 0)};
    for_each (call, &frame->stack_maps->calls)
        put_record(compilation, &objects, call, &maps.records);
    maps.records = copy_fragment(compilation->pass->results, &maps.records);
    compilation->compiled->target_data = arena_copy(compilation->pass->results, &maps, sizeof maps);
}

static void add_records(Object *object, SectionId section, const CompiledFunction *compiled)
{
    Fragment *records = &((FunctionMaps *)compiled->target_data)->records;
    for_each (fixup, &records->fixups) {
        fixup->target = symbol_reference(symbol_of_label(object, compiled, fixup->target.index));
        fixup->minus = symbol_reference(compiled->start);
    }
    add_fragment(object, section, records, 0);
}

void add_stack_maps(Object *object)
{
    uint64_t function_count = 0, record_count = 0;
    for_each (compiled, &object->functions) {
        const FunctionMaps *maps = compiled->target_data;
        function_count += maps != NULL;
        record_count += maps ? maps->count : 0;
    }
    if (function_count == 0)
        return;
    Fragment *head = new_fragment(object, alignment_from_bytes(RECORD_ALIGNMENT));
    put_number(&head->contents, FORMAT_VERSION | function_count << 32, 8);
    put_number(&head->contents, record_count << 32, 8);
    for_each (compiled, &object->functions) {
        const FunctionMaps *maps = compiled->target_data;
        if (!maps)
            continue;
        put_fixup(head, (Fixup){.size = 8, .target = make_reference(REFERS_TO_GLOBAL, compiled->global->value)});
        put_number(&head->contents, maps->frame_size, 8);
        put_number(&head->contents, maps->count, 8);
    }
    SectionId section = get_section(object, (Section){TEXT(".llvm_stackmaps"), SHT_PROGBITS, .flags = SHF_ALLOC});
    SymbolId start = named_symbol(object, TEXT("__LLVM_StackMaps"));
    /* A runtime in this module may have declared it. */
    symbol_at(object, start)->binding = STB_LOCAL;
    add_fragment(object, section, head, start);
    for_each (compiled, &object->functions)
        if (compiled->target_data)
            add_records(object, section, compiled);
}
