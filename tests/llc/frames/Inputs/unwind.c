/* Single-steps through functions with frames of every kind, and unwinds from each instruction. The unwinder must find
 * the caller, and the values that it had in its preserved registers. The file is compiled twice: hone gets the
 * functions, and the system's compiler the DRIVER. */
#define _GNU_SOURCE
long leaf(long), wrapped(long *, long), joined(long *, long), big(long), aligned(long), dynamic(long), both(long);
long many(long, long, long, long, long, long, long, long), chooses(long);
long observe(void *);

#ifdef DRIVER
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unwind.h>

long stepped(long (*function)(), void *first, long second);
extern char back[];
__asm__(".text\nstepped: push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15; push %rax\n"
        "mov $103, %ebx; mov $106, %ebp; mov $112, %r12d; mov $113, %r13d; mov $114, %r14d; mov $115, %r15d\n"
        "mov %rdi, %rax; mov %rsi, %rdi; mov %rdx, %rsi\n"
        "pushf; orw $256, (%rsp); popf; call *%rax\n"
        "back: pushf; andw $~256, (%rsp); popf\n"
        "pop %rcx; pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx; ret");

static int steps;

static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *is_found)
{
    static const int preserved[] = {3, 6, 12, 13, 14, 15};
    if (_Unwind_GetIP(context) != (_Unwind_Ptr)back)
        return _URC_NO_REASON;
    for (int i = 0; i < 6; i++)
        if (_Unwind_GetGR(context, preserved[i]) != 100u + preserved[i])
            return _URC_END_OF_STACK;
    *(int *)is_found = 1;
    return _URC_END_OF_STACK;
}

static void on_step(int signal, siginfo_t *info, void *context)
{
    char *place = (char *)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    int is_found = 0;
    if (place >= back && place < back + 16)
        return;
    _Unwind_Backtrace(visit, &is_found);
    if (!is_found) {
        printf("lost at leaf%+ld\n", place - (char *)leaf);
        exit(1);
    }
    steps++;
}

long observe(void *pointer)
{
    return (long)pointer % 64 == 0;
}

int main(void)
{
    long cell = 5, total = 0;
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO}, NULL);
    for (long i = 0; i < 6; i++) {
        total += stepped(wrapped, &cell, i) + stepped(joined, &cell, i) + stepped(chooses, (void *)i, 0);
        total += stepped(leaf, (void *)i, 0) + stepped(big, (void *)i, 0) + stepped(dynamic, (void *)(3000 * i), 0);
        total += stepped(aligned, (void *)i, 0) + stepped(both, (void *)i, 0);
    }
    printf("%ld %s\n", total, steps > 1000 ? "stepped" : "too few steps");
}
#else
long leaf(long n)
{
    volatile long cells[8] = {n, 2, 3, 4, 5, 6, 7, 8};
    return cells[n];
}

__attribute__((noinline)) long many(long a, long b, long c, long d, long e, long f, long g, long h)
{
    return observe(0) + a * b + c * d + e * f + g * h;
}

long wrapped(long *cell, long n)
{
    if (n < 3)
        return n;
    return many(n, *cell, n, 4, 5, 6, 7, n) + *cell;
}

long joined(long *cell, long n)
{
    if (n & 1) {
        observe(0);
        n = *cell;
    }
    return n * n;
}

long chooses(long n)
{
    switch (n) {
    case 0: return observe(0);
    case 1: return observe(0) + observe(0) * 3;
    case 2: return many(1, 2, 3, 4, 5, 6, 7, 8);
    case 3: return 17;
    default: return n + observe(0);
    }
}

long big(long n)
{
    volatile char bytes[20000];
    bytes[n] = (char)n;
    return observe(0) + bytes[n];
}

long aligned(long n)
{
    _Alignas(64) char bytes[5000];
    return observe(bytes) + n;
}

long dynamic(long n)
{
    volatile char bytes[n + 1];
    bytes[0] = 3;
    return many(1, 2, 3, 4, 5, 6, 7, n) + bytes[0];
}

long both(long n)
{
    _Alignas(64) char fixed[64];
    char *grown = __builtin_alloca_with_align(n + 1, 512);
    return observe(fixed) + many(1, 2, 3, 4, 5, 6, 7, n) + observe(grown);
}
#endif
