#include "text/keywords.h"
#include "support/buffer.h"
#include "support/real.h"
#include <stdlib.h>

const Keyword linkage_keywords[] = {
    {"external", LINKAGE_EXTERNAL},
    {"internal", LINKAGE_INTERNAL},
    {"private", LINKAGE_PRIVATE},
    {"linkonce_odr", LINKAGE_LINKONCE_ODR},
    {"available_externally", LINKAGE_AVAILABLE_EXTERNALLY},
    {"linkonce", LINKAGE_LINKONCE},
    {"weak", LINKAGE_WEAK},
    {"weak_odr", LINKAGE_WEAK_ODR},
    {"appending", LINKAGE_APPENDING},
    {"extern_weak", LINKAGE_EXTERN_WEAK},
    {"common", LINKAGE_COMMON},
    {0},
};

const Keyword visibility_keywords[] = {
    {"default", VISIBILITY_DEFAULT}, {"hidden", VISIBILITY_HIDDEN}, {"protected", VISIBILITY_PROTECTED}, {0}};

const Keyword dll_storage_keywords[] = {{"dllimport", DLL_IMPORT}, {"dllexport", DLL_EXPORT}, {0}};

const Keyword thread_local_keywords[] = {
    {"localdynamic", TLS_LOCAL_DYNAMIC}, {"initialexec", TLS_INITIAL_EXEC}, {"localexec", TLS_LOCAL_EXEC}, {0}};

const Keyword unnamed_address_keywords[] = {
    {"unnamed_addr", ADDRESS_UNNAMED}, {"local_unnamed_addr", ADDRESS_LOCALLY_UNNAMED}, {0}};

const Keyword code_model_keywords[] = {{"tiny", 1}, {"small", 2}, {"kernel", 3}, {"medium", 4}, {"large", 5}, {0}};

const Keyword comdat_keywords[] = {
    {"any", COMDAT_ANY},
    {"exactmatch", COMDAT_EXACT_MATCH},
    {"largest", COMDAT_LARGEST},
    {"nodeduplicate", COMDAT_NO_DEDUPLICATE},
    {"samesize", COMDAT_SAME_SIZE},
    {0},
};

const Keyword convention_keywords[] = {
    {"ccc", CONVENTION_C},
    {"fastcc", CONVENTION_FAST},
    {"coldcc", CONVENTION_COLD},
    {"ghccc", 10},
    {"anyregcc", 13},
    {"preserve_mostcc", 14},
    {"preserve_allcc", 15},
    {"swiftcc", 16},
    {"cxx_fast_tlscc", 17},
    {"tailcc", 18},
    {"cfguard_checkcc", 19},
    {"swifttailcc", 20},
    {"preserve_nonecc", 21},
    {"x86_stdcallcc", 64},
    {"x86_fastcallcc", 65},
    {"arm_apcscc", 66},
    {"arm_aapcscc", 67},
    {"arm_aapcs_vfpcc", 68},
    {"msp430_intrcc", 69},
    {"x86_thiscallcc", 70},
    {"ptx_kernel", 71},
    {"ptx_device", 72},
    {"spir_func", 75},
    {"spir_kernel", 76},
    {"intel_ocl_bicc", 77},
    {"x86_64_sysvcc", 78},
    {"win64cc", 79},
    {"x86_vectorcallcc", 80},
    {"hhvmcc", 81},
    {"hhvm_ccc", 82},
    {"x86_intrcc", 83},
    {"avr_intrcc", 84},
    {"avr_signalcc", 85},
    {"amdgpu_vs", 87},
    {"amdgpu_gs", 88},
    {"amdgpu_ps", 89},
    {"amdgpu_cs", 90},
    {"amdgpu_kernel", 91},
    {"x86_regcallcc", 92},
    {"amdgpu_hs", 93},
    {"amdgpu_ls", 95},
    {"amdgpu_es", 96},
    {"aarch64_vector_pcs", 97},
    {"aarch64_sve_vector_pcs", 98},
    {"amdgpu_gfx", 100},
    {"aarch64_sme_preservemost_from_x0", 102},
    {"aarch64_sme_preservemost_from_x2", 103},
    {"amdgpu_cs_chain", 104},
    {"amdgpu_cs_chain_preserve", 105},
    {"m68k_rtdcc", 106},
    {"graalcc", 107},
    {"riscv_vector_cc", 110},
    {"aarch64_sme_preservemost_from_x1", 111},
    {"amdgpu_gfx_whole_wave", 124},
    {"cheriot_compartmentcallcc", 125},
    {"cheriot_compartmentcalleecc", 126},
    {"cheriot_librarycallcc", 127},
    {0},
};

const Keyword tail_keywords[] = {{"tail", TAIL_MAY}, {"musttail", TAIL_MUST}, {"notail", TAIL_NEVER}, {0}};

const Keyword type_keywords[] = {
    {"void", VOID_TYPE},
    {"label", LABEL_TYPE},
    {"metadata", METADATA_TYPE},
    {"token", TOKEN_TYPE},
    {"x86_amx", X86_AMX_TYPE},
    {"half", HALF_TYPE},
    {"bfloat", BFLOAT_TYPE},
    {"float", FLOAT_TYPE},
    {"double", DOUBLE_TYPE},
    {"x86_fp80", X86_FP80_TYPE},
    {"fp128", FP128_TYPE},
    {"ppc_fp128", PPC_FP128_TYPE},
    {"i1", I1_TYPE},
    {"i8", I8_TYPE},
    {"i16", I16_TYPE},
    {"i32", I32_TYPE},
    {"i64", I64_TYPE},
    {"i128", I128_TYPE},
    {"ptr", PTR_TYPE},
    {0},
};

const Keyword record_keywords[] = {
    {"dbg_value", RECORD_VALUE},
    {"dbg_declare", RECORD_DECLARE},
    {"dbg_assign", RECORD_ASSIGN},
    {"dbg_label", RECORD_LABEL},
    {"dbg_declare_value", RECORD_DECLARE_VALUE},
    {0},
};

const Keyword access_keywords[] = {
    {"none", NO_ACCESS}, {"read", ACCESS_READ}, {"write", ACCESS_WRITE}, {"readwrite", ACCESS_READ_WRITE}, {0}};

const Keyword memory_kind_keywords[] = {
    {"argmem", MEMORY_ARGUMENT},      {"inaccessiblemem", MEMORY_INACCESSIBLE}, {"errnomem", MEMORY_ERRNO},
    {"target_mem0", MEMORY_TARGET_0}, {"target_mem1", MEMORY_TARGET_1},         {0},
};

const Keyword unwind_table_keywords[] = {{"sync", UNWIND_TABLE_SYNC}, {"async", UNWIND_TABLE_ASYNC}, {0}};

const Keyword flag_keywords[] = {
    {"nuw", FLAG_NUW},           {"nsw", FLAG_NSW},         {"exact", FLAG_EXACT},
    {"disjoint", FLAG_DISJOINT}, {"nneg", FLAG_NNEG},       {"samesign", FLAG_SAMESIGN},
    {"fast", FAST_MATH_FLAGS},   {"reassoc", FLAG_REASSOC}, {"nnan", FLAG_NNAN},
    {"ninf", FLAG_NINF},         {"nsz", FLAG_NSZ},         {"arcp", FLAG_ARCP},
    {"contract", FLAG_CONTRACT}, {"afn", FLAG_AFN},         {0},
};

const Keyword gep_flag_keywords[] = {{"inbounds", GEP_INBOUNDS}, {"nusw", FLAG_NSW}, {"nuw", FLAG_NUW}, {0}};

const Keyword sanitizer_keywords[] = {
    {"no_sanitize_address", SANITIZE_NO_ADDRESS},
    {"no_sanitize_hwaddress", SANITIZE_NO_HWADDRESS},
    {"sanitize_memtag", SANITIZE_MEMTAG},
    {"sanitize_address_dyninit", SANITIZE_ADDRESS_DYNINIT},
    {0},
};

const Keyword asm_keywords[] = {
    {"sideeffect", ASM_SIDE_EFFECT},
    {"alignstack", ASM_ALIGN_STACK},
    {"inteldialect", ASM_INTEL_DIALECT},
    {"unwind", ASM_UNWIND},
    {0},
};

const Keyword capture_keywords[] = {
    {"address", CAPTURES_ADDRESS},
    {"address_is_null", CAPTURES_ADDRESS_IS_NULL},
    {"provenance", CAPTURES_PROVENANCE},
    {"read_provenance", CAPTURES_READ_PROVENANCE},
    {0},
};

const Keyword float_class_keywords[] = {
    {"all", REAL_ANY_NAN | REAL_ANY_INFINITY | REAL_ANY_NORMAL | REAL_ANY_SUBNORMAL | REAL_ANY_ZERO},
    {"nan", REAL_ANY_NAN},
    {"snan", REAL_SIGNALING_NAN},
    {"qnan", REAL_QUIET_NAN},
    {"inf", REAL_ANY_INFINITY},
    {"ninf", REAL_NEGATIVE_INFINITY},
    {"pinf", REAL_POSITIVE_INFINITY},
    {"zero", REAL_ANY_ZERO},
    {"nzero", REAL_NEGATIVE_ZERO},
    {"pzero", REAL_POSITIVE_ZERO},
    {"sub", REAL_ANY_SUBNORMAL},
    {"nsub", REAL_NEGATIVE_SUBNORMAL},
    {"psub", REAL_POSITIVE_SUBNORMAL},
    {"norm", REAL_ANY_NORMAL},
    {"nnorm", REAL_NEGATIVE_NORMAL},
    {"pnorm", REAL_POSITIVE_NORMAL},
    {0},
};

const Keyword allocation_kind_keywords[] = {{"alloc", 1},   {"realloc", 2},  {"free", 4}, {"uninitialized", 8},
                                            {"zeroed", 16}, {"aligned", 32}, {0}};

const Keyword *find_keyword(const Keyword *table, Text text)
{
    for (; text.length != 0 && table->text; table++)
        if (table->text[0] == text.bytes[0] && text_is(text, table->text))
            return table;
    return NULL;
}

const char *keyword_for(const Keyword *table, uint32_t value)
{
    while (table->text && table->value != value)
        table++;
    return table->text;
}

/* The point is what locales differ in, so strtod gets the digits without it, and an exponent that makes up for it. */
double decimal_to_double(Arena *scratch, Text decimal)
{
    ArenaMark start = arena_mark(scratch);
    Buffer digits = {.arena = scratch};
    int64_t exponent = 0;
    size_t index = 0;
    for (bool is_fraction = false; index < decimal.length && !is_letter(decimal.bytes[index]); index++) {
        exponent -= is_fraction;
        if (decimal.bytes[index] == '.')
            is_fraction = true;
        else
            put_char(&digits, decimal.bytes[index]);
    }
    int64_t written = 0, sign = 1;
    for (; index < decimal.length; index++) {
        if (decimal.bytes[index] == '-')
            sign = -1;
        else if (is_digit(decimal.bytes[index]))
            written = min_signed(written * 10 + (decimal.bytes[index] - '0'), INT32_MAX);
    }
    put_char(&digits, 'e');
    put_signed(&digits, exponent + sign * written);
    put_char(&digits, '\0');
    double value = strtod(digits.bytes, NULL);
    arena_release(scratch, start);
    return value;
}
