/* hone cc and hone c++. clang's driver decides what a command line means: it plans jobs, and hone runs them, standing
 * in for LLVM wherever one would generate code.
 *
 * Starting clang costs as much as compiling a small file. So for the usual command, one source to one object, there is
 * no separate planning: the driver runs its front end at once, and logs the job for hone to read afterwards. */
#include "link.h"
#include "options.h"
#include "processes.h"
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

typedef struct {
    Words *items;
    size_t count, capacity;
} Jobs;

/* The driver prints each job as a line of quoted words. Other lines go to `remarks`. */
static Jobs read_jobs(const char *text, Words *remarks)
{
    Jobs jobs = {0};
    while (*text) {
        if (after_prefix(text, " \"")) {
            *APPEND(&jobs) = split_words(&text, true);
            continue;
        }
        size_t length = strcspn(text, "\n");
        add_word(remarks, copy_as_string(text, length));
        text += length + (text[length] == '\n');
    }
    if (jobs.items)
        keep_until_exit(jobs.items);
    return jobs;
}

/* ---- Compiling ---- */

/* Adds the -o. Returns the exit status. */
static int run_front_end(Words *command, Input *bitcode)
{
    enum { PIPE_SIZE = 1 << 20 };
    int ends[2];
    if (pipe(ends) != 0)
        die("cannot make a pipe: %s", strerror(errno));
    fcntl(ends[0], F_SETPIPE_SZ, PIPE_SIZE);
    ADD_WORDS(command, "-o", descriptor_path(ends[1]));
    pid_t child = start_program(command, STDERR_FILENO);
    close(ends[1]);
    *bitcode = read_stream(ends[0], "the front end's output");
    close(ends[0]);
    return finish_program(command, child);
}

static void compile_bitcode(const Recipe *recipe, const Words *job, Input bitcode, const char *output)
{
    enum { SMALLEST_FOR_THREADS = 1 << 20 };
    if (recipe->product == PRODUCT_FOR_LTO) {
        write_file(output, bitcode.bytes, bitcode.size);
        return;
    }
    hone_context *context = open_context(bitcode.size < SMALLEST_FOR_THREADS ? 1 : claim_threads());
    hone_module *module;
    const char *source = job->items[job->count - 1];
    bool is_users_ir = matches(job->items[job->count - 2], "ir"); /* The job ends in -x LANGUAGE FILE. */
    require_success(context, hone_read(context, source, bitcode.bytes, bitcode.size,
                                       is_users_ir ? 0 : HONE_SKIP_VERIFIER, &module));
    follow_recipe(recipe, context, keep_until_exit(module), output);
}

static bool compiles_for_lto(const Invocation *invocation)
{
    return invocation->is_lto && !invocation->has_fat_objects;
}

static const char *with_extension(const char *path, const char *extension)
{
    return FORMAT_WORD("%.*s%s", (int)(extension_of(path) - path), path, extension);
}

static int compile_at_once(const Invocation *invocation)
{
    const Words *options = &invocation->options;
    const char *output =
        invocation->output ? invocation->output : with_extension(basename(invocation->inputs.items[0]), ".o");
    Words command = {0};
    ADD_WORDS(&command, invocation->clang.items[0], "-Xclang", "-emit-llvm-bc", "-Xclang", "-disable-llvm-passes");
    add_words(&command, invocation->clang.items + 1, invocation->clang.count - 1);
    if (last_match(options, "-MD -MMD") && !last_match(options, "-MF*"))
        ADD_WORDS(&command, "-MF", with_extension(output, ".d"));
    if (last_match(options, "-MD -MMD") && !last_match(options, "-MT* -MQ*"))
        ADD_WORDS(&command, "-MQ", output);

    int log = open_memory_file();
    setenv("CC_PRINT_OPTIONS", "1", true);
    setenv("CC_PRINT_OPTIONS_FILE", descriptor_path(log), true);
    Input bitcode;
    int status = run_front_end(&command, &bitcode);
    if (status != 0)
        return status;
    Jobs jobs = read_jobs(memory_file_text(log), &(Words){0});
    if (jobs.count != 1 || !generates_code(jobs.items))
        die("'%s' did not run a front end as clang does", command.items[0]);
    Recipe recipe = recipe_for_job(jobs.items, compiles_for_lto(invocation));
    compile_bitcode(&recipe, jobs.items, bitcode, output);
    return 0;
}

static int run_compile_job(const Invocation *invocation, const Words *job)
{
    /* Under -save-temps or with another assembler, the assembly is only a step on the way to an object. */
    bool is_last_step = !last_match(job, "-S") || last_match(&invocation->options, "-S");
    Recipe recipe = recipe_for_job(job, compiles_for_lto(invocation) && is_last_step);
    Words front_end = {0};
    for (size_t i = 0; i < job->count; i++)
        add_word(&front_end, matches(job->items[i], "-emit-obj -S -emit-llvm") ? "-emit-llvm-bc" : job->items[i]);
    ADD_WORDS(&front_end, "-disable-llvm-passes", "-no-emit-llvm-uselists");
    if (last_match(job, "-disable-llvm-passes"))
        set_level(&recipe, NULL);

    const char *output = *option_value(job, "-o");
    Input bitcode;
    int status = run_front_end(&front_end, &bitcode);
    if (status == 0)
        compile_bitcode(&recipe, job, bitcode, output);
    return status;
}

/* ---- Following the driver's plan ---- */

static bool is_banner(const char *line)
{
    static const char *const STARTS[] = {
        "Target: ", "Thread model: ", "InstalledDir: ", "Build config: ", "Configuration file: ", " (in-process)"};
    for (size_t i = 0; i < sizeof STARTS / sizeof *STARTS; i++)
        if (after_prefix(line, STARTS[i]))
            return true;
    return strstr(line, "clang version ");
}

/* `mode` is a flag that keeps it from running any job. Exits if it finds fault with the command line. */
static Jobs ask_driver(const Invocation *invocation, const char *mode, bool shows_warnings)
{
    Words given = whole_command(invocation), command = {0}, remarks = {0};
    ADD_WORDS(&command, given.items[0], mode);
    add_words(&command, given.items + 1, given.count - 1);
    int log = open_memory_file();
    int status = finish_program(&command, start_program(&command, log));
    Jobs jobs = read_jobs(memory_file_text(log), &remarks);
    for (size_t i = 0; i < remarks.count && (shows_warnings || status != 0); i++)
        if (!is_banner(remarks.items[i]) || last_match(&invocation->options, "-v --verbose"))
            fprintf(stderr, "%s\n", remarks.items[i]);
    if (status != 0)
        exit(status);
    return jobs;
}

static Jobs plan_jobs(const Invocation *invocation)
{
    const char *report = last_match(&invocation->options, "-fproc-stat-report*"); /* Of jobs that the driver runs. */
    if (report)
        refuse_option(report);
    setenv("TMPDIR", temporary_folder(), true); /* For the files between the jobs. */
    Jobs jobs = ask_driver(invocation, "-###", true);
    /* -### writes no compilation database, and does not mind that there is no input. */
    if (last_match(&invocation->options, "-MJ* -gen-cdb-fragment-path") ||
        (jobs.count == 0 && !last_match(&invocation->options, "-v --verbose")))
        ask_driver(invocation, "-fdriver-only", false);
    return jobs;
}

/* CMake and libtool learn the system's libraries from this. */
static void print_job(const Words *job)
{
    fprintf(stderr, " \"%s\"", job->items[0]);
    for (size_t i = 1; i < job->count; i++) {
        fputc(' ', stderr);
        put_word(stderr, job->items[i]);
    }
    fputc('\n', stderr);
}

static bool is_link(const Words *job)
{
    return !last_match(job, "-cc1 -cc1as") && option_value(job, "-m");
}

static bool reads_any(const Words *job, const Words *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        for (size_t j = 1; j < job->count; j++)
            if (strcmp(job->items[j], paths->items[i]) == 0)
                return true;
    return false;
}

/* After a failure the other sources are still compiled, for their diagnostics. */
static int run_jobs(const Invocation *invocation, const Jobs *jobs)
{
    int first_failure = 0;
    Words missing = {0};
    for (const Words *job = jobs->items; job != jobs->items + jobs->count; job++) {
        int status = first_failure;
        if (!reads_any(job, &missing)) {
            if (last_match(&invocation->options, "-v --verbose"))
                print_job(job);
            status = generates_code(job) ? run_compile_job(invocation, job)
                     : is_link(job)      ? run_link_job(invocation, job)
                                         : run_program(job);
        }
        if (status != 0 && option_value(job, "-o"))
            add_word(&missing, *option_value(job, "-o"));
        first_failure = first_failure ? first_failure : status;
    }
    return first_failure;
}

/* ---- The command ---- */

static double cpu_seconds(int who)
{
    struct rusage usage;
    getrusage(who, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

static void log_times(const char *path, bool links)
{
    FILE *log = fopen(path, "a");
    if (!log)
        die("cannot write '%s': %s", path, strerror(errno));
    fprintf(log, "%s %.4f %.4f\n", links ? "link" : "compile", cpu_seconds(RUSAGE_SELF), cpu_seconds(RUSAGE_CHILDREN));
    fclose(log);
}

static int drive(bool is_cxx, int count, char **arguments)
{
    Invocation invocation = read_invocation(is_cxx, count, arguments);
    if (last_match(&invocation.options, "--help -help")) {
        printf(
            "Usage: hone %s [FLAGS] FILE...\n\nCompiles and links as clang does, but hone optimizes and generates the "
            "code.\nHONE_CLANG names the front end. Its flags follow.\n\n",
            is_cxx ? "c++" : "cc");
        fflush(stdout);
    }
    if (needs_only_clang(&invocation)) {
        Words command = whole_command(&invocation);
        become_program(&command);
    }
    bool is_plain = is_plain_compile(&invocation);
    Jobs jobs = is_plain ? (Jobs){0} : plan_jobs(&invocation);
    int status = is_plain ? compile_at_once(&invocation) : run_jobs(&invocation, &jobs);
    const char *log = getenv("HONE_TIME_LOG");
    if (log)
        log_times(log, jobs.count && is_link(&jobs.items[jobs.count - 1]));
    return status;
}

int cc_command(int count, char **arguments)
{
    return drive(false, count, arguments);
}

int cxx_command(int count, char **arguments)
{
    return drive(true, count, arguments);
}
