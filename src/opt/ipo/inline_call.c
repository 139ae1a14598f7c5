#include "opt/ipo/inline_call.h"
#include "analysis/effects.h"
#include "analysis/pointers.h"
#include "ir/cfg.h"

/* ---- Debug locations ---- */

static MetadataId with_inlined_at(Module *module, MetadataId location, MetadataId inlined_at, bool is_distinct)
{
    NodeParts parts = node_parts(module, location);
    parts.operands = IDS(parts.operands.items[LOCATION_SCOPE], inlined_at);
    parts.is_distinct = is_distinct;
    return make_node(module, parts);
}

/* Rebuilds the location's chain of inlined calls on top of this call. */
static MetadataId inlined_location(void *state, MetadataId location)
{
    Inlining *inlining = state;
    Module *module = inlining->pass->module;
    Arena *scratch = inlining->pass->scratch;
    if (!inlining->call_location)
        return NO_METADATA;
    if (!location) /* Code with no debug info of its own counts as the call's line. */
        return find_attachment(module, inlining->callee->global->attachments, ATTACH_DBG) ? NO_METADATA
                                                                                          : inlining->call_location;
    if (!inlining->inlined_at) /* Distinct, so that two calls on one line stay apart. */
        inlining->inlined_at =
            with_inlined_at(module, inlining->call_location,
                            metadata_operand(module, inlining->call_location, LOCATION_INLINED_AT), true);
    IdVec *chain = &inlining->chain;
    MetadataId link = location;
    for (; link && !map_get(&inlining->locations, link); link = metadata_operand(module, link, LOCATION_INLINED_AT))
        vec_push(scratch, chain, link);
    MetadataId rebuilt = link ? map_get(&inlining->locations, link) : inlining->inlined_at;
    while (chain->count > 0) {
        link = vec_pop(chain);
        rebuilt = with_inlined_at(module, link, rebuilt, metadata_at(module, link)->is_distinct);
        map_put(scratch, &inlining->locations, link, rebuilt);
    }
    return rebuilt;
}

/* A loop's hints hold its source range, which must move into the caller as well. */
static void relocate_loop_hints(Inlining *inlining, Value branch)
{
    Function *caller = inlining->pass->function;
    Module *module = caller->module;
    MetadataId hints = attachment_of(caller, branch, ATTACH_LOOP);
    if (!hints || !inlining->callee->locations)
        return;
    if (!map_get(&inlining->locations, hints)) {
        IdSpan old = node_operands(metadata_at(module, hints));
        IdVec kept = {0};
        for (uint32_t i = 1; i < old.count; i++) {
            MetadataId hint = metadata_kind(module, old.items[i]) == MD_LOCATION
                                  ? inlined_location(inlining, old.items[i])
                                  : old.items[i];
            if (hint)
                vec_push(inlining->pass->scratch, &kept, hint);
        }
        map_put(inlining->pass->scratch, &inlining->locations, hints, self_referring_tuple(module, SPAN_OF(&kept)));
    }
    set_attachment(caller, branch, ATTACH_LOOP, map_get(&inlining->locations, hints));
}

/* ---- Arguments and the frame ---- */

static Builder builder_at(const Inlining *inlining, Value before)
{
    Builder builder = plain_builder(inlining->pass->function, before);
    builder.location = inlining->call_location;
    return builder;
}

static Value copy_byval_argument(Inlining *inlining, uint32_t index)
{
    Function *caller = inlining->pass->function;
    Module *module = caller->module;
    Value call = inlining->call, source = operand(caller, call, index);
    TypeId type = (TypeId)call_attribute(caller, call, (AttributePlace)index, ATTR_BYVAL, NO_TYPE);
    AttributeSetId declared = attributes_at(module, inlining->callee->global->attributes, (AttributePlace)index);
    Alignment alignment = (Alignment)max_unsigned(
        alignment_from_bytes(attribute_value(module, declared, ATTR_ALIGN, 1)), type_layout(module, type)->preferred);
    Builder builder = plain_builder(caller, block_at(caller, caller->entry)->first);
    builder.location = NO_METADATA;
    Value copy = build_alloca(&builder, type, alignment);
    set_name(caller, copy, name_of(inlining->callee, argument_at(index)));
    vec_push(inlining->pass->scratch, &inlining->frame, copy);

    builder = builder_at(inlining, call);
    Value size = int_constant(module, I64_TYPE, store_size(module, type));
    build_intrinsic(&builder, INTRINSIC_MEMCPY, VOID_TYPE, IDS(copy, source, size, FALSE_VALUE));
    inlining->has_copied_argument = true;
    return copy;
}

static void map_arguments(Inlining *inlining)
{
    Function *caller = inlining->pass->function;
    for (uint32_t i = 0; i < inlining->callee->argument_count; i++) {
        bool is_byval = call_has(caller, inlining->call, (AttributePlace)i, ATTR_BYVAL);
        map_value(&inlining->cloner, argument_at(i),
                  is_byval ? copy_byval_argument(inlining, i) : operand(caller, inlining->call, i));
    }
}

static void move_alloca_to_frame(Inlining *inlining, Value alloca)
{
    Function *caller = inlining->pass->function;
    move_before(caller, alloca, block_at(caller, caller->entry)->first);
    set_location(caller, alloca, NO_METADATA);
    if (!(inst_at(caller, alloca)->flags & FLAG_SWIFTERROR))
        vec_push(inlining->pass->scratch, &inlining->frame, alloca);
}

static bool has_lifetime_marker(Function *function, Value alloca)
{
    for_each_use (use, function, alloca)
        if (is_lifetime_marker(function, user_of(function, use)))
            return true;
    return false;
}

/* The callee's frame ends with the call. Markers let later calls share its slots, and a restore frees what it grew. */
static void bound_frame(Inlining *inlining, Value first, Value after)
{
    Function *caller = inlining->pass->function;
    Builder at_start = builder_at(inlining, first), at_end = builder_at(inlining, after);
    for_each (alloca, &inlining->frame) {
        if (inlining->pass->level.speed == 0 || use_count(caller, *alloca) == 0 || has_lifetime_marker(caller, *alloca))
            continue;
        build_intrinsic(&at_start, INTRINSIC_LIFETIME_START, VOID_TYPE, IDS(*alloca));
        build_intrinsic(&at_end, INTRINSIC_LIFETIME_END, VOID_TYPE, IDS(*alloca));
    }
    if (inline_summary(inlining->pass, inlining->callee->global)->has_dynamic_alloca) {
        TypeId pointer = pointer_type(caller->module, caller->module->layout.alloca_address_space);
        Value saved = build_intrinsic(&at_start, INTRINSIC_STACKSAVE, pointer, NO_IDS);
        build_intrinsic(&at_end, INTRINSIC_STACKRESTORE, VOID_TYPE, IDS(saved));
    }
}

/* ---- The body ---- */

static bool has_learned_operand(const Inlining *inlining, Value original, Value copy)
{
    const Function *caller = inlining->pass->function;
    IdSpan before = operands_of(inlining->callee, original), after = operands_of(caller, copy);
    for (uint32_t i = 0; i < before.count; i++)
        if (is_local(before.items[i]) &&
            (is_constant(after.items[i]) ||
             (is_argument(inlining->callee, before.items[i]) && opcode_of(caller, after.items[i]) == OP_ALLOCA)))
            return true;
    return false;
}

static void adopt_call(Inlining *inlining, Value original, Value copy)
{
    Function *caller = inlining->pass->function;
    Inst *inst = inst_at(caller, copy);
    /* `tail` says that no alloca of the function is touched, and now there are the caller's to consider. */
    if (inst->tail_kind == TAIL_MAY &&
        (inst_at(caller, inlining->call)->tail_kind != TAIL_MAY || inlining->has_copied_argument))
        inst->tail_kind = TAIL_NONE;
    if (intrinsic_of(caller, copy) > INTRINSIC_UNKNOWN)
        return;
    if (!location_of(caller, copy))
        set_location(caller, copy, inlining->call_location);
    vec_push(inlining->pass->scratch, &inlining->calls, copy);
    /* A recursive callee is inlined only where its calls of itself are dead, though that may not show yet. */
    bool is_dead = callee_of(inlining->callee, original) == inlining->callee->global->value;
    if (!is_dead && has_learned_operand(inlining, original, copy))
        vec_push(inlining->pass->scratch, &inlining->promising_calls, copy);
}

static void copy_instruction(Inlining *inlining, Value original, BlockId block, Value before)
{
    Function *caller = inlining->pass->function;
    Arena *scratch = inlining->pass->scratch;
    Value first_new = caller->value_count, copy = clone_inst(&inlining->cloner, original, block, before);
    if (copy != first_new)
        return; /* It simplified. */
    switch (opcode_of(caller, copy)) {
    case OP_CALL:
    case OP_INVOKE: adopt_call(inlining, original, copy); break;
    case OP_LANDINGPAD: vec_push(scratch, &inlining->pads, copy); break;
    case OP_RESUME: vec_push(scratch, &inlining->resumes, copy); break;
    case OP_ALLOCA:
        if (is_static_alloca(inlining->callee, original))
            move_alloca_to_frame(inlining, copy);
        break;
    default: break;
    }
}

static bool is_reached(const Inlining *inlining, BlockId original)
{
    return original < inlining->cloner.blocks.count && inlining->cloner.blocks.items[original];
}

static BlockId reach(Inlining *inlining, BlockId original)
{
    if (!is_reached(inlining, original)) {
        clone_empty_block(&inlining->cloner, original, NO_BLOCK);
        vec_push(inlining->pass->scratch, &inlining->blocks, original);
    }
    return cloned_block(&inlining->cloner, original);
}

/* Returns become jumps to `exit`, and a branch on what is now a constant becomes a jump. */
static void copy_terminator(Inlining *inlining, Value original, BlockId block, BlockId exit)
{
    const Function *callee = inlining->callee;
    Cloner *cloner = &inlining->cloner;
    IdSpan operands = operands_of(callee, original), targets = targets_of(callee, original);
    BlockId taken = taken_target(callee, original, operands.count ? cloned_value(cloner, operands.items[0]) : NO_VALUE);
    if (taken || opcode_of(callee, original) == OP_RET) {
        Builder builder = {.function = cloner->to,
                           .block = block,
                           .location = inlined_location(inlining, location_of(callee, original))};
        Value jump = build_jump(&builder, taken ? reach(inlining, taken) : exit);
        set_attachment(cloner->to, jump, ATTACH_LOOP, attachment_of(callee, original, ATTACH_LOOP));
        clone_records(cloner, original, jump);
        if (!taken)
            vec_push(inlining->pass->scratch, &inlining->returns, original);
    } else {
        for_each (target, &targets)
            reach(inlining, *target);
        copy_instruction(inlining, original, block, NO_VALUE);
    }
    relocate_loop_hints(inlining, terminator_of(cloner->to, block));
}

/* Keeps the entries whose edges were copied. A terminator that was folded leaves one edge where there may have been
 * many. */
static void fill_phi(Inlining *inlining, Value original)
{
    const Function *callee = inlining->callee;
    const Cloner *cloner = &inlining->cloner;
    Function *caller = cloner->to;
    Value phi = cloned_value(cloner, original);
    IdSpan blocks = phi_blocks(callee, original);
    for (uint32_t i = 0; i < blocks.count; i++) {
        if (!is_reached(inlining, blocks.items[i]))
            continue;
        BlockId from = cloned_block(cloner, blocks.items[i]), only = single_successor(caller, from);
        bool was_folded = only && successors_of(callee, blocks.items[i]).count > 1;
        if (!was_folded || (only == block_of(caller, phi) && !span_contains(phi_blocks(caller, phi), from)))
            add_phi_entry(caller, phi, cloned_value(cloner, operand(callee, original, i)), from);
    }
}

/* Blocks are copied as they are reached, so each after its dominators, and then put in the callee's order. */
static void copy_blocks(Inlining *inlining, BlockId after, BlockId exit)
{
    const Function *callee = inlining->callee;
    Cloner *cloner = &inlining->cloner;
    reach(inlining, callee->entry);
    for (uint32_t next = 0; next < inlining->blocks.count; next++) {
        BlockId original = inlining->blocks.items[next], block = cloned_block(cloner, original);
        for_each_inst (inst, callee, original) {
            Opcode opcode = opcode_of(callee, inst);
            if (opcode == OP_PHI) {
                clone_empty_phi(cloner, inst, block);
                vec_push(inlining->pass->scratch, &inlining->phis, inst);
            } else if (is_terminator_opcode(opcode)) {
                copy_terminator(inlining, inst, block, exit);
            } else {
                copy_instruction(inlining, inst, block, NO_VALUE);
            }
        }
    }
    for_each (phi, &inlining->phis)
        fill_phi(inlining, *phi);
    for_each_block (original, callee) {
        if (is_reached(inlining, original)) {
            move_block(cloner->to, cloned_block(cloner, original), after);
            after = cloned_block(cloner, original);
        }
    }
}

static Value returned_value(const Inlining *inlining, Value ret)
{
    return cloned_value(&inlining->cloner, operand(inlining->callee, ret, 0));
}

static Value join_returns(Inlining *inlining, BlockId exit)
{
    Function *caller = inlining->pass->function;
    TypeId type = type_of(caller, inlining->call);
    if (inlining->returns.count <= 1)
        return inlining->returns.count ? returned_value(inlining, inlining->returns.items[0])
                                       : poison_constant(caller->module, type);
    Value phi = add_phi(caller, exit, type, NO_STRING);
    for_each (ret, &inlining->returns)
        add_phi_entry(caller, phi, returned_value(inlining, *ret),
                      cloned_block(&inlining->cloner, block_of(inlining->callee, *ret)));
    return phi;
}

/* What unwinds out of a `nounwind` call is undefined, and the copied calls may go on assuming so. */
static void inherit_nounwind(Inlining *inlining)
{
    Function *caller = inlining->pass->function;
    if (opcode_of(caller, inlining->call) != OP_CALL || may_unwind(caller, inlining->call))
        return;
    for_each (call, &inlining->calls)
        if (opcode_of(caller, *call) == OP_CALL && may_unwind(caller, *call))
            set_call_attributes(
                caller, *call,
                list_with(caller->module, signature_of(caller, *call)->attributes, FUNCTION_PLACE, ATTR_NOUNWIND, 0));
}

/* `start` stands before the copy and `end` after it. The call goes, and `result` stands for it. */
static void finish(Inlining *inlining, Value start, Value end, Value result)
{
    Function *caller = inlining->pass->function;
    scope_noalias_arguments(inlining, start);
    bound_frame(inlining, start, end);
    inherit_nounwind(inlining);
    if (result)
        replace_and_erase(caller, inlining->call, result);
    else
        erase_inst(caller, inlining->call);
    erase_inst(caller, start);
}

/* A place-holder, since what the copy will start with is not yet known. */
static Value mark_start(const Inlining *inlining)
{
    Builder builder = builder_at(inlining, inlining->call);
    return build_freeze(&builder, FALSE_VALUE);
}

static void inline_in_place(Inlining *inlining, Value start)
{
    Function *caller = inlining->pass->function;
    const Function *callee = inlining->callee;
    Value call = inlining->call, ret = terminator_of(callee, callee->entry);
    vec_push(inlining->pass->scratch, &inlining->blocks, callee->entry);
    for (Value inst = block_at(callee, callee->entry)->first; inst != ret; inst = next_inst(callee, inst))
        copy_instruction(inlining, inst, block_of(caller, call), call);
    clone_records(&inlining->cloner, ret, call);
    finish(inlining, start, call, type_of(caller, call) == VOID_TYPE ? NO_VALUE : returned_value(inlining, ret));
}

static void inline_blocks(Inlining *inlining, Value start)
{
    Function *caller = inlining->pass->function;
    Value call = inlining->call;
    BlockId pad = opcode_of(caller, call) == OP_INVOKE ? targets_of(caller, call).items[1] : NO_BLOCK;
    if (block_of(caller, call) == pad) /* The pad may be split, and the invoke must not move with it. */
        split_block_before(caller, start, NO_STRING);
    BlockId head = block_of(caller, call);
    BlockId exit = pad ? split_edge(caller, head, 0) : split_block_before(caller, next_inst(caller, call), NO_STRING);
    if (block_at(caller, head)->name)
        block_at(caller, exit)->name = derived_name(caller->module, inlining->callee->global->name, ".exit");

    copy_blocks(inlining, head, exit);
    BlockId entry = cloned_block(&inlining->cloner, inlining->callee->entry);
    Value result = type_of(caller, call) == VOID_TYPE ? NO_VALUE : join_returns(inlining, exit);
    finish(inlining, start, first_non_phi(caller, exit), result);
    if (pad) {
        connect_unwinding(inlining, head, pad);
        Builder builder = {.function = caller, .block = head};
        build_jump(&builder, entry);
    } else {
        set_target(caller, terminator_of(caller, head), 0, entry);
    }
    merge_into_predecessor(caller, entry);
    for (uint32_t i = 1; i < inlining->blocks.count; i++) /* Folded branches leave chains. */
        if (can_merge_into_predecessor(caller, cloned_block(&inlining->cloner, inlining->blocks.items[i])))
            merge_into_predecessor(caller, cloned_block(&inlining->cloner, inlining->blocks.items[i]));
    if (can_merge_into_predecessor(caller, exit))
        merge_into_predecessor(caller, exit);
}

bool inlines_in_place(const Function *caller, Value call, const Function *callee)
{
    return opcode_of(caller, call) == OP_CALL && opcode_of(callee, terminator_of(callee, callee->entry)) == OP_RET;
}

void inline_call(Inlining *inlining, Value call, const Function *callee)
{
    Function *caller = inlining->pass->function;
    Cloner *cloner = &inlining->cloner;
    Builder simplifying = pass_builder(inlining->pass, NO_VALUE);
    cloner_reset(cloner);
    cloner->to = caller;
    cloner->from = callee;
    cloner->scratch = inlining->pass->scratch;
    cloner->suffix = ".i";
    cloner->simplify = simplifying.simplify;
    cloner->simplify_state = simplifying.state;
    cloner->map_location = callee->locations || callee->records || location_of(caller, call) ? inlined_location : NULL;
    cloner->location_state = inlining;

    inlining->callee = callee;
    inlining->call = call;
    inlining->call_location = location_of(caller, call);
    inlining->inlined_at = NO_METADATA;
    inlining->has_copied_argument = false;
    inlining->blocks.count = inlining->phis.count = inlining->returns.count = inlining->frame.count = 0;
    inlining->calls.count = inlining->pads.count = inlining->resumes.count = 0;
    map_clear(&inlining->locations);

    if (inline_summary(inlining->pass, callee->global)->has_alias_scopes)
        for_each_block (block, callee)
            renew_declared_scopes(cloner, IDS(block));
    Value start = mark_start(inlining);
    map_arguments(inlining);
    if (inlines_in_place(caller, call, callee))
        inline_in_place(inlining, start);
    else
        inline_blocks(inlining, start);
}
