// What Halide's code for HVX needs: the law of intrinsics, shared addresses and the masks of tails.
#include "qemu/guest.h"
#include "support/support.h"
#include "target/intrinsic.h"

#include <string.h>

TestSuite(reselect, .init = enter_scratch, .fini = leave_scratch);

#define V "<32 x i32>"
#define W "<64 x i32>"
#define HVX(name) "@llvm.hexagon.V6." name ".128B"

// `%in` and `%out` move on by a register in each of two trips.
static void add_loop(GString *text, const char *name, const char *body) {
    g_string_append_printf(text,
                           "define void @%s(ptr %%from, ptr %%to) {\nentry:\nbr label %%loop\n"
                           "loop:\n%%i = phi i32 [0, %%entry], [%%next, %%loop]\n"
                           "%%in = getelementptr i8, ptr %%from, i32 %%i\n"
                           "%%out = getelementptr i8, ptr %%to, i32 %%i\n%s"
                           "%%next = add i32 %%i, 128\n%%done = icmp eq i32 %%next, 256\n"
                           "br i1 %%done, label %%exit, label %%loop\nexit:\nret void\n}\n",
                           name, body);
}

static char *rewritten(const char *body) {
    g_autoptr(GString) text = g_string_new("target triple = \"hexagon-unknown-linux-musl\"\n");
    add_loop(text, "f", body);
    put_file("loop.ll", text->str);
    g_auto(Output) output = FOLDRY("rewrite", "loop.ll", "-o", "rewritten.ll");
    cr_assert_eq(output.status, 0, "%s", output.err);
    return get_file("rewritten.ll");
}

#define LOAD(name, offset)                                                                         \
    "%p." name " = getelementptr i8, ptr %in, i32 " #offset "\n"                                   \
    "%" name " = load " V ", ptr %p." name ", align 1\n"
#define HALVES(name)                                                                               \
    "%" name ".lo = call " V " " HVX("lo") "(" W " %" name ")\n"                                   \
                                           "%" name ".hi = call " V " " HVX("hi") "(" W " %" name  \
                                                                                  ")\n"
#define STORE "store " V " %r, ptr %out, align 1\n"

// clang-format off
Test(reselect, halves_that_are_widened_and_narrowed_become_one_instruction) {
    g_autofree char *text = rewritten(
        LOAD("a", 0) LOAD("b", 512)
        "%x = call " W " " HVX("vzb") "(" V " %a)\n" HALVES("x")
        "%y = call " W " " HVX("vzb") "(" V " %b)\n" HALVES("y")
        "%low = call " V " " HVX("vavguhrnd") "(" V " %x.lo, " V " %y.lo)\n"
        "%high = call " V " " HVX("vavguhrnd") "(" V " %x.hi, " V " %y.hi)\n"
        "%r = call " V " " HVX("vshuffeb") "(" V " %high, " V " %low)\n" STORE);
    assert_contains(text, "vavgubrnd");
    assert_lacks(text, "call " W);
}

Test(reselect, code_that_is_as_good_stays_as_it_is) {
    g_autofree char *text = rewritten(
        LOAD("a", 0) "%r = call " V " " HVX("vaddubsat") "(" V " %a, " V " %a)\n" STORE);
    assert_contains(text, "%r = call " V " " HVX("vaddubsat") "(" V " %a, " V " %a)");
    assert_lacks(text, "freeze");
}

Test(reselect, lanes_stay_dealt_through_a_compare_for_a_narrow_select) {
    g_autofree char *text = rewritten(
        LOAD("a", 0) LOAD("b", 512)
        "%x = call " W " " HVX("vmpyubv") "(" V " %a, " V " %b)\n" HALVES("x")
        "%words = call " W " " HVX("vshuffvdd") "(" V " %x.hi, " V " %x.lo, i32 -2)\n"
        "%wide = bitcast " W " %words to <128 x i16>\n"
        "%p = icmp ugt <128 x i16> %wide, splat (i16 1000)\n"
        "%bytes = bitcast " V " %a to <128 x i8>\n"
        "%chosen = select <128 x i1> %p, <128 x i8> %bytes, <128 x i8> splat (i8 7)\n"
        "%r = bitcast <128 x i8> %chosen to " V "\n" STORE);
    assert_lacks(text, "call " W " " HVX("vshuffvdd"));
    assert_contains(text, "vshuffeb");
}

#define NEIGHBOURS(between)                                                                        \
    LOAD("a", 0) LOAD("b", 128) between LOAD("c", 1) LOAD("d", 129)                                \
    "%even = call " V " " HVX("vpackeb") "(" V " %b, " V " %a)\n"                                  \
    "%odd = call " V " " HVX("vpackeb") "(" V " %d, " V " %c)\n"                                   \
    "%r = call " V " " HVX("vavgub") "(" V " %even, " V " %odd)\n" STORE
// clang-format on

Test(reselect, loads_that_overlap_are_shared_unless_a_store_parts_them) {
    g_autofree char *together = rewritten(NEIGHBOURS(""));
    cr_expect_eq(count_of(together, "= load "), 2, "%s", together);
    g_autofree char *apart = rewritten(NEIGHBOURS("store i8 0, ptr %to\n"));
    cr_expect_eq(count_of(apart, "= load "), 4, "%s", apart);
}

#define COPY(bit)                                                                                  \
    "%a = load " V ", ptr %in, align 1\n%j = or i32 %i, " #bit "\n"                                \
    "%p = getelementptr i8, ptr %from, i32 %j\n%b = load " V ", ptr %p, align 1\n"                 \
    "%r = add " V " %a, %b\n" STORE

Test(reselect, an_or_is_an_offset_only_if_its_bits_are_clear) {
    g_autofree char *clear = rewritten(COPY(64));
    assert_contains(clear, "ptr %in, i32 64");
    g_autofree char *set = rewritten(COPY(128));
    assert_contains(set, "or i32 %i, 128");
}

// ---- Under QEMU

// Each body is that of a loop. `law` has to fire in more than `least` of them.
static void expect_same_results(const GPtrArray *bodies, const char *law, uint32_t least) {
    enum { ROUNDS = 24, SLOT = 256, OPERANDS = 5, SHARE = ROUNDS * SLOT };
    static const char MAIN[] = "#include \"pipe.c\"\n";
    const uint32_t count = bodies->len;
    const Machine machine =
        machine_for(target_named("hexagon", NULL), NULL, "+hvxv66,+hvx-length128b,-small-data");
    g_autoptr(GString) text = g_string_new("target triple = \"hexagon-unknown-linux-musl\"\n");
    g_autoptr(GString) table = g_string_new("");
    for (uint32_t i = 0; i < count; i++) {
        g_autofree char *name = g_strdup_printf("f%u", i);
        add_loop(text, name, bodies->pdata[i]);
        g_string_append_printf(table, "ptr @%s, ", name);
    }
    g_string_append_printf(text, "@FUNCTIONS = constant [%u x ptr] [%sptr null]\n", count + 1,
                           table->str);
    put_file("chains.ll", text->str);

    const size_t size = (size_t)count * SHARE * OPERANDS;
    g_autofree uint8_t *input = g_malloc(size);
    Random random = {1};
    for (size_t i = 0; i < size; i++)
        input[i] = (uint8_t)(random_below(&random, 2)
                                 ? random_below(&random, 256)
                                 : 128 * random_below(&random, 2) - random_below(&random, 2));
    cr_assert(file_write("input", (const char *)input, size, NULL));
    run_successfully(ARGS("llc-22", "-O3", "-filetype=obj", "-mcpu", machine.cpu, "-mattr",
                          machine.features, "chains.ll", "-o", "original.o"));
    g_auto(Output) compiled = FOLDRY("compile", "--no-guard", "--json", "--features",
                                     machine.features, "chains.ll", "-o", "rewritten.o");
    cr_assert_eq(compiled.status, 0, "%s", compiled.err);
    cr_expect_gt(count_of(compiled.out, law), least);
    g_auto(Output) expected = guest_try_object("original.o", &machine, MAIN, "input");
    g_auto(Output) actual = guest_try_object("rewritten.o", &machine, MAIN, "input");
    cr_assert(expected.out_size == (size_t)count * SHARE && actual.out_size == expected.out_size,
              "%s%s", expected.err, actual.err);
    for (size_t i = 0; i < count; i++)
        cr_expect(memcmp(expected.out + i * SHARE, actual.out + i * SHARE, SHARE) == 0, "f%zu: %s",
                  i, (const char *)bodies->pdata[i]);
}

// ---- Tails

// The first number is too small to wrap. The bound is near it, or anything.
static char *tail_body(const char *promise, const char *compare, uint32_t lanes) {
    GString *text = g_string_new(
        "%words = load <4 x i32>, ptr %in\n%any = extractelement <4 x i32> %words, i32 0\n"
        "%other = extractelement <4 x i32> %words, i32 1\n%x = lshr i32 %any, 2\n"
        "%step = ashr i32 %other, 24\n%near = add i32 %x, %step\n%is_far = trunc i32 %any to i1\n"
        "%y = select i1 %is_far, i32 %other, i32 %near\n");
    for (const char *name = "xy"; *name; name++)
        g_string_append_printf(text,
                               "%%%c.one = insertelement <N x i32> poison, i32 %%%c, i32 0\n"
                               "%%%c.all = shufflevector <N x i32> %%%c.one, <N x i32> poison, "
                               "<N x i32> zeroinitializer\n",
                               *name, *name, *name, *name);
    g_string_append_printf(text, "%%sum = add %s <N x i32> %%x.all, <i32 0", promise);
    for (uint32_t i = 1; i < lanes; i++)
        g_string_append_printf(text, ", i32 %u", i);
    g_string_append_printf(text,
                           ">\n%%m = icmp %s\n%%bits = bitcast <N x i1> %%m to i%u\n"
                           "%%none = icmp eq i%u %%bits, 0\n"
                           "store " V " zeroinitializer, ptr %%out\n"
                           "call void @llvm.masked.store(<N x i%u> splat (i%u 3), "
                           "ptr align 128 %%out, <N x i1> %%m)\n"
                           "%%last = getelementptr i8, ptr %%to, i32 127\n"
                           "%%flag = zext i1 %%none to i8\nstore i8 %%flag, ptr %%last\n",
                           compare, lanes, lanes, 1024 / lanes, 1024 / lanes);
    g_autofree char *number = g_strdup_printf("<%u x", lanes);
    g_string_replace(text, "<N x", number, 0);
    return g_string_free(text, FALSE);
}

#define BELOW(predicate) predicate " <N x i32> %sum, %y.all"
#define ABOVE(predicate) predicate " <N x i32> %y.all, %sum"

Test(reselect, masks_of_tails_give_the_same_results) {
    g_autoptr(GPtrArray) bodies = g_ptr_array_new_with_free_func(g_free);
    for (uint32_t lanes = 64; lanes <= 128; lanes *= 2) {
        g_ptr_array_add(bodies, tail_body("nsw", BELOW("sle"), lanes));
        g_ptr_array_add(bodies, tail_body("nsw", ABOVE("sgt"), lanes));
        g_ptr_array_add(bodies, tail_body("nuw", ABOVE("uge"), lanes));
        g_ptr_array_add(bodies, tail_body("nuw", BELOW("ult"), lanes));
    }
    expect_same_results(bodies, "law-of-strides", bodies->len - 1);
}

Test(reselect, a_mask_whose_sum_may_wrap_is_no_tail) {
    g_autofree char *body = tail_body("nuw", BELOW("slt"), 128);
    g_autofree char *text = rewritten(body);
    assert_lacks(text, "umin");
}

// ---- Random chains of all the intrinsics

typedef struct {
    const Record *record;
    Type t;
} Choice;

static bool has_plain_types(const Record *record, Type t) {
    bool has = intrinsic_type(record, t, record->signature.arity).lanes > 0;
    for (uint32_t i = 0; i <= record->signature.arity; i++) {
        const Type type = intrinsic_type(record, t, i);
        has &= type.bits == WORD_BITS && (type.lanes == 0 || type.lanes == 32 || type.lanes == 64);
    }
    return has;
}

static GArray *list_choices(const Target *target) {
    GArray *choices = g_array_new(FALSE, FALSE, sizeof(Choice));
    for (const Record *record = target->records; record < target->records + target->callees.count;
         record++) {
        for (uint32_t i = 0; i < record->types.count; i++) {
            const Type t = record->types.types[i];
            g_autofree char *name = intrinsic_name(target, record, t);
            if (name && record->has_words && !strchr(record->syntax, '#') &&
                t.lanes * t.bits == 1024 && has_plain_types(record, t))
                g_array_append_val(choices, ((Choice){record, t}));
        }
    }
    return choices;
}

// The registers so far are `%v0` and on.
typedef struct {
    Random random;
    GString *text;
    uint32_t count;
    uint32_t pairs;
} Chain;

static uint32_t random_word(Chain *chain) {
    static const uint32_t REPEATS[] = {1, 0x01010101, 0x00010001};
    const uint32_t number = random_below(&chain->random, 2) ? random_below(&chain->random, 9)
                                                            : random_below(&chain->random, 65536);
    return number * REPEATS[random_below(&chain->random, G_N_ELEMENTS(REPEATS))];
}

static uint32_t recent(Chain *chain) {
    return chain->count - 1 - random_below(&chain->random, 3);
}

static void add_argument(Chain *chain, GString *call, uint32_t lanes) {
    const uint32_t first = recent(chain);
    if (lanes == 0) {
        g_string_append_printf(call, "i32 %d", (int32_t)random_word(chain));
    } else if (lanes == 64) {
        g_string_append_printf(chain->text,
                               "%%w%u = call " W " " HVX("vcombine") "(" V " %%v%u, " V " %%v%u)\n",
                               chain->pairs, first, recent(chain));
        g_string_append_printf(call, W " %%w%u", chain->pairs++);
    } else if (random_below(&chain->random, 6) == 0) {
        g_string_append_printf(call, V " splat (i32 %d)", (int32_t)random_word(chain));
    } else {
        g_string_append_printf(call, V " %%v%u", first);
    }
}

static void add_halves(Chain *chain) {
    for (uint32_t i = 0; i < 2; i++)
        g_string_append_printf(chain->text, "%%v%u = call " V " " HVX("%s") "(" W " %%w%u)\n",
                               chain->count++, i ? "hi" : "lo", chain->pairs);
    chain->pairs++;
}

static void add_call(Chain *chain, const Target *target, Choice choice) {
    const uint8_t arity = choice.record->signature.arity;
    g_autoptr(GString) call = g_string_new("");
    for (uint32_t i = 0; i < arity; i++) {
        const uint32_t parts = intrinsic_part_count(target, choice.record, choice.t, i);
        for (uint32_t k = 0; k < parts; k++) {
            g_string_append(call, call->len ? ", " : "");
            add_argument(chain, call, intrinsic_type(choice.record, choice.t, i).lanes / parts);
        }
    }
    g_autofree char *name = intrinsic_name(target, choice.record, choice.t);
    const bool is_pair = intrinsic_type(choice.record, choice.t, arity).lanes == 64;
    g_string_append_printf(chain->text, "%%%c%u = call %s @%s(%s)\n", is_pair ? 'w' : 'v',
                           is_pair ? chain->pairs : chain->count++, is_pair ? W : V, name,
                           call->str);
    if (is_pair)
        add_halves(chain);
}

// The back end does the shuffle of 64-bit lanes so badly that lifting pays, whatever follows.
static char *random_chain(uint64_t seed, const Target *target, const GArray *choices) {
    Chain chain = {{seed}, g_string_new(LOAD("v0", 0) LOAD("v1", 3) LOAD("last", 600)), 3, 0};
    g_string_append(chain.text, "%long = bitcast " V " %last to <16 x i64>\n"
                                "%moved = shufflevector <16 x i64> %long, <16 x i64> poison, "
                                "<16 x i32> <i32 1, i32 0");
    for (uint32_t i = 2; i < 16; i++)
        g_string_append_printf(chain.text, ", i32 %u", i);
    g_string_append(chain.text, ">\n%v2 = bitcast <16 x i64> %moved to " V "\n");
    for (uint32_t i = random_below(&chain.random, 3); i < 3; i++)
        add_call(&chain, target,
                 g_array_index(choices, Choice, random_below(&chain.random, choices->len)));
    g_string_append_printf(chain.text, "%%both = xor " V " %%v%u, %%v%u\n", chain.count - 1,
                           chain.count - 2);
    g_string_append(chain.text, "%r = add " V " %both, %v2\n" STORE);
    return g_string_free(chain.text, FALSE);
}

Test(reselect, random_chains_give_the_same_results) {
    const char *wanted = g_getenv("FOLDRY_CHAINS");
    const uint32_t count = wanted ? (uint32_t)g_ascii_strtoull(wanted, NULL, 10) : 60;
    const Target *target = target_named("hexagon", NULL);
    g_autoptr(GArray) choices = list_choices(target);
    g_autoptr(GPtrArray) bodies = g_ptr_array_new_with_free_func(g_free);
    for (uint32_t i = 0; i < count; i++)
        g_ptr_array_add(bodies, random_chain(i + 1, target, choices));
    expect_same_results(bodies, "law-of-intrinsics", count * 3 / 4);
}
