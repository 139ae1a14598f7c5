; RUN: hone llc -O0 -mtriple=amdgcn -mcpu=gfx900 -verify-machineinstrs %s -o - | FileCheck %s
; RUN: hone llc -O2 -mtriple=amdgcn -mcpu=gfx900 -verify-machineinstrs %s -o - | FileCheck %s

; A vertex shader takes `inreg` arguments from s0 and the others from v0, and has no descriptor.
; CHECK-LABEL: {{^}}main:
; CHECK:         v_mul_f32_e32 [[PRODUCT:v[0-9]+]], s2, v0
; CHECK:         global_store_dword v{{[0-9]+}}, [[PRODUCT]], s[0:1]
; CHECK:         s_endpgm
; CHECK-NOT:   amdhsa_kernel
define amdgpu_vs void @main(ptr addrspace(1) inreg %out, float inreg %scale, float %x) {
  %product = fmul float %scale, %x
  store float %product, ptr addrspace(1) %out
  ret void
}

; A shader's inputs may lie beyond the VGPRs that it would otherwise be allowed.
; RUN: echo 'define amdgpu_vs void @wide([100 x float] %%a) { %%x = extractvalue [100 x float] %%a, 99' \
; RUN:   'store float %%x, ptr addrspace(1) null ret void }' \
; RUN:   | hone llc -mtriple=amdgcn-- -verify-machineinstrs | FileCheck %s --check-prefix=WIDE
; WIDE: global_store_dword {{.*}}v99
