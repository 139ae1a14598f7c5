/* Shuffles, insertions, extractions, and the intrinsics that only move lanes. */
#include "analysis/effects.h"
#include "codegen/legalize/vector/pieces.h"
#include "opt/rewrite.h"

enum { LEAST_INDEX_WIDTH = 32 };

Value stride_lanes(Legalizer *legalizer, Value left, Value right, uint32_t first, int32_t stride, uint32_t count)
{
    uint32_t *mask = new_ids(legalizer, count);
    for (uint32_t i = 0; i < count; i++)
        mask[i] = first + i * (uint32_t)stride;
    right = right ? right : poison_constant(legalizer->module, value_type(legalizer, left));
    return build_shuffle(&legalizer->builder, left, right, (IdSpan){mask, count});
}

Value splat_like(Legalizer *legalizer, Value scalar, TypeId vector)
{
    return build_splat(&legalizer->builder, scalar, lanes_of_type(legalizer->module, vector));
}

Value lane_numbers(Legalizer *legalizer, TypeId vector)
{
    uint32_t length = lanes_of_type(legalizer->module, vector), *numbers = new_ids(legalizer, length);
    for (uint32_t i = 0; i < length; i++)
        numbers[i] = int_constant(legalizer->module, scalar_type(legalizer->module, vector), i);
    return aggregate_constant(legalizer->module, vector, (IdSpan){numbers, length});
}

/* Whether a selector can take the vector as it is, and would lose nothing by that. */
static bool is_in_one_register(Legalizer *legalizer, Value vector)
{
    return opcode_of(legalizer->function, vector) != OP_PIECES &&
           is_legal_type(legalizer, value_type(legalizer, vector));
}

/* ---- Shuffles ---- */

static Value shuffle_by_lane(Legalizer *legalizer, Value left, Value right, IdSpan mask, TypeId type)
{
    uint32_t length = length_of(legalizer, left), *lanes = new_ids(legalizer, mask.count);
    for (uint32_t i = 0; i < mask.count; i++)
        lanes[i] = mask.items[i] == POISON_LANE
                       ? poison_constant(legalizer->module, element_of(legalizer, left))
                       : take_lanes(legalizer, mask.items[i] < length ? left : right, mask.items[i] % length, 1);
    return join_pieces(legalizer, type, (IdSpan){lanes, mask.count});
}

/* Such pieces are better shuffled as they are than joined first. */
static bool fills_a_register(Legalizer *legalizer, Value vector, uint32_t lanes)
{
    return lanes * lane_width(legalizer, value_type(legalizer, vector)) >= LEAST_REGISTER_BITS;
}

Value lower_shuffle(Legalizer *legalizer, Value inst)
{
    Value left = input(legalizer, inst, 0), right = input(legalizer, inst, 1);
    TypeId type = value_type(legalizer, inst);
    uint32_t length = lanes_of_type(legalizer->module, type), lanes = lanes_per_part(legalizer, type);
    bool is_legal = is_legal_type(legalizer, type) && is_legal_type(legalizer, value_type(legalizer, left));
    if (is_legal && length == 2 * length_of(legalizer, left) && fills_a_register(legalizer, left, length / 2) &&
        !is_zero(legalizer->module, right) && !vector_state(legalizer)->is_finishing &&
        input(legalizer, inst, 2) == lane_numbers(legalizer, value_type(legalizer, input(legalizer, inst, 2))))
        return join_pieces(legalizer, type, IDS(left, right));
    if (is_legal && (is_in_one_register(legalizer, left) || lanes_per_piece(legalizer, left) == 1))
        return inst;
    if (opcode_of(legalizer->function, left) == OP_PIECES && lanes_per_piece(legalizer, left) > 1 &&
        fills_a_register(legalizer, left, lanes_per_piece(legalizer, left)))
        lanes = (uint32_t)min_unsigned(lanes, lanes_per_piece(legalizer, left));
    uint32_t count = pieces_to_cover(length, lanes), *mask = new_ids(legalizer, count * lanes);
    for (uint32_t i = 0; i < count * lanes; i++)
        mask[i] = i < length ? mask_element(legalizer->module, input(legalizer, inst, 2), i) : POISON_LANE;
    if (lanes == 1 || element_of(legalizer, inst) == I1_TYPE)
        return shuffle_by_lane(legalizer, left, right, (IdSpan){mask, length}, type);
    Value *pieces = new_ids(legalizer, count);
    for (uint32_t i = 0; i < count; i++, mask += lanes)
        pieces[i] = i > 0 && memcmp(mask, mask - lanes, lanes * sizeof *mask) == 0
                        ? pieces[i - 1]
                        : pick_lanes(legalizer, left, right, (IdSpan){mask, lanes});
    return join_pieces(legalizer, type, (IdSpan){pieces, count});
}

/* ---- Insertions and extractions ---- */

/* Any constant gives a lane; one past the end stands for all that give poison. */
static bool match_lane(Legalizer *legalizer, Value index, uint32_t length, uint32_t *lane)
{
    if (is_undef_or_poison(legalizer->module, index)) {
        *lane = length;
        return true;
    }
    if (!is_constant_kind(legalizer->module, index, CONSTANT_INT))
        return false;
    *lane = (uint32_t)min_unsigned(constant_at(legalizer->module, index)->bits, length);
    return true;
}

static Value insert_at_run_time(Legalizer *legalizer, Value vector, Value element, Value index)
{
    TypeId type = value_type(legalizer, vector);
    uint32_t width = lane_width(legalizer, type);
    if (width > LEAST_INDEX_WIDTH || !is_power_of_two(width) || ceil_log2(length_of(legalizer, vector)) > width ||
        width < 8)
        width = LEAST_INDEX_WIDTH;
    TypeId indices = with_lane_width(legalizer, type, width);
    Value wanted =
        splat_like(legalizer, resize(legalizer, index, scalar_type(legalizer->module, indices), false), type);
    Value is_wanted = compare(legalizer, ICMP_EQ, wanted, lane_numbers(legalizer, indices));
    return choose(legalizer, is_wanted, splat_like(legalizer, element, type), vector);
}

static bool is_plain_index(Legalizer *legalizer, Value index)
{
    return has_type(legalizer->legality->held, value_type(legalizer, index));
}

/* The lane that an insertion or extraction of that opcode names, if it is a constant within the vector. */
static bool names_lane(Legalizer *legalizer, Value inst, Opcode opcode, uint32_t *lane)
{
    if (opcode_of(legalizer->function, inst) != opcode || inst == legalizer->current)
        return false;
    uint32_t length = length_of(legalizer, input(legalizer, inst, 0));
    return match_lane(legalizer, input(legalizer, inst, opcode == OP_INSERTELEMENT ? 2 : 1), length, lane) &&
           *lane < length;
}

/* The insertion that alone uses this one, but for extractions, and the lane that it fills; or NO_VALUE. */
static Value next_insertion(Legalizer *legalizer, Value insertion, uint32_t *lane)
{
    Value next = NO_VALUE;
    uint32_t extracted;
    for_each_use (use, legalizer->function, insertion) {
        Value user = user_of(legalizer->function, use);
        if (!next && names_lane(legalizer, user, OP_INSERTELEMENT, lane))
            next = user;
        else if (!names_lane(legalizer, user, OP_EXTRACTELEMENT, &extracted))
            return NO_VALUE;
    }
    return next;
}

/* Points each extraction from a link at a vector of just its lane, so that the link needs no list of its own. */
static void detach_extractions(Legalizer *legalizer, Value link, const Value *pieces, uint32_t lanes)
{
    Function *function = legalizer->function;
    IdVec users = {0};
    for_each_use (use, function, link)
        vec_push(legalizer->scratch, &users, user_of(function, use));
    for_each (user, &users) {
        uint32_t lane;
        if (!names_lane(legalizer, *user, OP_EXTRACTELEMENT, &lane))
            continue;
        position_before(&legalizer->builder, *user);
        Value scalar = lanes == 1 ? pieces[lane] : take_lanes(legalizer, pieces[lane / lanes], lane % lanes, 1);
        TypeId single = vector_type(legalizer->module, element_of(legalizer, link), 1, false);
        set_operand(function, *user, 0, join_pieces(legalizer, single, IDS(scalar)));
        set_operand(function, *user, 1, zero_constant(legalizer->module, I32_TYPE));
    }
}

/* A chain of insertions fills one list of pieces, since a list for each would take quadratic room. Its last link is
 * left to be lowered by itself. */
static Value insert_in_pieces(Legalizer *legalizer, Value first, uint32_t lane)
{
    TypeId type = value_type(legalizer, first);
    uint32_t lanes = lanes_per_part(legalizer, type),
             count = pieces_to_cover(lanes_of_type(legalizer->module, type), lanes);
    Value *pieces = new_ids(legalizer, count), link = first, next;
    for (uint32_t i = 0; i < count; i++)
        if (lanes > 1 || i != lane)
            pieces[i] = take_lanes(legalizer, input(legalizer, first, 0), i * lanes, lanes);
    for (uint32_t later_lane;; link = next) {
        Value element = input(legalizer, link, 1), *piece = &pieces[lane / lanes];
        position_before(&legalizer->builder, link);
        *piece = lanes == 1 ? element : build_insert_element(&legalizer->builder, *piece, element, lane % lanes);
        next = next_insertion(legalizer, link, &lane);
        if (!next || !next_insertion(legalizer, next, &later_lane))
            break;
        detach_extractions(legalizer, link, pieces, lanes);
    }
    Value joined = join_pieces(legalizer, type, (IdSpan){pieces, count});
    if (link == first)
        return joined;
    replace_all_uses(legalizer->function, link, joined);
    erase_with_dead_operands(legalizer->function, legalizer->scratch, link);
    return first;
}

Value lower_insertion(Legalizer *legalizer, Value inst)
{
    Value vector = input(legalizer, inst, 0), element = input(legalizer, inst, 1), index = input(legalizer, inst, 2);
    TypeId type = value_type(legalizer, inst);
    uint32_t length = lanes_of_type(legalizer->module, type), lane;
    if (!match_lane(legalizer, index, length, &lane))
        return insert_at_run_time(legalizer, vector, element, index);
    if (lane == length)
        return vector;
    if (is_legal_type(legalizer, type))
        return is_plain_index(legalizer, index) ? inst
                                                : build_insert_element(&legalizer->builder, vector, element, lane);
    return insert_in_pieces(legalizer, inst, lane);
}

static Value extract_through_memory(Legalizer *legalizer, Value vector, Value index)
{
    Module *module = legalizer->module;
    TypeId type = value_type(legalizer, vector), element = element_of(legalizer, vector);
    uint64_t room = UINT64_C(1) << ceil_log2(length_of(legalizer, vector)), size = store_size(module, element);
    Alignment alignment = alignment_from_bytes(min_unsigned(room * size, 16));
    Value slot = map_get(&vector_state(legalizer)->spill_slots, type);
    if (!slot) {
        slot = stack_temporary(legalizer, room * size, alignment);
        map_put(legalizer->scratch, &vector_state(legalizer)->spill_slots, type, slot);
    }
    build_store(&legalizer->builder, vector, slot, alignment);
    /* An index out of range gives poison, not a fault. */
    index = resize(legalizer, index, index_type(module, value_type(legalizer, slot)), false);
    index = binary_with(legalizer, OP_AND, index, (int64_t)room - 1);
    return build_load(&legalizer->builder, element, build_gep(&legalizer->builder, 0, element, IDS(slot, index)),
                      alignment_from_bytes(size));
}

static Value extract_by_selects(Legalizer *legalizer, Value vector, Value index)
{
    index = resize(legalizer, index, I32_TYPE, false);
    Value result = take_lanes(legalizer, vector, 0, 1);
    for (uint32_t i = 1; i < length_of(legalizer, vector); i++)
        result =
            choose(legalizer, compare_with(legalizer, ICMP_EQ, index, i), take_lanes(legalizer, vector, i, 1), result);
    return result;
}

Value lower_extraction(Legalizer *legalizer, Value inst)
{
    Value vector = input(legalizer, inst, 0), index = input(legalizer, inst, 1);
    uint32_t length = length_of(legalizer, vector), lane;
    if (!match_lane(legalizer, index, length, &lane))
        return lanes_per_part(legalizer, value_type(legalizer, vector)) > 1
                   ? extract_through_memory(legalizer, vector, index)
                   : extract_by_selects(legalizer, vector, index);
    if (lane == length)
        return poison_constant(legalizer->module, value_type(legalizer, inst));
    bool is_load = opcode_of(legalizer->function, vector) == OP_LOAD;
    if (!is_in_one_register(legalizer, vector) || !is_plain_index(legalizer, index))
        return reload_lanes(legalizer, vector, lane, 1);
    return is_load && has_one_use(legalizer->function, vector) && is_simple_access(inst_at(legalizer->function, vector))
               ? reload_lanes(legalizer, vector, lane, 1)
               : inst;
}

/* ---- Intrinsics ---- */

/* Puts lane i of `short_one` in lane `first + i * stride`. */
static Value insert_lanes(Legalizer *legalizer, Value into, Value short_one, uint32_t first, uint32_t stride)
{
    uint32_t length = length_of(legalizer, into), count = length_of(legalizer, short_one),
             *mask = new_ids(legalizer, length);
    for (uint32_t i = 0; i < length; i++)
        mask[i] = i < count ? i : POISON_LANE;
    Value poison = poison_constant(legalizer->module, value_type(legalizer, short_one));
    Value long_one = build_shuffle(&legalizer->builder, short_one, poison, (IdSpan){mask, length});
    for (uint32_t i = 0; i < length; i++)
        mask[i] = i;
    for (uint32_t i = 0; i < count; i++)
        mask[first + i * stride] = length + i;
    return build_shuffle(&legalizer->builder, into, long_one, (IdSpan){mask, length});
}

static Value interleave(Legalizer *legalizer, Value inst)
{
    IdSpan vectors = inputs_of(legalizer, inst);
    Value result = poison_constant(legalizer->module, value_type(legalizer, inst));
    for (uint32_t i = 0; i < vectors.count; i++)
        result = insert_lanes(legalizer, result, vectors.items[i], i, vectors.count);
    return result;
}

static Value deinterleave(Legalizer *legalizer, Value inst)
{
    Value source = input(legalizer, inst, 0), result = poison_constant(legalizer->module, value_type(legalizer, inst));
    uint32_t count = (uint32_t)element_count(legalizer->module, value_type(legalizer, inst));
    for (uint32_t i = 0; i < count; i++) {
        Value member =
            stride_lanes(legalizer, source, NO_VALUE, i, (int32_t)count, length_of(legalizer, source) / count);
        result = build_insert_value(&legalizer->builder, result, member, i);
    }
    return result;
}

static Value active_lane_mask(Legalizer *legalizer, Value inst)
{
    TypeId type = value_type(legalizer, inst);
    Value left = apply(legalizer, INTRINSIC_USUB_SAT, IDS(input(legalizer, inst, 1), input(legalizer, inst, 0)));
    if (lane_width(legalizer, value_type(legalizer, left)) < LEAST_INDEX_WIDTH)
        left = resize(legalizer, left, I32_TYPE, false);
    Value limits = splat_like(legalizer, left, type);
    return compare(legalizer, ICMP_ULT, lane_numbers(legalizer, value_type(legalizer, limits)), limits);
}

static Value partial_sum(Legalizer *legalizer, Value inst, Opcode opcode)
{
    Value sum = input(legalizer, inst, 0), terms = input(legalizer, inst, 1);
    uint32_t length = length_of(legalizer, sum);
    for (uint32_t first = 0; first < length_of(legalizer, terms); first += length)
        sum = binary(legalizer, opcode, sum, stride_lanes(legalizer, terms, NO_VALUE, first, 1, length));
    return sum;
}

Value lower_rearrangement(Legalizer *legalizer, Value inst)
{
    Intrinsic intrinsic = intrinsic_of(legalizer->function, inst);
    Value first = input(legalizer, inst, 0);
    uint32_t length = length_of(legalizer, inst);
    if (intrinsic >= INTRINSIC_VECTOR_INTERLEAVE2 && intrinsic <= INTRINSIC_VECTOR_INTERLEAVE8)
        return interleave(legalizer, inst);
    if (intrinsic >= INTRINSIC_VECTOR_DEINTERLEAVE2 && intrinsic <= INTRINSIC_VECTOR_DEINTERLEAVE8)
        return deinterleave(legalizer, inst);
    switch (intrinsic) {
    case INTRINSIC_STEPVECTOR: return lane_numbers(legalizer, value_type(legalizer, inst));
    case INTRINSIC_GET_ACTIVE_LANE_MASK: return active_lane_mask(legalizer, inst);
    case INTRINSIC_VECTOR_REVERSE: return stride_lanes(legalizer, first, NO_VALUE, length - 1, -1, length);
    case INTRINSIC_VECTOR_EXTRACT:
        return stride_lanes(legalizer, first, NO_VALUE, (uint32_t)immediate_input(legalizer, inst, 1), 1, length);
    case INTRINSIC_VECTOR_INSERT:
        return insert_lanes(legalizer, first, input(legalizer, inst, 1), (uint32_t)immediate_input(legalizer, inst, 2),
                            1);
    case INTRINSIC_VECTOR_SPLICE_LEFT:
        return stride_lanes(legalizer, first, input(legalizer, inst, 1), (uint32_t)immediate_input(legalizer, inst, 2),
                            1, length);
    case INTRINSIC_VECTOR_SPLICE_RIGHT:
        return stride_lanes(legalizer, first, input(legalizer, inst, 1),
                            length - (uint32_t)immediate_input(legalizer, inst, 2), 1, length);
    case INTRINSIC_VECTOR_PARTIAL_REDUCE_ADD: return partial_sum(legalizer, inst, OP_ADD);
    case INTRINSIC_VECTOR_PARTIAL_REDUCE_FADD: return partial_sum(legalizer, inst, OP_FADD);
    default: return NO_VALUE;
    }
}
