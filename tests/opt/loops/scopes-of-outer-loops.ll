; A `noalias` scope that an outer loop declares holds for a whole run of an inner loop, and for no longer.
; RUN: hone opt -passes=licm -S %s | FileCheck %s

; CHECK-LABEL: @declared_in_outer_loop(
; CHECK:       outer:
; CHECK:         load i32, ptr %p
; CHECK:       inner:
; CHECK-NOT:     load
; CHECK:         ret void
define void @declared_in_outer_loop(ptr %p, ptr %q, i64 %n) {
entry:
  br label %outer
outer:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  br label %inner
inner:
  %j = phi i64 [ 0, %outer ], [ %j.next, %inner ]
  %value = load i32, ptr %p, !alias.scope !0
  %cell = getelementptr i32, ptr %q, i64 %j
  store i32 %value, ptr %cell, !noalias !0
  %j.next = add i64 %j, 1
  %more = icmp ult i64 %j.next, %i
  br i1 %more, label %inner, label %latch
latch:
  %i.next = add i64 %i, 1
  %again = icmp ult i64 %i.next, %n
  br i1 %again, label %outer, label %exit
exit:
  ret void
}

; CHECK-LABEL: @declared_in_inner_loop(
; CHECK:       inner:
; CHECK:         load i32, ptr %p
define void @declared_in_inner_loop(ptr %p, ptr %q, i64 %n) {
entry:
  br label %outer
outer:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  br label %inner
inner:
  %j = phi i64 [ 0, %outer ], [ %j.next, %inner ]
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %value = load i32, ptr %p, !alias.scope !0
  %cell = getelementptr i32, ptr %q, i64 %j
  store i32 %value, ptr %cell, !noalias !0
  %j.next = add i64 %j, 1
  %more = icmp ult i64 %j.next, %i
  br i1 %more, label %inner, label %latch
latch:
  %i.next = add i64 %i, 1
  %again = icmp ult i64 %i.next, %n
  br i1 %again, label %outer, label %exit
exit:
  ret void
}

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
