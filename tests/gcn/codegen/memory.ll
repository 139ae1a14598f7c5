; RUN: hone llc -mcpu=gfx900 -verify-machineinstrs %s -o - | FileCheck %s --check-prefixes=CHECK,GFX900
; RUN: hone llc -mcpu=gfx942 -verify-machineinstrs %s -o - | FileCheck %s --check-prefixes=CHECK,GFX942
; RUN: hone llc -mcpu=gfx900 -print-resource-usage -filetype=null %s 2>&1 | FileCheck %s --check-prefix=USAGE
target triple = "amdgcn-amd-amdhsa"

@tile = internal addrspace(3) global [256 x float] poison

; The arguments come in one load, the constants leave the index, and the neighbours merge.
; CHECK-LABEL: {{^}}neighbours:
; CHECK:         s_load_dwordx4
; CHECK:         v_mad_i64_i32
; CHECK:         global_load_dwordx2 {{.*}} offset:4
; CHECK-NOT:     global_load
; CHECK:         s_endpgm
define amdgpu_kernel void @neighbours(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %i = sub nsw i32 9, %id
  %x = xor i32 %i, -77
  %i1 = add nsw i32 %x, 1
  %i2 = add nsw i32 %x, 2
  %p1 = getelementptr float, ptr addrspace(1) %p, i32 %i1
  %p2 = getelementptr float, ptr addrspace(1) %p, i32 %i2
  %a = load float, ptr addrspace(1) %p1
  %b = load float, ptr addrspace(1) %p2
  %sum = fadd float %a, %b
  store float %sum, ptr addrspace(1) %q
  ret void
}

; The scalar cache would not see the store, so only the first load may use it.
; CHECK-LABEL: {{^}}scalar_until_written:
; CHECK:         s_load_dword s
; CHECK:         global_store_dword
; CHECK:         global_load_dword
define amdgpu_kernel void @scalar_until_written(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  %a = load i32, ptr addrspace(1) %p
  store i32 %a, ptr addrspace(1) %q
  %b = load i32, ptr addrspace(1) %p
  store volatile i32 %b, ptr addrspace(1) %q
  ret void
}

; The store does not need the loaded value, but must not overtake the load.
; CHECK-LABEL: {{^}}read_before_written:
; CHECK:         s_load_dword s
; CHECK:         s_waitcnt lgkmcnt(0)
; CHECK-NOT:     s_load
; CHECK:         global_store_short
define amdgpu_kernel void @read_before_written(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  %a = load i32, ptr addrspace(1) %p
  store i16 1, ptr addrspace(1) %q
  store i32 %a, ptr addrspace(3) @tile
  ret void
}

; CHECK-LABEL: {{^}}pairs:
; CHECK:         ds_read2_b32 {{.*}} offset1:16
; USAGE:       pairs: {{[0-9]+}} VGPRs, {{[0-9]+}} SGPRs, 0 bytes of scratch, 1024 bytes of LDS, 10 waves per SIMD
define amdgpu_kernel void @pairs(ptr addrspace(1) %q) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p1 = getelementptr float, ptr addrspace(3) @tile, i32 %id
  %p2 = getelementptr float, ptr addrspace(3) %p1, i32 16
  %a = load float, ptr addrspace(3) %p1
  %b = load float, ptr addrspace(3) %p2
  %sum = fadd float %a, %b
  store float %sum, ptr addrspace(1) %q
  ret void
}

; USAGE: small_array: {{.*}} 0 bytes of scratch
define amdgpu_kernel void @small_array(ptr addrspace(1) %q, i32 %i, i32 %j) {
  %array = alloca [4 x i32], addrspace(5)
  %to = getelementptr i32, ptr addrspace(5) %array, i32 %i
  %from = getelementptr i32, ptr addrspace(5) %array, i32 %j
  store i32 5, ptr addrspace(5) %to
  %v = load i32, ptr addrspace(5) %from
  store i32 %v, ptr addrspace(1) %q
  ret void
}

; Each access would take 64 comparisons.
; USAGE: large_array: {{.*}} 256 bytes of scratch
define amdgpu_kernel void @large_array(ptr addrspace(1) %q, i32 %i, i32 %j) {
  %array = alloca [64 x i32], addrspace(5)
  %to = getelementptr i32, ptr addrspace(5) %array, i32 %i
  %from = getelementptr i32, ptr addrspace(5) %array, i32 %j
  store i32 5, ptr addrspace(5) %to
  %v = load i32, ptr addrspace(5) %from
  store i32 %v, ptr addrspace(1) %q
  ret void
}

; The emulator has no caches, so the memory model is pinned here.
; CHECK-LABEL: {{^}}across_the_device:
; CHECK:         global_store_dword
; GFX942:        buffer_wbl2 sc1
; CHECK:         s_waitcnt vmcnt(0)
; CHECK:         global_atomic_add
; CHECK-NEXT:    s_waitcnt vmcnt(0)
; GFX900-NEXT:   buffer_wbinvl1_vol
; GFX942-NEXT:   buffer_inv sc1
; GFX900:        global_load_dword {{.*}} glc
; GFX942:        global_load_dword {{.*}} sc1
define amdgpu_kernel void @across_the_device(ptr addrspace(1) %p, ptr addrspace(1) %flag) {
  store i32 1, ptr addrspace(1) %p
  atomicrmw add ptr addrspace(1) %flag, i32 1 syncscope("agent") acq_rel
  load atomic i32, ptr addrspace(1) %p syncscope("agent") monotonic, align 4
  ret void
}

; A workgroup shares its vector cache, so there is nothing to discard.
; CHECK-LABEL: {{^}}within_the_workgroup:
; CHECK:         ds_write_b32
; CHECK-NEXT:    s_waitcnt lgkmcnt(0)
; CHECK-NOT:     buffer_
; CHECK:         s_endpgm
define amdgpu_kernel void @within_the_workgroup() {
  store i32 1, ptr addrspace(3) @tile
  fence syncscope("workgroup") acq_rel
  ret void
}
