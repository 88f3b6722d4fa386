; opt -passes=gvn returns 1. If %p is 1 past a multiple of 128, %q is %r and the result is 2.
define i8 @f(ptr %p) {
  %r = getelementptr i8, ptr %p, i64 -1
  store i8 1, ptr %r
  %q = call ptr @llvm.ptrmask.p0.i64(ptr %p, i64 -128)
  store i8 2, ptr %q
  %v = load i8, ptr %r
  ret i8 %v
}
