; RUN: hone llc %s -o - 2>%t.warnings | FileCheck %s
; RUN: FileCheck %s --check-prefix=WARNINGS --implicit-check-not=warning < %t.warnings
; RUN: hone llc -filetype=obj %s -o - | llvm-readelf -r - | FileCheck %s --check-prefix=OBJECT
; RUN: hone llc %s -o - | as -o %t.o && llvm-readelf -r %t.o | FileCheck %s --check-prefix=OBJECT

; OBJECT: R_X86_64_NONE {{.*}} wanted + 0
define void @mentions() {
  call void @llvm.reloc.none(metadata !"wanted")
  ret void
}

; CHECK-LABEL: local_address:
; CHECK:         movq %rbp, %rax
define ptr @local_address() {
  %address = call ptr @llvm.localaddress()
  ret ptr %address
}

; An assumption may go silently.
define void @assumes_type(ptr %table) {
  %holds = call i1 @llvm.public.type.test(ptr %table, metadata !"type")
  call void @llvm.assume(i1 %holds)
  ret void
}

; CHECK-LABEL: checks_type:
; CHECK:         mov{{[bl]}} $1,
; WARNINGS: warning: in function checks_type: llvm.type.test is taken to hold
define i1 @checks_type(ptr %table) {
  %holds = call i1 @llvm.type.test(ptr %table, metadata !"type")
  ret i1 %holds
}

; Neither is an intrinsic or a convention of x86-64, so this is a plain call.
; CHECK-LABEL: plain_call:
; CHECK:         movl $3, %edi
; CHECK-NEXT:    call{{q?}} llvm.none.of.llvms
declare spir_func void @llvm.none.of.llvms(i32)
define void @plain_call() {
  call spir_func void @llvm.none.of.llvms(i32 3)
  ret void
}
