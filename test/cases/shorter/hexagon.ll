target triple = "hexagon-unknown-linux-musl"

define <128 x i8> @sext_sge(<128 x i8> %a, <128 x i8> %b) {
  %p = icmp sge <128 x i8> %a, %b
  %r = sext <128 x i1> %p to <128 x i8>
  ret <128 x i8> %r
}

define <16 x i32> @sext_ne_in_64_byte_mode(<16 x i32> %a, <16 x i32> %b) "target-features"="+hvxv66,+hvx-length64b,-hvx-length128b" {
  %p = icmp ne <16 x i32> %a, %b
  %r = sext <16 x i1> %p to <16 x i32>
  ret <16 x i32> %r
}

define <32 x i32> @choice_of_one(<32 x i32> %a, <32 x i32> %b, <32 x i32> %c) {
  %p = call <128 x i1> @llvm.hexagon.V6.vgtw.128B(<32 x i32> %b, <32 x i32> %c)
  %r = call <32 x i32> @llvm.hexagon.V6.vmux.128B(<128 x i1> %p, <32 x i32> %a, <32 x i32> %a)
  ret <32 x i32> %r
}

define <64 x i32> @product_with_zero(<64 x i32> %sum, <32 x i32> %a) {
  %r = call <64 x i32> @llvm.hexagon.V6.vmpyuh.acc.128B(<64 x i32> %sum, <32 x i32> %a, i32 0)
  ret <64 x i32> %r
}

define <32 x i32> @plain_compare_under_an_intrinsic(<32 x i32> %a, <32 x i32> %b) {
  %p = icmp sgt <32 x i32> %a, %b
  %q = call <128 x i1> @llvm.hexagon.V6.pred.typecast.128B(<32 x i1> %p)
  %r = call <32 x i32> @llvm.hexagon.V6.vmux.128B(<128 x i1> %q, <32 x i32> %a, <32 x i32> %b)
  ret <32 x i32> %r
}

define <128 x i8> @is_json_punctuation(<128 x i8> %c) {
  %is0 = icmp eq <128 x i8> %c, splat (i8 44)
  %is1 = icmp eq <128 x i8> %c, splat (i8 58)
  %any1 = or <128 x i1> %is0, %is1
  %is2 = icmp eq <128 x i8> %c, splat (i8 91)
  %any2 = or <128 x i1> %any1, %is2
  %is3 = icmp eq <128 x i8> %c, splat (i8 93)
  %any3 = or <128 x i1> %any2, %is3
  %is4 = icmp eq <128 x i8> %c, splat (i8 123)
  %any4 = or <128 x i1> %any3, %is4
  %is5 = icmp eq <128 x i8> %c, splat (i8 125)
  %any5 = or <128 x i1> %any4, %is5
  %r = sext <128 x i1> %any5 to <128 x i8>
  ret <128 x i8> %r
}

define void @store_unless_equal(ptr %p, <64 x i16> %a, <64 x i16> %b) {
  %m = icmp ne <64 x i16> %a, %b
  call void @llvm.masked.store(<64 x i16> %a, ptr align 128 %p, <64 x i1> %m)
  ret void
}
