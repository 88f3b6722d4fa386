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

Bits bits_random(Random *random, uint32_t width) {
    const Bits high = random_next(random);
    const Bits noise = (high << 64 | random_next(random)) & bits_mask(width);
    const uint32_t place = random_below(random, width);
    const Bits nudge = (Bits)random_below(random, 3) - 1;
    const Bits shapes[] = {
        nudge,
        nudge * 2,
        bits_sign(width) + nudge,
        ((Bits)1 << place) + nudge,
        nudge - ((Bits)1 << place),
        high % 256 * width / 256,
        noise >> place,
        ~(noise >> place),
        noise << place,
        noise & high * 0x10000000001U,
        noise,
        noise,
    };
    return shapes[random_below(random, G_N_ELEMENTS(shapes))] & bits_mask(width);
}
