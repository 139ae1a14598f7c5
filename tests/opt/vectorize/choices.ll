; RUN: hone opt -S -passes=loop-vectorize -pass-remarks-missed=loop-vectorize %s 2>%t | FileCheck %s
; RUN: FileCheck --check-prefix=REMARK %s <%t

target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @sse2(
; CHECK-COUNT-2: store <4 x i32>
; CHECK-NOT: store <
define void @sse2(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %y = add i32 %x, 1
  store i32 %y, ptr %x.at
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; CHECK-LABEL: @avx2(
; CHECK-COUNT-4: store <8 x i32>
; CHECK: vec.epilog.iter.check:
; CHECK: store <8 x i32>
define void @avx2(ptr %a, i64 %n) "target-features"="+avx2" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %y = add i32 %x, 1
  store i32 %y, ptr %x.at
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; Only the low 16 bits of the product reach the store.
; CHECK-LABEL: @narrowed(
; CHECK: mul <16 x i16>
define void @narrowed(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i8, ptr %a, i64 %i
  %x = load i8, ptr %x.at
  %wide = zext i8 %x to i32
  %scaled = mul nuw nsw i32 %wide, 77
  %high = lshr i32 %scaled, 8
  %y = trunc i32 %high to i8
  store i8 %y, ptr %x.at
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; CHECK-LABEL: @hinted(
; CHECK: store <16 x i32>
define void @hinted(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %y = add i32 %x, 1
  store i32 %y, ptr %x.at
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop, !llvm.loop !0
exit:
  ret void
}

; CHECK-LABEL: @turned_off(
; CHECK-NOT: vector.body
; REMARK: loop not vectorized: vectorization is turned off
define void @turned_off(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %y = add i32 %x, 1
  store i32 %y, ptr %x.at
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop, !llvm.loop !2
exit:
  ret void
}

; CHECK-LABEL: @no_vectors(
; CHECK-NOT: vector.body
; REMARK: loop not vectorized: the target has no vectors
define void @no_vectors(ptr %a, i64 %n) "target-features"="-sse2" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %y = add i32 %x, 1
  store i32 %y, ptr %x.at
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; A remainder loop would double the code.
; CHECK-LABEL: @small(
; CHECK-NOT: vector.body
; REMARK: loop not vectorized: vectors would not pay
define void @small(ptr %a, i64 %n) optsize {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %y = add i32 %x, 1
  store i32 %y, ptr %x.at
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; x86 divides integers one at a time.
; CHECK-LABEL: @division(
; CHECK-NOT: vector.body
; REMARK: loop not vectorized: vectors would not pay
define void @division(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i64, ptr %a, i64 %i
  %x = load i64, ptr %x.at
  %y = udiv i64 1000, %x
  store i64 %y, ptr %x.at
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; CHECK-LABEL: @calls(
; CHECK-NOT: vector.body
; REMARK: loop not vectorized: it has a call with effects
define void @calls(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @effect(ptr %a)
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

declare void @effect(ptr)

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.vectorize.width", i32 16}
!2 = distinct !{!2, !3}
!3 = !{!"llvm.loop.vectorize.enable", i1 false}

; One vector does it all, so no loop is left.
; CHECK-LABEL: @exactly_four(
; CHECK-NOT: phi
; CHECK: store <4 x i32> zeroinitializer
; CHECK-NOT: {{store|br i1}}
; CHECK: ret void
define void @exactly_four(ptr %a) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 0, ptr %at
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, 4
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
