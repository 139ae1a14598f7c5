/* Rewrites operations on vectors of i1 as operations on masks, at any length: other files split them.
 *
 * A mask keeps the width of the lanes that were compared, and is resized only for a user that needs another. */
#include "codegen/legalize/vector/pieces.h"

enum { MOST_SIGN_BITS = 32, SPREAD_WIDTH = 16, MOST_SEARCHED_PIECES = 8, MOST_SEARCHED_DEPTH = 4 };

bool is_mask_type(Legalizer *legalizer, TypeId type)
{
    return type != I1_TYPE && is_boolean_type(legalizer->module, type) && lanes_per_part(legalizer, type) > 1;
}

static uint32_t width_of_parts(Legalizer *legalizer, TypeId booleans)
{
    return lane_width(legalizer, legalizer->legality->vector_part(legalizer->compilation, booleans));
}

/* ---- From booleans to masks and back ---- */

static Value wrap_mask(Legalizer *legalizer, Value mask)
{
    TypeId type = with_lane_width(legalizer, value_type(legalizer, mask), 1);
    if (is_constant(mask))
        return convert(legalizer, OP_TRUNC, mask, type);
    Value wrapped = build_operation(legalizer, OP_PIECES, 0, type, IDS(mask));
    vec_push(legalizer->scratch, &vector_state(legalizer)->masks, wrapped);
    return wrapped;
}

Value mask_from_booleans(Legalizer *legalizer, TypeId type, IdSpan booleans)
{
    TypeId mask = with_lane_width(legalizer, type, width_of_parts(legalizer, type));
    Value *lanes = new_ids(legalizer, booleans.count);
    for (uint32_t i = 0; i < booleans.count; i++)
        lanes[i] = convert(legalizer, OP_SEXT, booleans.items[i], scalar_type(legalizer->module, mask));
    return wrap_mask(legalizer, join_pieces(legalizer, mask, (IdSpan){lanes, booleans.count}));
}

static Value spread_lowest_bit(Legalizer *legalizer, Value integers)
{
    uint32_t width = lane_width(legalizer, value_type(legalizer, integers));
    if (width == 16 || width == 32)
        return binary_with(legalizer, OP_ASHR, binary_with(legalizer, OP_SHL, integers, width - 1), width - 1);
    return binary(legalizer, OP_SUB, number_like(legalizer, integers, 0), binary_with(legalizer, OP_AND, integers, 1));
}

static bool is_known_mask(const Function *function, Value booleans, Value phi)
{
    Opcode opcode = opcode_of(function, booleans);
    if (is_constant(booleans)) /* An undef is whatever its register holds, but each lane must still be true or false. */
        return !is_constant_kind(function->module, booleans, CONSTANT_UNDEF);
    return booleans == phi || is_compare_opcode(opcode) || opcode == OP_PIECES;
}

/* Other compilers leave garbage above the lowest bit of each lane that they pass. A phi that only accumulates
 * comparisons has none. */
static bool is_made_here(const Function *function, Value booleans)
{
    if (opcode_of(function, booleans) != OP_PHI)
        return false;
    IdSpan inputs = operands_of(function, booleans);
    for_each (value, &inputs) {
        Value left, right;
        if (!match_logic(function, *value, &left, &right))
            left = right = *value;
        if (!is_known_mask(function, left, booleans) || !is_known_mask(function, right, booleans))
            return false;
    }
    return true;
}

static Value mask_from_parts(Legalizer *legalizer, Value booleans)
{
    TypeId type = value_type(legalizer, booleans);
    Value mask = join_pieces(legalizer, with_lane_width(legalizer, type, width_of_parts(legalizer, type)),
                             get_parts(legalizer, booleans));
    return is_made_here(legalizer->function, booleans) ? mask : spread_lowest_bit(legalizer, mask);
}

static Value present_mask(Legalizer *legalizer, Value booleans)
{
    return opcode_of(legalizer->function, booleans) == OP_PIECES ? input(legalizer, booleans, 0)
                                                                 : mask_from_parts(legalizer, booleans);
}

/* 0 for a constant, which suits any. */
static uint32_t present_width(Legalizer *legalizer, Value booleans)
{
    if (is_constant(booleans))
        return 0;
    if (opcode_of(legalizer->function, booleans) == OP_PIECES)
        return lane_width(legalizer, value_type(legalizer, input(legalizer, booleans, 0)));
    return width_of_parts(legalizer, value_type(legalizer, booleans));
}

static uint32_t common_width(Legalizer *legalizer, Value left, Value right)
{
    uint32_t a = present_width(legalizer, left), b = present_width(legalizer, right);
    if (!a && !b)
        return width_of_parts(legalizer, value_type(legalizer, left));
    return (uint32_t)(a && b ? min_unsigned(a, b) : a | b);
}

Value mask_of(Legalizer *legalizer, Value booleans, uint32_t width)
{
    TypeId type = with_lane_width(legalizer, value_type(legalizer, booleans), width);
    if (is_constant(booleans))
        return convert(legalizer, OP_SEXT, booleans, type);
    Value mask = present_mask(legalizer, booleans);
    if (lane_width(legalizer, value_type(legalizer, mask)) <= width)
        return convert(legalizer, OP_SEXT, mask, type);
    return build_operation(legalizer, OP_TRUNC, FLAG_NSW, type, IDS(mask));
}

/* ---- Masks and the bits of integers ---- */

Value lane_of_mask(Legalizer *legalizer, Value booleans, uint32_t lane)
{
    Value mask = present_mask(legalizer, booleans);
    uint32_t lanes = lanes_per_piece(legalizer, mask);
    if (lanes == 1)
        return convert(legalizer, OP_TRUNC, take_lanes(legalizer, mask, lane, 1), I1_TYPE);
    Value bits = build_shared(legalizer, (Inst){.opcode = OP_SIGN_BITS, .type = I32_TYPE},
                              IDS(take_lanes(legalizer, mask, lane - lane % lanes, lanes)));
    return compare_with(legalizer, ICMP_NE, binary_with(legalizer, OP_AND, bits, INT64_C(1) << lane % lanes), 0);
}

/* Narrowing two registers costs less than reading the signs of each. */
static uint32_t width_for_sign_bits(Legalizer *legalizer, Value booleans)
{
    uint32_t width = present_width(legalizer, booleans), length = length_of(legalizer, booleans);
    while (width > 8 &&
           lanes_per_part(legalizer, with_lane_width(legalizer, value_type(legalizer, booleans), width)) < length)
        width /= 2;
    return width ? width : 8;
}

static Value mask_to_integer(Legalizer *legalizer, Value booleans)
{
    uint32_t length = length_of(legalizer, booleans);
    Value mask = mask_of(legalizer, booleans, width_for_sign_bits(legalizer, booleans)), all = NO_VALUE;
    uint32_t lanes = lanes_per_part(legalizer, value_type(legalizer, mask));
    TypeId type = integer_type(legalizer->module, (uint32_t)align_up(length, MOST_SIGN_BITS));
    for (uint32_t first = 0; first < length; first += lanes) {
        Value bits =
            build_operation(legalizer, OP_SIGN_BITS, 0, I32_TYPE, IDS(take_lanes(legalizer, mask, first, lanes)));
        bits = binary_with(legalizer, OP_SHL, resize(legalizer, bits, type, false), first);
        all = all ? build_binary(&legalizer->builder, OP_OR, FLAG_DISJOINT, all, bits) : bits;
    }
    if (length % MOST_SIGN_BITS == 0)
        return all;
    return build_operation(legalizer, OP_TRUNC, length % lanes ? 0 : FLAG_NUW, integer_type(legalizer->module, length),
                           IDS(all));
}

/* Each lane gets a copy of the bits near its own, and tests that one. */
static Value integer_to_mask(Legalizer *legalizer, Value integer, TypeId booleans)
{
    Module *module = legalizer->module;
    uint32_t length = lanes_of_type(legalizer->module, booleans);
    uint32_t width = (uint32_t)max_unsigned(width_of_parts(legalizer, booleans), SPREAD_WIDTH);
    TypeId type = with_lane_width(legalizer, booleans, width), element = scalar_type(module, type);
    uint32_t lanes = lanes_per_part(legalizer, type), count = pieces_to_cover(length, lanes);
    Value *pieces = new_ids(legalizer, count), *bits = new_ids(legalizer, lanes);
    for (uint32_t i = 0; i < lanes; i++)
        bits[i] = int_constant(module, element, UINT64_C(1) << i);
    Value tested = aggregate_constant(module, piece_type(legalizer, element, lanes), (IdSpan){bits, lanes});
    for (uint32_t i = 0; i < count; i++) {
        Value near = resize(legalizer, binary_with(legalizer, OP_LSHR, integer, (int64_t)i * lanes), element, false);
        Value own = binary(legalizer, OP_AND, build_splat(&legalizer->builder, near, lanes), tested);
        Inst shape = {.opcode = OP_COMPARE_LANES, .predicate = ICMP_EQ, .type = value_type(legalizer, own)};
        pieces[i] = build(&legalizer->builder, shape, IDS(own, tested), NO_IDS);
    }
    return wrap_mask(legalizer, join_pieces(legalizer, type, (IdSpan){pieces, count}));
}

static Value lower_mask_bitcast(Legalizer *legalizer, Value inst)
{
    Value source = input(legalizer, inst, 0);
    TypeId type = value_type(legalizer, inst);
    if (is_mask_type(legalizer, value_type(legalizer, source)))
        return convert(legalizer, OP_BITCAST, mask_to_integer(legalizer, source), type);
    TypeId integer = integer_type(legalizer->module, lanes_of_type(legalizer->module, type));
    return integer_to_mask(legalizer, convert(legalizer, OP_BITCAST, source, integer), type);
}

/* ---- Operations ---- */

static bool fills_registers(Legalizer *legalizer, Value vector)
{
    return lanes_per_part(legalizer, value_type(legalizer, vector)) > 1;
}

static Value lower_compare(Legalizer *legalizer, Value inst)
{
    Value left = input(legalizer, inst, 0), right = input(legalizer, inst, 1);
    if (!fills_registers(legalizer, left))
        return NO_VALUE;
    if (element_of(legalizer, left) == I1_TYPE) {
        uint32_t width = common_width(legalizer, left, right);
        left = mask_of(legalizer, left, width);
        right = mask_of(legalizer, right, width);
    }
    const Inst *old = inst_at(legalizer->function, inst);
    TypeId compared = value_type(legalizer, left);
    Inst shape = {.opcode = OP_COMPARE_LANES, .predicate = old->predicate, .flags = old->flags & FAST_MATH_FLAGS};
    shape.type = with_lane_width(legalizer, compared, lane_width(legalizer, compared));
    return wrap_mask(legalizer, build(&legalizer->builder, shape, IDS(left, right), NO_IDS));
}

static Value condition_mask(Legalizer *legalizer, Value condition, TypeId type)
{
    if (value_type(legalizer, condition) != I1_TYPE)
        return mask_of(legalizer, condition, lane_width(legalizer, type));
    type = with_lane_width(legalizer, type, lane_width(legalizer, type));
    return splat_like(legalizer, convert(legalizer, OP_SEXT, condition, scalar_type(legalizer->module, type)), type);
}

static Value select_as_shuffle(Legalizer *legalizer, Value condition, Value if_true, Value if_false)
{
    uint32_t length = length_of(legalizer, condition), *mask = new_ids(legalizer, length);
    for (uint32_t i = 0; i < length; i++)
        mask[i] = constant_element(legalizer->module, condition, i) == TRUE_VALUE ? i : length + i;
    return build_shuffle(&legalizer->builder, if_true, if_false, (IdSpan){mask, length});
}

static Value lower_select(Legalizer *legalizer, Value inst)
{
    Value condition = input(legalizer, inst, 0), if_true = input(legalizer, inst, 1);
    Value if_false = input(legalizer, inst, 2);
    bool is_by_lane = value_type(legalizer, condition) != I1_TYPE;
    if (is_by_lane && is_constant(condition))
        return select_as_shuffle(legalizer, condition, if_true, if_false);
    if (!fills_registers(legalizer, inst))
        return NO_VALUE;
    bool gives_mask = element_of(legalizer, inst) == I1_TYPE;
    if (gives_mask) {
        uint32_t width = common_width(legalizer, if_true, is_by_lane && is_constant(if_false) ? condition : if_false);
        if_true = mask_of(legalizer, if_true, width);
        if_false = mask_of(legalizer, if_false, width);
    }
    TypeId type = value_type(legalizer, if_true);
    Value blend = build_operation(legalizer, OP_BLEND, inst_at(legalizer->function, inst)->flags, type,
                                  IDS(condition_mask(legalizer, condition, type), if_true, if_false));
    return gives_mask ? wrap_mask(legalizer, blend) : blend;
}

static Value lower_on_two_masks(Legalizer *legalizer, Value inst)
{
    Value left = input(legalizer, inst, 0), right = input(legalizer, inst, 1);
    if (!is_mask_type(legalizer, value_type(legalizer, left)) || !is_mask_type(legalizer, value_type(legalizer, inst)))
        return NO_VALUE;
    uint32_t width = common_width(legalizer, left, right);
    IdSpan inputs = inputs_of(legalizer, inst);
    Value operands[] = {mask_of(legalizer, left, width), mask_of(legalizer, right, width),
                        inputs.items[inputs.count - 1]};
    TypeId type = with_lane_width(legalizer, value_type(legalizer, inst), width);
    return wrap_mask(legalizer, rebuild(legalizer, inst, type, (IdSpan){operands, inputs.count}));
}

static Value lower_mask_insertion(Legalizer *legalizer, Value inst)
{
    Value booleans = input(legalizer, inst, 0);
    Value mask = mask_of(legalizer, booleans, common_width(legalizer, booleans, booleans));
    Value lane = convert(legalizer, OP_SEXT, input(legalizer, inst, 1), element_of(legalizer, mask));
    return wrap_mask(legalizer,
                     rebuild(legalizer, inst, value_type(legalizer, mask), IDS(mask, lane, input(legalizer, inst, 2))));
}

static Value lower_mask_extraction(Legalizer *legalizer, Value inst)
{
    Value booleans = input(legalizer, inst, 0), index = input(legalizer, inst, 1);
    if (is_constant_kind(legalizer->module, index, CONSTANT_INT))
        return lower_extraction(legalizer, inst);
    Value mask = mask_of(legalizer, booleans, common_width(legalizer, booleans, booleans));
    return convert(legalizer, OP_TRUNC, rebuild(legalizer, inst, element_of(legalizer, mask), IDS(mask, index)),
                   I1_TYPE);
}

static Value lower_mask_extension(Legalizer *legalizer, Value inst)
{
    Opcode opcode = opcode_of(legalizer->function, inst);
    TypeId type = value_type(legalizer, inst);
    if (!fills_registers(legalizer, inst))
        return NO_VALUE;
    bool gives_floats = opcode == OP_UITOFP || opcode == OP_SITOFP;
    Value lanes = mask_of(legalizer, input(legalizer, inst, 0), gives_floats ? 32 : lane_width(legalizer, type));
    if (opcode == OP_ZEXT || opcode == OP_UITOFP)
        lanes = binary_with(legalizer, OP_AND, lanes, 1);
    return gives_floats ? convert(legalizer, OP_SITOFP, lanes, type) : lanes;
}

/* Whether each lane is all ones or all zeros, even where it is poison. */
static bool is_made_by_comparing(const Function *function, Value mask, uint32_t depth)
{
    Opcode opcode = opcode_of(function, mask);
    if (opcode == OP_COMPARE_LANES || is_constant_kind(function->module, mask, CONSTANT_SPLAT))
        return true;
    if (depth == 0 ||
        !((opcode >= OP_AND && opcode <= OP_XOR) || opcode == OP_PIECES || opcode == OP_NARROW || opcode == OP_BLEND))
        return false;
    IdSpan operands = operands_of(function, mask);
    for_each (used, &operands)
        if (operands.count > MOST_SEARCHED_PIECES || !is_made_by_comparing(function, *used, depth - 1))
            return false;
    return true;
}

static Value freeze_mask(Legalizer *legalizer, Value booleans)
{
    Value mask = mask_of(legalizer, booleans, common_width(legalizer, booleans, booleans));
    if (is_made_by_comparing(legalizer->function, mask, work_limit(legalizer->module, MOST_SEARCHED_DEPTH)))
        return booleans;
    return wrap_mask(legalizer, spread_lowest_bit(legalizer, build_freeze(&legalizer->builder, mask)));
}

Value lower_with_masks(Legalizer *legalizer, Value inst)
{
    Value first = input(legalizer, inst, 0);
    switch (opcode_of(legalizer->function, inst)) {
    case OP_ICMP:
    case OP_FCMP: return lower_compare(legalizer, inst);
    case OP_SELECT: return lower_select(legalizer, inst);
    case OP_AND:
    case OP_OR:
    case OP_XOR:
    case OP_SHUFFLEVECTOR: return lower_on_two_masks(legalizer, inst);
    case OP_INSERTELEMENT: return lower_mask_insertion(legalizer, inst);
    case OP_EXTRACTELEMENT: return lower_mask_extraction(legalizer, inst);
    case OP_ZEXT:
    case OP_SEXT:
    case OP_UITOFP:
    case OP_SITOFP: return lower_mask_extension(legalizer, inst);
    case OP_TRUNC:
        return fills_registers(legalizer, first) ? wrap_mask(legalizer, spread_lowest_bit(legalizer, first)) : NO_VALUE;
    case OP_BITCAST: return lower_mask_bitcast(legalizer, inst);
    case OP_FREEZE: return freeze_mask(legalizer, first);
    default: return NO_VALUE;
    }
}
