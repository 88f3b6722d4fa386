// Each operation is computed exactly on GMP's integers, and then wrapped or clamped.
#include "ir/wide.h"

#include <gmp.h>
#include <stdlib.h>

struct WideValues {
    GHashTable *numbers; // id to mpz_ptr
    mpz_t operands[MAX_OPERANDS];
    mpz_t scratch;
};

static void number_free(gpointer number) {
    mpz_clear(number);
    g_free(number);
}

WideValues *wide_values_new(void) {
    WideValues *wide = g_new(WideValues, 1);
    wide->numbers = g_hash_table_new_full(NULL, NULL, NULL, number_free);
    for (size_t i = 0; i < MAX_OPERANDS; i++)
        mpz_init(wide->operands[i]);
    mpz_init(wide->scratch);
    return wide;
}

void wide_values_free(WideValues *wide) {
    g_hash_table_unref(wide->numbers);
    for (size_t i = 0; i < MAX_OPERANDS; i++)
        mpz_clear(wide->operands[i]);
    mpz_clear(wide->scratch);
    g_free(wide);
}

static void set_bits(mpz_ptr number, const Bits *pieces, size_t count) {
    mpz_import(number, count, -1, sizeof(Bits), 0, 0, pieces);
}

// The number that has the same low `width` bits, read signed or unsigned.
static void wrap(mpz_ptr out, mpz_srcptr number, uint32_t width, bool is_signed) {
    (is_signed && mpz_tstbit(number, width - 1) ? mpz_cdiv_r_2exp : mpz_fdiv_r_2exp)(out, number,
                                                                                     width);
}

static bool fits(WideValues *wide, mpz_srcptr number, uint32_t width, bool is_signed) {
    wrap(wide->scratch, number, width, is_signed);
    return mpz_cmp(wide->scratch, number) == 0;
}

static void clamp(WideValues *wide, mpz_ptr number, uint32_t width, bool is_signed) {
    if (fits(wide, number, width, is_signed))
        return;
    const bool is_low = mpz_sgn(number) < 0;
    mpz_ui_pow_ui(number, 2, width - is_signed); // which wraps to the least value
    mpz_sub_ui(number, number, !is_low);
}

static bool holds(Op compare, int order) {
    static const bool TABLE[][3] = {{0, 1, 0}, {1, 0, 1}, {0, 0, 1},
                                    {0, 1, 1}, {1, 0, 0}, {1, 1, 0}};
    return TABLE[compare >= OP_SGT ? compare - OP_SGT + 2 : compare - OP_EQ]
                [(order > 0) - (order < 0) + 1];
}

// Returns whether nothing was lost to a division or a shift.
static bool compute(Op op, mpz_ptr out, mpz_srcptr a, mpz_srcptr b, uint32_t width) {
    const mp_bitcnt_t amount = mpz_get_ui(b);
    // clang-format off
    switch (op) {
    case OP_ADD: case OP_UADD_SAT: case OP_SADD_SAT: mpz_add(out, a, b); break;
    case OP_SUB: case OP_USUB_SAT: case OP_SSUB_SAT: mpz_sub(out, a, b); break;
    case OP_MUL:                mpz_mul(out, a, b); break;
    case OP_UDIV: case OP_SDIV: mpz_tdiv_q(out, a, b); return mpz_divisible_p(a, b);
    case OP_UREM: case OP_SREM: mpz_tdiv_r(out, a, b); break;
    case OP_SHL:                mpz_mul_2exp(out, a, amount); break;
    case OP_LSHR: case OP_ASHR: mpz_fdiv_q_2exp(out, a, amount); return mpz_divisible_2exp_p(a, amount);
    case OP_AND:                mpz_and(out, a, b); break;
    case OP_OR:                 mpz_ior(out, a, b); break;
    case OP_XOR:                mpz_xor(out, a, b); break;
    case OP_SMIN: case OP_UMIN: mpz_set(out, mpz_cmp(a, b) < 0 ? a : b); break;
    case OP_SMAX: case OP_UMAX: mpz_set(out, mpz_cmp(a, b) > 0 ? a : b); break;
    case OP_ZEXT: case OP_SEXT: case OP_TRUNC: mpz_set(out, a); break;
    case OP_ABS:                mpz_abs(out, a); break;
    case OP_CTPOP:              mpz_set_ui(out, mpz_popcount(a)); break;
    case OP_CTLZ:               mpz_set_ui(out, mpz_sgn(a) ? width - mpz_sizeinbase(a, 2) : width); break;
    case OP_CTTZ:               mpz_set_ui(out, MIN(mpz_scan1(a, 0), width)); break;
    default:                    mpz_set_ui(out, holds(op, mpz_cmp(a, b)));
    }
    // clang-format on
    return true;
}

static bool reads_signed(Op op) {
    return op == OP_SDIV || op == OP_SREM || op == OP_ASHR || (op >= OP_SGT && op <= OP_SLE) ||
           op == OP_SEXT || op == OP_SMIN || op == OP_SMAX || op == OP_SADD_SAT ||
           op == OP_SSUB_SAT || op == OP_ABS;
}

static bool compute_as(WideValues *wide, const Term *term, uint32_t width, bool is_signed,
                       mpz_ptr out) {
    mpz_ptr a = wide->operands[0];
    mpz_ptr b = wide->operands[term->arity - 1];
    wrap(a, a, width, is_signed);
    wrap(b, b, width, is_signed);
    return compute(term->op, out, a, b, width);
}

static bool is_out_of_domain(WideValues *wide, const Term *term, uint32_t width, mpz_ptr out) {
    mpz_srcptr a = wide->operands[0];
    mpz_srcptr b = wide->operands[term->arity - 1];
    const bool a_is_negative = mpz_tstbit(a, width - 1);
    mpz_and(out, a, b);
    return (op_has(term->op, TRAIT_SHIFTS) && mpz_cmp_ui(b, width) >= 0) ||
           ((op_has(term->op, TRAIT_DIVIDES) || term->flags & FLAG_NONZERO) && mpz_sgn(b) == 0) ||
           ((term->op == OP_SDIV || term->op == OP_SREM) && mpz_scan1(a, 0) == width - 1 &&
            mpz_popcount(b) == width) ||
           (term->flags & FLAG_DISJOINT && mpz_sgn(out) != 0) ||
           (term->flags & FLAG_NNEG && a_is_negative) ||
           (term->flags & FLAG_SAMESIGN && a_is_negative != mpz_tstbit(b, width - 1));
}

// Returns whether the result is poison.
static bool apply(WideValues *wide, const Term *term, uint32_t width, mpz_ptr out) {
    if (is_out_of_domain(wide, term, width, out))
        return true;
    for (int is_signed = 0; is_signed < 2; is_signed++) {
        if (!(term->flags & (is_signed ? FLAG_NSW : FLAG_NUW)))
            continue;
        compute_as(wide, term, width, is_signed, out);
        if (!fits(wide, out, term->type.bits, is_signed))
            return true;
    }
    const bool is_exact = compute_as(wide, term, width, reads_signed(term->op), out);
    if (term->op >= OP_UADD_SAT && term->op <= OP_SSUB_SAT)
        clamp(wide, out, width, reads_signed(term->op));
    return term->flags & FLAG_EXACT && !is_exact;
}

static void load(WideValues *wide, TermId id, const Lane *values, mpz_ptr out) {
    mpz_srcptr known = g_hash_table_lookup(wide->numbers, GUINT_TO_POINTER(id));
    if (known)
        mpz_set(out, known);
    else
        set_bits(out, &values[id].bits, 1);
}

static bool evaluate(WideValues *wide, const Graph *graph, const Term *term, const Lane *values,
                     mpz_ptr out) {
    if (term->arity == 0) {
        set_bits(out, &term->imm, 1);
        wrap(out, out, MAX_BITS, true);
        return term->op == OP_POISON;
    }
    const Lane first = values[term->operands[0]];
    if (term->op == OP_SELECT || term->op == OP_THAW || term->op == OP_BOX) {
        const TermId taken =
            term->operands[term->op == OP_SELECT ? 2 - first.bits
                                                 : term->op == OP_THAW && first.poison];
        load(wide, taken, values, out);
        return values[taken].poison || (term->op == OP_SELECT && first.poison);
    }
    for (uint8_t i = 0; i < term->arity; i++) {
        if (values[term->operands[i]].poison)
            return true;
        load(wide, term->operands[i], values, wide->operands[i]);
    }
    return apply(wide, term, graph_type(graph, term->operands[0]).bits, out);
}

Lane wide_eval(WideValues *wide, const Graph *graph, TermId id, const Lane *values) {
    const Term *term = &graph->terms[id];
    mpz_ptr number = g_new(MP_INT, 1);
    mpz_init(number);
    g_hash_table_insert(wide->numbers, GUINT_TO_POINTER(id), number);
    Lane lane = {.poison = evaluate(wide, graph, term, values, number)};
    if (lane.poison)
        mpz_set_ui(number, 0);
    wrap(number, number, term->type.bits, false);
    wrap(wide->scratch, number, MAX_BITS, false);
    mpz_export(&lane.bits, NULL, -1, sizeof(Bits), 0, 0, wide->scratch);
    return lane;
}

void wide_print(GString *out, const Lane *pieces, uint32_t width) {
    Bits bits[MAX_WIDE_BITS / MAX_BITS];
    const size_t count = (width + MAX_BITS - 1) / MAX_BITS;
    for (size_t i = 0; i < count; i++)
        bits[i] = pieces[i].bits;
    mpz_t number;
    mpz_init(number);
    set_bits(number, bits, count);
    wrap(number, number, width, true);
    g_autofree char *digits = g_malloc(mpz_sizeinbase(number, 10) + 2);
    g_string_append(out, mpz_get_str(digits, 10, number));
    mpz_clear(number);
}

static TermId join_pieces(WideValues *wide, Graph *graph, Type type, mpz_ptr number) {
    const bool is_whole = !type_is_wide(type) || fits(wide, number, MAX_BITS, true);
    const uint32_t low_bits = is_whole ? MAX_BITS : MAX_BITS - 1; // lest it be sign-extended
    Bits low = 0;
    wrap(wide->scratch, number, low_bits, false);
    mpz_export(&low, NULL, -1, sizeof(Bits), 0, 0, wide->scratch);
    if (is_whole)
        return graph_const(graph, type, low);
    mpz_fdiv_q_2exp(number, number, low_bits);
    const TermId high = join_pieces(wide, graph, type, number);
    const TermId shifted = graph_binary(graph, OP_SHL, high, graph_const(graph, type, low_bits));
    return graph_binary(graph, OP_OR, shifted, graph_const(graph, type, low));
}

TermId graph_parse_const(Graph *graph, Type type, const char *digits) {
    g_autoptr(WideValues) wide = wide_values_new();
    mpz_set_str(wide->operands[0], digits, 10);
    return join_pieces(wide, graph, type, wide->operands[0]);
}
