; RUN: hone opt -S --validate -passes=loop-vectorize -force-vector-width=4 -force-vector-interleave=1 %s | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

; Only a store 1 to 15 bytes ahead of the load is a conflict.
; CHECK-LABEL: @may_overlap(
; CHECK: vector.memcheck:
; CHECK: icmp ult i64 %{{.+}}, 15
; CHECK: store <4 x i32>
define void @may_overlap(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %out = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %x, ptr %out
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; CHECK-LABEL: @apart(
; CHECK-NOT: vector.memcheck
; CHECK: store <4 x i32>
define void @apart(ptr noalias %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %out = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %x, ptr %out
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; The third iteration reads what the first wrote.
; CHECK-LABEL: @two_ahead(
; CHECK: store <2 x i32>
define void @two_ahead(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %ahead = add nuw nsw i64 %i, 2
  %out = getelementptr inbounds i32, ptr %a, i64 %ahead
  store i32 %x, ptr %out
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; Each iteration reads what the one before wrote.
; CHECK-LABEL: @one_ahead(
; CHECK-NOT: vector.body
define void @one_ahead(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %ahead = add nuw nsw i64 %i, 1
  %out = getelementptr inbounds i32, ptr %a, i64 %ahead
  store i32 %x, ptr %out
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; Two lanes may name the same counter.
; CHECK-LABEL: @histogram(
; CHECK-NOT: vector.body
define void @histogram(ptr noalias %a, ptr %counts, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i64, ptr %a, i64 %i
  %x = load i64, ptr %x.at
  %count.at = getelementptr inbounds i32, ptr %counts, i64 %x
  %count = load i32, ptr %count.at
  %more = add i32 %count, 1
  store i32 %more, ptr %count.at
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; CHECK-LABEL: @backwards(
; CHECK: shufflevector {{.*}} <i32 3, i32 2, i32 1, i32 0>
define void @backwards(ptr %a, ptr noalias %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %back = sub nsw i64 0, %i
  %x.at = getelementptr inbounds i32, ptr %a, i64 %back
  %x = load i32, ptr %x.at
  %out = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %x, ptr %out
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; The wide load covers one more element, so the last iteration stays scalar.
; CHECK-LABEL: @even_elements(
; CHECK: load <8 x i32>
; CHECK: <i32 0, i32 2, i32 4, i32 6>
; CHECK: middle.block:
; CHECK-NEXT: br label %scalar.ph
define void @even_elements(ptr %a, ptr noalias %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %even = shl nuw nsw i64 %i, 1
  %x.at = getelementptr inbounds i32, ptr %a, i64 %even
  %x = load i32, ptr %x.at
  %out = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %x, ptr %out
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; CHECK-LABEL: @same_for_both(
; CHECK: load <8 x i32>
; CHECK-NEXT: add <8 x i32> %{{.+}}, <i32 1, i32 2, i32 1, i32 2,
; CHECK-NEXT: store <8 x i32>
define void @same_for_both(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %even = shl nuw nsw i64 %i, 1
  %odd = or disjoint i64 %even, 1
  %x.at = getelementptr inbounds i32, ptr %a, i64 %even
  %x = load i32, ptr %x.at
  %y.at = getelementptr inbounds i32, ptr %a, i64 %odd
  %y = load i32, ptr %y.at
  %u = add i32 %x, 1
  %v = add i32 %y, 2
  store i32 %u, ptr %x.at
  store i32 %v, ptr %y.at
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; The elements between are not the loop's to write.
; CHECK-LABEL: @gaps_in_stores(
; CHECK-NOT: store <
; CHECK: middle.block:
define void @gaps_in_stores(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %even = shl nuw nsw i64 %i, 1
  %out = getelementptr inbounds i32, ptr %a, i64 %even
  store i32 1, ptr %out
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; CHECK-LABEL: @conditional_store(
; CHECK: @llvm.masked.store.v4i32
define void @conditional_store(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %wanted = icmp sgt i32 %x, 0
  br i1 %wanted, label %then, label %latch
then:
  store i32 0, ptr %x.at
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; %b may end before %a does.
; CHECK-LABEL: @conditional_load(
; CHECK: @llvm.masked.load.v4i32
define void @conditional_load(ptr noalias %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %wanted = icmp sgt i32 %x, 0
  br i1 %wanted, label %then, label %latch
then:
  %y.at = getelementptr inbounds i32, ptr %b, i64 %i
  %y = load i32, ptr %y.at
  br label %latch
latch:
  %chosen = phi i32 [ %y, %then ], [ 0, %loop ]
  store i32 %chosen, ptr %x.at
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; CHECK-LABEL: @conditional_division(
; CHECK: [[DIVISOR:%.+]] = select <4 x i1> %{{.+}}, <4 x i32> %{{.+}}, <4 x i32> splat (i32 1)
; CHECK: udiv <4 x i32> splat (i32 100), [[DIVISOR]]
define void @conditional_division(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %wanted = icmp sgt i32 %x, 0
  br i1 %wanted, label %then, label %latch
then:
  %y = udiv i32 100, %x
  br label %latch
latch:
  %chosen = phi i32 [ %y, %then ], [ 0, %loop ]
  store i32 %chosen, ptr %x.at
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; CHECK-LABEL: @invariant_store(
; CHECK: middle.block:
; CHECK: [[LAST:%.+]] = extractelement <4 x i32> %{{.+}}, i64 3
; CHECK: store i32 [[LAST]], ptr %last
define void @invariant_store(ptr %a, ptr noalias %last, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  store i32 %x, ptr %last
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; Volatile stores keep their width.
; CHECK-LABEL: @volatile(
; CHECK-NOT: vector.body
define void @volatile(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %a, i64 %i
  store volatile i32 0, ptr %at
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; Every iteration stores there, so no mask is needed.
; CHECK-LABEL: @stores_on_both_sides(
; CHECK: [[BLEND:%.+]] = select <4 x i1> %{{.+}}, <4 x i32>
; CHECK-NEXT: store <4 x i32> [[BLEND]]
define void @stores_on_both_sides(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %at
  %wanted = icmp sgt i32 %x, 0
  br i1 %wanted, label %then, label %else
then:
  store i32 1, ptr %at
  br label %latch
else:
  store i32 2, ptr %at
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; CHECK-LABEL: @mixed_record(
; CHECK: load <8 x float>
; CHECK: bitcast <4 x float> %{{.+}} to <4 x i32>
; CHECK: store <8 x float>
define void @mixed_record(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds { float, i32 }, ptr %a, i64 %i
  %y.at = getelementptr inbounds i8, ptr %x.at, i64 4
  %x = load float, ptr %x.at
  %y = load i32, ptr %y.at
  %u = fneg float %x
  %v = add i32 %y, 1
  store float %u, ptr %x.at
  store i32 %v, ptr %y.at
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; The iteration that is left to the scalar loop loads nothing, so the gap after the last element may not be there.
; CHECK-LABEL: @gap_before_early_exit(
; CHECK: vector.body:
; CHECK-NOT: load <8 x i16>
; CHECK: ret i16
define i16 @gap_before_early_exit(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %body ]
  %sum = phi i16 [ 0, %entry ], [ %sum.next, %body ]
  %done = icmp eq i64 %i, %n
  br i1 %done, label %exit, label %body
body:
  %address = getelementptr [2 x i16], ptr %a, i64 %i
  %element = load i16, ptr %address
  %sum.next = add i16 %sum, %element
  %i.next = add i64 %i, 1
  br label %loop
exit:
  ret i16 %sum
}

; When the bit is 1, the stride is -1.
; CHECK-LABEL: @stride_of_one_bit(
; CHECK-NOT: store <4 x i8>
; CHECK: ret void
define void @stride_of_one_bit(ptr %a, i1 %falls) {
entry:
  %stride = sext i1 %falls to i64
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %offset = mul i64 %i, %stride
  %address = getelementptr i8, ptr %a, i64 %offset
  store i8 1, ptr %address
  %i.next = add i64 %i, 1
  %done = icmp eq i64 %i.next, 8
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; Both operands of a subtraction must come from one freeze.
; CHECK-LABEL: @frozen_members(
; CHECK: [[FROZEN:%.+]] = freeze <4 x i32>
; CHECK: sub <4 x i32> [[FROZEN]], [[FROZEN]]
define void @frozen_members(ptr noalias %from, ptr noalias %to) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %from.0 = getelementptr [2 x i32], ptr %from, i64 %i, i64 0
  %from.1 = getelementptr [2 x i32], ptr %from, i64 %i, i64 1
  %to.0 = getelementptr [2 x i32], ptr %to, i64 %i, i64 0
  %to.1 = getelementptr [2 x i32], ptr %to, i64 %i, i64 1
  %x = load i32, ptr %from.0
  %y = load i32, ptr %from.1
  %x.frozen = freeze i32 %x
  %y.frozen = freeze i32 %y
  %x.zero = sub i32 %x.frozen, %x.frozen
  %y.zero = sub i32 %y.frozen, %y.frozen
  store i32 %x.zero, ptr %to.0
  store i32 %y.zero, ptr %to.1
  %i.next = add i64 %i, 1
  %done = icmp eq i64 %i.next, 8
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
