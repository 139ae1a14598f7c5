; RUN: hone opt -S -verify-each --validate -passes=loop-unroll-full %s | FileCheck %s

declare void @use(i32)
declare void @once() noduplicate
declare void @barrier() convergent
declare void @llvm.experimental.noalias.scope.decl(metadata)
@weights = constant [4 x i32] [i32 0, i32 1, i32 0, i32 5]

; Counters and loads from constant tables fold as the copies are made.
; CHECK-LABEL: @dot_product(
; CHECK-NEXT:  entry:
; CHECK-NEXT:    %term.3 = mul i32 %x, 5
; CHECK-NEXT:    %sum.next.3 = add i32 %x, %term.3
; CHECK-NEXT:    ret i32 %sum.next.3
define i32 @dot_product(i32 %x) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %sum.next, %loop ]
  %address = getelementptr i32, ptr @weights, i64 %i
  %weight = load i32, ptr %address
  %term = mul i32 %x, %weight
  %sum.next = add i32 %sum, %term
  %i.next = add i64 %i, 1
  %more = icmp ult i64 %i.next, 4
  br i1 %more, label %loop, label %done
done:
  ret i32 %sum.next
}

; The exit that cannot be counted stays in each copy, and the one that can is gone.
; CHECK-LABEL: @search(
; CHECK:         br i1 %found, label %done, label %next
; CHECK:         br i1 %found.1, label %done, label %next.1
; CHECK-NOT:     br i1
; CHECK:         phi i32 {{.*}}[ -1, %next.1 ]
define i32 @search(i32 %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %next ]
  %found = icmp eq i32 %i, %x
  br i1 %found, label %done, label %next
next:
  %i.next = add i32 %i, 1
  %more = icmp ult i32 %i.next, 2
  br i1 %more, label %loop, label %done
done:
  %result = phi i32 [ %i, %loop ], [ -1, %next ]
  ret i32 %result
}

; Only a bound is known, so all copies but the last keep the test.
; CHECK-LABEL: @at_most_two(
; CHECK:         call void @use(i32 0)
; CHECK:         br i1
; CHECK:         call void @use(i32 1)
; CHECK-NEXT:    br label %done
define void @at_most_two(i1 %twice) {
entry:
  %last = zext i1 %twice to i32
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  call void @use(i32 %i)
  %i.next = add i32 %i, 1
  %more = icmp ne i32 %i, %last
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The inner loop's trip count is constant only in the copies of the outer one.
; CHECK-LABEL: @triangle(
; CHECK-NEXT:  entry:
; CHECK-NEXT:    call void @use(i32 0)
; CHECK-NEXT:    call void @use(i32 0)
; CHECK-NEXT:    call void @use(i32 20)
; CHECK-NEXT:    ret void
define void @triangle() {
entry:
  br label %outer
outer:
  %i = phi i32 [ 0, %entry ], [ %i.next, %next ]
  br label %inner
inner:
  %j = phi i32 [ 0, %outer ], [ %j.next, %inner ]
  call void @use(i32 %j)
  %j.next = add i32 %j, 20
  %again = icmp ne i32 %j, %i
  br i1 %again, label %inner, label %next
next:
  %i.next = add i32 %i, 20
  %more = icmp ult i32 %i.next, 40
  br i1 %more, label %outer, label %done
done:
  ret void
}

; Each iteration declares the scope anew, so one copy's promise says nothing of another's accesses.
; CHECK-LABEL: @scopes(
; CHECK:         store i32 0, ptr %p, {{.*}}!alias.scope [[FIRST:![0-9]+]]
; CHECK-NOT:     !alias.scope [[FIRST]]
; CHECK:         ret void
define void @scopes(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ 1, %loop ]
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  store i32 %i, ptr %p, !alias.scope !0
  %more = icmp eq i32 %i, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The same threads meet at each copy as met in each iteration.
; CHECK-LABEL: @convergent(
; CHECK-COUNT-2: call void @barrier()
; CHECK-NEXT:    ret void
define void @convergent() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  call void @barrier()
  %i.next = add i32 %i, 1
  %more = icmp ult i32 %i.next, 2
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The callee forbids copies of the call.
; CHECK-LABEL: @not_duplicable(
; CHECK:         br i1 %more, label %loop
define void @not_duplicable() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  call void @once()
  %i.next = add i32 %i, 1
  %more = icmp ult i32 %i.next, 2
  br i1 %more, label %loop, label %done
done:
  ret void
}

; It goes round 256 times, though one more than its count of back edges is zero in its type.
; CHECK-LABEL: @full_circle(
; CHECK:         br i1 %more, label %loop
define void @full_circle() {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %i.next, %loop ]
  call void @use(i32 0)
  %i.next = add i8 %i, 1
  %more = icmp ne i8 %i.next, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

; Four calls are larger than the loop.
; CHECK-LABEL: @for_size(
; CHECK:         br i1 %more, label %loop
define void @for_size() optsize {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  call void @use(i32 %i)
  %i.next = add i32 %i, 1
  %more = icmp ult i32 %i.next, 4
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The cycle between `left` and `right` is entered on a different side in each copy.
; CHECK-LABEL: @irreducible_body(
; CHECK-NOT:     %more
; CHECK:         ret i32
define i32 @irreducible_body(i32 noundef %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %next ]
  %value = phi i32 [ %x, %entry ], [ %halved, %next ]
  %first = icmp eq i32 %i, 0
  br i1 %first, label %left, label %right
left:
  %a = phi i32 [ %value, %loop ], [ %halved, %right ]
  %less = sub i32 %a, 1
  br label %right
right:
  %b = phi i32 [ %value, %loop ], [ %less, %left ]
  %halved = lshr i32 %b, 1
  %large = icmp ugt i32 %halved, 9
  br i1 %large, label %left, label %next
next:
  %i.next = add i32 %i, 1
  %more = icmp ult i32 %i.next, 2
  br i1 %more, label %loop, label %done
done:
  ret i32 %halved
}

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
