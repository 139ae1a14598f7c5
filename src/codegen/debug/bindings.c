/* Reads the debug records, and finds which of them still hold at the top of each IR block: those on which all paths
 * agree. One pass does it, since a loop's header simply forgets the variables that the loop assigns. */
#include "codegen/debug/collector.h"
#include "codegen/debug/expression.h"
#include "ir/debug_values.h"

enum { MOST_BINDINGS_CARRIED = 192, MOST_PIECES = 64, MOST_FOLDED_STEPS = 4 };

typedef struct {
    Collector *collector;
    uint32_t *frame_objects; /* By alloca. */
    IdSpan *leaving;         /* By block. */
    IdVec current;           /* The pieces that may have a binding. */
    uint32_t stamp;
} Finder;

/* ---- Records ---- */

static uint32_t piece_of(Collector *collector, uint32_t variable, MetadataId described)
{
    Expression expression = read_expression(collector->module, described);
    vec_cover(collector->scratch, &collector->first_pieces, variable + 1);
    vec_reserve(collector->scratch, &collector->pieces, collector->pieces.count + 1);
    uint32_t *link = &collector->first_pieces.items[variable];
    for (uint32_t steps = 0; *link; link = &collector->pieces.items[*link].next) {
        const Piece *piece = &collector->pieces.items[*link];
        if (piece->offset == expression.fragment_offset && piece->bits == expression.fragment_bits)
            return *link;
        if (piece->offset > expression.fragment_offset)
            break;
        if (++steps == MOST_PIECES)
            return 0;
    }
    vec_push(collector->scratch, &collector->pieces,
             (Piece){variable, *link, expression.fragment_offset, .bits = expression.fragment_bits});
    return *link = collector->pieces.count - 1;
}

static bool find_source(const Finder *finder, Value value, Source *source)
{
    const Collector *collector = finder->collector;
    const MFunction *machine = collector->machine;
    TypeId type = type_of(collector->function, value);
    if (!has_fixed_size(collector->module, type) || is_undef_or_poison(collector->module, value))
        return false;
    uint32_t bits = (uint32_t)min_unsigned(type_bits(collector->module, type), UINT32_MAX);
    if (is_constant(value) || finder->frame_objects[value]) {
        *source = is_constant(value) ? (Source){SOURCE_CONSTANT, value, bits}
                                     : (Source){SOURCE_FRAME_ADDRESS, finder->frame_objects[value], bits};
        return true;
    }
    VReg whole = machine->vregs_of_values[value];
    if (!whole || is_aggregate_type(collector->module, type) || bits > 8u * vreg_info(machine, whole)->bytes)
        return false;
    *source = (Source){SOURCE_VREG, machine->aliases[whole], bits};
    return true;
}

/* An instruction that selection folded into its users is described by its operand. */
static Binding bind(const Finder *finder, IdSpan values, MetadataId expression, bool is_address)
{
    const Collector *collector = finder->collector;
    Source *sources = arena_array(collector->scratch, values.count, sizeof *sources);
    for (uint32_t i = 0; i < values.count; i++) {
        Value value = values.items[i];
        for (uint32_t steps = 0; !value || !find_source(finder, value, &sources[i]); steps++) {
            if (values.count > 1 || steps == MOST_FOLDED_STEPS || !is_instruction(collector->function, value))
                return (Binding){0};
            value = describe_by_operand(collector->function, value, &expression, !is_address);
        }
    }
    return (Binding){0, expression, is_address, values.count, sources};
}

static bool is_in_frame(const Binding *binding)
{
    return binding->is_address && binding->source_count == 1 && binding->sources->kind == SOURCE_FRAME_ADDRESS;
}

static void read_record(Finder *finder, RecordId id, uint32_t place)
{
    Collector *collector = finder->collector;
    refresh_record(collector->function, id);
    const DebugRecord *record = &collector->function->records[id];
    uint32_t variable = variable_in(collector, record->variable,
                                    metadata_operand(collector->module, record->location, LOCATION_INLINED_AT));
    if (variable == NOT_FOUND)
        return;
    if (record->kind == RECORD_LABEL) {
        collector->record_bindings[id] = variable + 1;
        return;
    }
    uint32_t piece_id = piece_of(collector, variable, record->expression);
    if (!piece_id)
        return;

    /* A variable whose assignments are tracked is in its memory, if that has survived. */
    Binding binding = {0};
    if (record->kind == RECORD_ASSIGN)
        binding = bind(finder, IDS(record->address), record->address_expression, true);
    if (!is_in_frame(&binding))
        binding =
            bind(finder, record_values(collector->function, id), record->expression, record->kind == RECORD_DECLARE);
    binding.piece = piece_id;
    vec_push(collector->scratch, &collector->bindings, binding);

    Piece *piece = &collector->pieces.items[piece_id];
    if (is_in_frame(&binding) && !piece->home)
        piece->home = collector->bindings.count - 1;
    collector->record_bindings[id] = collector->bindings.count - 1;
    if (piece->assignments.count == 0 || vec_last(&piece->assignments) != place)
        vec_push(collector->scratch, &piece->assignments, place);
}

/* A piece that has a home needs no other bindings, and nor does what lies within it. */
static void prefer_homes(Collector *collector)
{
    Piece *pieces = collector->pieces.items;
    bool *is_covered = arena_zeroed(collector->scratch, collector->pieces.count, sizeof(bool));
    for (uint32_t id = 1; id < collector->pieces.count; id++)
        for (uint32_t other = collector->first_pieces.items[pieces[id].variable]; pieces[id].home && other;
             other = pieces[other].next) {
            if (!pieces_overlap(&pieces[id], &pieces[other]))
                continue;
            is_covered[other] = true;
            if (other != id && pieces[other].home)
                pieces[pieces[other].bits - 1 > pieces[id].bits - 1 ? id : other].home = 0;
        }
    for (RecordId id = 1; id < collector->function->record_count; id++) {
        uint32_t *binding = &collector->record_bindings[id];
        if (*binding && collector->function->records[id].kind != RECORD_LABEL &&
            is_covered[collector->bindings.items[*binding].piece])
            *binding = 0;
    }
}

/* ---- Across blocks ---- */

static bool have_one_meaning(const Collector *collector, uint32_t first, uint32_t second)
{
    const Binding *a = &collector->bindings.items[first], *b = &collector->bindings.items[second];
    return first == second ||
           (a->expression == b->expression && a->is_address == b->is_address && a->source_count == b->source_count &&
            memcmp(a->sources, b->sources, a->source_count * sizeof(Source)) == 0);
}

static bool is_assigned_between(const Collector *collector, const Piece *piece, uint32_t first, uint32_t last)
{
    for (uint32_t id = collector->first_pieces.items[piece->variable]; id; id = collector->pieces.items[id].next) {
        const Piece *other = &collector->pieces.items[id];
        uint32_t low = 0, high = pieces_overlap(piece, other) ? other->assignments.count : 0, count = high;
        while (low < high) {
            uint32_t middle = (low + high) / 2;
            if (other->assignments.items[middle] < first)
                low = middle + 1;
            else
                high = middle;
        }
        if (low < count && other->assignments.items[low] <= last)
            return true;
    }
    return false;
}

static Piece *piece_bound_by(const Collector *collector, uint32_t binding)
{
    return &collector->pieces.items[collector->bindings.items[binding].piece];
}

/* Keeps those of `kept` that `other` has too. */
static void intersect(Finder *finder, IdVec *kept, IdSpan other)
{
    Collector *collector = finder->collector;
    finder->stamp++;
    for_each (binding, &other) {
        piece_bound_by(collector, *binding)->stamp = finder->stamp;
        piece_bound_by(collector, *binding)->binding = *binding;
    }
    uint32_t count = 0;
    for_each (binding, kept) {
        const Piece *piece = piece_bound_by(collector, *binding);
        if (piece->stamp == finder->stamp && have_one_meaning(collector, piece->binding, *binding))
            kept->items[count++] = *binding;
    }
    kept->count = count;
}

static IdSpan bindings_on_entry(Finder *finder, BlockId block)
{
    Collector *collector = finder->collector;
    const LoopForest *forest = get_loops(collector->compilation->pass->analyses);
    const Loop *loop = is_loop_header(forest, block) ? &forest->loops[loop_of(forest, block)] : NULL;
    uint32_t place = collector->places[block];
    IdSpan predecessors = predecessors_of(collector->function, block);
    IdVec kept = {0};
    bool is_first = true;
    for_each (predecessor, &predecessors) {
        if (collector->places[*predecessor] >= place &&
            !(loop && loop_contains(forest, loop_of(forest, block), *predecessor)))
            return NO_IDS;
        if (!collector->places[*predecessor] || collector->places[*predecessor] >= place)
            continue;
        if (is_first) {
            kept.items = (uint32_t *)span_copy(collector->scratch, finder->leaving[*predecessor]).items;
            kept.count = finder->leaving[*predecessor].count;
        } else {
            intersect(finder, &kept, finder->leaving[*predecessor]);
        }
        is_first = false;
    }
    uint32_t count = 0;
    for_each (binding, &kept) {
        const Piece *piece = piece_bound_by(collector, *binding);
        const CodeScope *scope =
            &collector->info->scopes.items[collector->info->variables.items[piece->variable].scope];
        if (place <= scope->last_place &&
            !(loop && is_assigned_between(collector, piece, place, place + loop->blocks.count - 1)))
            kept.items[count++] = *binding;
    }
    return (IdSpan){kept.items, count};
}

static void assign(Finder *finder, uint32_t binding)
{
    Collector *collector = finder->collector;
    Piece *piece = piece_bound_by(collector, binding);
    for (uint32_t id = collector->first_pieces.items[piece->variable]; id; id = collector->pieces.items[id].next)
        if (pieces_overlap(piece, &collector->pieces.items[id]))
            collector->pieces.items[id].binding = 0;
    if (piece->stamp != finder->stamp)
        vec_push(collector->scratch, &finder->current, collector->bindings.items[binding].piece);
    piece->stamp = finder->stamp;
    piece->binding = collector->bindings.items[binding].source_count ? binding : 0;
}

static IdSpan bindings_on_exit(Finder *finder, BlockId block)
{
    Collector *collector = finder->collector;
    const Function *function = collector->function;
    bool has_any = false;
    for_each_inst (inst, function, block)
        for_each_record (record, function, inst) {
            if (!collector->record_bindings[record] || function->records[record].kind == RECORD_LABEL)
                continue;
            if (!has_any) {
                finder->stamp++;
                finder->current.count = 0;
                for_each (binding, &collector->entry_bindings[block])
                    assign(finder, *binding);
            }
            has_any = true;
            assign(finder, collector->record_bindings[record]);
        }
    if (!has_any)
        return collector->entry_bindings[block];
    uint32_t *leaving = arena_array(collector->scratch, finder->current.count, sizeof *leaving), count = 0;
    for_each (piece, &finder->current)
        if (collector->pieces.items[*piece].binding)
            leaving[count++] = collector->pieces.items[*piece].binding;
    uint32_t oldest = count > MOST_BINDINGS_CARRIED ? count - MOST_BINDINGS_CARRIED : 0;
    return (IdSpan){leaving + oldest, count - oldest};
}

void find_bindings(Collector *collector)
{
    const Function *function = collector->function;
    Arena *scratch = collector->scratch;
    Finder finder = {collector, arena_zeroed(scratch, function->value_count, sizeof(uint32_t)),
                     .leaving = arena_zeroed(scratch, function->block_count, sizeof(IdSpan))};
    for (uint32_t id = 1; id < collector->machine->frame.count; id++)
        finder.frame_objects[collector->machine->frame.items[id].alloca] = id;
    vec_cover(scratch, &collector->pieces, 1);
    vec_cover(scratch, &collector->bindings, 1);
    collector->record_bindings = arena_zeroed(scratch, function->record_count, sizeof(uint32_t));
    collector->entry_bindings = arena_zeroed(scratch, function->block_count, sizeof(IdSpan));
    for_each (block, &collector->order)
        for_each_inst (inst, function, *block)
            for_each_record (record, function, inst)
                read_record(&finder, record, collector->places[*block]);
    vec_cover(scratch, &collector->first_pieces, collector->info->variables.count);
    prefer_homes(collector);
    for_each (block, &collector->order) {
        collector->entry_bindings[*block] = bindings_on_entry(&finder, *block);
        finder.leaving[*block] = bindings_on_exit(&finder, *block);
    }
    for_each (piece, &collector->pieces)
        piece->binding = piece->home, piece->stamp = 0;
}
