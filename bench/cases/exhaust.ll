; No shorter program exists, so the search rules out every program of up to four instructions.
define i32 @exhaust(i32 noundef %x, i32 noundef %y, i32 noundef %z) {
  %a = mul i32 %x, %y
  %b = xor i32 %a, %z
  %c = mul i32 %b, %x
  %d = sub i32 %c, %y
  %r = mul i32 %d, %z
  ret i32 %r
}

; The same for a condition, where no compare can be inverted.
define i1 @exhaust_condition(i32 noundef %x, i32 noundef %y, i32 noundef %z) {
  %a = mul i32 %x, %y
  %b = xor i32 %a, %z
  %c = mul i32 %b, %x
  %d = sub i32 %c, %y
  %r = icmp slt i32 %d, %z
  ret i1 %r
}
