; RUN: hone llc -mcpu=gfx90a -verify-machineinstrs -filetype=obj %s -o %t.o && ld.lld -shared %t.o -o %t.so
; RUN: hone run --gpu %t.so --kernel with_own --grid 1 --block 1 --local 8 buffer:i32:0/2 | FileCheck %s
; RUN: hone run --gpu %t.so --kernel without --grid 1 --block 1 --local 8 buffer:i32:0/2 | FileCheck %s
; RUN: hone llc -mcpu=gfx90a -print-resource-usage -filetype=null %s 2>&1 | FileCheck %s --check-prefix=USAGE
target triple = "amdgcn-amd-amdhsa"

; CHECK: 7{{[ ,]+}}42
; USAGE: with_own: {{.*}} 32 bytes of LDS
; USAGE: without: {{.*}} 32 bytes of LDS
; USAGE: no_calls: {{.*}} 0 bytes of LDS

@own = internal addrspace(3) global [5 x i32] poison
@words = external addrspace(3) global [0 x i32]
@same_words = external addrspace(3) global [0 x i32], align 16

define internal ptr addrspace(3) @fill() {
  store i32 42, ptr addrspace(3) @words
  ret ptr addrspace(3) @words
}

define amdgpu_kernel void @with_own(ptr addrspace(1) %out) {
  store volatile i32 7, ptr addrspace(3) @own
  call ptr addrspace(3) @fill()
  %kept = load volatile i32, ptr addrspace(3) @own
  %filled = load i32, ptr addrspace(3) @same_words
  store i32 %kept, ptr addrspace(1) %out
  %second = getelementptr i32, ptr addrspace(1) %out, i32 1
  store i32 %filled, ptr addrspace(1) %second
  ret void
}

define amdgpu_kernel void @without(ptr addrspace(1) %out) {
  %words = call ptr addrspace(3) @fill()
  %filled = load i32, ptr addrspace(3) %words
  store i32 7, ptr addrspace(1) %out
  %second = getelementptr i32, ptr addrspace(1) %out, i32 1
  store i32 %filled, ptr addrspace(1) %second
  ret void
}

define amdgpu_kernel void @no_calls() {
  store i32 1, ptr addrspace(3) @words
  ret void
}
