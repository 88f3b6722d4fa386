// LLVM's disassembler says which instructions each version of HVX has, so a gap in the records
// shows here, and so does one that needs the wrong version.
#include "lift/forms.h"
#include "support/support.h"

TestSuite(hvx, .init = enter_scratch, .fini = leave_scratch);

// Packets of one instruction that does not touch memory. The bits that are not open name registers.
static void put_encodings(void) {
    const uint32_t fixed = 0x1800C000;
    const uint32_t open = 0x07FF20FC;
    g_autoptr(GString) text = g_string_new(NULL);
    uint32_t bits = 0;
    do {
        const uint32_t word = fixed | bits;
        g_string_append_printf(text, "%u %u %u %u\n", word & 255, word >> 8 & 255, word >> 16 & 255,
                               word >> 24);
        bits = (bits - open) & open;
    } while (bits);
    put_file("encodings", text->str);
}

// Not the histograms, nor the products with the Z buffer or with a pair of general registers.
static bool is_described(const char *instruction) {
    return g_ascii_islower(*instruction) && !strstr(instruction, "hist") &&
           !strstr(instruction, "mpyz") && !strstr(instruction, "r1:0.ub");
}

// One instruction for each form, by that form.
static GHashTable *instructions_of(const Forms *forms, uint32_t version) {
    g_autofree char *command = g_strdup_printf(
        "llvm-mc-22 --disassemble -triple=hexagon -mcpu=hexagonv%u -mattr=+hvxv%u,+hvx-length128b "
        "encodings 2>/dev/null | sed -E 's/([vqrp])[0-9]+:[0-9]+/\\11:0/g; "
        "s/\\b([vqrp])[0-9]+([^:0-9]|$)/\\10\\2/g' | sort -u",
        version, version);
    g_auto(Output) output = run_program(ARGS("sh", "-c", command));
    GHashTable *found = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    char *rest = NULL;
    for (char *line = strtok_r(output.out, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        if (!is_described(g_strstrip(line)))
            continue;
        g_autoptr(Match) match = forms_match(forms, line);
        cr_expect_not_null(match, "no form for %s", line);
        if (match)
            g_hash_table_insert(found, (gpointer)match->form, g_strdup(line));
    }
    return found;
}

Test(hvx, every_instruction_has_a_form_and_needs_its_version) {
    static const uint32_t VERSIONS[] = {60, 62, 65, 66};
    const Target *target = target_named("hexagon", NULL);
    const Forms *forms = forms_of(target);
    put_encodings();
    g_autoptr(GHashTable) all = instructions_of(forms, 66);
    cr_assert_gt(g_hash_table_size(all), 300);
    for (size_t i = 0; i < G_N_ELEMENTS(VERSIONS); i++) {
        g_autofree char *features = g_strdup_printf("+hvxv%u,+hvx-length128b", VERSIONS[i]);
        const Machine machine = machine_for(target, "hexagonv60", features);
        g_autoptr(GHashTable) own =
            VERSIONS[i] == 66 ? g_hash_table_ref(all) : instructions_of(forms, VERSIONS[i]);
        for (guint k = 0; k < forms->all->len; k++) {
            const Form *form = &g_array_index(forms->all, Form, k);
            const char *instruction = g_hash_table_lookup(all, form);
            if (instruction && form->record)
                cr_expect_eq(record_is_enabled(target, form->record, form->t, machine.enabled),
                             g_hash_table_contains(own, form), "%s on V%u", instruction,
                             VERSIONS[i]);
        }
    }
}
