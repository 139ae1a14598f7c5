; RUN: hone opt -S -verify-each --validate -passes=loop-reduce %s | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

declare void @use(i64)

; No address can scale by 12, so the pointer itself steps.
; CHECK-LABEL: @odd_stride(
; CHECK:       loop:
; CHECK-NOT:     mul
; CHECK-NOT:     getelementptr [3 x i32]
; CHECK:         getelementptr i8, ptr %lsr.iv, i64 12
define void @odd_stride(ptr noundef %p, i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %address = getelementptr inbounds [3 x i32], ptr %p, i64 %i
  store i32 0, ptr %address
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %i.next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; One counter indexes both arrays, and its step to zero is the test.
; CHECK-LABEL: @copy(
; CHECK:       loop:
; CHECK-NEXT:    %lsr.iv = phi i64
; CHECK-NOT:     phi
; CHECK:         %lsr.iv.next = add i64 %lsr.iv, 1
; CHECK-NEXT:    %more = icmp ne i64 %lsr.iv.next, 0
define void @copy(ptr %to, ptr %from) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %i.next = add i64 %i, 1
  %more = icmp ne i64 %i.next, 1000
  %source = getelementptr i32, ptr %from, i64 %i
  %target = getelementptr i32, ptr %to, i64 %i
  %value = load i32, ptr %source
  store i32 %value, ptr %target
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The first store happens even if the bound is poison, provided that the call never returns.
; CHECK-LABEL: @bound_may_be_poison(
; CHECK:         freeze i64
; CHECK:       loop:
define void @bound_may_be_poison(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %address = getelementptr i32, ptr %p, i64 %i
  store i32 0, ptr %address
  call void @use(i64 0)
  %i.next = add i64 %i, 1
  %more = icmp ne i64 %i.next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @product(
; CHECK:       loop:
; CHECK-NOT:     mul
; CHECK:         add i64 %lsr.iv{{[0-9]*}}, %k
define void @product(i64 noundef %k) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %product = mul i64 %i, %k
  call void @use(i64 %product)
  %i.next = add i64 %i, 1
  %more = icmp ne i64 %i.next, 9
  br i1 %more, label %loop, label %done
done:
  ret void
}

; Nothing is cheaper than this.
; CHECK-LABEL: @already_best(
; CHECK-NOT:     lsr.iv
define void @already_best(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ %n, %entry ], [ %i.next, %loop ]
  call void @use(i64 %i)
  %i.next = add i64 %i, -1
  %more = icmp ne i64 %i.next, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The second loop starts where a quadratic sum has got to after the first loop's last step.
; CHECK-LABEL: @after_a_quadratic_sum(
; CHECK:       second:
; CHECK-NEXT:    %lsr.iv{{[0-9]*}} = phi
define void @after_a_quadratic_sum(ptr %p, i3 noundef %few) {
entry:
  %n = zext i3 %few to i64
  br label %first
first:
  %i = phi i64 [ 0, %entry ], [ %i.next, %first ]
  %sum = phi i64 [ 0, %entry ], [ %sum.next, %first ]
  %sum.next = add i64 %sum, %i
  %i.next = add i64 %i, 1
  %again = icmp ne i64 %i, %n
  br i1 %again, label %first, label %second
second:
  %j = phi i64 [ %sum.next, %first ], [ %j.next, %second ]
  %address = getelementptr [3 x i8], ptr %p, i64 %j
  store i8 1, ptr %address
  %j.next = add i64 %j, 1
  %more = icmp ne i64 %j.next, 30
  br i1 %more, label %second, label %done
done:
  ret void
}
