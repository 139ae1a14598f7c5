; The interpreter and the emulator share the patterns of these operations, so the answers are spelled out.
; RUN: llc -mcpu=gfx90a -filetype=obj %s -o %t.o && ld.lld -shared %t.o -o %t.so
; RUN: hone run --gpu %t.so --block 8 buffer:i32:0/72 | FileCheck %s
; RUN: hone run --gpu --interpret %s --block 8 buffer:i32:0/72 | FileCheck %s

; CHECK: buffer 0:
; row_shr:2 keeps the old value where there is no such lane; row_shl:1 with bound_ctrl reads 0 from a lane that is off.
; CHECK-SAME: {{^}} -1 -1 10 11 12 13 14 15
; CHECK-SAME: {{^}} 11 12 13 14 15 16 17 0
; quad_perm:[3,2,1,0], in the second bank only.
; CHECK-SAME: {{^}} -1 -1 -1 -1 17 16 15 14
; A swizzle that flips bit 1 of the lane; pulling from lane 2n; pushing to lane n+1.
; CHECK-SAME: {{^}} 12 13 10 11 16 17 14 15
; CHECK-SAME: {{^}} 10 12 14 16 0 0 0 0
; CHECK-SAME: {{^}} 0 10 11 12 13 14 15 16
; Each lane counts the odd lanes before it.
; CHECK-SAME: {{^}} 0 0 1 1 2 2 3 3
; Lane n votes in iteration n mod 4 alone, with the one other lane that does.
; CHECK-SAME: {{^}} 17 34 68 136 17 34 68 136
; After the loop all lanes are together again.
; CHECK-SAME: {{^}} 255 255 255 255 255 255 255 255{{$}}

target triple = "amdgcn-amd-amdhsa"

define internal void @put(ptr addrspace(1) %own, i32 %row, i32 %value) {
  %at = getelementptr [8 x i32], ptr addrspace(1) %own, i32 %row
  store i32 %value, ptr addrspace(1) %at
  ret void
}

define amdgpu_kernel void @lanes(ptr addrspace(1) %out) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  %x = add i32 %lane, 10
  %right = call i32 @llvm.amdgcn.update.dpp.i32(i32 -1, i32 %x, i32 274, i32 15, i32 15, i1 false)
  call void @put(ptr addrspace(1) %own, i32 0, i32 %right)
  %left = call i32 @llvm.amdgcn.update.dpp.i32(i32 -1, i32 %x, i32 257, i32 15, i32 15, i1 true)
  call void @put(ptr addrspace(1) %own, i32 1, i32 %left)
  %quad = call i32 @llvm.amdgcn.update.dpp.i32(i32 -1, i32 %x, i32 27, i32 15, i32 2, i1 false)
  call void @put(ptr addrspace(1) %own, i32 2, i32 %quad)
  %swizzled = call i32 @llvm.amdgcn.ds.swizzle(i32 %x, i32 2079)
  call void @put(ptr addrspace(1) %own, i32 3, i32 %swizzled)
  %from = shl i32 %lane, 3
  %pulled = call i32 @llvm.amdgcn.ds.bpermute(i32 %from, i32 %x)
  call void @put(ptr addrspace(1) %own, i32 4, i32 %pulled)
  %address = shl i32 %lane, 2
  %to = add i32 %address, 4
  %pushed = call i32 @llvm.amdgcn.ds.permute(i32 %to, i32 %x)
  call void @put(ptr addrspace(1) %own, i32 5, i32 %pushed)
  %is_odd = trunc i32 %lane to i1
  %odd = call i64 @llvm.amdgcn.ballot.i64(i1 %is_odd)
  %odd.low = trunc i64 %odd to i32
  %before = call i32 @llvm.amdgcn.mbcnt.lo(i32 %odd.low, i32 0)
  call void @put(ptr addrspace(1) %own, i32 6, i32 %before)
  %turn = and i32 %lane, 3
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %is_turn = icmp eq i32 %i, %turn
  br i1 %is_turn, label %vote, label %latch

vote:
  %voters = call i64 @llvm.amdgcn.ballot.i64(i1 true)
  %voters.low = trunc i64 %voters to i32
  call void @put(ptr addrspace(1) %own, i32 7, i32 %voters.low)
  br label %latch

latch:
  %next = add i32 %i, 1
  %goes_on = icmp ule i32 %next, %lane
  br i1 %goes_on, label %loop, label %done

done:
  %all = call i64 @llvm.amdgcn.ballot.i64(i1 true)
  %all.low = trunc i64 %all to i32
  call void @put(ptr addrspace(1) %own, i32 8, i32 %all.low)
  ret void
}
