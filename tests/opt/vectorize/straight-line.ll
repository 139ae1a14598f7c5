; RUN: hone opt -S --validate -passes=slp-vectorizer %s | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

; Only the flags of all lanes are kept.
; CHECK-LABEL: @commuted(
; CHECK-COUNT-2: load <2 x double>
; CHECK-NEXT: fmul nsz <2 x double>
define void @commuted(ptr %a, ptr %b, ptr %c) {
  %a0.at = getelementptr inbounds double, ptr %a, i64 0
  %a0 = load double, ptr %a0.at
  %a1.at = getelementptr inbounds double, ptr %a, i64 1
  %a1 = load double, ptr %a1.at
  %b0.at = getelementptr inbounds double, ptr %b, i64 0
  %b0 = load double, ptr %b0.at
  %b1.at = getelementptr inbounds double, ptr %b, i64 1
  %b1 = load double, ptr %b1.at
  %x = fmul nnan nsz double %a0, %b0
  %y = fmul nsz double %b1, %a1
  %c0 = getelementptr inbounds double, ptr %c, i64 0
  store double %x, ptr %c0
  %c1 = getelementptr inbounds double, ptr %c, i64 1
  store double %y, ptr %c1
  ret void
}

; CHECK-LABEL: @add_and_subtract(
; CHECK: <i32 1, i32 0>
; CHECK-DAG: fadd <2 x double>
; CHECK-DAG: fsub <2 x double>
; CHECK: store <2 x double>
define void @add_and_subtract(ptr %a, ptr %b, ptr %c) {
  %a0.at = getelementptr inbounds double, ptr %a, i64 0
  %a0 = load double, ptr %a0.at
  %a1.at = getelementptr inbounds double, ptr %a, i64 1
  %a1 = load double, ptr %a1.at
  %b0.at = getelementptr inbounds double, ptr %b, i64 0
  %b0 = load double, ptr %b0.at
  %b1.at = getelementptr inbounds double, ptr %b, i64 1
  %b1 = load double, ptr %b1.at
  %x = fadd double %a0, %b1
  %y = fsub double %a1, %b0
  %c0 = getelementptr inbounds double, ptr %c, i64 0
  store double %x, ptr %c0
  %c1 = getelementptr inbounds double, ptr %c, i64 1
  store double %y, ptr %c1
  ret void
}

; The first store may change what the second load reads.
; CHECK-LABEL: @may_overlap(
; CHECK-NOT: <2 x
define void @may_overlap(ptr %a, ptr %c) {
  %x.at = getelementptr inbounds double, ptr %a, i64 0
  %x = load double, ptr %x.at
  %c0 = getelementptr inbounds double, ptr %c, i64 0
  store double %x, ptr %c0
  %y.at = getelementptr inbounds double, ptr %a, i64 1
  %y = load double, ptr %y.at
  %c1 = getelementptr inbounds double, ptr %c, i64 1
  store double %y, ptr %c1
  ret void
}

; The first store must have happened if the call never comes back.
; CHECK-LABEL: @may_not_return(
; CHECK-NOT: <2 x
define void @may_not_return(ptr %a, ptr noalias %c) {
  %x.at = getelementptr inbounds double, ptr %a, i64 0
  %x = load double, ptr %x.at
  %y.at = getelementptr inbounds double, ptr %a, i64 1
  %y = load double, ptr %y.at
  %c0 = getelementptr inbounds double, ptr %c, i64 0
  store double %x, ptr %c0
  call void @may_stop()
  %c1 = getelementptr inbounds double, ptr %c, i64 1
  store double %y, ptr %c1
  ret void
}

; CHECK-LABEL: @used_elsewhere(
; CHECK: fdiv <2 x double>
; CHECK: [[Y:%.+]] = extractelement <2 x double> %{{.+}}, i64 1
; CHECK: ret double [[Y]]
define double @used_elsewhere(ptr %a, ptr %b, ptr %c) {
  %a0.at = getelementptr inbounds double, ptr %a, i64 0
  %a0 = load double, ptr %a0.at
  %a1.at = getelementptr inbounds double, ptr %a, i64 1
  %a1 = load double, ptr %a1.at
  %b0.at = getelementptr inbounds double, ptr %b, i64 0
  %b0 = load double, ptr %b0.at
  %b1.at = getelementptr inbounds double, ptr %b, i64 1
  %b1 = load double, ptr %b1.at
  %x = fdiv double %a0, %b0
  %y = fdiv double %a1, %b1
  %c0 = getelementptr inbounds double, ptr %c, i64 0
  store double %x, ptr %c0
  %c1 = getelementptr inbounds double, ptr %c, i64 1
  store double %y, ptr %c1
  ret double %y
}

; CHECK-LABEL: @sum(
; CHECK: lshr <4 x i32>
; CHECK: [[SUM:%.+]] = call i32 @llvm.vector.reduce.add.v4i32
; CHECK-NEXT: add i32 [[SUM]], %start
define i32 @sum(ptr %a, i32 %start) {
  %a0.at = getelementptr inbounds i32, ptr %a, i64 0
  %a0 = load i32, ptr %a0.at
  %a1.at = getelementptr inbounds i32, ptr %a, i64 1
  %a1 = load i32, ptr %a1.at
  %a2.at = getelementptr inbounds i32, ptr %a, i64 2
  %a2 = load i32, ptr %a2.at
  %a3.at = getelementptr inbounds i32, ptr %a, i64 3
  %a3 = load i32, ptr %a3.at
  %h0 = lshr i32 %a0, 1
  %h1 = lshr i32 %a1, 1
  %h2 = lshr i32 %a2, 1
  %h3 = lshr i32 %a3, 1
  %s0 = add nsw i32 %start, %h2
  %s1 = add nsw i32 %s0, %h0
  %s2 = add nsw i32 %s1, %h3
  %s3 = add nsw i32 %s2, %h1
  ret i32 %s3
}

; Without reassoc, the order of the additions is fixed.
; CHECK-LABEL: @sum_in_order(
; CHECK-NOT: reduce
define float @sum_in_order(ptr %a) {
  %a0.at = getelementptr inbounds float, ptr %a, i64 0
  %a0 = load float, ptr %a0.at
  %a1.at = getelementptr inbounds float, ptr %a, i64 1
  %a1 = load float, ptr %a1.at
  %a2.at = getelementptr inbounds float, ptr %a, i64 2
  %a2 = load float, ptr %a2.at
  %a3.at = getelementptr inbounds float, ptr %a, i64 3
  %a3 = load float, ptr %a3.at
  %s1 = fadd float %a0, %a1
  %s2 = fadd float %s1, %a2
  %s3 = fadd float %s2, %a3
  ret float %s3
}

; The selects hide poison in the later tests.
; CHECK-LABEL: @all_positive(
; CHECK: freeze <4 x i1>
; CHECK-NEXT: @llvm.vector.reduce.and.v4i1
define i1 @all_positive(ptr %a) {
  %a0.at = getelementptr inbounds i32, ptr %a, i64 0
  %a0 = load i32, ptr %a0.at
  %a1.at = getelementptr inbounds i32, ptr %a, i64 1
  %a1 = load i32, ptr %a1.at
  %a2.at = getelementptr inbounds i32, ptr %a, i64 2
  %a2 = load i32, ptr %a2.at
  %a3.at = getelementptr inbounds i32, ptr %a, i64 3
  %a3 = load i32, ptr %a3.at
  %p0 = icmp sgt i32 %a0, 0
  %p1 = icmp sgt i32 %a1, 0
  %p2 = icmp sgt i32 %a2, 0
  %p3 = icmp sgt i32 %a3, 0
  %s1 = select i1 %p0, i1 %p1, i1 false
  %s2 = select i1 %s1, i1 %p2, i1 false
  %s3 = select i1 %s2, i1 %p3, i1 false
  ret i1 %s3
}

; CHECK-LABEL: @built(
; CHECK-NEXT: [[ROOTS:%.+]] = call <2 x double> @llvm.sqrt.v2f64(<2 x double> %v)
; CHECK-NEXT: ret <2 x double> [[ROOTS]]
define <2 x double> @built(<2 x double> %v) {
  %v0 = extractelement <2 x double> %v, i32 0
  %v1 = extractelement <2 x double> %v, i32 1
  %x = call double @llvm.sqrt.f64(double %v0)
  %y = call double @llvm.sqrt.f64(double %v1)
  %half = insertelement <2 x double> poison, double %x, i32 0
  %whole = insertelement <2 x double> %half, double %y, i32 1
  ret <2 x double> %whole
}

; CHECK-LABEL: @one_lane_idle(
; CHECK: add <4 x i32> %{{.+}}, <i32 0, i32 1, i32 2, i32 3>
define void @one_lane_idle(ptr %a) {
  %a0.at = getelementptr inbounds i32, ptr %a, i64 0
  %a0 = load i32, ptr %a0.at
  %a1.at = getelementptr inbounds i32, ptr %a, i64 1
  %a1 = load i32, ptr %a1.at
  %a2.at = getelementptr inbounds i32, ptr %a, i64 2
  %a2 = load i32, ptr %a2.at
  %a3.at = getelementptr inbounds i32, ptr %a, i64 3
  %a3 = load i32, ptr %a3.at
  %b1 = add i32 %a1, 1
  %b2 = add i32 %a2, 2
  %b3 = add i32 %a3, 3
  store i32 %a0, ptr %a0.at
  store i32 %b1, ptr %a1.at
  store i32 %b2, ptr %a2.at
  store i32 %b3, ptr %a3.at
  ret void
}

; CHECK-LABEL: @accumulators(
; CHECK: phi <2 x double>
; CHECK-NOT: phi double
; CHECK: store <2 x double>
define void @accumulators(ptr %a, ptr %c, i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %u = phi double [ 0.0, %entry ], [ %x, %loop ]
  %v = phi double [ 1.0, %entry ], [ %y, %loop ]
  %a0.at = getelementptr inbounds double, ptr %a, i64 0
  %a0 = load double, ptr %a0.at
  %a1.at = getelementptr inbounds double, ptr %a, i64 1
  %a1 = load double, ptr %a1.at
  %x = fadd double %u, %a0
  %y = fadd double %v, %a1
  %next = add i8 %i, 1
  %done = icmp eq i8 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  %c0 = getelementptr inbounds double, ptr %c, i64 0
  store double %x, ptr %c0
  %c1 = getelementptr inbounds double, ptr %c, i64 1
  store double %y, ptr %c1
  ret void
}

; Putting the two together costs as much as the store that it saves.
; CHECK-LABEL: @unrelated(
; CHECK-NOT: store <2 x
define void @unrelated(ptr %c, double %x, double %y) {
  %c0 = getelementptr inbounds double, ptr %c, i64 0
  store double %x, ptr %c0
  %c1 = getelementptr inbounds double, ptr %c, i64 1
  store double %y, ptr %c1
  ret void
}

declare void @may_stop() memory(inaccessiblemem: readwrite)

declare i32 @may_not_answer(i32) memory(none)

; The first freeze is used too early for a vector. A second freeze of its operand might store another value.
; CHECK-LABEL: @freeze_is_not_repeated(
; CHECK: %frozen0 = freeze i32 %x0
; CHECK-NOT: freeze <
; CHECK: ret i32
define i32 @freeze_is_not_repeated(ptr noalias %to, ptr noalias %from) {
  %from0 = getelementptr i32, ptr %from, i64 0
  %from1 = getelementptr i32, ptr %from, i64 1
  %from2 = getelementptr i32, ptr %from, i64 2
  %from3 = getelementptr i32, ptr %from, i64 3
  %to0 = getelementptr i32, ptr %to, i64 0
  %to1 = getelementptr i32, ptr %to, i64 1
  %to2 = getelementptr i32, ptr %to, i64 2
  %to3 = getelementptr i32, ptr %to, i64 3
  %x0 = load i32, ptr %from0
  %frozen0 = freeze i32 %x0
  %result = call i32 @may_not_answer(i32 %frozen0)
  %x1 = load i32, ptr %from1
  %frozen1 = freeze i32 %x1
  %x2 = load i32, ptr %from2
  %frozen2 = freeze i32 %x2
  %x3 = load i32, ptr %from3
  %frozen3 = freeze i32 %x3
  store i32 %frozen0, ptr %to0
  store i32 %frozen1, ptr %to1
  store i32 %frozen2, ptr %to2
  store i32 %frozen3, ptr %to3
  ret i32 %result
}
