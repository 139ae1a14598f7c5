/* Reading input files, and writing output so that a failure leaves the old file whole. */
#include "command.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define LARGEST_INPUT ((size_t)4 << 30)

static bool is_standard_stream(const char *path)
{
    return strcmp(path, "-") == 0;
}

/* ---- Input ---- */

Input read_stream(int file, const char *name)
{
    Input input = {.mapped_size = 1 << 20};
    input.bytes = mmap(NULL, input.mapped_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    while (input.bytes != MAP_FAILED && input.size < LARGEST_INPUT) {
        if (input.size == input.mapped_size) {
            input.bytes = mremap(input.bytes, input.mapped_size, 2 * input.mapped_size, MREMAP_MAYMOVE);
            input.mapped_size *= 2;
            continue;
        }
        ssize_t got = read(file, input.bytes + input.size, input.mapped_size - input.size);
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            die("cannot read '%s': %s", name, strerror(errno));
        input.size += got > 0 ? (size_t)got : 0;
    }
    return input;
}

Input read_input(const char *path)
{
    const char *name = is_standard_stream(path) ? "<stdin>" : path;
    int file = is_standard_stream(path) ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (file < 0 || fstat(file, &status) != 0)
        die("cannot open '%s': %s", name, strerror(errno));

    Input input = {.size = (size_t)status.st_size, .mapped_size = (size_t)status.st_size};
    if (is_standard_stream(path) || !S_ISREG(status.st_mode) || input.size == 0)
        input = read_stream(file, name);
    else if (input.size < LARGEST_INPUT)
        input.bytes = mmap(NULL, input.size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file, 0);
    if (input.bytes == MAP_FAILED)
        die("cannot read '%s': %s", name, strerror(errno));
    if (input.size >= LARGEST_INPUT)
        die("'%s' is past the limit of 4 GiB", name);
    if (!is_standard_stream(path))
        close(file);
    input.name = name;
    return input;
}

hone_module *read_module(hone_context *context, const char *path, unsigned flags)
{
    Input input = read_input(path);
    hone_module *module;
    require_success(context, hone_read(context, input.name, input.bytes, input.size, flags, &module));
    munmap(input.bytes, input.mapped_size);
    return keep_until_exit(module);
}

bool holds_bitcode(const Input *input)
{
    return input->size >= 4 &&
           (memcmp(input->bytes, "BC\xc0\xde", 4) == 0 || memcmp(input->bytes, "\xde\xc0\x17\x0b", 4) == 0);
}

/* ---- Output ---- */

typedef struct {
    int file;
    int error;
    const char *path, *target;
    char resolved[PATH_MAX];
} Output;

/* Not empty while a temporary file exists, so that any way out of the process can remove it. */
static char temporary_path[PATH_MAX + sizeof "/.hone-XXXXXX"];

static char *folder_path;

/* A signal handler calls this, so it cannot use opendir. */
static void remove_folder(void)
{
    int folder = open(folder_path, O_RDONLY | O_DIRECTORY);
    _Alignas(struct dirent64) char entries[4096];
    /* NOLINTNEXTLINE(bugprone-signal-handler): it is a bare system call. */
    for (ssize_t size; (size = getdents64(folder, entries, sizeof entries)) > 0;)
        for (char *at = entries; at < entries + size; at += ((struct dirent64 *)at)->d_reclen)
            unlinkat(folder, ((struct dirent64 *)at)->d_name, 0);
    close(folder);
    rmdir(folder_path);
}

static void remove_temporary(void)
{
    if (temporary_path[0])
        unlink(temporary_path);
    if (folder_path)
        remove_folder();
}

static void remove_temporary_and_stop(int signal_number)
{
    remove_temporary();
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static bool write_bytes(void *state, const char *bytes, size_t size)
{
    Output *output = state;
    while (size > 0) {
        ssize_t written = write(output->file, bytes, size);
        if (written < 0 && errno != EINTR) {
            output->error = errno;
            return false;
        }
        bytes += written > 0 ? written : 0;
        size -= written > 0 ? (size_t)written : 0;
    }
    return true;
}

static void arrange_removal(void)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        if (signal(signals[i], remove_temporary_and_stop) == SIG_IGN)
            signal(signals[i], SIG_IGN);
    atexit(remove_temporary);
}

static pthread_once_t removal = PTHREAD_ONCE_INIT;

const char *temporary_folder(void)
{
    if (folder_path)
        return folder_path;
    pthread_once(&removal, arrange_removal);
    const char *chosen = getenv("TMPDIR"), *parent = chosen && *chosen ? chosen : P_tmpdir;
    if (!(folder_path = mkdtemp(keep_until_exit(formatted("%s/hone-XXXXXX", parent)))))
        die("cannot make a folder in '%s': %s", parent, strerror(errno));
    return folder_path;
}

/* In the folder of `target`, and with the permissions that `target` has or would get. */
static int create_temporary(const char *target, const struct stat *existing)
{
    pthread_once(&removal, arrange_removal);
    const char *slash = strrchr(target, '/');
    snprintf(temporary_path, sizeof temporary_path, "%.*s.hone-XXXXXX", slash ? (int)(slash + 1 - target) : 0, target);
    int file = mkostemp(temporary_path, O_CLOEXEC);
    if (file < 0) {
        temporary_path[0] = '\0';
        return file;
    }
    mode_t mask = umask(0);
    umask(mask);
    fchmod(file, existing ? existing->st_mode & 0777 : 0666 & ~mask);
    return file;
}

/* Such as /dev/stdout when that is redirected: the file behind it belongs to the shell, and is not ours to replace. */
static bool names_open_descriptor(const char *path)
{
    static const char *const prefixes[] = {"/dev/std", "/dev/fd/", "/proc/self/fd/"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncmp(path, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

static void open_output(Output *output, const char *path)
{
    struct stat status;
    char *resolved = output->resolved;
    bool exists = !is_standard_stream(path) && stat(path, &status) == 0;
    const char *target = exists && realpath(path, resolved) ? resolved : path; /* A link stays a link. */
    if (!exists && !is_standard_stream(path) && lstat(path, &status) == 0)
        die("cannot write '%s': it is a link to nothing", path);

    output->file = STDOUT_FILENO;
    output->error = 0;
    output->path = path;
    output->target = target;
    if (exists && (!S_ISREG(status.st_mode) || names_open_descriptor(path)))
        output->file = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    else if (!is_standard_stream(path))
        output->file = exists && access(target, W_OK) != 0 ? -1 : create_temporary(target, exists ? &status : NULL);
    if (output->file < 0)
        die("cannot write '%s': %s", path, strerror(errno));
}

static void close_output(Output *output, bool is_whole)
{
    if (is_whole && temporary_path[0] && (close(output->file) != 0 || rename(temporary_path, output->target) != 0))
        output->error = errno;
    if (output->error)
        die("cannot write '%s': %s", is_standard_stream(output->path) ? "<stdout>" : output->path,
            strerror(output->error));
    if (is_whole)
        temporary_path[0] = '\0';
}

void write_module(hone_context *context, hone_module *module, const char *path, hone_format format)
{
    Output output;
    open_output(&output, path);
    hone_status result = hone_write(module, format, write_bytes, &output);
    close_output(&output, result == HONE_OK);
    require_success(context, result);
}

void write_code(hone_context *context, hone_module *module, const char *path, const hone_compile_options *options)
{
    Output output;
    open_output(&output, path);
    hone_status result = hone_compile(module, options, write_bytes, &output);
    close_output(&output, result == HONE_OK);
    require_success(context, result);
}

void write_file(const char *path, const char *bytes, size_t size)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* There is one temporary file at a time. */
    pthread_mutex_lock(&lock);
    Output output;
    open_output(&output, path);
    close_output(&output, write_bytes(&output, bytes, size));
    pthread_mutex_unlock(&lock);
}

void refuse_bitcode_on_terminal(const char *path, hone_format format)
{
    if (format == HONE_BITCODE && is_standard_stream(path) && isatty(STDOUT_FILENO))
        die("bitcode is not written to a terminal; use -S for text, or -o FILE");
}
