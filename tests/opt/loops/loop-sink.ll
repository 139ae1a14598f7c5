; RUN: hone opt -S --validate -verify-loop-lcssa -verify-dom-info -passes='loop-sink' %s | FileCheck %s

target datalayout = "e-i64:64-n8:16:32:64"
target triple = "x86_64-unknown-linux-gnu"

declare void @use(i64)

; CHECK-LABEL: @cold_use(
; CHECK:       then:
; CHECK-NEXT:    mul
define void @cold_use(i1 %c, i64 %n) !prof !0 {
entry:
  %product = mul i64 %n, 3
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %then, label %latch, !prof !{!"branch_weights", i32 1, i32 1000}
then:
  call void @use(i64 %product)
  br label %latch
latch:
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; The use runs more often than the preheader.
; CHECK-LABEL: @hot_use(
; CHECK:         mul
; CHECK:       loop:
define void @hot_use(i1 %c, i64 %n) !prof !0 {
entry:
  %product = mul i64 %n, 3
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %then, label %latch, !prof !{!"branch_weights", i32 9000, i32 1000}
then:
  call void @use(i64 %product)
  br label %latch
latch:
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

!0 = !{!"function_entry_count", i64 100}
