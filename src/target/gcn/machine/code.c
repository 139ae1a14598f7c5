#include "target/gcn/machine/code.h"

VReg constant_register(Compilation *compilation, uint8_t class, uint32_t units, uint64_t bits)
{
    GcnState *state = gcn_state(compilation);
    MFunction *machine = compilation->machine;
    VReg *known = bits == UINT64_MAX ? &state->all_ones[class]
                                     : map_slot(compilation->arena, &state->constants[class][units - 1], bits + 1);
    if (!*known) {
        *known = new_registers(machine, class, units);
        MInst recipe = make_inst(machine, P_CONSTANT, OPERANDS(def_operand(*known)));
        recipe.wide_immediate = bits;
        new_recipe(machine, *known, recipe);
    }
    return *known;
}

bool match_constant(const MFunction *machine, Operand operand, uint64_t *bits)
{
    *bits = operand.value;
    if (!is_use(operand))
        return is_immediate(operand);
    const MInst *recipe = &machine->recipes.items[vreg_info(machine, operand.value)->recipe];
    *bits = operand.modifiers & ONE_OF_PAIR ? (uint32_t)(recipe->wide_immediate >> 32 * operand.part)
                                            : recipe->wide_immediate;
    return recipe->opcode == P_CONSTANT;
}

bool is_free_of_effects(const MInst *inst)
{
    if (!is_real(inst->opcode))
        return inst->opcode == M_NOTHING || inst->opcode == M_COLLECT || inst->opcode == M_SPLIT ||
               (inst->opcode >= P_CONSTANT && inst->opcode <= P_COPY);
    return !inst_has(inst, GCN_STORES | GCN_EFFECT | GCN_WRITES_EXEC) && !has_format(inst, GCN_SOPP) &&
           !(inst->condition & ACCESS_IS_ORDERED);
}

uint32_t *count_uses(const MFunction *machine, Arena *arena)
{
    uint32_t *counts = arena_zeroed(arena, machine->vregs.count, sizeof *counts);
    for_each (id, &machine->order) {
        const MBlock *block = machine_block(machine, *id);
        for_each (phi, &block->phis)
            for (uint32_t i = 0; i < block->predecessors.count; i++)
                counts[phi->inputs[i]]++;
        for_each (inst, &block->insts)
            for_each_operand (operand, inst)
                if (is_use(*operand))
                    counts[operand->value]++;
    }
    return counts;
}

static bool is_needed(const MInst *inst, const uint32_t *use_counts, bool is_scc_read)
{
    for_each_operand (operand, inst)
        if (is_def(*operand) && use_counts[operand->value])
            return true;
    return !is_free_of_effects(inst) || (is_scc_read && inst_has(inst, GCN_WRITES_SCC));
}

static void remove_dead_insts(MBlock *block, uint32_t *use_counts)
{
    MInst *end = block->insts.items + block->insts.count, *kept = end;
    bool is_scc_read = false;
    for (MInst *inst = end; inst-- != block->insts.items;) {
        if (is_needed(inst, use_counts, is_scc_read)) {
            is_scc_read = inst_has(inst, GCN_READS_SCC) || (is_scc_read && !inst_has(inst, GCN_WRITES_SCC));
            *--kept = *inst;
            continue;
        }
        for_each_operand (operand, inst)
            if (is_use(*operand))
                use_counts[operand->value]--;
    }
    block->insts.capacity -= (uint32_t)(kept - block->insts.items);
    block->insts.count = (uint32_t)(end - kept);
    block->insts.items = kept;
}

void remove_dead_code(MFunction *machine, uint32_t *use_counts)
{
    for (uint32_t place = machine->order.count; place-- > 0;) {
        MBlock *block = machine_block(machine, machine->order.items[place]);
        remove_dead_insts(block, use_counts);
        uint32_t kept = 0;
        for_each (phi, &block->phis) {
            if (use_counts[phi->result])
                block->phis.items[kept++] = *phi;
            for (uint32_t i = 0; i < block->predecessors.count && !use_counts[phi->result]; i++)
                use_counts[phi->inputs[i]]--;
        }
        block->phis.count = kept;
    }
}

/* A block on a back edge follows the latch; any other comes just before its target. */
void place_new_blocks(MFunction *machine, uint32_t old_count, Arena *scratch)
{
    IdVec *order = &machine->order;
    if (order->count == old_count)
        return;
    IdSpan old = span_copy(scratch, SPAN_OF(order));
    BlockId *before = arena_zeroed(scratch, machine->blocks.count, sizeof *before);
    BlockId *after = arena_zeroed(scratch, machine->blocks.count, sizeof *after);
    BlockId *next = arena_array(scratch, machine->blocks.count, sizeof *next);
    for (uint32_t i = old_count; i < old.count; i++) {
        const MBlock *block = machine_block(machine, old.items[i]);
        BlockId target = block->successors.items[0].target;
        bool goes_back = block->loop && machine->loops.items[block->loop].header == target;
        BlockId *list = goes_back ? &after[block->predecessors.items[0]] : &before[target];
        next[old.items[i]] = *list;
        *list = old.items[i];
    }
    order->count = 0;
    for (uint32_t i = 0; i < old_count; i++) {
        for (BlockId block = before[old.items[i]]; block; block = next[block])
            order->items[order->count++] = block;
        order->items[order->count++] = old.items[i];
        for (BlockId block = after[old.items[i]]; block; block = next[block])
            order->items[order->count++] = block;
    }
    assert(order->count == old.count);
}

/* Above those for arguments, runs of eight alternate between the callee and the caller. */
bool is_preserved_by_calls(Register reg)
{
    if (reg >= GCN_VGPR)
        return reg - GCN_VGPR >= 40 && (reg & 8);
    return reg >= STACK_POINTER && !(reg & 8);
}

uint32_t vgprs_at_same_occupancy(const Compilation *compilation, uint32_t count)
{
    bool is_large = gcn_processors[gcn_processor(compilation)].has_accumulators;
    uint32_t total = is_large ? 512 : 256, granule = is_large ? 8 : 4, most_waves = is_large ? 8 : 10;
    uint32_t waves = (uint32_t)min_unsigned(total / align_up(max_unsigned(count, 1), granule), most_waves);
    return (uint32_t)min_unsigned(total / max_unsigned(waves, 1) / granule * granule,
                                  gcn_state(compilation)->vgpr_limit);
}
