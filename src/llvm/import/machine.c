// The intrinsics of the machines, which mean what their records say.
#include "llvm/import/importer.h"

#include "ir/bytes.h"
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
    return is_predicate_cast(call) || performer_in_parts(call, 0);
}

static TermId import_predicate_cast(Importer *importer, LLVMValueRef call, TermId predicate) {
    const Type type = import_type(importer, LLVMTypeOf(call));
    const Type old = graph_type(importer->graph, predicate);
    g_autoptr(Copier) done = copier_new(importer->graph, importer->graph);
    return type.bits == 1 && old.bits == 1 && type.lanes && old.lanes
               ? recast_predicate(importer, predicate, type, done)
               : refuse_instruction(importer, call);
}

static TermId join_parts(Graph *graph, const TermId *parts, uint32_t count, Type type) {
    if (count <= 1)
        return graph_cast(graph, OP_BITCAST, type, *parts);
    const uint32_t size = type_byte_count(type) / count;
    TermId whole = graph_const(graph, type_vector(count * size, 8), 0);
    for (uint32_t i = 0; i < count; i++)
        whole = bytes_overlay(graph, whole, bytes_of(graph, parts[i]),
                              graph_const(graph, type_vector(size, 1), 1),
                              graph_const(graph, type_int(WORD_BITS), -(Bits)i * size));
    return graph_cast(graph, OP_BITCAST, type, whole);
}

// For one lane alone, clang leaves the other lanes of a splat poison.
static TermId without_poison_lanes(const Graph *graph, TermId vector) {
    const Term *term = &graph->terms[vector];
    if (term->op != OP_INSERT)
        return vector;
    const TermId rest = without_poison_lanes(graph, term->operands[0]);
    const TermId lane = term->operands[1];
    return graph->terms[rest].op == OP_POISON                   ? lane
           : graph->terms[lane].op == OP_POISON || lane == rest ? rest
                                                                : vector;
}

// Where a class has words, a scalar operand is a register, and may have any value.
static bool has_valid_immediates(const Graph *graph, const Performer *performer,
                                 const TermId *operands) {
    const Record *record = performer->record;
    if (!record->signature.immediates || (record->has_words && record->precondition == NO_TERM))
        return true;
    Bits values[MAX_OPERANDS] = {0};
    for (uint8_t i = 0; i < record->signature.arity; i++) {
        if (!record_takes_scalar(record, i) || (record->has_words && !record_constrains(record, i)))
            continue;
        const Term *immediate = &graph->terms[without_poison_lanes(graph, operands[i])];
        if (immediate->op != OP_CONST)
            return false;
        values[i] = immediate->imm;
    }
    return record_accepts(record, performer->t, values);
}

// LLVM does not say what lies above a narrow scalar in the i32 that carries it.
static TermId leave_open_above(Importer *importer, TermId word, Type narrow) {
    Graph *graph = importer->graph;
    const Type type = graph_type(graph, word);
    if (narrow.lanes > 0 || narrow.bits >= type.bits)
        return word;
    const Term any = {.op = OP_FREEZE,
                      .type = type,
                      .arity = 1,
                      .operands = {graph_leaf(graph, OP_POISON, type, 0)}};
    const Bits kept = bits_mask(narrow.bits);
    return graph_binary(
        graph, OP_OR, graph_binary(graph, OP_AND, word, graph_const(graph, type, kept)),
        graph_binary(graph, OP_AND, add_term(importer, any), graph_const(graph, type, ~kept)));
}

TermId import_machine_call(Importer *importer, LLVMValueRef call, const TermId *arguments) {
    Graph *graph = importer->graph;
    const Performer *performer = performer_in_parts(call, 0);
    if (!performer)
        return import_predicate_cast(importer, call, arguments[0]);
    const Record *record = performer->record;
    const Type t = type_at_vscale(performer->t, importer->interface->vscale);
    if (t.lanes > MAX_LANES / MAX_PARTS && type_is_scalable(performer->t))
        return refuse_instruction(importer, call);
    if (graph_has_trait(record->graph, record->meaning, TRAIT_READS_FLOATS))
        check_denormals(importer);
    TermId operands[MAX_OPERANDS] = {0};
    for (uint8_t i = 0; i < record->signature.arity; i++) {
        const uint32_t count = intrinsic_part_count(performer->target, record, performer->t, i);
        TermId parts[MAX_PARTS] = {0};
        for (uint32_t k = 0; k < count; k++)
            parts[intrinsic_part_place(record, i, k)] = arguments[k];
        operands[i] = join_parts(graph, parts, count, intrinsic_type(record, t, i));
        arguments += count;
    }
    if (!has_valid_immediates(graph, performer, operands))
        return refuse(importer, "an immediate that is no constant within the instruction's range");
    const bool keeps_call = importer->interface->machine == performer->target;
    for (uint8_t i = 0; i < record->signature.arity && !keeps_call; i++)
        if (record_rereads(record, i))
            operands[i] = used_once(importer, operands[i]);
    return leave_open_above(
        importer,
        keeps_call ? intrinsic_call(performer->target, record, performer->t, graph, operands)
                   : intrinsic_meaning(record, t, graph, operands),
        type_instantiate(record->signature.result, t));
}
