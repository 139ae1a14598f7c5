; RUN: hone opt -S --validate -verify-loop-lcssa -verify-dom-info -passes='loop-deletion' %s | FileCheck %s

target datalayout = "e-i64:64-n8:16:32:64"
target triple = "x86_64-unknown-linux-gnu"

declare void @use(i64)

; CHECK-LABEL: @counted(
; CHECK-NOT:   loop:
; CHECK:         ret i64 %twice
define i64 @counted(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = load i64, ptr %p
  %twice = shl i64 %n, 1
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret i64 %twice
}

; An odd limit is never met, and the program may rely on the endless loop.
; CHECK-LABEL: @may_be_endless(
; CHECK:       loop:
define void @may_be_endless(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 2
  %again = icmp ne i8 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @must_end(
; CHECK-NOT:   loop:
; CHECK:         ret void
define void @must_end(i8 %n) mustprogress {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 2
  %again = icmp ne i8 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @volatile_load(
; CHECK:       loop:
; CHECK:         load volatile
define void @volatile_load(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = load volatile i64, ptr %p
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; The result varies.
; CHECK-LABEL: @has_result(
; CHECK:       loop:
define i64 @has_result(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret i64 %i
}

; CHECK-LABEL: @runs_once(
; CHECK:         call void @use(i64 5)
; CHECK-NOT:     label %loop
; CHECK:         ret void
define void @runs_once() {
entry:
  br label %loop
loop:
  %i = phi i64 [ 5, %entry ], [ %next, %loop ]
  call void @use(i64 %i)
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, 6
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; The first iteration takes the left arm, and so leaves.
; CHECK-LABEL: @leaves_by_a_merge(
; CHECK:         br label %loop
; CHECK-NOT:     label %loop
; CHECK:         ret void
define void @leaves_by_a_merge(i64 %x) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %x, %latch ]
  %is.first = icmp eq i64 %i, 0
  br i1 %is.first, label %left, label %latch
left:
  call void @use(i64 %i)
  br label %latch
latch:
  %again = phi i1 [ false, %left ], [ true, %loop ]
  br i1 %again, label %loop, label %exit
exit:
  ret void
}
