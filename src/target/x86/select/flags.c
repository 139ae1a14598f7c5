/* Selection emits a comparison for every reader of flags. This drops those that the flags answer already, while the
 * code is still in SSA form: equal operands are then equal values, and all that the allocator adds keeps the flags.
 * The same walk spares the allocator some copies, where an instruction overwrites one of its operands. */
#include "target/x86/select.h"

enum { DELAY_LIMIT = 12, READER_LIMIT = 32 };

#define CONDITION(code) (1u << (code))
enum {
    ZERO_CONDITIONS = CONDITION(CC_E) | CONDITION(CC_NE),
    SIGN_CONDITIONS = CONDITION(CC_S) | CONDITION(CC_NS),
    CARRY_CONDITIONS = CONDITION(CC_B) | CONDITION(CC_AE),
    ORDER_CONDITIONS = CONDITION(CC_S) - CONDITION(CC_B) + CONDITION(CC_G + 1) - CONDITION(CC_L),
    EVERY_CONDITION = CONDITION(CC_ALWAYS) - 1,
    CARRY_ITSELF = CONDITION(CC_ALWAYS), /* Read with no condition that could be translated. */
};

static uint32_t conditions_read_by(const MInst *reader)
{
    if (reader->opcode == X86_ADC || reader->opcode == X86_SBB)
        return CARRY_ITSELF;
    return has_trait(reader->opcode, HAS_CONDITION) ? CONDITION(reader->condition) : EVERY_CONDITION;
}

/* Of the flags as `writer` leaves them. */
static bool is_read_only_for(const MInst *writer, const MInst *end, uint32_t conditions)
{
    for (const MInst *inst = writer + 1; inst < end; inst++) {
        if (inst == writer + READER_LIMIT ||
            (has_trait(inst->opcode, READS_FLAGS) && conditions_read_by(inst) & ~conditions))
            return false;
        if (has_trait(inst->opcode, WRITES_FLAGS))
            break;
    }
    return true;
}

/* Whether `inst` reads the test's operands, from its own operand `first` on. */
static bool has_operands_of(const MInst *inst, uint32_t first, const MInst *test)
{
    if (inst->size != test->size || inst->form != test->form || inst->immediate != test->immediate ||
        inst->operand_count != first + test->operand_count)
        return false;
    for (uint32_t i = 0; i < test->operand_count; i++)
        if (inst->operands[first + i].value != test->operands[i].value)
            return false;
    return true;
}

static bool sets_zero_and_sign(const MInst *inst)
{
    bool is_shift = inst->opcode == X86_SHL || inst->opcode == X86_SHR || inst->opcode == X86_SAR;
    return has_trait(inst->opcode, SETS_ZERO_AND_SIGN) || (is_shift && inst->form == FORM_IMMEDIATE && inst->immediate);
}

/* Whether its zero flag holds for the result at another size too. */
static bool is_zero_at_size(const MInst *inst, uint8_t size)
{
    if (size == 8)
        return inst->size == 4 && sets_zero_and_sign(inst);
    return inst->opcode == X86_AND && inst->form == FORM_IMMEDIATE && inst->size > size &&
           (uint64_t)inst->immediate <= low_bits(8u * size);
}

static bool is_answered_by(const MInst *writer, MInst *test, MInst *end)
{
    if (writer->opcode == test->opcode)
        return has_operands_of(writer, 0, test);
    if (test->opcode != X86_CMP || !writer->operand_count || !is_def(writer->operands[0]))
        return false;
    if (writer->opcode == X86_SUB && has_operands_of(writer, 1, test))
        return true;
    if (writer->opcode == X86_XOR && has_operands_of(writer, 1, test))
        return is_read_only_for(test, end, ZERO_CONDITIONS);
    if (writer->operands[0].value != test->operands[0].value)
        return false;
    if (writer->size != test->size)
        return test->form == FORM_IMMEDIATE && test->immediate == 0 && is_zero_at_size(writer, test->size) &&
               is_read_only_for(test, end, ZERO_CONDITIONS);
    if (test->form == FORM_REGISTERS) /* A sum is below a term just if it carried. */
        return writer->opcode == X86_ADD && is_read_only_for(test, end, CARRY_CONDITIONS | CARRY_ITSELF) &&
               (writer->operands[1].value == test->operands[1].value ||
                (writer->form == FORM_REGISTERS && writer->operands[2].value == test->operands[1].value));
    bool is_logic = writer->opcode == X86_AND || writer->opcode == X86_OR || writer->opcode == X86_XOR;
    return test->immediate == 0 &&
           (is_logic || (sets_zero_and_sign(writer) && is_read_only_for(test, end, ZERO_CONDITIONS | SIGN_CONDITIONS)));
}

/* Its readers must all have a condition, for which `meanings` gives the new one. */
static void translate_readers(MInst *test, const MInst *end, const ConditionCode *meanings)
{
    for (MInst *inst = test + 1; inst < end; inst++) {
        if (has_trait(inst->opcode, READS_FLAGS))
            inst->condition = meanings[inst->condition];
        if (has_trait(inst->opcode, WRITES_FLAGS))
            break;
    }
}

/* A test of what `set` made can read the flags that `set` read. */
static bool read_past_set(const MInst *set, MInst *test, const MInst *end)
{
    if (test->form != FORM_IMMEDIATE || test->size != 1 || test->immediate != (test->opcode == X86_TEST) ||
        test->operands[0].value != set->operands[0].value || !is_read_only_for(test, end, ZERO_CONDITIONS))
        return false;
    translate_readers(test, end,
                      (ConditionCode[]){[CC_E] = opposite_condition(set->condition), [CC_NE] = set->condition});
    return true;
}

/* The same comparison with its operands exchanged. */
static bool read_mirrored(const MInst *writer, MInst *test, const MInst *end)
{
    static const ConditionCode mirrors[] = {[CC_E] = CC_E,   [CC_NE] = CC_NE, [CC_B] = CC_A, [CC_A] = CC_B,
                                            [CC_AE] = CC_BE, [CC_BE] = CC_AE, [CC_L] = CC_G, [CC_G] = CC_L,
                                            [CC_GE] = CC_LE, [CC_LE] = CC_GE};
    if ((writer->opcode != X86_CMP && writer->opcode != X86_SUB) || test->opcode != X86_CMP ||
        writer->form != FORM_REGISTERS || test->form != FORM_REGISTERS || writer->size != test->size)
        return false;
    const Operand *compared = writer->operands + writer->operand_count - 2;
    if (compared[0].value != test->operands[1].value || compared[1].value != test->operands[0].value ||
        !is_read_only_for(test, end, ORDER_CONDITIONS))
        return false;
    translate_readers(test, end, mirrors);
    return true;
}

static bool uses(const MInst *inst, VReg value)
{
    for (uint32_t i = 0; i < inst->operand_count; i++)
        if (is_use(inst->operands[i]) && inst->operands[i].value == value)
            return true;
    return false;
}

static bool is_update_by_constant(const MInst *inst)
{
    return inst->form == FORM_IMMEDIATE && inst->operand_count == 2 && inst->operands[1].role == ROLE_TIED &&
           !has_trait(inst->opcode, READS_FLAGS);
}

/* An instruction that overwrites its operand needs no copy if it comes after the operand's other uses. */
static void delay_update(MInst *update, MInst *end)
{
    MInst *place = NULL;
    for (MInst *inst = update + 1; inst < end - 1 && inst < update + DELAY_LIMIT; inst++) {
        if (inst->clobbers || uses(inst, update->operands[0].value))
            break;
        if (uses(inst, update->operands[1].value) && !is_update_by_constant(inst) && is_read_only_for(inst, end, 0))
            place = inst;
    }
    if (!place || !is_read_only_for(update, end, 0))
        return;
    MInst delayed = *update;
    memmove(update, update + 1, (size_t)(place - update) * sizeof *update);
    *place = delayed;
}

static void reuse_in_block(MBlock *block)
{
    const MInst *writer = NULL, *set = NULL;
    MInst *end = block->insts.items + block->insts.count;
    for_each (inst, &block->insts) {
        if (is_update_by_constant(inst))
            delay_update(inst, end);
        bool is_test = (inst->opcode == X86_CMP || inst->opcode == X86_TEST) && !(inst->form & FORM_MEMORY);
        if (is_test && writer &&
            ((set && read_past_set(set, inst, end)) || is_answered_by(writer, inst, end) ||
             read_mirrored(writer, inst, end))) {
            *inst = (MInst){.opcode = M_NOTHING};
        } else if (has_trait(inst->opcode, WRITES_FLAGS)) {
            writer = inst;
            set = NULL;
        } else if (inst->opcode == X86_SET && inst->form == FORM_REGISTERS) {
            set = inst;
        } else if (inst->opcode == X86_CMOV && inst->form == FORM_REGISTERS) {
            /* The allocator may overwrite either operand. x86_expand sees from this whether it exchanged them. */
            inst->operands[1].is_commutable = true;
            inst->immediate = (int32_t)inst->operands[1].value;
        }
    }
}

void x86_reuse_flags(Compilation *compilation)
{
    for_each (block, &compilation->machine->order)
        reuse_in_block(machine_block(compilation->machine, *block));
}
