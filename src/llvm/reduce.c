#include "llvm/reduce.h"

#include "llvm/internal.h"
#include "llvm/passes.h"
#include "llvm/vscale.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/Linker.h>
#include <string.h>

static void rename_value(LLVMValueRef value, const char *name) {
    LLVMSetValueName2(value, name, strlen(name));
}

static void make_internal(LLVMValueRef global) {
    if (!LLVMIsDeclaration(global))
        LLVMSetLinkage(global, LLVMInternalLinkage);
}

// Passes would take an internal variable's uses here for all that it has.
static void make_discardable(LLVMValueRef variable) {
    if (!LLVMIsDeclaration(variable))
        LLVMSetLinkage(variable, LLVMIsGlobalConstant(variable) ? LLVMInternalLinkage
                                                                : LLVMLinkOnceODRLinkage);
}

void module_isolate(Module *module, Function *function) {
    LLVMSetLinkage(function, LLVMExternalLinkage);
    for (LLVMValueRef at = LLVMGetFirstFunction(module->module); at; at = LLVMGetNextFunction(at))
        if (at != function)
            make_internal(at);
    for (LLVMValueRef at = LLVMGetFirstGlobal(module->module); at; at = LLVMGetNextGlobal(at))
        make_discardable(at);
    for (LLVMValueRef at = LLVMGetFirstGlobalAlias(module->module); at;
         at = LLVMGetNextGlobalAlias(at))
        make_internal(at);

    LLVMStripModuleDebugInfo(module->module);
    module_run_passes(module, "globaldce", NULL);
}

// ---- Edits

static void copy_attributes(LLVMValueRef from, LLVMAttributeIndex old_index, LLVMValueRef to,
                            LLVMAttributeIndex index) {
    const unsigned count = LLVMGetAttributeCountAtIndex(from, old_index);
    g_autofree LLVMAttributeRef *list = g_new0(LLVMAttributeRef, count + 1);
    LLVMGetAttributesAtIndex(from, old_index, list);
    for (unsigned i = 0; i < count; i++)
        if (LLVMIsStringAttribute(list[i]) ||
            LLVMGetEnumAttributeKind(list[i]) != attribute_kind("returned"))
            LLVMAddAttributeAtIndex(to, index, list[i]);
}

static void hand_over(LLVMValueRef old, LLVMValueRef new) {
    g_autofree char *name = g_strdup(function_name(old));
    rename_value(old, "");
    rename_value(new, name);
    LLVMReplaceAllUsesWith(old, new);
}

// Moves the body to a function that returns `result`, and that takes the parameters in use and,
// unless it is NULL, one in place of the instruction `freed`.
static LLVMValueRef retype(LLVMValueRef old, LLVMTypeRef result, LLVMValueRef freed) {
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    g_autoptr(GPtrArray) types = g_ptr_array_new();
    for (unsigned i = 0; i <= LLVMCountParams(old); i++) {
        LLVMValueRef input = i < LLVMCountParams(old) ? LLVMGetParam(old, i) : freed;
        if (input && LLVMGetFirstUse(input)) {
            g_ptr_array_add(inputs, input);
            g_ptr_array_add(types, LLVMTypeOf(input));
        }
    }
    LLVMValueRef new =
        LLVMAddFunction(LLVMGetGlobalParent(old), "",
                        LLVMFunctionType(result, (LLVMTypeRef *)types->pdata, types->len, false));
    copy_attributes(old, (LLVMAttributeIndex)LLVMAttributeFunctionIndex, new,
                    (LLVMAttributeIndex)LLVMAttributeFunctionIndex);
    if (result == LLVMGetReturnType(LLVMGlobalGetValueType(old)))
        copy_attributes(old, LLVMAttributeReturnIndex, new, LLVMAttributeReturnIndex);
    for (guint i = 0, position = 0; i < LLVMCountParams(old); i++)
        if (g_ptr_array_find(inputs, LLVMGetParam(old, i), &position))
            copy_attributes(old, i + 1, new, position + 1);
    for (guint i = 0; i < inputs->len; i++)
        hand_over(inputs->pdata[i], LLVMGetParam(new, i));
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(old); block;
         block = LLVMGetFirstBasicBlock(old)) {
        LLVMRemoveBasicBlockFromParent(block);
        LLVMAppendExistingBasicBlock(new, block);
    }
    hand_over(old, new);
    LLVMDeleteFunction(old);
    return new;
}

static LLVMValueRef function_of(LLVMValueRef instruction) {
    return LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
}

static LLVMTypeRef result_of(LLVMValueRef function) {
    return LLVMGetReturnType(LLVMGlobalGetValueType(function));
}

// Each returns the function, or NULL if it does not apply to the instruction.
typedef LLVMValueRef (*Edit)(LLVMValueRef instruction, unsigned operand);

static LLVMValueRef return_early(LLVMValueRef instruction, unsigned unused) {
    (void)unused;
    LLVMValueRef function = function_of(instruction);
    LLVMValueRef last = LLVMGetBasicBlockTerminator(LLVMGetInstructionParent(instruction));
    if (LLVMCountBasicBlocks(function) > 1 || !LLVMGetFirstUse(instruction) ||
        (LLVMGetNumOperands(last) > 0 && LLVMGetOperand(last, 0) == instruction))
        return NULL;
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetTypeContext(LLVMTypeOf(last)));
    LLVMPositionBuilderBefore(builder, last);
    LLVMBuildRet(builder, instruction);
    LLVMDisposeBuilder(builder);
    LLVMInstructionEraseFromParent(last);
    return retype(function, LLVMTypeOf(instruction), NULL);
}

static LLVMValueRef decide_branch(LLVMValueRef instruction, unsigned successor) {
    const bool is_switch = LLVMIsASwitchInst(instruction);
    if ((!is_switch && !(LLVMIsABranchInst(instruction) && LLVMIsConditional(instruction))) ||
        successor + is_switch >= LLVMGetNumSuccessors(instruction))
        return NULL;
    LLVMValueRef function = function_of(instruction);
    LLVMSetOperand(
        instruction, 0,
        is_switch ? LLVMGetSwitchCaseValue(instruction, successor + 1)
                  : LLVMConstInt(LLVMTypeOf(LLVMGetCondition(instruction)), successor == 0, false));
    return function;
}

static LLVMValueRef make_parameter(LLVMValueRef instruction, unsigned unused) {
    (void)unused;
    LLVMValueRef function = function_of(instruction);
    if (LLVMIsATerminatorInst(instruction))
        return NULL;
    function = retype(function, result_of(function), instruction);
    LLVMInstructionEraseFromParent(instruction);
    return function;
}

static LLVMValueRef forward_operand(LLVMValueRef instruction, unsigned operand) {
    if (LLVMIsAPHINode(instruction) || operand >= (unsigned)LLVMGetNumOperands(instruction) ||
        !LLVMGetFirstUse(instruction) ||
        LLVMTypeOf(LLVMGetOperand(instruction, operand)) != LLVMTypeOf(instruction) ||
        LLVMGetOperand(instruction, operand) == instruction)
        return NULL;
    LLVMReplaceAllUsesWith(instruction, LLVMGetOperand(instruction, operand));
    return function_of(instruction);
}

static LLVMValueRef drop_flags(LLVMValueRef instruction, unsigned unused) {
    (void)unused;
    Decoded decoded = {0};
    if (fast_math_of(instruction))
        LLVMSetFastMathFlags(instruction, 0);
    else if (decode_instruction(instruction, &decoded) && decoded.flags)
        set_flags(instruction, decoded.op, 0);
    else
        return NULL;
    return function_of(instruction);
}

static const struct {
    Edit edit;
    unsigned operand;
} EDITS[] = {{return_early, 0},    {decide_branch, 0},   {decide_branch, 1},   {make_parameter, 0},
             {forward_operand, 0}, {forward_operand, 1}, {forward_operand, 2}, {drop_flags, 0}};

EditOutcome module_edit(Module *module, Function *function, uint32_t number) {
    g_autoptr(GPtrArray) instructions = g_ptr_array_new();
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
            g_ptr_array_add(instructions, at);
    const uint32_t kind = number / instructions->len;
    if (kind >= G_N_ELEMENTS(EDITS))
        return EDIT_NONE_LEFT;
    // Returning early removes most at the start; the others, at the end.
    const uint32_t place = kind == 0 ? number : instructions->len - 1 - number % instructions->len;
    function = EDITS[kind].edit(instructions->pdata[place], EDITS[kind].operand);
    if (!function)
        return EDIT_SKIPPED;
    module_run_passes(module,
                      EDITS[kind].edit == decide_branch ? "function(simplifycfg,dce),globaldce"
                                                        : "function(dce),globaldce",
                      NULL);
    retype(function, result_of(function), NULL);
    return EDIT_MADE;
}

// ---- Text

// Every LLVM gives an intrinsic its own attributes when it reads the declaration.
static void strip_intrinsic(LLVMValueRef function) {
    for (LLVMAttributeIndex index = (LLVMAttributeIndex)LLVMAttributeFunctionIndex;
         index != LLVMCountParams(function) + 1; index++)
        for (unsigned kind = 1; kind < LLVMGetLastEnumAttributeKind(); kind++)
            LLVMRemoveEnumAttributeAtIndex(function, index, kind);
}

GString *module_take_plain_text(Module *module) {
    for (LLVMValueRef at = LLVMGetFirstFunction(module->module); at; at = LLVMGetNextFunction(at))
        if (LLVMGetIntrinsicID(at))
            strip_intrinsic(at);
    LLVMSetModuleIdentifier(module->module, "", 0);
    LLVMSetSourceFileName(module->module, "", 0);
    g_autofree char *text = take_message(LLVMPrintModuleToString(module->module));
    return g_string_new(g_strchug(text));
}

GString *function_plain_module(Function *function) {
    LLVMModuleRef whole = LLVMGetGlobalParent(function);
    Module copy = {.context = LLVMGetModuleContext(whole), .module = LLVMCloneModule(whole)};
    module_isolate(&copy, module_function_named(&copy, function_name(function)));
    GString *text = module_take_plain_text(&copy);
    LLVMDisposeModule(copy.module);
    return text;
}

static void append_machine(GString *text, Function *function, const Machine *machine) {
    const Vscales vscales = function_vscales(function);
    if (function_is_scalable(function) && vscales.cover == VSCALES_ALL)
        g_string_append_printf(text, " vscale_range(%u,%u)", vscales.values[0],
                               vscales.values[vscales.count - 1]);
    if (target_is_generic(machine->target))
        return;
    const Machine own = function_machine(function, machine);
    if (!g_str_equal(own.cpu, "generic"))
        g_string_append_printf(text, " \"target-cpu\"=\"%s\"", own.cpu);
    if (!g_str_equal(own.features, "+neon"))
        g_string_append_printf(text, " \"target-features\"=\"%s\"", own.features);
}

// LLVM's parser declares intrinsics by itself.
char *function_standalone_text(Function *function, const char *name, const Machine *machine,
                               bool has_triple) {
    g_autofree char *whole = function_text(function);
    g_autoptr(GRegex) extras = g_regex_new(" #\\d+|,? ![\\w.]+ !\\d+", G_REGEX_RAW, 0, NULL);
    g_autofree char *plain =
        g_regex_replace_literal(extras, strstr(whole, "define "), -1, 0, "", 0, NULL);
    const char *own_name = strchr(plain, '@');
    const char *parameters = strchr(own_name, '(');
    const char *body = strstr(parameters, " {\n");
    GString *text = g_string_new(NULL);
    if (has_triple && !target_is_generic(machine->target))
        g_string_append_printf(text, "target triple = \"%s\"\n\n", machine->target->triple);
    g_string_append_printf(text, "%.*s@%s%.*s nounwind", (int)(own_name - plain), plain, name,
                           (int)(body - parameters), parameters);
    append_machine(text, function, machine);
    return g_string_free(g_string_append(text, body), FALSE);
}

static const char *const SIDES[] = {"src", "tgt"};

static void claim_name(LLVMModuleRef module, LLVMValueRef function, const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(SIDES); i++)
        if (LLVMGetNamedFunction(module, SIDES[i]))
            rename_value(LLVMGetNamedFunction(module, SIDES[i]), "callee");
    rename_value(function, name);
}

// Modules can be linked only within one context.
static void link_copy(Module *to, const Module *from) {
    LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(from->module);
    LLVMModuleRef copy = NULL;
    if (!LLVMParseBitcodeInContext2(to->context, bitcode, &copy))
        LLVMLinkModules2(to->module, copy);
    LLVMDisposeMemoryBuffer(bitcode);
}

GString *modules_take_pair_text(Module *before, Module *after, const char *name) {
    Function *functions[] = {module_function_named(before, name),
                             module_function_named(after, name)};
    module_isolate(before, functions[0]);
    module_isolate(after, functions[1]);
    claim_name(before->module, functions[0], SIDES[0]);
    claim_name(after->module, functions[1], SIDES[1]);
    link_copy(before, after);
    return module_take_plain_text(before);
}

static GString *join_texts(const GPtrArray *texts, bool numbers_pairs) {
    g_autoptr(Module) all = module_new(target_named("generic", NULL));
    for (guint i = 0; i < texts->len; i++) {
        g_autoptr(GString) text = g_string_new(texts->pdata[i]);
        g_autoptr(Module) one = module_parse("a reproducer", text, NULL, NULL);
        for (size_t side = 0; numbers_pairs && i > 0 && side < G_N_ELEMENTS(SIDES); side++) {
            g_autofree char *name = g_strdup_printf("%s_%u", SIDES[side], i + 1);
            if (module_function_named(one, SIDES[side]))
                rename_value(module_function_named(one, SIDES[side]), name);
        }
        link_copy(all, one);
    }
    return module_take_plain_text(all);
}

GString *module_texts_join(const GPtrArray *texts) {
    return join_texts(texts, false);
}

GString *pair_texts_join(const GPtrArray *texts) {
    return join_texts(texts, true);
}
