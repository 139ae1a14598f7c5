/* The numbers that the encoder and the decoder share. */
#pragma once
#include "target/gcn/isa.h"

/* The fixed bits of the first word, and where the instruction's code lies in it. */
typedef struct {
    uint32_t bits, mask;
    uint8_t code_shift, code_width;
} GcnLayout;

extern const GcnLayout gcn_layouts[GCN_FORMAT_COUNT];

/* As the first source of a short form, these announce a second word. */
enum { SDWA_SOURCE = 249, DPP_SOURCE = 250 };
enum { NO_SCALAR_BASE = 0x7f };

/* What the long form adds to the code. */
static inline uint32_t long_form_base(GcnFormat format)
{
    return format == GCN_VOP2 ? 0x100 : format == GCN_VOP1 ? 0x140 : 0;
}
