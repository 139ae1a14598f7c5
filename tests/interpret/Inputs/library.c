/* Uses the library functions that the interpreter has models of, and prints what it gets. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static jmp_buf way_out;

static void say(const char *format, ...)
{
    va_list arguments, copy;
    va_start(arguments, format);
    va_copy(copy, arguments);
    char clipped[8];
    int length = vsnprintf(clipped, sizeof clipped, format, copy);
    vprintf(format, arguments);
    printf(" [%s of %d]\n", clipped, length);
    va_end(copy);
    va_end(arguments);
}

static long double add_up(int count, ...)
{
    va_list arguments;
    va_start(arguments, count);
    long double sum = 0;
    while (count--) {
        sum += va_arg(arguments, int);
        sum *= va_arg(arguments, long double);
    }
    va_end(arguments);
    return sum;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void descend(int depth)
{
    if (depth == 0)
        longjmp(way_out, 7);
    descend(depth - 1);
}

static void say_goodbye(void)
{
    puts("goodbye");
}

int main(int count, char **arguments)
{
    atexit(say_goodbye);
    say("%5d|%-5u|%05lx|%+.3f|%10.4s|%c|%hhd|%*d|%%", -42, 7u, 255ul, 2.5, "abcdef", 'z', 300, 4, 9);
    say("%Lg %g", add_up(2, 3, 0.5L, 4, 2.0L), sqrt(count) + pow(2, count) + fmod(7.5, count) + floorf(-count / 2.0f));

    qsort(arguments + 1, count - 1, sizeof *arguments, by_text);
    char *joined = calloc(1, 1);
    for (int i = 1; i < count; i++) {
        joined = realloc(joined, strlen(joined) + strlen(arguments[i]) + 2);
        strcat(strcat(joined, arguments[i]), ",");
    }
    char *end, *copy = strdup(joined);
    memmove(copy + 1, copy, 4);
    long number = strtol(joined, &end, 16);
    say("%s %s %s %s %zu %ld %s", joined, copy, strchr(joined, ','), strstr(joined, "pe"), strcspn(joined, "p"), number,
        end);
    free(copy);
    free(joined);

    unsigned __int128 big = 1;
    for (int i = 1; i < 30 + count; i++)
        big *= i;
    say("%llu", (unsigned long long)(big % 1000000007));

    int code = setjmp(way_out);
    if (code == 0)
        descend(5);
    fwrite("jumped\n", 1, 7, stdout);
    exit(code - 7);
}
