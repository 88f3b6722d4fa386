// Finds the properties that a function, a variable or an instruction has, and acts on the table.
#include "llvm/import/importer.h"

#include "llvm/access.h"

#include <string.h>

enum { MAX_METADATA_DEPTH = 4 };

static const Property UNLISTED = {.name = "something unknown", .treatment = TREAT_REFUSED};
// LLVM passes over a string that it does not know, but each back end knows some of its own.
static const Property UNLISTED_STRING = {.class = PROPERTY_STRING, .treatment = TREAT_OPAQUE};

static const Property *property_of_attribute_kind(unsigned kind) {
    static const Property *by_kind[256];
    static gsize is_ready;
    if (g_once_init_enter(&is_ready)) {
        g_assert(LLVMGetLastEnumAttributeKind() <= G_N_ELEMENTS(by_kind));
        for (const Property *at = PROPERTIES; at < PROPERTIES + PROPERTY_COUNT; at++)
            if (at->class == PROPERTY_ATTRIBUTE)
                by_kind[attribute_kind(at->name)] = at;
        g_once_init_leave(&is_ready, 1);
    }
    return by_kind[kind] ? by_kind[kind] : &UNLISTED;
}

static const Property *property_of_metadata_kind(LLVMValueRef holder, unsigned kind) {
    for (const Property *at = PROPERTIES; at < PROPERTIES + PROPERTY_COUNT; at++)
        if (at->class == PROPERTY_METADATA && metadata_kind(holder, at->name) == kind)
            return at;
    return &UNLISTED;
}

// ---- What a holder has

// A property where it stands.
typedef struct {
    const Property *property;
    LLVMAttributeIndex index;
    uint64_t number; // of an attribute that takes one
    char *text;      // much as the IR has it; NULL if the name says all
} Mark;

static void mark_clear(gpointer mark) {
    g_free(((Mark *)mark)->text);
}

static GArray *marks_new(void) {
    GArray *marks = g_array_new(FALSE, FALSE, sizeof(Mark));
    g_array_set_clear_func(marks, mark_clear);
    return marks;
}

static const char *mark_text(const Mark *mark) {
    return mark->text ? mark->text : mark->property->name;
}

// Takes `value`, which may be NULL.
static void add_keyword(GArray *marks, PropertyClass class, const char *name, char *value) {
    const Property *property = name ? property_named(class, name) : NULL;
    const Mark mark = {property ? property : &UNLISTED, FUNCTION_INDEX, 0,
                       value ? g_strconcat(name, " ", value, NULL) : NULL};
    g_array_append_val(marks, mark);
    g_free(value);
}

static void add_string_attribute(GArray *marks, LLVMAttributeRef attribute,
                                 LLVMAttributeIndex index) {
    unsigned length = 0;
    const char *text = LLVMGetStringAttributeKind(attribute, &length);
    g_autofree char *name = g_strndup(length ? text : "", length);
    text = LLVMGetStringAttributeValue(attribute, &length);
    g_autofree char *value = g_strndup(length ? text : "", length);
    const Property *property = property_named(PROPERTY_STRING, name);
    if (property && property->treatment == TREAT_FLOAT_MODE && !g_str_equal(value, "true"))
        return;
    const Mark mark = {property ? property : &UNLISTED_STRING, index, 0,
                       *value ? g_strdup_printf("\"%s\"=\"%s\"", name, value)
                              : g_strdup_printf("\"%s\"", name)};
    g_array_append_val(marks, mark);
}

static void add_attribute(GArray *marks, LLVMValueRef holder, LLVMAttributeRef attribute,
                          LLVMAttributeIndex index) {
    Mark mark = {property_of_attribute_kind(LLVMGetEnumAttributeKind(attribute)), index,
                 LLVMIsEnumAttribute(attribute) ? LLVMGetEnumAttributeValue(attribute) : 0, NULL};
    if (LLVMIsTypeAttribute(attribute))
        pointee_size(holder, attribute, &mark.number);
    LLVMAttributeRef alignment = attribute_at(holder, index, "align");
    if (alignment && g_str_equal(mark.property->name, "byval"))
        mark.text = g_strdup_printf("byval(%" G_GUINT64_FORMAT ") align %" G_GUINT64_FORMAT,
                                    mark.number, LLVMGetEnumAttributeValue(alignment));
    else if (g_str_equal(mark.property->name, "vscale_range"))
        mark.text = g_strdup_printf("vscale_range(%u,%u)", (uint32_t)(mark.number >> 32),
                                    (uint32_t)mark.number);
    else if (mark.number)
        mark.text = g_strdup_printf("%s(%" G_GUINT64_FORMAT ")", mark.property->name, mark.number);
    if (g_str_equal(mark.property->name, "initializes")) {
        mark.text = attribute_text(attribute,
                                   LLVMInt8TypeInContext(LLVMGetTypeContext(LLVMTypeOf(holder))));
        mark.number = g_quark_from_string(mark.text);
    }
    g_array_append_val(marks, mark);
}

static void add_attributes_at(GArray *marks, LLVMValueRef holder, LLVMAttributeIndex index) {
    const bool is_call = LLVMIsAInstruction(holder);
    const unsigned count =
        (is_call ? LLVMGetCallSiteAttributeCount : LLVMGetAttributeCountAtIndex)(holder, index);
    g_autofree LLVMAttributeRef *list = g_new0(LLVMAttributeRef, count + 1);
    (is_call ? LLVMGetCallSiteAttributes : LLVMGetAttributesAtIndex)(holder, index, list);
    for (const LLVMAttributeRef *at = list; *at; at++)
        if (LLVMIsStringAttribute(*at))
            add_string_attribute(marks, *at, index);
        else
            add_attribute(marks, holder, *at, index);
}

// Counting from FUNCTION_INDEX wraps around to the result, and then passes the arguments.
static void add_attributes(GArray *marks, LLVMValueRef holder) {
    const unsigned count =
        (LLVMIsAInstruction(holder) ? LLVMGetNumArgOperands : LLVMCountParams)(holder);
    for (LLVMAttributeIndex index = FUNCTION_INDEX; index != count + 1; index++)
        add_attributes_at(marks, holder, index);
}

// LLVM would print a node's number, which differs between modules.
static void print_metadata(LLVMValueRef node, uint32_t depth, GString *out) {
    if (!node || !LLVMIsAMDNode(node)) {
        g_autofree char *text = node ? take_message(LLVMPrintValueToString(node)) : NULL;
        g_string_append(out, text ? text : "null");
        return;
    }
    g_string_append(out, "!{");
    for (unsigned i = 0; depth < MAX_METADATA_DEPTH && i < LLVMGetMDNodeNumOperands(node); i++)
        print_metadata(metadata_operand(node, i), depth + 1, g_string_append(out, i ? ", " : ""));
    g_string_append_c(out, '}');
}

static void add_metadata(GArray *marks, LLVMValueRef holder) {
    size_t count = 0;
    LLVMValueMetadataEntry *entries =
        (LLVMIsAInstruction(holder) ? LLVMInstructionGetAllMetadataOtherThanDebugLoc
                                    : LLVMGlobalCopyAllMetadata)(holder, &count);
    for (unsigned i = 0; i < count; i++) {
        const Property *property =
            property_of_metadata_kind(holder, LLVMValueMetadataEntriesGetKind(entries, i));
        GString *text = g_string_new(property == &UNLISTED ? "metadata of an unknown kind" : "!");
        if (property != &UNLISTED)
            g_string_append(text, property->name);
        if (property->treatment == TREAT_SETTING)
            print_metadata(LLVMMetadataAsValue(LLVMGetTypeContext(LLVMTypeOf(holder)),
                                               LLVMValueMetadataEntriesGetMetadata(entries, i)),
                           0, g_string_append_c(text, ' '));
        const Mark mark = {property, FUNCTION_INDEX, 0, g_string_free(text, FALSE)};
        g_array_append_val(marks, mark);
    }
    LLVMDisposeValueMetadataEntries(entries);
}

static void add_flags(GArray *marks, LLVMValueRef instruction) {
    static const char *const TAILS[] = {[LLVMTailCallKindTail] = "tail",
                                        [LLVMTailCallKindMustTail] = "musttail",
                                        [LLVMTailCallKindNoTail] = "notail"};
    if (LLVMIsACallInst(instruction) && LLVMGetTailCallKind(instruction) != LLVMTailCallKindNone)
        add_keyword(marks, PROPERTY_FLAG, TAILS[LLVMGetTailCallKind(instruction)], NULL);
    if ((LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction)) &&
        LLVMGetOrdering(instruction) != LLVMAtomicOrderingNotAtomic)
        add_keyword(marks, PROPERTY_FLAG, "atomic", NULL);
}

static void add_variable_keywords(GArray *marks, LLVMValueRef variable) {
    static const char *const LINKAGES[] = {
        [LLVMExternalLinkage] = "external",
        [LLVMAvailableExternallyLinkage] = "available_externally",
        [LLVMLinkOnceAnyLinkage] = "linkonce",
        [LLVMLinkOnceODRLinkage] = "linkonce_odr",
        [LLVMWeakAnyLinkage] = "weak",
        [LLVMWeakODRLinkage] = "weak_odr",
        [LLVMAppendingLinkage] = "appending",
        [LLVMInternalLinkage] = "internal",
        [LLVMPrivateLinkage] = "private",
        [LLVMExternalWeakLinkage] = "extern_weak",
        [LLVMCommonLinkage] = "common"};
    const LLVMLinkage linkage = LLVMGetLinkage(variable);
    add_keyword(marks, PROPERTY_LINKAGE,
                linkage < G_N_ELEMENTS(LINKAGES) ? LINKAGES[linkage] : NULL, NULL);
    if (LLVMIsThreadLocal(variable))
        add_keyword(marks, PROPERTY_GLOBAL, "thread_local", NULL);
}

static void add_function_keywords(GArray *marks, Function *function) {
    if (LLVMGetFunctionCallConv(function) != LLVMCCallConv)
        add_keyword(marks, PROPERTY_GLOBAL, "cc",
                    g_strdup_printf("%u", LLVMGetFunctionCallConv(function)));
    if (LLVMGetGC(function))
        add_keyword(marks, PROPERTY_GLOBAL, "gc", g_strdup(LLVMGetGC(function)));
    if (LLVMHasPersonalityFn(function))
        add_keyword(marks, PROPERTY_GLOBAL, "personality",
                    g_strconcat("@", function_name(LLVMGetPersonalityFn(function)), NULL));
    if (LLVMHasPrefixData(function))
        add_keyword(marks, PROPERTY_GLOBAL, "prefix",
                    take_message(LLVMPrintValueToString(LLVMGetPrefixData(function))));
    if (LLVMHasPrologueData(function))
        add_keyword(marks, PROPERTY_GLOBAL, "prologue",
                    take_message(LLVMPrintValueToString(LLVMGetPrologueData(function))));
}

// It leaves out keywords that are harmless, or that are read where they are modelled.
static GArray *marks_of(LLVMValueRef holder) {
    GArray *marks = marks_new();
    if (LLVMIsAInstruction(holder))
        add_flags(marks, holder);
    else
        (LLVMIsAFunction(holder) ? add_function_keywords : add_variable_keywords)(marks, holder);
    if (LLVMIsAFunction(holder) || LLVMIsACallInst(holder))
        add_attributes(marks, holder);
    add_metadata(marks, holder);
    return marks;
}

// ---- Refusals

static bool is_accepted_on(LLVMValueRef holder, const Property *property) {
    // A modelled intrinsic leaves no call for the two sides to agree on.
    if (property == &UNLISTED_STRING)
        return !*intrinsic_called(holder);
    switch (property->treatment) {
    case TREAT_ON_ACCESS:
        return LLVMIsALoadInst(holder) || LLVMIsAStoreInst(holder) || *intrinsic_called(holder) ||
               (LLVMIsACallInst(holder) && g_str_equal(property->name, "tbaa"));
    case TREAT_ON_LOAD:
        return LLVMIsALoadInst(holder);
    default:
        return property->treatment != TREAT_REFUSED;
    }
}

static void check_marks(Importer *importer, LLVMValueRef holder, const GArray *marks) {
    for (guint i = 0; i < marks->len; i++) {
        const Mark *mark = &g_array_index(marks, Mark, i);
        if (is_accepted_on(holder, mark->property))
            continue;
        if (mark->property != &UNLISTED && mark->property->class == PROPERTY_ATTRIBUTE)
            refuse(importer, "the attribute %s", mark->property->name);
        else if (LLVMIsAInstruction(holder))
            refuse_instruction(importer, holder);
        else
            refuse(importer, "%s on @%s", mark_text(mark), function_name(holder));
    }
}

void check_properties(Importer *importer, LLVMValueRef holder) {
    g_autoptr(GArray) marks = marks_of(holder);
    check_marks(importer, holder, marks);
}

// ---- Promises and conventions

void list_promises(LLVMValueRef holder, LLVMAttributeIndex index, GArray *promises) {
    g_autoptr(GArray) marks = marks_new();
    add_attributes_at(marks, holder, index);
    for (guint i = 0; i < marks->len; i++) {
        const Mark *mark = &g_array_index(marks, Mark, i);
        const Treatment treatment = mark->property->treatment;
        if (treatment == TREAT_PROMISE || treatment == TREAT_LICENCE)
            g_array_append_vals(
                promises,
                &(Promise){mark->property->name, mark->number, index, treatment == TREAT_LICENCE},
                1);
    }
}

static void print_mark(Importer *importer, const Mark *mark, GString *out) {
    g_string_append_printf(out, "%s%s", out->len ? ", " : "", mark_text(mark));
    if (mark->index != FUNCTION_INDEX)
        g_string_append_printf(out, mark->index ? " argument %u" : " result", mark->index);
    if (mark->property->treatment >= TREAT_OPAQUE)
        doubt_attribute(importer, mark->property->class == PROPERTY_STRING ? mark->text
                                                                           : mark->property->name);
}

char *settings_of(Importer *importer, LLVMValueRef global) {
    g_autoptr(GArray) marks = marks_of(global);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < marks->len; i++)
        if (g_array_index(marks, Mark, i).property->treatment >= TREAT_SETTING)
            print_mark(importer, &g_array_index(marks, Mark, i), text);
    return g_string_free(text->len ? text : g_string_append(text, "none"), FALSE);
}

// A call and its callee mostly say the same.
static bool is_repeated(const GArray *marks, guint position) {
    const Mark *mark = &g_array_index(marks, Mark, position);
    for (guint i = 0; i < position; i++)
        if (g_array_index(marks, Mark, i).index == mark->index &&
            g_str_equal(mark_text(&g_array_index(marks, Mark, i)), mark_text(mark)))
            return true;
    return false;
}

void print_call_conventions(Importer *importer, LLVMValueRef call, GString *abi, GString *others) {
    g_autoptr(GArray) marks = marks_of(call);
    if (LLVMIsAFunction(LLVMGetCalledValue(call)))
        add_attributes(marks, LLVMGetCalledValue(call));
    check_marks(importer, call, marks);
    for (guint i = 0; i < marks->len; i++) {
        const Mark *mark = &g_array_index(marks, Mark, i);
        const Treatment treatment = mark->property->treatment;
        if (treatment >= TREAT_CONVENTION && treatment != TREAT_FLOAT_MODE &&
            !is_repeated(marks, i))
            print_mark(importer, mark, treatment == TREAT_ABI ? abi : others);
    }
}
