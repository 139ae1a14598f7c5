; RUN: hone opt -disable-output -passes='print<scalar-evolution>' %s 2>&1 | FileCheck %s

target datalayout = "e-i64:64-n8:16:32:64"
target triple = "x86_64-unknown-linux-gnu"

declare i1 @more()

; CHECK-LABEL: Classifying expressions for: @address{{$}}
; CHECK:         {0,+,1}<nuw><%loop>
; CHECK:         {(8 + %p),+,4}
; CHECK:         Loop %loop: backedge-taken count is (-1 + (1 umax %n))
define void @address(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %slot = getelementptr { i64, [0 x i32] }, ptr %p, i64 0, i32 1, i64 %i
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; The last step passes the limit by a long way.
; CHECK-LABEL: Classifying expressions for: @large_step{{$}}
; CHECK:         Loop %loop: backedge-taken count is i32 3
define void @large_step() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 5, %entry ], [ %next, %loop ]
  %next = add i32 %i, 300000000
  %again = icmp slt i32 %next, 1000000000
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; A signed counter that crosses zero.
; CHECK-LABEL: Classifying expressions for: @signed{{$}}
; CHECK:         S: [-6,7)
; CHECK:         Loop %loop: backedge-taken count is i8 4
define void @signed() {
entry:
  br label %loop
loop:
  %i = phi i8 [ -6, %entry ], [ %next, %loop ]
  %next = add i8 %i, 3
  %again = icmp slt i8 %next, 7
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; The counter overflows twice before it meets the limit.
; CHECK-LABEL: Classifying expressions for: @overflowing{{$}}
; CHECK:         Loop %loop: backedge-taken count is i8 -86
define void @overflowing() {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 3
  %again = icmp ne i8 %next, 1
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; For a limit of 255 the counter jumps over it, and never stops.
; CHECK-LABEL: Classifying expressions for: @may_jump_over{{$}}
; CHECK:         Loop %loop: Unpredictable backedge-taken count.
define void @may_jump_over(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 2
  %again = icmp ult i8 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: Classifying expressions for: @cubic{{$}}
; CHECK:         {0,+,1,+,2}<%loop>{{.*}}Exits: 81
; CHECK:         {0,+,1,+,6,+,6}<%loop>{{.*}}Exits: 729
define void @cubic() {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %square = mul i64 %i, %i
  %cube = mul i64 %square, %i
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, 10
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; Squaring again and again would double the order each time. It stops being a recurrence instead.
; CHECK-LABEL: Classifying expressions for: @chain_of_squares{{$}}
; CHECK:         %p16 =
; CHECK-NEXT:    -->  (
; CHECK:         Loop %loop: backedge-taken count is 
define void @chain_of_squares(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p2 = mul i64 %i, %i
  %p4 = mul i64 %p2, %p2
  %p8 = mul i64 %p4, %p4
  %p16 = mul i64 %p8, %p8
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: Classifying expressions for: @two_exits{{$}}
; CHECK:         Loop %loop: backedge-taken count is (%m umin_seq %n)
; CHECK-NEXT:    exit count for loop: %m
; CHECK-NEXT:    exit count for latch: %n
define void @two_exits(i64 %m, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %found = icmp eq i64 %i, %m
  br i1 %found, label %exit, label %latch
latch:
  %next = add i64 %i, 1
  %again = icmp ne i64 %i, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; One exit is unknown, but the other bounds the count.
; CHECK-LABEL: Classifying expressions for: @bounded{{$}}
; CHECK:         Unpredictable backedge-taken count.
; CHECK:         constant max backedge-taken count is i64 99
define void @bounded() {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %go = call i1 @more()
  br i1 %go, label %latch, label %exit
latch:
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, 100
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; The assume does away with the maximum.
; CHECK-LABEL: Classifying expressions for: @guarded{{$}}
; CHECK:         Loop %loop: backedge-taken count is (-1 + %n)
define void @guarded(i32 %n) {
entry:
  %positive = icmp sgt i32 %n, 0
  call void @llvm.assume(i1 %positive)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; The branch is on a constant that leaves, whichever way round it is written.
; CHECK-LABEL: Classifying expressions for: @leaves_at_once{{$}}
; CHECK:         Loop %loop: backedge-taken count is i{{[0-9]+}} {{0|false}}
define void @leaves_at_once() {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1
  %again = xor i1 true, true
  br i1 %again, label %loop, label %exit
exit:
  ret void
}
