/* A phi or select of addresses keeps its allocas in memory. Here a load through one becomes a phi or select of loads;
 * where that is not safe, or for a store, a select becomes a branch. */
#include "analysis/effects.h"
#include "analysis/known_bits.h"
#include "analysis/pointers.h"
#include "ir/cfg.h"
#include "opt/memory/safe_loads.h"
#include "opt/memory/sroa/sroa.h"

enum { MAX_INSTS_BEFORE_LOAD = 64, MAX_SPECULATED_ENTRIES = 256, MAX_SELECT_DEPTH = 2 };

static uint32_t first_choice(const Function *function, Value merge)
{
    return opcode_of(function, merge) != OP_PHI;
}

/* ---- Merges that choose nothing ---- */

static void replace_merge(Splitter *splitter, Value merge, Value replacement)
{
    vec_push(splitter->pass->scratch, &splitter->leftovers, operand(splitter->function, merge, 0));
    replace_and_erase(splitter->function, merge, replacement);
}

static bool fold_trivial_merge(Splitter *splitter, Value merge)
{
    Function *function = splitter->function;
    IdSpan choices = operands_of(function, merge);
    if (opcode_of(function, merge) == OP_SELECT &&
        (choices.items[0] == TRUE_VALUE || choices.items[0] == FALSE_VALUE || choices.items[1] == choices.items[2])) {
        Value chosen = choices.items[choices.items[0] == TRUE_VALUE ? 1 : 2];
        if (chosen != merge)
            replace_merge(splitter, merge, chosen);
        return chosen != merge;
    }
    PointerOffset only = {0};
    for (uint32_t i = first_choice(function, merge); i < choices.count; i++) {
        PointerOffset choice = strip_constant_offsets(function, choices.items[i]);
        if ((choice.base == merge && choice.offset == 0) || is_poison(splitter->module, choice.base))
            continue;
        if (choice.base != splitter->alloca || (only.base && only.offset != choice.offset))
            return false;
        only = choice;
    }
    if (!only.base)
        return false;
    position_after_alloca(splitter, only.base);
    replace_merge(splitter, merge, build_address(splitter, only.base, only.offset, type_of(function, merge)));
    return true;
}

bool fold_trivial_merges(Splitter *splitter)
{
    bool changed = false;
    for_each (merge, &splitter->merges)
        changed |= is_merge(splitter->function, *merge) && fold_trivial_merge(splitter, *merge);
    return changed;
}

static void drop_unused_entries(Splitter *splitter)
{
    Function *function = splitter->function;
    for_each (use, &splitter->unused_entries) {
        set_use(function, *use, poison_constant(splitter->module, type_of(function, function->operands[*use])));
    }
    for_each (pointer, &splitter->unused_pointers)
        if (opcode_of(function, *pointer) != OP_ERASED)
            replace_merge(splitter, *pointer, poison_constant(splitter->module, type_of(function, *pointer)));
}

/* ---- A choice of indices becomes a choice of addresses ---- */

static Value address_with_index(Splitter *splitter, Address gep, uint32_t index, Value constant)
{
    int64_t step = 0;
    find_chosen_step(splitter, gep.pointer, index, constant, &step);
    position_after_alloca(splitter, splitter->alloca);
    return build_address(splitter, splitter->alloca, (int64_t)((uint64_t)gep.offset + (uint64_t)step),
                         type_of(splitter->function, gep.pointer));
}

static void unfold_chosen_address(Splitter *splitter, Address gep)
{
    Function *function = splitter->function;
    uint32_t index = find_chosen_index(function, gep.pointer);
    Value choice = operand(function, gep.pointer, index);
    TypeId type = type_of(function, choice);
    Value condition = opcode_of(function, choice) == OP_ZEXT ? operand(function, choice, 0) : NO_VALUE;
    IdSpan bit = IDS(condition, int_constant(splitter->module, type, 1), int_constant(splitter->module, type, 0));
    IdSpan choices =
        span_copy(splitter->pass->scratch, is_merge(function, choice) ? operands_of(function, choice) : bit);
    Map addresses = {0};
    for (uint32_t i = first_choice(function, choice); i < choices.count; i++) {
        uint32_t *address = map_slot(splitter->pass->scratch, &addresses, choices.items[i]);
        if (!*address)
            *address = address_with_index(splitter, gep, index, choices.items[i]);
        ((Value *)choices.items)[i] = *address;
    }
    bool is_phi = opcode_of(function, choice) == OP_PHI;
    Inst shape = {.opcode = is_phi ? OP_PHI : OP_SELECT, .type = type_of(function, gep.pointer)};
    Builder builder = plain_builder(function, is_phi ? choice : gep.pointer);
    replace_and_erase(function, gep.pointer,
                      build(&builder, shape, choices, is_phi ? phi_blocks(function, choice) : NO_IDS));
    vec_push(splitter->pass->scratch, &splitter->leftovers, choice);
}

/* ---- Loads and stores through a merge ---- */

/* Fills the web with the merge and the pointers at constant offsets from it, then with the accesses through them.
 * Returns where those start, or 0 if there is any other use. */
static uint32_t list_accesses(Splitter *splitter, Value merge)
{
    Function *function = splitter->function;
    Arena *scratch = splitter->pass->scratch;
    Addresses *web = &splitter->web;
    web->count = 0;
    vec_push(scratch, web, (Address){merge, 0});
    int64_t step;
    for (uint32_t i = 0; i < web->count; i++)
        for_each_use (use, function, web->items[i].pointer)
            if (is_constant_step(function, user_of(function, use), operand_index(function, use), &step))
                vec_push(scratch, web, (Address){user_of(function, use), web->items[i].offset + step});
    uint32_t pointer_count = web->count;
    for (uint32_t i = 0; i < pointer_count; i++)
        for_each_use (use, function, web->items[i].pointer) {
            Value user = user_of(function, use);
            Opcode opcode = opcode_of(function, user);
            if (is_merge(function, user))
                return 0;
            if (opcode != OP_LOAD && opcode != OP_STORE)
                continue;
            if (!is_simple_access(inst_at(function, user)))
                return 0;
            vec_push(scratch, web, (Address){user, web->items[i].offset});
        }
    return pointer_count;
}

static bool can_load_within(const Splitter *splitter, Address load, Value choice, Value place, uint32_t depth)
{
    const Function *function = splitter->function;
    if (opcode_of(function, choice) == OP_ADDRSPACECAST &&
        opcode_of(function, operand(function, choice, 0)) == OP_ALLOCA)
        choice = operand(function, choice, 0);
    if (is_undef_or_poison(splitter->module, choice) ||
        is_safe_to_load_before(function, load.pointer, choice, load.offset, place))
        return true;
    return depth && opcode_of(function, choice) == OP_SELECT &&
           can_load_within(splitter, load, operand(function, choice, 1), place, depth - 1) &&
           can_load_within(splitter, load, operand(function, choice, 2), place, depth - 1);
}

static bool can_load_before(const Splitter *splitter, Address load, Value choice, Value place)
{
    return opcode_of(splitter->function, load.pointer) == OP_LOAD &&
           can_load_within(splitter, load, choice, place, MAX_SELECT_DEPTH);
}

/* A copy of the access, through one of the merge's choices, at the builder's place. */
static Value repeat_access(Splitter *splitter, Address access, Value choice)
{
    Function *function = splitter->function;
    Inst shape = *inst_at(function, access.pointer);
    Builder plain = splitter->builder;
    plain.simplify = NULL;
    Value pointer = build_byte_offset(is_constant(choice) ? &splitter->builder : &plain, 0, choice, access.offset);
    revisit_alloca(splitter, choice);
    return shape.opcode == OP_LOAD
               ? build_load(&plain, shape.type, pointer, shape.alignment)
               : build_store(&plain, operand(function, access.pointer, 0), pointer, shape.alignment);
}

/* Whether it is a select both of whose addresses can be loaded from at `place`. */
static bool can_speculate_select(const Splitter *splitter, Value select, Address load, Value place)
{
    return opcode_of(splitter->function, select) == OP_SELECT &&
           can_load_before(splitter, load, operand(splitter->function, select, 1), place) &&
           can_load_before(splitter, load, operand(splitter->function, select, 2), place);
}

/* Loads from a choice at the builder's place, taking apart the selects that can be. */
static Value speculate_load(Splitter *splitter, Address load, Value choice, uint32_t depth)
{
    Function *function = splitter->function;
    if (is_undef_or_poison(splitter->module, choice))
        return poison_constant(splitter->module, type_of(function, load.pointer));
    if (!depth || !can_speculate_select(splitter, choice, load, splitter->builder.before))
        return repeat_access(splitter, load, choice);
    Value if_true = speculate_load(splitter, load, operand(function, choice, 1), depth - 1);
    Value if_false = speculate_load(splitter, load, operand(function, choice, 2), depth - 1);
    return build_select(&splitter->builder, operand(function, choice, 0), if_true, if_false);
}

static void speculate_select(Splitter *splitter, Value select, Address load)
{
    position_before(&splitter->builder, load.pointer);
    replace_and_erase(splitter->function, load.pointer, speculate_load(splitter, load, select, MAX_SELECT_DEPTH + 1));
}

/* Pays for moving what follows the access to a new block. What only the entry block can hold goes above it instead. */
static void prepare_to_split(Splitter *splitter, Value access)
{
    Function *function = splitter->function;
    for (Value inst = next_inst(function, access), next; inst; inst = next, splitter->moves_left--) {
        next = next_inst(function, inst);
        if (is_static_alloca(function, inst) || intrinsic_of(function, inst) == INTRINSIC_LOCALESCAPE)
            move_before(function, inst, access);
    }
}

/* The access is undefined if the condition is poison, so a branch on it is no worse. Undef needs a freeze. */
static void branch_on_select(Splitter *splitter, Value select, Address access)
{
    Function *function = splitter->function;
    Module *module = splitter->module;
    Builder *builder = &splitter->builder;
    BlockId head = block_of(function, access.pointer), arms[2];
    StringId name = block_at(function, head)->name;
    prepare_to_split(splitter, access.pointer);
    position_before(builder, access.pointer);
    Value condition = operand(function, select, 0), results[2];
    if (!is_never_undef(anywhere_in(function), condition))
        condition = build_freeze(builder, condition);
    BlockId tail = split_block_before(function, access.pointer, derived_name(module, name, ".cont"));
    for (uint32_t i = 0; i < 2; i++) {
        arms[i] = add_block(function, i ? arms[0] : head, derived_name(module, name, i ? ".else" : ".then"));
        position_at_end(builder, arms[i]);
        results[i] = repeat_access(splitter, access, operand(function, select, 1 + i));
        inherit_piece_facts(function, results[i], access.pointer);
        build_jump(builder, tail);
    }
    erase_inst(function, terminator_of(function, head));
    position_at_end(builder, head);
    Value branch = build_branch(builder, condition, arms[0], arms[1]);
    set_attachment(function, branch, ATTACH_PROF, attachment_of(function, select, ATTACH_PROF));
    if (opcode_of(function, access.pointer) == OP_LOAD) {
        Value phi = add_phi(function, tail, type_of(function, access.pointer), NO_STRING);
        for (uint32_t i = 0; i < 2; i++)
            add_phi_entry(function, phi, results[i], arms[i]);
        replace_all_uses(function, access.pointer, phi);
    }
    erase_inst(function, access.pointer);
}

static bool can_speculate_phi(const Splitter *splitter, Value phi, Address load)
{
    const Function *function = splitter->function;
    if (opcode_of(function, load.pointer) != OP_LOAD || block_of(function, load.pointer) != block_of(function, phi))
        return false;
    bool is_sure = true;
    uint32_t steps_left = work_limit(splitter->module, MAX_INSTS_BEFORE_LOAD);
    for (Value at = phi; at != load.pointer; at = next_inst(function, at)) {
        if (!at || steps_left-- == 0 || may_write_memory(function, at))
            return false;
        is_sure &= always_continues(function, at);
    }
    IdSpan blocks = phi_blocks(function, phi);
    for (uint32_t i = 0; i < blocks.count; i++) {
        Value end = terminator_of(function, blocks.items[i]);
        if (opcode_of(function, end) != OP_BR && opcode_of(function, end) != OP_SWITCH)
            return false;
        if (!(is_sure && targets_of(function, end).count == 1) &&
            !can_load_before(splitter, load, operand(function, phi, i), end))
            return false;
    }
    return blocks.count <= MAX_SPECULATED_ENTRIES;
}

static void speculate_phi(Splitter *splitter, Value phi, Address load)
{
    Function *function = splitter->function;
    Value merged = add_phi(function, block_of(function, phi), type_of(function, load.pointer), NO_STRING);
    for (uint32_t i = 0; i < operands_of(function, phi).count; i++) {
        BlockId from = phi_blocks(function, phi).items[i];
        uint32_t earlier = phi_index(function, merged, from, 0);
        position_before(&splitter->builder, terminator_of(function, from));
        Value entry = earlier != NOT_FOUND
                          ? operand(function, merged, earlier)
                          : speculate_load(splitter, load, operand(function, phi, i), MAX_SELECT_DEPTH);
        add_phi_entry(function, merged, entry, from);
    }
    replace_and_erase(function, load.pointer, merged);
}

static bool access_each_choice(Splitter *splitter, Value merge)
{
    Function *function = splitter->function;
    bool is_phi = opcode_of(function, merge) == OP_PHI, may_branch = splitter->moves_left > 0;
    uint32_t first = list_accesses(splitter, merge);
    if (!first)
        return false;
    for (uint32_t i = first; i < splitter->web.count; i++) {
        Address access = splitter->web.items[i];
        if (is_phi ? !can_speculate_phi(splitter, merge, access)
                   : !may_branch && !can_speculate_select(splitter, merge, access, access.pointer))
            return false;
    }
    for (uint32_t i = first; i < splitter->web.count; i++) {
        Address access = splitter->web.items[i];
        if (is_phi)
            speculate_phi(splitter, merge, access);
        else if (!may_branch || can_speculate_select(splitter, merge, access, access.pointer))
            speculate_select(splitter, merge, access);
        else
            branch_on_select(splitter, merge, access);
    }
    while (first--)
        erase_inst(function, splitter->web.items[first].pointer);
    return true;
}

bool remove_merges(Splitter *splitter)
{
    Function *function = splitter->function;
    if (splitter->unused_entries.count || splitter->unused_pointers.count || splitter->chosen_addresses.count) {
        drop_unused_entries(splitter);
        for_each (gep, &splitter->chosen_addresses)
            unfold_chosen_address(splitter, *gep);
        return true;
    }
    /* What an edit does to the uses of the other merges is not known, so the slices are listed again in between. */
    if (fold_trivial_merges(splitter))
        return true;
    bool changed = false;
    for_each (merge, &splitter->merges)
        changed |= is_merge(function, *merge) && access_each_choice(splitter, *merge);
    return changed;
}
