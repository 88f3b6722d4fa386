// `images` alone writes a PNG and a JPEG. `images FILE` writes FILE's pixels to standard output.
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

enum { WIDTH = 131, HEIGHT = 77, CHANNELS = 3, QUALITY = 80 };

static int write_images(void) {
    static unsigned char pixels[HEIGHT][WIDTH * CHANNELS];
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH * CHANNELS; x++)
            pixels[y][x] = (unsigned char)(y % 20 < 10 ? x * y / 16 + x % CHANNELS * 70
                                                       : (x * x ^ y * 31) >> 2);
    return !stbi_write_png("a.png", WIDTH, HEIGHT, CHANNELS, pixels, 0) ||
           !stbi_write_jpg("a.jpg", WIDTH, HEIGHT, CHANNELS, pixels, QUALITY);
}

int main(int count, char **arguments) {
    if (count < 2)
        return write_images();
    int width = 0;
    int height = 0;
    unsigned char *pixels = stbi_load(arguments[1], &width, &height, NULL, CHANNELS);
    const int failed =
        !pixels || fwrite(pixels, CHANNELS, (size_t)width * (size_t)height, stdout) == 0;
    stbi_image_free(pixels);
    return failed;
}
