#include "llvm/import/prototype.h"

#include <llvm-c/Target.h>

typedef struct {
    Importer *importer;
    LLVMValueRef holder;
    LLVMTargetDataRef layout;
} Declaration;

// A call has those of its callee too.
static LLVMAttributeRef attribute_of(const Declaration *declaration, LLVMAttributeIndex index,
                                     const char *name) {
    LLVMValueRef holder = declaration->holder;
    LLVMValueRef callee =
        LLVMIsACallInst(holder) ? LLVMIsAFunction(LLVMGetCalledValue(holder)) : NULL;
    LLVMAttributeRef own = attribute_at(holder, index, name);
    return own || !callee ? own : attribute_at(callee, index, name);
}

static void check_attributes(const Declaration *declaration, LLVMAttributeIndex index) {
    static const char *const UNPLACED[] = {"inreg",     "inalloca",   "preallocated", "nest",
                                           "swiftself", "swiftasync", "swifterror"};
    for (size_t i = 0; i < G_N_ELEMENTS(UNPLACED); i++)
        if (attribute_of(declaration, index, UNPLACED[i]))
            refuse(declaration->importer, "the attribute %s", UNPLACED[i]);
}

// Returns the field after those of this type.
static Passed *set_offsets(const Declaration *declaration, LLVMTypeRef type, uint64_t offset,
                           Passed *field) {
    if (LLVMGetTypeKind(type) == LLVMStructTypeKind) {
        for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++)
            field = set_offsets(declaration, LLVMStructGetTypeAtIndex(type, i),
                                offset + LLVMOffsetOfElement(declaration->layout, type, i), field);
    } else if (LLVMGetTypeKind(type) == LLVMArrayTypeKind) {
        LLVMTypeRef element = LLVMGetElementType(type);
        for (uint64_t i = 0; i < LLVMGetArrayLength2(type); i++)
            field =
                set_offsets(declaration, element,
                            offset + i * LLVMABISizeOfType(declaration->layout, element), field);
    } else {
        field++->offset = (uint32_t)offset;
    }
    return field;
}

static void mark_array(const Declaration *declaration, LLVMAttributeIndex index, Passed *fields,
                       uint32_t count) {
    const Graph *graph = declaration->importer->graph;
    const Type type = graph_type(graph, fields->value);
    for (uint32_t i = 1; i < count; i++)
        if (!type_equal(graph_type(graph, fields[i].value), type))
            return;
    LLVMAttributeRef stated = attribute_of(declaration, index, "alignstack");
    fields->array_length = count;
    fields->array_alignment = stated ? (uint32_t)LLVMGetEnumAttributeValue(stated)
                                     : type_lane_count(type) * type.bits / CHAR_BIT;
}

// The first field is its bytes.
static void add_copy(const Declaration *declaration, LLVMAttributeIndex index, const Fields *value,
                     GArray *list) {
    LLVMAttributeRef stated = attribute_of(declaration, index, "align");
    if (!stated || attribute_of(declaration, index, "alignstack") || value->count == 0) {
        refuse(declaration->importer, "byval without a size and one alignment");
        return;
    }
    const Passed passed = {.value = value->at[0],
                           .extension = OP_NONE,
                           .number = index,
                           .copy_alignment = (uint32_t)LLVMGetEnumAttributeValue(stated)};
    g_array_append_val(list, passed);
}

static void add_fields(const Declaration *declaration, LLVMAttributeIndex index, LLVMTypeRef type,
                       const Fields *value, GArray *list) {
    Importer *importer = declaration->importer;
    LLVMValueRef holder = declaration->holder;
    check_attributes(declaration, index);
    const bool is_copied = attribute_of(declaration, index, "byval");
    if (is_copied && !is_refused(importer))
        add_copy(declaration, index, value, list);
    if (is_copied || is_refused(importer) || value->count == 0)
        return;
    Passed passed = {.extension = attribute_of(declaration, index, "zeroext")   ? OP_ZEXT
                                  : attribute_of(declaration, index, "signext") ? OP_SEXT
                                                                                : OP_NONE,
                     .number = index,
                     .is_result_address = attribute_of(declaration, index, "sret"),
                     .is_scalable = holds_scalable(type),
                     .is_variadic = LLVMIsACallInst(holder) &&
                                    index > LLVMCountParamTypes(LLVMGetCalledFunctionType(holder))};
    for (uint32_t i = 0; i < value->count; i++) {
        const bool is_pointer = graph_type(importer->graph, value->at[i]).kind == TYPE_POINTER;
        passed.value = is_pointer ? address_of(importer, value->at[i]) : value->at[i];
        g_array_append_val(list, passed);
    }
    if (passed.is_scalable &&
        (LLVMIsACallInst(holder) || LLVMGetTypeKind(type) == LLVMArrayTypeKind))
        refuse(importer, "scalable vectors that are passed in a call or an array");
    if (passed.is_scalable)
        return;
    Passed *fields = &g_array_index(list, Passed, list->len - value->count);
    set_offsets(declaration, type, 0, fields);
    if (LLVMGetTypeKind(type) == LLVMArrayTypeKind)
        mark_array(declaration, index, fields, value->count);
}

// The fast convention passes all that is supported here as C does.
Prototype import_prototype(Importer *importer, LLVMValueRef holder, const Fields *arguments,
                           const Fields *result) {
    const Declaration declaration = {
        importer, holder, LLVMGetModuleDataLayout(LLVMGetGlobalParent(importer->function))};
    const bool is_call = LLVMIsACallInst(holder);
    const unsigned convention =
        is_call ? LLVMGetInstructionCallConv(holder) : LLVMGetFunctionCallConv(holder);
    if (convention != LLVMCCallConv && convention != LLVMFastCallConv)
        refuse(importer, "the calling convention cc %u", convention);
    Prototype prototype = prototype_new();
    for (unsigned i = 0; i < (is_call ? LLVMGetNumArgOperands(holder) : LLVMCountParams(holder));
         i++)
        add_fields(&declaration, i + 1,
                   LLVMTypeOf(is_call ? LLVMGetOperand(holder, i) : LLVMGetParam(holder, i)),
                   &arguments[i], prototype.arguments);
    LLVMTypeRef type =
        is_call ? LLVMTypeOf(holder) : LLVMGetReturnType(LLVMGlobalGetValueType(holder));
    add_fields(&declaration, LLVMAttributeReturnIndex, type, result, prototype.results);
    if (prototype.results->len > 0 && !holds_scalable(type)) {
        prototype.result_size = (uint32_t)LLVMABISizeOfType(declaration.layout, type);
        prototype.result_alignment = LLVMPreferredAlignmentOfType(declaration.layout, type);
    }
    return prototype;
}
