/* Workloads that lli's interpreter can run too. -DKERNEL=name chooses one. */
#include <stdio.h>

static unsigned next_random(unsigned state)
{
    return state * 1664525 + 1013904223;
}

unsigned sieve(void)
{
    static char composite[200000];
    unsigned count = 0;
    for (int number = 2; number < 200000; number++) {
        if (composite[number])
            continue;
        count++;
        for (int multiple = 2 * number; multiple < 200000; multiple += number)
            composite[multiple] = 1;
    }
    return count;
}

static unsigned fibonacci(unsigned n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

unsigned calls(void)
{
    return fibonacci(27);
}

unsigned matrix(void)
{
    enum { SIZE = 70 };
    static double a[SIZE][SIZE], product[SIZE][SIZE];
    for (int i = 0; i < SIZE * SIZE; i++)
        a[i / SIZE][i % SIZE] = i % 17 / 4.0;
    for (int row = 0; row < SIZE; row++)
        for (int column = 0; column < SIZE; column++)
            for (int k = 0; k < SIZE; k++)
                product[row][column] += a[row][k] * a[k][column];
    return (unsigned)product[SIZE - 1][3];
}

unsigned sort(void)
{
    static unsigned items[1300];
    unsigned state = 1;
    for (int count = 0; count < 1300; count++) {
        int at = count;
        for (state = next_random(state); at > 0 && items[at - 1] > state; at--)
            items[at] = items[at - 1];
        items[at] = state;
    }
    return items[650];
}

unsigned hash(void)
{
    unsigned crc = ~0U;
    for (unsigned byte = 0; byte < 50000; byte++) {
        crc ^= byte & 255;
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (0xedb88320 & -(crc & 1));
    }
    return crc;
}

int main(void)
{
    printf("%u\n", KERNEL());
    return 0;
}
