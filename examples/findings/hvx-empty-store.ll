; Each store becomes two predicated stores. The second vector may hold none of its bytes.
target triple = "hexagon-unknown-linux-musl"

define void @short(ptr %p, <64 x i8> %a) {
  store <64 x i8> %a, ptr %p, align 64
  ret void
}

define void @masked(ptr %p, <32 x i32> %a, <32 x i32> %b) {
  %m = icmp sgt <32 x i32> %a, %b
  call void @llvm.masked.store(<32 x i32> %a, ptr align 4 %p, <32 x i1> %m)
  ret void
}
