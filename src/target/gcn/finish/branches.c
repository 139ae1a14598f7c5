/* Branch relaxation. A branch reaches 128 KiB, and the usual longer jump takes two SGPRs and SCC. So a far branch hops
 * instead, through islands of s_branch that lie at the borders between stretches of the code. */
#include "support/map.h"
#include "target/gcn/finish/edits.h"

/* In words. A branch within three stretches needs no island, and still reaches if those between are not too large. */
enum { BRANCH_REACH = INT16_MAX, STRETCH = 8192, NEAR_STRETCHES = 2 };

typedef struct {
    uint32_t label, next;
} Hop;

typedef Vec(Hop) Island;

typedef struct {
    GcnProgram *program;
    Arena *arena;
    Island *islands; /* By the stretch that they precede. */
    Map hops;        /* From an island and a final target to the label there. */
} Router;

/* The label to branch to from stretch `from`, for a target in stretch `to`. */
static uint32_t route(Router *router, uint32_t from, uint32_t to, uint32_t target)
{
    uint32_t first = 0, *link = &first;
    while (max_unsigned(from, to) - min_unsigned(from, to) > NEAR_STRETCHES) {
        from = from < to ? from + NEAR_STRETCHES : from - 1;
        uint32_t *label = map_slot(router->arena, &router->hops, key_pair(from, target));
        if (*label) {
            *link = *label;
            return first;
        }
        *link = *label = router->program->label_count++;
        vec_push(router->arena, &router->islands[from], (Hop){*label, 0});
        link = &vec_last(&router->islands[from]).next;
    }
    *link = target;
    return first;
}

static GcnItem jump_to(uint32_t label)
{
    return (GcnItem){.inst = {GCN_S_BRANCH, .immediate = (int32_t)label}};
}

static void add_island(Router *router, const Island *island, uint32_t before, Insertions *insertions)
{
    uint32_t past = router->program->label_count++;
    vec_push(router->arena, insertions, (Insertion){before, jump_to(past)});
    for_each (hop, island) {
        vec_push(router->arena, insertions, (Insertion){before, .item.label = hop->label});
        vec_push(router->arena, insertions, (Insertion){before, jump_to(hop->next)});
    }
    vec_push(router->arena, insertions, (Insertion){before, .item.label = past});
}

void gcn_relax_branches(GcnProgram *program, Arena *arena)
{
    if (program->items.count <= BRANCH_REACH / 2)
        return;
    const uint32_t *offsets = find_word_offsets(program, arena), *label_places = find_labels(program, arena);
    uint32_t count = program->items.count;
    if (offsets[count] <= BRANCH_REACH)
        return;
    Router router = {program, arena, .islands = arena_zeroed(arena, offsets[count] / STRETCH + 1, sizeof(Island))};
    for (uint32_t i = 0; i < count; i++) {
        GcnInst *inst = &program->items.items[i].inst;
        if (gcn_has(inst->opcode, GCN_BRANCHES))
            inst->immediate =
                (int32_t)route(&router, offsets[i] / STRETCH, offsets[label_places[inst->immediate]] / STRETCH,
                               (uint32_t)inst->immediate);
    }
    Insertions insertions = {0};
    for (uint32_t i = 1; i < count; i++)
        if (offsets[i] / STRETCH != offsets[i - 1] / STRETCH && router.islands[offsets[i] / STRETCH].count)
            add_island(&router, &router.islands[offsets[i] / STRETCH], i, &insertions);
    insert_items(program, &insertions, arena);
}
