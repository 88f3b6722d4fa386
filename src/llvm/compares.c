#include "llvm/compares.h"

#include "llvm/internal.h"

Compares function_compares(Function *function) {
    Compares compares = {0};
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block)) {
        for (LLVMValueRef at = LLVMGetFirstInstruction(block); at;
             at = LLVMGetNextInstruction(at)) {
            Decoded decoded;
            if (LLVMIsACmpInst(at) && decode_instruction(at, &decoded))
                compares_add(&compares, decoded.op);
        }
    }
    return compares;
}
