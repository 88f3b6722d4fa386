#include "rules/format.h"
#include "rules/schema.h"
#include "support/support.h"

#define HEADER "Format: foldry-rules 3\nTarget: generic\n"

static GString *with_schemas(const GPtrArray *rules, uint32_t *count) {
    return rules_print_schemas(((const Rule *)rules->pdata[0])->target, rules, "", count);
}

static void assert_names(const GPtrArray *rules, const char *const *names) {
    for (guint i = 0; i < rules->len; i++)
        cr_assert(names[i] && g_str_equal(((const Rule *)rules->pdata[i])->name, names[i]),
                  "%u: %s", i, ((const Rule *)rules->pdata[i])->name);
    cr_assert_null(names[rules->len]);
}

Test(schema, has_an_instance_for_each_choice_named_for_what_it_does) {
    g_autoptr(GPtrArray) rules =
        parse_rules(HEADER "For P F PRE FROZEN:\n  sgt | smax |                | %a, %b\n"
                           "  ugt | umax | (1 \\| 2) == 3 |\nFor T: i8\n"
                           "Schema: a maximum\nTypes: $T\nPre: $PRE\nFrozen: $FROZEN\n"
                           "%p = icmp $P %a, %b\n%r = select %p, %a, %b\n=>\n%r = $F %a, %b\n");
    assert_names(rules, ARGS("select-sgt.a.b-to-smax", "select-ugt.a.b-to-umax-if.K"));
    g_autoptr(GString) text = g_string_new(NULL);
    rule_print(rules->pdata[0], text);
    assert_contains(text->str, "=>\n  %2 = freeze %a\n  %3 = freeze %b\n  %r = smax %2, %3\n");
    assert_lacks(text->str, "Pre:");
}

Test(schema, joins_predicates_as_sets_of_relations) {
    g_autoptr(GPtrArray) rules = parse_rules(
        HEADER "For P: eq | sgt\nFor Q: eq | sgt | ugt\nFor JOIN: or | xor\nSchema:\nTypes: i8\n"
               "%p = icmp $P %a, %b\n%q = icmp $Q %a, %b\n%r = $JOIN %p, %q\n=>\n"
               "%r = icmp ($P $JOIN $Q) %a, %b\n");
    // Not `sgt` with `eq` again, nor with `ugt`, as no predicate says that.
    assert_names(rules, ARGS("or-eq.a.b-eq.a.b-to-eq", "xor-eq.a.b-eq.a.b-to-false",
                             "or-eq.a.b-sgt.a.b-to-sge", "xor-eq.a.b-sgt.a.b-to-sge",
                             "or-eq.a.b-ugt.a.b-to-uge", "xor-eq.a.b-ugt.a.b-to-uge",
                             "or-sgt.a.b-sgt.a.b-to-sgt", "xor-sgt.a.b-sgt.a.b-to-false"));
}

Test(schema, is_refuted_by_its_one_wrong_instance, .init = enter_scratch, .fini = leave_scratch) {
    put_file("a.rules", HEADER "For F: and | or | xor\nSchema: idempotence\nTypes: i8\n"
                               "%r = $F %a, %a\n=>\n%r = %a\n");
    g_auto(Output) output = FOLDRY("verify", "a.rules");
    cr_assert_eq(output.status, 1);
    assert_contains(output.out, "a.rules:4: xor.a.a-to-a");
    assert_contains(output.out, "2 proved, 1 refuted");
}

Test(schema, keeps_instances_that_differ_only_in_their_replacement) {
    g_autoptr(GPtrArray) rules =
        parse_rules("Format: foldry-rules 3\nTarget: generic\nFor R: sge | slt\nSchema: x\n"
                    "Types: i8\n%r = icmp (sgt or eq) %a, %b\n=>\n%r = icmp $R %a, %b\n");
    cr_assert_eq(rules->len, 2);
}

Test(schema, is_refused_with_its_line) {
    const char *const cases[][2] = {
        {"For A B:\n  x | y\n  z\n", "f:5: the choice 'z' needs 2 value(s)"},
        {"For A:\nSchema:\n", "f:3: 'For' needs at least one choice"},
        {"Schema:\nTypes: i8\n%r = icmp (eq nor ne) %a, %b\n=>\n%r = true",
         "f:5: expected two predicates joined as in '(sgt or eq)'"},
        {"Schema:\nTypes: i8\n%r = icmp (oeq or ne) %a, %b\n=>\n%r = true", "f:5: expected two"},
        {"Name: n\nTypes: i8\n%r = icmp eq %a, %b\n=>\n%r = icmp (sgt or ugt) %a, %b",
         "f:7: no predicate is the same as these two"},
        {"Schema:\nTypes: i8\n%r = icmp eq %a, %b\n=>\n%r = icmp (sgt or ugt) %a, %b",
         "f:3: the schema has no instance"},
        {"Schema:\nTypes: i8\nFrozen: %c\n%r = add %a, 0\n=>\n%r = %a",
         "f:5: '%c' is not a variable of the source"},
        {"Name: add.a.0-to-b\nTypes: i8\n%r = or %a, 0\n=>\n%r = %a\n"
         "Schema:\nTypes: i8\n%r = add %a, 0\n=>\n%r = %a\n"
         "Name: add.a.0-to-a\nTypes: i8\n%r = xor %a, 0\n=>\n%r = %a",
         "f:13: a rule above is also named 'add.a.0-to-a'"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strconcat(HEADER, cases[i][0], NULL);
        g_autoptr(GPtrArray) rules = rule_list_new();
        g_autoptr(GError) error = NULL;
        cr_assert_not(rules_parse("f", text, strlen(text), rules, &error), "%s", cases[i][0]);
        assert_contains(error->message, cases[i][1]);
    }
}

Test(schema, is_written_as_a_product_of_what_varies_apart) {
    const char schema[] = "For P F:\n  sgt | smax\n  ugt | umax\nFor G: add | xor\n"
                          "Schema: 4 rules like add.c-select-sgt.a.b-to-smax-add\nTypes: i8\n"
                          "  %1 = icmp $P %a, %b\n  %2 = select %1, %a, %b\n  %r = $G %c, %2\n=>\n"
                          "  %3 = $F %a, %b\n  %r = $G %c, %3\n";
    g_autofree char *text = g_strconcat(HEADER, schema, NULL);
    g_autoptr(GPtrArray) rules = parse_rules(text);
    uint32_t count = 0;
    g_autoptr(GString) printed = with_schemas(rules, &count);
    cr_assert_eq(count, 1);
    assert_contains(printed->str, "For P G:\n  sgt | smax\n  ugt | umax\nFor F: add | xor\n");
}

// The last has the shape of the first, but must not get ahead of the second.
Test(schema, keeps_the_order_of_rules_with_one_source) {
    g_autoptr(GPtrArray) rules =
        parse_rules(HEADER "Name: 1\nTypes: i8\n%r = mul %a, 4\n=>\n%r = shl %a, 2\n"
                           "Name: 2\nTypes: i8\n%r = mul %a, 2\n=>\n%r = add %a, %a\n"
                           "Name: 3\nTypes: i8\n%r = mul %a, 2\n=>\n%r = shl %a, 1\n");
    uint32_t count = 0;
    g_autoptr(GString) printed = with_schemas(rules, &count);
    g_autoptr(GPtrArray) again = parse_rules(printed->str);
    assert_names(again, ARGS("mul.a.4-to-shl", "mul.a.2-to-add", "mul.a.2-to-shl"));
}

static const Rule *rule_named(const GPtrArray *rules, const char *name) {
    for (guint i = 0; i < rules->len; i++)
        if (g_str_equal(((const Rule *)rules->pdata[i])->name, name))
            return rules->pdata[i];
    return NULL;
}

static void assert_written_whole(const char *path) {
    g_autoptr(GPtrArray) rules = rule_list_new();
    cr_assert(rules_load(path, rules, NULL));
    uint32_t count = 0;
    g_autoptr(GString) printed = with_schemas(rules, &count);
    g_autoptr(GPtrArray) again = parse_rules(printed->str);
    cr_assert_eq(again->len, rules->len, "%s", path);
    for (guint i = 0; i < rules->len; i++) {
        const Rule *rule = rules->pdata[i];
        const Rule *read = rule_named(again, rule->name);
        cr_assert(read && rule_follows_from(read, rule) && rule_follows_from(rule, read) &&
                      read->distinct == rule->distinct && read->nonconstant == rule->nonconstant &&
                      read->is_native == rule->is_native,
                  "%s", rule->origin);
    }
}

Test(schema, gives_back_the_rules_that_it_was_written_of) {
    assert_written_whole(SOURCE_DIR "/test/cases/released/masked-mem.hexagon.rules");
    assert_written_whole(SOURCE_DIR "/test/cases/released/narrowing.hexagon.rules");
    assert_written_whole(SOURCE_DIR "/rules/fixed-point.hexagon.rules");
    assert_written_whole(SOURCE_DIR "/rules/sext-cmp.hexagon.rules");
}

Test(schema, shipped_rules_are_few_and_their_names_have_no_counters) {
    g_autoptr(GPtrArray) rules = rule_list_new();
    cr_assert(rules_load(SOURCE_DIR "/rules", rules, NULL));
    g_autoptr(GHashTable) stanzas = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < rules->len; i++) {
        const Rule *rule = rules->pdata[i];
        g_hash_table_add(stanzas, rule->origin);
        assert_contains(rule->name, "-to-");
        assert_lacks(rule->name, "_");
    }
    cr_assert_leq(g_hash_table_size(stanzas), 1500);
}
