#include "api/context.h"
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    hone_context *context;
    unsigned threads;
} NewContext;

static void make_pools(void *state)
{
    NewContext *request = state;
    request->context->pool = pool_new(request->threads);
    request->context->serial_pool = pool_new(1);
}

hone_context *hone_context_new(unsigned threads)
{
    NewContext request = {calloc(1, sizeof(hone_context)), threads};
    Failure failure;
    if (request.context && attempt(make_pools, &request, &failure))
        return request.context;
    hone_context_free(request.context);
    return NULL;
}

void hone_context_free(hone_context *context)
{
    if (!context)
        return;
    pool_free(context->pool);
    pool_free(context->serial_pool);
    arena_free(&context->scratch);
    free(context);
}

const char *hone_error_message(const hone_context *context)
{
    return context->message;
}

void hone_set_report_output(hone_context *context, hone_write_function *write, void *state)
{
    context->report = (Sink){write, state};
}

void hone_set_file_output(hone_context *context, hone_file_function *write, void *state)
{
    context->files = (FileSink){write, state};
}

/* ---- Messages. They are built in place, since memory may have run out. ---- */

enum { EXCERPT_BEFORE = 160, EXCERPT_AFTER = 120 };

static bool is_control(char byte)
{
    return ((unsigned char)byte < ' ' && byte != '\t') || byte == 0x7f;
}

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

/* The line, cut around `at` if it is long, and a caret under `at`. */
static void write_excerpt(char *out, const char *line, const char *at, const char *end)
{
    const char *first = at - min_unsigned((size_t)(at - line), EXCERPT_BEFORE), *last = at;
    while (last < end && last < at + EXCERPT_AFTER && *last != '\n' && *last != '\r')
        last++;
    for (const char *byte = first; byte < last; byte++)
        *out++ = is_control(*byte) ? '?' : *byte;
    *out++ = '\n';
    for (const char *byte = first; byte < at; byte++)
        if (!continues_character(*byte))
            *out++ = *byte == '\t' ? '\t' : ' ';
    memcpy(out, "^\n", sizeof "^\n");
}

static void describe_located(hone_context *context, const Source *source, const Failure *failure)
{
    const char *line = source->text.bytes, *at = line + failure->offset;
    if (text_starts_with(source->text, TEXT("\xef\xbb\xbf")) && failure->offset >= 3)
        line += 3;
    size_t number = 1;
    for (const char *newline; (newline = memchr(line, '\n', (size_t)(at - line))); line = newline + 1)
        number++;
    size_t room = sizeof context->message - 2 * (EXCERPT_BEFORE + EXCERPT_AFTER);
    snprintf(context->message, room, TEXT_FORMAT ":%zu:%zu: error: %s\n", TEXT_ARGUMENT(source->name), number,
             (size_t)(at - line) + 1, failure->message);
    write_excerpt(strchr(context->message, '\0'), line, at, source->text.bytes + source->text.length);
}

static void describe(hone_context *context, const Source *source, const Failure *failure)
{
    if (source && source->text.length > 0 && failure->offset <= source->text.length)
        describe_located(context, source, failure);
    else if (source)
        snprintf(context->message, sizeof context->message, TEXT_FORMAT ": error: %s\n", TEXT_ARGUMENT(source->name),
                 failure->message);
    else
        snprintf(context->message, sizeof context->message, "hone: error: %s\n", failure->message);
    for (char *byte = context->message; *byte; byte++) /* Control characters never reach a terminal. */
        *byte = *byte != '\n' && is_control(*byte) ? '?' : *byte;
}

hone_status guarded(hone_context *context, const Source *source, void (*work)(void *), void *state)
{
    static const hone_status statuses[] = {
        [FAILURE_INPUT] = HONE_BAD_INPUT,
        [FAILURE_USAGE] = HONE_BAD_USAGE,
        [FAILURE_MEMORY] = HONE_OUT_OF_MEMORY,
        [FAILURE_OUTPUT] = HONE_OUTPUT_FAILED,
        [FAILURE_REFUTED] = HONE_REFUTED,
        [FAILURE_INTERNAL] = HONE_INTERNAL_ERROR,
        [FAILURE_UNDEFINED] = HONE_UNDEFINED_BEHAVIOUR,
    };
    Failure failure;
    context->message[0] = '\0';
    bool succeeded = attempt(work, state, &failure);
    if (!succeeded)
        describe(context, source, &failure);
    arena_free(&context->scratch);
    pool_release_results(context->pool);
    pool_release_results(context->serial_pool);
    return succeeded ? HONE_OK : statuses[failure.kind];
}
