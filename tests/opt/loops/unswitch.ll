; RUN: hone opt -S --validate -verify-loop-lcssa -verify-dom-info -passes='simple-loop-unswitch' %s | FileCheck %s

target datalayout = "e-i64:64-n8:16:32:64"
target triple = "x86_64-unknown-linux-gnu"

declare void @use(i64)

; CHECK-LABEL: @exit_first(
; CHECK:       entry:
; CHECK-NEXT:    br i1 %stop, label %early, label %entry.split
; CHECK:       loop:
; CHECK-NOT:     %stop
define i64 @exit_first(i1 %stop, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %stop, label %early, label %body
early:
  ret i64 %i
body:
  call void @use(i64 %i)
  br label %latch
latch:
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret i64 9
}

; The call comes before the exit.
; CHECK-LABEL: @exit_after_effect(
; CHECK:       loop:
; CHECK:         br i1 %stop
define void @exit_after_effect(i1 %stop, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  call void @use(i64 %i)
  br i1 %stop, label %exit, label %latch
latch:
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; The select may never look at %stop, so it is frozen.
; CHECK-LABEL: @part_of_condition(
; CHECK:         %stop.fr = freeze i1 %stop
; CHECK-NEXT:    br i1 %stop.fr
; CHECK:         select i1 %far, i1 true, i1 false
define void @part_of_condition(i1 %stop, i64 %limit, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %far = icmp ugt i64 %i, %limit
  %either = select i1 %far, i1 true, i1 %stop
  br i1 %either, label %exit, label %body
body:
  call void @use(i64 %i)
  br label %latch
latch:
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @leaving_case(
; CHECK:         switch i8 %mode, label %entry.split [
; CHECK-NEXT:    i8 1, label %exit
; CHECK-NEXT:    ]
; CHECK:       loop:
; CHECK:         switch i8 %mode, label %latch [
; CHECK-NEXT:    i8 2, label %body
; CHECK-NEXT:    ]
define void @leaving_case(i8 %mode, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  switch i8 %mode, label %latch [ i8 1, label %exit  i8 2, label %body ]
body:
  call void @use(i64 %i)
  br label %latch
latch:
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; Only <nontrivial> copies loops.
; CHECK-LABEL: @no_exit(
; CHECK-NOT:     .us
; CHECK:         ret void
define void @no_exit(i1 %c, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %then, label %latch
then:
  call void @use(i64 %i)
  br label %latch
latch:
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}
