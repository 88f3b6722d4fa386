#include "emit/tables.h"
#include "rules/format.h"
#include "support/support.h"

Test(format, keeps_flags_widths_and_the_shape_of_expressions) {
    const char body[] =
        "Name: n\nTypes: i32, <N x i64>\nPre: (C1 & C2 - 1) == 0 && (C1 s< 0 || ctpop(-C2) != "
        "width)\n"
        "Known: %x in [-5, C1 + 1], %3 clear ~C2, %r clear 3\nNonconstant: %y\nDistinct: %x, %y\n"
        "  %1 = add nuw nsw %x, C1\n  %2 = trunc %1 to i8\n  %3 = zext nneg %2\n  %4 = icmp "
        "samesign ult %3, C2\n"
        "  %5 = and %4, %p\n  %r = select %5, %x, %y\n=>\n  %r = sub %1, C1 - (C2 - signbit)\n";
    g_autofree char *text = g_strconcat(RULES_HEADER("generic"), body, NULL);
    g_autoptr(GPtrArray) rules = parse_rules(text);
    g_autoptr(GString) printed = g_string_new(NULL);
    rule_print(rules->pdata[0], printed);
    cr_assert_str_eq(printed->str, body);
}

Test(format, refuses_a_bad_rule_with_its_line) {
    const char *const cases[][2] = {
        {"%r = add %a, %b\n=>\n%r = %c", "f:7: %c is not bound"},
        {"%r = add %a, %b\n%r = %a", "f:3: the rule has no '=>'"},
        {"%r = frob %a\n=>\n%r = %a", "f:5: unknown operation 'frob'"},
        {"%r = icmp lt %a, %b\n=>\n%r = true", "f:5: unknown predicate 'lt'"},
        {"%r = icmp eq %a, %b\n=>\n%r = %a", "f:3: the source and the replacement differ in type"},
        {"%p = icmp eq %a, %b\n%r = add %p, %a\n=>\n%r = %a",
         "f:6: %a has type T, but is used as i1"},
        {"%r = add %a, 256\n=>\n%r = %a", "f:3: a literal does not fit"},
        {"%r = and exact %a, %b\n=>\n%r = %a", "f:5: 'and' does not take that flag"},
        {"%r = trunc %a to i8\n=>\n%r = i8 0", "f:3: a trunc does not narrow"},
        {"%t = add %a, 1\n%r = add %a, 2\n=>\n%r = %a",
         "f:5: the last line does not use this value"},
        {"%r = add %a, C1 + 1\n=>\n%r = %a", "f:3: a symbolic constant must stand alone"},
        {"Pre: C2 == 0\n%r = add %a, C1\n=>\n%r = %a", "f:5: C2 is not bound"},
        {"Pre: C1\n%r = add %a, C1\n=>\n%r = %a", "f:5: the condition has type T"},
        {"Known: %z clear 1\n%r = add %a, 0\n=>\n%r = %a",
         "f:5: '%z' is not a value of the source"},
        {"Known: %a in 0, 9\n%r = add %a, 0\n=>\n%r = %a", "f:5: expected a range such as"},
        {"Known: %a is 0\n%r = add %a, 0\n=>\n%r = %a", "f:5: expected 'in' or 'clear'"},
        {"Known: %a clear 256\n%r = add %a, 0\n=>\n%r = %a", "f:3: a literal does not fit"},
        {"Cost: 1\n%r = add %a, 0\n=>\n%r = %a", "f:5: unknown key 'Cost:'"},
        {"%r = add %a, 0\n=>\n%r = neon.neg %a",
         "f:3: an instruction does not exist at one of the types"},
        {"%r = add %a, 0\n=>\n%r = %a\nName: n\nTypes: i8\n%r = or %a, 0\n=>\n%r = %a",
         "f:8: a rule above is also named 'n'"},
        {"%r = add %a, 0\n=>\n%r = add %a, undef", "f:3: only a source may have undef or member"},
        {"%s = a64.add %a, %b\n%r = sub %s, %b\n=>\n%r = %a",
         "f:3: a source is all intrinsics on words, or has no instruction"},
        {"%r = store %x, %y, true\n=>\n%r = %x", "f:3: an access or a span needs %mem"},
        {"%r = add %mem, 0\n=>\n%r = %mem",
         "f:3: a state of memory is the first operand of each access"},
        {"%v = load %mem, true, %y\n%r = store %mem, %v, true\n=>\n%r = %mem",
         "f:3: a source on memory has one or two accesses"},
        {"%s = store %mem, %x, %m\n%r = load %s, %k, %y\n=>\n%r = load %mem, %k, %y",
         "f:3: a replacement that loads starts from"},
        {"%r = store %mem, %x, %m\n=>\n%r = %x",
         "f:3: one of the source and the replacement is a state"},
        {"%r = zip %a, 5\n=>\n%r = %a", "f:3: zips stand alone"},
        {"%r = fcmp oeq %a, %a\n=>\n%r = true", "f:3: a float"},
        {"Pre: C1 == C3\n%r = member %a, C1, C2, C3\n=>\n%r = true", "f:5: an operand has type T"},
        {"Applied: always\n%r = add %a, 0\n=>\n%r = %a", "f:5: expected 'by cost' or"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text =
            g_strconcat(RULES_HEADER("aarch64") "Name: n\nTypes: i8\n", cases[i][0], NULL);
        g_autoptr(GPtrArray) rules = rule_list_new();
        g_autoptr(GError) error = NULL;
        g_autoptr(Tables) tables = rules_parse("f", text, strlen(text), rules, &error)
                                       ? tables_build(target_named("aarch64", NULL), rules, &error)
                                       : NULL;
        cr_assert_not_null(error, "accepted: %s", cases[i][0]);
        assert_contains(error->message, cases[i][1]);
    }
}

Test(format, leaves_out_a_select_spelling_that_outgrows_the_matcher) {
    g_autoptr(GPtrArray) rules = parse_rules(RULES_HEADER(
        "generic") "Name: n\nTypes: i8\n%1 = icmp eq %a, 0\n%2 = icmp eq %a, 1\n%3 = or %1, %2\n"
                   "%4 = xor %3, %3\n%5 = xor %4, %4\n%r = zext %5\n=>\n%r = 0\n");
    g_autoptr(GPtrArray) forms = rule_forms(rules->pdata[0]);
    cr_assert_eq(forms->len, 1);
}

Test(format, survives_seeded_damage) {
    g_autofree char *shipped = get_file(SOURCE_DIR "/rules/icmp-or.hexagon.rules");
    g_auto(GStrv) stanzas = g_strsplit(shipped, "\n\n", -1);
    Random random = {7};
    int refused = 0;
    for (int round = 0; round < 1000; round++) {
        g_autoptr(GString) text = g_string_new(stanzas[0]);
        const uint32_t start = (uint32_t)text->len;
        g_string_append_printf(text, "\n%s",
                               stanzas[1 + random_below(&random, g_strv_length(stanzas) - 1)]);
        const char noise[] = "%C01-~!(),=<> \niTx$:;|";
        g_string_erase(text, start + random_below(&random, text->len - start - 4),
                       random_below(&random, 4));
        g_string_insert_c(text, start + random_below(&random, text->len - start),
                          noise[random_below(&random, sizeof noise - 1)]);
        g_autoptr(GPtrArray) rules = rule_list_new();
        g_autoptr(GError) error = NULL;
        g_autoptr(Tables) tables = rules_parse("f", text->str, text->len, rules, &error)
                                       ? tables_build(target_named("hexagon", NULL), rules, &error)
                                       : NULL;
        cr_assert(tables || g_str_has_prefix(error->message, "f:"), "%s", text->str);
        refused += !tables;
    }
    cr_assert_gt(refused, 500);
}
