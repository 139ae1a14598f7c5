; RUN: hone opt -S -verify-each --validate -passes=jump-threading %s | FileCheck %s

declare i32 @get()
declare void @effect(i32)
declare void @barrier() convergent

; CHECK-LABEL: @constant_entry(
; CHECK:         br i1 %c, label %[[CALLS:.+]], label %zero
; CHECK:       [[CALLS]]:
; CHECK-NEXT:    %v = call i32 @get()
; CHECK-NEXT:    icmp eq i32 %v, 0
define i32 @constant_entry(i1 %c) {
entry:
  br i1 %c, label %call, label %join
call:
  %v = call i32 @get()
  br label %join
join:
  %x = phi i32 [ 0, %entry ], [ %v, %call ]
  %none = icmp eq i32 %x, 0
  br i1 %none, label %zero, label %other
zero:
  ret i32 -1
other:
  ret i32 %x
}

; The second test repeats the first on one edge and contradicts it on the other.
; CHECK-LABEL: @tested_before(
; CHECK:         br i1
; CHECK-NOT:     br i1
; CHECK:       }
define void @tested_before(i32 %x, i32 %y) {
entry:
  %below = icmp slt i32 %x, %y
  br i1 %below, label %a, label %join
a:
  call void @effect(i32 1)
  br label %join
join:
  %above = icmp sge i32 %x, %y
  br i1 %above, label %b, label %out
b:
  call void @effect(i32 2)
  br label %out
out:
  ret void
}

; CHECK-LABEL: @stored_flag(
; CHECK:         store i32 1, ptr %p
; CHECK-NEXT:    br label %set
define i32 @stored_flag(i1 %c, ptr %p) {
entry:
  br i1 %c, label %a, label %join
a:
  store i32 1, ptr %p
  br label %join
join:
  %flag = load i32, ptr %p
  %clear = icmp eq i32 %flag, 0
  br i1 %clear, label %out, label %set
set:
  ret i32 1
out:
  ret i32 0
}

; Lanes that meet at the barrier would no longer meet at one call.
; CHECK-LABEL: @convergent(
; CHECK:         call void @barrier()
; CHECK-NOT:     call void @barrier()
; CHECK:       }
define i32 @convergent(i1 %c, i1 %d) convergent {
entry:
  br i1 %c, label %a, label %join
a:
  call void @effect(i32 1)
  br label %join
join:
  %x = phi i1 [ true, %entry ], [ %d, %a ]
  call void @barrier()
  br i1 %x, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 0
}

; Skipping the header would give the loop a second entry.
; CHECK-LABEL: @loop_header(
; CHECK-NEXT:  entry:
; CHECK-NEXT:    br label %header
define void @loop_header(ptr %p) {
entry:
  br label %header
header:
  %go = phi i1 [ true, %entry ], [ %again, %body ]
  br i1 %go, label %body, label %exit
body:
  %again = load volatile i1, ptr %p
  br label %header
exit:
  ret void
}

; Once the edge that brings 100 has its own copy, %limit is 5 in the block that is left. That says nothing of %x
; further down, which both copies lead to.
; CHECK-LABEL: @guard_of_a_copied_block(
; CHECK:         br i1 %tiny
define i32 @guard_of_a_copied_block(i1 %c, i32 range(i32 0, 50) %x) {
entry:
  br i1 %c, label %a, label %join
a:
  call void @effect(i32 1)
  br label %join
join:
  %limit = phi i32 [ 100, %entry ], [ 5, %a ]
  %below = icmp ult i32 %x, %limit
  br i1 %below, label %inside, label %no
inside:
  call void @effect(i32 2)
  call void @effect(i32 3)
  %tiny = icmp ult i32 %x, 5
  br i1 %tiny, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 0
}

; If memory holds 2 the first load is poison, but the second is 2.
; CHECK-LABEL: @earlier_load_may_be_poison(
; CHECK:         br i1 %is_two
define i32 @earlier_load_may_be_poison(i1 %c, ptr %p) {
entry:
  %first = load i32, ptr %p, !range !{i32 0, i32 2}
  br i1 %c, label %a, label %join
a:
  br label %join
join:
  %second = load i32, ptr %p
  %is_two = icmp eq i32 %second, 2
  br i1 %is_two, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 0
}

; Each comparison is branched on where it is made, so no flag has to be kept in a register.
; CHECK-LABEL: @phi_of_comparisons(
; CHECK-NOT:     phi
; CHECK-DAG:     br i1 %small, label %yes, label %no
; CHECK-DAG:     br i1 %large, label %yes, label %no
define i32 @phi_of_comparisons(i1 %c, i32 %x) {
entry:
  br i1 %c, label %a, label %b
a:
  %small = icmp slt i32 %x, 5
  br label %join
b:
  %large = icmp sgt i32 %x, 50
  br label %join
join:
  %either = phi i1 [ %small, %a ], [ %large, %b ]
  br i1 %either, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 0
}

; CHECK-LABEL: @through_two_blocks(
; CHECK:         br i1 %first
; CHECK-NOT:     br i1 %first
; CHECK:       }
define void @through_two_blocks(i1 %first, i1 %other) {
entry:
  br i1 %first, label %a, label %middle
a:
  call void @effect(i32 1)
  br label %middle
middle:
  br i1 %other, label %again, label %out
again:
  br i1 %first, label %b, label %out
b:
  call void @effect(i32 2)
  br label %out
out:
  ret void
}

; The select did not make a poison condition undefined, so the branch freezes it.
; CHECK-LABEL: @select_becomes_a_branch(
; CHECK:         [[FROZEN:%.+]] = freeze i1 %d
; CHECK-NEXT:    br i1 [[FROZEN]], label %zero, label %join
define i32 @select_becomes_a_branch(i1 %c, i1 %d, i32 %x, i32 %y) {
entry:
  br i1 %c, label %a, label %join
a:
  %picked = select i1 %d, i32 0, i32 %y
  br label %join
join:
  %value = phi i32 [ %x, %entry ], [ %picked, %a ]
  %none = icmp eq i32 %value, 0
  br i1 %none, label %zero, label %other
zero:
  ret i32 -1
other:
  ret i32 %value
}
