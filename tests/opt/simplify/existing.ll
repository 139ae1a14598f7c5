; RUN: hone opt -S -verify-each --validate -passes=instsimplify %s | FileCheck %s
; RUN: hone opt -disable-output -verify-each --validate -work-limit=1 -passes=instsimplify %s

; nuw promises that no set bit was shifted out.
; CHECK-LABEL: @round_trip(
; CHECK-NEXT:    ret i32 %x
define i32 @round_trip(i32 %x) {
  %up = shl nuw i32 %x, 5
  %down = lshr i32 %up, 5
  ret i32 %down
}

; Without nuw this is a mask, and instsimplify makes no instruction.
; CHECK-LABEL: @makes_nothing(
; CHECK-NEXT:    shl i32
; CHECK-NEXT:    lshr i32
define i32 @makes_nothing(i32 %x) {
  %up = shl i32 %x, 5
  %down = lshr i32 %up, 5
  ret i32 %down
}

; A rule that would build a `not` serves when that `not` cancels.
; CHECK-LABEL: @imagined_result(
; CHECK-NEXT:    ret i1 %c
define i1 @imagined_result(i1 %c) {
  %not = xor i1 %c, true
  %r = icmp eq i1 %not, false
  ret i1 %r
}

; CHECK-LABEL: @bounds(
; CHECK-NEXT:    ret i1 true
define i1 @bounds(i8 %x) {
  %wide = zext i8 %x to i32
  %sum = add i32 %wide, 10
  %r = icmp ult i32 %sum, 266
  ret i1 %r
}

; 255 + 10 is not below 265.
; CHECK-LABEL: @bounds_just_miss(
; CHECK:         icmp ult
define i1 @bounds_just_miss(i8 %x) {
  %wide = zext i8 %x to i32
  %sum = add i32 %wide, 10
  %r = icmp ult i32 %sum, 265
  ret i1 %r
}

; Only the lane that is read counts.
; CHECK-LABEL: @one_lane(
; CHECK-NEXT:    ret i1 false
define i1 @one_lane(<2 x i8> %v) {
  %odd = or <2 x i8> %v, <i8 0, i8 1>
  %lane = extractelement <2 x i8> %odd, i32 1
  %r = icmp eq i8 %lane, 0
  ret i1 %r
}

; The branch decides the test on its own side, but not where the paths have met.
; CHECK-LABEL: @dominating_branch(
; CHECK:         inside:
; CHECK-NEXT:    call void @use(i1 true)
; CHECK:         after:
; CHECK-NEXT:    icmp ult i32 %x, 20
define i1 @dominating_branch(i32 %x) {
  %small = icmp ult i32 %x, 10
  br i1 %small, label %inside, label %after
inside:
  %again = icmp ult i32 %x, 20
  call void @use(i1 %again)
  br label %after
after:
  %late = icmp ult i32 %x, 20
  ret i1 %late
}

; The call may not return, so the assumption says nothing before it.
; CHECK-LABEL: @assumption(
; CHECK-NEXT:    %early = icmp ne i32 %x, 0
; CHECK:         ret i1 true
define i1 @assumption(i32 %x) {
  %early = icmp ne i32 %x, 0
  call void @use(i1 %early)
  %positive = icmp sgt i32 %x, 0
  call void @llvm.assume(i1 %positive)
  %late = icmp ne i32 %x, 0
  ret i1 %late
}

; CHECK-LABEL: @equal_arms(
; CHECK-NEXT:    %sum = add i32 %x, 1
; CHECK-NEXT:    ret i32 %sum
define i32 @equal_arms(i32 %x) {
  %is_four = icmp eq i32 %x, 4
  %sum = add i32 %x, 1
  %r = select i1 %is_four, i32 5, i32 %sum
  ret i32 %r
}

; The select hides the poison of the overflow.
; CHECK-LABEL: @arm_hides_poison(
; CHECK:         select
define i8 @arm_hides_poison(i8 %x) {
  %is_last = icmp eq i8 %x, 127
  %sum = add nsw i8 %x, 1
  %r = select i1 %is_last, i8 -128, i8 %sum
  ret i8 %r
}

; Equal pointers may still point into different objects.
; CHECK-LABEL: @equal_pointers(
; CHECK:         select
define ptr @equal_pointers(ptr %p, ptr %q) {
  %same = icmp eq ptr %p, %q
  %r = select i1 %same, ptr %p, ptr %q
  ret ptr %r
}

; CHECK-LABEL: @float_classes(
; CHECK-NEXT:    ret i1 false
define i1 @float_classes(i32 %x) {
  %real = uitofp i32 %x to double
  %r = fcmp ult double %real, 0.0
  ret i1 %r
}

; The magnitude of a NaN is unordered.
; CHECK-LABEL: @may_be_nan(
; CHECK:         fcmp ult
define i1 @may_be_nan(double %x) {
  %size = call double @llvm.fabs.f64(double %x)
  %r = fcmp ult double %size, 0.0
  ret i1 %r
}

; CHECK-LABEL: @frozen_twice(
; CHECK-NEXT:    ret i32 %x
define i32 @frozen_twice(i32 noundef %x) {
  %r = freeze i32 %x
  ret i32 %r
}

; CHECK-LABEL: @may_be_poison(
; CHECK-NEXT:    freeze
define i32 @may_be_poison(i32 %x) {
  %r = freeze i32 %x
  ret i32 %r
}

declare void @use(i1)

; CHECK-LABEL: @flushed(
; CHECK-NEXT:    ret float -0.0
define float @flushed() "denormal-fp-math"="preserve-sign" {
  %r = call float @llvm.canonicalize.f32(float bitcast (i32 -2147483647 to float))
  ret float %r
}

; The mode is not known until the program runs.
; CHECK-LABEL: @perhaps_flushed(
; CHECK-NEXT:    @llvm.canonicalize
define float @perhaps_flushed() "denormal-fp-math"="dynamic" {
  %r = call float @llvm.canonicalize.f32(float bitcast (i32 1 to float))
  ret float %r
}

; A constant expression cannot step over a scalable type.
; CHECK-LABEL: @scalable_step(
; CHECK-NEXT:    %next = getelementptr <vscale x 2 x i64>, ptr null, i64 1
define ptr @scalable_step() {
  %next = getelementptr <vscale x 2 x i64>, ptr null, i64 1
  ret ptr %next
}
