; RUN: hone opt -S -verify-each --validate -passes=constraint-elimination %s | FileCheck %s

declare void @use(...)

; CHECK-LABEL: @chain(
; CHECK:         @use(i1 true, i1 true, i1 %too_far, i1 %signed)
define void @chain(i64 %i, i64 %n, i64 %length) {
entry:
  %fits = icmp ule i64 %n, %length
  %inside = icmp ult i64 %i, %n
  %both = and i1 %fits, %inside
  br i1 %both, label %body, label %out
body:
  %check = icmp ult i64 %i, %length
  %next = add nuw i64 %i, 1
  %end = icmp ule i64 %next, %length
  %too_far = icmp ult i64 %next, %length
  %signed = icmp slt i64 %i, %length
  call void (...) @use(i1 %check, i1 %end, i1 %too_far, i1 %signed)
  br label %out
out:
  ret void
}

; CHECK-LABEL: @counts_to_the_length(
; CHECK:         @use(i1 true)
define void @counts_to_the_length(i64 %length) {
entry:
  br label %header
header:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %done = icmp eq i64 %i, %length
  br i1 %done, label %out, label %body
body:
  %check = icmp ult i64 %i, %length
  call void (...) @use(i1 %check)
  %next = add i64 %i, 1
  br label %header
out:
  ret void
}

; From 1 the counter runs past a length of 0.
; CHECK-LABEL: @may_start_past_the_end(
; CHECK:         @use(i1 %check)
define void @may_start_past_the_end(i64 %length) {
entry:
  br label %header
header:
  %i = phi i64 [ 1, %entry ], [ %next, %body ]
  %done = icmp eq i64 %i, %length
  br i1 %done, label %out, label %body
body:
  %check = icmp ult i64 %i, %length
  call void (...) @use(i1 %check)
  %next = add i64 %i, 1
  br label %header
out:
  ret void
}

; The last index is inside only if there is one.
; CHECK-LABEL: @last_index(
; CHECK:         @use(i1 %early)
; CHECK:         @use(i1 true)
define void @last_index(i64 %length) {
entry:
  %last = add i64 %length, -1
  %early = icmp ult i64 %last, %length
  call void (...) @use(i1 %early)
  %empty = icmp eq i64 %length, 0
  br i1 %empty, label %out, label %body
body:
  %late = icmp ult i64 %last, %length
  call void (...) @use(i1 %late)
  br label %out
out:
  ret void
}

; From 255 the limit is poison, but the loop may be left before it is tested.
; CHECK-LABEL: @poison_limit(
; CHECK:         ret i1 %is_below
define i1 @poison_limit(i8 %start, i1 %leaves) {
entry:
  %limit = add nuw i8 %start, 1
  br label %header
header:
  %i = phi i8 [ %start, %entry ], [ %next, %latch ]
  %is_below = icmp ult i8 %i, -1
  br i1 %leaves, label %exit, label %latch
latch:
  %next = add i8 %i, 1
  %is_done = icmp eq i8 %next, %limit
  br i1 %is_done, label %exit, label %header
exit:
  ret i1 %is_below
}
