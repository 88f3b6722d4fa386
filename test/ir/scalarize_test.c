// Operations that move lanes, against LLVM's constant folder.
#include "support/support.h"

static void print_vector(GString *out, Random *random, uint32_t lanes, uint32_t bits,
                         uint32_t limit) {
    g_string_append_printf(out, "<%u x i%u> <", lanes, bits);
    for (uint32_t lane = 0; lane < lanes; lane++) {
        g_string_append_printf(out, "%si%u ", lane ? ", " : "", bits);
        bits_print(out, limit ? random_below(random, limit) : bits_random(random, bits), bits);
    }
    g_string_append_c(out, '>');
}

Test(scalarize, agrees_with_the_constant_folder_on_vectors) {
    Random random = {2};
    const uint32_t widths[] = {1, 3, 4, 8, 12, 24};
    for (int sample = 0; sample < 12; sample++) {
        const uint32_t bits = widths[sample % 6];
        const uint32_t lanes = 48 / bits;
        g_autoptr(GString) text = g_string_new(NULL);
        g_string_printf(text, "define <%u x i%u> @src() {\n%%s = shufflevector ", lanes, bits);
        print_vector(text, &random, 3, 12, 0);
        print_vector(g_string_append(text, ", "), &random, 3, 12, 0);
        print_vector(g_string_append(text, ", "), &random, 4, 32, 6);
        g_string_append_printf(text,
                               "\n%%e = extractelement <4 x i12> %%s, i32 %u\n%%i = insertelement "
                               "<4 x i12> %%s, i12 %%e, i32 %u\n"
                               "%%r = bitcast <4 x i12> %%i to <%u x i%u>\nret <%u x i%u> %%r\n}\n",
                               random_below(&random, 4), random_below(&random, 4), lanes, bits,
                               lanes, bits);
        // LLVM 22 misfolds a bitcast between lanes that do not divide each other.
        g_autoptr(GString) stepwise = g_string_new(text->str);
        g_string_replace(stepwise, "%r = bitcast <4 x i12> %i",
                         "%w = bitcast <4 x i12> %i to i48\n%r = bitcast i48 %w", 1);
        g_auto(Output) folded =
            run_with_input(ARGS("opt-22", "-S", "-passes=instsimplify"), stepwise->str);
        cr_assert_eq(folded.status, 0, "%s", folded.err);
        assert_lacks(folded.out, "shufflevector");
        g_autoptr(GString) pair = g_string_new(folded.out);
        g_string_replace(pair, "@src", "@tgt", 1);
        g_string_append(pair, text->str);
        cr_expect_eq(verdict_of_pair(pair->str, UNDEF_NEVER), VERDICT_PROVED, "%s", pair->str);
    }
}
