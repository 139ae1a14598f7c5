; What the wave does must not disturb the lanes that sit it out, nor depend on what they hold.
; RUN: hone llc -O0 -mcpu=gfx900 -verify-machineinstrs -filetype=obj %s -o %t.o && ld.lld -shared %t.o -o %t-0.so
; RUN: hone llc -O2 -mcpu=gfx942 -verify-machineinstrs -filetype=obj %s -o %t.o && ld.lld -shared %t.o -o %t-2.so
; RUN: hone llc -mcpu=gfx900 %s -o - | FileCheck %s
target triple = "amdgcn-amd-amdhsa"

define internal void @leaf() noinline {
  ret void
}

; It keeps its return address in the lanes of a VGPR, which it saves for all lanes.
define internal void @caller() noinline {
  call void @leaf()
  ret void
}

; RUN: hone run --gpu %t-0.so --kernel large_stack_waits --grid 1 --block 2 buffer:i32:0/2 | FileCheck %s --check-prefix=STACK
; RUN: hone run --gpu %t-2.so --kernel large_stack_waits --grid 1 --block 2 buffer:i32:0/2 | FileCheck %s --check-prefix=STACK
; STACK: 1234{{[ ,]+}}1234
define amdgpu_kernel void @large_stack_waits(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %last = mul i32 %id, 4
  %count = add i32 %last, 1
  %array = alloca i32, i32 %count, addrspace(5)
  %place = getelementptr i32, ptr addrspace(5) %array, i32 %last
  store volatile i32 1234, ptr addrspace(5) %place
  %is_small = icmp eq i32 %id, 0
  br i1 %is_small, label %calls, label %done
calls:
  call void @caller()
  br label %done
done:
  %v = load volatile i32, ptr addrspace(5) %place
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %v, ptr addrspace(1) %to
  ret void
}

; v_writelane ignores EXEC, so even a short side must be skipped when it has no lanes.
; CHECK-LABEL: {{^}}writes_a_lane:
; CHECK:         s_cbranch_execz
; CHECK:         v_writelane_b32
define i32 @writes_a_lane(i32 %x, i1 %c) {
entry:
  br i1 %c, label %writes, label %done
writes:
  %w = call i32 @llvm.amdgcn.writelane.i32(i32 7, i32 1, i32 %x)
  br label %done
done:
  %r = phi i32 [ %w, %writes ], [ %x, %entry ]
  ret i32 %r
}

; Lane 0 has 3.0 and must take %equal, whatever the others make of their undef.
; RUN: hone run --gpu %t-0.so --kernel frozen_gap --grid 1 --block 64 buffer:i32:0/64 f32:2 | FileCheck %s --check-prefix=FROZEN
; RUN: hone run --gpu %t-2.so --kernel frozen_gap --grid 1 --block 64 buffer:i32:0/64 f32:2 | FileCheck %s --check-prefix=FROZEN
; FROZEN: 555
define amdgpu_kernel void @frozen_gap(ptr addrspace(1) %out, float %x) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %is_first = icmp eq i32 %id, 0
  br i1 %is_first, label %computes, label %join
computes:
  %sum = fadd float %x, 1.0
  br label %join
join:
  %maybe = phi float [ %sum, %computes ], [ undef, %entry ]
  %differs = fcmp une float %maybe, 3.0
  %frozen = freeze i1 %differs
  br i1 %frozen, label %done, label %equal
equal:
  store i32 555, ptr addrspace(1) %to
  br label %done
done:
  ret void
}
