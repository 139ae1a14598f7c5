/* Structs and arrays as values, and the pairs that overflow intrinsics give. */
#include "analysis/effects.h"
#include "ir/fold.h"
#include "opt/simplify/simplifier.h"

enum { MAX_INSERTIONS = 16 };

static IdSpan path_after(IdSpan operands, uint32_t skipped)
{
    return (IdSpan){operands.items + skipped, operands.count - skipped};
}

/* Whether one leads into the other, or they are the same. */
static bool paths_overlap(IdSpan a, IdSpan b)
{
    return memcmp(a.items, b.items, min_unsigned(a.count, b.count) * sizeof *a.items) == 0;
}

static bool is_same_path(IdSpan a, IdSpan b)
{
    return a.count == b.count && paths_overlap(a, b);
}

/* Steps back over insertions that do not touch the member. */
static Value skip_other_insertions(const Function *function, Value aggregate, IdSpan path)
{
    for (uint32_t step = 0; step < work_limit(function->module, MAX_INSERTIONS); step++) {
        if (opcode_of(function, aggregate) != OP_INSERTVALUE ||
            paths_overlap(path, path_after(operands_of(function, aggregate), 2)))
            break;
        aggregate = operand(function, aggregate, 0);
    }
    return aggregate;
}

static Value find_member(Simplifier *simplifier, Value aggregate, IdSpan path)
{
    const Function *function = simplifier->function;
    while (path.count) {
        uint64_t index = 0;
        aggregate = skip_other_insertions(function, aggregate, path);
        if (is_constant(aggregate)) {
            match_int(function->module, path.items[0], &index);
            if (!(aggregate = constant_element(function->module, aggregate, index)))
                return NO_VALUE;
            path = path_after(path, 1);
            continue;
        }
        if (opcode_of(function, aggregate) != OP_INSERTVALUE)
            return NO_VALUE;
        IdSpan inserted = path_after(operands_of(function, aggregate), 2);
        if (inserted.count > path.count || !paths_overlap(path, inserted))
            return NO_VALUE;
        path = path_after(path, inserted.count);
        aggregate = operand(function, aggregate, 1);
    }
    return aggregate;
}

Value find_extract_value(Simplifier *simplifier, const Operation *operation)
{
    return find_member(simplifier, operation->a, path_after(operation->operands, 1));
}

static bool is_member_of(const Function *function, Value member, Value aggregate, IdSpan path)
{
    return opcode_of(function, member) == OP_EXTRACTVALUE && operand(function, member, 0) == aggregate &&
           is_same_path(path, path_after(operands_of(function, member), 1));
}

Value find_insert_value(Simplifier *simplifier, const Operation *operation)
{
    const Function *function = simplifier->function;
    Module *module = simplifier->module;
    Value aggregate = operation->a, member = operation->b;
    IdSpan path = path_after(operation->operands, 2);
    if (is_poison(module, member) ||
        (is_undef_or_poison(module, member) && is_never_poison(simplifier->query, aggregate)) ||
        is_member_of(function, member, aggregate, path))
        return aggregate;
    if (opcode_of(function, member) != OP_EXTRACTVALUE)
        return NO_VALUE;
    Value source = operand(function, member, 0);
    if (type_of(function, source) != operation->shape.type || !is_member_of(function, member, source, path))
        return NO_VALUE;
    if (is_poison(module, aggregate) ||
        (is_undef_or_poison(module, aggregate) && is_never_poison(simplifier->query, source)))
        return source;

    /* An aggregate that was taken apart and put together again. */
    uint64_t count = element_count(module, operation->shape.type);
    if (path.count != 1 || count > MAX_INSERTIONS)
        return NO_VALUE;
    for (uint64_t i = 0; i < count; i++) {
        IdSpan other = IDS(int_constant(module, I32_TYPE, i));
        if (other.items[0] == path.items[0])
            continue;
        Value found = find_member(simplifier, aggregate, other);
        if (found ? !is_poison(module, found) && !is_member_of(function, found, source, other)
                  : skip_other_insertions(function, aggregate, other) != source)
            return NO_VALUE;
    }
    return source;
}

Value combine_insert_value(Simplifier *simplifier, const Operation *operation)
{
    Function *function = simplifier->function;
    IdSpan path = path_after(operation->operands, 2);
    Value user = operation->inst, earlier = operation->a;
    for (uint32_t step = 0; step < MAX_INSERTIONS && opcode_of(function, earlier) == OP_INSERTVALUE; step++) {
        if (!has_one_use(function, earlier))
            break;
        if (is_same_path(path, path_after(operands_of(function, earlier), 2))) {
            /* Only this insertion reads the ones between, and it hides the difference. */
            change_operand(simplifier, user, 0, operand(function, earlier, 0));
            return operation->inst;
        }
        user = earlier;
        earlier = operand(function, earlier, 0);
    }
    return NO_VALUE;
}

/* The values of the first operand for which the operation with `constant` does not overflow. */
static bool find_safe_range(Opcode opcode, Flags no_wrap, uint32_t width, uint64_t constant, Range *range)
{
    uint64_t least = no_wrap == FLAG_NSW ? sign_bit_of(width) : 0, greatest = least - 1;
    bool is_negative = no_wrap == FLAG_NSW && constant & least;
    if (opcode == OP_MUL) {
        *range = range_from_to(width, 0, constant ? low_bits(width) / constant : 0);
        return no_wrap == FLAG_NUW && constant > 1;
    }
    uint64_t step = opcode == OP_ADD ? constant : -constant;
    *range = (opcode == OP_ADD) != is_negative ? range_from_to(width, least, greatest - step)
                                               : range_from_to(width, least - step, greatest);
    return constant != 0;
}

static Value combine_overflow_part(Simplifier *simplifier, Value call, bool wants_overflow, Opcode opcode,
                                   Flags no_wrap)
{
    Function *function = simplifier->function;
    Builder *builder = &simplifier->builder;
    Value left = operand(function, call, 0), right = operand(function, call, 1);
    if (!wants_overflow)
        return build_binary(builder, opcode, 0, left, right);
    if (opcode == OP_SUB && no_wrap == FLAG_NUW)
        return build_compare(builder, ICMP_ULT, left, right);
    uint64_t constant;
    Range safe;
    if (!match_splat(function->module, right, &constant) ||
        !find_safe_range(opcode, no_wrap, range_width(function->module, type_of(function, left)), constant, &safe))
        return NO_VALUE;
    return build_range_test(simplifier, left, range_complement(safe));
}

Value combine_extract_value(Simplifier *simplifier, const Operation *operation)
{
    Function *function = simplifier->function;
    Value aggregate = operation->a;
    Value nearer = skip_other_insertions(function, aggregate, path_after(operation->operands, 1));
    if (nearer != aggregate)
        return change_operand(simplifier, operation->inst, 0, nearer);
    Opcode opcode;
    Flags no_wrap;
    if (has_one_use(function, aggregate) &&
        match_overflow_intrinsic(intrinsic_of(function, aggregate), &opcode, &no_wrap))
        return combine_overflow_part(simplifier, aggregate, !is_zero(function->module, operation->b), opcode, no_wrap);
    return NO_VALUE;
}
