/* Makes vectors out of pieces, and takes lanes from them. */
#include "codegen/legalize/vector/pieces.h"
#include "analysis/effects.h"

enum { MOST_PIECE_LANES = 64, MOST_INSERTIONS_SEARCHED = 32 };

VectorState *vector_state(Legalizer *legalizer)
{
    if (!legalizer->vectors) {
        legalizer->vectors = arena_array(legalizer->scratch, 1, sizeof(VectorState));
        *legalizer->vectors = (VectorState){0};
    }
    return legalizer->vectors;
}

/* ---- Types ---- */

static uint32_t width_in_register(const Module *module, TypeId element)
{
    if ((element >= HALF_TYPE && element <= DOUBLE_TYPE) || (element >= I8_TYPE && element <= I64_TYPE))
        return type_at(module, element)->width;
    return is_pointer_type(module, element) && layout_of_pointer(module, element)->bits == 64 ? 64 : 0;
}

TypeId vector_part_in(Module *module, TypeId vector, uint32_t register_bits)
{
    const Type *type = type_at(module, vector);
    uint64_t lanes = UINT64_C(1) << ceil_log2(type->length);
    TypeId element = type->element;
    if (element == I1_TYPE && lanes > 1)
        element = integer_type(module, (uint32_t)max_unsigned(LEAST_REGISTER_BITS / lanes, 8));
    uint32_t width = width_in_register(module, element);
    lanes = width ? min_unsigned(lanes, register_bits / width) : 0;
    if (lanes < 2)
        return NO_TYPE;
    return lanes == type->length && element == type->element ? vector
                                                             : vector_type(module, element, (uint32_t)lanes, false);
}

uint32_t lanes_per_part(Legalizer *legalizer, TypeId vector)
{
    const Legality *legality = legalizer->legality;
    TypeId part = legality->vector_part ? legality->vector_part(legalizer->compilation, vector) : NO_TYPE;
    return part ? lanes_of_type(legalizer->module, part) : 1;
}

/* ---- Pieces ---- */

uint32_t lanes_per_piece(Legalizer *legalizer, Value vector)
{
    if (opcode_of(legalizer->function, vector) == OP_PIECES)
        return length_of(legalizer, input(legalizer, vector, 0));
    return lanes_per_part(legalizer, value_type(legalizer, vector));
}

Value join_pieces(Legalizer *legalizer, TypeId vector, IdSpan pieces)
{
    if (value_type(legalizer, pieces.items[0]) == vector)
        return pieces.items[0];
    if (is_mask_type(legalizer, vector))
        return mask_from_booleans(legalizer, vector, pieces);
    Value joined = build_operation(legalizer, OP_PIECES, 0, vector, pieces);
    vec_push(legalizer->scratch, &vector_state(legalizer)->pieces, joined);
    return joined;
}

/* The element of a vector that came whole, and whose elements are held by themselves. */
static Value element_from_parts(Legalizer *legalizer, Value vector, uint32_t lane)
{
    TypeId element = element_of(legalizer, vector);
    uint32_t count = parts_of_type(legalizer->compilation, element).count, *parts = new_ids(legalizer, count);
    for (uint32_t i = 0; i < count; i++)
        parts[i] = get_part(legalizer, vector, lane * count + i);
    return join_parts(legalizer, element, (IdSpan){parts, count});
}

/* ---- Finding lanes ---- */

enum { SCALAR = UINT32_MAX };

/* A lane of a legal vector, a scalar, or with no value poison. */
typedef struct {
    Value value;
    uint32_t lane;
} Place;

typedef struct {
    Legalizer *legalizer;
    Value last_whole, last_part; /* So that neighbouring lanes name one OP_PART. */
    uint32_t last_index;
} Finder;

static Place scalar_place(const Legalizer *legalizer, Value scalar)
{
    return (Place){is_poison(legalizer->module, scalar) ? NO_VALUE : scalar, SCALAR};
}

static Place place_in_whole(Finder *finder, Value vector, uint32_t lane)
{
    Legalizer *legalizer = finder->legalizer;
    uint32_t lanes = lanes_per_part(legalizer, value_type(legalizer, vector));
    if (lanes == 1)
        return scalar_place(legalizer, element_from_parts(legalizer, vector, lane));
    if (lanes == length_of(legalizer, vector))
        return (Place){vector, lane};
    if (vector != finder->last_whole || lane / lanes != finder->last_index)
        *finder = (Finder){legalizer, vector, get_part(legalizer, vector, lane / lanes), lane / lanes};
    return (Place){finder->last_part, lane % lanes};
}

/* It stops at a piece of `wanted` lanes, so that all who need that piece whole share the work of joining it. */
static Place find_lane(Finder *finder, Value vector, uint32_t lane, uint32_t wanted)
{
    Legalizer *legalizer = finder->legalizer;
    while (opcode_of(legalizer->function, vector) == OP_PIECES) {
        uint32_t lanes = lanes_per_piece(legalizer, vector);
        if (wanted > 1 && length_of(legalizer, vector) == wanted && lanes == 1 &&
            is_legal_type(legalizer, value_type(legalizer, vector)))
            return (Place){vector, lane};
        vector = input(legalizer, vector, lane / lanes);
        if (lanes == 1)
            return scalar_place(legalizer, vector);
        lane %= lanes;
    }
    Value element = is_constant(vector) ? constant_element(legalizer->module, vector, lane) : NO_VALUE;
    return element ? scalar_place(legalizer, element) : place_in_whole(finder, vector, lane);
}

/* The scalar that was put in a lane, if that is near; otherwise the lane. */
static Place look_for_scalar(Finder *finder, Place place)
{
    Legalizer *legalizer = finder->legalizer;
    Place found = place;
    for (uint32_t steps = work_limit(legalizer->module, MOST_INSERTIONS_SEARCHED); steps > 0; steps--) {
        if (found.lane == SCALAR)
            return found;
        Opcode opcode = opcode_of(legalizer->function, found.value);
        uint64_t index;
        if (opcode == OP_INSERTELEMENT && match_int(legalizer->module, input(legalizer, found.value, 2), &index)) {
            found = index == found.lane ? scalar_place(legalizer, input(legalizer, found.value, 1))
                                        : find_lane(finder, input(legalizer, found.value, 0), found.lane, 1);
        } else if (is_splat_shuffle(legalizer->function, found.value)) {
            place = found = find_lane(finder, input(legalizer, found.value, 0), 0, 1);
        } else {
            break;
        }
    }
    return place;
}

/* ---- Putting lanes together ---- */

typedef struct {
    TypeId type;
    uint32_t count;
    Place places[MOST_PIECE_LANES];
} Lanes;

static Value shuffle_unless_same(Legalizer *legalizer, Value left, Value right, IdSpan mask)
{
    bool is_same = mask.count == length_of(legalizer, left);
    for (uint32_t i = 0; i < mask.count; i++)
        is_same &= mask.items[i] == i || mask.items[i] == POISON_LANE;
    if (is_same)
        return left;
    return build_shuffle(&legalizer->builder, left,
                         right ? right : poison_constant(legalizer->module, value_type(legalizer, left)), mask);
}

static Value lengthen(Legalizer *legalizer, Value vector, uint32_t count)
{
    uint32_t mask[MOST_PIECE_LANES];
    for (uint32_t i = 0; i < count; i++)
        mask[i] = i < length_of(legalizer, vector) ? i : POISON_LANE;
    return shuffle_unless_same(legalizer, vector, NO_VALUE, (IdSpan){mask, count});
}

static Value shuffle_sources(Legalizer *legalizer, const Lanes *wanted, IdSpan sources);

/* Where in a run its lanes from those sources go. Two that fill half of it go where interleaving them puts them. */
static uint32_t start_of_group(const Lanes *lanes, uint32_t first, uint32_t run, IdSpan sources)
{
    uint32_t count = 0, lane = 0;
    for (uint32_t i = (uint32_t)min_unsigned(first + run, lanes->count); i-- > first;) {
        if (span_contains(sources, lanes->places[i].value)) {
            count++;
            lane = lanes->places[i].lane;
        }
    }
    return sources.count == 2 && lanes->count >= run && 2 * count == run && 2 * lane % run == count ? count : 0;
}

/* Moves the lanes that come from some of the sources to one vector, and points `lanes` at that. They go to
 * the low end of each 128 bits, since machines move lanes most freely within those. */
static Value compact_sources(Legalizer *legalizer, Lanes *lanes, IdSpan sources)
{
    if (sources.count == 1)
        return sources.items[0];
    Lanes group = {lanes->type, lanes->count, {{0}}};
    uint32_t run = LEAST_REGISTER_BITS / lane_width(legalizer, lanes->type), moved_to[MOST_PIECE_LANES], next = 0;
    for (uint32_t i = 0; i < lanes->count; i++) {
        next = i % run == 0 ? i + start_of_group(lanes, i, run, sources) : next;
        moved_to[i] = span_contains(sources, lanes->places[i].value) ? next++ : NOT_FOUND;
        if (moved_to[i] != NOT_FOUND)
            group.places[moved_to[i]] = lanes->places[i];
    }
    Value compacted = shuffle_sources(legalizer, &group, sources);
    for (uint32_t i = 0; i < lanes->count; i++)
        if (moved_to[i] != NOT_FOUND)
            lanes->places[i] = (Place){compacted, moved_to[i]};
    return compacted;
}

/* A tree of shuffles, as deep as the logarithm of the lanes. It joins and interleaves in the fewest steps. */
static Value shuffle_sources(Legalizer *legalizer, const Lanes *wanted, IdSpan sources)
{
    Lanes lanes = *wanted;
    uint32_t half = (sources.count + 1) / 2, mask[MOST_PIECE_LANES];
    Value left = compact_sources(legalizer, &lanes, (IdSpan){sources.items, half}), right = NO_VALUE;
    if (sources.count > 1)
        right = compact_sources(legalizer, &lanes, (IdSpan){sources.items + half, sources.count - half});
    uint32_t length = (uint32_t)max_unsigned(length_of(legalizer, left), right ? length_of(legalizer, right) : 0);
    for (uint32_t i = 0; i < lanes.count; i++) {
        Place place = lanes.places[i];
        mask[i] = !place.value ? POISON_LANE : place.value == left ? place.lane : length + place.lane;
    }
    left = lengthen(legalizer, left, length);
    right = right ? lengthen(legalizer, right, length) : NO_VALUE;
    return shuffle_unless_same(legalizer, left, right, (IdSpan){mask, lanes.count});
}

static bool holds_number(const Module *module, Place place)
{
    return place.lane == SCALAR && is_constant(place.value) &&
           constant_at(module, place.value)->kind <= CONSTANT_POISON;
}

Value build_shared(Legalizer *legalizer, Inst shape, IdSpan operands)
{
    Function *function = legalizer->function;
    Value vector = operands.items[0];
    uint64_t key = key_pair(vector, operands.count > 1 ? operands.items[operands.count - 1] : shape.type);
    Value *known = map_slot(legalizer->scratch, &vector_state(legalizer)->shared, key);
    if (opcode_of(function, *known) == shape.opcode)
        return *known;
    Builder builder = legalizer->builder;
    bool is_shared = opcode_has(opcode_of(function, vector), TRAIT_PURE) || opcode_of(function, vector) == OP_LOAD;
    if (is_shared)
        position_before(&builder, next_inst(function, vector));
    Value built = build(&builder, shape, operands, NO_IDS);
    *known = is_shared ? built : NO_VALUE;
    return built;
}

Value shared_half(Legalizer *legalizer, Value vector, bool is_upper)
{
    uint32_t half = length_of(legalizer, vector) / 2;
    Value mask = binary_with(legalizer, OP_ADD, lane_numbers(legalizer, piece_type(legalizer, I32_TYPE, half)),
                             is_upper ? half : 0);
    Inst shape = {.opcode = OP_SHUFFLEVECTOR, .type = piece_type(legalizer, element_of(legalizer, vector), half)};
    return build_shared(legalizer, shape,
                        IDS(vector, poison_constant(legalizer->module, value_type(legalizer, vector)), mask));
}

/* A short vector is made from halves of long ones, and each half is taken out just once. */
static void halve_long_sources(Legalizer *legalizer, Lanes *lanes)
{
    uint32_t run = LEAST_REGISTER_BITS / lane_width(legalizer, lanes->type);
    Value whole = NO_VALUE, halves[2];
    for (uint32_t i = 0; i < lanes->count && lanes->count <= run; i++) {
        Place *place = &lanes->places[i];
        if (!place->value || place->lane == SCALAR || length_of(legalizer, place->value) != 2 * run ||
            is_splat_shuffle(legalizer->function, place->value))
            continue;
        if (place->value != whole)
            halves[0] = halves[1] = NO_VALUE;
        whole = place->value;
        Value *half = &halves[place->lane / run];
        *half = *half ? *half : shared_half(legalizer, whole, place->lane >= run);
        *place = (Place){*half, place->lane % run};
    }
}

/* Makes one vector of the lanes that are constant, and points them at it. */
static void pool_constants(Legalizer *legalizer, Lanes *lanes)
{
    Module *module = legalizer->module;
    Value elements[MOST_PIECE_LANES], filler = NO_VALUE;
    for (uint32_t i = 0; i < lanes->count && !filler; i++)
        if (holds_number(module, lanes->places[i]))
            filler = lanes->places[i].value;
    if (!filler)
        return;
    for (uint32_t i = 0; i < lanes->count; i++)
        elements[i] = holds_number(module, lanes->places[i]) ? lanes->places[i].value : filler;
    Value pooled = aggregate_constant(module, lanes->type, (IdSpan){elements, lanes->count});
    for (uint32_t i = 0; i < lanes->count; i++)
        if (holds_number(module, lanes->places[i]))
            lanes->places[i] = (Place){pooled, i};
}

/* A scalar that was taken out of a vector need not leave the vector registers. */
static void undo_extractions(Legalizer *legalizer, Lanes *lanes)
{
    for (uint32_t i = 0; i < lanes->count; i++) {
        Lane lane = {lanes->places[i].value, SCALAR_LANE};
        if (lanes->places[i].lane == SCALAR && lane.vector && step_back(legalizer->function, &lane) &&
            opcode_of(legalizer->function, lane.vector) != OP_PIECES &&
            is_legal_type(legalizer, value_type(legalizer, lane.vector)))
            lanes->places[i] = (Place){lane.vector, lane.index};
    }
}

static Value assemble(Legalizer *legalizer, Lanes *lanes)
{
    undo_extractions(legalizer, lanes);
    halve_long_sources(legalizer, lanes);
    pool_constants(legalizer, lanes);
    Lanes in_vectors = *lanes;
    Value sources[MOST_PIECE_LANES];
    uint32_t count = 0;
    for (uint32_t i = 0; i < lanes->count; i++) {
        Place *place = &in_vectors.places[i];
        if (place->lane == SCALAR)
            place->value = NO_VALUE;
        if (place->value && is_splat_shuffle(legalizer->function, place->value))
            place->lane = i % length_of(legalizer, place->value);
        if (place->value && !span_contains((IdSpan){sources, count}, place->value))
            sources[count++] = place->value;
    }
    Value vector = count ? shuffle_sources(legalizer, &in_vectors, (IdSpan){sources, count})
                         : poison_constant(legalizer->module, lanes->type);
    for (uint32_t i = 0; i < lanes->count; i++)
        if (lanes->places[i].value && lanes->places[i].lane == SCALAR)
            vector = build_insert_element(&legalizer->builder, vector, lanes->places[i].value, i);
    return vector;
}

static Value scalar_at(Finder *finder, Place place, TypeId element)
{
    Legalizer *legalizer = finder->legalizer;
    if (place.value)
        place = look_for_scalar(finder, place);
    if (!place.value)
        return poison_constant(legalizer->module, element);
    return place.lane == SCALAR ? place.value : build_extract_element(&legalizer->builder, place.value, place.lane);
}

static Value pick(Legalizer *legalizer, Value left, Value right, IdSpan indices, uint32_t shared_length)
{
    Finder finder = {.legalizer = legalizer};
    Lanes lanes = {piece_type(legalizer, element_of(legalizer, left), indices.count), indices.count, {{0}}};
    uint32_t length = length_of(legalizer, left);
    for (uint32_t i = 0; i < indices.count; i++) {
        uint32_t index = indices.items[i];
        if (index < length)
            lanes.places[i] = find_lane(&finder, left, index, shared_length);
        else if (right && index - length < length)
            lanes.places[i] = find_lane(&finder, right, index - length, shared_length);
    }
    return indices.count == 1 ? scalar_at(&finder, lanes.places[0], lanes.type) : assemble(legalizer, &lanes);
}

Value pick_lanes(Legalizer *legalizer, Value left, Value right, IdSpan indices)
{
    return pick(legalizer, left, right, indices, indices.count);
}

static Value take(Legalizer *legalizer, Value vector, uint32_t first, uint32_t count, uint32_t shared_length)
{
    uint32_t indices[MOST_PIECE_LANES];
    for (uint32_t i = 0; i < count; i++)
        indices[i] = first + i;
    return pick(legalizer, vector, NO_VALUE, (IdSpan){indices, count}, shared_length);
}

/* The piece that is exactly those lanes, or NO_VALUE. */
static Value exact_piece(Legalizer *legalizer, Value vector, uint32_t first, uint32_t count)
{
    if (first == 0 && count > 1 && count == length_of(legalizer, vector))
        return vector;
    if (opcode_of(legalizer->function, vector) != OP_PIECES || first % count != 0 ||
        first >= length_of(legalizer, vector) || lanes_per_piece(legalizer, vector) != count)
        return NO_VALUE;
    return input(legalizer, vector, first / count);
}

Value take_lanes(Legalizer *legalizer, Value vector, uint32_t first, uint32_t count)
{
    if (!is_constant(vector) && is_mask_type(legalizer, value_type(legalizer, vector)))
        return lane_of_mask(legalizer, vector, first);
    Value piece = exact_piece(legalizer, vector, first, count);
    return piece ? piece : take(legalizer, vector, first, count, count);
}

Value reload_lanes(Legalizer *legalizer, Value vector, uint32_t first, uint32_t count)
{
    Function *function = legalizer->function;
    Value load = vector;
    if (opcode_of(function, vector) == OP_PIECES && !is_mask_type(legalizer, value_type(legalizer, vector)))
        load = input(legalizer, vector, first / lanes_per_piece(legalizer, vector));
    if (opcode_of(function, load) != OP_LOAD || !is_simple_access(inst_at(function, load)) ||
        !has_one_use(function, load) || !has_one_use(function, vector) || length_of(legalizer, load) <= count ||
        !is_legal_type(legalizer, value_type(legalizer, load)))
        return take_lanes(legalizer, vector, first, count);
    TypeId element = element_of(legalizer, load);
    uint64_t offset = first % length_of(legalizer, load) * store_size(legalizer->module, element);
    Builder builder = legalizer->builder;
    position_before(&builder, load);
    Value address = build_byte_offset(&builder, 0, input(legalizer, load, 0), (int64_t)offset);
    return build_load(&builder, piece_type(legalizer, element, count), address,
                      alignment_at_offset(inst_at(function, load)->alignment, offset));
}

/* ---- What is still needed whole at the end ---- */

static Value join_as_parts(Legalizer *legalizer, TypeId type, Value vector)
{
    uint32_t lanes = lanes_per_part(legalizer, type);
    IdVec parts = {0};
    for (uint32_t first = 0; first < lanes_of_type(legalizer->module, type); first += lanes) {
        bool is_only_part = type == value_type(legalizer, vector) && lanes == lanes_of_type(legalizer->module, type);
        Value piece = is_only_part ? take(legalizer, vector, 0, lanes, 0) : take_lanes(legalizer, vector, first, lanes);
        IdSpan its_parts = get_parts(legalizer, piece);
        for_each (part, &its_parts)
            vec_push(legalizer->scratch, &parts, *part);
    }
    return join_parts(legalizer, type, SPAN_OF(&parts));
}

/* Positions the builder at an OP_PIECES that is still used, and erases one that is not. */
static bool is_still_needed(Legalizer *legalizer, Value pieces)
{
    Function *function = legalizer->function;
    if (opcode_of(function, pieces) != OP_PIECES)
        return false;
    if (use_count(function, pieces) == 0) {
        erase_inst(function, pieces);
        return false;
    }
    legalizer->current = pieces;
    position_before(&legalizer->builder, pieces);
    return true;
}

/* Last first, since erasing a later one may leave an earlier one unused. Masks go in a round of their own, because
 * giving them the width of their parts makes more pieces. */
bool finish_vectors(Legalizer *legalizer)
{
    VectorState *state = legalizer->vectors;
    if (!state || state->masks.count + state->pieces.count == 0)
        return false;
    state->is_finishing = true;
    bool are_masks = state->masks.count > 0;
    IdVec *list = are_masks ? &state->masks : &state->pieces;
    while (list->count > 0) {
        Value pieces = vec_pop(list), lanes = pieces;
        if (!is_still_needed(legalizer, pieces))
            continue;
        TypeId type = value_type(legalizer, pieces);
        if (are_masks)
            lanes = mask_of(legalizer, pieces,
                            lane_width(legalizer, legalizer->legality->vector_part(legalizer->compilation, type)));
        replace_and_erase(legalizer->function, pieces, join_as_parts(legalizer, type, lanes));
    }
    return true;
}
