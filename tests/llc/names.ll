; Code does not depend on local names, which are skipped unless they will be shown.
; RUN: hone opt %s -o %t.bc
; RUN: hone llc %s -o - | FileCheck %s
; RUN: hone llc %t.bc -o - | FileCheck %s
; RUN: hone llc -print-after-all %t.bc -o - 2>%t.steps | FileCheck %s
; RUN: FileCheck %s --check-prefix=STEPS < %t.steps

target triple = "x86_64-pc-linux-gnu"

; CHECK: leal 7(%rdi), %eax
; STEPS: %total = add i32 %count, 7
define i32 @named(i32 %count, ptr %out) {
  store ptr blockaddress(@named, %landing), ptr %out
  br label %landing
landing:
  %total = add i32 %count, 7
  ret i32 %total
}
