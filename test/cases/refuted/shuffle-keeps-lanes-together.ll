; One use of an undef condition picks the same arm in every lane, through a shuffle too.
define <2 x i8> @src() {
  %v = select i1 undef, <2 x i8> <i8 0, i8 0>, <2 x i8> <i8 1, i8 1>
  %r = shufflevector <2 x i8> %v, <2 x i8> poison, <2 x i32> <i32 1, i32 0>
  ret <2 x i8> %r
}
define <2 x i8> @tgt() {
  ret <2 x i8> <i8 0, i8 1>
}
