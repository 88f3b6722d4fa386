// A filter of three taps, for docs/rules.md.
void smooth(unsigned char *restrict to, const unsigned char *a, const unsigned char *b,
            const unsigned char *c, int count) {
#pragma clang loop vectorize_width(16) interleave_count(1)
    for (int i = 0; i < count; i++)
        to[i] = (unsigned char)((a[i] + 2 * b[i] + c[i] + 2) >> 2);
}
