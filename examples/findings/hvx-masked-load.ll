; Both loads read every lane, and leave the mask to a vmux.
target triple = "hexagon-unknown-linux-musl"

define <32 x i32> @unaligned(ptr %p, <32 x i32> %a, <32 x i32> %b) {
  %m = icmp sgt <32 x i32> %a, %b
  %r = call <32 x i32> @llvm.masked.load(ptr align 4 %p, <32 x i1> %m, <32 x i32> %a)
  ret <32 x i32> %r
}

define <32 x i32> @aligned(ptr %p, <32 x i32> %a, <32 x i32> %b) {
  %m = icmp sgt <32 x i32> %a, %b
  %r = call <32 x i32> @llvm.masked.load(ptr align 128 %p, <32 x i1> %m, <32 x i32> %a)
  ret <32 x i32> %r
}
