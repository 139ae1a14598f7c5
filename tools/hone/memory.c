/* Memory and strings for the command, which exits when memory is short. Any thread may call these. */
#include "command.h"
#include <stdarg.h>
#include <stdlib.h>

void *keep_until_exit(void *memory)
{
    static struct Kept {
        struct Kept *next;
        void *memory;
    } *volatile all;
    struct Kept *kept = malloc(sizeof *kept);
    if (!memory || !kept)
        die("out of memory");
    kept->memory = memory;
    kept->next = __atomic_exchange_n(&all, kept, __ATOMIC_RELAXED);
    return memory;
}

void *allocate(size_t count, size_t size)
{
    return keep_until_exit(calloc(count + 1, size));
}

void *resize(void *memory, size_t count, size_t size)
{
    if (!(memory = reallocarray(memory, count ? count : 1, size)))
        die("out of memory");
    return memory;
}

char *formatted(const char *pattern, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, pattern);
    if (vasprintf(&text, pattern, arguments) < 0)
        die("out of memory");
    va_end(arguments);
    return text;
}

FILE *start_draft(Draft *draft)
{
    if (!(draft->stream = open_memstream(&draft->bytes, &draft->size)))
        die("out of memory");
    return draft->stream;
}

void finish_draft(Draft *draft)
{
    if (ferror(draft->stream) || fclose(draft->stream) != 0)
        die("out of memory");
}
