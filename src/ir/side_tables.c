/* Names, locations, attachments and debug records. A function without them has no tables for them. */
#include "ir/edit.h"
#include "ir/storage.h"

static void set_entry(Function *function, uint32_t **table, Value local, uint32_t id)
{
    assert(is_local(local) && local < function->value_count);
    if (!*table && id)
        *table = new_side_table(function);
    if (*table)
        (*table)[local] = id;
}

void set_name(Function *function, Value local, StringId name)
{
    set_entry(function, &function->names, local, name);
}

void set_location(Function *function, Value inst, MetadataId location)
{
    set_entry(function, &function->locations, inst, location);
}

void set_attachments(Function *function, Value inst, AttachmentsId attachments)
{
    set_entry(function, &function->attachments, inst, attachments);
}

void set_attachment(Function *function, Value inst, StringId kind, MetadataId node)
{
    set_attachments(function, inst, attachments_with(function->module, attachments_of(function, inst), kind, node));
}

StringId derived_name(Module *module, StringId base, const char *suffix)
{
    enum { LONGEST_GROWING_NAME = 128 }; /* Or a chain of inlined calls would have names of quadratic total size. */
    Text start = string_text(module, base);
    size_t suffix_length = base && suffix ? strlen(suffix) : 0;
    if (suffix_length == 0 || start.length + suffix_length > LONGEST_GROWING_NAME)
        return base;
    if (start.length > suffix_length && text_is(text_after(start, start.length - suffix_length), suffix) && suffix[1])
        return base; /* "x.i.i" would tell no more than "x.i", and cost a new string at each level of inlining. */
    char joined[LONGEST_GROWING_NAME];
    copy_bytes(joined, start.bytes, start.length);
    copy_bytes(joined + start.length, suffix, suffix_length);
    return intern_string(module, (Text){joined, start.length + suffix_length});
}

void append_records(Function *function, RecordId *to, RecordId *from)
{
    if (!*from)
        return;
    if (*to) {
        DebugRecord *first = &function->records[*to];
        function->records[first->last].next = *from;
        first->last = function->records[*from].last;
    } else {
        *to = *from;
    }
    *from = 0;
}

void remove_records_if(Function *function, Value inst, bool (*is_unwanted)(const Function *, RecordId))
{
    RecordId kept = 0;
    for (RecordId record = function->first_records[inst], next; record; record = next) {
        next = function->records[record].next;
        function->records[record].next = 0;
        function->records[record].last = record;
        if (!is_unwanted(function, record))
            append_records(function, &kept, &record);
    }
    function->first_records[inst] = kept;
}

static uint32_t store_record_values(Function *function, IdSpan values)
{
    uint32_t first = function->record_value_count;
    if (!function->record_values || (uint64_t)first + values.count > function->record_value_capacity) {
        /* The values may be those of another record, and so about to move. */
        uintptr_t index = ((uintptr_t)values.items - (uintptr_t)function->record_values) / sizeof(Value);
        uint64_t capacity = grown_capacity((uint64_t)first + values.count);
        function->record_values = resize_array(function, function->record_values, capacity, sizeof(Value));
        function->record_value_capacity = (uint32_t)capacity;
        if (index < first)
            values.items = function->record_values + index;
    }
    copy_bytes(function->record_values + first, values.items, values.count * sizeof(Value));
    function->record_value_count += values.count;
    return first;
}

RecordId add_record(Function *function, Value inst, DebugRecord record, IdSpan values)
{
    RecordId id = function->record_count ? function->record_count : 1;
    if (id >= function->record_capacity) {
        function->records = resize_array(function, function->records, grown_capacity(id + 1), sizeof record);
        function->record_capacity = (uint32_t)grown_capacity(id + 1);
    }
    if (!function->first_records)
        function->first_records = new_side_table(function);
    record.next = 0;
    record.last = id;
    record.first_value = store_record_values(function, values);
    record.value_count = values.count;
    function->records[id] = record;
    function->record_count = id + 1;
    append_records(function, &function->first_records[inst], &(RecordId){id});
    return id;
}
