#include "llvm/import/branches.h"

#include "ir/value.h"
#include "llvm/import/match.h"

enum { MAX_LOGIC_DEPTH = 6 };

// Where a value that is picked among constants is that one. NO_TERM if it is not so picked.
static Path where_equal(Importer *importer, TermId value, TermId constant) {
    const Paths *paths = &importer->interface->paths;
    const Term term = graph_term(importer->graph, value);
    if (term.op == OP_CONST)
        return truth(importer, value == constant);
    const Path first = term.op == OP_SELECT && term_is_path(paths, term.operands[0])
                           ? where_equal(importer, term.operands[1], constant)
                           : NO_TERM;
    const Path second =
        first == NO_TERM ? NO_TERM : where_equal(importer, term.operands[2], constant);
    return second == NO_TERM ? NO_TERM : path_select(paths, term.operands[0], first, second);
}

// A compare is tested as `==` or `<`, so that both sides test the same however they put it.
static Path test_of(Importer *importer, TermId condition) {
    const Paths *paths = &importer->interface->paths;
    Term term = graph_term(importer->graph, condition);
    const bool is_negated = term.op == OP_NE || term.op == OP_UGE || term.op == OP_ULE ||
                            term.op == OP_SGE || term.op == OP_SLE;
    term.op = is_negated ? op_negated(term.op) : term.op;
    if (term.op == OP_UGT || term.op == OP_SGT)
        condition =
            graph_binary(importer->graph, OPS[term.op].swapped, term.operands[1], term.operands[0]);
    else if (term.op >= OP_EQ && term.op <= OP_SLE)
        condition = graph_binary(importer->graph, term.op, term.operands[0], term.operands[1]);
    const Path path = path_where(
        paths,
        is_settled(importer, condition)
            ? condition
            : or_zero(importer, graph_unary(importer->graph, OP_SETTLE, TYPE_BOOL, condition)));
    return is_negated ? path_not(paths, path) : path;
}

// A condition that is settled comes to the same whichever way its parts are. Taken apart, it gives
// the paths that a branch on each part would.
static Path diagram_of(Importer *importer, TermId condition, uint32_t depth) {
    const Paths *paths = &importer->interface->paths;
    const Term term = graph_term(importer->graph, condition);
    const bool is_logic = term.op == OP_SELECT || (term.op >= OP_AND && term.op <= OP_XOR);
    if (term_is_path(paths, condition))
        return condition;
    if (term.op == OP_SETTLE && !term.imm)
        return diagram_of(importer, term.operands[0], depth);
    if ((term.op == OP_EQ || term.op == OP_NE) &&
        importer->graph->terms[term.operands[1]].op == OP_CONST) {
        const bool is_bit = graph_type(importer->graph, term.operands[0]).bits == 1;
        const Path equal = is_bit ? diagram_of(importer, term.operands[0], depth)
                                  : where_equal(importer, term.operands[0], term.operands[1]);
        const bool turns = (term.op == OP_NE) != (is_bit && term.operands[1] == paths->never);
        if (equal != NO_TERM)
            return turns ? path_not(paths, equal) : equal;
    }
    if (!is_logic || depth == MAX_LOGIC_DEPTH)
        return test_of(importer, condition);
    const Path first = diagram_of(importer, term.operands[0], depth + 1);
    const Path second = diagram_of(importer, term.operands[1], depth + 1);
    if (term.op == OP_AND || term.op == OP_OR)
        return (term.op == OP_AND ? path_and : path_or)(paths, first, second);
    return term.op == OP_XOR ? path_select(paths, first, path_not(paths, second), second)
                             : path_select(paths, first, second,
                                           diagram_of(importer, term.operands[2], depth + 1));
}

// The part of `from` on which the condition is true. The source may rely on that there.
static Path where_true(Importer *importer, Path from, TermId condition) {
    const Path path =
        path_and(&importer->interface->paths, from, diagram_of(importer, condition, 0));
    if (importer->side == SIDE_SOURCE)
        g_array_append_vals(importer->conditions, &(Guarded){path, condition}, 1);
    return path;
}

static TermId opposite(Importer *importer, TermId condition) {
    return graph_binary(importer->graph, OP_XOR, condition, truth(importer, true));
}

GArray *import_branch(Importer *importer, LLVMValueRef terminator) {
    GArray *edges = g_array_new(FALSE, FALSE, sizeof(Path));
    Path rest = importer->place.is_reached;
    const bool is_switch = LLVMIsASwitchInst(terminator);
    if (!is_switch && !LLVMIsConditional(terminator))
        return g_array_append_val(edges, rest);
    TermId value = import_operand(importer, terminator, 0);
    value = match_use(importer, USE_BRANCH, value, NO_TERM);
    // A negation is settled if its operand is.
    const Term term = graph_term(importer->graph, value);
    require_settled(importer,
                    term.op == OP_XOR && graph_is_const(importer->graph, term.operands[1], 1)
                        ? term.operands[0]
                        : value);
    for (unsigned i = 1; i < LLVMGetNumSuccessors(terminator); i++) {
        TermId is_case =
            is_switch
                ? graph_add_folded(
                      importer->graph,
                      (Term){.op = OP_EQ,
                             .type = TYPE_BOOL,
                             .arity = 2,
                             .operands = {value, import_fields(importer, LLVMGetSwitchCaseValue(
                                                                             terminator, i))
                                                     .at[0]}})
                : value;
        // A survey takes every edge, as it cannot know which the proof will.
        if (importer->interface->pairing && importer->interface->pairing->is_survey)
            is_case = graph_input(importer->graph, TYPE_BOOL, UINT32_MAX - importer->graph->count,
                                  FLAG_NOUNDEF);
        g_array_append_vals(edges, &(Path){where_true(importer, rest, is_case)}, 1);
        rest = where_true(importer, rest, opposite(importer, is_case));
    }
    // The default of a switch is its first successor.
    return g_array_insert_val(edges, is_switch ? 0 : 1, rest);
}
