/* The second half of `hone run`, which starts it as: hone-run OBJECT_DESCRIPTOR perf|plain PROGRAM [ARGUMENTS] */
#include "hone.h"
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { OWN_ARGUMENTS = 3 };

static hone_context *context;
static hone_jit *jit;

/* Libraries are loaded only for a program that needs them. */
static void *resolve(void *state, const char *name)
{
    static const char *const libraries[] = {"libm.so.6", "libstdc++.so.6", "libatomic.so.1"};
    size_t *loaded_count = state;
    void *address;
    while (!(address = dlsym(RTLD_DEFAULT, name)) && *loaded_count < sizeof libraries / sizeof *libraries)
        dlopen(libraries[(*loaded_count)++], RTLD_LAZY | RTLD_GLOBAL);
    return address;
}

/* Other threads of the program may still be running its code, so that stays mapped. */
static void run_destructors(void)
{
    hone_jit_run_destructors(jit);
}

static _Noreturn void give_up(const char *message)
{
    fputs(message, stderr);
    _exit(EXIT_FAILURE);
}

int main(int count, char **arguments)
{
    static size_t loaded_count;
    int file = count > OWN_ARGUMENTS ? (int)strtol(arguments[1], NULL, 10) : -1;
    size_t size = (size_t)lseek(file, 0, SEEK_END);
    void *object = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    if (object == MAP_FAILED)
        give_up("hone-run is a part of `hone run`, and is not started by hand\n");
    close(file);

    hone_jit_options options = {resolve, &loaded_count, strcmp(arguments[2], "perf") == 0};
    if (!(context = hone_context_new(1)))
        give_up("hone: error: out of memory\n");
    if (hone_jit_new(context, &options, &jit) != HONE_OK || atexit(run_destructors) != 0 ||
        hone_jit_add_object(jit, arguments[OWN_ARGUMENTS], object, size, NULL) != HONE_OK)
        give_up(hone_error_message(context));
    int (*program)(int, char **, char **) = (int (*)(int, char **, char **))hone_jit_lookup(jit, "main");
    if (!program)
        give_up("hone: error: the module has no main\n");
    return program(count - OWN_ARGUMENTS, arguments + OWN_ARGUMENTS, environ);
}
