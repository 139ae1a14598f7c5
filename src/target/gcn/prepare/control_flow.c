/* Brings control flow into the form that lanes can be masked for, and deals with the booleans that cross it. */
#include "codegen/legalize/legalize.h"
#include "ir/match.h"
#include "opt/cfg/terminators.h"
#include "opt/gpu/structure.h"
#include "opt/loop/forms.h"
#include "target/gcn/gcn.h"

/* Every loop gets a preheader and exits of its own, so that blocks put on its edges have an evident place. */
void gcn_structurize(Compilation *compilation)
{
    Pass *pass = compilation->pass;
    remove_unreached_blocks(pass);
    StructureResult result = structurize(pass, true);
    if (result == STRUCTURE_IMPOSSIBLE)
        refuse(compilation, NO_VALUE,
               "divergent branches beside exceptions, indirect branches, tokens or musttail calls");
    if (result == STRUCTURE_NOT_NEEDED)
        simplify_loops(pass);
    else
        close_loops(pass);
}

typedef struct {
    Compilation *compilation;
    Function *function;
    const DominatorTree *dominators;
    bool changed;
} PhiLowering;

static bool holds_mask(Compilation *compilation, TypeId type)
{
    Parts parts = parts_of_type(compilation, type);
    for_each (part, &parts)
        if (part->type == I1_TYPE)
            return true;
    return false;
}

static Value build_part(Compilation *compilation, Builder *builder, Value whole, uint32_t index, TypeId type)
{
    if (is_constant(whole))
        return constant_part(compilation, whole, index);
    return build(builder, (Inst){.opcode = OP_PART, .type = type},
                 IDS(whole, int_constant(compilation->module, I32_TYPE, index)), NO_IDS);
}

/* Gives each part of a vector or aggregate that holds booleans a phi of its own. */
static void split_compound_phis(PhiLowering *lowering, BlockId block)
{
    Function *function = lowering->function;
    Compilation *compilation = lowering->compilation;
    for_each_phi (phi, function, block) {
        TypeId type = type_of(function, phi);
        if (type <= PTR_TYPE || !holds_mask(compilation, type))
            continue;
        Parts parts = parts_of_type(compilation, type);
        Value *pieces = arena_array(compilation->scratch, parts.count, sizeof *pieces);
        for (uint32_t part = 0; part < parts.count; part++) {
            pieces[part] = add_phi(function, block, parts.items[part].type, NO_STRING);
            for (uint32_t i = 0; i < operands_of(function, phi).count; i++) {
                BlockId from = phi_blocks(function, phi).items[i];
                Builder builder = plain_builder(function, terminator_of(function, from));
                add_phi_entry(
                    function, pieces[part],
                    build_part(compilation, &builder, operand(function, phi, i), part, parts.items[part].type), from);
            }
        }
        Builder builder = plain_builder(function, first_non_phi(function, block));
        replace_and_erase(
            function, phi,
            build(&builder, (Inst){.opcode = OP_JOIN, .type = type}, (IdSpan){pieces, parts.count}, NO_IDS));
        lowering->changed = true;
    }
}

/* What one side of the branch at `top` brings, as a mask that is right for that side's lanes. */
static Value mask_from_side(const PhiLowering *lowering, Value phi, uint32_t entry, BlockId top)
{
    Function *function = lowering->function;
    Value value = operand(function, phi, entry);
    if (!block_of(function, value) || dominates(lowering->dominators, block_of(function, value), top))
        return value;
    Value carried = add_phi(function, block_of(function, phi), I1_TYPE, NO_STRING);
    for (uint32_t i = 0; i < 2; i++)
        add_phi_entry(function, carried, i == entry ? value : poison_constant(function->module, I1_TYPE),
                      phi_blocks(function, phi).items[i]);
    return carried;
}

/* A mask is one register for all lanes, so where two sides meet, the branch's condition must choose between theirs. */
static void merge_masks(PhiLowering *lowering, BlockId top, BlockId join)
{
    Function *function = lowering->function;
    Module *module = function->module;
    split_compound_phis(lowering, join);
    BlockId first_side = successors_of(function, top).items[0];
    for_each_phi (phi, function, join) {
        if (type_of(function, phi) != I1_TYPE || is_undef_or_poison(module, operand(function, phi, 0)) ||
            is_undef_or_poison(module, operand(function, phi, 1)))
            continue;
        BlockId from = phi_blocks(function, phi).items[0];
        uint32_t if_true = first_side == join ? from != top : !dominates(lowering->dominators, first_side, from);
        Value masks[] = {mask_from_side(lowering, phi, if_true, top), mask_from_side(lowering, phi, !if_true, top)};
        Builder builder = plain_builder(function, first_non_phi(function, join));
        replace_and_erase(
            function, phi,
            build_select(&builder, branch_condition(function, terminator_of(function, top)), masks[0], masks[1]));
        lowering->changed = true;
    }
}

/* A lane's bit would be overwritten by the iterations that it sits out, so it leaves the loop in a VGPR. */
static void carry_masks_out(PhiLowering *lowering, BlockId latch, BlockId exit)
{
    Function *function = lowering->function;
    split_compound_phis(lowering, exit);
    for_each_phi (phi, function, exit) {
        if (type_of(function, phi) != I1_TYPE)
            continue;
        Builder builder = plain_builder(function, terminator_of(function, latch));
        Value wide = add_phi(function, exit, I32_TYPE, NO_STRING);
        add_phi_entry(function, wide, build_cast(&builder, OP_ZEXT, operand(function, phi, 0), I32_TYPE), latch);
        position_before(&builder, first_non_phi(function, exit));
        replace_and_erase(function, phi,
                          build_compare(&builder, ICMP_NE, wide, zero_constant(function->module, I32_TYPE)));
        lowering->changed = true;
    }
}

void gcn_lower_mask_phis(Compilation *compilation)
{
    Function *function = compilation->function;
    Analyses *analyses = compilation->pass->analyses;
    Uniformity *uniformity = &gcn_state(compilation)->uniformity;
    PhiLowering lowering = {compilation, function, get_dominators(analyses), false};
    for_each (block, &lowering.dominators->order) {
        IdSpan successors = successors_of(function, *block);
        if (successors.count != 2)
            continue;
        BlockId first = successors.items[0], second = successors.items[1];
        bool is_latch = dominates(lowering.dominators, first, *block) || dominates(lowering.dominators, second, *block);
        BlockId exit = dominates(lowering.dominators, first, *block) ? second : first;
        if (is_divergent(uniformity, terminator_of(function, *block))) {
            if (is_latch)
                carry_masks_out(&lowering, *block, exit);
            else
                merge_masks(&lowering, *block, immediate_dominator(get_post_dominators(analyses), *block));
        } else if (is_latch && single_predecessor(function, exit)) {
            for_each_phi (phi, function, exit)
                replace_and_erase(function, phi, operand(function, phi, 0));
        }
    }
    if (lowering.changed)
        *uniformity = compute_uniformity(analyses, compilation->arena);
}
