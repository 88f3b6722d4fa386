; Folds that LLVM was reported to miss, each written here from the description in the issue or pull
; request of that number at github.com/llvm/llvm-project.
target triple = "aarch64-unknown-linux-gnu"

; 107287: A shuffle with zeros that is a shift of wider lanes.
define <16 x i8> @even_bytes_up(<16 x i8> %a) {
  %r = shufflevector <16 x i8> %a, <16 x i8> zeroinitializer, <16 x i32> <i32 16, i32 0, i32 16, i32 2, i32 16, i32 4, i32 16, i32 6, i32 16, i32 8, i32 16, i32 10, i32 16, i32 12, i32 16, i32 14>
  ret <16 x i8> %r
}

; 59502: Two long shifts and a join are a join and one shift.
define <8 x i16> @narrow_two(<4 x i32> %a, <4 x i32> %b) {
  %x = lshr <4 x i32> %a, splat (i32 20)
  %y = lshr <4 x i32> %b, splat (i32 20)
  %p = trunc <4 x i32> %x to <4 x i16>
  %q = trunc <4 x i32> %y to <4 x i16>
  %r = shufflevector <4 x i16> %p, <4 x i16> %q, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  ret <8 x i16> %r
}

; 130469: A rotation by half a lane is rev32.
define <4 x i32> @swap_halves(<4 x i32> %a) {
  %r = call <4 x i32> @llvm.fshl.v4i32(<4 x i32> %a, <4 x i32> %a, <4 x i32> splat (i32 16))
  ret <4 x i32> %r
}

; 64048: A funnel shift is a shift and an insertion.
define <16 x i8> @join_nibbles(<16 x i8> %a, <16 x i8> %b) {
  %r = call <16 x i8> @llvm.fshl.v16i8(<16 x i8> %a, <16 x i8> %b, <16 x i8> splat (i8 4))
  ret <16 x i8> %r
}

; 139229: A rotation is a shift and an insertion.
define <8 x i16> @rotate(<8 x i16> %a) {
  %r = call <8 x i16> @llvm.fshl.v8i16(<8 x i16> %a, <8 x i16> %a, <8 x i16> splat (i16 11))
  ret <8 x i16> %r
}

; 183827: NEON has no product of 64 bits.
define <2 x i64> @times_17(<2 x i64> %a) {
  %r = mul <2 x i64> %a, splat (i64 17)
  ret <2 x i64> %r
}

; 53648: A sum of halves is uhadd.
define <8 x i8> @halves_added(<8 x i8> %a, <8 x i8> %b) {
  %x = lshr <8 x i8> %a, splat (i8 1)
  %y = lshr <8 x i8> %b, splat (i8 1)
  %both = and <8 x i8> %a, %b
  %carry = and <8 x i8> %both, splat (i8 1)
  %s = add <8 x i8> %x, %y
  %r = add <8 x i8> %s, %carry
  ret <8 x i8> %r
}

; 128377: This is srhadd.
define <8 x i16> @mean_rounded(<8 x i16> %a, <8 x i16> %b) {
  %both = and <8 x i16> %a, %b
  %one = xor <8 x i16> %a, %b
  %half = ashr <8 x i16> %one, splat (i16 1)
  %odd = and <8 x i16> %one, splat (i16 1)
  %s = add <8 x i16> %both, %half
  %r = add <8 x i16> %s, %odd
  ret <8 x i16> %r
}

; 74325: This is sqrshrun.
define <8 x i8> @round_and_narrow(<8 x i16> %a) {
  %w = sext <8 x i16> %a to <8 x i32>
  %u = add nsw <8 x i32> %w, splat (i32 16)
  %s = ashr <8 x i32> %u, splat (i32 5)
  %l = call <8 x i32> @llvm.smax.v8i32(<8 x i32> %s, <8 x i32> zeroinitializer)
  %c = call <8 x i32> @llvm.smin.v8i32(<8 x i32> %l, <8 x i32> splat (i32 255))
  %r = trunc <8 x i32> %c to <8 x i8>
  ret <8 x i8> %r
}

; 112925: A shift and a saturating narrow are one instruction.
define <4 x i16> @shift_and_narrow(<4 x i32> %a) {
  %s = lshr <4 x i32> %a, splat (i32 5)
  %r = call <4 x i16> @llvm.aarch64.neon.sqxtun.v4i16(<4 x i32> %s)
  ret <4 x i16> %r
}

; 195120: A sum of even and odd lanes is uaddlp.
define <8 x i16> @neighbours(<16 x i8> %a) {
  %w = zext <16 x i8> %a to <16 x i16>
  %e = shufflevector <16 x i16> %w, <16 x i16> poison, <8 x i32> <i32 0, i32 2, i32 4, i32 6, i32 8, i32 10, i32 12, i32 14>
  %o = shufflevector <16 x i16> %w, <16 x i16> poison, <8 x i32> <i32 1, i32 3, i32 5, i32 7, i32 9, i32 11, i32 13, i32 15>
  %r = add <8 x i16> %e, %o
  ret <8 x i16> %r
}

; 107088: An and and a compare are cmtst.
define <16 x i8> @test_bit(<16 x i8> %a) {
  %s = add <16 x i8> %a, splat (i8 14)
  %t = and <16 x i8> %s, splat (i8 2)
  %c = icmp eq <16 x i8> %t, zeroinitializer
  %r = select <16 x i1> %c, <16 x i8> %a, <16 x i8> %s
  ret <16 x i8> %r
}

; 174500: The or of all lanes gives way to their greatest.
define i1 @is_ascii(<16 x i8> %a) {
  %o = call i8 @llvm.vector.reduce.or.v16i8(<16 x i8> %a)
  %r = icmp sgt i8 %o, -1
  ret i1 %r
}

; 81375: A count of lanes is the sum of their mask.
define i32 @count_equal(<4 x i32> %a, <4 x i32> %b) {
  %c = icmp eq <4 x i32> %a, %b
  %bits = bitcast <4 x i1> %c to i4
  %n = call i4 @llvm.ctpop.i4(i4 %bits)
  %w = zext i4 %n to i32
  %r = sub i32 0, %w
  ret i32 %r
}

; 192749: Pairwise sums gather the bits of a mask.
define i16 @move_mask(<16 x i8> %a) {
  %c = icmp eq <16 x i8> %a, zeroinitializer
  %r = bitcast <16 x i1> %c to i16
  ret i16 %r
}

; 169701: A look-up at constant places is a permute.
define <16 x i8> @constant_table(<16 x i8> %a) {
  %r = call <16 x i8> @llvm.aarch64.neon.tbl1.v16i8(<16 x i8> %a, <16 x i8> <i8 3, i8 2, i8 1, i8 0, i8 7, i8 6, i8 5, i8 4, i8 11, i8 10, i8 9, i8 8, i8 15, i8 14, i8 13, i8 12>)
  ret <16 x i8> %r
}

; 200325: The bits of a scalar become a mask.
define <16 x i8> @bits_to_bytes(i16 %a) {
  %c = bitcast i16 %a to <16 x i1>
  %r = sext <16 x i1> %c to <16 x i8>
  ret <16 x i8> %r
}

; 88690: Constant masks hide bsl.
define <16 x i8> @merge_bits(<16 x i8> %a, <16 x i8> %b, <16 x i8> %c) {
  %x = and <16 x i8> %a, <i8 1, i8 16, i8 1, i8 16, i8 1, i8 16, i8 1, i8 16, i8 1, i8 16, i8 1, i8 16, i8 1, i8 16, i8 1, i8 16>
  %y = and <16 x i8> %b, <i8 2, i8 32, i8 2, i8 32, i8 2, i8 32, i8 2, i8 32, i8 2, i8 32, i8 2, i8 32, i8 2, i8 32, i8 2, i8 32>
  %p = or disjoint <16 x i8> %x, %y
  %z = and <16 x i8> %c, <i8 -4, i8 -49, i8 -4, i8 -49, i8 -4, i8 -49, i8 -4, i8 -49, i8 -4, i8 -49, i8 -4, i8 -49, i8 -4, i8 -49, i8 -4, i8 -49>
  %r = or disjoint <16 x i8> %p, %z
  ret <16 x i8> %r
}

; 160522: A select under the mask of a load is what passes through.
define <4 x i32> @select_loaded(ptr %p, <4 x i1> %m, <4 x i32> %a) {
  %l = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 4 %p, <4 x i1> %m, <4 x i32> zeroinitializer)
  %r = select <4 x i1> %m, <4 x i32> %l, <4 x i32> %a
  ret <4 x i32> %r
}

; 169523: The sign of the narrow value will do.
define <4 x i16> @round_to_zero(<4 x i32> %a) {
  %q = ashr <4 x i32> %a, splat (i32 18)
  %s = lshr <4 x i32> %a, splat (i32 31)
  %x = trunc <4 x i32> %q to <4 x i16>
  %y = trunc <4 x i32> %s to <4 x i16>
  %r = add <4 x i16> %x, %y
  ret <4 x i16> %r
}
