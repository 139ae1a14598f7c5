; RUN: hone opt -S -O2 %s | FileCheck %s
target triple = "amdgcn-amd-amdhsa"

; Unrolling frees the array from the stack, though the loop is too long for a CPU's limits.
; CHECK-LABEL: @private_array(
; CHECK-NOT:     alloca
; CHECK:         ret void
define amdgpu_kernel void @private_array(ptr addrspace(1) %p) {
entry:
  %array = alloca [128 x i32], addrspace(5)
  br label %fill
fill:
  %i = phi i32 [ 0, %entry ], [ %next, %fill ]
  %v = load volatile i32, ptr addrspace(1) %p
  %square = mul i32 %v, %v
  %mixed = xor i32 %square, %i
  %to = getelementptr i32, ptr addrspace(5) %array, i32 %i
  store i32 %mixed, ptr addrspace(5) %to
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 128
  br i1 %more, label %fill, label %exit
exit:
  %from = getelementptr i32, ptr addrspace(5) %array, i32 77
  %r = load i32, ptr addrspace(5) %from
  store i32 %r, ptr addrspace(1) %p
  ret void
}

; Two copies of the loop would part the lanes that must meet at the barrier. The counter stays 32 bits wide.
; CHECK-LABEL: @not_unswitched(
; CHECK:         phi i32
; CHECK:         call void @llvm.amdgcn.s.barrier()
; CHECK-NOT:     call void @llvm.amdgcn.s.barrier()
; CHECK:       {{^}}}
define void @not_unswitched(ptr addrspace(1) %p, i1 %c, i32 %n) convergent {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %write, label %latch
write:
  %wide = sext i32 %i to i64
  %to = getelementptr i32, ptr addrspace(1) %p, i64 %wide
  store i32 0, ptr addrspace(1) %to
  br label %latch
latch:
  call void @llvm.amdgcn.s.barrier()
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; LDS is not global memory, and nothing writes constant memory; but a flat pointer may be either of the first two.
; CHECK-LABEL: @spaces(
; CHECK-COUNT-1: load i32, ptr addrspace(4)
; CHECK-NOT:     load i32, ptr addrspace(4)
; CHECK:         store i32 3, ptr %flat
; CHECK-NEXT:    load i32, ptr addrspace(3)
; CHECK-NOT:     load
define i32 @spaces(ptr addrspace(1) %global, ptr addrspace(3) %local, ptr addrspace(4) %constant, ptr %flat) {
  %a = load i32, ptr addrspace(4) %constant
  store i32 1, ptr addrspace(3) %local
  store i32 %a, ptr addrspace(1) %global
  %b = load i32, ptr addrspace(3) %local
  %c = load i32, ptr addrspace(4) %constant
  store i32 3, ptr %flat
  %d = load i32, ptr addrspace(3) %local
  %bc = add i32 %b, %c
  %r = add i32 %bc, %d
  ret i32 %r
}
