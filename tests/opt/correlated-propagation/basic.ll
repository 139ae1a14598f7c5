; RUN: hone opt -S -verify-each --validate -passes=correlated-propagation %s | FileCheck %s

declare void @use(...)

; CHECK-LABEL: @under_a_branch(
; CHECK:         %wide = zext nneg i32 %x to i64
; CHECK-NEXT:    %third = udiv i32 %x, 3
; CHECK-NEXT:    %next = add nuw nsw i32 %x, 1
; CHECK-NEXT:    call void (...) @use(i1 true, i64 %wide, i32 %third, i32 %next, i32 %x, i32 %x)
; CHECK:       out:
; CHECK-NEXT:    icmp slt i32 %x, 200
define i1 @under_a_branch(i32 %x) {
entry:
  %small = icmp ult i32 %x, 100
  br i1 %small, label %inside, label %out
inside:
  %known = icmp slt i32 %x, 200
  %wide = sext i32 %x to i64
  %third = sdiv i32 %x, 3
  %next = add i32 %x, 1
  %masked = and i32 %x, 127
  %least = call i32 @llvm.smin.i32(i32 %x, i32 100)
  call void (...) @use(i1 %known, i64 %wide, i32 %third, i32 %next, i32 %masked, i32 %least)
  br label %out
out:
  %unknown = icmp slt i32 %x, 200
  ret i1 %unknown
}

; CHECK-LABEL: @on_every_edge(
; CHECK:         ret i1 true
define i1 @on_every_edge(i32 %x) {
entry:
  %one = icmp eq i32 %x, 1
  br i1 %one, label %join, label %other
other:
  %three = icmp eq i32 %x, 3
  br i1 %three, label %join, label %out
join:
  %small = icmp ult i32 %x, 4
  ret i1 %small
out:
  ret i1 false
}

; CHECK-LABEL: @phi_of_itself(
; CHECK:         ret ptr %p
define ptr @phi_of_itself(ptr %p) {
entry:
  %none = icmp eq ptr %p, null
  br i1 %none, label %join, label %some
some:
  br label %join
join:
  %r = phi ptr [ null, %entry ], [ %p, %some ]
  ret ptr %r
}

; CHECK-LABEL: @was_read(
; CHECK:         ret i1 false
define i1 @was_read(ptr %p) {
  %v = load i32, ptr %p
  %none = icmp eq ptr %p, null
  ret i1 %none
}

; The call may not return, so the load says nothing of the comparison before it.
; CHECK-LABEL: @is_read_later(
; CHECK:         @use(i1 %none)
define void @is_read_later(ptr %p) {
  %none = icmp eq ptr %p, null
  call void (...) @use(i1 %none)
  %v = load i32, ptr %p
  ret void
}

; CHECK-LABEL: @dead_case(
; CHECK:         switch i32 %x, label %out [
; CHECK-NEXT:      i32 1, label %a
; CHECK-NEXT:      i32 2, label %a
; CHECK-NEXT:    ]
define void @dead_case(i32 %x) {
entry:
  %positive = icmp sgt i32 %x, 0
  call void @llvm.assume(i1 %positive)
  switch i32 %x, label %out [ i32 -1, label %a
                              i32 1, label %a
                              i32 2, label %a ]
a:
  br label %out
out:
  ret void
}

; An assumption must not be used to prove itself.
; CHECK-LABEL: @assumption_stays(
; CHECK:         call void @llvm.assume(i1 %positive)
define i32 @assumption_stays(i32 %x) {
  %positive = icmp sgt i32 %x, 0
  call void @llvm.assume(i1 %positive)
  ret i32 %x
}

; CHECK-LABEL: @cannot_overflow(
; CHECK:         [[SUM:%.+]] = add nuw nsw i32 %x, 1
; CHECK-NEXT:    @use(i32 [[SUM]], i1 false)
define void @cannot_overflow(i32 range(i32 0, 50) %x) {
  %pair = call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %x, i32 1)
  %sum = extractvalue { i32, i1 } %pair, 0
  %overflows = extractvalue { i32, i1 } %pair, 1
  call void (...) @use(i32 %sum, i1 %overflows)
  ret void
}

; CHECK-LABEL: @cheaper_divisions(
; CHECK:         udiv i32
; CHECK:         urem i64 %x, %unknown
; CHECK-NEXT:    @use(i64 %narrow, i64 %x, i64 %x, i64 %stays)
define void @cheaper_divisions(i64 range(i64 0, 1000) %x, i64 range(i64 1, 9) %y, i64 %unknown) {
  %narrow = udiv i64 %x, %y
  %whole = urem i64 %x, 1000
  %magnitude = call i64 @llvm.abs.i64(i64 %x, i1 false)
  %stays = urem i64 %x, %unknown
  call void (...) @use(i64 %narrow, i64 %whole, i64 %magnitude, i64 %stays)
  ret void
}

; The sum matters only where it cannot wrap, but elsewhere poison would be undefined behaviour.
; CHECK-LABEL: @noundef_before_the_select(
; CHECK-NEXT:    add i8 %x, 1
define i8 @noundef_before_the_select(i8 noundef %x, i8 %y) {
  %sum = add i8 %x, 1
  %least = call noundef i8 @llvm.umin.i8(i8 %sum, i8 %y)
  %is_small = icmp ult i8 %x, 100
  %chosen = select i1 %is_small, i8 %least, i8 0
  ret i8 %chosen
}
