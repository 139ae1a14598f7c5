/* Gives values their expressions.
 *
 * A header's phi is a recurrence if its value on the back edge is the phi plus other terms. The phi is opaque while
 * those terms are looked at. If any of them mentions it they vary, and it stays opaque, so nothing need be taken back.
 */
#include "analysis/evolution/internal.h"
#include "analysis/pointers.h"

enum {
    MAX_INCREMENT_STEPS = 32, /* Instructions between a phi and its next value. */
    MAX_MERGED_VALUES = 4,
};

static Scev *remembered(const Evolution *evolution, uint64_t key)
{
    uint32_t id = map_get(&evolution->by_value, key);
    return id ? evolution->nodes.items[id - 1] : NULL;
}

static Scev *remember(Evolution *evolution, uint64_t key, Scev *scev)
{
    if (scev)
        map_put(evolution->tables, &evolution->by_value, key, scev->id);
    return scev;
}

static bool is_in_scope(const Evolution *evolution, Value value, BlockId block)
{
    BlockId home = block_of(evolution->function, value);
    return !home || loop_contains(evolution->forest, loop_of(evolution->forest, home), block);
}

Scev *evolution_in(Evolution *evolution, Value value, BlockId block)
{
    return is_in_scope(evolution, value, block) ? evolution_of(evolution, value) : scev_opaque(evolution, value);
}

Scev *compared_evolution(Evolution *evolution, Value value, BlockId block)
{
    Scev *scev = evolution_in(evolution, value, block);
    bool is_partial = scev && scev->pointer && type_bits(evolution->function->module, scev->pointer) != scev->width;
    return is_partial ? NULL : scev;
}

Scev *operand_evolution(Evolution *evolution, Value inst, uint32_t index)
{
    return evolution_in(evolution, operand(evolution->function, inst, index), block_of(evolution->function, inst));
}

static Scev *extended_in(Evolution *evolution, Value value, BlockId block, uint32_t width, bool is_signed)
{
    if (is_in_scope(evolution, value, block))
        return extended_evolution(evolution, value, width, is_signed);
    return scev_resize(evolution, NULL, scev_opaque(evolution, value), width, is_signed);
}

static Scev *extended_operand(Evolution *evolution, Value inst, uint32_t index, uint32_t width, bool is_signed)
{
    const Function *function = evolution->function;
    return extended_in(evolution, operand(function, inst, index), block_of(function, inst), width, is_signed);
}

/* ---- Addresses ---- */

static Scev *gep_offset(Evolution *evolution, Value gep, uint32_t width)
{
    Function *function = evolution->function;
    Module *module = function->module;
    TypeId type = inst_at(function, gep)->element_type;
    uint64_t constant = 0;
    Scev *sum = NULL;
    for (uint32_t i = 1; i < inst_at(function, gep)->operand_count; i++) {
        int64_t index = 0;
        bool is_known = match_signed_int(module, operand(function, gep, i), &index);
        if (!has_fixed_size(module, type))
            return NULL;
        if (i > 1 && type_kind(module, type) == TYPE_STRUCT) {
            constant += element_offset(module, type, (uint64_t)index);
            type = element_type(module, type, (uint64_t)index);
            continue;
        }
        if (i > 1 && is_vector_type(module, type))
            return NULL;
        type = i > 1 ? element_type(module, type, 0) : type;
        uint64_t stride = allocation_size(module, type);
        if (is_known) {
            constant += (uint64_t)index * stride;
            continue;
        }
        Scev *term = scev_scale(evolution, extended_operand(evolution, gep, i, width, true), (int64_t)stride);
        if (!(sum = sum ? scev_add(evolution, sum, term) : term))
            return NULL;
    }
    return sum ? scev_offset(evolution, sum, (int64_t)constant) : scev_constant(evolution, width, constant);
}

/* ---- Recurrences ---- */

/* A walk from a phi's next value back to the phi. */
typedef struct {
    Evolution *evolution;
    Value phi;
    LoopId loop;
    uint32_t width;
    uint32_t steps_left;
} IncrementWalk;

static Scev *distance_from_phi(IncrementWalk *walk, Value value);

static Scev *distance_through_merge(IncrementWalk *walk, Value merge)
{
    const Function *function = walk->evolution->function;
    Scev *common = NULL;
    for (uint32_t i = 0; i < inst_at(function, merge)->operand_count; i++) {
        Scev *distance = distance_from_phi(walk, operand(function, merge, i));
        if (!distance || (common && distance != common))
            return NULL;
        common = distance;
    }
    return common;
}

static Scev *distance_from_phi(IncrementWalk *walk, Value value)
{
    Evolution *evolution = walk->evolution;
    const Function *function = evolution->function;
    if (value == walk->phi)
        return scev_constant(evolution, walk->width, 0);
    BlockId block = block_of(function, value);
    if (!block || loop_of(evolution->forest, block) != walk->loop || walk->steps_left == 0)
        return NULL;
    walk->steps_left--;

    const Inst *inst = inst_at(function, value);
    if (inst->opcode == OP_PHI)
        return is_loop_header(evolution->forest, block) ? NULL : distance_through_merge(walk, value);
    if (!is_addition(inst) && inst->opcode != OP_SUB && inst->opcode != OP_GEP)
        return NULL;
    uint32_t other = 1;
    Scev *distance = distance_from_phi(walk, operand(function, value, 0));
    if (!distance && is_addition(inst)) {
        distance = distance_from_phi(walk, operand(function, value, 1));
        other = 0;
    }
    if (!distance)
        return NULL;
    if (inst->opcode == OP_GEP)
        return scev_add(evolution, distance, gep_offset(evolution, value, walk->width));
    Scev *term = operand_evolution(evolution, value, other);
    return inst->opcode == OP_SUB ? scev_subtract(evolution, distance, term) : scev_add(evolution, distance, term);
}

/* A phi that holds what a counter was one iteration ago, and starts one step before it. */
static Scev *trailing_recurrence(Evolution *evolution, LoopId loop, Scev *start, Value next)
{
    Opcode opcode = opcode_of(evolution->function, next);
    if (opcode != OP_PHI && opcode != OP_ADD && opcode != OP_GEP && !is_cast_opcode(opcode))
        return NULL;
    Scev *ahead = evolution_in(evolution, next, evolution->forest->loops[loop].header);
    if (ahead == start)
        return start;
    if (!is_affine_in(ahead, loop) || scev_add(evolution, start, scev_step(ahead)) != scev_start(ahead))
        return NULL;
    return scev_recurrence(evolution, start, scev_step(ahead), loop);
}

static Scev *header_phi_evolution(Evolution *evolution, Value phi, LoopId id, uint32_t width)
{
    const Function *function = evolution->function;
    const LoopEvolution *loop = loop_evolution(evolution, id);
    if (!loop)
        return NULL;
    Value next = phi_value_from(function, phi, loop->latch);
    IncrementWalk walk = {evolution, phi, id, width, work_limit(function->module, MAX_INCREMENT_STEPS)};
    Scev *step = distance_from_phi(&walk, next);
    if (step && !scev_is_invariant(evolution, step, id) && !is_recurrence_of(step, id))
        return NULL;
    Scev *start = evolution_in(evolution, phi_value_from(function, phi, loop->entry), loop->header);
    if (!step)
        return trailing_recurrence(evolution, id, start, next);
    Scev *recurrence = scev_recurrence(evolution, start, step, id);
    if (is_recurrence_of(recurrence, id))
        learn_from_increment(evolution, recurrence, phi);
    return recurrence;
}

static Scev *phi_evolution(Evolution *evolution, Value phi, uint32_t width)
{
    const Function *function = evolution->function;
    BlockId block = block_of(function, phi);
    remember(evolution, phi, scev_opaque(evolution, phi));
    if (is_loop_header(evolution->forest, block))
        return header_phi_evolution(evolution, phi, loop_of(evolution->forest, block), width);

    /* A phi that takes a value out of a loop stays opaque, so that expansions use it and not the value. */
    uint32_t count = inst_at(function, phi)->operand_count;
    Scev *common = NULL;
    for (uint32_t i = 0; i < count; i++) {
        Value value = operand(function, phi, i);
        if (count > MAX_MERGED_VALUES || !is_in_scope(evolution, value, block))
            return NULL;
        Scev *incoming = evolution_of(evolution, value);
        if (common && incoming != common)
            return NULL;
        common = incoming;
    }
    return common && common->rank < evolution->dominators->nodes[block].enter + (common->kind == SCEV_RECURRENCE)
               ? common
               : NULL;
}

/* ---- Other instructions ---- */

static bool is_non_negative(Evolution *evolution, Scev *scev)
{
    return scev && range_is_non_negative(scev_range(evolution, NULL, scev));
}

/* x & mask, for one run of ones. */
static Scev *masked(Evolution *evolution, Scev *x, uint64_t mask)
{
    uint32_t low = mask ? (uint32_t)__builtin_ctzll(mask) : 0, length = (uint32_t)__builtin_popcountll(mask);
    if (!mask || mask >> low != low_bits(length))
        return NULL;
    Scev *unit = scev_constant(evolution, x->width, UINT64_C(1) << low);
    Scev *field = scev_udiv(evolution, x, unit);
    if (low + length < x->width)
        field = scev_resize(evolution, NULL, scev_resize(evolution, NULL, field, length, false), x->width, false);
    return scev_multiply(evolution, unit, field);
}

/* ashr(shl(x, n), n) extends the low bits of x. */
static Scev *shifted_back(Evolution *evolution, Value ashr, uint32_t width, uint64_t amount)
{
    const Function *function = evolution->function;
    Value inner = operand(function, ashr, 0);
    if (opcode_of(function, inner) != OP_SHL || operand(function, inner, 1) != operand(function, ashr, 1))
        return NULL;
    Scev *x = evolution_in(evolution, operand(function, inner, 0), block_of(function, ashr));
    return scev_resize(evolution, NULL, scev_resize(evolution, NULL, x, width - (uint32_t)amount, false), width, true);
}

static Scev *bitwise_evolution(Evolution *evolution, Value inst, uint32_t width)
{
    const Function *function = evolution->function;
    Opcode opcode = opcode_of(function, inst);
    uint64_t bits;
    if (!match_int(function->module, operand(function, inst, 1), &bits) ||
        (opcode_has(opcode, TRAIT_SHIFT) && bits >= width) || (opcode == OP_XOR && bits != low_bits(width)))
        return NULL;
    Scev *x = operand_evolution(evolution, inst, 0);
    if (opcode == OP_AND)
        return masked(evolution, x, bits);
    if (opcode == OP_XOR)
        return scev_offset(evolution, scev_scale(evolution, x, -1), -1);
    if (opcode == OP_ASHR && !is_non_negative(evolution, x))
        return shifted_back(evolution, inst, width, bits);
    Scev *power = scev_constant(evolution, width, UINT64_C(1) << bits);
    return opcode == OP_SHL ? scev_multiply(evolution, x, power) : scev_udiv(evolution, x, power);
}

static Scev *arithmetic_evolution(Evolution *evolution, Opcode opcode, Value inst)
{
    Scev *a = operand_evolution(evolution, inst, 0), *b = operand_evolution(evolution, inst, 1);
    if ((opcode == OP_SDIV || opcode == OP_SREM) && !(is_non_negative(evolution, a) && is_non_negative(evolution, b)))
        return NULL;
    switch (opcode) {
    case OP_SUB: return scev_subtract(evolution, a, b);
    case OP_MUL: return scev_multiply(evolution, a, b);
    case OP_UDIV:
    case OP_SDIV: return scev_udiv(evolution, a, b);
    case OP_UREM:
    case OP_SREM: return scev_urem(evolution, a, b);
    default: return scev_add(evolution, a, b);
    }
}

/* a > b ? a + k : b + k, and the like. */
static Scev *select_evolution(Evolution *evolution, Value select, uint32_t width)
{
    const Function *function = evolution->function;
    Value test = operand(function, select, 0);
    if (test == TRUE_VALUE || test == FALSE_VALUE) /* indvars settles tests, and leaves their users standing. */
        return operand_evolution(evolution, select, test == TRUE_VALUE ? 1 : 2);
    if (opcode_of(function, test) != OP_ICMP ||
        type_of(function, operand(function, test, 0)) != type_of(function, select) ||
        !is_integer_type(function->module, type_of(function, select)))
        return NULL;
    BlockId block = block_of(function, select);
    Predicate predicate = inst_at(function, test)->predicate;
    Scev *a = evolution_in(evolution, operand(function, test, 0), block);
    Scev *b = evolution_in(evolution, operand(function, test, 1), block);
    Scev *if_true = operand_evolution(evolution, select, 1), *if_false = operand_evolution(evolution, select, 2);
    if (is_equality_predicate(predicate)) {
        if (predicate == ICMP_NE)
            SWAP(if_true, if_false);
        bool raises_zero = scev_equals(b, 0) && scev_equals(if_true, 1) && if_false == a;
        return raises_zero ? scev_min_max(evolution, SCEV_UMAX, a, scev_constant(evolution, width, 1)) : NULL;
    }
    bool is_signed = is_signed_predicate(predicate);
    if (unsigned_predicate(predicate) >= ICMP_ULT)
        SWAP(if_true, if_false);
    for (int takes_less = 0; takes_less <= 1; takes_less++) {
        int64_t first, second;
        if (scev_constant_difference(takes_less ? b : a, if_true, &first) &&
            scev_constant_difference(takes_less ? a : b, if_false, &second) && first == second) {
            ScevKind kind = takes_less ? (is_signed ? SCEV_SMIN : SCEV_UMIN) : (is_signed ? SCEV_SMAX : SCEV_UMAX);
            return scev_offset(evolution, scev_min_max(evolution, kind, a, b), first);
        }
    }
    return NULL;
}

static Scev *intrinsic_evolution(Evolution *evolution, Value call)
{
    Intrinsic intrinsic = intrinsic_of(evolution->function, call);
    ScevKind kind;
    switch (intrinsic) {
    case INTRINSIC_UMAX: kind = SCEV_UMAX; break;
    case INTRINSIC_SMAX: kind = SCEV_SMAX; break;
    case INTRINSIC_USUB_SAT:
    case INTRINSIC_UMIN: kind = SCEV_UMIN; break;
    case INTRINSIC_SMIN: kind = SCEV_SMIN; break;
    default: return NULL;
    }
    Scev *a = operand_evolution(evolution, call, 0);
    Scev *chosen = scev_min_max(evolution, kind, a, operand_evolution(evolution, call, 1));
    return intrinsic == INTRINSIC_USUB_SAT ? scev_subtract(evolution, a, chosen) : chosen;
}

static Scev *checked_arithmetic_evolution(Evolution *evolution, Value extract)
{
    const Function *function = evolution->function;
    Value call = operand(function, extract, 0);
    if (!is_zero(function->module, operand(function, extract, 1)) ||
        !is_in_scope(evolution, call, block_of(function, extract)))
        return NULL;
    switch (intrinsic_of(function, call)) {
    case INTRINSIC_SADD_WITH_OVERFLOW:
    case INTRINSIC_UADD_WITH_OVERFLOW: return arithmetic_evolution(evolution, OP_ADD, call);
    case INTRINSIC_SSUB_WITH_OVERFLOW:
    case INTRINSIC_USUB_WITH_OVERFLOW: return arithmetic_evolution(evolution, OP_SUB, call);
    case INTRINSIC_SMUL_WITH_OVERFLOW:
    case INTRINSIC_UMUL_WITH_OVERFLOW: return arithmetic_evolution(evolution, OP_MUL, call);
    default: return NULL;
    }
}

static Scev *zext_evolution(Evolution *evolution, Value zext, uint32_t width)
{
    Scev *result = extended_operand(evolution, zext, 0, width, false);
    if (!(inst_at(evolution->function, zext)->flags & FLAG_NNEG) || !scev_is(result, SCEV_ZEXT) ||
        result->operands[0]->kind != SCEV_RECURRENCE)
        return result;
    Scev *as_signed = extended_operand(evolution, zext, 0, width, true);
    return scev_is(as_signed, SCEV_RECURRENCE) ? as_signed : result;
}

static Scev *ptrtoint_evolution(Evolution *evolution, Value cast, uint32_t width)
{
    const Function *function = evolution->function;
    const PointerLayout *layout = layout_of_pointer(function->module, type_of(function, operand(function, cast, 0)));
    if (layout->is_non_integral || layout->bits != layout->index_bits)
        return NULL;
    return scev_resize(evolution, NULL, operand_evolution(evolution, cast, 0), width, false);
}

/* NULL if it is opaque. */
static Scev *instruction_evolution(Evolution *evolution, Value inst, uint32_t width)
{
    const Inst *described = inst_at(evolution->function, inst);
    switch (described->opcode) {
    case OP_PHI: return phi_evolution(evolution, inst, width);
    case OP_OR: return is_addition(described) ? arithmetic_evolution(evolution, OP_ADD, inst) : NULL;
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_UDIV:
    case OP_SDIV:
    case OP_UREM:
    case OP_SREM: return arithmetic_evolution(evolution, described->opcode, inst);
    case OP_SHL:
    case OP_LSHR:
    case OP_ASHR:
    case OP_AND:
    case OP_XOR: return bitwise_evolution(evolution, inst, width);
    case OP_TRUNC: return scev_resize(evolution, NULL, operand_evolution(evolution, inst, 0), width, false);
    case OP_ZEXT: return zext_evolution(evolution, inst, width);
    case OP_SEXT: return extended_operand(evolution, inst, 0, width, true);
    case OP_PTRTOINT: return ptrtoint_evolution(evolution, inst, width);
    case OP_GEP: {
        Scev *base = operand_evolution(evolution, inst, 0);
        return scev_add(evolution, base, gep_offset(evolution, inst, width));
    }
    case OP_SELECT: return select_evolution(evolution, inst, width);
    case OP_CALL: return intrinsic_evolution(evolution, inst);
    case OP_EXTRACTVALUE: return checked_arithmetic_evolution(evolution, inst);
    default: return NULL;
    }
}

static Scev *constant_evolution(Evolution *evolution, Value constant, uint32_t width)
{
    const Function *function = evolution->function;
    uint64_t bits;
    if (match_int(function->module, constant, &bits))
        return scev_constant(evolution, width, bits);
    if (!is_pointer_type(function->module, type_of(function, constant)))
        return scev_opaque(evolution, constant);
    PointerOffset split = strip_constant_offsets(function, constant);
    if (type_of(function, split.base) != type_of(function, constant))
        return scev_opaque(evolution, constant);
    return scev_offset(evolution, scev_opaque(evolution, split.base), split.offset);
}

Scev *evolution_of(Evolution *evolution, Value value)
{
    const Function *function = evolution->function;
    Scev *result = is_local(value) ? remembered(evolution, value) : NULL;
    if (result)
        return result;
    uint32_t width = evolution_width(function->module, type_of(function, value));
    if (!width)
        return NULL;
    if (is_constant(value))
        return constant_evolution(evolution, value, width);

    if (is_reachable(evolution->dominators, block_of(function, value)) && enter_evolution(evolution)) {
        result = instruction_evolution(evolution, value, width);
        leave_evolution(evolution);
    }
    result = result ? result : scev_opaque(evolution, value);
    if (!result->origin)
        result->origin = value;
    return remember(evolution, value, result);
}

/* ---- Extensions, by the flags of instructions ---- */

static Scev *extended_phi(Evolution *evolution, Value phi, uint32_t width, bool is_signed)
{
    const Function *function = evolution->function;
    BlockId header = block_of(function, phi);
    LoopId id = loop_of(evolution->forest, header);
    if (!is_loop_header(evolution->forest, header) || !is_affine_in(evolution_of(evolution, phi), id))
        return NULL;
    const LoopEvolution *loop = loop_evolution(evolution, id);
    Value increment = simple_increment(function, loop, phi);
    if (!increment)
        return NULL;
    const Inst *inst = inst_at(function, increment);
    if (inst->opcode != OP_OR && !(inst->flags & (is_signed ? FLAG_NSW : FLAG_NUW)))
        return NULL;
    Scev *step = extended_operand(evolution, increment, operand(function, increment, 0) == phi, width, is_signed);
    Scev *start = extended_in(evolution, phi_value_from(function, phi, loop->entry), header, width, is_signed);
    return scev_recurrence(evolution, start, inst->opcode == OP_SUB ? scev_scale(evolution, step, -1) : step, id);
}

/* NULL if no flag lets the extension move to the operands. */
static Scev *extended_by_flags(Evolution *evolution, Value value, uint32_t width, bool is_signed)
{
    const Function *function = evolution->function;
    const Inst *inst = inst_at(function, value);
    if (inst->opcode == OP_PHI)
        return extended_phi(evolution, value, width, is_signed);
    if (inst->opcode == OP_ZEXT || (inst->opcode == OP_SEXT && is_signed))
        return extended_operand(evolution, value, 0, width, inst->opcode == OP_SEXT);
    if (!(inst->flags & (FLAG_DISJOINT | (is_signed ? FLAG_NSW : FLAG_NUW))))
        return NULL;
    Scev *a = extended_operand(evolution, value, 0, width, is_signed);
    if (inst->opcode == OP_TRUNC)
        return a;
    Scev *b = extended_operand(evolution, value, 1, width, is_signed);
    switch (inst->opcode) {
    case OP_SUB: return scev_subtract(evolution, a, b);
    case OP_MUL: return scev_multiply(evolution, a, b);
    case OP_SHL:
        return scev_is(b, SCEV_CONSTANT) && b->bits < width
                   ? scev_scale(evolution, a, (int64_t)(UINT64_C(1) << b->bits))
                   : NULL;
    default: return scev_add(evolution, a, b);
    }
}

Scev *extended_evolution(Evolution *evolution, Value value, uint32_t width, bool is_signed)
{
    Scev *narrow = evolution_of(evolution, value);
    if (!narrow || narrow->width >= width || narrow->kind == SCEV_CONSTANT)
        return scev_resize(evolution, NULL, narrow, width, is_signed);
    uint64_t key = key_pair(2 * width + is_signed, value);
    Scev *result = remembered(evolution, key);
    if (result)
        return result;
    if (narrow->kind != SCEV_OPAQUE && !narrow->pointer && is_local(value) && enter_evolution(evolution)) {
        result = extended_by_flags(evolution, value, width, is_signed);
        leave_evolution(evolution);
    }
    if (!result || (narrow->kind == SCEV_RECURRENCE && result->kind != SCEV_RECURRENCE)) {
        Scev *plain = scev_resize(evolution, NULL, narrow, width, is_signed);
        result = result && !scev_is(plain, SCEV_RECURRENCE) ? result : plain;
    }
    return remember(evolution, key, result);
}
