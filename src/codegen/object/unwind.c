/* What unwinders read: .eh_frame, and the call-site tables of the Itanium C++ ABI, which Rust and C use too. Every
 * pointer in them is relative, and goes through a private word if it may leave the object, so that one form serves
 * programs and shared libraries alike. */
#include "codegen/object/object.h"
#include "support/words.h"

enum {
    ENCODING_ULEB = 0x01,
    ENCODING_RELATIVE = 0x1b, /* Of 4 bytes, signed. */
    ENCODING_INDIRECT = 0x80 | ENCODING_RELATIVE,
    ENCODING_OMITTED = 0xff,
};

/* The global that a personality or a type's description is; NO_VALUE for anything else, which catches all. */
static Value named_global(Module *module, Value pointer)
{
    while (is_constant_kind(module, pointer, CONSTANT_EXPRESSION))
        pointer = constant_at(module, pointer)->operands[0];
    return as_global(module, pointer) ? pointer : NO_VALUE;
}

uint32_t exception_type_id(Compilation *compilation, Value type_info)
{
    CompiledFunction *compiled = compilation->compiled;
    Value global = named_global(compilation->module, type_info);
    uint32_t *id = map_slot(compilation->arena, &compiled->exception_type_ids, key_pair(1, global));
    if (!*id) {
        vec_push(compilation->arena, &compiled->exception_types, global);
        *id = compiled->exception_types.count;
    }
    return *id;
}

/* Without one, unwinding passes through the function. The usual personality routines would do the same unless it has
 * landing pads; any other may want to see every frame. */
bool has_exception_table(const Compilation *compilation)
{
    const MFunction *machine = compilation->machine;
    Module *module = compilation->module;
    Value personality = named_global(module, compilation->function->global->personality);
    if (!personality)
        return false;
    if (!is_one_of(global_name(module, as_global(module, personality)),
                   "__gxx_personality_v0 __gcc_personality_v0 rust_eh_personality"))
        return true;
    for_each (block, &machine->order)
        if (machine_block(machine, *block)->is_landing_pad)
            return true;
    return false;
}

static Fixup personality_pointer(Module *module, const Global *function)
{
    return (Fixup){.is_indirect = true,
                   .target = make_reference(REFERS_TO_GLOBAL, named_global(module, function->personality))};
}

void put_frame_directives(Compilation *compilation)
{
    Fragment *code = &compilation->compiled->code;
    put_string(&code->contents, "\t.cfi_startproc\n");
    if (!has_exception_table(compilation))
        return;
    put_format(&code->contents, "\t.cfi_personality %d, ", ENCODING_INDIRECT);
    put_fixup(code, personality_pointer(compilation->module, compilation->function->global));
    put_format(&code->contents, "\n\t.cfi_lsda %d, ", ENCODING_RELATIVE);
    put_fixup(code, (Fixup){.target = make_reference(REFERS_TO_JUMP_TABLE, 0)});
    put_char(&code->contents, '\n');
}

/* ---- Call-site tables ---- */

typedef struct {
    Compilation *compilation;
    Buffer actions, filters;
    Map known; /* Actions by their type and successor; filters by their constant; first actions by landing pad. */
} Actions;

enum { KNOWN_FILTER = 1u << 30, KNOWN_PAD };

/* Actions are numbered by their offset plus one. Lists with a common end share it. */
static uint32_t get_action(Actions *actions, int32_t type, uint32_t next)
{
    uint32_t *action = map_slot(actions->compilation->arena, &actions->known, key_pair((uint32_t)type, next + 1));
    if (!*action) {
        *action = (uint32_t)actions->actions.length + 1;
        put_sleb(&actions->actions, type);
        put_sleb(&actions->actions, next ? (int64_t)next - 1 - (int64_t)actions->actions.length : 0);
    }
    return *action;
}

static int32_t get_filter(Actions *actions, Value list)
{
    Compilation *compilation = actions->compilation;
    uint32_t *filter = map_slot(compilation->arena, &actions->known, key_pair(KNOWN_FILTER, list));
    if (!*filter) {
        *filter = (uint32_t)actions->filters.length + 1;
        for (uint64_t i = 0; i < element_count(compilation->module, type_of(compilation->function, list)); i++)
            put_uleb(&actions->filters, exception_type_id(compilation, constant_element(compilation->module, list, i)));
        put_uleb(&actions->filters, 0);
    }
    return -(int32_t)*filter;
}

/* 0 if the pad only cleans up. */
static uint32_t first_action(Actions *actions, Value pad)
{
    Compilation *compilation = actions->compilation;
    const Function *function = compilation->function;
    IdSpan clauses = pad ? operands_of(function, pad) : NO_IDS;
    uint32_t action = map_get(&actions->known, key_pair(KNOWN_PAD, pad));
    if (action || clauses.count == 0)
        return action;
    if (inst_at(function, pad)->flags & FLAG_CLEANUP)
        action = get_action(actions, 0, 0);
    for (uint32_t i = clauses.count; i-- > 0;) {
        bool is_filter = type_kind(function->module, type_of(function, clauses.items[i])) == TYPE_ARRAY;
        action = get_action(actions,
                            is_filter ? get_filter(actions, clauses.items[i])
                                      : (int32_t)exception_type_id(compilation, clauses.items[i]),
                            action);
    }
    map_put(compilation->arena, &actions->known, key_pair(KNOWN_PAD, pad), action);
    return action;
}

/* Label 0 is the function's start. */
static void put_distance(const CompiledFunction *compiled, Buffer *out, Label from, Label to)
{
    if (!compiled->code.is_assembly) {
        put_uleb(out, compiled->label_offsets[to] - compiled->label_offsets[from]);
        return;
    }
    put_string(out, "\t.uleb128 ");
    put_label(compiled, to, out);
    put_char(out, '-');
    put_label(compiled, from, out);
    put_char(out, '\n');
}

static Buffer encode_call_sites(Actions *actions)
{
    const CompiledFunction *compiled = actions->compilation->compiled;
    Buffer out = {.arena = actions->compilation->arena};
    for_each (site, &compiled->call_sites) {
        put_distance(compiled, &out, 0, site->start);
        put_distance(compiled, &out, site->start, site->end);
        put_distance(compiled, &out, 0, site->pad);
        if (compiled->code.is_assembly)
            put_format(&out, "\t.uleb128 %u\n", first_action(actions, site->clauses));
        else
            put_uleb(&out, first_action(actions, site->clauses));
    }
    return out;
}

/* Types are counted backward from the end of this part, and filters forward. */
static void put_actions_and_types(const Actions *actions, Fragment *out)
{
    const IdVec *types = &actions->compilation->compiled->exception_types;
    put_text(&out->contents, buffer_text(&actions->actions));
    for (uint32_t i = types->count; i-- > 0;) {
        if (types->items[i])
            put_fixup(out, (Fixup){.size = 4,
                                   .is_relative = true,
                                   .is_indirect = true,
                                   .target = make_reference(REFERS_TO_GLOBAL, types->items[i])});
        else
            put_number(&out->contents, 0, 4);
    }
    put_text(&out->contents, buffer_text(&actions->filters));
}

static void put_table_as_text(const Actions *actions, Text sites, Fragment *out)
{
    const CompiledFunction *compiled = actions->compilation->compiled;
    Fragment rest = empty_fragment(out->contents.arena, 0);
    put_actions_and_types(actions, &rest);
    put_format(&out->contents, "\t.byte\t%d, %d\n", ENCODING_OMITTED, ENCODING_INDIRECT);
    put_format(&out->contents, "\t.uleb128 .Lactions%1$u+%2$zu-.Ltable%1$u\n.Ltable%1$u:\n\t.byte\t%3$d\n",
               compiled->number, rest.contents.length - actions->filters.length, ENCODING_ULEB);
    put_format(&out->contents, "\t.uleb128 .Lactions%1$u-.Lsites%1$u\n.Lsites%1$u:\n", compiled->number);
    put_text(&out->contents, sites);
    put_format(&out->contents, ".Lactions%u:\n", compiled->number);
    put_as_directives(out, &rest);
    out->is_assembly = true;
}

static void put_table_as_bytes(const Actions *actions, Text sites, Fragment *table)
{
    Buffer *out = &table->contents;
    put_number(out, ENCODING_OMITTED, 1);
    put_number(out, actions->actions.length ? ENCODING_INDIRECT : ENCODING_OMITTED, 1);
    if (actions->actions.length)
        put_uleb(out, 1 + (floor_log2(sites.length | 1) / 7 + 1) + sites.length + actions->actions.length +
                          4 * (size_t)actions->compilation->compiled->exception_types.count);
    put_number(out, ENCODING_ULEB, 1);
    put_uleb(out, sites.length);
    put_text(out, sites);
    if (actions->actions.length)
        put_actions_and_types(actions, table);
}

void build_exception_table(Compilation *compilation)
{
    CompiledFunction *compiled = compilation->compiled;
    Actions actions = {compilation, .actions.arena = compilation->arena, .filters.arena = compilation->arena};
    Buffer sites = encode_call_sites(&actions);
    if (compiled->code.is_assembly)
        put_table_as_text(&actions, buffer_text(&sites), &compiled->exception_table);
    else
        put_table_as_bytes(&actions, buffer_text(&sites), &compiled->exception_table);
    /* GNU ld mistakes a pointer to the table for null if the table lands where that pointer lay before .eh_frame
     * shrank. The pointer's place is odd. */
    compiled->exception_table.alignment = alignment_from_bytes(4);
}

/* ---- .eh_frame ---- */

static size_t begin_record(Buffer *out)
{
    put_number(out, 0, 4);
    return out->length;
}

static void end_record(Buffer *out, size_t start, uint32_t alignment)
{
    put_zeros(out, align_up(out->length, alignment) - out->length);
    uint32_t length = (uint32_t)(out->length - start);
    memcpy(out->bytes + start - sizeof length, &length, sizeof length);
}

static void put_common_entry(Object *object, Fragment *frames, const Global *user_of_personality)
{
    Buffer *out = &frames->contents;
    size_t start = begin_record(out);
    put_number(out, 0, 4);
    put_text(out, user_of_personality ? TEXT("\1zPLR\0") : TEXT("\1zR\0"));
    put_text(out, object->format->frame_rules);
    put_uleb(out, user_of_personality ? 7 : 1);
    if (user_of_personality) {
        Fixup pointer = personality_pointer(object->module, user_of_personality);
        pointer.size = 4;
        pointer.is_relative = true;
        put_number(out, ENCODING_INDIRECT, 1);
        put_fixup(frames, pointer);
        put_number(out, ENCODING_RELATIVE, 1);
    }
    put_number(out, ENCODING_RELATIVE, 1);
    put_text(out, object->format->first_frame_steps);
    end_record(out, start, 4);
}

/* The last record is padded to 8 bytes, since a gap before what follows in the section would read as its end. */
void add_frame_descriptions(Object *object)
{
    Fragment *frames = new_fragment(object, alignment_from_bytes(8));
    Buffer *out = &frames->contents;
    Map common_entries = {0};
    size_t start = 0;
    for_each (compiled, &object->functions) {
        if (!compiled->has_frame_description || compiled->code.is_assembly)
            continue;
        bool has_table = compiled->exception_table.contents.length != 0;
        uint32_t *common =
            map_slot(object->arena, &common_entries, key_pair(1, has_table ? compiled->global->personality : NO_VALUE));
        if (!*common) {
            *common = (uint32_t)out->length + 1;
            put_common_entry(object, frames, has_table ? compiled->global : NULL);
        }
        start = begin_record(out);
        put_number(out, start - (*common - 1), 4);
        put_fixup(frames, (Fixup){.size = 4, .is_relative = true, .target = symbol_reference(compiled->start)});
        put_number(out, compiled->code.contents.length, 4);
        put_uleb(out, has_table ? 4 : 0);
        if (has_table)
            put_fixup(frames,
                      (Fixup){.size = 4, .is_relative = true, .target = symbol_reference(compiled->first_table)});
        put_text(out, buffer_text(&compiled->frame_description));
        end_record(out, start, 4);
    }
    if (start == 0)
        return;
    end_record(out, start, 8);
    Section section = {TEXT(".eh_frame"), object->format->unwind_section_type, .flags = SHF_ALLOC};
    add_fragment(object, get_section(object, section), frames, 0);
}
