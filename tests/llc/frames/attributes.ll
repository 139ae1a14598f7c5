; Attributes that change a function's frame or its calls.
; RUN: hone llc -relocation-model=pic %s -o - 2> %t.warnings | FileCheck %s
; RUN: FileCheck %s --check-prefix=WARNING < %t.warnings

target triple = "x86_64-pc-linux-gnu"

declare void @use(ptr)
declare void @eager() nonlazybind
declare void @discouraged() "dontcall-warn"="too slow"

; CHECK-LABEL: red_zone:
; CHECK-NOT:     %rsp{{$}}
; CHECK:         -{{[0-9]+}}(%rsp)
define void @red_zone() nounwind {
  %cells = alloca [8 x i64]
  store volatile i64 1, ptr %cells
  ret void
}

; CHECK-LABEL: no_red_zone:
; CHECK:         subq $64, %rsp
define void @no_red_zone() nounwind noredzone {
  %cells = alloca [8 x i64]
  store volatile i64 1, ptr %cells
  ret void
}

; CHECK-LABEL: always_framed:
; CHECK:         movq %rsp, %rbp
define void @always_framed() nounwind "frame-pointer"="all" {
  ret void
}

; CHECK-LABEL: unframed_leaf:
; CHECK-NOT:     %rbp
; CHECK:         ret
define void @unframed_leaf() nounwind "frame-pointer"="non-leaf" {
  ret void
}

; CHECK-LABEL: framed_caller:
; CHECK:         movq %rsp, %rbp
define void @framed_caller() nounwind "frame-pointer"="non-leaf" {
  call void @use(ptr null)
  ret void
}

; CHECK-LABEL: realigns:
; CHECK:         andq $-64, %rsp
define void @realigns() nounwind alignstack(64) {
  call void @use(ptr null)
  ret void
}

; CHECK-LABEL: keeps_call:
; CHECK:         call{{.*}} use
define void @keeps_call() nounwind "disable-tail-calls"="true" {
  tail call void @use(ptr null)
  ret void
}

; CHECK-LABEL: skips_plt:
; CHECK:         jmp{{.*}} *eager@GOTPCREL(%rip)
define void @skips_plt() nounwind {
  tail call void @eager()
  ret void
}

; CHECK-LABEL: zeroes_used:
; CHECK-NOT:     xorl %eax
; CHECK:         xorl %edi, %edi
; CHECK-NEXT:    ret
define i32 @zeroes_used(i32 %x) nounwind "zero-call-used-regs"="used-gpr" {
  ret i32 %x
}

; CHECK-LABEL: zeroes_all:
; CHECK-NOT:     %ebx
; CHECK:         xorl %r11d, %r11d
; CHECK-NOT:     %ebx
; CHECK:         xorps %xmm15, %xmm15
; CHECK-COUNT-8: fldz
; CHECK-COUNT-8: fstp
; CHECK-NEXT:    ret
define void @zeroes_all() nounwind "zero-call-used-regs"="all" {
  ret void
}

; CHECK-LABEL: thunked:
; CHECK-NOT:     ret{{q?$}}
; CHECK:         jmp __x86_return_thunk
define void @thunked() nounwind fn_ret_thunk_extern {
  ret void
}

; CHECK-LABEL: traced:
; CHECK-NOT:     push
; CHECK:         call{{.*}} __fentry__
; CHECK:         push
define void @traced() nounwind "fentry-call"="true" "frame-pointer"="all" {
  ret void
}

; CHECK-LABEL: profiled:
; CHECK:         call{{.*}} __cyg_profile_func_enter
; CHECK:         call{{.*}} use
; CHECK:         call{{.*}} __cyg_profile_func_exit
define void @profiled() nounwind "instrument-function-entry-inlined"="__cyg_profile_func_enter"
    "instrument-function-exit-inlined"="__cyg_profile_func_exit" {
  tail call void @use(ptr null)
  ret void
}

; `ssp` guards only buffers of characters.
; CHECK-LABEL: weakly_protected:
; CHECK-NOT:     %fs:
; CHECK:         ret
define void @weakly_protected() nounwind ssp {
  %cell = alloca i64
  call void @use(ptr %cell)
  ret void
}

; CHECK-LABEL: strongly_protected:
; CHECK:         %fs:40
; CHECK:         call{{.*}} use
; CHECK:         %fs:40
; CHECK:         __stack_chk_fail
define void @strongly_protected() nounwind sspstrong {
  %cell = alloca i64
  call void @use(ptr %cell)
  ret void
}

; CHECK-LABEL: bare:
; CHECK-NOT:     push
; CHECK:         ud2
define void @bare() naked nounwind "frame-pointer"="all" {
  call void @llvm.trap()
  unreachable
}

; CHECK:         .{{long|byte|ascii|quad}}
; CHECK-LABEL: typed:
define void @typed() nounwind !func_sanitize !{i32 -1056584962, i32 905068220} {
  ret void
}

; WARNING: in function warned: call to discouraged, which is marked "dontcall-warn": too slow
; WARNING: in function warned: the frame of {{[0-9]+}} bytes is over the limit
define void @warned() nounwind "warn-stack-size"="100" {
  %cells = alloca [200 x i8]
  call void @use(ptr %cells)
  call void @discouraged()
  ret void
}
