// memset, memcpy and memmove. A short one of a fixed size is a load and a store of bytes, and any
// other is a range.
#include "llvm/import/memory.h"

#include "ir/value.h"
#include "llvm/import/match.h"

Request request_of_length(Importer *importer, Request request, TermId length) {
    Graph *graph = importer->graph;
    const Term known = graph_term(graph, length);
    request.is_range = known.op != OP_CONST || known.imm > MAX_LANES;
    request.size = request.is_range ? 1 : (uint32_t)known.imm;
    if (!request.is_range)
        return request;
    request.length = length;
    request.mask = known.op == OP_CONST ? NO_TERM
                                        : graph_unary(graph, OP_SPREAD, type_vector(1, 1),
                                                      bit_not(is_zero((Value){graph, length})).id);
    return request;
}

static Request move_request(Importer *importer, LLVMValueRef call, unsigned position,
                            TermId length) {
    return request_of_length(importer, request_at(importer, call, position, 1), length);
}

// It has to be settled, so one reading of it will do.
static TermId length_of(Importer *importer, LLVMValueRef call) {
    Graph *graph = importer->graph;
    const TermId given =
        match_use(importer, USE_VALUE, import_argument(importer, call, 2), NO_TERM);
    const uint32_t bits = address_type(importer).bits;
    const TermId anchor = anchored(importer, given);
    if (anchor == NO_TERM || (graph_type(graph, given).bits > bits && anchor != given)) {
        refuse(importer, "a length that depends on a freeze, or is wider than an address");
        return graph_const(graph, address_type(importer), 0);
    }
    if (anchor == given)
        return graph_const(graph, address_type(importer),
                           MIN(graph->terms[given].imm, bits_mask(bits)));
    require_settled(importer, given);
    return resize((Value){graph, or_zero(importer, anchor)}, bits).id;
}

void copy_block(Importer *importer, const Request *to, const Request *from, bool are_apart) {
    Graph *graph = importer->graph;
    const Entry read = access_begin(importer, from, false);
    const guint copied = importer->log->len;
    const TermId bytes = access_read(importer, &read, PLANE_DATA);
    const TermId provenance = access_read(importer, &read, PLANE_PROVENANCE);
    Entry written = access_begin(importer, to, true);
    if (are_apart)
        require_apart(importer, &written, &read,
                      is_zero((Value){graph, distance_from(importer, read.at, written.at)}).id);
    if (to->is_range && is_in_local(importer, read.at, true) != truth(importer, false))
        refuse(importer, "a long copy from an alloca that may be dead");
    written.copied = to->is_range ? copied : 0;
    access_write(importer, written, bytes, provenance);
}

void import_block_move(Importer *importer, LLVMValueRef call, const char *name) {
    Graph *graph = importer->graph;
    if (!LLVMIsNull(LLVMGetOperand(call, 3)))
        refuse(importer, "a volatile %s", name);
    const bool sets = g_str_has_prefix(name, "memset");
    const TermId length = length_of(importer, call);
    const Request to = move_request(importer, call, 0, length);
    const Request from = sets ? to : move_request(importer, call, 1, length);
    const TermId byte = sets ? import_argument(importer, call, 1) : NO_TERM;
    if (to.size == 0 || is_refused(importer))
        return;
    if (sets) {
        store_value(importer, &to, graph_unary(graph, OP_SPREAD, type_vector(to.size, 8), byte));
        return;
    }
    copy_block(importer, &to, &from, g_str_has_prefix(name, "memcpy"));
}
