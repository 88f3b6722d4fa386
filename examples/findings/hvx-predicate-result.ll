; llc stops with "Cannot select".
target triple = "hexagon-unknown-linux-musl"

define <32 x i1> @equal(<32 x i32> %a, <32 x i32> %b) {
  %r = icmp eq <32 x i32> %a, %b
  ret <32 x i1> %r
}
