; A target's intrinsic on vectors that no lowering knows is refused, and not taken for another.
; RUN: not hone llc -mtriple=x86_64-linux-gnu %s -o - 2>&1 | FileCheck %s
; CHECK: cannot compile the intrinsic llvm.aarch64.unheard.of

declare <4 x i32> @llvm.aarch64.unheard.of(<4 x i32>, <4 x i32>)

define <4 x i32> @f(<4 x i32> %a) {
  %r = call <4 x i32> @llvm.aarch64.unheard.of(<4 x i32> %a, <4 x i32> %a)
  ret <4 x i32> %r
}
