/* The extensions of x86-64 that code generation asks about. SSE2 is always there, and x87 is in FramePolicy. */
#pragma once
#include "codegen/backend.h"

typedef enum __attribute__((packed)) {
    FEATURE_BASE,
    FEATURE_SSE3,
    FEATURE_SSSE3,
    FEATURE_SSE41,
    FEATURE_SSE42,
    FEATURE_AVX,
    FEATURE_AVX2,
    FEATURE_AVX512, /* No instruction of it is selected, but it changes how vectors are passed. */
    FEATURE_FMA,
    FEATURE_F16C,
    FEATURE_BMI,
    FEATURE_BMI2,
    FEATURE_LZCNT,
    FEATURE_POPCNT,
    FEATURE_MOVBE,
    FEATURE_CX16,
    FEATURE_CRC32,
    FEATURE_AES,
    FEATURE_VAES,
    FEATURE_PCLMUL,
    FEATURE_VPCLMUL,
    FEATURE_SHA,
    FEATURE_GFNI,
    FEATURE_PRFCHW,
    FEATURE_RDRAND,
    FEATURE_RDSEED,
    FEATURE_VNNI,
    FEATURE_CLFLUSHOPT,
    FEATURE_CLWB,
    FEATURE_COUNT,
} Feature;

static inline bool has_feature(const Compilation *compilation, Feature feature)
{
    return compilation->features >> feature & 1;
}

/* Empty if the function has no such attribute. */
static inline Text function_string(const Function *function, Text key)
{
    return string_attribute(function->module,
                            attributes_at(function->module, function->global->attributes, FUNCTION_PLACE), key);
}

/* A bit for each feature, from a "target-cpu" and its "target-features". Names that hone does not know are passed over.
 * FEATURE_BASE is clear if SSE2 is turned off. */
uint64_t parse_x86_features(Text processor, Text list);

bool is_x86_processor(Text name);

/* Writes those of this machine, as in "target-features". 256 bytes hold them all. */
void list_host_features(char *list);
