#include "ir/bits.h"

void bits_print(GString *out, Bits value, uint32_t width) {
    const SignedBits number = bits_signed(value, width);
    Bits magnitude = number < 0 ? -(Bits)number : (Bits)number;
    if (number < 0)
        g_string_append_c(out, '-');
    const gssize start = (gssize)out->len;
    do {
        g_string_insert_c(out, start, (char)('0' + (int)(magnitude % 10)));
        magnitude /= 10;
    } while (magnitude);
}

Bits bits_parse(const char *text) {
    const bool negative = *text == '-';
    Bits value = 0;
    for (text += negative; g_ascii_isdigit(*text); text++)
        value = value * 10 + (uint8_t)(*text - '0');
    return negative ? -value : value;
}

static Bits uniform(GRand *random, uint32_t width) {
    Bits value = 0;
    for (uint32_t filled = 0; filled < width; filled += 32)
        value = value << 32 | g_rand_int(random);
    return value & bits_mask(width);
}

Bits bits_random(GRand *random, uint32_t width) {
    const Bits noise = uniform(random, width);
    const Bits more_noise = uniform(random, width);
    const uint32_t place = g_rand_int(random) % width;
    const Bits nudge = (Bits)(g_rand_int(random) % 3) - 1;
    const Bits shapes[] = {
        nudge,
        nudge * 2,
        bits_sign(width) + nudge,
        ((Bits)1 << place) + nudge,
        nudge - ((Bits)1 << place),
        noise % width,
        noise >> place,
        ~(noise >> place),
        noise << place,
        noise & more_noise,
        noise,
        noise,
    };
    return shapes[g_rand_int(random) % G_N_ELEMENTS(shapes)] & bits_mask(width);
}
