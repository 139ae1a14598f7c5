; RUN: hone llc -verify-machineinstrs %s -o - | FileCheck %s --check-prefixes=CHECK,SSE2
; RUN: hone llc -verify-machineinstrs -mcpu=x86-64-v3 %s -o - | FileCheck %s --check-prefixes=CHECK,AVX2
target triple = "x86_64-unknown-linux-gnu"

; x86 has no "not equal", but the select can swap its arms.
; CHECK-LABEL: inverted:
; CHECK:         pcmpeqd
; CHECK-NOT:     pxor
; SSE2:          pandn
; AVX2:          vblendvps %xmm{{[0-9]+}}, %xmm3, %xmm2
define <4 x i32> @inverted(<4 x i32> %a, <4 x i32> %b, <4 x i32> %x, <4 x i32> %y) {
  %differs = icmp ne <4 x i32> %a, %b
  %chosen = select <4 x i1> %differs, <4 x i32> %x, <4 x i32> %y
  ret <4 x i32> %chosen
}

; CHECK-LABEL: counts:
; CHECK:         pcmpgtd
; CHECK-NOT:     pand
; CHECK:         psubd
define <4 x i32> @counts(<4 x i32> %count, <4 x i32> %a, <4 x i32> %b) {
  %greater = icmp sgt <4 x i32> %a, %b
  %one = zext <4 x i1> %greater to <4 x i32>
  %next = add <4 x i32> %count, %one
  ret <4 x i32> %next
}

; CHECK-LABEL: signs:
; CHECK-NOT:     pcmp
; CHECK:         pmovmskb %xmm0, %eax
; CHECK-NEXT:    ret
define i32 @signs(<16 x i8> %bytes) {
  %negative = icmp slt <16 x i8> %bytes, zeroinitializer
  %bits = bitcast <16 x i1> %negative to i16
  %wide = zext i16 %bits to i32
  ret i32 %wide
}

; CHECK-LABEL: minimum:
; CHECK-NOT:     cmp
; CHECK:         minps
define <4 x float> @minimum(<4 x float> %a, <4 x float> %b) {
  %less = fcmp olt <4 x float> %a, %b
  %least = select <4 x i1> %less, <4 x float> %a, <4 x float> %b
  ret <4 x float> %least
}

; For -0 and +0 this gives %a, and minps would give %b.
; CHECK-LABEL: keeps_first_zero:
; CHECK-NOT:     minps
; CHECK:         ret
define <4 x float> @keeps_first_zero(<4 x float> %a, <4 x float> %b) {
  %less = fcmp ole <4 x float> %a, %b
  %least = select <4 x i1> %less, <4 x float> %a, <4 x float> %b
  ret <4 x float> %least
}

; CHECK-LABEL: masked_store:
; SSE2:          movmskps
; SSE2:          testb
; AVX2:          vmaskmovps %xmm0, %xmm{{[0-9]+}}, (%rdi)
define void @masked_store(<4 x i32> %a, <4 x i32> %b, ptr %p) {
  %greater = icmp sgt <4 x i32> %a, %b
  call void @llvm.masked.store(<4 x i32> %a, ptr align 4 %p, <4 x i1> %greater)
  ret void
}

; An undefined condition still chooses whole lanes, so the garbage in its register cannot serve as a mask.
; CHECK-LABEL: undefined_on_one_path:
; CHECK:         pslld $31
define <4 x i32> @undefined_on_one_path(i1 %compares, <4 x i32> %a, <4 x i32> %b) {
entry:
  br i1 %compares, label %compare, label %join
compare:
  %equal = icmp eq <4 x i32> %a, %b
  br label %join
join:
  %mask = phi <4 x i1> [ undef, %entry ], [ %equal, %compare ]
  %chosen = select <4 x i1> %mask, <4 x i32> %a, <4 x i32> %b
  ret <4 x i32> %chosen
}
