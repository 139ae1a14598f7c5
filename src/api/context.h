/* The objects behind hone.h's handles, and the boundary at which failures become status codes. */
#pragma once
#include "hone.h"
#include "ir/module.h"
#include "support/buffer.h"
#include "support/file_sink.h"
#include "support/thread_pool.h"

struct hone_context {
    ThreadPool *pool;
    ThreadPool *serial_pool; /* For work whose order the user watches. */
    Arena scratch;           /* For one call. */
    Sink report;
    FileSink files;
    char message[2 * sizeof(((Failure *)NULL)->message)];
};

struct hone_module {
    hone_context *context;
    Module *module;
    struct Trace *trace; /* NULL unless hone_trace has been called. */

    /* From hone_set_processor, or NULL. A GPU's code object names them even if it has no function. */
    const char *cpu, *features;

    /* For building and changing it. */
    Vec(hone_function *) functions; /* By serial. */
    bool is_edited, has_variables;
    bool is_used_up;        /* By compiling, or by a failure. */
    hone_status spoiled_by; /* The first edit that failed... */
    char *spoiled_message;  /* ...and what it said, if there was memory for that. */
};

/* What a failure's offset points into. Both may be empty. */
typedef struct {
    Text name, text;
} Source;

/* Runs the body of an API call. If that fails, it leaves the message in the context. */
hone_status guarded(hone_context *context, const Source *source, void (*work)(void *), void *state);

/* The same, once the module is known to be whole and valid. */
hone_status guarded_module(hone_module *module, const Source *source, void (*work)(void *), void *state);

/* For a call that makes a module. The first stores the handle before anything can fail; the second frees it if the call
 * did fail. */
Module *create_module(hone_context *context, hone_module **handle);
hone_status deliver_module(hone_status status, hone_module *handle, hone_module **result);

static inline Text optional_text(const char *string)
{
    return text_from(string ? string : "");
}
