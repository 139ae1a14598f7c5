/* The features of this machine that hone can use. Naming its processor would also show those that hone lacks. */
#include "target/x86/features.h"
#include <cpuid.h>
#include <stdio.h>

enum { EAX, EBX, ECX, EDX };
enum { BASIC = 1, STRUCTURED = 7 };
#define EXTENDED 0x80000001

static const struct {
    const char *name;
    unsigned leaf, word, bit;
    bool needs_avx; /* The system must save the wide registers too. */
} FEATURES[] = {
    {"+sse3", BASIC, ECX, bit_SSE3, false},
    {"+ssse3", BASIC, ECX, bit_SSSE3, false},
    {"+sse4.1", BASIC, ECX, bit_SSE4_1, false},
    {"+sse4.2", BASIC, ECX, bit_SSE4_2, false},
    {"+popcnt", BASIC, ECX, bit_POPCNT, false},
    {"+cx16", BASIC, ECX, bit_CMPXCHG16B, false},
    {"+movbe", BASIC, ECX, bit_MOVBE, false},
    {"+aes", BASIC, ECX, bit_AES, false},
    {"+pclmul", BASIC, ECX, bit_PCLMUL, false},
    {"+rdrnd", BASIC, ECX, bit_RDRND, false},
    {"+avx", BASIC, ECX, bit_AVX, true},
    {"+fma", BASIC, ECX, bit_FMA, true},
    {"+f16c", BASIC, ECX, bit_F16C, true},
    {"+avx2", STRUCTURED, EBX, bit_AVX2, true},
    {"+bmi", STRUCTURED, EBX, bit_BMI, false},
    {"+bmi2", STRUCTURED, EBX, bit_BMI2, false},
    {"+adx", STRUCTURED, EBX, bit_ADX, false},
    {"+rdseed", STRUCTURED, EBX, bit_RDSEED, false},
    {"+sha", STRUCTURED, EBX, bit_SHA, false},
    {"+clflushopt", STRUCTURED, EBX, bit_CLFLUSHOPT, false},
    {"+clwb", STRUCTURED, EBX, bit_CLWB, false},
    {"+vaes", STRUCTURED, ECX, bit_VAES, true},
    {"+vpclmulqdq", STRUCTURED, ECX, bit_VPCLMULQDQ, true},
    {"+lzcnt", EXTENDED, ECX, bit_LZCNT, false},
    {"+prfchw", EXTENDED, ECX, bit_PRFCHW, false},
};

void list_host_features(char *list)
{
    char *end = list;
    *end = 0;
    unsigned leaf = 0, words[4] = {0};
    for (size_t i = 0; i < sizeof FEATURES / sizeof *FEATURES; i++) {
        if (leaf != FEATURES[i].leaf) { /* A virtual machine traps each cpuid. */
            leaf = FEATURES[i].leaf;
            memset(words, 0, sizeof words);
            __get_cpuid_count(leaf, 0, &words[EAX], &words[EBX], &words[ECX], &words[EDX]);
        }
        if (words[FEATURES[i].word] & FEATURES[i].bit && (!FEATURES[i].needs_avx || __builtin_cpu_supports("avx")))
            end += sprintf(end, "%s%s", end == list ? "" : ",", FEATURES[i].name);
    }
}
