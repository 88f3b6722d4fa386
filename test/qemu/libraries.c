// Writes what several of stb's libraries make of seeded input to standard output.
#include <stdio.h>
#include <string.h>

#define STB_DXT_IMPLEMENTATION
#define STB_IMAGE_RESIZE_IMPLEMENTATION
#define STB_IMAGE_RESIZE_STATIC
#define STB_PERLIN_IMPLEMENTATION
#define STB_RECT_PACK_IMPLEMENTATION
#define STB_SPRINTF_IMPLEMENTATION
#include <stb/stb_dxt.h>
#include <stb/stb_image_resize.h>
#include <stb/stb_perlin.h>
#include <stb/stb_rect_pack.h>
#include <stb/stb_sprintf.h>

enum { ROUNDS = 200, SIDE = 64 };

static unsigned draw(void) {
    static unsigned state = 1;
    state = state * 1664525 + 1013904223;
    return state >> 8;
}

// Flat, smooth or noisy.
static void draw_pixels(unsigned char *pixels, size_t size) {
    const unsigned base = draw();
    const unsigned spread = 1U << draw() % 9;
    for (size_t i = 0; i < size; i++)
        pixels[i] = (unsigned char)(base + draw() % spread);
}

static void compress_block(int mode) {
    unsigned char pixels[4 * 4 * 4];
    unsigned char blocks[2][16];
    draw_pixels(pixels, sizeof pixels);
    stb_compress_dxt_block(blocks[0], pixels, 1, mode);
    stb_compress_bc5_block(blocks[1], pixels);
    fwrite(blocks, sizeof blocks, 1, stdout);
}

static void format_numbers(void) {
    char text[200];
    const int number = (int)draw() - (1 << 23);
    const float noise = stb_perlin_fbm_noise3((float)number / 1000, 0.3F, 7.7F, 2, 0.5F, 3);
    stbsp_snprintf(text, sizeof text, "%+'d %#llx %-*.*s %b %g %.12e %a", number,
                   (unsigned long long)draw() * draw(), (int)(draw() % 40), (int)(draw() % 30),
                   "abcdefghijklmnopqrstuvwxyz", draw(), noise, noise * 1e9, noise);
    puts(text);
}

static int resize(int channels) {
    static unsigned char from[SIDE][SIDE * 4];
    static unsigned char to[2 * SIDE * 2 * SIDE * 4];
    for (int y = 0; y < SIDE; y++)
        draw_pixels(from[y], sizeof from[y]);
    const int width = channels % 2 ? 2 * SIDE - 3 : SIDE / 2 + 5;
    const int height = channels > 2 ? 2 * SIDE - 1 : SIDE / 3;
    const size_t size = (size_t)width * (size_t)height * (size_t)channels;
    const int alpha = channels == 4 ? 3 : STBIR_ALPHA_CHANNEL_NONE;
    return stbir_resize_uint8(*from, SIDE, SIDE, sizeof *from, to, width, height, 0, channels) &&
           fwrite(to, size, 1, stdout) &&
           stbir_resize_uint8_srgb(*from, SIDE, SIDE, sizeof *from, to, width, height, 0, channels,
                                   alpha, 0) &&
           fwrite(to, size, 1, stdout);
}

static void pack_rectangles(void) {
    static stbrp_node nodes[4 * SIDE];
    static stbrp_rect rectangles[ROUNDS];
    stbrp_context context;
    stbrp_init_target(&context, 4 * SIDE, 4 * SIDE, nodes, 4 * SIDE);
    for (int i = 0; i < ROUNDS; i++)
        rectangles[i] = (stbrp_rect){.w = (int)(draw() % 40), .h = (int)(draw() % 40)};
    stbrp_pack_rects(&context, rectangles, ROUNDS);
    fwrite(rectangles, sizeof rectangles, 1, stdout);
}

int main(void) {
    for (int round = 0; round < ROUNDS; round++) {
        compress_block(round % 2 ? STB_DXT_HIGHQUAL : STB_DXT_NORMAL);
        format_numbers();
    }
    pack_rectangles();
    for (int channels = 1; channels <= 4; channels++)
        if (!resize(channels))
            return 1;
    return 0;
}
