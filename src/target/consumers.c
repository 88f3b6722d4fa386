#include "target/consumers.h"

#include "ir/cell.h"
#include "ir/copy.h"
#include "target/intrinsic.h"

// Each condition that is an input is a compare with the input at `spare`.
static Consumed with_compares(const Graph *graph, TermId root, Type t, uint32_t spare,
                              const char *name) {
    Graph *whole = graph_new();
    g_autoptr(Copier) copier = copier_new(graph, whole);
    for (TermId id = 0; id < graph->count; id++) {
        const Term *term = &graph->terms[id];
        if (term->op == OP_INPUT && term->type.bits == 1)
            copier_bind(copier, id,
                        graph_binary(whole, OP_SGT, graph_input(whole, t, (uint32_t)term->imm, 0),
                                     graph_input(whole, t, spare, 0)));
    }
    return (Consumed){whole, copier_copy(copier, root), false, name};
}

static TermId selected(Graph *graph, TermId condition, Type type, uint32_t first_input) {
    const TermId if_true = graph_input(graph, type, first_input, 0);
    return graph_select(graph, condition, if_true, graph_input(graph, type, first_input + 1, 0));
}

Consumers consumers_of(const Target *target, Writing writing, Graph *graph, TermId root, Type t,
                       uint32_t input_count) {
    const uint32_t spare = input_count + 2;
    if (writing == WRITE_INTRINSICS && cell_memory_of(graph, root) == NO_TERM) {
        g_autoptr(Graph) written = graph_new();
        intrinsics_write(target, graph, written, t, &root, 1, NULL);
        const Type type = graph_type(written, root);
        if (type.bits == 1)
            root = selected(written, root, type_with_bits(type, 8), input_count);
        return (Consumers){{with_compares(written, root, t, spare, "")}, 1};
    }
    if (graph_type(graph, root).bits != 1)
        return (Consumers){{with_compares(graph, root, t, input_count, "")}, 1};
    const TermId select = selected(graph, root, t, input_count);
    const TermId extension = graph_unary(graph, t.lanes ? OP_SEXT : OP_ZEXT, t, root);
    Consumers consumers = {{with_compares(graph, select, t, spare, ".select"),
                            with_compares(graph, extension, t, spare, ".ext")},
                           2};
    if (t.lanes == 0) {
        consumers.at[consumers.count] = with_compares(graph, root, t, spare, ".branch");
        consumers.at[consumers.count++].branches = true;
    }
    return consumers;
}

void consumers_clear(Consumers *consumers) {
    for (; consumers->count > 0; consumers->count--)
        graph_free(consumers->at[consumers->count - 1].graph);
}
