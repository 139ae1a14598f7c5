; RUN: hone llc -mcpu=gfx90a -verify-machineinstrs -filetype=obj %s -o %t.o && ld.lld -shared %t.o -o %t.so
; RUN: hone llc -mcpu=gfx90a %s -o - | FileCheck %s
; DEFINE: %{run} = hone run --gpu %t.so --grid 1 --block 1 --kernel
target triple = "amdgcn-amd-amdhsa"

@table = protected addrspace(4) externally_initialized global [4 x i16] [i16 11, i16 22, i16 33, i16 44], align 8

; RUN: %{run} odd_half buffer:i16:0 | FileCheck %s --check-prefix=HALF
; HALF: 22
define amdgpu_kernel void @odd_half(ptr addrspace(1) %out) {
  %v = load i16, ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @table, i64 2)
  store i16 %v, ptr addrspace(1) %out
  ret void
}

; The offset field cannot lead below the base.
; RUN: %{run} backward buffer:i32:5,77,9 i64:2 | FileCheck %s --check-prefix=BACKWARD
; BACKWARD: 77{{[ ,]+}}77
define amdgpu_kernel void @backward(ptr addrspace(1) %p, i64 %i) {
  %end = getelementptr i32, ptr addrspace(1) %p, i64 %i
  %last = getelementptr i32, ptr addrspace(1) %end, i64 -1
  %v = load i32, ptr addrspace(1) %last
  store i32 %v, ptr addrspace(1) %p
  ret void
}

; RUN: %{run} nibbles buffer:i32:0 u8:0x93 | FileCheck %s --check-prefix=NIBBLES
; NIBBLES: 9
define amdgpu_kernel void @nibbles(ptr addrspace(1) %out, <2 x i4> %pair) {
  %second = extractelement <2 x i4> %pair, i32 1
  %v = zext i4 %second to i32
  store i32 %v, ptr addrspace(1) %out
  ret void
}

; A page fault in the second word replays the load, so the first must not land on the address.
; RUN: %{run} straddles buffer:i32:0/2 buffer:i32:1,2,3 | FileCheck %s --check-prefix=STRADDLES
; STRADDLES: 2{{[ ,]+}}3
define amdgpu_kernel void @straddles(ptr addrspace(1) noalias %out, ptr addrspace(4) %in) {
  %second = getelementptr i32, ptr addrspace(4) %in, i64 1
  %v = load i64, ptr addrspace(4) %second, align 4
  store i64 %v, ptr addrspace(1) %out
  ret void
}

; An acquire leaves the scalar cache as it is.
; CHECK-LABEL: {{^}}after_acquire:
; CHECK:         buffer_wbinvl1_vol
; CHECK-NOT:     s_load
; CHECK:         global_load_dword
define amdgpu_kernel void @after_acquire(ptr addrspace(1) %data, ptr addrspace(1) %flag) {
  %ready = load atomic i32, ptr addrspace(1) %flag acquire, align 4
  %v = load i32, ptr addrspace(1) %data
  store i32 %v, ptr addrspace(1) %flag
  ret void
}

; CHECK-LABEL: {{^}}after_fence:
; CHECK:         global_load_dword
define amdgpu_kernel void @after_fence(ptr addrspace(1) %data, ptr addrspace(1) %out) {
  fence syncscope("agent") acquire
  %v = load i32, ptr addrspace(1) %data
  store i32 %v, ptr addrspace(1) %out
  ret void
}

; This one shows only the workgroup's own stores, and there have been none.
; CHECK-LABEL: {{^}}after_barrier:
; CHECK-NOT:     global_load
; CHECK:         s_endpgm
define amdgpu_kernel void @after_barrier(ptr addrspace(1) %data, ptr addrspace(1) %out) {
  fence syncscope("workgroup") acquire
  %v = load i32, ptr addrspace(1) %data
  store i32 %v, ptr addrspace(1) %out
  ret void
}
