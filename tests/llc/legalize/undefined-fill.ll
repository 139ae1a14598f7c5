; RUN: hone llc %s -o - | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

; Zig marks all new memory so. Writing it would touch each page.
; CHECK-LABEL: undefined:
; CHECK-NOT:     memset
; CHECK:         ret
define void @undefined(ptr %p, i64 %length) {
  call void @llvm.memset.p0.i64(ptr %p, i8 undef, i64 %length, i1 false)
  ret void
}

; CHECK-LABEL: volatile:
; CHECK:         memset
define void @volatile(ptr %p, i64 %length) {
  call void @llvm.memset.p0.i64(ptr %p, i8 undef, i64 %length, i1 true)
  ret void
}
