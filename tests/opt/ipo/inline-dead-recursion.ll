; RUN: hone opt -S -passes='function(instcombine),cgscc(inline)' -validate %s | FileCheck %s

define void @fill(ptr %given, i32 %value) {
  %own = alloca i32
  %is_missing = icmp eq ptr %given, null
  br i1 %is_missing, label %again, label %plain
again:
  call void @fill(ptr %own, i32 %value)
  call void @fill(ptr %own, i32 %value)
  ret void
plain:
  store i32 %value, ptr %given
  ret void
}

; The test for null is folded only later. To inline the calls behind it would double them in each round.
; CHECK-LABEL: @inlines_once(
; CHECK:         store i32 3, ptr %place
; CHECK-NOT:     store
define i32 @inlines_once() {
  %place = alloca i32
  call void @fill(ptr %place, i32 3)
  %result = load i32, ptr %place
  ret i32 %result
}
