; RUN: hone opt -S --validate -O2 %s | FileCheck %s

; A negative index counts from the end, as in Python.

target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @never_negative(
; CHECK: store <4 x i32>
define void @never_negative(ptr %a, ptr %b, i64 %length) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
  %is_negative = icmp slt i64 %i, 0
  %shift = select i1 %is_negative, i64 %length, i64 0
  %index = add i64 %i, %shift
  %from = getelementptr i32, ptr %a, i64 %index
  %value = load i32, ptr %from
  %is_positive = icmp sgt i64 %i, 0
  %other_shift = select i1 %is_positive, i64 -1, i64 %length
  %before = add i64 %i, %other_shift
  %to = getelementptr i32, ptr %b, i64 %before
  store i32 %value, ptr %to
  %next = add nsw i64 %i, 1
  %goes_on = icmp ne i64 %next, 1000
  br i1 %goes_on, label %loop, label %exit
exit:
  ret void
}

; The address jumps where the index reaches zero.
; CHECK-LABEL: @starts_negative(
; CHECK-NOT: <4 x i32>
define void @starts_negative(ptr %a, ptr %b, i64 %length) {
entry:
  br label %loop
loop:
  %i = phi i64 [ -2, %entry ], [ %next, %loop ]
  %is_negative = icmp slt i64 %i, 0
  %shift = select i1 %is_negative, i64 %length, i64 0
  %index = add i64 %i, %shift
  %from = getelementptr i32, ptr %a, i64 %index
  %value = load i32, ptr %from
  %to = getelementptr i32, ptr %b, i64 %index
  store i32 %value, ptr %to
  %next = add nsw i64 %i, 1
  %goes_on = icmp ne i64 %next, 1000
  br i1 %goes_on, label %loop, label %exit
exit:
  ret void
}
