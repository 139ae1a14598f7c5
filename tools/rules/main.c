/* rules OUTPUT INPUT...: compiles rule files to C tables, or to JSON if OUTPUT ends in .json. */
#include "rules.h"

#include <err.h>
#include <stdarg.h>
#include <stdlib.h>

#ifdef __SANITIZE_ADDRESS__
__attribute__((visibility("default"))) const char *__asan_default_options(void)
{
    return "detect_leaks=0";
}
#endif

void reject(const Compiler *compiler, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s:%u: error: ", compiler->files[compiler->file], compiler->line);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(1);
}

void *allocate(size_t size)
{
    void *memory = calloc(1, size + 1);
    if (!memory)
        err(1, "calloc");
    return memory;
}

char *copy_text(const char *start, size_t length)
{
    return memcpy(allocate(length + 1), start, length);
}

static char *read_file(const char *path)
{
    FILE *file = fopen(path, "r");
    char *text = NULL;
    size_t capacity = 0;
    if (!file || getdelim(&text, &capacity, '\0', file) < 0)
        err(1, "%s", path);
    fclose(file);
    return text;
}

int main(int count, const char **arguments)
{
    if (count < 3)
        errx(1, "usage: rules OUTPUT INPUT...");
    Compiler compiler = {.files = arguments + 2};
    for (; compiler.files[compiler.file]; compiler.file++)
        expand_file(&compiler, read_file(compiler.files[compiler.file]));

    FILE *out = fopen(arguments[1], "w");
    if (!out)
        err(1, "%s", arguments[1]);
    const char *extension = strrchr(arguments[1], '.');
    (extension && strcmp(extension, ".json") == 0 ? write_json : write_table)(&compiler, out);
    if (fclose(out) != 0)
        err(1, "%s", arguments[1]);
    return 0;
}
