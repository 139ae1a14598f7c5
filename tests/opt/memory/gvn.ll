; RUN: hone opt -S -validate -passes=gvn %s | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

@table = constant [2 x i32] [i32 10, i32 20]
declare void @anything()
declare void @may_not_return() memory(none)
declare noalias ptr @calloc(i64, i64)

; CHECK-LABEL: @part_of_a_store(
; CHECK:         [[HIGH:%.+]] = lshr i64 %x, 32
; CHECK-NEXT:    [[BITS:%.+]] = trunc i64 [[HIGH]] to i32
; CHECK-NEXT:    %v = bitcast i32 [[BITS]] to float
define float @part_of_a_store(ptr %p, i64 %x) {
  store i64 %x, ptr %p
  %high = getelementptr i8, ptr %p, i64 4
  %v = load float, ptr %high
  ret float %v
}

; Poison in the last lane must not reach a load of the others.
; CHECK-LABEL: @part_of_a_vector(
; CHECK:         shufflevector <4 x i16> %x, <4 x i16> poison, <2 x i32> <i32 0, i32 1>
define i16 @part_of_a_vector(ptr %p, <4 x i16> %x) {
  store <4 x i16> %x, ptr %p
  %odd = getelementptr i8, ptr %p, i64 1
  %v = load i16, ptr %odd, align 1
  ret i16 %v
}

; Half of what is loaded was not stored.
; CHECK-LABEL: @overhang(
; CHECK:         %v = load i64
define i64 @overhang(ptr %p) {
  store i32 1, ptr %p
  %v = load i64, ptr %p
  ret i64 %v
}

; CHECK-LABEL: @fill_copy_and_fresh(
; CHECK:         ret i32 16843029
define i32 @fill_copy_and_fresh(ptr noalias %p, ptr noalias %q) {
  %heap = call ptr @calloc(i64 1, i64 4)
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 16, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %q, ptr @table, i64 8, i1 false)
  %in.p = getelementptr i8, ptr %p, i64 4
  %in.q = getelementptr i8, ptr %q, i64 4
  %filled = load i32, ptr %in.p
  %copied = load i32, ptr %in.q
  %zero = load i32, ptr %heap
  %sum = add i32 %filled, %copied
  %total = add i32 %sum, %zero
  ret i32 %total
}

; The address is translated through the phi of the pointer and through the phi of the index.
; CHECK-LABEL: @translated(
; CHECK:         %v = phi i32 [ 1, %left ], [ 2, %right ]
; CHECK-NEXT:    ret i32 %v
define i32 @translated(i1 %c, ptr %p, ptr %q, i64 %i) {
entry:
  br i1 %c, label %left, label %right
left:
  %in.p = getelementptr i32, ptr %p, i64 %i
  store i32 1, ptr %in.p
  br label %join
right:
  %in.q = getelementptr i8, ptr %q, i64 12
  store i32 2, ptr %in.q
  br label %join
join:
  %base = phi ptr [ %p, %left ], [ %q, %right ]
  %index = phi i64 [ %i, %left ], [ 3, %right ]
  %element = getelementptr i32, ptr %base, i64 %index
  %v = load i32, ptr %element
  ret i32 %v
}

; Each iteration loads what the one before stored.
; CHECK-LABEL: @carried(
; CHECK:         %v.pre = load i32, ptr %a
; CHECK:       loop:
; CHECK-NOT:     load
; CHECK:         ret void
define void @carried(ptr %a) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %here = getelementptr i32, ptr %a, i64 %i
  %v = load i32, ptr %here
  %doubled = shl i32 %v, 1
  %next = add i64 %i, 1
  %there = getelementptr i32, ptr %a, i64 %next
  store i32 %doubled, ptr %there
  %again = icmp ult i64 %next, 3
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @reloaded_after_call(
; CHECK:         call void @anything()
; CHECK-NEXT:    %v.pre = load i32, ptr %p
; CHECK:         %v = phi i32
define i32 @reloaded_after_call(i1 %c, ptr %p) {
entry:
  store i32 1, ptr %p
  br i1 %c, label %slow, label %join
slow:
  call void @anything()
  br label %join
join:
  %v = load i32, ptr %p
  ret i32 %v
}

; The program may never get to the load, and %p may then be invalid.
; CHECK-LABEL: @not_sure_to_run(
; CHECK:         call void @may_not_return()
; CHECK-NEXT:    %v = load i32, ptr %p
define i32 @not_sure_to_run(i1 %c, ptr %p) {
entry:
  br i1 %c, label %then, label %join
then:
  store i32 1, ptr %p
  br label %join
join:
  call void @may_not_return()
  %v = load i32, ptr %p
  ret i32 %v
}

; The merged sum keeps no flag that the second did not have.
; CHECK-LABEL: @partly_redundant_sum(
; CHECK:         %first = add i32 %a, %n
; CHECK:         %second.pre = add i32 %b, %n
; CHECK:         %second.pre-phi = phi i32 [ %first, %left ], [ %second.pre, %right ]
define i32 @partly_redundant_sum(i1 %c, i32 %a, i32 %b, i32 %n, ptr %p) {
entry:
  br i1 %c, label %left, label %right
left:
  %first = add nsw i32 %a, %n
  store i32 %first, ptr %p
  br label %join
right:
  br label %join
join:
  %x = phi i32 [ %a, %left ], [ %b, %right ]
  %second = add i32 %x, %n
  ret i32 %second
}

; The SSA updater finds that the phi it needs is there.
; CHECK-LABEL: @phi_is_reused(
; CHECK:         %x = phi
; CHECK-NEXT:    ret i32 %x
define i32 @phi_is_reused(i1 %c, ptr %p, ptr %q) {
entry:
  br i1 %c, label %left, label %right
left:
  store i32 1, ptr %p
  br label %join
right:
  store i32 2, ptr %p
  br label %join
join:
  %x = phi i32 [ 1, %left ], [ 2, %right ]
  %v = load i32, ptr %p
  %both = and i32 %x, %v
  ret i32 %both
}

; The cycle has two entries and no store, so one value passes through it with no phi.
; CHECK-LABEL: @through_irreducible_cycle(
; CHECK-NOT:     phi
; CHECK:         ret i32 %x
define i32 @through_irreducible_cycle(i1 %c, i1 %d, ptr %p, i32 %x) {
entry:
  store i32 %x, ptr %p
  br i1 %c, label %one, label %two
one:
  br i1 %d, label %two, label %exit
two:
  br i1 %c, label %one, label %exit
exit:
  %v = load i32, ptr %p
  ret i32 %v
}
