; RUN: hone opt -S -passes=indvars -validate %s | FileCheck %s

declare void @out_of_bounds()

; Folding the bounds check leaves two exits, as many as have counts. But one is the inner loop's, which has none, so the
; latch's exit is not certain to be taken.
; CHECK-LABEL: @last_index_of_none(
; CHECK:         br i1 true, label %inner.preheader, label %fail
; CHECK:       latch:
; CHECK-NEXT:    %done = icmp eq i64 %i, 1
define i64 @last_index_of_none(ptr %text, ptr %set) {
entry:
  br label %outer
outer:
  %i = phi i64 [ 6, %entry ], [ %index, %latch ]
  %index = add i64 %i, -1
  %fits = icmp ult i64 %i, 7
  %place = getelementptr inbounds i8, ptr %text, i64 %index
  br i1 %fits, label %inner.preheader, label %fail
inner.preheader:
  br label %inner
inner:
  %j = phi i64 [ 0, %inner.preheader ], [ %j.next, %differs ]
  %member.place = getelementptr inbounds i8, ptr %set, i64 %j
  %member = load i8, ptr %member.place
  %letter = load i8, ptr %place
  %same = icmp eq i8 %letter, %member
  br i1 %same, label %latch, label %differs
differs:
  %j.next = add nuw nsw i64 %j, 1
  %more = icmp ult i64 %j, 2
  br i1 %more, label %inner, label %found
latch:
  %done = icmp eq i64 %i, 1
  br i1 %done, label %none, label %outer
fail:
  call void @out_of_bounds()
  unreachable
found:
  ret i64 %index
none:
  ret i64 -1
}
