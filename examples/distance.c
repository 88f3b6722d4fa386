// How far two rows of pixels are apart, for docs/tutorial.md.
static unsigned char excess(unsigned char a, unsigned char b) {
    return a > b ? (unsigned char)(a - b) : 0;
}

void distance(unsigned char *restrict to, const unsigned char *a, const unsigned char *b,
              int count) {
#pragma clang loop vectorize_width(16) interleave_count(1)
    for (int i = 0; i < count; i++)
        to[i] = excess(a[i], b[i]) | excess(b[i], a[i]);
}
