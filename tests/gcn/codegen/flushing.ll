; Normal operands whose exact quotient and root hang on a residue that is subnormal.
; RUN: hone llc -mcpu=gfx90a -verify-machineinstrs -filetype=obj %s -o %t.o && ld.lld -shared %t.o -o %t.so
; RUN: hone run --gpu %t.so --kernel k --grid 4 --block 64 buffer:u32:0x0c000000..0x10000000/256 buffer:f32:1..2/256 > %t.got
; RUN: hone run --gpu --interpret %s --kernel k --grid 4 --block 64 buffer:u32:0x0c000000..0x10000000/256 buffer:f32:1..2/256 | diff - %t.got
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %small, ptr addrspace(1) %divisors) "denormal-fp-math-f32"="preserve-sign" {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %p = getelementptr [64 x float], ptr addrspace(1) %small, i32 %group, i32 %item
  %q = getelementptr [64 x float], ptr addrspace(1) %divisors, i32 %group, i32 %item
  %x = load float, ptr addrspace(1) %p
  %y = load float, ptr addrspace(1) %q
  %root = call float @llvm.sqrt.f32(float %x)
  %quotient = fdiv float %x, %y
  store float %root, ptr addrspace(1) %p
  store float %quotient, ptr addrspace(1) %q
  ret void
}
