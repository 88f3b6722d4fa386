; One poison byte in memory spoils both lanes.

define <vscale x 2 x i8> @src(ptr %p) vscale_range(1,16) {
  %r = load <vscale x 2 x i8>, ptr %p, align 1
  ret <vscale x 2 x i8> %r
}

define <vscale x 2 x i8> @tgt(ptr %p) vscale_range(1,16) {
  %l = load <vscale x 1 x i16>, ptr %p, align 1
  %r = bitcast <vscale x 1 x i16> %l to <vscale x 2 x i8>
  ret <vscale x 2 x i8> %r
}
