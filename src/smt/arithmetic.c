// The functions here call each other on smaller terms, or on narrower ones. At a fixed depth they
// take a term as it stands.
#include "smt/arithmetic.h"

#include <stdlib.h>

enum { MAX_DEPTH = 48, MAX_DEGREE = 8 };

typedef struct {
    TermId source;
    uint32_t low;
} Origin;

// The value that a field was taken of. Any other term is all of itself.
static Origin origin_of(const Graph *graph, TermId id) {
    const Term *term = &graph->terms[id];
    if (term->op != OP_TRUNC || type_is_wide(graph_type(graph, term->operands[0])))
        return (Origin){id, 0};
    const Term *shift = &graph->terms[term->operands[0]];
    return shift->op == OP_LSHR && graph->terms[shift->operands[1]].op == OP_CONST
               ? (Origin){shift->operands[0], (uint32_t)graph->terms[shift->operands[1]].imm}
               : (Origin){term->operands[0], 0};
}

static bool recall(GHashTable *table, uint64_t key, TermId *id) {
    gpointer known = NULL;
    const bool is_known = g_hash_table_lookup_extended(table, GSIZE_TO_POINTER(key), NULL, &known);
    *id = GPOINTER_TO_UINT(known);
    return is_known;
}

static TermId remember(GHashTable *table, uint64_t key, TermId id) {
    g_hash_table_insert(table, GSIZE_TO_POINTER(key), GUINT_TO_POINTER(id));
    return id;
}

// ---- Sums

static TermId join_plainly(Simplifier *simplifier, TermId high, TermId low) {
    const uint32_t places = simple_width(simplifier, low);
    const uint32_t width = places + simple_width(simplifier, high);
    return arithmetic_apply(simplifier, OP_ADD, arithmetic_resize(simplifier, OP_ZEXT, low, width),
                            arithmetic_scale(simplifier,
                                             arithmetic_resize(simplifier, OP_ZEXT, high, width),
                                             (Bits)1 << places));
}

static TermId join_selects(Simplifier *simplifier, TermId high, TermId low) {
    const Term above = simple_term(simplifier, high);
    const Term below = simple_term(simplifier, low);
    const uint64_t key =
        (uint64_t)low << 32 | (high * 0x9E3779B1U ^ low); // GLib hashes the low half
    TermId joined = NO_TERM;
    if (recall(simplifier->joins, key, &joined))
        return joined;
    const TermId if_true = join_plainly(simplifier, above.operands[1], below.operands[1]);
    const TermId if_false = join_plainly(simplifier, above.operands[2], below.operands[2]);
    return remember(simplifier->joins, key,
                    logic_select(simplifier, below.operands[0], if_true, if_false));
}

// One term for the two side by side, if that is no sum; else NO_TERM.
static TermId join_neighbours(Simplifier *simplifier, TermId high, TermId low) {
    const Term above = simple_term(simplifier, high);
    const Term below = simple_term(simplifier, low);
    const Origin origin = origin_of(simplifier->graph, high);
    const uint32_t places = below.type.bits;
    if (above.op == OP_SELECT && below.op == OP_SELECT && above.operands[0] == below.operands[0])
        return join_selects(simplifier, high, low);
    return origin.low >= places &&
                   arithmetic_field(simplifier, origin.source, origin.low - places, places) == low
               ? arithmetic_field(simplifier, origin.source, origin.low - places,
                                  places + above.type.bits)
               : NO_TERM;
}

static bool join_monomials(Simplifier *simplifier, Polynomial *sum, Monomial high, Monomial low) {
    const Graph *graph = simplifier->graph;
    const Term above = graph->terms[high.term];
    const Term below = graph->terms[low.term];
    if ((above.op != OP_ZEXT && above.op != OP_SEXT) || below.op != OP_ZEXT)
        return false;
    const uint32_t places = simple_width(simplifier, below.operands[0]);
    if (((low.factor << places) & bits_mask(sum->width)) != high.factor ||
        places + simple_width(simplifier, above.operands[0]) > sum->width)
        return false;
    const TermId joined = join_neighbours(simplifier, above.operands[0], below.operands[0]);
    if (joined == NO_TERM)
        return false;
    const TermId whole = arithmetic_resize(simplifier, above.op, joined, sum->width);
    Polynomial shorter = *sum;
    polynomial_add(&shorter, graph, high.term, -high.factor);
    polynomial_add(&shorter, graph, low.term, -low.factor);
    polynomial_add(&shorter, graph, whole, low.factor);
    if (shorter.overflowed || shorter.count >= sum->count)
        return false;
    *sum = shorter;
    return true;
}

static bool join_any_monomials(Simplifier *simplifier, Polynomial *sum) {
    for (uint32_t low = 0; low < sum->count; low++)
        for (uint32_t high = 0; high < sum->count; high++)
            if (high != low && join_monomials(simplifier, sum, sum->parts[high], sum->parts[low]))
                return true;
    return false;
}

TermId arithmetic_total(Simplifier *simplifier, Polynomial *sum) {
    simplifier->depth++;
    while (simplifier->depth < MAX_DEPTH && join_any_monomials(simplifier, sum))
        continue;
    simplifier->depth--;
    return polynomial_term(sum, simplifier);
}

TermId arithmetic_scale(Simplifier *simplifier, TermId a, Bits factor) {
    Polynomial sum;
    polynomial_start(&sum, simple_width(simplifier, a), 0);
    polynomial_add(&sum, simplifier->graph, a, factor);
    return sum.overflowed
               ? simple_binary(simplifier, OP_MUL, a, simple_const(simplifier, sum.width, factor))
               : polynomial_term(&sum, simplifier);
}

// ---- Products

typedef struct {
    TermId terms[2 * MAX_DEGREE];
    uint32_t count;
} Factors;

// A product leans to the left.
static void list_factors(const Graph *graph, TermId product, Factors *factors) {
    for (uint32_t degree = 1; degree < MAX_DEGREE && graph->terms[product].op == OP_MUL; degree++) {
        const TermId *operands = graph->terms[product].operands;
        const bool leans_right = graph->terms[operands[1]].op == OP_MUL;
        factors->terms[factors->count++] = operands[!leans_right];
        product = operands[leans_right];
    }
    factors->terms[factors->count++] = product;
}

static int compare_ids(const void *a, const void *b) {
    return (*(const TermId *)a > *(const TermId *)b) - (*(const TermId *)a < *(const TermId *)b);
}

static TermId multiply_atoms(Simplifier *simplifier, TermId a, TermId b, uint32_t width) {
    Factors factors = {0};
    list_factors(simplifier->graph, arithmetic_resize(simplifier, OP_ZEXT, a, width), &factors);
    list_factors(simplifier->graph, arithmetic_resize(simplifier, OP_ZEXT, b, width), &factors);
    qsort(factors.terms, factors.count, sizeof(TermId), compare_ids);
    TermId product = factors.terms[0];
    for (uint32_t i = 1; i < factors.count; i++)
        product = simple_binary(simplifier, OP_MUL, product, factors.terms[i]);
    return product;
}

static TermId expand_product(Simplifier *simplifier, TermId a, TermId b) {
    const Graph *graph = simplifier->graph;
    Polynomial left;
    Polynomial right;
    Polynomial sum;
    polynomial_of(&left, graph, a);
    polynomial_of(&right, graph, b);
    if (left.count * right.count > MAX_MONOMIALS)
        return NO_TERM;
    polynomial_start(&sum, left.width, -left.constant * right.constant);
    polynomial_add(&sum, graph, a, right.constant);
    polynomial_add(&sum, graph, b, left.constant);
    for (uint32_t i = 0; i < left.count; i++)
        for (uint32_t k = 0; k < right.count; k++)
            polynomial_add(
                &sum, graph,
                multiply_atoms(simplifier, left.parts[i].term, right.parts[k].term, sum.width),
                left.parts[i].factor * right.parts[k].factor);
    return sum.overflowed ? NO_TERM : polynomial_term(&sum, simplifier);
}

static TermId multiply(Simplifier *simplifier, TermId a, TermId b) {
    if (simple_term(simplifier, a).op == OP_CONST)
        return arithmetic_scale(simplifier, b, simple_term(simplifier, a).imm);
    if (simple_term(simplifier, b).op == OP_CONST)
        return arithmetic_scale(simplifier, a, simple_term(simplifier, b).imm);
    const TermId expanded =
        simplifier->expands_products ? expand_product(simplifier, a, b) : NO_TERM;
    return expanded != NO_TERM ? expanded : simple_binary(simplifier, OP_MUL, a, b);
}

TermId arithmetic_apply(Simplifier *simplifier, Op op, TermId a, TermId b) {
    if (simple_width(simplifier, a) == 1)
        return (op == OP_MUL ? logic_and : logic_xor)(simplifier, a, b);
    if (op == OP_MUL)
        return multiply(simplifier, a, b);
    Polynomial sum;
    polynomial_of(&sum, simplifier->graph, a);
    polynomial_add(&sum, simplifier->graph, b, op == OP_SUB ? ~(Bits)0 : 1);
    return sum.overflowed ? simple_binary(simplifier, op, a, b)
                          : arithmetic_total(simplifier, &sum);
}

// ---- Bitwise operations

// A run of ones keeps a field in its place.
static TermId apply_mask(Simplifier *simplifier, TermId a, Bits mask) {
    const uint32_t width = simple_width(simplifier, a);
    const Bits zeros = simple_range(simplifier, a).zeros;
    const Bits kept = mask & ~zeros;
    if (kept == 0 || (mask | zeros) == bits_mask(width))
        return kept ? a : simple_const(simplifier, width, 0);
    const uint32_t low = bits_trailing_zeros(kept);
    const uint32_t count = bits_length(kept) - low;
    if (bits_mask(count) << low & ~(mask | zeros))
        return simple_binary(simplifier, OP_AND, a, simple_const(simplifier, width, kept));
    const TermId field = arithmetic_field(simplifier, a, low, count);
    return arithmetic_scale(simplifier, arithmetic_resize(simplifier, OP_ZEXT, field, width),
                            (Bits)1 << low);
}

TermId arithmetic_bitwise(Simplifier *simplifier, Op op, TermId a, TermId b) {
    const uint32_t width = simple_width(simplifier, a);
    if (width == 1)
        return (op == OP_AND ? logic_and : op == OP_OR ? logic_or : logic_xor)(simplifier, a, b);
    if (a == b)
        return op == OP_XOR ? simple_const(simplifier, width, 0) : a;
    if (simple_term(simplifier, a).op == OP_CONST && simple_term(simplifier, b).op != OP_CONST)
        return arithmetic_bitwise(simplifier, op, b, a);
    const Term right = simple_term(simplifier, b);
    if (op == OP_AND)
        return right.op == OP_CONST ? apply_mask(simplifier, a, right.imm)
                                    : simple_binary(simplifier, op, a, b);
    if (graph_is_const(simplifier->graph, b, ~(Bits)0))
        return op == OP_OR ? b : arithmetic_apply(simplifier, OP_SUB, b, a);
    if (op == OP_XOR && right.op == OP_CONST &&
        (simple_range(simplifier, a).zeros | right.imm) == bits_mask(width))
        return arithmetic_apply(simplifier, OP_SUB, b, a);
    const bool never_carries =
        (simple_range(simplifier, a).zeros | simple_range(simplifier, b).zeros) == bits_mask(width);
    return never_carries ? arithmetic_apply(simplifier, OP_ADD, a, b)
                         : simple_binary(simplifier, op, a, b);
}

// ---- Extensions

// Each term is read in the way that needs no wrapping for it, if it has one.
static Op reading_of(Simplifier *simplifier, TermId term, Op otherwise) {
    if (simple_width(simplifier, term) == 1 || range_is_natural(simple_range(simplifier, term)))
        return OP_ZEXT;
    return simple_term(simplifier, term).op == OP_SEXT ? OP_SEXT : otherwise;
}

// With its terms read as integers, the sum is one too, once its constant is picked among those
// with the same low bits. If that is always in the range of the extension, the sum does not wrap.
static bool find_exact_constant(Simplifier *simplifier, Op extension, const Polynomial *sum,
                                SignedBits *constant) {
    Interval total = {0, 0};
    for (uint32_t i = 0; i < sum->count; i++) {
        const Range range = simple_range(simplifier, sum->parts[i].term);
        const SignedBits factor = bits_signed(sum->parts[i].factor, sum->width);
        Interval part =
            range_interval(range, reading_of(simplifier, sum->parts[i].term, extension) == OP_SEXT);
        if (!interval_apply(OP_MUL, part, (Interval){factor, factor}, &part) ||
            !interval_apply(OP_ADD, total, part, &total))
            return false;
    }
    const Interval room = interval_of_width(sum->width, extension == OP_SEXT);
    const Bits slack =
        (sum->constant + (Bits)total.least - (Bits)room.least) & bits_mask(sum->width);
    *constant = (SignedBits)((Bits)room.least + slack - (Bits)total.least);
    return (Bits)total.most - (Bits)total.least <= bits_mask(sum->width) - slack;
}

static TermId widen_sum(Simplifier *simplifier, Op extension, const Polynomial *sum,
                        SignedBits constant, uint32_t width) {
    Polynomial wider;
    polynomial_start(&wider, width, (Bits)constant);
    for (uint32_t i = 0; i < sum->count; i++) {
        const TermId term = sum->parts[i].term;
        polynomial_add(
            &wider, simplifier->graph,
            arithmetic_resize(simplifier, reading_of(simplifier, term, extension), term, width),
            (Bits)bits_signed(sum->parts[i].factor, sum->width));
    }
    return wider.overflowed ? NO_TERM : arithmetic_total(simplifier, &wider);
}

// `whole` has the low bits of `a`. If it is known to need no others, it is the extension.
static TermId if_it_fits(Simplifier *simplifier, Op extension, TermId whole, TermId a,
                         uint32_t width) {
    const Interval room = interval_of_width(simple_width(simplifier, a), extension == OP_SEXT);
    return whole != NO_TERM && interval_is_within(simple_range(simplifier, whole).as_signed, room)
               ? arithmetic_resize(simplifier, extension, whole, width)
               : NO_TERM;
}

// Of a term that has this extension's value; NO_TERM if there is nothing to look into.
static TermId extend_inside(Simplifier *simplifier, Op extension, TermId a, uint32_t width) {
    const Term term = simple_term(simplifier, a);
    const Origin origin = origin_of(simplifier->graph, a);
    if (term.op == extension)
        return arithmetic_resize(simplifier, extension, term.operands[0], width);
    if (origin.source != a && origin.low == 0)
        return if_it_fits(simplifier, extension, origin.source, a, width);
    Polynomial sum;
    SignedBits constant = 0;
    polynomial_of(&sum, simplifier->graph, a);
    if (!polynomial_is_atom(&sum) && find_exact_constant(simplifier, extension, &sum, &constant))
        return widen_sum(simplifier, extension, &sum, constant, width);
    TermId whole = NO_TERM;
    if (sum.width <= EXACT_BITS / 2 && !polynomial_is_atom(&sum))
        whole = widen_sum(simplifier, extension, &sum, bits_signed(sum.constant, sum.width),
                          EXACT_BITS);
    else if (sum.width <= EXACT_BITS && term.op == OP_MUL && simplifier->expands_products)
        whole =
            arithmetic_exactly(simplifier, OP_MUL, extension, term.operands[0], term.operands[1]);
    return if_it_fits(simplifier, extension, whole, a, width);
}

static TermId extend_constant(const Simplifier *simplifier, Op extension, Bits value, uint32_t from,
                              uint32_t width) {
    return simple_const(simplifier, width,
                        extension == OP_SEXT ? (Bits)bits_signed(value, from) : value);
}

static TermId extend(Simplifier *simplifier, Op extension, TermId a, uint32_t width) {
    const Term term = simple_term(simplifier, a);
    const uint32_t from = term.type.bits;
    Polynomial sum;
    polynomial_of(&sum, simplifier->graph, a);
    if (sum.count == 0)
        return extend_constant(simplifier, extension, sum.constant, from, width);
    if (sum.count == 1 && simple_width(simplifier, sum.parts[0].term) == 1)
        return logic_select(simplifier, sum.parts[0].term,
                            extend_constant(simplifier, extension,
                                            (sum.constant + sum.parts[0].factor) & bits_mask(from),
                                            from, width),
                            extend_constant(simplifier, extension, sum.constant, from, width));
    const bool is_natural = range_is_natural(simple_range(simplifier, a));
    TermId result = NO_TERM;
    if (++simplifier->depth < MAX_DEPTH) {
        if (is_natural || extension == OP_ZEXT)
            result = extend_inside(simplifier, OP_ZEXT, a, width);
        if (result == NO_TERM && (is_natural || extension == OP_SEXT))
            result = extend_inside(simplifier, OP_SEXT, a, width);
    }
    simplifier->depth--;
    return result != NO_TERM ? result
                             : simple_unary(simplifier, is_natural ? OP_ZEXT : extension, width, a);
}

TermId arithmetic_resize(Simplifier *simplifier, Op extension, TermId a, uint32_t width) {
    return width > simple_width(simplifier, a) ? extend(simplifier, extension, a, width)
                                               : arithmetic_field(simplifier, a, 0, width);
}

TermId arithmetic_exactly(Simplifier *simplifier, Op op, Op extension, TermId a, TermId b) {
    const uint32_t width = MAX(2 * simple_width(simplifier, a), op == OP_MUL ? 0 : EXACT_BITS);
    const TermId left = arithmetic_resize(simplifier, extension, a, width);
    return arithmetic_apply(simplifier, op, left,
                            arithmetic_resize(simplifier, extension, b, width));
}

// ---- Fields

// The term, read unsigned and shifted right, in `count` bits.
static TermId bits_from(Simplifier *simplifier, TermId a, uint32_t low, uint32_t count) {
    const uint32_t width = simple_width(simplifier, a);
    return low >= width
               ? simple_const(simplifier, count, 0)
               : arithmetic_resize(simplifier, OP_ZEXT,
                                   arithmetic_field(simplifier, a, low, MIN(count, width - low)),
                                   count);
}

// The sum is split into `below` + 2^low * `above`, which works if the first cannot carry.
static TermId field_of_sum(Simplifier *simplifier, const Polynomial *sum, uint32_t low,
                           uint32_t count) {
    Bits below = sum->constant & bits_mask(low);
    for (uint32_t i = 0; i < sum->count; i++) {
        const Bits factor = sum->parts[i].factor;
        const uint32_t place = bits_trailing_zeros(factor);
        if (place >= low)
            continue;
        const Range range = simple_range(simplifier, sum->parts[i].term);
        Bits most = bits_is_power(factor) ? MIN(range.most, ~range.zeros & bits_mask(low - place))
                                          : range.most;
        if (__builtin_mul_overflow(most, factor, &most) ||
            __builtin_add_overflow(below, most, &below) || below > bits_mask(low))
            return NO_TERM;
    }
    Polynomial above;
    polynomial_start(&above, count, sum->constant >> low);
    for (uint32_t i = 0; i < sum->count; i++) {
        const Monomial part = sum->parts[i];
        const uint32_t place = bits_trailing_zeros(part.factor);
        if (place >= low && place < low + count)
            polynomial_add(&above, simplifier->graph, bits_from(simplifier, part.term, 0, count),
                           part.factor >> low);
        else if (place < low && bits_is_power(part.factor))
            polynomial_add(&above, simplifier->graph,
                           bits_from(simplifier, part.term, low - place, count), 1);
    }
    return above.overflowed ? NO_TERM : arithmetic_total(simplifier, &above);
}

// An inner field of a polynomial is the top of the narrowest one that has it: without the bits
// above, and without a power of two in every factor. NO_TERM if it is that already.
static TermId field_of_narrower(Simplifier *simplifier, TermId a, const Polynomial *sum,
                                uint32_t low, uint32_t count) {
    const uint32_t length = bits_length(simple_range(simplifier, a).most);
    if (length < low + count)
        return arithmetic_resize(simplifier, OP_ZEXT,
                                 arithmetic_field(simplifier, a, low, length - low), count);
    Bits factors = sum->constant;
    for (uint32_t i = 0; i < sum->count; i++)
        factors |= sum->parts[i].factor;
    const uint32_t shift = MIN(bits_trailing_zeros(factors), low);
    Polynomial narrow;
    polynomial_start(&narrow, low + count - shift, sum->constant >> shift);
    if (narrow.width == sum->width)
        return NO_TERM;
    for (uint32_t i = 0; i < sum->count; i++)
        polynomial_add(&narrow, simplifier->graph,
                       bits_from(simplifier, sum->parts[i].term, 0, narrow.width),
                       sum->parts[i].factor >> shift);
    return narrow.overflowed ? NO_TERM
                             : arithmetic_field(simplifier, polynomial_term(&narrow, simplifier),
                                                low - shift, count);
}

static TermId field_inside(Simplifier *simplifier, TermId a, uint32_t low, uint32_t count) {
    const Term term = simple_term(simplifier, a);
    const TermId *operands = term.operands;
    const Origin origin = origin_of(simplifier->graph, a);
    if (origin.source != a)
        return arithmetic_field(simplifier, origin.source, origin.low + low, count);
    if (term.op == OP_ZEXT)
        return bits_from(simplifier, operands[0], low, count);
    if (term.op == OP_SEXT) {
        const uint32_t from = simple_width(simplifier, operands[0]);
        low = MIN(low, from - 1);
        return arithmetic_resize(
            simplifier, OP_SEXT,
            arithmetic_field(simplifier, operands[0], low, MIN(count, from - low)), count);
    }
    if (term.op == OP_SELECT) {
        const TermId if_true = arithmetic_field(simplifier, operands[1], low, count);
        return logic_select(simplifier, operands[0], if_true,
                            arithmetic_field(simplifier, operands[2], low, count));
    }
    Polynomial sum;
    polynomial_of(&sum, simplifier->graph, a);
    const bool is_atom = polynomial_is_atom(&sum);
    const TermId inner = is_atom ? NO_TERM : field_of_sum(simplifier, &sum, low, count);
    if (inner == NO_TERM && low > 0 && simplifier->expands_products &&
        (!is_atom || term.op == OP_MUL))
        return field_of_narrower(simplifier, a, &sum, low, count);
    if (!is_atom)
        return inner;
    const bool is_bitwise = term.op >= OP_AND && term.op <= OP_XOR;
    if (low > 0 || !(is_bitwise || (term.op == OP_MUL && simplifier->expands_products)))
        return NO_TERM;
    const TermId left = arithmetic_field(simplifier, operands[0], 0, count);
    return (is_bitwise ? arithmetic_bitwise : arithmetic_apply)(
        simplifier, term.op, left, arithmetic_field(simplifier, operands[1], 0, count));
}

// The top bit is written as a compare, so that it is the same term as a test of the sign.
static TermId field_as_it_stands(Simplifier *simplifier, TermId a, uint32_t low, uint32_t count) {
    const uint32_t width = simple_width(simplifier, a);
    if (low == width - 1) {
        const Interval values = simple_range(simplifier, a).as_signed;
        return values.least >= 0 || values.most < 0
                   ? simple_const(simplifier, 1, values.most < 0)
                   : simple_binary(simplifier, OP_SLT, a, simple_const(simplifier, width, 0));
    }
    const TermId shifted =
        low ? graph_binary(simplifier->graph, OP_LSHR, a, simple_const(simplifier, width, low)) : a;
    return simple_unary(simplifier, OP_TRUNC, count, shifted);
}

TermId arithmetic_field(Simplifier *simplifier, TermId a, uint32_t low, uint32_t count) {
    const Term term = simple_term(simplifier, a);
    g_assert(count > 0 && low + count <= term.type.bits && !type_is_wide(term.type));
    if (count == term.type.bits)
        return a;
    const Range range = simple_range(simplifier, a);
    if (range.least >> low == range.most >> low || !(~range.zeros >> low & bits_mask(count)))
        return simple_const(simplifier, count, (range.least & ~range.zeros) >> low);
    const uint64_t key = (uint64_t)a << 16 | low << 8 | count;
    TermId field = NO_TERM;
    if (recall(simplifier->fields, key, &field))
        return simple_known(simplifier, field);
    field = ++simplifier->depth < MAX_DEPTH ? field_inside(simplifier, a, low, count) : NO_TERM;
    simplifier->depth--;
    return remember(simplifier->fields, key,
                    field != NO_TERM ? field : field_as_it_stands(simplifier, a, low, count));
}
