/* With an argument, overruns a buffer or the whole stack. The hardening under test must stop that. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

enum { PAGE = 4096, ROOM = 16 * PAGE };
static volatile int length = 64;
static char *guard;

void __stack_chk_fail(void)
{
    puts("overrun caught");
    fflush(stdout);
    _exit(0);
}

static void on_fault(int signal, siginfo_t *info, void *context)
{
    puts((char *)info->si_addr >= guard && (char *)info->si_addr < guard + PAGE ? "guard page hit" : "other fault");
    fflush(stdout);
    _exit(0);
}

__attribute__((noinline)) static void fill(volatile char *bytes, int count)
{
    while (count--)
        bytes[count] = 1;
}

__attribute__((noinline)) static void overrun(void)
{
    char buffer[16];
    fill(buffer, length);
}

static void leap_fixed(void)
{
    char buffer[ROOM + 4 * PAGE];
    fill(buffer, 1);
}

static void leap_dynamic(void)
{
    char buffer[ROOM + 4 * PAGE + length];
    fill(buffer, 1);
}

/* On a stack that has a guard page below it, and then more memory that could be written. */
static void run_on_small_stack(void (*function)(void))
{
    static char for_signals[ROOM];
    static ucontext_t outer, inner;
    guard = (char *)mmap(NULL, 2 * ROOM + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + ROOM;
    mprotect(guard, PAGE, PROT_NONE);
    sigaltstack(&(stack_t){.ss_sp = for_signals, .ss_size = ROOM}, NULL);
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK}, NULL);
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = guard + PAGE, .ss_size = ROOM};
    inner.uc_link = &outer;
    makecontext(&inner, function, 0);
    swapcontext(&outer, &inner);
}

int main(int count, char **arguments)
{
    if (!strcmp(arguments[1], "overrun"))
        overrun();
    else
        run_on_small_stack(strcmp(arguments[1], "fixed") ? leap_dynamic : leap_fixed);
    puts("not stopped");
}
