; RUN: hone opt -S --validate -verify-loop-lcssa -verify-dom-info -passes='licm' %s | FileCheck %s

target datalayout = "e-i64:64-n8:16:32:64"
target triple = "x86_64-unknown-linux-gnu"

@total = global i64 0
@other = global i64 0
declare void @use(i64)
declare void @may_throw() memory(none)
declare i64 @peek() memory(read) nounwind willreturn

; CHECK-LABEL: @arithmetic(
; CHECK:         mul i64 %a, %b
; CHECK-NEXT:    udiv
; CHECK-NEXT:    br label %loop
define void @arithmetic(i64 %a, i64 %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %product = mul i64 %a, %b
  %quotient = udiv i64 %product, %b
  call void @use(i64 %quotient)
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; The call may end the program before a division by zero.
; CHECK-LABEL: @division_after_call(
; CHECK:       loop:
; CHECK:         udiv
define void @division_after_call(i64 %a, i64 %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @use(i64 %i)
  %quotient = udiv i64 %a, %b
  call void @use(i64 %quotient)
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; A speculated load loses the promise that it is defined.
; CHECK-LABEL: @speculated_load(
; CHECK:         load i64, ptr @other, align 8{{$}}
; CHECK:       loop:
define void @speculated_load(ptr noalias %out, i1 %c, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %then, label %latch
then:
  %x = load i64, ptr @other, !noundef !{}
  %slot = getelementptr i64, ptr %out, i64 %i
  store i64 %x, ptr %slot
  br label %latch
latch:
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; The pointer may be invalid whenever %c is false.
; CHECK-LABEL: @conditional_load(
; CHECK:       then:
; CHECK-NEXT:    load
define void @conditional_load(ptr %p, ptr noalias %out, i1 %c, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %then, label %latch
then:
  %x = load i64, ptr %p
  %slot = getelementptr i64, ptr %out, i64 %i
  store i64 %x, ptr %slot
  br label %latch
latch:
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; The function has promised not to read through %p.
; CHECK-LABEL: @barred_load(
; CHECK:       then:
; CHECK-NEXT:    load
define void @barred_load(ptr writeonly align 8 dereferenceable(8) %p, ptr noalias %out, i1 %c, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %then, label %latch
then:
  %x = load i64, ptr %p
  %slot = getelementptr i64, ptr %out, i64 %i
  store i64 %x, ptr %slot
  br label %latch
latch:
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; The store may change what the call reads.
; CHECK-LABEL: @clobbered_call(
; CHECK:       loop:
; CHECK:         call i64 @peek
define void @clobbered_call(ptr %out, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = call i64 @peek()
  %slot = getelementptr i64, ptr %out, i64 %i
  store i64 %x, ptr %slot
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @sinks(
; CHECK:       exit:
; CHECK:         %square.le = mul i64 %i.lcssa, %i.lcssa
define i64 @sinks(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %square = mul i64 %i, %i
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret i64 %square
}

; CHECK-LABEL: @regroups(
; CHECK:         xor i64 %a, %b
; CHECK:       loop:
; CHECK:         xor
; CHECK-NOT:     xor
; CHECK:       exit:
define void @regroups(i64 %a, i64 %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = xor i64 %i, %a
  %y = xor i64 %x, %b
  call void @use(i64 %y)
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @promotes(
; CHECK:         load i64, ptr @total
; CHECK:       loop:
; CHECK-NOT:     @total
; CHECK:       exit:
; CHECK:         store i64 {{.*}}, ptr @total
define void @promotes(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %old = load i64, ptr @total
  %new = add i64 %old, %i
  store i64 %new, ptr @total
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; A store at the exit could be the first, and race with another thread. Only the load goes.
; CHECK-LABEL: @conditional_store(
; CHECK:         load i64, ptr @total
; CHECK:       then:
; CHECK-NEXT:    add
; CHECK-NEXT:    store
; CHECK:       exit:
; CHECK-NEXT:    ret void
define void @conditional_store(i1 %c, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %then, label %latch
then:
  %old = load i64, ptr @total
  %new = add i64 %old, %i
  store i64 %new, ptr @total
  br label %latch
latch:
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; No other thread can see a local, so there the store moves too.
; CHECK-LABEL: @conditional_local_store(
; CHECK:       then:
; CHECK-NOT:     store
; CHECK:       exit:
; CHECK:         store
define i64 @conditional_local_store(i1 %c, i64 %n) {
entry:
  %local = alloca i64
  store i64 0, ptr %local
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %then, label %latch
then:
  %old = load i64, ptr %local
  %new = add i64 %old, %i
  store i64 %new, ptr %local
  br label %latch
latch:
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  %result = load i64, ptr %local
  ret i64 %result
}

; Whoever catches the exception must see the last store.
; CHECK-LABEL: @store_before_throw(
; CHECK:       loop:
; CHECK:         store i64 %i, ptr @total
; CHECK-NEXT:    call
define void @store_before_throw(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  store i64 %i, ptr @total
  call void @may_throw()
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; %p may be @total.
; CHECK-LABEL: @aliased_place(
; CHECK:       loop:
; CHECK:         load i64, ptr @total
define void @aliased_place(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %old = load i64, ptr @total
  %new = add i64 %old, 1
  store i64 %new, ptr @total
  store i64 %i, ptr %p
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @volatile_place(
; CHECK:       loop:
; CHECK:         load volatile
; CHECK:         store volatile
define void @volatile_place(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %old = load volatile i64, ptr @total
  store volatile i64 %old, ptr @total
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}
