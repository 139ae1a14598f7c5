; RUN: hone llc -verify-machineinstrs %s -o - | FileCheck %s --check-prefixes=CHECK,SSE2
; RUN: hone llc -verify-machineinstrs -mcpu=x86-64-v3 %s -o - | FileCheck %s --check-prefixes=CHECK,AVX2
target triple = "x86_64-unknown-linux-gnu"

; Without AVX, an operand in memory must be aligned.
; CHECK-LABEL: folds_loads:
; SSE2:          movups (%rdi)
; AVX2:          vaddps (%rdi)
; CHECK:         mulps (%rsi)
define <4 x float> @folds_loads(<4 x float> %x, ptr %p, ptr %q) {
  %loose = load <4 x float>, ptr %p, align 4
  %sum = fadd <4 x float> %x, %loose
  %aligned = load <4 x float>, ptr %q, align 16
  %product = fmul <4 x float> %sum, %aligned
  ret <4 x float> %product
}

; The byte after the last lane may be on another page.
; CHECK-LABEL: three_lanes:
; CHECK-DAG:     movsd (%rdi)
; CHECK-DAG:     8(%rdi)
; CHECK-NOT:     movups
; CHECK:         ret
define <3 x float> @three_lanes(ptr %p) {
  %loaded = load <3 x float>, ptr %p, align 4
  ret <3 x float> %loaded
}

; CHECK-LABEL: interleaves:
; CHECK:         punpckhbw %xmm1, %xmm0
; CHECK-NEXT:    ret
define <16 x i8> @interleaves(<16 x i8> %a, <16 x i8> %b) {
  %mixed = shufflevector <16 x i8> %a, <16 x i8> %b, <16 x i32> <i32 8, i32 24, i32 9, i32 25, i32 10, i32 26, i32 11, i32 27, i32 12, i32 28, i32 13, i32 29, i32 14, i32 30, i32 15, i32 31>
  ret <16 x i8> %mixed
}

; CHECK-LABEL: splices:
; SSE2-COUNT-4:  shufps
; AVX2:          vperm2f128 $33
; AVX2-NEXT:     vpalignr $12
; CHECK-NOT:     vzeroupper
; CHECK:         ret
define <8 x i32> @splices(<8 x i32> %a, <8 x i32> %b) {
  %spliced = shufflevector <8 x i32> %a, <8 x i32> %b, <8 x i32> <i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14>
  ret <8 x i32> %spliced
}

; CHECK-LABEL: stores_upper_lane:
; CHECK:         movhps %xmm0, (%rdi)
; CHECK-NEXT:    ret
define void @stores_upper_lane(<2 x double> %pair, ptr %p) {
  %upper = extractelement <2 x double> %pair, i64 1
  store double %upper, ptr %p
  ret void
}

declare void @plain()
declare void @takes_ymm(<8 x float>)

; CHECK-LABEL: clears_upper_halves:
; CHECK-NOT:     vzeroupper
; CHECK:         call takes_ymm
; AVX2:          vzeroupper
; CHECK:         call plain
; CHECK-NOT:     vzeroupper
; CHECK:         ret
define void @clears_upper_halves(ptr %p) {
  %loaded = load <8 x float>, ptr %p
  call void @takes_ymm(<8 x float> %loaded)
  call void @plain()
  ret void
}

; The pool holds only the one float, which is neither large enough nor aligned for a whole register.
; CHECK-LABEL: pooled_scalar:
; CHECK:         movss .L{{.*}}(%rip), %xmm1
; CHECK-NEXT:    subps %xmm1, %xmm0
define <4 x float> @pooled_scalar(<4 x float> %x) {
  %scalar = freeze float 1.5
  %vector = insertelement <4 x float> poison, float %scalar, i32 0
  %difference = fsub <4 x float> %x, %vector
  ret <4 x float> %difference
}

; The caller counts on the upper halves of the registers that are not saved, too.
; CHECK-LABEL: preserves_all:
; CHECK-NOT:     vzeroupper
; CHECK:         ret
define preserve_allcc void @preserves_all(ptr %from, ptr %to) {
  %lanes = load <8 x float>, ptr %from
  store <8 x float> %lanes, ptr %to
  ret void
}

; Rounded upward, -(a * b) is not (-a) * b.
; CHECK-LABEL: strict_negated_product:
; SSE2:          xorps
; SSE2:          mulss
; SSE2:          addss
; AVX2:          vfnmadd
define float @strict_negated_product(float %a, float %b, float %c) strictfp {
  %negated = fneg float %a
  %sum = call float @llvm.experimental.constrained.fmuladd(float %negated, float %b, float %c,
      metadata !"round.upward", metadata !"fpexcept.strict") strictfp
  ret float %sum
}
