; The shuffle reads an undef input twice.

define <vscale x 1 x i16> @src(i8 %x) vscale_range(1,16) {
  %o = insertelement <vscale x 1 x i8> poison, i8 %x, i32 0
  %w = shufflevector <vscale x 1 x i8> %o, <vscale x 1 x i8> poison, <vscale x 1 x i32> zeroinitializer
  %z = zext <vscale x 1 x i8> %w to <vscale x 1 x i16>
  %m = mul <vscale x 1 x i16> %z, splat (i16 257)
  ret <vscale x 1 x i16> %m
}

define <vscale x 1 x i16> @tgt(i8 %x) vscale_range(1,16) {
  %v = insertelement <vscale x 2 x i8> poison, i8 %x, i32 0
  %s = shufflevector <vscale x 2 x i8> %v, <vscale x 2 x i8> poison, <vscale x 2 x i32> zeroinitializer
  %r = bitcast <vscale x 2 x i8> %s to <vscale x 1 x i16>
  ret <vscale x 1 x i16> %r
}
