/* Runs the compiled rules. One walk of the pattern tree lists the rules whose shape fits; each is then bound, checked
 * and built in turn. Constants are computed lane by lane, so vectors need not be splats. */
#include "analysis/float_class.h"
#include "ir/evaluate.h"
#include "ir/fold.h"
#include "opt/simplify/rule_table.h"
#include "opt/simplify/simplifier.h"

enum { MAX_CANDIDATES = 64 };

/* ---- The tree ---- */

typedef struct {
    const Function *function;
    const Operation *root;
    Value places[2 * MAX_PATTERN_NODES];
    RuleMatch candidates[MAX_CANDIDATES];
    uint32_t candidate_count;
} Search;

#define KEY_BIT(key) (1u << (key))

static bool is_plain_lane(const Module *module, Value lane)
{
    return is_number(module, lane) ||
           (is_constant_kind(module, lane, CONSTANT_ZERO) && is_pointer_type(module, constant_at(module, lane)->type));
}

static uint32_t keys_of_constant(const Module *module, Value value)
{
    const Constant *constant = constant_at(module, value);
    if (constant->kind == CONSTANT_SPLAT || constant->kind == CONSTANT_AGGREGATE)
        constant = constant_at(module, value = splat_ignoring_poison(module, value));
    uint32_t width = constant->kind == CONSTANT_INT ? range_width(module, constant->type) : 0;
    if (width) {
        uint64_t bits = constant->bits;
        return KEY_BIT(KEY_CONSTANT) | (bits == 0) << KEY_ZERO | (bits == 1) << KEY_ONE |
               (bits == low_bits(width)) << KEY_ALL_ONES | (bits == sign_bit_of(width)) << KEY_SIGN_MASK;
    }
    if (constant->kind == CONSTANT_INT) {
        bool is_one = value == int_constant((Module *)module, constant->type, 1);
        return KEY_BIT(KEY_CONSTANT) | is_zero(module, value) << KEY_ZERO | is_one << KEY_ONE |
               is_all_ones(module, value) << KEY_ALL_ONES |
               (constant->type == I128_TYPE && wide_is_signed_min(number_bits(module, NULL, value))) << KEY_SIGN_MASK;
    }
    if (is_plain_lane(module, value))
        return KEY_BIT(KEY_CONSTANT) | (constant->kind == CONSTANT_ZERO) << KEY_ZERO;
    if (constant->kind != CONSTANT_AGGREGATE || !is_vector_type(module, constant->type) ||
        constant->operand_count > MAX_VECTOR_LANES)
        return 0;
    for (uint32_t i = 0; i < constant->operand_count; i++)
        if (!is_number(module, constant->operands[i]) && !is_poison(module, constant->operands[i]))
            return 0;
    return KEY_BIT(KEY_CONSTANT);
}

/* A call with bundles or a strict environment is more than its intrinsic. */
static bool is_plain_call(const Function *function, Value call)
{
    const Signature *signature = signature_of(function, call);
    return !signature->bundle_count &&
           !list_has(function->module, signature->attributes, FUNCTION_PLACE, ATTR_STRICTFP);
}

static uint32_t key_of_local(const Function *function, Value value)
{
    const Inst *inst = inst_at(function, value);
    if (inst->opcode != OP_CALL)
        return operation_key(inst->opcode, inst->predicate);
    Intrinsic intrinsic = intrinsic_of(function, value);
    return operation_key(OP_CALL, intrinsic && is_plain_call(function, value) ? intrinsic : NOT_INTRINSIC);
}

static Value root_operand(const Operation *root, uint32_t index)
{
    return index == 0 ? root->a : index == 1 ? root->b : root->c;
}

static void add_candidates(Search *search, const RuleState *state)
{
    for (uint32_t i = 0; i < state->count && search->candidate_count < MAX_CANDIDATES; i++) {
        RuleMatch match = rule_matches[state->first + i];
        uint32_t at = search->candidate_count++;
        for (; at > 0 && search->candidates[at - 1].rule > match.rule; at--)
            search->candidates[at] = search->candidates[at - 1];
        search->candidates[at] = match;
    }
}

static void search_from(Search *search, const RuleState *state, uint32_t place)
{
    if (state->operand == FINAL_STATE) {
        add_candidates(search, state);
        return;
    }
    const Function *function = search->function;
    Value value = state->parent_place ? operand(function, search->places[state->parent_place], state->operand)
                                      : root_operand(search->root, state->operand);
    search->places[place] = value;
    const RuleState *edge = &rule_states[state->first], *end = edge + state->count;
    if (edge->key == KEY_ANY)
        search_from(search, edge++, place + 1);
    uint32_t constant_keys = is_constant(value) && edge != end ? keys_of_constant(function->module, value) : 0;
    for (; edge != end && edge->key < KEY_OPCODE; edge++)
        if (edge->key < KEY_BOOLEAN    ? constant_keys >> edge->key & 1
            : edge->key == KEY_BOOLEAN ? is_boolean_type(function->module, type_of(function, value))
                                       : search->places[edge->key - KEY_SAME] == value)
            search_from(search, edge, place + 1);
    if (edge == end || is_constant(value) || function->insts[value].opcode >= OP_FREEZE)
        return;
    uint32_t key = key_of_local(function, value);
    while (end - edge > 4 && edge[4].key <= key)
        edge += 4;
    while (edge != end && edge->key < key)
        edge++;
    if (edge != end && edge->key == key)
        search_from(search, edge, place + 1);
}

/* ---- Binding ---- */

typedef struct {
    Simplifier *simplifier;
    const Operation *root;
    const Rule *rule;
    const RuleNode *nodes;
    Value values[MAX_RULE_NODES];
    TypeId types[MAX_PATTERN_NODES];
    bool may_build;            /* If not, each operation of the result must turn out to exist. */
    Flags common_flags;        /* Those that no node written with `flag?` lacks. */
    uint32_t lane, lane_count; /* The count is 1 if all constants are splats. */
} Attempt;

static TypeId type_of_node(const Attempt *attempt, const RuleNode *node)
{
    if (node->type < MAX_PATTERN_NODES)
        return attempt->types[node->type];
    TypeId scalar = node->type == FREE_NODE_TYPE ? I32_TYPE : I1_TYPE;
    return attempt->types[0] <= PTR_TYPE ? scalar
                                         : type_shaped_like(attempt->simplifier->module, attempt->types[0], scalar);
}

static TypeId scalar_type_of_node(const Attempt *attempt, const RuleNode *node)
{
    if (node->type < MAX_PATTERN_NODES)
        return scalar_type(attempt->simplifier->module, attempt->types[node->type]);
    return node->type == FREE_NODE_TYPE ? I32_TYPE : I1_TYPE;
}

static bool fits_class(const Simplifier *simplifier, TypeId type, TypeClass class)
{
    const Module *module = simplifier->module;
    if (class == ANY_VALUES)
        return true;
    type = scalar_type(module, type);
    if (class == FLOATS)
        return is_float_type(type) && type != PPC_FP128_TYPE && !may_flush_subnormals(simplifier->function);
    return (type >= I1_TYPE && type <= I128_TYPE) || is_integer_type(module, type) ||
           (class == INTEGERS_OR_POINTERS && is_pointer_type(module, type));
}

static bool bind_operation(Attempt *attempt, uint32_t index, uint32_t swap)
{
    const Function *function = attempt->simplifier->function;
    const RuleNode *node = &attempt->nodes[index];
    Value value = attempt->values[index];
    Flags flags = index ? inst_at(function, value)->flags : attempt->root->shape.flags;
    for (uint32_t i = 0; i < node->operand_count; i++) {
        uint32_t actual = i < 2 ? i ^ swap : i;
        attempt->values[node->operands[i]] =
            index ? operand(function, value, actual) : root_operand(attempt->root, actual);
    }
    Flags spelled = node->opcode == OP_CALL ? poison_argument_flag((uint32_t)node->detail) : 0;
    if (spelled && (index ? operand(function, value, 1) : attempt->root->b) == TRUE_VALUE)
        flags |= spelled;
    attempt->common_flags &= flags | (Flags)~node->optional_flags;
    return (flags & node->flags) == node->flags;
}

static bool bind_constant(Attempt *attempt, Value value)
{
    const Module *module = attempt->simplifier->module;
    const Constant *constant = constant_at(module, value);
    if (constant->kind != CONSTANT_AGGREGATE)
        return true;
    if (splat_ignoring_poison(module, value) == value)
        attempt->lane_count = constant->operand_count;
    for (uint32_t i = 0; attempt->rule->needs_whole_constants && i < constant->operand_count; i++)
        if (is_poison(module, constant->operands[i]))
            return false;
    return true;
}

static bool bind_pattern(Attempt *attempt, uint32_t commuted)
{
    const Function *function = attempt->simplifier->function;
    for (uint32_t i = 0; i < attempt->rule->pattern_count; i++) {
        const RuleNode *node = &attempt->nodes[i];
        Value value = attempt->values[i];
        if (node->kind == NODE_OPERATION ? !bind_operation(attempt, i, commuted >> i & 1)
                                         : node->is_computed && !bind_constant(attempt, value))
            return false;
        attempt->types[i] = i ? type_of(function, value) : attempt->root->shape.type;
        if (node->type == i ? !fits_class(attempt->simplifier, attempt->types[i], node->type_class)
                            : node->type != CONDITION_NODE_TYPE && attempt->types[i] != type_of_node(attempt, node))
            return false;
    }
    return true;
}

/* Counts the matched instructions that only other such instructions use. */
static uint32_t count_dying(const Attempt *attempt)
{
    const Function *function = attempt->simplifier->function;
    uint32_t count = attempt->rule->pattern_count, dying = 0;
    Value dead[MAX_PATTERN_NODES], released[3 * MAX_PATTERN_NODES];
    uint32_t released_count = 0;
    for (uint32_t step = 0; step < 2 * count; step++) {
        const RuleNode *node = &attempt->nodes[step % count];
        Value value = attempt->values[step % count];
        if (node->kind != NODE_OPERATION || node->is_reused || span_contains((IdSpan){dead, dying}, value))
            continue;
        uint32_t uses = 0;
        for (uint32_t i = 0; i < released_count; i++)
            uses += released[i] == value;
        if (step && uses != use_count(function, value))
            continue;
        dead[dying++] = value;
        for (uint32_t i = 0; i < node->operand_count; i++)
            released[released_count++] = attempt->values[node->operands[i]];
    }
    return dying;
}

/* ---- Constants and conditions ---- */

static bool compute(Attempt *attempt, uint32_t index, Wide *result);

static uint32_t width_of_node(const Attempt *attempt, const RuleNode *node)
{
    Module *module = attempt->simplifier->module;
    TypeId type = scalar_type_of_node(attempt, node);
    return type >= I1_TYPE && type <= I64_TYPE ? range_width(module, type) : (uint32_t)type_bits(module, type);
}

/* A poison lane may be taken for anything, so it is taken for the first lane that is not poison. */
static Wide lane_of(const Attempt *attempt, Value value, uint32_t width)
{
    const Module *module = attempt->simplifier->module;
    const Constant *constant = constant_at(module, value);
    if (constant->kind == CONSTANT_SPLAT || constant->kind == CONSTANT_AGGREGATE)
        value = constant->operands[constant->kind == CONSTANT_SPLAT ? 0 : attempt->lane];
    for (uint32_t i = 0; is_poison(module, value); i++)
        value = constant->operands[i];
    Arena *arena = attempt->simplifier->pass->scratch;
    return is_number(module, value) ? number_bits(module, arena, value) : wide_zero(arena, width);
}

static Value constant_of(Module *module, TypeId type, Wide bits)
{
    if (!is_pointer_type(module, scalar_type(module, type)))
        return wide_constant(module, type, bits);
    return wide_is_zero(bits) ? zero_constant(module, type) : NO_VALUE;
}

/* The operand of a query: something that the pattern matched, or this lane's constant. */
static Value subject_of(Attempt *attempt, uint32_t index)
{
    Wide bits;
    if (!attempt->nodes[index].is_computed)
        return attempt->values[index];
    if (!compute(attempt, index, &bits))
        return NO_VALUE;
    return constant_of(attempt->simplifier->module, type_of_node(attempt, &attempt->nodes[index]), bits);
}

static bool is_proved(Attempt *attempt, const RuleNode *claim)
{
    Query query = attempt->simplifier->query;
    Value left = subject_of(attempt, claim->operands[0]), right = subject_of(attempt, claim->operands[1]);
    if (!left || !right)
        return false;
    if (claim->opcode == OP_ICMP)
        return known_comparison(query, (Predicate)claim->detail, left, right) == KNOWN_TRUE;
    return (provable_wrap_flags(query, claim->opcode, left, right) & claim->flags) == claim->flags;
}

static uint64_t answer(Attempt *attempt, const RuleNode *node)
{
    const Simplifier *simplifier = attempt->simplifier;
    const RuleNode *first = &attempt->nodes[node->operands[0]];
    Query query = simplifier->query;
    Wide a, b;
    switch (node->detail) {
    case QUERY_WIDTH: return width_of_node(attempt, first);
    case QUERY_DEFINED: return compute(attempt, node->operands[0], &a);
    case QUERY_SAME:
        return compute(attempt, node->operands[0], &a) && compute(attempt, node->operands[1], &b) && wide_equal(a, b);
    case QUERY_KNOWN:
    case QUERY_NEVER_WRAPS: return is_proved(attempt, first);
    case QUERY_IS_GOOD_NARROWING:
        return is_good_width_change(simplifier->module, type_of_node(attempt, first),
                                    type_of_node(attempt, &attempt->nodes[node->operands[1]]));
    default: break;
    }
    Value value = subject_of(attempt, node->operands[0]), other;
    if (!value)
        return false;
    switch (node->detail) {
    case QUERY_ZEROS: return known_bits(query, value).zeros;
    case QUERY_NON_ZERO: return is_known_non_zero(query, value);
    case QUERY_NON_NEGATIVE: return is_known_non_negative(query, value);
    case QUERY_POWER_OF_TWO: return is_known_power_of_two(query, value, false);
    case QUERY_AT_MOST_ONE_BIT: return is_known_power_of_two(query, value, true);
    case QUERY_DISJOINT:
        return (other = subject_of(attempt, node->operands[1])) && have_no_common_bits(query, value, other);
    case QUERY_NEVER_UNDEF: return is_never_undef(query, value);
    case QUERY_NEVER_POISON: return is_never_poison(query, value);
    case QUERY_NEVER_IN_CLASSES:
        return compute(attempt, node->operands[1], &b) && !(possible_classes(query, value) & wide_low64(b));
    case QUERY_ONE_USE: return has_one_use(simplifier->function, value);
    default: return is_constant(value);
    }
}

static Flags flags_of_node(const Attempt *attempt, const RuleNode *node)
{
    return node->flags | (node->optional_flags & attempt->common_flags);
}

/* In a rule an integer cast goes whichever way the widths require. */
static Opcode resizing_opcode(Opcode opcode, uint32_t from, uint32_t to, Flags *flags)
{
    Opcode needed = from > to ? OP_TRUNC : opcode == OP_TRUNC ? OP_ZEXT : opcode;
    if (needed != opcode)
        *flags = 0;
    return needed;
}

static bool compute_operation(Attempt *attempt, const RuleNode *node, uint32_t width, Wide *result)
{
    Wide operands[MAX_LANE_OPERANDS], results[MAX_LANE_RESULTS];
    if (!compute(attempt, node->operands[0], &operands[0]))
        return false;
    if (node->opcode == OP_SELECT)
        return compute(attempt, node->operands[wide_is_zero(operands[0]) ? 2 : 1], result);
    for (uint32_t i = 1; i < node->operand_count; i++)
        if (!compute(attempt, node->operands[i], &operands[i]))
            return false;
    if (operands[0].width <= 64 && (node->opcode == OP_ICMP || (node->opcode >= OP_ADD && node->opcode <= OP_XOR))) {
        uint64_t a = wide_low64(operands[0]), b = wide_low64(operands[1]), word = 0;
        Outcome outcome = node->opcode == OP_ICMP
                              ? evaluate_word_compare((Predicate)node->detail, 0, operands[0].width, a, b, &word)
                              : evaluate_word_binary(node->opcode, flags_of_node(attempt, node), width, a, b, &word);
        *result = wide_inline(width, word);
        return outcome == OUTCOME_VALUE;
    }
    LaneOperation operation = {
        .opcode = node->opcode,
        .flags = flags_of_node(attempt, node),
        .operand_type = scalar_type_of_node(attempt, &attempt->nodes[node->operands[0]]),
        .result_type = scalar_type_of_node(attempt, node),
        .result_width = width,
    };
    if (node->opcode == OP_CALL) {
        operation.intrinsic = (Intrinsic)node->detail;
        if (poison_argument_flag(operation.intrinsic))
            operands[1] = wide_inline(1, operation.flags != 0), operation.flags = 0;
    } else if (node->opcode >= OP_TRUNC && node->opcode <= OP_SEXT) {
        *result = operands[0];
        if (operands[0].width == width)
            return true;
        operation.opcode = resizing_opcode(node->opcode, operands[0].width, width, &operation.flags);
    } else {
        operation.predicate = (Predicate)node->detail;
    }
    Outcome outcome = evaluate_lane(attempt->simplifier->pass->scratch, &operation, operands, results);
    *result = results[0];
    return outcome == OUTCOME_VALUE;
}

/* Fails where the result is poison. */
static bool compute(Attempt *attempt, uint32_t index, Wide *result)
{
    const RuleNode *node = &attempt->nodes[index];
    Arena *arena = attempt->simplifier->pass->scratch;
    uint32_t width = width_of_node(attempt, node);
    switch (node->kind) {
    case NODE_CONSTANT: *result = lane_of(attempt, attempt->values[index], width); return true;
    case NODE_INTEGER: *result = wide_from_signed(arena, width, node->detail); return true;
    case NODE_SIGN_MASK: *result = wide_signed_min(arena, width); return true;
    case NODE_REAL: {
        RealFormat format = real_format(scalar_type_of_node(attempt, node));
        *result = wide_inline(width, real_convert(REAL_HALF, format, (uint16_t)node->detail));
        return true;
    }
    case NODE_QUERY: {
        uint64_t number = answer(attempt, node);
        *result = wide_from_unsigned(arena, width, number);
        return number <= low_bits(width);
    }
    default: return compute_operation(attempt, node, width, result);
    }
}

static bool condition_holds(Attempt *attempt)
{
    Wide holds;
    for (attempt->lane = 0; attempt->rule->condition && attempt->lane < attempt->lane_count; attempt->lane++)
        if (!compute(attempt, attempt->rule->condition, &holds) || wide_is_zero(holds))
            return false;
    return true;
}

/* ---- Building ---- */

static Value build_constant(Attempt *attempt, uint32_t index)
{
    Module *module = attempt->simplifier->module;
    TypeId type = type_of_node(attempt, &attempt->nodes[index]);
    TypeId lane_type = attempt->lane_count == 1 ? type : scalar_type(module, type);
    Value lanes[MAX_VECTOR_LANES];
    for (attempt->lane = 0; attempt->lane < attempt->lane_count; attempt->lane++) {
        Wide bits;
        if (!compute(attempt, index, &bits) || !(lanes[attempt->lane] = constant_of(module, lane_type, bits)))
            return NO_VALUE;
    }
    return attempt->lane_count == 1 ? lanes[0] : aggregate_constant(module, type, (IdSpan){lanes, attempt->lane_count});
}

static Value build_operation(Attempt *attempt, const RuleNode *node, Value *operands)
{
    Simplifier *simplifier = attempt->simplifier;
    Function *function = simplifier->function;
    Inst shape = {.opcode = node->opcode, .flags = flags_of_node(attempt, node), .type = type_of_node(attempt, node)};
    IdSpan arguments = {operands, node->operand_count};
    if (node->opcode == OP_CALL) {
        if (poison_argument_flag((uint32_t)node->detail))
            operands[arguments.count++] = shape.flags ? TRUE_VALUE : FALSE_VALUE, shape.flags = 0;
        if (!attempt->may_build)
            return NO_VALUE;
        Value first_new = function->value_count;
        Value call = build_intrinsic(&simplifier->builder, (Intrinsic)node->detail, shape.type, arguments);
        if (is_local(call) && call >= first_new)
            inst_at(function, call)->flags = shape.flags;
        return call;
    }
    if (is_cast_opcode(node->opcode)) {
        TypeId source = type_of(function, operands[0]);
        if (source == shape.type)
            return operands[0];
        uint32_t from = width_of_node(attempt, &attempt->nodes[node->operands[0]]), to = width_of_node(attempt, node);
        if (node->opcode <= OP_SEXT)
            shape.opcode = resizing_opcode(node->opcode, from, to, &shape.flags);
        else if (node->opcode >= OP_FPTRUNC && (from == to || (from < to) != (node->opcode == OP_FPEXT)))
            return NO_VALUE;
    }
    if (node->opcode == OP_SELECT && !takes_fast_math_flags(function->module, shape.type))
        shape.flags = 0;
    shape.predicate = (Predicate)node->detail;
    return attempt->may_build ? build(&simplifier->builder, shape, arguments, NO_IDS)
                              : find_like(simplifier, &shape, arguments);
}

/* If it fails half way, what it made is dead, and the sweep erases that. */
static Value build_node(Attempt *attempt, uint32_t index)
{
    const RuleNode *node = &attempt->nodes[index];
    if (node->is_computed)
        return build_constant(attempt, index);
    if (attempt->values[index])
        return attempt->values[index];
    Value operands[3];
    for (uint32_t i = 0; i < node->operand_count; i++)
        if (!(operands[i] = build_node(attempt, node->operands[i])))
            return NO_VALUE;
    return attempt->values[index] = build_operation(attempt, node, operands);
}

static Value try_rule(Simplifier *simplifier, const Operation *root, RuleMatch match, bool may_build)
{
    const Rule *rule = &rules[match.rule];
    Attempt attempt;
    attempt.simplifier = simplifier;
    attempt.root = root;
    attempt.may_build = may_build;
    attempt.rule = rule;
    attempt.nodes = &rule_nodes[rule->first_node];
    attempt.values[0] = root->inst;
    attempt.common_flags = OPTIONAL_FLAGS;
    attempt.lane_count = 1;
    if (!bind_pattern(&attempt, match.commuted))
        return NO_VALUE;
    int must_die = rule->made - rule->growth;
    if ((may_build && rule->made && must_die > 1 && count_dying(&attempt) < (uint32_t)must_die) ||
        !condition_holds(&attempt))
        return NO_VALUE;
    for (uint32_t i = rule->pattern_count; i <= rule->result; i++)
        attempt.values[i] = NO_VALUE;
    Value result = build_node(&attempt, rule->result);
    if (result && simplifier->reports_rules)
        remark(simplifier->pass, REMARK_DONE, root->inst, "applied %s:%u", rule_files[rule->file], rule->line);
    return result;
}

Value apply_rules(Simplifier *simplifier, const Operation *operation, bool may_build)
{
    Opcode opcode = operation->shape.opcode;
    uint32_t key = operation_key(opcode, opcode == OP_CALL ? operation->intrinsic : operation->shape.predicate);
    /* A rule that would build may serve where nothing can be built, if what it would build simplifies away. */
    bool tries_all =
        may_build || (is_thorough(simplifier) && simplifier->nesting == 0 && !(simplifier->features & SWEEP_COMBINE));
    if (!rule_roots[tries_all][key])
        return NO_VALUE;
    Search search;
    search.function = simplifier->function;
    search.root = operation;
    search.candidate_count = 0;
    search_from(&search, &rule_states[rule_roots[tries_all][key]], 1);
    for (uint32_t i = 0; i < search.candidate_count; i++) {
        Value result = try_rule(simplifier, operation, search.candidates[i], may_build);
        if (result)
            return result;
    }
    return NO_VALUE;
}
