; Problems 21 to 25 of the Hacker's Delight synthesis benchmark (Gulwani et al., 2011), at 32 bits.
; Each is written here from its description.

; The next of the three values in the cycle a, b, c.
define i32 @p21(i32 noundef %x, i32 noundef %a, i32 noundef %b, i32 noundef %c) {
  %is_c = icmp eq i32 %x, %c
  %mask_c = sext i1 %is_c to i32
  %is_a = icmp eq i32 %x, %a
  %mask_a = sext i1 %is_a to i32
  %ac = xor i32 %a, %c
  %bc = xor i32 %b, %c
  %to_a = and i32 %mask_c, %ac
  %to_b = and i32 %mask_a, %bc
  %step = xor i32 %to_a, %to_b
  %r = xor i32 %step, %c
  ret i32 %r
}

; The parity.
define i32 @p22(i32 noundef %x) {
  %by1 = lshr i32 %x, 1
  %pairs = xor i32 %by1, %x
  %by2 = lshr i32 %pairs, 2
  %fours = xor i32 %pairs, %by2
  %bits = and i32 %fours, 286331153
  %sum = mul i32 %bits, 286331153
  %top = lshr i32 %sum, 28
  %r = and i32 %top, 1
  ret i32 %r
}

; The number of set bits.
define i32 @p23(i32 noundef %x) {
  %by1 = lshr i32 %x, 1
  %odd = and i32 %by1, 1431655765
  %pairs = sub i32 %x, %odd
  %low = and i32 %pairs, 858993459
  %by2 = lshr i32 %pairs, 2
  %high = and i32 %by2, 858993459
  %fours = add i32 %low, %high
  %by4 = lshr i32 %fours, 4
  %sums = add i32 %fours, %by4
  %bytes = and i32 %sums, 252645135
  %all = mul i32 %bytes, 16843009
  %r = lshr i32 %all, 24
  ret i32 %r
}

; Rounded up to a power of two.
define i32 @p24(i32 noundef %x) {
  %s0 = sub i32 %x, 1
  %by1 = lshr i32 %s0, 1
  %s1 = or i32 %s0, %by1
  %by2 = lshr i32 %s1, 2
  %s2 = or i32 %s1, %by2
  %by4 = lshr i32 %s2, 4
  %s3 = or i32 %s2, %by4
  %by8 = lshr i32 %s3, 8
  %s4 = or i32 %s3, %by8
  %by16 = lshr i32 %s4, 16
  %s5 = or i32 %s4, %by16
  %r = add i32 %s5, 1
  ret i32 %r
}

; The upper half of the product.
define i32 @p25(i32 noundef %x, i32 noundef %y) {
  %x0 = and i32 %x, 65535
  %x1 = lshr i32 %x, 16
  %y0 = and i32 %y, 65535
  %y1 = lshr i32 %y, 16
  %p00 = mul i32 %x0, %y0
  %p10 = mul i32 %x1, %y0
  %p01 = mul i32 %x0, %y1
  %p11 = mul i32 %x1, %y1
  %carry = lshr i32 %p00, 16
  %middle = add i32 %p10, %carry
  %low = and i32 %middle, 65535
  %high = lshr i32 %middle, 16
  %second = add i32 %p01, %low
  %over = lshr i32 %second, 16
  %both = add i32 %over, %high
  %r = add i32 %both, %p11
  ret i32 %r
}
