/* Gives names and numbers to what is written, and remembers how each is spelled. */
#include "ir/prefetch.h"
#include "text/write/printer.h"

/* Stands in Names.node_numbers for metadata that is written in place, and has been seen. */
#define UNNUMBERED UINT32_MAX

Names *names_new(Module *module, Arena *arena)
{
    Names *names = arena_zeroed(arena, 1, sizeof *names);
    names->module = module;
    names->arena = names->draft.arena = arena;
    buffer_reserve(&names->draft, SPELLING_SLACK);
    char (*keywords)[SPELLING_SLACK] = arena_zeroed(arena, OPCODE_COUNT, SPELLING_SLACK);
    for (unsigned opcode = 0; opcode < OPCODE_COUNT; opcode++)
        names->opcodes[opcode] = text_from(strcpy(keywords[opcode], opcode_info[opcode].keyword));
    return names;
}

/* ---- Spellings. Drafts nest: each is written at the end of one buffer, and then taken off it. ---- */

static Printer drafter(Names *names)
{
    return (Printer){.module = names->module, .names = names, .out = &names->draft, .arena = names->arena};
}

static Spelling keep_draft(Names *names, size_t start, Spellings *table, uint32_t index)
{
    size_t length = names->draft.length - start;
    char *bytes = arena_alloc(names->arena, max_unsigned(length, SPELLING_SLACK));
    copy_bytes(bytes, names->draft.bytes + start, length);
    names->draft.length = start;
    vec_cover(names->arena, table, index + 1);
    return table->items[index] = (Spelling){bytes, length};
}

Spelling spell_new_type(Names *names, TypeId type)
{
    Printer printer = drafter(names);
    size_t start = names->draft.length;
    const Type *described = type_at(names->module, type);
    if (!described->is_identified)
        put_type_structure(&printer, type);
    else if (described->name)
        put_name(printer.out, '%', string_text(names->module, described->name));
    else
        put_format(printer.out, "%%%u", names->unnamed_struct_count++);
    if (described->is_identified)
        vec_push(names->arena, &names->structs, type);
    return keep_draft(names, start, &names->types, type);
}

Spelling spell_new_constant(Names *names, Value constant)
{
    Printer printer = drafter(names);
    size_t start = names->draft.length;
    spell_type(names, constant_at(names->module, constant)->type);
    put_constant(&printer, constant);
    vec_cover(names->arena, &names->constant_numbers, (constant & ~CONSTANT_TAG) + 1);
    names->constant_numbers.items[constant & ~CONSTANT_TAG] = names->constants.count + 1;
    return keep_draft(names, start, &names->constants, names->constants.count);
}

static Spelling spell_attributes(Names *names, Spellings *table, AttributeSetId set, AttributeStyle style)
{
    if (is_spelled(table, set))
        return table->items[set];
    Printer printer = drafter(names);
    size_t start = names->draft.length;
    put_attributes(&printer, set, style);
    return keep_draft(names, start, table, set);
}

Spelling spell_attribute_set(Names *names, AttributeSetId set)
{
    return spell_attributes(names, &names->attribute_sets, set, ATTRIBUTES_INLINE);
}

Spelling spell_attribute_comment(Names *names, AttributeSetId set)
{
    return spell_attributes(names, &names->group_comments, set, ATTRIBUTES_IN_COMMENT);
}

Spelling spell_attachments(Names *names, AttachmentsId list)
{
    if (is_spelled(&names->attachments, list))
        return names->attachments.items[list];
    Printer printer = drafter(names);
    size_t start = names->draft.length;
    put_attachments(&printer, list, ", ");
    return keep_draft(names, start, &names->attachments, list);
}

/* ---- Numbers ---- */

uint32_t group_number(Names *names, AttributeSetId set)
{
    vec_cover(names->arena, &names->group_numbers, set + 1);
    if (!names->group_numbers.items[set]) {
        vec_push(names->arena, &names->groups, set);
        names->group_numbers.items[set] = names->groups.count;
    }
    return names->group_numbers.items[set] - 1;
}

/* The numbers must rise through the file, which has variables, aliases, ifuncs and functions in that order. */
uint32_t global_number(Names *names, const Global *unnamed)
{
    static const GlobalKind kinds[] = {GLOBAL_VARIABLE, GLOBAL_ALIAS, GLOBAL_IFUNC, GLOBAL_FUNCTION};
    Map *numbers = &names->global_numbers;
    for (size_t i = numbers->count ? COUNT_OF(kinds) : 0; i < COUNT_OF(kinds); i++)
        for_each (global, &names->module->globals)
            if ((*global)->kind == kinds[i] && !(*global)->name && !(*global)->is_erased)
                map_put(names->arena, numbers, (*global)->value, numbers->count + 1);
    return map_get(numbers, unnamed->value) - 1;
}

/* Each node before its operands. */
void number_nodes_from(Names *names, MetadataId root)
{
    IdVec *numbers = &names->node_numbers, *stack = &names->stack;
    uint32_t base = stack->count;
    vec_push(names->arena, stack, root);
    while (stack->count > base) {
        MetadataId id = vec_pop(stack);
        vec_cover(names->arena, numbers, id + 1);
        if (numbers->items[id])
            continue;
        const Metadata *node = metadata_at(names->module, id);
        numbers->items[id] = UNNUMBERED;
        if (node->kind == MD_CONSTANT)
            spell_constant(names, node->constant);
        if (node->kind == MD_CONSTANT || node->kind == MD_STRING || node->kind == MD_EXPRESSION)
            continue;
        vec_push(names->arena, &names->nodes, id);
        numbers->items[id] = names->nodes.count;
        IdSpan operands = node_operands(node);
        for (uint32_t i = names->is_whole_module ? operands.count : 0; i-- > 0;)
            if (operands.items[i])
                vec_push(names->arena, stack, operands.items[i]);
    }
}

/* ---- Locals ---- */

typedef struct {
    const Function *function;
    Buffer text; /* Spellings point into it. What it outgrows stays in the arena. */
    uint32_t next_number, last_suffix;
    Map marks; /* NAME_HELD and NAME_GIVEN, for each run of names. */
} Namer;

enum { NAME_HELD = 1, NAME_GIVEN = 2, MARK_BITS = 2, NAMES_PER_ENTRY = 32 / MARK_BITS, LONGEST_NUMBER = 12 };

/* Returns the marks that it had. */
static unsigned mark_name(Namer *namer, StringId name, unsigned mark)
{
    uint32_t *entry = map_slot(namer->text.arena, &namer->marks, name / NAMES_PER_ENTRY + 1);
    uint32_t shift = name % NAMES_PER_ENTRY * MARK_BITS, old = *entry >> shift & (NAME_HELD | NAME_GIVEN);
    *entry |= mark << shift;
    return old;
}

/* A suffix must not make a name that something later in the function holds. */
static void hold_all_names(Namer *namer)
{
    const Function *function = namer->function;
    for (Value value = 1; function->names && value < function->value_count; value++)
        mark_name(namer, function->names[value], NAME_HELD);
    for_each_block (block, function)
        mark_name(namer, block_at(function, block)->name, NAME_HELD);
}

static StringId unique_name(Namer *namer, StringId wanted)
{
    Module *module = namer->function->module;
    Buffer *text = &namer->text;
    StringId name = wanted;
    if (mark_name(namer, wanted, NAME_GIVEN) & NAME_GIVEN) {
        if (namer->last_suffix == 0)
            hold_all_names(namer);
        do {
            size_t start = text->length;
            put_text(text, string_text(module, wanted));
            put_unsigned(text, ++namer->last_suffix);
            name = intern_string(module, text_after(buffer_text(text), start));
            text->length = start;
        } while (mark_name(namer, name, 0));
        mark_name(namer, name, NAME_GIVEN);
    }
    return name;
}

static inline Spelling name_local(Namer *namer, StringId name)
{
    Buffer *text = &namer->text;
    size_t start = text->length;
    if (name) {
        put_name(text, '%', string_text(namer->function->module, unique_name(namer, name)));
    } else {
        put_char(text, '%');
        put_unsigned(text, namer->next_number++);
    }
    buffer_reserve(text, SPELLING_SLACK);
    return (Spelling){text->bytes + start, text->length - start};
}

LocalNames name_locals(const Function *function, Arena *arena)
{
    static const char missing[SPELLING_SLACK] = "<badref>";
    uint64_t count = (uint64_t)function->value_count + function->block_count;
    Spelling *all = arena_array(arena, count, sizeof *all);
    for (uint64_t i = 0; i < count; i++)
        all[i] = text_from(missing);
    LocalNames locals = {all, all + function->value_count};
    Namer namer = {.function = function, .text.arena = arena};
    buffer_reserve(&namer.text, count * LONGEST_NUMBER);
    for (uint32_t i = 0; i < function->argument_count; i++)
        locals.values[argument_at(i)] = name_local(&namer, name_of(function, argument_at(i)));
    for_each_block (block, function) {
        locals.blocks[block] = name_local(&namer, block_at(function, block)->name);
        for_each_inst (inst, function, block)
            if (function->insts[inst].type != VOID_TYPE && function->insts[inst].opcode != OP_AS_METADATA)
                locals.values[inst] = name_local(&namer, name_of(function, inst));
    }
    return locals;
}

Spelling spell_labelled_block(Names *names, const Global *function, uint32_t label)
{
    const Function *body = function->body;
    if (body && !map_get(&names->block_indices, key_pair(function->value, 0))) {
        map_put(names->arena, &names->block_indices, key_pair(function->value, 0), true);
        LocalNames locals = name_locals(body, names->arena);
        for_each_block (block, body) {
            uint32_t own = block_at(body, block)->address_label;
            if (own) {
                vec_push(names->arena, &names->blocks, locals.blocks[block]);
                map_put(names->arena, &names->block_indices, key_pair(function->value, own), names->blocks.count);
            }
        }
    }
    uint32_t index = map_get(&names->block_indices, key_pair(function->value, label));
    return index ? names->blocks.items[index - 1] : (Spelling){0};
}

/* ---- All that a function needs ---- */

static inline void name_values(Names *names, IdSpan values)
{
    for_each (value, &values)
        if (is_constant(*value))
            spell_constant(names, *value);
}

static void name_attributes_and_type(Names *names, AttributeListId attributes, TypeId type)
{
    spell_type(names, type);
    if (!attributes)
        return;
    const AttributeList *list = attribute_list_at(names->module, attributes);
    if (list->function)
        group_number(names, list->function);
    if (list->result)
        spell_attribute_set(names, list->result);
    for (uint32_t i = 0; i < list->parameter_count; i++)
        if (list->parameters[i])
            spell_attribute_set(names, list->parameters[i]);
}

static void name_record(Names *names, const Function *function, RecordId id)
{
    const DebugRecord *record = &function->records[id];
    name_values(names, record_values(function, id));
    name_values(names, IDS(record->address));
    IdSpan nodes =
        IDS(record->variable, record->expression, record->assign_id, record->address_expression, record->location);
    for_each (node, &nodes)
        number_metadata(names, *node);
}

static inline void name_inst(Names *names, const Function *function, Value value)
{
    const Inst *inst = inst_at(function, value);
    for_each_record (record, function, value)
        name_record(names, function, record);
    spell_type(names, inst->type);
    if (inst->opcode == OP_GEP || inst->opcode == OP_ALLOCA)
        spell_type(names, inst->element_type);
    else if (is_call_opcode(inst->opcode))
        name_attributes_and_type(names, signature_of(function, value)->attributes, signature_of(function, value)->type);
    name_values(names, operands_of(function, value));
    number_metadata(names, location_of(function, value));
    if (attachments_of(function, value))
        spell_attachments(names, attachments_of(function, value));
}

static uint32_t count_identified_structs(const Module *module)
{
    uint32_t count = 0;
    for (TypeId type = 1; type < interner_count(&module->types); type++)
        count += type_at(module, type)->is_identified;
    return count;
}

/* Only structs need to be met in order, so it stops once all have been. */
static void name_types_in(Names *names, Value value, uint32_t struct_count)
{
    const Constant *constant = constant_at(names->module, value);
    spell_type(names, constant->type);
    if (constant->kind == CONSTANT_EXPRESSION && constant->opcode == OP_GEP)
        spell_type(names, constant->detail);
    for (uint32_t i = 0; i < constant->operand_count && names->structs.count < struct_count; i++) {
        prefetch_table(names->module, constant_operands(constant), i);
        name_types_in(names, constant->operands[i], struct_count);
    }
}

static void name_globals(Names *names, const GlobalVec *globals, uint32_t struct_count)
{
    for_each (entry, globals) {
        prefetch_globals(names->module, globals, entry);
        const Global *global = *entry;
        spell_type(names, global->value_type);
        if (global->initializer)
            name_types_in(names, global->initializer, struct_count);
        if (global->attachments)
            spell_attachments(names, global->attachments);
        if (attributes_at(names->module, global->attributes, FUNCTION_PLACE))
            group_number(names, attributes_at(names->module, global->attributes, FUNCTION_PLACE));
    }
}

void name_all_in_data(Names *names, const GlobalVec by_kind[GLOBAL_IFUNC + 1])
{
    uint32_t struct_count = count_identified_structs(names->module);
    name_globals(names, &by_kind[GLOBAL_VARIABLE], struct_count);
    name_globals(names, &by_kind[GLOBAL_ALIAS], struct_count);
    name_globals(names, &by_kind[GLOBAL_IFUNC], struct_count);
}

void name_all_in_function(Names *names, const Global *function)
{
    name_values(names, IDS(function->value, function->prefix, function->prologue, function->personality));
    name_attributes_and_type(names, function->attributes, function->value_type);
    if (attributes_at(names->module, function->attributes, FUNCTION_PLACE))
        spell_attribute_comment(names, attributes_at(names->module, function->attributes, FUNCTION_PLACE));
    Attachments attachments = attachments_at(names->module, function->attachments);
    for_each (attachment, &attachments)
        number_metadata(names, attachment->node);
    if (!function->body)
        return;
    for_each_block (block, function->body)
        for_each_inst (inst, function->body, block)
            name_inst(names, function->body, inst);
}
