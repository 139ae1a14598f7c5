/* What the files of vector legalization share.
 *
 * A lowered vector is an OP_PIECES of whatever pieces its operation gave: scalars, short vectors or full registers.
 * Each user takes lanes from it in the groups that suit that user, so nothing is joined only to be taken apart. */
#pragma once
#include "codegen/legalize/steps.h"
#include "codegen/legalize/vector.h"
#include "ir/lanes.h"
#include "support/map.h"

enum { LEAST_REGISTER_BITS = 128 };

typedef struct VectorState {
    IdVec pieces, masks; /* The OP_PIECES that have been made. */
    Map shared;          /* See build_shared. */
    Map spill_slots;     /* By type, for lanes that are chosen at run time. */
    bool is_finishing;
} VectorState;

VectorState *vector_state(Legalizer *legalizer);

static inline uint32_t length_of(const Legalizer *legalizer, Value value)
{
    return lanes_of_type(legalizer->module, value_type(legalizer, value));
}

static inline TypeId element_of(const Legalizer *legalizer, Value value)
{
    return scalar_type(legalizer->module, value_type(legalizer, value));
}

static inline uint32_t lane_width(const Legalizer *legalizer, TypeId type)
{
    return (uint32_t)type_bits(legalizer->module, scalar_type(legalizer->module, type));
}

/* The element itself for one lane. */
static inline TypeId piece_type(const Legalizer *legalizer, TypeId element, uint32_t lanes)
{
    return lanes == 1 ? element : vector_type(legalizer->module, element, lanes, false);
}

static inline TypeId with_lane_width(const Legalizer *legalizer, TypeId vector, uint32_t width)
{
    return type_shaped_like(legalizer->module, vector, integer_type(legalizer->module, width));
}

static inline uint32_t pieces_to_cover(uint32_t length, uint32_t lanes)
{
    return (length + lanes - 1) / lanes;
}

static inline uint32_t *new_ids(Legalizer *legalizer, uint32_t count)
{
    return arena_array(legalizer->scratch, count, sizeof(uint32_t));
}

static inline Value build_operation(Legalizer *legalizer, Opcode opcode, Flags flags, TypeId type, IdSpan operands)
{
    return build(&legalizer->builder, (Inst){.opcode = opcode, .flags = flags, .type = type}, operands, NO_IDS);
}

/* ---- pieces.c ---- */

/* The lanes in each part of the type; 1 if each element is held by itself. */
uint32_t lanes_per_part(Legalizer *legalizer, TypeId vector);

/* The lanes in each of the pieces that the vector is in now. */
uint32_t lanes_per_piece(Legalizer *legalizer, Value vector);

Value join_pieces(Legalizer *legalizer, TypeId vector, IdSpan pieces);

/* A legal vector, or for one index a scalar. The indices are as in a shuffle; those past the end give poison. */
Value pick_lanes(Legalizer *legalizer, Value left, Value right, IdSpan indices);
Value take_lanes(Legalizer *legalizer, Value vector, uint32_t first, uint32_t count);

/* The same, but a load that nothing else needs is done again for those lanes alone. */
Value reload_lanes(Legalizer *legalizer, Value vector, uint32_t first, uint32_t count);

/* An operation on a vector and perhaps constants, made once and right after that vector, for lanes that are used in
 * blocks of their own. Its last operand, or else its type, must tell it from all others that are made so. */
Value build_shared(Legalizer *legalizer, Inst shape, IdSpan operands);
Value shared_half(Legalizer *legalizer, Value vector, bool is_upper);

/* ---- masks.c ---- */

bool is_mask_type(Legalizer *legalizer, TypeId type);
Value lane_of_mask(Legalizer *legalizer, Value booleans, uint32_t lane);
Value mask_from_booleans(Legalizer *legalizer, TypeId type, IdSpan booleans);
Lowering lower_with_masks; /* Declines what is best done lane by lane. */

/* ---- The others ---- */

Lowering lower_cast, lower_vector_bitcast;
Lowering lower_shuffle, lower_insertion, lower_extraction, lower_rearrangement;
Lowering lower_load, lower_store, lower_vector_address, lower_masked_access, lower_histogram;
Lowering lower_reduction, lower_search, lower_matrix_operation;

/* As many lanes at a time as the registers of all of its types hold. Declines if they hold them all. */
Lowering split_to_registers;

/* A shuffle of any length, which is still to be legalized: lanes `first`, `first + stride` and so on. */
Value stride_lanes(Legalizer *legalizer, Value left, Value right, uint32_t first, int32_t stride, uint32_t count);
Value splat_like(Legalizer *legalizer, Value scalar, TypeId vector);
Value lane_numbers(Legalizer *legalizer, TypeId vector);
