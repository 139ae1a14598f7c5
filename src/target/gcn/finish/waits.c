/* Inserts s_waitcnt wherever a register is touched while a load into it may be pending.
 *
 * A load's age is the number of later operations on its counter, which is what a wait must name. One sweep carries
 * ages along the code and to the labels of branches; loops repeat it until what their headers see stops growing. */
#include "target/gcn/finish/edits.h"

enum { VM, LGKM, COUNTER_COUNT };

/* After so many sweeps, backward branches wait for everything instead. */
enum { SWEEP_LIMIT = 4 };

/* A wait also serves so many of the following instructions, since loads that issue together return together. */
enum { LOOK_AHEAD = 6 };

static const uint8_t NO_WAIT[COUNTER_COUNT] = {GCN_MAX_VMCNT, GCN_MAX_LGKMCNT};

typedef struct {
    uint8_t most[COUNTER_COUNT];
} Wait;

/* Operations are numbered as they issue, and those up to `done` are complete. */
typedef struct {
    uint32_t issued, done, last_unordered, last_load;
    uint32_t loaded_by[GCN_OPERAND_COUNT];
    uint64_t may_be_pending[GCN_OPERAND_COUNT / 64];
} Counter;

typedef struct {
    GcnOperand reg;
    uint8_t age;
} PendingLoad;

/* The worst that any branch brings to a label. */
typedef struct {
    Vec(PendingLoad) loads; /* In the order of registers. */
    bool is_busy;           /* Anything is pending. Counting would take a loop of stores many sweeps. */
    bool is_unordered;
} Arrival;

typedef struct {
    GcnProgram *program;
    Arena *arena;
    uint32_t *label_places;
    Arrival (*arrivals)[COUNTER_COUNT]; /* By label. */
    bool *is_loop_header;
    Counter counters[COUNTER_COUNT];
    Insertions waits;
    bool drains_at_back_edges, must_repeat;
} Waiter;

static bool is_unordered(const Counter *counter)
{
    return counter->last_unordered > counter->done;
}

static uint8_t age_of(const Counter *counter, uint32_t kind, uint32_t operation)
{
    return (uint8_t)min_unsigned(counter->issued - operation, NO_WAIT[kind] - 1u);
}

static void mark_loaded(Counter *counter, GcnOperand reg, uint32_t operation)
{
    counter->loaded_by[reg] = operation;
    counter->may_be_pending[reg / 64] |= UINT64_C(1) << reg % 64;
    counter->last_load = (uint32_t)max_unsigned(counter->last_load, operation);
}

static bool has_pending_load(const Counter *counter)
{
    return counter->last_load > counter->done;
}

/* ---- Across branches ---- */

static void enter_label(Counter *counter, uint32_t kind, const Arrival *arrival)
{
    if (!arrival->is_busy)
        return;
    /* Renumbers, so that an operation of any age counts as pending. */
    uint32_t own = counter->issued - counter->done, shift = NO_WAIT[kind] > own ? NO_WAIT[kind] - own : 0;
    for (uint32_t word = 0; word < COUNT_OF(counter->may_be_pending) && shift; word++)
        for (uint64_t bits = counter->may_be_pending[word]; bits; bits &= bits - 1) {
            uint32_t *operation = &counter->loaded_by[64 * word + (uint32_t)__builtin_ctzll(bits)];
            *operation += *operation > counter->done ? shift : 0;
        }
    counter->last_load += has_pending_load(counter) ? shift : 0;
    counter->issued += shift;
    if (arrival->is_unordered || is_unordered(counter))
        counter->last_unordered = counter->issued;
    for_each (load, &arrival->loads)
        mark_loaded(counter, load->reg,
                    (uint32_t)max_unsigned(counter->loaded_by[load->reg], counter->issued - load->age));
}

/* Returns whether the label's state grew. */
static bool leave_for_label(Waiter *waiter, uint32_t kind, Arrival *arrival)
{
    Counter *counter = &waiter->counters[kind];
    if (counter->issued == counter->done)
        return false;
    bool grows = !arrival->is_busy || is_unordered(counter) > arrival->is_unordered;
    arrival->is_busy = true;
    arrival->is_unordered |= is_unordered(counter);

    PendingLoad merged[GCN_OPERAND_COUNT];
    uint32_t count = 0, old = 0;
    for (uint32_t word = 0; word < COUNT_OF(counter->may_be_pending) && has_pending_load(counter); word++)
        for (uint64_t bits = counter->may_be_pending[word]; bits; bits &= bits - 1) {
            GcnOperand reg = (GcnOperand)(64 * word + (uint32_t)__builtin_ctzll(bits));
            if (counter->loaded_by[reg] <= counter->done) {
                counter->may_be_pending[word] &= ~(UINT64_C(1) << reg % 64);
                continue;
            }
            while (old < arrival->loads.count && arrival->loads.items[old].reg < reg)
                merged[count++] = arrival->loads.items[old++];
            bool is_known = old < arrival->loads.count && arrival->loads.items[old].reg == reg;
            uint8_t age = age_of(counter, kind, counter->loaded_by[reg]),
                    before = is_known ? arrival->loads.items[old++].age : UINT8_MAX;
            grows |= age < before;
            merged[count++] = (PendingLoad){reg, (uint8_t)min_unsigned(age, before)};
        }
    while (old < arrival->loads.count)
        merged[count++] = arrival->loads.items[old++];
    vec_reserve(waiter->arena, &arrival->loads, count);
    copy_bytes(arrival->loads.items, merged, count * sizeof *merged);
    arrival->loads.count = count;
    return grows;
}

/* ---- What one instruction needs ---- */

static void wait_for_registers(const Waiter *waiter, uint32_t kind, const GcnRanges *ranges, Wait *wait)
{
    const Counter *counter = &waiter->counters[kind];
    uint32_t latest = 0;
    for_each (range, ranges)
        for (uint32_t i = 0; i < range->count; i++)
            latest = (uint32_t)max_unsigned(latest, counter->loaded_by[range->first + i]);
    if (latest > counter->done)
        wait->most[kind] =
            is_unordered(counter) ? 0 : (uint8_t)min_unsigned(wait->most[kind], age_of(counter, kind, latest));
}

static void wait_for_operands(const Waiter *waiter, const GcnInst *inst, Wait *wait)
{
    if (!has_pending_load(&waiter->counters[VM]) && !has_pending_load(&waiter->counters[LGKM]))
        return;
    GcnRanges reads, writes;
    gcn_list_registers(inst, &reads, &writes);
    for (uint32_t kind = 0; kind < COUNTER_COUNT; kind++) {
        if (!has_pending_load(&waiter->counters[kind]))
            continue;
        wait_for_registers(waiter, kind, &reads, wait);
        bool lands_later = kind == VM && gcn_is_vmem(inst->opcode) && gcn_table[inst->opcode].format != GCN_FLAT &&
                           !is_unordered(&waiter->counters[VM]);
        if (!lands_later)
            wait_for_registers(waiter, kind, &writes, wait);
    }
}

static bool goes_back(const Waiter *waiter, uint32_t index)
{
    const GcnInst *inst = &waiter->program->items.items[index].inst;
    return gcn_has(inst->opcode, GCN_BRANCHES) && waiter->label_places[inst->immediate] < index;
}

static bool needs_everything_done(const Waiter *waiter, uint32_t index)
{
    GcnOpcode opcode = waiter->program->items.items[index].inst.opcode;
    return opcode == GCN_S_SETPC_B64 || (opcode == GCN_S_BARRIER && waiter->program->processor < GFX90A) ||
           (waiter->drains_at_back_edges && goes_back(waiter, index));
}

static bool is_needed(Wait wait)
{
    return wait.most[VM] != NO_WAIT[VM] || wait.most[LGKM] != NO_WAIT[LGKM];
}

/* It stops at the next access, which should issue as early as it can. */
static void look_ahead(const Waiter *waiter, uint32_t index, Wait *wait)
{
    const GcnItem *items = waiter->program->items.items;
    uint32_t end = (uint32_t)min_unsigned(index + LOOK_AHEAD, waiter->program->items.count - 1);
    for (; index < end && gcn_table[items[index].inst.opcode].format != GCN_SOPP && !items[index + 1].label; index++) {
        if (gcn_has(items[index].inst.opcode, GCN_LOADS))
            return;
        wait_for_operands(waiter, &items[index + 1].inst, wait);
    }
}

static void add_wait(Waiter *waiter, uint32_t index, Wait wait, uint8_t exports)
{
    for (uint32_t kind = 0; kind < COUNTER_COUNT; kind++) {
        Counter *counter = &waiter->counters[kind];
        if (wait.most[kind] >= counter->issued - counter->done)
            wait.most[kind] = NO_WAIT[kind];
        else if (wait.most[kind] == 0 || (wait.most[kind] != NO_WAIT[kind] && !is_unordered(counter)))
            counter->done = counter->issued - wait.most[kind];
    }
    if (is_needed(wait) || exports != GCN_MAX_EXPCNT)
        vec_push(waiter->arena, &waiter->waits,
                 (Insertion){index, .item.inst = {GCN_S_WAITCNT, .immediate = gcn_wait_immediate((GcnCounts){
                                                                     wait.most[VM], exports, wait.most[LGKM]})}});
}

static void issue(Counter *counter, const GcnInst *inst, bool is_in_order)
{
    counter->issued++;
    if (!is_in_order)
        counter->last_unordered = counter->issued;
    uint32_t count = inst->destination == GCN_OFF ? 0 : gcn_type_registers(gcn_table[inst->opcode].destination);
    for (uint32_t i = 0; i < count; i++)
        mark_loaded(counter, (GcnOperand)(inst->destination + i), counter->issued);
}

static void take_effect(Waiter *waiter, uint32_t index)
{
    const GcnInst *inst = &waiter->program->items.items[index].inst;
    GcnFormat format = gcn_table[inst->opcode].format;
    if (gcn_is_vmem(inst->opcode) && (gcn_has(inst->opcode, GCN_LOADS | GCN_STORES) || inst->opcode == GCN_BUFFER_WBL2))
        issue(&waiter->counters[VM], inst, format != GCN_FLAT && inst->opcode != GCN_BUFFER_WBL2);
    if (format == GCN_SMEM || format == GCN_DS || format == GCN_FLAT || inst->opcode == GCN_S_SENDMSG)
        issue(&waiter->counters[LGKM], inst, format == GCN_DS);
    for (uint32_t kind = 0; kind < COUNTER_COUNT && format <= GCN_SOPP; kind++) {
        if (gcn_has(inst->opcode, GCN_BRANCHES) &&
            leave_for_label(waiter, kind, &waiter->arrivals[inst->immediate][kind]))
            waiter->must_repeat |= goes_back(waiter, index);
        /* A callee waits for everything, on entry and before it returns. */
        Counter *counter = &waiter->counters[kind];
        if (ends_flow(inst->opcode) || inst->opcode == GCN_S_SWAPPC_B64)
            counter->done = counter->issued;
    }
}

/* ---- The sweep ---- */

static void sweep(Waiter *waiter)
{
    const Wait none = {{NO_WAIT[VM], NO_WAIT[LGKM]}};
    const GcnItem *items = waiter->program->items.items;
    waiter->waits.count = 0;
    waiter->must_repeat = false;
    for (uint32_t kind = 0; kind < COUNTER_COUNT; kind++)
        waiter->counters[kind].done = waiter->counters[kind].issued;
    if (!waiter->program->is_entry)
        vec_push(waiter->arena, &waiter->waits, (Insertion){.item.inst.opcode = GCN_S_WAITCNT});

    Wait wait = none;
    bool follows_export = false;
    for (uint32_t i = 0; i < waiter->program->items.count; i++) {
        const GcnInst *inst = &items[i].inst;
        uint32_t label = items[i].label;
        if (!label && inst->opcode == GCN_S_WAITCNT) {
            GcnCounts asked = gcn_wait_counts(inst->immediate);
            wait = (Wait){{min_unsigned(wait.most[VM], asked.vm), min_unsigned(wait.most[LGKM], asked.lgkm)}};
            continue;
        }
        if (label) {
            /* Once before a loop is cheaper than every time round it. */
            for (uint32_t kind = 0; kind < COUNTER_COUNT; kind++)
                if (waiter->is_loop_header[label] && has_pending_load(&waiter->counters[kind]))
                    wait.most[kind] = 0;
        } else if (needs_everything_done(waiter, i)) {
            wait = (Wait){{0, 0}};
        } else {
            wait_for_operands(waiter, inst, &wait);
            if (is_needed(wait))
                look_ahead(waiter, i, &wait);
        }
        bool ends_exports = follows_export && (label || (inst->opcode != GCN_EXP && inst->opcode != GCN_S_ENDPGM));
        if (is_needed(wait) || ends_exports)
            add_wait(waiter, i, wait, ends_exports ? 0 : GCN_MAX_EXPCNT);
        wait = none;
        follows_export = !label && inst->opcode == GCN_EXP;
        for (uint32_t kind = 0; kind < COUNTER_COUNT && label; kind++)
            enter_label(&waiter->counters[kind], kind, &waiter->arrivals[label][kind]);
        if (!label)
            take_effect(waiter, i);
    }
}

/* Those that were asked for have been merged into the new ones. */
static void drop_old_waits(Waiter *waiter)
{
    GcnItem *items = waiter->program->items.items;
    uint32_t kept = 0, next = 0;
    for (uint32_t i = 0; i < waiter->program->items.count; i++) {
        for (; next < waiter->waits.count && waiter->waits.items[next].before == i; next++)
            waiter->waits.items[next].before = kept;
        if (!items[i].label && items[i].inst.opcode == GCN_S_WAITCNT)
            continue;
        if (kept != i)
            items[kept] = items[i];
        kept++;
    }
    waiter->program->items.count = kept;
}

void gcn_insert_waits(GcnProgram *program, Arena *arena)
{
    Waiter waiter = {.program = program, .arena = arena, .label_places = find_labels(program, arena)};
    waiter.arrivals = arena_zeroed(arena, program->label_count, sizeof *waiter.arrivals);
    waiter.is_loop_header = arena_zeroed(arena, program->label_count, sizeof(bool));
    for (uint32_t i = 0; i < program->items.count; i++)
        if (goes_back(&waiter, i))
            waiter.is_loop_header[program->items.items[i].inst.immediate] = true;
    uint32_t sweeps = 0;
    do {
        waiter.drains_at_back_edges = ++sweeps == SWEEP_LIMIT;
        sweep(&waiter);
    } while (waiter.must_repeat);
    drop_old_waits(&waiter);
    insert_items(program, &waiter.waits, arena);
}
