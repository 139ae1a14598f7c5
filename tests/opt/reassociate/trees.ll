; RUN: hone opt -S --validate -passes=reassociate %s | FileCheck %s
; RUN: hone opt -disable-output --validate -work-limit=2 -passes=reassociate %s

; CHECK-LABEL: @cancels(
; CHECK-NEXT:    %r = add i32 %b, 12
define i32 @cancels(i32 %a, i32 %b) {
  %p = add nsw i32 %a, 5
  %q = add nsw i32 %b, 7
  %s = add nsw i32 %p, %q
  %r = sub nsw i32 %s, %a
  ret i32 %r
}

; CHECK-LABEL: @factors(
; CHECK-NEXT:    [[SUM:%.+]] = sub i8 %b, %c
; CHECK-NEXT:    mul i8 %a, [[SUM]]
define i8 @factors(i8 %a, i8 %b, i8 %c) {
  %ab = mul i8 %a, %b
  %ca = mul i8 %c, %a
  %r = sub i8 %ab, %ca
  ret i8 %r
}

; CHECK-LABEL: @squares(
; CHECK-COUNT-2: mul
; CHECK-NEXT:    ret
define i16 @squares(i16 %x) {
  %x2 = mul i16 %x, %x
  %x3 = mul i16 %x2, %x
  %x4 = mul i16 %x3, %x
  ret i16 %x4
}

; CHECK-LABEL: @logic(
; CHECK-NEXT:    ret i32 0
define i32 @logic(i32 %a, i32 %b) {
  %not = xor i32 %a, -1
  %p = and i32 %not, %b
  %r = and i32 %p, %a
  ret i32 %r
}

; The invariants meet first, and the old flags say nothing of their sum.
; CHECK-LABEL: @invariants(
; CHECK:         [[FIXED:%.+]] = add i32 %a, %b
; CHECK-NEXT:    add i32 [[FIXED]], %i
define i32 @invariants(i32 %a, i32 %b) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %p = add nsw i32 %i, %a
  %next = add nsw i32 %p, %b
  %again = icmp ult i32 %next, 100
  br i1 %again, label %loop, label %done
done:
  ret i32 %next
}

; CHECK-LABEL: @in_order(
; CHECK-COUNT-2: add nsw
define i32 @in_order(i32 %a, i32 %b, i32 %c) {
  %p = add nsw i32 %a, %b
  %r = add nsw i32 %p, %c
  ret i32 %r
}

; CHECK-LABEL: @loose_floats(
; CHECK-NEXT:    fadd reassoc nsz float %x, 3.0
define float @loose_floats(float %x) {
  %p = fadd reassoc nsz float %x, 1.0
  %r = fadd reassoc nsz float %p, 2.0
  ret float %r
}

; Each addition rounds.
; CHECK-LABEL: @strict_floats(
; CHECK-COUNT-2: fadd
define float @strict_floats(float %x) {
  %p = fadd float %x, 1.0
  %r = fadd reassoc nsz float %p, 2.0
  ret float %r
}
