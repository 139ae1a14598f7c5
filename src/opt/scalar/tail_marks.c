/* A call may touch the frame if it is given a pointer into it, or if it can run after such a pointer has escaped. */
#include "opt/scalar/tail_marks.h"
#include "analysis/alias.h"
#include "analysis/effects.h"
#include "opt/cfg/terminators.h"
#include "support/bitset.h"

enum { MOST_SKIPPED_MARKERS = 16 };

typedef struct {
    Function *function;
    Arena *arena;
    BitSet pointers, users, escapes; /* Of instructions. */
    BitSet tainted_blocks;           /* Those that can be entered after an escape. */
    IdVec pending, pending_blocks;
} Frame;

Value find_return(const Function *function, BlockId block)
{
    Value last = terminator_of(function, block);
    if (jump_target(function, block)) {
        last = first_non_phi(function, jump_target(function, block));
        for (uint32_t i = 0; i < MOST_SKIPPED_MARKERS && intrinsic_of(function, last) == INTRINSIC_LIFETIME_END; i++)
            last = next_inst(function, last);
    }
    return opcode_of(function, last) == OP_RET ? last : NO_VALUE;
}

static void add_pointer(Frame *frame, Value pointer)
{
    if (bitset_add(&frame->pointers, pointer))
        vec_push(frame->arena, &frame->pending, pointer);
}

static void note_call(Frame *frame, Value call, uint32_t index)
{
    const Function *function = frame->function;
    bool is_argument = index < call_arguments(function, call).count;
    if (is_argument && call_has(function, call, (AttributePlace)index, ATTR_BYVAL))
        return;
    bitset_add(&frame->users, call);
    if (is_argument && call_operand_captures(function, call, index) == CAPTURES_NONE)
        return;
    add_pointer(frame, call);
    if (may_write_memory(function, call))
        bitset_add(&frame->escapes, call);
}

static void note_use(Frame *frame, Use use)
{
    const Function *function = frame->function;
    Value user = user_of(function, use);
    Opcode opcode = opcode_of(function, user);
    if (is_call_opcode(opcode))
        note_call(frame, user, operand_index(function, use));
    else if (opcode == OP_PHI || opcode_has(opcode, TRAIT_PURE))
        add_pointer(frame, user);
    else if (opcode != OP_LOAD && (opcode != OP_STORE || operand_index(function, use) == 0))
        bitset_add(&frame->escapes, user);
    if (opcode == OP_PTRTOINT)
        bitset_add(&frame->escapes, user);
}

static void taint_successors(Frame *frame, BlockId block)
{
    IdSpan successors = successors_of(frame->function, block);
    for_each (successor, &successors)
        if (bitset_add(&frame->tainted_blocks, *successor))
            vec_push(frame->arena, &frame->pending_blocks, *successor);
}

static void follow_pointers(Frame *frame)
{
    Function *function = frame->function;
    BitSet escaping_blocks = bitset_new(frame->arena, function->block_count);
    while (frame->pending.count) {
        Value pointer = vec_pop(&frame->pending);
        for_each_use (use, function, pointer) {
            Value user = user_of(function, use);
            if (opcode_of(function, user) != OP_ICMP)
                note_use(frame, use);
            if (bitset_contains(&frame->escapes, user) && bitset_add(&escaping_blocks, block_of(function, user)))
                taint_successors(frame, block_of(function, user));
        }
    }
    while (frame->pending_blocks.count)
        taint_successors(frame, vec_pop(&frame->pending_blocks));
}

/* A call that follows a second return, or a look at the frame's own address or variable arguments, needs the frame. */
static bool pins_frame(const Function *function, Value call)
{
    Intrinsic intrinsic = intrinsic_of(function, call);
    return intrinsic ? intrinsic == INTRINSIC_FRAMEADDRESS || intrinsic == INTRINSIC_LOCALESCAPE ||
                           intrinsic == INTRINSIC_ADDRESSOFRETURNADDRESS || intrinsic == INTRINSIC_EH_SJLJ_SETJMP ||
                           intrinsic == INTRINSIC_VA_START
                     : may_return_twice(function, call);
}

static bool is_candidate(const Function *function, Value call)
{
    return opcode_of(function, call) == OP_CALL && inst_at(function, call)->tail_kind == TAIL_NONE &&
           !signature_of(function, call)->bundle_count && intrinsic_of(function, call) != INTRINSIC_STACKRESTORE;
}

static bool has_candidate(const Function *function, BlockId block)
{
    for_each_inst_reverse (inst, function, block)
        if (is_candidate(function, inst))
            return true;
    return false;
}

/* False if no call can do without the frame. */
static bool find_frame_objects(Frame *frame)
{
    const Function *function = frame->function;
    for (Value inst = function->argument_count + 1; inst < function->value_count; inst++) {
        if (opcode_of(function, inst) == OP_ALLOCA)
            add_pointer(frame, inst);
        else if (is_call(function, inst) && pins_frame(function, inst))
            return false;
    }
    for (Value argument = argument_at(0); is_argument(function, argument); argument++)
        if (argument_has(function, argument, ATTR_BYVAL) || argument_has(function, argument, ATTR_INALLOCA) ||
            argument_has(function, argument, ATTR_PREALLOCATED))
            add_pointer(frame, argument);
    return true;
}

static bool mark_block(const Frame *frame, BlockId block)
{
    const Function *function = frame->function;
    bool has_escaped = bitset_contains(&frame->tainted_blocks, block), changed = false;
    for_each_inst (inst, function, block) {
        has_escaped |= bitset_contains(&frame->escapes, inst);
        if (is_candidate(function, inst) && !bitset_contains(&frame->users, inst) &&
            (!has_escaped || call_effects(function, inst) == NO_EFFECTS)) {
            inst_at(function, inst)->tail_kind = TAIL_MAY;
            changed = true;
        }
    }
    return changed;
}

bool mark_tail_calls(Pass *pass)
{
    Function *function = pass->function;
    Arena *arena = pass->scratch;
    IdVec blocks = {0};
    for_each_block (block, function)
        if ((!pass->is_in_standard_pipeline || find_return(function, block)) && has_candidate(function, block))
            vec_push(arena, &blocks, block);
    if (blocks.count == 0)
        return false;
    uint32_t count = function->value_count;
    Frame frame = {function,
                   arena,
                   bitset_new(arena, count),
                   bitset_new(arena, count),
                   bitset_new(arena, count),
                   .tainted_blocks = bitset_new(arena, function->block_count)};
    if (!find_frame_objects(&frame))
        return false;
    follow_pointers(&frame);
    bool changed = false;
    for_each (block, &blocks)
        changed |= mark_block(&frame, *block);
    return changed;
}
