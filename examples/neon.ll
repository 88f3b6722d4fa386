; A mask of the lanes that have a positive level and a weight.
target triple = "aarch64-unknown-linux-gnu"

define <16 x i8> @contributes(<16 x i8> %level, <16 x i8> %weight) {
  %positive = icmp sgt <16 x i8> %level, zeroinitializer
  %weighted = icmp ne <16 x i8> %weight, zeroinitializer
  %both = and <16 x i1> %positive, %weighted
  %mask = sext <16 x i1> %both to <16 x i8>
  ret <16 x i8> %mask
}
