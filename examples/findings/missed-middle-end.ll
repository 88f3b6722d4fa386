; One function of each kind that LLVM 22's default<O2> leaves longer than it has to be.

; icmp-or: independent, partly shared, same or swapped operands
define i32 @two_compares_of_shared_operands(i32 %0, i32 %1) {
  %3 = icmp ugt i32 %0, %1
  %4 = icmp sgt i32 %0, %1
  %5 = xor i1 %3, %4
  %6 = sext i1 %5 to i32
  ret i32 %6
}

; icmp-or: one compare with zero
define i1 @one_compare_with_zero(i32 %0, i32 %1) {
  %3 = icmp sle i32 %0, %1
  %4 = icmp ne i32 %0, 0
  %5 = or i1 %3, %4
  ret i1 %5
}

; icmp-or: two compares with zero
define i1 @two_compares_with_zero(i32 %0, i32 %1) {
  %3 = icmp eq i32 %0, 0
  %4 = icmp slt i32 %1, 0
  %5 = or i1 %3, %4
  ret i1 %5
}

; icmp-or: one value against two constants
define i1 @one_value_against_two_constants(i32 %0) {
  %2 = icmp eq i32 %0, 19
  %3 = icmp eq i32 %0, 83
  %4 = xor i1 %2, %3
  ret i1 %4
}

; icmp-or: two compares of the same floats
define i1 @two_compares_of_same_floats(float %0, float %1) {
  %3 = fcmp oeq float %0, %1
  %4 = fcmp ogt float %0, %1
  %5 = xor i1 %3, %4
  ret i1 %5
}

; masked-mem: two stores
define void @two_stores(ptr %0, <4 x i8> %1, <4 x i1> %2, <4 x i8> %3) {
  call void @llvm.masked.store.v4i8.p0(<4 x i8> %1, ptr align 1 %0, <4 x i1> %2)
  store <4 x i8> %3, ptr %0, align 1
  ret void
}

; masked-mem: two stores, under related masks
define void @two_stores_under_related_masks(<4 x i1> %0, <4 x i1> %1, ptr %2, <4 x i8> %3, <4 x i8> %4) {
  %6 = and <4 x i1> %0, %1
  call void @llvm.masked.store.v4i8.p0(<4 x i8> %3, ptr align 1 %2, <4 x i1> %6)
  call void @llvm.masked.store.v4i8.p0(<4 x i8> %4, ptr align 1 %2, <4 x i1> %0)
  ret void
}

; masked-mem: a load that is stored back
define void @load_that_is_stored_back(ptr %0, <4 x i8> %1, <4 x i1> %2) {
  %4 = load <4 x i8>, ptr %0, align 1
  call void @llvm.masked.store.v4i8.p0(<4 x i8> %4, ptr align 1 %0, <4 x i1> %2)
  ret void
}

; masked-mem: a load that is stored back, under related masks
define void @load_that_is_stored_back_under_related_masks(<4 x i1> %0, <4 x i1> %1, ptr %2, <4 x i8> %3) {
  %5 = or <4 x i1> %0, %1
  %6 = call <4 x i8> @llvm.masked.load.v4i8.p0(ptr align 1 %2, <4 x i1> %5, <4 x i8> %3)
  call void @llvm.masked.store.v4i8.p0(<4 x i8> %6, ptr align 1 %2, <4 x i1> %0)
  ret void
}
