; RUN: hone opt -S -passes=instsimplify %s | FileCheck %s

; This function may take the subnormal for zero, so the comparison has no one answer.
; CHECK-LABEL: @flushes(
; CHECK-NEXT:    fcmp
define i1 @flushes() "denormal-fp-math"="preserve-sign" {
  %r = fcmp oeq float 0x36A0000000000000, 0.0
  ret i1 %r
}
