; RUN: hone opt -S -verify-each --validate -passes=loop-unroll %s | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

declare void @use(i32)
declare void @barrier() convergent

; A small loop without calls is unrolled unasked. Neither new loop will be unrolled again.
; CHECK-LABEL: @small(
; CHECK:         %xtraiter = and i32 {{.*}}, 7
; CHECK-COUNT-8: store volatile
; CHECK:         br i1 {{.*}}, label %loop, label %done.unr-lcssa, !llvm.loop
; CHECK:       loop.epil:
; CHECK:         br i1 %more.epil, label %loop.epil, {{.*}}!llvm.loop
define void @small(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  store volatile i32 %i, ptr %p
  %i.next = add nsw i32 %i, 1
  %more = icmp ne i32 %i.next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; Nothing starts from a constant, so the odd iterations go first.
; CHECK-LABEL: @prolog(
; CHECK:       loop.prol:
; CHECK:       loop.prol.loopexit:
; CHECK-NEXT:    %i.unr = phi
define void @prolog(ptr %p, i32 %from, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %from, %entry ], [ %i.next, %loop ]
  store volatile i32 %i, ptr %p
  %i.next = add nsw i32 %i, 1
  %more = icmp ne i32 %i.next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; Next to a call, the branch that would be saved costs nothing.
; CHECK-LABEL: @calls(
; CHECK:         call void @use
; CHECK-NOT:     call void @use
define void @calls(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  call void @use(i32 %i)
  %i.next = add nsw i32 %i, 1
  %more = icmp ne i32 %i.next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @disabled(
; CHECK:         store volatile
; CHECK-NOT:     store volatile
define void @disabled(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  store volatile i32 %i, ptr %p
  %i.next = add nsw i32 %i, 1
  %more = icmp ne i32 %i.next, 2
  br i1 %more, label %loop, label %done, !llvm.loop !0
done:
  ret void
}

; One more than the count of back edges may wrap to zero, and three does not divide 256.
; CHECK-LABEL: @count_may_wrap(
; CHECK:         [[ODD:%.+]] = urem i8 {{.*}}, 3
; CHECK-NEXT:    [[MORE:%.+]] = add i8 [[ODD]], 1
; CHECK-NEXT:    %xtraiter = urem i8 [[MORE]], 3
define void @count_may_wrap(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %i.next, %loop ]
  call void @use(i32 0)
  %i.next = add i8 %i, 1
  %more = icmp ne i8 %i.next, %n
  br i1 %more, label %loop, label %done, !llvm.loop !2
done:
  ret void
}

; The call may never return, so a poison bound need never be branched on.
; CHECK-LABEL: @count_may_be_poison(
; CHECK:         freeze i32
; CHECK:         br i1
define void @count_may_be_poison(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  call void @use(i32 %i)
  %i.next = add nsw i32 %i, 1
  %more = icmp ne i32 %i.next, %n
  br i1 %more, label %loop, label %done, !llvm.loop !2
done:
  ret void
}

; With a constant trip count, only the copy in which the loop ends keeps the test.
; CHECK-LABEL: @uneven_constant(
; CHECK:         call void @use
; CHECK-NOT:     br i1
; CHECK:         call void @use
; CHECK:         br i1 %more.1
; CHECK:         call void @use
; CHECK-NOT:     br i1
define void @uneven_constant() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  call void @use(i32 %i)
  %i.next = add nsw i32 %i, 1
  %more = icmp ne i32 %i.next, 200
  br i1 %more, label %loop, label %done, !llvm.loop !2
done:
  ret void
}

; Threads with different trip counts would meet in different loops if there were a remainder.
; CHECK-LABEL: @convergent(
; CHECK:         call void @barrier
; CHECK-NOT:     call void @barrier
define void @convergent(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  call void @barrier()
  %i.next = add nsw i32 %i, 1
  %more = icmp ne i32 %i.next, %n
  br i1 %more, label %loop, label %done, !llvm.loop !2
done:
  ret void
}

; CHECK-LABEL: @convergent_multiple(
; CHECK-COUNT-3: call void @barrier
; CHECK-NOT:     call void @barrier
define void @convergent_multiple() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  call void @barrier()
  %i.next = add nsw i32 %i, 1
  %more = icmp ne i32 %i.next, 300
  br i1 %more, label %loop, label %done, !llvm.loop !2
done:
  ret void
}

; CHECK-LABEL: @demanded_in_full(
; CHECK:         call void @use(i32 199)
; CHECK-NEXT:    ret void
define void @demanded_in_full() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  call void @use(i32 %i)
  %i.next = add nsw i32 %i, 1
  %more = icmp ne i32 %i.next, 200
  br i1 %more, label %loop, label %done, !llvm.loop !4
done:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.disable"}
!2 = distinct !{!2, !3}
!3 = !{!"llvm.loop.unroll.count", i32 3}
!4 = distinct !{!4, !5}
!5 = !{!"llvm.loop.unroll.full"}

declare i32 @attempt()
declare i32 @personality(...)

; Each copy of an invoke hands its own result to the exit.
; CHECK-LABEL: @retry(
; CHECK:         phi i32 [ %result.1, %failed ], [ %result, %loop ]
define i32 @retry() personality ptr @personality {
entry:
  br label %loop
loop:
  %result = invoke i32 @attempt() to label %done unwind label %failed
failed:
  %exception = landingpad { ptr, i32 } catch ptr null
  br label %loop, !llvm.loop !100
done:
  ret i32 %result
}

!100 = distinct !{!100, !{!"llvm.loop.unroll.count", i32 2}}
