// A vector as an array of whole registers, and changes to the width of its lanes.
#pragma once

#include "llvm/host/rewriter.h"

Type value_type(LLVMValueRef value);
Type register_type(const Rewriter *rewriter, uint32_t bits);
LLVMTypeRef type_in_module(const Rewriter *rewriter, Type type);
uint32_t registers_needed(uint32_t lanes, Type t);
// The width of the lanes that it fills or, for a mask, stands for.
uint32_t registers_width(const Rewriter *rewriter, const GPtrArray *registers);
GPtrArray *registers_cast(const Rewriter *rewriter, const GPtrArray *registers, Op op,
                          LLVMTypeRef type);
// In steps of two, of `lanes` in all. As plain casts, those of a mask would be done lane by lane.
GPtrArray *registers_resized(const Rewriter *rewriter, GPtrArray *registers, uint32_t lanes,
                             Op extension, uint32_t bits);
GPtrArray *mask_as_lanes(const Rewriter *rewriter, const GPtrArray *mask, Op extension);
// Of lanes that are all zeros or all ones. Changes the array.
GPtrArray *lanes_as_mask(const Rewriter *rewriter, GPtrArray *registers);
// For a trunc, the back end tests the lowest bit of each byte, and not of each lane.
GPtrArray *lowest_bits(const Rewriter *rewriter, const GPtrArray *registers);
