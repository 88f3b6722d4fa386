; For either machine, and otherwise as the others here. No loop goes round more than three times, and
; no result shows a NaN. The test has code for the two callees.
declare i32 @mix(i32, i32) nounwind
declare void @bump(ptr) nounwind

define i32 @calls(ptr %p, i32 %a, i32 %b) nounwind {
  %x = call i32 @mix(i32 %b, i32 3)
  store i32 %x, ptr %p
  %low = icmp ult i32 %a, %x
  br i1 %low, label %again, label %end
again:
  %sum = add i32 %a, %b
  %y = tail call i32 @mix(i32 %sum, i32 %x)
  ret i32 %y
end:
  %r = xor i32 %x, %a
  ret i32 %r
}

define i32 @local(i32 %a, i32 %b) nounwind {
  %slot = alloca [2 x i32], align 4
  %second = getelementptr i8, ptr %slot, i32 4
  store i32 %a, ptr %slot
  store i32 %b, ptr %second
  call void @bump(ptr %second)
  %x = load i32, ptr %slot
  %y = load i32, ptr %second
  %r = sub i32 %x, %y
  ret i32 %r
}

define i32 @floats(float %a, float %b, float %c) nounwind {
  %sum = fadd float %a, %b
  %product = fmul float %sum, %c
  %x = fsub float %product, %a
  %is.number = fcmp ord float %x, 0.0
  %bits = bitcast float %x to i32
  %r = select i1 %is.number, i32 %bits, i32 1
  ret i32 %r
}

define i32 @loop(ptr %p, i32 %n, i32 %a) nounwind {
entry:
  %count = and i32 %n, 3
  %none = icmp eq i32 %count, 0
  br i1 %none, label %end, label %body
body:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %total = phi i32 [ %a, %entry ], [ %sum, %body ]
  %at = getelementptr i32, ptr %p, i32 %i
  %old = load i32, ptr %at
  %sum = add i32 %total, %old
  store i32 %sum, ptr %at
  %next = add nuw nsw i32 %i, 1
  %done = icmp eq i32 %next, %count
  br i1 %done, label %end, label %body
end:
  %r = phi i32 [ 7, %entry ], [ %sum, %body ]
  ret i32 %r
}

; The byte may be one of those around it, so the order of the accesses matters.
define i32 @schedule(ptr %p, i32 %a, i32 %b) nounwind {
  %index = and i32 %a, 7
  %any = getelementptr i8, ptr %p, i32 %index
  %second = getelementptr i8, ptr %p, i32 4
  %x = load i32, ptr %p
  %byte = trunc i32 %b to i8
  store i8 %byte, ptr %any
  %y = load i32, ptr %second
  %sum = add i32 %x, %y
  store i32 %sum, ptr %p
  store i32 %x, ptr %second
  %last = load i8, ptr %any
  %r = zext i8 %last to i32
  ret i32 %r
}
