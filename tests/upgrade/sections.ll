; RUN: hone opt -S %s | FileCheck %s --implicit-check-not=implicit-section-name

; Until LLVM 19, `#pragma clang section text=...` gave an attribute.
; CHECK: define void @placed() #{{[0-9]+}} section "fast" {
define void @placed() nounwind "implicit-section-name"="fast" {
  ret void
}

; CHECK: define void @plain() {
define void @plain() {
  ret void
}
