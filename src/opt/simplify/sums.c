/* Sums of multiples. Additions, subtractions, nots and constant scalings are flattened to a list of terms, which is
 * rebuilt if that takes fewer instructions. Each value is then used once, so undef is no concern. */
#include "opt/simplify/simplifier.h"

enum { MAX_TERMS = 8, MAX_SUM_DEPTH = 4 };

typedef struct {
    const Function *function;
    uint64_t mask, constant;
    Value terms[MAX_TERMS];
    uint64_t factors[MAX_TERMS];
    uint32_t count;
    uint32_t dying;
    uint32_t shared_depth; /* How far to look into values that have other uses. */
    bool is_full, has_shared;
} Sum;

static void add_term(Sum *sum, Value value, uint64_t factor)
{
    uint32_t index = span_find((IdSpan){sum->terms, sum->count}, value);
    if (index == NOT_FOUND && sum->count == MAX_TERMS) {
        sum->is_full = true;
        return;
    }
    if (index == NOT_FOUND)
        index = sum->count++, sum->terms[index] = value, sum->factors[index] = 0;
    if ((sum->factors[index] = (sum->factors[index] + factor) & sum->mask) == 0) {
        sum->count--;
        sum->terms[index] = sum->terms[sum->count], sum->factors[index] = sum->factors[sum->count];
    }
}

static bool is_linear(const Function *function, Opcode opcode, Flags flags, Value right)
{
    uint64_t bits;
    if (opcode == OP_MUL || opcode == OP_SHL)
        return match_splat(function->module, right, &bits) && (opcode == OP_MUL || bits < 64);
    return opcode == OP_ADD || opcode == OP_SUB || (opcode == OP_OR && flags) ||
           (opcode == OP_XOR && is_all_ones(function->module, right));
}

static bool is_linear_inst(const Function *function, Value value)
{
    Opcode opcode = opcode_of(function, value);
    return is_binary_opcode(opcode) &&
           is_linear(function, opcode, inst_at(function, value)->flags, operand(function, value, 1));
}

static void add_value(Sum *sum, Value value, uint64_t factor, uint32_t depth, bool is_dying);

static void add_operation(Sum *sum, Opcode opcode, Value left, Value right, uint64_t factor, uint32_t depth,
                          bool is_dying)
{
    uint64_t bits = 0;
    sum->dying += is_dying;
    if (opcode == OP_MUL || opcode == OP_SHL) {
        match_splat(sum->function->module, right, &bits);
        add_value(sum, left, opcode == OP_MUL ? factor * bits : factor << bits, depth, is_dying);
    } else if (opcode == OP_XOR) {
        sum->constant -= factor;
        add_value(sum, left, -factor, depth, is_dying);
    } else {
        add_value(sum, left, factor, depth, is_dying);
        add_value(sum, right, opcode == OP_SUB ? -factor : factor, depth, is_dying);
    }
}

static void add_value(Sum *sum, Value value, uint64_t factor, uint32_t depth, bool is_dying)
{
    const Function *function = sum->function;
    uint64_t bits;
    if (match_splat(function->module, value, &bits)) {
        sum->constant += factor * bits;
        return;
    }
    bool can_open = depth < work_limit(function->module, MAX_SUM_DEPTH) && is_linear_inst(function, value);
    is_dying &= has_one_use(function, value);
    sum->has_shared |= can_open && !is_dying;
    if (can_open && (is_dying || depth < sum->shared_depth))
        add_operation(sum, opcode_of(function, value), operand(function, value, 0), operand(function, value, 1), factor,
                      depth + 1, is_dying);
    else
        add_term(sum, value, factor);
}

static bool flatten(Sum *sum, const Function *function, const Operation *operation, uint32_t shared_depth)
{
    uint32_t width = range_width(function->module, operation->shape.type);
    if (width < 2 || !is_linear(function, operation->shape.opcode, operation->shape.flags, operation->b))
        return false;
    *sum = (Sum){.function = function, .mask = low_bits(width), .shared_depth = shared_depth};
    add_operation(sum, operation->shape.opcode, operation->a, operation->b, 1, 0, true);
    sum->constant &= sum->mask;
    return !sum->is_full;
}

static bool has_linear_operand(const Function *function, const Operation *operation)
{
    return is_linear_inst(function, operation->a) || is_linear_inst(function, operation->b);
}

Value find_sum(Simplifier *simplifier, const Operation *operation)
{
    Sum sum;
    if (!has_linear_operand(simplifier->function, operation) ||
        !flatten(&sum, simplifier->function, operation, MAX_SUM_DEPTH))
        return NO_VALUE;
    if (sum.count == 0)
        return int_constant(simplifier->module, operation->shape.type, sum.constant);
    return sum.count == 1 && sum.factors[0] == 1 && sum.constant == 0 ? sum.terms[0] : NO_VALUE;
}

/* Counts instructions, and with a builder makes them too. */
typedef struct {
    Builder *builder;
    Module *module;
    TypeId type;
    uint32_t cost;
} Maker;

static Value make(Maker *maker, Opcode opcode, Value left, Value right)
{
    maker->cost++;
    return maker->builder ? build_binary(maker->builder, opcode, 0, left, right) : left;
}

static Value number(const Maker *maker, uint64_t bits)
{
    return maker->builder ? int_constant(maker->module, maker->type, bits) : TRUE_VALUE;
}

/* Terms whose factors agree but for sign share one multiplication. */
static Value make_scaled_terms(Maker *maker, const Sum *sum)
{
    Value total = NO_VALUE;
    uint32_t done = 0;
    for (uint32_t i = 0; i < sum->count; i++) {
        uint64_t factor = sum->factors[i];
        if (done >> i & 1 || factor == 1 || factor == sum->mask)
            continue;
        Value group = sum->terms[i];
        for (uint32_t j = i + 1; j < sum->count; j++) {
            if (sum->factors[j] != factor && sum->factors[j] != (-factor & sum->mask))
                continue;
            group = make(maker, sum->factors[j] == factor ? OP_ADD : OP_SUB, group, sum->terms[j]);
            done |= 1u << j;
        }
        group = make(maker, OP_MUL, group, number(maker, factor));
        total = total ? make(maker, OP_ADD, total, group) : group;
    }
    return total;
}

static Value make_sum(Maker *maker, const Sum *sum)
{
    Value total = make_scaled_terms(maker, sum);
    for (uint32_t i = 0; i < sum->count; i++)
        if (sum->factors[i] == 1)
            total = total ? make(maker, OP_ADD, total, sum->terms[i]) : sum->terms[i];
    bool starts_with_constant = !total;
    if (starts_with_constant)
        total = number(maker, sum->constant);
    for (uint32_t i = 0; i < sum->count; i++)
        if (sum->factors[i] == sum->mask)
            total = make(maker, OP_SUB, total, sum->terms[i]);
    return starts_with_constant || !sum->constant ? total : make(maker, OP_ADD, total, number(maker, sum->constant));
}

Value combine_sum(Simplifier *simplifier, const Operation *operation)
{
    Sum sum;
    if (!has_linear_operand(simplifier->function, operation))
        return NO_VALUE;
    for (uint32_t shared_depth = 0; shared_depth <= 2 && flatten(&sum, simplifier->function, operation, shared_depth);
         shared_depth++) {
        Maker counter = {0};
        make_sum(&counter, &sum);
        if (counter.cost < sum.dying)
            return make_sum(&(Maker){&simplifier->builder, simplifier->module, operation->shape.type, 0}, &sum);
        if (!sum.has_shared)
            break;
    }
    return NO_VALUE;
}
