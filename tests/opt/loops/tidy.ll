; RUN: hone opt -S --validate -verify-loop-lcssa -verify-dom-info -passes='loop(loop-instsimplify,loop-simplifycfg)' %s | FileCheck %s

target datalayout = "e-i64:64-n8:16:32:64"
target triple = "x86_64-unknown-linux-gnu"

declare void @use(i64)

; CHECK-LABEL: @only_inside(
; CHECK:         %outside = add i64 %n, 0
; CHECK:       loop:
; CHECK-NEXT:    phi
; CHECK-NEXT:    call void @use(i64 %i)
; CHECK-NEXT:    add
define void @only_inside(i64 %n) {
entry:
  %outside = add i64 %n, 0
  call void @use(i64 %outside)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %same = or i64 %i, 0
  %always = icmp eq i64 %same, %i
  br i1 %always, label %then, label %latch
then:
  call void @use(i64 %same)
  br label %latch
latch:
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}
