; llc takes a product of words that is shifted down by 16 for one that cannot wrap.
target triple = "hexagon-unknown-linux-musl"

define <32 x i32> @f(<32 x i32> %a, <32 x i32> %b) #0 {
  %byte = and <32 x i32> %a, splat (i32 255)
  %product = mul <32 x i32> %byte, %b
  %r = lshr <32 x i32> %product, splat (i32 16)
  ret <32 x i32> %r
}

attributes #0 = { "target-cpu"="hexagonv66" "target-features"="+hvxv66,+hvx-length128b" }
