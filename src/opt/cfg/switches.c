/* Switches lose the cases that cannot happen, share arms that do the same, and become branches where one test will do.
 */
#include "analysis/known_bits.h"
#include "analysis/range.h"
#include "ir/branch_weights.h"
#include "opt/cfg/simplifier.h"
#include "opt/rewrite.h"

/* What the subject of a switch can be. */
typedef struct {
    KnownBits bits;
    Range range;
    Map earlier;     /* From each case of an earlier switch on the same value, to its target... */
    BlockId here;    /* ...which must be this block, */
    bool is_default; /* unless the value has no case and the default comes here. */
} Possible;

static Possible possible_values(CfgSimplifier *cfg, BlockId block, Value subject)
{
    Function *function = cfg->function;
    Possible possible = {.bits = known_bits(anywhere_in(function), subject), .here = block, .is_default = true};
    uint32_t width = possible.bits.width;
    if (width) {
        uint32_t magnitude = width - known_sign_bits(anywhere_in(function), subject);
        possible.range = range_intersection(declared_range(function, subject),
                                            range_from_to(width, ~low_bits(magnitude), low_bits(magnitude)));
        possible.range =
            range_intersection(possible.range, range_from_bits(width, possible.bits.zeros, possible.bits.ones));
    }
    BlockId from = only_predecessor(function, block);
    Value earlier = from ? terminator_of(function, from) : NO_VALUE;
    if (earlier && cases_subject(function, earlier) == subject &&
        can_spend(cfg, 8 * targets_of(function, earlier).count)) {
        Cases cases = read_cases(function, cfg->scratch, earlier);
        possible.is_default = cases.otherwise.target == block;
        for_each (item, &cases.list)
            map_put(cfg->scratch, &possible.earlier, item->constant, item->target);
    }
    return possible;
}

static bool is_possible(const Module *module, const Possible *possible, Value constant)
{
    BlockId earlier = map_get(&possible->earlier, constant);
    if (earlier ? earlier != possible->here : !possible->is_default)
        return false;
    uint64_t number = constant_at(module, constant)->bits;
    return !possible->bits.width || (range_contains(possible->range, number) && !(number & possible->bits.zeros) &&
                                     !(~number & possible->bits.ones));
}

/* No fewer than there are. */
static uint64_t count_possible(const Function *function, const Possible *possible)
{
    uint64_t count = possible->is_default ? UINT64_MAX : predecessors_of(function, possible->here).count;
    if (!possible->bits.width)
        return count;
    uint32_t unknown =
        possible->bits.width - (uint32_t)__builtin_popcountll(possible->bits.zeros | possible->bits.ones);
    return min_unsigned(count - 1, min_unsigned(low_bits(unknown), range_span(possible->range))) + 1;
}

bool remove_dead_cases(CfgSimplifier *cfg, BlockId block)
{
    Function *function = cfg->function;
    Value terminator = terminator_of(function, block);
    Possible possible = possible_values(cfg, block, operand(function, terminator, 0));
    Cases cases = read_cases(function, cfg->scratch, terminator);
    uint32_t count = 0, old_count = cases.list.count;
    bool repeats_default = false, has_one_target = true;
    for_each (item, &cases.list) {
        if (is_possible(cfg->module, &possible, item->constant) && !is_unreachable_block(function, item->target))
            cases.list.items[count++] = *item;
        repeats_default |= item->target == cases.otherwise.target;
        has_one_target &= item->target == cases.list.items[0].target;
    }
    cases.list.count = count;
    bool has_default = !is_unreachable_block(function, cases.otherwise.target);
    if (has_default && count >= count_possible(function, &possible)) {
        cases.otherwise = (Case){NO_VALUE, add_unreachable_block(function, block), 0};
        revisit_block(cfg, cases.otherwise.target);
    } else if (count == old_count && count > 1 && !repeats_default && (has_default || !has_one_target)) {
        return false;
    }
    replace_cases(cfg, block, &cases);
    return true;
}

/* Whether the constants that go to `target` are all the members of one range. */
static bool find_case_range(const Module *module, const Cases *cases, BlockId target, uint32_t width, Range *range)
{
    Range as_unsigned = range_empty(width), as_signed = range_empty(width);
    uint64_t count = 0, sign = sign_bit_of(width);
    for_each (item, &cases->list) {
        if (item->target != target)
            continue;
        uint64_t number = constant_at(module, item->constant)->bits;
        as_unsigned = count ? (Range){min_unsigned(as_unsigned.first, number), max_unsigned(as_unsigned.last, number),
                                      (uint8_t)width, false}
                            : range_single(width, number);
        as_signed = count ? (Range){min_unsigned(as_signed.first, number ^ sign),
                                    max_unsigned(as_signed.last, number ^ sign), (uint8_t)width, false}
                          : range_single(width, number ^ sign);
        count++;
    }
    *range = range_span(as_unsigned) + 1 == count ? as_unsigned
                                                  : range_from_to(width, as_signed.first ^ sign, as_signed.last ^ sign);
    return range_span(*range) + 1 == count && !range_is_full(*range);
}

static Value build_range_test(Builder *builder, Value value, Range range)
{
    Module *module = builder->function->module;
    TypeId type = type_of(builder->function, value);
    RangeTest test = range_test(range);
    if (test.offset)
        value = build_binary(builder, OP_ADD, 0, value, int_constant(module, type, test.offset));
    return build_compare(builder, test.predicate, value, int_constant(module, type, test.bound));
}

bool switch_to_range_test(CfgSimplifier *cfg, BlockId block)
{
    Function *function = cfg->function;
    Value terminator = terminator_of(function, block);
    uint32_t width = range_width(cfg->module, type_of(function, operand(function, terminator, 0)));
    IdSpan targets = targets_of(function, terminator);
    bool has_default = !is_unreachable_block(function, targets.items[0]);
    BlockId inside = targets.items[1], outside = has_default ? targets.items[0] : NO_BLOCK;
    for (uint32_t i = 2; i < targets.count; i++) {
        if (!outside && targets.items[i] != inside)
            outside = targets.items[i];
        if (targets.items[i] != inside && targets.items[i] != outside)
            return false;
    }
    if (!width || !outside)
        return false;
    Cases cases = read_cases(function, cfg->scratch, terminator);
    Range range;
    if (!find_case_range(cfg->module, &cases, inside, width, &range)) {
        SWAP(inside, outside);
        if (has_default || !find_case_range(cfg->module, &cases, inside, width, &range))
            return false;
    }
    double weights[2] = {0, cases.otherwise.weight};
    for_each (item, &cases.list)
        weights[item->target != inside] += item->weight;
    Builder builder = plain_builder(function, terminator);
    Value test = with_name(cfg, build_range_test(&builder, cases.subject, range), "switch");
    revisit_successors(cfg, block);
    set_terminator(function, cfg->scratch, block, OP_BR, IDS(test), IDS(inside, outside));
    if (cases.has_weights)
        set_branch_weights(function, cfg->scratch, terminator, weights, 2);
    return true;
}

/* Where an arm that holds only a jump goes; otherwise NO_BLOCK. */
static BlockId end_of_empty_arm(const Function *function, BlockId arm)
{
    return block_at(function, arm)->first == block_at(function, arm)->last ? jump_target(function, arm) : NO_BLOCK;
}

static bool are_equal_arms(CfgSimplifier *cfg, Map *index, BlockId a, BlockId b)
{
    if (jump_target(cfg->function, a) != jump_target(cfg->function, b))
        return false;
    for_each_phi (phi, cfg->function, jump_target(cfg->function, a))
        if (look_up_phi(cfg->pass, index, phi, a) != look_up_phi(cfg->pass, index, phi, b))
            return false;
    return true;
}

/* The first arm seen that does what this one does. */
static BlockId representative_arm(CfgSimplifier *cfg, Map *index, Map *by_hash, BlockId arm)
{
    BlockId end = end_of_empty_arm(cfg->function, arm);
    if (!end || (!map_get(by_hash, (uint64_t)end << 1) && !can_edit_edges_into(cfg, end)))
        return arm;
    map_put(cfg->scratch, by_hash, (uint64_t)end << 1, 1);
    uint64_t hash = end;
    for_each_phi (phi, cfg->function, end)
        hash = hash_mix(hash << 1, look_up_phi(cfg->pass, index, phi, arm));
    BlockId *first = map_slot(cfg->scratch, by_hash, hash << 1 | 1);
    if (!*first)
        *first = arm;
    return are_equal_arms(cfg, index, *first, arm) ? *first : arm;
}

bool merge_equal_cases(CfgSimplifier *cfg, BlockId block)
{
    Function *function = cfg->function;
    Value terminator = terminator_of(function, block);
    IdSpan targets = targets_of(function, terminator);
    Map index = {0}, by_hash = {0};
    Cases cases = {0};
    for (uint32_t i = 0; i < targets.count; i++) {
        BlockId same = representative_arm(cfg, &index, &by_hash, targets.items[i]);
        if (same == targets.items[i])
            continue;
        if (!cases.subject)
            cases = read_cases(function, cfg->scratch, terminator);
        cases.list.items[i - 1].target = same;
    }
    if (cases.subject)
        replace_cases(cfg, block, &cases);
    return cases.subject != NO_VALUE;
}

/* In `case 1: y = 1; case 2: y = 2;` both take y from the subject, so that they can share an arm. */
bool forward_switch_subject(CfgSimplifier *cfg, BlockId block)
{
    Function *function = cfg->function;
    Value terminator = terminator_of(function, block), subject = operand(function, terminator, 0);
    IdSpan targets = targets_of(function, terminator);
    Map first_matches = {0};
    bool changed = false;
    for (uint32_t i = 1; i < targets.count && is_local(subject); i++) {
        BlockId arm = targets.items[i],
                end = single_predecessor(function, arm) ? end_of_empty_arm(function, arm) : NO_BLOCK;
        if (!end || !can_edit_edges_into(cfg, end))
            continue;
        for_each_phi (phi, function, end) {
            uint32_t entry = phi_index(function, phi, arm, 0);
            if (operand(function, phi, entry) != operand(function, terminator, i))
                continue;
            /* One alone would only make the subject live longer. */
            uint32_t *first = map_slot(cfg->scratch, &first_matches, phi);
            if (!*first && !span_contains(operands_of(function, phi), subject)) {
                *first = entry + 1;
                continue;
            }
            set_operand(function, phi, entry, subject);
            if (*first)
                set_operand(function, phi, *first - 1, subject);
            revisit_block(cfg, arm);
            changed = true;
        }
    }
    return changed;
}

/* A switch on scmp or ucmp that sends two of the three results one way is a comparison. */
static bool switch_on_order_to_branch(CfgSimplifier *cfg, BlockId block, Value order)
{
    Function *function = cfg->function;
    Value terminator = terminator_of(function, block);
    Cases cases = read_cases(function, cfg->scratch, terminator);
    BlockId targets[3];
    for (int result = -1; result <= 1; result++)
        targets[result + 1] =
            target_for(function, terminator, signed_constant(cfg->module, type_of(function, order), result));
    uint32_t odd = targets[1] == targets[2] ? 0 : targets[0] == targets[2] ? 1 : 2;
    if (targets[(odd + 1) % 3] != targets[(odd + 2) % 3])
        return false;
    Predicate predicate = (const Predicate[]){ICMP_ULT, ICMP_EQ, ICMP_UGT}[odd];
    double weights[2] = {0};
    weights[cases.otherwise.target != targets[odd]] = cases.otherwise.weight;
    for_each (item, &cases.list)
        weights[item->target != targets[odd]] += item->weight;
    Builder builder = plain_builder(function, terminator);
    Value test = build_compare(
        &builder, intrinsic_of(function, order) == INTRINSIC_SCMP ? signed_predicate(predicate) : predicate,
        operand(function, order, 0), operand(function, order, 1));
    revisit_successors(cfg, block);
    set_terminator(function, cfg->scratch, block, OP_BR, IDS(test), IDS(targets[odd], targets[(odd + 1) % 3]));
    if (cases.has_weights)
        set_branch_weights(function, cfg->scratch, terminator, weights, 2);
    return true;
}

/* All values from the bound of a umin up go where the bound goes, which makes that the default. */
static bool switch_on_unclamped_value(CfgSimplifier *cfg, BlockId block, Value minimum)
{
    Function *function = cfg->function;
    Value terminator = terminator_of(function, block);
    uint64_t bound;
    if (!is_unreachable_block(function, targets_of(function, terminator).items[0]) ||
        !match_int(cfg->module, operand(function, minimum, 1), &bound))
        return false;
    Cases cases = read_cases(function, cfg->scratch, terminator);
    uint32_t count = 0;
    for_each (item, &cases.list) {
        if (constant_at(cfg->module, item->constant)->bits < bound)
            cases.list.items[count++] = *item;
        else if (item->constant == operand(function, minimum, 1))
            cases.otherwise = *item;
    }
    cases.list.count = count;
    cases.subject = operand(function, minimum, 0);
    replace_cases(cfg, block, &cases);
    return true;
}

bool simplify_switch_subject(CfgSimplifier *cfg, BlockId block)
{
    Value subject = operand(cfg->function, terminator_of(cfg->function, block), 0);
    Intrinsic intrinsic = intrinsic_of(cfg->function, subject);
    if (!has_one_use(cfg->function, subject))
        return false;
    if (intrinsic == INTRINSIC_UMIN)
        return switch_on_unclamped_value(cfg, block, subject);
    return (intrinsic == INTRINSIC_SCMP || intrinsic == INTRINSIC_UCMP) &&
           switch_on_order_to_branch(cfg, block, subject);
}
