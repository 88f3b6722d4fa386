#include "llvm/upgrade.h"

#include <stdint.h>
#include <stdlib.h>

#define OLD_TYPE "<(1024|512) x i1>"
#define NAME "(%(?:[-$.\\w]+|\"[^\"]*\"))"
#define VECTOR "(<\\d+ x i(?:8|16|32)>)"
#define NEEDS_OLD_LANES                                                                            \
    "load|store|alloca|getelementptr|global|constant|type|bitcast|[sz]ext|trunc|icmp|fcmp|"        \
    "extractelement|insertelement|shufflevector"

// A bitcast went by the lowest bit of each byte.
enum { LOWEST_BITS = 0x01010101 };

bool text_has_old_predicates(const GString *text) {
    return g_regex_match_simple("^[^;\"\\n]*(" OLD_TYPE
                                " @llvm\\.hexagon\\.V6\\.|@llvm\\.hexagon\\.V6\\.[^;\\n]*" OLD_TYPE
                                ")",
                                text->str, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

// The groups of the pattern in text_upgrade_predicates.
enum {
    PACKED = 1,
    PACKED_TYPE,
    PACKED_FROM,
    PACKED_BITS,
    UNPACKED,
    UNPACKED_BITS,
    UNPACKED_FROM,
    UNPACKED_TYPE,
    MISUSE,
    MISUSE_BITS,
    PLAIN_BITS
};

typedef struct {
    uint32_t cast_count;
    char *misuse;
} Upgrade;

static gboolean upgrade_match(const GMatchInfo *match, GString *out, gpointer context) {
    Upgrade *upgrade = context;
    g_auto(GStrv) groups = g_match_info_fetch_all(match);
    // The last group that took part tells which alternative matched.
    const guint last = g_strv_length(groups) - 1;
    const long bits = strtol(groups[last == UNPACKED_TYPE ? UNPACKED_BITS : last], NULL, 10);
    const char *suffix = bits == 1024 ? ".128B" : "";
    g_autofree char *words = g_strdup_printf("<%ld x i32>", bits / 32);
    g_autofree char *cast = g_strdup_printf("%%predicate.cast.%u", upgrade->cast_count++);
    if (last == PACKED_BITS)
        g_string_append_printf(out,
                               "%s = bitcast %s %s to %s "
                               "%s = call <%ld x i1> @llvm.hexagon.V6.vandvrt%s(%s %s, i32 %d)",
                               cast, groups[PACKED_TYPE], groups[PACKED_FROM], words,
                               groups[PACKED], bits / 8, suffix, words, cast, LOWEST_BITS);
    else if (last == UNPACKED_TYPE)
        g_string_append_printf(out,
                               "%s = call %s @llvm.hexagon.V6.vandqrt%s(<%ld x i1> %s, i32 %d) "
                               "%s = bitcast %s %s to %s",
                               cast, words, suffix, bits / 8, groups[UNPACKED_FROM], LOWEST_BITS,
                               groups[UNPACKED], words, cast, groups[UNPACKED_TYPE]);
    else if (last == MISUSE_BITS)
        upgrade->misuse = g_strdup(groups[MISUSE]);
    else if (last == PLAIN_BITS)
        g_string_append_printf(out, "<%ld x i1>", bits / 8);
    else
        g_string_append(out, groups[0]);
    return upgrade->misuse != NULL;
}

GString *text_upgrade_predicates(const char *label, const GString *text, GError **error) {
    g_autoptr(GRegex) pattern = g_regex_new(
        NAME " *= *bitcast " VECTOR " +(%\"[^\"]*\"|[-%$.\\w]+|<[^<>]*>) +to " OLD_TYPE //
             "|" NAME " *= *bitcast " OLD_TYPE " +(%\"[^\"]*\"|[-%$.\\w]+) +to " VECTOR //
             "|(?<![-%@$.\\w])(" NEEDS_OLD_LANES ") [^;\"\\n]*?" OLD_TYPE "|" OLD_TYPE
             "|\"[^\"]*\"|;.*",
        G_REGEX_RAW, 0, NULL);
    Upgrade upgrade = {0};
    g_autofree char *upgraded = g_regex_replace_eval(pattern, text->str, (gssize)text->len, 0, 0,
                                                     upgrade_match, &upgrade, error);
    g_autofree char *misuse = upgrade.misuse;
    if (misuse)
        fail(error,
             "%s: an HVX predicate of the old type is used by this '%s', which has no "
             "upgrade",
             label, misuse);
    return upgraded && !misuse ? g_string_new(upgraded) : NULL;
}
