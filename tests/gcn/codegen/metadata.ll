; RUN: hone llc -mcpu=gfx90a -verify-machineinstrs %s -o %t.s && FileCheck %s --check-prefixes=TEXT,CHECK < %t.s
; RUN: llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx90a -filetype=obj %t.s -o %t.o
; RUN: hone llc -mcpu=gfx90a -filetype=obj %s -o - | llvm-readelf --notes - | FileCheck %s
target triple = "amdgcn-amd-amdhsa"

; TEXT-LABEL: .amdhsa_kernel handles
; TEXT:         .amdhsa_dx10_clamp 0
; TEXT-NEXT:    .amdhsa_ieee_mode 0
; TEXT-LABEL: .amdhsa_kernel reads_heap
; TEXT:         .amdhsa_dx10_clamp 1
; TEXT-NEXT:    .amdhsa_ieee_mode 1

; CHECK:      .access: read_only
; CHECK-NEXT: .offset: 0
; CHECK:      .value_kind: image
; CHECK:      .value_kind: sampler
; CHECK:      .is_pipe: true
; CHECK:      .value_kind: pipe
; CHECK:      .kind: init
; CHECK:      .max_num_workgroups_x: 4
; CHECK-NEXT: .max_num_workgroups_z: 6
; CHECK-NEXT: .name: handles
define amdgpu_kernel void @handles(ptr addrspace(4) %image, ptr addrspace(4) %sampler, ptr addrspace(1) %pipe)
    "amdgpu-ieee"="false" "amdgpu-dx10-clamp"="false" "amdgpu-max-num-workgroups"="4,4294967295,6" "device-init"
    !kernel_arg_base_type !1 !kernel_arg_access_qual !2 !kernel_arg_type_qual !3 {
  ret void
}

; The runtime sets up only the services that are listed.
; CHECK:      hidden_grid_dims
; CHECK-NEXT: .offset: 104
; CHECK-NEXT: .size: 8
; CHECK-NEXT: hidden_heap_v1
; CHECK-NOT:  hidden_{{default|queue}}
; CHECK:      .name: reads_heap
define amdgpu_kernel void @reads_heap(ptr addrspace(1) %out) {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %place = getelementptr i8, ptr addrspace(4) %hidden, i64 96
  %heap = load i64, ptr addrspace(4) %place
  store i64 %heap, ptr addrspace(1) %out
  ret void
}

; A callee may read any that the kernel does not rule out. The call also needs more VGPRs than the kernel asks for.
; CHECK:      hidden_printf_buffer
; CHECK:      hidden_hostcall_buffer
; CHECK-NOT:  hidden_heap_v1
; CHECK:      hidden_queue_ptr
; CHECK:      .name: calls
define amdgpu_kernel void @calls() "amdgpu-no-heap-ptr" "amdgpu-num-vgpr"="24" {
  call void @elsewhere()
  ret void
}

declare void @elsewhere()

; The runtime fills in the handle of a kernel that the device enqueues, so it must be able to find both.
; RUN: hone llc -mcpu=gfx90a -filetype=obj %s -o - | llvm-readelf --symbols - | FileCheck %s --check-prefix=SYMBOLS
; SYMBOLS-DAG: GLOBAL {{.*}} block.handle
; SYMBOLS-DAG: GLOBAL {{.*}} block.kd
; CHECK:      .device_enqueue_symbol: block.handle
; CHECK:      .name: block
; CHECK:      .vec_type_hint: uint4
; CHECK:      .workgroup_size_hint:
; CHECK-NEXT: - 8
; CHECK-NEXT: - 4
; CHECK-NEXT: - 1
@block.handle = internal addrspace(1) externally_initialized constant [2 x i64] zeroinitializer,
    section ".amdgpu.kernel.runtime.handle"

define internal amdgpu_kernel void @block() !associated !{ptr addrspace(1) @block.handle}
    !vec_type_hint !{<4 x i32> poison, i32 0} !work_group_size_hint !{i32 8, i32 4, i32 1} {
  ret void
}

; CHECK:      amdhsa.printf:
; CHECK-NEXT: 1:1:4:%d
!llvm.printf.fmts = !{!0}
!0 = !{!"1:1:4:%d"}
!1 = !{!"image2d_t", !"sampler_t", !"int"}
!2 = !{!"read_only", !"none", !"write_only"}
!3 = !{!"", !"", !"pipe"}
