; RUN: hone opt -S -passes='loop-mssa(licm)' --validate %s | FileCheck %s

; %p may be the last of %q, which then ends as a float.
; CHECK-LABEL: @another_type_is_stored_last(
; CHECK:       loop:
; CHECK:         store i32 1, ptr %p
; CHECK:         store float
define void @another_type_is_stored_last(ptr %p, ptr %q, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  store i32 1, ptr %p, !tbaa !3
  %at = getelementptr float, ptr %q, i64 %i
  store float 42.0, ptr %at, !tbaa !4
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @another_type_is_stored_first(
; CHECK:       exit:
; CHECK-NEXT:    store i32 1, ptr %p
define void @another_type_is_stored_first(ptr %p, ptr %q, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr float, ptr %q, i64 %i
  store float 42.0, ptr %at, !tbaa !4
  store i32 1, ptr %p, !tbaa !3
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @another_object_is_stored_last(
; CHECK:       exit:
; CHECK-NEXT:    store i32 1, ptr %p
define void @another_object_is_stored_last(ptr noalias %p, ptr %q, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  store i32 1, ptr %p, !tbaa !3
  %at = getelementptr float, ptr %q, i64 %i
  store float 42.0, ptr %at, !tbaa !4
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
