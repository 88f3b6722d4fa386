// `images` alone writes two PNGs and a JPEG. `images FILE` writes FILE's pixels to standard output.
// `images --wide` and `images --wide-alpha` write what PNG's filters make of very wide pixels.
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

enum { WIDTH = 131, HEIGHT = 77, CHANNELS = 3, QUALITY = 80, FILTERS = 5, PAETH = 4 };

static int write_images(void) {
    static unsigned char pixels[HEIGHT][WIDTH * CHANNELS];
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH * CHANNELS; x++)
            pixels[y][x] = (unsigned char)(y % 20 < 10 ? x * y / 16 + x % CHANNELS * 70
                                                       : (x * x ^ y * 31) >> 2);
    if (!stbi_write_png("a.png", WIDTH, HEIGHT, CHANNELS, pixels, 0) ||
        !stbi_write_jpg("a.jpg", WIDTH, HEIGHT, CHANNELS, pixels, QUALITY))
        return 1;
    stbi_write_force_png_filter = PAETH;
    return !stbi_write_png("paeth.png", WIDTH, HEIGHT, CHANNELS, pixels, 0);
}

// A filter reads the pixel that it has just written, so its vector loop runs only for pixels of 16
// bytes or more. A PNG's have at most 8, hence the call past the parser. With 27, the loops for 16
// lanes, for fewer and for one all run.
static int unfilter_wide_pixels(int adds_alpha) {
    enum { PIXEL = 27 };
    // The loop that adds alpha tests for overlap once for a row, and finds some in any longer one.
    const unsigned width = adds_alpha ? 2 : WIDTH;
    static unsigned char rows[HEIGHT * (1 + WIDTH * PIXEL)];
    unsigned char *next = rows;
    unsigned state = 1;
    for (int y = 0; y < HEIGHT; y++) {
        *next++ = y % 2 ? (unsigned char)(y / 2 % FILTERS) : PAETH;
        for (unsigned x = 0; x < width * PIXEL; x++) {
            state = state * 1664525 + 1013904223;
            // Small steps in some channels make for ties between the neighbours.
            *next++ = (unsigned char)(x % PIXEL % 4 ? state >> 24 : (state >> 24) % 3 - 1);
        }
    }
    stbi__context context = {.img_n = PIXEL};
    stbi__png png = {.s = &context};
    const int out_size = PIXEL + adds_alpha;
    const int failed =
        !stbi__create_png_image_raw(&png, rows, sizeof rows, out_size, width, HEIGHT, 8, 0) ||
        fwrite(png.out, (size_t)out_size, (size_t)width * HEIGHT, stdout) == 0;
    stbi_image_free(png.out);
    return failed;
}

int main(int count, char **arguments) {
    if (count < 2)
        return write_images();
    if (strcmp(arguments[1], "--wide") == 0 || strcmp(arguments[1], "--wide-alpha") == 0)
        return unfilter_wide_pixels(strcmp(arguments[1], "--wide") != 0);
    int width = 0;
    int height = 0;
    unsigned char *pixels = stbi_load(arguments[1], &width, &height, NULL, CHANNELS);
    const int failed =
        !pixels || fwrite(pixels, CHANNELS, (size_t)width * (size_t)height, stdout) == 0;
    stbi_image_free(pixels);
    return failed;
}
