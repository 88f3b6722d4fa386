define <vscale x 4 x i32> @src(ptr %p, <vscale x 4 x i32> %a, <vscale x 4 x i32> %b) vscale_range(1,16) {
  %i1 = call <vscale x 4 x i16> @llvm.stepvector()
  %j1 = urem <vscale x 4 x i16> %i1, splat (i16 4)
  %e1.1 = icmp eq <vscale x 4 x i16> %j1, splat (i16 1)
  %c1.1 = select <vscale x 4 x i1> %e1.1, <vscale x 4 x i1> splat (i1 false), <vscale x 4 x i1> splat (i1 true)
  call void @llvm.masked.store(<vscale x 4 x i32> %a, ptr align 1 %p, <vscale x 4 x i1> %c1.1)
  %i2 = call <vscale x 4 x i16> @llvm.stepvector()
  %j2 = urem <vscale x 4 x i16> %i2, splat (i16 4)
  %e2.1 = icmp eq <vscale x 4 x i16> %j2, splat (i16 1)
  %c2.1 = select <vscale x 4 x i1> %e2.1, <vscale x 4 x i1> splat (i1 false), <vscale x 4 x i1> splat (i1 true)
  %r = call <vscale x 4 x i32> @llvm.masked.load(ptr align 1 %p, <vscale x 4 x i1> %c2.1, <vscale x 4 x i32> %b)
  ret <vscale x 4 x i32> %r
}
define <vscale x 4 x i32> @tgt(ptr %p, <vscale x 4 x i32> %a, <vscale x 4 x i32> %b) vscale_range(1,16) {
  %i3 = call <vscale x 4 x i16> @llvm.stepvector()
  %j3 = urem <vscale x 4 x i16> %i3, splat (i16 4)
  %e3.1 = icmp eq <vscale x 4 x i16> %j3, splat (i16 1)
  %c3.1 = select <vscale x 4 x i1> %e3.1, <vscale x 4 x i1> splat (i1 false), <vscale x 4 x i1> splat (i1 true)
  call void @llvm.masked.store(<vscale x 4 x i32> %a, ptr align 1 %p, <vscale x 4 x i1> %c3.1)
  %i4 = call <vscale x 4 x i16> @llvm.stepvector()
  %j4 = urem <vscale x 4 x i16> %i4, splat (i16 4)
  %e4.1 = icmp eq <vscale x 4 x i16> %j4, splat (i16 1)
  %c4.1 = select <vscale x 4 x i1> %e4.1, <vscale x 4 x i1> splat (i1 false), <vscale x 4 x i1> splat (i1 true)
  %r = select <vscale x 4 x i1> %c4.1, <vscale x 4 x i32> %a, <vscale x 4 x i32> %b
  ret <vscale x 4 x i32> %r
}
