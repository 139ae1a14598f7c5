; The forms that switches, conditions and selects take.
; RUN: hone llc -verify-machineinstrs %s -o - | FileCheck %s

target triple = "x86_64-pc-linux-gnu"

declare void @a()
declare void @b()

; CHECK-LABEL: dense:
; CHECK:         cmpl
; CHECK:         jmp{{.*}} *
define i32 @dense(i32 %x) {
  switch i32 %x, label %other [ i32 10, label %p  i32 11, label %q  i32 13, label %r  i32 14, label %s ]
p: ret i32 5
q: ret i32 6
r: ret i32 9
s: ret i32 2
other: ret i32 0
}

; CHECK-LABEL: masked:
; CHECK-NOT:     cmp
; CHECK:         jmp{{.*}} *
define i32 @masked(i32 %x) {
  %low = and i32 %x, 3
  switch i32 %low, label %other [ i32 0, label %p  i32 1, label %q  i32 2, label %r  i32 3, label %s ]
p: ret i32 5
q: ret i32 6
r: ret i32 9
s: ret i32 2
other: ret i32 0
}

; CHECK-LABEL: forbidden:
; CHECK-NOT:     jmp{{.*}} *
define i32 @forbidden(i32 %x) "no-jump-tables"="true" {
  switch i32 %x, label %other [ i32 10, label %p  i32 11, label %q  i32 13, label %r  i32 14, label %s ]
p: ret i32 5
q: ret i32 6
r: ret i32 9
s: ret i32 2
other: ret i32 0
}

; A table would be nearly all holes.
; CHECK-LABEL: sparse:
; CHECK-NOT:     jmp{{.*}} *
define i32 @sparse(i32 %x) {
  switch i32 %x, label %other [ i32 10, label %p  i32 110, label %q  i32 1300, label %r  i32 14000, label %s ]
p: ret i32 5
q: ret i32 6
r: ret i32 9
s: ret i32 2
other: ret i32 0
}

; CHECK-LABEL: is_space:
; CHECK:         $4294977024
; CHECK:         btq
define i32 @is_space(i8 %c) {
  switch i8 %c, label %no [ i8 9, label %yes  i8 10, label %yes  i8 13, label %yes  i8 32, label %yes ]
yes: ret i32 1
no: ret i32 0
}

; CHECK-LABEL: both:
; CHECK-NOT:     set
; CHECK:         cmpl $5, %edi
; CHECK-NEXT:    {{j[a-z]+}}
; CHECK:         cmpl $7, (%rsi)
; CHECK-NEXT:    {{j[a-z]+}}
define void @both(i32 %x, ptr %p) {
  %y = load i32, ptr %p
  %first = icmp eq i32 %x, 5
  %second = icmp eq i32 %y, 7
  %all = and i1 %first, %second
  br i1 %all, label %yes, label %no
yes:
  call void @a()
  ret void
no:
  ret void
}

; The load cannot wait for the first branch: the store may change what it reads.
; CHECK-LABEL: overwritten:
; CHECK:         (%rsi)
; CHECK:         movl $0, (%rdx)
define void @overwritten(i32 %x, ptr %p, ptr %q) {
  %y = load i32, ptr %p
  store i32 0, ptr %q
  %first = icmp eq i32 %x, 5
  %second = icmp eq i32 %y, 7
  %all = and i1 %first, %second
  br i1 %all, label %yes, label %no
yes:
  call void @a()
  ret void
no:
  ret void
}

; CHECK-LABEL: predictable:
; CHECK-NOT:     cmov
; CHECK:         ret
define i32 @predictable(i32 %x, i32 %y) {
  %is.zero = icmp eq i32 %x, 0
  %result = select i1 %is.zero, i32 %y, i32 %x, !prof !{!"branch_weights", i32 1, i32 2000}
  ret i32 %result
}

; Nothing says that a branch would be predicted.
; CHECK-LABEL: unknown:
; CHECK:         cmov
define i32 @unknown(i32 %x, i32 %y) {
  %is.zero = icmp eq i32 %x, 0
  %result = select i1 %is.zero, i32 %y, i32 %x
  ret i32 %result
}

; CHECK-LABEL: avoids_division:
; CHECK:         {{j[a-z]+}} .L
; CHECK:         divsd
define double @avoids_division(double %x, double %y) {
  %quotient = fdiv double %x, %y
  %is.less = fcmp olt double %x, %y
  %result = select i1 %is.less, double %quotient, double %x
  ret double %result
}

; Each step down the heap would wait for two loads and a comparison.
; CHECK-LABEL: sift:
; CHECK-NOT:     cmov
; CHECK:         ret
define i64 @sift(ptr %heap, i64 %size) {
entry:
  br label %loop
loop:
  %parent = phi i64 [ 1, %entry ], [ %child, %loop ]
  %left = shl i64 %parent, 1
  %right = or disjoint i64 %left, 1
  %left.place = getelementptr i32, ptr %heap, i64 %left
  %right.place = getelementptr i32, ptr %heap, i64 %right
  %left.key = load i32, ptr %left.place
  %right.key = load i32, ptr %right.place
  %is.less = icmp slt i32 %left.key, %right.key
  %child = select i1 %is.less, i64 %left, i64 %right
  %more = icmp ult i64 %child, %size
  br i1 %more, label %loop, label %done
done:
  ret i64 %child
}

; No load waits for this choice, so there is nothing to gain.
; CHECK-LABEL: filter:
; CHECK:         cmov
define i32 @filter(ptr %items, i64 %size, i32 %least) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %total = phi i32 [ 0, %entry ], [ %kept, %loop ]
  %place = getelementptr i32, ptr %items, i64 %i
  %item = load i32, ptr %place
  %sum = xor i32 %total, %item
  %is.big = icmp sgt i32 %item, %least
  %kept = select i1 %is.big, i32 %sum, i32 %total
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %size
  br i1 %more, label %loop, label %done
done:
  ret i32 %kept
}
