; Which operations on memory are done in line, and which are left to the library.
; RUN: hone llc -O2 -mtriple=x86_64-linux-gnu %s -o - | FileCheck %s

declare i32 @memcmp(ptr, ptr, i64)
declare double @sqrt(double)

; CHECK-LABEL: overlapping_moves:
; CHECK-DAG: movups (%rsi),
; CHECK-DAG: movups 13(%rsi),
; CHECK-NOT: memcpy
; CHECK:     ret
define void @overlapping_moves(ptr %to, ptr %from) {
  call void @llvm.memcpy(ptr %to, ptr %from, i64 29, i1 false)
  ret void
}

; No byte of a volatile copy may be touched twice.
; CHECK-LABEL: volatile_moves:
; CHECK-NOT: 3(%rsi)
; CHECK:     6(%rsi)
define void @volatile_moves(ptr %to, ptr %from) {
  call void @llvm.memcpy(ptr %to, ptr %from, i64 7, i1 true)
  ret void
}

; CHECK-LABEL: long_copy:
; CHECK: jmp memcpy
define void @long_copy(ptr %to, ptr %from) {
  tail call void @llvm.memcpy(ptr %to, ptr %from, i64 1000, i1 false)
  ret void
}

; The inline form promises to call nothing.
; CHECK-LABEL: never_calls:
; CHECK-NOT: memcpy
; CHECK:     ret
define void @never_calls(ptr %to, ptr %from, i64 %size) {
  call void @llvm.memcpy.inline(ptr %to, ptr %from, i64 %size, i1 false)
  ret void
}

; CHECK-LABEL: are_equal:
; CHECK-NOT: {{memcmp|bswap}}
; CHECK:     ret
define i1 @are_equal(ptr %a, ptr %b) {
  %order = call i32 @memcmp(ptr %a, ptr %b, i64 20)
  %r = icmp eq i32 %order, 0
  ret i1 %r
}

; CHECK-LABEL: not_the_builtin:
; CHECK: call{{q?}} memcmp
define i32 @not_the_builtin(ptr %a, ptr %b) {
  %r = call i32 @memcmp(ptr %a, ptr %b, i64 4) nobuiltin
  ret i32 %r
}

; The call stays, for negative numbers, to set errno.
; CHECK-LABEL: root:
; CHECK-DAG: sqrtsd
; CHECK-DAG: {{call|jmp}}{{q?}} sqrt
define double @root(double %x) {
  %r = call double @sqrt(double %x)
  ret double %r
}
