#include "ir/known.h"
#include "rewrite/values.h"
#include "support/support.h"

enum { MEMBERS = 3, ROUNDS = 400 };

// A few values, often small or with bits in common, and what is known of them all.
static FoldryKnown draw_set(Random *random, uint32_t bits, uint64_t *values) {
    const Bits mask = random_below(random, 2) ? ~(Bits)0 : bits_random(random, bits);
    const uint32_t size = 1 + random_below(random, MEMBERS);
    const uint32_t small = 1 + random_below(random, bits);
    FoldryKnown known = {UINT64_MAX, INT64_MAX, INT64_MIN};
    for (uint32_t i = 0; i < MEMBERS; i++) {
        const Bits value = (Bits)bits_signed(bits_random(random, small), small) & mask;
        values[i] = i < size ? (uint64_t)(value & bits_mask(bits)) : values[0];
        FoldryKnown one;
        range_of_constant(&one, values[i], bits);
        range_include(&known, &one);
    }
    return known;
}

static bool check_operation(Random *random, Op op, uint32_t width) {
    g_autoptr(Graph) graph = graph_new();
    const TermId id = random_operation(random, graph, op, width, false);
    if (id == NO_TERM)
        return false;
    const Term term = graph_term(graph, id);
    uint64_t values[MAX_OPERANDS][MEMBERS] = {0};
    FoldryKnown operands[MAX_OPERANDS] = {0};
    uint32_t bits = 0;
    for (uint8_t i = 0; i < term.arity; i++) {
        bits = graph_type(graph, term.operands[i]).bits;
        if (bits > MAX_KNOWN_BITS || term.type.bits > MAX_KNOWN_BITS)
            return false;
        operands[i] = draw_set(random, bits, values[i]);
    }
    FoldryKnown range;
    range_of_result(&range, op, term.type.bits, bits, &operands[MAX(term.arity, 2) - 2],
                    &operands[term.arity - 1]);
    const Known known = {range.zeros, range.least, range.most};
    for (uint32_t pick = 0; pick < MEMBERS * MEMBERS * MEMBERS; pick++) {
        const Lane lanes[] = {{.bits = values[0][pick % MEMBERS]},
                              {.bits = values[1][pick / MEMBERS % MEMBERS]},
                              {.bits = values[2][pick / MEMBERS / MEMBERS]}};
        const Lane result = eval_term(&term, graph_type(graph, term.operands[0]).bits, lanes);
        cr_assert(result.poison || known_allows(known, (uint64_t)result.bits, term.type.bits),
                  "%s on i%u of %#llx and %#llx", OPS[op].text, width, (long long)lanes[0].bits,
                  (long long)lanes[1].bits);
    }
    return known.zeros || known.most < known_nothing(term.type.bits).most;
}

Test(values, allows_every_result_of_every_operation) {
    Random random = {7};
    uint32_t informative = 0;
    for (Op op = OP_ADD; op < OP_FREEZE; op++)
        for (const uint32_t *width = TEST_WIDTHS; *width && *width <= MAX_KNOWN_BITS; width++)
            for (int round = 0; round < ROUNDS; round++)
                informative += check_operation(&random, op, *width);
    cr_assert_gt(informative, 20000);
}

Test(values, follows_bytes_through_a_difference_and_its_magnitude) {
    FoldryKnown any;
    FoldryKnown byte;
    FoldryKnown difference;
    FoldryKnown magnitude;
    range_of_type(&any, 8);
    range_of_result(&byte, FOLDRY_OP_ZEXT, 32, 8, &any, &any);
    range_of_result(&difference, FOLDRY_OP_SUB, 32, 32, &byte, &byte);
    range_of_result(&magnitude, FOLDRY_OP_ABS, 32, 32, &difference, &difference);
    cr_assert(difference.least == -255 && difference.most == 255);
    cr_assert(magnitude.least == 0 && magnitude.most == 255 && magnitude.zeros == 0xFFFFFF00);
}
