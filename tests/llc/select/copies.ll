; RUN: hone llc -verify-machineinstrs %s -o - | FileCheck %s

declare void @use(ptr)

; The argument is still in its register for the first call, but not for the second.
; CHECK-LABEL: passed_twice:
; CHECK:       movq %rdi, %rbx
; CHECK-NEXT:  call
; CHECK-NEXT:  movq %rbx, %rdi
; CHECK-NEXT:  call
define void @passed_twice(ptr %p) {
  call void @use(ptr %p)
  call void @use(ptr %p)
  ret void
}

; CHECK-LABEL: sum_moves_away:
; CHECK:       leaq 8(%rdi), %rax
; CHECK-NEXT:  ret
define ptr @sum_moves_away(ptr %p) {
  %next = getelementptr i8, ptr %p, i64 8
  ret ptr %next
}

; The old index is wanted only after the loop, and is worked out there.
; CHECK-LABEL: index_of_zero:
; CHECK:       .p2align
; CHECK-NOT:   movq
; CHECK-NOT:   lea
; CHECK:       jne
; CHECK:       {{decq|leaq -1}}
define i64 @index_of_zero(ptr %p) {
entry:
  br label %loop
loop:
  %index = phi i64 [0, %entry], [%next, %loop]
  %place = getelementptr i8, ptr %p, i64 %index
  %byte = load i8, ptr %place
  %next = add nuw i64 %index, 1
  %is_end = icmp eq i8 %byte, 0
  br i1 %is_end, label %done, label %loop
done:
  ret i64 %index
}

; Values that go round in a loop pass through a spare register: a swap of vector registers takes three steps.
; CHECK-LABEL: rotated:
; CHECK-NOT:   xorps
; CHECK:       ret
define double @rotated(double %x, double %y, double %z, i64 %n) {
entry:
  br label %loop
loop:
  %a = phi double [ %x, %entry ], [ %b, %loop ]
  %b = phi double [ %y, %entry ], [ %c, %loop ]
  %c = phi double [ %z, %entry ], [ %sum, %loop ]
  %left = phi i64 [ %n, %entry ], [ %next, %loop ]
  %sum = fadd double %a, %b
  %next = add i64 %left, -1
  %is_done = icmp eq i64 %next, 0
  br i1 %is_done, label %exit, label %loop
exit:
  ret double %sum
}
