; RUN: hone opt -S -passes=inline -validate %s | FileCheck %s

; A negative count is taken as its magnitude.
define internal i32 @shift(i32 %x, i32 %count) {
  %is_negative = icmp slt i32 %count, 0
  br i1 %is_negative, label %again, label %plain
again:
  %magnitude = sub nsw i32 0, %count
  %other = call i32 @shift(i32 %x, i32 %magnitude)
  ret i32 %other
plain:
  %shifted = shl i32 %x, %count
  ret i32 %shifted
}

; CHECK-LABEL: @rules_recursion_out(
; CHECK-NOT:     call
; CHECK:         shl i32 %x, 3
define i32 @rules_recursion_out(i32 %x) {
  %result = call i32 @shift(i32 %x, i32 3)
  ret i32 %result
}

; CHECK-LABEL: @recurses(
; CHECK-NEXT:    call i32 @shift(i32 %x, i32 -3)
define i32 @recurses(i32 %x) {
  %result = call i32 @shift(i32 %x, i32 -3)
  ret i32 %result
}

; CHECK-LABEL: @may_recurse(
; CHECK-NEXT:    call i32 @shift(i32 %x, i32 %count)
define i32 @may_recurse(i32 %x, i32 %count) {
  %result = call i32 @shift(i32 %x, i32 %count)
  ret i32 %result
}
