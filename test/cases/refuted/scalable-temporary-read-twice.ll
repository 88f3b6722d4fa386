; An undef input may differ between the two reads.

define <vscale x 16 x i8> @src(<vscale x 16 x i8> %x, <vscale x 16 x i8> %y) vscale_range(1,16) {
  %t = add <vscale x 16 x i8> %x, %y
  %r = shl <vscale x 16 x i8> %t, splat (i8 1)
  ret <vscale x 16 x i8> %r
}

define <vscale x 16 x i8> @tgt(<vscale x 16 x i8> %x, <vscale x 16 x i8> %y) vscale_range(1,16) {
  %t = add <vscale x 16 x i8> %x, %y
  %r = add <vscale x 16 x i8> %t, %t
  ret <vscale x 16 x i8> %r
}
