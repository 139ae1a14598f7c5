/* An operation after a join is looked for in each predecessor, with its operands translated through the join's phis. */
#include "analysis/effects.h"
#include "ir/cfg.h"
#include "opt/memory/partial_redundancy.h"
#include "opt/memory/phi_translation.h"
#include "opt/rewrite.h"
#include "opt/ssa_updater.h"

enum { MAX_PREDECESSORS = 16, MAX_OPERANDS = 4, MAX_USERS_COMPARED = 32 };

typedef struct {
    Pass *pass;
    Function *function;
    const DominatorTree *tree;
    SsaUpdater updater;
} Finder;

typedef struct {
    Value items[MAX_OPERANDS];
    uint32_t count;
} Operands;

/* Addresses and comparisons are best left beside their users, which absorb them. */
static bool is_worth_merging(const Function *function, Value inst)
{
    Opcode opcode = opcode_of(function, inst);
    return opcode_has(opcode, TRAIT_PURE) && opcode != OP_GEP && opcode != OP_AS_METADATA && opcode != OP_FREEZE &&
           !is_compare_opcode(opcode) && operands_of(function, inst).count <= MAX_OPERANDS && use_count(function, inst);
}

static bool translate_operands(const Function *function, Value inst, BlockId from, Operands *operands)
{
    operands->count = operands_of(function, inst).count;
    for (uint32_t i = 0; i < operands->count; i++) {
        Value used = operand(function, inst, i);
        bool is_here = block_of(function, used) == block_of(function, inst);
        if (is_here && opcode_of(function, used) != OP_PHI)
            return false;
        operands->items[i] = is_here ? phi_value_from(function, used, from) : used;
    }
    return true;
}

static bool has_operands(const Function *function, Value inst, const Operands *operands)
{
    const Value *own = operands_of(function, inst).items;
    return memcmp(own, operands->items, operands->count * sizeof *own) == 0 ||
           (opcode_has(opcode_of(function, inst), TRAIT_COMMUTATIVE) && own[0] == operands->items[1] &&
            own[1] == operands->items[0]);
}

static Value find_at_end(Finder *finder, Value inst, const Operands *operands, BlockId block)
{
    Function *function = finder->function;
    uint32_t users_left = work_limit(function->module, MAX_USERS_COMPARED);
    for_each (used, operands) {
        if (!is_local(*used))
            continue;
        for_each_use (use, function, *used) {
            Value user = user_of(function, use);
            if (users_left-- == 0)
                break;
            if (user != inst && is_same_operation(function, user, inst) && has_operands(function, user, operands) &&
                (block_of(function, user) == block ||
                 dominates(finder->tree, block_of(function, user), block_in_tree(function, finder->tree, block))))
                return user;
        }
        break;
    }
    return NO_VALUE;
}

static Value add_on_edge(Function *function, Value inst, BlockId *from)
{
    Operands operands;
    translate_operands(function, inst, *from, &operands);
    Value end = terminator_of(function, *from);
    if (!is_plain_jump(function, end))
        *from = split_edge(function, *from, span_find(targets_of(function, end), block_of(function, inst)));
    Builder builder = plain_builder(function, terminator_of(function, *from));
    builder.location = location_of(function, inst);
    Value copy = build(&builder, *inst_at(function, inst), SPAN_OF(&operands), NO_IDS);
    set_name(function, copy, derived_name(function->module, name_of(function, inst), ".pre"));
    return copy;
}

static bool merge_operation(Finder *finder, Value inst, bool is_sure_to_run)
{
    Function *function = finder->function;
    BlockId join = block_of(function, inst), blocks[MAX_PREDECESSORS];
    Value found[MAX_PREDECESSORS];
    uint32_t count = predecessors_of(function, join).count, missing = NOT_FOUND;
    for (uint32_t i = 0; i < count; i++) {
        blocks[i] = predecessors_of(function, join).items[i];
        BlockId known = block_in_tree(function, finder->tree, blocks[i]);
        Operands operands;
        if (!is_reachable(finder->tree, known) || dominates(finder->tree, join, known) ||
            !translate_operands(function, inst, blocks[i], &operands))
            return false;
        if ((found[i] = find_at_end(finder, inst, &operands, blocks[i])))
            continue;
        if (missing != NOT_FOUND)
            return false;
        missing = i;
    }
    if (missing != NOT_FOUND) {
        if (!can_split_edge(function, blocks[missing], join) || !(is_sure_to_run || is_speculatable(function, inst)))
            return false;
        found[missing] = add_on_edge(function, inst, &blocks[missing]);
    }
    ssa_start(&finder->updater, type_of(function, inst),
              derived_name(function->module, name_of(function, inst), ".pre-phi"));
    for (uint32_t i = 0; i < count; i++) {
        merge_instruction_facts(function, found[i], inst, false);
        ssa_define(&finder->updater, blocks[i], found[i]);
    }
    replace_and_erase(function, inst, ssa_value_at_start(&finder->updater, join));
    return true;
}

bool remove_partially_redundant_operations(Pass *pass)
{
    Function *function = pass->function;
    Finder finder = {pass, function, get_dominators(pass->analyses), {.function = function, .scratch = pass->scratch}};
    bool changed = false;
    for_each (block, &finder.tree->order) {
        uint32_t count = predecessors_of(function, *block).count;
        if (count < 2 || count > MAX_PREDECESSORS || is_pad_block(function, *block))
            continue;
        bool is_sure_to_run = true;
        for_each_inst (inst, function, *block) {
            if (is_worth_merging(function, inst))
                changed |= merge_operation(&finder, inst, is_sure_to_run);
            else
                is_sure_to_run &= always_continues(function, inst);
        }
    }
    return changed;
}
