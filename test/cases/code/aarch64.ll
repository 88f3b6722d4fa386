; Defined and never poison for any input, with a pointer, if there is one, as the first argument.
target triple = "aarch64-unknown-linux-gnu"

define i32 @both(i32 %a, i32 %b, i32 %c) {
  %p = icmp ult i32 %a, %b
  %q = icmp sgt i32 %c, 7
  %t = and i1 %p, %q
  %n = xor i32 %b, -1
  %r = select i1 %t, i32 %a, i32 %n
  ret i32 %r
}

define i32 @fields(i8 %a, i16 %b, i64 %c) {
  %x = sext i8 %a to i32
  %y = zext i16 %b to i32
  %high = lshr i64 %c, 35
  %z = trunc i64 %high to i32
  %bits = and i32 %z, 63
  %s = shl i32 %y, 3
  %sum = add i32 %x, %s
  %r = sub i32 %sum, %bits
  ret i32 %r
}

define i32 @floats(float %a, float %b, float %c) {
  %p = fcmp olt float %a, %b
  %q = fcmp uge float %b, %c
  %t = or i1 %p, %q
  %r = sext i1 %t to i32
  ret i32 %r
}

define <4 x i32> @lanes(<4 x i32> %a, <4 x i32> %b, <4 x i32> %c) {
  %p = icmp ugt <4 x i32> %a, %b
  %q = icmp slt <4 x i32> %c, <i32 1, i32 -2, i32 3, i32 0>
  %t = or <4 x i1> %p, %q
  %m = call <4 x i32> @llvm.smin(<4 x i32> %a, <4 x i32> %c)
  %s = lshr <4 x i32> %b, splat (i32 5)
  %r = select <4 x i1> %t, <4 x i32> %m, <4 x i32> %s
  ret <4 x i32> %r
}

define void @masked(ptr %p, <4 x i32> %a, <4 x i32> %b) {
  %m = icmp sgt <4 x i32> %a, %b
  call void @llvm.masked.store(<4 x i32> %a, ptr align 4 %p, <4 x i1> %m)
  ret void
}

define i32 @branches(ptr %p, i32 %a, i32 %b) {
  %low = icmp ult i32 %a, %b
  br i1 %low, label %stores, label %loads
stores:
  %at = getelementptr i8, ptr %p, i64 6
  %half = trunc i32 %a to i16
  store i16 %half, ptr %at
  br label %end
loads:
  %old = load i32, ptr %p
  br label %end
end:
  %r = phi i32 [ 3, %stores ], [ %old, %loads ]
  ret i32 %r
}

define i32 @on_the_stack(i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i32 %f, i32 %g, i32 %h, i32 %i, i8 %j) {
  %k = zext i8 %j to i32
  %x = sub i32 %i, %k
  %r = xor i32 %x, %h
  ret i32 %r
}
