; RUN: hone opt -S -verify-each --validate -passes=sccp %s | FileCheck %s

; Only the optimistic view sees that the edge which would change %x is never taken.
; CHECK-LABEL: @stays_constant(
; CHECK-NOT:   change:
; CHECK:         ret i32 1
define i32 @stays_constant(ptr %p) {
entry:
  br label %loop
loop:
  %x = phi i32 [ 1, %entry ], [ %next, %latch ]
  %other = icmp ne i32 %x, 1
  br i1 %other, label %change, label %latch
change:
  br label %latch
latch:
  %next = phi i32 [ 2, %change ], [ %x, %loop ]
  %again = load volatile i1, ptr %p
  br i1 %again, label %loop, label %exit
exit:
  ret i32 %next
}

; CHECK-LABEL: @range_of_a_phi(
; CHECK:         %wide = zext nneg i32 %x to i64
; CHECK:         ret i1 true
define i1 @range_of_a_phi(i1 %c, ptr %p) {
entry:
  br i1 %c, label %a, label %join
a:
  br label %join
join:
  %x = phi i32 [ 3, %entry ], [ 8, %a ]
  %wide = sext i32 %x to i64
  store i64 %wide, ptr %p
  %small = icmp ult i32 %x, 9
  ret i1 %small
}

; The undef is still there and may be negative, so `nneg` would turn it into poison.
; CHECK-LABEL: @undef_allows_no_flag(
; CHECK:         sext i32 %x to i64
define i64 @undef_allows_no_flag(i1 %c, i8 %byte) {
entry:
  %y = zext i8 %byte to i32
  br i1 %c, label %a, label %join
a:
  br label %join
join:
  %x = phi i32 [ undef, %entry ], [ %y, %a ]
  %wide = sext i32 %x to i64
  ret i64 %wide
}

; An operation on undef need not be undef: each of these has results that it can never give.
; CHECK-LABEL: @operations_on_undef(
; CHECK-NEXT:    store i32 0, ptr %p
; CHECK-NEXT:    store i32 -1, ptr %p
; CHECK-NEXT:    store i64 0, ptr %p
; CHECK-NEXT:    store i1 false, ptr %p
; CHECK-NEXT:    store i32 undef, ptr %p
define void @operations_on_undef(ptr %p) {
  %any = add i32 undef, 1
  %masked = and i32 %any, 6
  store i32 %masked, ptr %p
  %set = or i32 %any, 6
  store i32 %set, ptr %p
  %wide = zext i32 %any to i64
  store i64 %wide, ptr %p
  %below = icmp ult i32 %any, 0
  store i1 %below, ptr %p
  store i32 %any, ptr %p
  ret void
}

; The sum may be poison, and then the freeze gives any number.
; CHECK-LABEL: @freeze_hides_the_range(
; CHECK:         ret i1 %small
define i1 @freeze_hides_the_range(i8 %byte) {
  %x = zext i8 %byte to i32
  %frozen = freeze i32 %x
  %small = icmp ult i32 %frozen, 256
  ret i1 %small
}

; CHECK-LABEL: @members(
; CHECK:         ret i1 false
define i1 @members(i8 %byte) {
  %x = zext i8 %byte to i32
  %pair = call { i32, i1 } @llvm.uadd.with.overflow.i32(i32 %x, i32 1)
  %overflows = extractvalue { i32, i1 } %pair, 1
  ret i1 %overflows
}

; Comparing a NaN may raise an exception that the program looks for.
; CHECK-LABEL: @constrained(
; CHECK-NEXT:    %nan = call
; CHECK-NEXT:    store i1 %nan, ptr %p
; CHECK-NEXT:    ret i1 true
define i1 @constrained(ptr %p) strictfp {
  %less = call i1 @llvm.experimental.constrained.fcmp.f64(double 1.0, double 2.0, metadata !"olt", metadata !"fpexcept.ignore") strictfp
  %nan = call i1 @llvm.experimental.constrained.fcmps.f64(double 0x7FF8000000000000, double 2.0, metadata !"olt", metadata !"fpexcept.strict") strictfp
  store i1 %nan, ptr %p
  ret i1 %less
}
