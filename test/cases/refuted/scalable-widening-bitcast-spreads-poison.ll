; One poison byte spoils the whole word.

define <vscale x 4 x i8> @src(<vscale x 4 x i8> %x, <vscale x 4 x i8> %y) vscale_range(1,16) {
  %r = and <vscale x 4 x i8> %x, %y
  ret <vscale x 4 x i8> %r
}

define <vscale x 4 x i8> @tgt(<vscale x 4 x i8> %x, <vscale x 4 x i8> %y) vscale_range(1,16) {
  %a = bitcast <vscale x 4 x i8> %x to <vscale x 1 x i32>
  %b = bitcast <vscale x 4 x i8> %y to <vscale x 1 x i32>
  %c = and <vscale x 1 x i32> %a, %b
  %r = bitcast <vscale x 1 x i32> %c to <vscale x 4 x i8>
  ret <vscale x 4 x i8> %r
}
