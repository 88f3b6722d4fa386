target triple = "aarch64-unknown-linux-gnu"

define <4 x i32> @low_bit_as_mask(<4 x i32> %a) {
  %bit = and <4 x i32> %a, splat (i32 1)
  %r = sub <4 x i32> zeroinitializer, %bit
  ret <4 x i32> %r
}

define <16 x i8> @nonzero_as_one(<16 x i8> %a) {
  %p = icmp ne <16 x i8> %a, zeroinitializer
  %r = zext <16 x i1> %p to <16 x i8>
  ret <16 x i8> %r
}

define <1 x i64> @smaller_magnitude(<1 x double> %a, <1 x double> %b) {
  %m = call <1 x double> @llvm.fabs(<1 x double> %a)
  %n = call <1 x double> @llvm.fabs(<1 x double> %b)
  %p = fcmp ole <1 x double> %m, %n
  %r = sext <1 x i1> %p to <1 x i64>
  ret <1 x i64> %r
}

define <16 x i8> @is_json_punctuation(<16 x i8> %c) {
  %is0 = icmp eq <16 x i8> %c, splat (i8 44)
  %is1 = icmp eq <16 x i8> %c, splat (i8 58)
  %any1 = or <16 x i1> %is0, %is1
  %is2 = icmp eq <16 x i8> %c, splat (i8 91)
  %any2 = or <16 x i1> %any1, %is2
  %is3 = icmp eq <16 x i8> %c, splat (i8 93)
  %any3 = or <16 x i1> %any2, %is3
  %is4 = icmp eq <16 x i8> %c, splat (i8 123)
  %any4 = or <16 x i1> %any3, %is4
  %is5 = icmp eq <16 x i8> %c, splat (i8 125)
  %any5 = or <16 x i1> %any4, %is5
  %r = sext <16 x i1> %any5 to <16 x i8>
  ret <16 x i8> %r
}
