/* Orders each block for the fewest VGPRs, and then spends what is left of the budget at that occupancy on issuing loads
 * early, so that they overlap. Both walks take linear time.
 *
 * Liveness is estimated from intervals over the order of blocks, which errs on the high side. */
#include "codegen/allocate/allocate.h"
#include "target/gcn/machine/code.h"

enum { HOISTING_WINDOW = 80, MOST_CARRIED = 10, LOOPS_CLIMBED = 16 };

enum { IN_LOCAL = 1, IN_GLOBAL = 2, IN_PRIVATE = 4, IN_SCALAR = 8, IN_ANY = 15, MEMORY_KINDS = 4 };

typedef struct {
    uint32_t first_place, last_place; /* It is live at the end of the blocks from the first to before the last. */
    uint32_t stamp;
    uint32_t index; /* Of its definition in its block. */
    uint32_t use_count;
    uint32_t uses_left, users; /* In this block, while it is raised: how many, and the sum of their indices. */
    uint8_t weights[2];        /* Its units, by class. A recipe weighs nothing. */
} Lifetime;

typedef struct {
    Compilation *compilation;
    MFunction *machine;
    Arena *arena;
    Lifetime *values;
    uint32_t *leaving; /* By place: the VGPRs live at the block's end. */
    uint32_t stamp;

    /* The block at hand. */
    uint32_t place, count;
    MInst *insts;
    uint32_t *pressures; /* By index: the VGPRs in use at that instruction. */
    MInst *reordered;
} Scheduler;

/* ---- Lifetimes ---- */

static void extend_to_use(Scheduler *scheduler, const uint32_t *loop_ends, VReg used, BlockId block, uint32_t place)
{
    const MFunction *machine = scheduler->machine;
    Lifetime *value = &scheduler->values[used];
    BlockId home = machine->order.items[value->first_place];
    uint32_t loop = machine_block(machine, block)->loop;
    for (uint32_t climbed = 0; !machine_loop_contains(machine, loop, home); loop = machine->loops.items[loop].parent) {
        place = ++climbed == LOOPS_CLIMBED ? machine->order.count : loop_ends[loop];
        if (climbed == LOOPS_CLIMBED)
            break;
    }
    value->last_place = (uint32_t)max_unsigned(value->last_place, place);
    value->use_count++;
}

static void start_lifetime(Scheduler *scheduler, VReg value, uint32_t place)
{
    const VRegInfo *info = vreg_info(scheduler->machine, value);
    scheduler->values[value].first_place = place;
    scheduler->values[value].weights[info->class] = info->units;
}

static void find_lifetimes(Scheduler *scheduler)
{
    const MFunction *machine = scheduler->machine;
    uint32_t *places = arena_array(scheduler->arena, machine->blocks.count, sizeof *places);
    uint32_t *loop_ends = arena_zeroed(scheduler->arena, machine->loops.count, sizeof *loop_ends);
    for (uint32_t place = 0; place < machine->order.count; place++) {
        const MBlock *block = machine_block(machine, machine->order.items[place]);
        places[machine->order.items[place]] = place;
        loop_ends[block->loop] = place + 1;
        for_each (phi, &block->phis)
            start_lifetime(scheduler, phi->result, place);
        for_each (inst, &block->insts)
            for_each_operand (operand, inst)
                if (is_def(*operand))
                    start_lifetime(scheduler, operand->value, place);
    }
    for (uint32_t loop = machine->loops.count; loop-- > 1;) {
        uint32_t *outer = &loop_ends[machine->loops.items[loop].parent];
        *outer = (uint32_t)max_unsigned(*outer, loop_ends[loop]);
    }
    for_each (id, &machine->order) {
        const MBlock *block = machine_block(machine, *id);
        for_each (phi, &block->phis)
            for (uint32_t i = 0; i < block->predecessors.count; i++)
                extend_to_use(scheduler, loop_ends, phi->inputs[i], block->predecessors.items[i],
                              places[block->predecessors.items[i]] + 1);
        for_each (inst, &block->insts)
            for_each_operand (operand, inst)
                if (is_use(*operand))
                    extend_to_use(scheduler, loop_ends, operand->value, *id, places[*id]);
    }
}

static void count_leaving(Scheduler *scheduler)
{
    const MFunction *machine = scheduler->machine;
    uint32_t *leaving = scheduler->leaving = arena_zeroed(scheduler->arena, machine->order.count + 1, sizeof *leaving);
    for (const Lifetime *value = scheduler->values; value != scheduler->values + machine->vregs.count; value++) {
        leaving[value->first_place] += value->weights[VGPRS];
        leaving[max_unsigned(value->first_place, value->last_place)] -= value->weights[VGPRS];
    }
    for (uint32_t place = 1; place < machine->order.count; place++)
        leaving[place] += leaving[place - 1];
}

/* On a walk up the block, under a fresh stamp. */
static bool is_live(const Scheduler *scheduler, VReg value)
{
    return scheduler->values[value].stamp == scheduler->stamp || scheduler->values[value].last_place > scheduler->place;
}

/* Fills in the pressures, and returns the highest. */
static uint32_t measure(Scheduler *scheduler, const MInst *insts)
{
    uint32_t live = scheduler->leaving[scheduler->place], peak = live;
    scheduler->stamp++;
    for (uint32_t index = scheduler->count; index-- > 0;) {
        scheduler->pressures[index] = live;
        for_each_operand (operand, &insts[index]) {
            if (operand->role == ROLE_NONE)
                continue;
            Lifetime *value = &scheduler->values[operand->value];
            if (is_live(scheduler, operand->value) == is_def(*operand))
                live += is_def(*operand) ? -(uint32_t)value->weights[VGPRS] : value->weights[VGPRS];
            value->stamp = scheduler->stamp;
        }
        peak = (uint32_t)max_unsigned(peak, live);
    }
    return peak;
}

/* ---- Memory ---- */

static uint32_t memory_touched(const MInst *inst)
{
    if (!inst_has(inst, GCN_LOADS | GCN_STORES) || inst->condition)
        return is_free_of_effects(inst) ? 0 : IN_ANY;
    switch (info_of(inst)->format) {
    case GCN_SMEM: return IN_SCALAR;
    case GCN_DS: return IN_LOCAL;
    case GCN_GLOBAL: return IN_GLOBAL;
    case GCN_FLAT: return IN_ANY;
    default: return IN_PRIVATE;
    }
}

static uint32_t memory_changed(const MInst *inst)
{
    return is_free_of_effects(inst) ? 0 : memory_touched(inst);
}

static bool is_movable(const Scheduler *scheduler, uint32_t index)
{
    const MInst *inst = &scheduler->insts[index];
    return is_free_of_effects(inst) && !inst_has(inst, GCN_READS_SCC) && !inst_has(inst + 1, GCN_READS_SCC);
}

/* ---- Sinking: an instruction goes down to its first user, unless its operands would then take more room. ---- */

typedef struct {
    uint32_t users_left;
    uint32_t obstacle; /* The index of the next instruction that it may not pass. */
    bool is_placed;
} Node;

static bool frees_registers(const Scheduler *scheduler, const MInst *inst)
{
    int32_t change[2] = {0, 0};
    for_each_operand (operand, inst)
        for (uint32_t class = 0; class < 2 && operand->role != ROLE_NONE; class++)
            if (is_def(*operand) || !is_live(scheduler, operand->value))
                change[class] += (is_def(*operand) ? -1 : 1) * scheduler->values[operand->value].weights[class];
    return change[VGPRS] < 0 || (change[VGPRS] == 0 && change[SGPRS] <= 0);
}

static Node *node_defining(const Scheduler *scheduler, Node *nodes, Operand operand)
{
    const Lifetime *value = is_use(operand) ? &scheduler->values[operand.value] : NULL;
    return value && value->first_place == scheduler->place && value->index ? &nodes[value->index - 1] : NULL;
}

static Node *make_nodes(Scheduler *scheduler)
{
    Node *nodes = arena_zeroed(scheduler->arena, scheduler->count, sizeof *nodes);
    for (uint32_t index = 0; index < scheduler->count; index++)
        for_each_operand (operand, &scheduler->insts[index]) {
            Node *producer = node_defining(scheduler, nodes, *operand);
            if (producer)
                producer->users_left++;
            if (is_def(*operand))
                scheduler->values[operand->value].index = index + 1;
        }
    uint32_t next_change[MEMORY_KINDS] = {scheduler->count, scheduler->count, scheduler->count, scheduler->count};
    for (uint32_t index = scheduler->count; index-- > 0;) {
        uint32_t touched = memory_touched(&scheduler->insts[index]), changed = memory_changed(&scheduler->insts[index]);
        nodes[index].obstacle = scheduler->count;
        for (uint32_t kind = 0; kind < MEMORY_KINDS && touched; kind++) {
            if (touched >> kind & 1)
                nodes[index].obstacle = (uint32_t)min_unsigned(nodes[index].obstacle, next_change[kind]);
            next_change[kind] = changed >> kind & 1 ? index : next_change[kind];
        }
    }
    return nodes;
}

static void sink(Scheduler *scheduler)
{
    uint32_t unfilled = scheduler->count;
    Node *nodes = make_nodes(scheduler);
    IdVec ready = {0};
    scheduler->stamp++;
    for (uint32_t cursor = scheduler->count, taken = 0; unfilled > 0;) {
        bool is_free = !inst_has(&scheduler->reordered[unfilled], GCN_READS_SCC) && taken < ready.count;
        uint32_t index = is_free ? ready.items[taken++] : --cursor;
        const MInst *inst = &scheduler->insts[index];
        if (nodes[index].is_placed ||
            (is_free && (nodes[index].obstacle < cursor || !frees_registers(scheduler, inst))))
            continue;
        nodes[index].is_placed = true;
        scheduler->reordered[--unfilled] = *inst;
        for_each_operand (operand, inst) {
            Node *producer = node_defining(scheduler, nodes, *operand);
            if (is_use(*operand))
                scheduler->values[operand->value].stamp = scheduler->stamp;
            if (producer && --producer->users_left == 0 && is_movable(scheduler, (uint32_t)(producer - nodes)))
                vec_push(scheduler->arena, &ready, (uint32_t)(producer - nodes));
        }
    }
}

/* ---- Raising: an instruction runs as soon as it can, if it frees as many registers as it takes. ---- */

typedef struct {
    uint32_t user, next;
} Link;

typedef struct {
    uint32_t producers_left, first_link;
    bool is_placed;
} Waiter;

static bool takes_no_registers(const Scheduler *scheduler, const MInst *inst)
{
    int32_t change[2] = {0, 0};
    for_each_operand (operand, inst) {
        const Lifetime *value = operand->role == ROLE_NONE ? NULL : &scheduler->values[operand->value];
        for (uint32_t class = 0; class < 2 && value; class++)
            if (is_def(*operand) ? value->use_count > 0
                                 : value->uses_left == 1 && value->last_place <= scheduler->place)
                change[class] += (is_def(*operand) ? 1 : -1) * value->weights[class];
    }
    return change[VGPRS] <= 0 && change[SGPRS] <= 0;
}

static Link *link_users(Scheduler *scheduler, Waiter *waiters)
{
    Vec(Link) links = {0};
    vec_cover(scheduler->arena, &links, 1);
    for (uint32_t index = 0; index < scheduler->count; index++)
        for_each_operand (operand, &scheduler->insts[index]) {
            if (operand->role == ROLE_NONE)
                continue;
            Lifetime *value = &scheduler->values[operand->value];
            if (is_def(*operand)) {
                value->index = index + 1;
                continue;
            }
            value->uses_left++;
            value->users += index;
            if (value->first_place == scheduler->place && value->index) {
                vec_push(scheduler->arena, &links, (Link){index, waiters[value->index - 1].first_link});
                waiters[value->index - 1].first_link = links.count - 1;
                waiters[index].producers_left++;
            }
        }
    return links.items;
}

static void raise_users(Scheduler *scheduler)
{
    Waiter *waiters = arena_zeroed(scheduler->arena, scheduler->count, sizeof *waiters);
    const Link *links = link_users(scheduler, waiters);
    IdVec ready = {0};
    for (uint32_t cursor = 0, filled = 0, taken = 0; filled < scheduler->count;) {
        bool is_free = taken < ready.count && !inst_has(&scheduler->insts[cursor], GCN_READS_SCC);
        uint32_t index = is_free ? ready.items[taken++] : cursor++;
        const MInst *inst = &scheduler->insts[index];
        if (waiters[index].is_placed || (is_free && (waiters[index].producers_left || !is_movable(scheduler, index) ||
                                                     memory_touched(inst) || !takes_no_registers(scheduler, inst))))
            continue;
        waiters[index].is_placed = true;
        scheduler->reordered[filled++] = *inst;
        for_each_operand (operand, inst) {
            Lifetime *value = is_use(*operand) ? &scheduler->values[operand->value] : NULL;
            if (value && (value->users -= index, --value->uses_left == 1))
                vec_push(scheduler->arena, &ready, value->users);
        }
        for (uint32_t link = waiters[index].first_link; link; link = links[link].next)
            if (--waiters[links[link].user].producers_left == 0)
                vec_push(scheduler->arena, &ready, links[link].user);
    }
}

/* Returns the peak of the best order that it finds. */
static uint32_t reduce_pressure(Scheduler *scheduler, uint32_t good_enough)
{
    static void (*const walks[])(Scheduler *) = {sink, raise_users, sink};
    MInst *best = scheduler->insts;
    uint32_t best_peak = measure(scheduler, best);
    for (uint32_t i = 0; i < COUNT_OF(walks) && best_peak > good_enough; i++) {
        scheduler->reordered = arena_array(scheduler->arena, scheduler->count + 1, sizeof(MInst));
        scheduler->reordered[scheduler->count] = (MInst){.opcode = M_NOTHING};
        walks[i](scheduler);
        scheduler->insts = scheduler->reordered;
        uint32_t peak = measure(scheduler, scheduler->insts);
        if (peak < best_peak)
            memcpy(best, scheduler->insts, scheduler->count * sizeof(MInst));
        best_peak = (uint32_t)min_unsigned(best_peak, peak);
    }
    return best_peak;
}

/* ---- Hoisting: a load goes up, with what computes its address, as far as the load of its kind before it. ---- */

static void mark_needed(Scheduler *scheduler, const MInst *inst)
{
    for_each_operand (operand, inst)
        if (is_use(*operand))
            scheduler->values[operand->value].stamp = scheduler->stamp;
}

static bool defines_needed(const Scheduler *scheduler, const MInst *inst)
{
    for_each_operand (operand, inst)
        if (is_def(*operand) && scheduler->values[operand->value].stamp == scheduler->stamp)
            return true;
    return false;
}

/* What it keeps alive for others, once it is moved. */
static uint32_t lasting_weight(const Scheduler *scheduler, const MInst *inst)
{
    uint32_t weight = 0;
    for_each_operand (operand, inst) {
        const Lifetime *value = is_def(*operand) ? &scheduler->values[operand->value] : NULL;
        weight += value && (value->use_count > 1 || value->stamp != scheduler->stamp) ? value->weights[VGPRS] : 0;
    }
    return weight;
}

static bool shares_counter(const MInst *load, const MInst *other)
{
    return inst_has(other, GCN_LOADS) && (info_of(load)->format == info_of(other)->format ||
                                          (gcn_is_vmem(real_opcode(load)) && gcn_is_vmem(real_opcode(other))));
}

static void move_up(Scheduler *scheduler, const uint32_t *carried, uint32_t count, uint32_t to)
{
    MInst *insts = scheduler->insts, moved[MOST_CARRIED];
    uint32_t taken = 0, added = 0;
    for (uint32_t index = carried[0] + 1; index-- > to;) {
        if (taken < count && carried[taken] == index) {
            added += lasting_weight(scheduler, &insts[index]);
            moved[taken++] = insts[index];
            continue;
        }
        insts[index + taken] = insts[index];
        scheduler->pressures[index + taken] = scheduler->pressures[index] + added;
    }
    for (uint32_t i = 0; i < taken; i++) {
        insts[to + i] = moved[taken - 1 - i];
        scheduler->pressures[to + i] = (to ? scheduler->pressures[to - 1] : scheduler->pressures[to]) + added;
    }
}

static void hoist(Scheduler *scheduler, uint32_t start, uint32_t budget)
{
    const MInst *insts = scheduler->insts, *load = &insts[start];
    uint32_t carried[MOST_CARRIED] = {start}, count = 1, best = start, touched = memory_touched(load);
    scheduler->stamp++;
    mark_needed(scheduler, load);
    uint32_t added = lasting_weight(scheduler, load),
             window = work_limit(scheduler->compilation->module, HOISTING_WINDOW);
    for (uint32_t index = start; index-- > 0 && start - index <= window;) {
        const MInst *other = &insts[index];
        if (shares_counter(load, other) || (memory_changed(other) & touched) || other->opcode == M_RECEIVE ||
            other->opcode == P_CALL)
            break;
        if (defines_needed(scheduler, other)) {
            if (count == MOST_CARRIED || inst_has(other, GCN_LOADS) || !is_movable(scheduler, index))
                break;
            carried[count++] = index;
            added += lasting_weight(scheduler, other);
            mark_needed(scheduler, other);
        } else if (added &&
                   max_unsigned(scheduler->pressures[index], scheduler->pressures[index - (index > 0)]) + added >
                       budget) {
            break;
        } else if (!inst_has(other, GCN_READS_SCC)) {
            best = index;
        }
    }
    move_up(scheduler, carried, count, best);
}

/* Those that are not scheduled for: constants need some, and a full file takes many copies to fit a tuple in. */
static uint32_t spare_vgprs(uint32_t budget)
{
    return 2 + budget / 8;
}

static void enter_block(Scheduler *scheduler, uint32_t place)
{
    MBlock *block = machine_block(scheduler->machine, scheduler->machine->order.items[place]);
    scheduler->place = place;
    scheduler->insts = block->insts.items;
    scheduler->count = block->insts.count;
    scheduler->pressures = arena_array(scheduler->arena, block->insts.count, sizeof(uint32_t));
}

void gcn_schedule(Compilation *compilation)
{
    MFunction *machine = compilation->machine;
    Arena *arena = compilation->scratch;
    Scheduler scheduler = {compilation, machine, arena,
                           .values = arena_zeroed(arena, machine->vregs.count, sizeof(Lifetime))};
    find_lifetimes(&scheduler);
    count_leaving(&scheduler);
    uint32_t free_budget = vgprs_at_same_occupancy(compilation, 1), peak = 0;
    for (uint32_t place = 0; place < machine->order.count; place++) {
        ArenaMark start = arena_mark(arena);
        enter_block(&scheduler, place);
        peak = (uint32_t)max_unsigned(peak, reduce_pressure(&scheduler, free_budget - spare_vgprs(free_budget)));
        arena_release(arena, start);
    }
    peak = peak > free_budget ? register_demand(machine, VGPRS, arena) : peak;
    uint32_t budget = vgprs_at_same_occupancy(compilation, peak + 1);
    budget -= spare_vgprs(budget);
    for (uint32_t place = 0; place < machine->order.count; place++) {
        enter_block(&scheduler, place);
        measure(&scheduler, scheduler.insts);
        for (uint32_t index = 0; index < scheduler.count; index++)
            if (inst_has(&scheduler.insts[index], GCN_LOADS) && is_free_of_effects(&scheduler.insts[index]))
                hoist(&scheduler, index, budget);
    }
}
