/* Blocks that need not be there: empty ones and repeated exits. And phis that need not be there. */
#include "analysis/known_bits.h"
#include "analysis/loop_hints.h"
#include "opt/cfg/simplifier.h"
#include "opt/rewrite.h"

enum { MOST_NEW_PHI_ENTRIES = 1000 };

static Value only_incoming_value(const Function *function, Value phi)
{
    Value only = NO_VALUE;
    IdSpan values = operands_of(function, phi);
    for_each (value, &values) {
        if (*value == phi || *value == only)
            continue;
        if (only)
            return NO_VALUE;
        only = *value;
    }
    /* A value of the same block can be the only one in unreachable code alone. */
    return block_of(function, only) == block_of(function, phi) ? NO_VALUE : only;
}

/* The same for any order of the entries. */
static uint64_t hash_phi(const Function *function, Value phi)
{
    IdSpan values = operands_of(function, phi), blocks = phi_blocks(function, phi);
    uint64_t hash = 0;
    for (uint32_t i = 0; i < values.count; i++)
        hash += hash_mix(0, key_pair(values.items[i] == phi ? NO_VALUE : values.items[i], blocks.items[i]));
    return hash | 1;
}

static bool are_equal_phis(CfgSimplifier *cfg, Value a, Value b)
{
    if (type_of(cfg->function, a) != type_of(cfg->function, b))
        return false;
    Map index = {0};
    for (uint32_t i = 0; i < inst_at(cfg->function, a)->operand_count; i++) {
        Value from_a = operand(cfg->function, a, i),
              from_b = look_up_phi(cfg->pass, &index, b, phi_blocks(cfg->function, a).items[i]);
        if (from_a != from_b && (from_a != a || from_b != b))
            return false;
    }
    return true;
}

bool simplify_phis(CfgSimplifier *cfg, BlockId block)
{
    Function *function = cfg->function;
    bool changed = false,
         has_several = opcode_of(function, next_inst(function, block_at(function, block)->first)) == OP_PHI;
    Map by_hash = {0};
    for_each_phi (phi, function, block) {
        if (use_count(function, phi) == 0) {
            changed |= erase_if_dead(function, cfg->scratch, phi);
            continue;
        }
        Value same = only_incoming_value(function, phi);
        if (!same && has_several) {
            Value *earlier = map_slot(cfg->scratch, &by_hash, hash_phi(function, phi));
            if (opcode_of(function, *earlier) == OP_PHI && are_equal_phis(cfg, *earlier, phi)) {
                same = *earlier;
                inst_at(function, same)->flags &= inst_at(function, phi)->flags;
            } else {
                *earlier = phi;
            }
        }
        if (same) {
            replace_all_uses(function, phi, same);
            erase_inst(function, phi);
            changed = true;
        }
    }
    return changed;
}

/* ---- A block with nothing but phis and a jump ---- */

typedef struct {
    BlockId block, target;
    IdVec phis, values; /* The target's phis, and what each takes from the block. */
    Map index;
} Bypass;

static Value value_through(CfgSimplifier *cfg, Bypass *bypass, uint32_t phi_number, BlockId from)
{
    Value value = bypass->values.items[phi_number];
    return block_of(cfg->function, value) == bypass->block ? look_up_phi(cfg->pass, &bypass->index, value, from)
                                                           : value;
}

/* Fails if a phi of the block has a use other than these. */
static bool list_target_phis(CfgSimplifier *cfg, Bypass *bypass)
{
    Function *function = cfg->function;
    uint64_t other_uses = 0;
    uint32_t index = 0;
    for_each_phi (phi, function, bypass->block)
        other_uses += use_count(function, phi);
    for_each_phi (phi, function, bypass->target) {
        index = phi_index(function, phi, bypass->block, index);
        Value value = operand(function, phi, index);
        other_uses -= block_of(function, value) == bypass->block;
        vec_push(cfg->scratch, &bypass->phis, phi);
        vec_push(cfg->scratch, &bypass->values, value);
    }
    return other_uses == 0;
}

Value common_refinement(const Function *function, Value a, Value b)
{
    const Module *module = function->module;
    if (a == b || is_poison(module, b))
        return a;
    if (is_poison(module, a))
        return b;
    if (is_constant_kind(module, a, CONSTANT_UNDEF))
        SWAP(a, b);
    return is_constant_kind(module, b, CONSTANT_UNDEF) && is_never_poison(anywhere_in(function), a) ? a : NO_VALUE;
}

/* The latch of an inner loop would become the target's too, and lend it `mustprogress`. */
static bool would_lend_progress(CfgSimplifier *cfg, const Bypass *bypass, BlockId from)
{
    return cfg->options.keeps_loops && block_state(cfg, bypass->target)->is_loop_header &&
           loop_must_progress(cfg->function, from) && !loop_must_progress(cfg->function, bypass->block);
}

/* A block with edges to both must bring each phi one value. */
static bool can_bypass_from(CfgSimplifier *cfg, Bypass *bypass, BlockId from)
{
    Function *function = cfg->function;
    IdSpan successors = successors_of(function, from);
    Opcode opcode = opcode_of(function, terminator_of(function, from));
    if (opcode == OP_INDIRECTBR || !can_spend(cfg, successors.count))
        return false;
    if (!span_contains(successors, bypass->target))
        return !would_lend_progress(cfg, bypass, from);
    for (uint32_t i = 0; i < bypass->phis.count; i++)
        if (!common_refinement(function, phi_value_from(function, bypass->phis.items[i], from),
                               value_through(cfg, bypass, i, from)))
            return false;
    return true;
}

static void bypass_from(CfgSimplifier *cfg, Bypass *bypass, BlockId from)
{
    Function *function = cfg->function;
    bool had_edge = span_contains(successors_of(function, from), bypass->target);
    uint32_t edge_count = retarget_edges(function, from, bypass->block, bypass->target);
    for (uint32_t i = 0; i < bypass->phis.count; i++) {
        Value phi = bypass->phis.items[i], value = value_through(cfg, bypass, i, from);
        for (uint32_t entry = 0; had_edge && entry < inst_at(function, phi)->operand_count; entry++)
            if (phi_blocks(function, phi).items[entry] == from) {
                value = common_refinement(function, operand(function, phi, entry), value);
                set_operand(function, phi, entry, value);
            }
        for (uint32_t edge = 0; edge < edge_count; edge++)
            add_phi_entry(function, phi, value, from);
    }
    revisit_block(cfg, from);
}

/* A preheader or a latch that joins several edges. Loop passes would only have to make it again. */
static bool shapes_a_loop(CfgSimplifier *cfg, BlockId block, BlockId target)
{
    return cfg->options.keeps_loops && predecessors_of(cfg->function, block).count > 1 &&
           (block_state(cfg, block)->is_loop_header || block_state(cfg, target)->is_loop_header);
}

bool bypass_empty_block(CfgSimplifier *cfg, BlockId block)
{
    Function *function = cfg->function;
    Value jump = terminator_of(function, block);
    Bypass bypass = {.block = block, .target = jump_target(function, block)};
    uint64_t edge_count = predecessors_of(function, block).count;
    if (first_non_phi(function, block) != jump || edge_count == 0 || bypass.target == block ||
        block_at(function, block)->address_label || shapes_a_loop(cfg, block, bypass.target) ||
        !can_edit_edges_into(cfg, bypass.target) || !can_spend(cfg, edge_count * edge_count / 8) ||
        !list_target_phis(cfg, &bypass))
        return false;
    if (!has_phis(function, block) && bypass.phis.count > 2 &&
        bypass.phis.count * (edge_count - 1) > MOST_NEW_PHI_ENTRIES)
        return false;

    MetadataId hints = attachment_of(function, jump, ATTACH_LOOP);
    bool has_hints = has_any_loop_hint(function->module, hints);
    IdSpan predecessors = predecessors_of(function, block);
    IdVec movers = {0};
    uint32_t stayers = 0;
    cfg->epoch++;
    for_each (from, &predecessors) {
        if (!mark_block(cfg, *from))
            continue;
        if (has_hints && has_any_loop_hint(function->module, loop_hints(function, *from)))
            return false;
        if (can_bypass_from(cfg, &bypass, *from))
            vec_push(cfg->scratch, &movers, *from);
        else
            stayers++;
    }
    /* If the block stays, moving edges pays only where it rids the block of its phis. */
    if (stayers && (stayers > 1 || !movers.count || !has_phis(function, block) || has_hints))
        return false;

    for_each (from, &movers) {
        bypass_from(cfg, &bypass, *from);
        offer_loop_hints(function, terminator_of(function, *from), hints);
    }
    block_state(cfg, bypass.target)->is_loop_header |= block_state(cfg, block)->is_loop_header;
    if (!stayers) {
        erase_unreached_block(cfg, block);
        return true;
    }
    BlockId stayer = predecessors_of(function, block).items[0];
    for_each_phi (phi, function, block)
        replace_and_erase(function, phi, phi_value_from(function, phi, stayer));
    return true;
}

/* ---- Exits ---- */

/* A musttail call and llvm.experimental.deoptimize must be followed by their return. */
static bool is_tied_to_call(const Function *function, Value exit)
{
    Value call = previous_inst(function, exit);
    if (opcode_of(function, call) == OP_BITCAST)
        call = previous_inst(function, call);
    return opcode_of(function, call) == OP_CALL && (inst_at(function, call)->tail_kind == TAIL_MUST ||
                                                    intrinsic_of(function, call) == INTRINSIC_EXPERIMENTAL_DEOPTIMIZE);
}

bool merge_exits(CfgSimplifier *cfg, IdSpan terminators)
{
    if (terminators.count < 2)
        return false;
    Function *function = cfg->function;
    IdVec exits = {0};
    TypeId type = NO_TYPE;
    Opcode opcode = opcode_of(function, terminators.items[0]);
    for (uint32_t i = 0; i < terminators.count; i++) {
        Value exit = terminators.items[i];
        if (is_tied_to_call(function, exit))
            continue;
        TypeId given =
            inst_at(function, exit)->operand_count ? type_of(function, operand(function, exit, 0)) : VOID_TYPE;
        if (given == TOKEN_TYPE || (type && given != type))
            return false;
        type = given;
        vec_push(cfg->scratch, &exits, exit);
    }
    if (exits.count < 2)
        return false;

    Text name = opcode == OP_RET ? TEXT("common.ret") : TEXT("common.resume");
    BlockId common = add_block(
        function, NO_BLOCK,
        function->names || block_at(function, function->entry)->name ? intern_string(cfg->module, name) : NO_STRING);
    Value result = type == VOID_TYPE ? NO_VALUE : poison_constant(cfg->module, type);
    Builder builder = {.function = function, .block = common, .location = location_of(function, vec_last(&exits))};
    Value common_exit =
        build(&builder, (Inst){.opcode = opcode, .type = VOID_TYPE}, (IdSpan){&result, result != NO_VALUE}, NO_IDS);
    /* The phi comes last, or each new edge would go through its entries. */
    IdVec values = {0};
    for_each (exit, &exits) {
        vec_push(cfg->scratch, &values, result ? operand(function, *exit, 0) : NO_VALUE);
        set_jump(function, cfg->scratch, block_of(function, *exit), common);
    }
    if (result) {
        Value phi = add_phi(function, common, type, derived_name(cfg->module, block_at(function, common)->name, ".op"));
        for (uint32_t i = 0; i < exits.count; i++)
            add_phi_entry(function, phi, values.items[i], block_of(function, exits.items[i]));
        set_operand(function, common_exit, 0, phi);
    }
    revisit_block(cfg, common);
    return true;
}
