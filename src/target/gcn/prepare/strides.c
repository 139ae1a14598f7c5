/* Strength reduction in straight code. An unrolled loop computes `start + (counter + k) * stride` for one k after
 * another; each becomes the one before plus the stride. */
#include "ir/match.h"
#include "opt/rewrite.h"
#include "target/gcn/gcn.h"

typedef struct {
    Value inst, product;
    Value start, counter, stride;
    int64_t step;
} Progression;

static bool match_product(const Function *function, Value product, Progression *term)
{
    if (opcode_of(function, product) != OP_MUL || is_constant(operand(function, product, 1)))
        return false;
    term->product = product;
    term->counter = operand(function, product, 0);
    term->stride = operand(function, product, 1);
    for (uint32_t i = 0; i < 2; i++) {
        Value factor = operand(function, product, i);
        bool is_sum = opcode_of(function, factor) == OP_ADD ||
                      (opcode_of(function, factor) == OP_OR && has_flags(function, factor, FLAG_DISJOINT));
        if (is_sum && match_signed_int(function->module, operand(function, factor, 1), &term->step)) {
            term->counter = operand(function, factor, 0);
            term->stride = operand(function, product, !i);
            break;
        }
    }
    return true;
}

static bool match_progression(const Function *function, Value inst, Progression *term)
{
    *term = (Progression){.inst = inst};
    for (uint32_t i = 0; i < 2 && opcode_of(function, inst) == OP_ADD; i++) {
        term->start = operand(function, inst, !i);
        if (has_one_use(function, operand(function, inst, i)) &&
            match_product(function, operand(function, inst, i), term))
            return true;
    }
    return false;
}

static bool is_successor(const Progression *term, const Progression *earlier)
{
    bool has_same_factors =
        (term->counter == earlier->counter && term->stride == earlier->stride) ||
        (earlier->step == 0 && term->counter == earlier->stride && term->stride == earlier->counter);
    return has_same_factors && term->start == earlier->start && term->step == earlier->step + 1;
}

/* The later terms will rest on the first, which must not be poison where they were not. */
static void drop_promises(Function *function, const Progression *first)
{
    drop_poison_facts(function, first->inst);
    drop_poison_facts(function, first->product);
    for (uint32_t i = 0; i < 2; i++) {
        Value factor = operand(function, first->product, i);
        if (factor == first->stride || factor == first->counter)
            continue;
        drop_poison_facts(function, factor);
        inst_at(function, factor)->opcode = OP_ADD; /* It may have been a disjoint `or`. */
    }
}

void gcn_reduce_strides(Compilation *compilation)
{
    Function *function = compilation->function;
    Vec(Progression) latest = {0};
    Map places = {0};
    for_each_block (block, function) {
        map_clear(&places);
        for_each_inst (inst, function, block) {
            Progression term;
            if (type_of(function, inst) != I32_TYPE || !match_progression(function, inst, &term))
                continue;
            uint32_t *place = map_slot(compilation->scratch, &places, key_pair(term.start, term.counter + term.stride));
            if (*place && is_successor(&term, &latest.items[*place - 1])) {
                const Progression *earlier = &latest.items[*place - 1];
                if (earlier->product)
                    drop_promises(function, earlier);
                drop_poison_facts(function, inst);
                set_operand(function, inst, 0, earlier->inst);
                set_operand(function, inst, 1, term.stride);
                term.product = NO_VALUE;
            }
            vec_push(compilation->scratch, &latest, term);
            *place = latest.count;
        }
    }
}
