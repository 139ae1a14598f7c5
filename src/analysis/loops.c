/* Finds loops from the inside out, walking back from each header's latches. A finished loop is stepped over at its
 * header, through a union-find, so each edge is walked once however deep the nest. */
#include "analysis/loops.h"

/* By block. */
typedef struct {
    BlockId owner;     /* The header of the innermost loop around it. For a header, of the loop around its own. */
    BlockId outermost; /* Towards the header of the largest loop found so far around it; NO_BLOCK at that header. */
    uint32_t size;     /* For a header, its loop's blocks. */
    uint32_t descendant_count;
    uint32_t next_place; /* For a header, the next free place in the list of blocks... */
    LoopId next_id;      /* ...and the id for its next child. */
    LoopId last_child;
    bool is_header;
} Membership;

static BlockId outermost_around(Membership *members, BlockId block)
{
    BlockId root = block;
    while (members[root].outermost)
        root = members[root].outermost;
    while (block != root) {
        BlockId next = members[block].outermost;
        members[block].outermost = root;
        block = next;
    }
    return root;
}

static void gather_loop(const Function *function, const DominatorTree *tree, Membership *members, BlockId header,
                        IdVec *pending, Arena *arena)
{
    members[header].is_header = true;
    while (pending->count > 0) {
        BlockId block = outermost_around(members, vec_pop(pending));
        if (block == header)
            continue;
        members[block].owner = members[block].outermost = header;
        members[header].size += members[block].size + 1;
        members[header].descendant_count += members[block].descendant_count + members[block].is_header;
        IdSpan predecessors = predecessors_of(function, block);
        for_each (predecessor, &predecessors)
            if (is_reachable(tree, *predecessor))
                vec_push(arena, pending, *predecessor);
    }
}

/* Returns the number of loops. Sizes leave the header out. */
static uint32_t find_members(const Function *function, const DominatorTree *tree, Membership *members, Arena *arena,
                             bool *has_irreducible_cycle)
{
    uint32_t count = 0;
    IdVec pending = {0};
    for (uint32_t index = tree->order.count; index-- > 0;) {
        BlockId header = tree->order.items[index];
        IdSpan predecessors = predecessors_of(function, header);
        for_each (predecessor, &predecessors) {
            if (!is_reachable(tree, *predecessor) || tree->nodes[*predecessor].order_index < index)
                continue;
            if (dominates(tree, header, *predecessor))
                vec_push(arena, &pending, *predecessor);
            else
                *has_irreducible_cycle = true;
        }
        if (pending.count > 0) {
            gather_loop(function, tree, members, header, &pending, arena);
            count++;
        }
    }
    return count;
}

static void open_loop(LoopForest *forest, Membership *members, BlockId header, const BlockId *listed)
{
    Membership *own = &members[header], *around = &members[own->owner];
    LoopId parent = forest->innermost[own->owner], id = around->next_id;
    forest->loops[id] = (Loop){
        .header = header,
        .parent = parent,
        .last_descendant = id + own->descendant_count,
        .depth = forest->loops[parent].depth + 1,
        .blocks = {listed + around->next_place, own->size + 1},
    };
    *(around->last_child ? &forest->loops[around->last_child].next_sibling : &forest->loops[parent].first_child) = id;
    around->last_child = forest->innermost[header] = id;
    own->next_id = id + 1;
    own->next_place = around->next_place;
    around->next_id += own->descendant_count + 1;
    around->next_place += own->size + 1;
}

LoopForest compute_loops(const Function *function, const DominatorTree *dominators, Arena *arena)
{
    LoopForest forest = {.block_count = dominators->block_count};
    Membership *members = arena_zeroed(arena, forest.block_count, sizeof *members);
    forest.count = 1 + find_members(function, dominators, members, arena, &forest.has_irreducible_cycle);
    forest.innermost = arena_zeroed(arena, forest.block_count, sizeof(LoopId));
    forest.loops = arena_array(arena, forest.count, sizeof(Loop));
    BlockId *listed = arena_array(arena, dominators->order.count, sizeof *listed);
    forest.loops[NO_LOOP] = (Loop){.last_descendant = forest.count - 1, .blocks = {listed, dominators->order.count}};
    members[NO_BLOCK].next_id = 1;
    for_each (block, &dominators->order) {
        if (members[*block].is_header)
            open_loop(&forest, members, *block, listed);
        BlockId header = members[*block].is_header ? *block : members[*block].owner;
        forest.innermost[*block] = forest.innermost[header];
        listed[members[header].next_place++] = *block;
    }
    return forest;
}

/* The header's one predecessor inside the loop, or its one outside. */
static BlockId only_header_predecessor(const Function *function, const LoopForest *forest, LoopId loop, bool is_inside)
{
    BlockId found = NO_BLOCK;
    IdSpan predecessors = predecessors_of(function, forest->loops[loop].header);
    for_each (predecessor, &predecessors) {
        if (loop_contains(forest, loop, *predecessor) != is_inside)
            continue;
        if (found && found != *predecessor)
            return NO_BLOCK;
        found = *predecessor;
    }
    return found;
}

BlockId loop_latch(const Function *function, const LoopForest *forest, LoopId loop)
{
    return only_header_predecessor(function, forest, loop, true);
}

BlockId loop_preheader(const Function *function, const LoopForest *forest, LoopId loop)
{
    BlockId entering = only_header_predecessor(function, forest, loop, false);
    bool only_jumps = entering && single_successor(function, entering) &&
                      opcode_of(function, terminator_of(function, entering)) == OP_BR;
    return only_jumps ? entering : NO_BLOCK;
}
