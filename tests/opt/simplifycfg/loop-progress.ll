; RUN: hone opt -S -O2 %s | FileCheck %s

define internal i1 @never() {
  ret i1 false
}

; Only the inner loop must end. Once it is gone, the outer one still runs forever for an odd limit.
; CHECK-LABEL: @outer_may_be_endless(
; CHECK:         icmp eq i32 {{.*}}%limit
; CHECK-NOT:     mustprogress
define void @outer_may_be_endless(i32 %limit) {
entry:
  br label %outer
outer:
  %count = phi i32 [ 0, %entry ], [ %next, %latch ]
  %next = add i32 %count, 2
  %reached = icmp eq i32 %next, %limit
  br i1 %reached, label %done, label %inner
inner:
  %again = call i1 @never()
  br i1 %again, label %inner, label %latch, !llvm.loop !0
latch:
  br label %outer
done:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
