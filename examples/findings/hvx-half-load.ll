; A load of half a register reads the next one, and faults at the end of a mapping.
target triple = "hexagon-unknown-linux-musl"

define void @f(ptr noalias %d, ptr noalias %a, ptr noalias %b, i32 %k) #0 {
  %x = load <64 x i8>, ptr %a, align 1
  %y = zext <64 x i8> %x to <64 x i16>
  store <64 x i16> %y, ptr %d, align 128
  ret void
}

attributes #0 = { "target-cpu"="hexagonv66" "target-features"="+hvxv66,+hvx-length128b" }
