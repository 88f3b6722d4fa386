; Two changes to a loop that sums bytes. The first counts in 64 bits, and the second stops one early.

define i32 @src_widened(ptr %bytes, i32 %n) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %sum = phi i32 [ 0, %entry ], [ %total, %body ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %done
body:
  %at = getelementptr inbounds i8, ptr %bytes, i32 %i
  %byte = load i8, ptr %at
  %wide = zext i8 %byte to i32
  %total = add i32 %sum, %wide
  %next = add nsw i32 %i, 1
  br label %head
done:
  ret i32 %sum
}

define i32 @tgt_widened(ptr %bytes, i32 %n) {
entry:
  %count = call i32 @llvm.smax.i32(i32 %n, i32 0)
  %end = zext i32 %count to i64
  br label %head
head:
  %k = phi i64 [ 0, %entry ], [ %next, %body ]
  %sum = phi i32 [ 0, %entry ], [ %total, %body ]
  %more = icmp ne i64 %k, %end
  br i1 %more, label %body, label %done
body:
  %at = getelementptr inbounds nuw i8, ptr %bytes, i64 %k
  %byte = load i8, ptr %at
  %wide = zext i8 %byte to i32
  %total = add i32 %wide, %sum
  %next = add nuw nsw i64 %k, 1
  br label %head
done:
  ret i32 %sum
}

define i8 @src_early(i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  %more = icmp ult i8 %i, %n
  br i1 %more, label %loop, label %done
done:
  ret i8 %i
}

define i8 @tgt_early(i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i8 %i
}
