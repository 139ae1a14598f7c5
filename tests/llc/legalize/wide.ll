; Operations on two words take the instructions that the processor has for them, and no more.
; RUN: hone llc -O2 -mtriple=x86_64-linux-gnu %s -o - | FileCheck %s

; CHECK-LABEL: add:
; CHECK:      addq
; CHECK-NOT:  set
; CHECK:      adcq
define i128 @add(i128 %a, i128 %b) {
  %r = add i128 %a, %b
  ret i128 %r
}

; CHECK-LABEL: add_word:
; CHECK: adcq $0,
define i128 @add_word(i128 %a, i64 %b) {
  %wide = zext i64 %b to i128
  %r = add i128 %a, %wide
  ret i128 %r
}

; CHECK-LABEL: less:
; CHECK:      cmpq
; CHECK-NEXT: sbbq
; CHECK-NEXT: setl
define i1 @less(i128 %a, i128 %b) {
  %r = icmp slt i128 %a, %b
  ret i1 %r
}

; CHECK-LABEL: least:
; CHECK:      sbbq
; CHECK-NOT:  sbb
; CHECK:      ret
define i128 @least(i128 %a, i128 %b) {
  %r = call i128 @llvm.umin(i128 %a, i128 %b)
  ret i128 %r
}

; CHECK-LABEL: rotate:
; CHECK-COUNT-2: {{shld|shrd}}
; CHECK-NOT:  or
; CHECK:      ret
define i128 @rotate(i128 %a) {
  %r = call i128 @llvm.fshl(i128 %a, i128 %a, i128 13)
  ret i128 %r
}

; The low word cannot change the answer.
; CHECK-LABEL: is_negative:
; CHECK-NOT:  sbb
; CHECK:      ret
define i1 @is_negative(i128 %a) {
  %r = icmp slt i128 %a, 0
  ret i1 %r
}

; CHECK-LABEL: multiply_and_fold:
; CHECK-NOT:  imul
; CHECK:      {{[[:space:]]}}mulq
; CHECK-NEXT: xorq %rdx, %rax
; CHECK-NEXT: ret
define i64 @multiply_and_fold(i64 %a, i64 %b) {
  %x = zext i64 %a to i128
  %y = zext i64 %b to i128
  %product = mul nuw i128 %x, %y
  %top = lshr i128 %product, 64
  %low = trunc i128 %product to i64
  %high = trunc i128 %top to i64
  %r = xor i64 %low, %high
  ret i64 %r
}

; CHECK-LABEL: multiply_signed:
; CHECK:      imulq {{%r..$}}
; CHECK-NEXT: ret
define i128 @multiply_signed(i64 %a, i64 %b) {
  %x = sext i64 %a to i128
  %y = sext i64 %b to i128
  %r = mul i128 %x, %y
  ret i128 %r
}

; CHECK-LABEL: multiply:
; CHECK-COUNT-3: mulq
; CHECK-NOT:  {{mul|adc}}
; CHECK:      ret
define i128 @multiply(i128 %a, i128 %b) {
  %r = mul i128 %a, %b
  ret i128 %r
}

; A quotient and its remainder share one reciprocal.
; CHECK-LABEL: digits:
; CHECK-NOT:  div
; CHECK:      {{[[:space:]]}}mulq
; CHECK-NOT:  {{[[:space:]]mulq|div}}
; CHECK:      ret
define {i64, i64} @digits(i64 %a) {
  %quotient = udiv i64 %a, 10
  %remainder = urem i64 %a, 10
  %half = insertvalue {i64, i64} poison, i64 %quotient, 0
  %r = insertvalue {i64, i64} %half, i64 %remainder, 1
  ret {i64, i64} %r
}

; The division is shorter.
; CHECK-LABEL: smallest:
; CHECK: divl
define i32 @smallest(i32 %a) minsize {
  %r = udiv i32 %a, 7
  ret i32 %r
}
