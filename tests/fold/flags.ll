; RUN: hone opt -S -passes=instsimplify %s | FileCheck %s
; Each vector has the last value that keeps the flag's promise, and then the first that breaks it.

; CHECK-LABEL: @add_nsw(
; CHECK-NEXT:    ret <2 x i8> <i8 127, i8 poison>
define <2 x i8> @add_nsw() {
  %r = add nsw <2 x i8> <i8 100, i8 100>, <i8 27, i8 28>
  ret <2 x i8> %r
}

; CHECK-LABEL: @sub_nuw(
; CHECK-NEXT:    ret <2 x i64> <i64 0, i64 poison>
define <2 x i64> @sub_nuw() {
  %r = sub nuw <2 x i64> <i64 5, i64 5>, <i64 5, i64 6>
  ret <2 x i64> %r
}

; CHECK-LABEL: @mul_nsw(
; CHECK-NEXT:    ret <2 x i65> <i65 -18446744073709551616, i65 poison>
define <2 x i65> @mul_nsw() {
  %r = mul nsw <2 x i65> <i65 -4294967296, i65 4294967296>, splat (i65 4294967296)
  ret <2 x i65> %r
}

; CHECK-LABEL: @shl_nsw(
; CHECK-NEXT:    ret <2 x i8> <i8 -128, i8 poison>
define <2 x i8> @shl_nsw() {
  %r = shl nsw <2 x i8> <i8 -1, i8 1>, splat (i8 7)
  ret <2 x i8> %r
}

; CHECK-LABEL: @exact(
; CHECK-NEXT:    ret <2 x i8> <i8 -2, i8 poison>
define <2 x i8> @exact() {
  %r = ashr exact <2 x i8> <i8 -8, i8 -7>, splat (i8 2)
  ret <2 x i8> %r
}

; CHECK-LABEL: @disjoint(
; CHECK-NEXT:    ret <2 x i8> <i8 7, i8 poison>
define <2 x i8> @disjoint() {
  %r = or disjoint <2 x i8> <i8 4, i8 5>, splat (i8 3)
  ret <2 x i8> %r
}

; CHECK-LABEL: @trunc_nsw(
; CHECK-NEXT:    ret <2 x i8> <i8 -128, i8 poison>
define <2 x i8> @trunc_nsw() {
  %r = trunc nsw <2 x i32> <i32 -128, i32 128> to <2 x i8>
  ret <2 x i8> %r
}

; CHECK-LABEL: @samesign(
; CHECK-NEXT:    ret <2 x i1> <i1 true, i1 poison>
define <2 x i1> @samesign() {
  %r = icmp samesign ult <2 x i8> zeroinitializer, <i8 127, i8 -128>
  ret <2 x i1> %r
}

; CHECK-LABEL: @ninf(
; CHECK-NEXT:    ret <2 x half> <half 0xH7BFF, half poison>
define <2 x half> @ninf() {
  %r = fadd ninf <2 x half> splat (half 65504.0), <half 15.0, half 16.0>
  ret <2 x half> %r
}

; This function may take the subnormal for zero, so the comparison has no one answer.
; CHECK-LABEL: @flushes(
; CHECK-NEXT:    fcmp
define i1 @flushes() "denormal-fp-math"="preserve-sign" {
  %r = fcmp oeq float 0x36A0000000000000, 0.0
  ret i1 %r
}
