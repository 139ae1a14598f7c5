/* Walks the finished code in the order of memory. It follows which value each register and slot holds, by the names
 * that operands keep, and which value each variable has, by the records before each instruction's origin. Whenever
 * either changes for a variable, a new entry of its location list starts. */
#include "codegen/debug/collector.h"
#include "codegen/debug/expression.h"

enum { TRACKED_REGISTERS = 32 };

typedef struct {
    VReg values[TRACKED_REGISTERS];
} Contents;

typedef struct {
    uint32_t piece, next;
} Watcher;

typedef struct {
    Collector *collector;
    uint32_t position;

    Contents registers;
    Contents **leaving; /* By machine block, once it is walked. */
    VReg *slots;        /* By frame object. */
    IdVec filled_slots;
    Holder *holders;       /* By VReg: the place that location lists name. */
    uint32_t *watchers_of; /* By VReg: a list of the pieces that were bound to it. */
    Vec(Watcher) watchers;

    BlockId block;     /* The IR block whose records are being applied... */
    Value cursor;      /* ...and its first instruction whose records are still to come. */
    uint32_t *indexes; /* By IR instruction: rising within a block. */
    IdVec bound;       /* The pieces that have had a binding since that block was entered. */
    uint32_t stamp;

    IdVec changed; /* Variables. */
    bool *is_changed;
    Buffer expression;
} Tracker;

/* ---- Location lists ---- */

static void note_change(Tracker *tracker, uint32_t variable)
{
    if (!tracker->is_changed[variable])
        vec_push(tracker->collector->scratch, &tracker->changed, variable);
    tracker->is_changed[variable] = true;
}

static Text describe_variable(Tracker *tracker, uint32_t variable)
{
    const Collector *collector = tracker->collector;
    Buffer *out = &tracker->expression;
    out->length = 0;
    uint64_t covered = 0;
    for (uint32_t id = collector->first_pieces.items[variable]; id; id = collector->pieces.items[id].next) {
        const Piece *piece = &collector->pieces.items[id];
        size_t start = out->length;
        if (!piece->binding || piece->offset < covered)
            continue;
        if (piece->offset > covered)
            put_piece(piece->offset - covered, out);
        if (!put_location(collector, &collector->bindings.items[piece->binding], tracker->holders, out)) {
            out->length = start;
            continue;
        }
        if (!piece->bits)
            break;
        put_piece(piece->bits, out);
        covered = piece->offset + piece->bits;
    }
    return buffer_text(out);
}

static Text keep_text(const Collector *collector, Text text)
{
    return (Text){arena_copy(collector->results, text.bytes, text.length), text.length};
}

/* An entry that is still open ends at NOT_FOUND. */
static void record_changes(Tracker *tracker)
{
    Collector *collector = tracker->collector;
    for_each (id, &tracker->changed) {
        CodeVariable *variable = &collector->info->variables.items[*id];
        Text now = describe_variable(tracker, *id);
        tracker->is_changed[*id] = false;
        Whereabouts *last = variable->locations.count ? &vec_last(&variable->locations) : NULL;
        if (last && last->range.end == NOT_FOUND) {
            if (text_equal(last->expression, now))
                continue;
            last->range.end = tracker->position;
        }
        if (now.length)
            vec_push(collector->results, &variable->locations,
                     (Whereabouts){{tracker->position, NOT_FOUND}, keep_text(collector, now)});
    }
    tracker->changed.count = 0;
}

/* ---- Where values are ---- */

static bool is_held(const Tracker *tracker, VReg value, Holder holder)
{
    if (holder == IN_ITS_SLOT)
        return tracker->slots[vreg_info(tracker->collector->machine, value)->slot] == value;
    return holder && tracker->registers.values[holder - 1] == value;
}

/* A value keeps its place for as long as that holds it. */
static void find_again(Tracker *tracker, VReg value)
{
    if (!value || is_held(tracker, value, tracker->holders[value]))
        return;
    Holder found = is_held(tracker, value, IN_ITS_SLOT) ? IN_ITS_SLOT : 0;
    for (Holder holder = 1; !found && holder <= TRACKED_REGISTERS; holder++)
        found = tracker->registers.values[holder - 1] == value ? holder : 0;
    if (found == tracker->holders[value])
        return;
    tracker->holders[value] = found;
    const Collector *collector = tracker->collector;
    for (uint32_t id = tracker->watchers_of[value]; id; id = tracker->watchers.items[id].next) {
        const Piece *piece = &collector->pieces.items[tracker->watchers.items[id].piece];
        if (piece->binding)
            note_change(tracker, piece->variable);
    }
}

static void overwrite(Tracker *tracker, VReg *place, VReg value)
{
    VReg old = *place;
    *place = value && tracker->watchers_of[value] ? value : NO_VREG;
    find_again(tracker, old);
    find_again(tracker, *place);
}

static void fill_slot(Tracker *tracker, VReg value)
{
    uint32_t slot = vreg_info(tracker->collector->machine, value)->slot;
    if (!slot)
        return;
    if (!tracker->slots[slot])
        vec_push(tracker->collector->scratch, &tracker->filled_slots, slot);
    overwrite(tracker, &tracker->slots[slot], value);
}

/* A dead value lingers in its register, if every way in is known to leave it there. */
static Contents contents_on_entry(const Tracker *tracker, const MBlock *block)
{
    Contents contents = {0};
    for (uint32_t i = 0; i < block->predecessors.count; i++) {
        const Contents *brought = tracker->leaving[block->predecessors.items[i]];
        for (uint32_t reg = 0; reg < TRACKED_REGISTERS; reg++)
            contents.values[reg] =
                brought && (i == 0 || contents.values[reg] == brought->values[reg]) ? brought->values[reg] : NO_VREG;
    }
    for_each (resident, &block->residents)
        if (resident->reg < TRACKED_REGISTERS)
            contents.values[resident->reg] = resident->value;
    return contents;
}

static void enter_machine_block(Tracker *tracker, const MBlock *block)
{
    while (tracker->filled_slots.count > 0)
        overwrite(tracker, &tracker->slots[vec_pop(&tracker->filled_slots)], NO_VREG);
    for_each (resident, &block->residents)
        if (resident->is_saved)
            fill_slot(tracker, resident->value);
    for_each (value, &block->spilled)
        fill_slot(tracker, *value);
    Contents contents = contents_on_entry(tracker, block);
    for (uint32_t reg = 0; reg < TRACKED_REGISTERS; reg++)
        if (contents.values[reg] != tracker->registers.values[reg])
            overwrite(tracker, &tracker->registers.values[reg], contents.values[reg]);
}

/* Done before the call, since a debugger that stops inside the callee looks at that instruction. */
static void apply_clobbers(Tracker *tracker, const MInst *inst)
{
    const RegisterSet *clobbered = &tracker->collector->machine->clobber_sets.items[inst->clobbers];
    for (uint32_t reg = 0; reg < TRACKED_REGISTERS; reg++)
        if (tracker->registers.values[reg] && has_register(clobbered, reg))
            overwrite(tracker, &tracker->registers.values[reg], NO_VREG);
}

static void apply_instruction(Tracker *tracker, const MInst *inst)
{
    if (inst->opcode == M_NOTHING || inst->operand_count == 0)
        return;
    /* The allocator's stores are known by having no origin. */
    if (!inst->origin && is_use(inst->operands[0]))
        fill_slot(tracker, inst->operands[0].value);
    for (uint32_t i = 0; i < inst->operand_count; i++) {
        Operand operand = inst->operands[i];
        bool may_be_written = is_def(operand) || (i == 0 && operand.role == ROLE_NONE);
        if (may_be_written && operand.reg < TRACKED_REGISTERS)
            overwrite(tracker, &tracker->registers.values[operand.reg], is_def(operand) ? operand.value : NO_VREG);
    }
}

/* ---- Which values variables have ---- */

static void set_binding(Tracker *tracker, Piece *piece, uint32_t binding)
{
    if (piece->binding != binding)
        note_change(tracker, piece->variable);
    piece->binding = binding;
}

static void assign(Tracker *tracker, uint32_t binding)
{
    Collector *collector = tracker->collector;
    uint32_t assigned = collector->bindings.items[binding].piece;
    Piece *pieces = collector->pieces.items;
    for (uint32_t id = collector->first_pieces.items[pieces[assigned].variable]; id; id = pieces[id].next)
        if (pieces_overlap(&pieces[assigned], &pieces[id]))
            set_binding(tracker, &pieces[id], id == assigned ? binding : 0);
    if (pieces[assigned].stamp != tracker->stamp)
        vec_push(collector->scratch, &tracker->bound, assigned);
    pieces[assigned].stamp = tracker->stamp;
}

static void enter_source_block(Tracker *tracker, BlockId block)
{
    Collector *collector = tracker->collector;
    uint32_t old_count = tracker->bound.count;
    tracker->stamp++;
    for_each (binding, &collector->entry_bindings[block])
        assign(tracker, *binding);
    for (uint32_t i = 0; i < old_count; i++)
        if (collector->pieces.items[tracker->bound.items[i]].stamp != tracker->stamp)
            set_binding(tracker, &collector->pieces.items[tracker->bound.items[i]], 0);
    tracker->bound.count -= old_count;
    if (old_count)
        memmove(tracker->bound.items, tracker->bound.items + old_count, tracker->bound.count * sizeof(uint32_t));
    tracker->block = block;
    tracker->cursor = block_at(collector->function, block)->first;
}

static void apply_records_up_to(Tracker *tracker, Value origin)
{
    Collector *collector = tracker->collector;
    const Function *function = collector->function;
    if (block_of(function, origin) != tracker->block)
        enter_source_block(tracker, block_of(function, origin));
    for (; tracker->cursor && tracker->indexes[tracker->cursor] <= tracker->indexes[origin];
         tracker->cursor = next_inst(function, tracker->cursor))
        for_each_record (record, function, tracker->cursor) {
            uint32_t id = collector->record_bindings[record];
            if (id && function->records[record].kind != RECORD_LABEL)
                assign(tracker, id);
            else if (id && !collector->info->variables.items[id - 1].label_position)
                collector->info->variables.items[id - 1].label_position = tracker->position + 1;
        }
}

static void walk_block(Tracker *tracker, BlockId id)
{
    const Collector *collector = tracker->collector;
    const MBlock *block = machine_block(collector->machine, id);
    enter_machine_block(tracker, block);
    tracker->block = NO_BLOCK;

    /* A block on an edge has the bindings of the block that it leaves, which only its jump's origin could tell. */
    BlockId source = block->origin;
    if (!source && block->predecessors.count == 1)
        source = machine_block(collector->machine, block->predecessors.items[0])->origin;
    enter_source_block(tracker, source ? source : collector->function->entry);
    if (source)
        apply_records_up_to(tracker, block->origin ? first_non_phi(collector->function, source)
                                                   : block_at(collector->function, source)->last);
    for_each (inst, &block->insts) {
        if (is_instruction(collector->function, inst->origin) &&
            collector->places[block_of(collector->function, inst->origin)])
            apply_records_up_to(tracker, inst->origin);
        if (inst->clobbers)
            apply_clobbers(tracker, inst);
        if (inst->opcode != M_NOTHING && inst->opcode != M_RECEIVE)
            record_changes(tracker);
        apply_instruction(tracker, inst);
        tracker->position++;
    }
    tracker->leaving[id] = arena_copy(collector->scratch, &tracker->registers, sizeof(Contents));
}

static void list_watchers(Tracker *tracker)
{
    const Collector *collector = tracker->collector;
    vec_cover(collector->scratch, &tracker->watchers, 1);
    for_each (binding, &collector->bindings)
        for (uint32_t i = 0; i < binding->source_count; i++) {
            if (binding->sources[i].kind != SOURCE_VREG)
                continue;
            uint32_t *first = &tracker->watchers_of[binding->sources[i].id];
            if (*first && tracker->watchers.items[*first].piece == binding->piece)
                continue;
            vec_push(collector->scratch, &tracker->watchers, (Watcher){binding->piece, *first});
            *first = tracker->watchers.count - 1;
        }
}

/* A variable that has only homes needs no list. */
static void place_homes(Tracker *tracker)
{
    Collector *collector = tracker->collector;
    bool *is_bound = arena_zeroed(collector->scratch, collector->info->variables.count, sizeof(bool));
    for (RecordId id = 1; id < collector->function->record_count; id++)
        if (collector->record_bindings[id] && collector->function->records[id].kind != RECORD_LABEL)
            is_bound[collector->pieces.items[collector->bindings.items[collector->record_bindings[id]].piece]
                         .variable] = true;
    for (uint32_t id = 0; id < collector->info->variables.count; id++) {
        if (is_bound[id])
            note_change(tracker, id);
        else
            collector->info->variables.items[id].fixed_location = keep_text(collector, describe_variable(tracker, id));
    }
}

void track_locations(Collector *collector)
{
    const MFunction *machine = collector->machine;
    Arena *scratch = collector->scratch;
    Tracker tracker = {
        .collector = collector,
        .leaving = arena_zeroed(scratch, machine->blocks.count, sizeof(Contents *)),
        .slots = arena_zeroed(scratch, machine->frame.count, sizeof(VReg)),
        .holders = arena_zeroed(scratch, machine->vregs.count, sizeof(Holder)),
        .watchers_of = arena_zeroed(scratch, machine->vregs.count, sizeof(uint32_t)),
        .indexes = arena_array(scratch, collector->function->value_count, sizeof(uint32_t)),
        .is_changed = arena_zeroed(scratch, collector->info->variables.count, sizeof(bool)),
        .expression.arena = scratch,
    };
    uint32_t index = 0;
    for_each (block, &collector->order)
        for_each_inst (inst, collector->function, *block)
            tracker.indexes[inst] = index++;
    list_watchers(&tracker);
    place_homes(&tracker);
    for_each (id, &machine->order)
        walk_block(&tracker, *id);
    for_each (variable, &collector->info->variables)
        if (variable->locations.count && vec_last(&variable->locations).range.end == NOT_FOUND)
            vec_last(&variable->locations).range.end = tracker.position;
}
