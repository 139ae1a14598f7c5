/* What makes an ELF file an AMDHSA code object: its header, a descriptor for each kernel, and the metadata. */
#include "support/words.h"
#include "target/gcn/code_object.h"
#include "target/gcn/finish/metadata.h"
#include "target/gcn/traits.h"

#define S_NOP_WORD 0xbf800000u

/* ---- The target ---- */

static FeatureSetting last_setting(Text list, const char *name, FeatureSetting setting)
{
    while (list.length) {
        Text word = take_until(&list, ',');
        if (word.length && text_is(text_after(word, word.bytes[0] == '+' || word.bytes[0] == '-'), name))
            setting = word.bytes[0] == '-' ? FEATURE_OFF : FEATURE_ON;
    }
    return setting;
}

TargetFeatures gcn_read_features(GcnProcessor processor, Text of_function, Text of_command)
{
    FeatureSetting xnack = last_setting(of_command, "xnack", last_setting(of_function, "xnack", FEATURE_ANY));
    FeatureSetting ecc = last_setting(of_command, "sramecc", last_setting(of_function, "sramecc", FEATURE_ANY));
    return (TargetFeatures){xnack, gcn_processors[processor].has_ecc ? ecc : FEATURE_UNSUPPORTED};
}

typedef struct {
    GcnProcessor processor;
    TargetFeatures features;
} TargetId;

static FeatureSetting common_setting(FeatureSetting a, FeatureSetting b, const char *name)
{
    if (a != b && a != FEATURE_ANY && b != FEATURE_ANY)
        fail(FAILURE_INPUT, "one function of the code object needs %s on, and another needs it off", name);
    return a == FEATURE_ANY ? b : a;
}

/* What suits all the functions. A module without any goes by the options. */
static TargetId target_id(const Object *object)
{
    GcnProcessor processor = object->functions.count ? summary_of(&object->functions.items[0])->processor
                                                     : gcn_find_processor(object->options->cpu);
    processor = processor == GCN_PROCESSOR_COUNT ? GFX900 : processor;
    TargetFeatures features = gcn_read_features(processor, TEXT(""), object->options->features);
    for_each (compiled, &object->functions) {
        const FunctionSummary *summary = summary_of(compiled);
        if (summary->processor != processor)
            fail(FAILURE_INPUT, "the functions of one code object must all be for one processor");
        features.xnack = common_setting(features.xnack, summary->features.xnack, "xnack");
        features.ecc = common_setting(features.ecc, summary->features.ecc, "sramecc");
    }
    return (TargetId){processor, features};
}

static void put_feature(Buffer *out, const char *name, FeatureSetting setting)
{
    if (setting == FEATURE_OFF || setting == FEATURE_ON)
        put_format(out, ":%s%c", name, setting == FEATURE_ON ? '+' : '-');
}

static Text target_name(const Object *object)
{
    TargetId target = target_id(object);
    Buffer name = {.arena = object->arena};
    put_format(&name, "amdgcn-amd-amdhsa--%s", gcn_processors[target.processor].name);
    put_feature(&name, "sramecc", target.features.ecc);
    put_feature(&name, "xnack", target.features.xnack);
    return buffer_text(&name);
}

/* ---- The header ---- */

/* Shaders for other systems have no descriptors or metadata. */
static bool is_for_hsa(const Object *object)
{
    for_each (compiled, &object->functions)
        if (is_gpu_kernel(compiled->global))
            return true;
    return memmem(object->module->triple.bytes, object->module->triple.length, "amdhsa", strlen("amdhsa"));
}

static uint32_t code_object_version(const Module *module)
{
    uint64_t version = 600;
    MetadataId flag = module_flag(module, TEXT("amdhsa_code_object_version"));
    if (flag && (!metadata_int(module, flag, &version) || (version != 500 && version != 600)))
        fail(FAILURE_INPUT, "hone writes only versions 5 and 6 of AMD code objects");
    return (uint32_t)version / 100;
}

static Fragment *new_assembly(Object *object)
{
    Fragment *fragment = new_fragment(object, 0);
    fragment->is_assembly = true;
    return fragment;
}

static void start_code_object(Object *object)
{
    TargetId target = target_id(object);
    uint32_t version = code_object_version(object->module);
    object->flags = gcn_processors[target.processor].elf_number | (uint32_t)target.features.xnack << ELF_XNACK_SHIFT |
                    (uint32_t)target.features.ecc << ELF_ECC_SHIFT;
    object->abi_version = (uint8_t)(version - 2);
    if (object->is_all_assembly && is_for_hsa(object)) {
        Fragment *header = new_assembly(object);
        put_format(&header->contents, "\t.amdgcn_target \"" TEXT_FORMAT "\"\n\t.amdhsa_code_object_version %u\n",
                   TEXT_ARGUMENT(target_name(object)), version);
        add_fragment(object, 0, header, 0);
    }
}

/* ---- Descriptors ---- */

static uint32_t denormal_mode(const Module *module, const Global *kernel, bool is_for_floats)
{
    Text results = denormal_setting(module, kernel, is_for_floats);
    const char *comma = memchr(results.bytes, ',', results.length);
    Text inputs = comma ? text_after(results, (size_t)(comma + 1 - results.bytes)) : results;
    return (text_starts_with(results, TEXT("preserve-sign")) ? 0 : KEEPS_DENORMAL_RESULTS) |
           (text_starts_with(inputs, TEXT("preserve-sign")) ? 0 : KEEPS_DENORMAL_INPUTS);
}

static KernelDescriptor descriptor_of(Object *object, const Global *kernel, const FunctionSummary *summary)
{
    const GcnNeeds *needs = &summary->needs;
    const Resources *resources = &summary->resources;
    bool has_accumulators = gcn_processors[summary->processor].has_accumulators;
    KernelArguments arguments = lay_out_kernel_arguments(object->module, kernel, object->arena);
    if (resources->scratch_bytes > LARGEST_SCRATCH)
        fail(FAILURE_INPUT, "kernel " TEXT_FORMAT " needs %u bytes of scratch for each lane, and the limit is %d",
             TEXT_ARGUMENT(global_name(object->module, kernel)), resources->scratch_bytes, LARGEST_SCRATCH);

    KernelDescriptor descriptor;
    memset(&descriptor, 0, sizeof descriptor); /* The unnamed fields too. */
    descriptor.local_bytes = needs->local_bytes;
    descriptor.scratch_bytes = resources->scratch_bytes;
    descriptor.argument_bytes = argument_segment_size(&arguments, needs);
    descriptor.first_accumulator_block = has_accumulators ? (resources->vgprs - 1) / 4 : 0;
    descriptor.vgpr_blocks = (declared_vgprs(summary) - 1) / (has_accumulators ? 8 : 4);
    descriptor.sgpr_blocks = (max_unsigned(declared_sgprs(summary), 1) - 1) / 8;
    descriptor.float_mode = denormal_mode(object->module, kernel, false) << OTHER_DENORMALS_SHIFT |
                            denormal_mode(object->module, kernel, true) << FLOAT_DENORMALS_SHIFT;
    descriptor.has_dx10_clamp = !text_is(function_setting(object->module, kernel, "amdgpu-dx10-clamp"), "false");
    descriptor.is_ieee = !text_is(function_setting(object->module, kernel, "amdgpu-ieee"), "false");
    descriptor.has_scratch = summary->processor == GFX942 ? resources->scratch_bytes || resources->has_dynamic_stack
                                                          : (needs->inputs & GCN_INPUT_WAVE_OFFSET) != 0;
    descriptor.user_sgpr_count = gcn_input_register(needs->inputs, GCN_INPUT_GROUP_X);
    descriptor.group_ids = needs->inputs / GCN_INPUT_GROUP_X;
    descriptor.last_dimension = needs->last_dimension;
    descriptor.user_inputs = needs->inputs;
    descriptor.has_dynamic_stack = resources->has_dynamic_stack;
    return descriptor;
}

static void put_directive(Buffer *out, const char *name, uint32_t value)
{
    put_format(out, "\t\t.amdhsa_%s %u\n", name, value);
}

static void put_input_directives(Buffer *out, const KernelDescriptor *descriptor, GcnProcessor processor)
{
    static const char *const INPUTS[] = {
        "user_sgpr_private_segment_buffer", "user_sgpr_dispatch_ptr", "user_sgpr_queue_ptr",
        "user_sgpr_kernarg_segment_ptr",    "user_sgpr_dispatch_id",  "user_sgpr_flat_scratch_init",
        "user_sgpr_private_segment_size"};
    static const char *const GROUP_IDS[] = {"system_sgpr_workgroup_id_x", "system_sgpr_workgroup_id_y",
                                            "system_sgpr_workgroup_id_z"};
    put_directive(out, "user_sgpr_count", descriptor->user_sgpr_count);
    for (uint32_t i = 0; i < COUNT_OF(INPUTS); i++)
        if (descriptor->user_inputs >> i & 1)
            put_directive(out, INPUTS[i], 1);
    put_directive(out, processor == GFX942 ? "enable_private_segment" : "system_sgpr_private_segment_wavefront_offset",
                  descriptor->has_scratch);
    for (uint32_t i = 0; i < COUNT_OF(GROUP_IDS); i++)
        put_directive(out, GROUP_IDS[i], descriptor->group_ids >> i & 1);
    put_directive(out, "system_vgpr_workitem_id", descriptor->last_dimension);
}

static void put_descriptor_directives(Fragment *text, SymbolId kernel, const KernelDescriptor *descriptor,
                                      const FunctionSummary *summary)
{
    Buffer *out = &text->contents;
    put_string(out, "\t.amdhsa_kernel ");
    put_fixup(text, (Fixup){.target = symbol_reference(kernel)});
    put_char(out, '\n');
    put_directive(out, "group_segment_fixed_size", descriptor->local_bytes);
    put_directive(out, "private_segment_fixed_size", descriptor->scratch_bytes);
    put_directive(out, "kernarg_size", descriptor->argument_bytes);
    put_directive(out, "uses_dynamic_stack", descriptor->has_dynamic_stack);
    put_input_directives(out, descriptor, summary->processor);
    put_directive(out, "next_free_vgpr", declared_vgprs(summary));
    put_directive(out, "next_free_sgpr", summary->resources.sgprs);
    if (gcn_processors[summary->processor].has_accumulators)
        put_directive(out, "accum_offset", 4 * (descriptor->first_accumulator_block + 1u));
    put_directive(out, "reserve_vcc", summary->resources.special_sgprs != 0);
    if (summary->processor != GFX942)
        put_directive(out, "reserve_flat_scratch", summary->resources.special_sgprs == GCN_SGPRS_FOR_FLAT_SCRATCH);
    put_directive(out, "float_denorm_mode_32", descriptor->float_mode >> FLOAT_DENORMALS_SHIFT & 3);
    put_directive(out, "float_denorm_mode_16_64", descriptor->float_mode >> OTHER_DENORMALS_SHIFT);
    put_directive(out, "dx10_clamp", descriptor->has_dx10_clamp);
    put_directive(out, "ieee_mode", descriptor->is_ieee);
    put_format(out, "\t.end_amdhsa_kernel\n; Occupancy: %u\n",
               gcn_occupancy(summary->processor, declared_vgprs(summary), declared_sgprs(summary)));
}

/* The runtime looks up the descriptor's symbol. That of the code must not be preempted. */
static void add_descriptor(Object *object, const CompiledFunction *compiled)
{
    KernelDescriptor descriptor = descriptor_of(object, compiled->global, summary_of(compiled));
    SymbolId kernel = symbol_of_global(object, compiled->global), own = 0;
    Fragment *fragment = new_fragment(object, alignment_from_bytes(sizeof descriptor));
    symbol_at(object, kernel)->binds_locally = false;
    fragment->is_assembly = object->is_all_assembly;
    if (fragment->is_assembly) {
        put_descriptor_directives(fragment, kernel, &descriptor, summary_of(compiled));
    } else {
        size_t field = offsetof(KernelDescriptor, code_distance);
        Text bytes = {(const char *)&descriptor, sizeof descriptor};
        put_text(&fragment->contents, (Text){bytes.bytes, field});
        put_fixup(
            fragment,
            (Fixup){.type = R_AMDGPU_REL64, .size = 8, .target = symbol_reference(kernel), .addend = (int64_t)field});
        put_text(&fragment->contents, text_after(bytes, field + 8));
        own = named_symbol(object, descriptor_name(object, compiled->global));
        Symbol *code = symbol_at(object, kernel);
        *symbol_at(object, own) =
            (Symbol){symbol_at(object, own)->name, STT_OBJECT, code->binding, .visibility = code->visibility};
        code->visibility = code->visibility == STV_DEFAULT ? STV_PROTECTED : code->visibility;
    }
    add_fragment(object, get_section(object, READ_ONLY_SECTION), fragment, own);
}

/* gfx90a and gfx942 fetch far past the last instruction. */
static void pad_end_of_code(Object *object)
{
    enum { PREFETCHED_WORDS = 256 };
    Fragment *padding = new_fragment(object, alignment_from_bytes(64));
    padding->is_assembly = object->is_all_assembly;
    if (padding->is_assembly)
        put_format(&padding->contents, "\t.fill %d, 4, 0x%x\n", PREFETCHED_WORDS, S_NOP_WORD);
    for (uint32_t i = 0; i < PREFETCHED_WORDS && !padding->is_assembly; i++)
        put_number(&padding->contents, S_NOP_WORD, 4);
    add_fragment(object, get_section(object, CODE_SECTION), padding, 0);
}

static void finish_code_object(Object *object)
{
    add_resources_of_callees(object);
    if (target_id(object).processor >= GFX90A)
        pad_end_of_code(object);
    for_each (compiled, &object->functions)
        if (is_gpu_kernel(compiled->global))
            add_descriptor(object, compiled);
    if (is_for_hsa(object))
        add_kernel_metadata(object, target_name(object));
}

static void put_resources(const Object *object, Buffer *out)
{
    for_each (compiled, &object->functions) {
        const FunctionSummary *summary = summary_of(compiled);
        if (!is_gpu_kernel(compiled->global))
            continue;
        uint32_t vgprs = declared_vgprs(summary), sgprs = declared_sgprs(summary);
        put_text(out, global_name(object->module, compiled->global));
        put_format(out, ": %u VGPRs, %u SGPRs, %u bytes of scratch, %u bytes of LDS, %u waves per SIMD\n", vgprs, sgprs,
                   summary->resources.scratch_bytes, summary->needs.local_bytes,
                   gcn_occupancy(summary->processor, vgprs, sgprs));
    }
}

const ObjectFormat gcn_object_format = {
    .machine = EM_AMDGPU,
    .os_abi = AMDHSA_OS_ABI,
    .is_always_shared = true,
    .comment = ";",
    .absolute_types = {[2] = R_AMDGPU_ABS32, [3] = R_AMDGPU_ABS64},
    .relative_types = {[2] = R_AMDGPU_REL32, [3] = R_AMDGPU_REL64},
    .padding = S_NOP_WORD,
    .is_left_out = is_local_variable,
    .start = start_code_object,
    .finish = finish_code_object,
    .put_resources = put_resources,
};
