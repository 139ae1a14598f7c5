/* Gives one instruction its registers. First everything that it reads is put in place, by one parallel move. Then what
 * dies is released and its results are placed, which may take a second move that keeps clear of the operands. */
#include "codegen/allocate/allocator.h"

typedef struct {
    Allocator *allocator;
    MInst *inst;
    RegisterSet read; /* In use when the instruction starts. */
    RegisterSet lost; /* Clobbered, or fixed for a result. */
} Site;

static void define(Allocator *allocator, Operand *operand, Register reg)
{
    Variable *variable = &allocator->variables[operand->value];
    operand->reg = reg;
    variable->is_saved = variable->is_stored_at_def;
    occupy(allocator, operand->value, reg);
    if (variable->units > 1)
        for (uint32_t unit = reg; unit < reg + variable->units; unit++)
            remove_register(&allocator->promised, unit);
}

static void release_last(Allocator *allocator, MInst *inst, bool of_definitions)
{
    for_each_operand (operand, inst)
        if (operand->is_last_use && is_def(*operand) == of_definitions && variable_of(allocator, operand))
            release(allocator, &allocator->variables[operand->value]);
}

static bool is_wanted_elsewhere(const Allocator *allocator, VReg value, Register reg)
{
    Register wanted = wish_of(allocator, value).reg;
    return wanted != NO_REGISTER && wanted != reg && has_register(&allocator->free, wanted);
}

/* Of two operands, the better to overwrite is one that dies, and then one that is where the result would like to be. */
static void commute_if_better(Allocator *allocator, MInst *inst, Operand *tied)
{
    Operand *other = tied + 1;
    if (other == inst->operands + inst->operand_count)
        return;
    const Variable *first = &allocator->variables[tied->value], *second = variable_of(allocator, other);
    if (!second || other->role != ROLE_USE || other->is_fixed || other->part || second->class != first->class)
        return;
    bool is_better;
    if (second->reg == NO_REGISTER)
        is_better =
            first->reg != NO_REGISTER && (other->is_last_use || second->is_recipe) &&
            (!tied->is_last_use || is_wanted_elsewhere(allocator, tied_definition(inst, tied)->value, first->reg));
    else if (!other->is_last_use)
        is_better = false;
    else if (first->reg == NO_REGISTER)
        is_better = !is_wanted_elsewhere(allocator, tied_definition(inst, tied)->value, second->reg);
    else
        is_better = !tied->is_last_use || wish_of(allocator, tied_definition(inst, tied)->value).reg == second->reg;
    if (!is_better)
        return;
    Operand was_tied = *tied;
    tied->value = other->value, tied->is_last_use = other->is_last_use;
    other->value = was_tied.value, other->is_last_use = was_tied.is_last_use;
}

/* ---- Most instructions find their operands in registers, and a free one for their result. ---- */

static bool allocate_simply(Allocator *allocator, MInst *inst)
{
    Operand *result = NULL, *tied = NULL;
    Register dying = NO_REGISTER;
    uint8_t class = 0;
    for_each_operand (operand, inst) {
        const Variable *variable = variable_of(allocator, operand);
        if (!variable)
            continue;
        if (operand->is_fixed)
            return false;
        if (is_def(*operand)) {
            if (result || operand->role == ROLE_EARLY_DEF || variable->units > 1)
                return false;
            result = operand;
            class = variable->class;
            continue;
        }
        if (operand->role == ROLE_TIED) {
            if (operand->is_commutable)
                commute_if_better(allocator, inst, operand);
            if (!operand->is_last_use)
                return false;
            tied = operand;
            variable = &allocator->variables[operand->value];
        }
        if (variable->reg == NO_REGISTER)
            return false;
        operand->reg = variable->reg + operand->part;
        if (operand->is_last_use && dying == NO_REGISTER && variable->class == class)
            dying = variable->reg;
    }
    Register reg = tied ? tied->reg : NO_REGISTER;
    if (result && dying == NO_REGISTER) {
        reg = find_register(allocator, result->value, &no_registers, NO_REGISTER);
        if (reg == NO_REGISTER)
            return false;
    }
    release_last(allocator, inst, false);
    if (!result)
        return true;
    define(allocator, result, reg != NO_REGISTER ? reg : find_register(allocator, result->value, &no_registers, dying));
    if (result->is_last_use)
        release(allocator, &allocator->variables[result->value]);
    return true;
}

/* ---- Fixed registers and clobbers ---- */

static bool dies_at(const MInst *inst, VReg value)
{
    for_each_operand (operand, inst)
        if (is_use(*operand) && operand->value == value)
            return operand->is_last_use;
    return false;
}

static bool is_fixed_in(const MInst *inst, VReg value, Register reg)
{
    for_each_operand (operand, inst)
        if (is_use(*operand) && operand->value == value && operand->is_fixed && operand->reg == reg)
            return true;
    return false;
}

static void sort_costliest_first(Allocator *allocator, VReg *values, uint32_t count)
{
    float costs[REGISTER_COUNT];
    for (uint32_t i = 0; i < count; i++) {
        VReg value = values[i];
        float cost = eviction_cost(allocator, value);
        uint32_t place = i;
        for (; place > 0 && costs[place - 1] < cost; place--)
            costs[place] = costs[place - 1], values[place] = values[place - 1];
        costs[place] = cost, values[place] = value;
    }
}

/* Evicts a value that is worth much less from a register that the instruction leaves alone. */
static Register take_shelter_from_another(Site *site, VReg value, const RegisterSet *unsafe)
{
    Allocator *allocator = site->allocator;
    const Variable *variable = &allocator->variables[value];
    RegisterSet safe = allocator->members[variable->class];
    for (uint32_t word = 0; word < allocator->word_count; word++)
        safe.words[word] &= ~unsafe->words[word];
    VReg holders[REGISTER_COUNT], victim = NO_VREG;
    uint32_t count = list_holders(allocator, &safe, holders);
    float least = count ? eviction_cost(allocator, value) / 2 : 0;
    for (uint32_t i = 0; i < count; i++) {
        const Variable *holder = &allocator->variables[holders[i]];
        if (holder->units != variable->units || holder->is_displaced || dies_at(site->inst, holders[i]))
            continue;
        float cost = eviction_cost(allocator, holders[i]) * (holder->is_home_settled ? 2 : 1);
        if (cost < least)
            least = cost, victim = holders[i];
    }
    if (!victim)
        return NO_REGISTER;
    Register reg = allocator->variables[victim].reg;
    save(allocator, victim);
    displace(allocator, victim);
    return reg;
}

/* A rare call should not make every run of the function save one more register. */
static bool is_too_dear(const Allocator *allocator, const Variable *variable, Register preserved)
{
    return machine_block(allocator->machine, allocator->block)->frequency < 0.1f && variable->crossing < 0.1f &&
           !has_register(&allocator->machine->written, preserved);
}

static Register find_shelter(Site *site, VReg value, const RegisterSet *unsafe)
{
    Allocator *allocator = site->allocator;
    const Variable *variable = &allocator->variables[value];
    if (!allocator->is_call[site->inst->clobbers])
        return find_register(allocator, value, unsafe, NO_REGISTER);
    if (variable->is_recipe || (variable->is_saved && eviction_cost(allocator, value) < 0.25f))
        return NO_REGISTER;
    Register reg = find_register(allocator, value, unsafe, NO_REGISTER);
    if (reg == NO_REGISTER)
        return variable->is_saved ? reg : take_shelter_from_another(site, value, unsafe);
    return is_too_dear(allocator, variable, reg) ? NO_REGISTER : reg;
}

/* Clears the registers that are fixed or clobbered. What lives on moves elsewhere, or to its slot. */
static void clear_fixed_registers(Site *site)
{
    Allocator *allocator = site->allocator;
    RegisterSet unsafe = united(allocator, &site->read, &site->lost);
    VReg holders[REGISTER_COUNT];
    uint32_t count = list_holders(allocator, &unsafe, holders), survivor_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        const Variable *variable = &allocator->variables[holders[i]];
        bool is_overwritten = overlaps_run(&site->read, variable->reg, variable->units) &&
                              !is_fixed_in(site->inst, holders[i], variable->reg);
        bool dies = dies_at(site->inst, holders[i]);
        if (!is_overwritten && (dies || !overlaps_run(&site->lost, variable->reg, variable->units)))
            continue;
        displace(allocator, holders[i]);
        if (!dies)
            holders[survivor_count++] = holders[i];
    }
    if (survivor_count == 0)
        return;
    /* A register whose value dies in a fixed use can shelter another, since the moves happen at once. */
    for_each_operand (operand, site->inst) {
        const Variable *variable = variable_of(allocator, operand);
        if (variable && is_use(*operand) && operand->is_fixed && operand->is_last_use)
            displace(allocator, operand->value);
    }
    if (survivor_count > 1)
        sort_costliest_first(allocator, holders, survivor_count);
    for (uint32_t i = 0; i < survivor_count; i++) {
        Register shelter = find_shelter(site, holders[i], &unsafe);
        if (shelter != NO_REGISTER)
            occupy(allocator, holders[i], shelter);
        else
            save(allocator, holders[i]);
    }
}

static void place_fixed_operands(Site *site)
{
    Allocator *allocator = site->allocator;
    bool has_any = site->inst->clobbers;
    for_each_operand (operand, site->inst) {
        const Variable *variable = operand->is_fixed ? variable_of(allocator, operand) : NULL;
        if (!variable)
            continue;
        has_any = true;
        if (operand->role != ROLE_DEF)
            add_registers(&site->read, operand->reg, variable->units);
        if (is_def(*operand))
            add_registers(&site->lost, operand->reg, variable->units);
    }
    if (!has_any)
        return;
    clear_fixed_registers(site);
    for_each_operand (operand, site->inst) {
        const Variable *variable = operand->is_fixed && is_use(*operand) ? variable_of(allocator, operand) : NULL;
        if (!variable || variable->reg == operand->reg)
            continue;
        /* It may as well stay there, as a shift count does. */
        if (!operand->is_last_use && !variable->is_home_settled && variable->crossing == 0 &&
            (variable->reg == NO_REGISTER || !has_register(&site->read, variable->reg)) &&
            is_run_available(allocator, variable, operand->reg, &site->lost)) {
            displace(allocator, operand->value);
            occupy(allocator, operand->value, operand->reg);
        } else {
            add_copy(allocator, operand->value, operand->reg);
        }
    }
}

/* ---- Other operands ---- */

static bool read_from_memory(Site *site, Operand *operand)
{
    Allocator *allocator = site->allocator;
    MFunction *machine = allocator->machine;
    const Variable *variable = &allocator->variables[operand->value];
    if (!operand->may_be_memory || operand->part || variable->is_displaced || site->inst->reference.kind)
        return false;
    const VRegInfo *info = vreg_info(machine, operand->value);
    const MInst *recipe = variable->is_recipe ? &machine->recipes.items[info->recipe] : NULL;
    Reference place = recipe ? recipe->reference : make_reference(REFERS_TO_FRAME, slot_of(allocator, operand->value));

    /* An alias may have made the value wider than the constant that is pooled for it. */
    if (recipe && (place.kind != REFERS_TO_CONSTANT || recipe->size < info->bytes))
        return false;
    if (!operand->is_last_use && count_registers(allocator, variable->class, &allocator->free) > 1 &&
        next_use_in_block(allocator, operand->value) != NOT_FOUND)
        return false;
    site->inst->reference = place;
    operand->is_in_memory = true;
    operand->reg = NO_REGISTER;
    allocator->blocks[allocator->block].mentions_slots = true;
    return true;
}

static Register claim_before(Site *site, VReg value, const RegisterSet *pinned, Register second_choice)
{
    RegisterSet avoided = united(site->allocator, pinned, &site->lost);
    Register reg = claim_register(site->allocator, value, pinned, &avoided, second_choice);
    add_registers(&site->read, reg, site->allocator->variables[value].units);
    return reg;
}

static void place_plain_uses(Site *site)
{
    Allocator *allocator = site->allocator;
    for_each_operand (operand, site->inst) {
        const Variable *variable = is_use(*operand) && !operand->is_fixed ? variable_of(allocator, operand) : NULL;
        if (variable && variable->reg != NO_REGISTER)
            add_registers(&site->read, variable->reg, variable->units);
    }
    for_each_operand (operand, site->inst) {
        const Variable *variable =
            operand->role == ROLE_USE && !operand->is_fixed ? variable_of(allocator, operand) : NULL;
        if (!variable || (variable->reg == NO_REGISTER && read_from_memory(site, operand)))
            continue;
        if (variable->reg == NO_REGISTER) {
            displace(allocator, operand->value);
            Register reg = is_run_available(allocator, variable, variable->origin, &site->read)
                               ? variable->origin
                               : claim_before(site, operand->value, &site->read, NO_REGISTER);
            occupy(allocator, operand->value, reg);
            add_registers(&site->read, reg, variable->units);
        }
        operand->reg = variable->reg + operand->part;
    }
}

/* Finds a use a run that the instruction may overwrite with `result`. It joins those that are lost. */
static Register place_to_overwrite(Site *site, Operand *use, VReg result)
{
    Allocator *allocator = site->allocator;
    const Variable *variable = &allocator->variables[use->value];
    Register reg = variable->reg;
    RegisterSet pinned = united(allocator, &site->read, &site->lost);
    bool may_stay = reg != NO_REGISTER && !overlaps_run(&site->lost, reg, variable->units) &&
                    !is_fixed_in(site->inst, use->value, reg);
    if (may_stay && !use->is_last_use) {
        /* If the result is expected here, or the value is the cheapest to lose, it is the value that goes. */
        bool is_full = count_registers(allocator, variable->class, &allocator->free) == 0;
        may_stay = is_full ? variable->is_saved && eviction_cost(allocator, use->value) < 0.3f
                           : variable->is_home_settled && allocator->variables[result].destination &&
                                 wish_of(allocator, result).reg == reg;
        if (may_stay && !is_full) {
            Register refuge = find_register(allocator, use->value, &pinned, NO_REGISTER);
            may_stay = refuge != NO_REGISTER;
            if (may_stay) {
                add_copy(allocator, use->value, reg);
                displace(allocator, use->value);
                occupy(allocator, use->value, refuge);
                add_registers(&site->read, refuge, variable->units);
            }
        }
    }
    if (!may_stay) {
        reg = claim_before(site, result, &pinned, NO_REGISTER);
        add_copy(allocator, use->value, reg);
    }
    add_registers(&site->lost, reg, variable->units);
    return use->reg = reg;
}

static void place_tied_and_early(Site *site)
{
    Allocator *allocator = site->allocator;
    for_each_operand (operand, site->inst)
        if (is_def(*operand) && !operand->is_fixed && variable_of(allocator, operand))
            operand->reg = NO_REGISTER;
    for_each_operand (operand, site->inst)
        if (operand->role == ROLE_TIED && !operand->is_fixed && variable_of(allocator, operand)) {
            Operand *result = tied_definition(site->inst, operand);
            result->reg = place_to_overwrite(site, operand, result->value);
        }
    for_each_operand (operand, site->inst)
        if (operand->role == ROLE_EARLY_DEF && operand->reg == NO_REGISTER && variable_of(allocator, operand)) {
            RegisterSet pinned = united(allocator, &site->read, &site->lost);
            operand->reg = claim_before(site, operand->value, &pinned, NO_REGISTER);
        }
}

static void place_results(Site *site)
{
    Allocator *allocator = site->allocator;
    Register dying = NO_REGISTER;
    for_each_operand (operand, site->inst)
        if (dying == NO_REGISTER && operand->role == ROLE_USE && operand->is_last_use)
            dying = operand->reg;
    release_last(allocator, site->inst, false);
    VReg holders[REGISTER_COUNT];
    for (uint32_t i = list_holders(allocator, &site->lost, holders); i-- > 0;) {
        assert(allocator->variables[holders[i]].is_saved);
        release(allocator, &allocator->variables[holders[i]]);
    }

    RegisterSet results = {0};
    for (int has_register = 1; has_register >= 0; has_register--)
        for_each_operand (operand, site->inst) {
            const Variable *variable = is_def(*operand) ? variable_of(allocator, operand) : NULL;
            if (!variable || (operand->reg != NO_REGISTER) != has_register)
                continue;
            if (!has_register) {
                RegisterSet avoided = united(allocator, &site->read, &site->lost);
                operand->reg = claim_register(allocator, operand->value, &results, &avoided, dying);
            }
            define(allocator, operand, operand->reg);
            add_registers(&results, operand->reg, variable->units);
            add_registers(&site->lost, operand->reg, variable->units);
        }
    flush_moves(allocator);
    release_last(allocator, site->inst, true);
}

/* ---- Tuples. Their parts are moved into place, which leaves the instruction itself nothing to do. ---- */

static void allocate_collect(Allocator *allocator, MInst *inst)
{
    Operand *result = inst->operands, *end = inst->operands + inst->operand_count;
    Variable *tuple = &allocator->variables[result->value];
    for (Operand *part = result + 1; part < end; part++)
        if (part->is_last_use)
            displace(allocator, part->value);
    Register reg = NO_REGISTER;
    uint32_t offset = 0;
    for (Operand *part = result + 1; part < end && reg == NO_REGISTER; part++) {
        const Variable *variable = &allocator->variables[part->value];
        if (part->is_last_use && is_run_available(allocator, tuple, variable->origin - offset, &no_registers))
            reg = (Register)(variable->origin - offset);
        offset += variable->units;
    }
    if (reg == NO_REGISTER)
        reg = claim_register(allocator, result->value, &no_registers, &no_registers, NO_REGISTER);
    offset = 0;
    for (Operand *part = result + 1; part < end; part++) {
        part->reg = reg + offset;
        add_copy(allocator, part->value, part->reg);
        offset += allocator->variables[part->value].units;
    }
    flush_moves(allocator);
    define(allocator, result, reg);
    release_last(allocator, inst, true);
}

static void place_split(Site *site)
{
    Operand *whole = &site->inst->operands[site->inst->operand_count - 1];
    const Variable *variable = &site->allocator->variables[whole->value];
    if (variable->reg != NO_REGISTER)
        add_registers(&site->read, variable->reg, variable->units);
    Register reg = place_to_overwrite(site, whole, whole->value);
    for (Operand *part = site->inst->operands; part < whole; part++) {
        part->reg = reg;
        reg += site->allocator->variables[part->value].units;
    }
}

/* ---- A value that is likely to cross a call moves to a preserved register early. That takes one move rather than one
 * on each path, and frees its old register for the call's arguments. ---- */

static void shelter(Allocator *allocator, VReg value)
{
    const Variable *variable = &allocator->variables[value];
    if (variable->reg == NO_REGISTER || variable->is_saved ||
        has_register(&allocator->machine->preserved, variable->reg))
        return;
    Register reg = find_preserved_register(allocator, value, &no_registers);
    if (reg != NO_REGISTER && !is_too_dear(allocator, variable, reg)) {
        displace(allocator, value);
        occupy(allocator, value, reg);
    }
}

static void shelter_results(Allocator *allocator, MInst *inst)
{
    if (allocator->position + 1 == machine_block(allocator->machine, allocator->block)->insts.count)
        return;
    allocator->position++;
    for_each_operand (operand, inst)
        if (is_def(*operand) && operand->is_fixed && allocator->variables[operand->value].is_in_peril)
            shelter(allocator, operand->value);
    flush_moves(allocator);
    allocator->position--;
}

void shelter_entries(Allocator *allocator)
{
    const MBlock *block = machine_block(allocator->machine, allocator->block);
    if (block->is_landing_pad || (block->successors.count < 2 && !allocator->blocks[allocator->block].call_count))
        return;
    for_each (resident, &block->residents)
        if (allocator->variables[resident->value].units &&
            entries_of(allocator, allocator->block)[allocator->variables[resident->value].mark].peril > LIKELY_PERIL)
            shelter(allocator, resident->value);
    flush_moves(allocator);
}

void allocate_instruction(Allocator *allocator, MInst *inst)
{
    bool is_glue = inst->opcode == M_COLLECT || inst->opcode == M_SPLIT;
    if (is_glue ? !variable_of(allocator, inst->operands) : !inst->clobbers && allocate_simply(allocator, inst))
        return;
    allocator->has_glue |= is_glue;
    if (inst->opcode == M_COLLECT) {
        allocate_collect(allocator, inst);
        return;
    }
    Site site = {allocator, inst, .lost = allocator->machine->clobber_sets.items[inst->clobbers]};
    if (inst->opcode == M_SPLIT) {
        place_split(&site);
    } else {
        place_fixed_operands(&site);
        place_plain_uses(&site);
        place_tied_and_early(&site);
    }
    flush_moves(allocator);
    place_results(&site);
    if (inst->clobbers || inst->opcode == M_RECEIVE)
        shelter_results(allocator, inst);
}
