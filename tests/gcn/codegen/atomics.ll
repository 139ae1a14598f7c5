; RUN: hone llc -mcpu=gfx90a -verify-machineinstrs %s -o - | FileCheck %s --check-prefixes=CHECK,GFX90A
; RUN: hone llc -mcpu=gfx942 -verify-machineinstrs %s -o - | FileCheck %s --check-prefixes=CHECK,GFX942
target triple = "amdgcn-amd-amdhsa"

; The bus to the host has no `or`.
; CHECK-LABEL: {{^}}maybe_remote:
; CHECK:         global_atomic_add
; CHECK:         global_atomic_cmpswap
; GFX90A:        global_atomic_cmpswap
; GFX942:        global_atomic_xor
; CHECK:         global_atomic_and
define void @maybe_remote(ptr addrspace(1) %p) {
  atomicrmw add ptr addrspace(1) %p, i32 1 monotonic
  atomicrmw or ptr addrspace(1) %p, i32 1 monotonic
  atomicrmw xor ptr addrspace(1) %p, i32 1 syncscope("agent") monotonic
  atomicrmw and ptr addrspace(1) %p, i32 1 monotonic, !amdgpu.no.remote.memory !{}
  ret void
}

; CHECK-LABEL: {{^}}sums:
; GFX90A:        global_atomic_cmpswap
; GFX942:        global_atomic_add_f32
; CHECK:         global_atomic_add_f32
; CHECK:         global_atomic_add_f64
; CHECK:         global_atomic_cmpswap_x2
; CHECK:         ds_add_f64
define void @sums(ptr addrspace(1) %p, ptr addrspace(3) %local) {
  atomicrmw fadd ptr addrspace(1) %p, float 1.0 monotonic, !amdgpu.no.fine.grained.memory !{}
  atomicrmw fadd ptr addrspace(1) %p, float 1.0 monotonic, !amdgpu.no.fine.grained.memory !{}, !amdgpu.ignore.denormal.mode !{}
  atomicrmw fadd ptr addrspace(1) %p, double 1.0 monotonic, !amdgpu.no.fine.grained.memory !{}
  atomicrmw fadd ptr addrspace(1) %p, double 1.0 monotonic
  atomicrmw fadd ptr addrspace(3) %local, double 1.0 monotonic
  ret void
}

; CHECK-LABEL: {{^}}never_private:
; CHECK-NOT:     src_private_base
; CHECK:         flat_atomic_add_x2
define void @never_private(ptr %p) {
  atomicrmw add ptr %p, i64 1 monotonic, !noalias.addrspace !{i32 5, i32 6}
  ret void
}

; RUN: hone llc -mcpu=gfx900 -verify-machineinstrs -filetype=obj %s -o %t.o && ld.lld -shared %t.o -o %t.so
; RUN: hone run --gpu %t.so --kernel maybe_private --grid 1 --block 2 buffer:i64:100,0 | FileCheck %s --check-prefix=PRIVATE
; PRIVATE: 205{{[ ,]+}}85
define amdgpu_kernel void @maybe_private(ptr addrspace(1) %data) {
  %own = alloca i64, addrspace(5)
  store i64 40, ptr addrspace(5) %own
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %is_odd = trunc i32 %id to i1
  %private = addrspacecast ptr addrspace(5) %own to ptr
  %global = addrspacecast ptr addrspace(1) %data to ptr
  %p = select i1 %is_odd, ptr %private, ptr %global
  %old = atomicrmw add ptr %p, i64 5 monotonic
  %new = load i64, ptr %p
  %sum = add i64 %old, %new
  %to = getelementptr i64, ptr addrspace(1) %data, i32 %id
  store i64 %sum, ptr addrspace(1) %to
  ret void
}
