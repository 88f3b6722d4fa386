; Branching on undef is undefined behaviour.

define <vscale x 16 x i8> @src(<vscale x 16 x i8> %x) vscale_range(1,16) {
  %o = or <vscale x 16 x i8> %x, splat (i8 1)
  %q = udiv <vscale x 16 x i8> splat (i8 7), %o
  %c = icmp eq <vscale x 16 x i8> %x, splat (i8 0)
  %l = extractelement <vscale x 16 x i1> %c, i32 0
  %r = select i1 %l, <vscale x 16 x i8> splat (i8 1), <vscale x 16 x i8> splat (i8 2)
  ret <vscale x 16 x i8> %r
}

define <vscale x 16 x i8> @tgt(<vscale x 16 x i8> %x) vscale_range(1,16) {
  %c = icmp eq <vscale x 16 x i8> %x, splat (i8 0)
  %l = extractelement <vscale x 16 x i1> %c, i32 0
  br i1 %l, label %a, label %b

a:                                                ; preds = %0
  ret <vscale x 16 x i8> splat (i8 1)

b:                                                ; preds = %0
  ret <vscale x 16 x i8> splat (i8 2)
}
