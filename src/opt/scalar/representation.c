/* `infer-repr`, after the representation inference of V8's Hydrogen. Languages whose only number is a double count and
 * hash with it. Floating-point values that are sure to be whole form webs, joined by phis, arithmetic and comparisons.
 * A web is computed in the narrowest integers that hold it, if that saves more than the conversions at its edge cost.
 */
#include "analysis/frequencies.h"
#include "analysis/whole_numbers.h"
#include "opt/scalar/narrow_webs.h"

/* Roughly the cycles that integers save. An frem is a call to fmod. */
enum { ARITHMETIC_GAIN = 2, REMAINDER_GAIN = 20, CONVERSION_COST = 4 };

typedef struct {
    Value parent; /* Itself for the member that stands for the web, which alone has the rest. */
    bool has_phi, is_refused;
    int64_t least, most;
    double gain;
} Web;

typedef struct {
    Pass *pass;
    Function *function;
    WholeNumbers numbers;
    const double *frequencies;
    Web *webs;    /* By value. */
    Value *twins; /* By value: the integer that equals it. */
    uint32_t value_count;
    Map conversions; /* From a member and a block to the member's value at the block's end. */
} Inference;

static bool is_member(const Inference *inference, Value value)
{
    return value < inference->value_count && inference->webs[value].parent;
}

static Web *web_of(const Inference *inference, Value member)
{
    Web *webs = inference->webs;
    while (webs[member].parent != member)
        member = webs[member].parent = webs[webs[member].parent].parent;
    return &webs[member];
}

static bool is_from_integer(const Function *function, Value value)
{
    return opcode_of(function, value) == OP_SITOFP || opcode_of(function, value) == OP_UITOFP;
}

static bool is_to_integer(const Function *function, Value value)
{
    return opcode_of(function, value) == OP_FPTOSI || opcode_of(function, value) == OP_FPTOUI;
}

/* ---- Webs ---- */

static void make_room(Web *web, Whole whole)
{
    web->least = min_signed(web->least, whole.least);
    web->most = max_signed(web->most, whole.most);
}

static void join(const Inference *inference, Value member, Value value)
{
    Web *web = web_of(inference, member);
    if (is_member(inference, value))
        web_of(inference, value)->parent = web->parent;
}

static bool is_whole(const Inference *inference, Value value)
{
    return is_constant(value) ? whole_number_of(&inference->numbers, value).state == WHOLE_EXACT
                              : is_member(inference, value);
}

static bool is_whole_comparison(const Inference *inference, Value inst)
{
    const Function *function = inference->function;
    return opcode_of(function, inst) == OP_FCMP && is_whole(inference, operand(function, inst, 0)) &&
           is_whole(inference, operand(function, inst, 1));
}

static void form_webs(Inference *inference)
{
    Function *function = inference->function;
    for_each (member, &inference->numbers.exact)
        inference->webs[*member].parent = *member;
    for_each (member, &inference->numbers.exact) {
        for_each_use (use, function, *member) {
            Value user = user_of(function, use);
            join(inference, *member, is_whole_comparison(inference, user) ? operand(function, user, 0) : user);
        }
    }
}

static void make_room_for_constants(const Inference *inference, Web *web, Value inst)
{
    IdSpan operands = operands_of(inference->function, inst);
    for_each (used, &operands)
        if (is_constant(*used))
            make_room(web, whole_number_of(&inference->numbers, *used));
}

/* Where a value that this use needs can be made. */
static Value place_for_use(const Function *function, Use use)
{
    Value user = user_of(function, use);
    return opcode_of(function, user) == OP_PHI ? terminator_of(function, block_of_use(function, use)) : user;
}

static void weigh_use(const Inference *inference, Web *web, Value member, Use use)
{
    const Function *function = inference->function;
    Value user = user_of(function, use);
    double frequency = inference->frequencies[block_of_use(function, use)];
    if (is_whole_comparison(inference, user)) {
        make_room_for_constants(inference, web, user);
    } else if (is_to_integer(function, user)) {
        web->gain += CONVERSION_COST * frequency;
    } else if (!is_member(inference, user) && !is_from_integer(function, member)) {
        web->gain -= CONVERSION_COST * frequency;
        /* Only a comparison cannot tell -0 from the 0 that an integer gives back. */
        web->is_refused |=
            (inference->numbers.values[member].may_be_negative_zero && opcode_of(function, user) != OP_FCMP) ||
            opcode_has(opcode_of(function, place_for_use(function, use)), TRAIT_PAD);
    }
}

static void weigh_member(const Inference *inference, Value member)
{
    Function *function = inference->function;
    Web *web = web_of(inference, member);
    Opcode opcode = opcode_of(function, member);
    make_room(web, inference->numbers.values[member]);
    make_room_for_constants(inference, web, member);
    web->has_phi |= opcode == OP_PHI;
    if (opcode != OP_PHI)
        web->gain +=
            (opcode == OP_FREM ? REMAINDER_GAIN : ARITHMETIC_GAIN) * inference->frequencies[block_of(function, member)];
    for_each_use (use, function, member)
        weigh_use(inference, web, member, use);
}

static bool is_chosen(const Web *web)
{
    return web->has_phi && !web->is_refused && web->gain > 0;
}

static bool is_unsigned(const Web *web)
{
    return web->least >= 0;
}

static TypeId type_for(const Web *web)
{
    return web->least >= INT32_MIN && web->most <= (is_unsigned(web) ? UINT32_MAX : INT32_MAX) ? I32_TYPE : I64_TYPE;
}

/* ---- Rewriting ---- */

/* Poison for the phi entries that are no whole numbers. */
static Value twin_of(const Inference *inference, const Web *web, Value value)
{
    if (is_member(inference, value))
        return inference->twins[value];
    Whole whole = whole_number_of(&inference->numbers, value);
    return whole.state == WHOLE_EXACT ? signed_constant(inference->function->module, type_for(web), whole.least)
                                      : poison_constant(inference->function->module, type_for(web));
}

static Value build_twin(const Inference *inference, const Web *web, Value member)
{
    Function *function = inference->function;
    Builder builder = plain_builder(function, member);
    Opcode opcode = opcode_of(function, member);
    TypeId type = type_for(web);
    if (opcode == OP_PHI)
        return add_phi(function, builder.block, type, name_of(function, member));
    if (is_from_integer(function, member))
        return build_resize(&builder, operand(function, member, 0), type, opcode == OP_SITOFP);
    uint32_t first = opcode == OP_SELECT;
    Value a = twin_of(inference, web, operand(function, member, first));
    Value b = opcode == OP_FNEG ? a : twin_of(inference, web, operand(function, member, first + 1));
    Flags no_wrap = (is_unsigned(web) ? FLAG_NUW : 0) | (type == I64_TYPE || web->most <= INT32_MAX ? FLAG_NSW : 0);
    switch (opcode) {
    case OP_SELECT: return build_select(&builder, operand(function, member, 0), a, b);
    case OP_FADD: return build_binary(&builder, OP_ADD, no_wrap, a, b);
    case OP_FSUB: return build_binary(&builder, OP_SUB, no_wrap, a, b);
    case OP_FMUL: return build_binary(&builder, OP_MUL, no_wrap, a, b);
    case OP_FREM: return build_binary(&builder, is_unsigned(web) ? OP_UREM : OP_SREM, 0, a, b);
    case OP_FNEG: return build_binary(&builder, OP_SUB, no_wrap, zero_constant(function->module, type), a);
    default:
        return intrinsic_of(function, member) == INTRINSIC_FABS && !is_unsigned(web)
                   ? build_intrinsic(&builder, INTRINSIC_ABS, type, IDS(a, FALSE_VALUE))
                   : a;
    }
}

static Value build_comparison(const Inference *inference, const Web *web, Builder *builder, Value test)
{
    static const Predicate predicates[] = {[FCMP_OEQ] = ICMP_EQ,  [FCMP_OGT] = ICMP_SGT, [FCMP_OGE] = ICMP_SGE,
                                           [FCMP_OLT] = ICMP_SLT, [FCMP_OLE] = ICMP_SLE, [FCMP_ONE] = ICMP_NE};
    const Function *function = inference->function;
    Predicate ordered = inst_at(function, test)->predicate & FCMP_ORD;
    if (ordered == FCMP_FALSE || ordered == FCMP_ORD)
        return ordered == FCMP_ORD ? TRUE_VALUE : FALSE_VALUE;
    return build_compare(builder, is_unsigned(web) ? unsigned_predicate(predicates[ordered]) : predicates[ordered],
                         twin_of(inference, web, operand(function, test, 0)),
                         twin_of(inference, web, operand(function, test, 1)));
}

/* A phi must take one value from a block, however many edges come from there. */
static void convert_for_use(Inference *inference, const Web *web, Value member, Use use)
{
    Function *function = inference->function;
    Builder builder = plain_builder(function, place_for_use(function, use));
    Value own = NO_VALUE, *converted = &own;
    if (opcode_of(function, user_of(function, use)) == OP_PHI)
        converted = map_slot(inference->pass->scratch, &inference->conversions, key_pair(member, builder.block));
    if (!*converted)
        *converted = build_cast(&builder, is_unsigned(web) && type_for(web) == I32_TYPE ? OP_UITOFP : OP_SITOFP,
                                inference->twins[member], type_of(function, member));
    set_use(function, use, *converted);
}

/* A user that is replaced stays, unused, until all are done. */
static void rewrite_uses(Inference *inference, const Web *web, Value member, IdVec *replaced)
{
    Function *function = inference->function;
    for_each_use (use, function, member) {
        Value user = user_of(function, use);
        Builder builder = plain_builder(function, user);
        if (is_member(inference, user) || inference->twins[user])
            continue;
        if (is_to_integer(function, user))
            inference->twins[user] =
                build_resize(&builder, inference->twins[member], type_of(function, user), !is_unsigned(web));
        else if (is_whole_comparison(inference, user))
            inference->twins[user] = build_comparison(inference, web, &builder, user);
        else if (!is_from_integer(function, member))
            convert_for_use(inference, web, member, use);
        if (inference->twins[user])
            vec_push(inference->pass->scratch, replaced, user);
    }
}

static void complete_phi(const Inference *inference, const Web *web, Value phi)
{
    Function *function = inference->function;
    for (uint32_t i = 0; i < inst_at(function, phi)->operand_count; i++)
        add_phi_entry(function, inference->twins[phi], twin_of(inference, web, operand(function, phi, i)),
                      phi_blocks(function, phi).items[i]);
    if (wants_remarks(inference->pass, REMARK_DONE))
        remark(inference->pass, REMARK_DONE, phi, "a floating-point phi became an i%u",
               integer_width(function->module, type_for(web)));
}

static void rewrite_members(Inference *inference, IdSpan members)
{
    Function *function = inference->function;
    IdVec replaced = {0};
    for_each (member, &members)
        inference->twins[*member] = build_twin(inference, web_of(inference, *member), *member);
    for_each (member, &members) {
        if (opcode_of(function, *member) == OP_PHI)
            complete_phi(inference, web_of(inference, *member), *member);
        rewrite_uses(inference, web_of(inference, *member), *member, &replaced);
    }
    /* A twin may be one of these itself, if it came through an integer; and is then listed earlier. */
    for (uint32_t i = replaced.count; i-- > 0;)
        replace_and_erase(function, replaced.items[i], inference->twins[replaced.items[i]]);
    for_each (member, &members)
        if (!is_from_integer(function, *member))
            erase_inst(function, *member);
    for_each (member, &members)
        if (is_from_integer(function, *member) && use_count(function, *member) == 0)
            erase_inst(function, *member);
}

static bool convert_float_webs(Pass *pass)
{
    Function *function = pass->function;
    if (!has_whole_phi_entry(function))
        return false;
    Inference inference = {pass, function,
                           .numbers = find_whole_numbers(function, get_dominators(pass->analyses), pass->scratch)};
    bool has_phi = false;
    for_each (member, &inference.numbers.exact)
        has_phi |= opcode_of(function, *member) == OP_PHI;
    if (!has_phi)
        return false;
    inference.value_count = function->value_count;
    inference.frequencies = estimate_frequencies(pass->analyses, pass->scratch);
    inference.webs = arena_zeroed(pass->scratch, function->value_count, sizeof(Web));
    inference.twins = arena_zeroed(pass->scratch, function->value_count, sizeof(Value));
    form_webs(&inference);
    for_each (member, &inference.numbers.exact)
        weigh_member(&inference, *member);
    IdVec chosen = {0};
    for_each (member, &inference.numbers.exact)
        if (is_chosen(web_of(&inference, *member)))
            vec_push(pass->scratch, &chosen, *member);
    rewrite_members(&inference, SPAN_OF(&chosen));
    return chosen.count > 0;
}

/* Narrow integers are no faster on a 64-bit machine, and `indvars` widens counters on purpose. */
bool run_infer_representation(Pass *pass)
{
    bool changed = convert_float_webs(pass);
    return (!pass->is_in_standard_pipeline && narrow_integer_webs(pass)) || changed;
}
