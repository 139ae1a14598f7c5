/* Inlining an invoke: whatever would have unwound out of the callee must now reach the invoke's landing pad. */
#include "analysis/effects.h"
#include "ir/cfg.h"
#include "opt/ipo/inline_call.h"

/* The personality must stop at an inner pad for anything that the outer one handles. */
static void add_outer_clauses(Function *function, Arena *scratch, Value inner, Value outer)
{
    IdSpan own = operands_of(function, inner), others = operands_of(function, outer);
    inst_at(function, inner)->flags |= inst_at(function, outer)->flags;
    IdVec clauses = {0};
    for_each (clause, &own)
        vec_push(scratch, &clauses, *clause);
    for_each (clause, &others)
        if (!span_contains(own, *clause))
            vec_push(scratch, &clauses, *clause);
    if (clauses.count > own.count)
        set_operands(function, inner, SPAN_OF(&clauses), NO_IDS);
}

/* A resume cannot jump to a landingpad, so it enters just after it, where new phis stand for all that the pad defines.
 */
static void forward_resumes(Inlining *inlining, BlockId pad, BlockId invoking_block)
{
    Function *function = inlining->pass->function;
    StringId name = derived_name(function->module, block_at(function, pad)->name, ".body");
    BlockId body = split_block_before(function, first_insertion_point(function, pad), name);
    for (Value outer = block_at(function, pad)->first; outer != terminator_of(function, pad);
         outer = next_inst(function, outer)) {
        Value phi = add_phi(function, body, type_of(function, outer),
                            derived_name(function->module, name_of(function, outer), ".lpad-body"));
        replace_all_uses(function, outer, phi);
        add_phi_entry(function, phi, outer, pad);
    }
    for_each_phi (phi, function, body) {
        Value outer = operand(function, phi, 0);
        Value passed =
            opcode_of(function, outer) == OP_PHI ? phi_value_from(function, outer, invoking_block) : NO_VALUE;
        for_each (resume, &inlining->resumes)
            add_phi_entry(function, phi, passed ? passed : operand(function, *resume, 0), block_of(function, *resume));
    }
    for_each (resume, &inlining->resumes) {
        Builder builder = plain_builder(function, *resume);
        build_jump(&builder, body);
        erase_inst(function, *resume);
    }
}

static bool needs_invoke(const Function *function, Value call)
{
    Value callee = callee_of(function, call);
    if (is_constant_kind(function->module, callee, CONSTANT_INLINE_ASM) &&
        !(constant_at(function->module, callee)->flags & ASM_UNWIND))
        return false;
    return opcode_of(function, call) == OP_CALL && !intrinsic_of(function, call) && may_unwind(function, call);
}

void connect_unwinding(Inlining *inlining, BlockId invoking_block, BlockId pad)
{
    Function *function = inlining->pass->function;
    Arena *scratch = inlining->pass->scratch;
    for_each (inner, &inlining->pads)
        add_outer_clauses(function, scratch, *inner, first_non_phi(function, pad));

    /* Last first, so that each split moves only what lies before the previous one. */
    for (uint32_t i = inlining->calls.count; i-- > 0;) {
        Value call = inlining->calls.items[i];
        if (!needs_invoke(function, call))
            continue;
        Value invoke = call_to_invoke(function, call, pad);
        copy_phi_edge(function, pad, invoking_block, block_of(function, invoke));
        uint32_t place = span_find(SPAN_OF(&inlining->promising_calls), call);
        if (place != NOT_FOUND)
            inlining->promising_calls.items[place] = invoke;
    }
    if (inlining->resumes.count > 0)
        forward_resumes(inlining, pad, invoking_block);
    remove_phi_edge(function, invoking_block, pad);
}
