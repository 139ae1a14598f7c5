/* Twenty loops of different kinds, for bench/loops.py. `kernels NAME SCALE` runs just one. */
#include "bench.h"
#include <math.h>

#define KERNEL __attribute__((noinline))
enum { N = 4096, SIDE = 64 };
static float fa[N], fb[N], fc[N];
static double da[N], db[N], dc[N];
static int32_t ia[N], ib[N], ic[N];
static uint64_t la[N];
static int16_t sa[N], sb[N], sc[N];
static uint8_t ba[4 * N], bb[4 * N], bc[4 * N];
static struct particle {
    float x, y, z, w;
} particles[N / 4], pulls[N / 4];

KERNEL void grey(int n, const uint8_t *rgb, uint8_t *out)
{
    for (int i = 0; i < n; i++)
        out[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8;
}

KERNEL void mix_audio(size_t n, const int16_t *a, const int16_t *b, int16_t *out)
{
    for (size_t i = 0; i < n; i++) {
        int sum = a[i] + b[i];
        out[i] = sum > 32767 ? 32767 : sum < -32768 ? -32768 : sum;
    }
}

KERNEL void upper_case(char *text, const char *end)
{
    for (; text != end; text++)
        if (*text >= 'a' && *text <= 'z')
            *text -= 32;
}

KERNEL size_t count_lines(size_t n, const uint8_t *text)
{
    size_t lines = 0;
    for (size_t i = 0; i < n; i++)
        lines += text[i] == '\n';
    return lines;
}

KERNEL int value_range(int n, const int16_t *a)
{
    int16_t low = a[0], high = a[0];
    for (int i = 1; i < n; i++) {
        if (a[i] < low)
            low = a[i];
        if (a[i] > high)
            high = a[i];
    }
    return high - low;
}

KERNEL void reverse(int n, int32_t *a)
{
    for (int i = 0, j = n - 1; i < j; i++, j--) {
        int32_t kept = a[i];
        a[i] = a[j];
        a[j] = kept;
    }
}

KERNEL void delta(int n, const int32_t *in, int32_t *out)
{
    int32_t previous = 0;
    for (int i = 0; i < n; i++) {
        int32_t current = in[i];
        out[i] = current - previous;
        previous = current;
    }
}

KERNEL void complex_product(int n, const float *a, const float *b, float *restrict out)
{
    for (int i = 0; i < n; i++) {
        out[2 * i] = a[2 * i] * b[2 * i] - a[2 * i + 1] * b[2 * i + 1];
        out[2 * i + 1] = a[2 * i] * b[2 * i + 1] + a[2 * i + 1] * b[2 * i];
    }
}

KERNEL void fir(int n, const float *in, const float *taps, float *restrict out)
{
    for (int i = 0; i < n; i++) {
        float sum = 0;
        for (int tap = 0; tap < 8; tap++)
            sum += in[i + tap] * taps[tap];
        out[i] = sum;
    }
}

KERNEL void horner(int n, const double *x, double *y)
{
    for (int i = 0; i < n; i++)
        y[i] = (((0.04 * x[i] + 0.16) * x[i] + 0.5) * x[i] + 1) * x[i] + 1;
}

KERNEL void normalize(int n, const float *x, const float *y, float *out)
{
    for (int i = 0; i < n; i++)
        out[i] = x[i] / sqrtf(x[i] * x[i] + y[i] * y[i] + 1e-6f);
}

KERNEL void quantize(unsigned n, float scale, const float *in, uint8_t *out)
{
    for (unsigned i = 0; i < n; i++) {
        float level = in[i] * scale + 128.5f;
        out[i] = level < 0 ? 0 : level > 255 ? 255 : (uint8_t)level;
    }
}

KERNEL void gather(int n, const double *table, const int32_t *index, double *restrict out)
{
    for (int i = 0; i < n; i++)
        out[i] = 2 * table[index[i] & (N - 1)] + 1;
}

KERNEL int last_match(int n, const int32_t *a, int32_t wanted)
{
    int place = -1;
    for (int i = 0; i < n; i++)
        if (a[i] == wanted)
            place = i;
    return place;
}

KERNEL int is_sorted(int n, const int32_t *a)
{
    int sorted = 1;
    for (int i = 1; i < n; i++)
        if (a[i - 1] > a[i])
            sorted = 0;
    return sorted;
}

KERNEL void scramble(int n, uint32_t seed, uint32_t *out)
{
    for (int i = 0; i < n; i++) {
        uint32_t x = (seed + i) * 0x9e3779b1u;
        x = (x ^ x >> 15) * 0x85ebca6bu;
        out[i] = x << 13 | x >> 19;
    }
}

KERNEL uint64_t common_bits(int n, const uint64_t *a, const uint64_t *b)
{
    uint64_t count = 0;
    for (int i = 0; i < n; i++)
        count += __builtin_popcountll(a[i] & b[i]);
    return count;
}

KERNEL void box_blur(int width, int height, const uint8_t *in, uint8_t *out)
{
    for (int y = 1; y < height - 1; y++)
        for (int x = 1; x < width - 1; x++) {
            const uint8_t *p = in + y * width + x;
            out[y * width + x] = (p[-width] + p[-1] + 4 * p[0] + p[1] + p[width] + 4) >> 3;
        }
}

KERNEL void advance(int n, struct particle *restrict p, const struct particle *pull, float dt)
{
    for (int i = 0; i < n; i++) {
        p[i].x += dt * pull[i].x;
        p[i].y += dt * pull[i].y;
        p[i].z += dt * pull[i].z;
        p[i].w += dt * pull[i].w;
    }
}

KERNEL void shortest_paths(int n, int32_t distance[n][n])
{
    for (int k = 0; k < n; k++)
        for (int i = 0; i < n; i++) {
            int32_t to_k = distance[i][k];
            for (int j = 0; j < n; j++) {
                int32_t through = to_k + distance[k][j];
                distance[i][j] = through < distance[i][j] ? through : distance[i][j];
            }
        }
}

#define RUN(name, repeats, step, result)                   \
    if (argc < 3 || !strcmp(argv[1], name)) {              \
        uint64_t h = 0;                                    \
        for (int r = 0; r < scale * (repeats); r++)        \
            step;                                          \
        report(name, mix_bytes(h, result, sizeof result)); \
    }

int main(int argc, char **argv)
{
    int scale = scale_of(argc, argv);
    for (int i = 0; i < N; i++) {
        fa[i] = rnd_unit(), fb[i] = rnd_unit(), da[i] = rnd_unit(), db[i] = rnd_unit();
        ia[i] = rnd() % 100000, ib[i] = rnd() % 1000, sa[i] = rnd(), sb[i] = rnd(), la[i] = mix(i, rnd());
    }
    for (int i = 0; i < 4 * N; i++)
        ba[i] = rnd(), bb[i] = rnd() % 128;
    memcpy(pulls, fa, sizeof pulls);
    RUN("grey", 6000, grey(N - r % 8, ba, bc), bc)
    RUN("mix_audio", 50000, mix_audio(N - r % 8, sa, sb, sc), sc)
    RUN("upper_case", 8000, upper_case((char *)bb, (char *)bb + N - r % 8), bb)
    RUN("count_lines", 10000, h += count_lines(N - r % 8, ba), ba)
    RUN("value_range", 50000, h += value_range(N - r % 8, sa), sa)
    RUN("reverse", 20000, reverse(N - r % 8, ia), ia)
    RUN("delta", 30000, delta(N - r % 8, ia, ic), ic)
    RUN("complex", 15000, complex_product(N / 2 - r % 8, fa, fb, fc), fc)
    RUN("fir", 6000, fir(N - 8 - r % 8, fa, fb, fc), fc)
    RUN("horner", 8000, horner(N - r % 8, da, dc), dc)
    RUN("normalize", 6000, normalize(N - r % 8, fa, fb, fc), fc)
    RUN("quantize", 6000, quantize(N - r % 8, 100 + r % 64, fa, bc), bc)
    RUN("gather", 10000, gather(N - r % 8, da, ia, dc), dc)
    RUN("last_match", 20000, h += last_match(N - r % 8, ib, r % 1000), ib)
    RUN("is_sorted", 30000, h += is_sorted(N - r % 8, ia), ia)
    RUN("scramble", 12000, scramble(N - r % 8, r, (uint32_t *)ic), ic)
    RUN("common_bits", 8000, h += common_bits(N / 2 - r % 8, la, la + N / 2), la)
    RUN("box_blur", 4000, box_blur(2 * SIDE - r % 8, 2 * SIDE, ba, bc), bc)
    RUN("advance", 25000, advance(N / 4 - r % 8, particles, pulls, 0.01f), particles)
    RUN("paths", 400, shortest_paths(SIDE - r % 2, (void *)ib), ib)
    return 0;
}
