; The two stores share a packet, and under QEMU the vector store wins where they overlap.
target triple = "hexagon-unknown-linux-musl"

define void @g(ptr %p, ptr %q, <32 x i32> %v) noinline #0 {
  store <32 x i32> %v, ptr %p, align 128
  store i8 3, ptr %q, align 1
  ret void
}

define void @f(ptr %d) #0 {
  call void @g(ptr %d, ptr %d, <32 x i32> zeroinitializer)
  ret void
}

attributes #0 = { "target-cpu"="hexagonv66" "target-features"="+hvxv66,+hvx-length128b" }
