// The floating-point environment, and fast-math flags.
//
// reassoc, arcp, contract and afn license rewrites instead of saying what a value is. A proof takes
// no such licence, and holds if the target is given none that the source had not.
#include "llvm/import/importer.h"

#include <string.h>

static uint32_t licences_of(const Importer *importer, Side side, TermId id) {
    return GPOINTER_TO_UINT(
        g_hash_table_lookup(importer->interface->licences[side], GUINT_TO_POINTER(id)));
}

static void note_licences(Importer *importer, LLVMValueRef instruction, TermId rounding) {
    const uint32_t licences =
        fast_math_of(instruction) & (LLVMFastMathAllowReassoc | LLVMFastMathAllowReciprocal |
                                     LLVMFastMathAllowContract | LLVMFastMathApproxFunc);
    g_hash_table_insert(importer->interface->licences[importer->side], GUINT_TO_POINTER(rounding),
                        GUINT_TO_POINTER(licences));
    importer->has_licences |= licences != 0;
    if (licences)
        doubt(importer, "the two differ unless reassoc, arcp, contract or afn allows it, and those "
                        "are not modelled");
}

bool takes_no_more_licence(Importer *importer, TermId source, TermId target) {
    if (!importer->has_licences)
        return true;
    g_autoptr(GArray) order = graph_order(importer->graph, &target, 1);
    for (guint i = 0; i < order->len; i++) {
        const TermId id = id_at(order, i);
        if (licences_of(importer, SIDE_TARGET, id) &
            ~licences_of(importer, SIDE_SOURCE, id == target ? source : id))
            return false;
    }
    return true;
}

static bool is_same_operation(const Term *a, const Term *b) {
    return a->op == b->op && (uint64_t)a->imm == (uint64_t)b->imm && a->arity == b->arity &&
           memcmp(a->operands, b->operands, a->arity * sizeof(TermId)) == 0;
}

// What the source allows wherever it has this operation or, if nowhere, wherever it rounds.
static uint32_t licences_allowed(const Importer *importer, TermId id) {
    uint32_t everywhere = UINT32_MAX;
    uint32_t for_same = UINT32_MAX;
    GHashTableIter each;
    g_hash_table_iter_init(&each, importer->interface->licences[SIDE_SOURCE]);
    for (gpointer other = NULL, licences = NULL;
         g_hash_table_iter_next(&each, &other, &licences);) {
        everywhere &= GPOINTER_TO_UINT(licences);
        if (is_same_operation(&importer->graph->terms[id],
                              &importer->graph->terms[GPOINTER_TO_UINT(other)]))
            for_same &= GPOINTER_TO_UINT(licences);
    }
    return for_same != UINT32_MAX ? for_same : everywhere;
}

// The licences of the operations under `root`. One of the target's that is not allowed counts as
// all.
static uint32_t licences_under(const Importer *importer, Side side, TermId root) {
    g_autoptr(GArray) order = graph_order(importer->graph, &root, 1);
    uint32_t all = 0;
    for (guint i = 0; i < order->len; i++) {
        const uint32_t own = licences_of(importer, side, id_at(order, i));
        all |= own && side == SIDE_TARGET && own & ~licences_allowed(importer, id_at(order, i))
                   ? UINT32_MAX
                   : own;
    }
    return all;
}

static bool sides_are_identical(const Importer *importer, const TermId *roots) {
    if (roots[SIDE_SOURCE] != roots[SIDE_TARGET])
        return false;
    g_autoptr(GArray) order = graph_order(importer->graph, &roots[SIDE_TARGET], 1);
    for (guint i = 0; i < order->len; i++)
        if (licences_of(importer, SIDE_TARGET, id_at(order, i)) &
            ~licences_of(importer, SIDE_SOURCE, id_at(order, i)))
            return false;
    return true;
}

void check_licences(Importer *importer) {
    if (g_hash_table_size(importer->interface->licences[SIDE_TARGET]) == 0)
        return;
    const Pair *pair = importer->interface->pair;
    for (guint i = 0; i <= pair->observations->len; i++) {
        const TermId *roots = i < pair->observations->len
                                  ? g_array_index(pair->observations, Observation, i).values
                                  : pair->defined;
        if (!sides_are_identical(importer, roots) &&
            licences_under(importer, SIDE_TARGET, roots[SIDE_TARGET]) &
                ~licences_under(importer, SIDE_SOURCE, roots[SIDE_SOURCE]))
            refuse(importer, "reassoc, arcp, contract or afn where the source has none");
    }
}

// LangRef names the machines that give a NaN no payload of their own.
static bool has_plain_nans(const Importer *importer) {
    static const char *const MACHINES[] = {"x86_64", "i386", "i686", "arm", "thumb", "aarch64"};
    for (size_t i = 0; i < G_N_ELEMENTS(MACHINES); i++)
        if (g_str_has_prefix(LLVMGetTarget(LLVMGetGlobalParent(importer->function)), MACHINES[i]))
            return true;
    return false;
}

void check_denormals(Importer *importer) {
    g_autofree char *mode = function_denormal_mode(importer->function);
    if (mode)
        refuse(importer, "the attribute %s", mode);
}

TermId add_operation(Importer *importer, LLVMValueRef instruction, Term term) {
    const Op op = term.op == OP_REDUCE ? (Op)term.imm : term.op;
    term.flags |= value_flags(fast_math_of(instruction));
    if (op_is_fcmp(op) || op_has(op, TRAIT_MAKES_NAN))
        check_denormals(importer);
    if (op_has(op, TRAIT_MAKES_NAN) && has_plain_nans(importer))
        term.flags |= FLAG_PLAIN_NAN;
    // Hexagon's code is held to the payload that its instructions give.
    if (op_has(op, TRAIT_MAKES_NAN) && importer->interface->is_concrete &&
        g_str_has_prefix(LLVMGetTarget(LLVMGetGlobalParent(importer->function)), "hexagon"))
        term.flags |= FLAG_ONES_NAN;
    const TermId id = add_term(importer, term);
    if (op_has(op, TRAIT_ROUNDS))
        note_licences(importer, instruction, id);
    return id;
}

Fields apply_fast_math(Importer *importer, LLVMValueRef instruction, Fields value) {
    if (value.ties && value_flags(fast_math_of(instruction)))
        refuse(importer, "fast-math flags on a select of aggregates");
    for (uint32_t i = 0; i < value.count && value_flags(fast_math_of(instruction)); i++)
        value.at[i] = add_operation(importer, instruction,
                                    (Term){.op = OP_FAST_MATH,
                                           .type = graph_type(importer->graph, value.at[i]),
                                           .arity = 1,
                                           .operands = {value.at[i]}});
    return value;
}
