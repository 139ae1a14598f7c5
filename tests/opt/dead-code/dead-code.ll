; RUN: hone opt -S -verify-each --validate -passes=adce %s | FileCheck %s --check-prefixes=CHECK,ADCE
; RUN: hone opt -S -verify-each --validate -passes=dce %s | FileCheck %s --check-prefixes=CHECK,DCE

; CHECK-LABEL: @unused(
; CHECK-NEXT:    load volatile
; CHECK-NEXT:    ret void
define void @unused(ptr %p) {
  %a = load i32, ptr %p
  %b = add i32 %a, 1
  %c = load volatile i32, ptr %p
  ret void
}

; The counter goes, but the loop may never end, so it stays.
; CHECK-LABEL: @feeds_itself(
; DCE:           phi
; ADCE-NOT:      phi
; CHECK:         br i1 %c, label %loop, label %exit
define void @feeds_itself(i1 %c) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  br i1 %c, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @decides_nothing(
; DCE:           br i1
; ADCE-NOT:      {{icmp|br i1}}
; CHECK:         ret i32 %x
define i32 @decides_nothing(i32 %x) {
entry:
  %c = icmp eq i32 %x, 0
  br i1 %c, label %a, label %join
a:
  br label %join
join:
  %unused = phi i32 [ 1, %a ], [ 2, %entry ]
  ret i32 %x
}

; The arm is empty, but the phi tells whether it ran.
; CHECK-LABEL: @decides_a_phi(
; CHECK:         br i1 %c
define i32 @decides_a_phi(i1 %c) {
entry:
  br i1 %c, label %a, label %join
a:
  br label %join
join:
  %r = phi i32 [ 1, %a ], [ 2, %entry ]
  ret i32 %r
}
