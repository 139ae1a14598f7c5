; A processor is for functions that name none. Features follow each function's own, and need no plus sign.
; RUN: hone opt -S -mcpu=haswell -mattr=bmi,-fma %s | FileCheck %s
; CHECK: attributes #0 = { "target-cpu"="haswell" "target-features"="+bmi,-fma" }
; CHECK: attributes #1 = { "target-cpu"="x86-64" "target-features"="+ssse3,+bmi,-fma" }

; The optimizer sees them too.
; RUN: hone compile -S -mcpu=haswell %s -o - | FileCheck %s --check-prefixes=BOTH,ONE
; RUN: hone compile -S -mattr=avx2 %s -o - | FileCheck %s --check-prefixes=BOTH,TWO
; BOTH-LABEL: plain:
; BOTH:       vpaddd {{.*}}ymm
; BOTH-LABEL: particular:
; ONE-NOT:    ymm
; TWO:        vpaddd {{.*}}ymm

; RUN: hone opt -S -mtriple=x86_64-linux-gnu -mcpu=native %s | FileCheck %s --check-prefix=NATIVE
; NATIVE: target triple = "x86_64-linux-gnu"
; NATIVE: "target-cpu"="x86-64" "target-features"="+sse3,+ssse3

; RUN: hone llc -mcpu=haswel %s -o %t.s 2>&1 | grep "warning: the processor 'haswel' is unknown"
; RUN: not grep ymm %t.s

; A feature's case does not matter. One that is unknown has no effect, however it begins.
; RUN: hone llc -mattr=+AVX2 %s -o - | grep ymm
; RUN: hone llc -mattr=+avx512typo %s -o %t.s 2>&1 | grep "warning: the feature '+avx512typo' is unknown"
; RUN: not grep ymm %t.s

; A GPU's code object names its processor even if it has no function.
; RUN: hone llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a -mattr=XNACK /dev/null -o - | grep gfx90a:xnack+

define void @plain(ptr %numbers) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %place = getelementptr inbounds i32, ptr %numbers, i64 %i
  %old = load i32, ptr %place
  %new = add i32 %old, 7
  store i32 %new, ptr %place
  %next = add nuw i64 %i, 1
  %is_done = icmp eq i64 %next, 4096
  br i1 %is_done, label %done, label %loop
done:
  ret void
}

define void @particular(ptr %numbers) "target-cpu"="x86-64" "target-features"="+ssse3" {
  %old = load <8 x i32>, ptr %numbers
  %new = add <8 x i32> %old, splat (i32 7)
  store <8 x i32> %new, ptr %numbers
  ret void
}
