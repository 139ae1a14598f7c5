; RUN: hone opt -S --validate -verify-loop-lcssa -verify-dom-info -passes='simple-loop-unswitch<nontrivial>' %s | FileCheck %s

target datalayout = "e-i64:64-n8:16:32:64"
target triple = "x86_64-unknown-linux-gnu"

declare void @use(i64)
declare void @together() convergent

; CHECK-LABEL: @branch(
; CHECK:         %c.fr = freeze i1 %c
; CHECK-NEXT:    br i1 %c.fr, label %entry.split.us, label %entry.split
; CHECK:       then.us:
; CHECK-NEXT:    call void @use(i64 %i.us)
; CHECK:       loop:
; CHECK-NOT:     call
; CHECK:         ret i64
define i64 @branch(i1 %c, i64 %n) {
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
  ret i64 %i
}

; CHECK-LABEL: @switch(
; CHECK:         icmp eq i8 {{.*}}, 1
; CHECK:         icmp eq i8 {{.*}}, 2
; CHECK-NOT:     switch
; CHECK:         ret void
define void @switch(i8 noundef %mode, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  switch i8 %mode, label %latch [ i8 1, label %one  i8 2, label %two ]
one:
  call void @use(i64 1)
  br label %latch
two:
  call void @use(i64 %i)
  br label %latch
latch:
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; While the flag is set nothing writes memory, so it stays set.
; CHECK-LABEL: @flag_in_memory(
; CHECK:       entry:
; CHECK-NEXT:    load i8, ptr %p
; CHECK:       loop.us:
; CHECK:         br label %latch.us
; CHECK:       loop:
; CHECK:         br i1 %is.set
define void @flag_in_memory(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %flag = load i8, ptr %p
  %is.set = icmp ne i8 %flag, 0
  br i1 %is.set, label %latch, label %work
work:
  call void @use(i64 %i)
  br label %latch
latch:
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; Threads that make the call together would be split between the copies.
; CHECK-LABEL: @convergent_call(
; CHECK-NOT:     .us
; CHECK:         ret void
define void @convergent_call(i1 %c, i64 %n) convergent {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  call void @together()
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

; CHECK-LABEL: @small_code(
; CHECK-NOT:     .us
; CHECK:         ret void
define void @small_code(i1 %c, i64 %n) optsize {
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
