/* Tidy C, with a struct and two small functions, that should cost no more than the arithmetic in it. */

typedef struct {
    unsigned red, green, blue;
} Color;

static unsigned channel(unsigned pixel, unsigned index)
{
    return (pixel >> (8 * index)) % 256;
}

static unsigned luma(const Color *color)
{
    return (77 * color->red + 150 * color->green + 29 * color->blue) / 256;
}

unsigned brightness(unsigned pixel)
{
    Color color = {channel(pixel, 2), channel(pixel, 1), channel(pixel, 0)};
    unsigned level = luma(&color);
    if (level > 255)
        return 255;
    return level;
}

int printf(const char *format, ...);

int main(void)
{
    for (unsigned pixel = 0xff0000; pixel; pixel >>= 8)
        printf("#%06x has the brightness %u\n", pixel, brightness(pixel));
}
