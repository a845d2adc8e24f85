; The sum can overwrite the addend, and no source is scalar: the short form.
define amdgpu_ps float @in_place(float %sum, float %x, float %y) {
  %product = fmul float %x, %y
  %next = fadd float %product, %sum
  ret float %next
}

; The short form's second source cannot be scalar.
define amdgpu_ps float @scalar_square(float inreg %x, float %sum) {
  %product = fmul float %x, %x
  %next = fadd float %product, %sum
  ret float %next
}

; A scalar addend cannot be overwritten.
define amdgpu_ps float @scalar_addend(float inreg %bias, float %x, float %y) {
  %product = fmul float %x, %y
  %next = fadd float %product, %bias
  ret float %next
}
