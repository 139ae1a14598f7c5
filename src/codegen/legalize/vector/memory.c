/* Loads, stores and addresses of vectors, masked ones too. No access touches a byte outside of its vector. */
#include "analysis/effects.h"
#include "codegen/legalize/vector/pieces.h"
#include "ir/evaluate.h"

/* ---- Plain accesses ---- */

/* Lanes that share bytes, and the lanes of an atomic access, go as one integer. */
static TypeId integer_for_access(Legalizer *legalizer, Value access, TypeId type)
{
    bool is_whole =
        lane_width(legalizer, type) % 8 != 0 || inst_at(legalizer->function, access)->ordering != NOT_ATOMIC;
    return is_whole ? integer_type(legalizer->module, (uint32_t)type_bits(legalizer->module, type)) : NO_TYPE;
}

static TypeId without_pointers(Legalizer *legalizer, TypeId type)
{
    bool has_pointers = is_pointer_type(legalizer->module, scalar_type(legalizer->module, type));
    return has_pointers ? with_lane_width(legalizer, type, lane_width(legalizer, type)) : type;
}

static uint32_t largest_power_in(uint32_t count)
{
    return 1u << floor_log2(count);
}

/* Loads `count` lanes, from `first` on, into the low end of a piece. */
static Value load_lanes(Legalizer *legalizer, Value load, uint32_t first, uint32_t count, uint32_t lanes)
{
    TypeId element = element_of(legalizer, load);
    uint32_t loaded = largest_power_in(count);
    Value low = load_piece(legalizer, load, piece_type(legalizer, element, loaded),
                           first * store_size(legalizer->module, element));
    if (loaded == lanes)
        return low;
    if (loaded == 1)
        return build_insert_element(&legalizer->builder,
                                    poison_constant(legalizer->module, piece_type(legalizer, element, lanes)), low, 0);
    Value high = count > loaded ? load_lanes(legalizer, load, first + loaded, count - loaded, loaded) : NO_VALUE;
    uint32_t *mask = new_ids(legalizer, lanes);
    for (uint32_t i = 0; i < lanes; i++)
        mask[i] = i < count ? i : POISON_LANE;
    return pick_lanes(legalizer, low, high, (IdSpan){mask, lanes});
}

Value lower_load(Legalizer *legalizer, Value inst)
{
    TypeId type = value_type(legalizer, inst), integer = integer_for_access(legalizer, inst, type);
    if (integer) {
        Value bits =
            convert(legalizer, OP_BITCAST, load_piece(legalizer, inst, integer, 0), without_pointers(legalizer, type));
        return convert(legalizer, OP_INTTOPTR, bits, type);
    }
    if (is_legal_type(legalizer, type))
        return inst;
    uint32_t length = lanes_of_type(legalizer->module, type), lanes = lanes_per_part(legalizer, type);
    uint32_t count = pieces_to_cover(length, lanes), *pieces = new_ids(legalizer, count);
    for (uint32_t i = 0; i < count; i++)
        pieces[i] = load_lanes(legalizer, inst, i * lanes, (uint32_t)min_unsigned(lanes, length - i * lanes), lanes);
    return join_pieces(legalizer, type, (IdSpan){pieces, count});
}

/* Scalars and whole registers are stored from where they are. Short pieces are joined first. */
static uint32_t lanes_per_store(Legalizer *legalizer, Value store)
{
    Value vector = input(legalizer, store, 0);
    TypeId type = value_type(legalizer, vector);
    uint32_t lanes = lanes_per_piece(legalizer, vector);
    bool are_pieces_stored = is_simple_access(inst_at(legalizer->function, store)) &&
                             (lanes == 1 ? has_one_use(legalizer->function, vector)
                                         : lanes * lane_width(legalizer, type) >= LEAST_REGISTER_BITS);
    return are_pieces_stored ? lanes : lanes_per_part(legalizer, type);
}

Value lower_store(Legalizer *legalizer, Value inst)
{
    Value vector = input(legalizer, inst, 0);
    TypeId type = value_type(legalizer, vector), integer = integer_for_access(legalizer, inst, type);
    if (integer) {
        vector = convert(legalizer, OP_PTRTOINT, vector, without_pointers(legalizer, type));
        store_piece(legalizer, inst, convert(legalizer, OP_BITCAST, vector, integer), 0);
        return LOWERED;
    }
    uint32_t length = lanes_of_type(legalizer->module, type), lanes = lanes_per_store(legalizer, inst);
    if (lanes == length && is_legal_type(legalizer, type))
        return inst;
    for (uint32_t first = 0; first < length; first += lanes) {
        lanes = (uint32_t)min_unsigned(lanes, largest_power_in(length - first));
        store_piece(legalizer, inst, take_lanes(legalizer, vector, first, lanes),
                    (uint64_t)first * lane_width(legalizer, type) / 8);
    }
    return LOWERED;
}

/* ---- Addresses ---- */

static bool is_only_used_by_lane(Function *function, Value vector)
{
    for_each_use (use, function, vector) {
        Value user = user_of(function, use);
        Intrinsic intrinsic = intrinsic_of(function, user);
        if (opcode_of(function, user) != OP_EXTRACTELEMENT && intrinsic != INTRINSIC_MASKED_GATHER &&
            intrinsic != INTRINSIC_MASKED_SCATTER)
            return false;
    }
    return true;
}

static Value as_vector(Legalizer *legalizer, Value value, TypeId shape)
{
    return is_vector_type(legalizer->module, value_type(legalizer, value)) ? value
                                                                           : splat_like(legalizer, value, shape);
}

static Value as_integers(Legalizer *legalizer, Opcode opcode, Value value, TypeId integers)
{
    Module *module = legalizer->module;
    TypeId type = type_shaped_like(module, value_type(legalizer, value), scalar_type(module, integers));
    value = opcode == OP_PTRTOINT ? convert(legalizer, opcode, value, type) : resize(legalizer, value, type, true);
    return as_vector(legalizer, value, integers);
}

Value lower_vector_address(Legalizer *legalizer, Value inst)
{
    Module *module = legalizer->module;
    TypeId type = value_type(legalizer, inst), indexed = inst_at(legalizer->function, inst)->element_type;
    if (lanes_per_part(legalizer, type) == 1 || is_only_used_by_lane(legalizer->function, inst))
        return split_lanewise(legalizer, inst, 1);
    TypeId integers = without_pointers(legalizer, type);
    IdSpan inputs = inputs_of(legalizer, inst);
    Value sum = as_integers(legalizer, OP_PTRTOINT, inputs.items[0], integers);
    for (uint32_t i = 1; i < inputs.count; i++) {
        uint64_t member = 0;
        match_splat(module, inputs.items[i], &member);
        IndexStep step = index_step(module, indexed, i, member);
        Value offset = int_constant(module, integers, step.stride);
        if (!step.is_member)
            offset = binary(legalizer, OP_MUL, as_integers(legalizer, OP_SEXT, inputs.items[i], integers), offset);
        sum = binary(legalizer, OP_ADD, sum, offset);
        indexed = step.selected;
    }
    return convert(legalizer, OP_INTTOPTR, sum, type);
}

/* ---- Masked accesses, a branch for each lane ---- */

typedef struct {
    Value pointer; /* Or a vector of them. */
    Value booleans;
    Value vector; /* What is stored, or what a load leaves in the lanes that it passes over. */
    Alignment alignment;
    bool is_store;
    bool is_packed; /* Only the lanes that are on take room in memory. */
} MaskedAccess;

static MaskedAccess describe_masked_access(Legalizer *legalizer, Value call)
{
    Intrinsic intrinsic = intrinsic_of(legalizer->function, call);
    uint32_t is_store = value_type(legalizer, call) == VOID_TYPE;
    return (MaskedAccess){
        .pointer = input(legalizer, call, is_store),
        .booleans = input(legalizer, call, is_store + 1),
        .vector = input(legalizer, call, is_store ? 0 : 2),
        .alignment =
            alignment_from_bytes(call_attribute(legalizer->function, call, (AttributePlace)is_store, ATTR_ALIGN, 1)),
        .is_store = is_store,
        .is_packed = intrinsic == INTRINSIC_MASKED_COMPRESSSTORE || intrinsic == INTRINSIC_MASKED_EXPANDLOAD,
    };
}

static Value access_lane(Legalizer *legalizer, const MaskedAccess *access, uint32_t lane)
{
    Builder *builder = &legalizer->builder;
    TypeId element = element_of(legalizer, access->vector);
    uint64_t size = store_size(legalizer->module, element);
    Value address = access->pointer;
    Alignment alignment = alignment_at_offset(access->alignment, size);
    if (is_vector_type(legalizer->module, value_type(legalizer, address)))
        address = take_lanes(legalizer, address, lane, 1);
    else if (!access->is_packed)
        address = build_byte_offset(builder, 0, address, (int64_t)(lane * size));
    return access->is_store ? build_store(builder, take_lanes(legalizer, access->vector, lane, 1), address, alignment)
                            : build_load(builder, element, address, alignment);
}

static Value access_lane_if(Legalizer *legalizer, const MaskedAccess *access, uint32_t lane, Value is_on)
{
    if (is_on == TRUE_VALUE)
        return access_lane(legalizer, access, lane);
    Value old = access->is_store ? NO_VALUE : take_lanes(legalizer, access->vector, lane, 1);
    if (is_constant(is_on))
        return old;
    Region region = begin_if(legalizer, is_on);
    Value loaded = access_lane(legalizer, access, lane);
    return end_if(legalizer, region, access->is_store ? NO_VALUE : loaded, old);
}

Value lower_masked_access(Legalizer *legalizer, Value inst)
{
    MaskedAccess access = describe_masked_access(legalizer, inst);
    TypeId type = value_type(legalizer, access.vector);
    /* Such a lane cannot be accessed without its neighbours, and LLVM has no one layout for it. */
    if (lane_width(legalizer, type) % 8 != 0 &&
        !is_vector_type(legalizer->module, value_type(legalizer, access.pointer)))
        refuse(legalizer->compilation, inst, "a masked load or store of lanes that are not whole bytes");
    uint32_t length = lanes_of_type(legalizer->module, type), *lanes = new_ids(legalizer, length);
    for (uint32_t i = 0; i < length; i++) {
        Value is_on = take_lanes(legalizer, access.booleans, i, 1);
        lanes[i] = access_lane_if(legalizer, &access, i, is_on);
        if (access.is_packed) {
            Value next = build_byte_offset(&legalizer->builder, 0, access.pointer, lane_width(legalizer, type) / 8);
            access.pointer = choose(legalizer, is_on, next, access.pointer);
        }
    }
    return access.is_store ? LOWERED : join_pieces(legalizer, type, (IdSpan){lanes, length});
}

/* Lanes may name one bucket, so each is updated before the next is read. */
Value lower_histogram(Legalizer *legalizer, Value inst)
{
    Intrinsic intrinsic = intrinsic_of(legalizer->function, inst);
    Intrinsic update = intrinsic == INTRINSIC_EXPERIMENTAL_VECTOR_HISTOGRAM_UADD_SAT ? INTRINSIC_UADD_SAT
                       : intrinsic == INTRINSIC_EXPERIMENTAL_VECTOR_HISTOGRAM_UMAX   ? INTRINSIC_UMAX
                                                                                     : INTRINSIC_UMIN;
    Value buckets = input(legalizer, inst, 0), amount = input(legalizer, inst, 1);
    TypeId type = value_type(legalizer, amount);
    if (!is_pointer_type(legalizer->module, element_of(legalizer, buckets)) || is_vector_type(legalizer->module, type))
        return NO_VALUE;
    Alignment any = alignment_from_bytes(1);
    for (uint32_t i = 0; i < length_of(legalizer, buckets); i++) {
        Region region = begin_if(legalizer, take_lanes(legalizer, input(legalizer, inst, 2), i, 1));
        Value bucket = take_lanes(legalizer, buckets, i, 1), old = build_load(&legalizer->builder, type, bucket, any);
        Value updated = intrinsic == INTRINSIC_EXPERIMENTAL_VECTOR_HISTOGRAM_ADD
                            ? binary(legalizer, OP_ADD, old, amount)
                            : apply(legalizer, update, IDS(old, amount));
        build_store(&legalizer->builder, updated, bucket, any);
        end_if(legalizer, region, NO_VALUE, NO_VALUE);
    }
    return LOWERED;
}
