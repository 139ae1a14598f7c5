; A web of phis that held two values, and holds one after inlining, is searched again.
; RUN: hone opt -O1 -S %s | FileCheck %s

declare i1 @more()

; CHECK-LABEL: define {{.*}} @either(
; CHECK: phi i32
define i32 @either(i32 %x, i32 %y) alwaysinline {
entry:
  br label %head
head:
  %held = phi i32 [ %x, %entry ], [ %next, %latch ]
  %changes = call i1 @more()
  br i1 %changes, label %change, label %latch
change:
  call i1 @more()
  br label %latch
latch:
  %next = phi i32 [ %y, %change ], [ %held, %head ]
  %again = call i1 @more()
  br i1 %again, label %head, label %exit
exit:
  ret i32 %next
}

; CHECK-LABEL: define {{.*}} @same(
; CHECK-NOT: phi
; CHECK: ret i32 %x
define i32 @same(i32 %x) {
  %result = call i32 @either(i32 %x, i32 %x)
  ret i32 %result
}
