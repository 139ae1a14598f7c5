; RUN: hone opt -S --validate -verify-loop-lcssa -verify-dom-info -passes='indvars' %s | FileCheck %s

target datalayout = "e-i64:64-n8:16:32:64"
target triple = "x86_64-unknown-linux-gnu"

declare void @use(i64)
declare void @check(i1)

; CHECK-LABEL: @widens(
; CHECK:         %indvars.iv = phi i64
; CHECK-NOT:     sext
; CHECK:         call void @use
; CHECK-NEXT:    %indvars.iv.next = add {{.*}} i64 %indvars.iv, 1
; CHECK-NEXT:    icmp slt i64
define void @widens(i32 %start, i32 %k, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %start, %entry ], [ %next, %loop ]
  %sum = add nsw i32 %i, %k
  %wide = sext i32 %sum to i64
  call void @use(i64 %wide)
  %next = add nsw i32 %i, 1
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; The test keeps the counter from wrapping, though no flag says so.
; CHECK-LABEL: @widens_by_count(
; CHECK:         phi i64
; CHECK-NOT:     zext
; CHECK:       exit:
define void @widens_by_count(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %wide = zext i32 %i to i64
  call void @use(i64 %wide)
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @widens_countdown(
; CHECK:         phi i64 [ 100, %entry ]
; CHECK-NOT:     zext
; CHECK:       exit:
define void @widens_countdown() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 100, %entry ], [ %next, %loop ]
  %wide = zext i32 %i to i64
  call void @use(i64 %wide)
  %next = add i32 %i, -1
  %again = icmp ne i32 %next, 0
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; This counter may pass from 127 to -128.
; CHECK-LABEL: @may_wrap(
; CHECK:         phi i8
; CHECK:         sext i8
define void @may_wrap(i8 %start, i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ %start, %entry ], [ %next, %loop ]
  %wide = sext i8 %i to i64
  call void @use(i64 %wide)
  %next = add i8 %i, 1
  %again = icmp ne i8 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; The last check fails in the last iteration.
; CHECK-LABEL: @known_tests(
; CHECK:         call void @check(i1 true)
; CHECK:         call void @check(i1 %last)
define void @known_tests() {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %inside = icmp ult i64 %i, 10
  call void @check(i1 %inside)
  %last = icmp ult i64 %i, 9
  call void @check(i1 %last)
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, 10
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @divisions(
; CHECK-NOT:     srem
; CHECK:         call void @use(i64 %i)
; CHECK:         udiv i64 %i, 3
define void @divisions() {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %same = srem i64 %i, 10
  call void @use(i64 %same)
  %third = sdiv i64 %i, 3
  call void @use(i64 %third)
  %next = add i64 %i, 1
  %again = icmp slt i64 %next, 10
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @overflow_check(
; CHECK:         call void @check(i1 false)
define void @overflow_check() {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %pair = call { i64, i1 } @llvm.sadd.with.overflow.i64(i64 %i, i64 5)
  %overflows = extractvalue { i64, i1 } %pair, 1
  call void @check(i1 %overflows)
  %next = add i64 %i, 1
  %again = icmp slt i64 %next, 10
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @twin_counters(
; CHECK:         phi
; CHECK-NOT:     phi
; CHECK:         ret void
define void @twin_counters(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %j = phi i64 [ 0, %entry ], [ %j.next, %loop ]
  call void @use(i64 %j)
  %j.next = add i64 %j, 1
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; The test moves to the counter that has other work, and the narrow one goes.
; CHECK-LABEL: @reuses_counter(
; CHECK-NOT:     i16
; CHECK:         %exitcond = icmp ne i64 %j.next, 107
define void @reuses_counter() {
entry:
  br label %loop
loop:
  %i = phi i16 [ 0, %entry ], [ %next, %loop ]
  %j = phi i64 [ 7, %entry ], [ %j.next, %loop ]
  call void @use(i64 %j)
  %j.next = add i64 %j, 1
  %next = add i16 %i, 3
  %again = icmp ult i16 %next, 300
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @sum_of_counter(
; CHECK:         ret i64 4950
define i64 @sum_of_counter() {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %sum.next, %loop ]
  %sum.next = add i64 %sum, %i
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, 100
  br i1 %again, label %loop, label %exit
exit:
  ret i64 %sum.next
}

; With no closed form, the loop is run.
; CHECK-LABEL: @power(
; CHECK:         ret i64 243
define i64 @power() {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %power = phi i64 [ 1, %entry ], [ %power.next, %loop ]
  %power.next = mul i64 %power, 3
  %next = add i64 %i, 1
  %again = icmp ne i64 %next, 5
  br i1 %again, label %loop, label %exit
exit:
  ret i64 %power.next
}

; If the back edge is never taken the result is 0, even when %step is poison.
; CHECK-LABEL: @step_never_taken(
; CHECK:         freeze i8 %step
; CHECK:       exit:
; CHECK:         mul
define i8 @step_never_taken(i8 %step, i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %x = phi i8 [ 0, %entry ], [ %x.next, %loop ]
  %x.next = add i8 %x, %step
  %next = add i8 %i, 1
  %again = icmp ne i8 %i, %n
  br i1 %again, label %loop, label %exit
exit:
  ret i8 %x
}

; Whether the bounds check fails is known before the loop.
; CHECK-LABEL: @bounds_check(
; CHECK:         [[FAILS:%.+]] = icmp ne i8 %length,
; CHECK:       loop:
; CHECK:         br i1 [[FAILS]], label %read, label %fail
define i8 @bounds_check(ptr %p, i8 %length, i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  %sum = phi i8 [ 0, %entry ], [ %sum.next, %latch ]
  %inside = icmp ult i8 %i, %length
  br i1 %inside, label %read, label %fail
fail:
  ret i8 -1
read:
  %slot = getelementptr i8, ptr %p, i8 %i
  %byte = load i8, ptr %slot
  %sum.next = add i8 %sum, %byte
  br label %latch
latch:
  %next = add i8 %i, 1
  %again = icmp ne i8 %i, %n
  br i1 %again, label %loop, label %exit
exit:
  ret i8 %sum.next
}

; The stores before the failing iteration must still be made.
; CHECK-LABEL: @bounds_check_with_store(
; CHECK:       loop:
; CHECK:         icmp {{.*}} i8 %i, %length
define void @bounds_check_with_store(ptr %p, i8 %length, i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  %inside = icmp ult i8 %i, %length
  br i1 %inside, label %write, label %exit
write:
  store i8 %i, ptr %p
  br label %latch
latch:
  %next = add i8 %i, 1
  %again = icmp ne i8 %i, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @float_counter(
; CHECK:         phi i{{32|64}}
; CHECK-NOT:     fadd
; CHECK:         icmp
define void @float_counter() {
entry:
  br label %loop
loop:
  %i = phi double [ 0.0, %entry ], [ %next, %loop ]
  %whole = fptosi double %i to i64
  call void @use(i64 %whole)
  %next = fadd double %i, 2.0
  %again = fcmp olt double %next, 1.000000e+01
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; A half is no whole number.
; CHECK-LABEL: @fractional_counter(
; CHECK:         fadd double
define void @fractional_counter() {
entry:
  br label %loop
loop:
  %i = phi double [ 0.0, %entry ], [ %next, %loop ]
  %whole = fptosi double %i to i64
  call void @use(i64 %whole)
  %next = fadd double %i, 0.5
  %again = fcmp olt double %next, 1.000000e+01
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; A step of -128 falls, though its negation is -128 too: the loop then runs twice.
; CHECK-LABEL: @falls_by_least_number(
; CHECK:         call i8 @llvm.smin.i8(i8 {{.*}}-1
define i8 @falls_by_least_number(i8 %step) mustprogress {
entry:
  br label %loop
loop:
  %i = phi i8 [ 100, %entry ], [ %i.next, %loop ]
  %trips = phi i8 [ 0, %entry ], [ %trips.next, %loop ]
  %i.next = add nsw i8 %i, %step
  %trips.next = add i8 %trips, 1
  %more = icmp sgt i8 %i, 0
  br i1 %more, label %loop, label %done
done:
  ret i8 %trips.next
}

declare void @see_counter(i32)

; %i is poison from the third iteration on, so the exit must not come to test it.
; CHECK-LABEL: @counts_by_or(
; CHECK:         %more = icmp ult i8 %k.next, 10
define void @counts_by_or() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  %k = phi i8 [ 0, %entry ], [ %k.next, %loop ]
  %i.next = or disjoint i32 %i, 1
  call void @see_counter(i32 %i)
  %k.next = add nuw i8 %k, 2
  %more = icmp ult i8 %k.next, 10
  br i1 %more, label %loop, label %done
done:
  ret void
}
