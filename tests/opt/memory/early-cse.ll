; RUN: hone opt -S -validate -passes=early-cse %s | FileCheck %s
; RUN: hone opt -S -passes='early-cse<memssa>' %s | FileCheck %s

declare void @anything()
declare i32 @reader(ptr) memory(argmem: read) nounwind willreturn

; CHECK-LABEL: @across_a_diamond(
; CHECK:         ret i32 %x
define i32 @across_a_diamond(ptr %p, i32 %x, i1 %c) {
entry:
  store i32 %x, ptr %p
  br i1 %c, label %then, label %join
then:
  %next = getelementptr i32, ptr %p, i64 1
  store i32 0, ptr %next
  br label %join
join:
  %v = load i32, ptr %p
  ret i32 %v
}

; %q may be %p.
; CHECK-LABEL: @clobbered_on_one_side(
; CHECK:         ret i32 %v
define i32 @clobbered_on_one_side(ptr %p, ptr %q, i1 %c) {
entry:
  store i32 1, ptr %p
  br i1 %c, label %then, label %join
then:
  store i32 0, ptr %q
  br label %join
join:
  %v = load i32, ptr %p
  ret i32 %v
}

; The store at the bottom of the loop comes before the next iteration's load.
; CHECK-LABEL: @clobbered_by_back_edge(
; CHECK:         %v = load i32, ptr %p
define i32 @clobbered_by_back_edge(ptr %p) {
entry:
  store i32 1, ptr %p
  br label %loop
loop:
  %v = load i32, ptr %p
  store i32 0, ptr %p
  %again = icmp ne i32 %v, 0
  br i1 %again, label %loop, label %exit
exit:
  ret i32 %v
}

; CHECK-LABEL: @needless_stores(
; CHECK-NEXT:    store i32 2, ptr %q
; CHECK-NEXT:    ret void
define void @needless_stores(ptr %p, ptr %q) {
  %v = load i32, ptr %p
  store i32 %v, ptr %p
  store i32 1, ptr %q
  store i32 2, ptr %q
  ret void
}

; The volatile load must happen, a plain store may tear, and an acquire lets other threads' writes in.
; CHECK-LABEL: @ordering(
; CHECK-COUNT-3: = load
define i32 @ordering(ptr %p) {
  store i32 1, ptr %p
  %atomic = load atomic i32, ptr %p unordered, align 4
  %volatile = load volatile i32, ptr %p
  fence acquire
  %plain = load i32, ptr %p
  %sum = add i32 %atomic, %plain
  ret i32 %sum
}

; CHECK-LABEL: @calls_that_read(
; CHECK:         %first = call
; CHECK-NOT:     %second = call
; CHECK:         %third = call
define i32 @calls_that_read(ptr %p, ptr noalias %q) {
  %first = call i32 @reader(ptr %p)
  store i32 %first, ptr %q
  %second = call i32 @reader(ptr %p)
  store i32 %second, ptr %p
  %third = call i32 @reader(ptr %p)
  ret i32 %third
}

; CHECK-LABEL: @invariant(
; CHECK:         ret i32 0
define i32 @invariant(ptr %p) {
  %first = load i32, ptr %p, !invariant.load !{}, !noundef !{}
  call void @anything()
  %second = load i32, ptr %p
  %difference = sub i32 %first, %second
  ret i32 %difference
}

; The second load promised nothing of its value.
; CHECK-LABEL: @promise_is_dropped(
; CHECK-NEXT:    %first = load ptr, ptr %p, align 8{{$}}
define ptr @promise_is_dropped(ptr %p, ptr noalias %q) {
  %first = load ptr, ptr %p, !nonnull !{}
  store ptr %first, ptr %q
  %second = load ptr, ptr %p
  ret ptr %second
}

; CHECK-LABEL: @same_minimum(
; CHECK:         ret i32 0
define i32 @same_minimum(i32 noundef %a, i32 noundef %b) {
  %less = icmp slt i32 %a, %b
  %first = select i1 %less, i32 %a, i32 %b
  %greater = icmp sgt i32 %a, %b
  %second = select i1 %greater, i32 %b, i32 %a
  %difference = sub i32 %first, %second
  ret i32 %difference
}

; The rounding mode may be changed by the call, so only the sums that name theirs are the same.
; CHECK-LABEL: @constrained(
; CHECK-COUNT-3: @llvm.experimental.constrained.fadd
; CHECK-NEXT:    store volatile double %fixed,
; CHECK-NEXT:    store volatile double %fixed,
define void @constrained(double %x, ptr %p) strictfp {
  %fixed = call double @llvm.experimental.constrained.fadd.f64(double %x, double %x, metadata !"round.upward", metadata !"fpexcept.ignore") strictfp
  %free = call double @llvm.experimental.constrained.fadd.f64(double %x, double %x, metadata !"round.dynamic", metadata !"fpexcept.ignore") strictfp
  call void @anything() strictfp
  %fixed2 = call double @llvm.experimental.constrained.fadd.f64(double %x, double %x, metadata !"round.upward", metadata !"fpexcept.ignore") strictfp
  %free2 = call double @llvm.experimental.constrained.fadd.f64(double %x, double %x, metadata !"round.dynamic", metadata !"fpexcept.ignore") strictfp
  store volatile double %fixed, ptr %p
  store volatile double %fixed2, ptr %p
  store volatile double %free, ptr %p
  store volatile double %free2, ptr %p
  ret void
}
