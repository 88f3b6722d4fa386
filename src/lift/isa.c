#include "lift/isa.h"

#include <string.h>

#define INTEGERS(lanes, bits) {TYPE_INT, bits, lanes}
#define SPAN(first, last) ((2U << (last)) - (1U << (first)))

// Number 31 of the general registers is the stack pointer here.
static const Isa AARCH64 = {
    .name = "aarch64",
    .files = {{"xw", 0, 32, INTEGERS(0, 64), 8, 8, SPAN(19, 29) | 1U << 31, 8, 0},
              {"vqdshbz", 32, 32, INTEGERS(16, 8), 8, 8, SPAN(8, 15), 8, SPAN(8, 23)},
              {.letters = "", .first = 64, .count = 4, .type = INTEGERS(0, 1)}},
    .vector_size = 16,
    .scalable_forms = "sve",
    .scalable_code = "\\b[zp]\\d+\\b|\\b((cnt|inc|dec)[bhwd]|rdvl|add[vp]l)\\s",
    .aliases = (const RegisterAlias[]){{'x', "sp", 31},
                                       {'w', "wsp", 31},
                                       {'x', "xzr", ZERO_REGISTER},
                                       {'w', "wzr", ZERO_REGISTER},
                                       {'f', "nf", 64},
                                       {'f', "zf", 65},
                                       {'f', "cf", 66},
                                       {'f', "vf", 67},
                                       {0}},
    .stack_pointer = 31,
    .link = 30,
    .result_address = 8,
    .stack_alignment = 16,
    .vector_feature = "neon",
    .float_feature = "fp-armv8",
    .reserving_feature = "reserve-x",
    .preserving_feature = "call-saved-x",
    .platform_register = 18,
    .reserving_systems = "android|fuchsia|ohos|liteos",
    .protects_branches = true,
    .nans = FLAG_PLAIN_NAN,
    .has_float_registers = true,
    .all_features = "+all",
    .newest_cpu = "generic",
    .newest_features = "",
    .bare_cpu = "generic",
    .bare_features = "-fp-armv8",
    .streaming_safe = "^[su]?mov +[wx]\\w+, *v\\d+\\.[bhsd]\\[0\\]$"};

static const Isa HEXAGON = {
    .name = "hexagon",
    .files = {{"r", 0, 32, INTEGERS(0, 32), 6, 2, SPAN(16, 27) | SPAN(29, 30), 4, 0},
              {"v", 32, 32, INTEGERS(128, 8), 16, 2, 0, 0, 0},
              {.letters = "p", .first = 64, .count = 4, .type = INTEGERS(0, 8)},
              {.letters = "q", .first = 68, .count = 4, .type = INTEGERS(128, 1)},
              {.letters = "", .first = 72, .count = 4, .type = INTEGERS(0, 32)}},
    .vector_size = 128,
    .aliases = (const RegisterAlias[]){{'r', "sp", 29},
                                       {'r', "fp", 30},
                                       {'r', "lr", 31},
                                       {'c', "sa0", 72},
                                       {'c', "lc0", 73},
                                       {'c', "sa1", 74},
                                       {'c', "lc1", 75},
                                       {0}},
    .stack_pointer = 29,
    .link = 31,
    .stack_alignment = 8,
    .stacking_systems = "^(?!.*musl)",
    .vector_feature = "hvx-length128b",
    .other_vectors = "hvx-length64b",
    .reserving_feature = "reserved-r",
    .nans = FLAG_ONES_NAN,
    .all_features = "",
    .newest_cpu = "hexagonv81",
    .newest_features = "+hvxv81,+hvx-length128b,+hvx-ieee-fp,+hvx-qfloat,+audio,+zreg",
    .guest_space = "0x60000000"};

const Isa *isa_of(const Target *target) {
    static const Isa *const ALL[] = {&AARCH64, &HEXAGON};
    for (size_t i = 0; i < G_N_ELEMENTS(ALL); i++)
        if (g_str_equal(ALL[i]->name, target->name))
            return ALL[i];
    return NULL;
}

static gpointer list_sve_lengths(gpointer unused) {
    (void)unused;
    static Isa all[MAX_SVE_VSCALE];
    for (uint32_t i = 0; i < MAX_SVE_VSCALE; i++) {
        const uint16_t size = (uint16_t)((i + 1) * AARCH64.vector_size);
        all[i] = AARCH64;
        all[i].vscale = i + 1;
        all[i].files[FILE_VECTOR].type.lanes = size;
        all[i].files[FILE_MASKS] =
            (RegisterFile){"p", 68, 16, INTEGERS(size, 1), 4, 4, 0, 0, SPAN(4, 15)};
    }
    return all;
}

const Isa *isa_at_vscale(const Isa *isa, uint32_t vscale) {
    static GOnce lengths = G_ONCE_INIT;
    if (!isa->scalable_forms || vscale == 0 || vscale > MAX_SVE_VSCALE)
        return isa;
    return (const Isa *)g_once(&lengths, list_sve_lengths, NULL) + vscale - 1;
}

const RegisterFile *isa_file_of(const Isa *isa, Register index) {
    const RegisterFile *file = isa->files;
    while (index >= file->first + file->count)
        file++;
    return file;
}

uint32_t isa_register_count(const Isa *isa) {
    uint32_t count = 0;
    for (FileKind kind = 0; kind < FILE_COUNT; kind++)
        count += isa->files[kind].count;
    return count;
}

char *isa_register_name(const Isa *isa, Register index) {
    for (const RegisterAlias *alias = isa->aliases; alias->name; alias++)
        if (alias->index == index)
            return g_strdup(alias->name);
    const RegisterFile *file = isa_file_of(isa, index);
    return g_strdup_printf("%c%d", *file->letters, index - file->first);
}

Register isa_scan_register(const Isa *isa, char letter, const char **text) {
    const size_t length = strspn(*text, G_CSET_a_2_z G_CSET_DIGITS);
    const bool is_numbered = **text == letter && length > 1 && length < 4 &&
                             strspn(*text + 1, G_CSET_DIGITS) == length - 1;
    const uint64_t number = is_numbered ? g_ascii_strtoull(*text + 1, NULL, 10) : UINT64_MAX;
    Register found = NO_REGISTER;
    for (const RegisterFile *file = isa->files; file < isa->files + FILE_COUNT; file++)
        if (number < file->count && strchr(file->letters, letter))
            found = (Register)(file->first + number);
    // To the assembler x31 is the zero register.
    if (found == isa->stack_pointer && found == 31)
        found = ZERO_REGISTER;
    for (const RegisterAlias *alias = isa->aliases; alias->name; alias++)
        if (alias->letter == letter && strlen(alias->name) == length &&
            strncmp(alias->name, *text, length) == 0)
            found = alias->index;
    *text += found == NO_REGISTER ? 0 : length;
    return found;
}

Register isa_register_named(const Isa *isa, const char *name) {
    for (const RegisterAlias *alias = isa->aliases; alias->name; alias++)
        if (g_str_equal(alias->name, name))
            return alias->index;
    return isa_scan_register(isa, *name, &name);
}
