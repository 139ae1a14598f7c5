; RUN: hone llc -mcpu=gfx90a -verify-machineinstrs %s -o %t.s && FileCheck %s < %t.s
; RUN: llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx90a -filetype=obj %t.s -o %t.o
; RUN: not hone llc -mcpu=gfx900 -filetype=null %s 2>&1 | FileCheck %s --check-prefix=GFX900
; GFX900: cannot compile a dot product for gfx900
target triple = "amdgcn-amd-amdhsa"

; DEFINE: %{run} = ld.lld -shared %t.o -o %t.so && hone run --gpu %t.so --kernel sums --grid 1 --block 64 buffer:u32:0..0xffffffff/64
; RUN: llc -mcpu=gfx942 -filetype=obj %s -o %t.o && %{run} > %t.expected
; RUN: hone llc -mcpu=gfx942 -verify-machineinstrs -filetype=obj %s -o %t.o && %{run} | diff - %t.expected
define amdgpu_kernel void @sums(ptr addrspace(1) %data) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %x = load i32, ptr addrspace(1) %own
  %shorts = bitcast i32 %x to <2 x i16>
  %a = call i32 @llvm.amdgcn.sdot2(<2 x i16> %shorts, <2 x i16> <i16 3, i16 0>, i32 %id, i1 false)
  %b = call i32 @llvm.amdgcn.udot2(<2 x i16> %shorts, <2 x i16> %shorts, i32 %a, i1 true)
  %c = call i32 @llvm.amdgcn.sdot4(i32 %x, i32 %b, i32 %a, i1 true)
  %d = call i32 @llvm.amdgcn.udot4(i32 %x, i32 16909060, i32 %c, i1 false)
  %e = call i32 @llvm.amdgcn.sdot8(i32 %x, i32 %d, i32 %d, i1 false)
  %f = call i32 @llvm.amdgcn.udot8(i32 %x, i32 %e, i32 %e, i1 false)
  %g = call i32 @llvm.amdgcn.sad.u8(i32 %x, i32 %f, i32 %f)
  %h = call i32 @llvm.amdgcn.alignbyte(i32 %x, i32 %g, i32 %id)
  %halves = sitofp <2 x i16> %shorts to <2 x half>
  %real = call float @llvm.amdgcn.fdot2(<2 x half> %halves, <2 x half> <half 1.0, half 2.0>, float 1.0, i1 false)
  %bits = bitcast float %real to i32
  %all = add i32 %h, %bits
  store i32 %all, ptr addrspace(1) %own
  ret void
}

; CHECK-LABEL: {{^}}control:
; CHECK:         s_setprio 2
; CHECK:         s_getreg_b32
; CHECK:         s_mov_b32 m0, s
; CHECK-NEXT:    s_nop 0
; CHECK-NEXT:    s_sendmsg
; CHECK:         s_movk_i32 m0, 0x1234
; CHECK:         s_memtime
; CHECK:         s_memrealtime
define i64 @control() {
  call void @llvm.amdgcn.s.setprio(i16 2)
  call void @llvm.amdgcn.sched.barrier(i32 0)
  call void @llvm.amdgcn.sched.group.barrier(i32 1, i32 1, i32 0)
  %id = call i32 @llvm.amdgcn.s.getreg(i32 6660)
  call void @llvm.amdgcn.s.sendmsg(i32 1, i32 %id)
  call void @llvm.amdgcn.s.sendmsg(i32 1, i32 4660)
  %cycles = call i64 @llvm.amdgcn.s.memtime()
  %ticks = call i64 @llvm.amdgcn.s.memrealtime()
  %r = xor i64 %cycles, %ticks
  ret i64 %r
}

; CHECK-LABEL: {{^}}empty_assembly:
; CHECK:         v_add_u32_e32 v0, 1, v0
define i32 @empty_assembly(i32 %x) {
  call void @llvm.amdgcn.iglp.opt(i32 0)
  call void asm sideeffect "", "~{memory}"()
  %hidden = call i32 asm "", "=v,0"(i32 %x)
  %r = add i32 %hidden, 1
  ret i32 %r
}
