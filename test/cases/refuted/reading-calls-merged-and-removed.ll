; The callee may never return, so the first call has to stay.
declare i8 @peek(ptr) nounwind memory(argmem: read)

define i8 @src(ptr %p) {
  %a = call i8 @peek(ptr %p)
  %b = call i8 @peek(ptr %p)
  %r = sub i8 %a, %b
  ret i8 %r
}

define i8 @tgt(ptr readonly %p) nofree memory(none) {
  ret i8 0
}
