// The intrinsics of the machines, which mean what their records say.
#include "llvm/import/importer.h"

#include "ir/copy.h"
#include "llvm/machine.h"

// A predicate has a bit for each byte, so it has fewer lanes only where those bits are alike.
static TermId recast_predicate(Importer *importer, TermId predicate, Type type, Copier *done) {
    Term term = graph_term(importer->graph, predicate);
    if (done->copies[predicate] != NO_TERM)
        return done->copies[predicate];
    if (type.lanes % term.type.lanes == 0)
        return graph_cast(importer->graph, OP_SPREAD, type, predicate);
    if (term.op == OP_SPREAD)
        return recast_predicate(importer, term.operands[0], type, done);
    if (term.op != OP_CONST && term.op != OP_AND && term.op != OP_OR && term.op != OP_XOR)
        return refuse(importer, "a cast of a predicate whose bits may differ within a lane");
    term.type = type;
    for (uint8_t i = 0; i < term.arity && !is_refused(importer); i++)
        term.operands[i] = recast_predicate(importer, term.operands[i], type, done);
    return done->copies[predicate] = graph_add(importer->graph, term);
}

bool is_machine_call(LLVMValueRef call) {
    return is_predicate_cast(call) || performer_of(call, 0);
}

TermId import_machine_call(Importer *importer, LLVMValueRef call, TermId *operands) {
    Graph *graph = importer->graph;
    const Performer *performer = performer_of(call, 0);
    if (!performer) {
        const Type type = import_type(importer, LLVMTypeOf(call));
        const Type old = graph_type(graph, operands[0]);
        g_autoptr(Copier) done = copier_new(graph, graph);
        return type.bits == 1 && old.bits == 1 && type.lanes && old.lanes
                   ? recast_predicate(importer, operands[0], type, done)
                   : refuse_instruction(importer, call);
    }
    const Record *record = performer->record;
    if (graph_has_trait(record->graph, record->meaning, TRAIT_READS_FLOATS))
        check_denormals(importer);
    const bool keeps_call = importer->interface->machine == performer->target;
    for (uint8_t i = 0; i < record->signature.arity; i++) {
        const Type type = intrinsic_type(record, performer->t, i);
        const Term operand = graph_term(graph, operands[i]);
        if (!record->has_words && record_takes_scalar(record, i) &&
            (operand.op != OP_CONST || operand.imm > performer->t.bits))
            return refuse(importer, "an immediate that is no constant within the lane's width");
        operands[i] = graph_cast(graph, OP_BITCAST, type, operands[i]);
        if (!keeps_call && record_rereads(record, i))
            operands[i] = add_term(
                importer,
                (Term){.op = OP_SETTLE, .type = type, .arity = 1, .operands = {operands[i]}});
    }
    return keeps_call ? intrinsic_call(performer->target, record, performer->t, graph, operands)
                      : intrinsic_meaning(record, performer->t, graph, operands);
}
