/* A processor's name gives a set of features, and "target-features" then adds and removes single ones. */
#include "target/x86/features.h"
#include "support/words.h"

#define F(name) (UINT64_C(1) << FEATURE_##name)

#define WITH_SSE3 (F(BASE) | F(SSE3))
#define WITH_SSSE3 (WITH_SSE3 | F(SSSE3))
#define WITH_SSE41 (WITH_SSSE3 | F(SSE41))
#define WITH_SSE42 (WITH_SSE41 | F(SSE42))
#define WITH_AVX (WITH_SSE42 | F(AVX))
#define WITH_AVX2 (WITH_AVX | F(AVX2))
#define WITH_AVX512 (WITH_AVX2 | F(FMA) | F(F16C) | F(AVX512))

#define LEVEL_2 (WITH_SSE42 | F(POPCNT) | F(CX16) | F(CRC32))
#define LEVEL_3 (LEVEL_2 | F(AVX) | F(AVX2) | F(FMA) | F(F16C) | F(BMI) | F(BMI2) | F(LZCNT) | F(MOVBE))
#define SANDY_BRIDGE (LEVEL_2 | F(AVX) | F(PCLMUL))
#define HASWELL (LEVEL_3 | F(PCLMUL) | F(RDRAND))
#define BROADWELL (HASWELL | F(RDSEED) | F(PRFCHW))
#define SKYLAKE (BROADWELL | F(AES) | F(CLFLUSHOPT))
#define ALDER_LAKE (SKYLAKE | F(SHA) | F(GFNI) | F(VAES) | F(VPCLMUL) | F(CLWB))

static const struct {
    const char *names;
    uint64_t features;
} PROCESSORS[] = {
    {"generic k8 athlon64 athlon-fx opteron k8-sse3 athlon64-sse3 opteron-sse3 amdfam10 barcelona btver1", F(BASE)},
    {"x86-64-v2 nehalem corei7", LEVEL_2},
    {"x86-64-v3", LEVEL_3},
    {"x86-64-v4", LEVEL_3 | F(AVX512)},
    {"nocona", WITH_SSE3 | F(CX16)},
    {"core2 atom bonnell", WITH_SSSE3 | F(CX16)},
    {"penryn", WITH_SSE41 | F(CX16)},
    {"westmere", LEVEL_2 | F(PCLMUL)},
    {"silvermont slm", LEVEL_2 | F(PCLMUL) | F(MOVBE) | F(PRFCHW) | F(RDRAND)},
    {"goldmont goldmont-plus tremont", LEVEL_2 | F(PCLMUL) | F(MOVBE) | F(PRFCHW) | F(RDRAND) | F(AES) | F(SHA)},
    {"sandybridge corei7-avx", SANDY_BRIDGE},
    {"ivybridge core-avx-i", SANDY_BRIDGE | F(F16C) | F(RDRAND)},
    {"btver2 bdver1 bdver2 bdver3", SANDY_BRIDGE | F(AES) | F(LZCNT) | F(PRFCHW)},
    {"haswell core-avx2 bdver4", HASWELL},
    {"broadwell", BROADWELL},
    {"skylake", SKYLAKE},
    {"skylake-avx512 skx cascadelake cooperlake cannonlake knl knm", SKYLAKE | F(AVX512)},
    {"alderlake raptorlake meteorlake arrowlake arrowlake-s lunarlake pantherlake wildcatlake gracemont sierraforest "
     "grandridge clearwaterforest",
     ALDER_LAKE | F(VNNI)},
    {"icelake-client icelake-server tigerlake rocketlake sapphirerapids emeraldrapids graniterapids "
     "graniterapids-d diamondrapids novalake znver4 znver5",
     ALDER_LAKE | F(AVX512)},
    {"znver1 znver2", SKYLAKE | F(SHA)},
    {"znver3", SKYLAKE | F(SHA) | F(VAES) | F(VPCLMUL) | F(CLWB)},
};

#define NAME(literal) {literal, sizeof(literal) - 1}

static const struct {
    Text name;
    uint64_t implied;
} FEATURES[FEATURE_COUNT] = {
    [FEATURE_BASE] = {NAME("sse2"), 0},
    [FEATURE_SSE3] = {NAME("sse3"), F(BASE)},
    [FEATURE_SSSE3] = {NAME("ssse3"), WITH_SSE3},
    [FEATURE_SSE41] = {NAME("sse4.1"), WITH_SSSE3},
    [FEATURE_SSE42] = {NAME("sse4.2"), WITH_SSE41},
    [FEATURE_AVX] = {NAME("avx"), WITH_SSE42},
    [FEATURE_AVX2] = {NAME("avx2"), WITH_AVX},
    [FEATURE_AVX512] = {NAME("avx512f"), WITH_AVX512},
    [FEATURE_FMA] = {NAME("fma"), WITH_AVX},
    [FEATURE_F16C] = {NAME("f16c"), WITH_AVX},
    [FEATURE_BMI] = {NAME("bmi"), 0},
    [FEATURE_BMI2] = {NAME("bmi2"), 0},
    [FEATURE_LZCNT] = {NAME("lzcnt"), 0},
    [FEATURE_POPCNT] = {NAME("popcnt"), 0},
    [FEATURE_MOVBE] = {NAME("movbe"), 0},
    [FEATURE_CX16] = {NAME("cx16"), 0},
    [FEATURE_CRC32] = {NAME("crc32"), 0},
    [FEATURE_AES] = {NAME("aes"), F(BASE)},
    [FEATURE_VAES] = {NAME("vaes"), WITH_AVX2 | F(AES)},
    [FEATURE_PCLMUL] = {NAME("pclmul"), F(BASE)},
    [FEATURE_VPCLMUL] = {NAME("vpclmulqdq"), WITH_AVX | F(PCLMUL)},
    [FEATURE_SHA] = {NAME("sha"), F(BASE)},
    [FEATURE_GFNI] = {NAME("gfni"), F(BASE)},
    [FEATURE_PRFCHW] = {NAME("prfchw"), 0},
    [FEATURE_RDRAND] = {NAME("rdrnd"), 0},
    [FEATURE_RDSEED] = {NAME("rdseed"), 0},
    [FEATURE_VNNI] = {NAME("avxvnni"), WITH_AVX2},
    [FEATURE_CLFLUSHOPT] = {NAME("clflushopt"), 0},
    [FEATURE_CLWB] = {NAME("clwb"), 0},
};

/* 0 if it is unknown. */
static uint64_t features_of_processor(Text name)
{
    if (name.length == 0 || text_is(name, "x86-64"))
        return F(BASE);
    for (uint32_t i = 0; i < COUNT_OF(PROCESSORS); i++)
        if (is_one_of(name, PROCESSORS[i].names))
            return PROCESSORS[i].features;
    return 0;
}

bool is_x86_processor(Text name)
{
    return features_of_processor(name);
}

static Feature feature_named(Text name, bool is_added)
{
    for (uint32_t feature = 0; feature < FEATURE_COUNT; feature++)
        if (name.length == FEATURES[feature].name.length && text_equal(name, FEATURES[feature].name))
            return feature;
    if (is_added)
        return text_starts_with(name, TEXT("avx512")) || text_starts_with(name, TEXT("avx10")) ? FEATURE_AVX512
                                                                                               : FEATURE_COUNT;
    return text_is(name, "sse") ? FEATURE_BASE : FEATURE_COUNT;
}

static uint64_t without_feature(uint64_t features, Feature removed)
{
    for (uint32_t feature = 0; feature < FEATURE_COUNT; feature++)
        if (feature == removed || FEATURES[feature].implied >> removed & 1)
            features &= ~(UINT64_C(1) << feature);
    return features;
}

uint64_t parse_x86_features(Text processor, Text list)
{
    uint64_t features = features_of_processor(processor) | F(BASE), removed = 0;
    while (list.length) {
        Text item = take_until(&list, ',');
        bool is_added = item.length && item.bytes[0] == '+';
        Feature feature = item.length ? feature_named(text_after(item, 1), is_added) : FEATURE_COUNT;
        if (feature == FEATURE_COUNT)
            continue;
        removed |= (uint64_t)!is_added << feature;
        features = is_added ? features | UINT64_C(1) << feature | FEATURES[feature].implied
                            : without_feature(features, feature);
    }
    /* These two came with SSE4.2, but can be turned off by themselves. */
    return features & F(SSE42) ? features | ((F(POPCNT) | F(CRC32)) & ~removed) : features;
}
