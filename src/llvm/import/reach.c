#include "llvm/import/reach.h"

#include "llvm/import/object.h"

enum { ERRNO_BYTES = 4 };

static void reach_free(gpointer data) {
    Reach *reach = data;
    g_array_unref(reach->pointees);
    g_array_unref(reach->freeing.provenances);
    g_ptr_array_unref(reach->spared);
    g_free(reach);
}

Reach *reach_new(Importer *importer) {
    GPtrArray **reaches = &importer->interface->calls.reaches;
    if (!*reaches)
        *reaches = g_ptr_array_new_with_free_func(reach_free);
    Reach *reach = g_new(Reach, 1);
    *reach = (Reach){.unwinds = truth(importer, false),
                     .pointees = g_array_new(FALSE, FALSE, sizeof(Pointee)),
                     .freeing = {g_array_new(FALSE, FALSE, sizeof(TermId)), FREES_ONLY_THEM},
                     .spared = g_ptr_array_new()};
    g_ptr_array_add(*reaches, reach);
    return reach;
}

bool reach_add(Importer *importer, Reach *reach, TermId pointer, LLVMValueRef value, bool is_seen,
               bool is_changed) {
    Graph *graph = importer->graph;
    const Type type = graph_type(graph, pointer);
    const TermId anchor =
        type.kind == TYPE_POINTER && !type.lanes ? anchored(importer, pointer) : NO_TERM;
    if (anchor == NO_TERM)
        return false;
    const Location at = locate(importer, pointer);
    const Pointee pointee = {at.root, origin_of(value),
                             object_at(importer, at, name_of(importer, value)), is_seen,
                             is_changed};
    g_array_append_val(reach->pointees, pointee);
    if (is_seen && is_changed && !local_at(importer, at.root))
        g_array_append_vals(
            reach->freeing.provenances,
            &(TermId){provenance_at(importer, object_index(importer, at.root, NULL, true)).id}, 1);
    if (is_seen && !is_settled(importer, pointer) && graph_term(graph, pointer).op != OP_SETTLE)
        suppose(importer, graph_binary(graph, OP_EQ, anchor, pointer),
                "the two differ only if a call is given an undef or poison pointer");
    return true;
}

bool reach_may_change(const Importer *importer, const Reach *reach, LLVMValueRef origin) {
    if (!reach)
        return true;
    if (origin && g_ptr_array_find(reach->spared, origin, NULL))
        return false;
    bool may =
        reach->changes_all || (reach->changes_errno && !(origin && LLVMIsAAllocaInst(origin)));
    for (guint i = 0; i < reach->pointees->len && !may; i++) {
        const Pointee *pointee = &g_array_index(reach->pointees, Pointee, i);
        may = pointee->is_changed && !are_other_objects(importer, pointee->origin, origin);
    }
    return may;
}

// An access keeps to the object of its pointer. A stretch has only its address.
static TermId bytes_of_pointee(Importer *importer, const Pointee *pointee, const Entry *read) {
    if (read->at.root == NO_TERM)
        return bytes_inside(importer, pointee->object, read->at, read->size);
    if (read->at.root == pointee->root)
        return all_of(importer, read->size, true);
    const Value own =
        provenance_at(importer, object_index(importer, read->at.root, read->name, true));
    const Value given =
        provenance_at(importer, object_index(importer, pointee->root, "an argument", true));
    return graph_unary(importer->graph, OP_SPREAD, type_vector(read->size, 1),
                       equal(own, given).id);
}

static TermId bytes_of_no_pointee(Importer *importer, const Reach *reach, const Entry *read,
                                  bool for_change) {
    const TermId none = all_of(importer, read->size, false);
    TermId is_outside = all_of(importer, read->size, true);
    for (guint i = 0; i < reach->pointees->len; i++) {
        const Pointee *pointee = &g_array_index(reach->pointees, Pointee, i);
        if (!(for_change ? pointee->is_changed : pointee->is_seen) ||
            are_other_objects(importer, pointee->origin, read->origin))
            continue;
        const TermId is_inside = bytes_of_pointee(importer, pointee, read);
        if (graph_is_const(importer->graph, is_inside, 1))
            return none;
        is_outside = graph_select(importer->graph, is_inside, none, is_outside);
    }
    return is_outside;
}

static bool may_be_errno(const Entry *read) {
    return read->at.root == NO_TERM || read->is_masked ||
           (read->size <= ERRNO_BYTES && !(read->origin && LLVMIsAAllocaInst(read->origin)));
}

TermId bytes_unchanged(Importer *importer, const Reach *reach, const Entry *read) {
    const TermId all = all_of(importer, read->size, true);
    if (!reach_may_change(importer, reach, read->origin))
        return all;
    TermId is_unchanged =
        !reach || reach->changes_all || (reach->changes_errno && may_be_errno(read))
            ? all_of(importer, read->size, false)
            : bytes_of_no_pointee(importer, reach, read, true);
    for (guint i = 0; reach && !read->origin && i < reach->spared->len; i++) {
        const Local *local = local_of(importer, reach->spared->pdata[i]);
        if (local)
            is_unchanged = graph_select(
                importer->graph,
                bytes_inside(importer, object_at(importer, locate(importer, local->root), NULL),
                             read->at, read->size),
                all, is_unchanged);
    }
    return is_unchanged;
}

TermId bytes_unseen(Importer *importer, const Reach *reach, const Entry *read) {
    const TermId none = all_of(importer, read->size, false);
    return !reach || reach->sees_all ? none
                                     : when(importer, reach->unwinds, none,
                                            bytes_of_no_pointee(importer, reach, read, false));
}
