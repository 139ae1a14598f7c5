; RUN: hone opt -S -passes=early-cse --validate %s | FileCheck %s
; RUN: hone opt -S -passes=gvn --validate %s | FileCheck %s
; RUN: hone opt -S -passes=dse --validate %s | FileCheck %s
; RUN: hone opt -S -O2 --validate %s | FileCheck %s

; Placement new: %q may be %p, and the last store makes it a long again.
; CHECK-LABEL: @reuses_storage(
; CHECK:         store i64 200, ptr %q, align 4, !tbaa [[LONG:![0-9]+]]{{[[:space:]]+}}%r = load i64, ptr %p, align 4, !tbaa [[LONG]]
define i64 @reuses_storage(ptr %p, ptr %q) {
  store i64 100, ptr %p, !tbaa !3
  store i64 200, ptr %q, !tbaa !4
  store i64 200, ptr %q, !tbaa !3
  %r = load i64, ptr %p, !tbaa !3
  ret i64 %r
}

; CHECK-LABEL: @stores_back_as_another_type(
; CHECK:         store i64
define void @stores_back_as_another_type(ptr %p) {
  %v = load i64, ptr %p, !tbaa !3
  store i64 %v, ptr %p, !tbaa !4
  ret void
}

; The load has no tag, as after a memcpy. All three pointers may be one, so the last load may see the 5.
; CHECK-LABEL: @stores_bytes_back_with_a_type(
; CHECK:         store i64 %bytes, ptr %p
; CHECK-NEXT:    %after = load i64, ptr %new
define i64 @stores_bytes_back_with_a_type(ptr %old, ptr %new, ptr %p) {
  %before = load i64, ptr %new, !tbaa !4
  store i64 5, ptr %old, !tbaa !3
  %bytes = load i64, ptr %p
  store i64 %bytes, ptr %p, !tbaa !4
  %after = load i64, ptr %new, !tbaa !4
  %sum = add i64 %before, %after
  ret i64 %sum
}

; A long that is a member is still a long.
; CHECK-LABEL: @stores_back_as_a_member(
; CHECK-NOT:     store i64
; CHECK:         ret void
define void @stores_back_as_a_member(ptr %p) {
  %v = load i64, ptr %p, !tbaa !3
  store i64 %v, ptr %p, !tbaa !{!{!"box", !1, i64 0}, !1, i64 0}
  ret void
}

!0 = !{!"root"}
!1 = !{!"long", !0, i64 0}
!2 = !{!"long long", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
