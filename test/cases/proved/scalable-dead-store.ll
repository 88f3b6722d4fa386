define void @src(ptr %p, <vscale x 16 x i8> %a, <vscale x 16 x i8> %b, <vscale x 16 x i1> %m) vscale_range(1,16) {
  call void @llvm.masked.store(<vscale x 16 x i8> %a, ptr align 1 %p, <vscale x 16 x i1> %m)
  call void @llvm.masked.store(<vscale x 16 x i8> %b, ptr align 1 %p, <vscale x 16 x i1> %m)
  ret void
}
define void @tgt(ptr %p, <vscale x 16 x i8> %a, <vscale x 16 x i8> %b, <vscale x 16 x i1> %m) vscale_range(1,16) {
  call void @llvm.masked.store(<vscale x 16 x i8> %b, ptr align 1 %p, <vscale x 16 x i1> %m)
  ret void
}
