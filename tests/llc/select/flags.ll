; RUN: hone llc -relocation-model=pic -verify-machineinstrs %s -o - | FileCheck %s

declare void @fail()

; CHECK-LABEL: counts_down:
; CHECK:       decl
; CHECK-NOT:   test
; CHECK:       j{{n?e}}
define void @counts_down(ptr %p, i32 %n) {
  %less = add i32 %n, -1
  store i32 %less, ptr %p
  %done = icmp eq i32 %less, 0
  br i1 %done, label %zero, label %other
zero:
  store volatile i8 0, ptr %p
  ret void
other:
  ret void
}

; The difference may overflow, and "greater" reads that flag.
; CHECK-LABEL: greater_after_difference:
; CHECK:       subl
; CHECK:       testl
; CHECK-NEXT:  setg
define i1 @greater_after_difference(ptr %p, i32 %a, i32 %b) {
  %difference = sub i32 %a, %b
  store i32 %difference, ptr %p
  %positive = icmp sgt i32 %difference, 0
  ret i1 %positive
}

; CHECK-LABEL: one_comparison:
; CHECK:       cmpl
; CHECK-NOT:   cmpl
; CHECK-COUNT-2: cmov
define i32 @one_comparison(i32 %a, i32 %b, ptr %p) {
  %less = icmp slt i32 %a, %b
  %low = select i1 %less, i32 %a, i32 %b
  %high = select i1 %less, i32 %b, i32 %a
  store i32 %high, ptr %p
  ret i32 %low
}

; inc would leave the carry alone.
; CHECK-LABEL: branches_on_carry:
; CHECK:       addl $1,
; CHECK-NEXT:  j{{b|ae}}
define i32 @branches_on_carry(i32 %a) {
  %pair = call {i32, i1} @llvm.uadd.with.overflow.i32(i32 %a, i32 1)
  %carried = extractvalue {i32, i1} %pair, 1
  br i1 %carried, label %bad, label %good
bad:
  call void @fail()
  unreachable
good:
  %sum = extractvalue {i32, i1} %pair, 0
  ret i32 %sum
}

; The xor destroys the flags of the addition.
; CHECK-LABEL: flags_are_lost:
; CHECK:       seto
; CHECK:       xorl
; CHECK:       testb
define i32 @flags_are_lost(i32 %a, i32 %b) {
  %pair = call {i32, i1} @llvm.sadd.with.overflow.i32(i32 %a, i32 %b)
  %sum = extractvalue {i32, i1} %pair, 0
  %overflowed = extractvalue {i32, i1} %pair, 1
  %mixed = xor i32 %sum, 77
  %result = select i1 %overflowed, i32 %b, i32 %mixed
  ret i32 %result
}

; CHECK-LABEL: tests_a_bit:
; CHECK:       btl %esi, %edi
; CHECK-NEXT:  setae %al
define i1 @tests_a_bit(i32 %x, i32 %n) {
  %shifted = lshr i32 %x, %n
  %bit = and i32 %shifted, 1
  %is_clear = icmp eq i32 %bit, 0
  ret i1 %is_clear
}

; CHECK-LABEL: close_numbers:
; CHECK:       sete
; CHECK-NEXT:  leal 10(,%r{{..}},4), %eax
define i32 @close_numbers(i32 %x) {
  %is_seven = icmp eq i32 %x, 7
  %result = select i1 %is_seven, i32 14, i32 10
  ret i32 %result
}

; The zero is made with xor only before the flags are set.
; CHECK-LABEL: zero_or_value:
; CHECK:       cmpl
; CHECK-NOT:   xor
; CHECK:       cmov
define i32 @zero_or_value(i32 %x, i32 %y) {
  %is_seven = icmp eq i32 %x, 7
  %result = select i1 %is_seven, i32 0, i32 %y
  ret i32 %result
}

; CHECK-LABEL: releases:
; CHECK:       decl (%rdi)
; CHECK-NEXT:  j{{n?e}}
define void @releases(ptr %p) {
  %count = load i32, ptr %p
  %less = add i32 %count, -1
  store i32 %less, ptr %p
  %is_last = icmp eq i32 %less, 0
  br i1 %is_last, label %free, label %done
free:
  store volatile i8 0, ptr %p
  br label %done
done:
  ret void
}

; The new count is wanted in a register too.
; CHECK-LABEL: releases_and_tells:
; CHECK:       movl (%rdi), %eax
; CHECK-NEXT:  decl %eax
define i32 @releases_and_tells(ptr %p) {
  %count = load i32, ptr %p
  %less = add i32 %count, -1
  store i32 %less, ptr %p
  %is_last = icmp eq i32 %less, 0
  br i1 %is_last, label %free, label %done
free:
  store volatile i8 0, ptr %p
  br label %done
done:
  ret i32 %less
}

; CHECK-LABEL: three_ways:
; CHECK:       cmpl
; CHECK-NOT:   cmpl
; CHECK:       .size three_ways
define void @three_ways(i32 %a, i32 %b, ptr %p) {
  %is_less = icmp slt i32 %a, %b
  br i1 %is_less, label %less, label %other
other:
  %is_equal = icmp eq i32 %a, %b
  br i1 %is_equal, label %equal, label %done
less:
  store volatile i8 0, ptr %p
  br label %done
equal:
  store volatile i8 1, ptr %p
  br label %done
done:
  ret void
}

; The shift waits for the other use of its operand, and so needs no copy.
; CHECK-LABEL: delayed_update:
; CHECK:       movl %esi, (%rdi)
; CHECK-NEXT:  shrl $5, %esi
define void @delayed_update(ptr %p, i32 %x) {
  %shifted = lshr i32 %x, 5
  store volatile i32 %x, ptr %p
  store volatile i32 %shifted, ptr %p
  ret void
}

; CHECK-LABEL: both_conditions:
; CHECK-NOT:   set
; CHECK-COUNT-2: cmov
define i32 @both_conditions(i32 %a, i32 %b, i32 %c, i32 %d) {
  %first = icmp slt i32 %a, %b
  %second = icmp slt i32 %c, %d
  %both = and i1 %first, %second
  %result = select i1 %both, i32 %a, i32 %d
  ret i32 %result
}

; CHECK-LABEL: mirrored:
; CHECK:       cmpl
; CHECK-NOT:   cmpl
; CHECK:       ret
define i32 @mirrored(i32 %a, i32 %b, ptr %p) {
  %less = icmp slt i32 %a, %b
  store i1 %less, ptr %p
  %larger = call i32 @llvm.smax.i32(i32 %b, i32 %a)
  ret i32 %larger
}

; CHECK-LABEL: tests_the_next_count:
; CHECK:       decl %ebx
; CHECK-NEXT:  jne
define void @tests_the_next_count(i32 %n) {
entry:
  br label %loop
loop:
  %count = phi i32 [%n, %entry], [%next, %loop]
  call void @fail()
  %next = add i32 %count, -1
  %is_last = icmp eq i32 %count, 1
  br i1 %is_last, label %done, label %loop
done:
  ret void
}

declare i32 @feclearexcept(i32)

; Comparing again would raise the exception that has just been cleared.
; CHECK-LABEL: strict_comparison:
; CHECK:       comisd
; CHECK:       call{{.*}} feclearexcept
; CHECK-NOT:   comisd
; CHECK:       ret
define i32 @strict_comparison(double %a, double %b) strictfp {
  %is.less = call i1 @llvm.experimental.constrained.fcmps.f64(double %a, double %b, metadata !"olt",
                                                              metadata !"fpexcept.strict") strictfp
  %status = call i32 @feclearexcept(i32 1) strictfp
  %result = select i1 %is.less, i32 %status, i32 77
  ret i32 %result
}
