; Returning undef from a noundef function is undefined behaviour.

define <vscale x 16 x i8> @src(<vscale x 16 x i8> %x) vscale_range(1,16) {
  %d = udiv <vscale x 16 x i8> splat (i8 1), splat (i8 1)
  %o = or <vscale x 16 x i8> %x, splat (i8 1)
  %q = udiv <vscale x 16 x i8> splat (i8 7), %o
  ret <vscale x 16 x i8> %x
}

define noundef <vscale x 16 x i8> @tgt(<vscale x 16 x i8> %x) vscale_range(1,16) {
  ret <vscale x 16 x i8> %x
}
