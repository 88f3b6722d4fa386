; Code as a vectorizer leaves it: a clamp to a byte, and a prediction in needlessly wide lanes.
target triple = "aarch64-unknown-linux-gnu"

define void @clamp(ptr %out, ptr %in, i64 %count) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr i16, ptr %in, i64 %i
  %value = load <8 x i16>, ptr %from, align 2
  %outside = icmp ugt <8 x i16> %value, splat (i16 255)
  %above = icmp sgt <8 x i16> %value, splat (i16 -1)
  %limit = sext <8 x i1> %above to <8 x i8>
  %low = trunc <8 x i16> %value to <8 x i8>
  %byte = select <8 x i1> %outside, <8 x i8> %limit, <8 x i8> %low
  %to = getelementptr i8, ptr %out, i64 %i
  store <8 x i8> %byte, ptr %to, align 1
  %next = add i64 %i, 8
  %more = icmp ult i64 %next, %count
  br i1 %more, label %loop, label %done

done:
  ret void
}

define <16 x i8> @choose(<16 x i8> %a, <16 x i8> %b, <16 x i8> %c) {
  %x = zext <16 x i8> %a to <16 x i32>
  %y = zext <16 x i8> %b to <16 x i32>
  %z = zext <16 x i8> %c to <16 x i32>
  %sum = add <16 x i32> %x, %y
  %gap = sub <16 x i32> %sum, %z
  %bright = icmp sgt <16 x i32> %gap, splat (i32 200)
  %choice = select <16 x i1> %bright, <16 x i8> %a, <16 x i8> %b
  ret <16 x i8> %choice
}
