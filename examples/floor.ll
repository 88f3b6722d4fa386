; Clamps a level at zero, and widens it. LLVM 22's InstCombine loses the sign of minus zero.
define float @floor_at_zero(half %gain, half %sample) {
  %level = fmul half %gain, %sample
  %is_negative = fcmp olt half %level, 0.0
  %wide = fpext half %level to float
  %out = select i1 %is_negative, float 0.0, float %wide
  ret float %out
}
