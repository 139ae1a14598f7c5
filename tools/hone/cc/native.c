/* -march=native. Naming the processor would show the front end features that hone lacks, and headers would then use
 * them. So the features are listed one by one instead. */
#include "invocation.h"
#include <cpuid.h>

enum { EAX, EBX, ECX, EDX };
enum { BASIC = 1, STRUCTURED = 7 };
#define EXTENDED 0x80000001

static const struct {
    const char *flag;
    unsigned leaf, word, bit;
    bool needs_avx; /* The system must save the wide registers too. */
} FEATURES[] = {
    {"-msse3", BASIC, ECX, bit_SSE3, false},
    {"-mssse3", BASIC, ECX, bit_SSSE3, false},
    {"-msse4.1", BASIC, ECX, bit_SSE4_1, false},
    {"-msse4.2", BASIC, ECX, bit_SSE4_2, false},
    {"-mpopcnt", BASIC, ECX, bit_POPCNT, false},
    {"-mcx16", BASIC, ECX, bit_CMPXCHG16B, false},
    {"-mmovbe", BASIC, ECX, bit_MOVBE, false},
    {"-maes", BASIC, ECX, bit_AES, false},
    {"-mpclmul", BASIC, ECX, bit_PCLMUL, false},
    {"-mrdrnd", BASIC, ECX, bit_RDRND, false},
    {"-mavx", BASIC, ECX, bit_AVX, true},
    {"-mfma", BASIC, ECX, bit_FMA, true},
    {"-mf16c", BASIC, ECX, bit_F16C, true},
    {"-mavx2", STRUCTURED, EBX, bit_AVX2, true},
    {"-mbmi", STRUCTURED, EBX, bit_BMI, false},
    {"-mbmi2", STRUCTURED, EBX, bit_BMI2, false},
    {"-madx", STRUCTURED, EBX, bit_ADX, false},
    {"-mrdseed", STRUCTURED, EBX, bit_RDSEED, false},
    {"-msha", STRUCTURED, EBX, bit_SHA, false},
    {"-mvaes", STRUCTURED, ECX, bit_VAES, true},
    {"-mvpclmulqdq", STRUCTURED, ECX, bit_VPCLMULQDQ, true},
    {"-mlzcnt", EXTENDED, ECX, bit_LZCNT, false},
    {"-mprfchw", EXTENDED, ECX, bit_PRFCHW, false},
};

void add_native_features(Words *flags)
{
    unsigned leaf = 0, words[4] = {0};
    for (size_t i = 0; i < sizeof FEATURES / sizeof *FEATURES; i++) {
        if (leaf != FEATURES[i].leaf) { /* A virtual machine traps each cpuid. */
            leaf = FEATURES[i].leaf;
            memset(words, 0, sizeof words);
            __get_cpuid_count(leaf, 0, &words[EAX], &words[EBX], &words[ECX], &words[EDX]);
        }
        if (words[FEATURES[i].word] & FEATURES[i].bit && (!FEATURES[i].needs_avx || __builtin_cpu_supports("avx")))
            add_word(flags, FEATURES[i].flag);
    }
}
