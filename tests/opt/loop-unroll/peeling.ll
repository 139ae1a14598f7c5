; RUN: hone opt -S -verify-each --validate -passes=loop-unroll-full,instsimplify %s | FileCheck %s

declare void @use(i32)

; CHECK-LABEL: @first_two(
; CHECK-COUNT-2: call void @use(i32 10)
; CHECK:       loop:
; CHECK:         call void @use(i32 20)
define void @first_two(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  %test = icmp slt i32 %i, 2
  %value = select i1 %test, i32 10, i32 20
  call void @use(i32 %value)
  %i.next = add nsw i32 %i, 1
  %more = icmp ne i32 %i.next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The counter may wrap, and then the test holds again.
; CHECK-LABEL: @may_wrap(
; CHECK-NOT:     .peel
define void @may_wrap(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  %test = icmp slt i32 %i, 2
  %value = select i1 %test, i32 10, i32 20
  call void @use(i32 %value)
  %i.next = add i32 %i, 1
  %more = icmp ne i32 %i.next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; It would take too many copies to get past the test.
; CHECK-LABEL: @first_fifty(
; CHECK-NOT:     .peel
define void @first_fifty(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  %test = icmp slt i32 %i, 50
  %value = select i1 %test, i32 10, i32 20
  call void @use(i32 %value)
  %i.next = add nsw i32 %i, 1
  %more = icmp ne i32 %i.next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @clamped(
; CHECK:         call void @use(i32 0)
; CHECK:       loop:
; CHECK:         call void @use(i32 1)
define void @clamped(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  %value = call i32 @llvm.smin.i32(i32 %i, i32 1)
  call void @use(i32 %value)
  %i.next = add nsw i32 %i, 1
  %more = icmp ne i32 %i.next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @phi_settles(
; CHECK:         call void @use(i32 -1)
; CHECK:       loop:
; CHECK:         call void @use(i32 %x)
define void @phi_settles(i32 %n, i32 %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  %value = phi i32 [ -1, %entry ], [ %x, %loop ]
  call void @use(i32 %value)
  %i.next = add nsw i32 %i, 1
  %more = icmp ne i32 %i.next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @last(
; CHECK:       loop:
; CHECK:         call void @use(i32 20)
; CHECK:       loop.peel.begin:
; CHECK:         call void @use(i32 10)
define void @last(i32 %n) {
entry:
  %last = add i32 %n, -1
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  %test = icmp eq i32 %i, %last
  %value = select i1 %test, i32 10, i32 20
  call void @use(i32 %value)
  %i.next = add nsw i32 %i, 1
  %more = icmp ne i32 %i.next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
