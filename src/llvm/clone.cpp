#include "llvm/clone.h"

#include <llvm/IR/Function.h>
#include <llvm/Transforms/Utils/Cloning.h>

LLVMValueRef function_clone(LLVMValueRef function) {
    llvm::ValueToValueMapTy values;
    return llvm::wrap(llvm::CloneFunction(llvm::unwrap<llvm::Function>(function), values));
}
