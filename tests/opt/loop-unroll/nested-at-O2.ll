; RUN: hone opt -S -O2 --validate %s | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

; A short loop that another runs again and again is unrolled.
; CHECK-LABEL:   @nested(
; CHECK-COUNT-3:   store volatile
define void @nested(ptr %p, i32 %n) {
entry:
  br label %outer
outer:
  %i = phi i32 [ 0, %entry ], [ %i.next, %latch ]
  br label %inner
inner:
  %j = phi i32 [ 0, %outer ], [ %j.next, %inner ]
  store volatile i32 %j, ptr %p
  %j.next = add i32 %j, 1
  %more = icmp ult i32 %j.next, 3
  br i1 %more, label %inner, label %latch
latch:
  %i.next = add i32 %i, 1
  %again = icmp ult i32 %i.next, %n
  br i1 %again, label %outer, label %done
done:
  ret void
}

; One that runs once is left for -O3: it gains too little for the time.
; CHECK-LABEL: @alone(
; CHECK:         store volatile
; CHECK-NOT:     store volatile
define void @alone(ptr %p) {
entry:
  br label %loop
loop:
  %j = phi i32 [ 0, %entry ], [ %j.next, %loop ]
  store volatile i32 %j, ptr %p
  %j.next = add i32 %j, 1
  %more = icmp ult i32 %j.next, 3
  br i1 %more, label %loop, label %done
done:
  ret void
}
