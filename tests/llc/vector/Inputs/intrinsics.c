/* Calls each generated function on several kinds of input, and prints a hash of what it stores. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

extern const struct {
    const char *name;
    void (*call)(const void *in, void *out, const uint32_t *control);
} cases[];

enum { ROUNDS = 16, BYTES = 512 };

static _Alignas(32) union {
    uint8_t bytes[BYTES];
    float singles[BYTES / 4];
    double doubles[BYTES / 8];
} in;

static uint32_t next(uint64_t *state)
{
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return *state >> 33;
}

/* Random bytes, bytes with many ties and zeros, and floats of both sizes that are not NaNs. */
static void fill(int round)
{
    uint64_t state = round;
    for (int i = 0; i < BYTES; i++)
        in.bytes[i] = round % 4 == 0 ? next(&state) & 0xbf : next(&state) % 3 * (i % 8 == 0 || round < 8);
    for (int i = 0; i < BYTES / 4 && round % 4 == 2; i++)
        in.singles[i] = (float)(next(&state) % 9) * 1.25f - 5;
    for (int i = 0; i < BYTES / 8 && round % 4 == 3; i++)
        in.doubles[i] = (double)(next(&state) % 9) * 1.25 - 5;
}

int main(void)
{
    static const uint32_t default_control = 0x1f80;
    for (int i = 0; cases[i].name; i++) {
        uint64_t hash = 0;
        for (int round = 0; round < ROUNDS; round++) {
            uint8_t out[64] = {0};
            fill(round);
            __builtin_ia32_ldmxcsr(default_control);
            cases[i].call(&in, out, &default_control);
            for (size_t k = 0; k < sizeof out; k++)
                hash = hash * 31 + out[k];
        }
        printf("%s %llx\n", cases[i].name, (unsigned long long)hash);
    }
}
