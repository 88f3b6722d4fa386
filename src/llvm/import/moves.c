// memset, memcpy and memmove.
#include "llvm/import/memory.h"

#include "ir/value.h"

void import_block_move(Importer *importer, LLVMValueRef call, const char *name) {
    Graph *graph = importer->graph;
    uint64_t size = 0;
    if (!constant_splat(LLVMGetOperand(call, 2), &size) || size > MAX_LANES ||
        !LLVMIsNull(LLVMGetOperand(call, 3)))
        refuse(importer, "a %s that is volatile, of a variable size, or of more than %d bytes",
               name, MAX_LANES);
    const bool sets = g_str_has_prefix(name, "memset");
    const Request to = request_at(importer, call, 0, (uint32_t)size);
    const Request from = sets ? to : request_at(importer, call, 1, (uint32_t)size);
    const TermId byte = sets ? import_argument(importer, call, 1) : NO_TERM;
    if (size == 0 || is_refused(importer))
        return;
    if (sets) {
        store_value(importer, &to, graph_unary(graph, OP_SPREAD, type_vector(to.size, 8), byte));
        return;
    }
    const Entry read = access_begin(importer, &from, false);
    const TermId bytes = access_read(importer, &read, PLANE_DATA);
    const TermId provenance = access_read(importer, &read, PLANE_PROVENANCE);
    const Entry written = access_begin(importer, &to, true);
    if (g_str_has_prefix(name, "memcpy"))
        require_apart(importer, &written, &read,
                      is_zero((Value){graph, distance_from(importer, read.at, written.at)}).id);
    access_write(importer, written, bytes, provenance);
}
