/* Each stale phi is rebuilt from its block's predecessors, in one pass. */
#include "opt/cfg/reroute.h"
#include "opt/cfg/terminators.h"

static BlockId origin_of(const Rerouting *rerouting, BlockId block)
{
    return block < rerouting->origins.count && rerouting->origins.items[block] ? rerouting->origins.items[block]
                                                                               : block;
}

void reroute_from(Rerouting *rerouting, BlockId block)
{
    IdSpan successors = successors_of(rerouting->function, block);
    for_each (successor, &successors) {
        if (!has_phis(rerouting->function, *successor) || origin_of(rerouting, *successor) != *successor)
            continue;
        vec_cover(rerouting->arena, &rerouting->is_stale, *successor + 1);
        if (!rerouting->is_stale.items[*successor])
            vec_push(rerouting->arena, &rerouting->joins, *successor);
        rerouting->is_stale.items[*successor] = true;
    }
}

BlockId add_route(Rerouting *rerouting, BlockId like, const char *suffix)
{
    Function *function = rerouting->function;
    BlockId origin = origin_of(rerouting, like);
    BlockId block = add_block(function, like, derived_name(function->module, block_at(function, origin)->name, suffix));
    vec_cover(rerouting->arena, &rerouting->origins, block + 1);
    rerouting->origins.items[block] = origin;
    return block;
}

static void repair_phi(const Rerouting *rerouting, Value phi, Value *by_origin)
{
    Function *function = rerouting->function;
    for (uint32_t i = inst_at(function, phi)->operand_count; i-- > 0;) {
        by_origin[phi_blocks(function, phi).items[i]] = operand(function, phi, i);
        remove_phi_entry(function, phi, i);
    }
    IdSpan predecessors = predecessors_of(function, block_of(function, phi));
    for_each (from, &predecessors)
        add_phi_entry(function, phi, by_origin[origin_of(rerouting, *from)], *from);
}

void repair_phis(Rerouting *rerouting)
{
    Function *function = rerouting->function;
    Value *by_origin =
        rerouting->joins.count ? arena_array(rerouting->arena, function->block_count, sizeof(Value)) : NULL;
    for_each (join, &rerouting->joins)
        for_each_phi (phi, function, *join)
            repair_phi(rerouting, phi, by_origin);
    *rerouting = (Rerouting){.function = function, .arena = rerouting->arena};
}
