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
