; The callee takes the whole byte for the flag, though llc's own callers leave its upper bits as they are.
target triple = "hexagon-unknown-linux-musl"

define i32 @seventh(i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i32 %f, i1 %flag) {
  %r = zext i1 %flag to i32
  ret i32 %r
}
