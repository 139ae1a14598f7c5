/* Reading and writing modules. */
#include "api/context.h"
#include "api/trace.h"
#include "bitcode/bitcode.h"
#include "ir/upgrade/upgrade.h"
#include "ir/verify/verify.h"
#include "target/target.h"
#include "text/places.h"
#include "text/reader.h"
#include "text/writer.h"
#include <stdlib.h>

typedef struct {
    hone_context *context;
    Source source;
    unsigned flags;
    hone_module *handle;
} Reading;

static bool has_extension(Text name, const char *extension)
{
    const char *dot = memrchr(name.bytes, '.', name.length);
    return dot && text_is(text_after(name, (size_t)(dot - name.bytes)), extension);
}

static void refuse_other_formats(Text bytes)
{
    const struct {
        Text magic;
        const char *what;
    } formats[] = {
        {TEXT("\177ELF"), "an ELF object file or program"},
        {TEXT("\xcf\xfa\xed\xfe"), "a Mach-O object file or program"},
        {TEXT("MZ\x90"), "a Windows program"},
        {TEXT("\0asm"), "a WebAssembly binary"},
        {TEXT("!<arch>\n"), "an archive"},
        {TEXT("\x1f\x8b"), "a gzip file"},
        {TEXT("\xff\xfe"), "UTF-16 text (save it as UTF-8)"},
        {TEXT("\xfe\xff"), "UTF-16 text (save it as UTF-8)"},
    };
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (text_starts_with(bytes, formats[i].magic))
            fail(FAILURE_INPUT, "this is %s, not LLVM IR", formats[i].what);
}

/* Asked only of text that has failed to parse. */
static bool looks_like_c(const Source *source)
{
    static const char *const extensions[] = {".c", ".h", ".cc", ".cpp", ".cxx", ".hpp"};
    static const char *const openings[] = {"#include", "#define", "#if",     "#pragma", "//",
                                           "int ",     "void ",   "static ", "typedef "};
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if (has_extension(source->name, extensions[i]))
            return true;
    for (size_t i = 0; i < COUNT_OF(openings); i++)
        if (text_starts_with(source->text, text_from(openings[i])))
            return true;
    return false;
}

static void parse_text(void *state)
{
    Reading *reading = state;
    read_text(reading->handle->module, reading->source.text, reading->context->pool, &reading->context->scratch);
}

static void read_text_or_explain(Reading *reading)
{
    refuse_other_formats(reading->source.text);
    Failure failure;
    if (attempt(parse_text, reading, &failure))
        return;
    if (failure.kind == FAILURE_INPUT && looks_like_c(&reading->source))
        fail(
            FAILURE_INPUT,
            "this is C or C++ source, not LLVM IR; make IR with: clang -O2 -Xclang -disable-llvm-passes -S -emit-llvm");
    fail_with(&failure);
}

static uint32_t ordinal_of(const Function *function, Value wanted)
{
    uint32_t ordinal = 0;
    for_each_block (block, function) {
        for_each_inst (inst, function, block) {
            if (inst == wanted)
                return ordinal;
            ordinal += opcode_of(function, inst) != OP_AS_METADATA;
        }
    }
    return ordinal;
}

static _Noreturn void refuse_invalid(const Reading *reading, const Violation *violation)
{
    const Global *global = violation->global;
    if (!global)
        fail(FAILURE_INPUT, "%s", violation->message);
    size_t offset = global->source_offset;
    if (offset == NO_OFFSET)
        fail(FAILURE_INPUT, "in @" TEXT_FORMAT ": %s", TEXT_ARGUMENT(global_name(reading->handle->module, global)),
             violation->message);
    if (violation->inst && global->body)
        offset = locate_instruction(reading->source.text, global, ordinal_of(global->body, violation->inst));
    fail_at(offset, "%s", violation->message);
}

static void warn_of_debug_info(const Reading *reading, const char *reason)
{
    hone_context *context = reading->context;
    sink_write(context->report,
               arena_format(&context->scratch, TEXT_FORMAT ": warning: ignoring invalid debug info: %s\n",
                            TEXT_ARGUMENT(reading->source.name), reason));
}

static void verify_input(const Reading *reading)
{
    hone_context *context = reading->context;
    Violation error = {0}, debug_info_error = {0};
    verify_module(reading->handle->module, context->pool, &context->scratch, &error, &debug_info_error);
    if (error.message[0])
        refuse_invalid(reading, &error);
    if (!debug_info_error.message[0])
        return;
    warn_of_debug_info(reading, debug_info_error.message);
    strip_debug_info(reading->handle->module, &context->scratch);
    Violation remaining = {0};
    verify_module(reading->handle->module, context->pool, &context->scratch, &error, &remaining);
    if (error.message[0] || remaining.message[0])
        refuse_invalid(reading, error.message[0] ? &error : &remaining);
}

static void strip(void *state)
{
    hone_module *handle = state;
    strip_debug_info(handle->module, &handle->context->scratch);
}

hone_status hone_strip_debug_info(hone_module *module)
{
    return guarded_module(module, NULL, strip, module);
}

Module *create_module(hone_context *context, hone_module **handle)
{
    *handle = heap_resize(NULL, 1, sizeof **handle);
    **handle = (hone_module){.context = context};
    module_create(&(*handle)->module);
    return (*handle)->module;
}

hone_status deliver_module(hone_status status, hone_module *handle, hone_module **result)
{
    if (status != HONE_OK)
        hone_module_free(handle);
    *result = status == HONE_OK ? handle : NULL;
    return status;
}

static void read_module(void *state)
{
    Reading *reading = state;
    hone_context *context = reading->context;
    Module *module = create_module(context, &reading->handle);
    module->identifier = module->source_filename = module_keep_text(module, reading->source.name);
    module->skips_local_names = reading->flags & HONE_SKIP_LOCAL_NAMES;

    Text bytes = reading->source.text;
    if (is_bitcode(bytes)) {
        reading->source.text = TEXT(""); /* There are no lines to show. */
        read_bitcode(module, bytes, context->pool, &context->scratch);
    } else {
        read_text_or_explain(reading);
    }
    arena_reset(&context->scratch);
    if (upgrade_module(module, &context->scratch))
        warn_of_debug_info(reading, "\"Debug Info Version\" is not 3");
    if (!(reading->flags & HONE_SKIP_VERIFIER))
        verify_input(reading);
    module->target = target_for_triple(module->triple);
}

hone_status hone_read(hone_context *context, const char *name, const void *bytes, size_t size, unsigned flags,
                      hone_module **module)
{
    Reading reading = {.context = context, .source = {text_from(name), {size ? bytes : "", size}}, .flags = flags};
    hone_status status = guarded(context, &reading.source, read_module, &reading);
    return deliver_module(status, reading.handle, module);
}

typedef struct {
    hone_module *handle;
    hone_format format;
    Sink sink;
} Writing;

static void write_module(void *state)
{
    Writing *writing = state;
    hone_context *context = writing->handle->context;
    (writing->format == HONE_TEXT ? write_text : write_bitcode)(writing->handle->module, writing->sink, context->pool,
                                                                &context->scratch);
}

hone_status hone_write(hone_module *module, hone_format format, hone_write_function *write, void *state)
{
    return guarded_module(module, NULL, write_module, &(Writing){module, format, {write, state}});
}

void hone_module_free(hone_module *module)
{
    if (!module)
        return;
    trace_free(module->trace);
    free(module->spoiled_message);
    module_free(module->module);
    free(module);
}
