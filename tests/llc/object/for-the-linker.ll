; What a module tells the linker arrives, through hone's own writer and through both assemblers.
; RUN: hone llc -filetype=obj %s -o %t.own.o
; RUN: hone llc %s -o %t.s && as %t.s -o %t.gnu.o && llvm-mc -triple=x86_64-linux -filetype=obj %t.s -o %t.llvm.o
; DEFINE: %{read} = llvm-readobj --dependent-libraries --elf-linker-options --sections
; RUN: %{read} %t.own.o | FileCheck %s
; RUN: %{read} %t.gnu.o | FileCheck %s
; RUN: %{read} %t.llvm.o | FileCheck %s
; CHECK-DAG: Name: places
; CHECK-DAG: key: value
; CHECK-DAG: {{^  m$}}
; CHECK-DAG: {{^  lib "two"$}}

define void @patched() "patchable-function-entry"="1" "patchable-function-entry-section"="places" {
  ret void
}

!llvm.dependent-libraries = !{!0, !1}
!llvm.linker.options = !{!2}
!0 = !{!"m"}
!1 = !{!"lib \22two\22"}
!2 = !{!"key", !"value"}
