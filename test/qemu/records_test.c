// Runs every record under QEMU, as its spelling and as its intrinsic, against its meaning.
#include "ir/copy.h"
#include "ir/scalarize.h"
#include "qemu/guest.h"
#include "target/intrinsic.h"
#include "llvm/export.h"

TestSuite(records, .init = enter_scratch, .fini = leave_scratch);

// For pipe.c. The last operand is all ones, for conditions to be compared with.
enum { SLOT = 512, ROUNDS = 24, OPERANDS = 5, SCALAR_SAMPLES = 4, MAX_IMMEDIATE = 127 };

// One instruction, with its scalar operands filled in.
typedef struct {
    const Record *record;
    Type t;
    bool is_intrinsic;
    bool is_typical; // LLVM has other instructions for some extreme immediates
    uint32_t sample;
    Graph *graph;
    TermId call;
    uint32_t input_count;
    TermId inputs[MAX_OPERANDS];
} Case;

// The greatest two that the record takes, and two small ones.
static Bits immediate_sample(const Case *one, uint32_t sample) {
    Bits valid[MAX_IMMEDIATE + 1];
    uint32_t count = 0;
    for (Bits value = 0; value <= MAX_IMMEDIATE; value++)
        if (record_accepts(one->record, one->t, (const Bits[]){value, value, value, value}))
            valid[count++] = value;
    cr_assert_geq(count, 1, "%s", one->record->signature.name);
    return valid[(uint32_t[]){count - 1, count - 1 - (count > 2), MIN(3, count - 1),
                              MIN(2, count - 1)}[sample]];
}

static Bits scalar_sample(const Case *one, Random *random, uint32_t sample, uint32_t position,
                          uint32_t bits) {
    const Record *record = one->record;
    if (graph_has_op(record->graph, record->meaning, OP_MEMBER))
        return random_next(random);
    if (record_constrains(record, position))
        return immediate_sample(one, sample);
    if (!strstr(record->syntax, "#C1") && !strstr(record->selects, "#C1"))
        return sample == 0 ? 1 : 2 + random_next(random) % (bits_mask(bits) - 2);
    if (record->signature.arity == 1)
        return 1 + random_below(random, 254);
    const uint32_t most = record->is_lanewise ? one->t.bits - 1U : 7;
    return (uint32_t[]){most, most - 1, 3, 2}[sample];
}

static Case case_new(const Target *target, const Record *record, Type t, bool is_intrinsic,
                     uint32_t sample, Random *random) {
    Case one = {record, t,          is_intrinsic, sample > 0 || !record->signature.immediates,
                sample, graph_new()};
    Term call = callees_call(target->callees, (uint32_t)(record - target->records), t);
    for (uint8_t i = 0; i < call.arity; i++) {
        const Type type = is_intrinsic ? intrinsic_type(record, t, i)
                                       : type_instantiate(record->signature.operands[i], t);
        if (record_takes_scalar(record, i)) {
            call.operands[i] =
                graph_const(one.graph, type, scalar_sample(&one, random, sample, i, type.bits));
        } else {
            call.operands[i] = graph_input(one.graph, type, one.input_count, 0);
            one.inputs[one.input_count++] = call.operands[i];
        }
    }
    one.call = is_intrinsic ? intrinsic_call(target, record, t, one.graph, call.operands)
                            : graph_add(one.graph, call);
    return one;
}

static void case_clear(gpointer one) {
    graph_free(((Case *)one)->graph);
}

static GArray *list_cases(const Target *target, const char *features, bool are_scalable) {
    GArray *cases = g_array_new(FALSE, FALSE, sizeof(Case));
    g_array_set_clear_func(cases, case_clear);
    Random random = {4};
    for (const Record *record = target->records; record < target->records + target->callees.count;
         record++) {
        // A store is run by memory_test.c, in the rules that use it.
        for (uint32_t i = 0; i < record->types.count && !record->access &&
                             record_is_scalable(record) == are_scalable;
             i++) {
            const Type t = record->types.types[i];
            const uint32_t samples = record->signature.immediates ? SCALAR_SAMPLES : 1;
            const uint32_t ways = 1 + (record->intrinsics[width_index(t)] != NULL);
            for (uint32_t k = 0;
                 k < samples * ways && record_is_enabled(target, record, t, features); k++) {
                const Case one = case_new(target, record, t, k >= samples, k % samples, &random);
                g_array_append_val(cases, one);
            }
        }
    }
    return cases;
}

// ---- The program

// In memory a condition is a lane of zeros or of ones.
static Type stored_type(const Case *one, Type type) {
    if (type.bits == 1)
        type.bits = one->t.lanes && !type.lanes
                        ? 8
                        : type_lane_count(one->t) * one->t.bits / type_lane_count(type);
    return type_scaled_like(type, one->t);
}

static char *type_text(Type type) {
    GString *text = g_string_new(NULL);
    type_print(text, type);
    return g_string_free(text, FALSE);
}

// Defines `to` as the condition `from`, through a phi that instruction selection cannot see past.
static void write_barrier(GString *out, const char *from, const char *to) {
    g_autoptr(GString) text = g_string_new(
        "br label %TO.a\nTO.a:\n%TO.ones = load volatile i8, ptr %last\n"
        "%TO.never = icmp eq i8 %TO.ones, 0\nbr i1 %TO.never, label %TO.b, label %TO.c\n"
        "TO.b:\n%TO.other = load volatile i1, ptr %last\nbr label %TO.c\n"
        "TO.c:\n%TO = phi i1 [%FROM, %TO.a], [%TO.other, %TO.b]\n");
    g_string_replace(text, "FROM", from, 0);
    g_string_replace(text, "TO", to, 0);
    g_string_append(out, text->str);
}

static bool has_predicate_registers(const Target *target, const Case *one) {
    return target->has_packets && one->t.lanes == 0;
}

// Conditions come from and go to code that the back end cannot merge with the instruction.
static void write_load(GString *out, const Target *target, const Case *one, uint32_t i,
                       const char *parameter) {
    const Type type = graph_type(one->graph, one->inputs[i]);
    const RegisterClass *registers = target_class_of(target, one->t);
    const uint32_t size = one->t.lanes * one->t.bits / 8U;
    g_autofree char *stored = type_text(stored_type(one, type));
    g_string_append_printf(out, "%%at%u = getelementptr i8, ptr %%in, i32 %u\n", i, i * SLOT);
    if (type.bits > 1) {
        g_string_append_printf(out, "%%x%u = load volatile %s, ptr %%at%u\n", i, parameter, i);
        return;
    }
    g_string_append_printf(out, "%%m%u = load volatile %s, ptr %%at%u\n", i, stored, i);
    if (registers->typecast)
        g_string_append_printf(
            out,
            "%%q%u = call <%u x i1> asm \"$0 = vand($1,$2)\", \"=q,v,r\"(%s %%m%u, i32 -1)\n"
            "%%x%u = call %s @llvm.%s%s(<%u x i1> %%q%u)\n",
            i, size, stored, i, i, parameter, registers->typecast, registers->suffix, size, i);
    else
        g_string_append_printf(out,
                               "%%ones%u = load volatile %s, ptr %%last\n"
                               "%%%c%u = icmp eq %s %%m%u, %%ones%u\n",
                               i, stored, has_predicate_registers(target, one) ? 'p' : 'x', i,
                               stored, i, i);
    if (has_predicate_registers(target, one))
        write_barrier(out, (char[]){'p', (char)('0' + i), 0}, (char[]){'x', (char)('0' + i), 0});
}

static void write_store(GString *out, const Target *target, const Case *one, const char *result) {
    const Type type = graph_type(one->graph, one->call);
    const RegisterClass *registers = target_class_of(target, one->t);
    const uint32_t size = one->t.lanes * one->t.bits / 8U;
    g_autofree char *stored = type_text(stored_type(one, type));
    const bool has_barrier = type.bits == 1 && has_predicate_registers(target, one);
    if (has_barrier)
        write_barrier(out, "r", "q");
    if (type.bits == 1 && registers->typecast)
        g_string_append_printf(
            out,
            "%%q = call <%u x i1> @llvm.%s%s(%s %%r)\n"
            "%%m = call %s asm \"$0 = vand($1,$2)\", \"=v,q,r\"(<%u x i1> %%q, i32 -1)\n",
            size, registers->typecast, registers->suffix, result, stored, size);
    else if (type.bits == 1)
        g_string_append_printf(out, "%%m = sext %s %%%c to %s\n", result, has_barrier ? 'q' : 'r',
                               stored);
    g_string_append_printf(out, "store %s %%%s, ptr %%out\nret void\n}\n",
                           type.bits == 1 ? stored : result, type.bits == 1 ? "m" : "r");
}

static void write_wrapper(GString *out, const Target *target, const Case *one, guint index,
                          const char *callee) {
    g_auto(GStrv) header =
        g_regex_split_simple("(?s).*define | @\\w+\\(| %\\d+,? ?|\\).*", callee, 0, 0);
    g_string_append_printf(out,
                           "define void @case%u(ptr %%in, ptr %%out) nounwind {\n"
                           "%%last = getelementptr i8, ptr %%in, i32 %u\n",
                           index, (OPERANDS - 1) * SLOT);
    for (uint32_t i = 0; i < one->input_count; i++)
        write_load(out, target, one, i, header[2 + i]);
    g_string_append_printf(out, "%%r = call %s @f%u(", header[1], index);
    for (uint32_t i = 0; i < one->input_count; i++)
        g_string_append_printf(out, "%s%s %%x%u", i ? ", " : "", header[2 + i], i);
    g_string_append(out, ") alwaysinline\n");
    write_store(out, target, one, header[1]);
}

// `fN` is the instruction alone, and is kept unless it passes conditions. `caseN` works on memory.
static Module *write_module(const Target *target, const GArray *cases) {
    g_autoptr(Module) module = module_new(target);
    for (guint i = 0; i < cases->len; i++) {
        const Case *one = &g_array_index(cases, Case, i);
        g_autofree char *name = g_strdup_printf("f%u", i);
        export_function(module, name, &(Export){target, one->graph, one->call, one->t}, false);
    }
    g_autoptr(GPtrArray) callees = module_function_texts(module);
    g_autoptr(GBytes) bytes = module_text(module);
    g_autoptr(GString) text =
        g_string_new_len(g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes));
    g_autoptr(GRegex) of_conditions =
        g_regex_new("^define (?=.*\\bi1\\b)(?!.*vscale)", G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *hidden =
        g_regex_replace(of_conditions, text->str, -1, 0, "define internal ", 0, NULL);
    g_string_assign(text, hidden);
    for (guint i = 0; i < cases->len; i++)
        write_wrapper(text, target, &g_array_index(cases, Case, i), i, callees->pdata[i]);
    g_string_append_printf(text, "@FUNCTIONS = constant [%u x ptr] [", cases->len + 1);
    for (guint i = 0; i < cases->len; i++)
        g_string_append_printf(text, "ptr @case%u, ", i);
    put_file("cases.ll", g_string_append(text, "ptr null]\n")->str);
    g_auto(Output) inlined =
        run_program(ARGS("opt-22", "-passes=always-inline,globaldce", "-S", "cases.ll"));
    cr_assert_eq(inlined.status, 0, "%s", inlined.err);
    return parse_module(inlined.out, target);
}

static void expect_of(const Case *one, bool holds, const char *complaint) {
    g_autofree char *type = type_text(one->t);
    cr_expect(holds, "the %s of %s at %s %s", one->is_intrinsic ? "intrinsic" : "spelling",
              one->record->signature.name, type, complaint);
}

// ---- Selection

static GRegex *syntax_as_regex(const char *syntax) {
    g_autofree char *escaped = g_regex_escape_string(syntax, -1);
    g_autoptr(GRegex) operand = g_regex_new("%\\w+(\\\\\\.\\w+)?|C\\d", 0, 0, NULL);
    g_autofree char *open = g_regex_replace_literal(operand, escaped, -1, 0, "[-\\w.:]+", 0, NULL);
    g_autoptr(GString) pattern = g_string_new(open);
    g_string_replace(pattern, " \\}", ".* \\}", 0);
    g_string_replace(pattern, "vv[", "v[", 0);
    g_string_replace(pattern, "rr[", "r[", 0);
    g_string_replace(pattern, " or ", "|", 0);
    g_string_replace(pattern, " ", "\\s", 0);
    g_string_append(g_string_prepend(pattern, "^\\s*("), ")\\s*(//.*)?$");
    return g_regex_new(pattern->str, G_REGEX_MULTILINE, 0, NULL);
}

static char *code_of(const char *assembly, const char *prefix, guint index) {
    g_autofree char *label = g_strdup_printf("\n%s%u:", prefix, index);
    const char *start = strstr(assembly, label);
    return start ? g_strndup(start, (gsize)(strstr(start, "End function") - start)) : NULL;
}

static void check_selection(const Module *module, const Machine *machine, const GArray *cases) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = codegen_run(module, machine, OUTPUT_ASSEMBLY, &error);
    assert_no_error(error);
    g_autoptr(GRegex) ours = g_regex_new("(?s)InlineAsm Start.*?InlineAsm End", 0, 0, NULL);
    const char *assembly = g_bytes_get_data(bytes, NULL);
    for (guint i = 0; i < cases->len; i++) {
        const Case *one = &g_array_index(cases, Case, i);
        const char *own = one->record->syntaxes[width_index(one->t)];
        const char *other = one->record->selects;
        g_autofree char *any = g_strconcat(own, *own && *other ? " or " : "", other, NULL);
        if (!one->is_typical || !*any)
            continue;
        g_autoptr(GRegex) syntax = syntax_as_regex(any);
        g_autofree char *alone = code_of(assembly, "f", i);
        g_autofree char *wrapped = code_of(assembly, "case", i);
        g_autofree char *code =
            g_regex_replace_literal(ours, alone ? alone : wrapped, -1, 0, "", 0, NULL);
        g_autofree char *complaint = g_strconcat("selects to", code, NULL);
        expect_of(one, g_regex_match(syntax, code, 0, NULL), complaint);
    }
}

// ---- Values

static Bits draw_lane(Random *random, const Case *one, uint32_t bits, Bits other) {
    const Bits infinity = bits_mask(bits - 1) & ~bits_mask(float_fraction_bits(bits));
    const Bits values[] = {other, other ^ bits_sign(bits), other + 1, infinity,
                           random_below(random, 2U * one->t.bits + 8) - (Bits)one->t.bits - 4};
    const uint32_t kind = random_below(random, 2 * G_N_ELEMENTS(values));
    return kind < G_N_ELEMENTS(values) ? values[kind] : bits_random(random, bits);
}

static void draw_operands(Random *random, const Case *one, uint8_t *bytes) {
    memset(bytes + (size_t)(OPERANDS - 1) * SLOT, 0xFF, SLOT);
    for (uint32_t i = 0; i < one->input_count; i++) {
        const Type type = graph_type(one->graph, one->inputs[i]);
        const uint32_t bits = one->is_intrinsic && type.bits > 1 && one->record->has_words
                                  ? one->t.bits
                                  : stored_type(one, type).bits;
        for (uint8_t *at = bytes + (size_t)i * SLOT; at < bytes + (size_t)(i + 1) * SLOT;
             at += bits / 8) {
            Bits value = 0;
            memcpy(&value, i ? at - SLOT : at, bits / 8);
            value = type.bits == 1 ? -(Bits)random_below(random, 2)
                                   : draw_lane(random, one, bits, value);
            memcpy(at, &value, bits / 8);
        }
    }
}

static Bits lane_at(const Case *one, const uint8_t *bytes, Type type, uint32_t lane) {
    const size_t size = stored_type(one, type).bits / 8U;
    Bits value = 0;
    memcpy(&value, bytes + lane * size, size);
    return value;
}

typedef struct {
    const Graph *from;
    Graph *to;
} Graphs;

static TermId read_input(void *context, TermId input, uint32_t lane) {
    const Graphs *graphs = context;
    const Term *term = &graphs->from->terms[input];
    return graph_input(graphs->to, type_lane(term->type), (uint32_t)term->imm * SLOT + lane, 0);
}

static bool computes_its_meaning(const Target *target, const Case *one, const uint8_t *operands,
                                 const uint8_t *results) {
    TermId meaning = one->call;
    target_expand(target, EXPAND_MEANING, one->graph, one->graph, one->t, &meaning, 1);
    g_autoptr(Graph) scalars = graph_new();
    Graphs graphs = {one->graph, scalars};
    g_autoptr(Scalarizer) scalarizer = scalarizer_new(
        one->graph, scalars, (ScalarizeOptions){.read_input = read_input, .context = &graphs});
    g_autoptr(GArray) lanes = g_array_new(FALSE, FALSE, sizeof(TermId));
    scalarize_use(scalarizer, meaning, lanes);
    g_autoptr(GArray) order = graph_order(scalars, (const TermId *)lanes->data, lanes->len);
    g_autofree Lane *values = g_new0(Lane, scalars->count);
    const Type type = graph_type(one->graph, meaning);
    // Above a narrow scalar, an intrinsic may give anything.
    const Type own = type_instantiate(one->record->signature.result, one->t);
    const Bits defined = own.lanes == 0 && own.bits > 1 ? bits_mask(own.bits) : ~(Bits)0;
    for (int round = 0; round < ROUNDS;
         round++, operands += (size_t)OPERANDS * SLOT, results += SLOT) {
        for (TermId id = 0; id < scalars->count; id++) {
            const Term *term = &scalars->terms[id];
            if (term->op == OP_INPUT)
                values[id].bits = lane_at(one, operands + term->imm / SLOT * SLOT,
                                          graph_type(one->graph, one->inputs[term->imm / SLOT]),
                                          term->imm % SLOT) &
                                  bits_mask(term->type.bits);
        }
        eval_terms(scalars, order, values);
        for (guint lane = 0; lane < lanes->len; lane++) {
            const Lane expected = values[id_at(lanes, lane)];
            const Bits ones = bits_mask(stored_type(one, type).bits);
            if (expected.poison || (lane_at(one, results, type, lane) & defined) !=
                                       (type.bits == 1 ? expected.bits * ones : expected.bits))
                return false;
        }
    }
    return true;
}

// Scalable records take no operand that is drawn at random.
static Case case_at_vscale(const Target *target, const Case *one, uint32_t vscale) {
    return case_new(target, one->record, type_at_vscale(one->t, vscale), one->is_intrinsic,
                    one->sample, &(Random){0});
}

// At 2,048 bits, and only there, QEMU 7.2 reads the 64-bit lanes of uqxtnb and uqxtnt as signed.
static bool qemu_errs_on(const Case *one) {
    const Signature *signature = &one->record->signature;
    return g_str_has_prefix(signature->name, "sve.uqxtn") && one->t.lanes * one->t.bits == 2048 &&
           type_instantiate(signature->operands[signature->arity - 1], one->t).bits == 64;
}

static void check_values(const char *object, const Machine *machine, const GArray *cases) {
    const size_t case_size = (size_t)ROUNDS * OPERANDS * SLOT;
    g_autofree uint8_t *operands = g_malloc0(cases->len * case_size);
    Random random = {11};
    for (size_t i = 0; i < (size_t)cases->len * ROUNDS; i++)
        draw_operands(&random, &g_array_index(cases, Case, i / ROUNDS),
                      operands + i * OPERANDS * SLOT);
    cr_assert(file_write("operands", (const char *)operands, cases->len * case_size, NULL));
    g_auto(Output) output = guest_try_object(
        object, machine, "#define SLOT_SIZE 512\n#include \"pipe.c\"\n", "operands");
    cr_assert_eq(output.out_size, (size_t)cases->len * ROUNDS * SLOT, "%s", output.err);
    for (size_t i = 0; i < cases->len; i++) {
        const Case *one = &g_array_index(cases, Case, i);
        expect_of(one,
                  qemu_errs_on(one) ||
                      computes_its_meaning(machine->target, one, operands + i * case_size,
                                           (const uint8_t *)output.out + i * ROUNDS * SLOT),
                  "does not compute its meaning");
    }
}

static void check_at_each_length(const char *object, const Machine *machine, const GArray *cases) {
    for (const uint32_t *vscale = TESTED_VSCALES; *vscale; vscale++) {
        g_autoptr(GArray) scaled = g_array_new(FALSE, FALSE, sizeof(Case));
        g_array_set_clear_func(scaled, case_clear);
        for (guint i = 0; i < cases->len; i++)
            g_array_append_vals(
                scaled,
                (Case[]){case_at_vscale(machine->target, &g_array_index(cases, Case, i), *vscale)},
                1);
        guest_set_vscale(*vscale);
        check_values(object, machine, scaled);
    }
}

typedef enum { RUNS_NEVER, RUNS_ONCE, RUNS_AT_EACH_LENGTH } Runs;

static void check_records(const char *name, const char *features, Runs runs) {
    const Target *target = target_named(name, NULL);
    const Machine machine = machine_for(target, NULL, features);
    g_autoptr(GArray) cases = list_cases(target, machine.enabled, runs == RUNS_AT_EACH_LENGTH);
    cr_assert_gt(cases->len, target->callees.count);
    g_autoptr(Module) module = write_module(target, cases);
    check_selection(module, &machine, cases);
    if (runs != RUNS_NEVER)
        (runs == RUNS_ONCE ? check_values : check_at_each_length)(guest_compile(module, &machine),
                                                                  &machine, cases);
}

#define AARCH64 "+neon,+fullfp16,+dotprod,+rdm,+i8mm"
#define SVE AARCH64 ",+sve2"
#define HVX_128 "+hvxv66,+hvx-length128b,-small-data"
#define HVX_64 "+hvxv66,+hvx-length64b"

Test(records, of_aarch64_select_and_compute_what_they_say) {
    check_records("aarch64", AARCH64, RUNS_ONCE);
}

Test(records, of_sve_select_and_compute_what_they_say_at_three_lengths) {
    check_records("aarch64", SVE, RUNS_AT_EACH_LENGTH);
}

Test(records, of_hexagon_select_and_compute_what_they_say) {
    check_records("hexagon", HVX_128, RUNS_ONCE);
}

// QEMU has only the 128-byte mode.
Test(records, of_64_byte_hvx_select_to_what_they_say) {
    check_records("hexagon", HVX_64, RUNS_NEVER);
}

Test(records, are_all_among_those_checked) {
    for (const Target *const *each = TARGETS; *each; each++) {
        const Target *target = *each;
        for (const Record *record = target->records;
             record < target->records + target->callees.count; record++)
            for (const Type *t = record->types.types; t < record->types.types + record->types.count;
                 t++)
                cr_expect(
                    record_is_enabled(target, record, *t, machine_for(target, NULL, SVE).enabled) ||
                        record_is_enabled(target, record, *t,
                                          machine_for(target, NULL, HVX_128).enabled) ||
                        record_is_enabled(target, record, *t,
                                          machine_for(target, NULL, HVX_64).enabled),
                    "%s", record->signature.name);
    }
}
