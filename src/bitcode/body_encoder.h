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

extern const RecordForm body_forms[BODY_FORM_COUNT];

typedef struct {
    Encoder *encoder;
    const Function *function;
    uint32_t *numbers;      /* By Value. For an OP_AS_METADATA, its number as metadata. */
    uint32_t next_number;   /* Of the instruction being written, if it has a result. */
    uint32_t *wrappers;     /* By Value: 1 + its number as metadata, or 0. */
    uint32_t *list_numbers; /* By RecordId, for those with a !DIArgList. */
    uint32_t next_metadata;
} BodyEncoder;

void encode_instruction(BodyEncoder *body, Value inst);
