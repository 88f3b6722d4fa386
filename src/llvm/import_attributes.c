#include "llvm/importer.h"

#include "ir/wide.h"

#include <string.h>

typedef enum {
    ROLE_UNMODELLED,
    ROLE_HINT, // does not bear on behaviour
    ROLE_MODELLED,
    ROLE_PROMISE,    // about memory or a callee: undefined behaviour when broken
    ROLE_CONVENTION, // means the same to both sides as long as both have it
    ROLE_COUNT,
} Role;

static const char *const NAMES[ROLE_COUNT] = {
    [ROLE_UNMODELLED] =
        "byref byval elementtype inalloca initializes naked nest preallocated presplitcoroutine "
        "returns_twice sret strictfp swiftasync swifterror swiftself",
    [ROLE_HINT] =
        "alignstack alwaysinline cold disable_sanitizer_instrumentation hot immarg inlinehint "
        "jumptable minsize nobuiltin nocf_check noimplicitfloat noinline nomerge nonlazybind "
        "noprofile noredzone nosanitize_bounds nosanitize_coverage optdebug optforfuzzing optnone "
        "optsize safestack sanitize_address sanitize_hwaddress sanitize_memory sanitize_memtag "
        "sanitize_thread shadowcallstack skipprofile speculative_load_hardening ssp sspreq "
        "sspstrong uwtable vscale_range",
    [ROLE_MODELLED] = "nofpclass nonnull noreturn noundef nounwind range willreturn",
    [ROLE_PROMISE] =
        "align allocalign allockind allocptr allocsize builtin captures dead_on_return "
        "dead_on_unwind dereferenceable dereferenceable_or_null memory mustprogress noalias "
        "nocallback nofree norecurse nosync readnone readonly returned writable writeonly",
    [ROLE_CONVENTION] = "convergent inreg nocreateundeforpoison noduplicate noext "
                        "null_pointer_is_valid signext speculatable zeroext",
};

typedef struct {
    Role role;
    char name[40];
} Kind;

static const Kind *kind_of(LLVMAttributeRef attribute) {
    static const Kind TEXTUAL = {ROLE_HINT, ""};
    static const Kind UNKNOWN = {ROLE_UNMODELLED, "of an unknown kind"};
    static Kind kinds[256];
    static gsize is_ready;
    if (g_once_init_enter(&is_ready)) {
        g_assert(LLVMGetLastEnumAttributeKind() <= G_N_ELEMENTS(kinds));
        for (Role role = 0; role < ROLE_COUNT; role++) {
            g_auto(GStrv) names = g_strsplit(NAMES[role], " ", -1);
            for (GStrv name = names; *name; name++) {
                kinds[attribute_kind(*name)].role = role;
                g_strlcpy(kinds[attribute_kind(*name)].name, *name, sizeof kinds->name);
            }
        }
        g_once_init_leave(&is_ready, 1);
    }
    const Kind *kind =
        LLVMIsStringAttribute(attribute) ? &TEXTUAL : &kinds[LLVMGetEnumAttributeKind(attribute)];
    return kind == &TEXTUAL || *kind->name ? kind : &UNKNOWN;
}

// Ends with NULL.
static LLVMAttributeRef *attributes_at(LLVMValueRef holder, LLVMAttributeIndex index) {
    const bool is_call = LLVMIsAInstruction(holder);
    const unsigned count =
        (is_call ? LLVMGetCallSiteAttributeCount : LLVMGetAttributeCountAtIndex)(holder, index);
    LLVMAttributeRef *list = g_new0(LLVMAttributeRef, count + 1);
    (is_call ? LLVMGetCallSiteAttributes : LLVMGetAttributesAtIndex)(holder, index, list);
    return list;
}

LLVMAttributeRef attribute_at(LLVMValueRef holder, LLVMAttributeIndex index, const char *name) {
    return LLVMIsAInstruction(holder)
               ? LLVMGetCallSiteEnumAttribute(holder, index, attribute_kind(name))
               : function_attribute(holder, index, name);
}

// Counting from FUNCTION_INDEX wraps around to the result, and then passes the arguments.
static LLVMAttributeIndex end_index(LLVMValueRef holder) {
    return (LLVMIsAInstruction(holder) ? LLVMGetNumArgOperands : LLVMCountParams)(holder) + 1;
}

void check_attributes(Importer *importer, LLVMValueRef holder) {
    for (LLVMAttributeIndex index = FUNCTION_INDEX; index != end_index(holder); index++) {
        g_autofree LLVMAttributeRef *list = attributes_at(holder, index);
        for (const LLVMAttributeRef *at = list; *at; at++)
            if (kind_of(*at)->role == ROLE_UNMODELLED)
                refuse(importer, "the attribute %s", kind_of(*at)->name);
    }
}

static char *describe(LLVMAttributeRef attribute, LLVMAttributeIndex index) {
    GString *text = g_string_new(kind_of(attribute)->name);
    if (LLVMGetEnumAttributeValue(attribute))
        g_string_append_printf(text, "(%" G_GUINT64_FORMAT ")",
                               LLVMGetEnumAttributeValue(attribute));
    if (index != FUNCTION_INDEX)
        g_string_append_printf(text, index ? " of argument %u" : " of the result", index);
    return g_string_free(text, FALSE);
}

void list_promises(LLVMValueRef holder, LLVMAttributeIndex index, GPtrArray *promises) {
    g_autofree LLVMAttributeRef *list = attributes_at(holder, index);
    for (const LLVMAttributeRef *at = list; *at; at++)
        if (kind_of(*at)->role == ROLE_PROMISE)
            g_ptr_array_add(promises, describe(*at, index));
}

void print_conventions(LLVMValueRef holder, GString *out) {
    for (LLVMAttributeIndex index = FUNCTION_INDEX; index != end_index(holder); index++) {
        g_autofree LLVMAttributeRef *list = attributes_at(holder, index);
        for (const LLVMAttributeRef *at = list; *at; at++) {
            g_autofree char *text =
                kind_of(*at)->role == ROLE_CONVENTION ? describe(*at, index) : NULL;
            if (text)
                g_string_append_printf(out, "%s%s", out->len ? ", " : "", text);
        }
    }
}

// ---- Attributes of values

// The C API cannot read a range, so it is read from the printed text, outside of quoted names.
static void read_range(Graph *graph, LLVMValueRef holder, LLVMAttributeIndex index, Type type,
                       TermId bounds[2]) {
    uint32_t before = 0;
    for (LLVMAttributeIndex earlier = LLVMAttributeReturnIndex; earlier < index; earlier++)
        before += attribute_at(holder, earlier, "range") != NULL;
    g_autofree char *text = take_message(LLVMPrintValueToString(holder));
    g_autoptr(GRegex) range = g_regex_new(
        "\"[^\"]*\"(*SKIP)(*FAIL)|[ (]range\\(i\\d+ (-?\\d+), (-?\\d+)\\)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(range, text, 0, &match); before > 0; before--)
        g_match_info_next(match, NULL);
    g_assert(g_match_info_matches(match));
    for (int i = 0; i < 2; i++) {
        g_autofree char *digits = g_match_info_fetch(match, i + 1);
        bounds[i] = graph_parse_const(graph, type, digits);
    }
}

// Moves the range to the top with an add that wraps just outside it, and back. Unlike a compare
// and a select, this reads the value once.
static TermId limit_to_range(Graph *graph, TermId value, TermId low, TermId high) {
    const Type type = graph_type(graph, value);
    if (low == high)
        return graph_leaf(graph, OP_POISON, type, 0);
    const TermId offset =
        graph_is_const(graph, low, 0) ? value : graph_binary(graph, OP_SUB, value, low);
    const TermId gap =
        type_is_wide(type)
            ? graph_binary(graph, OP_SUB, low, high)
            : graph_const(graph, type, graph->terms[low].imm - graph->terms[high].imm);
    const TermId checked = graph_add(
        graph,
        (Term){
            .op = OP_ADD, .type = type, .flags = FLAG_NUW, .arity = 2, .operands = {offset, gap}});
    return graph_binary(graph, OP_ADD, checked, high);
}

static TermId poison_outside_attributes(Importer *importer, LLVMValueRef holder,
                                        LLVMAttributeIndex index, TermId value) {
    Graph *graph = importer->graph;
    const Type type = graph_type(graph, value);
    LLVMAttributeRef classes = attribute_at(holder, index, "nofpclass");
    if (classes)
        return graph_add(graph, (Term){.op = OP_NOFPCLASS,
                                       .type = type,
                                       .imm = LLVMGetEnumAttributeValue(classes),
                                       .arity = 1,
                                       .operands = {value}});
    if (attribute_at(holder, index, "nonnull")) {
        const TermId address = address_of(importer, value);
        const TermId is_null =
            graph_binary(graph, OP_EQ, address, graph_const(graph, graph_type(graph, address), 0));
        return graph_select(graph, is_null, graph_leaf(graph, OP_POISON, type, 0), value);
    }
    if (!attribute_at(holder, index, "range"))
        return value;
    TermId bounds[2];
    read_range(graph, holder, index, type, bounds);
    return limit_to_range(graph, value, bounds[0], bounds[1]);
}

Fields apply_attributes(Importer *importer, LLVMValueRef holder, LLVMValueRef callee,
                        LLVMAttributeIndex index, Fields value) {
    const bool is_noundef = attribute_at(holder, index, "noundef") ||
                            (callee && attribute_at(callee, index, "noundef"));
    for (uint32_t i = 0; i < value.count && !is_refused(importer); i++) {
        value.at[i] = poison_outside_attributes(importer, holder, index, value.at[i]);
        if (callee)
            value.at[i] = poison_outside_attributes(importer, callee, index, value.at[i]);
        if (is_noundef)
            value.at[i] = require_settled(importer, value.at[i]);
    }
    return value;
}
