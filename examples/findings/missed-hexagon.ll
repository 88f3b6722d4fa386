; One function of each kind that LLVM 22's llc -O3 leaves longer than it has to be.
target triple = "hexagon-unknown-linux-musl"

@sink = external global <128 x i8>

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
  %3 = icmp ne i8 %0, %1
  %4 = icmp eq i8 %0, 0
  %5 = or i1 %3, %4
  %6 = zext i1 %5 to i8
  ret i8 %6
}

; icmp-or: two compares with zero
define i32 @two_compares_with_zero(i32 %0, i32 %1) {
  %3 = icmp sgt i32 %0, -1
  %4 = icmp ne i32 %1, 0
  %5 = or i1 %3, %4
  %6 = zext i1 %5 to i32
  ret i32 %6
}

; icmp-or: one compare with a constant
define i8 @one_compare_with_constant(i8 %0, i8 %1, i8 %2) {
  %4 = icmp ne i8 %0, %1
  %5 = icmp ne i8 %2, 23
  %6 = or i1 %4, %5
  %7 = sext i1 %6 to i8
  ret i8 %7
}

; icmp-or: two values, each against a constant
define i8 @two_values_each_against_constant(i8 %0, i8 %1, i8 %2) {
  %4 = icmp ne i8 %0, 23
  %5 = icmp ne i8 %2, 77
  %6 = or i1 %4, %5
  %7 = sext i1 %6 to i8
  ret i8 %7
}

; icmp-or: one value against two constants
define i8 @one_value_against_two_constants(i8 %0) {
  %2 = icmp eq i8 %0, 19
  %3 = icmp eq i8 %0, 83
  %4 = or i1 %2, %3
  %5 = sext i1 %4 to i8
  ret i8 %5
}

; icmp-or: one compare
define <64 x i16> @one_compare(<64 x i16> %0, <64 x i16> %1) {
  %3 = icmp eq <64 x i16> %0, %1
  %4 = zext <64 x i1> %3 to <64 x i16>
  ret <64 x i16> %4
}

; icmp-or: a compare of a decrement
define <128 x i8> @compare_of_decrement(<128 x i8> %0, <128 x i8> %1) {
  %3 = add <128 x i8> %0, splat (i8 -1)
  %4 = icmp uge <128 x i8> %3, %1
  %5 = sext <128 x i1> %4 to <128 x i8>
  ret <128 x i8> %5
}

; sext-cmp: an extension that feeds arithmetic or logic
define <64 x i16> @extension_into_arithmetic(<64 x i16> %0) {
  %2 = icmp eq <64 x i16> %0, zeroinitializer
  %3 = zext <64 x i1> %2 to <64 x i16>
  ret <64 x i16> %3
}

; sext-cmp: logic with a mask
define <128 x i8> @logic_with_mask(<128 x i8> %0, <128 x i8> %1) {
  %3 = icmp sgt <128 x i8> %0, splat (i8 -1)
  %4 = select <128 x i1> %3, <128 x i8> %1, <128 x i8> splat (i8 -1)
  ret <128 x i8> %4
}

; sext-cmp: logic with a flag
define <128 x i8> @logic_with_flag(<128 x i8> %0, <128 x i8> %1) {
  %3 = icmp eq <128 x i8> %0, splat (i8 -1)
  %4 = and <128 x i8> %1, splat (i8 1)
  %5 = select <128 x i1> %3, <128 x i8> %4, <128 x i8> zeroinitializer
  ret <128 x i8> %5
}

; sext-cmp: flags that are gathered into one lane
define <128 x i8> @flags_that_are_gathered_into_one_lane(<128 x i8> %0, <128 x i8> %1, <128 x i8> %2, <128 x i8> %3) {
  %5 = icmp eq <128 x i8> %0, %1
  %6 = select <128 x i1> %5, <128 x i8> splat (i8 23), <128 x i8> zeroinitializer
  %7 = or <128 x i8> %3, %6
  ret <128 x i8> %7
}

; sext-cmp: a sum that is zero
define <64 x i16> @sum_that_is_zero(<64 x i16> %0, <64 x i16> %1) {
  %3 = sub <64 x i16> zeroinitializer, %0
  %4 = icmp eq <64 x i16> %1, %3
  %5 = zext <64 x i1> %4 to <64 x i16>
  ret <64 x i16> %5
}

; sext-cmp: a sum that is zero, as logic with a mask
define <128 x i8> @sum_that_is_zero_as_logic_with_mask(<128 x i8> %0, <128 x i8> %1, <128 x i8> %2) {
  %4 = sub <128 x i8> zeroinitializer, %0
  %5 = icmp eq <128 x i8> %1, %4
  %6 = select <128 x i1> %5, <128 x i8> %2, <128 x i8> splat (i8 -1)
  ret <128 x i8> %6
}

; sext-cmp: the sign
define <128 x i8> @sign(<128 x i8> %0) {
  %2 = lshr <128 x i8> %0, splat (i8 7)
  ret <128 x i8> %2
}

; sext-cmp: the lowest bit as a mask
define <64 x i16> @lowest_bit_as_mask(<64 x i16> %0) {
  %2 = and <64 x i16> %0, splat (i16 1)
  %3 = sub <64 x i16> zeroinitializer, %2
  ret <64 x i16> %3
}

; sext-cmp: a test of some bits
define <128 x i8> @test_of_some_bits(<128 x i8> %0) {
  %2 = and <128 x i8> %0, splat (i8 23)
  %3 = icmp eq <128 x i8> %2, zeroinitializer
  %4 = sext <128 x i1> %3 to <128 x i8>
  ret <128 x i8> %4
}

; sext-cmp: widening
define <64 x i32> @widening(<64 x i16> %0) {
  %2 = icmp eq <64 x i16> %0, zeroinitializer
  %3 = zext <64 x i1> %2 to <64 x i32>
  ret <64 x i32> %3
}

; masked-mem: a store under a mask that HVX has to negate
define void @store_under_negated_mask(<128 x i8> %0, <128 x i8> %1, ptr %2, <128 x i8> %3) {
  %5 = icmp ne <128 x i8> %0, %1
  call void @llvm.masked.store.v128i8.p0(<128 x i8> %3, ptr align 128 %2, <128 x i1> %5)
  ret void
}

; masked-mem: a select that could be the load's own
define <128 x i8> @select_after_load(ptr %0, <128 x i8> %1, <128 x i8> %2, <128 x i8> %3) {
  %5 = icmp sgt <128 x i8> %1, %3
  %6 = call <128 x i8> @llvm.masked.load.v128i8.p0(ptr align 128 %0, <128 x i1> %5, <128 x i8> %2)
  %7 = select <128 x i1> %5, <128 x i8> %6, <128 x i8> %2
  ret <128 x i8> %7
}

; masked-mem: a store of a prefix or a suffix
define void @store_of_prefix_or_suffix(<128 x i8> %0, ptr %1, <128 x i8> %2) {
  call void @llvm.masked.store.v128i8.p0(<128 x i8> %2, ptr align 128 %1, <128 x i1> <i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true>)
  ret void
}

; masked-mem: a load of a prefix or a suffix
define <128 x i8> @load_of_prefix_or_suffix(<128 x i8> %0, ptr %1) {
  %3 = call <128 x i8> @llvm.masked.load.v128i8.p0(ptr align 128 %1, <128 x i1> <i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 true, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false, i1 false>, <128 x i8> zeroinitializer)
  ret <128 x i8> %3
}

; masked-mem: two stores
define void @two_stores(ptr %0, <128 x i8> %1, <128 x i8> %2, <128 x i8> %3, <128 x i8> %4) {
  store <128 x i8> %1, ptr %0, align 1
  %6 = icmp sgt <128 x i8> %3, %4
  call void @llvm.masked.store.v128i8.p0(<128 x i8> %2, ptr align 1 %0, <128 x i1> %6)
  ret void
}

; masked-mem: two stores, under related masks
define void @two_stores_under_related_masks(<128 x i8> %0, <128 x i8> %1, ptr %2, <128 x i8> %3, <128 x i8> %4, <128 x i8> %5) {
  %7 = icmp sgt <128 x i8> %0, %5
  %8 = icmp sgt <128 x i8> %1, %5
  %9 = and <128 x i1> %7, %8
  call void @llvm.masked.store.v128i8.p0(<128 x i8> %3, ptr align 128 %2, <128 x i1> %9)
  call void @llvm.masked.store.v128i8.p0(<128 x i8> %4, ptr align 128 %2, <128 x i1> %7)
  ret void
}

; masked-mem: a load of what was stored
define <128 x i8> @load_of_what_was_stored(ptr %0, <128 x i8> %1, <128 x i8> %2, <128 x i8> %3, <128 x i8> %4) {
  %6 = icmp sgt <128 x i8> %2, %4
  call void @llvm.masked.store.v128i8.p0(<128 x i8> %1, ptr align 128 %0, <128 x i1> %6)
  %7 = call <128 x i8> @llvm.masked.load.v128i8.p0(ptr align 128 %0, <128 x i1> %6, <128 x i8> %3)
  ret <128 x i8> %7
}

; masked-mem: a load of what was stored, under related masks
define <128 x i8> @load_of_what_was_stored_under_related_masks(<128 x i8> %0, ptr %1, <128 x i8> %2, <128 x i8> %3, <128 x i8> %4) {
  %6 = icmp sgt <128 x i8> %0, %4
  %7 = xor <128 x i1> %6, splat (i1 true)
  call void @llvm.masked.store.v128i8.p0(<128 x i8> %2, ptr align 128 %1, <128 x i1> %7)
  %8 = call <128 x i8> @llvm.masked.load.v128i8.p0(ptr align 128 %1, <128 x i1> %6, <128 x i8> %3)
  ret <128 x i8> %8
}

; masked-mem: a repeated load
define <128 x i8> @repeated_load(ptr %0, <128 x i8> %1, <128 x i8> %2, <128 x i8> %3, <128 x i8> %4) {
  %6 = load <128 x i8>, ptr %0, align 1
  %7 = icmp sgt <128 x i8> %2, %4
  %8 = call <128 x i8> @llvm.masked.load.v128i8.p0(ptr align 1 %0, <128 x i1> %7, <128 x i8> %3)
  store <128 x i8> %6, ptr @sink, align 128
  ret <128 x i8> %8
}

; masked-mem: a load that is stored back
define void @load_that_is_stored_back(ptr %0, <128 x i8> %1, <128 x i8> %2, <128 x i8> %3) {
  %5 = load <128 x i8>, ptr %0, align 128
  %6 = icmp sgt <128 x i8> %2, %3
  call void @llvm.masked.store.v128i8.p0(<128 x i8> %5, ptr align 128 %0, <128 x i1> %6)
  ret void
}

; masked-mem: a load that is stored back, under related masks
define void @load_that_is_stored_back_under_related_masks(<128 x i8> %0, ptr %1, <128 x i8> %2, <128 x i8> %3) {
  %5 = icmp sgt <128 x i8> %0, %3
  %6 = call <128 x i8> @llvm.masked.load.v128i8.p0(ptr align 128 %1, <128 x i1> %5, <128 x i8> %2)
  %7 = xor <128 x i1> %5, splat (i1 true)
  call void @llvm.masked.store.v128i8.p0(<128 x i8> %6, ptr align 128 %1, <128 x i1> %7)
  ret void
}

; hvx-intrinsics: a choice, or arithmetic under a predicate
define <32 x i32> @under_predicate(<32 x i32> %0, <32 x i32> %1) {
  %3 = call <32 x i32> @llvm.hexagon.V6.vmux.128B(<128 x i1> splat (i1 true), <32 x i32> %0, <32 x i32> %1)
  ret <32 x i32> %3
}

; hvx-intrinsics: a compare that accumulates
define <128 x i8> @compare_that_accumulates(<32 x i32> %0, <32 x i32> %1, <128 x i8> %2, <128 x i8> %3) {
  %5 = call <128 x i1> @llvm.hexagon.V6.veqb.or.128B(<128 x i1> splat (i1 true), <32 x i32> %0, <32 x i32> %1)
  %6 = select <128 x i1> %5, <128 x i8> %2, <128 x i8> %3
  ret <128 x i8> %6
}

; hvx-intrinsics: a vector under a predicate
define <32 x i32> @vector_under_predicate(<32 x i32> %0) {
  %2 = call <32 x i32> @llvm.hexagon.V6.vandvqv.128B(<128 x i1> splat (i1 true), <32 x i32> %0)
  ret <32 x i32> %2
}

; hvx-intrinsics: a compare
define <128 x i8> @compare(<32 x i32> %0, <128 x i8> %1, <128 x i8> %2) {
  %4 = call <128 x i1> @llvm.hexagon.V6.vgtub.128B(<32 x i32> %0, <32 x i32> splat (i32 -1))
  %5 = select <128 x i1> %4, <128 x i8> %1, <128 x i8> %2
  ret <128 x i8> %5
}

; hvx-intrinsics: logic
define <32 x i32> @logic(<128 x i8> %0, <32 x i32> %1, <32 x i32> %2, <128 x i8> %3, <128 x i8> %4, <128 x i8> %5) {
  %7 = icmp sgt <128 x i8> %0, %5
  %8 = call <128 x i1> @llvm.hexagon.V6.pred.xor.128B(<128 x i1> %7, <128 x i1> %7)
  %9 = call <32 x i32> @llvm.hexagon.V6.vmux.128B(<128 x i1> %8, <32 x i32> %1, <32 x i32> %2)
  ret <32 x i32> %9
}

; hvx-intrinsics: arithmetic
define <32 x i32> @arithmetic(<32 x i32> %0) {
  %2 = call <32 x i32> @llvm.hexagon.V6.vand.128B(<32 x i32> %0, <32 x i32> splat (i32 -1))
  ret <32 x i32> %2
}

; hvx-intrinsics: a product
define <64 x i32> @product(<32 x i32> %0) {
  %2 = call <64 x i32> @llvm.hexagon.V6.vmpyuh.128B(<32 x i32> %0, i32 0)
  ret <64 x i32> %2
}

; hvx-intrinsics: a product that accumulates
define <64 x i32> @product_that_accumulates(<64 x i32> %0, <32 x i32> %1) {
  %3 = call <64 x i32> @llvm.hexagon.V6.vmpyuh.acc.128B(<64 x i32> %0, <32 x i32> %1, i32 0)
  ret <64 x i32> %3
}

; hvx-intrinsics: a product added to nothing
define <64 x i32> @product_added_to_nothing(<32 x i32> %0, i32 %1) {
  %3 = call <64 x i32> @llvm.hexagon.V6.vmpyuh.acc.128B(<64 x i32> zeroinitializer, <32 x i32> %0, i32 %1)
  ret <64 x i32> %3
}

; hvx-intrinsics: a compare with itself
define <128 x i8> @compare_with_itself(<32 x i32> %0, <32 x i32> %1, <128 x i8> %2, <128 x i8> %3) {
  %5 = call <128 x i1> @llvm.hexagon.V6.veqb.128B(<32 x i32> %0, <32 x i32> %1)
  %6 = call <128 x i1> @llvm.hexagon.V6.pred.xor.128B(<128 x i1> %5, <128 x i1> %5)
  %7 = select <128 x i1> %6, <128 x i8> %2, <128 x i8> %3
  ret <128 x i8> %7
}

; hvx-intrinsics: a compare that could accumulate
define <128 x i8> @compare_that_could_accumulate(<32 x i32> %0, <32 x i32> %1, <128 x i8> %2, <128 x i8> %3, <128 x i8> %4, <128 x i8> %5) {
  %7 = icmp sgt <128 x i8> %2, %5
  %8 = call <128 x i1> @llvm.hexagon.V6.veqb.128B(<32 x i32> %0, <32 x i32> %1)
  %9 = call <128 x i1> @llvm.hexagon.V6.pred.or.128B(<128 x i1> %7, <128 x i1> %8)
  %10 = select <128 x i1> %9, <128 x i8> %3, <128 x i8> %4
  ret <128 x i8> %10
}

; hvx-intrinsics: two compares that share operands
define <32 x i32> @two_compares_that_share_operands(<32 x i32> %0, <32 x i32> %1, <32 x i32> %2, <32 x i32> %3) {
  %5 = call <128 x i1> @llvm.hexagon.V6.veqb.128B(<32 x i32> %0, <32 x i32> %1)
  %6 = call <128 x i1> @llvm.hexagon.V6.pred.xor.128B(<128 x i1> %5, <128 x i1> %5)
  %7 = call <32 x i32> @llvm.hexagon.V6.vmux.128B(<128 x i1> %6, <32 x i32> %2, <32 x i32> %3)
  ret <32 x i32> %7
}

; hvx-intrinsics: two compares that share operands, the second accumulating
define <128 x i8> @shared_operands_accumulating(<32 x i32> %0, <32 x i32> %1, <128 x i8> %2, <128 x i8> %3) {
  %5 = call <128 x i1> @llvm.hexagon.V6.veqb.128B(<32 x i32> %0, <32 x i32> %1)
  %6 = call <128 x i1> @llvm.hexagon.V6.veqb.xor.128B(<128 x i1> %5, <32 x i32> %0, <32 x i32> %1)
  %7 = select <128 x i1> %6, <128 x i8> %2, <128 x i8> %3
  ret <128 x i8> %7
}

; hvx-intrinsics: a negated predicate
define <32 x i32> @negated_predicate(<128 x i8> %0, <32 x i32> %1, <128 x i8> %2, <128 x i8> %3, <128 x i8> %4) {
  %6 = icmp sgt <128 x i8> %0, %4
  %7 = call <128 x i1> @llvm.hexagon.V6.pred.not.128B(<128 x i1> %6)
  %8 = call <32 x i32> @llvm.hexagon.V6.vandvqv.128B(<128 x i1> %7, <32 x i32> %1)
  ret <32 x i32> %8
}

; hvx-intrinsics: logic on a negated compare
define <128 x i8> @logic_on_negated_compare(<32 x i32> %0, <32 x i32> %1, <128 x i8> %2, <128 x i8> %3, <128 x i8> %4, <128 x i8> %5) {
  %7 = call <128 x i1> @llvm.hexagon.V6.veqb.128B(<32 x i32> %0, <32 x i32> %1)
  %8 = icmp sgt <128 x i8> %2, %5
  %9 = call <128 x i1> @llvm.hexagon.V6.pred.not.128B(<128 x i1> %8)
  %10 = call <128 x i1> @llvm.hexagon.V6.pred.or.n.128B(<128 x i1> %7, <128 x i1> %9)
  %11 = select <128 x i1> %10, <128 x i8> %3, <128 x i8> %4
  ret <128 x i8> %11
}

; hvx-intrinsics: a compare negated twice
define <128 x i8> @compare_negated_twice(<32 x i32> %0, <32 x i32> %1, <128 x i8> %2, <128 x i8> %3) {
  %5 = call <128 x i1> @llvm.hexagon.V6.veqb.128B(<32 x i32> %0, <32 x i32> %1)
  %6 = call <128 x i1> @llvm.hexagon.V6.pred.not.128B(<128 x i1> %5)
  %7 = call <128 x i1> @llvm.hexagon.V6.pred.not.128B(<128 x i1> %6)
  %8 = select <128 x i1> %7, <128 x i8> %2, <128 x i8> %3
  ret <128 x i8> %8
}

; hvx-intrinsics: between the values compared
define <32 x i32> @between_values_compared(<32 x i32> %0, <32 x i32> %1) {
  %3 = call <128 x i1> @llvm.hexagon.V6.veqb.128B(<32 x i32> %0, <32 x i32> %1)
  %4 = call <32 x i32> @llvm.hexagon.V6.vmux.128B(<128 x i1> %3, <32 x i32> %0, <32 x i32> %1)
  ret <32 x i32> %4
}

; hvx-intrinsics: two on one predicate
define <32 x i32> @two_on_one_predicate(<128 x i8> %0, <32 x i32> %1, <32 x i32> %2, <32 x i32> %3, <128 x i8> %4, <128 x i8> %5, <128 x i8> %6) {
  %8 = icmp sgt <128 x i8> %0, %6
  %9 = call <32 x i32> @llvm.hexagon.V6.vmux.128B(<128 x i1> %8, <32 x i32> %1, <32 x i32> %2)
  %10 = call <32 x i32> @llvm.hexagon.V6.vmux.128B(<128 x i1> %8, <32 x i32> %9, <32 x i32> %3)
  ret <32 x i32> %10
}

; hvx-intrinsics: whether to add or subtract
define <32 x i32> @whether_to_add_or_subtract(<32 x i32> %0, <32 x i32> %1, <128 x i8> %2, <128 x i8> %3, <128 x i8> %4, <128 x i8> %5) {
  %7 = icmp sgt <128 x i8> %2, %5
  %8 = call <32 x i32> @llvm.hexagon.V6.vaddb.128B(<32 x i32> %0, <32 x i32> %1)
  %9 = call <32 x i32> @llvm.hexagon.V6.vmux.128B(<128 x i1> %7, <32 x i32> %8, <32 x i32> %0)
  ret <32 x i32> %9
}

; hvx-intrinsics: adding or subtracting what may be zero
define <32 x i32> @adding_or_subtracting_what_may_be_zero(<128 x i8> %0, <32 x i32> %1, <32 x i32> %2, <128 x i8> %3, <128 x i8> %4, <128 x i8> %5) {
  %7 = icmp sgt <128 x i8> %0, %5
  %8 = call <32 x i32> @llvm.hexagon.V6.vmux.128B(<128 x i1> %7, <32 x i32> %1, <32 x i32> zeroinitializer)
  %9 = call <32 x i32> @llvm.hexagon.V6.vaddb.128B(<32 x i32> %2, <32 x i32> %8)
  ret <32 x i32> %9
}

; hvx-intrinsics: between the two differences
define <32 x i32> @between_two_differences(<32 x i32> %0, <32 x i32> %1) {
  %3 = call <128 x i1> @llvm.hexagon.V6.veqb.128B(<32 x i32> %0, <32 x i32> %1)
  %4 = call <32 x i32> @llvm.hexagon.V6.vsubb.128B(<32 x i32> %0, <32 x i32> %1)
  %5 = call <32 x i32> @llvm.hexagon.V6.vsubb.128B(<32 x i32> %1, <32 x i32> %0)
  %6 = call <32 x i32> @llvm.hexagon.V6.vmux.128B(<128 x i1> %3, <32 x i32> %4, <32 x i32> %5)
  ret <32 x i32> %6
}

; hvx-intrinsics: there and back
define <128 x i8> @there_and_back(<128 x i8> %0, <128 x i8> %1, <128 x i8> %2, <128 x i8> %3, <128 x i8> %4, <128 x i8> %5) {
  %7 = icmp sgt <128 x i8> %0, %5
  %8 = call <32 x i32> @llvm.hexagon.V6.vandqrt.128B(<128 x i1> %7, i32 16843009)
  %9 = call <128 x i1> @llvm.hexagon.V6.vandvrt.128B(<32 x i32> %8, i32 16843009)
  %10 = select <128 x i1> %9, <128 x i8> %3, <128 x i8> %4
  ret <128 x i8> %10
}

; hvx-intrinsics: a predicate as a mask
define <32 x i32> @predicate_as_mask(<128 x i8> %0, <32 x i32> %1, <128 x i8> %2, <128 x i8> %3, <128 x i8> %4) {
  %6 = icmp sgt <128 x i8> %0, %4
  %7 = call <32 x i32> @llvm.hexagon.V6.vandqrt.128B(<128 x i1> %6, i32 -1)
  %8 = call <32 x i32> @llvm.hexagon.V6.vand.128B(<32 x i32> %7, <32 x i32> %1)
  ret <32 x i32> %8
}

; hvx-intrinsics: a mask as a predicate
define <128 x i8> @mask_as_predicate(<128 x i8> %0, <128 x i8> %1, <128 x i8> %2, <128 x i8> %3) {
  %5 = icmp sgt <128 x i8> %0, %3
  %6 = call <32 x i32> @llvm.hexagon.V6.vandqrt.128B(<128 x i1> %5, i32 -1)
  %7 = call <128 x i1> @llvm.hexagon.V6.veqb.128B(<32 x i32> %6, <32 x i32> zeroinitializer)
  %8 = select <128 x i1> %7, <128 x i8> %1, <128 x i8> %2
  ret <128 x i8> %8
}

; hvx-pairs: one compare
define <64 x i16> @one_compare_of_pairs(<64 x i32> %0, <64 x i32> %1) {
  %3 = icmp eq <64 x i32> %0, %1
  %4 = sext <64 x i1> %3 to <64 x i16>
  ret <64 x i16> %4
}

; hvx-pairs: two compares, perhaps of one value
define <64 x i16> @two_compares_of_pairs(<64 x i32> %0, <64 x i32> %1, <64 x i32> %2) {
  %4 = icmp eq <64 x i32> %0, %1
  %5 = icmp eq <64 x i32> %0, %2
  %6 = or <64 x i1> %4, %5
  %7 = sext <64 x i1> %6 to <64 x i16>
  ret <64 x i16> %7
}
