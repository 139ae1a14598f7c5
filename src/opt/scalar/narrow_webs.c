/* The low bits of a sum, a product or a bitwise operation depend on the low bits of its operands alone. So a web of
 * those may be narrowed if each use outside it either truncates, or reads a value that is known to fit. */
#include "opt/scalar/narrow_webs.h"
#include "analysis/frequencies.h"
#include "analysis/known_bits.h"
#include "ir/fold.h"
#include "support/bitset.h"

typedef struct {
    Pass *pass;
    Function *function;
    const DominatorTree *dominators;
    const double *frequencies;
    BitSet seen;
    Value *twins;       /* By value. */
    Opcode *extensions; /* By value: what gives a member back from its twin. */

    /* Of one web. */
    IdVec members;
    uint32_t width;
    TypeId type;
    Map sources; /* From an extension to its low bits. */
} Narrowing;

static bool can_be_member(const Narrowing *narrowing, Value value)
{
    const Function *function = narrowing->function;
    Opcode opcode = opcode_of(function, value);
    return (opcode == OP_PHI || opcode == OP_SELECT || opcode == OP_ADD || opcode == OP_SUB || opcode == OP_MUL ||
            (opcode >= OP_AND && opcode <= OP_XOR)) &&
           value < narrowing->seen.size && type_of(function, value) != I1_TYPE &&
           is_integer_type(function->module, type_of(function, value)) &&
           is_reachable(narrowing->dominators, block_of(function, value));
}

static bool is_extension(const Function *function, Value value)
{
    return opcode_of(function, value) == OP_ZEXT || opcode_of(function, value) == OP_SEXT;
}

static uint32_t width_of(const Function *function, Value value)
{
    return integer_width(function->module, type_of(function, value));
}

static void add_member(Narrowing *narrowing, Value value)
{
    if (can_be_member(narrowing, value) && bitset_add(&narrowing->seen, value))
        vec_push(narrowing->pass->scratch, &narrowing->members, value);
}

/* Its width is that of the widest truncation. */
static void gather_web(Narrowing *narrowing, Value phi)
{
    Function *function = narrowing->function;
    narrowing->members.count = narrowing->width = 0;
    add_member(narrowing, phi);
    for (uint32_t next = 0; next < narrowing->members.count; next++) {
        Value member = narrowing->members.items[next];
        IdSpan operands = operands_of(function, member);
        for_each (used, &operands)
            add_member(narrowing, *used);
        for_each_use (use, function, member) {
            Value user = user_of(function, use);
            add_member(narrowing, user);
            if (opcode_of(function, user) == OP_TRUNC)
                narrowing->width = (uint32_t)max_unsigned(narrowing->width, width_of(function, user));
        }
    }
}

/* The extension that gives the member back from its low bits, or OP_ERASED. */
static Opcode restoring_extension(const Narrowing *narrowing, Value member)
{
    Query query = anywhere_in(narrowing->function);
    uint32_t dropped = width_of(narrowing->function, member) - narrowing->width;
    if (known_leading_zeros(known_bits(query, member)) >= dropped)
        return OP_ZEXT;
    return known_sign_bits(query, member) > dropped ? OP_SEXT : OP_ERASED;
}

static bool needs_all_bits(const Narrowing *narrowing, Value user)
{
    return !can_be_member(narrowing, user) && opcode_of(narrowing->function, user) != OP_TRUNC;
}

/* Counts the conversions that go, less those that come. False if there is no place for one. */
static bool weigh_member(const Narrowing *narrowing, Value member, double *gain)
{
    Function *function = narrowing->function;
    double frequency = narrowing->frequencies[block_of(function, member)];
    bool is_restored = false;
    for (uint32_t i = opcode_of(function, member) == OP_SELECT; i < inst_at(function, member)->operand_count; i++) {
        Value used = operand(function, member, i);
        if (is_extension(function, used))
            *gain += width_of(function, operand(function, used, 0)) == narrowing->width
                         ? narrowing->frequencies[block_of(function, used)]
                         : 0;
        else if (can_be_member(narrowing, used) || is_constant_kind(function->module, used, CONSTANT_INT))
            continue;
        else if (opcode_of(function, member) == OP_PHI)
            return false;
        else
            *gain -= frequency;
    }
    for_each_use (use, function, member) {
        Value user = user_of(function, use);
        is_restored |= needs_all_bits(narrowing, user);
        if (opcode_of(function, user) == OP_TRUNC && width_of(function, user) == narrowing->width)
            *gain += narrowing->frequencies[block_of(function, user)];
    }
    *gain -= is_restored ? frequency : 0;
    narrowing->extensions[member] = is_restored ? restoring_extension(narrowing, member) : OP_ERASED;
    return !is_restored ||
           (narrowing->extensions[member] != OP_ERASED && first_insertion_point(function, block_of(function, member)));
}

static bool is_worth_narrowing(const Narrowing *narrowing)
{
    double gain = 0;
    if (!is_native_width(&narrowing->function->module->layout, narrowing->width))
        return false;
    for_each (member, &narrowing->members)
        if (!weigh_member(narrowing, *member, &gain))
            return false;
    return gain > 0;
}

static Value narrow_operand(Narrowing *narrowing, Value member, Value used)
{
    Function *function = narrowing->function;
    if (can_be_member(narrowing, used))
        return narrowing->twins[used];
    if (is_constant_kind(function->module, used, CONSTANT_INT))
        return fold_operation(function->module, narrowing->pass->scratch,
                              &(Inst){.opcode = OP_TRUNC, .type = narrowing->type}, IDS(used));
    Builder builder = plain_builder(function, is_extension(function, used) ? used : member);
    if (!is_extension(function, used))
        return build_resize(&builder, used, narrowing->type, false);
    /* A phi must take one value from a block, however many edges come from there. */
    Value *twin = map_slot(narrowing->pass->scratch, &narrowing->sources, used);
    if (!*twin)
        *twin =
            build_resize(&builder, operand(function, used, 0), narrowing->type, opcode_of(function, used) == OP_SEXT);
    return *twin;
}

/* Its operands are set once all twins exist. */
static Value add_twin(const Narrowing *narrowing, Value member)
{
    Function *function = narrowing->function;
    Opcode opcode = opcode_of(function, member);
    Builder builder = plain_builder(function, member);
    Value unset = poison_constant(function->module, narrowing->type);
    if (opcode == OP_PHI)
        return add_phi(function, builder.block, narrowing->type, NO_STRING);
    return opcode == OP_SELECT ? build_select(&builder, operand(function, member, 0), unset, unset)
                               : build_binary(&builder, opcode, 0, unset, unset);
}

static void complete_twin(Narrowing *narrowing, Value member)
{
    Function *function = narrowing->function;
    Value twin = narrowing->twins[member];
    set_name(function, twin, name_of(function, member));
    for (uint32_t i = opcode_of(function, member) == OP_SELECT; i < inst_at(function, member)->operand_count; i++) {
        Value used = narrow_operand(narrowing, twin, operand(function, member, i));
        if (opcode_of(function, member) == OP_PHI)
            add_phi_entry(function, twin, used, phi_blocks(function, member).items[i]);
        else
            set_operand(function, twin, i, used);
    }
}

static void rewrite_uses(const Narrowing *narrowing, Value member, IdVec *truncations)
{
    Function *function = narrowing->function;
    Value twin = narrowing->twins[member], restored = NO_VALUE;
    for_each_use (use, function, member) {
        Value user = user_of(function, use);
        if (opcode_of(function, user) == OP_TRUNC)
            vec_push(narrowing->pass->scratch, truncations, user);
        if (!needs_all_bits(narrowing, user))
            continue;
        if (!restored) {
            bool is_phi = opcode_of(function, member) == OP_PHI;
            Builder builder =
                plain_builder(function, is_phi ? first_insertion_point(function, block_of(function, member)) : member);
            restored = build_cast(&builder, narrowing->extensions[member], twin, type_of(function, member));
        }
        set_use(function, use, restored);
    }
}

static void narrow_web(Narrowing *narrowing)
{
    Function *function = narrowing->function;
    IdVec truncations = {0};
    map_clear(&narrowing->sources);
    narrowing->type = integer_type(function->module, narrowing->width);
    for_each (member, &narrowing->members)
        narrowing->twins[*member] = add_twin(narrowing, *member);
    for_each (member, &narrowing->members)
        complete_twin(narrowing, *member);
    for_each (member, &narrowing->members)
        rewrite_uses(narrowing, *member, &truncations);
    for_each (truncation, &truncations) {
        Builder builder = plain_builder(function, *truncation);
        Value twin = narrowing->twins[operand(function, *truncation, 0)];
        replace_and_erase(function, *truncation, build_resize(&builder, twin, type_of(function, *truncation), false));
    }
    for_each (member, &narrowing->members)
        erase_inst(function, *member);
}

bool narrow_integer_webs(Pass *pass)
{
    Function *function = pass->function;
    Narrowing narrowing = {pass,
                           function,
                           get_dominators(pass->analyses),
                           estimate_frequencies(pass->analyses, pass->scratch),
                           bitset_new(pass->scratch, function->value_count),
                           .twins = arena_zeroed(pass->scratch, function->value_count, sizeof(Value)),
                           .extensions = arena_array(pass->scratch, function->value_count, sizeof(Opcode))};
    bool changed = false;
    for_each (block, &narrowing.dominators->order) {
        for_each_phi (phi, function, *block) {
            gather_web(&narrowing, phi);
            if (is_worth_narrowing(&narrowing)) {
                narrow_web(&narrowing);
                changed = true;
            }
        }
    }
    return changed;
}
