; One function of each kind that LLVM 22's llc -O3 leaves longer than it has to be.
target triple = "aarch64-unknown-linux-gnu"

@sink = external global <4 x i32>

; icmp-or: independent, partly shared, same or swapped operands
define i8 @two_compares_of_shared_operands(i8 %0, i8 %1) {
  %3 = icmp eq i8 %0, %1
  %4 = icmp ne i8 %0, %1
  %5 = xor i1 %3, %4
  %6 = sext i1 %5 to i8
  ret i8 %6
}

; icmp-or: one compare with zero
define i8 @one_compare_with_zero(i8 %0, i8 %1) {
  %3 = icmp ugt i8 %0, %1
  %4 = icmp ne i8 %0, 0
  %5 = or i1 %3, %4
  %6 = sext i1 %5 to i8
  ret i8 %6
}

; icmp-or: two compares with zero
define i8 @two_compares_with_zero(i8 %0) {
  %2 = icmp eq i8 %0, 0
  %3 = icmp ne i8 %0, 0
  %4 = xor i1 %2, %3
  %5 = sext i1 %4 to i8
  ret i8 %5
}

; icmp-or: one compare with a constant
define <2 x i64> @one_compare_with_constant(<2 x i64> %0) {
  %2 = icmp eq <2 x i64> %0, splat (i64 23)
  %3 = zext <2 x i1> %2 to <2 x i64>
  ret <2 x i64> %3
}

; icmp-or: two values, each against a constant
define <2 x i64> @two_values_each_against_constant(<2 x i64> %0, <2 x i64> %1, <2 x i64> %2) {
  %4 = icmp eq <2 x i64> %0, splat (i64 23)
  %5 = icmp eq <2 x i64> %2, splat (i64 77)
  %6 = or <2 x i1> %4, %5
  %7 = zext <2 x i1> %6 to <2 x i64>
  ret <2 x i64> %7
}

; icmp-or: one value against two constants
define i8 @one_value_against_two_constants(i8 %0) {
  %2 = icmp eq i8 %0, 23
  %3 = icmp ne i8 %0, 77
  %4 = or i1 %2, %3
  %5 = sext i1 %4 to i8
  ret i8 %5
}

; icmp-or: one compare
define <2 x i64> @one_compare(<2 x i64> %0, <2 x i64> %1) {
  %3 = icmp eq <2 x i64> %0, %1
  %4 = zext <2 x i1> %3 to <2 x i64>
  ret <2 x i64> %4
}

; icmp-or: a compare of a decrement
define <8 x i8> @compare_of_decrement(<8 x i8> %0, <8 x i8> %1) {
  %3 = add <8 x i8> %0, splat (i8 -1)
  %4 = icmp uge <8 x i8> %3, %1
  %5 = zext <8 x i1> %4 to <8 x i8>
  ret <8 x i8> %5
}

; icmp-or: two compares of the same floats
define <2 x i32> @two_compares_of_same_floats(<2 x float> %0, <2 x float> %1) {
  %3 = fcmp oeq <2 x float> %0, %1
  %4 = fcmp ogt <2 x float> %0, %1
  %5 = xor <2 x i1> %3, %4
  %6 = sext <2 x i1> %5 to <2 x i32>
  ret <2 x i32> %6
}

; icmp-or: two compares of floats
define <2 x i32> @two_compares_of_floats(<2 x float> %0, <2 x float> %1) {
  %3 = fcmp oeq <2 x float> %0, %1
  %4 = fcmp ogt <2 x float> %0, %1
  %5 = xor <2 x i1> %3, %4
  %6 = sext <2 x i1> %5 to <2 x i32>
  ret <2 x i32> %6
}

; sext-cmp: an extension that feeds arithmetic or logic
define <8 x i8> @extension_into_arithmetic(<8 x i8> %0) {
  %2 = icmp slt <8 x i8> %0, splat (i8 -1)
  %3 = zext <8 x i1> %2 to <8 x i8>
  ret <8 x i8> %3
}

; sext-cmp: logic with a mask
define <1 x i64> @logic_with_mask(<1 x i64> %0, <1 x i64> %1) {
  %3 = icmp slt <1 x i64> %0, splat (i64 1)
  %4 = select <1 x i1> %3, <1 x i64> %1, <1 x i64> splat (i64 -1)
  ret <1 x i64> %4
}

; sext-cmp: logic with a flag
define i32 @logic_with_flag(i32 %0, i32 %1) {
  %3 = icmp sgt i32 %0, -1
  %4 = and i32 %1, 1
  %5 = select i1 %3, i32 0, i32 %4
  ret i32 %5
}

; sext-cmp: a sum that is zero
define <1 x i64> @sum_that_is_zero(<1 x i64> %0, <1 x i64> %1) {
  %3 = sub <1 x i64> zeroinitializer, %0
  %4 = icmp eq <1 x i64> %1, %3
  %5 = zext <1 x i1> %4 to <1 x i64>
  ret <1 x i64> %5
}

; sext-cmp: a condition that always holds
define <1 x i64> @condition_that_always_holds(<1 x i64> %0) {
  %2 = add <1 x i64> %0, splat (i64 1)
  ret <1 x i64> %2
}

; sext-cmp: the lowest bit as a mask
define <1 x i64> @lowest_bit_as_mask(<1 x i64> %0) {
  %2 = and <1 x i64> %0, splat (i64 1)
  %3 = sub <1 x i64> zeroinitializer, %2
  ret <1 x i64> %3
}

; sext-cmp: a test of some bits
define <8 x i8> @test_of_some_bits(<8 x i8> %0) {
  %2 = and <8 x i8> %0, splat (i8 23)
  %3 = icmp ne <8 x i8> %2, zeroinitializer
  %4 = zext <8 x i1> %3 to <8 x i8>
  ret <8 x i8> %4
}

; sext-cmp: a compare of floats
define <2 x i32> @compare_of_floats(<2 x float> %0) {
  %2 = fcmp one <2 x float> %0, zeroinitializer
  %3 = zext <2 x i1> %2 to <2 x i32>
  ret <2 x i32> %3
}

; sext-cmp: a compare of floats that feeds arithmetic or logic
define <2 x i32> @float_compare_into_arithmetic(<2 x float> %0, <2 x i32> %1) {
  %3 = fcmp one <2 x float> %0, zeroinitializer
  %4 = zext <2 x i1> %3 to <2 x i32>
  %5 = or <2 x i32> %1, %4
  ret <2 x i32> %5
}

; sext-cmp: a compare of magnitudes
define <2 x i32> @compare_of_magnitudes(<2 x float> %0, <2 x float> %1) {
  %3 = call <2 x float> @llvm.fabs.v2f32(<2 x float> %0)
  %4 = call <2 x float> @llvm.fabs.v2f32(<2 x float> %1)
  %5 = fcmp oeq <2 x float> %3, %4
  %6 = zext <2 x i1> %5 to <2 x i32>
  ret <2 x i32> %6
}

; sext-cmp: widening
define <8 x i16> @widening(<8 x i8> %0, <8 x i8> %1) {
  %3 = icmp eq <8 x i8> %0, %1
  %4 = zext <8 x i1> %3 to <8 x i16>
  ret <8 x i16> %4
}

; sext-cmp: narrowing
define <8 x i8> @narrowing(<8 x i16> %0) {
  %2 = icmp ule <8 x i16> %0, zeroinitializer
  %3 = zext <8 x i1> %2 to <8 x i8>
  ret <8 x i8> %3
}

; masked-mem: a load of bytes that are known to be readable
define <4 x i32> @load_of_readable_bytes(ptr dereferenceable(16) %0, <4 x i32> %1, <4 x i32> %2, <4 x i32> %3) {
  %5 = icmp sgt <4 x i32> %1, %3
  %6 = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 1 %0, <4 x i1> %5, <4 x i32> %2)
  ret <4 x i32> %6
}

; masked-mem: a select that could be the load's own
define <4 x i32> @select_after_load(ptr %0, <4 x i32> %1, <4 x i32> %2, <4 x i32> %3) {
  %5 = icmp sgt <4 x i32> %1, %3
  %6 = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 1 %0, <4 x i1> %5, <4 x i32> %2)
  %7 = select <4 x i1> %5, <4 x i32> %6, <4 x i32> %2
  ret <4 x i32> %7
}

; masked-mem: two stores
define void @two_stores(ptr %0, <4 x i32> %1, <4 x i32> %2, <4 x i32> %3, <4 x i32> %4) {
  store <4 x i32> %1, ptr %0, align 1
  %6 = icmp sgt <4 x i32> %3, %4
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %2, ptr align 1 %0, <4 x i1> %6)
  ret void
}

; masked-mem: two stores, under related masks
define void @two_stores_under_related_masks(<4 x i32> %0, ptr %1, <4 x i32> %2, <4 x i32> %3, <4 x i32> %4) {
  %6 = icmp sgt <4 x i32> %0, %4
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %2, ptr align 1 %1, <4 x i1> %6)
  %7 = xor <4 x i1> %6, splat (i1 true)
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %3, ptr align 1 %1, <4 x i1> %7)
  ret void
}

; masked-mem: a load of what was stored
define <4 x i32> @load_of_what_was_stored(ptr %0, <4 x i32> %1, <4 x i32> %2, <4 x i32> %3, <4 x i32> %4) {
  store <4 x i32> %1, ptr %0, align 1
  %6 = icmp sgt <4 x i32> %2, %4
  %7 = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 1 %0, <4 x i1> %6, <4 x i32> %3)
  ret <4 x i32> %7
}

; masked-mem: a load of what was stored, under related masks
define <4 x i32> @load_of_what_was_stored_under_related_masks(<4 x i32> %0, ptr %1, <4 x i32> %2, <4 x i32> %3, <4 x i32> %4) {
  %6 = icmp sgt <4 x i32> %0, %4
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %2, ptr align 1 %1, <4 x i1> %6)
  %7 = xor <4 x i1> %6, splat (i1 true)
  %8 = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 1 %1, <4 x i1> %7, <4 x i32> %3)
  ret <4 x i32> %8
}

; masked-mem: a repeated load
define <4 x i32> @repeated_load(ptr %0, <4 x i32> %1, <4 x i32> %2, <4 x i32> %3, <4 x i32> %4) {
  %6 = load <4 x i32>, ptr %0, align 1
  %7 = icmp sgt <4 x i32> %2, %4
  %8 = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 1 %0, <4 x i1> %7, <4 x i32> %3)
  store <4 x i32> %6, ptr @sink, align 16
  ret <4 x i32> %8
}

; masked-mem: a repeated load, under related masks
define <4 x i32> @repeated_load_under_related_masks(<4 x i32> %0, ptr %1, <4 x i32> %2, <4 x i32> %3, <4 x i32> %4) {
  %6 = icmp sgt <4 x i32> %0, %4
  %7 = xor <4 x i1> %6, splat (i1 true)
  %8 = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 1 %1, <4 x i1> %7, <4 x i32> %2)
  %9 = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 1 %1, <4 x i1> %6, <4 x i32> %3)
  store <4 x i32> %8, ptr @sink, align 16
  ret <4 x i32> %9
}

; masked-mem: a load that is stored back
define void @load_that_is_stored_back(ptr %0, <4 x i32> %1, <4 x i32> %2, <4 x i32> %3) {
  %5 = load <4 x i32>, ptr %0, align 1
  %6 = icmp sgt <4 x i32> %2, %3
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %5, ptr align 1 %0, <4 x i1> %6)
  ret void
}

; masked-mem: a load that is stored back, under related masks
define void @load_that_is_stored_back_under_related_masks(<4 x i32> %0, ptr %1, <4 x i32> %2, <4 x i32> %3) {
  %5 = icmp sgt <4 x i32> %0, %3
  %6 = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 1 %1, <4 x i1> %5, <4 x i32> %2)
  %7 = xor <4 x i1> %5, splat (i1 true)
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %6, ptr align 1 %1, <4 x i1> %7)
  ret void
}
