; A load through a select becomes two loads, unless a sanitizer would see the one that the program never made.
; RUN: hone opt -passes=instcombine -S %s | FileCheck %s

@a = global i32 0
@b = global i32 0

; CHECK-LABEL: @plain(
; CHECK: select i1 %c, i32
define i32 @plain(i1 %c) {
  %p = select i1 %c, ptr @a, ptr @b
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @watched_for_races(
; CHECK: select i1 %c, ptr @a, ptr @b
define i32 @watched_for_races(i1 %c) sanitize_thread {
  %p = select i1 %c, ptr @a, ptr @b
  %v = load i32, ptr %p
  ret i32 %v
}
