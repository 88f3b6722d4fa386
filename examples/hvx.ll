; x where either pair is out of step, and y elsewhere, on a whole HVX vector.
target triple = "hexagon-unknown-linux-musl"

define <32 x i32> @out_of_step(<32 x i32> %a, <32 x i32> %b, <32 x i32> %c, <32 x i32> %d, <32 x i32> %x, <32 x i32> %y) {
  %differs = icmp ne <32 x i32> %a, %b
  %reaches = icmp sge <32 x i32> %c, %d
  %either = or <32 x i1> %differs, %reaches
  %chosen = select <32 x i1> %either, <32 x i32> %x, <32 x i32> %y
  ret <32 x i32> %chosen
}
