/* An instruction joins the tree once all its uses have been met there, so its weight is complete when it is opened. */
#include "opt/scalar/polynomial.h"
#include "ir/fold.h"
#include "ir/match.h"
#include "ir/number.h"

enum { MOST_NODES = 128 };
#define HIGHEST_POWER (UINT64_C(1) << 32)

typedef struct {
    Polynomial *polynomial;
    const LoopForest *loops;
    LoopId loop;
} Reader;

/* A value that the tree uses, with its coefficient in a sum or its power in a product. */
typedef struct {
    Value value;
    uint32_t uses;
    Value coefficient;
    uint64_t power;
    bool is_opened;
} Leaf;

typedef Vec(Leaf) Leaves;

static bool is_plain_number(const Module *module, Value value)
{
    return is_number(module, splat_element(module, value));
}

static bool may_regroup(const Inst *inst)
{
    return (inst->flags & FLAG_REASSOC) && (inst->flags & FLAG_NSZ);
}

/* The sum or product that an instruction is a case of, or OP_ERASED. */
static Opcode operation_of(const Function *function, Value value)
{
    Opcode opcode = opcode_of(function, value);
    uint64_t amount;
    switch (opcode) {
    case OP_SUB: return OP_ADD;
    case OP_ADD:
    case OP_MUL:
    case OP_AND:
    case OP_OR:
    case OP_XOR: return opcode;
    case OP_SHL:
        return match_splat(function->module, operand(function, value, 1), &amount) &&
                       amount < integer_width(function->module, type_of(function, value))
                   ? OP_MUL
                   : OP_ERASED;
    case OP_FSUB: return may_regroup(inst_at(function, value)) ? OP_FADD : OP_ERASED;
    case OP_FADD:
    case OP_FMUL: return may_regroup(inst_at(function, value)) ? opcode : OP_ERASED;
    default: return OP_ERASED;
    }
}

static Opcode product_for(Opcode operation)
{
    return operation == OP_ADD                         ? OP_MUL
           : operation == OP_FADD                      ? OP_FMUL
           : operation == OP_OR || operation == OP_XOR ? OP_AND
                                                       : operation;
}

bool is_inner_node(Function *function, const LoopForest *loops, Value inst)
{
    if (use_count(function, inst) == 0 || use_count(function, inst) > 2)
        return false;
    Use use = first_use(function, inst);
    Value user = user_of(function, use);
    Opcode own = operation_of(function, inst), outer = operation_of(function, user);
    return (own == outer || own == product_for(outer)) &&
           (!next_use(function, use) || user_of(function, next_use(function, use)) == user) &&
           loop_of(loops, block_of(function, inst)) == loop_of(loops, block_of(function, user));
}

Value fold_coefficients(Polynomial *polynomial, Opcode opcode, Value left, Value right)
{
    Module *module = polynomial->function->module;
    Inst shape = {.opcode = opcode, .type = polynomial->type};
    Value result = fold_operation(module, polynomial->arena, &shape, IDS(left, right));
    polynomial->is_unusable |= !is_plain_number(module, result);
    return polynomial->is_unusable ? left : result;
}

static Value times(Polynomial *polynomial, Value left, Value right)
{
    return fold_coefficients(polynomial, polynomial->multiply, left, right);
}

static Value raised(Polynomial *polynomial, Value base, uint64_t power)
{
    Value result = power & 1 ? base : polynomial->one;
    while (power >>= 1) {
        base = times(polynomial, base, base);
        result = power & 1 ? times(polynomial, result, base) : result;
    }
    return result;
}

Factor *find_factor(const Monomial *monomial, Value value)
{
    for_each (factor, &monomial->factors)
        if (factor->value == value)
            return factor;
    return NULL;
}

static Value negated_value(const Polynomial *polynomial, Value value)
{
    const Function *function = polynomial->function;
    if (opcode_of(function, value) == OP_FNEG)
        return operand(function, value, 0);
    if (polynomial->add == OP_ADD)
        return negation_operand(function, value);
    if (opcode_of(function, value) != OP_FSUB || !may_regroup(inst_at(function, value)))
        return NO_VALUE;
    Value left = splat_element(function->module, operand(function, value, 0));
    bool is_from_zero =
        is_number(function->module, left) &&
        real_is_zero(real_format(type_of(function, left)), wide_low128(number_bits(function->module, NULL, left)));
    return is_from_zero ? operand(function, value, 1) : NO_VALUE;
}

static Leaf *meet(Polynomial *polynomial, Leaves *leaves, Value value)
{
    for_each (leaf, leaves) {
        if (leaf->value == value) {
            leaf->uses++;
            return leaf;
        }
    }
    vec_push(polynomial->arena, leaves, (Leaf){value, 1, .coefficient = polynomial->zero});
    return &vec_last(leaves);
}

static bool is_owned(const Reader *reader, const Leaf *leaf)
{
    const Function *function = reader->polynomial->function;
    uint32_t count = reader->polynomial->nodes.count;
    return !leaf->is_opened && is_instruction(function, leaf->value) &&
           (count == 0 ||
            (leaf->uses == use_count(function, leaf->value) && count < work_limit(function->module, MOST_NODES) &&
             loop_of(reader->loops, block_of(function, leaf->value)) == reader->loop));
}

static void open_node(Polynomial *polynomial, Leaf *leaf)
{
    const Inst *inst = inst_at(polynomial->function, leaf->value);
    leaf->is_opened = true;
    vec_push(polynomial->arena, &polynomial->nodes, leaf->value);
    if (inst->opcode != OP_FNEG)
        polynomial->flags &= inst->flags & (inst->opcode == OP_ADD ? FLAG_NUW : FAST_MATH_FLAGS);
}

/* ---- Products ---- */

static bool open_product(const Reader *reader, Leaves *leaves, Leaf *leaf, Monomial *monomial)
{
    Polynomial *polynomial = reader->polynomial;
    const Function *function = polynomial->function;
    Value node = leaf->value, negated = negated_value(polynomial, node);
    uint64_t power = leaf->power;
    if (!is_owned(reader, leaf) || power > HIGHEST_POWER ||
        (!negated && operation_of(function, node) != polynomial->multiply))
        return false;
    open_node(polynomial, leaf);
    Value left = negated ? negated : operand(function, node, 0);
    Value right = negated ? polynomial->minus_one : operand(function, node, 1);
    if (opcode_of(function, node) == OP_SHL)
        right = fold_coefficients(polynomial, OP_SHL, polynomial->one, right);
    for (uint32_t i = 0; i < 2; i++, left = right) {
        /* Zero times a NaN or an infinity is no zero. */
        if (is_plain_number(function->module, left) && (polynomial->multiply != OP_FMUL || left != polynomial->zero))
            monomial->coefficient = times(polynomial, monomial->coefficient, raised(polynomial, left, power));
        else
            meet(polynomial, leaves, left)->power += power;
    }
    return true;
}

static Monomial read_product(const Reader *reader, Leaf top)
{
    Polynomial *polynomial = reader->polynomial;
    Monomial monomial = {.coefficient = top.coefficient};
    if (is_plain_number(polynomial->function->module, top.value))
        return (Monomial){.coefficient = times(polynomial, top.coefficient, top.value)};
    Leaves leaves = {0};
    top.power = 1;
    vec_push(polynomial->arena, &leaves, top);
    for (uint32_t i = 0; i < leaves.count;)
        i = open_product(reader, &leaves, &leaves.items[i], &monomial) ? 0 : i + 1;
    bool is_logic = polynomial->multiply == OP_AND;
    for_each (leaf, &leaves)
        if (!leaf->is_opened)
            vec_push(polynomial->arena, &monomial.factors, (Factor){leaf->value, is_logic ? 1 : leaf->power});
    for_each (factor, &monomial.factors)
        if (is_logic && find_factor(&monomial, not_operand(polynomial->function, factor->value)))
            monomial.coefficient = polynomial->zero;
    return monomial;
}

/* ---- Sums ---- */

static void add_leaf(Polynomial *polynomial, Leaves *leaves, Value value, Value coefficient)
{
    Leaf *leaf = meet(polynomial, leaves, value);
    leaf->coefficient = fold_coefficients(polynomial, polynomial->add, leaf->coefficient, coefficient);
}

static bool open_sum(const Reader *reader, Leaves *leaves, Leaf *leaf)
{
    Polynomial *polynomial = reader->polynomial;
    const Function *function = polynomial->function;
    Value node = leaf->value, coefficient = leaf->coefficient;
    Opcode opcode = opcode_of(function, node);
    bool is_disjoint = opcode == OP_OR && polynomial->add == OP_ADD && has_flags(function, node, FLAG_DISJOINT);
    if (!is_owned(reader, leaf) ||
        (operation_of(function, node) != polynomial->add && opcode != OP_FNEG && !is_disjoint))
        return false;
    open_node(polynomial, leaf);
    if (opcode != OP_FNEG)
        add_leaf(polynomial, leaves, operand(function, node, 0), coefficient);
    if (opcode == OP_SUB || opcode == OP_FSUB || opcode == OP_FNEG)
        coefficient = times(polynomial, coefficient, polynomial->minus_one);
    add_leaf(polynomial, leaves, operand(function, node, opcode != OP_FNEG), coefficient);
    return true;
}

static Monomial *find_like_term(const Polynomial *polynomial, const Monomial *wanted)
{
    for_each (term, &polynomial->terms) {
        bool is_like = term->factors.count == wanted->factors.count;
        for (uint32_t i = 0; is_like && i < wanted->factors.count; i++) {
            const Factor *factor = find_factor(term, wanted->factors.items[i].value);
            is_like = factor && factor->power == wanted->factors.items[i].power;
        }
        if (is_like)
            return term;
    }
    return NULL;
}

static void add_term(Polynomial *polynomial, Monomial term)
{
    Monomial *like = find_like_term(polynomial, &term);
    if (like)
        like->coefficient = fold_coefficients(polynomial, polynomial->add, like->coefficient, term.coefficient);
    else
        vec_push(polynomial->arena, &polynomial->terms, term);
}

/* Where both x and a shared -x or ~x are terms, the latter is restated by the former. */
static void cancel_opposite(Polynomial *polynomial, uint32_t index)
{
    Monomial *term = &polynomial->terms.items[index];
    if (term->factors.count != 1 || term->factors.items[0].power != 1)
        return;
    Value value = term->factors.items[0].value, inverted = not_operand(polynomial->function, value);
    Factor subject = {inverted ? inverted : negated_value(polynomial, value), 1};
    Monomial *other = find_like_term(polynomial, &(Monomial){.factors = {&subject, 1, 1}});
    if (!other || (polynomial->add == OP_OR && other->coefficient != term->coefficient))
        return;
    Value coefficient = times(polynomial, term->coefficient, polynomial->minus_one ?: polynomial->one);
    other->coefficient = fold_coefficients(polynomial, polynomial->add, other->coefficient, coefficient);
    term->coefficient = polynomial->zero;
    polynomial->flags &= FAST_MATH_FLAGS;
    if (inverted)
        add_term(polynomial, (Monomial){.coefficient = coefficient});
}

static void read_sum(const Reader *reader, Value root)
{
    Polynomial *polynomial = reader->polynomial;
    Leaves leaves = {0};
    add_leaf(polynomial, &leaves, root, polynomial->one);
    for (uint32_t i = 0; i < leaves.count;)
        i = open_sum(reader, &leaves, &leaves.items[i]) ? 0 : i + 1;
    for_each (leaf, &leaves)
        if (!leaf->is_opened)
            add_term(polynomial, read_product(reader, *leaf));
    for (uint32_t i = 0; i < polynomial->terms.count; i++)
        cancel_opposite(polynomial, i);
    uint32_t kept = 0;
    for_each (term, &polynomial->terms)
        if (term->coefficient != polynomial->zero)
            polynomial->terms.items[kept++] = *term;
    polynomial->terms.count = kept;
}

static void choose_ring(Polynomial *polynomial, Opcode operation)
{
    Module *module = polynomial->function->module;
    TypeId type = polynomial->type;
    polynomial->multiply = product_for(operation);
    polynomial->zero = zero_constant(module, type);
    if (polynomial->multiply == OP_AND) {
        polynomial->add = operation == OP_AND ? OP_OR : operation;
        polynomial->one = signed_constant(module, type, -1);
    } else if (polynomial->multiply == OP_MUL) {
        polynomial->add = OP_ADD;
        polynomial->one = int_constant(module, type, 1);
        polynomial->minus_one = signed_constant(module, type, -1);
    } else {
        RealFormat format = real_format(scalar_type(module, type));
        polynomial->add = OP_FADD;
        polynomial->one = real_constant(module, type, real_from_double(format, 1));
        polynomial->minus_one = real_constant(module, type, real_from_double(format, -1));
    }
}

bool read_polynomial(Polynomial *polynomial, Function *function, const LoopForest *loops, Arena *arena, Value root)
{
    Opcode operation = operation_of(function, root);
    if (operation == OP_ERASED)
        return false;
    *polynomial = (Polynomial){function, arena, type_of(function, root), .flags = OPTIONAL_FLAGS};
    choose_ring(polynomial, operation);
    read_sum(&(Reader){polynomial, loops, loop_of(loops, block_of(function, root))}, root);
    return !polynomial->is_unusable;
}
