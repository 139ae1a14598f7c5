/* Decides what the registers hold at the top of a block. After a branch that is what they held before. At a merge it is
 * what most of the traffic brings. At a loop header it is what the loop will want, as far as there is room. */
#include "codegen/allocate/allocator.h"
#include <stdlib.h>

/* A live value, and what the edges that are already allocated say of it. */
typedef struct Candidate {
    const Entry *entry;
    Register reg; /* The favourite, by a running majority vote. */
    bool is_saved, is_dropped;
    float lead;
    float present; /* The share of the traffic that has it in some register. */
    float score;
} Candidate;

RegisterSet received_registers(const Allocator *allocator, BlockId block)
{
    RegisterSet received = {0};
    const MInst *first = machine_block(allocator->machine, block)->insts.items;
    if (first->opcode == M_RECEIVE)
        for_each_operand (operand, first)
            if (variable_of(allocator, operand))
                add_registers(&received, operand->reg, allocator->variables[operand->value].units);
    return received;
}

static void stamp_entries(Allocator *allocator)
{
    const Entry *entries = entries_of(allocator, allocator->block);
    uint32_t stamp = ++allocator->stamp;
    for (uint32_t i = 0; i < allocator->blocks[allocator->block].entries.count; i++) {
        allocator->variables[entries[i].value].stamp = stamp;
        allocator->variables[entries[i].value].mark = i;
    }
}

static void inherit(Allocator *allocator, BlockId predecessor)
{
    const Resident *leaving = leaving_of(allocator, predecessor);
    for (uint32_t i = 0; i < allocator->blocks[predecessor].leaving.count; i++) {
        Variable *variable = &allocator->variables[leaving[i].value];
        if (variable->stamp == allocator->stamp) {
            variable->is_saved = leaving[i].is_saved;
            occupy(allocator, leaving[i].value, leaving[i].reg);
        }
    }
}

/* ---- The vote ---- */

static bool is_preserved(const Allocator *allocator, Register reg)
{
    return reg != NO_REGISTER && has_register(&allocator->machine->preserved, reg);
}

static void vote(const Allocator *allocator, Candidate *candidate, Register reg, float weight)
{
    candidate->present += weight;
    if (is_preserved(allocator, reg)) /* Any other may have to be left again. */
        weight *= candidate->entry->peril > 0.4f ? 100 : 1 + 3 * candidate->entry->peril;
    if (candidate->reg == reg) {
        candidate->lead += weight;
    } else if (candidate->lead < weight) {
        candidate->reg = reg;
        candidate->lead = weight - candidate->lead;
    } else {
        candidate->lead -= weight;
    }
}

static void count_edge(Allocator *allocator, const MBlock *block, uint32_t index, float weight)
{
    BlockId predecessor = block->predecessors.items[index];
    Candidate *candidates = allocator->candidates.items;
    const Resident *first = leaving_of(allocator, predecessor),
                   *end = first + allocator->blocks[predecessor].leaving.count;
    for (const Resident *resident = first; resident < end; resident++) {
        Variable *variable = &allocator->variables[resident->value];
        variable->reg = resident->reg;
        if (variable->stamp == allocator->stamp && variable->mark >= block->phis.count) {
            vote(allocator, &candidates[variable->mark], resident->reg, weight);
            candidates[variable->mark].is_saved &= resident->is_saved;
        }
    }
    for (uint32_t i = 0; i < block->phis.count; i++) {
        VReg input = block->phis.items[i].inputs[index];
        const Variable *variable = &allocator->variables[input];
        if (variable->reg != NO_REGISTER)
            vote(allocator, &candidates[i], variable->reg, weight);
        else if (!input || variable->is_recipe)
            candidates[i].present += weight;
    }
    for (const Resident *resident = first; resident < end; resident++)
        allocator->variables[resident->value].reg = NO_REGISTER;
}

/* Returns whether some edge is still to come. */
static bool hold_vote(Allocator *allocator, const MBlock *block)
{
    const Entry *entries = entries_of(allocator, allocator->block);
    uint32_t count = allocator->blocks[allocator->block].entries.count;
    vec_reserve(allocator->scratch, &allocator->candidates, count);
    allocator->candidates.count = count;
    for (uint32_t i = 0; i < count; i++) {
        const Variable *variable = &allocator->variables[entries[i].value];
        bool is_phi = i < block->phis.count;
        allocator->candidates.items[i] = (Candidate){
            .entry = &entries[i],
            .reg = NO_REGISTER,
            .is_saved = !is_phi,
            .is_dropped = !variable->units || variable->is_unused || variable->is_homeless,
            .score = entries[i].worth * (is_phi                ? 1.5f
                                         : variable->is_recipe ? 0.5f
                                         : entries[i].is_idle  ? 0.1f
                                                               : 1),
        };
    }
    bool has_later_edge = false;
    float total = 0;
    for (uint32_t i = 0; i < block->predecessors.count; i++) {

        if (!allocator->blocks[block->predecessors.items[i]].is_walked) {
            has_later_edge = true;
            continue;
        }
        /* Each edge counts a little however rare it is, for the code that it would need. */

        float weight = edge_frequency(allocator, allocator->block, i) + 0.03f * block->frequency + 1e-20f;
        count_edge(allocator, block, i, weight);
        total += weight;
    }
    for_each (candidate, &allocator->candidates)
        candidate->present /= total;
    return has_later_edge;
}

static Variable *variable_for(const Allocator *allocator, const Candidate *candidate)
{
    return &allocator->variables[candidate->entry->value];
}

static bool is_waiting(const Allocator *allocator, const Candidate *candidate)
{
    return !candidate->is_dropped && variable_for(allocator, candidate)->reg == NO_REGISTER;
}

static bool admit(Allocator *allocator, const Candidate *candidate, Register reg, const RegisterSet *excluded)
{
    Variable *variable = variable_for(allocator, candidate);
    if (!is_run_available(allocator, variable, reg, excluded))
        return false;
    variable->is_saved = candidate->is_saved || variable->is_stored_at_def;
    occupy(allocator, candidate->entry->value, reg);
    return true;
}

/* ---- Merges ---- */

/* For a phi that found no free register. */
static void displace_lesser(Allocator *allocator, const Candidate *wanting, const RegisterSet *excluded)
{
    const Variable *variable = variable_for(allocator, wanting);
    VReg holders[REGISTER_COUNT];
    Candidate *least = NULL;
    for (uint32_t i = list_holders(allocator, &allocator->members[variable->class], holders); i-- > 0;) {
        Candidate *holder = &allocator->candidates.items[allocator->variables[holders[i]].mark];
        if (allocator->variables[holders[i]].units == variable->units &&
            holder->score < (least ? least->score : wanting->score / 2))
            least = holder;
    }
    if (!least)
        return;
    Register reg = variable_for(allocator, least)->reg;
    release(allocator, variable_for(allocator, least));
    least->is_dropped = true;
    admit(allocator, wanting, reg, excluded);
}

static void enter_merge(Allocator *allocator, const MBlock *block, const RegisterSet *excluded)
{
    /* Values come before phis, which may have been voted the register of an input that lives on. */
    for (uint32_t i = allocator->candidates.count; i-- > 0;) {
        Candidate *candidate = &allocator->candidates.items[i];
        const Entry *entry = candidate->entry;
        bool is_phi = i < block->phis.count;
        float missing = 1 - candidate->present;
        float gain = is_preserved(allocator, candidate->reg) ? entry->worth : entry->near;
        if (is_phi)
            gain += candidate->present * (entry->worth + 0.2f); /* In memory it would cost stores too. */
        else if (variable_for(allocator, candidate)->is_home_settled &&
                 !block->is_landing_pad) /* It must come back before the loop goes round. */
            gain = __builtin_fmaxf(gain, is_preserved(allocator, candidate->reg)
                                             ? 0.9f
                                             : 0.9f * (1 - __builtin_fminf(allocator->loops[block->loop].calls, 1)));
        else if (block->is_landing_pad)
            gain = 0; /* Code on these edges needs a pad for each. */
        candidate->is_dropped |= missing > 0.001f && (candidate->present == 0 || gain < 1.5f * missing);
        if (!candidate->is_dropped)
            admit(allocator, candidate, candidate->reg, excluded);
    }
    for (uint32_t i = 0; i < allocator->candidates.count; i++) {
        const Candidate *candidate = &allocator->candidates.items[i];
        if (!is_waiting(allocator, candidate) || (candidate->is_saved && candidate->entry->worth < 0.5f))
            continue;
        Register reg = find_register(allocator, candidate->entry->value, excluded, NO_REGISTER);
        if (!admit(allocator, candidate, reg, excluded) && i < block->phis.count)
            displace_lesser(allocator, candidate, excluded);
    }
}

/* ---- Loop headers ---- */

#define WORTH_LOADING 0.25f
#define FREQUENT_CALLS 0.05f

static int best_first(const void *left, const void *right)
{
    const Candidate *a = left, *b = right;
    return a->score != b->score ? (a->score > b->score ? -1 : 1) : (a->entry < b->entry ? -1 : 1);
}

/* What the loop would evict anyway is better left in memory from the start. */
static void drop_excess(Allocator *allocator, const LoopState *loop)
{
    int64_t excess[MOST_CLASSES];
    for (uint32_t class = 0; class < MOST_CLASSES; class++)
        excess[class] = (int64_t)loop->demand[class] - count_registers(allocator, class, &allocator->usable);
    for (uint32_t i = allocator->candidates.count; i-- > 0;) {
        Candidate *candidate = &allocator->candidates.items[i];
        const Variable *variable = variable_for(allocator, candidate);
        if (candidate->is_dropped)
            continue;
        bool is_absent =
            candidate->present < 0.5f && (candidate->entry->is_idle || candidate->entry->worth < WORTH_LOADING);
        bool is_exposed = candidate->entry->is_idle && loop->calls > 0.015f &&
                          !is_preserved(allocator, candidate->reg) && loop->calls <= FREQUENT_CALLS;
        candidate->is_dropped = excess[variable->class] > 0 || is_absent || is_exposed;
        if (candidate->is_dropped)
            excess[variable->class] -= variable->units;
    }
}

static bool crosses_calls_in_loop(const Allocator *allocator, const MBlock *block, const Candidate *candidate)
{
    uint32_t index = (uint32_t)(candidate->entry - entries_of(allocator, allocator->block));
    if (index >= block->phis.count)
        return true;
    float crossing = variable_for(allocator, candidate)->crossing;
    for (uint32_t i = 0; i < block->predecessors.count && i < 8; i++)
        if (!allocator->blocks[block->predecessors.items[i]].is_walked)
            crossing += allocator->variables[block->phis.items[index].inputs[i]].crossing;
    return crossing > 0.05f;
}

/* The preserved registers go to the best of the values that cross the loop's calls. Of the others, those stay in
 * memory that would be reloaded after a call more often than they are used before one. */
static void share_preserved_registers(Allocator *allocator, const MBlock *block, const LoopState *loop,
                                      const RegisterSet *excluded)
{
    int64_t room[MOST_CLASSES], temporaries[MOST_CLASSES];
    for (uint32_t class = 0; class < MOST_CLASSES; class++) {
        room[class] = count_registers(allocator, class, &allocator->machine->preserved);
        temporaries[class] = loop->call_demand[class];
    }
    for_each (candidate, &allocator->candidates)
        if (crosses_calls_in_loop(allocator, block, candidate))
            temporaries[variable_for(allocator, candidate)->class] -= variable_for(allocator, candidate)->units;

    Candidate *chosen[REGISTER_COUNT];
    uint32_t chosen_count = 0;
    for_each (candidate, &allocator->candidates) {
        const Variable *variable = variable_for(allocator, candidate);
        if (candidate->is_dropped || !crosses_calls_in_loop(allocator, block, candidate))
            continue;
        int64_t spared =
            min_signed(max_signed(temporaries[variable->class], 0), candidate->entry->worth < WORTH_LOADING ? 4 : 1);
        if (room[variable->class] - spared >= variable->units && !variable->is_recipe) {
            room[variable->class] -= variable->units;
            chosen[chosen_count++] = candidate;
            if (is_preserved(allocator, candidate->reg))
                admit(allocator, candidate, candidate->reg, excluded);
        } else {
            bool is_phi = variable->block == allocator->block;
            candidate->is_dropped = candidate->entry->is_idle ||
                                    candidate->entry->near * (is_phi ? 2 : 1) < __builtin_fminf(1.5f * loop->calls, 1);
            if (is_preserved(allocator, candidate->reg))
                candidate->reg = NO_REGISTER;
        }
    }
    for (uint32_t i = 0; i < chosen_count; i++)
        if (is_waiting(allocator, chosen[i]))
            admit(allocator, chosen[i], find_preserved_register(allocator, chosen[i]->entry->value, excluded),
                  excluded);
}

/* The loop has an instruction that needs this very register, and not for this value. */
static bool is_contested(const Allocator *allocator, const Candidate *candidate)
{
    return candidate->reg != NO_REGISTER && has_register(&allocator->promised, candidate->reg) &&
           !variable_for(allocator, candidate)->has_fixed_use;
}

static void enter_header(Allocator *allocator, const MBlock *block, const RegisterSet *excluded)
{
    LoopState *loop = &allocator->loops[block->loop];
    bool is_natural = block->loop && allocator->machine->loops.items[block->loop].header == allocator->block;
    if (allocator->candidates.count > 1)
        qsort(allocator->candidates.items, allocator->candidates.count, sizeof(Candidate), best_first);
    drop_excess(allocator, is_natural ? loop : &allocator->loops[0]);
    if (is_natural && loop->calls > FREQUENT_CALLS)
        share_preserved_registers(allocator, block, loop, excluded);
    RegisterSet shunned = united(allocator, excluded, &allocator->promised);
    for (int phis = 0; phis < 2; phis++)
        for_each (candidate, &allocator->candidates)
            if (is_waiting(allocator, candidate) &&
                (variable_for(allocator, candidate)->block == allocator->block) == phis &&
                !is_contested(allocator, candidate))
                admit(allocator, candidate, candidate->reg, excluded);
    for_each (candidate, &allocator->candidates)
        if (is_waiting(allocator, candidate) && !variable_for(allocator, candidate)->has_fixed_use)
            admit(allocator, candidate, find_register(allocator, candidate->entry->value, &shunned, NO_REGISTER),
                  excluded);
    for_each (candidate, &allocator->candidates)
        if (is_waiting(allocator, candidate))
            admit(allocator, candidate, find_register(allocator, candidate->entry->value, excluded, NO_REGISTER),
                  excluded);
}

/* Within a loop, the values that its header holds would like to be where its back edges must leave them. */
void settle_homes(Allocator *allocator)
{
    const MFunction *machine = allocator->machine;
    uint32_t loops[] = {allocator->settled_loop, machine_block(machine, allocator->block)->loop};
    allocator->settled_loop = loops[1];
    for (uint32_t is_new = 0; is_new < 2 && loops[0] != loops[1]; is_new++) {
        if (!loops[is_new])
            continue;
        for_each (resident, &machine_block(machine, machine->loops.items[loops[is_new]].header)->residents) {
            Variable *variable = &allocator->variables[resident->value];
            variable->is_home_settled = is_new;
            if (is_new) {
                variable->home = resident->reg;
                add_registers(&allocator->loops[loops[1]].promised, resident->reg, variable->units);
            }
        }
    }
    allocator->promised = allocator->loops[loops[1]].promised;
}

static void record_phis(Allocator *allocator, MBlock *block)
{
    for_each (phi, &block->phis) {
        Variable *variable = &allocator->variables[phi->result];
        if (!variable->units)
            continue;
        phi->reg = variable->reg;
        allocator->has_memory_phis |= variable->reg == NO_REGISTER && !variable->is_unused;
    }
}

void enter_block(Allocator *allocator)
{
    MBlock *block = machine_block(allocator->machine, allocator->block);
    stamp_entries(allocator);
    if (block->loop && allocator->machine->loops.items[block->loop].header == allocator->block)
        allocator->promised = allocator->loops[block->loop].promised;
    else
        settle_homes(allocator);
    if (block->predecessors.count == 1 && block->phis.count == 0) {
        inherit(allocator, block->predecessors.items[0]);
    } else if (block->is_address_taken) {
        const Entry *entries = entries_of(allocator, allocator->block);
        for (uint32_t i = 0; i < allocator->blocks[allocator->block].entries.count; i++)
            if (!allocator->variables[entries[i].value].is_recipe)
                note_save(allocator, entries[i].value, __builtin_inff());
    } else if (block->predecessors.count > 0) {
        RegisterSet excluded = received_registers(allocator, allocator->block);

        if (hold_vote(allocator, block))
            enter_header(allocator, block, &excluded);
        else
            enter_merge(allocator, block, &excluded);
        record_phis(allocator, block);
    }
}
