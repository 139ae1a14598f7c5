/* Kernels for what the arithmetic and control-flow tests leave out. Each gets 256 random words and writes to `out`. */
#define KERNEL(name) __kernel void name(__global const unsigned *restrict in, __global unsigned *restrict out)
#define NOINLINE __attribute__((noinline)) static

typedef unsigned uint16 __attribute__((ext_vector_type(16)));
typedef short short2 __attribute__((ext_vector_type(2)));

/* Launches are 2 workgroups of 8 by 4 by 3. */
static unsigned item(void)
{
    return __builtin_amdgcn_workitem_id_x() + 8 * __builtin_amdgcn_workitem_id_y() + 32 * __builtin_amdgcn_workitem_id_z();
}

static unsigned id(void)
{
    return item() + 96 * __builtin_amdgcn_workgroup_id_z();
}

static void barrier(void)
{
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

NOINLINE unsigned where(void)
{
    __constant unsigned short *packet = (__constant unsigned short *)__builtin_amdgcn_dispatch_ptr();
    __constant unsigned *hidden = (__constant unsigned *)__builtin_amdgcn_implicitarg_ptr();
    return id() + 1000 * packet[3] + 100000 * hidden[2];
}

KERNEL(inputs_of_a_callee)
{
    out[id()] = where();
}

NOINLINE unsigned fibonacci(unsigned n)
{
    volatile unsigned kept[3] = {n, n + 1, n + 2};
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2) * kept[n % 3];
}

KERNEL(recursion)
{
    out[id()] = fibonacci(in[id()] % 7);
}

KERNEL(dynamic_stack)
{
    unsigned count = 1 + in[0] % 20, sum = 0;
    __private unsigned *words = (__private unsigned *)__builtin_alloca(4 * count);
    for (unsigned i = 0; i < count; i++)
        words[i] = in[i] + id();
    for (unsigned i = 0; i < count; i++)
        sum = 3 * sum + words[in[i + id() % 8] % count] + fibonacci(i % 3);
    out[id()] = sum;
}

typedef struct {
    unsigned words[40];
} Large;

NOINLINE Large reversed(Large value, unsigned long wide, double real)
{
    Large result;
    for (unsigned i = 0; i < 40; i++)
        result.words[i] = value.words[39 - i] + (unsigned)(wide >> i) + (unsigned)real;
    return result;
}

NOINLINE unsigned with_own_stack(__global const unsigned *in, unsigned count)
{
    __private unsigned *words = (__private unsigned *)__builtin_alloca(4 * count);
    for (unsigned i = 0; i < count; i++)
        words[i] = in[i];
    return reversed(*(__global const Large *)in, count, 1).words[count] + words[in[count] % count];
}

KERNEL(stacks_of_differing_size)
{
    out[id()] = with_own_stack(in, 1 + in[id()] % 30);
}

KERNEL(large_arguments)
{
    Large value = *(__global const Large *)(in + id());
    out[id()] = reversed(value, (unsigned long)in[1] * in[id()], in[2] % 1000 / 3.0).words[in[id()] % 40];
}

KERNEL(indexed_registers)
{
    uint16 vector = *(__global const uint16 *)in + id();
    vector[in[20] % 16] = 5;
    vector[in[id()] % 16] += 7;
    out[id()] = vector[in[21] % 16] + 3 * vector[in[id() + 1] % 16];
}

static __constant unsigned char PRIMES[] = {2, 3, 5, 7, 11, 13, 17, 19};
static __constant unsigned char SQUARES[] = {0, 1, 4, 9, 16, 25, 36, 49};
static __constant unsigned char *__constant TABLES[] = {PRIMES, SQUARES, PRIMES + 1};
__global unsigned offsets[4] = {10, 20, 30, 40};

KERNEL(relocations)
{
    out[id()] = TABLES[in[id()] % 3][id() % 7] + offsets[id() % 4] + SQUARES[in[0] % 8];
}

NOINLINE void add_through(unsigned *place, unsigned amount)
{
    *place += amount + 2 * __builtin_amdgcn_is_shared(place) + 4 * __builtin_amdgcn_is_private(place);
}

KERNEL(flat_pointers)
{
    __local unsigned shared[96];
    unsigned own = 1;
    shared[item()] = 2;
    unsigned *places[] = {&own, &shared[item()], &out[id()]};
    add_through(places[in[id()] % 3], in[id()]);
    out[id()] += 3 * own + 5 * shared[item()];
}

KERNEL(reduction)
{
    __local unsigned sums[96];
    __local unsigned most;
    sums[item()] = in[id()];
    most = 0;
    for (unsigned half_count = 48; half_count >= 3; half_count /= 2) {
        barrier();
        if (item() < half_count)
            sums[item()] += sums[item() + half_count];
    }
    __atomic_fetch_max(&most, in[id()], __ATOMIC_RELAXED);
    __atomic_fetch_add(&out[255], in[id()], __ATOMIC_RELAXED);
    barrier();
    out[id()] = sums[item() % 3] ^ most;
}

KERNEL(halves_and_bytes)
{
    __global const short *shorts = (__global const short *)in;
    __global const signed char *bytes = (__global const signed char *)in;
    short2 pair = {shorts[id()], shorts[2 * id() + 7]}, other = {bytes[id()], bytes[id() + 9]};
    pair = pair * other + (short2){3, -4};
    ((__global short *)out)[2 * id()] = pair.y;
    ((__global signed char *)out)[4 * id() + 3] = (signed char)(pair.x >> 3);
}

typedef struct {
    unsigned words[8];
} __attribute__((aligned(64))) Aligned;

NOINLINE unsigned misalignment(unsigned n)
{
    volatile Aligned kept;
    kept.words[n % 8] = n;
    return (unsigned)(__private void *)&kept % 64 + kept.words[n % 8];
}

KERNEL(aligned_in_a_callee)
{
    volatile unsigned odd[3] = {1, 2, 3};
    out[id()] = misalignment(in[id()]) + odd[id() % 3];
}
