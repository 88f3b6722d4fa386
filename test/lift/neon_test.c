// LLVM's disassembler says which instructions there are, so a gap in the records shows here.
#include "lift/forms.h"
#include "support/support.h"

TestSuite(neon, .init = enter_scratch, .fini = leave_scratch);

// The encodings that have `fixed` outside the bits of `open`. The low ten bits name two registers.
typedef struct {
    uint32_t fixed;
    uint32_t open;
} Group;

static const Group ARITHMETIC = {0x0E000000, 0x71FFFC00};
static const Group ACCESSES = {0x0C000000, 0x41FFFC00};

static void write_encodings(GString *out, Group group) {
    uint32_t bits = 0;
    do {
        const uint32_t word = group.fixed | bits;
        g_string_append_printf(out, "0 %u %u %u\n", word >> 8 & 255, word >> 16 & 255, word >> 24);
        bits = (bits - group.open) & group.open;
    } while (bits);
}

static char *without_register_numbers(const char *instruction) {
    GString *text = g_string_new(NULL);
    for (const char *at = instruction; *at; at++) {
        g_string_append_c(text, *at);
        if (at > instruction && at[-1] == ' ' && g_ascii_islower(*at))
            at += strspn(at + 1, G_CSET_DIGITS);
    }
    return g_string_free(text, FALSE);
}

static bool is_on_integers(const char *instruction) {
    return g_ascii_islower(*instruction) && *instruction != 'f' &&
           !g_str_has_prefix(instruction + 1, "cvtf");
}

Test(neon, every_integer_instruction_has_a_form) {
    g_autoptr(GString) encodings = g_string_new(NULL);
    write_encodings(encodings, ARITHMETIC);
    write_encodings(encodings, ACCESSES);
    put_file("encodings", encodings->str);
    g_auto(Output) output =
        run_program(ARGS("sh", "-c",
                         "llvm-mc-22 --disassemble -triple=aarch64 -mattr=+rdm,+dotprod,+i8mm "
                         "encodings 2>/dev/null"));
    cr_assert_eq(output.status, 0);
    const Forms *forms = forms_of(target_named("aarch64", NULL));
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    char *rest = NULL;
    for (char *line = strtok_r(output.out, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        const char *instruction = g_strstrip(g_strdelimit(line, "\t", ' '));
        if (!is_on_integers(instruction) ||
            !g_hash_table_add(seen, without_register_numbers(instruction)))
            continue;
        g_autoptr(Match) match = forms_match(forms, instruction);
        cr_expect_not_null(match, "no form for %s", instruction);
    }
    cr_assert_gt(g_hash_table_size(seen), 5000);
}
