// Types and constants.
#include "llvm/import/importer.h"

#include "ir/wide.h"
#include "llvm/access.h"

#include <llvm-c/Target.h>
#include <string.h>

enum { MAX_PARTS_OF_TYPE = 16 * MAX_FIELDS };

// A fifth number in the layout of pointers makes only some of their bits the address.
static bool has_index_width(LLVMModuleRef module) {
    static GRegex *pattern;
    if (g_once_init_enter(&pattern))
        g_once_init_leave(&pattern, g_regex_new("(^|-)p0?(:\\d+){4}", G_REGEX_RAW, 0, NULL));
    return g_regex_match(pattern, LLVMGetDataLayoutStr(module), 0, NULL);
}

static bool read_lane_type(const Importer *importer, LLVMTypeRef lane, Type *type) {
    switch (LLVMGetTypeKind(lane)) {
    case LLVMIntegerTypeKind:
        *type = type_int(LLVMGetIntTypeWidth(lane));
        return LLVMGetIntTypeWidth(lane) <= MAX_WIDE_BITS / 2; // A product needs twice the bits.
    case LLVMHalfTypeKind:
        *type = (Type){TYPE_FLOAT, 16, 0};
        return true;
    case LLVMFloatTypeKind:
        *type = (Type){TYPE_FLOAT, 32, 0};
        return true;
    case LLVMDoubleTypeKind:
        *type = (Type){TYPE_FLOAT, 64, 0};
        return true;
    case LLVMPointerTypeKind: {
        LLVMModuleRef module = LLVMGetGlobalParent(importer->function);
        const unsigned bytes = LLVMPointerSize(LLVMGetModuleDataLayout(module));
        *type = (Type){TYPE_POINTER, (uint16_t)(2 * CHAR_BIT * bytes), 0};
        return LLVMGetPointerAddressSpace(lane) == 0 && !has_index_width(module) &&
               2 * CHAR_BIT * bytes <= MAX_BITS;
    }
    default:
        return false;
    }
}

static void refuse_type(Importer *importer, LLVMTypeRef type) {
    g_autofree char *text = take_message(LLVMPrintTypeToString(type));
    refuse(importer, "the type %s", text);
}

Type import_type(Importer *importer, LLVMTypeRef llvm) {
    const bool is_scalable = LLVMGetTypeKind(llvm) == LLVMScalableVectorTypeKind;
    const bool is_vector = is_scalable || LLVMGetTypeKind(llvm) == LLVMVectorTypeKind;
    const uint64_t scale = is_scalable ? importer->interface->vscale : 1;
    const uint64_t lanes = is_vector ? LLVMGetVectorSize(llvm) * scale : 0;
    Type type;
    if (scale == 0 || lanes > MAX_LANES ||
        !read_lane_type(importer, is_vector ? LLVMGetElementType(llvm) : llvm, &type)) {
        refuse_type(importer, llvm);
        return TYPE_BOOL;
    }
    type.lanes = (uint16_t)lanes;
    return type;
}

TermId address_of(Importer *importer, TermId pointer) {
    const Type type = graph_type(importer->graph, pointer);
    return graph_unary(importer->graph, OP_TRUNC, type_with_bits(type, type.bits / 2), pointer);
}

// ---- Constants

static TermId import_address_or_expression(Importer *importer, LLVMValueRef constant) {
    if (LLVMIsAGlobalValue(constant))
        return g_hash_table_contains(importer->values, constant)
                   ? import_fields(importer, constant).at[0]
                   : import_global(importer, constant);
    if (is_gep(constant))
        return import_gep(importer, constant);
    return LLVMIsAConstantExpr(constant) ? import_expression(importer, constant)
                                         : refuse(importer, "a constant expression");
}

// The C API reads neither integers over 64 bits nor the bits of a NaN.
static TermId import_splat(Importer *importer, LLVMValueRef lane, Type type) {
    if (LLVMIsUndef(lane))
        return graph_leaf(importer->graph, LLVMIsPoison(lane) ? OP_POISON : OP_UNDEF, type, 0);
    if (LLVMIsNull(lane))
        return graph_const(importer->graph, type, 0);
    if (LLVMIsAConstantFP(lane))
        lane = LLVMConstBitCast(
            lane, LLVMIntTypeInContext(LLVMGetTypeContext(LLVMTypeOf(lane)), type.bits));
    if (!LLVMIsAConstantInt(lane)) {
        const TermId own = import_address_or_expression(importer, lane);
        return is_refused(importer) ? own : graph_cast(importer->graph, OP_SPREAD, type, own);
    }
    if (type.bits <= 64)
        return graph_const(importer->graph, type, LLVMConstIntGetZExtValue(lane));
    g_autofree char *text = take_message(LLVMPrintValueToString(lane));
    return graph_parse_const(importer->graph, type, strchr(text, ' ') + 1);
}

static TermId import_constant(Importer *importer, LLVMValueRef value, Type type) {
    if (LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMScalableVectorTypeKind) {
        LLVMValueRef lane = constant_lane(value, 0);
        return import_splat(importer, lane ? lane : value, type);
    }
    if (type.lanes == 0 || !LLVMGetAggregateElement(value, 0))
        return import_splat(importer, value, type);
    bool is_splat = true;
    for (uint32_t lane = 1; lane < type.lanes; lane++)
        is_splat &= LLVMGetAggregateElement(value, lane) == LLVMGetAggregateElement(value, 0);
    if (is_splat)
        return import_splat(importer, LLVMGetAggregateElement(value, 0), type);
    TermId vector = graph_leaf(importer->graph, OP_POISON, type, 0);
    for (uint32_t lane = 0; lane < type.lanes; lane++)
        vector = graph_insert(
            importer->graph, vector,
            import_splat(importer, LLVMGetAggregateElement(value, lane), type_lane(type)), lane);
    return vector;
}

// With no constant, each field is `leaf`.
static void append_fields(Importer *importer, LLVMTypeRef llvm, LLVMValueRef constant, Op leaf,
                          Fields *fields, uint32_t *parts) {
    const bool is_struct = LLVMGetTypeKind(llvm) == LLVMStructTypeKind && !LLVMIsOpaqueStruct(llvm);
    const bool is_aggregate = is_struct || LLVMGetTypeKind(llvm) == LLVMArrayTypeKind;
    const uint64_t count = !is_aggregate ? 1
                           : is_struct   ? LLVMCountStructElementTypes(llvm)
                                         : LLVMGetArrayLength2(llvm);
    // Empty parts have no fields, but may be nested without end.
    if (count > MAX_FIELDS - fields->count || ++*parts > MAX_PARTS_OF_TYPE) {
        refuse(importer, "an aggregate of more than %d fields", MAX_FIELDS);
    } else if (!is_aggregate) {
        const Type type = import_type(importer, llvm);
        fields->at[fields->count++] = constant && !is_refused(importer)
                                          ? import_constant(importer, constant, type)
                                          : graph_leaf(importer->graph, leaf, type, 0);
    }
    for (unsigned i = 0; is_aggregate && i < count && !is_refused(importer); i++)
        append_fields(importer,
                      is_struct ? LLVMStructGetTypeAtIndex(llvm, i) : LLVMGetElementType(llvm),
                      constant ? LLVMGetAggregateElement(constant, i) : NULL, leaf, fields, parts);
}

Fields fields_filled(Importer *importer, LLVMTypeRef type, Op leaf) {
    Fields fields = {0};
    if (LLVMGetTypeKind(type) != LLVMVoidTypeKind)
        append_fields(importer, type, NULL, leaf, &fields, &(uint32_t){0});
    return fields;
}

Fields import_fields(Importer *importer, LLVMValueRef value) {
    const Fields *known = g_hash_table_lookup(importer->values, value);
    if (known)
        return *known;
    Fields fields = {0};
    if (LLVMIsAConstant(value))
        append_fields(importer, LLVMTypeOf(value), value, OP_POISON, &fields, &(uint32_t){0});
    else
        refuse_type(importer, LLVMTypeOf(value));
    return fields;
}

TermId import_operand(Importer *importer, LLVMValueRef user, unsigned position) {
    return import_fields(importer, LLVMGetOperand(user, position)).at[0];
}
