; The reused add keeps a flag that the select had guarded.

define <vscale x 16 x i1> @src(<vscale x 16 x i8> %x, <vscale x 16 x i8> %y) vscale_range(1,16) {
  %c = icmp ne <vscale x 16 x i8> %y, splat (i8 0)
  %d = add nsw <vscale x 16 x i8> %x, %y
  %e = icmp eq <vscale x 16 x i8> %d, splat (i8 0)
  %r = select <vscale x 16 x i1> %c, <vscale x 16 x i1> splat (i1 false), <vscale x 16 x i1> %e
  ret <vscale x 16 x i1> %r
}

define <vscale x 16 x i1> @tgt(<vscale x 16 x i8> %x, <vscale x 16 x i8> %y) vscale_range(1,16) {
  %d = add nsw <vscale x 16 x i8> %x, %y
  %o = or <vscale x 16 x i8> %d, %y
  %r = icmp eq <vscale x 16 x i8> %o, splat (i8 0)
  ret <vscale x 16 x i1> %r
}
