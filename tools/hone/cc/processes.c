#include "processes.h"
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

const char *temporary_file(const char *name)
{
    static unsigned serial;
    const char *path = FORMAT_WORD("%s/%s", temporary_folder(), name);
    return access(path, F_OK) != 0 ? path : FORMAT_WORD("%s/%u-%s", temporary_folder(), ++serial, name);
}

/* The kernel limits a command's length, and clang and the linkers all take response files. */
static Words shortened(const Words *command)
{
    enum { LONGEST_COMMAND = 100000 };
    size_t length = 0;
    for (size_t i = 0; i < command->count; i++)
        length += strlen(command->items[i]) + sizeof(char *);
    if (length < LONGEST_COMMAND)
        return *command;
    Draft text;
    start_draft(&text);
    for (size_t i = 1; i < command->count; i++) {
        put_word(text.stream, command->items[i]);
        fputc('\n', text.stream);
    }
    finish_draft(&text);
    int file = open_memory_file();
    if (write(file, text.bytes, text.size) != (ssize_t)text.size)
        die("cannot write a response file: %s", strerror(errno));
    free(text.bytes);
    Words brief = {0};
    ADD_WORDS(&brief, command->items[0], FORMAT_WORD("@%s", descriptor_path(file)));
    return brief;
}

static _Noreturn void fail_to_run(const Words *command, int error)
{
    die("cannot run '%s': %s", command->items[0], strerror(error));
}

pid_t start_program(const Words *command, int errors)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (errors != STDERR_FILENO)
        posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
    pid_t child;
    int error = posix_spawnp(&child, command->items[0], &actions, NULL, (char **)shortened(command).items, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error)
        fail_to_run(command, error);
    return child;
}

int finish_program(const Words *command, pid_t child)
{
    enum { FIRST_SIGNAL_STATUS = 128 };
    int status;
    if (waitpid(child, &status, 0) != child)
        fail_to_run(command, errno);
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    fprintf(stderr, "hone: error: %s ended with: %s\n", command->items[0], strsignal(WTERMSIG(status)));
    return FIRST_SIGNAL_STATUS + WTERMSIG(status);
}

int run_program(const Words *command)
{
    return finish_program(command, start_program(command, STDERR_FILENO));
}

void become_program(const Words *command)
{
    signal(SIGPIPE, SIG_DFL);
    execvp(command->items[0], (char **)shortened(command).items);
    fail_to_run(command, errno);
}

int open_memory_file(void)
{
    int file = memfd_create("hone", 0);
    if (file < 0)
        die("cannot make a file in memory: %s", strerror(errno));
    return file;
}

const char *memory_file_text(int file)
{
    Input input = read_input(descriptor_path(file));
    close(file);
    return copy_as_string(input.bytes, input.size);
}

const char *descriptor_path(int file)
{
    return FORMAT_WORD("/proc/self/fd/%d", file);
}

/* ---- The job server: a pipe that holds a byte for each free slot ---- */

static struct {
    int pipe;
    char tokens[64];
    size_t count;
} slots;

static void return_slots(void)
{
    if (write(slots.pipe, slots.tokens, slots.count) < 0)
        perror("hone: warning: cannot return job slots");
}

/* The pipe is opened anew, so that not blocking is hone's own affair. make names it even to commands that it does not
 * pass it to. */
static int open_job_server(const Words *flags)
{
    const char *flag = last_match(flags, "--jobserver-auth=* --jobserver-fds=*");
    if (!flag)
        return -1;
    const char *value = strchr(flag, '=') + 1, *named = after_prefix(value, "fifo:");
    const char *path = named ? named : descriptor_path((int)strtol(value, NULL, 10));
    struct stat status;
    return stat(path, &status) == 0 && S_ISFIFO(status.st_mode) ? open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC) : -1;
}

unsigned claim_threads(void)
{
    const char *text = getenv("CARGO_MAKEFLAGS") ? getenv("CARGO_MAKEFLAGS") : getenv("MAKEFLAGS");
    Words flags = text ? split_words(&text, false) : (Words){0};
    if (!last_match(&flags, "-j* --jobserver*"))
        return 0;
    if (!slots.count && (slots.pipe = open_job_server(&flags)) >= 0) {
        size_t wanted = (size_t)sysconf(_SC_NPROCESSORS_ONLN) - 1;
        ssize_t got = read(slots.pipe, slots.tokens, wanted < sizeof slots.tokens ? wanted : sizeof slots.tokens);
        if (got > 0) {
            slots.count = (size_t)got;
            atexit(return_slots);
        }
    }
    return 1 + (unsigned)slots.count;
}
