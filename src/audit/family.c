#include "audit/family.h"

#include "llvm/export.h"
#include "llvm/reduce.h"

enum { LANES_FOR_ANY = 4 };

typedef struct {
    const Target *target;
    const Family *family;
    const Pattern *pattern;
    const char *name;
    Graph *graph;
    TermId root;
    Type t;
} Member;

typedef void (*MemberVisitor)(void *context, const Member *member);

static void each_member(const Family *family, const TypeList *types, const Target *target,
                        MemberVisitor visit, void *context) {
    for (guint i = 0; i < family->patterns->len; i++) {
        const Pattern *pattern = family->patterns->pdata[i];
        for (guint k = 0; k < pattern->samples->len * types->count; k++) {
            const guint sample = k / types->count;
            Type t = types->types[k % types->count];
            if (!pattern_exists_at(pattern, target, t))
                continue;
            t.lanes = t.lanes == ANY_LANES ? LANES_FOR_ANY : t.lanes;
            g_autoptr(Graph) graph = graph_new();
            const TermId root = pattern_instantiate(
                pattern, g_array_index(pattern->samples, Sample, sample), t, graph);
            g_autofree char *name = g_strdup_printf("p%u.s%u.%s%.0ui%u", i, sample,
                                                    t.lanes ? "v" : "", t.lanes, t.bits);
            visit(context, &(Member){target, family, pattern, name, graph, root, t});
        }
    }
}

const char *family_title_of(const Family *family, const char *name) {
    return ((const Pattern *)family->patterns->pdata[g_ascii_strtoull(name + 1, NULL, 10)])->title;
}

static Consumers consumers_of_member(const Member *member) {
    return consumers_of(
        member->target, member->family->is_in_intrinsics ? WRITE_INTRINSICS : WRITE_SPELLINGS,
        member->graph, member->root, member->t, pattern_input_count(member->pattern));
}

static void export_member(void *module, const Member *member) {
    g_auto(Consumers) consumers =
        member->family->is_in_intrinsics ? consumers_of_member(member) : (Consumers){0};
    const Consumed own = consumers.count ? consumers.at[0]
                                         : (Consumed){.graph = member->graph, .root = member->root};
    export_function(module, member->name, &(Export){member->target, own.graph, own.root, member->t},
                    false);
}

GString *family_as_module(const Family *family, const TypeList *types, const Target *target) {
    g_autoptr(Module) module = module_new(target);
    each_member(family, types, target, export_member, module);
    return module_take_plain_text(module);
}

static void sweep_member(void *sweep, const Member *member) {
    g_auto(Consumers) consumers = consumers_of_member(member);
    sweep_add(sweep, member->name, 0, member->t, &consumers);
}

void family_add_to_sweep(const Family *family, const TypeList *types, Sweep *sweep) {
    each_member(family, types, sweep->machine.target, sweep_member, sweep);
}
