// Prints xxhash's hashes of some bytes, at lengths that take each of its paths.
#define XXH_INLINE_ALL
#include <stdio.h>
#include <xxhash.h>

int main(int count, char **words) {
    (void)words;
    static unsigned char bytes[5000];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (unsigned char)(i * i >> count);
    for (size_t length = 0; length < sizeof bytes; length += 1 + length / 8)
        printf("%x %llx %llx %llx\n", XXH32(bytes, length, 1),
               (unsigned long long)XXH64(bytes, length, 2),
               (unsigned long long)XXH3_64bits(bytes, length),
               (unsigned long long)XXH3_128bits_withSeed(bytes, length, 3).high64);
    return 0;
}
