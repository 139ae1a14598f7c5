; RUN: hone opt -S -verify-each --validate -passes=ipsccp %s | FileCheck %s

@mode = internal global i32 4
@shared = internal global i32 4
@pointer = global ptr @escapes
@alias_of_shared = global ptr @shared

; CHECK-LABEL: @doubles(
; CHECK-NEXT:    ret i32 42
define internal i32 @doubles(i32 %x) {
  %y = shl i32 %x, 1
  ret i32 %y
}

; It may be called through @pointer with anything.
; CHECK-LABEL: @escapes(
; CHECK-NEXT:    ret i32 %x
define internal i32 @escapes(i32 %x) {
  ret i32 %x
}

; The linker may pick a copy that resolved an undef differently.
define linkonce_odr i32 @one_of_many() {
  ret i32 5
}

; CHECK-LABEL: @gets_a_copy(
; CHECK-NEXT:    store i32 0, ptr %p
define internal void @gets_a_copy(ptr byval(i32) %p) {
  store i32 0, ptr %p
  ret void
}

; CHECK-LABEL: define internal void @two_calls(i32 range(i32 1, 4) %x)
define internal void @two_calls(i32 %x) {
  ret void
}

; CHECK-LABEL: @caller(
; CHECK:         store i32 42, ptr %out
; CHECK:         store i32 %b, ptr %out
; CHECK:         store i32 %c, ptr %out
; CHECK-NEXT:    store i32 4, ptr %out
; CHECK:         store i32 %e, ptr %out
define void @caller(ptr %out) {
  %a = call i32 @doubles(i32 21)
  store i32 %a, ptr %out
  %b = call i32 @escapes(i32 21)
  store i32 %b, ptr %out
  %c = call i32 @one_of_many()
  store i32 %c, ptr %out
  store i32 4, ptr @mode
  %d = load i32, ptr @mode
  store i32 %d, ptr %out
  %e = load i32, ptr @shared
  store i32 %e, ptr %out
  call void @gets_a_copy(ptr byval(i32) @shared)
  call void @two_calls(i32 1)
  call void @two_calls(i32 3)
  ret void
}

; It reads @shared by name now, and both its attribute and its call's must allow that.
; CHECK-LABEL: @reads_its_argument(
; CHECK-SAME:    [[WIDER:#[0-9]+]]
; CHECK-NEXT:    load i32, ptr @shared
define internal i32 @reads_its_argument(ptr %p) memory(argmem: read) {
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK: call i32 @reads_its_argument(ptr @shared) [[WIDER]]
define i32 @passes_a_global() {
  %v = call i32 @reads_its_argument(ptr @shared) memory(argmem: read)
  ret i32 %v
}

; CHECK: attributes [[WIDER]] = { memory(read, inaccessiblemem: none
