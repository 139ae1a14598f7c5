; RUN: hone llc -mcpu=gfx900 -verify-machineinstrs %s -o - | FileCheck %s --check-prefixes=CHECK,GFX900
; RUN: hone llc -mcpu=gfx90a -verify-machineinstrs %s -o - | FileCheck %s --check-prefixes=CHECK,GFX90A
target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: {{^}}fuses:
; CHECK:         v_lshl_add_u32 v0, v0, 2, v1
define i32 @fuses(i32 %a, i32 %b) {
  %shifted = shl i32 %a, 2
  %sum = add i32 %shifted, %b
  ret i32 %sum
}

; The shift is wanted anyway.
; CHECK-LABEL: {{^}}shared_shift:
; CHECK-NOT:     v_lshl_add_u32
; CHECK:         s_setpc_b64
define i32 @shared_shift(i32 %a, i32 %b) {
  %shifted = shl i32 %a, 2
  %sum = add i32 %shifted, %b
  %r = mul i32 %sum, %shifted
  ret i32 %r
}

; CHECK-LABEL: {{^}}third_byte:
; CHECK:         v_add_u32_sdwa {{.*}} src0_sel:BYTE_2
define i32 @third_byte(i32 %a, i32 %b) {
  %shifted = lshr i32 %a, 16
  %byte = and i32 %shifted, 255
  %sum = add i32 %byte, %b
  ret i32 %sum
}

; CHECK-LABEL: {{^}}halves:
; CHECK:         v_pk_mul_f16 v0, v0, v1 op_sel:[0,1]
; CHECK-NOT:     v_
; CHECK:         s_setpc_b64
define <2 x half> @halves(<2 x half> %a, <2 x half> %b) {
  %high = shufflevector <2 x half> %b, <2 x half> poison, <2 x i32> <i32 1, i32 1>
  %r = fmul <2 x half> %a, %high
  ret <2 x half> %r
}

; An inline constant fills only the low half.
; CHECK-LABEL: {{^}}floats:
; GFX900-COUNT-2: v_mul_f32
; GFX90A:        v_pk_mul_f32 v[0:1], v[0:1], 4.0 op_sel_hi:[1,0]
define <2 x float> @floats(<2 x float> %a) {
  %r = fmul <2 x float> %a, splat (float 4.0)
  ret <2 x float> %r
}

; CHECK-LABEL: {{^}}exact_quotient:
; CHECK:         v_div_fixup_f32
define float @exact_quotient(float %a, float %b) {
  %r = fdiv float %a, %b
  ret float %r
}

; CHECK-LABEL: {{^}}rough_quotients:
; CHECK-NOT:     v_div_
; CHECK:         s_setpc_b64
define <2 x float> @rough_quotients(<2 x float> %a, <2 x float> %b) {
  %r = fdiv <2 x float> %a, %b, !fpmath !{float 2.5}
  ret <2 x float> %r
}

; The reciprocal is taken once, before the loop.
; CHECK-LABEL: {{^}}invariant_divisor:
; CHECK:         v_rcp_f32
; CHECK:       [[LOOP:.LBB[0-9_]+]]:
; CHECK-NOT:     v_rcp
; CHECK:         s_cbranch_execnz [[LOOP]]
define i32 @invariant_divisor(i32 %n, i32 %d) {
entry:
  br label %loop
loop:
  %x = phi i32 [ %n, %entry ], [ %q, %loop ]
  %q = udiv i32 %x, %d
  %more = icmp ugt i32 %q, 9
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %q
}

; CHECK-LABEL: {{^}}strides:
; CHECK:         v_mul_lo_u32
; CHECK-NOT:     v_mul_lo_u32
; CHECK:         s_setpc_b64
define i32 @strides(i32 %start, i32 %i, i32 %stride) {
  %p0 = mul i32 %i, %stride
  %a0 = add i32 %start, %p0
  %i1 = add i32 %i, 1
  %p1 = mul i32 %i1, %stride
  %a1 = add i32 %start, %p1
  %r = xor i32 %a0, %a1
  ret i32 %r
}
