/* The expander. Pricing and building take the same decisions, through the same search for a value to reuse. */
#include "opt/loop/expand.h"
#include "analysis/known_bits.h"

enum { MAX_TRUSTED_INSTS = 12, MAX_USES_SEARCHED = 8, MAX_PHIS_SEARCHED = 16, DIVISION_COST = 8 };

/* ---- Places ---- */

static BlockId intact_preheader(const LoopVisit *loop, LoopId id)
{
    bool is_usable = id != NO_LOOP && !bitset_contains(loop->evolution->stale_loops, id) &&
                     predecessors_of(loop->function, loop->forest->loops[id].header).count == 2;
    return is_usable ? loop_preheader(loop->function, loop->forest, id) : NO_BLOCK;
}

Value hoisted_place(const LoopVisit *loop, const Scev *scev, Value before)
{
    LoopId id = loop_of(loop->forest, block_of(loop->function, before));
    for (uint32_t levels = 0; levels < ALL_LOOPS; levels++, id = loop->forest->loops[id].parent) {
        BlockId preheader = intact_preheader(loop, id);
        if (!preheader || !scev_is_invariant(loop->evolution, scev, id))
            break;
        before = terminator_of(loop->function, preheader);
    }
    return before;
}

/* ---- Reuse ---- */

/* Values from loops that the place is not in are passed over, which keeps those loops closed. */
static bool is_usable_at(const LoopVisit *loop, Value value, Value before)
{
    Function *function = loop->function;
    if (!is_instruction(function, value))
        return value != NO_VALUE;
    BlockId home = block_of(function, value), block = block_of(function, before);
    if (opcode_of(function, value) == OP_ERASED || !loop_contains(loop->forest, loop_of(loop->forest, home), block))
        return false;
    return home == block ? comes_before(function, value, before)
                         : is_available_at(function, loop->dominators, value, before);
}

/* Poison in it would have been undefined behaviour by now. */
static bool has_been_branched_on(const LoopVisit *loop, Value value, Value before)
{
    Function *function = loop->function;
    uint32_t uses_left = MAX_USES_SEARCHED;
    for_each_use (use, function, value) {
        if (uses_left-- == 0)
            break;
        Value compare = user_of(function, use);
        BlockId block = block_of(function, compare);
        if (opcode_of(function, compare) == OP_ICMP && block != block_of(function, before) &&
            terminator_of(function, block) && branch_condition(function, terminator_of(function, block)) == compare &&
            dominates(loop->dominators, block, block_of(function, before)))
            return true;
    }
    return false;
}

/* Whether the value can be poison only if an opaque part of the expression is. */
static bool is_faithful(LoopVisit *loop, Value value, const Scev *scev, Value before, uint32_t *insts_left)
{
    Function *function = loop->function;
    if (is_constant(value))
        return true;
    Scev *opaque = scev_opaque(loop->evolution, value);
    if ((opaque && scev_contains(scev, opaque)) || has_been_branched_on(loop, value, before))
        return true;
    if (!is_instruction(function, value) || *insts_left == 0)
        return is_never_poison(anywhere_in(function), value);
    --*insts_left;

    if (opcode_of(function, value) == OP_PHI) {
        if (!keeps_its_promises(loop->evolution, value))
            return false;
        BlockId latch = loop_latch(function, loop->forest, loop_of(loop->forest, block_of(function, value)));
        Value next = phi_value_from(function, value, latch);
        Value start = operand(function, value, operand(function, value, 0) == next);
        Value step = operand(function, next, operand(function, next, 0) == value);
        return is_faithful(loop, start, scev, before, insts_left) && is_faithful(loop, step, scev, before, insts_left);
    }
    if (can_create_poison(function, value, true))
        return false;
    for (uint32_t i = 0; i < inst_at(function, value)->operand_count; i++)
        if (!is_faithful(loop, operand(function, value, i), scev, before, insts_left))
            return false;
    return true;
}

bool can_stand_for(LoopVisit *loop, Value value, const Scev *scev, Value before)
{
    uint32_t insts_left = work_limit(loop->module, MAX_TRUSTED_INSTS);
    return is_usable_at(loop, value, before) && is_faithful(loop, value, scev, before, &insts_left);
}

static Value existing_value(LoopVisit *loop, Scev *scev, Value before)
{
    if (scev->kind == SCEV_CONSTANT)
        return int_constant(loop->module, scev_type(loop->evolution, scev), scev->bits);
    if (scev->kind == SCEV_OPAQUE)
        return scev->value;
    if (is_usable_at(loop, scev->expansion, before))
        return scev->expansion;
    return can_stand_for(loop, scev->origin, scev, before) ? scev->origin : NO_VALUE;
}

/* A phi that the recurrence is an invariant distance from. One that equals it is best. */
static Value phi_in_step_with(LoopVisit *loop, Scev *recurrence, Value before)
{
    Value best = NO_VALUE;
    uint32_t phis_left = work_limit(loop->module, MAX_PHIS_SEARCHED);
    for_each_phi (phi, loop->function, loop->forest->loops[recurrence->loop].header) {
        if (phis_left-- == 0)
            break;
        if (type_of(loop->function, phi) != scev_type(loop->evolution, recurrence))
            continue;
        Scev *own = evolution_of(loop->evolution, phi);
        if (is_recurrence_of(own, recurrence->loop) && scev_step(own) == scev_step(recurrence) &&
            (!best || own == recurrence) &&
            (!own->pointer || scev_pointer_base(own) == scev_pointer_base(recurrence)) &&
            scev_subtract(loop->evolution, recurrence, own) && can_stand_for(loop, phi, recurrence, before))
            best = phi;
    }
    return best;
}

/* ---- Pricing ---- */

static uint64_t own_cost(LoopVisit *loop, const Scev *scev, Value before)
{
    switch (scev->kind) {
    case SCEV_TRUNC: return 0;
    case SCEV_ZEXT:
    case SCEV_SEXT: return 1;
    case SCEV_ADDRESS:
        return layout_of_pointer(loop->module, scev->operands[0]->pointer)->is_non_integral ? NOT_EXPANDABLE : 0;
    case SCEV_UDIV:
        return scev->operands[1]->kind != SCEV_CONSTANT   ? 2 * DIVISION_COST
               : is_power_of_two(scev->operands[1]->bits) ? 1
                                                          : DIVISION_COST;
    case SCEV_MUL: return scev->operand_count - 1u - scev_equals(scev->operands[0], -1);
    case SCEV_RECURRENCE:
        return loop_contains(loop->forest, scev->loop, block_of(loop->function, before)) &&
                       intact_preheader(loop, scev->loop)
                   ? 2
                   : NOT_EXPANDABLE;
    default: return scev->operand_count - 1u;
    }
}

/* A part that appears twice is built once. */
static uint64_t cost_of(LoopVisit *loop, Scev *scev, Value before, IdVec *priced)
{
    if (scev->kind == SCEV_OPAQUE && is_erased_value(loop->evolution, scev))
        return NOT_EXPANDABLE;
    if (scev->operand_count == 0 || span_contains(SPAN_OF(priced), scev->id) || existing_value(loop, scev, before))
        return 0;
    vec_push(loop->arena, priced, scev->id);
    uint64_t cost = own_cost(loop, scev, before);
    for (uint32_t i = 0; i < scev->operand_count; i++)
        cost += cost_of(loop, scev->operands[i], before, priced);
    return cost;
}

uint32_t expansion_cost(LoopVisit *loop, Scev *scev, Value before)
{
    IdVec priced = {0};
    return scev ? (uint32_t)min_unsigned(cost_of(loop, scev, before, &priced), NOT_EXPANDABLE) : NOT_EXPANDABLE;
}

/* ---- Building ---- */

static Value named(Function *function, uint32_t first_new, Value value, BlockId near, const char *name)
{
    if (is_local(value) && value >= first_new && block_at(function, near)->name)
        set_name(function, value, intern_string(function->module, text_from(name)));
    return value;
}

Value name_if_unnamed(const LoopVisit *loop, Value value, const char *name)
{
    Function *function = loop->function;
    if (is_instruction(function, value) && !name_of(function, value) && block_at(function, loop->header)->name)
        set_name(function, value, intern_string(loop->module, text_from(name)));
    return value;
}

Value build_sum(Builder *builder, Value base, Value offset)
{
    if (!is_pointer_type(builder->function->module, type_of(builder->function, base)))
        return build_binary(builder, OP_ADD, 0, base, offset);
    uint32_t first_new = builder->function->value_count;
    return named(builder->function, first_new, build_gep(builder, 0, I8_TYPE, IDS(base, offset)), builder->block,
                 "scevgep");
}

static Value expand_recurrence(LoopVisit *loop, Builder *builder, Scev *recurrence)
{
    Function *function = loop->function;
    Value phi = phi_in_step_with(loop, recurrence, builder->before);
    if (phi) {
        Scev *distance = scev_subtract(loop->evolution, recurrence, evolution_of(loop->evolution, phi));
        if (scev_equals(distance, 0))
            return phi;
        if (expansion_cost(loop, distance, builder->before) != NOT_EXPANDABLE)
            return build_sum(builder, phi, expand_scev(loop, distance, builder->before));
    }

    BlockId header = loop->forest->loops[recurrence->loop].header;
    BlockId preheader = intact_preheader(loop, recurrence->loop);
    BlockId latch = loop_latch(function, loop->forest, recurrence->loop);
    Value start = expand_scev(loop, scev_start(recurrence), terminator_of(function, preheader));
    Value step = expand_scev(loop, scev_step(recurrence), terminator_of(function, latch));
    phi = add_phi(function, header, scev_type(loop->evolution, recurrence), NO_STRING);
    Builder at_latch = plain_builder(function, terminator_of(function, latch));
    add_phi_entry(function, phi, start, preheader);
    Value next = named(function, phi, build_sum(&at_latch, phi, step), header, "indvar.next");
    add_phi_entry(function, phi, next, latch);
    return named(function, phi, phi, header, "indvar");
}

static bool is_negation(const Scev *scev)
{
    int64_t factor;
    return scev->kind == SCEV_MUL && match_scev_constant(scev->operands[0], &factor) && factor < 0;
}

/* The terms to add come first, then those to subtract, and the constant last unless it is all there is to add. */
static Value expand_sum(LoopVisit *loop, Builder *builder, Scev *sum)
{
    Value total = NO_VALUE, pointer = NO_VALUE, constant = NO_VALUE;
    for (uint32_t i = 0; i < sum->operand_count; i++) {
        Scev *term = sum->operands[i];
        if (is_negation(term))
            continue;
        Value value = expand_scev(loop, term, builder->before);
        if (term->pointer)
            pointer = value;
        else if (term->kind == SCEV_CONSTANT)
            constant = value;
        else
            total = total ? build_binary(builder, OP_ADD, 0, total, value) : value;
    }
    if (!total)
        SWAP(total, constant);
    for (uint32_t i = 0; i < sum->operand_count; i++) {
        if (!is_negation(sum->operands[i]))
            continue;
        Scev *term = total ? scev_scale(loop->evolution, sum->operands[i], -1) : NULL;
        Value value = expand_scev(loop, term ? term : sum->operands[i], builder->before);
        total = total ? build_binary(builder, term ? OP_SUB : OP_ADD, 0, total, value) : value;
    }
    if (constant)
        total = build_binary(builder, OP_ADD, 0, total, constant);
    return pointer ? build_sum(builder, pointer, total) : total;
}

static Value expand_product(LoopVisit *loop, Builder *builder, Scev *product)
{
    Scev *first = product->operands[0];
    Value total = expand_scev(loop, product->operands[1], builder->before);
    for (uint32_t i = 2; i < product->operand_count; i++)
        total = build_binary(builder, OP_MUL, 0, total, expand_scev(loop, product->operands[i], builder->before));
    TypeId type = scev_type(loop->evolution, product);
    if (scev_equals(first, -1))
        return build_binary(builder, OP_SUB, 0, int_constant(loop->module, type, 0), total);
    if (first->kind == SCEV_CONSTANT && is_power_of_two(first->bits))
        return build_binary(builder, OP_SHL, 0, total, int_constant(loop->module, type, floor_log2(first->bits)));
    return build_binary(builder, OP_MUL, 0, total, expand_scev(loop, first, builder->before));
}

static Value expand_division(LoopVisit *loop, Builder *builder, Scev *division)
{
    TypeId type = scev_type(loop->evolution, division);
    Scev *by = division->operands[1];
    Value dividend = expand_scev(loop, division->operands[0], builder->before);
    if (by->kind == SCEV_CONSTANT && is_power_of_two(by->bits))
        return build_binary(builder, OP_LSHR, 0, dividend, int_constant(loop->module, type, floor_log2(by->bits)));
    Value divisor = expand_scev(loop, by, builder->before);
    if (by->kind != SCEV_CONSTANT || by->bits == 0) {
        Value one = int_constant(loop->module, type, 1);
        divisor = build_intrinsic(builder, INTRINSIC_UMAX, type, IDS(freeze_if_needed(builder, divisor), one));
    }
    return build_binary(builder, OP_UDIV, 0, dividend, divisor);
}

static Value expand_min_max(LoopVisit *loop, Builder *builder, Scev *scev)
{
    static const struct {
        Intrinsic intrinsic;
        const char *name;
    } calls[] = {
        [SCEV_UMAX] = {INTRINSIC_UMAX, "umax"},          [SCEV_SMAX] = {INTRINSIC_SMAX, "smax"},
        [SCEV_UMIN] = {INTRINSIC_UMIN, "umin"},          [SCEV_SMIN] = {INTRINSIC_SMIN, "smin"},
        [SCEV_UMIN_IN_ORDER] = {INTRINSIC_UMIN, "umin"},
    };
    Value result = expand_scev(loop, scev->operands[scev->operand_count - 1], builder->before);
    if (scev->kind == SCEV_UMIN_IN_ORDER)
        result = freeze_if_needed(builder, result);
    for (uint32_t i = scev->operand_count - 1; i-- > 0;) {
        Value next = expand_scev(loop, scev->operands[i], builder->before);
        uint32_t first_new = loop->function->value_count;
        result =
            build_intrinsic(builder, calls[scev->kind].intrinsic, scev_type(loop->evolution, scev), IDS(result, next));
        named(loop->function, first_new, result, builder->block, calls[scev->kind].name);
    }
    return result;
}

static Value expand_new(LoopVisit *loop, Builder *builder, Scev *scev)
{
    switch (scev->kind) {
    case SCEV_TRUNC:
    case SCEV_ZEXT:
    case SCEV_SEXT:
    case SCEV_ADDRESS: {
        Value inner = expand_scev(loop, scev->operands[0], builder->before);
        TypeId type = scev_type(loop->evolution, scev);
        return scev->kind == SCEV_ADDRESS ? build_cast(builder, OP_PTRTOINT, inner, type)
                                          : build_resize(builder, inner, type, scev->kind == SCEV_SEXT);
    }
    case SCEV_ADD: return expand_sum(loop, builder, scev);
    case SCEV_MUL: return expand_product(loop, builder, scev);
    case SCEV_UDIV: return expand_division(loop, builder, scev);
    case SCEV_RECURRENCE: return expand_recurrence(loop, builder, scev);
    default: return expand_min_max(loop, builder, scev);
    }
}

Value expand_scev(LoopVisit *loop, Scev *scev, Value before)
{
    Value existing = existing_value(loop, scev, before);
    if (existing && (!is_instruction(loop->function, existing) || scev->kind == SCEV_OPAQUE))
        return existing;
    before = hoisted_place(loop, scev, before);
    if (existing && is_usable_at(loop, existing, before))
        return existing;
    Builder builder = plain_builder(loop->function, before);
    return scev->expansion = expand_new(loop, &builder, scev);
}
