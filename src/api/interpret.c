/* Interpreting a program, and validating one module against another. */
#include "api/context.h"
#include "interpret/program.h"
#include "interpret/validate/validate.h"

typedef struct {
    Module *module;
    ProgramOptions options;
    int status;
} Interpreting;

static void interpret(void *state)
{
    Interpreting *request = state;
    request->status = interpret_program(request->module, &request->options);
}

hone_status hone_interpret(hone_module *module, const hone_interpret_options *options, int *exit_status)
{
    Interpreting request = {module->module,
                            {options->arguments,
                             (uint32_t)options->argument_count,
                             {options->write_output, options->output_state},
                             {options->write_errors, options->errors_state},
                             options->allow_misaligned},
                            0};
    hone_status status = guarded_module(module, NULL, interpret, &request);
    *exit_status = request.status;
    return status;
}

typedef struct {
    hone_module *before, *after;
    hone_validate_options options;
    Sink verdicts;
} Validating;

static void validate(void *state)
{
    const Validating *request = state;
    const hone_validate_options *options = &request->options;
    if (request->before->module->layout.is_big_endian != request->after->module->layout.is_big_endian ||
        type_bits(request->before->module, PTR_TYPE) != type_bits(request->after->module, PTR_TYPE))
        fail(FAILURE_INPUT, "the two modules have different data layouts");
    uint32_t refuted = validate_modules(
        request->before->module, request->after->module, options->each_alone ? SCOPE_FUNCTION : SCOPE_MODULE,
        text_from(options->function ? options->function : ""), (ValidationOptions){options->seed, options->runs},
        request->verdicts, &request->before->context->scratch);
    if (refuted)
        fail(FAILURE_REFUTED, "%u function%s refuted", refuted, refuted == 1 ? " is" : "s are");
}

hone_status hone_validate(hone_module *before, hone_module *after, const hone_validate_options *options,
                          hone_write_function *write, void *state)
{
    Validating request = {before, after, options ? *options : (hone_validate_options){0}, {write, state}};
    hone_status status = hone_verify(after);
    return status == HONE_OK ? guarded_module(before, NULL, validate, &request) : status;
}
