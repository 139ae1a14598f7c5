; A thunk passes on all of each vector register, even after a call that destroys them.
; RUN: hone llc -O0 -verify-machineinstrs -mattr=+avx %s -o - | FileCheck %s
; RUN: hone llc -O2 -verify-machineinstrs -mattr=+avx %s -o - | FileCheck %s
; RUN: not hone llc -mattr=+avx512f %s -o /dev/null 2>&1 | FileCheck %s --check-prefix=ZMM
target triple = "x86_64-linux-gnu"

declare void @note()
declare void @target(ptr, ...)

; CHECK-LABEL: thunk:
; CHECK:         vmov{{[au]}}ps %ymm7, {{.*}}(%r{{[sb]}}p)
; CHECK:         call{{.*}} note
; CHECK:         vmov{{[au]}}ps {{.*}}(%r{{[sb]}}p), %ymm7
; CHECK-NOT:     vzeroupper
; CHECK:         jmp target
; ZMM: a thunk that may have to pass on zmm registers
define void @thunk(ptr %this, ...) "thunk" {
  call void @note()
  musttail call void (ptr, ...) @target(ptr %this, ...)
  ret void
}
