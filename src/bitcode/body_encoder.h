/* What the writers of a body and of its instructions share. */
#pragma once
#include "bitcode/encoder.h"

typedef enum {
    LOAD_FORM,
    STORE_FORM,
    GEP_FORM,
    CALL_FORM,
    JUMP_FORM,
    BRANCH_FORM,
    BINARY_FORM,
    FLAGGED_BINARY_FORM,
    CAST_FORM,
    FLAGGED_CAST_FORM,
    COMPARE_FORM,
    PHI_FORM,
    ALLOCA_FORM,
    LOCATION_FORM,
    SAME_LOCATION_FORM,
    DEBUG_VALUE_FORM,
    BODY_FORM_COUNT,
} BodyForm;

static const RecordForm body_forms[] = {
    [LOAD_FORM] = FORM(FN_LOAD, SMALL, SMALL, FIXED(3), LITERAL(0)),
    [STORE_FORM] = FORM(FN_STORE, SMALL, SMALL, FIXED(3), LITERAL(0)),
    [GEP_FORM] = FORM(FN_GEP, FIXED(3), SMALL, ARRAY_OF(SMALL)),
    [CALL_FORM] = FORM(FN_CALL, SMALL, SMALL, SMALL, ARRAY_OF(SMALL)),
    [JUMP_FORM] = FORM(FN_BR, SMALL),
    [BRANCH_FORM] = FORM(FN_BR, SMALL, SMALL, SMALL),
    [BINARY_FORM] = FORM(FN_BINARY, SMALL, SMALL, FIXED(4)),
    [FLAGGED_BINARY_FORM] = FORM(FN_BINARY, SMALL, SMALL, FIXED(4), SMALL),
    [CAST_FORM] = FORM(FN_CAST, SMALL, SMALL, FIXED(4)),
    [FLAGGED_CAST_FORM] = FORM(FN_CAST, SMALL, SMALL, FIXED(4), SMALL),
    [COMPARE_FORM] = FORM(FN_COMPARE, SMALL, SMALL, FIXED(6)),
    [PHI_FORM] = FORM(FN_PHI, SMALL, ARRAY_OF(SMALL)),
    [ALLOCA_FORM] = FORM(FN_ALLOCA, SMALL, SMALL, SMALL, FIXED(7)),
    [LOCATION_FORM] = FORM(FN_LOCATION, SMALL, SMALL, SMALL, SMALL, LITERAL(0), LITERAL(0), LITERAL(0)),
    [SAME_LOCATION_FORM] = FORM(FN_SAME_LOCATION),
    [DEBUG_VALUE_FORM] = FORM(FN_DEBUG_SIMPLE_VALUE, SMALL, SMALL, SMALL, SMALL),
};

typedef struct {
    Encoder *encoder;
    const Function *function;
    uint32_t *numbers;      /* By Value. For an OP_AS_METADATA, its number as metadata. */
    uint32_t next_number;   /* Of the instruction being written, if it has a result. */
    uint32_t *wrappers;     /* By Value: 1 + its number as metadata, or 0. */
    uint32_t *list_numbers; /* By RecordId, for those with a !DIArgList. */
    uint32_t next_metadata;
} BodyEncoder;

void encode_instruction(BodyEncoder *body, Value value);
