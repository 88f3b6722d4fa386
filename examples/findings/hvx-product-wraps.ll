; The shifted product is cut to 16 bits before it is clamped, so 32768 becomes -32768.
target triple = "hexagon-unknown-linux-musl"

define <64 x i16> @saturating_q15(<64 x i16> %a, <64 x i16> %b) {
  %x = sext <64 x i16> %a to <64 x i32>
  %y = sext <64 x i16> %b to <64 x i32>
  %product = mul <64 x i32> %x, %y
  %scaled = ashr <64 x i32> %product, splat (i32 15)
  %clamped = call <64 x i32> @llvm.smin.v64i32(<64 x i32> %scaled, <64 x i32> splat (i32 32767))
  %r = trunc <64 x i32> %clamped to <64 x i16>
  ret <64 x i16> %r
}
