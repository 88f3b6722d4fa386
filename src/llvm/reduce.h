// Cutting a module down to a small case.
#pragma once

#include "llvm/module.h"

// Leaves only `function`, and the declarations that it needs.
void module_isolate(Module *module, Function *function);

typedef enum { EDIT_MADE, EDIT_SKIPPED, EDIT_NONE_LEFT } EditOutcome;

// Makes the edit with this number to an isolated function, which is then simpler but means
// something else. The edits that remove most come first. `function` does not outlive the call.
EditOutcome module_edit(Module *module, Function *function, uint32_t number);

// Text without what an older LLVM would trip over and a reader does not need. The module is
// then good only for being freed.
GString *module_take_plain_text(Module *module);
// The same, of a copy of its module in which the function is isolated.
GString *function_plain_module(Function *function);
// The text of a function that calls only intrinsics, under another name, without metadata, and
// with its machine among its attributes. With `has_triple`, that comes first.
char *function_standalone_text(Function *function, const char *name, const Machine *machine,
                               bool has_triple);
// The two functions as `@src` and `@tgt`. It uses up both modules, as module_take_plain_text does.
GString *modules_take_pair_text(Module *before, Module *after, const char *name);
// One module of all these texts, whose functions have different names.
GString *module_texts_join(const GPtrArray *texts);
// The same for pairs. Past the first, each pair has a number, as in `@src_2`.
GString *pair_texts_join(const GPtrArray *texts);
