/* Each kind of operand that inline assembly takes. The output is compared with that of gcc's build. */
#include <emmintrin.h>
#include <stdint.h>
#include <stdio.h>

#define NOINLINE __attribute__((noinline))

long counter = 5;
static int table[4] = {1, 2, 3, 4};

NOINLINE long tied(long a, long b)
{
    __asm__("addq %1, %0" : "+r"(a) : "rmi"(b));
    __asm__("addq %1, %0" : "+rm"(a) : "ri"(7L));
    return a;
}

/* Both inputs have one value, and the first is overwritten before the second is read. */
NOINLINE long early(long a)
{
    long b = a, c;
    __asm__("shlq $4, %0; addq %1, %0" : "+&r"(a) : "r"(b));
    __asm__("movq $100, %0; addq %1, %0" : "=&r"(c) : "r"(a));
    return c;
}

NOINLINE uint64_t named(uint64_t a, uint64_t b, unsigned char count)
{
    uint64_t low, high;
    __asm__("mulq %3" : "=a"(low), "=d"(high) : "0"(a), "r"(b) : "cc");
    __asm__("shldq %%cl, %1, %0" : "+r"(high) : "r"(low), "c"(count));
    register uint64_t in_r10 __asm__("r10") = high;
    __asm__("notq %%r10" : "+r"(in_r10));
    return in_r10;
}

NOINLINE long clobbers(long a, long b, long c)
{
    __asm__ volatile("xorl %%ebx, %%ebx; xorl %%edi, %%edi; xorl %%esi, %%esi; xorl %%edx, %%edx; xorl %%r12d, %%r12d;"
                     "addq %1, %0"
                     : "+r"(a)
                     : "r"(b)
                     : "rbx", "rdi", "rsi", "rdx", "r12");
    return a + b * c;
}

NOINLINE long memory(long *pointer)
{
    long local = 3, pair[2] = {10, 20}, second;
    __asm__("incq %0; incq %1; addq $2, %2" : "+m"(*pointer), "+m"(counter), "+m"(local));
    __asm__("movq %H1, %0" : "=r"(second) : "o"(pair));
    __asm__("addl %1, %0" : "+m"(table[2]) : "i"(-9));
    return local + second + table[2];
}

NOINLINE unsigned sizes(unsigned a)
{
    __asm__("xchgb %b0, %h0; rolw $3, %w0; leal %c1(%q0), %k0; addl $%n1, %0; incl %0" : "+Q"(a) : "n"(40));
    return a;
}

NOINLINE int flags(long a, long b)
{
    char below;
    int equal;
    __asm__("cmpq %3, %2" : "=@ccb"(below), "=@ccz"(equal) : "r"(a), "r"(b));
    return 2 * below + equal;
}

NOINLINE double vectors(double a, __m128i b)
{
    __asm__("mulsd %0, %0" : "+x"(a));
    __asm__("paddd %1, %0" : "+x"(b) : "xm"(b));
    __asm__("btcq $63, %0" : "+r"(a));
    __asm__ volatile("xorps %%xmm0, %%xmm0; xorps %%xmm1, %%xmm1" ::: "xmm0", "xmm1");
    return a + _mm_cvtsi128_si32(b);
}

NOINLINE long double x87(long double a, long double b)
{
    long double root, sum, angle;
    __asm__("fsqrt" : "=t"(root) : "0"(a));
    __asm__("fadd %2, %0" : "=&t"(sum) : "0"(root), "f"(b));
    __asm__("fpatan" : "=t"(angle) : "0"(sum), "u"(b) : "st(1)");
    return angle;
}

NOINLINE int jumps(int a)
{
    int doubled;
    __asm__ goto("leal (%1,%1), %0; cmpl $1, %1; jb %l[zero]; je %l[one]" : "=&r"(doubled) : "r"(a) : "cc" : zero, one);
    return doubled;
zero:
    return doubled - 100;
one:
    printf("one\n");
    return doubled + 100;
}

static inline long counts_down(long n)
{
    long sum = 0;
    __asm__("again%=: {addq %1, %0|add %0, %1}; decq %1; jnz again%=" : "+r"(sum), "+r"(n));
    return sum;
}

/* The table of this function goes to the assembler with it, and names its blocks. */
NOINLINE int chooses(int a)
{
    static void *const labels[] = {&&even, &&odd};
    switch (a) {
    case 0: __asm__ volatile("nop"); return puts("a");
    case 1: return printf("b%d\n", a);
    case 2: return (int)counts_down(a) + putchar('c');
    case 3: goto *labels[counter & 1];
    case 4: return printf("%f\n", a * 1.5);
    default: return -1;
    }
even:
    return puts("even");
odd:
    return puts("odd") + 1;
}

NOINLINE const char *own_section(void)
{
    const char *text;
    __asm__(".pushsection .rodata.str1.1,\"aMS\",@progbits,1\n1: .asciz \"from a section\"\n.popsection\n"
            "leaq 1b(%%rip), %0"
            : "=r"(text));
    return text;
}

__attribute__((used)) static int called_from_assembly(int a)
{
    return a + table[0];
}

__asm__(".text\n.globl in_module\nin_module: incl %edi\njmp called_from_assembly\n");
int in_module(int);

int main(void)
{
    long cell = 8;
    printf("%ld %ld %lx %ld\n", tied(1, 2), early(3), named(0x123456789abcdef, 0xfedcba987654321, 9),
           clobbers(2, 3, 4));
    printf("%ld ", memory(&cell));
    printf("%ld %ld %x %d %d\n", cell, counter, sizes(0x12345678), flags(1, 2), flags(2, 2));
    printf("%g %Lg\n", vectors(3, _mm_set1_epi32(21)), x87(9, 2));
    for (int i = 0; i < 6; i++) {
        printf("%d\n", jumps(i));
        printf("%d\n", chooses(i));
    }
    printf("%ld %ld %s %d\n", counts_down(4), counts_down(cell), own_section(), in_module(5));
}
