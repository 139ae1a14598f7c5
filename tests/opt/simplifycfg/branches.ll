; RUN: hone opt -S -verify-each --validate -passes=simplifycfg %s | FileCheck %s

declare void @effect(i32)

; CHECK-LABEL: @diamond(
; CHECK:         %r = select i1 %c, i32 %up, i32 %down, !prof [[EVEN:![0-9]+]]
; CHECK-NEXT:    ret i32 %r
define i32 @diamond(i1 %c, i32 %x) {
entry:
  br i1 %c, label %a, label %b, !prof !0
a:
  %up = add i32 %x, 1
  br label %join
b:
  %down = sub i32 %x, 3
  br label %join
join:
  %r = phi i32 [ %up, %a ], [ %down, %b ]
  ret i32 %r
}

; The divisor may be zero where the branch is not taken.
; CHECK-LABEL: @may_trap(
; CHECK:         br i1 %c
define i32 @may_trap(i1 %c, i32 %x) {
entry:
  br i1 %c, label %a, label %join
a:
  %q = udiv i32 100, %x
  br label %join
join:
  %r = phi i32 [ %q, %a ], [ 0, %entry ]
  ret i32 %r
}

; A branch that is nearly never taken is cheaper than its arm.
; CHECK-LABEL: @predictable(
; CHECK:         br i1 %c
define i32 @predictable(i1 %c, i32 %x) {
entry:
  br i1 %c, label %a, label %join, !prof !1
a:
  %q = mul i32 %x, %x
  br label %join
join:
  %r = phi i32 [ %q, %a ], [ 0, %entry ]
  ret i32 %r
}

; CHECK-LABEL: @speculated_load(
; CHECK:         %v = load i32, ptr %p, align 4{{$}}
; CHECK-NEXT:    select
define i32 @speculated_load(i1 %c, ptr align 4 dereferenceable(4) %p) {
entry:
  br i1 %c, label %a, label %join
a:
  %v = load i32, ptr %p, !noundef !{}
  br label %join
join:
  %r = phi i32 [ %v, %a ], [ 0, %entry ]
  ret i32 %r
}

; %q is dereferenceable only where the branch is taken.
; CHECK-LABEL: @address_moves_too(
; CHECK:         br i1 %c
define i8 @address_moves_too(i1 %c, ptr align 8 dereferenceable(8) %p) {
entry:
  br i1 %c, label %a, label %join
a:
  %q = load ptr, ptr %p, !dereferenceable !{i64 1}
  %v = load i8, ptr %q
  br label %join
join:
  %r = phi i8 [ %v, %a ], [ 0, %entry ]
  ret i8 %r
}

; CHECK-LABEL: @store_again(
; CHECK:         [[VALUE:%.+]] = select i1 %c, i32 2, i32 1
; CHECK-NEXT:    store i32 [[VALUE]], ptr %p
define void @store_again(i1 %c, ptr %p) {
entry:
  store i32 1, ptr %p
  br i1 %c, label %a, label %join
a:
  store i32 2, ptr %p
  br label %join
join:
  ret void
}

; A load does not show that the memory may be written.
; CHECK-LABEL: @store_after_load(
; CHECK:         br i1 %c
define void @store_after_load(i1 %c, ptr %p) {
entry:
  %v = load i32, ptr %p
  br i1 %c, label %a, label %join
a:
  store i32 2, ptr %p
  br label %join
join:
  ret void
}

; A select, since %y may be poison where %c is false.
; CHECK-LABEL: @common_destination(
; CHECK:         %or.cond = select i1 %c, i1 %d, i1 false
; CHECK-NEXT:    br i1 %or.cond, label %both, label %out, !prof [[BOTH:![0-9]+]]
define void @common_destination(i1 %c, i32 %y) {
entry:
  br i1 %c, label %second, label %out, !prof !0
second:
  %d = icmp sgt i32 %y, 0
  br i1 %d, label %both, label %out, !prof !0
both:
  call void @effect(i32 0)
  br label %out
out:
  ret void
}

; CHECK-LABEL: @implied(
; CHECK-NOT:     @effect(i32 2)
; CHECK:       }
define void @implied(i32 %x) {
entry:
  %small = icmp ult i32 %x, 5
  br i1 %small, label %next, label %out
next:
  call void @effect(i32 1)
  %large = icmp ugt i32 %x, 9
  br i1 %large, label %never, label %out
never:
  call void @effect(i32 2)
  br label %out
out:
  ret void
}

; CHECK-LABEL: @known_on_one_edge(
; CHECK:         br i1 %c, label %a, label %out
; CHECK-NOT:     phi
; CHECK:       }
define void @known_on_one_edge(i1 %c, ptr %p) {
entry:
  br i1 %c, label %a, label %join
a:
  %d = load volatile i1, ptr %p
  br label %join
join:
  %both = phi i1 [ false, %entry ], [ %d, %a ]
  br i1 %both, label %then, label %out
then:
  call void @effect(i32 1)
  br label %out
out:
  ret void
}

; CHECK-LABEL: @runs_once(
; CHECK-NEXT:  entry:
; CHECK-NEXT:    call void @effect
; CHECK-NEXT:    ret void
define void @runs_once() {
entry:
  br label %header
header:
  %first = phi i1 [ true, %entry ], [ false, %body ]
  br i1 %first, label %body, label %out
body:
  call void @effect(i32 1)
  br label %header
out:
  ret void
}

; No address of %nameless is ever taken, so it cannot be the target.
; CHECK-LABEL: @computed_goto(
; CHECK:         indirectbr ptr %to, [label %a, label %b]
define void @computed_goto(i1 %c, ptr %p) {
entry:
  %either = select i1 %c, ptr blockaddress(@computed_goto, %a), ptr blockaddress(@computed_goto, %b)
  store ptr %either, ptr %p
  %to = load ptr, ptr %p
  indirectbr ptr %to, [label %a, label %nameless, label %b, label %a]
a:
  call void @effect(i32 1)
  ret void
b:
  call void @effect(i32 2)
  ret void
nameless:
  ret void
}

; CHECK-LABEL: @mirrored(
; CHECK:         [[DIFFER:%.+]] = xor i1 %a, %b
; CHECK-NEXT:    br i1 [[DIFFER]], label %y, label %x
define void @mirrored(i1 %a, i1 %b) {
entry:
  br i1 %a, label %left, label %right
left:
  br i1 %b, label %x, label %y
right:
  br i1 %b, label %y, label %x
x:
  call void @effect(i32 1)
  ret void
y:
  call void @effect(i32 2)
  ret void
}

; CHECK: [[EVEN]] = !{!"branch_weights", i32 3, i32 2}
; CHECK: [[BOTH]] = !{!"branch_weights", i32 9, i32 16}
!0 = !{!"branch_weights", i32 3, i32 2}
!1 = !{!"branch_weights", i32 1, i32 2000}
