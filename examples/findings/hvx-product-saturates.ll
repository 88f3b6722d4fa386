; The square of the least integer wraps here, but llc takes an instruction that saturates.
target triple = "hexagon-unknown-linux-musl"

define <64 x i16> @rounded_q15(<64 x i16> %a, <64 x i16> %b) {
  %x = sext <64 x i16> %a to <64 x i32>
  %y = sext <64 x i16> %b to <64 x i32>
  %product = mul <64 x i32> %x, %y
  %rounded = add <64 x i32> %product, splat (i32 16384)
  %scaled = ashr <64 x i32> %rounded, splat (i32 15)
  %r = trunc <64 x i32> %scaled to <64 x i16>
  ret <64 x i16> %r
}

define <32 x i32> @q31(<32 x i32> %a, <32 x i32> %b) {
  %x = sext <32 x i32> %a to <32 x i64>
  %y = sext <32 x i32> %b to <32 x i64>
  %product = mul <32 x i64> %x, %y
  %scaled = ashr <32 x i64> %product, splat (i64 31)
  %r = trunc <32 x i64> %scaled to <32 x i32>
  ret <32 x i32> %r
}
