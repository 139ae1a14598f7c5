/* Gives each machine instruction its line and its scope, from the IR instruction that it serves. */
#include "codegen/debug/collector.h"

static uint32_t find_scope(const Collector *collector, MetadataId scope, MetadataId inlined_at)
{
    return map_get(&collector->scope_ids, key_pair(scope, inlined_at)) - 1;
}

static uint32_t add_scope(Collector *collector, MetadataId scope, MetadataId inlined_at, uint32_t parent)
{
    FunctionDebugInfo *info = collector->info;
    uint32_t depth = info->scopes.count ? info->scopes.items[parent].depth + 1 : 0;
    vec_push(collector->results, &info->scopes, (CodeScope){scope, inlined_at, parent, .depth = depth});
    map_put(collector->scratch, &collector->scope_ids, key_pair(scope, inlined_at), info->scopes.count);
    return info->scopes.count - 1;
}

static uint32_t scope_of_location(Collector *collector, MetadataId location, IdVec *missing)
{
    const Module *module = collector->module;
    MetadataId scope = location, inlined_at = NO_METADATA;
    uint32_t found = 0;
    for (; scope; scope = metadata_kind(module, scope) == MD_SUBPROGRAM
                              ? inlined_at
                              : true_scope(module, metadata_operand(module, scope, DI_SCOPE_PARENT))) {
        if (metadata_kind(module, scope) == MD_LOCATION) {
            inlined_at = metadata_operand(module, scope, LOCATION_INLINED_AT);
            scope = true_scope(module, metadata_operand(module, scope, LOCATION_SCOPE));
        }
        if ((found = find_scope(collector, scope, inlined_at)) != NOT_FOUND)
            break;
        vec_push(collector->scratch, missing, scope);
        vec_push(collector->scratch, missing, inlined_at);
    }
    if (found == NOT_FOUND) /* The location belongs to another function. */
        missing->count = found = 0;
    while (missing->count > 0) {
        inlined_at = vec_pop(missing);
        found = add_scope(collector, vec_pop(missing), inlined_at, found);
    }
    return found;
}

uint32_t variable_in(Collector *collector, MetadataId node, MetadataId inlined_at)
{
    const Module *module = collector->module;
    uint32_t *id = map_slot(collector->scratch, &collector->variable_ids, key_pair(node, inlined_at));
    if (*id)
        return *id - 1;
    uint32_t scope =
        find_scope(collector, true_scope(module, metadata_operand(module, node, DI_VARIABLE_SCOPE)), inlined_at);
    if (scope == NOT_FOUND)
        return NOT_FOUND;
    collector->info->scopes.items[scope].has_variables = true;
    vec_push(collector->results, &collector->info->variables, (CodeVariable){.node = node, .scope = scope});
    *id = collector->info->variables.count;
    return *id - 1;
}

/* Closes the ranges of the scopes that are left, and opens those of the ones that are entered. */
static void change_scope(Collector *collector, uint32_t from, uint32_t to, uint32_t position)
{
    CodeScope *scopes = collector->info->scopes.items;
    while (from != to) {
        if (scopes[from].depth >= scopes[to].depth) {
            vec_last(&scopes[from].ranges).end = position;
            from = scopes[from].parent;
        } else {
            vec_push(collector->results, &scopes[to].ranges, (CodeRange){position, position});
            to = scopes[to].parent;
        }
    }
}

static void add_row(Collector *collector, MetadataId location, uint32_t position, bool ends_prologue)
{
    const Module *module = collector->module;
    const Metadata *node = metadata_at(module, location);
    LineRow row = {position, metadata_operand(module, node_operands(node).items[LOCATION_SCOPE], DI_SCOPE_FILE),
                   (uint32_t)node->numbers[LOCATION_LINE], (uint16_t)node->numbers[LOCATION_COLUMN], ends_prologue};
    const LineRow *last = &vec_last(&collector->info->rows);
    if (ends_prologue || row.file != last->file || row.line != last->line || row.column != last->column)
        vec_push(collector->results, &collector->info->rows, row);
}

static MetadataId location_of_inst(const Collector *collector, const MInst *inst)
{
    return inst->origin && inst->opcode != M_NOTHING ? location_of(collector->function, inst->origin) : NO_METADATA;
}

/* Code that has no location takes that of the code before it; but at the top of a block, of the code after it. */
static MetadataId first_location(const Collector *collector, const MBlock *block)
{
    for_each (inst, &block->insts)
        if (location_of_inst(collector, inst))
            return location_of_inst(collector, inst);
    return NO_METADATA;
}

void collect_lines_and_scopes(Collector *collector)
{
    const Module *module = collector->module;
    FunctionDebugInfo *info = collector->info;
    MetadataId subprogram = find_attachment(module, collector->function->global->attachments, ATTACH_DBG);
    add_scope(collector, subprogram, NO_METADATA, 0);
    vec_push(collector->results, &info->rows,
             (LineRow){.file = metadata_operand(module, subprogram, DI_SCOPE_FILE),
                       .line = (uint32_t)metadata_number(module, subprogram, DN_SUBPROGRAM_SCOPE_LINE)});

    uint32_t position = 0, scope = 0;
    MetadataId current = NO_METADATA;
    bool is_in_prologue = true;
    IdVec missing = {0};
    for_each (id, &collector->machine->order) {
        const MBlock *block = machine_block(collector->machine, *id);
        for (uint32_t i = 0; i < block->insts.count; i++, position++) {
            const MInst *inst = &block->insts.items[i];
            MetadataId location =
                i == 0 && !is_in_prologue ? first_location(collector, block) : location_of_inst(collector, inst);
            if (location && location != current) {
                bool ends_prologue = is_in_prologue && metadata_number(module, location, LOCATION_LINE) != 0;
                is_in_prologue &= !ends_prologue;
                add_row(collector, current = location, position, ends_prologue);
                uint32_t entered = scope_of_location(collector, location, &missing);
                change_scope(collector, scope, entered, position);
                scope = entered;
            }
            uint32_t *last_place = &info->scopes.items[scope].last_place;
            if (inst->origin)
                *last_place =
                    (uint32_t)max_unsigned(*last_place, collector->places[block_of(collector->function, inst->origin)]);
        }
    }
    change_scope(collector, scope, 0, position);
    vec_push(collector->results, &info->scopes.items[0].ranges, (CodeRange){0, position});
    for (uint32_t id = info->scopes.count - 1; id > 0; id--) {
        CodeScope *parent = &info->scopes.items[info->scopes.items[id].parent];
        parent->last_place = (uint32_t)max_unsigned(parent->last_place, info->scopes.items[id].last_place);
    }
}
