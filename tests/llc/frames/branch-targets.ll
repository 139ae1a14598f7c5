; Under cf-protection, a jump through a table and a call marked nocf_check are not tracked; other indirect calls are.
; RUN: hone llc %s -o - | FileCheck %s

target triple = "x86_64-pc-linux-gnu"

; CHECK-LABEL: table:
; CHECK:         endbr64
; CHECK:         notrack jmp
; CHECK-NOT:     endbr64
; CHECK:         .size table
define i32 @table(i32 %x) {
  switch i32 %x, label %other [ i32 0, label %p  i32 1, label %q  i32 2, label %r  i32 3, label %s ]
p: ret i32 5
q: ret i32 6
r: ret i32 9
s: ret i32 2
other: ret i32 0
}

; CHECK-LABEL: calls:
; CHECK:         notrack call
; CHECK-NOT:     notrack
; CHECK:         call
define void @calls(ptr %f) {
  call void %f() nocf_check
  call void %f()
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 8, !"cf-protection-branch", i32 1}
