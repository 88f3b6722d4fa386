// Writes instances of every form, keeps those that the assembler takes, and runs each under QEMU
// against what the lifter makes of it. All registers and the memory are compared.
#include "ir/pieces.h"
#include "ir/value.h"
#include "lift/forms.h"
#include "qemu/guest.h"
#include "support/machine.h"
#include "support/support.h"

enum {
    BASE = 20,
    INDEX = 21,
    INSTANCES = 4,
    TRIES = 12,
    MAX_PASSES = 40,
    ROUNDS = 3,
    MOST_TRIPS = 4
};

typedef struct {
    const Forms *forms;
    Random random;
    GString *text;
    GString *producers; // of what the instruction reads as new
    uint32_t last_register;
} Writer;

// ---- Instances

static void write_number(Writer *writer, const Form *form, const Token *token, bool is_offset) {
    static const char *const FLOATS[] = {"1.0", "-0.125", "31.0", "-1.9375"};
    static const int USUAL[] = {0, 1, 2, 3, 4, 8, 12, 16, 24, 31, 32, 48, 63, 64, 255, -1};
    Random *random = &writer->random;
    const uint32_t kind = random_below(random, 8);
    int64_t number = kind < 4   ? USUAL[random_below(random, G_N_ELEMENTS(USUAL))]
                     : kind < 6 ? random_below(random, 16U << 2 * (kind - 4))
                                : (int64_t)bits_signed(bits_random(random, 8U << 2 * (kind - 6)),
                                                       8U << 2 * (kind - 6));
    if (is_offset)
        number = g_str_equal(form->kind, "vectors") || g_str_has_prefix(form->kind, "vl")
                     ? (int)random_below(random, 5) - 2
                 : kind < 4 ? random_below(random, 5) * form->step
                            : ((int)random_below(random, 9) - 4) * 16;
    number = form->most ? 1 + random_below(random, form->most) : number;
    if (token->name[1] == 'F')
        g_string_append(writer->text, FLOATS[kind % G_N_ELEMENTS(FLOATS)]);
    else
        g_string_append_printf(writer->text, "%" G_GINT64_FORMAT,
                               token->name[1] == 'S' || number >= 0 ? number
                                                                    : -(number + form->step));
}

static void write_register(Writer *writer, const Token *token, const char *rest) {
    const char letter = *token->kind;
    const bool is_listed = (strchr(writer->text->str, '{') && !strchr(writer->text->str, '}') &&
                            !g_str_has_suffix(writer->text->str, "{ ")) ||
                           (g_str_has_prefix(writer->text->str, "ldp") &&
                            strchr(writer->text->str, ',') && token->name[1] == 'd');
    uint32_t number = random_below(&writer->random, strchr("pq", letter) ? 4 : 6);
    number = is_listed ? writer->last_register + 1 : number;
    number = g_str_equal(token->name, "%base")    ? BASE
             : g_str_equal(token->name, "%index") ? INDEX
                                                  : number;
    writer->last_register = number =
        g_str_equal(token->name, "%to") ? writer->forms->isa->link : number;
    if (token->kind[1])
        g_string_append_printf(writer->text, "%c%u:%u", letter, number | 1, number & ~1U);
    else if (strchr("wx", letter) && number == 5)
        g_string_append_printf(writer->text, "%czr", letter);
    else
        g_string_append_printf(writer->text, "%c%u", letter, number);
    if (g_str_has_prefix(rest, ".new"))
        g_string_append_printf(writer->producers, "; %c%u = %s", letter, number,
                               letter == 'p'   ? "cmp.gt(r8,r9)"
                               : letter == 'r' ? "xor(r8,r9)"
                                               : "vxor(v8,v9)");
}

static void write_form(Writer *writer, const Form *form, bool is_offset) {
    const char *syntax = form->syntax;
    is_offset |= g_str_has_prefix(form->kind, "address") || g_str_equal(form->kind, "vectors");
    for (Token token; syntax_next(&syntax, &token);) {
        const GPtrArray *choices =
            token.literal ? NULL : g_hash_table_lookup(writer->forms->by_kind, token.kind);
        if (token.literal)
            g_string_append_c(writer->text, token.literal);
        else if (!*token.kind)
            write_number(writer, form, &token,
                         is_offset || form->step > 1 || strstr(form->syntax, "%base"));
        else if (choices)
            write_form(writer, choices->pdata[random_below(&writer->random, choices->len)],
                       is_offset);
        else if (strlen(token.kind) > 2)
            g_string_append(writer->text,
                            g_str_equal(token.kind, "label") ? "LABEL" : "foldry.window+256");
        else
            write_register(writer, &token, syntax);
    }
}

// On one line, with an instruction after it that a jump skips.
static char *write_instance(Writer *writer, const Form *form) {
    g_string_truncate(writer->text, 0);
    g_string_truncate(writer->producers, 0);
    write_form(writer, form, false);
    g_string_replace(writer->text, "gp+#", "##", 0);
    g_string_replace(writer->text, "r20+##foldry", "r21+##foldry", 0);
    if (strstr(writer->text->str, ".cur") || strstr(writer->text->str, ".tmp"))
        g_string_append_printf(writer->producers, "; v10 = vxor(v11,v%c)",
                               strchr(writer->text->str, 'v')[1]);
    return writer->forms->target->has_packets
               ? g_strdup_printf("{ %s%s }; r12 = #7; LABEL: jumpr r31", writer->text->str,
                                 writer->producers->str)
               : g_strdup_printf("%s; mov x12, #7; LABEL: ret", writer->text->str);
}

static char *assembly_of(const GPtrArray *lines) {
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < lines->len; i++) {
        g_autoptr(GString) line = g_string_new(lines->pdata[i]);
        g_autofree char *label = g_strdup_printf(".Llabel%u", i);
        g_string_replace(line, "LABEL", label, 0);
        g_string_append_printf(text, "f%u: %s\n", i, line->str);
    }
    return g_string_free(text, FALSE);
}

static bool needs_company(const Form *form) {
    return match_has(&(Match){.form = form}, "%sp.out") || strstr(form->syntax, ":got") ||
           strchr(form->syntax, '@') || g_str_has_prefix(form->syntax, "adr x") ||
           g_str_has_prefix(form->syntax, "loop") || g_str_has_prefix(form->syntax, "movprfx") ||
           form->roles & (ROLE_PACM | ROLE_SIGN | ROLE_AUTHENTICATE | ROLE_CALL);
}

// QEMU 7.2 has no second modifier. test/audit/machine_test.c holds these to llc's code instead.
// lld cannot link small data. test/audit/mutation_test.c runs calls, after which the lifter knows
// few registers.
static bool is_beyond_qemu(const Form *form) {
    // Only bytes fill an eighth of a vector, and their index is not scaled.
    return (g_str_equal(form->kind, "vleighth") && strstr(form->syntax, "lsl")) ||
           g_str_has_prefix(form->syntax, "gp+") || strstr(form->syntax, "sppc") ||
           form->roles & ROLE_CALL;
}

// FOLDRY_INSTANCES asks for a longer run.
static uint32_t instances_wanted(const Form *form) {
    const char *asked = g_getenv("FOLDRY_INSTANCES");
    const uint32_t count = asked ? (uint32_t)g_ascii_strtoull(asked, NULL, 10) : INSTANCES;
    const char *syntax = form->syntax;
    // Each of these runs at three lengths.
    if (type_is_scalable(form->t))
        return count * (strstr(syntax, "count") ? 6 : strstr(syntax, "%at") ? 2 : 1) / 2;
    return count * (strstr(syntax, "second") || strstr(syntax, "address") ? 6 : 1);
}

static bool is_scalable(const Form *form) {
    return type_is_scalable(form->t) || g_str_has_prefix(form->kind, "vl") ||
           g_str_has_prefix(form->kind, "count");
}

static void add_instances(const Forms *forms, bool scalable, GPtrArray *accepted) {
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) producers = g_string_new(NULL);
    Writer writer = {forms, {8}, text, producers, 0};
    g_autofree uint32_t *counts = g_new0(uint32_t, forms->all->len);
    for (uint32_t pass = 0; pass < MAX_PASSES; pass++) {
        g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
        g_autoptr(GArray) owners = g_array_new(FALSE, FALSE, sizeof(guint));
        for (guint i = 0; i < forms->all->len; i++) {
            const Form *form = &g_array_index(forms->all, Form, i);
            const bool is_wanted = !*form->kind && is_scalable(form) == scalable &&
                                   !needs_company(form) && counts[i] < instances_wanted(form);
            // A form's instances stay the same when others are added.
            writer.random = (Random){(uint64_t)g_str_hash(form->syntax) * MAX_PASSES + pass};
            for (uint32_t try = 0; is_wanted && try < TRIES; try++) {
                g_ptr_array_add(lines, write_instance(&writer, form));
                g_array_append_val(owners, i);
            }
        }
        if (lines->len == 0)
            return;
        g_autofree char *assembly = assembly_of(lines);
        g_autoptr(GHashTable) refused = refused_lines(forms->target, assembly);
        for (guint i = 0; i < lines->len; i++)
            if (!g_hash_table_contains(refused, GUINT_TO_POINTER(i)) &&
                counts[g_array_index(owners, guint, i)]++ <
                    instances_wanted(
                        &g_array_index(forms->all, Form, g_array_index(owners, guint, i))))
                g_ptr_array_add(accepted, g_strdup(lines->pdata[i]));
    }
}

// ---- One function, lifted

typedef struct {
    Graph *graph;
    Lifted lifted;
    TermId memory_before;
    TermId memory;
} Model;

static TermId window_address(void *model, const char *symbol) {
    const Model *self = model;
    return g_str_equal(symbol, "foldry.window")
               ? graph_const(self->graph, isa_word(self->lifted.isa), WINDOW_START)
               : NO_TERM;
}

static TermId access_window(void *model, const MachineAccess *access, TermId stored) {
    Model *self = model;
    Graph *graph = self->graph;
    Value address = {graph, access->address};
    address = access->rounds_down ? bit_and(address, like(address, -(int)access->size)) : address;
    const Value offset = minus(address, like(address, WINDOW_START));
    const Type flags = type_vector(access->size, 1);
    if (stored == NO_TERM)
        return bytes_overlay(graph, graph_const(graph, type_vector(access->size, 8), 0),
                             self->memory, graph_const(graph, type_vector(TEST_WINDOW, 1), 1),
                             offset.id);
    const TermId mask = access->mask == NO_TERM ? graph_const(graph, flags, 1) : access->mask;
    self->memory =
        bytes_overlay(graph, self->memory, bytes_of(graph, stored),
                      graph_select(graph, access->is_reached, mask, graph_const(graph, flags, 0)),
                      minus(like(offset, 0), offset).id);
    return stored;
}

static bool never(void *model) {
    (void)model;
    return false;
}

static void model_lift(Model *model, const Target *target, uint32_t vscale, const Listing *listing,
                       uint32_t start) {
    const Subtarget subtarget = {.target = target,
                                 .triple = target->triple,
                                 .features = machine_for(target, NULL, NULL).enabled,
                                 .vscale = vscale};
    model->graph = graph_new();
    model->lifted = lifted_new(&subtarget, model->graph);
    model->memory = model->memory_before =
        lifted_add_unknown(&model->lifted, type_vector(TEST_WINDOW, 8), "memory");
    Paths paths = paths_new(model->graph);
    model->lifted.bound = MOST_TRIPS;
    lift_function(&model->lifted, listing, start,
                  (World){.context = model,
                          .paths = &paths,
                          .beyond_bound = paths.never,
                          .has_given_up = never,
                          .address_of = window_address,
                          .access = access_window});
    paths_clear(&paths);
}

static void model_clear(Model *model) {
    lifted_clear(&model->lifted);
    graph_free(model->graph);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Model, model_clear)

// ---- Comparing

static void add_input(GArray *inputs, const Graph *graph, const bool *is_used, TermId input,
                      const uint8_t *bytes) {
    const Type type = graph_type(graph, input);
    const uint32_t size = MAX(type.bits / CHAR_BIT, 1);
    for (uint32_t lane = 0; is_used[input] && lane < type_lane_count(type); lane++) {
        InputValue value = {input, lane, {0}};
        memcpy(&value.value.bits, bytes + (size_t)lane * size, size);
        g_array_append_val(inputs, value);
    }
}

// `expected` starts as what was there before.
static void predict(const Model *model, const Snapshot *before, TermId term, uint8_t *expected,
                    uint32_t size) {
    const Lifted *lifted = &model->lifted;
    g_autoptr(GArray) order = graph_order(model->graph, &term, 1);
    g_autofree bool *is_used = g_new0(bool, model->graph->count);
    for (guint i = 0; i < order->len; i++)
        is_used[id_at(order, i)] = true;
    g_autoptr(GArray) inputs = g_array_new(FALSE, FALSE, sizeof(InputValue));
    for (Register index = 0; index < isa_register_count(lifted->isa); index++)
        add_input(inputs, model->graph, is_used, lifted->entry.registers[index],
                  snapshot_register(before, index));
    add_input(inputs, model->graph, is_used, model->memory_before, snapshot_window(before));
    g_autoptr(GByteArray) bytes = bytes_under(model->graph, term, inputs);
    cr_assert_leq(bytes->len, size);
    memset(expected, 0, size);
    memcpy(expected, bytes->data, bytes->len);
}

// What differs, or NULL.
static char *difference(const Model *model, const Snapshot *before, const Snapshot *after) {
    const Lifted *lifted = &model->lifted;
    const uint32_t slot = isa_widest_register(lifted->isa);
    uint8_t expected[TEST_WINDOW];
    predict(model, before, lifted->ending.returns, expected, 1);
    predict(model, before, lifted->ending.is_undefined, expected + 1, 1);
    if (!expected[0] || expected[1])
        return g_strdup("being defined");
    for (Register index = 0; index < isa_register_count(lifted->isa); index++) {
        memcpy(expected, snapshot_register(before, index), slot);
        if (lifted->exit.registers[index] != lifted->entry.registers[index])
            predict(model, before, lifted->exit.registers[index], expected, slot);
        if (index != lifted->isa->link &&
            isa_file_of(lifted->isa, index) != &lifted->isa->files[FILE_LOOPS] &&
            memcmp(expected, snapshot_register(after, index), slot) != 0)
            return isa_register_name(lifted->isa, index);
    }
    memcpy(expected, snapshot_window(before), TEST_WINDOW);
    if (model->memory != model->memory_before)
        predict(model, before, model->memory, expected, TEST_WINDOW);
    return memcmp(expected, snapshot_window(after), TEST_WINDOW) == 0 ? NULL : g_strdup("memory");
}

// ---- The whole

static void note_forms(const Match *match, GHashTable *seen, uint32_t *lane_size) {
    g_hash_table_add(seen, (gpointer)match->form);
    *lane_size = *lane_size ? *lane_size : CLAMP(match->form->t.bits / CHAR_BIT, 1, 8);
    for (uint8_t i = 0; i < match->count; i++)
        if (match->operands[i].inner)
            note_forms(match->operands[i].inner, seen, lane_size);
}

static uint32_t start_of(const Listing *listing, guint function) {
    g_autofree char *name = g_strdup_printf("f%u", function);
    uint32_t start = 0;
    cr_assert(listing_find_label(listing, name, &start));
    return start;
}

// Returns the size of the lanes of its first instruction.
static uint32_t note_function(const Forms *forms, const Listing *listing, uint32_t place,
                              GHashTable *seen) {
    uint32_t lane_size = 0;
    for (const Packet *packet = listing_packet(listing, place); !packet->is_end; packet++) {
        if (packet != listing_packet(listing, place) && *packet->text->str == 'f')
            break;
        for (uint32_t i = 0; i < packet->count; i++) {
            g_autoptr(Match) match =
                forms_match(forms, listing->instructions->pdata[packet->first + i]);
            if (match)
                note_forms(match, seen, &lane_size);
        }
    }
    return MAX(lane_size, 1);
}

static void check_functions(const Forms *forms, uint32_t vscale, const GPtrArray *lines,
                            GHashTable *seen) {
    const Isa *isa = isa_at_vscale(isa_of(forms->target), vscale);
    g_autofree char *assembly = assembly_of(lines);
    g_autoptr(Listing) listing = listing_parse(forms->target, assembly);
    const size_t count = (size_t)lines->len * ROUNDS;
    g_autofree Snapshot *before = g_new(Snapshot, count);
    g_autofree Snapshot *after = g_new(Snapshot, count);
    Random random = {5};
    for (guint i = 0; i < lines->len; i++) {
        const uint32_t lane_size = note_function(forms, listing, start_of(listing, i), seen);
        for (size_t k = (size_t)i * ROUNDS; k < (size_t)(i + 1) * ROUNDS; k++) {
            before[k] = random_snapshot(&random, isa, i, lane_size);
            set_register(&before[k], BASE,
                         WINDOW_START + TEST_WINDOW / 2 + random_below(&random, 16));
            set_register(&before[k], INDEX, random_below(&random, 16));
            after[k] = snapshot_for(&before[k], i);
        }
    }
    g_autoptr(GHashTable) crashed =
        run_functions(forms->target, assembly, after, lines->len, ROUNDS);
    for (guint i = 0; i < lines->len; i++) {
        cr_expect_not(g_hash_table_contains(crashed, GUINT_TO_POINTER(i)), "%s crashes",
                      (char *)lines->pdata[i]);
        g_auto(Model) model;
        model_lift(&model, forms->target, vscale, listing, start_of(listing, i));
        g_autofree char *problem = g_strdup(model.lifted.unsupported);
        for (size_t k = (size_t)i * ROUNDS; k < (size_t)(i + 1) * ROUNDS; k++) {
            problem = problem ? problem : difference(&model, &before[k], &after[k]);
            snapshot_clear(&before[k]);
            snapshot_clear(&after[k]);
        }
        // QEMU 7.2 has this wrong at 2,048 bits: see test/qemu/records_test.c.
        const bool is_qemus_fault = vscale == MAX_SVE_VSCALE &&
                                    g_regex_match_simple("^uqxtn. z.\\.s", lines->pdata[i], 0, 0);
        cr_expect(!problem || is_qemus_fault, "%s: %s, at vscale %u", (char *)lines->pdata[i],
                  problem, vscale);
    }
}

static void check_forms(const char *name, bool scalable, const char *const *functions) {
    const Forms *forms = forms_of(target_named(name, NULL));
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    add_instances(forms, scalable, lines);
    // Several times, for the sake of their branches.
    for (const char *const *function = functions; *function; function++)
        for (int i = 0; i < INSTANCES; i++)
            g_ptr_array_add(lines, g_strdup(*function));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; scalable ? TESTED_VSCALES[i] : i == 0; i++)
        check_functions(forms, scalable ? TESTED_VSCALES[i] : 0, lines, seen);
    for (guint i = 0; i < forms->all->len; i++) {
        const Form *form = &g_array_index(forms->all, Form, i);
        cr_expect(g_hash_table_contains(seen, form) || is_beyond_qemu(form) ||
                      is_scalable(form) != scalable,
                  "never run: %s", form->syntax);
    }
}

Test(forms, of_aarch64_do_what_qemu_does) {
    check_forms(
        "aarch64", false,
        ARGS("stp x29, x30, [sp, #-32]!; mov x29, sp; str q0, [sp, #16]; mov x8, sp; orr x8, x8, "
             "#4; "
             "ldr w1, [x8, #16]; strb w2, [x29, #17]; ldr q1, [sp, #16]; mov x8, #0; ldp x29, x30, "
             "[sp], #32; ret",
             "sub sp, sp, #16; str x0, [sp]; tbz w1, #0, LABEL; str w2, [sp, #4]; LABEL: ldr x3, "
             "[sp], #16; ret",
             "mov x29, sp; sub x9, sp, #96; and sp, x9, #0xffffffffffffffe0; str q0, [sp, #32]; "
             "stur x1, [x29, #-8]; ldr d1, [sp, #40]; ldur x2, [x29, #-8]; mov sp, x29; ret",
             "adrp x8, foldry.window+512; ldr q0, [x8, :lo12:foldry.window+512]; "
             "add x8, x8, :lo12:foldry.window+512; ret",
             "and w1, w1, #3; LABEL: add x0, x0, x2; subs w1, w1, #1; b.pl LABEL; ret",
             "and x0, x0, #1; adrp x1, LABEL.t; add x1, x1, :lo12:LABEL.t; adr x2, LABEL; ldrb w0, "
             "[x1, x0]; "
             "add x2, x2, x0, lsl #2; br x2; LABEL: mov x3, #1; LABEL.b: mov x0, #0; mov x1, #0; "
             "mov x2, #0; ret; "
             ".section .rodata; LABEL.t: .byte (LABEL.b-LABEL)>>2; .byte (LABEL-LABEL)>>2; .text",
             "add w0, w1, #5, lsl #12; sub x2, x3, #7, lsl #12; ret",
             "adrp x8, :got:foldry.window; ldr x8, [x8, :got_lo12:foldry.window]; ret",
             "paciasp; str x30, [sp, #-16]!; ldr x30, [sp], #16; autiasp; ret",
             "pacibsp; autibsp; ret", "hint #25; retaa", "hint #27; retab",
             "pacm; nop; hint #39; nop; paciasp; hint #29; pacibsp; hint #31; ret"));
}

Test(forms, of_sve_do_what_qemu_does_at_three_lengths) {
    check_forms("aarch64", true,
                ARGS("movprfx z0, z1; add z0.h, p0/m, z0.h, z2.h; ret",
                     "movprfx z0.b, p0/z, z1.b; abs z0.b, p0/m, z2.b; movprfx z3.b, p1/m, z1.b; "
                     "add z3.b, p1/m, z3.b, z2.b; ret",
                     "movprfx z0.h, p0/z, z1.h; abs z0.h, p0/m, z2.h; movprfx z3.h, p1/m, z1.h; "
                     "add z3.h, p1/m, z3.h, z2.h; ret",
                     "movprfx z0.s, p0/z, z1.s; abs z0.s, p0/m, z2.s; movprfx z3.s, p1/m, z1.s; "
                     "add z3.s, p1/m, z3.s, z2.s; ret",
                     "movprfx z0.d, p0/z, z1.d; abs z0.d, p0/m, z2.d; movprfx z3.d, p1/m, z1.d; "
                     "add z3.d, p1/m, z3.d, z2.d; ret",
                     "ld1h { z0.h }, p0/z, [x20, x21, lsl #1]; ld1h { z1.s }, p0/z, [x20, x21, lsl "
                     "#1]; ld1h { z2.d }, p0/z, [x20, x21, lsl #1]; ret",
                     "add v0.4s, v1.4s, v2.4s; mov v1.s[1], w0; fmov d2, x1; ret",
                     "addvl sp, sp, #-2; str z1, [sp, #1, mul vl]; str p4, [sp, #7, mul vl]; st1h "
                     "{ z2.h }, p1, [sp, #1, mul vl]; ldr p5, [sp, #7, mul vl]; ld1w { z3.s }, "
                     "p2/z, [sp, #1, mul vl]; addvl sp, sp, #2; ret"));
}

Test(forms, of_hexagon_do_what_qemu_does) {
    check_forms(
        "hexagon", false,
        ARGS(
            "r1 = and(r1,#3); loop0(LABEL,r1); LABEL: { r0 = add(r0,r2); nop }:endloop0; jumpr r31",
            "loop1(LABEL,#3); LABEL: loop0(LABEL.b,#2); LABEL.b: { r0 = addasl(r1,r0,#1); nop; nop "
            "}:endloop01; jumpr r31",
            "r1 = and(r1,#3); loop1(LABEL,r1); loop0(LABEL,#2); LABEL: { r0 += mpyi(r0,r2); "
            "nop "
            "}:endloop0; { loop0(LABEL,#3); r2 = add(r2,#1); nop }:endloop1; jumpr r31",
            "r0 = add(pc,##foldry.window@PCREL); r1 = add(pc,##foldry.window@PCREL+8); jumpr r31",
            "r0 = add(pc,##_GLOBAL_OFFSET_TABLE_@PCREL); r0 = memw(r0+##foldry.window@GOT); jumpr "
            "r31",
            "{ r0 = r1; r1 = r0; r2 = add(r0,r1); jumpr r31 }",
            "{ p0 = cmp.gt(r0,r1); p0 = cmp.gtu(r2,r3); r4 = mux(p0,r0,r1) }; jumpr r31",
            "{ if (p0) r0 = #1; if (!p0) r0 = add(r1,r2); r3 = r0 }; jumpr r31",
            "{ if (p0) jump LABEL; if (p1) jump LABEL.b; r1 = #1 }; r0 = #2; LABEL.b: r2 = #3; "
            "LABEL: jumpr r31",
            "{ r0 = memub(r20+#0); memb(r20+#0) = r1 }; jumpr r31",
            "{ memb(r20+#0) = r1; r0 = memub(r20+#0) }; jumpr r31",
            "{ memb(r20+#0) = r1; r0 = memub(r20+#0) } :mem_noshuf; jumpr r31",
            "{ r0 = memub(r20+#0); memb(r20+#0) = r1 } :mem_noshuf; jumpr r31",
            "{ memb(r20+#0) = r1; memb(r20+#0) = r2 }; jumpr r31",
            "{ memb(r20+#0) = r2; memb(r20+#0) = r1 }; jumpr r31",
            "{ memb(r20+#0) = r2; memb(r20+#0) = #3 }; jumpr r31",
            "{ v1 = vmem(r20+#0); vmem(r20+#0) = v2 }; jumpr r31",
            "{ vmem(r20+#0) = v2; v1 = vmem(r20+#0) }; jumpr r31",
            "{ v1 = vxor(v0,v2); v0.cur = vmem(r20++#1); r0 = r20 }; jumpr r31",
            "{ allocframe(r29,#16):raw; memd(r29+#-16) = r1:0 }; r2 = memw(r30+#-4); "
            "if (p0) r31:30 = dealloc_return(r30):raw; r3 = #1; r31:30 = dealloc_return(r30):raw",
            "allocframe(#384); r29 = and(r29,#-128); vmem(r29+#1) = v0; if (q0) vmem(r29+#1) = v1; "
            "r0 = setbit(r29,#2); r0 = memw(r0+#128); v2 = vmem(r29+#1); dealloc_return",
            "allocframe(#0); { p0 = cmp.gt(r0,r1); if (p0.new) r31:30 = dealloc_return(r30):nt:raw "
            "}; "
            "{ p0 = cmp.gt(r2,r3); if (!p0.new) r31:30 = dealloc_return(r30):t:raw }; r0 = #1; "
            "deallocframe; allocframe(#8); r31:30 = deallocframe(r30):raw; jumpr r31"));
}
