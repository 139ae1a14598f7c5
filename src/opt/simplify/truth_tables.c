/* Any tangle of and, or, xor and not over three values is one of 256 functions, and is rebuilt in its shortest form.
 *
 * Two forms with the same truth table may still differ on undef and poison. So each is also run on all 27 inputs in
 * which a bit may have a third, unknown state, and the new form must nowhere be less defined than the old. */
#include "opt/simplify/simplifier.h"

enum { MAX_LEAVES = 3, MAX_CUT = 8, MAX_INNER = 14, MAX_NEW = 4, TABLE_COUNT = 256, ALL_CASES = (1 << 27) - 1 };

/* By case: whether the bit can be 0 and can be 1 if unknown means undef; whether it is poison if it means poison. */
typedef struct {
    uint32_t can_be_zero, can_be_one, is_poison;
    uint8_t table;
} Behaviour;

typedef struct {
    Simplifier *simplifier;
    const Operation *root;
    Value values[MAX_LEAVES + MAX_INNER]; /* The leaves, then what is made of them but the root. */
    Behaviour behaviours[MAX_LEAVES + MAX_INNER], wanted;
    uint32_t leaf_count, count;
} Cone;

static const Behaviour always_zero = {ALL_CASES, 0, 0, 0}, always_one = {0, ALL_CASES, 0, 0xff};

static Behaviour behaviour_of_leaf(const Cone *cone, uint32_t index)
{
    static const uint32_t zero[] = {0x1249249, 0x01c0e07, 0x00001ff}, step[] = {1, 3, 9};
    static const uint8_t tables[] = {0xaa, 0xcc, 0xf0};
    uint32_t one = zero[index] << step[index], unknown = one << step[index];
    bool is_defined = is_constant(cone->values[index]) && is_never_undef(cone->simplifier->query, cone->values[index]);
    return (Behaviour){zero[index] | unknown, one | (is_defined ? 0 : unknown), unknown, tables[index]};
}

static Behaviour chosen(Behaviour condition, Behaviour a, Behaviour b)
{
    uint32_t yes = condition.can_be_one, no = condition.can_be_zero;
    return (Behaviour){(yes & a.can_be_zero) | (no & b.can_be_zero), (yes & a.can_be_one) | (no & b.can_be_one),
                       condition.is_poison | (yes & a.is_poison) | (no & b.is_poison),
                       (uint8_t)((condition.table & a.table) | (~condition.table & b.table))};
}

static Behaviour applied(Opcode opcode, Behaviour a, Behaviour b, bool is_lazy)
{
    Behaviour inverse = {b.can_be_one, b.can_be_zero, b.is_poison, (uint8_t)~b.table};
    Behaviour result =
        opcode == OP_AND ? chosen(a, b, always_zero) : chosen(a, opcode == OP_OR ? always_one : inverse, b);
    result.is_poison |= is_lazy ? 0 : b.is_poison;
    return result;
}

static bool refines(Behaviour new, Behaviour old)
{
    return new.table == old.table && !((new.can_be_zero & ~old.can_be_zero) | (new.can_be_one & ~old.can_be_one) |
                                       (new.is_poison & ~old.is_poison));
}

/* ---- Finding the cone ---- */

static bool is_bitwise(const Function *function, Value value)
{
    Opcode opcode = opcode_of(function, value);
    return (opcode >= OP_AND && opcode <= OP_XOR) ||
           (opcode == OP_SELECT && type_of(function, value) == type_of(function, operand(function, value, 0)));
}

typedef struct {
    Value leaves[MAX_CUT + 3];
    uint32_t count, repeats, nots;
} Cut;

static void add_to_cut(const Module *module, Cut *cut, IdSpan operands)
{
    for_each (value, &operands) {
        if (is_constant(*value) && (is_zero(module, *value) || is_all_ones(module, *value)))
            cut->nots++;
        else if (span_contains((IdSpan){cut->leaves, cut->count}, *value))
            cut->repeats++;
        else
            cut->leaves[cut->count++] = *value;
    }
}

static bool behaviour_of(const Cone *cone, Value value, Behaviour *behaviour)
{
    uint32_t index = span_find((IdSpan){cone->values, cone->count}, value);
    if (index != NOT_FOUND)
        *behaviour = cone->behaviours[index];
    else if (is_constant(value))
        *behaviour = is_zero(cone->simplifier->module, value) ? always_zero : always_one;
    return index != NOT_FOUND || is_constant(value);
}

static bool evaluate(const Cone *cone, Opcode opcode, IdSpan operands, Behaviour *result)
{
    Behaviour parts[3] = {0};
    for (uint32_t i = 0; i < operands.count; i++)
        if (!behaviour_of(cone, operands.items[i], &parts[i]))
            return false;
    *result = opcode == OP_SELECT ? chosen(parts[0], parts[1], parts[2]) : applied(opcode, parts[0], parts[1], false);
    return true;
}

static bool evaluate_cone(Cone *cone, const Cut *cut, IdSpan inner)
{
    const Function *function = cone->simplifier->function;
    for (cone->count = 0; cone->count < cut->count; cone->count++) {
        cone->values[cone->count] = cut->leaves[cone->count];
        cone->behaviours[cone->count] = behaviour_of_leaf(cone, cone->count);
    }
    cone->leaf_count = cut->count;
    for (uint32_t i = inner.count; i-- > 0; cone->values[cone->count++] = inner.items[i])
        if (!evaluate(cone, opcode_of(function, inner.items[i]), operands_of(function, inner.items[i]),
                      &cone->behaviours[cone->count]))
            return false;
    return evaluate(cone, cone->root->shape.opcode, cone->root->operands, &cone->wanted);
}

static bool is_read_by_another(const Function *function, const Cut *cut, Value value)
{
    for (uint32_t i = 0; i < cut->count; i++)
        if (is_bitwise(function, cut->leaves[i]) && span_contains(operands_of(function, cut->leaves[i]), value))
            return true;
    return false;
}

/* Takes the largest cone with few enough leaves. It is worth a look only if a leaf repeats, or nots might cancel. */
static bool find_cone(Cone *cone)
{
    const Function *function = cone->simplifier->function;
    Cut cut = {0}, best = {0};
    Value inner[MAX_INNER];
    uint32_t inner_count = 0, best_inner_count = 0;
    add_to_cut(function->module, &cut, cone->root->operands);
    while (cut.count <= MAX_CUT && inner_count < work_limit(function->module, MAX_INNER)) {
        uint32_t next = NOT_FOUND;
        for (uint32_t i = 0; i < cut.count; i++)
            if (is_bitwise(function, cut.leaves[i]) && (next == NOT_FOUND || cut.leaves[i] > cut.leaves[next]) &&
                !is_read_by_another(function, &cut, cut.leaves[i]))
                next = i;
        if (next == NOT_FOUND)
            break;
        inner[inner_count] = cut.leaves[next];
        cut.leaves[next] = cut.leaves[--cut.count];
        add_to_cut(function->module, &cut, operands_of(function, inner[inner_count++]));
        if (cut.count <= MAX_LEAVES)
            best = cut, best_inner_count = inner_count;
    }
    return (best.repeats || best.nots > 1) && evaluate_cone(cone, &best, (IdSpan){inner, best_inner_count});
}

/* Poison that its behaviour does not show: from a flag, or from a lane of what was taken for all ones. */
static bool adds_poison(const Function *function, Value inst)
{
    IdSpan operands = operands_of(function, inst);
    for_each (used, &operands)
        if (is_constant_kind(function->module, *used, CONSTANT_AGGREGATE) && is_all_ones(function->module, *used))
            return true;
    return inst_at(function, inst)->flags;
}

static Value find_in_cone(const Cone *cone)
{
    if (cone->wanted.table == 0 || cone->wanted.table == 0xff)
        return signed_constant(cone->simplifier->module, cone->root->shape.type, cone->wanted.table ? -1 : 0);
    bool has_select = cone->root->shape.opcode == OP_SELECT, has_added_poison = false;
    for (uint32_t i = cone->leaf_count; i < cone->count; i++) {
        has_select |= opcode_of(cone->simplifier->function, cone->values[i]) == OP_SELECT;
        has_added_poison |= adds_poison(cone->simplifier->function, cone->values[i]);
    }
    /* A select may have hidden the poison that a part adds. */
    for (uint32_t i = 0; i < (has_select && has_added_poison ? cone->leaf_count : cone->count); i++)
        if (refines(cone->behaviours[i], cone->wanted))
            return cone->values[i];
    return NO_VALUE;
}

Value find_bitwise(Simplifier *simplifier, const Operation *operation)
{
    Cone cone;
    cone.simplifier = simplifier, cone.root = operation;
    return find_cone(&cone) ? find_in_cone(&cone) : NO_VALUE;
}

/* ---- The shortest form ---- */

typedef struct {
    Opcode opcode;       /* OP_ERASED for a value of the cone, and OP_FNEG for not. */
    uint8_t left, right; /* Truth tables; or `left` is an index into the cone. */
    uint8_t leaves;      /* Those that it reads, as bits; and REPEATS_A_LEAF. */
    uint8_t cost;
    bool is_found;
} Recipe;

typedef struct {
    Recipe recipes[TABLE_COUNT];
    uint8_t found[TABLE_COUNT]; /* In order of cost. */
    uint32_t count;
} Cookbook;

enum { REPEATS_A_LEAF = 8 };

/* Of two recipes of one cost, one that reads each leaf once is safer with undef. */
static void note(Cookbook *book, uint8_t table, Opcode opcode, uint8_t left, uint8_t right, uint32_t cost)
{
    Recipe *known = &book->recipes[table];
    if (known->is_found && (known->cost < cost || !(known->leaves & REPEATS_A_LEAF)))
        return;
    uint8_t first = book->recipes[left].leaves, second = opcode == OP_FNEG ? 0 : book->recipes[right].leaves;
    uint8_t leaves = opcode ? first | second | (first & second ? REPEATS_A_LEAF : 0)
                            : (uint8_t)(1 << min_unsigned(left, MAX_LEAVES));
    if (known->is_found && leaves & REPEATS_A_LEAF)
        return;
    if (!known->is_found)
        book->found[book->count++] = table;
    *known = (Recipe){opcode, left, right, leaves, (uint8_t)cost, true};
}

static bool search_recipes(Cookbook *book, uint8_t wanted, uint32_t most)
{
    uint32_t starts[MAX_NEW + 2] = {0, book->count};
    for (uint32_t cost = 1; cost <= most && !book->recipes[wanted].is_found; starts[++cost] = book->count) {
        for (uint32_t i = starts[cost - 1]; i < starts[cost]; i++)
            note(book, (uint8_t)~book->found[i], OP_FNEG, book->found[i], 0, cost);
        for (uint32_t cheaper = 0; 2 * cheaper < cost; cheaper++) {
            for (uint32_t i = starts[cost - 1 - cheaper]; i < starts[cost - cheaper]; i++) {
                for (uint32_t j = starts[cheaper]; j < starts[cheaper + 1]; j++) {
                    uint8_t a = book->found[i], b = book->found[j];
                    note(book, a & b, OP_AND, a, b, cost);
                    note(book, a | b, OP_OR, a, b, cost);
                    note(book, a ^ b, OP_XOR, a, b, cost);
                }
            }
        }
    }
    return book->recipes[wanted].is_found;
}

/* Each `and` and `or` takes one base-3 digit of `styles`: plain, a select, or a select with its sides exchanged. */
static uint32_t take_style(Recipe *recipe, uint32_t *styles)
{
    uint32_t style = recipe->opcode == OP_XOR ? 0 : *styles % 3;
    *styles /= recipe->opcode == OP_XOR ? 1 : 3;
    if (style == 2)
        SWAP(recipe->left, recipe->right);
    return style;
}

static Behaviour try_recipe(const Cone *cone, const Cookbook *book, uint8_t table, uint32_t *styles)
{
    Recipe recipe = book->recipes[table];
    if (recipe.opcode == OP_ERASED)
        return cone->behaviours[recipe.left];
    if (recipe.opcode == OP_FNEG)
        return applied(OP_XOR, try_recipe(cone, book, recipe.left, styles), always_one, false);
    bool is_lazy = take_style(&recipe, styles);
    Behaviour left = try_recipe(cone, book, recipe.left, styles);
    return applied(recipe.opcode, left, try_recipe(cone, book, recipe.right, styles), is_lazy);
}

static Value build_recipe(const Cone *cone, const Cookbook *book, uint8_t table, uint32_t *styles)
{
    Recipe recipe = book->recipes[table];
    if (recipe.opcode == OP_ERASED)
        return cone->values[recipe.left];
    if (recipe.opcode == OP_FNEG)
        return build_not(&cone->simplifier->builder, build_recipe(cone, book, recipe.left, styles));
    bool is_lazy = take_style(&recipe, styles);
    Value left = build_recipe(cone, book, recipe.left, styles), right = build_recipe(cone, book, recipe.right, styles);
    return build_junction(cone->simplifier, (Junction){recipe.opcode, left, right, is_lazy});
}

/* Lists what outlives the root, which costs nothing to use. Returns how many instructions die with the root. */
static uint32_t note_survivors(const Cone *cone, Cookbook *book)
{
    const Function *function = cone->simplifier->function;
    uint32_t released[MAX_LEAVES + MAX_INNER] = {0}, dying = 0;
    for (uint32_t i = cone->count + 1; i-- > 0;) {
        Value value = i == cone->count ? cone->root->inst : cone->values[i];
        if (i < cone->leaf_count || (i < cone->count && released[i] < use_count(function, value)))
            continue;
        dying++;
        IdSpan operands = operands_of(function, value);
        for (uint32_t j = 0; j < i; j++)
            for_each (used, &operands)
                released[j] += *used == cone->values[j];
    }
    bool is_boolean = is_boolean_type(function->module, cone->root->shape.type), has_added_poison = false;
    for (uint32_t i = 0; i < cone->count; i++) {
        has_added_poison |= i >= cone->leaf_count && is_boolean && adds_poison(function, cone->values[i]);
        if (i < cone->leaf_count || (!has_added_poison && released[i] < use_count(function, cone->values[i])))
            note(book, cone->behaviours[i].table, OP_ERASED, (uint8_t)i, 0, 0);
    }
    return dying;
}

Value combine_bitwise(Simplifier *simplifier, const Operation *operation)
{
    Cone cone;
    cone.simplifier = simplifier, cone.root = operation;
    if (!find_cone(&cone))
        return NO_VALUE;
    Value found = find_in_cone(&cone);
    if (found)
        return found;
    Cookbook book = {0};
    uint32_t dying = note_survivors(&cone, &book);
    if (!search_recipes(&book, cone.wanted.table,
                        (uint32_t)min_unsigned(dying - 1, is_thorough(simplifier) ? MAX_NEW : 2)))
        return NO_VALUE;
    uint32_t style_count = is_boolean_type(simplifier->module, operation->shape.type) ? 27 : 1;
    for (uint32_t styles = 0; styles < style_count; styles++) {
        uint32_t rest = styles;
        if (refines(try_recipe(&cone, &book, cone.wanted.table, &rest), cone.wanted))
            return build_recipe(&cone, &book, cone.wanted.table, &styles);
    }
    return NO_VALUE;
}
