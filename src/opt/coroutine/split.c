/* coro-split: turns a coroutine into its ramp, a resume function and a destroy function.
 *
 * The body is copied, and the copy is entered by a switch that leads to each suspension. Whatever no longer dominates
 * its uses there is exactly what must survive a suspension, and gets a place in the frame. The copy keeps the ids of
 * the original until the end, so each store into the frame is added to both. */
#include "opt/coroutine/split.h"
#include "analysis/alias.h"
#include "analysis/pointers.h"
#include "ir/cfg.h"
#include "opt/rewrite.h"

enum { SUSPENDED = -1, RESUMED = 0, DESTROYED = 1 }; /* The results of llvm.coro.suspend. */

static _Noreturn void refuse(const Split *split, const char *reason)
{
    fail(FAILURE_INPUT, "cannot split the coroutine @" TEXT_FORMAT ": %s",
         TEXT_ARGUMENT(global_name(split->module, split->ramp->global)), reason);
}

/* ---- The frame ---- */

static uint64_t reserve(Split *split, uint64_t size, Alignment alignment)
{
    uint64_t offset = align_up(split->size, alignment_bytes(alignment));
    split->size = offset + size;
    split->alignment = (Alignment)max_unsigned(split->alignment, alignment);
    return offset;
}

static void reserve_alloca(Split *split, Value alloca)
{
    uint64_t size;
    if (!alloca_size(split->ramp, alloca, &size))
        refuse(split, "an alloca of variable size lives across a suspension");
    split->offsets[alloca] = reserve(split, size, inst_at(split->ramp, alloca)->alignment);
}

static Value frame_of(const Split *split, const Function *function)
{
    return function == split->ramp ? split->begin : split->frame;
}

static Value field(const Split *split, Builder *builder, uint64_t offset)
{
    return build_byte_offset(builder, GEP_INBOUNDS, frame_of(split, builder->function), (int64_t)offset);
}

static Alignment field_alignment(const Split *split, TypeId type)
{
    /* The allocator promises no more than this. */
    return (Alignment)min_unsigned(type_layout(split->module, type)->abi, type_layout(split->module, PTR_TYPE)->abi);
}

static void store_field(const Split *split, Builder *builder, uint64_t offset, Value value)
{
    build_store(builder, value, field(split, builder, offset),
                field_alignment(split, type_of(builder->function, value)));
}

static void record_suspension(const Split *split, Value before, uint32_t index)
{
    Builder builder = plain_builder(split->ramp, before);
    store_field(split, &builder, split->index_offset, int_constant(split->module, I32_TYPE, index));
    if (operand(split->ramp, split->suspends.items[index], 1) == TRUE_VALUE)
        store_field(split, &builder, slot_offset(split->module, RESUME_SLOT), zero_constant(split->module, PTR_TYPE));
}

/* ---- What the ramp and the copy have in common ---- */

static void call_await_wrapper(Split *split, Value call)
{
    Function *ramp = split->ramp;
    bool is_invoke = opcode_of(ramp, call) == OP_INVOKE,
         transfers = called_intrinsic(ramp, call) == INTRINSIC_CORO_AWAIT_SUSPEND_HANDLE;
    if (is_invoke && transfers)
        split_edge(ramp, block_of(ramp, call), 0);
    Inst shape = *inst_at(ramp, call);
    shape.type = transfers ? PTR_TYPE : shape.type;
    Signature signature = {.type = function_type(split->module, shape.type, IDS(PTR_TYPE, PTR_TYPE), false)};
    shape.signature = intern_signature(split->module, signature, NULL);
    Builder builder = plain_builder(ramp, call);
    Value result =
        build(&builder, shape, (IdSpan){operands_of(ramp, call).items, 3}, is_invoke ? targets_of(ramp, call) : NO_IDS);
    if (transfers) {
        if (is_invoke)
            position_before(&builder, terminator_of(ramp, targets_of(ramp, call).items[0]));
        /* Marked, so that it can be found again once the ids have changed. */
        inst_at(ramp, call_continuation(&builder, result, RESUME_SLOT, NO_IDS))->tail_kind = TAIL_MUST;
        erase_inst(ramp, call);
    } else {
        replace_and_erase(ramp, call, result);
    }
}

/* Older front ends transfer to another coroutine by resuming it just before they suspend. */
static void mark_plain_transfer(Function *ramp, Value suspend)
{
    Value call = previous_inst(ramp, suspend);
    while (call && is_lifetime_marker(ramp, call))
        call = previous_inst(ramp, call);
    if (call && opcode_of(ramp, call) == OP_CALL && !called_function(ramp, call) &&
        signature_of(ramp, call)->type == continuation_type(ramp->module) &&
        signature_of(ramp, call)->calling_convention == CONVENTION_FAST)
        inst_at(ramp, call)->tail_kind = TAIL_MUST;
}

/* Lowers all that does not depend on the frame's layout, and gives each invoke's result a block to be stored in. */
static void lower_simple_intrinsics(Split *split)
{
    Function *ramp = split->ramp;
    for_each_block (block, ramp) {
        for_each_inst (inst, ramp, block) {
            switch (called_intrinsic(ramp, inst)) {
            case INTRINSIC_CORO_SUSPEND: mark_plain_transfer(ramp, inst); break;
            case INTRINSIC_CORO_ALLOC: replace_and_erase(ramp, inst, TRUE_VALUE); break;
            case INTRINSIC_CORO_FRAME: replace_and_erase(ramp, inst, split->begin); break;
            case INTRINSIC_CORO_FREE: replace_and_erase(ramp, inst, operand(ramp, inst, 1)); break;
            case INTRINSIC_CORO_AWAIT_SUSPEND_VOID:
            case INTRINSIC_CORO_AWAIT_SUSPEND_BOOL:
            case INTRINSIC_CORO_AWAIT_SUSPEND_HANDLE: call_await_wrapper(split, inst); break;
            default: break;
            }
        }
        Value terminator = terminator_of(ramp, block);
        if (opcode_of(ramp, terminator) == OP_INVOKE && use_count(ramp, terminator) > 0)
            split_edge(ramp, block, 0);
    }
}

static void list_intrinsics(Split *split)
{
    Function *ramp = split->ramp;
    Arena *scratch = split->pass->scratch;
    split->suspends.count = split->ends.count = split->transfers.count = split->ramp_tests.count = split->sizes.count =
        0;
    for_each_block (block, ramp) {
        for_each_inst (inst, ramp, block) {
            switch (called_intrinsic(ramp, inst)) {
            case INTRINSIC_CORO_BEGIN: split->begin = inst; break;
            case INTRINSIC_CORO_SUSPEND: vec_push(scratch, &split->suspends, inst); break;
            case INTRINSIC_CORO_END: vec_push(scratch, &split->ends, inst); break;
            case INTRINSIC_CORO_IS_IN_RAMP: vec_push(scratch, &split->ramp_tests, inst); break;
            case INTRINSIC_CORO_SIZE:
            case INTRINSIC_CORO_ALIGN: vec_push(scratch, &split->sizes, inst); break;
            default:
                if (opcode_of(ramp, inst) == OP_CALL && inst_at(ramp, inst)->tail_kind == TAIL_MUST)
                    vec_push(scratch, &split->transfers, inst);
            }
        }
    }
}

/* A suspension is recorded at its llvm.coro.save, since from there on another thread may resume it. An exception that
 * leaves the coroutine leaves it as at its final suspension. */
static void record_suspensions(Split *split)
{
    Function *ramp = split->ramp;
    for (uint32_t i = 0; i < split->suspends.count; i++) {
        Value suspend = split->suspends.items[i], save = operand(ramp, suspend, 0);
        record_suspension(split, is_local(save) ? save : suspend, i);
        set_operand(ramp, suspend, 0, zero_constant(split->module, TOKEN_TYPE));
        for_each (end, &split->ends)
            if (operand(ramp, suspend, 1) == TRUE_VALUE && is_unwinding_end(split, *end))
                record_suspension(split, *end, i);
    }
    for_each_block (block, ramp)
        for_each_inst (inst, ramp, block)
            if (called_intrinsic(ramp, inst) == INTRINSIC_CORO_SAVE)
                replace_and_erase(ramp, inst, zero_constant(split->module, TOKEN_TYPE));
}

/* Replaces a value by a constant, and at once takes the branches that this decides. */
static void settle(Function *function, Arena *scratch, Value value, Value constant)
{
    IdVec users = {0};
    for_each_use (use, function, value)
        vec_push(scratch, &users, user_of(function, use));
    replace_and_erase(function, value, constant);
    for_each (user, &users)
        if (is_terminator_opcode(opcode_of(function, *user)) && taken_target(function, *user, constant))
            fold_to_jump(function, block_of(function, *user), taken_target(function, *user, constant));
}

/* ---- The copy ---- */

static void return_from(Function *function, Value inst)
{
    BlockId block = block_of(function, inst);
    truncate_to_unreachable(function, inst);
    Value unreachable = terminator_of(function, block);
    Builder builder = plain_builder(function, unreachable);
    build_return(&builder, NO_VALUE);
    erase_inst(function, unreachable);
}

/* Returns the block where it goes on when it is resumed or destroyed. */
static BlockId cut_at_suspension(Split *split, Value suspend)
{
    Function *copy = split->copy;
    BlockId before = block_of(copy, suspend), after = split_block_before(copy, next_inst(copy, suspend), NO_STRING);
    replace_and_erase(copy, suspend, split->action);
    return_from(copy, terminator_of(copy, before));
    return after;
}

static void enter_at_suspensions(Split *split)
{
    Function *copy = split->copy;
    Arena *scratch = split->pass->scratch;
    Builder builder = {
        .function = copy,
        .block = add_block(copy, NO_BLOCK, derived_name(split->module, block_at(copy, copy->entry)->name, ".resume"))};
    move_block(copy, builder.block, NO_BLOCK);
    split->frame = new_inst(copy, (Inst){.opcode = OP_ARGUMENT, .type = PTR_TYPE}, NO_IDS, NO_IDS);
    split->action = build_freeze(&builder, zero_constant(split->module, I8_TYPE));
    replace_and_erase(copy, split->begin, split->frame);

    IdVec cases = {0}, targets = {0};
    vec_push(
        scratch, &cases,
        build_load(&builder, I32_TYPE, field(split, &builder, split->index_offset), field_alignment(split, I32_TYPE)));
    vec_push(scratch, &targets, add_block(copy, NO_BLOCK, NO_STRING));
    build_unreachable(&(Builder){.function = copy, .block = targets.items[0]});
    for (uint32_t i = 0; i < split->suspends.count; i++) {
        vec_push(scratch, &cases, int_constant(split->module, I32_TYPE, i));
        vec_push(scratch, &targets, cut_at_suspension(split, split->suspends.items[i]));
    }
    build(&builder, (Inst){.opcode = OP_SWITCH, .type = VOID_TYPE}, SPAN_OF(&cases), SPAN_OF(&targets));

    for_each (test, &split->ramp_tests)
        settle(copy, scratch, *test, FALSE_VALUE);
    for_each (transfer, &split->transfers) /* A chain of transfers must not grow the stack. */
        return_from(copy, next_inst(copy, *transfer));
    for_each (end, &split->ends) {
        if (block_of(copy, *end) && is_unwinding_end(split, *end))
            erase_inst(copy, *end);
        else if (block_of(copy, *end))
            return_from(copy, *end);
    }
    split->dominators = compute_dominators(copy, scratch);
}

/* ---- Allocas ---- */

static void move_alloca_to_frame(Split *split, Value alloca, const DominatorTree *ramp_dominators)
{
    Function *ramp = split->ramp, *copy = split->copy;
    erase_lifetime_markers(ramp, split->pass->scratch, alloca);
    erase_lifetime_markers(copy, split->pass->scratch, alloca);
    for_each_use (use, ramp, alloca) {
        Value user = user_of(ramp, use);
        if (called_intrinsic(ramp, user) != INTRINSIC_CORO_ID &&
            !is_available_at(ramp, ramp_dominators, split->begin,
                             opcode_of(ramp, user) == OP_PHI ? terminator_of(ramp, block_of_use(ramp, use)) : user))
            refuse(split, "a variable of its frame is used before the frame exists");
    }
    Builder in_ramp = plain_builder(ramp, next_inst(ramp, split->begin)),
            in_copy = plain_builder(copy, terminator_of(copy, copy->entry));
    replace_and_erase(ramp, alloca, field(split, &in_ramp, split->offsets[alloca]));
    replace_and_erase(copy, alloca, field(split, &in_copy, split->offsets[alloca]));
}

static void place_allocas(Split *split, const DominatorTree *ramp_dominators)
{
    for (Value value = 1; value < split->shared_value_count; value++) {
        if (opcode_of(split->ramp, value) != OP_ALLOCA)
            continue;
        if (!is_static_alloca(split->ramp, value)) {
            if (pointer_captures(split->ramp, value) != CAPTURES_NONE)
                refuse(split, "an alloca of variable size may live across a suspension");
            continue;
        }
        if (value != split->promise && belongs_in_frame(split, value, ramp_dominators))
            reserve_alloca(split, value);
        if (split->offsets[value])
            move_alloca_to_frame(split, value, ramp_dominators);
        else
            move_before(split->copy, value, split->action);
    }
}

/* ---- Values ---- */

static void store_after_definition(const Split *split, Function *function, Value value)
{
    Value before = next_inst(function, value);
    if (opcode_of(function, value) == OP_INVOKE)
        before = first_insertion_point(function, targets_of(function, value).items[0]);
    else if (opcode_of(function, value) == OP_PHI)
        before = first_insertion_point(function, block_of(function, value));
    Builder builder = plain_builder(function, before);
    store_field(split, &builder, split->offsets[value], value);
}

static void spill(Split *split, Value value, const DominatorTree *ramp_dominators)
{
    Function *ramp = split->ramp;
    TypeId type = type_of(ramp, value);
    if (!has_fixed_size(split->module, type) || opcode_of(ramp, value) == OP_ALLOCA ||
        (is_argument(ramp, value) &&
         list_has(split->module, ramp->global->attributes, (AttributePlace)argument_index(value), ATTR_BYVAL)))
        refuse(split, "a value that cannot be stored in its frame lives across a suspension");
    split->offsets[value] = reserve(split, allocation_size(split->module, type), field_alignment(split, type));
    if (is_available_at(ramp, ramp_dominators, value, split->begin)) {
        Builder builder = plain_builder(ramp, next_inst(ramp, split->begin));
        store_field(split, &builder, split->offsets[value], value);
    } else {
        store_after_definition(split, ramp, value);
    }
    if (is_reachable(&split->dominators, block_of(split->copy, value)))
        store_after_definition(split, split->copy, value);
}

static void reload_where_unavailable(Split *split, Value value, const DominatorTree *ramp_dominators)
{
    Function *copy = split->copy;
    IdVec uses = {0};
    for_each_use (use, copy, value) {
        Value place = place_of_use(split, use);
        if (place && place != value &&
            (is_argument(copy, value) || !is_available_at(copy, &split->dominators, value, place)))
            vec_push(split->pass->scratch, &uses, use);
    }
    if (uses.count > 0)
        spill(split, value, ramp_dominators);
    TypeId type = type_of(copy, value);
    Map reloads = {0}; /* By place, since a phi's entries for one block must agree. */
    for_each (use, &uses) {
        Builder builder = plain_builder(copy, place_of_use(split, *use));
        if (!map_get(&reloads, builder.before))
            map_put(split->pass->scratch, &reloads, builder.before,
                    build_load(&builder, type, field(split, &builder, split->offsets[value]),
                               field_alignment(split, type)));
        set_use(copy, *use, map_get(&reloads, builder.before));
    }
}

/* ---- The three functions ---- */

static void settle_sizes(const Split *split, Function *function)
{
    for_each (call, &split->sizes) {
        if (!block_of(function, *call))
            continue;
        uint64_t alignment = alignment_bytes(split->alignment);
        uint64_t number =
            intrinsic_of(function, *call) == INTRINSIC_CORO_ALIGN ? alignment : align_up(split->size, alignment);
        replace_and_erase(function, *call, int_constant(split->module, type_of(function, *call), number));
    }
}

static void finish_continuation(Split *split, Function *function, int action)
{
    Arena *scratch = split->pass->scratch;
    Value stand_in = block_at(function, function->entry)->first;
    while (opcode_of(function, stand_in) != OP_FREEZE)
        stand_in = next_inst(function, stand_in);
    settle(function, scratch, stand_in, int_constant(split->module, I8_TYPE, (uint64_t)action));
    remove_unreachable_blocks(function, scratch);
    adopt_debug_info(function, split->ramp->global, scratch);

    const Global *original = split->ramp->global;
    AttributeSetId set = attributes_at(split->module, original->attributes, FUNCTION_PLACE);
    static const AttributeKind dropped[] = {ATTR_ALLOCSIZE, ATTR_ALLOCKIND, ATTR_MEMORY, ATTR_NORETURN,
                                            ATTR_ALWAYSINLINE};
    for (size_t i = 0; i < COUNT_OF(dropped); i++)
        set = set_without(split->module, set, dropped[i]);
    function->global->attributes = intern_attribute_list(split->module, set, 0, NO_IDS);
    function->global->personality = original->personality;
}

static void finish_ramp(Split *split, const Global *resume, const Global *destroy)
{
    Function *ramp = split->ramp;
    Arena *scratch = split->pass->scratch;
    Builder builder = plain_builder(ramp, next_inst(ramp, split->begin));
    store_field(split, &builder, slot_offset(split->module, RESUME_SLOT), resume->value);
    store_field(split, &builder, slot_offset(split->module, DESTROY_SLOT), destroy->value);
    for_each (transfer, &split->transfers)
        inst_at(ramp, *transfer)->tail_kind = TAIL_NONE;
    for_each (end, &split->ends)
        erase_inst(ramp, *end);
    for_each (test, &split->ramp_tests)
        settle(ramp, scratch, *test, TRUE_VALUE);
    for_each (suspend, &split->suspends)
        settle(ramp, scratch, *suspend, signed_constant(split->module, I8_TYPE, SUSPENDED));
    Value id = operand(ramp, split->begin, 0);
    replace_and_erase(ramp, split->begin, operand(ramp, split->begin, 1));
    replace_and_erase(ramp, id, zero_constant(split->module, TOKEN_TYPE));
    remove_unreachable_blocks(ramp, scratch);
}

static void lay_out_fixed_fields(Split *split)
{
    Function *ramp = split->ramp;
    Value promise = operand(ramp, operand(ramp, split->begin, 0), 1);
    reserve(split, slot_offset(split->module, FIXED_SLOT_COUNT), type_layout(split->module, PTR_TYPE)->abi);
    uint64_t size;
    if (opcode_of(ramp, promise) == OP_ALLOCA && alloca_size(ramp, promise, &size))
        split->promise_offset = reserve(split, size, inst_at(ramp, promise)->alignment);
    split->index_offset = reserve(split, allocation_size(split->module, I32_TYPE), field_alignment(split, I32_TYPE));
}

static void split_coroutine(Split *split)
{
    Function *ramp = split->ramp;
    Module *module = split->module;
    Arena *scratch = split->pass->scratch;
    ramp->global->attributes = list_without(module, ramp->global->attributes, FUNCTION_PLACE, ATTR_PRESPLITCOROUTINE);
    lay_out_fixed_fields(split);
    record_suspensions(split);
    lower_simple_intrinsics(split);
    compact_function(ramp, scratch);
    list_intrinsics(split);
    split->shared_value_count = ramp->value_count;
    split->offsets = arena_zeroed(scratch, ramp->value_count, sizeof *split->offsets);
    if (split->promise_offset)
        split->offsets[split->promise = operand(ramp, operand(ramp, split->begin, 0), 1)] = split->promise_offset;

    Text name = global_name(module, ramp->global);
    Global *resume = add_continuation(module, arena_format(scratch, TEXT_FORMAT ".resume", TEXT_ARGUMENT(name)));
    Global *destroy = add_continuation(module, arena_format(scratch, TEXT_FORMAT ".destroy", TEXT_ARGUMENT(name)));
    Function *copy = split->copy = copy_body(ramp, resume, scratch);
    enter_at_suspensions(split);
    DominatorTree ramp_dominators = compute_dominators(ramp, scratch);
    place_allocas(split, &ramp_dominators);
    for (Value value = 1; value < split->shared_value_count; value++)
        if (opcode_of(copy, value) != OP_ERASED && !span_contains(SPAN_OF(&split->sizes), value))
            reload_where_unavailable(split, value, &ramp_dominators);
    settle_sizes(split, ramp);
    settle_sizes(split, copy);

    remove_unreachable_blocks(copy, scratch);
    for_each_block (block, copy)
        if (opcode_of(copy, terminator_of(copy, block)) == OP_RET)
            set_operands(copy, terminator_of(copy, block), NO_IDS, NO_IDS);
    compact_with_arguments(copy, IDS(split->frame), scratch);
    finish_continuation(split, copy_body(copy, destroy, scratch), DESTROYED);
    finish_continuation(split, copy, RESUMED);
    finish_ramp(split, resume, destroy);
}

/* Older front ends name the promise through one. */
static void remove_idle_casts(Function *function)
{
    for_each_block (block, function)
        for_each_inst (inst, function, block)
            if (opcode_of(function, inst) == OP_BITCAST &&
                type_of(function, inst) == type_of(function, operand(function, inst, 0)))
                replace_and_erase(function, inst, operand(function, inst, 0));
}

/* At every level: the slots that carry an exception must not be in the frame, which is freed on the way out. */
static bool promote_variables(Pass *pass, void *state)
{
    (void)state;
    remove_unreachable_blocks(pass->function, pass->scratch);
    remove_idle_casts(pass->function);
    run_sroa(pass);
    return true;
}

bool run_coro_split(Pass *pass)
{
    GlobalVec coroutines = {0};
    for_each (global, &pass->module->globals)
        if ((*global)->body && has_function_attribute(pass->module, *global, ATTR_PRESPLITCOROUTINE))
            vec_push(pass->scratch, &coroutines, *global);
    run_on_functions(pass, coroutines.items, coroutines.count, promote_variables, NULL);
    for_each (coroutine, &coroutines) {
        Split split = {.pass = pass, .module = pass->module, .ramp = (*coroutine)->body};
        list_intrinsics(&split);
        if (split.begin && called_intrinsic(split.ramp, operand(split.ramp, split.begin, 0)) == INTRINSIC_CORO_ID)
            split_coroutine(&split);
    }
    return coroutines.count > 0;
}
