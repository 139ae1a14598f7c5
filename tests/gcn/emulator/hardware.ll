; What the hardware does beyond the IR's meaning, so that the interpreter cannot judge it.
; RUN: llc -mcpu=gfx90a -filetype=obj %s -o %t.o && ld.lld -shared %t.o -o %t.gfx90a
; RUN: llc -mcpu=gfx942 -filetype=obj %s -o %t.o && ld.lld -shared %t.o -o %t.gfx942
; DEFINE: %{gfx90a} = hone run --gpu %t.gfx90a --block 1 --kernel
; DEFINE: %{gfx942} = hone run --gpu %t.gfx942 --block 1 --kernel
target triple = "amdgcn-amd-amdhsa"

; The answers are those that LLVM folds the intrinsic to. The last is subnormal.
; RUN: %{gfx90a} two_over_pi buffer:u64:0 f64:1 i32:0 | FileCheck %s -DBITS=4603909380684499074 --check-prefix=PI
; RUN: %{gfx90a} two_over_pi buffer:u64:0 f64:1e30 i32:2 | FileCheck %s -DBITS=3925331021209542629 --check-prefix=PI
; RUN: %{gfx90a} two_over_pi buffer:u64:0 f64:1e300 i32:1 | FileCheck %s -DBITS=695748843110272626 --check-prefix=PI
; RUN: %{gfx90a} two_over_pi buffer:u64:0 f64:1 i32:20 | FileCheck %s -DBITS=10570 --check-prefix=PI
; PI: : [[BITS]]{{$}}
define amdgpu_kernel void @two_over_pi(ptr addrspace(1) %out, double %angle, i32 %segment) {
  %bits = call double @llvm.amdgcn.trig.preop.f64(double %angle, i32 %segment)
  store double %bits, ptr addrspace(1) %out
  ret void
}

; The bits 1 and 2 are subnormals.
; FLUSHED: : 0{{$}}
; KEPT: : 3{{$}}
; RUN: %{gfx90a} global_sum buffer:i32:1 i32:2 | FileCheck %s --check-prefix=FLUSHED
; RUN: %{gfx942} global_sum buffer:i32:1 i32:2 | FileCheck %s --check-prefix=KEPT
define amdgpu_kernel void @global_sum(ptr addrspace(1) %sum, float %term) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr float, ptr addrspace(1) %sum, i32 %id
  atomicrmw fadd ptr addrspace(1) %own, float %term syncscope("agent") monotonic,
      !amdgpu.ignore.denormal.mode !{}, !amdgpu.no.fine.grained.memory !{}
  ret void
}

@sums = addrspace(3) global [64 x float] poison

; RUN: %{gfx942} local_sum buffer:i32:0 i32:1 | FileCheck %s --check-prefix=FLUSHED
define amdgpu_kernel void @local_sum(ptr addrspace(1) %out, float %term) "denormal-fp-math-f32"="preserve-sign" {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr float, ptr addrspace(3) @sums, i32 %id
  store float %term, ptr addrspace(3) %own
  atomicrmw fadd ptr addrspace(3) %own, float %term monotonic
  %sum = load float, ptr addrspace(3) %own
  store float %sum, ptr addrspace(1) %out
  ret void
}

@page = protected addrspace(1) global i32 0, align 4096

; RUN: %{gfx90a} page_offset buffer:i64:1 i64:4095 | FileCheck %s --check-prefix=ALIGNED
; ALIGNED: : 0{{$}}
define amdgpu_kernel void @page_offset(ptr addrspace(1) %out, i64 %mask) {
  %offset = and i64 ptrtoint (ptr addrspace(1) @page to i64), %mask
  store i64 %offset, ptr addrspace(1) %out
  ret void
}
