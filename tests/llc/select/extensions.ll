; RUN: hone llc -relocation-model=pic -verify-machineinstrs %s -o - | FileCheck %s

; CHECK-LABEL: clean_after_arithmetic:
; CHECK:       xorl
; CHECK-NEXT:  movq {{%r..}}, (%rdx)
define void @clean_after_arithmetic(i32 %a, i32 %b, ptr %p) {
  %mixed = xor i32 %a, %b
  %wide = zext i32 %mixed to i64
  store i64 %wide, ptr %p
  ret void
}

; A caller may leave anything above an argument.
; CHECK-LABEL: argument:
; CHECK:       movl %edi, %eax
define i64 @argument(i32 %a) {
  %wide = zext i32 %a to i64
  ret i64 %wide
}

; A sum of bytes is computed at 32 bits, and may carry into the second byte.
; CHECK-LABEL: carries_out_of_a_byte:
; CHECK:       movzbl
define i32 @carries_out_of_a_byte(i8 %a, i8 %b) {
  %sum = add i8 %a, %b
  %wide = zext i8 %sum to i32
  ret i32 %wide
}

; CHECK-LABEL: clean_phi:
; CHECK:       movzbl (%rdi)
; CHECK-NOT:   movzbl
; CHECK-LABEL: unclean_phi:
; CHECK:       movzbl (%rdi)
; CHECK:       movzbl %
define i64 @clean_phi(ptr %p, i1 %c) {
entry:
  br i1 %c, label %read, label %join
read:
  %byte = load i8, ptr %p
  br label %join
join:
  %either = phi i8 [%byte, %read], [-1, %entry]
  %wide = zext i8 %either to i64
  ret i64 %wide
}

define i64 @unclean_phi(ptr %p, i1 %c, i8 %other) {
entry:
  br i1 %c, label %read, label %join
read:
  %byte = load i8, ptr %p
  br label %join
join:
  %either = phi i8 [%byte, %read], [%other, %entry]
  %wide = zext i8 %either to i64
  ret i64 %wide
}

; CHECK-LABEL: extending_load:
; CHECK:       movswq (%rdi), %rax
define i64 @extending_load(ptr %p) {
  %narrow = load i16, ptr %p
  %wide = sext i16 %narrow to i64
  ret i64 %wide
}

; CHECK-LABEL: comparison:
; CHECK:       xorl %eax, %eax
; CHECK-NEXT:  cmpl %esi, %edi
; CHECK-NEXT:  setl %al
; CHECK-NEXT:  ret
define i32 @comparison(i32 %a, i32 %b) {
  %less = icmp slt i32 %a, %b
  %wide = zext i1 %less to i32
  ret i32 %wide
}

; Only the lowest bit of an i1 counts.
; CHECK-LABEL: stored_bit:
; CHECK:       andl $1,
define void @stored_bit(i8 %byte, ptr %p) {
  %bit = trunc i8 %byte to i1
  store i1 %bit, ptr %p
  ret void
}

; CHECK-LABEL: signed_from_the_start:
; CHECK:       movslq (%rdi), %rax
; CHECK-NEXT:  movl %eax, (%rsi)
; CHECK-NEXT:  ret
define i64 @signed_from_the_start(ptr %p, ptr %q) {
  %narrow = load i32, ptr %p
  %wide = sext i32 %narrow to i64
  store i32 %narrow, ptr %q
  ret i64 %wide
}

; Such a load has not cleared its upper half.
; CHECK-LABEL: extended_both_ways:
; CHECK:       movslq (%rdi), %rax
; CHECK-NEXT:  movl %eax, %e
define i64 @extended_both_ways(ptr %p, ptr %q) {
  %narrow = load i32, ptr %p
  %signed = sext i32 %narrow to i64
  %unsigned = zext i32 %narrow to i64
  store i64 %unsigned, ptr %q
  ret i64 %signed
}

; The load is extended to 64 bits, so it cannot stand for an i32 whose upper half is taken to be clear.
; CHECK-LABEL: extended_to_two_sizes:
; CHECK:       movsbq (%rdi),
; CHECK:       movsbl {{.*}}, %eax
define i64 @extended_to_two_sizes(ptr %p, ptr %q) {
  %byte = load i8, ptr %p
  %long = sext i8 %byte to i64
  %word = sext i8 %byte to i32
  store i64 %long, ptr %q
  %unsigned = zext i32 %word to i64
  ret i64 %unsigned
}

; If the first is true, the second may come from memory that was never written.
; CHECK-LABEL: either_of_loaded:
; CHECK:       andl $1,
define i32 @either_of_loaded(ptr %p, ptr %q) {
  %first = load i1, ptr %p
  %second = load i1, ptr %q
  %either = select i1 %first, i1 true, i1 %second
  %wide = zext i1 %either to i32
  ret i32 %wide
}
