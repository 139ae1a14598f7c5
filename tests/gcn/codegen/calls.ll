; RUN: hone run --gpu --interpret %s --kernel k --grid 1 --block 8 buffer:i32:0/8 | FileCheck %s
; RUN: hone llc -O0 -mcpu=gfx900 -verify-machineinstrs -filetype=obj %s -o %t.o && ld.lld -shared %t.o -o %t.so
; RUN: hone run --gpu %t.so --kernel k --grid 1 --block 8 buffer:i32:0/8 | FileCheck %s
; RUN: hone llc -O2 -mcpu=gfx942 -verify-machineinstrs -filetype=obj %s -o %t.o && ld.lld -shared %t.o -o %t.so
; RUN: hone run --gpu %t.so --kernel k --grid 1 --block 8 buffer:i32:0/8 | FileCheck %s
target triple = "amdgcn-amd-amdhsa"

; Even lanes call one function and odd lanes another. Each spoils its own copy of the pair, but not the caller's.
; CHECK: 200{{[ ,]+}}100{{[ ,]+}}202{{[ ,]+}}300{{[ ,]+}}204{{[ ,]+}}500{{[ ,]+}}206{{[ ,]+}}700

define internal i32 @sum(ptr addrspace(5) byval([2 x i32]) %pair) {
  %second = getelementptr i32, ptr addrspace(5) %pair, i32 1
  %a = load i32, ptr addrspace(5) %pair
  %b = load i32, ptr addrspace(5) %second
  store volatile i32 0, ptr addrspace(5) %second
  %r = add i32 %a, %b
  %twice = add i32 %r, %b
  ret i32 %twice
}

define internal i32 @product(ptr addrspace(5) byval([2 x i32]) %pair) {
  %second = getelementptr i32, ptr addrspace(5) %pair, i32 1
  %a = load i32, ptr addrspace(5) %pair
  %b = load i32, ptr addrspace(5) %second
  store volatile i32 0, ptr addrspace(5) %second
  %r = mul i32 %a, %b
  ret i32 %r
}

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %pair = alloca [2 x i32], addrspace(5)
  %second = getelementptr i32, ptr addrspace(5) %pair, i32 1
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  store i32 %id, ptr addrspace(5) %pair
  store i32 100, ptr addrspace(5) %second
  %odd = trunc i32 %id to i1
  %callee = select i1 %odd, ptr @product, ptr @sum
  %result = call i32 %callee(ptr addrspace(5) byval([2 x i32]) %pair)
  %kept = load i32, ptr addrspace(5) %second
  %change = sub i32 %kept, 100
  %r = add i32 %result, %change
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}
