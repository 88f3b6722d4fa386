; A shuffle that moves no lane is one use of its operand.
define <2 x i8> @src(i1 %c, <2 x i8> %a, <2 x i8> %b) {
  %v = select i1 %c, <2 x i8> %a, <2 x i8> %b
  ret <2 x i8> %v
}
define <2 x i8> @tgt(i1 %c, <2 x i8> %a, <2 x i8> %b) {
  %v = select i1 %c, <2 x i8> %a, <2 x i8> %b
  %r = shufflevector <2 x i8> %v, <2 x i8> poison, <2 x i32> <i32 0, i32 1>
  ret <2 x i8> %r
}
