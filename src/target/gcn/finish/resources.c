#include "target/gcn/finish/resources.h"

#include "ir/call.h"
#include "ir/gpu_kernel.h"

static void raise_to(uint32_t *count, uint32_t least)
{
    *count = (uint32_t)max_unsigned(*count, least);
}

static void cover(Resources *resources, GcnOperand first, uint32_t count)
{
    if (count == 0)
        return;
    if (first >= GCN_AGPR)
        raise_to(&resources->agprs, first + count - GCN_AGPR);
    else if (first >= GCN_VGPR)
        raise_to(&resources->vgprs, first + count - GCN_VGPR);
    else if (first < GCN_SGPR_COUNT)
        raise_to(&resources->sgprs, first + count);
    else if (first < GCN_VCC + 2)
        raise_to(&resources->special_sgprs, GCN_VCC + 2 - (first & ~1u));
}

static void cover_operands(Resources *resources, const GcnInst *inst, GcnProcessor processor)
{
    const GcnInfo *info = &gcn_table[inst->opcode];
    cover(resources, inst->destination, gcn_type_registers(info->destination));
    for (uint32_t i = 0; i < GCN_MAX_SOURCES; i++)
        if (info->sources[i] != GCN_NONE)
            cover(resources, inst->sources[i], gcn_source_registers(inst, i));
    if (info->flags & (GCN_CARRIES | GCN_READS_VCC))
        cover(resources, info->flags & GCN_CARRIES ? inst->carry : GCN_VCC, 2);
    /* gfx90a misreads the amount of a 64-bit shift from the last register of a wave's last block. */
    if (processor == GFX90A && inst->opcode >= GCN_V_LSHLREV_B64 && inst->opcode <= GCN_V_ASHRREV_I64 &&
        inst->sources[0] >= GCN_VGPR && inst->sources[0] % 8 == 7)
        cover(resources, inst->sources[0] + 1, 1);
}

static void list_callees(const Compilation *compilation, FunctionSummary *summary)
{
    const Function *function = compilation->function;
    for_each_block (block, function)
        for_each_inst (inst, function, block) {
            if (!is_call_opcode(opcode_of(function, inst)) || intrinsic_of(function, inst))
                continue;
            const Global *callee = called_function(function, inst);
            if (callee && !is_interposable(compilation->module, callee))
                vec_push(compilation->pass->results, &summary->callees, callee);
            else
                summary->resources.calls_unknown = true;
        }
}

FunctionSummary *summarize_function(const Compilation *compilation, const GcnProgram *program)
{
    const GcnNeeds *needs = &program->needs;
    FunctionSummary summary = {
        program->processor, program->features, *needs,
        .resources = {.scratch_bytes = needs->frame_bytes, .has_dynamic_stack = needs->has_dynamic_stack}};
    Resources *resources = &summary.resources;
    resources->sgprs = gcn_input_register(needs->inputs, 2 * GCN_INPUT_WAVE_OFFSET);
    resources->vgprs = gcn_processors[program->processor].has_accumulators ? 1 : needs->last_dimension + 1;
    bool may_call = false;
    for_each (item, &program->items)
        if (!item->label) {
            cover_operands(resources, &item->inst, program->processor);
            may_call |= item->inst.opcode == GCN_S_SWAPPC_B64 || item->inst.opcode == GCN_S_SETPC_B64;
            resources->calls_unknown |= item->symbol.kind == REFERS_TO_NAME;
        }
    if (may_call)
        list_callees(compilation, &summary);
    return arena_copy(compilation->pass->results, &summary, sizeof summary);
}

/* ---- Over the call graph ---- */

static void cover_registers(Resources *resources, const Resources *other)
{
    raise_to(&resources->vgprs, other->vgprs);
    raise_to(&resources->agprs, other->agprs);
    raise_to(&resources->sgprs, other->sgprs);
    raise_to(&resources->special_sgprs, other->special_sgprs);
}

typedef struct {
    FunctionSummary *summary; /* NULL if another module defines the function. */
    uint32_t callees_done;
    bool is_open;
} Node;

/* A depth-first walk, which takes in each callee once that is whole. */
static void sum_from(Object *object, Node *nodes, uint32_t root, IdVec *stack)
{
    vec_push(object->arena, stack, root);
    while (stack->count) {
        Node *node = &nodes[vec_last(stack)];
        node->is_open = node->callees_done < node->summary->callees.count;
        if (!node->is_open) {
            stack->count--;
            continue;
        }
        uint32_t serial = node->summary->callees.items[node->callees_done]->serial;
        const Node *callee = &nodes[serial];
        Resources *own = &node->summary->resources;
        if (!callee->summary || callee->is_open) {
            own->calls_unknown = true;
        } else if (callee->callees_done < callee->summary->callees.count) {
            vec_push(object->arena, stack, serial);
            continue;
        } else {
            const Resources *other = &callee->summary->resources;
            cover_registers(own, other);
            raise_to(
                &own->scratch_bytes,
                (uint32_t)min_unsigned((uint64_t)node->summary->needs.frame_bytes + other->scratch_bytes, UINT32_MAX));
            own->has_dynamic_stack |= other->has_dynamic_stack;
            own->calls_unknown |= other->calls_unknown;
        }
        node->callees_done++;
    }
}

void add_resources_of_callees(Object *object)
{
    Node *nodes = arena_zeroed(object->arena, object->module->all_globals.count, sizeof *nodes);
    Resources any_callee = {.special_sgprs = GCN_SGPRS_FOR_VCC};
    for_each (compiled, &object->functions) {
        nodes[compiled->global->serial].summary = summary_of(compiled);
        if (!is_gpu_kernel(compiled->global))
            cover_registers(&any_callee, &summary_of(compiled)->resources);
    }
    IdVec stack = {0};
    for_each (compiled, &object->functions) {
        sum_from(object, nodes, compiled->global->serial, &stack);
        Resources *resources = &summary_of(compiled)->resources;
        resources->has_dynamic_stack |= resources->calls_unknown;
        if (resources->calls_unknown)
            cover_registers(resources, &any_callee);
    }
}

uint32_t declared_vgprs(const FunctionSummary *summary)
{
    const Resources *resources = &summary->resources;
    return resources->agprs ? (uint32_t)align_up(resources->vgprs, 4) + resources->agprs : resources->vgprs;
}

uint32_t declared_sgprs(const FunctionSummary *summary)
{
    uint32_t always = summary->processor == GFX942             ? GCN_SGPRS_FOR_FLAT_SCRATCH
                      : summary->features.xnack == FEATURE_OFF ? 0
                                                               : GCN_SGPRS_FOR_XNACK;
    return summary->resources.sgprs + (uint32_t)max_unsigned(summary->resources.special_sgprs, always);
}

uint32_t gcn_occupancy(GcnProcessor processor, uint32_t vgprs, uint32_t sgprs)
{
    bool is_large = gcn_processors[processor].has_accumulators;
    uint64_t by_vgprs = (is_large ? 512 : 256) / align_up(max_unsigned(vgprs, 1), is_large ? 8 : 4);
    uint32_t by_sgprs = sgprs <= 80 ? 10 : sgprs <= 88 ? 9 : sgprs <= 100 ? 8 : 7;
    return (uint32_t)min_unsigned(min_unsigned(by_vgprs, by_sgprs), is_large ? 8 : 10);
}
