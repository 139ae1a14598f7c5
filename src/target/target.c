#include "target/target.h"
#include "support/words.h"

static Text function_string(const Function *function, Text key)
{
    return string_attribute(function->module,
                            attributes_at(function->module, function->global->attributes, FUNCTION_PLACE), key);
}

static bool lists(Text list, const char *wanted)
{
    while (list.length > 0)
        if (text_is(take_until(&list, ','), wanted))
            return true;
    return false;
}

/* rustc names the processor and leaves its features out. */
static bool is_processor_with_avx2(Text name)
{
    Text processors = TEXT("x86-64-v3,x86-64-v4,haswell,core-avx2,broadwell,skylake,skylake-avx512,skx,cascadelake,"
                           "cooperlake,cannonlake,icelake-client,icelake-server,tigerlake,rocketlake,alderlake,"
                           "raptorlake,meteorlake,arrowlake,lunarlake,sapphirerapids,emeraldrapids,graniterapids");
    while (processors.length > 0)
        if (text_equal(take_until(&processors, ','), name))
            return true;
    return text_starts_with(name, TEXT("znver"));
}

static uint32_t x86_vector_bits(const Function *function)
{
    Text features = function_string(function, TEXT("target-features"));
    if (lists(features, "-sse2") || lists(features, "-sse") || lists(features, "+soft-float") ||
        has_function_attribute(function->module, function->global, ATTR_NOIMPLICITFLOAT))
        return 0;
    bool has_avx2 =
        lists(features, "+avx2") || (is_processor_with_avx2(function_string(function, TEXT("target-cpu"))) &&
                                     !lists(features, "-avx2") && !lists(features, "-avx"));
    return has_avx2 && !text_is(function_string(function, TEXT("prefer-vector-width")), "128") ? 256 : 128;
}

static bool x86_is_legal_address(int64_t scale, int64_t offset)
{
    return offset == (int32_t)offset && (scale == 0 || scale == 1 || scale == 2 || scale == 4 || scale == 8);
}

static uint32_t no_vectors(const Function *function)
{
    (void)function;
    return 0;
}

static bool is_plain_address(int64_t scale, int64_t offset)
{
    return scale == 0 ? offset >= 0 && offset < 4096 : scale == 1 && offset == 0;
}

static const Target x86_64 = {
    .name = "x86-64",
    .has_lookup_tables = true,
    .has_c_library = true,
    .loop_buffer_size = 28,
    .vector_bits = x86_vector_bits,
    .is_legal_address = x86_is_legal_address,
};

static const Target gpu = {
    .name = "gpu",
    .has_divergent_branches = true,
    .vector_bits = no_vectors,
    .is_legal_address = is_plain_address,
};

static const Target generic = {
    .name = "generic",
    .has_lookup_tables = true,
    .has_c_library = true,
    .vector_bits = no_vectors,
    .is_legal_address = is_plain_address,
};

const Target *target_for_triple(Text triple)
{
    static const char *const gpus[] = {"amdgcn", "r600", "nvptx", "spir", "dxil"};
    for (size_t i = 0; i < COUNT_OF(gpus); i++)
        if (text_starts_with(triple, text_from(gpus[i])))
            return &gpu;
    return text_starts_with(triple, TEXT("x86_64")) || text_starts_with(triple, TEXT("amd64")) ? &x86_64 : &generic;
}
