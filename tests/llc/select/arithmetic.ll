; RUN: hone llc -relocation-model=pic -verify-machineinstrs %s -o - | FileCheck %s --check-prefixes=CHECK,BASE
; RUN: hone llc -mattr=+bmi,+bmi2,+lzcnt %s -o - | FileCheck %s --check-prefixes=CHECK,BMI

; CHECK-LABEL: times_45:
; CHECK:       leal (%rdi,%rdi,4), %e[[PART:..]]
; CHECK-NEXT:  leal (%r[[PART]],%r[[PART]],8), %eax
define i32 @times_45(i32 %x) {
  %product = mul i32 %x, 45
  ret i32 %product
}

; No two steps give this factor.
; CHECK-LABEL: times_103:
; CHECK:       imull $103, %edi, %eax
define i32 @times_103(i32 %x) {
  %product = mul i32 %x, 103
  ret i32 %product
}

; CHECK-LABEL: one_division:
; CHECK:       divl
; CHECK-NOT:   divl
; CHECK-LABEL: signed_and_unsigned:
; CHECK-COUNT-2: divl
define i32 @one_division(i32 %a, i32 %b) {
  %quotient = udiv i32 %a, %b
  %remainder = urem i32 %a, %b
  %both = xor i32 %quotient, %remainder
  ret i32 %both
}

define i32 @signed_and_unsigned(i32 %a, i32 %b) {
  %quotient = udiv i32 %a, %b
  %remainder = srem i32 %a, %b
  %both = xor i32 %quotient, %remainder
  ret i32 %both
}

; CHECK-LABEL: adds_the_carry:
; CHECK:       cmpl %esi, %edi
; CHECK:       adcl $0,
define i32 @adds_the_carry(i32 %a, i32 %b, i32 %count) {
  %below = icmp ult i32 %a, %b
  %one = zext i1 %below to i32
  %sum = add i32 %count, %one
  ret i32 %sum
}

; CHECK-LABEL: carry_of_a_sum:
; CHECK:       add{{l?}}
; CHECK-NOT:   cmp
; CHECK:       adcl $0,
define i32 @carry_of_a_sum(i32 %a, i32 %b, i32 %high, ptr %low) {
  %sum = add i32 %a, %b
  store i32 %sum, ptr %low
  %carried = icmp ult i32 %sum, %b
  %one = zext i1 %carried to i32
  %next = add i32 %high, %one
  ret i32 %next
}

; CHECK-LABEL: masked_count:
; CHECK-NOT:   and
; BASE:        shlq %cl,
; BMI:         shlxq
define i64 @masked_count(i64 %x, i64 %n) {
  %count = and i64 %n, 63
  %shifted = shl i64 %x, %count
  ret i64 %shifted
}

; The hardware keeps six bits of the count, not five.
; CHECK-LABEL: narrower_mask:
; CHECK:       andl $31,
define i64 @narrower_mask(i64 %x, i64 %n) {
  %count = and i64 %n, 31
  %shifted = shl i64 %x, %count
  ret i64 %shifted
}

; CHECK-LABEL: clears_a_bit:
; CHECK:       btrl %esi,
define i32 @clears_a_bit(i32 %x, i32 %n) {
  %bit = shl i32 1, %n
  %others = xor i32 %bit, -1
  %cleared = and i32 %x, %others
  ret i32 %cleared
}

; CHECK-LABEL: clears_the_lowest_bit:
; BASE-NOT:    blsr
; BMI:         blsrq %rdi, %rax
define i64 @clears_the_lowest_bit(i64 %x) {
  %less = add i64 %x, -1
  %cleared = and i64 %less, %x
  ret i64 %cleared
}

; CHECK-LABEL: rotates:
; BASE:        roll $5,
; BMI:         rorxl $27, %edi, %eax
define i32 @rotates(i32 %x) {
  %rotated = call i32 @llvm.fshl.i32(i32 %x, i32 %x, i32 5)
  ret i32 %rotated
}

; CHECK-LABEL: leading_zeros_of_nonzero:
; BASE:        bsrl
; BASE-NEXT:   xorl $31,
; BMI:         lzcntl
define i32 @leading_zeros_of_nonzero(i32 %x) {
  %count = call i32 @llvm.ctlz.i32(i32 %x, i1 true)
  ret i32 %count
}

; bsr gives nothing for zero.
; CHECK-LABEL: leading_zeros:
; BASE:        bsrl
; BASE:        cmov
define i32 @leading_zeros(i32 %x) {
  %count = call i32 @llvm.ctlz.i32(i32 %x, i1 false)
  ret i32 %count
}

; CHECK-LABEL: highest_bit:
; BASE:        bsrl %edi, %eax
; BASE-NEXT:   ret
define i32 @highest_bit(i32 %x) {
  %count = call i32 @llvm.ctlz.i32(i32 %x, i1 true)
  %position = xor i32 %count, 31
  ret i32 %position
}

; CHECK-LABEL: at_most_one_bit:
; CHECK:       leal -1(%rdi), %e
; CHECK-NOT:   imul
; CHECK:       sete
define i1 @at_most_one_bit(i32 %x) {
  %count = call i32 @llvm.ctpop.i32(i32 %x)
  %is_few = icmp ult i32 %count, 2
  ret i1 %is_few
}

; CHECK-LABEL: is_multiple:
; CHECK:       imull $-858993459, %edi,
; CHECK:       cmpl $429496729,
define i1 @is_multiple(i32 %x) {
  %remainder = urem i32 %x, 10
  %is_zero = icmp eq i32 %remainder, 0
  ret i1 %is_zero
}

; The shortcut tells only whether the remainder is zero.
; CHECK-LABEL: ends_in_three:
; CHECK:       shrq $35,
; CHECK:       cmpl $3,
define i1 @ends_in_three(i32 %x) {
  %remainder = urem i32 %x, 10
  %is_three = icmp eq i32 %remainder, 3
  ret i1 %is_three
}

; CHECK-LABEL: fits_32_bits:
; CHECK:       shrq $32, %rdi
; CHECK-NEXT:  sete
define i1 @fits_32_bits(i64 %x) {
  %fits = icmp ult i64 %x, 4294967296
  ret i1 %fits
}
