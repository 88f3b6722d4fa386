// Mutates llc's assembly. QEMU, which runs each mutant beside its original, is the judge.
#include "audit/check.h"
#include "support/machine.h"
#include "support/support.h"

enum { MUTANTS = 300, ORDINARY_MUTANTS = 90, ROUNDS = 24, SECONDS = 20, UNROLL = 4 };

typedef enum { OPCODE, CONDITION, OPERAND, IMMEDIATE, ORDER, BOUNDARY, KIND_COUNT } Kind;

typedef struct {
    guint function; // among the module's
    Kind kind;      // KIND_COUNT for the original
    char *text;
} Mutant;

// ---- Mutations

// Each is a set of words that may stand for each other.
static const char *const OPCODES[] = {"and orr eor bic orn",
                                      "and or xor",
                                      "add sub",
                                      "fadd fsub fmul",
                                      "sfadd sfsub sfmpy",
                                      "csel csinc csinv",
                                      "cset csetm",
                                      "csinv csneg csinc",
                                      "cmp cmn",
                                      "ccmp ccmn",
                                      "lsl lsr asr",
                                      "ubfx sbfx",
                                      "smin smax umin umax",
                                      "min max minu maxu",
                                      "ushr sshr shl",
                                      "bsl bit bif",
                                      "ldr ldrb ldrh ldrsh",
                                      "str strb strh",
                                      "memb memh memw memuh",
                                      "sxtb sxth zxtb zxth uxtb",
                                      "vadd vsub",
                                      "vmin vmax",
                                      "vand vor vxor",
                                      "vmem vmemu",
                                      NULL};
static const char *const CONDITIONS[] = {"eq ne hi hs lo ls gt ge lt le mi pl vs",
                                         "eq gt gtu",
                                         "eq gt ge uo",
                                         "cmeq cmgt cmge cmhi cmhs",
                                         "tbz tbnz",
                                         "cbz cbnz",
                                         NULL};

static char *other_word(Random *random, const char *const *sets, const char *word) {
    g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func(g_free);
    for (; *sets; sets++) {
        g_auto(GStrv) words = g_strsplit(*sets, " ", -1);
        for (GStrv other = words; *other && g_strv_contains((const char *const *)words, word);
             other++)
            g_ptr_array_add(others, g_strdup(*other));
    }
    return g_strdup(others->len ? others->pdata[random_below(random, others->len)] : word);
}

static char *replacement(Random *random, Kind kind, const char *old) {
    const int64_t number = g_ascii_strtoll(old, NULL, 0);
    switch (kind) {
    case OPCODE:
        return other_word(random, OPCODES, old);
    case CONDITION:
        if (g_str_has_prefix(old, "if ("))
            return g_strdup(strchr(old, '!') ? "if (" : "if (!");
        return *old == '.' ? g_strdup("") : other_word(random, CONDITIONS, old);
    case OPERAND:
        return g_strdup_printf("%u", random_below(random, 4));
    case IMMEDIATE:
        return g_strdup_printf("%" G_GINT64_FORMAT, random_below(random, 2)
                                                        ? number + 1
                                                        : number ^ 1 << random_below(random, 5));
    case ORDER:
        return g_strdup_printf("%s%.*s", strchr(old, '\n') + 1, (int)strcspn(old, "\n") + 1, old);
    default:
        return g_strdup(strchr(old, '}') ? "" : "\n\t}\n\t{");
    }
}

// NULL if nothing changes.
static char *mutate(Random *random, Kind kind, const char *text) {
    static const char *const PLACES[] = {"\\b[a-z]+\\b",
                                         "if \\(!?|\\.new|\\.cur|\\b[a-z]+\\b",
                                         "(?<=\\b[wxvsdqrp])\\d\\b",
                                         "(?<=#|\\.byte )-?(0x)?[0-9a-f]+",
                                         "(?<=\n)(\t+[a-z].*\n){2}",
                                         "\n\t}\n\t{|(?<=[^{])(?=\n\t\t)"};
    g_autoptr(GRegex) regex = g_regex_new(PLACES[kind], 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    char *chosen = NULL;
    uint32_t count = 0;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        int start = 0;
        int end = 0;
        g_match_info_fetch_pos(match, 0, &start, &end);
        g_autofree char *old = g_match_info_fetch(match, 0);
        g_autofree char *new = replacement(random, kind, old);
        if (g_str_equal(old, new) || random_below(random, ++count) > 0)
            continue;
        g_free(chosen);
        chosen = g_strdup_printf("%.*s%s%s", start, text, new, text + end);
    }
    return chosen;
}

static void mutant_clear(gpointer mutant) {
    g_free(((Mutant *)mutant)->text);
}

// The originals come first.
static GArray *make_mutants(const Code *code, const GPtrArray *functions, uint32_t count) {
    const char *asked = g_getenv("FOLDRY_MUTANTS");
    GArray *mutants = g_array_new(FALSE, FALSE, sizeof(Mutant));
    g_array_set_clear_func(mutants, mutant_clear);
    for (guint i = 0; i < functions->len; i++)
        g_array_append_vals(
            mutants,
            &(Mutant){i, KIND_COUNT, code_excerpt(code, function_name(functions->pdata[i]))}, 1);
    Random random = {11};
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint64_t i = asked ? g_ascii_strtoull(asked, NULL, 10) : count; i-- > 0;) {
        Mutant mutant = {random_below(&random, functions->len), (Kind)(i % KIND_COUNT), NULL};
        mutant.text =
            mutate(&random, mutant.kind, g_array_index(mutants, Mutant, mutant.function).text);
        if (mutant.text && !g_hash_table_contains(known, mutant.text) &&
            g_hash_table_add(known, mutant.text))
            g_array_append_val(mutants, mutant);
        else
            g_free(mutant.text);
    }
    return mutants;
}

// Each on one line, with labels of its own.
static char *all_in_one(const GArray *mutants) {
    GString *all = g_string_new(NULL);
    for (guint i = 0; i < mutants->len; i++) {
        g_autoptr(GString) text =
            g_string_new(strchr(g_array_index(mutants, Mutant, i).text, '\n') + 1);
        g_autofree char *prefix = g_strdup_printf(".L%u.", i);
        g_string_replace(text, ".L", prefix, 0);
        g_string_replace(text, "{\n", "{", 0);
        g_string_replace(text, "\n\t}", "}", 0);
        g_string_append_printf(all, ".text; f%u: %s\n", i, g_strdelimit(text->str, "\n", ';'));
    }
    return g_string_free(all, FALSE);
}

static void drop_invalid(const Target *target, GArray *mutants) {
    for (guint before = 0; before != mutants->len;) {
        g_autofree char *assembly = all_in_one(mutants);
        g_autoptr(GHashTable) refused = refused_lines(target, assembly);
        before = mutants->len;
        for (guint i = before; i-- > 0;)
            if (g_hash_table_contains(refused, GUINT_TO_POINTER(i)))
                g_array_remove_index(mutants, i);
    }
}

// ---- Judging

// The functions return nothing, an i32 or one vector.
static bool differ(const char *definition, const Snapshot *a, const Snapshot *b) {
    const bool is_vector = g_str_has_prefix(definition, "define <");
    const Register result = is_vector ? a->isa->files[FILE_VECTOR].first : 0;
    const size_t size = is_vector                                    ? a->isa->vector_size
                        : g_str_has_prefix(definition, "define i32") ? 4
                                                                     : 0;
    return memcmp(snapshot_register(a, result), snapshot_register(b, result), size) != 0 ||
           memcmp(snapshot_window(a), snapshot_window(b), TEST_WINDOW) != 0;
}

// `mix` keeps a digest of its arguments in the window, and `bump` changes a word. Both spoil some
// of the registers that they may.
static const char *callees_for(const Target *target) {
    return target->has_packets
               ? ".text; mix: r2 = memw(##foldry.window); r2 += mpyi(r2,#33); r2 += mpyi(r0,#5); "
                 "r0 = "
                 "sub(r2,r1); memw(##foldry.window) = r0; jump spoil; bump: memw(r0+#0) += #9; "
                 "spoil: r1 = #77; r3:2 = combine(#78,#79); p0 = cmp.eq(r1,r1); jumpr r31\n"
               : ".text; mix: adrp x9, foldry.window; ldr w2, [x9]; add w2, w2, w2, lsl #5; add "
                 "w0, w0, "
                 "w0, lsl #2; add w2, w2, w0; sub w0, w2, w1; str w0, [x9]; b spoil; bump: ldr w1, "
                 "[x0]; "
                 "add w1, w1, #9; str w1, [x0]; spoil: mov x1, #77; mov x2, #78; mov x3, #79; cmp "
                 "x1, "
                 "x1; ret\n";
}

// Whether QEMU shows each to be wrong.
static bool *judge_by_running(const Target *target, const GArray *mutants,
                              const GPtrArray *definitions) {
    const size_t count = (size_t)mutants->len * ROUNDS;
    g_autofree Snapshot *snapshots = g_new(Snapshot, count);
    Random random = {12};
    for (size_t i = 0; i < count; i++) {
        const Mutant *mutant = &g_array_index(mutants, Mutant, i / ROUNDS);
        const size_t model = (size_t)mutant->function * ROUNDS + i % ROUNDS;
        snapshots[i] = model == i ? random_snapshot(&random, isa_of(target), mutant->function, 4)
                                  : snapshot_for(&snapshots[model], (uint32_t)(i / ROUNDS));
        if (strstr(definitions->pdata[mutant->function], "(ptr"))
            set_register(&snapshots[i], 0, WINDOW_START + TEST_WINDOW / 4);
    }
    g_autofree char *own = all_in_one(mutants);
    g_autofree char *assembly = g_strconcat(own, callees_for(target), NULL);
    g_autoptr(GHashTable) crashed =
        run_functions(target, assembly, snapshots, mutants->len, ROUNDS);
    bool *is_wrong = g_new0(bool, mutants->len);
    for (size_t i = count; i-- > 0;) {
        const Mutant *mutant = &g_array_index(mutants, Mutant, i / ROUNDS);
        is_wrong[i / ROUNDS] |= g_hash_table_contains(crashed, GSIZE_TO_POINTER(i / ROUNDS)) ||
                                differ(definitions->pdata[mutant->function], &snapshots[i],
                                       &snapshots[(size_t)mutant->function * ROUNDS + i % ROUNDS]);
        snapshot_clear(&snapshots[i]);
    }
    return is_wrong;
}

static void check_mutants(const char *name, const char *file, uint32_t count) {
    const Machine machine = machine_for(target_named(name, NULL), NULL, NULL);
    g_autofree char *path = g_strdup_printf(SOURCE_DIR "/test/cases/code/%s.ll", file);
    g_autofree char *text = get_file(path);
    g_autoptr(Module) module = parse_module(text, machine.target);
    g_autoptr(GPtrArray) functions = module_functions(module);
    g_autoptr(GPtrArray) definitions = module_function_texts(module);
    g_autoptr(GBytes) assembly = codegen_run(module, &machine, OUTPUT_ASSEMBLY, NULL);
    g_autoptr(Code) code = code_new(&machine, g_bytes_get_data(assembly, NULL));
    g_autoptr(GArray) mutants = make_mutants(code, functions, count);
    drop_invalid(machine.target, mutants);
    g_autofree bool *is_wrong = judge_by_running(machine.target, mutants, definitions);

    g_autoptr(Solver) solver = solver_new();
    uint32_t caught[KIND_COUNT + 1] = {0};
    uint32_t verdicts[2][VERDICT_UNSUPPORTED + 1] = {0};
    for (guint i = 0; i < mutants->len; i++) {
        const Mutant *mutant = &g_array_index(mutants, Mutant, i);
        g_autoptr(Code) own = code_new(&machine, mutant->text);
        g_auto(CodeVerdict) verdict =
            code_check(own, functions->pdata[mutant->function],
                       &(Method){solver, UNDEF_NEVER, UNROLL,
                                 i < functions->len || count == MUTANTS ? SECONDS : 1},
                       false);
        const bool is_proved = verdict.proof.verdict == VERDICT_PROVED;
        cr_expect_not(is_wrong[i] && is_proved, "a wrong mutant is proved:\n%s", mutant->text);
        cr_expect(i >= functions->len || (mutant->kind == KIND_COUNT && is_proved), "%s:\n%s",
                  verdict.proof.reason, mutant->text);
        caught[mutant->kind] += is_wrong[i] && verdict.proof.verdict == VERDICT_REFUTED;
        verdicts[is_wrong[i]][verdict.proof.verdict]++;
    }
    for (Kind kind = 0; kind < (machine.target->has_packets ? KIND_COUNT : BOUNDARY); kind++)
        // A packet means the same in any order.
        if (kind != ORDER || !machine.target->has_packets)
            cr_expect_gt(caught[kind], count / 150, "%u of kind %d", caught[kind], kind);
    cr_expect_gt(verdicts[false][VERDICT_PROVED], functions->len, "no harmless mutant is proved");
    for (size_t wrong = 0; wrong < 2; wrong++)
        cr_log_info("%s on %s, %s under QEMU: %u proved, %u refuted, %u unknown, %u unsupported",
                    file, name, wrong ? "wrong" : "alike", verdicts[wrong][0], verdicts[wrong][1],
                    verdicts[wrong][2], verdicts[wrong][3]);
}

Test(code_mutation, no_wrong_aarch64_mutant_is_proved) {
    check_mutants("aarch64", "aarch64", MUTANTS);
}

Test(code_mutation, no_wrong_hexagon_mutant_is_proved) {
    check_mutants("hexagon", "hexagon", MUTANTS);
}

Test(code_mutation, none_is_proved_with_calls_floats_or_loops_on_aarch64) {
    check_mutants("aarch64", "ordinary", ORDINARY_MUTANTS);
}

Test(code_mutation, none_is_proved_with_calls_floats_or_loops_on_hexagon) {
    check_mutants("hexagon", "ordinary", ORDINARY_MUTANTS);
}
