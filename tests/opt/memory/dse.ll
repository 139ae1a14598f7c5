; RUN: hone opt -S -validate -passes=dse %s | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

declare void @may_throw() memory(none)
declare void @escape(ptr)
declare noalias ptr @malloc(i64) memory(inaccessiblemem: readwrite) nounwind willreturn
declare void @free(ptr captures(none)) nounwind

; CHECK-LABEL: @overwritten_on_both_paths(
; CHECK-NOT:     store i64
; CHECK:       right:
define void @overwritten_on_both_paths(ptr %p, i1 %c, i64 %x, i32 %y) {
entry:
  store i64 %x, ptr %p
  br i1 %c, label %left, label %right
left:
  %high = getelementptr i8, ptr %p, i64 4
  store i32 %y, ptr %high
  store i32 %y, ptr %p
  ret void
right:
  store double 1.0, ptr %p
  ret void
}

; The caller sees the first store if the branch is not taken.
; CHECK-LABEL: @overwritten_on_one_path(
; CHECK:         store i32 1
define void @overwritten_on_one_path(ptr %p, i1 %c) {
entry:
  store i32 1, ptr %p
  br i1 %c, label %then, label %exit
then:
  store i32 2, ptr %p
  br label %exit
exit:
  ret void
}

; A handler can read %p, but not the stack slot.
; CHECK-LABEL: @unwinding(
; CHECK-NOT:     store i32 1, ptr %slot
; CHECK:         store i32 1, ptr %p
; CHECK-NEXT:    call void @may_throw()
define void @unwinding(ptr %p) {
  %slot = alloca i32
  store i32 1, ptr %slot
  store i32 1, ptr %p
  call void @may_throw()
  store i32 2, ptr %slot
  store i32 2, ptr %p
  call void @escape(ptr %slot)
  ret void
}

; The next iteration reads this one's element, and the store after the loop covers only the last.
; CHECK-LABEL: @other_iterations(
; CHECK:         store i32 %v, ptr %there
define void @other_iterations(ptr %a) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %here = getelementptr i32, ptr %a, i64 %i
  %v = load i32, ptr %here
  %there = getelementptr i32, ptr %here, i64 1
  store i32 %v, ptr %there
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, 3
  br i1 %again, label %loop, label %exit
exit:
  store i32 0, ptr %there
  ret void
}

; CHECK-LABEL: @freed(
; CHECK-NEXT:    store volatile i8 2
; CHECK-NEXT:    call void @free
define void @freed(ptr %p) {
  store volatile i8 2, ptr %p
  %field = getelementptr i8, ptr %p, i64 1
  store i8 1, ptr %field
  call void @free(ptr %p)
  ret void
}

; A release publishes the first store to other threads.
; CHECK-LABEL: @published(
; CHECK-NEXT:    store i32 1, ptr %p
define void @published(ptr %p, ptr %flag) {
  store i32 1, ptr %p
  store atomic i32 1, ptr %flag release, align 4
  store i32 2, ptr %p
  ret void
}

; CHECK-LABEL: @shortened(
; CHECK:         [[REST:%.+]] = getelementptr inbounds i8, ptr %p, i64 8
; CHECK-NEXT:    call void @llvm.memset.p0.i64(ptr align 8 [[REST]], i8 0, i64 16, i1 false)
define void @shortened(ptr %p, i64 %x) {
  call void @llvm.memset.p0.i64(ptr align 8 %p, i8 0, i64 32, i1 false)
  %last = getelementptr i8, ptr %p, i64 24
  store i64 %x, ptr %p
  store i64 %x, ptr %last
  ret void
}

; CHECK-LABEL: @constants_merge(
; CHECK-NEXT:    store i32 513, ptr %p
; CHECK-NEXT:    ret void
define void @constants_merge(ptr %p) {
  store i32 1, ptr %p
  %second = getelementptr i8, ptr %p, i64 1
  store i8 2, ptr %second
  ret void
}

; CHECK-LABEL: @cleared(
; CHECK-NEXT:    %p = call ptr @calloc(i64 1, i64 64)
; CHECK-NEXT:    ret ptr %p
define ptr @cleared() {
  %p = call ptr @malloc(i64 64)
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 64, i1 false)
  store i32 0, ptr %p
  ret ptr %p
}

declare void @set_first_half(ptr captures(none) initializes((0, 4))) nounwind willreturn memory(argmem: readwrite)

; The callee may read the second half.
; CHECK-LABEL: @initialized_by_callee(
; CHECK-NOT:     store i32 1
; CHECK:         store i32 2
define void @initialized_by_callee(ptr %p) {
  %second = getelementptr i8, ptr %p, i64 4
  store i32 1, ptr %p
  store i32 2, ptr %second
  call void @set_first_half(ptr %p)
  ret void
}

declare void @set_or_jump(ptr captures(none) initializes((0, 4))) nounwind memory(argmem: readwrite)

; A longjmp may come before the callee's write.
; CHECK-LABEL: @initialized_unless_it_jumps(
; CHECK:         store i32 1
define void @initialized_unless_it_jumps(ptr %p) {
  store i32 1, ptr %p
  call void @set_or_jump(ptr %p)
  ret void
}

; CHECK-LABEL: @tested_value(
; CHECK:       equal:
; CHECK-NEXT:    ret void
; CHECK:       different:
; CHECK-NEXT:    store i32 7
define void @tested_value(ptr %p) {
  %v = load i32, ptr %p
  %is.seven = icmp eq i32 %v, 7
  br i1 %is.seven, label %equal, label %different
equal:
  store i32 7, ptr %p
  ret void
different:
  store i32 7, ptr %p
  ret void
}

declare i32 @setjmp(ptr) returns_twice
declare void @longjmp(ptr, i32) noreturn nounwind

; The load runs after the store, though no edge leads there.
; CHECK-LABEL: @read_after_longjmp(
; CHECK:         store i32 7
define i32 @read_after_longjmp(ptr %buffer) {
entry:
  %p = call ptr @malloc(i64 4)
  %turn = call i32 @setjmp(ptr %buffer)
  %is_first = icmp eq i32 %turn, 0
  br i1 %is_first, label %first, label %second
first:
  store i32 7, ptr %p
  call void @longjmp(ptr %buffer, i32 1)
  unreachable
second:
  %v = load i32, ptr %p
  ret i32 %v
}

; The caller may have called setjmp, and then reads it. `noalias` holds only until this function is left.
; CHECK-LABEL: @read_by_caller_after_longjmp(
; CHECK-NEXT:    store i32 7
define void @read_by_caller_after_longjmp(ptr noalias %p, ptr %buffer) {
  store i32 7, ptr %p
  call void @longjmp(ptr %buffer, i32 1)
  unreachable
}
