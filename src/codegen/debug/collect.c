#include "codegen/debug/collector.h"

enum { EMISSION_NONE };

static void number_blocks(Collector *collector)
{
    collector->order = get_loops(collector->compilation->pass->analyses)->loops[NO_LOOP].blocks;
    collector->places = arena_zeroed(collector->scratch, collector->function->block_count, sizeof(uint32_t));
    for (uint32_t i = 0; i < collector->order.count; i++)
        collector->places[collector->order.items[i]] = i + 1;
}

/* So that a debugger says "optimized out" rather than "no such variable". */
static void add_retained_variables(Collector *collector, MetadataId subprogram)
{
    const Module *module = collector->module;
    MetadataId list = metadata_operand(module, subprogram, DI_SUBPROGRAM_RETAINED_NODES), node;
    for (uint32_t i = 0; (node = metadata_operand(module, list, i)); i++)
        if (metadata_kind(module, node) == MD_LOCAL_VARIABLE || metadata_kind(module, node) == MD_LABEL)
            variable_in(collector, node, NO_METADATA);
}

void collect_debug_info(Compilation *compilation)
{
    Module *module = compilation->module;
    MetadataId subprogram = find_attachment(module, compilation->function->global->attachments, ATTACH_DBG);
    MetadataId unit = metadata_operand(module, subprogram, DI_SUBPROGRAM_UNIT);
    const DebugFormat *format = compilation->backend->format->debug;
    if (!format || metadata_number(module, unit, DN_UNIT_EMISSION_KIND) == EMISSION_NONE)
        return;
    Collector collector = {
        .compilation = compilation,
        .format = format,
        .module = module,
        .function = compilation->function,
        .machine = compilation->machine,
        .scratch = compilation->arena,
        .results = compilation->pass->results,
        .info = arena_zeroed(compilation->pass->results, 1, sizeof(FunctionDebugInfo)),
    };
    compilation->compiled->debug_info = collector.info;
    number_blocks(&collector);
    collect_lines_and_scopes(&collector);
    add_retained_variables(&collector, subprogram);
    if (compilation->function->first_records) {
        find_bindings(&collector);
        track_locations(&collector);
    }
}
