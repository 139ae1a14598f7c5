/* Every attribute and module flag that bears on code is read here, and is either honoured or refused by name. */
#include "support/words.h"
#include "target/x86/frame/frame.h"
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { PAGE_SIZE = 4096, LARGEST_PROBE_INTERVAL = 1 << 30 };

void warn_in_function(const Compilation *compilation, const char *format, ...)
{
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    Text name = global_name(compilation->module, compilation->function->global);
    put_format(compilation->pass->report, "warning: in function " TEXT_FORMAT ": %s\n", TEXT_ARGUMENT(name), message);
}

static uint64_t number_attribute(const Compilation *compilation, Text key, Text value)
{
    char *end;
    uint64_t number = strtoull(value.bytes, &end, 0);
    if (value.length == 0 || *end)
        refuse(compilation, NO_VALUE, "\"" TEXT_FORMAT "\"=\"" TEXT_FORMAT "\", which is no number", TEXT_ARGUMENT(key),
               TEXT_ARGUMENT(value));
    return number;
}

/* ---- Module flags ---- */

static void read_code_model(const Compilation *compilation, FramePolicy *policy, uint64_t value)
{
    if (value > CODE_MODEL_LARGE)
        refuse(compilation, NO_VALUE, "a \"Code Model\" other than small, kernel, medium and large");
    policy->code_model = (CodeModel)value;
    policy->large_data_threshold = large_data_threshold(compilation->module);
}

static void read_module_flag(const Compilation *compilation, FramePolicy *policy, Text name, uint64_t value)
{
    if (text_is(name, "PIE Level"))
        policy->is_executable = true;
    else if (text_is(name, "cf-protection-branch"))
        policy->marks_branch_targets = true;
    else if (text_is(name, "cf-protection-return"))
        policy->has_shadow_stack = true;
    else if (text_is(name, "indirect_branch_cs_prefix"))
        policy->prefixes_thunks = true;
    else if (text_is(name, "RtLibUseGOT"))
        policy->avoids_plt = true;
    else if (text_is(name, "override-stack-alignment") && value < STACK_ALIGNMENT)
        policy->forced_alignment = STACK_ALIGNMENT;
    else if (text_is(name, "Code Model"))
        read_code_model(compilation, policy, value);
    else if (text_is(name, "kcfi-arity") || (text_is(name, "override-stack-alignment") && value > STACK_ALIGNMENT))
        refuse(compilation, NO_VALUE, "the module flag \"" TEXT_FORMAT "\"", TEXT_ARGUMENT(name));
}

static void read_module_flags(const Compilation *compilation, FramePolicy *policy)
{
    const Module *module = compilation->module;
    const NamedMetadata *flags = find_named_metadata(module, TEXT("llvm.module.flags"));
    if (!flags)
        return;
    for_each (flag, &flags->operands) {
        uint64_t value;
        if (metadata_int(module, metadata_operand(module, *flag, 2), &value) && value)
            read_module_flag(compilation, policy, metadata_text(module, metadata_operand(module, *flag, 1)), value);
    }
}

/* ---- Attributes ---- */

static void read_zeroing(FramePolicy *policy, Text value)
{
    static const RegisterMask ARGUMENTS =
        BIT(RDI) | BIT(RSI) | BIT(RDX) | BIT(RCX) | BIT(R8) | BIT(R9) | BIT(RAX) | (BIT(XMM0 + 8) - BIT(XMM0));
    if (text_is(value, "skip"))
        return;
    policy->zeroed_on_return = GENERAL_REGISTERS | VECTOR_REGISTERS;
    while (value.length) {
        Text word = take_until(&value, '-');
        policy->zeroes_only_used |= text_is(word, "used");
        policy->zeroed_on_return &= text_is(word, "gpr")   ? GENERAL_REGISTERS
                                    : text_is(word, "arg") ? ARGUMENTS
                                                           : UINT32_MAX;
    }
}

static bool is_refused_attribute(Text key, Text value)
{
    if (text_is(key, "use-soft-float"))
        return text_is(value, "true");
    if (text_is(key, "function-instrument"))
        return !text_is(value, "xray-never");
    return is_one_of(key, "split-stack patchable-function xray-instruction-threshold no_caller_saved_registers "
                          "no_callee_saved_registers mnop-mcount mrecord-mcount");
}

static void read_string_attribute(const Compilation *compilation, FramePolicy *policy, Text key, Text value)
{
    if (text_starts_with(key, TEXT("t")) || text_starts_with(key, TEXT("min-")) || text_starts_with(key, TEXT("no-")) ||
        text_starts_with(key, TEXT("stack-protector")))
        return; /* Nearly every function has some of these, and they are read where they matter. */
    if (text_is(key, "frame-pointer"))
        policy->frame_pointer = text_is(value, "all")                       ? FRAME_POINTER_ALWAYS
                                : text_starts_with(value, TEXT("non-leaf")) ? FRAME_POINTER_IF_CALLS
                                : text_is(value, "reserved")                ? FRAME_POINTER_RESERVED
                                                                            : FRAME_POINTER_NONE;
    else if (text_is(key, "probe-stack"))
        policy->probe_interval = PAGE_SIZE;
    else if (text_is(key, "stack-probe-size") && policy->probe_interval) /* Keys are sorted, so this comes second. */
        policy->probe_interval = (uint32_t)max_unsigned(
            min_unsigned(number_attribute(compilation, key, value), LARGEST_PROBE_INTERVAL) & -STACK_ALIGNMENT,
            STACK_ALIGNMENT);
    else if (text_is(key, "stackrealign"))
        policy->forced_alignment = (uint32_t)max_unsigned(policy->forced_alignment, STACK_ALIGNMENT);
    else if (text_is(key, "disable-tail-calls"))
        policy->allows_tail_calls &= !text_is(value, "true");
    else if (text_is(key, "fentry-call"))
        policy->calls_fentry = text_is(value, "true");
    else if (text_is(key, "warn-stack-size"))
        policy->warning_size = number_attribute(compilation, key, value);
    else if (text_is(key, "zero-call-used-regs"))
        read_zeroing(policy, value);
    else if (text_starts_with(key, TEXT("instrument-function-")))
        policy->is_instrumented = true;
    else if (is_refused_attribute(key, value))
        refuse(compilation, NO_VALUE, "the attribute \"" TEXT_FORMAT "\"", TEXT_ARGUMENT(key));
}

/* hone has no sanitizers. It compiles what one has instrumented, which always calls the runtime's initializer. */
static void require_sanitizer(const Compilation *compilation, AttributeKind kind, const char *initializer)
{
    Module *module = compilation->module;
    lock_acquire(&module->lock);
    bool is_instrumented = find_global(module, text_from(initializer));
    lock_release(&module->lock);
    if (!is_instrumented)
        refuse(compilation, NO_VALUE, "the attribute %s in a module that is not instrumented",
               attribute_info[kind].keyword);
}

static void read_attribute(const Compilation *compilation, FramePolicy *policy, const Attribute *attribute)
{
    const Module *module = compilation->module;
    switch (attribute->kind) {
    case ATTR_STRING:
        read_string_attribute(compilation, policy, string_text(module, attribute->key),
                              string_text(module, (StringId)attribute->value));
        break;
    case ATTR_NAKED: policy->is_naked = true; break;
    case ATTR_NOREDZONE: policy->has_red_zone = false; break;
    case ATTR_FN_RET_THUNK_EXTERN: policy->returns_through_thunk = true; break;
    case ATTR_ALIGNSTACK: policy->forced_alignment = (uint32_t)max_unsigned(attribute->value, STACK_ALIGNMENT); break;
    case ATTR_SANITIZE_ADDRESS: require_sanitizer(compilation, attribute->kind, "__asan_init"); break;
    case ATTR_SANITIZE_HWADDRESS: require_sanitizer(compilation, attribute->kind, "__hwasan_init"); break;
    case ATTR_SANITIZE_MEMORY: require_sanitizer(compilation, attribute->kind, "__msan_init"); break;
    case ATTR_SANITIZE_THREAD: require_sanitizer(compilation, attribute->kind, "__tsan_init"); break;
    case ATTR_SANITIZE_TYPE: require_sanitizer(compilation, attribute->kind, "__tysan_init"); break;
    case ATTR_SANITIZE_REALTIME: require_sanitizer(compilation, attribute->kind, "__rtsan_ensure_initialized"); break;
    case ATTR_SANITIZE_NUMERICAL_STABILITY: require_sanitizer(compilation, attribute->kind, "__nsan_init"); break;
    case ATTR_NOIMPLICITFLOAT:
    case ATTR_SAFESTACK:
    case ATTR_SANITIZE_MEMTAG:
    case ATTR_SHADOWCALLSTACK:
    case ATTR_SPECULATIVE_LOAD_HARDENING:
        refuse(compilation, NO_VALUE, "the attribute %s", attribute_info[attribute->kind].keyword);
    default: break;
    }
}

/* A later item of the list overrides an earlier one. */
static void read_retpoline(FramePolicy *policy, Text item)
{
    bool is_on = item.bytes[0] == '+';
    Text name = text_after(item, 1);
    if (text_is(name, "retpoline-external-thunk"))
        policy->has_external_thunk = is_on;
    if (text_is(name, "retpoline-indirect-calls") || (is_on && is_one_of(name, "retpoline retpoline-external-thunk")))
        policy->has_retpoline_calls = is_on;
    if (text_is(name, "retpoline-indirect-branches") || (is_on && text_is(name, "retpoline")))
        policy->has_retpoline_jumps = is_on;
    policy->has_red_zone &= !is_on; /* A jump through the thunk pushes a word. */
}

static void read_features(Compilation *compilation, FramePolicy *policy, AttributeSetId attributes)
{
    static const char *const REFUSED[] = {"+lvi-",       "+seses",          "+harden-sls-",
                                          "+soft-float", "+tagged-globals", "+reserve-"};
    const Module *module = compilation->module;
    const Attribute *cpu = find_string_attribute(module, attributes, TEXT("target-cpu"));
    const Attribute *own = find_string_attribute(module, attributes, TEXT("target-features"));
    Text list = own ? string_text(module, (StringId)own->value) : compilation->options->features;
    compilation->features =
        parse_x86_features(cpu ? string_text(module, (StringId)cpu->value) : compilation->options->cpu, list);
    if (!has_feature(compilation, FEATURE_BASE))
        refuse(compilation, NO_VALUE, "code without the feature sse2");
    while (list.length) {
        Text item = take_until(&list, ',');
        if (item.length > 1 && item.bytes[1] == 'r' && text_starts_with(text_after(item, 1), TEXT("retpoline")))
            read_retpoline(policy, item);
        if (item.length > 1 && text_is(text_after(item, 1), "x87"))
            policy->lacks_x87 = item.bytes[0] == '-';
        for (uint32_t i = 0; i < COUNT_OF(REFUSED); i++)
            if (item.length > 1 && item.bytes[1] == REFUSED[i][1] && text_starts_with(item, text_from(REFUSED[i])))
                refuse(compilation, NO_VALUE, "the feature " TEXT_FORMAT, TEXT_ARGUMENT(text_after(item, 1)));
    }
}

static FramePolicy read_policy(const Compilation *compilation, AttributeSetId attributes)
{
    FramePolicy policy = {.warning_size = UINT64_MAX,
                          .large_data_threshold = UINT64_MAX,
                          .has_red_zone = true,
                          .allows_tail_calls = compilation->level > 0,
                          .is_executable = !compilation->options->is_position_independent};
    read_module_flags(compilation, &policy);
    if (attributes) {
        const AttributeSet *set = attribute_set_at(compilation->module, attributes);
        for (uint64_t i = 0; i < set->count; i++)
            read_attribute(compilation, &policy, &set->items[i]);
    }
    return policy;
}

void x86_set_up(Compilation *compilation)
{
    AttributeSetId attributes =
        attributes_at(compilation->module, compilation->function->global->attributes, FUNCTION_PLACE);
    compilation->target_state = arena_zeroed(compilation->arena, 1, sizeof(X86Function));
    X86Frame *frame = x86_function(compilation)->frame = arena_zeroed(compilation->arena, 1, sizeof *frame);
    if (find_attachment(compilation->module, compilation->function->global->attachments, ATTACH_PCSECTIONS))
        refuse(compilation, NO_VALUE, "the attachment !pcsections");
    frame->policy = read_policy(compilation, attributes);
    read_features(compilation, &frame->policy, attributes);

    MFunction *machine = compilation->machine = new_machine_function(compilation->arena, compilation->function);
    machine->classes[CLASS_GENERAL] = (RegisterClass){RAX, XMM0 - RAX, .most_alignment = 1};
    machine->classes[CLASS_VECTOR] = (RegisterClass){XMM0, X86_REGISTER_COUNT - XMM0, 1, .has_slow_swap = true};
    machine->allocatable = set_of_registers(GENERAL_REGISTERS | VECTOR_REGISTERS);
    machine->preserved = set_of_registers(USUALLY_PRESERVED);
}
