/* Turns moves that happen at once into a sequence: first those to slots, then those between registers, then loads. */
#include "codegen/allocate/allocator.h"

static uint32_t new_slot(Allocator *allocator, VReg value)
{
    const VRegInfo *info = vreg_info(allocator->machine, value);
    /* Wider alignment than the stack's own would cost a frame pointer. */
    Alignment alignment = alignment_from_bytes(min_unsigned(info->bytes & -info->bytes, 16));
    return new_frame_object(
        allocator->machine,
        (FrameObject){.kind = FRAME_SPILL, .alignment = alignment, .class = info->class, .size = info->bytes});
}

uint32_t slot_of(Allocator *allocator, VReg value)
{
    VRegInfo *info = vreg_info(allocator->machine, value);
    if (!info->slot)
        info->slot = new_slot(allocator, value);
    return slot_leader(allocator, info->slot);
}

/* Each store counts a little however rare it is, for its bytes. */
void note_save(Allocator *allocator, VReg value, float frequency)
{
    Variable *variable = &allocator->variables[value];
    if (!variable->block)
        return;
    float defined = machine_block(allocator->machine, variable->block)->frequency;
    variable->store_cost += frequency + 0.1f * defined;
    variable->is_stored_at_def |= variable->store_cost >= defined;
}

static Operand placed(Role role, VReg value, Register reg, uint32_t part)
{
    return (Operand){.value = value, .reg = reg, .role = role, .part = part};
}

static uint8_t bytes_moved(const Allocator *allocator, VReg value, uint32_t units)
{
    const VRegInfo *info = vreg_info(allocator->machine, value);
    return (uint8_t)(info->bytes * units / info->units);
}

static MInst make_slot_access(Allocator *allocator, uint16_t opcode, Operand operand, uint32_t slot)
{
    const VRegInfo *info = vreg_info(allocator->machine, operand.value);
    MInst inst = make_inst(allocator->machine, opcode, &operand, 1);
    inst.size = info->bytes;
    inst.form = info->units;
    inst.reference = make_reference(REFERS_TO_FRAME, slot);
    return inst;
}

MInst make_spill(Allocator *allocator, VReg value, Register from, uint32_t slot)
{
    return make_slot_access(allocator, M_SPILL, placed(ROLE_USE, value, from, 0), slot);
}

static void insert(Allocator *allocator, MInst inst, bool is_save)
{
    for_each_operand (operand, &inst)
        if (is_def(*operand))
            add_registers(&allocator->machine->written, operand->reg,
                          inst.opcode == M_COPY || inst.opcode == M_SWAP ? inst.form
                                                                         : allocator->variables[operand->value].units);
    vec_push(allocator->scratch, &allocator->insertions, (Insertion){allocator->position, is_save, inst});
}

static void insert_load(Allocator *allocator, const Move *move, Register to)
{
    MFunction *machine = allocator->machine;
    if (move->from_slot) {
        insert(allocator, make_slot_access(allocator, M_RELOAD, placed(ROLE_DEF, move->value, to, 0), move->from_slot),
               false);
        return;
    }
    MInst inst = machine->recipes.items[vreg_info(machine, move->value)->recipe];
    if (inst.opcode == M_UNDEFINED)
        return;
    inst.operands = arena_copy(machine->arena, inst.operands, inst.operand_count * sizeof(Operand));
    inst.operands[0].value = move->value;
    inst.operands[0].reg = to;
    inst.operands[0].role = ROLE_DEF;
    inst.origin = NO_VALUE;
    insert(allocator, inst, false);
}

/* ---- To slots. Only edges have such moves. ---- */

/* Goes through a register, and if all are taken, puts one aside meanwhile. */
static void copy_to_slot(Allocator *allocator, Move move, const RegisterSet *busy)
{
    Register temporary = find_temporary(allocator, move.value, busy);
    RegisterSet borrowed = {0};
    add_registers(&borrowed, temporary, allocator->variables[move.value].units);
    VReg holders[MOST_UNITS];
    Move restores[MOST_UNITS];
    uint32_t count = list_holders(allocator, &borrowed, holders);
    for (uint32_t i = 0; i < count; i++) {
        restores[i] = (Move){.value = holders[i],
                             .to = allocator->variables[holders[i]].reg,
                             .from_slot = new_slot(allocator, holders[i])};
        insert(allocator, make_spill(allocator, holders[i], restores[i].to, restores[i].from_slot), false);
    }
    insert_load(allocator, &move, temporary);
    MInst store = make_spill(allocator, move.result, temporary, move.to_slot);
    store.operands->is_last_use = true;
    insert(allocator, store, false);
    for (uint32_t i = 0; i < count; i++)
        insert_load(allocator, &restores[i], restores[i].to);
}

/* A slot that is both written and read is first copied aside, for its readers. */
static void protect_slots(Allocator *allocator, const RegisterSet *busy)
{
    Map written = {0};
    for_each (move, &allocator->moves)
        if (move->to == NO_REGISTER)
            map_put(allocator->scratch, &written, move->to_slot, move->to_slot);
    for_each (move, &allocator->moves) {
        uint32_t slot = move->from_slot, aside = slot ? map_get(&written, slot) : 0;
        if (slot && aside == slot) {
            aside = new_slot(allocator, move->value);
            map_put(allocator->scratch, &written, slot, aside);
            copy_to_slot(allocator,
                         (Move){.value = move->value, .result = move->value, .from_slot = slot, .to_slot = aside},
                         busy);
        }
        if (aside)
            move->from_slot = aside;
    }
}

static void insert_stores(Allocator *allocator, const RegisterSet *busy)
{
    bool writes_phi = false, reads_slot = false;
    for_each (move, &allocator->moves) {
        writes_phi |= move->to == NO_REGISTER && move->value != move->result;
        reads_slot |= move->from_slot != 0;
    }
    if (writes_phi && reads_slot)
        protect_slots(allocator, busy);
    for_each (move, &allocator->moves) {
        if (move->to != NO_REGISTER)
            continue;
        if (move->from != NO_REGISTER)
            insert(allocator, make_spill(allocator, move->result, move->from, move->to_slot), false);
        else
            copy_to_slot(allocator, *move, busy);
    }
}

/* ---- Between registers ---- */

static bool is_pending_copy(const Move *move)
{
    return move->from != NO_REGISTER && move->to != NO_REGISTER && move->from != move->to;
}

static bool is_destination_read(const Allocator *allocator, const Move *move)
{
    for (uint32_t unit = move->to; unit < move->to + move->units; unit++)
        if (allocator->readers[unit])
            return true;
    return false;
}

/* The move then comes from `to`. */
static void insert_copy(Allocator *allocator, Move *move, VReg result, Register to)
{
    MInst copy = make_inst(
        allocator->machine, M_COPY,
        OPERANDS(placed(ROLE_DEF, result, to, move->part), placed(ROLE_USE, move->value, move->from, move->part)));
    copy.size = bytes_moved(allocator, move->value, move->units);
    copy.form = move->units;
    insert(allocator, copy, false);
    for (uint32_t unit = move->from; unit < move->from + move->units; unit++)
        allocator->readers[unit]--;
    move->from = to;
}

/* Returns whether any are left, which then wait for each other. */
static bool insert_ready_copies(Allocator *allocator)
{
    bool is_left = true;
    for (bool has_progressed = true; has_progressed && is_left;) {
        has_progressed = is_left = false;
        for_each (move, &allocator->moves) {
            if (!is_pending_copy(move))
                continue;
            if (is_destination_read(allocator, move)) {
                is_left = true;
                continue;
            }
            insert_copy(allocator, move, move->result, move->to);
            has_progressed = true;
        }
    }
    return is_left;
}

static void split_into_units(Allocator *allocator)
{
    for (uint32_t i = 0, count = allocator->moves.count; i < count; i++) {
        Move move = allocator->moves.items[i];
        if (!is_pending_copy(&move))
            continue;
        allocator->moves.items[i].units = 1;
        for (uint8_t unit = 1; unit < move.units; unit++)
            vec_push(allocator->scratch, &allocator->moves,
                     (Move){move.value, move.result, move.from + unit, move.to + unit, 1, unit, 0, 0});
    }
}

/* One that holds nothing on entry to the block, and that costs nothing to write; or NO_REGISTER. */
static Register find_spare(const Allocator *allocator, uint8_t class, BlockId to)
{
    RegisterSet taken = received_registers(allocator, to);
    for_each (resident, &machine_block(allocator->machine, to)->residents)
        add_registers(&taken, resident->reg, allocator->variables[resident->value].units);
    for (uint32_t word = 0; word < allocator->word_count; word++) {
        uint64_t spare =
            allocator->members[class].words[word] & ~taken.words[word] & ~allocator->machine->preserved.words[word];
        if (spare)
            return (Register)(64 * word + (uint32_t)__builtin_ctzll(spare));
    }
    return NO_REGISTER;
}

/* Puts one value of a cycle aside. Returns false if the cycles that are left have to be swapped. */
static bool break_cycle(Allocator *allocator, BlockId to)
{
    for_each (move, &allocator->moves) {
        uint8_t class = allocator->variables[move->value].class;
        if (!is_pending_copy(move) || !allocator->machine->classes[class].has_slow_swap)
            continue;
        Register spare = find_spare(allocator, class, to);
        if (spare == NO_REGISTER)
            return false;
        insert_copy(allocator, move, move->value, spare);
        allocator->readers[spare]++;
        return true;
    }
    return false;
}

/* What is left are cycles of single units, each of which has one reader. */
static void insert_swaps(Allocator *allocator)
{
    for_each (move, &allocator->moves) {
        if (!is_pending_copy(move))
            continue;
        Move *reader = allocator->moves.items;
        while (!is_pending_copy(reader) || reader->from != move->to)
            reader++;
        VReg other = reader->to == move->from ? reader->result : reader->value;
        MInst swap = make_inst(allocator->machine, M_SWAP,
                               OPERANDS(placed(ROLE_DEF, move->result, move->to, move->part),
                                        placed(ROLE_DEF, other, move->from, reader->part)));
        swap.size = (uint8_t)max_unsigned(bytes_moved(allocator, move->value, 1), bytes_moved(allocator, other, 1));
        swap.form = 1;
        insert(allocator, swap, false);
        allocator->readers[move->to] = allocator->readers[move->from] = 0;
        reader->from = move->from;
        move->from = move->to;
    }
}

void insert_parallel_moves(Allocator *allocator, BlockId to)
{
    if (to) {
        RegisterSet busy = received_registers(allocator, to);
        insert_stores(allocator, &busy);
    }
    for_each (move, &allocator->moves)
        for (uint32_t unit = 0; is_pending_copy(move) && unit < move->units; unit++)
            allocator->readers[move->from + unit]++;
    if (insert_ready_copies(allocator)) {
        split_into_units(allocator);
        bool has_cycles = insert_ready_copies(allocator);
        while (has_cycles && to && break_cycle(allocator, to))
            has_cycles = insert_ready_copies(allocator);
        if (has_cycles)
            insert_swaps(allocator);
    }
    for_each (move, &allocator->moves)
        if (move->from == NO_REGISTER && move->to != NO_REGISTER)
            insert_load(allocator, move, move->to);
    allocator->moves.count = 0;
}

/* ---- Before an instruction ---- */

static Register origin_of(const Variable *variable)
{
    return variable->is_displaced ? variable->origin : variable->reg;
}

void displace(Allocator *allocator, VReg value)
{
    Variable *variable = &allocator->variables[value];
    if (!variable->is_displaced) {
        variable->is_displaced = true;
        variable->origin = variable->reg;
        variable->is_saved |= variable->reg == NO_REGISTER;
        vec_push(allocator->scratch, &allocator->displaced, value);
    }
    release(allocator, variable);
}

void save(Allocator *allocator, VReg value)
{
    Variable *variable = &allocator->variables[value];
    if (variable->is_saved)
        return;
    variable->is_saved = true;
    note_save(allocator, value, machine_block(allocator->machine, allocator->block)->frequency);
    if (!variable->is_stored_at_def)
        insert(allocator, make_spill(allocator, value, origin_of(variable), slot_of(allocator, value)), true);
}

void add_copy(Allocator *allocator, VReg value, Register to)
{
    const Variable *variable = &allocator->variables[value];
    Move move = {.value = value, .result = value, .from = origin_of(variable), .to = to, .units = variable->units};
    if (move.from == NO_REGISTER && !variable->is_recipe)
        move.from_slot = slot_of(allocator, value);
    if (move.from != to)
        vec_push(allocator->scratch, &allocator->moves, move);
}

void flush_moves(Allocator *allocator)
{
    for_each (value, &allocator->displaced) {
        Variable *variable = &allocator->variables[*value];
        if (variable->reg != NO_REGISTER)
            add_copy(allocator, *value, variable->reg);
        variable->is_displaced = false;
    }
    allocator->displaced.count = 0;
    if (allocator->moves.count > 0)
        insert_parallel_moves(allocator, NO_BLOCK);
}
