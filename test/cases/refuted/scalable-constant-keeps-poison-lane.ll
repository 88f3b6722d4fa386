; The reused constant has a poison lane that the select had guarded.

define <vscale x 2 x i1> @src(<vscale x 2 x i8> %x) vscale_range(1,16) {
  %i1 = call <vscale x 2 x i16> @llvm.stepvector()
  %j1 = urem <vscale x 2 x i16> %i1, splat (i16 2)
  %e1.1 = icmp eq <vscale x 2 x i16> %j1, splat (i16 1)
  %c1.1 = select <vscale x 2 x i1> %e1.1, <vscale x 2 x i8> poison, <vscale x 2 x i8> splat (i8 3)
  %a = icmp eq <vscale x 2 x i8> %x, %c1.1
  %b = icmp ult <vscale x 2 x i8> %x, splat (i8 3)
  %r = select <vscale x 2 x i1> %b, <vscale x 2 x i1> splat (i1 true), <vscale x 2 x i1> %a
  ret <vscale x 2 x i1> %r
}

define <vscale x 2 x i1> @tgt(<vscale x 2 x i8> %x) vscale_range(1,16) {
  %i2 = call <vscale x 2 x i16> @llvm.stepvector()
  %j2 = urem <vscale x 2 x i16> %i2, splat (i16 2)
  %e2.1 = icmp eq <vscale x 2 x i16> %j2, splat (i16 1)
  %c2.1 = select <vscale x 2 x i1> %e2.1, <vscale x 2 x i8> poison, <vscale x 2 x i8> splat (i8 3)
  %r = icmp ule <vscale x 2 x i8> %x, %c2.1
  ret <vscale x 2 x i1> %r
}
