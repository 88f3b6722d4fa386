// What attributes, and the metadata of a load, make of a value.
#include "llvm/import/importer.h"

#include "ir/wide.h"
#include "llvm/access.h"

#include <string.h>

LLVMAttributeRef attribute_at(LLVMValueRef holder, LLVMAttributeIndex index, const char *name) {
    return LLVMIsAInstruction(holder)
               ? LLVMGetCallSiteEnumAttribute(holder, index, attribute_kind(name))
               : function_attribute(holder, index, name);
}

static LLVMTargetDataRef layout_of(LLVMValueRef holder) {
    return LLVMIsAInstruction(holder) ? layout_around(holder)
                                      : LLVMGetModuleDataLayout(LLVMGetGlobalParent(holder));
}

bool pointee_size(LLVMValueRef holder, LLVMAttributeRef attribute, uint64_t *size) {
    return attribute && type_size_in(layout_of(holder), LLVMGetTypeAttributeValue(attribute), size);
}

// It is printed in a module of its own, as printing walks it all.
char *attribute_text(LLVMAttributeRef attribute, LLVMTypeRef type) {
    LLVMContextRef context = LLVMGetTypeContext(type);
    LLVMModuleRef scratch = LLVMModuleCreateWithNameInContext("", context);
    LLVMValueRef carrier = LLVMAddFunction(
        scratch, "f", LLVMFunctionType(LLVMVoidTypeInContext(context), &type, 1, false));
    LLVMAddAttributeAtIndex(carrier, 1, attribute);
    g_autofree char *text = function_text(carrier);
    LLVMDisposeModule(scratch);
    const char *start = strchr(strstr(text, "@f("), ' ') + 1;
    return g_strndup(start, (size_t)(strrchr(text, ')') - start));
}

GArray *initialized_ranges(LLVMValueRef holder, LLVMAttributeIndex index) {
    GArray *ranges = g_array_new(FALSE, FALSE, sizeof(ByteRange));
    LLVMAttributeRef attribute = attribute_at(holder, index, "initializes");
    if (!attribute)
        return ranges;
    g_autofree char *text = attribute_text(
        attribute, LLVMPointerTypeInContext(LLVMGetTypeContext(LLVMTypeOf(holder)), 0));
    for (char *at = strchr(text, '('); (at = strchr(at + 1, '('));) { // initializes((0, 4), (8, 9))
        ByteRange range = {.start = g_ascii_strtoll(at + 1, &at, 10)};
        range.end = g_ascii_strtoll(at + 1, &at, 10);
        g_array_append_val(ranges, range);
    }
    return ranges;
}

static void read_range(Graph *graph, LLVMContextRef context, LLVMAttributeRef range, Type type,
                       TermId bounds[2]) {
    g_autofree char *text = attribute_text(range, LLVMInt8TypeInContext(context));
    g_auto(GStrv) words = g_strsplit_set(text, " ,)", -1); // range(i8 1, 9)
    bounds[0] = graph_parse_const(graph, type, words[1]);
    bounds[1] = graph_parse_const(graph, type, words[3]);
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

// Poison if these bits of the address compare so with zero.
static TermId poison_by_address(Importer *importer, TermId pointer, Op compare, uint64_t mask) {
    Graph *graph = importer->graph;
    const TermId address = address_of(importer, pointer);
    const Type type = graph_type(graph, address);
    const TermId bits = mask == UINT64_MAX
                            ? address
                            : graph_binary(graph, OP_AND, address, graph_const(graph, type, mask));
    return graph_select(graph, graph_binary(graph, compare, bits, graph_const(graph, type, 0)),
                        graph_leaf(graph, OP_POISON, graph_type(graph, pointer), 0), pointer);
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
    LLVMAttributeRef alignment = attribute_at(holder, index, "align");
    if (alignment)
        value = poison_by_address(importer, value, OP_NE, LLVMGetEnumAttributeValue(alignment) - 1);
    else if (dereferenceable_size(holder, index, "sret") > 0)
        value = poison_by_address(
            importer, value, OP_NE,
            LLVMABIAlignmentOfType(layout_of(holder),
                                   LLVMGetTypeAttributeValue(attribute_at(holder, index, "sret"))) -
                1);
    if (attribute_at(holder, index, "nonnull"))
        value = poison_by_address(importer, value, OP_EQ, UINT64_MAX);
    LLVMAttributeRef range = attribute_at(holder, index, "range");
    if (!range)
        return value;
    TermId bounds[2];
    read_range(graph, LLVMGetTypeContext(LLVMTypeOf(holder)), range, type, bounds);
    return limit_to_range(graph, value, bounds[0], bounds[1]);
}

// Only the last allows null.
static const char *const DEREFERENCEABLE[] = {"dereferenceable", "byval", "sret", "byref",
                                              "dereferenceable_or_null"};
enum { OR_NULL = G_N_ELEMENTS(DEREFERENCEABLE) - 1 };

uint64_t dereferenceable_size(LLVMValueRef holder, LLVMAttributeIndex index, const char *name) {
    LLVMAttributeRef attribute = attribute_at(holder, index, name);
    uint64_t size = 0;
    if (attribute && LLVMIsTypeAttribute(attribute))
        pointee_size(holder, attribute, &size);
    return attribute && !LLVMIsTypeAttribute(attribute) ? LLVMGetEnumAttributeValue(attribute)
                                                        : size;
}

uint64_t parameter_dereferenceable_size(Function *function, unsigned position) {
    uint64_t size = 0;
    for (size_t i = 0; i < OR_NULL; i++)
        size = MAX(size, dereferenceable_size(function, position + 1, DEREFERENCEABLE[i]));
    return size;
}

bool is_noundef_at(LLVMValueRef holder, LLVMAttributeIndex index) {
    bool is_noundef = attribute_at(holder, index, "noundef");
    for (size_t i = 0; i < G_N_ELEMENTS(DEREFERENCEABLE); i++)
        is_noundef |= dereferenceable_size(holder, index, DEREFERENCEABLE[i]) > 0;
    return is_noundef;
}

bool is_uncaptured_at(LLVMValueRef holder, LLVMAttributeIndex index) {
    LLVMAttributeRef captures = attribute_at(holder, index, "captures");
    return captures && LLVMGetEnumAttributeValue(captures) == 0;
}

static void require_dereferenceable(Importer *importer, LLVMValueRef holder,
                                    LLVMAttributeIndex index, TermId pointer) {
    for (size_t i = 0; holder && i < G_N_ELEMENTS(DEREFERENCEABLE); i++)
        if (dereferenceable_size(holder, index, DEREFERENCEABLE[i]) > 0)
            require_readable(importer, pointer,
                             dereferenceable_size(holder, index, DEREFERENCEABLE[i]), i == OR_NULL);
}

TermId apply_load_metadata(Importer *importer, LLVMValueRef load, TermId value) {
    LLVMValueRef range = LLVMGetMetadata(load, metadata_kind(load, "range"));
    LLVMValueRef alignment = LLVMGetMetadata(load, metadata_kind(load, "align"));
    const Type type = graph_type(importer->graph, value);
    uint64_t bounds[2] = {0};
    if (range && (LLVMGetMDNodeNumOperands(range) > 2 ||
                  !constant_splat(metadata_operand(range, 0), &bounds[0]) ||
                  !constant_splat(metadata_operand(range, 1), &bounds[1])))
        return refuse_instruction(importer, load);
    if (range)
        value =
            limit_to_range(importer->graph, value, graph_const(importer->graph, type, bounds[0]),
                           graph_const(importer->graph, type, bounds[1]));
    if (alignment)
        value = poison_by_address(importer, value, OP_NE,
                                  LLVMConstIntGetZExtValue(metadata_operand(alignment, 0)) - 1);
    if (LLVMGetMetadata(load, metadata_kind(load, "nonnull")))
        value = poison_by_address(importer, value, OP_EQ, UINT64_MAX);
    return LLVMGetMetadata(load, metadata_kind(load, "noundef")) ? require_settled(importer, value)
                                                                 : value;
}

Fields apply_attributes(Importer *importer, LLVMValueRef holder, LLVMValueRef callee,
                        LLVMAttributeIndex index, Fields value) {
    const bool is_noundef =
        is_noundef_at(holder, index) || (callee && is_noundef_at(callee, index));
    if (value.ties && (attribute_at(holder, index, "nofpclass") ||
                       (callee && attribute_at(callee, index, "nofpclass"))))
        refuse(importer, "nofpclass on a select of aggregates");
    value.ties = is_noundef ? 0 : value.ties;
    for (uint32_t i = 0; i < value.count && !is_refused(importer); i++) {
        value.at[i] = poison_outside_attributes(importer, holder, index, value.at[i]);
        if (callee)
            value.at[i] = poison_outside_attributes(importer, callee, index, value.at[i]);
        if (index == LLVMAttributeReturnIndex && LLVMIsACallInst(holder))
            value.at[i] = apply_load_metadata(importer, holder, value.at[i]);
        if (is_noundef)
            value.at[i] = require_settled(importer, value.at[i]);
        require_dereferenceable(importer, holder, index, value.at[i]);
        require_dereferenceable(importer, callee, index, value.at[i]);
    }
    return value;
}
