; RUN: hone llc -mcpu=gfx900 -verify-machineinstrs %s -o - | FileCheck %s
target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: {{^}}two_sides:
; CHECK:         s_and{{(n1)?}}_saveexec_b64 [[SAVED:s\[[0-9:]+\]]], vcc
; CHECK:         store
; CHECK:         s_xor_b64 exec, exec, [[SAVED]]
; CHECK:         {{store|write}}
; CHECK:         s_mov_b64 exec, [[SAVED]]
define amdgpu_kernel void @two_sides(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %low = icmp ult i32 %id, 7
  br i1 %low, label %then, label %else
then:
  store i32 1, ptr addrspace(1) %p
  br label %join
else:
  store i16 2, ptr addrspace(1) %q
  br label %join
join:
  store i8 3, ptr addrspace(1) %q
  ret void
}

; The wave ends after the branch, so nothing needs the old mask.
; CHECK-LABEL: {{^}}early_exit:
; CHECK-NOT:     saveexec
; CHECK:         s_and_b64 exec, exec, vcc
; CHECK-NOT:     s_mov_b64 exec
; CHECK:         s_endpgm
define amdgpu_kernel void @early_exit(ptr addrspace(1) %p, i32 %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %inside = icmp ult i32 %id, %n
  br i1 %inside, label %work, label %done
work:
  store i32 %id, ptr addrspace(1) %p
  br label %done
done:
  ret void
}

; All lanes agree, so none is masked.
; CHECK-LABEL: {{^}}uniform:
; CHECK-NOT:     exec
; CHECK:         s_cmp_lt_u32 s{{[0-9]+}}, 7
; CHECK-NEXT:    s_cbranch_scc0
; CHECK-NOT:     exec
; CHECK:         s_endpgm
define amdgpu_kernel void @uniform(ptr addrspace(1) %p, i32 %n) {
  %low = icmp ult i32 %n, 7
  br i1 %low, label %work, label %done
work:
  store i32 1, ptr addrspace(1) %p
  br label %done
done:
  ret void
}

; The counter stays scalar, and is copied on every trip for the lanes that leave then.
; CHECK-LABEL: {{^}}leaves_late:
; CHECK:         s_mov_b64 [[SAVED:s\[[0-9:]+\]]], exec
; CHECK:       [[LOOP:.LBB[0-9_]+]]:
; CHECK:         s_add_i32 [[I:s[0-9]+]], [[I]], 3
; CHECK:         v_mov_b32_e32 [[OUT:v[0-9]+]], [[I]]
; CHECK:         s_and_b64 exec, exec, vcc
; CHECK-NEXT:    s_cbranch_execnz [[LOOP]]
; CHECK:         s_mov_b64 exec, [[SAVED]]
; CHECK:         global_store_dword v{{[0-9]+}}, [[OUT]]
define amdgpu_kernel void @leaves_late(ptr addrspace(1) %p) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 3
  %more = icmp ult i32 %next, %id
  br i1 %more, label %loop, label %exit
exit:
  store i32 %next, ptr addrspace(1) %p
  ret void
}
