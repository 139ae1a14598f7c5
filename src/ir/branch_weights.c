/* Reads and writes `!{!"branch_weights", [!"expected",] i32...}`. */
#include "ir/branch_weights.h"
#include "ir/edit.h"

#define NEARLY_ALWAYS 0.99

static IdSpan weight_operands(const Module *module, MetadataId node)
{
    if (!node || !text_is(metadata_text(module, metadata_operand(module, node, 0)), "branch_weights"))
        return NO_IDS;
    IdSpan operands = node_operands(metadata_at(module, node));
    uint32_t skipped = metadata_kind(module, metadata_operand(module, node, 1)) == MD_STRING ? 2 : 1;
    return (IdSpan){operands.items + skipped, operands.count - skipped};
}

bool read_branch_weights(const Function *function, Value inst, double *weights, uint32_t count)
{
    IdSpan operands = weight_operands(function->module, attachment_of(function, inst, ATTACH_PROF));
    for (uint32_t i = 0; i < count; i++) {
        uint64_t weight;
        weights[i] =
            operands.count == count && metadata_int(function->module, operands.items[i], &weight) ? (double)weight : 1;
    }
    return operands.count == count;
}

MetadataId branch_weights_node(Module *module, Arena *scratch, const double *weights, uint32_t count, bool is_expected)
{
    double total = 0;
    bool are_whole = true;
    for (uint32_t i = 0; i < count; i++) {
        total += weights[i];
        are_whole = are_whole && weights[i] <= UINT32_MAX && weights[i] == (uint32_t)weights[i];
    }
    if (count < 2 || !(total > 0))
        return NO_METADATA;

    ArenaMark start = arena_mark(scratch);
    IdVec operands = {0};
    vec_push(scratch, &operands, string_metadata(module, TEXT("branch_weights")));
    if (is_expected)
        vec_push(scratch, &operands, string_metadata(module, TEXT("expected")));
    for (uint32_t i = 0; i < count; i++) {
        uint64_t weight = (uint64_t)(are_whole ? weights[i] : weights[i] / total * INT32_MAX);
        vec_push(scratch, &operands,
                 constant_metadata(module, int_constant(module, I32_TYPE, max_unsigned(weight, weights[i] > 0))));
    }
    MetadataId node = tuple_metadata(module, SPAN_OF(&operands));
    arena_release(scratch, start);
    return node;
}

void set_branch_weights(Function *function, Arena *scratch, Value inst, const double *weights, uint32_t count)
{
    set_attachment(function, inst, ATTACH_PROF, branch_weights_node(function->module, scratch, weights, count, false));
}

bool is_nearly_always_taken(const Function *function, Value branch, uint32_t successor_index)
{
    double weights[2];
    return read_branch_weights(function, branch, weights, 2) &&
           !attachment_of(function, branch, ATTACH_UNPREDICTABLE) &&
           weights[successor_index] > NEARLY_ALWAYS * (weights[0] + weights[1]);
}
