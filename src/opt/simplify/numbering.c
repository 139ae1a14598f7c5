/* Value numbering. The table holds one instruction for each computation. Entries are never removed: one that no longer
 * dominates is overwritten, and one whose instruction has changed or gone fails the comparison. */
#include "ir/match.h"
#include "opt/rewrite.h"
#include "opt/simplify/rule_table.h"
#include "opt/simplify/simplifier.h"

enum { MAX_NUMBERED_PHI_ENTRIES = 64, MAX_PHIS_COMPARED = 12 };

static inline bool may_commute(const Function *function, Value value)
{
    Opcode opcode = inst_at(function, value)->opcode;
    return opcode_has(opcode, TRAIT_COMMUTATIVE) || is_compare_opcode(opcode) ||
           (opcode == OP_CALL && is_commutative_intrinsic(intrinsic_of(function, value)));
}

/* A select with its condition spelled out, in the one form that all its spellings share. */
typedef struct {
    Value left, right, if_true, if_false;
    uint32_t predicate;
} SelectForm;

static SelectForm select_form(const Function *function, Value select)
{
    Value condition = operand(function, select, 0), negated = not_operand(function, condition);
    bool is_negated = negated && is_never_undef_or_poison(anywhere_in(function), operand(function, condition, 1));
    SelectForm form = {is_negated ? negated : condition, NO_VALUE, operand(function, select, 1 + is_negated),
                       operand(function, select, 2 - is_negated), PREDICATE_END};
    condition = form.left;
    if (!is_compare_opcode(opcode_of(function, condition)) || inst_at(function, condition)->flags)
        return form;
    Predicate predicate = inst_at(function, condition)->predicate;
    bool is_swapped = operand(function, condition, 0) > operand(function, condition, 1);
    form.left = operand(function, condition, is_swapped);
    form.right = operand(function, condition, !is_swapped);
    predicate = is_swapped ? swapped_predicate(predicate) : predicate;
    if (form.if_true > form.if_false) {
        SWAP(form.if_true, form.if_false);
        predicate = inverse_predicate(predicate);
    }
    /* A minimum or a maximum may take either of two equal integers. */
    if (predicate > ICMP_NE && form.if_true == form.left && form.if_false == form.right &&
        integer_width(function->module, type_of(function, select)))
        predicate |= 1;
    form.predicate = predicate;
    return form;
}

static uint32_t hash_of(const Function *function, Value value)
{
    const Inst *inst = inst_at(function, value);
    const Value *operands = function->operands + inst->first_operand;
    uint64_t hash = key_pair(inst->type, inst->opcode);
    uint32_t first = 0;
    if (inst->opcode == OP_PHI) {
        for (uint32_t i = 0; i < inst->operand_count; i++)
            hash += hash_mix(inst->block, key_pair(operands[i], operands[i + inst->phi_capacity]));
        return (uint32_t)hash_mix(0, hash);
    }
    if (inst->opcode == OP_SELECT) {
        SelectForm form = select_form(function, value);
        return (uint32_t)hash_mix(hash_mix(form.predicate, key_pair(form.left, form.right)),
                                  key_pair(form.if_true, form.if_false));
    }
    if (may_commute(function, value)) {
        bool is_swapped = operands[0] > operands[1];
        if (is_compare_opcode(inst->opcode) && operands[0] != operands[1])
            hash += (is_swapped ? swapped_predicate(inst->predicate) : inst->predicate) << 8;
        hash = hash_mix(hash_mix(0, hash), key_pair(operands[is_swapped], operands[!is_swapped]));
        first = 2;
    }
    for (uint32_t i = first; i < inst->operand_count; i++)
        hash = hash_mix(hash, (uint64_t)operands[i] << 8);
    return (uint32_t)hash;
}

static bool is_same_phi(const Function *function, Value a, Value b)
{
    if (block_of(function, a) != block_of(function, b))
        return false;
    IdSpan blocks = phi_blocks(function, a);
    for (uint32_t i = 0; i < blocks.count; i++)
        if (operand(function, a, i) != operand(function, b, phi_index(function, b, blocks.items[i], i)))
            return false;
    return true;
}

/* Attributes are merged place by place, which is right for swapped arguments only if both places say the same. */
static bool has_symmetric_attributes(const Function *function, Value inst)
{
    AttributeListId list = is_call(function, inst) ? signature_of(function, inst)->attributes : 0;
    return attributes_at(function->module, list, 0) == attributes_at(function->module, list, 1);
}

static bool is_commuted_copy(const Function *function, Value a, Value b)
{
    const Inst *first = inst_at(function, a), *second = inst_at(function, b);
    if (!may_commute(function, a) || first->operand_count != second->operand_count)
        return false;
    for (uint32_t i = 0; i < first->operand_count; i++)
        if (operand(function, a, i) != operand(function, b, i < 2 ? 1 - i : i))
            return false;
    return is_compare_opcode(first->opcode)
               ? first->predicate == swapped_predicate(second->predicate)
               : is_same_operation(function, a, b) && has_symmetric_attributes(function, a) &&
                     has_symmetric_attributes(function, b);
}

static bool computes_the_same(const Function *function, Value a, Value b)
{
    if (opcode_of(function, a) != opcode_of(function, b) || type_of(function, a) != type_of(function, b))
        return false;
    if (opcode_of(function, a) == OP_PHI)
        return is_same_phi(function, a, b);
    if (opcode_of(function, a) == OP_SELECT) {
        SelectForm first = select_form(function, a), second = select_form(function, b);
        return memcmp(&first, &second, sizeof first) == 0;
    }
    return is_same_instruction(function, a, b) || is_commuted_copy(function, a, b);
}

/* A search starts at the instruction's newest operand, so that a walk through a function that is larger than the caches
 * also walks through the table. The spellings of one select differ in their operands. */
static Value home_of(const Function *function, Value inst)
{
    int32_t newest = NO_VALUE; /* Constants are negative. */
    IdSpan operands = opcode_of(function, inst) == OP_SELECT ? NO_IDS : operands_of(function, inst);
    for_each (used, &operands)
        newest = (int32_t)max_signed(newest, (int32_t)*used);
    return (Value)newest;
}

static void grow_table(Simplifier *simplifier)
{
    enum { INSTS_PER_SLOT = 4 };
    ValueTable old = simplifier->numbers, *table = &simplifier->numbers;
    table->capacity =
        old.capacity ? 2 * old.capacity : 1u << ceil_log2(simplifier->function->inst_count / INSTS_PER_SLOT + 8);
    table->slots = arena_zeroed(simplifier->arena, table->capacity, sizeof *table->slots);
    for (uint32_t i = 0; i < old.capacity; i++) {
        uint32_t index = old.slots[i].hash;
        while (old.slots[i].value && table->slots[index & (table->capacity - 1)].value)
            index++;
        if (old.slots[i].value)
            table->slots[index & (table->capacity - 1)] = old.slots[i];
    }
}

static inline bool suits(const Function *function, const NumberedValue *slot, NumberedValue wanted)
{
    return !slot->value || (slot->hash == wanted.hash &&
                            (slot->value == wanted.value || opcode_of(function, slot->value) == OP_ERASED ||
                             computes_the_same(function, slot->value, wanted.value)));
}

/* The slot of the computation, or a free one. */
static NumberedValue *find_slot(Simplifier *simplifier, NumberedValue wanted)
{
    const Function *function = simplifier->function;
    ValueTable *table = &simplifier->numbers;
    Value home = home_of(function, wanted.value);
    if (UNLIKELY(home >= table->homes.count))
        vec_cover(simplifier->arena, &table->homes, function->value_count);
    if (suits(function, &table->homes.items[home], wanted))
        return &table->homes.items[home];
    if (UNLIKELY(table->count >= table->capacity / 8 * 5))
        grow_table(simplifier);
    for (uint32_t index = wanted.hash;; index++) {
        NumberedValue *slot = &table->slots[index & (table->capacity - 1)];
        if (suits(function, slot, wanted)) {
            table->count += !slot->value;
            return slot;
        }
    }
}

static bool comes_first(Simplifier *simplifier, Value a, Value b)
{
    Function *function = simplifier->function;
    BlockId block = block_of(function, a);
    if (block != block_of(function, b))
        return dominates(simplifier->dominators, block, block_of(function, b));
    return opcode_of(function, a) == OP_PHI || comes_before(function, a, b);
}

/* Equal phis share a block, so among few a search is quicker than the table. Returns whether there were few. */
static bool find_twin_phi(const Simplifier *simplifier, Value phi, Value *twin)
{
    const Function *function = simplifier->function;
    uint32_t count = 0;
    for_each_phi (other, function, block_of(function, phi)) {
        if (++count > MAX_PHIS_COMPARED)
            return false;
        if (other != phi && was_visited(simplifier, other) && computes_the_same(function, other, phi)) {
            *twin = other;
            break;
        }
    }
    return true;
}

Value number_instruction(Simplifier *simplifier, Value inst)
{
    const Function *function = simplifier->function;
    Value twin = NO_VALUE;
    if (opcode_of(function, inst) == OP_PHI &&
        (inst_at(function, inst)->operand_count > MAX_NUMBERED_PHI_ENTRIES || find_twin_phi(simplifier, inst, &twin)))
        return twin;
    NumberedValue numbered = {hash_of(function, inst), inst}, *slot = find_slot(simplifier, numbered);
    Value other = slot->value;
    if (other && other != inst && opcode_of(function, other) != OP_ERASED) {
        if (comes_first(simplifier, other, inst))
            return other;
        if (comes_first(simplifier, inst, other))
            revisit(simplifier, other);
    }
    *slot = numbered;
    return NO_VALUE;
}
