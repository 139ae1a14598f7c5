/* Running other programs. They read and write files in memory, so neither side can block on a pipe. */
#include "command.h"
#include <errno.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

char *output_of_program(const char *const *arguments, const char *package, const char *input, size_t input_size)
{
    int source = memfd_create("input", MFD_CLOEXEC), result = memfd_create("output", MFD_CLOEXEC);
    if (source < 0 || result < 0 || pwrite(source, input, input_size, 0) != (ssize_t)input_size)
        die("cannot run %s: %s", arguments[0], strerror(errno));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, source, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, result, STDOUT_FILENO);
    pid_t child;
    int status, error = posix_spawnp(&child, arguments[0], &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error)
        die("cannot run %s, from the package %s: %s", arguments[0], package, strerror(error));
    if (waitpid(child, &status, 0) != child || status != 0)
        die("%s, from the package %s, failed", arguments[0], package);

    size_t size = (size_t)lseek(result, 0, SEEK_END);
    char *output = resize(NULL, size + 1, 1);
    if (pread(result, output, size, 0) != (ssize_t)size)
        die("cannot read the output of %s", arguments[0]);
    output[size] = '\0';
    close(source);
    close(result);
    return output;
}

bool is_on_path(const char *program)
{
    bool is_found = false;
    for (const char *folder = getenv("PATH"); folder && *folder && !is_found; folder += strspn(folder, ":")) {
        int length = (int)strcspn(folder, ":");
        char *path = formatted("%.*s/%s", length, folder, program);
        is_found = access(path, X_OK) == 0;
        free(path);
        folder += length;
    }
    return is_found;
}
