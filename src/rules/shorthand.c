#include "rules/shorthand.h"

// A set of the file's types. Wider sets come first.
static const struct {
    const char *name;
    bool is_vector;
    uint16_t bits; // or 0 for all
} SETS[] = {{"SCALARS", false, 0}, {"VECTORS", true, 0}, {"BYTES", true, 8},
            {"HALVES", true, 16},  {"WORDS", true, 32},  {"DOUBLES", true, 64}};

static const struct {
    const char *name;
    const char *text;
} RANGES[] = {{"UHALF", "[0, (1 << (width >> 1)) - 1]"},
              {"SHALF", "[-(1 << ((width >> 1) - 1)), (1 << ((width >> 1) - 1)) - 1]"},
              {"UQUARTER", "[0, (1 << (width >> 2)) - 1]"},
              {"SQUARTER", "[-(1 << ((width >> 2) - 1)), (1 << ((width >> 2) - 1)) - 1]"}};

struct Shorthand {
    TypeList sets[G_N_ELEMENTS(SETS)];
    bool uses_set[G_N_ELEMENTS(SETS)];
    bool uses_range[G_N_ELEMENTS(RANGES)];
};

static TypeList members_of(size_t set, const TypeList *types) {
    TypeList members = {0};
    for (const Type *t = types->types; t < types->types + types->count; t++)
        if ((t->lanes > 0) == SETS[set].is_vector && (!SETS[set].bits || SETS[set].bits == t->bits))
            type_list_add(&members, *t);
    return members;
}

// Each set is the longest such list that any rule has.
Shorthand *shorthand_new(const GPtrArray *rules) {
    Shorthand *shorthand = g_new0(Shorthand, 1);
    for (guint i = 0; i < rules->len; i++) {
        for (size_t set = 0; set < G_N_ELEMENTS(SETS); set++) {
            const TypeList members = members_of(set, &((const Rule *)rules->pdata[i])->types);
            if (members.count > shorthand->sets[set].count)
                shorthand->sets[set] = members;
        }
    }
    return shorthand;
}

void shorthand_free(Shorthand *shorthand) {
    g_free(shorthand);
}

// Whether the set begins with `first`, and has only types of `all` that are not yet `written`.
static bool set_fits(const TypeList *set, Type first, const TypeList *all,
                     const TypeList *written) {
    bool fits = set->count > 1 && type_equal(set->types[0], first);
    for (const Type *t = set->types; t < set->types + set->count; t++)
        fits &= type_list_has(all, *t) && !type_list_has(written, *t);
    return fits;
}

const char *shorthand_types(Shorthand *shorthand, const TypeList *types) {
    g_autoptr(GString) text = g_string_new(NULL);
    TypeList written = {0};
    for (const Type *t = types->types; t < types->types + types->count; t++) {
        if (type_list_has(&written, *t))
            continue;
        g_string_append(text, text->len ? ", " : "");
        size_t set = 0;
        while (set < G_N_ELEMENTS(SETS) && !set_fits(&shorthand->sets[set], *t, types, &written))
            set++;
        if (set == G_N_ELEMENTS(SETS)) {
            type_print(text, *t);
            type_list_add(&written, *t);
            continue;
        }
        shorthand->uses_set[set] = true;
        g_string_append_printf(text, "$%s", SETS[set].name);
        for (uint32_t i = 0; i < shorthand->sets[set].count; i++)
            type_list_add(&written, shorthand->sets[set].types[i]);
    }
    return g_intern_string(text->str);
}

const char *shorthand_facts(Shorthand *shorthand, const char *facts) {
    g_autoptr(GString) text = g_string_new(facts);
    for (size_t i = 0; i < G_N_ELEMENTS(RANGES); i++) {
        g_autofree char *name = g_strconcat("$", RANGES[i].name, NULL);
        shorthand->uses_range[i] |= g_string_replace(text, RANGES[i].text, name, 0) > 0;
    }
    return g_intern_string(text->str);
}

void shorthand_print(const Shorthand *shorthand, GString *out) {
    for (size_t i = 0; i < G_N_ELEMENTS(SETS); i++) {
        if (!shorthand->uses_set[i])
            continue;
        g_string_append_printf(out, "For %s: ", SETS[i].name);
        type_list_print(out, &shorthand->sets[i]);
        g_string_append_c(out, '\n');
    }
    for (size_t i = 0; i < G_N_ELEMENTS(RANGES); i++)
        if (shorthand->uses_range[i])
            g_string_append_printf(out, "For %s: %s\n", RANGES[i].name, RANGES[i].text);
}
