; RUN: llc -mcpu=gfx900 -filetype=obj %s -o %t.o && ld.lld -shared %t.o -o %t.so
; RUN: hone run --gpu %t.so --kernel scale --grid 2 --block 3 --count buffer:f32:1,2,3,4,5,6,7 f32:0.5 | FileCheck %s --check-prefixes=COUNT,SCALED
; RUN: hone run --gpu --interpret %s --kernel scale --grid 2 --block 3 buffer:f32:1,2,3,4,5,6,7 f32:0.5 | FileCheck %s --check-prefix=SCALED
; COUNT: {{[0-9]+}} instructions: {{[0-9]+}} vector, {{[0-9]+}} memory
; SCALED: buffer 0: 0.5 1 1.5 2 2.5 3 7{{$}}

; A saved buffer can be read back.
; RUN: hone run --gpu %t.so --kernel scale --block 2 --save %t.saved buffer:f32:1/2 f32:3
; RUN: hone run --gpu %t.so --kernel scale --block 3 buffer:f32:5+@%t.saved0 f32:2 | FileCheck %s --check-prefix=FILE
; FILE: buffer 0: 10 6 6{{$}}

; RUN: hone run --gpu %t.so --kernel scale --seed 4 buffer:i8:0/4,3..5/6 f32:1 | FileCheck %s --check-prefix=RANDOM
; RANDOM: buffer 0: 0 0 0 0{{( [345]){6}$}}

; Work-item 1 reads what no one wrote.
; RUN: hone run --gpu --interpret %s --kernel shift --block 2 buffer:i32:0/2 local:12 | FileCheck %s --check-prefix=UNDEF
; UNDEF: buffer 0: 1 ?{{$}}

; RUN: not hone run --gpu %t.so --kernel scale --block 3 buffer:f32:0/2 f32:1 2>&1 | FileCheck %s --check-prefix=BOUNDS
; BOUNDS: error: out of bounds: a read of 4 bytes at offset 8 of a buffer of 8 bytes
; BOUNDS-NEXT: at 0x{{.*}} (scale+0x{{.*}}): global_load_dword
; BOUNDS-NEXT: in wave 0 of workgroup 0
; RUN: not hone run --gpu --interpret %s --kernel scale --block 3 buffer:f32:0/2 f32:1 2>&1 | FileCheck %s --check-prefix=UNDEFINED
; UNDEFINED: undefined behaviour: a read of 4 bytes at offset 8
; UNDEFINED-NEXT: in work-item 2 of workgroup 0

; RUN: not hone run --gpu %t.so 2>&1 | grep 'has 2 kernels: name one'
; RUN: not hone run --gpu --interpret %s --kernel other 2>&1 | grep 'no kernel named other'
; RUN: not hone run --gpu %t.so --kernel scale 2>&1 | grep 'takes 2 arguments, not 0'
; RUN: not hone run --gpu %t.so --kernel scale f32:1 f32:1 2>&1 | grep 'argument 0 must be a buffer, not a value'
; RUN: not hone run --gpu %t.so --kernel scale buffer:f32:0 f64:1 2>&1 | grep 'must have 4 bytes, not 8'
; RUN: not hone run --gpu %t.so --kernel scale buffer:f32:0 7 2>&1 | grep 'expected a type'
; RUN: not hone run --gpu %t.so --kernel scale --block 64,64 buffer:f32:0 f32:1 2>&1 | grep 'at most 1024 work-items'
; RUN: not hone run --gpu %t.so --kernel shift buffer:i32:0 local:70000 2>&1 | grep 'argument 1 is too large'
; RUN: not hone run --gpu %t.o 2>&1 | grep 'must be linked first'
; RUN: not hone run --gpu %s 2>&1 | grep 'not a code object'
; RUN: head -c 300 %t.so | not hone run --gpu - 2>&1 | grep 'cut short'

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @scale(ptr addrspace(1) %data, float %factor) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %size.at = getelementptr i8, ptr addrspace(4) %hidden, i32 12
  %size = load i16, ptr addrspace(4) %size.at
  %wide = zext i16 %size to i32
  %first = mul i32 %group, %wide
  %id = add i32 %first, %item
  %at = getelementptr float, ptr addrspace(1) %data, i32 %id
  %old = load float, ptr addrspace(1) %at
  %new = fmul float %old, %factor
  store float %new, ptr addrspace(1) %at
  ret void
}

define amdgpu_kernel void @shift(ptr addrspace(1) %out, ptr addrspace(3) align 4 %shared) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(3) %shared, i32 %item
  store i32 %item, ptr addrspace(3) %own
  call void @llvm.amdgcn.s.barrier()
  %next = getelementptr i32, ptr addrspace(3) %own, i32 1
  %value = load i32, ptr addrspace(3) %next
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %item
  store i32 %value, ptr addrspace(1) %at
  ret void
}
