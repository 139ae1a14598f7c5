/* Replaces a narrow counter that is extended in the loop by a wide one, so that the extensions go.
 *
 * From the phi outward, each narrow value gets a wide twin that equals its sext or its zext wherever it is not poison.
 * Extensions and comparisons then use the twins, and any other user gets a trunc. */
#include "opt/loop/indvars.h"
#include "opt/rewrite.h"

enum { MAX_WIDENED_VALUES = 256, MAX_CHAIN_TO_EXTENSION = 4, MAX_USES_SEARCHED = 64, MAX_WIDENED_COUNTERS = 16 };

typedef struct {
    Value narrow, wide;
    bool is_signed;
} Twin;

typedef struct {
    LoopVisit *loop;
    Function *function;
    TypeId type;
    Value increment; /* The narrow phi's next value. */
    Vec(Twin) twins;
    Map seen, extensions;
} Widener;

static bool is_widenable_operation(const Inst *inst)
{
    return inst->opcode == OP_ADD || inst->opcode == OP_SUB || inst->opcode == OP_MUL || inst->opcode == OP_SHL ||
           (inst->opcode == OP_OR && (inst->flags & FLAG_DISJOINT));
}

/* ---- Choosing a type ---- */

typedef struct {
    uint32_t width;
    bool prefers_signed;
    uint32_t uses_left;
} Wish;

static uint32_t width_wanted_by(const LoopVisit *loop, Value user, Value value)
{
    const Function *function = loop->function;
    const Inst *inst = inst_at(function, user);
    bool extends = inst->opcode == OP_SEXT || inst->opcode == OP_ZEXT ||
                   (inst->opcode == OP_GEP && operand(function, user, 0) != value);
    uint32_t width = extends ? evolution_width(loop->module, inst->type) : 0;
    return width > integer_width(loop->module, type_of(function, value)) &&
                   is_native_width(&loop->module->layout, width)
               ? width
               : 0;
}

static void gather_wishes(const LoopVisit *loop, Value value, uint32_t depth, Wish *wish)
{
    Function *function = loop->function;
    for_each_use (use, function, value) {
        if (wish->uses_left == 0)
            return;
        wish->uses_left--;
        Value user = user_of(function, use);
        if (!is_defined_in_loop(loop, user) || use_count(function, user) == 0)
            continue;
        uint32_t width = width_wanted_by(loop, user, value);
        wish->width = (uint32_t)max_unsigned(wish->width, width);
        wish->prefers_signed |= width && opcode_of(function, user) != OP_ZEXT;
        if (depth < MAX_CHAIN_TO_EXTENSION && is_widenable_operation(inst_at(function, user)) &&
            (inst_at(function, user)->flags || depth == 0))
            gather_wishes(loop, user, depth + 1, wish);
    }
}

static Wish wish_of(const LoopVisit *loop, Value value)
{
    Wish wish = {.uses_left = work_limit(loop->module, MAX_USES_SEARCHED)};
    gather_wishes(loop, value, 0, &wish);
    return wish;
}

/* ---- Users ---- */

static Scev *evolution_at(const Widener *widener, Value value, Value user)
{
    return evolution_in(widener->loop->evolution, value, block_of(widener->function, user));
}

static Range range_at(const Widener *widener, Value value, Value user)
{
    Evolution *evolution = widener->loop->evolution;
    const Function *function = widener->function;
    const Fact *facts = facts_before(evolution, user);
    Range range = scev_range(evolution, facts, evolution_at(widener, value, user));
    const Inst *inst = inst_at(function, value);
    if (!is_widenable_operation(inst))
        return range;
    Range left = scev_range(evolution, facts, evolution_at(widener, operand(function, value, 0), user));
    Range right = scev_range(evolution, facts, evolution_at(widener, operand(function, value, 1), user));
    Range by_flags = range_intersection(range, range_binary(inst->opcode, inst->flags, left, right));
    return by_flags.is_empty ? range : by_flags;
}

static bool extends_as(const Widener *widener, Twin twin, bool is_signed, Value user)
{
    return twin.is_signed == is_signed || range_is_non_negative(range_at(widener, twin.narrow, user));
}

/* An invariant is extended once, before the loop. */
static Value extend(Widener *widener, Value value, bool is_signed, Value before)
{
    LoopVisit *loop = widener->loop;
    bool is_invariant = !is_defined_in_loop(loop, value);
    uint64_t key = key_pair(is_signed, value);
    if (map_get(&widener->extensions, key))
        return map_get(&widener->extensions, key);
    if (is_invariant)
        before = hoisted_place(loop, scev_opaque(loop->evolution, value), preheader_end(loop));
    Builder builder = is_constant(value) ? pass_builder(loop->pass, before) : plain_builder(widener->function, before);
    Value wide = build_resize(&builder, value, widener->type, is_signed);
    if (is_invariant)
        map_put(loop->arena, &widener->extensions, key, wide);
    return wide;
}

static Value wide_operand(Widener *widener, Twin twin, Value user, uint32_t index, bool is_signed)
{
    Value value = operand(widener->function, user, index);
    return value == twin.narrow ? twin.wide : extend(widener, value, is_signed, user);
}

static void widen_extension(Widener *widener, Twin twin, Value user)
{
    Function *function = widener->function;
    const Inst *inst = inst_at(function, user);
    bool is_signed = inst->opcode == OP_SEXT;
    if (!(inst->flags & FLAG_NNEG) && !extends_as(widener, twin, is_signed, user))
        return;
    Builder builder = plain_builder(function, user);
    replace_all_uses(function, user, build_resize(&builder, twin.wide, type_of(function, user), is_signed));
}

static void widen_index(Widener *widener, Twin twin, Value gep)
{
    Function *function = widener->function;
    uint32_t index_width = layout_of_pointer(function->module, type_of(function, gep))->index_bits;
    if (index_width < integer_width(function->module, widener->type) || !extends_as(widener, twin, true, gep))
        return;
    for (uint32_t i = 1; i < inst_at(function, gep)->operand_count; i++)
        if (operand(function, gep, i) == twin.narrow)
            set_operand(function, gep, i, twin.wide);
}

static bool is_cheap_to_extend(const Widener *widener, Value value, Value user)
{
    return !is_defined_in_loop(widener->loop, value) || scev_is(evolution_at(widener, value, user), SCEV_RECURRENCE);
}

/* A sext keeps both orders, but a zext only the unsigned one. */
static void widen_comparison(Widener *widener, Twin twin, Value compare)
{
    Function *function = widener->function;
    Value other = operand(function, compare, operand(function, compare, 0) == twin.narrow);
    bool is_signed = is_signed_predicate(inst_at(function, compare)->predicate);
    if (!is_cheap_to_extend(widener, other, compare) || (is_signed && !extends_as(widener, twin, true, compare)))
        return;
    if (!is_signed && !is_equality_predicate(inst_at(function, compare)->predicate))
        is_signed = !extends_as(widener, twin, false, compare);
    else
        is_signed |= twin.is_signed;
    Value left = wide_operand(widener, twin, compare, 0, is_signed);
    Value right = wide_operand(widener, twin, compare, 1, is_signed);
    set_operand(function, compare, 0, left);
    set_operand(function, compare, 1, right);
}

static void add_twin(Widener *widener, Twin twin)
{
    vec_push(widener->loop->arena, &widener->twins, twin);
    map_put(widener->loop->arena, &widener->seen, twin.narrow, widener->twins.count);
}

/* Adding a negative constant to a number that is large enough subtracts without wrapping, though no flag can say so. */
static bool counts_down_safely(const Widener *widener, Twin twin, Value user)
{
    int64_t amount;
    return opcode_of(widener->function, user) == OP_ADD &&
           match_signed_int(widener->function->module, operand(widener->function, user, 1), &amount) && amount < 0 &&
           range_unsigned_min(range_at(widener, twin.narrow, user)) >= -(uint64_t)amount;
}

static void widen_operation(Widener *widener, Twin twin, Value user)
{
    Function *function = widener->function;
    Inst inst = *inst_at(function, user);
    Value other = operand(function, user, operand(function, user, 0) == twin.narrow);
    if (widener->twins.count >= work_limit(function->module, MAX_WIDENED_VALUES) ||
        (inst.opcode == OP_SHL && !is_constant(operand(function, user, 1))))
        return;
    bool is_only_extended = has_one_use(function, user) &&
                            width_wanted_by(widener->loop, user_of(function, first_use(function, user)), user);
    if (user != widener->increment && !is_only_extended &&
        !(is_cheap_to_extend(widener, other, user) && wish_of(widener->loop, user).width))
        return;

    Flags flags = inst.opcode == OP_OR ? WRAP_FLAGS : inst.flags;
    bool is_signed = twin.is_signed, counts_down = false;
    if (!(flags & (is_signed ? FLAG_NSW : FLAG_NUW)) &&
        !(counts_down = !is_signed && counts_down_safely(widener, twin, user))) {
        is_signed = !is_signed;
        if (!(flags & (is_signed ? FLAG_NSW : FLAG_NUW)) || !extends_as(widener, twin, is_signed, user))
            return;
    }
    Flags wide_flags = is_signed ? FLAG_NSW | (inst.opcode == OP_ADD ? flags : 0) : counts_down ? FLAG_NSW : WRAP_FLAGS;
    Value left = wide_operand(widener, twin, user, 0, is_signed);
    Value right = wide_operand(widener, twin, user, 1, is_signed || counts_down);
    Builder builder = plain_builder(function, user);
    Value wide = build_binary(&builder, inst.opcode, inst.opcode == OP_OR ? FLAG_DISJOINT : wide_flags, left, right);
    add_twin(widener, (Twin){user, wide, is_signed});
}

static void widen_users(Widener *widener, Twin twin)
{
    Function *function = widener->function;
    IdVec users = {0};
    for_each_use (use, function, twin.narrow)
        vec_push(widener->loop->arena, &users, user_of(function, use));
    for (uint32_t i = users.count; i-- > 0;) {
        Value user = users.items[i];
        const Inst *inst = inst_at(function, user);
        if (use_count(function, user) == 0 || !is_defined_in_loop(widener->loop, user) ||
            map_get(&widener->seen, user) || !span_contains(operands_of(function, user), twin.narrow))
            continue;
        if (inst->opcode == OP_SEXT || inst->opcode == OP_ZEXT)
            widen_extension(widener, twin, user);
        else if (inst->opcode == OP_GEP)
            widen_index(widener, twin, user);
        else if (inst->opcode == OP_ICMP)
            widen_comparison(widener, twin, user);
        else if (is_widenable_operation(inst))
            widen_operation(widener, twin, user);
    }
}

/* ---- Counters ---- */

static void retire_narrow_values(Widener *widener)
{
    Function *function = widener->function;
    for_each (twin, &widener->twins) {
        bool is_phi = opcode_of(function, twin->narrow) == OP_PHI;
        Builder builder =
            plain_builder(function, is_phi ? first_insertion_point(function, widener->loop->header) : twin->narrow);
        Value trunc = build_cast(&builder, OP_TRUNC, twin->wide, type_of(function, twin->narrow));
        inst_at(function, trunc)->flags = twin->is_signed ? FLAG_NSW : FLAG_NUW;
        replace_and_erase(function, twin->narrow, trunc);
    }
}

static void name_like(Function *function, Value value, Value model, const char *name)
{
    if (name_of(function, model))
        set_name(function, value, intern_string(function->module, text_from(name)));
}

static void widen(LoopVisit *loop, Value phi, Scev *recurrence, bool is_signed)
{
    Function *function = loop->function;
    Widener widener = {loop, function, scev_type(loop->evolution, recurrence),
                       .increment = value_on_backedge(loop, phi)};
    Value start = extend(&widener, value_on_entry(loop, phi), is_signed, preheader_end(loop));
    Value step = expand_scev(loop, scev_step(recurrence), preheader_end(loop));

    /* The wide counter is whole from the start, since scalar evolution may come to look at it. */
    Value wide = add_phi(function, loop->header, widener.type, NO_STRING);
    Builder builder = plain_builder(function, terminator_of(function, loop->latch));
    Value next = build_binary(&builder, OP_ADD, 0, wide, step);
    add_phi_entry(function, wide, start, loop->preheader);
    add_phi_entry(function, wide, next, loop->latch);

    add_twin(&widener, (Twin){phi, wide, is_signed});
    for (uint32_t i = 0; i < widener.twins.count; i++)
        widen_users(&widener, widener.twins.items[i]);

    uint32_t found = map_get(&widener.seen, widener.increment);
    if (found && widener.twins.items[found - 1].is_signed == is_signed) {
        set_operand(function, wide, 1, widener.twins.items[found - 1].wide);
        erase_if_dead(function, loop->arena, next);
    }
    name_like(function, wide, phi, "indvars.iv");
    name_like(function, operand(function, wide, 1), phi, "indvars.iv.next");
    retire_narrow_values(&widener);
}

static bool try_to_widen(LoopVisit *loop, Value phi)
{
    if (!is_integer_type(loop->module, type_of(loop->function, phi)) || type_of(loop->function, phi) == I64_TYPE)
        return false;
    Wish wish = wish_of(loop, phi);
    if (!wish.width || !is_affine_in(evolution_of(loop->evolution, phi), loop->id))
        return false;
    Value next = value_on_backedge(loop, phi);
    Flags flags = inst_at(loop->function, next)->flags & WRAP_FLAGS;
    bool is_signed = flags == FLAG_NSW ? true : flags == FLAG_NUW ? false : wish.prefers_signed;
    if (is_signed != wish.prefers_signed &&
        !range_is_non_negative(scev_range(loop->evolution, NULL, evolution_of(loop->evolution, phi))))
        is_signed = wish.prefers_signed;
    for (int tries = 0; tries < 2; tries++, is_signed = !is_signed) {
        Scev *wide = extended_evolution(loop->evolution, phi, wish.width, is_signed);
        if (is_affine_in(wide, loop->id) &&
            expansion_cost(loop, scev_step(wide), preheader_end(loop)) != NOT_EXPANDABLE) {
            widen(loop, phi, wide, is_signed);
            return true;
        }
        if (wish.prefers_signed)
            break;
    }
    return false;
}

bool widen_counters(LoopVisit *loop)
{
    uint32_t count = 0;
    /* Widening one counter may give an earlier one an extension. */
    for (uint32_t sweep = 0; sweep < 2 && sweep == (count != 0); sweep++)
        for_each_phi (phi, loop->function, loop->header)
            count += count < MAX_WIDENED_COUNTERS && try_to_widen(loop, phi);
    return count != 0;
}
