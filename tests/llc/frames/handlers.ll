; Traps, returns and indirect calls that are handed to functions of the user's.
; RUN: hone llc -filetype=obj %s -o - | llvm-objdump -dr - | FileCheck %s

; CHECK-LABEL: <traps>:
; CHECK:       R_X86_64_PLT32 on_trap
; CHECK-NEXT:  movl $0xc8, %edi
; CHECK:       R_X86_64_PLT32 on_check
; CHECK-NEXT:  int3
define void @traps() {
  call void @llvm.debugtrap() "trap-func-name"="on_trap"
  call void @llvm.ubsantrap(i8 200) "trap-func-name"="on_check"
  call void @llvm.debugtrap()
  ret void
}

; CHECK-LABEL: <prefixed>:
; CHECK:       2e e8
; CHECK-NEXT:  R_X86_64_PLT32 __x86_indirect_thunk_r11
; CHECK:       2e e9
; CHECK-NEXT:  R_X86_64_PLT32 __x86_return_thunk
define void @prefixed(ptr %callee) fn_ret_thunk_extern "target-features"="+retpoline-external-thunk" {
  call void %callee()
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 4, !"indirect_branch_cs_prefix", i32 1}
