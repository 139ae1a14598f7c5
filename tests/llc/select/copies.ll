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
