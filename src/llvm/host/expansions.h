// Operations that HVX lacks, written in ones that selection and splitting know.
#pragma once

#include "llvm/host/rewriter.h"

// Expands three-way compares and byte swaps of vectors. Returns whether there were any.
bool expand_operations(Rewriter *rewriter, LLVMBasicBlockRef block);
