; llc stops with "Cannot select".
target triple = "hexagon-unknown-linux-musl"

define void @f(ptr noalias %d, ptr noalias %a, ptr noalias %b, i32 %k) #0 {
  %x = load <128 x i8>, ptr %a, align 128
  %y = load <128 x i8>, ptr %b, align 128
  %p = icmp ugt <128 x i8> %x, %y
  %q = icmp sgt <128 x i8> %x, %y
  %c = icmp eq <128 x i8> %x, splat (i8 3)
  %m = select <128 x i1> %c, <128 x i1> %p, <128 x i1> %q
  %r = sext <128 x i1> %m to <128 x i8>
  store <128 x i8> %r, ptr %d, align 128
  ret void
}

attributes #0 = { "target-cpu"="hexagonv66" "target-features"="+hvxv66,+hvx-length128b" }
