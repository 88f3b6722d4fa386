; A vmin of signed bytes came with V62, and a vabs of bytes with V65.
target triple = "hexagon-unknown-linux-musl"

define <128 x i8> @least(<128 x i8> %a, <128 x i8> %b) "target-cpu"="hexagonv60" "target-features"="+hvxv60,+hvx-length128b" {
  %r = call <128 x i8> @llvm.smin(<128 x i8> %a, <128 x i8> %b)
  ret <128 x i8> %r
}

define <128 x i8> @magnitude(<128 x i8> %a) "target-cpu"="hexagonv62" "target-features"="+hvxv62,+hvx-length128b" {
  %r = call <128 x i8> @llvm.abs(<128 x i8> %a, i1 false)
  ret <128 x i8> %r
}
