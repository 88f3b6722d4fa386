#include "llvm/module.h"

#include "llvm/fatal.h"
#include "llvm/owned.h"
#include "llvm/subtarget.h"
#include "llvm/upgrade.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Support.h>
#include <string.h>

enum { MAX_NESTING = 1024, MAX_CAUSE_BYTES = 2000 };

// Without a handler, LLVM prints its diagnostics and exits on an error.
static void ignore_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *context) {
    (void)diagnostic, (void)context;
}

static Module *module_alloc(const char *label) {
    Module *module = g_new0(Module, 1);
    module->context = LLVMContextCreate();
    module->label = g_strdup(label);
    LLVMContextSetDiagnosticHandler(module->context, ignore_diagnostic, NULL);
    return module;
}

Module *module_new(const Target *target) {
    Module *module = module_alloc("foldry");
    module->module = LLVMModuleCreateWithNameInContext(module->label, module->context);
    if (!target_is_generic(target)) {
        g_autofree char *layout = triple_layout(target->triple);
        LLVMSetTarget(module->module, target->triple);
        LLVMSetDataLayout(module->module, layout);
    }
    return module;
}

Module *module_from_bitcode(GBytes *bitcode) {
    Module *module = module_alloc("foldry");
    LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(
        g_bytes_get_data(bitcode, NULL), g_bytes_get_size(bitcode), module->label, false);
    const bool failed = LLVMParseBitcodeInContext2(module->context, buffer, &module->module);
    g_assert(!failed);
    LLVMDisposeMemoryBuffer(buffer);
    return module;
}

void module_free(Module *module) {
    LLVMContextDispose(module->context);
    g_free(module->label);
    g_free(module);
}

// Left to itself, the parser checks a module that has debug information, and aborts if it is
// broken.
static gpointer leave_checking_to_us(gpointer unused) {
    LLVMParseCommandLineOptions(
        2, (const char *const[]){"foldry", "-disable-auto-upgrade-debug-info"}, NULL);
    return unused;
}

// LLVM quotes the whole line at fault, or every fault in the module.
static char *take_cause(char *message) {
    g_autofree char *whole = g_strchomp(take_message(message));
    return g_strdup_printf("%.*s%s", MAX_CAUSE_BYTES, whole,
                           strlen(whole) > MAX_CAUSE_BYTES ? "..." : "");
}

static bool is_broken(const Module *module) {
    return LLVMVerifyModule(module->module, LLVMReturnStatusAction, NULL);
}

// As in LLVM's tools, debug information that is outdated or broken is dropped.
static bool check_module(const Module *module, GError **error) {
    if (LLVMGetModuleDebugMetadataVersion(module->module) != LLVMDebugMetadataVersion() ||
        is_broken(module))
        LLVMStripModuleDebugInfo(module->module);
    char *message = NULL;
    const bool failed = LLVMVerifyModule(module->module, LLVMReturnStatusAction, &message);
    g_autofree char *cause = take_cause(message);
    if (!failed)
        return true;
    g_autoptr(GPtrArray) functions = module_functions(module);
    for (guint i = 0; i < functions->len; i++)
        if (LLVMVerifyFunction(functions->pdata[i], LLVMReturnStatusAction))
            return fail(error, "%s: invalid IR in @%s: %s", module->label,
                        function_name(functions->pdata[i]), cause);
    return fail(error, "%s: invalid IR: %s", module->label, cause);
}

// LLVM's own words for bad bitcode are about bit offsets and records.
static bool fail_to_parse(const Module *module, char *message, GError **error) {
    g_autofree char *cause = take_cause(message);
    return fail(error, "%s%s", cause,
                module->was_text ? ""
                                 : " (the bitcode is cut short, damaged or from a newer LLVM)");
}

static bool parse_bytes(Module *module, const GString *bytes, GError **error) {
    static GOnce once = G_ONCE_INIT;
    g_once(&once, leave_checking_to_us, NULL);
    fatal_begin_reading(module->label);
    LLVMMemoryBufferRef buffer =
        LLVMCreateMemoryBufferWithMemoryRange(bytes->str, bytes->len, module->label, true);
    char *message = NULL;
    const bool failed = LLVMParseIRInContext2(module->context, buffer, &module->module, &message);
    LLVMDisposeMemoryBuffer(buffer);
    const bool is_valid =
        failed ? fail_to_parse(module, message, error) : check_module(module, error);
    fatal_end_reading();
    return is_valid;
}

// The parser recurses at each bracket.
static bool check_nesting(const char *label, const char *text, GError **error) {
    uint32_t depth = 0;
    uint32_t line = 1;
    for (const char *at = text; *at; at++) {
        switch (*at) {
        case ';':
            at += strcspn(at, "\r\n") - 1;
            break;
        case '"':
            at += strcspn(at + 1, "\"\n");
            at += at[1] == '"';
            break;
        case '\n':
            line++;
            break;
        case '(':
        case '[':
        case '{':
        case '<':
            if (++depth > MAX_NESTING)
                return fail(error, "%s:%u: brackets are nested more than %d deep", label, line,
                            MAX_NESTING);
            break;
        case ')':
        case ']':
        case '}':
        case '>':
            depth -= depth > 0;
            break;
        default:
            break;
        }
    }
    return true;
}

static bool is_bitcode(const GString *bytes) {
    return g_str_has_prefix(bytes->str, "BC\xC0\xDE") ||
           g_str_has_prefix(bytes->str, "\xDE\xC0\x17\x0B");
}

// The parser takes missing alignments from the layout, so it has to know that from the start.
static bool apply_layout(Module *module, const GString *bytes, const Target *target,
                         GError **error) {
    const char *triple = *module_triple(module) || !target || target_is_generic(target)
                             ? module_triple(module)
                             : target->triple;
    g_autofree char *layout = triple_layout(triple);
    if (!*layout || *LLVMGetDataLayoutStr(module->module))
        return true;
    if (!module->was_text) {
        LLVMSetDataLayout(module->module, layout);
        return true;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "target datalayout = \"%s\" ", layout);
    g_string_append_len(text, bytes->str, (gssize)bytes->len);
    LLVMContextDispose(module->context);
    module->context = LLVMContextCreate();
    LLVMContextSetDiagnosticHandler(module->context, ignore_diagnostic, NULL);
    return parse_bytes(module, text, error);
}

static Module *parse_as_is(const char *label, const GString *bytes, const Target *target,
                           GError **error) {
    g_autoptr(Module) module = module_alloc(label);
    module->was_text = !is_bitcode(bytes);
    if (bytes->len == 0) {
        fail(error, "%s: the file is empty", label);
        return NULL;
    }
    if (module->was_text && strlen(bytes->str) != bytes->len) {
        fail(error, "%s: neither LLVM bitcode nor UTF-8 text", label);
        return NULL;
    }
    if ((module->was_text && !check_nesting(label, bytes->str, error)) ||
        !parse_bytes(module, bytes, error) || !apply_layout(module, bytes, target, error))
        return NULL;
    return g_steal_pointer(&module);
}

Module *module_parse(const char *label, const GString *bytes, const Target *target,
                     GError **error) {
    Module *module = parse_as_is(label, bytes, target, error);
    if (module || !text_has_old_predicates(bytes))
        return module;
    g_clear_error(error);
    g_autoptr(GString) upgraded = text_upgrade_predicates(label, bytes, error);
    return upgraded ? parse_as_is(label, upgraded, target, error) : NULL;
}

const char *module_label(const Module *module) {
    return module->label;
}

const char *module_triple(const Module *module) {
    return LLVMGetTarget(module->module);
}

const Target *module_target(const Module *module, const Target *chosen, GError **error) {
    const Target *named = target_for_triple(module_triple(module));
    if (!chosen)
        return named ? named : target_named("generic", error);
    if (target_is_generic(chosen) || named == chosen || (named && target_is_generic(named)))
        return chosen;
    fail(error, "%s: the module is for %s, not for %s", module->label, module_triple(module),
         chosen->name);
    return NULL;
}

GBytes *module_text(const Module *module) {
    char *text = LLVMPrintModuleToString(module->module);
    return g_bytes_new_with_free_func(text, strlen(text), (GDestroyNotify)LLVMDisposeMessage, text);
}

GBytes *module_bitcode(const Module *module) {
    LLVMMemoryBufferRef buffer = LLVMWriteBitcodeToMemoryBuffer(module->module);
    return g_bytes_new_with_free_func(LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer),
                                      (GDestroyNotify)LLVMDisposeMemoryBuffer, buffer);
}

GBytes *module_bytes(const Module *module) {
    return module->was_text ? module_text(module) : module_bitcode(module);
}

GPtrArray *module_functions(const Module *module) {
    GPtrArray *functions = g_ptr_array_new();
    for (LLVMValueRef function = LLVMGetFirstFunction(module->module); function;
         function = LLVMGetNextFunction(function))
        if (!LLVMIsDeclaration(function))
            g_ptr_array_add(functions, function);
    return functions;
}

Function *module_function_named(const Module *module, const char *name) {
    LLVMValueRef function = LLVMGetNamedFunction(module->module, name);
    return function && !LLVMIsDeclaration(function) ? function : NULL;
}

const char *function_name(Function *function) {
    size_t length = 0;
    return LLVMGetValueName2(function, &length);
}

static void name_if_unnamed(LLVMValueRef value, char kind, uint32_t number) {
    char name[sizeof "v4294967295"];
    if (!*function_name(value) && LLVMGetTypeKind(LLVMTypeOf(value)) != LLVMVoidTypeKind)
        LLVMSetValueName2(value, name, (size_t)g_snprintf(name, sizeof name, "%c%u", kind, number));
}

void function_name_values(Function *function) {
    uint32_t blocks = 0;
    uint32_t values = 0;
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block)) {
        name_if_unnamed(LLVMBasicBlockAsValue(block), 'b', blocks++);
        for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
            name_if_unnamed(at, 'v', values++);
    }
}

uint32_t function_instruction_count(Function *function) {
    uint32_t count = 0;
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
            count += LLVMGetInstructionOpcode(at) != LLVMRet;
    return count;
}

bool function_is_emitted(Function *function) {
    return LLVMGetLinkage(function) != LLVMAvailableExternallyLinkage;
}

char *function_text(Function *function) {
    return take_message(LLVMPrintValueToString(function));
}

GPtrArray *module_function_texts(const Module *module) {
    GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GBytes) bytes = module_text(module);
    gsize size = 0;
    const char *at = g_bytes_get_data(bytes, &size);
    const char *const end = at + size;
    while ((at = g_strstr_len(at, end - at, "\ndefine "))) {
        const char *start = at + 1;
        at = g_strstr_len(start, end - start, "\n}\n") + strlen("\n}");
        g_ptr_array_add(texts, g_strndup(start, (gsize)(at + 1 - start)));
    }
    return texts;
}
