/* Builds the blocks around the vector loops. The scalar loop stays, and runs whatever they leave.
 *
 *     preheader         too few iterations?  -> scalar.ph
 *     vector.memcheck   a conflict?          -> scalar.ph
 *     vector.ph, vector.body                    (skipped if only the narrower loop has enough to do)
 *     middle.block      all done?            -> exit
 *     the same again for the narrower loop, if there is one
 *     scalar.ph */
#include "analysis/loop_hints.h"
#include "ir/cfg.h"
#include "opt/loop/expand.h"
#include "opt/vector/loop/plan.h"

/* How far the loop has come: the number of iterations, then each carried value. */
typedef struct {
    BlockId block;
    Value *values;
} Progress;

typedef struct {
    Plan *plan;
    Builder builder;
    BlockId last_block;
    Value limit; /* How many iterations the vector loops may take. */
    Progress scalar_entry;
} Skeleton;

static StringId name_if_named(const Plan *plan, const char *name)
{
    return block_at(plan->function, plan->loop->header)->name ? intern_string(plan->module, text_from(name))
                                                              : NO_STRING;
}

static BlockId next_new_block(Skeleton *skeleton, const char *name)
{
    return skeleton->last_block =
               add_block(skeleton->plan->function, skeleton->last_block, name_if_named(skeleton->plan, name));
}

static Value count_constant(const Plan *plan, int64_t number)
{
    return signed_constant(plan->module, I64_TYPE, number);
}

static uint32_t step_of(Stage stage)
{
    return stage.lanes * stage.parts;
}

/* ---- Places where several paths meet ---- */

static Progress new_progress(const Plan *plan, BlockId block)
{
    return (Progress){block, arena_array(plan->arena, plan->carried.count + 1, sizeof(Value))};
}

static Progress new_junction(Skeleton *skeleton, const char *name)
{
    Plan *plan = skeleton->plan;
    Progress junction = new_progress(plan, add_block(plan->function, skeleton->last_block, name_if_named(plan, name)));
    for (uint32_t i = 0; i <= plan->carried.count; i++) {
        TypeId type = i ? type_of(plan->function, plan->carried.items[i - 1]->phi->inst) : I64_TYPE;
        junction.values[i] =
            add_phi(plan->function, junction.block, type, name_if_named(plan, i ? "bc.merge.rdx" : "bc.resume.val"));
    }
    return junction;
}

static void arrive(const Plan *plan, Progress junction, Progress from)
{
    for (uint32_t i = 0; i <= plan->carried.count; i++)
        add_phi_entry(plan->function, junction.values[i], from.values[i], from.block);
}

/* Goes on in a new block unless the condition holds. */
static void leave_if(Skeleton *skeleton, Progress *progress, Value condition, Progress junction, const char *name)
{
    if (condition == FALSE_VALUE)
        return;
    BlockId rest = next_new_block(skeleton, name);
    build_branch(&skeleton->builder, condition, junction.block, rest);
    arrive(skeleton->plan, junction, *progress);
    progress->block = rest;
    position_at_end(&skeleton->builder, rest);
}

/* ---- One vector loop ---- */

static void mark_vectorized(const Plan *plan, BlockId latch)
{
    MetadataId done = make_loop_hint(plan->module, "isvectorized", int_constant(plan->module, I32_TYPE, 1));
    MetadataId no_unrolling = make_loop_hint(plan->module, "unroll.runtime.disable", NO_VALUE);
    edit_loop_hints(plan->function, plan->arena, latch, "vectorize.", IDS(done, no_unrolling));
}

static void close_vector_loop(Emitter *emitter, Value end)
{
    Plan *plan = emitter->plan;
    Builder *body = &emitter->body;
    body->location = emitter->after.location;
    Value next = build_binary(body, OP_ADD, FLAG_NUW, emitter->index, count_constant(plan, step_of(emitter->stage)));
    add_phi_entry(plan->function, emitter->index, next, body->block);
    build_branch(body, build_compare(body, ICMP_EQ, next, end), emitter->after.block, body->block);
    mark_vectorized(plan, body->block);
    build_jump(&emitter->before, body->block);
}

static void leave_middle_block(Skeleton *skeleton, Emitter *emitter, Progress reached, Progress next)
{
    Plan *plan = skeleton->plan;
    Builder *after = &emitter->after;
    Value end = reached.values[0];
    for_each (access, &plan->accesses)
        if ((*access)->is_store && (*access)->pattern == ACCESS_INVARIANT)
            emit_final_store(emitter, *access, end);
    arrive(plan, next, reached);
    if (plan->needs_scalar_tail) {
        build_jump(after, next.block);
        return;
    }
    redeclare_scopes(plan->loop, after);
    BlockId exit = plan->loop->exit_blocks.items[0];
    for_each_phi (phi, plan->function, exit) {
        Value result = final_value(emitter, phi_value_from(plan->function, phi, plan->loop->latch), end);
        add_phi_entry(plan->function, phi, result, after->block);
    }
    Value is_done = build_compare(after, ICMP_EQ, end, skeleton->limit);
    build_branch(after, is_done, exit, next.block);
    if (is_done == TRUE_VALUE || is_done == FALSE_VALUE)
        fold_to_jump(plan->function, after->block, is_done == TRUE_VALUE ? exit : next.block);
}

static void remove_back_edge(const Emitter *emitter)
{
    Function *function = emitter->plan->function;
    BlockId body = emitter->body.block;
    set_attachment(function, terminator_of(function, body), ATTACH_LOOP, NO_METADATA);
    fold_to_jump(function, body, emitter->after.block);
    for_each_phi (phi, function, body)
        replace_and_erase(function, phi, operand(function, phi, 0));
}

static void emit_stage(Skeleton *skeleton, Stage stage, Progress from, Progress next)
{
    Plan *plan = skeleton->plan;
    Builder *builder = &skeleton->builder;
    Value end = build_binary(builder, OP_AND, 0, skeleton->limit, count_constant(plan, -(int64_t)step_of(stage)));
    if (plan->stage_count > 1)
        leave_if(skeleton, &from, build_compare(builder, ICMP_EQ, end, from.values[0]), next, "vector.ph");

    Emitter emitter = {.plan = plan, .stage = stage, .before = *builder, .after = *builder};
    emitter.body = (Builder){plan->function, next_new_block(skeleton, "vector.body"), .location = builder->location};
    position_at_end(&emitter.after, next_new_block(skeleton, "middle.block"));
    emitter.index = add_phi(plan->function, emitter.body.block, I64_TYPE, name_if_named(plan, "index"));
    add_phi_entry(plan->function, emitter.index, from.values[0], from.block);
    for (uint32_t i = 0; i < plan->carried.count; i++)
        plan->carried.items[i]->start = from.values[i + 1];
    emit_body(&emitter, from.values[0]);
    close_vector_loop(&emitter, end);

    Progress reached = new_progress(plan, emitter.after.block);
    reached.values[0] = end;
    for (uint32_t i = 0; i < plan->carried.count; i++)
        reached.values[i + 1] = plan->carried.items[i]->result;
    leave_middle_block(skeleton, &emitter, reached, next);
    if (end == count_constant(plan, step_of(stage)))
        remove_back_edge(&emitter);
}

/* ---- The whole ---- */

static Value expand(const Plan *plan, Scev *scev)
{
    return expand_scev(plan->loop, scev, preheader_end(plan->loop));
}

/* A step that is poison spoils only the later iterations, but would spoil `start + 0 * step` too. */
static void expand_invariants(Plan *plan, Builder *builder)
{
    for_each_node (node, plan) {
        if (!node->induction)
            continue;
        node->start = is_header_phi(plan->loop, node->inst) ? value_on_entry(plan->loop, node->inst)
                                                            : expand(plan, scev_start(node->induction));
        node->step = build_freeze(builder, expand(plan, scev_step(node->induction)));
    }
    for_each (stream, &plan->streams)
        (*stream)->start_value = expand(plan, (*stream)->start);
    for_each (assumption, &plan->assumptions)
        assumption->expanded = expand(plan, assumption->value);
}

static void resume_scalar_loop(Skeleton *skeleton)
{
    Plan *plan = skeleton->plan;
    const LoopVisit *loop = plan->loop;
    Progress entry = skeleton->scalar_entry;
    position_at_end(&skeleton->builder, entry.block);
    uint32_t carried_count = 0;
    for_each_phi (phi, plan->function, loop->header) {
        const Node *node = node_of(plan, phi);
        Value resumed =
            node->induction ? induction_at(&skeleton->builder, node, entry.values[0]) : entry.values[++carried_count];
        set_operand(plan->function, phi, phi_index(plan->function, phi, loop->preheader, 0), resumed);
    }
    rename_phi_edges(plan->function, loop->header, loop->preheader, entry.block);
    build_jump(&skeleton->builder, loop->header);
    mark_vectorized(plan, loop->latch);
}

void transform_loop(Plan *plan)
{
    LoopVisit *loop = plan->loop;
    Skeleton skeleton = {plan, pass_builder(loop->pass, preheader_end(loop)), .last_block = loop->preheader};
    Builder *builder = &skeleton.builder;
    expand_invariants(plan, builder);

    /* A trip count that wraps to zero sends the work to the scalar loop. */
    Scev *limit = scev_offset(loop->evolution, plan->backedge_count, !plan->needs_scalar_tail);
    skeleton.limit =
        limit ? expand(plan, limit)
              : build_binary(builder, OP_ADD, 0, expand(plan, plan->backedge_count), count_constant(plan, 1));
    if (!plan->needs_scalar_tail)
        close_loop(loop);

    Progress progress = new_progress(plan, loop->preheader);
    progress.values[0] = count_constant(plan, 0);
    for (uint32_t i = 0; i < plan->carried.count; i++)
        progress.values[i + 1] = value_on_entry(loop, plan->carried.items[i]->phi->inst);
    erase_inst(plan->function, preheader_end(loop));
    position_at_end(builder, loop->preheader);
    skeleton.scalar_entry = new_junction(&skeleton, "scalar.ph");

    bool has_checks = plan->checks.count + plan->assumptions.count > 0;
    Value least = count_constant(plan, step_of(plan->stages[plan->stage_count - 1]));
    leave_if(&skeleton, &progress, build_compare(builder, ICMP_ULT, skeleton.limit, least), skeleton.scalar_entry,
             has_checks ? "vector.memcheck" : "vector.ph");
    if (has_checks) {
        Value backedges = build_binary(builder, OP_ADD, 0, skeleton.limit, count_constant(plan, -1));
        leave_if(&skeleton, &progress, build_conflict_test(plan, builder, backedges), skeleton.scalar_entry,
                 "vector.ph");
    }
    if (plan->stage_count > 1) {
        Progress between = new_junction(&skeleton, "vec.epilog.iter.check");
        emit_stage(&skeleton, plan->stages[0], progress, between);
        skeleton.last_block = between.block;
        position_at_end(builder, between.block);
        progress = between;
    }
    emit_stage(&skeleton, plan->stages[plan->stage_count - 1], progress, skeleton.scalar_entry);
    resume_scalar_loop(&skeleton);
}
