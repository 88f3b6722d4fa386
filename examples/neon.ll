; A mask of the lanes of a that reach both limits.
target triple = "aarch64-unknown-linux-gnu"

define <16 x i8> @reaches_both(<16 x i8> %a, <16 x i8> %low, <16 x i8> %high) {
  %first = icmp uge <16 x i8> %a, %low
  %second = icmp uge <16 x i8> %a, %high
  %both = and <16 x i1> %first, %second
  %mask = sext <16 x i1> %both to <16 x i8>
  ret <16 x i8> %mask
}
