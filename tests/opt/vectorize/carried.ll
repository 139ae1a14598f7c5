; RUN: hone opt -S --validate -passes=loop-vectorize -force-vector-width=4 -force-vector-interleave=1 %s | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

; A partial sum may overflow where the whole does not, so nsw goes.
; CHECK-LABEL: @sum(
; CHECK: phi <4 x i32> [ <i32 7, i32 0, i32 0, i32 0>
; CHECK: add <4 x i32>
; CHECK: @llvm.vector.reduce.add.v4i32
define i32 @sum(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %total = phi i32 [ 7, %entry ], [ %new, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %new = add nsw i32 %total, %x
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %new
}

; Each step negates the total, which no regrouping survives.
; CHECK-LABEL: @alternating(
; CHECK-NOT: vector.body
define i32 @alternating(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %total = phi i32 [ 0, %entry ], [ %new, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %new = sub i32 %x, %total
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %new
}

; CHECK-LABEL: @greatest(
; CHECK: phi <4 x i32> [ splat (i32 5)
; CHECK: @llvm.vector.reduce.smax.v4i32
define i32 @greatest(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %total = phi i32 [ 5, %entry ], [ %new, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %more = icmp sgt i32 %x, %total
  %new = select i1 %more, i32 %x, i32 %total
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %new
}

; CHECK-LABEL: @reassociated(
; CHECK: call reassoc float @llvm.vector.reduce.fadd.v4f32(float -0.0
define float @reassociated(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %total = phi float [ 0.0, %entry ], [ %new, %loop ]
  %x.at = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %x.at
  %new = fadd reassoc float %total, %x
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret float %new
}

; Without reassoc, another order would round differently.
; CHECK-LABEL: @in_order(
; CHECK-NOT: vector.body
define float @in_order(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %total = phi float [ 0.0, %entry ], [ %new, %loop ]
  %x.at = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %x.at
  %new = fadd float %total, %x
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret float %new
}

; CHECK-LABEL: @any_negative(
; CHECK: freeze <4 x i1>
; CHECK: @llvm.vector.reduce.or.v4i32
; CHECK: select i1 %{{.+}}, i32 9, i32 3
define i32 @any_negative(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %total = phi i32 [ 3, %entry ], [ %new, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %negative = icmp slt i32 %x, 0
  %new = select i1 %negative, i32 9, i32 %total
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %new
}

; CHECK-LABEL: @last_zero(
; CHECK: @llvm.vector.reduce.smax.v4i64
define i64 @last_zero(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %total = phi i64 [ -1, %entry ], [ %new, %loop ]
  %x.at = getelementptr inbounds i64, ptr %a, i64 %i
  %x = load i64, ptr %x.at
  %zero = icmp eq i64 %x, 0
  %new = select i1 %zero, i64 %i, i64 %total
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i64 %new
}

; The values do not tell which lane was assigned last.
; CHECK-LABEL: @last_odd_value(
; CHECK-NOT: vector.body
define i32 @last_odd_value(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %total = phi i32 [ 0, %entry ], [ %new, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %odd = trunc i32 %x to i1
  %new = select i1 %odd, i32 %x, i32 %total
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %new
}

; No lane ever holds the true running total.
; CHECK-LABEL: @prefix_sums(
; CHECK-NOT: vector.body
define i32 @prefix_sums(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %total = phi i32 [ 0, %entry ], [ %new, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %new = add i32 %total, %x
  store i32 %new, ptr %x.at
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %new
}

; The shift waits for the load, whose lanes it needs.
; CHECK-LABEL: @differences(
; CHECK: [[X:%.+]] = load <4 x i32>
; CHECK: shufflevector <4 x i32> %vec.phi, <4 x i32> [[X]], <4 x i32> <i32 3, i32 4, i32 5, i32 6>
; CHECK: shl <4 x i32>
define void @differences(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %before = phi i32 [ 0, %entry ], [ %x, %loop ]
  %doubled = shl i32 %before, 1
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %change = sub i32 %x, %doubled
  store i32 %change, ptr %x.at
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; The first element is 1 even if the step is poison.
; CHECK-LABEL: @steps(
; CHECK: freeze i32 %step
; CHECK: store <4 x i32> %vec.ind
define void @steps(ptr %a, i32 %step, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %value = phi i32 [ 1, %entry ], [ %stepped, %loop ]
  %out = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %value, ptr %out
  %stepped = add i32 %value, %step
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; If nothing is ever added, an infinity at the start comes out as it went in.
; CHECK-LABEL: @start_passes_by(
; CHECK: call reassoc float @llvm.vector.reduce.fadd
define float @start_passes_by(i32 %wanted) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  %sum = phi float [ 0x7FF0000000000000, %entry ], [ %sum.next, %loop ]
  %more = fadd reassoc nnan ninf nsz float %sum, 1.0
  %is.wanted = icmp eq i32 %i, %wanted
  %sum.next = select i1 %is.wanted, float %more, float %sum
  %i.next = add i32 %i, 1
  %done = icmp eq i32 %i.next, 8
  br i1 %done, label %exit, label %loop
exit:
  ret float %sum.next
}
