#include "llvm/import.h"

#include "llvm/internal.h"

#include <string.h>

// Attributes that say nothing about a function that only computes on integers.
static const char *const HARMLESS[] = {
    "alwaysinline",    "cold",     "hot",          "immarg",     "inlinehint", "inreg",
    "memory",          "minsize",  "mustprogress", "nobuiltin",  "nocallback", "nofree",
    "noimplicitfloat", "noinline", "nomerge",      "norecurse",  "noredzone",  "nosync",
    "nounwind",        "optnone",  "optsize",      "signext",    "ssp",        "sspreq",
    "sspstrong",       "uwtable",  "vscale_range", "willreturn", "zeroext",    NULL};
// Known only so that they can be named.
static const char *const UNMODELLED[] = {
    "noreturn",      "returned", "speculatable",          "naked", "convergent",
    "returns_twice", "strictfp", "nocreateundeforpoison", NULL};

typedef struct {
    Graph *graph;
    GHashTable *terms; // LLVM value to id
    Imported result;
} Importer;

// The attributes of a function or of a call, and the ranges among them in the order printed.
typedef struct {
    LLVMValueRef holder;
    GArray *bounds;
    guint next_bound;
} Attributes;

static TermId G_GNUC_PRINTF(2, 3) refuse(Importer *importer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!importer->result.unsupported)
        importer->result.unsupported = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return NO_TERM;
}

static bool import_type(Importer *importer, LLVMTypeRef llvm, Type *type) {
    if (type_from_llvm(llvm, type))
        return true;
    g_autofree char *text = take_message(LLVMPrintTypeToString(llvm));
    refuse(importer, "the type %s", text);
    return false;
}

// ---- Constants

static TermId import_scalar_constant(Importer *importer, LLVMValueRef value, Type type) {
    if (LLVMIsUndef(value))
        return graph_leaf(importer->graph, LLVMIsPoison(value) ? OP_POISON : OP_UNDEF, type, 0);
    if (!LLVMIsAConstantInt(value))
        return refuse(importer, "a constant expression");
    if (type.bits <= 64)
        return graph_const(importer->graph, type, LLVMConstIntGetZExtValue(value));
    g_autofree char *text = take_message(LLVMPrintValueToString(value)); // The C API cuts it short.
    return graph_const(importer->graph, type, bits_parse(strchr(text, ' ') + 1));
}

static TermId import_constant(Importer *importer, LLVMValueRef value) {
    Type type;
    if (!import_type(importer, LLVMTypeOf(value), &type))
        return NO_TERM;
    if (type.lanes == 0 || !LLVMGetAggregateElement(value, 0))
        return import_scalar_constant(importer, value, type);
    bool is_splat = true;
    for (uint32_t lane = 1; lane < type.lanes; lane++)
        is_splat &= LLVMGetAggregateElement(value, lane) == LLVMGetAggregateElement(value, 0);
    if (is_splat)
        return import_scalar_constant(importer, LLVMGetAggregateElement(value, 0), type);
    TermId vector = graph_leaf(importer->graph, OP_POISON, type, 0);
    for (uint32_t lane = 0; lane < type.lanes && vector != NO_TERM; lane++) {
        const TermId element =
            import_scalar_constant(importer, LLVMGetAggregateElement(value, lane), type_lane(type));
        vector =
            element == NO_TERM ? NO_TERM : graph_insert(importer->graph, vector, element, lane);
    }
    return vector;
}

static TermId import_value(Importer *importer, LLVMValueRef value) {
    gpointer id = NULL;
    return g_hash_table_lookup_extended(importer->terms, value, NULL, &id)
               ? GPOINTER_TO_UINT(id)
               : import_constant(importer, value);
}

// ---- Attributes

// The C API cannot read a range, so it is read from the printed text, outside of quoted names.
static GArray *printed_bounds(LLVMValueRef holder) {
    GArray *bounds = g_array_new(FALSE, FALSE, sizeof(Bits));
    g_autofree char *text = take_message(LLVMPrintValueToString(holder));
    g_autoptr(GRegex) range =
        g_regex_new("\"[^\"]*\"|[ (]range\\(i\\d+ (-?\\d+), (-?\\d+)\\)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(range, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        for (int group = 1; group < g_match_info_get_match_count(match); group++) {
            g_autofree char *digits = g_match_info_fetch(match, group);
            const Bits bound = bits_parse(digits);
            g_array_append_vals(bounds, &bound, 1);
        }
    }
    return bounds;
}

static void attributes_clear(Attributes *attributes) {
    g_clear_pointer(&attributes->bounds, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Attributes, attributes_clear)

static const char *name_among(const char *const *names, unsigned kind) {
    while (*names && attribute_kind(*names) != kind)
        names++;
    return *names;
}

// What the attributes at one index demand of a value.
typedef struct {
    bool is_noundef;
    bool has_range;
    Bits low, high;
} Demands;

// Indices must be asked for in the order printed: the result, then the parameters.
static Demands read_demands(Importer *importer, Attributes *attributes, LLVMAttributeIndex index) {
    LLVMValueRef holder = attributes->holder;
    const bool is_call = LLVMIsAInstruction(holder);
    const unsigned count =
        (is_call ? LLVMGetCallSiteAttributeCount : LLVMGetAttributeCountAtIndex)(holder, index);
    g_autofree LLVMAttributeRef *list = g_new0(LLVMAttributeRef, count + 1);
    (is_call ? LLVMGetCallSiteAttributes : LLVMGetAttributesAtIndex)(holder, index, list);
    Demands demands = {0};
    for (unsigned i = 0; i < count; i++) {
        if (LLVMIsStringAttribute(list[i]))
            continue;
        const unsigned kind = LLVMGetEnumAttributeKind(list[i]);
        demands.is_noundef |= kind == attribute_kind("noundef");
        demands.has_range |= kind == attribute_kind("range");
        if (kind != attribute_kind("noundef") && kind != attribute_kind("range") &&
            !name_among(HARMLESS, kind))
            refuse(importer, "the attribute %s",
                   name_among(UNMODELLED, kind) ? name_among(UNMODELLED, kind)
                                                : "of an unknown kind");
    }
    if (demands.has_range) {
        attributes->bounds = attributes->bounds ? attributes->bounds : printed_bounds(holder);
        g_assert(attributes->next_bound + 2 <= attributes->bounds->len);
        demands.low = g_array_index(attributes->bounds, Bits, attributes->next_bound++);
        demands.high = g_array_index(attributes->bounds, Bits, attributes->next_bound++);
    }
    return demands;
}

// Moves the range to the top with an add that wraps just outside it, and back. Unlike a compare
// and a select, this reads the value once.
static TermId limit_to_range(Graph *graph, TermId value, Bits low, Bits high) {
    const Type type = graph_type(graph, value);
    if (((high - low) & bits_mask(type.bits)) == 0)
        return graph_leaf(graph, OP_POISON, type, 0);
    const TermId offset = graph_binary(graph, OP_SUB, value, graph_const(graph, type, low));
    const TermId gap = graph_const(graph, type, low - high);
    const TermId checked = graph_add(
        graph,
        (Term){
            .op = OP_ADD, .type = type, .flags = FLAG_NUW, .arity = 2, .operands = {offset, gap}});
    return graph_binary(graph, OP_ADD, checked, graph_const(graph, type, high));
}

static TermId apply_demands(Importer *importer, Demands demands, TermId value) {
    Graph *graph = importer->graph;
    if (value == NO_TERM)
        return value;
    if (demands.has_range)
        value = limit_to_range(graph, value, demands.low, demands.high);
    // Two uses of a value are equal, and not poison, just when it is neither undef nor poison.
    const Term term = graph_term(graph, value);
    if (demands.is_noundef && !(term.op == OP_INPUT && term.flags & FLAG_NOUNDEF))
        program_require(graph, &importer->result.program, graph_binary(graph, OP_EQ, value, value));
    return value;
}

// ---- Instructions

static TermId import_operation(Importer *importer, LLVMValueRef instruction, const Decoded *decoded,
                               Type type) {
    Graph *graph = importer->graph;
    const bool is_call = op_has(decoded->op, TRAIT_INTRINSIC);
    g_auto(Attributes) attributes = {.holder = instruction};
    const Demands result =
        is_call ? read_demands(importer, &attributes, LLVMAttributeReturnIndex) : (Demands){0};
    Term term = {
        .op = decoded->op, .type = type, .flags = decoded->flags, .arity = OPS[decoded->op].arity};
    for (uint8_t i = 0; i < term.arity; i++) {
        const Demands demands =
            is_call ? read_demands(importer, &attributes, i + 1U) : (Demands){0};
        term.operands[i] =
            apply_demands(importer, demands, import_value(importer, decoded->operands[i]));
    }
    if (is_call) {
        read_demands(importer, &attributes, (LLVMAttributeIndex)LLVMAttributeFunctionIndex);
        if (read_demands(importer, &attributes, term.arity + 1U).has_range ||
            LLVMGetInstructionCallConv(instruction) != LLVMCCallConv)
            refuse(importer, "an unusual call of llvm.%s", OPS[term.op].text);
    }
    if (importer->result.unsupported)
        return NO_TERM;
    const TermId id =
        term.op == OP_FREEZE ? graph_freeze(graph, term.operands[0]) : graph_add(graph, term);
    if (op_has(term.op, TRAIT_DIVIDES))
        program_require(graph, &importer->result.program, graph_division_is_defined(graph, id));
    return apply_demands(importer, result, id);
}

// A shuffle uses each operand once, but each further copy of a lane is a use of its own.
static TermId import_shuffle(Importer *importer, LLVMValueRef shuffle, const TermId *inputs,
                             Type type) {
    Graph *graph = importer->graph;
    const uint32_t input_lanes = graph_type(graph, inputs[0]).lanes;
    uint16_t copies[2 * MAX_LANES] = {0};
    TermId vector = graph_leaf(graph, OP_POISON, type, 0);
    for (uint32_t lane = 0; lane < type.lanes; lane++) {
        const int from = LLVMGetMaskValue(shuffle, lane);
        if (from == LLVMGetUndefMaskElem())
            continue;
        const uint32_t side = (uint32_t)from / input_lanes;
        const Pick pick = {(uint16_t)lane, (uint16_t)((uint32_t)from % input_lanes),
                           2U * copies[from]++ + side};
        vector = graph_pick(graph, vector, inputs[side], pick);
    }
    return vector;
}

static TermId import_lane_access(Importer *importer, const TermId *operands, bool inserts,
                                 Type type) {
    Graph *graph = importer->graph;
    const Term index = graph_term(graph, operands[inserts ? 2 : 1]);
    if (index.op != OP_CONST)
        return refuse(importer, "a lane index that is not a constant");
    if (index.imm >= graph_type(graph, operands[0]).lanes)
        return graph_leaf(graph, OP_POISON, type, 0);
    return inserts ? graph_insert(graph, operands[0], operands[1], (uint32_t)index.imm)
                   : graph_extract(graph, operands[0], (uint32_t)index.imm);
}

static TermId import_lane_move(Importer *importer, LLVMValueRef instruction, LLVMOpcode opcode,
                               Type type) {
    TermId operands[3] = {0};
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
        operands[i] = import_value(importer, LLVMGetOperand(instruction, (unsigned)i));
    if (importer->result.unsupported)
        return NO_TERM;
    if (opcode == LLVMShuffleVector)
        return import_shuffle(importer, instruction, operands, type);
    if (opcode != LLVMBitCast)
        return import_lane_access(importer, operands, opcode == LLVMInsertElement, type);
    LLVMModuleRef module =
        LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction)));
    g_auto(GStrv) layout = g_strsplit(LLVMGetDataLayoutStr(module), "-", -1);
    return g_strv_contains((const char *const *)layout, "E")
               ? refuse(importer, "a big-endian bitcast")
               : graph_unary(importer->graph, OP_BITCAST, type, operands[0]);
}

static TermId refuse_instruction(Importer *importer, LLVMValueRef instruction) {
    if (LLVMIsACallInst(instruction) && LLVMIsAFunction(LLVMGetCalledValue(instruction)))
        return refuse(importer, "a call of @%s", function_name(LLVMGetCalledValue(instruction)));
    g_autofree char *text = take_message(LLVMPrintValueToString(instruction));
    text[strcspn(text, "\n")] = '\0';
    return refuse(importer, "the instruction '%s'", g_strstrip(text));
}

static bool has_only_harmless_metadata(LLVMValueRef instruction) {
    static const char *const KINDS[] = {"prof", "unpredictable", "annotation"};
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(instruction));
    size_t count = 0;
    LLVMDisposeValueMetadataEntries(
        LLVMInstructionGetAllMetadataOtherThanDebugLoc(instruction, &count));
    for (size_t i = 0; count && i < G_N_ELEMENTS(KINDS); i++)
        count -= LLVMGetMetadata(instruction,
                                 LLVMGetMDKindIDInContext(context, KINDS[i],
                                                          (unsigned)strlen(KINDS[i]))) != NULL;
    return count == 0;
}

static TermId import_instruction(Importer *importer, LLVMValueRef instruction) {
    const LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    const bool moves_lanes = opcode == LLVMShuffleVector || opcode == LLVMInsertElement ||
                             opcode == LLVMExtractElement || opcode == LLVMBitCast;
    Decoded decoded = {0};
    Type type;
    if ((!moves_lanes && !decode_instruction(instruction, &decoded)) ||
        !has_only_harmless_metadata(instruction))
        return refuse_instruction(importer, instruction);
    if (!import_type(importer, LLVMTypeOf(instruction), &type))
        return NO_TERM;
    return moves_lanes ? import_lane_move(importer, instruction, opcode, type)
                       : import_operation(importer, instruction, &decoded, type);
}

static void import_parameters(Importer *importer, Attributes *attributes, Function *source) {
    for (unsigned i = 0; i < LLVMCountParams(attributes->holder); i++) {
        LLVMValueRef parameter = LLVMGetParam(attributes->holder, i);
        Type type;
        if (!import_type(importer, LLVMTypeOf(parameter), &type))
            return;
        const TermId input =
            graph_input(importer->graph, type, i,
                        function_attribute(source, i + 1, "noundef") ? FLAG_NOUNDEF : 0);
        g_autofree char *text = take_message(LLVMPrintValueToString(LLVMGetParam(source, i)));
        graph_set_name(importer->graph, input, strchr(text, '%'));
        const TermId value =
            apply_demands(importer, read_demands(importer, attributes, i + 1), input);
        g_array_append_val(importer->result.parameters, value);
        g_hash_table_insert(importer->terms, parameter, GUINT_TO_POINTER(value));
    }
}

// They do not change the value, but do change what a caller finds in the register.
static void compare_conventions(Importer *importer, Function *function, Function *source) {
    static const char *const CONVENTIONS[] = {"zeroext", "signext", "inreg"};
    for (unsigned index = 0; index <= LLVMCountParams(function); index++)
        for (size_t i = 0; i < G_N_ELEMENTS(CONVENTIONS); i++)
            if (function_attribute(function, index, CONVENTIONS[i]) !=
                function_attribute(source, index, CONVENTIONS[i]))
                refuse(importer, "a change of the attribute %s", CONVENTIONS[i]);
}

Imported import_function(Graph *graph, Function *function, Function *source) {
    g_autoptr(GHashTable) terms = g_hash_table_new(NULL, NULL);
    Importer importer = {graph, terms, {.program = program_total(graph, NO_TERM)}};
    importer.result.parameters = g_array_new(FALSE, FALSE, sizeof(TermId));
    g_auto(Attributes) attributes = {.holder = function};
    Type type;
    if (!import_type(&importer, LLVMGetReturnType(LLVMGlobalGetValueType(function)), &type))
        return importer.result;
    read_demands(&importer, &attributes, (LLVMAttributeIndex)LLVMAttributeFunctionIndex);
    const Demands result = read_demands(&importer, &attributes, LLVMAttributeReturnIndex);
    import_parameters(&importer, &attributes, source);
    compare_conventions(&importer, function, source);

    LLVMValueRef at = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function));
    for (; !importer.result.unsupported && !LLVMIsAReturnInst(at); at = LLVMGetNextInstruction(at))
        g_hash_table_insert(terms, at, GUINT_TO_POINTER(import_instruction(&importer, at)));
    if (LLVMCountBasicBlocks(function) > 1)
        refuse(&importer, "more than one basic block");
    if (!importer.result.unsupported) {
        importer.result.body = import_value(&importer, LLVMGetOperand(at, 0));
        const TermId returned = apply_demands(&importer, result, importer.result.body);
        importer.result.program.result = returned;
    }
    return importer.result;
}

void imported_clear(Imported *imported) {
    g_clear_pointer(&imported->parameters, g_array_unref);
    g_clear_pointer(&imported->unsupported, g_free);
}

bool functions_have_same_type(Function *a, Function *b) {
    return LLVMGlobalGetValueType(a) == LLVMGlobalGetValueType(b);
}
