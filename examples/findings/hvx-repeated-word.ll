; A shuffle that llc cannot route is built from bytes, and its commonest word is splatted as a byte.
target triple = "hexagon-unknown-linux-musl"

define void @f(ptr noalias %d, ptr noalias %a, ptr noalias %b, i32 %k) #0 {
  %x = load <32 x i32>, ptr %a, align 128
  %r = shufflevector <32 x i32> %x, <32 x i32> poison, <32 x i32> <i32 0, i32 6, i32 25, i32 13, i32 6, i32 21, i32 20, i32 17, i32 9, i32 23, i32 14, i32 1, i32 30, i32 6, i32 2, i32 16, i32 3, i32 26, i32 4, i32 14, i32 5, i32 27, i32 7, i32 10, i32 6, i32 8, i32 11, i32 8, i32 12, i32 16, i32 9, i32 13>
  store <32 x i32> %r, ptr %d, align 128
  ret void
}

attributes #0 = { "target-cpu"="hexagonv66" "target-features"="+hvxv66,+hvx-length128b" }
