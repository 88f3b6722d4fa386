; Two compares and what is done with them. It has no triple: choose one with --target.

; All ones if the signed and the unsigned order of a and b disagree.
define i32 @orders_disagree(i32 %a, i32 %b) {
  %signed = icmp sge i32 %a, %b
  %unsigned = icmp uge i32 %a, %b
  %disagree = xor i1 %signed, %unsigned
  %mask = sext i1 %disagree to i32
  ret i32 %mask
}
