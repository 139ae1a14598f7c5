/* From IR in memory to a callable function at -O2, through hone and through LLVM's ORC. Parsing is not timed.
 *
 *     latency FILE REPEATS     prints the least CPU microseconds of each, for the function `f`
 *     latency FILE -CYCLES     compiles and frees through hone, and prints resident KiB early and at the end */
#include <hone.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Target.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef uint64_t Subject(uint64_t, uint64_t *);

typedef struct {
    double microseconds;
    uint64_t result;
} Sample;

static void require(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "latency: %s failed\n", what);
    exit(EXIT_FAILURE);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static Sample finish(double start, Subject *subject)
{
    double elapsed = now() - start;
    uint64_t memory[64] = {3, 1, 4, 1, 5, 9, 2, 6};
    return (Sample){elapsed, subject(12345, memory)};
}

static Sample through_hone(hone_context *context, hone_jit *jit, const char *text)
{
    hone_module *module;
    hone_code *code;
    require(hone_read(context, "subject", text, strlen(text), 0, &module) == HONE_OK, "hone_read");
    double start = now();
    require(hone_optimize(module, "default<O2>", NULL) == HONE_OK && hone_jit_add(jit, module, NULL, &code) == HONE_OK,
            "hone");
    Sample sample = finish(start, (Subject *)hone_jit_lookup(jit, "f"));
    hone_module_free(module);
    hone_code_free(code);
    return sample;
}

static Sample through_orc(LLVMOrcLLJITRef jit, LLVMTargetMachineRef machine, const char *text)
{
    LLVMContextRef context = LLVMContextCreate();
    LLVMModuleRef module;
    char *message;
    require(!LLVMParseIRInContext(context, LLVMCreateMemoryBufferWithMemoryRangeCopy(text, strlen(text), "subject"),
                                  &module, &message),
            "parsing");
    LLVMOrcThreadSafeContextRef shared = LLVMOrcCreateNewThreadSafeContextFromLLVMContext(context);
    LLVMOrcResourceTrackerRef tracker = LLVMOrcJITDylibCreateResourceTracker(LLVMOrcLLJITGetMainJITDylib(jit));
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMOrcExecutorAddress address;
    double start = now();
    require(!LLVMRunPasses(module, "default<O2>", machine, options) &&
                !LLVMOrcLLJITAddLLVMIRModuleWithRT(jit, tracker, LLVMOrcCreateNewThreadSafeModule(module, shared)) &&
                !LLVMOrcLLJITLookup(jit, &address, "f"),
            "ORC");
    Sample sample = finish(start, (Subject *)address);
    require(!LLVMOrcResourceTrackerRemove(tracker), "removing");
    LLVMOrcReleaseResourceTracker(tracker);
    LLVMOrcDisposeThreadSafeContext(shared);
    LLVMDisposePassBuilderOptions(options);
    return sample;
}

static void compare(hone_context *context, hone_jit *jit, const char *text, long repeats)
{
    static const char triple[] = "x86_64-unknown-linux-gnu";
    LLVMOrcLLJITRef orc;
    LLVMTargetRef target;
    char *message;
    require(!LLVMInitializeNativeTarget() && !LLVMInitializeNativeAsmPrinter() && !LLVMOrcCreateLLJIT(&orc, NULL) &&
                !LLVMGetTargetFromTriple(triple, &target, &message),
            "starting LLVM");
    LLVMTargetMachineRef machine = LLVMCreateTargetMachine(target, triple, "x86-64", "", LLVMCodeGenLevelDefault,
                                                           LLVMRelocPIC, LLVMCodeModelDefault);
    Sample best[2] = {{.microseconds = 1e300}, {.microseconds = 1e300}};
    for (int side = 0; side < 2; side++)
        for (long i = 0; i < repeats; i++) {
            Sample sample = side ? through_orc(orc, machine, text) : through_hone(context, jit, text);
            best[side] = sample.microseconds < best[side].microseconds ? sample : best[side];
        }
    require(best[0].result == best[1].result, "agreeing on the result");
    printf("%.1f %.1f\n", best[0].microseconds, best[1].microseconds);
}

static void print_resident_size(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    for (char line[256]; status && fgets(line, sizeof line, status);)
        if (strncmp(line, "VmRSS:", strlen("VmRSS:")) == 0)
            printf("%ld\n", strtol(line + strlen("VmRSS:"), NULL, 10));
    require(status && fclose(status) == 0, "reading the size");
}

int main(int count, char **arguments)
{
    FILE *file = count == 3 ? fopen(arguments[1], "r") : NULL;
    char *text = NULL;
    size_t capacity = 0;
    require(file && getdelim(&text, &capacity, '\0', file) > 0 && fclose(file) == 0, "reading the module");
    hone_context *context = hone_context_new(1);
    hone_jit *jit;
    require(context && hone_jit_new(context, NULL, &jit) == HONE_OK, "starting hone");
    long repeats = strtol(arguments[2], NULL, 10);
    if (repeats > 0)
        compare(context, jit, text, repeats);
    for (long cycle = 1; cycle <= -repeats; cycle++) {
        through_hone(context, jit, text);
        if (cycle == -repeats / 100 || cycle == -repeats)
            print_resident_size();
    }
    hone_jit_free(jit);
    hone_context_free(context);
    free(text);
    return EXIT_SUCCESS;
}
