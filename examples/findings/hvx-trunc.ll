; The predicate is made from the lowest bit of every byte, and not of every lane.
target triple = "hexagon-unknown-linux-musl"

define <32 x i32> @by_low_bit(<32 x i32> %a, <32 x i32> %x, <32 x i32> %y) {
  %odd = trunc <32 x i32> %a to <32 x i1>
  %r = select <32 x i1> %odd, <32 x i32> %x, <32 x i32> %y
  ret <32 x i32> %r
}
