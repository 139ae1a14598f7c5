; RUN: hone opt -S --validate -verify-loop-lcssa -verify-dom-info -passes='loop-idiom' %s | FileCheck %s

target datalayout = "e-i64:64-n8:16:32:64"
target triple = "x86_64-unknown-linux-gnu"

declare void @may_throw() memory(none)

; CHECK-LABEL: @fills(
; CHECK:         call void @llvm.memset.p0.i64(ptr align 4 %to, i8 -1,
; CHECK-NOT:     store
define void @fills(ptr %to, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %slot = getelementptr inbounds i32, ptr %to, i64 %i
  store i32 -1, ptr %slot
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @fills_downward(
; CHECK:         call void @llvm.memset.p0.i64(ptr align 4 {{.*}}, i8 0, i64 36,
; CHECK-NOT:     store
define void @fills_downward(ptr %to) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 9, %entry ], [ %next, %loop ]
  %slot = getelementptr inbounds i32, ptr %to, i64 %i
  store i32 0, ptr %slot
  %next = add i64 %i, -1
  %again = icmp ne i64 %next, 0
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @fills_pairs(
; CHECK:         call void @llvm.memset.p0.i64(ptr align 4 %to, i8 0, i64 40,
; CHECK-NOT:     store
define void @fills_pairs(ptr %to) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %slot = getelementptr inbounds i32, ptr %to, i64 %i
  %second = getelementptr inbounds i32, ptr %slot, i64 1
  store i32 0, ptr %second
  store i32 0, ptr %slot
  %next = add i64 %i, 2
  %again = icmp ne i64 %next, 10
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; Every other word is left alone.
; CHECK-LABEL: @leaves_gaps(
; CHECK-NOT:     memset
; CHECK:         store
define void @leaves_gaps(ptr %to) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %slot = getelementptr inbounds i32, ptr %to, i64 %i
  store i32 0, ptr %slot
  %next = add i64 %i, 2
  %again = icmp ne i64 %next, 10
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; The bytes differ.
; CHECK-LABEL: @fills_with_one(
; CHECK-NOT:     memset
; CHECK:         store
define void @fills_with_one(ptr %to, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %slot = getelementptr inbounds i32, ptr %to, i64 %i
  store i32 1, ptr %slot
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; The load may see a word that is not yet cleared.
; CHECK-LABEL: @reads_meanwhile(
; CHECK-NOT:     memset
; CHECK:         store
define i32 @reads_meanwhile(ptr %to, ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %slot = getelementptr inbounds i32, ptr %to, i64 %i
  store i32 0, ptr %slot
  %x = load i32, ptr %p
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret i32 %x
}

; An exception would leave the rest as it was.
; CHECK-LABEL: @may_stop_early(
; CHECK-NOT:     memset
; CHECK:         store
define void @may_stop_early(ptr %to, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %slot = getelementptr inbounds i32, ptr %to, i64 %i
  store i32 0, ptr %slot
  call void @may_throw()
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @no_builtins(
; CHECK-NOT:     memset
; CHECK:         store
define void @no_builtins(ptr %to, i64 %n) "no-builtins" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %slot = getelementptr inbounds i32, ptr %to, i64 %i
  store i32 0, ptr %slot
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @copies(
; CHECK:         call void @llvm.memcpy
; CHECK-NOT:     store
define void @copies(ptr noalias %to, ptr %from, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %slot = getelementptr inbounds i32, ptr %to, i64 %i
  %source = getelementptr inbounds i32, ptr %from, i64 %i
  %x = load i32, ptr %source
  store i32 %x, ptr %slot
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @moves_down(
; CHECK:         call void @llvm.memmove
; CHECK-NOT:     store
define void @moves_down(ptr %to, i64 %n) {
entry:
  %from = getelementptr inbounds i32, ptr %to, i64 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %slot = getelementptr inbounds i32, ptr %to, i64 %i
  %source = getelementptr inbounds i32, ptr %from, i64 %i
  %x = load i32, ptr %source
  store i32 %x, ptr %slot
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; This spreads the first word over all the others.
; CHECK-LABEL: @reads_own_stores(
; CHECK-NOT:     call
; CHECK:         store
define void @reads_own_stores(ptr %from, i64 %n) {
entry:
  %to = getelementptr inbounds i32, ptr %from, i64 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %slot = getelementptr inbounds i32, ptr %to, i64 %i
  %source = getelementptr inbounds i32, ptr %from, i64 %i
  %x = load i32, ptr %source
  store i32 %x, ptr %slot
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @string_length(
; CHECK:         [[LENGTH:%.+]] = call i64 @strlen(ptr %text)
; CHECK:         ret i64 [[LENGTH]]
define i64 @string_length(ptr %text) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i8, ptr %text, i64 %i
  %byte = load i8, ptr %at
  %next = add i64 %i, 1
  %again = icmp ne i8 %byte, 0
  br i1 %again, label %loop, label %exit
exit:
  ret i64 %i
}

; CHECK-LABEL: @bit_length(
; CHECK:         call i8 @llvm.ctlz.i8
; CHECK:       exit:
; CHECK-NEXT:    zext
define i64 @bit_length(i8 %start) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = phi i8 [ %start, %entry ], [ %x.next, %loop ]
  %x.next = lshr i8 %x, 1
  %next = add i64 %i, 1
  %again = icmp ne i8 %x.next, 0
  br i1 %again, label %loop, label %exit
exit:
  ret i64 %i
}

; CHECK-LABEL: @shifts_out(
; CHECK:         call i8 @llvm.cttz.i8
define i64 @shifts_out(i8 %start) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = phi i8 [ %start, %entry ], [ %x.next, %loop ]
  %x.next = shl i8 %x, 1
  %next = add i64 %i, 1
  %again = icmp ne i8 %x, 0
  br i1 %again, label %loop, label %exit
exit:
  ret i64 %i
}

; CHECK-LABEL: @population(
; CHECK:         call i8 @llvm.ctpop.i8
define i64 @population(i8 %start) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = phi i8 [ %start, %entry ], [ %x.next, %loop ]
  %less = add i8 %x, -1
  %x.next = and i8 %x, %less
  %next = add i64 %i, 1
  %again = icmp ne i8 %x, 0
  br i1 %again, label %loop, label %exit
exit:
  ret i64 %i
}

; Zero never gets a sign bit, so that input still loops forever.
; CHECK-LABEL: @normalizes(
; CHECK:         call i8 @llvm.ctlz.i8
; CHECK:       loop.endless:
; CHECK-NEXT:    br label %loop.endless
define i64 @normalizes(i8 %start) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = phi i8 [ %start, %entry ], [ %x.next, %loop ]
  %x.next = shl i8 %x, 1
  %next = add i64 %i, 1
  %again = icmp sgt i8 %x, -1
  br i1 %again, label %loop, label %exit
exit:
  ret i64 %i
}

; A negative number never reaches zero, and the call may be what ends the loop.
; CHECK-LABEL: @ends_by_exception(
; CHECK-NOT:     ctlz
; CHECK:         ret i64
define i64 @ends_by_exception(i8 %start) mustprogress {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = phi i8 [ %start, %entry ], [ %x.next, %loop ]
  %x.next = ashr i8 %x, 1
  call void @may_throw()
  %next = add i64 %i, 1
  %again = icmp ne i8 %x, 0
  br i1 %again, label %loop, label %exit
exit:
  ret i64 %i
}
