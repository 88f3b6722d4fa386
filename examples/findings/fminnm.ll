; The two compares become a minimum and one compare. A signalling NaN in %b then hides the zero.
target triple = "aarch64-unknown-linux-gnu"

define <4 x i32> @above_either(<4 x float> %a, <4 x float> %b) {
  %p = fcmp ogt <4 x float> %a, %b
  %q = fcmp ogt <4 x float> %a, zeroinitializer
  %either = or <4 x i1> %p, %q
  %r = sext <4 x i1> %either to <4 x i32>
  ret <4 x i32> %r
}
