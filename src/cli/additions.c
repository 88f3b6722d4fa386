// What a new instruction does has to be trusted. All else that a record says is checked here:
// against LLVM, against its own meaning, and against the records before it.
#include "cli/additions.h"

#include "ir/copy.h"
#include "rules/prove.h"
#include "target/intrinsic.h"
#include "llvm/buildable.h"

typedef struct {
    const Target *target;
    const Record *record;
    Stanza stanza;
    Type t;
    const char *t_text;
    Solver *solver;
    double seconds;
} Check;

static bool is_same_intrinsic(const Check *check, const Record *other, Type t) {
    const Record *record = check->record;
    g_autofree char *name = intrinsic_name(check->target, record, check->t);
    g_autofree char *other_name = intrinsic_name(check->target, other, t);
    bool is_same =
        g_strcmp0(name, other_name) == 0 && other->signature.arity == record->signature.arity;
    for (uint8_t i = 0; is_same && i <= record->signature.arity; i++)
        is_same = type_equal(intrinsic_type(record, check->t, i), intrinsic_type(other, t, i));
    return is_same;
}

// A predicate is uniform within each lane of the user's record, as it is in a rule.
static Verdict compare_meanings(const Check *check, const Record *other, Type t) {
    const Record *record = check->record;
    g_autoptr(Graph) graph = graph_new();
    TermId operands[MAX_OPERANDS];
    for (uint8_t i = 0; i < record->signature.arity; i++) {
        const Type type = type_instantiate(record->signature.operands[i], check->t);
        operands[i] = record_takes_scalar(record, i)
                          ? graph_cast(graph, OP_SPREAD, type,
                                       graph_input(graph, type_lane(type), i, FLAG_SYMBOL))
                          : graph_input(graph, type, i, FLAG_NOUNDEF);
    }
    TermId roots[2] = {intrinsic_spelling(check->target, record, check->t, graph, operands)};
    g_autoptr(Copier) copier = copier_new(graph, graph);
    for (TermId id = 0; id <= roots[0]; id++) {
        Term call = graph_term(graph, id);
        if (call.op == OP_CALL)
            copier_bind(copier, id, intrinsic_call(check->target, other, t, graph, call.operands));
    }
    roots[1] = copier_copy(copier, roots[0]);
    target_expand(check->target, EXPAND_MEANING, graph, graph, check->t, roots, 2);
    Claim claim = {.graph = graph,
                   .source = program_of(graph, roots[0]),
                   .target = program_of(graph, roots[1]),
                   .deadline = deadline_in(check->seconds)};
    if (record->precondition != NO_TERM)
        program_require(graph, &claim.source,
                        graph_inline(graph, record->graph, record->precondition, check->t, operands,
                                     record->signature.arity));
    g_auto(Proof) proof = refine_prove(check->solver, &claim);
    return proof.verdict;
}

static bool check_intrinsic(const Check *check, GError **error) {
    const Line *line = stanza_find(check->stanza, "Intrinsic");
    if (!line)
        return true;
    g_autofree char *mismatch = intrinsic_mismatch(check->target, check->record, check->t);
    if (mismatch)
        return line_fail(line, error, "%s", mismatch);
    for (const Record *other = check->target->records; other < check->record; other++) {
        for (const Type *t = other->types.types; t < other->types.types + other->types.count; t++) {
            if (!is_same_intrinsic(check, other, *t))
                continue;
            const Verdict verdict = compare_meanings(check, other, *t);
            return verdict == VERDICT_PROVED ||
                   line_fail(line, error,
                             "at %s, the meaning %s that which %s gives this intrinsic",
                             check->t_text,
                             verdict == VERDICT_REFUTED ? "differs from" : "is not proved to be",
                             other->signature.name);
        }
    }
    return true;
}

static Op find_unbuildable(const Check *check) {
    g_autoptr(Graph) graph = graph_new();
    TermId root = check->record->spelling;
    target_expand(check->target, EXPAND_SPELLING, check->record->graph, graph, check->t, &root, 1);
    return unbuildable_op(graph, root, check->t);
}

// One that is undecided here is proved again with each rule that uses it.
static bool check_spelling(const Check *check, GError **error) {
    const Record *record = check->record;
    const Line *line = stanza_find(check->stanza, "Spelling");
    const bool is_built = line || record->is_lanewise || record_fits_any_length(record);
    const Op op = is_built && record->spelling != NO_TERM ? find_unbuildable(check) : OP_NONE;
    if (op != OP_NONE)
        return line_fail(line ? line : check->stanza.lines, error,
                         "this '%s' cannot be written as IR; give the record another 'Spelling:'",
                         OPS[op].text);
    if (!line)
        return true;
    g_auto(RuleProof) result = record_prove_spelling(check->target, record, check->t, check->solver,
                                                     deadline_in(check->seconds));
    return result.proof.verdict != VERDICT_REFUTED ||
           line_fail(line, error, "at %s, the spelling does not refine the meaning", check->t_text);
}

static bool check_record(Check check, GError **error) {
    for (uint32_t i = 0; i < check.record->types.count; i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        check.t = check.record->types.types[i];
        type_print(text, check.t);
        check.t_text = text->str;
        if (!check_intrinsic(&check, error) || !check_spelling(&check, error))
            return false;
    }
    return true;
}

bool additions_load(const char *path, double seconds, GError **error) {
    g_autoptr(GString) text = file_read(path, error);
    g_autoptr(Target) target =
        text ? target_parse_additions(TARGETS, file_label(path), text, error) : NULL;
    if (!target)
        return false;
    g_autoptr(Solver) solver = solver_new();
    const Record *added = target->records + target_inherited_count(target);
    for (size_t i = 0; i < target->document->stanza_count; i++)
        if (!check_record((Check){.target = target,
                                  .record = &added[i],
                                  .stanza = target->document->stanzas[i],
                                  .solver = solver,
                                  .seconds = seconds},
                          error))
            return false;
    targets_replace(g_steal_pointer(&target));
    return true;
}
