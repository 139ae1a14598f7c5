/* Non-trivial unswitching: two copies of a loop, one for each answer to a question that can be asked before it.
 *
 * The question is an invariant condition, the invariant part of one, one case of a switch, or a condition on memory
 * that stays as it is for as long as the branch keeps going one way. The copy, named .us, is where it holds. */
#include "analysis/effects.h"
#include "analysis/loop_hints.h"
#include "ir/cfg.h"
#include "opt/loop/unswitch.h"

enum { MAX_COPIED_SIZE = 50, MAX_LOOP_BLOCKS = 128, MAX_SLICE = 8, MAX_PATH_WRITERS = 32 };

#define PARTIAL_HINT "unswitch.partial.disable"

typedef enum { WHOLE_CONDITION, PART_OF_CONDITION, SWITCH_CASE, MEMORY_CONDITION } QuestionKind;

typedef struct {
    QuestionKind kind;
    Value inst; /* A branch, switch or select. */
    InvariantParts parts;
    IdVec slice;     /* For a condition on memory: the header's instructions that compute it, in order. */
    bool keeps_true; /* Likewise: the answer that lasts. */
    uint32_t saving; /* The size of what only one copy will keep. */
} Question;

/* ---- Finding a question ---- */

static uint32_t size_dominated_by(const LoopVisit *loop, BlockId top)
{
    uint32_t size = 0;
    for_each (block, &loop->blocks)
        if (dominates(loop->dominators, top, *block))
            size += size_to_duplicate(loop->function, IDS(*block));
    return size;
}

static uint32_t size_of_arms(const LoopVisit *loop, Value terminator)
{
    uint32_t size = 0;
    IdSpan targets = targets_of(loop->function, terminator);
    for_each (target, &targets)
        if (is_in_loop(loop, *target) && single_predecessor(loop->function, *target))
            size += size_dominated_by(loop, *target);
    return size;
}

static bool ask_about(LoopVisit *loop, Value inst, Question *question)
{
    const Function *function = loop->function;
    Opcode opcode = opcode_of(function, inst);
    bool is_choice = opcode == OP_SELECT && type_of(function, inst) != I1_TYPE &&
                     type_of(function, operand(function, inst, 0)) == I1_TYPE;
    bool is_guard = intrinsic_of(function, inst) == INTRINSIC_EXPERIMENTAL_GUARD;
    if (!is_choice && !is_guard &&
        !(opcode == OP_SWITCH ? inst_at(function, inst)->operand_count > 1 : branch_condition(function, inst)))
        return false;
    Value condition = operand(function, inst, 0);
    *question = (Question){opcode == OP_SWITCH ? SWITCH_CASE : WHOLE_CONDITION, .inst = inst};
    if (is_constant(condition))
        return false;
    if (is_defined_in_loop(loop, condition)) {
        question->kind = PART_OF_CONDITION;
        return opcode == OP_BR && find_invariant_parts(loop, condition, &question->parts);
    }
    question->saving = is_terminator_opcode(opcode) ? 1 + size_of_arms(loop, inst) : 0;
    return true;
}

static bool gather_slice(LoopVisit *loop, Value value, IdVec *slice, uint32_t depth)
{
    const Function *function = loop->function;
    if (!is_defined_in_loop(loop, value) || span_contains(SPAN_OF(slice), value))
        return true;
    const Inst *inst = inst_at(function, value);
    bool is_repeatable = inst->opcode == OP_LOAD ? is_simple_access(inst)
                                                 : opcode_has(inst->opcode, TRAIT_PURE) && inst->opcode != OP_FREEZE;
    if (inst->block != loop->header || !is_repeatable || depth == MAX_SLICE)
        return false;
    for (uint32_t i = 0; i < inst->operand_count; i++)
        if (!gather_slice(loop, operand(function, value, i), slice, depth + 1))
            return false;
    vec_push(loop->arena, slice, value);
    return slice->count <= MAX_SLICE;
}

/* Whether the slice reads the same again, however the loop goes round from the header through `first`. */
static bool path_keeps_memory(LoopVisit *loop, IdSpan slice, BlockId first)
{
    Function *function = loop->function;
    Unswitching *unswitching = loop->state;
    IdVec path = {0};
    vec_push(loop->arena, &path, loop->header);
    vec_push(loop->arena, &path, first);
    uint32_t writers_left = work_limit(loop->module, MAX_PATH_WRITERS);
    for (uint32_t i = 0; i < path.count; i++) {
        for_each_inst (inst, function, path.items[i]) {
            if (!may_write_memory(function, inst))
                continue;
            for_each (reader, &slice)
                if (opcode_of(function, *reader) == OP_LOAD &&
                    (writers_left-- == 0 || may_modify_input_of(&unswitching->aliases, inst, *reader)))
                    return false;
        }
        IdSpan successors = i == 0 ? NO_IDS : successors_of(function, path.items[i]);
        for_each (successor, &successors)
            if (is_in_loop(loop, *successor) && !span_contains(SPAN_OF(&path), *successor))
                vec_push(loop->arena, &path, *successor);
    }
    return true;
}

static bool ask_about_memory(LoopVisit *loop, Question *question)
{
    const Function *function = loop->function;
    Value branch = terminator_of(function, loop->header), condition = branch_condition(function, branch);
    *question = (Question){MEMORY_CONDITION, .inst = branch};
    if (!is_instruction(function, condition) ||
        loop_hint(loop->module, loop_hints(function, loop->latch), PARTIAL_HINT, 0) ||
        !gather_slice(loop, condition, &question->slice, 0) || question->slice.count == 0)
        return false;
    for_each_inst (inst, function, loop->header)
        if (!always_continues(function, inst))
            return false;
    for (uint32_t side = 0; side < 2; side++) {
        BlockId first = targets_of(function, branch).items[side];
        question->keeps_true = side == 0;
        if (first != loop->header && is_in_loop(loop, first) &&
            path_keeps_memory(loop, SPAN_OF(&question->slice), first)) {
            question->saving =
                size_of_arms(loop, branch) - size_dominated_by(loop, first) * !!single_predecessor(function, first);
            return true;
        }
    }
    return false;
}

static bool find_question(LoopVisit *loop, Question *best)
{
    bool is_found = false;
    for_each (block, &loop->blocks) {
        if (loop_of(loop->forest, *block) != loop->id)
            continue;
        for_each_inst (inst, loop->function, *block) {
            Question question;
            if (ask_about(loop, inst, &question) && (!is_found || question.saving > best->saving)) {
                *best = question;
                is_found = true;
            }
        }
    }
    return is_found || ask_about_memory(loop, best);
}

/* ---- Copying ---- */

/* True where the copy is to run. */
static Value build_question(LoopVisit *loop, const Question *question)
{
    Function *function = loop->function;
    Builder builder = plain_builder(function, preheader_end(loop));
    Value condition = operand(function, question->inst, 0);
    switch (question->kind) {
    case WHOLE_CONDITION: return freeze_if_needed(&builder, condition);
    case PART_OF_CONDITION: return join_invariant_parts(loop, &question->parts);
    case SWITCH_CASE:
        return build_compare(&builder, ICMP_EQ, freeze_if_needed(&builder, condition),
                             operand(function, question->inst, 1));
    default:
        cloner_reset(loop->cloner);
        loop->cloner->suffix = "";
        for_each (inst, &question->slice)
            clone_inst(loop->cloner, *inst, loop->preheader, builder.before);
        return cloned_value(loop->cloner, condition);
    }
}

/* Tells one copy of the loop, whose `inst` that is, the answer. */
static void settle(LoopVisit *loop, const Question *question, IdSpan blocks, Value inst, bool answer)
{
    Function *function = loop->function;
    Value condition = operand(function, inst, 0), constant = answer ? TRUE_VALUE : FALSE_VALUE;
    if (question->kind == WHOLE_CONDITION) {
        replace_in_blocks(function, blocks, condition, constant);
    } else if (question->kind == SWITCH_CASE && answer) {
        replace_in_blocks(function, blocks, condition, operand(function, inst, 1));
    } else if (question->kind == SWITCH_CASE) {
        remove_switch_case(loop, inst, 1);
    } else if (question->kind == MEMORY_CONDITION ? answer == question->keeps_true
                                                  : answer == (question->parts.opcode == OP_OR)) {
        set_operand(function, inst, 0, constant);
    } else {
        for_each (leaf, &question->parts.leaves)
            replace_in_blocks(function, blocks, *leaf, constant);
    }
    fold_instructions(loop->pass, blocks);
}

static void make_copy(LoopVisit *loop, const Question *question)
{
    Function *function = loop->function;
    close_loop(loop);
    Value answer = build_question(loop, question);
    if (question->kind == MEMORY_CONDITION)
        edit_loop_hints(function, loop->arena, loop->latch, NULL,
                        IDS(make_loop_hint(loop->module, PARTIAL_HINT, NO_VALUE)));

    BlockId top = loop->preheader;
    StringId name = derived_name(loop->module, block_at(function, top)->name, ".split");
    loop->preheader = split_block_before(function, preheader_end(loop), name);
    Builder builder = plain_builder(function, terminator_of(function, top));
    BlockId copy_preheader = add_block(function, top, derived_name(loop->module, name, ".us"));
    build_branch(&builder, answer, copy_preheader, loop->preheader);
    erase_inst(function, builder.before);
    position_at_end(&builder, copy_preheader);
    build_jump(&builder, clone_loop(loop, ".us", copy_preheader, copy_preheader));

    IdSpan copies = span_copy(loop->arena, loop->blocks);
    for_each (block, &copies)
        *(BlockId *)block = cloned_block(loop->cloner, *block);
    settle(loop, question, copies, cloned_value(loop->cloner, question->inst), true);
    settle(loop, question, loop->blocks, question->inst, false);
    fold_known_branches(function, copies);
    fold_known_branches(function, loop->blocks);
}

bool unswitch_by_copying(LoopVisit *loop)
{
    Unswitching *unswitching = loop->state;
    Question question;
    if (loop->blocks.count > MAX_LOOP_BLOCKS ||
        loop_hint(loop->module, loop_hints(loop->function, loop->latch), "unswitch.nontrivial.disable", 0))
        return false;
    uint32_t size = size_to_duplicate(loop->function, loop->blocks);
    if (size > unswitching->budget || !find_question(loop, &question) ||
        size - min_unsigned(size, question.saving) >=
            (uint64_t)pass_setting(loop->pass, "unswitch-threshold", MAX_COPIED_SIZE))
        return false;
    unswitching->budget -= size;
    make_copy(loop, &question);
    return true;
}
