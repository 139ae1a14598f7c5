/* Tests of one value against several constants, in a chain of blocks or in one condition, become one switch. */
#include "analysis/range.h"
#include "ir/branch_weights.h"
#include "ir/match.h"
#include "opt/cfg/simplifier.h"
#include "opt/rewrite.h"

enum { MOST_COPIED_CASES = 32, MOST_TERMS = 128, WIDEST_TERM = 8 };

/* ---- Across blocks ---- */

static bool only_compares(const Function *function, BlockId block, Value subject)
{
    Value first = block_at(function, block)->first, terminator = block_at(function, block)->last;
    if (first != terminator &&
        (first != branch_condition(function, terminator) || next_inst(function, first) != terminator))
        return false;
    return cases_subject(function, terminator) == subject &&
           (single_predecessor(function, block) || targets_of(function, terminator).count <= MOST_COPIED_CASES) &&
           !span_contains(targets_of(function, terminator), block);
}

/* Where an edge can go so as to enter `target` as `from` does. Two edges from one block cannot differ in a phi. */
static BlockId way_into(CfgSimplifier *cfg, Map *ways, BlockId from, BlockId target)
{
    if (!has_phis(cfg->function, target))
        return target;
    BlockId *way = map_slot(cfg->scratch, ways, key_pair(from, target));
    if (!*way) {
        *way = add_forwarding_block(cfg->function, from, target, ".fold.split");
        revisit_block(cfg, *way);
    }
    return *way;
}

/* Replaces the default by the cases of the block that it goes to. Returns the block's own default. */
static BlockId absorb_default(CfgSimplifier *cfg, Cases *cases, Map *seen, Map *ways, BlockId later)
{
    Cases more = read_cases(cfg->function, cfg->scratch, terminator_of(cfg->function, later));
    double total = more.otherwise.weight;
    for_each (item, &more.list)
        total += map_get(seen, item->constant) ? 0 : item->weight;
    double share = total > 0 ? cases->otherwise.weight / total : 0;
    for_each (item, &more.list)
        if (!(*map_slot(cfg->scratch, seen, item->constant))++)
            vec_push(cfg->scratch, &cases->list,
                     (Case){item->constant, way_into(cfg, ways, later, item->target), item->weight * share});
    cases->otherwise.weight = more.otherwise.weight * share;
    cases->has_weights |= more.has_weights;
    return more.otherwise.target;
}

bool absorb_later_comparisons(CfgSimplifier *cfg, BlockId block)
{
    Function *function = cfg->function;
    Value terminator = terminator_of(function, block), subject = cases_subject(function, terminator);
    if (!is_local(subject) || use_count(function, subject) < 2)
        return false;
    bool has_later = false;
    IdSpan targets = targets_of(function, terminator);
    for_each (target, &targets)
        has_later = has_later || (*target != block && only_compares(function, *target, subject));
    if (!has_later || !can_edit_edges_from(cfg, block))
        return false;

    Cases cases = read_cases(function, cfg->scratch, terminator);
    Map seen = {0}, ways = {0}, absorbed = {0};
    bool changed = false;
    for_each (item, &cases.list) {
        map_put(cfg->scratch, &seen, item->constant, 1);
        BlockId later = item->target;
        if (later != block && only_compares(function, later, subject) && can_edit_edges_from(cfg, later)) {
            Cases more = read_cases(function, cfg->scratch, terminator_of(function, later));
            BlockId taken = more.otherwise.target;
            for_each (other, &more.list)
                taken = other->constant == item->constant ? other->target : taken;
            item->target = way_into(cfg, &ways, later, taken);
            changed = true;
        }
    }
    /* A whole ladder at once, since each rewrite of the switch takes time in its size. */
    BlockId last = NO_BLOCK, later = cases.otherwise.target;
    while (later != block && only_compares(function, later, subject) &&
           !(*map_slot(cfg->scratch, &absorbed, later))++ && can_edit_edges_from(cfg, later)) {
        last = later;
        revisit_block(cfg, later);
        later = absorb_default(cfg, &cases, &seen, &ways, later);
    }
    if (last)
        cases.otherwise.target = way_into(cfg, &ways, last, later);
    if (changed || last)
        replace_cases(cfg, block, &cases);
    return changed || last;
}

/* `switch (x) { default: y = x == c; }` gets a case for c, and in a case the comparison is known. */
bool absorb_comparison_in_case(CfgSimplifier *cfg, BlockId block)
{
    Function *function = cfg->function;
    Value test = block_at(function, block)->first, constant = operand(function, test, 1);
    BlockId from = single_predecessor(function, block), target = jump_target(function, block);
    Value terminator = from ? terminator_of(function, from) : NO_VALUE;
    if (opcode_of(function, terminator) != OP_SWITCH ||
        operand(function, terminator, 0) != operand(function, test, 0) ||
        !is_equality_predicate(inst_at(function, test)->predicate) ||
        !is_constant_kind(cfg->module, constant, CONSTANT_INT) ||
        next_inst(function, test) != terminator_of(function, block) || !can_edit_edges_from(cfg, from))
        return false;
    Value if_equal = inst_at(function, test)->predicate == ICMP_EQ ? TRUE_VALUE : FALSE_VALUE;
    Value if_unequal = if_equal == TRUE_VALUE ? FALSE_VALUE : TRUE_VALUE;
    bool is_default = targets_of(function, terminator).items[0] == block,
         may_be_equal = target_for(function, terminator, constant) == block;
    if (is_default && may_be_equal) {
        Value phi = has_one_use(function, test) ? user_of(function, first_use(function, test)) : NO_VALUE;
        if (opcode_of(function, phi) != OP_PHI || block_of(function, phi) != target ||
            phi_value_from(function, phi, block) != test || !can_edit_edges_into(cfg, target))
            return false;
        BlockId edge = add_forwarding_block(function, block, target, ".switch.edge");
        set_operand(function, phi, phi_index(function, phi, edge, 0), if_equal);
        Cases cases = read_cases(function, cfg->scratch, terminator);
        cases.otherwise.weight /= 2;
        vec_push(cfg->scratch, &cases.list, (Case){constant, edge, cases.otherwise.weight});
        replace_cases(cfg, from, &cases);
        revisit_block(cfg, edge);
    }
    replace_and_erase(function, test, may_be_equal && !is_default ? if_equal : if_unequal);
    return true;
}

/* ---- In one condition ---- */

typedef struct {
    bool is_or; /* The constants make the condition true; in an `and` they make it false. */
    Value subject, extra;
    uint32_t width, term_count;
    Vec(uint64_t) numbers;
} Chain;

static bool match_number(const Function *function, Value value, uint32_t *width, uint64_t *number)
{
    Module *module = function->module;
    if (!is_constant(value))
        return false;
    const Constant *constant = constant_at(module, value);
    if (!is_pointer_type(module, constant->type)) {
        *width = range_width(module, constant->type);
        return match_int(module, value, number);
    }
    const PointerLayout *layout = layout_of_pointer(module, constant->type);
    *width = layout->bits;
    *number = 0;
    bool is_number =
        constant->kind == CONSTANT_ZERO || (constant->kind == CONSTANT_EXPRESSION && constant->opcode == OP_INTTOPTR &&
                                            match_int(module, constant->operands[0], number));
    return is_number && !layout->is_non_integral && layout->bits <= MAX_RANGE_WIDTH;
}

/* Adds the values for which the term settles the condition, if they are few. */
static bool add_term(CfgSimplifier *cfg, Chain *chain, Value term)
{
    Function *function = cfg->function;
    uint32_t width;
    uint64_t number, constant, free_bit = 0;
    if (opcode_of(function, term) != OP_ICMP || !match_number(function, operand(function, term, 1), &width, &number))
        return false;
    Predicate predicate = inst_at(function, term)->predicate;
    Range range =
        range_allowed_by(chain->is_or ? predicate : inverse_predicate(predicate), range_single(width, number));
    if (range.is_empty || range_span(range) >= WIDEST_TERM)
        return false;

    Value subject = operand(function, term, 0);
    Opcode opcode = opcode_of(function, subject);
    if (subject != chain->subject && is_binary_opcode(opcode) &&
        match_int(cfg->module, operand(function, subject, 1), &constant)) {
        uint64_t ignored = opcode == OP_AND ? ~constant & low_bits(width) : constant;
        bool is_offset = opcode == OP_ADD && !range_is_single(range);
        if (is_offset)
            range = range_from_to(width, range.first - constant, range.last - constant);
        else if (range_is_single(range) && is_power_of_two(ignored) &&
                 (opcode == OP_AND ? !(number & ignored) : opcode == OP_OR && (number & ignored)))
            free_bit = ignored;
        if (is_offset || free_bit)
            subject = operand(function, subject, 0);
    }
    if (chain->subject && subject != chain->subject)
        return false;
    chain->subject = subject;
    chain->width = width;
    chain->term_count++;
    for (uint64_t i = 0; i <= range_span(range); i++)
        vec_push(cfg->scratch, &chain->numbers, (range.first + i) & low_bits(width));
    if (free_bit)
        vec_push(cfg->scratch, &chain->numbers, range.first ^ free_bit);
    return true;
}

/* With `skips_first`, the first comparison is the one term that may be about something else. */
static bool gather_chain(CfgSimplifier *cfg, Chain *chain, Value condition, bool skips_first)
{
    Value pending[MOST_TERMS] = {condition}, left, right;
    uint32_t count = 1;
    for (uint32_t steps = work_limit(cfg->module, MOST_TERMS - 1); count > 0; steps--) {
        Value term = pending[--count];
        if (steps == 0)
            return false;
        if (match_logic(cfg->function, term, &left, &right) == (chain->is_or ? OP_OR : OP_AND)) {
            pending[count++] = right;
            pending[count++] = left;
        } else if ((skips_first && !chain->extra) || !add_term(cfg, chain, term)) {
            if (chain->extra)
                return false;
            chain->extra = term;
        }
    }
    return chain->term_count > 1;
}

/* Tests the odd term in `block`, and returns the block that goes on from there. */
static BlockId test_extra_first(CfgSimplifier *cfg, BlockId block, const Chain *chain, BlockId settled)
{
    Function *function = cfg->function;
    StringId name = derived_name(cfg->module, block_at(function, block)->name, ".switch.early.test");
    BlockId rest = split_block_before(function, terminator_of(function, block), name);
    Builder builder = plain_builder(function, terminator_of(function, block));
    Value extra = freeze_if_needed(&builder, chain->extra);
    copy_phi_edge(function, settled, rest, block);
    set_terminator(function, cfg->scratch, block, OP_BR, IDS(extra),
                   chain->is_or ? IDS(settled, rest) : IDS(rest, settled));
    return rest;
}

bool switch_on_compared_value(CfgSimplifier *cfg, BlockId block)
{
    Function *function = cfg->function;
    Value branch = terminator_of(function, block), condition = branch_condition(function, branch), left, right;
    bool is_or = match_logic(function, condition, &left, &right) == OP_OR;
    if (!is_or && match_logic(function, condition, &left, &right) != OP_AND)
        return false;
    Chain chain = {.is_or = is_or};
    if (!gather_chain(cfg, &chain, condition, false)) {
        chain = (Chain){.is_or = is_or};
        if (!gather_chain(cfg, &chain, condition, true))
            return false;
    }
    if ((chain.extra && has_function_attribute(cfg->module, function->global, ATTR_SANITIZE_MEMORY)) ||
        !can_edit_edges_from(cfg, block))
        return false;

    double weights[2];
    BlockId settled = targets_of(function, branch).items[!is_or];
    Cases cases = {.has_weights = read_branch_weights(function, branch, weights, 2)};
    cases.otherwise = (Case){NO_VALUE, targets_of(function, branch).items[is_or], weights[is_or]};
    TypeId type = integer_type(cfg->module, chain.width);
    Map seen = {0};
    for_each (number, &chain.numbers) {
        Value constant = int_constant(cfg->module, type, *number);
        if (!(*map_slot(cfg->scratch, &seen, constant))++)
            vec_push(cfg->scratch, &cases.list, (Case){constant, settled, weights[!is_or] / chain.numbers.count});
    }
    if (chain.extra && cases.list.count < 2)
        return false;
    if (chain.extra)
        block = test_extra_first(cfg, block, &chain, settled);
    Builder builder = plain_builder(function, branch);
    cases.subject = build_cast(&builder, OP_PTRTOINT, chain.subject, type);
    replace_cases(cfg, block, &cases);
    if (opcode_of(function, branch) == OP_SWITCH)
        switch_to_range_test(cfg, block);
    revisit_block(cfg, block);
    return true;
}
