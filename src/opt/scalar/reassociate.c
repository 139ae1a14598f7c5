/* `reassociate`: reads each tree of sums and products as a polynomial, and builds it anew with like terms merged,
 * common factors drawn out and powers squared. Operands go in order of rank, so that what is known earliest, such as a
 * loop's invariants, is combined first; except that a pair which other trees also hold goes before all. */
#include "analysis/effects.h"
#include "ir/match.h"
#include "opt/rewrite.h"
#include "opt/scalar/polynomial.h"

enum { MOST_PAIRED_OPERANDS = 10, STARTING_FUEL = 4096, FUEL_PER_INSTRUCTION = 8 };

typedef struct {
    Pass *pass;
    Function *function;
    const LoopForest *loops;
    Vec(uint64_t) ranks;           /* By value. */
    Map pair_counts[OPCODE_COUNT]; /* How many trees hold both of two locals. */
    int64_t fuel;

    /* Of one tree. */
    Arena *arena;
    Polynomial polynomial;
    Builder builder;
    uint32_t cost; /* Instructions built or reused. */
} Regrouper;

typedef struct {
    Value value;
    bool is_negative;
} Operand;

typedef Vec(Operand) Operands;

/* ---- Order ---- */

static uint64_t rank_of(const Regrouper *regrouper, Value value)
{
    return value < regrouper->ranks.count ? regrouper->ranks.items[value] : 0;
}

static void set_rank(Regrouper *regrouper, Value inst, uint64_t least)
{
    IdSpan operands = least ? NO_IDS : operands_of(regrouper->function, inst);
    for_each (used, &operands)
        least = max_unsigned(least, rank_of(regrouper, *used) + 1);
    vec_cover(regrouper->pass->scratch, &regrouper->ranks, inst + 1);
    regrouper->ranks.items[inst] = least;
}

/* What cannot move ranks above all that comes before it. */
static void rank_values(Regrouper *regrouper, IdSpan order)
{
    const Function *function = regrouper->function;
    uint64_t fixed_count = 0;
    for (uint32_t i = 0; i < function->argument_count; i++)
        set_rank(regrouper, argument_at(i), ++fixed_count << 32);
    for_each (block, &order)
        for_each_inst (inst, function, *block)
            set_rank(regrouper, inst, opcode_has(opcode_of(function, inst), TRAIT_PURE) ? 0 : ++fixed_count << 32);
}

static bool goes_before(const Regrouper *regrouper, Value a, Value b)
{
    if (rank_of(regrouper, a) != rank_of(regrouper, b))
        return rank_of(regrouper, a) < rank_of(regrouper, b);
    return is_local(a) && is_local(b) && a < b;
}

static void move_to_front(Operand *operands, uint32_t index)
{
    for (; index > 0; index--)
        SWAP(operands[index], operands[index - 1]);
}

static uint64_t pair_key(Value a, Value b)
{
    return a < b ? key_pair(a, b) : key_pair(b, a);
}

static void order_operands(const Regrouper *regrouper, Opcode opcode, Operands operands)
{
    Operand *items = operands.items;
    for (uint32_t i = 1; i < operands.count; i++)
        for (uint32_t j = i; j > 0 && goes_before(regrouper, items[j].value, items[j - 1].value); j--)
            SWAP(items[j], items[j - 1]);
    uint32_t most = 1, first = 0, second = 0;
    for (uint32_t j = 1; operands.count <= MOST_PAIRED_OPERANDS && j < operands.count; j++) {
        for (uint32_t i = 0; i < j; i++) {
            uint32_t count = map_get(&regrouper->pair_counts[opcode], pair_key(items[i].value, items[j].value));
            if (count > most)
                most = count, first = i, second = j;
        }
    }
    if (second) {
        move_to_front(items, first);
        move_to_front(items + 1, second - 1);
    }
}

static void count_pairs(Regrouper *regrouper)
{
    const Polynomial *polynomial = &regrouper->polynomial;
    bool is_product = polynomial->terms.count == 1;
    IdVec values = {0};
    for_each (term, &polynomial->terms)
        for_each (factor, &term->factors)
            if (is_local(factor->value) && (is_product || term->factors.count == 1))
                vec_push(regrouper->arena, &values, factor->value);
    Map *counts = &regrouper->pair_counts[is_product ? polynomial->multiply : polynomial->add];
    for (uint32_t j = 1; values.count <= MOST_PAIRED_OPERANDS && j < values.count; j++)
        for (uint32_t i = 0; i < j; i++)
            ++*map_slot(regrouper->pass->scratch, counts, pair_key(values.items[i], values.items[j]));
}

/* ---- Building ---- */

/* A node that is already there keeps its flags, so a tree that is in order stays just as it is. */
static Value emit(Regrouper *regrouper, Opcode opcode, IdSpan operands)
{
    Function *function = regrouper->function;
    Value left = operands.items[0], right = operands.items[operands.count - 1];
    for_each (node, &regrouper->polynomial.nodes) {
        if (opcode_of(function, *node) != opcode)
            continue;
        Value first = operand(function, *node, 0), last = operand(function, *node, operands.count - 1);
        if ((first == left && last == right) ||
            (first == right && last == left && opcode_has(opcode, TRAIT_COMMUTATIVE))) {
            regrouper->cost++;
            return *node;
        }
    }
    Flags flags = regrouper->polynomial.flags & (opcode == OP_ADD ? FLAG_NUW : FAST_MATH_FLAGS);
    Inst shape = {
        .opcode = opcode, .flags = flags & opcode_info[opcode].allowed_flags, .type = regrouper->polynomial.type};
    uint32_t old_count = function->value_count;
    Value result = build(&regrouper->builder, shape, operands, NO_IDS);
    if (is_local(result) && result >= old_count) {
        regrouper->cost++;
        set_rank(regrouper, result, 0);
    }
    return result;
}

static Value emit_subtraction(Regrouper *regrouper, Value left_or_none, Value right)
{
    const Polynomial *polynomial = &regrouper->polynomial;
    if (polynomial->add == OP_ADD)
        return emit(regrouper, OP_SUB, IDS(left_or_none ?: polynomial->zero, right));
    return left_or_none ? emit(regrouper, OP_FSUB, IDS(left_or_none, right)) : emit(regrouper, OP_FNEG, IDS(right));
}

/* `constant` may be NO_VALUE. A sum of negative operands alone comes back as a negative operand. */
static Operand build_chain(Regrouper *regrouper, Opcode opcode, Operands operands, Value constant)
{
    order_operands(regrouper, opcode, operands);
    Operand result = {constant, false};
    for (uint32_t i = 0; i < operands.count; i++) {
        Operand next = operands.items[i];
        if (i == 0)
            result = next;
        else if (result.is_negative == next.is_negative)
            result.value = emit(regrouper, opcode, IDS(result.value, next.value));
        else if (next.is_negative)
            result.value = emit_subtraction(regrouper, result.value, next.value);
        else
            result = (Operand){emit_subtraction(regrouper, next.value, result.value), false};
    }
    if (!constant || operands.count == 0)
        return result;
    return (Operand){result.is_negative ? emit_subtraction(regrouper, constant, result.value)
                                        : emit(regrouper, opcode, IDS(result.value, constant)),
                     false};
}

/* From the highest bit of the powers down, squaring on the way. */
static Value build_powers(Regrouper *regrouper, const Monomial *monomial)
{
    uint64_t all_powers = 0;
    for_each (factor, &monomial->factors)
        all_powers |= factor->power;
    Value result = NO_VALUE;
    for (uint32_t bit = all_powers ? floor_log2(all_powers) + 1 : 0; bit-- > 0;) {
        Operands operands = {0};
        if (result)
            vec_push(regrouper->arena, &operands,
                     (Operand){emit(regrouper, regrouper->polynomial.multiply, IDS(result, result)), false});
        for_each (factor, &monomial->factors)
            if (factor->power >> bit & 1)
                vec_push(regrouper->arena, &operands, (Operand){factor->value, false});
        result = build_chain(regrouper, regrouper->polynomial.multiply, operands, NO_VALUE).value;
    }
    return result;
}

static Operand build_monomial(Regrouper *regrouper, const Monomial *monomial)
{
    const Polynomial *polynomial = &regrouper->polynomial;
    Module *module = regrouper->function->module;
    Value product = build_powers(regrouper, monomial), coefficient = monomial->coefficient;
    uint64_t bits;
    if (!product || coefficient == polynomial->one || coefficient == polynomial->minus_one)
        return (Operand){product ?: coefficient, product && coefficient != polynomial->one};
    if (polynomial->multiply == OP_MUL && match_splat(module, coefficient, &bits) && is_power_of_two(bits))
        return (Operand){
            emit(regrouper, OP_SHL, IDS(product, int_constant(module, polynomial->type, floor_log2(bits)))), false};
    return (Operand){emit(regrouper, polynomial->multiply, IDS(product, coefficient)), false};
}

static Value negated(Regrouper *regrouper, Value coefficient)
{
    Polynomial *polynomial = &regrouper->polynomial;
    return polynomial->minus_one
               ? fold_coefficients(polynomial, polynomial->multiply, coefficient, polynomial->minus_one)
               : coefficient;
}

/* A divisor is a factor, or with the power 0 a coefficient, which also divides its negation. */
typedef struct {
    Factor factor;
    Value negation;
    uint32_t term_count;
} Divisor;

static bool divides(const Divisor *divisor, const Monomial *term)
{
    if (divisor->factor.power)
        return find_factor(term, divisor->factor.value) != NULL;
    return term->factors.count &&
           (term->coefficient == divisor->factor.value || term->coefficient == divisor->negation);
}

static void consider_divisor(Monomials terms, Divisor divisor, Divisor *best)
{
    for_each (term, &terms) {
        if (!divides(&divisor, term))
            continue;
        divisor.term_count++;
        if (divisor.factor.power)
            divisor.factor.power = min_unsigned(divisor.factor.power, find_factor(term, divisor.factor.value)->power);
    }
    if (divisor.term_count > best->term_count)
        *best = divisor;
}

static bool find_common_divisor(Regrouper *regrouper, Monomials terms, Divisor *best)
{
    const Polynomial *polynomial = &regrouper->polynomial;
    *best = (Divisor){.term_count = 1};
    for_each (term, &terms) {
        for_each (factor, &term->factors)
            consider_divisor(terms, (Divisor){.factor = *factor}, best);
        if (term->coefficient != polynomial->one && term->coefficient != polynomial->minus_one)
            consider_divisor(terms, (Divisor){{term->coefficient, 0}, negated(regrouper, term->coefficient), 0}, best);
    }
    return best->term_count > 1;
}

static Monomial quotient(const Polynomial *polynomial, Monomial term, const Divisor *divisor)
{
    if (!divisor->factor.power) {
        term.coefficient = term.coefficient == divisor->factor.value ? polynomial->one : polynomial->minus_one;
        return term;
    }
    Factor *factor = find_factor(&term, divisor->factor.value);
    if ((factor->power -= divisor->factor.power) == 0)
        *factor = vec_pop(&term.factors);
    return term;
}

static Operand build_sum(Regrouper *regrouper, Monomials terms);

/* Takes the terms that it divides out of the list, and gives the one that stands for them. */
static Monomial draw_out(Regrouper *regrouper, Monomials *terms, const Divisor *divisor)
{
    const Polynomial *polynomial = &regrouper->polynomial;
    Monomials quotients = {0};
    uint32_t kept = 0;
    for_each (term, terms) {
        if (divides(divisor, term))
            vec_push(regrouper->arena, &quotients, quotient(polynomial, *term, divisor));
        else
            terms->items[kept++] = *term;
    }
    terms->count = kept;
    Operand sum = build_sum(regrouper, quotients);
    Monomial product = {.coefficient = divisor->factor.power ? polynomial->one : divisor->factor.value};
    if (sum.is_negative)
        product.coefficient = negated(regrouper, product.coefficient);
    vec_push(regrouper->arena, &product.factors, (Factor){sum.value, 1});
    if (divisor->factor.power)
        vec_push(regrouper->arena, &product.factors, divisor->factor);
    return product;
}

/* Each level of recursion takes a factor from the terms, so the size of a tree bounds it. */
static Operand build_sum(Regrouper *regrouper, Monomials terms)
{
    Polynomial *polynomial = &regrouper->polynomial;
    Operands operands = {0};
    Value constant = NO_VALUE;
    for (Divisor divisor; find_common_divisor(regrouper, terms, &divisor);) {
        Monomial product = draw_out(regrouper, &terms, &divisor);
        vec_push(regrouper->arena, &operands, build_monomial(regrouper, &product));
    }
    for_each (term, &terms) {
        if (term->factors.count)
            vec_push(regrouper->arena, &operands, build_monomial(regrouper, term));
        else
            constant = constant ? fold_coefficients(polynomial, polynomial->add, constant, term->coefficient)
                                : term->coefficient;
    }
    return build_chain(regrouper, polynomial->add, operands, constant || operands.count ? constant : polynomial->zero);
}

/* ---- The pass ---- */

static bool regroup(Regrouper *regrouper, Value root)
{
    Function *function = regrouper->function;
    Polynomial *polynomial = &regrouper->polynomial;
    uint32_t old_count = function->value_count;
    regrouper->builder = pass_builder(regrouper->pass, root);
    regrouper->cost = 0;
    Operand sum = build_sum(regrouper, polynomial->terms);
    Value result = sum.is_negative ? emit_subtraction(regrouper, NO_VALUE, sum.value) : sum.value;
    /* A part of the new tree may equal the old root, which it then cannot replace. */
    bool uses_root = false;
    for (Value born = old_count; born < function->value_count; born++)
        uses_root |= opcode_of(function, born) != OP_ERASED && span_contains(operands_of(function, born), root);
    bool is_better =
        result != root && !uses_root && !polynomial->is_unusable && regrouper->cost <= polynomial->nodes.count;
    if (is_better)
        replace_and_erase(function, root, result);
    for (Value born = function->value_count; born-- > old_count;)
        if (opcode_of(function, born) != OP_ERASED && use_count(function, born) == 0)
            erase_inst(function, born);
    for_each (node, &polynomial->nodes) {
        IdSpan operands = operands_of(function, *node);
        for_each (used, &operands)
            if (is_better && opcode_of(function, *used) != OP_ERASED)
                erase_if_dead(function, regrouper->arena, *used);
    }
    return is_better;
}

static bool visit_trees(Regrouper *regrouper, IdSpan order, bool only_counts)
{
    Function *function = regrouper->function;
    bool changed = false;
    regrouper->fuel = STARTING_FUEL + FUEL_PER_INSTRUCTION * (int64_t)function->inst_count;
    for_each (block, &order) {
        for_each_inst (inst, function, *block) {
            if (only_counts && use_count(function, inst) == 0)
                changed |= erase_if_dead(function, regrouper->arena, inst);
            if (!is_binary_opcode(opcode_of(function, inst)) || regrouper->fuel < 0 ||
                is_inner_node(function, regrouper->loops, inst))
                continue;
            arena_reset(regrouper->arena);
            if (!read_polynomial(&regrouper->polynomial, function, regrouper->loops, regrouper->arena, inst))
                continue;
            regrouper->fuel -= regrouper->polynomial.nodes.count;
            if (only_counts)
                count_pairs(regrouper);
            else
                changed |= regroup(regrouper, inst);
        }
    }
    return changed;
}

bool run_reassociate(Pass *pass)
{
    Regrouper regrouper = {pass, pass->function, get_loops(pass->analyses), .arena = &pass->analyses->loop_arena};
    IdSpan order = get_dominators(pass->analyses)->order;
    rank_values(&regrouper, order);
    bool changed = visit_trees(&regrouper, order, true);
    return visit_trees(&regrouper, order, false) || changed;
}
