/* Interns expressions, and keeps sums, products and recurrences in canonical form.
 *
 * Sums and products are flat and sorted. A constant factor is spread over a sum, and whatever does not vary in a loop
 * is moved into that loop's recurrence, so an affine function of counters is always a nest of recurrences. */
#include "analysis/evolution/internal.h"

enum {
    MAX_TERMS = 2 * MAX_SCEV_OPERANDS,
    MAX_PRODUCT_ORDER = 4, /* Products of recurrences grow exponentially when chained. */
};

Evolution start_evolution(Function *function, Arena *arena, const DominatorTree *dominators, const LoopForest *forest)
{
    const Module *module = function->module;
    bool may_have_assumes =
        find_string(module, TEXT("llvm.assume")) || find_string(module, TEXT("llvm.experimental.guard"));
    return (Evolution){function, arena, arena, dominators, forest, .may_have_assumes = may_have_assumes};
}

void forget_evolution(Evolution *evolution)
{
    if (evolution->nodes.count != 0)
        memset(evolution->recent_constants, 0, sizeof evolution->recent_constants);
    evolution->nodes.count = evolution->fact_lists.count = evolution->loops.count = 0;
    map_clear(&evolution->by_hash);
    map_clear(&evolution->by_value);
    map_clear(&evolution->facts_by_block);
    map_clear(&evolution->by_loop);
}

uint32_t evolution_width(const Module *module, TypeId type)
{
    if (type >= I1_TYPE && type <= I64_TYPE)
        return range_width(module, type);
    const Type *described = type_at(module, type);
    uint32_t width = described->kind == TYPE_INTEGER   ? described->width
                     : described->kind == TYPE_POINTER ? layout_of_pointer(module, type)->index_bits
                                                       : 0;
    return width <= MAX_RANGE_WIDTH ? width : 0;
}

TypeId scev_type(const Evolution *evolution, const Scev *scev)
{
    return scev->pointer ? scev->pointer : integer_type(evolution->function->module, scev->width);
}

/* ---- Interning ---- */

/* A block that is newer than the tree belongs to no loop that has recurrences, so it counts as early. */
static uint32_t rank_of_block(const Evolution *evolution, BlockId block)
{
    return block && is_reachable(evolution->dominators, block) ? evolution->dominators->nodes[block].enter : 0;
}

static uint32_t core_of(const Scev *node)
{
    if (node->kind == SCEV_RECURRENCE)
        return (uint32_t)hash_mix(key_pair(scev_start(node)->core, node->loop), scev_step(node)->id);
    if (node->kind != SCEV_ADD)
        return node->kind == SCEV_CONSTANT ? 0 : (uint32_t)hash_mix(0, node->id);
    uint32_t sum = 0;
    for (uint32_t i = 0; i < node->operand_count; i++)
        sum += node->operands[i]->core;
    return sum;
}

static void describe_new_node(Evolution *evolution, Scev *node)
{
    const Function *function = evolution->function;
    node->core = core_of(node);
    if (node->kind == SCEV_OPAQUE) {
        TypeId type = type_of(function, node->value);
        node->pointer = is_pointer_type(function->module, type) ? type : NO_TYPE;
        node->rank = rank_of_block(evolution, block_of(function, node->value));
    } else if (node->kind == SCEV_RECURRENCE) {
        node->rank = rank_of_block(evolution, evolution->forest->loops[node->loop].header);
    }
    for (uint32_t i = 0; i < node->operand_count; i++) {
        node->rank = (uint32_t)max_unsigned(node->rank, node->operands[i]->rank);
        if (node->operands[i]->pointer && node->kind != SCEV_ADDRESS)
            node->pointer = node->operands[i]->pointer;
    }
}

static bool has_operands(const Scev *node, Scev *const *operands, uint32_t count)
{
    if (node->operand_count != count)
        return false;
    for (uint32_t i = 0; i < count; i++)
        if (node->operands[i] != operands[i])
            return false;
    return true;
}

Scev *intern_scev(Evolution *evolution, ScevKind kind, uint32_t width, uint64_t payload, Scev *const *operands,
                  uint32_t count)
{
    uint64_t hash = hash_mix(key_pair(kind, width << 24), payload);
    uint32_t size = 1;
    for (uint32_t i = 0; i < count; i++) {
        if (!operands[i])
            return NULL;
        hash = hash_mix(hash, operands[i]->id);
        size += operands[i]->size;
    }
    if (size > MAX_SCEV_SIZE || count > MAX_SCEV_OPERANDS)
        return NULL;

    uint32_t *first = map_slot(evolution->tables, &evolution->by_hash, hash | 1);
    for (uint32_t id = *first; id;) {
        Scev *node = evolution->nodes.items[id - 1];
        if (node->kind == kind && node->width == width && node->bits == payload && has_operands(node, operands, count))
            return node;
        id = node->same_hash;
    }

    Scev *node = arena_alloc(evolution->arena, sizeof(Scev) + count * sizeof(Scev *));
    *node = (Scev){.kind = kind,
                   .width = (uint8_t)width,
                   .operand_count = (uint8_t)count,
                   .size = (uint8_t)size,
                   .bits = payload,
                   .id = evolution->nodes.count + 1,
                   .same_hash = *first};
    for (uint32_t i = 0; i < count; i++)
        node->operands[i] = operands[i];
    describe_new_node(evolution, node);
    *first = node->id;
    vec_push(evolution->tables, &evolution->nodes, node);
    return node;
}

Scev *scev_constant(Evolution *evolution, uint32_t width, uint64_t bits)
{
    bits &= low_bits(width);
    Scev **recent = &evolution->recent_constants[(bits + width / 8 * 5) % COUNT_OF(evolution->recent_constants)];
    if (!*recent || (*recent)->bits != bits || (*recent)->width != width)
        *recent = intern_scev(evolution, SCEV_CONSTANT, width, bits, NULL, 0);
    return *recent;
}

Scev *scev_opaque(Evolution *evolution, Value value)
{
    uint32_t width = evolution_width(evolution->function->module, type_of(evolution->function, value));
    return width ? intern_scev(evolution, SCEV_OPAQUE, width, value, NULL, 0) : NULL;
}

/* Ids follow the order of creation, which is the same on every run. */
static bool sorts_before(const Scev *a, const Scev *b)
{
    if (a->kind != b->kind)
        return a->kind < b->kind;
    return a->rank != b->rank ? a->rank < b->rank : a->id < b->id;
}

void sort_scevs(Scev **scevs, uint32_t count)
{
    for (uint32_t i = 1; i < count; i++)
        for (uint32_t j = i; j > 0 && sorts_before(scevs[j], scevs[j - 1]); j--)
            SWAP(scevs[j], scevs[j - 1]);
}

/* ---- Lists of operands ---- */

typedef struct {
    Scev *items[MAX_TERMS + 1];
    uint32_t count;
    uint64_t constant;
} Operands;

/* Takes in an expression, or its operands if it is itself of that kind. */
static void gather(Operands *list, ScevKind kind, Scev *scev)
{
    if (scev->kind == kind) {
        for (uint32_t i = 0; i < scev->operand_count; i++)
            gather(list, kind, scev->operands[i]);
    } else if (scev->kind == SCEV_CONSTANT) {
        list->constant = kind == SCEV_ADD ? list->constant + scev->bits : list->constant * scev->bits;
    } else {
        list->items[list->count++] = scev;
    }
}

static Scev *take_operand(Operands *list, uint32_t index)
{
    Scev *taken = list->items[index];
    list->items[index] = list->items[--list->count];
    return taken;
}

/* Removes the recurrence of the innermost loop; NULL if there is none. */
static Scev *take_innermost_recurrence(Operands *list)
{
    uint32_t best = NOT_FOUND;
    for (uint32_t i = 0; i < list->count; i++)
        if (list->items[i]->kind == SCEV_RECURRENCE &&
            (best == NOT_FOUND || list->items[i]->rank > list->items[best]->rank))
            best = i;
    return best == NOT_FOUND ? NULL : take_operand(list, best);
}

static Scev *intern_list(Evolution *evolution, ScevKind kind, uint32_t width, Operands *list)
{
    uint64_t constant = list->constant & low_bits(width);
    if (list->count == 0 || constant != (kind == SCEV_ADD ? 0 : 1))
        list->items[list->count++] = scev_constant(evolution, width, constant);
    if (list->count == 1)
        return list->items[0];
    sort_scevs(list->items, list->count);
    return intern_scev(evolution, kind, width, 0, list->items, list->count);
}

Scev *scev_combine(Evolution *evolution, ScevKind kind, Scev *const *operands, uint32_t count)
{
    Scev *result = operands[0];
    for (uint32_t i = 1; i < count; i++)
        result = kind == SCEV_ADD   ? scev_add(evolution, result, operands[i])
                 : kind == SCEV_MUL ? scev_multiply(evolution, result, operands[i])
                                    : scev_min_max(evolution, kind, result, operands[i]);
    return result;
}

/* ---- Sums ---- */

/* An expression as a constant and the operands that remain, for a sum or for a product. */
typedef struct {
    uint64_t constant;
    Scev *const *rest;
    uint32_t count;
} Split;

static Split split_constant(Scev *const *slot, ScevKind kind)
{
    const Scev *scev = *slot;
    uint64_t identity = kind == SCEV_MUL;
    if (scev->kind == SCEV_CONSTANT)
        return (Split){scev->bits, NULL, 0};
    if (scev->kind != kind)
        return (Split){identity, slot, 1};
    if (scev->operands[0]->kind == SCEV_CONSTANT)
        return (Split){scev->operands[0]->bits, scev->operands + 1, scev->operand_count - 1u};
    return (Split){identity, scev->operands, scev->operand_count};
}

static bool have_same_rest(Split a, Split b)
{
    if (a.count != b.count)
        return false;
    for (uint32_t i = 0; i < a.count; i++)
        if (a.rest[i] != b.rest[i])
            return false;
    return true;
}

bool scev_constant_difference(const Scev *from, const Scev *to, int64_t *difference)
{
    if (!from || !to || from->core != to->core || from->width != to->width)
        return false;
    while (from->kind == SCEV_RECURRENCE && is_recurrence_of(to, from->loop) && scev_step(from) == scev_step(to)) {
        from = scev_start(from);
        to = scev_start(to);
    }
    Split low = split_constant((Scev *const *)&from, SCEV_ADD), high = split_constant((Scev *const *)&to, SCEV_ADD);
    *difference = sign_extend(high.constant - low.constant, from->width);
    return have_same_rest(low, high);
}

/* Turns 2x + 3x into 5x. */
static bool merge_like_terms(Evolution *evolution, Operands *terms, uint32_t width)
{
    for (uint32_t i = 0; i < terms->count; i++) {
        for (uint32_t j = i + 1; j < terms->count; j++) {
            Split first = split_constant(&terms->items[i], SCEV_MUL);
            Split second = split_constant(&terms->items[j], SCEV_MUL);
            if (!have_same_rest(first, second))
                continue;
            Operands product = {.constant = (first.constant + second.constant) & low_bits(width)};
            for (uint32_t k = 0; k < first.count; k++)
                product.items[product.count++] = first.rest[k];
            take_operand(terms, j);
            if (product.constant == 0)
                take_operand(terms, i--);
            else if (!(terms->items[i] = intern_list(evolution, SCEV_MUL, width, &product)))
                return false;
            break;
        }
    }
    return true;
}

/* Moves into the recurrence all terms that can go there. */
static Scev *absorb_terms(Evolution *evolution, Operands *terms, Scev *recurrence)
{
    LoopId loop = recurrence->loop;
    Scev *start = scev_offset(evolution, scev_start(recurrence), (int64_t)terms->constant);
    Scev *step = scev_step(recurrence);
    terms->constant = 0;
    for (uint32_t i = terms->count; i-- > 0;) {
        Scev *term = terms->items[i];
        if (is_recurrence_of(term, loop)) {
            start = scev_add(evolution, start, scev_start(term));
            step = scev_add(evolution, step, scev_step(term));
        } else if (scev_is_invariant(evolution, term, loop)) {
            start = scev_add(evolution, start, term);
        } else {
            continue;
        }
        take_operand(terms, i);
    }
    return scev_recurrence(evolution, start, step, loop);
}

Scev *scev_add(Evolution *evolution, Scev *a, Scev *b)
{
    if (!a || !b || (a->pointer && b->pointer))
        return NULL;
    assert(a->width == b->width);
    if (scev_equals(a, 0) || scev_equals(b, 0))
        return scev_equals(a, 0) ? b : a;

    Operands terms;
    terms.count = 0;
    terms.constant = 0;
    gather(&terms, SCEV_ADD, a);
    gather(&terms, SCEV_ADD, b);
    Scev *recurrence = take_innermost_recurrence(&terms);
    if (recurrence && !(recurrence = absorb_terms(evolution, &terms, recurrence)))
        return NULL;
    if (!merge_like_terms(evolution, &terms, a->width))
        return NULL;
    if (recurrence && recurrence->kind != SCEV_RECURRENCE)
        return scev_add(evolution, recurrence, intern_list(evolution, SCEV_ADD, a->width, &terms));
    if (recurrence)
        terms.items[terms.count++] = recurrence;
    return intern_list(evolution, SCEV_ADD, a->width, &terms);
}

Scev *scev_offset(Evolution *evolution, Scev *a, int64_t offset)
{
    if (!a || offset == 0)
        return a;
    if (a->kind == SCEV_CONSTANT)
        return scev_constant(evolution, a->width, a->bits + (uint64_t)offset);
    return scev_add(evolution, a, scev_constant(evolution, a->width, (uint64_t)offset));
}

Scev *scev_subtract(Evolution *evolution, Scev *a, Scev *b)
{
    int64_t difference;
    if (scev_constant_difference(b, a, &difference))
        return scev_constant(evolution, a->width, (uint64_t)difference);
    if (b && b->pointer) {
        a = scev_address(evolution, a);
        b = scev_address(evolution, b);
    }
    return scev_add(evolution, a, scev_scale(evolution, b, -1));
}

/* ---- Products ---- */

static uint32_t order_of(const Scev *scev, LoopId loop)
{
    uint32_t order = 0;
    for (; is_recurrence_of(scev, loop); scev = scev_step(scev))
        order++;
    return order;
}

/* The step of fg is f step(g) + step(f) (g + step(g)). */
static Scev *multiply_recurrences(Evolution *evolution, Scev *f, Scev *g)
{
    Scev *next_g = scev_add(evolution, g, scev_step(g));
    Scev *first = scev_multiply(evolution, f, scev_step(g));
    Scev *step = scev_add(evolution, first, scev_multiply(evolution, scev_step(f), next_g));
    return scev_recurrence(evolution, scev_multiply(evolution, scev_start(f), scev_start(g)), step, f->loop);
}

/* NULL if the factor cannot move into the recurrence. */
static Scev *multiply_into_recurrence(Evolution *evolution, Scev *recurrence, Scev *factor)
{
    if (recurrence->kind != SCEV_RECURRENCE)
        return NULL;
    LoopId loop = recurrence->loop;
    if (scev_is_invariant(evolution, factor, loop)) {
        Scev *start = scev_multiply(evolution, scev_start(recurrence), factor);
        return scev_recurrence(evolution, start, scev_multiply(evolution, scev_step(recurrence), factor), loop);
    }
    if (is_recurrence_of(factor, loop) && order_of(recurrence, loop) + order_of(factor, loop) <= MAX_PRODUCT_ORDER)
        return multiply_recurrences(evolution, recurrence, factor);
    return NULL;
}

/* NULL if the constant can only stand beside the other factor. */
static Scev *multiply_by_constant(Evolution *evolution, Scev *constant, Scev *other)
{
    if (constant->bits <= 1)
        return constant->bits ? other : constant;
    if (other->kind == SCEV_CONSTANT)
        return scev_constant(evolution, other->width, constant->bits * other->bits);
    if (other->kind == SCEV_ADD) {
        Scev *terms[MAX_SCEV_OPERANDS];
        for (uint32_t i = 0; i < other->operand_count; i++)
            terms[i] = scev_multiply(evolution, constant, other->operands[i]);
        return scev_combine(evolution, SCEV_ADD, terms, other->operand_count);
    }
    /* Undoes an exact division, as when a count of elements is turned back into bytes. */
    if (other->kind == SCEV_UDIV && other->operands[1]->kind == SCEV_CONSTANT) {
        uint64_t divisor = other->operands[1]->bits;
        int64_t factor = sign_extend(constant->bits, constant->width);
        if (is_power_of_two(divisor) && constant->bits % divisor == 0 &&
            scev_trailing_zeros(evolution, other->operands[0]) >= floor_log2(divisor))
            return scev_scale(evolution, other->operands[0], factor >> floor_log2(divisor));
    }
    return NULL;
}

Scev *scev_multiply(Evolution *evolution, Scev *a, Scev *b)
{
    if (!a || !b || a->pointer || b->pointer)
        return NULL;
    assert(a->width == b->width);
    if (b->kind == SCEV_CONSTANT)
        SWAP(a, b);
    Scev *folded = a->kind == SCEV_CONSTANT ? multiply_by_constant(evolution, a, b) : NULL;
    if (folded || (folded = multiply_into_recurrence(evolution, b, a)) ||
        (folded = multiply_into_recurrence(evolution, a, b)))
        return folded;

    Operands factors;
    factors.count = 0;
    factors.constant = 1;
    gather(&factors, SCEV_MUL, a);
    gather(&factors, SCEV_MUL, b);
    if ((factors.constant & low_bits(a->width)) == 0)
        return scev_constant(evolution, a->width, 0);
    return intern_list(evolution, SCEV_MUL, a->width, &factors);
}

Scev *scev_scale(Evolution *evolution, Scev *a, int64_t factor)
{
    return a ? scev_multiply(evolution, scev_constant(evolution, a->width, (uint64_t)factor), a) : NULL;
}

/* ---- Recurrences ---- */

Scev *scev_recurrence(Evolution *evolution, Scev *start, Scev *step, LoopId loop)
{
    if (!scev_is_invariant(evolution, start, loop) ||
        !(scev_is_invariant(evolution, step, loop) || is_recurrence_of(step, loop)))
        return NULL;
    assert(start->width == step->width && !step->pointer);
    if (scev_equals(step, 0))
        return start;
    return intern_scev(evolution, SCEV_RECURRENCE, start->width, loop, (Scev *[]){start, step}, 2);
}

/* n choose k for a constant n: the twos are counted apart, since only odd numbers can be divided by when wrapping. */
static uint64_t choose(uint64_t n, uint32_t k)
{
    if (n < k)
        return 0;
    uint64_t odd_part = 1;
    int twos = 0;
    for (uint32_t i = 0; i < k; i++) {
        int above = __builtin_ctzll(n - i), below = __builtin_ctz(i + 1);
        odd_part *= ((n - i) >> above) * odd_inverse((i + 1) >> below);
        twos += above - below;
    }
    return twos < 64 ? odd_part << twos : 0;
}

static Scev *binomial(Evolution *evolution, Scev *n, uint32_t k, uint32_t width)
{
    if (n->kind == SCEV_CONSTANT)
        return scev_constant(evolution, width, choose(n->bits, k));
    Scev *resized = scev_resize(evolution, NULL, n, width, false);
    if (k == 1)
        return resized;
    if (k > 3)
        return NULL;

    /* Halving the even one of n and n - 1 first needs no wider type. The odd one is 2 (n - n / 2) - 1. */
    Scev *half = scev_udiv(evolution, n, scev_constant(evolution, n->width, n->width > 1 ? 2 : 1));
    half = n->width > 1 ? scev_resize(evolution, NULL, half, width, false) : scev_constant(evolution, width, 0);
    Scev *odd = scev_offset(evolution, scev_scale(evolution, scev_subtract(evolution, resized, half), 2), -1);
    Scev *pairs = scev_multiply(evolution, half, odd);
    if (k == 2)
        return pairs;
    Scev *triples = scev_multiply(evolution, pairs, scev_offset(evolution, resized, -2));
    return scev_scale(evolution, triples, (int64_t)odd_inverse(3));
}

static Scev *recurrence_at(Evolution *evolution, Scev *recurrence, Scev *iteration)
{
    Scev *sum = scev_start(recurrence), *rest = recurrence;
    for (uint32_t k = 1; is_recurrence_of(rest, recurrence->loop); k++) {
        rest = scev_step(rest);
        Scev *coefficient = is_recurrence_of(rest, recurrence->loop) ? scev_start(rest) : rest;
        Scev *times = binomial(evolution, iteration, k, recurrence->width);
        sum = scev_add(evolution, sum, scev_multiply(evolution, coefficient, times));
    }
    return sum;
}

static Scev *with_operands(Evolution *evolution, const Scev *a, Scev *const *operands)
{
    switch (a->kind) {
    case SCEV_TRUNC:
    case SCEV_ZEXT:
    case SCEV_SEXT: return scev_resize(evolution, NULL, operands[0], a->width, a->kind == SCEV_SEXT);
    case SCEV_ADDRESS: return scev_address(evolution, operands[0]);
    case SCEV_UDIV: return scev_udiv(evolution, operands[0], operands[1]);
    case SCEV_RECURRENCE: return scev_recurrence(evolution, operands[0], operands[1], a->loop);
    default: return scev_combine(evolution, a->kind, operands, a->operand_count);
    }
}

Scev *scev_at_iteration(Evolution *evolution, Scev *a, LoopId loop, Scev *iteration)
{
    if (scev_is_invariant(evolution, a, loop))
        return a;
    if (!a || !iteration || a->kind == SCEV_OPAQUE)
        return NULL;
    if (a->kind == SCEV_RECURRENCE)
        return a->loop == loop ? recurrence_at(evolution, a, iteration) : NULL;
    Scev *operands[MAX_SCEV_OPERANDS] = {0};
    for (uint32_t i = 0; i < a->operand_count; i++)
        operands[i] = scev_at_iteration(evolution, a->operands[i], loop, iteration);
    return with_operands(evolution, a, operands);
}

Scev *scev_replace(Evolution *evolution, Scev *whole, const Scev *part, Scev *replacement)
{
    if (!whole || whole == part || !scev_contains(whole, part))
        return whole == part ? replacement : whole;
    Scev *operands[MAX_SCEV_OPERANDS] = {0};
    for (uint32_t i = 0; i < whole->operand_count; i++)
        operands[i] = scev_replace(evolution, whole->operands[i], part, replacement);
    return with_operands(evolution, whole, operands);
}

/* ---- Parts ---- */

bool scev_contains(const Scev *whole, const Scev *part)
{
    if (whole == part)
        return true;
    for (uint32_t i = 0; i < whole->operand_count; i++)
        if (scev_contains(whole->operands[i], part))
            return true;
    return false;
}

Scev *scev_pointer_base(Scev *pointer)
{
    for (uint32_t i = 0; i < pointer->operand_count; i++)
        if (pointer->operands[i]->pointer)
            return scev_pointer_base(pointer->operands[i]);
    return pointer;
}
