; `captures(none)` lets a callee keep a pointer in memory until it returns, so what it loads may be that pointer.
; RUN: hone opt -passes=inline,gvn -S %s | FileCheck %s

declare void @shuffle(ptr)

define internal i32 @keeps_a_copy(ptr noalias captures(none) %p) {
  %holder = alloca ptr
  store ptr %p, ptr %holder
  call void @shuffle(ptr %holder)
  %copy = load ptr, ptr %holder
  store i32 1, ptr %p
  store i32 2, ptr %copy
  %seen = load i32, ptr %p
  ret i32 %seen
}

; CHECK-LABEL: @through_a_copy(
; CHECK: ret i32 %seen
define i32 @through_a_copy(ptr %p) {
  %result = call i32 @keeps_a_copy(ptr %p)
  ret i32 %result
}

define internal i32 @keeps_no_copy(ptr noalias %p, ptr %holder) {
  %other = load ptr, ptr %holder
  store i32 1, ptr %p
  store i32 2, ptr %other
  %seen = load i32, ptr %p
  ret i32 %seen
}

; CHECK-LABEL: @through_another_pointer(
; CHECK: ret i32 1
define i32 @through_another_pointer(ptr %p, ptr %holder) {
  %result = call i32 @keeps_no_copy(ptr %p, ptr %holder)
  ret i32 %result
}
