; Defined and never poison for any input, with a pointer, if there is one, as the first argument.
target triple = "hexagon-unknown-linux-musl"

define i32 @both(i32 %a, i32 %b, i32 %c) {
  %p = icmp ult i32 %a, %b
  %q = icmp sgt i32 %c, 7
  %t = and i1 %p, %q
  %n = add i32 %b, 9
  %r = select i1 %t, i32 %a, i32 %n
  ret i32 %r
}

define i32 @fields(i8 %a, i16 %b, i64 %c) {
  %x = sext i8 %a to i32
  %y = zext i16 %b to i32
  %high = lshr i64 %c, 35
  %z = trunc i64 %high to i32
  %m = call i32 @llvm.umin(i32 %z, i32 %y)
  %r = sub i32 %x, %m
  ret i32 %r
}

define i32 @floats(float %a, float %b, float %c) {
  %p = fcmp olt float %a, %b
  %q = fcmp uge float %b, %c
  %t = or i1 %p, %q
  %r = sext i1 %t to i32
  ret i32 %r
}

define <64 x i16> @lanes(<64 x i16> %a, <64 x i16> %b, <64 x i16> %c) {
  %p = icmp ugt <64 x i16> %a, %b
  %q = icmp slt <64 x i16> %c, splat (i16 3)
  %t = or <64 x i1> %p, %q
  %m = call <64 x i16> @llvm.smin(<64 x i16> %a, <64 x i16> %c)
  %s = sub <64 x i16> %b, %a
  %r = select <64 x i1> %t, <64 x i16> %m, <64 x i16> %s
  ret <64 x i16> %r
}

define void @masked(ptr %p, <32 x i32> %a, <32 x i32> %b) {
  %m = icmp sgt <32 x i32> %a, %b
  call void @llvm.masked.store(<32 x i32> %a, ptr align 128 %p, <32 x i1> %m)
  ret void
}

define void @forwarded(ptr %p, <32 x i32> %a) {
  %old = load <32 x i32>, ptr %p, align 128
  %new = add <32 x i32> %old, %a
  %at = getelementptr i8, ptr %p, i32 128
  store <32 x i32> %new, ptr %at, align 128
  ret void
}

define i32 @branches(ptr %p, i32 %a, i32 %b) {
  %low = icmp ult i32 %a, %b
  br i1 %low, label %stores, label %loads
stores:
  %at = getelementptr i8, ptr %p, i32 6
  %mixed = xor i32 %a, %b
  %half = trunc i32 %mixed to i16
  store i16 %half, ptr %at
  br label %end
loads:
  %old = load i32, ptr %p
  br label %end
end:
  %r = phi i32 [ 3, %stores ], [ %old, %loads ]
  ret i32 %r
}

define i32 @on_the_stack(i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i32 %f, i32 %g, i8 %h) {
  %k = zext i8 %h to i32
  %x = sub i32 %g, %k
  %r = xor i32 %x, %f
  ret i32 %r
}
