/* Runs each generated kernel beside its unoptimized twin, for every small count and with overlapping pointers. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef uint64_t Kernel(void *a, void *b, void *c, long n, int k);
extern Kernel *const optimized[], *const reference[];
extern const int holds_floats[], kernel_count;

enum { WORDS = 2048, MAX_COUNT = 70, LAYOUTS = 12 };
static _Alignas(64) uint64_t start[WORDS], ours[WORDS], theirs[WORDS];
static uint64_t state = 1;

static uint32_t next_random(void)
{
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(state >> 32);
}

/* Each half of a word is a modest float, and so the whole is a modest double. */
static uint64_t random_half(int is_float)
{
    return is_float ? 0x3f800000u + (next_random() & 0x80700000u) : next_random();
}

static int agrees(int kernel, long count, int layout)
{
    long a = 300, b = layout % 2 ? a + (long)(next_random() % 19) - 9 : 950;
    long c = layout % 3 == 1 ? b + (long)(next_random() % 9) - 4 : 1600;
    int k = layout % 4 ? 1 : (int)(next_random() % 3);
    memcpy(ours, start, sizeof start);
    memcpy(theirs, start, sizeof start);
    if (optimized[kernel](ours + a, ours + b, ours + c, count, k) ==
            reference[kernel](theirs + a, theirs + b, theirs + c, count, k) &&
        memcmp(ours, theirs, sizeof ours) == 0)
        return 1;
    printf("kernel_%d differs with n = %ld, k = %d, at words %ld, %ld and %ld\n", kernel, count, k, a, b, c);
    return 0;
}

int main(void)
{
    for (int kernel = 0; kernel < kernel_count; kernel++) {
        for (int i = 0; i < WORDS; i++)
            start[i] = random_half(holds_floats[kernel]) << 32 | random_half(holds_floats[kernel]);
        for (long count = 0; count <= MAX_COUNT; count++)
            for (int layout = 0; layout < LAYOUTS; layout++)
                if (!agrees(kernel, count, layout))
                    return 1;
    }
    return 0;
}
