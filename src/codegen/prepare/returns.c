/* Finds the calls in tail position, and makes more of them by copying a shared return to its predecessors. */
#include "analysis/effects.h"
#include "codegen/prepare/preparer.h"
#include "opt/cfg/terminators.h"

static bool is_marker(const Function *function, Value inst)
{
    Intrinsic intrinsic = intrinsic_of(function, inst);
    return intrinsic == INTRINSIC_LIFETIME_END || intrinsic == INTRINSIC_ASSUME ||
           intrinsic == INTRINSIC_EXPERIMENTAL_NOALIAS_SCOPE_DECL;
}

static Value previous_real_inst(const Function *function, Value inst)
{
    do
        inst = previous_inst(function, inst);
    while (inst && (is_marker(function, inst) ||
                    (opcode_of(function, inst) == OP_BITCAST && !is_constant(operand(function, inst, 0)))));
    return inst;
}

static bool has_same_extension(const Function *function, Value call, AttributeKind kind)
{
    return !list_has(function->module, function->global->attributes, RESULT_PLACE, kind) ||
           call_has(function, call, RESULT_PLACE, kind);
}

/* The tail call just before `end`, if returning what it returns is as good as returning `result`. */
static Value tail_call_giving(const Function *function, Value end, Value result)
{
    Value call = previous_real_inst(function, end);
    if (!call || opcode_of(function, call) != OP_CALL)
        return NO_VALUE;
    TailKind kind = inst_at(function, call)->tail_kind;
    if (kind != TAIL_MAY)
        return kind == TAIL_MUST ? call : NO_VALUE;
    if (intrinsic_of(function, call) ||
        is_constant_kind(function->module, callee_of(function, call), CONSTANT_INLINE_ASM))
        return NO_VALUE;
    if (!result || is_undef_or_poison(function->module, result))
        return call;
    bool is_same = result == call || result == returned_argument(function, call);
    return is_same && has_same_extension(function, call, ATTR_ZEROEXT) &&
                   has_same_extension(function, call, ATTR_SIGNEXT)
               ? call
               : NO_VALUE;
}

static Value returned_value(const Function *function, Value return_inst)
{
    return operands_of(function, return_inst).count ? operand(function, return_inst, 0) : NO_VALUE;
}

Value tail_call_before(const Function *function, Value return_inst)
{
    return tail_call_giving(function, return_inst, returned_value(function, return_inst));
}

void duplicate_return(Preparer *preparer, BlockId block)
{
    Function *function = preparer->function;
    Value return_inst = terminator_of(function, block), result = returned_value(function, return_inst);
    Value before = previous_real_inst(function, return_inst);
    if (!predecessors_of(function, block).count || (before && opcode_of(function, before) != OP_PHI))
        return;
    bool is_joined = result && block_of(function, result) == block;
    if (is_joined && opcode_of(function, result) != OP_PHI)
        return;
    IdSpan sources =
        span_copy(preparer->scratch, is_joined ? phi_blocks(function, result) : predecessors_of(function, block));
    for (uint32_t i = sources.count; i-- > 0;) {
        Value value = is_joined ? operand(function, result, i) : result,
              jump = terminator_of(function, sources.items[i]);
        if (!jump_target(function, sources.items[i]) || !tail_call_giving(function, jump, value))
            continue;
        reroute_from(&preparer->rerouting, sources.items[i]);
        Builder builder = plain_builder(function, jump);
        builder.location = location_of(function, return_inst);
        build_return(&builder, value);
        erase_inst(function, jump);
    }
    preparer->may_strand_blocks |= !predecessors_of(function, block).count;
}
