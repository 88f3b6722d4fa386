; The constant that rounds the high half of the product is never added.
target triple = "hexagon-unknown-linux-musl"

define <64 x i16> @rounded_high_half(<64 x i16> %a, <64 x i16> %b) {
  %x = zext <64 x i16> %a to <64 x i32>
  %y = zext <64 x i16> %b to <64 x i32>
  %product = mul <64 x i32> %x, %y
  %rounded = add <64 x i32> %product, splat (i32 32768)
  %high = lshr <64 x i32> %rounded, splat (i32 16)
  %r = trunc <64 x i32> %high to <64 x i16>
  ret <64 x i16> %r
}
