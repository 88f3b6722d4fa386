#include "ir/lane.h"

#include "ir/ieee.h"
#include "ir/wide.h"

#include <math.h>
#include <string.h>

static double finite_value(Bits magnitude, uint32_t width) {
    const uint32_t fraction = float_fraction_bits(width);
    const int biased = (int)(magnitude >> fraction);
    const Bits significand = (magnitude & bits_mask(fraction)) | (Bits)(biased > 0) << fraction;
    return ldexp((double)significand,
                 MAX(biased, 1) - (int)(ieee_infinity(width) >> (fraction + 1)) - (int)fraction);
}

// With the fewest digits that tell it from its neighbours.
static void print_finite(GString *out, Bits magnitude, uint32_t width) {
    const double value = finite_value(magnitude, width);
    const double gap = magnitude ? value - finite_value(magnitude - 1, width) : 1;
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    for (int digits = value >= 1 && value < 1e6 ? (int)log10(value) + 1 : 1;
         digits <= DBL_DECIMAL_DIG; digits++) {
        g_snprintf(text, sizeof text, "%.*g", digits, value);
        if (2 * fabs(g_ascii_strtod(text, NULL) - value) < gap)
            break;
    }
    g_string_append_printf(out, strpbrk(text, ".e") ? "%s" : "%s.0", text);
}

static void print_float(GString *out, Bits bits, uint32_t width) {
    const Bits magnitude = bits & bits_mask(width - 1);
    const Bits quiet = bits_sign(float_fraction_bits(width));
    g_string_append(out, bits == magnitude ? "" : "-");
    if (magnitude < ieee_infinity(width))
        print_finite(out, magnitude, width);
    else
        g_string_append(out, magnitude == ieee_infinity(width) ? "inf"
                             : magnitude & quiet               ? "nan"
                                                               : "snan");
    if (magnitude > ieee_infinity(width) && magnitude & (quiet - 1))
        g_string_append_printf(out, "(0x%" G_GINT64_MODIFIER "X)",
                               (uint64_t)(magnitude & (quiet - 1)));
}

static void print_pointer(GString *out, Bits bits, uint32_t width) {
    g_string_append_printf(out, bits ? "0x%" G_GINT64_MODIFIER "X" : "null",
                           (uint64_t)(bits & bits_mask(width / 2)));
}

void lane_print(GString *out, const Lane *pieces, Type type) {
    if (pieces->poison)
        g_string_append(out, "poison");
    else if (type.kind != TYPE_INT)
        (type.kind == TYPE_FLOAT ? print_float : print_pointer)(out, pieces->bits, type.bits);
    else if (type.bits == 1)
        g_string_append(out, pieces->bits ? "true" : "false");
    else if (type_is_wide(type))
        wide_print(out, pieces, type.bits);
    else
        bits_print(out, pieces->bits, type.bits);
}
