#include "smt/summands.h"

#include "ir/copy.h"
#include "ir/scalarize.h"
#include "ir/value.h"
#include "smt/polynomial.h"

// A variable in more summands than this, as a weight is, does not tie them together.
enum { MAX_TIED = 12, MIN_GROUPS = 3 };

// An array of Monomial: the difference of the two sides, with what they have in common left out.
static GArray *difference_of(const Graph *graph, TermId equation) {
    const Term *sides = &graph->terms[equation];
    const Bits mask = bits_mask(graph_type(graph, sides->operands[0]).bits);
    g_autofree Bits *factors = g_new0(Bits, equation);
    factors[sides->operands[0]]++;
    factors[sides->operands[1]]--;
    GArray *parts = g_array_new(FALSE, FALSE, sizeof(Monomial));
    for (TermId id = equation; id-- > 0;) {
        const Term *term = &graph->terms[id];
        const Monomial part = {id, factors[id] & mask};
        if (part.factor && (term->op == OP_ADD || term->op == OP_SUB)) {
            factors[term->operands[0]] += part.factor;
            factors[term->operands[1]] += term->op == OP_ADD ? part.factor : -part.factor;
        } else if (part.factor) {
            g_array_append_val(parts, part);
        }
    }
    return parts;
}

static guint leader_of(guint *leaders, guint part) {
    while (leaders[part] != part)
        part = leaders[part] = leaders[leaders[part]];
    return part;
}

// For each part, one of its group. Any grouping is sound.
static guint *group_parts(const Graph *graph, const GArray *parts) {
    g_autoptr(GHashTable) users =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    guint *leaders = g_new(guint, parts->len);
    for (guint i = 0; i < parts->len; i++) {
        leaders[i] = i;
        g_autoptr(GArray) order = graph_order(graph, &g_array_index(parts, Monomial, i).term, 1);
        for (guint k = 0; k < order->len; k++) {
            gpointer key = GUINT_TO_POINTER(id_at(order, k));
            if (!term_is_their_variable(&graph->terms[id_at(order, k)]))
                continue;
            if (!g_hash_table_contains(users, key))
                g_hash_table_insert(users, key, g_array_new(FALSE, FALSE, sizeof(guint)));
            g_array_append_val(g_hash_table_lookup(users, key), i);
        }
    }
    GHashTableIter each;
    gpointer value = NULL;
    for (g_hash_table_iter_init(&each, users); g_hash_table_iter_next(&each, NULL, &value);) {
        const GArray *tied = value;
        for (guint i = 1; i < tied->len && tied->len <= MAX_TIED; i++) {
            const guint first = leader_of(leaders, g_array_index(tied, guint, 0));
            leaders[leader_of(leaders, g_array_index(tied, guint, i))] = first;
        }
    }
    return leaders;
}

static GArray *goals_of_equation(Normal normal, TermId equation, Graph *graph) {
    g_autoptr(GArray) parts = difference_of(normal.graph, equation);
    g_autofree guint *leaders = group_parts(normal.graph, parts);
    g_autofree Value *sums = g_new0(Value, parts->len);
    g_autoptr(Copier) copier = copier_new(normal.graph, graph);
    for (guint i = 0; i < parts->len; i++) {
        const Monomial part = g_array_index(parts, Monomial, i);
        const Value term = {graph, copier_copy(copier, part.term)};
        const Value multiple = value_apply(OP_MUL, 0, term, like(term, (SignedBits)part.factor));
        Value *sum = &sums[leader_of(leaders, i)];
        *sum = sum->graph ? plus(*sum, multiple) : multiple;
    }
    g_autoptr(GArray) goals = g_array_new(FALSE, FALSE, sizeof(TermId));
    for (guint i = 0; i < parts->len; i++)
        if (sums[i].graph)
            g_array_append_vals(goals, &(TermId){is_zero(sums[i]).id}, 1);
    return parts->len == 0 || goals->len >= MIN_GROUPS ? g_steal_pointer(&goals) : NULL;
}

// The form fails only where every literal is met, so it is enough to rule out one.
GArray *summand_goals(Normal normal, Graph *graph) {
    g_autoptr(GArray) literals = normal_literals(normal);
    for (guint i = literals->len; i-- > 0;) {
        const Literal literal = g_array_index(literals, Literal, i);
        const Term *term = &normal.graph->terms[literal.term];
        if (term->op == OP_EQ && !literal.value &&
            !type_is_wide(graph_type(normal.graph, term->operands[0])))
            return goals_of_equation(normal, literal.term, graph);
    }
    return NULL;
}
