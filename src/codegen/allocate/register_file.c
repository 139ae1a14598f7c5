/* Which register a value gets, and which values give way when there is none. */
#include "codegen/allocate/allocator.h"

enum { MOST_DESTINATIONS_FOLLOWED = 4 };

/* A value that lives through fewer calls than this, for each definition, is saved around them instead. */
#define FEW_CALLS 0.25f

const RegisterSet no_registers;

bool overlaps_run(const RegisterSet *set, uint32_t first, uint32_t units)
{
    for (uint32_t unit = first; unit < first + units; unit++)
        if (has_register(set, unit))
            return true;
    return false;
}

bool is_run_available(const Allocator *allocator, const Variable *variable, uint32_t first, const RegisterSet *excluded)
{
    if (first >= REGISTER_COUNT || first + variable->units > REGISTER_COUNT)
        return false;
    for (uint32_t unit = first; unit < first + variable->units; unit++) {
        uint32_t word = unit / 64;
        uint64_t open = allocator->free.words[word] & allocator->members[variable->class].words[word];
        if (!((open & ~excluded->words[word]) >> unit % 64 & 1))
            return false;
    }
    return variable->units == 1 ||
           first % run_alignment(&allocator->machine->classes[variable->class], variable->units) == 0;
}

uint32_t count_registers(const Allocator *allocator, uint8_t class, const RegisterSet *among)
{
    uint32_t count = 0;
    for (uint32_t word = 0; word < allocator->word_count; word++)
        count += (uint32_t)__builtin_popcountll(allocator->members[class].words[word] & among->words[word]);
    return count;
}

uint32_t list_holders(const Allocator *allocator, const RegisterSet *among, VReg *listed)
{
    uint32_t count = 0;
    for (uint32_t word = 0; word < allocator->word_count; word++) {
        uint64_t held = among->words[word] & allocator->usable.words[word] & ~allocator->free.words[word];
        for (; held; held &= held - 1) {
            VReg holder = allocator->holders[64 * word + (uint32_t)__builtin_ctzll(held)];
            if (count == 0 || listed[count - 1] != holder)
                listed[count++] = holder;
        }
    }
    return count;
}

/* ---- Finding a free run ---- */

Wish wish_of(const Allocator *allocator, VReg value)
{
    Wish wish = {NO_REGISTER, false};
    bool is_settled = false, crosses_itself = allocator->variables[value].crossing > 3 * FEW_CALLS;
    for (uint32_t step = 0, offset = 0; value && !is_settled && step < MOST_DESTINATIONS_FOLLOWED; step++) {
        const Variable *variable = &allocator->variables[value];
        is_settled = variable->is_home_settled;
        if (variable->home != NO_REGISTER && (wish.reg == NO_REGISTER || is_settled) &&
            variable->home + offset < REGISTER_COUNT)
            wish.reg = (Register)(variable->home + offset);
        wish.wants_preserved |= variable->crossing > FEW_CALLS && !variable->is_recipe;
        offset += variable->offset;
        value = variable->destination;
    }
    if (is_settled && !crosses_itself && wish.reg != NO_REGISTER)
        wish.wants_preserved = has_register(&allocator->machine->preserved, wish.reg);
    return wish;
}

typedef enum { PRESERVED_UNPROMISED, PRESERVED, SCRATCH_UNPROMISED, PAID_FOR_UNPROMISED, SCRATCH, ANY } Tier;

static inline uint64_t tier_members(const Allocator *allocator, Tier tier, uint32_t word)
{
    uint64_t preserved = allocator->machine->preserved.words[word], promised = allocator->promised.words[word];
    switch (tier) {
    case PRESERVED_UNPROMISED: return preserved & ~promised;
    case PRESERVED: return preserved;
    case SCRATCH_UNPROMISED: return ~preserved & ~promised;
    case PAID_FOR_UNPROMISED: return allocator->machine->written.words[word] & ~promised;
    case SCRATCH: return ~preserved;
    default: return UINT64_MAX;
    }
}

static inline uint64_t open_units(const Allocator *allocator, const Variable *variable, Tier tier,
                                  const RegisterSet *excluded, uint32_t word)
{
    return allocator->free.words[word] & allocator->members[variable->class].words[word] & ~excluded->words[word] &
           tier_members(allocator, tier, word);
}

static uint64_t run_starts(const Allocator *allocator, const Variable *variable, uint64_t open, uint64_t open_above)
{
    uint32_t alignment = run_alignment(&allocator->machine->classes[variable->class], variable->units);
    uint64_t starts = open & UINT64_MAX / low_bits(alignment);
    for (uint32_t unit = 1; starts && unit < variable->units; unit++)
        starts &= open >> unit | open_above << (64 - unit);
    return starts;
}

static inline Register find_in_tier(const Allocator *allocator, const Variable *variable, Tier tier,
                                    const RegisterSet *excluded)
{
    for (uint32_t word = 0; word < allocator->word_count; word++) {
        uint64_t starts = open_units(allocator, variable, tier, excluded, word);
        if (variable->units > 1 && starts) {
            bool is_last = word + 1 == allocator->word_count;
            starts = run_starts(allocator, variable, starts,
                                is_last ? 0 : open_units(allocator, variable, tier, excluded, word + 1));
        }
        if (starts)
            return (Register)(64 * word + (uint32_t)__builtin_ctzll(starts));
    }
    return NO_REGISTER;
}

static Register find_preserved(const Allocator *allocator, const Variable *variable, Register wished,
                               const RegisterSet *excluded)
{
    if (is_run_available(allocator, variable, wished, excluded) && has_register(&allocator->machine->preserved, wished))
        return wished;
    Register reg = find_in_tier(allocator, variable, PRESERVED_UNPROMISED, excluded);
    return reg != NO_REGISTER ? reg : find_in_tier(allocator, variable, PRESERVED, excluded);
}

Register find_preserved_register(const Allocator *allocator, VReg value, const RegisterSet *excluded)
{
    return find_preserved(allocator, &allocator->variables[value], wish_of(allocator, value).reg, excluded);
}

static Register find_any(const Allocator *allocator, const Variable *variable, const RegisterSet *excluded)
{
    Register reg = find_in_tier(allocator, variable, SCRATCH_UNPROMISED, excluded);
    for (Tier tier = PAID_FOR_UNPROMISED; reg == NO_REGISTER && tier <= ANY; tier++)
        reg = find_in_tier(allocator, variable, tier, excluded);
    return reg;
}

/* The first part of a tuple to be placed finds room for the whole. */
static Register plan_tuple(Allocator *allocator, const Variable *part, const RegisterSet *excluded)
{
    Variable *tuple = &allocator->variables[part->destination];
    Register reg =
        tuple->units > part->units ? find_in_tier(allocator, tuple, SCRATCH_UNPROMISED, excluded) : NO_REGISTER;
    if (reg == NO_REGISTER)
        return reg;
    tuple->home = reg;
    add_registers(&allocator->promised, reg, tuple->units);
    return reg + part->offset;
}

Register find_register(Allocator *allocator, VReg value, const RegisterSet *excluded, Register second_choice)
{
    const Variable *variable = &allocator->variables[value];
    Wish wish = wish_of(allocator, value);
    Register reg = wish.wants_preserved ? find_preserved(allocator, variable, wish.reg, excluded) : NO_REGISTER;
    if (reg == NO_REGISTER) {
        if (wish.reg == NO_REGISTER && variable->destination)
            wish.reg = plan_tuple(allocator, variable, excluded);
        if (is_run_available(allocator, variable, wish.reg, excluded))
            reg = wish.reg;
        else if (is_run_available(allocator, variable, second_choice, excluded) &&
                 !has_register(&allocator->promised, second_choice))
            reg = second_choice;
        else
            reg = find_any(allocator, variable, excluded);
    }
    Variable *destination = &allocator->variables[variable->destination];
    if (destination->is_phi && destination->home == NO_REGISTER && destination->units == variable->units)
        destination->home = reg; /* For its other inputs to follow. */
    return reg;
}

/* ---- Making room ---- */

/* Most blocks evict nothing, so the positions of uses are listed only when first asked for. */
static void look_ahead(Allocator *allocator)
{
    const MBlock *block = machine_block(allocator->machine, allocator->block);
    allocator->has_looked_ahead = true;
    allocator->next_uses.count = 0;
    vec_cover(allocator->scratch, &allocator->next_uses, 1);
    gather_live_out(allocator, allocator->block);
    for (uint32_t index = block->insts.count - 1; index > allocator->position; index--)
        for_each_operand (operand, &block->insts.items[index]) {
            Variable *variable = is_use(*operand) ? variable_of(allocator, operand) : NULL;
            if (!variable)
                continue;
            if (variable->stamp != allocator->stamp) {
                variable->stamp = allocator->stamp;
                variable->worth = 0;
                variable->mark = 0;
            }
            vec_push(allocator->scratch, &allocator->next_uses, (NextUse){index, variable->mark});
            variable->mark = allocator->next_uses.count - 1;
        }
}

uint32_t next_use_in_block(Allocator *allocator, VReg value)
{
    if (!allocator->has_looked_ahead)
        look_ahead(allocator);
    Variable *variable = &allocator->variables[value];
    if (variable->stamp != allocator->stamp)
        return NOT_FOUND;
    const NextUse *uses = allocator->next_uses.items;
    while (variable->mark && uses[variable->mark].position <= allocator->position)
        variable->mark = uses[variable->mark].next;
    return variable->mark ? uses[variable->mark].position : NOT_FOUND;
}

float eviction_cost(Allocator *allocator, VReg value)
{
    const MBlock *block = machine_block(allocator->machine, allocator->block);
    const Variable *variable = &allocator->variables[value];
    uint32_t next = next_use_in_block(allocator, value);
    float worth = next != NOT_FOUND ? discount(next - allocator->position)
                  : variable->stamp == allocator->stamp
                      ? discount(block->insts.count - allocator->position) * variable->worth
                      : 0;
    if (variable->is_saved)
        return variable->is_recipe ? 0.5f * worth : worth;
    /* The store costs little if the definition runs less often than this block. */
    float defined = variable->block ? machine_block(allocator->machine, variable->block)->frequency : 0;
    return worth * (defined >= block->frequency ? 1.5f : 1 + 0.5f * defined / block->frequency);
}

static float clearing_cost(Allocator *allocator, uint32_t first, uint32_t units, bool by_size)
{
    float cost = 0;
    for (uint32_t unit = first; unit < first + units; unit++) {
        VReg holder = allocator->holders[unit];
        const Variable *variable = &allocator->variables[holder];
        if (!has_register(&allocator->free, unit) && (unit == first || unit == variable->reg))
            cost += (float)variable->units * (by_size ? 1 : eviction_cost(allocator, holder));
    }
    return cost;
}

static bool can_clear(const Allocator *allocator, uint8_t class, uint32_t first, uint32_t units,
                      const RegisterSet *pinned)
{
    for (uint32_t unit = first; unit < first + units; unit++)
        if (!has_register(&allocator->members[class], unit) || has_register(pinned, unit))
            return false;
    return true;
}

static Register cheapest_run(Allocator *allocator, const Variable *variable, const RegisterSet *pinned, bool by_size)
{
    const RegisterClass *class = &allocator->machine->classes[variable->class];
    uint32_t alignment = run_alignment(class, variable->units), end = class->first + class->count;
    Register best = NO_REGISTER;
    float best_cost = 0;
    for (uint32_t first = (uint32_t)align_up(class->first, alignment); first + variable->units <= end;
         first += alignment) {
        if (!can_clear(allocator, variable->class, first, variable->units, pinned))
            continue;
        float cost = clearing_cost(allocator, first, variable->units, by_size);
        if (best == NO_REGISTER || cost < best_cost)
            best = (Register)first, best_cost = cost;
    }
    const Function *source = allocator->machine->source;
    if (best == NO_REGISTER)
        fail(FAILURE_INPUT, "in function " TEXT_FORMAT ": an instruction needs more registers than are available",
             TEXT_ARGUMENT(global_name(source->module, source->global)));
    return best;
}

Register find_temporary(Allocator *allocator, VReg value, const RegisterSet *excluded)
{
    Register reg = find_any(allocator, &allocator->variables[value], excluded);
    return reg != NO_REGISTER ? reg : cheapest_run(allocator, &allocator->variables[value], excluded, true);
}

Register claim_register(Allocator *allocator, VReg value, const RegisterSet *pinned, const RegisterSet *avoided,
                        Register second_choice)
{
    Register reg = find_register(allocator, value, pinned, second_choice);
    if (reg != NO_REGISTER)
        return reg;
    const Variable *variable = &allocator->variables[value];
    /* With enough free units the values in the way only move, which costs by their size. */
    bool is_fragmented =
        variable->units > 1 && count_registers(allocator, variable->class, &allocator->free) >= 2u * variable->units;
    reg = cheapest_run(allocator, variable, pinned, is_fragmented);

    RegisterSet cleared = {0}, excluded = *avoided;
    add_registers(&cleared, reg, variable->units);
    add_registers(&excluded, reg, variable->units);
    VReg holders[MOST_UNITS];
    uint32_t count = list_holders(allocator, &cleared, holders);
    for (uint32_t i = 0; i < count; i++)
        displace(allocator, holders[i]);
    for (uint32_t i = 0; i < count; i++) {
        Register refuge = find_any(allocator, &allocator->variables[holders[i]], &excluded);
        if (refuge != NO_REGISTER)
            occupy(allocator, holders[i], refuge);
        else
            save(allocator, holders[i]);
    }
    return reg;
}
